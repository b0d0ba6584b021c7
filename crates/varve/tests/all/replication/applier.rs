//! The parallel applier: equal data, source order, and what it does with an event that it cannot apply.

use std::net::SocketAddr;

use varve_wire::Client;

use super::{Replicating, replica_of, source};
use crate::harness::{Queries, Server, connect, wait_until};

const SCHEMA: &str = "
    CREATE TABLE hot (id INT PRIMARY KEY, v BIGINT, pad VARBINARY(4000));
    CREATE TABLE seats (id INT PRIMARY KEY, seat INT UNIQUE, pad VARBINARY(4000));
    CREATE TABLE names (name VARCHAR(9) PRIMARY KEY, pad VARBINARY(4000));
    CREATE TABLE parent (id INT PRIMARY KEY, pad VARBINARY(4000));
    CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE grandchild (id INT PRIMARY KEY, c INT, FOREIGN KEY (c) REFERENCES child (id) ON DELETE SET NULL);
    CREATE TABLE keyless (a INT, b VARCHAR(9), pad VARBINARY(4000));
    CREATE TABLE expiring (id INT PRIMARY KEY, seat INT UNIQUE, at DATETIME(6)) TTL = at;
    CREATE TABLE changing (id INT PRIMARY KEY)";
const TABLES: [&str; 9] =
    ["hot", "seats", "names", "parent", "child", "grandchild", "keyless", "expiring", "changing"];

/// The padding keeps batches short, so that many are applied at once.
fn change(rng: &mut fastrand::Rng) -> String {
    let [a, b] = [rng.u8(..12), rng.u8(..12)];
    let (pad, name) =
        (format!("REPEAT('{a}', {})", rng.u16(..2000)), ["e", "E", "é", "f"][usize::from(b % 4)]);
    match rng.u8(..20) {
        0 | 1 => format!(
            "INSERT INTO hot VALUES ({a}, 1, '') ON DUPLICATE KEY UPDATE v = v * 3 % 1009 + {b}, pad = {pad}"
        ),
        2 => format!("UPDATE hot SET id = {b} WHERE id = {a}"),
        3 | 4 => format!("REPLACE INTO seats VALUES ({a}, {b}, {pad})"),
        5 => format!(
            "BEGIN; UPDATE seats SET seat = -1 WHERE seat = {a}; UPDATE seats SET seat = {a} WHERE seat = {b};
             UPDATE seats SET seat = {b} WHERE seat = -1; COMMIT"
        ),
        6 => format!("REPLACE INTO names VALUES ('{name}', {pad})"),
        7 | 8 => format!("INSERT INTO parent VALUES ({a}, {pad})"),
        9 => format!("UPDATE parent SET id = {b} WHERE id = {a}"),
        10 => format!("DELETE FROM parent WHERE id = {a}"),
        11 | 12 => format!("REPLACE INTO child VALUES ({a}, {b})"),
        13 => format!("REPLACE INTO grandchild VALUES ({a}, {b})"),
        14 => format!("INSERT INTO keyless VALUES ({a} % 3, '{name}', ''), ({a} % 3, '{name}', {pad})"),
        15 => format!("UPDATE keyless SET a = {b} % 3 WHERE a = {a} % 3 LIMIT 2"),
        16 => format!("DELETE FROM keyless WHERE BINARY b = '{name}' LIMIT 3"),
        17 => format!(
            "INSERT INTO expiring VALUES ({a} % 4, {b} % 4, NOW(6) + INTERVAL {} MICROSECOND)",
            rng.u32(..300_000)
        ),
        18 => format!("UPDATE expiring SET at = at + INTERVAL 20000 MICROSECOND WHERE id = {a} % 4"),
        _ => match b {
            0 => format!("ALTER TABLE changing ADD c{a} INT DEFAULT {a}"),
            1 => format!("ALTER TABLE changing DROP c{a}"),
            2 => "TRUNCATE changing".into(),
            3 => "ALTER TABLE hot ADD KEY k (v)".into(),
            4 => "ALTER TABLE hot DROP KEY k".into(),
            _ => format!("REPLACE INTO changing (id) VALUES ({a})"),
        },
    }
}

