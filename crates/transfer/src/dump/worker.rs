//! One connection's share of a dump.

use std::time::Duration;

use varve_wire::{Client, Endpoint};
use xxhash_rust::xxh3::Xxh3;
use zstd::zstd_safe::CCtx;

use super::folder::{Folder, rows_file_name};
use super::journal::{Chunk, Journal, Plan, Written};
use super::queue::{Queue, Task, rest_of};
use super::table::{Key, Table};
use super::{PREAMBLE, snapshot};
use crate::archive::ask::Ask;
use crate::archive::threads::Crew;
use crate::archive::{Context, Result};
use crate::quote::identifier;

/// A statement ends with the first row that takes it past this.
const STATEMENT_BYTES: u64 = 128 << 10;
/// For a table whose size the server does not know yet.
const LEAST_GUESSED_ROW_BYTES: u64 = 100;
const RETRIES: u32 = 5;
const FIRST_RETRY_PAUSE: Duration = Duration::from_millis(50);

pub struct Shared<'a> {
    pub endpoint: &'a Endpoint,
    pub plan: &'a Plan,
    pub folder: &'a Folder,
    pub journal: &'a Journal,
    pub queue: Queue,
    pub crew: &'a Crew<'a>,
    pub chunk_bytes: u64,
}

pub struct Worker<'a> {
    client: Client,
    shared: &'a Shared<'a>,
    compressor: CCtx<'static>,
    /// The table of its last chunk, and how long a row of that was as text.
    measured: Option<(usize, u64)>,
}

impl<'a> Worker<'a> {
    pub fn new(client: Client, shared: &'a Shared<'a>) -> Self {
        Self { client, shared, compressor: CCtx::create(), measured: None }
    }

    pub fn run(mut self) -> Result<()> {
        let Shared { queue, journal, crew, .. } = self.shared;
        while let Some(task) = queue.take(crew)? {
            let chunk = match task {
                Task::Dump(chunk) => chunk,
                Task::Cut(mut chunk) => {
                    chunk.through = self.persist(&chunk, Self::find_end)?;
                    journal.record(&chunk)?;
                    queue.put_back(rest_of(chunk.id.0, Some(&chunk)));
                    chunk
                }
            };
            let written = Some(self.persist(&chunk, Self::dump)?);
            journal.record(&Chunk { written, is_of_earlier_snapshot: false, ..chunk })?;
        }
        Ok(())
    }

    /// Tries again on a new connection, if this one is lost and the snapshot can be joined.
    fn persist<T>(&mut self, chunk: &Chunk, work: fn(&mut Self, &Table, &Chunk) -> Result<T>) -> Result<T> {
        let Shared { endpoint, plan, crew, .. } = self.shared;
        let table = &plan.tables[chunk.id.0];
        let mut result = work(self, table, chunk);
        for retry in 0..RETRIES {
            let Some(error) =
                result.as_ref().err().filter(|it| it.is_interruption() || it.is_lock_conflict())
            else {
                break;
            };
            if !plan.moment.can_be_joined() {
                break;
            }
            std::thread::sleep(FIRST_RETRY_PAUSE * (1 << retry));
            crew.check()?;
            match snapshot::join(endpoint, plan) {
                Ok(Some(client)) => {
                    (crew.operator.tell)(&format!("{}: {error}. Reading that part again", table.full_name()));
                    self.client = client;
                    result = work(self, table, chunk);
                }
                Ok(None) => break,
                // The first error says more.
                Err(_) => {}
            }
        }
        result.within(table.full_name())
    }

    fn find_end(&mut self, table: &Table, rest: &Chunk) -> Result<Option<Key>> {
        if !table.can_be_cut() {
            return Ok(None);
        }
        let row_bytes = match self.measured {
            Some((of, bytes)) if of == rest.id.0 => bytes,
            _ => table.estimated_row_bytes.max(LEAST_GUESSED_ROW_BYTES),
        };
        let last = self.client.rows(table.select_key(rest, (self.shared.chunk_bytes / row_bytes).max(1)))?;
        let parts = || table.key.iter().enumerate();
        Ok(last.first().map(|row| {
            parts()
                .map(|(at, part)| part.column.form.key_literal(row.bytes(at).unwrap_or_default()))
                .collect()
        }))
    }

