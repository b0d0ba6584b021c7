//! The iterator: a merge of a view's memtables and runs.
//!
//! Sources are kept sorted by their current key, then newest version first. The first is the
//! *winner*; any others on the same key hold older versions, and step past it. When the winner is a
//! run, one search of its block for the runner-up's key finds the whole *stretch* that it wins, and those
//! rows are then handed out with no comparisons. Where stretches keep being short, the sources go to the [`weave`].

mod weave;

use std::cmp::Ordering;
use std::sync::Arc;

use smallvec::SmallVec;
use weave::{Loom, MAX_LANES, Weave};

use crate::error::{Error, Result};
use crate::key::{self, Tag};
use crate::ledger::Meter;
use crate::memtable::MemtableCursor;
use crate::options::PrefixLen;
use crate::platform::prefetch;
use crate::run::RunCursor;
use crate::table::OwnedBlock;
use crate::tree::Contents;
use crate::{SeqNo, read_waste, tally};

/// How far ahead of the current row a stretch is prefetched.
pub(crate) const LOOKAHEAD_BYTES: usize = 1536;
/// The weave takes over after about so many stretches in a row of fewer than so many rows.
const SHORT_STRETCHES: u32 = 12;
const SHORT_STRETCH_ROWS: usize = 8;

/// The order in which an [`Iter`] yields keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Ascending.
    Forward,
    /// Descending.
    Backward,
}

impl Direction {
    /// Stepping below zero wraps, to a position that is past every end.
    #[inline]
    pub(crate) fn step(self, at: usize, steps: usize) -> usize {
        if self == Self::Forward { at.wrapping_add(steps) } else { at.wrapping_sub(steps) }
    }

    pub(crate) fn first_of(self, len: usize) -> usize {
        if self == Self::Forward { 0 } else { len - 1 }
    }
}

type Bound = SmallVec<[u8; 32]>;

/// What an iterator was asked for.
pub(crate) struct Scan {
    pub lower: Bound,
    upper: Option<Bound>,
    pub direction: Direction,
    pub seq: SeqNo,
    /// Set if every key in the range has the same prefix.
    pub prefix_hash: Option<u64>,
}

impl Scan {
    #[inline]
    pub fn new(
        lower: &[u8],
        upper: Option<&[u8]>,
        direction: Direction,
        seq: SeqNo,
        prefix_len: Option<PrefixLen>,
    ) -> Self {
        let prefix = upper
            .and_then(|upper| lower.get(..prefix_len?(lower)?).filter(|prefix| ends_within(prefix, upper)));
        let (lower, upper) = (Bound::from_slice(lower), upper.map(Bound::from_slice));
        Self { lower, upper, direction, seq, prefix_hash: prefix.map(key::hash) }
    }

    #[inline]
    pub fn upper(&self) -> Option<&[u8]> {
        self.upper.as_deref()
    }

    /// The bound that the scan moves towards.
    #[inline]
    pub fn far_end(&self) -> Option<&[u8]> {
        if self.direction == Direction::Forward { self.upper() } else { Some(&self.lower) }
    }
}

/// Whether every key from one that starts with `prefix` up to `upper` starts with `prefix`.
fn ends_within(prefix: &[u8], upper: &[u8]) -> bool {
    let stem = &prefix[..prefix.iter().rposition(|byte| *byte != 0xff).map_or(0, |last| last + 1)];
    let is_successor = matches!((stem.split_last(), upper.split_last()), (Some((a, x)), Some((b, y))) if x == y && a + 1 == *b);
    is_successor || upper.starts_with(prefix)
}

enum Source {
    Memtable(MemtableCursor),
    /// With the run's position in the contents.
    Run(RunCursor, usize),
}

impl Source {
    #[inline]
    fn key(&self) -> &[u8] {
        match self {
            Self::Memtable(cursor) => cursor.key(),
            Self::Run(cursor, _) => cursor.owned_block().get().key(cursor.position()),
        }
    }

    /// `None` where it is known to be that of a plain value.
    #[inline]
    fn special_tag(&self) -> Option<Tag> {
        match self {
            Self::Memtable(cursor) => Some(cursor.version().0),
            Self::Run(cursor, _) => cursor.owned_block().get().special_tag(cursor.position()),
        }
    }

