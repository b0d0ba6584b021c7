//! A replica and its connection: commands, status, logins, and sources that cannot be followed.

use rustix::process::Signal;

use super::link::Link;
use super::{FLAGS, OTHER_UUID, Replicating, assert_events_fill_files, replica_of, source};
use crate::harness::{Queries, Server, wait_until};

#[test]
fn a_chain_passes_on_rows_programs_and_accounts_under_their_gtids() {
    let (server, mut client) = source();
    let (middle, mut second) = replica_of(server.address);
    let (_last, mut third) = replica_of(middle.address);
    client.run(
        "CREATE TABLE audit (id INT); CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.id);
         CREATE VIEW w AS SELECT * FROM t JOIN audit USING (id); CREATE USER u IDENTIFIED BY 'p';
         GRANT SELECT ON test.w TO u; INSERT INTO t VALUES (1, RAND() * 1000000)",
    );
    second.catch_up(&mut client);
    second.run("CREATE DATABASE own");
    third.catch_up(&mut second);
    for sql in ["SELECT * FROM test.w", "SHOW GRANTS FOR u", "SHOW CREATE USER u"] {
        assert_eq!(third.run(sql), client.run(sql));
    }
    assert_events_fill_files(&mut third);
    let listed = format!("2,,{},1,{}", middle.address.port(), second.run("SELECT @@server_uuid"));
    assert_eq!(client.run("SHOW REPLICAS"), listed);

    // In a ring, nothing comes round twice.
    client.follow(middle.address);
    client.catch_up(&mut second);
    client.run("INSERT INTO t VALUES (2, 0)");
    third.catch_up(&mut client);
    assert_eq!(third.run("SELECT * FROM test.audit"), "1;2");
}

#[test]
fn histograms_are_made_again_on_a_replica_unless_they_are_local() {
    let (server, mut client) = source();
    let (_replica, mut follower) = replica_of(server.address);
    let buckets = "SELECT histogram->'$.buckets' FROM information_schema.column_statistics";
    client.run("INSERT INTO t VALUES (1, 7), (2, 8)");
    let both = "[[7, 0.5], [8, 1.0]]";
    for (sql, expected) in [
        ("ANALYZE TABLE t UPDATE HISTOGRAM ON v", both),
        ("ANALYZE LOCAL TABLE t UPDATE HISTOGRAM ON v WITH 1 BUCKETS", both),
        ("ANALYZE TABLE t DROP HISTOGRAM ON v", ""),
    ] {
        client.run(sql);
        follower.catch_up(&mut client);
        assert_eq!(follower.run(buckets), expected, "{sql}");
    }
    assert_eq!(follower.executed(), client.executed());
}

#[test]
fn it_goes_on_after_a_lost_connection_a_damaged_event_and_restarts() {
    let (mut server, mut client) = source();
    let link = Link::to(server.address);
    let (mut replica, mut follower) = replica_of(link.address);
    link.damage_once(b"unharmed");
    client.run("CREATE TABLE s (a TEXT); INSERT INTO s VALUES ('unharmed')");
    follower.catch_up(&mut client);
    assert!(link.has_done_damage());

    link.cut();
    follower.await_status("Replica_IO_Running", "Connecting");
    assert_eq!(follower.status("Seconds_Behind_Source"), "NULL");
    client.run("INSERT INTO s VALUES ('meanwhile')");
    for restarted in [&mut server, &mut replica] {
        restarted.stop(Signal::TERM);
        restarted.start_again();
    }
    link.mend(server.address);
    let mut follower = replica.client();
    follower.catch_up(&mut server.client());
    assert_eq!(follower.run("SELECT * FROM s"), "unharmed;meanwhile");
    follower.await_status("Last_IO_Errno", "0");

    follower.run("STOP REPLICA SQL_THREAD");
    replica.stop(Signal::KILL);
    replica.start_again();
    replica.root().await_status("Replica_IO_Running", "Yes");
    assert_eq!(replica.root().status("Replica_SQL_Running"), "No");
}

