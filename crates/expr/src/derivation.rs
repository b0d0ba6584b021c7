//! Choosing the collation of an operation on strings: the strongest claim among its operands wins, and the
//! others are converted to its character set.

use std::cmp::Ordering;
use std::fmt;

use varve_types::{Charset, Collation, Datum, Error, Result, SqlType, Value};

use crate::typing::{max_chars, string_type};
use crate::{Context, Expr, Kind, Settings};

/// How readily a string gives up its collation, least first. The numbers are COERCIBILITY()'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coercibility {
    /// From a COLLATE clause.
    Explicit,
    /// Made of strings whose collations conflict.
    None,
    /// From a column, a user variable or a cast.
    Implicit,
    /// From the server, as VERSION() is.
    SystemConstant,
    /// From a literal.
    Coercible,
    Numeric,
    /// NULL.
    Ignorable,
}

impl Coercibility {
    pub(crate) fn of(ty: &SqlType, if_string: Coercibility) -> Coercibility {
        match ty {
            SqlType::Null => Coercibility::Ignorable,
            _ if ty.is_string() => if_string,
            _ => Coercibility::Numeric,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Derivation {
    pub collation: Collation,
    pub coercibility: Coercibility,
}

impl Derivation {
    fn of(expr: &Expr) -> Option<Derivation> {
        Some(Derivation { collation: expr.ty.collation()?, coercibility: expr.coercibility })
    }

    /// `None` if the two cannot be used together at all.
    fn merge(self, other: Derivation) -> Option<Derivation> {
        let charset = self.collation.charset();
        if charset != other.collation.charset() {
            let mut pairs = [(self, other), (other, self)].into_iter();
            return pairs.find(|(one, other)| one.converts(*other)).map(|(winner, _)| winner);
        }
        match self.coercibility.cmp(&other.coercibility) {
            Ordering::Less => Some(self),
            Ordering::Greater => Some(other),
            Ordering::Equal if self.collation == other.collation => Some(self),
            Ordering::Equal if self.coercibility == Coercibility::Explicit => None,
            // Between equal claims, the order of codes wins over a language's.
            Ordering::Equal => {
                Some(match (self.collation.orders_by_code(), other.collation.orders_by_code()) {
                    (true, false) => self,
                    (false, true) => other,
                    _ => Derivation { collation: charset.bin_collation(), coercibility: Coercibility::None },
                })
            }
        }
    }

    /// Whether it wins over a claim in another character set.
    fn converts(self, other: Derivation) -> bool {
        let (own, others) = (self.collation.charset(), other.collation.charset());
        match self.coercibility.cmp(&other.coercibility) {
            Ordering::Greater => false,
            Ordering::Less => {
                own.is_unicode()
                    || own == Charset::Binary
                    || matches!(others, Charset::Ascii | Charset::Binary)
                    || other.coercibility >= Coercibility::SystemConstant
            }
            Ordering::Equal => {
                let widening = [Charset::Ascii, Charset::Latin1, Charset::Utf8mb3, Charset::Utf8mb4];
                let width =
                    |charset| widening.iter().position(|&known| known == charset).unwrap_or(usize::MAX);
                width(own) > width(others)
            }
        }
    }
}

impl fmt::Display for Derivation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 7] =
            ["EXPLICIT", "NONE", "IMPLICIT", "SYSCONST", "COERCIBLE", "NUMERIC", "IGNORABLE"];
        write!(f, "({},{})", self.collation.name(), NAMES[self.coercibility as usize])
    }
}

/// `None` if no operand is a string.
fn derive(operation: &str, operands: &[&Expr]) -> Result<Option<Derivation>> {
    let mut claims = operands.iter().filter_map(|operand| Derivation::of(operand));
    let Some(first) = claims.next() else { return Ok(None) };
    claims.try_fold(first, Derivation::merge).map(Some).ok_or_else(|| illegal_mix(operation, operands))
}

/// The collation of a string that is made from `operands`.
pub(crate) fn for_result(operation: &str, operands: &[&Expr], settings: Settings) -> Result<Derivation> {
    let of_numbers = Derivation { collation: settings.collation, coercibility: Coercibility::Coercible };
    if !operands.is_empty() && operands.iter().all(|operand| operand.ty == SqlType::Null) {
        return Ok(Derivation { collation: Collation::Binary, coercibility: Coercibility::Ignorable });
    }
    let derived =
        derive(operation, operands)?.filter(|derived| derived.coercibility != Coercibility::Ignorable);
    let has_bits = operands.iter().any(|operand| matches!(operand.ty, SqlType::Bit { .. }));
    if has_bits && derived.is_none_or(|derived| derived.coercibility >= Coercibility::Implicit) {
        return Ok(Derivation { collation: Collation::Binary, coercibility: Coercibility::Implicit });
    }
    Ok(derived.unwrap_or(of_numbers))
}