    #[inline]
    fn tag(&self) -> Tag {
        match self {
            Self::Memtable(cursor) => cursor.version().0,
            Self::Run(cursor, _) => cursor.owned_block().get().tag(cursor.position()),
        }
    }
}

/// A source that is on a key within the bounds.
#[derive(Clone, Copy)]
struct Contender {
    head: u128,
    source: usize,
}

enum State {
    /// The sources are still to be positioned, at this key or else at the start.
    Seek(Option<Bound>),
    /// The winner is on the last row that was or is being handed out.
    Running,
    Failed(Error),
}

/// The keys of a range with their values, in one direction. Made by [`View::iter`](crate::View::iter).
///
/// It holds no lock, so it may be kept for long, but it pins the view's memtables and files.
pub struct Iter {
    /// The stretch: `left` entries of `block`, from `at`.
    block: Option<OwnedBlock>,
    at: usize,
    left: usize,
    stretch_len: usize,
    /// Holds the current row's value, if that is a large one.
    large_value: Option<OwnedBlock>,
    scan: Scan,
    /// The wide head of the scan's far end.
    far_head: u128,
    state: State,
    sources: SmallVec<[Source; 3]>,
    order: SmallVec<[Contender; 6]>,
    short_stretches: u32,
    /// While there is one, it has the sources.
    weave: Option<Box<Weave>>,
    has_range_tombstones: bool,
    /// See [`read_waste`].
    wasted_in_memtables: u64,
    wasted_in_runs: u64,
    meter: Option<Box<Meter>>,
    contents: Arc<Contents>,
}

impl Drop for Iter {
    fn drop(&mut self) {
        self.contents.read_waste.add(self.wasted_in_memtables, self.wasted_in_runs);
        self.end_stretch();
        self.meter.iter().for_each(|meter| self.contents.ledger.enter_reads(meter));
    }
}

impl Iter {
    pub(crate) fn new(
        contents: Arc<Contents>,
        seq: SeqNo,
        lower: &[u8],
        upper: Option<&[u8]>,
        direction: Direction,
    ) -> Self {
        let scan = Scan::new(lower, upper, direction, seq, contents.prefix_len);
        let mut sources = SmallVec::new();
        for memtable in contents.memtables.iter().filter(|memtable| memtable.has_keys()) {
            sources.push(Source::Memtable(MemtableCursor::new(memtable.clone(), seq, direction)));
        }
        for (index, _) in contents.runs.iter().enumerate().filter(|(_, run)| run.summary().min_seq <= seq) {
            sources.push(Source::Run(RunCursor::default(), index));
        }
        Self {
            block: None,
            at: 0,
            left: 0,
            stretch_len: 0,
            large_value: None,
            meter: contents.ledger.meter(lower),
            far_head: scan.far_end().map_or(u128::MAX, key::wide_head),
            scan,
            state: State::Seek(None),
            sources,
            order: SmallVec::new(),
            short_stretches: 0,
            weave: None,
            has_range_tombstones: contents.tombstones.first_in(lower, upper).is_some(),
            wasted_in_memtables: 0,
            wasted_in_runs: 0,
            contents,
        }
    }

    /// The next key and its value. After an error, every later call gives that error.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "the rows borrow from the iterator")]
    pub fn next(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        if self.left == 0 {
            return self.next_from_merge();
        }
        Ok(self.next_from_stretch())
    }

    /// How many of the next rows are at hand, so that [`Self::take_ready`] can lend them at once.
    #[inline]
    #[doc(hidden)]
    pub fn ready(&self) -> usize {
        self.left + self.weave.as_ref().map_or(0, |weave| weave.ready())
    }

    /// Up to `most` of the rows that are [ready](Self::ready). The iterator is then past them.
    #[inline]
    #[doc(hidden)]
    pub fn take_ready(&mut self, most: usize) -> impl Iterator<Item = (&[u8], &[u8])> {
        let (first, count, direction) = (self.at, self.left.min(most), self.scan.direction);
        (self.at, self.left) = (direction.step(first, count), self.left - count);
        let in_block = self.block.iter().flat_map(move |block| {
            (0..count).map(move |step| {
                let (key, value) = block.get().entry(direction.step(first, step));
                prefetch(key.as_ptr(), 128);
                (key, value)
            })
        });
        in_block.chain(self.weave.as_mut().map(|weave| weave.take(most)).into_iter().flatten())
    }

