//! A call while it is being evaluated. Arguments are evaluated when they are asked for.
//!
//! Most functions give NULL if an argument is NULL. So reading a NULL as a number or a string stops the
//! function as an error does, and `?` passes on both.

use bumpalo::collections::Vec;
use varve_types::{Charset, Collation, Datum, Error, Result, SqlType, cannot_convert};

use super::Function;
use crate::{Context, Expr, convert, errors};

pub(super) type Outcome<T> = Result<T, Stop>;

pub(super) enum Stop {
    Null,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

impl Stop {
    pub fn into_result(self) -> Result<Datum<'static>> {
        match self {
            Stop::Null => Ok(Datum::Null),
            Stop::Failed(error) => Err(error),
        }
    }
}

pub(super) struct Arguments<'c, 'a> {
    pub function: &'static Function,
    pub exprs: &'a [Expr],
    /// The result's type.
    pub ty: &'c SqlType,
    pub collation: Option<Collation>,
    pub row: &'c [Datum<'a>],
    pub cx: &'c Context<'a>,
}

impl<'a> Arguments<'_, 'a> {
    #[inline]
    pub fn count(&self) -> usize {
        self.exprs.len()
    }

    /// The argument as it is, even if NULL.
    #[inline]
    pub fn value(&self, index: usize) -> Result<Datum<'a>> {
        self.exprs[index].eval(self.row, self.cx)
    }

    #[inline]
    pub fn present(&self, index: usize) -> Outcome<Datum<'a>> {
        Some(self.value(index)?).filter(|value| !value.is_null()).ok_or(Stop::Null)
    }

    #[inline]
    pub fn number(&self, index: usize) -> Outcome<Datum<'a>> {
        match self.exprs[index].eval_numeric(self.row, self.cx)? {
            Datum::Null => Err(Stop::Null),
            number => Ok(number),
        }
    }

    pub fn integer(&self, index: usize) -> Outcome<i128> {
        Ok(convert::to_integer(self.number(index)?, self.cx)?)
    }

    pub fn double(&self, index: usize) -> Outcome<f64> {
        Ok(convert::to_f64(self.number(index)?, self.cx)?)
    }

    /// A number of characters or of repeats. A negative one is zero.
    pub fn length(&self, index: usize) -> Outcome<usize> {
        Ok(self.integer(index)?.clamp(0, usize::MAX as i128) as usize)
    }

    /// The argument as a string in the function's character set.
    #[inline]
    pub fn text(&self, index: usize) -> Outcome<&'a [u8]> {
        match self.value(index)? {
            Datum::Bytes(text) if self.collation.is_none() => Ok(text),
            other => self.converted_text(index, other),
        }
    }

    fn converted_text(&self, index: usize, value: Datum<'a>) -> Outcome<&'a [u8]> {
        if value.is_null() {
            return Err(Stop::Null);
        }
        let (text, ty, to) =
            (self.exprs[index].text_of(value, self.cx), &self.exprs[index].ty, self.charset());
        match ty.collation().map(Collation::charset) {
            Some(Charset::Binary) if to.valid_len(text) < text.len() => {
                Err(cannot_convert(text, Charset::Binary, to).into())
            }
            Some(from) if from != to => match self.cx.converted(text, ty, to)? {
                (_, true) => Err(cannot_convert(text, from, to).into()),
                (converted, false) => Ok(converted),
            },
            _ => Ok(text),
        }
    }

    #[inline]
    pub fn charset(&self) -> Charset {
        self.collation.map_or(Charset::Binary, Collation::charset)
    }

    /// Splits after so many characters, or at the end.
    #[inline]
    pub fn split<'t>(&self, text: &'t [u8], chars: usize) -> (&'t [u8], &'t [u8]) {
        text.split_at(self.charset().prefix_len(text, chars))
    }

    /// A result longer than `max_allowed_packet` is NULL, with a warning.
    pub fn check_size(&self, bytes: usize) -> Outcome<()> {
        let limit = self.cx.session.max_allowed_packet();
        if bytes > limit {
            self.cx.diagnostics.warn(errors::result_too_long(self.function.name(), limit))?;
            return Err(Stop::Null);
        }
        Ok(())
    }

    /// Room for a result. Every computed string of any size is made through this.
    pub fn buffer(&self, bytes: usize) -> Outcome<Vec<'a, u8>> {
        self.check_size(bytes)?;
        self.cx.admit(bytes)?;
        Ok(Vec::with_capacity_in(bytes, self.cx.arena))
    }

    pub fn joined<'t>(&self, parts: impl Iterator<Item = &'t [u8]> + Clone) -> Outcome<Datum<'a>> {
        let mut out = self.buffer(parts.clone().map(<[u8]>::len).sum())?;
        parts.for_each(|part| out.extend_from_slice_copy(part));
        Ok(Datum::Bytes(out.into_bump_slice()))
    }

    pub fn collected(&self, bytes: impl ExactSizeIterator<Item = u8>) -> Outcome<Datum<'a>> {
        let mut out = self.buffer(bytes.len())?;
        out.extend(bytes);
        Ok(Datum::Bytes(out.into_bump_slice()))
    }

    pub fn repeated(&self, text: &[u8], times: usize) -> Outcome<&'a [u8]> {
        let bytes = text.len().saturating_mul(times);
        let mut out = self.buffer(bytes)?;
        out.extend(text.iter().cycle().take(bytes));
        Ok(out.into_bump_slice())
    }

    /// A result that is `text` in the character set of the result's type.
    pub fn string(&self, text: &str) -> Outcome<Datum<'a>> {
        let charset = self.ty.collation().map_or(Charset::Binary, Collation::charset);
        self.joined([&*charset.convert(text.as_bytes(), Charset::Utf8mb4).text].into_iter())
    }

    /// A warning that an argument makes no sense to the function, whose result is then NULL.
    pub fn ignored<T>(&self, warning: Error) -> Outcome<T> {
        self.cx.diagnostics.warn(warning)?;
        Err(Stop::Null)
    }

    /// `kind` says what the value should have been.
    pub fn incorrect(&self, kind: &str, shown: impl std::fmt::Display) -> Error {
        let (shown, name) = (shown.to_string(), self.function.name());
        Error::new(1411, "HY000", format!("Incorrect {kind} value: '{shown:.128}' for function {name}"))
    }
}

/// For a function whose NULL argument does not make its result NULL.
pub(super) fn optional<T>(outcome: Outcome<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(stop) => stop.into_result().map(|_| None),
    }
}
