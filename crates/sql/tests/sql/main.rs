//! Tests that need the inside of the server: a file system that loses power, tiny sizes, and its
//! counters. What MySQL can judge is in the scripts of `crates/varve/tests/sql`.

mod concurrency;
mod expiry;
mod files;
mod harness;
mod histograms;
mod indexes;
mod information_schema;
mod jobs;
mod long_queries;
mod oversize;
mod plans;
mod privileges;
mod programs;
mod read_lock;
mod recovery;
mod resources;
mod schema;
mod status;
mod storage;
