//! Errors and warnings as programs see them: which handler takes one, SIGNAL, RESIGNAL and GET DIAGNOSTICS.

use varve_syntax::ast::{Condition, Expr, GetDiagnostics, Handler, Signal};
use varve_types::{Charset, Collation, ColumnMeta, Error, Level, Result, SqlType, Value, Warning};

use super::sinks::deliver;
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::session::State;

const MAX_MESSAGE_CHARS: usize = 128;
const MAX_ITEM_CHARS: usize = 64;
const ITEM: SqlType = SqlType::varchar(512);

/// What a running handler was started for.
pub(super) struct Caught {
    pub condition: Warning,
    /// All those of the statement that raised it.
    pub conditions: Vec<Warning>,
    pub row_count: i64,
}

/// The most exact of one block's handlers for a condition, and of equals the first.
pub(super) fn handler_for<'h>(
    handlers: &'h [Handler],
    Warning { level, error }: &Warning,
) -> Option<&'h Handler> {
    let class = &error.sql_state()[..2];
    let vagueness = |condition: &Condition| match condition {
        Condition::Code(code) => (*code == u64::from(error.code())).then_some(0),
        Condition::SqlState(state) => (state == error.sql_state()).then_some(1),
        Condition::Warning => (class == "01" || *level == Level::Warning).then_some(2),
        Condition::NotFound => (class == "02").then_some(2),
        Condition::Exception => (*level == Level::Error && !matches!(class, "01" | "02")).then_some(2),
    };
    let fits = handlers.iter().filter_map(|it| Some((it.conditions.iter().filter_map(vagueness).min()?, it)));
    fits.min_by_key(|(vagueness, _)| *vagueness).map(|(_, handler)| handler)
}

pub(super) fn signal(
    signal: &Signal<'_>,
    caught: Option<&Caught>,
    params: &[Param<'_>],
    state: &State,
) -> Result<Outcome> {
    let caught =
        signal.is_resignal.then(|| caught.ok_or_else(errors::resignal_outside_handler)).transpose()?;
    let Warning { level, error } = match (&signal.sql_state, caught) {
        (Some(sql_state), caught) => of_state(sql_state, caught.map(|it| it.condition.error.message())),
        (None, Some(caught)) => caught.condition.clone(),
        (None, None) => return Err(errors::resignal_outside_handler()),
    };
    if let Some(Caught { condition, conditions, .. }) = caught {
        // Without a state of its own, the new condition takes the place of the one that was caught.
        let replaced =
            conditions.iter().rposition(|it| it == condition).filter(|_| signal.sql_state.is_none());
        let kept = conditions.iter().enumerate().filter(|(at, _)| Some(*at) != replaced);
        state.diagnostics.restore(kept.map(|(_, it)| it.clone()));
    }
    let (mut code, mut message, mut items) =
        (error.code(), error.message().to_owned(), error.items().to_vec());
    for (item, value) in &signal.items {
        let text =
            text_of(value, params, state)?.ok_or_else(|| errors::wrong_variable_value(item, "NULL"))?;
        match *item {
            "MYSQL_ERRNO" => {
                let number = text.trim().parse().ok().filter(|&number| number > 0);
                code = number.ok_or_else(|| errors::wrong_variable_value(item, &text))?;
            }
            "MESSAGE_TEXT" => message = fitted(item, text, MAX_MESSAGE_CHARS, state)?,
            _ => {
                items.retain(|(other, _)| other != item);
                items.push((item, fitted(item, text, MAX_ITEM_CHARS, state)?));
            }
        }
    }
    let error = Error::with_items(code, error.sql_state().to_owned().into(), message, items);
    if level == Level::Error {
        return Err(error);
    }
    state.diagnostics.push(level, error);
    Ok(Outcome::default())
}

/// The condition that SIGNAL raises if it sets no item.
fn of_state(sql_state: &str, message: Option<&str>) -> Warning {
    let (level, code, kind) = match &sql_state[..2] {
        "01" => (Level::Warning, 1642, "warning"),
        "02" => (Level::Error, 1643, "not found"),
        _ => (Level::Error, 1644, "exception"),
    };
    let message = message.map_or_else(|| format!("Unhandled user-defined {kind} condition"), str::to_owned);
    let items = vec![("CLASS_ORIGIN", String::new()), ("SUBCLASS_ORIGIN", String::new())];
    Warning { level, error: Error::with_items(code, sql_state.to_owned().into(), message, items) }
}

fn text_of(value: &Expr<'_>, params: &[Param<'_>], state: &State) -> Result<Option<String>> {
    let (value, ty) = state.evaluate_typed(value, params)?;
    let from = ty.collation().map_or(Charset::Utf8mb4, Collation::charset);
    let in_utf8 =
        |text: &[u8]| String::from_utf8_lossy(&Charset::Utf8mb4.convert(text, from).text).into_owned();
    Ok((value != Value::Null).then(|| value.as_datum().with_text(in_utf8)))
}

