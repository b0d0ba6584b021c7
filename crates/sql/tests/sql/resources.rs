//! Resource groups' limits and the tables of use. Their syntax and errors are in the scripts.

use std::sync::Arc;
use std::thread::{JoinHandle, sleep, spawn};
use std::time::{Duration, Instant};

use varve_lsm::fs::MemFs;
use varve_sql::{Instance, allow_waiting};

use crate::harness::{Client, open, open_on};

const ENDLESS: &str = "SELECT BENCHMARK(1e15, 1 + 1)";
const QUEUED: &str = "waiting for its resource group";

/// Gives root's session. The account `ann` is in the group `g`.
fn with_group(instance: &Arc<Instance>, options: &str) -> Client {
    let mut root = Client::new(instance);
    root.run(&format!("CREATE RESOURCE GROUP g TYPE USER {options}"));
    root.run("CREATE USER ann RESOURCE GROUP g");
    root.run("GRANT ALL ON test.* TO ann");
    root.run("CREATE TABLE t (id INT PRIMARY KEY, n INT)");
    root.run("INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)");
    root
}

fn ann(instance: &Arc<Instance>) -> Client {
    let mut ann = Client::log_in(instance, "ann").unwrap();
    ann.run("USE test");
    ann
}

fn group_of(client: &mut Client) -> String {
    let sql = "SELECT RESOURCE_GROUP FROM information_schema.VARVE_PROCESSES WHERE ID = CONNECTION_ID()";
    client.rows(sql).concat()
}

/// Returns once the statement has a state like `state`, with its connection's id and what will be its error's number, or zero.
fn start(mut client: Client, sql: &'static str, state: &str, root: &mut Client) -> (u32, JoinHandle<u16>) {
    let (id, deadline) = (client.0.id(), Instant::now() + Duration::from_secs(120));
    let thread = spawn(move || client.try_run(sql).map_or_else(|error| error.code(), |_| 0));
    let look =
        format!("SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = {id} AND STATE LIKE '{state}'");
    while root.rows(&look).is_empty() {
        assert!(Instant::now() < deadline, "{sql} is never {state}");
        sleep(Duration::from_millis(2));
    }
    (id, thread)
}

#[test]
fn excess_statements_queue_and_then_are_refused() {
    let instance = open();
    let root = &mut with_group(&instance, "MAX_STATEMENTS 1 MAX_QUEUED 2 QUEUE_TIMEOUT 0");
    root.run("DO GET_LOCK('gate', 0)");
    let (_, running) = start(ann(&instance), "DO GET_LOCK('gate', 600)", "waiting for a lock", root);
    let (_, patient) = start(ann(&instance), "UPDATE t SET n = 1", QUEUED, root);
    let (id, killed) = start(ann(&instance), "UPDATE t SET n = 2", QUEUED, root);
    let mut late = ann(&instance);
    assert_eq!(late.error("SELECT 1"), 1226);
    late.run("SHOW PROCESSLIST");
    root.run(&format!("KILL QUERY {id}"));
    assert_eq!(killed.join().unwrap(), 1317);
    root.run("ALTER RESOURCE GROUP g QUEUE_TIMEOUT 1");
    assert_eq!(late.error("SELECT 1"), 1226);
    let counts = "SELECT QUEUED, REFUSED FROM information_schema.VARVE_RESOURCE_GROUPS WHERE MAX_STATEMENTS";
    assert_eq!(root.rows(counts), ["1 2"]);
    root.run("DO RELEASE_LOCK('gate')");
    assert_eq!([running, patient].map(|it| it.join().unwrap()), [0, 0]);
    assert_eq!(late.number("SELECT SUM(n) FROM t"), 3);
}

