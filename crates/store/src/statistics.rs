//! How selective an index is, sampled from the tree and renewed when the index has changed enough.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arc_swap::ArcSwapOption;
use bumpalo::Bump;
use varve_lsm::{Direction, View};
use varve_types::Result;

use crate::errors;
use crate::index::Index;
use crate::keys::{KeyRange, successor_in};
use crate::store::Store;

/// An index of up to this many entries is read whole.
const COUNTED_ENTRIES: u64 = 2048;
/// Of a larger one, this many stretches are read, each of `STRETCH_ENTRIES`.
const STRETCHES: usize = 32;
const STRETCH_ENTRIES: u64 = 64;
/// Fewer changes of value than this, in all the stretches, say too little.
const TELLING_CHANGES: u64 = 2 * STRETCHES as u64;

#[derive(Default)]
pub(crate) struct Statistics {
    /// Entries added or removed since the server started, committed or not.
    writes: AtomicU64,
    sample: ArcSwapOption<Sample>,
}

impl Statistics {
    #[inline]
    pub fn count_write(&self) {
        self.writes.fetch_add(1, Ordering::Relaxed);
    }
}

struct Sample {
    entries: u64,
    writes: u64,
    rows_per_key: Arc<[f64]>,
}

impl Store {
    /// For each prefix of `index.parts()`, about how many entries share a value of it: at least one.
    pub fn rows_per_key(&self, index: &Index) -> Arc<[f64]> {
        let (view, range) = (self.keyspaces.get(index.storage).view(), index.whole_range());
        let entries = view.estimate(range.lower, Some(range.upper)).entries;
        let writes = index.statistics.writes.load(Ordering::Relaxed);
        if let Some(sample) = &*index.statistics.sample.load()
            && entries.abs_diff(sample.entries).max(writes.abs_diff(sample.writes)) <= sample.entries / 10
        {
            return Arc::clone(&sample.rows_per_key);
        }
        // A guess only costs time. The statement that reads the damage will report it.
        let rows_per_key = measure(&view, index, entries).unwrap_or_else(|error| {
            tracing::warn!(
                "cannot sample the index {:?}, so plans may be slow; run CHECK TABLE: {error}",
                index.name()
            );
            vec![1.0; index.parts().len()].into()
        });
        let sample = Sample { entries, writes, rows_per_key: Arc::clone(&rows_per_key) };
        index.statistics.sample.store(Some(Arc::new(sample)));
        rows_per_key
    }

    /// Visits committed entries from all over `index`, and says whether those were all of them.
    pub fn sample(&self, index: &Index, mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<bool> {
        let (view, range) = (self.view(index.storage)?, index.whole_range());
        let mut starts = vec![range.lower.to_vec()];
        if view.stored.estimate(range.lower, Some(range.upper)).entries > COUNTED_ENTRIES {
            starts.extend(view.stored.split_points(range.lower, Some(range.upper), 2 * STRETCHES));
        }
        let ends = starts.iter().skip(1).map(|end| &end[..]).chain([range.upper]);
        let mut is_whole = true;
        for (start, end) in starts.iter().zip(ends) {
            let mut left = COUNTED_ENTRIES / starts.len() as u64;
            is_whole &= !view.visit(KeyRange::new(start, end), |key, value| {
                left -= 1;
                visit(key, value).map(|()| left > 0)
            })?;
        }
        Ok(is_whole)
    }
}

/// The share of neighbouring entries that differ in a prefix is the inverse of its rows per key.
/// Values that are too common for that are measured by the size of their ranges.
fn measure(view: &View, index: &Index, entries: u64) -> Result<Arc<[f64]>> {
    let range = index.whole_range();
    let mut neighbours = Neighbours { pairs: 0, changes: vec![0; index.parts().len()] };
    if entries <= COUNTED_ENTRIES {
        neighbours.read(view, index, range, 2 * COUNTED_ENTRIES)?;
        let rows = (neighbours.pairs + 1) as f64;
        return Ok(neighbours.changes.iter().map(|changes| rows / (changes + 1) as f64).collect());
    }
    let mut starts = view.split_points(range.lower, Some(range.upper), STRETCHES);
    starts.insert(0, range.lower.to_vec());
    let (mut inverse_sizes, arena) = (vec![0.0; index.parts().len()], Bump::new());
    for start in &starts {
        let first = neighbours.read(view, index, KeyRange::new(start, range.upper), STRETCH_ENTRIES)?;
        let Some(first) = first else { continue };
        for (sum, end) in inverse_sizes.iter_mut().zip(index.part_ends(&first)?) {
            let size = view.estimate(&first[..end], Some(successor_in(&first[..end], &arena))).entries;
            *sum += 1.0 / size.max(STRETCH_ENTRIES / 4) as f64;
        }
    }
    let mut ceiling = entries as f64;
    let per_prefix = neighbours.changes.iter().zip(inverse_sizes).map(|(&changes, inverse_size)| {
        let rows = match changes >= TELLING_CHANGES || changes * 8 > neighbours.pairs {
            true => neighbours.pairs as f64 / changes as f64,
            false => starts.len() as f64 / inverse_size,
        };
        ceiling = rows.clamp(1.0, ceiling);
        ceiling
    });
    Ok(per_prefix.collect())
}

struct Neighbours {
    pairs: u64,
    /// For each prefix, the pairs that differ in it.
    changes: Vec<u64>,
}

impl Neighbours {
    /// Counts up to `limit` entries, and gives the first key.
    fn read(
        &mut self,
        view: &View,
        index: &Index,
        range: KeyRange<'_>,
        limit: u64,
    ) -> Result<Option<Vec<u8>>> {
        let mut entries = view.iter(range.lower, Some(range.upper), Direction::Forward);
        let Some((first, _)) = entries.next().map_err(errors::engine)? else { return Ok(None) };
        let (first, mut previous) = (first.to_vec(), first.to_vec());
        for _ in 1..limit {
            let Some((key, _)) = entries.next().map_err(errors::engine)? else { break };
            let shared = key.iter().zip(&previous).take_while(|(a, b)| a == b).count();
            for (changes, end) in self.changes.iter_mut().zip(index.part_ends(key)?) {
                *changes += u64::from(shared < end);
            }
            self.pairs += 1;
            key.clone_into(&mut previous);
        }
        Ok(Some(first))
    }
}
