//! A join's table on disk: its records in the order of their keys, each of which starts with its hash.

use std::ops::Range;

use varve_types::Result;

use crate::exec::Env;
use crate::exec::spill::{Share, Sorter, Spool, SpoolReader, key_and_payload};

pub(super) struct TableFile {
    pub records: Spool,
    /// The first hash of each page, and the place of its record. So a search reads one page.
    fences: Vec<(u64, usize)>,
    _share: Share,
}

pub(super) fn write_key(hash: u64, bytes: &[u8], out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(&hash.to_be_bytes());
    out.extend_from_slice(bytes);
}

fn hash_of(key: &[u8]) -> Option<u64> {
    key.first_chunk().copied().map(u64::from_be_bytes)
}

impl TableFile {
    pub fn new(records: Sorter, env: Env<'_, '_>) -> Result<Self> {
        let (mut sorted, mut fences, mut share) = (records.finish(env)?, Vec::new(), Share::default());
        let mut records = Spool::with_small_pages(env.state.store().spill_space().create()?.into());
        while let Some(record) = sorted.next_record(env)? {
            if records.is_between_pages() {
                fences.extend(hash_of(key_and_payload(record).0).map(|hash| (hash, records.len())));
                share.require(size_of_val(&fences[..]), env.state)?;
            }
            records.push(env.state, |out| out.extend_from_slice(record))?;
        }
        Ok(Self { records, fences, _share: share })
    }

    /// The places of the records with a key from [`write_key`]. An empty key has none.
    pub fn find(&self, key: &[u8], reader: &mut SpoolReader<&Spool>) -> Result<Range<usize>> {
        let Some(hash) = hash_of(key) else { return Ok(0..0) };
        let place = |fence: usize| self.fences.get(fence).map_or(self.records.len(), |it| it.1);
        let first = place(self.fences.partition_point(|it| it.0 < hash).saturating_sub(1));
        let end = place(self.fences.partition_point(|it| it.0 <= hash));
        let start = reader.search(first..end, |record| key_and_payload(record).0 < key)?;
        Ok(start..reader.search(start..end, |record| key_and_payload(record).0 <= key)?)
    }
}
