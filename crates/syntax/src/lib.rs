//! SQL text to syntax tree, and a statement's fingerprint.

pub mod ast;
