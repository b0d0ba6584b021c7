//! The lock-free parts under loom. `tests/interleavings/run` runs them.

mod cache;
mod engine;
mod memtable;
