//! The memtable's storage: one node for each key, with a chain of its versions, newest first.
//!
//! Invariants:
//! - Nothing moves or is freed until the arena is dropped.
//! - After a node or version is published, only `NodeHeader::newest` ever changes.
//! - A [`NodeRef`] is used only with the arena that made it, and reaches other threads through a release
//!   store or a lock. The type never leaves the `memtable` module, which keeps to this.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{ptr, slice};

use crate::SeqNo;
use crate::cache::Reservation;
use crate::key::Tag;
use crate::platform::{prefer_huge_pages, prefetch};
use crate::sync::{AtomicPtr, IS_MODELLED, Mutex, note_read, note_write};

const OFFSET_BITS: u32 = 19;
const MAX_CHUNK_BYTES: usize = 8 << OFFSET_BITS;
const MAX_CHUNKS: usize = if IS_MODELLED { 8 } else { 1 << (32 - OFFSET_BITS) };
const MIN_CHUNK_BYTES: usize = 4 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// A node's chunk, and its offset there in units of 8 bytes. Chunk 0 is never used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct NodeRef(pub NonZeroU32);

/// Followed by the key.
#[repr(C)]
struct NodeHeader {
    newest: AtomicPtr<VersionHeader>,
    key_len: usize,
}

/// Followed by the value.
#[repr(C)]
struct VersionHeader {
    older: *const VersionHeader,
    /// The version `stride` steps older. Strides grow as in a skew-binary number (1, 1, 3, 1, 1, 3, 7, …), so an
    /// old snapshot finds its version of a hot key in logarithmic time.
    far: *const VersionHeader,
    tag: Tag,
    value_len: u32,
    stride: u32,
}

pub(super) struct Arena {
    chunks: Box<[AtomicPtr<u8>; MAX_CHUNKS]>,
    /// Of chunks 1 and up.
    layouts: Mutex<Vec<Layout>>,
    pub memory: Reservation,
}

impl Arena {
    #[inline]
    fn address(&self, node: NodeRef) -> *mut u8 {
        let chunk = self.chunks[(node.0.get() >> OFFSET_BITS) as usize].load(Relaxed);
        chunk.wrapping_add((node.0.get() as usize & ((1 << OFFSET_BITS) - 1)) * 8)
    }

    #[inline]
    pub fn node(&self, node: NodeRef) -> Node<'_> {
        Node { header: self.address(node).cast(), arena: PhantomData }
    }

    #[inline]
    pub fn prefetch(&self, node: NodeRef) {
        prefetch(self.address(node), 192);
    }

    /// Returns a reference to the new chunk's start.
    fn add_chunk(&self, bytes: usize) -> u32 {
        let is_huge = bytes >= HUGE_PAGE_BYTES;
        let layout = Layout::from_size_align(bytes, if is_huge { HUGE_PAGE_BYTES } else { 8 })
            .expect("a commit is far smaller than the address space");
        let mut layouts = self.layouts.lock();
        let index = layouts.len() + 1;
        assert!(index < MAX_CHUNKS, "a memtable outgrew its references");
        // SAFETY: the size is not zero, since a chunk is made for at least one header.
        let start = unsafe { alloc::alloc(layout) };
        if start.is_null() {
            alloc::handle_alloc_error(layout);
        }
        if is_huge {
            prefer_huge_pages(start, bytes);
        }
        self.chunks[index].store(start, Release);
        layouts.push(layout);
        self.memory.grow(bytes);
        (index as u32) << OFFSET_BITS
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for (chunk, layout) in self.chunks[1..].iter().zip(self.layouts.get_mut()) {
            // SAFETY: `add_chunk` allocated this chunk with this layout, and no borrow of the arena is left.
            unsafe { alloc::dealloc(chunk.swap(ptr::null_mut(), Relaxed), *layout) };
        }
    }
}

/// The one handle that adds to an arena.
pub(super) struct ArenaWriter {
    pub arena: Arc<Arena>,
    next: u32,
    free_bytes: usize,
    pub used_bytes: usize,
}

impl ArenaWriter {
    pub fn new(memory: Reservation) -> Self {
        let chunks: Box<[_]> = (0..MAX_CHUNKS).map(|_| AtomicPtr::default()).collect();
        let chunks = chunks.try_into().expect("the slice has the array's length");
        let arena = Arc::new(Arena { chunks, layouts: Mutex::default(), memory });
        Self { arena, next: 0, free_bytes: 0, used_bytes: 0 }
    }

    #[inline]
    fn allocate(&mut self, bytes: usize) -> NodeRef {
        let bytes = bytes.next_multiple_of(8);
        self.used_bytes += bytes;
        let start = if bytes > MAX_CHUNK_BYTES / 4 {
            self.arena.add_chunk(bytes)
        } else {
            if bytes > self.free_bytes {
                let wanted = (self.used_bytes / 4).max(bytes).next_power_of_two();
                let chunk_bytes = wanted.clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
                // Neither changes if this panics, or the next node would overrun the old chunk.
                (self.next, self.free_bytes) = (self.arena.add_chunk(chunk_bytes), chunk_bytes);
            }
            let start = self.next;
            self.next = start.wrapping_add((bytes / 8) as u32);
            self.free_bytes -= bytes;
            start
        };
        NodeRef(NonZeroU32::new(start).expect("chunk 0 is never used"))
    }

