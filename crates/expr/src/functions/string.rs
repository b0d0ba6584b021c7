//! Functions that measure, cut, join and pad strings. Positions count characters, from one.

use varve_types::{Charset, Datum, Result, SqlType, utf8};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::binding::Binding;
use super::{ANY, Function, function, measuring};

pub(super) const FUNCTIONS: &[Function] = &[
    measuring("bit_length", |text, _| text.len() * 8),
    measuring("char_length character_length", |text, charset| charset.char_count(text)),
    function("concat", 1..=ANY, joined_type, concat),
    function(
        "concat_ws",
        2..=ANY,
        |b| b.string(0.., b.chars(0..).saturating_mul(b.args.len() as u64)),
        concat_ws,
    ),
    function("elt", 2..=ANY, |b| b.string(1.., b.chars(1..)), elt),
    function("insert", 4..=4, |b| b.string([0], b.chars([0, 3])), insert),
    function("left", 2..=2, Binding::part_of_first, left),
    measuring("length octet_length", |text, _| text.len()),
    function("lower lcase", 1..=1, Binding::part_of_first, |a| change_case(a, u8::to_ascii_lowercase, lower)),
    function("lpad", 3..=3, padded_type, |a| pad(a, Side::Left)),
    function("ltrim", 1..=1, Binding::part_of_first, |a| trim(a, &[Side::Left])),
    function("repeat", 2..=2, |b| b.string([0], b.chars([0]).saturating_mul(b.known_count(1))), repeat),
    function("replace", 3..=3, |b| b.string([0], b.chars([0]).saturating_mul(b.chars([2]).max(1))), replace),
    function("reverse", 1..=1, Binding::part_of_first, reverse),
    function("right", 2..=2, Binding::part_of_first, right),
    function("rpad", 3..=3, padded_type, |a| pad(a, Side::Right)),
    function("rtrim", 1..=1, Binding::part_of_first, |a| trim(a, &[Side::Right])),
    function(
        "space",
        1..=1,
        |b| b.ascii(b.known_count(0)),
        |a| a.repeated(b" ", a.length(0)?).map(Datum::Bytes),
    ),
    function("substr substring mid", 2..=3, Binding::part_of_first, substring),
    function("substring_index", 3..=3, Binding::part_of_first, substring_index),
    function("trim_both", 1..=2, Binding::part_of_first, |a| trim(a, &[Side::Left, Side::Right])),
    function("trim_leading", 1..=2, Binding::part_of_first, |a| trim(a, &[Side::Left])),
    function("trim_trailing", 1..=2, Binding::part_of_first, |a| trim(a, &[Side::Right])),
    function("upper ucase", 1..=1, Binding::part_of_first, |a| change_case(a, u8::to_ascii_uppercase, upper)),
];

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

fn joined_type(call: &mut Binding) -> Result<SqlType> {
    call.string(0.., call.chars(0..))
}

fn concat<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let parts: smallvec::SmallVec<[_; 8]> =
        (0..args.count()).map(|index| args.text(index)).collect::<Outcome<_>>()?;
    args.joined(parts.iter().copied())
}

fn concat_ws<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let separator = args.text(0)?;
    let mut parts = smallvec::SmallVec::<[_; 8]>::new();
    for index in 1..args.count() {
        parts.extend(optional(args.text(index))?);
    }
    args.joined(parts.iter().flat_map(|&part| [separator, part]).skip(1))
}

fn elt<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let index = Some(args.length(0)?).filter(|index| (1..args.count()).contains(index));
    args.text(index.ok_or(Stop::Null)?).map(Datum::Bytes)
}

fn insert<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, position, replaced, inserted) =
        (args.text(0)?, args.length(1)?, args.integer(2)?, args.text(3)?);
    let (before, rest) = args.split(text, position.wrapping_sub(1));
    if rest.is_empty() {
        return Ok(Datum::Bytes(text));
    }
    let after = args.split(rest, usize::try_from(replaced).unwrap_or(usize::MAX)).1;
    args.joined([before, inserted, after].into_iter())
}

fn left<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    Ok(Datum::Bytes(args.split(args.text(0)?, args.length(1)?).0))
}

fn right<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, kept) = (args.text(0)?, args.length(1)?);
    Ok(Datum::Bytes(args.split(text, args.charset().char_count(text).saturating_sub(kept)).1))
}

/// A negative position counts from the end.
fn substring<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, position) = (args.text(0)?, args.integer(1)?);
    let kept = if args.count() > 2 { args.length(2)? } else { usize::MAX };
    let skipped =
        if position < 0 { args.charset().char_count(text) as i128 + position } else { position - 1 };
    let rest = args.split(text, usize::try_from(skipped).unwrap_or(usize::MAX)).1;
    Ok(Datum::Bytes(args.split(rest, kept).0))
}

