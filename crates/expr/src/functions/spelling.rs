//! Functions that spell a value another way: in base 64, by its sound, by its weights, or by naming its bits.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use varve_types::{Charset, Collation, Datum, Result, SqlType};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::binding::Binding;
use super::{ANY, Function, function};
use crate::convert;

pub(super) const FUNCTIONS: &[Function] = &[
    function("export_set", 3..=5, |b| b.string(1..4, b.chars(1..4).saturating_mul(64) + 63), export_set),
    function("from_base64", 1..=1, |b| b.binary(b.bytes(0) * 3 / 4), from_base64),
    function("make_set", 2..=ANY, |b| b.string(1.., b.chars(1..) + b.args.len() as u64), make_set),
    function("soundex", 1..=1, |b| b.string([0], b.chars([0]).max(4)), soundex),
    function(
        "to_base64",
        1..=1,
        |b| b.ascii(b.bytes(0).div_ceil(3) * 4 + b.bytes(0) / LINE_BYTES as u64),
        to_base64,
    ),
    function("weight_string", 1..=2, weights_type, weight_string),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);
/// So many bytes make a line of 76 characters.
const LINE_BYTES: usize = 57;

fn to_base64<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let bytes = args.text(0)?;
    let mut out = args.buffer(bytes.len().div_ceil(3) * 4 + bytes.len().saturating_sub(1) / LINE_BYTES)?;
    for line in bytes.chunks(LINE_BYTES) {
        out.extend((!out.is_empty()).then_some(b'\n'));
        out.extend_from_slice_copy(BASE64.encode(line).as_bytes());
    }
    Ok(Datum::Bytes(out.into_bump_slice()))
}

fn from_base64<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    let mut digits = args.buffer(text.len())?;
    digits.extend(text.iter().filter(|byte| !matches!(byte, b'\t'..=b'\r' | b' ')));
    args.collected(BASE64.decode(&digits).map_err(|_| Stop::Null)?.into_iter())
}

fn export_set<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (bits, on, off) = (convert::to_bits(args.number(0)?, args.cx)?, args.text(1)?, args.text(2)?);
    let separator = if args.count() > 3 { args.text(3)? } else { b"," };
    let count = if args.count() > 4 { (args.integer(4)? as u64).min(64) } else { 64 };
    args.joined((0..count).flat_map(|bit| [separator, if bits >> bit & 1 == 1 { on } else { off }]).skip(1))
}

fn make_set<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let bits = convert::to_bits(args.number(0)?, args.cx)?;
    let mut members = Vec::new();
    for bit in (0..(args.count() - 1).min(64)).filter(|bit| bits >> bit & 1 == 1) {
        members.extend(optional(args.text(bit + 1))?);
    }
    args.joined(members.iter().flat_map(|&member| [&b","[..], member]).skip(1))
}

/// The original Soundex, which drops vowels before it drops repeats, and has no greatest length.
fn soundex<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    const SOUNDS: &[u8; 26] = b"01230120022455012623010202";
    let (mut rest, charset) = (args.text(0)?, args.charset());
    let mut out = args.buffer(rest.len() + 3)?;
    let (mut last, mut digits) = (b'0', 0);
    while let (Some(character), len) = charset.decode(rest) {
        let (bytes, upper) = (&rest[..len], character.to_ascii_uppercase());
        rest = &rest[len..];
        let sound = match upper {
            'A'..='Z' => SOUNDS[upper as usize - usize::from(b'A')],
            '\u{C0}'.. if charset != Charset::Binary => b'0',
            _ => continue,
        };
        if out.is_empty() {
            out.extend(bytes.iter().map(u8::to_ascii_uppercase));
            last = sound;
        } else if sound != b'0' && sound != last {
            out.push(sound);
            (last, digits) = (sound, digits + 1);
        }
    }
    if !out.is_empty() {
        out.extend((digits..3).map(|_| b'0'));
    }
    Ok(Datum::Bytes(out.into_bump_slice()))
}

fn weights_type(call: &mut Binding) -> Result<SqlType> {
    const MOST_BYTES_FOR_A_CHARACTER: u64 = 16;
    call.collation = call.args[0].ty.collation();
    let chars = if call.args.len() > 1 { call.known_count(1) } else { call.chars([0]) };
    call.binary(chars.saturating_mul(MOST_BYTES_FOR_A_CHARACTER))
}

/// A second argument is the length in `AS CHAR(length)`.
fn weight_string<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    const SIGN_BIT: u64 = 1 << 63;
    let collation = match (args.collation, args.exprs[0].ty) {
        (Some(collation), _) => collation,
        (None, SqlType::Int { unsigned, .. }) => {
            let bits = args.integer(0)? as u64 ^ if unsigned { 0 } else { SIGN_BIT };
            return args.collected(bits.to_be_bytes().into_iter());
        }
        _ => return Err(Stop::Null),
    };
    let (mut text, mut padding) = (args.text(0)?, &b""[..]);
    if args.count() > 1 {
        let chars = args.length(1)?;
        text = args.split(text, chars).0;
        if collation.pads_with_spaces() || collation == Collation::Binary {
            let filler = if collation == Collation::Binary { b"\0" } else { b" " };
            padding = args.repeated(filler, chars - args.charset().char_count(text))?;
        }
    }
    args.cx.admit((text.len() + padding.len()).saturating_mul(32))?;
    args.joined([&collation.weights(&[text, padding].concat())[..]].into_iter())
}
