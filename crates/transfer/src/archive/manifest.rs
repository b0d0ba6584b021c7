//! The file that makes a folder a complete dump. `docs/dump.md` describes it.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Context, Error, Result};

pub const MANIFEST: &str = "manifest.json";
/// What a dump keeps in its folder until the manifest is there.
pub const JOURNAL: &str = "varve-dump.unfinished";

const FORMAT: &str = "varve-dump";
const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Format {
    format: String,
    version: u32,
}

impl Format {
    pub fn current() -> Self {
        Self { format: FORMAT.into(), version: VERSION }
    }

    /// Reads a JSON object that has a format's members among its own.
    pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
        let damaged = |error| Error::Refused(format!("it is damaged, or is not from varve dump: {error}"));
        match serde_json::from_slice(json).map_err(damaged)? {
            Self { format, .. } if format != FORMAT => {
                Err(Error::Refused("it is not from varve dump".into()))
            }
            Self { version: ..=VERSION, .. } => serde_json::from_slice(json).map_err(damaged),
            Self { version, .. } => Err(Error::Refused(format!(
                "it has version {version} of the format, and this Varve reads up to version {VERSION}"
            ))),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub format: Format,
    pub server_version: String,
    /// Absent if the server gives its transactions no GTIDs.
    pub gtid_executed: Option<String>,
    pub databases: Vec<String>,
    /// In the order of loading, which is that of their names.
    pub files: Vec<FileEntry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FileEntry {
    pub name: String,
    pub bytes: u64,
    pub xxh3: String,
    /// Present if the file holds nothing but rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<u64>,
}

pub fn checksum_text(hasher: &Xxh3) -> String {
    format!("{:016x}", hasher.digest())
}

impl FileEntry {
    /// Whether the file is as it was written. `advance` is told of each stretch that has been read.
    pub fn is_intact(&self, folder: &Path, mut advance: impl FnMut(u64) -> Result<()>) -> Result<bool> {
        let path = folder.join(&self.name);
        let mut file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            file => BufReader::with_capacity(1 << 18, file.within(path.display())?),
        };
        let (mut hasher, mut bytes) = (Xxh3::new(), 0);
        while let stretch @ [_, ..] = file.fill_buf().within(path.display())? {
            hasher.update(stretch);
            let count = stretch.len();
            file.consume(count);
            bytes += count as u64;
            advance(count as u64)?;
        }
        Ok(bytes == self.bytes && checksum_text(&hasher) == self.xxh3)
    }
}
