//! A session to evaluate in, and the expressions that depend on one.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use bumpalo::Bump;
use varve_expr::{self as expr, Context, SessionInfo, Variable};
use varve_types::temporal::{Clock, TimeZone};
use varve_types::{Datum, Diagnostics, Error, Result, SqlMode, SqlType, Value};

use crate::binder::Binder;

#[derive(Default)]
pub struct Session {
    pub arena: Bump,
    pub diagnostics: Diagnostics,
    pub sql_mode: SqlMode,
    pub killed: bool,
    pub random_sequences: expr::RandomSequences,
    pub last_insert_id: Cell<u64>,
    pub slept: Cell<Duration>,
    pub variables: RefCell<HashMap<String, Value>>,
}

impl Session {
    pub fn context<'a>(&'a self, params: &'a [Datum<'a>]) -> Context<'a> {
        Context {
            params,
            arena: &self.arena,
            diagnostics: &self.diagnostics,
            session: self,
            nesting: &expr::Unnested,
        }
    }

    /// The value as text, or the error's number.
    pub fn select(&self, sql: &str) -> Result<String, u16> {
        let mut binder = Binder::default();
        binder.settings.sql_mode = self.sql_mode;
        let text = binder.bind(sql).and_then(|expr| Ok(expr.eval(&[], &self.context(&[]))?.to_text()));
        text.map_err(|error| error.code())
    }
}

impl Clock for Session {
    fn sql_mode(&self) -> SqlMode {
        self.sql_mode
    }

    fn time_zone(&self) -> &TimeZone {
        &TimeZone::Offset(0)
    }

    fn now(&self) -> i64 {
        0
    }
}

impl SessionInfo for Session {
    fn named_lock(&self, _: expr::LockRequest) -> Result<Option<u64>> {
        Err(Error::unsupported("locks outside a server"))
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        if bytes > 256 << 20 { Err(Error::new(3170, "HY000", "out of memory")) } else { Ok(()) }
    }

    fn database(&self) -> Option<&str> {
        None
    }

    fn user(&self) -> String {
        "ada@localhost".into()
    }

    fn current_user(&self) -> String {
        "ada@%".into()
    }

    fn version(&self) -> &str {
        "8.4.0"
    }

    fn connection_id(&self) -> u64 {
        7
    }

    fn last_insert_id(&self) -> u64 {
        self.last_insert_id.get()
    }

    fn set_last_insert_id(&self, id: u64) {
        self.last_insert_id.set(id);
    }

    fn row_count(&self) -> i64 {
        -1
    }

    fn found_rows(&self) -> u64 {
        3
    }

    fn max_allowed_packet(&self) -> usize {
        64 << 20
    }

    fn division_digits(&self) -> u8 {
        expr::Settings::default().division_digits
    }

    fn cipher_mode(&self) -> expr::CipherMode {
        expr::CipherMode::DEFAULT
    }

    fn server_id(&self) -> u32 {
        1
    }

    fn random_sequences(&self) -> &expr::RandomSequences {
        &self.random_sequences
    }

    fn variable(&self, variable: &Variable) -> Result<Value> {
        let (Variable::User { name, .. } | Variable::System { name, .. }) = variable;
        Ok(self.variables.borrow().get(name).cloned().unwrap_or(Value::Null))
    }

    fn set_user_variable(&self, name: &str, value: Datum<'_>, _: SqlType) -> Result<()> {
        self.variables.borrow_mut().insert(name.into(), value.to_value());
        Ok(())
    }

    fn check_interrupt(&self) -> Result<()> {
        if self.killed { Err(Error::new(1317, "70100", "Query execution was interrupted")) } else { Ok(()) }
    }

    fn sleep(&self, duration: Duration) -> Result<bool> {
        self.slept.set(duration);
        Ok(!self.killed)
    }
}

#[test]
fn information_functions_read_the_session() {
    let all = "CONCAT_WS(' ', ISNULL(DATABASE()), USER(), CURRENT_USER, VERSION(), CONNECTION_ID(), ROW_COUNT(), FOUND_ROWS())";
    assert_eq!(Session::default().select(all).unwrap(), "1 ada@localhost ada@% 8.4.0 7 -1 3");
}

#[test]
fn last_insert_id_keeps_its_argument() {
    let session = Session::default();
    assert_eq!(session.select("LAST_INSERT_ID(41) + 1").unwrap(), "42");
    assert_eq!(session.select("LAST_INSERT_ID()").unwrap(), "41");
}

#[test]
fn sleep_waits_through_the_session_and_tells_of_an_interruption() {
    let session = Session::default();
    assert_eq!(session.select("SLEEP(0.25)").unwrap(), "0");
    assert_eq!(session.slept.get(), Duration::from_millis(250));
    assert_eq!(Session { killed: true, ..session }.select("SLEEP(1e300)").unwrap(), "1");
}

#[test]
fn sql_mode_changes_operators() {
    let session = Session {
        sql_mode: SqlMode::NO_UNSIGNED_SUBTRACTION | SqlMode::NO_BACKSLASH_ESCAPES,
        ..Session::default()
    };
    assert_eq!(session.select("CAST(0 AS UNSIGNED) - 1").unwrap(), "-1");
    assert_eq!(session.select(r"'\a' LIKE '\_'").unwrap(), "1");
    assert_eq!(session.select("1 / 0").unwrap(), "NULL");
    assert_eq!(session.diagnostics.count(), 0);
}

#[test]
fn a_strict_change_turns_warnings_into_errors() {
    let session = Session::default();
    session.diagnostics.set_strict(true);
    assert_eq!(session.select("1 / 0"), Err(1365));
    assert_eq!(session.select("'1x' + 1"), Err(1292));
}

#[test]
fn an_assigned_variable_is_read_anew_and_in_its_static_type() {
    let session = Session::default();
    let cx = session.context(&[]);
    let read =
        expr::variable(Variable::User { name: "n".into(), assigned: true }, SqlType::BIGINT).specialize(&cx);
    assert_eq!(read.eval(&[], &cx), Ok(Datum::Null));
    let assign = expr::assign_user_variable("n".into(), expr::constant(Value::Double(2.0))).specialize(&cx);
    assert_eq!(read.eval(&[], &cx), Ok(Datum::Null));
    assert_eq!(assign.eval(&[], &cx), Ok(Datum::Double(2.0)));
    assert_eq!(read.eval(&[], &cx), Ok(Datum::Int(2)));
}
