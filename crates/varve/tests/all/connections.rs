//! Many connections, and the limits on them.

use std::io::Write;
use std::net::TcpStream;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use varve_wire::Client;

use crate::harness::{Queries, Raw, Server, wait_until};

fn refusal(server: &Server, user: &str) -> Option<u16> {
    Client::connect(server.address, user, None).err().and_then(|error| error.code())
}

#[test]
fn one_administrator_can_log_in_when_the_server_is_full() {
    let mut server = Server::empty("--memory 64M");
    server.root().run("CREATE USER ann");
    server.stop(rustix::process::Signal::TERM);
    server.start_again();
    let mut first = server.root();
    first.run("SET GLOBAL max_connections = 2");
    let second = Client::connect(server.address, "ann", None).unwrap();
    assert_eq!(refusal(&server, "ann"), Some(1040));

    let _silent: Vec<_> = (0..100).map(|_| TcpStream::connect(server.address).unwrap()).collect();
    let mut extra = None;
    wait_until("clients that never log in give way", || {
        extra = Client::connect(server.address, "root", None).ok();
        extra.is_some()
    });
    assert_eq!(refusal(&server, "root"), Some(1040));
    drop((second, extra));
    wait_until("there is room again", || Client::connect(server.address, "ann", None).is_ok());
}

#[test]
fn the_file_limit_is_raised_and_bounds_the_connections() {
    let mut server = Server::with_file_limits(100, 1500);
    let mut root = server.root();
    assert_eq!(root.run("SET GLOBAL max_connections = 5000; SELECT @@max_connections"), "476");
    let _held: Vec<_> = (0..476).map(|_| server.raw()).collect();
    assert_eq!(refusal(&server, "root"), Some(1040));
    root.run("CREATE DATABASE d; CREATE TABLE d.t (a INT); INSERT d.t VALUES (1); OPTIMIZE TABLE d.t");
    server.stop(rustix::process::Signal::TERM);
    assert!(server.log().iter().any(|line| line.contains("cannot be raised past 1500")));
}

#[test]
fn an_idle_connection_takes_little_memory() {
    const CONNECTIONS: u64 = 2000;
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    let server = Server::start();
    let connect = |_| {
        let mut client = server.client();
        assert_eq!(client.run("SELECT LENGTH(REPEAT('x', 50000)) FROM t"), "50000");
        client
    };
    server.client().run("CREATE TABLE t (a INT); INSERT t VALUES (1)");
    let before = server.peak_bytes();
    let _held: Vec<_> = (0..CONNECTIONS).map(connect).collect();
    assert!((server.peak_bytes().saturating_sub(before)) / CONNECTIONS < 32 << 10);
}

#[test]
fn commands_that_are_never_finished_take_bounded_memory() {
    const TEXT_BYTES: usize = 8 << 20;
    let server = Server::with_flags("--memory 32M");
    let before = server.peak_bytes();
    let packet = Raw::packet(0, format!("\x03DO 1 /*{}*/", " ".repeat(TEXT_BYTES)).as_bytes());
    let (most, rest) = packet.split_at(TEXT_BYTES);
    let mut stalled: Vec<_> = (0..24).map(|_| server.raw()).collect();
    stalled.iter_mut().for_each(|raw| raw.0.write_all(most).unwrap());
    assert!(server.peak_bytes().saturating_sub(before) < 48 << 20);

    // More than one packet holds.
    let text = "x".repeat(20 << 20);
    assert_eq!(server.client().run(&format!("SELECT 7 AS a /*{text}*/; SELECT 8")), "8");
    stalled[23].0.write_all(&[rest, &Raw::packet(0, b"\x0E")].concat()).unwrap();
    assert_eq!([(); 2].map(|()| stalled[23].receive().unwrap()[0]), [0, 0]);
}

#[test]
fn many_unfinished_commands_leave_room_for_one_that_arrives() {
    let server = Server::with_flags("--memory 32M");
    let packet = Raw::packet(0, format!("\x03DO 1 /*{}*/", " ".repeat(1 << 20)).as_bytes());
    let mut stalled: Vec<_> = (0..320).map(|_| server.raw()).collect();
    stalled.iter_mut().for_each(|raw| raw.0.write_all(&packet[..200 << 10]).unwrap());
    assert_eq!(server.client().run(&format!("SELECT 7 /*{}*/; SELECT 8", "x".repeat(4 << 20))), "8");
}

#[test]
fn endless_statements_all_advance_and_can_be_killed_while_others_are_served() {
    let server = Server::start();
    let (mut root, mut runaways) = (server.client(), [(); 8].map(|()| server.client()));
    runaways.iter_mut().for_each(|it| it.send_query("DO BENCHMARK(1e15, 1 + 1)").unwrap());
    let advanced = "SELECT COUNT(*) FROM information_schema.VARVE_PROCESSES WHERE CPU_SECONDS > 0.05";
    wait_until("each has had turns", || root.run(advanced) == "8");
    for runaway in &mut runaways {
        root.run(&format!("KILL QUERY {}", runaway.connection_id()));
        assert_eq!(runaway.response().unwrap_err().code(), Some(1317));
    }
    root.run("SELECT 'abc' AS a");
    let sent =
        "SELECT BYTES_SENT FROM information_schema.VARVE_STATEMENT_USAGE WHERE FINGERPRINT = 'SELECT ? AS a'";
    assert_eq!(root.run(sent), "8");
}

#[test]
fn a_client_that_stops_reading_loses_its_place_in_its_group() {
    let server = Server::start();
    let (mut stalled, mut next) = (server.client(), server.client());
    next.run("CREATE RESOURCE GROUP g TYPE USER MAX_STATEMENTS 1 QUEUE_TIMEOUT 0");
    stalled.run("SET net_write_timeout = 100000; SET RESOURCE GROUP g");
    let numbers = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 999)";
    stalled.send_query(format!("{numbers} SELECT REPEAT('x', 100000 + n) FROM c")).unwrap();
    let in_group = "SELECT COUNT(*) FROM information_schema.VARVE_PROCESSES WHERE RESOURCE_GROUP = 'g'";
    let reading = format!("{in_group} AND STAGE IS NOT NULL");
    wait_until("it runs", || next.run(&reading) == "1");
    assert_eq!(stalled.receive().unwrap(), [1], "a result of one column has begun");
    next.run("ALTER RESOURCE GROUP g MAX_EXECUTION_TIME 1000");
    wait_until("it is dropped", || next.run(in_group) == "0");
    assert_eq!(next.run("SELECT /*+ RESOURCE_GROUP(g) */ 1"), "1");
}
