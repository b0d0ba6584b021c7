//! Finds and locks the row that an event's before image stands for.

use varve_store::{
    Direction, Index, KeyRange, LockMode, LockingRead, OnConflict, RowVisitor, ScanSpec, StoredRow, Table,
    Transaction,
};
use varve_types::{Datum, Result};

use crate::arena::Arena;

/// Rows that are larger than this together are found one at a time.
const MAX_FOUND_BYTES: usize = 4 << 20;

pub(super) struct Search<'t> {
    table: &'t Table,
    /// One whose columns the image has, if there is one.
    index: Option<&'t Index>,
    /// The places of the image's columns, which tell rows apart where no key does.
    compared: Vec<usize>,
    /// A source logs rows in the order in which it scanned them, so the next is most likely just after the last.
    pub last_key: Vec<u8>,
    buffer: Vec<u8>,
}

impl<'t> Search<'t> {
    pub fn new(table: &'t Table, mut given: Vec<usize>) -> Self {
        let is_given = |index: &&Index| {
            !index.declared_parts().is_empty()
                && index.declared_parts().iter().all(|part| given.contains(&part.column))
        };
        let usable = || table.indexes().iter().map(|index| &**index).filter(is_given);
        let index = usable()
            .find(|index| index.is_unique())
            .or_else(|| usable().max_by_key(|index| index.declared_parts().len()));
        given.retain(|&place| !table.def().columns[place].is_virtual());
        Self { table, index, compared: given, last_key: Vec::new(), buffer: Vec::new() }
    }

    /// By a unique index alone.
    pub fn by(table: &'t Table, index: &'t Index) -> Self {
        Self { table, index: Some(index), compared: Vec::new(), last_key: Vec::new(), buffer: Vec::new() }
    }

    /// Finds them all by one multi-get if their primary keys ascend and all are there. Otherwise it gives none.
    pub fn find_all<'a>(
        &self,
        rows: impl Iterator<Item = &'a [Datum<'a>]>,
        transaction: &mut Transaction,
        arena: &'a Arena,
    ) -> Result<Vec<StoredRow<'a>>> {
        let Some(index) = self.index.filter(|index| index.is_clustered()) else { return Ok(Vec::new()) };
        let (mut ranges, mut key) = (Vec::<KeyRange<'_>>::new(), Vec::new());
        for row in rows {
            if !index.requires_unique(row) {
                return Ok(Vec::new());
            }
            key.clear();
            index.encode_declared(row, &mut key);
            ranges.push(KeyRange::point(arena.alloc_slice_copy(&key), arena));
        }
        let mut finder = Finder {
            table: self.table,
            sought: &[],
            compared: &[],
            arena,
            found: Vec::new(),
            wants_all: true,
        };
        if ranges.is_sorted_by(|a, b| a.lower < b.lower) {
            let spec = ScanSpec { table: self.table, index, ranges: &ranges, direction: Direction::Forward };
            let request =
                LockingRead { mode: LockMode::Exclusive, on_conflict: OnConflict::Wait, may_stop: false };
            transaction.reads().lock_rows(spec, request, &mut finder)?;
        }
        Ok(if finder.found.len() == ranges.len() { finder.found } else { Vec::new() })
    }

    #[inline]
    pub fn find<'a>(
        &mut self,
        row: &[Datum<'_>],
        transaction: &mut Transaction,
        arena: &'a Arena,
    ) -> Result<Option<StoredRow<'a>>> {
        let is_identified = self.index.is_some_and(|index| index.requires_unique(row));
        let compared = if is_identified { &[][..] } else { &self.compared };
        let mut finder =
            Finder { table: self.table, sought: row, compared, arena, found: Vec::new(), wants_all: false };
        let mut read = |index, range| {
            let spec = ScanSpec { table: self.table, index, ranges: &[range], direction: Direction::Forward };
            let request = LockingRead {
                mode: LockMode::Exclusive,
                on_conflict: OnConflict::WaitIfMatching,
                may_stop: true,
            };
            transaction.reads().lock_rows(spec, request, &mut finder).map(|()| finder.found.pop())
        };
        if let Some(index) = self.index {
            if index.declared_parts().iter().any(|part| row[part.column].is_null() && !part.encoding.nullable)
            {
                return Ok(None);
            }
            self.buffer.clear();
            index.encode_declared(row, &mut self.buffer);
            return read(index, KeyRange::point(&self.buffer, arena));
        }
        let (index, whole) = (self.table.clustered(), self.table.clustered().whole_range());
        let middle = whole.lower.max(&self.last_key);
        let found = match read(index, KeyRange::new(middle, whole.upper))? {
            None => read(index, KeyRange::new(whole.lower, middle))?,
            found => found,
        };
        found.inspect(|row| row.key.clone_into(&mut self.last_key));
        Ok(found)
    }
}

struct Finder<'f, 'a> {
    table: &'f Table,
    sought: &'f [Datum<'f>],
    compared: &'f [usize],
    arena: &'a Arena,
    found: Vec<StoredRow<'a>>,
    wants_all: bool,
}

impl RowVisitor for Finder<'_, '_> {
    #[inline]
    fn matches(&mut self, stored: StoredRow<'_>) -> Result<bool> {
        if self.compared.is_empty() {
            return Ok(true);
        }
        let arena = Arena::new();
        let row = self.table.decode(stored, &arena)?;
        Ok(self.compared.iter().all(|&place| match (row[place], self.sought[place]) {
            // One document has many encodings.
            (own @ Datum::Json(_), sought @ Datum::Json(_)) => {
                own.identical(sought) || own.to_text() == sought.to_text()
            }
            (own, sought) => own.identical(sought),
        }))
    }

    #[inline]
    fn accept(&mut self, StoredRow { key, value }: StoredRow<'_>) -> Result<bool> {
        self.found.push(StoredRow {
            key: self.arena.alloc_slice_copy(key),
            value: self.arena.alloc_slice_copy(value),
        });
        Ok(self.wants_all && self.arena.used_bytes() < MAX_FOUND_BYTES)
    }
}
