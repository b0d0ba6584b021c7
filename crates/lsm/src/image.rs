//! Images: the files of a second database, which holds the published commits of one that is in use.
//!
//! The tables are the database's own, and are kept from being removed. The manifest and a log of what is not yet in
//! tables are written for the purpose.
//!
//! A table's number does not say what it holds, since two copies of a folder go on to give the same numbers to different
//! files. So before any file leaves, the manifest takes a random *label* for all the numbers used so far. No folder
//! that has the label can use them again, and a label and a number therefore stand for the same bytes everywhere.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::SeqNo;
use crate::coding::checksum_from;
use crate::engine::Engine;
use crate::error::{AtPath, Error, Result};
use crate::fs::File;
use crate::log::{self, Draft, Excerpt};
use crate::manifest::{self, Manifest};
use crate::run::Run;
use crate::sync::MutexGuard;
use crate::table::{self, TableFile};

/// Memtables that hold less go into the image's log, where they stir up no compaction.
const WORTH_FLUSHING_BYTES: usize = 1 << 20;
/// A flush that has waited this long at the gate is not waited for.
const GATE_PATIENCE: Duration = Duration::from_secs(1);
const FLUSH_SLICE: Duration = Duration::from_millis(100);
const READ_AHEAD_BYTES: u64 = 4 << 20;
/// The CRC-32 of any bytes that end in their own.
const SOUND_RESIDUE: u32 = 0x2144_DF1C;

/// One of the files that [`Db::image`](crate::Db::image) gives. It stays readable until its last clone is dropped.
#[derive(Clone)]
pub struct ImageFile {
    /// Where it belongs in the new database's folder.
    pub path: String,
    /// Hexadecimal digits, a hyphen and a number. In all images of all databases, files with one key are alike.
    pub key: String,
    /// Its size.
    pub bytes: u64,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Table(Arc<TableFile>),
    Written(Arc<Draft>),
}

fn random_label() -> u128 {
    let state = RandomState::new();
    u128::from(state.hash_one(0)) << 64 | u128::from(state.hash_one(1))
}

fn key_of(label: u128, number: u64) -> String {
    format!("{label:032x}-{number}")
}

impl Engine {
    pub fn image(&self, cut: impl FnOnce() -> (SeqNo, Vec<u8>)) -> Result<Vec<ImageFile>> {
        self.flush_unless_held()?;
        // No flush or compaction is installed meanwhile.
        let mut manifest = self.manifest.lock();
        self.pipeline.check()?;
        let ((seq, stamp), first_seq) = (cut(), manifest.state.flushed_seq + 1);
        if !(first_seq - 1..=self.timeline.published()).contains(&seq) {
            return Err(Error::Invalid("an image must end at the last published commit".into()));
        }
        let (excerpt, tables) = (Excerpt::begin(&self.log, first_seq), self.tables_through(seq, &manifest));
        self.halting_on_panic("manifest", || self.label(&tables, &mut manifest))?;
        let state = manifest.state.clone();
        drop(manifest);

        let draft = || Draft::create(&self.log, self.folder.next_number.fetch_add(1, Relaxed));
        let (mut new_log, mut new_manifest) = (draft()?, draft()?);
        excerpt.write(seq, &stamp, &mut new_log)?;
        new_manifest.append(&state.as_file(self.folder.salt))?;
        let written = [
            (format!("{}/{}", log::DIR, log::segment_name(first_seq)), new_log),
            (manifest::NAME.into(), new_manifest),
        ];
        let written = written.into_iter().map(|(path, draft)| ImageFile {
            path,
            key: key_of(random_label(), 0),
            bytes: draft.bytes,
            contents: Contents::Written(draft.into()),
        });
        let tables = tables.into_iter().map(|(number, file)| ImageFile {
            path: format!("{}/{}", table::DIR, table::file_name(number)),
            key: key_of(state.label_of(number).expect("every file has been labelled"), number),
            bytes: file.layout.size,
            contents: Contents::Table(file),
        });
        Ok(tables.chain(written).collect())
    }

    /// What is in tables can be shared with later images. An image is whole without a flush, so it waits for none
    /// that fails or that the gate holds.
    fn flush_unless_held(&self) -> Result<()> {
        let mut writer = self.writer.lock();
        let wanted = match &writer.frozen {
            _ if writer.active.bytes >= WORTH_FLUSHING_BYTES => writer.log.last_seq(),
            frozen => frozen.as_ref().map_or(0, |frozen| frozen.seq),
        };
        while writer.flushed_seq < wanted && writer.flush_failure.is_none() {
            self.pipeline.check()?;
            self.freeze(&mut writer);
            let frozen = writer.frozen.as_ref().map_or(wanted, |frozen| frozen.seq);
            if !MutexGuard::unlocked(&mut writer, || self.pipeline.wait_at_most(frozen, GATE_PATIENCE))? {
                break;
            } else if writer.flushed_seq < frozen {
                self.flush_ended.wait_for(&mut writer, FLUSH_SLICE);
            }
        }
        Ok(())
    }

