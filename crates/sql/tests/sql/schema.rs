//! What changes to a schema cost and leave behind, and the store's part in upserts and statistics.

use std::thread;

use varve_lsm::fs::MemFs;

use crate::harness::{Client, open, open_on};

fn fill(client: &mut Client, rows: u32) {
    client.run("CREATE TABLE t (id INT PRIMARY KEY, few INT, many INT, s VARCHAR(9))");
    for from in (0..rows).step_by(500) {
        let row = |id: u32| format!("({id}, {}, {}, 'S{id}')", id % 4, id / 5);
        client.run(&format!(
            "INSERT INTO t VALUES {}",
            (from..from + 500).map(row).collect::<Vec<_>>().join(",")
        ));
    }
}

fn logged_bytes(client: &mut Client) -> u64 {
    let row = client.rows("SHOW STATUS LIKE 'Varve_log_written_bytes'").remove(0);
    row.split_once(' ').unwrap().1.parse().unwrap()
}

#[test]
fn instant_changes_write_no_rows_and_survive_a_restart() {
    let fs = MemFs::new();
    let mut client = Client::new(&open_on(&fs).unwrap());
    fill(&mut client, 2000);
    let before = logged_bytes(&mut client);
    client.run("ALTER TABLE t ADD n INT DEFAULT 7 FIRST, DROP few, RENAME COLUMN many TO m");
    assert!(logged_bytes(&mut client) - before < 8000);
    client.run("UPDATE t SET n = 8 WHERE id = 11");
    let mut client = Client::new(&open_on(&fs.crash()).unwrap());
    assert_eq!(client.rows("SELECT * FROM t WHERE id IN (10, 11)"), ["7 10 2 S10", "8 11 2 S11"]);
}

#[test]
fn a_table_outlives_its_supply_of_layouts() {
    let mut client = Client::new(&open());
    client.run("CREATE TABLE t (id INT PRIMARY KEY, s CHAR(1), KEY (s))");
    for id in 0..140 {
        client.run(&format!("INSERT INTO t VALUES ({id}, 'x')"));
        client.run(&format!("ALTER TABLE t ADD n INT DEFAULT {id} FIRST"));
        assert_eq!(client.number("SELECT SUM(n) FROM t WHERE s = 'x'"), id * (id + 1));
        client.run("ALTER TABLE t DROP n");
    }
    client.check("t");
}

#[test]
fn cardinalities_follow_the_data() {
    let mut client = Client::new(&open());
    fill(&mut client, 10_000);
    client.run("CREATE INDEX i ON t (few, many)");
    let is_near = |client: &mut Client, expected: [f64; 2]| {
        let found = client.rows("SHOW INDEX FROM t WHERE Key_name = 'i'");
        for (row, expected) in found.iter().zip(expected) {
            let distinct: f64 = row.split(' ').nth(6).unwrap().parse().unwrap();
            assert!((expected / 2.0..expected * 2.0).contains(&distinct), "{found:?}");
        }
    };
    is_near(&mut client, [4.0, 8000.0]);
    for part in 0..10 {
        client.run(&format!("UPDATE t SET few = id DIV 50, many = 0 WHERE id >= {} LIMIT 1000", part * 1000));
    }
    client.run("OPTIMIZE TABLE t");
    is_near(&mut client, [200.0, 200.0]);
}

#[test]
fn an_indexed_expression_is_searched_by_its_index() {
    let mut client = Client::new(&open());
    fill(&mut client, 1000);
    client
        .run("ALTER TABLE t ADD KEY shifted ((id + 1)), ADD low VARCHAR(9) AS (LOWER(s)), ADD KEY low (low)");
    assert!(client.rows("EXPLAIN SELECT s FROM t WHERE id + 1 = 5")[0].contains("shifted"));
    assert!(client.rows("EXPLAIN SELECT id FROM t WHERE LCASE(t.s) = 's5'")[0].contains(" low "));
    for (shift, id) in [(1, 4), (2, 3), (1, 4)] {
        assert_eq!(client.number(&format!("SELECT id FROM t WHERE id + {shift} = 5")), id);
    }
    client.run("ALTER TABLE t ALTER INDEX shifted INVISIBLE");
    assert!(!client.rows("EXPLAIN SELECT s FROM t WHERE id + 1 = 5")[0].contains("shifted"));
}

#[test]
fn upserts_of_one_key_take_turns() {
    let instance = open();
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k INT UNIQUE, n INT)");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut client = Client::new(&instance);
                for turn in 0..100 {
                    client.run(&format!(
                        "INSERT INTO t (k, n) VALUES ({}, 1) ON DUPLICATE KEY UPDATE n = n + 1",
                        turn / 4
                    ));
                }
            });
        }
    });
    assert_eq!(client.rows("SELECT COUNT(*), MIN(n), MAX(n) FROM t"), ["25 16 16"]);
}

#[test]
fn no_race_makes_an_orphan() {
    let instance = open();
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE p (id INT PRIMARY KEY)");
    client.run("CREATE TABLE c (id INT AUTO_INCREMENT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)");
    thread::scope(|scope| {
        for seed in 0..4 {
            let instance = &instance;
            scope.spawn(move || {
                let (mut client, mut random) = (Client::new(instance), fastrand::Rng::with_seed(seed));
                for _ in 0..300 {
                    let id = random.u8(..3);
                    let sql = match random.u8(..20) {
                        0 => "ALTER TABLE c FORCE".to_owned(),
                        1 => "ALTER TABLE p COMMENT 'x'".to_owned(),
                        2..6 => format!("DELETE FROM p WHERE id = {id}"),
                        6..10 => format!("INSERT IGNORE INTO p VALUES ({id})"),
                        _ => format!("INSERT IGNORE INTO c (p) VALUES ({id})"),
                    };
                    if let Err(error) = client.try_run(&sql) {
                        assert_eq!(error.code(), 1213, "{sql}: {error}");
                    }
                    assert_eq!(client.number("SELECT COUNT(*) FROM c WHERE p NOT IN (SELECT id FROM p)"), 0);
                }
            });
        }
    });
    client.check("c");
}

#[test]
fn rows_older_than_a_virtual_column_compute_it_after_a_restart() {
    let fs = MemFs::new();
    let mut client = Client::new(&open_on(&fs).unwrap());
    client.run("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(4))");
    client.run("INSERT INTO t VALUES (1, 'a')");
    client.run("ALTER TABLE t ADD v VARCHAR(8) AS (CONCAT(s, id)), ALGORITHM = INSTANT");
    client.run("RENAME TABLE t TO u");
    assert_eq!(Client::new(&open_on(&fs.crash()).unwrap()).rows("SELECT v FROM u"), ["a1"]);
}
