//! Compressed transactions: one event that holds all the others but the GTID.

use std::io::{Cursor, Read};

use varve_types::{Error, Result};

use crate::bytes::Reader;
use crate::event::HEADER_BYTES;
use crate::{Event, EventSource, Header, errors};

const END_OF_FIELDS: usize = 0;
const METHOD: usize = 2;
const ZSTD: usize = 0;
const UNCOMPRESSED: usize = 255;

/// The events inside one, which have no checksums. They are decompressed as they are asked for.
pub struct Payload {
    contents: Box<dyn Read + Send>,
    event: Vec<u8>,
    max_event_bytes: usize,
}

impl Payload {
    pub fn new(event: &Event<'_>, max_event_bytes: usize) -> Result<Self> {
        let (mut reader, mut method) = (Reader(event.body), UNCOMPRESSED);
        loop {
            match reader.packed()? {
                END_OF_FIELDS => break,
                METHOD => method = Reader(reader.counted()?).packed()?,
                _ => _ = reader.counted()?,
            }
        }
        let stored = Cursor::new(reader.0.to_vec());
        let contents: Box<dyn Read + Send> = match method {
            UNCOMPRESSED => Box::new(stored),
            ZSTD => Box::new(zstd::stream::Decoder::with_buffer(stored).map_err(undecodable)?),
            _ => return Err(Error::unsupported(format_args!("transactions compressed by method {method}"))),
        };
        Ok(Self { contents, event: Vec::new(), max_event_bytes })
    }

    /// Memory grows with what is really there.
    fn read(&mut self, bytes: usize) -> Result<()> {
        (&mut self.contents).take(bytes as u64).read_to_end(&mut self.event).map(drop).map_err(undecodable)
    }
}

impl EventSource for Payload {
    fn next_event(&mut self) -> Result<Option<Event<'_>>> {
        self.event.clear();
        self.read(HEADER_BYTES)?;
        if self.event.is_empty() {
            return Ok(None);
        }
        let bytes = Header::parse(&self.event).ok_or_else(errors::cut_short)?.bytes as usize;
        if bytes > self.max_event_bytes {
            let message = format!("A compressed event of {bytes} bytes is larger than --memory allows");
            return Err(Error::new(3170, "HY000", message));
        }
        self.read(bytes.saturating_sub(HEADER_BYTES))?;
        Event::parse(&self.event, false).map(Some)
    }
}

fn undecodable(error: std::io::Error) -> Error {
    errors::damaged(format_args!("a transaction cannot be decompressed: {error}"))
}
