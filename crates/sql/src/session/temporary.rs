//! Temporary tables. Each is an ordinary table, alone in a database of its own that only its session
//! can name: the real database's name, a NUL, and a number. Any that a crash leaves are dropped at start.

use std::sync::Arc;
use std::time::Duration;

use varve_store::{DatabaseDef, Ddl, Note, Signal, Store, is_hidden_database};
use varve_syntax::ast::{
    AlterTable, ColumnName, CreateTable, Expr, ExprKind, Insert, InsertSource, Limit, Literal, Span,
    Statement, TableName,
};
use varve_types::{Error, Level, Result};

use super::{Session, State};
use crate::bind::{Arguments, Binder};
use crate::ddl::SchemaChange;
use crate::errors;
use crate::outcome::{Discard, Outcome};
use crate::parameters::Param;

const MAX_TEMPORARY_TABLES: usize = 4096;

/// A session's temporary tables.
#[derive(Clone, Default)]
pub(super) struct Temporaries {
    /// Each one's hidden database and its name.
    tables: Vec<(String, String)>,
    /// Hidden databases to drop once no transaction is using them.
    abandoned: Vec<String>,
}

/// A database's name as clients know it.
pub(crate) fn visible_database(name: &str) -> &str {
    name.split_once('\0').map_or(name, |(visible, _)| visible)
}

pub(crate) fn drop_leftovers(store: &Store) -> Result<()> {
    let catalog = store.catalog();
    let mut hidden =
        catalog.databases().map(|database| &database.def.name).filter(|name| is_hidden_database(name));
    hidden.try_for_each(|name| drop_hidden(store, name))
}

fn drop_hidden(store: &Store, name: &str) -> Result<()> {
    // Not the session's signal, which may say to stop.
    Ddl::new(store, Arc::new(Signal::default()), Duration::MAX, Note::default())
        .drop_database(name, |_| Ok(()))
        .map(drop)
}

impl State {
    /// The database that holds what this session calls `database.name`.
    pub(super) fn holder_of<'a>(&'a self, database: &'a str, name: &str) -> &'a str {
        let found = self
            .temporaries
            .tables
            .iter()
            .find(|(hidden, table)| table == name && visible_database(hidden) == database);
        found.map_or(database, |(hidden, _)| hidden)
    }

    pub fn is_temporary_name(&self, name: &TableName<'_>) -> bool {
        self.database_of(name).is_ok_and(is_hidden_database)
    }

    pub fn is_temporary(&self, database: &str, name: &str) -> bool {
        is_hidden_database(self.holder_of(database, name))
    }

    pub(super) fn may_name(&self, database: &str) -> bool {
        !is_hidden_database(database) || self.temporaries.tables.iter().any(|(hidden, _)| hidden == database)
    }
}

