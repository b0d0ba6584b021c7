//! What a replica set keeps in etcd: one record for the set, which changes only by compare-and-swap, and one presence for
//! each running member, which lasts as long as that member's lease.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use varve_binlog::{GtidSet, Uuid};
use varve_replication::Electorate;

/// Belongs to a data folder, for good.
pub type MemberId = String;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Tells this set from any other that has had its name.
    pub set: String,
    /// Members log in to each other with it.
    pub secret: String,
    /// Rises with each election.
    pub epoch: u64,
    pub roster: Roster,
    /// The latest, which is over if there is an election.
    pub reign: Option<Reign>,
    pub election: Option<Election>,
    pub policy: Policy,
    /// The operator wants this member to be the primary.
    pub wish: Option<MemberId>,
    /// The operator wants these off the roster.
    pub leaving: BTreeSet<MemberId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// Only the operator replaces a primary.
    pub is_manual: bool,
    /// How many acknowledgements a commit needs. By default, enough for a majority of the voters to have it.
    pub acknowledgements: Option<usize>,
}

/// The voters are the primary and the N members that acknowledge. Every commit is on `needed` + 1 of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// With the address that each was last known by.
    pub voters: BTreeMap<MemberId, String>,
    pub needed: usize,
}

/// One member's claim to one epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reign {
    pub epoch: u64,
    pub leader: MemberId,
    /// A restart ends it.
    pub run: Uuid,
    /// Of the GTIDs that the leader gives out.
    pub uuid: Uuid,
    /// The log that the epoch begins with.
    pub base: GtidSet,
    /// Who had that.
    pub donor: MemberId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Election {
    pub preferred: Option<MemberId>,
    /// Nobody else may win, unless that member stops and failover is automatic.
    pub is_exclusive: bool,
    /// Others could not reach these, so they are done without if that is safe.
    pub shunned: BTreeSet<MemberId>,
    /// The operator accepts the loss of what only absent members hold.
    pub is_forced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Database,
    LogServer,
}

/// What stays the same while a member runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub set: String,
    /// Different at each start.
    pub run: Uuid,
    pub kind: Kind,
    pub is_remote: bool,
    pub host: String,
    pub port: u16,
    /// The fingerprint of its certificate.
    pub certificate: String,
}

/// What a member keeps on its disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The fence: it acknowledges and commits nothing in any earlier epoch.
    pub promised: u64,
    /// The latest epoch whose base it has held. Its log is a prefix of that epoch's, or of a later one's.
    pub adopted: u64,
    /// The run of that epoch's leader. If etcd is rolled back, two reigns can have one number.
    pub adopted_from: Uuid,
    /// It may have lost what it acknowledged.
    pub is_forgetful: bool,
}

/// A member's log as it stood behind the fence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Testimony {
    pub held: GtidSet,
    pub applied: u64,
}

/// It is written only when it changes, since etcd keeps every version until it is told to compact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub profile: Profile,
    pub memory: Memory,
    /// Present during the election of the epoch that it has promised.
    pub testimony: Option<Testimony>,
    /// Why it cannot be the primary.
    pub fault: Option<String>,
    /// It has applied what a forced failover gave up, and can follow no more.
    pub has_diverged: bool,
    /// It cannot reach the primary of the epoch that it has promised.
    pub is_cut_off: bool,
}

/// One consistent read of etcd.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub record: Option<Record>,
    /// Of the record, or zero.
    pub revision: i64,
    pub present: BTreeMap<MemberId, Presence>,
}

impl Record {
    /// It begins with an election.
    pub fn new((set, secret): (String, String), epoch: u64, voters: BTreeMap<MemberId, String>) -> Self {
        let (policy, reign, wish, leaving) = Default::default();
        let roster = Roster::new(voters, &policy);
        Self { set, secret, epoch, roster, reign, election: Some(Election::default()), policy, wish, leaving }
    }

    /// Ends the present epoch.
    pub fn electing(&self, election: Election) -> Self {
        Self { epoch: self.epoch + 1, election: Some(election), wish: None, ..self.clone() }
    }

    pub fn current_reign(&self) -> Option<&Reign> {
        self.reign.as_ref().filter(|_| self.election.is_none())
    }

    pub fn may_lead(&self, id: &str, presence: &Presence) -> bool {
        self.roster.voters.contains_key(id) && presence.is_fit_to_lead()
    }
}

impl Roster {
    pub fn new(voters: BTreeMap<MemberId, String>, policy: &Policy) -> Self {
        let needed = policy.acknowledgements.unwrap_or(voters.len() / 2).min(voters.len().saturating_sub(1));
        Self { voters, needed }
    }

    /// N − k + 1. So many voters leave out too few to hold a commit between them.
    pub fn fence_size(&self) -> usize {
        self.voters.len().saturating_sub(self.needed)
    }

    pub fn electorate(&self, leader: &str) -> Electorate {
        Electorate {
            voters: self.voters.keys().filter(|id| *id != leader).cloned().collect(),
            needed: self.needed,
        }
    }
}

impl Memory {
    pub fn has_adopted(&self, reign: &Reign) -> bool {
        (self.adopted, self.adopted_from) == (reign.epoch, reign.run)
    }
}

impl Profile {
    pub fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

impl Presence {
    pub fn is_fit_to_lead(&self) -> bool {
        self.profile.kind == Kind::Database && !self.profile.is_remote && self.fault.is_none()
    }
}

impl View {
    /// Unless its lease has lapsed, or it has been started again.
    pub fn leader(&self, reign: &Reign) -> Option<&Presence> {
        self.present.get(&reign.leader).filter(|leader| leader.profile.run == reign.run)
    }

    /// The primary, once it holds its base.
    pub fn primary(&self) -> Option<(&MemberId, &Presence)> {
        let reign = self.record.as_ref()?.current_reign()?;
        self.leader(reign).filter(|it| it.memory.has_adopted(reign)).map(|it| (&reign.leader, it))
    }

    pub fn name_of(&self, id: &str) -> String {
        let listed = || self.record.as_ref()?.roster.voters.get(id).cloned();
        self.present.get(id).map(|it| it.profile.address()).or_else(listed).unwrap_or_else(|| id.to_owned())
    }
}
