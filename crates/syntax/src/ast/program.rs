//! The statements that define, show and run stored programs, and those of dynamic SQL.

use super::{Bytes, ColumnDef, Expr, Name, ShowFilter, TableName};

#[derive(Clone, Debug, PartialEq)]
pub enum ProgramStatement<'a> {
    Prepare {
        name: Name<'a>,
        text: Expr<'a>,
    },
    /// `arguments` are user variables.
    Execute {
        name: Name<'a>,
        arguments: Vec<Name<'a>>,
    },
    Deallocate(Name<'a>),
    Call(RoutineCall<'a>),
    Signal(Signal<'a>),
    GetDiagnostics(GetDiagnostics<'a>),
    Define(ProgramDefinition<'a>),
    Show(ProgramListing<'a>, Option<ShowFilter<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProgramDefinition<'a> {
    CreateRoutine(Box<CreateRoutine<'a>>),
    AlterRoutine { kind: RoutineKind, name: TableName<'a>, traits: RoutineTraits<'a> },
    DropRoutine { kind: RoutineKind, name: TableName<'a>, if_exists: bool },
    CreateTrigger(Box<CreateTrigger<'a>>),
    DropTrigger { name: TableName<'a>, if_exists: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProgramListing<'a> {
    CreateRoutine(RoutineKind, TableName<'a>),
    CreateTrigger(TableName<'a>),
    Routines(RoutineKind),
    Triggers { database: Option<Name<'a>> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoutineKind {
    Function,
    Procedure,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RoutineCall<'a> {
    pub name: TableName<'a>,
    pub args: Vec<Expr<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definer<'a> {
    pub user: Name<'a>,
    pub host: Name<'a>,
}

/// Its texts are as written, but for the marks of version comments.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateRoutine<'a> {
    pub kind: RoutineKind,
    pub name: TableName<'a>,
    pub if_not_exists: bool,
    /// Absent for the current user.
    pub definer: Option<Definer<'a>>,
    pub parameters: Vec<(ParameterMode, ColumnDef<'static>)>,
    pub parameters_text: Vec<u8>,
    pub returns: Option<ColumnDef<'static>>,
    pub traits: RoutineTraits<'a>,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterMode {
    In,
    Out,
    InOut,
}

/// Those of a routine's characteristics that were written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoutineTraits<'a> {
    pub is_deterministic: Option<bool>,
    /// In capitals, such as `READS SQL DATA`.
    pub data_access: Option<&'static str>,
    pub invoker_security: Option<bool>,
    pub comment: Option<Bytes<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTrigger<'a> {
    pub name: TableName<'a>,
    pub if_not_exists: bool,
    /// Absent for the current user.
    pub definer: Option<Definer<'a>>,
    pub timing: TriggerTiming,
    pub event: TriggerEvent,
    pub table: TableName<'a>,
    /// The trigger that it PRECEDES (before) or FOLLOWS (after).
    pub neighbour: Option<(TriggerTiming, Name<'a>)>,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerTiming {
    Before,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerEvent {
    Insert,
    Update,
    Delete,
}

/// SIGNAL or RESIGNAL. Items are named in capitals.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal<'a> {
    pub is_resignal: bool,
    /// Only RESIGNAL can lack one.
    pub sql_state: Option<String>,
    pub items: Vec<(&'static str, Expr<'a>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GetDiagnostics<'a> {
    pub is_stacked: bool,
    /// Absent if the items are of the whole statement.
    pub condition: Option<Expr<'a>>,
    /// Each item's name in capitals, with its variable: a user variable or a placeholder.
    pub items: Vec<(&'static str, Expr<'a>)>,
}
