//! An index's entries: made from a row, and read back into columns.
//!
//! | Index | Key, after the index prefix | Value |
//! |---|---|---|
//! | clustered | the primary key, or a hidden row number | every column that the key does not restore |
//! | secondary | its columns, then the clustered key | those key columns that the key does not restore |
//!
//! A key restores integers but not text, whose sort key has lost case and accents. In a table with a TTL,
//! every value starts with the row's expiry.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;
use varve_lsm::SeqNo;
use varve_types::key::KeyPart;
use varve_types::row::RowLayout;
use varve_types::{Datum, Error, Result};

use crate::errors;
use crate::expiry::{EXPIRY_BYTES, Lifetime};
use crate::keys::{self, INDEX_PREFIX_BYTES, KeyRange};
use crate::keyspaces::Storage;
use crate::layouts::{OldLayouts, fields_of, row_layout};
use crate::locks::LockSpace;
use crate::schema::{IndexDef, IndexKind, KeyColumn, TableDef};
use crate::statistics::Statistics;

/// How much of a leading column of varying width the prefix filters cover.
const FILTERED_STRING_BYTES: u8 = 12;

/// One column of a key.
#[derive(Clone, Copy, Debug)]
pub struct IndexPart {
    /// The column's place in its table.
    pub column: usize,
    pub encoding: KeyPart,
    /// Only this many characters are in the key, so the part neither covers its column nor orders by it.
    pub prefix: Option<u32>,
}

impl IndexPart {
    /// As much of a value of the column as the key holds.
    #[inline]
    pub fn cut<'a>(&self, value: Datum<'a>) -> Datum<'a> {
        match (self.prefix, value) {
            (Some(chars), Datum::Bytes(text)) if let Some(collation) = self.encoding.ty.collation() => {
                Datum::Bytes(&text[..collation.charset().prefix_len(text, chars as usize)])
            }
            _ => value,
        }
    }

    pub(crate) fn holds(&self, column: usize) -> bool {
        self.column == column && self.prefix.is_none()
    }
}

pub struct Index {
    id: u32,
    name: String,
    kind: IndexKind,
    is_visible: bool,
    prefix: [u8; INDEX_PREFIX_BYTES],
    end: [u8; 4],
    parts: Vec<IndexPart>,
    declared_parts: usize,
    pub(crate) storage: Storage,
    pub(crate) lifetime: Option<Lifetime>,
    pub(crate) value_columns: Vec<usize>,
    pub(crate) value_layout: Arc<RowLayout>,
    pub(crate) old_layouts: Option<Arc<OldLayouts>>,
    /// Snapshots older than this were taken before the index was filled.
    complete_since: AtomicU64,
    pub(crate) locks: Arc<LockSpace>,
    pub(crate) statistics: Arc<Statistics>,
}

impl Index {
    pub(crate) fn clustered(table: &TableDef, complete_since: SeqNo) -> Self {
        let hidden = IndexDef { id: table.id, ..IndexDef::plain("GEN_CLUST_INDEX", Vec::new()) };
        let def = IndexDef { kind: IndexKind::Primary, ..table.clustering_key().cloned().unwrap_or(hidden) };
        Self::new(table, &def, complete_since)
    }

    pub(crate) fn new(table: &TableDef, def: &IndexDef, complete_since: SeqNo) -> Self {
        let is_clustered = def.kind == IndexKind::Primary;
        let suffix = table.clustering_key().filter(|_| !is_clustered).map_or(&[][..], |key| &key.columns);
        let part = |key: &KeyColumn| {
            let column = &table.columns[key.position];
            let encoding = KeyPart { ty: column.ty, nullable: column.nullable, descending: key.descending };
            IndexPart { column: key.position, encoding, prefix: key.prefix }
        };
        let parts: Vec<IndexPart> = def.columns.iter().chain(suffix).map(part).collect();

        let belongs_in_value = |column: &usize| match parts.iter().find(|part| part.holds(*column)) {
            Some(part) => !part.encoding.is_decodable(),
            None => is_clustered,
        };
        let mut value_columns: Vec<usize> = (0..table.columns.len()).filter(belongs_in_value).collect();
        if !is_clustered {
            // Its entries have one layout for good, however the table's columns are moved.
            value_columns.sort_unstable_by_key(|&at| table.columns[at].id);
        }
        let version = if is_clustered { table.layout_version } else { 0 };

        let filtered_bytes = match parts.first() {
            // The filter on whole keys already answers for a primary key of one column.
            Some(first) if !is_clustered || parts.len() > 1 => first
                .encoding
                .fixed_width()
                .and_then(|width| u8::try_from(width).ok())
                .unwrap_or(FILTERED_STRING_BYTES),
            _ => 0,
        };
        Self {
            id: def.id,
            name: def.name.clone(),
            kind: def.kind,
            is_visible: def.is_visible,
            prefix: keys::index_prefix(def.id, filtered_bytes),
            end: keys::index_bounds(def.id).1,
            parts,
            declared_parts: def.columns.len(),
            storage: table.storage(),
            lifetime: Lifetime::of(table),
            value_layout: Arc::new(row_layout(version, &fields_of(table, &value_columns))),
            old_layouts: (version > 0).then(|| Arc::new(OldLayouts::new(table, &value_columns))),
            value_columns,
            complete_since: complete_since.into(),
            locks: LockSpace::of_index(),
            statistics: Arc::default(),
        }
    }

