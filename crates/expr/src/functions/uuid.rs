//! Making unique identifiers, and packing them into bytes.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use varve_types::{Collation, Datum, SqlType};

use super::arguments::{Arguments, Outcome};

use super::binding::Binding;
use super::{Function, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("bin_to_uuid", 1..=2, |b| b.ascii(36), bin_to_uuid),
    function("is_uuid", 1..=1, Binding::maybe_integer, |a| {
        Ok(Datum::Int(parse(a.text(0)?).is_some().into()))
    }),
    function("uuid", 0..=0, |b| b.maybe_null(UUID_TYPE), |a| a.string(&text(generate()))).volatile_from(0),
    function("uuid_short", 0..=0, |_| Ok(SqlType::UBIGINT), uuid_short).volatile_from(0),
    function("uuid_to_bin", 1..=2, |b| b.binary(16), uuid_to_bin),
];

const UUID_TYPE: SqlType = SqlType::VarChar { chars: 36, collation: Collation::SYSTEM };
/// Where each of the first eight bytes comes from, when the time's high part is to lead.
const HIGH_TIME_FIRST: [usize; 8] = [6, 7, 4, 5, 0, 1, 2, 3];

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// A UUID of version 1. Its time never repeats within a process, and its node is random for each process.
fn generate() -> u128 {
    const TICKS_FROM_1582_TO_1970: u64 = 0x01B2_1DD2_1381_4000;
    const VARIANT_AND_MULTICAST: u64 = 1 << 63 | 1 << 40;
    static LAST_TICKS: AtomicU64 = AtomicU64::new(0);
    static SEQUENCE_AND_NODE: LazyLock<u64> =
        LazyLock::new(|| getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)) >> 2 | VARIANT_AND_MULTICAST);
    LAST_TICKS
        .fetch_max((since_epoch().as_nanos() / 100) as u64 + TICKS_FROM_1582_TO_1970, Ordering::Relaxed);
    let ticks = LAST_TICKS.fetch_add(1, Ordering::Relaxed);
    let time = ticks << 32 | (ticks >> 32 & 0xFFFF) << 16 | 0x1000 | ticks >> 48 & 0x0FFF;
    u128::from(time) << 64 | u128::from(*SEQUENCE_AND_NODE)
}

/// The server's id, then a count that starts from the time of the first call.
fn uuid_short<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(since_epoch().as_secs() << 24));
    let count = NEXT.fetch_add(1, Ordering::Relaxed);
    Ok(Datum::UInt((u64::from(args.cx.session.server_id()) << 56).wrapping_add(count)))
}

fn text(uuid: u128) -> String {
    let hex = format!("{uuid:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

/// 32 digits, or 36 characters with dashes, which may be in braces.
fn parse(text: &[u8]) -> Option<u128> {
    let dashes: &[usize] = if text.len() == 32 { &[] } else { &[8, 13, 18, 23] };
    let text = match text {
        [b'{', inner @ .., b'}'] if inner.len() == 36 => inner,
        _ if text.len() == 32 + dashes.len() => text,
        _ => return None,
    };
    text.iter().enumerate().try_fold(0, |uuid, (at, &byte)| match dashes.contains(&at) {
        true => (byte == b'-').then_some(uuid),
        false => Some(uuid << 4 | u128::from(char::from(byte).to_digit(16)?)),
    })
}

/// For each packed byte, its place in the UUID.
fn places(args: &Arguments<'_, '_>) -> Outcome<[usize; 16]> {
    let swapped = args.count() > 1 && args.exprs[1].is_true(args.row, args.cx)?;
    Ok(std::array::from_fn(|at| HIGH_TIME_FIRST.get(at).filter(|_| swapped).copied().unwrap_or(at)))
}

fn uuid_to_bin<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let text = args.text(0)?;
    let uuid = parse(text).ok_or_else(|| args.incorrect("string", text.escape_ascii()))?.to_be_bytes();
    args.collected(places(args)?.into_iter().map(|place| uuid[place]))
}

fn bin_to_uuid<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (packed, mut uuid) = (args.text(0)?, [0; 16]);
    if packed.len() != uuid.len() {
        return Err(args.incorrect("string", packed.escape_ascii()).into());
    }
    places(args)?.into_iter().zip(packed).for_each(|(place, &byte)| uuid[place] = byte);
    args.string(&text(u128::from_be_bytes(uuid)))
}
