//! The `varve` binary as its users meet it: a process, a port and a data folder.

mod backup;
mod bad_input;
mod bench;
mod check;
mod command_line;
mod concurrency;
mod connections;
mod crash;
mod csv;
mod dump;
mod files;
mod harness;
mod health;
mod jobs;
mod lifecycle;
mod limits;
mod monitoring;
mod programs;
mod protocol;
mod released;
mod replication;
mod shell;
