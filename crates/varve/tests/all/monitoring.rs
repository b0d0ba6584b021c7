//! The metrics, what the status page is told and by whom, and the log. The page itself is tested in a browser.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Queries, Server, wait_until};
use crate::health::{ask, http_address};

fn get(address: &str, path: &str, headers: &str) -> (u16, String) {
    let answer = ask(address, &format!("GET {path} HTTP/1.1\r\n{headers}\r\n"));
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
}

fn login(credentials: &str, host: &str) -> String {
    format!("Host: {host}\r\nAuthorization: Basic {}\r\n", BASE64_STANDARD.encode(credentials))
}

fn metrics(address: &str) -> BTreeMap<String, f64> {
    let (_, text) = get(address, "/metrics", "");
    let samples =
        text.lines().filter(|line| !line.starts_with('#')).map(|line| line.rsplit_once(' ').unwrap());
    samples.map(|(name, value)| (name.into(), value.parse().unwrap())).collect()
}

#[test]
fn the_metrics_count_what_happened() {
    let server = Server::with_flags("--memory 64M --http-port 0");
    let (address, mut client, mut other) = (http_address(&server), server.client(), server.client());
    client.run("CREATE TABLE t (id INT PRIMARY KEY)");
    let before = metrics(&address);
    client.run("INSERT INTO t VALUES (1), (2), (3)");
    client.run("BEGIN; SELECT * FROM t FOR UPDATE");
    other.run("SET innodb_lock_wait_timeout = 1");
    assert_eq!(other.error("DELETE FROM t"), 1205);
    client.run("FLUSH STATUS");
    let after = metrics(&address);
    let growth = |name: &str| after[name] - before[name];
    for (name, expected) in [
        ("varve_statements_total", 6.0),
        ("varve_statement_errors_total", 1.0),
        ("varve_statement_duration_seconds_bucket{le=\"+Inf\"}", 6.0),
        ("varve_rows_total{action=\"changed\"}", 3.0),
        ("varve_rows_total{action=\"sent\"}", 3.0),
        ("varve_lock_timeouts_total", 1.0),
        ("varve_deadlocks_total", 0.0),
    ] {
        assert_eq!(growth(name), expected, "{name}");
    }
    assert!(growth("varve_lock_wait_seconds_total") > 0.5);
    assert!(growth("varve_statement_duration_seconds_bucket{le=\"0.524288\"}") <= 5.0);
    assert_eq!([after["varve_memory_budget_bytes"], after["varve_connections"]], [f64::from(64 << 20), 2.0]);
}

#[test]
fn a_full_disk_shows_in_the_metrics() {
    let server = Server::with_flags("--http-port 0");
    let (address, mut client) = (http_address(&server), server.client());
    server.limit_file_size(Some(0));
    client.error("CREATE DATABASE d");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..20).for_each(|_| assert_eq!(get(&address, "/health", "").0, 503)));
        }
    });
    assert_eq!(["varve_healthy", "varve_storage_failing"].map(|name| metrics(&address)[name]), [0.0, 1.0]);
    assert!(get(&address, "/page/activity", "").1.contains("The disk takes no writes"));
    server.limit_file_size(None);
    client.run("CREATE DATABASE d");
    assert_eq!(metrics(&address)["varve_healthy"], 1.0);
}

#[test]
fn a_schema_change_and_a_commit_are_seen_to_wait() {
    let server = Server::with_flags("--http-port 0");
    let (address, mut holder, mut alterer) = (http_address(&server), server.client(), server.client());
    let activity = || serde_json::from_str::<Value>(&get(&address, "/page/activity", "").1).unwrap();
    holder.run("CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1)");
    alterer.send_query("ALTER TABLE t ADD n INT").unwrap();
    wait_until("it shows", || activity()["waits"][0]["blocker"]["id"] == holder.connection_id());
    holder.run("COMMIT");
    alterer.response().unwrap();
    assert_eq!(metrics(&address)["varve_lock_timeouts_total"], 0.0);

    holder.run("SET GLOBAL rpl_semi_sync_source_enabled = ON");
    holder.send_query("DELETE FROM t").unwrap();
    alterer.wait_for_statements("waiting for its commit", 1);
    wait_until("it shows", || activity()["processes"][0]["stage"] == "waiting for its commit");
}

