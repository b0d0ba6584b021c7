//! `varve serve --clone-from`.

use super::tap::Tap;
use super::*;

#[track_caller]
fn assert_follows(replica: &Server, source: &mut Client) {
    let (mut follower, gtids) = (replica.root(), executed(source));
    wait_until("the clone has caught up", || {
        let status = follower.query("SHOW REPLICA STATUS").unwrap();
        for (column, value) in status.columns.iter().zip(&status.rows[0]) {
            let value = value.as_datum().to_text();
            assert!(
                !column.name.ends_with("_Running") || value != "No",
                "{:?}",
                crate::harness::show(&status)
            );
        }
        gtids.is_subset(&executed(&mut follower))
    });
    assert_eq!(digest(&mut follower), digest(source));
}

#[test]
fn one_command_makes_a_replica_and_starts_it_ever_after() {
    let (server, mut client) = source(3);
    let load = Load::on(&server);
    let mut replica = Server::empty(&format!("{FLAGS} --clone-from {}", server.address));
    drop(load);
    assert_follows(&replica, &mut client);
    assert_eq!(replica.client().error("DELETE FROM accounts"), 1290);
    assert_ne!(replica.root().run("SELECT @@server_uuid"), client.run("SELECT @@server_uuid"));
    wait_until("the source is let go", || !client.run("SHOW PROCESSLIST").contains("Backup"));

    replica.stop(Signal::KILL);
    client.run(&add_blobs(1));
    check_and_start(&mut replica);
    assert_follows(&replica, &mut client);

    replica.client().run("STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF; DELETE FROM accounts");
    replica.stop(Signal::TERM);
    let mut promoted = check_and_start(&mut replica);
    assert_eq!([promoted.run("SHOW REPLICA STATUS"), promoted.run("SELECT * FROM accounts")], ["", ""]);
}

#[test]
fn a_clone_carries_on_and_its_source_keeps_the_log() {
    // It has more large files than a clone has threads, so the sockets' buffers can never hold all that is left.
    let ((mut server, mut client), mut replica) = (source(16), Server::empty(FLAGS));
    client.run("CREATE USER copier IDENTIFIED BY 'secret'; GRANT BACKUP_ADMIN ON *.* TO copier");
    clear(&mut replica);
    let data = replica.data();
    let clone = |from: SocketAddr| {
        let mut command = varve(&format!("serve --port 0 {FLAGS} --clone-from {from} --user copier --data"));
        command.arg(&data).env("VARVE_PASSWORD", "secret");
        command
    };
    clone(server.address).fails("REPLICATION SLAVE");
    varve("serve --port 0 --user copier --data").arg(&data).fails("--clone-from");
    client.run("GRANT REPLICATION SLAVE ON *.* TO copier");

    let mut load = Load::on(&server);
    for (round, kilobytes) in [100, 400, 900, 1300].into_iter().enumerate() {
        let tap = Tap::to(server.address, kilobytes << 10);
        let mut cloning = clone(tap.address).begin();
        tap.await_stall();
        if round == 1 {
            server.stop(Signal::KILL);
            tap.open();
            cloning.fails("");
            server.start_again();
            drop(std::mem::replace(&mut load, Load::on(&server)));
        }
        drop(cloning);
        assert_not_served(&data);
    }

    let (tap, mut client) = (Tap::to(server.address, 100 << 10), server.client());
    let cloning = clone(tap.address).begin();
    tap.await_stall();
    drop(load);
    client.run(&add_blobs(1));
    client.run("FLUSH BINARY LOGS; SET GLOBAL binlog_space_limit = 1; PURGE BINARY LOGS BEFORE '2037-01-01'");
    assert_ne!(client.run("SELECT @@gtid_purged"), client.run("SELECT @@gtid_executed"));
    tap.open();
    wait_until("the source purges", || client.run("SELECT @@gtid_purged = @@gtid_executed") == "1");
    drop(cloning);
    check_and_start(&mut replica);
    assert_follows(&replica, &mut client);
}
