//! Binds INSERT and REPLACE.
//!
//! Their expressions see the new row with each column in the slot of its position. Those of ON
//! DUPLICATE KEY UPDATE see the existing row so, and the new one after it.

use std::collections::HashSet;
use std::sync::Arc;

use varve_expr::{Expr, Kind};
use varve_store::Table;
use varve_syntax::ast::{self, ExprKind, InsertSource, QueryBody};
use varve_types::access::Privileges;
use varve_types::{ColumnMeta, Error, Result, SqlMode, Value};

use super::change::{ViewCheck, refuse_generated};
use super::scope::{Block, Clause, Named, ScopeTable, TableKind};
use super::{Assignment, Binder, Column, Load, Relation};
use crate::errors;
use crate::exec::RowWriter;

/// `R` is a [`Relation`], and then its plan.
pub(crate) struct Insert<R> {
    pub writer: RowWriter,
    /// For VALUES, the same number for each row, one row after another. For a query, those of one
    /// row, which read the query's as outer values.
    pub assignments: Vec<Assignment>,
    /// How many rows VALUES has.
    pub rows: usize,
    /// With the width of its rows.
    pub query: Option<(R, usize)>,
    /// For LOAD DATA, whose `assignments` follow the fields of each row.
    pub load: Option<Box<Load>>,
    /// The columns that get their defaults.
    pub omitted: Vec<usize>,
    pub on_duplicate: OnDuplicate,
    pub check: Option<ViewCheck>,
}

impl Insert<Relation> {
    /// Gives each assignment the value of one of a query's columns.
    pub(super) fn take_from(&mut self, query: Relation, columns: &[Column]) -> Result<()> {
        for (at, (assignment, column)) in self.assignments.iter_mut().zip(columns).enumerate() {
            refuse_generated(&self.writer.table, assignment.column)?;
            assignment.value = Some(Expr { kind: Kind::Outer(at), ..column.in_slot(at) });
        }
        self.query = Some((query, columns.len()));
        Ok(())
    }

    pub fn planned<N>(self, plan: impl FnOnce(Relation) -> Result<N>) -> Result<Insert<N>> {
        let Self { writer, assignments, rows, query, load, omitted, on_duplicate, check } = self;
        let query = query.map(|(relation, width)| plan(relation).map(|node| (node, width))).transpose()?;
        Ok(Insert { writer, assignments, rows, query, load, omitted, on_duplicate, check })
    }
}

pub(crate) enum OnDuplicate {
    Fail,
    Replace,
    /// Its outer values are the columns of the query's row that follow those inserted.
    Update(Vec<Assignment>),
}

impl<'a> Binder<'a> {
    pub fn insert(&mut self, insert: &'a ast::Insert<'a>) -> Result<Insert<Relation>> {
        self.shared.is_change = true;
        self.shared.change_needs = match (insert.replace, insert.on_duplicate.is_empty()) {
            (true, _) => Privileges::INSERT | Privileges::DELETE,
            (false, true) => Privileges::INSERT,
            (false, false) => Privileges::INSERT | Privileges::UPDATE,
        };
        let (mut bound, _) = self.in_target(insert, None, |binder, columns| {
            let table = binder.inserted_table();
            let mut bound = Insert {
                writer: RowWriter::bind(Arc::clone(&table), binder)?,
                assignments: columns.iter().map(|&column| Assignment { column, value: None }).collect(),
                rows: 0,
                query: None,
                load: None,
                omitted: (0..table.def().columns.len()).filter(|at| !columns.contains(at)).collect(),
                on_duplicate: if insert.replace { OnDuplicate::Replace } else { OnDuplicate::Fail },
                check: binder.view_check(0),
            };
            if let InsertSource::Values(rows) = &insert.source {
                if let Some(at) = rows.iter().position(|row| row.len() != columns.len()) {
                    return Err(errors::value_count(at + 1));
                }
                (bound.rows, bound.assignments) =
                    (rows.len(), Vec::with_capacity(rows.len() * columns.len()));
                for (&column, value) in rows.iter().flat_map(|row| columns.iter().zip(row)) {
                    bound.assignments.push(binder.inserted_value(&table, column, value)?);
                }
                binder.on_duplicate(insert, columns, &mut bound.on_duplicate)?;
                binder.check_not_in_subquery(&table)?;
            }
            Ok(bound)
        })?;
        if let InsertSource::Query(query) = &insert.source {
            self.insert_query(insert, query, &mut bound)?;
        }
        Ok(bound)
    }

