//! Transactions that outgrow their memory. The limit here is a few rows.

use std::path::Path;
use std::sync::Arc;
use std::thread;

use fastrand::Rng;
use varve_lsm::fs::{Fault, FileSystem, MemFs};
use varve_sql::Instance;

use crate::harness::{Client, open, open_for_queries, open_spilling};

const INTERRUPTED: u16 = 1317;
const DEADLOCK: u16 = 1213;
const DUPLICATE: u16 = 1062;

type Reply = Result<Vec<String>, u16>;

/// Runs `sql`, and calls `if_waiting` if that has to wait for a lock.
fn run_watched(
    client: &mut Client,
    sql: &str,
    observer: &mut Client,
    if_waiting: impl FnOnce(&mut Client, i64),
) -> Reply {
    let id = client.number("SELECT CONNECTION_ID()");
    let is_waiting = |row: &String| row.starts_with(&format!("{id} ")) && row.contains("waiting for a lock");
    thread::scope(|scope| {
        let running = scope.spawn(|| client.try_run(sql));
        while !running.is_finished() {
            if observer.rows("SHOW PROCESSLIST").iter().any(is_waiting) {
                if_waiting(observer, id);
                break;
            }
            thread::sleep(std::time::Duration::from_micros(200));
        }
        let reply = running.join().unwrap().map_err(|error| error.code())?;
        Ok(reply.rows.into_iter().chain([reply.affected_rows.to_string()]).collect())
    })
}

/// A statement that would wait is killed.
fn attempt(client: &mut Client, sql: &str, observer: &mut Client) -> Reply {
    run_watched(client, sql, observer, |observer, id| drop(observer.run(&format!("KILL QUERY {id}"))))
}

fn numbers(count: u32) -> String {
    format!(
        "(WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) SELECT n FROM s) s"
    )
}

/// With the ids 2, 4, … 600.
fn filled(instance: &Arc<Instance>) -> Client {
    let mut client = Client::new(instance);
    client.run("CREATE TABLE t (id INT PRIMARY KEY, k INT, u INT UNIQUE, s TEXT, KEY (k))");
    client.run(&format!(
        "INSERT INTO t SELECT 2 * n, n * 37 % 101, 2 * n, REPEAT('s', n % 50) FROM {}",
        numbers(300)
    ));
    client
}

fn random_statement(rng: &mut Rng) -> String {
    let (from, length, small) = (rng.u16(..640), rng.u16(..120), rng.u8(..9));
    let (index, rows) = match rng.u8(..5) {
        0 => ("k", format!("k BETWEEN {0} AND {0} + {small}", from % 101)),
        1 => ("u", format!("u BETWEEN {from} AND {from} + {length}")),
        2 => ("PRIMARY", format!("id IN ({from}, {from} + 1, {from} + {length})")),
        _ => ("PRIMARY", format!("id BETWEEN {from} AND {from} + {length} * 2")),
    };
    // Estimates follow the shape of the tree, and the index that is read decides what is locked.
    let (t, order) = (format!("t FORCE INDEX ({index})"), ["", "DESC"][rng.usize(..2)]);
    let new_rows =
        format!("SELECT {from} + n * 3, n, {from} + n * 3, 'new' FROM {}", numbers(u32::from(small) * 3 + 1));
    match rng.u8(..24) {
        0 => "COMMIT".into(),
        1 => "ROLLBACK".into(),
        2 | 3 => format!("SAVEPOINT s{}", small % 3),
        4 | 5 => format!("ROLLBACK TO s{}", small % 3),
        6 => format!("RELEASE SAVEPOINT s{}", small % 3),
        7..=9 => format!(
            "UPDATE {t} SET k = (k + {small}) % 101, s = REPEAT('{small}', {length} * {small} * 5) WHERE {rows}"
        ),
        10 => format!("UPDATE {t} SET id = id + {small} WHERE {rows} ORDER BY id {order}"),
        11 => format!("UPDATE IGNORE {t} SET u = u + {small} WHERE {rows}"),
        12 => format!("DELETE t FROM {t} WHERE {rows} AND id % 3 = 0"),
        13 => format!("INSERT INTO t {new_rows}"),
        14 => format!("INSERT IGNORE INTO t {new_rows}"),
        15 => format!("REPLACE INTO t {new_rows}"),
        16 => {
            format!("INSERT IGNORE INTO child SELECT {from} + n, {from} + n * {small} FROM {}", numbers(20))
        }
        17 => format!("UPDATE {} STRAIGHT_JOIN {t} SET k = (k + 1) % 101 WHERE {rows}", numbers(3)),
        18 => format!("SELECT id FROM {t} WHERE {rows} ORDER BY id {order} FOR SHARE"),
        19 => format!("SELECT id FROM {t} WHERE {rows} ORDER BY id {order} FOR UPDATE SKIP LOCKED"),
        20 => "SELECT * FROM child ORDER BY id".into(),
        _ => format!("SELECT id, k, u, MD5(s) FROM {t} WHERE {rows} ORDER BY id {order}"),
    }
}

