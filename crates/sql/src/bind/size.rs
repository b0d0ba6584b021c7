//! Bounds on a bound statement, which views, aliases and common table expressions can make far larger and deeper
//! than its text.
//!
//! Binding, planning and execution all recurse, so depth is stack. A *level* is an operator, a call, a join or a
//! window. Each is counted wherever it may be run from: a shared query is bound once, but is run by whichever of
//! its readers comes first.

use varve_expr::{Expr, Kind};
use varve_syntax::ast::SetOp;
use varve_types::{Result, Value};

use super::{Binder, Relation, SetOperand};
use crate::errors;

const MAX_COPIED_NODES: usize = 1 << 20;
/// The deepest expression that the parser takes, with room for the queries around it.
const MAX_LEVELS: usize = varve_syntax::MAX_DEPTH + 256;
const QUERY_LEVELS: usize = 2;

#[derive(Default)]
pub(super) struct Size {
    pub copied_nodes: usize,
    /// How many levels are open around what is being bound.
    depth: usize,
    /// The greatest depth that anything in the innermost nested query reaches.
    deepest: usize,
    /// For each nested query, the levels that running it takes.
    nested_levels: Vec<usize>,
}

impl Size {
    fn reach(&mut self, levels: usize) -> Result<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.deepest > MAX_LEVELS { Err(errors::statement_too_deep(MAX_LEVELS)) } else { Ok(()) }
    }

    fn levels_of(&self, expr: &Expr) -> usize {
        let mut below = if let Kind::Subquery { id, .. } = expr.kind { self.nested_levels[id] } else { 0 };
        expr.for_each_operand(|operand| below = below.max(1 + self.levels_of(operand)));
        below
    }
}

impl Binder<'_> {
    #[inline]
    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.shared.size.reach(1)?;
        self.shared.size.depth += 1;
        let result = work(self);
        self.shared.size.depth -= 1;
        result
    }

    /// `work` binds the query that is to be the next of the nested ones.
    pub(super) fn measuring_nested<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(Relation, T)>,
    ) -> Result<(Relation, T)> {
        let size = &mut self.shared.size;
        let (depth, outer_deepest) = (size.depth, size.deepest);
        (size.depth, size.deepest) = (depth + QUERY_LEVELS, depth + QUERY_LEVELS);
        let result = work(self);
        let size = &mut self.shared.size;
        size.depth = depth;
        let inner_levels = std::mem::replace(&mut size.deepest, outer_deepest) - depth;
        let (relation, rest) = result?;
        let levels = inner_levels + operator_levels(&relation);
        size.nested_levels.push(levels);
        size.reach(levels).map(|()| (relation, rest))
    }

    /// Counts one more reader of a nested query.
    pub(super) fn charge_reader(&mut self, id: usize) -> Result<()> {
        self.shared.size.reach(self.shared.size.nested_levels[id])
    }

    pub(super) fn charge(&mut self, nodes: usize) -> Result<()> {
        self.shared.size.copied_nodes += nodes;
        if self.shared.size.copied_nodes > MAX_COPIED_NODES { Err(errors::too_complex()) } else { Ok(()) }
    }

    /// Counts an expression that takes the place of a name.
    pub(super) fn charge_named(&mut self, expr: &Expr) -> Result<()> {
        self.shared.size.reach(self.shared.size.levels_of(expr))?;
        self.charge(weight(expr) - 1)
    }

    pub(super) fn copy(&mut self, expr: &Expr) -> Result<Expr> {
        self.charge(weight(expr)).map(|()| expr.clone())
    }
}

/// How many operators its plan may stack on one another.
fn operator_levels(relation: &Relation) -> usize {
    let of_set = |operands: &[SetOperand]| 2 * operands.iter().filter(|it| it.op != SetOp::Union).count();
    match relation {
        Relation::Query(query) => query.inputs.len() + query.windows.len(),
        Relation::Set(operands) => of_set(operands),
        Relation::Recursive(recursive) => of_set(&recursive.anchor),
        Relation::Values(_) | Relation::JsonTable(_) | Relation::System(_) | Relation::LastRound(_) => 0,
    }
}

/// Its memory, in nodes.
pub(super) fn weight(expr: &Expr) -> usize {
    let mut nodes = match &expr.kind {
        Kind::Const(Value::Bytes(bytes)) | Kind::Hex(bytes) => 1 + bytes.len() / size_of::<Expr>(),
        _ => 1,
    };
    expr.for_each_operand(|operand| nodes += weight(operand));
    nodes
}
