//! The events that one reader is to get: the log from where it asked, without the transactions that it has.

use varve_binlog::{
    Boundary, Cursor, Event, Events, FileHead, GtidSet, History, Kind, MAGIC, Place, Position, Reading, Uuid,
    file_name, file_number,
};
use varve_types::Result;
use varve_wire::DumpRequest;

use crate::errors;

/// Events are gathered until there are this many bytes of them.
const GROUP_BYTES: usize = 128 << 10;
/// A buffer that one large transaction grew past this is given back.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

pub(super) struct Feed {
    cursor: Box<dyn Cursor>,
    /// As the cursor gave them.
    read: Vec<u8>,
    selection: Selection,
}

struct Selection {
    head: FileHead,
    /// Where the next event begins.
    position: Position,
    /// What a reader that asked by GTID has, or has been sent.
    held: Option<GtidSet>,
    /// For one that asked by position: where it wants to start, until that is reached.
    wanted: Option<Position>,
    boundary: Boundary,
    is_skipping: bool,
    /// Events have been left out, so the reader no longer knows its position.
    has_gap: bool,
    group: Group,
}

/// Events to be sent together.
#[derive(Default)]
pub(super) struct Group {
    /// The first in the stream has no checksum if the reader took none for granted, so each goes by its own length.
    pub events: Vec<u8>,
    /// Where the last transaction in them ends: in `events`, and in the log.
    pub last_end: Option<(usize, Position)>,
}

impl Feed {
    /// `own_uuids` are those under which only this server can have committed.
    pub fn new(
        history: &dyn History,
        own_uuids: &[Uuid],
        request: &DumpRequest<'_>,
        expects_checksum: bool,
    ) -> Result<Self> {
        let held = request.gtids.map(GtidSet::decode).transpose()?;
        let (Reading { head, position, cursor }, start) = match &held {
            Some(held) => find_by_gtids(history, own_uuids, held)?,
            None => find_by_position(history, request)?,
        };
        let mut selection = Selection {
            head: head.clone(),
            position: Position { offset: MAGIC.len() as u64, ..position },
            wanted: held.is_none().then_some(start),
            held,
            boundary: Boundary::default(),
            is_skipping: false,
            has_gap: false,
            group: Group::default(),
        };
        head.write_announcement(start, expects_checksum, &mut selection.group.events);
        if start.offset > MAGIC.len() as u64 {
            head.write_format_alone(&mut selection.group.events);
        }
        if start.offset < head.end() {
            let mut events = Vec::new();
            head.write(&mut events);
            Events::of(&events).try_for_each(|event| selection.consider(&event?))?;
        }
        selection.has_gap = selection.held.is_some() && selection.position < position;
        selection.position = position;
        Ok(Self { cursor, read: Vec::new(), selection })
    }

    /// Adds to the group, and says whether more can be had at once.
    pub fn gather(&mut self, takes_unpublished: bool) -> Result<bool> {
        self.read.clear();
        self.read.shrink_to(KEPT_BUFFER_BYTES);
        let mut has_more = true;
        while has_more && self.read.len() < GROUP_BYTES {
            let before = self.read.len();
            has_more = self.cursor.next(takes_unpublished, &mut self.read)?;
            if self.read.len() == before {
                break;
            }
        }
        Events::of(&self.read).try_for_each(|event| self.selection.consider(&event?))?;
        Ok(has_more)
    }

    pub fn add_heartbeat(&mut self) {
        if self.selection.wanted.is_none_or(|wanted| wanted == self.selection.position) {
            self.selection.add_heartbeat();
        }
    }

    pub fn add_gtids(&mut self, kind: Kind, gtids: &GtidSet) {
        self.selection.head.write_gtids(kind, gtids, &mut self.selection.group.events);
    }

    pub fn group(&self) -> &Group {
        &self.selection.group
    }

    pub fn clear_group(&mut self) {
        let Group { events, last_end } = &mut self.selection.group;
        events.clear();
        events.shrink_to(KEPT_BUFFER_BYTES);
        *last_end = None;
    }

