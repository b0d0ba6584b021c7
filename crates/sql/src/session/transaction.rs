//! When a session's transactions begin and end: autocommit, BEGIN, implicit commits and savepoints.

use std::sync::Arc;

use varve_binlog::{Gtid, Origin};
use varve_store::{DEADLOCK, Ddl, Draft, Isolation, Note, PendingCommit, Signal, Store, Transaction};
use varve_types::{Diagnostics, Error, Level, Result};

use super::savepoints::Savepoints;
use crate::errors;
use crate::outcome::Outcome;
use crate::variables::Settings;

const MAX_SAVEPOINT_NAME_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Characteristics {
    pub isolation: Isolation,
    pub read_only: bool,
}

/// What SET TRANSACTION has chosen for the next transaction alone.
#[derive(Clone, Copy, Default)]
pub(super) struct Next {
    pub isolation: Option<Isolation>,
    pub read_only: Option<bool>,
}

/// Where the next transaction's GTID comes from.
#[derive(Clone, Copy)]
enum Naming {
    Automatic,
    Given(Origin),
    /// Nothing can be written until `gtid_next` is set again.
    Spent(Gtid),
}

pub(super) struct TransactionControl {
    store: Arc<Store>,
    signal: Arc<Signal>,
    pub transaction: Transaction,
    naming: Naming,
    /// A table that is to be committed with the transaction, and that only replayed rows can reach until then.
    pub new_table: Option<Draft>,
    /// Present from BEGIN, or from the first use of a table with autocommit off.
    open: Option<Characteristics>,
    pub next: Next,
    savepoints: Savepoints,
    /// Warnings of what the transaction has done that cannot be undone.
    lasting: Vec<Error>,
}

impl TransactionControl {
    pub fn new(store: &Arc<Store>, signal: Arc<Signal>) -> Self {
        let transaction = Transaction::new(store, Arc::clone(&signal));
        Self {
            store: Arc::clone(store),
            signal,
            transaction,
            naming: Naming::Automatic,
            new_table: None,
            open: None,
            next: Next::default(),
            savepoints: Savepoints::default(),
            lasting: Vec::new(),
        }
    }

    #[inline]
    pub fn open(&self) -> Option<Characteristics> {
        self.open
    }

    /// Those of the open transaction, or else of the one that would start now.
    #[inline]
    pub fn characteristics(&self, settings: &Settings) -> Characteristics {
        self.open.unwrap_or_else(|| Characteristics {
            isolation: self.next.isolation.unwrap_or(settings.isolation),
            read_only: self.next.read_only.unwrap_or(settings.read_only_transactions),
        })
    }

    /// For a statement that changes something other than rows.
    pub fn check_not_read_only(&self, settings: &Settings) -> Result<()> {
        if self.characteristics(settings).read_only { Err(errors::read_only_transaction()) } else { Ok(()) }
    }

    /// Whether a plain SELECT must lock what it reads. A lone one is serializable as it is.
    #[inline]
    pub fn locks_plain_reads(&self, settings: &Settings) -> bool {
        self.characteristics(settings).isolation == Isolation::Serializable
            && (self.open.is_some() || !settings.autocommit)
    }

    #[inline]
    pub fn begin(&mut self, characteristics: Characteristics) {
        self.transaction.begin(characteristics.isolation, false);
        self.open = Some(characteristics);
        self.next = Next::default();
    }

    #[inline]
    pub fn commit(&mut self) -> Result<Option<PendingCommit>> {
        self.savepoints.truncate(0);
        self.lasting.clear();
        if self.open.take().is_some() { self.finish() } else { Ok(None) }
    }

    /// Under a GTID that was given, even nothing is committed.
    #[inline]
    pub fn commit_explicitly(&mut self) -> Result<Option<PendingCommit>> {
        if self.open.is_none() && matches!(self.naming, Naming::Given(_)) {
            self.finish()
        } else {
            self.commit()
        }
    }

    #[inline]
    fn finish(&mut self) -> Result<Option<PendingCommit>> {
        if self.has_origin() || self.new_table.is_some() {
            self.finish_replayed()
        } else {
            self.transaction.commit()
        }
    }

    #[cold]
    fn finish_replayed(&mut self) -> Result<Option<PendingCommit>> {
        if let Naming::Given(origin) = self.naming {
            self.naming = Naming::Spent(origin.gtid);
            if self.store.journal().has(origin.gtid) {
                self.rollback();
                return self.transaction.defer_to(origin.gtid);
            }
            self.transaction.note.end_as(origin);
        }
        let Some(draft) = self.new_table.take() else { return self.transaction.commit() };
        let timeout = self.transaction.timeouts.metadata;
        let published = self.store.pass_read_lock(&self.signal, timeout).and_then(|_pass| {
            let mut ddl = Ddl::new(&self.store, Arc::clone(&self.signal), timeout, Note::default());
            self.store.blocking(|| ddl.publish(vec![draft], Vec::new(), Some(&mut self.transaction)))
        });
        self.transaction.rollback();
        published.map(|()| None)
    }

