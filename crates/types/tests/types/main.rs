//! Collations and encodings. Conversions, assignment and arithmetic are checked against MySQL's answers
//! in `varve-expr`'s scripts, where they can be written as SQL.

mod collations;
mod decimals;
mod generate;
mod json;
mod keys;
mod rows;
mod temporal;
