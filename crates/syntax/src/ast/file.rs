//! LOAD DATA, and SELECT ... INTO a file.

use super::{Assignment, Bytes, ColumnName, Name, Query, TableName};

#[derive(Clone, Debug, PartialEq)]
pub struct Load<'a> {
    /// The file is the client's.
    pub is_local: bool,
    pub file: Bytes<'a>,
    pub replace: bool,
    pub ignore: bool,
    pub table: TableName<'a>,
    pub format: FileFormat<'a>,
    pub ignored_lines: u64,
    /// Empty if there is no list, or an empty one.
    pub fields: Vec<LoadField<'a>>,
    pub assignments: Vec<Assignment<'a>>,
}

/// What takes a field of each row.
#[derive(Clone, Debug, PartialEq)]
pub enum LoadField<'a> {
    Column(ColumnName<'a>),
    Variable(Name<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Export<'a> {
    pub query: Query<'a>,
    pub into: IntoFile<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IntoFile<'a> {
    pub file: Bytes<'a>,
    /// Absent for DUMPFILE.
    pub format: Option<FileFormat<'a>>,
}

/// The clauses CHARACTER SET, FIELDS and LINES.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileFormat<'a> {
    pub charset: Option<Name<'a>>,
    pub field_end: Option<Separator<'a>>,
    pub enclosure: Option<Separator<'a>>,
    /// OPTIONALLY
    pub encloses_only_strings: bool,
    pub escape: Option<Separator<'a>>,
    pub line_start: Option<Separator<'a>>,
    pub line_end: Option<Separator<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Separator<'a> {
    Text(Bytes<'a>),
    /// Written in hexadecimal or in bits.
    Binary(Vec<u8>),
}
