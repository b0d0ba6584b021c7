//! SET, SHOW and the characteristics of transactions.

use super::{Expr, Limit, Name, SystemVariable, TableName};

/// LOCAL is SESSION.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Session,
    Global,
    Persist,
    PersistOnly,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetItem<'a> {
    /// The scope is absent only for `@@name`. A bare word as the value (`ON`, `utf8mb4`) arrives
    /// as a string, and DEFAULT as [`ExprKind::Default`](super::ExprKind::Default).
    System {
        variable: SystemVariable<'a>,
        value: Expr<'a>,
    },
    User {
        name: Name<'a>,
        value: Expr<'a>,
    },
    /// No character set means DEFAULT.
    Names {
        charset: Option<Name<'a>>,
        collation: Option<Name<'a>>,
    },
    /// No character set means DEFAULT.
    CharacterSet(Option<Name<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetTransaction {
    /// With no scope, only the next transaction is affected.
    pub scope: Option<Scope>,
    pub isolation: Option<IsolationLevel>,
    pub access: Option<AccessMode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsolationLevel {
    ReadUncommitted,
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessMode {
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Show<'a> {
    pub kind: ShowKind<'a>,
    pub filter: Option<ShowFilter<'a>>,
}

/// A separate `FROM database` is folded into the table's name.
#[derive(Clone, Debug, PartialEq)]
pub enum ShowKind<'a> {
    Databases,
    Tables {
        database: Option<Name<'a>>,
        full: bool,
    },
    Columns {
        table: TableName<'a>,
        full: bool,
    },
    Index(TableName<'a>),
    CreateTable(TableName<'a>),
    CreateView(TableName<'a>),
    CreateDatabase {
        name: Name<'a>,
        if_not_exists: bool,
    },
    TableStatus {
        database: Option<Name<'a>>,
    },
    Events {
        database: Option<Name<'a>>,
    },
    Variables {
        global: bool,
    },
    Status {
        global: bool,
    },
    /// `SHOW COUNT(*) WARNINGS`
    WarningCount {
        errors_only: bool,
    },
    /// SHOW WARNINGS and SHOW ERRORS.
    Warnings {
        errors_only: bool,
        limit: Option<Limit<'a>>,
    },
    Engines,
    /// `SHOW ENGINE VARVE STATUS`
    EngineStatus,
    Collation,
    CharacterSet,
    DdlJobs,
    ProcessList {
        full: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ShowFilter<'a> {
    Like(super::Bytes<'a>),
    Where(Expr<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableLock<'a> {
    pub name: TableName<'a>,
    pub alias: Option<Name<'a>>,
    pub for_writing: bool,
}

/// What is asked of a schema change that is under way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobCommand {
    Pause,
    Resume,
    Cancel,
}
