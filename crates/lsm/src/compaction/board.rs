//! The board of compaction jobs, from which threads take one step at a time.
//!
//! Jobs take turns, so a long one holds up no short one, and idle threads all join a long one. A job
//! *claims* its runs, and only flushes change a tree otherwise. A job that fails or is cancelled just
//! ends: the steps that it installed stay.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Effort;
use super::plan::{Loners, Plan, Shape};
use super::step::Step;
use super::upkeep::Survey;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::run::RunId;
use crate::table::Table;
use crate::tree::Tree;

/// How often a caller who waits for other threads asks whether it still wants the result.
const POLL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Board {
    state: Mutex<State>,
    /// A step has ended.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    /// In the order of their turns.
    jobs: VecDeque<Progress>,
    /// The trees that take no new job, because a caller is waiting to compact them.
    reserved: Vec<Arc<Tree>>,
    picks: usize,
}

pub(super) struct Job {
    pub tree: Arc<Tree>,
    pub plan: Plan,
    pub is_lasting: bool,
    pub failure: OnceLock<Error>,
}

struct Progress {
    job: Arc<Job>,
    /// Where the next step begins, unless there is none.
    next: Option<Box<[u8]>>,
    begun: u64,
    ended: u64,
}

/// A step that a thread has taken. Dropping it lets the next one be installed.
pub(super) struct Task<'a> {
    engine: &'a Engine,
    pub job: Arc<Job>,
    number: u64,
}

impl Task<'_> {
    /// Waits until the job's earlier steps have ended, and fails if one of them did.
    pub fn wait_for_turn(&self) -> Result<()> {
        drop(self.turn());
        self.job.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn turn(&self) -> MutexGuard<'_, State> {
        let Board { state, progress } = &self.engine.board;
        let mut state = state.lock();
        progress.wait_while(&mut state, |state| {
            state.progress_of(&self.job).is_some_and(|it| it.ended < self.number)
        });
        state
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.job.failure.get_or_init(|| Error::Panicked("compaction"));
        }
        let mut state = self.turn();
        state.progress_of(&self.job).into_iter().for_each(|progress| progress.ended += 1);
        state.remove_finished();
        drop(state);
        self.engine.board.progress.notify_all();
    }
}

impl State {
    fn progress_of(&mut self, job: &Arc<Job>) -> Option<&mut Progress> {
        self.jobs.iter_mut().find(|it| Arc::ptr_eq(&it.job, job))
    }

    fn jobs_of<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = &'a Arc<Job>> {
        self.jobs.iter().map(|it| &it.job).filter(|job| job.tree.id == tree.id)
    }

    fn remove_finished(&mut self) {
        self.jobs.retain(|it| it.ended < it.begun || (it.next.is_some() && it.job.failure.get().is_none()));
    }

    fn add(
        &mut self,
        tree: &Arc<Tree>,
        survey: &Survey,
        choose: impl FnOnce(&Shape<Table>) -> Option<Plan>,
    ) -> Option<Arc<Job>> {
        let busy: Vec<RunId> = self.jobs_of(tree).flat_map(|job| &job.plan.claims).copied().collect();
        self.picks += 1;
        let shape = Shape { runs: &survey.version.runs, busy: &busy, turn: self.picks };
        let plan = choose(&shape)?;
        let is_lasting = survey.picker.is_lasting(&plan, &shape);
        let job = Arc::new(Job { tree: tree.clone(), plan, is_lasting, failure: OnceLock::new() });
        self.jobs.push_front(Progress { job: job.clone(), next: Some(Box::default()), begun: 0, ended: 0 });
        Some(job)
    }

    /// The next step of the first job that `is_wanted` and has one.
    fn take<'a>(
        &mut self,
        engine: &'a Engine,
        is_wanted: impl Fn(&Arc<Job>) -> bool,
    ) -> Option<(Task<'a>, Step<Table>)> {
        let begin = |(at, progress): (usize, &mut Progress)| {
            let job = Some(&progress.job).filter(|job| is_wanted(job) && job.failure.get().is_none())?;
            let (lower, survey) = (progress.next.take()?, Survey::new(engine, &job.tree));
            let step_from = |lower: &[u8]| {
                let must_rewrite = |_, table: &Table| survey.must_rewrite(&job.plan, table);
                job.plan.step(&survey.version.runs, lower, engine.options().file_bytes(), must_rewrite)
            };
            let step = step_from(&lower)?;
            // It may remove files. A panic in that must not lose a step that counts as begun.
            drop(survey);
            progress.next =
                job.plan.inputs.iter().any(|input| step.upper <= input.largest).then(|| step.upper.clone());
            progress.begun += 1;
            Some((at, Task { engine, job: job.clone(), number: progress.begun - 1 }, step))
        };
        let taken = self.jobs.iter_mut().enumerate().find_map(begin).map(|(at, task, step)| {
            let progress = self.jobs.remove(at);
            self.jobs.extend(progress);
            (task, step)
        });
        self.remove_finished();
        taken
    }
}

