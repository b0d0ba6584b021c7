//! The memtable's order: an insert-only B+-tree over nodes, searched by 16-byte heads.
//!
//! Every page knows its *fences*, the keys that bound what can ever be in it. They serve three ends: a
//! cursor finds the next leaf by them, an ascending stream of inserts checks them to skip the descent, and
//! a page whose heads tie takes its heads from after the prefix that its fences share.

use smallvec::SmallVec;

use super::arena::{Arena, NodeRef};
use crate::key::{self, wide_head};
use crate::platform::prefetch;

pub(super) const FANOUT: usize = 32;
const STREAMS: usize = 4;
/// A smaller tree stays in a core's cache.
const PAGES_WORTH_PREFETCHING: usize = 512;

/// A page's entries in key order, and its fences.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub len: usize,
    /// Inclusive.
    pub lower: Option<NodeRef>,
    /// Exclusive.
    pub upper: Option<NodeRef>,
    pub nodes: [Option<NodeRef>; FANOUT],
}

impl Keys {
    pub const EMPTY: Self = Self { len: 0, lower: None, upper: None, nodes: [None; FANOUT] };
}

/// In an inner page, entry `i` is the upper fence of child `i` and the lower fence of child `i + 1`.
#[repr(C)]
struct Page {
    /// Leading key bytes that the heads leave out.
    skip: usize,
    /// The position after the last insert.
    next_in_order: usize,
    heads: [u128; FANOUT],
    keys: Keys,
    children: [u32; FANOUT + 1],
}

fn key_of(arena: &Arena, node: Option<NodeRef>) -> &[u8] {
    node.map_or(&[], |node| arena.node(node).key())
}

impl Page {
    fn empty() -> Box<Self> {
        let (heads, children) = ([0; FANOUT], [0; FANOUT + 1]);
        Box::new(Self { skip: 0, next_in_order: usize::MAX, heads, keys: Keys::EMPTY, children })
    }

    /// How many entries are below `key`, or with `or_equal` not above it. The key must be within the fences.
    #[inline]
    fn rank(&self, arena: &Arena, key: &[u8], or_equal: bool) -> usize {
        let head = wide_head(&key[self.skip..]);
        let heads = &self.heads[..self.keys.len];
        crate::tally::comparisons(usize::BITS - heads.len().leading_zeros() + 1);
        let low = heads.partition_point(|other| *other < head);
        let ties = heads[low..].iter().take_while(|other| **other == head).count();
        low + self.keys.nodes[low..low + ties].partition_point(|node| {
            let order = key_of(arena, *node).cmp(key);
            order.is_lt() || (or_equal && order.is_eq())
        })
    }

    #[inline]
    fn insert(&mut self, at: usize, key: &[u8], node: NodeRef, right_child: Option<u32>) {
        let len = self.keys.len;
        if at < len {
            self.heads.copy_within(at..len, at + 1);
            self.keys.nodes.copy_within(at..len, at + 1);
        }
        self.heads[at] = wide_head(&key[self.skip..]);
        self.keys.nodes[at] = Some(node);
        if let Some(child) = right_child {
            self.children.copy_within(at + 1..=len, at + 2);
            self.children[at + 1] = child;
        }
        self.keys.len += 1;
        self.next_in_order = at + 1;
    }

    /// Moves the entries from `from` on into a new page whose lower fence is `fence`, and keeps `keep`.
    fn split(&mut self, arena: &Arena, keep: usize, from: usize, fence: Option<NodeRef>) -> Box<Self> {
        let mut right = Self::empty();
        let moved = FANOUT - from;
        right.skip = self.skip;
        right.heads[..moved].copy_from_slice(&self.heads[from..]);
        right.children[..=moved].copy_from_slice(&self.children[from..]);
        right.keys.nodes[..moved].copy_from_slice(&self.keys.nodes[from..]);
        (right.keys.len, right.keys.lower, right.keys.upper) = (moved, fence, self.keys.upper);
        (self.keys.len, self.keys.upper) = (keep, fence);
        if self.heads.windows(2).any(|pair| pair[0] == pair[1]) {
            self.sharpen_heads(arena);
            right.sharpen_heads(arena);
        }
        right
    }

    fn sharpen_heads(&mut self, arena: &Arena) {
        let shared = key::shared_len(key_of(arena, self.keys.lower), key_of(arena, self.keys.upper));
        if shared > self.skip {
            self.skip = shared;
            for (head, node) in self.heads.iter_mut().zip(&self.keys.nodes[..self.keys.len]) {
                *head = wide_head(&key_of(arena, *node)[shared..]);
            }
        }
    }
}

