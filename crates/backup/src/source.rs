//! The running server that is copied.

use std::io::ErrorKind;
use std::time::Duration;

use varve_binlog::Uuid;
use varve_types::meter::Meter;
use varve_wire::copy::{CopyRequest, FilePart, ImageEntry};
use varve_wire::{Client, ClientError, Endpoint};
use xxhash_rust::xxh3::Xxh3Default;

use crate::error::{Error, Result};
use crate::manifest::{File, Manifest, Moment};
use crate::storage::Sink;
use crate::workers::{WAIT_SLICE, advance};

/// A server that is silent for so long is taken for lost. A pin may wait for a flush.
const SILENCE: Duration = Duration::from_secs(600);
/// The connection that pins an image is idle throughout the copy, and the others read nothing while storage is slow.
const BE_PATIENT: &str = "SET SESSION wait_timeout = 31536000, SESSION net_write_timeout = 3600";
const UNKNOWN_COMMAND: u16 = 1047;

fn connect(server: &Endpoint) -> Result<Client> {
    let mut client = server.connect()?;
    client.set_timeout(SILENCE);
    client.query(BE_PATIENT)?;
    Ok(client)
}

/// The image's files can be read for as long as the connection is kept.
pub(crate) fn pin(server: &Endpoint, is_for_replica: bool) -> Result<(Client, Manifest)> {
    let (mut client, Endpoint { host, port, .. }) = (connect(server)?, server);
    client.send_copy_request(CopyRequest::Pin { is_for_replica })?;
    let (head, entries) = client.receive_image().map_err(|error| match error.code() {
        Some(UNKNOWN_COMMAND) => Error::Refused(format!(
            "{host}:{port} is not a Varve that can hand out its files; `varve dump` reads any MySQL"
        )),
        _ => error.into(),
    })?;
    let unsound = |how: String| Error::Refused(format!("the image from {host}:{port} is unsound: {how}"));
    let manifest = Manifest {
        server_uuid: Uuid::parse(&head.server_uuid).ok_or_else(|| unsound("it has no UUID".into()))?,
        time: Moment(head.micros),
        gtids: head.gtids.parse()?,
        files: entries.into_iter().map(|ImageEntry { path, key, bytes }| File { path, key, bytes }).collect(),
    };
    manifest.check().map(|()| (client, manifest)).map_err(unsound)
}

/// One thread's connection, which is made when it is first needed.
#[derive(Default)]
pub(crate) struct Fetcher(Option<Client>);

impl Fetcher {
    /// Gives the file's 128-bit XXH3, on which both ends have agreed.
    pub fn fetch(
        &mut self,
        server: &Endpoint,
        file: &File,
        meter: &Meter,
        sink: &mut Sink<'_>,
    ) -> Result<u128> {
        // After a failure the connection is in the middle of a file, and is not kept.
        let mut client = self.0.take().map_or_else(|| connect(server), Ok)?;
        client.send_copy_request(CopyRequest::Read(&file.key))?;
        let (mut left, mut checksum) = (file.bytes, Xxh3Default::new());
        let mut take = |part: FilePart<'_>| match part {
            FilePart::Bytes(bytes) if bytes.len() as u64 <= left => {
                left -= bytes.len() as u64;
                checksum.update(bytes);
                sink(bytes).and_then(|()| advance(meter, bytes.len())).map(|()| None)
            }
            FilePart::End(sent) if left == 0 && sent == checksum.digest128() => Ok(Some(sent)),
            _ => Err(Error::Refused(format!("{} was damaged on its way from the server", file.path))),
        };
        client.set_timeout(WAIT_SLICE);
        let mut silence = Duration::ZERO;
        loop {
            let received = client.receive_file_part(&mut take);
            let is_late =
                matches!(&received, Err(ClientError::Io(error)) if error.kind() == ErrorKind::TimedOut);
            silence = if is_late { silence + WAIT_SLICE } else { Duration::ZERO };
            if is_late && silence < SILENCE {
                advance(meter, 0)?;
            } else if let Some(checksum) = received?? {
                client.set_timeout(SILENCE);
                self.0 = Some(client);
                return Ok(checksum);
            }
        }
    }
}
