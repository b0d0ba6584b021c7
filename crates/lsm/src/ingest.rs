//! Ingestion: entries are written straight to tables, and a commit then names those.
//!
//! The commit's record is all that the log gets, and the entries take its sequence number. Until the next
//! flush the tables are a run beside the memtable, and recovery finds them through the log.

use std::sync::Arc;

use crate::SeqNo;
use crate::batch::KeyspaceId;
use crate::coding::Decoder;
use crate::error::{AtPath, Error, Result};
use crate::filter::{CompactionFilter, Verdict};
use crate::key::Tag;
use crate::run::{Run, RunId};
use crate::table::{KnownValueFiles, Recipe, Table, TableBuilder, TableFolder};

/// Writes puts and deletes, in ascending order of their keys, to files that
/// [`Batch::ingest`](crate::Batch::ingest) can take. Made by [`Keyspace::sorted_writer`](crate::Keyspace::sorted_writer).
///
/// Dropping it removes them. After an error it refuses everything.
pub struct SortedWriter {
    files: SortedFiles,
    recipe: Recipe,
    /// It drops nothing here, and only says when the files will be worth compacting.
    filter: Option<Arc<dyn CompactionFilter>>,
    builder: Option<TableBuilder>,
    failure: Option<Error>,
}

/// Synced files that are no part of the database yet. Dropping them, or a crash, removes them.
pub struct SortedFiles {
    folder: Arc<TableFolder>,
    keyspace: KeyspaceId,
    tables: Vec<Table>,
}

impl SortedWriter {
    pub(crate) fn new(
        folder: Arc<TableFolder>,
        keyspace: KeyspaceId,
        recipe: Recipe,
        filter: Option<Arc<dyn CompactionFilter>>,
    ) -> Self {
        Self {
            files: SortedFiles { folder, keyspace, tables: Vec::new() },
            recipe,
            filter,
            builder: None,
            failure: None,
        }
    }

    /// Sets `key`, which must be above the last one, to `value`.
    pub fn put(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.guarded(|writer| writer.add(key, Tag::new(0, false), value))
    }

    /// Removes `key`, which must be above the last one.
    pub fn delete(&mut self, key: &[u8]) -> Result<()> {
        self.guarded(|writer| writer.add(key, Tag::new(0, true), &[]))
    }

    /// Completes the files and syncs them.
    pub fn finish(mut self) -> Result<SortedFiles> {
        self.guarded(Self::finish_table)?;
        let TableFolder { options, dir, .. } = &*self.files.folder;
        options.fs.sync_dir(dir).at(dir).map(|()| self.files)
    }

    #[inline]
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if let Some(error) = &self.failure {
            return Err(error.clone());
        }
        work(self).inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn add(&mut self, key: &[u8], tag: Tag, value: &[u8]) -> Result<()> {
        if key.len() + value.len() > crate::batch::MAX_COMMIT_BYTES {
            return Err(Error::Invalid("an entry is larger than a commit may be".into()));
        }
        if let Some(builder) = &self.builder {
            if key <= builder.last_key() {
                return Err(Error::Invalid("the keys of sorted files must ascend".into()));
            }
            if builder.plain_bytes() >= self.files.folder.options.file_bytes() {
                self.finish_table()?;
            }
        }
        let builder = match &mut self.builder {
            Some(builder) => builder,
            none => none.insert(TableBuilder::create(&self.files.folder, self.recipe)?),
        };
        if let Some(filter) = self.filter.as_ref().filter(|_| !tag.is_delete()) {
            builder.note_expiry(match filter.verdict(key, value) {
                Verdict::Keep => u64::MAX,
                Verdict::KeepUntil(time) => time,
                _ => 0,
            });
        }
        builder.add(key, tag, value)
    }

    fn finish_table(&mut self) -> Result<()> {
        self.builder
            .take()
            .map_or(Ok(()), |builder| builder.finish(0, 0).map(|table| self.files.tables.push(table)))
    }
}

impl SortedFiles {
    pub(crate) fn keyspace(&self) -> KeyspaceId {
        self.keyspace
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut encoded = Vec::new();
        self.tables.iter().for_each(|table| table.encode(&mut encoded));
        encoded
    }

    /// The writer's lock must be held until they have been [kept](Self::set_keep).
    pub(crate) fn check(&self, folder: &Arc<TableFolder>) -> Result<()> {
        if !Arc::ptr_eq(folder, &self.folder) {
            Err(Error::Invalid(
                "the sorted files were written for another database, or before it was reopened".into(),
            ))
        } else if self.tables.iter().any(|table| table.file.is_kept()) {
            Err(Error::Invalid("the sorted files have been ingested already".into()))
        } else {
            Ok(())
        }
    }

    pub(crate) fn set_keep(&self, keep: bool) {
        self.tables.iter().flat_map(Table::files).for_each(|file| file.set_keep(keep));
    }
}

impl std::fmt::Debug for SortedFiles {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SortedFiles").field("tables", &self.tables.len()).finish_non_exhaustive()
    }
}

/// The run that the operation numbered `seq` brings, if it has a file. `None` if it is malformed.
pub(crate) fn decode_run(encoded: &[u8], seq: SeqNo, folder: &Arc<TableFolder>) -> Option<Option<Run>> {
    let (mut input, mut known, mut tables) = (Decoder(encoded), KnownValueFiles::new(), Vec::new());
    while !input.is_empty() {
        tables.push(Arc::new(Table::decode(&mut input, folder, &mut known)?.ingested_at(seq)));
    }
    Some(Run::new(RunId::ingested_at(seq), tables))
}
