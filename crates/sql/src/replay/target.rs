//! A table that a table map has named, and the changing of its rows.

use std::sync::Arc;

use varve_binlog::{Event, Image, MappedColumn, RowsEvent, RowsLayout};
use varve_store::{StoredRow, Table, Transaction};
use varve_types::{Datum, Result};

use super::search::Search;
use crate::arena::Arena;
use crate::errors;
use crate::exec::assign;
use crate::rules::{ForeignKeys, RowRules, sort_for_locking};
use crate::session::State;

/// So many rows are looked up together.
const CHANGES_AT_ONCE: usize = 128;

/// The images of one row, each with NULL for the columns that it omits.
struct Change<'a> {
    sought: Option<&'a [Datum<'a>]>,
    given: Option<&'a [Datum<'a>]>,
}

pub(super) struct Target {
    pub table: Arc<Table>,
    /// The table may have more columns than the source's, at its end.
    pub layout: RowsLayout,
    pub foreign_keys: Option<ForeignKeys>,
    rules: RowRules,
    /// The table and those that its foreign keys reach, in the order in which to lock them.
    tables: Vec<Arc<Table>>,
    /// The table map's body, and the types in it.
    map: Box<[u8]>,
    types: Vec<MappedColumn>,
    is_new: bool,
    /// Where the last event's search ended. Without it, each event of a long statement would scan from the start.
    last_key: Vec<u8>,
}

impl Target {
    pub fn new(event: &Event<'_>, new_table: Option<&Arc<Table>>, state: &State) -> Result<Self> {
        let map = event.table_map()?;
        Self::named((map.database, map.name), (event.body.into(), map.columns()?), new_table, state)
    }

    fn named(
        (database, name): (&str, &str),
        (map, types): (Box<[u8]>, Vec<MappedColumn>),
        new_table: Option<&Arc<Table>>,
        state: &State,
    ) -> Result<Self> {
        let new_table =
            new_table.filter(|table| table.def().database == database && table.def().name == name);
        let table =
            new_table.map_or_else(|| state.lasting_table(database, name), |table| Ok(Arc::clone(table)))?;
        let columns = table.def().columns.iter().enumerate().filter(|(_, column)| !column.is_hidden);
        if columns.clone().count() < types.len() {
            return Err(errors::too_few_columns(columns.count(), types.len()));
        }
        if let Some(((_, column), _)) = columns.clone().zip(&types).find(|((_, own), ty)| !ty.fits(&own.ty)) {
            return Err(errors::column_differs(&column.name, column.ty));
        }
        let layout = RowsLayout::new(columns.take(types.len()).map(|(place, column)| (place, column.ty)));
        let (rules, foreign_keys) = (RowRules::new(table.def(), state)?, ForeignKeys::new(&table, state)?);
        let mut tables: Vec<_> =
            foreign_keys.iter().flat_map(ForeignKeys::tables).chain([&table]).cloned().collect();
        sort_for_locking(&mut tables);
        Ok(Self {
            table,
            layout,
            foreign_keys,
            rules,
            tables,
            map,
            types,
            is_new: new_table.is_some(),
            last_key: Vec::new(),
        })
    }

    /// A new table is never retired if its transaction fails, so it is looked up each time.
    #[inline]
    pub fn is_current(&self, map: &[u8]) -> bool {
        *self.map == *map && !self.is_new && !self.tables.iter().any(|table| table.is_retired())
    }

    /// Follows a schema change.
    pub fn renew(&mut self, new_table: Option<&Arc<Table>>, state: &State) -> Result<()> {
        let def = self.table.def();
        *self = Self::named(
            (&def.database, &def.name),
            (self.map.clone(), self.types.clone()),
            new_table,
            state,
        )?;
        Ok(())
    }

    /// Keeps schema changes away. False if one got there first.
    #[inline]
    pub fn enter(&self, transaction: &mut Transaction) -> Result<bool> {
        for table in &self.tables {
            if !transaction.use_table(table)? {
                return Ok(false);
            }
        }
        transaction.use_for_writing(&self.table).map(|()| true)
    }

