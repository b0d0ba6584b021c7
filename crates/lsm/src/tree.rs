//! One keyspace's tree: its current memtables and version, swapped as a unit so that readers take no lock.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};

use crate::SeqNo;
use crate::batch::KeyspaceId;
use crate::compress::Codec;
use crate::filter::CompactionFilter;
use crate::history::History;
use crate::ledger::Ledger;
use crate::memtable::Memtable;
use crate::options::{KeyspaceOptions, Options, PrefixLen};
use crate::read_waste::ReadWaste;
use crate::run::Run;
use crate::snapshot::Timeline;
use crate::sync::{self, ArcSwap};
use crate::table::{Origin, Recipe};
use crate::tombstones::Fragments;
use crate::value_files::ValueFiles;
use crate::version::Version;
use crate::view::View;

/// Everything that a read consults.
#[derive(Clone)]
pub(crate) struct Contents {
    /// Newest first. The first takes writes.
    pub memtables: SmallVec<[Arc<Memtable>; 2]>,
    pub version: Version,
    /// Those that were ingested beside the memtables, then the version's.
    pub runs: Vec<Run>,
    /// The highest of theirs.
    pub jumped_seq: SeqNo,
    /// Those of the memtables and of the version.
    pub tombstones: Arc<Fragments>,
    pub history: History,
    pub prefix_len: Option<PrefixLen>,
    pub read_waste: Arc<ReadWaste>,
    pub ledger: Arc<Ledger>,
}

pub(crate) struct Tree {
    pub id: KeyspaceId,
    pub name: String,
    pub options: Mutex<KeyspaceOptions>,
    pub filter: Mutex<Option<Arc<dyn CompactionFilter>>>,
    /// Changed under the manifest's lock, with the version.
    pub value_files: Mutex<ValueFiles>,
    /// Held by a caller who compacts a range.
    pub manual_turn: Mutex<()>,
    pub read_waste: Arc<ReadWaste>,
    pub ledger: Arc<Ledger>,
    contents: ArcSwap<Contents>,
    updating: sync::Mutex<()>,
}

impl Tree {
    pub fn new(
        id: KeyspaceId,
        name: String,
        keyspace_options: KeyspaceOptions,
        memtable: Arc<Memtable>,
        version: Version,
        options: &Options,
    ) -> Self {
        let read_waste = Arc::<ReadWaste>::default();
        let ledger = Arc::new(Ledger::new(options.tuning.sample_one_read_in, options.group_bytes));
        let mut value_files = ValueFiles::default();
        version.runs.iter().flat_map(Run::all_files).for_each(|table| value_files.add(table));
        let tree = Self {
            id,
            name,
            options: keyspace_options.into(),
            filter: Mutex::default(),
            value_files: value_files.into(),
            manual_turn: Mutex::new(()),
            read_waste: read_waste.clone(),
            ledger: ledger.clone(),
            contents: ArcSwap::from_pointee(Contents {
                memtables: smallvec![memtable],
                version,
                runs: Vec::new(),
                jumped_seq: 0,
                tombstones: Arc::default(),
                history: History::default(),
                prefix_len: options.prefix_len,
                read_waste,
                ledger,
            }),
            updating: sync::Mutex::new(()),
        };
        tree.update(|_| {});
        tree
    }

    #[inline]
    pub fn contents(&self) -> Arc<Contents> {
        self.contents.load_full()
    }

    /// `is_last` says that the table will be among the tree's oldest data.
    pub fn recipe(&self, origin: Origin, is_last: bool) -> Recipe {
        let KeyspaceOptions { compression, large_value_bytes, .. } = *self.options.lock();
        let (codec, value_codec) = (Codec::choose(compression, is_last), Codec::choose(compression, true));
        Recipe { origin, codec, value_codec, large_value_bytes }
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

    /// `snapshot` must be held.
    #[inline]
    pub fn view_at(&self, snapshot: SeqNo) -> View {
        View { contents: self.contents().with_history(snapshot), seq: snapshot }
    }

    /// Replaces the contents with a changed copy, which also takes in the memtables' new range tombstones and runs.
    /// Returns the old contents, for the caller to drop where freeing files and memory delays nobody.
    pub fn update(&self, change: impl FnOnce(&mut Contents)) -> Arc<Contents> {
        let _updating = self.updating.lock();
        let mut contents = Contents::clone(&self.contents.load());
        change(&mut contents);
        let mut tombstones = contents.version.tombstones.clone();
        contents.runs.clear();
        for memtable in &contents.memtables {
            tombstones.extend_from_slice(&memtable.range_tombstones.lock());
            contents.runs.extend(memtable.ingested.lock().iter().rev().cloned());
        }
        contents.runs.extend_from_slice(&contents.version.runs);
        contents.jumped_seq = contents.runs.iter().map(|run| run.summary().jumped_seq).max().unwrap_or(0);
        contents.tombstones = Arc::new(Fragments::new(&tombstones));
        self.contents.swap(Arc::new(contents))
    }
}
