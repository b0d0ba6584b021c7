//! ALTER TABLE, and the statements that are short for it.

use super::{ColumnDef, ColumnDefault, Constraints, Name, TableName, TableOptions};

#[derive(Clone, Debug, PartialEq)]
pub struct AlterTable<'a> {
    pub name: TableName<'a>,
    pub actions: Vec<AlterAction<'a>>,
    pub added: Constraints<'a>,
    pub options: TableOptions<'a>,
    /// CONVERT TO CHARACTER SET, which is in `options`.
    pub converts: bool,
    pub new_name: Option<TableName<'a>>,
    /// FORCE, or WITH VALIDATION
    pub rebuilds: bool,
    /// Each column, and whether it descends.
    pub order_by: Vec<(Name<'a>, bool)>,
    pub algorithm: Option<Name<'a>>,
    pub lock: Option<Name<'a>>,
    /// It was written as CREATE INDEX or DROP INDEX.
    pub is_index_statement: bool,
}

impl<'a> AlterTable<'a> {
    pub(crate) fn new(name: TableName<'a>) -> Self {
        Self {
            name,
            actions: Vec::new(),
            added: Constraints::default(),
            options: TableOptions::default(),
            converts: false,
            new_name: None,
            rebuilds: false,
            order_by: Vec::new(),
            algorithm: None,
            lock: None,
            is_index_statement: false,
        }
    }
}

/// The name that an action starts from is the one from before the statement.
#[derive(Clone, Debug, PartialEq)]
pub enum AlterAction<'a> {
    /// ADD, or with an old name CHANGE and MODIFY.
    DefineColumn {
        old_name: Option<Name<'a>>,
        column: Box<ColumnDef<'a>>,
        place: Option<Place<'a>>,
    },
    AlterColumn(Name<'a>, ColumnChange<'a>),
    DropColumn(Name<'a>),
    /// The primary key's name is PRIMARY.
    DropIndex(Name<'a>),
    RenameIndex {
        from: Name<'a>,
        to: Name<'a>,
    },
    SetIndexVisible(Name<'a>, bool),
    DropForeignKey(Name<'a>),
    DropCheck(Name<'a>),
    DropConstraint(Name<'a>),
    /// `is_check` tells ALTER CHECK from ALTER CONSTRAINT.
    Enforce {
        name: Name<'a>,
        is_check: bool,
        is_enforced: bool,
    },
    /// DISABLE KEYS or ENABLE KEYS, which InnoDB ignores too.
    ToggleKeys,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange<'a> {
    Rename(Name<'a>),
    SetDefault(Option<ColumnDefault<'a>>),
    SetVisible(bool),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place<'a> {
    First,
    After(Name<'a>),
}
