//! The handles that users hold: a database and its keyspaces.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use crate::batch::{Batch, KeyspaceId};
use crate::commit::{Commit, Gate, Stamp};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::filter::CompactionFilter;
use crate::image::ImageFile;
use crate::ingest::SortedWriter;
use crate::log::{Attachment, AttachmentReader, Contents, LogReader, Packed};
use crate::options::{KeyspaceOptions, Options};
use crate::recovery::{self, FolderLock};
use crate::scratch::Scratch;
use crate::snapshot::Snapshot;
use crate::stats::{GroupStats, Stats};
use crate::table::Origin;
use crate::tree::Tree;
use crate::view::View;
use crate::{SeqNo, background};

/// An open database. Share it between threads by reference or in an [`Arc`]. Dropping it closes it.
pub struct Db {
    engine: Arc<Engine>,
    /// Absent once closed.
    running: Mutex<Option<(Vec<JoinHandle<()>>, FolderLock)>>,
}

impl Db {
    /// Opens the database in the folder `path`, or creates one if the folder is missing or empty.
    ///
    /// After a crash the database holds a prefix of its commits, with every one that was synced.
    ///
    /// # Errors
    /// [`Error::Locked`], [`Error::Foreign`], [`Error::NewerFormat`] and [`Error::Corruption`] leave the folder as
    /// it was.
    pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Self> {
        let (engine, lock) = recovery::open(path.as_ref(), options)?;
        let (engine, mut threads) = (Arc::new(engine), Vec::new());
        let started = background::start(&engine, &mut threads);
        let db = Self { engine, running: Mutex::new(Some((threads, lock))) };
        started.map(|()| db)
    }

    /// Opens a keyspace, or durably creates it. `options` replace any that it had.
    pub fn keyspace(&self, name: &str, options: KeyspaceOptions) -> Result<Keyspace> {
        Ok(Keyspace { tree: self.engine.tree(name, options)?, engine: self.engine.clone() })
    }

    /// Every keyspace, in order of creation.
    pub fn keyspaces(&self) -> Vec<Keyspace> {
        self.engine.trees().into_iter().map(|tree| Keyspace { engine: self.engine.clone(), tree }).collect()
    }

    /// Commits `batch`, waits until it is published, and gives its number.
    #[inline]
    pub fn write(&self, batch: &Batch) -> Result<SeqNo> {
        self.submit(batch, &[])?.wait()
    }

    /// Gives `batch` its place in the log, without waiting for a sync. The opaque `note` is logged
    /// with it, for [`LogReader`]s. The call is slowed if flushes or compactions are behind.
    ///
    /// # Errors
    /// The commit did not happen, and later ones may work: after [`Error::DiskFull`], as soon as there is space.
    /// The exceptions are a panic and a failure to sync the log. Those leave the commit in doubt, and every later one gets the
    /// same error until the database is reopened.
    #[inline]
    pub fn submit(&self, batch: &Batch, note: &[u8]) -> Result<Commit> {
        self.submit_stamped(batch, note, &self.pack(batch, note), &mut ())
    }

    /// Does the part of submitting that need not wait for other commits.
    #[inline]
    #[doc(hidden)]
    pub fn pack(&self, batch: &Batch, note: &[u8]) -> Packed {
        Packed::new(batch, note, self.engine.options().tuning.log_compress_bytes)
    }

    /// As [`Self::submit`], and also logs what `stamp` writes once the commit has its turn. `packed` must have been
    /// made from this very batch and note.
    #[inline]
    #[doc(hidden)]
    pub fn submit_stamped(
        &self,
        batch: &Batch,
        note: &[u8],
        packed: &Packed,
        stamp: &mut dyn Stamp,
    ) -> Result<Commit> {
        self.engine.submit(Contents { batch, note, packed }, stamp)
    }

    /// Waits until readers see the commit `seq`, which may be in the future, or for `timeout`. Says whether they do.
    pub fn wait_published(&self, seq: SeqNo, timeout: Duration) -> Result<bool> {
        self.engine.pipeline.wait_at_most(seq, timeout)
    }

    /// The number of the last commit that readers see.
    #[inline]
    pub fn published(&self) -> SeqNo {
        self.engine.timeline.published()
    }

    /// Keeps the database as it is now readable, through [`Keyspace::view_at`].
    #[inline]
    pub fn snapshot(&self) -> Snapshot {
        self.engine.timeline.snapshot()
    }

    /// The number of the oldest snapshot that is held, or else of the last published commit. No snapshot taken
    /// afterwards has a lower one.
    pub fn oldest_snapshot(&self) -> SeqNo {
        let published = self.published();
        self.engine.timeline.snapshots().first().map_or(published, |oldest| published.min(*oldest))
    }

