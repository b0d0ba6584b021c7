//! Bad input gets MySQL's error, and costs nobody else anything.

use std::io::Write;

use varve_wire::Client;

use crate::harness::{Queries, Raw, Server};

/// Runs `abuse` while another client is in the middle of a transaction, which must then commit.
fn beside_a_transaction(abuse: impl FnOnce(&Server)) {
    let server = Server::start();
    let mut bystander = server.client();
    bystander.run("CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1)");
    abuse(&server);
    bystander.run("COMMIT");
    assert_eq!(server.client().run("SELECT id FROM t"), "1");
}

#[test]
fn bad_sql() {
    beside_a_transaction(|server| {
        let mut client = server.client();
        for (sql, code) in [
            ("", 1065),
            ("SELEC 1", 1064),
            ("SELECT 'unclosed", 1064),
            ("SELECT ?", 1064),
            ("SELECT * FROM missing", 1146),
            ("SELECT missing FROM t", 1054),
            ("USE missing", 1049),
            ("XA START 'x'", 1235),
        ] {
            assert_eq!(client.error(sql), code, "{sql}");
        }
        assert_eq!(client.run("SELECT 1"), "1");
    });
}

#[test]
fn unknown_and_malformed_commands() {
    beside_a_transaction(|server| {
        let mut raw = server.raw();
        for (payload, code) in [
            (&b""[..], 1047),
            (b"\x63", 1047),
            (b"\x1B\x05\0", 1047),
            (b"\x17", 1835),
            (b"\x19", 1835),
            (b"\x17\x09\0\0\0\0\x01\0\0\0", 1243),
            (b"\x1A\x09\0\0\0", 1243),
            (b"\x02\xFF", 1300),
        ] {
            raw.send(0, payload);
            assert_eq!(raw.error(), code, "{}", payload.escape_ascii());
        }
        raw.send(3, b"\x0E");
        assert_eq!((raw.error(), raw.receive()), (1156, None));
    });
}

#[test]
fn random_commands_are_all_answered() {
    beside_a_transaction(|server| {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut client = server.client();
        let statement = client.prepare("DO ?, ?").unwrap();
        // Quit, close, long data, reset and change-user are left out: they have no answer, or end the statement.
        let codes = [0x02, 0x03, 0x04, 0x0E, 0x17, 0x17, 0x17, 0x17, 0x1A, 0x1B, 0x1C, 0x80];
        for _ in 0..5000 {
            let mut body = statement.id.to_le_bytes().to_vec();
            body.extend((0..rng.usize(..40)).map(|_| if rng.bool() { rng.u8(..16) } else { rng.u8(..) }));
            client.send_command(rng.choice(codes).unwrap(), &body).unwrap();
            if let Err(error) = client.receive() {
                assert!(error.code().is_some(), "{error}");
            }
        }
        assert_eq!(client.run("SELECT 1"), "1");
    });
}

#[test]
fn packets_over_the_limit() {
    beside_a_transaction(|server| {
        server.client().run("SET GLOBAL max_allowed_packet = 65536");
        for length in [70_000, 40 << 20] {
            let mut client = server.client();
            client.run("BEGIN; INSERT INTO t VALUES (2)");
            assert_eq!(client.error(&format!("SELECT '{}'", "x".repeat(length))), 1153);
            assert_eq!(client.query("SELECT 1").unwrap_err().code(), None, "the connection has ended");
        }
        let mut raw = server.raw();
        raw.0.write_all(b"\0\0\x10\0").unwrap();
        assert_eq!((raw.error(), raw.receive()), (1153, None), "the header is enough");
    });
}

#[test]
fn bad_logins() {
    beside_a_transaction(|server| {
        let refusal = |user, database| Client::connect(server.address, user, database).err()?.code();
        assert_eq!(refusal("nobody", None), Some(1045));
        assert_eq!(refusal("root", Some("missing")), Some(1049));
        for (bytes, code) in [
            (Raw::packet(1, b"abc"), 1043),
            (Raw::packet(0, b"\x03SELECT 1"), 1156),
            (b"\0\0\x10\x01".to_vec(), 1153),
        ] {
            let mut raw = server.greeted();
            raw.0.write_all(&bytes).unwrap();
            assert_eq!((raw.error(), raw.receive()), (code, None));
        }
    });
}

#[test]
fn clients_that_stall_hold_up_nobody() {
    beside_a_transaction(|server| {
        let mut silent = server.greeted();
        let mut stalled: Vec<_> = (0..20).map(|_| server.raw()).collect();
        for raw in &mut stalled {
            raw.0.write_all(b"\x01\0\0").unwrap();
        }
        assert_eq!(server.client().run("SELECT 1"), "1");
        for raw in &mut stalled {
            raw.0.write_all(b"\0\x0E").unwrap();
            assert_eq!(raw.receive().unwrap()[0], 0);
        }
        assert_eq!(silent.receive(), None, "a client that never logs in is dropped");
    });
}
