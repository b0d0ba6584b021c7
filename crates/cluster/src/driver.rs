//! Runs the protocol for a real server: reads etcd, gathers the facts, and carries out the orders.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use varve_binlog::GtidSet;
use varve_replication::{LinkMode, Standing, Subscription, Upstream};
use varve_sql::Instance;
use varve_types::temporal::{SECOND, system_time};

use crate::error::{Error, Result};
use crate::joining::{Membership, Ticket};
use crate::node::{Health, Shared};
use crate::protocol::{Facts, Link, Member, Order, Role};
use crate::record::{Kind, Profile, View};
use crate::registry::{Registry, endpoint, random_secret};

/// How often etcd is read: as a rule, and while clients wait for the outcome.
pub(crate) const CALM_PERIOD: Duration = Duration::from_millis(100);
pub(crate) const URGENT_PERIOD: Duration = Duration::from_millis(10);
/// An election that has lasted so long waits for more than a round trip.
const URGENT_TIME: Duration = Duration::from_secs(3);
/// How long clients that may be in the way have to get their last answers.
pub(crate) const FAREWELL: Duration = Duration::from_secs(1);
const HEARTBEAT_SECONDS: f64 = 0.25;

pub(crate) struct Driver {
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
    /// How many transactions it had applied, and since when it has been a candidate with no more.
    applied: (u64, Instant),
    /// What it last logged of its state, and of a failure.
    last_words: [String; 2],
}

impl Driver {
    pub fn new(
        instance: &Arc<Instance>,
        (shared, registry): (&Arc<Shared>, Arc<Registry>),
        (ticket, profile): (Ticket, Profile),
        restart: Box<dyn Fn() + Send>,
    ) -> Result<Self> {
        let (Membership { id, is_founder, .. }, uuid) =
            (&ticket.membership, instance.store().journal().uuid());
        Ok(Self {
            kind: profile.kind,
            member: Member::new(id.clone(), profile, uuid, is_founder.then(random_secret).transpose()?),
            instance: Arc::clone(instance),
            shared: Arc::clone(shared),
            registry,
            ticket,
            restart,
            link: None,
            secret: String::new(),
            started: Instant::now(),
            epoch_seen: (0, Instant::now()),
            led_at: None,
            applied: (0, Instant::now()),
            last_words: Default::default(),
        })
    }

    pub fn run(mut self, stopped: &mpsc::Receiver<()>) -> Ticket {
        let mut pause = Duration::ZERO;
        while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            // Without this thread the member would keep its lease, and heed no fence.
            let outcome =
                catch_unwind(AssertUnwindSafe(|| self.turn())).unwrap_or_else(|_| std::process::abort());
            let failure = outcome.as_ref().err().map(Error::to_string).unwrap_or_default();
            if !failure.is_empty() && failure != self.last_words[1] {
                tracing::warn!(
                    "in the replica set: {failure}; it will try again, and if this lasts, see `varve cluster status`"
                );
            }
            (self.last_words[1], pause) = (failure, outcome.unwrap_or(CALM_PERIOD));
        }
        self.ticket
    }

    /// Reads etcd once, and does all that follows from that. Gives how long to wait for the next turn.
    fn turn(&mut self) -> Result<Duration> {
        self.shared.lease.note_wanted();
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
            // The order may take long.
            self.shared.health.lock().is_primary &= self.member.role == Role::Primary;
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
        let listed = gtids.one_line();
        tracing::warn!(
            "starting again without {listed}, which the set has not committed. They are saved in {}, \
             which mysqlbinlog reads; after a failover that accepted loss, see whether any should be run again",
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
        let Standing { held, executed, published, .. } = &facts.log;
        let has_work =
            self.member.role == Role::Candidate && held.is_subset(published) && !held.is_subset(executed);
        if !has_work || executed.count() != self.applied.0 {
            self.applied = (executed.count(), Instant::now());
        }
        let follows = self.member.role == Role::Follower && self.link.is_some();
        // Clients' locks can hold up the applier: a former primary's writers', or a candidate's readers'.
        if self.led_at.take_if(|time| follows && time.elapsed() >= FAREWELL).is_some()
            || self.applied.1.elapsed() >= FAREWELL
        {
            self.applied.1 = Instant::now();
            self.instance.disconnect_clients();
        }
        self.shared.levers.tend()?;
        if follows {
            self.shared.levers.cancel_own_jobs()?;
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
