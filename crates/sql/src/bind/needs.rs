//! Gathers the privileges that a statement needs on the tables and views that it names.
//!
//! Each needs SELECT, unless it is changed and none of its columns is read. What a view names is needed by the view's
//! definer, or under SQL SECURITY INVOKER by whoever needed the view.

use std::sync::Arc;

use varve_store::{RoutineKind, Table, ViewSecurity};
use varve_syntax::ast::TableName;
use varve_types::Result;
use varve_types::access::{AccountName, Privileges, Reach};

use super::from::Joined;
use super::{Binder, Shared};
use crate::access::Need;

/// One mention of a table or a view.
pub(super) struct Mention {
    need: Need,
    pub is_read: bool,
    writes: Privileges,
    /// Absent for a view.
    table: Option<Arc<Table>>,
    /// The mentions inside a view follow it, and end here.
    end: usize,
}

impl Binder<'_> {
    /// Surrounds the binding of a stored name. One who has no privilege on it does not learn whether it exists.
    pub(super) fn mention(
        &mut self,
        database: &str,
        name: &str,
        bind: impl FnOnce(&mut Self) -> Result<Joined>,
    ) -> Result<Joined> {
        let state = self.arguments.state;
        if self.shared.open_views.is_empty() && state.is_temporary(database, name) {
            return bind(self);
        }
        let need = Need {
            any_of: Privileges::within(Reach::Table),
            database: database.to_owned(),
            name: name.to_owned(),
            owner: None,
            definer: self.shared.definer(),
            view: self.shared.open_views.first().cloned(),
        };
        // A view can be described though its definer has lost the right to run it.
        if need.view.is_none() && !state.rights().sees_table(database, name) {
            let is_target = self.shared.scopes.len() == 1 && self.block().has_targets;
            let any_of =
                self.shared.change_needs.each().next().filter(|_| is_target).unwrap_or(Privileges::SELECT);
            state.authorize(&[Need { any_of, ..need.clone() }])?;
        }
        let (at, table) = (self.shared.mentions.len(), self.stored_table(database, name).ok());
        let is_read = need.view.is_some();
        self.shared.mentions.push(Mention { need, is_read, writes: Privileges::NONE, table, end: at + 1 });
        let joined = bind(self)?;
        self.shared.mentions[at].end = self.shared.mentions.len();
        let scope = self.scope();
        scope.mentions.push((scope.tables.len() - 1, at));
        Ok(joined)
    }

    pub(super) fn mention_function(&mut self, name: &TableName<'_>) -> Result<()> {
        let (state, shared) = (self.arguments.state, &mut self.shared);
        let need = state.need_on_routine(RoutineKind::Function, name, Privileges::EXECUTE)?;
        let need = Need { definer: shared.definer(), view: shared.open_views.first().cloned(), ..need };
        if need.view.is_none() {
            state.authorize(std::slice::from_ref(&need))?;
        }
        shared.other_needs.push(need);
        Ok(())
    }

    pub fn mention_file(&mut self) {
        let (database, name) = Default::default();
        let need = Need { any_of: Privileges::FILE, database, name, owner: None, definer: None, view: None };
        self.shared.other_needs.push(need);
    }

    /// That of a table of a scope, if it is a stored one.
    pub(super) fn mention_of(&mut self, scope: usize, table: usize) -> Option<&mut Mention> {
        let at = self.shared.scopes[scope].mention_of(table)?;
        self.shared.mentions.get_mut(at)
    }

    /// Notes that the statement changes `changed` through one of the innermost scope's tables.
    pub(super) fn note_change(&mut self, table: usize, changed: &Arc<Table>) {
        let Some(first) = self.scope().mention_of(table) else { return };
        let Shared { mentions, change_needs, .. } = &mut self.shared;
        for at in first..mentions[first].end {
            let is_changed =
                |mention: &Mention| mention.table.as_ref().is_some_and(|it| Arc::ptr_eq(it, changed));
            if at == first || mentions[at..mentions[at].end].iter().any(is_changed) {
                mentions[at].writes |= *change_needs;
            }
        }
    }
}

impl Shared {
    pub(super) fn definer(&self) -> Option<AccountName> {
        let mut views = self.open_views.iter().rev().map(|view| view.def());
        views.find(|def| def.security == ViewSecurity::Definer).map(|def| AccountName::parse(&def.definer))
    }

    /// What LOCK TABLES of a view needs on all that is under it.
    pub fn needs_for_locking(&self) -> Vec<Need> {
        let under = self.mentions.iter().map(|it| &it.need).filter(|need| need.view.is_some());
        under
            .flat_map(|need| {
                [Privileges::SELECT, Privileges::LOCK_TABLES].map(|any_of| Need { any_of, ..need.clone() })
            })
            .collect()
    }

    pub fn needs(&self) -> Vec<Need> {
        let mut needs = self.other_needs.clone();
        for Mention { need, is_read, writes, .. } in &self.mentions {
            let read = (*is_read || writes.is_empty()).then_some(Privileges::SELECT);
            let lock = (self.locks_for_update && need.view.is_none())
                .then_some(Privileges::UPDATE | Privileges::DELETE | Privileges::LOCK_TABLES);
            needs.extend(writes.each().chain(read).chain(lock).map(|any_of| Need { any_of, ..need.clone() }));
        }
        needs
    }
}
