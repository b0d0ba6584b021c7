//! What an unfinished dump has done, as lines of JSON: its plan, and then a line each time that a chunk is cut or done.
//!
//! Lines are not synced. Losing the last ones only repeats work, and the files that a line names are checked before
//! they are trusted.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::snapshot::Moment;
use super::table::{Key, Table};
use crate::archive::manifest::{FileEntry, Format, JOURNAL};
use crate::archive::{Context, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// In order. All of them, if it is empty.
    pub databases: Vec<String>,
    pub has_accounts: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    #[serde(flatten)]
    pub format: Format,
    pub request: Request,
    pub moment: Moment,
    pub databases: Vec<String>,
    pub tables: Vec<Table>,
    /// The files that hold no rows.
    pub definitions: Vec<FileEntry>,
}

/// The rows of one range of a table's keys.
#[derive(Clone, Serialize, Deserialize)]
pub struct Chunk {
    /// The table's place in the plan, and the chunk's in the table.
    pub id: (usize, u64),
    /// Absent for a table's first chunk.
    pub after: Option<Key>,
    /// Absent for its last.
    pub through: Option<Key>,
    pub written: Option<Written>,
    /// What was written has yet to be compared with the present snapshot.
    pub is_of_earlier_snapshot: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Written {
    pub files: Vec<FileEntry>,
    /// Of the rows as text.
    pub digest: u128,
}

impl Chunk {
    pub fn files(&self) -> &[FileEntry] {
        self.written.as_ref().map_or(&[], |written| &written.files)
    }

    pub fn rows(&self) -> u64 {
        self.files().iter().filter_map(|file| file.rows).sum()
    }
}

pub type Chunks = BTreeMap<(usize, u64), Chunk>;

/// `None` if no earlier run got as far as a plan.
pub fn read(folder: &Folder) -> Result<Option<(Plan, Chunks)>> {
    let path = folder.path_of(JOURNAL);
    let text = fs::read(&path).within(path.display())?;
    let mut lines = text.split_inclusive(|&byte| byte == b'\n');
    let Some(first) = lines.next() else { return Ok(None) };
    let (plan, mut chunks): (Plan, _) = (Format::parse(first).within(path.display())?, Chunks::new());
    for chunk in lines.map_while(|line| serde_json::from_slice::<Chunk>(line).ok()) {
        // Each must begin where the one before it ends, or rows would be lost.
        let (table, number) = chunk.id;
        let follows = match number.checked_sub(1) {
            None => chunk.after.is_none(),
            Some(last) => {
                chunk.after.is_some()
                    && chunks.get(&(table, last)).is_some_and(|it| it.through == chunk.after)
            }
        };
        if !follows || table >= plan.tables.len() {
            break;
        }
        chunks.insert(chunk.id, chunk);
    }
    Ok(Some((plan, chunks)))
}

pub struct Journal {
    path: PathBuf,
    state: Mutex<(File, Chunks)>,
}

fn line(entry: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(entry).expect("an entry is plain data");
    line.push(b'\n');
    line
}

impl Journal {
    /// Replaces any earlier one, and removes the files that it does not list.
    pub fn begin(folder: &Folder, plan: &Plan, chunks: Chunks) -> Result<Self> {
        let file = folder.publish(JOURNAL, |out| {
            out.write_all(&line(plan))?;
            chunks.values().try_for_each(|chunk| out.write_all(&line(chunk)))
        })?;
        folder.sweep(chunks.values().flat_map(Chunk::files))?;
        Ok(Self { path: folder.path_of(JOURNAL), state: (file, chunks).into() })
    }

    pub fn record(&self, chunk: &Chunk) -> Result<()> {
        let (file, chunks) = &mut *self.state.lock();
        chunks.insert(chunk.id, chunk.clone());
        file.write_all(&line(chunk)).within(self.path.display())
    }

    pub fn chunks(&self) -> MappedMutexGuard<'_, Chunks> {
        MutexGuard::map(self.state.lock(), |(_, chunks)| chunks)
    }
}
