//! INSERT.

use varve_expr::Context;
use varve_store::{AutoIncrement, ColumnDef, DUPLICATE_ENTRY, Stride, Transaction};
use varve_types::{Datum, Level, Result, SqlMode};

use super::{Env, assign};
use crate::arena::Arena;
use crate::bind::{Assignment, Insert};
use crate::errors;
use crate::outcome::{Info, Outcome};
use crate::session::State;

pub(super) fn run(
    insert: &Insert,
    ignores: bool,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
) -> Result<Outcome> {
    let (table, state) = (&insert.table, env.state);
    let columns = &table.def().columns;
    let mut generator = table.def().auto_increment_position().map(|position| {
        transaction.use_counter(table);
        (position, Generator::new(table.auto_increment(), &columns[position], insert.rows as u64, state))
    });
    let mut arena = Arena::new();
    for &column in &insert.omitted {
        assign::default(&columns[column], &env.context(&arena))?;
    }
    let refuses_null = insert.rows == 1 && !ignores;
    let per_row = insert.assignments.len() / insert.rows;
    let (mut inserted, mut first_generated, mut last_given) = (0, None, 0);

    for at in 0..insert.rows {
        env.check_interrupt()?;
        arena.reset();
        let cx = env.context(&arena);
        let row = arena.alloc_slice_fill_iter(columns.iter().map(|column| assign::initial(column, &cx)));
        let mut gives_auto_value = false;
        for assignment in &insert.assignments[at * per_row..][..per_row] {
            let column = &columns[assignment.column];
            gives_auto_value |= column.auto_increment && assignment.value.is_some();
            row[assignment.column] = new_value(assignment, column, row, at as u64 + 1, refuses_null, &cx)?;
        }
        let generated = generator
            .as_mut()
            .and_then(|(position, generator)| generator.fill(&mut row[*position], gives_auto_value));
        match transaction.insert(table, row) {
            Ok(()) => inserted += 1,
            Err(error) if ignores && error.code() == DUPLICATE_ENTRY => {
                state.diagnostics.push(Level::Warning, error);
                if let Some((_, generator)) = generator.as_mut().filter(|_| generated.is_some()) {
                    generator.take_back();
                }
                continue;
            }
            Err(error) => return Err(error),
        }
        first_generated = first_generated.or(generated);
        if let Some((position, generator)) = &mut generator {
            generator.observe(row[*position]);
            last_given = row[*position].as_integer().unwrap_or(0) as u64;
        }
    }

    if let Some(id) = first_generated {
        state.last_insert_id.set(id);
    }
    let records = insert.rows as u64;
    let info = Info::Records { records, duplicates: records - inserted, warnings: state.diagnostics.count() };
    Ok(Outcome {
        last_insert_id: first_generated.or(state.assigned_insert_id.get()).unwrap_or(last_given),
        info: (records > 1).then_some(info),
        ..Outcome::affecting(inserted)
    })
}

/// `refuses_null` makes NULL in a NOT NULL column an error in every mode, as it is for a lone row.
#[inline]
fn new_value<'a>(
    assignment: &'a Assignment,
    column: &'a ColumnDef,
    row: &[Datum<'a>],
    number: u64,
    refuses_null: bool,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    let Some(value) = &assignment.value else { return assign::default(column, cx) };
    match assign::converted(value.eval(row, cx)?, &value.ty, column, number, cx)? {
        Datum::Null if column.auto_increment => Ok(Datum::Null),
        Datum::Null if refuses_null && !column.nullable => Err(errors::cannot_be_null(&column.name)),
        value => assign::not_null(value, column, cx),
    }
}

/// AUTO_INCREMENT values for one statement. As in InnoDB, it draws one for each of its rows at once,
/// so that those it uses are consecutive.
struct Generator<'a> {
    counter: &'a AutoIncrement,
    stride: Stride,
    max: u64,
    is_unsigned: bool,
    zero_is_a_value: bool,
    rows: u64,
    /// The values drawn and not yet used.
    next: u64,
    left: u64,
    /// The value last handed out.
    last: u64,
}

impl<'a> Generator<'a> {
    fn new(counter: &'a AutoIncrement, column: &ColumnDef, rows: u64, state: &State) -> Self {
        let settings = &state.settings;
        Self {
            counter,
            stride: Stride {
                increment: settings.auto_increment_increment,
                offset: settings.auto_increment_offset,
            },
            max: column.ty.int_range().map_or(0, |(_, greatest)| greatest as u64),
            is_unsigned: column.ty.is_unsigned(),
            zero_is_a_value: settings.sql_mode.contains(SqlMode::NO_AUTO_VALUE_ON_ZERO),
            rows,
            next: 0,
            left: 0,
            last: 0,
        }
    }

    /// Replaces `value` by a generated one, and gives that, if it asks for one.
    fn fill(&mut self, value: &mut Datum<'_>, was_given: bool) -> Option<u64> {
        if was_given && value.as_integer().is_some_and(|given| given != 0 || self.zero_is_a_value) {
            return None;
        }
        if self.left == 0 {
            (self.next, self.left) = (self.counter.draw(self.rows, self.stride, self.max), self.rows);
            // Only a value given beyond the first draw can lead to a second.
            self.rows = 1;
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
    fn take_back(&mut self) {
        self.next = self.last;
        self.left += 1;
    }

    fn observe(&mut self, stored: Datum<'_>) {
        self.counter.observe(stored);
        while self.left > 0 && stored.as_integer().is_some_and(|stored| i128::from(self.next) <= stored) {
            self.skip();
        }
    }
}
