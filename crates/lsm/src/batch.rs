//! A list of writes that commit together, kept in the form that the log stores.

use std::sync::Arc;

use crate::coding::{Decoder, put_bytes, put_varint};
use crate::error::{Error, Result};
use crate::ingest::SortedFiles;
use crate::log::Attachment;

const PUT: u64 = 0;
const DELETE: u64 = 1;
const DELETE_RANGE: u64 = 2;
const INGEST: u64 = 3;

/// These keep one commit within a log record's 32-bit length and a memtable's 32-bit references.
pub(crate) const MAX_COMMIT_BYTES: usize = 2 << 30;
const MAX_COMMIT_OPS: usize = 128 << 20;

/// Truncating never shrinks a batch's memory below this.
const SMALL_BATCH_BYTES: usize = 16 << 10;

/// Names a keyspace within its database. It stays the same when the database is reopened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyspaceId(pub(crate) u32);

/// A position in a [`Batch`]. The default is the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark(usize);

/// One write in a [`Batch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op<'a> {
    /// Sets a key's value.
    Put {
        /// Where the key lives.
        keyspace: KeyspaceId,
        /// The key.
        key: &'a [u8],
        /// Its new value.
        value: &'a [u8],
    },
    /// Removes a key.
    Delete {
        /// Where the key lives.
        keyspace: KeyspaceId,
        /// The key.
        key: &'a [u8],
    },
    /// Removes every key in a range.
    DeleteRange {
        /// Where the keys live.
        keyspace: KeyspaceId,
        /// The inclusive lower bound.
        lower: &'a [u8],
        /// The exclusive upper bound.
        upper: &'a [u8],
    },
    /// Adds the entries of some [`SortedFiles`].
    Ingest {
        /// Where the keys live.
        keyspace: KeyspaceId,
        /// What the log says of the files. Only the engine can read it.
        files: &'a [u8],
    },
}

impl<'a> Op<'a> {
    /// The keyspace that this writes to.
    #[inline]
    pub fn keyspace(&self) -> KeyspaceId {
        let (Self::Put { keyspace, .. }
        | Self::Delete { keyspace, .. }
        | Self::DeleteRange { keyspace, .. }
        | Self::Ingest { keyspace, .. }) = self;
        *keyspace
    }

    #[inline]
    pub(crate) fn decode(input: &mut Decoder<'a>) -> Option<Self> {
        let code = input.varint()?;
        let keyspace = KeyspaceId((code >> 2).try_into().ok()?);
        let key = input.bytes()?;
        match code & 3 {
            PUT => Some(Self::Put { keyspace, key, value: input.bytes()? }),
            DELETE => Some(Self::Delete { keyspace, key }),
            DELETE_RANGE => Some(Self::DeleteRange { keyspace, lower: key, upper: input.bytes()? }),
            _ => Some(Self::Ingest { keyspace, files: key }),
        }
    }
}

/// Writes that become visible and durable together. Later ones override earlier ones.
///
/// A commit holds at most 2 GiB and 2²⁷ operations; a larger one is refused when it is submitted.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    encoded: Vec<u8>,
    len: usize,
    /// Above every keyspace id in the batch.
    keyspace_limit: u32,
    pub(crate) ingested: Vec<(Mark, Arc<SortedFiles>)>,
    pub(crate) attachment: Option<Arc<Attachment>>,
}

impl Batch {
    /// An empty batch. It allocates nothing until it is written to.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `key` to `value`.
    #[inline]
    pub fn put(&mut self, keyspace: KeyspaceId, key: &[u8], value: &[u8]) {
        self.encoded.reserve(key.len() + value.len() + 8);
        self.push(PUT, keyspace, key);
        put_bytes(&mut self.encoded, value);
    }

    /// Removes `key`, if it exists.
    #[inline]
    pub fn delete(&mut self, keyspace: KeyspaceId, key: &[u8]) {
        self.push(DELETE, keyspace, key);
    }

    /// Removes every key from `lower` up to but not including `upper`. Meant for large ranges: the cost of
    /// the commit does not depend on how many keys go, and files within the range are dropped unread.
    pub fn delete_range(&mut self, keyspace: KeyspaceId, lower: &[u8], upper: &[u8]) {
        self.push(DELETE_RANGE, keyspace, lower);
        put_bytes(&mut self.encoded, upper);
    }

