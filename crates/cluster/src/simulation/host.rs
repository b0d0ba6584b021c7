//! A simulated member: what its disk keeps, and what only its process has.

use std::collections::BTreeMap;
use std::time::Duration;

use varve_binlog::{Gtid, GtidSet, Uuid};
use varve_replication::{Service, Standing};

use crate::protocol::{Facts, Link, Member};
use crate::record::{Kind, Memory, Profile, View};

pub struct Host {
    pub id: String,
    pub kind: Kind,
    pub is_remote: bool,
    /// It syncs before it sends or acknowledges.
    pub syncs: bool,
    /// The log and then the relay log.
    pub log: Vec<Gtid>,
    pub held: GtidSet,
    pub synced: usize,
    /// How much of it readers see.
    pub executed: usize,
    pub memory: Memory,
    pub uuid: Uuid,
    pub process: Option<Process>,
    /// While it is paused, or down.
    pub idle_until: Duration,
    pub cut_from_etcd_until: Duration,
    pub cut_from_peers_until: Duration,
    pub disk_dead_until: Duration,
}

pub struct Process {
    pub member: Member,
    pub run: Uuid,
    pub view: Option<View>,
    pub has_lease: bool,
    pub takes_writes: bool,
    /// It has been given out, and is not yet in the log.
    pub logging: Option<Gtid>,
    pub service: Option<Service>,
    pub acknowledged: BTreeMap<String, u64>,
    pub published: GtidSet,
    pub link: Option<Link>,
    /// The link that is really at work. Only a flaw makes it another.
    pub working_link: Option<Link>,
    pub is_linked: bool,
    pub horizon: Option<GtidSet>,
}

impl Host {
    pub fn new(number: usize, kind: Kind, is_remote: bool, syncs: bool, uuid: Uuid) -> Self {
        let (log, held, synced, executed, memory, process) = Default::default();
        let [idle_until, cut_from_etcd_until, cut_from_peers_until, disk_dead_until] = [Duration::ZERO; 4];
        Self {
            id: number.to_string(),
            kind,
            is_remote,
            syncs,
            log,
            held,
            synced,
            executed,
            memory,
            uuid,
            process,
            idle_until,
            cut_from_etcd_until,
            cut_from_peers_until,
            disk_dead_until,
        }
    }

    pub fn start(&mut self, run: Uuid) {
        let Self { kind, is_remote, .. } = *self;
        let (set, host, certificate) = ("set".into(), self.id.clone(), String::new());
        let profile = Profile { set, run, kind, is_remote, host, port: 0, certificate };
        let member = Member::new(self.id.clone(), profile, self.uuid, (self.id == "0").then(String::new));
        let (view, has_lease, takes_writes, service, acknowledged, published) = Default::default();
        let (logging, link, working_link, is_linked, horizon) = Default::default();
        self.process = Some(Process {
            member,
            run,
            view,
            has_lease,
            takes_writes,
            logging,
            service,
            acknowledged,
            published,
            link,
            working_link,
            is_linked,
            horizon,
        });
    }

    pub fn append(&mut self, gtid: Gtid) {
        self.log.push(gtid);
        self.held.insert(gtid);
        if self.syncs {
            self.synced = self.log.len();
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.log.truncate(length);
        self.held = self.log.iter().copied().collect();
        (self.synced, self.executed) = (self.synced.min(length), self.executed.min(length));
    }

    pub fn executed_gtids(&self) -> GtidSet {
        self.held.without(&self.log[self.executed..].iter().copied().collect())
    }

    pub fn facts(&self, process: &Process, now: Duration) -> Facts {
        let executed = self.executed_gtids();
        let log = Standing {
            is_logging: process.logging.is_some(),
            held: self.held.clone(),
            published: process.published.union(&executed),
            executed,
            progress: self.log.len() as u64,
            acknowledged: process.acknowledged.clone(),
            service: process.service.clone(),
            takes_writes: process.takes_writes,
            is_linked: process.is_linked,
            horizon: process.horizon.clone(),
            link_fault: None,
            applier_fault: None,
        };
        let fault = (now < self.disk_dead_until).then(|| "its disk is dead".into());
        Facts { log, memory: self.memory, link: process.link.clone(), has_lease: process.has_lease, fault }
    }
}