    /// Takes over from an earlier description of the same entries.
    pub(crate) fn succeeding(self, earlier: &Index) -> Self {
        Self {
            complete_since: earlier.complete_since().into(),
            locks: Arc::clone(&earlier.locks),
            statistics: Arc::clone(&earlier.statistics),
            ..self
        }
    }

    #[inline]
    pub(crate) fn complete_since(&self) -> SeqNo {
        self.complete_since.load(Ordering::Relaxed)
    }

    /// Comes before the index enters the catalog.
    pub(crate) fn complete_at(&self, seq: SeqNo) {
        self.complete_since.store(seq, Ordering::Relaxed);
    }

    pub(crate) fn id(&self) -> u32 {
        self.id
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_clustered(&self) -> bool {
        self.kind == IndexKind::Primary
    }

    pub fn is_unique(&self) -> bool {
        self.kind != IndexKind::Plain
    }

    pub fn is_visible(&self) -> bool {
        self.is_visible
    }

    /// The columns that order the entries: those declared, then the primary key's.
    pub fn parts(&self) -> &[IndexPart] {
        &self.parts
    }

    pub fn declared_parts(&self) -> &[IndexPart] {
        &self.parts[..self.declared_parts]
    }

    /// The bytes with which each of its keys starts.
    pub fn prefix(&self) -> &[u8] {
        &self.prefix
    }

    pub fn whole_range(&self) -> KeyRange<'_> {
        KeyRange::new(&self.prefix, &self.end)
    }

    /// Whether an entry holds `column`, so that its row need not be fetched.
    pub fn covers(&self, column: usize) -> bool {
        self.is_clustered() || self.parts.iter().any(|part| part.holds(column))
    }

    /// Whether the two rows have the same bytes in every column of the key.
    pub(crate) fn same_columns(&self, a: &[Datum<'_>], b: &[Datum<'_>]) -> bool {
        self.parts.iter().all(|part| a[part.column].identical(b[part.column]))
    }

    #[inline]
    pub(crate) fn same_expiry(&self, a: &[Datum<'_>], b: &[Datum<'_>]) -> bool {
        self.lifetime.is_none_or(|lifetime| lifetime.expiry(a) == lifetime.expiry(b))
    }

    /// Whether a clustered value was written under an earlier layout, or has none that can be read.
    #[inline]
    pub(crate) fn has_old_layout(&self, value: &[u8]) -> bool {
        let is_old = |old: &Arc<OldLayouts>| old.is_old(after_expiry(value, self.storage.expires)?);
        self.old_layouts.as_ref().is_some_and(|old| is_old(old).unwrap_or(true))
    }

    /// Whether no other row may share the declared columns of `row`. NULL equals nothing.
    pub fn requires_unique(&self, row: &[Datum<'_>]) -> bool {
        self.is_unique() && self.declared_parts().iter().all(|part| !row[part.column].is_null())
    }

    /// Appends the prefix and the declared columns: all of a clustered key.
    pub fn encode_declared(&self, row: &[Datum<'_>], out: &mut Vec<u8>) {
        out.extend_from_slice(&self.prefix);
        for part in self.declared_parts() {
            part.encoding.encode(part.cut(row[part.column]), out);
        }
    }

    /// Appends a secondary key, and tells how long its declared columns made `out`.
    pub(crate) fn encode_secondary_key(&self, row: &[Datum<'_>], row_key: &[u8], out: &mut Vec<u8>) -> usize {
        self.encode_declared(row, out);
        let declared_end = out.len();
        out.extend_from_slice(&row_key[INDEX_PREFIX_BYTES..]);
        declared_end
    }

    pub(crate) fn encode_value(&self, row: &[Datum<'_>], out: &mut Vec<u8>) {
        if let Some(lifetime) = self.lifetime {
            out.extend_from_slice(&lifetime.expiry(row).to_be_bytes());
        }
        if self.is_clustered() || !self.value_columns.is_empty() {
            self.value_layout.encode(self.value_columns.iter().map(|&column| row[column]), out);
        }
    }

    /// Splits a secondary key after its declared columns.
    #[inline]
    pub(crate) fn split_key<'k>(&self, key: &'k [u8]) -> Result<(&'k [u8], &'k [u8])> {
        let mut rest = after_prefix(key)?;
        for part in self.declared_parts() {
            part.encoding.skip(&mut rest)?;
        }
        Ok(key.split_at(key.len() - rest.len()))
    }

    /// Where each part ends in `key`.
    pub(crate) fn part_ends(&self, key: &[u8]) -> Result<SmallVec<[usize; 8]>> {
        let mut rest = after_prefix(key)?;
        self.parts.iter().map(|part| part.encoding.skip(&mut rest).map(|()| key.len() - rest.len())).collect()
    }

    pub(crate) fn duplicate_error(&self, table: &TableDef, row: &[Datum<'_>]) -> Error {
        let values: Vec<String> = self
            .declared_parts()
            .iter()
            .map(|part| part.cut(row[part.column]).to_text_as(&part.encoding.ty))
            .collect();
        errors::duplicate_entry(&values.join("-"), &table.name, &self.name)
    }
}

#[inline]
pub(crate) fn after_prefix(key: &[u8]) -> Result<&[u8]> {
    key.get(INDEX_PREFIX_BYTES..).ok_or_else(|| errors::damaged("a key is shorter than an index prefix"))
}

#[inline]
pub(crate) fn after_expiry(value: &[u8], expires: bool) -> Result<&[u8]> {
    if !expires {
        return Ok(value);
    }
    value.get(EXPIRY_BYTES..).ok_or_else(|| errors::damaged("a value is shorter than an expiry"))
}