    /// Makes every commit submitted so far survive a power cut.
    pub fn sync(&self) -> Result<()> {
        self.engine.pipeline.check()?;
        self.engine.sync_log()
    }

    /// Moves every commit submitted so far into tables, first waiting for any that are at the gate.
    pub fn flush(&self) -> Result<()> {
        self.engine.flush()
    }

    /// Sets or removes the gate. Commits that wait at the old one go to the new one, or are published.
    #[doc(hidden)]
    pub fn set_gate(&self, gate: Option<Arc<dyn Gate>>) {
        self.engine.halting_on_panic("gate", || self.engine.pipeline.set_gate(gate));
    }

    /// Follows the log from the commit that holds the sequence number `from`, which may be in the future.
    pub fn read_log(&self, from: SeqNo) -> LogReader {
        LogReader::new(self.engine.log.clone(), from)
    }

    /// Begins a file for [`Batch::attach`].
    #[doc(hidden)]
    pub fn attachment(&self) -> Result<Attachment> {
        self.engine.pipeline.check()?;
        Attachment::create(&self.engine.log, self.engine.folder.next_number.fetch_add(1, Relaxed))
    }

    /// Opens the attachment `id` of the commit that begins at `first_seq`. Gives [`Error::Invalid`] if the log no
    /// longer holds that.
    #[doc(hidden)]
    pub fn read_attachment(&self, first_seq: SeqNo, id: u64) -> Result<AttachmentReader> {
        self.engine.log.read_attachment(first_seq, Some(id))
    }

    /// An empty map that keeps its entries in this database's folder, and is no part of the database.
    #[doc(hidden)]
    pub fn scratch(&self) -> Scratch {
        Scratch::new(self.engine.folder.clone())
    }

    /// Keeps the log from the sequence number `from` on, even once it is flushed. With `None`, keeps only what
    /// recovery needs. The setting is not stored: see [`Options::retain_log_from`].
    pub fn retain_log(&self, from: Option<SeqNo>) {
        self.engine.log.retain_from(from);
    }

    /// The first sequence number that the log holds, and the size of the segments and attachments that hold `from` and
    /// all after it.
    #[doc(hidden)]
    pub fn log_extent(&self, from: SeqNo) -> (SeqNo, u64) {
        self.engine.log.extent(from)
    }

    /// Sizes now, and counts since the database was opened.
    pub fn stats(&self) -> Stats {
        self.engine.stats()
    }

    /// Makes the new folder `path`, on the same file system, a database of its own. It holds every commit up to
    /// the number that is returned, which is at least the last one submitted before the call. Its files are hard
    /// links, so it takes little time, and no space until the two drift apart.
    ///
    /// # Errors
    /// The folder may be left incomplete, and is then refused as foreign.
    pub fn checkpoint(&self, path: impl AsRef<Path>) -> Result<SeqNo> {
        self.engine.checkpoint(path.as_ref())
    }

    /// The files of a second database, to be copied anywhere. Writers do not wait for it, nor it for the gate.
    ///
    /// `cut` is called once, and must be quick. It gives [`Self::published`], which is the last commit that the copy has
    /// from this database, and a stamp. The copy's log has no notes, and ends in an empty commit with that stamp.
    #[doc(hidden)]
    pub fn image(&self, cut: impl FnOnce() -> (SeqNo, Vec<u8>)) -> Result<Vec<ImageFile>> {
        self.engine.image(cut)
    }

    /// Reads every file, and verifies its checksums and the order of the trees. Gives one error for each
    /// file that is damaged or cannot be read. Other work may go on meanwhile.
    pub fn check(&self) -> Vec<Error> {
        self.engine.check()
    }

    /// Syncs the log, stops the background work and unlocks the folder. Commits still at the gate fail with
    /// [`Error::Closed`], though they are in the log. Closing again does nothing.
    ///
    /// # Errors
    /// Recent commits may not be durable. The database is closed all the same.
    pub fn close(&self) -> Result<()> {
        let mut running = self.running.lock();
        let Some((threads, _folder_lock)) = running.take() else { return Ok(()) };
        let engine = &self.engine;
        let synced =
            catch_unwind(AssertUnwindSafe(|| self.end_log())).unwrap_or(Err(Error::Panicked("closing")));
        engine.halt(synced.clone().err().unwrap_or(Error::Closed));

        // A commit's callback may drop the last handle on one of these threads.
        for thread in threads.into_iter().filter(|thread| thread.thread().id() != std::thread::current().id())
        {
            thread.join().map_err(|_| Error::Panicked("background"))?;
        }
        engine.wait_for_callers();
        engine.log.close();
        synced
    }

