//! Brings what a job has built up to date with the rows in its delta.
//!
//! A row's old entries are removed, and new ones are made from the table as it is now. Doing that twice, or for changes in
//! another order than they happened, leaves the same: whatever replaces the version that is read will be in a later epoch.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bumpalo::Bump;
use varve_lsm::{Batch, Direction, KeyspaceId, View};
use varve_types::{Datum, Result};

use super::RowMaker;
use super::crew::{Crew, Makers, Plan};
use super::delta::{Change, Delta};
use super::homes::{Keying, recode};
use super::workspace::{Kind, first_key};
use crate::errors;
use crate::index::Index;
use crate::keys::KeyRange;
use crate::live::LiveView;
use crate::table::StoredRow;

/// Other commits wait while one enters the memtables.
const BATCH_BYTES: usize = 256 << 10;
/// Fewer are left to be deleted with others, since each range deletion costs every reader of the keyspace.
pub(super) const CHANGES_WORTH_DELETING: u64 = 4096;

impl Crew<'_> {
    /// Applies the epochs that are complete, and gives the number of their changes.
    pub fn catch_up(&self, makers: Makers<'_, '_>) -> Result<u64> {
        let (delta, changes) = (&self.job.delta, AtomicU64::new(0));
        // Where rows can take each other's keys, they cannot be shared out by key.
        let threads = if self.job.keying() == Keying::Declared { 1 } else { makers.len() };
        for epoch in delta.complete_epochs(&self.job.old) {
            let (start, end) = (delta.start_of(epoch), delta.start_of(epoch + 1));
            let plan = self.plan_epoch(&start, &end)?;
            let applied =
                self.share_out(&Vec::from_iter(0..plan.pieces()), &mut makers[..threads], |maker, number| {
                    let range = plan.piece(number).within(KeyRange::new(&start, &end));
                    let count = self.apply_range(maker, &start, range)?;
                    changes.fetch_add(count, Relaxed);
                    if count < CHANGES_WORTH_DELETING {
                        Ok(())
                    } else {
                        self.forget(range).and_then(|()| self.sit_out_pause())
                    }
                });
            applied.map_err(|(_, error)| error)?;
            delta.note_applied(epoch);
        }
        Ok(changes.into_inner())
    }

    /// Deletes the epochs that have been applied, so that they take no space and are not applied again after a crash.
    pub fn forget_applied(&self) -> Result<()> {
        let delta = &self.job.delta;
        self.forget(KeyRange::new(&delta.start_of(0), &delta.start_of(delta.first_unapplied())))
    }

    fn forget(&self, changes: KeyRange<'_>) -> Result<()> {
        let mut batch = Batch::new();
        batch.delete_range(self.job.workspace.keyspace.id(), changes.lower, changes.upper);
        self.submit(&batch).map(drop)
    }

    /// All the changes of one row are in one piece.
    fn plan_epoch(&self, start: &[u8], end: &[u8]) -> Result<Plan> {
        let (view, mut cuts) = (self.job.workspace.keyspace.view(), Vec::new());
        for point in view.split_points(start, Some(end), self.pieces_for(view.estimate(start, Some(end)))) {
            cuts.extend(first_key(&view, &point, end)?.map(|key| Delta::without_serial(&key).to_vec()));
        }
        cuts.dedup();
        Ok(Plan { cuts, groups: 1 })
    }

    fn apply_range(&self, maker: &mut dyn RowMaker, epoch_start: &[u8], range: KeyRange<'_>) -> Result<u64> {
        let mut changes =
            self.job.workspace.keyspace.view().iter(range.lower, Some(range.upper), Direction::Forward);
        let (mut count, mut repair) = (0, None);
        while let Some((key, value)) = changes.next().map_err(errors::engine)? {
            self.signal.check()?;
            count += 1;
            let under_way = match &mut repair {
                Some(repair) => repair,
                none => none.insert(Repair::new(self)?),
            };
            under_way.apply(maker, Delta::parse(epoch_start, key, value)?)?;
            repair.take_if(|it| it.bytes >= BATCH_BYTES).map_or(Ok(()), |full| full.commit(maker))?;
        }
        repair.map_or(Ok(()), |last| last.commit(maker)).map(|()| count)
    }
}

/// Changes to the new table that commit together.
struct Repair<'a> {
    crew: Crew<'a>,
    indexes: Vec<&'a Index>,
    old_rows: LiveView,
    /// Expired rows too, since their entries have yet to go.
    new_rows: View,
    maps: View,
    writes: BTreeMap<Vec<u8>, (KeyspaceId, Option<Vec<u8>>)>,
    bytes: usize,
    /// The values that it has given to unique indexes.
    claims: Vec<(&'a Index, Vec<u8>)>,
}

impl<'a> Repair<'a> {
    fn new(crew: &Crew<'a>) -> Result<Self> {
        if crew.job.rewrites() {
            crew.store.recover_counters(&crew.job.new)?;
        }
        Ok(Self {
            crew: *crew,
            indexes: crew.job.new_secondaries(),
            old_rows: crew.old_rows()?,
            new_rows: crew.new_rows()?.stored,
            maps: crew.job.workspace.keyspace.view(),
            writes: BTreeMap::new(),
            bytes: 0,
            claims: Vec::new(),
        })
    }

