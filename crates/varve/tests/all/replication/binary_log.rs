//! A source's log: its files, its GTIDs, how long it is kept, and what its readers cost.

use rustix::process::Signal;
use varve_binlog::{Event, Kind};
use varve_wire::Client;

use super::{OTHER_UUID, Replicating, assert_events_fill_files, reader, replica_of, source};
use crate::harness::{Queries, Server, wait_until};

const COM_BINLOG_DUMP: u8 = 0x12;

/// The kinds and ends of the events that are sent to a reader that asks by position, and stops at the log's end.
pub fn dump(mut client: Client, file: &str, offset: u32) -> Result<Vec<(Kind, u32)>, String> {
    client.run("SET @source_binlog_checksum = 'CRC32'");
    client
        .send_command(COM_BINLOG_DUMP, &[&offset.to_le_bytes()[..], &[0; 6], file.as_bytes()].concat())
        .unwrap();
    let mut events = Vec::new();
    while let [0, bytes @ ..] = &client.receive().map_err(|error| error.to_string())?[..] {
        let header = Event::parse(bytes, true).and_then(Event::verified).unwrap().header;
        events.push((header.kind, header.end));
    }
    Ok(events)
}

#[test]
fn files_and_their_events_agree_through_rotations_and_restarts() {
    let (mut server, mut client) = source();
    client.run("FLUSH BINARY LOGS; FLUSH LOGS; SET GLOBAL max_binlog_size = 4096");
    (0..50).for_each(|id| drop(client.run(&format!("INSERT INTO t VALUES ({id}, 0)"))));
    let (files, position) = (client.run("SHOW BINARY LOGS"), client.run("SHOW BINARY LOG STATUS"));
    assert!(client.files().len() > 5, "{files}");
    assert!(position.starts_with(files.rsplit(';').next().unwrap().trim_end_matches("No")));
    assert_events_fill_files(&mut client);
    let events = client.run("SHOW BINLOG EVENTS IN 'binlog.000004'");
    let rows: Vec<_> = events.split(";binlog.").collect();
    let from = rows[5].split(',').nth(1).unwrap();
    let part = client.run(&format!("SHOW BINLOG EVENTS IN 'binlog.000004' FROM {from} LIMIT 1, 1"));
    assert_eq!(part, format!("binlog.{}", rows[6]));
    assert_eq!(client.error("SHOW BINLOG EVENTS IN 'binlog.000099'"), 1220);

    for signal in [Signal::KILL, Signal::TERM] {
        server.stop(signal);
        server.start_again();
        let mut client = server.client();
        assert_eq!([client.run("SHOW BINARY LOGS"), client.run("SHOW MASTER STATUS")], [&*files, &position]);
        assert_eq!(client.run("SHOW BINLOG EVENTS IN 'binlog.000004'"), events);
    }
}

#[test]
fn a_reader_can_start_at_any_event_and_nowhere_else() {
    let (server, mut client) = source();
    client.run("INSERT INTO t VALUES (1, 0); FLUSH BINARY LOGS; INSERT INTO t VALUES (2, 0)");
    let all = dump(server.root(), "", 4).unwrap();
    let in_first_file = all.iter().skip(1).take_while(|(kind, _)| *kind != Kind::ROTATE);
    for (place, &(_, end)) in in_first_file.enumerate() {
        let events = dump(server.root(), "binlog.000001", end).unwrap();
        assert_eq!(events[..2], [(Kind::ROTATE, 0), (Kind::FORMAT_DESCRIPTION, 0)]);
        assert_eq!(events[2..], all[place + 2..], "from {end}");
        assert!(dump(server.root(), "binlog.000001", end + 1).unwrap_err().contains("no event"));
    }
    assert!(dump(server.root(), "binlog.000002", 1 << 20).unwrap_err().contains("no event"));
    assert!(dump(server.root(), "binlog.000003", 4).unwrap_err().contains("never was"));
}

#[test]
fn purging_moves_gtid_purged_and_outlasts_a_kill() {
    let (mut server, mut client) = source();
    let purged = client.executed().to_string();
    client.run("FLUSH BINARY LOGS; INSERT INTO t VALUES (1, 0); FLUSH BINARY LOGS");
    assert_eq!(client.error("PURGE BINARY LOGS TO 'binlog.000009'"), 1373);
    client.run("PURGE BINARY LOGS BEFORE '2001-01-01'; PURGE BINARY LOGS TO 'binlog.000002'");
    server.stop(Signal::KILL);
    server.start_again();
    let mut client = server.client();
    assert_eq!(client.files(), ["binlog.000002", "binlog.000003"]);
    assert_eq!(client.run("SELECT @@gtid_purged"), purged);
    assert_events_fill_files(&mut client);
    client.run("PURGE MASTER LOGS BEFORE NOW() + INTERVAL 1 DAY");
    assert_eq!(client.files(), ["binlog.000003"]);
    assert_eq!(client.run("SELECT @@gtid_purged = @@gtid_executed"), "1");
}