#[test]
fn the_manual_lists_every_metric_and_no_other() {
    let (source, replica) = (Server::start(), Server::empty("--http-port 0"));
    let (address, port) = (http_address(&replica), source.address.port());
    replica
        .root()
        .run(&format!("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {port}"));
    let (_, text) = get(&address, "/metrics", "");
    let served: BTreeSet<_> =
        text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    let quoted = include_str!("../../../../docs/monitoring.md").split('`');
    let names =
        quoted.filter(|it| (it.starts_with("varve_") || it.starts_with("process_")) && !it.contains(' '));
    let listed: BTreeSet<_> =
        names.map(|it| it.split('{').next().unwrap().trim_end_matches("_total")).collect();
    assert_eq!(served, listed);
}

#[test]
fn what_users_wrote_is_shown_only_after_a_login() {
    let server = Server::with_flags("--http-port 0");
    let (address, mut holder, mut waiter) = (http_address(&server), server.client(), server.client());
    holder.run(
        "CREATE USER watcher IDENTIFIED BY 'p:w', native IDENTIFIED WITH mysql_native_password BY 'pw';
         CREATE USER plain IDENTIFIED BY 'pw'; CREATE USER careful IDENTIFIED BY 'pw' REQUIRE SSL;
         GRANT PROCESS ON *.* TO watcher, native, careful; CREATE DATABASE secret_db;
         CREATE TABLE secret_table (id INT PRIMARY KEY); INSERT INTO secret_table VALUES (7);
         USE secret_db; BEGIN; DELETE FROM test.secret_table",
    );
    waiter.send_query("DELETE FROM secret_table WHERE id = 7").unwrap();
    wait_until("it waits", || metrics(&address)["varve_lock_waiters"] == 1.0);

    for path in ["/", "/metrics", "/page/activity", "/page/members"] {
        let (status, text) = get(&address, path, "");
        assert!(status == 200 && !text.contains("secret") && !text.contains("root"), "{path}: {text}");
    }
    for credentials in ["watcher:p:w", "native:pw", "root:"] {
        let (_, text) = get(&address, "/page/activity", &login(credentials, &address));
        let wait = &serde_json::from_str::<Value>(&text).unwrap()["waits"][0];
        assert_eq!(wait["waiter"]["statement"], "DELETE FROM secret_table WHERE id = 7");
        assert_eq!(wait["blocker"]["id"], holder.connection_id());
        assert!(!text.contains("p:w"), "{text}");
    }
    holder.run("ALTER USER watcher ACCOUNT LOCK");
    for (credentials, host, reason) in [
        ("native:wrong", &*address, "Access denied for user"),
        ("native:", &address, "Access denied for user"),
        ("root:pw", &address, "Access denied for user"),
        ("nobody:pw", &address, "Access denied for user"),
        ("careful:pw", &address, "Access denied for user"),
        ("watcher:p:w", &address, "locked"),
        ("plain:pw", &address, "PROCESS"),
        ("root:", "rebound.example", "only at localhost"),
        ("root", &address, "Basic"),
    ] {
        let (status, text) = get(&address, "/page/activity", &login(credentials, host));
        assert!(status == 403 && text.contains(reason), "{credentials}: {text}");
    }
}

#[test]
fn the_port_stays_on_its_own_address_whatever_bind_says() {
    let server = Server::empty("--bind 127.0.0.2 --http-port 0");
    assert!(http_address(&server).starts_with("127.0.0.1:"));
}

#[test]
fn each_event_is_one_line_in_either_form() {
    for form in ["text", "json"] {
        let mut server = Server::empty(&format!("--log-format {form} --log-level debug"));
        assert!(varve_wire::Client::connect(server.address, "two\nlines\x1b[2J\"", None).is_err());
        server.signal(Signal::HUP);
        server.root().run("DO 0");
        server.stop(Signal::TERM);
        let log = server.log();
        let refusal = log.iter().find(|line| line.contains("refused a login")).unwrap();
        if form == "text" {
            assert!(refusal.contains(r"two\nlines\u{1b}[2J"), "{refusal}");
            assert!(log.iter().all(|line| line.starts_with("20")), "{log:?}");
        } else {
            let event = |line: &String| serde_json::from_str::<Value>(line).unwrap();
            assert!(event(refusal)["message"].as_str().unwrap().contains("two\nlines"), "{refusal}");
            assert!(log.iter().map(event).all(|it| it["timestamp"].is_string() && it["level"].is_string()));
        }
    }
}
