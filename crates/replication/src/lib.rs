//! Replication in MySQL's protocol, both ways.
//!
//! The `source` streams a binary log to its readers, and counts their acknowledgements. A `replica` receives a
//! source's into an `archive` of files, and applies those. A log server is a replica that applies nothing, and whose
//! archive is the binary log that it serves. A `member` of a replica set has both moved for it from above.

mod archive;
mod errors;
mod member;
mod replica;
mod salvage;
mod source;
mod watch;

use std::sync::Arc;

use parking_lot::Mutex;
use varve_binlog::History;
use varve_sql::{Instance, ReplicaStatus, Replication, Subscriber};
use varve_syntax::ast::ReplicaCommand;
use varve_types::Result;

pub use member::{Levers, Standing};
pub use replica::{LinkMode, Subscription, Upstream, make_replica, roll_forward};
pub use source::{Dump, Electorate, Service, Source};

use replica::{Replica, Role};

pub struct Replicator {
    source: Arc<Source>,
    replica: Replica,
    /// The rows of SHOW STATUS that its replica set has given it.
    set_status: Mutex<Vec<(&'static str, String)>>,
}

impl Replicator {
    /// Lets `instance` serve its log, and goes on following the source that it had.
    pub fn start(instance: &Arc<Instance>) -> Result<Arc<Self>> {
        if replica::is_log_servers_folder(instance)? {
            return Err(errors::wrong_folder("a log server's, and has no tables"));
        }
        Self::of(instance, Replica::open(instance, Role::Replica)?)
    }

    /// Makes `instance` a log server for `upstream`, or for the replica set that it is in. Its own readers log in with
    /// the user and password of `upstream`.
    pub fn start_log_server(instance: &Arc<Instance>, upstream: Upstream) -> Result<Arc<Self>> {
        // Its accounts are about to be replaced.
        if !instance.store().journal().logged().is_empty()
            || instance.store().catalog().databases().next().is_some()
        {
            return Err(errors::wrong_folder("a database server's"));
        }
        instance.change_log_settings(|settings| settings.acknowledges = true)?;
        let (user, password) = (upstream.user.clone(), upstream.password.clone());
        let upstream = (!instance.store().journal().is_member()).then(|| upstream.into());
        let replica = Replica::open(instance, Role::LogServer(upstream))?;
        instance.become_log_server(replica.archive()?, &user, &password)?;
        Self::of(instance, replica)
    }

    fn of(instance: &Arc<Instance>, replica: Replica) -> Result<Arc<Self>> {
        let has_relay = instance.store().journal().is_member() && !replica.is_log_server();
        let source =
            Source::start(instance, has_relay.then(|| replica.archive()).transpose()?.map(|it| it as _))?;
        let replicator = Arc::new(Self { source, replica, set_status: Mutex::default() });
        instance.set_replication(Arc::downgrade(&replicator) as _);
        replicator.replica.resume()?;
        Ok(replicator)
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// Tells the replica's threads to stop. One that waits for an acknowledgement does so when the store is closed.
    pub fn interrupt(&self) {
        self.replica.interrupt();
    }

    /// Returns once all its threads have ended.
    pub fn stop(&self) -> Result<()> {
        self.source.stop();
        self.replica.close()
    }
}

impl Replication for Replicator {
    fn command(&self, command: &ReplicaCommand) -> Result<bool> {
        self.replica.command(command)
    }

    fn replica_status(&self) -> Option<ReplicaStatus> {
        self.replica.status()
    }

    fn subscribers(&self) -> Vec<Subscriber> {
        self.source.subscribers()
    }

    fn status(&self) -> Vec<(&'static str, String)> {
        let mut status = self.source.status();
        status.push(("Rpl_semi_sync_replica_status", source::on_or_off(self.replica.is_acknowledging())));
        status.extend(self.set_status.lock().iter().cloned());
        status
    }

    fn settings_changed(&self) -> Result<()> {
        self.source.settings_changed()
    }
}
