//! Reads that see a transaction's own writes on top of a view of the committed data. An expired entry is
//! absent from both.

use std::cmp::Ordering;

use varve_lsm::{Direction, Iter};
use varve_types::{Error, Result};

use crate::errors;
use crate::keys::KeyRange;
use crate::live::{LiveView, Now};
use crate::pending::{IndexedWrites, Write, WritesInRange};

/// Takes a key and its value, and says whether to go on.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(&[u8], &[u8]) -> Result<bool>;

#[derive(Clone, Copy)]
pub(crate) struct Overlay<'v, 'w> {
    pub view: &'v LiveView,
    pub writes: IndexedWrites<'w>,
}

/// Why a multi-get ended early.
enum Halt {
    After(usize),
    Failed(Error),
}

impl From<varve_lsm::Error> for Halt {
    fn from(error: varve_lsm::Error) -> Self {
        Self::Failed(errors::engine(error))
    }
}

impl<'w> Overlay<'_, 'w> {
    #[inline]
    pub fn get<T>(self, key: &[u8], read: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
        let mut read = Some(read);
        let mut read = |value: &[u8]| read.take().map(|read| read(value));
        let written =
            |write: Write<'_>| write.filter(|value| self.view.now.is_live(value)).and_then(&mut read);
        match self.writes.get_with(key, written)? {
            Some(found) => found.transpose(),
            None => self.view.get(key, read)?.flatten().transpose(),
        }
    }

    /// Visits the keys that exist, in order, until `visit` returns false. If it does, returns how
    /// many of `keys` have been dealt with.
    #[inline]
    pub fn multi_get(
        self,
        keys: &[&[u8]],
        mut visit: impl FnMut(usize, &[u8]) -> Result<bool>,
    ) -> Result<Option<usize>> {
        if keys.len() == 1 || (!self.writes.is_empty() && keys.iter().any(|key| self.writes.may_have(key))) {
            for (at, key) in keys.iter().enumerate() {
                if self.get(key, |value| visit(at, value))? == Some(false) {
                    return Ok(Some(at + 1));
                }
            }
            return Ok(None);
        }
        let now = self.view.now;
        let found = |at, value: &[u8]| match if now.is_live(value) { visit(at, value) } else { Ok(true) } {
            Ok(true) => Ok(()),
            Ok(false) => Err(Halt::After(at + 1)),
            Err(error) => Err(Halt::Failed(error)),
        };
        match self.view.stored.multi_get(keys, found) {
            Ok(()) => Ok(None),
            Err(Halt::After(done)) => Ok(Some(done)),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    /// A cursor over `range`, which is not empty.
    pub fn cursor(self, range: KeyRange<'_>, direction: Direction) -> Cursor<'w> {
        Cursor {
            committed: self.view.stored.iter(range.lower, Some(range.upper), direction),
            now: self.view.now,
            writes: self.writes.range(range, direction),
            direction,
            waiting: None,
        }
    }
}

pub(crate) struct Cursor<'w> {
    committed: Iter,
    now: Now,
    writes: WritesInRange<'w>,
    direction: Direction,
    /// A committed entry that was read and must wait for the pending writes that come before it.
    waiting: Option<(Vec<u8>, Vec<u8>)>,
}

impl Cursor<'_> {
    /// Visits entries until `visit` returns false, and then returns true: there may be more.
    #[inline]
    pub fn advance(&mut self, mut visit: impl FnMut(&[u8], &[u8]) -> Result<bool>) -> Result<bool> {
        let now = self.now;
        let mut visit =
            |key: &[u8], value: &[u8]| if now.is_live(value) { visit(key, value) } else { Ok(true) };
        while self.writes.may_have_more() || self.waiting.is_some() {
            if !self.merge_one(&mut visit)? {
                return Ok(true);
            }
        }
        while let Some((key, value)) = self.committed.next().map_err(errors::engine)? {
            if !visit(key, value)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The committed entries, while those are all that there is and none can expire.
    #[inline]
    pub fn plain(&mut self) -> Option<&mut Iter> {
        (!self.writes.may_have_more() && self.waiting.is_none() && self.now.is_timeless())
            .then_some(&mut self.committed)
    }

    /// Takes one step through the two sources, and returns whether to go on.
    #[inline(never)]
    fn merge_one(&mut self, visit: Visit<'_>) -> Result<bool> {
        let waiting = self.waiting.take();
        let committed = match &waiting {
            Some((key, value)) => Some((&key[..], &value[..])),
            None => self.committed.next().map_err(errors::engine)?,
        };
        let Some((written_key, write)) = self.writes.peek()? else {
            return committed.map_or(Ok(true), |(key, value)| visit(key, value));
        };
        if let Some((key, value)) = committed {
            let order = key.cmp(written_key);
            match if self.direction == Direction::Forward { order } else { order.reverse() } {
                Ordering::Less => return visit(key, value),
                Ordering::Equal => {}
                Ordering::Greater if waiting.is_some() => self.waiting = waiting,
                Ordering::Greater => self.waiting = Some((key.to_vec(), value.to_vec())),
            }
        }
        let goes_on = write.map_or(Ok(true), |value| visit(written_key, value))?;
        self.writes.advance().map(|()| goes_on)
    }
}
