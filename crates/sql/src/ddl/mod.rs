//! Statements that create and drop databases, tables and indexes.
//!
//! This layer checks a definition by MySQL's rules. The store takes the locks and commits it.

mod column;
mod column_type;
mod index;
mod table;

use std::sync::Arc;

use varve_store::{DATABASE_EXISTS, DatabaseDef, Ddl, IndexKind, NO_DATABASE_TO_DROP, TABLE_EXISTS, Table};
use varve_syntax::ast::{CreateDatabase, CreateTable, KeyDef, TableName};
use varve_types::{Error, Level, Result};

use crate::charsets::chosen_collation;
use crate::errors;
use crate::outcome::{Info, Outcome};
use crate::session::State;

const MAX_NAME_CHARS: usize = 64;
const SYSTEM_DATABASES: [&str; 3] = ["information_schema", "mysql", "performance_schema"];

/// One schema-changing statement. The session has no transaction open.
pub(crate) struct SchemaChange<'a> {
    state: &'a State,
    ddl: Ddl<'a>,
}

impl<'a> SchemaChange<'a> {
    pub fn new(state: &'a State, sql: &[u8]) -> Self {
        let (signal, timeout) =
            (Arc::clone(&state.connection.signal), state.settings.lock_timeouts().metadata);
        let database = state.database.as_deref().unwrap_or_default();
        Self { state, ddl: Ddl::new(state.store(), signal, timeout, database, sql) }
    }

    pub fn create_database(mut self, create: &CreateDatabase<'_>) -> Result<Outcome> {
        check_name(&create.name, errors::wrong_database_name)?;
        refuse_system_database(&create.name)?;
        let collation = chosen_collation(create.charset.as_deref(), create.collation.as_deref())?;
        let collation = collation.unwrap_or(self.state.settings.server_collation);
        let created = self.ddl.create_database(DatabaseDef { name: create.name.to_string(), collation });
        self.excuse(created, create.if_not_exists, DATABASE_EXISTS)?;
        Ok(Outcome::affecting(1))
    }

    pub fn drop_database(mut self, name: &str, if_exists: bool) -> Result<Outcome> {
        let dropped = self.ddl.drop_database(name);
        Ok(Outcome::affecting(self.excuse(dropped, if_exists, NO_DATABASE_TO_DROP)? as u64))
    }

    pub fn create_table(mut self, create: &CreateTable<'_>) -> Result<Outcome> {
        let database = self.state.database_named(create.name.database.as_deref())?;
        let def = table::define(create, &database.def, self.state)?;
        let last_auto_value = create.options.auto_increment.unwrap_or(0).saturating_sub(1);
        let created = self.ddl.create_table(def, last_auto_value);
        self.excuse(created, create.if_not_exists, TABLE_EXISTS)?;
        Ok(Outcome::default())
    }

    pub fn drop_tables(mut self, names: &[TableName<'_>], if_exists: bool) -> Result<Outcome> {
        let qualified = |name| Ok((self.state.database_of(name)?, &*name.name));
        let written: Vec<(&str, &str)> = names.iter().map(qualified).collect::<Result<_>>()?;
        let mut names: Vec<_> = written.into_iter().zip(0_usize..).collect();
        // Two statements that lock in the same order cannot deadlock.
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(errors::not_unique_table(pair[0].0.1));
        }
        let (mut tables, mut missing) = (Vec::new(), Vec::new());
        for ((database, name), place) in names {
            match self.ddl.lock_table(database, name)? {
                Some(table) => tables.push(table),
                None => missing.push((place, format!("{database}.{name}"))),
            }
        }
        missing.sort_unstable();
        let missing: Vec<String> = missing.into_iter().map(|(_, name)| name).collect();
        self.report_missing(&missing, if_exists)?;
        if !tables.is_empty() {
            self.ddl.drop_tables(&tables)?;
        }
        Ok(Outcome::default())
    }

