//! Reads a binary log file that anyone may have saved, and that may still be growing.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use varve_binlog::{Event, GtidSet, Header, Kind, MAGIC};

use crate::error::{AtPath, Error, Result};

const READ_BYTES: usize = 256 << 10;
const HEADER_BYTES: usize = 19;
/// An event can be as large as a packet, and has its header besides.
const MAX_EVENT_BYTES: u32 = (1 << 30) + (1 << 20);
/// While MySQL has a file open, it sets the lowest bit here in the first event, and leaves the checksum as it was.
const IN_USE_AT: usize = 17;
const LOG_SERVER_FOLDER: &str = "binlog";
const LEAST_DIGITS: usize = 6;

/// A file, a folder of them or a log server's folder. Oldest first.
pub(crate) fn list(path: &Path) -> Result<Vec<PathBuf>> {
    if !fs::metadata(path).at(path)?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let inner = path.join(LOG_SERVER_FOLDER);
    let (folder, mut files) = (if inner.is_dir() { &inner } else { path }, Vec::new());
    for entry in fs::read_dir(folder).at(folder)? {
        let path = entry.at(folder)?.path();
        let digits = path.extension().and_then(|it| it.to_str()).filter(|it| it.len() >= LEAST_DIGITS);
        files.extend(
            digits.and_then(|digits| digits.parse::<u32>().ok()).map(|number| (number, path.clone())),
        );
    }
    files.sort_unstable();
    match files.windows(2).find(|pair| pair[0].1.file_stem() != pair[1].1.file_stem()) {
        Some([(_, one), (_, other)]) => Err(Error::Refused(format!(
            "{} and {} are of two logs; name the files one by one",
            one.display(),
            other.display()
        ))),
        _ if files.is_empty() => Err(Error::Refused(format!("{} has no binary log files", path.display()))),
        _ => Ok(files.into_iter().map(|(_, path)| path).collect()),
    }
}

pub(crate) struct LogFile {
    path: PathBuf,
    input: BufReader<File>,
    /// Nothing past this is read.
    pub bytes: u64,
    /// Where the last event that was given ends.
    pub offset: u64,
    /// Its events are not where they say that they are, so some may have been left out.
    pub is_excerpt: bool,
    has_checksums: bool,
    event: Vec<u8>,
}

impl LogFile {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::unreadable(path, &error);
        let file = File::open(path).map_err(unreadable)?;
        let bytes = file.metadata().map_err(unreadable)?.len();
        let (mut input, mut magic) = (BufReader::with_capacity(READ_BYTES, file), Vec::new());
        let offset =
            input.by_ref().take(bytes.min(MAGIC.len() as u64)).read_to_end(&mut magic).map_err(unreadable)?;
        if !MAGIC.starts_with(&magic) {
            return Err(Error::Refused(format!("{} is not a binary log file", path.display())));
        }
        let (offset, is_excerpt, event) = (offset as u64, false, Vec::new());
        Ok(Self { path: path.into(), input, bytes, offset, is_excerpt, has_checksums: true, event })
    }

    /// The GTIDs before it, if its head says.
    pub fn previous(path: &Path) -> Result<Option<GtidSet>> {
        let mut file = Self::open(path)?;
        file.next()?;
        match file.next()?.filter(|event| event.header.kind == Kind::PREVIOUS_GTIDS) {
            Some(event) => {
                GtidSet::decode(event.body).map(Some).map_err(|error| Self::blame(path, 0, &error))
            }
            None => Ok(None),
        }
    }

    /// What is wrong with the event at `offset` may be that Varve lacks something.
    pub fn blame(path: &Path, offset: u64, error: &varve_types::Error) -> Error {
        Error::Refused(format!("cannot use {} from offset {offset} on: {}", path.display(), error.message()))
    }

    fn damage(&self, how: impl Display) -> Error {
        Error::damaged(self.path.display(), format_args!("the event at offset {} {how}", self.offset))
    }

    fn read_through(&mut self, bytes: usize) -> Result<()> {
        let start = self.event.len();
        self.event.resize(bytes, 0);
        self.input.read_exact(&mut self.event[start..]).map_err(|error| Error::unreadable(&self.path, &error))
    }

    /// Nothing at the end, or at an event that the end cuts short.
    pub fn next(&mut self) -> Result<Option<Event<'_>>> {
        let left = self.bytes.saturating_sub(self.offset);
        if left < HEADER_BYTES as u64 {
            return Ok(None);
        }
        self.event.clear();
        self.event.shrink_to(READ_BYTES);
        self.read_through(HEADER_BYTES)?;
        let header = Header::parse(&self.event).expect("a whole header has been read");
        let end = self.offset + u64::from(header.bytes);
        let is_in_place = header.end == end as u32;
        if !(HEADER_BYTES as u32..=MAX_EVENT_BYTES).contains(&header.bytes)
            || (end > self.bytes && !is_in_place && !self.is_excerpt)
        {
            return Err(self.damage("has the wrong length"));
        } else if end > self.bytes {
            return Ok(None);
        }
        self.read_through(header.bytes as usize)?;
        let blame = |error| Self::blame(&self.path, self.offset, &error);
        if header.kind == Kind::FORMAT_DESCRIPTION {
            self.event[IN_USE_AT] &= !1;
            self.has_checksums =
                Event::parse(&self.event, false).and_then(|it| it.format()).map_err(blame)?.1;
        }
        let event = Event::parse(&self.event, self.has_checksums).map_err(blame)?;
        let event = event.verified().map_err(|_| self.damage("fails its checksum"))?;
        (self.offset, self.is_excerpt) = (end, self.is_excerpt || !is_in_place);
        Ok(Some(event))
    }
}
