//! Plans are shared and kept, but never past their fit.

use varve_types::Datum;

use crate::harness::{Client, MEMORY_BYTES, open};

pub fn plans_built(client: &mut Client) -> u64 {
    let row = &client.rows("SHOW GLOBAL STATUS LIKE 'Varve_plans_built'")[0];
    row.rsplit(' ').next().unwrap().parse().unwrap()
}

fn with_table(client: &mut Client) {
    client.run("CREATE TABLE t (id INT PRIMARY KEY, k INT, s VARCHAR(9), KEY (k))");
    client.run("INSERT INTO t VALUES (1, 30, 'b'), (2, 20, 'c'), (3, 10, 'a')");
}

#[test]
fn sessions_share_a_plan_whatever_the_literals() {
    let instance = open();
    let (mut first, mut second) = (Client::new(&instance), Client::new(&instance));
    with_table(&mut first);
    let before = plans_built(&mut first);
    assert_eq!(first.rows("SELECT s FROM t WHERE id > 1 AND s <> 'c' LIMIT 1"), ["a"]);
    assert_eq!(second.rows("SELECT s FROM t WHERE id > 0 AND s <> 'it''s' LIMIT 2;"), ["b", "c"]);
    assert_eq!(plans_built(&mut first), before + 1);
}

#[test]
fn literals_that_shape_a_statement_are_not_parameters() {
    let mut client = Client::new(&open());
    with_table(&mut client);
    assert_eq!(client.rows("SELECT id, k FROM t ORDER BY 1 LIMIT 1"), ["1 30"]);
    assert_eq!(client.rows("SELECT id, k FROM t ORDER BY 2 LIMIT 1"), ["3 10"]);
    assert_eq!(client.run("SELECT k + 1, 'x' FROM t").names, ["k + 1", "x"]);
    assert_eq!(client.run("SELECT k + 2, 'y' FROM t").names, ["k + 2", "y"]);
    client.run("UPDATE t SET s = ROUND(1.256, 1) WHERE id = 1");
    client.run("UPDATE t SET s = ROUND(1.256, 2) WHERE id = 2");
    client.run("UPDATE t SET s = ROUND(1.5, 2) WHERE id = 3");
    assert_eq!(client.rows("SELECT s FROM t ORDER BY id"), ["1.3", "1.26", "1.5"]);
}

#[test]
fn a_plan_ends_with_its_schema_database_and_mode() {
    let mut client = Client::new(&open());
    with_table(&mut client);
    let prepared = client.0.prepare(b"SELECT * FROM t WHERE id = ?").unwrap().id;
    assert_eq!(client.rows("SELECT * FROM t WHERE id = 1"), ["1 30 b"]);
    client.run("DROP TABLE t");
    assert_eq!(client.error("SELECT * FROM t WHERE id = 1"), 1146);
    client.run("CREATE TABLE t (s CHAR(3), id INT)");
    client.run("INSERT INTO t VALUES ('new', 1)");
    assert_eq!(client.rows("SELECT * FROM t WHERE id = 1"), ["new 1"]);

    assert_eq!(client.rows("SELECT \"s\" FROM t"), ["s"]);
    client.run("SET sql_mode = 'ANSI_QUOTES'");
    assert_eq!(client.rows("SELECT \"s\" FROM t"), ["new"]);

    client.run("CREATE DATABASE other");
    client.run("USE other");
    assert_eq!(client.error("SELECT * FROM t WHERE id = 1"), 1146);
    assert_eq!(client.execute(prepared, &[Datum::Int(1)]).unwrap().rows, ["new 1"]);
}

#[test]
fn a_prepared_statement_is_planned_again_only_for_new_types() {
    let mut client = Client::new(&open());
    with_table(&mut client);
    let id = client.0.prepare(b"SELECT id FROM t WHERE k <=> ? OR s = ?").unwrap().id;
    assert_eq!(client.execute(id, &[Datum::Int(10), Datum::Bytes(b"B")]).unwrap().rows, ["1", "3"]);
    let before = plans_built(&mut client);
    assert_eq!(client.execute(id, &[Datum::Null, Datum::Bytes(b"c")]).unwrap().rows, ["2"]);
    assert_eq!(client.execute(id, &[Datum::Int(20), Datum::Null]).unwrap().rows, ["2"]);
    assert_eq!(plans_built(&mut client), before);
    assert_eq!(client.execute(id, &[Datum::Double(30.0), Datum::Null]).unwrap().rows, ["1"]);
    assert_eq!(plans_built(&mut client), before + 1);
    assert_eq!(client.execute(id, &[Datum::Null]).err().unwrap().code(), 1210);
}

