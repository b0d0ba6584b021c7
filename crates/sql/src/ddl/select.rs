//! CREATE TABLE ... SELECT. The table and its rows are one commit.

use std::sync::Arc;

use varve_expr::{Expr, Kind};
use varve_store::{ColumnDef, Formula, TABLE_EXISTS, TableDef, Transaction};
use varve_syntax::ast::{CreateSelect, CreateTable, Statement};
use varve_types::{Collation, ColumnMeta, Error, IntWidth, Result, SqlType, TextSize, Value};

use super::formula::mentions_column;
use super::{SchemaChange, check_name, table};
use crate::bind::{Arguments, Binder, Dialect, Relation};
use crate::errors;
use crate::exec::{self, Env, Nesteds};
use crate::outcome::{Discard, Outcome};
use crate::parameters::Param;
use crate::plan::Plan;
use crate::session::State;

/// A computed string that may be longer than this becomes TEXT.
const MAX_COMPUTED_CHARS: u32 = 512;
/// A literal integer of up to this many characters becomes an INT.
const MAX_INT_CHARS: usize = 8;

impl SchemaChange<'_> {
    /// `statement` is `create`, and `select` its query.
    pub fn create_selected(
        mut self,
        statement: &Statement<'_>,
        (create, select): (&CreateTable<'_>, &CreateSelect<'_>),
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Outcome> {
        let state = self.state;
        if create.constraints.keys.iter().any(|key| key.references.is_some()) {
            return Err(errors::foreign_key_in_create_select());
        }
        let arguments = || Arguments::new(sql, params, Dialect::of(&state.settings, false), state);
        let selected = selected_columns(select, arguments())?;
        let defined = self.define_table(create, selected).map(Some);
        let Some(def) = self.excuse(defined, create.if_not_exists, TABLE_EXISTS)? else {
            return Ok(Outcome::default());
        };
        // The query could not read a table that this statement has locked.
        if !self.ddl.locked().is_empty() {
            return Err(Error::unsupported(
                "CREATE TABLE ... SELECT of a table that a foreign key refers to",
            ));
        }
        let draft =
            self.ddl.draft_table(def, create.options.auto_increment.unwrap_or(0).saturating_sub(1))?;

        let mut transaction = Transaction::new(&state.instance.store, Arc::clone(&state.connection.signal));
        transaction.timeouts = state.settings.lock_timeouts();
        transaction.begin(state.settings.isolation, true);
        let plan = loop {
            let plan = Plan::build(statement, Arguments { new_table: Some(draft.table()), ..arguments() })?;
            if plan
                .tables
                .iter()
                .try_fold(true, |all, table| Result::<_>::Ok(all && transaction.use_table(table)?))?
            {
                break plan;
            }
        };
        let (values, nesteds): (Vec<_>, _) =
            (params.iter().map(|param| param.value).collect(), Nesteds::new(&plan.nested));
        let outcome =
            exec::run(&plan, Env::new(state, &values, &nesteds), Some(&mut transaction), &mut Discard)?;
        self.ddl.publish(vec![draft], Vec::new(), Some(&mut transaction)).map(|()| outcome)
    }
}

fn selected_columns(select: &CreateSelect<'_>, arguments: Arguments<'_>) -> Result<Vec<ColumnDef>> {
    let state = arguments.state;
    let (relation, shape) = Binder::new(arguments).top_query(&select.query)?;
    table::check_column_count(shape.columns.len())?;
    let outputs = if let Relation::Query(query) = &relation { &query.outputs[..] } else { &[] };
    let define = |(at, meta): (usize, &ColumnMeta)| {
        check_name(&meta.name, errors::wrong_column_name)?;
        Ok(copied(meta, state).unwrap_or_else(|| computed(meta, outputs.get(at))))
    };
    shape.columns.iter().map(|column| &column.meta).enumerate().map(define).collect()
}

/// A table's column keeps its attributes, but for AUTO_INCREMENT and what generates it.
fn copied(meta: &ColumnMeta, state: &State) -> Option<ColumnDef> {
    let catalog = state.store().catalog();
    let table = catalog.table(&meta.database, &meta.org_table)?.def();
    let source =
        Some(&table.columns[table.column_position(&meta.org_name)?]).filter(|it| it.ty == meta.ty)?;
    let formula = source.formula.clone().filter(|formula| match formula {
        Formula::DefaultNow => true,
        Formula::Default(text) => !table.columns.iter().any(|other| mentions_column(text, &other.name)),
        Formula::Generated { .. } => false,
    });
    let implied = match source.auto_increment {
        true => Some(source.ty.zero()),
        false => (meta.nullable && formula.is_none()).then_some(Value::Null),
    };
    Some(ColumnDef {
        name: meta.name.clone(),
        nullable: meta.nullable,
        default: source.default.clone().or(implied),
        auto_increment: false,
        is_visible: true,
        formula,
        ..source.clone()
    })
}

fn computed(meta: &ColumnMeta, value: Option<&Expr>) -> ColumnDef {
    let ty = match meta.ty {
        SqlType::Null => SqlType::VarChar { chars: 0, collation: Collation::Binary },
        SqlType::Int { unsigned, .. } if value.is_some_and(is_narrow) => {
            SqlType::Int { width: IntWidth::Int, unsigned }
        }
        SqlType::VarChar { chars, collation } | SqlType::Char { chars, collation }
            if chars > MAX_COMPUTED_CHARS =>
        {
            SqlType::Text { size: TextSize::holding(meta.ty.max_bytes()), collation }
        }
        SqlType::Char { chars, collation } => SqlType::VarChar { chars, collation },
        ty => ty,
    };
    let mut column = ColumnDef::new(0, &meta.name, ty, meta.nullable);
    // A date's zero would not be valid, and TEXT has no constant default.
    if !meta.nullable && ty.temporal_kind().is_none() && !matches!(ty, SqlType::Text { .. }) {
        column.default = Some(ty.zero());
    }
    column
}

fn is_narrow(value: &Expr) -> bool {
    match &value.kind {
        Kind::Const(number) => number.as_datum().to_text().trim_start_matches('-').len() <= MAX_INT_CHARS,
        Kind::Compare { .. } | Kind::Between { .. } | Kind::In { .. } | Kind::Like { .. } => true,
        Kind::And(_)
        | Kind::Or(_)
        | Kind::Xor(..)
        | Kind::Not(_)
        | Kind::IsNull { .. }
        | Kind::IsTruth { .. } => true,
        _ => false,
    }
}

/// The query's columns come after those that are only declared. A declaration overrides the query's.
pub(super) fn add_columns(table: &mut TableDef, selected: Vec<ColumnDef>) {
    let mut moved = Vec::new();
    for column in selected {
        moved.push(table.column_position(&column.name).map_or(column, |at| table.columns.remove(at)));
    }
    table.columns.append(&mut moved);
    (0..).zip(&mut table.columns).for_each(|(id, column)| column.id = id);
}
