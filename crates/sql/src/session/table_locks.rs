//! LOCK TABLES. While it lasts, the session can name only the tables that it locked, as it named them.

use std::sync::Arc;

use varve_store::{Pass, Table, TableLocks};
use varve_syntax::ast::{Statement, TableLock};
use varve_types::Result;

use super::{Session, State, is_hidden_database};
use crate::bind::{Arguments, Binder, select_all};
use crate::errors;

#[derive(Clone)]
pub(super) struct Locked {
    database: String,
    name: String,
    alias: String,
    for_writing: bool,
}

pub(super) struct LockedTables {
    names: Vec<Locked>,
    locks: TableLocks,
    /// With a table locked for writing, it keeps the global read lock from being taken.
    pass: Option<Pass>,
}

impl LockedTables {
    pub fn first_locked_for_reading(&self) -> Option<&str> {
        self.names.iter().find(|it| !it.for_writing).map(|it| &*it.alias)
    }

    pub fn has_pass(&self) -> bool {
        self.pass.is_some()
    }
}

impl State {
    pub fn check_no_locked_tables(&self) -> Result<()> {
        if self.locked_tables.is_some() { Err(errors::tables_are_locked()) } else { Ok(()) }
    }

    /// Checks that a statement may use a table or view under `alias`.
    pub fn check_locked(&self, database: &str, name: &str, alias: &str, for_writing: bool) -> Result<()> {
        let Some(locked) =
            self.locked_tables.as_ref().filter(|_| !is_hidden_database(self.holder_of(database, name)))
        else {
            return Ok(());
        };
        match locked.names.iter().find(|it| it.database == database && it.name == name && it.alias == alias) {
            None => Err(errors::not_locked(alias)),
            Some(it) if for_writing && !it.for_writing => Err(errors::locked_for_reading(alias)),
            Some(_) => Ok(()),
        }
    }
}

