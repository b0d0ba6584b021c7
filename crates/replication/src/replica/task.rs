//! What the receiver and the applier have in common: threads that run until they are stopped or fail.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use varve_sql::Fault;
use varve_types::temporal::system_time;
use varve_types::{Error, Result};

use crate::errors;

#[derive(Default)]
pub(super) struct Task {
    is_over: AtomicBool,
    fault: Mutex<Option<Fault>>,
    /// What ends the threads' waits.
    interrupters: Mutex<Vec<Box<dyn Fn() + Send>>>,
    ended: Condvar,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Task {
    /// An error from `work` ends the whole task.
    pub fn spawn(
        self: &Arc<Self>,
        name: &'static str,
        work: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let task = Arc::clone(self);
        let thread = std::thread::Builder::new()
            .name(name.into())
            .stack_size(varve_types::SQL_STACK_BYTES)
            .spawn(move || {
                if let Err(error) =
                    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(errors::panicked()))
                {
                    task.fail(name, &error);
                }
            });
        self.threads.lock().push(thread.map_err(errors::no_thread).inspect_err(|_| self.interrupt())?);
        Ok(())
    }

    /// What goes wrong because the task is being stopped is no fault.
    fn fail(&self, name: &str, error: &Error) {
        if !self.is_over() {
            tracing::error!(
                "the {name} has stopped: {}; mend the cause, and then START REPLICA",
                error.message()
            );
            self.set_fault(Some(error));
        }
        self.interrupt();
    }

    pub fn set_fault(&self, error: Option<&Error>) {
        *self.fault.lock() = error.map(|error| Fault { error: error.clone(), micros: system_time() });
    }

    pub fn fault(&self) -> Option<Fault> {
        self.fault.lock().clone()
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Acquire)
    }

    /// `interrupter` is called when the task is to end: at once, if it already is.
    pub fn on_interrupt(&self, interrupter: impl Fn() + Send + 'static) {
        let mut interrupters = self.interrupters.lock();
        if self.is_over() { interrupter() } else { interrupters.push(Box::new(interrupter)) }
    }

    pub fn forget_interrupters(&self) {
        self.interrupters.lock().clear();
    }

    pub fn interrupt(&self) {
        let mut interrupters = self.interrupters.lock();
        self.is_over.store(true, Ordering::Release);
        interrupters.drain(..).for_each(|interrupter| interrupter());
        self.ended.notify_all();
    }

    pub fn sleep(&self, time: Duration) {
        self.ended.wait_while_for(&mut self.interrupters.lock(), |_| !self.is_over(), time);
    }

    pub fn has_ended(&self) -> bool {
        self.threads.lock().iter().all(JoinHandle::is_finished)
    }

    pub fn stop(&self) {
        self.interrupt();
        for thread in std::mem::take(&mut *self.threads.lock()) {
            thread.join().expect("a panic is caught within the thread");
        }
    }
}
