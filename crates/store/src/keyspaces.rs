//! Which of the engine's keyspaces holds a table. Tables that ask for the same storage share one.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use varve_lsm::{Db, Keyspace, KeyspaceOptions, Strategy};
use varve_types::Result;

use crate::errors;
use crate::expiry::ExpiryFilter;

const JOBS_KEYSPACE: &str = "jobs";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compaction {
    #[default]
    Leveled,
    Universal,
    SizeTiered,
    Exploring,
}

impl Compaction {
    pub const ALL: [Self; 4] = [Self::Leveled, Self::Universal, Self::SizeTiered, Self::Exploring];

    pub fn name(self) -> &'static str {
        self.strategy().name()
    }

    fn strategy(self) -> Strategy {
        match self {
            Self::Leveled => Strategy::Leveled,
            Self::Universal => Strategy::Universal,
            Self::SizeTiered => Strategy::SizeTiered,
            Self::Exploring => Strategy::Exploring,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compression {
    #[default]
    Auto,
    None,
    Lz4,
    Zstd,
}

impl Compression {
    pub const ALL: [Self; 4] = [Self::Auto, Self::None, Self::Lz4, Self::Zstd];

    pub fn name(self) -> &'static str {
        self.in_engine().name()
    }

    fn in_engine(self) -> varve_lsm::Compression {
        match self {
            Self::Auto => varve_lsm::Compression::Auto,
            Self::None => varve_lsm::Compression::None,
            Self::Lz4 => varve_lsm::Compression::Lz4,
            Self::Zstd => varve_lsm::Compression::Zstd,
        }
    }
}

/// What the tables of one keyspace have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Storage {
    pub compaction: Compaction,
    pub compression: Compression,
    /// Every value starts with its expiry, so the keyspace's filter needs no catalog.
    pub expires: bool,
}

impl Storage {
    pub(crate) const COUNT: usize = 2 * Compaction::ALL.len() * Compression::ALL.len();

    /// Below [`Self::COUNT`], and zero for the default.
    #[inline]
    pub(crate) fn slot(self) -> usize {
        (self.compaction as usize * Compression::ALL.len() + self.compression as usize) * 2
            + usize::from(self.expires)
    }

    #[inline]
    pub(crate) fn is_default(self) -> bool {
        self.slot() == 0
    }

    pub fn keyspace_name(self) -> String {
        if self.is_default() {
            return "data".to_owned();
        }
        let suffix = if self.expires { ".ttl" } else { "" };
        format!("data.{}.{}{suffix}", self.compaction.name(), self.compression.name())
    }

    fn options(self) -> KeyspaceOptions {
        let compression = self.compression.in_engine();
        KeyspaceOptions { strategy: self.compaction.strategy(), compression, ..KeyspaceOptions::default() }
    }
}

/// The keyspaces that hold index entries. Each is opened when a table first asks for it.
pub(crate) struct Keyspaces {
    db: Arc<Db>,
    filter: Arc<ExpiryFilter>,
    opened: [OnceLock<Keyspace>; Storage::COUNT],
    of_jobs: OnceLock<Keyspace>,
}

impl Keyspaces {
    pub fn new(db: &Arc<Db>, filter: Arc<ExpiryFilter>) -> Self {
        Self {
            db: Arc::clone(db),
            filter,
            opened: [const { OnceLock::new() }; Storage::COUNT],
            of_jobs: OnceLock::new(),
        }
    }

    /// For the working data of schema changes. It is made when the first needs it.
    pub fn of_jobs(&self) -> Result<&Keyspace> {
        if let Some(keyspace) = self.of_jobs.get() {
            return Ok(keyspace);
        }
        let compression = varve_lsm::Compression::Lz4;
        let options =
            KeyspaceOptions { compression, large_value_bytes: usize::MAX, ..KeyspaceOptions::default() };
        let keyspace = self.db.keyspace(JOBS_KEYSPACE, options).map_err(errors::engine)?;
        Ok(self.of_jobs.get_or_init(|| keyspace))
    }

    pub fn has_had_jobs(&self) -> bool {
        self.db.keyspaces().iter().any(|keyspace| keyspace.name() == JOBS_KEYSPACE)
    }

    pub fn open(&self, storage: Storage) -> Result<()> {
        let slot = &self.opened[storage.slot()];
        if slot.get().is_none() {
            let keyspace = self.db.keyspace(&storage.keyspace_name(), storage.options());
            let keyspace = keyspace.map_err(errors::engine)?;
            if storage.expires {
                keyspace.set_filter(Some(self.filter.clone()));
            }
            slot.get_or_init(|| keyspace);
        }
        Ok(())
    }

    #[inline]
    pub fn get(&self, storage: Storage) -> &Keyspace {
        self.opened[storage.slot()].get().expect("a keyspace is opened before a table is made in it")
    }
}
