//! What statements have used, summed by account, by resource group and by fingerprint.
//!
//! A statement only leaves a sample in its thread's tray. The thread that fills a tray adds all that it holds to the
//! sums, and a reader empties every tray first.

use std::hash::BuildHasher;
use std::ops::AddAssign;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};
use varve_types::SqlMode;

use super::groups::MAX_GROUPS;
use super::histogram::Histogram;

const TRAY_SAMPLES: usize = 64;

/// The most that a row takes: its text, and a histogram that reaches to hours.
const ROW_BYTES: usize = 4 << 10;

/// A database and a statement's outline, or a user and a host.
pub(crate) struct Label {
    pub key: u64,
    pub parts: [Box<str>; 2],
}

impl Label {
    pub fn new(first: &str, second: impl Into<Box<str>>) -> Arc<Self> {
        let parts = [first.into(), second.into()];
        Arc::new(Self { key: foldhash::quality::FixedState::default().hash_one(&parts), parts })
    }

    pub fn of_statement(sql: &[u8], mode: SqlMode, database: Option<&str>) -> Arc<Self> {
        Self::new(database.unwrap_or_default(), varve_syntax::outline(sql, mode))
    }
}

/// What is read once from the text of a statement that is run many times.
pub(crate) struct Shape {
    pub label: Arc<Label>,
    pub group_hint: Option<String>,
}

impl Shape {
    /// A stored program's statements count as part of the one that runs them.
    pub fn of_fragment() -> Self {
        Self { label: Label::new("", ""), group_hint: None }
    }