    /// Those of the manifest, and those that have been ingested since. By number.
    fn tables_through(&self, seq: SeqNo, manifest: &Manifest) -> BTreeMap<u64, Arc<TableFile>> {
        let mut ingested: Vec<Run> = Vec::new();
        for tree in self.trees() {
            tree.contents().memtables.iter().for_each(|it| ingested.extend_from_slice(&it.ingested.lock()));
        }
        let ingested =
            ingested.iter().flat_map(Run::all_files).filter(|table| table.file.layout.ingested_seq <= seq);
        let tables = manifest.state.tables().chain(ingested);
        tables.flat_map(|table| table.files()).map(|file| (file.number(), file.clone())).collect()
    }

    /// Labels that no table has any more are forgotten.
    fn label(&self, tables: &BTreeMap<u64, Arc<TableFile>>, manifest: &mut Manifest) -> Result<()> {
        if tables.last_key_value().is_none_or(|(&last, _)| manifest.state.label_of(last).is_some()) {
            return Ok(());
        }
        let (mut labels, mut start) = (manifest.state.labels.clone(), 0);
        labels.retain(|&end, _| tables.range(std::mem::replace(&mut start, end)..end).next().is_some());
        let next_table = self.folder.next_number.load(Relaxed);
        labels.insert(next_table, random_label());
        manifest.set_labels(labels, next_table)
    }
}

impl ImageFile {
    /// Begins to read it from its start.
    pub fn open(&self) -> Result<ImageReader> {
        let (file, mut ends) = match &self.contents {
            Contents::Written(draft) => (draft.file.clone(), Vec::new()),
            Contents::Table(table) => {
                // This checks the index and the footer.
                let index = table.read_index()?;
                let blocks = (1..=index.blocks()).map(|block| index.before(block).offset);
                (table.open()?, blocks.chain([table.layout.index_start]).collect())
            }
        };
        // A value file has no filter.
        ends.dedup();
        Ok(ImageReader {
            source: self.clone(),
            file,
            offset: 0,
            foreseen: 0,
            ends: ends.into_iter(),
            part: None,
        })
    }
}

impl std::fmt::Debug for ImageFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ImageFile").field(&self.path).field(&self.key).finish()
    }
}

/// Reads an [`ImageFile`], and verifies a table's checksums on the way.
pub struct ImageReader {
    source: ImageFile,
    file: Arc<dyn File>,
    offset: u64,
    /// How far the file system has been asked to read ahead.
    foreseen: u64,
    /// Of the parts that are yet to be checked.
    ends: std::vec::IntoIter<u64>,
    /// Where the first of them began, and its checksum so far.
    part: Option<(u64, crc32fast::Hasher)>,
}

impl ImageReader {
    /// Fills `buffer`, which must be no longer than what is left of the file.
    ///
    /// # Errors
    /// [`Error::Corruption`] may concern bytes that an earlier call gave, so only a whole file is known to be sound.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<()> {
        let (start, table) = match &self.source.contents {
            Contents::Table(table) => (self.offset, table),
            Contents::Written(draft) => {
                self.file.read_at(buffer, self.offset).at(&draft.path)?;
                self.offset += buffer.len() as u64;
                return Ok(());
            }
        };
        if self.foreseen < (start + READ_AHEAD_BYTES).min(self.source.bytes) {
            self.file.will_read(self.foreseen, READ_AHEAD_BYTES);
            self.foreseen += READ_AHEAD_BYTES;
        }
        self.file.read_at(buffer, start).or_else(|error| Err(error).at(&table.path()))?;
        self.offset += buffer.len() as u64;

        let mut at = start;
        while let Some(&end) = self.ends.as_slice().first().filter(|_| at < self.offset) {
            let begun = self.part.take();
            let (began, mut sum) =
                begun.unwrap_or_else(|| (at, checksum_from([table.folder.salt, table.number(), at])));
            let next = end.min(self.offset);
            sum.update(&buffer[(at - start) as usize..(next - start) as usize]);
            at = next;
            if at < end {
                self.part = Some((began, sum));
            } else if sum.finalize() == SOUND_RESIDUE {
                self.ends.next();
            } else {
                return Err(table.damage(began, "a block fails its checksum"));
            }
        }
        Ok(())
    }
}
