//! SQL text to syntax tree, and a statement's fingerprint.
//!
//! [`parse`] reads MySQL 8.4's dialect. Text that MySQL would refuse is error
//! 1064; a construct that MySQL has and Varve lacks is error 1235, by name, and
//! the text after it goes unread. [`Fingerprint`] lets a plan cache recognise a
//! statement without parsing it.

pub mod ast;
mod error;
mod fingerprint;
mod hints;
mod keywords;
mod lexer;
mod literal;
mod outline;
mod parser;
mod print;
mod secrets;
mod variable_hints;

pub use error::syntax_error;
pub use fingerprint::Fingerprint;
pub use hints::{group_hint, time_limit_hint};
pub use keywords::keywords;
pub use literal::{LiteralClass, LiteralToken, string_value};
pub use outline::outline;
pub use parser::{MAX_DEPTH, MAX_TABLES, Parsed, logged_text, parse, parse_body, parse_expression};
pub use parser::{RestoreStep, RestoredKind, Restoring};
pub use print::{Printed, Resolution, ViewText, is_condition, print, print_query};
pub use secrets::without_secrets;
pub use variable_hints::{VariableHint, variable_hints};
