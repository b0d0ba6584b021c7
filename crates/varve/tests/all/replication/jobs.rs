//! Replicas build alongside their source's schema changes.

use rustix::process::Signal;

use super::*;
use crate::jobs::{begin_held, fill, job, with_transfers};

const ROWS: u32 = 8000;
const CONTENTS: &str = "SELECT COUNT(*), SUM(CRC32(CONCAT(id, v, s))) FROM test.t";

#[test]
fn replicas_build_alongside_and_keep_applying() {
    let source = Server::with_flags(FLAGS);
    let mut writer = source.client();
    fill(&mut writer, ROWS / 1000);
    let (mut middle, mut replica) = replica_of(source.address);
    let last = Server::empty(&format!("{FLAGS} --server-id 3"));
    let mut further = last.root();
    further.follow(middle.address);

    let (alter, mut holder) =
        begin_held(&source, "ALTER TABLE t MODIFY id BIGINT, ADD UNIQUE (s) COMMENT '*/ \\''");
    with_transfers(source.address, ROWS, || {
        for client in [&mut replica, &mut further] {
            wait_until("it has built", || job(client, "Stage") == "waiting for the source");
            client.catch_up(&mut writer);
        }
    });
    let id = job(&mut replica, "Id");
    middle.stop(Signal::KILL);
    middle.start_again();
    replica = middle.root();
    further.run("STOP REPLICA");
    further.follow(middle.address);
    with_transfers(source.address, ROWS, || {
        holder.run("COMMIT");
        assert!(alter.join().unwrap().is_none());
    });
    for client in [&mut replica, &mut further] {
        client.catch_up(&mut writer);
        assert_eq!(client.run("SELECT @@gtid_executed"), writer.run("SELECT @@gtid_executed"));
        // The statement has not begun a job of its own.
        assert_eq!(client.query("SHOW DDL JOBS").unwrap().rows.len(), 1);
        assert_eq!(job(client, "State"), "done");
        for query in [CONTENTS, "SHOW CREATE TABLE test.t", "CHECK TABLE test.t"] {
            assert_eq!(client.run(query), writer.run(query));
        }
    }
    assert_eq!(job(&mut replica, "Id"), id);
    assert_events_fill_files(&mut replica);
}

#[test]
fn a_job_that_either_side_cancels_harms_neither() {
    let source = Server::with_flags(FLAGS);
    let mut writer = source.client();
    fill(&mut writer, ROWS / 1000);
    let (_server, mut replica) = replica_of(source.address);
    for is_on_source in [true, false] {
        let (alter, mut holder) = begin_held(&source, "CREATE INDEX s ON t (s)");
        replica.catch_up(&mut writer);
        let canceller = if is_on_source { &mut writer } else { &mut replica };
        let id = job(canceller, "Id");
        canceller.run(&format!("CANCEL DDL JOB {id}"));
        holder.run("UPDATE t SET s = 'late' WHERE id = 1; COMMIT");
        assert_eq!(alter.join().unwrap().and_then(|error| error.code()), is_on_source.then_some(1317));
        replica.catch_up(&mut writer);
        assert_eq!(job(&mut replica, "State"), if is_on_source { "cancelled" } else { "done" });
        for query in [CONTENTS, "SHOW CREATE TABLE test.t", "CHECK TABLE test.t"] {
            assert_eq!(replica.run(query), writer.run(query));
        }
    }
}

#[test]
fn a_replica_that_takes_over_keeps_what_it_has_built() {
    let mut source = Server::with_flags(FLAGS);
    let mut writer = source.client();
    fill(&mut writer, ROWS / 1000);
    let (server, mut replica) = replica_of(source.address);
    let (alter, _holder) = begin_held(&source, "CREATE INDEX s ON t (s)");
    replica.catch_up(&mut writer);
    source.stop(Signal::KILL);
    assert!(alter.join().unwrap().is_some());
    let mut client = server.client();
    client.run("STOP REPLICA; RESET REPLICA ALL; UPDATE t SET s = 'late' WHERE id = 1");
    client.run("CREATE INDEX s ON t (s)");
    assert_eq!((client.query("SHOW DDL JOBS").unwrap().rows.len(), &*job(&mut client, "State")), (1, "done"));
    assert_eq!(client.run("SELECT id FROM t FORCE INDEX (s) WHERE s = 'late'"), "1");
}

#[test]
fn a_job_that_the_applier_waits_for_cannot_be_cancelled() {
    let source = Server::with_flags(FLAGS);
    let mut writer = source.client();
    fill(&mut writer, ROWS / 1000);
    let (server, mut replica) = replica_of(source.address);
    let (alter, mut holder) = begin_held(&source, "CREATE INDEX s ON t (s)");
    replica.catch_up(&mut writer);
    let mut reader = server.client();
    reader.run("BEGIN; SELECT 1 FROM t LIMIT 1");
    holder.run("COMMIT");
    assert!(alter.join().unwrap().is_none());
    wait_until("the statement has come", || job(&mut replica, "Stage") == "waiting for the table");
    let id = job(&mut replica, "Id");
    assert_eq!(replica.query(format!("CANCEL DDL JOB {id}")).err().and_then(|it| it.code()), Some(1095));
    reader.run("COMMIT");
    replica.catch_up(&mut writer);
}

#[test]
fn a_source_that_comes_back_as_a_replica_gives_up_its_job() {
    let mut source = Server::with_flags(FLAGS);
    let mut writer = source.client();
    fill(&mut writer, ROWS / 1000);
    let (server, mut replica) = replica_of(source.address);
    let (alter, _holder) = begin_held(&source, "CREATE INDEX s ON t (s)");
    replica.catch_up(&mut writer);
    let id = job(&mut writer, "Id");
    writer.run(&format!("PAUSE DDL JOB {id}"));
    source.stop(Signal::KILL);
    assert!(alter.join().unwrap().is_some());
    let mut promoted = server.client();
    promoted.run("STOP REPLICA; RESET REPLICA ALL; CREATE INDEX s ON t (s)");

    source.start_again();
    let mut demoted = source.root();
    demoted.run("SET GLOBAL super_read_only = ON");
    demoted.follow(server.address);
    demoted.catch_up(&mut promoted);
    assert_eq!(demoted.run("SHOW CREATE TABLE test.t"), promoted.run("SHOW CREATE TABLE test.t"));
}