fn fitted(item: &str, mut text: String, max_chars: usize, state: &State) -> Result<String> {
    if let Some((end, _)) = text.char_indices().nth(max_chars) {
        if state.settings.sql_mode.is_strict() {
            return Err(errors::item_too_long(item));
        }
        state.diagnostics.push(Level::Warning, errors::item_truncated(item));
        text.truncate(end);
    }
    Ok(text)
}

pub(super) fn get(
    get: &GetDiagnostics<'_>,
    caught: Option<&Caught>,
    params: &[Param<'_>],
    state: &State,
    sink: &mut dyn RowSink,
) -> Result<Outcome> {
    let (conditions, row_count) = match caught {
        _ if !get.is_stacked => (state.diagnostics.warnings(), state.row_count),
        Some(caught) => (caught.conditions.clone(), caught.row_count),
        None => return Err(errors::stacked_outside_handler()),
    };
    let mut chosen = None;
    if let Some(number) = &get.condition {
        let number = text_of(number, params, state)?.and_then(|text| text.trim().parse::<usize>().ok());
        chosen = number.and_then(|number| conditions.get(number.checked_sub(1)?));
        if chosen.is_none() {
            // The statement itself succeeds.
            state.diagnostics.push(Level::Error, errors::invalid_condition_number());
            return Ok(Outcome::default());
        }
    }
    let value_of = |item| match (chosen, item) {
        (None, "ROW_COUNT") => (Value::Int(row_count), SqlType::BIGINT),
        (None, _) => (Value::Int(conditions.len() as i64), SqlType::BIGINT),
        (Some(condition), "MYSQL_ERRNO") => (Value::Int(condition.error.code().into()), SqlType::BIGINT),
        (Some(condition), item) => (Value::Bytes(item_of(&condition.error, item).into()), ITEM),
    };
    let values: Vec<_> = get.items.iter().map(|(item, _)| value_of(item)).collect();
    let outputs = get.items.iter().zip(&values);
    let outputs = outputs.map(|((item, variable), (value, ty))| {
        (variable, ColumnMeta::computed(*item, *ty, true), value.as_datum())
    });
    deliver(outputs, state, sink).map(|()| Outcome::default())
}

fn item_of<'e>(error: &'e Error, item: &str) -> &'e str {
    let state = error.sql_state();
    let is_standard = matches!(state.as_bytes()[0], b'0'..=b'4' | b'A'..=b'H');
    match item {
        _ if let Some((_, given)) = error.items().iter().find(|(name, _)| *name == item) => given,
        "RETURNED_SQLSTATE" => state,
        "MESSAGE_TEXT" => error.message(),
        "CLASS_ORIGIN" | "SUBCLASS_ORIGIN" if is_standard => "ISO 9075",
        "SUBCLASS_ORIGIN" if state.ends_with("000") => "ISO 9075",
        "CLASS_ORIGIN" | "SUBCLASS_ORIGIN" => "MySQL",
        _ => "",
    }
}
