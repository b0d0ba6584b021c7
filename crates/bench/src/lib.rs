//! Benchmarks of any MySQL or PostgreSQL server.
//!
//! A `workload` is a series of steps, written once against a `client` that speaks either protocol. The `runner` times a
//! step's clients, and reads what it cost from the server's `process` if that is on this `host`. The `results` are a file,
//! and a `report` compares such files.

mod client;
mod error;
mod host;
mod process;
pub mod report;
mod results;
mod runner;
mod session;
mod workload;

pub use client::Protocol;
pub use error::{Error, Result};
pub use results::{Results, Shape, Step, Workload};
pub use session::{Plan, run};
