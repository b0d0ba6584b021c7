//! Hashes passwords as MySQL does, and checks a client's proof against them.

use sha1::Sha1;
use sha2::{Digest, Sha256};
use varve_store::{Password, Plugin};
use varve_types::login::{Method, Proof};
use varve_types::{Error, Result};

use crate::errors;
use crate::spelling::hex;

/// The work of hashing grows with the square of the length.
const MAX_PASSWORD_BYTES: usize = 256;
/// It says that the rounds are 5 thousand.
const SHA2_PREFIX: &[u8] = b"$A$005$";
const SHA2_ROUNDS: usize = 5000;
const SALT_BYTES: usize = 20;
const SHA2_HASH_BYTES: usize = SHA2_PREFIX.len() + SALT_BYTES + 43;
const CRYPT_DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub(crate) fn plugin_name(plugin: Plugin) -> &'static str {
    match plugin {
        Plugin::CachingSha2 => "caching_sha2_password",
        Plugin::Native => "mysql_native_password",
    }
}

pub(crate) fn plugin_named(name: &str) -> Result<Plugin> {
    let found = [Plugin::CachingSha2, Plugin::Native].into_iter().find(|it| plugin_name(*it) == name);
    found.ok_or_else(|| errors::unknown_plugin(name))
}

fn native_hash(first_digest: &[u8]) -> Vec<u8> {
    format!("*{}", hex(&Sha1::digest(first_digest))).into_bytes()
}

pub(super) fn from_text(plugin: Plugin, text: &[u8]) -> Result<Password> {
    let (hash, digest) = match plugin {
        _ if text.is_empty() => (Vec::new(), None),
        _ if text.len() > MAX_PASSWORD_BYTES => return Err(errors::password_too_long(MAX_PASSWORD_BYTES)),
        Plugin::Native => (native_hash(&Sha1::digest(text)), None),
        Plugin::CachingSha2 => {
            let mut salt = [0; SALT_BYTES];
            getrandom::fill(&mut salt)
                .map_err(|error| Error::new(1815, "HY000", format!("No random numbers: {error}")))?;
            let hash = sha2_hash(text, &salt.map(|byte| CRYPT_DIGITS[usize::from(byte % 64)]));
            (hash, Some(Sha256::digest(Sha256::digest(text)).into()))
        }
    };
    Ok(Password { plugin, hash, digest })
}

pub(crate) fn password_of(text: &str) -> Result<Password> {
    from_text(Plugin::CachingSha2, text.as_bytes())
}

pub(super) fn from_hash(plugin: Plugin, hash: &[u8]) -> Result<Password> {
    let hash = match (plugin, hash) {
        (_, []) => Vec::new(),
        (Plugin::Native, [b'*', digits @ ..])
            if digits.len() == 40 && digits.iter().all(u8::is_ascii_hexdigit) =>
        {
            hash.to_ascii_uppercase()
        }
        (Plugin::CachingSha2, _) if hash.len() == SHA2_HASH_BYTES && hash.starts_with(SHA2_PREFIX) => {
            hash.to_vec()
        }
        (Plugin::CachingSha2, _) if hash.len() == SHA2_HASH_BYTES && hash.starts_with(b"$A$") => {
            return Err(Error::unsupported("a password hash of other than 5,000 rounds"));
        }
        _ => return Err(errors::malformed_hash()),
    };
    Ok(Password { plugin, hash, digest: None })
}

/// How its owner is to log in, unless it is empty.
pub(super) fn method(password: &Password) -> Option<Method> {
    (!password.hash.is_empty()).then_some(match (password.plugin, password.digest) {
        (Plugin::Native, _) => Method::Native,
        (Plugin::CachingSha2, Some(_)) => Method::Sha2,
        (Plugin::CachingSha2, None) => Method::Sha2InFull,
    })
}