#[test]
fn show_and_set_queue_only_if_they_call_a_function() {
    let instance = open();
    let root = &mut with_group(&instance, "MAX_STATEMENTS 1 QUEUE_TIMEOUT 1");
    root.run("CREATE FUNCTION one() RETURNS INT DETERMINISTIC RETURN 1");
    root.run("GRANT REPLICATION CLIENT ON *.* TO ann");
    root.run("DO GET_LOCK('gate', 0)");
    let (_, running) = start(ann(&instance), "DO GET_LOCK('gate', 600)", "waiting for a lock", root);
    let mut late = ann(&instance);
    for sql in [
        "SHOW TABLES WHERE SLEEP(0) = 0",
        "SHOW TRIGGERS WHERE SLEEP(0) = 0",
        "SET sql_select_limit = test.one()",
    ] {
        assert_eq!(late.error(sql), 1226, "{sql}");
    }
    for sql in [
        "SHOW VARIABLES WHERE Variable_name IN ('port')",
        "SHOW TRIGGERS",
        "SHOW REPLICA STATUS",
        "SET sql_select_limit = 1",
    ] {
        late.run(sql);
    }
    root.run("DO RELEASE_LOCK('gate')");
    assert_eq!(running.join().unwrap(), 0);
}

#[test]
fn those_who_wait_for_a_lock_cannot_keep_its_holder_out() {
    let instance = open();
    let root = &mut with_group(&instance, "MAX_STATEMENTS 1 MAX_QUEUED 1 QUEUE_TIMEOUT 0");
    let mut holder = ann(&instance);
    holder.run("BEGIN");
    holder.run("UPDATE t SET n = 1 WHERE id = 1");
    let (_, waiter) =
        start(ann(&instance), "UPDATE t SET n = n + 1 WHERE id = 1", "waiting for a lock", root);
    holder.run("UPDATE t SET n = 10 WHERE id = 1");
    holder.run("COMMIT");
    assert_eq!((waiter.join().unwrap(), root.number("SELECT SUM(n) FROM t")), (0, 11));
}

#[test]
fn when_threads_run_out_a_statement_fails_instead_of_taking_one() {
    let instance = open();
    let root = &mut with_group(&instance, "");
    root.run("BEGIN");
    root.run("DELETE FROM t WHERE id = 1");
    let mut ann = ann(&instance);
    allow_waiting(false);
    assert_eq!([ann.error("DELETE FROM t"), ann.error(ENDLESS)], [1135, 1135]);
    ann.run("DO 1");
}

#[test]
fn a_group_limits_the_time_of_any_statement_and_a_hint_moves_only_its_own() {
    let instance = open();
    let root = &mut with_group(&instance, "MAX_EXECUTION_TIME 20");
    let mut ann = ann(&instance);
    assert_eq!([ann.error(ENDLESS), ann.error("UPDATE t SET n = 1 + SLEEP(600)")], [3024, 3024]);
    assert_eq!(root.error("DELETE /*+ RESOURCE_GROUP(g) */ FROM t WHERE SLEEP(600) = 0"), 3024);
    let id = root.0.prepare(b"SELECT /*+ RESOURCE_GROUP(g) */ SLEEP(600) FROM t").unwrap().id;
    assert_eq!(root.execute(id, &[]).err().map(|error| error.code()), Some(3024));
    assert_eq!(group_of(root), "USR_default");
    assert_eq!(root.rows("SELECT SUM(n), COUNT(*), SLEEP(0.05) FROM t"), ["0 3 0"]);
}

#[test]
fn the_process_list_says_how_far_a_scan_has_come() {
    let instance = open();
    let root = &mut with_group(&instance, "");
    for doubling in 0..13 {
        root.run(&format!("INSERT INTO t SELECT id + {}, 0 FROM t", 3 << doubling));
    }
    let sql = "SELECT COUNT(*) FROM t WHERE SLEEP(IF(id = 20000, 600, 0)) = 0";
    let (id, scan) = start(ann(&instance), sql, "executing: %\\% of % rows", root);
    let look = "SELECT ROWS_DONE BETWEEN 1 AND 20000, RESOURCE_GROUP FROM information_schema.VARVE_PROCESSES";
    assert_eq!(root.rows(&format!("{look} WHERE ID = {id}")), ["1 g"]);
    root.run(&format!("KILL QUERY {id}"));
    assert_eq!(scan.join().unwrap(), 1317);
}