    /// Makes the next row the first at or after `key` going forward, and the last at or before it going
    /// backward. The key may be behind the iterator, and the bounds still hold.
    pub fn seek(&mut self, key: &[u8]) {
        self.end_stretch();
        self.leave_weave();
        if !matches!(self.state, State::Failed(_)) {
            self.state = State::Seek(Some(Bound::from_slice(key)));
        }
    }

    #[inline]
    fn next_from_stretch(&mut self) -> Option<(&[u8], &[u8])> {
        let (key, value) = self.block.as_ref()?.get().entry(self.at);
        let ahead = key.as_ptr().map_addr(|address| self.scan.direction.step(address, LOOKAHEAD_BYTES));
        prefetch(ahead, 1);
        if value.len() > 64 {
            prefetch(ahead.wrapping_add(64), 128);
        }
        self.at = self.scan.direction.step(self.at, 1);
        self.left -= 1;
        Some((key, value))
    }

    #[inline(never)]
    fn next_from_merge(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        if self.ready() == 0
            && let Err(error) = if self.meter.is_some() { self.metered_step() } else { self.step() }
        {
            self.leave_weave();
            self.state = State::Failed(error.clone());
            return Err(error);
        }
        if self.left > 0 {
            return Ok(self.next_from_stretch());
        }
        if let Some(weave) = &mut self.weave {
            return Ok(weave.take(1).next());
        }
        Ok(self.order.first().map(|winner| match (&self.sources[winner.source], &self.large_value) {
            (source, Some(block)) => (source.key(), block.get().entry(0).1),
            (Source::Memtable(cursor), _) => (cursor.key(), cursor.version().1),
            (Source::Run(cursor, _), _) => cursor.owned_block().get().entry(cursor.position()),
        }))
    }

    /// Goes to the next row, which may begin a stretch.
    #[inline(always)]
    fn step(&mut self) -> Result<()> {
        self.large_value = None;
        if let Some(weave) = &self.weave {
            let Some(key) = weave.way_out() else { return self.weave_batch() };
            self.state = State::Seek(Some(Bound::from_slice(key)));
            self.leave_weave();
        }
        self.find_winner()?;
        if self.short_stretches >= SHORT_STRETCHES && self.can_weave() {
            return self.weave_batch();
        }
        self.short_stretches = self.short_stretches.saturating_add(1);
        let Some(winner) = self.order.first().map(|winner| winner.source) else { return Ok(()) };
        let Source::Run(cursor, run) = &self.sources[winner] else { return Ok(()) };
        let (block, at) = (cursor.owned_block().get(), cursor.position());
        if block.special_tag(at).is_some_and(Tag::is_pointer) {
            self.large_value = Some(cursor.table(&self.contents.runs[*run]).large_value(block.entry(at).1)?);
        } else if !self.has_range_tombstones {
            self.start_stretch(winner);
        }
        Ok(())
    }

    /// The weave knows nothing of range tombstones, and tells versions apart only by their sources' order.
    fn can_weave(&self) -> bool {
        !self.has_range_tombstones && self.contents.jumped_seq == 0 && self.order.len() <= MAX_LANES
    }

    /// If the weave is yet to begin, the contenders must be on rows that have not been handed out.
    #[inline(never)]
    fn weave_batch(&mut self) -> Result<()> {
        let Self { scan, contents, meter, wasted_in_memtables, wasted_in_runs, sources, order, .. } = self;
        let loom =
            &mut Loom { scan, contents, meter: meter.as_deref_mut(), wasted_in_memtables, wasted_in_runs };
        let weave = self.weave.get_or_insert_with(|| {
            let order = std::mem::take(order);
            Weave::new(sources.drain(..), |source| order.iter().any(|it| it.source == source), loom)
        });
        weave.next_batch(loom)
    }

    /// The sources must be positioned afresh.
    fn leave_weave(&mut self) {
        self.short_stretches = 0;
        if let Some(weave) = self.weave.take() {
            self.sources.extend(weave.into_sources());
        }
    }

