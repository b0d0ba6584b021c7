//! Rolling a restore forward through a log server's files.

use varve_binlog::{Events, Kind, MAGIC};

use super::repository::flip_bit;
use super::*;
use crate::jobs;

fn await_log(log_server: &Server, source: &mut Client) {
    let (mut keeper, gtids) = (log_server.root(), executed(source));
    wait_until("the log server has all", || gtids.is_subset(&executed(&mut keeper)));
}

/// The GTID that it takes.
fn commit(client: &mut Client, sql: &str) -> String {
    let before = executed(client);
    client.run(sql);
    executed(client).without(&before).to_string()
}

#[test]
fn a_restore_to_just_before_a_drop_has_the_table() {
    let ((server, mut client), vault, mut restored) = (source(1), Vault::new(), Server::empty(FLAGS));
    let log_server = Server::log_server(server.address, "", "");
    vault.back_up(&server);
    client.run(&add_blobs(1500));
    client.run("ALTER TABLE accounts ADD note TEXT");
    let last = commit(&mut client, "UPDATE accounts SET balance = id");
    let before = digest(&mut client);
    let time = client.run("SET time_zone = '+02:00'; SELECT REPLACE(NOW(6), ' ', 'T')");
    let drop = commit(&mut client, "DROP TABLE blobs");
    // This one is too new to serve.
    let later = vault.back_up(&server);
    client.run("DELETE FROM accounts");
    await_log(&log_server, &mut client);

    let log = format!("--log {}", log_server.data().display());
    for stop in [
        format!("--before-gtid {drop}"),
        format!("--after-gtid {last}"),
        format!("--before-time {time}+02:00"),
    ] {
        assert_eq!(digest(&mut vault.restore(&mut restored, &format!("{log} {stop}"))), before);
    }
    let mut copy = vault.restore(&mut restored, &log);
    assert_eq!(copy.run("SHOW TABLES"), "accounts;moves");
    assert_eq!(
        (copy.run("SELECT * FROM accounts"), executed(&mut copy)),
        (String::new(), executed(&mut client))
    );
    assert_eq!(copy.run("SHOW REPLICA STATUS"), "");

    let refuses = |flags: String, text| {
        vault.restore_command(&restored.data().with_file_name("new"), &flags).fails(text)
    };
    refuses(format!("{log} --before-gtid {drop} --backup {later}"), "was not taken before");
    refuses(format!("{log} --before-gtid {drop}000"), "the log does not reach");
    refuses(format!("{log} --before-time 2999-01-01"), "the log does not reach");
    refuses(format!("{log} --before-time 2001-01-01"), "no backup in");
    refuses(format!("--before-gtid {drop}"), "--log");
    // Its backup has the GTIDs that the log begins with, and others besides.
    vault
        .restore(&mut restored, &format!("{log} --before-gtid {drop}"))
        .run("DELETE FROM blobs WHERE id = 1");
    vault.back_up(&restored);
    vault.restore_command(&restored.data(), &format!("{log} --verify")).fails("may have parted ways");
}

