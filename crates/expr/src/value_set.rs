//! A constant IN list, sorted so that a row costs one search.

use varve_types::temporal::TemporalKind;
use varve_types::{Collation, Datum, Decimal, NumberPrefix, Rounding, SqlType, Value};

use crate::compare::order_alike;
use crate::{Expr, Kind};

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
        let exact = |value: &Datum<'_>| match (value, &operand.kind) {
            (Datum::Bytes(text), Kind::Column(_)) => Decimal::parse_exact(text),
            _ => value.as_decimal(),
        };
        let members = match operand.ty {
            SqlType::Int { unsigned, .. } => {
                let mut integers = foldhash::HashSet::default();
                for value in &values {
                    let exact = exact(value)?;
                    let integer = exact.to_integer(Rounding::TowardZero);
                    let bits = integer as u64;
                    if exact.compare(&integer.into()).is_eq()
                        && Datum::integer(integer, unsigned).as_integer() == Some(integer)
                    {
                        integers.insert(bits);
                    }
                }
                Members::Integers(integers)
            }
            SqlType::Decimal { .. } => {
                Members::sorted(&values, None, |value| exact(value).map(Value::Decimal))?
            }
            SqlType::Float | SqlType::Double => Members::sorted(&values, None, |value| match value {
                Datum::Bytes(text) => {
                    let number = NumberPrefix::of(text);
                    (number.is_clean() && number.to_f64().is_finite()).then(|| Value::Double(number.to_f64()))
                }
                _ => value.as_f64().map(Value::Double),
            })?,
            SqlType::Temporal { kind, .. } => Members::sorted(&values, None, |value| {
                let is_alike =
                    |other| other == kind || (kind, other) == (TemporalKind::Date, TemporalKind::DateTime);
                matches!(value, Datum::Temporal(value) if is_alike(value.kind)).then(|| value.to_value())
            })?,
            SqlType::Year | SqlType::Bit { .. } => return None,
            SqlType::Json => Members::sorted(&values, None, |value| {
                matches!(value, Datum::Json(_)).then(|| value.to_value())
            })?,
            _ => Members::sorted(&values, collation, |value| {
                matches!(value, Datum::Bytes(_)).then(|| value.to_value())
            })?,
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

impl Members {
    fn sorted(
        values: &[Datum<'_>],
        collation: Option<Collation>,
        convert: impl Fn(&Datum<'_>) -> Option<Value>,
    ) -> Option<Members> {
        let mut values: Vec<_> = values.iter().map(convert).collect::<Option<_>>()?;
        values.sort_unstable_by(|a, b| order_alike(a.as_datum(), b.as_datum(), collation));
        Some(Members::Sorted(values, collation))
    }
}