    #[cold]
    fn metered_step(&mut self) -> Result<()> {
        let is_seek = matches!(self.state, State::Seek(_));
        self.end_stretch();
        self.meter.iter_mut().for_each(|meter| meter.resume());
        let outcome = self.step();
        let run = self.winning_run().map(|run| &self.contents.runs[run]);
        match &mut self.meter {
            Some(meter) if is_seek => {
                meter.count(|it| &mut it.seeks, 1);
                meter.lap(|it| &mut it.seeks, None);
            }
            Some(meter) => {
                meter.count(|it| &mut it.nexts, 1);
                meter.lap(|it| &mut it.nexts, run);
            }
            None => {}
        }
        self.stretch_len = self.ready();
        outcome
    }

    fn winning_run(&self) -> Option<usize> {
        if let Source::Run(_, run) = self.sources[self.order.first()?.source] { Some(run) } else { None }
    }

    /// Gives up the rest of the stretch, and counts the rows after its first that were taken.
    #[inline]
    fn end_stretch(&mut self) {
        if self.stretch_len > 0 {
            let rows = (std::mem::take(&mut self.stretch_len) - self.ready() - 1) as u64;
            let run = self.winning_run();
            if let Some(meter) = &mut self.meter {
                meter.count(|it| &mut it.nexts, rows);
                run.into_iter()
                    .for_each(|run| meter.count_in(|it| &mut it.nexts, &self.contents.runs[run], rows));
            }
        }
        self.left = 0;
    }

    /// Leaves the winner on the next live row, or no contenders.
    #[inline]
    fn find_winner(&mut self) -> Result<()> {
        match &mut self.state {
            State::Running if self.order.is_empty() => {}
            State::Running => self.advance(0)?,
            State::Seek(target) => {
                let target = target.take();
                self.state = State::Running;
                self.seek_all(target)?;
            }
            State::Failed(error) => return Err(error.clone()),
        }
        while let Some(&winner) = self.order.first() {
            while self.order.get(1).is_some_and(|rival| self.compare(winner, *rival).is_eq()) {
                self.advance(1)?;
            }
            if self.has_range_tombstones && self.skip_hidden(winner.source)? {
                continue;
            }
            if self.sources[winner.source].special_tag().is_none_or(|tag| !tag.is_delete()) {
                break;
            }
            self.advance(0)?;
        }
        Ok(())
    }

    fn seek_all(&mut self, mut target: Option<Bound>) -> Result<()> {
        self.order.clear();
        if let (Some(key), Direction::Backward) = (&mut target, self.scan.direction) {
            // The least key above the target, as an exclusive bound.
            key.push(0);
        }
        (0..self.sources.len()).try_for_each(|source| self.seek_source(source, target.as_deref()))?;
        let is_in_a_run = |source: &&Source| matches!(source, Source::Run(cursor, _) if cursor.has_block());
        self.wasted_in_runs +=
            read_waste::SEEK * self.sources.iter().filter(is_in_a_run).skip(1).count() as u64;
        Ok(())
    }

    /// Enters a source that is not a contender. `near_end` narrows the scan's range from where it starts.
    fn seek_source(&mut self, source: usize, near_end: Option<&[u8]>) -> Result<()> {
        let scan = &self.scan;
        let (mut lower, mut upper) = (&scan.lower[..], scan.upper());
        match (near_end, scan.direction) {
            (Some(key), Direction::Forward) => lower = lower.max(key),
            (Some(key), Direction::Backward) if key::is_below(key, upper) => upper = Some(key),
            _ => {}
        }
        let found = key::is_below(lower, upper)
            && match &mut self.sources[source] {
                Source::Memtable(cursor) => cursor.seek(lower, upper),
                Source::Run(cursor, run) => {
                    let run = &self.contents.runs[*run];
                    self.meter.iter_mut().for_each(|meter| meter.lap(|it| &mut it.seeks, None));
                    let found = cursor.seek(run, scan, lower, upper)?;
                    self.meter.iter_mut().for_each(|meter| meter.lap(|it| &mut it.seeks, Some(run)));
                    found
                }
            };
        if found && let Some(contender) = self.contender(source) {
            self.order.insert(0, contender);
            self.sink(0);
        }
        Ok(())
    }

