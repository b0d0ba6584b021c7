//! The protocol's integers and strings.

use varve_types::Result;

use crate::errors;

/// Stands where a length would, for SQL's NULL.
pub(crate) const NULL_MARK: u8 = 0xFB;

/// Appends a length-encoded integer.
#[inline]
pub(crate) fn put_varint(out: &mut Vec<u8>, value: u64) {
    let (mark, width) = match value {
        0..=250 => return out.push(value as u8),
        251..=0xFFFF => (0xFC, 2),
        0x1_0000..=0xFF_FFFF => (0xFD, 3),
        _ => (0xFE, 8),
    };
    out.push(mark);
    out.extend_from_slice(&value.to_le_bytes()[..width]);
}

/// Appends a string after its length.
#[inline]
pub(crate) fn put_counted(out: &mut Vec<u8>, bytes: &[u8]) {
    put_varint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

pub(crate) fn put_terminated(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(bytes);
    out.push(0);
}

/// Reads a message from its start. Running off the end is error 1835.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(errors::malformed_packet)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(errors::malformed_packet)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline]
    pub(crate) fn varint(&mut self) -> Result<u64> {
        match self.u8()? {
            small @ 0..=250 => Ok(small.into()),
            0xFC => self.u16().map(u64::from),
            0xFD => self.array().map(|[a, b, c]| u32::from_le_bytes([a, b, c, 0]).into()),
            0xFE => self.u64(),
            _ => Err(errors::malformed_packet()),
        }
    }

    #[inline]
    pub(crate) fn counted(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        self.take(usize::try_from(length).unwrap_or(usize::MAX))
    }

    /// Up to a zero byte, or to the end: some clients leave the last one out.
    pub(crate) fn terminated(&mut self) -> &'a [u8] {
        let mut parts = self.0.splitn(2, |&byte| byte == 0);
        let text = parts.next().unwrap_or_default();
        self.0 = parts.next().unwrap_or_default();
        text
    }
}

pub(crate) fn name(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| errors::invalid_name())
}
