//! Rows events: the rows that were inserted into one table, changed in it or deleted from it.

use bumpalo::Bump;
use serde::{Deserialize, Serialize};
use varve_types::{Datum, Result, SqlType};

use crate::bytes::{Reader, put_number, put_packed};
use crate::table_map::{TABLE_ID_BYTES, bitmap};
use crate::values::Codec;
use crate::{EVENT_OVERHEAD_BYTES, Event, Kind, errors};

const ENDS_STATEMENT: u16 = 1;
const NO_FOREIGN_KEY_CHECKS: u16 = 2;
/// The length of the extra data counts its own bytes.
const NO_EXTRA_DATA: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowsKind {
    Insert,
    Update,
    Delete,
}

impl RowsKind {
    pub fn event_kind(self) -> Kind {
        match self {
            Self::Insert => Kind::WRITE_ROWS,
            Self::Update => Kind::UPDATE_ROWS,
            Self::Delete => Kind::DELETE_ROWS,
        }
    }
}

/// How a table's rows are written in events.
#[derive(Clone, Debug)]
pub struct RowsLayout {
    /// Each column that events hold, with its place in the table's rows.
    columns: Vec<(usize, Codec)>,
    /// The count of the columns, and a bit for each.
    all_columns: Vec<u8>,
}

/// Which columns one side of a change has.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a>(&'a [u8]);

impl Image<'_> {
    #[inline]
    fn has(self, column: usize) -> bool {
        self.0[column / 8] >> (column % 8) & 1 == 1
    }
}

impl RowsLayout {
    pub fn new(columns: impl IntoIterator<Item = (usize, SqlType)>) -> Self {
        let columns: Vec<_> = columns.into_iter().map(|(place, ty)| (place, Codec::of(ty))).collect();
        let mut all_columns = Vec::new();
        put_packed(&mut all_columns, columns.len());
        all_columns.extend(bitmap(columns.iter().map(|_| true)));
        Self { columns, all_columns }
    }

    fn bitmap_bytes(&self) -> usize {
        self.columns.len().div_ceil(8)
    }

    /// The length of an event that has no rows yet.
    pub fn event_bytes(&self, kind: RowsKind) -> usize {
        let second_bitmap = if kind == RowsKind::Update { self.bitmap_bytes() } else { 0 };
        EVENT_OVERHEAD_BYTES + TABLE_ID_BYTES + 4 + self.all_columns.len() + second_bitmap
    }

    /// Begins the body of an event that has whole rows, and is a statement by itself.
    #[inline]
    pub fn write_start(&self, table_id: u32, kind: RowsKind, skips_foreign_keys: bool, out: &mut Vec<u8>) {
        put_number(out, table_id.into(), TABLE_ID_BYTES);
        out.extend(
            (ENDS_STATEMENT | if skips_foreign_keys { NO_FOREIGN_KEY_CHECKS } else { 0 }).to_le_bytes(),
        );
        out.extend(NO_EXTRA_DATA.to_le_bytes());
        out.extend_from_slice(&self.all_columns);
        if kind == RowsKind::Update {
            out.extend_from_slice(&self.all_columns[self.all_columns.len() - self.bitmap_bytes()..]);
        }
    }

    #[inline]
    pub fn row_bytes(&self, row: &[Datum<'_>]) -> usize {
        self.bitmap_bytes()
            + self.columns.iter().map(|(place, codec)| codec.bytes(row[*place])).sum::<usize>()
    }

    #[inline]
    pub fn write_row(&self, row: &[Datum<'_>], out: &mut Vec<u8>) {
        let nulls = out.len();
        out.resize(nulls + self.bitmap_bytes(), 0);
        for (at, (place, codec)) in self.columns.iter().enumerate() {
            out[nulls + at / 8] |= u8::from(row[*place].is_null()) << (at % 8);
            codec.write(row[*place], out);
        }
    }

    /// The places of the columns that an image of this table's event has.
    pub fn places<'a>(&'a self, image: Image<'a>) -> impl Iterator<Item = usize> + Clone {
        self.columns.iter().enumerate().filter(move |(at, _)| image.has(*at)).map(|(_, (place, _))| *place)
    }

    /// Takes one image from the front of `rows` into its places in `row`. The event must [fit](RowsEvent::fits).
    #[inline]
    pub fn read_row<'a>(
        &self,
        image: Image<'_>,
        rows: &mut &'a [u8],
        row: &mut [Datum<'a>],
        arena: &'a Bump,
    ) -> Result<()> {
        let present =
            self.columns.iter().enumerate().filter(|(at, _)| image.has(*at)).map(|(_, column)| column);
        let mut reader = Reader(rows);
        let nulls = Image(reader.take(present.clone().count().div_ceil(8))?);
        for (at, (place, codec)) in present.enumerate() {
            row[*place] = if nulls.has(at) { Datum::Null } else { codec.read(&mut reader, arena)? };
        }
        *rows = reader.0;
        Ok(())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RowsEvent<'a> {
    pub table_id: u64,
    pub skips_foreign_keys: bool,
    pub ends_statement: bool,
    width: usize,
    pub before: Option<Image<'a>>,
    pub after: Option<Image<'a>>,
    /// For each row, the images that there are.
    pub rows: &'a [u8],
}

impl RowsEvent<'_> {
    /// Whether its rows can be read by `layout`, and each takes some bytes.
    pub fn fits(&self, layout: &RowsLayout) -> Result<()> {
        let has_columns = |image| layout.places(image).next().is_some();
        if self.width != layout.columns.len() {
            Err(errors::damaged("its rows are not as wide as its table"))
        } else if self.rows.is_empty() || self.before.into_iter().chain(self.after).any(has_columns) {
            Ok(())
        } else {
            Err(errors::damaged("its rows have no columns"))
        }
    }
}

impl<'a> Event<'a> {
    #[inline]
    pub fn rows(&self) -> Result<RowsEvent<'a>> {
        let (mut reader, kind) = (Reader(self.body), self.header.kind);
        let (table_id, flags, extra_bytes) = (reader.number(TABLE_ID_BYTES)?, reader.u16()?, reader.u16()?);
        reader.take(extra_bytes.wrapping_sub(NO_EXTRA_DATA).into())?;
        let width = reader.packed()?;
        let mut image =
            |is_there: bool| is_there.then(|| reader.take(width.div_ceil(8)).map(Image)).transpose();
        let (before, after) = (image(kind != Kind::WRITE_ROWS)?, image(kind != Kind::DELETE_ROWS)?);
        Ok(RowsEvent {
            table_id,
            skips_foreign_keys: flags & NO_FOREIGN_KEY_CHECKS != 0,
            ends_statement: flags & ENDS_STATEMENT != 0,
            width,
            before,
            after,
            rows: reader.0,
        })
    }
}
