//! `varve dump` and `varve load`.

mod choke;
mod foreign;
mod kills;
mod refusals;
mod round_trip;
mod snapshots;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use rustix::process::Signal;
use varve_transfer::quote::identifier;
use varve_types::Value;
use varve_wire::Client;

use crate::harness::{Queries, Server};

const FLAGS: &str = "--memory 256M --durability write";

fn varve(verb: &str, address: SocketAddr, flags: &str, path: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
    command
        .args([verb, "--threads", "3", "--port", &address.port().to_string()])
        .args(flags.split_whitespace());
    command.args((verb == "dump").then_some("--out")).arg(path).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn dump(address: SocketAddr, flags: &str, folder: &Path) -> Command {
    varve("dump", address, &format!("--chunk-size 2K {flags}"), folder)
}

fn load(address: SocketAddr, flags: &str, path: &Path) -> Command {
    varve("load", address, flags, path)
}

fn text_of(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into_owned()
}

/// What a command that must succeed prints.
#[track_caller]
fn succeeds(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", text_of(&output));
    text_of(&output)
}

#[track_caller]
fn fails(mut command: Command, expected: &str) {
    let output = command.output().unwrap();
    assert!(output.status.code() == Some(1) && text_of(&output).contains(expected), "{}", text_of(&output));
}

/// Stops the server, which must then pass `varve check`.
#[track_caller]
fn check(server: &mut Server) {
    assert!(server.stop(Signal::TERM).success());
    let mut command = Command::new(env!("CARGO_BIN_EXE_varve"));
    command.args(["check", "--data"]).arg(server.data());
    succeeds(command);
}

fn column(client: &mut Client, sql: &str, at: usize) -> Vec<String> {
    client.query(sql).unwrap().rows.iter().map(|row| row[at].as_datum().to_text()).collect()
}

/// Every definition, and every row as it is stored. Nothing here is shared with the code that dumps.
fn contents(server: &Server) -> BTreeMap<String, Vec<String>> {
    let (mut client, mut contents) = (server.root(), BTreeMap::new());
    client.run("SET time_zone = '+00:00'");
    let mut databases = column(&mut client, "SHOW DATABASES", 0);
    databases.retain(|name| !["information_schema", "mysql"].contains(&&**name));
    for database in databases.iter().map(|name| identifier(name)) {
        contents.insert(database.clone(), vec![client.run(&format!("SHOW CREATE DATABASE {database}"))]);
        for table in column(&mut client, &format!("SHOW TABLES FROM {database}"), 0) {
            let table = format!("{database}.{}", identifier(&table));
            let names = column(&mut client, &format!("SHOW COLUMNS FROM {table}"), 0);
            let names: Vec<String> = names.iter().map(|name| identifier(name)).collect();
            client.run("SET character_set_results = NULL");
            // A prepared statement gives a FLOAT with all its bits.
            let select = client.prepare(format!("SELECT {} FROM {table}", names.join(","))).unwrap();
            let show = |row: &Vec<Value>| format!("{row:?}");
            let mut lines: Vec<String> =
                client.execute(&select, &[]).unwrap().rows.iter().map(show).collect();
            lines.sort();
            lines.push(client.run(&format!("SET NAMES utf8mb4; SHOW CREATE TABLE {table}")));
            contents.insert(table, lines);
        }
    }
    for sql in [
        "SELECT ROUTINE_SCHEMA, ROUTINE_NAME, ROUTINE_DEFINITION, SQL_MODE, COLLATION_CONNECTION, DEFINER \
         FROM information_schema.ROUTINES ORDER BY 1, 2",
        "SELECT TRIGGER_SCHEMA, TRIGGER_NAME, ACTION_ORDER, ACTION_STATEMENT, SQL_MODE \
         FROM information_schema.TRIGGERS ORDER BY 1, 2",
    ] {
        contents.insert(sql.into(), vec![client.run(sql)]);
    }
    contents
}

#[track_caller]
fn assert_same(expected: &BTreeMap<String, Vec<String>>, server: &Server) {
    let actual = contents(server);
    assert_eq!(actual.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    for ((name, actual), expected) in actual.iter().zip(expected.values()) {
        actual.iter().zip(expected).for_each(|(actual, expected)| assert_eq!(actual, expected, "{name}"));
        assert_eq!(actual.len(), expected.len(), "{name}");
    }
}

/// A database `bank`, in which [`transfer`] keeps the sum of all balances at zero, and the ledger's sum at the payees'.
fn bank() -> Server {
    let server = Server::empty(FLAGS);
    server.root().run(
        "CREATE DATABASE bank; USE bank;
        CREATE TABLE payers (id INT PRIMARY KEY, balance INT NOT NULL, name VARCHAR(40), KEY (balance), UNIQUE (name));
        CREATE TABLE payees LIKE payers;
        CREATE TABLE ledger (payer INT, amount INT, KEY (amount), FOREIGN KEY (payer) REFERENCES payers (id));
        INSERT INTO payers WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
          SELECT i, 0, MD5(i) FROM n;
        INSERT INTO payees SELECT * FROM payers;
        INSERT INTO ledger SELECT a.id, 0 FROM payers a, payers b WHERE b.id <= 2;
        CREATE VIEW sums AS SELECT (SELECT SUM(balance) FROM payers) + SUM(balance) AS a,
          (SELECT SUM(amount) FROM ledger) - SUM(balance) AS b FROM payees;
        CREATE TRIGGER named BEFORE INSERT ON payees FOR EACH ROW SET NEW.name = 'fired'",
    );
    server
}

fn transfer(client: &mut Client, random: &mut fastrand::Rng) {
    let (payer, payee, amount) = (random.u32(1..=600), random.u32(1..=600), random.u32(1..100));
    client.run(&format!(
        "BEGIN; UPDATE bank.payers SET balance = balance - {amount} WHERE id = {payer};
        UPDATE bank.payees SET balance = balance + {amount} WHERE id = {payee};
        INSERT INTO bank.ledger VALUES ({payer}, {amount}); COMMIT"
    ));
}
