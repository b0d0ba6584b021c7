//! Index hints.

use varve_store::same_name;
use varve_syntax::ast::{HintKind, HintPurpose, IndexHint};
use varve_types::Result;

use super::Source;
use crate::errors;

impl Source {
    pub(super) fn apply_hints(&mut self, hints: &[IndexHint<'_>]) -> Result<()> {
        let has = |kind| hints.iter().any(|hint| hint.kind == kind);
        if has(HintKind::Use) && has(HintKind::Force) {
            return Err(errors::wrong_usage("USE INDEX", "FORCE INDEX"));
        }
        self.avoids_scan = has(HintKind::Force);
        if let Some(name) = hints
            .iter()
            .flat_map(|hint| &hint.indexes)
            .find(|name| !self.table.def().index(name).is_some_and(|index| index.is_visible))
        {
            return Err(errors::unknown_key(name, &self.alias));
        }
        for (allowed, purpose) in
            [(&mut self.may_search, HintPurpose::Join), (&mut self.may_order, HintPurpose::OrderBy)]
        {
            let relevant = hints.iter().filter(|hint| hint.purpose.is_none_or(|given| given == purpose));
            let (ignoring, choosing): (Vec<_>, Vec<_>) =
                relevant.partition(|hint| hint.kind == HintKind::Ignore);
            for (allowed, index) in allowed.iter_mut().zip(self.table.indexes()) {
                let names =
                    |hint: &&IndexHint<'_>| hint.indexes.iter().any(|name| same_name(name, index.name()));
                *allowed = index.is_visible()
                    && (choosing.is_empty() || choosing.iter().any(names))
                    && !ignoring.iter().any(names);
            }
        }
        Ok(())
    }
}
