//! Splits SQL text into tokens, as MySQL does.
//!
//! The text is bytes, since string literals may hold anything. The lexer never
//! fails and never allocates: what it cannot read is a token of kind `Invalid`.
//! It does not know keywords, as most of them are names too.

use memchr::{memchr, memchr2, memmem};
use varve_types::SqlMode;

use crate::ast::Span;

/// A version comment is run if its number is at most this.
const MYSQL_VERSION: u32 = 80402;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A keyword or a name.
    Word,
    /// A word that touches a dot, and so is a name even if it is reserved.
    Name,
    QuotedName,
    String,
    /// `N'a'`
    National,
    Int,
    Unsigned,
    Decimal,
    Float,
    Hex,
    Bits,
    /// `@a` or `@'a'`
    UserVariable,
    AtAt,
    Question,
    Open,
    Close,
    OpenBrace,
    CloseBrace,
    Comma,
    Dot,
    Semicolon,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    Caret,
    Tilde,
    Bang,
    Ampersand,
    Ampersands,
    Pipe,
    Pipes,
    ShiftLeft,
    ShiftRight,
    Eq,
    NullSafeEq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// `:=`
    Assign,
    /// `->` or `->>`
    Arrow,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    sql: &'a [u8],
    position: usize,
    ansi_quotes: bool,
    backslash_escapes: bool,
    /// The next token continues a dotted name, so `t.1e5` holds no number.
    in_dotted_name: bool,
    pub in_version_comment: bool,
    /// A comment of optimizer hints with the word SET_VAR has been passed over.
    pub has_variable_hint: bool,
}

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut i = 0;
    while i < table.len() {
        let byte = i as u8;
        table[i] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii();
        i += 1;
    }
    table
};

fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// What clients leave after their last statement.
pub(crate) fn is_trailing(byte: u8) -> bool {
    is_space(byte) || byte == b';' || byte == 0
}

impl<'a> Lexer<'a> {
    /// `sql` must be shorter than 4 GiB.
    pub fn new(sql: &'a [u8], mode: SqlMode) -> Self {
        Lexer {
            sql,
            position: 0,
            ansi_quotes: mode.contains(SqlMode::ANSI_QUOTES),
            backslash_escapes: !mode.contains(SqlMode::NO_BACKSLASH_ESCAPES),
            in_dotted_name: false,
            in_version_comment: false,
            has_variable_hint: false,
        }
    }

    #[inline]
    pub fn next_token(&mut self) -> Token {
        loop {
            let start = self.position;
            if let Some(kind) = self.scan() {
                return Token { kind, span: Span { start: start as u32, end: self.position as u32 } };
            }
        }
    }

    /// The byte at `position`, or 0 past the end.
    fn byte(&self, position: usize) -> u8 {
        self.sql.get(position).copied().unwrap_or(0)
    }

    fn skip_from(&self, mut position: usize, wanted: impl Fn(u8) -> bool) -> usize {
        while position < self.sql.len() && wanted(self.sql[position]) {
            position += 1;
        }
        position
    }

    /// Reads one token, or gives `None` after passing over a space or a comment.
    #[inline(always)]
    fn scan(&mut self) -> Option<Kind> {
        let start = self.position;
        let Some(&first) = self.sql.get(start) else { return Some(self.end()) };
        let second = self.byte(start + 1);
        let (kind, length) = match first {
            b' ' | b'\t'..=b'\r' => {
                self.position += 1;
                return None;
            }
            b'0'..=b'9' if !self.in_dotted_name => return Some(self.number()),
            b'.' if second.is_ascii_digit() && !self.in_dotted_name => return Some(self.number()),
            b'.' => {
                self.in_dotted_name = is_word_byte(second);
                (Kind::Dot, 1)
            }
            b'"' if self.ansi_quotes => return Some(self.quoted(start, Kind::QuotedName)),
            b'\'' | b'"' => return Some(self.quoted(start, Kind::String)),
            b'`' => return Some(self.quoted(start, Kind::QuotedName)),
            b'@' if second != b'@' => return Some(self.user_variable()),
            b'@' => (Kind::AtAt, 2),
            b'#' => return self.line_comment(),
            b'-' if second == b'-' && self.byte(start + 2) <= b' ' => return self.line_comment(),
            b'/' if second == b'*' => return self.block_comment(),
            b'*' if second == b'/' && self.in_version_comment => {
                self.in_version_comment = false;
                self.position += 2;
                return None;
            }
            b'(' => (Kind::Open, 1),
            b')' => (Kind::Close, 1),
            b',' => (Kind::Comma, 1),
            b'=' => (Kind::Eq, 1),
            b';' | 0 if self.skip_from(start, is_trailing) == self.sql.len() => return Some(self.end()),
            _ if is_word_byte(first) => return Some(self.word()),
            _ => symbol(&self.sql[start..]),
        };
        self.position += length;
        Some(kind)
    }

