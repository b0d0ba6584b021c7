//! GROUP BY, by hashing unless the rows come in order. Groups come out in the order in which they were first met, or
//! under ROLLUP in the order of their keys, each total after what it adds up.
//!
//! Under a parallel scan each thread groups its own piece, and hands over *parts*: a row for each group, followed by
//! what its aggregates have gathered. Parts are then grouped as rows are.

mod groups;
mod hashed;
mod ordered;

use varve_expr::Batch;
use varve_types::key::KeyPart;
use varve_types::{Datum, Result};

use super::operators::{has_list_to_index, index_lists};
use super::parallel::{Input, Stage, produce_staged};
use super::{Consumer, Env};
use crate::bind::Grouping;
use crate::plan::{Node, key_part};
use hashed::Hashed;
use ordered::Ordered;

/// How many values a part has for each aggregate.
const PART_VALUES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Rows,
    Parts,
}

/// What an operator groups by, and what it computes.
#[derive(Clone, Copy)]
pub(super) struct Layout<'p> {
    pub grouping: &'p Grouping,
    pub width: usize,
    /// These slots keep their values from each group's first row.
    pub carried: &'p [usize],
}

impl Layout<'_> {
    fn width_of(self, form: Form) -> usize {
        self.width + if form == Form::Parts { self.grouping.aggregates.len() * PART_VALUES } else { 0 }
    }

    fn batch<'b>(self, values: &'b [Datum<'b>], form: Form) -> Batch<'b> {
        Batch { values, width: self.width_of(form) }
    }

    fn key_parts(self) -> Vec<(usize, KeyPart)> {
        self.grouping.keys.iter().map(|(key, slot)| (*slot, key_part(key.ty, false))).collect()
    }
}

/// Each method says whether its consumer wants more.
trait Grouper<'p> {
    /// `gives` is the form of what it passes on.
    fn new(layout: Layout<'p>, gives: Form) -> Self;
    fn push(&mut self, values: &[Datum<'_>], form: Form, env: Env<'_, '_>, out: Consumer<'_>)
    -> Result<bool>;
    fn finish(self, env: Env<'_, '_>, out: Consumer<'_>) -> Result<bool>;
}

pub(super) fn run(
    input: &Node,
    layout: Layout<'_>,
    is_ordered: bool,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let indexed = has_list_to_index(layout.grouping.exprs()).then(|| {
        let mut grouping = layout.grouping.clone();
        let arguments = grouping.aggregates.iter_mut().flat_map(|(aggregate, _)| &mut aggregate.args);
        grouping.keys.iter_mut().map(|(key, _)| key).chain(arguments).for_each(|expr| index_lists(expr, env));
        grouping
    });
    let layout = Layout { grouping: indexed.as_ref().unwrap_or(layout.grouping), ..layout };
    match is_ordered || layout.grouping.keys.is_empty() {
        true => group::<Ordered<'_>>(input, layout, env, out),
        false => group::<Hashed<'_>>(input, layout, env, out),
    }
}

fn group<'p, G: Grouper<'p>>(
    input: &Node,
    layout: Layout<'p>,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let stage = |input: Input<'_>, env: Env<'_, '_>, out: Consumer<'_>| {
        let (mut grouper, mut wants_more) = (G::new(layout, Form::Parts), true);
        input(&mut |batch| grouper.push(batch, Form::Rows, env, out).inspect(|more| wants_more = *more))?;
        if wants_more { grouper.finish(env, out).map(drop) } else { Ok(()) }
    };
    let has_parts = matches!(input, Node::Parallel(parallel) if parallel.is_staged);
    let (mut grouper, mut wants_more) = (G::new(layout, Form::Rows), true);
    produce_staged(
        input,
        env,
        has_parts.then_some(Stage { run: &stage, width: layout.width_of(Form::Parts) }),
        &mut |batch, is_staged| {
            let form = if is_staged { Form::Parts } else { Form::Rows };
            grouper.push(batch, form, env, out).inspect(|more| wants_more = *more)
        },
    )?;
    if wants_more { grouper.finish(env, out).map(drop) } else { Ok(()) }
}
