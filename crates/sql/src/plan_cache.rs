//! Plans of text statements, shared by all sessions and found by fingerprint.
//!
//! A fingerprint has no literals. Those that the binder made into parameters may differ from one
//! execution to the next. All others (`ORDER BY 2`, or the `5` that names a column in `SELECT 5`)
//! are *pinned*: the plan serves only statements that spell them the same way.

use std::sync::Arc;

use quick_cache::sync::Cache;
use quick_cache::{Equivalent, Weighter};
use varve_syntax::LiteralToken;

use crate::bind::Dialect;
use crate::plan::Plan;
use crate::resources::Shape;

// A plan's size is not measured but estimated from its text, generously.
const PLAN_BYTES: usize = 4 << 10;
const PLAN_BYTES_PER_TEXT_BYTE: usize = 128;

pub(crate) struct PlanCache(Cache<OwnedKey, Arc<CachedPlan>, ByText, foldhash::fast::RandomState>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key<'a> {
    pub dialect: Dialect,
    pub database: &'a str,
    pub fingerprint: &'a [u8],
}

/// Hashes as the [`Key`] that it was made from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct OwnedKey {
    dialect: Dialect,
    database: Box<str>,
    fingerprint: Box<[u8]>,
}

impl Equivalent<OwnedKey> for Key<'_> {
    #[inline]
    fn equivalent(&self, key: &OwnedKey) -> bool {
        *self == Key { dialect: key.dialect, database: &key.database, fingerprint: &key.fingerprint }
    }
}

#[derive(Clone)]
struct ByText;

impl Weighter<OwnedKey, Arc<CachedPlan>> for ByText {
    fn weight(&self, key: &OwnedKey, cached: &Arc<CachedPlan>) -> u64 {
        let pinned_bytes: usize = cached.pinned.iter().map(|(_, text)| text.len()).sum();
        (PLAN_BYTES + key.fingerprint.len() * PLAN_BYTES_PER_TEXT_BYTE + pinned_bytes * 4) as u64
    }
}

pub(crate) struct CachedPlan {
    pub plan: Plan,
    pub shape: Shape,
    /// The place of each pinned literal among the statement's literals, and its spelling.
    pinned: Vec<(usize, Box<[u8]>)>,
}

impl CachedPlan {
    pub fn new(plan: Plan, shape: Shape, sql: &[u8], literals: &[LiteralToken]) -> Self {
        let pinned = (0..literals.len()).filter(|&at| !plan.uses_param[at]);
        Self { pinned: pinned.map(|at| (at, literals[at].span.of(sql).into())).collect(), plan, shape }
    }

    #[inline]
    pub fn pins_match(&self, sql: &[u8], literals: &[LiteralToken]) -> bool {
        self.pinned.iter().all(|(at, text)| literals[*at].span.of(sql) == &**text)
    }
}

impl PlanCache {
    pub fn bytes(&self) -> u64 {
        self.0.weight()
    }

    pub fn new(capacity_bytes: usize) -> Self {
        let expected_plans = (capacity_bytes / (4 * PLAN_BYTES)).max(1);
        Self(Cache::with(
            expected_plans,
            capacity_bytes as u64,
            ByText,
            Default::default(),
            Default::default(),
        ))
    }

    #[inline]
    pub fn get(&self, key: Key<'_>) -> Option<Arc<CachedPlan>> {
        self.0.get(&key)
    }

    pub fn insert(&self, key: Key<'_>, plan: Arc<CachedPlan>) {
        let Key { dialect, database, fingerprint } = key;
        self.0.insert(OwnedKey { dialect, database: database.into(), fingerprint: fingerprint.into() }, plan);
    }
}
