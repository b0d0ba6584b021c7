//! A run: files with disjoint keys, in order.
//!
//! A run never changes. It is a B-tree whose next version shares every node that an edit does not
//! touch, and each node has the [`Summary`] of its files. So a search, an edit and a picker's question
//! each cost the logarithm of the number of files.

mod cursor;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

pub(crate) use cursor::RunCursor;

use crate::SeqNo;
use crate::facts::{HasFacts, Summary};
use crate::key;
use crate::sketch::Sketch;
use crate::sorted_keys::SortedKeys;
use crate::table::Table;

pub(crate) const LAST_LEVEL: u8 = 6;
pub(crate) const FANOUT: usize = 127;

/// A run's place in its tree. Runs that sort first hold the newer versions of any key, but for
/// [`Summary::jumped_seq`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RunId {
    pub level: u8,
    /// Orders the runs of level 0.
    pub age: Reverse<u64>,
}

impl RunId {
    pub fn level(level: u8) -> Self {
        Self { level, age: Reverse(0) }
    }

    pub fn flushed_at(seq: SeqNo) -> Self {
        Self { level: 0, age: Reverse(2 * seq + 1) }
    }

    pub fn ingested_at(seq: SeqNo) -> Self {
        Self { level: 0, age: Reverse(2 * seq) }
    }
}

/// Never empty.
pub(crate) struct Run<F = Table> {
    pub id: RunId,
    root: Arc<Node<F>>,
    /// The blocks that sampled reads have wanted from it.
    reads: Arc<AtomicU64>,
}

impl<F> Clone for Run<F> {
    fn clone(&self) -> Self {
        Self { id: self.id, root: self.root.clone(), reads: self.reads.clone() }
    }
}

struct Node<F> {
    last_keys: SortedKeys,
    children: Children<F>,
    summary: Summary,
    sketch: OnceLock<Box<Sketch>>,
}

enum Children<F> {
    Files(Box<[Arc<F>]>),
    /// Each with the number of files before it.
    Nodes(Box<[(usize, Arc<Node<F>>)]>),
}

/// A part of a run that a walk meets.
enum Part<'a, F> {
    File(&'a Arc<F>),
    Node(&'a Node<F>),
}

impl<F: HasFacts> Run<F> {
    /// `None` if there are no files.
    pub fn new(id: RunId, files: Vec<Arc<F>>) -> Option<Self> {
        Some(Self { id, root: root_of(leaves(files))?, reads: Arc::default() })
    }

    /// The run without the files that end at `removed`, and with `added`.
    pub fn edited(&self, mut removed: Vec<&[u8]>, mut added: Vec<Arc<F>>) -> Option<Self> {
        removed.sort_unstable();
        added.sort_by(|a, b| a.facts().largest.cmp(&b.facts().largest));
        Some(Self { root: root_of(self.root.edited(&removed, &added))?, ..self.clone() })
    }

    #[inline]
    pub fn summary(&self) -> &Summary {
        &self.root.summary
    }

    /// Before compression, which is what merging costs.
    pub fn bytes(&self) -> u64 {
        let crate::Size { plain_bytes, .. } = self.summary().size;
        plain_bytes
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.root.len()
    }

    pub fn reads(&self) -> u64 {
        self.reads.load(Relaxed)
    }

    pub fn count_reads(&self, blocks: u64) {
        self.reads.fetch_add(blocks, Relaxed);
    }

    #[inline]
    pub fn get(&self, mut position: usize) -> Option<&Arc<F>> {
        let mut node = &*self.root;
        loop {
            match &node.children {
                Children::Files(files) => return files.get(position),
                Children::Nodes(nodes) => {
                    let (before, child) =
                        &nodes[nodes.partition_point(|(before, _)| *before <= position) - 1];
                    (position, node) = (position - before, child);
                }
            }
        }
    }

    /// # Panics
    /// If there is no file there.
    pub fn file(&self, position: usize) -> &Arc<F> {
        self.get(position).expect("the position is in the run")
    }

    /// The first file that ends at or after `key`, and its position.
    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<(usize, &Arc<F>)> {
        let (mut position, mut node) = (0, &*self.root);
        loop {
            let at = node.last_keys.search(key);
            match &node.children {
                Children::Files(files) => return Some((position + at, files.get(at)?)),
                Children::Nodes(nodes) => {
                    let (before, child) = nodes.get(at)?;
                    (position, node) = (position + before, child);
                }
            }
        }
    }

    /// The file whose bounds hold `key`.
    #[inline]
    pub fn file_for(&self, key: &[u8]) -> Option<&F> {
        self.find(key)
            .map(|(_, file)| &**file)
            .filter(|file| key::compare(&file.facts().smallest, key).is_le())
    }

    /// The positions of the files whose bounds meet a range.
    pub fn overlapping(&self, lower: &[u8], upper: Option<&[u8]>) -> Range<usize> {
        let start = self.find(lower).map_or(self.len(), |(position, _)| position);
        start..self.count_below(upper).max(start)
    }

    /// The positions of the files whose bounds meet an inclusive range.
    pub fn touching(&self, smallest: &[u8], largest: &[u8]) -> Range<usize> {
        self.overlapping(smallest, Some(&key::just_after(largest)))
    }

    /// How many files begin below `upper`.
    #[inline]
    pub fn count_below(&self, upper: Option<&[u8]>) -> usize {
        match upper.and_then(|upper| self.find(upper)) {
            Some((position, file)) => position + usize::from(key::is_below(&file.facts().smallest, upper)),
            None => self.len(),
        }
    }

    /// The smallest and the largest key of some files, which must not be none.
    pub fn bounds(&self, positions: Range<usize>) -> (&[u8], &[u8]) {
        (&self.file(positions.start).facts().smallest, &self.file(positions.end - 1).facts().largest)
    }

    pub fn files(&self, positions: Range<usize>) -> impl Iterator<Item = &Arc<F>> + Clone {
        positions.map(|position| self.file(position))
    }

    pub fn all_files(&self) -> impl Iterator<Item = &Arc<F>> + Clone {
        self.files(0..self.len())
    }

    pub fn summary_of(&self, positions: Range<usize>) -> Summary {
        let mut sum = Summary::NONE;
        self.root.cover(positions, &mut |part| {
            sum = sum.plus(match part {
                Part::File(file) => &file.facts().summary,
                Part::Node(node) => &node.summary,
            });
        });
        sum
    }

    /// Adds the keys of some files to `sketch`.
    pub fn sketch_into(&self, positions: Range<usize>, sketch: &mut Sketch) {
        self.root.cover(positions, &mut |part| part.sketch_into(sketch));
    }

    /// The positions, among some, of the files for which `is_wanted` holds. It must also hold for any
    /// sum that includes such a file.
    pub fn matching<'a>(
        &'a self,
        mut positions: Range<usize>,
        is_wanted: impl Fn(&Summary) -> bool + 'a,
    ) -> impl Iterator<Item = usize> + 'a {
        std::iter::from_fn(move || {
            self.root
                .first_matching(positions.clone(), &is_wanted)
                .inspect(|found| positions.start = found + 1)
        })
    }
}

