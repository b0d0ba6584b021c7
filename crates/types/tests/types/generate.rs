//! Random types and values, drawn so that neighbours, ties and extremes are common.

use fastrand::Rng;
use varve_types::{Collation, Decimal, IntWidth, SqlType, TextSize, Value};

pub fn sql_type(random: &mut Rng) -> SqlType {
    let widths = [IntWidth::Tiny, IntWidth::Small, IntWidth::Medium, IntWidth::Int, IntWidth::Big];
    let collation = random.choice(Collation::ALL).unwrap();
    match random.u8(..8) {
        0 | 1 => SqlType::Int { width: random.choice(widths).unwrap(), unsigned: random.bool() },
        2 => SqlType::Float,
        3 => SqlType::Double,
        4 => {
            let precision = random.u8(1..=Decimal::MAX_PRECISION);
            SqlType::Decimal { precision, scale: random.u8(..=precision.min(Decimal::MAX_SCALE)) }
        }
        5 => SqlType::Text { size: TextSize::Long, collation },
        _ => SqlType::VarChar { chars: 100, collation },
    }
}

/// Not always valid UTF-8.
pub fn text(random: &mut Rng) -> Vec<u8> {
    let characters =
        "aAásSß  \t\0\u{1}\u{2}~\u{301}한하中😀\u{10FFFF}".split_inclusive(|_| true).map(str::as_bytes);
    let pieces: Vec<_> = characters.chain([&b"\xFF"[..], b"\xC3", b"\xA1", b"longer than a word"]).collect();
    (0..random.usize(..5)).flat_map(|_| *random.choice(&pieces).unwrap()).copied().collect()
}

pub fn decimal(random: &mut Rng, precision: u8, scale: u8) -> Decimal {
    let count = random.u8(..=precision);
    let digits: String = (0..count).map(|_| random.choice(['0', '0', '1', '5', '9', '9']).unwrap()).collect();
    format!("{}0{digits}e-{scale}", if random.bool() { "-" } else { "" }).parse().unwrap()
}

pub fn value(random: &mut Rng, ty: SqlType, nullable: bool) -> Value {
    let magnitude = [0.0, 1e-40, 0.1, 1.0, 3e38, random.f64()][random.usize(..6)];
    let double = if random.bool() { -magnitude } else { magnitude };
    match ty {
        _ if nullable && random.u8(..6) == 0 => Value::Null,
        SqlType::Int { width, unsigned } => {
            let (least, greatest) = width.range(unsigned);
            let integer =
                [least, greatest, random.i128(-2..3), random.i128(least..greatest)][random.usize(..4)];
            varve_types::Datum::integer(integer.max(least), unsigned).to_value()
        }
        SqlType::Float => Value::Float(double as f32),
        SqlType::Double => Value::Double(double),
        SqlType::Decimal { precision, scale } => Value::Decimal(decimal(random, precision, scale)),
        _ => Value::Bytes(text(random)),
    }
}
