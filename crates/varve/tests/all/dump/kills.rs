//! Dumps and loads that are struck down, and carry on.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::choke::Choke;
use super::*;
use crate::harness::wait_until;

/// How many bytes a command exchanges with the server when nothing stops it.
fn traffic(server: &Server, command: impl Fn(SocketAddr) -> Command) -> usize {
    let choke = Choke::new(server.address, usize::MAX);
    succeeds(command(choke.address));
    choke.passed()
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn files_of_rows(folder: &Path) -> BTreeMap<String, SystemTime> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files =
        entries.map(|it| (it.file_name().into_string().unwrap(), it.metadata().unwrap().modified().unwrap()));
    files.filter(|(name, _)| name.starts_with("2-")).collect()
}

fn count_kept(before: &BTreeMap<String, SystemTime>, folder: &Path) -> usize {
    files_of_rows(folder).iter().filter(|(name, time)| before.get(*name) == Some(time)).count()
}

/// Loads the dump as a replica of `source`, which it must come to equal. So its GTID set is exact.
fn assert_starts_replica(source: &Server, folder: &Path) {
    let mut replica = Server::empty(&format!("{FLAGS} --server-id 2"));
    succeeds(load(replica.address, "--set-gtid-purged", folder));
    let mut client = replica.root();
    assert_eq!(client.run("SELECT * FROM bank.sums"), "0,0");
    let (port, gtids) = (source.address.port(), source.root().run("SELECT @@gtid_executed"));
    client.run(&format!(
        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {port}, SOURCE_USER = 'root', \
         SOURCE_AUTO_POSITION = 1; START REPLICA"
    ));
    assert_eq!(client.run(&format!("SELECT WAIT_FOR_EXECUTED_GTID_SET('{gtids}', 100)")), "0");
    assert_eq!(client.run("SELECT @@gtid_executed"), gtids);
    assert_same(&contents(source), &replica);
    check(&mut replica);
}

fn with_transfers(server: &Server, work: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let (mut client, is_done) = (server.root(), &AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut random = fastrand::Rng::with_seed(1);
            while !is_done.load(Ordering::Relaxed) {
                transfer(&mut client, &mut random);
            }
        });
        let _stop = Stop(is_done);
        work();
    });
}

#[test]
fn a_dump_that_is_killed_under_writes_carries_on_from_its_snapshot() {
    let (mut source, scratch) = (bank(), TempDir::new().unwrap());
    let whole = traffic(&source, |at| dump(at, "", &scratch.path().join("trial")));
    let folders = [5, 50, 70, 85].map(|percent| (percent, scratch.path().join(percent.to_string())));
    let mut kept = 0;
    with_transfers(&source, || {
        for (percent, folder) in &folders {
            let choke = Choke::new(source.address, whole * percent / 100);
            kill(choke.stall(dump(choke.address, "", folder)));
            drop(choke);
            fails(load(source.address, "", folder), "unfinished dump");
            let before = files_of_rows(folder);
            let printed = succeeds(dump(source.address, "", folder));
            assert!(before.is_empty() || printed.contains("from the same snapshot"), "{printed}");
            kept += count_kept(&before, folder);
        }
    });
    assert!(kept > 20, "{kept}");
    folders.iter().for_each(|(_, folder)| assert_starts_replica(&source, folder));
    check(&mut source);
}

#[test]
fn a_dump_whose_server_is_killed_keeps_only_what_a_new_snapshot_has_too() {
    let (mut source, scratch) = (bank(), TempDir::new().unwrap());
    let whole = traffic(&source, |at| dump(at, "", &scratch.path().join("trial")));
    let changes = [
        "DO 0",
        "UPDATE payers SET name = id WHERE id < 9; UPDATE payees SET name = id WHERE id < 9",
        "SET sql_log_bin = 0; DELETE FROM ledger LIMIT 1; UPDATE payees SET name = 'x' WHERE id = 1",
        "ALTER TABLE payees ADD extra INT DEFAULT 7; ALTER TABLE payers ADD extra INT FIRST",
    ];
    for (at, change) in changes.into_iter().enumerate() {
        let (folder, choke) =
            (scratch.path().join(at.to_string()), Choke::new(source.address, whole * 3 / 4));
        let dumping = choke.stall(dump(choke.address, "", &folder));
        source.stop(Signal::KILL);
        choke.open();
        assert_eq!(dumping.wait_with_output().unwrap().status.code(), Some(1));
        source.start_again();
        source.root().run(&format!("USE bank; {change}"));
        let before = files_of_rows(&folder);
        assert!(succeeds(dump(source.address, "", &folder)).contains("snapshot is gone"));
        assert!(at > 1 || count_kept(&before, &folder) > before.len() / 4, "{change}");
        assert_starts_replica(&source, &folder);
    }
    check(&mut source);
}

#[test]
fn tables_that_swap_names_while_a_dump_is_stopped_are_not_mixed() {
    let (source, scratch) = (bank(), TempDir::new().unwrap());
    source
        .root()
        .run("USE bank; CREATE TABLE twin LIKE payees; INSERT INTO twin SELECT id, 0, id FROM payees");
    let (whole, folder) =
        (traffic(&source, |at| dump(at, "", &scratch.path().join("trial"))), scratch.path().join("d"));
    let choke = Choke::new(source.address, whole * 2 / 3);
    let dumping = choke.stall(dump(choke.address, "", &folder));
    assert_eq!(source.root().error("SET lock_wait_timeout = 1; DROP TABLE bank.twin"), 1205);
    kill(dumping);
    drop(choke);
    source.root().run("USE bank; RENAME TABLE twin TO x, payees TO twin, x TO payees");
    assert!(succeeds(dump(source.address, "", &folder)).contains("snapshot is gone"));
    assert_starts_replica(&source, &folder);
}

