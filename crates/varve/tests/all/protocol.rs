//! What a well-behaved client can count on.

use std::io::Write;
use std::net::Shutdown;
use std::time::Duration;

use varve_types::{Datum, Value};
use varve_wire::{Client, ServerStatus};

use crate::harness::{Queries, Raw, Server, show};

#[test]
fn the_unix_socket_serves_too() {
    let server = Server::start();
    let mut client = Client::connect_unix(&server.socket(), "root", Some("test")).unwrap();
    assert_eq!(client.run("SELECT DATABASE(), CONNECTION_ID()"), format!("test,{}", client.connection_id()));
}

#[test]
fn prepared_statements_carry_every_type_both_ways() {
    let server = Server::start();
    let mut client = server.client();
    client.run(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a TINYINT, b SMALLINT UNSIGNED, c MEDIUMINT,
         d BIGINT UNSIGNED, e FLOAT, f DOUBLE, g VARCHAR(9), h BLOB, i CHAR(3))",
    );
    let values = [
        Datum::Int(-128),
        Datum::UInt(65_535),
        Datum::Int(-5),
        Datum::UInt(u64::MAX),
        Datum::Float(1.5),
        Datum::Double(-0.1),
        Datum::Bytes("näive".as_bytes()),
        Datum::Bytes(b"\0\xFF"),
        Datum::Null,
    ];
    let insert = client.prepare("INSERT INTO t VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)").unwrap();
    let summary = client.execute(&insert, &values).unwrap().summary;
    assert_eq!((summary.affected_rows, summary.last_insert_id), (1, 1));

    let select = client.prepare("SELECT a, b, c, d, e, f, g, h, i FROM t WHERE id = ?").unwrap();
    assert_eq!((select.params, select.columns.len()), (1, values.len()));
    let response = client.execute(&select, &[Datum::Int(1)]).unwrap();
    assert_eq!(response.rows, [values.map(|value| value.to_value())]);
    assert_eq!(response.columns, select.columns);

    let id = select.id;
    client.close(select).unwrap();
    client.send_command(0x1A, &id.to_le_bytes()).unwrap();
    assert_eq!(client.receive().unwrap_err().code(), Some(1243));
}

#[test]
fn a_parameter_can_be_sent_in_pieces() {
    let server = Server::start();
    let mut client = server.client();
    let statement = client.prepare("SELECT ?").unwrap();
    let id = statement.id.to_le_bytes();
    for piece in [b"ab", b"cd"] {
        client.send_command(0x18, &[&id[..], &[0, 0], piece].concat()).unwrap();
    }
    assert_eq!(show(&client.execute(&statement, &[Datum::Bytes(b"")]).unwrap()), "abcd");
    assert_eq!(show(&client.execute(&statement, &[Datum::Bytes(b"e")]).unwrap()), "e");
}

#[test]
fn statements_in_one_query_are_answered_in_turn_until_one_fails() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY)");
    let sql =
        "INSERT t VALUES (1), (2); SELECT id FROM t; INSERT t VALUES (3); INSERT t VALUES (1); DELETE FROM t";
    client.send_query(sql).unwrap();
    for (affected_rows, rows) in [(2, ""), (0, "1;2"), (1, "")] {
        let response = client.response().unwrap();
        assert_eq!((response.summary.affected_rows, show(&response).as_str()), (affected_rows, rows));
        assert!(response.summary.status.has(ServerStatus::MORE_RESULTS));
    }
    assert_eq!(client.response().unwrap_err().code(), Some(1062));
    assert_eq!(client.run("SELECT COUNT(*) FROM t"), "3");

    let mut raw = server.raw();
    raw.send(0, b"\x03DO 1; DO 2");
    assert_eq!(raw.error(), 1064, "this client did not ask for several statements");
}

#[test]
fn a_result_for_an_older_client_has_eof_packets() {
    let server = Server::start();
    let mut raw = server.raw();
    raw.send(0, b"\x03SELECT 'x'");
    let [count, _definition, first_eof, row, last_eof] = [(); 5].map(|()| raw.receive().unwrap());
    assert_eq!(
        [count, first_eof, row, last_eof],
        [&b"\x01"[..], b"\xFE\0\0\x02\0", b"\x01x", b"\xFE\0\0\x02\0"]
    );
}

#[test]
fn commands_sent_together_all_run_even_if_the_client_has_finished() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY)");
    let mut raw = server.raw();
    let insert = |id| Raw::packet(0, format!("\x03INSERT INTO test.t VALUES ({id})").as_bytes());
    raw.0.write_all(&(0..200).flat_map(insert).collect::<Vec<_>>()).unwrap();
    raw.0.shutdown(Shutdown::Write).unwrap();
    assert_eq!(std::iter::from_fn(|| raw.receive()).filter(|reply| reply[0] == 0).count(), 200);
    assert_eq!(client.run("SELECT COUNT(*) FROM t"), "200");
}

#[test]
fn a_value_can_span_packets() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY, body LONGBLOB)");
    let mut body = vec![0; 17 << 20];
    fastrand::Rng::with_seed(1).fill(&mut body);
    let insert = client.prepare("INSERT INTO t VALUES (1, ?)").unwrap();
    client.execute(&insert, &[Datum::Bytes(&body)]).unwrap();
    assert!(client.query("SELECT body FROM t").unwrap().rows == [[Value::Bytes(body)]]);
}

