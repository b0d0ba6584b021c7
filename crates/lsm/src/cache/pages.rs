//! Indexes and filters: reached by pointer, counted against the budget, and paged out by CLOCK when
//! together they pass their share of it.
//!
//! Invariant: a non-null [`Page`] owns one reference to its contents. Whoever swaps the pointer out
//! releases that reference, after the current epoch if the page may still have readers.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{Arc, Weak};

use crate::sync::epoch::{self, Guard};
use crate::sync::{AtomicBool, AtomicPtr, Mutex};

/// However small the budget, a few pages stay.
const MIN_SHARE_BYTES: usize = 64 << 10;

pub(crate) struct Page<T: Send + Sync + 'static> {
    contents: AtomicPtr<T>,
    referenced: AtomicBool,
}

impl<T: Send + Sync> Default for Page<T> {
    fn default() -> Self {
        Self { contents: AtomicPtr::default(), referenced: AtomicBool::new(false) }
    }
}

impl<T: Send + Sync> Page<T> {
    #[inline]
    fn load(&self) -> *const T {
        if !self.referenced.load(Relaxed) {
            self.referenced.store(true, Relaxed);
        }
        self.contents.load(Acquire)
    }

    #[inline]
    pub fn get<'a>(&'a self, _pinned: &'a Guard) -> Option<&'a T> {
        // SAFETY: evicted contents outlive the guard, and `&self` rules out the page's drop.
        unsafe { self.load().as_ref() }
    }

    /// For a reader that may keep the contents for long.
    #[inline]
    pub fn get_owned(&self, _pinned: &Guard) -> Option<Arc<T>> {
        let contents = self.load();
        // SAFETY: the pointer came from `Arc::into_raw`, and the page's reference outlives the guard.
        (!contents.is_null()).then(|| unsafe {
            Arc::increment_strong_count(contents);
            Arc::from_raw(contents)
        })
    }

    /// Says whether the page was empty. If it was not, it keeps what it has.
    pub fn fill(&self, contents: &Arc<T>) -> bool {
        let new = Arc::into_raw(contents.clone()).cast_mut();
        let was_empty = self.contents.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire).is_ok();
        if !was_empty {
            // SAFETY: the reference was made just above, and never shared.
            drop(unsafe { Arc::from_raw(new) });
        }
        was_empty
    }

    fn take(&self) -> Option<Arc<T>> {
        let contents = self.contents.swap(ptr::null_mut(), AcqRel);
        // SAFETY: the swap made this call the only owner of the page's reference.
        (!contents.is_null()).then(|| unsafe { Arc::from_raw(contents) })
    }

    pub fn is_filled(&self) -> bool {
        !self.contents.load(Relaxed).is_null()
    }

    /// Empties the page unless it `may_stay` and has been used since the last call. Says whether it did.
    pub fn evict(&self, may_stay: bool) -> bool {
        if self.referenced.swap(false, Relaxed) && may_stay {
            return false;
        }
        let (contents, guard) = (self.take(), epoch::pin());
        guard.defer(move || drop(contents));
        guard.flush();
        true
    }
}

impl<T: Send + Sync> Drop for Page<T> {
    fn drop(&mut self) {
        self.take();
    }
}

#[derive(Clone, Copy)]
pub(crate) enum PageKind {
    Index,
    Filter,
}

/// Has a page of each kind. When dropped, it must [release](Pages::release) those that are filled.
pub(crate) trait PageOwner: Send + Sync {
    fn page_bytes(&self, kind: PageKind) -> usize;
    /// See [`Page::evict`].
    fn evict(&self, kind: PageKind, may_stay: bool) -> bool;
}

/// The filled pages.
pub(crate) struct Pages {
    share_bytes: usize,
    used_bytes: AtomicUsize,
    queue: Mutex<VecDeque<(Weak<dyn PageOwner>, PageKind)>>,
}

impl Pages {
    pub fn new(share_bytes: usize) -> Self {
        Self {
            share_bytes: share_bytes.max(MIN_SHARE_BYTES),
            used_bytes: AtomicUsize::new(0),
            queue: Mutex::default(),
        }
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes.load(Relaxed)
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.used_bytes() + bytes <= self.share_bytes
    }

    /// Takes in a page that has just been filled, and evicts others to make room.
    pub fn admit(&self, owner: Arc<dyn PageOwner>, kind: PageKind) {
        self.used_bytes.fetch_add(owner.page_bytes(kind), Relaxed);
        let mut queue = self.queue.lock();
        if queue.len() == queue.capacity() {
            queue.retain(|(owner, _)| owner.strong_count() > 0);
            let len = queue.len();
            queue.reserve(len);
        }
        // Bounded, since readers can set the bits again as fast as they are cleared.
        let mut second_chances = queue.len();
        drop(queue);
        while !self.has_room_for(0) {
            let Some((weak, kind)) = self.queue.lock().pop_front() else { break };
            let Some(other) = weak.upgrade() else { continue };
            if other.evict(kind, second_chances > 0) {
                self.release(other.page_bytes(kind));
            } else {
                second_chances -= 1;
                self.queue.lock().push_back((weak, kind));
            }
        }
        self.queue.lock().push_back((Arc::downgrade(&owner), kind));
    }

    pub fn release(&self, bytes: usize) {
        self.used_bytes.fetch_sub(bytes, Relaxed);
    }
}
