//! Compression of blocks and log records, skipped for data that has lately refused to shrink.
//!
//! A packed string is a codec byte, then either the plain bytes, or their length and compressed form.

use std::cell::{Cell, RefCell};

use crate::coding::{Decoder, put_varint};
use crate::options::Compression;

const KEPT_SCRATCH_BYTES: usize = 64 << 10;
const LEAST_FRAME_BYTES: usize = 1024;

struct ZstdSettings {
    level: i32,
    /// In digits and hexadecimal, shorter matches occur by chance and cost more than the bytes that they replace.
    min_match: u32,
}

const THOROUGH: ZstdSettings = ZstdSettings { level: 1, min_match: 6 };
/// It finds only long repeats, and passes over the rest several times as fast as LZ4 does.
const HASTY: ZstdSettings = ZstdSettings { level: -4, min_match: 7 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Plain = 0,
    Lz4 = 1,
    Zstd = 2,
}

impl Codec {
    pub fn choose(compression: Compression, last_level: bool) -> Self {
        match compression {
            Compression::None => Self::Plain,
            Compression::Auto if last_level => Self::Zstd,
            Compression::Auto | Compression::Lz4 => Self::Lz4,
            Compression::Zstd => Self::Zstd,
        }
    }

    pub fn from_byte(byte: u8) -> Option<Self> {
        [Self::Plain, Self::Lz4, Self::Zstd].get(usize::from(byte)).copied()
    }
}

pub(crate) struct Packer {
    codec: Codec,
    /// The data will not stay for long, so a small saving does not repay the time.
    is_hasty: bool,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    /// Inputs to store plain before trying again.
    skip: u32,
    /// What `skip` becomes after the next failure.
    backoff: u32,
}

impl Packer {
    pub fn new(codec: Codec) -> Self {
        Self { codec, is_hasty: codec == Codec::Lz4, zstd: None, skip: 0, backoff: 0 }
    }

    pub fn for_log() -> Self {
        Self { is_hasty: true, ..Self::new(Codec::Zstd) }
    }

    /// Says whether the next input is to be stored plain, and if so counts it as done.
    pub fn skips(&mut self) -> bool {
        let skips = self.skip > 0;
        self.skip -= u32::from(skips);
        skips
    }

    /// Appends the packed form of `plain`.
    pub fn pack(&mut self, plain: &[u8], out: &mut Vec<u8>) {
        self.pack_parts(plain, None, out);
    }

    /// Whether it pays to arrange the input for it.
    pub fn is_thorough(&self) -> bool {
        self.codec == Codec::Zstd && !self.is_hasty
    }

    /// The same, for data that is of another kind from `seam` on.
    pub fn pack_parts(&mut self, plain: &[u8], seam: Option<usize>, out: &mut Vec<u8>) {
        if self.codec != Codec::Plain && !self.skips() {
            let least_saving = plain.len() / if self.is_hasty { 4 } else { 8 };
            let start = out.len();
            if self.compress(plain, seam, out).is_some() && out.len() - start <= plain.len() - least_saving {
                self.backoff = 0;
                return;
            }
            out.truncate(start);
            self.skip = self.backoff;
            self.backoff = (self.backoff * 2 + 1).min(31);
        }
        out.push(Codec::Plain as u8);
        out.extend_from_slice(plain);
    }

    fn compress(&mut self, plain: &[u8], seam: Option<usize>, out: &mut Vec<u8>) -> Option<()> {
        out.push(self.codec as u8);
        put_varint(out, plain.len() as u64);
        let start = out.len();
        // This bound is above zstd's too, for any input that can shrink.
        out.resize(start + lz4_flex::block::get_maximum_output_size(plain.len()), 0);
        let len = if self.codec == Codec::Lz4 {
            lz4_flex::block::compress_into(plain, &mut out[start..]).ok()?
        } else {
            let zstd = match &mut self.zstd {
                Some(zstd) => zstd,
                none => {
                    let ZstdSettings { level, min_match } = if self.is_hasty { HASTY } else { THOROUGH };
                    let mut zstd = zstd::bulk::Compressor::new(level).ok()?;
                    zstd.set_parameter(zstd::zstd_safe::CParameter::MinMatch(min_match)).ok()?;
                    none.insert(zstd)
                }
            };
            // Each frame has its own code for literals.
            let seam = seam.filter(|seam| plain.len() - seam >= LEAST_FRAME_BYTES).unwrap_or(plain.len());
            let mut len = zstd.compress_to_buffer(&plain[..seam], &mut out[start..]).ok()?;
            if seam < plain.len() {
                len += zstd.compress_to_buffer(&plain[seam..], &mut out[start + len..]).ok()?;
            }
            len
        };
        out.truncate(start + len);
        Some(())
    }
}

/// The plain form of `packed`, which must have passed its checksum. It is in `scratch` if it was compressed.
pub(crate) fn unpack<'a>(packed: &'a [u8], scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());

    let mut input = Decoder(packed);
    let codec = Codec::from_byte(input.u8()?)?;
    if codec == Codec::Plain {
        return Some(input.0);
    }
    let len = u32::try_from(input.varint()?).ok()? as usize;
    scratch.resize(len, 0);
    let produced = if codec == Codec::Lz4 {
        lz4_flex::block::decompress_into(input.0, scratch).ok()?
    } else {
        ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(input.0, &mut scratch[..])).ok()?
    };
    (produced == len).then_some(scratch)
}

/// Calls `f` with the plain form of `packed`, in a buffer that the thread keeps.
pub(crate) fn with_unpacked<T>(packed: &[u8], f: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    thread_local!(static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

    let mut scratch = SCRATCH.take();
    let result = unpack(packed, &mut scratch).and_then(f);
    if scratch.capacity() <= KEPT_SCRATCH_BYTES {
        SCRATCH.set(scratch);
    }
    result
}
