//! CREATE TABLE ... SELECT. The table and its rows are one commit.

use std::sync::Arc;

use varve_expr::{ArithmeticOp, Expr, Kind};
use varve_store::{ColumnDef, Draft, Formula, TABLE_EXISTS, TableDef, Transaction};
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
/// A computed integer of up to this many digits becomes an INT.
const MAX_INT_CHARS: usize = 8;
/// The digits of a BIGINT.
const WIDE: usize = 20;
/// Functions whose values are small whatever their arguments.
const SMALL_FUNCTIONS: &[&str] = &[
    "ascii",
    "char_length",
    "datediff",
    "day",
    "dayofmonth",
    "dayofweek",
    "dayofyear",
    "field",
    "find_in_set",
    "hour",
    "minute",
    "month",
    "quarter",
    "second",
    "strcmp",
    "week",
    "weekday",
];
/// Functions that give one of their arguments.
const CHOOSING_FUNCTIONS: &[&str] = &["coalesce", "greatest", "ifnull", "least", "nullif"];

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
        let arguments = || Arguments::new(sql, params, Dialect::of(&state.settings, false), state);
        let selected = selected_columns(select, arguments())?;
        let drafted = self.draft_with(create, selected).map(Some);
        let Some(draft) = self.excuse(drafted, create.if_not_exists, TABLE_EXISTS)? else {
            return Ok(Outcome::default());
        };

        let mut transaction = Transaction::new(&state.instance.store, Arc::clone(&state.connection.signal));
        transaction.timeouts = state.settings.lock_timeouts();
        transaction.begin(state.settings.isolation, true);
        transaction.is_logged = state.settings.sql_log_bin;
        state.note_new_table(draft.table(), &mut transaction.note);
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
        state.end_note(&mut transaction.note);
        self.ddl.publish(vec![draft], Vec::new(), Some(&mut transaction)).map(|()| outcome)
    }

    /// A table that is to be filled before it is published.
    pub fn draft_unrelated(mut self, create: &CreateTable<'_>) -> Result<Draft> {
        self.draft_with(create, Vec::new())
    }

    fn draft_with(&mut self, create: &CreateTable<'_>, selected: Vec<ColumnDef>) -> Result<Draft> {
        if create.constraints.keys.iter().any(|key| key.references.is_some()) {
            return Err(errors::foreign_key_in_create_select());
        }
        let def = self.define_table(create, selected)?;
        // The query could not read a table that this statement has locked.
        if !self.ddl.locked().is_empty() {
            return Err(Error::unsupported(
                "CREATE TABLE ... SELECT of a table that a foreign key refers to",
            ));
        }
        self.ddl.draft_table(def, create.options.auto_increment.unwrap_or(0).saturating_sub(1))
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

/// The type of a column that a query computes, as a table or a view has it.
pub(crate) fn computed_type(meta: &ColumnMeta, value: Option<&Expr>) -> SqlType {
    match meta.ty {
        SqlType::Null => SqlType::VarChar { chars: 0, collation: Collation::Binary },
        SqlType::Int { unsigned, .. }
            if value.is_some_and(|it| !matches!(it.kind, Kind::Column(_)) && digits(it) <= MAX_INT_CHARS) =>
        {
            SqlType::Int { width: IntWidth::Int, unsigned }
        }
        SqlType::VarChar { chars, collation } | SqlType::Char { chars, collation }
            if chars > MAX_COMPUTED_CHARS =>
        {
            SqlType::Text { size: TextSize::holding(meta.ty.max_bytes()), collation }
        }
        SqlType::Char { chars, collation } => SqlType::VarChar { chars, collation },
        ty => ty,
    }
}

fn computed(meta: &ColumnMeta, value: Option<&Expr>) -> ColumnDef {
    let ty = computed_type(meta, value);
    let mut column = ColumnDef::new(0, &meta.name, ty, meta.nullable);
    // A date's zero would not be valid, and TEXT has no constant default.
    if !meta.nullable && ty.temporal_kind().is_none() && !matches!(ty, SqlType::Text { .. }) {
        column.default = Some(ty.zero());
    }
    column
}

/// The most digits that MySQL expects of an integer expression.
fn digits(value: &Expr) -> usize {
    let widest = |values: &mut dyn Iterator<Item = &Expr>| values.map(digits).max().unwrap_or(0);
    let of_type = value.ty.int_range().map_or(WIDE, |(_, greatest)| greatest.to_string().len());
    match &value.kind {
        Kind::Const(Value::Null) => 0,
        Kind::Const(number) => number.as_datum().to_text().trim_start_matches('-').len(),
        Kind::Compare { .. } | Kind::Between { .. } | Kind::In { .. } | Kind::Like { .. } => 1,
        Kind::And(_) | Kind::Or(_) | Kind::Xor(..) | Kind::Not(_) => 1,
        Kind::IsNull { .. } | Kind::IsTruth { .. } | Kind::Subquery { is_test: true, .. } => 1,
        Kind::Negate(operand) => digits(operand) + 1,
        Kind::Arithmetic { op: ArithmeticOp::Multiply, left, right } => digits(left) + digits(right),
        Kind::Arithmetic { op: ArithmeticOp::IntDivide, left, .. } => digits(left),
        Kind::Arithmetic { op, left, right } => {
            digits(left).max(digits(right)) + usize::from(*op != ArithmeticOp::Modulo)
        }
        Kind::Case { branches, otherwise, .. } => {
            widest(&mut branches.iter().map(|it| &it.1).chain([&**otherwise]))
        }
        Kind::Call { function, .. } if SMALL_FUNCTIONS.contains(&function.name()) => MAX_INT_CHARS / 2,
        Kind::Call { function, args, .. } if CHOOSING_FUNCTIONS.contains(&function.name()) => {
            widest(&mut args.iter())
        }
        Kind::Call { function, args, .. } if function.name() == "if" => widest(&mut args.iter().skip(1)),
        _ => of_type,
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
