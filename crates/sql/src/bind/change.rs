//! Binds UPDATE and DELETE, of one table or several, directly or through views.

use std::sync::Arc;

use varve_expr::Expr;
use varve_store::Table;
use varve_syntax::ast::{self, ColumnName, ExprKind, LockWait, Locking, Selection, TableExpr};
use varve_types::Result;
use varve_types::access::Privileges;

use super::names::unknown_column;
use super::scope::{Block, Clause, Named, TableKind};
use super::{Binder, Input, Query, STORED_BYTES, Source};
use crate::errors;
use crate::exec::RowWriter;

/// Its value sees the row as the assignments before it have left it.
pub(crate) struct Assignment {
    pub column: usize,
    /// Absent for DEFAULT.
    pub value: Option<Expr>,
}

/// A table that a statement changes.
pub(crate) struct Target {
    pub writer: RowWriter,
    input: usize,
    /// Its stored key and value are in two slots from here on.
    pub stored_row_slot: usize,
    /// The slot of each of its columns that the statement reads.
    pub slots: Vec<Option<usize>>,
    pub assignments: Vec<Assignment>,
    pub check: Option<ViewCheck>,
}

/// What WITH CHECK OPTION demands of a row.
pub(crate) struct ViewCheck {
    pub condition: Expr,
    pub view: String,
}

impl<'a> Binder<'a> {
    pub fn update(&mut self, update: &'a ast::Update<'a>) -> Result<(Query, Vec<Target>)> {
        let rows = &update.rows;
        if matches!(rows.from, TableExpr::Join(_)) && (rows.limit.is_some() || !rows.order_by.is_empty()) {
            return Err(errors::wrong_usage(
                "UPDATE",
                if rows.order_by.is_empty() { "LIMIT" } else { "ORDER BY" },
            ));
        }
        self.shared.change_needs = Privileges::UPDATE;
        self.rows_to_change(rows, |binder| {
            let (mut targets, mut names): (Vec<Target>, Vec<usize>) = Default::default();
            for ast::Assignment { column, value } in &update.assignments {
                let named = binder.target_named(column)?;
                let (input, column) = binder.target_column(named, "UPDATE")?;
                let at = targets.iter().position(|target| target.input == input).unwrap_or(targets.len());
                if at == targets.len() {
                    if names.contains(&named.0) {
                        return Err(errors::several_tables_of_view(binder.view_name(named.0)));
                    }
                    names.push(named.0);
                    targets.push(binder.target(input, named.0)?);
                }
                let assignment = binder.assignment(&targets[at].writer.table, column, value)?;
                targets[at].assignments.push(assignment);
            }
            binder.check_key_changed_once(&targets).map(|()| targets)
        })
    }

    /// A row that moves under one alias would be lost to the other.
    fn check_key_changed_once(&mut self, targets: &[Target]) -> Result<()> {
        let moves_rows = |target: &Target| {
            let key = target.writer.table.clustered().declared_parts();
            target.assignments.iter().any(|it| key.iter().any(|part| part.column == it.column))
        };
        for (at, first) in targets.iter().enumerate() {
            for second in &targets[at + 1..] {
                if Arc::ptr_eq(&first.writer.table, &second.writer.table)
                    && (moves_rows(first) || moves_rows(second))
                {
                    let first = self.source(first.input).alias.clone();
                    return Err(errors::key_updated_twice(first, &self.source(second.input).alias));
                }
            }
        }
        Ok(())
    }

    pub fn delete(&mut self, delete: &'a ast::Delete<'a>) -> Result<(Query, Vec<Target>)> {
        self.shared.change_needs = Privileges::DELETE;
        self.rows_to_change(&delete.rows, |binder| {
            let mut tables = if delete.targets.is_empty() { vec![0] } else { Vec::new() };
            for name in &delete.targets {
                let found = binder
                    .scope()
                    .tables
                    .iter()
                    .position(|it| it.is_named(name.database.as_deref(), &name.name));
                let found = found.ok_or_else(|| errors::unknown_table_in(&name.name, "MULTI DELETE"))?;
                if tables.contains(&found) {
                    return Err(errors::not_unique_table(&name.name));
                }
                tables.push(found);
            }
            let target = |table| match binder.inputs_under(table, "DELETE")? {
                inputs if inputs.len() == 1 => {
                    Ok(Target { check: None, ..binder.target(inputs.start, table)? })
                }
                _ => Err(errors::delete_from_join_view(binder.view_name(table))),
            };
            tables.into_iter().map(target).collect()
        })
    }

    /// A query that locks the rows, and gives all its slots.
    fn rows_to_change(
        &mut self,
        rows: &'a Selection<'a>,
        bind_targets: impl FnOnce(&mut Self) -> Result<Vec<Target>>,
    ) -> Result<(Query, Vec<Target>)> {
        self.shared.is_change = true;
        let bind = |binder: &mut Self| {
            binder.open_scope(None)?;
            binder.block().has_targets = true;
            let mut from = binder.from(&rows.from, false)?;
            let Block { view_order, inputs, .. } = binder.block();
            let view_order = if inputs.len() == 1 { std::mem::take(view_order) } else { Vec::new() };
            binder.scope().clause = Clause::Values;
            let mut targets = bind_targets(binder)?;
            binder.filter(rows.filter.as_ref(), &mut from, rows.limit.is_none())?;
            let (order, limit) = (binder.order(&rows.order_by)?, binder.limit(rows.limit.as_ref())?);
            let order = if order.is_empty() { view_order } else { order };
            let scope = binder.shared.scopes.pop().unwrap_or_default();
            if !scope.aggregates.is_empty() || !scope.windows.is_empty() {
                return Err(errors::misplaced_aggregate());
            }
            let mut outputs = vec![varve_expr::constant(varve_types::Value::Null); binder.block().width];
            for target in &mut targets {
                binder.check_not_in_subquery(&target.writer.table)?;
                target.slots.clone_from(&binder.source(target.input).slots);
                let values = target.assignments.iter().filter_map(|assignment| assignment.value.as_ref());
                let mut wanted = vec![target.stored_row_slot, target.stored_row_slot + 1];
                values
                    .chain(target.check.iter().map(|it| &it.condition))
                    .for_each(|it| it.for_each_column(&mut |slot| wanted.push(slot)));
                wanted
                    .into_iter()
                    .for_each(|slot| outputs[slot] = varve_expr::column(slot, STORED_BYTES, true));
            }
            Ok((binder.complete(Query { from, outputs, order, limit, ..Query::default() }), targets))
        };
        self.in_block(|binder| binder.with(rows.with.as_ref(), None, bind)).map(|(bound, _)| bound)
    }

