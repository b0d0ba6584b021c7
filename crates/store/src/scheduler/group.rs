//! A resource group as it runs: what it has lately used, and the statements that it admits.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use varve_types::Result;

use super::Scheduler;
use crate::errors;
use crate::signal::Signal;

/// CPU time that was used this long ago counts for 1/e of what is used now.
const MEMORY: Duration = Duration::from_millis(100);

/// A step of priority multiplies a group's weight by this. So a higher one goes first, and a lower one never starves.
const PRIORITY_FACTOR: f64 = 100.0;

/// What a step of `nice` divides a thread's weight by, in Linux.
const NICE_FACTOR: f64 = 1.25;

/// How often a queued statement looks whether it has come to be in another's way.
const QUEUE_SLICE: Duration = Duration::from_millis(50);

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Priority {
    Low = -1,
    Normal = 0,
    High = 1,
}

/// A limit of zero is none, but for `max_queued`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupDef {
    pub name: String,
    pub is_system: bool,
    pub is_enabled: bool,
    /// Ascending. Empty for all of them.
    pub cpus: Vec<usize>,
    pub thread_priority: i8,
    pub priority: Priority,
    pub cpu_share: u64,
    pub max_statements: u64,
    pub max_queued: u64,
    pub queue_timeout_millis: u64,
    pub query_memory_bytes: u64,
    pub run_time_millis: u64,
}

impl Default for GroupDef {
    fn default() -> Self {
        Self {
            name: String::new(),
            is_system: false,
            is_enabled: true,
            cpus: Vec::new(),
            thread_priority: 0,
            priority: Priority::Normal,
            cpu_share: 1,
            max_statements: 0,
            max_queued: 100,
            queue_timeout_millis: 30_000,
            query_memory_bytes: 0,
            run_time_millis: 0,
        }
    }
}

pub struct Group {
    /// Tells it from any other of this process, of whatever name.
    pub serial: u64,
    def: ArcSwap<GroupDef>,
    limits_statements: AtomicBool,
    /// The bits of a float: the logarithm of its weight.
    log_weight: AtomicU64,
    /// The bits of a float: ln Σ used × e^(when / MEMORY). Counting the new for more, and not the old for less, means
    /// that two groups can be compared without a clock.
    log_use: AtomicU64,
    admission: Mutex<Admission>,
}

#[derive(Default)]
struct Admission {
    running: u64,
    queue: VecDeque<Queued>,
    refused: u64,
}

struct Queued {
    signal: Arc<Signal>,
    is_admitted: Arc<AtomicBool>,
}

/// A statement's place among those that its group lets run at once.
pub struct Place(Arc<Group>);

impl Drop for Place {
    fn drop(&mut self) {
        let mut admission = self.0.admission.lock();
        admission.running -= 1;
        admission.fill(&self.0.def.load());
    }
}

impl Admission {
    fn has_room(&self, def: &GroupDef) -> bool {
        def.max_statements == 0 || self.running < def.max_statements
    }

    fn fill(&mut self, def: &GroupDef) {
        while self.has_room(def)
            && let Some(next) = self.queue.pop_front()
        {
            self.running += 1;
            next.is_admitted.store(true, Ordering::Release);
            next.signal.notify();
        }
    }
}

impl Group {
    pub fn new(def: GroupDef) -> Arc<Self> {
        static LAST_SERIAL: AtomicU64 = AtomicU64::new(0);
        let group = Self {
            serial: LAST_SERIAL.fetch_add(1, Ordering::Relaxed),
            def: ArcSwap::default(),
            limits_statements: false.into(),
            log_weight: 0.into(),
            log_use: 0.into(),
            admission: Mutex::default(),
        };
        group.redefine(def);
        group.into()
    }

    pub fn def(&self) -> Arc<GroupDef> {
        self.def.load_full()
    }

    pub fn redefine(&self, def: GroupDef) {
        let weight = def.cpu_share.max(1) as f64 * PRIORITY_FACTOR.powi(def.priority as i32)
            / NICE_FACTOR.powi(def.thread_priority.into());
        self.log_weight.store(weight.ln().to_bits(), Ordering::Relaxed);
        self.limits_statements.store(def.max_statements > 0 || def.run_time_millis > 0, Ordering::Relaxed);
        self.def.store(def.into());
        self.admission.lock().fill(&self.def.load());
    }

    pub(crate) fn query_memory_bytes(&self) -> u64 {
        self.def.load().query_memory_bytes
    }

    /// Whether it limits their number or their time.
    #[inline]
    pub fn limits_statements(&self) -> bool {
        self.limits_statements.load(Ordering::Relaxed)
    }

    pub fn charge(&self, used: Duration, now: Instant) {
        let new = (used.as_nanos().max(1) as f64).ln() + now.duration_since(*EPOCH).div_duration_f64(MEMORY);
        let add = |bits| {
            let old = f64::from_bits(bits);
            Some((old.max(new) + (-(old - new).abs()).exp().ln_1p()).to_bits())
        };
        let _always_updated = self.log_use.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
    }

    /// Lower for a group that has lately had less for its weight. It means nothing but beside another group's.
    #[inline]
    pub fn standing(&self) -> i64 {
        let [used, weight] =
            [&self.log_use, &self.log_weight].map(|bits| f64::from_bits(bits.load(Ordering::Relaxed)));
        ((used - weight) * 1e6) as i64
    }

    pub fn is_behind(&self, other: &Self) -> bool {
        self.serial != other.serial && self.standing() < other.standing()
    }

    /// How many statements wait for a place, and how many have been refused one.
    pub fn queue_counts(&self) -> [u64; 2] {
        let admission = self.admission.lock();
        [admission.queue.len() as u64, admission.refused]
    }

    /// Waits for a place. A statement whose locks others wait for needs none: those may be holding all the places.
    pub fn admit(self: &Arc<Self>, signal: &Arc<Signal>, scheduler: &Scheduler) -> Result<Option<Place>> {
        let (mut admission, def) = (self.admission.lock(), self.def());
        if admission.has_room(&def) {
            admission.running += 1;
            return Ok(Some(Place(Arc::clone(self))));
        }
        let is_awaited = || scheduler.is_awaited(signal.number());
        if is_awaited() {
            return Ok(None);
        }
        if admission.queue.len() as u64 >= def.max_queued {
            admission.refused += 1;
            return Err(errors::group_is_full(&def.name, def.max_statements, def.max_queued));
        }
        let flag = Arc::new(AtomicBool::new(false));
        admission.queue.push_back(Queued { signal: Arc::clone(signal), is_admitted: Arc::clone(&flag) });
        drop(admission);

        scheduler.leave_pool();
        signal.progress().stage("waiting for its resource group");
        let (started, is_admitted) = (Instant::now(), || flag.load(Ordering::Acquire));
        let is_late = || (1..=started.elapsed().as_millis() as u64).contains(&def.queue_timeout_millis);
        while !is_admitted() && signal.ensure_not_stopped().is_ok() && !is_awaited() && !is_late() {
            signal.sleep_until(QUEUE_SLICE, is_admitted);
        }
        signal.progress().stage("executing");
        let mut admission = self.admission.lock();
        if is_admitted() {
            return Ok(Some(Place(Arc::clone(self))));
        }
        admission.queue.retain(|queued| !Arc::ptr_eq(&queued.is_admitted, &flag));
        signal.ensure_not_stopped()?;
        if is_late() {
            admission.refused += 1;
            return Err(errors::queued_too_long(&def.name, def.queue_timeout_millis));
        }
        Ok(None)
    }
}
