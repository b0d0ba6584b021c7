//! Finds the way from a backup to a later moment, through binary log files.
//!
//! The files are read twice. The first reading changes nothing, and proves that they lead there without a gap.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use varve_binlog::{Boundary, Event, Gtid, GtidSet, Kind, Origin, Place, Uuid};
use varve_types::meter::{Meter, Unit};

use crate::error::{Error, Result};
use crate::log_file::{self, LogFile};
use crate::manifest::{Backup, Moment};
use crate::workers::advance;

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    End,
    BeforeGtid(Gtid),
    AfterGtid(Gtid),
    /// Before the first transaction that its own server committed then or later.
    BeforeTime(Moment),
}

impl Stop {
    pub(crate) fn follows(self, backup: &Backup) -> bool {
        match self {
            Self::End => true,
            Self::BeforeGtid(gtid) | Self::AfterGtid(gtid) => {
                !backup.gtids.contains(gtid) || self.is_at(backup)
            }
            Self::BeforeTime(time) => backup.time < time,
        }
    }

    /// Among the GTIDs of several servers, a backup does not know which came last.
    fn is_at(self, backup: &Backup) -> bool {
        matches!(self, Self::AfterGtid(gtid) if last_of(&backup.gtids, gtid.source) == Some(gtid)
            && backup.gtids.of_sources(&[gtid.source]) == backup.gtids)
    }

    /// What to add to a refusal, if the stop may be where `backup` ends.
    pub(crate) fn hint(self, backup: &Backup) -> Option<String> {
        matches!(self, Self::AfterGtid(gtid) if last_of(&backup.gtids, gtid.source) == Some(gtid)).then(
            || {
                format!(
                    "; if backup {0} ends with it, pass --backup {0} with no --log and no stop",
                    backup.name
                )
            },
        )
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::End => f.write_str("the end of the log"),
            Self::BeforeGtid(gtid) | Self::AfterGtid(gtid) => gtid.fmt(f),
            Self::BeforeTime(time) => time.fmt(f),
        }
    }
}

#[derive(Default)]
pub struct Route {
    /// The backup's, and those on the way.
    pub gtids: GtidSet,
    pub transactions: u64,
    pub last: Option<Origin>,
    /// The file that the log ended in, if it did so in the middle of a transaction.
    pub torn_file: Option<PathBuf>,
    /// Each file that has some of the transactions, and where the last of them ends.
    stretches: Vec<(PathBuf, u64)>,
}

fn last_of(gtids: &GtidSet, source: Uuid) -> Option<Gtid> {
    Gtid::new(source, gtids.next_of(source)?.number - 1)
}

/// Whether the backup has an earlier transaction under this one's GTID. Only its own server's clock can tell.
fn is_reused_since(backup: &Backup, Origin { gtid, micros, .. }: Origin) -> bool {
    gtid.source == backup.server_uuid && Moment(micros) > backup.time && backup.gtids.contains(gtid)
}

fn reuse(Origin { gtid, micros, .. }: Origin, path: &Path) -> Error {
    Error::Refused(format!(
        "the log does not continue the backup: {gtid} was given out again at {}, in {}, as after RESET BINARY \
         LOGS AND GTIDS",
        Moment(micros),
        path.display()
    ))
}

