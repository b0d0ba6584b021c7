//! Applies the rows events of a binary log, for a replica or for the BINLOG statement.
//!
//! As in MySQL, foreign keys act and triggers do not: the log has what triggers did, and lacks what cascades did.

mod footprint;
mod search;
mod target;

use std::sync::Arc;

use foldhash::HashMap;
use varve_binlog::errors::damaged;
use varve_binlog::{Event, Kind, RowsEvent};
use varve_store::{Table, Transaction};
use varve_types::{Error, Result};

pub use footprint::Footprint;

use crate::rules::ForeignKeys;
use crate::session::State;
use footprint::include;
use target::Target;

/// Past this many, the tables that no statement is using are forgotten.
const MAX_IDLE_TARGETS: usize = 1024;

#[derive(Default)]
pub(crate) struct Replay {
    /// By the ids that table maps have given them.
    targets: HashMap<u64, Target>,
    /// It is not in the catalog yet.
    pub new_table: Option<Arc<Table>>,
    /// The ids of the tables that the present statement's deletions may have cascaded to. MySQL's
    /// `DELETE parent, child` can log a child after the parent whose cascade has removed it.
    cascaded: Vec<u32>,
}

/// For an event that holds something other than rows.
pub(crate) fn refusal(kind: Kind) -> Error {
    match kind {
        Kind::QUERY | Kind::INTVAR | Kind::RAND | Kind::USER_VAR => {
            Error::unsupported("statement-format logging. The source needs binlog_format = ROW")
        }
        Kind::PARTIAL_UPDATE_ROWS => {
            Error::unsupported("binlog_row_value_options = PARTIAL_JSON on the source")
        }
        Kind::XA_PREPARE => Error::unsupported("XA transactions"),
        Kind::INCIDENT => {
            Error::new(13119, "HY000", "The source reports an incident: its log lacks some changes")
        }
        other => Error::unsupported(format_args!("binary log events of kind {} ({})", other.0, other.name())),
    }
}

impl Replay {
    #[inline]
    pub fn apply(&mut self, event: &Event<'_>, state: &State, transaction: &mut Transaction) -> Result<()> {
        let new_table = self.new_table.clone();
        let mut cascaded = std::mem::take(&mut self.cascaded);
        if event.header.kind == Kind::TABLE_MAP {
            cascaded.clear();
        }
        self.take(event, state, |target, rows| {
            while !target.enter(transaction)? {
                target.renew(new_table.as_ref(), state)?;
            }
            transaction.skips_foreign_keys = rows.skips_foreign_keys;
            let deletes = rows.after.is_none();
            target.apply(rows, deletes && cascaded.contains(&target.table.def().id), state, transaction)?;
            if deletes && !rows.ends_statement && !rows.skips_foreign_keys {
                for table in target.foreign_keys.iter().flat_map(ForeignKeys::descendants) {
                    include(&mut cascaded, table.def().id);
                }
            }
            Ok(())
        })?;
        self.cascaded = cascaded;
        Ok(())
    }

    #[inline]
    pub fn trace(&mut self, event: &Event<'_>, state: &State, footprint: &mut Footprint) -> Result<()> {
        self.take(event, state, |target, rows| footprint.add(target, rows))
    }

    #[inline]
    fn take(
        &mut self,
        event: &Event<'_>,
        state: &State,
        use_rows: impl FnOnce(&mut Target, &RowsEvent<'_>) -> Result<()>,
    ) -> Result<()> {
        match event.header.kind {
            Kind::TABLE_MAP => {
                let map = event.table_map()?;
                if !self.targets.get(&map.id).is_some_and(|known| known.is_current(event.body)) {
                    let target = Target::new(event, self.new_table.as_ref(), state);
                    self.targets
                        .insert(map.id, target.map_err(|error| naming(map.database, map.name, error))?);
                }
                Ok(())
            }
            Kind::WRITE_ROWS | Kind::UPDATE_ROWS | Kind::DELETE_ROWS => {
                let rows = event.rows()?;
                // A statement can end in an event that has no table.
                if !rows.rows.is_empty() {
                    let target = self
                        .targets
                        .get_mut(&rows.table_id)
                        .ok_or_else(|| damaged("rows come with no table map"))?;
                    let used = use_rows(target, &rows);
                    used.map_err(|error| {
                        naming(&target.table.def().database, &target.table.def().name, error)
                    })?;
                }
                if rows.ends_statement && self.targets.len() > MAX_IDLE_TARGETS {
                    self.targets.clear();
                }
                Ok(())
            }
            Kind::XID | Kind::ROWS_QUERY => Ok(()),
            _ if event.header.is_ignorable() => Ok(()),
            other => Err(refusal(other)),
        }
    }
}

#[cold]
fn naming(database: &str, table: &str, error: Error) -> Error {
    Error::new(error.code(), "HY000", format!("table {database}.{table}: {}", error.message()))
}
