//! The expressions in a table's definition: what each kind may mention, and which columns it holds in place.

use varve_store::{CheckDef, ColumnDef, Derivation, Formula, TableDef, same_name};
use varve_syntax::{Printed, ast, is_condition, parse_expression, print};
use varve_types::temporal::TemporalKind;
use varve_types::{Charset, Error, Result};

use super::{check_constraint_name, numbered_name};
use crate::session::State;
use crate::{errors, rules};

/// Functions that have an effect, or depend on what the session did before. No definition may call them.
const STATEFUL: &[&str] = &[
    "benchmark",
    "current_role",
    "found_rows",
    "get_lock",
    "is_free_lock",
    "is_used_lock",
    "last_insert_id",
    "load_file",
    "release_all_locks",
    "release_lock",
    "row_count",
    "sleep",
    "values",
    "version",
];

/// Functions that need not give one value for one row. Only a default may call them.
const UNREPEATABLE: &[&str] = &[
    "connection_id",
    "curdate",
    "current_user",
    "curtime",
    "database",
    "now",
    "rand",
    "random_bytes",
    "roles_graphml",
    "schema",
    "session_user",
    "sysdate",
    "system_user",
    "user",
    "utc_date",
    "utc_time",
    "utc_timestamp",
    "uuid",
    "uuid_short",
];

/// Those of them that would give a replica another value, though it knows the statement's time and database.
const LOCAL: &[&str] = &[
    "connection_id",
    "current_user",
    "rand",
    "random_bytes",
    "session_user",
    "sysdate",
    "system_user",
    "user",
    "uuid",
    "uuid_short",
];

/// Functions that may depend on the session's time zone.
const ZONED: &[&str] = &["convert_tz", "from_unixtime", "unix_timestamp"];

