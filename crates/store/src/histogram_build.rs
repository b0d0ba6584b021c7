//! Makes a column's histogram, in bounded time and memory.
//!
//! A large table is read in evenly spaced stretches. The values are counted in a map, and whenever that
//! outgrows its memory, each row counted so far and each one to come is kept only on the toss of a coin.

use std::collections::BTreeMap;

use bumpalo::Bump;
use varve_types::{Datum, Result, Value};

use crate::histogram::{Bucket, Histogram, compared_part};
use crate::index::IndexPart;
use crate::keys::KeyRange;
use crate::memory::Reservation;
use crate::signal::Signal;
use crate::store::Store;
use crate::table::Table;

/// A table of up to this many rows is read whole. Of a larger one, as many are read in `STRETCHES`.
const READ_ROWS: u64 = 1 << 20;
const STRETCHES: usize = 4096;
const SAMPLE_BYTES: usize = 16 << 20;

impl Store {
    /// Of the committed rows. The column must not be of type JSON.
    pub fn build_histogram(
        &self,
        table: &Table,
        column: usize,
        asked_buckets: u32,
        signal: &Signal,
    ) -> Result<Histogram> {
        let ty = table.def().columns[column].ty;
        let mut sample = Sample::new(compared_part(ty), Reservation::new(self.memory()));
        let share_read = self.read_stretches(table, column, READ_ROWS, |value| {
            sample.offer(value);
            signal.check()
        })?;
        let sampling_rate = share_read * sample.share_kept;
        let buckets = buckets_of(&sample.values.values().collect::<Vec<_>>(), asked_buckets, sampling_rate);
        let updated = varve_types::temporal::system_time();
        Ok(Histogram { ty, buckets, null_rows: sample.null_rows, sampling_rate, asked_buckets, updated })
    }

    /// Visits the column in about `wanted_rows` rows, and gives their share of the table.
    fn read_stretches(
        &self,
        table: &Table,
        column: usize,
        wanted_rows: u64,
        mut visit: impl FnMut(Datum<'_>) -> Result<()>,
    ) -> Result<f64> {
        let (index, whole) = (table.clustered(), table.clustered().whole_range());
        let view = self.view(index.storage)?;
        let entries = view.stored.estimate(whole.lower, Some(whole.upper)).entries;
        let mut edges = vec![whole.lower.to_vec()];
        let mut stretch_rows = u64::MAX;
        if entries > wanted_rows {
            edges.extend(view.stored.split_points(whole.lower, Some(whole.upper), STRETCHES));
            stretch_rows = wanted_rows.div_ceil(edges.len() as u64);
        }
        edges.push(whole.upper.to_vec());

        let (reader, mut arena) = (index.reader([(column, 0)]), Bump::new());
        let (mut read_rows, mut is_partial) = (0, false);
        for ends in edges.windows(2) {
            let last_row = stretch_rows.saturating_add(read_rows);
            is_partial |= view.visit(KeyRange::new(&ends[0], &ends[1]), |key, value| {
                arena.reset();
                let mut row = [Datum::Null];
                reader.read(key, value, &mut row, &arena)?;
                read_rows += 1;
                visit(row[0]).map(|()| read_rows < last_row)
            })?;
        }
        Ok(if is_partial { (read_rows as f64 / entries as f64).min(1.0) } else { 1.0 })
    }
}

struct Counted {
    value: Value,
    rows: u64,
}

struct Sample {
    part: IndexPart,
    /// By key.
    values: BTreeMap<Vec<u8>, Counted>,
    null_rows: u64,
    share_kept: f64,
    held_bytes: usize,
    memory: Reservation,
    coin: fastrand::Rng,
    key: Vec<u8>,
}

impl Sample {
    fn new(part: IndexPart, memory: Reservation) -> Self {
        // Always the same tosses, so that the same rows give the same plans.
        let (coin, values, key) = (fastrand::Rng::with_seed(0), BTreeMap::new(), Vec::new());
        Self { part, values, null_rows: 0, share_kept: 1.0, held_bytes: 0, memory, coin, key }
    }

    fn offer(&mut self, value: Datum<'_>) {
        if self.coin.f64() >= self.share_kept {
            return;
        }
        if value.is_null() {
            self.null_rows += 1;
            return;
        }
        let value = self.part.cut(value);
        self.key.clear();
        self.part.encoding.encode(value, &mut self.key);
        if let Some(counted) = self.values.get_mut(&self.key) {
            counted.rows += 1;
            return;
        }
        let value = if let Datum::Member(_, number) = value { Value::UInt(number) } else { value.to_value() };
        self.held_bytes += entry_bytes(&self.key, &value);
        self.values.insert(self.key.clone(), Counted { value, rows: 1 });
        // A pool with no room makes the sample smaller, which `sampling_rate` shows.
        while self.held_bytes > SAMPLE_BYTES || self.memory.resize(self.held_bytes).is_err() {
            self.halve();
        }
    }

    fn halve(&mut self) {
        let mut heads = |tosses: u64| (0..tosses).filter(|_| self.coin.bool()).count() as u64;
        self.null_rows = heads(self.null_rows);
        self.values.retain(|_, counted| {
            counted.rows = heads(counted.rows);
            counted.rows > 0
        });
        self.held_bytes = self.values.iter().map(|(key, counted)| entry_bytes(key, &counted.value)).sum();
        self.share_kept /= 2.0;
    }
}

/// A map's nodes are about half empty.
fn entry_bytes(key: &[u8], value: &Value) -> usize {
    let text_bytes = if let Value::Bytes(text) = value { text.len() } else { 0 };
    2 * size_of::<(Vec<u8>, Counted)>() + key.len() + text_bytes
}

/// A bucket for each value if there are enough, and otherwise the lowest buckets that hold them all.
fn buckets_of(values: &[&Counted], asked_buckets: u32, sampling_rate: f64) -> Vec<Bucket> {
    let (mut too_low, mut height) = (0, values.iter().map(|counted| counted.rows).sum::<u64>());
    if values.len() <= asked_buckets as usize {
        height = 1;
    }
    while too_low + 1 < height {
        let middle = too_low.midpoint(height);
        match packed(values, middle).count() <= asked_buckets as usize {
            true => height = middle,
            false => too_low = middle,
        }
    }
    let mut rows_through = 0;
    let bucket = |held: &[&Counted]| {
        rows_through += held.iter().map(|counted| counted.rows).sum::<u64>();
        // A value that was seen once stands for others that were missed: Charikar's "guaranteed-error estimator".
        let lone = if held.len() > 1 { held.iter().filter(|counted| counted.rows == 1).count() } else { 0 };
        let missed = lone as f64 * (sampling_rate.sqrt().recip() - 1.0);
        Bucket {
            lowest: held[0].value.clone(),
            highest: held[held.len() - 1].value.clone(),
            rows_through,
            distinct_values: held.len() as u64 + missed as u64,
        }
    };
    packed(values, height).map(bucket).collect()
}

/// Cuts the values into runs of at most `height` rows. One that has more is a run by itself.
fn packed<'v>(mut values: &'v [&'v Counted], height: u64) -> impl Iterator<Item = &'v [&'v Counted]> {
    std::iter::from_fn(move || {
        let mut rows = 0;
        let fitting = values.iter().take_while(|counted| {
            rows += counted.rows;
            rows <= height
        });
        values.split_off(..fitting.count().max(1))
    })
}
