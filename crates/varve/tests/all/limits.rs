//! The limits of `docs/limits.md`. At each a statement works, and one past it is refused in plain words.

use varve_wire::Client;

use crate::harness::{Queries, Server};

fn start() -> (Server, Client) {
    let server = Server::with_flags("--memory 256M --durability write");
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1)");
    (server, client)
}

/// `#` stands for the numbers from 1, and `~` for the number before.
fn each(template: &str, count: usize, between: &str) -> String {
    let item = |at: usize| template.replace('#', &(at + 1).to_string()).replace('~', &at.to_string());
    (0..count).map(item).collect::<Vec<_>>().join(between)
}

fn nest(before: &str, inner: &str, after: &str, depth: usize) -> String {
    format!("{}{inner}{}", before.repeat(depth), after.repeat(depth))
}

#[track_caller]
fn assert_refused(client: &mut Client, sql: &str, code: u16, words: &str) {
    let Err(error) = client.query(sql) else { panic!("{sql:.200}: succeeded") };
    assert!(error.code() == Some(code) && error.to_string().contains(words), "{sql:.200}: {error}");
    assert_eq!(client.run("SELECT 1"), "1");
}

/// The refusal comes first, so that what is accepted may leave a table behind.
#[track_caller]
fn assert_limit(client: &mut Client, limit: usize, code: u16, words: &str, sql: impl Fn(usize) -> String) {
    assert_refused(client, &sql(limit + 1), code, words);
    client.run(&sql(limit));
}

#[test]
fn a_command() {
    let (server, mut client) = start();
    client.run("SET GLOBAL max_allowed_packet = 65536");
    // A command is its code and its text.
    let command = |bytes: usize| format!("DO '{}'", "x".repeat(bytes - 6));
    let mut client = server.client();
    client.run(&command(65_536));
    let error = client.query(command(65_537)).unwrap_err();
    assert!(error.code() == Some(1153) && error.to_string().contains("max_allowed_packet"), "{error}");
    assert_eq!(server.client().run("SELECT 1"), "1");
}

#[test]
fn connections() {
    let (server, mut client) = start();
    client.run("CREATE USER u; SET GLOBAL max_connections = 50");
    let connect = || Client::connect(server.address, "u", None);
    let mut admitted = Vec::new();
    let error = loop {
        match connect() {
            Ok(client) => admitted.push(client),
            Err(error) => break error,
        }
    };
    assert!(error.code() == Some(1040) && error.to_string().contains("Too many connections"), "{error}");
    // The connection that made the database may still be closing.
    assert!((48..=49).contains(&admitted.len()), "{}", admitted.len());
    assert_eq!(server.root().run("SELECT 1"), "1", "an administrator is let in besides");
}

#[test]
fn tables() {
    let (_server, mut client) = start();
    let client = &mut client;
    assert_limit(client, 64, 1059, "is too long", |n| format!("CREATE TABLE {} (a INT)", "n".repeat(n)));
    assert_limit(client, 1017, 1117, "Too many columns", |n| {
        format!("CREATE TABLE w ({})", each("c# INT", n, ","))
    });
    assert_limit(client, 16, 1070, "max 16 parts", |n| {
        format!("CREATE INDEX i ON w ({})", each("c#", n, ","))
    });
    assert_limit(client, 64, 1069, "max 64 keys", |n| {
        format!("CREATE TABLE k (a INT, {})", each("KEY k# (a)", n, ","))
    });
    assert_limit(client, 3072, 1071, "3072 bytes", |n| {
        format!("CREATE TABLE l (a VARBINARY({n}) PRIMARY KEY)")
    });
    assert_limit(client, 65_535, 1118, "65535", |n| {
        format!("CREATE TABLE r (a VARBINARY(998) NOT NULL, b VARBINARY({}) NOT NULL)", n - 1002)
    });
    assert_limit(client, 64, 1097, "Too many strings", |n| {
        format!("CREATE TABLE s (a SET({}))", each("'#'", n, ","))
    });

    client.run(&format!("INSERT INTO w ({}) VALUES ({})", each("C#", 1017, ","), each("#", 1017, ",")));
    assert_eq!(client.run(&format!("SELECT {} FROM w", each("IFNULL(c#, 0)", 1017, "+"))), "517653");
}

