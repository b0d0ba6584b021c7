//! The costs that come from formulas and not from simulation: value files, memory, and a B-tree's.

use super::rows::Rows;
use super::{Pattern, Prediction, Read, Workload};
use crate::error::Result;
use crate::options::{KeyspaceOptions, Options};
use crate::stats::Amplification;
use crate::table::{Index, Table, TableFile};
use crate::value_files::SLACK;

const SKETCH_BYTES: usize = 512;

/// A B-tree as InnoDB's: its page, a row's header, and how full inserts in order leave a page.
const PAGE_BYTES: f64 = 16384.0;
const RECORD_HEADER_BYTES: f64 = 8.0;
const ORDERED_FILL: f64 = 15.0 / 16.0;

/// Turns the costs of a tree of pointers into those of the tree and its value files.
pub(super) fn add_values(costs: &mut Prediction, rows: &Rows, options: &Options, keyspace: &KeyspaceOptions) {
    if rows.apart_bytes == 0.0 {
        return;
    }
    let (mut value_writes, mut tree_writes, mut value_space, mut peak_value_space) = (1.0, 0.0, 1.0, 1.0);
    if rows.pattern == Pattern::Overwrite {
        let allowed = keyspace.space_goal() - 1.0;
        let file_share = options.file_bytes() as f64 / (rows.count * rows.apart_bytes);
        // Garbage is let grow to a file's worth at least, and is freed in whole files.
        let (most, round) = (allowed.max(file_share.min(1.0)), (allowed * SLACK).max(file_share - allowed));
        (value_space, peak_value_space) = (1.0 + most - round.min(most) / 2.0, 1.0 + most);
        // The emptiest files go first, and chance makes those emptier by about half a value.
        let in_file = rows.in_flush.min(options.file_bytes() as f64 / rows.apart_bytes).max(1.0);
        let luck = 1.0 + 0.5 / in_file;
        value_writes = (writes_of_cleaning(value_space * luck) / luck).max(1.0);
        // Keys are scattered over the value files, so each round of draining rewrites every table.
        tree_writes = costs.amplification.space / round;
    }
    let (in_tree, apart) = (rows.tree_bytes / rows.bytes, rows.apart_bytes / rows.bytes);
    let Amplification { read, write, space, cache } = &mut costs.amplification;
    *write = (*write + tree_writes) * in_tree + value_writes * apart;
    // A value counts as live until a merge drops its pointer, so the two kinds of garbage multiply.
    *space *= in_tree + value_space * apart;
    costs.peak_space *= in_tree + peak_value_space * apart;
    *cache += Index::BYTES_PER_BLOCK as f64 * value_space / rows.bytes;
    [read, &mut costs.get.blocks, &mut costs.seek.blocks].into_iter().for_each(|blocks| *blocks += 1.0);
}

/// How often each value is written when files that hold `space` times the live data are emptied oldest first.
///
/// In the time `t` that it takes to overwrite the data `t` times, a file's live share falls to `e^-t`. That
/// share is written again, so the writes are `1 / (1 - e^-t)`, and the space is `t` times that.
fn writes_of_cleaning(space: f64) -> f64 {
    let age = (0..2000).fold(space, |age: f64, _| -space * (-age).exp_m1());
    space / age
}

pub(super) fn add_memory(costs: &mut Prediction, rows: &Rows, options: &Options) {
    let stored_bytes = rows.count * rows.bytes * costs.amplification.space;
    let bytes_per_file =
        (size_of::<Table>() + size_of::<TableFile>() + SKETCH_BYTES) as f64 + 3.0 * rows.key_bytes;
    costs.memory_bytes = stored_bytes * costs.amplification.cache
        + (stored_bytes / options.file_bytes() as f64).ceil() * bytes_per_file
        + 2.0 * options.memtable_bytes() as f64;
}

/// What a B-tree with pages of 16 KB would cost, by formula.
///
/// All of `memory_bytes` may hold changed pages. A write at random then costs a page unless its page is
/// already among those. Neither the log nor a second write against torn pages is counted.
pub fn btree(workload: &Workload, memory_bytes: u64) -> Result<Prediction> {
    workload.check()?;
    let (rows, row_bytes) = (workload.rows(), workload.row_bytes as f64);
    let fill =
        if workload.pattern == Pattern::InsertAtRandom { std::f64::consts::LN_2 } else { ORDERED_FILL };
    let record_bytes = row_bytes + RECORD_HEADER_BYTES;
    // A row of more than half a page goes to pages of its own, and its leaf keeps the key.
    let (leaf_bytes, own_bytes) = match record_bytes > PAGE_BYTES / 2.0 {
        true => (
            workload.key_bytes as f64 + 3.0 * RECORD_HEADER_BYTES,
            (row_bytes / PAGE_BYTES).ceil() * PAGE_BYTES,
        ),
        false => (record_bytes, 0.0),
    };
    let leaves_bytes = rows * leaf_bytes / fill;
    let cached = (memory_bytes as f64 / leaves_bytes).min(1.0);
    let misses = match workload.pattern {
        Pattern::InsertInOrder => 0.0,
        Pattern::Overwrite => 1.0 - cached,
        // The mean over the tree's growth from nothing.
        Pattern::InsertAtRandom => 1.0 - cached + cached * cached.max(f64::MIN_POSITIVE).ln(),
    };
    let inner_bytes = leaves_bytes / PAGE_BYTES * (workload.key_bytes as f64 + RECORD_HEADER_BYTES) / fill;
    let space = (leaves_bytes + inner_bytes + rows * own_bytes) / (rows * row_bytes);
    let write = ((misses * PAGE_BYTES).max(leaf_bytes / fill) + own_bytes) / row_bytes;
    let read =
        Read { blocks: if own_bytes > 0.0 { 2.0 } else { 1.0 }, comparisons: rows.log2().ceil() + 1.0 };
    let cache = inner_bytes / (rows * row_bytes);
    Ok(Prediction {
        amplification: Amplification { read: read.blocks, write, space, cache },
        peak_space: space,
        runs: 1.0,
        get: read,
        seek: read,
        memory_bytes: inner_bytes,
    })
}
