//! Aggregate functions. An [`Aggregate`] belongs to a plan, and an [`Accumulator`] to one group.

mod distinct;
mod group_concat;
mod parts;

use std::sync::Arc;

use bumpalo::Bump;
use varve_types::json::Builder;
use varve_types::{Collation, Datum, Decimal, Error, Result, SqlType, Value};

use crate::arithmetic::is_bit_string;
use crate::compare::order_alike;
use crate::functions::json;

use crate::typing::{decimal_type, exact_digits, string_type};
use crate::{Batch, BitOp, Context, Expr, Settings, convert, errors, style};
use distinct::Seen;
use group_concat::{Concatenation, Pieces};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AggregateFunction {
    Count,
    Sum,
    /// With the value of `div_precision_increment`.
    Avg(u8),
    Min,
    Max,
    /// BIT_AND, BIT_OR or BIT_XOR.
    Bits(BitOp),
    /// Of a sample or of the population. Its `root` is the standard deviation.
    Variance {
        sample: bool,
        root: bool,
    },
    GroupConcat(Arc<Concatenation>),
    JsonArray,
    JsonObject,
}

/// All of MySQL's aggregates; `None` for GROUP_CONCAT, which has its own builder.
const AGGREGATES: &[(&str, Option<AggregateFunction>)] = &[
    ("avg", Some(AggregateFunction::Avg(Decimal::DIVISION_DIGITS))),
    ("bit_and", Some(AggregateFunction::Bits(BitOp::And))),
    ("bit_or", Some(AggregateFunction::Bits(BitOp::Or))),
    ("bit_xor", Some(AggregateFunction::Bits(BitOp::Xor))),
    ("count", Some(AggregateFunction::Count)),
    ("group_concat", None),
    ("json_arrayagg", Some(AggregateFunction::JsonArray)),
    ("json_objectagg", Some(AggregateFunction::JsonObject)),
    ("max", Some(AggregateFunction::Max)),
    ("min", Some(AggregateFunction::Min)),
    ("std", Some(AggregateFunction::Variance { sample: false, root: true })),
    ("stddev", Some(AggregateFunction::Variance { sample: false, root: true })),
    ("stddev_pop", Some(AggregateFunction::Variance { sample: false, root: true })),
    ("stddev_samp", Some(AggregateFunction::Variance { sample: true, root: true })),
    ("sum", Some(AggregateFunction::Sum)),
    ("var_pop", Some(AggregateFunction::Variance { sample: false, root: false })),
    ("var_samp", Some(AggregateFunction::Variance { sample: true, root: false })),
    ("variance", Some(AggregateFunction::Variance { sample: false, root: false })),
];

/// The digits that a sum may have beyond those of what it adds.
const SUM_DIGITS: u8 = 22;
/// The longest string that a bit aggregate takes.
const MAX_BIT_STRING_BYTES: u64 = 511;

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub function: AggregateFunction,
    /// None for `COUNT(*)`, and more than one only for `COUNT(DISTINCT …)` and the like.
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub ty: SqlType,
    pub nullable: bool,
}

/// What an aggregate has gathered from the rows of one group.
#[derive(Debug)]
pub struct Accumulator {
    /// The rows that counted: those without a NULL argument, and under DISTINCT without a repeat.
    rows: u64,
    state: State,
    seen: Option<Box<Seen>>,
}

#[derive(Debug)]
enum State {
    Count,
    /// No number of 64-bit terms that `rows` can count overflows this.
    IntegerSum(i128),
    DecimalSum(Decimal),
    DoubleSum(f64),
    Least(Value),
    Greatest(Value),
    Bits(BitOp, u64),
    BitString(BitOp, Vec<u8>),
    /// Welford's running mean, and the sum of squared differences from it.
    Spread {
        mean: f64,
        squares: f64,
    },
    Concatenated(Arc<Concatenation>, Box<Pieces>),
    Json(Box<Builder>),
}

impl Aggregate {
    pub fn is_aggregate(name: &str) -> bool {
        AGGREGATES.iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
    }