#[test]
fn it_is_told_what_is_purged_and_what_only_it_has() {
    let (server, mut client) = source();
    let uuid = client.run("SELECT @@server_uuid");
    client.run("FLUSH BINARY LOGS; PURGE BINARY LOGS TO 'binlog.000002'; CREATE DATABASE later");
    let (_replica, mut follower) = replica_of(server.address);
    for (cause, gtids, then_added) in [("purged", "1-2", "1-2:8-9"), ("more GTIDs", "8-9", "")] {
        follower.await_status("Replica_IO_Running", "No");
        let error = follower.status("Last_IO_Error");
        assert!(error.contains(cause) && error.contains(&format!("'{uuid}:{gtids}'")), "{error}");
        assert_eq!(follower.status("Last_IO_Errno"), "13114");
        if !then_added.is_empty() {
            follower.run(&format!("SET GLOBAL gtid_purged = '{uuid}:{then_added}'; START REPLICA"));
        }
    }
    follower
        .run(&format!("STOP REPLICA; RESET MASTER; SET GLOBAL gtid_purged = '{uuid}:1-2'; START REPLICA"));
    follower.catch_up(&mut client);
    follower.run("USE later");
}

#[test]
fn a_server_does_not_follow_itself() {
    let (server, mut client) = source();
    client.follow(server.address);
    client.await_status("Last_IO_Errno", "13117");
}

#[test]
fn commands_in_the_older_spellings_and_out_of_turn() {
    let ((server, mut client), replica) = (source(), Server::empty(FLAGS));
    let mut follower = replica.root();
    assert_eq!((follower.error("START SLAVE"), follower.run("SHOW SLAVE STATUS")), (1200, String::new()));
    assert_eq!(follower.error("CHANGE MASTER TO MASTER_LOG_FILE = 'binlog.000001'"), 1235);
    follower.run(&format!(
        "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {}, MASTER_USER = 'root', MASTER_AUTO_POSITION = 1;
         SET GLOBAL rpl_semi_sync_slave_enabled = ON, GLOBAL slave_parallel_workers = 2; START SLAVE",
        server.address.port()
    ));
    client.run("SET GLOBAL rpl_semi_sync_master_enabled = ON; INSERT INTO t VALUES (1, 0)");
    follower.catch_up(&mut client);
    let columns = follower.query("SHOW SLAVE STATUS").unwrap().columns;
    for name in ["Slave_IO_Running", "Seconds_Behind_Master", "Replicate_Do_DB"] {
        assert!(columns.iter().any(|column| column.name == name), "{name}");
    }
    assert_eq!(client.run("SHOW SLAVE HOSTS"), client.run("SHOW REPLICAS"));
    assert_eq!(client.run("SHOW MASTER LOGS"), client.run("SHOW BINARY LOGS"));
    assert_eq!(
        [follower.error("CHANGE MASTER TO MASTER_PORT = 1"), follower.error("RESET SLAVE")],
        [3021, 1198]
    );
    assert!(follower.run("START SLAVE; SHOW WARNINGS").contains("3083"));

    // What was received and not applied is fetched again.
    follower.run("STOP SLAVE SQL_THREAD");
    client.run("INSERT INTO t VALUES (2, 0)");
    follower.run("STOP SLAVE; RESET SLAVE");
    assert_eq!(follower.status("Retrieved_Gtid_Set"), "");
    follower.run("START SLAVE");
    follower.catch_up(&mut client);
    assert_eq!(follower.run("STOP SLAVE; RESET SLAVE ALL; SHOW SLAVE STATUS"), "");
}

