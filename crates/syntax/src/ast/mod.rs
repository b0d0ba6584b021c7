//! The syntax tree: plain data that borrows the statement's text.
//!
//! The tree says what was written and nothing of what it means: no name is
//! resolved and no type is checked. The parser bounds its depth, so code that
//! walks it may recurse.

mod account;
mod admin;
mod alter;
mod body;
mod ddl;
mod dml;
mod expr;
mod file;
mod flush;
mod json;
mod program;
mod query;
mod replication;
mod resource_group;
mod walk;

use std::borrow::Cow;

pub use account::*;
pub use admin::*;
pub use alter::*;
pub use body::*;
pub use ddl::*;
pub use dml::*;
pub use expr::*;
pub use file::*;
pub use flush::*;
pub use json::*;
pub use program::*;
pub use query::*;
pub use replication::*;
pub use resource_group::*;

/// An identifier, without its quotes and in the case it was written.
pub type Name<'a> = Cow<'a, str>;

/// The value of a string literal, in the client's character set.
pub type Bytes<'a> = Cow<'a, [u8]>;

/// A range of bytes in the text that was parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn of(self, sql: &[u8]) -> &[u8] {
        &sql[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableName<'a> {
    pub database: Option<Name<'a>>,
    pub name: Name<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainFormat {
    Table,
    Tree,
    /// A tree, with what happened when the query was run.
    Analyze,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement<'a> {
    /// Nothing but comments, which MySQL answers with OK.
    Empty,
    /// With the variables of its INTO, if it has one.
    Select(Box<Query<'a>>, Vec<Name<'a>>),
    /// SELECT ... INTO a file.
    Export(Box<Export<'a>>),
    Insert(Box<Insert<'a>>),
    Load(Box<Load<'a>>),
    Update(Box<Update<'a>>),
    Delete(Box<Delete<'a>>),
    Do(Vec<Expr<'a>>),
    /// EXPLAIN of a SELECT, INSERT, UPDATE or DELETE. `DESCRIBE t` is [`ShowKind::Columns`].
    Explain(Box<Statement<'a>>, ExplainFormat),

    CreateDatabase(CreateDatabase<'a>),
    DropDatabase {
        name: Name<'a>,
        if_exists: bool,
    },
    CreateTable(Box<CreateTable<'a>>),
    CreateView(Box<CreateView<'a>>),
    DropTable {
        tables: Vec<TableName<'a>>,
        if_exists: bool,
    },
    DropView {
        views: Vec<TableName<'a>>,
        if_exists: bool,
    },
    Truncate(TableName<'a>),
    Program(Box<ProgramStatement<'a>>),
    /// Also CREATE INDEX and DROP INDEX.
    AlterTable(Box<AlterTable<'a>>),
    /// Each table or view with its new name.
    RenameTable(Vec<(TableName<'a>, TableName<'a>)>),
    AlterDatabase {
        name: Option<Name<'a>>,
        options: Box<TableOptions<'a>>,
    },
    Maintain {
        action: Maintenance,
        tables: Vec<TableName<'a>>,
        histograms: Option<Box<HistogramChange<'a>>>,
    },

    Begin {
        access: Option<AccessMode>,
        consistent_snapshot: bool,
        /// The session whose snapshot it joins.
        from_session: Option<Expr<'a>>,
    },
    /// `chain` is AND CHAIN.
    Commit {
        chain: bool,
    },
    Rollback {
        chain: bool,
    },
    Savepoint(Name<'a>),
    RollbackToSavepoint(Name<'a>),
    ReleaseSavepoint(Name<'a>),

    /// CREATE or DROP of TEMPORARY tables.
    Temporary(Box<Statement<'a>>),
    LockTables(Vec<TableLock<'a>>),
    UnlockTables,
    Flush(Flush<'a>),

    ResourceGroup(Box<GroupStatement>),
    SteerJob {
        command: JobCommand,
        id: u64,
    },
    Account(Box<AccountStatement>),
    Replication(Box<ReplicationStatement<'a>>),

    Use(Name<'a>),
    Set(Vec<SetItem<'a>>),
    SetTransaction(SetTransaction),
    Show(Box<Show<'a>>),
    Kill {
        query_only: bool,
        id: Expr<'a>,
    },
}

impl Statement<'_> {
    /// Whether the hint SET_VAR is honoured in it. Any other that has one is refused.
    pub fn takes_variable_hints(&self) -> bool {
        matches!(self, Self::Select(..) | Self::Export(_) | Self::Do(_) | Self::Explain(..))
            || matches!(self, Self::Insert(_) | Self::Update(_) | Self::Delete(_))
    }
}
