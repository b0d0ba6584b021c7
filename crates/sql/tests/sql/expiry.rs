//! Rows that expire. The file system's clock starts at 2020-01-01 00:00:00, and moves only when told to.

use std::sync::Arc;
use std::time::Duration;

use varve_lsm::fs::MemFs;
use varve_sql::Instance;

use crate::harness::{Client, open_on};

const DUPLICATE: u16 = 1062;
const LOCKED: u16 = 3572;

struct World {
    fs: MemFs,
    instance: Arc<Instance>,
}

impl World {
    /// Row 1 expires after a minute, row 2 after two, and row 3 never.
    fn new() -> (Self, Client) {
        let world = Self::on(MemFs::new());
        let mut client = world.client();
        client.run(
            "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, u INT, s VARCHAR(200), at DATETIME,
             UNIQUE KEY (u), KEY (s)) TTL = at + INTERVAL 1 MINUTE",
        );
        client.run("INSERT INTO t VALUES (1, 10, 'a', '2020-01-01'), (2, 20, 'b', '2020-01-01 00:01'), (3, 30, 'c', NULL)");
        (world, client)
    }

    fn on(fs: MemFs) -> Self {
        Self { instance: open_on(&fs).unwrap(), fs }
    }

    fn client(&self) -> Client {
        Client::new(&self.instance)
    }

    fn pass(&self, seconds: u64) {
        self.fs.advance(Duration::from_secs(seconds));
    }
}

/// The rows' ids, on which every index must agree.
#[track_caller]
fn ids(client: &mut Client, suffix: &str) -> String {
    let ways = [
        "SELECT id FROM t FORCE INDEX (PRIMARY) WHERE id > 0",
        "SELECT id FROM t FORCE INDEX (PRIMARY) WHERE id IN (1, 2, 3, 4, 5)",
        "SELECT id FROM t FORCE INDEX (u) WHERE u > 0",
        "SELECT id FROM t FORCE INDEX (s) WHERE s > ''",
        "SELECT id FROM t FORCE INDEX (s) WHERE s > '' AND u > 0",
    ];
    let found = ways.map(|sql| client.rows(&format!("{sql} ORDER BY id + 0 {suffix}")).join(" "));
    assert!(found.iter().all(|ids| *ids == found[0]), "{found:?}");
    found[0].clone()
}

#[test]
fn an_expired_row_is_absent_to_every_statement() {
    let (world, mut client) = World::new();
    world.pass(59);
    assert_eq!(ids(&mut client, ""), "1 2 3");
    assert_eq!(client.error("INSERT INTO t VALUES (4, 10, 'd', NULL)"), DUPLICATE);
    world.pass(1);
    for level in ["READ UNCOMMITTED", "READ COMMITTED", "SERIALIZABLE", "REPEATABLE READ"] {
        client.run(&format!("SET SESSION TRANSACTION ISOLATION LEVEL {level}"));
        assert_eq!((ids(&mut client, ""), ids(&mut client, "FOR UPDATE")), ("2 3".into(), "2 3".into()));
    }
    assert_eq!(client.rows("SELECT COUNT(*), MIN(id), MIN(u) FROM t"), ["2 2 20"]);
    assert_eq!(client.run("UPDATE t SET at = NULL WHERE id = 1").affected_rows, 0);
    assert_eq!(client.run("DELETE FROM t WHERE u = 10").affected_rows, 0);
    client.run("INSERT INTO t VALUES (4, 10, 'd', NULL), (1, 11, 'e', NULL)");
    world.pass(60);
    let upsert = "INSERT INTO t VALUES (5, 20, 'f', NULL) ON DUPLICATE KEY UPDATE s = 'revived'";
    assert_eq!(client.run(upsert).affected_rows, 1);
    assert_eq!(ids(&mut client, ""), "1 3 4 5");
    client.check("t");
}

