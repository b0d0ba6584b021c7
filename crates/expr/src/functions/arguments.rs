//! A call while it is being evaluated. Arguments are evaluated when they are asked for.
//!
//! Most functions give NULL if an argument is NULL. So reading a NULL as a number or a string stops the
//! function as an error does, and `?` passes on both.

use varve_types::{Collation, Datum, Error, Result, SqlType};

use super::Function;
use crate::{Context, Expr, convert};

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

    pub fn string(&self, text: &str) -> Outcome<Datum<'a>> {
        Ok(Datum::Bytes(self.cx.arena.alloc_slice_copy(text.as_bytes())))
    }
}

/// For a function whose NULL argument does not make its result NULL.
pub(super) fn optional<T>(outcome: Outcome<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(stop) => stop.into_result().map(|_| None),
    }
}
