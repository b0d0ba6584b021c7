//! What a backup holds, and what it asks of its server.

use std::fs;

use rustix::process::Signal;
use varve_wire::copy::CopyRequest;

use super::tap::Tap;
use super::*;

#[test]
fn backups_under_load_and_kills_are_whole() {
    let ((mut server, mut client), vault) = (source(6), Vault::new());
    let (before, mut restored) = (transactions_and_blobs(&mut client), Server::empty(FLAGS));
    let mut load = Load::on(&server);
    wait_until("a large transaction commits", || client.run("SELECT MAX(row_count) FROM moves") == "1200");
    for (round, kilobytes) in [3, 40, 300, 700, 1000, 1500].into_iter().enumerate() {
        let tap = Tap::to(server.address, kilobytes << 10);
        // With one thread, the sockets' buffers cannot hold all that is left.
        let (kills_server, mut command) = (round % 3 == 1, vault.backup_command(tap.address));
        let mut backup = command.args(["--threads", if kills_server { "1" } else { "4" }]).begin();
        tap.await_stall();
        if kills_server {
            server.stop(Signal::KILL);
            tap.open();
            backup.fails("");
            server.start_again();
            drop(std::mem::replace(&mut load, Load::on(&server)));
        }
    }
    assert_eq!(vault.names(), [""; 0]);
    vault.tend("--verify").fails("holds no complete backup");
    vault.restore_command(&restored.data().with_file_name("new"), "").fails("holds no complete backup");

    for _ in 0..2 {
        let earlier = executed(&mut server.root());
        vault.back_up(&server);
        let mut copy = vault.restore(&mut restored, "");
        Load::assert_whole(&mut copy, before);
        assert!(earlier.is_subset(&executed(&mut copy)));
    }
    drop(load);
    vault.back_up(&server);
    vault.tend("--verify").succeeds();
    assert_eq!(digest(&mut vault.restore(&mut restored, "")), digest(&mut server.root()));
    assert_eq!(sizes(vault.path.as_ref()).len(), 3, "what the killed runs had half written is gone");
}

#[test]
fn what_has_been_copied_is_not_copied_again() {
    let ((server, mut client), vault) = (source(8), Vault::new());
    client.run("OPTIMIZE TABLE blobs, moves, accounts");
    let tap = Tap::to(server.address, 6 << 20);
    let mut backup = vault.backup_command(tap.address).args(["--threads", "1"]).begin();
    tap.await_stall();
    wait_until("a file is whole", || !vault.files().is_empty());
    backup.interrupt();

    let copied_by = |limit: u64| {
        let tap = Tap::to(server.address, limit as usize);
        assert_eq!(vault.backup_command(tap.address).begin().ends(), (Some(0), String::new()));
    };
    let all: u64 = sizes(&server.data().join("tables")).values().sum();
    copied_by(all - vault.files().values().sum::<u64>() + (200 << 10));
    client.run("UPDATE blobs SET v = -1 WHERE id < 20");
    copied_by(200 << 10);
    assert_eq!(digest(&mut vault.restore(&mut Server::empty(FLAGS), "")), digest(&mut client));
}

#[test]
fn servers_that_part_ways_share_only_the_files_that_they_had() {
    let ((server, mut client), vault) = (source(2), Vault::new());
    client.run(
        "CREATE TABLE twins (v INT) COMPRESSION = 'none'; INSERT INTO twins VALUES (0); OPTIMIZE TABLE blobs, moves, accounts",
    );
    vault.back_up(&server);
    let first: u64 = vault.files().values().sum();
    // Both go on to write files of the same numbers and sizes.
    let mut twins = [Server::empty(FLAGS), Server::empty(FLAGS)];
    for (value, twin) in twins.iter_mut().enumerate() {
        vault.restore(twin, "").run(&format!("UPDATE twins SET v = {value} + 1; OPTIMIZE TABLE twins"));
    }
    let names = twins.each_ref().map(|twin| vault.back_up(twin));
    assert!(vault.files().values().sum::<u64>() < first + (200 << 10));
    for (name, value) in names.iter().zip(["1", "2"]) {
        assert_eq!(
            vault.restore(&mut twins[0], &format!("--backup {name}")).run("SELECT v FROM twins"),
            value
        );
    }
}