#[test]
fn a_log_with_a_gap_or_damage_is_refused() {
    let ((server, mut client), vault, mut restored) = (source(0), Vault::new(), Server::empty(FLAGS));
    let mut log_server = Server::log_server(server.address, "", "");
    vault.back_up(&server);
    let gtids = [1, 2, 3].map(|_| {
        await_log(&log_server, &mut client);
        log_server.root().run("FLUSH BINARY LOGS");
        commit(&mut client, &add_blobs(5))
    });
    await_log(&log_server, &mut client);
    log_server.stop(Signal::TERM);
    let files: Vec<_> = sizes(&log_server.data().join("binlog")).into_keys().collect();
    let ([.., middle, newest], data) = (&files[..], restored.data().with_file_name("new")) else { panic!() };
    let log = format!("--log {}", log_server.data().display());

    flip_bit(middle, 2000);
    vault.restore_command(&data, &log).fails(&format!("{} is damaged", middle.display()));
    fs::rename(middle, log_server.data().join("aside")).unwrap();
    vault.restore_command(&data, &log).fails(&format!("the log has a gap: {} must come before", gtids[1]));
    // A file that was saved from some position on does not say what came before it.
    let (whole, excerpt) = (fs::read(newest).unwrap(), log_server.data().join("excerpt"));
    let kept = Events::of(&whole[MAGIC.len()..])
        .map(Result::unwrap)
        .filter(|it| it.header.kind != Kind::PREVIOUS_GTIDS);
    fs::write(&excerpt, kept.fold(MAGIC.to_vec(), |bytes, event| [&bytes, event.whole].concat())).unwrap();
    let logs = format!("--log {} {}", files[files.len() - 3].display(), excerpt.display());
    vault.restore_command(&data, &logs).fails(&format!("the log has a gap: {} must come before", gtids[1]));
    assert!(sizes(&data).is_empty());
    let mut copy = vault.restore(&mut restored, &format!("{log} --after-gtid {}", gtids[0]));
    assert_eq!(copy.run("SELECT COUNT(*) FROM blobs"), "5");

    fs::rename(log_server.data().join("aside"), middle).unwrap();
    flip_bit(middle, 2000);
    fs::rename(newest, log_server.data().join("aside")).unwrap();
    let complaint =
        vault.restore_command(&data, &log).fails(&format!("{}, which is missing", newest.display()));
    let stop = format!("--after-gtid {}", gtids[1]);
    assert!(complaint.contains(&stop), "{complaint}");
    vault.restore_command(&data, &format!("{log} {stop} --verify")).succeeds();

    fs::rename(log_server.data().join("aside"), newest).unwrap();
    fs::write(newest, &fs::read(newest).unwrap()[..3000]).unwrap();
    assert!(vault.restore_command(&data, &format!("{log} --verify")).succeeds().contains("in the middle of"));
    assert_eq!(vault.restore(&mut restored, &log).run("SELECT COUNT(*) FROM blobs"), "10");

    let (stranger, mut client) = source(0);
    let log_server = Server::log_server(stranger.address, "", "");
    await_log(&log_server, &mut client);
    vault.restore_command(&data, &format!("--log {}", log_server.data().display())).fails("another server's");
}

#[test]
fn a_restore_can_stop_where_its_backup_does() {
    let ((server, mut client), vault, mut restored) = (source(0), Vault::new(), Server::empty(FLAGS));
    let log_server = Server::log_server(server.address, "", "");
    let [earlier, last] = [1, 2].map(|rows| commit(&mut client, &add_blobs(rows)));
    vault.back_up(&server);
    let (before, log) = (digest(&mut client), format!("--log {}", log_server.data().display()));
    for _ in 0..2 {
        await_log(&log_server, &mut client);
        assert_eq!(digest(&mut vault.restore(&mut restored, &format!("{log} --after-gtid {last}"))), before);
        log_server.root().run("FLUSH BINARY LOGS");
        client.run(&add_blobs(1));
    }
    for stop in [format!("--after-gtid {earlier}"), format!("--before-gtid {last}")] {
        vault.restore_command(&restored.data(), &format!("{log} {stop} --verify")).fails("no backup in");
    }
}

#[test]
fn a_log_that_was_reset_does_not_continue_a_backup() {
    let ((server, mut client), [empty, vault]) = (source(0), [(); 2].map(|()| Vault::new()));
    let verify = |vault: &Vault, logs: &[&Server], flags: &str| {
        let logs: Vec<_> = logs.iter().map(|it| it.data().display().to_string()).collect();
        vault.restore_command(&server.data(), &format!("--log {} {flags}--verify", logs.join(" ")))
    };
    client.run("RESET BINARY LOGS AND GTIDS");
    let name = empty.back_up(&server);
    let mut old_log = Server::log_server(server.address, "", "");
    client.run(&add_blobs(1));
    vault.back_up(&server);
    await_log(&old_log, &mut client);
    old_log.stop(Signal::TERM);
    verify(&empty, &[&old_log, &old_log], "").succeeds();

    client.run("RESET BINARY LOGS AND GTIDS");
    let (new_log, reused) = (Server::log_server(server.address, "", ""), commit(&mut client, &add_blobs(2)));
    let complaint = format!("{reused} was given out again");
    // The second time, the backup seems to need only the newer file.
    for _ in 0..2 {
        await_log(&new_log, &mut client);
        verify(&vault, &[&new_log], "").fails(&complaint);
        verify(&empty, &[&old_log, &new_log], "").fails(&complaint);
        new_log.root().run("FLUSH BINARY LOGS");
        client.run(&add_blobs(1));
    }

    let (stranger, mut client) = source(0);
    let other_log = Server::log_server(stranger.address, "", "");
    await_log(&other_log, &mut client);
    verify(&empty, &[&other_log], "").fails("may be another server's");
    verify(&empty, &[&other_log], &format!("--backup {name} ")).succeeds();
}

