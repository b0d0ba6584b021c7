//! A barrier that many pass without a lock. Whoever closes it waits for those who have passed.
//!
//! Each side raises its own count before it reads the other's, so at least one sees the other.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use crate::signal::{Signal, Verdict};
use crate::sync::{AtomicUsize, Mutex};

#[derive(Default)]
pub(crate) struct Barrier {
    passes: AtomicUsize,
    closures: AtomicUsize,
    sleepers: Mutex<Vec<Arc<Signal>>>,
}

/// The barrier is not closed until this is dropped.
pub struct Pass(Arc<Barrier>);

/// Nobody passes until this is dropped.
pub(crate) struct Closure(Arc<Barrier>);

pub(crate) trait Waiter: Copy {
    type Error;

    fn signal(&self) -> &Arc<Signal>;

    /// Sleeps until the signal has a verdict. Fails if the wait that began at `started` must end.
    fn sleep(&self, started: Instant) -> Result<(), Self::Error>;
}

impl Barrier {
    #[inline]
    fn is_open(&self) -> bool {
        self.closures.load(SeqCst) == 0
    }

    #[inline]
    pub fn wait_until_open<W: Waiter>(&self, waiter: W) -> Result<(), W::Error> {
        if self.is_open() { Ok(()) } else { self.wait_for_zero(&self.closures, waiter) }
    }

    #[inline]
    pub fn pass<W: Waiter>(self: &Arc<Self>, waiter: W) -> Result<Pass, W::Error> {
        loop {
            self.passes.fetch_add(1, SeqCst);
            let pass = Pass(Arc::clone(self));
            if self.is_open() {
                return Ok(pass);
            }
            drop(pass);
            self.wait_for_zero(&self.closures, waiter)?;
        }
    }

    pub fn close<W: Waiter>(self: &Arc<Self>, waiter: W) -> Result<Closure, W::Error> {
        self.closures.fetch_add(1, SeqCst);
        let closure = Closure(Arc::clone(self));
        self.wait_for_zero(&self.passes, waiter).map(|()| closure)
    }

    #[cold]
    fn wait_for_zero<W: Waiter>(&self, count: &AtomicUsize, waiter: W) -> Result<(), W::Error> {
        let (started, signal) = (Instant::now(), waiter.signal());
        loop {
            let mut sleepers = self.sleepers.lock();
            if count.load(SeqCst) == 0 {
                return Ok(());
            }
            signal.clear_verdict();
            sleepers.push(Arc::clone(signal));
            drop(sleepers);
            let slept = waiter.sleep(started);
            self.sleepers.lock().retain(|sleeper| !Arc::ptr_eq(sleeper, signal));
            slept?;
        }
    }

    #[cold]
    fn wake_all(&self) {
        self.sleepers.lock().drain(..).for_each(|sleeper| sleeper.decide(Verdict::Granted));
    }
}

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        if self.0.passes.fetch_sub(1, SeqCst) == 1 && !self.0.is_open() {
            self.0.wake_all();
        }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        if self.0.closures.fetch_sub(1, SeqCst) == 1 {
            self.0.wake_all();
        }
    }
}
