//! The values of a running program's variables.

use smallvec::SmallVec;
use varve_expr::Kind;
use varve_store::Reservation;
use varve_syntax::ast::Fragment;
use varve_types::{Datum, Result, SqlType, Value};

use super::Program;
use crate::arena::Arena;
use crate::errors;
use crate::parameters::Param;
use crate::session::State;

pub(super) struct Frame<'p> {
    pub program: &'p Program,
    values: Vec<Value>,
    is_assigned: Vec<bool>,
    held_bytes: usize,
    memory: Reservation,
}

/// What a value holds on the heap.
pub(super) fn heap_bytes(value: Datum<'_>) -> usize {
    if let Datum::Bytes(bytes) | Datum::Json(bytes) = value { bytes.len() } else { 0 }
}

/// What the bytes of a hexadecimal literal are where a number is wanted.
pub(super) fn as_number(computed: (Value, SqlType)) -> (Value, SqlType) {
    let Value::Bytes(bytes) = &computed.0 else { return computed };
    let number = varve_expr::hex_literal(bytes.clone()).numeric();
    if let Kind::Const(value) = number.kind { (value, number.ty) } else { computed }
}

impl<'p> Frame<'p> {
    pub fn new(program: &'p Program, state: &State) -> Self {
        let count = program.variables.len();
        let (values, is_assigned) = (vec![Value::Null; count], vec![false; count]);
        Self { program, values, is_assigned, held_bytes: 0, memory: state.reservation() }
    }

    pub fn get(&self, variable: usize) -> Datum<'_> {
        self.values[variable].as_datum()
    }

    pub fn take(&mut self, variable: usize) -> Value {
        std::mem::replace(&mut self.values[variable], Value::Null)
    }

    pub fn ty(&self, variable: usize) -> SqlType {
        self.program.variables[variable].column.ty
    }

    /// Whether [`Self::assign`] has given it a value.
    pub fn is_assigned(&self, variable: usize) -> bool {
        self.is_assigned[variable]
    }

    /// Sets a variable to a value that has its type already.
    pub fn load(&mut self, variable: usize, value: Datum<'_>) -> Result<()> {
        let held_bytes = self.held_bytes + heap_bytes(value) - heap_bytes(self.get(variable));
        self.memory.resize(held_bytes)?;
        (self.held_bytes, self.values[variable]) = (held_bytes, value.to_value());
        Ok(())
    }

    /// Converts a value of type `from` as for a column, under the present `sql_mode`.
    pub fn assign(&mut self, variable: usize, value: Datum<'_>, from: &SqlType, state: &State) -> Result<()> {
        let declared = &self.program.variables[variable];
        if declared.is_fixed {
            return Err(errors::field_is_fixed(&declared.column.name));
        }
        let (arena, diagnostics) = (Arena::new(), &state.diagnostics);
        let was_strict = diagnostics.is_strict();
        diagnostics.set_strict(state.settings.sql_mode.is_strict());
        let converted = declared.column.convert(value, from, 1, diagnostics, state, &arena);
        diagnostics.set_strict(was_strict);
        self.load(variable, converted?)?;
        self.is_assigned[variable] = true;
        Ok(())
    }

    pub fn params(&self, fragment: &Fragment) -> SmallVec<[Param<'_>; 8]> {
        let param = |&(_, variable): &(_, usize)| {
            Param::of_variable(self.get(variable), &self.program.variables[variable].column)
        };
        fragment.variables.iter().map(param).collect()
    }
}
