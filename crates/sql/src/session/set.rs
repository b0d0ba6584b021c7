//! SET. A statement with several assignments makes all of them or none.

use varve_store::Isolation;
use varve_syntax::ast::{AccessMode, Expr, ExprKind, IsolationLevel, Scope, SetItem, SetTransaction};
use varve_types::{Collation, Error, Result, Value};

use super::Session;
use super::transaction::Next;
use crate::charsets::chosen_collation;
use crate::errors;
use crate::parameters::Param;
use crate::variables::{Reach, Settings, Variable};

/// The outcome of a SET, before it takes effect.
struct Draft {
    session: Settings,
    next: Next,
    global: Vec<(&'static Variable, Value)>,
    assigned: Vec<&'static Variable>,
}

impl Session {
    pub(super) fn set(&mut self, items: &[SetItem<'_>], sql: &[u8], params: &[Param<'_>]) -> Result<()> {
        let (mut user_values, mut held) = (Vec::new(), self.state.reservation());
        for item in items {
            if let SetItem::User { name, value } = item {
                let (value, ty) = self.scalar(value, sql, params)?;
                held.grow(value.as_datum().with_text(<[u8]>::len))?;
                user_values.push((name, value, ty));
            }
        }
        let mut draft = Draft {
            session: self.state.settings.clone(),
            next: self.transactions.next,
            global: Vec::new(),
            assigned: Vec::new(),
        };
        for item in items {
            if matches!(item, SetItem::Names { .. } | SetItem::CharacterSet(_)) {
                for name in ["character_set_client", "character_set_connection", "character_set_results"] {
                    draft.assigned.push(Variable::named(name)?);
                }
            }
            match item {
                SetItem::System { variable, value } => {
                    self.set_system(
                        Variable::named(&variable.name)?,
                        variable.scope,
                        value,
                        sql,
                        params,
                        &mut draft,
                    )?;
                }
                SetItem::User { .. } => {}
                SetItem::Names { charset, collation } => {
                    let chosen = chosen_collation(charset.as_deref(), collation.as_deref())?;
                    draft.session.set_names(chosen.unwrap_or(Collation::DEFAULT));
                }
                SetItem::CharacterSet(charset) => {
                    draft
                        .session
                        .set_names(chosen_collation(charset.as_deref(), None)?.unwrap_or(Collation::DEFAULT));
                    draft.session.collation = self.state.database_collation(&draft.session);
                }
            }
        }
        if !draft.global.is_empty() {
            self.set_global(&draft.global)?;
        }
        let state = &self.state;
        drop(held);
        for (name, value, ty) in user_values {
            state.user_variables.borrow_mut().set(name, value, ty)?;
        }
        if draft.session.autocommit && !state.settings.autocommit {
            self.transactions.commit_implicitly()?;
        }
        if let Some(id) = draft.session.new_insert_id.take() {
            state.last_insert_id.set(id);
        }
        self.transactions.next = draft.next;
        self.state.settings = draft.session;
        if draft.assigned.iter().any(|variable| variable.name == "gtid_next") {
            self.transactions.give_origin(self.state.origin_of_next());
        }
        draft.assigned.into_iter().for_each(|variable| self.state.track_variable(variable));
        Ok(())
    }

