//! Schema changes that run beside other work.

mod following;
mod locks;
mod steering;

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use varve_lsm::fs::MemFs;
use varve_sql::Instance;
use varve_types::Result;

use crate::harness::{Answer, Client, open_for_jobs};

const ROWS: i32 = 500;

/// With the table `t`, and its twin `m`, which is never altered.
fn setting() -> (MemFs, Arc<Instance>, Client) {
    let fs = MemFs::new();
    let instance = open_for_jobs(&fs);
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE t (id INT PRIMARY KEY, u INT NOT NULL, k INT, s VARCHAR(20))");
    client.run(&format!(
        "INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})
         SELECT i, i * 7 % {ROWS}, NULLIF(i % 9, 0), CONCAT('Row ', i % 50) FROM n"
    ));
    client.run("CREATE TABLE m (PRIMARY KEY (id), UNIQUE (u)) SELECT * FROM t");
    (fs, instance, client)
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(1));
    }
}

/// A statement on a thread of its own.
struct Running {
    connection: u32,
    signal: Arc<varve_store::Signal>,
    thread: JoinHandle<(Client, Result<Answer>)>,
}

impl Running {
    fn start(mut client: Client, sql: &str) -> Self {
        let (connection, signal, sql) = (client.0.id(), Arc::clone(client.0.signal()), sql.to_owned());
        let thread = thread::spawn(move || {
            let answer = client.try_run(&sql);
            (client, answer)
        });
        Self { connection, signal, thread }
    }

    #[track_caller]
    fn blocked(client: Client, sql: &str) -> Self {
        let running = Self::start(client, sql);
        wait_until(sql, || running.signal.waits_for_lock());
        running
    }

    fn end(self) -> Result<Answer> {
        self.thread.join().unwrap().1
    }

    #[track_caller]
    fn error(self) -> String {
        let error = self.end().map(|_| ()).unwrap_err();
        format!("{}: {}", error.code(), error.message())
    }
}

/// Begins a job on `t` that cannot end before the transaction of the client that comes with it does.
///
/// A commit that waits for a replica keeps the job at its first lock until that transaction is next in line.
fn begin_held(instance: &Arc<Instance>, sql: &str) -> (Running, Client) {
    let [mut operator, alterer, mut holder] = [(); 3].map(|()| Client::new(instance));
    holder.run("BEGIN");
    operator.run("SET GLOBAL rpl_semi_sync_source_enabled = ON");
    let alter = Running::start(alterer, sql);
    wait_until("the job is logged", || instance.store().journal().waiting_commits() > 0);
    let holder = Running::blocked(holder, "SELECT 1 FROM t LIMIT 1");
    operator.run("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
    let (holder, read) = holder.thread.join().unwrap();
    read.unwrap();
    (alter, holder)
}

/// What SHOW DDL JOBS says of the newest.
struct Report {
    id: u32,
    state: &'static str,
    stage: &'static str,
    done: f64,
}

fn report(instance: &Instance) -> Report {
    let job = instance.store().job_reports().pop().unwrap();
    Report { id: job.id, state: job.state, stage: job.stage, done: job.done }
}

#[track_caller]
fn await_stage(instance: &Instance, stage: &str) {
    wait_until(stage, || report(instance).stage == stage);
}

#[track_caller]
fn await_success(instance: &Instance) {
    wait_until("the job ends", || instance.store().jobs().is_empty());
    assert_eq!(instance.store().job_reports().pop().unwrap().error, None);
}

/// Without the last line, which has the counter.
fn definition(client: &mut Client) -> String {
    let shown = client.rows("SHOW CREATE TABLE t").remove(0);
    shown.rsplit_once('\n').unwrap().0.to_owned()
}

/// Nothing is stored under any number but those of the tables' indexes.
#[track_caller]
fn assert_no_leftovers(instance: &Instance) {
    let (catalog, mut stored) = (instance.store().catalog(), Vec::new());
    for keyspace in instance.store().engine().keyspaces().iter().filter(|it| it.name() != "catalog") {
        let mut entries = keyspace.view().iter(&[], None, varve_lsm::Direction::Forward);
        while let Some((key, _)) = entries.next().unwrap() {
            stored.push(key[..5].to_vec());
        }
    }
    stored.dedup();
    stored
        .retain(|prefix| catalog.tables().flat_map(|it| it.indexes()).all(|index| index.prefix() != prefix));
    assert_eq!(stored, [[0; 0]; 0]);
}
