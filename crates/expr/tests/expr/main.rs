//! Expressions, tested through the SQL that they are written in.

mod binder;
mod limits;
mod scripts;
mod session;
mod specialize;
