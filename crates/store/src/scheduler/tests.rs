//! The rules for turns, on a clock that the tests move.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::turns::Turns;
use super::{Group, GroupDef, Priority};

const MILLISECOND: Duration = Duration::from_millis(1);
const TICK: Duration = Duration::from_micros(250);
const TICKS: u32 = 8000;

fn group(priority: Priority, cpu_share: u64) -> Arc<Group> {
    Group::new(GroupDef { priority, cpu_share, ..GroupDef::default() })
}

/// The cores that each of some endless statements gets, out of two, while short ones want `short_cores`.
fn cores_of(groups: &[&Arc<Group>], short_cores: f64, awaited: Option<u32>) -> Vec<f64> {
    let mut now = Instant::now();
    let (mut turns, mut ticks) = (Turns::new(2, now), vec![0; groups.len()]);
    let join = |turns: &mut Turns, at: usize, now| {
        turns.join(at as u32, Arc::clone(groups[at]), Duration::ZERO, now).0
    };
    let mut tickets: Vec<_> = (0..groups.len()).map(|at| join(&mut turns, at, now)).collect();
    for _ in 0..TICKS {
        turns.demand.report(TICK.mul_f64(short_cores), u32::MAX, Arc::clone(groups[0]), now);
        turns.deal(|connection| Some(connection) == awaited, now);
        now += TICK;
        for (at, ticket) in tickets.iter_mut().enumerate() {
            if !turns.is_queued(*ticket) {
                groups[at].charge(TICK, now);
                ticks[at] += 1;
                if ticks[at] % 4 == 0 {
                    turns.vacate(*ticket, now);
                    *ticket = join(&mut turns, at, now);
                }
            }
        }
    }
    ticks.into_iter().map(|ticks| f64::from(ticks) / f64::from(TICKS)).collect()
}

#[track_caller]
fn assert_near(cores: &[f64], expected: f64) {
    assert!((cores.iter().sum::<f64>() - expected).abs() < 0.07, "{cores:?} should add up to {expected}");
}

#[test]
fn long_statements_get_what_short_ones_leave_and_never_nothing() {
    for (short_cores, left) in [(0.0, 2.0), (0.5, 1.5), (1.0, 1.0), (2.0, 0.5)] {
        let cores = cores_of(&[&group(Priority::Normal, 1); 8], short_cores, None);
        assert_near(&cores, left);
        assert_near(&cores[..1], left / 8.0);
    }
}

#[test]
fn groups_get_their_shares_however_many_statements_they_have() {
    let (large, small) = (group(Priority::Normal, 3), group(Priority::Normal, 1));
    let cores = cores_of(&[&large, &large, &small, &small, &small, &small, &small], 0.0, None);
    assert_near(&cores[..2], 1.5);
    assert_near(&cores[2..], 0.5);
}

#[test]
fn a_lower_priority_gets_little_unless_it_is_in_anothers_way() {
    let cores = |awaited| {
        let (normal, low) = (group(Priority::Normal, 1), group(Priority::Low, 1));
        cores_of(&[&normal, &normal, &normal, &low], 0.0, awaited)[3]
    };
    assert!((0.001..0.05).contains(&cores(None)));
    assert_near(&[cores(Some(3))], 1.0);
}

#[test]
fn a_turn_that_is_not_given_back_lapses() {
    let (now, group) = (Instant::now(), group(Priority::Normal, 1));
    let mut turns = Turns::new(1, now);
    let [_, second] = [1, 2].map(|id| turns.join(id, Arc::clone(&group), Duration::ZERO, now).0);
    for (millis, is_queued) in [(0, true), (5, true), (50, false)] {
        turns.deal(|_| false, now + MILLISECOND * millis);
        assert_eq!(turns.is_queued(second), is_queued);
    }
}
