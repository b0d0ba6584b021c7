//! Reads a table without locking it.

use bumpalo::collections::Vec as ArenaVec;
use smallvec::SmallVec;
use varve_store::{Entry, Scan, ScanSpec};
use varve_types::{Datum, Result};

use super::decoder::Decoder;
use super::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env, Feed, locking_scan, ranges};
use crate::arena::Arena;
use crate::plan::TableScan;

/// However few rows pass, the scan looks up from its work after this many entries.
const ENTRIES_PER_ROUND: usize = 2048;
/// After this many entries, it pays to fit the filter to the parameters.
const ENTRIES_BEFORE_FITTING: usize = 64;
/// Fewer entries that lie together are taken one by one.
const LEAST_STRETCH: usize = 8;
/// A scan reports its progress once it has read this many entries.
const ENTRIES_BEFORE_REPORTING: usize = 4096;

pub(super) fn run(
    scan: &TableScan,
    wanted: usize,
    env: Env<'_, '_>,
    feed: Feed<'_>,
    out: Consumer<'_>,
) -> Result<()> {
    let reads = env.reads.expect("a plan with a table has a transaction");
    let arena = Arena::new();
    let (ranges, are_exact) = match feed.portion {
        Some(portion) => (portion.ranges, portion.has_exact_ranges),
        None => ranges::of(scan, env.row, &env.context(&arena)).map(|it| (it.list, it.is_exact))?,
    };
    let mut decoder = Decoder::new(scan, are_exact, env, &arena);
    let spec = ScanSpec { table: &scan.table, index: &scan.index, ranges, direction: scan.direction };
    if let Some((mode, on_conflict)) = scan.lock.filter(|_| env.locks_gaps || !scan.locks_only_with_gaps) {
        return locking_scan::run(&decoder, reads, (spec, mode, on_conflict), wanted, out);
    }
    let is_under_way = feed.portion.is_some_and(|portion| !portion.is_first);
    if is_under_way {
        decoder.fit(&arena);
    }
    read(decoder, reads.scan(spec, scan.fetches_rows)?, spec, wanted, feed, out)
}

fn read<'a>(
    mut decoder: Decoder<'a, '_>,
    mut entries: Scan<'_>,
    spec: ScanSpec<'_>,
    mut wanted: usize,
    feed: Feed<'a>,
    out: Consumer<'_>,
) -> Result<()> {
    let (env, width, mut arena) = (decoder.env, decoder.scan.width, Arena::new());
    let max_entries = feed.portion.map_or(ALL, |portion| portion.max_entries);
    let mut round = Round { read: 0, max_entries: ENTRIES_PER_ROUND, max_rows: 0, takes_stretches: false };
    if decoder.has_filter() {
        round.max_entries = ENTRIES_BEFORE_FITTING;
    }
    let (mut total, mut reported) = (0, 0);
    loop {
        round.max_entries = round.max_entries.min(max_entries - total);
        round.max_rows = wanted.clamp(1, BATCH_ROWS.min(BATCH_BYTES / 64 / width + 1));
        // Where a LIMIT may end the scan, the filter must not see, and perhaps fail on, a later entry.
        round.takes_stretches =
            wanted == ALL && decoder.takes_stretches() && (total > 0 || !decoder.has_filter());
        let mut rows = ArenaVec::with_capacity_in(round.max_rows * width, &arena);
        let more = round.run(&mut decoder, &mut entries, &mut rows, &arena)?;
        env.count_read(round.read);
        total += round.read;
        if feed.portion.is_some_and(|portion| !portion.is_first) {
            env.progress().advance(round.read as u64);
        } else if total >= ENTRIES_BEFORE_REPORTING && feed.portion.is_none() {
            if reported == 0 {
                env.progress().expect(env.state.store().estimate(spec.index, spec.ranges).entries);
            }
            env.progress().advance((total - std::mem::replace(&mut reported, total)) as u64);
        }
        if (!rows.is_empty() && !out(&rows)?) || !more {
            return Ok(());
        }
        if let Some(portion) = feed.portion.filter(|_| total == max_entries) {
            portion.next_key.set(entries.into_next_key()?);
            return Ok(());
        }
        if wanted != ALL {
            wanted = wanted.saturating_sub(rows.len() / width);
        }
        drop(rows);
        env.check_interrupt()?;
        decoder.fit(&arena);
        feed.take_sieves().for_each(|(slot, sieve)| decoder.sift(slot, sieve, &arena));
        arena.reset();
        (round.read, round.max_entries) = (0, ENTRIES_PER_ROUND);
    }
}

