//! FLOAT and DOUBLE as text, the way MySQL prints them.

use std::io::Write;

use smallvec::SmallVec;

/// Room for any number's text, so that formatting never allocates.
pub(crate) type NumberText = SmallVec<[u8; 96]>;

/// The fewest digits that read back as the same double.
pub(crate) fn double_text(value: f64) -> NumberText {
    Digits::of(value, None).text()
}

/// Six significant digits, which is all that MySQL shows of a FLOAT.
pub(crate) fn float_text(value: f32) -> NumberText {
    Digits::of(value.into(), Some(6)).text()
}

/// The text with the most significant digits that fits `width` characters, if any does.
pub(crate) fn text_within(value: f64, single: bool, width: usize) -> Option<NumberText> {
    let all = Digits::of(value, single.then_some(6));
    if let Some(text) = [all.text(), all.scientific()].into_iter().find(|text| text.len() <= width) {
        return Some(text);
    }
    (1..all.digits.len()).rev().find_map(|significant| {
        let rounded = Digits::of(value, Some(significant));
        let (plain, scientific) = (rounded.plain(), rounded.scientific());
        // MySQL reserves room for the point even when rounding leaves no digit after it.
        let scientific_width = scientific.len() + usize::from(significant == 1);
        if plain.len() <= width && rounded.point <= significant as i32 {
            Some(plain)
        } else {
            (scientific_width <= width).then_some(scientific)
        }
    })
}

/// A number as `0.digits × 10^point`, without trailing zeros.
struct Digits {
    negative: bool,
    digits: NumberText,
    point: i32,
}

impl Digits {
    fn of(value: f64, significant: Option<usize>) -> Digits {
        let mut digits = NumberText::new();
        let mut buffer = [0; 40];
        let mut free = &mut buffer[..];
        let written = match significant {
            Some(count) => write!(free, "{:.*e}", count.clamp(1, 17) - 1, value.abs()),
            None => write!(free, "{:e}", value.abs()),
        };
        written.expect("17 digits and an exponent fit the buffer");
        let unused = free.len();
        let text = String::from_utf8_lossy(&buffer[..buffer.len() - unused]);
        let (mantissa, exponent) = text.split_once('e').unwrap_or(("0", "0"));
        digits.extend(mantissa.bytes().filter(u8::is_ascii_digit));
        while digits.len() > 1 && digits.last() == Some(&b'0') {
            digits.pop();
        }
        Digits { negative: value.is_sign_negative(), digits, point: exponent.parse().unwrap_or(0) + 1 }
    }

    fn text(&self) -> NumberText {
        let has_fraction = self.digits.len() as i32 > self.point;
        if self.point > -15 && (self.point <= 15 || has_fraction) { self.plain() } else { self.scientific() }
    }

    fn sign(&self) -> NumberText {
        NumberText::from_slice(if self.negative { b"-" } else { b"" })
    }

    fn plain(&self) -> NumberText {
        let mut out = self.sign();
        let zeros = |count: usize| std::iter::repeat_n(b'0', count);
        let whole = self.point.max(0) as usize;
        let (before, after) = self.digits.split_at(whole.min(self.digits.len()));
        out.extend_from_slice(before);
        out.extend(zeros(whole.max(1) - before.len()));
        if !after.is_empty() {
            out.push(b'.');
            out.extend(zeros((-self.point).max(0) as usize));
            out.extend_from_slice(after);
        }
        out
    }

    fn scientific(&self) -> NumberText {
        let mut out = self.sign();
        out.push(self.digits[0]);
        if self.digits.len() > 1 {
            out.push(b'.');
            out.extend_from_slice(&self.digits[1..]);
        }
        out.push(b'e');
        out.extend_from_slice(itoa::Buffer::new().format(self.point - 1).as_bytes());
        out
    }
}
