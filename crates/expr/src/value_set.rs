//! Constant IN lists, of values or of rows, arranged so that a row costs one search.

use std::cmp::Ordering;

use varve_types::temporal::TemporalKind;
use varve_types::{Collation, Datum, Decimal, NumberPrefix, Rounding, SqlType, Value};

use crate::compare::order_alike;
use crate::{CompareOp, Expr, Kind};

#[derive(Debug, PartialEq)]
pub struct ValueSet {
    members: Members,
    has_null: bool,
}

#[derive(Debug, PartialEq)]
enum Members {
    /// The bits of integers that have the operand's signedness.
    Integers(foldhash::HashSet<u64>),
    /// Values of one type, in order.
    Sorted(Vec<Value>, Option<Collation>),
}

impl ValueSet {
    /// `None` unless every item is a value that compares with the operand in one way, without a warning.
    pub(crate) fn new(operand: &Expr, list: &[Expr], collation: Option<Collation>) -> Option<ValueSet> {
        let value = |item| {
            if let &Expr { kind: Kind::Const(ref value), .. } = item { Some(value.as_datum()) } else { None }
        };
        let mut values: Vec<_> = list.iter().map(value).collect::<Option<_>>()?;
        values.retain(|value| !value.is_null());
        let has_null = values.len() < list.len();
        let members = if let SqlType::Int { unsigned, .. } = operand.ty {
            let mut integers = foldhash::HashSet::default();
            for &value in &values {
                integers
                    .extend(fitting_integer(exact(operand, value)?, unsigned).map(|integer| integer as u64));
            }
            Members::Integers(integers)
        } else {
            let mut members: Vec<_> =
                values.iter().map(|&value| member(operand, value)).collect::<Option<_>>()?;
            members.sort_unstable_by(|a, b| order_alike(a.as_datum(), b.as_datum(), collation));
            Members::Sorted(members, collation)
        };
        Some(ValueSet { members, has_null })
    }

    /// What IN gives: true, false or unknown.
    #[inline]
    pub(crate) fn contains(&self, value: Datum<'_>) -> Option<bool> {
        let found = match &self.members {
            _ if value.is_null() => return None,
            Members::Integers(integers) => integers.contains(&(value.as_integer()? as u64)),
            Members::Sorted(values, collation) => {
                values.binary_search_by(|member| order_alike(member.as_datum(), value, *collation)).is_ok()
            }
        };
        (found || !self.has_null).then_some(found)
    }
}

/// The constants of `(a = 1 AND b = 2) OR (a = 3 AND b = 4) OR …`, which is also what `(a, b) IN (…)` is built as.
#[derive(Debug, PartialEq)]
pub struct RowSet {
    /// In order.
    rows: Vec<Box<[Value]>>,
    collations: Vec<Option<Collation>>,
}

impl RowSet {
    /// Also gives the columns. `None` unless each of `sides` equates the same ones, in the same order, with values
    /// that a [`ValueSet`] would take.
    pub(crate) fn new(sides: &[Expr]) -> Option<(Vec<Expr>, RowSet)> {
        let first: Vec<_> = terms(sides.first()?).iter().map(equality).collect::<Option<_>>()?;
        let row = |side| {
            let terms = Some(terms(side)).filter(|terms| terms.len() == first.len())?;
            let values = terms.iter().zip(&first).map(|(term, &(column, _, collation))| {
                let (_, value, _) = equality(term).filter(|it| it.0 == column && it.2 == collation)?;
                member(column, value)
            });
            values.collect::<Option<Box<[Value]>>>()
        };
        let mut rows: Vec<_> = sides.iter().map(row).collect::<Option<_>>()?;
        let collations: Vec<_> = first.iter().map(|&(.., collation)| collation).collect();
        rows.sort_unstable_by(|a, b| order_rows(a, |at| b[at].as_datum(), &collations));
        Some((first.iter().map(|&(column, ..)| column.clone()).collect(), RowSet { rows, collations }))
    }