impl Route {
    /// Unless the backup `is_named` by the user, the log must know of all its transactions.
    pub(crate) fn find(
        logs: &[PathBuf],
        (backup, is_named): (&Backup, bool),
        stop: Stop,
        meter: &Meter,
    ) -> Result<Self> {
        let mut paths = Vec::new();
        for log in logs {
            let mut files = log_file::list(log)?;
            let first = first_needed(&files, &backup.gtids);
            check_unneeded(&files[..=first], backup, meter)?;
            paths.extend(files.split_off(first));
        }
        let sizes = paths.iter().map(|path| LogFile::open(path).map(|file| file.bytes));
        meter.begin("reading the log", Unit::Bytes, sizes.sum::<Result<_>>()?);
        let route = Self { gtids: backup.gtids.clone(), ..Self::default() };
        let (known, latest) = Default::default();
        let (mut search, mut has_stopped) =
            (Search { route, backup, known, latest, next_file: None, stop }, false);
        for path in &paths {
            has_stopped = has_stopped || search.read(path, meter)?;
        }

        let (Search { route, known, next_file, .. }, name) = (search, &backup.name);
        let unknown = backup.gtids.without(&known);
        let is_foreign = !known.is_empty() && known.of_sources(&[backup.server_uuid]).is_empty();
        // A log that is still growing may have got the file since it was listed.
        let missing_file = next_file.filter(|path| stop == Stop::End && !path.exists());
        if !unknown.is_empty() && unknown == backup.gtids {
            Err(Error::Refused(format!(
                "the log is another server's: it knows no transaction of backup {name}"
            )))
        } else if backup.gtids.is_empty() && is_foreign && !is_named {
            Err(Error::Refused(format!(
                "the log may be another server's: backup {name} has no GTIDs, and the log has none of its server, \
                 {}. If they do belong together, pass --backup {name}",
                backup.server_uuid
            )))
        } else if !has_stopped && stop != Stop::End && !stop.is_at(backup) {
            Err(Error::Refused(format!("the log does not reach {stop}: {}", route.ending())))
        } else if !unknown.is_empty() && !is_named && (has_stopped || route.transactions > 0) {
            Err(Error::Refused(format!(
                "backup {name} has transactions that the log's server had not, so the two may have parted ways: {}. \
                 Choose a backup with --backup",
                unknown.one_line()
            )))
        } else if let Some(path) = missing_file {
            let remedy = route
                .last
                .map_or("leave out --log".into(), |last| format!("pass --after-gtid {}", last.gtid));
            Err(Error::Refused(format!(
                "the log goes on in {}, which is missing. To do without it, {remedy}",
                path.display()
            )))
        } else {
            Ok(route)
        }
    }

    fn ending(&self) -> String {
        match self.last {
            Some(Origin { gtid, micros, .. }) => format!("it ends with {gtid}, of {}", Moment(micros)),
            None => "it has nothing that the backup lacks".into(),
        }
    }

    /// Gives `apply` the events of each of its transactions that is not among the `executed`, in order.
    pub fn follow(
        &self,
        executed: &GtidSet,
        meter: &Meter,
        apply: &mut dyn FnMut(&Event<'_>) -> varve_types::Result<()>,
    ) -> Result<()> {
        let beyond = executed.without(&self.gtids);
        if !beyond.is_empty() {
            return Err(Error::Refused(format!(
                "an earlier run has applied {}, which is past this stop; empty the folder and restore again",
                beyond.one_line()
            )));
        }
        meter.begin("rolling forward", Unit::Bytes, self.stretches.iter().map(|(_, end)| end).sum());
        let mut done = executed.clone();
        for (path, end) in &self.stretches {
            let (mut file, mut boundary, mut wanted) = (LogFile::open(path)?, Boundary::default(), None);
            file.bytes = file.bytes.min(*end);
            while let (offset, Some(event)) = (file.offset, file.next()?) {
                advance(meter, event.whole.len())?;
                let place = boundary.pass(&event).map_err(|error| LogFile::blame(path, offset, &error))?;
                if let Place::First(first) = place {
                    wanted =
                        Some(first.origin.gtid).filter(|&it| self.gtids.contains(it) && !done.contains(it));
                }
                wanted.map_or(Ok(()), |_| apply(&event))?;
                wanted
                    .take_if(|_| matches!(place, Place::Last))
                    .into_iter()
                    .for_each(|gtid| done.insert(gtid));
            }
        }
        match self.gtids.without(&done) {
            left if left.is_empty() => Ok(()),
            left => {
                Err(Error::Refused(format!("the log has changed, and no longer has {}", left.one_line())))
            }
        }
    }
}

/// The last file before which the backup lacks nothing.
fn first_needed(files: &[PathBuf], held: &GtidSet) -> usize {
    // A head that is damaged is reported by the reading that needs it.
    let fits = |path: &PathBuf| matches!(LogFile::previous(path), Ok(Some(before)) if before.is_subset(held));
    files.iter().rposition(fits).unwrap_or(0)
}

/// Looks for reused GTIDs before the last of `files`, where the log has the last one of the backup's server. That file
/// is not needed, so it may be damaged.
fn check_unneeded(files: &[PathBuf], backup: &Backup, meter: &Meter) -> Result<()> {
    let Some(last) = last_of(&backup.gtids, backup.server_uuid) else { return Ok(()) };
    let may_have =
        |path: &PathBuf| matches!(LogFile::previous(path), Ok(Some(before)) if !before.contains(last));
    let Some(at) = files.iter().rposition(may_have).filter(|at| at + 1 < files.len()) else { return Ok(()) };
    let mut file = LogFile::open(&files[at])?;
    meter.begin("comparing the log with the backup", Unit::Bytes, file.bytes);
    while let Ok(Some(event)) = file.next() {
        advance(meter, event.whole.len())?;
        if event.header.kind == Kind::GTID
            && let Ok(first) = event.gtid()
            && is_reused_since(backup, first.origin)
        {
            return Err(reuse(first.origin, &files[at]));
        }
    }
    Ok(())
}

struct Search<'a> {
    route: Route,
    backup: &'a Backup,
    /// All that the log's server is seen to have had.
    known: GtidSet,
    /// For each server, the latest time of its transactions on the route.
    latest: HashMap<Uuid, u64>,
    /// The one that the last event names.
    next_file: Option<PathBuf>,
    stop: Stop,
}

