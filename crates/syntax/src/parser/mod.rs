//! Recursive descent over the lexer's tokens. This file has the cursor and the limits.
//!
//! No statement can exhaust the stack or the heap, here or in what walks the
//! tree later: a tree's depth and size are both bounded as it is built.

mod account;
mod alter;
mod body;
mod cast;
mod column;
mod constraint;
mod ddl;
mod dml;
mod expr;
mod file;
mod flush;
mod from;
mod json;
mod locals;
mod logged;
mod operand;
mod program;
mod query;
mod replication;
mod resource_group;
mod restoring;
mod set;
mod show;
mod signal;
mod statement;
mod subquery;
mod table_locks;
mod temporal;
mod text_function;
mod view;
mod window;

use std::borrow::Cow;

use varve_types::{Error, Result, SqlMode};

use crate::ast::{Bytes, Name, Span, Statement, TableName};
use crate::error;
use crate::keywords::Keyword;
use crate::lexer::{Kind, Lexer, Token, is_trailing};
use crate::literal::{binary_value, integer_value, string_value, unquote};

pub use body::parse_body;
pub use from::MAX_TABLES;
pub use logged::logged_text;
pub use restoring::{RestoreStep, RestoredKind, Restoring};

/// The most operators and calls on any path through an expression. A chain of AND or of OR is one.
///
/// It is enough to add up the columns of the widest table.
pub const MAX_DEPTH: usize = 1024;

/// The memory that one tree may take, roughly.
const MAX_TREE_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub struct Parsed<'a> {
    pub statement: Statement<'a>,
    /// How many `?` the statement has.
    pub placeholders: usize,
    /// Where the next statement starts, or the length of the text if there is none.
    pub end: usize,
}

/// Parses the first statement of `sql`.
pub fn parse(sql: &[u8], mode: SqlMode) -> Result<Parsed<'_>> {
    if u32::try_from(sql.len()).is_err() {
        return Err(error::too_large(MAX_TREE_BYTES));
    }
    if sql.iter().copied().all(is_trailing) {
        return Err(error::empty_query());
    }
    let mut parser = Parser::new(sql, mode);
    let statement = parser.statement()?;
    if parser.lexer.has_variable_hint && !statement.takes_variable_hints() {
        return Err(Error::unsupported("the optimizer hint SET_VAR in this kind of statement"));
    }
    if parser.into_file.is_some() {
        return Err(error::misplaced_into());
    }
    let end = parser.end_of_statement()?;
    Ok(Parsed { statement, placeholders: parser.placeholders, end })
}

/// Parses what [`print`](crate::print) gave.
pub fn parse_expression(text: &str) -> Result<crate::ast::Expr<'_>> {
    let mut parser = Parser::new(text.as_bytes(), SqlMode::EMPTY);
    let expr = parser.expr()?;
    if parser.at(Kind::End) { Ok(expr) } else { parser.unexpected() }
}

struct Parser<'a> {
    sql: &'a [u8],
    mode: SqlMode,
    lexer: Lexer<'a>,
    /// The first token not yet consumed.
    token: Token,
    /// Where the last consumed token ends.
    consumed: u32,
    placeholders: usize,
    tree_bytes: usize,
    /// How many expressions are open around the cursor.
    nesting: usize,
    /// The depth of the deepest finished operand of the innermost open expression.
    operand_depth: usize,
    /// How many queries are open around the cursor.
    query_nesting: usize,
    /// In the innermost open FROM, so far.
    joins: usize,
    /// The variables of the statement's INTO.
    into: Vec<Name<'a>>,
    into_file: Option<crate::ast::IntoFile<'a>>,
    /// The deepest `query_nesting` at which INTO belongs to the statement.
    into_nesting: usize,
    locals: locals::Locals,
    /// For the binary log, in the order of the text.
    edits: Vec<logged::Edit>,
    /// Where the present list of table options, or of alterations, begins.
    list_start: u32,
    /// The last run of Varve's own options with any comma after it, and any comma before it.
    own_options: Option<(Span, Span)>,
}

impl<'a> Parser<'a> {
    fn new(sql: &'a [u8], mode: SqlMode) -> Self {
        let mut lexer = Lexer::new(sql, mode);
        let token = lexer.next_token();
        Parser {
            sql,
            mode,
            lexer,
            token,
            consumed: 0,
            placeholders: 0,
            tree_bytes: 0,
            nesting: 0,
            operand_depth: 0,
            query_nesting: 0,
            joins: 0,
            into: Vec::new(),
            into_file: None,
            into_nesting: 1,
            locals: Default::default(),
            edits: Vec::new(),
            list_start: 0,
            own_options: None,
        }
    }