#[test]
fn queries() {
    let (_server, mut client) = start();
    let client = &mut client;
    assert_limit(client, 61, 1116, "61 tables", |n| format!("SELECT 1 FROM {}", each("t t#", n, ",")));
    assert_limit(client, 4096, 1117, "Too many columns", |n| {
        format!("SELECT {} FROM t", each("SUM(a + #)", n, ","))
    });
    assert_limit(client, 63, 1473, "nesting for select", |n| {
        format!("SELECT {}", nest("(SELECT ", "1", ")", n))
    });
    assert_limit(client, 256, 1473, "nesting for select", |n| {
        format!("SELECT 0 {}", each("EXCEPT SELECT #", n, " "))
    });
    assert_limit(client, 127, 4086, "Maximum allowed is 127", |n| {
        format!("SELECT {} FROM t", each("RANK() OVER (ORDER BY a + #)", n, ","))
    });
    assert_limit(client, 1000, 3636, "cte_max_recursion_depth", |n| {
        format!("WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {n}) TABLE r")
    });
    assert_limit(client, 65_535, 1390, "too many placeholders", |n| {
        format!("PREPARE s FROM 'DO {}'", each("?", n, ","))
    });
    assert_limit(client, 100, 3157, "maximum depth", |n| {
        format!("DO JSON_DEPTH('{}')", nest("[", "", "]", n))
    });
}

#[test]
fn the_depth_of_an_expression() {
    let (_server, mut client) = start();
    for (before, after) in [
        ("", "*a"),
        ("a*(", ")"),
        ("IF(a,", ",0)"),
        ("CASE WHEN a THEN ", " END"),
        ("1 IN (2,", ")"),
        ("(a=", ")"),
        ("(a LIKE ", ")"),
        ("(a BETWEEN 0 AND ", ")"),
        ("(", " OR id)"),
        ("TRIM(", ")"),
    ] {
        let nested = |depth| nest(before, "a", after, depth);
        let query = |depth| format!("SELECT {0} FROM t WHERE {0}", nested(depth));
        assert_refused(&mut client, &query(1025), 1436, "more than 1024 levels");
        assert_eq!(client.run(&query(1024)), "1", "{before}");
        client.run(&format!("CREATE OR REPLACE VIEW v AS SELECT {} AS x FROM t", nested(1000)));
        assert_eq!(client.run("TABLE v"), "1", "{before}");
    }
}

#[test]
fn depth_adds_up_through_views_and_common_table_expressions() {
    let (_server, mut client) = start();
    let deep = |inner: &str| nest("CASE WHEN 1 THEN ", inner, " END", 600);
    client.run(&format!("CREATE VIEW v1 AS SELECT {} AS a", deep("1")));
    client.run(&format!("CREATE VIEW v2 AS SELECT {} AS a", deep("(TABLE v1)")));
    assert_eq!(client.run("TABLE v2"), "1");
    let merged = each(&format!("c# AS (SELECT {} AS a FROM c~)", deep("a")), 3, ",");
    // Each of these is bound at the top, and would be run from inside the next.
    let (shared, unread) = (
        each("c# AS (SELECT DISTINCT a FROM c~)", 2000, ","),
        each("IF(RAND() > 2, (TABLE c#), 0)", 2000, " OR "),
    );
    for sql in [
        format!("SELECT {}", deep("(TABLE v2)")),
        format!("WITH c0 AS (TABLE t), {merged} TABLE c3"),
        format!("WITH c0 AS (SELECT 1 AS a), {shared} SELECT {unread} OR (TABLE c2000)"),
        format!("SELECT (TABLE v2) AS x ORDER BY {}", deep("x")),
        nest("(", "SELECT 1", &format!("{})", each(" EXCEPT SELECT #", 250, "")), 60),
    ] {
        assert_refused(&mut client, &sql, 1436, "more than 1280 levels");
    }
}

