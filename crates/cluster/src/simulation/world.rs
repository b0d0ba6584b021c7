//! The hosts, etcd, the network between them, and all that goes wrong.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use varve_binlog::{Gtid, Uuid};
use varve_replication::LinkMode;

use super::host::{Host, Process};
use crate::protocol::{Canvass, Order};
use crate::record::{Kind, Presence, Record, View};

const TICK: Duration = Duration::from_millis(60);
const LEASE: Duration = Duration::from_secs(3);
const STORM: Duration = Duration::from_secs(40);
const CALM: Duration = Duration::from_secs(40);

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    /// A fenced member goes on acknowledging.
    Unfenced,
    /// A restart shows all that the log has.
    Ungated,
    /// A member that has lost power counts as ever.
    Trusting,
}

pub enum Outcome {
    /// The set took writes again, and all members ended equal.
    Recovered,
    /// So many have lost power that it rightly stays read-only.
    InDoubt,
    Lost(String),
    Stuck(String),
}

#[derive(Debug, Default)]
pub struct Totals {
    pub reigns: u64,
    pub discards: u64,
    pub fetches_for_a_claim: u64,
    pub switchovers: u64,
    pub removals: u64,
    pub power_cuts: u64,
}

enum Message {
    Announce { id: String, presence: Box<Presence> },
    Swap { revision: i64, record: Box<Record> },
    Acknowledgement { from: String, to: usize, run: Uuid, epoch: u64, progress: u64 },
}

pub struct World {
    rng: Rng,
    flaw: Option<Flaw>,
    now: Duration,
    hosts: Vec<Host>,
    etcd: View,
    /// When each lapses, by the run that holds it.
    leases: BTreeMap<Uuid, Duration>,
    /// Each with when it arrives.
    in_flight: Vec<(Duration, Message)>,
    /// All that any reader has been shown.
    history: Vec<Gtid>,
    contradiction: Option<String>,
}

fn new_uuid(rng: &mut Rng) -> Uuid {
    Uuid(rng.u128(..).to_be_bytes())
}

impl World {
    pub fn new(seed: u64, flaw: Option<Flaw>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (count, syncs) = ([2, 3, 3, 3, 4, 5, 5][rng.usize(..7)], rng.bool());
        let host = |number| {
            let kind = if number >= 2 && rng.u8(..4) == 0 { Kind::LogServer } else { Kind::Database };
            Host::new(number, kind, number >= 3 && rng.u8(..4) == 0, syncs, new_uuid(&mut rng))
        };
        let hosts = (0..count).map(host).collect();
        let (now, etcd, leases, in_flight, history, contradiction) = Default::default();
        Self { rng, flaw, now, hosts, etcd, leases, in_flight, history, contradiction }
    }

    pub fn run(mut self, totals: &mut Totals) -> Outcome {
        let mut shown_in_storm = 0;
        while self.now < STORM + CALM {
            self.now += TICK;
            if self.is_stormy() {
                shown_in_storm = self.history.len();
                self.misbehave(totals);
            }
            for _ in 0..6 * self.hosts.len() {
                let at = self.rng.usize(..self.hosts.len());
                self.run_host(at, self.is_stormy() || self.history.len() < shown_in_storm + 5, totals);
                self.deliver(totals);
            }
            if let Some(contradiction) = self.contradiction.take() {
                return Outcome::Lost(contradiction);
            }
            let is_even = |host: &Host| host.log == self.history && host.executed == host.log.len();
            if self.history.len() >= shown_in_storm + 5 && self.hosts.iter().all(is_even) {
                return Outcome::Recovered;
            }
        }
        let record = self.etcd.record.as_ref().unwrap();
        if record.election.is_some()
            && !Canvass::new(&self.etcd, record).is_conclusive()
            && !self.hosts[0].syncs
        {
            return Outcome::InDoubt;
        }
        let notes: Vec<_> =
            self.hosts.iter().map(|it| it.process.as_ref().map(|it| &it.member.note)).collect();
        Outcome::Stuck(format!("{notes:#?} {:#?}", self.etcd))
    }

    fn is_stormy(&self) -> bool {
        self.now < STORM
    }

    /// True once in so many times, and never after the storm.
    fn mishap(&mut self, odds: u32) -> bool {
        self.is_stormy() && self.rng.u32(..odds) == 0
    }

