//! Follows a source: the `receiver` fills an archive, and the `applier` empties it.

mod applier;
mod intake;
mod lag;
mod offline;
mod receiver;
mod schedule;
mod steering;
mod task;
mod upkeep;
mod upstream;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use varve_binlog::{GtidSet, History};
use varve_sql::{Instance, ReplicaStatus, SourceFacts};
use varve_store::{Chore, Journal, SmallFile};
use varve_syntax::ast::{ReplicaCommand, ReplicaThreads};
use varve_types::temporal::{SECOND, system_time};
use varve_types::{Error, Result};

pub use offline::{make_replica, roll_forward};
pub use upstream::{LinkMode, Subscription, Upstream};

use crate::archive::Archive;
use crate::errors;
use applier::Applier;
use receiver::Receiver;
use schedule::Backlog;
use task::Task;

const SOURCE_FILE: &str = "source.json";
const RELAY_FOLDER: &str = "relay";
const LOG_SERVER_FOLDER: &str = "binlog";
const UPKEEP_PERIOD: Duration = Duration::from_secs(1);

pub(crate) enum Role {
    Replica,
    /// In a replica set it has no source at first.
    LogServer(Option<Box<Upstream>>),
}

/// What a restart goes on with.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Plan {
    upstream: Option<Upstream>,
    receives: bool,
    applies: bool,
}

/// The last receiver and applier are kept when they have ended, for their errors.
#[derive(Clone, Default)]
struct Parts {
    plan: Plan,
    archive: Option<Arc<Archive>>,
    receiver: Option<Arc<Task>>,
    facts: Arc<Mutex<SourceFacts>>,
    applier: Option<Arc<Applier>>,
}

impl Parts {
    fn is_receiving(&self) -> bool {
        self.receiver.as_ref().is_some_and(|task| !task.is_over())
    }

    fn is_applying(&self) -> bool {
        self.applier.as_ref().is_some_and(|applier| !applier.task.is_over())
    }

    fn tasks(&self, threads: ReplicaThreads) -> impl Iterator<Item = &Arc<Task>> {
        let applier = self.applier.as_ref().filter(|_| threads.applier).map(|applier| &applier.task);
        self.receiver.as_ref().filter(|_| threads.receiver).into_iter().chain(applier)
    }
}

pub(crate) struct Replica {
    instance: Arc<Instance>,
    is_log_server: bool,
    file: SmallFile,
    /// Held for moments only, so that the status can be seen while a command waits.
    parts: Arc<Mutex<Parts>>,
    /// Held throughout a command. True once the server is closing.
    commanding: Mutex<bool>,
    /// The last applier to be stopped before it could end.
    lingering: Mutex<Option<Arc<Task>>>,
    upkeep: Chore,
}

pub(crate) fn is_log_servers_folder(instance: &Instance) -> Result<bool> {
    let folder = &instance.config().data;
    let names = instance
        .store()
        .file_system()
        .list(folder)
        .map_err(|error| varve_store::file_error(folder, &error))?;
    Ok(names.iter().any(|name| name == LOG_SERVER_FOLDER))
}

/// All that has been received. A log server has no `journal`.
fn held(archive: &Archive, journal: Option<&Arc<Journal>>) -> GtidSet {
    let received = archive.logged();
    // In this order, no transaction can slip from the relay log to the journal unseen.
    journal.map_or(received.clone(), |journal| received.without(&archive.purged()).union(&journal.logged()))
}

impl Replica {
    pub fn open(instance: &Arc<Instance>, role: Role) -> Result<Self> {
        let (file, is_log_server) =
            (instance.store().small_file(SOURCE_FILE), matches!(role, Role::LogServer(_)));
        let plan = match role {
            Role::Replica => file.load()?.unwrap_or_default(),
            Role::LogServer(upstream) => {
                Plan { upstream: upstream.map(|it| *it), receives: true, applies: false }
            }
        };
        let is_member = instance.store().journal().is_member();
        if is_member && plan.upstream.is_some() {
            return Err(errors::wrong_folder(
                "a replica's. Run RESET REPLICA ALL before it founds a replica set",
            ));
        }
        instance.store().set_following(plan.upstream.is_some() || is_member);
        let parts = Arc::new(Mutex::new(Parts { plan, ..Parts::default() }));
        let (commanding, lingering, upkeep) = Default::default();
        Ok(Self { instance: Arc::clone(instance), is_log_server, file, parts, commanding, lingering, upkeep })
    }

    fn parts(&self) -> Parts {
        self.parts.lock().clone()
    }

