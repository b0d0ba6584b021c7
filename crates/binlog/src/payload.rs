//! Compressed transactions: one event that holds all the others but the GTID.

use std::io::Read;

use varve_types::{Error, Result};

use crate::bytes::Reader;
use crate::{Event, errors};

const END_OF_FIELDS: usize = 0;
const METHOD: usize = 2;
const ZSTD: usize = 0;
const UNCOMPRESSED: usize = 255;

/// The events inside, which have no checksums. Memory grows with what is really there, up to `max_bytes`.
pub fn expand(event: &Event<'_>, max_bytes: usize) -> Result<Vec<u8>> {
    let (mut reader, mut method) = (Reader(event.body), UNCOMPRESSED);
    loop {
        match reader.packed()? {
            END_OF_FIELDS => break,
            METHOD => method = Reader(reader.counted()?).packed()?,
            _ => _ = reader.counted()?,
        }
    }
    let mut events = Vec::new();
    match method {
        UNCOMPRESSED => events.extend_from_slice(reader.0),
        ZSTD => {
            zstd::stream::Decoder::with_buffer(reader.0)
                .and_then(|decoder| decoder.take(max_bytes as u64 + 1).read_to_end(&mut events))
                .map_err(|error| {
                    errors::damaged(format_args!("a transaction cannot be decompressed: {error}"))
                })?;
        }
        _ => return Err(Error::unsupported(format_args!("transactions compressed by method {method}"))),
    }
    if events.len() > max_bytes {
        let message =
            format!("A compressed transaction holds more than the {max_bytes} bytes that --memory allows");
        return Err(Error::new(3170, "HY000", message));
    }
    Ok(events)
}
