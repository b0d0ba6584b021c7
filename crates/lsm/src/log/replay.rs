//! Reads the log when a database is opened, and leaves it ready for writing.

use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use super::{Extent, Log, LogRecord, LogWriter, SUFFIX, Segment};
use crate::SeqNo;
use crate::error::{AtPath, Error, Result};
use crate::frame::FILE_HEADER_BYTES;
use crate::fs::list_numbered;

impl Log {
    /// Gives `apply` each commit after `flushed_seq`; it says whether the commit made sense. No file is changed
    /// until all have been read. Only a database that `is_new` may have no segment.
    pub fn replay(
        self: &Arc<Self>,
        flushed_seq: SeqNo,
        is_new: bool,
        mut apply: impl FnMut(&LogRecord) -> bool,
    ) -> Result<LogWriter> {
        let mut extents = self.list_segments()?;
        let last_kept = self.options.discard_after.unwrap_or(SeqNo::MAX);
        if last_kept < flushed_seq {
            return Err(Error::Invalid(format!(
                "the commits up to {flushed_seq} are in tables, and cannot be discarded"
            )));
        }
        let discarded = extents
            .split_off(extents.partition_point(|extent| extent.first_seq <= last_kept.saturating_add(1)));
        // A crash may have come before the last header was synced. That segment is made again.
        let unborn = extents.pop_if(|last| last.bytes() <= FILE_HEADER_BYTES);
        let first_seqs = extents.iter().chain(&unborn).map(|extent| extent.first_seq);
        let Some(mut next_seq) =
            first_seqs.rev().find(|first| *first <= flushed_seq + 1).or(is_new.then_some(1))
        else {
            let detail = format!("the segment that holds sequence number {} is missing", flushed_seq + 1);
            return Err(Error::corruption(&self.dir, 0, detail));
        };

        let (mut tail, mut scratch) = (None, Vec::new());
        let start = extents.partition_point(|extent| extent.first_seq < next_seq);
        for (position, extent) in extents.iter().enumerate().skip(start) {
            self.check_follows(extent, next_seq)?;
            let mut reader = self.read_segment(extent)?;
            let (mut end, mut synced) = (FILE_HEADER_BYTES, FILE_HEADER_BYTES);
            while let Some(record) = reader.read(end)? {
                let seqs = LogRecord::seqs(&reader, &record);
                if seqs > 0 && next_seq > last_kept {
                    break;
                }
                if seqs > 0
                    && next_seq > flushed_seq
                    && !apply(&LogRecord::decode(&reader, &record, next_seq, &mut scratch)?)
                {
                    return Err(Error::corruption(
                        &reader.path,
                        end,
                        "a commit does not fit the manifest, which may be the one that is damaged",
                    ));
                }
                (next_seq, end, synced) = (next_seq + seqs, record.end, synced.max(record.synced));
            }
            let is_sealed = position + 1 < extents.len() || unborn.is_some();
            if is_sealed && end < extent.bytes() {
                return Err(reader.damage_at(end));
            }
            if next_seq <= last_kept {
                reader.check_tail(end)?;
            }
            tail = (!is_sealed).then_some((reader, synced, end));
        }
        unborn.map_or(Ok(()), |extent| self.check_follows(&extent, next_seq))?;
        // No table is ever ahead of the synced log.
        if next_seq <= flushed_seq {
            return Err(match &tail {
                Some((reader, _, end)) => reader.damage_at(*end),
                None => Error::corruption(&self.path(next_seq), 0, "the segment has lost its records"),
            });
        }

        // Newest first, so that a crash leaves no gap.
        for path in discarded.iter().rev().map(|extent| self.path(extent.first_seq)) {
            self.options.fs.remove(&path).at(&path)?;
            self.options.fs.sync_dir(&self.dir).at(&self.dir)?;
        }
        let (mut open, mut open_bytes) = (None, 0);
        if let (Some((mut reader, synced, end)), Some(last)) = (tail, extents.last()) {
            reader.make_durable(synced, end)?;
            last.set_bytes(end);
            open_bytes = end;
            let (identity, path, file) = (reader.identity, reader.path, reader.file);
            open = Some(Arc::new(Segment { identity, path, file, synced_bytes: end.into() }));
        }
        let mut state = self.state.lock();
        (state.segments, state.open) = (extents.into(), open.clone());
        state.written_seq = next_seq - 1;
        self.readable_seq.store(next_seq - 1, Release);
        drop(state);
        let needs_segment = open.is_none();
        let mut writer = LogWriter::new(self.clone(), open, open_bytes, next_seq - 1);
        if needs_segment {
            writer.rotate()?;
        }
        Ok(writer)
    }

    fn list_segments(&self) -> Result<Vec<Extent>> {
        let extent = |first_seq| {
            let path = self.path(first_seq);
            Ok(Extent::new(first_seq, self.options.fs.open(&path).and_then(|file| file.size()).at(&path)?))
        };
        list_numbered(&*self.options.fs, &self.dir, SUFFIX)?.into_iter().map(extent).collect()
    }

    fn check_follows(&self, extent: &Extent, next_seq: SeqNo) -> Result<()> {
        if extent.first_seq == next_seq {
            return Ok(());
        }
        let detail = format!("the log before this segment ends at sequence number {}", next_seq - 1);
        Err(Error::corruption(&self.path(extent.first_seq), 0, detail))
    }
}
