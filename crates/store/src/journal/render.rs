//! Turns the log's commits into binary log events. The bytes depend on the log alone, never on a setting.

use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use foldhash::HashMap;
use varve_binlog::errors::cannot_serve;
use varve_binlog::{Cursor, EventWriter, Gtid, GtidEvent, Kind, Origin};
use varve_lsm::{Db, LogReader, LogRecord, Op, SeqNo};
use varve_types::{Datum, Result};

use super::image::RenderedTable;
use super::ledger::{FileRecord, Landmark};
use super::note::{Bytes, Item, Run};
use super::stamp::{FileStart, Stamp};
use crate::errors;

const MAX_KNOWN_TABLES: usize = 1024;
/// So many commits that render to nothing are passed over in one call.
const MAX_SILENT_COMMITS: usize = 256;

pub(super) struct Renderer {
    db: Arc<Db>,
    log: LogReader,
    file: File,
}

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
        Self { log: db.read_log(from.next_seq), db, file }
    }
}

impl Cursor for Renderer {
    fn next(&mut self, takes_unpublished: bool, out: &mut Vec<u8>) -> Result<bool> {
        for _ in 0..MAX_SILENT_COMMITS {
            if !takes_unpublished && self.log.wanted() > self.db.published() {
                return Ok(false);
            }
            let commit = match self.log.next() {
                Ok(Some(commit)) => commit,
                Ok(None) => return Ok(false),
                Err(varve_lsm::Error::Invalid(_)) => {
                    return Err(cannot_serve("The binary log file that was being read has been purged"));
                }
                Err(error) => return Err(errors::engine(error)),
            };
            if let Some(stamp) = Stamp::read(commit.stamp)? {
                return self.file.render(&commit, stamp, commit.note, out).map(|()| true);
            }
        }
        Ok(true)
    }

    fn progress(&self) -> u64 {
        self.log.wanted() - 1
    }

    fn wait(&self, timeout: Duration) {
        if self.db.wait_published(self.log.wanted(), timeout).is_err() {
            // The engine has stopped, and nothing more will come.
            std::thread::sleep(timeout);
        }
    }
}

impl File {
    fn render<'a>(
        &mut self,
        commit: &LogRecord<'a>,
        stamp: Stamp,
        mut items: &'a [u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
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
        let mut puts = commit.ops().enumerate();
        self.tables.clear();
        for origin in own.into_iter().chain(stamp.origins) {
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
        if self.offset == expected_end {
            Ok(())
        } else {
            Err(errors::damaged("a note renders to the wrong length"))
        }
    }

    /// Takes one transaction's items.
    fn write_changes<'a>(
        &mut self,
        items: &mut &'a [u8],
        puts: &mut impl Iterator<Item = (usize, Op<'a>)>,
        writer: &mut EventWriter<'_>,
    ) -> Result<()> {
        let malformed = || errors::damaged("a note is malformed");
        let mut open: Option<(Run, usize)> = None;
        loop {
            let item;
            (item, *items) = match items.is_empty() {
                true => (Item::End, *items),
                false => postcard::take_from_bytes(items).map_err(errors::damaged)?,
            };
            if let Some((run, start)) = open.take_if(|_| !matches!(item, Item::Row { .. })) {
                writer.finish(start, run.kind.event_kind(), 0);
            }
            match item {
                Item::End => return Ok(()),
                Item::Statement { seconds, query, .. } => {
                    let committed = std::mem::replace(&mut writer.seconds, seconds);
                    writer.event(Kind::QUERY, |out| out.extend_from_slice(query.0));
                    writer.seconds = committed;
                }
                Item::Table(Bytes(image)) => self.add_table(image)?,
                Item::Rows(run) => {
                    let table = self.tables.get(run.table).ok_or_else(malformed)?;
                    writer.event(Kind::TABLE_MAP, |out| out.extend_from_slice(&table.table_map));
                    open = Some((run, writer.begin()));
                    table.layout.write_start(table.id, run.kind, run.skips_foreign_keys, writer.out);
                }
                Item::Row { before, after } => {
                    let table = &self.tables[open.ok_or_else(malformed)?.0.table];
                    let after = after.map(|place| match puts.find(|(at, _)| *at == place) {
                        Some((_, Op::Put { key, value, .. })) => Ok((Bytes(key), Bytes(value))),
                        _ => Err(malformed()),
                    });
                    self.arena.reset();
                    let row = self.arena.alloc_slice_fill_copy(table.width, Datum::Null);
                    for (Bytes(key), Bytes(value)) in before.into_iter().chain(after.transpose()?) {
                        table.reader.read(key, value, row, &self.arena)?;
                        table.layout.write_row(row, writer.out);
                    }
                }
            }
        }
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