/// What an expression is for, with the name of the column, index or check.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Default(&'a str),
    Generated(&'a str),
    Index(&'a str),
    Check(&'a str),
}

/// The text that the catalog keeps.
pub(super) fn canonical(expr: &ast::Expr<'_>, purpose: Purpose<'_>, state: &State) -> Result<String> {
    let charset = state.settings.collation.charset();
    let mut printed = print(expr, charset.name());
    // The parser's strings are in UTF-8, whatever the connection's character set.
    if !printed.text.is_ascii() && matches!(charset, Charset::Latin1 | Charset::Ascii) {
        printed = print(expr, Charset::Utf8mb4.name());
    }
    let is_refused = |(name, arguments): &&(String, usize)| {
        let is_unrepeatable =
            UNREPEATABLE.contains(&&**name) || (name == "unix_timestamp" && *arguments == 0);
        let stored = ast::TableName { database: None, name: name.into() };
        let is_stored = !varve_expr::is_native(name)
            && state.routine_named(varve_store::RoutineKind::Function, &stored).is_ok();
        is_stored
            || STATEFUL.contains(&&**name)
            || (is_unrepeatable && !matches!(purpose, Purpose::Default(_)))
    };
    let refused = printed.calls.iter().find(is_refused).map(|(name, _)| name);
    if refused.is_none() && !printed.has_variable && !printed.is_incomplete {
        return Ok(printed.text);
    }
    Err(match (purpose, refused) {
        (Purpose::Check(name), _) if printed.has_variable => errors::check_has_variable(name),
        (Purpose::Index(name), _) => errors::functional_is_impure(name),
        (Purpose::Default(name) | Purpose::Generated(name), _) if printed.has_variable => {
            errors::formula_has_variable(name)
        }
        (Purpose::Default(name), Some(function)) => errors::default_calls(name, function),
        (Purpose::Default(name), None) => errors::default_is_impure(name),
        (Purpose::Generated(name), Some(function)) => errors::generated_calls(name, function),
        (Purpose::Generated(name), None) => errors::generated_is_impure(name),
        (Purpose::Check(name), Some(function)) => errors::check_calls(name, function),
        (Purpose::Check(name), None) => errors::check_is_impure(name),
    })
}

fn mentions(text: &str) -> Result<Printed<'_>> {
    Ok(print(&parse_expression(text)?, ""))
}

pub(super) fn mentions_column(text: &str, name: &str) -> bool {
    mentions(text).is_ok_and(|printed| printed.columns.iter().any(|column| same_name(&column.name, name)))
}

/// A replica runs ALTER TABLE itself, and must give the rows the same values in a new column.
pub(super) fn check_added_defaults(old: &TableDef, new: &TableDef) -> Result<()> {
    for column in new.columns.iter().filter(|column| !old.columns.iter().any(|before| before.id == column.id))
    {
        if let Some(Formula::Default(text)) = &column.formula
            && mentions(text)?.calls.iter().any(|(name, _)| LOCAL.contains(&&**name))
        {
            return Err(errors::unsafe_for_replicas());
        }
    }
    Ok(())
}

/// How rows that lack a column can compute it when they are read. `None` if they must be given it now: it is
/// stored, an index needs its values, or they depend on the time zone or on another column that rows compute.
pub(super) fn derivation(
    column: &ColumnDef,
    table: &TableDef,
    lacked: impl Fn(&ColumnDef) -> bool,
) -> Option<Derivation> {
    let printed = mentions(column.expression().filter(|_| column.is_virtual())?).ok()?;
    let mut inputs: Vec<&ColumnDef> = printed
        .columns
        .iter()
        .map(|it| table.column_position(&it.name).map(|at| &table.columns[at]))
        .collect::<Option<_>>()?;
    inputs.sort_by_key(|input| input.id);
    inputs.dedup_by_key(|input| input.id);
    let is_zoned = |it: &ColumnDef| it.ty.temporal_kind() == Some(TemporalKind::Timestamp);
    let is_indexed = table
        .indexes
        .iter()
        .flat_map(|index| &index.columns)
        .any(|key| table.columns[key.position].id == column.id);
    let is_unfit = is_indexed
        || is_zoned(column)
        || inputs.iter().any(|input| is_zoned(input) || lacked(input))
        || printed.calls.iter().any(|(name, _)| ZONED.contains(&&**name));
    (!is_unfit).then(|| Derivation::new(inputs.iter().map(|input| input.id).collect()))
}

pub(super) fn add_checks(checks: &[ast::CheckDef<'_>], table: &mut TableDef, state: &State) -> Result<()> {
    for check in checks {
        state.connection.signal.check()?;
        let name = match &check.name {
            Some(name) => name.to_string(),
            None => numbered_name(&table.name, "_chk_", table.checks.iter().map(|check| &check.name)),
        };
        check_constraint_name(&name, errors::wrong_column_name)?;
        let expression = canonical(&check.condition, Purpose::Check(&name), state)?;
        if let Some(column) = &check.column
            && !mentions(&expression)?.columns.iter().all(|other| same_name(&other.name, column))
        {
            return Err(errors::check_refers_to_other(name));
        }
        if !is_condition(&check.condition) {
            // An aggregate is the graver fault.
            rules::bind(table, &expression, state)?;
            return Err(errors::check_is_not_boolean(name));
        }
        if table.checks.iter().any(|other| same_name(&other.name, &name)) {
            return Err(errors::duplicate_check(name));
        }
        table.checks.push(CheckDef { name, expression, is_enforced: check.is_enforced });
    }
    Ok(())
}

/// Checks every expression of a table against its columns.
pub(super) fn validate(table: &TableDef, state: &State) -> Result<()> {
    for (position, column) in table.columns.iter().enumerate() {
        let Some(text) = column.expression() else { continue };
        let purpose = match column.formula {
            _ if column.is_hidden => Purpose::Index(index_of_hidden(table, position)),
            Some(Formula::Default(_)) => Purpose::Default(&column.name),
            _ => Purpose::Generated(&column.name),
        };
        validate_one(table, text, purpose, position, state)?;
    }
    let mut checks = table.checks.iter();
    checks.try_for_each(|it| validate_one(table, &it.expression, Purpose::Check(&it.name), usize::MAX, state))
}

/// Computed columns from `first_unknown` on have no value yet when the expression is evaluated.
pub(super) fn validate_one(
    table: &TableDef,
    text: &str,
    purpose: Purpose<'_>,
    first_unknown: usize,
    state: &State,
) -> Result<()> {
    for ast::ColumnName { name, .. } in mentions(text)?.columns {
        let position = table.column_position(&name).ok_or_else(|| match purpose {
            Purpose::Default(_) => errors::unknown_column(&name, "default value expression"),
            Purpose::Generated(_) => errors::unknown_column(&name, "generated column function"),
            Purpose::Index(_) => errors::unknown_column(&name, "functional index"),
            // MySQL words it otherwise for a table that exists.
            Purpose::Check(check) if table.id != 0 => {
                errors::unknown_column(&name, format_args!("check constraint {check} expression"))
            }
            Purpose::Check(check) => errors::check_refers_to_unknown(check, &name),
        })?;
        let column = &table.columns[position];
        if column.auto_increment {
            return Err(match purpose {
                Purpose::Default(name) => errors::default_refers_to_auto(name),
                Purpose::Generated(name) => errors::generated_refers_to_auto(name),
                Purpose::Index(name) => errors::functional_refers_to_auto(name),
                Purpose::Check(name) => errors::check_refers_to_auto(name),
            });
        }
        if position >= first_unknown && column.expression().is_some() {
            return Err(match purpose {
                Purpose::Default(name) => errors::default_refers_ahead(name),
                _ => errors::generated_refers_ahead(),
            });
        }
    }
    rules::bind(table, text, state).map(drop)
}

fn index_of_hidden(table: &TableDef, position: usize) -> &str {
    let index = table.indexes.iter().find(|index| index.columns.iter().any(|key| key.position == position));
    index.map_or("", |index| &index.name)
}

/// Why the column called `name` cannot be dropped from `table` or renamed, if something needs it.
pub(super) fn dependent_on(name: &str, table: &TableDef) -> Option<Error> {
    let needs = |column: &&ColumnDef| column.expression().is_some_and(|text| mentions_column(text, name));
    if let Some(column) = table.columns.iter().find(needs) {
        return Some(match column.formula {
            _ if column.is_hidden => errors::functional_needs_column(name),
            Some(Formula::Default(_)) => errors::default_needs_column(name, &table.name),
            _ => errors::generated_needs_column(name),
        });
    }
    let check = table.checks.iter().find(|check| mentions_column(&check.expression, name))?;
    Some(errors::check_needs_column(&check.name, name))
}

/// A check goes with its column, if it has only one.
pub(super) fn drop_checks_on(name: &str, table: &mut TableDef) {
    let is_alone = |printed: Printed<'_>| {
        !printed.columns.is_empty() && printed.columns.iter().all(|it| same_name(&it.name, name))
    };
    table.checks.retain(|check| !mentions(&check.expression).is_ok_and(is_alone));
}