    pub(super) fn check_not_in_subquery(&self, table: &Arc<Table>) -> Result<()> {
        match self.shared.subquery_tables.iter().any(|read| Arc::ptr_eq(read, table)) {
            true => Err(errors::target_in_subquery(&table.def().name)),
            false => Ok(()),
        }
    }

    pub(super) fn source(&mut self, input: usize) -> &mut Source {
        match &mut self.block().inputs[input] {
            Input::Table(source) => source,
            Input::Derived(_) => unreachable!("a target has been checked to be a table"),
        }
    }

    /// `table` is the scope's name for it, which may be a view's.
    fn target(&mut self, input: usize, table: usize) -> Result<Target> {
        let stored_row_slot = self.block().new_slots(2);
        let source = self.source(input);
        source.stored_row_slot = Some(stored_row_slot);
        (source.locking, source.locks_only_with_gaps) =
            (Some(Locking { exclusive: true, wait: LockWait::Wait }), false);
        let changed = Arc::clone(&source.table);
        self.note_change(table, &changed);
        let (writer, check) = (RowWriter::bind(changed, self)?, self.view_check(table));
        Ok(Target { writer, input, stored_row_slot, slots: Vec::new(), assignments: Vec::new(), check })
    }

    pub(super) fn view_name(&mut self, table: usize) -> String {
        let table = &self.scope().tables[table];
        format!("{}.{}", table.database.as_deref().unwrap_or_default(), table.alias)
    }

    pub(super) fn view_check(&mut self, table: usize) -> Option<ViewCheck> {
        let TableKind::Merged { view: Some(view), .. } = &self.scope().tables[table].kind else {
            return None;
        };
        let condition = (!view.checks.is_empty()).then(|| varve_expr::and(view.checks.clone()))?;
        Some(ViewCheck { condition, view: self.view_name(table) })
    }

    /// The tables that a change of one of the scope's reaches.
    pub(super) fn inputs_under(&mut self, table: usize, verb: &str) -> Result<std::ops::Range<usize>> {
        self.refuse_system_target(table)?;
        let scope = &self.shared.scopes[self.here()];
        if let Some((alias, database, name)) =
            scope.stored_names.iter().find(|it| it.0 == scope.tables[table].alias)
        {
            self.arguments.state.check_locked(database, name, alias, true)?;
        }
        let inputs = match &self.scope().tables[table].kind {
            TableKind::Input(input) => *input..input + 1,
            TableKind::Merged { view, .. } => {
                view.as_ref().filter(|view| !view.has_outer_join).map_or(0..0, |view| view.inputs.clone())
            }
        };
        match self.block().inputs[inputs.clone()].iter().any(|input| matches!(input, Input::Table(_))) {
            true => Ok(inputs),
            false => Err(errors::not_updatable(&self.scope().tables[table].alias, verb)),
        }
    }

    pub(super) fn target_named(&mut self, name: &ColumnName<'_>) -> Result<Named> {
        self.find(self.here(), name)?.ok_or_else(|| unknown_column(name, Clause::Values))
    }

    /// The input, and the column of it, that an assignment to `named` changes.
    pub(super) fn target_column(&mut self, named: Named, verb: &str) -> Result<(usize, usize)> {
        let inputs = self.inputs_under(named.0, verb)?;
        if matches!(self.scope().tables[named.0].kind, TableKind::Input(_)) {
            return Ok((inputs.start, named.1));
        }
        let value = self.unread_value_of(self.here(), named)?;
        let origin = self
            .origin_of(&value)
            .filter(|(input, _)| matches!(self.block().inputs[*input], Input::Table(_)));
        origin.ok_or_else(|| errors::column_not_updatable(self.name_of(self.here(), named)))
    }

    pub(super) fn assignment(
        &mut self,
        table: &Table,
        column: usize,
        value: &'a ast::Expr<'a>,
    ) -> Result<Assignment> {
        if matches!(value.kind, ExprKind::Default) {
            return Ok(Assignment { column, value: None });
        }
        refuse_generated(table, column)?;
        let value = self.expr(value)?;
        let is_string = table.def().columns[column].ty.is_string();
        Ok(Assignment { column, value: Some(if is_string { value } else { value.numeric() }) })
    }
}

/// A generated column can be given nothing but DEFAULT.
pub(super) fn refuse_generated(table: &Table, column: usize) -> Result<()> {
    match &table.def().columns[column] {
        column if column.is_generated() => {
            Err(errors::generated_given_value(&column.name, &table.def().name))
        }
        _ => Ok(()),
    }
}
