//! Takes a backup.

use std::cmp::Reverse;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use varve_types::meter::Unit;
use varve_wire::Endpoint;

use crate::document::Document;
use crate::error::Result;
use crate::manifest::{Backup, File, total_bytes};
use crate::repository::{FILES, Repository, manifest_name};
use crate::source::{self, Fetcher};
use crate::storage::{Access, Location};
use crate::workers::Workers;

/// Names sort as their times do.
const NAME_FORMAT: &str = "%Y%m%dT%H%M%S%.3fZ";

pub struct Taken {
    pub backup: Backup,
    /// The rest was in the repository already.
    pub copied: Amount,
}

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub files: usize,
    pub bytes: u64,
}

impl Amount {
    pub(crate) fn of(files: &[&File]) -> Self {
        Self { files: files.len(), bytes: total_bytes(files.iter().copied()) }
    }
}

/// Nothing if it is not a backup's name.
pub(crate) fn time_of(name: &str) -> Option<DateTime> {
    DateTime::strptime(NAME_FORMAT, name).ok().filter(|time| time.strftime(NAME_FORMAT).to_string() == name)
}

/// The largest come first, so that the threads end together.
pub(crate) fn wanted(files: &[File], is_there: impl Fn(&File) -> bool) -> Vec<&File> {
    let mut wanted: Vec<_> = files.iter().filter(|file| !is_there(file)).collect();
    wanted.sort_by_key(|file| Reverse(file.bytes));
    wanted
}

impl Repository {
    pub fn back_up(server: &Endpoint, to: &Location, workers: Workers<'_>) -> Result<(Self, Taken)> {
        let (_pin, manifest) = source::pin(server, false)?;
        let (repository, meter) = (Self::open_or_create(to)?, workers.meter);
        let (storage, mut copied) = (&*repository.storage, Amount::default());
        // If the lock runs out, a prune may take files that no manifest names yet. They are then looked for again.
        loop {
            let (lock, stock) = (storage.lock(Access::Adding, meter)?, repository.stock()?);
            let wanted = wanted(&manifest.files, |file| stock.has(file));
            let Amount { files, bytes } = Amount::of(&wanted);
            meter.begin("copying", Unit::Bytes, bytes);
            workers.each(&wanted, |fetcher: &mut Fetcher, file| {
                repository.write_file(file, |sink| fetcher.fetch(server, file, meter, sink))
            })?;
            storage.settle(FILES)?;
            copied = Amount { files: copied.files + files, bytes: copied.bytes + bytes };
            let name = repository.next_name()?;
            if lock.is_held() {
                manifest.save(storage, &manifest_name(&name))?;
                return Ok((repository, Taken { backup: manifest.brief(&name), copied }));
            }
        }
    }

    /// It follows all the others even if the clock has gone back, or a prune would take it for old.
    fn next_name(&self) -> Result<String> {
        let newest = self.names()?.last().and_then(|name| time_of(name));
        let least = newest.map(|time| time.saturating_add(SignedDuration::from_millis(1)));
        Ok(Offset::UTC
            .to_datetime(Timestamp::now())
            .max(least.unwrap_or_default())
            .strftime(NAME_FORMAT)
            .to_string())
    }
}