    /// What the OR gives: true, false or unknown.
    pub(crate) fn contains(&self, values: &[Datum<'_>]) -> Option<bool> {
        let search = |known: usize| {
            let collations = &self.collations[..known];
            let start = self.rows.partition_point(|row| order_rows(row, |at| values[at], collations).is_lt());
            self.rows[start..]
                .iter()
                .take_while(move |row| order_rows(row, |at| values[at], collations).is_eq())
        };
        let Some(known) = values.iter().position(Datum::is_null) else {
            return Some(search(values.len()).next().is_some());
        };
        let may_equal = |row: &[Value]| {
            let is_equal =
                |at: usize| order_alike(row[at].as_datum(), values[at], self.collations[at]).is_eq();
            (known..values.len()).all(|at| values[at].is_null() || is_equal(at))
        };
        if search(known).any(|row| may_equal(row)) { None } else { Some(false) }
    }
}

/// By as many columns as there are `collations`.
fn order_rows<'v>(
    row: &[Value],
    other: impl Fn(usize) -> Datum<'v>,
    collations: &[Option<Collation>],
) -> Ordering {
    let mut orders =
        (0..collations.len()).map(|at| order_alike(row[at].as_datum(), other(at), collations[at]));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn terms(side: &Expr) -> &[Expr] {
    if let Kind::And(terms) = &side.kind { terms } else { std::slice::from_ref(side) }
}

/// The parts of `column = constant`, either way round.
fn equality(term: &Expr) -> Option<(&Expr, Datum<'_>, Option<Collation>)> {
    let Kind::Compare { op: CompareOp::Eq, left, right, collation } = &term.kind else { return None };
    match (&left.kind, &right.kind) {
        (Kind::Column(_), Kind::Const(value)) => Some((left, value.as_datum(), *collation)),
        (Kind::Const(value), Kind::Column(_)) => Some((right, value.as_datum(), *collation)),
        _ => None,
    }
}

/// `value` in a form that [`order_alike`] orders against the operand's values as a comparison would.
fn member(operand: &Expr, value: Datum<'_>) -> Option<Value> {
    match (operand.ty, value) {
        (SqlType::Int { unsigned, .. }, _) => {
            Some(Datum::integer(fitting_integer(exact(operand, value)?, unsigned)?, unsigned).to_value())
        }
        (SqlType::Decimal { .. }, _) => exact(operand, value).map(Value::Decimal),
        (SqlType::Float | SqlType::Double, Datum::Bytes(text)) => {
            let number = NumberPrefix::of(text);
            (number.is_clean() && number.to_f64().is_finite()).then(|| Value::Double(number.to_f64()))
        }
        (SqlType::Float | SqlType::Double, _) => value.as_f64().map(Value::Double),
        (SqlType::Temporal { kind, .. }, Datum::Temporal(other)) => {
            let is_alike =
                other.kind == kind || (kind, other.kind) == (TemporalKind::Date, TemporalKind::DateTime);
            is_alike.then(|| value.to_value())
        }
        (SqlType::Json, Datum::Json(_)) => Some(value.to_value()),
        (SqlType::Temporal { .. } | SqlType::Year | SqlType::Bit { .. } | SqlType::Json, _) => None,
        (_, Datum::Bytes(_)) => Some(value.to_value()),
        _ => None,
    }
}

/// A string counts as an exact number only beside a column.
fn exact(operand: &Expr, value: Datum<'_>) -> Option<Decimal> {
    match (value, &operand.kind) {
        (Datum::Bytes(text), Kind::Column(_)) => Decimal::parse_exact(text),
        _ => value.as_decimal(),
    }
}

/// `None` if no 64-bit integer of that signedness equals `number`.
fn fitting_integer(number: Decimal, unsigned: bool) -> Option<i128> {
    let integer = number.to_integer(Rounding::TowardZero);
    Datum::integer(integer, unsigned).as_integer().filter(|&it| number.compare(&it.into()).is_eq())
}