/// The reading of one batch.
struct Round {
    read: usize,
    max_entries: usize,
    max_rows: usize,
    takes_stretches: bool,
}

impl Round {
    /// Says whether there may be more entries.
    #[inline]
    fn run<'a: 'b, 'b>(
        &mut self,
        decoder: &mut Decoder<'a, '_>,
        entries: &mut Scan<'_>,
        rows: &mut ArenaVec<'b, Datum<'b>>,
        arena: &'b Arena,
    ) -> Result<bool> {
        let (earlier, width) = (decoder.env.row, decoder.scan.width);
        let (max_values, max_bytes) = (self.max_rows * width, arena.used_bytes() + BATCH_BYTES);
        let expected = if decoder.has_filter() { self.max_rows.max(16) } else { self.max_rows };
        let mut is_after_stretch = false;
        while self.read < self.max_entries && rows.len() < max_values && arena.used_bytes() < max_bytes {
            let room = (self.max_entries - self.read).min(self.max_rows - rows.len() / width);
            let is_stepping = self.takes_stretches && entries.is_stepping();
            if is_stepping && let Some(stretch) = entries.take_stretch(LEAST_STRETCH..=room) {
                self.read += decode_stretch(decoder, stretch, rows, arena)?;
                is_after_stretch = true;
                // A nearly full batch would cut the next stretch short.
                if rows.len() > max_values / 2 {
                    break;
                }
                continue;
            }
            // The entry after a stretch usually begins the next one.
            let steps = match (self.takes_stretches && !decoder.scan.fetches_rows, is_after_stretch) {
                (true, true) => 1,
                (true, false) if is_stepping || entries.will_step() => 2 * LEAST_STRETCH,
                _ => ALL,
            };
            let stop_at = self.read.saturating_add(steps).min(self.max_entries);
            let more = entries.advance(expected, |key, value| {
                if decoder.passes((key, value), earlier, arena)? {
                    decoder.append((key, value), earlier, rows, arena)?;
                }
                self.read += 1;
                Ok(self.read < stop_at && rows.len() < max_values && arena.used_bytes() < max_bytes)
            })?;
            if !more {
                return Ok(false);
            }
            is_after_stretch = false;
        }
        Ok(true)
    }
}

/// Adds the rows that pass, and counts the entries, of which there are at most a batch.
#[inline(never)]
fn decode_stretch<'a: 'b, 'b, 'e>(
    decoder: &mut Decoder<'a, '_>,
    stretch: impl Iterator<Item = Entry<'e>>,
    rows: &mut ArenaVec<'b, Datum<'b>>,
    arena: &'b Arena,
) -> Result<usize> {
    let mut entries = SmallVec::<[Entry<'_>; BATCH_ROWS]>::new();
    stretch.for_each(|entry| entries.push(entry));
    let (read, passed, start) = (entries.len(), decoder.select(&mut entries, &mut Arena::new())?, rows.len());
    match decoder.env.row {
        [] => rows.extend(std::iter::repeat_n(Datum::Null, passed * decoder.scan.width)),
        earlier => (0..passed).for_each(|_| rows.extend_from_slice_copy(earlier)),
    }
    decoder.fill(&entries[..passed], &mut rows[start..], arena).map(|()| read)
}