    /// `COUNT(*)` has no arguments.
    pub fn new(name: &str, mut args: Vec<Expr>, distinct: bool, settings: Settings) -> Result<Aggregate> {
        use AggregateFunction::*;
        let found = AGGREGATES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let function = match found {
            Some((_, Some(Avg(_)))) => Avg(settings.division_digits),
            Some((_, Some(function))) => function.clone(),
            _ => return Err(Error::unsupported(format_args!("function {}", name.to_ascii_uppercase()))),
        };
        if let Sum | Avg(_) | Bits(_) | Variance { .. } = function {
            args = args.into_iter().map(Expr::into_number).collect();
        }
        if let (JsonArray | JsonObject, Some(value)) = (&function, args.last_mut()) {
            *value = value.clone().into_element();
        }
        let ty = match (&function, &args[..], distinct) {
            (Count, [], false) | (Count, [_], _) | (Count, [_, ..], true) => SqlType::BIGINT,
            (Sum, [arg], _) => exact_digits(arg)
                .map_or(SqlType::Double, |(whole, scale)| decimal_type(whole + SUM_DIGITS, scale)),
            (Avg(digits), [arg], _) => exact_digits(arg)
                .map_or(SqlType::Double, |(whole, scale)| decimal_type(whole, scale + digits)),
            (JsonArray, [_], false) | (JsonObject, [_, _], false) => SqlType::Json,
            (Min | Max, [arg], _) => {
                crate::derivation::for_comparison(&name.to_ascii_lowercase(), &[arg, arg])?;
                arg.ty
            }
            (Variance { .. }, [_], false) => SqlType::Double,
            (Bits(_), [arg], _) if !is_bit_string(arg) => SqlType::UBIGINT,
            (Bits(_), [arg], _) if arg.ty.max_bytes() <= MAX_BIT_STRING_BYTES => {
                string_type(arg.ty.max_bytes(), Collation::Binary)
            }
            (Bits(_), [_], _) => {
                let message = "Aggregate bitwise functions cannot accept arguments longer than 511 bytes; \
                               consider using the SUBSTRING() function";
                return Err(Error::new(3514, "HY000", message));
            }
            _ => return Err(errors::wrong_argument_count(name)),
        };
        let distinct = distinct && !matches!(function, Min | Max);
        Ok(Aggregate { nullable: !matches!(function, Count | Bits(_)), function, args, distinct, ty })
    }

    /// Its result, as read from `slot`. A string keeps its argument's claim to a collation.
    pub fn in_slot(&self, slot: usize) -> Expr {
        let style = match self.function {
            AggregateFunction::Variance { .. } => Default::default(),
            AggregateFunction::Avg(more_decimals) => style::derived(&self.ty, &self.args, more_decimals),
            _ => style::derived(&self.ty, &self.args, 0),
        };
        let column = crate::column(slot, self.ty, self.nullable).styled(style);
        let strings = self.args.iter().filter(|arg| arg.ty.is_string());
        column.claiming(strings.map(|arg| arg.coercibility).min().unwrap_or(crate::Coercibility::Coercible))
    }

    /// An accumulator that has seen no rows.
    pub fn start(&self) -> Accumulator {
        let state = match self.function {
            AggregateFunction::Count => State::Count,
            AggregateFunction::Sum | AggregateFunction::Avg(_) => match self.args[0].ty {
                SqlType::Int { .. } => State::IntegerSum(0),
                SqlType::Decimal { .. } => State::DecimalSum(Decimal::ZERO),
                _ => State::DoubleSum(0.0),
            },
            AggregateFunction::JsonArray | AggregateFunction::JsonObject => State::Json(Box::default()),
            AggregateFunction::Min => State::Least(Value::Null),
            AggregateFunction::Max => State::Greatest(Value::Null),
            AggregateFunction::Bits(op) if self.ty.is_string() => State::BitString(op, Vec::new()),
            AggregateFunction::Bits(op) => State::Bits(op, identity(op)),
            AggregateFunction::Variance { .. } => State::Spread { mean: 0.0, squares: 0.0 },
            AggregateFunction::GroupConcat(ref how) => State::Concatenated(Arc::clone(how), Box::default()),
        };
        Accumulator { rows: 0, state, seen: None }
    }

