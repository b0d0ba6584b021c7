//! The rows, and how to tell a right answer from a wrong one.

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

pub const KEY_BYTES: usize = 16;

/// A value starts with its row's number.
pub const MIN_VALUE_BYTES: usize = 8;

const POOL_BYTES: usize = 1 << 20;

pub type Key = [u8; KEY_BYTES];

/// As in RocksDB's `db_bench`: a big-endian number and padding.
fn padded(number: u64) -> Key {
    let mut key = [b'0'; KEY_BYTES];
    key[..8].copy_from_slice(&number.to_be_bytes());
    key
}

pub fn key(row: u64) -> Key {
    padded(2 * row)
}

/// A key that is never written, and lies between two that are.
pub fn absent_key(row: u64) -> Key {
    padded(2 * row + 1)
}

/// A random number under `limit` that is the same whenever it is asked for. The mixer is SplitMix64's.
pub fn draw(serial: u64, limit: u64) -> u64 {
    let mut bits = serial.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((u128::from(bits ^ (bits >> 31)) * u128::from(limit)) >> 64) as u64
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shape {
    pub rows: u64,
    pub value_bytes: usize,
}

impl Shape {
    pub fn new(rows: u64, value_bytes: usize) -> Result<Self> {
        ensure!(rows >= 100, "{rows} rows are too few: 100 are needed");
        ensure!(value_bytes >= MIN_VALUE_BYTES, "a value needs at least {MIN_VALUE_BYTES} bytes");
        Ok(Self { rows, value_bytes })
    }

    pub fn row_bytes(self) -> usize {
        KEY_BYTES + self.value_bytes
    }

    pub fn bytes(self) -> f64 {
        self.rows as f64 * self.row_bytes() as f64
    }

    /// Whether `value` is one of this row's. It is cheap enough to ask of every answer while the clock runs.
    #[inline]
    pub fn owns(self, row: u64, value: &[u8]) -> bool {
        value.len() == self.value_bytes && value.first_chunk() == Some(&row.to_le_bytes())
    }
}

/// Makes values by cutting them from a pool of random bytes.
pub struct Values {
    pool: Vec<u8>,
    value: Vec<u8>,
}

impl Values {
    /// A compressible pool has each 50 bytes twice, so it shrinks to about half.
    pub fn new(value_bytes: usize, is_compressible: bool) -> Self {
        let mut pool = vec![0; (POOL_BYTES + value_bytes).next_multiple_of(100)];
        Rng::with_seed(1).fill(&mut pool);
        if is_compressible {
            pool.chunks_mut(100).for_each(|piece| piece.copy_within(..50, 50));
        }
        Self { pool, value: vec![0; value_bytes] }
    }

    /// What the write numbered `serial` puts in `row`.
    pub fn of(&mut self, row: u64, serial: u64) -> &[u8] {
        let (head, rest) = self.value.split_at_mut(MIN_VALUE_BYTES);
        head.copy_from_slice(&row.to_le_bytes());
        rest.copy_from_slice(&self.pool[draw(!serial, POOL_BYTES as u64) as usize..][..rest.len()]);
        &self.value
    }
}
