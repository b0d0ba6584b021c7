//! A client that reads a binary log.

use std::io;
use std::time::Duration;

use super::{Client, MAX_MESSAGE_BYTES, Result, server_error};
use crate::command::code;
use crate::dump::{SEMI_SYNC, write_acknowledgement, write_request};
use crate::reply::{END, ERROR, OK};
use crate::{Registration, errors};

/// An event can be as large as a packet, and has its header besides.
const MAX_EVENT_BYTES: usize = MAX_MESSAGE_BYTES + (1 << 20);
/// A buffer that one large event grew past this is given back.
const KEPT_BUFFER_BYTES: usize = 4 << 20;

pub struct DumpStream {
    client: Client,
    acknowledges: bool,
}

impl Client {
    /// Asks for all but the encoded set `gtids`. The server is taken for lost after `silence`.
    pub fn dump(
        mut self,
        own: &Registration,
        gtids: &[u8],
        acknowledges: bool,
        silence: Option<Duration>,
    ) -> Result<DumpStream> {
        self.send_command(code::REGISTER_REPLICA, &own.encode())?;
        self.receive()?;
        self.send_command(code::BINLOG_DUMP_GTID, &write_request(own.server_id, gtids))?;
        self.timeout = silence;
        Ok(DumpStream { client: self, acknowledges })
    }
}

impl DumpStream {
    /// Blocks until there is something to [`Self::receive`].
    pub fn wait(&mut self) -> Result<()> {
        if self.client.inbox.capacity() > KEPT_BUFFER_BYTES && self.client.inbox.is_empty() {
            self.client.inbox.shrink();
        }
        self.client.wait()
    }

    pub fn is_readable(&self) -> Result<bool> {
        Ok(self.client.socket.wait_readable(Some(Duration::ZERO))?)
    }

    /// Takes what has arrived, and says whether there may be more.
    pub fn receive(&mut self) -> Result<bool> {
        self.client.read()
    }

    /// The next event that has been received, and whether it is to be acknowledged.
    #[inline]
    pub fn next_event(&mut self) -> Result<Option<(&[u8], bool)>> {
        let Some(message) = self.client.inbox.next_in_any_order(MAX_EVENT_BYTES) else { return Ok(None) };
        match (message.payload?, self.acknowledges) {
            ([OK, SEMI_SYNC, flags, event @ ..], true) => Ok(Some((event, flags & 1 != 0))),
            ([OK, event @ ..], false) => Ok(Some((event, false))),
            ([ERROR, details @ ..], _) => Err(server_error(details)?),
            ([END, ..], _) => {
                Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server ended the stream").into())
            }
            _ => Err(errors::malformed_packet().into()),
        }
    }

    pub fn acknowledge(&mut self, file: &str, offset: u64) -> Result<()> {
        write_acknowledgement(&mut self.client.outbox, file, offset);
        self.client.flush()
    }
}
