//! START TRANSACTION WITH CONSISTENT SNAPSHOT, and how sessions share such a snapshot.

use std::sync::Arc;
use std::time::Duration;

use varve_store::SharedSnapshot;
use varve_syntax::ast::{AccessMode, Expr};
use varve_types::access::Privileges;
use varve_types::{Error, Result};

use super::Session;
use crate::errors;
use crate::parameters::Param;

impl Session {
    pub(super) fn begin_with_snapshot(
        &mut self,
        access: Option<AccessMode>,
        from_session: Option<&Expr<'_>>,
        params: &[Param<'_>],
    ) -> Result<()> {
        let source = from_session.map(|id| self.snapshot_of(id, params)).transpose()?;
        self.begin(access)?;
        self.state.instance.check_open().inspect_err(|_| self.transactions.rollback())?;
        let (account, transaction) = (self.account(), &mut self.transactions.transaction);
        if let Some(shared) = transaction.share_snapshot(source.as_ref().map(|(_, it)| &**it), account) {
            *self.state.connection.snapshot.lock() = Arc::downgrade(shared);
        }
        // This session will have it kept in its turn, so it has taken over.
        if let Some((session, _)) = source.filter(|_| self.state.settings.varve_snapshot_keep_seconds > 0) {
            self.state.store().kept_snapshots().forget(session);
        }
        Ok(())
    }

    fn snapshot_of(&self, id: &Expr<'_>, params: &[Param<'_>]) -> Result<(u32, Arc<SharedSnapshot>)> {
        let text = self.state.evaluate(id, params)?.as_datum().to_text();
        let unknown = || errors::unknown_thread(format_args!("{text:.64}"));
        let id = text.parse().map_err(|_| unknown())?;
        // A session that ends has its snapshot kept before it lets go, so in this order it cannot be missed.
        let connection = self.state.instance.connection(id);
        let held = connection.as_ref().and_then(|connection| connection.snapshot.lock().upgrade());
        let Some(snapshot) = held.or_else(|| self.state.store().kept_snapshots().find(id)) else {
            return Err(connection.map_or_else(unknown, |_| cannot_join("it has no consistent snapshot")));
        };
        if snapshot.account != self.account()
            && !self.state.has_global(Privileges::SUPER | Privileges::CONNECTION_ADMIN)
        {
            return Err(errors::not_thread_owner(id));
        }
        match self.transactions.characteristics(&self.state.settings).isolation.is_repeatable() {
            true => Ok((id, snapshot)),
            false => Err(cannot_join("this isolation level keeps no snapshot")),
        }
    }

    fn account(&self) -> String {
        self.state.identity.account.quoted('`')
    }

    /// For a session that is ending.
    pub(super) fn keep_snapshot(&self) {
        if let seconds @ 1.. = self.state.settings.varve_snapshot_keep_seconds
            && let Some(snapshot) = self.state.connection.snapshot.lock().upgrade()
        {
            self.state.store().kept_snapshots().keep(self.id(), snapshot, Duration::from_secs(seconds));
        }
    }
}

fn cannot_join(reason: &str) -> Error {
    Error::new(1210, "HY000", format!("Incorrect arguments to FROM SESSION: {reason}"))
}
