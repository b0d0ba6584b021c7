//! What takes the place of a crate's `sync` module: loom's types, under the interfaces that the crate uses.
//!
//! `arc-swap` and `crossbeam-epoch` are taken on trust, and stand here only for what they promise.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use loom::cell::UnsafeCell;
pub use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
use loom::sync::{RwLockReadGuard, RwLockWriteGuard};

pub const IS_MODELLED: bool = true;

// All the threads of a model share one real thread.
thread_local!(static WRITES: RefCell<HashMap<usize, UnsafeCell<()>>> = RefCell::default());

pub(crate) fn forget_writes() {
    WRITES.take();
}

pub fn note_write<T>(place: *const T) {
    WRITES.with_borrow_mut(|writes| writes.insert(place.addr(), UnsafeCell::new(())));
}

/// Fails the model unless the write to `place` happens before this.
pub fn note_read<T>(place: *const T) {
    WRITES.with_borrow(|writes| writes[&place.addr()].with(|_| ()));
}

#[derive(Default)]
pub struct Mutex<T>(loom::sync::Mutex<T>);

pub struct MutexGuard<'a, T> {
    mutex: &'a Mutex<T>,
    held: Option<loom::sync::MutexGuard<'a, T>>,
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard { mutex: self, held: Some(self.0.lock().unwrap()) }
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap()
    }
}

impl<T> MutexGuard<'_, T> {
    pub fn unlocked<R>(guard: &mut Self, work: impl FnOnce() -> R) -> R {
        guard.held = None;
        let result = work();
        *guard = guard.mutex.lock();
        result
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().unwrap()
    }
}

/// No wait ever times out, so a lost wake-up shows as a deadlock.
#[derive(Default)]
pub struct Condvar(loom::sync::Condvar);

pub struct Woken;

impl Woken {
    pub fn timed_out(&self) -> bool {
        false
    }
}

impl Condvar {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }

    pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        guard.held = guard.held.take().map(|held| self.0.wait(held).unwrap());
    }

    pub fn wait_for<T>(&self, guard: &mut MutexGuard<'_, T>, _: Duration) {
        self.wait(guard);
    }

    pub fn wait_until<T>(&self, guard: &mut MutexGuard<'_, T>, _: Instant) -> Woken {
        self.wait(guard);
        Woken
    }

    pub fn wait_while_for<T>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        waits: impl Fn(&mut T) -> bool,
        _: Duration,
    ) {
        while waits(guard) {
            self.wait(guard);
        }
    }
}

pub struct RwLock<T>(loom::sync::RwLock<T>);

impl<T> RwLock<T> {
    pub fn new(value: T) -> Self {
        Self(loom::sync::RwLock::new(value))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().unwrap()
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().unwrap()
    }
}

pub struct ArcSwap<T>(Mutex<Arc<T>>);

impl<T> ArcSwap<T> {
    pub fn from_pointee(value: T) -> Self {
        Self(Mutex::new(value.into()))
    }

    pub fn load(&self) -> Arc<T> {
        self.load_full()
    }

    pub fn load_full(&self) -> Arc<T> {
        self.0.lock().clone()
    }

    pub fn swap(&self, new: Arc<T>) -> Arc<T> {
        std::mem::replace(&mut self.0.lock(), new)
    }
}

/// It runs deferred work at the first moment that it may: when the last guard that was there to see it goes.
pub mod epoch {
    use super::Mutex;

    #[derive(Default)]
    struct Collector {
        guards_made: u64,
        /// Ascending.
        pinned: Vec<u64>,
        /// Each with the last guard that had been made.
        deferred: Vec<(u64, Box<dyn FnOnce() + Send>)>,
    }

    loom::lazy_static!(static ref COLLECTOR: Mutex<Collector> = Mutex::default(););

    pub struct Guard(u64);

    pub fn pin() -> Guard {
        let collector = &mut *COLLECTOR.lock();
        collector.guards_made += 1;
        collector.pinned.push(collector.guards_made);
        Guard(collector.guards_made)
    }

    impl Guard {
        pub fn defer(&self, work: impl FnOnce() + Send + 'static) {
            let collector = &mut *COLLECTOR.lock();
            collector.deferred.push((collector.guards_made, Box::new(work)));
        }

        pub fn flush(&self) {}
    }

    impl Drop for Guard {
        fn drop(&mut self) {
            // A model that has failed can run no more.
            if std::thread::panicking() {
                return;
            }
            let mut collector = COLLECTOR.lock();
            collector.pinned.retain(|&guard| guard != self.0);
            let oldest = collector.pinned.first().copied().unwrap_or(u64::MAX);
            let due: Vec<_> = collector.deferred.extract_if(.., |(last, _)| *last < oldest).collect();
            drop(collector);
            due.into_iter().for_each(|(_, work)| work());
        }
    }
}
