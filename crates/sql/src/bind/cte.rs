//! WITH. A common table expression is bound where it is used, with the names of where it was defined.

use varve_syntax::ast::{Name, NamedQuery, QueryBody, SetOp, TableExpr, TableName, With};
use varve_types::{Collation, Error, Result, SqlType};

use super::derived::{Definition, QUERY_NODES, as_table};
use super::from::Joined;
use super::query::{Bound, Operand};
use super::{Binder, Call, Column, Purpose, Recursive, Relation};
use crate::errors;

pub(super) struct Cte<'a> {
    def: &'a NamedQuery<'a>,
    parent: Option<usize>,
    /// The CTE that was in sight before this one.
    earlier: Option<usize>,
    /// The first of its WITH clause.
    first: usize,
    sees_itself: bool,
    state: State,
}

enum State {
    Unbound,
    /// It takes nothing from outside, so all its uses share one result.
    Shared(usize, Bound),
    /// Its own query is being bound.
    Open(Round),
}

/// What a recursive CTE's reference to itself needs.
struct Round {
    is_union: bool,
    /// Once the first operands have settled it.
    shape: Option<Bound>,
    /// The depth at which a reference may stand.
    depth: [usize; 2],
    references: usize,
    id: usize,
}

impl<'a> Binder<'a> {
    /// Runs `work` with the tables of a WITH clause in sight.
    pub(super) fn with<T>(
        &mut self,
        with: Option<&'a With<'a>>,
        parent: Option<usize>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Some(With { recursive, tables }) = with else { return work(self) };
        let (outside, first) = (self.visible_cte, self.ctes.len());
        for def in tables {
            if self.cte_names.insert((first, &def.name), self.ctes.len()).is_some() {
                return Err(errors::not_unique_table(&def.name));
            }
            self.charge(QUERY_NODES)?;
            let earlier = self.visible_cte.replace(self.ctes.len());
            self.ctes.push(Cte {
                def,
                parent,
                earlier,
                first,
                sees_itself: *recursive,
                state: State::Unbound,
            });
        }
        let result = work(self);
        self.visible_cte = outside;
        result
    }

    pub(super) fn cte_named(&self, name: &TableName<'_>) -> Option<usize> {
        // Of each WITH clause in sight, the last table that is.
        let innermost = self.visible_cte.filter(|_| name.database.is_none());
        let mut lasts = std::iter::successors(innermost, |&last| self.ctes[self.ctes[last].first].earlier);
        lasts.find_map(|last| {
            self.cte_names.get(&(self.ctes[last].first, &*name.name)).copied().filter(|&at| at <= last)
        })
    }

    pub(super) fn cte_reference(&mut self, at: usize, alias: &str, is_optional: bool) -> Result<Joined> {
        let Cte { def, parent, earlier, sees_itself, .. } = self.ctes[at];
        let columns: Vec<&str> = def.columns.iter().map(Name::as_ref).collect();
        let definition = Definition { query: &def.query, alias, columns: &columns, parent, is_optional };
        let depth = self.depth();
        let (call, bound) = match &mut self.ctes[at].state {
            State::Shared(id, bound) => {
                let (id, bound) = (*id, bound.clone());
                self.shared.nested[id].purpose = Purpose::Rows { is_kept: true };
                self.charge_reader(id)?;
                (Call { id, args: Vec::new() }, bound)
            }
            State::Open(round) => {
                let (id, bound) = round.reference(&def.name, depth, is_optional)?;
                self.nested(Purpose::Rows { is_kept: false }, |_| Ok((Relation::LastRound(id), bound)))?
            }
            State::Unbound => {
                self.charge(QUERY_NODES)?;
                let here =
                    std::mem::replace(&mut self.visible_cte, if sees_itself { Some(at) } else { earlier });
                if !sees_itself && let Some(merged) = self.merge(definition, None)? {
                    self.visible_cte = here;
                    return Ok(merged);
                }
                let purpose = Purpose::Rows { is_kept: self.shared.blocks.len() > 1 };
                let (call, bound) = self.nested(purpose, |binder| binder.cte_query(at))?;
                self.visible_cte = here;
                self.ctes[at].state =
                    if call.args.is_empty() { State::Shared(call.id, bound.clone()) } else { State::Unbound };
                (call, bound)
            }
        };
        self.add_derived(call, bound, definition)
    }

    fn depth(&self) -> [usize; 2] {
        [self.shared.blocks.len(), self.shared.scopes.len()]
    }

