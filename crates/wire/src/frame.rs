//! Messages as packets.
//!
//! A packet is three bytes of length, a sequence number and a payload. A packet of the greatest
//! length is continued by the next, so a message ends with a shorter one, empty if need be.

use std::io;

use varve_types::{Error, Result};

use crate::{Socket, errors};

const HEADER_BYTES: usize = 4;
const FULL_PAYLOAD: usize = 0xFF_FFFF;

/// What a read found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Received {
    /// All that had arrived, which may be nothing.
    Everything,
    /// As much as there was room for.
    Part,
    /// The peer has closed its side.
    End,
}

pub struct Message<'a> {
    /// After an error here the stream cannot be followed any further.
    pub payload: Result<&'a [u8]>,
    /// The number of the answer's first packet.
    pub next_sequence: u8,
}

/// Bytes received and not yet handed out as messages. Memory grows with what has really arrived,
/// never with what a header promises.
#[derive(Default)]
pub struct Inbox {
    buffer: Vec<u8>,
    /// Where the unread bytes begin.
    start: usize,
    /// Set while a message over the limit goes by: the bytes to drop before its next header.
    skipping: Option<usize>,
}

/// How much of one message has been [moved out](Inbox::move_out) of an inbox.
#[derive(Default)]
pub struct Passage {
    /// Of the present packet.
    bytes_left: usize,
    is_last_packet: bool,
    promised_bytes: usize,
}

impl Inbox {
    /// Writes what has arrived of the next message to `out`. Says whether that was its end, or enough to refuse it.
    pub fn move_out(
        &mut self,
        passage: &mut Passage,
        max_bytes: usize,
        out: &mut impl io::Write,
    ) -> io::Result<bool> {
        loop {
            let moved = passage.bytes_left.min(self.unread_bytes());
            out.write_all(&self.buffer[self.start..self.start + moved])?;
            self.start += moved;
            passage.bytes_left -= moved;
            if passage.bytes_left > 0 || passage.is_last_packet {
                return Ok(passage.bytes_left == 0);
            }
            let Some((length, _)) = self.header_at(self.start) else { return Ok(false) };
            passage.promised_bytes += length;
            if passage.promised_bytes > max_bytes {
                return Ok(true);
            }
            (passage.bytes_left, passage.is_last_packet) = (HEADER_BYTES + length, length < FULL_PAYLOAD);
        }
    }

    /// Puts what was moved out before the unread bytes.
    pub fn move_back(&mut self, moved: &mut impl io::Read, moved_bytes: usize) -> io::Result<()> {
        let mut buffer = vec![0; moved_bytes + self.unread_bytes()];
        moved.read_exact(&mut buffer[..moved_bytes])?;
        buffer[moved_bytes..].copy_from_slice(&self.buffer[self.start..]);
        (self.buffer, self.start) = (buffer, 0);
        Ok(())
    }

    #[inline]
    pub fn receive(&mut self, socket: &Socket) -> io::Result<Received> {
        self.compact();
        socket.receive(&mut self.buffer)
    }

    pub(crate) fn take_unread(&mut self) -> Vec<u8> {
        self.compact();
        std::mem::take(&mut self.buffer)
    }

    /// Puts what `later` has yet to hand out after this one's bytes.
    pub fn append(&mut self, mut later: Inbox) {
        self.buffer.append(&mut later.take_unread());
    }

    pub fn unread_bytes(&self) -> usize {
        self.buffer.len() - self.start
    }

    /// The number that the next packet bears, once its header is here.
    pub fn waiting_sequence(&self) -> Option<u8> {
        self.header_at(self.start).map(|(_, number)| number)
    }

