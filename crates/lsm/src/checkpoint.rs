//! Checkpoints: a second database made of hard links to the first one's files, which never change.

use std::path::Path;

use crate::SeqNo;
use crate::engine::Engine;
use crate::error::{AtPath, Result};
use crate::manifest::Manifest;
use crate::{log, recovery, table};

impl Engine {
    pub fn checkpoint(&self, dir: &Path) -> Result<SeqNo> {
        self.flush()?;
        // The copy keeps its files from being removed.
        let (state, fs) = (self.manifest_state(), &*self.options().fs);
        let (log_dir, table_dir) = (dir.join(log::DIR), dir.join(table::DIR));
        [dir, &log_dir, &table_dir].into_iter().try_for_each(|dir| fs.create_dir(dir).at(dir))?;
        for number in state.file_numbers() {
            let link = table_dir.join(table::file_name(number));
            fs.link(&self.folder.path(number), &link).at(&link)?;
        }
        let (seq, segment) = (state.flushed_seq, log_dir.join(log::segment_name(state.flushed_seq + 1)));
        fs.create(&segment).at(&segment)?;
        [&log_dir, &table_dir, dir].into_iter().try_for_each(|dir| fs.sync_dir(dir).at(dir))?;
        recovery::sync_ancestors(fs, dir)?;
        Manifest::create(self.options(), dir, self.folder.salt, state).map(|()| seq)
    }
}
