//! What a caught panic leaves behind: no lock and no part of its statement, or else a store that says to restart.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use bumpalo::Bump;
use varve_lsm::Tuning;
use varve_lsm::fs::{Fault, MemFs};
use varve_types::{Collation, Datum, Result, SqlType};

use crate::*;

type Step = fn(&Arc<Store>) -> Result<()>;

/// Each changes what [`picture`] gives. None waits for a lock, so one that is left behind fails it.
const STEPS: [Step; 7] = [
    |store| ddl(store).create_database(DatabaseDef { name: "d".into(), collation: Collation::DEFAULT }),
    create_table,
    |store| insert(store, 0..3),
    |store| insert(store, 3..40),
    add_index,
    |store| {
        let mut ddl = ddl(store);
        let table = ddl.lock_table("d", "t")?.unwrap();
        ddl.truncate(table)
    },
    |store| insert(store, 0..2),
];

/// A dozen rows make a transaction spill.
fn open(fs: &MemFs) -> Arc<Store> {
    let mut options = StoreOptions::new(32 << 20, Durability::Fsync);
    (options.engine.fs, options.engine.tuning) = (Arc::new(fs.clone()), Tuning::tiny());
    (options.transaction_memory_bytes, options.piece_rows) = (4 << 10, 8);
    Store::open("/data".as_ref(), options).unwrap()
}

fn ddl(store: &Store) -> Ddl<'_> {
    Ddl::new(store, Arc::default(), Duration::ZERO, Note::default())
}

fn key(name: &str, position: usize) -> IndexDef {
    IndexDef::plain(name, vec![KeyColumn { position, descending: false, prefix: None }])
}

fn create_table(store: &Arc<Store>) -> Result<()> {
    let def = TableDef {
        columns: (0..)
            .zip(["id", "n"])
            .map(|(id, name)| ColumnDef::new(id, name, SqlType::BIGINT, false))
            .collect(),
        indexes: vec![IndexDef { kind: IndexKind::Primary, ..key("PRIMARY", 0) }],
        ..TableDef::new("d", "t", Collation::DEFAULT)
    };
    let mut ddl = ddl(store);
    let draft = ddl.draft_table(def, 0)?;
    ddl.publish(vec![draft], Vec::new(), None)
}

fn inserting(store: &Arc<Store>, ids: std::ops::Range<i64>) -> Result<Transaction> {
    let mut transaction = Transaction::new(store, Arc::default());
    transaction.timeouts = LockTimeouts { row: Duration::ZERO, metadata: Duration::ZERO };
    let table = Arc::clone(store.catalog().table("d", "t").unwrap());
    assert!(transaction.use_table(&table)?);
    ids.into_iter().try_for_each(|id| transaction.insert(&table, &[Datum::Int(id), Datum::Int(-id)]))?;
    Ok(transaction)
}

fn insert(store: &Arc<Store>, ids: std::ops::Range<i64>) -> Result<()> {
    inserting(store, ids)?.commit()?.map_or(Ok(()), PendingCommit::wait)
}

struct Unchanged;

impl RowMaker for Unchanged {
    fn make<'a>(&'a mut self, row: &'a [Datum<'a>], _: u64, _: &'a Bump) -> Result<&'a [Datum<'a>]> {
        Ok(row)
    }

    fn counter(&mut self) -> Option<&mut u64> {
        None
    }
}

fn add_index(store: &Arc<Store>) -> Result<()> {
    let (mut ddl, makers): (_, &mut [&mut dyn RowMaker]) =
        (ddl(store), &mut [&mut Unchanged, &mut Unchanged]);
    let table = ddl.lock_table("d", "t")?.unwrap();
    let mut def = table.def().clone();
    def.indexes.push(key("n", 1));
    let statement =
        JobStatement { query: Vec::new(), seconds: 0, division_digits: 4, cipher_mode: String::new() };
    let spec = JobSpec { def, rewrite: None, checks_rows: false, needs_stillness: false, statement };
    let job = ddl.begin_job(&table, spec, JobRole::Passing, &Note::default())?;
    ddl.build(makers)?;
    let draft = ddl.draft_built(&table, job.table().def().clone(), None, makers)?;
    ddl.publish(draft.into_iter().collect(), Vec::new(), None)
}

/// How many databases there are, and how many entries each index has.
fn picture(store: &Store) -> Vec<usize> {
    let catalog = store.catalog();
    let entries = |index: &Arc<Index>| {
        let (view, mut count) = (store.view(index.storage).unwrap(), 0);
        view.visit(index.whole_range(), |_, _| {
            count += 1;
            Ok(true)
        })
        .unwrap();
        count
    };
    let indexes = catalog.tables().flat_map(|table| table.indexes());
    [catalog.databases().count()].into_iter().chain(indexes.map(entries)).collect()
}

fn caught<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

#[test]
fn any_one_file_operation_may_panic() {
    let pictures = [&[0][..], &[1], &[1, 0], &[1, 3], &[1, 40], &[1, 40, 40], &[1, 0, 0], &[1, 2, 2]];
    let (mut survived, mut halted) = (0, 0);
    for skip in 0.. {
        let fs = MemFs::new();
        let (store, mut done, mut has_panicked) = (open(&fs), 0, false);
        fs.set_fault(Some(Fault { panics: true, ..Fault::nth(skip) }));
        while let Some(step) = STEPS.get(done) {
            match caught(|| step(&store)) {
                Some(Ok(())) => done += 1,
                Some(Err(error)) => {
                    assert!(
                        error.message().contains("restart, which"),
                        "step {done}, after call {skip}: {error}"
                    );
                    break;
                }
                None => {
                    assert!(
                        !std::mem::replace(&mut has_panicked, true) && fs.failures() == 1,
                        "step {done} is faulty"
                    );
                    // It is tried again unless it had committed.
                    done += usize::from(picture(&store) == pictures[done + 1]);
                }
            }
        }
        assert!(!store.journal().is_logging());
        fs.set_fault(None);
        if fs.failures() == 0 {
            break;
        }
        *if done == STEPS.len() { &mut survived } else { &mut halted } += 1;
        assert_eq!(picture(&store), pictures[done], "after call {skip}");
        let found = picture(&open(&fs.crash_torn(skip)));
        assert!(pictures[done..].iter().take(2).any(|it| *it == found), "after call {skip}: {found:?}");
    }
    assert!(survived > 10 && halted > 10, "{survived} survived and {halted} halted");
}

struct FaultyPool;

impl WaitObserver for FaultyPool {
    fn begin_wait(&self) {
        panic!("a faulty pool");
    }

    fn end_wait(&self) {}
}

#[test]
fn a_waiter_that_panics_leaves_the_queue() {
    let store = open(&MemFs::new());
    STEPS[..2].iter().for_each(|step| step(&store).unwrap());
    store.set_wait_observer(Arc::new(FaultyPool));
    let holder = inserting(&store, 0..1).unwrap();
    assert!(caught(|| insert(&store, 0..1)).is_none());
    drop(holder);
    insert(&store, 0..1).unwrap();
    assert_eq!(picture(&store), [1, 1]);
}

#[test]
fn a_chore_outlives_a_panic() {
    let (chore, (tell, told), mut is_first) = (Chore::default(), mpsc::channel(), true);
    let work = move || {
        assert!(!std::mem::take(&mut is_first), "a faulty chore");
        tell.send(()).map_err(errors::damaged)
    };
    chore.start("testing", Duration::from_millis(1), work).unwrap();
    assert!(told.recv().is_ok());
}
