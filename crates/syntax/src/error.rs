//! The errors of parsing, with MySQL's numbers.

pub(crate) mod program;

use std::fmt::Write;

use varve_types::Error;

use crate::lexer::is_trailing;

/// Error 1064, for the token of `sql` that starts at `offset`.
#[cold]
pub fn syntax_error(sql: &[u8], offset: usize) -> Error {
    const FAULT: &str = "You have an error in your SQL syntax; check the manual that corresponds to your MySQL \
        server version for the right syntax to use";
    fault_near(FAULT, sql, offset)
}

pub(crate) fn fault_near(fault: &str, sql: &[u8], offset: usize) -> Error {
    const NEAR_CHARS: usize = 80;
    let (before, after) = (&sql[..offset.min(sql.len())], crate::without_secrets(sql, offset));
    let line = 1 + memchr::memchr_iter(b'\n', before).count();
    let length = after.iter().rposition(|&byte| !is_trailing(byte)).map_or(0, |last| last + 1);
    let near = String::from_utf8_lossy(&after[..length.min(4 * NEAR_CHARS)]);
    Error::new(1064, "42000", format!("{fault} near '{near:.NEAR_CHARS$}' at line {line}"))
}

pub(crate) fn empty_query() -> Error {
    Error::new(1065, "42000", "Query was empty")
}

pub(crate) fn all_and_distinct() -> Error {
    Error::new(1221, "HY000", "Incorrect usage of ALL and DISTINCT")
}

pub(crate) fn invalid_name(name: &[u8]) -> Error {
    let mut shown = String::new();
    for &byte in name.iter().take(64) {
        match byte {
            b' '..=b'~' => shown.push(char::from(byte)),
            _ => write!(shown, "\\x{byte:02X}").expect("writing to a String cannot fail"),
        }
    }
    Error::new(1300, "HY000", format!("Invalid utf8mb4 character string: '{shown}'"))
}

pub(crate) fn illegal_double(text: &str) -> Error {
    Error::new(1367, "22007", format!("Illegal double '{text:.192}' value found during parsing"))
}

pub(crate) fn name_too_long(name: &str, what: &str, most: usize) -> Error {
    let message =
        format!("String '{name:.70}' is too long for {what} name (should be no longer than {most})");
    Error::new(1470, "HY000", message)
}

pub(crate) fn too_deep(max_depth: usize) -> Error {
    let message = format!("Thread stack overrun: an expression is nested more than {max_depth} levels deep");
    Error::new(1436, "HY000", message)
}

pub(crate) fn too_large(max_bytes: usize) -> Error {
    let message = format!(
        "Memory capacity of {max_bytes} bytes for the syntax tree exceeded. Parser bailed out for this query."
    );
    Error::new(3170, "HY000", message)
}

pub(crate) fn queries_too_deep() -> Error {
    Error::new(1473, "HY000", "Too high level of nesting for select")
}

pub(crate) fn too_many_tables(limit: usize) -> Error {
    Error::new(1116, "HY000", format!("Too many tables; MySQL can only use {limit} tables in a join"))
}

pub(crate) fn derived_without_alias() -> Error {
    Error::new(1248, "42000", "Every derived table must have its own alias")
}

pub(crate) fn misplaced_into() -> Error {
    let message = "Misplaced INTO clause, INTO is not allowed inside subqueries, and must be placed at end of UNION clauses.";
    Error::new(3954, "HY000", message)
}
