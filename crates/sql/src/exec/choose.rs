//! Chooses among a plan's ways to read a table, by how many entries each must visit this time.
//!
//! The counts come from the tree itself, so there are no statistics to go stale. Costs are in units
//! of stepping to an index's next entry.

use std::sync::Arc;

use smallvec::SmallVec;
use varve_types::Result;

use super::{Env, ranges};
use crate::arena::Arena;
use crate::plan::{Alternative, TableScan};

pub(crate) const SEEK_COST: f64 = 30.0;
pub(crate) const FETCH_COST: f64 = 20.0;
const SORT_COST: f64 = 4.0;
/// On a small table any way is quick, and a search locks less than a scan does.
const WHOLE_SCAN_COST: f64 = 5000.0;

pub(crate) struct Estimate {
    pub ranges: usize,
    pub entries: u64,
    pub is_exact: bool,
}

pub(crate) fn estimate(scan: &TableScan, env: Env<'_, '_>) -> Result<Estimate> {
    let arena = Arena::new();
    // The scan itself will raise any warnings.
    let quiet = varve_types::Diagnostics::default();
    let ranges =
        ranges::of(scan, env.row, &varve_expr::Context { diagnostics: &quiet, ..env.context(&arena) })?;
    let entries = env.state.store().estimate(&scan.index, ranges.list).entries;
    Ok(Estimate { ranges: ranges.list.len(), entries, is_exact: ranges.is_exact })
}

pub(crate) fn choose<'p>(
    alternatives: &'p [Alternative],
    wanted: usize,
    env: Env<'_, '_>,
) -> Result<&'p Alternative> {
    let add_scan = |(entries, cost): (u64, f64), scan: &Arc<TableScan>| {
        let (estimate, entry_cost) =
            (estimate(scan, env)?, if scan.fetches_rows { 1.0 + FETCH_COST } else { 1.0 });
        let reading = estimate.ranges as f64 * SEEK_COST + estimate.entries as f64 * entry_cost;
        Ok((entries + estimate.entries, cost + reading))
    };
    let estimates: SmallVec<[(u64, f64); 4]> =
        alternatives.iter().map(|it| it.scans.iter().try_fold((0, 0.0), add_scan)).collect::<Result<_>>()?;
    let matching = estimates.iter().map(|(entries, _)| *entries).min().unwrap_or(0).max(1) as f64;
    let cost = |Alternative { scans, reads_all, .. }: &Alternative, reading: f64| {
        let share_read = if *reads_all { 1.0 } else { (wanted as f64 / matching).min(1.0) };
        let is_whole_scan = scans[0].condition.is_none() && share_read == 1.0;
        reading * share_read
            + if *reads_all { matching * SORT_COST } else { 0.0 }
            + if is_whole_scan { WHOLE_SCAN_COST } else { 0.0 }
    };
    let costs = alternatives
        .iter()
        .zip(&estimates)
        .map(|(alternative, (_, reading))| (alternative, cost(alternative, *reading)));
    Ok(costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(&alternatives[0], |(cheapest, _)| cheapest))
}
