//! Tells a system table what a query needs of it, so that a question about one table does not describe them all.

use std::collections::HashMap;

use varve_expr::{CompareOp, Expr, Kind};
use varve_syntax::ast::SelectItem;
use varve_types::{ColumnMeta, Result, SqlType};

use super::size::weight;
use super::{Binder, Derived, Group, Input, Member, Nested, Query, Relation};
use crate::system::{self, SystemScan};

/// Each value is copied for each column that it narrows, so a long list or a large value is not used.
const MAX_VALUES: usize = 64;
const MAX_VALUE_NODES: usize = 16;

/// For some slots, values that can be computed before any table is read, and one of which the slot must equal.
type Known<'q> = HashMap<usize, &'q [Expr]>;

fn scan_of<'n>(derived: &Derived, nested: &'n mut [Nested<Relation>]) -> Option<&'n mut SystemScan> {
    match &mut nested.get_mut(derived.call.id)?.body {
        Relation::System(scan) => Some(scan),
        _ => None,
    }
}

pub(super) fn note_read(derived: &Derived, column: usize, nested: &mut [Nested<Relation>]) {
    if let Some(scan) = scan_of(derived, nested) {
        scan.is_read[column] = true;
    }
}

/// Gives each system table of the query, as its arguments, the names that the conditions allow it.
pub(super) fn narrow_scans(query: &mut Query, nested: &mut [Nested<Relation>]) {
    let is_system = |input: &Input| matches!(input, Input::Derived(it) if scan_of(it, nested).is_some());
    if query.inputs.iter().any(is_system) {
        narrow_group(&query.from, Known::new(), &mut query.inputs, nested);
    }
}

/// An equality rejects NULL, so what is `known` around an outer join holds inside it too.
fn narrow_group<'q>(
    group: &'q Group,
    mut known: Known<'q>,
    inputs: &mut [Input],
    nested: &mut [Nested<Relation>],
) {
    // Each round follows a chain of equalities to at least one more table.
    for _ in 0..inputs.len() {
        let before = known.len();
        group.conditions.iter().for_each(|condition| learn(condition, &mut known));
        if known.len() == before {
            break;
        }
    }
    for member in &group.members {
        match member {
            Member::Nest(_, nest) => narrow_group(nest, known.clone(), inputs, nested),
            Member::Input(at) => {
                let Input::Derived(derived) = &mut inputs[*at] else { continue };
                let Some(scan) = scan_of(derived, nested) else { continue };
                for (at, column) in derived.columns.iter().enumerate() {
                    let values = known.get(&(derived.first_slot + at));
                    for value in
                        values.filter(|_| column.meta.ty == system::OBJECT_NAME).copied().unwrap_or(&[])
                    {
                        scan.sought_columns.push(at);
                        derived.call.args.push(value.clone());
                    }
                }
            }
        }
    }
}

/// Only a comparison of bytes says which name to look up.
fn learn<'q>(condition: &'q Expr, known: &mut Known<'q>) {
    match &condition.kind {
        Kind::Compare { op: CompareOp::Eq, left, right, collation: Some(collation) }
            if collation.orders_by_code() =>
        {
            learn_of(left, std::slice::from_ref(right), known);
            learn_of(right, std::slice::from_ref(left), known);
        }
        Kind::In { operand, list, negated: false, collation: Some(collation) }
            if collation.orders_by_code() =>
        {
            learn_of(operand, list, known);
        }
        _ => {}
    }
}

fn learn_of<'q>(column: &Expr, values: &'q [Expr], known: &mut Known<'q>) {
    let Kind::Column(slot) = column.kind else { return };
    if known.contains_key(&slot)
        || values.len() > MAX_VALUES
        || !is_text(column)
        || !values.iter().all(is_text)
    {
        return;
    }
    let values = match values {
        [Expr { kind: Kind::Column(other), .. }] => known.get(other).copied(),
        _ => Some(values).filter(|values| values.iter().all(is_computable)),
    };
    known.extend(values.map(|values| (slot, values)));
}

fn is_text(expr: &Expr) -> bool {
    matches!(expr.ty, SqlType::Char { .. } | SqlType::VarChar { .. } | SqlType::Text { .. })
}

fn is_computable(value: &Expr) -> bool {
    weight(value) <= MAX_VALUE_NODES
        && !value.is_volatile()
        && !value.any(&|it| matches!(it.kind, Kind::Column(_) | Kind::Subquery { .. }))
}

impl Binder<'_> {
    /// Fails if one of the innermost scope's tables, which a statement is to change, is a system table.
    pub(super) fn refuse_system_target(&self, table: usize) -> Result<()> {
        let database = self.shared.scopes[self.here()].tables[table].database.as_deref();
        database.map_or(Ok(()), |database| system::refuse_change(database, self.arguments.state))
    }

    /// The last output has no alias. If it is a column of one of MySQL's system views, the client is told
    /// the column's own name, however the query wrote it.
    pub(super) fn respell_output(&mut self, item: &SelectItem<'_>, origin: Option<&ColumnMeta>) {
        let is_of_view = |it: &&ColumnMeta| it.database == system::DATABASE && system::is_view(&it.org_table);
        let Some(ColumnMeta { name, .. }) = origin.filter(is_of_view) else { return };
        self.resolve(self.here(), &[], |it, _| it.set_name(item, name.clone()));
        if let Some((output, _)) = self.scope().outputs.last_mut() {
            output.clone_from(name);
        }
    }
}