impl Engine {
    /// Carries out one step, of `only` that tree or of any, and says whether there was one.
    pub fn compact_once(&self, only: Option<&Arc<Tree>>, effort: Effort) -> Result<bool> {
        let trees = only.map_or_else(|| self.trees(), |tree| vec![tree.clone()]);
        let mut state = self.board.state.lock();
        self.pipeline.check()?;
        for tree in &trees {
            if !state.reserved.iter().any(|reserved| reserved.id == tree.id) {
                let survey = Survey::new(self, tree);
                state.add(tree, &survey, |shape| survey.choose(shape, effort));
            }
        }
        let taken = state.take(self, |job| only.is_none_or(|tree| tree.id == job.tree.id));
        drop(state);
        let Some((task, step)) = taken else { return Ok(false) };
        // There may be more than this thread can do.
        self.alarms.ring_compactors();
        match self.execute(&task, step, &|| true) {
            // Another's cancellation, or another step's failure, is theirs to report.
            Err(Error::Cancelled) => Ok(true),
            outcome => outcome.map(|()| true),
        }
    }

    /// Works until nothing is due in `tree`, and no other thread is at work on it.
    pub fn settle(&self, tree: &Arc<Tree>) -> Result<()> {
        loop {
            let was_busy = self.board.state.lock().jobs_of(tree).next().is_some();
            if !self.compact_once(Some(tree), Effort::Needed)? {
                let mut state = self.board.state.lock();
                if state.jobs_of(tree).next().is_some() {
                    self.board.progress.wait_for(&mut state, POLL);
                } else if !was_busy {
                    return Ok(());
                }
            }
        }
    }

    /// Takes a range to the oldest run, with the help of any idle compaction threads.
    pub fn compact_range(
        &self,
        tree: &Arc<Tree>,
        lower: &[u8],
        upper: Option<&[u8]>,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<()> {
        let _turn = loop {
            match tree.manual_turn.try_lock_for(POLL) {
                Some(turn) => break turn,
                None if is_wanted() => {}
                None => return Err(Error::Cancelled),
            }
        };
        self.run_alone(tree, (lower, upper), Loners::Filter, is_wanted)?;
        // Only now is it known which values are dead.
        let (version, mut value_files) = (tree.version(), tree.value_files.lock());
        let tables = version.runs.iter().flat_map(|run| run.files(run.overlapping(lower, upper)));
        tables.for_each(|table| value_files.drain_those_of(table));
        let is_draining = value_files.keep_to(tree.options.lock().space_goal(), 0);
        drop((value_files, version));
        if is_draining { self.run_alone(tree, (lower, upper), Loners::Tidy, is_wanted) } else { Ok(()) }
    }

    fn run_alone(
        &self,
        tree: &Arc<Tree>,
        (lower, upper): (&[u8], Option<&[u8]>),
        loners: Loners,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<()> {
        let mut state = self.board.state.lock();
        state.reserved.push(tree.clone());
        state.jobs_of(tree).for_each(|job| _ = job.failure.set(Error::Cancelled));
        state.remove_finished();
        self.board.progress.wait_while(&mut state, |state| state.jobs_of(tree).next().is_some());
        state.reserved.retain(|reserved| reserved.id != tree.id);
        self.pipeline.check()?;
        let survey = Survey::new(self, tree);
        let Some(job) =
            state.add(tree, &survey, |shape| Some(Plan { loners, ..survey.major(shape, lower, upper) }))
        else {
            return Ok(());
        };
        drop(survey);
        self.alarms.ring_compactors();
        while state.progress_of(&job).is_some() {
            if let Some((task, step)) = state.take(self, |other| Arc::ptr_eq(other, &job)) {
                // A failure is the job's, which is read below.
                MutexGuard::unlocked(&mut state, || _ = self.execute(&{ task }, step, is_wanted));
            } else if state.progress_of(&job).is_some() {
                self.board.progress.wait_for(&mut state, POLL);
                if !MutexGuard::unlocked(&mut state, is_wanted) {
                    job.failure.get_or_init(|| Error::Cancelled);
                }
            }
        }
        job.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// After a halt, waits for the steps that are under way.
    pub fn wait_for_compactions(&self) {
        let mut state = self.board.state.lock();
        self.board.progress.wait_while(&mut state, |state| state.jobs.iter().any(|it| it.ended < it.begun));
    }

    /// Whether compaction threads should do more than is needed.
    pub fn effort(&self) -> Effort {
        if self.is_idle.load(Relaxed) { Effort::Idle } else { Effort::Needed }
    }
}
