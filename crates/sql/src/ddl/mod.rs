//! Statements that create, change and drop databases and tables.
//!
//! This layer checks a definition by MySQL's rules. The store takes the locks and commits it.

mod alter;
mod column;
mod column_type;
mod foreign_key;
mod formula;
mod index;
mod job;
mod marker;
mod program;
mod rebuild;
mod redefine;
mod rename;
mod select;
mod storage;
mod table;
mod view;
mod work;

use std::sync::Arc;

use varve_store::{
    Admission, Catalog, ColumnDef, ConstraintKind, DATABASE_EXISTS, DatabaseDef, Ddl, NO_DATABASE_TO_DROP,
    Note, QualifiedName, TABLE_EXISTS, Table, TableDef, same_name,
};
use varve_syntax::ast::{CreateDatabase, CreateTable, TableName, TableOptions};
use varve_types::temporal::Clock;
use varve_types::{Error, Level, Result};

pub(crate) use column::{json_column_type, variable};
pub(crate) use marker::Marker;
pub(crate) use program::routine_kind;
pub(crate) use select::computed_type;

use crate::charsets::chosen_collation;
use crate::errors;
use crate::outcome::Outcome;
use crate::session::State;
use crate::system::mysql;

const MAX_NAME_CHARS: usize = 64;
const SYSTEM_DATABASES: [&str; 3] = ["information_schema", "mysql", "performance_schema"];

/// One schema-changing statement. The session has no transaction open.
pub(crate) struct SchemaChange<'a> {
    state: &'a State,
    ddl: Ddl<'a>,
}

impl<'a> SchemaChange<'a> {
    /// `note` is what the binary log will say of it.
    pub fn new(state: &'a State, note: Note) -> Self {
        let (signal, timeout) =
            (Arc::clone(&state.connection.signal), state.settings.lock_timeouts().metadata);
        Self { state, ddl: Ddl::new(state.store(), signal, timeout, note) }
    }

    pub fn admitted(mut self, admission: Option<Admission>) -> Self {
        self.ddl.admission = admission;
        self
    }

    pub fn create_database(mut self, create: &CreateDatabase<'_>) -> Result<Outcome> {
        check_name(&create.name, errors::wrong_database_name)?;
        if create.name == mysql::DATABASE {
            if !create.if_not_exists {
                return Err(errors::system_schema_rejected(&create.name));
            }
            self.state.diagnostics.push(Level::Note, varve_store::database_exists(&create.name));
            return Ok(Outcome::affecting(1));
        }
        refuse_system_database(&create.name)?;
        let collation = chosen_collation(create.charset.as_deref(), create.collation.as_deref())?;
        let collation = collation.unwrap_or(self.state.settings.server_collation);
        let created = self.ddl.create_database(DatabaseDef { name: create.name.to_string(), collation });
        self.excuse(created, create.if_not_exists, DATABASE_EXISTS)?;
        Ok(Outcome::affecting(1))
    }

    pub fn alter_database(mut self, name: Option<&str>, options: &TableOptions<'_>) -> Result<Outcome> {
        let mut def = self.state.database_named(name)?.def.clone();
        def.collation = chosen_collation(options.charset.as_deref(), options.collation.as_deref())?
            .unwrap_or(def.collation);
        self.ddl.alter_database(def).map(|()| Outcome::affecting(1))
    }

    pub fn drop_database(mut self, name: &str, if_exists: bool) -> Result<Outcome> {
        if name == mysql::DATABASE {
            return Err(errors::system_schema_rejected(name));
        }
        let dropped = self.ddl.drop_database(name, |catalog| {
            let tables = catalog.database(name).into_iter().flat_map(|database| database.tables.values());
            refuse_orphans(tables, catalog, |child| child.database != name, self.state)
        });
        Ok(Outcome::affecting(self.excuse(dropped, if_exists, NO_DATABASE_TO_DROP)? as u64))
    }

    pub fn create_table(mut self, create: &CreateTable<'_>) -> Result<Outcome> {
        let created = self.define_table(create, Vec::new()).and_then(|def| {
            let last_auto_value = create.options.auto_increment.unwrap_or(0).saturating_sub(1);
            let draft = self.ddl.draft_table(def, last_auto_value)?;
            if create.like.iter().any(|model| self.state.is_temporary_name(model)) {
                self.state.note_new_table(draft.table(), &mut self.ddl.note);
                self.state.end_note(&mut self.ddl.note);
            }
            self.ddl.publish(vec![draft], Vec::new(), None)
        });
        self.excuse(created, create.if_not_exists, TABLE_EXISTS)?;
        Ok(Outcome::default())
    }

