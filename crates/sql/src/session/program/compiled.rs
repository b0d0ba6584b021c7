//! A program made ready to run: its body parsed, and its variables typed.

use std::hash::{BuildHasher, Hash, Hasher};

use varve_store::{
    ColumnDef, ProgramDef, Routine, RoutineDef, TableDef, TriggerDef, TriggerEvent, TriggerTiming,
};
use varve_syntax::ast::{self, Body, BodyKind, Fragment, Local, TriggerRow};
use varve_syntax::parse_body;
use varve_types::Result;

use crate::{ddl, errors};

pub(crate) struct Program {
    pub body: Body,
    /// The parameters, then the body's variables, and last a function's result.
    pub(super) variables: Vec<Variable>,
    /// For each fragment, what its plan is cached under.
    pub(super) keys: Vec<Box<[u8]>>,
}

pub(super) struct Variable {
    pub column: ColumnDef,
    /// For a column of a trigger's row, which row, and its position there.
    pub field: Option<(TriggerRow, usize)>,
    pub is_fixed: bool,
}

impl Variable {
    fn plain(column: ColumnDef) -> Self {
        Self { column, field: None, is_fixed: false }
    }
}

impl Program {
    /// Compiles the routine the first time that any session asks.
    pub(super) fn of(routine: &Routine) -> Result<&Self> {
        let compiled = routine.compiled.get_or_init(|| Box::new(Self::of_routine(routine.def())));
        let compiled: &Result<Self> = compiled.downcast_ref().expect("nothing else is kept there");
        compiled.as_ref().map_err(Clone::clone)
    }

    pub fn of_routine(def: &RoutineDef) -> Result<Self> {
        let kind = if def.returns.is_some() { BodyKind::Function } else { BodyKind::Procedure };
        let parameters: Vec<_> = def.parameters.iter().map(|(_, column)| column).collect();
        let mut program = Self::new(&def.program, kind, &parameters, &[])?;
        program.variables.extend(def.returns.clone().map(Variable::plain));
        Ok(program)
    }

    pub fn of_trigger(def: &TriggerDef, table: &TableDef) -> Result<Self> {
        let timing = match def.timing {
            TriggerTiming::Before => ast::TriggerTiming::Before,
            TriggerTiming::After => ast::TriggerTiming::After,
        };
        let event = match def.event {
            TriggerEvent::Insert => ast::TriggerEvent::Insert,
            TriggerEvent::Update => ast::TriggerEvent::Update,
            TriggerEvent::Delete => ast::TriggerEvent::Delete,
        };
        Self::new(&def.program, BodyKind::Trigger(timing, event), &[], &table.columns)
    }

    fn new(
        def: &ProgramDef,
        kind: BodyKind,
        parameters: &[&ColumnDef],
        columns: &[ColumnDef],
    ) -> Result<Self> {
        let names: Vec<_> = parameters.iter().map(|column| &*column.name).collect();
        let body = parse_body(def.body.as_bytes(), def.sql_mode, kind, &names)?;
        let mut variables: Vec<_> =
            parameters.iter().map(|&column| Variable::plain(column.clone())).collect();
        for local in &body.variables {
            variables.push(match local {
                Local::Declared(column) => Variable::plain(ddl::variable(column, def)?),
                Local::Field(row, name) => {
                    let unknown =
                        || errors::unknown_column(name, if *row == TriggerRow::Old { "OLD" } else { "NEW" });
                    let is_named = |it: &ColumnDef| varve_store::same_name(&it.name, name) && !it.is_hidden;
                    let position = columns.iter().position(is_named).ok_or_else(unknown)?;
                    let is_before = matches!(kind, BodyKind::Trigger(ast::TriggerTiming::Before, _));
                    Variable {
                        column: columns[position].clone(),
                        field: Some((*row, position)),
                        is_fixed: *row == TriggerRow::Old || !is_before,
                    }
                }
            });
        }
        let keys = body.fragments.iter().map(|fragment| key(fragment, &variables)).collect();
        Ok(Self { body, variables, keys })
    }
}

/// All that decides a fragment's meaning, besides what the plan cache knows itself. No fingerprint starts with NUL.
fn key(fragment: &Fragment, variables: &[Variable]) -> Box<[u8]> {
    // A plan checks its parameters' types. Their hash only keeps programs that differ in them from evicting each other.
    let mut types = foldhash::fast::FixedState::default().build_hasher();
    let mut names = String::new();
    for (name, number) in &fragment.variables {
        let column = &variables[*number].column;
        column.ty.hash(&mut types);
        names += &format!("{:?}{:?}", name.row, name.name);
        if !column.style.is_plain() {
            names += &format!("{:?}", column.style);
        }
    }
    [&[0, fragment.role as u8], &types.finish().to_le_bytes()[..], names.as_bytes(), &[0], &fragment.text]
        .concat()
        .into()
}
