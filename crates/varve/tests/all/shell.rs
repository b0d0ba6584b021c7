//! `varve sql` with scripts. Its prompt is tested through a terminal, in `tests/clients/varve-sql`.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Queries, Server, wait_until};

fn start(server: &Server, flags: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
    command.args(["sql", "test", "-h127.0.0.1", "-P", &server.address.port().to_string()]).args(flags);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// What it printed, or else that and its complaint.
fn run(server: &Server, flags: &[&str], script: &str) -> Result<String, String> {
    let mut shell = start(server, flags);
    shell.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    let output = shell.wait_with_output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(printed) } else { Err(printed) }
}

#[test]
fn rows_come_in_each_layout() {
    let server = Server::start();
    let query = r"SELECT 7 AS number, '日本' AS name, 'a\tb\nc\\' AS text UNION ALL SELECT NULL, 'x', CHAR(27 USING ascii)";
    let shown = |format| run(&server, &["--format", format, "-e", query], "").unwrap();
    let values = "7\t日本\ta\\tb\\nc\\\\\nNULL\tx\t\x1b\n";
    assert_eq!(shown("values"), values);
    assert_eq!(run(&server, &[], query).unwrap(), format!("number\tname\ttext\n{values}"));
    let table = r"
+--------+------+--------+
| number | name | text   |
+--------+------+--------+
|      7 | 日本 | a\tb   |
|        |      | c\     |
|   NULL | x    | \u{1b} |
+--------+------+--------+
";
    assert_eq!(shown("table"), table[1..]);
    let stars = "*".repeat(27);
    let vertical = run(&server, &[], "SELECT x'00FF' AS a, 2 AS bcd\\G SELECT 3\\g").unwrap();
    assert_eq!(vertical, format!("{stars} 1. row {stars}\n  a: 0x00FF\nbcd: 2\n3\n3\n"));
}

#[test]
fn a_long_table_is_drawn_in_pieces() {
    let query = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999) \
        SELECT a.i, b.i FROM n AS a, n AS b WHERE b.i <= 50";
    let table = run(&Server::start(), &["--format", "table"], query).unwrap();
    assert_eq!(
        (table.lines().count(), table.lines().filter(|line| line.starts_with('+')).count()),
        (49_954, 3)
    );
}

#[test]
fn a_script_is_split_as_the_mysql_client_would_and_stops_at_an_error() {
    let server = Server::start();
    let script = "\u{FEFF}CREATE TABLE t (v TEXT);;\r\n-- a;\r\nDELIMITER //\r\n\
        CREATE PROCEDURE p() BEGIN SELECT ';'; SELECT '//'; END//\r\nDELIMITER ;\r\nCALL p();\r\n\
        SET sql_mode = NO_BACKSLASH_ESCAPES; SELECT '\\';\r\nBEGIN; INSERT INTO t VALUES (1);\r\nSELECT nothing;\r\nCOMMIT;";
    let expected =
        ";\n//\n\\\\\nvarve: line 9: ERROR 1054 (42S22): Unknown column 'nothing' in 'field list'\n";
    assert_eq!(run(&server, &["--format", "values"], script).unwrap_err(), expected);
    assert_eq!(server.client().run("SELECT COUNT(*) FROM t"), "0");
    let bare = "use information_schema\nSELECT DATABASE();\nquit\nSELECT 2;";
    assert_eq!(run(&server, &["--format", "values"], bare).unwrap(), "information_schema\n");
    assert!(run(&server, &[], "SELECT 'open").unwrap_err().contains("ERROR 1064"));
    assert!(run(&server, &[], "-- MySQL dump 10\nDO 1;\n").unwrap_err().contains("cut short"));
}

#[test]
fn a_statement_runs_as_soon_as_it_has_arrived() {
    let server = Server::start();
    let (mut shell, mut client) = (start(&server, &[]), server.client());
    client.run("CREATE TABLE t (v INT)");
    shell.stdin.as_mut().unwrap().write_all(b"BEGIN;\nINSERT INTO t VALUES (1);\nCOMMIT;\n").unwrap();
    wait_until("it commits", || client.run("SELECT v FROM t") == "1");
    assert!(shell.wait().unwrap().success());
}

#[test]
fn an_interrupted_script_leaves_no_statement_running() {
    let server = Server::start();
    let (mut shell, mut client) =
        (start(&server, &["-e", "DO SLEEP(1000); CREATE TABLE t (v INT)"]), server.client());
    client.wait_for_statements("SLEEP", 1);
    kill_process(Pid::from_child(&shell), Signal::INT).unwrap();
    assert!(!shell.wait().unwrap().success());
    client.wait_for_statements("SLEEP", 0);
    assert_eq!(client.run("SHOW TABLES"), "");
}

#[test]
fn an_idle_client_is_told_why_it_was_dropped() {
    let server = Server::start();
    let (mut idle, mut other) = (server.client(), server.root());
    idle.run("SET wait_timeout = 1");
    wait_until("it is dropped", || !other.run("SHOW PROCESSLIST").contains("test"));
    assert_eq!(idle.error("SELECT 1"), 4031);
}

#[test]
fn a_local_file_is_sent() {
    let (server, file) = (Server::start(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "1\n".repeat(50_000)).unwrap();
    server.client().run("CREATE TABLE t (v INT); SET GLOBAL local_infile = ON");
    let load = |path: &str| run(&server, &[], &format!("LOAD DATA LOCAL INFILE '{path}' INTO TABLE t"));
    load(file.path().to_str().unwrap()).unwrap();
    assert!(load("missing.csv").unwrap_err().contains("cannot send missing.csv"));
    assert_eq!(server.client().run("SELECT SUM(v) FROM t"), "50000");
}

#[test]
fn an_error_that_quotes_a_zero_byte_is_still_text() {
    let complaint = run(&Server::start(), &[], r"SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a\0b'");
    assert_eq!(complaint.unwrap_err(), "varve: line 1: ERROR 1644 (45000): a\\0b\n");
}

#[test]
fn a_failure_to_log_in_says_what_to_do() {
    let server = Server::start();
    let complaint = |flags: &[&str]| run(&server, flags, "").unwrap_err();
    assert!(complaint(&["-unobody"]).contains("; check --user, and give its password"));
    assert!(
        complaint(&["--ssl-mode", "verify-ca", "--ssl-ca", "missing.pem"]).starts_with("varve: ERROR 2026")
    );
}