    fn misbehave(&mut self, totals: &mut Totals) {
        let Some(record) = self.etcd.record.clone().filter(|_| self.mishap(25)) else { return };
        let leader =
            record.reign.as_ref().filter(|_| self.rng.bool()).map(|reign| reign.leader.parse().unwrap());
        let at = leader.unwrap_or(self.rng.usize(..self.hosts.len()));
        let (until, host) = (self.now + Duration::from_millis(self.rng.u64(..8000)), &mut self.hosts[at]);
        match self.rng.u8(..11) {
            0 => host.idle_until = until,
            1 => host.cut_from_etcd_until = until,
            2 => host.cut_from_peers_until = until,
            3 => (host.cut_from_etcd_until, host.cut_from_peers_until) = (until, until),
            4 => host.disk_dead_until = until,
            // Nothing protects a lone voter's last commits.
            5 if record.roster.needed > 0 && !host.syncs => {
                host.truncate(self.rng.usize(host.synced..=host.log.len()));
                host.memory.is_forgetful |= self.flaw != Some(Flaw::Trusting);
                (host.uuid, host.process, host.idle_until) = (new_uuid(&mut self.rng), None, until);
                totals.power_cuts += 1;
            }
            5..=7 => (host.process, host.idle_until) = (None, until),
            // A lease can end at any time, as far as its holder can tell.
            8 => _ = host.process.as_ref().map(|process| self.leases.remove(&process.run)),
            _ => self.meddle(record, at, totals),
        }
    }

    /// Does as an operator might.
    fn meddle(&mut self, mut record: Record, at: usize, totals: &mut Totals) {
        let absent = record.roster.voters.keys().find(|id| !self.etcd.present.contains_key(*id)).cloned();
        match absent.filter(|_| record.roster.voters.len() > 3 && record.leaving.is_empty()) {
            Some(id) => {
                record.leaving.insert(id);
                totals.removals += 1;
            }
            None if self.rng.u8(..4) == 0 => record.policy.acknowledgements = Some(self.rng.usize(1..=3)),
            None => record.wish = Some(self.hosts[at].id.clone()).filter(|_| record.election.is_none()),
        }
        (self.etcd.record, self.etcd.revision) = (Some(record), self.etcd.revision + 1);
    }

    fn send(&mut self, message: Message) {
        let delay =
            if self.mishap(20) { Duration::from_millis(self.rng.u64(..4000)) } else { Duration::ZERO };
        if !self.mishap(20) {
            self.in_flight.push((self.now + delay, message));
        }
    }

    fn deliver(&mut self, totals: &mut Totals) {
        let (now, leases) = (self.now, &mut self.leases);
        leases.retain(|_, until| now < *until);
        self.etcd.present.retain(|_, presence| leases.contains_key(&presence.profile.run));
        for (_, message) in self.in_flight.extract_if(.., |(due, _)| *due <= now).collect::<Vec<_>>() {
            match message {
                Message::Announce { id, presence } if self.leases.contains_key(&presence.profile.run) => {
                    self.etcd.present.insert(id, *presence);
                }
                Message::Swap { revision, record } if revision == self.etcd.revision => {
                    if let Some((old, reign)) = self.etcd.record.as_ref().zip(record.current_reign())
                        && let Some(election) = &old.election
                    {
                        totals.reigns += 1;
                        totals.fetches_for_a_claim += u64::from(reign.donor != reign.leader);
                        totals.switchovers += u64::from(election.preferred.is_some());
                    }
                    (self.etcd.record, self.etcd.revision) = (Some(*record), revision + 1);
                }
                Message::Acknowledgement { from, to, run, epoch, progress } => {
                    let process = self.hosts[to].process.as_mut().filter(|it| it.run == run);
                    if let Some(process) =
                        process.filter(|it| it.service.as_ref().is_some_and(|it| it.epoch == epoch))
                    {
                        process.acknowledged.insert(from, progress);
                    }
                }
                _ => {}
            }
        }
    }

    fn run_host(&mut self, at: usize, has_clients: bool, totals: &mut Totals) {
        let (now, host) = (self.now, &mut self.hosts[at]);
        if now < host.idle_until {
            return;
        }
        let Some(mut process) = host.process.take() else { return self.restart(at) };
        let (reaches_etcd, has_disk) = (now >= host.cut_from_etcd_until, now >= host.disk_dead_until);
        let mut lives = true;
        match self.rng.u8(..8) {
            0 if reaches_etcd => {
                self.leases.insert(process.run, now + LEASE);
                (process.view, process.has_lease) = (Some(self.etcd.clone()), true);
            }
            // Its clock may be slow to tell it.
            0 => (process.view, process.has_lease) = (None, process.has_lease && self.rng.u8(..100) > 0),
            1..=3 => {
                let facts = host.facts(&process, now);
                let order = process.member.step(process.view.as_ref(), &facts, now);
                lives = order
                    .filter(|_| !self.mishap(30))
                    .is_none_or(|order| self.obey(at, &mut process, order, totals));
            }
            4 if process.logging.is_some() && has_disk => {
                process.logging.take().into_iter().for_each(|it| host.append(it))
            }
            4 if process.takes_writes && has_clients => process.logging = host.held.next_of(host.uuid),
            5 | 6 if has_disk => self.receive(at, &mut process),
            _ => self.show(at, &process),
        }
        self.hosts[at].process = lives.then_some(process);
    }

