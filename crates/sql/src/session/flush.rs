//! FLUSH, and what the global read lock and `read_only` mean for other statements.

use std::sync::Arc;

use varve_store::{Admission, Pass, ReadLock, ReadOnly, Table, Transaction};
use varve_syntax::ast::{Flush, Flushed, ReplicaCommand, Statement, TableLock, TableName};
use varve_types::Result;
use varve_types::access::Privileges;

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

    /// Holds back every commit until the result is dropped.
    pub(super) fn outwait_commits(&self) -> Result<Option<ReadLock>> {
        let state = &self.state;
        if self.transactions.open().is_some() || state.locked_tables.is_some() {
            return Err(errors::tables_are_locked());
        }
        let take = || {
            state.store().take_read_lock(&state.connection.signal, state.settings.lock_timeouts().metadata)
        };
        state.read_lock.is_none().then(take).transpose()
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

    /// Waits until no session holds the read lock, which none then can until the admission is dropped.
    pub(super) fn admit_definition(&mut self, statement: &Statement<'_>) -> Result<Option<Admission>> {
        if self.state.is_private(statement) { Ok(None) } else { self.admit_shared_definition() }
    }

    pub(super) fn admit_shared_definition(&mut self) -> Result<Option<Admission>> {
        if self.state.locked_tables.as_ref().is_some_and(LockedTables::has_pass) {
            return self.state.clearance().map(|_| None);
        }
        // Whoever is taking the lock may be waiting for a schema change that waits for this transaction.
        self.transactions.commit_implicitly()?;
        let (pass, clearance) = (Some(self.state.pass_read_lock()?), self.state.clearance()?);
        Ok(Some(Admission { pass, clearance, is_patient: false, is_urgent: self.state.is_applying() }))
    }
}

impl State {
    /// Whether a schema change concerns only temporary tables.
    pub(super) fn is_private(&self, statement: &Statement<'_>) -> bool {
        match statement {
            Statement::AlterTable(alter) => self.is_temporary_name(&alter.name),
            Statement::DropTable { tables, .. } => tables.iter().all(|name| self.is_temporary_name(name)),
            Statement::Truncate(name) => self.is_temporary_name(name),
            _ => false,
        }
    }

    /// How read-only the server can be for the session still to write. It fails if the server is more so.
    #[inline]
    fn clearance(&self) -> Result<ReadOnly> {
        let clearance = match self.identity.is_system {
            true => ReadOnly::Administrators,
            false if self.has_global(Privileges::SUPER | Privileges::CONNECTION_ADMIN) => ReadOnly::Users,
            false => ReadOnly::Nobody,
        };
        if !self.settings.sql_log_bin {
            self.instance.refuse_private_history("writes under sql_log_bin = 0")?;
        }
        let level = self.store().journal().settings().read_only;
        if level > clearance { Err(varve_store::read_only(level)) } else { Ok(clearance) }
    }

    fn flush(&self, flushed: Flushed) -> Result<()> {
        match flushed {
            Flushed::Logs => {
                [Flushed::BinaryLogs, Flushed::RelayLogs, Flushed::EngineLogs, Flushed::TextLogs]
                    .into_iter()
                    .try_for_each(|it| self.flush(it))?
            }
            Flushed::BinaryLogs => self.store().blocking(|| self.instance.history().rotate())?,
            Flushed::RelayLogs if self.instance.is_log_server() => {}
            Flushed::RelayLogs => self
                .instance
                .replication()
                .map_or(Ok(false), |it| it.command(&ReplicaCommand::RotateRelayLog))
                .map(drop)?,
            Flushed::EngineLogs => self.store().sync()?,
            Flushed::TextLogs => {
                self.instance.slow_log.switch(self.instance.settings.read().slow_query_log)?
            }
            Flushed::Status => self.instance.connections().iter().for_each(|it| it.flush_counts()),
            Flushed::UserResources => self.instance.usage.clear(),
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
        self.check_no_read_lock().and_then(|()| self.instance.check_open())?;
        let pass =
            self.store().pass_read_lock(&self.connection.signal, self.settings.lock_timeouts().metadata)?;
        self.clearance().map(|_| pass)
    }

    /// Comes before a statement that changes rows or locks them for that. Temporary tables are exempt.
    #[inline]
    pub(super) fn admit_change(&self, plan: &Plan, transaction: &mut Transaction) -> Result<()> {
        let is_shared = |table: &Arc<Table>| !is_hidden_database(&table.def().database);
        let is_held_back =
            if plan.writes() { plan.targets().any(is_shared) } else { plan.tables.iter().any(is_shared) };
        (transaction.is_logged, transaction.skips_foreign_keys) =
            (self.settings.sql_log_bin, !self.settings.foreign_key_checks);
        if is_held_back { self.admit_shared_change(transaction) } else { Ok(()) }
    }

    #[inline]
    pub fn admit_shared_change(&self, transaction: &mut Transaction) -> Result<()> {
        self.check_no_read_lock().and_then(|()| transaction.heed_read_lock())?;
        self.clearance().map(|clearance| transaction.clearance = clearance.min(transaction.clearance))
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
