//! One member's part in the protocol, as a state machine that does no I/O.
//!
//! [`Member::step`] compares the member with what etcd says, and gives the first order that would bring it into line. Any
//! order may fail, and what it is shown of etcd may be of any age: it only ever concludes from [`Facts`] that an order has
//! been carried out. Time decides when something is tried, and never whether it is safe.

mod election;
mod following;
mod leading;

use std::collections::BTreeMap;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use varve_binlog::{GtidSet, Uuid};
use varve_replication::{LinkMode, Service, Standing};

pub use election::Canvass;

use crate::record::{Election, MemberId, Memory, Presence, Profile, Record, Reign, Testimony, View};

/// The member as it is.
pub struct Facts {
    pub log: Standing,
    pub memory: Memory,
    pub link: Option<Link>,
    /// As far as it can tell.
    pub has_lease: bool,
    pub fault: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub peer: MemberId,
    pub profile: Profile,
    pub epoch: u64,
    pub mode: LinkMode,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// Once it has been carried out, no GTID is given out.
    RefuseWrites,
    TakeWrites,
    /// Once it has been carried out, the old link acknowledges nothing.
    Link(Option<Link>),
    Serve(Option<Service>),
    /// Sync the log, and then keep this.
    Remember(Memory),
    /// These are committed, and may be applied and shown.
    Publish(GtidSet),
    /// Save these for the operator, remove them from the log, and start again under a new UUID.
    Discard(GtidSet),
    Announce(Box<Presence>),
    /// Replace the record, if it is still the one in the view.
    Swap(Box<Record>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// It has no part in a working epoch.
    #[default]
    Waiting,
    /// It has claimed the epoch, and takes no writes yet.
    Candidate,
    Primary,
    Follower,
}

/// It breaks with an order, or with none if there is nothing to do but wait.
type Flow<T = ()> = ControlFlow<Option<Order>, T>;

fn ensure(holds: bool, order: impl FnOnce() -> Order) -> Flow {
    if holds { Continue(()) } else { Break(Some(order())) }
}

fn swap<T>(record: Record) -> Flow<T> {
    Break(Some(Order::Swap(record.into())))
}

/// What one step sees.
#[derive(Clone, Copy)]
struct Scene<'a> {
    view: &'a View,
    record: &'a Record,
    facts: &'a Facts,
    now: Duration,
}

/// How long something has been so without a break.
#[derive(Default)]
struct Spell(Option<Duration>);

impl Spell {
    fn note(&mut self, holds: bool, now: Duration) -> Option<Duration> {
        self.0 = holds.then(|| self.0.unwrap_or(now));
        self.0.map(|since| now - since)
    }

    fn outlasts(&mut self, holds: bool, now: Duration, limit: Duration) -> bool {
        self.note(holds, now).is_some_and(|time| time >= limit)
    }
}

/// What is forgotten when the epoch ends.
#[derive(Default)]
struct Term {
    epoch: u64,
    testimony: Option<Testimony>,
    quorate: Spell,
    unlinked: Spell,
    is_cut_off: bool,
    /// How many members it has tried in vain to fetch the base from, and since when it has tried the present one.
    refused: (usize, Spell),
    lead: leading::Lead,
}

pub struct Member {
    id: MemberId,
    profile: Profile,
    uuid: Uuid,
    /// Present if it is to make the set's record: the secret.
    founding: Option<String>,
    leased: Spell,
    /// It has applied what a forced failover gave up.
    has_diverged: bool,
    term: Term,
    pub role: Role,
    /// What it waits for, or what the operator should know.
    pub note: String,
}

impl Member {
    pub fn new(id: MemberId, profile: Profile, uuid: Uuid, founding: Option<String>) -> Self {
        let (leased, has_diverged, term, role, note) = Default::default();
        Self { id, profile, uuid, founding, leased, has_diverged, term, role, note }
    }

    /// There is no `view` if etcd does not answer. Views must come in their order, and hold only this set's members.
    pub fn step(&mut self, view: Option<&View>, facts: &Facts, now: Duration) -> Option<Order> {
        self.decide(view, facts, now).break_value().flatten()
    }

    fn wait<T>(&mut self, role: Role, note: impl Into<String>) -> Flow<T> {
        (self.role, self.note) = (role, note.into());
        Break(None)
    }

    fn decide(&mut self, view: Option<&View>, facts: &Facts, now: Duration) -> Flow {
        if self.leased.note(facts.has_lease, now).is_none() {
            ensure(!facts.log.takes_writes, || Order::RefuseWrites)?;
            let role = if facts.link.is_some() { self.role } else { Role::Waiting };
            return self.wait(role, "it has no lease from etcd");
        }
        let Some(view) = view else { return Break(None) };
        let Some(record) = view.record.as_ref().filter(|record| record.set == self.profile.set) else {
            return self.do_without_record(view, facts);
        };
        if self.term.epoch != record.epoch {
            self.term = Term { epoch: record.epoch, ..Term::default() };
        }
        let scene = Scene { view, record, facts, now };
        if record.epoch != facts.memory.promised {
            self.fence(scene)?;
        }
        match (&record.election, &record.reign) {
            (None, Some(reign)) if reign.leader == self.id && reign.run == self.profile.run => {
                self.announce(view, facts, None)?;
                self.lead(scene, reign)
            }
            (None, Some(reign)) => {
                self.announce(view, facts, None)?;
                self.follow(scene, reign)
            }
            (election, _) => {
                let testify =
                    || Testimony { held: facts.log.held.clone(), applied: facts.log.executed.count() };
                let testimony = self.term.testimony.get_or_insert_with(testify).clone();
                self.announce(view, facts, Some(testimony))?;
                self.elect(scene, &election.clone().unwrap_or_default())
            }
        }
    }

