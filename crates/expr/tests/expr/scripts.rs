//! Runs the scripts in `tests/scripts`, whose answers `tests/record.py` took from MySQL.
//!
//! ```text
//! column k int = 1, 2, NULL, 4    adds a column to the four rows of table t
//! t.k + 1 ==> int? '2' '3' NULL '5'    the type (? if nullable), the values, and after ! the first warning
//! store tinyint := 300 ==> …    an assignment, under a strict sql_mode and, after |, under a lenient one
//! ```
//!
//! Each expression runs with its literals as constants and as parameters, both specialized and not.

use varve_expr::Expr;
use varve_types::{
    Collation, Datum, Destination, IntWidth, Level, Result, SqlMode, SqlType, TextSize, Value,
    convert_for_column, recode_for_column,
};

use crate::binder::{Binder, Column};
use crate::session::Session;

const ROWS: usize = 4;
/// These messages quote the expression, which Varve words in its own way.
const QUOTING: [&str; 5] =
    ["value is out of range in", "column 'CAST(", "Incorrect arguments", "for function", "specified for"];

/// Finds the type that prints as `text`.
fn parse_type(text: &str) -> SqlType {
    let (text, collation) = text.split_once(" collate ").unwrap_or((text, Collation::DEFAULT.name()));
    let mut sizes = text.split(['(', ',', ')']).filter_map(|size| size.parse::<u8>().ok());
    let (size, scale) = (sizes.next().unwrap_or(0), sizes.next().unwrap_or(0));
    let mut types = vec![SqlType::Float, SqlType::Double, SqlType::Decimal { precision: size, scale }];
    for width in [IntWidth::Tiny, IntWidth::Small, IntWidth::Medium, IntWidth::Int, IntWidth::Big] {
        types.extend([false, true].map(|unsigned| SqlType::Int { width, unsigned }));
    }
    for collation in [Collation::Binary, Collation::from_name(collation).unwrap()] {
        types.extend([
            SqlType::Char { chars: size.into(), collation },
            SqlType::VarChar { chars: size.into(), collation },
        ]);
        types.extend([TextSize::Tiny, TextSize::Regular].map(|size| SqlType::Text { size, collation }));
    }
    types.into_iter().find(|ty| ty.to_string() == text).unwrap()
}

fn type_name(expr: &Expr) -> String {
    let name = match expr.ty {
        SqlType::Null => "null".into(),
        SqlType::Int { unsigned, .. } => if unsigned { "unsigned" } else { "int" }.into(),
        SqlType::Decimal { scale, .. } => format!("decimal({scale})"),
        ty if let Some(collation) = ty.collation() => {
            collation.name().replace("utf8mb4_", "").replace("0900_ai", "ai")
        }
        ty => ty.to_string(),
    };
    name + if expr.nullable { "?" } else { "" }
}

fn show(value: Datum<'_>) -> String {
    let text = value.to_text();
    if value.is_null() {
        text
    } else if text.contains(|character: char| character.is_ascii_control() || character == '\u{FFFD}') {
        value.with_text(|bytes| bytes.iter().fold("0x".to_owned(), |hex, byte| format!("{hex}{byte:02x}")))
    } else {
        format!("'{text}'")
    }
}

fn condition(level: Level, code: u16, message: &str) -> String {
    let quoting = QUOTING.iter().any(|part| message.contains(part));
    format!("{} {code}{}", level.name(), if quoting { String::new() } else { format!(" {message}") })
}

fn answer(session: &Session, outcome: Result<String>) -> String {
    match (outcome, session.diagnostics.warnings().first()) {
        (Err(error), _) => condition(Level::Error, error.code(), error.message()),
        (Ok(values), None) => values,
        (Ok(values), Some(first)) => {
            format!("{values} ! {}", condition(first.level, first.error.code(), first.error.message()))
        }
    }
}

fn assign(sql: &str, ty: &SqlType, session: &Session) -> Result<Value> {
    let expr = Binder::default().bind(sql)?;
    let expr = if ty.is_string() { expr } else { expr.numeric() };
    let (value, at) = (expr.eval(&[], &session.context(&[]))?, Destination { column: "c", row: 1 });
    let value = recode_for_column(value, &expr.ty, ty, &at, &session.diagnostics, &session.arena)?;
    Ok(convert_for_column(value, ty, &at, &session.diagnostics, session, &session.arena)?.to_value())
}

