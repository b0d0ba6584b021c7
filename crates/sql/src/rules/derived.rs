//! Computing a virtual column for a row that is older than it, so that adding one is instant.
//!
//! Whoever reads the row must get the same value, so the expression is bound and run under default settings.

use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use varve_expr::{CipherMode, Context, LockRequest, RandomSequences, SessionInfo, Unnested, Variable};
use varve_store::{ColumnDef, Derive, TableDef};
use varve_types::temporal::{Clock, TimeZone};
use varve_types::{Datum, Diagnostics, Error, Result, SqlMode, SqlType, Value};

use super::Computed;
use crate::instance::Instance;
use crate::session::State;
use crate::variables::Settings;

/// Gives the store the function of each of the table's columns that has a derivation.
pub(crate) fn provide_derivations(table: &TableDef, instance: &Arc<Instance>) -> Result<()> {
    for column in &table.columns {
        let (Some(derivation), Some(text)) = (&column.derivation, column.expression()) else { continue };
        let input = |id: &u32| table.columns.iter().find(|input| input.id == *id).cloned();
        let columns: Vec<ColumnDef> = derivation.inputs.iter().filter_map(input).collect();
        let inputs =
            TableDef { columns, indexes: Vec::new(), clusters_by_unique_key: false, ..table.clone() };
        let state = State::of_no_client(instance);
        let column = ColumnDef { derivation: None, ..column.clone() };
        let computed = Computed::new(0, &column, text, &inputs, &state)?;
        derivation.provide(Box::new(Derived { computed, settings: state.settings.clone() }));
    }
    Ok(())
}

struct Derived {
    computed: Computed,
    settings: Settings,
}

impl Derive for Derived {
    /// As in MySQL, a value that does not fit the column becomes the nearest that does.
    fn derive<'a>(&self, inputs: &[Datum<'_>], arena: &'a Bump) -> Result<Datum<'a>> {
        let session = &NoSession { settings: &self.settings, random_sequences: RandomSequences::default() };
        let cx =
            Context { params: &[], arena, diagnostics: &Diagnostics::default(), session, nesting: &Unnested };
        Ok(self.computed.eval(inputs, 1, &cx)?.copy_into(arena))
    }
}

/// A generated column may call no function that asks about its session, so only the settings matter.
struct NoSession<'a> {
    settings: &'a Settings,
    random_sequences: RandomSequences,
}

fn needs_session<T>() -> Result<T> {
    Err(Error::unsupported("a virtual column that depends on its session"))
}

impl Clock for NoSession<'_> {
    fn sql_mode(&self) -> SqlMode {
        self.settings.sql_mode
    }

    fn time_zone(&self) -> &TimeZone {
        &self.settings.time_zone
    }

    fn now(&self) -> i64 {
        0
    }
}

impl SessionInfo for NoSession<'_> {
    fn database(&self) -> Option<&str> {
        None
    }

    fn user(&self) -> String {
        String::new()
    }

    fn current_user(&self) -> String {
        String::new()
    }

    fn version(&self) -> &str {
        crate::SERVER_VERSION
    }

    fn connection_id(&self) -> u64 {
        0
    }

    fn last_insert_id(&self) -> u64 {
        0
    }

    fn set_last_insert_id(&self, _: u64) {}

    fn row_count(&self) -> i64 {
        0
    }

    fn found_rows(&self) -> u64 {
        0
    }

    fn max_allowed_packet(&self) -> usize {
        self.settings.max_allowed_packet as usize
    }

    fn division_digits(&self) -> u8 {
        self.settings.div_precision_increment as u8
    }

    fn cipher_mode(&self) -> CipherMode {
        self.settings.cipher_mode
    }

    fn server_id(&self) -> u32 {
        0
    }

    fn random_sequences(&self) -> &RandomSequences {
        &self.random_sequences
    }

    fn variable(&self, _: &Variable) -> Result<Value> {
        needs_session()
    }

    fn set_user_variable(&self, _: &str, _: Datum<'_>, _: SqlType) -> Result<()> {
        needs_session()
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        if bytes <= self.max_allowed_packet() {
            Ok(())
        } else {
            Err(Error::unsupported("a virtual column whose value takes more memory than a packet"))
        }
    }

    fn named_lock(&self, _: LockRequest) -> Result<Option<u64>> {
        needs_session()
    }

    fn check_interrupt(&self) -> Result<()> {
        Ok(())
    }

    fn sleep(&self, _: Duration) -> Result<bool> {
        needs_session()
    }
}