    /// It is opened when it is first needed.
    pub fn archive(&self) -> Result<Arc<Archive>> {
        if let Some(archive) = self.parts().archive {
            return Ok(archive);
        }
        let (config, store) = (self.instance.config(), self.instance.store());
        let folder = config.data.join(if self.is_log_server { LOG_SERVER_FOLDER } else { RELAY_FOLDER });
        let archive = Archive::open(store.file_system(), folder, config.server_id, config.durability)?;
        if store.journal().is_member() {
            archive.publish(&store.journal().executed().1.union(&archive.purged()));
        }
        let (store, tended, parts, is_log_server) =
            (Arc::clone(store), Arc::clone(&archive), Arc::clone(&self.parts), self.is_log_server);
        self.upkeep.start("archive upkeep", UPKEEP_PERIOD, move || {
            tended.sync()?;
            let applier = parts.lock().applier.clone();
            match applier {
                _ if is_log_server => upkeep::purge_old(&tended, store.journal().settings()),
                Some(applier) => upkeep::purge_applied(&tended, &applier, &store),
                None => Ok(()),
            }
        })?;
        Ok(Arc::clone(self.parts.lock().archive.insert(archive)))
    }

    pub fn resume(&self) -> Result<()> {
        let Plan { upstream, receives, applies } = self.parts().plan;
        upstream
            .map_or(Ok(()), |_| self.start(ReplicaThreads { receiver: receives, applier: applies }).map(drop))
    }

    /// False if there was nothing to do.
    pub fn command(&self, command: &ReplicaCommand) -> Result<bool> {
        if !matches!(command, ReplicaCommand::RotateRelayLog) {
            self.instance.refuse_in_set("statements that start, stop or change its replication")?;
        }
        let is_closing = self.commanding.lock();
        let parts = self.parts();
        let mut plan = parts.plan.clone();
        match *command {
            _ if *is_closing => Err(Error::new(1053, "08S01", "Server shutdown in progress")),
            ReplicaCommand::ChangeSource(_) if parts.is_receiving() => Err(errors::must_stop_receiver()),
            ReplicaCommand::ChangeSource(ref options) => {
                let upstream = plan.upstream.get_or_insert_default();
                options.iter().try_for_each(|option| upstream.set(option))?;
                self.archive().and_then(|_| self.keep(plan)).map(|()| true)
            }
            ReplicaCommand::Start(_) if plan.upstream.as_ref().is_none_or(|it| it.host.is_empty()) => {
                Err(errors::not_a_replica())
            }
            ReplicaCommand::Start(threads) => {
                let threads = ReplicaThreads { applier: threads.applier && !self.is_log_server, ..threads };
                self.keep(Plan {
                    receives: plan.receives || threads.receiver,
                    applies: plan.applies || threads.applier,
                    ..plan
                })?;
                self.start(threads)
            }
            ReplicaCommand::Stop(threads) => {
                let was_running = parts.tasks(threads).any(|task| !task.is_over());
                self.stop(threads);
                self.keep(Plan {
                    receives: plan.receives && !threads.receiver,
                    applies: plan.applies && !threads.applier,
                    ..plan
                })?;
                Ok(was_running)
            }
            ReplicaCommand::Reset { .. } if self.is_log_server => {
                Err(Error::unsupported("RESET REPLICA on a log server"))
            }
            ReplicaCommand::Reset { .. } if parts.is_receiving() || parts.is_applying() => {
                Err(errors::must_stop_first())
            }
            ReplicaCommand::Reset { forgets_source } => {
                self.stop(ReplicaThreads::BOTH);
                // What has been applied must not depend on the relay log any more.
                self.instance.store().sync()?;
                parts.archive.as_ref().map_or(Ok(()), |relay| relay.restart_after(GtidSet::default()))?;
                *self.parts.lock() = Parts { plan: plan.clone(), archive: parts.archive, ..Parts::default() };
                self.keep(Plan {
                    upstream: plan.upstream.filter(|_| !forgets_source),
                    receives: false,
                    applies: false,
                })
                .map(|()| true)
            }
            ReplicaCommand::RotateRelayLog => {
                parts.archive.map_or(Ok(()), |relay| relay.rotate()).map(|()| true)
            }
        }
    }

    /// A log server takes its source from its flags at each start.
    fn keep(&self, plan: Plan) -> Result<()> {
        if !self.is_log_server {
            self.file.save(&plan)?;
        }
        self.instance.store().set_following(plan.upstream.is_some());
        self.parts.lock().plan = plan;
        Ok(())
    }

