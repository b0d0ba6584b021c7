//! Tells the operator that the log is refusing commits: once for each spell, not for each commit.

use std::time::{Duration, Instant};

use crate::error::Error;

/// A nearly full disk takes small commits and refuses large ones, so one success does not end a spell.
const CALM: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Refusals {
    latest: Option<Instant>,
}

impl Refusals {
    #[cold]
    pub fn refused(&mut self, error: &Error) {
        if self.latest.replace(Instant::now()).is_none() {
            tracing::error!(
                "commits are being refused; free space or mend the disk, and they will resume: {error}"
            );
        }
    }

    #[inline]
    pub fn accepted(&mut self) {
        if self.latest.take_if(|latest| latest.elapsed() >= CALM).is_some() {
            tracing::info!("commits work again");
        }
    }
}
