//! What the server does for a dump: a snapshot that sessions share, and its GTID set.

use std::sync::atomic::{AtomicBool, Ordering};

use varve_binlog::GtidSet;
use varve_wire::Client;

use crate::harness::{Queries, Server, connect, wait_until};

const BEGIN: &str = "START TRANSACTION WITH CONSISTENT SNAPSHOT";

fn join(session: u32) -> String {
    format!("{BEGIN} FROM SESSION {session}, READ ONLY")
}

fn snapshot_gtids(client: &mut Client) -> String {
    let row = client.run("SHOW STATUS LIKE 'Binlog_snapshot_gtid_executed'");
    row.split_once(',').map_or_else(String::new, |(_, gtids)| gtids.into())
}

fn close(server: &Server, client: Client) {
    let sql = format!("SELECT ID FROM information_schema.PROCESSLIST WHERE ID = {}", client.connection_id());
    drop(client);
    let mut watcher = server.root();
    wait_until("the session ends", || watcher.run(&sql).is_empty());
}

#[test]
fn sessions_share_a_snapshot_until_its_transaction_ends() {
    let server = Server::start();
    let [mut first, mut second, mut writer] = [(); 3].map(|()| server.client());
    writer.run("CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u LIKE t; INSERT INTO t VALUES (1)");
    assert_eq!(second.error(&join(first.connection_id())), 1210);
    assert_eq!(second.error(&join(4_000_000)), 1094);

    first.run(BEGIN);
    let gtids = writer.run("SELECT @@gtid_executed");
    writer.run("INSERT INTO t VALUES (2); ALTER TABLE u ADD x INT");
    second.run(&join(first.connection_id()));
    assert_eq!([snapshot_gtids(&mut first), snapshot_gtids(&mut second)], [&*gtids; 2]);
    first.run("COMMIT");
    assert_eq!(snapshot_gtids(&mut first), "");
    assert_eq!(second.run("SELECT * FROM t"), "1");
    assert_eq!(second.error("SELECT * FROM u"), 1412);
    assert_eq!(writer.error(&join(first.connection_id())), 1210);

    writer.run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    assert_eq!(writer.error(&join(second.connection_id())), 1210);
}

#[test]
fn only_its_account_or_an_administrator_joins_a_snapshot() {
    let server = Server::start();
    let mut root = server.root();
    root.run("CREATE USER ann, bob");
    let [mut ann, mut ann_again, mut bob] = ["ann", "ann", "bob"].map(|it| connect(server.address, it, None));
    ann.run(BEGIN);
    assert_eq!(bob.error(&join(ann.connection_id())), 1095);
    ann_again.run(&join(ann.connection_id()));
    root.run(&join(ann.connection_id()));
}

#[test]
fn a_snapshot_outlives_its_session_only_if_asked_and_only_for_a_time() {
    let server = Server::start();
    let mut other = server.client();
    other.run("CREATE TABLE t (id INT PRIMARY KEY)");
    let mut abandon = |seconds: u32| {
        let mut client = server.client();
        client.run(&format!("SET varve_snapshot_keep_seconds = {seconds}; {BEGIN}"));
        other.run(&format!("INSERT INTO t VALUES ({seconds})"));
        let id = client.connection_id();
        close(&server, client);
        id
    };
    let [long, never, brief] = [3600, 0, 1].map(&mut abandon);
    assert_eq!(other.error(&join(never)), 1094);
    wait_until("the snapshot expires", || other.query(join(brief)).is_err());
    other.run(&join(long));
    assert_eq!(other.run("SELECT COUNT(*) FROM t"), "0");

    other.run(&format!("SET varve_snapshot_keep_seconds = 1; {}; COMMIT", join(long)));
    assert_eq!(other.error(&join(long)), 1094);
}

#[test]
fn the_gtid_set_is_exact_while_others_commit() {
    let server = Server::start();
    let mut reader = server.client();
    reader.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)");
    let uuid = reader.run("SELECT @@server_uuid");
    let is_done = AtomicBool::new(false);
    let seen: Vec<(String, u64)> = std::thread::scope(|scope| {
        for _ in 0..4 {
            let (mut writer, is_done) = (server.client(), &is_done);
            scope.spawn(move || {
                while !is_done.load(Ordering::Relaxed) {
                    writer.run("INSERT INTO t VALUES ()");
                }
            });
        }
        let look = |_| {
            let rows = reader.run(&format!("{BEGIN}; SELECT COUNT(*) FROM t"));
            (snapshot_gtids(&mut reader), rows.parse().unwrap())
        };
        let seen = (0..200).map(look).collect();
        is_done.store(true, Ordering::Relaxed);
        seen
    });
    for (gtids, rows) in seen {
        // The database and the table came first.
        let expected: GtidSet = format!("{uuid}:1-{}", rows + 2).parse().unwrap();
        assert_eq!(gtids, expected.to_string());
    }
}