    /// Consumes the current token and gives its text.
    fn advance(&mut self) -> &'a [u8] {
        let span = self.token.span;
        self.consumed = span.end;
        self.token = self.lexer.next_token();
        span.of(self.sql)
    }

    /// Consumes the current token, which stands for `value`.
    fn take<T>(&mut self, value: T) -> T {
        self.advance();
        value
    }

    /// The token after the current one.
    fn peek(&self) -> Token {
        self.lexer.clone().next_token()
    }

    /// Where the next statement starts, if this one ends at the cursor.
    fn end_of_statement(&self) -> Result<usize> {
        let sql = self.sql;
        match self.token.kind {
            Kind::End => Ok(sql.len()),
            Kind::Semicolon if !self.lexer.in_version_comment => Ok(match self.peek().kind {
                Kind::End => sql.len(),
                _ => sql.len() - sql[self.token.span.end as usize..].trim_ascii_start().len(),
            }),
            _ => self.unexpected(),
        }
    }

    fn span_from(&self, start: u32) -> Span {
        Span { start, end: self.consumed }
    }

    fn unexpected<T>(&self) -> Result<T> {
        self.unexpected_at(self.token)
    }

    fn unexpected_at<T>(&self, token: Token) -> Result<T> {
        Err(error::syntax_error(self.sql, token.span.start as usize))
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.tree_bytes += bytes;
        if self.tree_bytes > MAX_TREE_BYTES { Err(error::too_large(MAX_TREE_BYTES)) } else { Ok(()) }
    }

    fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    fn eat(&mut self, kind: Kind) -> bool {
        self.at(kind) && self.take(true)
    }

    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { self.unexpected() }
    }

    fn keyword_of(&self, token: Token) -> Keyword {
        if token.kind == Kind::Word { Keyword::of(token.span.of(self.sql)) } else { Keyword::default() }
    }

    fn keyword(&self) -> Keyword {
        self.keyword_of(self.token)
    }

    fn is_word(&self, token: Token, word: &str) -> bool {
        token.kind == Kind::Word && token.span.of(self.sql).eq_ignore_ascii_case(word.as_bytes())
    }

    fn at_word(&self, word: &str) -> bool {
        self.is_word(self.token, word)
    }

    fn at_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.at_word(word))
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word) && self.take(true)
    }

    fn eat_any(&mut self, words: &[&str]) -> bool {
        self.at_any(words) && self.take(true)
    }

    fn expect_any(&mut self, words: &[&str]) -> Result<()> {
        if self.eat_any(words) { Ok(()) } else { self.unexpected() }
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        self.expect_any(&[word])
    }

    fn expect_words(&mut self, words: &[&str]) -> Result<()> {
        words.iter().try_for_each(|word| self.expect_word(word))
    }

    /// Whether all the words come next.
    fn at_phrase(&self, words: &[&str]) -> bool {
        let mut lexer = self.lexer.clone();
        self.at_word(words[0]) && words[1..].iter().all(|word| self.is_word(lexer.next_token(), word))
    }

    /// Consumes a phrase if its first word is here. The other words must then follow.
    fn eat_phrase(&mut self, phrase: &[&str]) -> Result<bool> {
        if !self.at_word(phrase[0]) {
            return Ok(false);
        }
        self.expect_words(phrase).map(|()| true)
    }

    /// Refuses `feature` if any of the words that begin it is here.
    fn refuse(&self, words: &[&str], feature: &str) -> Result<()> {
        if self.at_any(words) { Err(Error::unsupported(feature)) } else { Ok(()) }
    }

    /// Refuses what the current word names, after `context`.
    fn refuse_word<T>(&self, context: &str) -> Result<T> {
        Err(Error::unsupported(format!("{context} {}", self.keyword().as_str()).trim()))
    }

    /// Parses `item` if `phrase` is here to introduce it.
    fn clause<T>(&mut self, phrase: &[&str], item: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat_phrase(phrase)?.then(|| item(self)).transpose()
    }

    /// One or more items with commas between.
    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.list_sized(1, item)
    }

    fn list_sized<T>(
        &mut self,
        expected: usize,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(expected);
        loop {
            self.charge(size_of::<T>())?;
            items.push(item(self)?);
            if !self.eat(Kind::Comma) {
                self.charge(expected.saturating_sub(items.len()) * size_of::<T>())?;
                return Ok(items);
            }
        }
    }

    fn bracketed<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Kind::Open)?;
        let value = inner(self)?;
        self.expect(Kind::Close)?;
        Ok(value)
    }

    /// A list that may be empty, up to a closing bracket.
    fn list_or_empty<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at(Kind::Close) { Ok(Vec::new()) } else { self.list(item) }
    }

    fn at_name(&self) -> bool {
        match self.token.kind {
            Kind::Name | Kind::QuotedName => true,
            Kind::Word => !self.keyword().is_reserved(),
            _ => false,
        }
    }

    fn name(&mut self) -> Result<Name<'a>> {
        if self.at_name() { self.any_name() } else { self.unexpected() }
    }

    /// A name, where even a reserved word is one.
    fn any_name(&mut self) -> Result<Name<'a>> {
        match self.token.kind {
            Kind::Word | Kind::Name => name_from(Cow::Borrowed(self.advance())),
            Kind::QuotedName => name_from(unquote(self.advance(), false)),
            _ => self.unexpected(),
        }
    }

    fn name_or_string(&mut self) -> Result<Name<'a>> {
        if self.at(Kind::String) { name_from(self.string()?) } else { self.name() }
    }

    /// The name of a character set or a collation.
    fn charset_name(&mut self) -> Result<Name<'a>> {
        if self.eat_word("BINARY") { Ok(Cow::Borrowed("binary")) } else { self.name_or_string() }
    }

    /// Consumes CHARACTER SET, however it is spelled.
    fn eat_charset_keyword(&mut self) -> Result<bool> {
        Ok(self.eat_word("CHARSET")
            || self.eat_phrase(&["CHARACTER", "SET"])?
            || self.eat_phrase(&["CHAR", "SET"])?)
    }

    fn table_name(&mut self) -> Result<TableName<'a>> {
        let first = self.name()?;
        Ok(match self.eat(Kind::Dot) {
            true => TableName { database: Some(first), name: self.name()? },
            false => TableName { database: None, name: first },
        })
    }

    fn string(&mut self) -> Result<Bytes<'a>> {
        if self.at(Kind::String) { Ok(string_value(self.advance(), self.mode)) } else { self.unexpected() }
    }

    /// The bytes of a hexadecimal or bit literal, if one is here.
    fn binary_string(&mut self) -> Option<Vec<u8>> {
        match self.token.kind {
            Kind::Hex => Some(binary_value(self.advance(), 4)),
            Kind::Bits => Some(binary_value(self.advance(), 1)),
            _ => None,
        }
    }

    fn string_or_binary(&mut self) -> Result<Bytes<'a>> {
        self.binary_string().map_or_else(|| self.string(), |bytes| Ok(bytes.into()))
    }

    fn integer(&mut self) -> Result<u64> {
        match self.token.kind {
            Kind::Int | Kind::Unsigned => Ok(integer_value(self.advance())),
            _ => self.unexpected(),
        }
    }

    fn length(&mut self) -> Result<u32> {
        Ok(u32::try_from(self.integer()?).unwrap_or(u32::MAX))
    }

    /// `(n)`, if it is here.
    fn optional_length(&mut self) -> Result<Option<u32>> {
        self.at(Kind::Open).then(|| self.bracketed(Self::length)).transpose()
    }

    /// `(precision)` or `(precision, scale)`, if it is here.
    fn precision_and_scale(&mut self) -> Result<(Option<u32>, Option<u32>)> {
        if !self.at(Kind::Open) {
            return Ok((None, None));
        }
        self.bracketed(|p| Ok((Some(p.length()?), p.eat(Kind::Comma).then(|| p.length()).transpose()?)))
    }
}

fn name_from(bytes: Bytes<'_>) -> Result<Name<'_>> {
    match bytes {
        Cow::Borrowed(bytes) => {
            str::from_utf8(bytes).map(Cow::Borrowed).map_err(|_| error::invalid_name(bytes))
        }
        Cow::Owned(bytes) => {
            String::from_utf8(bytes).map(Cow::Owned).map_err(|e| error::invalid_name(e.as_bytes()))
        }
    }
}
