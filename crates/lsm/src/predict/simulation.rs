//! Plays a workload on an imagined tree, and averages what it costs.

use super::rows::Rows;
use super::tree::{LINE, Tree};
use super::{Pattern, Prediction, reads};
use crate::options::{KeyspaceOptions, Options};

/// How many times the data is overwritten to reach the steady state, and then to measure it.
const WARMING_PASSES: f64 = 1.0;
const MEASURED_PASSES: f64 = 2.0;

/// The costs of the tree alone, without its value files. Its flushes are `scale` times their real size.
pub(super) fn run(rows: &Rows, options: &Options, keyspace: &KeyspaceOptions, scale: f64) -> Prediction {
    let mut tree = Tree::new(rows, options, keyspace, scale);
    let share = (rows.in_flush * scale / rows.count).min(1.0);
    let flushes_of = |passes: f64| (passes / share).ceil() as u64;
    let overwritten = -(-share).exp_m1();
    if rows.pattern == Pattern::Overwrite {
        tree.set_live_keys(rows.count);
        tree.fill();
        (0..flushes_of(WARMING_PASSES)).for_each(|_| tree.flush(0..LINE, overwritten));
        tree.written_entries = 0.0;
    }

    let flushes = flushes_of(if rows.pattern == Pattern::Overwrite { MEASURED_PASSES } else { 1.0 });
    let (mut mean, mut written_share) = (Prediction::default(), 0.0);
    for flush in 0..flushes {
        let (before, after) = (flush as f64 * share, (flush + 1) as f64 * share);
        let live = rows.count * if rows.pattern == Pattern::Overwrite { 1.0 } else { after.min(1.0) };
        if rows.pattern != Pattern::Overwrite {
            tree.set_live_keys(live);
        }
        // The last flush of an insert is whole too, so it may end a little past the line.
        match rows.pattern {
            Pattern::Overwrite => tree.flush(0..LINE, overwritten),
            Pattern::InsertAtRandom => tree.flush(0..LINE, share),
            Pattern::InsertInOrder => {
                tree.flush((before * LINE as f64) as u64..(after * LINE as f64) as u64, 1.0)
            }
        }
        written_share = after;
        if flush >= flushes / 2 {
            add_sample(&mut mean, &tree, rows, live, 1.0 / (flushes - flushes / 2) as f64);
        }
    }
    mean.amplification.write = tree.written_entries / (written_share * rows.count);
    mean
}

fn add_sample(mean: &mut Prediction, tree: &Tree, rows: &Rows, live: f64, weight: f64) {
    let entries = tree.runs.iter().map(|run| run.bytes() as f64 / rows.entry_bytes());
    let (stored, oldest) = (entries.clone().sum::<f64>(), entries.clone().next_back().unwrap_or(0.0));
    let (get, seek) = reads::costs(entries, rows, live);
    let mut sample = Prediction { runs: tree.runs.len() as f64, get, seek, ..Prediction::default() };
    sample.amplification.read = (get.blocks + seek.blocks) / 2.0;
    mean.growing().into_iter().zip(sample.growing()).for_each(|(mean, sample)| *mean += *sample * weight);

    let space = if rows.pattern == Pattern::Overwrite { (stored / live).max(1.0) } else { 1.0 };
    mean.amplification.space += space * weight;
    mean.peak_space = mean.peak_space.max(space);
    // A key that has passed every other filter costs one read with or without the last.
    mean.amplification.cache +=
        (rows.index_bytes + rows.filter_bytes * (1.0 - oldest / stored)) / rows.bytes * weight;
}
