//! Moves tables in and out of a server, as its client.

pub mod archive;
pub mod csv;
pub mod dump;
pub mod load;
pub mod quote;
