//! What tables look like after the power fails, or the disk fills.

use std::collections::BTreeSet;

use varve_lsm::fs::{Fault, MemFs};

use crate::harness::{Client, open_on};

/// Each statement changes what [`picture`] gives.
fn workload() -> Vec<String> {
    let rows = |from: u32| {
        (from..from + 25).map(|k| format!("({k}, REPEAT('x', {k}))")).collect::<Vec<_>>().join(",")
    };
    vec![
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k INT, s VARCHAR(200), KEY (k))".into(),
        format!("INSERT INTO t (k, s) VALUES {}", rows(1)),
        "UPDATE t SET k = k + 100 WHERE id % 2 = 0".into(),
        "CREATE UNIQUE INDEX s ON t (s)".into(),
        "DELETE FROM t WHERE k > 110".into(),
        format!("INSERT INTO t (k, s) VALUES {}", rows(30)),
        "ALTER TABLE t COMPACTION = 'universal' COMPRESSION = 'lz4'".into(),
        "ANALYZE TABLE t UPDATE HISTOGRAM ON id, k, s WITH 3 BUCKETS".into(),
        "DROP INDEX k ON t".into(),
        "ALTER TABLE t ADD n INT DEFAULT 3 FIRST, ADD KEY (n, k), DROP INDEX s".into(),
        "ALTER TABLE t MODIFY k BIGINT, DROP PRIMARY KEY, ADD PRIMARY KEY (id, k), ADD KEY (s(5))".into(),
        "CREATE TABLE u SELECT id, k FROM t".into(),
        "ALTER TABLE u ADD FOREIGN KEY (id, k) REFERENCES t (id, k) ON DELETE CASCADE".into(),
        "DELETE FROM t WHERE k < 40".into(),
        "RENAME TABLE t TO v, u TO t, v TO u".into(),
        "DROP TABLE t".into(),
        "ALTER TABLE u DROP n, RENAME t".into(),
        "TRUNCATE t".into(),
        format!("INSERT INTO t (k, s) VALUES {}", rows(60)),
        "ALTER TABLE t ADD at DATE DEFAULT '2030-01-01', TTL = at".into(),
        "UPDATE t SET at = '2010-01-01' WHERE k > 70".into(),
        "DROP TABLE t".into(),
    ]
}

fn picture(client: &mut Client) -> Vec<String> {
    let mut picture = Vec::new();
    for table in client.rows("SHOW TABLES") {
        client.check(&table);
        // The last line has the counter, which a statement that was undone may have moved.
        let definition = client.rows(&format!("SHOW CREATE TABLE {table}")).remove(0);
        picture.extend(definition.lines().rev().skip(1).map(String::from));
        picture.extend(definition.split("/*V!").skip(1).map(String::from));
        picture.extend(client.rows(&format!("SELECT * FROM {table} ORDER BY id")));
    }
    picture.extend(client.rows(
        "SELECT column_name, histogram->'$.buckets' FROM information_schema.column_statistics ORDER BY 1",
    ));
    picture
}

#[test]
fn a_power_cut_leaves_each_statement_whole_or_undone() {
    let fs = MemFs::new();
    let mut client = Client::new(&open_on(&fs).unwrap());
    let mut pictures = vec![picture(&mut client)];
    for sql in workload() {
        client.run(&sql);
        pictures.push(picture(&mut client));
    }

    let mut cut_after = BTreeSet::new();
    for calls in 0.. {
        let fs = MemFs::new();
        fs.set_fault(Some(Fault { times: u64::MAX, ..Fault::nth(calls) }));
        let acknowledged = match open_on(&fs).and_then(|instance| Client::try_new(&instance)) {
            Ok(mut client) => workload().iter().take_while(|sql| client.try_run(sql).is_ok()).count(),
            Err(_) => 0,
        };
        let found = picture(&mut Client::new(&open_on(&fs.crash_torn(calls)).unwrap()));
        assert!(
            pictures[acknowledged..].iter().take(2).any(|it| *it == found),
            "cut at call {calls}: {found:?}"
        );
        cut_after.insert(acknowledged);
        if acknowledged == workload().len() && fs.failures() == 0 {
            break;
        }
    }
    assert!(cut_after.len() >= workload().len() - 1, "the cuts fell only after {cut_after:?}");
}

#[test]
fn auto_increment_never_goes_back() {
    let mut fs = MemFs::new();
    let mut client = Client::new(&open_on(&fs).unwrap());
    client.run("CREATE TABLE t (id INT AUTO_INCREMENT, KEY (id DESC)) AUTO_INCREMENT = 50");
    let mut expected = 50;
    for (statements, used) in [
        (&[][..], 0),
        (&["INSERT INTO t VALUES (), ()"], 2),
        (&["DELETE FROM t"], 0),
        (&["BEGIN", "INSERT INTO t VALUES (), (), ()", "ROLLBACK"], 3),
        (&["UPDATE t SET id = id + 10 ORDER BY id DESC LIMIT 1", "UPDATE t SET id = 1"], 10),
    ] {
        statements.iter().for_each(|sql| drop(client.run(sql)));
        fs = fs.crash();
        client = Client::new(&open_on(&fs).unwrap());
        assert_eq!(
            client.run("INSERT INTO t VALUES ()").last_insert_id,
            expected + used,
            "after {statements:?}"
        );
        expected += used + 1;
    }
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let fs = MemFs::new();
    let mut client = Client::new(&open_on(&fs).unwrap());
    client.run("CREATE TABLE t (id INT PRIMARY KEY, k INT, KEY (k))");
    client.run("INSERT INTO t VALUES (1, 1)");
    fs.set_fault(Some(Fault::disk_full()));
    assert_eq!(client.error("INSERT INTO t VALUES (2, 2)"), 1021);
    assert_eq!(client.error("DROP TABLE t"), 1021);
    assert_eq!(client.rows("SELECT id FROM t"), ["1"]);
    fs.set_fault(None);
    client.run("INSERT INTO t VALUES (3, 3)");
    let mut client = Client::new(&open_on(&fs.crash()).unwrap());
    assert_eq!(client.rows("SELECT id FROM t"), ["1", "3"]);
    client.check("t");
}

#[test]
fn a_temporary_table_does_not_outlive_a_power_cut() {
    let fs = MemFs::new();
    let mut client = Client::new(&open_on(&fs).unwrap());
    // Each new run gives its first temporary table the same hidden name.
    client.run("CREATE TEMPORARY TABLE t SELECT 1 AS id");
    let databases = client.rows("SHOW DATABASES");
    let mut client = Client::new(&open_on(&fs.crash_torn(0)).unwrap());
    assert_eq!(client.error("SELECT * FROM t"), 1146);
    assert_eq!(client.rows("SHOW DATABASES"), databases);
    client.run("CREATE TEMPORARY TABLE t SELECT 2 AS id");
    assert_eq!(client.rows("SELECT * FROM t"), ["2"]);
}
