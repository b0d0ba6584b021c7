//! Aggregates and GROUP BY: whose an aggregate is, the rules of ONLY_FULL_GROUP_BY, and ROLLUP.
//!
//! A column may stand outside an aggregate if the group keys determine it. They determine the keys
//! themselves, what a condition equates with something determined, and a table's whole row once they
//! cover a unique index of NOT NULL columns.

use varve_expr::{Aggregate, CompareOp, Expr, Kind};
use varve_store::IndexKind;
use varve_syntax::ast;
use varve_types::{Result, SqlType, Value};

use super::scope::{Block, Scope, TableKind};
use super::{Binder, Group, Grouping, Input, JoinKind, Member, Places, Query};
use crate::errors;

const MAX_AGGREGATES: usize = 4096;
const MAX_GROUPING_ARGUMENTS: usize = 64;

impl<'a> Binder<'a> {
    /// `build` binds the arguments and makes the aggregate. One whose columns all belong to an outer
    /// query is that query's, if it stands where that one can have aggregates.
    #[inline(never)]
    pub(super) fn aggregate(&mut self, build: impl FnOnce(&mut Self) -> Result<Aggregate>) -> Result<Expr> {
        let captured_before: Vec<usize> =
            self.shared.blocks.iter().map(|block| block.captures.len()).collect();
        let found_before: Vec<usize> = self.shared.scopes.iter().map(|scope| scope.names_found).collect();
        if std::mem::replace(&mut self.scope().in_aggregate, true) {
            return Err(errors::misplaced_aggregate());
        }
        let mut aggregate = build(self)?;
        self.scope().in_aggregate = false;

        let mut owner = self.here();
        let uses = |aggregate: &Aggregate, wanted: fn(&Kind) -> bool| {
            aggregate.args.iter().any(|arg| arg.any(&|it| wanted(&it.kind)))
        };
        // A merged table's column is this query's even if all that it reads is an outer one's.
        while self.shared.scopes[owner].names_found == found_before[owner]
            && !uses(&aggregate, |kind| matches!(kind, Kind::Column(_)))
            && uses(&aggregate, |kind| matches!(kind, Kind::Outer(_)))
            && let Some(parent) = self.shared.scopes[owner].parent
            && let (inner, outer) = (&self.shared.scopes[owner], &self.shared.scopes[parent])
            && outer.clause.allows_aggregates()
            && !outer.in_aggregate
        {
            for block in (outer.block + 1..=inner.block).rev() {
                let captures = &mut self.shared.blocks[block].captures;
                let mut outside = |expr: &Expr| {
                    if let Kind::Outer(at) = expr.kind { Some(captures[at].clone()) } else { None }
                };
                aggregate.args.iter_mut().for_each(|arg| arg.rewrite(&mut outside));
                captures.truncate(captured_before[block]);
            }
            owner = parent;
        }

        let scope = &mut self.shared.scopes[owner];
        if !scope.clause.allows_aggregates() || aggregate.args.iter().any(|arg| scope.has_aggregate(arg)) {
            return Err(errors::misplaced_aggregate());
        }
        let (block, result) = (scope.block, aggregate.in_slot(0));
        let known = &scope.aggregates;
        let places = scope.aggregate_places.of_exprs(&aggregate.args, known.len(), |at| &known[at].0.args);
        let slot = match places.into_iter().find(|&at| known[at].0 == aggregate) {
            Some(at) => known[at].1,
            None if scope.aggregates.len() == MAX_AGGREGATES => return Err(errors::too_many_columns()),
            None => {
                let slot = self.shared.blocks[block].new_slots(1);
                scope.aggregates.push((aggregate, slot));
                slot
            }
        };
        Ok(self.capture(Expr { kind: Kind::Column(slot), ..result }, block))
    }

