//! How much a range holds and where to cut it, from what is known without reading a block.

use crate::key;
use crate::run::Run;
use crate::view::View;

/// About how much a range holds. Deletions and old versions count until they are compacted away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// The number of entries.
    pub entries: u64,
    /// Their keys and values, uncompressed.
    pub bytes: u64,
}

impl std::iter::Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            entries: sum.entries + part.entries,
            bytes: sum.bytes + part.bytes,
        })
    }
}

impl View {
    /// About how much lies from `lower` up to but not including `upper`. It reads no block, and at most
    /// two indexes in each run.
    pub fn estimate(&self, lower: &[u8], upper: Option<&[u8]>) -> Estimate {
        if !key::is_below(lower, upper) {
            return Estimate::default();
        }
        let in_memory = self.contents.memtables.iter().map(|memtable| memtable.estimate(lower, upper));
        in_memory.chain(self.contents.runs.iter().map(|run| run.estimate(lower, upper))).sum()
    }

    /// Ascending keys that cut a range into at most `pieces` pieces of about equal numbers of entries. The
    /// keys need not be live, and a range of few blocks gives few. It reads no block.
    pub fn split_points(&self, lower: &[u8], upper: Option<&[u8]>, pieces: usize) -> Vec<Vec<u8>> {
        let total = self.estimate(lower, upper).entries as f64;
        if total == 0.0 {
            return Vec::new();
        }
        // Each source offers keys in proportion to its size, and each key stands for a share of it.
        let wanted = |entries: u64| (entries as f64 / total * pieces as f64 * 4.0).ceil().max(1.0) as usize;
        let mut weighted: Vec<(Vec<u8>, f64)> = Vec::new();
        let mut offer = |keys: Vec<_>, entries: u64| {
            let weight = entries as f64 / keys.len() as f64;
            weighted.extend(keys.into_iter().map(|key| (key, weight)));
        };
        for memtable in &self.contents.memtables {
            let entries = memtable.estimate(lower, upper).entries;
            offer(
                memtable.sample(lower, upper, wanted(entries)).into_iter().map(Vec::from).collect(),
                entries,
            );
        }
        for run in &self.contents.runs {
            let (tables, entries) = (run.overlapping(lower, upper), run.estimate(lower, upper).entries);
            let step = tables.len() / wanted(entries);
            if step > 0 {
                let ends = tables.skip(step / 2).step_by(step).map(|at| run.file(at).facts.largest.to_vec());
                offer(ends.filter(|key| key::is_below(key, upper)).collect(), entries);
                continue;
            }
            for table in run.files(tables) {
                // The reads that these points are for will meet the error, and report it.
                let Ok(index) = table.file.index() else { continue };
                let entries = table.estimate(lower, upper).entries;
                let first = index.find_block(lower).max(table.first_block(&index));
                let blocks = first..upper.map_or(index.blocks(), |upper| index.find_block(upper));
                let step = (blocks.len() / wanted(entries)).max(1);
                offer(
                    blocks.skip(step / 2).step_by(step).map(|block| index.last_key(block).into()).collect(),
                    entries,
                );
            }
        }
        weighted.sort_unstable_by(|a, b| a.0.cmp(&b.0));

        let piece = weighted.iter().map(|(_, weight)| weight).sum::<f64>() / pieces as f64;
        let (mut points, mut passed, mut cuts) = (Vec::<Vec<u8>>::new(), 0.0, 0);
        for (key, weight) in weighted {
            passed += weight;
            let due = ((passed / piece) as usize).min(pieces.saturating_sub(1));
            if due > cuts && &key[..] > points.last().map_or(lower, Vec::as_slice) {
                points.push(key);
                cuts = due;
            }
        }
        points
    }
}

impl Run {
    pub(crate) fn estimate(&self, lower: &[u8], upper: Option<&[u8]>) -> Estimate {
        let mut tables = self.overlapping(lower, upper);
        let ends = [tables.next(), tables.next_back()].into_iter().flatten();
        let size = self.summary_of(tables).size;
        let between = Estimate { entries: size.entries, bytes: size.plain_bytes + size.value_bytes };
        ends.map(|at| self.file(at).estimate(lower, upper)).chain([between]).sum()
    }
}
