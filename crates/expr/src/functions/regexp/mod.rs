//! Regular expressions. Matching takes time linear in the text, whatever the pattern.

mod compile;

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use regex::Captures;
use varve_types::{Charset, Collation, Datum, Error, Result};

use super::arguments::{Arguments, Outcome, Stop};
use super::binding::Binding;
use super::{Function, function};
use crate::{derivation, errors};
use compile::{Compiled, Options};

pub(super) const FUNCTIONS: &[Function] = &[
    function("regexp_instr", 2..=6, |b| check(b).and_then(|()| b.integer()), instr),
    function("regexp_like", 2..=3, |b| check(b).and_then(|()| b.integer()), like),
    function("regexp_replace", 3..=6, |b| check(b).and_then(|()| b.string([0, 1], 1 << 24)), replace),
    function("regexp_substr", 2..=5, |b| check(b).and_then(|()| b.string([0, 1], b.chars([0]))), substr),
];

/// Whether a plain, case-sensitive `pattern` occurs in `text`. `None` if it is malformed.
pub(super) fn finds(pattern: &[u8], text: &str) -> Result<Option<bool>> {
    const MALFORMED: RangeInclusive<u16> = 3685..=3697;
    if pattern.is_empty() {
        return Ok(Some(true));
    }
    match compile::cached(&String::from_utf8_lossy(pattern), Options::default()) {
        Err(error) if MALFORMED.contains(&error.code()) => Ok(None),
        compiled => Ok(Some(compiled?.regex.is_match(text))),
    }
}

fn check(call: &mut Binding) -> Result<()> {
    let (text, pattern) = (&call.args[0], &call.args[1]);
    if let (Some(a), Some(b)) = (text.ty.collation(), pattern.ty.collation())
        && (a == Collation::Binary) != (b == Collation::Binary)
    {
        let (a, b, name) = (a.name(), b.name(), call.name);
        let message =
            format!("Character set '{a}' cannot be used in conjunction with '{b}' in call to {name}.");
        return Err(Error::new(3995, "HY000", message));
    }
    call.collation =
        derivation::for_comparison(call.name, &[text, pattern])?.or(Some(call.settings.collation));
    Ok(())
}

/// MySQL reads bytes as the characters of latin1.
fn as_text(collation: Option<Collation>) -> Charset {
    collation.map(Collation::charset).filter(|&charset| charset != Charset::Binary).unwrap_or(Charset::Latin1)
}

fn unicode<'a>(args: &Arguments<'_, 'a>, index: usize) -> Outcome<Cow<'a, str>> {
    let value = args.present(index)?;
    let converted = Charset::Utf8mb4
        .convert(args.exprs[index].text_of(value, args.cx), as_text(args.exprs[index].ty.collation()));
    Ok(String::from_utf8_lossy(converted.text_in(args.cx.arena)))
}

fn result<'a>(args: &Arguments<'_, 'a>, text: &str) -> Outcome<Datum<'a>> {
    args.joined([&*as_text(args.collation).convert(text.as_bytes(), Charset::Utf8mb4).text].into_iter())
}

/// `flags` is the position of the argument that may hold options.
fn pattern(args: &Arguments<'_, '_>, flags: usize) -> Outcome<Rc<Compiled>> {
    let mut options =
        Options { ignores_case: args.collation.is_some_and(Collation::ignores_case), ..Options::default() };
    for flag in if flags < args.count() { args.text(flags)? } else { b"" } {
        match flag {
            b'c' | b'i' => options.ignores_case = *flag == b'i',
            b'm' => options.multiline = true,
            b'n' => options.dot_matches_all = true,
            b'u' => options.unix_lines = true,
            _ => return Err(errors::wrong_arguments(args.function.name()).into()),
        }
    }
    Ok(compile::cached(&unicode(args, 1)?, options)?)
}

fn integer_or(args: &Arguments<'_, '_>, index: usize, default: i128) -> Outcome<i128> {
    if index < args.count() { args.integer(index) } else { Ok(default) }
}

fn out_of_bounds() -> Error {
    Error::new(3686, "HY000", "Index out of bounds in regular expression search.")
}

/// The offset of the character at `position`, which may be one past the last.
fn offset(args: &Arguments<'_, '_>, text: &str, position: i128) -> Result<usize> {
    let skipped =
        usize::try_from(position - 1).map_err(|_| errors::wrong_parameters(args.function.name()))?;
    text.char_indices().map(|(at, _)| at).chain([text.len()]).nth(skipped).ok_or_else(out_of_bounds)
}

/// A match and its groups.
struct Found<'t> {
    captures: Captures<'t>,
    /// Where the match ends, short of any line end that `$` only looked at.
    end: usize,
}

impl Found<'_> {
    fn group(&self, index: usize) -> Range<usize> {
        self.captures.get(index).map_or(0..0, |group| group.start().min(self.end)..group.end().min(self.end))
    }
}

