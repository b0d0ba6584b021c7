//! The rows of a prepared statement that the client fetches a few at a time.
//!
//! As in MySQL they are all produced at once, so a cursor holds no lock and no snapshot.

use std::io::{Seek, Write};
use std::path::Path;

use tempfile::SpooledTempFile;
use varve_types::Result;
use varve_wire::{Outbox, errors};

use crate::output::Output;

/// More than this goes to a file that has no name.
const MEMORY_BYTES: usize = 16 << 10;

pub(crate) struct Cursor {
    /// Rows that are not yet in `packets`.
    pub outbox: Outbox,
    packets: SpooledTempFile,
    rows: u64,
}

impl Cursor {
    pub fn new(folder: &Path) -> Self {
        Self {
            outbox: Outbox::default(),
            packets: tempfile::spooled_tempfile_in(MEMORY_BYTES, folder),
            rows: 0,
        }
    }

    /// Follows each row that is put in the outbox.
    pub fn count_row(&mut self) -> Result<()> {
        self.rows += 1;
        if self.outbox.bytes().len() >= MEMORY_BYTES { self.store() } else { Ok(()) }
    }

    fn store(&mut self) -> Result<()> {
        self.packets.write_all(self.outbox.bytes()).map_err(|error| errors::cursor_failed(&error))?;
        self.outbox.clear();
        Ok(())
    }

    /// Follows the last row.
    pub fn open(mut self) -> Result<Self> {
        self.store()?;
        self.packets.rewind().map_err(|error| errors::cursor_failed(&error))?;
        Ok(Self { outbox: Outbox::default(), ..self })
    }

    /// Sends up to `rows`, and gives the cursor back unless they were too few.
    pub fn fetch(mut self, rows: u32, output: &mut Output<'_>) -> Result<Option<Self>> {
        let Some(left) = self.rows.checked_sub(rows.into()) else {
            return self.send(self.rows, output).map(|()| None);
        };
        self.send(rows.into(), output).map(|()| Some(Self { rows: left, ..self }))
    }

    fn send(&mut self, rows: u64, output: &mut Output<'_>) -> Result<()> {
        (0..rows).try_for_each(|_| {
            output.outbox.copy_message(&mut self.packets).map_err(|error| errors::cursor_failed(&error))?;
            output.flush_if_full()
        })
    }
}