    fn stop(&self, threads: ReplicaThreads) {
        let parts = self.parts();
        parts.tasks(ReplicaThreads { applier: false, ..threads }).for_each(|task| task.stop());
        if let Some(applier) = parts.applier.filter(|applier| threads.applier && !applier.stop()) {
            *self.lingering.lock() = Some(Arc::clone(&applier.task));
        }
    }

    fn start(&self, threads: ReplicaThreads) -> Result<bool> {
        let (archive, parts) = (self.archive()?, self.parts());
        let (receiver, applier) =
            (threads.receiver && !parts.is_receiving(), threads.applier && !parts.is_applying());
        // Those that have failed may not have quite ended.
        self.stop(ReplicaThreads { receiver, applier });
        // Only RESET BINARY LOGS AND GTIDS makes a server lack what its relay log let go as applied. The rest of that
        // log must not be applied without it.
        if !self.is_log_server && !archive.purged().is_subset(&self.instance.store().journal().logged()) {
            if parts.is_receiving() || parts.is_applying() {
                return Err(errors::must_stop_first());
            }
            self.stop(ReplicaThreads::BOTH);
            archive.restart_after(GtidSet::default())?;
        }
        if applier {
            let applier = Applier::start(&self.instance, &archive, self.lingering.lock().clone())?;
            self.parts.lock().applier = Some(applier);
        }
        if let Some(upstream) = parts.plan.upstream.filter(|_| receiver) {
            let (instance, task, is_log_server) =
                (Arc::clone(&self.instance), Arc::<Task>::default(), self.is_log_server);
            let receiver = Receiver {
                instance,
                archive,
                upstream,
                is_log_server,
                task: Arc::clone(&task),
                facts: parts.facts,
            };
            task.spawn("receiver", move || receiver.run())?;
            self.parts.lock().receiver = Some(task);
        }
        Ok(receiver || applier)
    }

    pub fn is_acknowledging(&self) -> bool {
        let facts = self.parts().facts.lock().clone();
        facts.is_connected && facts.acknowledges
    }

    pub fn status(&self) -> Option<ReplicaStatus> {
        let parts = self.parts();
        let (upstream, archive, source) =
            (parts.plan.upstream.as_ref()?, parts.archive.as_ref()?, parts.facts.lock().clone());
        let (relay_end, received) = (archive.executed().0, archive.logged());
        let (retrieved, executed) =
            (received.without(&archive.purged()), self.instance.history().executed().1);
        let (is_applying, has_applied_all) = (parts.is_applying(), retrieved.is_subset(&executed));
        let backlog = match parts.applier.as_ref().filter(|_| is_applying) {
            Some(applier) => applier.schedule.backlog(),
            None if self.is_log_server => Backlog::Empty,
            None => Backlog::Unknown,
        };
        let lag_micros = lag::micros(backlog, &source, upstream.heartbeat_seconds, system_time());
        Some(ReplicaStatus {
            host: upstream.host.clone(),
            port: upstream.port,
            user: upstream.user.clone(),
            requires_tls: upstream.requires_tls,
            authorities: upstream
                .authorities
                .as_ref()
                .map(|path| path.display().to_string())
                .unwrap_or_default(),
            verifies_host: upstream.verifies_host,
            fetches_public_key: upstream.fetches_public_key,
            retry_seconds: upstream.retry_seconds,
            retry_count: upstream.retry_count,
            is_receiving: parts.is_receiving(),
            receiver_fault: parts.receiver.as_ref().and_then(|task| task.fault()),
            is_applying,
            applier_fault: parts.applier.as_ref().and_then(|applier| applier.task.fault()),
            has_applied_all,
            lag_seconds: lag_micros.map(|micros| (micros / SECOND).max(0) as u64),
            relay_end,
            relay_bytes: archive.files().iter().map(|file| file.bytes).sum(),
            retrieved,
            executed,
            source,
        })
    }

    pub fn interrupt(&self) {
        self.parts().tasks(ReplicaThreads::BOTH).for_each(|task| task.interrupt());
    }

    pub fn close(&self) -> Result<()> {
        self.interrupt();
        *self.commanding.lock() = true;
        let (parts, lingering) = (self.parts(), self.lingering.lock().take());
        parts.tasks(ReplicaThreads::BOTH).chain(&lingering).for_each(|task| task.stop());
        self.upkeep.stop();
        parts.archive.map_or(Ok(()), |archive| archive.sync())
    }
}
