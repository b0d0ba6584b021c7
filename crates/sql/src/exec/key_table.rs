//! Numbers distinct keys in the order in which they are met.

use std::hash::BuildHasher;

use hashbrown::HashTable;

#[derive(Default)]
pub(super) struct KeyTable {
    /// Part of each key's hash, so that growing reads no key, and its number.
    numbers: HashTable<(u32, u32)>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    hasher: foldhash::fast::RandomState,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl KeyTable {
    /// Whether it is as large as it can be, whatever memory there is.
    pub fn is_full(&self) -> bool {
        self.ends.len() >= i32::MAX as usize
    }

    /// With room for the table to double.
    #[inline]
    pub fn size_bytes(&self) -> usize {
        self.bytes.len() + self.ends.len() * 32
    }

    #[inline]
    pub fn key(&self, number: usize) -> &[u8] {
        &self.bytes[number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number]]
    }

    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        let hash = self.hasher.hash_one(key) as u32;
        let found = self.numbers.find(spread(hash), |it| it.0 == hash && self.key(it.1 as usize) == key);
        found.map(|it| it.1 as usize)
    }

    /// `key` must be new.
    #[inline]
    pub fn add(&mut self, key: &[u8]) -> usize {
        let (hash, number) = (self.hasher.hash_one(key) as u32, self.ends.len());
        self.numbers.insert_unique(spread(hash), (hash, number as u32), |it| spread(it.0));
        self.bytes.extend_from_slice(key);
        self.ends.push(self.bytes.len());
        number
    }
}
