//! The bulk of a job: copying the rows, and filling indexes from them.

use bumpalo::Bump;
use varve_types::{Datum, Result};

use super::RowMaker;
use super::crew::{Crew, Makers, Piece, Plan, Stage};
use super::homes::{Keying, recode};
use super::sort::{Merge, Sort};
use super::workspace::Kind;
use crate::errors;
use crate::index::{Index, after_prefix};
use crate::keys::{INDEX_NUMBER_BYTES, INDEX_PREFIX_BYTES};
use crate::live::Now;
use crate::table::{StoredRow, Table};

// The steps, each of which is a scan and perhaps a merge.
const ORDER: u8 = 0;
const COPY: u8 = 1;
const INDEXES: u8 = 2;

/// What is left is for catching up.
const BUILD_SHARE: f64 = 0.99;
/// Roughly, the time for reading an old row is one of these.
const COPY_COST: f64 = 4.0;
const ENTRY_COST: f64 = 0.5;
/// Each piece numbers its rows from a multiple of two to this power.
const ROW_NUMBER_BITS: u32 = 40;

impl Crew<'_> {
    /// Gives the number of rows, if it read them.
    pub fn build(&self, makers: Makers<'_, '_>) -> Result<u64> {
        let (job, indexes) = (self.job, self.job.new_secondaries());
        job.gauge.restart();
        let reads_for_indexes = !indexes.is_empty() || (job.spec.checks_rows && !job.rewrites());
        let fill_cost = |indexes: usize| 1.0 + 2.0 * ENTRY_COST * indexes as f64;
        let costs = [
            job.order_index().map_or(0.0, |_| fill_cost(1)),
            f64::from(u8::from(job.rewrites()) + u8::from(job.keying() == Keying::Declared)) * COPY_COST,
            if reads_for_indexes { fill_cost(indexes.len()) } else { 0.0 },
        ];
        let share = |step: u8| costs[usize::from(step)] / costs.iter().sum::<f64>() * BUILD_SHARE;

        let mut rows = 0;
        if let Some((table, index)) = job.ordered.as_ref().zip(job.order_index()) {
            self.fill_indexes((ORDER, share(ORDER)), table, &[index], makers)?;
        }
        if job.rewrites() {
            rows = self.copy_rows(share(COPY), makers)?;
        }
        if reads_for_indexes {
            rows = rows.max(self.fill_indexes((INDEXES, share(INDEXES)), &job.new, &indexes, makers)?);
        }
        Ok(rows)
    }

    fn begin_scan(&self, stage: Stage, index: &Index) -> Result<Plan> {
        self.signal.progress().expect(self.store.estimate(index, &[index.whole_range()]).entries);
        self.plan(stage.id, || Ok(self.plan_scan(index)))
    }

    /// Visits a piece of a table's rows as they are now, in the order of `index`, with their numbers. Gives their count.
    #[inline]
    fn scan(
        &self,
        (table, index): (&Table, &Index),
        piece: &Piece<'_>,
        mut visit: impl FnMut((StoredRow<'_>, u64), &Bump) -> Result<()>,
    ) -> Result<u64> {
        let (mut view, mut arena, mut rows) = (self.store.view(index.storage)?, Bump::new(), 0);
        if let Some(time) = self.job.live_at().filter(|_| table.def().id == self.job.old.def().id) {
            view.now = Now::at(time);
        }
        view.for_each(piece.within(index.whole_range()), |key, value| {
            self.signal.check()?;
            arena.reset();
            rows += 1;
            if index.is_clustered() {
                return visit((StoredRow { key, value }, piece.rows_before + rows), &arena);
            }
            let mut row_key = Vec::new();
            table.row_key_of(index, key, &mut row_key)?;
            let value = view.get(&row_key, <[u8]>::to_vec)?;
            // Only a write that spoils the job can have removed it.
            value.map_or(Ok(()), |value| {
                visit((StoredRow { key: &row_key, value: &value }, piece.rows_before + rows), &arena)
            })
        })?;
        self.signal.progress().advance(rows);
        Ok(rows)
    }

    /// Visits all the rows of the new table, and gives their count. This is not resumed after a crash.
    pub fn visit_rows(
        &self,
        makers: Makers<'_, '_>,
        visit: impl Fn(&[Datum<'_>], &Bump) -> Result<()> + Sync,
    ) -> Result<u64> {
        let (table, rows) = (&*self.job.new, parking_lot::Mutex::new(0));
        let plan = self.plan_scan(table.clustered());
        let visited = self.share_out(&Vec::from_iter(0..plan.pieces()), makers, |_, number| {
            self.sit_out_pause()?;
            let visit =
                |(row, _): (StoredRow<'_>, u64), arena: &Bump| visit(table.decode(row, arena)?, arena);
            self.scan((table, table.clustered()), &plan.piece(number), visit)
                .map(|count| *rows.lock() += count)
        });
        visited.map(|()| rows.into_inner()).map_err(|(_, error)| error)
    }

    fn copy_rows(&self, share: f64, makers: Makers<'_, '_>) -> Result<u64> {
        let (job, keying) = (self.job, self.job.keying());
        let (workspace, clustered) = (&job.workspace, job.new.clustered());
        let source = job.ordered.as_ref().zip(job.order_index()).unwrap_or((&job.old, job.old.clustered()));
        let (sort, share) = (
            Sort::new(*self, COPY, makers.len()),
            if keying == Keying::Declared { share / 2.0 } else { share },
        );
        let stage = Stage { id: [COPY, 0], name: "copying rows", share };
        let plan = self.begin_scan(stage, source.1)?;
        let threads = if makers[0].counter().is_some() { 1 } else { makers.len() };
        let is_mapped = keying != Keying::Kept && !job.spec.needs_stillness;

        let rows = self.run((stage, &plan), &mut makers[..threads], |maker, piece, batch| {
            let (mut copies, mut unsorted) =
                (self.output(self.store.keyspaces.get(clustered.storage)), sort.feeder(piece));
            let (mut homes, mut origins) =
                (self.output(&workspace.keyspace), self.output(&workspace.keyspace));
            let (mut key, mut value, mut map_key) = (Vec::new(), Vec::new(), Vec::new());
            let mut row_number = (piece.number as u64) << ROW_NUMBER_BITS;
            let rows = self.scan(source, piece, |(old, number), arena| {
                let row = job.remake(maker, (old, number), arena)?;
                value.clear();
                clustered.encode_value(row, &mut value);
                if keying == Keying::Kept {
                    recode(job.old.clustered(), clustered, old.key, &mut key)?;
                } else {
                    key.clear();
                    clustered.encode_declared(row, &mut key);
                }
                if keying == Keying::Numbered {
                    row_number += 1;
                    key.extend_from_slice(&row_number.to_be_bytes());
                }
                if is_mapped {
                    workspace.write_key(Kind::Home, &[old.key], &mut map_key);
                    homes.put(&map_key, &key)?;
                }
                if keying == Keying::Declared {
                    key.extend_from_slice(after_prefix(old.key)?);
                    return unsorted.push(after_prefix(&key)?, &value);
                }
                if is_mapped {
                    workspace.write_key(Kind::Origin, &[&key], &mut map_key);
                    origins.put(&map_key, old.key)?;
                }
                copies.put(&key, &value)
            })?;
            [copies, homes, origins].into_iter().try_for_each(|output| output.finish(batch))?;
            unsorted.finish(batch).map(|()| rows)
        })?;
        if keying == Keying::Declared {
            let cut_at = |key: &[u8]| {
                Ok(clustered.split_key(&[clustered.prefix(), key].concat())?.0.len() - INDEX_PREFIX_BYTES)
            };
            sort.merge(("sorting rows", share), makers, cut_at, |maker, merge, batch| {
                self.write_sorted_rows(maker, merge, batch)
            })?;
        }
        Ok(rows)
    }

    /// Each entry's key is its new one and then its old one. Of rows with one new key, all but one must be out of date.
    fn write_sorted_rows(
        &self,
        maker: &mut dyn RowMaker,
        merge: Merge<'_>,
        batch: &mut varve_lsm::Batch,
    ) -> Result<()> {
        #[derive(Default)]
        struct Row {
            home: Vec<u8>,
            origin: Vec<u8>,
            value: Vec<u8>,
        }
        let (job, clustered) = (self.job, self.job.new.clustered());
        let (mut copies, mut origins) =
            (self.output(self.store.keyspaces.get(clustered.storage)), self.output(&job.workspace.keyspace));
        let (mut held, mut next, mut map_key) = (Row::default(), Row::default(), Vec::new());
        let mut write = |Row { home, origin, value }: &Row| {
            if !job.spec.needs_stillness {
                job.workspace.write_key(Kind::Origin, &[home], &mut map_key);
                origins.put(&map_key, origin)?;
            }
            copies.put(home, value)
        };
        merge.for_each(|key, value| {
            join(clustered.prefix(), key, &mut next.home);
            let (home, origin) = clustered.split_key(&next.home)?;
            join(job.old.clustered().prefix(), origin, &mut next.origin);
            next.home.truncate(home.len());
            value.clone_into(&mut next.value);
            if next.home == held.home {
                if job.spec.needs_stillness {
                    return Err(self.duplicate_error(clustered, StoredRow { key: &next.home, value })?);
                }
                let rows = self.old_rows()?;
                let mut claim =
                    |row: &Row| self.claim_of_row((&rows, maker), &row.origin, (clustered, &row.home));
                if claim(&held)?.is_some() {
                    return claim(&next)?.map_or(Ok(()), Err);
                }
            } else if !held.home.is_empty() {
                write(&held)?;
            }
            std::mem::swap(&mut held, &mut next);
            Ok(())
        })?;
        if !held.home.is_empty() {
            write(&held)?;
        }
        copies.finish(batch).and_then(|()| origins.finish(batch))
    }

    /// One scan and one sort serve all the indexes. A key to be sorted has its index's place where its prefix would be.
    fn fill_indexes(
        &self,
        (step, share): (u8, f64),
        table: &Table,
        indexes: &[&Index],
        makers: Makers<'_, '_>,
    ) -> Result<u64> {
        let checks = step == INDEXES && self.job.spec.checks_rows && !self.job.rewrites();
        let is_needed = |&column: &usize| {
            let in_key = |index: &&Index| index.parts().iter().any(|part| part.column == column);
            checks
                || indexes.iter().any(in_key)
                || table.clustered().lifetime.is_some_and(|it| it.column == column)
        };
        let width = table.def().columns.len();
        let reader = table.clustered().reader((0..width).filter(is_needed).map(|column| (column, column)));

        let (sort, entry_cost) = (Sort::new(*self, step, makers.len()), ENTRY_COST * indexes.len() as f64);
        let merge_share = share * entry_cost / (1.0 + 2.0 * entry_cost);
        let stage = Stage { id: [step, 0], name: "reading rows", share: share - merge_share };
        let plan = self.begin_scan(stage, table.clustered())?;
        let rows = self.run((stage, &plan), makers, |maker, piece, batch| {
            let (mut unsorted, mut key, mut value) = (sort.feeder(piece), Vec::new(), Vec::new());
            let rows = self.scan((table, table.clustered()), piece, |(stored, number), arena| {
                let row = arena.alloc_slice_fill_copy(width, Datum::Null);
                reader.read(stored.key, stored.value, row, arena)?;
                if checks {
                    maker.make(row, number, arena)?;
                }
                for (place, index) in (0..).zip(indexes) {
                    key.clear();
                    value.clear();
                    index.encode_secondary_key(row, stored.key, &mut key);
                    index.encode_value(row, &mut value);
                    key[INDEX_NUMBER_BYTES] = place;
                    unsorted.push(&key[INDEX_NUMBER_BYTES..], &value)?;
                }
                Ok(())
            })?;
            unsorted.finish(batch).map(|()| rows)
        })?;
        if indexes.is_empty() {
            return Ok(rows);
        }

        let cut_at = |sorted: &[u8]| {
            let mut key = Vec::new();
            let index = restore_key(indexes, sorted, &mut key)?;
            Ok(unique_value(index, &key)?.map_or(sorted.len(), |value| value.len() - INDEX_NUMBER_BYTES))
        };
        sort.merge(("writing indexes", merge_share), makers, cut_at, |maker, merge, batch| {
            let mut output = self.output(self.store.keyspaces.get(table.clustered().storage));
            // Of the entries with the present unique value, the one that has not been found out of date.
            let (mut key, mut holder) = (Vec::new(), Vec::new());
            merge.for_each(|sorted, value| {
                let index = restore_key(indexes, sorted, &mut key)?;
                output.put(&key, value)?;
                let Some(unique) = unique_value(index, &key)? else { return Ok(()) };
                if holder.starts_with(unique) {
                    let rows = self.old_rows()?;
                    if self.claim_of_entry((&rows, maker), index, &holder)?.is_some() {
                        return self.claim_of_entry((&rows, maker), index, &key)?.map_or(Ok(()), Err);
                    }
                }
                std::mem::swap(&mut holder, &mut key);
                Ok(())
            })?;
            output.finish(batch)
        })?;
        Ok(rows)
    }
}

#[inline]
fn join(prefix: &[u8], rest: &[u8], out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(prefix);
    out.extend_from_slice(rest);
}

#[inline]
fn restore_key<'i>(indexes: &[&'i Index], sorted: &[u8], key: &mut Vec<u8>) -> Result<&'i Index> {
    let found =
        sorted.split_first().and_then(|(&place, rest)| Some((*indexes.get(usize::from(place))?, rest)));
    let (index, rest) = found.ok_or_else(errors::malformed_job)?;
    join(index.prefix(), rest, key);
    Ok(index)
}

/// The start of a secondary key, if no other row may have it.
#[inline]
fn unique_value<'k>(index: &Index, key: &'k [u8]) -> Result<Option<&'k [u8]>> {
    if !index.is_unique() {
        return Ok(None);
    }
    let mut rest = after_prefix(key)?;
    for part in index.declared_parts() {
        let before = rest.len();
        part.encoding.skip(&mut rest)?;
        // NULL is its marker and nothing more.
        if part.encoding.nullable && before - rest.len() == 1 {
            return Ok(None);
        }
    }
    Ok(Some(&key[..key.len() - rest.len()]))
}
