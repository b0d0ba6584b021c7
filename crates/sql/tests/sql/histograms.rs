//! What the planner makes of histograms, and how they are sampled.

use crate::harness::{Client, open};
use crate::plans::plans_built;

const THOUSAND: &str = "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)";

/// A thousand rows, and a histogram on each column.
fn analyzed() -> Client {
    let mut client = Client::new(&open());
    client.run(
        "CREATE TABLE t (id INT PRIMARY KEY, even INT, skewed INT, word VARCHAR(9), day DATE, price DECIMAL(6, 2),
           size ENUM('s', 'l'))",
    );
    client.run(&format!(
        "INSERT INTO t {THOUSAND} SELECT i, i, CASE WHEN i < 50 THEN i WHEN i < 900 THEN 50 END,
           ELT(1 + (i >= 100) + (i >= 250), 'ant', 'Bee', 'cow'), '2020-01-01' + INTERVAL i % 25 DAY, i / 4,
           IF(i % 4, 's', 'l') FROM n"
    ));
    client.run("ANALYZE TABLE t UPDATE HISTOGRAM ON even, skewed, word, day, price, size WITH 10 BUCKETS");
    client
}

/// EXPLAIN's percentage.
fn filtered(client: &mut Client, condition: &str) -> f64 {
    let line = client.rows(&format!("EXPLAIN SELECT * FROM t WHERE {condition}")).remove(0);
    line.split(' ').nth(10).unwrap().parse().unwrap()
}

#[test]
fn estimates_are_near_the_truth() {
    let mut client = analyzed();
    for condition in [
        "skewed = 50",
        "skewed = 3",
        "skewed = 99",
        "skewed <> 50",
        "skewed IS NULL",
        "skewed IS NOT NULL",
        "skewed <=> NULL",
        "skewed NOT IN (1, 50, 50)",
        "130 >= even",
        "even > 130.5",
        "even < 99999999999",
        "even NOT BETWEEN 11 AND 260",
        "word = 'BEE'",
        "word < 'c'",
        "price BETWEEN 10 + 0.25 AND 80",
        "day < DATE '2020-01-01' + INTERVAL 7 DAY",
        "day >= '2020-01-20'",
        "size = 'l'",
        "even > 450 AND even <= 570",
        "even <= 50 OR even <= 170 OR even > 890",
        "even < 500 AND size = 's'",
    ] {
        let truth = client.number(&format!("SELECT COUNT(*) FROM t WHERE {condition}")) as f64 / 10.0;
        let estimate = filtered(&mut client, condition);
        assert!(estimate > 0.0 && (estimate - truth).abs() < 0.15, "{condition}: {estimate}% for {truth}%");
    }
}

#[test]
fn a_histogram_says_nothing_of_another_order_or_value() {
    let mut client = analyzed();
    for condition in
        ["even + 1 = 5", "even = skewed", "word = 'BEE' COLLATE utf8mb4_bin", "word = 0", "size < 'm'"]
    {
        assert_eq!(filtered(&mut client, condition), 100.0, "{condition}");
    }
}

#[test]
fn a_join_starts_from_the_rarer_value() {
    let mut client = analyzed();
    for (a, b, first) in [(50, 3, "b"), (3, 50, "a")] {
        let join = format!("SELECT 1 FROM t a JOIN t b USING (id) WHERE a.skewed = {a} AND b.skewed = {b}");
        assert_eq!(client.rows(&format!("EXPLAIN {join}"))[0].split(' ').nth(2), Some(first));
    }
}

#[test]
fn a_join_is_ordered_again_when_its_histogram_or_the_share_of_its_value_changes() {
    let mut client = analyzed();
    let mut plans_for = |sql: &str| {
        let before = plans_built(&mut client);
        client.run(sql);
        plans_built(&mut client) - before
    };
    let join = |value: u32| format!("SELECT COUNT(*) FROM t a JOIN t b USING (id) WHERE a.skewed = {value}");
    assert_eq!([1, 2, 50, 50].map(|value| plans_for(&join(value))), [1, 0, 1, 0]);
    plans_for("ANALYZE TABLE t DROP HISTOGRAM ON skewed");
    assert_eq!([50, 1].map(|value| plans_for(&join(value))), [1, 0]);
    plans_for("ANALYZE TABLE t UPDATE HISTOGRAM ON skewed");
    assert_eq!(plans_for(&join(1)), 1);
}

#[test]
fn values_that_outgrow_memory_are_sampled_evenly() {
    let mut client = Client::new(&open());
    client.run("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(42))");
    // The second half has one value, which a sample of the first rows would miss.
    for thousand in 0..64 {
        let id = format!("{thousand} * 1000 + i");
        let text = if thousand < 32 { format!("RPAD({id}, 42, '𝄞')") } else { "'common'".into() };
        client.run(&format!("INSERT INTO t {THOUSAND} SELECT {id}, {text} FROM n"));
    }
    client.run("ANALYZE TABLE t UPDATE HISTOGRAM ON s WITH 10 BUCKETS");
    let mut percent = |path: &str| {
        client.number(&format!(
            "SELECT CAST(100 * histogram->'$.{path}' AS SIGNED) FROM information_schema.column_statistics"
        ))
    };
    assert!((1..=50).contains(&percent("\"sampling-rate\"")));
    assert!((48..=52).contains(&percent("buckets[last - 1][2]")));
    assert_eq!(percent("buckets[last][3]"), 100);
}
