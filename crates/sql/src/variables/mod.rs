//! System variables: their values, and the rules for reading and setting them.
//!
//! `table` and `replication` declare each one. A variable that Varve cannot vary still reads as in MySQL, and can
//! be set only to the value that it has.

mod declare;
mod hints;
mod input;
mod replication;
mod settings;
mod table;

use varve_syntax::ast::Scope;
use varve_types::temporal::Clock;
use varve_types::{Collation, Datum, Decimal, Result, Value};

pub(crate) use hints::Hints;
pub(crate) use settings::Settings;

use crate::errors;
use crate::instance::{Config, Instance};
use crate::session::State;
use input::Input;

/// Everything that a variable's value can come from.
struct Source<'a> {
    settings: &'a Settings,
    instance: &'a Instance,
    config: &'a Config,
    database_collation: Collation,
    last_insert_id: u64,
    now: i64,
    /// Of the statement before this one.
    warning_count: u64,
    error_count: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Setting {
    Null,
    Switch(bool),
    Number(u64),
    /// Seconds, given in microseconds.
    Seconds(i64),
    Text(String),
}

impl Setting {
    /// As `@@name` gives it.
    pub fn into_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Switch(on) => Value::Int(on.into()),
            Self::Number(number) => Value::UInt(number),
            Self::Seconds(micros) => Value::Decimal(Decimal::new(micros.into(), 6)),
            Self::Text(text) => Value::Bytes(text.into_bytes()),
        }
    }

    /// As SHOW VARIABLES gives it.
    pub fn into_text(self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Switch(on) => if on { "ON" } else { "OFF" }.to_owned(),
            Self::Number(number) => number.to_string(),
            Self::Seconds(_) => self.into_value().as_datum().to_text(),
            Self::Text(text) => text,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Both,
    Global,
    Session,
    /// A session copies the global value when it starts, and cannot change it.
    Inherited,
}

#[derive(Clone, Copy)]
enum Change {
    /// Read-only in MySQL too.
    Never,
    /// Any other value is refused by name.
    OnlyToSame,
    By(fn(&mut Settings, &Input<'_>) -> Result<()>),
}

pub(crate) struct Variable {
    pub name: &'static str,
    pub reach: Reach,
    get: fn(&Source<'_>) -> Setting,
    change: Change,
}

impl Variable {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        table::VARIABLES.iter().chain(replication::VARIABLES)
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let found = Self::all().find(|variable| variable.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| errors::unknown_variable(name))
    }

    /// Whether a read with this scope gets the global value.
    pub fn reads_global(&self, scope: Option<Scope>) -> Result<bool> {
        match (scope, self.reach) {
            (Some(Scope::Session), Reach::Global) => Err(errors::variable_is(self.name, "GLOBAL")),
            (Some(Scope::Session), _) => Ok(false),
            (None, reach) => Ok(reach == Reach::Global),
            (Some(_), Reach::Session) => Err(errors::variable_is(self.name, "SESSION")),
            (Some(_), _) => Ok(true),
        }
    }

    pub fn value_in(&self, settings: &Settings, state: &State) -> Setting {
        (self.get)(&Source {
            settings,
            instance: &state.instance,
            config: &state.instance.config,
            database_collation: state.database_collation(settings),
            last_insert_id: state.last_insert_id.get(),
            now: state.now(),
            warning_count: state.earlier_warnings,
            error_count: state.earlier_errors,
        })
    }

    pub fn value(&self, is_global: bool, state: &State) -> Setting {
        match is_global {
            true => self.value_in(&state.instance.settings.read(), state),
            false => self.value_in(&state.settings, state),
        }
    }

    /// Stores `value` in `settings`, which are the global ones or a session's.
    pub fn set(
        &self,
        value: Datum<'_>,
        is_global: bool,
        settings: &mut Settings,
        state: &State,
    ) -> Result<()> {
        let input = Input { name: self.name, value, state };
        match (self.change, self.reach, is_global) {
            (Change::Never, ..) => Err(errors::variable_is(self.name, "read only")),
            (_, Reach::Global, false) => Err(errors::variable_is_global(self.name)),
            (_, Reach::Inherited, false) => Err(errors::session_variable_is_fixed(self.name)),
            (_, Reach::Session, true) => Err(errors::variable_is_session(self.name)),
            (Change::By(set), ..) => set(settings, &input),
            (Change::OnlyToSame, ..) if input.equals(&self.value_in(settings, state))? => Ok(()),
            (Change::OnlyToSame, ..) => Err(input.unsupported()),
        }
    }
}
