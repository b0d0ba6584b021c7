//! Consistent reads of an index: no locks, one view, the transaction's own writes included.

use std::ops::{Range, RangeInclusive};

use smallvec::SmallVec;
use varve_lsm::Direction;
use varve_types::Result;

use crate::errors;
use crate::index::Index;
use crate::keys::KeyRange;
use crate::live::LiveView;
use crate::overlay::{Cursor, Overlay};
use crate::pending::IndexedWrites;
use crate::table::Table;

/// The most keys in one multi-get.
pub(crate) const MULTI_GET_KEYS: usize = 128;
const RESERVED_LOOKUPS: usize = 32;

/// Which entries to read, and in what order.
#[derive(Clone, Copy)]
pub struct ScanSpec<'a> {
    pub table: &'a Table,
    pub index: &'a Index,
    /// None is empty, and in the clustered index a point is a whole key. For a locking read they are in key
    /// order and do not overlap; a plain one takes them as they come.
    pub ranges: &'a [KeyRange<'a>],
    pub direction: Direction,
}

impl<'a> ScanSpec<'a> {
    /// The ranges that are left, in the order of the scan.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = KeyRange<'a>> + use<'a> {
        let (ranges, direction) = (self.ranges, self.direction);
        (0..ranges.len())
            .map(move |at| ranges[if direction == Direction::Forward { at } else { ranges.len() - 1 - at }])
    }

    /// The next ranges for as long as they name single rows.
    pub(crate) fn upcoming_row_keys(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let is_clustered = self.index.is_clustered();
        self.upcoming().take_while(move |range| is_clustered && range.is_point).map(|range| range.lower)
    }

    /// Moves past the next ranges, and gives them.
    pub(crate) fn consume(&mut self, count: usize) -> &'a [KeyRange<'a>] {
        let passed = match self.direction {
            Direction::Forward => self.ranges.split_off(..count),
            Direction::Backward => self.ranges.split_off(self.ranges.len().saturating_sub(count)..),
        };
        passed.unwrap_or_default()
    }
}

/// A key and its value.
pub type Entry<'a> = (&'a [u8], &'a [u8]);

/// A scan that its caller drives, a stretch at a time.
pub struct Scan<'a> {
    view: &'a LiveView,
    writes: IndexedWrites<'a>,
    spec: ScanSpec<'a>,
    /// How many ranges there were at first.
    range_count: usize,
    cursor: Option<Cursor<'a>>,
    /// Present when secondary entries must be exchanged for their rows.
    lookups: Option<Lookups>,
}

/// Entries that have been read from a secondary index, and whose rows are not all fetched.
#[derive(Default)]
struct Lookups {
    bytes: Vec<u8>,
    list: Vec<Lookup>,
    fetched: usize,
}

/// The entry's key lies just before its row's.
struct Lookup {
    range: usize,
    key_start: usize,
    row_key: Range<usize>,
}

type NumberedVisit<'v> = &'v mut dyn FnMut(usize, &[u8], &[u8]) -> Result<bool>;

impl<'a> Scan<'a> {
    pub(crate) fn new(
        view: &'a LiveView,
        writes: IndexedWrites<'a>,
        spec: ScanSpec<'a>,
        fetch_rows: bool,
    ) -> Self {
        let lookups = (fetch_rows && !spec.index.is_clustered()).then(Lookups::default);
        Self { view, writes, spec, range_count: spec.ranges.len(), cursor: None, lookups }
    }

    /// Visits entries, or their rows, until `visit` returns false or the scan ends. Returns whether
    /// there may be more. `expected` is how many the caller thinks it needs, and limits read-ahead.
    #[inline]
    pub fn advance(
        &mut self,
        expected: usize,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<bool>,
    ) -> Result<bool> {
        self.advance_numbered(expected, |_, key, value| visit(key, value))
    }

    /// As [`Self::advance`], and tells `visit` how many ranges came before the entry's.
    #[inline]
    pub fn advance_numbered(
        &mut self,
        expected: usize,
        mut visit: impl FnMut(usize, &[u8], &[u8]) -> Result<bool>,
    ) -> Result<bool> {
        let read_ahead = expected.clamp(1, MULTI_GET_KEYS);
        match self.lookups.take() {
            None => self.advance_entries(read_ahead, visit),
            Some(mut lookups) => {
                let more = self.advance_rows(&mut lookups, read_ahead, &mut visit);
                self.lookups = Some(lookups);
                more
            }
        }
    }

