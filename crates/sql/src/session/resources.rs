//! A statement's dealings with its resource group: entering it, leaving it, and changing it.

use std::sync::Arc;
use std::time::Duration;

use varve_store::Place;
use varve_syntax::ast::{
    Expr, ExprKind, GroupAction, GroupStatement, ProgramStatement, ReplicationStatement, SetItem, ShowFilter,
    Statement,
};
use varve_types::Result;

use super::Session;
use crate::bind::has_subquery;
use crate::resources::{self, Shape};

/// What the client's present statement has of a group. Most have none of it.
pub(super) struct Stay {
    is_hinted: bool,
    _place: Option<Place>,
}

/// Those that only ask about the server, steer a session or end something never queue. They are how a client lets
/// go of its locks, and how an administrator clears a jam.
fn needs_place(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::Set(items) => items.iter().any(|item| match item {
            SetItem::User { .. } => true,
            SetItem::System { value, .. } => may_take_long(value),
            SetItem::Names { .. } | SetItem::CharacterSet(_) => false,
        }),
        Statement::Show(show) => has_long_filter(show.filter.as_ref()),
        Statement::Program(it) if let ProgramStatement::Show(_, filter) = &**it => {
            has_long_filter(filter.as_ref())
        }
        Statement::Replication(it) => !matches!(
            **it,
            ReplicationStatement::ShowFiles
                | ReplicationStatement::ShowPosition
                | ReplicationStatement::ShowEvents { .. }
                | ReplicationStatement::ShowReplicas(_)
                | ReplicationStatement::ShowReplicaStatus(_)
        ),
        Statement::Empty
        | Statement::Begin { .. }
        | Statement::Commit { .. }
        | Statement::Rollback { .. }
        | Statement::Savepoint(_)
        | Statement::RollbackToSavepoint(_)
        | Statement::ReleaseSavepoint(_)
        | Statement::UnlockTables
        | Statement::Use(_)
        | Statement::SetTransaction(_)
        | Statement::Kill { .. }
        | Statement::SteerJob { .. }
        | Statement::Flush(_)
        | Statement::Account(_)
        | Statement::ResourceGroup(_) => false,
        _ => true,
    }
}

fn may_take_long(expr: &Expr<'_>) -> bool {
    has_subquery(expr) || expr.any(&|it| matches!(it.kind, ExprKind::Call(_) | ExprKind::Routine(_)))
}

fn has_long_filter(filter: Option<&ShowFilter<'_>>) -> bool {
    matches!(filter, Some(ShowFilter::Where(condition)) if may_take_long(condition))
}

impl Session {
    /// For memory that the connection holds for its client, out of the server's work memory.
    pub fn reservation(&self) -> varve_store::Reservation {
        self.state.reservation()
    }

    /// For a statement whose plan is kept.
    #[inline]
    pub(super) fn enter_group_as(&mut self, shape: &Shape) -> Result<()> {
        if self.statement_label.is_none() && !self.state.programs.are_running() {
            self.statement_label = Some(Arc::clone(&shape.label));
        }
        self.enter_group(shape.group_hint.as_deref(), true)
    }

    pub(super) fn enter_group_with(&mut self, statement: &Statement<'_>, sql: &[u8]) -> Result<()> {
        let hint = match statement {
            // What it runs may have a hint.
            Statement::Program(it) if matches!(**it, ProgramStatement::Execute { .. }) => return Ok(()),
            Statement::Select(..)
            | Statement::Export(_)
            | Statement::Insert(_)
            | Statement::Update(_)
            | Statement::Delete(_)
            | Statement::Explain(..) => varve_syntax::group_hint(sql, self.state.settings.sql_mode),
            _ => None,
        };
        self.enter_group(hint.as_deref(), needs_place(statement))
    }

    /// May wait for a place. Only the first call for each of the client's statements counts.
    #[inline]
    fn enter_group(&mut self, hint: Option<&str>, needs_place: bool) -> Result<()> {
        if hint.is_some() || self.state.connection.signal.with_group(|group| group.limits_statements()) {
            self.submit_to_group(hint, needs_place)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn submit_to_group(&mut self, hint: Option<&str>, needs_place: bool) -> Result<()> {
        let (state, signal) = (&self.state, &self.state.connection.signal);
        if self.stay.is_some() {
            return Ok(());
        }
        let is_hinted =
            hint.is_some_and(|name| !state.programs.are_running() && state.follow_group_hint(name));
        let stay = self.stay.insert(Stay { is_hinted, _place: None });
        let group = signal.with_group(Arc::clone);
        let def = group.def();
        // Writers that wait for its read lock may be holding all the places.
        if needs_place && def.max_statements > 0 && state.read_lock.is_none() {
            stay._place = group.admit(signal, state.store().scheduler())?;
        }
        if def.run_time_millis > 0 {
            signal.limit_time(Duration::from_millis(def.run_time_millis));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn leave_group(&mut self) {
        if self.stay.take().is_some_and(|stay| stay.is_hinted) {
            self.state.instance.regroup(&self.state.connection, |membership| membership.hinted = None);
        }
    }

    /// A read-only server allows it: groups are not replicated, so a replica must be able to make its own.
    pub(super) fn group_statement(&mut self, statement: &GroupStatement) -> Result<()> {
        if !matches!(statement.action, GroupAction::Set { .. }) {
            self.transactions.commit_implicitly()?;
            self.transactions.check_not_read_only(&self.state.settings)?;
        }
        resources::change(statement, &self.state)
    }
}
