//! Runs the protocol for a real server: reads etcd, gathers the facts, and carries out the orders.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_binlog::GtidSet;
use varve_replication::{Levers, LinkMode, Replicator, Subscription, Upstream};
use varve_sql::{Durability, Instance};
use varve_store::may_have_lost_power;
use varve_types::temporal::{SECOND, system_time};

use crate::disk::DiskWatch;
use crate::error::{Error, Result};
use crate::joining::{Membership, Ticket};
use crate::lease::Lease;
use crate::protocol::{Facts, Link, Member, Order, Role};
use crate::record::{Kind, Profile, View};
use crate::registry::{Registry, endpoint, random_name};

/// How often etcd is read: as a rule, and while clients wait for the outcome.
const CALM_PERIOD: Duration = Duration::from_millis(100);
const URGENT_PERIOD: Duration = Duration::from_millis(10);
/// An election that has lasted so long waits for more than a round trip.
const URGENT_TIME: Duration = Duration::from_secs(3);
/// How long a former primary's clients have to get their last answers.
const FAREWELL: Duration = Duration::from_secs(1);
const HEARTBEAT_SECONDS: f64 = 0.25;

pub struct NodeOptions {
    pub kind: Kind,
    pub is_remote: bool,
    /// Where the others reach it.
    pub host: String,
    /// The fingerprint of its certificate.
    pub certificate: String,
    pub boot_id: String,
    /// Replaces the process by a new one. It is to return only if it cannot, having said why.
    pub restart: Box<dyn Fn() + Send>,
}

/// What a load balancer needs to know.
#[derive(Clone, Default)]
pub struct Health {
    pub is_primary: bool,
    /// It follows a primary, and has tables to read.
    pub is_replica: bool,
    /// It does its part, whichever that is.
    pub is_well: bool,
}

struct Shared {
    levers: Arc<Levers>,
    lease: Lease,
    disk: DiskWatch,
    health: Mutex<Health>,
}

pub struct Node {
    shared: Arc<Shared>,
    driver: Mutex<Option<(mpsc::Sender<()>, JoinHandle<Ticket>)>>,
    left: Mutex<Option<Ticket>>,
}

impl Node {
    pub fn start(
        (instance, replicator): (&Arc<Instance>, &Arc<Replicator>),
        registry: Registry,
        mut ticket: Ticket,
        NodeOptions { kind, is_remote, host, certificate, boot_id, restart }: NodeOptions,
    ) -> Result<Self> {
        let membership = &mut ticket.membership;
        membership.memory.is_forgetful |= may_have_lost_power(membership.unsynced_in.as_deref(), &boot_id);
        membership.unsynced_in = (instance.config().durability == Durability::Write).then_some(boot_id);
        ticket.file.save(membership)?;

        let (registry, levers) = (Arc::new(registry), Arc::new(Levers::new(instance, replicator)?));
        let (lease, disk) = (Lease::keep(&registry)?, DiskWatch::start(&levers)?);
        let shared = Arc::new(Shared { levers, lease, disk, health: Mutex::default() });
        let (set, run, port) = (membership.set.clone(), random_name()?, instance.config().port);
        let profile = Profile { set, run, kind, is_remote, host, port, certificate };
        let founding =
            membership.is_founder.then(|| Result::<_>::Ok(random_name()? + &random_name()?)).transpose()?;
        let driver = Driver {
            member: Member::new(membership.id.clone(), profile, instance.store().journal().uuid(), founding),
            instance: Arc::clone(instance),
            shared: Arc::clone(&shared),
            registry,
            ticket,
            kind,
            restart,
            link: None,
            secret: String::new(),
            started: Instant::now(),
            epoch_seen: (0, Instant::now()),
            led_at: None,
            last_words: Default::default(),
        };
        let (stop, stopped) = mpsc::channel();
        let thread =
            std::thread::Builder::new().name("replica set".into()).spawn(move || driver.run(&stopped));
        let thread = thread.map_err(|error| Error::Refused(format!("cannot start a thread: {error}")))?;
        Ok(Self { shared, driver: Some((stop, thread)).into(), left: Mutex::default() })
    }

    pub fn health(&self) -> Health {
        let mut health = self.shared.health.lock().clone();
        health.is_primary &= self.shared.lease.id().is_some();
        health
    }