    /// Whether it is stepping through a range, where stopping wastes nothing that was read ahead.
    #[inline]
    pub fn is_stepping(&self) -> bool {
        self.lookups.is_none() && self.cursor.is_some()
    }

    /// Whether its next range is one to step through, and not a single row.
    #[inline]
    pub fn will_step(&self) -> bool {
        self.lookups.is_none() && self.spec.upcoming_row_keys().next().is_none()
    }

    /// Passes over the rest of the range that it is stepping through, if it is.
    #[inline]
    pub fn skip_range(&mut self) {
        if self.lookups.is_none() {
            self.cursor = None;
        }
    }

    /// The next entries, as many as `count` allows, if that many lie together in memory.
    #[inline]
    pub fn take_stretch(&mut self, count: RangeInclusive<usize>) -> Option<impl Iterator<Item = Entry<'_>>> {
        let entries = self.cursor.as_mut().filter(|_| self.lookups.is_none())?.plain()?;
        (entries.ready() >= *count.start()).then(|| entries.take_ready(*count.end()))
    }

    /// The key in its index at which the scan would go on, if there is one.
    pub fn into_next_key(mut self) -> Result<Option<Vec<u8>>> {
        if let Some(Lookups { bytes, list, fetched }) = &self.lookups
            && let Some(next) = list.get(*fetched)
        {
            return Ok(Some(bytes[next.key_start..next.row_key.start].to_vec()));
        }
        let mut next = None;
        self.advance_entries(1, |_, key, _| {
            next = Some(key.to_vec());
            Ok(false)
        })?;
        Ok(next)
    }

    #[inline]
    fn advance_entries(
        &mut self,
        read_ahead: usize,
        mut visit: impl FnMut(usize, &[u8], &[u8]) -> Result<bool>,
    ) -> Result<bool> {
        let overlay = Overlay { view: self.view, writes: self.writes };
        loop {
            let begun = self.range_count - self.spec.ranges.len();
            if let Some(cursor) = &mut self.cursor {
                if cursor.advance(|key, value| visit(begun - 1, key, value))? {
                    return Ok(true);
                }
                self.cursor = None;
            }
            let Some(range) = self.spec.upcoming().next() else { return Ok(false) };
            let keys: SmallVec<[&[u8]; 8]> = self.spec.upcoming_row_keys().take(read_ahead).collect();
            if keys.is_empty() {
                self.cursor = Some(overlay.cursor(range, self.spec.direction));
                self.spec.consume(1);
                continue;
            }
            let stopped = overlay.multi_get(&keys, |at, value| visit(begun + at, keys[at], value))?;
            self.spec.consume(stopped.unwrap_or(keys.len()));
            if stopped.is_some() {
                return Ok(!self.spec.ranges.is_empty());
            }
        }
    }

    fn advance_rows(
        &mut self,
        lookups: &mut Lookups,
        read_ahead: usize,
        visit: NumberedVisit<'_>,
    ) -> Result<bool> {
        let ScanSpec { table, index, .. } = self.spec;
        let Lookups { bytes, list, fetched } = lookups;
        loop {
            if *fetched == list.len() {
                bytes.clear();
                list.clear();
                *fetched = 0;
                bytes.reserve(read_ahead.min(RESERVED_LOOKUPS) * 32);
                list.reserve(read_ahead.min(RESERVED_LOOKUPS));
                self.advance_entries(read_ahead, |range, key, _| {
                    let key_start = bytes.len();
                    bytes.extend_from_slice(key);
                    table.row_key_of(index, key, bytes)?;
                    list.push(Lookup { range, key_start, row_key: key_start + key.len()..bytes.len() });
                    Ok(list.len() < read_ahead)
                })?;
                if list.is_empty() {
                    return Ok(false);
                }
            }
            let waiting = &list[*fetched..];
            let keys: Vec<&[u8]> = waiting.iter().map(|it| &bytes[it.row_key.clone()]).collect();
            let mut found = 0;
            let overlay = Overlay { view: self.view, writes: self.writes };
            let stopped = overlay.multi_get(&keys, |at, value| {
                found += 1;
                visit(waiting[at].range, keys[at], value)
            })?;
            if found != stopped.unwrap_or(keys.len()) {
                return Err(errors::damaged(format_args!(
                    "index '{}' has an entry without a row",
                    index.name()
                )));
            }
            *fetched += found;
            if stopped.is_some() {
                return Ok(true);
            }
        }
    }
}