#[test]
fn a_reset_forgets_the_transaction_and_the_statements() {
    let server = Server::start();
    let mut client = server.client();
    let statement = client.prepare("SELECT 1").unwrap();
    let begun = client.query("CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (1)").unwrap();
    assert!(begun.summary.status.has(ServerStatus::IN_TRANSACTION));
    client.send_command(0x1F, b"").unwrap();
    assert!(!client.response().unwrap().summary.status.has(ServerStatus::IN_TRANSACTION));
    assert_eq!(client.execute(&statement, &[]).unwrap_err().code(), Some(1243));
    assert_eq!(client.run("SELECT COUNT(*) FROM t"), "0");
}

#[test]
fn an_idle_client_is_told_why_it_is_dropped() {
    let server = Server::start();
    let mut raw = server.raw();
    raw.send(0, b"\x03SET wait_timeout = 1");
    assert_eq!(raw.receive().unwrap()[0], 0);
    assert_eq!((raw.error(), raw.receive()), (4031, None));
}

#[test]
fn a_cursor_gives_its_rows_a_few_at_a_time() {
    const EXISTS: u8 = 1 << 6;
    const LAST_ROW: u8 = 1 << 7;
    let server = Server::start();
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)");
    let id = client.prepare("SELECT REPEAT(id, 20000) FROM t").unwrap().id.to_le_bytes();
    // How many messages come before the one that ends the reply, and the cursor's bits of its status.
    let mut reply_to = |code: u8, rest: &[u8]| {
        client.send_command(code, &[&id, rest].concat()).unwrap();
        let mut count = 0;
        loop {
            match client.receive().map_err(|error| error.code())?[..] {
                [0xFE, 0, 0, status, ..] => return Ok((count, status & (EXISTS | LAST_ROW))),
                _ => count += 1,
            }
        }
    };
    assert_eq!(reply_to(0x17, &[1, 1, 0, 0, 0]), Ok((2, EXISTS)));
    assert_eq!(reply_to(0x1C, &[2, 0, 0, 0]), Ok((2, EXISTS)));
    assert_eq!(reply_to(0x1C, &[2, 0, 0, 0]), Ok((1, LAST_ROW)));
    assert_eq!(reply_to(0x1C, &[2, 0, 0, 0]), Err(Some(1421)));
}

#[test]
fn changing_the_user_starts_a_new_session_or_ends_the_connection() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CREATE USER ann, bob IDENTIFIED BY 'secret'; SET @kept = 1");
    let change_to = |client: &mut Client, user: &str| {
        client
            .send_command(0x11, &[user.as_bytes(), b"\0\0\0\xFF\0caching_sha2_password\0"].concat())
            .unwrap();
        assert!(client.receive().unwrap().starts_with(b"\xFEcaching_sha2_password"));
        client.answer(b"").unwrap();
        client.receive().map(drop).map_err(|error| error.code())
    };
    assert_eq!(change_to(&mut client, "ann"), Ok(()));
    assert_eq!(client.run("SELECT CURRENT_USER(), @kept IS NULL, DATABASE() IS NULL"), "ann@%,1,1");
    assert_eq!(change_to(&mut client, "bob"), Err(Some(1045)));
    assert_eq!(client.query("SELECT 1").unwrap_err().code(), None, "the connection has ended");
}

#[test]
fn a_client_that_tracks_its_session_hears_of_changes() {
    const IGNORE_SPACE: u32 = 1 << 8;
    const SESSION_TRACK: u32 = 1 << 23;
    let server = Server::start();
    let mut raw = server.raw_with(IGNORE_SPACE | SESSION_TRACK);
    let mut reply_to = |sql: &str| {
        raw.send(0, &[b"\x03", sql.as_bytes()].concat());
        raw.receive().unwrap()
    };
    assert_eq!(reply_to("USE test"), b"\0\0\0\x02\x40\0\0\0\x07\x01\x05\x04test");
    assert_eq!(reply_to("SET autocommit = 1"), b"\0\0\0\x02\x40\0\0\0\x10\0\x0E\x0Aautocommit\x02ON");
    assert_eq!(reply_to("SET sql_notes = 1"), b"\0\0\0\x02\0\0\0");
    reply_to("SET session_track_system_variables = '*'");
    assert!(
        String::from_utf8_lossy(&reply_to("SET sql_mode = @@sql_mode")).contains("IGNORE_SPACE,ONLY_FULL")
    );
}

#[test]
fn ten_gigabytes_reach_a_client_that_pauses_in_constant_memory() {
    let server = Server::start();
    let mut client = server.client();
    client.run("CREATE TABLE t (id INT PRIMARY KEY, v MEDIUMBLOB)");
    client.run("INSERT INTO t WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 320) SELECT n, IF(n = 1, REPEAT('x', 105000), '') FROM r");
    let (mut raw, before) = (server.raw(), server.peak_bytes());
    raw.send(0, b"\x03SELECT a.v FROM test.t a, test.t b, test.t c WHERE a.id = 1");
    let (mut bytes, mut ends) = (0, 0);
    while ends < 2 {
        let packet = raw.receive().unwrap();
        assert_ne!(packet[0], 0xFF, "{}", String::from_utf8_lossy(&packet));
        ends += usize::from(packet[0] == 0xFE);
        if bytes >> 30 != (bytes + packet.len() as u64) >> 30 {
            std::thread::sleep(Duration::from_millis(200));
        }
        bytes += packet.len() as u64;
    }
    let grown = server.peak_bytes().saturating_sub(before);
    assert!(bytes > 10 << 30 && grown < 32 << 20, "{bytes} bytes took {grown} of memory");
}
