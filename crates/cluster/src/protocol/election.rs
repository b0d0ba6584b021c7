//! Choosing the next epoch's base, and its leader.

use std::cmp::Reverse;
use std::time::Duration;

use super::{Flow, Member, Role, Scene, swap};
use crate::record::{Election, MemberId, Presence, Record, Reign, Roster, Testimony, View};

/// How long enough witnesses wait for the others that are running, since one of those may be the better leader.
const GRACE: Duration = Duration::from_millis(500);
const GRACE_FOR_PREFERRED: Duration = Duration::from_secs(2);
/// How long each nominee leaves the claim to the one before it.
const TURN: Duration = Duration::from_secs(1);
/// Nominees whose appliers are within about so many transactions of each other are as quick to take writes.
const BACKLOG_STEP: u64 = 1000;

/// A member that is fenced in the election's epoch.
#[derive(Clone, Copy)]
struct Witness<'a> {
    id: &'a MemberId,
    presence: &'a Presence,
    testimony: &'a Testimony,
}

impl Witness<'_> {
    /// All logs of one epoch are in one order, so a count is a position.
    fn reach(&self) -> (u64, u64) {
        (self.presence.memory.adopted, self.testimony.held.count())
    }
}

/// The witnesses of an election.
#[derive(Clone)]
pub struct Canvass<'a> {
    record: &'a Record,
    witnesses: Vec<Witness<'a>>,
}

impl<'a> Canvass<'a> {
    pub fn new(view: &'a View, record: &'a Record) -> Self {
        let fenced = view.present.iter().filter(|(_, presence)| presence.memory.promised == record.epoch);
        let witnesses = fenced.filter_map(|(id, presence)| {
            Some(Witness { id, presence, testimony: presence.testimony.as_ref()? })
        });
        Self { record, witnesses: witnesses.collect() }
    }

    fn reliable(&self) -> impl Iterator<Item = &Witness<'a>> {
        let voters = &self.record.roster.voters;
        // A lone voter has lost nothing that another voter has.
        let remembers = |it: &Witness<'_>| !it.presence.memory.is_forgetful || voters.len() == 1;
        self.witnesses.iter().filter(move |it| voters.contains_key(it.id) && remembers(it))
    }

    /// Whether no earlier epoch can commit any more, and one of the witnesses holds all that they did.
    pub fn is_conclusive(&self) -> bool {
        // Every commit of a reign is its leader's, and its base has all those before.
        let is_last_leader = |it: &Witness<'_>| {
            let reign = self.record.reign.as_ref();
            reign.is_some_and(|reign| reign.leader == *it.id && it.presence.memory.has_adopted(reign))
        };
        self.reliable().any(is_last_leader) || self.reliable().count() >= self.record.roster.fence_size()
    }

    /// Why it is not conclusive.
    pub fn doubt(&self, view: &View) -> String {
        let roster = &self.record.roster;
        let lacking = roster.voters.keys().filter(|id| self.reliable().all(|it| it.id != *id)).map(|id| {
            let state = match view.present.get(id) {
                None => "is down",
                Some(presence) if presence.memory.is_forgetful => {
                    "has lost power since it acknowledged without fsync"
                }
                Some(_) => "has not been fenced",
            };
            format!("{} {state}", view.name_of(id))
        });
        format!(
            "the last commits may be only on members that cannot vouch for them ({}). It takes the last primary, or {} of \
             the {} voters, to be sure",
            lacking.collect::<Vec<_>>().join("; "),
            roster.fence_size(),
            roster.voters.len()
        )
    }

    fn without(&self, id: &str) -> Self {
        Self { witnesses: self.witnesses.iter().filter(|it| it.id != id).copied().collect(), ..*self }
    }

    /// The best first.
    fn nominees(&self, election: &Election, view: &View) -> Vec<&'a MemberId> {
        let is_preferred = |it: &Witness<'_>| election.preferred.as_ref() == Some(it.id);
        let is_forsaken = election.preferred.as_ref().is_some_and(|id| !view.present.contains_key(id));
        let is_exclusive = election.is_exclusive && (self.record.policy.is_manual || !is_forsaken);
        let is_eligible = |it: &&Witness<'_>| {
            (self.record.may_lead(it.id, it.presence) || (election.is_forced && it.presence.is_fit_to_lead()))
                && (is_preferred(it) || !is_exclusive)
        };
        let most_applied = self.witnesses.iter().map(|it| it.testimony.applied).max().unwrap_or(0);
        let mut nominees: Vec<_> = self.witnesses.iter().filter(is_eligible).collect();
        nominees.sort_by_key(|it| {
            let backlog = (most_applied - it.testimony.applied) / BACKLOG_STEP;
            (!is_preferred(it), election.shunned.contains(it.id), backlog, Reverse(it.reach()))
        });
        nominees.into_iter().map(|it| it.id).collect()
    }

    /// The furthest of some witnesses that are conclusive by themselves, with `leader`, who is one.
    fn donor(&self, election: &Election, leader: &str) -> Option<Witness<'a>> {
        let voters = &self.record.roster.voters;
        let outsiders =
            self.witnesses.iter().map(|it| it.id).filter(|id| voters.len() > 1 && !voters.contains_key(*id));
        let mut needed = self.clone();
        for id in outsiders.chain(&election.shunned).filter(|id| *id != leader) {
            needed = Some(needed.without(id)).filter(Self::is_conclusive).unwrap_or(needed);
        }
        needed.witnesses.into_iter().max_by_key(|it| (it.reach(), it.id == leader))
    }
}

