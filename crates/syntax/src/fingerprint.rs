//! A statement's text with its literals cut out: the key of the plan cache.
//!
//! Under one `sql_mode`, statements with equal fingerprints parse to equal
//! trees, apart from spans and from what the cut tokens hold. That follows from
//! using the parser's own lexer, and from the marker's first byte, a backslash,
//! with which no token can begin.
//!
//! Not every cut token becomes a literal node: an alias can be a string, and
//! `CHAR(5)` holds a number. Whoever reuses a plan must compare those tokens.

use varve_types::SqlMode;

use crate::lexer::{Kind, Lexer};
use crate::literal::LiteralToken;

/// Longer statements are mostly bulk inserts, whose shapes seldom repeat.
const MAX_STATEMENT_BYTES: usize = 32 << 10;

const CACHED_STATEMENTS: [&[u8]; 7] = [b"SELECT", b"INSERT", b"UPDATE", b"DELETE", b"REPLACE", b"WITH", b"("];

/// Buffers for one fingerprint at a time. Once warm, reading allocates nothing.
#[derive(Debug, Default)]
pub struct Fingerprint {
    text: Vec<u8>,
    literals: Vec<LiteralToken>,
    has_variable_hint: bool,
}

impl Fingerprint {
    /// Takes the fingerprint of `sql`. Gives false, and leaves nothing of use, unless `sql` is
    /// one short query or change of rows, made of valid tokens.
    pub fn read(&mut self, sql: &[u8], mode: SqlMode) -> bool {
        self.text.clear();
        self.literals.clear();
        if sql.len() > MAX_STATEMENT_BYTES {
            return false;
        }
        let mut lexer = Lexer::new(sql, mode);
        let verb = lexer.next_token().span.of(sql);
        if !CACHED_STATEMENTS.iter().any(|cached| verb.eq_ignore_ascii_case(cached)) {
            return false;
        }
        let mut copied = 0;
        loop {
            let token = lexer.next_token();
            if let Some(literal) = LiteralToken::of(token) {
                self.text.extend_from_slice(&sql[copied..token.span.start as usize]);
                self.text.extend_from_slice(&[b'\\', b'0' + literal.class as u8]);
                self.literals.push(literal);
                copied = token.span.end as usize;
            } else if matches!(token.kind, Kind::End | Kind::Semicolon | Kind::Invalid) {
                self.text.extend_from_slice(&sql[copied..]);
                self.has_variable_hint = lexer.has_variable_hint;
                return token.kind == Kind::End;
            }
        }
    }

    #[inline]
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// If not, [`variable_hints`](crate::variable_hints) would find nothing.
    #[inline]
    pub fn has_variable_hint(&self) -> bool {
        self.has_variable_hint
    }

    /// The tokens that were cut out, in text order.
    #[inline]
    pub fn literals(&self) -> &[LiteralToken] {
        &self.literals
    }
}