#[test]
fn one_plan_takes_the_index_that_suits_each_value() {
    let mut client = Client::new(&open());
    client.run("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, KEY (a), KEY (b))");
    let rows: Vec<_> = (0..2000).map(|id| format!("({id}, {}, {})", id.min(1), (1999 - id).min(1))).collect();
    client.run(&format!("INSERT INTO t VALUES {}", rows.join(",")));
    let explain = client.0.prepare(b"EXPLAIN SELECT * FROM t WHERE a = ? AND b = ?").unwrap().id;
    for (a, b, index) in [(0, 1, "a"), (1, 0, "b")] {
        let line = &client.execute(explain, &[Datum::Int(a), Datum::Int(b)]).unwrap().rows[0];
        assert_eq!(line.split(' ').nth(6), Some(index), "{line}");
    }
}

#[test]
fn work_past_the_memory_budget_fails_alone() {
    let mut client = Client::new(&open());
    client.run("CREATE TABLE t (id INT PRIMARY KEY, s LONGTEXT)");
    let rows: Vec<_> = (0..64).map(|id| format!("({id}, 'x')")).collect();
    client.run(&format!("INSERT INTO t VALUES {}", rows.join(",")));
    let large = format!("CONCAT(REPEAT(s, {}), id)", MEMORY_BYTES / 64);
    assert_eq!(client.rows(&format!("SELECT id FROM t ORDER BY {large}")).len(), 64);
    assert_eq!(client.number(&format!("SELECT COUNT(DISTINCT {large}) FROM t")), 64);
    for sql in [
        format!("SELECT JSON_LENGTH(JSON_ARRAYAGG({large})) FROM t"),
        format!("SELECT {} FROM t", vec![format!("LENGTH({large})"); 30].join(" + ")),
    ] {
        assert_eq!(client.error(&sql), 3170, "{sql}");
    }
    assert_eq!(client.number("SELECT SUM(LENGTH(s)) FROM t"), 64);
    assert_eq!(client.rows(&format!("SELECT id FROM t ORDER BY {large} DESC LIMIT 1")), ["9"]);
}

#[test]
fn a_join_is_ordered_again_when_its_values_or_tables_change_size() {
    let mut client = Client::new(&open());
    client.run("CREATE TABLE a (id INT PRIMARY KEY, k INT, KEY (k))");
    client.run("CREATE TABLE b (id INT PRIMARY KEY, k INT, KEY (k))");
    let numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)";
    for table in ["a", "b"] {
        client.run(&format!("INSERT INTO {table} {numbers} SELECT i, IF(i < 3, i, 0) FROM n"));
    }
    let join = |a: u32, b: u32| format!("SELECT 1 FROM a JOIN b USING (id) WHERE a.k = {a} AND b.k = {b}");
    let before = plans_built(&mut client);
    assert_eq!(client.rows(&join(1, 1)).len(), 1);
    assert_eq!(client.rows(&join(2, 2)).len(), 1);
    assert_eq!(plans_built(&mut client), before + 1);
    assert_eq!(client.rows(&join(0, 2)).len(), 0);
    assert_eq!(plans_built(&mut client), before + 2);
}

#[test]
fn sixty_tables_join() {
    let mut client = Client::new(&open());
    with_table(&mut client);
    let joins: String = (1..60).map(|at| format!(" JOIN t t{at} ON t{at}.k = t{}.k", at - 1)).collect();
    assert_eq!(
        client.rows(&format!("SELECT t0.id, t59.s FROM t t0{joins} ORDER BY 1")),
        ["1 b", "2 c", "3 a"]
    );
}