    fn restart(&mut self, at: usize) {
        let host = &mut self.hosts[at];
        host.start(new_uuid(&mut self.rng));
        host.synced = host.log.len();
        host.executed = match self.flaw {
            Some(Flaw::Ungated) => host.log.len(),
            // The log does not say that its last commits were published.
            _ => host.executed.saturating_sub(self.rng.usize(..3)),
        };
    }

    /// Says whether the process goes on.
    fn obey(&mut self, at: usize, process: &mut Process, order: Order, totals: &mut Totals) -> bool {
        let host = &mut self.hosts[at];
        let (reaches_etcd, has_disk) =
            (self.now >= host.cut_from_etcd_until, self.now >= host.disk_dead_until);
        match order {
            Order::RefuseWrites => process.takes_writes = false,
            Order::TakeWrites => process.takes_writes = true,
            Order::Link(link) => {
                if link.is_some() || self.flaw != Some(Flaw::Unfenced) {
                    process.working_link.clone_from(&link);
                }
                (process.link, process.is_linked, process.horizon) = (link, false, None);
            }
            Order::Serve(service) => {
                if service.as_ref().map(|it| it.epoch) != process.service.as_ref().map(|it| it.epoch) {
                    process.acknowledged.clear();
                }
                process.service = service;
            }
            Order::Remember(memory) if has_disk => (host.synced, host.memory) = (host.log.len(), memory),
            Order::Publish(gtids) => process.published = process.published.union(&gtids),
            Order::Discard(gtids) if has_disk => {
                host.truncate(host.log.iter().position(|&gtid| gtids.contains(gtid)).unwrap());
                host.uuid = new_uuid(&mut self.rng);
                totals.discards += 1;
                return false;
            }
            Order::Announce(presence) if reaches_etcd => {
                let id = host.id.clone();
                self.send(Message::Announce { id, presence });
            }
            Order::Swap(record) if reaches_etcd => {
                self.send(Message::Swap { revision: process.view.as_ref().unwrap().revision, record });
            }
            _ => {}
        }
        true
    }

    /// As in replication by GTID, the peer sends whatever the other lacks, in its own order.
    fn receive(&mut self, at: usize, process: &mut Process) {
        let Some(link) = process.working_link.clone() else { return };
        let (to, now) = (link.peer.parse::<usize>().unwrap(), self.now);
        let (host, peer) = (&self.hosts[at], &self.hosts[to]);
        let is_reachable =
            [host, peer].iter().all(|it| now >= it.cut_from_peers_until && now >= it.idle_until);
        let serves =
            |it: &&Process| is_reachable && it.service.as_ref().is_some_and(|it| it.epoch == link.epoch);
        let source = peer.process.as_ref().filter(serves);
        let was_linked = std::mem::replace(&mut process.is_linked, source.is_some());
        let Some(source) = source else { return };
        if !was_linked {
            process.horizon = Some(peer.held.clone());
        }
        process.published = process.published.union(&peer.executed_gtids());
        let offered = if link.mode == LinkMode::Trail { &peer.log[..peer.executed] } else { &peer.log };
        let mut lacked = offered.iter().copied().enumerate().filter(|(_, gtid)| !host.held.contains(*gtid));
        let sent: Vec<_> = lacked.by_ref().take(self.rng.usize(..6)).map(|(_, gtid)| gtid).collect();
        let progress = lacked.next().map_or(offered.len(), |(place, _)| place) as u64;
        let (from, run) = (host.id.clone(), source.run);
        sent.into_iter().for_each(|gtid| self.hosts[at].append(gtid));
        if link.mode == LinkMode::Acknowledge {
            self.send(Message::Acknowledgement { from, to, run, epoch: link.epoch, progress });
        }
    }

    /// Lets through the gate what has been acknowledged, and applies what has been published.
    fn show(&mut self, at: usize, process: &Process) {
        let host = &mut self.hosts[at];
        let agreed = process
            .service
            .as_ref()
            .map(|it| it.agreed(|id| process.acknowledged.get(id).copied().unwrap_or(0)));
        while let Some(&gtid) = host.log.get(host.executed)
            && (Some(host.executed as u64) < agreed || process.published.contains(gtid))
        {
            host.executed += 1;
        }
        let shown = &host.log[..host.executed];
        if let Some(place) = shown.iter().zip(&self.history).position(|(a, b)| a != b) {
            self.contradiction =
                Some(format!("{} shows {} in place of {}", host.id, shown[place], self.history[place]));
        }
        self.history.extend(shown.get(self.history.len()..).unwrap_or_default());
    }
}
