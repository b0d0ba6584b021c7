//! Runs the real state machine on simulated hosts, among lost and late messages, pauses, partitions, crashes, power cuts and
//! leases that mean nothing. Whatever any host shows a reader must agree with all that any other ever has.
//!
//! `VARVE_SEEDS=100000 cargo test --workspace --lib simulation` explores further.

mod host;
mod world;

use world::{Flaw, Outcome, World};

const SEEDS: u64 = 200;
/// A flaw must show within so many.
const SEEDS_FOR_A_FLAW: u64 = 5000;

#[test]
fn no_commit_is_lost_and_the_set_recovers() {
    let seeds = std::env::var("VARVE_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let (mut recovered, mut totals) = (0, world::Totals::default());
    for seed in 0..seeds {
        match World::new(seed, None).run(&mut totals) {
            Outcome::Recovered => recovered += 1,
            Outcome::InDoubt => {}
            Outcome::Lost(how) | Outcome::Stuck(how) => panic!("seed {seed}: {how}"),
        }
    }
    assert!(recovered * 10 >= seeds * 8, "{recovered} of {seeds}");
    let rare =
        [totals.discards, totals.fetches_for_a_claim, totals.switchovers, totals.removals, totals.power_cuts];
    assert!(rare.iter().all(|&count| count * 20 >= seeds) && totals.reigns >= 3 * seeds, "{totals:?}");
}

#[track_caller]
fn assert_loses_commits(flaw: Flaw) {
    let loses = |seed| matches!(World::new(seed, Some(flaw)).run(&mut Default::default()), Outcome::Lost(_));
    assert!((0..SEEDS_FOR_A_FLAW).any(loses));
}

#[test]
fn commits_are_lost_without_the_fence() {
    assert_loses_commits(Flaw::Unfenced);
}

#[test]
fn commits_are_lost_without_the_gate_after_a_restart() {
    assert_loses_commits(Flaw::Ungated);
}

#[test]
fn commits_are_lost_if_a_power_cut_goes_unnoticed() {
    assert_loses_commits(Flaw::Trusting);
}
