//! What the names in a query refer to, and the slots that they have been given.

use std::sync::Arc;

use varve_expr::{Aggregate, Expr};
use varve_store::{Table, same_name};
use varve_syntax::ast::{ColumnName, HintKind, HintPurpose, IndexHint, Locking};
use varve_types::{ColumnMeta, Error, Result};

use crate::errors;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clause {
    Fields,
    /// What INSERT or UPDATE puts in a column.
    Values,
    Where,
    Group,
    Having,
    Order,
}

impl Clause {
    /// As error messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fields | Self::Values => "field list",
            Self::Where => "where clause",
            Self::Group => "group statement",
            Self::Having => "having clause",
            Self::Order => "order clause",
        }
    }

    /// Whether its literals may become parameters. Elsewhere they name columns, shape the result,
    /// or must be seen to equal those of another clause.
    pub fn takes_parameters(self) -> bool {
        matches!(self, Self::Values | Self::Where)
    }
}

/// A table in a query.
pub(crate) struct Source {
    pub table: Arc<Table>,
    pub alias: String,
    pub locking: Option<Locking>,
    /// The slot of each column that the query mentions.
    pub slots: Vec<Option<usize>>,
    /// Two slots from here on receive the stored key and value, for a statement that changes the row.
    pub stored_row_slot: Option<usize>,
    /// For each index, whether hints allow it to find rows, and to order them.
    pub may_search: Vec<bool>,
    pub may_order: Vec<bool>,
    /// FORCE INDEX: the table is scanned only if no allowed index is of use.
    pub avoids_scan: bool,
}

impl Source {
    pub(super) fn new(table: Arc<Table>, alias: &str, locking: Option<Locking>) -> Self {
        let every_index = vec![true; table.indexes().len()];
        Self {
            alias: alias.to_owned(),
            locking,
            slots: vec![None; table.def().columns.len()],
            stored_row_slot: None,
            may_search: every_index.clone(),
            may_order: every_index,
            avoids_scan: false,
            table,
        }
    }

    pub(super) fn apply_hints(&mut self, hints: &[IndexHint<'_>]) -> Result<()> {
        let has = |kind| hints.iter().any(|hint| hint.kind == kind);
        if has(HintKind::Use) && has(HintKind::Force) {
            return Err(errors::wrong_usage("USE INDEX", "FORCE INDEX"));
        }
        self.avoids_scan = has(HintKind::Force);
        if let Some(name) =
            hints.iter().flat_map(|hint| &hint.indexes).find(|name| self.table.def().index(name).is_none())
        {
            return Err(errors::unknown_key(name, &self.alias));
        }
        for (allowed, purpose) in
            [(&mut self.may_search, HintPurpose::Join), (&mut self.may_order, HintPurpose::OrderBy)]
        {
            let relevant = hints.iter().filter(|hint| hint.purpose.is_none_or(|given| given == purpose));
            let (ignoring, choosing): (Vec<_>, Vec<_>) =
                relevant.partition(|hint| hint.kind == HintKind::Ignore);
            for (allowed, index) in allowed.iter_mut().zip(self.table.indexes()) {
                let names =
                    |hint: &&IndexHint<'_>| hint.indexes.iter().any(|name| same_name(name, index.name()));
                *allowed = (choosing.is_empty() || choosing.iter().any(names)) && !ignoring.iter().any(names);
            }
        }
        Ok(())
    }

    /// The column that fills `slot`, if one does.
    pub fn column_in(&self, slot: usize) -> Option<usize> {
        self.slots.iter().position(|&filled| filled == Some(slot))
    }

    pub(super) fn is_named(&self, database: Option<&str>, table: Option<&str>) -> bool {
        database.is_none_or(|name| name == self.table.def().database)
            && table.is_none_or(|name| name == self.alias)
    }

    pub(super) fn position_of(&self, name: &ColumnName<'_>) -> Option<usize> {
        let is_here = self.is_named(name.database.as_deref(), name.table.as_deref());
        self.table.def().column_position(&name.name).filter(|_| is_here)
    }

    pub(super) fn full_name(&self, position: usize) -> String {
        let def = self.table.def();
        format!("{}.{}.{}", def.database, self.alias, def.columns[position].name)
    }
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub source: Option<Source>,
    /// Columns of no table, each in the slot of its position.
    loose_columns: &'a [ColumnMeta],
    pub width: usize,
    pub aggregates: Vec<(Aggregate, usize)>,
    pub allows_aggregates: bool,
    pub in_aggregate: bool,
    /// The select list with its names, once bound.
    pub outputs: Vec<(String, Expr)>,
    pub group_keys: Vec<Expr>,
    /// The nodes that naming an output has copied so far.
    pub copied_nodes: usize,
}

impl<'a> Scope<'a> {
    pub fn of_source(source: Option<Source>) -> Self {
        Self { source, ..Self::default() }
    }

    /// Each column is in the slot of its position, as in a whole decoded row.
    pub fn of_whole_row(table: &Arc<Table>, alias: &str) -> Self {
        let width = table.def().columns.len();
        let source =
            Source { slots: (0..width).map(Some).collect(), ..Source::new(Arc::clone(table), alias, None) };
        Self { width, ..Self::of_source(Some(source)) }
    }

    pub fn of_columns(loose_columns: &'a [ColumnMeta]) -> Self {
        Self { loose_columns, width: loose_columns.len(), ..Self::default() }
    }

    pub fn new_slot(&mut self) -> usize {
        self.width += 1;
        self.width - 1
    }

    pub fn column_at(&mut self, position: usize) -> Option<Expr> {
        let source = self.source.as_mut()?;
        let slot = *source.slots[position].get_or_insert_with(|| {
            self.width += 1;
            self.width - 1
        });
        let column = &source.table.def().columns[position];
        Some(varve_expr::column(slot, column.ty, column.nullable))
    }

    pub fn column(&mut self, name: &ColumnName<'_>) -> Option<Expr> {
        if let Some(source) = &self.source {
            return self.column_at(source.position_of(name)?);
        }
        let is_it = |column: &ColumnMeta| name.table.is_none() && same_name(&column.name, &name.name);
        let slot = self.loose_columns.iter().position(is_it)?;
        Some(varve_expr::column(slot, self.loose_columns[slot].ty, self.loose_columns[slot].nullable))
    }

    /// The place in the select list that `name` names.
    pub fn output_named(&self, name: &ColumnName<'_>, clause: Clause) -> Result<Option<usize>> {
        let is_named = |&at: &usize| name.table.is_none() && same_name(&self.outputs[at].0, &name.name);
        let mut named = (0..self.outputs.len()).filter(is_named);
        let Some(first) = named.next() else { return Ok(None) };
        if named.any(|other| self.outputs[other].1 != self.outputs[first].1) {
            return Err(errors::ambiguous_column(&name.name, clause.name()));
        }
        Ok(Some(first))
    }

    pub fn has_aggregate(&self, expr: &Expr) -> bool {
        let mut found = false;
        expr.for_each_column(&mut |slot| found |= self.aggregates.iter().any(|(_, filled)| *filled == slot));
        found
    }
}

pub(super) fn unknown_column(name: &ColumnName<'_>, clause: Clause) -> Error {
    let parts: Vec<&str> =
        [name.database.as_deref(), name.table.as_deref(), Some(&name.name)].into_iter().flatten().collect();
    errors::unknown_column(format_args!("{:.192}", parts.join(".")), clause.name())
}
