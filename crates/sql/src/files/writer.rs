//! Spells one column's values as fields of a file.

use varve_types::{Charset, SqlType};

use super::Format;
use super::format::{ESCAPES, Stops};

const NUMBER_BYTES: &[u8] = b"0123456789.e+-";

/// Such a byte would become another if it were escaped.
fn is_escape_letter(byte: u8) -> bool {
    ESCAPES.iter().any(|(letter, _)| *letter == byte)
}

pub(crate) struct FieldWriter<'a> {
    format: &'a Format,
    is_string: bool,
    enclosure: Option<u8>,
    escaped: Stops,
    /// What goes before and after each field, enclosures aside.
    before: &'a [u8],
    after: &'a [u8],
}

impl<'a> FieldWriter<'a> {
    /// For the column at `place` among `width`.
    pub fn new(format: &'a Format, ty: &SqlType, place: usize, width: usize) -> Self {
        let is_string = ty.collation().is_some() || matches!(ty, SqlType::Temporal { .. } | SqlType::Json);
        let enclosure = format.enclosure.filter(|_| is_string || !format.encloses_only_strings);
        // An escape would cut a character in two.
        let is_unicode =
            format.charset.or(ty.collation().map(|it| it.charset())).is_some_and(Charset::is_unicode);
        let separators = [
            Some(format.field_end[0]).filter(|_| enclosure.is_none()),
            format.line_end.as_ref().map(|it| it[0]),
        ];
        let escaped = separators
            .map(|first| first.filter(|&byte| !is_escape_letter(byte)))
            .into_iter()
            .chain([
                format.escape,
                Some(0),
                enclosure.or(format.enclosure.filter(|it| !NUMBER_BYTES.contains(it))),
            ])
            .map(|byte| byte.filter(|byte| format.escape.is_some() && (byte.is_ascii() || !is_unicode)));
        Self {
            format,
            is_string,
            enclosure,
            escaped: Stops::new(escaped),
            before: if place == 0 { &format.line_start } else { &[] },
            after: if place + 1 == width { format.row_end() } else { &format.field_end },
        }
    }

    /// Whether MySQL warns that a value may be taken for the end of its field.
    pub fn is_ambiguous(&self) -> bool {
        let first = self.format.field_end[0];
        self.enclosure.is_none()
            && if self.is_string { is_escape_letter(first) } else { NUMBER_BYTES.contains(&first) }
    }

    pub fn write_null(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.before);
        match self.format.escape {
            Some(escape) => out.extend([escape, b'N']),
            None => out.extend_from_slice(b"NULL"),
        }
        out.extend_from_slice(self.after);
    }

    #[inline]
    pub fn write(&self, mut text: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(self.before);
        out.extend(self.enclosure);
        loop {
            let run = self.escaped.run(text);
            out.extend_from_slice(run);
            let Some((&byte, rest)) = text[run.len()..].split_first() else { break };
            out.extend(if is_escape_letter(byte) { Some(byte) } else { self.format.escape });
            out.push(if byte == 0 { b'0' } else { byte });
            text = rest;
        }
        out.extend(self.enclosure);
        out.extend_from_slice(self.after);
    }
}
