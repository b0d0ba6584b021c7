use super::{AMPLE_BYTES, FACTS, HOLDING, assert_same, filled};
use crate::harness::Client;

const OTHERS: &[&str] = &[
    "SELECT id, price * 2, CONCAT(word, @suffix), NOW(6) = NOW(6) FROM fact WHERE price > 100",
    "SELECT id, note FROM fact FORCE INDEX (k) WHERE k BETWEEN -100 AND 7 OR k IN (8, 900, 901) OR k > 1000",
    "SELECT id FROM fact WHERE id > 100 AND word = 'a3' LIMIT 70, 100",
    "SELECT id, word FROM fact ORDER BY word LIMIT 30",
    "SELECT COUNT(*), COUNT(k), SUM(k), AVG(price), MIN(word), MAX(word), BIT_AND(k | 64) FROM fact WHERE 1 = 1",
    "SELECT COUNT(*), SUM(k), MIN(word) FROM fact WHERE price > 1e9",
    "SELECT SUM(ratio), VARIANCE(ratio), MD5(JSON_ARRAYAGG(k)) FROM fact WHERE g <> 3",
    "SELECT word, kind, COUNT(*), SUM(price / 7) FROM fact GROUP BY word, kind",
    "SELECT k, COUNT(*), MIN(id) FROM fact GROUP BY k",
    "SELECT day, g, COUNT(*) FROM fact GROUP BY day, g LIMIT 3000",
    "SELECT f.id, d.word FROM fact f LEFT JOIN dim d ON d.id = f.k WHERE 2 > 1",
    "SELECT d.word, COUNT(*), SUM(f.price) FROM dim d STRAIGHT_JOIN fact f ON f.k = d.k GROUP BY d.word",
    "SELECT id FROM fact WHERE price > (SELECT AVG(price) FROM fact WHERE g = 1)",
    "SELECT id FROM fact WHERE word + 0 = 1",
    "SELECT COUNT(*) FROM fact WHERE id + 0 < 2000 OR k > (SELECT COUNT(*) FROM dim WHERE id < 9 AND word = 0)",
    "SELECT id FROM fact WHERE id = '2,3' OR day > '2020-02-03x'",
    "SELECT id FROM fact WHERE IF(id > 2100, word, 0) + 0 = 0 LIMIT 2500",
];

fn threads_used(client: &mut Client, sql: &str) -> bool {
    client.rows(&format!("EXPLAIN ANALYZE {sql}"))[0].contains("(threads=3)")
}

#[test]
fn threads_give_the_rows_and_warnings_of_one_in_the_same_order() {
    let (instance, mut client) = filled(AMPLE_BYTES);
    client.run("SET @suffix = '!', max_error_count = 60000");
    client.run("BEGIN");
    client.run("UPDATE fact SET price = 5, k = 8 WHERE id % 500 = 1");
    for sql in HOLDING.iter().chain(OTHERS) {
        instance.force_parallelism(1, 1 << 40);
        let (rows, warnings) = (client.rows(sql), client.rows("SHOW WARNINGS"));
        for threads in [1, 3] {
            instance.force_parallelism(threads, 300);
            assert_same(&client.rows(sql), &rows, sql);
            assert_same(&client.rows("SHOW WARNINGS"), &warnings, sql);
        }
        assert!(threads_used(&mut client, sql), "{sql}");
    }
}

#[test]
fn the_first_error_in_key_order_is_the_statements() {
    let (instance, mut client) = filled(AMPLE_BYTES);
    let sql = "SELECT IF(id >= 4000, 9223372036854775807 + id, id) FROM fact USE INDEX () WHERE g < 20";
    let serial = client.try_run(sql).err().unwrap();
    instance.force_parallelism(3, 300);
    assert_eq!(client.try_run(sql).err().unwrap(), serial);
    let harmless = client.number("SELECT COUNT(*) FROM fact WHERE id < 4000");
    assert_eq!(client.rows(&format!("{sql} LIMIT {harmless}")).len(), harmless as usize);
    assert_eq!(client.error(&format!("{sql} LIMIT {}", harmless + 1)), serial.code());
}

#[test]
fn all_threads_read_one_snapshot() {
    let (instance, mut client) = filled(AMPLE_BYTES);
    instance.force_parallelism(3, 300);
    let (sql, mut writer) = ("SELECT SUM(g) FROM fact IGNORE INDEX (day)", Client::new(&instance));
    let total = client.number(sql);
    std::thread::scope(|scope| {
        let moving = scope.spawn(move || {
            for round in 0..200 {
                let (low, high) = (round * 11 + 1, FACTS - 1 - round * 11);
                writer.run(&format!(
                    "UPDATE fact SET g = IF(id = {low}, g - 1, g + 1) WHERE id IN ({low}, {high})"
                ));
            }
        });
        for isolation in ["READ COMMITTED", "REPEATABLE READ"].into_iter().cycle() {
            client.run(&format!("SET SESSION TRANSACTION ISOLATION LEVEL {isolation}"));
            assert_eq!(client.number(sql), total);
            if moving.is_finished() {
                break;
            }
        }
    });
}

#[test]
fn what_has_effects_or_locks_stays_on_one_thread() {
    let (instance, mut client) = filled(AMPLE_BYTES);
    instance.force_parallelism(3, 300);
    client.run("CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n");
    for sql in [
        "SELECT COUNT(*) FROM fact WHERE RAND(1) < 0.5",
        "SELECT MAX(@n := IFNULL(@n, 0) + 1) FROM fact",
        "SELECT SUM(twice(k)) FROM fact",
        "SELECT SUM(k) FROM fact FOR UPDATE",
        "SELECT SUM(k) FROM fact WHERE k > (SELECT MIN(k) FROM dim FOR SHARE)",
    ] {
        assert!(!threads_used(&mut client, sql), "{sql}");
    }
}

#[test]
fn explain_shows_a_parallel_scan_only_where_it_is_long_enough() {
    let (instance, mut client) = filled(AMPLE_BYTES);
    instance.force_parallelism(3, 300);
    for (last_id, is_parallel) in [(50, false), (FACTS, true)] {
        let sql = format!("SELECT SUM(price) FROM fact WHERE id < {last_id}");
        assert_eq!(client.rows(&format!("EXPLAIN {sql}"))[0].contains("Using parallel scan"), is_parallel);
        assert_eq!(client.rows(&format!("EXPLAIN FORMAT=TREE {sql}"))[0].contains("Parallel"), is_parallel);
    }
}

#[test]
fn a_time_limit_stops_every_thread() {
    let (instance, mut client) = filled(AMPLE_BYTES);
    instance.force_parallelism(3, 300);
    let endless = "SELECT /*+ MAX_EXECUTION_TIME(300) */ COUNT(*) FROM fact a STRAIGHT_JOIN dim b JOIN dim c JOIN dim d \
                   WHERE a.id + b.id + c.id + d.id < 0";
    assert_eq!(client.error(endless), 3024);
    assert_eq!(client.number("SELECT COUNT(*) FROM dim"), FACTS as i64 / 2);
}
