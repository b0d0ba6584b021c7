//! Runs one step's clients, each on a thread, and times every operation.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hdrhistogram::Histogram;
use varve_types::meter::Meter;

use crate::client::Client;
use crate::error::{Error, Result};
use crate::results::Step;

const LATENCY_DIGITS: u8 = 3;
/// A client that meets others so many times in a row is taken to be stuck.
const MOST_CONFLICTS: u32 = 1000;

/// One client.
pub(crate) struct Actor {
    pub client: Client,
    pub rng: Rng,
    /// Among its group, from zero.
    pub number: u64,
    /// Keeps a statement's text between operations.
    pub text: String,
}

/// Gives how many operations it counts as, or nothing if there is no more to do.
pub(crate) type Operation<'a> = &'a (dyn Fn(&mut Actor) -> Result<Option<u64>> + Sync);

/// Clients that do the same, and are reported together.
pub(crate) struct Group<'a> {
    pub name: String,
    pub clients: usize,
    /// If it is given, each client begins an operation so often, and its latency counts from when that was due.
    pub period: Option<Duration>,
    pub operation: Operation<'a>,
}

struct Tally {
    latencies: Histogram<u64>,
    each_second: Vec<u64>,
    conflicts: u64,
    ended: Duration,
}

struct Race<'a> {
    start: Instant,
    /// Without one, clients go on until they have no more to do.
    limit: Option<Duration>,
    meter: &'a Meter,
    has_failed: AtomicBool,
}

impl Tally {
    fn new() -> Self {
        let latencies = Histogram::new(LATENCY_DIGITS).expect("that many digits are allowed");
        Self { latencies, each_second: Vec::new(), conflicts: 0, ended: Duration::ZERO }
    }

    fn count(&mut self, second: usize, operations: u64) {
        self.each_second.resize(self.each_second.len().max(second + 1), 0);
        self.each_second[second] += operations;
    }

    fn record(&mut self, micros: u64, times: u64) {
        self.latencies.record_n(micros, times).expect("the histogram grows");
    }

    fn merged(mut self, other: Self) -> Self {
        self.latencies.add(&other.latencies).expect("the histogram grows");
        other.each_second.iter().enumerate().for_each(|(second, &count)| self.count(second, count));
        Self { conflicts: self.conflicts + other.conflicts, ended: self.ended.max(other.ended), ..self }
    }

    fn into_step(mut self, Group { name, clients, period, .. }: &Group<'_>, limit: Option<Duration>) -> Step {
        // Past its time, fewer and fewer clients were at work.
        let (seconds, operations) =
            (self.ended.max(limit.unwrap_or_default()), self.each_second.iter().sum());
        self.each_second.resize(limit.unwrap_or(seconds).as_secs() as usize, 0);
        Step {
            name: name.clone(),
            clients: *clients,
            is_paced: period.is_some(),
            seconds: seconds.as_secs_f64(),
            operations,
            conflicts: self.conflicts,
            each_second: self.each_second,
            latency_micros: [0.5, 0.99, 1.0].map(|share| self.latencies.value_at_quantile(share)),
            cost: None,
        }
    }
}

impl Race<'_> {
    fn run_client(&self, group: &Group<'_>, actor: &mut Actor) -> Result<Tally> {
        let (mut tally, mut due) = (Tally::new(), self.start.elapsed());
        let is_over = |time: Duration| self.limit.is_some_and(|limit| time >= limit);
        while !is_over(due.max(tally.ended)) && !self.has_failed.load(Relaxed) {
            if self.meter.is_cancelled() {
                return Err(Error::Cancelled);
            }
            if group.period.is_some() {
                std::thread::sleep(due.saturating_sub(self.start.elapsed()));
            }
            let Some(operations) = attempt(group.operation, actor, &mut tally.conflicts)? else { break };
            tally.ended = self.start.elapsed();
            tally.record((tally.ended - due).as_micros() as u64, 1);
            tally.count(tally.ended.as_secs() as usize, operations);
            due = group.period.map_or(tally.ended, |period| due + period);
        }
        // What was due and never began has waited at least until now.
        while let Some(period) =
            group.period.filter(|_| self.limit.is_some() && due < tally.ended && !is_over(due))
        {
            tally.record((tally.ended - due).as_micros() as u64, 1);
            due += period;
        }
        Ok(tally)
    }
}

fn attempt(operation: Operation<'_>, actor: &mut Actor, conflicts: &mut u64) -> Result<Option<u64>> {
    for _ in 1..MOST_CONFLICTS {
        match operation(actor) {
            Err(Error::Conflict(_)) => *conflicts += 1,
            outcome => return outcome,
        }
    }
    operation(actor)
}

/// Gives a result for each group, which has its `actors` in the same place.
pub(crate) fn run(
    groups: &[Group<'_>],
    actors: &mut [Vec<Actor>],
    limit: Option<Duration>,
    meter: &Meter,
) -> Result<Vec<Step>> {
    let race = &Race { start: Instant::now(), limit, meter, has_failed: false.into() };
    let give_up = |_: &Error| race.has_failed.store(true, Relaxed);
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for (at, (group, actors)) in groups.iter().zip(actors).enumerate() {
            for actor in actors {
                let work = move || race.run_client(group, actor).inspect_err(give_up);
                threads.push((
                    at,
                    std::thread::Builder::new()
                        .spawn_scoped(scope, work)
                        .map_err(Error::from)
                        .inspect_err(give_up)?,
                ));
            }
        }
        let mut tallies: Vec<_> = groups.iter().map(|_| Tally::new()).collect();
        for (at, thread) in threads {
            let tally = thread.join().expect("a client does not panic")?;
            tallies[at] = tally.merged(std::mem::replace(&mut tallies[at], Tally::new()));
        }
        Ok(tallies.into_iter().zip(groups).map(|(tally, group)| tally.into_step(group, limit)).collect())
    })
}
