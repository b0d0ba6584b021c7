//! Where each old row is in the new table, and whether what is there is still true.

use bumpalo::Bump;
use varve_types::{Datum, Error, Result, SqlType};

use super::crew::Crew;
use super::workspace::Kind;
use super::{Job, RowMaker};
use crate::index::{Index, after_prefix};
use crate::live::LiveView;
use crate::table::StoredRow;

/// How a row gets its new key. Where that does not follow from its old one, the workspace maps each to the other: a row's
/// *home* is its new key, and its *origin* is its old one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keying {
    /// The keys have the same order, and [`recode`] turns one into the other.
    Kept,
    /// The new table has no key, and numbers its rows.
    Numbered,
    /// It has another key, by which the rows must be sorted.
    Declared,
}

impl Job {
    pub(super) fn keying(&self) -> Keying {
        match &self.spec.rewrite {
            Some(rewrite) if rewrite.keeps_key => Keying::Kept,
            None => Keying::Kept,
            Some(_) if self.spec.def.clustering_key().is_none() => Keying::Numbered,
            Some(_) => Keying::Declared,
        }
    }

    /// The row with the new columns, if it fits them and passes the checks.
    #[inline]
    pub(super) fn remake<'a>(
        &'a self,
        maker: &'a mut dyn RowMaker,
        (row, number): (StoredRow<'a>, u64),
        arena: &'a Bump,
    ) -> Result<&'a [Datum<'a>]> {
        let reader = if self.rewrites() { &self.old } else { &self.new };
        maker.make(reader.decode(row, arena)?, number, arena)
    }
}

/// Replaces `out` by the key that `to` has for the row that `from` has under `key`.
#[inline]
pub(super) fn recode(from: &Index, to: &Index, key: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let mut rest = after_prefix(key)?;
    out.clear();
    out.extend_from_slice(to.prefix());
    for (from, to) in from.parts().iter().zip(to.parts()).map(|(from, to)| (from.encoding, to.encoding)) {
        let start = rest;
        from.skip(&mut rest)?;
        if matches!(from.ty, SqlType::Int { .. }) && from.ty != to.ty {
            let (arena, mut integer) = (Bump::new(), start);
            to.encode(from.decode(&mut integer, &arena)?, out);
        } else {
            out.extend_from_slice(&start[..start.len() - rest.len()]);
        }
    }
    out.extend_from_slice(rest);
    Ok(())
}

impl Crew<'_> {
    pub fn old_rows(&self) -> Result<LiveView> {
        self.store.view(self.job.old.clustered().storage)
    }

    pub fn new_rows(&self) -> Result<LiveView> {
        self.store.view(self.job.new.clustered().storage)
    }

    /// If the row at `origin` now has the value `declared` in `index`, the error for another that has it too.
    pub fn claim_of_row(
        &self,
        (old_rows, maker): (&LiveView, &mut dyn RowMaker),
        origin: &[u8],
        (index, declared): (&Index, &[u8]),
    ) -> Result<Option<Error>> {
        let Some(value) = old_rows.get(origin, <[u8]>::to_vec)? else { return Ok(None) };
        let (arena, mut present) = (Bump::new(), Vec::new());
        let row = self.job.remake(maker, (StoredRow { key: origin, value: &value }, 1), &arena)?;
        index.encode_declared(row, &mut present);
        Ok((present == declared).then(|| index.duplicate_error(self.job.new.def(), row)))
    }

    /// The same, for the row that a secondary entry was made from.
    pub fn claim_of_entry(
        &self,
        (old_rows, maker): (&LiveView, &mut dyn RowMaker),
        index: &Index,
        entry: &[u8],
    ) -> Result<Option<Error>> {
        let (job, mut home, mut origin) = (self.job, Vec::new(), Vec::new());
        job.new.row_key_of(index, entry, &mut home)?;
        if job.spec.needs_stillness {
            let value = self.new_rows()?.get(&home, <[u8]>::to_vec)?;
            return value
                .map(|value| self.duplicate_error(index, StoredRow { key: &home, value: &value }))
                .transpose();
        }
        if job.keying() == Keying::Kept {
            recode(job.new.clustered(), job.old.clustered(), &home, &mut origin)?;
        } else {
            origin = job.workspace.get(&job.workspace.key(Kind::Origin, &[&home]))?.unwrap_or_default();
        }
        self.claim_of_row((old_rows, maker), &origin, (index, index.split_key(entry)?.0))
    }

    /// `row` is one of the new table's.
    pub fn duplicate_error(&self, index: &Index, row: StoredRow<'_>) -> Result<Error> {
        Ok(index.duplicate_error(self.job.new.def(), self.job.new.decode(row, &Bump::new())?))
    }
}
