//! How much of the catalog a query of `information_schema` describes.

use crate::harness::{Client, open};

/// How many rows each system table of the query gave.
fn rows_given(client: &mut Client, query: &str) -> Vec<u64> {
    let tree = client.rows(&format!("EXPLAIN ANALYZE {query}")).remove(0);
    let count = |line: &str| line.split("rows=").last()?.split([' ', ')']).next()?.parse().ok();
    tree.lines().filter(|line| line.contains("System table")).map(|line| count(line).expect(line)).collect()
}

#[test]
fn a_query_that_names_a_table_describes_no_other() {
    let mut client = Client::new(&open());
    for number in 0..30 {
        client.run(&format!("CREATE TABLE t{number} (id INT PRIMARY KEY, v INT)"));
    }
    client.run("ALTER TABLE t1 ADD FOREIGN KEY (v) REFERENCES t2 (id)");
    client.run("USE information_schema");
    let queries: [(&str, &[u64]); 7] = [
        ("SELECT * FROM COLUMNS WHERE TABLE_SCHEMA = 'test'", &[60]),
        ("SELECT * FROM COLUMNS WHERE TABLE_SCHEMA = 'test' AND 't7' = TABLE_NAME", &[2]),
        ("SELECT * FROM STATISTICS WHERE TABLE_NAME IN ('t7', 't8')", &[2]),
        ("SELECT * FROM (SELECT * FROM TABLES) d WHERE TABLE_NAME = CONCAT('t', '7')", &[1]),
        ("SELECT * FROM TABLES t LEFT JOIN COLUMNS USING (TABLE_NAME) WHERE t.TABLE_NAME = 't7'", &[1, 2]),
        (
            "SELECT (SELECT COUNT(*) FROM COLUMNS c WHERE c.TABLE_NAME = t.TABLE_NAME) FROM TABLES t
             WHERE TABLE_NAME = 't7'",
            &[1, 2],
        ),
        (
            "SELECT * FROM KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_SCHEMA = 'test' AND REFERENCED_TABLE_NAME = 't2'",
            &[2],
        ),
    ];
    for (query, expected) in queries {
        assert_eq!(rows_given(&mut client, query), expected, "{query}");
    }
}

#[test]
fn sizes_follow_the_rows() {
    let mut client = Client::new(&open());
    client.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k INT, KEY (k))");
    let rows: Vec<String> = (0..300).map(|number| format!("({})", number % 3)).collect();
    client.run(&format!("INSERT INTO t (k) VALUES {}", rows.join(",")));
    client.run("OPTIMIZE TABLE t");
    let table = "SELECT TABLE_ROWS BETWEEN 150 AND 600, DATA_LENGTH > 0, INDEX_LENGTH > 0, AUTO_INCREMENT
                 FROM information_schema.TABLES WHERE TABLE_NAME = 't'";
    assert_eq!(client.rows(table), ["1 1 1 301"]);
    let keys = client.number("SELECT CARDINALITY FROM information_schema.STATISTICS WHERE INDEX_NAME = 'k'");
    assert!((2..=6).contains(&keys), "{keys}");
}
