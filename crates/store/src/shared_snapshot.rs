//! Snapshots that several transactions read, and that can outlive the session that took them.
//!
//! Only a transaction that asks for its snapshot at the start has one, so others pay nothing.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_binlog::GtidSet;
use varve_lsm::{SeqNo, Snapshot};

use crate::catalog::Catalog;
use crate::schema::is_hidden_database;
use crate::store::Store;
use crate::table::Table;
use crate::transaction::Transaction;

/// Past this many, the one that has been kept longest goes.
const MAX_KEPT: usize = 16;

/// One transaction's hold on a snapshot.
pub struct SharedSnapshot {
    snapshot: Snapshot,
    /// Read just before the snapshot, so a table that is still as it was here has not changed since.
    catalog: Arc<Catalog>,
    is_joined: bool,
    /// Of exactly the transactions that it sees.
    pub gtids: GtidSet,
    /// Whose transaction it is.
    pub account: String,
}

impl SharedSnapshot {
    /// Two snapshots of one server that have the same number see the same data.
    pub fn seq(&self) -> SeqNo {
        self.snapshot.seq()
    }

    /// Whoever joins a snapshot has held no lock since it was taken, and must not read it under a later definition.
    #[cold]
    pub(crate) fn admits(&self, table: &Arc<Table>) -> bool {
        let def = table.def();
        !self.is_joined
            || is_hidden_database(&def.database)
            || self.catalog.table(&def.database, &def.name).is_some_and(|then| Arc::ptr_eq(then, table))
    }
}

impl Transaction {
    /// Fixes what plain reads will see, as `source` has it or else as of now. This comes before any of them.
    /// Others can join the result until the transaction ends. It is `None` if the isolation level keeps no snapshot.
    pub fn share_snapshot(
        &mut self,
        source: Option<&SharedSnapshot>,
        account: String,
    ) -> Option<&Arc<SharedSnapshot>> {
        if !self.needs_snapshot() {
            return None;
        }
        let (catalog, (snapshot, gtids)) = match source {
            Some(source) => (Arc::clone(&source.catalog), (source.snapshot.clone(), source.gtids.clone())),
            None => (self.store.catalog(), self.store.clock.snapshot_with_gtids()),
        };
        self.snapshot = snapshot.clone().into();
        let shared = SharedSnapshot { snapshot, catalog, is_joined: source.is_some(), gtids, account };
        Some(self.shared_snapshot.insert(shared.into()))
    }
}

struct Kept {
    session: u32,
    until: Instant,
    snapshot: Arc<SharedSnapshot>,
}

/// The snapshots of sessions that ended in the middle of a transaction, and had asked for them to be kept.
#[derive(Default)]
pub struct KeptSnapshots(Mutex<VecDeque<Kept>>);

impl KeptSnapshots {
    pub fn keep(&self, session: u32, snapshot: Arc<SharedSnapshot>, how_long: Duration) {
        let mut kept = self.0.lock();
        if kept.len() == MAX_KEPT {
            kept.pop_front();
        }
        kept.push_back(Kept { session, until: Instant::now() + how_long, snapshot });
    }

    pub fn find(&self, session: u32) -> Option<Arc<SharedSnapshot>> {
        self.0.lock().iter().find(|kept| kept.session == session).map(|kept| Arc::clone(&kept.snapshot))
    }

    pub fn forget(&self, session: u32) {
        self.0.lock().retain(|kept| kept.session != session);
    }

    pub(crate) fn expire(&self) {
        self.0.lock().retain(|kept| kept.until > Instant::now());
    }
}

impl Store {
    pub fn kept_snapshots(&self) -> &KeptSnapshots {
        &self.kept_snapshots
    }
}
