//! An index must never change an answer. Seeded predicates, orders and changes are run on a table
//! with many indexes and on a twin with none.

use fastrand::Rng;

use crate::harness::{Client, open};

const COLUMNS: &str = "id INT NOT NULL, a TINYINT, b BIGINT UNSIGNED NOT NULL, s VARCHAR(8), \
    p VARCHAR(8) COLLATE utf8mb4_bin, x VARBINARY(8), d DOUBLE, m DECIMAL(5,2)";
const INDEXES: [(&str, &str); 8] = [
    ("a", "a"),
    ("ab", "a DESC, b"),
    ("bas", "b, a, s DESC"),
    ("s", "s"),
    ("p", "p DESC"),
    ("xa", "x, a"),
    ("d", "d"),
    ("m", "m DESC, p"),
];
const NUMERIC: [&str; 5] = ["id", "a", "b", "d", "m"];
const TEXTUAL: [&str; 3] = ["s", "p", "x"];
const STRINGS: [&str; 14] = [
    "''",
    "'a'",
    "'A'",
    "'a '",
    "'a\\t'",
    "'a b'",
    "'ab'",
    "'á'",
    "'ss'",
    "'ß'",
    "'b'",
    "'1'",
    "'a\\0'",
    "'\u{10FFFF}'",
];
const ODD_NUMBERS: [&str; 12] = [
    "NULL",
    "1.5",
    "-0.5",
    "127",
    "128",
    "-129",
    "2e0",
    "'2'",
    "2.25",
    "18446744073709551615",
    "1e30",
    "-0e0",
];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn or_null(rng: &mut Rng, value: impl FnOnce(&mut Rng) -> String) -> String {
    if rng.u8(..6) == 0 { "NULL".into() } else { value(rng) }
}

fn row(rng: &mut Rng) -> String {
    let id = rng.i32(-20..300);
    let a = or_null(rng, |rng| pick(rng, &["-128", "-1", "0", "1", "2", "3", "127"]).into());
    let b = pick(rng, &["0", "1", "2", "255", "256", "18446744073709551615"]);
    let [s, p, x] = [(); 3].map(|()| or_null(rng, |rng| pick(rng, &STRINGS).into()));
    let [d, m] = [(); 2].map(|()| or_null(rng, |rng| (f64::from(rng.i8(-8..12)) / 4.0).to_string()));
    format!("({id}, {a}, {b}, {s}, {p}, {x}, {d}, {m})")
}

fn predicate(rng: &mut Rng, depth: u32) -> String {
    if depth > 0 && rng.u8(..3) > 0 {
        let (left, right) = (predicate(rng, depth - 1), predicate(rng, depth - 1));
        return format!(
            "{}({left} {} {right})",
            pick(rng, &["", "", "", "NOT "]),
            pick(rng, &["AND", "AND", "OR"])
        );
    }
    let is_text = rng.u8(..3) == 0;
    let column = pick(rng, if is_text { &TEXTUAL } else { &NUMERIC });
    let value = |rng: &mut Rng| match (is_text, rng.u8(..4)) {
        (true, _) => or_null(rng, |rng| pick(rng, &STRINGS).into()),
        (false, 0) => pick(rng, &ODD_NUMBERS).into(),
        (false, _) => rng.i32(-2..5).to_string(),
    };
    let (op, not) = (pick(rng, &["=", "=", "<", "<=", ">", ">=", "<>", "<=>"]), pick(rng, &["", "", "NOT "]));
    match rng.u8(..9) {
        0 => format!("{column} IS {not}NULL"),
        1 => format!("{column} {not}BETWEEN {} AND {}", value(rng), value(rng)),
        2 => format!("{column} {not}IN ({}, {}, {})", value(rng), value(rng), value(rng)),
        3 if is_text => {
            format!("{column} LIKE '{}'", pick(rng, &["a%", "a %", "A_", "%b", "s%", "ß%", "a", "a\\%"]))
        }
        4 => format!("{} {op} {column}", value(rng)),
        _ => format!("{column} {op} {}", value(rng)),
    }
}

/// Always total, so that LIMIT has one right answer.
fn order(rng: &mut Rng) -> String {
    let keys =
        pick(rng, &["", "a,", "a DESC, b,", "a, b DESC,", "b, a,", "s,", "p DESC,", "x DESC, a DESC,", "d,"]);
    format!(
        "ORDER BY {keys} id {} {}",
        pick(rng, &["", "DESC"]),
        pick(rng, &["", "", "LIMIT 3", "LIMIT 2, 40"])
    )
}

