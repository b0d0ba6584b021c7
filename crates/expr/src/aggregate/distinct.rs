//! Aggregates under DISTINCT, which remember the arguments that they have met.

use varve_types::key::KeyPart;
use varve_types::{Datum, Result, SqlType};

use super::{Accumulator, Aggregate, State};
use crate::{Context, convert};

#[derive(Debug, Default)]
pub(super) struct Seen {
    integers: foldhash::HashSet<u64>,
    keys: foldhash::HashSet<Box<[u8]>>,
    scratch: Vec<u8>,
}

/// A row's last argument, and its number if that alone tells rows apart. If not, a key does.
type Sighting<'a> = (Datum<'a>, Option<u64>);

impl Aggregate {
    pub(super) fn update_distinct(
        &self,
        accumulator: &mut Accumulator,
        row: &[Datum<'_>],
        cx: &Context<'_>,
    ) -> Result<usize> {
        let held_before = accumulator.seen.as_ref().map_or(0, |seen| seen.table_bytes());
        let seen = accumulator.seen.get_or_insert_default();
        let is_new = |seen: &mut Seen, integer| match integer {
            Some(integer) => seen.integers.insert(integer),
            None => !seen.keys.contains(&seen.scratch[..]) && seen.keys.insert(seen.scratch[..].into()),
        };
        let fresh = self.sight(&mut seen.scratch, row, cx)?.filter(|(_, integer)| is_new(seen, *integer));
        let grown = seen.table_bytes().saturating_sub(held_before);
        match fresh {
            Some((value, _)) => Ok(grown + seen.scratch.len() + self.add(accumulator, value, cx)?),
            None => Ok(grown),
        }
    }

    /// Whether [`Self::unseen`] can stand in for [`Self::update`].
    pub fn can_defer(&self, accumulator: &Accumulator) -> bool {
        self.distinct && !matches!(accumulator.state, State::Concatenated(..))
    }

    /// For when no more may be remembered. If the row's arguments are new, puts their key in `key` and gives the
    /// value, which the caller is to [add](Self::add) once for each key.
    pub fn unseen<'a>(
        &'a self,
        accumulator: &Accumulator,
        key: &mut Vec<u8>,
        row: &[Datum<'a>],
        cx: &Context<'a>,
    ) -> Result<Option<Datum<'a>>> {
        let Some((value, integer)) = self.sight(key, row, cx)? else { return Ok(None) };
        let is_known = accumulator.seen.as_ref().is_some_and(|seen| match integer {
            Some(integer) => seen.integers.contains(&integer),
            None => seen.keys.contains(&key[..]),
        });
        key.extend(integer.into_iter().flat_map(u64::to_be_bytes));
        Ok((!is_known).then_some(value))
    }

    /// `None` if an argument is NULL.
    fn sight<'a>(
        &'a self,
        key: &mut Vec<u8>,
        row: &[Datum<'a>],
        cx: &Context<'a>,
    ) -> Result<Option<Sighting<'a>>> {
        key.clear();
        let mut value = Datum::Null;
        for arg in &self.args {
            value = arg.eval(row, cx)?;
            let mut ty = arg.ty;
            match value.as_integer() {
                Some(integer) if self.args.len() == 1 => return Ok(Some((value, Some(integer as u64)))),
                _ if value.is_null() => return Ok(None),
                // Strings are summed as numbers, so '1' repeats '1.0'.
                _ if self.ty == SqlType::Double => {
                    (value, ty) = (Datum::Double(convert::to_f64(value, cx)?), self.ty)
                }
                _ => {}
            }
            KeyPart { ty, nullable: false, descending: false }.encode(value, key);
        }
        Ok(Some((value, None)))
    }
}

impl Seen {
    /// All that it holds but the keys themselves. A table has a control byte for each slot.
    fn table_bytes(&self) -> usize {
        size_of::<Seen>()
            + self.integers.capacity() * (size_of::<u64>() + 1)
            + self.keys.capacity() * (size_of::<Box<[u8]>>() + 1)
            + self.scratch.capacity()
    }
}