impl Session {
    /// Unlike other schema changes, these leave the open transaction alone.
    pub(super) fn temporary(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Outcome> {
        self.transactions.check_not_read_only(&self.state.settings)?;
        self.state.instance.check_open()?;
        let outcome = match statement {
            Statement::CreateTable(create) => self.create_temporary(create, sql, params),
            Statement::DropTable { tables, if_exists } => self.drop_temporaries(tables, *if_exists),
            _ => Err(Error::unsupported("this kind of temporary object")),
        };
        // Only a creation that failed leaves a name with no table.
        if outcome.is_ok() {
            self.drop_abandoned()
        } else {
            self.tidy_temporaries()
        }
        outcome
    }

    fn create_temporary(
        &mut self,
        create: &CreateTable<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Outcome> {
        let (state, name) = (&self.state, &create.name.name);
        let def = &state.database_named(create.name.database.as_deref())?.def;
        if state.is_temporary(&def.name, name) {
            let exists = varve_store::table_exists(name);
            return if create.if_not_exists { Ok(self.noted(exists)) } else { Err(exists) };
        }
        if create.constraints.keys.iter().any(|key| key.references.is_some()) {
            return Err(errors::cannot_add_foreign_key());
        }
        // It has no name until it is whole, so that its definition can read a table of the same name.
        let hidden = self.hide_database(def, "")?;
        let in_hidden = CreateTable {
            name: TableName { database: Some(hidden.into()), name: name.clone() },
            ..create.clone()
        };
        let outcome = self.create_and_fill(in_hidden, sql, params)?;
        if let Some((_, table)) = self.state.temporaries.tables.last_mut() {
            *table = name.to_string();
        }
        self.transactions.outlasts_rollback(errors::temporary_stays_made(), &self.state.settings);
        Ok(outcome)
    }

    /// A query's rows are read and inserted by the session's own transaction, once the table is there.
    fn create_and_fill(
        &mut self,
        mut create: CreateTable<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Outcome> {
        let Some(select) = create.select.clone() else {
            return SchemaChange::new(&self.state, Note::default()).create_table(&create);
        };
        let mut empty = select.clone();
        let zero = Expr { kind: ExprKind::Literal(Literal::Int(0)), span: Span::default() };
        empty.query.limit = Some(Limit { count: zero, offset: None });
        create.select = Some(empty.clone());
        let statement = Statement::CreateTable(create.clone().into());
        SchemaChange::new(&self.state, Note::default()).create_selected(
            &statement,
            (&create, &empty),
            sql,
            params,
        )?;

        let (_, shape) =
            Binder::new(Arguments::new(sql, params, self.dialect(), &self.state)).top_query(&select.query)?;
        let named = |name: String| ColumnName { database: None, table: None, name: name.into() };
        let insert = Insert {
            table: create.name,
            ignore: select.ignore,
            replace: select.replace,
            columns: shape.columns.into_iter().map(|column| named(column.meta.name)).collect(),
            source: InsertSource::Query(select.query.into()),
            row_alias: None,
            on_duplicate: Vec::new(),
        };
        self.plan_and_run(&Statement::Insert(insert.into()), sql, params, &mut Discard)
    }

    fn drop_temporaries(&mut self, names: &[TableName<'_>], if_exists: bool) -> Result<Outcome> {
        let mut doomed = Vec::new();
        for name in names {
            match self.state.database_of(name)? {
                hidden if is_hidden_database(hidden) => doomed.push(hidden.to_owned()),
                database if if_exists => {
                    _ = self.noted(errors::unknown_table(format_args!("{database}.{}", name.name)))
                }
                database => return Err(errors::unknown_table(format_args!("{database}.{}", name.name))),
            }
        }
        if !doomed.is_empty() {
            self.transactions.outlasts_rollback(errors::temporary_stays_dropped(), &self.state.settings);
        }
        self.state.temporaries.abandon(|hidden, _| doomed.iter().any(|name| name == hidden));
        Ok(Outcome::default())
    }

    fn noted(&self, note: Error) -> Outcome {
        self.state.diagnostics.push(Level::Note, note);
        Outcome::default()
    }

    /// ALTER TABLE ... RENAME of a temporary table, which moves to a hidden database for its new name.
    pub(super) fn rename_temporary(
        &mut self,
        alter: &AlterTable<'_>,
        to: &TableName<'_>,
        sql: &[u8],
    ) -> Result<Outcome> {
        let database = self.state.database_named(to.database.as_deref())?;
        let mut holder = self.state.holder_of(&database.def.name, &to.name).to_owned();
        if !is_hidden_database(&holder) {
            holder = self.hide_database(&database.def, &to.name)?;
        }
        let new_name = Some(TableName { database: Some(holder.into()), name: to.name.clone() });
        let statement = self.state.job_statement(sql)?;
        self.schema_change(Note::default(), None)?
            .alter_table(&AlterTable { new_name, ..alter.clone() }, statement)
    }

    /// Makes a hidden database for `table`, and gives its name.
    fn hide_database(&mut self, visible: &DatabaseDef, table: &str) -> Result<String> {
        let state = &mut self.state;
        if state.temporaries.tables.len() + state.temporaries.abandoned.len() >= MAX_TEMPORARY_TABLES {
            return Err(errors::too_many_of("temporary tables", MAX_TEMPORARY_TABLES));
        }
        let hidden = format!("{}\0{}", visible.name, state.instance.unique_number());
        let signal = Arc::clone(&state.connection.signal);
        Ddl::new(state.store(), signal, Duration::MAX, Note::default())
            .create_database(DatabaseDef { name: hidden.clone(), ..visible.clone() })?;
        state.temporaries.tables.push((hidden.clone(), table.to_owned()));
        Ok(hidden)
    }

    /// Follows any schema change: forgets the tables that are gone, and drops their databases when it can.
    pub(super) fn tidy_temporaries(&mut self) {
        let catalog = self.state.store().catalog();
        self.state.temporaries.abandon(|hidden, name| catalog.table(hidden, name).is_none());
        self.drop_abandoned();
    }

    fn drop_abandoned(&mut self) {
        if self.transactions.open().is_none() {
            for hidden in std::mem::take(&mut self.state.temporaries.abandoned) {
                if let Err(error) = drop_hidden(self.state.store(), &hidden) {
                    tracing::warn!(
                        "a temporary table cannot be dropped: {error}; nothing need be done, as the next start frees its space"
                    );
                }
            }
        }
        self.state.rename_space();
    }

    /// The transaction must have ended.
    pub(super) fn drop_all_temporaries(&mut self) {
        if self.state.temporaries.are_any() || !self.state.temporaries.abandoned.is_empty() {
            self.state.temporaries.abandon(|_, _| true);
            self.tidy_temporaries();
        }
    }
}

impl Temporaries {
    pub fn are_any(&self) -> bool {
        !self.tables.is_empty()
    }

    fn abandon(&mut self, is_gone: impl Fn(&str, &str) -> bool) {
        self.abandoned.extend(
            self.tables.extract_if(.., |(hidden, name)| is_gone(hidden, name)).map(|(hidden, _)| hidden),
        );
    }
}