#[test]
fn a_snapshot_keeps_its_rows_through_expiry_and_compaction() {
    let (world, mut reader) = World::new();
    let mut other = world.client();
    reader.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
    world.pass(120);
    other.run("OPTIMIZE TABLE t");
    assert_eq!((ids(&mut reader, ""), ids(&mut other, "")), ("1 2 3".into(), "3".into()));
    assert_eq!(ids(&mut reader, "FOR SHARE"), "3");
    reader.run("INSERT INTO t VALUES (1, 11, 'z', NULL)");
    assert_eq!(ids(&mut reader, ""), "1 2 3");
    reader.run("COMMIT");
    assert_eq!(ids(&mut reader, ""), "1 3");
    reader.check("t");
}

#[test]
fn changing_the_time_moves_the_expiry_in_every_index() {
    let (world, mut client) = World::new();
    client.run("UPDATE t SET at = '2020-01-01 01:00' WHERE id = 1");
    client.run("OPTIMIZE TABLE t");
    client.run("UPDATE t SET at = '2019-01-01' WHERE id = 3");
    assert_eq!(ids(&mut client, ""), "1 2");
    world.pass(600);
    client.run("OPTIMIZE TABLE t");
    assert_eq!(ids(&mut client, ""), "1");
    client.check("t");
}

#[test]
fn a_row_that_is_being_renewed_keeps_its_keys() {
    let (world, mut renewer) = World::new();
    let mut other = world.client();
    renewer.run("BEGIN");
    renewer.run("UPDATE t SET at = NULL WHERE id = 1");
    world.pass(60);
    for condition in ["id <= 1", "id = 1", "u = 10", "s = 'a'"] {
        assert_eq!(other.error(&format!("SELECT * FROM t WHERE {condition} FOR UPDATE NOWAIT")), LOCKED);
    }
    std::thread::scope(|scope| {
        let insert = scope.spawn(|| world.client().error("INSERT INTO t VALUES (4, 10, 'd', NULL)"));
        while !insert.is_finished() && !other.rows("SHOW PROCESSLIST").concat().contains("INSERT INTO") {
            std::thread::yield_now();
        }
        renewer.run("COMMIT");
        assert_eq!(insert.join().unwrap(), DUPLICATE);
    });
    assert_eq!(ids(&mut other, ""), "1 2 3");
}

#[test]
fn expired_rows_free_their_space_once_no_snapshot_needs_them() {
    let (world, mut client) = World::new();
    let rows: Vec<_> = (100..500).map(|n| format!("({n}, SHA2({n}, 256), '2020-01-01')")).collect();
    client.run(&format!("INSERT INTO t (u, s, at) VALUES {}", rows.join(",")));
    let mut stored = || {
        client.run("OPTIMIZE TABLE t");
        let sum = |column| {
            format!(
                "SELECT SUM({column}) FROM information_schema.VARVE_KEYSPACES WHERE KEYSPACE LIKE '%.ttl'"
            )
        };
        (client.number(&sum("ENTRIES")), client.number(&sum("BYTES")))
    };
    let (entries, bytes) = stored();
    assert_eq!(entries, 3 * 403);
    let mut reader = world.client();
    reader.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
    world.pass(60);
    assert_eq!(stored().0, entries);
    reader.run("COMMIT");
    let (entries_left, bytes_left) = stored();
    assert!(
        entries_left == 3 * 2 && bytes_left < bytes / 10,
        "{entries_left} entries in {bytes_left} of {bytes} bytes"
    );
}

#[test]
fn neither_the_clock_nor_the_counter_goes_back_after_a_crash() {
    let (world, mut client) = World::new();
    world.pass(60);
    assert_eq!(client.run("INSERT INTO t (u, s, at) VALUES (40, 'd', '2019-01-01')").last_insert_id, 4);
    client.run("OPTIMIZE TABLE t");
    let mut client = World::on(world.fs.crash()).client();
    assert_eq!(ids(&mut client, ""), "2 3");
    assert_eq!(client.run("INSERT INTO t (u, s) VALUES (50, 'e')").last_insert_id, 5);
}

