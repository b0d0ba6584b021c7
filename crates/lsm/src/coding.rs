//! The integers, byte strings and checksums that every disk format is made of.

#[inline]
pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends `bytes` after their length.
#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_varint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// CRC-32 of `place` followed by `data`, so that good bytes in the wrong place fail their check.
pub(crate) fn checksum(place: [u64; 3], data: &[u8]) -> u32 {
    let mut hasher = checksum_from(place);
    hasher.update(data);
    hasher.finalize()
}

/// The start of a [`checksum`] whose data comes in pieces.
#[inline]
pub(crate) fn checksum_from(place: [u64; 3]) -> crc32fast::Hasher {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(place.map(u64::to_le_bytes).as_flattened());
    hasher
}

/// Reads from the front of a slice. Every method gives `None` if the input is short or malformed.
#[derive(Clone, Copy)]
pub(crate) struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    #[inline]
    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    pub fn u64(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.take(8)?.try_into().ok()?))
    }

    #[inline(always)]
    pub fn varint(&mut self) -> Option<u64> {
        match self.0 {
            [small @ ..0x80, rest @ ..] => {
                self.0 = rest;
                Some((*small).into())
            }
            _ => self.long_varint(),
        }
    }

    #[inline]
    fn long_varint(&mut self) -> Option<u64> {
        let mut value = 0;
        let mut shift = 0;
        while shift < 64 {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
        None
    }

    #[inline(always)]
    pub fn size(&mut self) -> Option<usize> {
        self.varint()?.try_into().ok()
    }

    #[inline]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.size()?;
        self.take(len)
    }
}
