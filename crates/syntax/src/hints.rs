//! The optimizer hints that Varve honours.

use memchr::memmem;
use varve_types::SqlMode;

use crate::lexer::{Kind, Lexer};

/// The milliseconds that `MAX_EXECUTION_TIME(n)` gives a query. As in MySQL, it counts only directly after the
/// SELECT of the query's first block.
pub fn time_limit_hint(sql: &[u8], mode: SqlMode) -> Option<u64> {
    memmem::find(sql, b"/*+")?;
    let hints = sql[end_of_first_select(sql, mode)?..].trim_ascii_start().strip_prefix(b"/*+")?;
    let hints = &hints[..memmem::find(hints, b"*/")?];
    let mut lexer = Lexer::new(hints, mode);
    let tokens = std::iter::repeat_with(|| lexer.next_token());
    let mut tokens = tokens.take_while(|token| !matches!(token.kind, Kind::End | Kind::Invalid));
    tokens.find(|token| token.span.of(hints).eq_ignore_ascii_case(b"MAX_EXECUTION_TIME"))?;
    let (open, number, close) = (tokens.next()?, tokens.next()?, tokens.next()?);
    if (open.kind, number.kind, close.kind) != (Kind::Open, Kind::Int, Kind::Close) {
        return None;
    }
    str::from_utf8(number.span.of(hints)).ok()?.parse().ok().filter(|&limit| limit > 0)
}

/// Passes over the queries of a WITH clause.
fn end_of_first_select(sql: &[u8], mode: SqlMode) -> Option<usize> {
    let (mut lexer, mut depth, mut has_with) = (Lexer::new(sql, mode), 0, false);
    loop {
        let token = lexer.next_token();
        let is = |word: &[u8]| token.span.of(sql).eq_ignore_ascii_case(word);
        match token.kind {
            Kind::End | Kind::Invalid | Kind::Semicolon => return None,
            Kind::Open if has_with => depth += 1,
            Kind::Close => depth -= 1,
            Kind::Word if is(b"WITH") => has_with = true,
            Kind::Word if depth == 0 && is(b"SELECT") => return Some(token.span.end as usize),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_block_sets_a_time_limit() {
        for (sql, expected) in [
            ("SELECT /*+ MAX_EXECUTION_TIME(5) */ 1", Some(5)),
            ("(select/*+ BKA(t) max_execution_time ( 7 )*/ 1) UNION SELECT 2", Some(7)),
            (
                "WITH c AS (SELECT /*+ MAX_EXECUTION_TIME(1) */ 1) SELECT /*+ MAX_EXECUTION_TIME(2) */ 2",
                Some(2),
            ),
            ("SELECT (SELECT /*+ MAX_EXECUTION_TIME(5) */ 1)", None),
            ("SELECT 1 /*+ MAX_EXECUTION_TIME(5) */", None),
            ("SELECT '/*+ MAX_EXECUTION_TIME(5) */'", None),
            ("SELECT /*+ MAX_EXECUTION_TIME(0) */ 1", None),
            ("SELECT /*+ MAX_EXECUTION_TIME(-1) */ 1", None),
        ] {
            assert_eq!(time_limit_hint(sql.as_bytes(), SqlMode::DEFAULT), expected, "{sql}");
        }
    }
}
