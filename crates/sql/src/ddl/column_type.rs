//! The parts of a column's type beyond plain numbers and strings: times, bits, members and number styles.

use varve_syntax::ast::{DataType, NumberOptions};
use varve_types::temporal::{MAX_DIGITS, TemporalKind};
use varve_types::{Charset, Collation, Decimal, Error, Members, NumberStyle, Result, SqlType};

use crate::errors;

const MAX_BITS: u32 = 64;
const MAX_WIDTH: u32 = 255;
const MAX_LABEL_CHARS: usize = 255;

pub(super) fn temporal(name: &str, kind: TemporalKind, digits: u32) -> Result<SqlType> {
    if digits > MAX_DIGITS.into() {
        return Err(errors::precision_too_big(digits, name, MAX_DIGITS));
    }
    Ok(kind.with_digits(digits as u8))
}

pub(super) fn year(width: Option<u32>) -> Result<SqlType> {
    match width {
        None | Some(4) => Ok(SqlType::Year),
        Some(_) => Err(Error::new(1818, "HY000", "Invalid display width. Use YEAR instead.")),
    }
}

pub(super) fn bit(name: &str, bits: u32) -> Result<SqlType> {
    match bits {
        0 => Err(invalid_size(name)),
        1..=MAX_BITS => Ok(SqlType::Bit { bits: bits as u8 }),
        _ => Err(errors::display_width_too_big(name, MAX_BITS)),
    }
}

fn invalid_size(name: &str) -> Error {
    Error::new(3013, "HY000", format!("Invalid size for column '{name}'."))
}

pub(super) fn members(
    name: &str,
    labels: &[Vec<u8>],
    is_set: bool,
    collation: Collation,
    client: Charset,
) -> Result<SqlType> {
    let (kind, most) = if is_set { ("SET", u64::BITS as usize) } else { ("ENUM", u16::MAX.into()) };
    if labels.len() > most {
        return Err(match is_set {
            true => Error::new(1097, "HY000", format!("Too many strings for column {name} and SET")),
            false => Error::new(3504, "HY000", format!("Too many enumeration values for column {name}.")),
        });
    }
    let mut labels: Vec<_> =
        labels.iter().map(|label| collation.charset().convert(label, client).text.into_owned()).collect();
    for label in &mut labels {
        while collation != Collation::Binary && label.pop_if(|last| *last == b' ').is_some() {}
        if collation.charset().char_count(label) > MAX_LABEL_CHARS {
            return Err(Error::new(
                3505,
                "HY000",
                format!("Too long enumeration/set value for column {name}."),
            ));
        }
        if (is_set && label.contains(&b',')) || collation.charset().valid_len(label) < label.len() {
            let message = format!(
                "Illegal {} '{}' value found during parsing",
                kind.to_lowercase(),
                String::from_utf8_lossy(label)
            );
            return Err(Error::new(1367, "22007", message));
        }
    }
    let mut sorted: Vec<_> = labels.iter().collect();
    sorted.sort_by(|a, b| collation.compare(a, b));
    if let Some(pair) = sorted.windows(2).find(|pair| collation.compare(pair[0], pair[1]).is_eq()) {
        let message = format!(
            "Column '{name}' has duplicated value '{:.64}' in {kind}",
            String::from_utf8_lossy(pair[0])
        );
        return Err(Error::new(1291, "HY000", message));
    }
    Members::new(labels, collation, is_set).map(SqlType::Enum)
}

pub(super) fn style(name: &str, data_type: &DataType, ty: SqlType) -> Result<NumberStyle> {
    let (NumberOptions { unsigned, zerofill }, width, scale) = match *data_type {
        DataType::Integer { options, display_width, .. } => {
            (options, display_width.filter(|&width| width > 0), None)
        }
        DataType::Float { options, precision, scale, .. } => (options, scale.and(precision), scale),
        DataType::Decimal { options, .. } => (options, Some(ty.max_chars() as u32 - 1), None),
        DataType::Year(_) => (NumberOptions { unsigned: false, zerofill: true }, None, None),
        _ => return Ok(NumberStyle::default()),
    };
    let digits = match width.zip(scale) {
        Some((_, scale)) if scale > Decimal::MAX_SCALE.into() => {
            return Err(errors::scale_too_big(scale, name, Decimal::MAX_SCALE));
        }
        Some((width, scale)) if scale > width => return Err(errors::scale_above_precision(name)),
        Some((width, _)) if width == 0 || width > MAX_WIDTH => {
            return Err(errors::display_width_too_big(name, MAX_WIDTH));
        }
        digits => digits.map(|(width, scale)| (width as u8, scale as u8)),
    };
    let width = width.map_or(ty.max_chars() as u8, |width| width as u8);
    Ok(NumberStyle { unsigned: unsigned && !ty.is_integer(), zerofill: zerofill.then_some(width), digits })
}
