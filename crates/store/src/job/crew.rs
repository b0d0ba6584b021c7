//! Shares a job's pieces among threads, and remembers which are done.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use varve_lsm::{Batch, Estimate, Keyspace, SeqNo};
use varve_types::{Error, Result};

use super::workspace::{Kind, Output, decode, encode};
use super::{Job, RowMaker};
use crate::errors;
use crate::index::Index;
use crate::keys::KeyRange;
use crate::signal::Signal;
use crate::store::Store;

/// A crash loses the piece that each thread was at.
const PIECES_PER_THREAD: u64 = 20;
/// Rows of more than this count as several, when pieces are sized.
pub(super) const ROW_BYTES: u64 = 512;
/// A piece pins the files that it reads, and a pause waits for it.
const MOST_PIECE_BYTES: u64 = 1 << 30;
/// How often a wait looks at what it waits for.
pub(super) const POLL: Duration = Duration::from_millis(10);

pub(super) type Makers<'m, 'a> = &'m mut [&'a mut dyn RowMaker];

#[derive(Clone, Copy)]
pub(super) struct Crew<'a> {
    pub store: &'a Store,
    pub job: &'a Job,
    pub signal: &'a Signal,
}

/// One pass over some data.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    /// Tells it from the job's other stages.
    pub id: [u8; 2],
    pub name: &'static str,
    /// Of the whole job.
    pub share: f64,
}

/// Made once, since the marks refer to it. Each group has a piece between any two cuts.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub cuts: Vec<Vec<u8>>,
    pub groups: usize,
}

pub(super) struct Piece<'p> {
    pub number: usize,
    pub group: usize,
    pub lower: &'p [u8],
    pub upper: Option<&'p [u8]>,
    /// It leaves out the pieces that are under way.
    pub rows_before: u64,
}

/// Says that a piece is done.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Mark {
    rows: u64,
    counter: Option<u64>,
}

impl Plan {
    pub fn pieces(&self) -> usize {
        (self.cuts.len() + 1) * self.groups
    }

    pub fn piece(&self, number: usize) -> Piece<'_> {
        let (group, at) = (number / (self.cuts.len() + 1), number % (self.cuts.len() + 1));
        let lower = at.checked_sub(1).map_or(&[][..], |before| &self.cuts[before]);
        Piece { number, group, lower, upper: self.cuts.get(at).map(Vec::as_slice), rows_before: 0 }
    }
}

impl<'p> Piece<'p> {
    pub fn within(&self, whole: KeyRange<'p>) -> KeyRange<'p> {
        KeyRange::new(whole.lower.max(self.lower), whole.upper.min(self.upper.unwrap_or(whole.upper)))
    }
}

impl Crew<'_> {
    pub fn pieces_for(&self, size: Estimate) -> usize {
        let affordable = size.entries.max(size.bytes / ROW_BYTES) / self.store.piece_rows;
        let wanted = PIECES_PER_THREAD * self.store.scheduler().cores as u64;
        affordable.min(wanted).max(size.bytes / MOST_PIECE_BYTES).max(1) as usize
    }

