//! The SHOW statements that give some columns of a table of `information_schema`, under other headings.

use std::collections::BTreeSet;

use varve_syntax::ast::TableName;
use varve_types::{Collation, Result, like};

use crate::directory::{self, Object, Selection};
use crate::listing::Listing;
use crate::session::State;
use crate::system::{self, Shown, columns, server, statistics, tables};

pub(super) fn databases(state: &State) -> Result<Listing> {
    tables::SCHEMATA.show(&[("Database", "SCHEMA_NAME")], state)
}

pub(super) fn tables(
    database: Option<&str>,
    pattern: Option<&[u8]>,
    full: bool,
    state: &State,
) -> Result<Listing> {
    let sought = Sought::new(database, pattern, state)?;
    let mut heading = format!("Tables_in_{}", sought.database);
    heading.extend(sought.pattern.as_ref().map(|pattern| format!(" ({})", String::from_utf8_lossy(pattern))));
    sought.show(&[(&*heading, "TABLE_NAME"), ("Table_type", "TABLE_TYPE")][..if full { 2 } else { 1 }], state)
}

pub(super) fn table_status(database: Option<&str>, pattern: Option<&[u8]>, state: &State) -> Result<Listing> {
    let shown = [
        ("Name", "TABLE_NAME"),
        ("Engine", "ENGINE"),
        ("Version", "VERSION"),
        ("Row_format", "ROW_FORMAT"),
        ("Rows", "TABLE_ROWS"),
        ("Avg_row_length", "AVG_ROW_LENGTH"),
        ("Data_length", "DATA_LENGTH"),
        ("Max_data_length", "MAX_DATA_LENGTH"),
        ("Index_length", "INDEX_LENGTH"),
        ("Data_free", "DATA_FREE"),
        ("Auto_increment", "AUTO_INCREMENT"),
        ("Create_time", "CREATE_TIME"),
        ("Update_time", "UPDATE_TIME"),
        ("Check_time", "CHECK_TIME"),
        ("Collation", "TABLE_COLLATION"),
        ("Checksum", "CHECKSUM"),
        ("Create_options", "CREATE_OPTIONS"),
        ("Comment", "TABLE_COMMENT"),
    ];
    Sought::new(database, pattern, state)?.show(&shown, state)
}

/// The tables of one database whose names are like a pattern.
struct Sought {
    database: String,
    pattern: Option<Vec<u8>>,
}

impl Sought {
    fn new(database: Option<&str>, pattern: Option<&[u8]>, state: &State) -> Result<Self> {
        let database = directory::database_named(database, state)?.name;
        let spelled = if database == system::DATABASE { <[u8]>::to_ascii_uppercase } else { <[u8]>::to_vec };
        Ok(Self { pattern: pattern.map(spelled), database })
    }

    fn show(self, shown: Shown<'_>, state: &State) -> Result<Listing> {
        let Self { database, pattern } = self;
        let objects = pattern.as_deref().and_then(only_match).map(|name| BTreeSet::from([name]));
        let selection = Selection { databases: Some(BTreeSet::from([database])), objects };
        let matches = |object: &Object| {
            let name = object.name().as_bytes();
            pattern.as_ref().is_none_or(|pattern| like(name, pattern, Some('\\'), Collation::Utf8mb4NoPadBin))
        };
        tables::TABLES.show_some(shown, state, |rows| {
            directory::objects(&selection, state)
                .filter(matches)
                .try_for_each(|it| tables::describe(&it, rows))
        })
    }
}

/// The one name that a pattern with no wildcard matches. A dump asks so about each table in turn.
fn only_match(pattern: &[u8]) -> Option<String> {
    let (mut name, mut characters) = (String::new(), str::from_utf8(pattern).ok()?.chars());
    while let Some(character) = characters.next() {
        name.push(match character {
            '%' | '_' => return None,
            '\\' => characters.next()?,
            plain => plain,
        });
    }
    Some(name)
}

