//! Schema changes on a real server, which is killed as they run.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use rustix::process::Signal;
use varve_wire::{Client, ClientError};

use crate::harness::{Queries, Server, connect, wait_until};

/// The table `t`, with so many thousand rows. Its values of `v` add up to nothing.
pub fn fill(client: &mut Client, thousands: u32) {
    client.run(&format!(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL, s VARCHAR(32));
         INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
         SELECT a.i * 1000 + b.i, 0, CONCAT('row ', b.i, ' of ', a.i) FROM n a, n b WHERE a.i < {thousands}"
    ));
}

/// Gives the error, if it fails.
pub fn start(address: SocketAddr, sql: &str) -> JoinHandle<Option<ClientError>> {
    let (mut client, sql) = (connect(address, "root", Some("test")), sql.to_owned());
    thread::spawn(move || client.query(sql).err())
}

/// Begins a job on `t` that cannot end before the transaction of the client that comes with it does.
///
/// A commit that waits for more replicas than there are keeps the job at its first lock until that transaction is next in line.
pub fn begin_held(server: &Server, sql: &str) -> (JoinHandle<Option<ClientError>>, Client) {
    let (mut operator, mut holder) = (server.client(), server.client());
    holder.run("BEGIN");
    operator.run("SET GLOBAL rpl_semi_sync_source_wait_for_replica_count = 9, GLOBAL rpl_semi_sync_source_enabled = ON");
    let alter = start(server.address, sql);
    wait_until("it is logged", || {
        operator.run("SHOW STATUS LIKE 'Rpl_semi_sync_source_wait_sessions'").ends_with(",1")
    });
    holder.send_query("SELECT 1 FROM t LIMIT 1").unwrap();
    operator.wait_for_statements("waiting for a lock", 1);
    operator.run("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
    holder.response().unwrap();
    (alter, holder)
}

/// A column of SHOW DDL JOBS, for the newest.
pub fn job(client: &mut Client, column: &str) -> String {
    let response = client.query("SHOW DDL JOBS").unwrap();
    let place = response.columns.iter().position(|it| it.name == column).unwrap();
    response.rows.last().map_or(String::new(), |row| row[place].as_datum().to_text())
}

/// Moves amounts between rows while `work` runs, or until the server goes.
pub fn with_transfers<T>(address: SocketAddr, rows: u32, work: impl FnOnce() -> T) -> T {
    struct Ending<'a>(&'a AtomicBool);
    impl Drop for Ending<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let (is_over, mut client) = (AtomicBool::new(false), connect(address, "root", Some("test")));
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut rng = fastrand::Rng::with_seed(address.port().into());
            while !is_over.load(Ordering::Relaxed) {
                let [from, to, amount] = [rows, rows, 99].map(|bound| rng.u32(..bound));
                let change = "s = CONCAT(id, ' has ', v)";
                let transfer = client.query(format!(
                    "BEGIN; UPDATE t SET v = v - {amount}, {change} WHERE id = {from};
                     UPDATE t SET v = v + {amount}, {change} WHERE id = {to}; COMMIT"
                ));
                if let Err(error) = transfer {
                    return assert_eq!(error.code(), None, "{error}");
                }
            }
        });
        let _ending = Ending(&is_over);
        work()
    })
}

#[test]
fn a_job_carries_on_after_each_kill() {
    const ROWS: u32 = 50_000;
    let mut server = Server::with_flags("--memory 64M");
    fill(&mut server.client(), ROWS / 1000);
    let change = "ALTER TABLE t MODIFY id BIGINT, ADD UNIQUE (s), ADD KEY (v)";
    let (alter, _holder) = begin_held(&server, change);
    let percent = |client: &mut Client| job(client, "Percent").parse::<f64>().unwrap();
    let (mut reached, mut has_estimated) = (0.0_f64, false);
    for goal in [10.0, 30.0, 50.0, 70.0, 90.0] {
        let mut client = server.client();
        with_transfers(server.address, ROWS, || {
            // What was done stays done, so the first figure past those that it was credited with is no lower.
            wait_until("it is under way", || {
                job(&mut client, "Seconds_left") != "NULL" || percent(&mut client) >= 99.0 || {
                    job(&mut client, "State").is_empty()
                }
            });
            if job(&mut client, "State").is_empty() {
                server.stop(Signal::KILL);
                return;
            }
            has_estimated |= job(&mut client, "Seconds_left") != "NULL";
            assert!(percent(&mut client) >= reached.min(99.0), "it had reached {reached}");
            wait_until("it has come so far", || percent(&mut client) >= goal);
            reached = percent(&mut client);
            server.stop(Signal::KILL);
        });
        assert_eq!(crate::check::check(&server.data()).0, 0);
        server.start_again();
    }
    assert!(alter.join().unwrap().is_some() && has_estimated);

    let mut client = server.client();
    with_transfers(server.address, ROWS, || {
        wait_until("it ends", || client.run("SHOW CREATE TABLE t").contains("bigint"))
    });
    for index in ["PRIMARY", "s", "v"] {
        let sums = client.run(&format!(
            "SELECT COUNT(*), SUM(v) FROM t FORCE INDEX (`{index}`) WHERE s > '' AND v > -9999"
        ));
        assert_eq!(sums, format!("{ROWS},0"));
    }
    server.stop(Signal::TERM);
    assert_eq!(crate::check::check(&server.data()), (0, "OK: tables 1, indexes 3, problems 0\n".to_owned()));
}
