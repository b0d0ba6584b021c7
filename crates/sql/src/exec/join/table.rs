//! The right side of a hash join: records, found by key, in the order in which they came.
//!
//! In memory, the records of one bucket are listed together, so a search reads two places before it reads a record.
//! A table that outgrows its share becomes a file in the order of its keys.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use varve_expr::{Context, Expr};
use varve_types::{Datum, Result, SqlType};

use super::file::{TableFile, write_key};
use crate::exec::Env;
use crate::exec::sieve::{Sieve, scaled_to, scramble};
use crate::exec::spill::{Share, Sorter, key_and_payload};
use crate::plan::Equality;

/// A longer bucket is kept in the order of its hashes, so that a common key does not slow its neighbours.
const SHORT_BUCKET: usize = 8;
/// What a record takes besides its bytes: an entry, twice while they are put in order, and a bucket.
const RECORD_BYTES: usize = 2 * size_of::<Entry>() + size_of::<u32>();

/// Unknown to clients, so that none can choose keys that collide.
static HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);

/// The values of one side of a join's equalities.
#[derive(Default)]
pub(in crate::exec) struct Key {
    pub(super) hash: u64,
    /// Empty where the key is one word, which its hash alone tells from others.
    pub(super) bytes: Vec<u8>,
}

impl Key {
    /// False if there is a NULL that equals nothing.
    #[inline]
    pub fn compute(
        &mut self,
        equalities: &[Equality],
        side: impl Fn(&Equality) -> &Expr,
        row: &[Datum<'_>],
        cx: &Context<'_>,
    ) -> Result<bool> {
        self.bytes.clear();
        for equality in equalities {
            let is_word = equalities.len() == 1 && !equality.matches_null;
            let word = match (side(equality).eval(row, cx)?, equality.key.ty) {
                (Datum::Null, _) if !equality.matches_null => return Ok(false),
                (Datum::Int(value), SqlType::Int { .. }) if is_word => value as u64,
                (Datum::UInt(value), SqlType::Int { .. }) if is_word => value,
                (value, _) => {
                    equality.key.encode(value, &mut self.bytes);
                    continue;
                }
            };
            self.hash = scramble(word ^ HASHER.hash_one(0u8));
            return Ok(true);
        }
        self.hash = HASHER.hash_one(&self.bytes[..]);
        Ok(true)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    hash: u64,
    /// Of its record, which is as a [`Sorter`] has them.
    start: u32,
    end: u32,
}

pub(in crate::exec) struct JoinTable {
    pub(super) records: Records,
    sieves: Vec<Sieve>,
    _share: Share,
}

pub(super) enum Records {
    Memory(Buckets),
    File(TableFile),
}

pub(super) struct Buckets {
    /// Where each bucket's entries start, and where the last one's end.
    starts: Vec<u32>,
    entries: Vec<Entry>,
    bytes: Vec<u8>,
}

impl JoinTable {
    pub fn is_empty(&self) -> bool {
        matches!(&self.records, Records::Memory(buckets) if buckets.entries.is_empty())
    }

    pub fn is_spilled(&self) -> bool {
        matches!(self.records, Records::File(_))
    }

    /// One for each column that its builder sifted.
    pub fn sieves(&self) -> &[Sieve] {
        &self.sieves
    }

    pub fn contains(&self, key: &Key) -> Result<bool> {
        match &self.records {
            Records::Memory(buckets) => {
                Ok(buckets.find(buckets.bucket(key.hash), key.hash, &key.bytes).next().is_some())
            }
            Records::File(file) => {
                let mut whole = Vec::new();
                write_key(key.hash, &key.bytes, &mut whole);
                Ok(!file.find(&whole, &mut file.records.reader())?.is_empty())
            }
        }
    }
}

impl Buckets {
    fn new(unordered: &[Entry], bytes: Vec<u8>) -> Self {
        let count = unordered.len().max(1);
        let mut starts = vec![0; count + 1];
        unordered.iter().for_each(|entry| starts[scaled_to(entry.hash, count)] += 1);
        (1..=count).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut entries = vec![Entry::default(); unordered.len()];
        for entry in unordered.iter().rev() {
            let start = &mut starts[scaled_to(entry.hash, count)];
            *start -= 1;
            entries[*start as usize] = *entry;
        }
        for bounds in starts.windows(2).filter(|bounds| (bounds[1] - bounds[0]) as usize > SHORT_BUCKET) {
            entries[bounds[0] as usize..bounds[1] as usize].sort_unstable_by_key(|it| (it.hash, it.start));
        }
        Self { starts, entries, bytes }
    }

    #[inline]
    pub fn bucket(&self, hash: u64) -> &[Entry] {
        let bucket = scaled_to(hash, self.starts.len() - 1);
        &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    /// The part of a bucket from the first entry with this hash to the last.
    #[inline]
    pub fn narrow(bucket: &[Entry], hash: u64) -> &[Entry] {
        match bucket.len() > SHORT_BUCKET {
            true => {
                &bucket[bucket.partition_point(|it| it.hash < hash)
                    ..bucket.partition_point(|it| it.hash <= hash)]
            }
            false => &bucket[bucket.iter().position(|it| it.hash == hash).unwrap_or(bucket.len())..],
        }
    }

    /// The payloads with a key, which is in `bucket`.
    #[inline]
    pub fn find<'t>(&'t self, bucket: &[Entry], hash: u64, key: &[u8]) -> impl Iterator<Item = &'t [u8]> {
        let records = bucket.iter().filter(move |it| it.hash == hash);
        let records = records.map(|it| key_and_payload(&self.bytes[it.start as usize..it.end as usize]));
        records.filter(move |(stored, _)| stored.is_empty() || *stored == key).map(|(_, payload)| payload)
    }
}

#[derive(Default)]
pub(in crate::exec) struct Builder {
    entries: Vec<Entry>,
    bytes: Vec<u8>,
    /// The values for each sieve, until the table spills.
    sifted: Vec<Vec<i64>>,
    sieves: Vec<Sieve>,
    spilled: Sorter,
    whole_key: Vec<u8>,
    share: Share,
}

impl Builder {
    pub fn with_sieves(count: usize) -> Self {
        Self { sifted: vec![Vec::new(); count], ..Self::default() }
    }