    pub fn of(sql: &[u8], mode: SqlMode, database: Option<&str>) -> Self {
        Self {
            label: Label::of_statement(sql, mode, database),
            group_hint: varve_syntax::group_hint(sql, mode),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Amounts {
    pub statements: u64,
    pub errors: u64,
    pub cpu_nanos: u64,
    pub elapsed_nanos: u64,
    pub rows_read: u64,
    pub rows_sent: u64,
    pub rows_changed: u64,
    pub bytes_sent: u64,
}

impl AddAssign<&Self> for Amounts {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.statements += other.statements;
        self.errors += other.errors;
        self.cpu_nanos = self.cpu_nanos.saturating_add(other.cpu_nanos);
        self.elapsed_nanos = self.elapsed_nanos.saturating_add(other.elapsed_nanos);
        self.rows_read += other.rows_read;
        self.rows_sent += other.rows_sent;
        self.rows_changed += other.rows_changed;
        self.bytes_sent += other.bytes_sent;
    }
}

/// Of one statement.
pub(crate) struct Sample {
    pub account: Option<Arc<Label>>,
    /// Absent for text that does not parse.
    pub statement: Option<Arc<Label>>,
    pub group_serial: u64,
    pub amounts: Amounts,
}

pub(crate) struct Summary {
    pub key: u64,
    /// Absent for a group, and for the sum of the rows that have had to make room.
    pub label: Option<Arc<Label>>,
    pub amounts: Amounts,
    pub median_micros: u64,
    pub p99_micros: u64,
}

#[derive(Default)]
struct Row {
    label: Option<Arc<Label>>,
    amounts: Amounts,
    times: Histogram,
    /// On its table's clock.
    last_used: u64,
}

impl Row {
    fn absorb(&mut self, other: &Self) {
        self.amounts += &other.amounts;
        self.times.absorb(&other.times);
    }
}

struct Table {
    rows: HashMap<u64, Row>,
    max_rows: usize,
    evicted: Row,
    /// Counts samples.
    clock: u64,
}

impl Table {
    fn new(max_rows: usize) -> Self {
        Self { rows: HashMap::default(), max_rows, evicted: Row::default(), clock: 0 }
    }

    #[inline]
    fn add(&mut self, key: u64, label: Option<Arc<Label>>, amounts: &Amounts) {
        let row = self.rows.entry(key).or_insert_with(|| Row { label, ..Row::default() });
        self.clock += 1;
        row.last_used = self.clock;
        row.amounts += amounts;
        row.times.count(amounts.elapsed_nanos / 1000);
        if self.rows.len() > self.max_rows {
            self.evict();
        }
    }

    /// The quarter of the rows that have gone unused the longest become one.
    #[cold]
    fn evict(&mut self) {
        let mut uses: Vec<_> = self.rows.values().map(|row| row.last_used).collect();
        let newest = *uses.select_nth_unstable(self.rows.len() / 4).1;
        for (_, row) in self.rows.extract_if(|_, row| row.last_used <= newest) {
            self.evicted.absorb(&row);
        }
    }

    fn add_to(&self, total: &mut Row) {
        self.rows.values().chain([&self.evicted]).for_each(|row| total.absorb(row));
    }

    fn summaries(&self) -> Vec<Summary> {
        let rows = self.rows.iter().chain([(&u64::MAX, &self.evicted)]);
        let summary = |(&key, row): (&u64, &Row)| Summary {
            key,
            label: row.label.clone(),
            amounts: row.amounts,
            median_micros: row.times.percentile(50),
            p99_micros: row.times.percentile(99),
        };
        rows.filter(|(_, row)| row.amounts.statements > 0).map(summary).collect()
    }
}

struct Sums {
    accounts: Table,
    groups: Table,
    statements: Table,
    /// All that the tables held when they were cleared.
    cleared: Row,
}

impl Sums {
    fn new(max_rows: usize) -> Self {
        let [accounts, groups, statements] = [max_rows, 2 * MAX_GROUPS, max_rows].map(Table::new);
        Self { accounts, groups, statements, cleared: Row::default() }
    }

    fn total(&self) -> Row {
        let mut total = Row::default();
        total.absorb(&self.cleared);
        self.groups.add_to(&mut total);
        total
    }

    fn take(&mut self, samples: &mut Vec<Sample>) {
        for Sample { account, statement, group_serial, amounts } in samples.drain(..) {
            self.groups.add(group_serial, None, &amounts);
            account.into_iter().for_each(|it| self.accounts.add(it.key, Some(it), &amounts));
            statement.into_iter().for_each(|it| self.statements.add(it.key, Some(it), &amounts));
        }
    }
}

/// Aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Tray(Mutex<Vec<Sample>>);

/// A tray is locked before the sums.
pub(crate) struct Ledger {
    trays: Box<[Tray]>,
    sums: Mutex<Sums>,
}

impl Ledger {
    pub fn new(capacity_bytes: usize, cores: usize) -> Self {
        let trays = (0..4 * cores).map(|_| Tray::default()).collect();
        Self { trays, sums: Sums::new((capacity_bytes / ROW_BYTES).clamp(100, 10_000)).into() }
    }

    #[inline]
    pub fn record(&self, sample: Sample) {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Ordering::Relaxed));
        let mut tray = self.trays[NUMBER.with(|number| number % self.trays.len())].0.lock();
        tray.push(sample);
        if tray.len() == TRAY_SAMPLES {
            self.sums.lock().take(&mut tray);
        }
    }

    fn settled(&self) -> MutexGuard<'_, Sums> {
        for Tray(tray) in &self.trays {
            let mut tray = tray.lock();
            self.sums.lock().take(&mut tray);
        }
        self.sums.lock()
    }

    pub fn by_account(&self) -> Vec<Summary> {
        self.settled().accounts.summaries()
    }

    /// The keys are the groups' serial numbers.
    pub fn by_group(&self) -> Vec<Summary> {
        self.settled().groups.summaries()
    }

    pub fn by_statement(&self) -> Vec<Summary> {
        self.settled().statements.summaries()
    }

    /// Of every statement since the start.
    pub fn total(&self) -> (Amounts, Histogram) {
        let Row { amounts, times, .. } = self.settled().total();
        (amounts, times)
    }

    pub fn clear(&self) {
        let mut sums = self.settled();
        *sums = Sums { cleared: sums.total(), ..Sums::new(sums.statements.max_rows) };
    }
}