#[test]
fn a_roll_forward_that_is_killed_carries_on() {
    let ((server, mut client), vault, mut restored) = (source(1), Vault::new(), Server::empty(FLAGS));
    let (log_server, load) = (Server::log_server(server.address, "", ""), Load::on(&server));
    let await_moves = |client: &mut Client, count: u32| {
        let sql = format!("SELECT COUNT(*) > {count} AND SUM(row_count > 1) > {count} / 100 FROM moves");
        wait_until("the load has run", || client.run(&sql) == "1");
    };
    await_moves(&mut client, 20);
    vault.back_up(&server);
    await_moves(&mut client, 300);
    drop(load);
    client.run("CREATE INDEX counts ON moves (row_count); UPDATE blobs SET v = v + 1");
    await_log(&log_server, &mut client);

    clear(&mut restored);
    let (data, mut kills_while_rolling) = (restored.data(), 0);
    let mut restore = vault.restore_command(&data, &format!("--log {}", log_server.data().display()));
    kill_until_done(&mut restore, &data, || {
        assert_not_served(&data);
        if data.join("relay").exists() {
            vault.restore_command(&data, "").fails("holds an unfinished restore");
            kills_while_rolling += 1;
        }
    });
    assert!(kills_while_rolling > 0);
    assert_eq!(digest(&mut check_and_start(&mut restored)), digest(&mut client));
}

#[test]
fn a_schema_change_under_way_ends_in_a_copy_only_by_the_log() {
    let ((server, mut client), vault, mut restored) = (source(0), Vault::new(), Server::empty(FLAGS));
    jobs::fill(&mut client, 20);
    let (alter, mut holder) = jobs::begin_held(&server, "ALTER TABLE t ADD KEY by_s (s)");
    let log_server = Server::log_server(server.address, "", "");
    // The pause stays behind, or both copies would wait for ever.
    let id = jobs::job(&mut client, "Id");
    client.run(&format!("PAUSE DDL JOB {id}"));
    vault.back_up(&server);
    let mut replica = Server::empty(&format!("{FLAGS} --clone-from {}", server.address));
    assert_ne!(jobs::job(&mut replica.root(), "State"), "paused");
    client.run(&format!("RESUME DDL JOB {id}"));
    holder.run("UPDATE t SET s = 'changed' WHERE id < 7; COMMIT");
    assert!(alter.join().unwrap().is_none());
    await_log(&log_server, &mut client);

    let mut copy = vault.restore(&mut restored, "");
    let job = copy.run("SHOW DDL JOBS");
    copy.run(&format!("CANCEL DDL JOB {}", job.split(',').next().unwrap()));
    assert!(!copy.run("SHOW CREATE TABLE t").contains("by_s"));

    await_log(&replica, &mut client);
    replica.stop(Signal::TERM);
    let rolled = vault.restore(&mut restored, &format!("--log {}", log_server.data().display()));
    for mut copy in [rolled, check_and_start(&mut replica)] {
        assert_eq!(copy.run("SELECT COUNT(*) FROM t FORCE INDEX (by_s) WHERE s = 'changed'"), "7");
        assert_eq!(executed(&mut copy), executed(&mut client));
    }
}