#[test]
fn schema_changes_carry_only_live_rows() {
    let (world, mut client) = World::new();
    client.run("ALTER TABLE t ADD n INT DEFAULT 7 FIRST, ADD v INT AS (u + 1), RENAME COLUMN at TO seen");
    client.run("UPDATE t SET n = 8 WHERE id = 2");
    assert_eq!(client.rows("SELECT n, v FROM t ORDER BY id"), ["7 11", "8 21", "7 31"]);
    world.pass(60);
    client.run("CREATE UNIQUE INDEX n ON t (n)");
    client.check("t");
    client.run("ALTER TABLE t TTL = seen + INTERVAL 1 HOUR");
    world.pass(600);
    assert_eq!(ids(&mut client, ""), "2 3");
    client.run("ALTER TABLE t REMOVE TTL");
    world.pass(7200);
    assert_eq!(ids(&mut client, ""), "2 3");
    client.run("ALTER TABLE t TTL = seen");
    assert_eq!(ids(&mut client, ""), "3");
    client.check("t");
}

#[test]
fn a_timestamp_is_an_instant_and_other_times_are_in_utc() {
    let (world, mut client) = World::new();
    client.run("SET time_zone = '+02:00', sql_mode = ''");
    for (table, ty) in [("a", "TIMESTAMP"), ("b", "DATETIME"), ("c", "DATE")] {
        client.run(&format!("CREATE TABLE {table} (at {ty}) TTL = at + INTERVAL 1 HOUR"));
        client.run(&format!("INSERT INTO {table} VALUES ('2020-01-01 03:00'), (0)"));
    }
    let counts = "SELECT (SELECT COUNT(*) FROM a), (SELECT COUNT(*) FROM b), (SELECT COUNT(*) FROM c)";
    for expected in ["2 2 2", "2 2 1", "1 2 1", "1 2 1", "1 1 1"] {
        assert_eq!(client.rows(counts), [expected]);
        world.pass(3600);
    }
}

#[test]
fn a_ttl_that_cannot_be_kept_is_refused() {
    let (_world, mut client) = World::new();
    client.run("CREATE TABLE parent (id INT PRIMARY KEY, at DATE)");
    client.run("CREATE TABLE child (id INT, at DATE, FOREIGN KEY (id) REFERENCES parent (id))");
    client.run("SET foreign_key_checks = 0");
    client.run("CREATE TABLE orphan (id INT, FOREIGN KEY (id) REFERENCES later (id))");
    for (sql, code) in [
        ("ALTER TABLE parent TTL = at", 1235),
        ("ALTER TABLE child TTL = at", 1235),
        ("ALTER TABLE t ADD FOREIGN KEY (u) REFERENCES parent (id)", 1235),
        ("ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES t (id)", 1235),
        ("CREATE TABLE n (id INT, FOREIGN KEY (id) REFERENCES t (id))", 1235),
        ("CREATE TABLE later LIKE t", 1235),
        ("RENAME TABLE t TO later", 1235),
        ("ALTER TABLE t TTL = at + INTERVAL 1 MONTH", 1235),
        ("ALTER TABLE t TTL = at + INTERVAL 18446744073709551615 DAY", 1525),
        ("ALTER TABLE t TTL = at - INTERVAL 1 DAY", 1064),
        ("ALTER TABLE t TTL = nothing", 1054),
        ("ALTER TABLE t TTL = u", 1525),
        ("ALTER TABLE t MODIFY at TIME", 1525),
        ("ALTER TABLE t DROP at", 1525),
        ("ALTER TABLE t RENAME COLUMN at TO `*/`", 1525),
    ] {
        assert_eq!(client.error(sql), code, "{sql}");
    }
    client.run("ALTER TABLE t DROP at, REMOVE TTL");
}

/// A replica runs the statement later than its source did, and must number and keep the same rows.
#[test]
fn a_rewrite_that_depends_on_which_rows_live_judges_them_at_its_statements_time() {
    for (seconds, kept) in [(30, &["1", "2", "3"][..]), (90, &["2", "3"]), (900, &["2", "3"])] {
        let (world, mut client) = World::new();
        world.pass(100);
        assert_eq!(client.rows("SELECT id FROM t ORDER BY id"), ["2", "3"]);
        client.run(&format!("SET timestamp = 1577836800 + {seconds}"));
        client.run("ALTER TABLE t TTL = at + INTERVAL 1 DAY");
        assert_eq!(client.rows("SELECT id FROM t ORDER BY id"), kept);
        client.check("t");
    }
}