    pub fn apply(
        &mut self,
        event: &RowsEvent<'_>,
        may_be_gone: bool,
        state: &State,
        transaction: &mut Transaction,
    ) -> Result<()> {
        event.fits(&self.layout)?;
        let (table, mut arena, mut row_arena, mut rest) =
            (&self.table, Arena::new(), Arena::new(), event.rows);
        let mut search = event.before.map(|image| Search::new(table, self.layout.places(image).collect()));
        if let Some(search) = &mut search {
            search.last_key = std::mem::take(&mut self.last_key);
        }
        let omitted: Vec<_> = (0..table.def().columns.len())
            .filter(|&place| event.after.is_some_and(|image| !self.has(image, place)))
            .collect();
        // One change to such a table may reach the row of the next.
        let has_side_effects =
            table.def().ttl.is_some() || self.foreign_keys.as_ref().is_some_and(ForeignKeys::has_children);
        while !rest.is_empty() {
            state.connection.signal.check()?;
            arena.reset();
            let (mut rows, mut changes) = (rest, Vec::new());
            while !rows.is_empty() && changes.len() < CHANGES_AT_ONCE {
                changes.push(self.read_change(event, &mut rows, &arena)?);
            }
            let keeps_key = |change: &Change<'_>| {
                let is_kept = |place: usize| {
                    change.sought.zip(change.given).is_none_or(|(old, new)| old[place].identical(new[place]))
                };
                table
                    .clustered()
                    .declared_parts()
                    .iter()
                    .all(|part| omitted.contains(&part.column) || is_kept(part.column))
            };
            let mut found = match &search {
                Some(search) if !has_side_effects && changes.iter().all(keeps_key) => search
                    .find_all(changes.iter().filter_map(|change| change.sought), transaction, &arena)?
                    .into_iter(),
                _ => Vec::new().into_iter(),
            };
            for Change { sought, given } in changes {
                row_arena.reset();
                let stored = match (found.next(), search.as_mut().zip(sought)) {
                    (None, Some((search, sought))) => search.find(sought, transaction, &row_arena)?,
                    (stored, _) => stored,
                };
                // A row with a TTL may have expired here a moment sooner than on the source.
                if sought.is_some() && stored.is_none() && !may_be_gone && table.def().ttl.is_none() {
                    return Err(errors::row_not_found());
                }
                let before = stored
                    .map(|stored| table.decode(stored, &row_arena).map(|row| (stored, &*row)))
                    .transpose()?;
                let after = given
                    .map(|row| self.complete(row, &omitted, before.map(|it| it.1), state, &row_arena))
                    .transpose()?;
                self.write(before, after, (state, transaction), &row_arena)?;
                if let Some(keys) = self.foreign_keys.as_ref().filter(|_| !event.skips_foreign_keys) {
                    keys.enforce(before.map(|(_, row)| row), after, state, transaction)?;
                }
            }
            rest = &rest[rest.len() - rows.len()..];
        }
        if let Some(search) = search {
            self.last_key = search.last_key;
        }
        Ok(())
    }

    #[inline]
    fn read_change<'a>(
        &self,
        event: &RowsEvent<'_>,
        rows: &mut &'a [u8],
        arena: &'a Arena,
    ) -> Result<Change<'a>> {
        let mut read = |image| {
            let row = arena.alloc_slice_fill_copy(self.table.def().columns.len(), Datum::Null);
            self.layout.read_row(image, rows, row, arena).map(|()| &*row)
        };
        let sought = event.before.map(&mut read).transpose()?;
        Ok(Change { sought, given: event.after.map(read).transpose()? })
    }

    /// The columns that an image omits stay as they were, or take their defaults.
    #[inline]
    fn complete<'a>(
        &'a self,
        given: &[Datum<'a>],
        omitted: &[usize],
        before: Option<&[Datum<'a>]>,
        state: &'a State,
        arena: &'a Arena,
    ) -> Result<&'a [Datum<'a>]> {
        let (row, cx) = (arena.alloc_slice_copy(given), state.context(&[], arena));
        for &place in omitted {
            row[place] = before.map_or_else(
                || assign::initial(&self.table.def().columns[place], &cx),
                |before| before[place],
            );
        }
        self.rules
            .complete(row, |place| before.is_some() || !omitted.contains(&place), 1, &cx)
            .map(|()| &*row)
    }

    fn has(&self, image: Image<'_>, place: usize) -> bool {
        self.layout.places(image).any(|given| given == place)
    }

    #[inline]
    fn write(
        &self,
        before: Option<(StoredRow<'_>, &[Datum<'_>])>,
        after: Option<&[Datum<'_>]>,
        (state, transaction): (&State, &mut Transaction),
        arena: &Arena,
    ) -> Result<()> {
        let (table, def) = (&self.table, self.table.def());
        let Some(after) = after else {
            return before.map_or(Ok(()), |(stored, before)| transaction.delete(table, stored, before));
        };
        if let Some((column, _)) =
            def.columns.iter().zip(after).find(|(column, value)| value.is_null() && !column.nullable)
        {
            return Err(errors::cannot_be_null(&column.name));
        }
        if def.ttl.is_some() {
            self.remove_expired(before.map(|(stored, _)| stored.key), after, transaction, arena)?;
        }
        if let Some(place) = def.auto_increment_position() {
            state.store().recover_counters(table)?;
            table.auto_increment().observe(after[place]);
        }
        match before {
            Some((stored, before)) => transaction.update(table, stored, before, after),
            None => transaction.insert(table, after),
        }
    }

    /// A row that stands in the way had expired on the source, a moment sooner than here.
    #[cold]
    fn remove_expired(
        &self,
        own_key: Option<&[u8]>,
        row: &[Datum<'_>],
        transaction: &mut Transaction,
        arena: &Arena,
    ) -> Result<()> {
        let table = &self.table;
        for index in
            table.indexes().iter().filter(|it| !it.declared_parts().is_empty() && it.requires_unique(row))
        {
            let found = Search::by(table, index).find(row, transaction, arena)?;
            if let Some(stored) = found.filter(|stored| Some(stored.key) != own_key) {
                transaction.cascade(table, stored, table.decode(stored, arena)?, None)?;
            }
        }
        Ok(())
    }
}
