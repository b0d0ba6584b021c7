//! The operations that are timed. Each checks what the engine answers.

use std::collections::HashMap;
use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;

use crate::data::{Key, Shape, Values, absent_key, draw, key};
use crate::engines::Engine;

pub const MULTI_GET_KEYS: usize = 64;

/// About how many rows are read back in full after a series of writes.
const CHECKED_ROWS: u64 = 500;

/// Writes one row a commit. Writes are numbered: the first `rows` go through the rows in order, and all later
/// ones go to random rows.
pub struct Writer<'a, E> {
    engine: &'a E,
    shape: Shape,
    values: Values,
    done: Range<u64>,
}

impl<'a, E: Engine> Writer<'a, E> {
    pub fn starting_at(serial: u64, engine: &'a E, shape: Shape, is_compressible: bool) -> Self {
        Self { engine, shape, values: Values::new(shape.value_bytes, is_compressible), done: serial..serial }
    }

    fn row(&self, serial: u64) -> u64 {
        if serial < self.shape.rows { serial } else { draw(serial, self.shape.rows) }
    }

    /// Makes `count` writes, or fewer if `goes_on` refuses the number made so far. Gives that number.
    pub fn write_while(&mut self, count: u64, mut goes_on: impl FnMut(u64) -> bool) -> Result<u64> {
        let mut put = self.engine.writer();
        for made in 0..count {
            if made % 16 == 0 && !goes_on(made) {
                return Ok(made);
            }
            let row = self.row(self.done.end);
            put(&key(row), self.values.of(row, self.done.end))?;
            self.done.end += 1;
        }
        Ok(count)
    }

    pub fn write(&mut self, count: u64) -> Result<u64> {
        self.write_while(count, |_| true)
    }

    /// Checks that a sample of the rows hold exactly what was last written to them.
    pub fn check(&mut self) -> Result<()> {
        let stride = self.shape.rows.div_ceil(CHECKED_ROWS).next_power_of_two();
        let writes = self.done.clone().map(|serial| (self.row(serial), serial));
        let mut last_writes = HashMap::new();
        last_writes.extend(writes.filter(|(row, _)| row & (stride - 1) == 0));
        for (row, serial) in last_writes {
            let expected = self.values.of(row, serial);
            let is_right = self.engine.get(&key(row), |value| value == expected)?;
            ensure!(is_right == Some(true), "row {row} does not hold what was last written to it");
        }
        Ok(())
    }
}

/// Sleeps until `done` operations are due, at `rate` a second from `start`.
pub fn pace(start: Instant, done: u64, rate: u64) {
    thread::sleep(Duration::from_secs_f64(done as f64 / rate as f64).saturating_sub(start.elapsed()));
}

/// Reads a database that holds every row. Each call gives the number of operations that it counts as.
pub struct Reader<'a, E> {
    engine: &'a E,
    shape: Shape,
    rng: Rng,
}

impl<'a, E: Engine> Reader<'a, E> {
    pub fn new(engine: &'a E, shape: Shape, seed: u64) -> Self {
        Self { engine, shape, rng: Rng::with_seed(seed) }
    }

    pub fn get_row(&self, row: u64) -> Result<u64> {
        let is_right = self.engine.get(&key(row), |value| self.shape.owns(row, value))?;
        ensure!(is_right == Some(true), "a get of row {row} gave nothing or a wrong value");
        Ok(1)
    }

    pub fn get(&mut self) -> Result<u64> {
        let row = self.rng.u64(..self.shape.rows);
        self.get_row(row)
    }

    pub fn get_absent(&mut self) -> Result<u64> {
        let row = self.rng.u64(..self.shape.rows);
        ensure!(self.engine.get(&absent_key(row), |_| ())?.is_none(), "a get found a key after row {row}");
        Ok(1)
    }

    pub fn multi_get(&mut self) -> Result<u64> {
        let rows: [u64; MULTI_GET_KEYS] = std::array::from_fn(|_| self.rng.u64(..self.shape.rows));
        let keys = rows.map(key);
        let mut right = 0;
        self.engine.multi_get(&keys.each_ref().map(Key::as_slice), |at, value| {
            right += usize::from(self.shape.owns(rows[at], value));
        })?;
        ensure!(right == keys.len(), "a multi-get gave {right} right values for {} keys", keys.len());
        Ok(right as u64)
    }

    /// Opens an iterator at a random row, and reads it and the `more` after it.
    pub fn seek(&mut self, more: u64) -> Result<u64> {
        let first = self.rng.u64(..self.shape.rows - more);
        self.scan_while(first, |rows| rows <= more).map(|_| 1)
    }

    /// Reads from the row `first` to the last, or until `goes_on` refuses the number read so far.
    pub fn scan_while(&self, first: u64, mut goes_on: impl FnMut(u64) -> bool) -> Result<u64> {
        let (mut row, mut is_right, mut is_wanted) = (first, true, true);
        self.engine.scan(&key(first), |found, value| {
            is_right = found == key(row) && self.shape.owns(row, value);
            row += u64::from(is_right);
            is_wanted = goes_on(row - first);
            is_right && is_wanted
        })?;
        ensure!(is_right && (!is_wanted || row == self.shape.rows), "a scan went wrong at row {row}");
        Ok(row - first)
    }
}

/// Repeats `operation` for `time`, and adds up what it gives. The clock is read seldom, so as to cost little.
pub fn repeat(time: Duration, mut operation: impl FnMut() -> Result<u64>) -> Result<u64> {
    let (start, mut total) = (Instant::now(), 0);
    loop {
        let target = total + 64;
        while total < target {
            total += operation()?;
        }
        if start.elapsed() >= time {
            return Ok(total);
        }
    }
}

/// Runs `work` on a thread of that name, by which a profile can be filtered, and `meanwhile` on this one.
/// `meanwhile` is given a way to ask whether the work is still running.
pub fn on_thread<T: Send, U>(
    name: &str,
    work: impl FnOnce() -> Result<T> + Send,
    meanwhile: impl FnOnce(&dyn Fn() -> bool) -> Result<U>,
) -> Result<(T, U)> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().name(name.into()).spawn_scoped(scope, work)?;
        let other = meanwhile(&|| !thread.is_finished());
        Ok((thread.join().map_err(|_| anyhow!("{name} panicked"))??, other?))
    })
}