    pub fn cursor(&self) -> &dyn Cursor {
        &*self.cursor
    }
}

impl Selection {
    fn add_heartbeat(&mut self) {
        self.head.write_heartbeat(self.position, &mut self.group.events);
        self.has_gap = false;
    }

    #[inline]
    fn consider(&mut self, event: &Event<'_>) -> Result<()> {
        let (place, end) = (self.boundary.pass(event)?, self.position.offset + event.whole.len() as u64);
        if let Some(wanted) = self.wanted.take().filter(|wanted| self.position < *wanted) {
            if end > wanted.offset {
                return Err(errors::wrong_position(&file_name(wanted.file), wanted.offset));
            }
            (self.position.offset, self.wanted) = (end, Some(wanted));
            return self.follow_rotation(event);
        }
        match (place, &mut self.held) {
            (Place::First(first), Some(held)) => {
                self.is_skipping = held.contains(first.origin.gtid);
                held.insert(first.origin.gtid);
            }
            (Place::Outside, Some(held)) if event.header.kind == Kind::PREVIOUS_GTIDS => {
                let missing = GtidSet::decode(event.body)?.without(held);
                if !missing.is_empty() {
                    return Err(errors::purged(&missing));
                }
            }
            (Place::Outside, _) => self.is_skipping = false,
            _ => {}
        }
        if self.is_skipping {
            self.has_gap = true;
        } else {
            if self.has_gap {
                self.add_heartbeat();
            }
            self.group.events.extend_from_slice(event.whole);
            if let Place::Last = place {
                self.group.last_end =
                    Some((self.group.events.len(), Position { offset: end, ..self.position }));
            }
        }
        self.position.offset = end;
        self.follow_rotation(event)
    }

    #[inline]
    fn follow_rotation(&mut self, event: &Event<'_>) -> Result<()> {
        if event.header.kind == Kind::ROTATE {
            let (name, offset) = event.rotation()?;
            let file = file_number(name).ok_or_else(|| errors::unknown_file(name))?;
            (self.position, self.wanted) = (Position { file, offset }, None);
            self.head.write_announcement(self.position, true, &mut self.group.events);
        }
        Ok(())
    }
}

/// With the position that the reader is told that it starts at.
fn find_by_gtids(history: &dyn History, own_uuids: &[Uuid], held: &GtidSet) -> Result<(Reading, Position)> {
    let extra = held.of_sources(own_uuids).without(&history.logged());
    if !extra.is_empty() {
        return Err(errors::reader_is_ahead(&extra));
    }
    let reading = history.read(&|_, before| before.is_subset(held))?;
    match (reading, history.purged().without(held)) {
        (Some(reading), missing) if missing.is_empty() => {
            let start = Position { offset: MAGIC.len() as u64, ..reading.position };
            Ok((reading, start))
        }
        (_, missing) => Err(errors::purged(&missing)),
    }
}

fn find_by_position(history: &dyn History, request: &DumpRequest<'_>) -> Result<(Reading, Position)> {
    let (files, offset) = (history.files(), request.offset);
    let file =
        files.iter().find(|file| request.file.is_empty() || file_number(request.file) == Some(file.number));
    let file = file.ok_or_else(|| errors::unknown_file(request.file))?;
    let start = Position { file: file.number, offset };
    // A reader that acknowledges may have had more than is published.
    let is_within = |place: Position| place.file == file.number && place >= start;
    if offset < MAGIC.len() as u64
        || (offset > file.bytes && history.read(&|place, _| is_within(place))?.is_none())
    {
        return Err(errors::wrong_position(&file_name(file.number), offset));
    }
    let file_start = history.read(&|place, _| place.file == file.number)?.map(|reading| reading.head.end());
    let fits = |place: Position, _: &GtidSet| {
        place.file == file.number && (place <= start || Some(place.offset) == file_start)
    };
    Ok((history.read(&fits)?.ok_or_else(|| errors::unknown_file(request.file))?, start))
}
