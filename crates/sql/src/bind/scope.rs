//! The binder's two stacks: blocks, which have slots, and scopes, which have names.

use std::ops::Range;

use varve_expr::{Aggregate, Expr, Kind};
use varve_store::same_name;
use varve_syntax::ast::ColumnName;
use varve_types::{ColumnMeta, Result};

use super::window::NamedWindow;
use super::{Binder, Input, Places, Window};
use crate::errors;

/// Views and CTEs nest beyond what the parser can see.
const MAX_SCOPES: usize = 128;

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
    pub column_places: Places,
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
}
