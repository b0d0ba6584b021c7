//! The journal as a binary log's readers see it.

use std::sync::Arc;

use varve_binlog::{GtidSet, History, LogFile, Position, Reading};
use varve_types::Result;

use super::render::Renderer;
use super::{Journal, NewFile};

impl History for Journal {
    fn files(&self) -> Vec<LogFile> {
        let mut ledger = self.ledger.lock();
        let (end, _) = ledger.published(self.db.published());
        let lengths = ledger.files.iter().skip(1).map(|next| next.start.follows_bytes).chain([None]);
        let files = ledger
            .files
            .iter()
            .map(|file| &file.start)
            .zip(lengths)
            .filter(|(file, _)| file.number <= end.file);
        files
            .map(|(file, bytes)| LogFile {
                number: file.number,
                created: file.head.created,
                bytes: bytes.filter(|_| file.number < end.file).unwrap_or(end.offset),
            })
            .collect()
    }

    fn executed(&self) -> (Position, GtidSet) {
        self.ledger.lock().published(self.db.published())
    }

    fn logged(&self) -> GtidSet {
        self.ledger.lock().end.before.clone()
    }

    fn purged(&self) -> GtidSet {
        let files = self.ledger.lock().files.clone();
        let before = files.first().map(|oldest| oldest.start.head.previous.clone()).unwrap_or_default();
        files.iter().fold(before, |purged, file| purged.union(&file.start.added))
    }

    fn read(&self, fits: &dyn Fn(Position, &GtidSet) -> bool) -> Result<Option<Reading>> {
        let ledger = self.ledger.lock();
        let (files, inner, end) = (ledger.files.clone(), ledger.landmarks.clone(), ledger.end.clone());
        drop(ledger);
        let starts = files.iter().map(|file| file.landmark());
        let places = starts.chain(inner.iter().map(|landmark| (**landmark).clone())).chain([end]);
        let Some(landmark) = places.rev().find(|place| fits(place.position, &place.before)) else {
            return Ok(None);
        };
        Ok(files.into_iter().find(|file| file.start.number == landmark.position.file).map(|file| Reading {
            head: file.start.head.clone(),
            position: landmark.position,
            cursor: Box::new(Renderer::new(Arc::clone(&self.db), &file, &landmark)),
        }))
    }

    fn rotate(&self) -> Result<()> {
        self.start_file(NewFile::Now)
    }

    fn purge_before(&self, file: u32) -> Result<()> {
        self.forget_before(file);
        self.list_files()
    }
}