fn load(source: SocketAddr, seed: u64) {
    std::thread::scope(|scope| {
        for writer in 0..3 {
            let (mut client, mut rng) =
                (connect(source, "root", Some("test")), fastrand::Rng::with_seed(seed + writer));
            scope.spawn(move || {
                for _ in 0..300 {
                    if let Err(error) = client.query(change(&mut rng)) {
                        assert!(matches!(error.code(), Some(1060..=1062 | 1091 | 1213 | 1452)), "{error}");
                        client.run("ROLLBACK");
                    }
                }
            });
        }
    });
}

fn contents(client: &mut Client, table: &str) -> Vec<String> {
    assert!(client.run(&format!("CHECK TABLE test.{table}")).ends_with("OK"));
    let mut rows: Vec<_> =
        client.run(&format!("SELECT * FROM test.{table}")).split(';').map(String::from).collect();
    rows.sort();
    rows
}

#[test]
fn a_backlog_of_conflicts_gives_equal_data_in_source_order() {
    let (server, mut client) = source();
    client.run(SCHEMA);
    load(server.address, super::setting("VARVE_SEED", 1) * 10);
    let (replica, mut follower) = replica_of(server.address);
    let (_next, mut next) = replica_of(replica.address);
    std::thread::scope(|scope| {
        let writers = scope.spawn(|| load(server.address, 5));
        let mut looks = 0..;
        wait_until("the load ends", || {
            assert_eq!(follower.executed().to_string().matches(':').count().max(1), 1, "there is a gap");
            if looks.next().unwrap() % 20 == 0 {
                assert_eq!(follower.status("Last_SQL_Error"), "");
                follower.run("STOP REPLICA SQL_THREAD; START REPLICA SQL_THREAD");
            }
            writers.is_finished()
        });
    });
    wait_until("all has expired", || client.run("SELECT * FROM expiring").is_empty());
    for follower in [&mut follower, &mut next] {
        follower.catch_up(&mut client);
        wait_until("all has expired there", || follower.run("SELECT * FROM test.expiring").is_empty());
        TABLES
            .iter()
            .for_each(|table| assert!(contents(follower, table) == contents(&mut client, table), "{table}"));
    }
}

