//! Hashes, and random bytes.

use sha2::Digest;
use varve_types::{Datum, Error};

use super::arguments::{Arguments, Outcome, optional};
use super::encoding::in_hex;
use super::{Function, function};
use crate::errors;

pub(super) const FUNCTIONS: &[Function] = &[
    function("md5", 1..=1, |b| b.ascii(32), |a| digest::<md5::Md5>(a, a.text(0)?)),
    function("random_bytes", 1..=1, |b| b.binary(MAX_RANDOM_BYTES as u64), random_bytes).volatile_from(0),
    function("sha1 sha", 1..=1, |b| b.ascii(40), |a| digest::<sha1::Sha1>(a, a.text(0)?)),
    function("sha2", 2..=2, |b| b.ascii(128), sha2),
];

const MAX_RANDOM_BYTES: usize = 1024;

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
