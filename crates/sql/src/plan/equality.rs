//! Equalities that a hash table can answer.

use varve_expr::{CompareOp, Expr, Kind, converted_to};
use varve_types::key::KeyPart;
use varve_types::temporal::{MAX_DIGITS, TemporalKind};
use varve_types::{Decimal, SqlType};

use super::key_part;

/// Two values are equal exactly when `key` gives them the same bytes.
#[derive(Clone)]
pub(crate) struct Equality {
    pub probe: Expr,
    pub stored: Expr,
    pub key: KeyPart,
    /// `<=>`, under which NULL finds NULL.
    pub matches_null: bool,
}

impl Equality {
    /// `term` as an equality of a side that `is_probe` accepts with one that `is_stored` does.
    pub fn of(
        term: &Expr,
        is_probe: impl Fn(&Expr) -> bool,
        is_stored: impl Fn(&Expr) -> bool,
    ) -> Option<Self> {
        let Kind::Compare { op: op @ (CompareOp::Eq | CompareOp::NullSafeEq), left, right, collation } =
            &term.kind
        else {
            return None;
        };
        let (probe, stored) =
            [(left, right), (right, left)].into_iter().find(|(a, b)| is_probe(a) && is_stored(b))?;
        let is_exact = |ty| {
            matches!(ty, SqlType::Int { .. } | SqlType::Decimal { .. } | SqlType::Year | SqlType::Bit { .. })
        };
        let is_number = |ty| is_exact(ty) || matches!(ty, SqlType::Float | SqlType::Double);
        let (a, b) = (key_part(probe.ty, false).ty, key_part(stored.ty, false).ty);
        let (ty, converts) = match *collation {
            _ if term.is_volatile() => return None,
            _ if (a, b) == (SqlType::Json, SqlType::Json) => (a, false),
            Some(collation) if a.is_string() && b.is_string() => {
                (SqlType::VarChar { chars: 0, collation }, false)
            }
            None if a == b && a.collation().is_none() => (a, false),
            None if let Some((a, b)) = a.temporal_kind().zip(b.temporal_kind()) => {
                (if a == b { a } else { TemporalKind::DateTime }.with_digits(MAX_DIGITS), true)
            }
            None if is_exact(a) && is_exact(b) => {
                (SqlType::Decimal { precision: Decimal::MAX_PRECISION, scale: 0 }, true)
            }
            None if is_number(a) && is_number(b) => (SqlType::Double, true),
            _ => return None,
        };
        let side = |expr: &Expr| match expr.ty {
            SqlType::Decimal { .. } if is_exact(ty) => expr.clone(),
            SqlType::Enum(_) => converted_to(expr.clone(), ty),
            _ if converts => converted_to(expr.clone(), ty),
            _ => expr.clone(),
        };
        let matches_null = *op == CompareOp::NullSafeEq;
        Some(Self { probe: side(probe), stored: side(stored), key: key_part(ty, false), matches_null })
    }
}