    /// Whether no part of a message is waiting.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.buffer.len() && self.skipping.is_none()
    }

    pub fn clear(&mut self) {
        self.buffer.clear();
        (self.start, self.skipping) = (0, None);
    }

    pub fn capacity(&self) -> usize {
        self.buffer.capacity()
    }

    /// Frees the memory that is out of proportion to what is waiting.
    pub fn shrink(&mut self) {
        self.compact();
        self.buffer.shrink_to(2 * self.buffer.len());
    }

    #[inline]
    fn compact(&mut self) {
        if self.start > 0 {
            self.buffer.drain(..self.start);
            self.start = 0;
        }
    }

    /// The next message, once all of it is here. Its first packet must bear `sequence`.
    #[inline]
    pub fn next(&mut self, mut sequence: u8, max_bytes: usize) -> Option<Message<'_>> {
        if self.skipping.is_some() {
            return self.skip();
        }
        let (mut end, mut total) = (self.start, 0);
        loop {
            let (length, number) = self.header_at(end)?;
            if number != sequence {
                return Some(refusal(errors::out_of_order(), number));
            }
            total += length;
            if total > max_bytes {
                (self.start, self.skipping) = (end, Some(0));
                return self.skip();
            }
            sequence = sequence.wrapping_add(1);
            end += HEADER_BYTES + length;
            if length < FULL_PAYLOAD {
                break;
            }
        }
        if end > self.buffer.len() {
            return None;
        }
        let first = self.start + HEADER_BYTES;
        if total > FULL_PAYLOAD {
            join_packets(&mut self.buffer[first..end]);
        }
        self.start = end;
        Some(Message { payload: Ok(&self.buffer[first..first + total]), next_sequence: sequence })
    }

    /// For a stream in which both sides speak at once, so that the numbers tell nothing.
    #[inline]
    pub fn next_in_any_order(&mut self, max_bytes: usize) -> Option<Message<'_>> {
        self.next(self.waiting_sequence().unwrap_or(0), max_bytes)
    }

    #[inline]
    fn header_at(&self, offset: usize) -> Option<(usize, u8)> {
        let &[a, b, c, number] = self.buffer.get(offset..)?.first_chunk()?;
        Some((u32::from_le_bytes([a, b, c, 0]) as usize, number))
    }

    /// Drops an oversize message as far as its last header. A client accepts the refusal only
    /// under the sequence number that follows that one.
    #[cold]
    fn skip(&mut self) -> Option<Message<'static>> {
        loop {
            let unread = self.unread_bytes();
            let left = self.skipping.as_mut()?;
            let dropped = unread.min(*left);
            *left -= dropped;
            self.start += dropped;
            let (length, number) = self.header_at(self.start)?;
            if length < FULL_PAYLOAD {
                return Some(refusal(errors::packet_too_large(), number));
            }
            self.skipping = Some(HEADER_BYTES + length);
        }
    }
}

fn refusal(error: Error, last_sequence: u8) -> Message<'static> {
    Message { payload: Err(error), next_sequence: last_sequence.wrapping_add(1) }
}

/// Closes the gaps that headers leave in `packets`, which starts at the first payload.
#[cold]
fn join_packets(packets: &mut [u8]) {
    let stride = FULL_PAYLOAD + HEADER_BYTES;
    for index in 1..=packets.len() / stride {
        let from = index * stride;
        packets.copy_within(from..packets.len().min(from + FULL_PAYLOAD), index * FULL_PAYLOAD);
    }
}

/// Messages encoded and not yet sent.
#[derive(Default)]
pub struct Outbox {
    buffer: Vec<u8>,
    /// The number of the next packet.
    pub sequence: u8,
    pub text: crate::ResultText,
}

