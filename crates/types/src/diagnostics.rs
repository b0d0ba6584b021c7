//! The warnings a statement raises, as SHOW WARNINGS lists them.

use std::cell::{Cell, RefCell};

use crate::{Error, Result};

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
    pub error: Error,
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    kept: RefCell<Vec<Warning>>,
    /// Some of those that are not to be repeated.
    singular: RefCell<Vec<Error>>,
    count: Cell<u64>,
    /// How many of `count` an earlier statement raised.
    inherited: Cell<u64>,
    errors: Cell<u64>,
    strict: Cell<bool>,
    /// Later conditions are counted but not kept.
    most_kept: Option<u16>,
    ignores_notes: bool,
}

impl Diagnostics {
    pub const DEFAULT_MOST_KEPT: u16 = 1024;

    /// Takes `max_error_count` and `sql_notes`.
    #[inline]
    pub fn limit(&mut self, most_kept: u16, heeds_notes: bool) {
        (self.most_kept, self.ignores_notes) = (Some(most_kept), !heeds_notes);
    }

    /// Forgets the warnings. Strictness stays as it was set.
    #[inline]
    pub fn clear(&self) {
        if self.count.replace(0) != 0 {
            self.kept.take();
            self.singular.take();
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
        if level == Level::Note && self.ignores_notes {
            return;
        }
        self.count.set(self.count.get() + 1);
        self.errors.set(self.errors.get() + u64::from(level == Level::Error));
        let mut kept = self.kept.borrow_mut();
        if kept.len() < self.most_kept.unwrap_or(Self::DEFAULT_MOST_KEPT).into() {
            kept.push(Warning { level, error });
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

    /// Whether one of the latest few conditions is this one. A constant is to warn once, and not for each row.
    pub fn just_raised(&self, error: &Error) -> bool {
        const LATEST: usize = 8;
        let mut singular = self.singular.borrow_mut();
        if singular.len() < LATEST && !singular.contains(error) {
            singular.push(error.clone());
        }
        self.kept.borrow().iter().rev().take(LATEST).any(|it| it.error == *error)
    }

    /// Changes the conditions that were raised after there were `count`, if they were kept.
    #[cold]
    pub fn amend_from(&self, count: u64, amend: impl Fn(&mut Error)) {
        self.kept.borrow_mut().iter_mut().skip(count as usize).for_each(|it| amend(&mut it.error));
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

    /// Takes the place of the present conditions, as this statement's own.
    pub fn restore(&self, conditions: impl IntoIterator<Item = Warning>) {
        self.clear();
        conditions.into_iter().for_each(|it| self.push(it.level, it.error));
    }

    /// Empty, with the same settings: for a part of the statement that runs on another thread.
    pub fn branch(&self) -> Self {
        Self {
            strict: self.strict.clone(),
            most_kept: self.most_kept,
            ignores_notes: self.ignores_notes,
            ..Self::default()
        }
    }

    /// Moves the conditions of `other` here, as if they were raised now.
    pub fn absorb(&self, other: &Self) {
        let (kept, singular) = (other.kept.take(), other.singular.take());
        self.count.set(self.count.get() + other.count.take() - kept.len() as u64);
        for Warning { level, error } in kept {
            if !(singular.contains(&error) && self.just_raised(&error)) {
                self.push(level, error);
            }
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.kept.borrow().clone()
    }
}