fn change(rng: &mut Rng) -> String {
    let rest = format!("WHERE {} ORDER BY id LIMIT 4", predicate(rng, 1));
    match rng.u8(..5) {
        0 => format!("DELETE FROM $ {rest}"),
        1 => format!("UPDATE $ SET a = {}, s = {} {rest}", rng.i8(..), pick(rng, &STRINGS)),
        2 => format!("UPDATE IGNORE $ SET id = id + 1, p = s {rest}"),
        _ => format!("INSERT IGNORE INTO $ VALUES {}, {}, {}", row(rng), row(rng), row(rng)),
    }
}

#[test]
fn indexes_change_no_answer() {
    let mut with_rows = 0;
    for seed in 0..4 {
        let (rng, instance) = (&mut Rng::with_seed(seed), open());
        let mut client = Client::new(&instance);
        client.run("SET sql_mode = ''");
        let primary_key =
            ["PRIMARY KEY (id)", "PRIMARY KEY (id DESC)", "UNIQUE (id)", "PRIMARY KEY (b, id), UNIQUE (id)"];
        client.run(&format!("CREATE TABLE indexed ({COLUMNS}, {})", primary_key[seed as usize]));
        client.run(&format!("CREATE TABLE plain ({COLUMNS}, UNIQUE (id))"));
        let rows: Vec<_> = (0..120).map(|_| row(rng)).collect();
        for table in ["indexed", "plain"] {
            client.run(&format!("INSERT IGNORE INTO {table} VALUES {}", rows.join(",")));
        }
        for (name, columns) in INDEXES {
            client.run(&format!("CREATE INDEX {name} ON indexed ({columns})"));
        }

        for step in 0..1500 {
            let sql = match rng.u8(..20) {
                0 => pick(rng, &["BEGIN", "COMMIT", "ROLLBACK"]).to_owned(),
                1..=3 => change(rng),
                _ => {
                    let (columns, lock) =
                        (pick(rng, &["*", "id", "id, a", "s, id"]), pick(rng, &["", "", "FOR UPDATE"]));
                    format!("SELECT {columns} FROM $ WHERE {} {} {lock}", predicate(rng, 2), order(rng))
                }
            };
            let mut indexed = "indexed".to_owned();
            if sql.starts_with("SELECT") && rng.bool() {
                indexed += &format!(" FORCE INDEX ({})", INDEXES[rng.usize(..INDEXES.len())].0);
            }
            let plain = if sql.starts_with("SELECT") { "plain USE INDEX ()" } else { "plain" };
            let [got, expected] = [&*indexed, plain].map(|table| client.run(&sql.replace('$', table)));
            let context = format!("seed {seed}, step {step}: {}", sql.replace('$', &indexed));
            assert_eq!((&got.rows, got.affected_rows), (&expected.rows, expected.affected_rows), "{context}");
            with_rows += usize::from(!got.rows.is_empty());
        }
        client.check("indexed");
    }
    assert!(with_rows > 2500, "only {with_rows} queries found rows");
}

#[test]
fn a_sort_that_trims_as_it_goes_keeps_the_right_rows() {
    let instance = open();
    let (mut client, mut rng) = (Client::new(&instance), Rng::with_seed(1));
    client.run("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(40))");
    // The keys agree in more bytes than a sort abbreviates them to.
    let mut model: Vec<_> =
        (0..5000).map(|id| (format!("{}{:03}", "x".repeat(30), rng.u32(..400)), id)).collect();
    for rows in model.chunks(500) {
        let rows: Vec<_> = rows.iter().map(|(s, id)| format!("({id}, '{s}')")).collect();
        client.run(&format!("INSERT INTO t VALUES {}", rows.join(",")));
    }
    model.sort();
    let ids: Vec<_> = model.iter().map(|(_, id)| id.to_string()).collect();
    assert_eq!(client.rows("SELECT id FROM t ORDER BY s"), ids);
    assert_eq!(client.rows("SELECT id FROM t ORDER BY s LIMIT 20, 50"), ids[20..70]);
    let mut strings: Vec<_> = model.into_iter().rev().map(|(s, _)| s).collect();
    strings.dedup();
    assert_eq!(client.rows("SELECT DISTINCT s FROM t ORDER BY s DESC LIMIT 30"), strings[..30]);
}
