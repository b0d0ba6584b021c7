//! Nobody sees a commit that has not been acknowledged.

use std::time::Duration;

use rustix::process::Signal;
use varve_binlog::{Event, Kind};
use varve_wire::{Client, ClientError, DumpStream};

use super::link::Link;
use super::{OTHER_UUID, Replicating, reader, replica_of, source};
use crate::harness::{PATIENCE, Queries, Server, serve_command, wait_until};

const ROWS: &str = "SELECT * FROM test.t";

/// With the row `1,0`.
fn gated_source() -> (Server, Client) {
    let (server, mut client) = source();
    client.run("INSERT INTO t VALUES (1, 0); SET GLOBAL rpl_semi_sync_source_enabled = ON");
    (server, client)
}

/// Gives the client whose commit waits.
fn begin_commit(server: &Server, sql: &str) -> Client {
    let (mut client, mut observer) = (server.client(), server.root());
    let before = observer.semi_sync("source_wait_sessions");
    client.send_query(sql).unwrap();
    wait_until("the commit waits", || observer.semi_sync("source_wait_sessions") != before);
    client
}

/// Reads to the end of the transaction of that number, and gives its offset.
fn read_through(stream: &mut DumpStream, number: u64) -> u64 {
    let mut current = 0;
    loop {
        while let Some((bytes, _)) = stream.next_event().unwrap() {
            let event = Event::parse(bytes, true).unwrap();
            match event.header.kind {
                Kind::GTID => current = event.gtid().unwrap().origin.gtid.number,
                Kind::XID if current == number => return event.header.end.into(),
                _ => {}
            }
        }
        stream.wait().and_then(|()| stream.receive()).unwrap();
    }
}

#[track_caller]
fn assert_hidden(server: &Server) {
    let mut client = server.client();
    for level in ["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ"] {
        client.run(&format!("SET SESSION TRANSACTION ISOLATION LEVEL {level}"));
        assert_eq!([client.run(ROWS), client.run("SELECT * FROM t WHERE id = 1")], ["1,0"; 2], "{level}");
    }
    assert_eq!(client.error("SELECT * FROM t WHERE id = 1 FOR UPDATE NOWAIT"), 3572);
    assert!(client.executed().to_string().ends_with(":1-3"));
    assert!(!client.run("SHOW BINLOG EVENTS").contains("Update_rows"));
}

#[test]
fn a_commit_is_hidden_and_keeps_its_locks_until_enough_readers_acknowledge() {
    let (server, mut client) = gated_source();
    client.run("SET GLOBAL rpl_semi_sync_source_wait_for_replica_count = 2");
    let mut writer = begin_commit(&server, "UPDATE t SET v = 1");
    // The second is the first come back, and counts no more for that.
    for server_id in [7, 7, 8] {
        assert_hidden(&server);
        let mut stream = reader(server.root(), server_id, true);
        let end = read_through(&mut stream, 4);
        assert_hidden(&server);
        let before = client.semi_sync("source_net_waits");
        stream.acknowledge("binlog.000001", end).unwrap();
        wait_until("it is counted", || client.semi_sync("source_net_waits") != before);
    }
    writer.response().unwrap();
    assert_eq!(client.run("SELECT * FROM t FOR UPDATE"), "1,1");
}

#[test]
fn a_commit_that_is_sent_in_parts_is_hidden_until_its_last_is_acknowledged() {
    let (server, mut client) = gated_source();
    client.run(
        "SET sql_log_bin = 0; CREATE TABLE big (b LONGBLOB); INSERT INTO big VALUES (''), (''), (''), ('')",
    );
    let mut writer = begin_commit(&server, "UPDATE t, big SET v = 1, b = REPEAT(REPEAT('x', 1000), 900)");
    let mut stream = reader(server.root(), 7, true);
    let before = read_through(&mut stream, 3);
    stream.acknowledge("binlog.000001", before).unwrap();
    let end = read_through(&mut stream, 4);
    assert!(end > 3_600_000);
    assert_hidden(&server);
    stream.acknowledge("binlog.000001", end).unwrap();
    writer.response().unwrap();
    assert_eq!(client.run("SELECT * FROM t FOR UPDATE"), "1,1");
}

#[test]
fn an_acknowledgement_covers_all_before_it_and_nothing_after() {
    let (server, mut client) = gated_source();
    let mut stream = reader(server.root(), 7, true);
    let mut commits = [4, 5, 6].map(|number| {
        let writer = begin_commit(&server, &format!("INSERT INTO t VALUES ({number}, 0)"));
        (writer, read_through(&mut stream, number))
    });
    stream.acknowledge("binlog.000001", commits[1].1).unwrap();
    commits[..2].iter_mut().for_each(|(writer, _)| drop(writer.response().unwrap()));
    assert_eq!(client.run("SELECT id FROM t"), "1;4;5");
    assert_eq!(client.semi_sync("source_wait_sessions"), "1");
}