    /// Comes before the server stops. A primary lets its last commits through, and the others then elect another at once.
    pub fn leave(&self) {
        let Some((stop, thread)) = self.driver.lock().take() else { return };
        drop(stop);
        *self.left.lock() = thread.join().ok();
        let (Shared { levers, lease, disk, health }, began) = (&*self.shared, Instant::now());
        levers.refuse_writes();
        let was_primary = health.lock().is_primary;
        while was_primary
            && began.elapsed() < FAREWELL
            && levers.standing().is_ok_and(|log| !log.held.is_subset(&log.executed))
        {
            std::thread::sleep(URGENT_PERIOD);
        }
        *health.lock() = Health::default();
        if let Err(error) = lease.give_up() {
            tracing::warn!("the other members must wait for this one's lease to lapse: {error}");
        }
        disk.stop();
    }

    /// Follows a shutdown that has synced everything.
    pub fn note_synced(&self) -> Result<()> {
        let Some(Ticket { membership, file, .. }) = self.left.lock().take() else { return Ok(()) };
        Ok(file.save(&Membership { unsynced_in: None, ..membership })?)
    }
}

struct Driver {
    member: Member,
    instance: Arc<Instance>,
    shared: Arc<Shared>,
    registry: Arc<Registry>,
    ticket: Ticket,
    kind: Kind,
    restart: Box<dyn Fn() + Send>,
    link: Option<Link>,
    secret: String,
    started: Instant,
    /// The latest, and when it was first seen.
    epoch_seen: (u64, Instant),
    /// When it last took writes, unless its clients have been sent away since.
    led_at: Option<Instant>,
    /// What it last logged of its state, and of a failure.
    last_words: [String; 2],
}

