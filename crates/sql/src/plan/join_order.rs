//! Puts a join's pieces in order, and chooses a loop or a hash table for each.
//!
//! From each of a few promising first pieces, it adds whichever piece costs least and leaves the
//! fewest rows. That takes time quadratic in the number of tables, and finds the best order for the
//! chains and stars that most joins are. A join that is dear enough to pay for it has every order tried, by
//! finding the best way to join each subset of its pieces.

use varve_expr::Expr;

use super::cost::{Cost, TableFacts};
use crate::bind::JoinKind;

/// How many pieces are tried as the first.
const STARTS: usize = 8;
/// Of starting an operator for one more row.
const RESTART_WORK: f64 = 10.0;
const HASH_INSERT_WORK: f64 = 6.0;
const HASH_PROBE_WORK: f64 = 1.5;
/// Of putting a pair together.
const HASH_MATCH_WORK: f64 = 4.0;
/// What a row is taken to cost in the steps still to come, and in a sort.
const LATER_WORK: f64 = 10.0;
/// A join of this much work is worth more thought, and more threads.
pub(super) const DEAR_WORK: f64 = 400_000.0;
/// Every order is tried only for so many pieces, and only if the join has this much work for each trial.
const MAX_SEARCHED_PIECES: usize = 12;
const TRIAL_WORK: f64 = 1000.0;
const SHARED_ENTRIES: f64 = 2000.0;
const SHARED_PACE: f64 = 0.55;

/// A set of a query's inputs, as bits.
pub(super) type Inputs = u128;

pub(super) struct Piece<'q> {
    pub inputs: Inputs,
    /// It can be joined only after these.
    pub needs: Inputs,
    pub kind: JoinKind,
    pub shape: Shape<'q>,
}

pub(super) enum Shape<'q> {
    Table(TableFacts<'q>),
    /// The cost of running it for each row, and of running it just once if it can be.
    Query {
        each: Cost,
        once: Option<Cost>,
    },
}

/// One condition of the join.
pub(super) struct Term<'e> {
    pub expr: &'e Expr,
    pub inputs: Inputs,
    /// The pieces for which it is the key of a hash join.
    pub hashed_into: Inputs,
    /// Of the rows that pass it.
    pub share: f64,
}

impl Term<'_> {
    /// Whether it can be applied once `piece` follows `joined`, and not before.
    pub fn is_due(&self, joined: Inputs, piece: Inputs) -> bool {
        self.inputs & piece != 0 && self.inputs & !(joined | piece) == 0
    }
}

/// Each piece's place, and whether it is joined by hashing.
type Steps = Vec<(usize, bool)>;