    pub fn give_origin(&mut self, origin: Option<Origin>) {
        self.naming = origin.map_or(Naming::Automatic, Naming::Given);
    }

    #[inline]
    pub fn has_origin(&self) -> bool {
        !matches!(self.naming, Naming::Automatic)
    }

    /// The origin that was given, if any. It fails if that has been used.
    pub fn origin(&self) -> Result<Option<Origin>> {
        match self.naming {
            Naming::Automatic => Ok(None),
            Naming::Given(origin) => Ok(Some(origin)),
            Naming::Spent(gtid) => Err(errors::gtid_next_is_spent(gtid)),
        }
    }

    /// Whether the transaction has a GTID that has been executed before, so that its changes are passed over.
    #[cold]
    pub fn is_repeated(&self) -> Result<bool> {
        Ok(self.origin()?.is_some_and(|origin| self.store.journal().has(origin.gtid)))
    }

    /// Ends the open transaction for a statement that cannot be part of one.
    #[inline]
    pub fn commit_implicitly(&mut self) -> Result<()> {
        self.commit()?.map_or(Ok(()), |pending| self.store.blocking(|| pending.wait()))
    }

    pub fn outlasts_rollback(&mut self, warning: Error, settings: &Settings) {
        if (self.open.is_some() || !settings.autocommit)
            && self.lasting.iter().all(|it| it.code() != warning.code())
        {
            self.lasting.push(warning);
            self.lasting.sort_by_key(Error::code);
        }
    }

    pub fn warn_of_rollback(&self, diagnostics: &Diagnostics) {
        self.lasting.iter().for_each(|warning| diagnostics.push(Level::Warning, warning.clone()));
    }

    pub fn rollback(&mut self) {
        self.lasting.clear();
        self.savepoints.truncate(0);
        (self.open, self.new_table) = (None, None);
        self.transaction.rollback();
    }

    /// Runs a statement that uses tables, so that it takes effect wholly or not at all. `work`
    /// gives `None` if it found its plan out of date, and did nothing.
    #[inline]
    pub fn statement(
        &mut self,
        settings: &Settings,
        (needs_write_access, may_write): (bool, bool),
        work: impl FnOnce(&mut Transaction) -> Result<Option<Outcome>>,
    ) -> Result<Option<Outcome>> {
        let characteristics = self.characteristics(settings);
        if needs_write_access && characteristics.read_only {
            return Err(errors::read_only_transaction());
        }
        let is_repeated = may_write && self.has_origin() && self.is_repeated()?;
        let work = |transaction: &mut Transaction| {
            if is_repeated { Ok(Some(Outcome::default())) } else { work(transaction) }
        };
        self.transaction.timeouts = settings.lock_timeouts();
        self.transaction.is_read_only = characteristics.read_only;
        if self.open.is_none() && settings.autocommit {
            self.transaction.begin(characteristics.isolation, true);
            let result = work(&mut self.transaction);
            if !matches!(result, Ok(None)) {
                self.next = Next::default();
            }
            let Ok(Some(outcome)) = result else {
                self.transaction.rollback();
                return result;
            };
            let commit = if may_write { self.finish() } else { self.transaction.commit() }?;
            return Ok(Some(Outcome { commit, ..outcome }));
        }
        if self.open.is_none() {
            self.begin(characteristics);
        }
        let before = self.transaction.savepoint();
        let result = work(&mut self.transaction);
        match &result {
            Ok(_) => {}
            Err(error) if error.code() == DEADLOCK => self.rollback(),
            Err(_) => self.transaction.rollback_to(before),
        }
        self.transaction.release(before);
        self.transaction.end_statement();
        result
    }

    pub fn set_savepoint(&mut self, name: &str, settings: &Settings) -> Result<()> {
        if name.len() > MAX_SAVEPOINT_NAME_BYTES {
            return Err(errors::name_too_long(name));
        }
        if self.open.is_none() {
            if settings.autocommit {
                return Ok(());
            }
            self.begin(self.characteristics(settings));
        }
        self.savepoints.set(name, &mut self.transaction)
    }

    pub fn rollback_to_savepoint(&mut self, name: &str) -> Result<()> {
        self.savepoints.roll_back_to(name, &mut self.transaction)
    }

    pub fn release_savepoint(&mut self, name: &str) -> Result<()> {
        self.savepoints.release(name, &mut self.transaction)
    }
}
