//! What EXPLAIN ANALYZE learns of each operator.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use varve_types::Result;

use super::{Consumer, Nesteds};
use crate::plan::Node;

#[derive(Clone, Copy, Default)]
pub(crate) struct Measure {
    pub runs: u64,
    /// Rows times their width.
    pub values: u64,
    /// In the operator and those under it, summed over threads.
    pub time: Duration,
    /// The most that shared it at once, if any did.
    pub threads: usize,
}

/// By each operator's address.
#[derive(Default)]
pub(crate) struct Measures(HashMap<usize, Measure>);

impl Measures {
    pub fn of(&self, node: &Node) -> Option<&Measure> {
        self.0.get(&std::ptr::from_ref(node).addr())
    }

    fn add(&mut self, address: usize, more: Measure) {
        let Measure { runs, values, time, threads } = self.0.entry(address).or_default();
        (*runs, *values, *time) = (*runs + more.runs, *values + more.values, *time + more.time);
        *threads = more.threads.max(*threads);
    }
}

impl Nesteds<'_> {
    #[inline]
    pub(super) fn record(&self, node: &Node, measure: Measure) {
        self.measures.iter().for_each(|it| it.borrow_mut().add(std::ptr::from_ref(node).addr(), measure));
    }

    /// Adds what another thread has measured.
    pub(super) fn merge(&self, other: Option<RefCell<Measures>>) {
        if let Some((own, other)) = self.measures.as_ref().zip(other) {
            other
                .into_inner()
                .0
                .into_iter()
                .for_each(|(address, measure)| own.borrow_mut().add(address, measure));
        }
    }

    /// Counts what `run` gives, and times it without what its consumer does.
    #[cold]
    pub(super) fn measure(
        &self,
        node: &Node,
        is_new_run: bool,
        out: Consumer<'_>,
        run: impl FnOnce(Consumer<'_>) -> Result<()>,
    ) -> Result<()> {
        let (started, mut values, mut elsewhere) = (Instant::now(), 0, Duration::ZERO);
        run(&mut |batch| {
            let left = Instant::now();
            values += batch.len() as u64;
            out(batch).inspect(|_| elsewhere += left.elapsed())
        })?;
        let time = started.elapsed().saturating_sub(elsewhere);
        self.record(node, Measure { runs: is_new_run.into(), values, time, threads: 0 });
        Ok(())
    }
}
