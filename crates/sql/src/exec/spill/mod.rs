//! What operators keep rows in: memory while their share of it lasts, and then files.
//!
//! The files have no name and belong to the values here, so they go with an error, a KILL or a crash.

mod rows;
mod share;
mod sorter;
mod spool;

use bumpalo::Bump;
use varve_types::Datum;

pub(super) use rows::{Outbox, Rows};
pub(super) use share::Share;
pub(super) use sorter::{Sorter, key_and_payload};
pub(super) use spool::{Spool, SpoolReader};

#[inline]
pub(super) fn pack(row: &[Datum<'_>], out: &mut Vec<u8>) {
    row.iter().for_each(|value| value.pack(out));
}

/// Every value in `packed`.
#[inline]
pub(super) fn unpack<'a>(mut packed: &'a [u8], arena: &'a Bump) -> impl Iterator<Item = Datum<'a>> {
    std::iter::from_fn(move || (!packed.is_empty()).then(|| Datum::unpack(&mut packed, arena)))
}

/// As [`unpack`], for values that outlive `packed`.
#[inline]
pub(super) fn unpack_copy<'a>(packed: &[u8], arena: &'a Bump) -> impl Iterator<Item = Datum<'a>> + use<'a> {
    unpack(arena.alloc_slice_copy(packed), arena)
}
