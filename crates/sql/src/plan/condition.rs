//! The part of a WHERE clause that one index can answer.
//!
//! A condition holds for every row that the clause accepts, and perhaps for more. Its values are
//! expressions, which each execution turns into key ranges.

use varve_expr::{CompareOp, Expr, Kind};
use varve_store::Index;
use varve_types::{Collation, SqlType};

use crate::bind::Source;

/// `part` is a column's place in the index.
#[derive(Clone)]
pub(crate) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Compare { part: usize, op: CompareOp, value: Expr },
    In { part: usize, values: Vec<Expr> },
    Null { part: usize, negated: bool },
    Like { part: usize, pattern: Expr, escape: Expr },
}

impl Condition {
    pub fn all(mut conditions: Vec<Condition>) -> Option<Condition> {
        // If there are too many combinations, those on later columns are the ones left out.
        conditions.sort_by_key(|condition| !condition.narrows());
        if conditions.len() > 1 { Some(Condition::All(conditions)) } else { conditions.pop() }
    }

    /// Whether it says something of the index's first column, without which it excludes no keys.
    pub fn narrows(&self) -> bool {
        match self {
            Self::All(terms) => terms.iter().any(Self::narrows),
            Self::Any(terms) => terms.iter().all(Self::narrows),
            _ => self.parts() == 1,
        }
    }

    /// How many of the index's columns it reaches.
    pub fn parts(&self) -> usize {
        match self {
            Self::All(terms) | Self::Any(terms) => terms.iter().map(Self::parts).max().unwrap_or(0),
            Self::Compare { part, .. }
            | Self::In { part, .. }
            | Self::Null { part, .. }
            | Self::Like { part, .. } => part + 1,
        }
    }
}

pub(super) struct Extractor<'a> {
    pub source: &'a Source,
    pub index: &'a Index,
}

impl Extractor<'_> {
    /// The condition that `expr` implies. Clears `is_whole` if it says less than `expr` does.
    pub fn extract(&self, expr: &Expr, is_whole: &mut bool) -> Option<Condition> {
        let condition = match &expr.kind {
            Kind::And(terms) => {
                Condition::all(terms.iter().filter_map(|term| self.extract(term, is_whole)).collect())
            }
            Kind::Or(terms) => terms
                .iter()
                .map(|term| self.extract(term, is_whole))
                .collect::<Option<_>>()
                .map(Condition::Any),
            _ => self.predicate(expr, is_whole),
        };
        *is_whole &= condition.is_some();
        condition
    }

    fn predicate(&self, expr: &Expr, is_whole: &mut bool) -> Option<Condition> {
        match &expr.kind {
            Kind::Compare { op, left, right, collation } => self
                .comparison(left, *op, right, *collation)
                .or_else(|| self.comparison(right, op.mirrored(), left, *collation)),
            Kind::Between { operand, low, high, negated, collation } => {
                let side = |op, bound| self.comparison(operand, op, bound, *collation);
                Some(match negated {
                    false => Condition::All(vec![side(CompareOp::Ge, low)?, side(CompareOp::Le, high)?]),
                    true => Condition::Any(vec![side(CompareOp::Lt, low)?, side(CompareOp::Gt, high)?]),
                })
            }
            Kind::In { operand, list, negated: false, collation } => {
                let part = self.part_compared_in(operand, *collation)?;
                list.iter()
                    .all(|value| is_known(value, self.source))
                    .then(|| Condition::In { part, values: list.clone() })
            }
            Kind::IsNull { operand, negated } => {
                Some(Condition::Null { part: self.part(operand)?, negated: *negated })
            }
            Kind::Like { operand, pattern, escape, negated: false, collation } if operand.ty.is_string() => {
                *is_whole = false;
                let part = self
                    .part_compared_in(operand, Some(*collation))
                    .filter(|_| is_known(pattern, self.source))?;
                Some(Condition::Like { part, pattern: (**pattern).clone(), escape: (**escape).clone() })
            }
            _ => None,
        }
    }

    fn comparison(
        &self,
        column: &Expr,
        op: CompareOp,
        value: &Expr,
        collation: Option<Collation>,
    ) -> Option<Condition> {
        let part = self.part_compared_in(column, collation)?;
        is_known(value, self.source).then(|| Condition::Compare { part, op, value: value.clone() })
    }

    /// An index orders text by its column's collation, and is of no use for any other.
    fn part_compared_in(&self, column: &Expr, collation: Option<Collation>) -> Option<usize> {
        self.part(column).filter(|_| column.ty.collation() == collation)
    }

    fn part(&self, column: &Expr) -> Option<usize> {
        let Kind::Column(slot) = column.kind else { return None };
        self.index.parts().iter().position(|part| self.source.slots[part.column] == Some(slot))
    }
}

/// Whether `value` can be computed before the table is read: from parameters and earlier tables.
fn is_known(value: &Expr, source: &Source) -> bool {
    let reads_table =
        |expr: &Expr| matches!(expr.kind, Kind::Column(slot) if source.slots.contains(&Some(slot)));
    !value.is_volatile() && !value.any(&reads_table)
}

/// The column of `source` that `term` allows only one value in, as the column itself tells values
/// apart: its slot, and that value.
pub(super) fn fixed_slot<'e>(term: &'e Expr, source: &Source) -> Option<(usize, &'e Expr)> {
    let Kind::Compare { op: CompareOp::Eq, left, right, collation } = &term.kind else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(column, value)| {
        let Kind::Column(slot) = column.kind else { return None };
        // Large exact numbers can differ and yet equal one double.
        let is_lossless = match column.ty {
            SqlType::Int { .. } | SqlType::Decimal { .. } => {
                matches!(value.ty, SqlType::Int { .. } | SqlType::Decimal { .. })
            }
            _ => column.ty.collation() == *collation,
        };
        (is_lossless && source.slots.contains(&Some(slot)) && is_known(value, source))
            .then_some((slot, &**value))
    })
}