#[test]
fn neither_kill_nor_a_dropped_client_nor_an_asynchronous_reader_shows_it() {
    let (server, mut client) = gated_source();
    let (_replica, mut follower) = replica_of(server.address);
    let writer = begin_commit(&server, "UPDATE t SET v = 1 WHERE id = 1");
    drop(begin_commit(&server, "INSERT INTO t VALUES (2, 0)"));
    for kill in ["KILL QUERY", "KILL"] {
        client.run(&format!("{kill} {}", writer.connection_id()));
        assert_hidden(&server);
    }
    client.run("FLUSH BINARY LOGS");
    assert_eq!(client.error("RESET BINARY LOGS AND GTIDS"), 1186);
    follower.catch_up(&mut client);
    assert_eq!(follower.status("Retrieved_Gtid_Set"), client.executed().to_string());
    assert_hidden(&server);

    follower.run("STOP REPLICA; SET GLOBAL rpl_semi_sync_replica_enabled = ON; START REPLICA");
    wait_until("both are acknowledged", || client.run(ROWS) == "1,1;2,0");
    assert_eq!([follower.semi_sync("replica_status"), client.semi_sync("source_clients")], ["ON", "1"]);
}

#[test]
fn a_repeat_of_its_gtid_is_not_answered_before_it() {
    let (server, mut client) = gated_source();
    let next = format!("SET gtid_next = '{OTHER_UUID}:1'");
    let mut writers = [(); 2].map(|()| server.client());
    for writer in &mut writers {
        writer.run(&next);
        writer.send_query("UPDATE t SET v = v + 1").unwrap();
        wait_until("the commit waits", || client.semi_sync("source_wait_sessions") == "1");
    }
    writers[1].set_timeout(Duration::from_millis(200));
    assert!(matches!(writers[1].response(), Err(ClientError::Io(_))));
    writers[1].set_timeout(PATIENCE);
    client.run("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
    writers.iter_mut().for_each(|writer| drop(writer.response().unwrap()));
    assert_eq!(client.run(ROWS), "1,1");
}

#[test]
fn a_schema_change_waits_too() {
    let (server, mut client) = gated_source();
    let mut writer = begin_commit(&server, "CREATE TABLE n (a INT)");
    assert_eq!(client.run("SHOW TABLES"), "t");
    client.run("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
    writer.response().unwrap();
    assert_eq!(client.run("SHOW TABLES"), "n;t");
}

fn a_restart_shows_nothing_until_it_is_acknowledged(signal: Signal) {
    let (mut server, _) = gated_source();
    let writers = ["UPDATE t SET v = 1", "CREATE USER u"].map(|sql| begin_commit(&server, sql));
    server.stop(signal);
    for mut writer in writers {
        assert!(matches!(writer.response(), Err(ClientError::Io(_))), "its outcome is not yet known");
    }
    for again in [Signal::KILL, Signal::TERM] {
        server.start_again();
        let mut client = server.root();
        assert_eq!([client.error(ROWS), client.error("INSERT INTO test.t VALUES (2, 0)")], [3168; 2]);
        assert!(client.executed().to_string().ends_with(":1-3"));
        assert!(Client::connect(server.address, "u", None).is_err());
        server.stop(again);
    }
    server.start_again();
    let (_log_server, mut client) = (Server::log_server(server.address, "", ""), server.root());
    wait_until("it is acknowledged", || client.semi_sync("source_wait_sessions") == "0");
    assert_eq!(client.run(ROWS), "1,1");
    Client::connect(server.address, "u", None).unwrap();
}

#[test]
fn sigterm_does_not_show_it() {
    a_restart_shows_nothing_until_it_is_acknowledged(Signal::TERM);
}

#[test]
fn kill_9_does_not_show_it() {
    a_restart_shows_nothing_until_it_is_acknowledged(Signal::KILL);
}

/// Counters, the clock of expiry and memtables all have something to write that must queue behind the commits.
#[test]
fn a_shutdown_ends_whatever_waits_behind_the_gate() {
    let (mut server, mut client) = source();
    client.run(
        "CREATE TABLE e (at DATETIME) TTL = at; CREATE TABLE big (id INT AUTO_INCREMENT PRIMARY KEY, b LONGBLOB);
         INSERT INTO e VALUES (NOW() + INTERVAL 1 DAY); SET GLOBAL rpl_semi_sync_source_enabled = ON",
    );
    let insert = "INSERT INTO big (b) VALUES (REPEAT(REPEAT('x', 1000), 1000))";
    let mut writers = vec![begin_commit(&server, insert)];
    for _ in 0..40 {
        writers.push(server.client());
        writers.last_mut().unwrap().send_query(insert).unwrap();
    }
    assert_eq!(client.run("DO SLEEP(1.5); SELECT COUNT(*), (SELECT COUNT(*) FROM big) FROM e"), "1,0");
    assert!(server.stop(Signal::TERM).success());
    server.start_again();
    assert_eq!(server.root().error("SELECT * FROM test.big"), 3168);
}

#[test]
fn a_shutdown_lets_readers_acknowledge_the_last_commits() {
    let (mut server, mut client) = gated_source();
    let mut stream = reader(server.root(), 7, true);
    let mut writer = begin_commit(&server, "UPDATE t SET v = 1");
    let end = read_through(&mut stream, 4);
    std::thread::scope(|scope| {
        scope.spawn(|| server.stop(Signal::TERM));
        wait_until("it is shutting down", || client.query("DO 1").is_err());
        stream.acknowledge("binlog.000001", end).unwrap();
        writer.response().unwrap();
    });
    server.start_again();
    assert_eq!(server.root().run(ROWS), "1,1");
}

#[test]
fn a_clean_restart_needs_no_reader_if_all_was_acknowledged() {
    let (mut server, mut client) = gated_source();
    let log_server = Server::log_server(server.address, "", "");
    client.run("UPDATE t SET v = 1 WHERE id = 1");
    drop(log_server);
    server.stop(Signal::TERM);
    server.start_again();
    assert_eq!(server.client().run("SELECT v, @@rpl_semi_sync_source_enabled FROM t"), "1,1");
}

#[test]
fn a_settings_file_that_asks_for_no_readers_is_refused() {
    let (mut server, _) = gated_source();
    server.stop(Signal::TERM);
    let path = server.data().join("settings.json");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, text.replace(r#""acknowledgements": 1"#, r#""acknowledgements": 0"#)).unwrap();
    let complaint = String::from_utf8(serve_command(&server.data()).output().unwrap().stderr).unwrap();
    assert!(complaint.contains("settings.json has a value that is out of range"), "{complaint}");
}

#[test]
fn a_timeout_shows_in_status_and_ends_when_a_reader_catches_up() {
    let (server, mut client) = gated_source();
    let mut writer = begin_commit(&server, "UPDATE t SET v = 1");
    assert_eq!([client.semi_sync("source_status"), client.semi_sync("source_no_times")], ["ON", "0"]);
    client.run("SET GLOBAL rpl_semi_sync_source_timeout = 20");
    writer.response().unwrap();
    client.run("SET GLOBAL rpl_semi_sync_source_timeout = 1000000; UPDATE t SET v = 2");
    assert_eq!([client.semi_sync("source_status"), client.semi_sync("source_no_times")], ["OFF", "1"]);

    let link = Link::to(server.address);
    let _log_server = Server::log_server(link.address, "", "");
    wait_until("it has caught up", || client.semi_sync("source_status") == "ON");
    link.cut();
    let _writer = begin_commit(&server, "UPDATE t SET v = 3");
    assert_eq!(client.run(ROWS), "1,2");
}

#[test]
fn what_allows_phantom_reads_or_logs_statements_is_refused_by_name() {
    let (_server, mut client) = source();
    for (variable, value) in [
        ("rpl_semi_sync_source_wait_point", "AFTER_COMMIT"),
        ("rpl_semi_sync_master_wait_point", "AFTER_COMMIT"),
        ("binlog_format", "STATEMENT"),
        ("binlog_format", "MIXED"),
    ] {
        let error = client.query(format!("SET GLOBAL {variable} = {value}")).unwrap_err();
        assert!(error.code() == Some(1235) && error.to_string().contains(value), "{error}");
    }
}

/// The second statement of each pair looked at the schema without the first, and was then logged after it.
#[test]
fn a_schema_change_that_is_overtaken_does_the_same_on_a_replica() {
    let (server, mut client) = source();
    let (_replica, mut follower) = replica_of(server.address);
    let schema = "SELECT (SELECT GROUP_CONCAT(table_name, '.', column_name, IFNULL(collation_name, '')
        ORDER BY table_name, column_name) FROM information_schema.columns WHERE table_schema = 'test')";
    for statements in [
        ["CREATE TABLE a (x INT)", "DROP TABLE IF EXISTS a"],
        ["CREATE TABLE b (x INT)", "DROP TABLE IF EXISTS a, b"],
        ["CREATE TABLE c (x INT)", "CREATE TABLE IF NOT EXISTS t (y INT)"],
        ["DROP TABLE c", "CREATE TABLE IF NOT EXISTS c (y INT)"],
        ["ALTER TABLE t ADD w INT", "CREATE TABLE d LIKE t"],
        ["ALTER DATABASE test CHARSET latin1", "CREATE TABLE e (x CHAR(1))"],
        ["ALTER TABLE t ADD z INT", "CREATE VIEW v AS SELECT * FROM t"],
        ["CREATE VIEW w AS SELECT 1", "DROP VIEW IF EXISTS w"],
        ["DROP VIEW v", "RENAME TABLE v TO u"],
    ] {
        client.run("SET GLOBAL rpl_semi_sync_source_enabled = ON");
        let (mut first, mut second) = (begin_commit(&server, statements[0]), server.client());
        second.send_query(statements[1]).unwrap();
        wait_until("the second has begun", || client.run("SHOW FULL PROCESSLIST").contains(statements[1]));
        client.run("DO SLEEP(0.02); SET GLOBAL rpl_semi_sync_source_enabled = OFF");
        first.response().unwrap();
        assert!(second.response().err().is_none_or(|error| error.code() == Some(1146)), "{statements:?}");
        // Its commit shows that the replica's last schema change is complete.
        client.run("REPLACE INTO t (id) VALUES (1)");
        follower.catch_up(&mut client);
        assert_eq!(follower.run(schema), client.run(schema), "{statements:?}");
    }
}
