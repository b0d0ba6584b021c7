//! The leveled picker.
//!
//! Level 0 has a run for each flush, and every other level has one run. The last level holds most of the data,
//! and the target of each level above is a fixed fraction of the one below. Levels too small to be worth having
//! stay empty, so a small tree is just level 0 and the last.

use super::plan::{Plan, RunShape};
use crate::run::{LAST_LEVEL, RunId};

pub(super) struct Leveled {
    pub level0_runs: usize,
    /// About how much level 0 holds when it is compacted.
    pub level0_bytes: u64,
    pub ratio: u64,
}

impl Leveled {
    /// The compaction that is most needed, if any is.
    pub fn pick(&self, runs: &[RunShape]) -> Option<Plan> {
        if let Some(plan) = free_fall(runs) {
            return Some(plan);
        }
        let level0 = runs.iter().filter(|run| run.id.level == 0).count();
        let score = |run: &RunShape| match run.id.level {
            0 => level0 as f64 / self.level0_runs as f64,
            LAST_LEVEL => 0.0,
            level => run.bytes() as f64 / self.target(runs, level).unwrap_or(1) as f64,
        };
        let (position, score) = runs.iter().map(score).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (score >= 1.0).then(|| self.push_down(runs, position))
    }

    /// A compaction that is not needed, but is the next step towards a single run.
    pub fn pick_spare(&self, runs: &[RunShape]) -> Option<Plan> {
        (runs.first()?.id.level < LAST_LEVEL).then(|| self.push_down(runs, 0))
    }

    /// The size that a level above the last should have, unless it should be empty.
    fn target(&self, runs: &[RunShape], level: u8) -> Option<u64> {
        let last = runs.last().filter(|run| run.id.level == LAST_LEVEL)?.bytes();
        let target = last / self.ratio.max(2).saturating_pow((LAST_LEVEL - level).into());
        (target > self.level0_bytes / 2).then_some(target)
    }

    /// Takes all of level 0, or one file of another level, to the next level that is in use.
    fn push_down(&self, runs: &[RunShape], position: usize) -> Plan {
        let from = &runs[position];
        let is_used =
            |level: &u8| self.target(runs, *level).is_some() || runs.iter().any(|run| run.id.level == *level);
        let output = RunId::level((from.id.level + 1..LAST_LEVEL).find(is_used).unwrap_or(LAST_LEVEL));
        if from.id.level == 0 {
            return Plan::sinking(
                runs,
                output,
                |_, run| if run.id.level == 0 { 0..run.files.len() } else { 0..0 },
            );
        }
        // The file that rewrites the least for each byte that it takes down. Deletions free more than they weigh.
        let below = runs.iter().find(|run| run.id == output);
        let costs = from.files.iter().map(|file| {
            let met = below.map_or(&[][..], |run| &run.files[run.overlapping(file.smallest, file.largest)]);
            met.iter().map(|other| other.bytes).sum::<u64>() as f64
                / (file.bytes as f64 * (1.0 + 8.0 * file.deleted))
        });
        let best = costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(best, _)| best);
        Plan::sinking(runs, output, |at, _| if at == position { best..best + 1 } else { 0..0 })
    }
}

/// Level-0 files with nothing under them, as inserts in key order make, go straight to the last level.
fn free_fall(runs: &[RunShape]) -> Option<Plan> {
    let mut inputs = Vec::new();
    for (position, run) in runs.iter().enumerate().take_while(|(_, run)| run.id.level == 0) {
        for (at, file) in run.files.iter().enumerate() {
            if runs[position + 1..]
                .iter()
                .all(|older| older.overlapping(file.smallest, file.largest).is_empty())
            {
                inputs.push((position, at));
            }
        }
    }
    (!inputs.is_empty()).then_some(Plan { inputs, output: RunId::level(LAST_LEVEL) })
}

#[cfg(test)]
mod tests {
    use super::super::plan::FileShape;
    use super::*;

    /// Runs are written `level: file file`, newest first, and a file is its bounds and its size: `a-c:100`.
    fn parse(tree: &str) -> Vec<RunShape<'_>> {
        let runs = tree.split('|').zip((1..100).rev()).map(|(run, age)| {
            let (level, files) = run.trim().split_once(": ").unwrap();
            let files = files.split(' ').map(|file| FileShape {
                smallest: &file.as_bytes()[..1],
                largest: &file.as_bytes()[2..3],
                bytes: file[4..].parse().unwrap(),
                deleted: 0.0,
            });
            let id = if level == "0" { RunId::flushed_at(age) } else { RunId::level(level.parse().unwrap()) };
            RunShape { id, files: files.collect() }
        });
        runs.collect()
    }

    /// The groups that the picker makes of a tree, and where they go.
    fn pick(tree: &str) -> String {
        let runs = parse(tree);
        let Some(plan) = Leveled { level0_runs: 2, level0_bytes: 100, ratio: 10 }.pick(&runs) else {
            return "nothing".into();
        };
        let name = |&(run, file): &(usize, usize)| {
            let FileShape { smallest, largest, .. } = runs[run].files[file];
            format!("{}-{}", smallest[0] as char, largest[0] as char)
        };
        let groups =
            plan.groups(&runs).into_iter().map(|group| group.iter().map(name).collect::<Vec<_>>().join("+"));
        format!("{} to {}", groups.collect::<Vec<_>>().join(", "), plan.output.level)
    }

    #[test]
    fn level_zero_waits_for_enough_runs() {
        assert_eq!(pick("0: a-z:50 | 6: a-m:200 n-z:200"), "nothing");
        assert_eq!(pick("0: a-c:50 | 0: b-d:50 | 6: a-m:200 n-z:200"), "a-c+b-d+a-m to 6");
    }

    #[test]
    fn files_with_nothing_under_them_are_moved() {
        assert_eq!(pick("0: a-b:50 x-z:50 | 6: a-m:9000"), "x-z to 6");
    }

    #[test]
    fn separate_ranges_are_merged_apart() {
        assert_eq!(pick("0: a-b:9 | 0: y-z:9 | 6: a-c:99 d-w:99 x-z:99"), "a-b+a-c, d-w, y-z+x-z to 6");
    }

    #[test]
    fn levels_appear_as_the_last_grows() {
        assert_eq!(pick("0: a-c:50 | 0: b-d:50 | 6: a-z:1000"), "a-c+b-d to 5");
        assert_eq!(pick("0: a-c:50 | 0: b-d:50 | 6: a-z:10000"), "a-c+b-d to 4");
    }

    #[test]
    fn a_full_level_gives_up_its_cheapest_file() {
        assert_eq!(pick("5: a-f:40 g-h:40 | 6: a-c:400 d-f:400 g-z:400"), "nothing");
        assert_eq!(pick("5: a-f:70 g-h:70 | 6: a-c:400 d-f:400 g-z:400"), "g-h+g-z to 6");
    }

    #[test]
    fn a_level_that_is_no_longer_wanted_drains() {
        assert_eq!(pick("3: a-b:5 | 6: a-z:100"), "a-b+a-z to 6");
    }
}