#[test]
fn nothing_is_visible_before_an_earlier_transaction_that_is_held_up() {
    let (server, mut client) = source();
    client.run("INSERT INTO t VALUES (1, 0); CREATE TABLE big (id INT PRIMARY KEY, b LONGBLOB)");
    let (replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    let (mut obstacle, before) = (replica.client(), follower.executed());
    obstacle.run("BEGIN; SELECT * FROM t FOR UPDATE");
    client.run("UPDATE t SET v = 1");
    (0..8).for_each(|id| drop(client.run(&format!("INSERT INTO big VALUES ({id}, REPEAT('x', 40000))"))));
    follower.await_status("Retrieved_Gtid_Set", &client.executed().to_string());
    assert_eq!(follower.run("DO SLEEP(0.1); SELECT COUNT(*) FROM test.big"), "0");
    assert!(follower.executed() == before);
    obstacle.run("COMMIT");
    follower.catch_up(&mut client);
}

#[test]
fn what_cannot_be_applied_stops_it_with_gtid_table_and_cause_and_can_be_skipped() {
    let (server, mut client) = source();
    client.run("CREATE TABLE marks (a INT); INSERT INTO t VALUES (1, 0)");
    let (_replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    follower.run("USE test; SET sql_log_bin = 0");
    for (sabotage, change, code, cause) in [
        ("DELETE FROM t", "UPDATE t SET v = 1", "1032", "Can't find the row"),
        ("INSERT INTO t VALUES (2, 0)", "INSERT INTO t VALUES (2, 2)", "1062", "Duplicate entry '2'"),
        ("ALTER TABLE t MODIFY v TEXT", "INSERT INTO t VALUES (3, 3)", "13146", "column 'v'"),
        ("ALTER TABLE t MODIFY v INT UNSIGNED", "INSERT INTO t VALUES (5, -1)", "13146", "column 'v'"),
        ("DROP TABLE t", "INSERT INTO t VALUES (4, 4)", "1146", "doesn't exist"),
        ("DO 0", "ALTER TABLE t ADD c INT", "1146", "ALTER TABLE"),
    ] {
        follower.run(&format!("STOP REPLICA; {sabotage}"));
        client.run("INSERT INTO marks VALUES (1)");
        let before = client.executed();
        client.run(change);
        let gtid = client.executed().without(&before).to_string();
        client.run("INSERT INTO marks VALUES (2)");
        follower.run("START REPLICA");
        follower.await_status("Replica_SQL_Running", "No");
        let error = follower.status("Last_SQL_Error");
        assert!(
            [&*gtid, "test.t", cause].iter().all(|part| error.replace('`', "").contains(part)),
            "{error}"
        );
        assert_eq!(follower.status("Last_SQL_Errno"), code);
        wait_until("all before it is applied, and none after", || follower.executed() == before);

        follower.run(&format!(
            "SET sql_log_bin = 1; SET gtid_next = '{gtid}'; BEGIN; COMMIT; SET gtid_next = AUTOMATIC;
             SET sql_log_bin = 0; START REPLICA"
        ));
        follower.catch_up(&mut client);
        assert_eq!(follower.run("SELECT * FROM marks"), client.run("SELECT * FROM marks"));
    }
}

#[test]
fn text_is_applied_only_where_its_bytes_mean_the_same() {
    let (server, mut client) = source();
    client.run("CREATE TABLE texts (e ENUM('a'), narrow TEXT CHARSET utf8mb3, western TEXT CHARSET latin1)");
    let (_replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    follower.run("SET sql_log_bin = 0; ALTER TABLE test.texts MODIFY narrow TEXT CHARSET utf8mb4");
    client.run("INSERT INTO texts VALUES ('a', 'é', 'é')");
    follower.catch_up(&mut client);
    follower.run("ALTER TABLE test.texts MODIFY western TEXT CHARSET utf8mb4");
    client.run("INSERT INTO texts VALUES ('a', 'è', 'è')");
    follower.await_status("Last_SQL_Errno", "13146");
    assert!(follower.status("Last_SQL_Error").contains("column 'western'"));
    assert_eq!(follower.run("SELECT * FROM test.texts"), "a,é,é");
}

#[test]
fn transactions_larger_than_memory_pass_down_a_chain() {
    let (server, mut client) = source();
    let (replica, mut follower) = replica_of(server.address);
    let (_next, mut next) = replica_of(replica.address);
    client.run("CREATE TABLE big (id INT AUTO_INCREMENT PRIMARY KEY, v INT, b LONGBLOB, KEY (v))");
    client.run("INSERT INTO big (b) VALUES (REPEAT(REPEAT('x', 1000), 300))");
    (0..6).for_each(|_| {
        drop(client.run("INSERT INTO big (b) SELECT b FROM big; INSERT INTO t SELECT MAX(id), 0 FROM big"))
    });
    client.run(
        "BEGIN; UPDATE big SET v = id % 5; SAVEPOINT s; DELETE FROM big; ROLLBACK TO s; DELETE FROM big WHERE v = 1;
         COMMIT; CREATE TABLE copy SELECT * FROM big",
    );
    let rows = "SELECT id, v, CRC32(b) FROM test.big UNION ALL SELECT id, v, CRC32(b) FROM test.copy";
    for follower in [&mut follower, &mut next] {
        follower.catch_up(&mut client);
        assert_eq!(
            [follower.run(rows), follower.run("SELECT * FROM test.t")],
            [client.run(rows), client.run("SELECT * FROM t")]
        );
    }
    super::assert_events_fill_files(&mut follower);
}

#[test]
fn a_large_transaction_is_read_again_after_a_stop_or_a_deadlock() {
    let (server, mut client) = source();
    let (replica, mut follower) = replica_of(server.address);
    client.run("CREATE TABLE big (id INT PRIMARY KEY, b LONGBLOB)");
    (0..8).for_each(|id| drop(client.run(&format!("INSERT INTO big VALUES ({id}, '')"))));
    follower.catch_up(&mut client);
    let mut blocker = replica.client();
    blocker.run("SET sql_log_bin = 0; BEGIN; SELECT * FROM big WHERE id = 7 FOR UPDATE");
    // The transaction that has changed fewer rows is the victim.
    (0..9).for_each(|id| drop(blocker.run(&format!("INSERT INTO t VALUES ({id}, 0)"))));
    client.run("UPDATE big SET b = REPEAT(REPEAT(id, 1000), 500)");
    for sql in ["STOP REPLICA; START REPLICA", "SELECT * FROM big WHERE id = 0 FOR UPDATE; ROLLBACK"] {
        wait_until("the applier waits", || follower.run("SHOW PROCESSLIST").contains("waiting for a lock"));
        if sql.starts_with("STOP") { &mut follower } else { &mut blocker }.run(sql);
    }
    follower.catch_up(&mut client);
    assert_eq!(follower.run("SELECT SUM(LENGTH(b)) FROM test.big"), "4000000");
}

#[test]
fn small_transactions_that_cascade_far_share_a_commit() {
    let (server, mut client) = source();
    client.run("CREATE TABLE child (p INT, b LONGBLOB, FOREIGN KEY (p) REFERENCES t (id) ON UPDATE CASCADE)");
    client.run("INSERT INTO t VALUES (1, 0); INSERT INTO child VALUES (1, REPEAT(REPEAT('x', 1000), 900))");
    (1..7).for_each(|id| drop(client.run(&format!("UPDATE t SET id = id + 1 WHERE id = {id}"))));
    let (replica, mut follower) = replica_of(server.address);
    let (_next, mut next) = replica_of(replica.address);
    follower.catch_up(&mut client);
    next.catch_up(&mut client);
    assert_eq!(next.run("SELECT p FROM test.child"), "7");
    super::assert_events_fill_files(&mut follower);
}

/// A replica's own commits can wait for acknowledgements, and outlast the applier that made them.
#[test]
fn it_can_stop_and_start_while_its_commits_wait_for_a_reader() {
    let (server, mut client) = source();
    client.run("CREATE TABLE keyless (a INT)");
    let (replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    follower.run("SET GLOBAL rpl_semi_sync_source_enabled = ON");
    client.run("INSERT INTO keyless VALUES (1)");
    wait_until("its commit waits", || follower.semi_sync("source_wait_sessions") == "1");
    follower.run("STOP REPLICA SQL_THREAD");
    client.run("UPDATE keyless SET a = 2");
    follower.await_status("Retrieved_Gtid_Set", &client.executed().to_string());
    follower.run("START REPLICA; DO SLEEP(0.1)");
    let _log_server = Server::log_server(replica.address, "", "");
    follower.catch_up(&mut client);
    assert_eq!(follower.run("SELECT * FROM test.keyless"), "2");
}

#[test]
fn it_can_stop_and_start_while_a_schema_change_waits_for_a_reader() {
    let (server, mut client) = source();
    let (replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    follower.run("SET GLOBAL rpl_semi_sync_source_enabled = ON");
    client.run("CREATE TABLE n (a INT); INSERT INTO n VALUES (1)");
    wait_until("its commit waits", || follower.semi_sync("source_wait_sessions") == "1");
    follower.run("STOP REPLICA; START REPLICA; STOP REPLICA; RESET REPLICA; START REPLICA");
    assert_eq!(follower.run("SHOW TABLES IN test"), "t");
    let _log_server = Server::log_server(replica.address, "", "");
    follower.catch_up(&mut client);
    assert_eq!(follower.run("SELECT * FROM test.n"), "1");
}

/// The relay log must not vouch for what the replica has been told to forget.
#[test]
fn gtids_that_were_reset_are_applied_again() {
    let (server, mut client) = source();
    let (replica, mut follower) = replica_of(server.address);
    follower.catch_up(&mut client);
    follower.run("FLUSH RELAY LOGS");
    client.run("INSERT INTO t VALUES (1, 0)");
    wait_until("the applied file goes", || !replica.data().join("relay/binlog.000001").exists());
    follower.catch_up(&mut client);
    follower.run("STOP REPLICA; DROP DATABASE test; RESET BINARY LOGS AND GTIDS; START REPLICA");
    follower.catch_up(&mut client);
    assert_eq!(follower.run("SELECT * FROM test.t"), "1,0");
}