    fn do_without_record(&mut self, view: &View, facts: &Facts) -> Flow {
        self.fall_silent(facts)?;
        self.announce(view, facts, None)?;
        match &self.founding {
            _ if view.record.is_some() => self.wait(Role::Waiting, "etcd has another set under this name"),
            Some(secret) if facts.memory.promised == 0 => {
                let voters = BTreeMap::from([(self.id.clone(), self.profile.address())]);
                swap(Record::new((self.profile.set.clone(), secret.clone()), 1, voters))
            }
            _ => self.wait(Role::Waiting, "etcd has lost the set's record; see `varve cluster failover`"),
        }
    }

    /// Afterwards its log stands still, and it helps no commit along.
    fn fall_silent(&mut self, facts: &Facts) -> Flow {
        self.role = Role::Waiting;
        ensure(!facts.log.takes_writes, || Order::RefuseWrites)?;
        ensure(facts.link.is_none(), || Order::Link(None))?;
        ensure(facts.log.service.is_none(), || Order::Serve(None))
    }

    /// Leaves the epoch that it has promised, for good.
    fn fence(&mut self, Scene { view, record, facts, .. }: Scene<'_>) -> Flow {
        self.fall_silent(facts)?;
        if record.epoch < facts.memory.promised {
            // etcd has been restored from a snapshot.
            return swap(Record { epoch: facts.memory.promised + 1, ..record.electing(Election::default()) });
        }
        // Others must not wait for a promise that a dead disk cannot keep.
        if facts.fault.is_some() {
            self.announce(view, facts, None)?;
        }
        if facts.log.is_logging {
            return self.wait(Role::Waiting, "its last commit is being written");
        }
        Break(Some(Order::Remember(Memory { promised: record.epoch, ..facts.memory })))
    }

    fn fault(&self, facts: &Facts) -> Option<String> {
        facts.fault.clone().or_else(|| self.has_diverged.then(|| "it needs an empty folder".into()))
    }

    fn announce(&self, view: &View, facts: &Facts, testimony: Option<Testimony>) -> Flow {
        let (profile, memory, fault) = (self.profile.clone(), facts.memory, self.fault(facts));
        let presence = Presence {
            profile,
            memory,
            testimony,
            fault,
            has_diverged: self.has_diverged,
            is_cut_off: self.term.is_cut_off,
        };
        ensure(view.present.get(&self.id) == Some(&presence), || Order::Announce(presence.into()))
    }

    /// Makes its log one of the reign's, with the whole base, which it fetches from `source`. Only then may it acknowledge.
    fn adopt(&mut self, Scene { view, facts, .. }: Scene<'_>, reign: &Reign, source: &MemberId) -> Flow {
        if facts.memory.has_adopted(reign) {
            return Continue(());
        }
        let (role, mut strays) = (self.role, facts.log.held.without(&reign.base));
        if reign.leader != self.id {
            // It may have had some of this very epoch: in a clone, or with the end of the base.
            strays = strays.without(&strays.of_sources(&[reign.uuid]));
        }
        if !strays.is_empty() {
            ensure(facts.link.is_none(), || Order::Link(None))?;
            ensure(!strays.intersection(&facts.log.published).is_empty(), || Order::Discard(strays.clone()))?;
            self.has_diverged = true;
            let note = format!(
                "it has applied transactions that the set has given up, and needs an empty folder: {strays}"
            );
            return self.wait(Role::Waiting, note);
        }
        let missing = reign.base.without(&facts.log.held).count();
        if missing > 0 {
            if let Some(presence) = view.present.get(source) {
                link(facts, (source, presence), reign.epoch, LinkMode::Fetch)?;
            }
            return self.wait(role, format!("it is fetching transactions from {}", view.name_of(source)));
        }
        // The base has all that was committed in earlier epochs, and it has acknowledged nothing in this one.
        Break(Some(Order::Remember(Memory {
            adopted: reign.epoch,
            adopted_from: reign.run,
            is_forgetful: false,
            ..facts.memory
        })))
    }
}

fn link(facts: &Facts, (peer, presence): (&MemberId, &Presence), epoch: u64, mode: LinkMode) -> Flow {
    let link = Some(Link { peer: peer.clone(), profile: presence.profile.clone(), epoch, mode });
    ensure(facts.link == link, || Order::Link(link))
}
