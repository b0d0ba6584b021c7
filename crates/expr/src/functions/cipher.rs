//! AES_ENCRYPT and AES_DECRYPT.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use varve_types::{Datum, Error, Level, Result};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::{Function, function};
use crate::errors;

pub(super) const FUNCTIONS: &[Function] = &[
    function("aes_decrypt", 2..=6, |b| b.binary(b.bytes(0)), decrypt),
    function("aes_encrypt", 2..=6, |b| b.binary((b.bytes(0) / 16 + 1) * 16), encrypt),
];

const BLOCK_BYTES: usize = 16;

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
