//! An imagined tree. The pickers and the step cutter are the real ones, and only writing files is imitated.
//!
//! The workload's keys lie evenly along a line. A file is a stretch of the line with a *density*: the share
//! of the keys there that it holds. Different runs hold the writes of different times, so under overwrite
//! they hold a key independently of each other, and under insert they never share one.

use std::ops::Range;
use std::sync::Arc;

use super::Pattern;
use super::rows::Rows;
use crate::compaction::UNTIDY_BACKLOG;
use crate::compaction::pickers::Picker;
use crate::compaction::plan::{Loners, Plan, Shape};
use crate::compaction::step::Step;
use crate::compress::Codec;
use crate::facts::{Facts, HasFacts, Summary};
use crate::key;
use crate::options::{KeyspaceOptions, Options, Strategy};
use crate::run::{Run, RunId};
use crate::sketch::PackedSketch;
use crate::stats::Size;
use crate::version::{self, Placed};

/// The length of the line, which an `f64` counts exactly.
pub(super) const LINE: u64 = 1 << 52;
/// A tiered strategy merges whole runs, so the size of its files changes no cost.
const TIERED_FILES: f64 = 8.0;

pub(super) struct File {
    facts: Facts,
    pub span: Range<u64>,
    density: f64,
}

impl HasFacts for File {
    fn facts(&self) -> &Facts {
        &self.facts
    }
}

/// The first place on the line that is not below `key`.
fn place(key: &[u8]) -> u64 {
    key::head(key) + u64::from(key.len() > 8)
}

pub(super) struct Tree<'a> {
    rows: &'a Rows,
    picker: Picker,
    file_bytes: f64,
    /// How much of the oldest run may wait to be recompressed.
    untidy_bytes: u64,
    new_codec: Codec,
    lasting_codec: Codec,
    /// Every new file gets the sketch of all the live keys. With no job under way, pickers ask only for the
    /// union of the whole tree, and that comes out right.
    sketch: PackedSketch,
    picks: usize,
    flushes: u64,
    pub runs: Vec<Run<File>>,
    /// By flushes and merges.
    pub written_entries: f64,
}

impl<'a> Tree<'a> {
    /// Its flushes and files are `scale` times their real size.
    pub fn new(rows: &'a Rows, options: &Options, keyspace: &KeyspaceOptions, scale: f64) -> Self {
        let picker = Picker::new(options, keyspace);
        let least_file_bytes = match keyspace.strategy {
            Strategy::Leveled => rows.entry_bytes(),
            _ => rows.entry_bytes() * (rows.count / TIERED_FILES).max(1.0),
        };
        Self {
            rows,
            picker: Picker { flush_bytes: (picker.flush_bytes as f64 * scale) as u64, ..picker },
            file_bytes: (options.file_bytes() as f64 * scale).max(least_file_bytes),
            untidy_bytes: UNTIDY_BACKLOG * picker.flush_bytes * picker.width as u64,
            new_codec: Codec::choose(keyspace.compression, false),
            lasting_codec: Codec::choose(keyspace.compression, true),
            sketch: PackedSketch::default(),
            picks: 0,
            flushes: 0,
            runs: Vec::new(),
            written_entries: 0.0,
        }
    }

    pub fn set_live_keys(&mut self, keys: f64) {
        self.sketch = crate::sketch::Sketch::typical(keys).pack();
    }

    /// Puts every key in the last level.
    pub fn fill(&mut self) {
        let run = match self.picker.strategy {
            Strategy::Leveled => RunId::level(crate::run::LAST_LEVEL),
            _ => RunId::flushed_at(0),
        };
        let added = self.write(&[(0..LINE, 1.0)], run, self.lasting_codec);
        self.runs = version::edited(&self.runs, &[], &added);
    }

    /// Adds a run, and compacts until nothing is due.
    pub fn flush(&mut self, span: Range<u64>, density: f64) {
        self.flushes += 1;
        let added = self.write(&[(span, density)], RunId::flushed_at(self.flushes), self.new_codec);
        self.runs = version::edited(&self.runs, &[], &added);
        while let Some((plan, codec)) = self.choose() {
            let (mut lower, is_tidying) = (Box::<[u8]>::default(), plan.loners == Loners::Tidy);
            while let Some(step) = plan.step(&self.runs, &lower, self.file_bytes as u64, |_, _| is_tidying) {
                let added = match step.is_move {
                    true => step.inputs.iter().map(|(_, file)| (plan.output, file.clone())).collect(),
                    false => self.merge(&step, plan.output, codec),
                };
                (self.runs, lower) = (version::edited(&self.runs, &step.inputs, &added), step.upper);
            }
        }
    }

