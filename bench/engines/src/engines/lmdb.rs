//! LMDB, a B-tree in a memory map. It has no cache, compression or filters, and its pages are the system's.

use std::fs;
use std::ops::Bound;
use std::path::Path;

use anyhow::Result;
use heed::types::Bytes;
use heed::{Database, Env, EnvFlags, EnvOpenOptions};

use super::{Engine, Settings};

/// The file is sparse, so this only bounds it.
const MAP_BYTES: usize = 1 << 40;

pub struct Lmdb {
    env: Env,
    data: Database<Bytes, Bytes>,
}

impl Engine for Lmdb {
    #[allow(unsafe_code)]
    fn open(path: &Path, settings: &Settings) -> Result<Self> {
        fs::create_dir(path)?;
        let mut flags = EnvFlags::NO_SYNC | EnvFlags::WRITE_MAP;
        flags.set(EnvFlags::NO_READ_AHEAD, !settings.fits_in_memory);
        // SAFETY: the folder is new and this process's alone, and is never opened again after a power cut.
        let env = unsafe { EnvOpenOptions::new().map_size(MAP_BYTES).flags(flags).open(path) }?;
        let mut transaction = env.write_txn()?;
        let data = env.create_database(&mut transaction, None)?;
        transaction.commit()?;
        Ok(Self { env, data })
    }

    fn writer(&self) -> impl FnMut(&[u8], &[u8]) -> Result<()> {
        |key, value| {
            let mut transaction = self.env.write_txn()?;
            self.data.put(&mut transaction, key, value)?;
            Ok(transaction.commit()?)
        }
    }

    fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        let transaction = self.env.read_txn()?;
        Ok(self.data.get(&transaction, key)?.map(read))
    }

    fn multi_get(&self, keys: &[&[u8]], mut found: impl FnMut(usize, &[u8])) -> Result<()> {
        let transaction = self.env.read_txn()?;
        for (at, key) in keys.iter().enumerate() {
            if let Some(value) = self.data.get(&transaction, key)? {
                found(at, value);
            }
        }
        Ok(())
    }

    fn scan(&self, first: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> bool) -> Result<()> {
        let transaction = self.env.read_txn()?;
        for row in self.data.range(&transaction, &(Bound::Included(first), Bound::Unbounded))? {
            let (key, value) = row?;
            if !visit(key, value) {
                break;
            }
        }
        Ok(())
    }

    fn settle(&self) -> Result<()> {
        Ok(self.env.force_sync()?)
    }
}
