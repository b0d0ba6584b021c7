//! Stored programs last, share their plans, and stay within the memory budget.

use varve_lsm::fs::MemFs;

use crate::harness::{Client, open, open_on};

const DEFINITIONS: [&str; 5] = [
    "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
    "CREATE TABLE log (v INT)",
    "CREATE FUNCTION twice(x INT) RETURNS INT DETERMINISTIC RETURN x * 2",
    "CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (twice(NEW.v))",
    "CREATE PROCEDURE fill(low INT, high INT) COMMENT 'rows' WHILE low <= high DO
       INSERT INTO t VALUES (low, low); SET low = low + 1; END WHILE",
];

fn with_programs(mut client: Client) -> Client {
    DEFINITIONS.iter().for_each(|sql| _ = client.run(sql));
    client
}

#[test]
fn programs_outlast_a_restart_and_dropped_ones_stay_dropped() {
    let fs = MemFs::new();
    let shown = |client: &mut Client| {
        ["SHOW PROCEDURE STATUS", "SHOW FUNCTION STATUS", "SHOW TRIGGERS", "SHOW CREATE TRIGGER note"]
            .map(|sql| client.rows(sql))
    };
    let mut client = with_programs(Client::new(&open_on(&fs).unwrap()));
    client.run("CREATE PROCEDURE twice() DO 1");
    client.run("DROP PROCEDURE TWICE");
    client.run("CREATE DATABASE gone");
    client.run("CREATE PROCEDURE gone.p() DO 1");
    client.run("DROP DATABASE gone");
    let before = shown(&mut client);
    assert!(before.iter().all(|rows| rows.len() == 1), "{before:?}");
    let definition =
        "CREATE DEFINER=`root`@`localhost` TRIGGER `note` AFTER INSERT ON `t` FOR EACH ROW INSERT INTO";
    assert!(before[3][0].contains(definition), "{before:?}");
    drop(client);

    let mut client = Client::new(&open_on(&fs).unwrap());
    assert_eq!(shown(&mut client), before);
    client.run("CALL fill(1, 3)");
    assert_eq!(client.rows("SELECT v FROM log"), ["2", "4", "6"]);
}

#[test]
fn a_body_is_planned_once_for_all_its_runs_and_sessions() {
    let instance = open();
    let (mut first, mut second) = (with_programs(Client::new(&instance)), Client::new(&instance));
    first.run("CALL fill(1, 1)");
    let before = first.rows("SHOW GLOBAL STATUS LIKE 'Varve_plans_built'");
    second.run("CALL fill(2, 50)");
    assert_eq!(first.rows("SHOW GLOBAL STATUS LIKE 'Varve_plans_built'"), before);
    assert_eq!(first.number("SELECT SUM(v) FROM log"), 50 * 51);
}

#[test]
fn variables_and_cursors_draw_on_the_memory_budget() {
    let mut client = with_programs(Client::new(&open()));
    client.run("CALL fill(1, 40)");
    client.run("SET max_sp_recursion_depth = 40");
    client.run(
        "CREATE PROCEDURE hoard() BEGIN DECLARE s LONGTEXT DEFAULT REPEAT('x', 1000000); CALL hoard(); END",
    );
    assert_eq!(client.error("CALL hoard()"), 3170);
    client.run("CREATE PROCEDURE wide() BEGIN DECLARE c CURSOR FOR SELECT REPEAT('x', 300000 + v) FROM t; OPEN c; END");
    assert_eq!(client.error("CALL wide()"), 3170);
    client.run("CALL fill(41, 42)");
}

/// The method of pt-online-schema-change: triggers keep a copy up to date while it is filled.
#[test]
fn a_copy_that_triggers_maintain_ends_equal_to_its_table() {
    let instance = open();
    let mut client = with_programs(Client::new(&instance));
    client.run("CALL fill(1, 100)");
    client.run("CREATE TABLE copy LIKE t");
    let retried = |client: &mut Client, sql: &str| {
        while let Err(error) = client.try_run(sql) {
            assert_eq!(error.code(), 1213, "{sql}: {error}");
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..2 {
            let (mut writer, mut random) = (Client::new(&instance), fastrand::Rng::with_seed(seed));
            scope.spawn(move || {
                for _ in 0..300 {
                    let id = random.u32(1..120);
                    let sql = match random.u8(0..3) {
                        0 => format!("REPLACE INTO t VALUES ({id}, 0)"),
                        1 => format!("UPDATE t SET v = v + 1 WHERE id = {id}"),
                        _ => format!("DELETE FROM t WHERE id = {id}"),
                    };
                    retried(&mut writer, &sql);
                }
            });
        }
        client.run("CREATE TRIGGER d AFTER DELETE ON t FOR EACH ROW DELETE FROM copy WHERE id = OLD.id");
        client
            .run("CREATE TRIGGER u AFTER UPDATE ON t FOR EACH ROW REPLACE INTO copy VALUES (NEW.id, NEW.v)");
        client
            .run("CREATE TRIGGER i AFTER INSERT ON t FOR EACH ROW REPLACE INTO copy VALUES (NEW.id, NEW.v)");
        for tens in 0..12 {
            let chunk = format!("id BETWEEN {tens}0 AND {tens}9");
            retried(&mut client, &format!("INSERT IGNORE INTO copy SELECT * FROM t WHERE {chunk} FOR SHARE"));
        }
    });
    assert_eq!(client.rows("SELECT * FROM copy ORDER BY id"), client.rows("SELECT * FROM t ORDER BY id"));
}
