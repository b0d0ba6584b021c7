//! From a pattern in ICU's syntax, which is MySQL's, to one of the `regex` crate.
//!
//! What needs backtracking is refused by name.

use std::cell::RefCell;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::ErrorKind;
use varve_types::{Error, Result};

const MAX_PATTERN_BYTES: usize = 64 << 10;
/// A pattern's size is known only by the first of these limits that it compiles within.
const COMPILED_BYTES: [usize; 3] = [128 << 10, 1 << 20, 8 << 20];
/// For the states that matching adds to one pattern.
const STATE_BYTES: usize = 512 << 10;
/// For a thread's patterns together. The largest one fits.
const CACHED_BYTES: usize = 10 << 20;
/// Begins the names of the groups that stand in for `$`. No name of ICU's can.
const LINE_END_GROUP: char = '_';

const POSIX_CLASSES: &[(&str, &str)] = &[
    ("alnum", r"[\p{Alphabetic}\d]"),
    ("alpha", r"\p{Alphabetic}"),
    ("ascii", r"\p{ASCII}"),
    ("blank", r"[\t\p{Zs}]"),
    ("cntrl", r"\p{Cc}"),
    ("digit", r"\d"),
    ("graph", r"[^\s\p{Cc}\p{Cn}]"),
    ("lower", r"\p{Lowercase}"),
    ("print", r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]"),
    ("punct", r"\p{P}"),
    ("space", r"\s"),
    ("upper", r"\p{Uppercase}"),
    ("word", r"\w"),
    ("xdigit", r"[\d\p{Hex_Digit}]"),
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Options {
    pub ignores_case: bool,
    pub multiline: bool,
    pub dot_matches_all: bool,
    pub unix_lines: bool,
}

pub(super) struct Compiled {
    source: String,
    options: Options,
    most_bytes: usize,
    pub regex: Regex,
    /// For each group that the pattern's author counts, its index in `regex`.
    pub groups: Vec<usize>,
    /// `$` also matches before a final line end. These groups take that line end, for the caller to give back.
    pub line_ends: Vec<usize>,
}

/// A thread keeps its latest patterns, so that a statement compiles each of its own once.
pub(super) fn cached(source: &str, options: Options) -> Result<Rc<Compiled>> {
    thread_local! {
        static LATEST: RefCell<Vec<Rc<Compiled>>> = const { RefCell::new(Vec::new()) };
    }
    LATEST.with_borrow_mut(|latest| {
        if let Some(found) = latest.iter().find(|known| known.source == source && known.options == options) {
            return Ok(Rc::clone(found));
        }
        let compiled = Rc::new(compile(source, options)?);
        latest.insert(0, Rc::clone(&compiled));
        let mut held_bytes = 0;
        latest.retain(|known| {
            held_bytes += known.most_bytes;
            held_bytes <= CACHED_BYTES
        });
        Ok(compiled)
    })
}

fn compile(source: &str, options: Options) -> Result<Compiled> {
    match source.len() {
        0 => return Err(illegal_argument()),
        1..=MAX_PATTERN_BYTES => {}
        _ => return Err(too_complex()),
    }
    let translation =
        Translation { rest: source, out: String::new(), depth: 0, multiline: options.multiline };
    let translated = translation.run()?;
    let mut builder = RegexBuilder::new(&translated);
    builder
        .case_insensitive(options.ignores_case)
        .multi_line(options.multiline)
        .dot_matches_new_line(options.dot_matches_all)
        .crlf(!options.unix_lines)
        .dfa_size_limit(STATE_BYTES);
    let within = |limit| Some((builder.size_limit(limit).build().ok()?, limit + STATE_BYTES + source.len()));
    let (regex, most_bytes) =
        COMPILED_BYTES.into_iter().find_map(within).ok_or_else(|| fault_in(&translated))?;
    let names: Vec<_> = regex.capture_names().collect();
    let (line_ends, groups) = (0..names.len())
        .partition(|&index| names[index].is_some_and(|name| name.starts_with(LINE_END_GROUP)));
    Ok(Compiled { source: source.to_owned(), options, most_bytes, regex, groups, line_ends })
}

struct Translation<'s> {
    rest: &'s str,
    out: String,
    /// How many character classes are open.
    depth: usize,
    multiline: bool,
}

