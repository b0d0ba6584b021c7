//! A condition or an argument inside COALESCE is computed row by row, and so judges the one that is not.

use super::{AMPLE_BYTES, FACTS, assert_same, filled};

#[test]
fn tests_on_words_pass_the_rows_that_comparisons_do() {
    let (_, mut client) = filled(AMPLE_BYTES);
    client.run("CREATE TABLE wide (id BIGINT, u BIGINT UNSIGNED, d DECIMAL(30, 3), t DATETIME(2), s TIME, PRIMARY KEY (id DESC))");
    client.run(
        "INSERT INTO wide SELECT id - 3000, IF(g = 1, ~id, id), price * IF(g = 2, 100000000000000000, 1), \
         day + INTERVAL g * 10000 MICROSECOND, SEC_TO_TIME(k) FROM fact",
    );
    client.run("OPTIMIZE TABLE wide");
    let numbers = [
        "0",
        "7",
        "-3",
        "7.5",
        "-0.005",
        "100.10",
        "300",
        "9223372036854775807",
        "18446744073709551000",
        "1e2",
        "NULL",
    ];
    let days = [
        "'2021-03-04'",
        "DATE '2021-03-04'",
        "'2021-03-04 00:00:00.025'",
        "20210304",
        "'2021-03-04' - INTERVAL 1 YEAR",
    ];
    let times = ["'00:10:00'", "TIME '-00:01:00.5'"];
    let columns: [(_, _, &[&str]); 9] = [
        ("fact IGNORE INDEX (k)", "k", &numbers),
        ("fact IGNORE INDEX (day)", "g", &numbers),
        ("fact", "price", &numbers),
        ("fact IGNORE INDEX (day)", "day", &days),
        ("wide IGNORE INDEX (PRIMARY)", "id", &numbers),
        ("wide", "u", &numbers),
        ("wide", "d", &numbers),
        ("wide", "t", &days),
        ("wide", "s", &times),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (table, column, values) in columns {
        for value in values {
            let (op, other) =
                (["=", "<", "<=", ">", ">=", "<=>"][random.usize(..6)], values[random.usize(..values.len())]);
            for test in [
                format!("{column} {op} {value}"),
                format!("{value} < {column}"),
                format!("{column} BETWEEN {value} AND {other}"),
            ] {
                let [found, expected] = [test.clone(), format!("COALESCE({test})")]
                    .map(|test| client.rows(&format!("SELECT COUNT(*), SUM(id) FROM {table} WHERE {test}")));
                assert_same(&found, &expected, &test);
            }
        }
    }
    let [found, expected] = ["k < id", "COALESCE(k < id)"]
        .map(|test| client.rows(&format!("SELECT id, note FROM fact WHERE {test}")));
    assert_same(&found, &expected, "two columns");
}

/// Under a LIMIT, a scan takes its entries one by one.
#[test]
fn a_filter_over_a_stretch_passes_the_rows_that_it_does_one_by_one() {
    let (_, mut client) = filled(AMPLE_BYTES);
    client.run("ALTER TABLE fact ADD twice INT AS (k * 2) VIRTUAL");
    for (condition, what_it_does) in [
        ("k + SIGN(g) > 1000", "reads two columns, one with NULLs"),
        ("g < 7 AND word <> 'a1'", "follows a test on a word"),
        ("CRC32(REPEAT(note, 40)) % 3 = 0", "fills the arena"),
        ("twice % 3 = 0", "reads a column that the rows lack"),
    ] {
        let [found, expected] = ["", "LIMIT 1000000"]
            .map(|limit| client.rows(&format!("SELECT id, word FROM fact WHERE {condition} {limit}")));
        assert!((500..FACTS - 500).contains(&expected.len()), "{condition} passes {}", expected.len());
        assert_same(&found, &expected, what_it_does);
    }
    assert_eq!(client.error("SELECT word FROM fact WHERE IF(id = 5000, id * 4611686018427387904, 1)"), 1690);
}

#[test]
fn sums_of_whole_columns_are_those_of_their_rows() {
    let (_, mut client) = filled(AMPLE_BYTES);
    for term in [
        "id",
        "k",
        "price",
        "price * (1 - price) + id",
        "price - 0.125",
        "id * 1000000000000.000 * id",
        "id * id * id * id - 3",
    ] {
        for filter in ["TRUE", "k IS NOT NULL AND price IS NOT NULL"] {
            let [found, expected] = [term.into(), format!("COALESCE({term})")].map(|term: String| {
                client.rows(&format!(
                    "SELECT g, SUM({term}), AVG({term}), COUNT({term}) FROM fact WHERE {filter} GROUP BY g"
                ))
            });
            assert_same(&found, &expected, term);
        }
    }
    assert_eq!(client.error("SELECT SUM(id * 4611686018427387904) FROM fact"), 1690);
}
