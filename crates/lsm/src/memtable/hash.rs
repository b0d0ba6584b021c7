//! The memtable's hash index: open addressing, one writer, and readers that take no lock.
//!
//! A slot holds the top half of a key's hash and its node, so a miss reads one cache line and growing
//! reads no node. An outgrown table stays until the memtable goes: a reader still in it misses only keys
//! that were added after it began, which it may not see anyway.

use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::arena::{Arena, NodeRef};
use crate::key;
use crate::platform::{prefer_huge_pages, prefetch};
use crate::sync::{AtomicU64, AtomicUsize};

const FIRST_SLOTS: usize = 64;

#[derive(Default)]
pub(super) struct HashIndex {
    tables: [OnceLock<Box<[AtomicU64]>>; 26],
    current: AtomicUsize,
}

#[inline]
fn home(slots: &[AtomicU64], hash: u64) -> usize {
    (((hash >> 32) * slots.len() as u64) >> 32) as usize
}

#[inline]
fn place(slots: &[AtomicU64], entry: u64) {
    let mut at = home(slots, entry);
    while slots[at].load(Relaxed) != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    slots[at].store(entry, Release);
}

impl HashIndex {
    #[inline]
    fn slots(&self) -> &[AtomicU64] {
        self.tables[self.current.load(Acquire)].get().map_or(&[], |slots| slots)
    }

    #[inline]
    pub fn prefetch(&self, hash: u64) {
        let slots = self.slots();
        prefetch(slots.as_ptr().wrapping_add(home(slots, hash)), 1);
    }

    /// The first node that has the same top half of `hash` and satisfies `is_wanted`.
    #[inline]
    pub fn probe(&self, hash: u64, is_wanted: impl Fn(NodeRef) -> bool) -> Option<NodeRef> {
        let slots = self.slots();
        let mut at = home(slots, hash);
        loop {
            let entry = slots.get(at)?.load(Acquire);
            let node = NodeRef(NonZeroU32::new(entry as u32)?);
            if entry >> 32 == hash >> 32 && is_wanted(node) {
                return Some(node);
            }
            at = (at + 1) & (slots.len() - 1);
        }
    }

    #[inline]
    pub fn find(&self, arena: &Arena, key: &[u8], hash: u64) -> Option<NodeRef> {
        self.probe(hash, |node| key::compare(arena.node(node).key(), key).is_eq())
    }

    /// Adds a key to the `len` that are there, and returns how many bytes that allocated.
    #[inline]
    pub fn insert(&self, hash: u64, node: NodeRef, len: usize) -> usize {
        let allocated = if len >= self.slots().len() / 8 * 5 { self.grow() } else { 0 };
        place(self.slots(), hash >> 32 << 32 | u64::from(node.0.get()));
        allocated
    }

    #[cold]
    fn grow(&self) -> usize {
        let old = self.slots();
        let len = (old.len() * 2).max(FIRST_SLOTS);
        let mut new = Vec::<AtomicU64>::with_capacity(len);
        if len >= 1 << 19 {
            prefer_huge_pages(new.as_mut_ptr().cast(), len * 8);
        }
        new.resize_with(len, AtomicU64::default);
        for entry in old.iter().map(|slot| slot.load(Relaxed)).filter(|&entry| entry != 0) {
            place(&new, entry);
        }
        let next = self.current.load(Relaxed) + 1;
        self.tables[next].get_or_init(|| new.into());
        self.current.store(next, Release);
        len * 8
    }
}
