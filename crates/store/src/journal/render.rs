//! Turns the log's commits into binary log events. The bytes depend on the log alone, never on a setting.

use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use foldhash::HashMap;
use varve_binlog::errors::cannot_serve;
use varve_binlog::{Cursor, EventWriter, Gtid, GtidEvent, Kind, Origin};
use varve_lsm::{Db, LogReader, LogRecord, Op, SeqNo};
use varve_types::{Datum, Result};

use super::attached::{Directory, ItemReader};
use super::image::RenderedTable;
use super::ledger::{FileRecord, Landmark};
use super::note::{Bytes, Item, Run};
use super::stamp::{FileStart, Stamp};
use crate::errors;

const MAX_KNOWN_TABLES: usize = 1024;
/// So many commits that render to nothing are passed over in one call.
const MAX_SILENT_COMMITS: usize = 256;
/// About so much of a commit whose items are attached is rendered in one call.
const PART_BYTES: usize = 64 << 10;

pub(super) struct Renderer {
    db: Arc<Db>,
    log: LogReader,
    file: File,
    large: Option<Box<LargeCommit>>,
}

/// A commit whose items are attached, part of the way through.
struct LargeCommit {
    first_seq: SeqNo,
    items: ItemReader,
    micros: u64,
    /// Those that are left, last first, each with the offset that it ends at.
    transactions: Vec<(Origin, u64)>,
    /// The rows event that the last part stopped before.
    next_run: Option<Run>,
}

/// A rows event that may take more rows, and where it starts in the output.
type OpenEvent = Option<(Run, usize)>;

/// The file that is being rendered.
struct File {
    start: FileStart,
    first_seq: SeqNo,
    offset: u64,
    sequence: u64,
    /// By their images.
    known_tables: HashMap<Box<[u8]>, Arc<RenderedTable>>,
    /// Those of the present note.
    tables: Vec<Arc<RenderedTable>>,
    arena: Bump,
}

impl Renderer {
    pub fn new(db: Arc<Db>, file: &FileRecord, from: &Landmark) -> Self {
        let (known_tables, tables, arena) = Default::default();
        let (start, first_seq, offset) = (file.start.clone(), file.first_seq, from.position.offset);
        let file = File { start, first_seq, offset, sequence: from.sequence, known_tables, tables, arena };
        Self { log: db.read_log(from.next_seq), db, file, large: None }
    }
}

impl Cursor for Renderer {
    fn next(&mut self, takes_unpublished: bool, out: &mut Vec<u8>) -> Result<bool> {
        for _ in 0..MAX_SILENT_COMMITS {
            if let Some(large) = &mut self.large {
                self.file.render_part(large, out)?;
                self.large.take_if(|large| large.transactions.is_empty());
                return Ok(true);
            }
            if !takes_unpublished && self.log.wanted() > self.db.published() {
                return Ok(false);
            }
            let Some(commit) = self.log.next().map_err(unreadable)? else { return Ok(false) };
            if let Some(stamp) = Stamp::read(commit.stamp)? {
                self.large = self.file.render(&commit, stamp, &self.db, out)?;
                if self.large.is_none() {
                    return Ok(true);
                }
            }
        }
        Ok(true)
    }

    fn progress(&self) -> u64 {
        self.large.as_ref().map_or(self.log.wanted(), |large| large.first_seq) - 1
    }

    fn wait(&self, timeout: Duration) {
        if self.db.wait_published(self.log.wanted(), timeout).is_err() {
            // The engine has stopped, and nothing more will come.
            std::thread::sleep(timeout);
        }
    }
}

fn unreadable(error: varve_lsm::Error) -> varve_types::Error {
    match error {
        varve_lsm::Error::Invalid(_) => {
            cannot_serve("The binary log file that was being read has been purged")
        }
        error => errors::engine(error),
    }
}

impl File {
    /// Gives the commit back if it is to be rendered in parts.
    fn render(
        &mut self,
        commit: &LogRecord<'_>,
        stamp: Stamp,
        db: &Db,
        out: &mut Vec<u8>,
    ) -> Result<Option<Box<LargeCommit>>> {
        if let Some(next) = stamp.file.filter(|_| commit.first_seq != self.first_seq) {
            if next.follows_bytes.is_none() {
                return Err(cannot_serve("The binary log has been reset"));
            }
            let mut writer =
                EventWriter { seconds: next.head.created, ..self.start.head.writer(out, self.offset) };
            writer.rotate(next.number);
            (self.offset, self.sequence, self.start) = (next.head.write(out), 0, *next);
        }
        let (micros, expected_end) = (self.start.micros_of(stamp.micros), self.offset + stamp.rendered_bytes);
        let own = Gtid::new(self.start.source, stamp.own_number);
        let own = own.map(|gtid| Origin { gtid, server_id: self.start.head.server_id, micros });
        let (origins, mut items, mut puts) =
            (own.into_iter().chain(stamp.origins), commit.note, commit.ops().enumerate());
        self.tables.clear();
        if let Ok(Item::Attached(Bytes(directory))) = postcard::from_bytes(items) {
            let directory: Directory = postcard::from_bytes(directory).map_err(errors::damaged)?;
            let ends = directory.ends.iter().map(|&end| self.offset + end as u64).chain([expected_end]);
            let mut transactions: Vec<_> = origins.zip(ends).collect();
            transactions.reverse();
            let (first_seq, next_run) = (commit.first_seq, None);
            let items = ItemReader::open(db, first_seq, directory).map_err(unreadable)?;
            return Ok(Some(LargeCommit { first_seq, items, micros, transactions, next_run }.into()));
        }
        for origin in origins {
            let mut writer = self.start.head.writer(out, self.offset);
            let start = writer.begin_transaction(&origin);
            let (has_statement, is_statement) = match postcard::from_bytes(items) {
                Ok(Item::Statement { is_alone, .. }) => (true, is_alone),
                _ => (false, false),
            };
            if !is_statement {
                writer.begin_query();
            }
            self.write_changes(&mut items, &mut puts, &mut writer)?;
            if !is_statement {
                writer.xid(origin.gtid.number);
            }
            self.sequence += 1;
            writer.finish_transaction(
                start,
                &GtidEvent { origin, micros, sequence: self.sequence, has_statement },
            );
            self.offset = writer.offset;
        }
        self.check_end(expected_end).map(|()| None)
    }

