//! The changes to a session that its client is told of, so that a driver knows the database and character set.

use super::{Session, State};
use crate::variables::Variable;

#[derive(Default)]
pub(crate) struct Untold {
    database: bool,
    variables: Vec<&'static Variable>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct SessionChanges {
    /// Empty if there is none any more.
    pub database: Option<String>,
    pub variables: Vec<(&'static str, String)>,
}

impl State {
    pub(super) fn track_database(&mut self) {
        self.untold.database |= self.settings.session_track_schema;
    }

    pub(super) fn track_variable(&mut self, variable: &'static Variable) {
        let mut tracked = self.settings.tracked_variables.split(',').map(str::trim);
        if tracked.any(|name| name == "*" || name.eq_ignore_ascii_case(variable.name))
            && self.untold.variables.iter().all(|known| known.name != variable.name)
        {
            self.untold.variables.push(variable);
        }
    }
}

impl Session {
    /// What has changed since this was last asked.
    #[inline]
    pub fn take_changes(&mut self) -> Option<SessionChanges> {
        let state = &mut self.state;
        if !state.untold.database && state.untold.variables.is_empty() {
            return None;
        }
        let Untold { database, variables } = std::mem::take(&mut state.untold);
        Some(SessionChanges {
            database: database.then(|| state.database.clone().unwrap_or_default()),
            variables: variables.iter().map(|it| (it.name, it.value(false, state).into_text())).collect(),
        })
    }
}