impl<F: HasFacts> Part<'_, F> {
    fn sketch_into(&self, sketch: &mut Sketch) {
        match self {
            Self::File(file) => sketch.merge_packed(&file.facts().sketch),
            Self::Node(node) => sketch.merge(node.sketch.get_or_init(|| {
                let mut union = Box::<Sketch>::default();
                match &node.children {
                    Children::Files(files) => {
                        files.iter().for_each(|it| Part::File(it).sketch_into(&mut union))
                    }
                    Children::Nodes(nodes) => {
                        nodes.iter().for_each(|it| Part::Node(&it.1).sketch_into(&mut union))
                    }
                }
                union
            })),
        }
    }
}

/// `positions` as seen from a child that has `before` files before it.
fn within(positions: &Range<usize>, before: usize, len: usize) -> Range<usize> {
    positions.start.saturating_sub(before)..positions.end.saturating_sub(before).min(len)
}

impl<F: HasFacts> Node<F> {
    fn new(children: Children<F>) -> Arc<Self> {
        let parts: Vec<(&[u8], &[u8], &Summary)> = match &children {
            Children::Files(files) => files
                .iter()
                .map(|it| it.facts())
                .map(|it| (&*it.smallest, &*it.largest, &it.summary))
                .collect(),
            Children::Nodes(nodes) => {
                nodes.iter().map(|(_, it)| (it.smallest(), it.largest(), &it.summary)).collect()
            }
        };
        assert!(parts.windows(2).all(|pair| pair[0].1 < pair[1].0), "the files of a run overlap");
        let last_keys = SortedKeys::new(&parts.iter().map(|part| part.1).collect::<Vec<_>>());
        let summary = parts.iter().fold(Summary::NONE, |sum, part| sum.plus(part.2));
        Arc::new(Self { last_keys, children, summary, sketch: OnceLock::new() })
    }

    #[inline]
    fn len(&self) -> usize {
        self.summary.size.files as usize
    }

    fn smallest(&self) -> &[u8] {
        match &self.children {
            Children::Files(files) => &files[0].facts().smallest,
            Children::Nodes(nodes) => nodes[0].1.smallest(),
        }
    }

    fn largest(&self) -> &[u8] {
        self.last_keys.get(self.last_keys.len() - 1)
    }

    /// The nodes that take this one's place. Both lists are sorted.
    fn edited(&self, mut removed: &[&[u8]], mut added: &[Arc<F>]) -> Vec<Arc<Self>> {
        let nodes = match &self.children {
            Children::Nodes(nodes) => nodes,
            Children::Files(files) => {
                let kept =
                    files.iter().filter(|file| removed.binary_search(&&*file.facts().largest).is_err());
                let kept: Vec<_> = kept.chain(added).cloned().collect();
                assert_eq!(
                    kept.len() + removed.len(),
                    files.len() + added.len(),
                    "an edit removes a stranger"
                );
                return leaves(kept);
            }
        };
        let mut children = Vec::with_capacity(nodes.len() + 1);
        for (at, (_, child)) in nodes.iter().enumerate() {
            let is_its = |key: &[u8]| at + 1 == nodes.len() || key <= self.last_keys.get(at);
            let (its_removed, its_added);
            (its_removed, removed) = removed.split_at(removed.partition_point(|key| is_its(key)));
            (its_added, added) = added.split_at(added.partition_point(|file| is_its(&file.facts().largest)));
            match (its_removed, its_added) {
                ([], []) => children.push(child.clone()),
                _ => children.extend(child.edited(its_removed, its_added)),
            }
        }
        parents(children)
    }