    fn apply(
        &mut self,
        maker: &mut dyn RowMaker,
        Change { row_key: origin, replaced }: Change<'_>,
    ) -> Result<()> {
        let (job, arena) = (self.crew.job, Bump::new());
        let (clustered, keying) = (job.new.clustered(), job.keying());
        let old_home = self.home_of(origin)?;
        if let Some(value) = replaced {
            self.remove_entries(StoredRow { key: origin, value })?;
        } else if let Some(home) = old_home.as_ref().filter(|_| job.rewrites()) {
            self.remove_row(home)?;
        }
        let Some(value) = self.old_rows.get(origin, <[u8]>::to_vec)? else { return Ok(()) };
        let row = job.remake(maker, (StoredRow { key: origin, value: &value }, 1), &arena)?;
        let row = &*arena.alloc_slice_fill_iter(row.iter().map(|value| value.copy_into(&arena)));
        let home = old_home.filter(|_| keying != Keying::Declared).unwrap_or_else(|| {
            let mut key = Vec::new();
            job.new.encode_new_key(row, &mut key);
            key
        });
        if keying != Keying::Kept {
            if let Some(rival) = self.mapped(Kind::Origin, &home)? {
                let claim = self.crew.claim_of_row((&self.old_rows, maker), &rival, (clustered, &home))?;
                claim.map_or_else(|| self.remove_row(&home), Err)?;
            }
            self.map(Kind::Home, origin, Some(home.clone()));
            self.map(Kind::Origin, &home, Some(origin.to_vec()));
        }
        self.add_row(home, row);
        Ok(())
    }

    fn home_of(&self, origin: &[u8]) -> Result<Option<Vec<u8>>> {
        let (job, mut home) = (self.crew.job, Vec::new());
        if job.keying() == Keying::Kept {
            return recode(job.old.clustered(), job.new.clustered(), origin, &mut home).map(|()| Some(home));
        }
        let Some(home) = self.mapped(Kind::Home, origin)? else { return Ok(None) };
        // Another row may have taken its place.
        Ok((self.mapped(Kind::Origin, &home)?.as_deref() == Some(origin)).then_some(home))
    }

    fn remove_row(&mut self, home: &[u8]) -> Result<()> {
        if let Some(value) = self.read(&self.new_rows, home)? {
            self.remove_entries(StoredRow { key: home, value: &value })?;
            self.write(home.to_vec(), None);
        }
        if self.crew.job.keying() != Keying::Kept {
            self.map(Kind::Origin, home, None);
        }
        Ok(())
    }

    fn remove_entries(&mut self, stored: StoredRow<'_>) -> Result<()> {
        let arena = Bump::new();
        let row = self.crew.job.new.decode(stored, &arena)?;
        for at in 0..self.indexes.len() {
            let mut key = Vec::new();
            self.indexes[at].encode_secondary_key(row, stored.key, &mut key);
            self.write(key, None);
        }
        Ok(())
    }

    fn add_row(&mut self, home: Vec<u8>, row: &[Datum<'_>]) {
        let value_in = |index: &Index| {
            let mut value = Vec::new();
            index.encode_value(row, &mut value);
            Some(value)
        };
        for at in 0..self.indexes.len() {
            let (index, mut key) = (self.indexes[at], Vec::new());
            let declared = index.encode_secondary_key(row, &home, &mut key);
            self.claims.extend(index.requires_unique(row).then(|| (index, key[..declared].to_vec())));
            self.write(key, value_in(index));
        }
        if self.crew.job.rewrites() {
            self.write(home, value_in(self.crew.job.new.clustered()));
        }
    }

    fn read(&self, view: &View, key: &[u8]) -> Result<Option<Vec<u8>>> {
        match self.writes.get(key) {
            Some((_, written)) => Ok(written.clone()),
            None => view.get(key).map_err(errors::engine),
        }
    }

    fn mapped(&self, kind: Kind, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.read(&self.maps, &self.crew.job.workspace.key(kind, &[key]))
    }

    fn map(&mut self, kind: Kind, from: &[u8], to: Option<Vec<u8>>) {
        let workspace = &self.crew.job.workspace;
        self.write_in(workspace.keyspace.id(), workspace.key(kind, &[from]), to);
    }

    fn write(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) {
        self.write_in(self.crew.store.keyspaces.get(self.crew.job.new.clustered().storage).id(), key, value);
    }

    fn write_in(&mut self, keyspace: KeyspaceId, key: Vec<u8>, value: Option<Vec<u8>>) {
        self.bytes += size_of::<[Vec<u8>; 2]>() + key.len() + value.as_ref().map_or(0, Vec::len);
        self.writes.insert(key, (keyspace, value));
    }

    /// Unique values are checked afterwards, so that of two threads that give the same one, at least one sees the other's.
    fn commit(self, maker: &mut dyn RowMaker) -> Result<()> {
        let (crew, mut batch) = (self.crew, Batch::new());
        for (key, (keyspace, value)) in &self.writes {
            match value {
                Some(value) => batch.put(*keyspace, key, value),
                None => batch.delete(*keyspace, key),
            }
        }
        if !batch.is_empty() {
            crew.commit(&batch)?;
        }
        let (old_rows, new_rows) = (crew.old_rows()?, crew.new_rows()?);
        for (index, value) in &self.claims {
            let mut entries = Vec::new();
            new_rows.for_each(KeyRange::point(value, &Bump::new()), |key, _| {
                entries.push(key.to_vec());
                Ok(())
            })?;
            if entries.len() > 1 {
                let claims =
                    entries.iter().map(|entry| crew.claim_of_entry((&old_rows, maker), index, entry));
                claims.collect::<Result<Vec<_>>>()?.into_iter().flatten().nth(1).map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }
}
