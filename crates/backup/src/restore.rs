//! Makes a data folder from a backup, and from the log that follows it.

use std::path::{Path, PathBuf};

use varve_types::meter::Meter;

use crate::archived_log::{Route, Stop};
use crate::error::{Error, Result};
use crate::landing::{Job, Landing};
use crate::manifest::{Backup, Manifest};
use crate::repository::Repository;
use crate::storage::Location;
use crate::take::Amount;
use crate::workers::Workers;

pub struct Restore {
    pub from: Location,
    /// By default, the newest that comes before the stop.
    pub backup: Option<String>,
    /// Binary log files, and folders of them, oldest first.
    pub logs: Vec<PathBuf>,
    pub stop: Stop,
}

pub struct Restored {
    pub backup: Backup,
    /// By this run.
    pub read: Amount,
    pub route: Option<Route>,
}

impl Restore {
    /// `data` must be missing, empty or an unfinished restore. `roll_forward` is to open it and apply the route.
    pub fn run(
        &self,
        data: &Path,
        workers: Workers<'_>,
        roll_forward: impl FnOnce(&Route) -> Result<()>,
    ) -> Result<Restored> {
        let (mut landing, meter) = (Landing::claim(data)?, workers.meter);
        let job = |backup: &Backup| Job::Restore {
            from: self.from.to_string(),
            backup: backup.clone(),
            rolls_forward: !self.logs.is_empty(),
        };
        let restored = match landing.earlier.as_ref().map(|earlier| (earlier, &earlier.job)) {
            Some((earlier, Job::Clone)) => return Err(earlier.refusal(data)),
            Some((earlier, Job::Restore { from, backup, rolls_forward })) if landing.gathered().is_some() => {
                if *from != self.from.to_string()
                    || self.backup.as_ref().is_some_and(|name| *name != backup.name)
                    || (*rolls_forward && self.logs.is_empty())
                    || !self.stop.follows(backup)
                {
                    return Err(earlier.refusal(data));
                }
                let route = self.route(backup, meter)?;
                landing.resume(&job(backup))?;
                Restored { backup: backup.clone(), read: Amount::default(), route }
            }
            _ => {
                let repository = Repository::open(&self.from)?;
                let (backup, manifest) = self.choose(&repository)?;
                let (route, stock) = (self.route(&backup, meter)?, repository.stock()?);
                // What a listing shows to be wrong is named before hours go into the rest.
                let absent: Vec<_> = manifest.files.iter().filter(|file| !stock.has(file)).collect();
                workers
                    .each(&absent, |(): &mut (), file| repository.read_file(file, meter, &mut |_| Ok(())))?;
                let read = landing.fill((&job(&backup), manifest), workers, |(): &mut (), file, sink| {
                    repository.read_file(file, meter, sink)
                })?;
                Restored { backup, read, route }
            }
        };
        if let Some(route) = &restored.route {
            landing.unlock();
            roll_forward(route)
                .map_err(|error| if meter.is_cancelled() { Error::Cancelled } else { error })?;
        }
        landing.finish().map(|()| restored)
    }

    /// Reads and checks all that [`Self::run`] would, and writes nothing.
    pub fn verify(&self, workers: Workers<'_>) -> Result<Restored> {
        let repository = Repository::open(&self.from)?;
        let (backup, _) = self.choose(&repository)?;
        let read = repository.verify(std::slice::from_ref(&backup.name), workers)?;
        Ok(Restored { route: self.route(&backup, workers.meter)?, backup, read })
    }

    fn choose(&self, repository: &Repository) -> Result<(Backup, Manifest)> {
        let (Self { from, stop, .. }, mut names) = (self, repository.names()?);
        names.retain(|name| self.backup.as_ref().is_none_or(|wanted| wanted == name));
        let mut hint = None;
        for name in names.iter().rev() {
            let manifest = repository.manifest(name)?;
            let backup = manifest.brief(name);
            if stop.follows(&backup) {
                return Ok((backup, manifest));
            }
            hint = stop.hint(&backup).or(hint);
        }
        let hint = hint.unwrap_or_default();
        Err(Error::Refused(match (&self.backup, names.is_empty()) {
            (Some(name), true) => format!("{from} has no backup named {name}"),
            (Some(name), false) => format!("backup {name} was not taken before {stop}{hint}"),
            (None, true) => format!("{from} holds no complete backup"),
            (None, false) => format!("no backup in {from} was taken before {stop}{hint}"),
        }))
    }

    fn route(&self, backup: &Backup, meter: &Meter) -> Result<Option<Route>> {
        let find = || Route::find(&self.logs, (backup, self.backup.is_some()), self.stop, meter);
        (!self.logs.is_empty()).then(find).transpose()
    }
}
