//! INSERT and REPLACE. A query's rows are all read before the first is written.

use std::cell::RefCell;

use varve_expr::{Context, Kind};
use varve_store::TriggerEvent::{Delete, Insert as OnInsert, Update};
use varve_store::TriggerTiming::{After, Before};
use varve_store::{IndexKind, StoredRow, Transaction};
use varve_types::{Datum, Result};

use super::generator::Generator;
use super::write::{CHECK_OPTION_FAILED, check_view, unless_ignored};
use super::{ALL, Backlog, Env, assign, produce};
use crate::arena::Arena;
use crate::bind::{Assignment, Insert, OnDuplicate};
use crate::errors;
use crate::outcome::{Info, Outcome};
use crate::plan::{Node, Plan};

pub(super) fn run(
    insert: &Insert<Node>,
    plan: &Plan,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
) -> Result<Outcome> {
    let (state, ignores) = (env.state, plan.ignores);
    let kept = insert.query.as_ref().map(|_| Arena::new());
    let mut selected = kept.as_ref().map(|kept| Backlog::new(state, kept));
    if let Some(((query, width), rows)) = insert.query.as_ref().zip(selected.as_mut()) {
        let mut keep = |batch: &[Datum<'_>]| batch.chunks_exact(*width).try_for_each(|row| rows.push(row));
        env.read(transaction, |env| produce(query, ALL, env, &mut |batch| keep(batch).map(|()| true)))?;
    }
    let records = selected.as_ref().map_or(insert.rows as u64, Backlog::len);
    let mut run = Run::new(insert, plan, selected.is_none().then_some(records), env, transaction)?;
    let (per_row, mut number) = (insert.assignments.len() / insert.rows.max(1), 0);
    let mut write = |assignments: &[Assignment], outer: &[Datum<'_>], arena: &Arena| {
        number += 1;
        let written = run.row(assignments, number, Env { outer, ..env }, arena);
        // As in MySQL, it stays even if a later row fails.
        if let Some(id) = run.first_generated.filter(|_| written.is_err() && !ignores) {
            state.last_insert_id.set(id);
        }
        run.duplicates += u64::from(unless_ignored(written, ignores, &env.context(arena))?.is_none());
        Ok(())
    };
    match selected {
        Some(rows) => rows.for_each(|row, arena| write(&insert.assignments[..per_row], row, arena))?,
        None => {
            let mut arena = Arena::new();
            for at in 0..insert.rows {
                env.check_interrupt()?;
                arena.reset();
                write(&insert.assignments[at * per_row..][..per_row], &[], &arena)?;
            }
        }
    }

    if let Some(id) = run.first_generated {
        state.last_insert_id.set(id);
    }
    let info = Info::Records { records, duplicates: run.duplicates, warnings: state.diagnostics.count() };
    Ok(Outcome {
        last_insert_id: run.first_generated.or(state.assigned_insert_id.get()).unwrap_or(run.last_id),
        info: (insert.rows != 1).then_some(info),
        ..Outcome::affecting(run.affected)
    })
}

/// Writes one statement's new rows.
pub(super) struct Run<'a> {
    insert: &'a Insert<Node>,
    transaction: &'a mut Transaction,
    generator: Option<(usize, Generator<'a>)>,
    /// NULL in a NOT NULL column is an error in every mode, as it is for a lone row.
    refuses_null: bool,
    /// Otherwise each column gets one warning, however many NULLs it is given.
    pub warned_of_null: Vec<usize>,
    /// Some value has a subquery or a stored function.
    reads_tables: bool,
    pub affected: u64,
    pub duplicates: u64,
    pub first_generated: Option<u64>,
    /// The AUTO_INCREMENT value of the last row written.
    last_id: u64,
}

impl<'r> Run<'r> {
    /// `rows` is present if they are counted beforehand.
    #[inline]
    pub fn new(
        insert: &'r Insert<Node>,
        plan: &Plan,
        rows: Option<u64>,
        env: Env<'_, '_>,
        transaction: &'r mut Transaction,
    ) -> Result<Self> {
        let table = &insert.writer.table;
        let counted = table.def().auto_increment_position();
        if counted.is_some() {
            transaction.use_counter(table)?;
        }
        let generator =
            |at| (at, Generator::new(table.auto_increment(), &table.def().columns[at], rows, env.state));
        Ok(Self {
            insert,
            transaction,
            generator: counted.map(generator),
            refuses_null: insert.rows == 1 && !plan.ignores,
            reads_tables: !env.nesteds.is_empty() || env.calls_functions,
            warned_of_null: Vec::new(),
            affected: 0,
            duplicates: 0,
            first_generated: None,
            last_id: 0,
        })
    }

    fn row(
        &mut self,
        assignments: &[Assignment],
        number: u64,
        env: Env<'_, '_>,
        arena: &Arena,
    ) -> Result<()> {
        let (writer, cx) = (&self.insert.writer, env.context(arena));
        let (row, mut gives_auto_value) = (writer.new_row(&cx), false);
        for assignment in assignments {
            gives_auto_value |= writer.table.def().columns[assignment.column].auto_increment;
            self.assign(assignment, row, number, env, &cx)?;
        }
        self.finish(row, gives_auto_value, number, env, &cx, arena)
    }

    #[inline]
    pub fn assign<'a>(
        &mut self,
        Assignment { column: position, value }: &'a Assignment,
        row: &mut [Datum<'a>],
        number: u64,
        env: Env<'_, '_>,
        cx: &Context<'a>,
    ) -> Result<()>
    where
        'r: 'a,
    {
        let writer = &self.insert.writer;
        let column = &writer.table.def().columns[*position];
        row[*position] = match value {
            None => writer.default(*position, row, cx)?,
            Some(value) => {
                let given = self.evaluate(value, row, true, env, cx)?;
                match assign::converted(given, &value.ty, column, number, cx)? {
                    Datum::Null if column.auto_increment || writer.fires(Before, OnInsert) => Datum::Null,
                    Datum::Null if !column.nullable => self.instead_of_null(*position, cx)?,
                    value => value,
                }
            }
        };
        Ok(())
    }

    /// Completes, checks and writes a row that has been given its values.
    #[inline]
    pub fn finish<'a>(
        &mut self,
        row: &mut [Datum<'a>],
        mut gives_auto_value: bool,
        number: u64,
        env: Env<'_, '_>,
        cx: &Context<'a>,
        arena: &'a Arena,
    ) -> Result<()>
    where
        'r: 'a,
    {
        let insert = self.insert;
        let (writer, columns) = (&insert.writer, &insert.writer.table.def().columns);
        let is_triggered = writer.fires(Before, OnInsert);
        if is_triggered {
            gives_auto_value |= self.fire_before(row, number, env, cx)?;
        } else if number == 1 {
            insert.omitted.iter().try_for_each(|&column| assign::default(&columns[column], cx).map(drop))?;
        }
        // A row that fails a check uses up no AUTO_INCREMENT value.
        writer.complete(row, if is_triggered { &[] } else { &insert.omitted }, number, cx)?;
        let generated = self
            .generator
            .as_mut()
            .and_then(|(at, generator)| generator.fill(&mut row[*at], gives_auto_value));
        let inserted = self.write(row, number, env, arena);
        match (&inserted, &mut self.generator) {
            (Ok(true), Some((at, generator))) => {
                generator.observe(row[*at]);
                self.first_generated = self.first_generated.or(generated);
                self.last_id = row[*at].as_integer().unwrap_or(0) as u64;
            }
            (_, Some((_, generator))) if generated.is_some() => generator.take_back(),
            _ => {}
        }
        inserted.map(drop)
    }

    /// Fires the BEFORE triggers, and then deals with the NULLs that they have left. Says whether they gave the
    /// AUTO_INCREMENT column a value.
    fn fire_before<'a>(
        &mut self,
        row: &mut [Datum<'a>],
        number: u64,
        env: Env<'_, '_>,
        cx: &Context<'a>,
    ) -> Result<bool>
    where
        'r: 'a,
    {
        let Insert { writer, omitted, .. } = self.insert;
        let assigned = writer.before_insert(self.transaction, (row, omitted), number, env.state, cx)?;
        let columns = &writer.table.def().columns;
        for (at, column) in columns.iter().enumerate() {
            if !row[at].is_null() || column.nullable || column.auto_increment || column.is_generated() {
                continue;
            }
            row[at] = if !omitted.contains(&at) || assigned.contains(&at) {
                self.instead_of_null(at, cx)?
            } else if self.warned_of_null.contains(&at) {
                assign::initial(column, cx)
            } else {
                self.warned_of_null.push(at);
                assign::default(column, cx)?
            };
        }
        Ok(assigned.iter().any(|&at| columns[at].auto_increment))
    }

    #[cold]
    fn instead_of_null<'a>(&mut self, position: usize, cx: &Context<'a>) -> Result<Datum<'a>> {
        let column = &self.insert.writer.table.def().columns[position];
        if self.refuses_null {
            return Err(errors::cannot_be_null(&column.name));
        }
        if self.warned_of_null.contains(&position) {
            return Ok(assign::blank(column, cx));
        }
        self.warned_of_null.push(position);
        assign::not_null(Datum::Null, column, cx)
    }

    /// Tables can be read only between writes, and few statements have a subquery to need them. A stored
    /// function `may_write` unless a row has been read that it could change.
    #[inline]
    fn evaluate<'a>(
        &mut self,
        value: &'a varve_expr::Expr,
        row: &[Datum<'a>],
        may_write: bool,
        env: Env<'_, '_>,
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        if !self.reads_tables {
            return value.eval(row, cx);
        }
        if may_write && !value.any(&|it| matches!(it.kind, Kind::Subquery { .. })) {
            let idle = RefCell::new(&mut *self.transaction);
            return Ok(value.eval(row, &env.lending(&idle).context(cx.arena))?.copy_into(cx.arena));
        }
        let env = Env { calls_functions: env.calls_functions && may_write, ..env };
        env.read(self.transaction, |env| Ok(value.eval(row, &env.context(cx.arena))?.copy_into(cx.arena)))
    }

    /// The view's condition may have a subquery, which reads tables.
    #[inline]
    fn check_view(&mut self, row: &[Datum<'_>], env: Env<'_, '_>, arena: &Arena) -> Result<()> {
        let Some(check) = &self.insert.check else { return Ok(()) };
        let reads = self.transaction.reads();
        check_view(Some(check), row, &env.reading(&reads).context(arena))
    }

    /// Says whether `row` itself was inserted.
    fn write<'a>(
        &mut self,
        row: &[Datum<'a>],
        number: u64,
        env: Env<'_, '_>,
        arena: &'a Arena,
    ) -> Result<bool> {
        let insert = self.insert;
        let writer = &insert.writer;
        let mut is_checked = false;
        while !matches!(insert.on_duplicate, OnDuplicate::Fail)
            && let Some(stored) = self.transaction.lock_duplicate(&writer.table, row, arena)?
        {
            if let OnDuplicate::Update(assignments) = &insert.on_duplicate {
                return self.update(stored, row, assignments, number, env, arena).map(|()| false);
            }
            if !std::mem::replace(&mut is_checked, true) {
                self.check_view(row, env, arena)?;
            }
            let before = writer.table.decode(stored, arena)?;
            self.check_view(before, env, arena).map_err(|error| match error.code() {
                CHECK_OPTION_FAILED => errors::replacing_outside_view(),
                _ => error,
            })?;
            if before.iter().zip(row).all(|(old, new)| old.identical(*new))
                && writer.table.def().indexes.iter().filter(|it| it.kind != IndexKind::Plain).count() == 1
                && !writer.has_side_effects()
                && !writer.fires(Before, Delete)
                && !writer.fires(After, Delete)
            {
                self.affected += 1;
                return writer.after_insert(self.transaction, row, env.state).map(|()| true);
            }
            writer.delete(self.transaction, (stored, before), env.state)?;
            (self.affected, self.duplicates) = (self.affected + 1, self.duplicates + 1);
        }
        self.check_view(row, env, arena)?;
        writer.insert(self.transaction, row, env.state)?;
        self.affected += 1;
        Ok(true)
    }

    fn update(
        &mut self,
        stored: StoredRow<'_>,
        new: &[Datum<'_>],
        assignments: &[Assignment],
        number: u64,
        env: Env<'_, '_>,
        arena: &Arena,
    ) -> Result<()> {
        let insert = self.insert;
        let inserted_width = insert.query.as_ref().map_or(0, |_| insert.assignments.len());
        let env = Env { outer: &env.outer[inserted_width..], ..env };
        let (writer, cx) = (&insert.writer, env.context(arena));
        let (before, columns) = (&*writer.table.decode(stored, arena)?, &writer.table.def().columns);
        let mut both = [before, new].concat();
        for Assignment { column, value } in assignments {
            both[*column] = match value {
                Some(value) => {
                    let given = self.evaluate(value, &both, false, env, &cx)?;
                    match assign::converted(given, &value.ty, &columns[*column], number, &cx)? {
                        Datum::Null if !columns[*column].nullable && !writer.fires(Before, Update) => {
                            self.instead_of_null(*column, &cx)?
                        }
                        value => value,
                    }
                }
                None => writer.default(*column, &both, &cx)?,
            };
        }
        let after = &mut both[..before.len()];
        self.check_view(after, env, arena)?;
        if writer.update(
            self.transaction,
            (stored, before),
            after,
            assignments.iter().map(|it| it.column),
            env.state,
            &cx,
        )? {
            (self.affected, self.duplicates) = (self.affected + 2, self.duplicates + 1);
            if let (Some((at, _)), None) = (&self.generator, &insert.query) {
                self.last_id = after[*at].as_integer().unwrap_or(0) as u64;
            }
        } else {
            self.affected += u64::from(env.state.reports_matched_rows);
        }
        Ok(())
    }
}
