//! Verifies a repository, and prunes it.

use std::collections::BTreeMap;
use std::num::NonZero;

use varve_types::meter::Unit;

use crate::error::{Error, Result};
use crate::manifest::File;
use crate::repository::{FILES, MANIFESTS, Repository, file_name, manifest_name};
use crate::storage::Access;
use crate::take::Amount;
use crate::workers::Workers;

pub struct Pruned {
    pub backups: Vec<String>,
    pub freed: Amount,
}

impl Repository {
    /// Reads every file of these backups once, and names each that is missing or damaged.
    pub fn verify(&self, backups: &[String], workers: Workers<'_>) -> Result<Amount> {
        let (mut files, mut faults) = (BTreeMap::new(), Vec::new());
        for name in backups {
            match self.manifest(name) {
                Err(fault @ Error::Fault { .. }) => faults.push(fault),
                manifest => {
                    files.extend(manifest?.files.into_iter().map(|it| ((it.key.clone(), it.bytes), it)))
                }
            }
        }
        let files: Vec<&File> = files.values().collect();
        let amount = Amount::of(&files);
        workers.meter.begin("verifying", Unit::Bytes, amount.bytes);
        match workers.each(&files, |(): &mut (), file| self.read_file(file, workers.meter, &mut |_| Ok(()))) {
            Err(Error::Faults(more)) => faults.extend(more),
            other => other?,
        }
        Error::unless_none(faults).map(|()| amount)
    }

    /// Removes all but the newest backups, and every file that those do not need. It removes nothing if one of
    /// those lacks its manifest or a file, or if a manifest may have been renamed.
    pub fn prune(&self, keep: NonZero<usize>, workers: Workers<'_>) -> Result<Pruned> {
        let lock = self.storage.lock(Access::Removing, workers.meter)?;
        let remove = |name: String| match lock.is_held() {
            true => self.storage.remove(&name),
            false => Err(Error::Refused(format!("the lock on {} has run out; prune again", self.location))),
        };
        if let Some(place) = self.stray_manifest()? {
            return Err(Error::Refused(format!(
                "nothing was pruned, since {place} does not have a backup's name, and may need files. Give it its \
                 name back, or move it away to give them up"
            )));
        }
        let (mut old, stock) = (self.names()?, self.stock()?);
        let mut spare = stock.0.clone();
        for name in old.split_off(old.len().saturating_sub(keep.get())) {
            for file in self.manifest(&name)?.files {
                if !stock.has(&file) {
                    let place = self.storage.place(&file_name(&file.key));
                    return Err(Error::Refused(format!(
                        "nothing was pruned, since {place} is missing or damaged. To give up backup {name}, which needs \
                         it, remove {}",
                        self.storage.place(&manifest_name(&name))
                    )));
                }
                spare.remove(&file.key);
            }
        }
        old.iter().try_for_each(|name| remove(manifest_name(name)))?;
        // Or a power cut could bring back a backup without its files.
        self.storage.settle(MANIFESTS)?;
        let spare: Vec<_> = spare.into_iter().collect();
        workers.meter.begin("pruning", Unit::Items("files"), spare.len() as u64);
        workers.each(&spare, |(): &mut (), (key, _)| {
            remove(file_name(key)).map(|()| workers.meter.advance(1))
        })?;
        self.storage.settle(FILES)?;
        let freed = Amount { files: spare.len(), bytes: spare.iter().map(|(_, bytes)| bytes).sum() };
        Ok(Pruned { backups: old, freed })
    }
}
