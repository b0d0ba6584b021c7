//! Just enough of SQL's lexical rules to tell what a statement is about, whether or not Varve could run it.

use std::ops::Range;

use memchr::memmem;

/// A version comment with more digits is MariaDB's, and MySQL skips it.
const VERSION_DIGITS: usize = 5;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// As written, with any quotes.
    pub text: &'a [u8],
    start: usize,
}

impl Token<'_> {
    /// Whether it is this keyword or symbol.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word.as_bytes())
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// A name, or a string with its backslashes left in.
    pub fn unquoted(&self) -> String {
        match self.text {
            [quote @ (b'`' | b'"' | b'\''), inner @ .., _] => {
                let quote = char::from(*quote).to_string();
                String::from_utf8_lossy(inner).replace(&quote.repeat(2), &quote)
            }
            bare => String::from_utf8_lossy(bare).into_owned(),
        }
    }
}

/// Passes over comments, and reads version comments as the text inside them.
#[derive(Clone)]
pub struct Tokens<'a> {
    sql: &'a [u8],
    at: usize,
    is_in_version_comment: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(sql: &'a [u8]) -> Self {
        Self { sql, at: 0, is_in_version_comment: false }
    }

    /// Takes the next token if it is `word`.
    pub fn eat(&mut self, word: &str) -> bool {
        let mut ahead = self.clone();
        let is_next = ahead.next().is_some_and(|token| token.is(word));
        if is_next {
            *self = ahead;
        }
        is_next
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = &self.sql[self.at..];
            let through =
                |end: &[u8]| memmem::find(&rest[1..], end).map_or(rest.len(), |at| at + 1 + end.len());
            self.at += match rest {
                [space, ..] if space.is_ascii_whitespace() => 1,
                [b'#', ..] | [b'-', b'-', ..=b' ', ..] => through(b"\n"),
                [b'*', b'/', ..] if self.is_in_version_comment => {
                    self.is_in_version_comment = false;
                    2
                }
                [b'/', b'*', b'!', inner @ ..]
                    if let digits @ ..=VERSION_DIGITS =
                        inner.iter().take_while(|it| it.is_ascii_digit()).count() =>
                {
                    self.is_in_version_comment = true;
                    3 + digits
                }
                [b'/', b'*', ..] => through(b"*/"),
                _ => return,
            };
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let (start, rest) = (self.at, &self.sql[self.at..]);
        let is_of_word = |it: &&u8| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$' | 0x80..);
        let len = match rest.first()? {
            b'`' | b'"' | b'\'' => quoted_len(rest),
            _ => rest.iter().take_while(is_of_word).count().max(1),
        };
        self.at += len;
        Some(Token { text: &rest[..len], start })
    }
}

fn quoted_len(text: &[u8]) -> usize {
    let (quote, mut at) = (text[0], 1);
    loop {
        at += match text[at..] {
            [] => return at,
            [b'\\', _, ..] if quote != b'`' => 2,
            [first, second, ..] if first == quote && second == quote => 2,
            [last, ..] if last == quote => return at + 1,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::Tokens;

    #[test]
    fn comments_hide_words_and_version_comments_do_not() {
        let sql = "/*!50001 CREATE*/ /* a */ /*!999999\\- b */ `c``\\`.'d\\'' -- e\n#f\n--1 'open\\";
        let tokens: Vec<String> = Tokens::new(sql.as_bytes()).map(|token| token.unquoted()).collect();
        assert_eq!(tokens, ["CREATE", "c`\\", ".", "d\\'", "-", "-", "1", "open"]);
    }
}