    /// Applies the puts and deletes in `files`, at the cost of one operation however many they are.
    /// Such a batch can be committed only once.
    pub fn ingest(&mut self, files: SortedFiles) {
        let mark = self.mark();
        self.push(INGEST, files.keyspace(), &files.encode());
        self.ingested.push((mark, files.into()));
    }

    /// Makes `attachment`, which must be synced, part of the commit's record in the log, in place of any other. It is
    /// no operation. Such a batch can be committed only once.
    #[doc(hidden)]
    pub fn attach(&mut self, attachment: Arc<Attachment>) {
        self.attachment = Some(attachment);
    }

    #[inline]
    fn push(&mut self, kind: u64, keyspace: KeyspaceId, key: &[u8]) {
        put_varint(&mut self.encoded, u64::from(keyspace.0) << 2 | kind);
        put_bytes(&mut self.encoded, key);
        self.len += 1;
        self.keyspace_limit = self.keyspace_limit.max(keyspace.0 + 1);
    }

    /// The number of operations.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no operations.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The encoded size of the operations.
    #[inline]
    pub fn size_bytes(&self) -> usize {
        self.encoded.len()
    }

    /// Removes every operation, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.encoded.clear();
        self.len = 0;
        self.keyspace_limit = 0;
        self.ingested.clear();
        self.attachment = None;
    }

    /// The position that the next operation will have.
    #[inline]
    #[doc(hidden)]
    pub fn mark(&self) -> Mark {
        Mark(self.encoded.len())
    }

    /// Removes the operations from `mark` on. Later marks become meaningless. If that was most of a large
    /// batch, its memory is given back.
    #[doc(hidden)]
    pub fn truncate(&mut self, mark: Mark) {
        self.len -= self.ops_from(mark).count();
        self.encoded.truncate(mark.0);
        self.ingested.retain(|(at, _)| *at < mark);
        let needed = self.encoded.len().max(SMALL_BATCH_BYTES);
        if self.encoded.capacity() / 4 > needed {
            self.encoded.shrink_to(needed);
        }
    }

    /// The operation at `mark`.
    ///
    /// # Panics
    /// If no operation of this batch is there.
    #[inline]
    #[doc(hidden)]
    pub fn entry(&self, mark: Mark) -> Op<'_> {
        Op::decode(&mut Decoder(&self.encoded[mark.0..])).expect("the mark of an operation in this batch")
    }

    /// The operations from `mark` on, each with its position.
    #[inline]
    #[doc(hidden)]
    pub fn ops_from(&self, mark: Mark) -> impl Iterator<Item = (Mark, Op<'_>)> {
        let mut input = Decoder(self.encoded.get(mark.0..).unwrap_or_default());
        std::iter::from_fn(move || Some((Mark(self.encoded.len() - input.0.len()), Op::decode(&mut input)?)))
    }

    /// Every operation, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Op<'_>> {
        self.ops_from(Mark::default()).map(|(_, op)| op)
    }

    pub(crate) fn encoded(&self) -> &[u8] {
        &self.encoded
    }

    /// Refuses a commit that could be logged but not applied.
    pub(crate) fn check(&self, note: &[u8], keyspaces: u32) -> Result<()> {
        if self.keyspace_limit > keyspaces {
            return Err(Error::Invalid("the batch names a keyspace of another database".into()));
        }
        if self.encoded.len() + note.len() > MAX_COMMIT_BYTES || self.len > MAX_COMMIT_OPS {
            return Err(Error::Invalid(format!(
                "the commit is too large: the limits are {MAX_COMMIT_BYTES} bytes and {MAX_COMMIT_OPS} operations"
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undoing_most_of_a_batch_gives_back_its_memory() {
        let (mut batch, keyspace) = (Batch::new(), KeyspaceId(0));
        batch.delete(keyspace, b"kept");
        let mark = batch.mark();
        batch.put(keyspace, b"undone", &vec![0; 1 << 20]);
        batch.truncate(mark);
        assert!(batch.encoded.capacity() <= SMALL_BATCH_BYTES);
        assert!(batch.iter().eq([Op::Delete { keyspace, key: b"kept" }]));
    }
}
