//! The first bytes of a block's values, stored by position: every value's first byte, then every second, and so on.
//!
//! Rows tend to begin with numbers and end with text. A number's bytes compress better beside those of the same number in
//! other rows, and the text better with a code of its own, which need not leave room for all 256 bytes.

const MAX_LEAD_BYTES: usize = 64;
/// So many values decide, and a block of fewer has no leads.
const SAMPLED_VALUES: usize = 16;

/// How many bytes to take from the start of each of `values`, none of which is empty.
pub(super) fn choose_len<'v>(values: impl Iterator<Item = &'v [u8]>) -> usize {
    let (mut first, mut count, mut most) = (&[][..], 0, MAX_LEAD_BYTES);
    let (mut is_binary, mut varies) = ([false; MAX_LEAD_BYTES], [false; MAX_LEAD_BYTES]);
    for value in values {
        (first, count, most) = (if count == 0 { value } else { first }, count + 1, most.min(value.len()));
        for at in 0..if count <= SAMPLED_VALUES { most } else { 0 } {
            is_binary[at] |= value[at].is_ascii_control() && !value[at].is_ascii_whitespace();
            varies[at] |= value[at] != first[at];
        }
    }
    match is_binary[..most].iter().rposition(|is_binary| *is_binary) {
        Some(last) if count >= SAMPLED_VALUES => (last + 1..most).find(|at| varies[*at]).unwrap_or(most),
        _ => 0,
    }
}

/// Appends the leads of `values`, and gives the length of `out` at that point. Then appends the rest of each.
pub(super) fn write<'v>(
    values: impl Iterator<Item = &'v [u8]> + Clone,
    len: usize,
    out: &mut Vec<u8>,
) -> usize {
    let (start, count) = (out.len(), values.clone().count());
    out.resize(start + count * len, 0);
    for (at, value) in values.clone().enumerate() {
        out[start..].chunks_exact_mut(count).zip(value).for_each(|(column, byte)| column[at] = *byte);
    }
    values.for_each(|value| out.extend_from_slice(&value[len..]));
    start + count * len
}

pub(super) struct Leads<'a> {
    /// From the next value's first byte on.
    bytes: &'a [u8],
    values: usize,
    left: usize,
    pub len: usize,
}

impl<'a> Leads<'a> {
    pub fn new(bytes: &'a [u8], len: usize, values: usize) -> Self {
        Self { bytes, values, left: values, len }
    }

    /// Puts the next value's lead at the start of `out`.
    #[inline(always)]
    pub fn take(&mut self, out: &mut [u8]) -> Option<()> {
        for (place, byte) in out.get_mut(..self.len)?.iter_mut().enumerate() {
            *byte = *self.bytes.get(place * self.values)?;
        }
        (self.bytes, self.left) = (self.bytes.get(1..)?, self.left.checked_sub(1)?);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn len_for(count: u32, value: impl Fn(u32) -> Vec<u8>) -> usize {
        choose_len((0..count).map(value).collect::<Vec<_>>().iter().map(Vec::as_slice))
    }

    #[test]
    fn a_lead_ends_where_the_text_begins() {
        let row = |n: u32| [&n.to_le_bytes()[..], b"}", format!("{n} and\nmore").as_bytes()].concat();
        assert_eq!(len_for(50, row), 5);
        assert_eq!(len_for(3, row), 0);
        assert_eq!(len_for(50, |n| row(n)[5..].to_vec()), 0);
        assert_eq!(len_for(50, |n| if n == 40 { vec![1, 2] } else { row(n) }), 2);
        assert_eq!(len_for(50, |_| vec![0; 500]), MAX_LEAD_BYTES);
    }
}
