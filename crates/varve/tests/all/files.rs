//! LOAD DATA LOCAL on the wire, and files on a disk that fails.

use rustix::process::Signal;
use tempfile::TempDir;
use varve_wire::Client;

use crate::harness::{Queries, Raw, Server, serve_command};

const LOCAL_FILES: u32 = 1 << 7;
const LOAD: &str = "LOAD DATA LOCAL INFILE 'rows' REPLACE INTO TABLE test.t";

fn server_with_table() -> Server {
    let server = Server::start();
    server.client().run("SET GLOBAL local_infile = ON; CREATE TABLE t (id INT PRIMARY KEY)");
    server
}

fn send_pieces(client: &mut Client, pieces: &[&str]) {
    assert_eq!(client.receive().unwrap(), b"\xFBrows");
    pieces.iter().for_each(|piece| client.answer(piece.as_bytes()).unwrap());
}

fn begin_upload(server: &Server) -> Raw {
    let mut raw = server.raw_with(LOCAL_FILES);
    raw.send(0, &[b"\x03", LOAD.as_bytes()].concat());
    assert_eq!(raw.receive().unwrap(), b"\xFBrows");
    raw.send(2, b"1\n2\n");
    raw
}

#[test]
fn several_files_can_follow_one_query() {
    let server = server_with_table();
    let mut client = server.client();
    client.send_query(format!("{LOAD}; {LOAD}")).unwrap();
    for pieces in [["1\n2", "3\n", ""], ["4", "\n5", ""]] {
        send_pieces(&mut client, &pieces);
        assert_eq!(client.response().unwrap().summary.affected_rows, 2);
    }
    assert_eq!(client.run("TABLE t"), "1;4;5;23");
}

#[test]
fn a_command_can_come_on_the_heels_of_a_file() {
    let server = server_with_table();
    let mut raw = begin_upload(&server);
    std::io::Write::write_all(&mut raw.0, &[Raw::packet(3, b""), Raw::packet(0, b"\x0E")].concat()).unwrap();
    assert_eq!(raw.receive().unwrap()[..2], [0, 2], "two rows are loaded");
    assert_eq!(raw.receive().unwrap()[..2], [0, 0], "the ping is answered");
}

#[test]
fn a_failed_load_takes_the_rest_of_its_file() {
    let server = server_with_table();
    let (mut client, rest) = (server.client(), "2\n".repeat(10_000));
    client.send_query(LOAD).unwrap();
    // More than a socket holds, in more packets than a sequence number counts.
    send_pieces(&mut client, &[&["1\nx\n"][..], &[&*rest; 600], &[""]].concat());
    assert_eq!(client.response().unwrap_err().code(), Some(1366));
    assert_eq!(client.run("TABLE t"), "");
}

#[test]
fn a_killed_load_frees_its_locks_before_its_file_ends() {
    let server = server_with_table();
    let (mut client, mut other) = (server.client(), server.client());
    client.send_query(LOAD).unwrap();
    send_pieces(&mut client, &["1\n2\n"]);
    other.run(&format!("KILL QUERY {}; INSERT INTO t VALUES (1)", client.connection_id()));
    client.answer(b"").unwrap();
    assert_eq!(client.response().unwrap_err().code(), Some(1317));
    assert_eq!(client.run("TABLE t"), "1");
}

#[test]
fn a_file_that_breaks_off_loads_nothing() {
    let mut server = server_with_table();
    let mut client = server.client();
    drop(begin_upload(&server));

    let mut out_of_order = begin_upload(&server);
    out_of_order.send(9, b"");
    assert_eq!((out_of_order.error(), out_of_order.receive()), (1156, None));

    client.run("SET GLOBAL net_read_timeout = 1");
    let mut silent = begin_upload(&server);
    assert_eq!((silent.error(), silent.receive()), (1159, None));

    client.run("SET GLOBAL net_read_timeout = 1000");
    let _open = begin_upload(&server);
    assert!(server.stop(Signal::TERM).success());
    server.start_again();
    assert_eq!(server.client().run("TABLE t"), "");
}

#[test]
fn a_client_that_offers_no_files_is_asked_for_none() {
    let server = server_with_table();
    let mut raw = server.raw();
    raw.send(0, &[b"\x03", LOAD.as_bytes()].concat());
    assert_eq!(raw.error(), 3948);
}

#[test]
fn a_file_that_cannot_be_finished_is_removed() {
    let files = TempDir::new().unwrap();
    let server = Server::with_flags(&format!("--memory 256M --secure-file-priv {}", files.path().display()));
    let (mut client, path) = (server.client(), files.path().join("out"));
    let export = format!("SELECT REPEAT('a', 3000000) INTO OUTFILE '{}'", path.display());
    server.limit_file_size(Some(2_000_000));
    assert_eq!(client.error(&export), 3);
    assert!(!path.exists());
    server.limit_file_size(None);
    client.run(&export);
    assert_eq!(path.metadata().unwrap().len(), 3_000_001);
}

#[test]
fn the_folder_for_files_cannot_overlap_the_data() {
    let folder = TempDir::new().unwrap();
    let (data, link) = (folder.path().join("data"), folder.path().join("link"));
    std::os::unix::fs::symlink(&data, &link).unwrap();
    for files in [folder.path(), &data, &link] {
        let mut command = serve_command(&data);
        let output = command.args(["--port", "0", "--secure-file-priv"]).arg(files).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && log.contains("overlaps the data folder"), "{log}");
    }
}