/// The collation that the strings among `operands` compare in; `None` if there are none.
pub(crate) fn for_comparison(operation: &str, operands: &[&Expr]) -> Result<Option<Collation>> {
    match derive(operation, operands)? {
        Some(Derivation { coercibility: Coercibility::None, .. }) => Err(illegal_mix(operation, operands)),
        derived => Ok(derived.map(|derived| derived.collation)),
    }
}

/// Makes the strings among `operands` valid in the character set of `collation`. An operand that needs no
/// conversion stays as it is, so that an index on it can serve.
pub fn recode<'e>(
    operation: &str,
    collation: Option<Collation>,
    operands: impl IntoIterator<Item = &'e mut Expr>,
) -> Result<()> {
    let Some(to) = collation else { return Ok(()) };
    let foreign =
        |operand: &Expr| operand.ty.collation().filter(|from| !to.charset().takes_bytes_of(from.charset()));
    let operands: Vec<_> = operands.into_iter().collect();
    if operands.iter().all(|operand| foreign(operand).is_none()) {
        return Ok(());
    }
    let mixed = illegal_mix(operation, &operands.iter().map(|operand| &**operand).collect::<Vec<_>>());
    for operand in operands {
        let Some(from) = foreign(operand) else { continue };
        let ty = string_type(max_chars(operand, to), to);
        operand.kind = match &operand.kind {
            Kind::Const(Value::Bytes(text)) => match to.charset().convert(text, from.charset()) {
                converted if converted.first_loss.is_some() => return Err(mixed),
                converted => Kind::Const(Value::Bytes(converted.text.into_owned())),
            },
            // Only a placeholder can be NULL: a literal that became a parameter cannot.
            Kind::Param(_) if operand.nullable => {
                Kind::Recode { operand: operand.clone().into(), on_loss: impossible_for_parameter(from, to) }
            }
            _ => Kind::Recode { operand: operand.clone().into(), on_loss: mixed.clone() },
        };
        operand.ty = ty;
    }
    Ok(())
}

pub(crate) fn eval_recode<'a>(
    value: Datum<'a>,
    from: &SqlType,
    to: &SqlType,
    on_loss: &Error,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    let (Datum::Bytes(_) | Datum::Member(..) | Datum::Json(_), Some(to)) = (value, to.collation()) else {
        return Ok(value);
    };
    cx.converted(value.text_in(cx.arena), from, to.charset()).and_then(|(text, lossy)| match lossy {
        true => Err(on_loss.clone()),
        false => Ok(Datum::Bytes(text)),
    })
}

impl<'a> Context<'a> {
    /// The text of a value of type `from` as `to` writes it, and whether that lost a character.
    #[inline]
    pub(crate) fn converted(&self, text: &'a [u8], from: &SqlType, to: Charset) -> Result<(&'a [u8], bool)> {
        match from.collation().map(Collation::charset) {
            Some(from) if !to.takes_bytes_of(from) => {
                self.admit(text.len() * to.max_char_bytes() as usize)?;
                let converted = to.convert(text, from);
                let lossy = converted.first_loss.is_some();
                Ok((converted.text_in(self.arena), lossy))
            }
            _ => Ok((text, false)),
        }
    }
}

fn impossible_for_parameter(from: Collation, to: Collation) -> Error {
    let message =
        format!("Conversion from collation {} into {} impossible for parameter", from.name(), to.name());
    Error::new(3988, "HY000", message)
}

fn illegal_mix(operation: &str, operands: &[&Expr]) -> Error {
    let null = Derivation { collation: Collation::Binary, coercibility: Coercibility::Ignorable };
    let claim = |operand: &&Expr| Derivation::of(operand).or((operand.ty == SqlType::Null).then_some(null));
    let claims: Vec<_> = operands.iter().filter_map(claim).collect();
    let (code, listed) = match &claims[..] {
        [a, b] => (1267, format!("{a} and {b} ")),
        [a, b, c] => (1270, format!("{a}, {b}, {c} ")),
        _ => (1271, String::new()),
    };
    Error::new(code, "HY000", format!("Illegal mix of collations {listed}for operation '{operation}'"))
}
