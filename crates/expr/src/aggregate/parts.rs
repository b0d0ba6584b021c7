//! Aggregates that can be computed in parts, with exactly the result of one pass if the parts are added in order.

use bumpalo::Bump;
use varve_types::{Datum, Result, Rounding};

use super::{Accumulator, Aggregate, State};
use crate::Context;

impl Aggregate {
    /// Not a sum of doubles, whose last digits depend on how its terms are grouped.
    pub fn has_parts(&self) -> bool {
        use State::{Bits, Count, DecimalSum, Greatest, IntegerSum, Least};
        !self.distinct
            && matches!(
                self.start().state,
                Count | IntegerSum(_) | DecimalSum(_) | Least(_) | Greatest(_) | Bits(..)
            )
    }

    /// All that the accumulator has gathered, as values.
    pub fn part<'a>(&self, accumulator: &Accumulator, arena: &'a Bump) -> [Datum<'a>; 2] {
        let value = match &accumulator.state {
            State::IntegerSum(sum) => Datum::Decimal(arena.alloc((*sum).into())),
            State::DecimalSum(sum) => Datum::Decimal(arena.alloc(*sum)),
            State::Least(kept) | State::Greatest(kept) => kept.as_datum().copy_into(arena),
            State::Bits(_, bits) => Datum::UInt(*bits),
            _ => Datum::Null,
        };
        [Datum::UInt(accumulator.rows), value]
    }

    /// As [`Self::update`], for all the rows that a [`Self::part`] stands for.
    #[inline]
    pub fn add_part(
        &self,
        accumulator: &mut Accumulator,
        part: [Datum<'_>; 2],
        cx: &Context<'_>,
    ) -> Result<usize> {
        let [Datum::UInt(rows @ 1..), value] = part else { return Ok(0) };
        let total = accumulator.rows + rows;
        let grown = match (&mut accumulator.state, value) {
            (State::IntegerSum(sum), Datum::Decimal(more)) => {
                *sum += more.to_integer(Rounding::TowardZero);
                0
            }
            _ => self.add(accumulator, value, cx)?,
        };
        accumulator.rows = total;
        Ok(grown)
    }
}
