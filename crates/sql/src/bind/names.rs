//! What the names in a query refer to.

use std::ops::Range;

use varve_expr::{Aggregate, Expr, Kind};
use varve_store::same_name;
use varve_syntax::ast::ColumnName;
use varve_types::{ColumnMeta, Error, Result};

use super::window::NamedWindow;
use super::{Binder, Input, MAX_SCOPES, Places, Window, column_meta};
use crate::errors;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Clause {
    #[default]
    From,
    On,
    Fields,
    /// What INSERT or UPDATE puts in a column.
    Values,
    Where,
    Group,
    Having,
    Partition,
    WindowOrder,
    Order,
}

impl Clause {
    /// As error messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::From => "from clause",
            Self::On => "on clause",
            Self::Fields | Self::Values => "field list",
            Self::Where => "where clause",
            Self::Group => "group statement",
            Self::Having => "having clause",
            Self::Partition => "window partition by",
            Self::WindowOrder => "window order by",
            Self::Order => "order clause",
        }
    }

    /// Whether its literals may become parameters. Elsewhere they name columns, shape the result,
    /// or must be seen to equal those of another clause.
    pub fn takes_parameters(self) -> bool {
        matches!(self, Self::From | Self::On | Self::Values | Self::Where)
    }

    pub fn allows_aggregates(self) -> bool {
        !self.takes_parameters()
    }
}

/// A query with rows of its own.
#[derive(Default)]
pub(super) struct Block {
    pub width: usize,
    pub inputs: Vec<Input>,
    /// What it takes from the block around it, as expressions of that one.
    pub captures: Vec<Expr>,
    /// Its rows are to be changed, so a view is merged even if it has an order.
    pub has_targets: bool,
    /// That of the last view merged.
    pub view_order: Vec<super::OrderKey>,
    pub straight_joins: Vec<super::StraightJoin>,
    /// The input that is to have each column in the slot of its position. Those slots are set aside.
    pub whole_row_input: Option<usize>,
}

impl Block {
    pub fn new_slots(&mut self, count: usize) -> usize {
        self.width += count;
        self.width - count
    }

    /// The input and the column that fill `slot`.
    pub fn origin(&self, slot: usize) -> Option<(usize, usize)> {
        self.inputs.iter().enumerate().find_map(|(at, input)| Some((at, input.column_in(slot)?)))
    }
}

/// A table's place in its scope, and a column's in the table.
pub(super) type Named = (usize, usize);

#[derive(Default)]
pub(super) struct Scope {
    pub block: usize,
    /// Where a name is sought next.
    pub parent: Option<usize>,
    pub clause: Clause,
    pub tables: Vec<ScopeTable>,
    /// The alias, database and name of each that is a table or a view.
    pub stored_names: Vec<(String, String, String)>,
    /// The place of each of those among `tables`, and among the statement's mentions.
    pub mentions: Vec<(usize, usize)>,
    /// An ON clause sees only the tables of its join, which start here.
    pub first_visible: usize,
    /// The left side of a RIGHT JOIN, which a lateral table on its right cannot see.
    pub unseen: Range<usize>,
    /// What an unqualified name can mean, in the order of `*`.
    pub names: Vec<Named>,
    /// It is, or is merged into, a subquery with no derived table around it.
    pub is_in_subquery: bool,
    pub is_in_derived: bool,
    /// SELECT STRAIGHT_JOIN
    pub joins_in_order: bool,
    /// WITH ROLLUP tells keys apart by their expressions, so two columns of a view must not become one.
    pub rolls_up: bool,
    /// Each of its rows is one of its tables', so its ORDER BY may read any of their columns.
    pub is_ungrouped: bool,
    /// In the order of their slots.
    pub aggregates: Vec<(Aggregate, usize)>,
    pub aggregate_places: Places,
    pub in_aggregate: bool,
    /// How many names have been found in it so far.
    pub names_found: usize,
    pub named_windows: Vec<NamedWindow>,
    pub windows: Vec<Window>,
    /// Of each window's calls.
    pub call_places: Vec<Places>,
    pub in_window: bool,
    /// The arguments of each GROUPING(), with the slot that stands for it until the keys are known.
    pub grouping_calls: Vec<(Vec<Expr>, usize)>,
    /// The select list so far, with its names.
    pub outputs: Vec<(String, Expr)>,
    pub output_places: Places,
    /// An expression has named a computed output.
    pub is_alias_used: bool,
    pub group_keys: Vec<Expr>,
    /// In ON DUPLICATE KEY UPDATE, how far the row that was to be inserted is from the one that exists.
    pub new_row_offset: Option<usize>,
}

