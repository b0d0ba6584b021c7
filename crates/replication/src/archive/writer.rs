//! Appends a source's events to an archive, with one write for each group of them.

use std::sync::Arc;

use parking_lot::MutexGuard;
use varve_binlog::{Boundary, Event, EventWriter, FileHead, Gtid, GtidSet, Place, Position};
use varve_store::Durability;
use varve_store::engine::File;
use varve_types::Result;

use super::Archive;

/// A buffer that one large event grew past this is given back.
const KEPT_BUFFER_BYTES: usize = 4 << 20;

pub(super) struct State {
    file: Arc<dyn File>,
    /// Where `buffer` goes.
    written: Position,
    buffer: Vec<u8>,
    boundary: Boundary,
    /// The transaction under way.
    open: Option<Gtid>,
    /// The transactions that are whole and that readers have yet to see, and where they end.
    whole: Vec<Gtid>,
    whole_end: u64,
    /// The last one's place in its source's file. It must rise within a file, or a MySQL replica refuses it.
    sequence: u64,
    wants_rotation: bool,
}

impl State {
    pub fn at(end: Position, file: &Arc<dyn File>, sequence: u64) -> Self {
        let (buffer, boundary, open, whole, wants_rotation) = Default::default();
        Self {
            file: Arc::clone(file),
            written: end,
            buffer,
            boundary,
            open,
            whole,
            whole_end: end.offset,
            sequence,
            wants_rotation,
        }
    }

    fn end(&self) -> u64 {
        self.written.offset + self.buffer.len() as u64
    }
}

/// After any error, [`Self::abandon`] must come before more events do.
pub(crate) struct Writer<'a> {
    archive: &'a Archive,
    state: MutexGuard<'a, State>,
}

impl Archive {
    pub fn writer(&self) -> Writer<'_> {
        Writer { archive: self, state: self.writer.lock() }
    }
}

impl Writer<'_> {
    /// Takes the event if it is part of a transaction. A file ends at about `file_bytes`.
    #[inline]
    pub fn append(&mut self, event: &Event<'_>, file_bytes: u64) -> Result<Place> {
        let place = self.state.boundary.pass(event)?;
        match place {
            Place::Outside => return Ok(place),
            Place::First(first) => {
                let state = &*self.state;
                if state.wants_rotation
                    || state.end() >= file_bytes
                    || (1..=state.sequence).contains(&first.sequence)
                {
                    self.next_file(None)?;
                }
                let state = &mut *self.state;
                (state.boundary, state.open, state.sequence) =
                    (Boundary::AfterGtid, Some(first.origin.gtid), first.sequence);
            }
            Place::Inside | Place::Last => {}
        }
        let state = &mut *self.state;
        EventWriter { offset: state.end(), out: &mut state.buffer, seconds: 0, server_id: 0 }.copy(event);
        if let Place::Last = place {
            state.whole.extend(state.open.take());
            state.whole_end = state.end();
        }
        Ok(place)
    }

    pub fn buffered_bytes(&self) -> usize {
        self.state.buffer.len()
    }

    /// Writes what has been appended. The whole transactions are then as durable as the archive promises.
    pub fn flush(&mut self) -> Result<()> {
        let (archive, state) = (self.archive, &mut *self.state);
        archive.check()?;
        if !state.buffer.is_empty() {
            archive
                .folder
                .blame(state.written.file, state.file.write_at(&state.buffer, state.written.offset))?;
            state.written.offset = state.end();
            state.buffer.clear();
            state.buffer.shrink_to(KEPT_BUFFER_BYTES);
        }
        if state.whole.is_empty() {
            return Ok(());
        }
        if archive.durability == Durability::Fsync {
            archive.sync_through(&*state.file, Position { offset: state.whole_end, ..state.written })?;
        }
        let mut contents = archive.contents.lock();
        state.whole.drain(..).for_each(|gtid| contents.gtids.insert(gtid));
        contents.grow_to(state.whole_end);
        drop(contents);
        archive.grown.notify_all();
        Ok(())
    }

    /// Goes back to what readers can see.
    pub fn abandon(&mut self) -> Result<()> {
        let (archive, end) = (self.archive, self.archive.contents.lock().end());
        let wants_rotation = self.state.wants_rotation;
        let sequence = self.state.sequence.saturating_sub(self.state.open.is_some().into());
        *self.state = State { wants_rotation, ..State::at(end, &self.state.file, sequence) };
        let file = &self.state.file;
        // What is cut must stay so, or a power cut could mix it with what is written in its place.
        let cut = file.size().and_then(|size| {
            if size > end.offset { file.truncate(end.offset).and_then(|()| file.sync()) } else { Ok(()) }
        });
        archive.folder.blame(end.file, cut).map_err(|error| archive.fail(error))
    }

    /// In the middle of a transaction, it does so when that has ended.
    pub fn rotate(&mut self) -> Result<()> {
        self.state.wants_rotation = true;
        match self.state.open {
            Some(_) => Ok(()),
            None => self.next_file(None).or_else(|error| self.abandon().and(Err(error))),
        }
    }

    /// `previous` replaces the GTIDs so far.
    pub(super) fn next_file(&mut self, previous: Option<GtidSet>) -> Result<()> {
        self.flush()?;
        let (archive, state) = (self.archive, &mut *self.state);
        let previous = previous.unwrap_or_else(|| archive.contents.lock().gtids.clone());
        let head = FileHead { created: archive.folder.now(), server_id: archive.server_id, previous };
        let (Position { file: number, offset }, mut last_event) = (state.written, Vec::new());
        head.writer(&mut last_event, offset).rotate(number + 1);
        archive.folder.blame(number, state.file.write_at(&last_event, offset))?;
        let bytes = offset + last_event.len() as u64;
        archive.folder.blame(number, state.file.sync()).map_err(|error| archive.fail(error))?;
        let (file, entry) = archive.folder.create(number + 1, &head)?;
        archive.folder.sync().map_err(|error| archive.fail(error))?;

        let mut contents = archive.contents.lock();
        contents.grow_to(bytes);
        contents.files.push(entry);
        (contents.newest, contents.gtids, contents.landmarks) = (file, head.previous, Vec::new());
        *state = State::at(contents.end(), &contents.newest, 0);
        drop(contents);
        archive.grown.notify_all();
        Ok(())
    }
}