/// What precedes the nth delimiter, or for a negative n what follows the nth from the end.
fn substring_index<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, delimiter, nth) = (args.text(0)?, args.text(1)?, args.integer(2)?);
    let Some(passed) = (nth.unsigned_abs() as usize).checked_sub(1).filter(|_| !delimiter.is_empty()) else {
        return Ok(Datum::Bytes(b""));
    };
    let mut found = memchr::memmem::find_iter(text, delimiter);
    let part = if nth > 0 {
        found.nth(passed).map(|at| &text[..at])
    } else {
        let from_start = found.clone().count().checked_sub(passed + 1);
        from_start.and_then(|index| found.nth(index)).map(|at| &text[at + delimiter.len()..])
    };
    Ok(Datum::Bytes(part.unwrap_or(text)))
}

fn trim<'a>(args: &Arguments<'_, 'a>, sides: &[Side]) -> Outcome<Datum<'a>> {
    let mut text = args.text(0)?;
    let unwanted = if args.count() > 1 { args.text(1)? } else { b" " };
    for side in sides.iter().filter(|_| !unwanted.is_empty()) {
        while let Some(rest) = match side {
            Side::Left => text.strip_prefix(unwanted),
            Side::Right => text.strip_suffix(unwanted),
        } {
            text = rest;
        }
    }
    Ok(Datum::Bytes(text))
}

fn padded_type(call: &mut Binding) -> Result<SqlType> {
    call.string([0], call.known_count(1))
}

fn pad<'a>(args: &Arguments<'_, 'a>, side: Side) -> Outcome<Datum<'a>> {
    let (text, wanted, padding) = (args.text(0)?, args.integer(1)?, args.text(2)?);
    let wanted = usize::try_from(wanted).map_err(|_| Stop::Null)?;
    let missing = wanted.saturating_sub(args.charset().char_count(text));
    if missing == 0 {
        return Ok(Datum::Bytes(args.split(text, wanted).0));
    }
    // MySQL refuses by the longest that so many characters could be.
    args.check_size(wanted.saturating_mul(args.charset().max_char_bytes() as usize))?;
    let padding_chars = args.charset().char_count(padding);
    let Some(times) = missing.checked_div(padding_chars) else { return Ok(Datum::Bytes(b"")) };
    let (whole, part) = (args.repeated(padding, times)?, args.split(padding, missing % padding_chars).0);
    args.joined(
        match side {
            Side::Left => [whole, part, text],
            Side::Right => [text, whole, part],
        }
        .into_iter(),
    )
}

fn repeat<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    args.repeated(args.text(0)?, args.length(1)?).map(Datum::Bytes)
}

/// Matches bytes, whatever the collation.
fn replace<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, old, new) = (args.text(0)?, args.text(1)?, args.text(2)?);
    if old.is_empty() {
        return Ok(Datum::Bytes(text));
    }
    let found = memchr::memmem::find_iter(text, old);
    let times = found.clone().count();
    let mut out =
        args.buffer((text.len() - times * old.len()).saturating_add(times.saturating_mul(new.len())))?;
    let mut copied = 0;
    for at in found {
        out.extend_from_slices_copy(&[&text[copied..at], new]);
        copied = at + old.len();
    }
    out.extend_from_slice_copy(&text[copied..]);
    Ok(Datum::Bytes(out.into_bump_slice()))
}

fn reverse<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let mut rest = args.text(0)?;
    let mut out = args.buffer(rest.len())?;
    while let (character @ [_, ..], after) = args.split(rest, 1) {
        // Reversing each character first leaves its bytes in order once the whole is reversed.
        out.extend(character.iter().rev());
        rest = after;
    }
    out.reverse();
    Ok(Datum::Bytes(out.into_bump_slice()))
}

/// MySQL maps one character to one, so `ß` has no upper case.
fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(character) } else { character }
}

/// Only `İ` has a longer lower case, which is `i` and a dot that MySQL leaves out.
fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn change_case<'a>(
    args: &Arguments<'_, 'a>,
    of_ascii: impl Fn(&u8) -> u8,
    of_any: impl Fn(char) -> char,
) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    match args.charset() {
        Charset::Binary => return Ok(Datum::Bytes(text)),
        charset if charset == Charset::Ascii || text.is_ascii() => {
            return args.collected(text.iter().map(of_ascii));
        }
        // Only the letters of ISO 8859-1 have a case here, and not those that Windows added.
        Charset::Latin1 => {
            return args
                .collected(text.iter().map(|&byte| u8::try_from(of_any(byte.into())).unwrap_or(byte)));
        }
        _ => {}
    }
    let changed = || utf8::chars(text).map(|bytes| utf8::decode(bytes).0.map(&of_any).ok_or(bytes[0]));
    let mut out = args.buffer(changed().map(|character| character.map_or(1, char::len_utf8)).sum())?;
    for character in changed() {
        match character {
            Ok(character) => out.extend_from_slice_copy(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(invalid) => out.push(invalid),
        }
    }
    Ok(Datum::Bytes(out.into_bump_slice()))
}
