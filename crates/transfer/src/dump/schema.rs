//! Reads what the databases hold, and writes it as the statements that make it again.

use std::collections::HashMap;

use varve_wire::Client;

use super::PREAMBLE;
use super::accounts::{self, Accounts};
use super::folder::{ACCOUNTS_SCRIPT, PROGRAMS_SCRIPT, TABLES_SCRIPT};
use super::journal::Request;
use super::programs::Programs;
use super::table::{Column, Form, KeyColumn, Table};
use crate::archive::ask::{Ask, Row};
use crate::archive::tokens::{Token, Tokens};
use crate::archive::{Context, Error, MYSQL_SYS, Result, SYSTEM_DATABASES, full_name, some_of};
use crate::quote::{identifier, string};

const TRANSACTIONAL_ENGINES: [&str; 2] = ["InnoDB", "ROCKSDB"];
/// Comparing a column of one of these types with a literal does not follow its index's order.
const UNORDERED_TYPES: [&str; 5] = ["enum", "set", "float", "double", "bit"];

/// All that can change while the tables' definitions are locked.
#[derive(PartialEq)]
pub struct Listing {
    databases: Vec<Database>,
    programs: Programs,
    accounts: Option<Accounts>,
}

#[derive(PartialEq)]
struct Database {
    name: String,
    definition: String,
    tables: Vec<String>,
}

pub struct Schema {
    pub databases: Vec<String>,
    pub tables: Vec<Table>,
    /// With their files' names.
    pub scripts: Vec<(&'static str, Vec<u8>)>,
    /// What the dump cannot vouch for.
    pub notes: Vec<String>,
}

impl Listing {
    pub fn read(client: &mut Client, request: &Request) -> Result<Self> {
        let mut names = client.list("SHOW DATABASES")?;
        names.retain(|name| !SYSTEM_DATABASES.contains(&&**name));
        if let Some(name) = request.databases.iter().find(|name| !names.contains(name)) {
            return Err(Error::Refused(match SYSTEM_DATABASES.contains(&&**name) {
                true => format!("{name} describes the server, and cannot be dumped. See --accounts"),
                false => format!("there is no database {}, or this account cannot see it", identifier(name)),
            }));
        }
        names.retain(|name| request.databases.is_empty() || request.databases.contains(name));
        names.sort();
        let (mut databases, mut programs) = (Vec::new(), Programs::default());
        for name in names {
            let quoted = identifier(&name);
            let definition = client.row(format!("SHOW CREATE DATABASE IF NOT EXISTS {quoted}"))?.text(1);
            let mut objects = client.rows(format!("SHOW FULL TABLES FROM {quoted}"))?;
            objects.sort_by_cached_key(|row| row.text(0));
            if request.databases.is_empty() && objects.iter().any(|row| (&*name, &*row.text(0)) == MYSQL_SYS)
            {
                continue;
            }
            let named = |is_view: bool| -> Vec<String> {
                objects
                    .iter()
                    .filter(|row| (row.text(1) == "VIEW") == is_view)
                    .map(|row| row.text(0))
                    .collect()
            };
            programs.read(client, &name, &named(true))?;
            databases.push(Database { name, definition, tables: named(false) });
        }
        let accounts = request.has_accounts.then(|| accounts::read(client)).transpose()?;
        Ok(Self { databases, programs, accounts })
    }

    pub fn table_names(&self) -> Vec<String> {
        let names =
            self.databases.iter().flat_map(|it| it.tables.iter().map(|table| full_name(&it.name, table)));
        names.collect()
    }

