//! Stored programs. A routine belongs to a database, and a trigger to its table's definition.
//!
//! The store keeps their text, and knows nothing of what it means.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use varve_types::{Collation, Error, Result, SqlMode};

use crate::catalog::{Catalog, Database};
use crate::ddl::Ddl;
use crate::schema::{ColumnDef, TableDef, same_name};
use crate::table::Table;
use crate::view::ViewSecurity;

/// What every kind of program has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramDef {
    pub database: String,
    pub name: String,
    /// SQL text, to be read and run under the four settings that follow.
    pub body: String,
    pub sql_mode: SqlMode,
    /// Only its character set counts.
    pub client_collation: Collation,
    pub collation: Collation,
    pub database_collation: Collation,
    /// `name@host`
    pub definer: String,
    pub security: ViewSecurity,
    /// In microseconds since 1970.
    pub created: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoutineDef {
    pub kind: RoutineKind,
    pub program: ProgramDef,
    pub parameters: Vec<(ParameterMode, ColumnDef)>,
    /// As they were written.
    pub parameters_text: String,
    /// Present for a function.
    pub returns: Option<ColumnDef>,
    pub is_deterministic: bool,
    /// Such as `READS SQL DATA`. As in MySQL, it binds nothing.
    pub data_access: String,
    pub comment: String,
    pub altered: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RoutineKind {
    Function,
    Procedure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterMode {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TriggerDef {
    pub event: TriggerEvent,
    pub timing: TriggerTiming,
    pub program: ProgramDef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TriggerEvent {
    Insert,
    Update,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TriggerTiming {
    Before,
    After,
}

impl RoutineKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "FUNCTION",
            Self::Procedure => "PROCEDURE",
        }
    }
}

impl ParameterMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::In => "IN",
            Self::Out => "OUT",
            Self::InOut => "INOUT",
        }
    }
}

impl TriggerEvent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "INSERT",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}

impl TriggerTiming {
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "BEFORE",
            Self::After => "AFTER",
        }
    }
}

/// A routine's kind, and its name in lower case.
pub(crate) type RoutineKey = (RoutineKind, String);

impl RoutineDef {
    pub(crate) fn key(&self) -> RoutineKey {
        (self.kind, self.program.name.to_lowercase())
    }
}

/// A schema change makes a new `Routine` and retires the old one.
pub struct Routine {
    def: RoutineDef,
    /// For the layer that runs it to keep what it has made of the text.
    pub compiled: OnceLock<Box<dyn Any + Send + Sync>>,
    retired: AtomicBool,
}

impl Routine {
    pub fn def(&self) -> &RoutineDef {
        &self.def
    }

    /// Whether the routine has been dropped or altered.
    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Acquire)
    }

    pub(crate) fn retire(&self) {
        self.retired.store(true, Ordering::Release);
    }
}

impl Database {
    pub fn routine(&self, kind: RoutineKind, name: &str) -> Option<&Arc<Routine>> {
        self.routines.get(&(kind, name.to_lowercase()))
    }

    /// Functions and then procedures, in order of name.
    pub fn routines(&self) -> impl Iterator<Item = &Arc<Routine>> {
        self.routines.values()
    }

    pub fn triggers(&self) -> impl Iterator<Item = (&Arc<Table>, &TriggerDef)> {
        self.tables
            .values()
            .flat_map(|table| table.def().triggers.iter().map(move |trigger| (table, trigger)))
    }

    pub fn trigger(&self, name: &str) -> Option<(&Arc<Table>, &TriggerDef)> {
        self.triggers().find(|(_, trigger)| same_name(&trigger.program.name, name))
    }
}

impl Catalog {
    pub(crate) fn add_routine(&mut self, def: RoutineDef) -> Result<()> {
        let routines = &mut self.database_mut(&def.program.database)?.routines;
        let (compiled, retired) = Default::default();
        routines.insert_mut(def.key(), Arc::new(Routine { def, compiled, retired }));
        Ok(())
    }
}

impl Ddl<'_> {
    /// Creates, alters or drops a routine. `revise` is given its definition, if it has one, and gives the next.
    pub fn change_routine(
        &mut self,
        (database, kind, name): (&str, RoutineKind, &str),
        revise: impl FnOnce(Option<&RoutineDef>) -> Result<Option<RoutineDef>>,
    ) -> Result<()> {
        self.change(&self.note, &[], |catalog, edit| {
            let database = catalog.database_mut(database)?;
            let old = database.routine(kind, name).cloned();
            let new = revise(old.as_deref().map(Routine::def))?;
            if let Some(old) = old {
                database.routines.remove_mut(&old.def.key());
                edit.drop_routine(&old);
            }
            new.map_or(Ok(()), |def| {
                edit.put_routine(&def);
                catalog.add_routine(def)
            })
        })
    }

    /// Replaces the triggers of a table that [`Self::lock_table`] returned.
    pub fn set_triggers(&mut self, table: &Arc<Table>, triggers: Vec<TriggerDef>) -> Result<()> {
        self.change(&self.note, std::slice::from_ref(table), |catalog, edit| {
            let def = TableDef { triggers, ..table.def().clone() };
            catalog.remove_table(table.def())?;
            let others = catalog.database_mut(&def.database)?;
            let is_taken = |(at, trigger): (usize, &TriggerDef)| {
                let name = &trigger.program.name;
                others.trigger(name).is_some()
                    || def.triggers[..at].iter().any(|earlier| same_name(&earlier.program.name, name))
            };
            if def.triggers.iter().enumerate().any(is_taken) {
                return Err(Error::new(1359, "HY000", "Trigger already exists"));
            }
            edit.put_table(&def);
            catalog.add_table(&Arc::new(table.redefined(def)))
        })
    }
}
