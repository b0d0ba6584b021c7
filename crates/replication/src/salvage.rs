//! Saves the transactions that nobody acknowledged as a binary log file, for the operator.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use varve_binlog::{Boundary, Events, FileHead, GtidSet, History, MAGIC, Place};
use varve_sql::Instance;
use varve_store::file_error;
use varve_types::Result;
use varve_types::temporal::{SECOND, system_time};

const FOLDER: &str = "unacknowledged";

/// Copies all that `logs` have beyond `kept`.
pub(crate) fn save(
    instance: &Instance,
    logs: [&dyn History; 2],
    kept: &GtidSet,
    name: &str,
) -> Result<PathBuf> {
    let (fs, data) = (instance.store().file_system(), &instance.config().data);
    let folder = data.join(FOLDER);
    let (path, unfinished) = (folder.join(name), folder.join(name).with_extension("next"));
    let blame = |error: io::Error| file_error(&path, &error);
    match fs.create_dir(&folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(blame(error)),
        _ => fs.sync_dir(data).map_err(blame)?,
    }
    let (file, created) = (fs.create(&unfinished).map_err(blame)?, (system_time() / SECOND) as u32);
    let head = FileHead { created, server_id: instance.config().server_id, previous: kept.clone() };
    let (mut out, mut read, mut passed) = (MAGIC.to_vec(), Vec::new(), kept.clone());
    let mut offset = head.write(&mut out);
    file.write_at(&out, 0).map_err(blame)?;
    for log in logs {
        let Some(mut reading) = log.read(&|_, before| before.is_subset(kept))? else { continue };
        let (mut boundary, mut is_wanted) = (Boundary::default(), false);
        while reading.cursor.next(true, &mut read)? {
            out.clear();
            let mut writer = head.writer(&mut out, offset);
            for event in Events::of(&read) {
                let event = event?;
                match boundary.pass(&event)? {
                    Place::Outside => continue,
                    Place::First(first) => {
                        is_wanted = !passed.contains(first.origin.gtid);
                        passed.insert(first.origin.gtid);
                    }
                    Place::Inside | Place::Last => {}
                }
                if is_wanted {
                    writer.copy(&event);
                }
            }
            file.write_at(&out, offset).map_err(blame)?;
            offset += out.len() as u64;
            read.clear();
        }
    }
    let kept = file.sync().and_then(|()| fs.rename(&unfinished, &path)).and_then(|()| fs.sync_dir(&folder));
    kept.map_err(blame).map(|()| path)
}