    /// Of the upkeep that all strategies share, these workloads need two parts: the first read has runs joined
    /// if that rewrites nothing, and the oldest run is recompressed.
    fn choose(&mut self) -> Option<(Plan, Codec)> {
        self.picks += 1;
        let shape = Shape { runs: &self.runs, busy: &[], turn: self.picks };
        let costless = || self.picker.pick_spare(&shape).filter(|plan| plan.gain_and_cost(&shape).1 == 0);
        let plan = self.picker.pick(&shape).or_else(costless).or_else(|| {
            let untidy = |files: &Summary| files.bytes_without(self.lasting_codec);
            let oldest = self.runs.last().filter(|run| untidy(run.summary()) > self.untidy_bytes)?;
            let at = oldest.matching(0..oldest.len(), |files| untidy(files) > 0).next()?;
            Some(Plan::tidying(oldest, at..at + 1))
        })?;
        let codec = if self.picker.is_lasting(&plan, &shape) { self.lasting_codec } else { self.new_codec };
        Some((plan, codec))
    }

    /// A step's output, and what is left of the inputs that straddle its end.
    fn merge(&mut self, step: &Step<File>, output: RunId, codec: Codec) -> Vec<Placed<File>> {
        let (lower, upper) = (place(&step.lower), place(&step.upper));
        let files = step.inputs.iter().map(|(_, file)| file);
        let ends = files.clone().flat_map(|file| [file.span.start, file.span.end]);
        let mut ends: Vec<u64> = ends.map(|end| end.clamp(lower, upper)).collect();
        ends.sort_unstable();
        ends.dedup();
        let union = |sum: f64, density: f64| match self.rows.pattern {
            Pattern::Overwrite => sum + density - sum * density,
            _ => sum + density,
        };
        let density_at =
            |at: u64| files.clone().filter(|it| it.span.contains(&at)).map(|it| it.density).fold(0.0, union);
        let pieces: Vec<_> = ends.windows(2).map(|ends| (ends[0]..ends[1], density_at(ends[0]))).collect();

        let mut added = self.write(&pieces, output, codec);
        for (run, file) in step.inputs.iter().filter(|(_, file)| upper < file.span.end) {
            let mut rest = self.file(upper..file.span.end, file.density, file.facts.codec);
            rest.facts.is_trimmed = true;
            added.push((*run, Arc::new(rest)));
        }
        added
    }

    /// Cuts neighbouring stretches, each with its density, into files as a merge would: when one is full, or
    /// is half full where a file of the oldest run ends.
    fn write(&mut self, pieces: &[(Range<u64>, f64)], run: RunId, codec: Codec) -> Vec<Placed<File>> {
        let under = self.runs.last().filter(|oldest| run < oldest.id);
        // A file's weight is its length times its density.
        let full = self.file_bytes / self.rows.entry_bytes() / self.rows.count * LINE as f64;
        let (mut files, mut start, mut weight) = (Vec::new(), pieces[0].0.start, 0.0);
        let last_end = pieces[pieces.len() - 1].0.end;
        for (span, density) in pieces {
            let mut at = span.start;
            while at < span.end {
                let reaching = |wanted: f64| at.saturating_add(((wanted - weight) / density).max(1.0) as u64);
                let below = under.and_then(|run| run.find(&(reaching(full / 2.0) - 1).to_be_bytes()));
                let cut = below.map_or(u64::MAX, |(_, file)| file.span.end).min(reaching(full));
                let end = cut.min(span.end);
                (weight, at) = (weight + (end - at) as f64 * density, end);
                if end == cut || end == last_end {
                    files.push((run, Arc::new(self.file(start..end, weight / (end - start) as f64, codec))));
                    self.written_entries += weight / LINE as f64 * self.rows.count;
                    (start, weight) = (end, 0.0);
                }
            }
        }
        files
    }

    fn file(&self, span: Range<u64>, density: f64, codec: Codec) -> File {
        let entries = density * (span.end - span.start) as f64 / LINE as f64 * self.rows.count;
        let times = |bytes: f64| (entries * bytes).round() as u64;
        let size = Size {
            plain_bytes: times(self.rows.entry_bytes()).max(1),
            entries: times(1.0).max(1),
            value_bytes: times(self.rows.apart_bytes),
            ..Size::NONE
        };
        let facts = Facts {
            smallest: span.start.to_be_bytes().into(),
            largest: (span.end - 1).to_be_bytes().into(),
            summary: Summary { size, ..Summary::NONE }.of_file(codec),
            codec,
            is_trimmed: false,
            sketch: self.sketch.clone(),
        };
        File { facts, span, density }
    }
}