impl Session {
    pub(super) fn lock_tables(&mut self, tables: &[TableLock<'_>]) -> Result<()> {
        self.transactions.commit_implicitly()?;
        self.release_tables();
        let mut names: Vec<Locked> = Vec::new();
        for TableLock { name, alias, for_writing } in tables {
            let (database, alias) =
                (self.state.database_of(name)?.to_owned(), alias.as_deref().unwrap_or(&name.name));
            if names.iter().any(|other| other.alias == alias && other.database == database) {
                return Err(errors::not_unique_table(alias));
            }
            names.push(Locked {
                database,
                name: name.name.to_string(),
                alias: alias.to_owned(),
                for_writing: *for_writing,
            });
        }
        let writes = names.iter().any(|it| it.for_writing && !is_hidden_database(&it.database));
        let pass = writes.then(|| self.state.pass_read_lock()).transpose()?;
        self.acquire(names, pass, None)
    }

    fn acquire(
        &mut self,
        names: Vec<Locked>,
        pass: Option<Pass>,
        mut held: Option<TableLocks>,
    ) -> Result<()> {
        let state = &self.state;
        let locks = loop {
            let mut wanted: Vec<(Arc<Table>, bool)> = Vec::new();
            for locked in &names {
                wanted
                    .extend(self.tables_under(locked)?.into_iter().map(|table| (table, locked.for_writing)));
            }
            // Sessions that lock in the same order cannot deadlock.
            wanted.sort_by_key(|(table, for_writing)| (table.def().id, !for_writing));
            wanted.dedup_by_key(|(table, _)| table.def().id);
            let afresh = || TableLocks::new(state.store(), Arc::clone(&state.connection.signal));
            let (mut locks, mut is_current) = (held.take().unwrap_or_else(afresh), true);
            locks.keep_only(&wanted.iter().map(|(table, _)| &**table).collect::<Vec<_>>());
            for (table, for_writing) in wanted {
                is_current &= locks.lock(&table, for_writing, state.settings.lock_timeouts().metadata)?;
            }
            if is_current {
                break locks;
            }
        };
        self.state.locked_tables = Some(LockedTables { names, locks, pass });
        self.state.rename_space();
        Ok(())
    }

    /// The table itself, or those that a view reads.
    fn tables_under(&self, Locked { database, name, .. }: &Locked) -> Result<Vec<Arc<Table>>> {
        if let Ok(table) = self.state.table_named(Some(database), name) {
            return Ok(vec![table]);
        }
        let sql = select_all(database, name);
        let Statement::Select(query, _) =
            varve_syntax::parse(sql.as_bytes(), self.state.settings.sql_mode)?.statement
        else {
            return Ok(Vec::new());
        };
        let mut binder = Binder::new(Arguments::new(sql.as_bytes(), &[], self.dialect(), &self.state));
        binder.top_query(&query)?;
        self.state.authorize(&binder.shared.needs_for_locking())?;
        Ok(binder.shared.tables)
    }

    pub(super) fn unlock_tables(&mut self) -> Result<()> {
        if self.state.locked_tables.is_some() {
            self.transactions.commit_implicitly()?;
        }
        self.release_tables();
        self.state.read_lock = None;
        Ok(())
    }

    /// No transaction may be open, since one has been relying on these locks in place of its own.
    pub(super) fn release_tables(&mut self) {
        if self.state.locked_tables.take().is_some() {
            self.state.rename_space();
        }
    }

    /// Checks that a schema change is of tables that are locked for writing, if any are locked.
    pub(super) fn check_may_change(&self, statement: &Statement<'_>) -> Result<()> {
        let Some(locked) = &self.state.locked_tables else { return Ok(()) };
        let names = match statement {
            Statement::AlterTable(alter) => vec![&alter.name],
            Statement::CreateTable(create) => vec![&create.name],
            Statement::Truncate(name) => vec![name],
            Statement::DropTable { tables, .. } => tables.iter().collect(),
            Statement::RenameTable(renames) => {
                // A name that an earlier rename gave is as good as locked.
                let is_new = |at: usize| renames[..at].iter().any(|(_, to)| *to == renames[at].0);
                (0..renames.len()).filter(|&at| !is_new(at)).map(|at| &renames[at].0).collect()
            }
            Statement::CreateDatabase(_)
            | Statement::DropDatabase { .. }
            | Statement::CreateView(_)
            | Statement::DropView { .. } => {
                return Err(errors::tables_are_locked());
            }
            _ => Vec::new(),
        };
        names.into_iter().try_for_each(|name| {
            // A schema change names the table itself, whatever alias it was locked under.
            let database = self.state.database_of(name)?;
            let uses = locked.names.iter().filter(|it| it.database == database && it.name == name.name);
            let alias = uses.max_by_key(|it| it.for_writing).map_or(&*name.name, |it| &it.alias);
            self.state.check_locked(database, &name.name, alias, true)
        })
    }

    /// A table that has been renamed stays locked, under its new name.
    pub(super) fn follow_renames(&mut self, statement: &Statement<'_>) {
        let renames = match statement {
            Statement::AlterTable(alter) => alter.new_name.iter().map(|to| (&alter.name, to)).collect(),
            Statement::RenameTable(renames) => renames.iter().map(|(from, to)| (from, to)).collect(),
            _ => Vec::new(),
        };
        let current = self.state.database.as_deref().unwrap_or_default();
        for locked in self.state.locked_tables.iter_mut().flat_map(|it| &mut it.names) {
            for (from, to) in &renames {
                if locked.database == from.database.as_deref().unwrap_or(current) && locked.name == from.name
                {
                    if locked.alias == locked.name {
                        locked.alias = to.name.to_string();
                    }
                    (locked.database, locked.name) =
                        (to.database.as_deref().unwrap_or(current).to_owned(), to.name.to_string());
                }
            }
        }
    }

    /// A schema change may have replaced a locked table by a new one, or removed it. The others stay locked throughout.
    pub(super) fn relock_tables(&mut self) -> Result<()> {
        let Some(LockedTables { mut names, locks, pass }) = self.state.locked_tables.take() else {
            return Ok(());
        };
        self.state.rename_space();
        names.retain(|locked| self.tables_under(locked).is_ok());
        self.acquire(names, pass, Some(locks))
    }
}
