//! Tables in keyspaces of their own choosing.

use std::sync::Arc;

use varve_lsm::fs::MemFs;
use varve_lsm::{Batch, Db, Direction, Options};

use crate::harness::{Client, open, open_on};

/// What SHOW CREATE TABLE gives after MySQL's own options.
fn options(client: &mut Client, table: &str) -> String {
    let definition = client.rows(&format!("SHOW CREATE TABLE {table}")).remove(0);
    definition.rsplit_once("_ci").unwrap().1.trim().to_owned()
}

#[test]
fn options_are_shown_in_comments_that_are_read_back() {
    let mut client = Client::new(&open());
    let shown =
        "/*V! COMPACTION='size-tiered' */ /*V! COMPRESSION='zstd' */ /*V! TTL=`at` + INTERVAL 14 DAY */";
    client.run(
        "CREATE TABLE a (at DATE) TTL at + INTERVAL 2 WEEK, COMPRESSION = 'ZLIB' COMPACTION 'Size-Tiered'",
    );
    client.run("CREATE TABLE b LIKE a");
    client.run(&format!("CREATE TABLE c (at DATE) {shown}"));
    client.run(&format!("CREATE TABLE d {shown} SELECT DATE '2030-01-01' AS at"));
    client.run("TRUNCATE a");
    for table in ["a", "b", "c", "d"] {
        assert_eq!(options(&mut client, table), shown);
    }
    assert_eq!(client.rows("SELECT * FROM d"), ["2030-01-01"]);
    client.run("ALTER TABLE a COMPACTION = 'leveled' COMPRESSION = '', REMOVE TTL");
    assert_eq!(options(&mut client, "a"), "");
    assert_eq!(client.error("ALTER TABLE a COMPACTION = 'fifo'"), 1525);
    assert_eq!(client.error("ALTER TABLE a COMPRESSION = 'snappy'"), 1525);
    assert_eq!(client.error("ALTER TABLE a COMPRESSION = 'lz4', ALGORITHM = INSTANT"), 1845);
    client.run("ALTER TABLE a COMPRESSION = 'auto', ALGORITHM = INSTANT");
}

#[test]
fn a_statement_sees_one_moment_in_all_keyspaces() {
    let instance = open();
    let mut reader = Client::new(&instance);
    for (table, options) in [("a", ""), ("b", "COMPACTION = 'universal'"), ("c", "TTL = at")] {
        reader.run(&format!("CREATE TABLE {table} (id INT PRIMARY KEY, n INT, at DATE) {options}"));
        reader.run(&format!("INSERT INTO {table} VALUES (1, 0, NULL)"));
    }
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut writer = Client::new(&instance);
            (0..400).for_each(|_| {
                _ = writer.run("UPDATE a, b, c SET a.n = a.n + 1, b.n = b.n + 1, c.n = c.n + 1")
            });
        });
        while !writer.is_finished() {
            let row = reader.rows("SELECT a.n - b.n, a.n - c.n FROM a STRAIGHT_JOIN b STRAIGHT_JOIN c");
            assert_eq!(row, ["0 0"]);
        }
    });
    assert_eq!(reader.rows("SELECT a.n, b.n, c.n FROM a, b, c"), ["400 400 400"]);
}

#[test]
fn uncommitted_writes_are_read_in_every_keyspace() {
    let instance = open();
    let (mut writer, mut reader) = (Client::new(&instance), Client::new(&instance));
    writer.run("CREATE TABLE a (id INT PRIMARY KEY) COMPRESSION = 'none'");
    writer.run("CREATE TABLE b (id INT, FOREIGN KEY (id) REFERENCES a (id) ON UPDATE CASCADE)");
    writer.run("INSERT INTO a VALUES (1)");
    for sql in ["BEGIN", "INSERT INTO b VALUES (1)", "UPDATE a SET id = 2"] {
        writer.run(sql);
    }
    assert_eq!(reader.rows("SELECT * FROM a LEFT JOIN b ON TRUE"), ["1 NULL"]);
    reader.run("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
    assert_eq!(reader.rows("SELECT * FROM a, b"), ["2 2"]);
}

#[test]
fn counters_are_recovered_by_whatever_first_needs_them() {
    let fs = MemFs::new();
    let mut client = Client::new(&open_on(&fs).unwrap());
    client.run("CREATE TABLE t (id INT AUTO_INCREMENT, n INT, KEY (id)) COMPACTION = 'exploring'");
    client.run("INSERT INTO t (n) VALUES (1), (2), (3)");
    for first in ["SELECT 1", "DELETE FROM t WHERE id = 3", "ALTER TABLE t FORCE", "ALTER TABLE t ADD m INT"]
    {
        let mut client = Client::new(&open_on(&fs.crash()).unwrap());
        client.run(first);
        assert_eq!(client.run("INSERT INTO t (n) VALUES (4)").last_insert_id, 4, "{first}");
        assert_eq!(client.rows("SELECT n FROM t WHERE id <> 3"), ["1", "2", "4"], "{first}");
    }
    let mut client = Client::new(&open_on(&fs.crash()).unwrap());
    assert!(client.rows("SHOW CREATE TABLE t")[0].contains("AUTO_INCREMENT=4"));
}

#[test]
fn check_table_finds_an_index_that_disagrees_with_its_rows() {
    for is_entry_lost in [true, false] {
        let fs = MemFs::new();
        let mut client = Client::new(&open_on(&fs).unwrap());
        client.run("CREATE TABLE t (id INT PRIMARY KEY, k INT, KEY (k))");
        client.run("INSERT INTO t VALUES (1, 10), (2, 20)");

        let fs = fs.kill();
        let db = Db::open("/data", Options { fs: Arc::new(fs.clone()), ..Options::default() }).unwrap();
        let rows = db.keyspaces().into_iter().find(|keyspace| keyspace.name() != "catalog").unwrap();
        // The index's entries come after the table's.
        let direction = if is_entry_lost { Direction::Backward } else { Direction::Forward };
        let mut batch = Batch::new();
        batch.delete(rows.id(), rows.view().iter(&[], None, direction).next().unwrap().unwrap().0);
        db.write(&batch).unwrap();

        let report = Client::new(&open_on(&fs.kill()).unwrap()).rows("CHECK TABLE t").join("\n");
        let counts = if is_entry_lost { "1 entries for 2 rows" } else { "2 entries for 1 rows" };
        assert!(report.contains(&format!("Index 'k' has {counts}")), "{report}");
    }
}
