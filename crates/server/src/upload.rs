//! Receiving a client's file, for LOAD DATA LOCAL.
//!
//! The server names the file, and the client sends it in messages that end with an empty one. It hears nothing until
//! then, so a statement that fails early must still take the rest. The statement keeps its thread meanwhile.

use std::time::{Duration, Instant};

use varve_sql::{FileRequest, FileSource};
use varve_types::Result;
use varve_wire::{Inbox, Received, errors, reply};

use crate::output::{Output, WAIT_SLICE};

/// Clients cut a file into pieces of their own size, however low `max_allowed_packet` is.
const MIN_PACKET_BYTES: usize = 1 << 20;

pub(crate) struct Upload {
    /// The connection's own inbox is lent to the statement's text. What follows the file is handed back to it.
    pub inbox: Inbox,
    pub stage: UploadStage,
    max_packet_bytes: usize,
    timeout: Duration,
    /// Since when the client has been waited for.
    silent_since: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UploadStage {
    Receiving,
    Received,
    /// The stream cannot be followed any further.
    Broken,
}

impl Output<'_> {
    pub fn request_file(&mut self, request: FileRequest<'_>) -> Result<()> {
        reply::file_request(self.outbox, request.name);
        self.flush()?;
        self.upload = Some(Box::new(Upload {
            inbox: self.upload.take().map(|earlier| earlier.inbox).unwrap_or_default(),
            stage: UploadStage::Receiving,
            max_packet_bytes: request.max_packet_bytes.max(MIN_PACKET_BYTES),
            timeout: request.timeout,
            silent_since: None,
        }));
        Ok(())
    }

    /// Discards what a statement has left of its file. Its locks have been released by now.
    #[inline]
    pub fn finish_upload(&mut self) -> Result<()> {
        while self.upload.is_some() && self.receive(|_| {})? {}
        Ok(())
    }

    /// Takes one step, which may yield a piece of the file. Gives false if there are no more.
    fn receive(&mut self, take: impl FnOnce(&[u8])) -> Result<bool> {
        let Some(mut upload) = self.upload.take_if(|it| it.stage == UploadStage::Receiving) else {
            return Ok(false);
        };
        let result = upload.step(self, take).inspect_err(|_| upload.stage = UploadStage::Broken);
        self.upload = Some(upload);
        result.map(|()| true)
    }
}

impl Upload {
    fn step(&mut self, output: &mut Output<'_>, take: impl FnOnce(&[u8])) -> Result<()> {
        let (socket, sequence) = (output.socket, &mut output.outbox.sequence);
        // Clients number the packets inside compressed frames each in their own way.
        let expected = self.inbox.waiting_sequence().filter(|_| socket.is_compressed()).unwrap_or(*sequence);
        if let Some(message) = self.inbox.next(expected, self.max_packet_bytes) {
            (*sequence, self.silent_since) = (message.next_sequence, None);
            match message.payload? {
                [] => self.stage = UploadStage::Received,
                piece => take(piece),
            }
            return Ok(());
        }
        let held_bytes = self.inbox.unread_bytes();
        match self.inbox.receive(socket).map_err(|_| errors::read_failed())? {
            Received::End => return Err(errors::read_failed()),
            _ if output.context.is_stopping() => return Err(errors::read_failed()),
            Received::Everything if self.inbox.unread_bytes() == held_bytes => {}
            Received::Everything | Received::Part => {
                self.silent_since = None;
                return Ok(());
            }
        }
        if self.silent_since.get_or_insert_with(Instant::now).elapsed() >= output.patience(self.timeout) {
            return Err(errors::read_timeout());
        }
        output.context.about_to_block();
        socket.wait_readable(Some(WAIT_SLICE)).map(drop).map_err(|_| errors::read_failed())
    }
}

pub(crate) struct ClientFile<'a, 'b>(pub &'a mut Output<'b>);

impl FileSource for ClientFile<'_, '_> {
    fn read(&mut self, buffer: &mut Vec<u8>) -> Result<bool> {
        self.0.receive(|piece| buffer.extend_from_slice(piece))
    }
}
