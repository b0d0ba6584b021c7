//! How much of each of a tree's value files is live, and which of them to empty.
//!
//! A value dies when a merge drops its pointer. When the files pass the space goal, those with the least
//! live share are marked as *draining*, and merges move their values out. So a higher goal moves fewer.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::table::{Table, ValueFile};

/// Each round of draining rewrites many tables, so it takes this share off the garbage that the goal allows.
pub(crate) const SLACK: f64 = 0.1;

#[derive(Default)]
pub(crate) struct ValueFiles {
    by_number: HashMap<u64, Use>,
    pub disk_bytes: u64,
    pub index_bytes: u64,
    /// Before compression, dead values included.
    pub total_bytes: u64,
    pub live_bytes: u64,
    draining: usize,
}

struct Use {
    file: Arc<ValueFile>,
    tables: usize,
    live_bytes: u64,
}

impl ValueFiles {
    pub fn files(&self) -> impl Iterator<Item = &Arc<ValueFile>> {
        self.by_number.values().map(|it| &it.file)
    }

    pub fn add(&mut self, table: &Table) {
        for (file, bytes) in &*table.values {
            let used = self.by_number.entry(file.file.number()).or_insert_with(|| {
                self.disk_bytes += file.file.layout.size;
                self.index_bytes += file.file.layout.index_bytes;
                self.total_bytes += file.value_bytes;
                Use { file: file.clone(), tables: 0, live_bytes: 0 }
            });
            (used.tables, used.live_bytes) = (used.tables + 1, used.live_bytes + bytes);
            self.live_bytes += bytes;
        }
    }

    /// Lets go of the files that no other table lists.
    pub fn remove(&mut self, table: &Table) {
        for (file, bytes) in &*table.values {
            let used = self.by_number.get_mut(&file.file.number()).expect("the table was added");
            (used.tables, used.live_bytes) = (used.tables - 1, used.live_bytes - bytes);
            self.live_bytes -= bytes;
            if used.tables == 0 {
                self.by_number.remove(&file.file.number());
                self.disk_bytes -= file.file.layout.size;
                self.index_bytes -= file.file.layout.index_bytes;
                self.total_bytes -= file.value_bytes;
                self.draining -= usize::from(file.is_draining.load(Relaxed));
                file.file.set_keep(false);
            }
        }
    }

    /// Says whether any file is draining, having marked some if there is more garbage than `goal` and
    /// `least_bytes` allow.
    pub fn keep_to(&mut self, goal: f64, least_bytes: u64) -> bool {
        let allowed = self.live_bytes as f64 * (goal - 1.0);
        let garbage = self.total_bytes.saturating_sub(self.live_bytes);
        if self.draining == 0 && garbage > least_bytes.max(allowed as u64) {
            self.drain(garbage - (allowed * (1.0 - SLACK)) as u64);
        }
        self.draining > 0
    }

    /// Marks those of a table's files that hold any dead value.
    pub fn drain_those_of(&mut self, table: &Table) {
        for used in table.values.iter().filter_map(|(file, _)| self.by_number.get(&file.file.number())) {
            let has_dead = used.live_bytes < used.file.value_bytes;
            self.draining += usize::from(has_dead && !used.file.is_draining.swap(true, Relaxed));
        }
    }

    /// Marks the files that are cheapest to empty, until that would free `bytes`.
    fn drain(&mut self, mut bytes: u64) {
        let live_share = |it: &Use| it.live_bytes as f64 / it.file.value_bytes as f64;
        let mut files: Vec<&Use> =
            self.by_number.values().filter(|it| it.live_bytes < it.file.value_bytes).collect();
        files.sort_by(|a, b| live_share(a).total_cmp(&live_share(b)));
        for used in files {
            if bytes == 0 {
                break;
            }
            self.draining += usize::from(!used.file.is_draining.swap(true, Relaxed));
            bytes = bytes.saturating_sub(used.file.value_bytes - used.live_bytes);
        }
    }
}
