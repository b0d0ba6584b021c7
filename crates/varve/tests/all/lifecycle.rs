//! Starting, refusing to start, and stopping.

use std::fs;
use std::process::Command;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::harness::{Queries, Server, serve_command};

#[track_caller]
fn assert_refused(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)) && log.contains(cause), "{}: {log}", output.status);
}

#[test]
fn what_a_running_server_holds_is_refused_to_a_second() {
    let server = Server::start();
    let folder = TempDir::new().unwrap();
    let data = folder.path().join("data");
    let port = server.address.port().to_string();
    assert_refused(
        serve_command(&data).args(["--port", &port]),
        &format!("{port}: another program is using"),
    );
    assert_refused(
        serve_command(&data).args(["--port", "0", "--socket"]).arg(server.socket()),
        "that socket",
    );
    assert!(!data.exists(), "a refused start makes nothing");
    assert_refused(serve_command(&server.data()).args(["--port", "0"]), "is locked");
    assert!(server.socket().exists());
    server.client().run("CREATE TABLE t (id INT)");
}

#[test]
fn other_peoples_files_are_left_alone() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("thesis.txt");
    fs::write(&file, "only copy").unwrap();
    assert_refused(serve_command(folder.path()).args(["--port", "0"]), "not a Varve data folder");
    assert_refused(serve_command(&file).args(["--port", "0"]), "thesis.txt");
    assert_refused(serve_command(folder.path()).args(["--port", "0", "--socket"]).arg(&file), "not a socket");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(&file).unwrap(), "only copy");
}

#[test]
fn a_signal_stops_the_server_cleanly_whatever_its_clients_do() {
    for (signal, durability) in [(Signal::TERM, "write"), (Signal::INT, "fsync")] {
        let mut server = Server::with_flags(&format!("--durability {durability}"));
        let (mut holder, mut waiter, mut deaf) = (server.client(), server.client(), server.client());
        let mut visitor = server.greeted();
        holder.run("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)");
        holder.run("BEGIN; INSERT INTO t VALUES (2); SELECT id FROM t FOR UPDATE");
        waiter.send_query("DELETE FROM t").unwrap();
        deaf.send_query("SELECT REPEAT('x', 40000000)").unwrap();
        holder.wait_for_statements("DELETE", 1);

        assert_eq!(server.stop(signal).code(), Some(0));
        assert_eq!(waiter.response().unwrap_err().code(), Some(1053));
        assert_eq!(visitor.receive(), None);
        assert!(!server.socket().exists());
        server.start_again();
        assert_eq!(server.client().run("SELECT id FROM t"), "1");
    }
}

#[test]
fn a_disk_that_refuses_writes_is_logged_once_and_loses_nothing() {
    let mut server = Server::start();
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)");
    server.limit_file_size(Some(1));
    for id in 2..5 {
        assert_eq!(client.error(&format!("INSERT INTO t VALUES ({id})")), 1030);
    }
    assert_eq!(client.run("SELECT id FROM t"), "1");
    server.limit_file_size(None);
    client.run("INSERT INTO t VALUES (5)");

    server.stop(Signal::KILL);
    let mut log = server.log();
    log.retain(|line| line.contains("commits are being refused"));
    assert!(matches!(&log[..], [line] if line.contains(".log")), "{log:?}");
    server.start_again();
    assert_eq!(server.client().run("SELECT id FROM t"), "1;5");
}
