//! The operator's commands. Each changes the set's record, and leaves the rest to the members.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::error::{Result, refuse};
use crate::protocol::Canvass;
use crate::record::{Election, Kind, MemberId, Presence, Record, View};
use crate::registry::{Registry, random_secret};
use crate::status::status_of;

const LOOK_PERIOD: Duration = Duration::from_millis(50);
/// How long running members have to be fenced, before the others are taken for absent.
const FENCING_TIME: Duration = Duration::from_secs(3);
/// A record that is made again starts past any epoch that an absent member can have seen.
const EPOCH_LEAP: u64 = 1_000_000;

pub struct Operator {
    pub registry: Registry,
    /// How long a command waits for the members.
    pub patience: Duration,
}

fn running_at<'v>(view: &'v View, address: &str) -> Result<(&'v MemberId, &'v Presence)> {
    let found = view.present.iter().find(|(_, presence)| presence.profile.address() == address);
    found.map_or_else(|| refuse(format!("no member is running at {address}; see `varve cluster status`")), Ok)
}

fn heir_at(view: &View, address: &str, is_eligible: impl Fn(&str, &Presence) -> bool) -> Result<MemberId> {
    let (id, presence) = running_at(view, address)?;
    let obstacle = match &presence.fault {
        _ if is_eligible(id, presence) => return Ok(id.clone()),
        _ if presence.profile.kind == Kind::LogServer => "it is a log server",
        _ if presence.profile.is_remote => "it is remote",
        Some(fault) => fault,
        None => "it has not caught up",
    };
    refuse(format!("{address} cannot be the primary: {obstacle}"))
}

impl Operator {
    /// Tries again if a member changes the record meanwhile.
    fn change(&self, make: impl Fn(&View, Record) -> Result<Record>) -> Result<Record> {
        loop {
            let (view, record) = self.registry.read()?;
            let changed = make(&view, record)?;
            if self.registry.swap(&view, &changed)? {
                return Ok(changed);
            }
        }
    }

    /// `look` gives the result, or what is still awaited.
    fn wait<T>(&self, mut look: impl FnMut(&View, &Record) -> Result<Result<T, String>>) -> Result<T> {
        let began = Instant::now();
        loop {
            let (view, record) = self.registry.read()?;
            match look(&view, &record)? {
                Ok(result) => return Ok(result),
                Err(awaited) if began.elapsed() >= self.patience => {
                    return refuse(format!("after {} seconds, {awaited}", self.patience.as_secs()));
                }
                Err(_) => std::thread::sleep(LOOK_PERIOD),
            }
        }
    }

    /// Gives the new primary's address.
    pub fn switchover(&self, to: Option<&str>) -> Result<String> {
        let heir = self.wait(|view, record| {
            let Some((primary, _)) = view.primary() else {
                return refuse("the set has no primary to hand over; see `varve cluster failover`");
            };
            let heirs: Vec<MemberId> = match to {
                Some(address) => vec![heir_at(view, address, |id, it| record.may_lead(id, it))?],
                None => view
                    .present
                    .iter()
                    .filter(|(id, it)| record.may_lead(id, it))
                    .map(|it| it.0.clone())
                    .collect(),
            };
            let statuses =
                heirs.into_iter().filter(|id| id != primary).map(|id| (status_of(view, record, &id), id));
            match statuses.max_by_key(|(status, _)| (status.is_well, status.applied)) {
                None if to.is_some() => refuse(format!("{} is the primary already", view.name_of(primary))),
                None => refuse("no other member can be the primary; see `varve cluster status`"),
                // Writes pause until it has applied everything.
                Some((status, id)) if status.is_well && status.lag_seconds == Some(0) => Ok(Ok(id)),
                Some((status, _)) => {
                    Ok(Err(format!("{} has not caught up, and nothing was changed", status.address)))
                }
            }
        })?;
        let wished = self.change(|_, record| match record.current_reign() {
            Some(_) => Ok(Record { wish: Some(heir.clone()), ..record }),
            None => refuse("an election has begun meanwhile; see `varve cluster status`"),
        })?;
        self.wait(|view, record| match record.epoch == wished.epoch {
            true if record.wish.is_none() => {
                refuse("the primary stays, since its last commits were not acknowledged")
            }
            true => Ok(Err("the primary has not handed over, but still may".into())),
            false => match serving_primary(view, record) {
                Ok(address) if address != view.name_of(&heir) => refuse(format!(
                    "{} did not answer in time, and {address} is the primary",
                    view.name_of(&heir)
                )),
                outcome => Ok(outcome),
            },
        })
    }

