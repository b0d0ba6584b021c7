//! Verifies that a table's indexes agree with its rows.

use bumpalo::Bump;
use varve_types::{Error, Result};

use crate::index::Index;
use crate::signal::Signal;
use crate::store::Store;
use crate::table::{StoredRow, Table};

impl Store {
    /// Describes each index that is wrong or cannot be read. An index is right if it has every row's entry,
    /// and no more entries than there are rows. Writes may go on meanwhile.
    pub fn check(&self, table: &Table, signal: &Signal) -> Result<Vec<String>> {
        let view = self.view(table.clustered().storage)?;
        let unreadable = |index: &Index, error: Error| {
            signal.check().map(|()| format!("Index '{}' cannot be read: {}", index.name(), error.message()))
        };
        // For each secondary index, how many entries it lacks.
        let mut missing: Vec<Result<u64>> = table.secondary().iter().map(|_| Ok(0)).collect();
        let (mut row_count, mut arena) = (0_u64, Bump::new());
        let (mut entry_key, mut entry_value) = (Vec::new(), Vec::new());
        let rows = view.for_each(table.clustered().whole_range(), |key, value| {
            signal.check()?;
            row_count += 1;
            arena.reset();
            let columns = table.decode(StoredRow { key, value }, &arena)?;
            for (index, missing) in table.secondary().iter().zip(&mut missing) {
                let Ok(so_far) = *missing else { continue };
                entry_key.clear();
                entry_value.clear();
                index.encode_secondary_key(columns, key, &mut entry_key);
                index.encode_value(columns, &mut entry_value);
                let agrees = view.get(&entry_key, |stored| stored == entry_value);
                *missing = agrees.map(|agrees| so_far + u64::from(agrees != Some(true)));
            }
            Ok(())
        });

        let (has_all_rows, mut problems) = (rows.is_ok(), Vec::new());
        if let Err(error) = rows {
            problems.push(unreadable(table.clustered(), error)?);
        }
        for (index, missing) in table.secondary().iter().zip(missing) {
            let mut entry_count = 0_u64;
            let counted =
                view.for_each(index.whole_range(), |_, _| signal.check().map(|()| entry_count += 1));
            match counted.and(missing) {
                Err(error) => problems.push(unreadable(index, error)?),
                Ok(missing) if missing > 0 || (has_all_rows && entry_count != row_count) => problems.push(format!(
                    "Index '{}' has {entry_count} entries for {row_count} rows, and lacks the entries of {missing}",
                    index.name()
                )),
                Ok(_) => {}
            }
        }
        Ok(problems)
    }
}
