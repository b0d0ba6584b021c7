//! The older part of a large transaction's writes, in sorted runs on disk.

use std::collections::BTreeMap;

use varve_lsm::{Batch, Db, Direction, KeyspaceId, Scratch, SeqNo, SortedWriter};
use varve_types::Result;

use crate::errors;
use crate::keys::{INDEX_NUMBER_BYTES, index_bounds};
use crate::pending::parts;
use crate::signal::Signal;

type IndexNumber = [u8; INDEX_NUMBER_BYTES];

/// A write's version is its place among the transaction's, from one.
#[derive(Clone)]
pub(crate) struct SpilledWrites {
    pub versions: Scratch,
    /// How many writes it stands for.
    pub count: SeqNo,
    keyspaces: BTreeMap<IndexNumber, KeyspaceId>,
}

fn index_of(key: &[u8]) -> &IndexNumber {
    key.first_chunk().expect("a key starts with its index's number")
}

impl SpilledWrites {
    pub fn new(db: &Db) -> Self {
        Self { versions: db.scratch(), count: 0, keyspaces: BTreeMap::new() }
    }

    /// Adds all of `batch`, or none. `savepoints` ascend, and are the counts that it may be truncated to.
    pub fn add(&mut self, batch: &Batch, savepoints: &[SeqNo], signal: &Signal) -> Result<()> {
        // One index's writes often come in order, and then need no sorting.
        let mut by_index = BTreeMap::<_, (KeyspaceId, Vec<_>)>::new();
        for (number, op) in (self.count + 1..).zip(batch.iter()) {
            let (key, write) = parts(op);
            let (_, writes) = by_index.entry(*index_of(key)).or_insert_with(|| (op.keyspace(), Vec::new()));
            writes.push((key, number, write));
        }
        for (index, (keyspace, writes)) in &mut by_index {
            writes.sort_unstable_by(|a, b| a.0.cmp(b.0).then(b.1.cmp(&a.1)));
            self.keyspaces.insert(*index, *keyspace);
        }
        let writes = by_index.into_values().flat_map(|(_, writes)| writes);
        let versions = self.versions.with(writes, savepoints, &|| signal.check().is_ok());
        self.versions = versions.map_err(|error| errors::interrupted_or_engine(signal, error))?;
        self.count += batch.len() as SeqNo;
        Ok(())
    }

    pub fn truncate(&mut self, count: SeqNo) {
        self.versions.truncate(count);
        self.count = count;
    }

    /// Writes the newest version of each key to table files, and gives a batch that names them.
    pub fn to_batch(&self, db: &Db, signal: &Signal) -> Result<Batch> {
        signal.progress().stage("committing");
        let mut writers = BTreeMap::<KeyspaceId, SortedWriter>::new();
        for (index, &id) in &self.keyspaces {
            let writer = writers.entry(id).or_insert_with(|| {
                let keyspace = db.keyspaces().into_iter().find(|keyspace| keyspace.id() == id);
                keyspace.expect("keyspaces are never removed").sorted_writer()
            });
            let (lower, upper) = index_bounds(u32::from_be_bytes(*index));
            let mut versions = self.versions.iter(&lower, Some(&upper), Direction::Forward);
            versions.advance().map_err(errors::engine)?;
            while let Some((key, write)) = versions.current() {
                signal.check()?;
                match write {
                    Some(value) => writer.put(key, value),
                    None => writer.delete(key),
                }
                .and_then(|()| versions.advance())
                .map_err(errors::engine)?;
            }
        }
        let mut batch = Batch::new();
        for writer in writers.into_values() {
            batch.ingest(writer.finish().map_err(errors::engine)?);
        }
        Ok(batch)
    }
}
