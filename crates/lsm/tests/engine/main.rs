//! The engine, tested through its public API.

mod commits;
mod compaction;
mod concurrency;
mod crashes;
mod damage;
mod discarding;
mod expiry;
mod faults;
mod folders;
mod images;
mod ingestion;
mod log;
mod mixed_runs;
mod model;
mod panics;
mod reads;
mod scratch;
mod spy;
mod strategies;
mod support;
mod values;
mod workload;
