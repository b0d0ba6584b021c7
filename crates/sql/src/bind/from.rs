//! Binds FROM: finds what each name is, and joins the tables.

use std::sync::Arc;

use varve_expr::{Coercibility, CompareOp, Expr, Kind};
use varve_store::{Table, same_name};
use varve_syntax::ast::{self, JoinCondition, LockWait, Locking, Name, TableExpr, TableRef};
use varve_types::{ColumnMeta, Result};

use super::derived::Definition;
use super::query::Bound;
use super::scope::{Clause, Named, ScopeTable, TableKind};
use super::{Binder, Column, Group, Input, JoinKind, Member, Purpose, Relation, Source};
use crate::errors;
use crate::session::visible_database;
use crate::system::{self, SystemScan, SystemTable, mysql, performance};

/// The planner keeps sets of inputs as bits.
pub(super) const MAX_INPUTS: usize = 128;

/// Part of a FROM clause, with the columns that its unqualified names can mean.
pub(super) type Joined = (Group, Vec<Named>);

impl<'a> Binder<'a> {
    pub(super) fn from(&mut self, from: &'a TableExpr<'a>, is_optional: bool) -> Result<Group> {
        let (group, names) = self.table_expr(from, is_optional)?;
        self.scope().names = names;
        Ok(group)
    }

    fn table_expr(&mut self, from: &'a TableExpr<'a>, is_optional: bool) -> Result<Joined> {
        match from {
            TableExpr::Table(TableRef { name, alias, hints }) => {
                self.table_by_name(name, alias.as_deref().unwrap_or(&name.name), hints, is_optional)
            }
            TableExpr::Join(join) => self.deeper(|binder| binder.join(join, is_optional)),
            TableExpr::JsonTable(table) => {
                let (parent, purpose) =
                    (self.expose_tables(), Purpose::Rows { is_kept: self.shared.blocks.len() > 1 });
                let (call, bound) = self.nested(purpose, |binder| binder.json_table(table, parent))?;
                self.add_rows(call, bound, &table.alias, &[], is_optional)
            }
            TableExpr::Derived { table, lateral } => {
                let parent = if *lateral { Some(self.expose_tables()) } else { self.scope().parent };
                let columns: Vec<&str> = table.columns.iter().map(Name::as_ref).collect();
                let definition = Definition {
                    query: &table.query,
                    alias: &table.name,
                    columns: &columns,
                    parent,
                    is_optional,
                };
                self.derived(definition, !lateral)
            }
        }
    }

    /// Lets a lateral table name the columns of the tables before it, and gives the scope that they are in.
    fn expose_tables(&mut self) -> usize {
        let (here, tables) = (self.here(), 0..self.scope().tables.len());
        self.scope().names = tables.flat_map(|table| self.columns_of(here, table)).collect();
        here
    }