    fn dump(&mut self, table: &Table, chunk: &Chunk) -> Result<Written> {
        let Shared { folder, crew, chunk_bytes, .. } = *self.shared;
        if let Some(written) = &chunk.written
            && folder.has_all(&written.files)?
        {
            if !chunk.is_of_earlier_snapshot {
                return Ok(written.clone());
            }
            let mut statements = Statements::start(&mut self.client, table, chunk, chunk_bytes)?;
            while statements.advance()? {
                crew.check()?;
            }
            if statements.digest.digest128() == written.digest {
                crew.operator.meter.advance(chunk.rows());
                return Ok(written.clone());
            }
        }
        let mut statements = Statements::start(&mut self.client, table, chunk, chunk_bytes)?;
        let (mut files, mut has_more) = (Vec::new(), statements.advance()?);
        while has_more {
            let name = rows_file_name(chunk.id, files.len(), table);
            let mut file = folder.new_file(&name, &mut self.compressor)?;
            file.write(format!("{PREAMBLE}USE {};\n", identifier(&table.database)).as_bytes())?;
            let (mut rows, mut bytes) = (0, 0);
            // A chunk that was judged about right stays in one file.
            while has_more && bytes < chunk_bytes.saturating_add(chunk_bytes / 2) {
                crew.check()?;
                file.write(&statements.text)?;
                crew.operator.meter.advance(statements.rows);
                (rows, bytes) = (rows + statements.rows, bytes + statements.text.len() as u64);
                has_more = statements.advance()?;
            }
            self.measured = Some((chunk.id.0, bytes / rows));
            files.push(file.finish(Some(rows))?);
        }
        Ok(Written { files, digest: statements.digest.digest128() })
    }
}

/// A chunk's rows, as one INSERT after another.
struct Statements<'a> {
    /// Absent after the last row.
    client: Option<&'a mut Client>,
    table: &'a Table,
    head_bytes: usize,
    limit_bytes: usize,
    text: Vec<u8>,
    /// How many `text` has.
    rows: u64,
    /// Of all the rows so far, however they are divided.
    digest: Xxh3,
}

impl<'a> Statements<'a> {
    fn start(client: &'a mut Client, table: &'a Table, chunk: &Chunk, chunk_bytes: u64) -> Result<Self> {
        client.start_query(table.select_rows(chunk))?;
        let text = table.insert_head().into_bytes();
        let (head_bytes, limit_bytes) = (text.len(), text.len() + STATEMENT_BYTES.min(chunk_bytes) as usize);
        Ok(Self { client: Some(client), table, head_bytes, limit_bytes, text, rows: 0, digest: Xxh3::new() })
    }

    /// Says whether there was another statement.
    fn advance(&mut self) -> Result<bool> {
        let Self { table, text, .. } = self;
        text.truncate(self.head_bytes);
        self.rows = 0;
        while let Some(client) = self.client.as_mut().filter(|_| text.len() < self.limit_bytes) {
            let pushed = client.next_row(|cells| {
                text.push(b'(');
                for (at, (column, cell)) in table.columns.iter().zip(cells).enumerate() {
                    if at > 0 {
                        text.push(b',');
                    }
                    column.form.push_literal(text, cell?);
                }
                text.extend_from_slice(b"),\n");
                Result::<()>::Ok(())
            })?;
            match pushed.transpose()? {
                Some(()) => self.rows += 1,
                None => self.client = None,
            }
        }
        if self.rows > 0 {
            self.digest.update(&text[self.head_bytes..]);
            let comma = text.len() - 2;
            text[comma] = b';';
        }
        Ok(self.rows > 0)
    }
}
