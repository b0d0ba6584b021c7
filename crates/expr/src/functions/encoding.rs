//! Functions that turn bytes into numbers or digits, and back.

use varve_types::{Collation, Datum, Result, SqlType, invalid_string, truncated_value};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::binding::Binding;
use super::{ANY, Function, function, measuring};
use crate::{Coercibility, Kind, convert};

pub(super) const FUNCTIONS: &[Function] = &[
    measuring("ascii", |text, _| text.first().map_or(0, |&byte| byte.into())),
    function("bin", 1..=1, |b| b.ascii(65), |a| change_base(a, 10, 2)),
    function(
        "char",
        1..=ANY,
        |b| b.binary(4 * b.args.len() as u64),
        |a| from_codes(a, a.count()).map(Datum::Bytes),
    ),
    function("char_using", 2..=ANY, coded_text_type, from_codes_using),
    function("conv", 3..=3, |b| b.ascii(65), |a| change_base(a, a.integer(1)?, a.integer(2)?)),
    function(
        "crc32",
        1..=1,
        |_| Ok(SqlType::UBIGINT),
        |a| Ok(Datum::UInt(crc32fast::hash(a.text(0)?).into())),
    ),
    function("hex", 1..=1, hex_type, hex),
    function("oct", 1..=1, |b| b.ascii(65), |a| change_base(a, 10, 8)),
    measuring("ord", |text, charset| convert::hex_number(&text[..charset.prefix_len(text, 1)]) as usize),
    function("quote", 1..=1, quoted_type, quote),
    function("unhex", 1..=1, |b| b.binary(b.chars([0]).div_ceil(2)), unhex),
];

const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn digits<'a>(args: &Arguments<'_, 'a>, negative: bool, magnitude: u64, base: u64) -> Datum<'a> {
    let rests = std::iter::successors(Some(magnitude), |rest| Some(rest / base).filter(|&rest| rest > 0));
    let low_first = rests.map(|rest| DIGITS[(rest % base) as usize]).chain(negative.then_some(b'-'));
    let mut text = bumpalo::collections::Vec::from_iter_in(low_first, args.cx.arena);
    text.reverse();
    Datum::Bytes(text.into_bump_slice())
}

/// A negative base says that the number on that side is signed.
fn change_base<'a>(args: &Arguments<'_, 'a>, from: i128, to: i128) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    if text.is_empty() || [from, to].iter().any(|base| !(2..=36).contains(&base.abs())) {
        return Err(Stop::Null);
    }
    let bits = match args.exprs[0].kind {
        Kind::Hex(_) => convert::hex_number(text),
        _ if let SqlType::Bit { .. } = args.exprs[0].ty => convert::hex_number(text),
        _ => read_in_base(args, text, from)?,
    };
    let negative = to < 0 && (bits as i64) < 0;
    Ok(digits(args, negative, if negative { bits.wrapping_neg() } else { bits }, to.unsigned_abs() as u64))
}

fn read_in_base(args: &Arguments<'_, '_>, text: &[u8], base: i128) -> Result<u64> {
    let (negative, unsigned) = match text.trim_ascii_start() {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let values = unsigned.iter().map_while(|&digit| char::from(digit).to_digit(base.unsigned_abs() as u32));
    let magnitude =
        values.map(i128::from).reduce(|sum, digit| sum.saturating_mul(base.abs()).saturating_add(digit));
    let exact = magnitude.map(|magnitude| if negative { -magnitude } else { magnitude });
    let kept = match exact.unwrap_or(0) {
        exact if base < 0 => exact.clamp(i64::MIN.into(), i64::MAX.into()),
        exact if exact.abs() > u64::MAX.into() => u64::MAX.into(),
        exact => exact,
    };
    if exact != Some(kept) {
        args.cx.diagnostics.warn(truncated_value("DECIMAL", text))?;
    }
    Ok(kept as u64)
}

/// Each argument gives the bytes of a 32-bit number, without leading zeros.
fn from_codes<'a>(args: &Arguments<'_, 'a>, count: usize) -> Outcome<&'a [u8]> {
    let mut out = args.buffer(4 * count)?;
    for index in 0..count {
        if let Some(code) = optional(args.integer(index))?.map(|code| code as u32) {
            out.extend_from_slice_copy(&code.to_be_bytes()[(code | 1).leading_zeros() as usize / 8..]);
        }
    }
    Ok(out.into_bump_slice())
}

/// The last argument only lends its character set.
fn coded_text_type(call: &mut Binding) -> Result<SqlType> {
    let codes = call.args.len() - 1;
    let ty = call.string([codes], 4 * codes as u64);
    call.coercibility = Coercibility::Coercible;
    ty
}

/// What is not valid in the character set makes the result NULL in strict mode, and is otherwise cut off.
fn from_codes_using<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let text = from_codes(args, args.count() - 1)?;
    match invalid_string(text, args.charset()) {
        Some(invalid) if args.cx.session.sql_mode().is_strict() => return args.ignored(invalid),
        Some(invalid) => args.cx.diagnostics.warn(invalid)?,
        None => {}
    }
    Ok(Datum::Bytes(&text[..args.charset().valid_len(text)]))
}

/// A string as a message shows the literal for it.
pub(super) fn quoted(text: &[u8]) -> String {
    format!("'{:.126}'", String::from_utf8_lossy(text))
}

fn hex_type(call: &mut Binding) -> Result<SqlType> {
    let ty = call.args[0].ty;
    call.ascii(if ty.is_string() || ty.temporal_kind().is_some() { call.bytes(0) * 2 } else { 16 })
}

fn hex<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let bits = match args.value(0)? {
        Datum::Null => return Err(Stop::Null),
        text @ (Datum::Bytes(_) | Datum::Member(..) | Datum::Json(_) | Datum::Temporal(_)) => {
            return in_hex(args, text.text_in(args.cx.arena), DIGITS);
        }
        number => convert::to_bits(number, args.cx)?,
    };
    Ok(digits(args, false, bits, 16))
}

pub(super) fn in_hex<'a>(args: &Arguments<'_, 'a>, bytes: &[u8], digits: &[u8]) -> Outcome<Datum<'a>> {
    let mut out = args.buffer(bytes.len() * 2)?;
    out.extend(bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]).map(|digit| digits[usize::from(digit)]));
    Ok(Datum::Bytes(out.into_bump_slice()))
}

fn unhex<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    if !text.iter().all(u8::is_ascii_hexdigit) {
        return args.ignored(args.incorrect("string", quoted(text)));
    }
    let byte = |pair: &[u8]| {
        pair.iter()
            .filter_map(|&digit| char::from(digit).to_digit(16))
            .fold(0, |high, low| high << 4 | low as u8)
    };
    args.collected(text.rchunks(2).rev().map(byte))
}

fn quoted_type(call: &mut Binding) -> Result<SqlType> {
    let chars = (call.chars([0]) * 2 + 2).max(4);
    if call.args[0].ty.collation() == Some(Collation::Binary) {
        call.string([], chars)
    } else {
        call.string([0], chars)
    }
}

fn quote<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let Some(text) = optional(args.text(0))? else { return args.string("NULL") };
    let escaped = text.iter().map(|byte| match byte {
        0 => b"\\0",
        0x1A => b"\\Z",
        b'\'' => b"\\'",
        b'\\' => b"\\\\",
        _ => std::slice::from_ref(byte),
    });
    args.joined([&b"'"[..]].into_iter().chain(escaped).chain([&b"'"[..]]))
}
