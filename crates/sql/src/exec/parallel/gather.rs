//! Runs pieces on threads of their own, and gives their results in order on the statement's thread.
//!
//! The *front* is the first piece whose results have not all been given. Those of later pieces wait in a buffer of
//! bounded size, and a thread that finds it full waits too, unless the statement is waiting for its very piece.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use parking_lot::{Condvar, Mutex};
use varve_store::{KeyRange, SharedReads, Signal};
use varve_types::{Datum, Diagnostics, Result};

use super::{Collector, Job};
use crate::arena::Arena;
use crate::exec::nested::Nesteds;
use crate::exec::spill::{Share, pack, unpack};
use crate::exec::{ALL, Consumer, Env};
use crate::session::State;

/// Results are handed over when there are this many bytes of them.
const PARCEL_BYTES: usize = 128 << 10;
const BUFFER_BYTES_PER_THREAD: usize = 2 << 20;
/// What a thread is taken to hold in its batches and arenas.
const WORKING_BYTES_PER_THREAD: usize = 512 << 10;

/// Batches of packed rows, end to end.
#[derive(Default)]
struct Parcel {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Parcel {
    fn end_batch(&mut self) {
        if self.ends.last().unwrap_or(&0) < &self.bytes.len() {
            self.ends.push(self.bytes.len());
        }
    }
}

enum Item {
    Rows(Parcel),
    /// The piece's warnings, and how it ended.
    End(Diagnostics, thread::Result<Result<()>>),
}

pub(super) enum Ending {
    Whole,
    /// The consumer wanted no more.
    Unwanted,
    /// Under a LIMIT, a piece met a warning or an error, after it had given so many values.
    GivenUp {
        piece: usize,
        given_values: usize,
    },
}

struct Board {
    /// The results of each piece that has been taken, from the front on.
    queues: VecDeque<VecDeque<Item>>,
    front: usize,
    buffered_bytes: usize,
}

struct Exchange<'e> {
    board: Mutex<Board>,
    front_has_more: Condvar,
    has_room: Condvar,
    buffer_bytes: usize,
    is_abandoned: AtomicBool,
    signal: &'e Signal,
}

