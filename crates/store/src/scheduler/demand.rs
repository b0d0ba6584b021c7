//! How many cores short statements are keeping busy.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Group;

/// What was used this long ago counts for 1/e of what is used now.
const MEMORY: Duration = Duration::from_millis(10);

/// By now the demand of a connection that has fallen silent is as good as forgotten.
const FORGOTTEN: Duration = Duration::from_millis(50);

/// What a statement costs outside itself: its packets, its wake-ups, and a client on the same machine.
const OVERHEAD: Duration = Duration::from_micros(30);

/// The cores' time that a short statement needs. It errs high, so that a stream which is being held back gains room.
#[inline]
pub(super) fn footprint(cpu: Duration) -> Duration {
    cpu + cpu / 4 + OVERHEAD
}

pub(super) struct Demand {
    cores: f64,
    as_of: Instant,
    /// The connection and the group of the last report.
    last: Option<(u32, Arc<Group>)>,
    /// When a report last came from another connection than the one before.
    shared_at: Option<Instant>,
}

impl Demand {
    pub fn new(now: Instant) -> Self {
        Self { cores: 0.0, as_of: now, last: None, shared_at: None }
    }

    pub fn cores(&self, now: Instant) -> f64 {
        self.cores * (-now.duration_since(self.as_of).div_duration_f64(MEMORY)).exp()
    }

    pub fn report(&mut self, footprint: Duration, connection: u32, group: Arc<Group>, now: Instant) {
        if self.last.replace((connection, group)).is_some_and(|(last, _)| last != connection) {
            self.shared_at = Some(now);
        }
        self.cores = self.cores(now) + footprint.div_duration_f64(MEMORY);
        self.as_of = now;
    }

    /// A connection that starts a long statement need not leave room for its own short ones.
    pub fn forget_if_only_of(&mut self, connection: u32, now: Instant) {
        if self.last.as_ref().is_some_and(|(last, _)| *last == connection)
            && self.shared_at.is_none_or(|at| now.duration_since(at) > FORGOTTEN)
        {
            self.cores = 0.0;
        }
    }

    /// Whether the short statements are those of a group that has had more than its share, compared with `group`.
    pub fn owes(&self, group: &Group) -> bool {
        self.last.as_ref().is_some_and(|(_, short)| group.is_behind(short))
    }
}