    fn end(&self) -> Kind {
        if self.in_version_comment { Kind::Invalid } else { Kind::End }
    }

    #[inline]
    fn word(&mut self) -> Kind {
        let start = self.position;
        let end = self.skip_from(start, is_word_byte);
        self.position = end;
        let after_dot = self.in_dotted_name;
        self.in_dotted_name = self.byte(end) == b'.' && is_word_byte(self.byte(end + 1));
        if after_dot || self.in_dotted_name {
            return Kind::Name;
        }
        match self.sql[start..end] {
            [b'n' | b'N'] if self.byte(end) == b'\'' => self.quoted(end, Kind::National),
            [b'x' | b'X'] if self.byte(end) == b'\'' => self.quoted_digits(Kind::Hex),
            [b'b' | b'B'] if self.byte(end) == b'\'' => self.quoted_digits(Kind::Bits),
            // `$$` and `$tag$` open the body of a stored program in another language.
            [b'$', ref rest @ ..] if rest.contains(&b'$') => Kind::Invalid,
            _ => Kind::Word,
        }
    }

    fn skip_digits_of(&self, kind: Kind, start: usize) -> usize {
        match kind {
            Kind::Hex => self.skip_from(start, |byte| byte.is_ascii_hexdigit()),
            Kind::Bits => self.skip_from(start, |byte| matches!(byte, b'0' | b'1')),
            _ => self.skip_from(start, |byte| byte.is_ascii_digit()),
        }
    }

    fn quoted_digits(&mut self, kind: Kind) -> Kind {
        let start = self.position + 1;
        let end = self.skip_digits_of(kind, start);
        if self.byte(end) != b'\'' || (kind == Kind::Hex && (end - start) % 2 == 1) {
            return Kind::Invalid;
        }
        self.position = end + 1;
        kind
    }

    /// Reads a number, or a name that begins with digits.
    #[inline]
    fn number(&mut self) -> Kind {
        let start = self.position;
        let mut end = self.skip_digits_of(Kind::Int, start);
        let has_point = self.byte(end) == b'.';
        if has_point {
            end = self.skip_digits_of(Kind::Int, end + 1);
        }
        if matches!(self.byte(end), b'e' | b'E') {
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if self.byte(exponent).is_ascii_digit() {
                self.position = self.skip_digits_of(Kind::Int, exponent);
                return Kind::Float;
            }
            if has_point {
                return Kind::Invalid;
            }
        }
        if !has_point && is_word_byte(self.byte(end)) {
            return self.prefixed_number().unwrap_or_else(|| self.word());
        }
        self.position = end;
        if has_point { Kind::Decimal } else { integer_kind(&self.sql[start..end]) }
    }

    /// Reads `0x41` or `0b1`.
    fn prefixed_number(&mut self) -> Option<Kind> {
        let kind = match self.sql[self.position..] {
            [b'0', b'x', ..] => Kind::Hex,
            [b'0', b'b', ..] => Kind::Bits,
            _ => return None,
        };
        let start = self.position + 2;
        let end = self.skip_digits_of(kind, start);
        (end > start && !is_word_byte(self.byte(end))).then(|| {
            self.position = end;
            kind
        })
    }

    /// Reads up to the partner of the quote at `open`.
    fn quoted(&mut self, open: usize, kind: Kind) -> Kind {
        let quote = self.sql[open];
        let escape = if self.backslash_escapes && kind != Kind::QuotedName { b'\\' } else { quote };
        let mut position = open + 1;
        while let Some(offset) = self.sql.get(position..).and_then(|rest| memchr2(quote, escape, rest)) {
            position += offset;
            if self.sql[position] == quote && self.byte(position + 1) != quote {
                self.position = position + 1;
                return kind;
            }
            position += 2;
        }
        Kind::Invalid
    }

    fn user_variable(&mut self) -> Kind {
        let name = self.position + 1;
        let quoted = match self.byte(name) {
            b'`' => self.quoted(name, Kind::QuotedName),
            b'\'' | b'"' => self.quoted(name, Kind::String),
            _ => {
                self.position = self.skip_from(name, |byte| is_word_byte(byte) || byte == b'.');
                return Kind::UserVariable;
            }
        };
        if quoted == Kind::Invalid { Kind::Invalid } else { Kind::UserVariable }
    }

    fn line_comment(&mut self) -> Option<Kind> {
        let rest = &self.sql[self.position..];
        self.position += memchr(b'\n', rest).unwrap_or(rest.len());
        None
    }

