//! Running a statement under the variables that its SET_VAR hints give.

use varve_types::Result;

use super::Session;
use crate::variables::Hints;

impl Session {
    /// `work` must set no variable of the session's, since all are put back after it.
    #[inline]
    pub(super) fn under<T>(
        &mut self,
        hints: Option<&Hints>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Some(hints) = hints else { return work(self) };
        let hinted = hints.applied(&self.state)?;
        let state = &mut self.state;
        state.hinted_mode = Some(hinted.sql_mode.with_syntax_of(hints.text_mode));
        state.diagnostics.limit(hinted.max_error_count as u16, hinted.sql_notes);
        let own = std::mem::replace(&mut state.settings, hinted);
        let result = work(self);
        (self.state.settings, self.state.hinted_mode) = (own, None);
        result
    }
}
