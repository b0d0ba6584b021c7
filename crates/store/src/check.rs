//! Verifies that a table's indexes agree with its rows.

use bumpalo::Bump;
use varve_lsm::Direction;
use varve_types::Result;

use crate::errors;
use crate::signal::Signal;
use crate::store::Store;
use crate::table::{StoredRow, Table};

impl Store {
    /// Describes each index that is wrong. An index is right if it has every row's entry, and no
    /// more entries than there are rows. Writes may go on meanwhile.
    pub fn check(&self, table: &Table, signal: &Signal) -> Result<Vec<String>> {
        let view = self.data.view();
        let entries_of =
            |range: crate::KeyRange<'_>| view.iter(range.lower, Some(range.upper), Direction::Forward);
        let (mut row_count, mut missing) = (0_u64, vec![0_u64; table.secondary().len()]);
        let (mut arena, mut entry_key, mut entry_value) = (Bump::new(), Vec::new(), Vec::new());

        let mut rows = entries_of(table.clustered().whole_range());
        while let Some((key, value)) = rows.next().map_err(errors::engine)? {
            signal.check()?;
            row_count += 1;
            arena.reset();
            let columns = table.decode(StoredRow { key, value }, &arena)?;
            for (index, missing) in table.secondary().iter().zip(&mut missing) {
                entry_key.clear();
                entry_value.clear();
                index.encode_secondary_key(columns, key, &mut entry_key);
                index.encode_value(columns, &mut entry_value);
                let agrees =
                    view.get_with(&entry_key, |stored| stored == entry_value).map_err(errors::engine)?;
                *missing += u64::from(agrees != Some(true));
            }
        }

        let mut problems = Vec::new();
        for (index, missing) in table.secondary().iter().zip(missing) {
            let (mut entries, mut entry_count) = (entries_of(index.whole_range()), 0_u64);
            while entries.next().map_err(errors::engine)?.is_some() {
                signal.check()?;
                entry_count += 1;
            }
            if missing > 0 || entry_count != row_count {
                problems.push(format!(
                    "Index '{}' has {entry_count} entries for {row_count} rows, and lacks the entries of {missing}",
                    index.name()
                ));
            }
        }
        Ok(problems)
    }
}
