//! What can lie between a connection's packets and its socket: compression, and under that TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;

use rustls::Connection;

use crate::Received;
use crate::compression::Frames;
use crate::socket::{receive_raw, send_raw};

/// How much is compressed and encrypted at a time.
const PIECE_BYTES: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct Layers {
    pub tls: Option<Connection>,
    pub frames: Option<Frames>,
    /// Bytes that were read before TLS began.
    pub early: Vec<u8>,
    /// Bytes that the kernel has yet to take, and how many of the sender's they stand for.
    unsent: Vec<u8>,
    unsent_plain_bytes: usize,
}

impl Layers {
    pub fn receive(&mut self, socket: &OwnedFd, out: &mut Vec<u8>) -> io::Result<Received> {
        if self.unpack(out)? {
            return Ok(Received::Part);
        }
        let mut arrived = std::mem::take(&mut self.early);
        let received = receive_raw(socket, &mut arrived)?;
        let plain = self.frames.as_mut().map_or(&mut *out, |frames| &mut frames.packed);
        match &mut self.tls {
            Some(tls) => {
                let decrypted = decrypt(tls, &arrived, plain);
                // Its part of the handshake, or the alert that says what is wrong.
                self.collect_records()?;
                self.send_unsent(socket)?;
                decrypted?;
            }
            None => plain.extend_from_slice(&arrived),
        }
        Ok(if self.unpack(out)? { Received::Part } else { received })
    }

    fn unpack(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        self.frames.as_mut().map_or(Ok(false), |frames| frames.unpack(out))
    }

    /// Says how many of `bytes` have reached the kernel. The next call must begin with the rest.
    pub fn send(&mut self, socket: &OwnedFd, bytes: &[u8]) -> io::Result<usize> {
        let mut sent = 0;
        while self.send_unsent(socket)? {
            sent += std::mem::take(&mut self.unsent_plain_bytes);
            let Some(piece) = bytes[sent..].chunks(PIECE_BYTES).next() else { break };
            let frame = self.frames.as_mut().map(|frames| frames.pack(piece)).transpose()?;
            match &mut self.tls {
                Some(tls) => tls.writer().write_all(frame.as_deref().unwrap_or(piece))?,
                None => self.unsent = frame.unwrap_or_else(|| piece.to_vec()),
            }
            self.collect_records()?;
            self.unsent_plain_bytes = piece.len();
        }
        Ok(sent)
    }

    fn collect_records(&mut self) -> io::Result<()> {
        while let Some(tls) = self.tls.as_mut().filter(|tls| tls.wants_write()) {
            tls.write_tls(&mut self.unsent)?;
        }
        // Only a client that asks for answers and reads none gets this far.
        if self.unsent.len() > 2 * PIECE_BYTES { Err(ErrorKind::WriteZero.into()) } else { Ok(()) }
    }

    /// Says whether all have gone.
    fn send_unsent(&mut self, socket: &OwnedFd) -> io::Result<bool> {
        if !self.unsent.is_empty() {
            self.unsent = self.unsent.split_off(send_raw(socket, &self.unsent)?);
        }
        Ok(self.unsent.is_empty())
    }
}

fn decrypt(tls: &mut Connection, mut records: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    // Nothing is taken once the peer has said that it is closing.
    while !records.is_empty() && tls.read_tls(&mut records)? > 0 {
        let state =
            tls.process_new_packets().map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
        let start = out.len();
        out.resize(start + state.plaintext_bytes_to_read(), 0);
        tls.reader().read_exact(&mut out[start..])?;
    }
    Ok(())
}