    pub fn drop_views(mut self, names: &[TableName<'_>], if_exists: bool) -> Result<Outcome> {
        let (catalog, mut views, mut missing) = (self.state.store().catalog(), Vec::new(), Vec::new());
        for name in names {
            let (database, name) = (self.state.database_of(name)?, &*name.name);
            if views.contains(&(database, name)) {
                return Err(errors::not_unique_table(name));
            }
            if catalog.table(database, name).is_some() {
                return Err(varve_store::wrong_object(database, name, "VIEW"));
            }
            match catalog.view(database, name) {
                Some(_) => views.push((database, name)),
                None => missing.push(format!("{database}.{name}")),
            }
        }
        self.report_missing(&missing, if_exists)?;
        self.ddl.drop_views(&views).map(|()| Outcome::default())
    }

    fn report_missing(&self, missing: &[String], if_exists: bool) -> Result<()> {
        if !if_exists && !missing.is_empty() {
            return Err(errors::unknown_table(missing.join(",")));
        }
        missing.iter().for_each(|name| self.state.diagnostics.push(Level::Note, errors::unknown_table(name)));
        Ok(())
    }

    pub fn truncate(mut self, name: &TableName<'_>) -> Result<Outcome> {
        let table = self.lock(name)?;
        self.ddl.truncate(table).map(|()| Outcome::default())
    }

    pub fn create_index(mut self, name: &TableName<'_>, key: &KeyDef<'_>) -> Result<Outcome> {
        self.state.database_named(name.database.as_deref())?;
        let table = self.lock(name)?;
        let index = index::define(key, table.def(), &self.state.diagnostics)?;
        self.state.store().blocking(|| self.ddl.create_index(table, index))?;
        Ok(self.altered())
    }

    pub fn drop_index(mut self, name: &TableName<'_>, index_name: &str) -> Result<Outcome> {
        self.state.database_named(name.database.as_deref())?;
        let table = self.lock(name)?;
        let def = table.def();
        let index = def.index(index_name).ok_or_else(|| errors::cannot_drop(index_name))?;
        index::check_auto_increment(&def.columns, def.indexes.iter().filter(|other| other.id != index.id))?;
        if index.kind == IndexKind::Primary {
            return Err(Error::unsupported("dropping a primary key"));
        }
        self.ddl.drop_index(Arc::clone(&table), index.id)?;
        Ok(self.altered())
    }

    fn lock(&mut self, name: &TableName<'_>) -> Result<Arc<Table>> {
        let database = self.state.database_of(name)?;
        self.ddl
            .lock_table(database, &name.name)?
            .ok_or_else(|| varve_store::unknown_table(database, &name.name))
    }

    /// IF EXISTS or IF NOT EXISTS turns one kind of error into a note.
    fn excuse<T: Default>(&self, result: Result<T>, is_excused: bool, code: u16) -> Result<T> {
        match result {
            Err(error) if is_excused && error.code() == code => {
                self.state.diagnostics.push(Level::Note, error);
                Ok(T::default())
            }
            other => other,
        }
    }

    fn altered(&self) -> Outcome {
        let info = Info::Records { records: 0, duplicates: 0, warnings: self.state.diagnostics.count() };
        Outcome { info: Some(info), ..Outcome::default() }
    }
}

/// MySQL has these, so they are not unknown, and their names are not free.
pub(crate) fn refuse_system_database(name: &str) -> Result<()> {
    match SYSTEM_DATABASES.iter().find(|system| system.eq_ignore_ascii_case(name)) {
        Some(system) => Err(Error::unsupported(format_args!("the database {system}"))),
        None => Ok(()),
    }
}

fn check_name<'n>(name: &'n str, wrong: fn(&'n str) -> Error) -> Result<()> {
    if name.chars().count() > MAX_NAME_CHARS {
        return Err(errors::name_too_long(name));
    }
    if name.is_empty() || name.ends_with(' ') || name.contains('\0') { Err(wrong(name)) } else { Ok(()) }
}

/// `None` if it is too long.
fn comment(text: Option<&[u8]>, max_chars: usize) -> Option<String> {
    let text = String::from_utf8_lossy(text.unwrap_or_default());
    (text.chars().count() <= max_chars).then(|| text.into_owned())
}