pub(super) fn run(
    job: Job<'_>,
    pieces: &[Vec<KeyRange<'_>>],
    mut threads: usize,
    reads: &SharedReads<'_>,
    env: Env<'_, '_>,
    out: Collector<'_>,
) -> Result<Ending> {
    let (mut share, mut buffer_bytes) = (Share::default(), threads * BUFFER_BYTES_PER_THREAD);
    while threads > 1 && !share.allows(buffer_bytes + threads * WORKING_BYTES_PER_THREAD, env.state) {
        if buffer_bytes > threads * PARCEL_BYTES { buffer_bytes /= 2 } else { threads -= 1 }
    }
    let exchange = Exchange {
        board: Board { queues: VecDeque::new(), front: 0, buffered_bytes: 0 }.into(),
        front_has_more: Condvar::new(),
        has_room: Condvar::new(),
        buffer_bytes,
        is_abandoned: false.into(),
        signal: &env.state.connection.signal,
    };
    let Env { params, outer, locks_gaps, .. } = env;
    thread::scope(|scope| {
        // However this ends, the threads must too.
        let (exchange, _abandon) = (&exchange, Abandon(&exchange));
        let mut workers = Vec::new();
        for _ in 0..threads {
            let (state, assisting) =
                (env.state.for_assistant()?, env.nesteds.for_assistants(&exchange.is_abandoned));
            let work = move || {
                let (nesteds, reads) = (Nesteds::of_assistant(assisting), reads.open());
                let env = Env { outer, locks_gaps, ..Env::new(&state, params, &nesteds).reading(&reads) };
                exchange.signal.assist(|| exchange.work(job, pieces, env));
                nesteds.measures
            };
            match thread::Builder::new()
                .name("assistant".into())
                .stack_size(varve_types::SQL_STACK_BYTES)
                .spawn_scoped(scope, work)
            {
                Ok(worker) => workers.push(worker),
                Err(error) if workers.is_empty() => return Err(crate::errors::no_thread(&error)),
                Err(error) => tracing::warn!(
                    "a query goes on with fewer threads than it could use: {error}; if this recurs, raise the limit on threads"
                ),
            }
        }
        let ending = exchange.give(job, pieces.len(), env.state, out);
        exchange.abandon();
        for worker in workers {
            let measures =
                exchange.signal.idle(|| worker.join()).unwrap_or_else(|panic| resume_unwind(panic));
            env.nesteds.merge(measures);
        }
        ending
    })
}

struct Abandon<'a>(&'a Exchange<'a>);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

impl Exchange<'_> {
    fn abandon(&self) {
        let _board = self.board.lock();
        self.is_abandoned.store(true, Relaxed);
        self.has_room.notify_all();
    }

    fn work(&self, job: Job<'_>, pieces: &[Vec<KeyRange<'_>>], env: Env<'_, '_>) {
        while let Some(piece) = self.take_piece(pieces.len()) {
            let mut parcel = Parcel::default();
            let out: Consumer<'_> = &mut |batch: &[Datum<'_>]| {
                if job.wanted != ALL && env.state.diagnostics.count() > 0 {
                    return Ok(false);
                }
                // A batch may borrow one large value for each of its rows.
                for row in batch.chunks_exact(job.stage.map_or(job.parallel.width, |stage| stage.width)) {
                    pack(row, &mut parcel.bytes);
                    if parcel.bytes.len() >= PARCEL_BYTES
                        && !self.deliver(piece, std::mem::take(&mut parcel), None)
                    {
                        return Ok(false);
                    }
                }
                parcel.end_batch();
                Ok(true)
            };
            let mut input =
                |out: Consumer<'_>| job.run_portion(&pieces[piece], false, ALL, env, out).map(drop);
            let ending = catch_unwind(AssertUnwindSafe(|| match job.stage {
                Some(stage) => (stage.run)(&mut input, env, out),
                None => input(out),
            }));
            let (has_failed, warnings) = (!matches!(ending, Ok(Ok(()))), env.state.diagnostics.branch());
            warnings.absorb(&env.state.diagnostics);
            // Earlier pieces are all taken, and later ones will not be wanted.
            if !self.deliver(piece, parcel, Some(Item::End(warnings, ending))) || has_failed {
                return;
            }
        }
    }

    fn take_piece(&self, count: usize) -> Option<usize> {
        let mut board = self.board.lock();
        let piece = board.front + board.queues.len();
        (piece < count && !self.is_abandoned.load(Relaxed)).then(|| {
            board.queues.push_back(VecDeque::new());
            piece
        })
    }

    /// Says whether more is wanted.
    fn deliver(&self, piece: usize, mut parcel: Parcel, end: Option<Item>) -> bool {
        parcel.end_batch();
        let must_wait = |board: &mut Board| {
            let is_awaited = piece == board.front && board.queues[0].is_empty();
            board.buffered_bytes > self.buffer_bytes && !is_awaited && !self.is_abandoned.load(Relaxed)
        };
        let mut board = self.board.lock();
        if must_wait(&mut board) {
            drop(board);
            self.signal.idle(|| self.has_room.wait_while(&mut self.board.lock(), must_wait));
            board = self.board.lock();
        }
        board.buffered_bytes += parcel.bytes.len();
        let place = piece - board.front;
        board.queues[place].extend([Item::Rows(parcel)].into_iter().chain(end));
        if place == 0 {
            self.front_has_more.notify_one();
        }
        !self.is_abandoned.load(Relaxed)
    }

    fn next_item(&self) -> Item {
        let is_dry = |board: &mut Board| board.queues.front().is_none_or(VecDeque::is_empty);
        loop {
            let mut board = self.board.lock();
            if let Some(item) = board.queues.front_mut().and_then(VecDeque::pop_front) {
                match &item {
                    Item::Rows(parcel) => board.buffered_bytes -= parcel.bytes.len(),
                    Item::End(..) => {
                        board.queues.pop_front();
                        board.front += 1;
                    }
                }
                self.has_room.notify_all();
                return item;
            }
            drop(board);
            self.signal.idle(|| self.front_has_more.wait_while(&mut self.board.lock(), is_dry));
        }
    }

    fn give(&self, job: Job<'_>, pieces: usize, state: &State, out: Collector<'_>) -> Result<Ending> {
        let (mut arena, mut piece, mut given_values) = (Arena::new(), 0, 0);
        while piece < pieces {
            match self.next_item() {
                Item::Rows(Parcel { bytes, ends }) => {
                    let mut start = 0;
                    for end in ends {
                        self.signal.check()?;
                        arena.reset();
                        let batch: Vec<_> =
                            unpack(&bytes[std::mem::replace(&mut start, end)..end], &arena).collect();
                        if !out(&batch, job.stage.is_some())? {
                            return Ok(Ending::Unwanted);
                        }
                        given_values += batch.len();
                    }
                }
                Item::End(warnings, result) => {
                    let result = result.unwrap_or_else(|panic| resume_unwind(panic));
                    if job.wanted != ALL && (warnings.count() > 0 || result.is_err()) {
                        return Ok(Ending::GivenUp { piece, given_values });
                    }
                    state.diagnostics.absorb(&warnings);
                    result?;
                    (piece, given_values) = (piece + 1, 0);
                }
            }
        }
        Ok(Ending::Whole)
    }
}