    pub(super) fn grouping_call(&mut self, args: &'a [ast::Expr<'a>]) -> Result<Expr> {
        if !self.scope().clause.allows_aggregates() || self.scope().in_aggregate {
            return Err(errors::misplaced_aggregate());
        }
        if !(1..=MAX_GROUPING_ARGUMENTS).contains(&args.len()) {
            return Err(errors::wrong_arguments("GROUPING"));
        }
        let (args, slot) = (self.list(args)?, self.block().new_slots(1));
        self.scope().grouping_calls.push((args, slot));
        Ok(varve_expr::column(slot, SqlType::BIGINT, false))
    }

    /// Gives `query` its grouping. What follows the grouping reads a computed key from its slot.
    pub(super) fn group(&mut self, query: &mut Query, scope: Scope, rollup: bool) -> Result<()> {
        let level_slot = rollup.then(|| self.block().new_slots(1));
        let (mut replaced, mut replacements, places) = (Vec::new(), Vec::new(), Places::default());
        for (args, slot) in &scope.grouping_calls {
            let level = varve_expr::column(
                level_slot.ok_or_else(errors::misplaced_aggregate)?,
                SqlType::BIGINT,
                false,
            );
            let value = self.grouping_value(args, &scope.group_keys, &level)?;
            replaced.push(varve_expr::column(*slot, SqlType::BIGINT, false));
            replacements.push(value);
        }
        let mut keys = Vec::new();
        for key in scope.group_keys {
            let slot = match key.kind {
                Kind::Column(slot) if !rollup => slot,
                _ => self.block().new_slots(1),
            };
            if rollup || !key.is_constant() {
                replaced.push(key.clone());
                replacements.push(Expr { kind: Kind::Column(slot), nullable: key.nullable || rollup, ..key });
            }
            keys.push((key, slot));
        }
        let Query { outputs, having, order, windows, .. } = query;
        let order = order.iter_mut().map(|key| &mut key.expr);
        for expr in outputs
            .iter_mut()
            .chain(having)
            .chain(order)
            .chain(windows.iter_mut().flat_map(|it| it.exprs_mut()))
        {
            expr.rewrite(&mut |expr| places.position(expr, &replaced).map(|at| replacements[at].clone()));
            // With no keys, no rows still give one, which has NULL in every column of the tables.
            let block = self.block();
            let turns_null = |slot| match keys.is_empty() {
                true => block.origin(slot).is_some(),
                false => rollup && keys.iter().any(|(_, key)| *key == slot),
            };
            admit_nulls(expr, &turns_null);
        }
        query.grouping = Some(Grouping { keys, aggregates: scope.aggregates, level_slot });
        Ok(())
    }

    /// A bit for each argument: whether the row is a total over that key.
    fn grouping_value(&self, args: &[Expr], keys: &[Expr], level: &Expr) -> Result<Expr> {
        let integer = |value| varve_expr::constant(Value::Int(value));
        let places = args.iter().zip(1..).map(|(arg, number)| {
            keys.iter().position(|key| key == arg).ok_or_else(|| errors::grouping_of_non_key(number))
        });
        let places = places.collect::<Result<Vec<usize>>>()?;
        let bits = |level| places.iter().fold(0, |bits, &place| bits << 1 | i64::from(place >= level));
        let branches = (0..keys.len()).map(|level| (integer(level as i64), integer(bits(level)))).collect();
        varve_expr::case(Some(level.clone()), branches, Some(integer(0)), self.settings())
    }
}

/// Marks as nullable whatever reads a slot that may turn NULL, and says whether `expr` does.
fn admit_nulls(expr: &mut Expr, turns_null: &dyn Fn(usize) -> bool) -> bool {
    let mut reads_one = matches!(expr.kind, Kind::Column(slot) if turns_null(slot));
    expr.for_each_operand_mut(|operand| reads_one |= admit_nulls(operand, turns_null));
    expr.nullable |= reads_one;
    reads_one
}

pub(super) fn check_grouped(query: &Query, scope: &Scope, rollup: bool, block: &Block) -> Result<()> {
    let (keys, places) = (&scope.group_keys, Places::default());
    let is_key = |part: &Expr| places.position(part, keys).is_some();
    let determined =
        if rollup { vec![false; block.width] } else { determined_slots(&query.from, keys, block) };
    let lists: [(&str, Vec<&Expr>); 4] = [
        ("SELECT list", query.outputs.iter().collect()),
        ("ORDER BY clause", query.order.iter().map(|key| &key.expr).collect()),
        ("HAVING clause", query.having.iter().collect()),
        (
            "PARTITION BY or ORDER BY clause of window",
            query.windows.iter().flat_map(|it| it.exprs()).collect(),
        ),
    ];
    // MySQL lets a computed key stand alone, and inside another expression only by a name.
    let may_be_named =
        scope.is_alias_used || scope.tables.iter().any(|it| !matches!(it.kind, TableKind::Input(_)));
    for (list, exprs) in lists {
        for (number, whole) in (1..).zip(exprs) {
            let is_excused = |part: &Expr| match part.kind {
                Kind::Column(slot) => determined[slot] || is_key(part),
                Kind::Call { function, .. } if function.name() == "any_value" => true,
                _ => (may_be_named || std::ptr::eq(part, whole)) && is_key(part),
            };
            match loose_column(whole, block, &is_excused) {
                Some(name) if keys.is_empty() => return Err(errors::not_aggregated(number, list, name)),
                Some(name) => return Err(errors::not_grouped(number, list, name)),
                None => {}
            }
        }
    }
    Ok(())
}