pub(super) fn accepts(password: &Password, proof: &Proof) -> bool {
    let unmasked = |mask: &[u8]| -> Vec<u8> { proof.bytes.iter().zip(mask).map(|(a, b)| a ^ b).collect() };
    match method(password) {
        None => proof.bytes.is_empty(),
        Some(method) if method != proof.method || proof.bytes.is_empty() => false,
        Some(Method::Native) => {
            let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
            let stored: Vec<u8> =
                password.hash[1..].chunks(2).map(|it| digit(&it[0]) << 4 | digit(&it[1])).collect();
            is_same(
                &native_hash(&unmasked(&Sha1::digest([&proof.scramble[..], &stored].concat()))),
                &password.hash,
            )
        }
        Some(Method::Sha2) => password.digest.is_some_and(|stored| {
            is_same(
                &Sha256::digest(unmasked(&Sha256::digest([&stored[..], &proof.scramble].concat()))),
                &stored,
            )
        }),
        Some(Method::Sha2InFull) => is_text_of(password, &proof.bytes),
    }
}

pub(super) fn is_text_of(password: &Password, text: &[u8]) -> bool {
    let hash = match password.plugin {
        _ if text.len() > MAX_PASSWORD_BYTES => return false,
        _ if password.hash.is_empty() => return text.is_empty(),
        Plugin::Native => native_hash(&Sha1::digest(text)),
        Plugin::CachingSha2 => sha2_hash(text, &password.hash[SHA2_PREFIX.len()..][..SALT_BYTES]),
    };
    is_same(&hash, &password.hash)
}

/// Its time does not tell where they differ.
fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).fold(0, |sum, (a, b)| std::hint::black_box(sum | (a ^ b))) == 0
}

/// Ulrich Drepper's SHA-crypt, but with a salt longer than that allows, which is why no crate will do.
fn sha2_hash(password: &[u8], salt: &[u8]) -> Vec<u8> {
    let digest = |parts: &[&[u8]]| Sha256::digest(parts.concat()).to_vec();
    let stretched =
        |digest: &[u8], len: usize| -> Vec<u8> { digest.iter().copied().cycle().take(len).collect() };
    let alternate = digest(&[password, salt, password]);
    let mut start = [password, salt, &stretched(&alternate, password.len())].concat();
    for bit in 0..usize::BITS - password.len().leading_zeros() {
        start.extend_from_slice(if password.len() >> bit & 1 == 1 { &alternate } else { password });
    }
    let mut sum = digest(&[&start]);
    let key = stretched(&digest(&[&password.repeat(password.len())]), password.len());
    let seasoning = stretched(&digest(&[&salt.repeat(16 + usize::from(sum[0]))]), salt.len());
    for round in 0..SHA2_ROUNDS {
        let (first, last) = if round % 2 == 1 { (&key, &sum) } else { (&sum, &key) };
        let unless = |divisor: usize, part| if round % divisor == 0 { &[][..] } else { part };
        sum = digest(&[first, unless(3, &seasoning), unless(7, &key), last]);
    }

    let mut hash = [SHA2_PREFIX, salt].concat();
    let triples = (0..10).map(|at| ([0, 10, 20].map(|step| sum[(21 * at + step) % 30]), 4));
    for ([high, middle, low], digits) in triples.chain([([0, sum[31], sum[30]], 3)]) {
        let bits = u32::from_be_bytes([0, high, middle, low]);
        hash.extend((0..digits).map(|digit| CRYPT_DIGITS[(bits >> (6 * digit) & 63) as usize]));
    }
    hash
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hashes are MySQL's.
    #[test]
    fn hashes_are_those_that_mysql_makes() {
        let sha2 = b"$A$005$Q)\x03D>`\t/\x13\"\x1Ed(DXKs{eRW6.jiPcEkHd2kx26LK6PQgqrt7WxJZFDHzcQerlyyG1";
        let password = from_hash(Plugin::CachingSha2, sha2).unwrap();
        let in_full = |text: &[u8]| Proof { method: Method::Sha2InFull, bytes: text.into(), ..Proof::NONE };
        assert!(accepts(&password, &in_full(b"secret")));
        assert!(!accepts(&password, &in_full(b"Secret")) && !accepts(&password, &Proof::NONE));
        assert_eq!(
            from_text(Plugin::Native, b"x").unwrap().hash,
            b"*B69027D44F6E5EDC07F1AEAD1477967B16F28227"
        );
    }
}
