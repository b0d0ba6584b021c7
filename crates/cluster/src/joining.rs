//! How a data folder becomes a member's: by founding the set, or as a clone of its primary.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use varve_backup::{DEFAULT_THREADS, LogHold, Workers};
use varve_store::SmallFile;
use varve_store::engine::FileSystem;
use varve_types::meter::Meter;

use crate::error::{Error, Result};
use crate::record::{Kind, MemberId, Memory, View};
use crate::registry::{Registry, endpoint, random_name};

const FILE_NAME: &str = "member.json";
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// For a founder to open its data folder. After it, another may found the set.
const FOUNDING_TIME: Duration = Duration::from_secs(30);

/// What a member's data folder has of its set.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub name: String,
    pub set: String,
    pub id: MemberId,
    pub is_founder: bool,
    pub memory: Memory,
    /// Present while it may have acknowledged what is not synced: which run of the operating system holds that.
    pub unsynced_in: Option<String>,
}

/// A server that is about to open its data folder.
pub struct Candidate<'a> {
    pub fs: &'a Arc<dyn FileSystem>,
    pub data: &'a Path,
    pub kind: Kind,
    pub is_remote: bool,
}

/// What a [`Node`](crate::Node) is started with.
pub struct Ticket {
    pub(crate) membership: Membership,
    pub(crate) file: SmallFile,
    /// Keeps the log that a new clone has yet to receive.
    pub(crate) hold: Option<LogHold>,
}

/// Outside its set, a member would write what the others never get.
pub fn refuse_members_folder(fs: &Arc<dyn FileSystem>, data: &Path) -> Result<()> {
    SmallFile::new(fs, data, FILE_NAME).load()?.map_or(Ok(()), |Membership { name, .. }| {
        Err(Error::Refused(format!(
            "{} belongs to the replica set {name}: give --cluster and --etcd, or remove its {FILE_NAME} to take it out for good",
            data.display()
        )))
    })
}

impl Candidate<'_> {
    /// A newcomer waits for etcd, and for a primary. A member needs neither.
    pub fn join(&self, registry: &Registry, meter: &Meter) -> Result<Ticket> {
        let file = SmallFile::new(self.fs, self.data, FILE_NAME);
        let known: Option<Membership> =
            file.load()?.filter(|_| varve_backup::refuse_unfinished(self.data).is_ok());
        if let Some(membership) = known {
            return match membership.name == registry.name {
                true => Ok(Ticket { membership, file, hold: None }),
                false => Err(Error::Refused(format!(
                    "{} belongs to the set {}",
                    self.data.display(),
                    membership.name
                ))),
            };
        }
        let mut last_obstacle = String::new();
        while !meter.is_cancelled() {
            let obstacle =
                match registry.view(None).and_then(|view| self.try_to_join(registry, &view, &file, meter)) {
                    Ok(Some(ticket)) => return Ok(ticket),
                    Ok(None) => "it has no primary".to_owned(),
                    Err(error @ Error::Unreachable(_)) => error.to_string(),
                    Err(Error::Clone(varve_backup::Error::Connection(error))) => error.to_string(),
                    Err(error) => return Err(error),
                };
            if obstacle != last_obstacle {
                tracing::warn!(
                    "waiting to join the set {}: {obstacle}; if this lasts, see `varve cluster status`",
                    registry.name
                );
            }
            last_obstacle = obstacle;
            std::thread::sleep(RETRY_PAUSE);
        }
        Err(varve_store::query_interrupted().into())
    }

    fn try_to_join(
        &self,
        registry: &Registry,
        view: &View,
        file: &SmallFile,
        meter: &Meter,
    ) -> Result<Option<Ticket>> {
        let newcomer = |set: String, is_founder| {
            let (name, id, memory) = (registry.name.clone(), random_name()?, Memory::default());
            Result::<_>::Ok(Membership { name, set, id, is_founder, memory, unsynced_in: None })
        };
        let ticket = |membership, hold| Some(Ticket { membership, file: file.clone(), hold });
        match (&view.record, view.primary()) {
            (None, _) => {
                // Members without a record have outlived etcd's data, and the set is theirs.
                let is_first = self.kind == Kind::Database && !self.is_remote && view.present.is_empty();
                let may_found = is_first && registry.may_found(FOUNDING_TIME)?;
                Ok(if may_found { ticket(newcomer(random_name()?, true)?, None) } else { None })
            }
            (Some(record), _) if self.kind == Kind::LogServer => {
                Ok(ticket(newcomer(record.set.clone(), false)?, None))
            }
            (Some(record), Some((_, primary))) => {
                let (membership, source) =
                    (newcomer(record.set.clone(), false)?, endpoint(&primary.profile, &record.secret));
                tracing::info!("cloning {} into {}", primary.profile.address(), self.data.display());
                let workers = Workers { threads: DEFAULT_THREADS, meter };
                let hold = varve_backup::clone(&source, self.data, workers, || file.save(&membership))?;
                Ok(ticket(membership, hold))
            }
            (Some(_), None) => Ok(None),
        }
    }
}