    fn set_global(&self, assignments: &[(&'static Variable, Value)]) -> Result<()> {
        let (state, instance) = (&self.state, &self.state.instance);
        let assigned = |before: &Settings| {
            let mut after = before.clone();
            assignments
                .iter()
                .try_for_each(|(variable, value)| variable.set(value.as_datum(), true, &mut after, state))?;
            if !after.log.guards_alike(&before.log) {
                instance.refuse_in_set("changes to read_only and to semi-sync")?;
            }
            Result::Ok(after)
        };
        // What may wait is done outside the lock, which every new connection needs.
        let (before, earlier_warnings) = (instance.settings.read().clone(), state.diagnostics.warnings());
        let _quiet = (assigned(&before)?.log.read_only > before.log.read_only)
            .then(|| self.outwait_commits())
            .transpose()?;
        // The assignments are made again below, and warn again.
        state.diagnostics.restore(earlier_warnings);
        for (_, value) in assignments.iter().filter(|(variable, _)| variable.name == "gtid_purged") {
            state.set_purged(&value.as_datum().to_text())?;
        }

        let mut global = instance.settings.write();
        let changed = assigned(&global)?;
        if instance.is_log_server() && changed.log.is_semi_sync {
            return Err(varve_types::Error::unsupported("rpl_semi_sync_source_enabled on a log server"));
        }
        if changed.slow_query_log != global.slow_query_log {
            instance.slow_log.switch(changed.slow_query_log)?;
        }
        let changes_log = changed.log != global.log;
        if changes_log {
            instance.store.keep_settings(changed.log)?;
        }
        *global = changed;
        drop(global);
        instance.replication().filter(|_| changes_log).map_or(Ok(()), |it| it.settings_changed())
    }

    fn set_system(
        &mut self,
        variable: &'static Variable,
        scope: Option<Scope>,
        value: &Expr<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        draft: &mut Draft,
    ) -> Result<()> {
        let state = &self.state;
        let is_global = is_global(scope)?;
        let value = match value.kind {
            ExprKind::Default if variable.name == "timestamp" => Value::Int(0),
            ExprKind::Default if variable.reach == Reach::Session => {
                variable.value_in(&Settings::default(), state).into_value()
            }
            ExprKind::Default if is_global => variable.value_in(&Settings::default(), state).into_value(),
            ExprKind::Default => variable.value(true, state).into_value(),
            _ => self.scalar(value, sql, params)?.0,
        };
        let state = &self.state;
        if is_global {
            draft.global.push((variable, value));
            return Ok(());
        }
        if variable.name == "sql_log_bin" && self.transactions.open().is_some() {
            return Err(errors::log_bin_in_transaction());
        }
        if variable.name == "gtid_next" && self.transactions.open().is_some() {
            return Err(errors::gtid_next_in_transaction());
        }
        if scope.is_some() || !variable.name.starts_with("transaction_") {
            draft.assigned.push(variable);
            return variable.set(value.as_datum(), false, &mut draft.session, state);
        }
        // `@@transaction_isolation` with no scope is SET TRANSACTION by another name.
        self.check_between_transactions()?;
        let mut once = draft.session.clone();
        variable.set(value.as_datum(), false, &mut once, state)?;
        match variable.name {
            "transaction_isolation" => draft.next.isolation = Some(once.isolation),
            _ => draft.next.read_only = Some(once.read_only_transactions),
        }
        Ok(())
    }

    pub(super) fn set_transaction(&mut self, set: &SetTransaction) -> Result<()> {
        let isolation = set.isolation.map(isolation);
        let read_only = set.access.map(|access| access == AccessMode::ReadOnly);
        let apply = |settings: &mut Settings| {
            settings.isolation = isolation.unwrap_or(settings.isolation);
            settings.read_only_transactions = read_only.unwrap_or(settings.read_only_transactions);
        };
        if set.scope.is_none() {
            self.check_between_transactions()?;
            let next = &mut self.transactions.next;
            *next = Next { isolation: isolation.or(next.isolation), read_only: read_only.or(next.read_only) };
        } else if is_global(set.scope)? {
            apply(&mut self.state.instance.settings.write());
        } else {
            apply(&mut self.state.settings);
        }
        Ok(())
    }

    fn check_between_transactions(&self) -> Result<()> {
        if self.transactions.open().is_some() { Err(errors::transaction_in_progress()) } else { Ok(()) }
    }
}

fn is_global(scope: Option<Scope>) -> Result<bool> {
    match scope {
        None | Some(Scope::Session) => Ok(false),
        Some(Scope::Global) => Ok(true),
        Some(Scope::Persist | Scope::PersistOnly) => Err(Error::unsupported("SET PERSIST")),
    }
}

fn isolation(level: IsolationLevel) -> Isolation {
    match level {
        IsolationLevel::ReadUncommitted => Isolation::ReadUncommitted,
        IsolationLevel::ReadCommitted => Isolation::ReadCommitted,
        IsolationLevel::RepeatableRead => Isolation::RepeatableRead,
        IsolationLevel::Serializable => Isolation::Serializable,
    }
}
