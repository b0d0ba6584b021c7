//! A set of byte strings that moves to disk as it grows.

use foldhash::HashSet;
use varve_lsm::{Scratch, SeqNo};
use varve_types::Result;

use crate::errors;
use crate::keys::Key;
use crate::memory::Reservation;
use crate::signal::Signal;
use crate::store::Store;

/// What a key costs besides its bytes, in a table that has just doubled.
const KEY_OVERHEAD_BYTES: usize = 3 * size_of::<Key>();

pub struct KeySet<'a> {
    store: &'a Store,
    signal: &'a Signal,
    recent: HashSet<Key>,
    recent_bytes: usize,
    memory: Reservation,
    spilled: Scratch,
    spills: SeqNo,
}

impl<'a> KeySet<'a> {
    pub fn new(store: &'a Store, signal: &'a Signal) -> Self {
        let (memory, spilled) = (Reservation::new(store.memory()), store.db.scratch());
        Self { store, signal, recent: HashSet::default(), recent_bytes: 0, memory, spilled, spills: 0 }
    }

    /// Says whether the key, which is given in parts, is new.
    pub fn insert(&mut self, parts: &[&[u8]]) -> Result<bool> {
        let mut key = Key::new();
        parts.iter().for_each(|part| key.extend_from_slice(part));
        let bytes = KEY_OVERHEAD_BYTES + key.len();
        if self.spilled.get_with(&key, |_| ()).map_err(errors::engine)?.is_some() || !self.recent.insert(key)
        {
            return Ok(false);
        }
        self.recent_bytes += bytes;
        if self.recent_bytes > self.store.transaction_memory_bytes
            || self.memory.cover(self.recent_bytes).is_err()
        {
            self.spill()?;
        }
        Ok(true)
    }

    #[cold]
    fn spill(&mut self) -> Result<()> {
        let mut keys: Vec<&[u8]> = self.recent.iter().map(|key| &key[..]).collect();
        keys.sort_unstable();
        self.spills += 1;
        let keys = keys.into_iter().map(|key| (key, self.spills, Some(&[][..])));
        let spilled = self.spilled.with(keys, &[], &|| self.signal.check().is_ok());
        self.spilled = spilled.map_err(|error| errors::interrupted_or_engine(self.signal, error))?;
        self.recent.clear();
        self.recent_bytes = 0;
        Ok(())
    }
}
