//! A foreign key as a way from a row to the rows that it is tied to.

use std::sync::Arc;

use bumpalo::Bump;
use varve_store::{ForeignKeyDef, Index, KeyRange, Table, successor_in};
use varve_types::{Datum, SqlType};

use crate::session::State;
use crate::show::describe_foreign_key;

/// Whether values of the two types are encoded alike in keys, as a foreign key needs.
pub(crate) fn can_refer(child: &SqlType, parent: &SqlType) -> bool {
    match (*child, *parent) {
        (
            SqlType::Char { collation: a, .. } | SqlType::VarChar { collation: a, .. },
            SqlType::Char { collation: b, .. } | SqlType::VarChar { collation: b, .. },
        ) => a == b,
        (SqlType::Decimal { .. }, SqlType::Decimal { .. }) => true,
        _ => child == parent,
    }
}

/// One direction of a foreign key.
pub(crate) struct Link {
    /// The positions of the key's columns in the table that it starts from.
    pub columns: Vec<usize>,
    /// `None` if the other table does not exist, or does not fit the key: it then has no matching row.
    pub target: Option<(Arc<Table>, Arc<Index>)>,
    /// The foreign key, for messages.
    pub description: String,
}

impl Link {
    pub fn to_parent(child: &Table, key: &ForeignKeyDef, parent: Option<&Arc<Table>>) -> Self {
        Self::new(child, &key.columns, parent, &key.parent_columns, describe_foreign_key(child.def(), key))
    }

    /// Absent if the session may not know of the other table.
    pub fn description_for(&self, state: &State) -> Option<&str> {
        let other = self.target.as_ref().map(|(table, _)| table.def());
        other.is_none_or(|it| state.rights().sees_table(&it.database, &it.name)).then_some(&self.description)
    }

    pub fn to_child(parent: &Table, key: &ForeignKeyDef, child: &Arc<Table>) -> Self {
        Self::new(
            parent,
            &key.parent_columns,
            Some(child),
            &key.columns,
            describe_foreign_key(child.def(), key),
        )
    }

    fn new(
        from: &Table,
        names: &[String],
        to: Option<&Arc<Table>>,
        to_names: &[String],
        description: String,
    ) -> Self {
        let columns: Vec<usize> = names.iter().filter_map(|name| from.def().column_position(name)).collect();
        let target = to.filter(|_| columns.len() == names.len()).and_then(|to| {
            let name = &to.def().indexes_led_by(to_names).next()?.name;
            let index = to.indexes().iter().rfind(|index| index.name() == name)?;
            let mut parts = columns.iter().zip(index.parts());
            let fits = parts.all(|(&at, part)| can_refer(&from.def().columns[at].ty, &part.encoding.ty));
            fits.then(|| (Arc::clone(to), Arc::clone(index)))
        });
        Self { columns, target, description }
    }

    /// The position of each of the key's columns here, and in the target.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let parts = self.target.iter().flat_map(|(_, index)| index.parts());
        self.columns.iter().copied().zip(parts.map(|part| part.column))
    }

    /// A key with a NULL in it refers to nothing.
    pub fn applies_to(&self, row: &[Datum<'_>]) -> bool {
        self.columns.iter().all(|&at| !row[at].is_null())
    }

    /// Where the target's index has the rows that match `row`, to which the key applies.
    pub fn range<'a>(&self, row: &[Datum<'_>], arena: &'a Bump) -> Option<KeyRange<'a>> {
        let (_, index) = self.target.as_ref()?;
        let mut key = index.prefix().to_vec();
        self.columns
            .iter()
            .zip(index.parts())
            .for_each(|(&at, part)| part.encoding.encode(row[at], &mut key));
        let key = arena.alloc_slice_copy(&key);
        Some(match index.is_clustered() && self.columns.len() < index.parts().len() {
            true => KeyRange::new(key, successor_in(key, arena)),
            false => KeyRange::point(key, arena),
        })
    }
}
