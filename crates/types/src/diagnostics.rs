//! The warnings a statement raises, as SHOW WARNINGS lists them.

use std::cell::{Cell, RefCell};

use crate::{Error, Result};

/// MySQL's default `max_error_count`. Later warnings are counted but not kept.
const MAX_KEPT: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Note,
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Note => "Note",
            Level::Warning => "Warning",
            Level::Error => "Error",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub level: Level,
    pub code: u16,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    kept: RefCell<Vec<Warning>>,
    count: Cell<u64>,
    /// How many of `count` an earlier statement raised.
    inherited: Cell<u64>,
    errors: Cell<u64>,
    strict: Cell<bool>,
}

impl Diagnostics {
    /// Forgets the warnings. Strictness stays as it was set.
    #[inline]
    pub fn clear(&self) {
        if self.count.replace(0) != 0 {
            self.kept.take();
            self.inherited.set(0);
            self.errors.set(0);
        }
    }

    /// Takes the place of `clear` for a statement that shows the warnings.
    pub fn inherit(&self) {
        self.inherited.set(self.count.get());
    }

    /// Records a condition that strict mode does not turn into an error.
    pub fn push(&self, level: Level, error: Error) {
        self.count.set(self.count.get() + 1);
        self.errors.set(self.errors.get() + u64::from(level == Level::Error));
        let mut kept = self.kept.borrow_mut();
        if kept.len() < MAX_KEPT {
            kept.push(Warning { level, code: error.code(), message: error.message().to_owned() });
        }
    }

    /// Set while a statement changes data under a strict `sql_mode`, without IGNORE.
    #[inline]
    pub fn set_strict(&self, strict: bool) {
        self.strict.set(strict);
    }

    #[inline]
    pub fn is_strict(&self) -> bool {
        self.strict.get()
    }

    /// Records a warning, or returns it as the statement's error when strict.
    pub fn warn(&self, error: Error) -> Result<()> {
        if self.is_strict() {
            return Err(error);
        }
        self.push(Level::Warning, error);
        Ok(())
    }

    /// How many conditions were raised, kept or not.
    #[inline]
    pub fn count(&self) -> u64 {
        self.count.get()
    }

    /// How many this statement raised itself.
    #[inline]
    pub fn own_count(&self) -> u64 {
        self.count.get() - self.inherited.get()
    }

    #[inline]
    pub fn error_count(&self) -> u64 {
        self.errors.get()
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.kept.borrow().clone()
    }
}
