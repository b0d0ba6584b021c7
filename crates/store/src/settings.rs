//! The settings that outlast a restart, because a server that forgot them would lose or expose data.

use serde::{Deserialize, Serialize};
use varve_types::Result;

use crate::errors;
use crate::small_file::SmallFile;

pub(crate) const FILE_NAME: &str = "settings.json";

/// Who may not write. Each is stricter than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ReadOnly {
    #[default]
    Nobody,
    /// `read_only`
    Users,
    /// `super_read_only`
    Administrators,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LogSettings {
    pub read_only: ReadOnly,
    /// A transaction is published only when it has been acknowledged.
    pub is_semi_sync: bool,
    /// By so many readers.
    pub acknowledgements: u64,
    /// Or when it has waited so long, unless this is [`Self::FOR_EVER`].
    pub timeout_millis: u64,
    /// As a replica it acknowledges.
    pub acknowledges: bool,
    pub applier_threads: u64,
    /// The length at which a binary log file ends.
    pub file_bytes: u64,
    /// Zero keeps files of any age.
    pub expire_seconds: u64,
    /// The most that the log should take on disk. Zero is no limit.
    pub space_bytes: u64,
}

impl LogSettings {
    pub const FOR_EVER: u64 = u32::MAX as u64;

    /// Whether they agree on who may write, and on what a commit waits for.
    pub fn guards_alike(&self, other: &Self) -> bool {
        let guards = |it: &Self| {
            (it.read_only, it.is_semi_sync, it.acknowledgements, it.timeout_millis, it.acknowledges)
        };
        guards(self) == guards(other)
    }

    pub(crate) fn load(file: &SmallFile) -> Result<Self> {
        let settings: Self = file.load()?.unwrap_or_default();
        let sizes = [settings.file_bytes, settings.expire_seconds];
        if settings.acknowledgements == 0 || sizes.iter().any(|&size| size > u32::MAX.into()) {
            return Err(errors::damaged(format_args!("{FILE_NAME} has a value that is out of range")));
        }
        Ok(settings)
    }
}

impl Default for LogSettings {
    fn default() -> Self {
        Self {
            read_only: ReadOnly::Nobody,
            is_semi_sync: false,
            acknowledgements: 1,
            timeout_millis: Self::FOR_EVER,
            acknowledges: false,
            applier_threads: 4,
            file_bytes: 128 << 20,
            expire_seconds: 30 * 24 * 3600,
            space_bytes: 16 << 30,
        }
    }
}