fn store(ty: &str, sql: &str) -> String {
    let [strict, lenient] = [true, false].map(|strict| {
        let session = Session { sql_mode: SqlMode::EMPTY, ..Session::default() };
        session.diagnostics.set_strict(strict);
        answer(&session, assign(sql, &parse_type(ty), &session).map(|value| show(value.as_datum())))
    });
    if strict == lenient { strict } else { format!("{strict} | {lenient}") }
}

fn column(definition: &str, values: &str) -> Column {
    let (name, ty) = definition.split_once(' ').unwrap();
    let (ty, nullable) = (parse_type(ty.trim_end_matches(" not null")), !ty.ends_with(" not null"));
    let values = values.split(", ").map(|sql| assign(sql, &ty, &Session::default()).unwrap()).collect();
    Column { name: name.into(), ty, nullable, values }
}

/// The type's name and the values.
fn select(sql: &str, mut binder: Binder, specialized: bool, session: &Session) -> Result<(String, String)> {
    let expr = binder.bind(sql)?;
    let params: Vec<_> = binder.params.iter().flatten().map(Value::as_datum).collect();
    let cx = session.context(&params);
    let expr = if specialized { expr.specialize(&cx) } else { expr };
    let row = |index: usize| binder.columns.iter().map(|column| column.values[index].as_datum()).collect();
    let count = if sql.contains("t.") || sql.contains("(*)") { ROWS } else { 1 };
    let mut rows: Vec<Vec<_>> = (0..count).map(row).collect();
    if !binder.aggregates.is_empty() {
        let mut group = rows[0].clone();
        for aggregate in &binder.aggregates {
            let mut accumulator = aggregate.start();
            rows.iter().try_for_each(|row| aggregate.update(&mut accumulator, row, &cx).map(drop))?;
            group.push(aggregate.finish(&accumulator, cx.arena)?);
        }
        rows = vec![group];
    }
    let mut values = Vec::new();
    for row in &rows {
        let value = expr.eval(row, &cx)?;
        let variant = |value: Datum<'_>| std::mem::discriminant(&value.to_value());
        let fits = if value.is_null() {
            expr.nullable
        } else {
            variant(value) == variant(expr.ty.zero().as_datum())
        };
        assert!(fits, "{sql} gave {value:?} as a {}", type_name(&expr));
        values.push(show(value));
    }
    Ok((type_name(&expr), values.join(" ")))
}

/// The answer of each way to run the expression. The type may be wider with parameters, so is not checked.
fn answers(sql: &str, columns: &[Column]) -> [String; 4] {
    let mut constant_type = None;
    [(false, false), (false, true), (true, false), (true, true)].map(|(parameters, specialized)| {
        let binder =
            Binder { columns: columns.to_vec(), params: parameters.then(Vec::new), ..Binder::default() };
        let session = Session::default();
        let outcome = select(sql, binder, specialized, &session);
        answer(&session, outcome.map(|(ty, values)| format!("{} {values}", constant_type.get_or_insert(ty))))
    })
}

fn run(script: &str) {
    let (mut columns, mut wrong) = (Vec::new(), Vec::new());
    for line in script.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some((definition, values)) =
            line.strip_prefix("column ").and_then(|rest| rest.split_once(" = "))
        {
            columns.push(column(definition, values));
            continue;
        }
        let (case, expected) = line.split_once(" ==> ").expect("every case has a recorded answer");
        let found = match case.strip_prefix("store ").and_then(|rest| rest.split_once(" := ")) {
            Some((ty, sql)) => vec![store(ty, sql)],
            None => answers(case, &columns).into(),
        };
        if let Some(way) = found.iter().position(|found| found != expected) {
            wrong.push(format!("{line}\n    way {way} gave {}", found[way]));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

macro_rules! scripts {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            run(include_str!(concat!("../scripts/", stringify!($name), ".txt")));
        }
    )*};
}

scripts!(
    aggregates, arithmetic, assignment, casts, charsets, control, decimals, encodings, numbers, predicates,
    regexps, strings
);
