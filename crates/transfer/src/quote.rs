//! Names and values as SQL text.

pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Appends a string literal, for a session without `NO_BACKSLASH_ESCAPES`. It has no line break in it.
pub fn push_string(out: &mut Vec<u8>, mut bytes: &[u8]) {
    out.push(b'\'');
    while let Some(at) = first_special(bytes) {
        out.extend_from_slice(&bytes[..at]);
        out.extend_from_slice(&[b'\\', escape(bytes[at])]);
        bytes = &bytes[at + 1..];
    }
    out.extend_from_slice(bytes);
    out.push(b'\'');
}

pub fn string(text: &str) -> String {
    let mut out = Vec::new();
    push_string(&mut out, text.as_bytes());
    String::from_utf8(out).expect("only ASCII was changed")
}

fn first_special(bytes: &[u8]) -> Option<usize> {
    // No early exit inside a block, so that it compiles to vector instructions.
    let is_special = |&byte: &u8| (byte <= 0x1A) | (byte == b'\'') | (byte == b'\\');
    let is_plain = |block: &&[u8]| !block.iter().fold(false, |found, byte| found | is_special(byte));
    let start = bytes.chunks_exact(16).take_while(is_plain).count() * 16;
    let needs_escape = |byte: &u8| matches!(byte, 0 | b'\n' | b'\r' | 0x1A | b'\'' | b'\\');
    bytes[start..].iter().position(needs_escape).map(|at| start + at)
}

fn escape(byte: u8) -> u8 {
    match byte {
        0 => b'0',
        b'\n' => b'n',
        b'\r' => b'r',
        0x1A => b'Z',
        same => same,
    }
}

#[cfg(test)]
mod tests {
    use super::{identifier, string};

    #[test]
    fn text_stays_text() {
        assert_eq!(identifier("a`b"), "`a``b`");
        assert_eq!(
            string("0123456789abcdef\tit's\\\n\r\0\x1A"),
            "'0123456789abcdef\tit\\'s\\\\\\n\\r\\0\\Z'"
        );
    }
}
