//! The time by which rows expire. It is a record in the catalog's keyspace, which *ticks* commit, so a
//! snapshot has one time for good, and whoever follows the log sees the same times.
//!
//! Ticks come only while some table has a TTL: often while statements are running, and seldom otherwise.
//! The first statement after a lull ticks for itself.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;
use varve_binlog::GtidSet;
use varve_lsm::{Batch, Db, Keyspace, SeqNo, Snapshot};
use varve_types::Result;

use crate::catalog::{self, CLOCK};
use crate::chore::Chore;
use crate::errors;
use crate::journal::{Journal, Note};
use crate::settings::ReadOnly;
use crate::store::Store;

const BUSY_TICK: Duration = Duration::from_millis(500);
const IDLE_TICK: Duration = Duration::from_secs(60);
/// A statement that finds the clock this far behind moves it first.
const MAX_LAG: Duration = Duration::from_secs(1);
/// How long a statement waits for another's tick.
const PATIENCE: Duration = Duration::from_millis(200);
const MAX_REMEMBERED_TICKS: usize = 4096;

/// Times are in microseconds since 1970.
pub(crate) struct Clock {
    db: Arc<Db>,
    records: Keyspace,
    journal: Arc<Journal>,
    is_running: AtomicBool,
    is_following: AtomicBool,
    /// A snapshot has been taken since the last tick.
    is_watched: AtomicBool,
    /// The last tick failed or is slow. Statements go on at the old time, and only the ticker tries again.
    is_stuck: AtomicBool,
    logged: AtomicU64,
    /// The ticks from the horizon on, oldest first. It is locked throughout a tick.
    ticks: Mutex<VecDeque<(SeqNo, u64)>>,
    /// A time that every snapshot has passed, and that no crash can take back.
    pub horizon: Arc<AtomicU64>,
    /// The times that jobs read at, by their numbers.
    holds: Mutex<BTreeMap<u32, u64>>,
}

impl Clock {
    pub fn new(db: &Arc<Db>, records: &Keyspace, journal: &Arc<Journal>) -> Arc<Self> {
        Arc::new(Self {
            db: Arc::clone(db),
            records: records.clone(),
            journal: Arc::clone(journal),
            is_running: false.into(),
            is_following: false.into(),
            is_watched: false.into(),
            is_stuck: false.into(),
            logged: 0.into(),
            ticks: Mutex::default(),
            horizon: Arc::default(),
            holds: Mutex::default(),
        })
    }

    /// Comes before it runs.
    pub fn load(&self) -> Result<()> {
        let logged = self.time_at(&self.db.snapshot())?;
        self.logged.store(logged, Relaxed);
        *self.ticks.lock() = [(0, logged)].into();
        Ok(())
    }

    pub fn time_at(&self, snapshot: &Snapshot) -> Result<u64> {
        let record = self.records.view_at(snapshot).get_with(&[CLOCK], catalog::parse);
        record.map_err(errors::engine)?.unwrap_or(Ok(0))
    }

    /// A snapshot whose time is recent.
    #[inline]
    pub fn snapshot(&self) -> Snapshot {
        self.catch_up();
        self.db.snapshot()
    }

    /// As [`Self::snapshot`], with the GTIDs of the transactions that it sees.
    pub fn snapshot_with_gtids(&self) -> (Snapshot, GtidSet) {
        self.catch_up();
        self.journal.snapshot()
    }

    #[inline]
    fn catch_up(&self) {
        if self.is_running.load(Relaxed) {
            self.tick_if_behind();
        }
    }

    fn tick_if_behind(&self) {
        if !self.is_watched.load(Relaxed) {
            self.is_watched.store(true, Relaxed);
        }
        if self.lag() < MAX_LAG || self.is_stuck.load(Relaxed) || self.is_following.load(Relaxed) {
            return;
        }
        match self.ticks.try_lock_for(PATIENCE) {
            Some(mut ticks) if self.lag() >= MAX_LAG => self.tick(&mut ticks),
            Some(_) => {}
            None => self.is_stuck.store(true, Relaxed),
        }
    }

    fn lag(&self) -> Duration {
        Duration::from_micros(self.journal.now_micros().saturating_sub(self.logged.load(Relaxed)))
    }