/// Each event's kind and place.
fn events(client: &mut Client) -> Vec<String> {
    let rows = client.rows("SHOW BINLOG EVENTS").into_iter();
    rows.map(|row| row.split(' ').take(5).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn spilling_changes_no_answer_no_wait_and_no_event() {
    let (mut waits, mut failures) = (0, 0);
    for seed in 0..std::env::var("VARVE_SEEDS").map_or(6, |count| count.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let isolation = ["REPEATABLE READ", "READ COMMITTED"][seed as usize % 2];
        let mut worlds = [open(), open_spilling(&MemFs::new()).unwrap()].map(|instance| {
            let mut observer = filled(&instance);
            observer.run("CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES t (id) ON DELETE CASCADE ON UPDATE CASCADE)");
            let clients = [(); 2].map(|()| {
                let mut client = Client::new(&instance);
                client.run(&format!("SET SESSION TRANSACTION ISOLATION LEVEL {isolation}"));
                client.run("SET autocommit = 0");
                client
            });
            (observer, clients)
        });
        for step in 0..150 {
            let sql = random_statement(&mut rng);
            let who = usize::from(rng.u8(..3) == 0);
            let [held, spilled] =
                worlds.each_mut().map(|(observer, clients)| attempt(&mut clients[who], &sql, observer));
            assert_eq!(held, spilled, "seed {seed}, step {step}: {sql}");
            waits += u32::from(held == Err(INTERRUPTED));
            failures += u32::from(held == Err(DUPLICATE));
        }
        let [held, spilled] = worlds.map(|(mut observer, clients)| {
            clients.into_iter().for_each(|mut client| drop(client.run("COMMIT")));
            observer.check("t");
            observer.check("child");
            (observer.rows("SELECT * FROM t"), observer.rows("SELECT * FROM child"), events(&mut observer))
        });
        assert!(held == spilled, "seed {seed}");
    }
    assert!(waits > 30 && failures > 10, "{waits} waits and {failures} failures");
}

#[test]
fn a_long_scan_blocks_only_what_innodb_would() {
    for (lock, order) in [("UPDATE", ""), ("UPDATE", "DESC"), ("SHARE", "")] {
        let instance = open();
        let (mut holder, mut other, mut observer) =
            (filled(&instance), Client::new(&instance), Client::new(&instance));
        holder.run("BEGIN");
        holder.run(&format!("SELECT * FROM t WHERE id BETWEEN 100 AND 500 ORDER BY id {order} FOR {lock}"));
        for (sql, waits) in [
            ("UPDATE t SET k = 0 WHERE id = 300", true),
            ("DELETE FROM t WHERE u = 300", true),
            ("INSERT INTO t (id) VALUES (301)", true),
            ("SELECT * FROM t WHERE id = 300 FOR SHARE", lock == "UPDATE"),
            ("UPDATE t SET k = 0 WHERE id = 301", false),
            ("SELECT * FROM t WHERE id IN (98, 299, 301, 502) FOR UPDATE", false),
            ("UPDATE t SET k = 0 WHERE id < 100 OR id > 500", false),
            ("INSERT INTO t (id) VALUES (99), (501)", false),
        ] {
            let reply = attempt(&mut other, sql, &mut observer);
            assert_eq!(reply.err(), waits.then_some(INTERRUPTED), "FOR {lock} {order}: {sql}");
        }
        assert_eq!(other.number("SELECT COUNT(*) FROM t FOR UPDATE SKIP LOCKED"), 101);
    }
}

#[test]
fn a_wait_for_a_lock_that_has_no_record_ends_as_any_other() {
    let many = format!("INSERT INTO t (id) SELECT 2 * n + 1 FROM {}", numbers(100));
    for (holding, waiting, ending, expected) in [
        ("UPDATE t SET k = 200", "SELECT k FROM t WHERE id = 400 FOR UPDATE", "COMMIT", Ok("200")),
        ("UPDATE t SET s = '' WHERE k < 50", "SELECT s FROM t WHERE id = 2 FOR SHARE", "ROLLBACK", Ok("s")),
        (&many, "INSERT INTO t (id) VALUES (5)", "COMMIT", Err(DUPLICATE)),
        (&many, "INSERT INTO t (id) VALUES (5)", "ROLLBACK TO start", Ok("1")),
        (&many, "SELECT COUNT(*) FROM t WHERE id < 10 FOR SHARE", "COMMIT", Ok("8")),
        (
            "DELETE FROM t WHERE k IN (3, 5, 7, 9, 11, 13)",
            "INSERT INTO t (id, k) VALUES (1, 3)",
            "COMMIT",
            Ok("1"),
        ),
        (&many, "INSERT INTO t (id) VALUES (5)", "UPDATE mine SET id = 2", Err(DEADLOCK)),
    ] {
        let instance = open_spilling(&MemFs::new()).unwrap();
        let (mut holder, mut other) = (filled(&instance), Client::new(&instance));
        other.run("CREATE TABLE mine SELECT 1 AS id");
        for sql in ["BEGIN", "SELECT * FROM mine FOR UPDATE"] {
            other.run(sql);
        }
        for sql in ["BEGIN", "SAVEPOINT start", holding] {
            holder.run(sql);
        }
        let mut has_waited = false;
        let reply = run_watched(&mut other, waiting, &mut holder, |holder, _| {
            has_waited = true;
            holder.run(ending);
        });
        assert!(has_waited, "{waiting}");
        assert_eq!(
            reply.as_ref().map(|rows| &*rows[0]).map_err(|code| *code),
            expected,
            "{waiting}, then {ending}"
        );
    }
}

#[test]
fn racing_transactions_keep_their_sum() {
    let instance = open_spilling(&MemFs::new()).unwrap();
    let mut client = filled(&instance);
    let sum = client.number("SELECT SUM(k) FROM t");
    thread::scope(|scope| {
        for seed in 0..3 {
            let (mut client, mut rng) = (Client::new(&instance), Rng::with_seed(seed));
            scope.spawn(move || {
                for _ in 0..25 {
                    let (column, from) = (["id", "u"][rng.usize(..2)], 2 * rng.u16(1..200));
                    let moved = (|| {
                        client.try_run("BEGIN")?;
                        let rows = format!("{column} BETWEEN {from} AND {from} + {}", rng.u8(..200));
                        let count =
                            client.try_run(&format!("UPDATE t SET k = k + 1 WHERE {rows}"))?.affected_rows;
                        client.try_run(&format!(
                            "UPDATE t SET k = k - {count} WHERE id = {}",
                            2 * rng.u16(1..300)
                        ))?;
                        client.try_run(if rng.u8(..5) == 0 { "ROLLBACK" } else { "COMMIT" })
                    })();
                    assert!(moved.err().is_none_or(|error| error.code() == DEADLOCK));
                    assert_eq!(client.number("SELECT SUM(k) FROM t"), sum);
                }
            });
        }
    });
    client.check("t");
}

#[test]
fn statements_spill_when_the_memory_for_work_runs_out() {
    let mut client = filled(&open_for_queries(512 << 10));
    client.run("CREATE TABLE child (p INT, FOREIGN KEY (p) REFERENCES t (id) ON DELETE CASCADE)");
    client.run("INSERT INTO child SELECT 2 FROM t a, t b WHERE b.id <= 100");
    assert_eq!(client.run("UPDATE t SET s = REPEAT(id % 10, 9000)").affected_rows, 300);
    assert_eq!(client.run("INSERT INTO t SELECT id + 1, k, NULL, s FROM t").affected_rows, 300);
    assert_eq!(
        client.number("SELECT COUNT(*) FROM t WHERE s = REPEAT((id & ~1) % 10, 9000) FOR UPDATE"),
        600
    );
    assert_eq!(client.run("UPDATE child JOIN t ON id < 4 SET p = 4").affected_rows, 15_000);
    assert_eq!(client.run("DELETE FROM t WHERE id < 300").affected_rows, 298);
    assert_eq!(client.number("SELECT COUNT(*) FROM child"), 0);
    client.check("t");
}

fn file_count(fs: &MemFs) -> usize {
    let names = ["/data/tables", "/data/log"].map(|folder| fs.list(Path::new(folder)).unwrap()).concat();
    names.iter().filter(|name| !name.ends_with(".log")).count()
}

#[test]
fn its_files_go_however_it_fails() {
    let fs = MemFs::new();
    let instance = open_spilling(&fs).unwrap();
    let (mut client, mut observer) = (Client::new(&instance), Client::new(&instance));
    client.run("CREATE TABLE t (id INT PRIMARY KEY, k INT, KEY (k))");
    client.run("OPTIMIZE TABLE t");
    let (before, insert) =
        (file_count(&fs), format!("INSERT INTO t SELECT n % 500, n FROM {}", numbers(500)));

    assert_eq!(client.error(&insert.replace("% 500", "% 499")), DUPLICATE);
    assert_eq!(file_count(&fs), before);

    observer.run("BEGIN");
    observer.run("INSERT INTO t VALUES (0, 0)");
    let reply = run_watched(&mut client, &insert, &mut observer, |observer, id| {
        assert!(file_count(&fs) > before + 2);
        observer.run(&format!("KILL QUERY {id}"));
    });
    assert_eq!((reply, file_count(&fs)), (Err(INTERRUPTED), before));
    observer.run("ROLLBACK");

    client.run("BEGIN");
    client.run(&insert);
    let crashed = fs.kill();
    assert_eq!(Client::new(&open_spilling(&crashed).unwrap()).number("SELECT COUNT(*) FROM t"), 0);
    assert_eq!(file_count(&crashed), before);

    fs.set_fault(Some(Fault::disk_full()));
    assert_eq!(client.error("COMMIT"), 1021);
    fs.set_fault(None);
    assert_eq!((client.number("SELECT COUNT(*) FROM t FOR UPDATE"), file_count(&fs)), (0, before));
}

#[test]
fn a_power_cut_leaves_it_whole_or_undone_in_tables_and_log() {
    let workload = [
        "CREATE TABLE t (id INT PRIMARY KEY, k INT, KEY (k))".to_owned(),
        format!("INSERT INTO t SELECT n, n * 7 % 11 FROM {}", numbers(16)),
        "UPDATE t SET k = k + 1".into(),
        "CREATE TABLE u SELECT * FROM t".into(),
        "DELETE FROM t WHERE k > 2".into(),
    ];
    let picture = |client: &mut Client| {
        let mut picture =
            vec![events(client).iter().filter(|event| event.contains("_rows")).count().to_string()];
        for table in client.rows("SHOW TABLES") {
            client.check(&table);
            picture.extend(
                client.rows(&format!("SELECT * FROM {table} ORDER BY id")).into_iter().chain([table]),
            );
        }
        picture
    };
    let mut client = Client::new(&open());
    let mut pictures = vec![picture(&mut client)];
    for sql in &workload {
        client.run(sql);
        pictures.push(picture(&mut client));
    }
    for calls in 0..2000 {
        let fs = MemFs::new();
        let mut client = Client::new(&open_spilling(&fs).unwrap());
        fs.set_fault(Some(Fault { times: u64::MAX, ..Fault::nth(calls) }));
        let acknowledged = workload.iter().take_while(|sql| client.try_run(sql).is_ok()).count();
        let found = picture(&mut Client::new(&open_spilling(&fs.crash_torn(calls)).unwrap()));
        assert!(
            pictures[acknowledged..].iter().take(2).any(|it| *it == found),
            "cut at call {calls}: {found:?}"
        );
        if acknowledged == workload.len() && fs.failures() == 0 {
            fs.set_fault(None);
            assert!(
                fs.list(Path::new("/data/log")).unwrap().iter().any(|name| name.ends_with(".attachment"))
            );
            return;
        }
    }
    panic!("the workload never ended");
}

#[test]
fn an_old_snapshot_keeps_its_rows_and_shows_their_space() {
    let fs = MemFs::new();
    let instance = open_spilling(&fs).unwrap();
    let (mut client, mut reader) = (filled(&instance), Client::new(&instance));
    let entries = "SELECT SUM(ENTRIES) FROM information_schema.VARVE_TABLES WHERE TABLE_NAME = 't'";
    reader.run("BEGIN");
    let before = reader.rows("SELECT * FROM t");
    fs.advance(std::time::Duration::from_secs(3600));
    for sql in ["UPDATE t SET k = k + 1", "DELETE FROM t WHERE id > 200", "OPTIMIZE TABLE t"] {
        client.run(sql);
    }
    assert_eq!(client.number(entries), 3 * 100);
    assert!(client.status("Varve_snapshot_pinned_bytes") > 0);
    assert!(client.status("Varve_oldest_snapshot_seconds") >= 3600);
    for index in ["PRIMARY", "k", "u"] {
        assert_eq!(
            reader.rows(&format!("SELECT * FROM t FORCE INDEX ({index}) WHERE k >= 0 AND u > 0 ORDER BY id")),
            before
        );
    }
    reader.run("COMMIT");
    assert_eq!(client.status("Varve_snapshots"), 0);
}

const THOUSAND: &str = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)";

#[test]
fn idle_transactions_leave_memory_for_other_statements() {
    let instance = open_for_queries(4 << 20);
    let mut other = Client::new(&instance);
    other.run("CREATE TABLE t (id INT PRIMARY KEY, s LONGTEXT)");
    let begin = |at: usize| {
        let mut client = Client::new(&instance);
        client.run("BEGIN");
        client.run(&format!("INSERT INTO t {THOUSAND} SELECT i + {at}000, REPEAT('x', 600) FROM n"));
        client
    };
    let _idle: Vec<_> = (1..=12).map(begin).collect();
    other.run("INSERT INTO t VALUES (0, REPEAT('x', 200000))");
    assert_eq!(other.number(&format!("{THOUSAND} SELECT COUNT(DISTINCT REPEAT(i, 200)) FROM n")), 1000);
}

#[test]
fn neither_a_time_limit_nor_a_crowd_stops_a_commit() {
    let instance = open_for_queries(1 << 20);
    let mut root = Client::new(&instance);
    root.run("CREATE TABLE t (id INT PRIMARY KEY, s TEXT)");
    root.run("CREATE USER ann");
    root.run("GRANT ALL ON test.* TO ann");
    let mut client = Client::log_in(&instance, "ann").unwrap();
    client.run("USE test");
    root.run("CREATE RESOURCE GROUP brief TYPE = USER MAX_EXECUTION_TIME = 1");
    client.run("BEGIN");
    client.run(&format!(
        "INSERT INTO t {THOUSAND} SELECT a.i * 10 + b.i, REPEAT(a.i, 99) FROM n a, n b WHERE b.i < 10"
    ));
    root.run(&format!("SET RESOURCE GROUP brief FOR {}", client.0.id()));
    varve_sql::allow_waiting(false);
    client.run("COMMIT");
    varve_sql::allow_waiting(true);
    assert_eq!(root.number("SELECT COUNT(*) FROM t"), 9000);
}