#[test]
fn long_lists() {
    let (_server, mut client) = start();
    client.run("CREATE TABLE many (a INT, b INT, s VARCHAR(9))");
    client.run(&format!("INSERT INTO many VALUES {}, (NULL, 2, NULL)", each("(#, ~, '#')", 5000, ",")));
    let (values, rows) = (each("#0", 20_000, ","), each("(#1, #0)", 20_000, ","));
    for (condition, count) in [
        (format!("a IN ({values})"), 500),
        (format!("s IN ({values})"), 500),
        (format!("(a, b) IN ({rows})"), 499),
        (format!("(a, b) NOT IN ({rows})"), 4502),
        (each("a = #0", 20_000, " OR "), 500),
    ] {
        for sql in [
            format!("SELECT COUNT(*) FROM many WHERE {condition} FOR UPDATE"),
            format!("SELECT SUM({condition}) FROM many"),
            format!("SELECT SUM(x) FROM (SELECT {condition} AS x FROM many LIMIT 9999) d"),
            format!("SELECT COUNT(*) FROM (TABLE many LIMIT 9999) d WHERE {condition}"),
        ] {
            assert_eq!(client.run(&sql), count.to_string(), "{sql:.80}");
        }
    }
    assert_eq!(client.run(&format!("SELECT CASE 9999 {} END", each("WHEN # THEN ~", 10_000, " "))), "9998");
    let union = each("SELECT #", 5000, " UNION ALL ");
    assert_eq!(client.run(&format!("WITH RECURSIVE r AS ({union}) SELECT COUNT(*) FROM r")), "5000");
    let too_long = format!("DO 1 IN (1{})", ",1".repeat(2_500_000));
    assert_refused(&mut client, &too_long, 3170, "for the syntax tree");
}

#[test]
fn names_are_found_among_many() {
    let (_server, mut client) = start();
    let columns = each("a + # AS c#", 100, ",");
    for (sql, expected) in [
        (format!("SELECT C77, d.c3 FROM (SELECT {columns} FROM t) d"), "78,4"),
        (
            format!(
                "SELECT c99 FROM (SELECT {columns} FROM t GROUP BY {} ORDER BY C50) d",
                each("a + #", 100, ",")
            ),
            "100",
        ),
        (
            format!(
                "WITH {} SELECT (WITH c2 AS (SELECT 0) SELECT (TABLE c2) + (TABLE c99))",
                each("c# AS (SELECT #)", 100, ",")
            ),
            "99",
        ),
    ] {
        assert_eq!(client.run(&sql), expected, "{sql:.80}");
    }
    assert_eq!(client.error(&format!("SELECT {columns}, 0 AS C9 FROM t ORDER BY c9")), 1052);
}

#[test]
fn a_long_scan_goes_on_with_its_random_sequence() {
    let (_server, mut client) = start();
    client.run(&format!("INSERT INTO t VALUES {}", each("(1#, #)", 5000, ",")));
    let expected = client.run("SELECT SUM(a * (RAND(7) < 0.5)) FROM t");
    assert_eq!(client.run("SELECT SUM(a) FROM t WHERE RAND(7) < 0.5"), expected);
}

#[test]
fn programs_and_sessions() {
    let (_server, mut client) = start();
    let client = &mut client;
    assert_limit(client, 128, 1436, "more than 128 levels", |n| {
        format!("CREATE PROCEDURE p() {}", nest("BEGIN ", "DO 1", "; END", n - 1))
    });
    assert_limit(client, 4096, 3170, "at most 4096", |n| {
        format!("CREATE PROCEDURE q() BEGIN DECLARE {} INT; END", each("v#", n, ","))
    });
    client.run("BEGIN");
    for first in 0..64 {
        client.run(&each(&format!("SAVEPOINT s{first}_#"), 1024, ";"));
    }
    assert_refused(client, "SAVEPOINT another", 3170, "65536");
    client.run("SAVEPOINT S63_1; ROLLBACK TO s1_1; SAVEPOINT another");
    assert_eq!(client.error("RELEASE SAVEPOINT s1_2"), 1305);
}
