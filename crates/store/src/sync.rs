//! What `barrier` and `bell` are built from. `tests/interleavings` takes in those two files, and gives them loom's.

pub(crate) use std::sync::atomic::AtomicUsize;

pub(crate) use parking_lot::{Condvar, Mutex};