#[test]
fn chunks_are_cut_anew_if_their_key_is_ordered_anew() {
    let (source, target, scratch) = (Server::empty(FLAGS), Server::empty(FLAGS), TempDir::new().unwrap());
    source.root().run(
        "CREATE DATABASE d; USE d; CREATE TABLE t (k VARCHAR(40) COLLATE utf8mb4_bin PRIMARY KEY);
        INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
          SELECT CONCAT(IF(i % 2, 'B', 'a'), MD5(i)) FROM n",
    );
    let (whole, folder) =
        (traffic(&source, |at| dump(at, "", &scratch.path().join("trial"))), scratch.path().join("d"));
    let choke = Choke::new(source.address, whole * 9 / 10);
    kill(choke.stall(dump(choke.address, "", &folder)));
    drop(choke);
    source.root().run("ALTER TABLE d.t MODIFY k VARCHAR(40) COLLATE utf8mb4_0900_ai_ci");
    assert!(succeeds(dump(source.address, "", &folder)).contains("dumped 900 rows"));
    succeeds(load(target.address, "", &folder));
    assert_same(&contents(&source), &target);
}

#[test]
fn workers_whose_connections_are_killed_join_the_snapshot_again() {
    let (source, scratch) = (bank(), TempDir::new().unwrap());
    let (whole, folder) =
        (traffic(&source, |at| dump(at, "", &scratch.path().join("trial"))), scratch.path().join("d"));
    let (choke, mut root) = (Choke::new(source.address, whole * 2 / 3), source.root());
    let dumping = choke.stall(dump(choke.address, "", &folder));
    for id in
        column(&mut root, "SELECT ID FROM information_schema.PROCESSLIST WHERE ID <> CONNECTION_ID()", 0)
    {
        assert!(root.query(format!("KILL {id}")).err().is_none_or(|gone| gone.code() == Some(1094)));
    }
    let mut random = fastrand::Rng::with_seed(1);
    (0..20).for_each(|_| transfer(&mut root, &mut random));
    choke.open();
    let output = dumping.wait_with_output().unwrap();
    assert!(
        output.status.success() && text_of(&output).contains("Reading that part again"),
        "{}",
        text_of(&output)
    );
    assert_starts_replica(&source, &folder);
}

#[test]
fn a_finished_dump_leaves_no_snapshot_behind() {
    let (source, scratch) = (bank(), TempDir::new().unwrap());
    succeeds(dump(source.address, "", scratch.path()));
    wait_until("it is freed", || {
        source.root().run("SHOW GLOBAL STATUS LIKE 'Varve_snapshots'").ends_with(",0")
    });
}

/// Strikes the loader or the server at many points, each time in a load of its own.
pub fn assert_loads_once_however_killed(path: &Path, expected: &BTreeMap<String, Vec<String>>) {
    let mut target = Server::empty(FLAGS);
    let command = |address| load(address, "--ssl-mode disabled", path);
    let whole = traffic(&target, command);
    let statements = [
        "CREATE DATABASE",
        "CREATE TABLE",
        "CREATE TABLE `",
        "COMMIT",
        "FOR EACH ROW",
        "ALTER TABLE",
        "ALTER TABLE",
        "SUM(row_count)",
    ];
    let shares = [30, 50, 70].map(|percent| (None, whole * percent / 100));
    for (round, (words, limit)) in statements.map(|it| (Some(it), 0)).into_iter().chain(shares).enumerate() {
        target.root().run("DROP DATABASE bank");
        let choke =
            words.map_or_else(|| Choke::new(target.address, limit), |it| Choke::after(target.address, it));
        let loading = choke.stall(command(choke.address));
        if round % 2 == 0 {
            kill(loading);
            drop(choke);
        } else {
            target.stop(Signal::KILL);
            drop(choke);
            assert_eq!(loading.wait_with_output().unwrap().status.code(), Some(1));
            target.start_again();
        }
        let printed = succeeds(load(target.address, "", path));
        assert!(words != Some("ALTER TABLE") || printed.contains("loaded 0 rows"), "{printed}");
        assert_same(expected, &target);
    }
    check(&mut target);
}

#[test]
fn a_load_that_is_killed_adds_each_row_once() {
    let (source, scratch) = (bank(), TempDir::new().unwrap());
    succeeds(dump(source.address, "", scratch.path()));
    assert_loads_once_however_killed(scratch.path(), &contents(&source));
}

#[test]
fn a_load_is_cancelled_even_while_it_waits_to_build_an_index() {
    let (source, target, scratch) = (bank(), Server::empty(FLAGS), TempDir::new().unwrap());
    succeeds(dump(source.address, "", scratch.path()));
    let (whole, mut reader) = (traffic(&target, |at| load(at, "", scratch.path())), target.root());
    reader.run("DROP DATABASE bank");
    let choke = Choke::new(target.address, whole / 2);
    let loading = choke.stall(load(choke.address, "", scratch.path()));
    reader.run("BEGIN; SELECT COUNT(*) FROM bank.ledger");
    choke.open();
    target.root().wait_for_statements("ALTER TABLE `ledger`", 1);
    kill_process(Pid::from_child(&loading), Signal::INT).unwrap();
    assert!(text_of(&loading.wait_with_output().unwrap()).contains("cancelled"));
    reader.run("COMMIT");
    assert!(succeeds(load(target.address, "", scratch.path())).contains("loaded 0 rows, after 2,400"));
    assert_same(&contents(&source), &target);
}
