//! A job's working data. It has a keyspace of its own, so that what is soon deleted is never merged with tables.

use varve_lsm::{Batch, Direction, Keyspace, SortedWriter, View};
use varve_types::Result;

use crate::errors;
use crate::keys::{index_bounds, index_prefix};
use crate::store::Store;

/// What a key holds, after the job's number. What passes through the memtable comes first, so that flushed files do not
/// overlap ingested ones.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Pause = 0,
    Change = 1,
    Plan = 2,
    Mark = 3,
    Run = 4,
    Block = 5,
    Home = 6,
    Origin = 7,
}

#[derive(Clone)]
pub(super) struct Workspace {
    pub keyspace: Keyspace,
    job_id: u32,
}

impl Workspace {
    pub fn open(store: &Store, job_id: u32) -> Result<Self> {
        Ok(Self { keyspace: store.keyspaces.of_jobs()?.clone(), job_id })
    }

    pub fn key(&self, kind: Kind, parts: &[&[u8]]) -> Vec<u8> {
        let mut key = Vec::new();
        self.write_key(kind, parts, &mut key);
        key
    }

    #[inline]
    pub fn write_key(&self, kind: Kind, parts: &[&[u8]], key: &mut Vec<u8>) {
        key.clear();
        key.extend_from_slice(&index_prefix(self.job_id, 0));
        key.push(kind as u8);
        parts.iter().for_each(|part| key.extend_from_slice(part));
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.keyspace.view().get(key).map_err(errors::engine)
    }

    /// Visits the entries whose keys start with `prefix`, and gives the rest of each key.
    pub fn for_each(&self, prefix: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        let mut entries = self.keyspace.view().iter(prefix, Some(&end_of(prefix)), Direction::Forward);
        while let Some((key, value)) = entries.next().map_err(errors::engine)? {
            visit(&key[prefix.len()..], value)?;
        }
        Ok(())
    }

    pub fn remove_all(&self, prefix: &[u8], batch: &mut Batch) {
        batch.delete_range(self.keyspace.id(), prefix, &end_of(prefix));
    }

    pub fn remove(&self, batch: &mut Batch) {
        let (lower, upper) = index_bounds(self.job_id);
        remove_range(&self.keyspace, &lower, &upper, batch);
    }

    /// A pause holds only on the server that set it. In a copy of the folder, nobody might be there to end it.
    pub fn is_paused(&self, store: &Store) -> Result<bool> {
        let setter = self.get(&self.key(Kind::Pause, &[]))?;
        Ok(setter.is_some_and(|setter| store.journal.own_uuids().iter().any(|own| setter == own.0)))
    }
}

/// Leaves no tombstone where there is nothing.
pub(super) fn remove_range(keyspace: &Keyspace, lower: &[u8], upper: &[u8], batch: &mut Batch) {
    // What cannot be read is as well removed.
    if !matches!(first_key(&keyspace.view(), lower, upper), Ok(None)) {
        batch.delete_range(keyspace.id(), lower, upper);
    }
}

pub(super) fn first_key(view: &View, lower: &[u8], upper: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut entries = view.iter(lower, Some(upper), Direction::Forward);
    Ok(entries.next().map_err(errors::engine)?.map(|(key, _)| key.to_vec()))
}

pub(super) fn end_of(prefix: &[u8]) -> Vec<u8> {
    crate::keys::successor_in(prefix, &bumpalo::Bump::new()).to_vec()
}

pub(super) fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("it is plain data")
}

pub(super) fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| errors::malformed_job())
}

/// Entries in ascending order, on their way into a commit: as files, unless they are few.
pub(super) struct Output<'a> {
    keyspace: &'a Keyspace,
    least_file_bytes: usize,
    few: Batch,
    writer: Option<SortedWriter>,
}

impl<'a> Output<'a> {
    pub fn new(keyspace: &'a Keyspace, least_file_bytes: usize) -> Self {
        Self { keyspace, least_file_bytes, few: Batch::new(), writer: None }
    }

    #[inline]
    pub fn put(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        if let Some(writer) = &mut self.writer {
            return writer.put(key, value).map_err(errors::engine);
        }
        self.few.put(self.keyspace.id(), key, value);
        if self.few.size_bytes() >= self.least_file_bytes {
            self.writer = Some(self.keyspace.sorted_writer());
            puts_of(&std::mem::take(&mut self.few)).try_for_each(|(key, value)| self.put(key, value))?;
        }
        Ok(())
    }

    pub fn finish(self, batch: &mut Batch) -> Result<()> {
        puts_of(&self.few).for_each(|(key, value)| batch.put(self.keyspace.id(), key, value));
        // Others can use the core while the files are synced.
        crate::step_aside();
        let files = self.writer.map(SortedWriter::finish).transpose().map_err(errors::engine)?;
        files.into_iter().for_each(|files| batch.ingest(files));
        Ok(())
    }
}

fn puts_of(batch: &Batch) -> impl Iterator<Item = (&[u8], &[u8])> {
    batch.iter().map(crate::pending::parts).filter_map(|(key, value)| Some((key, value?)))
}
