//! What becomes of the database `mysql` in a dump of another server.
//!
//! Its rows are that server's accounts and bookkeeping, in a layout that differs with each version. To fail on them
//! would stop the restore before the databases that follow, so they are skipped, and never in silence.

use varve_syntax::{RestoreStep, RestoredKind, Restoring, syntax_error};
use varve_types::access::Privileges;
use varve_types::{Level, Result};

use super::State;
use crate::access::Need;
use crate::errors;
use crate::outcome::Outcome;
use crate::system::mysql;

impl State {
    /// Only there can a statement that has a plan be part of such a restore.
    #[inline]
    pub(super) fn is_in_mysql_database(&self) -> bool {
        self.database.as_deref() == Some(mysql::DATABASE)
    }

    /// Skips the first statement of `sql` if it restores one of a server's own objects.
    pub(super) fn skip_system_restore(
        &mut self,
        sql: &[u8],
        multi_statements: bool,
    ) -> Result<Option<Outcome>> {
        let Some(restoring) = Restoring::read(sql, self.settings.sql_mode).filter(|it| self.is_of_system(it))
        else {
            return Ok(None);
        };
        self.clear_warnings();
        let (name, any_of) = (restoring.name.name.to_string(), privilege_for(restoring.step));
        let end = restoring.end()?;
        if end < sql.len() && !multi_statements {
            return Err(syntax_error(sql, end));
        }
        let (database, warning) = (mysql::DATABASE.to_owned(), errors::restore_skipped(&name));
        self.authorize(&[Need { any_of, database, name, owner: None, definer: None, view: None }])?;
        if !std::mem::replace(&mut self.has_skipped_restore, true) {
            tracing::warn!("connection {}: {}", self.connection.id, warning.message());
        }
        self.diagnostics.push(Level::Warning, warning);
        Ok(Some(Outcome { next_statement: (end < sql.len()).then_some(end), ..Outcome::default() }))
    }

    fn is_of_system(&self, Restoring { kind, name, .. }: &Restoring<'_>) -> bool {
        let is_inside = name.database.as_deref().or(self.database.as_deref()) == Some(mysql::DATABASE);
        match kind {
            RestoredKind::Database => name.database.is_none() && name.name == mysql::DATABASE,
            RestoredKind::Table => is_inside && mysql::is_table_of_any_server(&name.name),
            RestoredKind::Procedure => is_inside && mysql::MARIADB_PROCEDURES.contains(&&*name.name),
        }
    }
}

fn privilege_for(step: RestoreStep) -> Privileges {
    match step {
        RestoreStep::Drop => Privileges::DROP,
        RestoreStep::Create => Privileges::CREATE,
        RestoreStep::Lock => Privileges::LOCK_TABLES,
        RestoreStep::ToggleKeys => Privileges::ALTER,
        RestoreStep::Fill => Privileges::INSERT,
    }
}
