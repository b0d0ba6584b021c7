//! Walking UTF-8 that may be damaged. A byte that starts no valid character counts as one character.

/// The first character and its length; `None` with length 1 for a byte that starts no character.
#[inline]
pub fn decode(text: &[u8]) -> (Option<char>, usize) {
    let (len, least) = match text.first() {
        Some(&byte @ ..0x80) => return (Some(char::from(byte)), 1),
        Some(0xC0..0xE0) => (2, 0x80),
        Some(0xE0..0xF0) => (3, 0x800),
        Some(0xF0..0xF8) => (4, 0x1_0000),
        _ => return (None, 1),
    };
    let Some(tail) = text.get(1..len).filter(|tail| tail.iter().all(|&byte| is_continuation(byte))) else {
        return (None, 1);
    };
    let head = u32::from(text[0]) & (0x7F >> len);
    let point = tail.iter().fold(head, |point, byte| point << 6 | u32::from(byte & 0x3F));
    match char::from_u32(point) {
        Some(character) if point >= least => (Some(character), len),
        _ => (None, 1),
    }
}

#[inline]
fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// The bytes of each character in turn.
#[inline]
pub fn chars(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..decode(text).1))
}
