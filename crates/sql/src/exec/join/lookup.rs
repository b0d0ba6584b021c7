//! An index join that looks up a whole batch of left rows in one scan, so that single rows come by multi-get.

use std::time::{Duration, Instant};

use bumpalo::collections::Vec as ArenaVec;
use varve_store::{Direction, ScanSpec};
use varve_types::{Datum, Result};

use crate::arena::Arena;
use crate::bind::JoinKind;
use crate::exec::decoder::Decoder;
use crate::exec::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env, Measure, ranges};
use crate::plan::{Node, TableScan};

/// However few rows pass, it looks up from its work after this many entries.
const ENTRIES_PER_ROUND: usize = 2048;
/// A batch's ranges are gathered until there are this many.
const MAX_RANGES: usize = 4096;
/// After this many entries, it pays to fit the filter to the parameters.
const ENTRIES_BEFORE_FITTING: usize = 256;

pub(super) struct Lookup<'a, 't> {
    node: &'a Node,
    scan: &'a TableScan,
    kind: JoinKind,
    wanted: usize,
    /// For loose ranges, and for exact ones.
    decoders: [Option<Decoder<'a, 't>>; 2],
    entries_read: usize,
    env: Env<'a, 't>,
}

impl<'a, 't> Lookup<'a, 't> {
    pub fn of(node: &'a Node, kind: JoinKind, wanted: usize, env: Env<'a, 't>) -> Option<Self> {
        let Node::Scan(scan) = node else { return None };
        // A search for any one match would fetch rows past it.
        let reads_too_far = !kind.gives_pairs() && scan.fetches_rows && !scan.finds_one_row();
        let is_plain = scan.lock.is_none() && scan.direction == Direction::Forward && !env.calls_functions;
        (is_plain && !reads_too_far && !scan.within_loose_ranges.is_volatile).then_some(Self {
            node,
            scan,
            kind,
            wanted,
            decoders: [None, None],
            entries_read: 0,
            env,
        })
    }

    /// Says whether `out` wants more.
    pub fn join(&mut self, mut batch: &[Datum<'_>], out: Consumer<'_>) -> Result<bool> {
        let (env, width) = (self.env, self.scan.width);
        while !batch.is_empty() {
            let arena = Arena::new();
            let cx = env.context(&arena);
            let (mut list, mut owners, mut are_exact) = (Vec::new(), Vec::new(), true);
            let mut taken = 0;
            for row in batch.chunks_exact(width).take(self.wanted.max(2)) {
                let ranges = ranges::of(self.scan, row, &cx)?;
                list.extend_from_slice(ranges.list);
                owners.resize(list.len(), taken);
                (are_exact, taken) = (are_exact && ranges.is_exact, taken + 1);
                if list.len() >= MAX_RANGES || arena.used_bytes() >= BATCH_BYTES {
                    break;
                }
            }
            let left = batch.split_off(..taken * width).unwrap_or_default();
            let (table, index) = (&*self.scan.table, &*self.scan.index);
            let spec = ScanSpec { table, index, ranges: &list, direction: Direction::Forward };
            if !self.search(left, spec, &owners, are_exact, out)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `owners` has the left row of each range.
    fn search(
        &mut self,
        left: &[Datum<'_>],
        spec: ScanSpec<'_>,
        owners: &[usize],
        are_exact: bool,
        out: Consumer<'_>,
    ) -> Result<bool> {
        let Self { scan, kind, env, .. } = *self;
        let (width, mut arena) = (scan.width, Arena::new());
        let decoder = self.decoders[usize::from(are_exact)]
            .get_or_insert_with(|| Decoder::new(scan, are_exact, env, &arena));
        if self.entries_read >= ENTRIES_BEFORE_FITTING {
            decoder.fit(&arena);
        }
        let mut entries =
            env.reads.expect("a plan with a table has a transaction").scan(spec, scan.fetches_rows)?;
        let row_at = |at: usize| &left[at * width..][..width];
        let (max_rows, stops_at_match) =
            (self.wanted.clamp(1, BATCH_ROWS), !kind.gives_pairs() && !scan.finds_one_row());
        // The left rows before this one are settled.
        let (mut current, mut has_match) = (0, false);
        let mut measure =
            Measure { runs: (left.len() / width) as u64, values: 0, time: Duration::ZERO, threads: 0 };
        let mut wants_more = true;
        while wants_more && current < left.len() / width {
            env.check_interrupt()?;
            arena.reset();
            let started = env.nesteds.measures.as_ref().map(|_| Instant::now());
            let mut rows = ArenaVec::with_capacity_in(max_rows.min(left.len() / width * 2) * width, &arena);
            let (mut read, mut more) = (0, true);
            let is_full = |rows: &[Datum<'_>], read| {
                rows.len() >= max_rows * width
                    || read >= ENTRIES_PER_ROUND
                    || arena.used_bytes() >= 2 * BATCH_BYTES
            };
            while more && (read == 0 || !is_full(&rows, read)) {
                more = entries.advance_numbered(max_rows.max(16), |range, key, value| {
                    read += 1;
                    while current < owners[range] {
                        if kind.gives_alone(std::mem::take(&mut has_match)) {
                            rows.extend_from_slice_copy(row_at(current));
                        }
                        current += 1;
                    }
                    if (kind.gives_pairs() || !has_match)
                        && decoder.passes((key, value), row_at(current), &arena)?
                    {
                        (has_match, measure.values) = (true, measure.values + width as u64);
                        if kind.gives_pairs() {
                            decoder.append((key, value), row_at(current), &mut rows, &arena)?;
                        }
                    }
                    Ok(!(is_full(&rows, read) || has_match && stops_at_match))
                })?;
                if has_match && stops_at_match {
                    entries.skip_range();
                }
            }
            while !more && current < left.len() / width {
                if kind.gives_alone(std::mem::take(&mut has_match)) {
                    rows.extend_from_slice_copy(row_at(current));
                }
                current += 1;
            }
            env.count_read(read);
            self.entries_read += read;
            measure.time += started.map_or(Duration::ZERO, |started| started.elapsed());
            if self.wanted != ALL {
                self.wanted = self.wanted.saturating_sub(rows.len() / width);
            }
            wants_more = rows.is_empty() || out(&rows)?;
        }
        env.nesteds.record(self.node, measure);
        Ok(wants_more)
    }
}