    /// MariaDB dumps the values of generated columns too. The `sql_mode` of a restore lets them be computed anew.
    fn inserted_value(
        &mut self,
        table: &Table,
        column: usize,
        value: &'a ast::Expr<'a>,
    ) -> Result<Assignment> {
        let mode = self.arguments.dialect.sql_mode;
        let is_restoring = mode.contains(SqlMode::NO_AUTO_VALUE_ON_ZERO) && !mode.is_strict();
        if is_restoring
            && !matches!(value.kind, ExprKind::Default)
            && let Err(refusal) = refuse_generated(table, column)
        {
            self.warn(refusal);
            return Ok(Assignment { column, value: None });
        }
        self.assignment(table, column, value)
    }

    fn insert_query(
        &mut self,
        insert: &'a ast::Insert<'a>,
        query: &'a ast::Query<'a>,
        bound: &mut Insert<Relation>,
    ) -> Result<()> {
        let (on_duplicate, mut hidden) = (&mut bound.on_duplicate, 0);
        let mut bind_updates = |binder: &mut Self, parent| {
            let bind =
                |binder: &mut Self, columns: &[usize]| binder.on_duplicate(insert, columns, on_duplicate);
            binder
                .in_target(insert, parent, bind)
                .map(|((), captures)| captures)
                .inspect(|captures| hidden = captures.len())
        };
        let (relation, shape) = match &query.body {
            // The updates may name the query's tables, unless its rows are no longer theirs.
            QueryBody::Select(select) if select.group_by.is_empty() && !select.distinct => {
                let mut extend = |binder: &mut Self| bind_updates(binder, Some(binder.here()));
                let select = |binder: &mut Self| binder.select(select, Some(query), None, Some(&mut extend));
                self.in_block(|binder| binder.with(query.with.as_ref(), None, select))?.0
            }
            _ => (self.top_query(query)?, bind_updates(self, None)?).0,
        };
        if shape.columns.len() - hidden != bound.assignments.len() {
            return Err(errors::value_count(1));
        }
        bound.take_from(relation, &shape.columns)
    }

    pub(super) fn inserted_table(&mut self) -> Arc<Table> {
        let input = self.block().whole_row_input.unwrap_or(0);
        Arc::clone(&self.source(input).table)
    }

    /// Opens a scope with the table or view in it, and gives its columns.
    pub(super) fn open_target(
        &mut self,
        table: &'a ast::TableName<'a>,
        parent: Option<usize>,
    ) -> Result<Vec<Named>> {
        self.open_scope(parent)?.is_in_subquery = false;
        self.block().has_targets = true;
        let visible_cte = self.visible_cte.take();
        let (_, names) = self.table_by_name(table, &table.name, &[], false)?;
        self.visible_cte = visible_cte;
        self.refuse_system_target(0)?;
        (self.scope().names, self.scope().clause) = (names.clone(), Clause::Values);
        Ok(names)
    }

    /// The one table of a view of a join that has the columns listed.
    fn input_of_join(&mut self, insert: &'a ast::Insert<'a>) -> Result<usize> {
        if self.view_check(0).is_some() {
            return Err(Error::unsupported("INSERT into a view of a join WITH CHECK OPTION"));
        }
        let view = self.view_name(0);
        if insert.replace {
            return Err(errors::delete_from_join_view(view));
        } else if insert.columns.is_empty() {
            return Err(errors::join_view_needs_columns(view));
        }
        let mut inputs = Vec::new();
        for name in insert.columns.iter().chain(insert.on_duplicate.iter().map(|it| &it.column)) {
            let named = self.target_named(name)?;
            inputs.push(self.target_column(named, "INSERT")?.0);
        }
        inputs.dedup();
        if let [only] = inputs[..] { Ok(only) } else { Err(errors::several_tables_of_view(view)) }
    }

