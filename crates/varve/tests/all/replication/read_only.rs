//! `read_only` and `super_read_only`.

use rustix::process::Signal;

use super::{OTHER_UUID, Replicating, replica_of, source};
use crate::harness::{Queries, connect};

const REFUSED: u16 = 1290;
const CHANGES: [&str; 8] = [
    "INSERT INTO t VALUES (9, 0)",
    "DELETE FROM t",
    "TRUNCATE t",
    "ALTER TABLE t ADD c INT",
    "CREATE TABLE n SELECT 1 AS a",
    "CREATE VIEW w AS SELECT 1",
    "CREATE PROCEDURE p() DO 1",
    "DROP DATABASE test",
];

#[test]
fn each_keeps_out_its_own_and_neither_the_applier() {
    let (server, mut client) = source();
    client.run("CREATE USER u; GRANT ALL ON test.* TO u");
    let (mut replica, mut root) = replica_of(server.address);
    root.catch_up(&mut client);
    let mut user = connect(replica.address, "u", Some("test"));
    root.run("USE test; SET GLOBAL read_only = ON; INSERT INTO t VALUES (1, 0)");
    CHANGES.iter().for_each(|sql| assert_eq!(user.error(sql), REFUSED, "{sql}"));
    user.run("CREATE TEMPORARY TABLE own SELECT * FROM t; INSERT INTO own VALUES (2, 0)");

    root.run("SET GLOBAL read_only = OFF, GLOBAL super_read_only = ON");
    replica.stop(Signal::KILL);
    replica.start_again();
    let mut root = replica.client();
    let before = root.executed();
    CHANGES.iter().chain(&["CREATE USER x"]).for_each(|sql| assert_eq!(root.error(sql), REFUSED, "{sql}"));
    for sql in ["FLUSH PRIVILEGES", "FLUSH TABLES", "ANALYZE TABLE t", "OPTIMIZE TABLE t"] {
        drop(root.query(sql));
        assert_eq!(root.executed().to_string(), before.to_string(), "{sql}");
    }
    // A transaction can still be skipped.
    root.run(&format!("SET gtid_next = '{OTHER_UUID}:1'; BEGIN; COMMIT; SET gtid_next = AUTOMATIC"));

    client.run("INSERT INTO t VALUES (3, 0); ALTER TABLE t ADD c INT; CREATE USER x");
    root.catch_up(&mut client);
    assert_eq!(root.run("SELECT @@read_only, @@super_read_only"), "1,1");
    assert_eq!(root.run("SET GLOBAL read_only = OFF; SELECT @@read_only, @@super_read_only"), "0,0");
}

#[test]
fn a_transaction_that_is_already_open_cannot_commit() {
    let (server, mut root) = source();
    root.run("CREATE USER u; GRANT ALL ON test.* TO u");
    for (name, variable) in [("u", "read_only"), ("root", "super_read_only")] {
        for ending in ["COMMIT", "BEGIN", "SET autocommit = 1"] {
            let mut writer = connect(server.address, name, Some("test"));
            writer.run("SET autocommit = 0; INSERT INTO t VALUES (1, 0)");
            root.run(&format!("SET GLOBAL {variable} = ON"));
            assert_eq!(writer.error(ending), REFUSED, "{ending}");
            assert_eq!(root.run("SET GLOBAL read_only = OFF; SELECT * FROM t FOR UPDATE NOWAIT"), "");
        }
    }
}
