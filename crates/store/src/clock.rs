//! The time by which rows expire. It is a record in the catalog's keyspace, which *ticks* commit, so a
//! snapshot has one time for good, and whoever follows the log sees the same times.
//!
//! Ticks come only while some table has a TTL: often while statements are running, and seldom otherwise.
//! The first statement after a lull ticks for itself.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, UNIX_EPOCH};

use parking_lot::Mutex;
use varve_lsm::fs::FileSystem;
use varve_lsm::{Batch, Db, Keyspace, SeqNo, Snapshot};
use varve_types::Result;

use crate::catalog::{self, CLOCK};
use crate::changes::tick_note;
use crate::errors;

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
    fs: Arc<dyn FileSystem>,
    is_running: AtomicBool,
    /// A snapshot has been taken since the last tick.
    is_watched: AtomicBool,
    /// The last tick failed or is slow. Statements go on at the old time, and only the ticker tries again.
    is_stuck: AtomicBool,
    logged: AtomicU64,
    /// The ticks from the horizon on, oldest first. It is locked throughout a tick.
    ticks: Mutex<VecDeque<(SeqNo, u64)>>,
    /// A time that every snapshot has passed, and that no crash can take back.
    pub horizon: Arc<AtomicU64>,
}

impl Clock {
    pub fn load(db: &Arc<Db>, records: &Keyspace, fs: Arc<dyn FileSystem>) -> Result<Arc<Self>> {
        let clock = Self {
            db: Arc::clone(db),
            records: records.clone(),
            fs,
            is_running: false.into(),
            is_watched: false.into(),
            is_stuck: false.into(),
            logged: 0.into(),
            ticks: Mutex::default(),
            horizon: Arc::default(),
        };
        let logged = clock.time_at(&db.snapshot())?;
        clock.logged.store(logged, Relaxed);
        clock.ticks.lock().push_back((0, logged));
        Ok(Arc::new(clock))
    }

    pub fn time_at(&self, snapshot: &Snapshot) -> Result<u64> {
        let record = self.records.view_at(snapshot).get_with(&[CLOCK], catalog::parse);
        record.map_err(errors::engine)?.unwrap_or(Ok(0))
    }

    /// A snapshot whose time is recent.
    #[inline]
    pub fn snapshot(&self) -> Snapshot {
        if self.is_running.load(Relaxed) {
            self.catch_up();
        }
        self.db.snapshot()
    }

    fn catch_up(&self) {
        if !self.is_watched.load(Relaxed) {
            self.is_watched.store(true, Relaxed);
        }
        if self.lag() < MAX_LAG || self.is_stuck.load(Relaxed) {
            return;
        }
        match self.ticks.try_lock_for(PATIENCE) {
            Some(mut ticks) if self.lag() >= MAX_LAG => self.tick(&mut ticks),
            Some(_) => {}
            None => self.is_stuck.store(true, Relaxed),
        }
    }

    fn wall_time(&self) -> u64 {
        self.fs.now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64)
    }

    fn lag(&self) -> Duration {
        Duration::from_micros(self.wall_time().saturating_sub(self.logged.load(Relaxed)))
    }

    /// If the system's clock has been set back, ours stands still until it has caught up.
    fn tick(&self, ticks: &mut VecDeque<(SeqNo, u64)>) {
        let time = self.wall_time();
        if time <= self.logged.load(Relaxed) {
            return;
        }
        let mut batch = Batch::new();
        batch.put(self.records.id(), &[CLOCK], time.to_string().as_bytes());
        match self.db.submit(&batch, &tick_note(time)).and_then(|commit| commit.wait()) {
            Ok(seq) => {
                // Forgetting a tick only delays the horizon.
                if ticks.len() == MAX_REMEMBERED_TICKS {
                    *ticks = ticks.iter().copied().step_by(2).collect();
                }
                ticks.push_back((seq, time));
                self.logged.store(time, Relaxed);
                self.is_stuck.store(false, Relaxed);
            }
            Err(error) if !self.is_stuck.swap(true, Relaxed) => {
                tracing::warn!("no more rows expire until the log can be written: {error}");
            }
            Err(_) => {}
        }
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
        self.horizon.fetch_max(newest_passed, Relaxed);
        Ok(())
    }

    fn keep_time(&self) {
        if !self.is_running.load(Relaxed) {
            return;
        }
        if self.is_watched.swap(false, Relaxed) || self.lag() >= IDLE_TICK {
            self.tick(&mut self.ticks.lock());
        }
        if let Err(error) = self.move_horizon() {
            tracing::warn!("expired rows keep their space: {error}");
        }
    }
}

/// The thread that moves a clock. It is started with the first table that has a TTL.
#[derive(Default)]
pub(crate) struct Ticker(Mutex<Option<(mpsc::Sender<()>, JoinHandle<()>)>>);

impl Ticker {
    pub fn set_running(&self, clock: &Arc<Clock>, is_running: bool) {
        clock.is_running.store(is_running, Relaxed);
        let mut thread = self.0.lock();
        if !is_running || thread.is_some() {
            return;
        }
        let (clock, (stop, stopped)) = (Arc::clone(clock), mpsc::channel());
        let spawned = std::thread::Builder::new().name("varve-clock".to_owned()).spawn(move || {
            while stopped.recv_timeout(BUSY_TICK) == Err(RecvTimeoutError::Timeout) {
                clock.keep_time();
            }
        });
        match spawned {
            Ok(handle) => *thread = Some((stop, handle)),
            Err(error) => tracing::error!("only OPTIMIZE TABLE will free expired rows: {error}"),
        }
    }

    pub fn stop(&self) {
        if let Some((stop, thread)) = self.0.lock().take() {
            drop(stop);
            if thread.join().is_err() {
                tracing::error!("the clock's thread panicked");
            }
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.stop();
    }
}