    fn check_end(&self, expected: u64) -> Result<()> {
        if self.offset == expected {
            Ok(())
        } else {
            Err(errors::damaged("a note renders to the wrong length"))
        }
    }

    /// Goes on until a transaction ends, or enough has been written.
    fn render_part(&mut self, commit: &mut LargeCommit, out: &mut Vec<u8>) -> Result<()> {
        let &(origin, end) = commit.transactions.last().ok_or_else(errors::malformed_note)?;
        let (enough, mut open) = (out.len() + PART_BYTES, None);
        let mut writer = self.start.head.writer(out, self.offset);
        writer.write_as(&origin);
        let mut item = match commit.next_run.take() {
            Some(run) => Item::Rows(run),
            None => {
                let (first, micros) = (commit.items.next()?, commit.micros);
                let has_statement = matches!(first, Item::Statement { .. });
                self.sequence += 1;
                let event = GtidEvent { origin, micros, sequence: self.sequence, has_statement };
                writer.gtid(&event, end.saturating_sub(self.offset));
                writer.begin_query();
                first
            }
        };
        loop {
            match item {
                Item::Rows(run) if open.is_some() && writer.out.len() >= enough => {
                    close(&mut open, &mut writer);
                    (commit.next_run, self.offset) = (Some(run), writer.offset);
                    return Ok(());
                }
                Item::End => break,
                item => self.write_item(item, &mut open, &mut writer)?,
            }
            item = commit.items.next()?;
        }
        close(&mut open, &mut writer);
        writer.xid(origin.gtid.number);
        self.offset = writer.offset;
        commit.transactions.pop();
        self.check_end(end)
    }

    /// Takes one transaction's items.
    fn write_changes<'a>(
        &mut self,
        items: &mut &'a [u8],
        puts: &mut impl Iterator<Item = (usize, Op<'a>)>,
        writer: &mut EventWriter<'_>,
    ) -> Result<()> {
        let (mut open, mut old_value) = (None, Vec::new());
        while !items.is_empty() {
            let item: Item<'_>;
            (item, *items) = postcard::take_from_bytes(items).map_err(errors::damaged)?;
            match item.made_whole(puts, &mut old_value)? {
                Item::End => break,
                item => self.write_item(item, &mut open, writer)?,
            }
        }
        close(&mut open, writer);
        Ok(())
    }

    #[inline]
    fn write_item(
        &mut self,
        item: Item<'_>,
        open: &mut OpenEvent,
        writer: &mut EventWriter<'_>,
    ) -> Result<()> {
        if !matches!(item, Item::WholeRow { .. }) {
            close(open, writer);
        }
        match item {
            Item::Statement { seconds, query, .. } => {
                let committed = std::mem::replace(&mut writer.seconds, seconds);
                writer.event(Kind::QUERY, |out| out.extend_from_slice(query.0));
                writer.seconds = committed;
            }
            Item::Table(Bytes(image)) => self.add_table(image)?,
            Item::Rows(run) => {
                let table = self.tables.get(run.table).ok_or_else(errors::malformed_note)?;
                writer.event(Kind::TABLE_MAP, |out| out.extend_from_slice(&table.table_map));
                *open = Some((run, writer.begin()));
                table.layout.write_start(table.id, run.kind, run.skips_foreign_keys, writer.out);
            }
            Item::WholeRow { before, after } => {
                let table = &self.tables[open.ok_or_else(errors::malformed_note)?.0.table];
                self.arena.reset();
                let row = self.arena.alloc_slice_fill_copy(table.width, Datum::Null);
                for (Bytes(key), Bytes(value)) in before.into_iter().chain(after) {
                    table.reader.read(key, value, row, &self.arena)?;
                    table.layout.write_row(row, writer.out);
                }
            }
            Item::Row { .. } | Item::ChangedRow { .. } | Item::End | Item::Attached(_) => {
                return Err(errors::malformed_note());
            }
        }
        Ok(())
    }

    fn add_table(&mut self, image: &[u8]) -> Result<()> {
        if let Some(table) = self.known_tables.get(image) {
            self.tables.push(Arc::clone(table));
            return Ok(());
        }
        if self.known_tables.len() >= MAX_KNOWN_TABLES {
            self.known_tables.clear();
        }
        let table = Arc::new(RenderedTable::new(image)?);
        self.known_tables.insert(image.into(), Arc::clone(&table));
        self.tables.push(table);
        Ok(())
    }
}

#[inline]
fn close(open: &mut OpenEvent, writer: &mut EventWriter<'_>) {
    if let Some((run, start)) = open.take() {
        writer.finish(start, run.kind.event_kind(), 0);
    }
}
