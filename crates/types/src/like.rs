//! The LIKE operator.
//!
//! It matches character by character, so `'ß' LIKE 'ss'` is false though the two are equal, and
//! trailing spaces count in every collation.

use crate::{Charset, Collation, utf8};

/// Takes time proportional to the product of the two lengths at worst.
pub fn like(text: &[u8], pattern: &[u8], escape: Option<char>, collation: Collation) -> bool {
    let Ok(matched) =
        like_interruptible(text, pattern, escape, collation, || Ok::<(), std::convert::Infallible>(()));
    matched
}

/// As [`like`], calling `check` every so often so that a long match can be abandoned.
pub fn like_interruptible<E>(
    mut text: &[u8],
    mut pattern: &[u8],
    escape: Option<char>,
    collation: Collation,
    mut check: impl FnMut() -> Result<(), E>,
) -> Result<bool, E> {
    const STEPS_BETWEEN_CHECKS: u64 = 1 << 16;
    let charset = collation.charset();
    let mut buffer = [0; 4];
    let escape = escape.and_then(|escape| charset.encode(escape, &mut buffer));
    // Only the latest `%` ever needs to take more text: the earlier ones could gain nothing by it.
    let mut retry: Option<(&[u8], &[u8])> = None;
    let mut steps = 0u64;
    loop {
        steps += 1;
        if steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            check()?;
        }
        let matched = match next_token(&mut pattern, escape, charset) {
            Some(Token::AnyRun) if pattern.is_empty() => return Ok(true),
            Some(Token::AnyRun) => {
                retry = Some((text, pattern));
                true
            }
            Some(Token::AnyOne) => next_char(&mut text, charset).is_some(),
            Some(Token::Literal(wanted)) => {
                next_char(&mut text, charset).is_some_and(|found| collation.same_character(found, wanted))
            }
            None if text.is_empty() => return Ok(true),
            None => false,
        };
        if !matched {
            let Some((retry_text, retry_pattern)) = &mut retry else { return Ok(false) };
            if next_char(retry_text, charset).is_none() {
                return Ok(false);
            }
            (text, pattern) = (retry_text, retry_pattern);
        }
    }
}

enum Token<'a> {
    AnyRun,
    AnyOne,
    Literal(&'a [u8]),
}

#[inline]
fn next_token<'a>(pattern: &mut &'a [u8], escape: Option<&[u8]>, charset: Charset) -> Option<Token<'a>> {
    Some(match next_char(pattern, charset)? {
        character if Some(character) == escape => {
            Token::Literal(next_char(pattern, charset).unwrap_or(character))
        }
        b"%" => Token::AnyRun,
        b"_" => Token::AnyOne,
        character => Token::Literal(character),
    })
}

#[inline]
fn next_char<'a>(text: &mut &'a [u8], charset: Charset) -> Option<&'a [u8]> {
    let len = if charset.is_unicode() { utf8::decode(text).1 } else { 1 };
    text.split_off(..len)
}