/// A leaf that lately took inserts in ascending order, and the heads of its fences then.
#[derive(Clone, Copy, Default)]
struct Stream {
    leaf: u32,
    lower: u128,
    upper: u128,
}

impl Stream {
    #[inline]
    fn may_take(&self, head: u128) -> bool {
        self.lower <= head && head <= self.upper
    }
}

/// Where in the tree to look.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    /// The leaf where this key belongs.
    At(&'a [u8]),
    /// The leaf where the keys just under this bound belong.
    Below(Option<&'a [u8]>),
}

pub(super) struct BTree {
    #[expect(clippy::vec_box, reason = "growing the list must not copy the pages")]
    pages: Vec<Box<Page>>,
    root: u32,
    /// The number of pages at each height, leaves first.
    widths: Vec<usize>,
    streams: [Stream; STREAMS],
    next_stream: usize,
}

impl BTree {
    pub fn new() -> Self {
        Self {
            pages: vec![Page::empty()],
            root: 0,
            widths: vec![1],
            streams: Default::default(),
            next_stream: 0,
        }
    }

    #[inline]
    fn page(&self, id: u32) -> &Page {
        &self.pages[id as usize]
    }

    /// Calls `visit` with each inner page on the way and the position of the child taken.
    #[inline]
    fn descend(&self, arena: &Arena, target: Target, mut visit: impl FnMut(u32, usize)) -> (u32, usize) {
        let rank = |page: &Page, is_inner| match target {
            Target::At(key) => page.rank(arena, key, is_inner),
            Target::Below(Some(key)) => page.rank(arena, key, false),
            Target::Below(None) => page.keys.len,
        };
        let mut id = self.root;
        for _ in 1..self.widths.len() {
            let at = rank(self.page(id), true);
            visit(id, at);
            id = self.page(id).children[at];
            prefetch(self.page(id), size_of::<Page>());
        }
        (id, rank(self.page(id), false))
    }

    /// The target's leaf, and how many of its keys are below the target.
    #[inline]
    pub fn leaf(&self, arena: &Arena, target: Target) -> (&Keys, usize) {
        let (id, at) = self.descend(arena, target, |_, _| {});
        (&self.page(id).keys, at)
    }

    /// Starts loading the leaves where `keys` belong. They go down together, so that their cache misses overlap.
    #[inline]
    pub fn prefetch_leaves<'k>(&self, arena: &Arena, keys: impl Iterator<Item = &'k [u8]>) {
        if self.pages.len() < PAGES_WORTH_PREFETCHING {
            return;
        }
        let is_scattered = |key: &&[u8]| !self.streams.iter().any(|stream| stream.may_take(wide_head(key)));
        let mut places: SmallVec<[_; 8]> = keys.filter(is_scattered).map(|key| (key, self.root)).collect();
        if places.len() < 2 {
            return;
        }
        for _ in 1..self.widths.len() {
            for (key, id) in &mut places {
                let page = self.page(*id);
                *id = page.children[page.rank(arena, key, true)];
                prefetch(self.page(*id), size_of::<Page>());
            }
        }
    }

    /// Adds a key that is not there yet, and returns how many bytes that allocated.
    #[inline]
    pub fn insert(&mut self, arena: &Arena, key: &[u8], node: NodeRef) -> usize {
        let head = wide_head(key);
        for stream in self.streams.iter().filter(|stream| stream.may_take(head)) {
            let page = &mut self.pages[stream.leaf as usize];
            if page.keys.len < FANOUT
                && key::compare(key_of(arena, page.keys.lower), key).is_le()
                && key::is_below(key, page.keys.upper.map(|upper| arena.node(upper).key()))
            {
                page.insert(page.rank(arena, key, false), key, node, None);
                return 0;
            }
        }
        let pages = self.pages.len();
        self.insert_from_root(arena, key, node);
        (self.pages.len() - pages) * size_of::<Page>()
    }

    fn insert_from_root(&mut self, arena: &Arena, key: &[u8], node: NodeRef) {
        let mut path = SmallVec::<[(u32, usize); 8]>::new();
        let (id, at) = self.descend(arena, Target::At(key), |id, at| path.push((id, at)));
        let leaf = &mut self.pages[id as usize];
        let in_order = at == leaf.next_in_order;
        if leaf.keys.len < FANOUT {
            leaf.insert(at, key, node, None);
            if in_order {
                self.follow_stream(arena, id, id);
            }
            return;
        }
        // Splitting an ascending stream where it inserts leaves full pages behind it.
        let middle = if in_order { at } else { FANOUT / 2 };
        let fence = if middle == FANOUT { Some(node) } else { leaf.keys.nodes[middle] };
        let mut right = leaf.split(arena, middle, middle, fence);
        let goes_right = at > middle || middle == FANOUT;
        if goes_right {
            right.insert(at - middle, key, node, None)
        } else {
            leaf.insert(at, key, node, None)
        }
        let right = self.add_page(right, 0);
        if in_order {
            self.follow_stream(arena, id, if goes_right { right } else { id });
        }
        self.link(arena, &path, fence, right);
    }

    /// Enters a new page in its parent, splitting upwards as needed.
    fn link(&mut self, arena: &Arena, path: &[(u32, usize)], mut fence: Option<NodeRef>, mut child: u32) {
        const MIDDLE: usize = FANOUT / 2;
        let enter = |page: &mut Page, at, fence: Option<NodeRef>, child| {
            page.insert(at, key_of(arena, fence), fence.expect("a split has a fence"), Some(child));
        };
        for (height, &(id, at)) in (1..).zip(path.iter().rev()) {
            let page = &mut self.pages[id as usize];
            if page.keys.len < FANOUT {
                return enter(page, at, fence, child);
            }
            let raised = page.keys.nodes[MIDDLE];
            let mut right = page.split(arena, MIDDLE, MIDDLE + 1, raised);
            if at <= MIDDLE {
                enter(page, at, fence, child)
            } else {
                enter(&mut right, at - MIDDLE - 1, fence, child)
            }
            (fence, child) = (raised, self.add_page(right, height));
        }
        let mut root = Page::empty();
        root.children[0] = self.root;
        enter(&mut root, 0, fence, child);
        self.widths.push(0);
        self.root = self.add_page(root, self.widths.len() - 1);
    }

    fn add_page(&mut self, page: Box<Page>, height: usize) -> u32 {
        self.widths[height] += 1;
        self.pages.push(page);
        (self.pages.len() - 1) as u32
    }

    fn follow_stream(&mut self, arena: &Arena, from: u32, to: u32) {
        let slot = self.streams.iter().position(|stream| stream.leaf == from).unwrap_or_else(|| {
            self.next_stream = (self.next_stream + 1) % STREAMS;
            self.next_stream
        });
        let keys = &self.page(to).keys;
        let upper = keys.upper.map_or(u128::MAX, |upper| wide_head(arena.node(upper).key()));
        self.streams[slot] = Stream { leaf: to, lower: wide_head(key_of(arena, keys.lower)), upper };
    }

    /// About how many of the tree's `len` keys are in a range that is not empty. Subtrees wholly inside it
    /// are taken to be of average size.
    pub fn estimate(&self, arena: &Arena, lower: &[u8], upper: Option<&[u8]>, len: usize) -> usize {
        let trace = |target| {
            let mut path = SmallVec::<[(u32, usize); 8]>::new();
            let leaf = self.descend(arena, target, |id, at| path.push((id, at)));
            path.push(leaf);
            path
        };
        let (start, end) = (trace(Target::At(lower)), trace(Target::Below(upper)));
        let mut count = 0;
        for (height, (&(left, from), &(right, to))) in start.iter().zip(&end).rev().enumerate() {
            let between =
                if left == right { to.saturating_sub(from) } else { self.page(left).keys.len - from + to };
            count += match height {
                0 => between,
                _ => between.saturating_sub(usize::from(left == right)) * len / self.widths[height - 1],
            };
        }
        count.min(len)
    }

    /// The keys of a range on the highest level that has `wanted` of them, or else in the leaves.
    pub fn sample(&self, arena: &Arena, lower: &[u8], upper: Option<&[u8]>, wanted: usize) -> Vec<NodeRef> {
        let (mut pages, mut found) = (vec![self.root], Vec::new());
        for height in (0..self.widths.len()).rev() {
            found.clear();
            for page in std::mem::take(&mut pages).into_iter().map(|id| self.page(id)) {
                let nodes = &page.keys.nodes[..page.keys.len];
                let from = nodes.partition_point(|node| key_of(arena, *node) < lower);
                let to = nodes.partition_point(|node| key::is_below(key_of(arena, *node), upper)).max(from);
                found.extend(nodes[from..to].iter().flatten());
                if height > 0 {
                    pages.extend(&page.children[from..=to]);
                }
            }
            if found.len() >= wanted {
                break;
            }
        }
        found
    }
}
