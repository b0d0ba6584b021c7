//! The optimizer hints that Varve honours, but for SET_VAR.

use memchr::memmem;
use varve_types::SqlMode;

use crate::lexer::{Kind, Lexer};
use crate::literal::unquote;

/// The milliseconds that `MAX_EXECUTION_TIME(n)` gives a query. As in MySQL, it counts only directly after the
/// SELECT of the query's first block.
pub fn time_limit_hint(sql: &[u8], mode: SqlMode) -> Option<u64> {
    let (_, number) =
        argument(sql, mode, &["SELECT"], "MAX_EXECUTION_TIME").filter(|it| it.0 == Kind::Int)?;
    str::from_utf8(number).ok()?.parse().ok().filter(|&limit| limit > 0)
}

/// The name in `RESOURCE_GROUP(name)`, after the statement's verb or the SELECT of an INSERT.
pub fn group_hint(sql: &[u8], mode: SqlMode) -> Option<String> {
    let after = |verbs| argument(sql, mode, verbs, "RESOURCE_GROUP");
    match after(&["SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE"]).or_else(|| after(&["SELECT"]))? {
        (Kind::Word, name) => Some(String::from_utf8_lossy(name).into()),
        (Kind::QuotedName, name) => Some(String::from_utf8_lossy(&unquote(name, false)).into()),
        _ => None,
    }
}

/// The one token in the brackets of a hint that follows the first of `verbs`.
fn argument<'a>(sql: &'a [u8], mode: SqlMode, verbs: &[&str], hint: &str) -> Option<(Kind, &'a [u8])> {
    memmem::find(sql, b"/*+")?;
    let hints = sql[end_of_first(verbs, sql, mode)?..].trim_ascii_start().strip_prefix(b"/*+")?;
    let hints = &hints[..memmem::find(hints, b"*/")?];
    let mut lexer = Lexer::new(hints, mode);
    let tokens = std::iter::repeat_with(|| lexer.next_token());
    let mut tokens = tokens.take_while(|token| !matches!(token.kind, Kind::End | Kind::Invalid));
    tokens.find(|token| token.span.of(hints).eq_ignore_ascii_case(hint.as_bytes()))?;
    let (open, argument, close) = (tokens.next()?, tokens.next()?, tokens.next()?);
    ((open.kind, close.kind) == (Kind::Open, Kind::Close)).then(|| (argument.kind, argument.span.of(hints)))
}

/// Passes over the queries of a WITH clause, and those inside a statement that is not a query.
fn end_of_first(verbs: &[&str], sql: &[u8], mode: SqlMode) -> Option<usize> {
    let (mut lexer, mut depth, mut has_begun) = (Lexer::new(sql, mode), 0, false);
    loop {
        let token = lexer.next_token();
        let is = |word: &&str| token.span.of(sql).eq_ignore_ascii_case(word.as_bytes());
        match token.kind {
            Kind::End | Kind::Invalid | Kind::Semicolon => return None,
            Kind::Open if has_begun => depth += 1,
            Kind::Close => depth -= 1,
            Kind::Word if depth == 0 && verbs.iter().any(is) => return Some(token.span.end as usize),
            Kind::Word if !["EXPLAIN", "ANALYZE"].iter().any(is) => has_begun = true,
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

    #[test]
    fn a_group_is_named_after_the_verb() {
        for (sql, expected) in [
            ("SELECT /*+ MAX_EXECUTION_TIME(5) resource_group(`a b`) */ 1", Some("a b")),
            ("UPDATE /*+ RESOURCE_GROUP(g) */ t SET a = 1", Some("g")),
            ("INSERT INTO t (a) SELECT /*+ RESOURCE_GROUP(g) */ 1", Some("g")),
            ("DELETE FROM t WHERE a IN (SELECT /*+ RESOURCE_GROUP(g) */ 1)", None),
            ("SELECT /*+ RESOURCE_GROUP('g') */ 1", None),
        ] {
            assert_eq!(group_hint(sql.as_bytes(), SqlMode::DEFAULT).as_deref(), expected, "{sql}");
        }
    }
}
