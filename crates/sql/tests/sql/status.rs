//! The system tables, and SHOW ENGINE VARVE STATUS.

use crate::harness::{Client, open};

fn loaded() -> Client {
    let mut client = Client::new(&open());
    let rows: Vec<_> = (0..300).map(|n| format!("({n}, {n})")).collect();
    for (table, options) in [("a", ""), ("b", "COMPACTION = 'universal'"), ("c", "COMPACTION = 'universal'")]
    {
        client.run(&format!("CREATE TABLE {table} (id INT PRIMARY KEY, k INT, KEY (k)) {options}"));
        let count = if table == "c" { 1 } else { rows.len() };
        client.run(&format!("INSERT INTO {table} VALUES {}", rows[..count].join(",")));
        client.run(&format!("OPTIMIZE TABLE {table}"));
    }
    client
}

#[test]
fn system_tables_are_queried_like_any_other() {
    let mut client = loaded();
    let joined = "SELECT t.TABLE_NAME, k.COMPACTION, COUNT(*) FROM information_schema.VARVE_TABLES t
                  JOIN INFORMATION_SCHEMA.varve_keyspaces k USING (KEYSPACE)
                  WHERE t.TABLE_SCHEMA = DATABASE() GROUP BY 1, 2 ORDER BY 1 DESC";
    assert_eq!(client.rows(joined), ["c universal 2", "b universal 2", "a leveled 2"]);
    client.run("DROP TABLE c");
    client.run("DROP INDEX k ON a");
    assert_eq!(client.rows(joined), ["b universal 2", "a leveled 1"]);

    client.run(
        "CREATE VIEW v AS SELECT INDEX_NAME FROM information_schema.VARVE_TABLES WHERE TABLE_NAME = 'b'",
    );
    assert_eq!(client.rows("SELECT * FROM v LIMIT 1"), ["PRIMARY"]);
    client.run("CREATE TABLE copy SELECT * FROM information_schema.VARVE_LEVELS");
    for sql in
        ["DELETE FROM", "INSERT INTO information_schema.VARVE_STALLS SELECT * FROM", "DROP TABLE", "TRUNCATE"]
    {
        assert!(client.try_run(&format!("{sql} information_schema.VARVE_STALLS")).is_err(), "{sql}");
    }
    assert!(client.try_run("UPDATE information_schema.VARVE_STALLS SET COMMITS = 0").is_err());

    client.run("CREATE PROCEDURE p(a INT) DO a");
    client.run("CREATE TRIGGER g AFTER DELETE ON copy FOR EACH ROW DO 1");
    client.run("USE information_schema");
    let tables = client.rows("SHOW TABLES LIKE 'varve%'");
    assert_eq!(
        tables,
        [
            "VARVE_ACCOUNT_USAGE",
            "VARVE_GROUP_USAGE",
            "VARVE_KEYSPACES",
            "VARVE_LEVELS",
            "VARVE_PROCESSES",
            "VARVE_RESOURCE_GROUPS",
            "VARVE_STALLS",
            "VARVE_STATEMENT_USAGE",
            "VARVE_TABLES"
        ]
    );
    for table in tables {
        let all = client.run(&format!("SELECT information_schema.{table}.* FROM {table}"));
        assert!(!all.rows.is_empty() && all.names.len() == client.rows(&format!("DESCRIBE {table}")).len());
        assert!(
            client.rows(&format!("EXPLAIN FORMAT=TREE SELECT * FROM {table}"))[0].contains("System table")
        );
    }
    assert_eq!(client.error("SELECT * FROM INNODB_TRX"), 1235);
}

#[test]
fn innodb_tables_give_the_sizes_of_tables() {
    let mut client = loaded();
    let agreeing =
        "SELECT s.NAME FROM information_schema.INNODB_TABLESPACES s JOIN information_schema.TABLES t
                    ON s.NAME = CONCAT(t.TABLE_SCHEMA, '/', t.TABLE_NAME) COLLATE utf8mb3_bin
                    WHERE s.FILE_SIZE = t.DATA_LENGTH + t.INDEX_LENGTH AND s.FILE_SIZE > 0";
    assert_eq!(client.rows(agreeing).len(), 3);
}

#[test]
fn the_history_is_what_has_been_written_since_the_oldest_snapshot() {
    let instance = open();
    let (mut writer, mut reader) = (Client::new(&instance), Client::new(&instance));
    let length = "SELECT COUNT FROM information_schema.INNODB_METRICS WHERE NAME = 'trx_rseg_history_len'";
    writer.run("CREATE TABLE t (id INT PRIMARY KEY)");
    reader.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
    (0..50).for_each(|n| _ = writer.run(&format!("INSERT INTO t VALUES ({n})")));
    assert!(writer.rows(length)[0].parse::<u64>().unwrap() >= 50);
    reader.run("COMMIT");
    assert_eq!(writer.rows(length), ["0"]);
}

#[test]
fn traffic_is_counted_for_the_index_that_had_it() {
    let mut client = loaded();
    (0..3000).for_each(|n| _ = client.run(&format!("SELECT k FROM b WHERE id = {}", n % 300)));
    let mut indexes = |condition: &str| {
        client.rows(&format!(
            "SELECT TABLE_NAME, INDEX_NAME FROM information_schema.VARVE_TABLES WHERE {condition}"
        ))
    };
    assert_eq!(indexes("GETS > 1500 AND GET_COMPARISONS > 1"), ["b PRIMARY"]);
    let large = ["a PRIMARY", "a k", "b PRIMARY", "b k"];
    assert_eq!(indexes("ENTRIES > 150 AND BYTES > 0"), large);
    assert_eq!(indexes("WRITTEN_BYTES > 1000 AND FLUSH_BYTES > 0 AND WRITE_AMPLIFICATION > 0"), large);
    let sums = "SELECT SUM(l.BYTES) = k.BYTES FROM information_schema.VARVE_LEVELS l
                JOIN information_schema.VARVE_KEYSPACES k USING (KEYSPACE) WHERE KEYSPACE = 'data' GROUP BY k.BYTES";
    assert_eq!(client.rows(sums), ["1"]);
}

#[test]
fn the_engines_status_describes_each_keyspace() {
    let status = loaded().run("SHOW ENGINE VARVE STATUS");
    assert_eq!(status.names, ["Type", "Name", "Status"]);
    for heading in
        ["MEMORY", "LOG", "STALLS", "KEYSPACE data: leveled", "KEYSPACE data.universal.auto: universal"]
    {
        assert!(
            status.rows[0].lines().any(|line| line.starts_with(heading)),
            "{heading}: {}",
            status.rows[0]
        );
    }
}
