//! Copies conditions into the derived tables that could not be merged, where they can reach an index.
//!
//! The outer query keeps its own copy, so an inner one need only spare rows that the outer one would
//! reject. It must spare whole groups, whole partitions and all of a row's duplicates.

use varve_expr::{Expr, Kind};

use crate::bind::{Derived, Group, Input, Member, Nested, Query, Relation};

/// Conditions are copied at each level, and for each side of a UNION.
const MAX_COPIES: usize = 1024;
/// A longer condition is not worth its copies.
const MAX_NODES: usize = 4096;

/// `top` is the statement's own query. Each of `nested` comes after those inside it.
pub(super) fn push_conditions(top: Top<'_>, nested: &mut [Nested<Relation>]) {
    if nested.is_empty() {
        return;
    }
    let mut uses = vec![0; nested.len()];
    let bodies = nested.iter().map(|it| Top::Relation(&it.body));
    bodies.chain([top]).flat_map(Top::tables).for_each(|id| uses[id] += 1);
    let mut pusher = Pusher { uses, copies: 0 };
    pusher.push_from(top, nested);
    for at in (0..nested.len()).rev() {
        let (inner, outer) = nested.split_at_mut(at);
        pusher.push_from(Top::Relation(&outer[0].body), inner);
    }
}

#[derive(Clone, Copy)]
pub(super) enum Top<'q> {
    Relation(&'q Relation),
    Query(&'q Query),
    None,
}

impl<'q> Top<'q> {
    fn query(self) -> Option<&'q Query> {
        match self {
            Self::Query(query) => Some(query),
            Self::Relation(Relation::Query(query)) => Some(query),
            _ => None,
        }
    }

    /// The nested queries that it reads as tables.
    fn tables(self) -> Vec<usize> {
        let derived = |input: &Input| if let Input::Derived(it) = input { Some(it.call.id) } else { None };
        match self {
            Self::Relation(Relation::Set(operands)) => operands.iter().map(|it| it.call.id).collect(),
            Self::Relation(Relation::Recursive(it)) => {
                it.anchor.iter().map(|it| &it.call).chain(&it.steps).map(|call| call.id).collect()
            }
            _ => self.query().iter().flat_map(|query| &query.inputs).filter_map(derived).collect(),
        }
    }
}

struct Pusher {
    /// How many times each nested query is read. One that is shared must keep all its rows.
    uses: Vec<usize>,
    copies: usize,
}

impl Pusher {
    fn push_from(&mut self, outer: Top<'_>, nested: &mut [Nested<Relation>]) {
        if let Some(query) = outer.query() {
            self.push_from_group(query, &query.from, nested);
        }
    }

    fn push_from_group(&mut self, query: &Query, group: &Group, nested: &mut [Nested<Relation>]) {
        for member in &group.members {
            match member {
                Member::Nest(_, nest) => self.push_from_group(query, nest, nested),
                Member::Input(at) => {
                    let Input::Derived(derived) = &query.inputs[*at] else { continue };
                    for term in group.conditions.iter().filter_map(|term| over_columns(term, derived)) {
                        self.push(&term, derived.call.id, nested);
                    }
                }
            }
        }
    }

    /// The slots of `term` are the positions of the nested query's columns.
    fn push(&mut self, term: &Expr, id: usize, nested: &mut [Nested<Relation>]) {
        let Some((inner, [target, ..])) = nested.split_at_mut_checked(id) else { return };
        if self.uses[id] != 1 || target.is_volatile || self.copies == MAX_COPIES {
            return;
        }
        self.copies += 1;
        match &mut target.body {
            Relation::Query(query) => query.from.conditions.extend(before_grouping(term, query)),
            Relation::Set(operands) => {
                for operand in operands.iter() {
                    if let Some(term) = substituted(term, |at| Some(&operand.outputs[at])) {
                        self.push(&term, operand.call.id, inner);
                    }
                }
            }
            _ => {}
        }
    }
}

/// `term` over the positions of the table's columns, if it reads nothing else and can be copied.
fn over_columns(term: &Expr, derived: &Derived) -> Option<Expr> {
    let (slots, mut nodes) = (derived.first_slot..derived.first_slot + derived.columns.len(), 0);
    let mut is_own = treats_equals_alike(term, &mut nodes) && nodes <= MAX_NODES;
    term.for_each_column(&mut |slot| is_own &= slots.contains(&slot));
    let mut term = is_own.then(|| term.clone())?;
    term.rewrite(&mut |expr| match expr.kind {
        Kind::Column(slot) => Some(Expr { kind: Kind::Column(slot - slots.start), ..*expr }),
        _ => None,
    });
    Some(term)
}

/// Whether it compares columns with constants, each in its own collation. Then `'a'` and `'A'`,
/// either of which may stand for a group, both pass or both fail.
fn treats_equals_alike(term: &Expr, nodes: &mut usize) -> bool {
    let collation = match &term.kind {
        Kind::And(terms) | Kind::Or(terms) => return terms.iter().all(|it| treats_equals_alike(it, nodes)),
        Kind::IsNull { operand, .. } => operand.ty.collation(),
        Kind::Compare { collation, .. } | Kind::Between { collation, .. } | Kind::In { collation, .. } => {
            *collation
        }
        _ => return false,
    };
    let mut is_plain = true;
    term.for_each_operand(|operand| {
        *nodes += 1;
        is_plain &= match operand.kind {
            Kind::Column(_) => operand.ty.collation() == collation,
            _ => super::is_static(operand),
        };
    });
    is_plain
}

/// `term` as a condition on the rows of the query's tables.
fn before_grouping(term: &Expr, query: &Query) -> Option<Expr> {
    if query.limit.is_some() || query.grouping.as_ref().is_some_and(|it| it.level_slot.is_some()) {
        return None;
    }
    let is_input = |column: &Expr| match column.kind {
        Kind::Column(slot) => query.inputs.iter().any(|input| input.column_in(slot).is_some()),
        _ => false,
    };
    let is_key = |column: &Expr| {
        query.grouping.iter().all(|grouping| grouping.keys.iter().any(|(key, _)| key == column))
            && query.windows.iter().all(|window| window.partition.iter().any(|key| key.expr == *column))
    };
    substituted(term, |at| Some(&query.outputs[at]).filter(|column| is_input(column) && is_key(column)))
}

/// `None` unless each column of `term` is replaced by another that compares in the same way.
fn substituted<'e>(term: &Expr, replacement: impl Fn(usize) -> Option<&'e Expr>) -> Option<Expr> {
    let (mut term, mut is_whole, mut has_column) = (term.clone(), true, false);
    term.rewrite(&mut |expr| {
        let Kind::Column(at) = expr.kind else { return None };
        let column = replacement(at).filter(|it| matches!(it.kind, Kind::Column(_)) && it.ty == expr.ty);
        (is_whole, has_column) = (is_whole && column.is_some(), true);
        column.cloned()
    });
    (is_whole && has_column).then_some(term)
}
