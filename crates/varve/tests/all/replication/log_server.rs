//! `varve log-server`.

use std::fs;
use std::net::TcpStream;

use rustix::process::Signal;
use varve_wire::{Client, ClientLogin, Socket, TlsMode};

use super::binary_log::dump;
use super::link::Link;
use super::{FLAGS, Replicating, assert_events_fill_files, replica_of, source};
use crate::harness::{Queries, Server, serve_command, wait_until};

#[test]
fn it_keeps_real_files_and_serves_them_without_its_source() {
    let (server, mut client) = source();
    let link = Link::to(server.address);
    let log_server = Server::log_server(link.address, "", "");
    let mut keeper = log_server.root();
    keeper.run("SET GLOBAL max_binlog_size = 4096");
    client.run("SET GLOBAL rpl_semi_sync_source_enabled = ON");
    (0..40).for_each(|id| drop(client.run(&format!("INSERT INTO t VALUES ({id}, 0)"))));
    link.cut();
    assert_events_fill_files(&mut keeper);
    let listed = |name: &String| {
        let bytes = fs::read(log_server.data().join("binlog").join(name)).unwrap();
        assert!(bytes.starts_with(varve_binlog::MAGIC));
        format!("{name},{},No", bytes.len())
    };
    assert_eq!(
        keeper.files().iter().map(listed).collect::<Vec<_>>().join(";"),
        keeper.run("SHOW BINARY LOGS")
    );
    assert!(dump(log_server.root(), "binlog.000002", 4).unwrap().len() > 50);

    let (_replica, mut follower) = replica_of(log_server.address);
    follower.catch_up(&mut client);
    assert_eq!(follower.run("SELECT COUNT(*) FROM test.t"), "40");
}

#[test]
fn it_fetches_again_what_a_crash_left_torn() {
    let (server, mut client) = source();
    let mut log_server = Server::log_server(server.address, "", "");
    client.run("SET GLOBAL rpl_semi_sync_source_enabled = ON");
    for (id, lost_bytes) in [1, 31, 60, 200].into_iter().enumerate() {
        client.run(&format!("INSERT INTO t VALUES ({id}, 0)"));
        let path = log_server.data().join("binlog").join(log_server.root().files().pop().unwrap());
        log_server.stop(Signal::KILL);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, [&bytes[..bytes.len() - lost_bytes], &[0; 100]].concat()).unwrap();
        log_server.start_again();
        log_server.root().catch_up(&mut client);
        assert_events_fill_files(&mut log_server.root());
    }
}

#[test]
fn it_purges_by_size_by_command_and_by_age() {
    let (server, mut client) = source();
    let mut log_server = Server::log_server(server.address, "", "");
    let mut keeper = log_server.root();
    for id in 0..3 {
        client.run(&format!("INSERT INTO t VALUES ({id}, 0)"));
        keeper.catch_up(&mut client);
        keeper.run("FLUSH BINARY LOGS");
    }
    keeper.run("PURGE BINARY LOGS TO 'binlog.000002'");
    assert_eq!(keeper.files().len(), 3);
    let sizes = keeper.run("SHOW BINARY LOGS");
    let last_two: u64 =
        sizes.split(';').skip(1).map(|row| row.split(',').nth(1).unwrap().parse::<u64>().unwrap()).sum();
    keeper.run(&format!("SET GLOBAL binlog_space_limit = {last_two}"));
    wait_until("it fits", || keeper.files() == ["binlog.000003", "binlog.000004"]);
    keeper.run("SET GLOBAL binlog_space_limit = 0, GLOBAL binlog_expire_logs_seconds = 1");
    client.run("INSERT INTO t VALUES (9, 0)");
    wait_until("all has expired", || keeper.run("SELECT @@gtid_purged") == client.executed().to_string());

    log_server.stop(Signal::KILL);
    log_server.start_again();
    assert_eq!(fs::read_dir(log_server.data().join("binlog")).unwrap().count(), 1);
    let (_replica, mut follower) = replica_of(log_server.address);
    follower.await_status("Last_IO_Errno", "13114");
    assert!(follower.status("Last_IO_Error").contains(&client.executed().to_string()));
}

#[test]
fn it_starts_after_what_its_source_has_purged() {
    let (server, mut client) = source();
    client.run("FLUSH BINARY LOGS; PURGE BINARY LOGS TO 'binlog.000002'; INSERT INTO t VALUES (1, 0)");
    let log_server = Server::log_server(server.address, "", "");
    let mut keeper = log_server.root();
    keeper.catch_up(&mut client);
    assert_eq!(keeper.run("SELECT @@gtid_purged"), client.run("SELECT @@gtid_purged"));
    assert_events_fill_files(&mut keeper);
}

#[test]
fn a_full_disk_acknowledges_nothing_until_there_is_room() {
    let (server, mut client) = source();
    let log_server = Server::log_server(server.address, "", "");
    let (mut keeper, mut writer) = (log_server.root(), server.client());
    client.run("SET GLOBAL rpl_semi_sync_source_enabled = ON; CREATE TABLE big (b BLOB)");
    log_server.limit_file_size(Some(10_000));
    writer.send_query("INSERT INTO big VALUES (REPEAT('x', 20000))").unwrap();
    wait_until("the write fails", || keeper.status("Last_IO_Errno") != "0");
    assert_eq!(client.run("SELECT COUNT(*) FROM big"), "0");
    log_server.limit_file_size(None);
    writer.response().unwrap();
    assert_events_fill_files(&mut keeper);
}

#[test]
fn its_readers_log_in_as_it_does_and_can_make_nothing() {
    let (server, mut client) = source();
    client.run("CREATE USER copier IDENTIFIED BY 'sesame'; GRANT REPLICATION SLAVE ON *.* TO copier");
    let mut log_server = Server::log_server(server.address, "--user copier", "sesame");
    let log_in = |user, password: &str| {
        let socket = Socket::tcp(TcpStream::connect(log_server.address).unwrap()).unwrap();
        let login = ClientLogin {
            host: "127.0.0.1",
            user,
            password: password.as_bytes(),
            tls: TlsMode::Required,
            ..Default::default()
        };
        Client::log_in(socket.into(), &login, None)
    };
    for (user, password) in [("root", ""), ("copier", ""), ("copier", "other")] {
        let error = log_in(user, password).err().unwrap();
        assert_eq!(error.code(), Some(1045), "{user}: {error}");
    }
    let mut keeper = log_in("copier", "sesame").unwrap();
    keeper.catch_up(&mut client);
    for sql in ["CREATE DATABASE d", "CREATE USER u", "RESET MASTER", "STOP REPLICA; RESET REPLICA"] {
        keeper.error(sql);
    }
    assert_eq!(keeper.error("SET GLOBAL rpl_semi_sync_source_enabled = ON"), 1235);
    assert_eq!(keeper.run("SELECT @@rpl_semi_sync_replica_enabled"), "1");

    // Its own store is no binary log, and nothing that a reader runs may make it look like a database server's.
    for sql in [
        "FLUSH PRIVILEGES",
        "FLUSH TABLES",
        "SET PASSWORD = 'other'",
        "SET GLOBAL rpl_semi_sync_source_enabled = ON",
    ] {
        drop(keeper.query(sql));
    }
    log_server.stop(Signal::TERM);
    assert!(!log_server.log().concat().contains("sesame"));
    log_server.start_again();
    log_server.stop(Signal::TERM);
    let refusal =
        serve_command(&log_server.data()).args(FLAGS.split(' ')).args(["--port", "0"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("a log server's"));
}
