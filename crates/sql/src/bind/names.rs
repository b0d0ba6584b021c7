//! Finds the column or the output that a name means, in its own scope or in one around it.

use varve_expr::{Expr, Kind};
use varve_store::same_name;
use varve_syntax::ast::ColumnName;
use varve_types::{ColumnMeta, Error, Result};

use super::scope::{Block, Clause, Named, Scope, TableKind};
use super::{Binder, Input, column_meta};
use crate::errors;

impl Binder<'_> {
    pub(super) fn columns_of(
        &self,
        scope: usize,
        table: usize,
    ) -> impl ExactSizeIterator<Item = Named> + use<> {
        let scope = &self.shared.scopes[scope];
        let count = match &scope.tables[table].kind {
            TableKind::Merged { columns, .. } => columns.len(),
            TableKind::Input(input) => match &self.shared.blocks[scope.block].inputs[*input] {
                Input::Table(source) => source.slots.len(),
                Input::Derived(derived) => derived.columns.len(),
            },
        };
        (0..count).map(move |column| (table, column))
    }

    pub(super) fn name_of(&self, scope: usize, (table, column): Named) -> &str {
        let scope = &self.shared.scopes[scope];
        match &scope.tables[table].kind {
            TableKind::Merged { columns, .. } => &columns[column].0.name,
            TableKind::Input(input) => match &self.shared.blocks[scope.block].inputs[*input] {
                Input::Table(source) => &source.table.def().columns[column].name,
                Input::Derived(derived) => &derived.columns[column].meta.name,
            },
        }
    }

    /// The column's definition, if it is a table's.
    pub(super) fn definition_of(
        &self,
        scope: usize,
        (table, column): Named,
    ) -> Option<&varve_store::ColumnDef> {
        let scope = &self.shared.scopes[scope];
        let TableKind::Input(input) = scope.tables[table].kind else { return None };
        let Input::Table(source) = &self.shared.blocks[scope.block].inputs[input] else { return None };
        Some(&source.table.def().columns[column])
    }

    /// What a client is told of a column of the innermost scope.
    pub(super) fn meta_of(&self, (table, column): Named) -> ColumnMeta {
        let scope = &self.shared.scopes[self.here()];
        let table = &scope.tables[table];
        let meta = match &table.kind {
            TableKind::Merged { columns, .. } => &columns[column].0,
            TableKind::Input(input) => match &self.shared.blocks[scope.block].inputs[*input] {
                Input::Table(source) => return column_meta(source.table.def(), &source.alias, column),
                Input::Derived(derived) => &derived.columns[column].meta,
            },
        };
        ColumnMeta { table: table.alias.clone(), ..meta.clone() }
    }

    /// The column as an expression of its own scope's block.
    pub(super) fn value_of(&mut self, scope: usize, named: Named) -> Result<Expr> {
        self.mention_of(scope, named.0).into_iter().for_each(|mention| mention.is_read = true);
        self.unread_value_of(scope, named)
    }

    /// The same, for a statement that only needs to know which column it is.
    pub(super) fn unread_value_of(&mut self, scope: usize, (table, column): Named) -> Result<Expr> {
        let scope = &self.shared.scopes[scope];
        let Block { width, inputs, .. } = &mut self.shared.blocks[scope.block];
        let value = match &scope.tables[table].kind {
            TableKind::Merged { columns, .. } => columns[column].1.clone(),
            TableKind::Input(input) => match &mut inputs[*input] {
                Input::Derived(derived) => {
                    super::system::note_read(derived, column, &mut self.shared.nested);
                    derived.columns[column].in_slot(derived.first_slot + column)
                }
                Input::Table(source) => {
                    let slot =
                        *source.slots[column].get_or_insert_with(|| std::mem::replace(width, *width + 1));
                    let column = &source.table.def().columns[column];
                    varve_expr::column(slot, column.ty, column.nullable || source.is_optional)
                        .styled(column.style)
                }
            },
        };
        self.charge_named(&value).map(|()| value)
    }

    /// The columns of one table that go by `name`.
    pub(super) fn columns_named(
        &self,
        scope: usize,
        table: usize,
        name: &str,
    ) -> impl Iterator<Item = Named> {
        let name_at = move |column| self.name_of(scope, (table, column));
        let places = &self.shared.scopes[scope].tables[table].column_places;
        let found = places.of_name(name, self.columns_of(scope, table).len(), name_at);
        found
            .into_iter()
            .filter(move |&column| same_name(name_at(column), name))
            .map(move |column| (table, column))
    }

    /// The columns of one scope's tables that `name` can mean.
    fn candidates(&self, scope: usize, name: &ColumnName<'_>) -> Vec<Named> {
        let Scope { tables, first_visible, unseen, names, .. } = &self.shared.scopes[scope];
        let is_hidden = |named| self.definition_of(scope, named).is_some_and(|column| column.is_hidden);
        let columns = |table| {
            let named = self.columns_named(scope, table, &name.name);
            named.filter(|named| !is_hidden(*named) && !unseen.contains(&named.0))
        };
        if let Some(qualifier) = &name.table {
            let is_meant = |&at: &usize| tables[at].is_named(name.database.as_deref(), qualifier);
            return (*first_visible..tables.len()).filter(is_meant).flat_map(columns).collect();
        }
        // The first table's columns mostly come first, each in its own place.
        let place = |named: &Named| match names.get(named.1) {
            Some(there) if there == named => Some(named.1),
            _ => names.iter().position(|other| other == named),
        };
        let mut found: Vec<_> =
            (0..tables.len()).flat_map(columns).filter(|it| place(it).is_some()).collect();
        found.sort_by_key(place);
        found
    }

    pub(super) fn find(&self, scope: usize, name: &ColumnName<'_>) -> Result<Option<Named>> {
        match self.candidates(scope, name)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(errors::ambiguous_column(&name.name, self.shared.scopes[self.here()].clause.name())),
        }
    }

    #[inline(never)]
    pub(super) fn column(&mut self, name: &ColumnName<'_>) -> Result<Expr> {
        let mut next = Some(self.here());
        while let Some(scope) = next {
            if let Some(value) = self.column_in(scope, name)? {
                self.shared.scopes[scope].names_found += 1;
                if self.resolution.is_some()
                    && let Ok(Some(named)) = self.find(scope, name)
                    && self.value_of(scope, named)? == value
                {
                    self.resolve(scope, &[named], |it, mut meant| it.set_column(name, meant.remove(0)));
                }
                return Ok(self.capture(value, self.shared.scopes[scope].block));
            }
            next = self.shared.scopes[scope].parent;
        }
        let scope = self.scope();
        Err(match &name.table {
            Some(table) if scope.tables.is_empty() && scope.parent.is_none() => {
                errors::unknown_table_in(table, scope.clause.name())
            }
            _ => unknown_column(name, scope.clause),
        })
    }

    /// Hands `note` the full names of some of a scope's columns, if meanings are being gathered.
    pub(super) fn resolve(
        &mut self,
        scope: usize,
        columns: &[Named],
        note: impl FnOnce(&mut varve_syntax::Resolution, Vec<ColumnName<'static>>),
    ) {
        let Some(mut resolution) = self.resolution.take() else { return };
        let full_name = |&named: &Named| {
            let Scope { tables, stored_names, .. } = &self.shared.scopes[scope];
            let table = &tables[named.0];
            let is_aliased =
                stored_names.iter().any(|(alias, _, name)| *alias == table.alias && alias != name);
            ColumnName {
                database: table.database.clone().filter(|_| !is_aliased).map(Into::into),
                table: Some(table.alias.clone().into()),
                name: self.name_of(scope, named).to_owned().into(),
            }
        };
        note(&mut resolution, columns.iter().map(full_name).collect());
        self.resolution = Some(resolution);
    }

    fn column_in(&mut self, at: usize, name: &ColumnName<'_>) -> Result<Option<Expr>> {
        let Scope { clause, in_aggregate, .. } = self.shared.scopes[at];
        let is_innermost = at == self.here();
        if clause == Clause::Having && !in_aggregate {
            // HAVING sees the group keys first, then the select list, and nothing else of the tables.
            let columns = self.candidates(at, name).into_iter().map(|named| self.value_of(at, named));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            if let Some(key) =
                columns.iter().find(|column| self.shared.scopes[at].group_keys.contains(column))
            {
                self.warn_if_output_hidden(at, name, key)?;
                return Ok(Some(key.clone()));
            }
            if let Some(output) = self.output(at, name)? {
                return Ok(Some(output));
            }
            let is_selected =
                |column: &Expr| self.shared.scopes[at].outputs.iter().any(|(_, output)| output == column);
            // A subquery's aggregate may yet turn out to be this query's.
            let may_be_aggregated = self.shared.scopes[self.here()].in_aggregate;
            return Ok(columns.into_iter().find(|column| is_selected(column) || may_be_aggregated));
        }
        let sees_outputs = match clause {
            Clause::Group | Clause::Having | Clause::Order => true,
            Clause::Fields => !is_innermost,
            _ => false,
        };
        match self.find(at, name) {
            Ok(Some(_)) if self.is_also_in_source(at, name) => {
                Err(errors::ambiguous_column(&name.name, clause.name()))
            }
            Ok(Some(named)) => self.value_of(at, named).map(Some),
            Ok(None) if sees_outputs => self.output(at, name),
            Err(ambiguous) if sees_outputs => self.output(at, name)?.map(Some).ok_or(ambiguous),
            other => other.map(|_| None),
        }
    }

    /// To ON DUPLICATE KEY UPDATE, the tables of INSERT's query are as near as its own.
    fn is_also_in_source(&self, at: usize, name: &ColumnName<'_>) -> bool {
        let Scope { new_row_offset: Some(_), parent: Some(source), .. } = self.shared.scopes[at] else {
            return false;
        };
        !self.candidates(source, name).is_empty()
    }

    fn output(&mut self, at: usize, name: &ColumnName<'_>) -> Result<Option<Expr>> {
        let scope = &self.shared.scopes[at];
        let Some(place) = scope.output_named(name)? else { return Ok(None) };
        let output = scope.outputs[place].1.clone();
        if scope.clause == Clause::Having && scope.has_window(&output) {
            return Err(errors::window_alias_misplaced(&name.name));
        }
        if scope.clause == Clause::Fields && scope.has_aggregate(&output) {
            return Err(errors::unsupported_reference(&name.name, "reference to group function"));
        }
        let is_key = scope.clause == Clause::Group;
        self.shared.scopes[at].is_alias_used |= !is_key && !matches!(output.kind, Kind::Column(_));
        self.charge_named(&output).map(|()| Some(output))
    }

    /// `name` has been taken for `column`, though it may be another output's alias too.
    pub(super) fn warn_if_output_hidden(
        &mut self,
        scope: usize,
        name: &ColumnName<'_>,
        column: &Expr,
    ) -> Result<()> {
        let scope = &self.shared.scopes[scope];
        if scope.output_named(name)?.is_some_and(|at| scope.outputs[at].1 != *column) {
            self.warn(errors::ambiguous_column(&name.name, scope.clause.name()));
        }
        Ok(())
    }

    /// Hands an expression of an outer block down, as an argument of each block on the way.
    pub(super) fn capture(&mut self, mut value: Expr, block: usize) -> Expr {
        for Block { captures, .. } in &mut self.shared.blocks[block + 1..] {
            let index = captures.iter().position(|known| *known == value).unwrap_or(captures.len());
            let outer = Expr { kind: Kind::Outer(index), ..value };
            if index == captures.len() {
                captures.push(value);
            }
            value = outer;
        }
        value
    }
}

pub(super) fn unknown_column(name: &ColumnName<'_>, clause: Clause) -> Error {
    let parts = [name.database.as_deref(), name.table.as_deref(), Some(&name.name)];
    let parts: Vec<&str> = parts.into_iter().flatten().collect();
    errors::unknown_column(format_args!("{:.192}", parts.join(".")), clause.name())
}
