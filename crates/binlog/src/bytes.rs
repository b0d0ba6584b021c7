//! The integers and strings that events are made of.

use varve_types::Result;

use crate::errors;

#[inline]
pub(crate) fn put_number(out: &mut Vec<u8>, number: u64, width: usize) {
    out.extend_from_slice(&number.to_le_bytes()[..width]);
}

#[inline]
pub(crate) fn put_big_endian(out: &mut Vec<u8>, number: u64, width: usize) {
    out.extend_from_slice(&number.to_be_bytes()[8 - width..]);
}

/// The protocol's length-encoded integer.
pub(crate) fn put_packed(out: &mut Vec<u8>, number: usize) {
    let (mark, width) = match number {
        0..=250 => return out.push(number as u8),
        251..=0xFFFF => (0xFC, 2),
        0x1_0000..=0xFF_FFFF => (0xFD, 3),
        _ => (0xFE, 8),
    };
    out.push(mark);
    put_number(out, number as u64, width);
}

pub(crate) fn put_counted(out: &mut Vec<u8>, bytes: &[u8]) {
    put_packed(out, bytes.len());
    out.extend_from_slice(bytes);
}

/// After one byte of length. Names are all short enough.
pub(crate) fn put_short(out: &mut Vec<u8>, text: &str) {
    let text = &text[..text.floor_char_boundary(u8::MAX.into())];
    out.push(text.len() as u8);
    out.extend_from_slice(text.as_bytes());
}

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(errors::cut_short)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(errors::cut_short)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn number(&mut self, width: usize) -> Result<u64> {
        Ok(self.take(width)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    #[inline]
    pub fn big_endian(&mut self, width: usize) -> Result<u64> {
        Ok(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn packed(&mut self) -> Result<usize> {
        let number = match self.u8()? {
            small @ 0..=250 => small.into(),
            0xFC => self.number(2)?,
            0xFD => self.number(3)?,
            0xFE => self.number(8)?,
            _ => return Err(errors::damaged("a length is malformed")),
        };
        Ok(usize::try_from(number).unwrap_or(usize::MAX))
    }

    pub fn counted(&mut self) -> Result<&'a [u8]> {
        self.packed().and_then(|length| self.take(length))
    }

    pub fn name(&mut self, length: usize) -> Result<&'a str> {
        str::from_utf8(self.take(length)?).map_err(|_| errors::damaged("a name is not UTF-8"))
    }

    pub fn short(&mut self) -> Result<&'a str> {
        self.u8().and_then(|length| self.name(length.into()))
    }
}