    /// Makes a node with its first version right behind it.
    #[inline]
    pub fn add_node(&mut self, key: &[u8], tag: Tag, value: &[u8]) -> NodeRef {
        let node_bytes = size_of::<NodeHeader>() + key.len().next_multiple_of(8);
        let node = self.allocate(node_bytes + size_of::<VersionHeader>() + value.len());
        let header = self.arena.address(node).cast::<NodeHeader>();
        // SAFETY: the allocation is fresh, aligned to 8, and has room for both headers, the key and the value.
        unsafe {
            let version = write_version(header.byte_add(node_bytes).cast(), ptr::null(), tag, value);
            header.write(NodeHeader { newest: AtomicPtr::new(version), key_len: key.len() });
            ptr::copy_nonoverlapping(key.as_ptr(), header.add(1).cast(), key.len());
        }
        node
    }

    #[inline]
    pub fn add_version(&mut self, node: NodeRef, tag: Tag, value: &[u8]) {
        let place = self.allocate(size_of::<VersionHeader>() + value.len());
        let newest = &self.arena.node(node).header().newest;
        // SAFETY: the allocation is fresh, aligned to 8, and has room for the header and the value. Only this writer
        // changes `newest`, and always to a complete version.
        let version =
            unsafe { write_version(self.arena.address(place).cast(), newest.load(Relaxed), tag, value) };
        newest.store(version, Release);
    }
}

/// # Safety
/// `place` must be aligned, unshared, and have room for the header and the value. `older` must be null or a
/// complete version in the same arena.
#[inline]
unsafe fn write_version(
    place: *mut VersionHeader,
    older: *const VersionHeader,
    tag: Tag,
    value: &[u8],
) -> *mut VersionHeader {
    // SAFETY: the caller's promise.
    unsafe {
        let (far, stride) = match older.as_ref().and_then(|older| Some((older.stride, older.far.as_ref()?))) {
            Some((stride, next)) if stride == next.stride => (next.far, 2 * stride + 1),
            _ => (older, u32::from(!older.is_null())),
        };
        place.write(VersionHeader { older, far, tag, value_len: value.len() as u32, stride });
        ptr::copy_nonoverlapping(value.as_ptr(), place.add(1).cast(), value.len());
    }
    note_write(place);
    place
}

/// # Safety
/// `version` must be null, or a published version in an arena that lives for `'a`.
#[inline(always)]
unsafe fn version_at<'a>(version: *const VersionHeader) -> Option<&'a VersionHeader> {
    // SAFETY: the caller's promise.
    unsafe { version.as_ref() }.inspect(|_| note_read(version))
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    header: *const NodeHeader,
    arena: PhantomData<&'a Arena>,
}

impl<'a> Node<'a> {
    #[inline]
    fn header(self) -> &'a NodeHeader {
        // SAFETY: a `NodeRef` names a published node of this arena, which lives for `'a`.
        unsafe { &*self.header }
    }

    #[inline]
    pub fn key(self) -> &'a [u8] {
        // SAFETY: `add_node` put this many bytes after the header.
        unsafe { slice::from_raw_parts(self.header.add(1).cast(), self.header().key_len) }
    }

    #[inline]
    pub fn prefetch_newest(self) {
        prefetch(self.header().newest.load(Relaxed), 256);
    }

    /// Newest first.
    #[inline]
    pub fn versions(self) -> impl Iterator<Item = (Tag, &'a [u8])> {
        let mut next = self.header().newest.load(Acquire).cast_const();
        std::iter::from_fn(move || {
            // SAFETY: the chain links complete versions in this arena, each followed by its value.
            let (version, value) = unsafe {
                let version = version_at(next)?;
                (version, slice::from_raw_parts(next.add(1).cast(), version.value_len as usize))
            };
            next = version.older;
            Some((version.tag, value))
        })
    }

    #[inline]
    pub fn visible(self, seq: SeqNo) -> Option<(Tag, &'a [u8])> {
        let mut next = self.header().newest.load(Acquire).cast_const();
        // SAFETY: as in `versions`; `far` is null or further along the same chain.
        unsafe {
            loop {
                let version = version_at(next)?;
                if version.tag.seq() <= seq {
                    return Some((
                        version.tag,
                        slice::from_raw_parts(next.add(1).cast(), version.value_len as usize),
                    ));
                }
                let is_too_new = version_at(version.far).is_some_and(|far| far.tag.seq() > seq);
                next = if is_too_new { version.far } else { version.older };
            }
        }
    }
}
