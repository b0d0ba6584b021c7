//! Generating AUTO_INCREMENT values.

use varve_store::{AutoIncrement, ColumnDef, Stride};
use varve_types::{Datum, SqlMode};

use crate::session::State;

const MAX_DRAW: u64 = 65_535;

/// AUTO_INCREMENT values for one statement. As in InnoDB, it draws one for each of its rows at once,
/// so that those it uses are consecutive.
pub(super) struct Generator<'a> {
    counter: &'a AutoIncrement,
    stride: Stride,
    max: u64,
    is_unsigned: bool,
    zero_is_a_value: bool,
    /// How many the next draw takes.
    rows: u64,
    doubles: bool,
    /// The values drawn and not yet used.
    next: u64,
    left: u64,
    /// The value last handed out.
    last: u64,
}

impl<'a> Generator<'a> {
    /// `rows` is absent for the rows of a query, which InnoDB does not count beforehand.
    pub fn new(counter: &'a AutoIncrement, column: &ColumnDef, rows: Option<u64>, state: &State) -> Self {
        let settings = &state.settings;
        Self {
            counter,
            stride: settings.stride(),
            max: column.ty.int_range().map_or(0, |(_, greatest)| greatest as u64),
            is_unsigned: column.ty.is_unsigned(),
            zero_is_a_value: settings.sql_mode.contains(SqlMode::NO_AUTO_VALUE_ON_ZERO),
            rows: rows.unwrap_or(1),
            doubles: rows.is_none(),
            next: 0,
            left: 0,
            last: 0,
        }
    }

    /// Replaces `value` by a generated one, and gives that, if it asks for one.
    pub fn fill(&mut self, value: &mut Datum<'_>, was_given: bool) -> Option<u64> {
        if was_given && value.as_integer().is_some_and(|given| given != 0 || self.zero_is_a_value) {
            return None;
        }
        if self.left == 0 {
            (self.next, self.left) = (self.counter.draw(self.rows, self.stride, self.max), self.rows);
            self.rows = if self.doubles { (self.rows * 2).min(MAX_DRAW) } else { 1 };
        }
        self.last = self.next;
        self.skip();
        *value = Datum::integer(self.last.into(), self.is_unsigned);
        Some(self.last)
    }

    fn skip(&mut self) {
        self.next = self.next.saturating_add(self.stride.increment).min(self.max);
        self.left -= 1;
    }

    /// The row was not inserted, so the next can have its value.
    pub fn take_back(&mut self) {
        self.next = self.last;
        self.left += 1;
    }

    pub fn observe(&mut self, stored: Datum<'_>) {
        self.counter.observe(stored);
        while self.left > 0 && stored.as_integer().is_some_and(|stored| i128::from(self.next) <= stored) {
            self.skip();
        }
    }
}
