//! What the lock-free parts, and the locks beside them, are built from. `tests/interleavings` swaps it for loom's.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};

pub(crate) use arc_swap::ArcSwap;
pub(crate) use crossbeam_epoch as epoch;
pub(crate) use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};

pub(crate) const IS_MODELLED: bool = false;

/// Tells a model of plain memory that is about to be published, since it sees only atomics and locks.
#[inline(always)]
pub(crate) fn note_write<T>(_place: *const T) {}

/// Has a model check that the write to this place happens before.
#[inline(always)]
pub(crate) fn note_read<T>(_place: *const T) {}
