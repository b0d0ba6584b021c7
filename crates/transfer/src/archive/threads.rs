//! Threads that stop together.

use std::sync::OnceLock;

use super::{Error, Operator, Result};

/// Keeps the first error of any thread, which the others take as a sign to stop.
pub struct Crew<'a> {
    pub operator: Operator<'a>,
    failure: OnceLock<Error>,
}

impl<'a> Crew<'a> {
    pub fn new(operator: Operator<'a>) -> Self {
        Self { operator, failure: OnceLock::new() }
    }

    pub fn check(&self) -> Result<()> {
        if self.failure.get().is_some() { Err(Error::Cancelled) } else { self.operator.check() }
    }

    pub fn report(&self, result: Result<()>) {
        if let Err(error) = result {
            self.failure.get_or_init(|| error);
        }
    }

    /// Gives each of `workers` a thread, and waits for all.
    pub fn run<W: Send>(&self, workers: impl IntoIterator<Item = W>, work: impl Fn(W) -> Result<()> + Sync) {
        std::thread::scope(|scope| {
            for worker in workers {
                scope.spawn(|| self.report(work(worker)));
            }
        });
    }

    pub fn outcome(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }
}
