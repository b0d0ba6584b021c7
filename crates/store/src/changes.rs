//! The note that goes into the log with each commit: what changed, in the terms of tables.
//!
//! It is what replication reads, so it stands without the catalog: it describes each table that it
//! mentions. A row's new version is already in the batch, and is only pointed to.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use varve_types::{Result, SqlType};

use crate::errors;
use crate::schema::{KeyColumn, TableDef};
use crate::table::{StoredRow, Table};

const FORMAT_VERSION: u8 = 3;
/// A larger note is freed, not kept for the next transaction.
const KEPT_NOTE_BYTES: usize = 32 << 10;

/// What it takes to decode a table's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableImage {
    pub database: String,
    pub name: String,
    /// Each column's name and type, and whether it can be NULL.
    pub columns: Vec<(String, SqlType, bool)>,
    pub primary_key: Vec<KeyColumn>,
    /// Each value starts with its row's expiry.
    pub expires: bool,
}

impl TableImage {
    pub(crate) fn of(def: &TableDef) -> Self {
        Self {
            database: def.database.clone(),
            name: def.name.clone(),
            columns: def
                .columns
                .iter()
                .map(|column| (column.name.clone(), column.ty, column.nullable))
                .collect(),
            primary_key: def.clustering_key().map_or_else(Vec::new, |key| key.columns.clone()),
            expires: def.ttl.is_some(),
        }
    }

    /// The bytes of a [`Change::Table`] that holds this image.
    pub(crate) fn encode(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        Change::Table(self).append_to(&mut bytes);
        bytes
    }
}

/// Bytes that are stored as one piece, and not as a list of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// One item of a note. The order of the variants is part of the format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change<'a> {
    /// A schema change, as its statement.
    Statement { database: &'a str, text: Bytes<'a> },
    /// Describes a table. The tables of a note are numbered from zero as they appear.
    Table(TableImage),
    Row {
        table: usize,
        /// The clustered key and value that were replaced or deleted.
        before: Option<(Bytes<'a>, Bytes<'a>)>,
        /// Which operation of the batch, counting from zero, puts the new version.
        after: Option<usize>,
    },
    /// The time by which rows expire has moved on, to so many microseconds since 1970.
    Tick(u64),
}

impl<'a> Change<'a> {
    /// Reads a commit's note. One that is empty belongs to the store's own housekeeping.
    pub fn decode_all(note: &'a [u8]) -> Result<Vec<Self>> {
        let Some((&version, mut rest)) = note.split_first() else { return Ok(Vec::new()) };
        if version != FORMAT_VERSION {
            return Err(errors::newer_format("a log note", version.into(), FORMAT_VERSION.into()));
        }
        let mut changes = Vec::new();
        while !rest.is_empty() {
            let (change, after) = postcard::take_from_bytes(rest).map_err(errors::damaged)?;
            changes.push(change);
            rest = after;
        }
        Ok(changes)
    }

    fn append_to(&self, note: &mut Vec<u8>) {
        postcard::to_io(self, note).expect("writing to memory cannot fail");
    }
}

pub(crate) fn statement_note(database: &str, text: &[u8]) -> Vec<u8> {
    let mut note = vec![FORMAT_VERSION];
    Change::Statement { database, text: Bytes(text) }.append_to(&mut note);
    note
}

pub(crate) fn tick_note(time: u64) -> Vec<u8> {
    let mut note = vec![FORMAT_VERSION];
    Change::Tick(time).append_to(&mut note);
    note
}

#[derive(Clone, Copy)]
pub(crate) struct ChangeMark {
    note_len: usize,
    tables: usize,
}

/// Builds the note of a transaction.
#[derive(Default)]
pub(crate) struct ChangeLog {
    note: Vec<u8>,
    table_ids: Vec<u32>,
}

impl ChangeLog {
    pub fn note(&self) -> &[u8] {
        &self.note
    }

    /// The note without its version, to follow another.
    pub fn items(&self) -> &[u8] {
        self.note.get(1..).unwrap_or_default()
    }

    pub fn size_bytes(&self) -> usize {
        self.note.len()
    }

    pub fn record(&mut self, table: &Arc<Table>, before: Option<StoredRow<'_>>, after: Option<usize>) {
        if self.note.is_empty() {
            self.note.push(FORMAT_VERSION);
        }
        let id = table.def().id;
        let number = self.table_ids.iter().position(|&known| known == id).unwrap_or_else(|| {
            self.note.extend_from_slice(&table.image);
            self.table_ids.push(id);
            self.table_ids.len() - 1
        });
        let before = before.map(|row| (Bytes(row.key), Bytes(row.value)));
        Change::Row { table: number, before, after }.append_to(&mut self.note);
    }

    pub fn mark(&self) -> ChangeMark {
        ChangeMark { note_len: self.note.len(), tables: self.table_ids.len() }
    }

    pub fn truncate(&mut self, mark: ChangeMark) {
        self.note.truncate(mark.note_len);
        self.table_ids.truncate(mark.tables);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.note.clear();
        self.table_ids.clear();
        if self.note.capacity() > KEPT_NOTE_BYTES {
            self.note = Vec::new();
        }
    }
}
