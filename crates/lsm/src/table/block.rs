//! A block of entries in its two forms: prefix-compressed on disk, and flat in memory.
//!
//! Entries are sorted by key, and the versions of one key, which never span blocks, come newest first.
//!
//! The flat form is one allocation, in native byte order:
//!
//! | Part | Contents |
//! |---|---|
//! | header | the buffer's length, entries, prefix length, whether irregular (`u32` each); highest sequence number |
//! | prefix | the bytes that all keys begin with, padded to a multiple of 8 |
//! | heads | for each key, its 8 bytes after the prefix |
//! | spans | for each entry, where its key and its value start; then where the last value ends |
//! | tags | each entry's tag, with [`OLDER`] set on all but a key's newest version |
//! | data | whole keys, each followed by its value |

use std::ops::Range;
use std::sync::Arc;

use super::leads::{self, Leads};
use crate::SeqNo;
use crate::cache::Spares;
use crate::coding::{Decoder, put_bytes, put_varint};
use crate::key::{self, Tag};
use crate::platform::prefetch;

const HEADER: usize = 24;
const OLDER: u64 = 1 << 63;
/// Copying exactly this many bytes takes no call, and is quicker than copying fewer.
const SHORT: usize = 32;

/// Builds the disk form. Lengths, key suffixes and values are kept apart because they compress better so.
#[derive(Default)]
pub(super) struct BlockBuilder {
    lengths: Vec<u8>,
    suffixes: Vec<u8>,
    values: Vec<u8>,
    /// Where each value that is not empty lies.
    value_spans: Vec<Range<usize>>,
    entries: usize,
    key_bytes: usize,
    prefix_len: usize,
}

impl BlockBuilder {
    /// `shared` is how many leading bytes `key` has in common with the key before.
    #[inline]
    pub fn add(&mut self, key: &[u8], shared: usize, tag: Tag, value: &[u8]) {
        let shared = if self.entries == 0 { 0 } else { shared };
        self.prefix_len = if self.entries == 0 { key.len() } else { self.prefix_len.min(shared) };
        for field in [shared as u64, (key.len() - shared) as u64, value.len() as u64, tag.0] {
            put_varint(&mut self.lengths, field);
        }
        self.suffixes.extend_from_slice(&key[shared..]);
        if !value.is_empty() {
            self.value_spans.push(self.values.len()..self.values.len() + value.len());
            self.values.extend_from_slice(value);
        }
        self.entries += 1;
        self.key_bytes += key.len();
    }

    pub fn entries(&self) -> usize {
        self.entries
    }

    /// The size with whole keys, which bounds both forms.
    #[inline]
    pub fn size_bytes(&self) -> usize {
        self.lengths.len() + self.key_bytes + self.values.len()
    }

    /// Replaces `out` with the block, and starts a new one. Gives the place where what follows the [leads] begins.
    pub fn finish(&mut self, may_have_leads: bool, out: &mut Vec<u8>) -> Option<usize> {
        let values = self.value_spans.iter().map(|span| &self.values[span.clone()]);
        let lead_len = if may_have_leads { leads::choose_len(values.clone()) } else { 0 };
        out.clear();
        for field in [self.entries, self.key_bytes, self.prefix_len, lead_len, self.value_spans.len()] {
            put_varint(out, field as u64);
        }
        put_bytes(out, &self.lengths);
        put_bytes(out, &self.suffixes);
        let seam = (lead_len > 0).then(|| leads::write(values, lead_len, out));
        if seam.is_none() {
            out.extend_from_slice(&self.values);
        }
        self.value_spans.clear();
        self.lengths.clear();
        self.suffixes.clear();
        self.values.clear();
        (self.entries, self.key_bytes) = (0, 0);
        seam
    }
}

/// A flat block that is kept alive by reference count.
#[derive(Clone)]
pub(crate) struct OwnedBlock {
    bytes: Arc<[u8]>,
    layout: Layout,
}