impl Search<'_> {
    /// Says whether it has come to the stop.
    fn read(&mut self, path: &Path, meter: &Meter) -> Result<bool> {
        let mut end = None;
        let has_stopped = self.read_events(path, meter, &mut end).map_err(|error| match error {
            Error::Cancelled => error,
            _ => Error::Refused(format!("{error}. Before that, {}", self.route.ending())),
        });
        self.route.stretches.extend(end.map(|end| (path.into(), end)));
        has_stopped
    }

    fn read_events(&mut self, path: &Path, meter: &Meter, end: &mut Option<u64>) -> Result<bool> {
        let (Self { route, backup, known, latest, next_file, stop }, mut file) = (self, LogFile::open(path)?);
        let gap = |missing: String| {
            Error::Refused(format!(
                "the log has a gap: {missing} must come before what is in {}",
                path.display()
            ))
        };
        let (mut boundary, mut open, is_at_backup) = (Boundary::default(), None, stop.is_at(backup));
        while let (offset, Some(event)) = (file.offset, file.next()?) {
            advance(meter, event.whole.len())?;
            let blame = |error| LogFile::blame(path, offset, &error);
            *next_file = None;
            match boundary.pass(&event).map_err(blame)? {
                Place::Outside if event.header.kind == Kind::ROTATE => {
                    *next_file = Some(path.with_file_name(event.rotation().map_err(blame)?.0));
                }
                Place::Outside if event.header.kind == Kind::PREVIOUS_GTIDS => {
                    let previous = GtidSet::decode(event.body).map_err(blame)?;
                    if !previous.is_subset(&route.gtids) {
                        return Err(gap(previous.without(&route.gtids).one_line()));
                    }
                    *known = known.union(&previous);
                }
                Place::First(first) => {
                    let origin @ Origin { gtid, micros, .. } = first.origin;
                    known.insert(gtid);
                    open = Some(origin).filter(|_| !route.gtids.contains(gtid));
                    // Logs may overlap, but then a transaction has the same time in each.
                    let is_on_route = open.is_none() && !backup.gtids.contains(gtid);
                    if is_reused_since(backup, origin)
                        || (is_on_route && latest.get(&gtid.source).is_some_and(|&time| micros > time))
                    {
                        return Err(reuse(origin, path));
                    } else if is_at_backup && (open.is_some() || *stop == Stop::AfterGtid(gtid)) {
                        return Ok(true);
                    }
                    // A whole file may skip a number, since its server did.
                    let before =
                        Gtid::new(gtid.source, gtid.number - 1).filter(|_| file.is_excerpt && open.is_some());
                    if let Some(before) = before.filter(|&before| !route.gtids.contains(before)) {
                        return Err(gap(before.to_string()));
                    }
                    let is_late = matches!(*stop, Stop::BeforeTime(time) if Moment(micros) >= time);
                    if open.is_some() && (is_late || *stop == Stop::BeforeGtid(gtid)) {
                        return Ok(true);
                    }
                }
                Place::Last if let Some(origin) = open.take() => {
                    route.gtids.insert(origin.gtid);
                    let time = latest.entry(origin.gtid.source).or_default();
                    *time = origin.micros.max(*time);
                    (route.transactions, route.last, *end) =
                        (route.transactions + 1, Some(origin), Some(file.offset));
                    route.torn_file = None;
                    if *stop == Stop::AfterGtid(origin.gtid) {
                        return Ok(true);
                    }
                }
                Place::Outside | Place::Inside | Place::Last => {}
            }
        }
        if open.is_some() || file.offset < file.bytes {
            route.torn_file = Some(path.into());
        }
        Ok(false)
    }
}
