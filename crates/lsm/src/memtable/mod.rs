//! Recent writes in memory: an arena of keys with their versions, a hash index for gets and overwrites,
//! and a B+-tree for order.
//!
//! There is one writer. A version is added before its sequence number is published, so a reader finds
//! everything that it may see, and ignores the rest by number.

mod arena;
mod btree;
mod hash;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arena::{Arena, ArenaWriter, Node, NodeRef};
use btree::{BTree, Keys, Target};
use hash::HashIndex;

use crate::SeqNo;
use crate::cache::{Cache, Reservation};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::iter::Direction;
use crate::key::{self, Tag};
use crate::run::Run;
use crate::sync::{AtomicUsize, Mutex, RwLock};
use crate::tombstones::RangeTombstone;

/// How many nodes ahead of itself a cursor prefetches.
const LOOKAHEAD: usize = 6;

pub(crate) struct Memtable {
    arena: Arc<Arena>,
    index: HashIndex,
    order: RwLock<BTree>,
    keys: AtomicUsize,
    /// Of each key and its first value.
    key_bytes: AtomicUsize,
    pub range_tombstones: Mutex<Vec<RangeTombstone>>,
    /// Runs that commits have brought, oldest first. The flush puts them in the manifest.
    pub ingested: Mutex<Vec<Run>>,
}

impl Memtable {
    #[inline]
    pub fn has_keys(&self) -> bool {
        self.keys.load(Relaxed) != 0
    }

    pub fn is_empty(&self) -> bool {
        !self.has_keys() && self.range_tombstones.lock().is_empty() && self.ingested.lock().is_empty()
    }

    /// Whether it has a key in an inclusive range.
    pub fn touches(self: &Arc<Self>, smallest: &[u8], largest: &[u8]) -> bool {
        let mut cursor = MemtableCursor::new(self.clone(), SeqNo::MAX, Direction::Forward);
        cursor.seek(smallest, None) && cursor.key() <= largest
    }

    #[inline]
    pub fn prefetch_slot(&self, hash: u64) {
        self.index.prefetch(hash);
    }

    #[inline]
    pub fn prefetch_node(&self, hash: u64) {
        if let Some(node) = self.index.probe(hash, |_| true) {
            self.arena.prefetch(node);
        }
    }

    /// Starts loading what adding these keys, given with their hashes, will touch.
    #[inline]
    pub fn prefetch_places<'k>(&self, keys: impl Iterator<Item = (&'k [u8], u64)>) {
        let new_keys = keys.filter_map(|(key, hash)| {
            self.index
                .probe(hash, |_| true)
                .inspect(|node| self.arena.prefetch(*node))
                .is_none()
                .then_some(key)
        });
        self.order.read().prefetch_leaves(&self.arena, new_keys);
    }

    #[inline]
    pub fn get(&self, key: &[u8], hash: u64, seq: SeqNo) -> Option<(Tag, &[u8])> {
        self.arena.node(self.index.find(&self.arena, key, hash)?).visible(seq)
    }

    pub fn estimate(&self, lower: &[u8], upper: Option<&[u8]>) -> Estimate {
        let keys = self.keys.load(Relaxed);
        let entries = self.order.read().estimate(&self.arena, lower, upper, keys);
        Estimate {
            entries: entries as u64,
            bytes: (entries * (self.key_bytes.load(Relaxed) / keys.max(1))) as u64,
        }
    }

    /// Evenly spread keys of a range: at least `wanted`, if there are that many.
    pub fn sample(&self, lower: &[u8], upper: Option<&[u8]>, wanted: usize) -> Vec<&[u8]> {
        let nodes = self.order.read().sample(&self.arena, lower, upper, wanted);
        nodes.into_iter().map(|node| self.arena.node(node).key()).collect()
    }

    /// Visits every version, in key order and newest first. The memtable must be frozen.
    pub fn for_each(&self, mut visit: impl FnMut(&[u8], Tag, &[u8]) -> Result<()>) -> Result<()> {
        let order = self.order.read();
        let mut start = Some(&[][..]);
        while let Some(key) = start {
            let (leaf, _) = order.leaf(&self.arena, Target::At(key));
            let nodes = leaf.nodes[..leaf.len].iter().flatten();
            nodes.clone().for_each(|node| self.arena.prefetch(*node));
            for node in nodes.map(|node| self.arena.node(*node)) {
                node.versions().try_for_each(|(tag, value)| visit(node.key(), tag, value))?;
            }
            start = leaf.upper.map(|fence| self.arena.node(fence).key());
        }
        Ok(())
    }
}

/// The one handle that adds to a memtable.
pub(crate) struct MemtableWriter {
    pub memtable: Arc<Memtable>,
    arena: ArenaWriter,
}

impl MemtableWriter {
    pub fn new(cache: &Arc<Cache>) -> Self {
        let arena = ArenaWriter::new(Reservation::new(cache, 0));
        let memtable = Arc::new(Memtable {
            arena: arena.arena.clone(),
            index: HashIndex::default(),
            order: RwLock::new(BTree::new()),
            keys: AtomicUsize::new(0),
            key_bytes: AtomicUsize::new(0),
            range_tombstones: Mutex::default(),
            ingested: Mutex::default(),
        });
        Self { memtable, arena }
    }

