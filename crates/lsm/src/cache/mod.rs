//! The block cache, and the memory budget that it shares with memtables, indexes and filters.
//!
//! Each index has one slot per block, so a hit is a pointer load under an epoch guard: no hash, no lock.
//!
//! Eviction is CLOCK over two queues. A new block waits in *probation*, and moves to the *main* queue only
//! if it is read again there, or soon after it was evicted. Probation is emptied first while it holds over
//! a tenth of the cache, so a scan displaces only itself.
//!
//! Invariant: a non-null slot owns one reference to its block. Whoever swaps the pointer out releases that
//! reference, after the current epoch if the table may still have readers.

#![allow(unsafe_code)]

mod pages;
mod spares;

use std::collections::VecDeque;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use pages::Pages;
pub(crate) use pages::{Page, PageKind, PageOwner};
pub(crate) use spares::{Spares, charge};

use crate::platform::prefetch;
use crate::sync::epoch::{self, Guard};
use crate::sync::{AtomicBool, AtomicPtr, AtomicU32, Mutex, note_read, note_write};
use crate::table::{Block, OwnedBlock};

const CHURN_BYTES: usize = 128 << 20;

pub(crate) struct Cache {
    budget: usize,
    /// Memory that cannot be evicted.
    reserved: AtomicUsize,
    used: AtomicUsize,
    queues: Mutex<Queues>,
    pub pages: Pages,
    pub spares: Arc<Spares>,
}

#[derive(Default)]
struct Queues {
    probation: VecDeque<Resident>,
    probation_bytes: usize,
    main: VecDeque<Resident>,
    /// Queue entries whose table has gone.
    stale: usize,
    evictions: u32,
}

struct Resident {
    slots: Arc<[Slot]>,
    index: u32,
    bytes: u32,
}

impl Resident {
    fn slot(&self) -> &Slot {
        &self.slots[self.index as usize]
    }
}

#[derive(Default)]
struct Slot {
    block: AtomicPtr<u8>,
    referenced: AtomicBool,
    /// A query has used the block, which was not merely put here when it was written.
    is_wanted: AtomicBool,
    /// `Queues::evictions` when the block was last evicted, or zero.
    evicted_at: AtomicU32,
}

/// Restores the length of a block's buffer from its header.
///
/// # Safety
/// `start` must have been in a slot, and its block must still be alive.
unsafe fn widen(start: *mut u8) -> *const [u8] {
    note_read(start);
    // SAFETY: `Slots::insert` checked that the buffer begins with its length, as a native-endian `u32`.
    ptr::slice_from_raw_parts(start, unsafe { start.cast::<u32>().read_unaligned() } as usize)
}

impl Slot {
    fn take(&self) -> Option<Arc<[u8]>> {
        let start = self.block.swap(ptr::null_mut(), AcqRel);
        // SAFETY: the swap made this call the only owner of the slot's reference.
        (!start.is_null()).then(|| unsafe { Arc::from_raw(widen(start)) })
    }
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            reserved: AtomicUsize::new(0),
            used: AtomicUsize::new(0),
            queues: Mutex::default(),
            pages: Pages::new(budget / 5 * 2),
            spares: Arc::default(),
        }
    }

    /// Blocks always get a sliver of the budget, so that reads make progress when all of it is reserved.
    fn capacity(&self) -> usize {
        self.budget.saturating_sub(self.reserved_bytes() + self.pages.used_bytes()).max(self.budget / 16)
    }

    pub fn used_bytes(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn reserved_bytes(&self) -> usize {
        self.reserved.load(Relaxed)
    }

    /// Whether `bytes` that nobody has asked for would fit, with room left for the memtables to grow and
    /// for what the allocator holds on to while writes churn through them.
    pub fn has_spare(&self, bytes: usize) -> bool {
        let headroom = (self.budget / 2).min(CHURN_BYTES).max(self.budget / 8);
        self.used_bytes() + bytes + headroom <= self.capacity()
    }

    /// Whether `bytes` can be set aside without squeezing out most of the cache.
    pub fn can_reserve(&self, bytes: usize) -> bool {
        self.reserved_bytes() + self.pages.used_bytes() + bytes <= self.budget / 8 * 5
    }

    pub fn admit_page(&self, owner: Arc<dyn PageOwner>, kind: PageKind) {
        self.pages.admit(owner, kind);
        self.trim();
    }

    /// Evicts blocks until the budget holds.
    pub fn trim(&self) {
        while self.used_bytes() > self.capacity() {
            let Some(block) = self.evict_one() else { return };
            let (guard, spares) = (epoch::pin(), self.spares.clone());
            guard.defer(move || spares.put(block));
            // Otherwise every thread would sit on dozens of dead blocks.
            guard.flush();
        }
    }

    fn evict_one(&self) -> Option<Arc<[u8]>> {
        let queues = &mut *self.queues.lock();
        // Bounded, since readers can set the bits again as fast as they are cleared.
        let mut second_chances = queues.probation.len() + queues.main.len();
        loop {
            let resident = if queues.main.is_empty() || queues.probation_bytes > self.capacity() / 10 {
                let resident = queues.probation.pop_front()?;
                queues.probation_bytes -= resident.bytes as usize;
                resident
            } else {
                queues.main.pop_front()?
            };
            let slot = resident.slot();
            if slot.referenced.swap(false, Relaxed) && second_chances > 0 {
                second_chances -= 1;
                queues.main.push_back(resident);
            } else if let Some(block) = slot.take() {
                queues.evictions = queues.evictions.wrapping_add(1);
                slot.evicted_at.store(queues.evictions, Relaxed);
                self.used.fetch_sub(charge(&block), Relaxed);
                return Some(block);
            } else {
                queues.stale = queues.stale.saturating_sub(1);
            }
        }
    }
}

