//! How much memory an operator may hold.
//!
//! A statement may have three quarters of the work memory, or less if its resource group says so. Each of its
//! operators may take half of what the others have left, so that those which start later still find room. What
//! can spill also leaves an eighth of the work memory to what cannot, in any statement.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use varve_store::{MemoryPool, Reservation};
use varve_types::Result;

use crate::connection::Connection;
use crate::errors;
use crate::session::State;

/// This much is not counted, so that small work touches nothing shared.
const FREE_BYTES: usize = 64 << 10;
/// However little its statement has left, an operator may ask the pool for this much.
const LEAST_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(in crate::exec) struct Share(Option<Held>);

struct Held {
    bytes: usize,
    reservation: Reservation,
    connection: Arc<Connection>,
}

impl Share {
    /// Whether the operator may hold `bytes` in all. If not, it is to spill.
    #[inline]
    pub fn allows(&mut self, bytes: usize, state: &State) -> bool {
        let leaves_enough =
            |pool: &MemoryPool| pool.free_bytes() >= bytes - self.bytes() + pool.capacity_bytes() / 8;
        bytes <= self.bytes() + FREE_BYTES
            || (leaves_enough(state.store().memory()) && self.grow(bytes, 2, state).is_ok())
    }

    /// For what cannot spill: it may take all that the statement has left, and fails past that.
    #[inline]
    pub fn require(&mut self, bytes: usize, state: &State) -> Result<()> {
        if bytes <= self.bytes() + FREE_BYTES { Ok(()) } else { self.grow(bytes, 1, state) }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |held| held.bytes)
    }

    #[cold]
    fn grow(&mut self, bytes: usize, divisor: usize, state: &State) -> Result<()> {
        let connection = &state.connection;
        let limit =
            (state.store().memory().capacity_bytes() / 4 * 3).min(connection.signal.memory_limit_bytes());
        let others = connection.statement_bytes.load(Relaxed) - self.bytes();
        if bytes > (limit.saturating_sub(others) / divisor).max(LEAST_BYTES) {
            return Err(errors::statement_memory_exhausted(limit));
        }
        let held = self.0.get_or_insert_with(|| Held {
            bytes: 0,
            reservation: state.reservation(),
            connection: Arc::clone(connection),
        });
        held.reservation.cover(bytes)?;
        connection.statement_bytes.fetch_add(bytes - held.bytes, Relaxed);
        held.bytes = bytes;
        Ok(())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.connection.statement_bytes.fetch_sub(self.bytes, Relaxed);
    }
}
