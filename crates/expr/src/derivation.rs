//! Choosing the collation of an operation on strings: the strongest claim among its operands wins.

use std::fmt;

use varve_types::{Collation, Error, Result, SqlType};

use crate::{Expr, Settings};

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
        // Between equal claims, bytes win over code points and code points over a language's order.
        let rank = |claim: &Derivation| match claim.collation {
            Collation::Binary => (claim.coercibility, 0),
            Collation::Utf8mb4Bin | Collation::Utf8mb4NoPadBin => (claim.coercibility, 1),
            Collation::Utf8mb4AiCi => (claim.coercibility, 2),
        };
        let rivals = self.coercibility == other.coercibility
            && self.collation != other.collation
            && self.collation.charset() == other.collation.charset();
        if rivals && self.coercibility == Coercibility::Explicit {
            None
        } else if rivals && rank(&self) == rank(&other) {
            Some(Derivation { collation: Collation::Utf8mb4Bin, coercibility: Coercibility::None })
        } else {
            Some(std::cmp::min_by_key(self, other, rank))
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
    Ok(derive(operation, operands)?.unwrap_or(of_numbers))
}

/// The collation that the strings among `operands` compare in; `None` if there are none.
pub(crate) fn for_comparison(operation: &str, operands: &[&Expr]) -> Result<Option<Collation>> {
    match derive(operation, operands)? {
        Some(Derivation { coercibility: Coercibility::None, .. }) => Err(illegal_mix(operation, operands)),
        derived => Ok(derived.map(|derived| derived.collation)),
    }
}

fn illegal_mix(operation: &str, operands: &[&Expr]) -> Error {
    let claims: Vec<_> = operands.iter().filter_map(|operand| Derivation::of(operand)).collect();
    let (code, listed) = match &claims[..] {
        [a, b] => (1267, format!("{a} and {b} ")),
        [a, b, c] => (1270, format!("{a}, {b}, {c} ")),
        _ => (1271, String::new()),
    };
    Error::new(code, "HY000", format!("Illegal mix of collations {listed}for operation '{operation}'"))
}
