//! A statement's fingerprint as people read it. Statements that differ only in their values, in how many of them a
//! list has, in spacing or in comments have the same outline.

use std::ops::Range;

use varve_types::SqlMode;

use crate::keywords::Keyword;
use crate::lexer::{Kind, Lexer};

/// An outline ends with the token that passes this length, which may be cut.
const MAX_BYTES: usize = 1024;

/// Past here, rows that repeat are taken to go on to the end.
const MAX_ROWS_BYTES: u32 = 4 << 10;

/// Of the first statement in `sql`.
pub fn outline(sql: &[u8], mode: SqlMode) -> String {
    let (mut lexer, mut text) = (Lexer::new(sql, mode), Vec::with_capacity(sql.len().min(MAX_BYTES)));
    // Where the outermost open bracket is, and the bracketed list before it.
    let (mut depth, mut opened, mut last_list) = (0_usize, 0, Range::default());
    let mut is_after_name = false;
    while text.len() < MAX_BYTES {
        let token = lexer.next_token();
        let (raw, is_in_list) = (token.span.of(sql), text.ends_with(b"(") || text.ends_with(b","));
        let keyword = if token.kind == Kind::Word { Keyword::of(raw) } else { Keyword::default() };
        let is_keyword = token.kind == Kind::Word && (text.is_empty() || keyword.is_reserved());
        let shown = match token.kind {
            Kind::End | Kind::Semicolon | Kind::Invalid => break,
            Kind::Minus
                if (is_in_list || text.ends_with(b"=")) && is_value(lexer.clone().next_token().kind) =>
            {
                continue;
            }
            kind if is_value(kind) || (is_in_list && keyword.as_str() == "NULL") => b"?",
            _ if is_keyword => keyword.as_str().as_bytes(),
            _ => raw,
        };
        if shown == b"?" && text.ends_with(b"?,") {
            text.pop();
            continue;
        }
        let is_joined = matches!(token.kind, Kind::Comma | Kind::Close | Kind::Dot)
            || (token.kind == Kind::Open && is_after_name)
            || matches!(text.last(), None | Some(b'(' | b'.' | b'@'));
        text.extend((!is_joined).then_some(b' '));
        text.extend(&shown[..shown.len().min(MAX_BYTES.saturating_sub(text.len()))]);
        is_after_name = matches!(token.kind, Kind::Word | Kind::Name | Kind::QuotedName) && !is_keyword;
        match (token.kind, depth) {
            (Kind::Open, 0) => (opened, depth) = (text.len() - 1, 1),
            (Kind::Open, _) => depth += 1,
            (Kind::Close, 1) => {
                depth = 0;
                if text[last_list.end..opened] != *b", " || text[last_list.clone()] != text[opened..] {
                    last_list = opened..text.len();
                    continue;
                }
                text.truncate(last_list.end);
                if token.span.end > MAX_ROWS_BYTES {
                    break;
                }
            }
            (Kind::Close, 2..) => depth -= 1,
            _ => {}
        }
    }
    String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

fn is_value(kind: Kind) -> bool {
    use Kind::{Bits, Decimal, Float, Hex, Int, National, Question, String, Unsigned};
    matches!(kind, String | National | Int | Unsigned | Decimal | Float | Hex | Bits | Question)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(sql: &str) -> String {
        outline(sql.as_bytes(), SqlMode::DEFAULT)
    }

    #[test]
    fn values_spacing_and_comments_do_not_count() {
        for (sql, expected) in [
            ("commit; SELECT 1", "COMMIT"),
            ("select  count(*) /* all */ from d.t where a=-1.5", "SELECT count(*) FROM d.t WHERE a = ?"),
            ("SELECT a - 1 FROM t WHERE b IN (1, 'x', NULL, ?)", "SELECT a - ? FROM t WHERE b IN (?)"),
            ("INSERT t (a, b) VALUES (1, f(2)), (-3, f(4))", "INSERT t(a, b) VALUES (?, f(?))"),
            ("SET @a = @@sql_mode IS NULL", "SET @a = @@sql_mode IS NULL"),
            ("ALTER USER u IDENTIFIED BY 'secret'", "ALTER USER u IDENTIFIED BY ?"),
        ] {
            assert_eq!(of(sql), expected);
        }
    }

    #[test]
    fn any_text_has_a_short_outline() {
        assert_eq!(of(&format!("INSERT t VALUES {}(1)", "(1), ".repeat(10_000))), "INSERT t VALUES (?)");
        let pieces = ["(", ")", ",", "1", "-", "a", ".", "`b`", "NULL", "=", "), (", "@@"];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let sql: Vec<_> = (0..rng.usize(..900)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert!(of(&sql.join(" ")).len() <= MAX_BYTES);
        }
    }
}
