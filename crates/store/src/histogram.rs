//! How a column's values are spread, as ANALYZE TABLE last found them.
//!
//! Think of the rows as laid out from 0 to 1 in the column's order, with the NULLs last. Each value then
//! has a *span*, and a condition's share of the rows is the length of the spans that it accepts.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use varve_types::key::KeyPart;
use varve_types::{Datum, Result, SqlType, Value};

use crate::index::IndexPart;
use crate::journal::Note;
use crate::schema::{IndexKind, TableDef};
use crate::store::Store;
use crate::table::Table;

/// As in MySQL, strings that agree in this many characters count as one value.
const COMPARED_CHARS: u32 = 42;

/// Its counts are of the rows that were sampled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Histogram {
    pub ty: SqlType,
    /// In the column's order.
    pub buckets: Vec<Bucket>,
    pub null_rows: u64,
    pub sampling_rate: f64,
    pub asked_buckets: u32,
    /// In microseconds since 1970.
    pub updated: i64,
}

/// An ENUM or a SET is held as its number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bucket {
    pub lowest: Value,
    pub highest: Value,
    /// Those of this bucket and of all before it.
    pub rows_through: u64,
    pub distinct_values: u64,
}

impl Histogram {
    pub fn rows(&self) -> u64 {
        self.rows_before(self.buckets.len()) + self.null_rows
    }

    pub fn share_of(&self, rows: u64) -> f64 {
        rows as f64 / self.rows().max(1) as f64
    }

    pub fn is_singleton(&self) -> bool {
        self.buckets.iter().all(|bucket| bucket.distinct_values == 1)
    }

    pub fn null_span(&self) -> Range<f64> {
        self.share_of(self.rows_before(self.buckets.len()))..1.0
    }

    /// For a value of the column's type, not NULL. It is empty, but in its place, if no bucket has the value.
    pub fn span_of(&self, value: Datum<'_>) -> Range<f64> {
        let key = self.key(value);
        let at = self.buckets.partition_point(|bucket| self.key(bucket.highest.as_datum()) < key);
        let start = self.share_of(self.rows_before(at));
        let Some(bucket) = self.buckets.get(at).filter(|bucket| self.key(bucket.lowest.as_datum()) <= key)
        else {
            return start..start;
        };
        let height = self.share_of(bucket.rows_through) - start;
        let length = height / bucket.distinct_values as f64;
        let start = start + (height - length) * self.progress(value, bucket);
        start..start + length
    }

    /// Generously, as the text that the catalog writes.
    pub fn stored_bytes(&self) -> usize {
        let bytes = |value: &Value| if let Value::Bytes(text) = value { 4 * text.len() } else { 0 };
        self.buckets.iter().map(|it| size_of::<Bucket>() + bytes(&it.lowest) + bytes(&it.highest)).sum()
    }

    fn rows_before(&self, bucket: usize) -> u64 {
        self.buckets[..bucket].last().map_or(0, |bucket| bucket.rows_through)
    }

    /// How far `value` is on the way from the bucket's lowest to its highest.
    fn progress(&self, value: Datum<'_>, bucket: &Bucket) -> f64 {
        let values = [bucket.lowest.as_datum(), value, bucket.highest.as_datum()];
        let [lowest, value, highest] = match self.ty {
            // Halved, so that no difference overflows.
            SqlType::Float | SqlType::Double | SqlType::Decimal { .. } => {
                values.map(|it| it.as_f64().unwrap_or(0.0) / 2.0)
            }
            _ => {
                let keys = values.map(|it| self.key(it));
                let shared = keys[0].iter().zip(&keys[2]).take_while(|(a, b)| a == b).count();
                let fraction = |rest: f64, &byte: &u8| (rest + f64::from(byte)) / 256.0;
                keys.map(|key| key.iter().skip(shared).rfold(0.0, fraction))
            }
        };
        if highest > lowest { ((value - lowest) / (highest - lowest)).clamp(0.0, 1.0) } else { 0.0 }
    }

    fn key(&self, value: Datum<'_>) -> Vec<u8> {
        let value = match (self.ty, value) {
            (SqlType::Enum(members), Datum::UInt(number)) => Datum::Member(members, number),
            _ => value,
        };
        let (part, mut key) = (compared_part(self.ty), Vec::new());
        part.encoding.encode(part.cut(value), &mut key);
        key
    }
}

/// A histogram orders values as an index of this one part would.
pub(crate) fn compared_part(ty: SqlType) -> IndexPart {
    let encoding = KeyPart { ty, nullable: false, descending: false };
    IndexPart { column: 0, encoding, prefix: Some(COMPARED_CHARS) }
}

/// The one part of a definition that changes in place, so that ANALYZE need not wait for the table's users.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(from = "Option<Histogram>", into = "Option<Histogram>")]
pub struct HistogramSlot(RwLock<Option<Arc<Histogram>>>);

impl HistogramSlot {
    pub fn get(&self) -> Option<Arc<Histogram>> {
        self.0.read().clone()
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().is_none()
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    fn set(&self, histogram: Option<Arc<Histogram>>) {
        *self.0.write() = histogram;
    }
}

impl Clone for HistogramSlot {
    fn clone(&self) -> Self {
        Self(self.get().into())
    }
}

impl From<Option<Histogram>> for HistogramSlot {
    fn from(histogram: Option<Histogram>) -> Self {
        Self(histogram.map(Arc::new).into())
    }
}

impl From<HistogramSlot> for Option<Histogram> {
    fn from(slot: HistogramSlot) -> Self {
        slot.0.into_inner().map(Arc::unwrap_or_clone)
    }
}

impl Store {
    /// Gives the columns at these places new histograms, or none, in one commit. The caller's transaction must be
    /// using the table, which keeps schema changes away.
    pub fn set_histograms(
        &self,
        table: &Table,
        histograms: &[(usize, Option<Arc<Histogram>>)],
        note: &Note,
    ) -> Result<()> {
        let apply = |def: &TableDef| {
            histograms.iter().for_each(|(at, histogram)| def.columns[*at].histogram.set(histogram.clone()));
        };
        let _changing = self.changing_catalog.lock();
        let (stored, mut edit) = (table.def().clone(), self.edit_catalog());
        apply(&stored);
        edit.put_table(&stored);
        edit.commit(note)?;
        apply(table.def());
        Ok(())
    }
}

impl TableDef {
    /// Whether a unique index has just this column. It then needs no histogram, and MySQL allows it none.
    pub fn is_unique_column(&self, position: usize) -> bool {
        let mut unique = self.indexes.iter().filter(|index| index.kind != IndexKind::Plain);
        unique.any(|index| matches!(index.columns[..], [only] if only.position == position))
    }
}
