//! The tasks that are owed a turn: a lane for each resource group, and within a lane first come, first served.
//!
//! The lane whose group has lately had the least for its weight goes first. That is how short statements, which take
//! no turns of the store's scheduler, come to follow their groups' shares.

use std::collections::VecDeque;
use std::sync::Arc;

use varve_sql::Group;

/// Work outside statements is charged to no group, so standing alone could keep a lane waiting for ever.
const MAX_PASSES: u32 = 256;

#[derive(Default)]
pub(super) struct Queue {
    lanes: Vec<Lane>,
    length: usize,
}

struct Lane {
    group: Arc<Group>,
    tokens: VecDeque<u64>,
    /// How many turns other lanes have had since its last. An empty lane is forgotten at the limit.
    passes: u32,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline]
    pub fn push(&mut self, token: u64, group: &Arc<Group>) {
        self.length += 1;
        match self.lanes.iter_mut().find(|lane| Arc::ptr_eq(&lane.group, group)) {
            Some(lane) => lane.tokens.push_back(token),
            None => self.lanes.push(Lane { group: Arc::clone(group), tokens: [token].into(), passes: 0 }),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<u64> {
        self.length = self.length.checked_sub(1)?;
        if let [only] = &mut self.lanes[..] {
            return only.tokens.pop_front();
        }
        self.lanes.retain_mut(|lane| {
            lane.passes += 1;
            lane.passes < MAX_PASSES || !lane.tokens.is_empty()
        });
        let waiting = self.lanes.iter_mut().filter(|lane| !lane.tokens.is_empty());
        let lane = waiting.min_by_key(|lane| (lane.passes < MAX_PASSES, lane.group.standing()))?;
        lane.passes = 0;
        lane.tokens.pop_front()
    }

    /// Whether the lane that would go first is empty, so that it is worth looking for its requests.
    #[inline]
    pub fn lacks_favourite(&self) -> bool {
        self.lanes.len() > 1
            && self
                .lanes
                .iter()
                .min_by_key(|lane| lane.group.standing())
                .is_some_and(|it| it.tokens.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use varve_sql::GroupDef;

    use super::*;

    /// How many of 4,000 turns each of two tasks gets, if both are always ready.
    fn turns(shares: [u64; 2], micros_per_turn: [u64; 2]) -> [u32; 2] {
        let groups = shares.map(|cpu_share| Group::new(GroupDef { cpu_share, ..GroupDef::default() }));
        let (mut queue, mut now, mut turns) = (Queue::default(), Instant::now(), [0; 2]);
        (0..2).for_each(|task| queue.push(task as u64, &groups[task]));
        for _ in 0..4000 {
            let task = queue.pop().unwrap() as usize;
            let used = Duration::from_micros(micros_per_turn[task]);
            now += used;
            groups[task].charge(used, now);
            turns[task] += 1;
            queue.push(task as u64, &groups[task]);
        }
        turns
    }

    #[test]
    fn lanes_get_time_by_their_shares_and_none_starves() {
        assert!(turns([3, 1], [100, 100])[1].abs_diff(1000) < 30);
        assert!(turns([1, 1], [100, 300])[1].abs_diff(1000) < 30);
        assert!(turns([1, 1], [0, 1000])[1] >= 4000 / MAX_PASSES);
    }
}