    /// Steps the contender at `rank` to its next key.
    #[inline]
    fn advance(&mut self, rank: usize) -> Result<()> {
        let source = self.order[rank].source;
        let found = match &mut self.sources[source] {
            Source::Memtable(cursor) => {
                self.wasted_in_memtables += read_waste::MEMTABLE_STEP;
                cursor.advance(&self.scan.lower, self.scan.upper())
            }
            Source::Run(cursor, run) => {
                let runs = &self.contents.runs;
                if *run + 1 < runs.len()
                    || cursor.owned_block().get().special_tag(cursor.position()).is_some_and(Tag::is_delete)
                {
                    self.wasted_in_runs += read_waste::STEP;
                }
                cursor.advance(&runs[*run], &self.scan)?
            }
        };
        if found && let Some(contender) = self.contender(source) {
            self.order[rank] = contender;
            self.sink(rank);
        } else {
            self.order.remove(rank);
        }
        Ok(())
    }

    /// The source as a contender, unless it has passed the far end.
    #[inline]
    fn contender(&self, source: usize) -> Option<Contender> {
        let key = self.sources[source].key();
        let head = key::wide_head(key);
        tally::comparisons(self.scan.far_end().is_some().into());
        let is_under = head < self.far_head
            || (head == self.far_head
                && self.scan.far_end().is_none_or(|end| key::compare_tails(key, end).is_lt()));
        (is_under == (self.scan.direction == Direction::Forward)).then_some(Contender { head, source })
    }

    /// Moves the contender at `rank` back to its place.
    #[inline]
    fn sink(&mut self, mut rank: usize) {
        let (sinking, sources) = (self.order[rank], &self.sources);
        let seq = |contender: Contender| sources[contender.source].tag().seq();
        let is_in_order = self.contents.jumped_seq == 0;
        let newest_first = |a: Contender, b: Contender| {
            if is_in_order { a.source.cmp(&b.source) } else { seq(b).cmp(&seq(a)) }
        };
        while let Some(&next) = self.order.get(rank + 1)
            && self.compare(next, sinking).then_with(|| newest_first(next, sinking)).is_lt()
        {
            self.order[rank] = next;
            rank += 1;
        }
        self.order[rank] = sinking;
    }

    /// The order of two contenders' keys in the scan's direction.
    #[inline]
    fn compare(&self, a: Contender, b: Contender) -> Ordering {
        tally::comparisons(1);
        let order = a.head.cmp(&b.head);
        let order = order
            .then_with(|| key::compare_tails(self.sources[a.source].key(), self.sources[b.source].key()));
        if self.scan.direction == Direction::Forward { order } else { order.reverse() }
    }

    /// If a range tombstone hides the winner's row, moves the winner on and says so.
    fn skip_hidden(&mut self, winner: usize) -> Result<bool> {
        let Some(fragment) = self.contents.tombstones.over(self.sources[winner].key()) else {
            return Ok(false);
        };
        let deleted_at = fragment.newest_at(self.scan.seq);
        if deleted_at <= self.sources[winner].tag().seq() {
            return Ok(false);
        }
        match self.sources[winner] {
            Source::Run(_, run) if self.contents.runs[run].summary().max_seq < deleted_at => {
                let end =
                    if self.scan.direction == Direction::Forward { &fragment.upper } else { &fragment.lower };
                let end = Bound::from_slice(end);
                self.order.remove(0);
                self.seek_source(winner, Some(&end))?;
            }
            _ => self.advance(0)?,
        }
        Ok(true)
    }

    /// Makes a stretch, if the winner wins more than its current row.
    #[inline]
    fn start_stretch(&mut self, winner: usize) {
        let (winner, rival) = match self.order.get(1) {
            Some(rival) => {
                let [winner, rival] =
                    self.sources.get_disjoint_mut([winner, rival.source]).expect("two sources");
                (winner, Some(rival.key()))
            }
            None => (&mut self.sources[winner], None),
        };
        let Source::Run(cursor, _) = winner else { return };
        self.at = cursor.position();
        let more = cursor.take_stretch(&self.scan, rival.or(self.scan.far_end()), rival.is_some());
        if more == 0 {
            return;
        }
        let block = cursor.owned_block();
        if !self.block.as_ref().is_some_and(|held| Arc::ptr_eq(held.bytes(), block.bytes())) {
            self.block = Some(block.clone());
        }
        self.left = 1 + more;
        if self.left >= SHORT_STRETCH_ROWS {
            self.short_stretches = self.short_stretches.saturating_sub(SHORT_STRETCHES / 3);
        }
    }
}
