//! The engine, tested through its public API.

mod commits;
mod compaction;
mod concurrency;
mod crashes;
mod damage;
mod faults;
mod folders;
mod log;
mod model;
mod reads;
mod spy;
mod support;
mod workload;