pub(super) fn columns(name: &TableName<'_>, full: bool, state: &State) -> Result<Listing> {
    let mut shown = vec![
        ("Field", "COLUMN_NAME"),
        ("Type", "COLUMN_TYPE"),
        ("Null", "IS_NULLABLE"),
        ("Key", "COLUMN_KEY"),
        ("Default", "COLUMN_DEFAULT"),
        ("Extra", "EXTRA"),
    ];
    if full {
        shown.insert(2, ("Collation", "COLLATION_NAME"));
        shown.extend([("Privileges", "PRIVILEGES"), ("Comment", "COLUMN_COMMENT")]);
    }
    let object = Object::named(name, state)?;
    columns::COLUMNS.show_some(&shown, state, |rows| columns::describe(&object, rows))
}

pub(super) fn indexes(name: &TableName<'_>, state: &State) -> Result<Listing> {
    let shown = [
        ("Table", "TABLE_NAME"),
        ("Non_unique", "NON_UNIQUE"),
        ("Key_name", "INDEX_NAME"),
        ("Seq_in_index", "SEQ_IN_INDEX"),
        ("Column_name", "COLUMN_NAME"),
        ("Collation", "COLLATION"),
        ("Cardinality", "CARDINALITY"),
        ("Sub_part", "SUB_PART"),
        ("Packed", "PACKED"),
        ("Null", "NULLABLE"),
        ("Index_type", "INDEX_TYPE"),
        ("Comment", "COMMENT"),
        ("Index_comment", "INDEX_COMMENT"),
        ("Visible", "IS_VISIBLE"),
        ("Expression", "EXPRESSION"),
    ];
    let object = Object::named(name, state)?;
    statistics::STATISTICS.show_some(&shown, state, |rows| statistics::describe(&object, rows))
}

/// As in MySQL, the database need not exist.
pub(super) fn events(database: Option<&str>, state: &State) -> Result<Listing> {
    let shown = [
        ("Db", "EVENT_SCHEMA"),
        ("Name", "EVENT_NAME"),
        ("Definer", "DEFINER"),
        ("Time zone", "TIME_ZONE"),
        ("Type", "EVENT_TYPE"),
        ("Execute at", "EXECUTE_AT"),
        ("Interval value", "INTERVAL_VALUE"),
        ("Interval field", "INTERVAL_FIELD"),
        ("Starts", "STARTS"),
        ("Ends", "ENDS"),
        ("Status", "STATUS"),
        ("Originator", "ORIGINATOR"),
        ("character_set_client", "CHARACTER_SET_CLIENT"),
        ("collation_connection", "COLLATION_CONNECTION"),
        ("Database Collation", "DATABASE_COLLATION"),
    ];
    state.or_current(database)?;
    system::EVENTS.show(&shown, state)
}

pub(super) fn engines(state: &State) -> Result<Listing> {
    let shown = [
        ("Engine", "ENGINE"),
        ("Support", "SUPPORT"),
        ("Comment", "COMMENT"),
        ("Transactions", "TRANSACTIONS"),
        ("XA", "XA"),
        ("Savepoints", "SAVEPOINTS"),
    ];
    server::ENGINES.show(&shown, state)
}

pub(super) fn collations(state: &State) -> Result<Listing> {
    let shown = [
        ("Collation", "COLLATION_NAME"),
        ("Charset", "CHARACTER_SET_NAME"),
        ("Id", "ID"),
        ("Default", "IS_DEFAULT"),
        ("Compiled", "IS_COMPILED"),
        ("Sortlen", "SORTLEN"),
        ("Pad_attribute", "PAD_ATTRIBUTE"),
    ];
    server::COLLATIONS.show(&shown, state)
}

pub(super) fn charsets(state: &State) -> Result<Listing> {
    let shown = [
        ("Charset", "CHARACTER_SET_NAME"),
        ("Description", "DESCRIPTION"),
        ("Default collation", "DEFAULT_COLLATE_NAME"),
        ("Maxlen", "MAXLEN"),
    ];
    server::CHARACTER_SETS.show(&shown, state)
}
