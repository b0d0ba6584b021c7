//! Consistent reads of an index: no locks, one view, the transaction's own writes included.

use smallvec::SmallVec;
use varve_lsm::Direction;
use varve_types::Result;

use crate::errors;
use crate::index::Index;
use crate::keys::KeyRange;
use crate::live::LiveView;
use crate::overlay::{Cursor, Overlay, Visit};
use crate::pending::IndexedWrites;
use crate::table::Table;

/// The most keys in one multi-get.
pub(crate) const MULTI_GET_KEYS: usize = 128;

/// Which entries to read, and in what order.
#[derive(Clone, Copy)]
pub struct ScanSpec<'a> {
    pub table: &'a Table,
    pub index: &'a Index,
    /// In key order, none empty and none overlapping. In the clustered index, a point is a whole key.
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

    pub(crate) fn consume(&mut self, count: usize) {
        self.ranges = match self.direction {
            Direction::Forward => &self.ranges[count..],
            Direction::Backward => &self.ranges[..self.ranges.len() - count],
        };
    }
}

/// A scan that its caller drives, a stretch at a time.
pub struct Scan<'a> {
    view: &'a LiveView,
    writes: IndexedWrites<'a>,
    spec: ScanSpec<'a>,
    cursor: Option<Cursor<'a>>,
    /// Present when secondary entries must be exchanged for their rows.
    lookups: Option<Lookups>,
}

/// Clustered keys that have been read from a secondary index and not yet fetched.
#[derive(Default)]
struct Lookups {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    fetched: usize,
}

impl<'a> Scan<'a> {
    pub(crate) fn new(
        view: &'a LiveView,
        writes: IndexedWrites<'a>,
        spec: ScanSpec<'a>,
        fetch_rows: bool,
    ) -> Self {
        let lookups = (fetch_rows && !spec.index.is_clustered()).then(Lookups::default);
        Self { view, writes, spec, cursor: None, lookups }
    }

    /// Visits entries, or their rows, until `visit` returns false or the scan ends. Returns whether
    /// there may be more. `expected` is how many the caller thinks it needs, and limits read-ahead.
    #[inline]
    pub fn advance(
        &mut self,
        expected: usize,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<bool>,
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

    #[inline]
    fn advance_entries(
        &mut self,
        read_ahead: usize,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<bool>,
    ) -> Result<bool> {
        let overlay = Overlay { view: self.view, writes: self.writes };
        loop {
            if let Some(cursor) = &mut self.cursor {
                if cursor.advance(&mut visit)? {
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
            let stopped = overlay.multi_get(&keys, |at, value| visit(keys[at], value))?;
            self.spec.consume(stopped.unwrap_or(keys.len()));
            if stopped.is_some() {
                return Ok(!self.spec.ranges.is_empty());
            }
        }
    }

    fn advance_rows(&mut self, lookups: &mut Lookups, read_ahead: usize, visit: Visit<'_>) -> Result<bool> {
        let ScanSpec { table, index, .. } = self.spec;
        loop {
            if lookups.fetched == lookups.ends.len() {
                lookups.bytes.clear();
                lookups.ends.clear();
                lookups.ends.reserve(read_ahead);
                lookups.fetched = 0;
                self.advance_entries(read_ahead, |key, _| {
                    table.row_key_of(index, key, &mut lookups.bytes)?;
                    lookups.ends.push(lookups.bytes.len());
                    Ok(lookups.ends.len() < read_ahead)
                })?;
                if lookups.ends.is_empty() {
                    return Ok(false);
                }
            }
            let key_at = |at: usize| {
                &lookups.bytes[at.checked_sub(1).map_or(0, |before| lookups.ends[before])..lookups.ends[at]]
            };
            let keys: Vec<&[u8]> = (lookups.fetched..lookups.ends.len()).map(key_at).collect();
            let mut found = 0;
            let overlay = Overlay { view: self.view, writes: self.writes };
            let stopped = overlay.multi_get(&keys, |at, value| {
                found += 1;
                visit(keys[at], value)
            })?;
            if found != stopped.unwrap_or(keys.len()) {
                return Err(errors::damaged(format_args!(
                    "index '{}' has an entry without a row",
                    index.name()
                )));
            }
            lookups.fetched += found;
            if stopped.is_some() {
                return Ok(true);
            }
        }
    }
}