    /// Locks the tables that foreign keys will tie to it.
    fn define_table(&mut self, create: &CreateTable<'_>, selected: Vec<ColumnDef>) -> Result<TableDef> {
        let (state, name) = (self.state, self.unshadowed(&create.name)?);
        let database = state.database_named(Some(&name.database))?;
        let mut def = match create.like.as_ref().map(|model| self.qualified(model)).transpose()? {
            Some(model) if model == name => return Err(errors::not_unique_table(&name.name)),
            Some(model) => {
                let model = self.base_table(&model)?;
                let def = table::like(model.def(), &name.database, &name.name)?;
                self.ddl.rely_on(move |_| !model.is_retired());
                def
            }
            None => {
                // With a query, it is logged as the table that it made.
                if create.select.is_none() {
                    let DatabaseDef { name, collation } = database.def.clone();
                    self.ddl.rely_on(move |now| {
                        now.database(&name).is_none_or(|it| it.def.collation == collation)
                    });
                }
                table::define(create, &database.def, state)?
            }
        };
        if database.has(&name.name) {
            return Err(varve_store::table_exists(&name.name));
        }
        def.created = Some(state.now());
        select::add_columns(&mut def, selected);
        table::complete(&mut def, &create.constraints, &[], state)?;
        storage::apply_options(&create.options, &mut def)?;
        self.check_constraint_names(&[&def], &[])?;
        let names: Vec<_> = def.foreign_keys.iter().map(|key| key.parent.clone()).chain([name]).collect();
        self.ddl.lock_with_relatives(&names)?;
        let relatives: Vec<TableDef> = self.ddl.locked().iter().map(|table| table.def().clone()).collect();
        foreign_key::respell(&mut def, &relatives);
        foreign_key::validate(&def, None, &relatives, state).map(|()| def)
    }

