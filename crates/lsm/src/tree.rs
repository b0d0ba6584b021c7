//! One keyspace's tree: its current memtables and version, swapped as a unit so that readers take no lock.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};

use crate::batch::KeyspaceId;
use crate::compress::Codec;
use crate::memtable::Memtable;
use crate::options::{KeyspaceOptions, PrefixLen};
use crate::read_waste::ReadWaste;
use crate::run::{LAST_LEVEL, RunId};
use crate::snapshot::Timeline;
use crate::tombstones::Fragments;
use crate::version::Version;
use crate::view::View;

/// Everything that a read consults.
#[derive(Clone)]
pub(crate) struct Contents {
    /// Newest first. The first takes writes.
    pub memtables: SmallVec<[Arc<Memtable>; 2]>,
    pub version: Version,
    /// Those of the memtables and of the version.
    pub tombstones: Arc<Fragments>,
    pub prefix_len: Option<PrefixLen>,
    pub read_waste: Arc<ReadWaste>,
}

pub(crate) struct Tree {
    pub id: KeyspaceId,
    pub name: String,
    pub options: Mutex<KeyspaceOptions>,
    /// Held while compacting. A flush needs no turn, since it only adds a newest run.
    pub compaction_turn: Mutex<()>,
    pub read_waste: Arc<ReadWaste>,
    contents: ArcSwap<Contents>,
    updating: Mutex<()>,
}

impl Tree {
    pub fn new(
        id: KeyspaceId,
        name: String,
        options: KeyspaceOptions,
        memtable: Arc<Memtable>,
        version: Version,
        prefix_len: Option<PrefixLen>,
    ) -> Self {
        let tombstones = Arc::new(Fragments::new(&version.tombstones));
        let read_waste = Arc::<ReadWaste>::default();
        Self {
            id,
            name,
            read_waste: read_waste.clone(),
            options: options.into(),
            compaction_turn: Mutex::new(()),
            contents: ArcSwap::from_pointee(Contents {
                memtables: smallvec![memtable],
                version,
                tombstones,
                prefix_len,
                read_waste,
            }),
            updating: Mutex::new(()),
        }
    }

    #[inline]
    pub fn contents(&self) -> Arc<Contents> {
        self.contents.load_full()
    }

    pub fn codec_for(&self, run: RunId) -> Codec {
        Codec::choose(self.options.lock().compression, run.level == LAST_LEVEL)
    }

    pub fn version(&self) -> Version {
        self.contents.load().version.clone()
    }

    /// A view of the newest commit that registers no snapshot.
    ///
    /// Contents loaded after the number hold every write up to it. They also hold every version visible at
    /// it, unless a flush has taken in later writes meanwhile and dropped what those replaced.
    #[inline]
    pub fn view(&self, timeline: &Timeline) -> View {
        loop {
            let seq = timeline.published();
            let contents = self.contents();
            if contents.version.flushed_seq <= seq {
                return View { contents, seq };
            }
        }
    }

    /// Replaces the contents with a changed copy, which also takes in the memtables' new range tombstones.
    /// Returns the old contents, for the caller to drop where freeing files and memory delays nobody.
    pub fn update(&self, change: impl FnOnce(&mut Contents)) -> Arc<Contents> {
        let _updating = self.updating.lock();
        let mut contents = Contents::clone(&self.contents.load());
        change(&mut contents);
        let mut tombstones = contents.version.tombstones.clone();
        for memtable in &contents.memtables {
            tombstones.extend_from_slice(&memtable.range_tombstones.lock());
        }
        contents.tombstones = Arc::new(Fragments::new(&tombstones));
        self.contents.swap(Arc::new(contents))
    }
}
