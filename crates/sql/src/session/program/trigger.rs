//! Fires a table's triggers for one row.

use std::sync::{Arc, OnceLock};

use varve_store::{Table, Transaction, TriggerEvent, TriggerTiming};
use varve_syntax::ast::TriggerRow;
use varve_types::access::Privileges;
use varve_types::{Datum, Result, Value};

use super::frame::Frame;
use super::{Loan, Program, interpreter};
use crate::outcome::Discard;
use crate::session::State;

/// Made once for each table with triggers that a plan changes.
pub(crate) struct Triggers {
    table: Arc<Table>,
    /// Each is compiled when it first fires, so one that names a dropped column fails only its own event.
    programs: Vec<OnceLock<Result<Program>>>,
}

impl Triggers {
    pub fn of(table: &Arc<Table>) -> Option<Box<Self>> {
        let programs: Vec<_> = table.def().triggers.iter().map(|_| OnceLock::new()).collect();
        (!programs.is_empty()).then(|| Box::new(Self { table: Arc::clone(table), programs }))
    }

    fn places(&self, timing: TriggerTiming, event: TriggerEvent) -> impl Iterator<Item = usize> {
        let triggers = self.table.def().triggers.iter().enumerate();
        triggers.filter(move |(_, it)| (it.timing, it.event) == (timing, event)).map(|(at, _)| at)
    }

    fn program(&self, at: usize) -> Result<&Program> {
        let table = self.table.def();
        self.programs[at]
            .get_or_init(|| Program::of_trigger(&table.triggers[at], table))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn fire_on(&self, timing: TriggerTiming, event: TriggerEvent) -> bool {
        self.places(timing, event).next().is_some()
    }

    /// Whether generated columns must be computed ahead of the BEFORE triggers, as well as after them.
    pub fn read_generated(&self, event: TriggerEvent) -> bool {
        let programs = self.places(TriggerTiming::Before, event).filter_map(|at| self.program(at).ok());
        programs.flat_map(|program| &program.variables).any(|it| it.column.is_generated())
    }

    /// A row that the event lacks is empty. Gives the columns of `new` that were assigned, with their last values.
    pub fn fire(
        &self,
        (timing, event): (TriggerTiming, TriggerEvent),
        (old, new): (&[Datum<'_>], &[Datum<'_>]),
        transaction: &mut Transaction,
        state: &State,
    ) -> Result<Vec<(usize, Value)>> {
        let mut assigned: Vec<(usize, Value)> = Vec::new();
        for at in self.places(timing, event) {
            let program = self.program(at)?;
            let fields = || program.variables.iter().enumerate().filter_map(|(at, it)| Some((at, it.field?)));
            let mut frame = Frame::new(program, state);
            for (variable, (row, position)) in fields() {
                let value = match (row, assigned.iter().find(|(column, _)| *column == position)) {
                    (TriggerRow::Old, _) => old[position],
                    (TriggerRow::New, Some((_, value))) => value.as_datum(),
                    (TriggerRow::New, None) => new[position],
                };
                frame.load(variable, value)?;
            }
            let def = &self.table.def().triggers[at].program;
            let to_read = if fields().next().is_some() { Privileges::SELECT } else { Privileges::NONE };
            state.authorize_trigger(def, self.table.def(), Privileges::TRIGGER | to_read)?;
            state.inside("trigger", Loan::Whole(transaction), |host| {
                interpreter::run(def, &mut frame, host, &mut Discard)
            })?;
            for (variable, (_, position)) in fields() {
                if frame.is_assigned(variable) {
                    state.authorize_trigger(def, self.table.def(), Privileges::UPDATE)?;
                    assigned.retain(|(column, _)| *column != position);
                    assigned.push((position, frame.take(variable)));
                }
            }
        }
        Ok(assigned)
    }
}
