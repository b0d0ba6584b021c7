//! A folder on its way to being a data folder.
//!
//! Files gather in `incoming/` under their keys, so a later run can use them for any image. When all are there they are
//! moved to their places. `unfinished.json` is written first and removed last, and no server opens a folder that has it.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};
use varve_types::meter::Unit;

use crate::document::Document;
use crate::error::{AtPath, Error, Result};
use crate::manifest::{Backup, ENGINE_FOLDERS, ENGINE_MANIFEST, File, Manifest};
use crate::storage::{Access, Folder, Lock, Sink, Storage};
use crate::take::{Amount, wanted};
use crate::workers::Workers;

const UNFINISHED: &str = "unfinished.json";
const INCOMING: &str = "incoming";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub job: Job,
    pub stage: Stage,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Job {
    Clone,
    Restore { from: String, backup: Backup, rolls_forward: bool },
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Stage {
    Gathering,
    /// All its files have been gathered.
    Placing(Manifest),
    Placed,
}

impl Document for Progress {
    const MAGIC: &str = "VarveUnfinished";
}

impl Progress {
    /// Nothing if the folder is missing or empty. Any other folder is refused.
    pub fn of(data: &Path) -> Result<Option<Self>> {
        let folder = Folder::new(data);
        match folder.list("")? {
            names if names.is_empty() => Ok(None),
            names if names.iter().any(|(name, _)| name == UNFINISHED) => {
                Self::load(&folder, UNFINISHED).map(Some)
            }
            _ => {
                Err(Error::Refused(format!("{} is not empty; choose an empty or new folder", data.display())))
            }
        }
    }

    pub fn refusal(&self, data: &Path) -> Error {
        let (what, command) = match &self.job {
            Job::Clone => ("clone".into(), "varve serve --clone-from"),
            Job::Restore { from, backup, .. } => {
                (format!("restore of {} from {from}", backup.name), "varve restore")
            }
        };
        Error::Refused(format!(
            "{} holds an unfinished {what}; run the same `{command}` again to finish it, or empty the folder",
            data.display()
        ))
    }
}

/// Fails if a restore or a clone into the folder has begun and has not ended.
pub fn refuse_unfinished(data: &Path) -> Result<()> {
    match data.join(UNFINISHED).exists() {
        true => Err(Progress::load(&Folder::new(data), UNFINISHED)?.refusal(data)),
        false => Ok(()),
    }
}

pub(crate) struct Landing {
    folder: Folder,
    /// Absent once the engine may take it.
    lock: Option<Box<dyn Lock>>,
    pub earlier: Option<Progress>,
}

impl Landing {
    pub fn claim(data: &Path) -> Result<Self> {
        // Nothing is touched in a folder that is to be refused.
        Progress::of(data)?;
        let folder = Folder::new(data);
        let lock = folder.try_lock(Access::Removing)?.ok_or_else(|| {
            Error::Refused(format!(
                "the data folder {} is locked: another process is using it; stop that, or choose another folder",
                data.display()
            ))
        })?;
        Ok(Self { earlier: Progress::of(data)?, folder, lock: Some(lock) })
    }

    /// What an earlier run had gathered all the files of.
    pub fn gathered(&self) -> Option<&Progress> {
        self.earlier.as_ref().filter(|earlier| !matches!(earlier.stage, Stage::Gathering))
    }

    fn note(&self, job: &Job, stage: Stage) -> Result<()> {
        Progress { job: job.clone(), stage }.save(&self.folder, UNFINISHED)
    }

    /// Gets the files that are not there yet, and puts all in their places.
    pub fn fill<State: Default>(
        &self,
        (job, manifest): (&Job, Manifest),
        workers: Workers<'_>,
        fetch: impl Fn(&mut State, &File, &mut Sink<'_>) -> Result<()> + Sync,
    ) -> Result<Amount> {
        self.note(job, Stage::Gathering)?;
        let mut there: HashMap<_, _> = self.folder.list(INCOMING)?.into_iter().collect();
        let wanted = wanted(&manifest.files, |file| there.get(&file.key) == Some(&file.bytes));
        manifest.files.iter().for_each(|file| _ = there.remove(&file.key));
        there.keys().try_for_each(|spare| self.folder.remove(&format!("{INCOMING}/{spare}")))?;
        let amount = Amount::of(&wanted);
        workers.meter.begin("copying", Unit::Bytes, amount.bytes);
        workers.each(&wanted, |state, file| {
            let name = format!("{INCOMING}/{}", file.key);
            self.folder.write(&name, file.bytes, &mut |sink| fetch(state, file, sink))
        })?;
        self.folder.settle(INCOMING)?;
        self.note(job, Stage::Placing(manifest.clone()))?;
        self.place(job, &manifest).map(|()| amount)
    }

    /// Goes on from [`Self::gathered`].
    pub fn resume(&self, job: &Job) -> Result<()> {
        match self.gathered().map(|earlier| &earlier.stage) {
            Some(Stage::Placing(manifest)) => self.place(job, manifest),
            _ => self.note(job, Stage::Placed),
        }
    }

    fn place(&self, job: &Job, manifest: &Manifest) -> Result<()> {
        manifest.check().map_err(|how| Error::damaged(self.folder.place(UNFINISHED), how))?;
        let (root, incoming) = (&self.folder.root, self.folder.root.join(INCOMING));
        ENGINE_FOLDERS.iter().try_for_each(|(name, _)| Folder::create(&root.join(name)))?;
        // The engine takes the folder for a database when it has its manifest, so that comes last.
        for is_last in [false, true] {
            for file in manifest.files.iter().filter(|file| (file.path == ENGINE_MANIFEST) == is_last) {
                let (from, to) = (incoming.join(&file.key), root.join(&file.path));
                match fs::rename(&from, &to) {
                    Err(error) if error.kind() == ErrorKind::NotFound && to.exists() => {}
                    moved => moved.at(&from)?,
                }
            }
            ENGINE_FOLDERS.iter().try_for_each(|(name, _)| self.folder.settle(name))?;
        }
        match fs::remove_dir_all(&incoming) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.at(&incoming)?,
        }
        self.note(job, Stage::Placed)
    }

    /// Lets the engine open the folder.
    pub fn unlock(&mut self) {
        self.lock = None;
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn finish(self) -> Result<()> {
        self.folder.remove(UNFINISHED).and_then(|()| self.folder.settle(""))
    }
}
