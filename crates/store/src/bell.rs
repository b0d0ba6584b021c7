//! Sleeping until another thread makes a condition true, without a lock around the condition.

use std::time::Instant;

use crate::sync::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct Bell {
    sleeping: Mutex<()>,
    wake: Condvar,
}

impl Bell {
    pub fn sleep_until(&self, deadline: Option<Instant>, is_done: impl Fn() -> bool) {
        let mut sleeping = self.sleeping.lock();
        while !is_done() {
            match deadline {
                Some(deadline) if self.wake.wait_until(&mut sleeping, deadline).timed_out() => return,
                Some(_) => {}
                None => self.wake.wait(&mut sleeping),
            }
        }
    }

    /// Follows a change to the sleeper's condition.
    pub fn ring(&self) {
        // Passing through the mutex means that the sleeper is either asleep or yet to look.
        drop(self.sleeping.lock());
        self.wake.notify_one();
    }
}