    /// Gives the new primary's address.
    pub fn failover(&self, to: Option<&str>, accepts_loss: bool) -> Result<String> {
        if accepts_loss {
            self.remake_record()?;
        }
        let opened = self.change(|view, record| {
            if let Some((id, primary)) = view.primary().filter(|(_, it)| it.fault.is_none())
                && view.present.values().all(|other| !other.is_cut_off)
                && status_of(view, &record, id).role != "candidate"
            {
                let address = primary.profile.address();
                return refuse(format!(
                    "{address} is the primary, and holds its lease; see `varve cluster switchover`"
                ));
            }
            let is_eligible =
                |id: &str, it: &Presence| record.may_lead(id, it) || (accepts_loss && it.is_fit_to_lead());
            let preferred = to.map(|address| heir_at(view, address, is_eligible)).transpose()?;
            let shunned = record.current_reign().map(|reign| reign.leader.clone()).into_iter().collect();
            let is_exclusive = preferred.is_some();
            Ok(record.electing(Election { preferred, is_exclusive, shunned, is_forced: accepts_loss }))
        })?;
        let began = Instant::now();
        let outcome = self.wait(|view, record| {
            let canvass = Canvass::new(view, record);
            let is_unforced = record.election.as_ref().is_some_and(|election| !election.is_forced);
            if is_unforced && began.elapsed() >= FENCING_TIME && !canvass.is_conclusive() {
                return refuse(format!(
                    "the set stays read-only, because {}. Start those members, or add --accept-loss to go on without \
                     the acknowledged commits that only they hold",
                    canvass.doubt(view)
                ));
            }
            Ok(serving_primary(view, record))
        });
        if outcome.is_err() && accepts_loss {
            // Consent is to what is lost now, and must not hold for later.
            self.change(|_, mut record| {
                record
                    .election
                    .iter_mut()
                    .filter(|_| record.epoch == opened.epoch)
                    .for_each(|it| it.is_forced = false);
                Ok(record)
            })?;
        }
        outcome
    }

    /// If etcd has lost the record, makes one from what the running members remember.
    fn remake_record(&self) -> Result<()> {
        let view = self.registry.view(None)?;
        let latest = view.present.values().max_by_key(|presence| presence.memory.promised);
        let Some(latest) = latest.filter(|_| view.record.is_none()) else { return Ok(()) };
        let members = view
            .present
            .iter()
            .filter(|(_, it)| it.profile.set == latest.profile.set && !it.profile.is_remote);
        let voters: BTreeMap<_, _> = members.map(|(id, it)| (id.clone(), it.profile.address())).collect();
        let names = (latest.profile.set.clone(), random_secret()?);
        let mut record = Record::new(names, (latest.memory.promised / EPOCH_LEAP + 1) * EPOCH_LEAP, voters);
        // Nobody knows any more how many members each commit is on, so all must be heard.
        record.roster.needed = 0;
        record.election = Some(Election { is_exclusive: true, ..Election::default() });
        self.registry.swap(&view, &record).map(drop)
    }

    /// Takes a member that is not running off the roster.
    pub fn remove(&self, address: &str) -> Result<()> {
        let leavers = |view: &View, record: &Record| -> Vec<MemberId> {
            let listed = record
                .roster
                .voters
                .iter()
                .filter(|(id, it)| *it == address && !view.present.contains_key(*id));
            listed.map(|(id, _)| id.clone()).collect()
        };
        self.change(|view, mut record| match leavers(view, &record) {
            ids if !ids.is_empty() => {
                record.leaving.extend(ids);
                Ok(record)
            }
            _ if running_at(view, address).is_ok() => {
                refuse(format!("{address} is running, and would join again; stop it first"))
            }
            _ => refuse(format!("{address} is not a voter; see `varve cluster status`")),
        })?;
        self.wait(|view, record| {
            let awaited =
                "it is still a voter. It will go when a primary has enough others that hold all commits";
            Ok(if leavers(view, record).is_empty() { Ok(()) } else { Err(awaited.into()) })
        })
    }

    /// Zero acknowledgements stands for the default.
    pub fn configure(&self, is_automatic: Option<bool>, acknowledgements: Option<usize>) -> Result<()> {
        self.change(|_, mut record| {
            let policy = &mut record.policy;
            policy.is_manual = is_automatic.map_or(policy.is_manual, |is_automatic| !is_automatic);
            policy.acknowledgements = acknowledgements.or(policy.acknowledgements).filter(|&count| count > 0);
            Ok(record)
        })
        .map(drop)
    }
}

/// The address of a primary that takes writes, or else what is in the way.
fn serving_primary(view: &View, record: &Record) -> Result<String, String> {
    let speaker = view.primary().map(|(id, _)| id).or(view.present.keys().next());
    match speaker.map(|id| status_of(view, record, id)) {
        Some(status) if status.role == "primary" && view.primary().is_some() => Ok(status.address),
        Some(status) => Err(format!("the set takes no writes. {} says: {}", status.address, status.note)),
        None => Err("no member is running".into()),
    }
}