    /// Runs `work` in a block that has the table's columns in its first slots, with the columns that get values.
    fn in_target<T>(
        &mut self,
        insert: &'a ast::Insert<'a>,
        parent: Option<usize>,
        work: impl FnOnce(&mut Self, &[usize]) -> Result<T>,
    ) -> Result<(T, Vec<Expr>)> {
        self.in_block(|binder| {
            binder.block().whole_row_input = Some(0);
            let mentions = binder.shared.mentions.len();
            let mut names = binder.open_target(&insert.table, parent)?;
            let not_insertable = || errors::not_insertable(&insert.table.name);
            if let Some((alias, database, name)) = binder.shared.scopes[binder.here()].stored_names.first() {
                binder.arguments.state.check_locked(database, name, alias, true)?;
            }
            if binder.inputs_under(0, "INSERT").map_err(|_| not_insertable())?.len() > 1 {
                let input = binder.input_of_join(insert)?;
                let width = binder.source(input).slots.len();
                binder.shared.scopes.pop();
                binder.shared.mentions.truncate(mentions);
                *binder.block() = Block { width, whole_row_input: Some(input), ..Block::default() };
                names = binder.open_target(&insert.table, parent)?;
            }
            let mut under = HashSet::new();
            let is_insertable = matches!(binder.scope().tables[0].kind, TableKind::Input(_))
                || names
                    .iter()
                    .all(|&named| binder.target_column(named, "INSERT").is_ok_and(|it| under.insert(it)));
            if !is_insertable && insert.columns.is_empty() {
                return Err(not_insertable());
            }
            if !insert.columns.is_empty()
                || matches!(&insert.source, InsertSource::Values(rows) if rows[0].is_empty())
            {
                names = insert.columns.iter().map(|name| binder.target_named(name)).collect::<Result<_>>()?;
            } else {
                names.retain(|&named| binder.is_in_wildcard(named));
            }
            let mut columns = Vec::new();
            for named in names {
                let (_, column) = binder.target_column(named, "INSERT")?;
                if columns.contains(&column) {
                    return Err(errors::column_given_twice(binder.name_of(binder.here(), named)));
                }
                columns.push(column);
            }
            if !is_insertable {
                return Err(not_insertable());
            }
            let table = binder.inserted_table();
            binder.note_change(0, &table);
            let result = work(binder, &columns)?;
            binder.shared.scopes.pop();
            Ok(result)
        })
    }

    fn on_duplicate(
        &mut self,
        insert: &'a ast::Insert<'a>,
        inserted: &[usize],
        out: &mut OnDuplicate,
    ) -> Result<()> {
        if insert.on_duplicate.is_empty() {
            return Ok(());
        }
        let table = self.inserted_table();
        let columns = &table.def().columns;
        let targets = insert
            .on_duplicate
            .iter()
            .map(|it| self.target_named(&it.column).and_then(|named| self.target_column(named, "UPDATE")));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        self.scope().new_row_offset = Some(columns.len());
        if let Some((alias, names)) = &insert.row_alias {
            if !names.is_empty() && names.len() != inserted.len() {
                return Err(errors::column_names_count());
            }
            let new_value = |(at, &position): (usize, &usize)| {
                let column = &columns[position];
                let name = names.get(at).map_or(column.name.as_str(), |name| name);
                (
                    ColumnMeta::computed(name, column.ty, true),
                    varve_expr::column(columns.len() + position, column.ty, true),
                )
            };
            let kind = TableKind::Merged {
                columns: inserted.iter().enumerate().map(new_value).collect(),
                view: None,
            };
            let names = self.add_table(ScopeTable::new(alias.to_string(), None, kind))?;
            self.scope().names.extend(names);
        }
        let assignments = insert
            .on_duplicate
            .iter()
            .zip(targets)
            .map(|(it, (_, column))| self.assignment(&table, column, &it.value));
        *out = OnDuplicate::Update(assignments.collect::<Result<_>>()?);
        Ok(())
    }

    /// `VALUES(column)`, which outside ON DUPLICATE KEY UPDATE is NULL.
    pub(super) fn new_value(&mut self, call: &'a ast::Call<'a>) -> Result<Expr> {
        let [ast::Expr { kind: ExprKind::Column(name), .. }] = &call.args[..] else {
            return Err(varve_syntax::syntax_error(call.name.as_bytes(), 0));
        };
        let here = self.here();
        let Some(offset) = self.scope().new_row_offset else {
            return self.column(name).map(|_| varve_expr::constant(Value::Null));
        };
        let named = self.columns_named(here, 0, &name.name).next();
        let named = named.ok_or_else(|| super::names::unknown_column(name, Clause::Values))?;
        let (_, position) = self.target_column(named, "UPDATE")?;
        Ok(varve_expr::column(offset + position, self.inserted_table().def().columns[position].ty, true))
    }
}
