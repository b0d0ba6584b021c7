//! When a row expires. Each of its index entries starts its value with that time, so an entry is judged
//! alone, and all of a row's entries go at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use varve_lsm::{CompactionFilter, Verdict};
use varve_types::Datum;

use crate::schema::TableDef;

/// Microseconds since 1970, big-endian.
pub(crate) const EXPIRY_BYTES: usize = 8;
const NEVER: u64 = u64::MAX;

/// A row expires so many seconds after the time in one of its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ttl {
    pub column_id: u32,
    pub seconds: u64,
}

impl Ttl {
    /// The column's place in `table`, unless it has been dropped.
    pub fn position(self, table: &TableDef) -> Option<usize> {
        table.columns.iter().position(|column| column.id == self.column_id)
    }
}

/// A table's [`Ttl`], ready to apply to rows.
#[derive(Clone, Copy)]
pub(crate) struct Lifetime {
    pub column: usize,
    micros: i64,
}

impl Lifetime {
    pub fn of(table: &TableDef) -> Option<Self> {
        let ttl = table.ttl?;
        let micros = i64::try_from(ttl.seconds).unwrap_or(i64::MAX).saturating_mul(1_000_000);
        Some(Self { column: ttl.position(table)?, micros })
    }

    /// A TIMESTAMP is held in UTC, and a DATE or DATETIME is taken to be in it.
    pub fn expiry(self, row: &[Datum<'_>]) -> u64 {
        match row[self.column] {
            Datum::Temporal(time) if !time.fields().has_zero_date() => {
                time.fields().to_micros().saturating_add(self.micros).max(0).unsigned_abs()
            }
            _ => NEVER,
        }
    }
}

/// A value that is too short is kept, so that whoever decodes it reports the damage.
#[inline]
pub(crate) fn expiry_of(value: &[u8]) -> u64 {
    value.first_chunk().map_or(NEVER, |bytes| u64::from_be_bytes(*bytes))
}

/// Frees the entries that have expired for every reader.
pub(crate) struct ExpiryFilter {
    horizon: Arc<AtomicU64>,
}

impl ExpiryFilter {
    pub fn new(horizon: &Arc<AtomicU64>) -> Arc<Self> {
        Arc::new(Self { horizon: Arc::clone(horizon) })
    }
}

impl CompactionFilter for ExpiryFilter {
    fn verdict(&self, _key: &[u8], value: &[u8]) -> Verdict {
        match expiry_of(value) {
            NEVER => Verdict::Keep,
            expiry => Verdict::KeepUntil(expiry),
        }
    }

    fn clock(&self) -> u64 {
        self.horizon.load(Ordering::Relaxed)
    }

    fn value_bytes(&self) -> usize {
        EXPIRY_BYTES
    }
}
