//! The note that goes into the log with a commit: what changed, in the terms of tables.
//!
//! Binary log events are rendered from it, so it stands without the catalog: it describes each table that it
//! mentions. A row's new version is already in the batch, and is only pointed to; of the old one it has what differs.
//! A large note's items are
//! `attached` to the log instead.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use varve_binlog::{EVENT_OVERHEAD_BYTES, GTID_EVENT_BYTES, Origin, Query, RowsKind, XID_EVENT_BYTES};
use varve_lsm::{Batch, Db, Op};
use varve_types::{Datum, Result};

use super::attached::AttachedItems;
use super::image::LoggedTable;
use crate::errors;
use crate::table::StoredRow;

/// A larger note is freed, not kept for the next transaction.
const KEPT_NOTE_BYTES: usize = 32 << 10;
/// A rows event that has reached this size takes no more rows.
const FULL_EVENT_BYTES: usize = 32 << 10;
const FRAME_BYTES: usize = GTID_EVENT_BYTES + Query::BEGIN_EVENT_BYTES + XID_EVENT_BYTES;

/// Bytes that are stored as one piece, and not as a list of numbers.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// The order of the variants is part of the format.
#[derive(Serialize, Deserialize)]
pub(super) enum Item<'a> {
    /// The body of a Query event. Unless it is alone, it is inside a transaction.
    Statement {
        is_alone: bool,
        seconds: u32,
        #[serde(borrow)]
        query: Bytes<'a>,
    },
    /// Describes a table. The tables of a note are numbered from zero as they appear.
    Table(Bytes<'a>),
    /// Begins a rows event.
    Rows(Run),
    Row {
        /// The clustered key and value that were replaced or deleted.
        before: Option<(Bytes<'a>, Bytes<'a>)>,
        /// Which operation of the batch, counting from zero, puts the new version.
        after: Option<usize>,
    },
    /// Ends a transaction, since another may follow.
    End,
    /// A row that needs no batch.
    WholeRow { before: Option<(Bytes<'a>, Bytes<'a>)>, after: Option<(Bytes<'a>, Bytes<'a>)> },
    /// The only item of a note whose items are in an attachment. It holds their directory.
    Attached(Bytes<'a>),
    /// A row that keeps its key. Its old value was the new one, but for `middle`.
    ChangedRow { after: usize, same_head: usize, same_tail: usize, middle: Bytes<'a> },
}

impl<'a> Item<'a> {
    #[inline]
    fn of_row(before: Option<StoredRow<'a>>, after: Option<(usize, StoredRow<'_>)>) -> Self {
        match (before, after) {
            (Some(old), Some((after, new))) if old.key == new.key => {
                let (same_head, same_tail) = same_ends(old.value, new.value);
                let middle = Bytes(&old.value[same_head..old.value.len() - same_tail]);
                Self::ChangedRow { after, same_head, same_tail, middle }
            }
            _ => Self::Row {
                before: before.map(|row| (Bytes(row.key), Bytes(row.value))),
                after: after.map(|(place, _)| place),
            },
        }
    }

    /// Makes a row stand without its batch, whose `ops` must be asked for in order. Other items stay as they are.
    #[inline]
    pub fn made_whole<'o: 'a>(
        self,
        ops: &mut impl Iterator<Item = (usize, Op<'o>)>,
        old_value: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let mut put_at = |place| match ops.find(|(at, _)| *at == place) {
            Some((_, Op::Put { key, value, .. })) => Ok((Bytes(key), Bytes(value))),
            _ => Err(errors::malformed_note()),
        };
        Ok(match self {
            Self::Row { before, after } => Self::WholeRow { before, after: after.map(put_at).transpose()? },
            Self::ChangedRow { after, same_head, same_tail, middle } => {
                let after @ (key, Bytes(value)) = put_at(after)?;
                let (head, rest) = value.split_at_checked(same_head).ok_or_else(errors::malformed_note)?;
                let tail = &rest[rest.len().checked_sub(same_tail).ok_or_else(errors::malformed_note)?..];
                old_value.clear();
                [head, middle.0, tail].into_iter().for_each(|part| old_value.extend_from_slice(part));
                Self::WholeRow { before: Some((key, Bytes(old_value))), after: Some(after) }
            }
            item => item,
        })
    }

    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        postcard::to_io(self, out).expect("writing to memory cannot fail");
    }
}

/// How many bytes two strings share at the start, and how many of the rest at the end, in whole words.
#[inline]
fn same_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    const WORD: usize = 8;
    let words = a.as_chunks::<WORD>().0.iter().zip(b.as_chunks::<WORD>().0);
    let head = WORD * words.take_while(|(a, b)| a == b).count();
    let words =
        a[head..].as_rchunks::<WORD>().1.iter().rev().zip(b[head..].as_rchunks::<WORD>().1.iter().rev());
    (head, WORD * words.take_while(|(a, b)| a == b).count())
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Run {
    pub table: usize,
    pub kind: RowsKind,
    pub skips_foreign_keys: bool,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// Of all the events that the note renders to.
    rendered_bytes: usize,
    items: u64,
    is_in_transaction: bool,
    /// The last rows event, and what `rendered_bytes` was when it began.
    run: Option<(Run, usize)>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct NoteMark {
    item_bytes: usize,
    tables: usize,
    origins: usize,
    progress: Progress,
}

/// One transaction of this server's, or any number that already have GTIDs. The default stands for none.
#[derive(Default)]
pub struct Note {
    /// Those that are not in `attached`.
    pub(super) items: Vec<u8>,
    /// With the progress that they end at.
    attached: Option<Box<(AttachedItems, Progress)>>,
    pub(super) origins: SmallVec<[Origin; 1]>,
    /// What `rendered_bytes` was as each of them ended.
    ends: SmallVec<[usize; 1]>,
    table_ids: Vec<u32>,
    progress: Progress,
}

impl Note {
    /// A statement that is a transaction by itself, and began so many `seconds` after 1970.
    pub fn of_statement(query: &Query<'_>, seconds: u32, origin: Option<Origin>) -> Self {
        let mut note = Self { origins: origin.into_iter().collect(), ..Self::default() };
        note.progress.rendered_bytes = GTID_EVENT_BYTES;
        note.add_query(query, seconds, true);
        note
    }

    pub(crate) fn of_empty_transaction() -> Self {
        let mut note = Self::default();
        note.begin();
        note
    }

    /// Adds a statement to the transaction.
    pub fn add_statement(&mut self, query: &Query<'_>, seconds: u32) {
        self.begin();
        self.add_query(query, seconds, false);
    }

    fn add_query(&mut self, query: &Query<'_>, seconds: u32, is_alone: bool) {
        let body = query.encode();
        self.add(&Item::Statement { is_alone, seconds, query: Bytes(&body) });
        self.progress.rendered_bytes += EVENT_OVERHEAD_BYTES + body.len();
        self.progress.run = None;
    }

    /// Ends the transaction, even an empty one, as one that was first committed elsewhere.
    pub fn end_as(&mut self, origin: Origin) {
        self.begin();
        self.add(&Item::End);
        self.origins.push(origin);
        self.ends.push(self.progress.rendered_bytes);
        (self.progress.is_in_transaction, self.progress.run) = (false, None);
    }

    #[inline]
    fn begin(&mut self) {
        if !std::mem::replace(&mut self.progress.is_in_transaction, true) {
            self.progress.rendered_bytes += FRAME_BYTES;
        }
    }

    #[inline]
    fn add(&mut self, item: &Item<'_>) {
        item.write(&mut self.items);
        self.progress.items += 1;
    }

    /// `after` comes with its place in the batch.
    pub(crate) fn add_row(
        &mut self,
        table: &LoggedTable,
        before: Option<(StoredRow<'_>, &[Datum<'_>])>,
        after: Option<((usize, StoredRow<'_>), &[Datum<'_>])>,
        skips_foreign_keys: bool,
    ) {
        self.begin();
        let number = self.table_ids.iter().position(|&known| known == table.id).unwrap_or_else(|| {
            self.add(&Item::Table(Bytes(&table.image)));
            self.table_ids.push(table.id);
            self.table_ids.len() - 1
        });
        let kind = match (before, after) {
            (None, _) => RowsKind::Insert,
            (_, None) => RowsKind::Delete,
            _ => RowsKind::Update,
        };
        let (run, so_far) = (Run { table: number, kind, skips_foreign_keys }, self.progress.rendered_bytes);
        if self
            .progress
            .run
            .is_none_or(|(last, start)| last != run || so_far - start >= FULL_EVENT_BYTES + table.map_bytes)
        {
            self.add(&Item::Rows(run));
            self.progress.run = Some((run, so_far));
            self.progress.rendered_bytes += table.map_bytes + table.layout.event_bytes(kind);
        }
        for row in [before.map(|it| it.1), after.map(|it| it.1)].into_iter().flatten() {
            self.progress.rendered_bytes += table.layout.row_bytes(row);
        }
        self.add(&Item::of_row(before.map(|it| it.0), after.map(|it| it.0)));
    }

    #[inline]
    pub(crate) fn rendered_bytes(&self) -> usize {
        self.progress.rendered_bytes
    }

    #[inline]
    pub(crate) fn size_bytes(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub(crate) fn is_attached(&self) -> bool {
        self.attached.is_some()
    }

    /// The length of the events that the items in memory render to.
    #[inline]
    pub(crate) fn unattached_bytes(&self) -> usize {
        self.progress.rendered_bytes - self.attached.as_ref().map_or(0, |it| it.1.rendered_bytes)
    }

    /// Moves the items, which point into `batch`, out of memory.
    #[cold]
    pub(crate) fn attach(&mut self, batch: &Batch, db: &Db) -> Result<()> {
        if self.items.is_empty() {
            return Ok(());
        }
        let mut attached = match self.attached.take() {
            Some(attached) => attached,
            None => (AttachedItems::new(db)?, Progress::default()).into(),
        };
        let added = attached.0.add(&self.items, batch);
        if added.is_ok() {
            attached.1 = self.progress;
            self.items = Vec::new();
        }
        self.attached = Some(attached).filter(|it| it.1.items > 0);
        added
    }

    /// If any items are attached, it attaches the rest and gives them all to `batch`. Nothing can be added afterwards.
    pub(crate) fn seal(&mut self, batch: &mut Batch, db: &Db) -> Result<()> {
        if self.is_attached() {
            self.attach(batch, db)?;
        }
        if let Some(attached) = self.attached.take() {
            let (attachment, directory) = attached.0.finish(self.ends.to_vec())?;
            batch.attach(attachment);
            self.add(&Item::Attached(Bytes(&postcard::to_stdvec(&directory).expect("it is plain data"))));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn mark(&self) -> NoteMark {
        let (item_bytes, tables, origins) = (self.items.len(), self.table_ids.len(), self.origins.len());
        NoteMark { item_bytes, tables, origins, progress: self.progress }
    }

    pub(crate) fn truncate(&mut self, mark: NoteMark) {
        match self.attached.as_deref_mut() {
            Some((attached, end)) if mark.progress.items <= end.items => {
                attached.undo_last(end.items - mark.progress.items);
                *end = mark.progress;
                self.attached.take_if(|_| mark.progress.items == 0);
                self.items.clear();
            }
            _ => self.items.truncate(mark.item_bytes),
        }
        self.table_ids.truncate(mark.tables);
        self.origins.truncate(mark.origins);
        self.ends.truncate(mark.origins);
        self.progress = mark.progress;
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.truncate(NoteMark::default());
        if self.items.capacity() > KEPT_NOTE_BYTES {
            *self = Self::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use varve_lsm::Options;
    use varve_lsm::fs::MemFs;

    use super::*;

    #[test]
    fn an_old_value_is_made_again_from_its_difference() {
        let db =
            Db::open("/db", Options { fs: std::sync::Arc::new(MemFs::new()), ..Options::default() }).unwrap();
        let (keyspace, rng) =
            (db.keyspace("rows", Default::default()).unwrap().id(), &mut fastrand::Rng::with_seed(1));
        for _ in 0..2000 {
            // So few bytes that the ends could be taken to overlap.
            let mut bytes = || (0..rng.usize(..30)).map(|_| u8::from(rng.u8(..20) == 0)).collect::<Vec<_>>();
            let (head, tail) = (bytes(), bytes());
            let [old, new] = [(); 2].map(|()| [head.clone(), bytes(), tail.clone()].concat());
            let (row, mut batch, mut written) =
                (|value| StoredRow { key: b"key", value }, Batch::new(), Vec::new());
            batch.put(keyspace, b"key", &new);
            Item::of_row(Some(row(&old)), Some((0, row(&new)))).write(&mut written);
            assert!(written.len() + head.len() / 8 * 8 <= old.len() + 5);
            let (item, mut buffer): (Item<'_>, _) = (postcard::from_bytes(&written).unwrap(), Vec::new());
            let Ok(Item::WholeRow { before: Some(before), after: Some(after) }) =
                item.made_whole(&mut batch.iter().enumerate(), &mut buffer)
            else {
                panic!("a changed row has both versions");
            };
            assert_eq!([before.0.0, before.1.0, after.1.0], [&b"key"[..], &old, &new]);
        }
    }
}
