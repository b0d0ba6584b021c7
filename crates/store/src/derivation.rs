//! The value of a virtual column in rows that were written before it was added.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use serde::{Deserialize, Serialize};
use varve_types::{Datum, Result};

use crate::errors;

/// Gives a column's value from those of its inputs, the same in every session.
pub trait Derive: Send + Sync {
    fn derive<'a>(&self, inputs: &[Datum<'_>], arena: &'a Bump) -> Result<Datum<'a>>;
}

/// The store cannot read an expression, so it is given the function: when the column is added, and at each start.
#[derive(Clone, Serialize, Deserialize)]
pub struct Derivation {
    /// The ids of the columns that it is computed from. None of them has a derivation.
    pub inputs: Vec<u32>,
    #[serde(skip)]
    function: Arc<OnceLock<Box<dyn Derive>>>,
}

impl Derivation {
    pub fn new(inputs: Vec<u32>) -> Self {
        Self { inputs, function: Arc::default() }
    }

    /// Its copies get the function too. The first that it is given stays.
    pub fn provide(&self, function: Box<dyn Derive>) {
        self.function.get_or_init(|| function);
    }

    pub(crate) fn value<'a>(&self, inputs: &[Datum<'_>], arena: &'a Bump) -> Result<Datum<'a>> {
        let function =
            self.function.get().ok_or_else(|| errors::damaged("a virtual column's expression is unreadable"));
        function?.derive(inputs, arena)
    }
}

impl fmt::Debug for Derivation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Derivation").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