    /// Adds a version newer than all before it, and returns the memory that it took.
    #[inline]
    pub fn add(&mut self, key: &[u8], hash: u64, tag: Tag, value: &[u8]) -> usize {
        let memtable = &*self.memtable;
        let used_before = self.arena.used_bytes;
        if let Some(node) = memtable.index.find(&memtable.arena, key, hash) {
            self.arena.add_version(node, tag, value);
            return self.arena.used_bytes - used_before;
        }
        let node = self.arena.add_node(key, tag, value);
        let keys = memtable.keys.load(Relaxed);
        let mut index_bytes = memtable.index.insert(hash, node, keys);
        index_bytes += memtable.order.write().insert(&memtable.arena, key, node);
        if index_bytes > 0 {
            memtable.arena.memory.grow(index_bytes);
        }
        memtable.keys.store(keys + 1, Relaxed);
        memtable.key_bytes.store(memtable.key_bytes.load(Relaxed) + key.len() + value.len(), Relaxed);
        self.arena.used_bytes - used_before + index_bytes
    }
}

/// Walks the keys that have a version visible at one sequence number.
///
/// It copies a leaf at a time, so it holds no lock between calls. Keys that arrive in a leaf after it was
/// copied are too new to be visible.
pub(crate) struct MemtableCursor {
    memtable: Arc<Memtable>,
    seq: SeqNo,
    direction: Direction,
    leaf: Keys,
    /// Wraps below zero when going backward.
    at: usize,
}

impl MemtableCursor {
    pub fn new(memtable: Arc<Memtable>, seq: SeqNo, direction: Direction) -> Self {
        Self { memtable, seq, direction, leaf: Keys::EMPTY, at: 0 }
    }

    /// Goes to the first key of the range in the cursor's direction. Like [`Self::advance`] it says whether
    /// there is a key, which may be past the range's far end.
    pub fn seek(&mut self, lower: &[u8], upper: Option<&[u8]>) -> bool {
        let target = match self.direction {
            Direction::Forward => Target::At(lower),
            Direction::Backward => Target::Below(upper),
        };
        (self.leaf, self.at) = Self::copy_leaf(&self.memtable, target);
        self.settle(lower, upper)
    }

    #[inline]
    pub fn advance(&mut self, lower: &[u8], upper: Option<&[u8]>) -> bool {
        self.at = self.direction.step(self.at, 1);
        if let Some(ahead) = self.node_at(self.direction.step(self.at, LOOKAHEAD)) {
            self.memtable.arena.prefetch(ahead);
        } else if let Some(fence) = self.leaf.upper {
            self.memtable.arena.prefetch(fence);
        }
        // A newer version lies apart from its node, which has arrived by now.
        if let Some(ahead) = self.node_at(self.direction.step(self.at, LOOKAHEAD / 3)) {
            self.memtable.arena.node(ahead).prefetch_newest();
        }
        self.settle(lower, upper)
    }

    /// Gives `take` the current key and the next ones of its leaf, until it says to stop. Stays on the last.
    #[inline]
    pub fn take_from_leaf(&mut self, mut take: impl FnMut(&[u8], Tag, &[u8]) -> bool) {
        let (arena, leaf, first, direction) = (&self.memtable.arena, &self.leaf, self.at, self.direction);
        let nodes = (0..).map(|steps| direction.step(first, steps));
        let nodes = nodes.map_while(|at| Some((at, (*leaf.nodes[..leaf.len].get(at)?)?)));
        nodes.clone().for_each(|(_, node)| arena.prefetch(node));
        leaf.upper.into_iter().for_each(|fence| arena.prefetch(fence));
        nodes.clone().for_each(|(_, node)| arena.node(node).prefetch_newest());
        for (at, node) in nodes.map(|(at, node)| (at, arena.node(node))) {
            if let Some((tag, value)) = node.visible(self.seq) {
                self.at = at;
                if !take(node.key(), tag, value) {
                    return;
                }
            }
        }
    }

    fn copy_leaf(memtable: &Memtable, target: Target) -> (Keys, usize) {
        let order = memtable.order.read();
        let (&leaf, below) = order.leaf(&memtable.arena, target);
        drop(order);
        let (at, ahead) = match target {
            Target::At(_) => (below, below..leaf.len.min(below + LOOKAHEAD + 1)),
            Target::Below(_) => (below.wrapping_sub(1), below.saturating_sub(LOOKAHEAD + 1)..below),
        };
        leaf.nodes[ahead].iter().flatten().for_each(|node| memtable.arena.prefetch(*node));
        (leaf, at)
    }

    #[inline]
    fn node_at(&self, at: usize) -> Option<NodeRef> {
        *self.leaf.nodes[..self.leaf.len].get(at)?
    }

    #[inline]
    fn settle(&mut self, lower: &[u8], upper: Option<&[u8]>) -> bool {
        loop {
            let arena = &self.memtable.arena;
            if let Some(node) = self.node_at(self.at) {
                if arena.node(node).visible(self.seq).is_some() {
                    return true;
                }
                self.at = self.direction.step(self.at, 1);
                continue;
            }
            let fence = |fence: Option<NodeRef>| fence.map(|fence| arena.node(fence).key());
            let target = match (self.direction, fence(self.leaf.lower), fence(self.leaf.upper)) {
                (Direction::Forward, _, Some(next)) if key::is_below(next, upper) => Target::At(next),
                (Direction::Backward, Some(first), _) if first > lower => Target::Below(Some(first)),
                _ => return false,
            };
            (self.leaf, self.at) = Self::copy_leaf(&self.memtable, target);
        }
    }

    #[inline]
    fn node(&self) -> Node<'_> {
        self.memtable.arena.node(self.node_at(self.at).expect("the cursor is on a key"))
    }

    #[inline]
    pub fn key(&self) -> &[u8] {
        self.node().key()
    }

    #[inline]
    pub fn version(&self) -> (Tag, &[u8]) {
        self.node().visible(self.seq).expect("the cursor is on a visible key")
    }
}