/// `ordered_start` is a piece that would spare a sort by coming first, the work of reading it in that
/// order, and how many rows are wanted. The last result says whether that was taken up.
pub(super) fn choose(
    pieces: &[Piece<'_>],
    terms: &[Term<'_>],
    ordered_start: Option<(usize, f64, f64)>,
) -> (Steps, Cost, bool) {
    let terms_of: Vec<Vec<&Term<'_>>> = pieces
        .iter()
        .map(|piece| terms.iter().filter(|term| term.inputs & piece.inputs != 0).collect())
        .collect();
    let nothing = Cost { rows: 1.0, work: 0.0 };
    let first_step = |at: usize| pieces[at].after(0, nothing, &terms_of[at]).0;
    let complete = |first: usize, mut cost: Cost| {
        let (mut steps, mut joined) = (vec![(first, false)], pieces[first].inputs);
        loop {
            let ready = (0..pieces.len())
                .filter(|&at| pieces[at].inputs & joined == 0 && pieces[at].needs & !joined == 0);
            let options = ready.map(|at| (at, pieces[at].after(joined, cost, &terms_of[at])));
            let Some((at, (next, uses_hash))) =
                options.min_by(|a, b| promise(a.1.0).total_cmp(&promise(b.1.0)))
            else {
                return (steps, cost);
            };
            steps.push((at, uses_hash));
            (joined, cost) = (joined | pieces[at].inputs, next);
        }
    };

    let mut starts: Vec<(usize, Cost)> =
        (0..pieces.len()).filter(|&at| pieces[at].needs == 0).map(|at| (at, first_step(at))).collect();
    starts.sort_by(|a, b| promise(a.1).total_cmp(&promise(b.1)));
    let plans = starts.into_iter().take(STARTS).map(|(at, cost)| complete(at, cost));
    let time = |(steps, cost): &(Steps, Cost)| cost.work * pieces[steps[0].0].pace(cost.work);
    let (steps, cost) = plans.min_by(|a, b| time(a).total_cmp(&time(b))).unwrap_or((Vec::new(), nothing));
    let is_dear = pieces.len() <= MAX_SEARCHED_PIECES
        && cost.work >= DEAR_WORK.max(TRIAL_WORK * (pieces.len() << pieces.len()) as f64);
    let (steps, cost) = is_dear.then(|| best_of_all(pieces, &terms_of)).flatten().unwrap_or((steps, cost));
    if let Some((at, work, wanted)) = ordered_start {
        let (ordered_steps, ordered) = complete(at, Cost { work, ..first_step(at) });
        if ordered.work * (wanted / ordered.rows).min(1.0) <= promise(cost) {
            return (ordered_steps, ordered, true);
        }
    }
    (steps, cost, false)
}

fn best_of_all(pieces: &[Piece<'_>], terms_of: &[Vec<&Term<'_>>]) -> Option<(Steps, Cost)> {
    let rank = |first: usize, cost: Cost| promise(cost) * pieces[first].pace(DEAR_WORK);
    // By a bit for each piece that is joined.
    let mut best: Vec<Option<(Steps, Cost)>> = vec![None; 1 << pieces.len()];
    best[0] = Some((Vec::new(), Cost { rows: 1.0, work: 0.0 }));
    for subset in 0..best.len() - 1 {
        let Some((steps, before)) = best[subset].take() else { continue };
        let joined = steps.iter().fold(0, |joined, (at, _)| joined | pieces[*at].inputs);
        for at in (0..pieces.len()).filter(|at| subset & 1 << at == 0 && pieces[*at].needs & !joined == 0) {
            let ((cost, uses_hash), known) =
                (pieces[at].after(joined, before, &terms_of[at]), &mut best[subset | 1 << at]);
            let first = steps.first().map_or(at, |step| step.0);
            if known
                .as_ref()
                .is_none_or(|(known, known_cost)| rank(first, cost) < rank(known[0].0, *known_cost))
            {
                *known = Some(([&steps[..], &[(at, uses_hash)]].concat(), cost));
            }
        }
    }
    best.pop().flatten()
}

fn promise(cost: Cost) -> f64 {
    cost.work + cost.rows * LATER_WORK
}

impl Piece<'_> {
    pub fn unfiltered_rows(&self) -> f64 {
        match &self.shape {
            Shape::Table(facts) => facts.total_rows,
            Shape::Query { each, once } => once.unwrap_or(*each).rows,
        }
    }

    /// The time that each unit of a join's `work` takes if this piece comes first. Only a table of some size can be
    /// shared among threads.
    fn pace(&self, work: f64) -> f64 {
        let is_shared = work >= DEAR_WORK
            && matches!(&self.shape, Shape::Table(facts) if facts.entries >= SHARED_ENTRIES);
        if is_shared { SHARED_PACE } else { 1.0 }
    }

    /// The cost with this piece joined to what cost `before`, and whether by hashing.
    fn after(&self, joined: Inputs, before: Cost, terms: &[&Term<'_>]) -> (Cost, bool) {
        let due = || terms.iter().filter(|term| term.is_due(joined, self.inputs));
        let linking = || due().filter(|term| term.inputs != self.inputs);
        let (mut each, once) = match &self.shape {
            Shape::Table(facts) => (facts.alone, Some(facts.alone)),
            Shape::Query { each, once } => (*each, *once),
        };
        let mut matches = each.rows;
        if self.kind == JoinKind::Inner {
            matches *= linking().map(|term| term.share).product::<f64>();
        }
        if let Shape::Table(facts) = &self.shape
            && linking().next().is_some()
            && let Some(lookup) = facts.lookup(due().map(|term| term.expr))
        {
            (each.work, matches) = (each.work.min(lookup.work), matches.min(lookup.rows));
        }
        if let Shape::Table(facts) = &self.shape
            && let Some(rows) = facts.rows_with_compound_key(linking().map(|term| term.expr))
        {
            matches = matches.max(rows * facts.alone.rows / facts.total_rows);
        }
        let rows_for_each = match self.kind {
            JoinKind::Inner => matches,
            JoinKind::Left => matches.max(1.0),
            JoinKind::Semi | JoinKind::Anti => 0.5,
        };
        let by_loop = before.rows * (RESTART_WORK + each.work);
        let has_key =
            self.kind != JoinKind::Inner || linking().any(|term| term.hashed_into & self.inputs != 0);
        let by_hash = once.filter(|_| joined != 0).map_or(f64::INFINITY, |once| {
            once.work
                + once.rows * HASH_INSERT_WORK
                + before.rows
                    * (HASH_PROBE_WORK + if has_key { matches * HASH_MATCH_WORK } else { once.rows })
        });
        let rows = (before.rows * rows_for_each).clamp(1.0, 1e100);
        (Cost { rows, work: before.work + by_loop.min(by_hash) }, by_hash < by_loop)
    }
}
