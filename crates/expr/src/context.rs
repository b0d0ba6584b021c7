//! What an expression needs from outside itself, when it is built and when it is evaluated.

use std::time::Duration;

use bumpalo::Bump;
use varve_types::temporal::Clock;
use varve_types::{Collation, Datum, Decimal, Diagnostics, Result, SqlMode, SqlType, Value};

use crate::{CipherMode, Locale, RandomSequences};

/// The session's settings that an expression is built with. A cached plan is valid only under the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Settings {
    pub sql_mode: SqlMode,
    /// The connection's collation, which a number takes when it becomes a string.
    pub collation: Collation,
    /// `div_precision_increment`
    pub division_digits: u8,
    pub group_concat_max_len: u32,
    /// `default_week_format`
    pub week_mode: u8,
    /// `lc_time_names`
    pub locale: Locale,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            sql_mode: SqlMode::DEFAULT,
            collation: Collation::DEFAULT,
            division_digits: Decimal::DIVISION_DIGITS,
            group_concat_max_len: 1024,
            week_mode: 0,
            locale: Locale::default(),
        }
    }
}

/// One execution of a statement. It is cheap to make anew, as after resetting the arena.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Each is NULL or a value of the type that its parameter was built with.
    pub params: &'a [Datum<'a>],
    /// Holds computed strings and decimals.
    pub arena: &'a Bump,
    pub diagnostics: &'a Diagnostics,
    pub session: &'a dyn SessionInfo,
    pub nesting: &'a dyn Nesting,
}

/// The queries around an expression and inside it.
pub trait Nesting {
    fn outer(&self, index: usize) -> Datum<'_>;
    fn subquery<'a>(&self, id: usize, args: &[Datum<'_>], arena: &'a Bump) -> Result<Datum<'a>>;
    fn routine(&self, id: u32, args: &[Datum<'_>]) -> Result<Value>;
}

/// For an expression that has no subquery and is in none.
pub struct Unnested;

impl Nesting for Unnested {
    fn outer(&self, _: usize) -> Datum<'_> {
        unreachable!("only a subquery has outer values")
    }

    fn subquery<'a>(&self, _: usize, _: &[Datum<'_>], _: &'a Bump) -> Result<Datum<'a>> {
        Err(varve_types::Error::unsupported("a subquery in this place"))
    }

    fn routine(&self, _: u32, _: &[Datum<'_>]) -> Result<Value> {
        Err(varve_types::Error::unsupported("a stored function in this place"))
    }
}

impl Context<'_> {
    /// Called before a string of `bytes` is computed. Each is within `max_allowed_packet`, but a short
    /// statement can ask for thousands, so this bounds their sum and gives KILL its chance.
    #[inline]
    pub(crate) fn admit(&self, bytes: usize) -> Result<()> {
        const NEGLIGIBLE_BYTES: usize = 1 << 10;
        if bytes <= NEGLIGIBLE_BYTES {
            return Ok(());
        }
        self.session.reserve(self.arena.allocated_bytes().saturating_add(bytes))?;
        self.session.check_interrupt()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variable {
    /// `assigned` says that the statement also sets the variable, so that it can change from row to row.
    User {
        name: String,
        assigned: bool,
    },
    System {
        name: String,
        global: bool,
    },
}

/// The connection, as expressions see it.
pub trait SessionInfo: Clock {
    fn database(&self) -> Option<&str>;
    /// `name@host` as the client logged in.
    fn user(&self) -> String;
    /// `name@host` of the account that the login matched.
    fn current_user(&self) -> String;
    fn current_roles(&self) -> Option<String> {
        None
    }
    fn version(&self) -> &str;
    fn connection_id(&self) -> u64;
    fn last_insert_id(&self) -> u64;
    /// For `LAST_INSERT_ID(value)`.
    fn set_last_insert_id(&self, id: u64);
    fn row_count(&self) -> i64;
    fn found_rows(&self) -> u64;
    fn max_allowed_packet(&self) -> usize;
    /// `div_precision_increment`
    fn division_digits(&self) -> u8;
    fn cipher_mode(&self) -> CipherMode;
    fn server_id(&self) -> u32;
    /// Cleared after each statement.
    fn random_sequences(&self) -> &RandomSequences;
    /// The present value, which the caller converts to the type that the expression was built with.
    fn variable(&self, variable: &Variable) -> Result<Value>;
    fn set_user_variable(&self, name: &str, value: Datum<'_>, ty: SqlType) -> Result<()>;
    /// Fails unless the memory budget can spare this much for the statement's computed values.
    fn reserve(&self, bytes: usize) -> Result<()>;
    fn named_lock(&self, request: crate::LockRequest) -> Result<Option<u64>>;
    /// A file's contents, unless it is out of the session's reach.
    fn load_file(&self, _name: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
    /// Waits until the server has executed them all, and returns false if the time ran out.
    fn await_gtids(&self, _: &varve_binlog::GtidSet, _timeout: Duration) -> Result<bool> {
        Err(varve_types::Error::unsupported("WAIT_FOR_EXECUTED_GTID_SET in this place"))
    }
    /// Fails if the statement was killed or has run out of time.
    fn check_interrupt(&self) -> Result<()>;
    /// Waits, and returns false if interrupted before the time was up.
    fn sleep(&self, duration: Duration) -> Result<bool>;
}
