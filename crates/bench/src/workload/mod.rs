//! The workloads, and what they share. Each checks the answers that it can foresee, so that no server is fast by being wrong.

mod graph;
mod insert;
mod micro;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;

use crate::error::{Error, Result};
use crate::results::Workload;
use crate::runner::Actor;
use crate::session::{Plan, Session};

pub(crate) fn run(session: &mut Session<'_>) -> Result<()> {
    match session.plan.shape.workload {
        Workload::Micro => micro::run(session),
        Workload::Insert => insert::run(session),
        Workload::Graph => graph::run(session),
    }
}

/// Gives how many steps one repeat will time.
pub(crate) fn check(Plan { shape, steps, clients, .. }: &Plan) -> Result<u64> {
    let known = match shape.workload {
        Workload::Micro => micro::timed_steps().map(|(name, _)| name).collect(),
        Workload::Insert => insert::RATES.map(insert::query_step).to_vec(),
        Workload::Graph if shape.tables > 1 => {
            return Err(Error::Refused("the graph has one set of tables".into()));
        }
        Workload::Graph => vec![graph::STEP.to_owned()],
    };
    match steps.iter().find(|step| !known.contains(step)) {
        Some(step) => {
            Err(Error::Refused(format!("there is no timed step {step}, only {}", known.join(", "))))
        }
        None => {
            Ok((known.iter().filter(|it| steps.is_empty() || steps.contains(it)).count() * clients.len())
                as u64)
        }
    }
}

fn expect(what: &str, found: u64, expected: u64) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Server(format!("{what} gave {found} rows, not {expected}")))
    }
}

/// Shares out the rows of some tables among clients, a batch at a time and the tables in turn.
struct Batches {
    next: AtomicU64,
    tables: u64,
    rows: Range<u64>,
    size: u64,
}

impl Batches {
    fn new(tables: u64, rows: Range<u64>, size: u64) -> Self {
        Self { next: 0.into(), tables, rows, size }
    }

    fn total(&self) -> u64 {
        self.tables * (self.rows.end - self.rows.start)
    }

    /// A table's number, from zero, and some of its rows.
    fn take(&self) -> Option<(usize, Range<u64>)> {
        let number = self.next.fetch_add(1, Relaxed);
        let start = self.rows.start + number / self.tables * self.size;
        (start < self.rows.end)
            .then(|| ((number % self.tables) as usize, start..self.rows.end.min(start + self.size)))
    }
}

/// Sends one INSERT as text. `write_row` appends a row in its brackets.
fn insert_rows<T>(
    actor: &mut Actor,
    into: &str,
    rows: impl IntoIterator<Item = T>,
    mut write_row: impl FnMut(T, &mut Rng, &mut String),
) -> Result<u64> {
    let (Actor { client, rng, text, .. }, mut count) = (actor, 0);
    text.clear();
    text.extend(["INSERT INTO ", into, " VALUES "]);
    for row in rows {
        write_row(row, rng, text);
        text.push(',');
        count += 1;
    }
    // Trying again would take another batch, and leave this one out.
    let inserted = client.query(text.trim_end_matches(',')).map_err(|error| error.within(into))?;
    expect("an INSERT", inserted, count).map(|()| count)
}

/// A rank from 1 to `count`, whose likelihood falls with its power of `skew`, which must not be 1.
fn power_law(rng: &mut Rng, count: u64, skew: f64) -> u64 {
    let power = 1.0 - skew;
    let rank = ((((count + 1) as f64).powf(power) - 1.0) * rng.f64() + 1.0).powf(power.recip());
    (rank as u64).clamp(1, count)
}

/// Spreads the ranks from 1 to `count` over the same numbers, so that the popular ones are not neighbours.
fn scattered(rank: u64, count: u64) -> u64 {
    const PRIME: u128 = 2_654_435_761;
    (u128::from(rank) * PRIME % u128::from(count)) as u64 + 1
}

fn letters(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| rng.lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_give_each_row_of_each_table_once() {
        let batches = Batches::new(3, 1..26, 10);
        let mut rows: Vec<_> =
            std::iter::from_fn(|| batches.take()).flat_map(|(at, ids)| ids.map(move |id| (at, id))).collect();
        rows.sort_unstable();
        assert!(rows.into_iter().eq((0..3).flat_map(|at| (1..26).map(move |id| (at, id)))));
    }

    #[test]
    fn a_power_law_favours_few_and_reaches_all() {
        let (mut rng, mut counts) = (Rng::with_seed(1), [0; 100]);
        (0..100_000).for_each(|_| counts[scattered(power_law(&mut rng, 100, 0.8), 100) as usize - 1] += 1);
        counts.sort_unstable();
        assert!(counts[0] > 200 && counts[99] > 20 * counts[0], "{counts:?}");
    }
}
