//! Reads chosen columns of an index's entries, and decodes no others.

use std::sync::Arc;

use bumpalo::Bump;
use varve_types::key::KeyPart;
use varve_types::row::RowLayout;
use varve_types::{Datum, Result, SqlType};

use crate::derivation::Derivation;
use crate::index::{Index, after_expiry, after_prefix};
use crate::keys::INDEX_PREFIX_BYTES;
use crate::layouts::OldLayouts;
use crate::scan::Entry;

impl Index {
    /// Plans the reading of `(column, slot)` pairs, each of a different column that the index covers.
    pub fn reader(&self, wanted: impl IntoIterator<Item = (usize, usize)>) -> ColumnReader {
        let mut from_key: Vec<(KeyPart, Option<usize>)> = Vec::new();
        let mut from_value = Vec::new();
        for (column, slot) in wanted {
            if let Some(field) = self.value_columns.iter().position(|&stored| stored == column) {
                from_value.push((field, slot));
                continue;
            }
            let at =
                self.parts().iter().position(|part| part.holds(column)).expect("the index covers the column");
            from_key.extend(
                self.parts().iter().take(at + 1).skip(from_key.len()).map(|part| (part.encoding, None)),
            );
            from_key[at].1 = Some(slot);
        }
        let derived = self.old_layouts.iter().flat_map(|old| &old.derived);
        let derived = derived.filter(|(field, ..)| from_value.iter().any(|(wanted, _)| wanted == field));
        ColumnReader {
            derived: derived
                .map(|(field, inputs, derivation)| {
                    (
                        *field,
                        self.reader(inputs.iter().copied().zip(0..).collect::<Vec<_>>()),
                        derivation.clone(),
                    )
                })
                .collect(),
            expires: self.storage.expires,
            from_key,
            from_value,
            layout: Arc::clone(&self.value_layout),
            old_layouts: self.old_layouts.clone(),
        }
    }

    /// For an integer, decimal, date or time that the index covers, if it can be found without parsing.
    pub fn units_reader(&self, column: usize, ty: SqlType) -> Option<UnitsReader> {
        if self.storage.expires
            || !matches!(ty, SqlType::Int { .. } | SqlType::Decimal { .. } | SqlType::Temporal { .. })
        {
            return None;
        }
        if let Some(field) = self.value_columns.iter().position(|&stored| stored == column) {
            let (layout, old_layouts) = (Arc::clone(&self.value_layout), self.old_layouts.clone());
            return Some(UnitsReader(Place::Value { field, layout, old_layouts }));
        }
        let at = self.parts().iter().position(|part| part.holds(column))?;
        let before =
            self.parts()[..at].iter().map(|it| it.encoding.fixed_width().filter(|_| !it.encoding.nullable));
        let (offset, part) = (INDEX_PREFIX_BYTES + before.sum::<Option<usize>>()?, self.parts()[at].encoding);
        part.fixed_width().map(|_| UnitsReader(Place::Key { offset, part }))
    }
}

/// Reads one column as [`Datum::as_units`] gives it.
pub struct UnitsReader(Place);

enum Place {
    Key { offset: usize, part: KeyPart },
    Value { field: usize, layout: Arc<RowLayout>, old_layouts: Option<Arc<OldLayouts>> },
}

impl UnitsReader {
    /// `None` for NULL, and for all else that takes a [`ColumnReader`]: a large number, an old row, damage.
    #[inline(always)]
    pub fn read(&self, (key, value): Entry<'_>) -> Option<i64> {
        match &self.0 {
            Place::Key { offset, part } => part.units(key.get(*offset..)?),
            Place::Value { old_layouts: Some(old), .. } if old.is_old(value).unwrap_or(true) => None,
            Place::Value { field, layout, .. } => layout.units(value, *field),
        }
    }
}

pub struct ColumnReader {
    expires: bool,
    /// The key's parts up to the last one wanted, and the slot of each that is.
    from_key: Vec<(KeyPart, Option<usize>)>,
    from_value: Vec<(usize, usize)>,
    layout: Arc<RowLayout>,
    old_layouts: Option<Arc<OldLayouts>>,
    /// The fields that an old row may have to compute, each with a reader of its inputs.
    derived: Vec<(usize, ColumnReader, Derivation)>,
}

impl ColumnReader {
    /// Fills the reader's slots of `row`. Strings borrow from the entry.
    #[inline]
    pub fn read<'a>(
        &self,
        key: &'a [u8],
        value: &'a [u8],
        row: &mut [Datum<'a>],
        arena: &'a Bump,
    ) -> Result<()> {
        self.decode(key, value, arena, |slot, datum| row[slot] = datum)
    }

