//! The rows that some transactions change, so that those with none in common can be applied at once.
//!
//! It holds only what could make an early start *succeed* wrongly. A clash on a unique index, or a parent that is not
//! there yet, makes it fail, and the transactions are then applied again in their turn.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use varve_binlog::{Image, RowsEvent};
use varve_types::{Datum, Result};

use super::target::Target;
use crate::arena::Arena;

#[derive(Default)]
pub struct Footprint {
    /// Hashes of primary keys.
    rows: HashSet<u64>,
    /// By their numbers.
    tables: Vec<u32>,
    /// Those of them in which any row may be changed.
    whole_tables: Vec<u32>,
}

pub(super) fn include(tables: &mut Vec<u32>, table: u32) {
    if !tables.contains(&table) {
        tables.push(table);
    }
}

impl Footprint {
    pub fn overlaps(&self, other: &Self) -> bool {
        let covers = |a: &Self, b: &Self| a.whole_tables.iter().any(|table| b.tables.contains(table));
        covers(self, other) || covers(other, self) || !self.rows.is_disjoint(&other.rows)
    }

    fn add_whole(&mut self, table: u32) {
        include(&mut self.tables, table);
        include(&mut self.whole_tables, table);
    }

    pub(super) fn add(&mut self, target: &Target, event: &RowsEvent<'_>) -> Result<()> {
        let Target { table, layout, foreign_keys, .. } = target;
        event.fits(layout)?;
        include(&mut self.tables, table.def().id);
        let has = |image: Image<'_>, place| layout.places(image).any(|given| given == place);
        let (clustered, first_image) = (table.clustered(), event.before.or(event.after));
        let has_key = match clustered.declared_parts() {
            [] => event.before.is_none(),
            parts => first_image.is_some_and(|image| parts.iter().all(|part| has(image, part.column))),
        };
        let referenced: Vec<usize> = foreign_keys.iter().flat_map(|keys| keys.referenced_columns()).collect();
        // An update that does not say what a column was may have changed it.
        let is_unsaid = |&place: &usize| {
            event.before.zip(event.after).is_some_and(|(old, new)| has(new, place) && !has(old, place))
        };
        let mut may_cascade = (event.after.is_none() && !referenced.is_empty())
            || referenced.iter().any(|place| {
                is_unsaid(place) || (event.before.is_some() && table.def().columns[*place].is_generated())
            });

        let (mut arena, mut rest, mut key) = (Arena::new(), event.rows, Vec::new());
        while !rest.is_empty() {
            arena.reset();
            let (mut rows, mut earlier) = (rest, None);
            let row = arena.alloc_slice_fill_copy(table.def().columns.len(), Datum::Null);
            for image in event.before.into_iter().chain(event.after) {
                layout.read_row(image, &mut rows, row, &arena)?;
                if has_key && !clustered.declared_parts().is_empty() {
                    if clustered.declared_parts().iter().any(|part| row[part.column].is_null()) {
                        return Err(varve_binlog::errors::damaged("a primary key is NULL"));
                    }
                    key.clear();
                    clustered.encode_declared(row, &mut key);
                    self.rows.insert(FixedState::default().hash_one(&key));
                }
                if !referenced.is_empty()
                    && let Some(before) = earlier.replace(&*arena.alloc_slice_copy(row))
                {
                    may_cascade |= referenced.iter().any(|&place| !before[place].identical(row[place]));
                }
            }
            rest = &rest[rest.len() - rows.len()..];
        }
        if !has_key {
            self.add_whole(table.def().id);
        }
        foreign_keys
            .iter()
            .filter(|_| may_cascade)
            .flat_map(|keys| keys.descendants())
            .for_each(|it| self.add_whole(it.def().id));
        Ok(())
    }
}