/// The matches from `start` on. As in ICU, an empty one may follow directly on another that is not.
fn matches<'t>(
    args: &Arguments<'_, '_>,
    pattern: &Compiled,
    text: &'t str,
    start: usize,
) -> impl Iterator<Item = Result<Found<'t>>> {
    let mut next = Some(start);
    std::iter::from_fn(move || {
        let captures = pattern.regex.captures_at(text, next?)?;
        let line_end = pattern.line_ends.iter().find_map(|&group| captures.get(group));
        let found = Found { end: line_end.map_or(captures.get_match().end(), |it| it.start()), captures };
        next = match found.group(0).is_empty() {
            true => text[found.end..].chars().next().map(|skipped| found.end + skipped.len_utf8()),
            false => Some(found.end),
        };
        Some(args.cx.session.check_interrupt().map(|()| found))
    })
}

fn nth_match(
    args: &Arguments<'_, '_>,
    pattern: &Compiled,
    text: &str,
    start: usize,
    occurrence: i128,
) -> Result<Option<Range<usize>>> {
    for (number, found) in (1..).zip(matches(args, pattern, text, start)) {
        let found = found?;
        if number >= occurrence {
            return Ok(Some(found.group(0)));
        }
    }
    Ok(None)
}

fn like<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    Ok(Datum::Int(pattern(args, 2)?.regex.is_match(&unicode(args, 0)?).into()))
}

fn instr<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (position, occurrence) = (integer_or(args, 2, 1)?, integer_or(args, 3, 1)?);
    let wants_end @ 0..=1 = integer_or(args, 4, 0)? else {
        return Err(errors::wrong_arguments("regexp_instr: return_option must be 1 or 0.").into());
    };
    let (pattern, text) = (pattern(args, 5)?, unicode(args, 0)?);
    // This function alone searches as if the text began at the position.
    let start = offset(args, &text, position).ok().filter(|&start| start == 0 || start < text.len());
    let rest = &text[start.ok_or_else(out_of_bounds)?..];
    let found = nth_match(args, &pattern, rest, 0, occurrence)?;
    let at = found.map(|found| if wants_end == 1 { found.end } else { found.start });
    Ok(Datum::Int(at.map_or(0, |at| position as i64 + rest[..at].chars().count() as i64)))
}

fn substr<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (position, occurrence) = (integer_or(args, 2, 1)?, integer_or(args, 3, 1)?);
    let (pattern, text) = (pattern(args, 4)?, unicode(args, 0)?);
    let found = nth_match(args, &pattern, &text, offset(args, &text, position)?, occurrence)?;
    result(args, &text[found.ok_or(Stop::Null)?])
}

/// Occurrence zero stands for all.
fn replace<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (position, occurrence) = (integer_or(args, 3, 1)?, integer_or(args, 4, 0)?);
    let (pattern, text, template) = (pattern(args, 5)?, unicode(args, 0)?, unicode(args, 2)?);
    let start = offset(args, &text, position)?;
    let (mut out, mut copied) = (String::new(), 0);
    for (number, found) in (1..).zip(matches(args, &pattern, &text, start).filter(|_| !text.is_empty())) {
        let found = found?;
        if number < occurrence {
            continue;
        }
        out += &text[copied..found.group(0).start];
        copied = found.end;
        let mut rest = &*template;
        while !rest.is_empty() {
            out += next_piece(&mut rest, &pattern, |group| &text[found.group(group)])?;
            args.check_size(out.len())?;
            args.cx.admit(out.len())?;
        }
        if occurrence != 0 {
            break;
        }
    }
    result(args, &(out + &text[copied..]))
}

/// Takes from a replacement some plain text, an escaped character, `$number` or `${name}`.
fn next_piece<'t>(
    rest: &mut &'t str,
    pattern: &Compiled,
    group: impl Fn(usize) -> &'t str,
) -> Result<&'t str> {
    let bad_name = || Error::new(3887, "HY000", "A capture group has an invalid name.");
    let (piece, after) = if let Some(escaped) = rest.strip_prefix('\\') {
        escaped.split_at(escaped.chars().next().map_or(0, char::len_utf8))
    } else if let Some(named) = rest.strip_prefix("${") {
        let (name, after) = named.split_once('}').ok_or_else(bad_name)?;
        (
            group(pattern.regex.capture_names().position(|known| known == Some(name)).ok_or_else(bad_name)?),
            after,
        )
    } else if let Some(numbered) = rest.strip_prefix('$') {
        // A number has as many digits as still name a group.
        let digits = numbered.bytes().take_while(u8::is_ascii_digit).take(9).count();
        let index = |len| Some((*pattern.groups.get(numbered[..len].parse::<usize>().ok()?)?, len));
        let (index, len) = (1..=digits).map_while(index).last().ok_or_else(if digits == 0 {
            bad_name
        } else {
            out_of_bounds
        })?;
        (group(index), &numbered[len..])
    } else {
        rest.split_at(rest.find(['\\', '$']).unwrap_or(rest.len()))
    };
    *rest = after;
    Ok(piece)
}
