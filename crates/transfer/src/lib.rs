//! Clients of a server: a SQL shell, and commands that move tables in and out.

pub mod archive;
pub mod csv;
pub mod dump;
pub mod load;
pub mod quote;
pub mod shell;