    /// As [`Self::read`], but strings are copied into `arena` and so outlive the entry.
    #[inline]
    pub fn copy<'a>(&self, key: &[u8], value: &[u8], row: &mut [Datum<'a>], arena: &'a Bump) -> Result<()> {
        self.decode(key, value, arena, |slot, datum| row[slot] = datum.copy_into(arena))
    }

    /// Whether an old row's columns may have to be computed, and so take any amount of the arena.
    pub fn may_compute(&self) -> bool {
        !self.derived.is_empty()
    }

    /// As [`Self::read`], for a row of `width` for each entry, one column at a time.
    pub fn read_all<'a>(
        &self,
        entries: &[Entry<'a>],
        rows: &mut [Datum<'a>],
        width: usize,
        arena: &'a Bump,
    ) -> Result<()> {
        let column = |value, field| self.layout.column(value, field, arena);
        self.decode_all(entries, (rows, width), arena, column, |datum| datum)
    }

    /// As [`Self::read_all`], but strings are copied into `arena`.
    pub fn copy_all<'a>(
        &self,
        entries: &[Entry<'_>],
        rows: &mut [Datum<'a>],
        width: usize,
        arena: &'a Bump,
    ) -> Result<()> {
        let column = |value, field| self.layout.copy_column(value, field, arena);
        self.decode_all(entries, (rows, width), arena, column, |datum| datum.copy_into(arena))
    }

    #[inline(always)]
    fn decode_all<'e, 'a>(
        &self,
        entries: &[Entry<'e>],
        (rows, width): (&mut [Datum<'a>], usize),
        arena: &'e Bump,
        column: impl Fn(&'e [u8], usize) -> Result<Datum<'a>>,
        keep: impl Fn(Datum<'e>) -> Datum<'a>,
    ) -> Result<()> {
        if self.expires || self.old_layouts.is_some() {
            return entries.iter().zip(rows.chunks_exact_mut(width)).try_for_each(|((key, value), row)| {
                self.decode(key, value, arena, |slot, datum| row[slot] = keep(datum))
            });
        }
        if !self.from_key.is_empty() {
            for ((key, _), row) in entries.iter().zip(rows.chunks_exact_mut(width)) {
                self.decode_key(key, arena, |slot, datum| row[slot] = keep(datum))?;
            }
        }
        for &(field, slot) in &self.from_value {
            for ((_, value), row) in entries.iter().zip(rows.chunks_exact_mut(width)) {
                row[slot] = column(value, field)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn decode_key<'a>(
        &self,
        key: &'a [u8],
        arena: &'a Bump,
        mut put: impl FnMut(usize, Datum<'a>),
    ) -> Result<()> {
        let mut rest = after_prefix(key)?;
        for (encoding, slot) in &self.from_key {
            match slot {
                Some(slot) => put(*slot, encoding.decode(&mut rest, arena)?),
                None => encoding.skip(&mut rest)?,
            }
        }
        Ok(())
    }

    fn old_field<'a>(
        &self,
        old: &OldLayouts,
        key: &'a [u8],
        value: &'a [u8],
        field: usize,
        arena: &'a Bump,
    ) -> Result<Datum<'a>> {
        let row = after_expiry(value, self.expires)?;
        match self.derived.iter().find(|(derived, ..)| *derived == field) {
            Some((_, reader, derivation)) if old.lacks(row, field)? => {
                let inputs = arena.alloc_slice_fill_copy(derivation.inputs.len(), Datum::Null);
                reader.read(key, value, inputs, arena)?;
                derivation.value(inputs, arena)
            }
            _ => old.field(row, field, arena),
        }
    }

    #[inline]
    fn decode<'a>(
        &self,
        key: &'a [u8],
        value: &'a [u8],
        arena: &'a Bump,
        mut put: impl FnMut(usize, Datum<'a>),
    ) -> Result<()> {
        if !self.from_key.is_empty() {
            self.decode_key(key, arena, &mut put)?;
        }
        let row = after_expiry(value, self.expires)?;
        if let Some(old) = &self.old_layouts
            && old.is_old(row)?
        {
            for &(field, slot) in &self.from_value {
                put(slot, self.old_field(old, key, value, field, arena)?);
            }
            return Ok(());
        }
        for &(field, slot) in &self.from_value {
            put(slot, self.layout.column(row, field, arena)?);
        }
        Ok(())
    }
}
