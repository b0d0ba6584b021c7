//! A leader's reign: gathering its base, having that acknowledged, keeping the roster, and handing over.

use std::collections::BTreeSet;
use std::ops::ControlFlow::Continue;
use std::time::Duration;

use varve_replication::Service;

use super::{Flow, Member, Order, Role, Scene, Spell, ensure, swap};
use crate::record::{Election, MemberId, Record, Reign, Roster};

/// A leader resigns whose donor has sent nothing for so long.
const STALLED_AFTER: Duration = Duration::from_secs(3);
/// A switchover is given up if the last commits are not acknowledged in this time.
const DRAIN_TIME: Duration = Duration::from_secs(2);
/// A newcomer has caught up when it has what was logged about so long ago.
const CAUGHT_UP: Duration = Duration::from_millis(250);
/// A change of the roster holds commits back if a newcomer dies, so it is given up after this long.
const CHANGE_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Lead {
    /// Enough voters have held the base.
    is_established: bool,
    stalled: Spell,
    held_count: u64,
    draining: Spell,
    /// When the log's end was last looked at, and where it was then and the time before.
    sampled: (Duration, u64, Option<u64>),
    change: Option<Change>,
}

/// While the roster changes, a commit must satisfy both the old and the new.
struct Change {
    roster: Roster,
    began: Duration,
    /// Where the log ended once that was so. The new roster must hold all before it, and then replaces the old.
    mark: Option<u64>,
    /// The revision that it has been offered to replace. While that stands, the offer may yet take effect.
    offered: Option<i64>,
}

impl Member {
    pub(super) fn lead(&mut self, scene: Scene<'_>, reign: &Reign) -> Flow {
        let Scene { view, record, facts, .. } = scene;
        self.resign_if_useless(scene, reign)?;
        if !facts.memory.has_adopted(reign) {
            self.role = Role::Candidate;
        }
        self.adopt(scene, reign, &reign.donor)?;
        ensure(facts.link.is_none(), || Order::Link(None))?;
        let service = self.keep_roster(scene)?;

        let holds_base = |id: &str| view.present.get(id).is_some_and(|it| it.memory.has_adopted(reign));
        self.term.lead.is_established |= service.agreed(|id| holds_base(id).into()) > 0;
        if !self.term.lead.is_established {
            let others = record.roster.voters.keys().filter(|id| **id != self.id && !holds_base(id));
            let others: Vec<_> = others.map(|id| view.name_of(id)).collect();
            let note = format!(
                "it takes no writes until {} other voters have its log, and waits for {}. If one is gone for good, run \
                 `varve cluster remove`",
                record.roster.needed,
                others.join(", ")
            );
            return self.wait(Role::Candidate, note);
        }
        ensure(reign.base.is_subset(&facts.log.published), || Order::Publish(reign.base.clone()))?;
        if !reign.base.is_subset(&facts.log.executed) {
            return self.wait(Role::Candidate, "it is applying the last primary's commits");
        }
        self.hand_over(scene)?;
        ensure(facts.log.takes_writes, || Order::TakeWrites)?;
        let is_alone = record.roster.needed == 0;
        self.wait(
            Role::Primary,
            if is_alone { "it is the only voter, so no other member acknowledges its commits" } else { "" },
        )
    }

    /// Its lease says nothing of its disk, or of whether the others can reach it.
    fn resign_if_useless(&mut self, Scene { view, record, facts, now }: Scene<'_>, reign: &Reign) -> Flow {
        let is_faulty = self.fault(facts).is_some();
        let (lead, held_count) = (&mut self.term.lead, facts.log.held.count());
        let is_still = std::mem::replace(&mut lead.held_count, held_count) == held_count;
        let is_starved = !reign.base.is_subset(&facts.log.held) && !facts.log.is_linked;
        let is_stalled = lead.stalled.outlasts(is_still && is_starved, now, STALLED_AFTER);

        let others =
            view.present.iter().filter(|(id, _)| **id != self.id && record.roster.voters.contains_key(*id));
        let others = others.filter(|(_, it)| it.memory.promised == reign.epoch && it.fault.is_none());
        let has_heir = others.clone().any(|(id, it)| record.may_lead(id, it)) && !record.policy.is_manual;
        let is_isolated = record.roster.voters.len() > 2
            && others.filter(|(_, it)| it.is_cut_off).count() >= record.roster.fence_size();
        if is_stalled || (has_heir && (is_isolated || is_faulty)) {
            ensure(!facts.log.takes_writes, || Order::RefuseWrites)?;
            self.role = Role::Waiting;
            let shunned =
                [self.id.clone()].into_iter().chain(is_stalled.then(|| reign.donor.clone())).collect();
            return swap(record.electing(Election { shunned, ..Election::default() }));
        }
        Continue(())
    }

