//! Where files are kept: in a folder, or in a bucket.
//!
//! A name is that of a file, or of a folder and a file with `/` between them.

mod folder;
#[cfg(feature = "s3")]
mod lease;
#[cfg(feature = "s3")]
mod s3;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

pub(crate) use folder::Folder;
use varve_types::meter::Meter;

use crate::error::Result;

const S3_SCHEME: &str = "s3://";

/// Takes a file's bytes, in order.
pub(crate) type Sink<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

/// Gives a file's bytes to its argument.
pub(crate) type Filler<'a> = dyn FnMut(&mut Sink<'_>) -> Result<()> + 'a;

pub(crate) trait Storage: Sync {
    /// What to call a file in a message.
    fn place(&self, name: &str) -> String;

    /// The names in a folder, each with its size. A folder that is not there has none.
    fn list(&self, folder: &str) -> Result<Vec<(String, u64)>>;

    fn read(&self, name: &str, sink: &mut Sink<'_>) -> Result<()>;

    /// A file of about `bytes` appears whole, or not at all.
    fn write(&self, name: &str, bytes: u64, fill: &mut Filler<'_>) -> Result<()>;

    fn remove(&self, name: &str) -> Result<()>;

    /// Makes the files that have appeared in a folder, and the removals, survive a power cut.
    fn settle(&self, folder: &str) -> Result<()>;

    /// Nothing if another has a lock that it clashes with.
    fn try_lock(&self, access: Access) -> Result<Option<Box<dyn Lock>>>;

    fn lock(&self, access: Access, meter: &Meter) -> Result<Box<dyn Lock>> {
        loop {
            if let Some(lock) = self.try_lock(access)? {
                return Ok(lock);
            }
            let stage = match access {
                Access::Adding => "waiting for a prune to end",
                Access::Removing => "waiting for a backup or a prune to end",
            };
            meter.begin(stage, Default::default(), 0);
            // At random, so that two who gave way to each other do not meet again.
            crate::workers::pause(meter, std::time::Duration::from_millis(fastrand::u64(200..1000)))?;
        }
    }
}

/// Any number may add files at once, but not while one removes them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Adding,
    Removing,
}

/// It goes when it is dropped, and does not outlast its process for long.
pub(crate) trait Lock: Sync {
    /// False from when another may have taken it for abandoned.
    fn is_held(&self) -> bool;
}

#[derive(Clone)]
pub enum Location {
    Folder(PathBuf),
    Bucket { bucket: String, prefix: String },
}

impl Location {
    pub(crate) fn open(&self) -> Result<Box<dyn Storage>> {
        match self {
            Self::Folder(path) => Ok(Box::new(Folder::new(path))),
            #[cfg(feature = "s3")]
            Self::Bucket { bucket, prefix } => Ok(Box::new(s3::Bucket::open(bucket, prefix)?)),
            #[cfg(not(feature = "s3"))]
            Self::Bucket { .. } => {
                Err(crate::Error::Refused("this build of Varve lacks the feature s3".into()))
            }
        }
    }
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix(S3_SCHEME).map(|rest| rest.split_once('/').unwrap_or((rest, ""))) {
            Some(("", _)) => Err(format!("write it as {S3_SCHEME}BUCKET/PREFIX")),
            Some((bucket, prefix)) => {
                Ok(Self::Bucket { bucket: bucket.into(), prefix: prefix.trim_matches('/').into() })
            }
            None if text.contains("://") => {
                Err(format!("backups are kept in a folder, or under {S3_SCHEME}"))
            }
            None => match std::path::absolute(text) {
                Ok(path) => Ok(Self::Folder(path.components().collect())),
                Err(error) => Err(error.to_string()),
            },
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Bucket { bucket, prefix } => write!(f, "{S3_SCHEME}{bucket}/{prefix}"),
        }
    }
}
