//! Hashes, ciphers and compression.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use miniz_oxide::inflate::TINFLStatus;
use sha2::Digest;
use varve_types::{Datum, Error, Level, Result};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::encoding::in_hex;
use super::{Function, function};
use crate::errors;

pub(super) const FUNCTIONS: &[Function] = &[
    function("aes_decrypt", 2..=6, |b| b.binary(b.bytes(0)), decrypt),
    function("aes_encrypt", 2..=6, |b| b.binary((b.bytes(0) / 16 + 1) * 16), encrypt),
    function("compress", 1..=1, |b| b.binary(b.bytes(0) + b.bytes(0) / 1000 + 18), compress),
    function("md5", 1..=1, |b| b.ascii(32), |a| digest::<md5::Md5>(a, a.text(0)?)),
    function("random_bytes", 1..=1, |b| b.binary(MAX_RANDOM_BYTES as u64), random_bytes).volatile_from(0),
    function("sha1 sha", 1..=1, |b| b.ascii(40), |a| digest::<sha1::Sha1>(a, a.text(0)?)),
    function("sha2", 2..=2, |b| b.ascii(128), sha2),
    function("uncompress", 1..=1, |b| b.binary(1 << 24), uncompress),
    function(
        "uncompressed_length",
        1..=1,
        |b| b.maybe_null(varve_types::SqlType::BIGINT),
        uncompressed_length,
    ),
];

const MAX_RANDOM_BYTES: usize = 1024;
const BLOCK_BYTES: usize = 16;

fn digest<'a, D: Digest>(args: &Arguments<'_, 'a>, text: &[u8]) -> Outcome<Datum<'a>> {
    in_hex(args, &D::digest(text), b"0123456789abcdef")
}

fn sha2<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    match optional(args.integer(1))? {
        Some(224) => digest::<sha2::Sha224>(args, text),
        Some(0 | 256) => digest::<sha2::Sha256>(args, text),
        Some(384) => digest::<sha2::Sha384>(args, text),
        Some(512) => digest::<sha2::Sha512>(args, text),
        _ => args.ignored(errors::wrong_parameters("sha2")),
    }
}

fn random_bytes<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let count @ 1..=MAX_RANDOM_BYTES = args.length(0)? else {
        return Err(Error::new(1690, "22003", "length value is out of range in 'random_bytes'").into());
    };
    let bytes = args.cx.arena.alloc_slice_fill_copy(count, 0);
    getrandom::fill(bytes)
        .map_err(|error| Error::new(1105, "HY000", format!("The system gave no random bytes: {error}")))?;
    Ok(Datum::Bytes(bytes))
}

/// The original length in four bytes, then a zlib stream.
fn compress<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    const DEFAULT_LEVEL: u8 = 6;
    let text @ [_, ..] = args.text(0)? else { return Ok(Datum::Bytes(b"")) };
    args.cx.admit(text.len())?;
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(text, DEFAULT_LEVEL);
    // A CHAR column would drop a final space.
    let guard = if stream.ends_with(b" ") { &b"."[..] } else { b"" };
    args.joined([&(text.len() as u32).to_le_bytes()[..], &stream, guard].into_iter())
}

fn split_compressed(compressed: &[u8]) -> Option<(usize, &[u8])> {
    let (length, stream) = compressed.split_first_chunk().filter(|(_, stream)| !stream.is_empty())?;
    Some(((u32::from_le_bytes(*length) & 0x3FFF_FFFF) as usize, stream))
}

fn corrupted() -> Error {
    Error::new(1259, "HY000", "ZLIB: Input data corrupted")
}

fn uncompressed_length<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let compressed = args.text(0)?;
    let length = split_compressed(compressed).map(|(length, _)| length);
    if length.is_none() && !compressed.is_empty() {
        args.cx.diagnostics.warn(corrupted())?;
    }
    Ok(Datum::Int(length.unwrap_or(0) as i64))
}

fn uncompress<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let compressed @ [_, ..] = args.text(0)? else { return Ok(Datum::Bytes(b"")) };
    let Some((length, stream)) = split_compressed(compressed) else { return args.ignored(corrupted()) };
    let limit = args.cx.session.max_allowed_packet();
    if length > limit {
        let message = format!(
            "Uncompressed data size too large; the maximum size is {limit} (probably, length of uncompressed \
             data was corrupted)"
        );
        return args.ignored(Error::new(1256, "HY000", message));
    }
    args.cx.admit(length)?;
    match miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stream, length) {
        Ok(text) => args.joined([&text[..]].into_iter()),
        Err(error) if error.status == TINFLStatus::HasMoreOutput => {
            let message = "ZLIB: Not enough room in the output buffer (probably, length of uncompressed data was corrupted)";
            args.ignored(Error::new(1258, "HY000", message))
        }
        Err(_) => args.ignored(corrupted()),
    }
}

