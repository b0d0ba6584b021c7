//! Makes a new replica's data folder from a running server.

use std::path::Path;

use serde::{Deserialize, Serialize};
use varve_binlog::GtidSet;
use varve_wire::copy::CopyRequest;
use varve_wire::{Client, Endpoint};

use crate::document::Document;
use crate::error::Result;
use crate::landing::{Job, Landing, refuse_unfinished};
use crate::source::{self, Fetcher};
use crate::workers::Workers;

const CLONED: &str = "cloned.json";

#[derive(Serialize, Deserialize)]
struct Cloned {
    host: String,
    port: u16,
}

impl Document for Cloned {
    const MAGIC: &str = "VarveClone";
}

/// Until it is dropped, the source purges none of the log that the clone lacks.
pub struct LogHold {
    _pin: Client,
    /// What the source had executed when the copy ended.
    pub source_gtids: GtidSet,
}

/// Whether [`clone`] has finished in this folder.
pub fn is_clone(data: &Path) -> bool {
    data.join(CLONED).exists() && refuse_unfinished(data).is_ok()
}

/// Copies `server` into `data`, which must be missing, empty or an unfinished clone. The copy is read-only and has
/// no UUID yet. `make_replica` is to give it its source, and is called when all files are in place.
///
/// There is no hold if an earlier run had copied everything.
pub fn clone(
    server: &Endpoint,
    data: &Path,
    workers: Workers<'_>,
    make_replica: impl FnOnce() -> varve_types::Result<()>,
) -> Result<Option<LogHold>> {
    let (landing, mut hold) = (Landing::claim(data)?, None);
    if let Some(other) = landing.earlier.as_ref().filter(|earlier| !matches!(earlier.job, Job::Clone)) {
        return Err(other.refusal(data));
    } else if landing.gathered().is_some() {
        landing.resume(&Job::Clone)?;
    } else {
        let (mut pin, manifest) = source::pin(server, true)?;
        landing.fill((&Job::Clone, manifest), workers, |fetcher: &mut Fetcher, file, sink| {
            fetcher.fetch(server, file, workers.meter, sink).map(drop)
        })?;
        pin.send_copy_request(CopyRequest::Release)?;
        pin.receive()?;
        let rows = pin.query("SELECT @@GLOBAL.gtid_executed LIMIT 1")?.rows;
        let source_gtids: String = rows.iter().flatten().map(|value| value.as_datum().to_text()).collect();
        hold = Some(LogHold { _pin: pin, source_gtids: source_gtids.parse()? });
    }
    make_replica()?;
    Cloned { host: server.host.clone(), port: server.port }.save(landing.folder(), CLONED)?;
    landing.finish().map(|()| hold)
}