    /// A tick is an empty transaction, so that replicas hear of it. A server that takes no writes must make no GTID.
    fn tick(&self, ticks: &mut VecDeque<(SeqNo, u64)>) {
        let is_published = |&(seq, _): &(SeqNo, u64)| seq <= self.db.published();
        if self.is_following.load(Relaxed) || !ticks.back().is_none_or(is_published) {
            return;
        }
        let is_writable = self.journal.settings().read_only == ReadOnly::Nobody;
        let note = if is_writable { Note::of_empty_transaction() } else { Note::default() };
        let time = self.journal.now_micros();
        if let Some(seq) = self.log(time, &note, ticks) {
            self.is_stuck.store(!matches!(self.db.wait_published(seq, MAX_LAG), Ok(true)), Relaxed);
            self.logged.store(time, Relaxed);
        }
    }

    /// If the system's clock has been set back, ours stands still until it has caught up.
    fn log(&self, time: u64, note: &Note, ticks: &mut VecDeque<(SeqNo, u64)>) -> Option<SeqNo> {
        if ticks.back().is_some_and(|&(_, last)| time <= last) {
            return None;
        }
        let mut batch = Batch::new();
        batch.put(self.records.id(), &[CLOCK], time.to_string().as_bytes());
        let seq = match self.journal.submit(&batch, note) {
            Ok(commit) => commit.seq(),
            Err(error) => {
                if !self.is_stuck.swap(true, Relaxed) {
                    tracing::warn!(
                        "no more rows expire until the log can be written; free space or mend the disk: \
                         {}",
                        error.message()
                    );
                }
                return None;
            }
        };
        // Forgetting a tick only delays the horizon.
        if ticks.len() == MAX_REMEMBERED_TICKS {
            *ticks = ticks.iter().copied().step_by(2).collect();
        }
        ticks.push_back((seq, time));
        Some(seq)
    }

    /// Lets compaction drop what has expired for every snapshot. A view needs no regard: it pins its files.
    pub fn move_horizon(&self) -> Result<()> {
        let mut ticks = self.ticks.lock();
        let oldest = self.db.oldest_snapshot();
        let passed = ticks.partition_point(|&(seq, _)| seq <= oldest);
        ticks.drain(..passed.saturating_sub(1));
        let newest_passed = ticks.front().filter(|&&(seq, _)| seq <= oldest).map_or(0, |&(_, time)| time);
        drop(ticks);
        if newest_passed <= self.horizon.load(Relaxed) {
            return Ok(());
        }
        // Were the tick lost, a row could come back to life in those indexes that still had it.
        self.db.sync().map_err(errors::engine)?;
        let holds = self.holds.lock();
        self.horizon.fetch_max(holds.values().copied().fold(newest_passed, u64::min), Relaxed);
        Ok(())
    }

    /// Keeps compaction from what was live at `time`, even if the horizon has passed that.
    pub fn hold_horizon(&self, job: u32, time: u64) {
        let mut holds = self.holds.lock();
        holds.insert(job, time);
        self.horizon.fetch_min(time, Relaxed);
    }

    pub fn release_horizon(&self, job: u32) {
        self.holds.lock().remove(&job);
    }

    fn keep_time(&self) -> Result<()> {
        if !self.is_running.load(Relaxed) {
            return Ok(());
        }
        if self.is_watched.swap(false, Relaxed) || self.lag() >= IDLE_TICK {
            self.tick(&mut self.ticks.lock());
        }
        self.move_horizon()
    }

    /// `ticker` is started with the first table that has a TTL.
    pub fn set_running(self: &Arc<Self>, is_running: bool, ticker: &Chore) {
        self.is_running.store(is_running, Relaxed);
        let clock = Arc::clone(self);
        if is_running && let Err(error) = ticker.start("expiry", BUSY_TICK, move || clock.keep_time()) {
            tracing::error!(
                "only OPTIMIZE TABLE will free expired rows; raise the limit on threads and restart: {}",
                error.message()
            );
        }
    }
}

impl Store {
    /// While it follows a source, a store takes the time from that source's commits and never ticks by itself.
    pub fn set_following(&self, is_following: bool) {
        self.clock.is_following.store(is_following, Relaxed);
    }

    /// Follows the commit of a source's transaction that was made at `time`. An empty one is a tick.
    pub fn follow_clock(&self, time: u64, is_tick: bool) {
        let clock = &self.clock;
        if clock.is_running.load(Relaxed)
            && (is_tick || time > clock.logged.load(Relaxed) + MAX_LAG.as_micros() as u64)
        {
            clock.log(time, &Note::default(), &mut clock.ticks.lock());
            clock.logged.fetch_max(time, Relaxed);
        }
    }
}
