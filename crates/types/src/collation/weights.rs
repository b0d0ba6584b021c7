//! MySQL's own weights, as WEIGHT_STRING() shows them, found again from a string's codes.

use super::table::{Kind, Table};
use super::{Collation, Order};
use crate::{Charset, utf8};

/// Each of these weights is followed by one that counts code points.
const IMPLICIT_LEADS: std::ops::Range<u16> = 0xFB00..0xFC00;

impl Collation {
    pub fn weights(self, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        match (self.order(), self.charset()) {
            (Order::PaddedBytes, Charset::Utf8mb3) => append_code_points(text, 2, &mut out),
            (Order::PaddedBytes, Charset::Utf8mb4) => append_code_points(text, 3, &mut out),
            (Order::Bytes | Order::PaddedBytes, _) => out.extend_from_slice(text),
            (Order::Padded(table), _) => table.append_weights(text, &mut out),
            (Order::Levels(levels), _) => {
                for (number, level) in levels.iter().enumerate() {
                    out.extend_from_slice(if number == 0 { &[] } else { &[0, 0] });
                    level.append_weights(text, &mut out);
                }
            }
        }
        out
    }
}

fn append_code_points(text: &[u8], width: usize, out: &mut Vec<u8>) {
    for character in utf8::chars(text).map_while(|bytes| utf8::decode(bytes).0) {
        out.extend_from_slice(&u32::from(character).to_be_bytes()[4 - width..]);
    }
}

impl Table {
    fn append_weights(&self, text: &[u8], out: &mut Vec<u8>) {
        let mut codes = Vec::new();
        self.append_codes(text, usize::MAX, &mut codes);
        match self.kind {
            Kind::SingleByte => out.extend(codes),
            Kind::Folding => append_code_points(&codes, 2, out),
            Kind::Level | Kind::Expanding => {
                let mut codes = codes.into_iter();
                while let Some(weight) = self.next_weight(&mut codes) {
                    out.extend(weight.to_be_bytes());
                    if IMPLICIT_LEADS.contains(&weight) {
                        let least = u16::from(self.least_trail());
                        let digits = codes.by_ref().take(2).map(|digit| u16::from(digit) - least);
                        out.extend(
                            (digits.fold(0, |high, low| high * (256 - least) + low) | 0x8000).to_be_bytes(),
                        );
                    }
                }
            }
        }
    }

    /// A run is a code's lead and trail, then its weight; the trails that follow have the weights that follow.
    /// A one-byte code has trail zero. `None` at the end, or at the code of an invalid byte.
    fn next_weight(&self, codes: &mut impl Iterator<Item = u8>) -> Option<u16> {
        let (runs, lead) = (self.runs.as_chunks::<4>().0, codes.next()?);
        let runs =
            &runs[runs.partition_point(|run| run[0] < lead)..runs.partition_point(|run| run[0] <= lead)];
        let trail = if runs.first()?[1] == 0 { 0 } else { codes.next()? };
        let [_, first, low, high] = *runs.iter().rfind(|run| run[1] <= trail)?;
        Some(u16::from_le_bytes([low, high]) + u16::from(trail - first))
    }
}