    fn block_comment(&mut self) -> Option<Kind> {
        let body = self.position + 2;
        let (code, may_nest) = match self.sql[body..] {
            [b'V', b'!', ..] => (Some(body + 2), false),
            [b'!', ..] => (self.versioned_code(body + 1), true),
            _ => (None, false),
        };
        if let Some(code) = code {
            self.in_version_comment = true;
            self.position = code;
            return None;
        }
        let Some(length) = comment_length(&self.sql[body..], may_nest) else { return Some(Kind::Invalid) };
        if let [b'+', hints @ ..] = &self.sql[body..body + length] {
            let mut words = hints.split(|&byte| !is_word_byte(byte));
            self.has_variable_hint |= words.any(|word| word.eq_ignore_ascii_case(b"SET_VAR"));
        }
        self.position = body + length;
        None
    }

    /// Where the code of a `/*!` comment starts, unless it is meant for a later version.
    fn versioned_code(&self, start: usize) -> Option<usize> {
        let end = match self.skip_digits_of(Kind::Int, start) - start {
            0..=4 => return Some(start),
            6 if is_space(self.byte(start + 6)) => start + 6,
            _ => start + 5,
        };
        let version = self.sql[start..end].iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'));
        (version <= MYSQL_VERSION).then_some(end)
    }
}

/// Part of a text that has been parsed, with the code of its version comments laid bare, so that it can stand alone.
pub(crate) fn without_version_marks(sql: &[u8], mode: SqlMode, part: std::ops::Range<u32>) -> Vec<u8> {
    let (mut lexer, mut text) = (Lexer::new(sql, mode), Vec::new());
    while lexer.position < part.end as usize {
        let start = lexer.position;
        let is_token = lexer.scan().is_some();
        match &sql[start..lexer.position] {
            [] => break,
            _ if start < part.start as usize => {}
            [b'/', b'*', b'!', ..] | [b'/', b'*', b'V', b'!', ..] | b"*/" if !is_token => {
                let is_apart = |byte: u8| is_space(byte) || b"(),;".contains(&byte);
                if text.last().is_some_and(|&last| !is_apart(last)) && !is_apart(lexer.byte(lexer.position)) {
                    text.push(b' ');
                }
            }
            piece => text.extend_from_slice(piece),
        }
    }
    text
}

/// The length of a comment's body with its closing `*/`. A skipped version comment may hold others.
fn comment_length(body: &[u8], may_nest: bool) -> Option<usize> {
    let mut start = 0;
    loop {
        let close = start + memmem::find(&body[start..], b"*/")?;
        if !may_nest || memmem::find(&body[start..close], b"/*").is_none() {
            return Some(close + 2);
        }
        start = close + 2;
    }
}

fn integer_kind(digits: &[u8]) -> Kind {
    const I64_MAX: &[u8] = b"9223372036854775807";
    const U64_MAX: &[u8] = b"18446744073709551615";
    if digits.len() < I64_MAX.len() {
        return Kind::Int;
    }
    let digits = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
    let fits = |max: &[u8]| (digits.len(), digits) <= (max.len(), max);
    match (fits(I64_MAX), fits(U64_MAX)) {
        (true, _) => Kind::Int,
        (_, true) => Kind::Unsigned,
        _ => Kind::Decimal,
    }
}

fn symbol(text: &[u8]) -> (Kind, usize) {
    match text {
        [b'<', b'=', b'>', ..] => (Kind::NullSafeEq, 3),
        [b'-', b'>', b'>', ..] => (Kind::Arrow, 3),
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        [b'<', b'=', ..] => (Kind::Le, 2),
        [b'>', b'=', ..] => (Kind::Ge, 2),
        [b'<', b'>', ..] | [b'!', b'=', ..] => (Kind::Ne, 2),
        [b'<', b'<', ..] => (Kind::ShiftLeft, 2),
        [b'>', b'>', ..] => (Kind::ShiftRight, 2),
        [b'&', b'&', ..] => (Kind::Ampersands, 2),
        [b'|', b'|', ..] => (Kind::Pipes, 2),
        [b':', b'=', ..] => (Kind::Assign, 2),
        [b'<', ..] => (Kind::Lt, 1),
        [b'>', ..] => (Kind::Gt, 1),
        [b'+', ..] => (Kind::Plus, 1),
        [b'-', ..] => (Kind::Minus, 1),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', ..] => (Kind::Slash, 1),
        [b'%', ..] => (Kind::Percent, 1),
        [b'^', ..] => (Kind::Caret, 1),
        [b'~', ..] => (Kind::Tilde, 1),
        [b'!', ..] => (Kind::Bang, 1),
        [b'&', ..] => (Kind::Ampersand, 1),
        [b'|', ..] => (Kind::Pipe, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b'{', ..] => (Kind::OpenBrace, 1),
        [b'}', ..] => (Kind::CloseBrace, 1),
        _ => (Kind::Invalid, 1),
    }
}