    pub fn output<'k>(&self, keyspace: &'k Keyspace) -> Output<'k> {
        Output::new(keyspace, (self.store.piece_rows * ROW_BYTES / 8) as usize)
    }

    pub fn plan_scan(&self, index: &Index) -> Plan {
        let whole = [index.whole_range()];
        let pieces = self.pieces_for(self.store.estimate(index, &whole));
        Plan { cuts: self.store.split(index, &whole, pieces), groups: 1 }
    }

    /// The plan that the stage was begun with, or else a new one.
    pub fn plan(&self, id: [u8; 2], make: impl FnOnce() -> Result<Plan>) -> Result<Plan> {
        let (workspace, mut batch) = (&self.job.workspace, Batch::new());
        let key = workspace.key(Kind::Plan, &[&id]);
        if let Some(stored) = workspace.get(&key)? {
            return decode(&stored);
        }
        let plan = make()?;
        batch.put(workspace.keyspace.id(), &key, &encode(&plan));
        self.submit(&batch).map(|_| plan)
    }

    /// Does the pieces that are not done, and gives the rows of all. `work` puts what it makes in the batch, and gives its rows.
    pub fn run(
        &self,
        (stage, plan): (Stage, &Plan),
        makers: Makers<'_, '_>,
        work: impl Fn(&mut dyn RowMaker, &Piece<'_>, &mut Batch) -> Result<u64> + Sync,
    ) -> Result<u64> {
        let Job { workspace, gauge, .. } = self.job;
        let mut marks: Vec<Option<Mark>> = vec![None; plan.pieces()];
        workspace.for_each(&workspace.key(Kind::Mark, &[&stage.id]), |number, mark| {
            let slot = marks.get_mut(decode::<usize>(number)?).ok_or_else(errors::malformed_job)?;
            decode(mark).map(|mark| *slot = Some(mark))
        })?;
        let share = stage.share / marks.len() as f64;
        gauge.credit(share * marks.iter().flatten().count() as f64);
        self.enter_stage(stage.name);

        let marks = Mutex::new(marks);
        let do_piece = |maker: &mut dyn RowMaker, number: usize| {
            self.sit_out_pause()?;
            let (mut batch, earlier) = (Batch::new(), marks.lock());
            let rows_before = earlier[..number].iter().flatten().map(|mark| mark.rows).sum();
            let last = earlier[..number].last().and_then(|mark| mark.as_ref()?.counter);
            drop(earlier);
            maker.counter().zip(last).into_iter().for_each(|(counter, last)| *counter = last);
            let rows = work(maker, &Piece { rows_before, ..plan.piece(number) }, &mut batch)?;
            let mark = Mark { rows, counter: maker.counter().copied() };
            let key = workspace.key(Kind::Mark, &[&stage.id, &encode(&number)]);
            batch.put(workspace.keyspace.id(), &key, &encode(&mark));
            self.commit(&batch)?;
            marks.lock()[number] = Some(mark);
            gauge.advance(share);
            Ok(())
        };
        loop {
            let left: Vec<usize> =
                (0..).zip(marks.lock().iter()).filter(|it| it.1.is_none()).map(|it| it.0).collect();
            match self.share_out(&left, makers, do_piece) {
                Ok(()) => return Ok(marks.lock().iter().flatten().map(|mark| mark.rows).sum()),
                Err((_, error)) if left.len().min(makers.len()) == 1 => return Err(error),
                // Those before it are done now, so the error will have its row's true number.
                Err((number, _)) => do_piece(makers[0], number)?,
            }
        }
    }

    /// A failure or a panic stops new pieces from being begun. Of several, it gives that of the first piece.
    pub fn share_out(
        &self,
        pieces: &[usize],
        makers: Makers<'_, '_>,
        work: impl Fn(&mut dyn RowMaker, usize) -> Result<()> + Sync,
    ) -> Result<(), (usize, Error)> {
        let (next, has_failed, failures) =
            (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(Vec::new()));
        let take_pieces = |maker: &mut dyn RowMaker| {
            while !has_failed.load(Relaxed)
                && let Some(&piece) = pieces.get(next.fetch_add(1, Relaxed))
            {
                let outcome = catch_unwind(AssertUnwindSafe(|| work(maker, piece))).unwrap_or_else(|panic| {
                    has_failed.store(true, Relaxed);
                    resume_unwind(panic)
                });
                if let Err(error) = outcome {
                    has_failed.store(true, Relaxed);
                    failures.lock().push((piece, error));
                }
            }
        };
        let (own, others) = makers.split_first_mut().expect("a job has a thread");
        std::thread::scope(|scope| {
            for maker in others.iter_mut().take(pieces.len().saturating_sub(1)) {
                let thread =
                    std::thread::Builder::new().name("ddl".into()).stack_size(varve_types::SQL_STACK_BYTES);
                if let Err(error) = thread.spawn_scoped(scope, || self.signal.assist(|| take_pieces(*maker)))
                {
                    tracing::warn!(
                        "a schema change goes on with fewer threads; for full speed raise the limit on \
                         threads: {error}"
                    );
                }
            }
            take_pieces(*own);
            crate::step_aside();
        });
        failures.into_inner().into_iter().min_by_key(|(piece, _)| *piece).map_or(Ok(()), Err)
    }

    pub fn enter_stage(&self, name: &'static str) {
        self.job.gauge.set_stage(name);
        self.signal.progress().stage(name);
    }

    pub fn sit_out_pause(&self) -> Result<()> {
        while self.signal.check().map(|()| self.job.control.lock().is_paused)? {
            self.job.gauge.forget_pace();
            self.job.delta.release_brake();
            self.signal.sleep(POLL);
        }
        self.job.gauge.begin_work();
        Ok(())
    }

    /// Does not wait. Any later commit that lasts does so with this one.
    pub fn submit(&self, batch: &Batch) -> Result<SeqNo> {
        self.store.db.submit(batch, &[]).map(|commit| commit.seq()).map_err(errors::engine)
    }

    pub fn commit(&self, batch: &Batch) -> Result<()> {
        self.await_published(self.submit(batch)?)
    }

    /// It may be behind commits that are never acknowledged, so the wait can be interrupted.
    pub fn await_published(&self, seq: SeqNo) -> Result<()> {
        while !self.signal.idle(|| self.store.db.wait_published(seq, POLL)).map_err(errors::engine)? {
            self.signal.ensure_not_stopped()?;
        }
        Ok(())
    }
}