#[test]
fn a_connection_follows_its_account_and_its_group() {
    let instance = open();
    let root = &mut with_group(&instance, "");
    let ann = &mut ann(&instance);
    let move_ann = format!("SET RESOURCE GROUP h FOR {}", ann.0.id());
    for (change, group) in [
        ("CREATE RESOURCE GROUP h TYPE USER", "g"),
        (&move_ann, "h"),
        ("ALTER RESOURCE GROUP h DISABLE", "h"),
        ("ALTER RESOURCE GROUP h DISABLE FORCE", "g"),
        ("DROP RESOURCE GROUP g FORCE", "USR_default"),
        ("CREATE RESOURCE GROUP G TYPE USER", "G"),
        ("ALTER USER ann RESOURCE GROUP USR_default", "USR_default"),
    ] {
        root.run(change);
        assert_eq!(group_of(ann), group, "{change}");
    }
    assert_eq!(ann.error("ALTER USER CURRENT_USER RESOURCE GROUP g"), 1227);
}

#[test]
fn groups_outlast_a_restart() {
    let (fs, limits) = (MemFs::new(), "SELECT * FROM information_schema.VARVE_RESOURCE_GROUPS");
    let instance = open_on(&fs).unwrap();
    let before = with_group(&instance, "PRIORITY LOW CPU_SHARE 3 QUERY_MEMORY 2M").rows(limits);
    assert_eq!(before[2], "g LOW 3 0 100 30000 2097152 0 0 0");
    instance.close().unwrap();
    drop(instance);
    let instance = open_on(&fs).unwrap();
    assert_eq!(Client::new(&instance).rows(limits), before);
    assert_eq!(group_of(&mut ann(&instance)), "g");
}

#[test]
fn use_is_summed_by_account_group_and_fingerprint() {
    let instance = open();
    let root = &mut with_group(&instance, "");
    let mut ann = ann(&instance);
    root.run("FLUSH USER_RESOURCES");
    for at in 0..100 {
        ann.run(&format!("select n from t where id in (1, {})", 2 + at % 2));
    }
    ann.run("UPDATE t SET n = 1");
    ann.run("DO SLEEP(0.05)");
    assert_eq!([ann.error("SELECT * FROM missing"), ann.error("SET PASSWORD secret")], [1146, 1064]);
    let sums = "SELECT STATEMENTS, ERRORS, ROWS_READ, ROWS_SENT, ROWS_CHANGED FROM information_schema";
    assert_eq!(
        root.rows(&format!("{sums}.VARVE_GROUP_USAGE WHERE RESOURCE_GROUP_NAME = 'g'")),
        ["104 2 203 200 3"]
    );
    assert_eq!(ann.rows(&format!("{sums}.VARVE_ACCOUNT_USAGE")), ["104 2 203 200 3"]);
    let sought = "DB = 'test' AND FINGERPRINT = 'SELECT n FROM t WHERE id IN (?)'";
    assert_eq!(root.rows(&format!("{sums}.VARVE_STATEMENT_USAGE WHERE {sought}")), ["100 0 200 200 0"]);
    let sleeps = "SELECT FINGERPRINT FROM information_schema.VARVE_STATEMENT_USAGE WHERE FINGERPRINT LIKE '%secret%'
        OR FINGERPRINT LIKE 'DO%' AND P50_SECONDS > 0.045 AND CPU_SECONDS BETWEEN 1e-6 AND TOTAL_SECONDS - 0.045";
    assert_eq!(root.rows(sleeps), ["DO SLEEP(?)"]);
    assert_eq!(ann.error("TABLE information_schema.VARVE_STATEMENT_USAGE"), 1227);
}

#[test]
fn endless_kinds_of_statement_take_bounded_room_and_are_all_counted() {
    let root = &mut Client::new(&open());
    root.run("FLUSH USER_RESOURCES");
    for at in 0..500 {
        root.run(&format!("SELECT 1 AS a{at}"));
        root.run("DO 1");
    }
    let sql = "SELECT COUNT(*) <= 101, SUM(STATEMENTS), SUM(FINGERPRINT IS NULL),
        SUM(IF(FINGERPRINT = 'DO ?', STATEMENTS, 0)) FROM information_schema.VARVE_STATEMENT_USAGE";
    assert_eq!(root.rows(sql), ["1 1001 1 500"]);
}
