//! The compressed protocol: the stream of packets, cut into frames that are compressed one by one.
//!
//! A frame is three bytes of length, a sequence number, three bytes of length before compression, which is zero if it
//! is not compressed, and its contents.

use std::io::{self, ErrorKind};

const HEADER_BYTES: usize = 7;
/// A shorter piece would not shrink.
const MIN_COMPRESSED_BYTES: usize = 50;
const ZLIB_LEVEL: u8 = 1;
/// A client chooses the level, and the higher ones take very much time and memory.
const MAX_ZSTD_LEVEL: u8 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Zlib,
    Zstd { level: u8 },
}

pub(crate) struct Frames {
    compression: Compression,
    /// Bytes received and not yet unpacked.
    pub packed: Vec<u8>,
    /// The number of the next frame to be sent.
    sequence: u8,
}

impl Frames {
    pub fn new(compression: Compression, packed: Vec<u8>) -> Self {
        Self { compression, packed, sequence: 0 }
    }

    /// Appends the contents of the next frame, if all of it is here. One at a time bounds what a few bytes can
    /// expand to, and keeps the numbering with the command that is being answered.
    pub fn unpack(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        let Some((&[a, b, c, number, x, y, z], rest)) = self.packed.split_first_chunk() else {
            return Ok(false);
        };
        let [bytes, plain_bytes] = [[a, b, c, 0], [x, y, z, 0]].map(|it| u32::from_le_bytes(it) as usize);
        let Some(contents) = rest.get(..bytes) else { return Ok(false) };
        if plain_bytes == 0 {
            out.extend_from_slice(contents);
        } else {
            let start = out.len();
            out.resize(start + plain_bytes, 0);
            if self.expand(contents, &mut out[start..]) != Some(plain_bytes) {
                out.truncate(start);
                return Err(io::Error::new(ErrorKind::InvalidData, "a compressed frame is malformed"));
            }
        }
        self.packed.drain(..HEADER_BYTES + bytes);
        self.packed.shrink_to(2 * self.packed.len());
        self.sequence = number.wrapping_add(1);
        Ok(true)
    }

    fn expand(&self, contents: &[u8], out: &mut [u8]) -> Option<usize> {
        match self.compression {
            Compression::Zlib => {
                miniz_oxide::inflate::decompress_slice_iter_to_slice(out, [contents].into_iter(), true, false)
                    .ok()
            }
            Compression::Zstd { .. } => zstd::bulk::decompress_to_buffer(contents, out).ok(),
        }
    }

    /// One frame, of fewer than 2²⁴ bytes.
    pub fn pack(&mut self, plain: &[u8]) -> io::Result<Vec<u8>> {
        let compressed = match self.compression {
            _ if plain.len() < MIN_COMPRESSED_BYTES => None,
            Compression::Zlib => Some(miniz_oxide::deflate::compress_to_vec_zlib(plain, ZLIB_LEVEL)),
            Compression::Zstd { level } => {
                Some(zstd::bulk::compress(plain, level.min(MAX_ZSTD_LEVEL).into())?)
            }
        };
        let (contents, plain_bytes) = match &compressed {
            Some(compressed) if compressed.len() < plain.len() => (&compressed[..], plain.len()),
            _ => (plain, 0),
        };
        let number = self.sequence;
        self.sequence = number.wrapping_add(1);
        Ok([&contents.len().to_le_bytes()[..3], &[number], &plain_bytes.to_le_bytes()[..3], contents]
            .concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_come_back_whole_and_damaged_ones_are_refused() {
        for compression in [Compression::Zlib, Compression::Zstd { level: 22 }] {
            let (mut frames, long) = (Frames::new(compression, Vec::new()), vec![7; 100_000]);
            let stream = [frames.pack(b"short").unwrap(), frames.pack(&long).unwrap()].concat();
            assert!(stream.len() < 2000);
            let mut out = Vec::new();
            for byte in &stream {
                frames.packed.push(*byte);
                frames.unpack(&mut out).unwrap();
            }
            assert!(out == [b"short", &long[..]].concat() && frames.sequence == 2);

            frames.packed = frames.pack(&long).unwrap();
            frames.packed[4] ^= 1;
            assert!(frames.unpack(&mut out).is_err());
        }
    }
}