/// Memory charged to the budget until this is dropped.
pub(crate) struct Reservation {
    cache: Arc<Cache>,
    bytes: AtomicUsize,
}

impl Reservation {
    pub fn new(cache: &Arc<Cache>, bytes: usize) -> Self {
        let reservation = Self { cache: cache.clone(), bytes: AtomicUsize::new(0) };
        reservation.grow(bytes);
        reservation
    }

    pub fn grow(&self, bytes: usize) {
        self.bytes.fetch_add(bytes, Relaxed);
        self.cache.reserved.fetch_add(bytes, Relaxed);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.cache.reserved.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

/// One file's share of the cache. Dropping it frees the file's blocks at once.
pub(crate) struct Slots {
    cache: Arc<Cache>,
    slots: Arc<[Slot]>,
}

impl Slots {
    pub const BYTES_PER_BLOCK: usize = size_of::<Slot>();

    pub fn new(cache: &Arc<Cache>, blocks: usize) -> Self {
        Self { cache: cache.clone(), slots: (0..blocks).map(|_| Slot::default()).collect() }
    }

    #[inline]
    pub fn prefetch_slot(&self, index: usize) {
        prefetch(self.slots.as_ptr().wrapping_add(index), 1);
    }

    /// Starts loading the first `bytes` of a block, if it is cached.
    #[inline]
    pub fn prefetch_block(&self, index: usize, bytes: usize) {
        let start = self.slots.get(index).map_or(ptr::null_mut(), |slot| slot.block.load(Relaxed));
        if !start.is_null() {
            prefetch(start, bytes);
        }
    }

    #[inline]
    fn load(&self, index: usize, counts_as_use: bool, _pinned: &Guard) -> Option<*const [u8]> {
        let slot = &self.slots[index];
        let start = slot.block.load(Acquire);
        if start.is_null() {
            return None;
        }
        if counts_as_use && !slot.referenced.load(Relaxed) {
            slot.referenced.store(true, Relaxed);
            slot.is_wanted.store(true, Relaxed);
        }
        // SAFETY: an evicted block outlives the guard, and `&self` rules out the slots' drop.
        Some(unsafe { widen(start) })
    }

    /// Borrows a cached block without touching its reference count.
    #[inline]
    pub fn get<'a>(&'a self, index: usize, guard: &'a Guard) -> Option<Block<'a>> {
        // SAFETY: as in `load`. A buffer is written again only as a spare, once no guard or reference can reach it.
        self.load(index, true, guard).map(|bytes| Block::new(unsafe { &*bytes }))
    }

    /// Takes a reference to a cached block, for a reader that may keep it for long.
    #[inline]
    pub fn get_owned(&self, index: usize, counts_as_use: bool) -> Option<OwnedBlock> {
        let guard = epoch::pin();
        let bytes = self.load(index, counts_as_use, &guard)?;
        // SAFETY: the pointer came from `Arc::into_raw`, and the slot's reference outlives the guard.
        Some(OwnedBlock::from_bytes(unsafe {
            Arc::increment_strong_count(bytes);
            Arc::from_raw(bytes)
        }))
    }

    pub fn is_wanted(&self, index: usize) -> bool {
        self.slots[index].is_wanted.load(Relaxed)
    }

    pub fn insert(&self, index: usize, block: &OwnedBlock) {
        let bytes = charge(block.bytes());
        if bytes > self.cache.capacity() / 4 {
            return;
        }
        let stated_len = block.bytes().first_chunk().map(|len| u32::from_ne_bytes(*len) as usize);
        assert_eq!(stated_len, Some(block.bytes().len()), "a block begins with its buffer's length");
        let slot = &self.slots[index];
        let mut queues = self.cache.queues.lock();
        // Slots are filled only under the lock.
        if !slot.block.load(Relaxed).is_null() {
            return;
        }
        self.cache.used.fetch_add(bytes, Relaxed);
        note_write(block.bytes().as_ptr());
        slot.block.swap(Arc::into_raw(block.bytes().clone()).cast::<u8>().cast_mut(), AcqRel);
        let resident = Resident { slots: self.slots.clone(), index: index as u32, bytes: bytes as u32 };
        let evicted_at = slot.evicted_at.load(Relaxed);
        let missed_by = queues.evictions.wrapping_sub(evicted_at) as usize;
        if evicted_at != 0 && missed_by < (queues.main.len() + queues.probation.len()) / 2 {
            queues.main.push_back(resident);
        } else {
            queues.probation_bytes += bytes;
            queues.probation.push_back(resident);
        }
        drop(queues);
        self.cache.trim();
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        let mut freed = 0;
        for block in self.slots.iter().filter_map(Slot::take) {
            self.cache.used.fetch_sub(charge(&block), Relaxed);
            freed += 1;
        }
        let queues = &mut *self.cache.queues.lock();
        queues.stale += freed;
        if queues.stale > (queues.main.len() + queues.probation.len()) / 8 {
            let is_live = |resident: &Resident| !resident.slot().block.load(Relaxed).is_null();
            queues.main.retain(is_live);
            queues.probation.retain(is_live);
            queues.probation_bytes = queues.probation.iter().map(|resident| resident.bytes as usize).sum();
            queues.stale = 0;
        }
    }
}