impl Translation<'_> {
    fn run(mut self) -> Result<String> {
        while let Some(character) = self.next() {
            match character {
                '\\' => self.escape()?,
                '[' if self.posix_class()? => {}
                '[' => {
                    self.depth += 1;
                    let negation = if self.eat("^") { "[^" } else { "[" };
                    let bracket = if self.eat("]") { r"\]" } else { "" };
                    self.out.extend([negation, bracket]);
                }
                ']' if self.depth > 0 => {
                    self.depth -= 1;
                    self.out.push(']');
                }
                '~' => self.literal('~'),
                _ if self.depth > 0 => self.out.push(character),
                '$' if !self.multiline => self.text_end(),
                '*' | '+' | '?' | '}' if self.rest.starts_with('+') => {
                    return Err(refusal("possessive quantifiers"));
                }
                '(' if self.eat("?#") => self.rest = self.rest.split_once(')').ok_or_else(mismatched)?.1,
                '(' if self.eat("?") => self.special_group()?,
                _ => self.out.push(character),
            }
        }
        Ok(self.out)
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, character: char) {
        self.out += &format!(r"\x{{{:X}}}", u32::from(character));
    }

    fn text_end(&mut self) {
        self.out += &format!(r"(?:\z|(?<{LINE_END_GROUP}{}>\r\n|[\n\r])\z)", self.out.len());
    }

    /// After `(?`.
    fn special_group(&mut self) -> Result<()> {
        if ["=", "!", "<=", "<!"].iter().any(|start| self.rest.starts_with(start)) {
            return Err(refusal("look-around"));
        } else if self.rest.starts_with('>') {
            return Err(refusal("atomic groups"));
        }
        self.multiline |= self.rest.chars().take_while(char::is_ascii_lowercase).any(|flag| flag == 'm');
        self.out += "(?";
        Ok(())
    }

    /// After `[`. Unlike those of `regex`, ICU's classes reach beyond ASCII and need no outer brackets.
    fn posix_class(&mut self) -> Result<bool> {
        let Some(inner) = self.rest.strip_prefix(':') else { return Ok(false) };
        let (negation, inner) = inner.strip_prefix('^').map_or(("[", inner), |inner| ("[^", inner));
        let is_name = |character: char| character.is_ascii_alphabetic() || "<>".contains(character);
        let (name, after) = inner.split_at(inner.find(|character| !is_name(character)).unwrap_or(0));
        let Some(after) = after.strip_prefix(":]").filter(|_| !name.is_empty()) else { return Ok(false) };
        let class = POSIX_CLASSES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        self.out.extend([negation, class.ok_or_else(illegal_argument)?.1, "]"]);
        self.rest = after;
        Ok(true)
    }

    /// After a backslash.
    fn escape(&mut self) -> Result<()> {
        let Some(character) = self.next() else { return Err(bad_escape()) };
        match character {
            'Q' => {
                let (quoted, after) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|character| self.literal(character));
                self.rest = after;
            }
            'Z' if self.depth == 0 => self.text_end(),
            'h' => self.out += r"[\t\p{Zs}]",
            'H' => self.out += r"[^\t\p{Zs}]",
            'v' => self.out += r"[\n-\r\x85\u2028\u2029]",
            'V' => self.out += r"[^\n-\r\x85\u2028\u2029]",
            'R' => self.out += r"(?:\r\n|[\n-\r\x85\u2028\u2029])",
            'e' => self.literal('\x1B'),
            '1'..='9' | 'k' if self.depth == 0 => return Err(refusal("back-references")),
            '0' | 'c' | 'G' | 'N' | 'X' => return Err(refusal(&format!("\\{character}"))),
            'p' | 'P' | 'x' if let Some(end) = self.rest.find('}').filter(|_| self.rest.starts_with('{')) => {
                self.out += &format!("\\{character}{}", &self.rest[..=end]);
                self.rest = &self.rest[end + 1..];
            }
            _ if "aAbBdDfnpPrsStuUwWxz".contains(character) => self.out.extend(['\\', character]),
            _ => self.literal(character),
        }
        Ok(())
    }
}

fn refusal(what: &str) -> Error {
    Error::unsupported(format_args!("{what} in regular expressions"))
}

fn illegal_argument() -> Error {
    Error::new(3685, "HY000", "Illegal argument to a regular expression.")
}

fn bad_escape() -> Error {
    Error::new(3689, "HY000", "Unrecognized escape sequence in regular expression.")
}

fn mismatched() -> Error {
    Error::new(3691, "HY000", "Mismatched parenthesis in regular expression.")
}

fn too_complex() -> Error {
    Error::new(3700, "HY000", "The regular expression pattern exceeds limits on size or complexity.")
}

/// MySQL's error for a pattern that did not compile.
fn fault_in(pattern: &str) -> Error {
    let error = match regex_syntax::parse(pattern) {
        Ok(_) => return too_complex(),
        Err(regex_syntax::Error::Parse(error)) => error,
        Err(_) => return illegal_argument(),
    };
    let (code, message) = match error.kind() {
        ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened => return mismatched(),
        ErrorKind::NestLimitExceeded(_) => return too_complex(),
        ErrorKind::EscapeHexEmpty
        | ErrorKind::EscapeHexInvalid
        | ErrorKind::EscapeHexInvalidDigit
        | ErrorKind::EscapeUnexpectedEof => return bad_escape(),
        ErrorKind::RepetitionCountDecimalEmpty | ErrorKind::RepetitionCountUnclosed => {
            (3692, "Incorrect description of a {min,max} interval.")
        }
        ErrorKind::RepetitionCountInvalid => {
            (3693, "The maximum is less than the minumum in a {min,max} interval.")
        }
        ErrorKind::ClassUnclosed => (3696, "The regular expression contains an unclosed bracket expression."),
        ErrorKind::ClassRangeInvalid => {
            (3697, "The regular expression contains an [x-y] character range where x comes after y.")
        }
        _ => {
            let regex_syntax::ast::Position { line, column, .. } = error.span().start;
            let message = format!("Syntax error in regular expression on line {line}, character {column}.");
            return Error::new(3688, "HY000", message);
        }
    };
    Error::new(code, "HY000", message)
}