impl Driver {
    fn run(mut self, stopped: &mpsc::Receiver<()>) -> Ticket {
        let mut pause = Duration::ZERO;
        while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            // Without this thread the member would keep its lease, and heed no fence.
            let outcome =
                catch_unwind(AssertUnwindSafe(|| self.turn())).unwrap_or_else(|_| std::process::abort());
            let failure = outcome.as_ref().err().map(Error::to_string).unwrap_or_default();
            if !failure.is_empty() && failure != self.last_words[1] {
                tracing::warn!("in the replica set: {failure}");
            }
            (self.last_words[1], pause) = (failure, outcome.unwrap_or(CALM_PERIOD));
        }
        self.ticket
    }

    /// Reads etcd once, and does all that follows from that. Gives how long to wait for the next turn.
    fn turn(&mut self) -> Result<Duration> {
        let view = self.registry.view(Some(&self.ticket.membership.id));
        let record = view.as_ref().ok().and_then(|view| view.record.as_ref());
        if let Some(record) = record.filter(|record| record.set == self.ticket.membership.set) {
            if record.secret != self.secret {
                self.instance.admit_members(&record.secret)?;
                self.secret.clone_from(&record.secret);
            }
            if record.epoch != self.epoch_seen.0 {
                self.epoch_seen = (record.epoch, Instant::now());
            }
        }
        let is_urgent =
            record.is_some_and(|it| it.wish.is_some()) || self.epoch_seen.1.elapsed() < URGENT_TIME;
        let (facts, outcome) = self.obey(view.as_ref().ok())?;
        self.report(&facts, !matches!(outcome, Ok(true)));
        let has_written = outcome?;
        self.tend(&facts)?;
        view?;
        Ok(if has_written {
            Duration::ZERO
        } else if is_urgent {
            URGENT_PERIOD
        } else {
            CALM_PERIOD
        })
    }

    /// With the last facts, and whether it has written to etcd, after which the view is out of date.
    fn obey(&mut self, view: Option<&View>) -> Result<(Facts, Result<bool>)> {
        loop {
            let facts = self.facts()?;
            let Some(order) = self.member.step(view, &facts, self.started.elapsed()) else {
                return Ok((facts, Ok(false)));
            };
            match self.carry_out(order, view) {
                Ok(false) => {}
                outcome => return Ok((facts, outcome)),
            }
        }
    }

    fn facts(&self) -> Result<Facts> {
        let log = self.shared.levers.standing()?;
        let stuck =
            log.applier_fault.as_ref().map(|error| format!("its applier has stopped: {}", error.message()));
        Ok(Facts {
            log,
            memory: self.ticket.membership.memory,
            link: self.link.clone(),
            has_lease: self.shared.lease.id().is_some(),
            fault: self.shared.disk.fault().or(stuck),
        })
    }

    /// Says whether that was a write to etcd.
    fn carry_out(&mut self, order: Order, view: Option<&View>) -> Result<bool> {
        let (levers, Ticket { membership, file, .. }) = (&self.shared.levers, &mut self.ticket);
        match order {
            Order::RefuseWrites => levers.refuse_writes(),
            Order::TakeWrites => levers.take_writes()?,
            Order::Link(link) => {
                let upstream = link.as_ref().map(|link| upstream(link, &membership.id, &self.secret));
                // Even if this fails, the old link is gone.
                self.link = link;
                levers.link(upstream)?;
            }
            Order::Serve(service) => levers.serve(service)?,
            Order::Remember(memory) => {
                levers.sync()?;
                file.save(&Membership { memory, ..membership.clone() })?;
                membership.memory = memory;
            }
            Order::Publish(gtids) => levers.publish(&gtids),
            Order::Discard(gtids) => self.discard(&gtids)?,
            Order::Announce(presence) => {
                let lease = self
                    .shared
                    .lease
                    .id()
                    .ok_or_else(|| Error::Unreachable("the lease has lapsed".into()))?;
                return self.registry.announce(&membership.id, &presence, lease).map(|()| true);
            }
            Order::Swap(record) => {
                return self
                    .registry
                    .swap(view.expect("a record is made from a view"), &record)
                    .map(|_| true);
            }
        }
        Ok(false)
    }

    /// The commits are in the engine's memory too, and the way to be rid of those is the one that every crash tests.
    fn discard(&self, gtids: &GtidSet) -> Result<()> {
        let name =
            format!("epoch-{}-{}.binlog", self.ticket.membership.memory.adopted, system_time() / SECOND);
        let path = self.shared.levers.discard(gtids, &name)?;
        let listed = gtids.to_string().replace('\n', "");
        tracing::warn!(
            "starting again without {listed}, which nobody acknowledged. They are saved in {}",
            path.display()
        );
        (self.restart)();
        std::process::exit(1)
    }

    fn tend(&mut self, facts: &Facts) -> Result<()> {
        self.ticket.hold.take_if(|hold| hold.source_gtids.is_subset(&facts.log.held));
        if facts.log.takes_writes {
            self.led_at = Some(Instant::now());
        }
        self.shared.levers.tend()?;
        if self.member.role == Role::Follower && self.link.is_some() {
            self.shared
                .levers
                .step_aside(self.led_at.take_if(|time| time.elapsed() >= FAREWELL).is_some())?;
        }
        Ok(())
    }

    /// It logs no state that it is only passing through.
    fn report(&mut self, Facts { log, fault, link, .. }: &Facts, is_settled: bool) {
        let (role, epoch) = (self.member.role, self.epoch_seen.0);
        let unlinked = log.link_fault.as_ref().filter(|_| !log.is_linked);
        let unlinked = unlinked.filter(|_| {
            link.as_ref().is_some_and(|link| link.mode != LinkMode::Fetch)
                || self.epoch_seen.1.elapsed() >= URGENT_TIME
        });
        let notes =
            [fault.as_deref(), Some(self.member.note.as_str()), unlinked.map(|error| error.message())];
        let note = notes
            .into_iter()
            .flatten()
            .filter(|it| !it.is_empty())
            .collect::<Vec<_>>()
            .join("; ")
            .replace('\n', "");
        let name = match role {
            Role::Primary => "primary",
            Role::Candidate => "candidate",
            Role::Follower if self.kind == Kind::LogServer => "log server",
            Role::Follower => "replica",
            Role::Waiting => "waiting",
        };
        let words = format!("epoch {epoch}: {name}{}{note}", if note.is_empty() { "" } else { "; " });
        if is_settled && words != self.last_words[0] {
            tracing::info!("in the replica set, {words}");
            self.last_words[0] = words;
        }
        let follows = role == Role::Follower
            && log.is_linked
            && link.as_ref().is_some_and(|it| it.mode != LinkMode::Fetch);
        let is_well = fault.is_none() && (role == Role::Primary || follows);
        let is_replica =
            is_well && follows && self.kind == Kind::Database && self.instance.check_open().is_ok();
        *self.shared.health.lock() = Health { is_primary: role == Role::Primary, is_replica, is_well };
        self.shared.levers.show(vec![
            ("Varve_cluster_applied", log.executed.count().to_string()),
            ("Varve_cluster_epoch", epoch.to_string()),
            ("Varve_cluster_note", note),
            ("Varve_cluster_received", log.held.count().to_string()),
            ("Varve_cluster_role", name.into()),
            ("Varve_cluster_well", if is_well { "ON" } else { "OFF" }.into()),
        ]);
    }
}

fn upstream(Link { profile, epoch, mode, .. }: &Link, member: &str, secret: &str) -> Upstream {
    Upstream {
        subscription: Some(Subscription { member: member.into(), epoch: *epoch, mode: *mode }),
        heartbeat_seconds: HEARTBEAT_SECONDS,
        ..Upstream::from(&endpoint(profile, secret))
    }
}