    fn cte_query(&mut self, at: usize) -> Result<(Relation, Bound)> {
        let Cte { def, parent, sees_itself, .. } = self.ctes[at];
        let query = &def.query;
        // Each CTE is charged for before it is bound, so no two get the same.
        let id = self.shared.size.copied_nodes;
        self.ctes[at].state =
            State::Open(Round { is_union: false, shape: None, depth: [0; 2], references: 0, id });
        let (QueryBody::Set(first, rest), true) = (&query.body, sees_itself) else {
            return self.query(query, parent).map(|rows| as_table(query, rows));
        };
        let operands = |binder: &mut Self| {
            let depth = binder.depth().map(|depth| depth + 1);
            let round = |shape| State::Open(Round { is_union: true, shape, depth, references: 0, id });
            binder.ctes[at].state = round(None);
            let mut anchors: Vec<Operand> = vec![binder.operand(SetOp::Union, true, first, parent)?];
            let shape_of = |binder: &mut Self, anchors: &[Operand]| {
                let (_, mut shape) = binder.combine(anchors)?;
                shape.columns.iter_mut().for_each(as_recursive);
                Result::<_>::Ok(shape)
            };
            let (mut steps, mut distinct, mut shape) = (Vec::new(), false, shape_of(binder, &anchors)?);
            for operand in rest {
                // Thousands of operands may come before the first that has a use for it.
                if steps.is_empty() && may_read(&operand.body, &def.name) {
                    shape = shape_of(binder, &anchors)?;
                }
                binder.ctes[at].state = round(Some(shape.clone()));
                let bound = binder.operand(operand.op, operand.all, &operand.body, parent)?;
                distinct |= !operand.all;
                if matches!(binder.ctes[at].state, State::Open(Round { references: 1.., .. })) {
                    binder.check_step(&def.name, &bound, &shape)?;
                    steps.push(bound.2);
                } else if steps.is_empty() {
                    anchors.push(bound);
                } else {
                    return Err(errors::recursion_needs_anchor(&def.name));
                }
            }
            let (anchor, mut bound) = binder.combine(&anchors)?;
            if steps.is_empty() {
                return Ok((Relation::Set(anchor), bound));
            }
            if !query.order_by.is_empty() {
                return Err(Error::unsupported("ORDER BY over UNION in recursive Common Table Expression"));
            }
            bound.columns.iter_mut().for_each(as_recursive);
            let mut columns: Vec<_> = bound.columns.iter().map(|column| column.meta.clone()).collect();
            columns.iter_mut().zip(&def.columns).for_each(|(column, name)| column.name = name.to_string());
            Ok((Relation::Recursive(Recursive { id, anchor, steps, columns, distinct }.into()), bound))
        };
        self.with(query.with.as_ref(), parent, |binder| binder.with_tail(query, parent, operands))
    }

    fn check_step(&self, name: &str, (op, _, call, bound): &Operand, shape: &Bound) -> Result<()> {
        if bound.columns.len() != shape.columns.len() {
            return Err(errors::set_column_count());
        }
        if *op != SetOp::Union {
            return Err(errors::recursion_needs_union(name));
        }
        match &self.shared.nested[call.id].body {
            Relation::Query(step) if step.grouping.is_some() || !step.windows.is_empty() => {
                Err(errors::recursion_with_grouping(name))
            }
            Relation::Query(step) if step.distinct || step.limit.is_some() || !step.order.is_empty() => {
                Err(Error::unsupported(
                    "ORDER BY / LIMIT / SELECT DISTINCT in recursive query block of Common Table Expression",
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Whether the operand may have the table `name` in its own FROM, which alone may refer to the last round.
fn may_read(operand: &QueryBody<'_>, name: &str) -> bool {
    fn names(from: &TableExpr<'_>, name: &str) -> bool {
        match from {
            TableExpr::Table(table) => table.name.name == name,
            TableExpr::Join(join) => names(&join.left, name) || names(&join.right, name),
            TableExpr::Derived { .. } | TableExpr::JsonTable(_) => false,
        }
    }
    match operand {
        QueryBody::Select(select) => select.from.as_ref().is_some_and(|from| names(from, name)),
        _ => true,
    }
}

/// Later rounds may put NULL in any column, and nothing else in one that began with a bare NULL.
fn as_recursive(Column { meta, .. }: &mut Column) {
    meta.nullable = true;
    if meta.ty == SqlType::Null {
        meta.ty = SqlType::VarChar { chars: 0, collation: Collation::Binary };
    }
}

impl Round {
    fn reference(&mut self, name: &str, depth: [usize; 2], is_optional: bool) -> Result<(usize, Bound)> {
        self.references += 1;
        match &self.shape {
            _ if !self.is_union => Err(errors::recursion_needs_union(name)),
            None => Err(errors::recursion_needs_anchor(name)),
            _ if self.references > 1 || depth != self.depth => Err(errors::recursion_misplaced(name)),
            _ if is_optional => Err(errors::recursion_in_outer_join(name)),
            Some(shape) => Ok((self.id, shape.clone())),
        }
    }
}