impl Member {
    pub(super) fn elect(&mut self, Scene { view, record, now, .. }: Scene<'_>, election: &Election) -> Flow {
        let canvass = Canvass::new(view, record);
        let Some(waited) = self.term.quorate.note(canvass.is_conclusive() || election.is_forced, now) else {
            return self.wait(Role::Waiting, format!("there is no primary, because {}", canvass.doubt(view)));
        };
        let is_awaited = |id: &MemberId| {
            view.present.get(id).is_some_and(|it| it.fault.is_none())
                && canvass.witnesses.iter().all(|it| it.id != id)
        };
        let grace = match () {
            _ if election.is_forced || election.preferred.as_ref().is_some_and(is_awaited) => {
                GRACE_FOR_PREFERRED
            }
            _ if record.roster.voters.keys().any(is_awaited) => GRACE,
            _ => Duration::ZERO,
        };
        let nominees = canvass.nominees(election, view);
        let place = nominees.iter().position(|id| **id == self.id);
        let has_turn = place.is_some_and(|place| waited >= grace + TURN * place as u32);
        let Some(donor) = canvass.donor(election, &self.id).filter(|_| has_turn) else {
            let is_hopeless = nominees.is_empty() && waited >= GRACE_FOR_PREFERRED;
            let note = if is_hopeless {
                "no member that may be the primary is running"
            } else {
                "a primary is being elected"
            };
            return self.wait(Role::Waiting, note);
        };
        let mut roster = record.roster.clone();
        if election.is_forced {
            let voters = canvass.witnesses.iter().filter(|it| !it.presence.profile.is_remote);
            let voters = voters.map(|it| (it.id.clone(), it.presence.profile.address()));
            roster = Roster::new(voters.collect(), &record.policy);
        }
        let reign = Reign {
            epoch: record.epoch,
            leader: self.id.clone(),
            run: self.profile.run,
            uuid: self.uuid,
            base: donor.testimony.held.clone(),
            donor: donor.id.clone(),
        };
        let leaving = record.leaving.iter().filter(|id| roster.voters.contains_key(*id)).cloned().collect();
        swap(Record { reign: Some(reign), election: None, roster, leaving, ..record.clone() })
    }
}