/// A value of `block_encryption_mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CipherMode {
    pub key_bits: u16,
    /// CBC, and not ECB.
    pub chained: bool,
}

impl CipherMode {
    pub const DEFAULT: CipherMode = CipherMode { key_bits: 128, chained: false };

    pub fn all() -> impl Iterator<Item = CipherMode> {
        [false, true]
            .into_iter()
            .flat_map(|chained| [128, 192, 256].map(|key_bits| Self { key_bits, chained }))
    }

    pub fn name(self) -> String {
        format!("aes-{}-{}", self.key_bits, if self.chained { "cbc" } else { "ecb" })
    }
}

trait Cipher {
    fn encrypt(&self, block: &mut Block);
    fn decrypt(&self, block: &mut Block);
}

impl<C: BlockCipherEncrypt<BlockSize = aes::cipher::consts::U16> + BlockCipherDecrypt> Cipher for C {
    fn encrypt(&self, block: &mut Block) {
        self.encrypt_block(block);
    }

    fn decrypt(&self, block: &mut Block) {
        self.decrypt_block(block);
    }
}

fn xor(bytes: &mut [u8], other: &[u8]) {
    bytes.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other);
}

/// MySQL makes a key by XORing a passphrase's pieces together.
fn folded<const BYTES: usize>(passphrase: &[u8]) -> [u8; BYTES] {
    let mut key = [0; BYTES];
    passphrase.chunks(BYTES).for_each(|piece| xor(&mut key, piece));
    key
}

/// The cipher and, if blocks are chained, the initialization vector.
fn cipher(args: &Arguments<'_, '_>) -> Outcome<(Box<dyn Cipher>, Option<Block>)> {
    if args.count() > 3 {
        return Err(Error::unsupported("key derivation functions").into());
    }
    let (mode, passphrase) = (args.cx.session.cipher_mode(), args.text(1)?);
    let cipher: Box<dyn Cipher> = match mode.key_bits {
        128 => Box::new(Aes128::new(&folded::<16>(passphrase).into())),
        192 => Box::new(Aes192::new(&folded::<24>(passphrase).into())),
        _ => Box::new(Aes256::new(&folded::<32>(passphrase).into())),
    };
    if !mode.chained && args.count() == 3 {
        args.cx.diagnostics.push(Level::Warning, Error::new(1618, "HY000", "<IV> option ignored"));
    }
    Ok((cipher, mode.chained.then(|| initialization_vector(args)).transpose()?))
}

fn initialization_vector(args: &Arguments<'_, '_>) -> Result<Block> {
    let name = args.function.name();
    if args.count() < 3 {
        return Err(errors::wrong_argument_count(name));
    }
    let vector = optional(args.text(2))?.and_then(<[u8]>::first_chunk::<BLOCK_BYTES>);
    vector.map(|vector| Block::from(*vector)).ok_or_else(|| {
        let message = format!(
            "The initialization vector supplied to {name} is too short. Must be at least 16 bytes long"
        );
        Error::new(1882, "HY000", message)
    })
}

fn encrypt<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, (cipher, mut previous)) = (args.text(0)?, cipher(args)?);
    let padding = BLOCK_BYTES - text.len() % BLOCK_BYTES;
    let mut out = args.buffer(text.len() + padding)?;
    out.extend_from_slice_copy(text);
    out.resize(text.len() + padding, padding as u8);
    for block in Block::slice_as_chunks_mut(&mut out).0 {
        xor(block, previous.as_deref().unwrap_or_default());
        cipher.encrypt(block);
        previous = previous.map(|_| *block);
    }
    Ok(Datum::Bytes(out.into_bump_slice()))
}

/// NULL unless the text ends in valid padding.
fn decrypt<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, (cipher, mut previous)) = (args.text(0)?, cipher(args)?);
    let mut out = args.buffer(text.len())?;
    out.extend_from_slice_copy(text);
    let (blocks, []) = Block::slice_as_chunks_mut(&mut out) else { return Err(Stop::Null) };
    for block in blocks {
        let encrypted = *block;
        cipher.decrypt(block);
        xor(block, previous.as_deref().unwrap_or_default());
        previous = previous.map(|_| encrypted);
    }
    let padded = out.into_bump_slice();
    let padding @ 1..=16 = *padded.last().ok_or(Stop::Null)? else { return Err(Stop::Null) };
    let (text, tail) = padded.split_at(padded.len() - usize::from(padding));
    tail.iter().all(|&byte| byte == padding).then_some(Datum::Bytes(text)).ok_or(Stop::Null)
}
