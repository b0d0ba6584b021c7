mod expressions;
mod fingerprints;
mod limits;
mod statements;

use varve_syntax::ast::{Expr, Statement};
use varve_syntax::parse;
use varve_types::{Error, SqlMode};

/// Statements that MySQL 8.4 accepts, chosen to span its grammar.
const VALID: &str = include_str!("../../testdata/valid.sql");

fn lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.starts_with("##"))
}

fn statement(sql: &str) -> Statement<'_> {
    parse(sql.as_bytes(), SqlMode::DEFAULT).unwrap_or_else(|error| panic!("{sql:.200}: {error}")).statement
}

fn error(sql: impl AsRef<[u8]>) -> Error {
    match parse(sql.as_ref(), SqlMode::DEFAULT) {
        Ok(_) => panic!("accepted: {:.200}", String::from_utf8_lossy(sql.as_ref())),
        Err(error) => error,
    }
}

/// The one expression of a DO statement.
fn expression(sql: &[u8], mode: SqlMode) -> Expr<'_> {
    match parse(sql, mode).map(|parsed| parsed.statement) {
        Ok(Statement::Do(mut list)) if list.len() == 1 => list.remove(0),
        other => panic!("{}: {other:?}", String::from_utf8_lossy(sql)),
    }
}