impl OwnedBlock {
    /// Expands the disk form, unless it is malformed. Unless `ingested_seq` is zero, every entry gets it.
    pub fn decode(encoded: &[u8], ingested_seq: SeqNo, spares: &Spares) -> Option<Self> {
        let mut input = Decoder(encoded);
        let (entries, key_bytes, prefix_len) = (input.size()?, input.size()?, input.size()?);
        let (lead_len, value_count) = (input.size()?, input.size()?);
        let (mut lengths, mut suffixes) = (Decoder(input.bytes()?), Decoder(input.bytes()?));
        let value_bytes = input.0.len();
        let mut leads = Leads::new(input.take(lead_len.checked_mul(value_count)?)?, lead_len, value_count);
        let mut values = input;
        if entries == 0 || entries > lengths.0.len() || prefix_len > suffixes.0.len() {
            return None;
        }
        let layout = Layout::new(entries, prefix_len);
        let data = layout.tags() + entries * 8;
        let total = u32::try_from(data.checked_add(key_bytes)?.checked_add(value_bytes)?).ok()?;

        let mut bytes = spares.take(total as usize);
        let buffer_len = u32::try_from(bytes.len()).ok()?;
        let flat = &mut Arc::get_mut(&mut bytes)?[..total as usize];
        put(flat, HEADER, &suffixes.0[..prefix_len])?;
        let (arrays, rows) = flat.split_at_mut(data);
        let (spans, tags) = arrays[layout.spans()..].split_at_mut(layout.tags() - layout.spans());
        let (mut previous, mut end) = (0..0, 0usize);
        let (mut max_seq, mut irregular, ingested) = (0, false, Tag::new(ingested_seq, false).0);
        for (at, (span, marked_tag)) in
            spans.as_chunks_mut::<8>().0.iter_mut().zip(tags.as_chunks_mut().0).enumerate()
        {
            let (shared, suffix_len, value_len) = (lengths.size()?, lengths.size()?, lengths.size()?);
            let tag = Tag(lengths.varint()? | ingested);
            let key = end..end.checked_add(shared)?.checked_add(suffix_len)?;
            if shared > previous.len() || key.end > rows.len() || key.len() < prefix_len || tag.0 & OLDER != 0
            {
                return None;
            }
            if shared <= SHORT && key.start + SHORT <= rows.len() {
                let start: [u8; SHORT] = array(rows, previous.start);
                put(rows, key.start, &start)?;
            } else {
                rows.copy_within(previous.start..previous.start + shared, key.start);
            }
            move_over(&mut suffixes, suffix_len, &mut rows[key.start + shared..])?;
            if value_len > 0 {
                let lead_len =
                    if leads.len > 0 { leads.take(&mut rows[key.end..]).map(|()| leads.len)? } else { 0 };
                move_over(&mut values, value_len.checked_sub(lead_len)?, &mut rows[key.end + lead_len..])?;
            }
            let older = at > 0 && suffix_len == 0;
            span.copy_from_slice(
                [key.start, key.end].map(|it| ((data + it) as u32).to_ne_bytes()).as_flattened(),
            );
            *marked_tag = (tag.0 | if older { OLDER } else { 0 }).to_ne_bytes();
            max_seq = max_seq.max(tag.seq());
            irregular |= older || !tag.is_inline();
            end = key.end + value_len;
            previous = key;
        }
        // Reading a key back just after writing it in pieces would stall the processor.
        for at in 0..entries {
            let span: [u8; 8] = array(flat, layout.spans() + at * 8);
            let head = key::head(&flat[size_at(&span, 0) + prefix_len..size_at(&span, 4)]);
            put(flat, layout.heads + at * 8, &head.to_ne_bytes())?;
        }
        put(flat, layout.spans() + entries * 8, &total.to_ne_bytes())?;
        let header = [buffer_len, entries as u32, prefix_len as u32, u32::from(irregular)];
        put(flat, 0, header.map(u32::to_ne_bytes).as_flattened())?;
        put(flat, 16, &max_seq.to_ne_bytes())?;
        (data + end == total as usize).then_some(Self { bytes, layout })
    }

    /// A copy without the keys below `smallest`, which must not be past the last.
    #[cold]
    pub fn trimmed(&self, smallest: &[u8]) -> Self {
        let (block, mut builder, mut encoded) = (self.get(), BlockBuilder::default(), Vec::new());
        for at in block.search(smallest)..block.len() {
            let (key, value) = block.entry(at);
            builder.add(key, key::shared_len(block.key(at.saturating_sub(1)), key), block.tag(at), value);
        }
        builder.finish(false, &mut encoded);
        Self::decode(&encoded, 0, &Spares::default()).expect("the block has just been built")
    }

    /// `bytes` must have come from [`Self::bytes`].
    #[inline]
    pub fn from_bytes(bytes: Arc<[u8]>) -> Self {
        Self { layout: Block::new(&bytes).layout, bytes }
    }

    #[inline]
    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.bytes
    }

    #[inline]
    pub fn get(&self) -> Block<'_> {
        Block { bytes: &self.bytes, layout: self.layout }
    }
}

#[inline]
fn put(flat: &mut [u8], at: usize, bytes: &[u8]) -> Option<()> {
    flat.get_mut(at..at + bytes.len())?.copy_from_slice(bytes);
    Some(())
}

