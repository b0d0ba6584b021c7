//! The separators of a file of rows.

use varve_syntax::ast::{FileFormat, Separator};
use varve_types::{Charset, Diagnostics, Error, Level, Result};

use crate::bind::Dialect;
use crate::charsets::charset_named;
use crate::errors;

/// A separator may be compared at each byte of a file.
const MAX_SEPARATOR_BYTES: usize = 255;

/// Each letter that has a meaning after the escape character, with the byte that it stands for. `N` alone is NULL.
pub(super) const ESCAPES: [(u8, u8); 7] =
    [(b'0', 0), (b'b', 8), (b'n', b'\n'), (b'r', b'\r'), (b't', b'\t'), (b'Z', 26), (b'N', b'N')];

pub(crate) struct Format {
    pub charset: Option<Charset>,
    /// Never empty.
    pub(super) field_end: Vec<u8>,
    pub(super) enclosure: Option<u8>,
    pub(super) encloses_only_strings: bool,
    pub(super) escape: Option<u8>,
    pub(super) line_start: Vec<u8>,
    /// Absent if a row ends as a field does.
    pub(super) line_end: Option<Vec<u8>>,
}

impl Format {
    pub fn new(written: &FileFormat<'_>, dialect: Dialect) -> Result<Self> {
        let bytes = |separator: &Option<Separator<'_>>, default: &[u8], most: usize| {
            let bytes = match separator {
                None => default.to_vec(),
                Some(Separator::Text(text)) => dialect.as_sent(text).into_owned(),
                Some(Separator::Binary(bytes)) => bytes.clone(),
            };
            if bytes.len() > most { Err(errors::wrong_separator()) } else { Ok(bytes) }
        };
        let field_end = bytes(&written.field_end, b"\t", MAX_SEPARATOR_BYTES)?;
        if field_end.is_empty() {
            return Err(Error::unsupported("fixed-width rows (FIELDS TERMINATED BY '')"));
        }
        let line_end = bytes(&written.line_end, b"\n", MAX_SEPARATOR_BYTES)?;
        Ok(Self {
            charset: written.charset.as_deref().map(charset_named).transpose()?,
            enclosure: bytes(&written.enclosure, b"", 1)?.pop(),
            encloses_only_strings: written.encloses_only_strings,
            escape: bytes(&written.escape, b"\\", 1)?.pop(),
            line_start: bytes(&written.line_start, b"", MAX_SEPARATOR_BYTES)?,
            line_end: Some(line_end).filter(|it| !it.is_empty() && *it != field_end),
            field_end,
        })
    }

    pub(super) fn row_end(&self) -> &[u8] {
        self.line_end.as_deref().unwrap_or(&self.field_end)
    }

    /// Separators are bytes, and are not converted to the file's character set.
    pub fn warn_unless_ascii(&self, diagnostics: &Diagnostics) {
        let singles = [self.enclosure.as_slice(), self.escape.as_slice()];
        if ![&self.field_end, &self.line_start, self.row_end()].iter().chain(&singles).all(|it| it.is_ascii())
        {
            diagnostics.push(Level::Warning, errors::separator_beyond_ascii());
        }
    }
}

/// The bytes at which copying must stop.
pub(super) struct Stops([bool; 256]);

impl Stops {
    pub fn new(bytes: impl IntoIterator<Item = Option<u8>>) -> Self {
        let mut stops = [false; 256];
        bytes.into_iter().flatten().for_each(|byte| stops[usize::from(byte)] = true);
        Self(stops)
    }

    /// The part of `bytes` before the first stop.
    #[inline]
    pub fn run<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[..bytes.iter().position(|&byte| self.0[usize::from(byte)]).unwrap_or(bytes.len())]
    }
}