    /// Visits the fewest parts that make up `positions`.
    fn cover<'a>(&'a self, positions: Range<usize>, visit: &mut dyn FnMut(Part<'a, F>)) {
        match &self.children {
            _ if positions.is_empty() => {}
            _ if positions.len() == self.len() => visit(Part::Node(self)),
            Children::Files(files) => files[positions].iter().for_each(|file| visit(Part::File(file))),
            Children::Nodes(nodes) => {
                let first = nodes.partition_point(|(before, _)| *before <= positions.start) - 1;
                for (before, child) in nodes[first..].iter().take_while(|(before, _)| *before < positions.end)
                {
                    child.cover(within(&positions, *before, child.len()), visit);
                }
            }
        }
    }

    fn first_matching(
        &self,
        mut positions: Range<usize>,
        is_wanted: &dyn Fn(&Summary) -> bool,
    ) -> Option<usize> {
        match &self.children {
            _ if positions.is_empty() || !is_wanted(&self.summary) => None,
            Children::Files(files) => positions.find(|&at| is_wanted(&files[at].facts().summary)),
            Children::Nodes(nodes) => nodes.iter().find_map(|(before, child)| {
                Some(before + child.first_matching(within(&positions, *before, child.len()), is_wanted)?)
            }),
        }
    }
}

/// Splits `items` into the fewest equal parts that fit a node.
fn chunks<T>(items: &[T]) -> impl Iterator<Item = &[T]> {
    items.chunks(items.len().div_ceil(items.len().div_ceil(FANOUT).max(1)).max(1))
}

fn leaves<F: HasFacts>(mut files: Vec<Arc<F>>) -> Vec<Arc<Node<F>>> {
    files.sort_by(|a, b| a.facts().largest.cmp(&b.facts().largest));
    chunks(&files).map(|files| Node::new(Children::Files(files.into()))).collect()
}

fn parents<F: HasFacts>(nodes: Vec<Arc<Node<F>>>) -> Vec<Arc<Node<F>>> {
    let counted = |files: &mut usize, node: &Arc<Node<F>>| {
        *files += node.len();
        Some((*files - node.len(), node.clone()))
    };
    chunks(&nodes).map(|nodes| Node::new(Children::Nodes(nodes.iter().scan(0, counted).collect()))).collect()
}

fn root_of<F: HasFacts>(mut nodes: Vec<Arc<Node<F>>>) -> Option<Arc<Node<F>>> {
    while nodes.len() > 1 {
        nodes = parents(nodes);
    }
    let mut root = nodes.pop()?;
    while let Children::Nodes(children) = &root.children
        && let [(_, only)] = &children[..]
    {
        root = only.clone();
    }
    Some(root)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::facts::Facts;

    #[test]
    fn edits_and_searches_agree_with_a_sorted_list() {
        let key = |n: u32| (n * 4).to_be_bytes();
        let file = |n: u32| Arc::new(Facts::imagined(&key(n), &(n * 4 + 2).to_be_bytes(), n.into()));
        let (rng, mut model) = (&mut fastrand::Rng::with_seed(1), (0..20_000).collect::<BTreeSet<u32>>());
        let mut run = Run::new(RunId::level(1), model.iter().map(|n| file(*n)).collect()).unwrap();
        for _ in 0..60 {
            let (start, step) = (rng.u32(..40_000), rng.usize(1..4));
            let (removed, added): (Vec<_>, Vec<_>) =
                (start..start + rng.u32(..3000)).step_by(step).partition(|n| model.contains(n));
            model.extend(&added);
            removed.iter().for_each(|n| _ = model.remove(n));
            let removed: Vec<_> = removed.into_iter().map(file).collect();
            run = run
                .edited(
                    removed.iter().map(|it| &*it.largest).collect(),
                    added.into_iter().map(file).collect(),
                )
                .unwrap();

            let (low, high) = (rng.u32(..20_000), rng.u32(20_000..44_000));
            let positions = run.overlapping(&key(low), Some(&key(high)));
            let expected = || model.range(low..high).map(|n| u64::from(*n));
            assert!(run.files(positions.clone()).map(|it| it.summary.size.plain_bytes).eq(expected()));
            assert_eq!(run.summary_of(positions.clone()).size.plain_bytes, expected().sum::<u64>());
            let large = run.matching(positions, |it| it.size.plain_bytes >= 30_000).count();
            assert_eq!(large, expected().filter(|n| *n >= 30_000).count());
        }
    }
}
