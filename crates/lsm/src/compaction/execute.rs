//! Carries out one step of any plan.

use std::sync::Arc;

use super::board::{Job, Task};
use super::step::Step;
use super::upkeep::Survey;
use super::{Eviction, Merger, Output, Retention};
use crate::SeqNo;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::key;
use crate::run::{Run, RunId};
use crate::table::{Origin, Table};
use crate::tombstones::Fragments;
use crate::version::{Placed, VersionEdit};

/// How many entries a merge takes between reports of its progress.
const ENTRIES_PER_REPORT: u64 = 4096;

impl Engine {
    /// A failure ends the job. Only the step that failed first gives its error, and the rest are cancelled.
    pub(super) fn execute(&self, task: &Task, step: Step<Table>, is_wanted: &dyn Fn() -> bool) -> Result<()> {
        let survey = Survey::new(self, &task.job.tree);
        let outcome = match step.is_move {
            true => self.move_files(task, &survey, step),
            false => self.merge_files(task, &survey, step, is_wanted),
        };
        outcome.map_err(
            |error| if task.job.failure.set(error.clone()).is_ok() { error } else { Error::Cancelled },
        )
    }

    fn move_files(&self, task: &Task, survey: &Survey, step: Step<Table>) -> Result<()> {
        let (Job { tree, plan, .. }, mut edit) = (&*task.job, VersionEdit::default());
        for input @ (run, table) in &step.inputs {
            let is_hidden = survey.is_hidden(table);
            if is_hidden || *run != plan.output {
                edit.removed.push(input.clone());
            }
            if !is_hidden && *run != plan.output {
                let (smallest, upper) = (&table.facts.smallest, key::just_after(&table.facts.largest));
                let jumped_seq = jumped_seq(
                    &task.job,
                    &survey.version.runs,
                    std::slice::from_ref(input),
                    (smallest, &upper),
                );
                edit.added.push((plan.output, table.jumped(jumped_seq)));
            }
        }
        task.wait_for_turn()?;
        let (moved, dropped) = (edit.added.len() as u64, (edit.removed.len() - edit.added.len()) as u64);
        if moved + dropped > 0 {
            self.install(&[(tree, edit)], None)?;
            self.folder.counters.files_moved.add(moved);
            self.folder.counters.files_dropped.add(dropped);
        }
        Ok(())
    }

    fn merge_files(
        &self,
        task: &Task,
        survey: &Survey,
        step: Step<Table>,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.repair_manifest()?;
        let (job @ Job { tree, plan, .. }, version) = (&*task.job, &survey.version);
        // A step may begin far below its files. What lies there must not keep their deletions, or a plan that was made
        // to drop those would be made again for ever.
        let lower = (&*step.lower).max(&step.inputs[0].1.facts.smallest);
        let (counters, bounds) = (&self.folder.counters, (lower, &*step.upper));
        let jumped_seq = jumped_seq(job, &version.runs, &step.inputs, bounds);
        let (earlier, older) =
            version.runs.split_at(version.runs.partition_point(|run| run.id <= plan.output));
        let passed: Vec<Run> = earlier
            .iter()
            .filter(|run| jumped_seq > 0 && has_other_files(run, job, bounds))
            .cloned()
            .collect();
        let tombstones = Fragments::new(&version.tombstones);
        let retention = Retention::new(
            &survey.snapshots,
            &tombstones,
            older,
            version.flushed_seq,
            (lower, Some(bounds.1)),
        )
        .passing(&passed, jumped_seq)
        .evicting(survey.evictable);
        let mut output =
            Output::new(self, tree, retention, tree.recipe(Origin::Merge, job.is_lasting), lower);
        let jumps =
            version.runs.iter().map(|run| run.summary_of(run.overlapping(lower, Some(bounds.1))).jumped_seq);
        let doubted_seq = jumps.fold(if plan.jumps { SeqNo::MAX } else { 0 }, SeqNo::max);
        output.eviction =
            Some(Eviction::new(&self.folder, tree, &survey.snapshots[..survey.evictable], doubted_seq));

        let read = step.inputs.iter().filter(|(_, table)| !survey.is_hidden(table)).cloned().collect();
        let mut merger = Merger::new(read, &step.lower, Some(bounds.1))?;
        let (mut entries, mut unreported_bytes) = (0u64, 0);
        while let Some(entry) = merger.peek() {
            if !is_wanted() || job.failure.get().is_some() {
                return Err(Error::Cancelled);
            }
            output.add(entry.key, entry.tag, entry.value, Some(entry.table))?;
            (entries, unreported_bytes) =
                (entries + 1, unreported_bytes + (entry.key.len() + entry.value.len()) as u64);
            merger.advance()?;
            output.credit_cache(merger.take_cached_bytes());
            if entries % ENTRIES_PER_REPORT == 0 {
                counters.merged_bytes.add(std::mem::take(&mut unreported_bytes));
            }
        }
        counters.merged_bytes.add(unreported_bytes);

        output.eviction.take().map_or(Ok(()), |eviction| eviction.finish(tree))?;
        let mut written = output.finish(merger.stored_bytes)?;
        let mut added: Vec<Placed> = written.tables.drain(..).map(|table| (plan.output, table)).collect();
        for (run, table) in step.inputs.iter().filter(|(_, table)| step.upper <= table.facts.largest) {
            added.push((*run, Arc::new(table.trimmed(&step.upper)?)));
        }
        task.wait_for_turn()?;
        self.install(
            &[(tree, VersionEdit { removed: step.inputs.clone(), added, ..VersionEdit::default() })],
            None,
        )?;
        tree.read_waste.repay(written.plain_input_bytes);
        tree.ledger.enter_writes(plan.output.level, &written.groups);
        counters.compactions.add(1);
        Ok(())
    }
}

/// Whether a run has files within the bounds that the job leaves where they are.
fn has_other_files(run: &Run, job: &Job, (lower, upper): (&[u8], &[u8])) -> bool {
    let files = run.overlapping(lower, Some(upper));
    let taken = |input: &super::plan::Input| {
        let taken = run.touching(&input.smallest, &input.largest);
        taken.start <= files.start && files.end <= taken.end
    };
    let is_input = |id: RunId| job.plan.inputs.iter().any(|input| input.run == id && taken(input));
    !files.is_empty() && run.id != job.plan.output && !is_input(run.id)
}

/// The [`jumped_seq`](crate::facts::Summary::jumped_seq) of what `inputs` become.
fn jumped_seq(job: &Job, runs: &[Run], inputs: &[Placed], bounds: (&[u8], &[u8])) -> SeqNo {
    let of_input = |(run, table): &Placed| match job.plan.jumps && *run != job.plan.output {
        true => table.facts.summary.max_seq,
        false => table.facts.summary.jumped_seq,
    };
    let seq = inputs.iter().map(of_input).max().unwrap_or(0);
    let holds_older = |run: &Run| {
        has_other_files(run, job, bounds)
            && run.summary_of(run.overlapping(bounds.0, Some(bounds.1))).min_seq < seq
    };
    if seq > 0 && runs.iter().take_while(|run| run.id < job.plan.output).any(holds_older) { seq } else { 0 }
}