impl Outbox {
    /// Adds the message that `write` appends to its argument.
    #[inline]
    pub fn message<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let start = self.buffer.len();
        self.buffer.extend_from_slice(&[0; HEADER_BYTES]);
        let result = write(&mut self.buffer);
        match self.buffer.len() - start - HEADER_BYTES {
            length @ ..FULL_PAYLOAD => self.write_header(start, length),
            length => self.split(start, length),
        }
        result
    }

    /// Adds the next message of a stream that holds the bytes of another outbox.
    pub fn copy_message(&mut self, packets: &mut impl io::Read) -> io::Result<()> {
        loop {
            let mut header = [0; HEADER_BYTES];
            packets.read_exact(&mut header)?;
            let (start, length) = (self.buffer.len(), u32::from_le_bytes(header) as usize & FULL_PAYLOAD);
            self.buffer.resize(start + HEADER_BYTES + length, 0);
            packets
                .read_exact(&mut self.buffer[start + HEADER_BYTES..])
                .inspect_err(|_| self.buffer.truncate(start))?;
            self.write_header(start, length);
            if length < FULL_PAYLOAD {
                return Ok(());
            }
        }
    }

    /// Like [`Outbox::message`], but adds nothing if `write` fails.
    #[inline]
    pub(crate) fn try_message(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let (length, sequence) = (self.buffer.len(), self.sequence);
        self.message(write).inspect_err(|_| {
            self.buffer.truncate(length);
            self.sequence = sequence;
        })
    }

    #[inline]
    fn write_header(&mut self, offset: usize, length: usize) {
        let header = length as u32 | u32::from(self.sequence) << 24;
        self.buffer[offset..offset + HEADER_BYTES].copy_from_slice(&header.to_le_bytes());
        self.sequence = self.sequence.wrapping_add(1);
    }

    #[cold]
    fn split(&mut self, start: usize, length: usize) {
        let last = length / FULL_PAYLOAD;
        let payload_bytes = |index: usize| FULL_PAYLOAD.min(length - index * FULL_PAYLOAD);
        self.buffer.resize(self.buffer.len() + last * HEADER_BYTES, 0);
        for index in (1..=last).rev() {
            let from = start + HEADER_BYTES + index * FULL_PAYLOAD;
            self.buffer.copy_within(from..from + payload_bytes(index), from + index * HEADER_BYTES);
        }
        for index in 0..=last {
            self.write_header(start + index * (HEADER_BYTES + FULL_PAYLOAD), payload_bytes(index));
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer
    }

    /// Forgets what has been sent. The numbering goes on.
    #[inline]
    pub fn clear(&mut self) {
        self.buffer.clear();
    }

    /// As [`Self::clear`], and gives back the memory that one large message took.
    pub fn clear_and_shrink(&mut self) {
        self.buffer.clear();
        self.buffer.shrink_to(1 << 20);
    }

    pub fn capacity(&self) -> usize {
        self.buffer.capacity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn framed(payloads: &[&[u8]]) -> Vec<u8> {
        let mut outbox = Outbox::default();
        for payload in payloads {
            outbox.sequence = 0;
            outbox.message(|out| out.extend_from_slice(payload));
        }
        outbox.buffer
    }

    /// Each message, or its error's code, with the answer's sequence number.
    fn read_in_pieces(stream: &[u8], piece: usize, max_bytes: usize) -> Vec<(Result<Vec<u8>, u16>, u8)> {
        let (mut inbox, mut messages) = (Inbox::default(), Vec::new());
        for piece in stream.chunks(piece) {
            inbox.compact();
            inbox.buffer.extend_from_slice(piece);
            while let Some(Message { payload, next_sequence }) = inbox.next(0, max_bytes) {
                let failed = payload.is_err();
                messages.push((payload.map(<[u8]>::to_vec).map_err(|error| error.code()), next_sequence));
                if failed {
                    return messages;
                }
            }
            assert!(inbox.buffer.len() - inbox.start <= max_bytes + 3 * HEADER_BYTES);
        }
        assert!(inbox.is_empty());
        messages
    }

    #[test]
    fn messages_survive_arriving_a_byte_at_a_time() {
        let stream = framed(&[b"abc", b"", b"d"]);
        assert_eq!(stream, b"\x03\0\0\0abc\0\0\0\0\x01\0\0\0d");
        let expected = [(Ok(b"abc".to_vec()), 1), (Ok(vec![]), 1), (Ok(b"d".to_vec()), 1)];
        assert_eq!(read_in_pieces(&stream, 1, 3), expected);
    }

    #[test]
    fn long_messages_are_split_and_joined() {
        let mut payload = vec![0; 2 * FULL_PAYLOAD + 5];
        fastrand::Rng::with_seed(1).fill(&mut payload);
        for length in [FULL_PAYLOAD - 1, FULL_PAYLOAD, FULL_PAYLOAD + 1, 2 * FULL_PAYLOAD, payload.len()] {
            let packets = length / FULL_PAYLOAD + 1;
            let stream = framed(&[&payload[..length], b"next"]);
            assert_eq!(stream.len(), length + packets * HEADER_BYTES + 8);
            let expected = [(Ok(payload[..length].to_vec()), packets as u8), (Ok(b"next".to_vec()), 1)];
            assert!(read_in_pieces(&stream, 1_000_003, length) == expected, "{length} bytes");
        }
    }

    #[test]
    fn an_oversize_message_is_refused_without_being_held() {
        assert_eq!(read_in_pieces(b"\x05\0\0\0", 1, 4), [(Err(1153), 1)]);
        let stream = framed(&[&vec![7; 2 * FULL_PAYLOAD + 5]]);
        for max_bytes in [1024, FULL_PAYLOAD + 1] {
            assert_eq!(read_in_pieces(&stream, 65_537, max_bytes), [(Err(1153), 3)]);
        }
    }

    #[test]
    fn a_wrong_sequence_number_is_refused() {
        assert_eq!(read_in_pieces(b"\x01\0\0\x03x", 5, 10), [(Err(1156), 4)]);
    }
}
