//! Character sets and collations by name, and the way of a client's text into the connection's set.
//!
//! The parser reads UTF-8, so a statement in latin1 is converted whole. That loses nothing, and its literals
//! are converted back. A name that only MySQL has is refused, not unknown.

use std::borrow::Cow;

use varve_types::{Charset, Collation, Error, Result};

use crate::bind::Dialect;
use crate::errors;

const MYSQL_CHARSETS: &str = "armscii8 ascii big5 cp1250 cp1251 cp1256 cp1257 cp850 cp852 cp866 cp932 dec8 eucjpms \
    euckr gb18030 gb2312 gbk geostd8 greek hebrew hp8 keybcs2 koi8r koi8u latin1 latin2 latin5 latin7 macce macroman \
    sjis swe7 tis620 ucs2 ujis utf16 utf16le utf32 utf8 utf8mb3 utf8mb4";

fn is_mysql_charset(name: &str) -> bool {
    MYSQL_CHARSETS.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn charset_named(name: &str) -> Result<Charset> {
    Charset::from_name(name).ok_or_else(|| match is_mysql_charset(name) {
        true => Error::unsupported(format_args!("character set {name}")),
        false => errors::unknown_charset(name),
    })
}

pub(crate) fn collation_named(name: &str) -> Result<Collation> {
    Collation::from_name(name).ok_or_else(|| match name.split_once('_') {
        Some((charset, _)) if is_mysql_charset(charset) => {
            Error::unsupported(format_args!("collation {name:.64}"))
        }
        _ => errors::unknown_collation(name),
    })
}

/// What a pair of CHARACTER SET and COLLATE clauses asks for, if either is there.
pub(crate) fn chosen_collation(charset: Option<&str>, collation: Option<&str>) -> Result<Option<Collation>> {
    match (charset.map(charset_named).transpose()?, collation.map(collation_named).transpose()?) {
        (Some(charset), Some(collation)) if collation.charset() != charset => {
            Err(errors::collation_mismatch(collation.name(), charset.name()))
        }
        (charset, collation) => Ok(collation.or(charset.map(Charset::default_collation))),
    }
}

/// A statement as the parser is to read it.
#[inline]
pub(crate) fn parsable(sql: &[u8], client: Charset) -> Cow<'_, [u8]> {
    // MySQL logs the definition from a CREATE TABLE ... SELECT in UTF-8, yet under its client's character set.
    if client == Charset::Latin1 && varve_binlog::opens_transaction(sql) && str::from_utf8(sql).is_ok() {
        return sql.into();
    }
    parsed_charset(client).convert(sql, client).text
}

/// The character set of a [`parsable`] statement.
#[inline]
pub(crate) fn parsed_charset(client: Charset) -> Charset {
    if client == Charset::Latin1 { Charset::Utf8mb4 } else { client }
}

impl Dialect {
    /// The bytes that the client sent for a part of a [`parsable`] statement.
    pub fn as_sent(self, text: &[u8]) -> Cow<'_, [u8]> {
        match self.client_charset {
            Charset::Latin1 => Charset::Latin1.convert(text, Charset::Utf8mb4).text,
            _ => text.into(),
        }
    }

    /// A literal of a [`parsable`] statement, in the connection's character set.
    #[inline]
    pub fn literal(self, text: &[u8]) -> Cow<'_, [u8]> {
        match (self.client_charset, self.collation.charset()) {
            (Charset::Latin1, Charset::Binary) => self.as_sent(text),
            (client, connection) => connection.convert(text, parsed_charset(client)).text,
        }
    }
}
