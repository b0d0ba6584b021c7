//! Internet addresses, between their text and their bytes.

use std::net::{Ipv4Addr, Ipv6Addr};

use varve_types::{Collation, Datum, SqlType};

use super::arguments::{Arguments, Outcome};
use super::binding::Binding;
use super::encoding::quoted;
use super::{Function, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("inet6_aton", 1..=1, |b| b.binary(16), inet6_aton),
    function("inet6_ntoa", 1..=1, |b| b.ascii(39), inet6_ntoa),
    function("inet_aton", 1..=1, |b| b.maybe_null(SqlType::UBIGINT), inet_aton),
    function("inet_ntoa", 1..=1, |b| b.ascii(31), inet_ntoa),
    function("is_ipv4", 1..=1, Binding::integer, |a| truth(ipv4(a.text(0)?).is_some())),
    function("is_ipv4_compat", 1..=1, Binding::integer, |a| {
        truth(binary_ipv6(a)?.is_some_and(|bits| bits >> 32 == 0 && bits > 1))
    }),
    function("is_ipv4_mapped", 1..=1, Binding::integer, |a| {
        truth(binary_ipv6(a)?.is_some_and(|bits| bits >> 32 == 0xFFFF))
    }),
    function("is_ipv6", 1..=1, Binding::integer, |a| truth(ipv6(a.text(0)?).is_some())),
];

fn truth(truth: bool) -> Outcome<Datum<'static>> {
    Ok(Datum::Int(truth.into()))
}

/// Up to four numbers of a byte each, between dots. An empty one is zero.
fn dotted_bytes(text: &[u8]) -> Option<Vec<u8>> {
    let byte = |digits: &[u8]| {
        digits.iter().try_fold(0u8, |sum, &digit| {
            sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)? as u8)
        })
    };
    text.splitn(4, |&byte| byte == b'.').map(byte).collect()
}

/// Unlike the standard library, MySQL takes leading zeros.
fn ipv4(text: &[u8]) -> Option<[u8; 4]> {
    let well_formed = text.split(|&byte| byte == b'.').all(|digits| (1..=3).contains(&digits.len()));
    dotted_bytes(text).filter(|_| well_formed)?.try_into().ok()
}

fn ipv6(text: &[u8]) -> Option<Ipv6Addr> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The argument's bytes, unless it is text or a number.
fn binary<'a>(args: &Arguments<'_, 'a>) -> Outcome<Option<&'a [u8]>> {
    Ok(Some(args.text(0)?).filter(|_| args.exprs[0].ty.collation() == Some(Collation::Binary)))
}

fn binary_ipv6(args: &Arguments<'_, '_>) -> Outcome<Option<u128>> {
    Ok(binary(args)?.and_then(|bytes| bytes.try_into().ok()).map(u128::from_be_bytes))
}

/// In a short form, such as `127.1`, the last number is the last byte.
fn inet_aton<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    match dotted_bytes(text).as_deref() {
        Some([first @ .., last]) if text.last().is_some_and(u8::is_ascii_digit) => {
            let mut bytes = [0, 0, 0, *last];
            bytes[..first.len()].copy_from_slice(first);
            Ok(Datum::UInt(u32::from_be_bytes(bytes).into()))
        }
        _ => args.ignored(args.incorrect("string", quoted(text))),
    }
}

fn inet_ntoa<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let number = args.integer(0)?;
    match u32::try_from(number) {
        Ok(bits) => args.string(&Ipv4Addr::from(bits).to_string()),
        Err(_) => args.ignored(args.incorrect("integer", number)),
    }
}

fn inet6_aton<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    match (ipv4(text), ipv6(text)) {
        (Some(bytes), _) => args.collected(bytes.into_iter()),
        (_, Some(address)) => args.collected(address.octets().into_iter()),
        _ => args.ignored(args.incorrect("string", quoted(text))),
    }
}

fn inet6_ntoa<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let bytes = binary(args)?.unwrap_or_default();
    match (<[u8; 4]>::try_from(bytes), <[u8; 16]>::try_from(bytes)) {
        (Ok(bytes), _) => args.string(&Ipv4Addr::from(bytes).to_string()),
        (_, Ok(bytes)) => args.string(&ipv6_text(bytes.into())),
        _ => args.ignored(args.incorrect("string", quoted(args.text(0)?))),
    }
}

/// Unlike RFC 5952, MySQL shortens even a single zero, and writes compatible addresses with dots.
fn ipv6_text(address: Ipv6Addr) -> String {
    let (words, last) = (address.segments(), Ipv4Addr::from(address.to_bits() as u32));
    let joined = |words: &[u16]| words.iter().map(|word| format!("{word:x}")).collect::<Vec<_>>().join(":");
    let zeros_from = |start: usize| (words[start..].iter().take_while(|&&word| word == 0).count(), start);
    match (0..words.len()).rev().map(zeros_from).max_by_key(|(zeros, _)| *zeros) {
        Some((6, 0)) => format!("::{last}"),
        Some((5, 0)) if words[5] == 0xFFFF => format!("::ffff:{last}"),
        Some((zeros @ 1.., start)) => {
            format!("{}::{}", joined(&words[..start]), joined(&words[start + zeros..]))
        }
        _ => joined(&words),
    }
}
