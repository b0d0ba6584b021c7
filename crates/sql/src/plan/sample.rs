//! Tries a table's conditions on some of its rows. That sees what no statistic can, such as a LIKE or two columns
//! that go together, and takes long enough that only a dear join is worth it.

use varve_expr::{Context, Expr, Kind};
use varve_types::{Datum, Diagnostics};

use super::cost::guessed_share;
use super::{Planner, all_of};
use crate::arena::Arena;
use crate::bind::Source;

/// With fewer, a sample only tells that the share is small.
const TELLING_MATCHES: u64 = 4;

impl Planner<'_> {
    /// The share of the table's rows that pass `terms`, which read no other table, given one that was `expected`.
    pub(super) fn sampled_share(&self, source: &Source, width: usize, terms: &[&Expr], expected: f64) -> f64 {
        let is_foreign = |it: &Expr| match it.kind {
            Kind::Column(slot) => !source.slots.contains(&Some(slot)),
            _ => matches!(it.kind, Kind::Outer(_)) || it.runs_statements(),
        };
        let (others, known): (Vec<&Expr>, Vec<&Expr>) = terms.iter().partition(|term| term.any(&is_foreign));
        // Another table's value, in an index's range, says more than the sample could.
        let Some(filter) = all_of(known).filter(|_| others.iter().all(|it| it.any(&Expr::runs_statements)))
        else {
            return expected;
        };
        let (index, quiet, mut arena) = (source.table.clustered(), Diagnostics::default(), Arena::new());
        let filter = filter.specialize(&Context { diagnostics: &quiet, ..self.env.context(&arena) });
        let reader =
            index.reader((0..).zip(&source.slots).filter_map(|(column, slot)| Some((column, (*slot)?))));
        let (mut rows, mut matches) = (0, 0);
        let sampled = self.env.state.store().sample(index, |key, value| {
            arena.reset();
            let row = arena.alloc_slice_fill_copy(width, Datum::Null);
            reader.read(key, value, row, &arena)?;
            let passes = filter.is_true(row, &Context { diagnostics: &quiet, ..self.env.context(&arena) })?;
            (rows, matches) = (rows + 1, matches + u64::from(passes));
            Ok(())
        });
        let share = |matches: f64| {
            matches / f64::from(rows) * others.iter().copied().map(guessed_share).product::<f64>()
        };
        match sampled {
            Ok(is_whole) if rows > 0 && (is_whole || matches >= TELLING_MATCHES) => share(matches as f64),
            Ok(_) if rows > 0 => share(matches as f64 + 1.0).min(expected),
            // The statement will report an error if it meets one itself.
            _ => expected,
        }
    }
}