    fn end_log(&self) -> Result<()> {
        let (engine, mut writer) = (&self.engine, self.engine.writer.lock());
        writer.is_closed = true;
        let seq = writer.log.last_seq();
        engine.log.sync()?;
        // Without this last record the commits are as safe, but damage to them would pass for a torn tail.
        if engine.pipeline.check().is_ok()
            && let Err(error) = writer.log.state_synced().and_then(|()| engine.log.sync())
        {
            tracing::warn!(
                "cannot mark the end of the log; every commit is safe, but check the disk: {error}"
            );
        }
        drop(writer);
        engine.pipeline.synced(seq);
        Ok(())
    }

    /// Gives the error after which the database takes no more writes, if there has been one.
    pub fn ensure_not_halted(&self) -> Result<()> {
        self.engine.pipeline.check()
    }

    /// For work that brings the caller's own state in step with a commit. If it panics, the database takes no more
    /// writes until it is reopened.
    #[doc(hidden)]
    pub fn halting_on_panic<T>(&self, activity: &'static str, work: impl FnOnce() -> T) -> T {
        self.engine.halting_on_panic(activity, work)
    }
}

impl Drop for Db {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            tracing::error!(
                "the database did not close cleanly; check the disk, and the next start will recover: \
                 {error}"
            );
        }
    }
}

impl std::fmt::Debug for Db {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Db").field("published", &self.published()).finish_non_exhaustive()
    }
}

/// One ordered map of byte strings within a database. Clones are handles to the same one.
#[derive(Clone)]
pub struct Keyspace {
    engine: Arc<Engine>,
    tree: Arc<Tree>,
}

impl Keyspace {
    /// What a [`Batch`] calls this keyspace.
    #[inline]
    pub fn id(&self) -> KeyspaceId {
        self.tree.id
    }

    /// The name that it was created under.
    pub fn name(&self) -> &str {
        &self.tree.name
    }

    /// The settings that it was last opened with.
    pub fn options(&self) -> KeyspaceOptions {
        *self.tree.options.lock()
    }

    /// Sets or removes the filter that flushes and compactions ask. It is not stored.
    pub fn set_filter(&self, filter: Option<Arc<dyn CompactionFilter>>) {
        *self.tree.filter.lock() = filter;
        self.engine.alarms.ring_compactors();
    }

    /// Begins files for [`Batch::ingest`]. Any number of threads can each write their own.
    pub fn sorted_writer(&self) -> SortedWriter {
        let (recipe, filter) = (self.tree.recipe(Origin::Ingestion, true), self.tree.filter.lock().clone());
        SortedWriter::new(self.engine.folder.clone(), self.id(), recipe, filter)
    }

    /// The size and the traffic of the keys that begin with `prefix`, which is [`Options::group_bytes`] long.
    #[doc(hidden)]
    pub fn group_stats(&self, prefix: &[u8]) -> GroupStats {
        self.tree.group_stats(prefix)
    }

    /// Frees the counters of a group that will not be used again.
    #[doc(hidden)]
    pub fn forget_group(&self, prefix: &[u8]) {
        self.tree.ledger.accounts.lock().groups.remove(&self.tree.ledger.group_of(prefix));
    }

    /// The keyspace as of the last published commit. This takes no lock.
    #[inline]
    pub fn view(&self) -> View {
        self.tree.view(&self.engine.timeline)
    }

    /// The keyspace as of `snapshot`. The view stays valid after the snapshot is dropped.
    ///
    /// # Panics
    /// If the snapshot is of another database.
    #[inline]
    pub fn view_at(&self, snapshot: &Snapshot) -> View {
        assert!(
            Arc::ptr_eq(&snapshot.timeline, &self.engine.timeline),
            "the snapshot is of another database"
        );
        self.tree.view_at(snapshot.seq())
    }

    /// Flushes, then merges everything from `lower` up to but not including `upper` into the oldest run, dropping
    /// what no snapshot needs. It runs on the calling thread and any idle compaction threads, while reads and writes go on.
    pub fn compact(&self, lower: &[u8], upper: Option<&[u8]>) -> Result<()> {
        self.compact_while(lower, upper, &|| true)
    }

    /// As [`Self::compact`], but stops with [`Error::Cancelled`](crate::Error::Cancelled) soon after `is_wanted`
    /// gives false. It is asked for each entry, so it must be quick.
    pub fn compact_while(
        &self,
        lower: &[u8],
        upper: Option<&[u8]>,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.engine.flush()?;
        self.engine.compact_range(&self.tree, lower, upper, is_wanted)
    }

    /// Runs the compactions that are due, on the calling thread, until none is.
    pub fn settle(&self) -> Result<()> {
        self.engine.settle(&self.tree)
    }
}

impl std::fmt::Debug for Keyspace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Keyspace").field(&self.tree.name).finish()
    }
}
