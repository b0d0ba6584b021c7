//! What a replica set builds on, without etcd: the HTTP pages, and knowing a server by its certificate.

use std::io::{Read, Write};
use std::net::TcpStream;

use varve_wire::{Endpoint, Keys};

use crate::harness::{Queries, Server, wait_until};

pub fn http_address(server: &Server) -> String {
    server.await_log("the status page is at http://")
}

pub fn ask(address: &str, request: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn statuses(address: &str) -> [String; 3] {
    ["primary", "replica", "health"]
        .map(|page| ask(address, &format!("GET /{page} HTTP/1.0\r\n\r\n"))[9..12].into())
}

#[test]
fn the_pages_follow_a_lone_servers_role() {
    let (source, replica) = (Server::with_flags("--http-port 0"), Server::empty("--http-port 0"));
    let (at_source, at_replica) = (http_address(&source), http_address(&replica));
    assert_eq!(statuses(&at_source), ["200", "503", "200"]);
    let port = source.address.port();
    let mut client = replica.root();
    client.run(&format!(
        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {port}, SOURCE_USER = 'root'"
    ));
    assert_eq!(statuses(&at_replica), ["503", "503", "503"]);
    client.run("START REPLICA");
    wait_until("it follows", || statuses(&at_replica) == ["503", "200", "200"]);

    source.limit_file_size(Some(0));
    assert!(source.client().query("CREATE DATABASE d").is_err());
    assert_eq!(statuses(&at_source), ["503", "503", "503"]);
    source.limit_file_size(None);
    source.root().run("SET GLOBAL read_only = ON");
    assert_eq!(statuses(&at_source), ["503", "503", "200"]);
}

#[test]
fn other_requests_are_refused() {
    let server = Server::with_flags("--http-port 0");
    let address = http_address(&server);
    for (request, status) in [
        ("OPTIONS /primary?x=1 HTTP/1.1\r\nHost: a\r\n\r\n", "200"),
        ("GET /nowhere HTTP/1.0\r\n\r\n", "404"),
        ("POST /primary HTTP/1.0\r\n\r\n", "405"),
        ("\0\u{1}\r\n\r\n", "400"),
        (&format!("GET /{}", "a".repeat(8187)), "400"),
    ] {
        assert_eq!(&ask(&address, request)[9..12], status);
    }
    assert!(ask(&address, "HEAD /health HTTP/1.0\r\n\r\n").ends_with("\r\n\r\n"));
}

#[test]
fn a_pinned_connection_takes_no_other_certificate() {
    let [server, other] = [(); 2].map(|()| Server::start());
    let pinned_to = |owner: &Server| Endpoint {
        host: "127.0.0.1".into(),
        port: server.address.port(),
        user: "root".into(),
        pin: Some(Keys::open(&owner.data(), None).unwrap().fingerprint),
        ..Endpoint::default()
    };
    pinned_to(&server).connect().unwrap();
    let refusal = pinned_to(&other).connect().map(drop).unwrap_err().to_string();
    assert!(refusal.contains("not the one expected"), "{refusal}");
}
