//! A document as text, spaced as MySQL spaces it.

use base64::Engine;

use super::Json;
use super::path::is_identifier;
use crate::Datum;

/// MySQL breaks base64 into lines of 76 characters, which hold so many bytes.
const BASE64_LINE_BYTES: usize = 57;

impl Json<'_> {
    pub fn text(self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(None, usize::MAX, &mut out);
        out
    }

    /// The text with a line for each value. It stops soon after `limit` bytes.
    pub fn pretty(self, limit: usize) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(Some(0), limit, &mut out);
        out
    }

    /// The text, but with no quotes or escapes if the value is written as a string.
    pub fn unquoted(self) -> Vec<u8> {
        match self {
            Json::String(text) => text.to_vec(),
            _ if let Some(at) = self.temporal() => at.text().to_vec(),
            Json::Opaque(code, bytes) if self.decimal().is_none() => {
                let base64 = base64::engine::general_purpose::STANDARD;
                let lines: Vec<_> = bytes.chunks(BASE64_LINE_BYTES).map(|line| base64.encode(line)).collect();
                format!("base64:type{code}:{}", lines.join("\n")).into_bytes()
            }
            _ => self.text(),
        }
    }

    fn write(self, indent: Option<usize>, limit: usize, out: &mut Vec<u8>) {
        match self {
            Json::Null => out.extend_from_slice(b"null"),
            Json::Bool(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
            Json::Int(number) => Datum::Int(number).write_text(out),
            Json::UInt(number) => Datum::UInt(number).write_text(out),
            Json::Double(number) => Datum::Double(number).with_text(|text| {
                out.extend_from_slice(text);
                // So that it reads back as a double.
                if !text.iter().any(|byte| matches!(byte, b'.' | b'e')) {
                    out.extend_from_slice(b".0");
                }
            }),
            Json::String(text) => quote(text, out),
            Json::Opaque(..) if let Some(exact) = self.decimal() => out.extend_from_slice(&exact.text()),
            Json::Opaque(..) => quote(&self.unquoted(), out),
            Json::Array(inner) | Json::Object(inner) => {
                let is_object = matches!(self, Json::Object(_));
                let deeper = indent.map(|level| level + 1);
                out.push(if is_object { b'{' } else { b'[' });
                for (at, (key, value)) in inner.entries().enumerate() {
                    if out.len() > limit {
                        return;
                    }
                    if at > 0 {
                        out.extend_from_slice(if indent.is_some() { b"," } else { b", " });
                    }
                    new_line(deeper, out);
                    if is_object {
                        quote(key, out);
                        out.extend_from_slice(b": ");
                    }
                    value.write(deeper, limit, out);
                }
                new_line(indent.filter(|_| inner.count() > 0), out);
                out.push(if is_object { b'}' } else { b']' });
            }
        }
    }
}

fn new_line(indent: Option<usize>, out: &mut Vec<u8>) {
    if let Some(level) = indent {
        out.push(b'\n');
        out.resize(out.len() + 2 * level, b' ');
    }
}

/// Appends `text` as a JSON string.
pub fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            0x08 => out.extend(b"\\b"),
            0x0C => out.extend(b"\\f"),
            b'\n' => out.extend(b"\\n"),
            b'\r' => out.extend(b"\\r"),
            b'\t' => out.extend(b"\\t"),
            ..b' ' => out.extend(format!("\\u{byte:04x}").bytes()),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

/// Appends the part of a path that leads to the member `key`.
pub fn write_member_leg(key: &[u8], out: &mut Vec<u8>) {
    out.push(b'.');
    if is_identifier(key) { out.extend_from_slice(key) } else { quote(key, out) }
}