    /// Adds a row, and returns how many more bytes of heap the accumulator now holds.
    #[inline]
    pub fn update(
        &self,
        accumulator: &mut Accumulator,
        row: &[Datum<'_>],
        cx: &Context<'_>,
    ) -> Result<usize> {
        match &mut accumulator.state {
            State::Concatenated(how, pieces) => return how.add(self, pieces, row, cx),
            State::Json(gathered) => {
                accumulator.rows += 1;
                return json::add_row(&self.args, gathered, row, cx);
            }
            _ => {}
        }
        let value = match &self.args[..] {
            _ if self.distinct => return self.update_distinct(accumulator, row, cx),
            [arg, ..] => arg.eval(row, cx)?,
            [] => Datum::Int(1),
        };
        match (&mut accumulator.state, value) {
            (_, Datum::Null) => return Ok(0),
            (State::Count, _) => {}
            (State::IntegerSum(sum), Datum::Int(value)) => *sum += i128::from(value),
            _ => return self.add(accumulator, value, cx),
        }
        accumulator.rows += 1;
        Ok(0)
    }

    /// Adds each row of `batch` to the accumulator at its `place`, if the argument can be computed for all of them
    /// at once. Otherwise it does nothing, and says so.
    pub fn update_all(
        &self,
        accumulators: &mut [Accumulator],
        places: &[usize],
        batch: Batch<'_>,
        cx: &Context<'_>,
    ) -> Result<bool> {
        use AggregateFunction::{Avg, Count, Sum};
        let (arg, scale) = match (&self.function, &self.args[..]) {
            (Count, []) => {
                places.iter().for_each(|&at| accumulators[at].rows += 1);
                return Ok(true);
            }
            (Count | Sum | Avg(_), [arg])
                if !self.distinct
                    && let Some(scale) = arg.exact_scale() =>
            {
                (arg, scale)
            }
            _ => return Ok(false),
        };
        let Some(terms) = arg.units(batch, cx) else { return Ok(false) };
        for (&at, &mut units) in places.iter().zip(terms) {
            let accumulator = &mut accumulators[at];
            accumulator.rows += 1;
            if let State::IntegerSum(sum) = &mut accumulator.state {
                *sum += i128::from(units);
            } else if let State::DecimalSum(sum) = &mut accumulator.state
                && !sum.add_scaled(units, scale)
            {
                *sum = sum.checked_add(&Decimal::new(units.into(), scale)).ok_or_else(|| self.overflow())?;
            }
        }
        Ok(true)
    }

    /// Takes back a row that was added, and says whether it could do so exactly. If not, start again.
    pub fn retract(
        &self,
        accumulator: &mut Accumulator,
        row: &[Datum<'_>],
        cx: &Context<'_>,
    ) -> Result<bool> {
        if self.distinct || matches!(accumulator.state, State::Concatenated(..) | State::Json(_)) {
            return Ok(false);
        }
        let value = self.args.first().map_or(Ok(Datum::Int(1)), |arg| arg.eval(row, cx))?;
        match &mut accumulator.state {
            _ if value.is_null() => return Ok(true),
            State::Count => {}
            State::IntegerSum(sum) => *sum -= convert::to_integer(value, cx)?,
            State::DecimalSum(sum) => {
                *sum = sum.checked_sub(&convert::to_decimal(value, cx)?).ok_or_else(|| self.overflow())?;
            }
            State::Least(kept) | State::Greatest(kept)
                if order_alike(value, kept.as_datum(), self.ty.collation()).is_ne() => {}
            _ => return Ok(false),
        }
        accumulator.rows -= 1;
        Ok(true)
    }

    /// Adds a value that is not NULL and, under DISTINCT, is known to be new.
    pub fn add(&self, accumulator: &mut Accumulator, value: Datum<'_>, cx: &Context<'_>) -> Result<usize> {
        let first = accumulator.rows == 0;
        accumulator.rows += 1;
        let order = |kept: &Value| order_alike(value, kept.as_datum(), self.ty.collation());
        match &mut accumulator.state {
            State::Count | State::Concatenated(..) | State::Json(_) => {}
            State::Spread { mean, squares } => {
                let value = convert::to_f64(value, cx)?;
                let difference = value - *mean;
                *mean += difference / accumulator.rows as f64;
                *squares += difference * (value - *mean);
            }
            State::IntegerSum(sum) => *sum += convert::to_integer(value, cx)?,
            State::DecimalSum(sum) => {
                *sum = sum.checked_add(&convert::to_decimal(value, cx)?).ok_or_else(|| self.overflow())?;
            }
            State::DoubleSum(sum) => *sum += convert::to_f64(value, cx)?,
            State::Least(kept) if first || order(kept).is_lt() => return Ok(replace(kept, value)),
            State::Greatest(kept) if first || order(kept).is_gt() => return Ok(replace(kept, value)),
            State::Least(_) | State::Greatest(_) => {}
            State::Bits(op, bits) => *bits = op.on_numbers(*bits, convert::to_bits(value, cx)?),
            State::BitString(_, bytes) if first => {
                value.write_text(bytes);
                return Ok(bytes.capacity());
            }
            State::BitString(op, bytes) => op.combine(bytes, value.text_in(cx.arena))?,
        }
        Ok(0)
    }

    /// The result for the rows so far.
    pub fn finish<'a>(&self, accumulator: &Accumulator, arena: &'a Bump) -> Result<Datum<'a>> {
        let rows = accumulator.rows;
        let averaged = matches!(self.function, AggregateFunction::Avg(_));
        // A CASE among the terms may have shown fewer digits than its type has.
        let padded = |value: Decimal| match self.ty {
            SqlType::Decimal { scale, .. } if value.shown_scale() < scale => value.showing(scale),
            _ => value,
        };
        let exact = |sum: Decimal| {
            let result = match self.function {
                AggregateFunction::Avg(digits) => sum.divide(&i128::from(rows).into(), digits),
                _ => Some(sum),
            };
            result.map(|result| Datum::Decimal(arena.alloc(padded(result)))).ok_or_else(|| self.overflow())
        };
        match accumulator.state {
            State::Concatenated(ref how, ref pieces) => Ok(how.finish(pieces, &self.ty, arena)),
            _ if rows == 0 && self.nullable => Ok(Datum::Null),
            State::Spread { squares, .. } if !squares.is_finite() => Err(self.overflow()),
            State::Spread { squares, .. } => {
                Ok(self.spread(squares, rows).map_or(Datum::Null, Datum::Double))
            }
            State::Json(ref gathered) => json::finish_rows(&self.args, gathered, arena),
            State::Count => Ok(Datum::Int(rows as i64)),
            State::IntegerSum(sum) => exact(sum.into()),
            State::DecimalSum(sum) => exact(sum),
            State::DoubleSum(sum) if !sum.is_finite() => Err(self.overflow()),
            State::DoubleSum(sum) => Ok(Datum::Double(if averaged { sum / rows as f64 } else { sum })),
            State::Least(ref kept) | State::Greatest(ref kept) => Ok(match kept.as_datum() {
                Datum::Decimal(value) => Datum::Decimal(arena.alloc(padded(*value))),
                other => other.copy_into(arena),
            }),
            State::Bits(_, bits) => Ok(Datum::UInt(bits)),
            State::BitString(op, _) if rows == 0 => Ok(Datum::Bytes(
                arena.alloc_slice_fill_copy(self.ty.max_bytes() as usize, identity(op) as u8),
            )),
            State::BitString(_, ref bytes) => Ok(Datum::Bytes(arena.alloc_slice_copy(bytes))),
        }
    }

