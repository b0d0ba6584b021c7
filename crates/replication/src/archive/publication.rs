//! An archive in a replica set: it holds back what no primary has published, and can lose what none will.

use std::sync::Arc;

use varve_binlog::{Cursor, Event, Events, GtidSet, History, Kind, Position};
use varve_types::{Error, Result};

use super::{Archive, FileCursor};

impl Archive {
    /// From the first call on, readers see no transaction that no call has named.
    pub fn publish(&self, gtids: &GtidSet) {
        let published = &mut self.contents.lock().published;
        *published = Some(Arc::new(published.as_ref().map_or_else(|| gtids.clone(), |it| it.union(gtids))));
        self.grown.notify_all();
    }

    pub fn published(&self) -> GtidSet {
        self.contents.lock().published.as_deref().cloned().unwrap_or_default()
    }

    /// Removes the first transaction that is one of `gtids`, and all after it. If there is one, the archive takes nothing
    /// more until it is opened again.
    pub fn discard(self: &Arc<Self>, gtids: &GtidSet) -> Result<()> {
        let _writer = self.writer();
        let Some(cut) = self.find(gtids)? else { return Ok(()) };
        self.fail(Error::new(1053, "08S01", "Server shutdown in progress"));
        let newest = self.contents.lock().end().file;
        // Newest first, so that a crash leaves no gap.
        for number in (cut.file + 1..=newest).rev() {
            self.folder.at(number, |path| self.folder.fs.remove(path)).and_then(|()| self.folder.sync())?;
        }
        self.folder.at(cut.file, |path| {
            let file = self.folder.fs.open(path)?;
            file.truncate(cut.offset).and_then(|()| file.sync())
        })
    }

    fn find(self: &Arc<Self>, gtids: &GtidSet) -> Result<Option<Position>> {
        let Some(start) = self.read(&|_, before| before.intersection(gtids).is_empty())? else {
            return Ok(None);
        };
        let (mut cursor, mut events) = (FileCursor::new(Arc::clone(self), start.position), Vec::new());
        while cursor.next(true, &mut events)? {
            let wanted = bytes_before(&events, |gtid| gtids.contains(gtid))?;
            if wanted < events.len() {
                let end = cursor.position();
                return Ok(Some(Position { offset: end.offset - (events.len() - wanted) as u64, ..end }));
            }
            events.clear();
        }
        Ok(None)
    }
}

/// The length of the events before the first transaction that `is_sought`.
pub(super) fn bytes_before(events: &[u8], is_sought: impl Fn(varve_binlog::Gtid) -> bool) -> Result<usize> {
    let mut bytes = 0;
    for event in Events::of(events) {
        let event: Event<'_> = event?;
        if event.header.kind == Kind::GTID && is_sought(event.gtid()?.origin.gtid) {
            break;
        }
        bytes += event.whole.len();
    }
    Ok(bytes)
}