/// Takes `len` bytes to the start of `out`, whose next few bytes it may spoil.
#[inline(always)]
fn move_over(input: &mut Decoder, len: usize, out: &mut [u8]) -> Option<()> {
    match (input.0.first_chunk::<SHORT>(), out.first_chunk_mut()) {
        (Some(from), Some(to)) if len <= SHORT => *to = *from,
        _ => out.get_mut(..len)?.copy_from_slice(input.0.get(..len)?),
    }
    input.take(len).map(drop)
}

#[inline]
fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes[at..at + N].try_into().expect("the slice has the array's length")
}

#[inline]
fn size_at(bytes: &[u8], at: usize) -> usize {
    u32::from_ne_bytes(array(bytes, at)) as usize
}

#[derive(Clone, Copy)]
struct Layout {
    entries: usize,
    heads: usize,
}

impl Layout {
    #[inline]
    fn new(entries: usize, prefix_len: usize) -> Self {
        Self { entries, heads: HEADER + prefix_len.next_multiple_of(8) }
    }

    #[inline]
    fn spans(self) -> usize {
        self.heads + self.entries * 8
    }

    #[inline]
    fn tags(self) -> usize {
        self.spans() + self.entries * 8 + 8
    }
}

/// A borrowed flat block.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    bytes: &'a [u8],
    layout: Layout,
}