    /// Lets `value` pass the sieve with this number.
    #[inline]
    pub fn admit(&mut self, sieve: usize, value: i64) {
        match self.sifted.get_mut(sieve) {
            Some(values) => values.push(value),
            None => self.sieves[sieve].insert(value),
        }
    }

    #[inline]
    pub fn push(&mut self, key: &Key, env: Env<'_, '_>, payload: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        if !self.spilled.is_empty() {
            write_key(key.hash, &key.bytes, &mut self.whole_key);
            return self.spilled.push(&self.whole_key, env, payload);
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&(key.bytes.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(&key.bytes);
        payload(&mut self.bytes);
        let held_bytes =
            self.bytes.len() + self.entries.len() * (RECORD_BYTES + self.sifted.len() * size_of::<i64>());
        match u32::try_from(self.bytes.len()) {
            Ok(end) if self.share.allows(held_bytes, env.state) => {
                self.entries.push(Entry { hash: key.hash, start: start as u32, end });
                Ok(())
            }
            _ => self.spill((key.hash, start), env),
        }
    }

    /// `last` is the hash and the start of a record that has no entry.
    #[cold]
    fn spill(&mut self, last: (u64, usize), env: Env<'_, '_>) -> Result<()> {
        let (entries, bytes) = (std::mem::take(&mut self.entries), std::mem::take(&mut self.bytes));
        let sieve_bytes = self.share.bytes() / 8 / self.sifted.len().max(1);
        for values in std::mem::take(&mut self.sifted) {
            let sieve = self.sieves.push_mut(Sieve::hashed(sieve_bytes));
            values.into_iter().for_each(|value| sieve.insert(value));
        }
        let records = entries.iter().map(|it| (it.hash, &bytes[it.start as usize..it.end as usize]));
        for (hash, record) in records.chain([(last.0, &bytes[last.1..])]) {
            let (key, payload) = key_and_payload(record);
            write_key(hash, key, &mut self.whole_key);
            self.spilled.push(&self.whole_key, env, |out| out.extend_from_slice(payload))?;
        }
        self.share = Share::default();
        self.share.require(sieve_bytes * self.sieves.len(), env.state)
    }

    pub fn finish(self, env: Env<'_, '_>) -> Result<JoinTable> {
        let Self { entries, bytes, sifted, sieves, spilled, mut share, .. } = self;
        if !spilled.is_empty() {
            return Ok(JoinTable {
                records: Records::File(TableFile::new(spilled, env)?),
                sieves,
                _share: share,
            });
        }
        let mut sieves: Vec<Sieve> = Vec::new();
        for values in sifted {
            const ROOMY_BYTES: usize = 1 << 20;
            let sieve = Sieve::of(&values, size_of_val(&values[..]).max(ROOMY_BYTES));
            // A sieve takes the place of its values, unless it is larger.
            let fits = share.allows(
                share.bytes() + sieve.size_bytes().saturating_sub(size_of_val(&values[..])),
                env.state,
            );
            sieves.push(if fits { sieve } else { Sieve::of(&values, size_of_val(&values[..])) });
        }
        Ok(JoinTable { records: Records::Memory(Buckets::new(&entries, bytes)), sieves, _share: share })
    }
}
