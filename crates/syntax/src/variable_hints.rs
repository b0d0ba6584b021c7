//! The optimizer hint `SET_VAR(name = value)`.
//!
//! Hints are read from the comment that directly follows a verb, in any block of a statement. A fault in a comment is
//! only a warning, and the hints before it count.

use memchr::memmem;
use varve_types::{Error, SqlMode, Value};

use crate::error::fault_near;
use crate::lexer::{Kind, Lexer, Token};
use crate::literal::unquote;

/// Describing each takes a pass over the statement.
const MAX_FAULTS: usize = 16;
const VERBS: &str = "SELECT INSERT REPLACE UPDATE DELETE";
const OTHER_HINTS: &str = "BKA BNL DERIVED_CONDITION_PUSHDOWN GROUP_INDEX HASH_JOIN INDEX INDEX_MERGE \
    JOIN_FIXED_ORDER JOIN_INDEX JOIN_ORDER JOIN_PREFIX JOIN_SUFFIX MAX_EXECUTION_TIME MERGE MRR NO_BKA NO_BNL \
    NO_DERIVED_CONDITION_PUSHDOWN NO_GROUP_INDEX NO_HASH_JOIN NO_ICP NO_INDEX NO_INDEX_MERGE NO_JOIN_INDEX NO_MERGE \
    NO_MRR NO_ORDER_INDEX NO_RANGE_OPTIMIZATION NO_SEMIJOIN NO_SKIP_SCAN ORDER_INDEX QB_NAME RESOURCE_GROUP SEMIJOIN \
    SKIP_SCAN SUBQUERY";

#[derive(Debug)]
pub struct VariableHint {
    pub name: String,
    pub value: Value,
}

/// The hints of a statement and the faults in them, in MySQL's order of precedence: a block's own come after
/// those of the blocks inside it.
pub fn variable_hints(sql: &[u8], mode: SqlMode) -> Vec<Result<VariableHint, Error>> {
    if memmem::find(sql, b"/*+").is_none() {
        return Vec::new();
    }
    let mut found = Vec::new();
    // For each block that is open and has hints: how many brackets are around it, whether it is a query, and its hints.
    let mut open: Vec<(usize, bool, Vec<_>)> = Vec::new();
    let (mut lexer, mut depth) = (Lexer::new(sql, mode), 0_usize);
    loop {
        let token = lexer.next_token();
        let is_verb = |verbs| token.kind == Kind::Word && is_among(verbs, token.span.of(sql));
        let is_select = is_verb("SELECT");
        match token.kind {
            Kind::End | Kind::Invalid | Kind::Semicolon => break,
            Kind::Open => depth += 1,
            Kind::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
        while let Some((.., hints)) =
            open.pop_if(|&mut (at, is_query, _)| at > depth || at == depth && is_query && is_select)
        {
            found.extend(hints);
        }
        if is_verb(VERBS)
            && let Some(comment) = Comment::after(token, sql)
        {
            open.push((depth, is_select, comment.hints()));
        }
    }
    found.extend(open.into_iter().rev().flat_map(|(.., hints)| hints));
    let mut faults = 0;
    found.retain(|hint| {
        faults += usize::from(hint.is_err());
        lexer.has_variable_hint && (hint.is_ok() || faults <= MAX_FAULTS)
    });
    found
        .into_iter()
        .map(|hint| hint.map_err(|at| fault_near("Optimizer hint syntax error", sql, at)))
        .collect()
}

fn is_among(words: &str, word: &[u8]) -> bool {
    words.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(word))
}

/// A place in the statement's text.
type Offset = usize;

struct Comment<'a> {
    start: Offset,
    text: &'a [u8],
    lexer: Lexer<'a>,
}

impl<'a> Comment<'a> {
    fn after(verb: Token, sql: &'a [u8]) -> Option<Self> {
        let rest = sql[verb.span.end as usize..].trim_ascii_start().strip_prefix(b"/*+")?;
        let text = &rest[..memmem::find(rest, b"*/")?];
        Some(Self {
            start: sql.len() - rest.len(),
            text,
            lexer: Lexer::new(text, SqlMode::NO_BACKSLASH_ESCAPES),
        })
    }

    fn hints(mut self) -> Vec<Result<VariableHint, Offset>> {
        let mut hints = Vec::new();
        while !matches!(hints.last(), Some(Err(_))) {
            let name = self.lexer.next_token();
            match name.span.of(self.text) {
                _ if name.kind == Kind::End => break,
                word if is_among("SET_VAR", word) => hints.push(self.assignment()),
                word if is_among(OTHER_HINTS, word) => hints.extend(self.skip_arguments().err().map(Err)),
                _ => hints.push(Err(self.fault(name))),
            }
        }
        hints
    }

    fn skip_arguments(&mut self) -> Result<(), Offset> {
        self.expect(b"(")?;
        loop {
            let token = self.lexer.next_token();
            match token.kind {
                Kind::Close => return Ok(()),
                Kind::Open | Kind::End | Kind::Invalid => return Err(self.fault(token)),
                _ => {}
            }
        }
    }

    fn assignment(&mut self) -> Result<VariableHint, Offset> {
        self.expect(b"(")?;
        let name = self.lexer.next_token();
        let name = self.name(name).ok_or_else(|| self.fault(name))?;
        self.expect(b"=")?;
        let value = self.lexer.next_token();
        let value = self.value(value).ok_or_else(|| self.fault(value))?;
        self.expect(b")")?;
        Ok(VariableHint { name: String::from_utf8_lossy(&name).into(), value })
    }

    fn name(&self, token: Token) -> Option<Vec<u8>> {
        match token.kind {
            Kind::Word => Some(token.span.of(self.text).into()),
            Kind::QuotedName => Some(unquote(token.span.of(self.text), false).into()),
            _ => None,
        }
    }

    /// There is no sign, and no empty string.
    fn value(&self, token: Token) -> Option<Value> {
        let raw = token.span.of(self.text);
        let number = |digits| str::from_utf8(digits).ok()?.parse::<u64>().ok();
        match (token.kind, raw) {
            (Kind::Word, [digits @ .., unit])
                if let Some(power) = b"KMG".iter().position(|it| it == unit)
                    && let Some(count) = number(digits) =>
            {
                count.checked_mul(1024 << (10 * power)).map(Value::UInt)
            }
            (Kind::String, [_, _, _, ..]) => Some(Value::Bytes(unquote(raw, false).into())),
            (Kind::Int | Kind::Unsigned, _) => number(raw).map(Value::UInt),
            (Kind::Decimal, _) if raw.contains(&b'.') => {
                str::from_utf8(raw).ok()?.parse().ok().filter(|it: &f64| it.is_finite()).map(Value::Double)
            }
            _ => self.name(token).map(Value::Bytes),
        }
    }

    fn expect(&mut self, text: &[u8]) -> Result<(), Offset> {
        let token = self.lexer.next_token();
        if token.span.of(self.text) == text { Ok(()) } else { Err(self.fault(token)) }
    }

    fn fault(&self, token: Token) -> Offset {
        self.start + token.span.start as usize
    }
}
