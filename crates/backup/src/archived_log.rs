//! Finds the way from a backup to a later moment, through binary log files.
//!
//! The files are read twice. The first reading changes nothing, and proves that they lead there without a gap.

use std::fmt;
use std::path::{Path, PathBuf};

use varve_binlog::{Boundary, Event, Gtid, GtidSet, Kind, Origin, Place};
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
            Self::BeforeGtid(gtid) | Self::AfterGtid(gtid) => !backup.gtids.contains(gtid),
            Self::BeforeTime(time) => backup.time < time,
        }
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

fn one_line(gtids: &GtidSet) -> String {
    gtids.to_string().replace('\n', "")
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
            paths.extend(files.split_off(first_needed(&files, &backup.gtids)));
        }
        let sizes = paths.iter().map(|path| LogFile::open(path).map(|file| file.bytes));
        meter.begin("reading the log", Unit::Bytes, sizes.sum::<Result<_>>()?);
        let route = Self { gtids: backup.gtids.clone(), ..Self::default() };
        let (mut search, mut has_stopped) = (Search { route, known: GtidSet::default(), stop }, false);
        for path in &paths {
            has_stopped = has_stopped || search.read(path, meter)?;
        }

        let (Search { route, known, .. }, name) = (search, &backup.name);
        let unknown = backup.gtids.without(&known);
        if !unknown.is_empty() && unknown == backup.gtids {
            Err(Error::Refused(format!(
                "the log is another server's: it knows no transaction of backup {name}"
            )))
        } else if !has_stopped && stop != Stop::End {
            Err(Error::Refused(format!("the log does not reach {stop}: {}", route.ending())))
        } else if !unknown.is_empty() && !is_named && (has_stopped || route.transactions > 0) {
            Err(Error::Refused(format!(
                "backup {name} has transactions that the log's server had not, so the two may have parted ways: {}. \
                 Choose a backup with --backup",
                one_line(&unknown)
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
                one_line(&beyond)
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
                Err(Error::Refused(format!("the log has changed, and no longer has {}", one_line(&left))))
            }
        }
    }
}

/// The last file before which the backup lacks nothing. Earlier ones are not even opened.
fn first_needed(files: &[PathBuf], held: &GtidSet) -> usize {
    // A head that is damaged is reported by the reading that needs it.
    let fits = |path: &PathBuf| matches!(LogFile::previous(path), Ok(Some(before)) if before.is_subset(held));
    files.iter().rposition(fits).unwrap_or(0)
}

struct Search {
    route: Route,
    /// All that the log's server is seen to have had.
    known: GtidSet,
    stop: Stop,
}

impl Search {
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
        let (Self { route, known, stop }, mut file) = (self, LogFile::open(path)?);
        let gap = |missing: String| {
            Error::Refused(format!(
                "the log has a gap: {missing} must come before what is in {}",
                path.display()
            ))
        };
        let (mut boundary, mut open) = (Boundary::default(), None);
        while let (offset, Some(event)) = (file.offset, file.next()?) {
            advance(meter, event.whole.len())?;
            let blame = |error| LogFile::blame(path, offset, &error);
            match boundary.pass(&event).map_err(blame)? {
                Place::Outside if event.header.kind == Kind::PREVIOUS_GTIDS => {
                    let previous = GtidSet::decode(event.body).map_err(blame)?;
                    if !previous.is_subset(&route.gtids) {
                        return Err(gap(one_line(&previous.without(&route.gtids))));
                    }
                    *known = known.union(&previous);
                }
                Place::First(first) => {
                    let origin @ Origin { gtid, micros, .. } = first.origin;
                    known.insert(gtid);
                    open = Some(origin).filter(|_| !route.gtids.contains(gtid));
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
