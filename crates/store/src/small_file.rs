//! A few settings in a file of their own, for what must be known before the log is read, or changed while commits
//! are held back. After a crash the file is as it was or as it was to be.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use varve_lsm::fs::FileSystem;
use varve_types::Result;

use crate::errors;

const MAGIC: &str = "Varve";
const FORMAT_VERSION: u64 = 1;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    magic: String,
    version: u64,
    contents: T,
}

pub(crate) fn encode(contents: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec_pretty(&Envelope { magic: MAGIC.into(), version: FORMAT_VERSION, contents })
}

#[derive(Clone)]
pub struct SmallFile {
    fs: Arc<dyn FileSystem>,
    folder: PathBuf,
    path: PathBuf,
}

impl SmallFile {
    pub fn new(fs: &Arc<dyn FileSystem>, folder: &Path, name: &str) -> Self {
        Self { fs: Arc::clone(fs), folder: folder.into(), path: folder.join(name) }
    }

    /// `None` if there is no such file.
    pub fn load<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let read = || {
            let file = self.fs.open(&self.path)?;
            let mut bytes = vec![0; file.size()?.min(MAX_BYTES) as usize];
            file.read_at(&mut bytes, 0).map(|()| bytes)
        };
        let bytes = match read() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            other => other.map_err(|error| errors::file(&self.path, &error))?,
        };
        let damaged = |error| errors::damaged(format_args!("{}: {error}", self.path.display()));
        match serde_json::from_slice::<Envelope<serde_json::Value>>(&bytes).map_err(damaged)? {
            Envelope { magic, .. } if magic != MAGIC => {
                Err(errors::damaged(format_args!("{} is not one of Varve's files", self.path.display())))
            }
            Envelope { version: ..=FORMAT_VERSION, contents, .. } => {
                serde_json::from_value(contents).map_err(damaged)
            }
            newer => {
                Err(errors::newer_format(&self.path.display().to_string(), newer.version, FORMAT_VERSION))
            }
        }
    }

    pub fn remove(&self) -> Result<()> {
        let removed = self.fs.remove(&self.path).and_then(|()| self.fs.sync_dir(&self.folder));
        removed.map_err(|error| errors::file(&self.path, &error))
    }

    pub fn save<T: Serialize>(&self, contents: &T) -> Result<()> {
        let (bytes, next) = (encode(contents), self.path.with_extension("next"));
        let write = || -> io::Result<()> {
            let file = self.fs.create(&next)?;
            file.write_at(&bytes?, 0)?;
            file.sync()?;
            self.fs.rename(&next, &self.path)?;
            self.fs.sync_dir(&self.folder)
        };
        write().map_err(|error| errors::file(&self.path, &error))
    }
}
