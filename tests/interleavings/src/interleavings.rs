//! The store's two handshakes: waking a connection, and the barriers of the global read lock.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Instant;

use crate::barrier::{Barrier, Waiter};
use crate::bell::Bell;
use crate::sync::AtomicBool;
use crate::{Plain, model, spawn};

/// As much of the store's as a barrier needs.
pub mod signal {
    use super::*;

    pub enum Verdict {
        Granted,
    }

    #[derive(Default)]
    pub struct Signal {
        is_decided: AtomicBool,
        bell: Bell,
    }

    impl Signal {
        pub fn clear_verdict(&self) {
            self.is_decided.store(false, Release);
        }

        pub fn decide(&self, _: Verdict) {
            self.is_decided.store(true, Release);
            self.bell.ring();
        }

        pub fn await_verdict(&self) {
            self.bell.sleep_until(None, || self.is_decided.load(Acquire));
        }
    }
}

use signal::{Signal, Verdict};

impl Waiter for &Arc<Signal> {
    type Error = ();

    fn signal(&self) -> &Arc<Signal> {
        self
    }

    fn sleep(&self, _: Instant) -> Result<(), ()> {
        self.await_verdict();
        Ok(())
    }
}

#[test]
fn no_ring_of_a_bell_is_lost() {
    model(|| {
        let signal = Arc::<Signal>::default();
        let other = signal.clone();
        let waker = spawn(move || other.decide(Verdict::Granted));
        signal.await_verdict();
        waker.join().unwrap();
    });
}

#[test]
fn nobody_is_past_a_barrier_that_is_closed_and_nobody_sleeps_for_ever() {
    model(|| {
        let (barrier, data) = (Arc::<Barrier>::default(), Arc::<Plain>::default());
        // Loom orders SeqCst accesses only among themselves, and takes a first value for a weaker store.
        drop(barrier.close(&Arc::default()));
        drop(barrier.pass(&Arc::default()));

        let shared = (barrier.clone(), data.clone());
        let committer = spawn(move || {
            let (barrier, data) = shared;
            let _pass = barrier.pass(&Arc::default()).unwrap();
            data.write();
        });
        let closure = barrier.close(&Arc::default()).unwrap();
        data.read();
        drop(closure);
        committer.join().unwrap();
        barrier.wait_until_open(&Arc::default()).unwrap();
    });
}
