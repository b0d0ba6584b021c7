//! FLUSH, and what the global read lock means for other statements.

use std::sync::Arc;

use varve_store::{Pass, Table, Transaction};
use varve_syntax::ast::{Flush, Flushed, Statement, TableLock, TableName};
use varve_types::Result;

use super::table_locks::LockedTables;
use super::{Session, State, is_hidden_database};
use crate::errors;
use crate::plan::Plan;

impl Session {
    pub(super) fn flush(&mut self, flush: &Flush<'_>) -> Result<()> {
        self.transactions.commit_implicitly()?;
        match flush {
            Flush::Tables { with_read_lock: true, .. } if self.state.locked_tables.is_some() => {
                Err(errors::tables_are_locked())
            }
            Flush::Tables { names, with_read_lock: true } if names.is_empty() => self.take_read_lock(),
            Flush::Tables { names, with_read_lock: true } => self.lock_for_reading(names),
            // No table is ever open or closed, so all that is left of this is MySQL's check.
            Flush::Tables { names, with_read_lock: false } => self.state.check_may_flush(names),
            Flush::Others(list) => list.iter().try_for_each(|&flushed| self.state.flush(flushed)),
        }
    }

    fn take_read_lock(&mut self) -> Result<()> {
        let state = &mut self.state;
        if state.read_lock.is_none() {
            let timeout = state.settings.lock_timeouts().metadata;
            state.read_lock = Some(state.store().take_read_lock(&state.connection.signal, timeout)?);
        }
        Ok(())
    }

    fn lock_for_reading(&mut self, names: &[TableName<'_>]) -> Result<()> {
        let catalog = self.state.store().catalog();
        for name in names {
            let database = self.state.database_of(name)?;
            if catalog.view(database, &name.name).is_some() {
                return Err(varve_store::wrong_object(database, &name.name, "BASE TABLE"));
            }
        }
        let locks =
            names.iter().map(|name| TableLock { name: name.clone(), alias: None, for_writing: false });
        self.lock_tables(&locks.collect::<Vec<_>>())
    }

    /// Waits until no session holds the read lock, which none then can until the pass is dropped.
    pub(super) fn admit_definition(&mut self, statement: &Statement<'_>) -> Result<Option<Pass>> {
        let state = &self.state;
        let is_temporary = |name: &TableName<'_>| state.database_of(name).is_ok_and(is_hidden_database);
        let is_private = match statement {
            Statement::AlterTable(alter) => is_temporary(&alter.name),
            Statement::DropTable { tables, .. } => tables.iter().all(is_temporary),
            Statement::Truncate(name) => is_temporary(name),
            _ => false,
        };
        if is_private { Ok(None) } else { self.admit_shared_definition() }
    }

    pub(super) fn admit_shared_definition(&mut self) -> Result<Option<Pass>> {
        if self.state.locked_tables.as_ref().is_some_and(LockedTables::has_pass) {
            return Ok(None);
        }
        // Whoever is taking the lock may be waiting for a schema change that waits for this transaction.
        self.transactions.commit_implicitly()?;
        self.state.pass_read_lock().map(Some)
    }
}

impl State {
    fn flush(&self, flushed: Flushed) -> Result<()> {
        match flushed {
            Flushed::Logs => {
                [Flushed::EngineLogs, Flushed::TextLogs].into_iter().try_for_each(|it| self.flush(it))?
            }
            Flushed::EngineLogs => self.store().sync()?,
            Flushed::TextLogs => {
                self.instance.slow_log.switch(self.instance.settings.read().slow_query_log)?
            }
            Flushed::Status => self.instance.connections().iter().for_each(|it| it.flush_counts()),
            // There is no copy of the accounts to renew.
            Flushed::Privileges => {}
        }
        Ok(())
    }

    /// Under LOCK TABLES, only tables that are locked for writing can be flushed.
    fn check_may_flush(&self, names: &[TableName<'_>]) -> Result<()> {
        if names.is_empty()
            && let Some(name) = self.locked_tables.as_ref().and_then(LockedTables::first_locked_for_reading)
        {
            return Err(errors::locked_for_reading(name));
        }
        names.iter().try_for_each(|it| self.check_locked(self.database_of(it)?, &it.name, &it.name, true))
    }

    pub(super) fn pass_read_lock(&self) -> Result<Pass> {
        self.check_no_read_lock()?;
        self.store().pass_read_lock(&self.connection.signal, self.settings.lock_timeouts().metadata)
    }

    /// Comes before a statement that changes rows or locks them for that. Temporary tables are exempt.
    #[inline]
    pub(super) fn admit_change(&self, plan: &Plan, transaction: &mut Transaction) -> Result<()> {
        let is_shared = |table: &Arc<Table>| !is_hidden_database(&table.def().database);
        let is_held_back =
            if plan.writes() { plan.targets().any(is_shared) } else { plan.tables.iter().any(is_shared) };
        if is_held_back {
            self.check_no_read_lock().and_then(|()| transaction.heed_read_lock())
        } else {
            Ok(())
        }
    }

    /// Its holder would wait for itself.
    #[inline]
    fn check_no_read_lock(&self) -> Result<()> {
        if self.read_lock.is_some() || self.programs.are_under_read_lock() {
            Err(errors::conflicting_read_lock())
        } else {
            Ok(())
        }
    }
}