#[test]
fn the_lag_is_the_age_of_the_oldest_that_is_not_applied() {
    let (server, mut client) = source();
    let (replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    let mut obstacle = replica.client();
    obstacle.run("LOCK TABLES t WRITE");
    client.run("INSERT INTO t VALUES (1, 0)");
    // The receiver does not wait, and hears of younger transactions.
    wait_until("it lags", || {
        client.run("UPDATE t SET v = v + 1; DO SLEEP(0.05)");
        follower.status("Seconds_Behind_Source").parse().is_ok_and(|seconds: u64| seconds >= 2)
    });
    follower.await_status("Retrieved_Gtid_Set", &client.executed().to_string());
    follower.run("STOP REPLICA SQL_THREAD");
    assert_eq!(follower.status("Seconds_Behind_Source"), "NULL");
    obstacle.run("UNLOCK TABLES");

    // Nor does the lag drop between batches, or before the first.
    follower.run("SET GLOBAL replica_parallel_workers = 1; START REPLICA");
    wait_until("it has begun", || {
        let lag = follower.status("Seconds_Behind_Source");
        let has_begun = follower.run("SELECT COUNT(*) FROM test.t") == "1";
        assert!(has_begun || lag != "0");
        has_begun
    });
    follower.await_status("Seconds_Behind_Source", "0");

    // With no heartbeat, nothing says that an old transaction was the last.
    follower.run("STOP REPLICA; CHANGE REPLICATION SOURCE TO SOURCE_HEARTBEAT_PERIOD = 0");
    client.run("UPDATE t SET v = -1; DO SLEEP(1.2)");
    follower.run("START REPLICA");
    follower.catch_up(&mut client);
    follower.await_status("Seconds_Behind_Source", "0");
}

#[test]
fn a_wait_for_gtids_ends_with_them_or_its_timeout_or_kill() {
    let (server, mut client) = source();
    let (replica, mut follower) = replica_of(server.address);
    let wait = format!("SELECT WAIT_FOR_EXECUTED_GTID_SET('{OTHER_UUID}:1'");
    assert_eq!(follower.run(&format!("{wait}, 0.01)")), "1");
    assert_eq!(follower.error("SELECT WAIT_FOR_EXECUTED_GTID_SET('nonsense')"), 1772);
    let [mut killed, mut patient] = [replica.root(), replica.root()];
    [&mut killed, &mut patient].into_iter().for_each(|it| it.send_query(format!("{wait})")).unwrap());
    follower.wait_for_statements("WAIT_FOR", 2);
    follower.run(&format!("KILL QUERY {}", killed.connection_id()));
    assert_eq!(killed.response().unwrap_err().code(), Some(1317));
    client.run(&format!("SET gtid_next = '{OTHER_UUID}:1'; INSERT INTO t VALUES (1, 0)"));
    assert_eq!(crate::harness::show(&patient.response().unwrap()), "0");
    assert_eq!(patient.run("SELECT id FROM test.t"), "1");
}

#[test]
fn it_logs_in_over_tls_and_never_shows_its_password() {
    let ((server, mut client), mut replica) = (source(), Server::empty(FLAGS));
    client.run("CREATE USER copier IDENTIFIED BY 'sesame' REQUIRE SSL");
    let (mut follower, mut shown) = (replica.root(), Vec::new());
    follower.run("SET GLOBAL slow_query_log = ON; SET long_query_time = 0");
    let change = "CHANGE REPLICATION SOURCE TO SOURCE_USER = 'copier'";
    for wrong in [
        "SOURCE_PASSWORD 'sesame'",
        "SOURCE_PORT = , SOURCE_PASSWORD = 'sesame'",
        "SOURCE_PASSWORD = sesame",
        "SOURCE_PASSWORD = 'sesame",
        "MASTER_PASSWORD = 'sesame', SOURCE_DELAY = 1",
    ] {
        shown.push(follower.query(format!("{change}, {wrong}")).unwrap_err().to_string());
    }
    shown.push(follower.query("START REPLICA USER = 'copier' PASSWORD = 'sesame'").unwrap_err().to_string());
    let place = format!("SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}", server.address.port());
    shown
        .push(follower.run(&format!("SHOW FULL PROCESSLIST; {change}, {place}, SOURCE_PASSWORD = 'sesame'")));
    let mut waiter = replica.root();
    waiter.send_query(format!("DO SLEEP(1000); {change}, SOURCE_PASSWORD = 'sesame'")).unwrap();
    follower.wait_for_statements("SLEEP(1000)", 1);
    shown.push(follower.run("SHOW FULL PROCESSLIST"));

    follower.run("START REPLICA");
    wait_until("it is refused without TLS", || follower.status("Last_IO_Errno") != "0");
    shown.push(follower.run("SHOW REPLICA STATUS"));
    follower.run(&format!("STOP REPLICA; {change}, SOURCE_SSL = 1; START REPLICA"));
    follower.await_status("Last_IO_Errno", "1227");
    client.run("GRANT REPLICATION SLAVE ON *.* TO copier");
    follower.catch_up(&mut client);
    shown.extend([follower.run("SHOW BINLOG EVENTS"), client.run("SHOW BINLOG EVENTS")]);

    let authority = replica.data().join("ca.pem");
    follower
        .run(&format!("STOP REPLICA; {change}, SOURCE_SSL_CA = '{}'; START REPLICA", authority.display()));
    wait_until("a stranger's certificate is refused", || {
        follower.status("Last_IO_Error").contains("certificate")
    });

    replica.stop(Signal::TERM);
    shown.extend(replica.log());
    shown.push(std::fs::read_to_string(replica.data().join("slow.log")).unwrap());
    assert!(shown.last().unwrap().contains("CHANGE REPLICATION SOURCE"));
    shown.retain(|text| text.contains("sesame"));
    assert_eq!(shown, [""; 0]);
}