    /// The tables' definitions must be locked.
    pub fn describe(mut self, client: &mut Client) -> Result<Schema> {
        let (mut script, mut tables, mut unsafe_tables) = (Vec::from(PREAMBLE), Vec::new(), Vec::new());
        let mut doubtful = Vec::new();
        for Database { name: database, definition, tables: names } in &self.databases {
            script.extend(format!("\n{definition};\nUSE {};\n", identifier(database)).bytes());
            let statuses = client.rows(format!(
                "SELECT TABLE_NAME, ENGINE, TABLE_ROWS, AVG_ROW_LENGTH FROM information_schema.TABLES \
                 WHERE TABLE_SCHEMA = {}",
                string(database)
            ))?;
            let statuses: HashMap<String, &Row> = statuses.iter().map(|row| (row.text(0), row)).collect();
            for name in names {
                let (full_name, status) = (full_name(database, name), statuses.get(name));
                let definition = client.row(format!("SHOW CREATE TABLE {full_name}")).within(&full_name)?;
                script.extend([b"\n", definition.bytes(1).unwrap_or_default(), b";\n"].concat());
                let columns = doubtful_columns(&definition.text(1));
                doubtful.extend(columns.iter().map(|column| format!("{full_name}.{}", identifier(column))));
                let mut table = describe_table(client, database, name).within(&full_name)?;
                if let Some(status) = status {
                    (table.estimated_rows, table.estimated_row_bytes) = (status.number(2), status.number(3));
                    if !TRANSACTIONAL_ENGINES.contains(&&*status.text(1)) {
                        unsafe_tables.push(full_name);
                    }
                }
                tables.push(table);
            }
        }
        let programs = self.programs.script(self.accounts.as_mut());
        let mut scripts = vec![(TABLES_SCRIPT, script), (PROGRAMS_SCRIPT, programs)];
        scripts.extend(self.accounts.map(|it| (ACCOUNTS_SCRIPT, it.script().into_bytes())));
        let mut notes = self.programs.notes;
        notes.extend(doubtful.iter().map(|column| {
            format!(
                "check the definition of {column}: its ? or U+FFFD may stand for a character that the server \
                 cannot show"
            )
        }));
        if !unsafe_tables.is_empty() {
            let names = some_of(&unsafe_tables);
            notes.push(format!(
                "these tables have no transactions, so the snapshot does not cover them: {names}"
            ));
        }
        Ok(Schema {
            databases: self.databases.into_iter().map(|it| it.name).collect(),
            tables,
            scripts,
            notes,
        })
    }
}

/// The ENUM, SET and generated columns in which SHOW CREATE TABLE may have replaced a character.
fn doubtful_columns(definition: &str) -> Vec<String> {
    let doubtful = |line: &str| {
        let tokens: Vec<Token<'_>> =
            Tokens::new(line.as_bytes()).take_while(|it| !it.is("COMMENT")).collect();
        let [name, rest @ ..] = &tokens[..] else { return None };
        let has_literals = rest.first()?.is_any(&["enum", "set"]) || rest.iter().any(|it| it.is("GENERATED"));
        let is_marked =
            |it: &Token<'_>| it.text.starts_with(b"'") && it.unquoted().contains(['?', '\u{FFFD}']);
        (has_literals && rest.iter().any(is_marked)).then(|| name.unquoted())
    };
    definition.lines().filter_map(doubtful).collect()
}

fn describe_table(client: &mut Client, database: &str, name: &str) -> Result<Table> {
    let full_name = full_name(database, name);
    // A column that the account may not read is not even shown, and must not be left out in silence.
    client.run(format!("SELECT * FROM {full_name} LIMIT 0"))?;
    let (mut columns, mut ordered) = (Vec::new(), Vec::new());
    for row in client.rows(format!("SHOW FULL COLUMNS FROM {full_name}"))? {
        let (column_type, collation, extra) = (row.text(1), row.text(2), row.text(6));
        let data_type = column_type.split(['(', ' ']).next().unwrap_or_default();
        let charset = collation.split('_').next().unwrap_or_default();
        let column = Column { name: row.text(0), form: Form::of(data_type, &column_type, charset) };
        if !UNORDERED_TYPES.contains(&data_type) {
            ordered.push(KeyColumn { column: column.clone(), column_type, collation, is_descending: false });
        }
        if !["VIRTUAL GENERATED", "STORED GENERATED"].iter().any(|it| extra.contains(it)) {
            columns.push(column);
        }
    }
    // The first index that could be a primary key is the one that orders the rows.
    let parts = client.rows(format!("SHOW INDEX FROM {full_name}"))?;
    let (non_unique, index_name, column_name, direction, prefix, nullable, visible) = (1, 2, 4, 5, 7, 9, 13);
    let could_be_primary = |index: &&[Row]| {
        index.iter().all(|part| {
            part.number(non_unique) == 0
                && part.text(nullable) != "YES"
                && (part.text(visible) != "NO" || part.text(index_name) == "PRIMARY")
        })
    };
    let mut indexes = parts.chunk_by(|a, b| a.bytes(index_name) == b.bytes(index_name));
    let index = indexes.find(could_be_primary).unwrap_or_default();
    let key = index.iter().take_while(|part| part.bytes(prefix).is_none()).map_while(|part| {
        let column = ordered.iter().find(|it| it.column.name == part.text(column_name))?.clone();
        Some(KeyColumn { is_descending: part.text(direction) == "D", ..column })
    });
    Ok(Table {
        database: database.into(),
        name: name.into(),
        columns,
        index: index.first().map(|part| part.text(index_name)).unwrap_or_default(),
        key: key.collect(),
        estimated_rows: 0,
        estimated_row_bytes: 0,
    })
}