    /// The election waits until every commit has its answer.
    fn hand_over(&mut self, Scene { view, record, facts, now }: Scene<'_>) -> Flow {
        let is_overdue = self.term.lead.draining.outlasts(record.wish.is_some(), now, DRAIN_TIME);
        let Some(heir) = &record.wish else { return Continue(()) };
        if is_overdue
            || *heir == self.id
            || !view.present.get(heir).is_some_and(|it| record.may_lead(heir, it))
        {
            return swap(Record { wish: None, ..record.clone() });
        }
        ensure(!facts.log.takes_writes, || Order::RefuseWrites)?;
        if !facts.log.is_drained() {
            return self.wait(Role::Primary, "it is handing over");
        }
        self.role = Role::Waiting;
        swap(record.electing(Election { preferred: Some(heir.clone()), ..Election::default() }))
    }

    /// Gives the service that is in force.
    fn keep_roster(&mut self, scene: Scene<'_>) -> Flow<Service> {
        let (Scene { view, record, facts, now }, wanted) = (scene, self.wanted_roster(scene));
        let change = &mut self.term.lead.change;
        change.take_if(|it| {
            it.offered.map_or(now - it.began >= CHANGE_TIME, |revision| revision != view.revision)
        });
        if change.is_none() && wanted != record.roster {
            *change = Some(Change { roster: wanted, began: now, mark: None, offered: None });
        }
        let rosters = [&record.roster].into_iter().chain(change.as_ref().map(|it| &it.roster));
        let service =
            Service { epoch: record.epoch, electorates: rosters.map(|it| it.electorate(&self.id)).collect() };
        ensure(facts.log.service.as_ref() == Some(&service), || Order::Serve(Some(service.clone())))?;
        if let Some(Change { roster, mark, offered, .. }) = change {
            // One that has acknowledged nothing may not even hold the base.
            let mark = *mark.get_or_insert(facts.log.progress) + 1;
            let progress_of = |id: &str| facts.log.acknowledged.get(id).map_or(0, |progress| progress + 1);
            if offered.is_some() || roster.electorate(&self.id).agreed(progress_of) >= mark {
                *offered = Some(view.revision);
                let leaving =
                    record.leaving.iter().filter(|id| roster.voters.contains_key(*id) && **id != self.id);
                return swap(Record {
                    roster: roster.clone(),
                    leaving: leaving.cloned().collect(),
                    ..record.clone()
                });
            }
        }
        Continue(service)
    }

    fn wanted_roster(&mut self, Scene { view, record, facts, now }: Scene<'_>) -> Roster {
        let sampled = &mut self.term.lead.sampled;
        if now >= sampled.0 + CAUGHT_UP {
            *sampled = (now, facts.log.progress, Some(sampled.1).filter(|_| !sampled.0.is_zero()));
        }
        let has_caught_up = |id: &MemberId| {
            let is_linked = view.present.get(id).is_some_and(|it| !it.is_cut_off && it.fault.is_none());
            is_linked
                && facts.log.acknowledged.get(id).zip(sampled.2).is_some_and(|(at, earlier)| *at >= earlier)
        };
        let mut voters = record.roster.voters.clone();
        voters.retain(|id, _| *id == self.id || !record.leaving.contains(id));
        for (id, presence) in view.present.iter().filter(|(id, _)| !record.leaving.contains(*id)) {
            if presence.profile.is_remote || (presence.has_diverged && *id != self.id) {
                voters.remove(id);
            } else if voters.contains_key(id) || has_caught_up(id) {
                voters.insert(id.clone(), presence.profile.address());
            }
        }
        // One whose address a newcomer has taken will not be back.
        let is_running = |id: &MemberId| view.present.contains_key(id);
        let taken: BTreeSet<String> =
            voters.iter().filter(|it| is_running(it.0)).map(|it| it.1.clone()).collect();
        voters.retain(|id, address| is_running(id) || !taken.contains(address));
        // Nor can a change be made whose commits too few could acknowledge.
        let wanted = Roster::new(voters, &record.policy);
        let able = wanted.voters.keys().filter(|id| **id != self.id && has_caught_up(id)).count();
        if able >= wanted.needed { wanted } else { record.roster.clone() }
    }
}