#[test]
fn a_copy_has_what_is_published_and_an_identity_of_its_own() {
    let ((server, mut client), vault) = (source(1), Vault::new());
    client.run(
        "CREATE RESOURCE GROUP batch TYPE = USER; CREATE USER ann; SET GLOBAL binlog_expire_logs_seconds = 777;
         CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = 1, SOURCE_PASSWORD = 'hush-hush';
         SET GLOBAL rpl_semi_sync_source_enabled = ON, GLOBAL rpl_semi_sync_replica_enabled = ON",
    );
    let published = digest(&mut client);
    let mut waiters = [server.client(), server.client()];
    waiters.iter_mut().zip([700, 1500]).for_each(|(it, rows)| it.send_query(add_blobs(rows)).unwrap());
    wait_until("both wait", || client.run("SHOW STATUS LIKE '%source_wait_sessions'").ends_with(",2"));
    vault.back_up(&server);

    let mut restored = Server::empty(FLAGS);
    let mut copy = vault.restore(&mut restored, "");
    assert_eq!(digest(&mut copy), published);
    assert_eq!(copy.run("SELECT @@gtid_purged"), copy.run("SELECT @@gtid_executed"));
    assert_ne!(copy.run("SELECT @@server_uuid"), client.run("SELECT @@server_uuid"));
    assert_eq!(copy.run("SELECT @@binlog_expire_logs_seconds, @@rpl_semi_sync_replica_enabled"), "777,0");
    assert_eq!(copy.run("SHOW REPLICA STATUS"), "");
    copy.run("DROP USER ann; DROP RESOURCE GROUP batch; DELETE FROM accounts");
    for contents in vault.files().keys().map(|path| fs::read(path).unwrap()) {
        let text = String::from_utf8_lossy(&contents);
        assert!(!text.contains("hush-hush") && !text.contains("PRIVATE KEY"));
    }
}

#[test]
fn an_image_is_for_backup_admins_and_lasts_as_long_as_its_connection() {
    let ((server, mut client), vault) = (source(2), Vault::new());
    client.run("CREATE USER ann IDENTIFIED BY 'secret'; OPTIMIZE TABLE blobs, moves, accounts");
    let mut as_ann = vault.backup_command(server.address);
    as_ann.args(["--user", "ann"]).env("VARVE_PASSWORD", "secret").fails("BACKUP_ADMIN");
    assert!(!Path::new(&vault.path).exists());
    client.run("GRANT BACKUP_ADMIN ON *.* TO ann; CREATE USER bob");
    as_ann.args(["--ssl-mode", "disabled"]).succeeds();

    let mut pin = server.root();
    pin.send_copy_request(CopyRequest::Pin { is_for_replica: false }).unwrap();
    let table = pin.receive_image().unwrap().1.into_iter().max_by_key(|file| file.bytes).unwrap();
    let read = |user, key| {
        let mut reader = connect(server.address, user, None);
        reader.send_copy_request(CopyRequest::Read(key)).unwrap();
        reader.receive_file_part(|_| ()).map_err(|error| error.code().unwrap())
    };
    client.run("UPDATE blobs SET bytes = ''; OPTIMIZE TABLE blobs, moves, accounts");
    assert_eq!([read("root", &table.key), read("bob", &table.key)], [Ok(()), Err(1227)]);
    assert_eq!([read("root", &table.path), read("root", "server-key.pem")], [Err(1017); 2]);
    drop(pin);
    wait_until("the old table is removed", || !server.data().join(&table.path).exists());
    assert_eq!(read("root", &table.key), Err(1017));

    let log_server = Server::log_server(server.address, "", "");
    vault.backup_command(log_server.address).fails("log server");
}

#[test]
fn damage_on_the_server_is_named_and_not_copied() {
    let ((server, mut client), vault) = (source(2), Vault::new());
    client.run("OPTIMIZE TABLE blobs, moves, accounts");
    let (path, _) = sizes(&server.data().join("tables")).into_iter().max_by_key(|(_, bytes)| *bytes).unwrap();
    super::repository::flip_bit(&path, 300_000);
    vault.backup_command(server.address).fails(&format!("{} is damaged at offset", path.display()));
    assert_eq!(vault.names(), [""; 0]);
}