    /// A database's checks have distinct names, and so have its foreign keys. `new` replace `old`.
    fn check_constraint_names(&self, new: &[&TableDef], old: &[&TableDef]) -> Result<()> {
        let catalog = self.state.store().catalog();
        for (at, table) in new.iter().enumerate() {
            let neighbours = || new[..at].iter().filter(|it| it.database == table.database);
            for (kind, name) in table.constraint_names() {
                let owner = catalog.database(&table.database).and_then(|it| it.constraint_owner(kind, name));
                let mut earlier = neighbours().flat_map(|it| it.constraint_names());
                if owner.is_some_and(|owner| old.iter().all(|old| old.id != owner))
                    || earlier.any(|other| other.0 == kind && same_name(other.1, name))
                {
                    return Err(match kind {
                        ConstraintKind::Check => errors::duplicate_check(name),
                        ConstraintKind::ForeignKey => errors::duplicate_foreign_key(name),
                    });
                }
            }
        }
        Ok(())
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
                None => {
                    missing.push((place, format!("{database}.{name}")));
                    let name = QualifiedName::new(database, name);
                    self.ddl.rely_on(move |now| now.find(&name).is_none());
                }
            }
        }
        missing.sort_unstable();
        let missing: Vec<String> = missing.into_iter().map(|(_, name)| name).collect();
        self.report_missing(&missing, if_exists)?;
        let is_spared = |child: &TableDef| !tables.iter().any(|table| table.def().id == child.id);
        refuse_orphans(tables.iter(), &self.state.store().catalog(), is_spared, self.state)?;
        if tables.is_empty() { self.ddl.log_only() } else { self.ddl.drop_tables(&tables) }
            .map(|()| Outcome::default())
    }

    pub fn drop_views(mut self, names: &[TableName<'_>], if_exists: bool) -> Result<Outcome> {
        let (catalog, mut views, mut missing) = (self.state.store().catalog(), Vec::new(), Vec::new());
        for name in names {
            let (database, name) = (self.state.or_current(name.database.as_deref())?, &*name.name);
            if views.contains(&(database, name)) {
                return Err(errors::not_unique_table(name));
            }
            if catalog.table(database, name).is_some() {
                return Err(varve_store::wrong_object(database, name, "VIEW"));
            }
            let (seen, is_there) =
                (QualifiedName::new(database, name), catalog.view(database, name).is_some());
            match is_there {
                true => views.push((database, name)),
                false => missing.push(format!("{database}.{name}")),
            }
            self.ddl.rely_on(move |now| {
                now.view(&seen.database, &seen.name).is_some() == is_there && now.find(&seen).is_none()
            });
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
        let name = self.qualified(name)?;
        let table = self.ddl.lock_table(&name.database, &name.name)?;
        let table = table.ok_or_else(|| varve_store::unknown_table(&name.database, &name.name))?;
        let catalog = self.state.store().catalog();
        if self.state.settings.foreign_key_checks
            && let Some((child, key)) =
                foreign_key::first_to(table.def(), &catalog, |child| child.id != table.def().id)
        {
            let key = format_args!("`{}`.`{}`, CONSTRAINT `{}`", child.database, child.name, key.name);
            return Err(errors::truncating_parent(key));
        }
        self.ddl.truncate(table).map(|()| Outcome::default())
    }

    fn qualified(&self, name: &TableName<'_>) -> Result<QualifiedName> {
        Ok(QualifiedName::new(self.state.database_of(name)?, &name.name))
    }

    /// The name as it is written, even if a temporary table hides it.
    fn unshadowed(&self, name: &TableName<'_>) -> Result<QualifiedName> {
        Ok(QualifiedName::new(self.state.or_current(name.database.as_deref())?, &name.name))
    }

    fn base_table(&self, name: &QualifiedName) -> Result<Arc<Table>> {
        if self.state.store().catalog().view(&name.database, &name.name).is_some() {
            return Err(varve_store::wrong_object(&name.database, &name.name, "BASE TABLE"));
        }
        self.state.table_named(Some(&name.database), &name.name)
    }

    fn lock_base_table(&mut self, name: &QualifiedName) -> Result<Arc<Table>> {
        self.base_table(name)?;
        let table = self.ddl.lock_table(&name.database, &name.name)?;
        table.ok_or_else(|| varve_store::unknown_table(&name.database, &name.name))
    }

    /// IF EXISTS or IF NOT EXISTS turns one kind of error into a note. The statement is logged even so, as in MySQL.
    fn excuse<T: Default>(&self, result: Result<T>, is_excused: bool, code: u16) -> Result<T> {
        match result {
            Err(error) if is_excused && error.code() == code => {
                self.state.diagnostics.push(Level::Note, error);
                self.ddl.log_only().map(|()| T::default())
            }
            other => other,
        }
    }
}

/// Refuses to drop tables while a child of theirs `is_spared`.
fn refuse_orphans<'t>(
    mut dropped: impl Iterator<Item = &'t Arc<Table>>,
    catalog: &Catalog,
    is_spared: impl Fn(&TableDef) -> bool,
    state: &State,
) -> Result<()> {
    match dropped.find_map(|table| Some((table, foreign_key::first_to(table.def(), catalog, &is_spared)?))) {
        Some((table, (child, key))) if state.settings.foreign_key_checks => {
            Err(errors::dropping_parent(&table.def().name, &key.name, &child.name))
        }
        _ => Ok(()),
    }
}

/// A name for a constraint that was given none: one past the highest of its pattern.
fn numbered_name<'n>(table: &str, infix: &str, taken: impl Iterator<Item = &'n String>) -> String {
    let number = |name: &String| name.strip_prefix(table)?.strip_prefix(infix)?.parse::<u32>().ok();
    format!("{table}{infix}{}", u64::from(taken.filter_map(number).max().unwrap_or(0)) + 1)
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
    // Names are listed in utf8mb3. MySQL stores a question mark in place of such a character.
    if name.chars().any(|character| character.len_utf8() > 3) {
        return Err(Error::unsupported("a name with a character that utf8mb3 lacks"));
    }
    if name.is_empty() || name.ends_with(' ') || name.contains('\0') { Err(wrong(name)) } else { Ok(()) }
}

/// Unlike other names, that of a check or a foreign key may end in spaces.
fn check_constraint_name<'n>(name: &'n str, wrong: fn(&'n str) -> Error) -> Result<()> {
    let is_too_long = name.chars().count() > MAX_NAME_CHARS;
    check_name(if is_too_long { name } else { name.trim_end_matches(' ') }, wrong)
}

/// `None` if it is too long.
fn comment(text: Option<&[u8]>, max_chars: usize) -> Option<String> {
    let text = String::from_utf8_lossy(text.unwrap_or_default());
    (text.chars().count() <= max_chars).then(|| text.into_owned())
}
