//! Threads, batches, hash tables and files change how long a query takes, and never its answer.

mod batches;
mod joins;
mod parallel;
mod spilling;

use std::sync::Arc;

use varve_sql::Instance;

use crate::harness::{Client, open_for_queries};

const AMPLE_BYTES: usize = 256 << 20;
const FACTS: usize = 6000;

/// Most rows of `fact` lie in files, under newer ones in memory. `dim` has repeated and missing keys, and no index.
fn filled(work_memory_bytes: usize) -> (Arc<Instance>, Client) {
    let instance = open_for_queries(work_memory_bytes);
    instance.force_parallelism(1, 0);
    let (mut client, mut random) = (Client::new(&instance), fastrand::Rng::with_seed(7));
    client.run(
        "CREATE TABLE fact (id INT PRIMARY KEY, k INT, g TINYINT UNSIGNED NOT NULL, price DECIMAL(9, 2), ratio DOUBLE, \
         day DATE, word VARCHAR(8), note VARCHAR(300) NOT NULL, kind ENUM('z', 'a', 'm'), KEY (k), KEY (day, g))",
    );
    client.run("CREATE TABLE dim (id INT PRIMARY KEY, k INT, word VARCHAR(8), pad VARCHAR(300) NOT NULL)");
    let mut or_null = |value: fn(&mut fastrand::Rng) -> String| {
        if random.u8(..40) == 0 { "NULL".into() } else { value(&mut random) }
    };
    let key =
        |it: &mut fastrand::Rng| if it.u8(..10) == 0 { "7".into() } else { it.i32(-500..2500).to_string() };
    let word =
        |it: &mut fastrand::Rng| format!("'{}{}'", ["a", "A", "á", "b", "1"][it.usize(..5)], it.u8(..9));
    for first in (0..FACTS).step_by(200) {
        let facts = (first..first + 200).map(|id| {
            let values = [
                or_null(key),
                (id * 7 % 11).to_string(),
                or_null(|it| format!("{:.2}", f64::from(it.i32(-9999..99999)) / 100.0)),
                or_null(|it| format!("{:e}", it.f64() * 10f64.powi(it.i32(-9..9)))),
                or_null(|it| format!("'2020-01-01' + INTERVAL {} DAY", it.u16(..900))),
                or_null(word),
                format!("REPEAT(MD5({}), 6)", id * 31 % 4001),
                or_null(|it| it.u8(1..=3).to_string()),
            ];
            format!("({id}, {})", values.join(", "))
        });
        client.run(&format!("INSERT INTO fact VALUES {}", facts.collect::<Vec<_>>().join(", ")));
        let dims = (first / 2..first / 2 + 100).map(|id| {
            format!(
                "({id}, {}, {}, REPEAT(MD5({id}), 6))",
                or_null(|it| (it.u16(..2000) & !8).to_string()),
                or_null(word)
            )
        });
        client.run(&format!("INSERT INTO dim VALUES {}", dims.collect::<Vec<_>>().join(", ")));
    }
    client.run("OPTIMIZE TABLE fact, dim");
    client.run("UPDATE fact SET price = price + 1 WHERE id BETWEEN 3000 AND 3400 AND id % 3 = 0");
    client.run("DELETE FROM fact WHERE id BETWEEN 3300 AND 3800 AND id % 17 = 0");
    (instance, client)
}

/// Each holds more rows than a small server has memory for. Only their order of arrival settles their ties.
const HOLDING: &[&str] = &[
    "SELECT id, note, price / 3, kind FROM fact ORDER BY word DESC, day",
    "SELECT id, note FROM fact WHERE g < 9 ORDER BY note LIMIT 4000, 50",
    "SELECT DISTINCT note, word FROM fact WHERE g > 0",
    "SELECT DISTINCT note FROM fact WHERE g > 0 ORDER BY note DESC",
    "SELECT note, word, COUNT(*), SUM(price * g), AVG(k), MIN(kind), MAX(day), BIT_XOR(id) FROM fact GROUP BY note, word",
    "SELECT note, SUM(ratio), STDDEV(k), GROUP_CONCAT(id), COUNT(DISTINCT word) FROM fact WHERE g < 10 GROUP BY note",
    "SELECT g, note, COUNT(*), SUM(price), GROUPING(note) FROM fact WHERE g < 10 GROUP BY g, note WITH ROLLUP",
    "SELECT COUNT(DISTINCT note, g), COUNT(DISTINCT id), SUM(DISTINCT price), COUNT(*) FROM fact WHERE g < 10",
    "SELECT g, COUNT(DISTINCT note), AVG(DISTINCT k) FROM fact WHERE g < 10 GROUP BY g",
    "SELECT note, RANK() OVER w, LAG(note, 700) OVER w, SUM(price) OVER (w ROWS BETWEEN 300 PRECEDING AND 9 FOLLOWING), \
     COUNT(*) OVER (w RANGE 40 PRECEDING), LAST_VALUE(id) OVER w, NTILE(7) OVER w FROM fact WHERE g < 10 \
     WINDOW w AS (PARTITION BY kind ORDER BY k)",
    "SELECT f.id, d.pad, f.note FROM fact f IGNORE INDEX (k) STRAIGHT_JOIN dim d ON d.k = f.k AND d.id <> f.g",
    "SELECT f.id, d.pad FROM fact f LEFT JOIN dim d ON d.k <=> f.k + 1 AND d.word > f.word WHERE f.g < 3",
    "SELECT d.id, f.note FROM dim d LEFT JOIN fact f IGNORE INDEX (k) ON d.k = f.k",
    "SELECT id FROM fact f WHERE EXISTS (SELECT 1 FROM dim d WHERE d.k = f.k + 0 AND d.pad > f.note)",
    "SELECT id FROM fact f WHERE NOT EXISTS (SELECT 1 FROM dim d WHERE d.k = f.k AND d.pad > f.note)",
    "SELECT COUNT(*), MAX(f.note < d.pad) FROM fact f STRAIGHT_JOIN dim d WHERE f.id < 40 AND d.word > 'a1'",
    "SELECT id, (SELECT MAX(pad) FROM dim d WHERE d.k = f.k AND d.word > f.word) FROM fact f WHERE id % 9 = 0",
    "SELECT id, note IN (SELECT pad FROM dim), (note, k) NOT IN (SELECT pad, k FROM dim) FROM fact WHERE id % 40 = 0",
    "WITH c AS (SELECT id, note FROM fact WHERE g > 1 LIMIT 5000) SELECT * FROM c UNION ALL SELECT * FROM c",
];

#[track_caller]
fn assert_same(found: &[String], expected: &[String], sql: &str) {
    let difference = found.iter().zip(expected).position(|(found, expected)| found != expected);
    if let Some(at) = difference {
        panic!("{sql}\nrow {at} is {}\nand should be {}", found[at], expected[at]);
    }
    assert_eq!(found.len(), expected.len(), "{sql}");
}