/// Under DISTINCT, an order can rest only on what is selected.
pub(super) fn check_distinct_order(query: &Query, block: &Block) -> Result<()> {
    let places = Places::default();
    let is_selected = |expr: &Expr| places.position(expr, &query.outputs).is_some();
    for (number, key) in (1..).zip(&query.order) {
        if let Some(name) = loose_column(&key.expr, block, &is_selected) {
            return Err(errors::order_not_in_distinct(number, name));
        }
    }
    Ok(())
}

/// The name of the first column of a table that is not inside an excused expression.
fn loose_column(expr: &Expr, block: &Block, is_excused: &dyn Fn(&Expr) -> bool) -> Option<String> {
    if is_excused(expr) {
        return None;
    }
    let origin = if let Kind::Column(slot) = expr.kind { block.origin(slot) } else { None };
    let mut found = origin.map(|(input, column)| match &block.inputs[input] {
        Input::Table(source) => {
            let def = source.table.def();
            format!("{}.{}.{}", def.database, source.alias, def.columns[column].name)
        }
        Input::Derived(derived) => format!("{}.{}", derived.alias, derived.columns[column].meta.name),
    });
    expr.for_each_operand(|operand| {
        found = found.take().or_else(|| loose_column(operand, block, is_excused))
    });
    found
}

/// A slot, and the slots that determine it together.
type Dependence = (usize, Vec<usize>);

fn determined_slots(from: &Group, keys: &[Expr], block: &Block) -> Vec<bool> {
    let mut dependences: Vec<Dependence> = Vec::new();
    gather_equalities(from, None, block, &mut dependences);
    let equated: Vec<usize> = dependences.iter().map(|(slot, _)| *slot).collect();
    for input in &block.inputs {
        let unique_keys: Vec<Vec<usize>> = match input {
            Input::Derived(it) => {
                it.key.iter().map(|key| key.iter().map(|at| it.first_slot + at).collect()).collect()
            }
            Input::Table(source) => {
                let def = source.table.def();
                let never_null = |at: usize| {
                    source.slots[at].filter(|slot| !def.columns[at].nullable || equated.contains(slot))
                };
                let unique = def.indexes.iter().filter(|index| index.kind != IndexKind::Plain);
                unique
                    .filter_map(|index| index.columns.iter().map(|key| never_null(key.position)).collect())
                    .collect()
            }
        };
        for key in unique_keys {
            dependences.extend(input.slots().into_iter().map(|slot| (slot, key.clone())));
        }
    }
    let mut determined = vec![false; block.width];
    for key in keys {
        if let Kind::Column(slot) = key.kind {
            determined[slot] = true;
        }
    }
    loop {
        let follows =
            |(slot, from): &&Dependence| !determined[*slot] && from.iter().all(|&slot| determined[slot]);
        let newly: Vec<usize> = dependences.iter().filter(follows).map(|(slot, _)| *slot).collect();
        if newly.is_empty() {
            return determined;
        }
        newly.into_iter().for_each(|slot| determined[slot] = true);
    }
}

/// In an outer join an equality determines only the optional side, whose inputs are `optional`, and
/// only with all that the condition reads of the other.
fn gather_equalities(group: &Group, optional: Option<&[usize]>, block: &Block, out: &mut Vec<Dependence>) {
    let is_inside =
        |slot| optional.is_none_or(|inputs| block.origin(slot).is_some_and(|(at, _)| inputs.contains(&at)));
    let mut outside = Vec::new();
    group
        .conditions
        .iter()
        .for_each(|it| it.for_each_column(&mut |slot| outside.extend((!is_inside(slot)).then_some(slot))));
    for condition in &group.conditions {
        let Kind::Compare { op: CompareOp::Eq, left, right, .. } = &condition.kind else { continue };
        for (column, other) in [(left, right), (right, left)] {
            match (&column.kind, &other.kind) {
                (&Kind::Column(slot), _) if !is_inside(slot) => {}
                (&Kind::Column(slot), &Kind::Column(other)) => {
                    out.push((slot, [&outside[..], &[other]].concat()))
                }
                (&Kind::Column(slot), _) if other.is_constant() => out.push((slot, outside.clone())),
                _ => {}
            }
        }
    }
    for member in &group.members {
        if let Member::Nest(JoinKind::Left, nest) = member {
            gather_equalities(nest, Some(&nest.inputs()), block, out);
        }
    }
}