    fn spread(&self, squares: f64, rows: u64) -> Option<f64> {
        let AggregateFunction::Variance { sample, root } = self.function else { return None };
        let variance = squares / Some(rows - u64::from(sample)).filter(|&rows| rows > 0)? as f64;
        Some(if root { variance.sqrt() } else { variance })
    }

    fn overflow(&self) -> Error {
        let name = match self.function {
            AggregateFunction::Sum => "sum()",
            AggregateFunction::Avg(_) => "avg()",
            _ => "variance()",
        };
        errors::overflow(&self.ty, name)
    }
}

fn identity(op: BitOp) -> u64 {
    if op == BitOp::And { u64::MAX } else { 0 }
}

/// Overwrites `kept`, reusing a string's buffer, and returns how much that buffer grew.
fn replace(kept: &mut Value, value: Datum<'_>) -> usize {
    match (kept, value) {
        (Value::Bytes(buffer), Datum::Bytes(bytes)) | (Value::Json(buffer), Datum::Json(bytes)) => {
            let before = buffer.capacity();
            bytes.clone_into(buffer);
            buffer.capacity() - before
        }
        (kept, _) => {
            *kept = value.to_value();
            if let Datum::Bytes(bytes) | Datum::Json(bytes) = value { bytes.len() } else { 0 }
        }
    }
}
