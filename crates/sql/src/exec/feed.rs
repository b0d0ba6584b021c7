//! What operators hand down to the scan that drives them: through filters, projections and the left sides of joins.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use varve_store::KeyRange;

use super::join::JoinTable;
use super::memo::Memo;
use super::sieve::Sieve;
use crate::plan::{HashJoin, TableScan};

#[derive(Clone, Copy, Default)]
pub(super) struct Feed<'f> {
    pub portion: Option<&'f Portion<'f>>,
    /// The nearest of the hash joins above that drop a row with no match.
    pub sifter: Option<&'f Sifter<'f>>,
}

/// The part of its ranges that the driving scan is to read this time.
pub(super) struct Portion<'p> {
    pub scan: &'p TableScan,
    pub ranges: &'p [KeyRange<'p>],
    pub has_exact_ranges: bool,
    pub is_first: bool,
    /// After this many entries the scan stops, and leaves the key of the next in `next_key`.
    pub max_entries: usize,
    pub next_key: Cell<Option<Vec<u8>>>,
    /// The joins' tables, which all the portions share.
    pub tables: &'p Memo<JoinTable>,
}

pub(super) struct Sifter<'f> {
    pub join: &'f HashJoin,
    /// Filled when the join has its first left row.
    pub table: &'f OnceCell<Arc<JoinTable>>,
    pub is_taken: Cell<bool>,
    pub next: Option<&'f Sifter<'f>>,
}

impl<'f> Feed<'f> {
    /// The sieves that have been made since the last call, each with the slot that it is for.
    #[inline]
    pub fn take_sieves(self) -> impl Iterator<Item = (usize, &'f Sieve)> {
        let sifters = std::iter::successors(self.sifter, |sifter| sifter.next);
        let built =
            sifters.filter_map(|it| Some((it.join, it.table.get().filter(|_| !it.is_taken.replace(true))?)));
        built.flat_map(|(join, table)| join.sifted_slots.iter().map(|it| it.0).zip(table.sieves()))
    }
}
