//! The part of the memory budget that transactions and statements draw on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use varve_types::Result;

use crate::errors;

/// Reservations grow by this much, and this much is free: small work never touches the pool.
const STEP_BYTES: usize = 64 << 10;

pub struct MemoryPool {
    capacity_bytes: usize,
    reserved_bytes: AtomicUsize,
}

impl MemoryPool {
    pub fn new(capacity_bytes: usize) -> Arc<Self> {
        Arc::new(Self { capacity_bytes, reserved_bytes: AtomicUsize::new(0) })
    }

    pub fn capacity_bytes(&self) -> usize {
        self.capacity_bytes
    }

    pub fn free_bytes(&self) -> usize {
        self.capacity_bytes - self.reserved_bytes.load(Ordering::Relaxed)
    }
}

/// One holder's share of a [`MemoryPool`], given back on drop.
pub struct Reservation {
    pool: Arc<MemoryPool>,
    used_bytes: usize,
    reserved_bytes: usize,
}

impl Reservation {
    pub fn new(pool: &Arc<MemoryPool>) -> Self {
        Self { pool: Arc::clone(pool), used_bytes: 0, reserved_bytes: 0 }
    }

    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.resize(self.used_bytes.saturating_add(bytes))
    }

    /// Records that the holder now uses `bytes`, or fails if the pool cannot spare them. A holder
    /// that has shrunk by half gives the difference back.
    #[inline]
    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        if bytes < self.reserved_bytes / 2 {
            self.pool.reserved_bytes.fetch_sub(self.reserved_bytes - bytes, Ordering::Relaxed);
            self.reserved_bytes = bytes;
        }
        self.cover(bytes)
    }

    /// As [`Self::resize`], but gives nothing back: for buffers that keep their capacity.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.reserved_bytes + STEP_BYTES {
            self.reserve(bytes)?;
        }
        self.used_bytes = bytes;
        Ok(())
    }

    /// As [`Self::cover`], for a holder that can spill instead, and may then lie idle. It takes at most a quarter of
    /// what the others have left, not counting an eighth of the pool, which is for what cannot spill.
    #[inline]
    pub fn cover_modestly(&mut self, bytes: usize) -> bool {
        let share = || {
            (self.pool.free_bytes() + self.reserved_bytes).saturating_sub(self.pool.capacity_bytes / 8) / 4
        };
        (bytes <= self.reserved_bytes + STEP_BYTES || bytes <= share()) && self.cover(bytes).is_ok()
    }

    #[cold]
    fn reserve(&mut self, bytes: usize) -> Result<()> {
        let (more, capacity) = (bytes - self.reserved_bytes, self.pool.capacity_bytes);
        let take = |reserved: usize| reserved.checked_add(more).filter(|&total| total <= capacity);
        let taken = self.pool.reserved_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
        taken.map_err(|_| errors::memory_exhausted(capacity))?;
        self.reserved_bytes = bytes;
        Ok(())
    }

    #[inline]
    pub fn release(&mut self) {
        self.used_bytes = 0;
        if self.reserved_bytes > 0 {
            self.pool.reserved_bytes.fetch_sub(std::mem::take(&mut self.reserved_bytes), Ordering::Relaxed);
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holders_share_the_capacity() {
        let pool = MemoryPool::new(1 << 20);
        let (mut first, mut second) = (Reservation::new(&pool), Reservation::new(&pool));
        first.grow(800 << 10).unwrap();
        assert_eq!(second.grow(800 << 10).unwrap_err().code(), 3170);
        second.grow(100).unwrap();
        drop(first);
        second.grow(800 << 10).unwrap();
    }

    #[test]
    fn what_a_holder_has_freed_goes_back_to_the_pool() {
        let pool = MemoryPool::new(1 << 20);
        let (mut first, mut second) = (Reservation::new(&pool), Reservation::new(&pool));
        first.resize(800 << 10).unwrap();
        first.cover(100).unwrap();
        assert_eq!(second.resize(800 << 10).unwrap_err().code(), 3170);
        first.resize(100).unwrap();
        second.resize(800 << 10).unwrap();
        drop((first, second));
        assert_eq!(pool.reserved_bytes.load(Ordering::Relaxed), 0);
    }
}