pub(super) struct ScopeTable {
    pub alias: String,
    pub database: Option<String>,
    pub kind: TableKind,
    column_places: Places,
}

pub(super) enum TableKind {
    Input(usize),
    /// Its own tables have joined the block, and its columns are expressions over them.
    Merged {
        columns: Vec<(ColumnMeta, Expr)>,
        view: Option<MergedView>,
    },
}

/// What it takes to change rows through a view.
pub(super) struct MergedView {
    pub inputs: Range<usize>,
    pub has_outer_join: bool,
    /// What its CHECK OPTION, and those of the views under it, demand of a row.
    pub checks: Vec<Expr>,
    /// Its WHERE, and those of the views under it.
    pub filters: Vec<Expr>,
}

impl ScopeTable {
    pub fn new(alias: String, database: Option<String>, kind: TableKind) -> Self {
        Self { alias, database, kind, column_places: Places::default() }
    }

    pub fn is_named(&self, database: Option<&str>, table: &str) -> bool {
        let is_own = |written: &str| match self.database.as_deref() {
            Some(crate::system::DATABASE) => crate::system::is_database(written),
            own => own == Some(written),
        };
        self.alias == table && database.is_none_or(is_own)
    }
}

impl Scope {
    pub fn mention_of(&self, table: usize) -> Option<usize> {
        self.mentions.iter().find(|(at, _)| *at == table).map(|(_, mention)| *mention)
    }

    /// The place in the select list that `name` names.
    pub fn output_named(&self, name: &ColumnName<'_>) -> Result<Option<usize>> {
        let is_named = |&at: &usize| name.table.is_none() && same_name(&self.outputs[at].0, &name.name);
        let places = self.output_places.of_name(&name.name, self.outputs.len(), |at| &self.outputs[at].0);
        let mut named = places.into_iter().filter(is_named);
        let Some(first) = named.next() else { return Ok(None) };
        if named.any(|other| self.outputs[other].1 != self.outputs[first].1) {
            return Err(errors::ambiguous_column(&name.name, self.clause.name()));
        }
        Ok(Some(first))
    }

    pub fn has_aggregate(&self, expr: &Expr) -> bool {
        let is_filled = |slot| {
            self.aggregates.binary_search_by_key(&slot, |it| it.1).is_ok()
                || self.grouping_calls.iter().any(|it| it.1 == slot)
        };
        expr.any(&|expr| matches!(expr.kind, Kind::Column(slot) if is_filled(slot)))
    }

    pub fn has_window(&self, expr: &Expr) -> bool {
        let calls = || self.windows.iter().flat_map(|window| &window.calls);
        expr.any(&|expr| matches!(expr.kind, Kind::Column(slot) if calls().any(|call| call.slot == slot)))
    }
}

impl Binder<'_> {
    pub(super) fn block(&mut self) -> &mut Block {
        self.shared.blocks.last_mut().expect("expressions are bound inside a block")
    }

    pub(super) fn scope(&mut self) -> &mut Scope {
        self.shared.scopes.last_mut().expect("expressions are bound inside a scope")
    }

    /// The number of the innermost scope.
    pub(super) fn here(&self) -> usize {
        self.shared.scopes.len() - 1
    }

    pub(super) fn open_scope(&mut self, parent: Option<usize>) -> Result<&mut Scope> {
        if self.shared.scopes.len().max(self.shared.blocks.len()) >= MAX_SCOPES {
            return Err(errors::queries_too_deep());
        }
        let around = self.shared.scopes.last();
        let is_in_derived =
            around.is_some_and(|around| around.is_in_derived || around.clause == Clause::From);
        let is_in_subquery = around.is_some() && !is_in_derived;
        let block = self.shared.blocks.len() - 1;
        self.shared.scopes.push(Scope { block, parent, is_in_derived, is_in_subquery, ..Scope::default() });
        Ok(self.scope())
    }

    /// Gives the table's columns.
    pub(super) fn add_table(&mut self, table: ScopeTable) -> Result<Vec<Named>> {
        let clashes = |other: &ScopeTable| {
            other.alias == table.alias
                && (other.database == table.database || other.database.is_none() || table.database.is_none())
        };
        if self.scope().tables.iter().any(clashes) {
            return Err(errors::not_unique_table(&table.alias));
        }
        self.scope().tables.push(table);
        let table = self.scope().tables.len() - 1;
        Ok(self.columns_of(self.here(), table).collect())
    }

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
