//! From JSON text to a document, with the complaints that MySQL makes and at its positions.

use std::borrow::Cow;

use super::{Builder, Json, MAX_DEPTH, too_deep};
use crate::{Charset, Error};

#[derive(Debug)]
pub enum Malformed {
    /// What is wrong, and at which byte.
    Syntax(&'static str, usize),
    /// The text is JSON, but no document can hold it.
    Limit(Error),
}

impl From<Error> for Malformed {
    fn from(error: Error) -> Malformed {
        Malformed::Limit(error)
    }
}

impl Malformed {
    /// `argument` counts from one.
    pub fn in_argument(self, argument: usize, function: &str) -> Error {
        match self {
            Malformed::Syntax(what, at) => {
                let place = format!("in argument {argument} to function {function}");
                Error::new(3141, "22032", format!("Invalid JSON text {place}: \"{what}\" at position {at}."))
            }
            Malformed::Limit(error) => error,
        }
    }

    pub(crate) fn in_column(self, column: &str) -> Error {
        match self {
            Malformed::Syntax(what, at) => {
                let message =
                    format!("Invalid JSON text: \"{what}\" at position {at} in value for column '{column}'.");
                Error::new(3140, "22032", message)
            }
            Malformed::Limit(error) => error,
        }
    }
}

type Parsed<T> = Result<T, Malformed>;

const INVALID_VALUE: &str = "Invalid value.";
const INVALID_ENCODING: &str = "Invalid encoding in string.";

pub fn parse(text: &[u8]) -> Parsed<Vec<u8>> {
    let mut reader = Reader { text, at: 0 };
    if reader.next_token().is_none() {
        return reader.fail("The document is empty.");
    }
    let document = reader.value(0, |value| Ok(value.to_document()))?;
    match reader.next_token() {
        Some(_) => reader.fail("The document root must not be followed by other values."),
        None => Ok(document),
    }
}

pub(super) struct Reader<'t> {
    pub text: &'t [u8],
    pub at: usize,
}

impl<'t> Reader<'t> {
    fn fail<T>(&self, what: &'static str) -> Parsed<T> {
        Err(Malformed::Syntax(what, self.at))
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    pub fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'t [u8] {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.iter().take_while(|byte| wanted(byte)).count()];
        self.at += taken.len();
        taken
    }

    /// Passes over spaces, and gives the byte after them.
    pub fn next_token(&mut self) -> Option<u8> {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        self.peek()
    }

    pub fn eat_token(&mut self, byte: u8) -> bool {
        self.next_token();
        self.eat(byte)
    }

    fn value<T>(&mut self, depth: usize, consume: impl FnOnce(Json<'_>) -> Result<T, Error>) -> Parsed<T> {
        Ok(match self.next_token() {
            Some(b'[' | b'{') if depth == MAX_DEPTH => Err(too_deep()),
            Some(b'[') => consume(Json::of(&self.array(depth + 1)?)),
            Some(b'{') => consume(Json::of(&self.object(depth + 1)?)),
            Some(b'"') => consume(Json::String(&self.string()?)),
            Some(b'n') => consume(self.word("null", Json::Null)?),
            Some(b't') => consume(self.word("true", Json::Bool(true))?),
            Some(b'f') => consume(self.word("false", Json::Bool(false))?),
            _ => consume(self.number()?),
        }?)
    }

    fn word(&mut self, word: &str, value: Json<'static>) -> Parsed<Json<'static>> {
        if word.bytes().all(|byte| self.eat(byte)) { Ok(value) } else { self.fail(INVALID_VALUE) }
    }

    fn array(&mut self, depth: usize) -> Parsed<Vec<u8>> {
        let mut elements = Builder::default();
        self.at += 1;
        let mut closed = self.eat_token(b']');
        while !closed {
            self.value(depth, |value| elements.push(b"", value))?;
            closed = self.eat_token(b']');
            if !closed && !self.eat(b',') {
                return self.fail("Missing a comma or ']' after an array element.");
            }
        }
        Ok(elements.array()?)
    }

    fn object(&mut self, depth: usize) -> Parsed<Vec<u8>> {
        let mut members = Builder::default();
        self.at += 1;
        let mut closed = self.eat_token(b'}');
        while !closed {
            if self.next_token() != Some(b'"') {
                return self.fail("Missing a name for object member.");
            }
            let key = self.string()?;
            if !self.eat_token(b':') {
                return self.fail("Missing a colon after a name of object member.");
            }
            self.value(depth, |value| members.push(&key, value))?;
            closed = self.eat_token(b'}');
            if !closed && !self.eat(b',') {
                return self.fail("Missing a comma or '}' after an object member.");
            }
        }
        Ok(members.object()?)
    }

    fn digits(&mut self, if_none: &'static str) -> Parsed<()> {
        if self.take_while(u8::is_ascii_digit).is_empty() { self.fail(if_none) } else { Ok(()) }
    }

    fn number(&mut self) -> Parsed<Json<'static>> {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits(INVALID_VALUE)?;
        }
        if self.eat(b'.') {
            self.digits("Miss fraction part in number.")?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _signed = self.eat(b'+') || self.eat(b'-');
            self.digits("Miss exponent in number.")?;
        }
        let text = String::from_utf8_lossy(&self.text[start..self.at]);
        match (text.parse::<u64>(), text.parse::<i64>()) {
            (Ok(large @ 0x1_0000_0000..), _) => Ok(Json::UInt(large)),
            (_, Ok(integer)) => Ok(Json::Int(integer)),
            _ => match text.parse::<f64>() {
                Ok(double) if double.is_finite() => Ok(Json::Double(double)),
                _ => Err(Malformed::Syntax("Number too big to be stored in double.", start)),
            },
        }
    }

    /// The cursor is at the opening quote.
    pub fn string(&mut self) -> Parsed<Cow<'t, [u8]>> {
        self.at += 1;
        let mut string = Cow::Borrowed(self.plain_run()?);
        while !self.eat(b'"') {
            let character = match self.peek() {
                Some(b'\\') => self.escape()?,
                None | Some(0) => return self.fail("Missing a closing quotation mark in string."),
                Some(_) => return self.fail(INVALID_ENCODING),
            };
            string.to_mut().extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            string.to_mut().extend_from_slice(self.plain_run()?);
        }
        Ok(string)
    }

    fn plain_run(&mut self) -> Parsed<&'t [u8]> {
        let run = self.take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' '));
        match run.len() - Charset::Utf8mb4.valid_len(run) {
            0 => Ok(run),
            invalid => Err(Malformed::Syntax(INVALID_ENCODING, self.at - invalid)),
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        let start = self.at;
        let fault = |what| Malformed::Syntax(what, start);
        let character = match self.text.get(start + 1) {
            Some(&same @ (b'"' | b'\\' | b'/')) => same.into(),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0C',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => {
                let bad_digit = || fault("Incorrect hex digit after \\u escape in string.");
                let first = self.code_unit().ok_or_else(bad_digit)?;
                let is_pair = matches!(first, 0xD800..0xDC00) && self.text[self.at..].starts_with(b"\\u");
                let second = is_pair.then(|| self.code_unit().ok_or_else(bad_digit)).transpose()?;
                let decoded =
                    char::decode_utf16([first].into_iter().chain(second)).next().and_then(Result::ok);
                return decoded.ok_or_else(|| fault("The surrogate pair in string is invalid."));
            }
            _ => return self.fail("Invalid escape character in string."),
        };
        self.at += 2;
        Ok(character)
    }

    /// `\uXXXX`
    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.text.get(self.at + 2..self.at + 6)?;
        self.at += 6;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    }
}
