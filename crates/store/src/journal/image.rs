//! A table as notes describe it: enough to decode its rows and to write its table map.

use serde::{Deserialize, Serialize};
use varve_binlog::{Column, EVENT_OVERHEAD_BYTES, RowsLayout, TableDescription};
use varve_types::{Collation, Result, SqlType};

use crate::column_reader::ColumnReader;
use crate::errors;
use crate::index::Index;
use crate::schema::{ColumnDef, IndexDef, IndexKind, KeyColumn, TableDef, is_hidden_database};

const NULLABLE: u8 = 1;
const UNSIGNED: u8 = 2;
const INVISIBLE: u8 = 4;
/// It belongs to a functional index, and is in no event.
const HIDDEN: u8 = 8;

#[derive(Serialize, Deserialize)]
struct Image<'a> {
    id: u32,
    database: &'a str,
    name: &'a str,
    layout_version: u32,
    /// Each value starts with its row's expiry.
    expires: bool,
    /// Each with its flags.
    columns: Vec<(&'a str, SqlType, u8)>,
    clustering_key: Vec<KeyColumn>,
}

impl<'a> Image<'a> {
    fn of(def: &'a TableDef) -> Self {
        let column = |it: &'a ColumnDef| {
            let is_unsigned = it.ty.is_unsigned() || it.style.unsigned || it.ty == SqlType::Year;
            let flags = [
                (NULLABLE, it.nullable),
                (UNSIGNED, is_unsigned),
                (INVISIBLE, !it.is_visible),
                (HIDDEN, it.is_hidden),
            ];
            (&*it.name, it.ty, flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum())
        };
        Self {
            id: def.id,
            database: &def.database,
            name: &def.name,
            layout_version: def.layout_version,
            expires: def.ttl.is_some(),
            columns: def.columns.iter().map(column).collect(),
            clustering_key: def.clustering_key().map_or_else(Vec::new, |key| key.columns.clone()),
        }
    }

    fn logged_places(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&place| self.columns[place].2 & HIDDEN == 0)
    }

    fn layout(&self) -> RowsLayout {
        RowsLayout::new(self.logged_places().map(|place| (place, self.columns[place].1)))
    }

    fn table_map(&self) -> Vec<u8> {
        let column = |(name, ty, flags): (&'a str, SqlType, u8)| Column {
            name,
            ty,
            nullable: flags & NULLABLE != 0,
            is_unsigned: flags & UNSIGNED != 0,
            is_visible: flags & INVISIBLE == 0,
        };
        let key_part = |key: &KeyColumn| {
            (
                self.logged_places().take_while(|&place| place < key.position).count(),
                key.prefix.unwrap_or(0) as usize,
            )
        };
        let columns = self.logged_places().map(|place| column(self.columns[place])).collect();
        let (id, database, name) = (self.id, self.database, self.name);
        TableDescription {
            id,
            database,
            name,
            columns,
            primary_key: self.clustering_key.iter().map(key_part).collect(),
        }
        .encode()
    }

    fn reader(&self) -> ColumnReader {
        let column = |(id, &(name, ty, flags)): (u32, &(&str, SqlType, u8))| {
            ColumnDef::new(id, name, ty, flags & NULLABLE != 0)
        };
        let key = IndexDef { kind: IndexKind::Primary, ..IndexDef::plain("", self.clustering_key.clone()) };
        let def = TableDef {
            columns: (0..).zip(&self.columns).map(column).collect(),
            indexes: Some(key).filter(|key| !key.columns.is_empty()).into_iter().collect(),
            layout_version: self.layout_version,
            ..TableDef::new(self.database, self.name, Collation::DEFAULT)
        };
        let mut index = Index::clustered(&def, 0);
        (index.old_layouts, index.storage.expires) = (None, self.expires);
        index.reader(self.logged_places().map(|place| (place, place)))
    }
}

/// What it takes to note a table's changes.
pub(crate) struct LoggedTable {
    pub(super) id: u32,
    pub(super) image: Vec<u8>,
    pub is_temporary: bool,
    pub layout: RowsLayout,
    /// The length of its table map event.
    pub(super) map_bytes: usize,
}

impl LoggedTable {
    pub fn new(def: &TableDef) -> Self {
        let image = Image::of(def);
        Self {
            id: def.id,
            image: postcard::to_stdvec(&image).expect("an image is plain data"),
            is_temporary: is_hidden_database(&def.database),
            layout: image.layout(),
            map_bytes: EVENT_OVERHEAD_BYTES + image.table_map().len(),
        }
    }
}

/// What it takes to render them.
pub(super) struct RenderedTable {
    pub id: u32,
    pub width: usize,
    pub reader: ColumnReader,
    pub layout: RowsLayout,
    pub table_map: Vec<u8>,
}

impl RenderedTable {
    pub fn new(image: &[u8]) -> Result<Self> {
        let image: Image<'_> = postcard::from_bytes(image).map_err(errors::damaged)?;
        let (id, width) = (image.id, image.columns.len());
        Ok(Self { id, width, reader: image.reader(), layout: image.layout(), table_map: image.table_map() })
    }
}
