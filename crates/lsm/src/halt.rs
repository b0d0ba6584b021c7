//! Halting: after a failed sync, a panic or a close, nothing more is logged, published or installed.
//!
//! No lock is poisoned by a panic. So work that a panic could leave half done runs in [`Engine::halting_on_panic`],
//! *inside* the lock that guards it, and whoever takes that lock to write checks for a halt first. What is on disk is
//! then as a killed process would leave it. Reads go on, since they see only what has been published.

use crate::engine::Engine;
use crate::error::Error;

impl Engine {
    /// Also fails all who wait. The caller must hold no lock.
    pub fn halt(&self, error: Error) {
        self.begin_halt(error);
        self.pipeline.fail_waiters();
        // A waiter has either seen the halt, or let go of the lock by waiting.
        drop(self.writer.lock());
        self.flush_ended.notify_all();
        self.alarms.ring_all();
    }

    /// The first error stays. The sync thread does the rest, so the caller may hold locks.
    fn begin_halt(&self, error: Error) {
        if self.pipeline.halt(error.clone()) {
            match error {
                Error::Closed => {}
                Error::Panicked(_) => tracing::error!("{error}"),
                _ => tracing::error!("the database takes no more writes; mend the disk and restart: {error}"),
            }
        }
        self.alarms.sync.ring();
    }

    pub fn halt_if_log_failed(&self) {
        if let Err(error) = self.log.check() {
            self.halt(error);
        }
    }

    /// The panic goes on to the caller.
    #[inline]
    pub fn halting_on_panic<T>(&self, activity: &'static str, work: impl FnOnce() -> T) -> T {
        struct Tripwire<'a>(&'a Engine, &'static str);

        impl Drop for Tripwire<'_> {
            #[cold]
            fn drop(&mut self) {
                self.0.begin_halt(Error::Panicked(self.1));
            }
        }

        let tripwire = Tripwire(self, activity);
        let result = work();
        std::mem::forget(tripwire);
        result
    }

    /// After a halt, waits for the callers that were already changing files.
    pub fn wait_for_callers(&self) {
        self.wait_for_compactions();
        drop(self.manifest.lock());
    }
}
