//! Reading rows that were written before columns were added, dropped or moved.

use bumpalo::Bump;
use varve_types::row::{RowLayout, layout_version};
use varve_types::{Datum, Result, Value};

use crate::derivation::Derivation;
use crate::errors;
use crate::schema::{Field, TableDef};

/// For each earlier version of a table's rows, where to find the fields of the current one.
pub(crate) struct OldLayouts {
    versions: Vec<(RowLayout, Vec<Option<usize>>)>,
    /// What each current field is in a row that lacks it.
    frozen: Vec<Value>,
    /// The fields that are computed there instead, each with the positions of its inputs.
    pub derived: Vec<(usize, Vec<usize>, Derivation)>,
}

impl OldLayouts {
    /// `stored` is the position of the column in each current field.
    pub fn new(table: &TableDef, stored: &[usize]) -> Self {
        let columns = || stored.iter().map(|&position| &table.columns[position]);
        let versions = (0..).zip(&table.old_layouts).map(|(version, fields)| {
            let place = |id| fields.iter().position(|field| field.column_id == id);
            // A column that has grown, as an ENUM can, is read as its new type.
            let grown = |field: &Field| {
                let ty = columns()
                    .find(|column| column.id == field.column_id)
                    .map_or(field.ty, |column| column.ty);
                Field { ty, ..*field }
            };
            (
                row_layout(version, &fields.iter().map(grown).collect::<Vec<_>>()),
                columns().map(|column| place(column.id)).collect(),
            )
        });
        let frozen = columns().map(|column| column.frozen_default.clone().unwrap_or(Value::Null));
        let derived = columns().enumerate().filter_map(|(field, column)| {
            let derivation = column.derivation.clone()?;
            let position = |id: &u32| table.columns.iter().position(|input| input.id == *id);
            Some((field, derivation.inputs.iter().map(position).collect::<Option<_>>()?, derivation))
        });
        Self { versions: versions.collect(), frozen: frozen.collect(), derived: derived.collect() }
    }

    pub fn lacks(&self, row: &[u8], field: usize) -> Result<bool> {
        Ok(self
            .versions
            .get(layout_version(row)? as usize)
            .is_some_and(|(_, places)| places[field].is_none()))
    }

    #[inline]
    pub fn is_old(&self, row: &[u8]) -> Result<bool> {
        Ok(layout_version(row)? as usize != self.versions.len())
    }

    /// Reads a field of the current layout from an old row.
    pub fn field<'a>(&self, row: &'a [u8], field: usize, arena: &'a Bump) -> Result<Datum<'a>> {
        let found = self.versions.get(layout_version(row)? as usize);
        let (layout, places) = found.ok_or_else(|| errors::damaged("a row has an unknown layout"))?;
        match places[field] {
            Some(place) => layout.column(row, place, arena),
            None => Ok(self.frozen[field].as_datum().copy_into(arena)),
        }
    }
}

pub(crate) fn row_layout(version: u32, fields: &[Field]) -> RowLayout {
    RowLayout::new(version, &fields.iter().map(|field| (field.ty, field.nullable)).collect::<Vec<_>>())
}

pub(crate) fn fields_of(table: &TableDef, stored: &[usize]) -> Vec<Field> {
    let columns = stored.iter().map(|&position| &table.columns[position]);
    columns.map(|column| Field { column_id: column.id, ty: column.ty, nullable: column.nullable }).collect()
}
