//! Deletion by predicate, and expiry.

/// What a [`CompactionFilter`] says of a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It stays.
    Keep,
    /// It goes.
    Drop,
    /// It goes once [`CompactionFilter::clock`] has reached this time. A file is rewritten when half of it is due.
    KeepUntil(u64),
}

/// Judges each value that a flush or a compaction meets. Set by [`Keyspace::set_filter`](crate::Keyspace::set_filter).
///
/// A version that it drops becomes a deletion, so nothing older shows through. Reads do not ask it, and it
/// does not spare snapshots: it is for versions that every reader already ignores.
pub trait CompactionFilter: Send + Sync {
    /// `value` has at least the first [`Self::value_bytes`] bytes.
    fn verdict(&self, key: &[u8], value: &[u8]) -> Verdict;

    /// A time, in any unit, that every reader has passed. It must be quick, and must not call the database.
    fn clock(&self) -> u64 {
        0
    }

    /// How much of a value the verdict needs. Up to 16 bytes spare reading the value files.
    fn value_bytes(&self) -> usize {
        usize::MAX
    }
}
