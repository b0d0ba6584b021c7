//! Following a reign, and ending one whose leader is gone.

use std::time::Duration;

use varve_replication::{LinkMode, Service};

use super::{Flow, Member, Order, Role, Scene, Spell, ensure, link, swap};
use crate::record::{Election, Memory, Reign};

/// When etcd comes back, all leases may have lapsed. The primary gets so long to take a new one.
const AFTER_OUTAGE: Duration = Duration::from_secs(1);
const CUT_OFF_AFTER: Duration = Duration::from_secs(2);

impl Member {
    pub(super) fn follow(&mut self, scene: Scene<'_>, reign: &Reign) -> Flow {
        let Scene { view, facts, now, .. } = scene;
        self.role = Role::Follower;
        let service = (reign.donor == self.id || facts.memory.has_adopted(reign))
            .then(|| Service { epoch: reign.epoch, electorates: Vec::new() });
        ensure(facts.log.service == service, || Order::Serve(service))?;
        let Some(leader) = view.leader(reign) else { return self.mourn(scene, reign) };
        if !leader.memory.has_adopted(reign) {
            return self.wait(Role::Waiting, "the new primary is gathering the last commits");
        }
        let is_unlinked = facts.link.is_some() && !facts.log.is_linked;
        self.term.is_cut_off = self.term.unlinked.outlasts(is_unlinked, now, CUT_OFF_AFTER);
        // A leader that is a recent clone lacks the older log, which any other member of the epoch may have.
        let (refusals, trying) = &mut self.term.refused;
        if trying.outlasts(is_unlinked, now, CUT_OFF_AFTER) {
            (*refusals, *trying) = (*refusals + 1, Spell::default());
        }
        let others =
            view.present.iter().filter(|(id, it)| it.memory.has_adopted(reign) && **id != reign.leader);
        let source = [&reign.leader].into_iter().chain(others.map(|(id, _)| id)).cycle().nth(*refusals);
        self.adopt(scene, reign, source.unwrap_or(&reign.leader))?;
        let mode = if self.profile.is_remote { LinkMode::Trail } else { LinkMode::Acknowledge };
        link(facts, (&reign.leader, leader), reign.epoch, mode)?;
        if facts.memory.is_forgetful {
            let has_caught_up = facts.log.horizon.as_ref().is_some_and(|it| it.is_subset(&facts.log.held));
            ensure(!has_caught_up, || Order::Remember(Memory { is_forgetful: false, ..facts.memory }))?;
            return self.wait(
                Role::Follower,
                "it has lost power, and counts towards no fence until it has caught up",
            );
        }
        self.wait(Role::Follower, "")
    }

    fn mourn(&mut self, Scene { record, now, .. }: Scene<'_>, reign: &Reign) -> Flow {
        let (is_manual, was_leader) = (record.policy.is_manual, reign.leader == self.id);
        if was_leader || (!is_manual && self.leased.outlasts(true, now, AFTER_OUTAGE)) {
            let preferred = is_manual.then(|| self.id.clone());
            return swap(record.electing(Election {
                preferred,
                is_exclusive: is_manual,
                ..Election::default()
            }));
        }
        let advice =
            if is_manual { ", and automatic failover is off: run `varve cluster failover`" } else { "" };
        self.wait(Role::Follower, format!("the primary's lease has lapsed{advice}"))
    }
}
