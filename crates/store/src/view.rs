//! Views: named queries, which share a database's names with its tables.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use varve_types::{Collation, SqlMode};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViewDef {
    pub database: String,
    pub name: String,
    /// In microseconds since 1970. Older catalogs lack it.
    #[serde(default)]
    pub created: Option<i64>,
    pub columns: Vec<String>,
    /// The query gives each column its name, so the definition needs no list of them.
    #[serde(default)]
    pub is_self_naming: bool,
    /// SQL text, to be read under the three settings that follow.
    pub query: String,
    pub default_database: Option<String>,
    pub sql_mode: SqlMode,
    pub collation: Collation,
    pub check_option: CheckOption,
    pub algorithm: ViewAlgorithm,
    /// `name@host`
    pub definer: String,
    pub security: ViewSecurity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CheckOption {
    None,
    Local,
    Cascaded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewAlgorithm {
    Undefined,
    Merge,
    TempTable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewSecurity {
    Definer,
    Invoker,
}

/// A schema change makes a new `View` and retires the old one.
pub struct View {
    def: ViewDef,
    retired: AtomicBool,
}

impl View {
    pub(crate) fn new(def: ViewDef) -> Self {
        Self { def, retired: AtomicBool::new(false) }
    }

    pub fn def(&self) -> &ViewDef {
        &self.def
    }

    /// Whether the view has been dropped, renamed or replaced.
    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Acquire)
    }

    pub(crate) fn retire(&self) {
        self.retired.store(true, Ordering::Release);
    }
}
