//! Follows an archive's files.

use std::sync::Arc;
use std::time::Duration;

use varve_binlog::errors::{cannot_serve, damaged};
use varve_binlog::{Cursor, Event, GtidSet, Header, MAGIC, Position, file_name};
use varve_store::engine::File;
use varve_types::Result;

use super::publication::bytes_before;
use super::{Archive, Contents, Folder};

const READ_BYTES: u64 = 256 << 10;
const OFFSET_BITS: u32 = 40;

pub(crate) struct FileCursor {
    archive: Arc<Archive>,
    position: Position,
    file: Option<Arc<dyn File>>,
    /// What was published when the next transaction was found not to be.
    held_back_by: Option<Arc<GtidSet>>,
}

impl FileCursor {
    pub fn new(archive: Arc<Archive>, position: Position) -> Self {
        Self { archive, position, file: None, held_back_by: None }
    }

    /// Where what it last gave ends.
    pub fn position(&self) -> Position {
        self.position
    }

    /// An event must begin there.
    pub fn seek(&mut self, position: Position) {
        (self.position, self.file, self.held_back_by) = (position, None, None);
    }

    fn is_held_back(&self, contents: &Contents) -> bool {
        self.held_back_by
            .as_ref()
            .zip(contents.published.as_ref())
            .is_some_and(|(was, is)| Arc::ptr_eq(was, is))
    }
}

impl Cursor for FileCursor {
    fn next(&mut self, takes_unpublished: bool, out: &mut Vec<u8>) -> Result<bool> {
        let (contents, folder) = (self.archive.contents.lock(), &self.archive.folder);
        if !takes_unpublished && self.is_held_back(&contents) {
            return Ok(false);
        }
        let end = loop {
            let place = contents.files.binary_search_by_key(&self.position.file, |file| file.number);
            match place.map(|place| (contents.files[place].bytes, place + 1 == contents.files.len())) {
                Ok((bytes, _)) if self.position.offset < bytes => break bytes,
                Ok((_, true)) => return Ok(false),
                Ok(_) => {
                    (self.position, self.file) =
                        (Position { file: self.position.file + 1, offset: MAGIC.len() as u64 }, None)
                }
                Err(_) => {
                    return Err(cannot_serve(format_args!(
                        "'{}' has been purged",
                        file_name(self.position.file)
                    )));
                }
            }
        };
        let (limit, before) = (contents.published.clone().filter(|_| !takes_unpublished), out.len());
        drop(contents);
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(folder.at(self.position.file, |path| folder.fs.open(path))?),
        };
        match read_events(folder, &**file, self.position, end, out)? {
            0 => Err(damaged(format_args!(
                "see offset {} of {}",
                self.position.offset,
                file_name(self.position.file)
            ))),
            bytes => {
                let shown = match &limit {
                    Some(published) => bytes_before(&out[before..], |gtid| !published.contains(gtid))?,
                    None => bytes as usize,
                };
                out.truncate(before + shown);
                self.held_back_by = limit.filter(|_| shown < bytes as usize);
                self.position.offset += shown as u64;
                Ok(shown > 0)
            }
        }
    }

    fn progress(&self) -> u64 {
        u64::from(self.position.file) << OFFSET_BITS | self.position.offset
    }

    fn wait(&self, timeout: Duration) {
        self.archive.grown.wait_while_for(
            &mut self.archive.contents.lock(),
            |it| it.end() <= self.position || self.is_held_back(it),
            timeout,
        );
    }
}

/// Appends some of the sound events that lie from `start` to `end`, and gives their length. Zero if the first is not.
pub(super) fn read_events(
    folder: &Folder,
    file: &dyn File,
    start: Position,
    end: u64,
    out: &mut Vec<u8>,
) -> Result<u64> {
    let (before, available) = (out.len(), end - start.offset);
    let read = |bytes: u64, out: &mut Vec<u8>| {
        out.resize(before + bytes as usize, 0);
        folder
            .blame(start.file, file.read_at(&mut out[before..], start.offset))
            .inspect_err(|_| out.truncate(before))
    };
    let ends_there = |header: &Header, offset: u64| header.end == (offset + u64::from(header.bytes)) as u32;
    read(available.min(READ_BYTES), out)?;
    if let Some(first) = Header::parse(&out[before..]).filter(|first| ends_there(first, start.offset))
        && (READ_BYTES + 1..=available).contains(&first.bytes.into())
    {
        read(first.bytes.into(), out)?;
    }
    let mut sound = 0;
    while let Ok(event) = Event::parse(&out[before + sound..], true).and_then(Event::verified)
        && ends_there(&event.header, start.offset + sound as u64)
    {
        sound += event.whole.len();
    }
    out.truncate(before + sound);
    Ok(sound as u64)
}
