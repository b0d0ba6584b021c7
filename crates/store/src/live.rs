//! Views of committed entries that leave out what has expired.

use std::cell::OnceCell;

use varve_lsm::{Direction, Snapshot, View};
use varve_types::Result;

use crate::errors;
use crate::expiry::expiry_of;
use crate::keys::KeyRange;
use crate::keyspaces::Storage;
use crate::store::Store;

/// The time by which a view judges entries. A keyspace whose entries do not expire has none.
#[derive(Clone, Copy)]
pub(crate) struct Now(Option<u64>);

impl Now {
    pub fn at(time: u64) -> Self {
        Self(Some(time))
    }

    #[inline]
    pub fn is_timeless(self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn is_live(self, value: &[u8]) -> bool {
        self.0.is_none_or(|now| now < expiry_of(value))
    }
}

/// One keyspace at one moment.
#[derive(Clone)]
pub(crate) struct LiveView {
    /// Expired entries are still in here, until compaction drops them.
    pub stored: View,
    pub now: Now,
}

impl LiveView {
    #[inline]
    pub fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        let found = self.stored.get_with(key, |value| self.now.is_live(value).then(|| read(value)));
        Ok(found.map_err(errors::engine)?.flatten())
    }

    /// Visits the entries of `range` in order until `visit` returns false, and says whether it did.
    pub fn visit(
        &self,
        range: KeyRange<'_>,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<bool>,
    ) -> Result<bool> {
        let mut entries = self.stored.iter(range.lower, Some(range.upper), Direction::Forward);
        while let Some((key, value)) = entries.next().map_err(errors::engine)? {
            if self.now.is_live(value) && !visit(key, value)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn for_each(
        &self,
        range: KeyRange<'_>,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.visit(range, |key, value| visit(key, value).map(|()| true)).map(drop)
    }
}

impl Store {
    /// As of the last commit. Unless entries expire, this takes no lock.
    #[inline]
    pub(crate) fn view(&self, storage: Storage) -> Result<LiveView> {
        match storage.expires {
            true => self.view_at(storage, &self.clock.snapshot()),
            false => Ok(LiveView { stored: self.keyspaces.get(storage).view(), now: Now(None) }),
        }
    }

    #[inline]
    pub(crate) fn view_at(&self, storage: Storage, snapshot: &Snapshot) -> Result<LiveView> {
        let now = Now(storage.expires.then(|| self.clock.time_at(snapshot)).transpose()?);
        Ok(LiveView { stored: self.keyspaces.get(storage).view_at(snapshot), now })
    }
}

/// A statement's view of each keyspace, made when it is first needed.
#[derive(Default)]
pub(crate) struct Views {
    default: OnceCell<LiveView>,
    others: OnceCell<Box<[OnceCell<LiveView>; Storage::COUNT]>>,
}

impl Views {
    pub fn with_default(view: LiveView) -> Self {
        Self { default: view.into(), others: OnceCell::new() }
    }

    #[inline]
    pub fn get_or_make(
        &self,
        storage: Storage,
        make: impl FnOnce() -> Result<LiveView>,
    ) -> Result<&LiveView> {
        let cell = match storage.is_default() {
            true => &self.default,
            false => &self.others.get_or_init(Box::default)[storage.slot()],
        };
        match cell.get() {
            Some(view) => Ok(view),
            None => make().map(|view| cell.get_or_init(|| view)),
        }
    }
}
