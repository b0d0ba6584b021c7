//! One tree's traffic: in all, by level, and by group of keys.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::run::{LAST_LEVEL, Run};
use crate::stats::{ReadCost, Traffic};
use crate::{key, tally};

pub(crate) struct Ledger {
    pub sample_one_in: u32,
    group_bytes: usize,
    pub accounts: Mutex<Accounts>,
}

#[derive(Default)]
pub(crate) struct Accounts {
    pub total: Traffic,
    pub levels: [Traffic; LAST_LEVEL as usize + 1],
    pub groups: HashMap<Group, Traffic>,
}

/// The leading bytes that some keys share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Group(u64);

/// Which of a [`Traffic`]'s costs a read adds to.
pub(crate) type Kind = fn(&mut Traffic) -> &mut ReadCost;

impl Ledger {
    pub fn new(sample_one_in: u32, group_bytes: usize) -> Self {
        Self {
            sample_one_in: sample_one_in.max(1),
            group_bytes: group_bytes.min(8),
            accounts: Mutex::default(),
        }
    }

    #[inline]
    pub fn group_of(&self, key: &[u8]) -> Group {
        Group(key::head(key).unbounded_shr(64 - 8 * self.group_bytes as u32))
    }

    /// A meter for the read that is about to begin, if it is one of the sample.
    #[inline]
    pub fn meter(&self, key: &[u8]) -> Option<Box<Meter>> {
        tally::is_sampled(self.sample_one_in).then(|| Meter::new(self.group_of(key)))
    }

    /// Enters what a flush or a merge wrote to a level.
    pub fn enter_writes(&self, level: u8, groups: &[(Group, Traffic)]) {
        let accounts = &mut *self.accounts.lock();
        for (group, traffic) in groups {
            accounts.total += traffic;
            accounts.levels[usize::from(level)] += traffic;
            *accounts.groups.entry(*group).or_default() += traffic;
        }
    }

    #[cold]
    pub fn enter_reads(&self, meter: &Meter) {
        let (accounts, times) = (&mut *self.accounts.lock(), self.sample_one_in.into());
        let total = meter.total.reads_times(times);
        accounts.total += &total;
        *accounts.groups.entry(meter.group).or_default() += &total;
        for (account, level) in accounts.levels.iter_mut().zip(&meter.levels) {
            *account += &level.reads_times(times);
        }
    }
}

/// Follows one read.
pub(crate) struct Meter {
    group: Group,
    since: ReadCost,
    total: Traffic,
    levels: [Traffic; LAST_LEVEL as usize + 1],
}

impl Meter {
    #[cold]
    fn new(group: Group) -> Box<Self> {
        Box::new(Self {
            group,
            since: tally::so_far(),
            total: Traffic::default(),
            levels: Default::default(),
        })
    }

    /// Leaves out what the thread has done since the last lap.
    pub fn resume(&mut self) {
        self.since = tally::so_far();
    }

    pub fn count(&mut self, kind: Kind, reads: u64) {
        kind(&mut self.total).count += reads;
    }

    /// Charges what has been done since the last lap, and to `run`'s level as one read if that did it.
    #[cold]
    pub fn lap(&mut self, kind: Kind, run: Option<&Run>) {
        let now = tally::so_far();
        let cost = now.since(&std::mem::replace(&mut self.since, now));
        *kind(&mut self.total) += &cost;
        if let Some(run) = run {
            self.count_in(kind, run, 1);
            *kind(&mut self.levels[usize::from(run.id.level)]) += &cost;
            run.count_reads(cost.blocks);
        }
    }

    pub fn count_in(&mut self, kind: Kind, run: &Run, reads: u64) {
        kind(&mut self.levels[usize::from(run.id.level)]).count += reads;
    }
}