impl<'a> Block<'a> {
    /// The header and heads of a block of 200-byte rows.
    pub const SEARCH_BYTES: usize = 704;
    /// The same with its spans, which saves a lone lookup one miss.
    pub const LOOKUP_BYTES: usize = 1408;

    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, layout: Layout::new(size_at(bytes, 4), size_at(bytes, 8)) }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.layout.entries
    }

    /// Whether every entry is a value in the block, is its key's only version, and is visible at `seq`.
    #[inline]
    pub fn is_plain_at(self, seq: SeqNo) -> bool {
        size_at(self.bytes, 12) == 0 && u64::from_ne_bytes(array(self.bytes, 16)) <= seq
    }

    #[inline]
    pub fn entry(self, at: usize) -> (&'a [u8], &'a [u8]) {
        let span: [u8; 12] = array(self.bytes, self.layout.spans() + at * 8);
        let (key, value, end) = (size_at(&span, 0), size_at(&span, 4), size_at(&span, 8));
        self.bytes[key..end].split_at(value - key)
    }

    #[inline]
    pub fn key(self, at: usize) -> &'a [u8] {
        self.entry(at).0
    }

    #[inline]
    fn marked_tag(self, at: usize) -> u64 {
        u64::from_ne_bytes(array(self.bytes, self.layout.tags() + at * 8))
    }

    #[inline]
    pub fn tag(self, at: usize) -> Tag {
        Tag(self.marked_tag(at) & !OLDER)
    }

    /// `None` if every entry is a plain value, which spares a cache miss.
    #[inline]
    pub fn special_tag(self, at: usize) -> Option<Tag> {
        (size_at(self.bytes, 12) != 0).then(|| self.tag(at))
    }

    /// Whether there is an entry at `at` with the same key as the one before it.
    #[inline]
    pub fn is_older(self, at: usize) -> bool {
        at < self.len() && size_at(self.bytes, 12) != 0 && self.marked_tag(at) & OLDER != 0
    }

    /// Whether the entry is a value in the block, is its key's newest version, and is visible at `seq`.
    #[inline]
    pub fn is_newest_value_at(self, at: usize, seq: SeqNo) -> bool {
        let tag = self.marked_tag(at);
        tag & OLDER == 0 && Tag(tag).is_inline() && Tag(tag).seq() <= seq
    }

    /// The version visible at `seq` of the key whose newest version is at `at`.
    #[inline]
    pub fn visible(self, mut at: usize, seq: SeqNo) -> Option<usize> {
        while self.tag(at).seq() > seq {
            at += 1;
            if !self.is_older(at) {
                return None;
            }
        }
        Some(at)
    }

    /// The first entry whose key is at least `key`.
    #[inline]
    pub fn search(self, key: &[u8]) -> usize {
        let prefix = &self.bytes[HEADER..HEADER + size_at(self.bytes, 8)];
        key::search(prefix, self.heads(), |_| 0..self.len(), |at| self.key(at), key)
    }

    /// The first entry of `key` if there is one, and otherwise any position.
    #[inline]
    pub fn search_present(self, key: &[u8]) -> usize {
        key::search_present(size_at(self.bytes, 8), self.heads(), |at| self.key(at), key)
    }

    /// Gives the wide head of the key at a position, without reading the key unless it must.
    #[inline]
    pub fn wide_heads(self) -> impl Fn(usize, &[u8]) -> u128 {
        let (heads, prefix) = (self.heads(), &self.bytes[HEADER..HEADER + size_at(self.bytes, 8)]);
        let (start, shift) = (key::wide_head(prefix), 8 * prefix.len().min(16) as u32);
        move |at, key| match key.len().min(16) <= prefix.len() + 8 {
            true => start | (u128::from(u64::from_ne_bytes(heads[at])) << 64).unbounded_shr(shift),
            false => key::wide_head(key),
        }
    }

    #[inline]
    fn heads(self) -> &'a [[u8; 8]] {
        self.bytes[self.layout.heads..self.layout.spans()].as_chunks().0
    }

    /// Given the result of [`Self::search_present`], the version of `key` that is visible at `seq`.
    #[inline]
    pub fn version(self, at: usize, key: &[u8], seq: SeqNo) -> Option<(Tag, &'a [u8])> {
        if at == self.len() || key::compare(self.key(at), key).is_ne() {
            return None;
        }
        let at = self.visible(at, seq)?;
        Some((self.tag(at), self.entry(at).1))
    }

    #[inline]
    pub fn prefetch_span(self, at: usize) {
        prefetch(self.bytes.as_ptr().wrapping_add(self.layout.spans() + at * 8), 1);
        prefetch(self.bytes.as_ptr().wrapping_add(self.layout.tags() + at * 8), 1);
    }

    /// Starts loading the rows that a scan from `at` comes to before its own prefetching takes over.
    #[inline]
    pub fn prefetch_rows(self, at: usize, bytes: usize, forward: bool) {
        if at < self.len() {
            let start = self.key(at).as_ptr();
            prefetch(if forward { start } else { start.wrapping_sub(bytes) }, bytes);
        }
    }

    #[inline]
    pub fn prefetch_entry(self, at: usize) {
        if at < self.len() {
            let (key, value) = self.entry(at);
            prefetch(key.as_ptr(), (key.len() + value.len() + 63).min(320));
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::compress::{Codec, Packer, unpack};

    type Entries = Vec<(Vec<u8>, Tag, Vec<u8>)>;

    /// Numbers and then text, with deletions and empty values among them.
    fn entries(rng: &mut Rng) -> Entries {
        let (stem, numbers, text) = (rng.usize(..50), rng.usize(..80), rng.usize(1..100));
        let entry = |n: u32| {
            let (key, kind) = ([vec![9; stem], (n * 77).to_be_bytes().into()].concat(), rng.u8(..10));
            let mut value: Vec<u8> = (0..numbers).map(|_| rng.u8(..40)).collect();
            value.extend((0..rng.usize(..text)).map(|_| rng.digit(10) as u8));
            (key, Tag::new(rng.u64(..300), kind == 0), if kind < 2 { Vec::new() } else { value })
        };
        (0..150).map(entry).collect()
    }

    fn encode(entries: &Entries, encoded: &mut Vec<u8>) -> Option<usize> {
        let (mut builder, mut last) = (BlockBuilder::default(), &[][..]);
        for (key, tag, value) in entries {
            builder.add(key, key::shared_len(std::mem::replace(&mut last, key), key), *tag, value);
        }
        builder.finish(true, encoded)
    }

    #[test]
    fn a_block_with_leads_reads_back_as_it_was_written() {
        let mut seams = 0;
        for seed in 0..40 {
            let (entries, mut encoded, mut packed) =
                (entries(&mut Rng::with_seed(seed)), Vec::new(), Vec::new());
            let seam = encode(&entries, &mut encoded);
            seams += usize::from(seam.is_some());
            Packer::new(Codec::Zstd).pack_parts(&encoded, seam, &mut packed);
            let owned =
                OwnedBlock::decode(unpack(&packed, &mut Vec::new()).unwrap(), 0, &Spares::default()).unwrap();
            let block = owned.get();
            assert_eq!(block.len(), entries.len());
            for (at, (key, tag, value)) in entries.iter().enumerate() {
                assert_eq!(
                    (block.entry(at), block.tag(at), block.search(key)),
                    ((&key[..], &value[..]), *tag, at)
                );
                assert_eq!(block.wide_heads()(at, key), key::wide_head(key));
            }
        }
        assert!(seams > 30);
    }

    #[test]
    fn a_malformed_block_is_refused_or_can_be_read() {
        let (rng, mut encoded, mut refused) = (&mut Rng::with_seed(1), Vec::new(), 0);
        for _ in 0..300 {
            encode(&entries(rng), &mut encoded);
            let among = [10, 700][rng.usize(..2)];
            encoded[rng.usize(..among)] = rng.u8(..128);
            match OwnedBlock::decode(&encoded, 0, &Spares::default()) {
                Some(block) => assert!((0..block.get().len()).all(|at| block.get().entry(at).1.len() < 200)),
                None => refused += 1,
            }
        }
        assert!(refused > 100);
    }
}