#[test]
fn a_reset_forgets_files_and_gtids_but_no_data() {
    let (mut server, mut client) = source();
    let (_replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    client.run("FLUSH BINARY LOGS; RESET BINARY LOGS AND GTIDS TO 7");
    assert!(client.executed().is_empty() && client.files() == ["binlog.000007"]);
    follower.await_status("Replica_IO_Running", "No");
    assert!(follower.status("Last_IO_Error").contains("has been reset"));

    client.run(&format!(
        "RESET MASTER; SET GLOBAL gtid_purged = '{OTHER_UUID}:1-5'; INSERT INTO t VALUES (1, 0)"
    ));
    assert_eq!(client.error(&format!("SET GLOBAL gtid_purged = '{OTHER_UUID}:1-4'")), 3546);
    assert_eq!(client.error(&format!("SET GLOBAL gtid_purged = '+{OTHER_UUID}:5-6'")), 3546);
    client.run(&format!("SET GLOBAL gtid_purged = '+{OTHER_UUID}:7'"));
    server.stop(Signal::KILL);
    server.start_again();
    let mut client = server.client();
    assert_eq!(client.run("SELECT @@gtid_purged, id FROM t"), format!("{OTHER_UUID}:1-5:7,1"));
    assert_events_fill_files(&mut client);
}

#[test]
fn gtid_next_names_one_transaction_and_sql_log_bin_none() {
    let (server, mut client) = source();
    let (next, before) = (format!("SET gtid_next = '{OTHER_UUID}:3'"), client.executed());
    client.run(&format!("{next}; INSERT INTO t VALUES (1, 0)"));
    assert_eq!(client.error("INSERT INTO t VALUES (2, 0)"), 1837);
    client.run(&format!(
        "{next}; INSERT INTO t VALUES (3, 0); {next}; DROP TABLE t; SET gtid_next = AUTOMATIC"
    ));
    client.run("SET sql_log_bin = 0; INSERT INTO t VALUES (4, 0); CREATE TABLE private (a INT); BEGIN");
    assert_eq!(client.error(&next), 1768);
    assert_eq!(client.run("SELECT id FROM t"), "1;4");
    assert_eq!(client.executed().without(&before).to_string(), format!("{OTHER_UUID}:3"));

    let (_replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    assert_eq!([follower.run("SELECT id FROM test.t"), follower.run("SHOW TABLES IN test")], ["1", "t"]);
}

#[test]
fn files_go_by_age() {
    let (_server, mut client) = source();
    client.run("SET GLOBAL binlog_expire_logs_seconds = 1");
    wait_until("all has expired", || client.run("SELECT @@gtid_purged = @@gtid_executed") == "1");
    assert_events_fill_files(&mut client);
}

#[test]
fn files_go_by_size() {
    let (_server, mut client) = source();
    client.run(
        "FLUSH BINARY LOGS; INSERT INTO t VALUES (1, 0); FLUSH BINARY LOGS; INSERT INTO t VALUES (2, 0)",
    );
    client.run("SET GLOBAL binlog_space_limit = 1");
    wait_until("only the newest is left", || client.files() == ["binlog.000003"]);
    assert_events_fill_files(&mut client);
}

#[test]
fn readers_that_stop_reading_hold_up_no_commit_and_no_shutdown() {
    let (mut server, mut client) = source();
    let _log_server = Server::log_server(server.address, "--durability write", "");
    client.run("SET GLOBAL rpl_semi_sync_source_enabled = ON, GLOBAL net_write_timeout = 100000");
    let _stalled = [reader(server.root(), 7, false), reader(server.root(), 8, true)];
    client.run("CREATE TABLE big (b LONGBLOB)");
    // This is more than a socket holds.
    (0..16).for_each(|_| drop(client.run("INSERT INTO big VALUES (REPEAT(REPEAT('x', 1000), 1000))")));
    client.run("FLUSH BINARY LOGS; PURGE BINARY LOGS TO 'binlog.000002'; INSERT INTO t VALUES (1, 0)");
    assert_eq!(client.run("SHOW REPLICAS").split(';').count(), 3);
    assert!(server.stop(Signal::TERM).success());
}