    pub(super) fn table_by_name(
        &mut self,
        name: &ast::TableName<'_>,
        alias: &str,
        hints: &[ast::IndexHint<'_>],
        is_optional: bool,
    ) -> Result<Joined> {
        if let Some(cte) = self.cte_named(name) {
            return self.cte_reference(cte, alias, is_optional);
        }
        let database =
            name.database.as_deref().or(self.arguments.database).ok_or_else(errors::no_database)?;
        if system::is_database(database) {
            return self.system_table(system::table_named(&name.name)?, alias, is_optional);
        }
        if database == performance::DATABASE {
            return self.system_table(performance::table_named(&name.name)?, alias, is_optional);
        }
        if self.shared.open_views.is_empty() {
            self.arguments.state.check_locked(database, &name.name, alias, false)?;
            self.scope().stored_names.push((alias.to_owned(), database.to_owned(), name.name.to_string()));
        }
        if database == mysql::DATABASE {
            let bind =
                |binder: &mut Self| binder.system_table(mysql::table_named(&name.name)?, alias, is_optional);
            return self.mention(database, &name.name, bind);
        }
        self.mention(database, &name.name, |binder| match binder.stored_table(database, &name.name) {
            Ok(table) => binder.table(table, alias, hints, is_optional),
            Err(missing) => {
                let database = binder.arguments.state.database_named(Some(database))?;
                let view = database.views.get(&*name.name).ok_or(missing)?;
                if let Some(index) = hints.iter().flat_map(|hint| &hint.indexes).next() {
                    return Err(errors::unknown_key(index, alias));
                }
                binder.view(view, alias, is_optional)
            }
        })
    }

    /// A view never sees temporary tables, or its reader could change what it lets through.
    pub(super) fn stored_table(&self, database: &str, name: &str) -> Result<Arc<Table>> {
        let state = self.arguments.state;
        if self.shared.open_views.is_empty() {
            state.table_named(Some(database), name)
        } else {
            state.lasting_table(database, name)
        }
    }

    fn system_table(
        &mut self,
        table: &'static SystemTable,
        alias: &str,
        is_optional: bool,
    ) -> Result<Joined> {
        let column = |meta: ColumnMeta| {
            let coercibility =
                if meta.ty.is_string() { Coercibility::Implicit } else { Coercibility::Numeric };
            let (database, org_table) = (table.database().to_owned(), table.name.to_owned());
            Column {
                meta: ColumnMeta { database, org_table, org_name: meta.name.clone(), ..meta },
                coercibility,
            }
        };
        let bound = Bound { columns: table.columns().map(column).collect(), key: None };
        let purpose = Purpose::Rows { is_kept: self.shared.blocks.len() > 1 };
        let (call, bound) =
            self.nested(purpose, |_| Ok((Relation::System(SystemScan::of(table).into()), bound)))?;
        let joined = self.add_rows(call, bound, alias, &[], is_optional)?;
        if let Some(added) = self.scope().tables.last_mut() {
            added.database = Some(table.database().to_owned());
        }
        Ok(joined)
    }

    pub(super) fn table(
        &mut self,
        table: Arc<Table>,
        alias: &str,
        hints: &[ast::IndexHint<'_>],
        is_optional: bool,
    ) -> Result<Joined> {
        if !self.shared.tables.iter().any(|known| Arc::ptr_eq(known, &table)) {
            self.shared.tables.push(Arc::clone(&table));
        }
        self.shared.named_tables.push(table.def().id);
        if self.scope().is_in_subquery {
            self.shared.subquery_tables.push(Arc::clone(&table));
        }
        let (width, database) =
            (table.def().columns.len(), Some(visible_database(&table.def().database).to_owned()));
        let (locks_reads, every_index) =
            (self.arguments.dialect.locks_plain_reads, vec![true; table.indexes().len()]);
        let mut source = Source {
            table,
            alias: alias.to_owned(),
            locking: (locks_reads || self.shared.is_change)
                .then_some(Locking { exclusive: false, wait: LockWait::Wait }),
            locks_only_with_gaps: true,
            is_optional,
            slots: vec![None; width],
            stored_row_slot: None,
            may_search: every_index.clone(),
            may_order: every_index,
            avoids_scan: false,
        };
        source.apply_hints(hints)?;
        self.shared.has_indexed_formulas |= source.indexed_formulas().next().is_some();
        let block = self.block();
        if block.whole_row_input == Some(block.inputs.len()) {
            source.slots = (0..width).map(Some).collect();
            block.width = block.width.max(width);
        }
        self.add_input(Input::Table(source), alias, database)
    }

    pub(super) fn add_input(
        &mut self,
        input: Input,
        alias: &str,
        database: Option<String>,
    ) -> Result<Joined> {
        let at = self.block().inputs.len();
        if at == MAX_INPUTS {
            return Err(errors::too_many_tables(varve_syntax::MAX_TABLES));
        }
        self.block().inputs.push(input);
        let names = self.add_table(ScopeTable::new(alias.to_owned(), database, TableKind::Input(at)))?;
        Ok((Group { members: vec![Member::Input(at)], conditions: Vec::new() }, names))
    }

    fn join(&mut self, join: &'a ast::Join<'a>, is_optional: bool) -> Result<Joined> {
        let (first_table, first_input) = (self.scope().tables.len(), self.block().inputs.len());
        let left = self.table_expr(&join.left, is_optional || join.kind == ast::JoinKind::Right)?;
        let middle = self.block().inputs.len();
        let (unseen, tables) = (self.scope().unseen.clone(), self.scope().tables.len());
        if join.kind == ast::JoinKind::Right {
            self.scope().unseen = first_table..tables;
        }
        let right = self.table_expr(&join.right, is_optional || join.kind == ast::JoinKind::Left)?;
        self.scope().unseen = unseen;
        if join.is_straight || (join.kind == ast::JoinKind::Inner && self.scope().joins_in_order) {
            let block = self.block();
            block.straight_joins.push([first_input..middle, middle..block.inputs.len()]);
        }
        let in_order: Vec<Named> = left.1.iter().chain(&right.1).copied().collect();
        // The kept side is the one whose rows all survive.
        let (kept, other) = if join.kind == ast::JoinKind::Right { (right, left) } else { (left, right) };
        let ((mut kept, kept_names), (mut other, other_names)) = (kept, other);

        let names = match &join.condition {
            JoinCondition::None => in_order,
            JoinCondition::On(condition) => {
                let scope = self.scope();
                (scope.clause, scope.first_visible, scope.names) = (Clause::On, first_table, in_order);
                other.require(self.condition(condition)?);
                let scope = self.scope();
                (scope.clause, scope.first_visible) = (Clause::From, 0);
                std::mem::take(&mut scope.names)
            }
            JoinCondition::Using(listed) => {
                self.join_by_name(join, Some(listed), &kept_names, &other_names, &mut other)?
            }
            JoinCondition::Natural => self.join_by_name(join, None, &kept_names, &other_names, &mut other)?,
        };
        match join.kind {
            ast::JoinKind::Inner => kept.absorb(other),
            _ => kept.members.push(Member::Nest(JoinKind::Left, other)),
        }
        Ok((kept, names))
    }

    /// USING, or with no list NATURAL. The shared columns come first, and once.
    fn join_by_name(
        &mut self,
        join: &ast::Join<'_>,
        listed: Option<&[Name<'_>]>,
        kept: &[Named],
        other: &[Named],
        group: &mut Group,
    ) -> Result<Vec<Named>> {
        let here = self.here();
        let only = |names: &[Named], name: &str| {
            let mut found = names.iter().copied().filter(|&named| same_name(self.name_of(here, named), name));
            match (found.next(), found.next()) {
                (found, None) => Ok(found),
                _ => Err(errors::ambiguous_column(name, Clause::From.name())),
            }
        };
        for name in listed.unwrap_or_default() {
            if only(kept, name)?.and(only(other, name)?).is_none() {
                return Err(errors::unknown_column(name, Clause::From.name()));
            }
        }
        let mut pairs = Vec::new();
        for &named in kept {
            let name = self.name_of(here, named);
            let is_wanted = match listed {
                Some(listed) => listed.iter().any(|listed| same_name(listed, name)),
                None => self.is_in_wildcard(named),
            };
            if is_wanted && let Some(partner) = only(other, name)? {
                only(kept, name)?;
                pairs.push((named, partner));
            }
        }
        let compared: Vec<Named> = pairs.iter().flat_map(|pair| [pair.0, pair.1]).collect();
        self.resolve(here, &compared, |it, meant| it.set_shared(join, meant));
        for &(named, partner) in &pairs {
            let (left, right) = (self.value_of(here, named)?, self.value_of(here, partner)?);
            group.require(varve_expr::compare(CompareOp::Eq, left, right)?);
        }
        let is_unshared = |named: &Named| !pairs.iter().any(|pair| [pair.0, pair.1].contains(named));
        Ok(pairs
            .iter()
            .map(|pair| pair.0)
            .chain(kept.iter().chain(other).copied().filter(is_unshared))
            .collect())
    }

    /// Applies FOR UPDATE and FOR SHARE to the innermost scope's tables.
    pub(super) fn lock(&mut self, clauses: &[ast::LockingClause<'_>]) -> Result<()> {
        let mut locked = Vec::new();
        for ast::LockingClause { locking, of } in clauses {
            self.shared.locks_for_update |= locking.exclusive;
            let tables = &self.scope().tables;
            let place = |name: &ast::TableName<'_>| {
                let found =
                    tables.iter().position(|table| table.is_named(name.database.as_deref(), &name.name));
                found.ok_or_else(|| errors::unresolved_lock(&name.name))
            };
            let chosen: Vec<usize> = match &of[..] {
                [] => (0..tables.len()).collect(),
                names => names.iter().map(place).collect::<Result<_>>()?,
            };
            for at in chosen {
                let table = &self.scope().tables[at];
                if locked.contains(&at) {
                    return Err(errors::locked_twice(&table.alias));
                }
                locked.push(at);
                let inputs = match &table.kind {
                    TableKind::Input(input) => *input..input + 1,
                    TableKind::Merged { view, .. } => view.as_ref().map_or(0..0, |view| view.inputs.clone()),
                };
                for input in &mut self.block().inputs[inputs] {
                    if let Input::Table(source) = input {
                        (source.locking, source.locks_only_with_gaps) = (Some(*locking), false);
                    }
                }
            }
        }
        Ok(())
    }

    /// The input and column that an expression of the innermost block is, if it is just that.
    pub(super) fn origin_of(&mut self, expr: &Expr) -> Option<(usize, usize)> {
        if let Kind::Column(slot) = expr.kind { self.block().origin(slot) } else { None }
    }
}
