//! A thread that does something at intervals.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use varve_types::{Error, Result};

use crate::errors;

/// It stops when it is dropped.
#[derive(Default)]
pub struct Chore(Mutex<Option<(mpsc::Sender<()>, JoinHandle<()>)>>);

impl Chore {
    /// Does nothing if it is running. Each spell of failures or panics is logged once, under `name`.
    pub fn start(
        &self,
        name: &'static str,
        period: Duration,
        mut work: impl FnMut() -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let mut running = self.0.lock();
        if running.is_some() {
            return Ok(());
        }
        let ((stop, stopped), mut is_failing) = (mpsc::channel(), false);
        let thread = std::thread::Builder::new().name(name.to_owned()).spawn(move || {
            while stopped.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                let outcome =
                    catch_unwind(AssertUnwindSafe(&mut work)).unwrap_or_else(|_| Err(errors::panicked()));
                if !std::mem::replace(&mut is_failing, outcome.is_err())
                    && let Err(error) = outcome
                {
                    tracing::warn!(
                        "{name} failed, and will be retried; mend the cause if it lasts: {}",
                        error.message()
                    );
                }
            }
        });
        let thread =
            thread.map_err(|error| Error::new(1135, "HY000", format!("Can't create a thread: {error}")))?;
        *running = Some((stop, thread));
        Ok(())
    }

    pub fn stop(&self) {
        if let Some((stop, thread)) = self.0.lock().take() {
            drop(stop);
            // Its work may have dropped the last handle on whatever owns this.
            if thread.thread().id() != std::thread::current().id() && thread.join().is_err() {
                tracing::error!(
                    "a background thread panicked as it stopped; nothing need be done but to report this \
                     bug"
                );
            }
        }
    }
}

impl Drop for Chore {
    fn drop(&mut self) {
        self.stop();
    }
}
