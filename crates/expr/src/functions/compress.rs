//! COMPRESS, and the functions that read what it gives.

use miniz_oxide::inflate::TINFLStatus;
use varve_types::{Datum, Error};

use super::arguments::{Arguments, Outcome};
use super::binding::Binding;
use super::{Function, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("compress", 1..=1, |b| b.binary(b.bytes(0) + b.bytes(0) / 1000 + 18), compress),
    function("uncompress", 1..=1, |b| b.binary(1 << 24), uncompress),
    function("uncompressed_length", 1..=1, Binding::maybe_integer, uncompressed_length),
];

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
