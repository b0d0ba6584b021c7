//! A place that holds many backups, which share their files.
//!
//! Invariants:
//! - A backup is there when its manifest is, and that is written only once all its files are durable.
//! - A file is removed only when no manifest names it, and while no backup is being taken.
//! - A file ends in a checksum of its key and its contents, so it is whole by itself before any manifest names it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use varve_types::meter::Meter;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::document::Document;
use crate::error::{self, Error, Result};
use crate::manifest::{Backup, File, Manifest, is_key};
use crate::storage::{Location, Sink, Storage};
use crate::workers::advance;

pub(crate) const MANIFESTS: &str = "backups";
pub(crate) const FILES: &str = "files";
const SIGN: &str = "repository.json";
const MANIFEST_SUFFIX: &str = ".json";
const MAGIC: &[u8; 8] = b"VarveBak";
const VERSION: u32 = 1;
/// The checksum, the version and the magic number.
const TRAILER_BYTES: u64 = 28;

/// Says that the folder is a repository, so that nothing is ever pruned from another. One that has a backup can do
/// without it.
#[derive(Serialize, Deserialize)]
struct Sign {}

impl Document for Sign {
    const MAGIC: &str = "VarveRepository";
}

pub struct Repository {
    pub(crate) storage: Box<dyn Storage>,
    pub(crate) location: Location,
}

/// The size of each file that a repository has, by its key.
pub(crate) struct Stock(pub HashMap<String, u64>);

impl Stock {
    pub fn has(&self, file: &File) -> bool {
        self.0.get(&file.key) == Some(&(file.bytes + TRAILER_BYTES))
    }
}

pub(crate) fn file_name(key: &str) -> String {
    format!("{FILES}/{key}")
}

pub(crate) fn manifest_name(backup: &str) -> String {
    format!("{MANIFESTS}/{backup}{MANIFEST_SUFFIX}")
}

fn backup_of(manifest: &str) -> Option<&str> {
    manifest.strip_suffix(MANIFEST_SUFFIX).filter(|name| crate::take::time_of(name).is_some())
}

fn trailer(key: &str, contents_checksum: u128) -> Vec<u8> {
    let checksum = xxh3_128(&[key.as_bytes(), &contents_checksum.to_le_bytes()].concat());
    [&checksum.to_le_bytes()[..], &VERSION.to_le_bytes(), MAGIC].concat()
}

fn version_in(trailer: &[u8]) -> Option<u32> {
    trailer.strip_suffix(MAGIC)?.last_chunk().copied().map(u32::from_le_bytes)
}

impl Repository {
    pub fn open(location: &Location) -> Result<Self> {
        Self::open_with(location, |_| {
            Err(Error::Refused(format!(
                "{location} holds no backups; give the place that `varve backup --to` wrote to"
            )))
        })
    }

    /// A place that is missing or empty becomes a repository.
    pub fn open_or_create(location: &Location) -> Result<Self> {
        Self::open_with(location, |storage| Sign {}.save(storage, SIGN))
    }

    fn open_with(location: &Location, if_empty: impl FnOnce(&dyn Storage) -> Result<()>) -> Result<Self> {
        let repository = Self { storage: location.open()?, location: location.clone() };
        let (storage, names) = (&*repository.storage, repository.storage.list("")?);
        let has = |wanted| names.iter().any(|(name, _)| name == wanted);
        if names.is_empty() {
            if_empty(storage)?;
        } else if has(SIGN) {
            Sign::load(storage, SIGN)?;
        } else if !has(FILES) || repository.names()?.is_empty() {
            return Err(Error::Refused(format!("{location} is not empty and holds no Varve backups")));
        }
        Ok(repository)
    }

    /// Of the complete backups, oldest first.
    pub fn names(&self) -> Result<Vec<String>> {
        let listed = self.storage.list(MANIFESTS)?;
        let mut names: Vec<_> =
            listed.iter().filter_map(|(file, _)| backup_of(file)).map(Into::into).collect();
        names.sort_unstable();
        Ok(names)
    }

    /// The place of something among the manifests that has no backup's name, but may be one that was renamed.
    pub(crate) fn stray_manifest(&self) -> Result<Option<String>> {
        let may_be_manifest = |file: &str| file.ends_with(MANIFEST_SUFFIX) || !file.starts_with('.');
        let mut files = self.storage.list(MANIFESTS)?.into_iter().map(|(file, _)| file);
        let stray = files.find(|file| backup_of(file).is_none() && may_be_manifest(file));
        Ok(stray.map(|file| self.storage.place(&format!("{MANIFESTS}/{file}"))))
    }

    pub fn backup(&self, name: &str) -> Result<Backup> {
        self.manifest(name).map(|manifest| manifest.brief(name))
    }

    pub(crate) fn manifest(&self, backup: &str) -> Result<Manifest> {
        let name = manifest_name(backup);
        let manifest = Manifest::load(&*self.storage, &name)?;
        manifest.check().map(|()| manifest).map_err(|how| Error::damaged(self.storage.place(&name), how))
    }

    pub(crate) fn stock(&self) -> Result<Stock> {
        Ok(Stock(self.storage.list(FILES)?.into_iter().filter(|(name, _)| is_key(name)).collect()))
    }

    /// `fill` gives the 128-bit XXH3 of what it has written.
    pub(crate) fn write_file(
        &self,
        file: &File,
        mut fill: impl FnMut(&mut Sink<'_>) -> Result<u128>,
    ) -> Result<()> {
        self.storage.write(&file_name(&file.key), file.bytes + TRAILER_BYTES, &mut |sink| {
            fill(sink).and_then(|checksum| sink(&trailer(&file.key, checksum)))
        })
    }

    /// What `sink` has been given is known to be sound only at the end.
    pub(crate) fn read_file(&self, file: &File, meter: &Meter, sink: &mut Sink<'_>) -> Result<()> {
        let name = file_name(&file.key);
        let damaged = |how| Error::damaged(self.storage.place(&name), how);
        let (mut left, mut checksum, mut end) = (file.bytes, Xxh3Default::new(), Vec::new());
        let read = self.storage.read(&name, &mut |part| {
            let (contents, rest) = part.split_at(left.min(part.len() as u64) as usize);
            left -= contents.len() as u64;
            checksum.update(contents);
            end.extend_from_slice(rest);
            if end.len() as u64 > TRAILER_BYTES {
                return Err(damaged("it is too long"));
            }
            sink(contents).and_then(|()| advance(meter, contents.len()))
        });
        let checked = read.and_then(|()| match end.len() as u64 {
            ..TRAILER_BYTES => Err(damaged("it is too short")),
            _ if let Some(version) = version_in(&end).filter(|&version| version > VERSION) => {
                Err(Error::Fault {
                    place: self.storage.place(&name),
                    problem: error::newer(version, VERSION),
                })
            }
            _ if end != trailer(&file.key, checksum.digest128()) => Err(damaged("it fails its checksum")),
            _ => Ok(()),
        });
        checked.map_err(|error| match error {
            Error::Fault { place, problem } => {
                Error::Fault { place: format!("{place} ({})", file.path), problem }
            }
            other => other,
        })
    }
}
