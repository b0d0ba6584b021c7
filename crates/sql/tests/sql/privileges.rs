//! Statements against privileges: none gets through without each that it needs, or needs any other.

use std::sync::Arc;

use varve_lsm::fs::MemFs;
use varve_sql::{Instance, ReplicaStatus, Replication, Subscriber};
use varve_syntax::ast::ReplicaCommand;
use varve_types::Result;
use varve_types::access::{Privileges, Reach};

use crate::harness::{Client, open, open_on, open_with_files};

const SCHEMA: &[&str] = &[
    "DROP DATABASE IF EXISTS d",
    "DROP DATABASE IF EXISTS e",
    "DROP USER IF EXISTS u, other, new, r",
    "CREATE USER u, other, r",
    "CREATE USER IF NOT EXISTS author",
    "GRANT ALL ON d.* TO author",
    "CREATE DATABASE d",
    "CREATE TABLE d.t (id INT PRIMARY KEY, v INT, KEY k (v))",
    "CREATE TABLE d.s (id INT PRIMARY KEY, v INT)",
    "CREATE DEFINER = author VIEW d.w AS SELECT * FROM d.t",
    "CREATE DEFINER = author SQL SECURITY INVOKER VIEW d.i AS SELECT * FROM d.t",
    "CREATE DEFINER = author PROCEDURE d.p() DELETE FROM t",
    "CREATE DEFINER = author PROCEDURE d.q() SQL SECURITY INVOKER DELETE FROM t",
    "CREATE DEFINER = author FUNCTION d.f() RETURNS INT RETURN (SELECT COUNT(*) FROM t)",
    "CREATE DEFINER = author TRIGGER d.g AFTER INSERT ON d.s FOR EACH ROW DELETE FROM t",
];

/// Each statement, and what it needs: `privilege @ where`, with `;` between.
const MATRIX: &[(&str, &str)] = &[
    ("SELECT * FROM d.t WHERE id = 1", "SELECT @ d.t"),
    ("SELECT COUNT(*) FROM d.t, d.s", "SELECT @ d.t; SELECT @ d.s"),
    ("SELECT (SELECT 1 FROM d.t LIMIT 1) UNION SELECT 1 FROM d.s", "SELECT @ d.t; SELECT @ d.s"),
    ("WITH c AS (SELECT * FROM d.t) SELECT * FROM (SELECT * FROM c) x", "SELECT @ d.t"),
    ("SELECT 1 FROM d.s WHERE EXISTS (SELECT 1 FROM d.t)", "SELECT @ d.t; SELECT @ d.s"),
    ("SET @x = (SELECT 1 FROM d.t LIMIT 1)", "SELECT @ d.t"),
    ("DO (SELECT 1 FROM d.t LIMIT 1)", "SELECT @ d.t"),
    ("EXPLAIN SELECT * FROM d.t", "SELECT @ d.t"),
    ("SELECT * FROM d.w", "SELECT @ d.w"),
    ("SELECT * FROM d.i", "SELECT @ d.i; SELECT @ d.t"),
    ("EXPLAIN SELECT * FROM d.w", "SELECT @ d.w; SHOW VIEW @ d.w; SELECT @ d.t"),
    ("INSERT INTO d.t VALUES (1, 1)", "INSERT @ d.t"),
    ("INSERT INTO d.t SELECT * FROM d.s", "INSERT @ d.t; SELECT @ d.s"),
    ("INSERT INTO d.t SELECT * FROM d.t", "INSERT @ d.t; SELECT @ d.t"),
    ("INSERT INTO d.w VALUES (1, 1)", "INSERT @ d.w"),
    ("INSERT INTO d.i VALUES (1, 1)", "INSERT @ d.i; INSERT @ d.t; SELECT @ d.t"),
    ("REPLACE INTO d.t VALUES (1, 1)", "INSERT @ d.t; DELETE @ d.t"),
    ("INSERT INTO d.t VALUES (1, 1) ON DUPLICATE KEY UPDATE v = 2", "INSERT @ d.t; UPDATE @ d.t"),
    (
        "INSERT INTO d.t VALUES (1, 1) ON DUPLICATE KEY UPDATE v = (@x := v)",
        "INSERT @ d.t; UPDATE @ d.t; SELECT @ d.t",
    ),
    ("LOAD DATA INFILE '$files/in' INTO TABLE d.t", "FILE @ *.*; INSERT @ d.t"),
    ("LOAD DATA INFILE '$files/in' REPLACE INTO TABLE d.t", "FILE @ *.*; INSERT @ d.t; DELETE @ d.t"),
    ("LOAD DATA INFILE '$files/in' INTO TABLE d.t SET v = id", "FILE @ *.*; INSERT @ d.t; SELECT @ d.t"),
    (
        "LOAD DATA INFILE '$files/in' INTO TABLE d.t SET v = (SELECT 1 FROM d.s)",
        "FILE @ *.*; INSERT @ d.t; SELECT @ d.s",
    ),
    ("LOAD DATA INFILE '$files/in' INTO TABLE d.w", "FILE @ *.*; INSERT @ d.w"),
    ("SELECT * FROM d.t INTO OUTFILE '$files/out'", "FILE @ *.*; SELECT @ d.t"),
    ("SELECT 1 INTO DUMPFILE '$files/dump'", "FILE @ *.*"),
    ("UPDATE d.t SET v = 1", "UPDATE @ d.t"),
    ("UPDATE d.t SET v = v + 1", "UPDATE @ d.t; SELECT @ d.t"),
    ("UPDATE d.t SET v = 1 ORDER BY id LIMIT 1", "UPDATE @ d.t; SELECT @ d.t"),
    ("UPDATE d.t JOIN d.s USING (id) SET t.v = 1", "UPDATE @ d.t; SELECT @ d.t; SELECT @ d.s"),
    ("UPDATE d.w SET v = 1 WHERE id = 1", "UPDATE @ d.w; SELECT @ d.w"),
    ("UPDATE d.i SET v = 1", "UPDATE @ d.i; UPDATE @ d.t; SELECT @ d.t"),
    ("DELETE FROM d.t", "DELETE @ d.t"),
    ("DELETE FROM d.t WHERE id = 1", "DELETE @ d.t; SELECT @ d.t"),
    ("DELETE d.t, d.s FROM d.t, d.s", "DELETE @ d.t; DELETE @ d.s"),
    ("DELETE FROM d.i", "DELETE @ d.i; DELETE @ d.t; SELECT @ d.t"),
    ("CREATE DATABASE e", "CREATE @ e.*"),
    ("ALTER DATABASE d CHARSET latin1", "ALTER @ d.*"),
    ("DROP DATABASE d", "DROP @ d.*"),
    ("CREATE TABLE d.n (a INT)", "CREATE @ d.*"),
    ("CREATE TABLE d.n LIKE d.t", "CREATE @ d.*; SELECT @ d.t"),
    ("CREATE TABLE d.n SELECT * FROM d.t", "CREATE @ d.*; INSERT @ d.*; SELECT @ d.t"),
    ("CREATE TABLE d.n (a INT, FOREIGN KEY (a) REFERENCES t (id))", "CREATE @ d.*; REFERENCES @ d.t"),
    ("CREATE TEMPORARY TABLE d.n SELECT * FROM d.t", "CREATE TEMPORARY TABLES @ d.*; SELECT @ d.t"),
    ("CREATE VIEW d.n AS SELECT * FROM d.t", "CREATE VIEW @ d.*; SELECT @ d.t"),
    ("CREATE OR REPLACE VIEW d.w AS SELECT 1", "CREATE VIEW @ d.w; DROP @ d.w"),
    ("ALTER TABLE d.t ADD c INT", "ALTER @ d.t"),
    ("ALTER TABLE d.t ADD KEY (id, v)", "ALTER @ d.t"),
    ("ALTER TABLE d.s ADD FOREIGN KEY (v) REFERENCES d.t (id)", "ALTER @ d.s; REFERENCES @ d.t"),
    ("ALTER TABLE d.t RENAME d.n", "ALTER @ d.t; DROP @ d.t; CREATE @ d.*; INSERT @ d.*"),
    ("RENAME TABLE d.t TO d.n", "ALTER @ d.t; DROP @ d.t; CREATE @ d.*; INSERT @ d.*"),
    ("CREATE INDEX n ON d.t (id, v)", "INDEX @ d.t"),
    ("DROP INDEX k ON d.t", "INDEX @ d.t"),
    ("TRUNCATE d.t", "DROP @ d.t"),
    ("DROP TABLE d.t, d.s", "DROP @ d.t; DROP @ d.s"),
    ("DROP VIEW d.w", "DROP @ d.w"),
    ("OPTIMIZE TABLE d.t", "SELECT @ d.t; INSERT @ d.t"),
    ("LOCK TABLES d.t WRITE", "LOCK TABLES @ d.*; SELECT @ d.t"),
    ("SHOW CREATE VIEW d.w", "SELECT @ d.w; SHOW VIEW @ d.w"),
    ("CALL d.p()", "EXECUTE @ d.*"),
    ("CALL d.q()", "EXECUTE @ d.*; DELETE @ d.t"),
    ("SELECT d.f()", "EXECUTE @ d.*"),
    ("INSERT INTO d.s VALUES (1, 1)", "INSERT @ d.s"),
    ("PREPARE s FROM 'SELECT * FROM d.t'", "SELECT @ d.t"),
    ("CREATE PROCEDURE d.n() DO 1", "CREATE ROUTINE @ d.*"),
    ("ALTER PROCEDURE d.q SQL SECURITY DEFINER", "ALTER ROUTINE @ d.*"),
    ("DROP FUNCTION d.f", "ALTER ROUTINE @ d.*"),
    ("CREATE TRIGGER d.n AFTER DELETE ON d.t FOR EACH ROW DO 1", "TRIGGER @ d.t"),
    ("SHOW CREATE TRIGGER d.g", "TRIGGER @ d.s"),
    ("DROP TRIGGER d.g", "TRIGGER @ d.s"),
    ("FLUSH TABLES WITH READ LOCK", "RELOAD @ *.*"),
    ("FLUSH TABLES d.t WITH READ LOCK", "RELOAD @ *.*; LOCK TABLES @ d.*; SELECT @ d.t"),
    ("FLUSH BINARY LOGS", "RELOAD @ *.*"),
    ("FLUSH RELAY LOGS", "RELOAD @ *.*"),
    ("RESET BINARY LOGS AND GTIDS", "RELOAD @ *.*"),
    ("RESET REPLICA ALL", "RELOAD @ *.*"),
    ("SHOW BINLOG EVENTS LIMIT 1", "REPLICATION SLAVE @ *.*"),
    ("SHOW REPLICAS", "REPLICATION SLAVE @ *.*"),
    ("SHOW SLAVE HOSTS", "REPLICATION SLAVE @ *.*"),
    ("SHOW EVENTS FROM d", "EVENT @ d.*"),
    ("SHOW ENGINE VARVE STATUS", "PROCESS @ *.*"),
    ("SHOW GRANTS FOR other", "SELECT @ mysql.*"),
    ("CREATE USER new", "CREATE USER @ *.*"),
    ("ALTER USER other IDENTIFIED BY ''", "CREATE USER @ *.*"),
    ("ALTER USER u ACCOUNT UNLOCK", "CREATE USER @ *.*"),
    ("RENAME USER other TO new", "CREATE USER @ *.*"),
    ("DROP ROLE other", "CREATE USER @ *.*"),
    ("ALTER USER root@localhost ACCOUNT UNLOCK", "CREATE USER @ *.*; SYSTEM_USER @ *.*"),
    ("GRANT SELECT ON d.t TO other", "SELECT @ d.t; GRANT OPTION @ d.t"),
    ("GRANT DROP ON d.* TO other", "DROP @ d.*; GRANT OPTION @ d.*"),
    ("GRANT FILE ON *.* TO u", "FILE @ *.*; GRANT OPTION @ *.*"),
];

/// These need any one of several privileges, so they are tried only with that one and with none.
const ANY_OF: &[(&str, &str)] = &[
    ("SET GLOBAL wait_timeout = 100", "SYSTEM_VARIABLES_ADMIN @ *.*"),
    ("SET GLOBAL TRANSACTION READ WRITE", "SUPER @ *.*"),
    ("SET sql_log_bin = 0", "SUPER @ *.*"),
    ("SET gtid_next = AUTOMATIC", "SYSTEM_VARIABLES_ADMIN @ *.*"),
    ("SET original_commit_timestamp = 1", "SUPER @ *.*"),
    ("SET GLOBAL gtid_purged = '+'", "SYSTEM_VARIABLES_ADMIN @ *.*"),
    ("SET GLOBAL super_read_only = OFF", "SYSTEM_VARIABLES_ADMIN @ *.*"),
    ("SHOW BINARY LOGS", "REPLICATION CLIENT @ *.*"),
    ("SHOW BINARY LOG STATUS", "REPLICATION CLIENT @ *.*"),
    ("SHOW MASTER STATUS", "SUPER @ *.*"),
    ("SHOW REPLICA STATUS", "REPLICATION CLIENT @ *.*"),
    ("PURGE BINARY LOGS TO 'binlog.000001'", "BINLOG_ADMIN @ *.*"),
    ("PURGE BINARY LOGS BEFORE NOW()", "SUPER @ *.*"),
    (FORMAT_DESCRIPTION, "BINLOG_ADMIN @ *.*"),
    ("CHANGE REPLICATION SOURCE TO SOURCE_HOST = 'h'", "REPLICATION_SLAVE_ADMIN @ *.*"),
    ("START REPLICA", "REPLICATION_SLAVE_ADMIN @ *.*"),
    ("STOP SLAVE", "SUPER @ *.*"),
    ("GRANT r TO u", "ROLE_ADMIN @ *.*"),
    ("CREATE RESOURCE GROUP new TYPE USER", "RESOURCE_GROUP_ADMIN @ *.*"),
    ("SET RESOURCE GROUP USR_default", "RESOURCE_GROUP_USER @ *.*"),
    ("CREATE ROLE new", "CREATE ROLE @ *.*"),
    ("SET PASSWORD FOR other = ''", "CREATE USER @ *.*"),
    ("USE d", "INSERT @ d.t"),
    ("SHOW TABLES FROM d", "INSERT @ d.t"),
    ("SHOW CREATE DATABASE d", "INSERT @ d.t"),
    ("SHOW CREATE TABLE d.t", "INSERT @ d.t"),
    ("DESCRIBE d.t", "INSERT @ d.t"),
    ("SHOW INDEX FROM d.t", "INSERT @ d.t"),
    ("CHECK TABLE d.t", "INSERT @ d.t"),
];

const FORMAT_DESCRIPTION: &str = "BINLOG '
iUUzaw8BAAAAewAAAH8AAAAAAAQAOC40LjItVmFydmUAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
AAAAAAAAAAAAAAAAAAAAAAAAEwANAAgAAAAABAAEAAAAYwAEGggAAAAAAAACAAAACgoKKioAEjQA
CigAAAGxC4jq
'";

const DENIALS: [u16; 7] = [1044, 1045, 1142, 1227, 1345, 1356, 1370];

/// Takes every command, and does nothing.
struct Idle;

impl Replication for Idle {
    fn command(&self, _: &ReplicaCommand) -> Result<bool> {
        Ok(true)
    }

    fn replica_status(&self) -> Option<ReplicaStatus> {
        None
    }

    fn subscribers(&self) -> Vec<Subscriber> {
        Vec::new()
    }

    fn status(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn settings_changed(&self) -> Result<()> {
        Ok(())
    }
}

fn grants(needs: &str) -> Vec<(Privileges, &str)> {
    let parts = needs.split("; ").map(|need| need.split_once(" @ ").unwrap());
    parts.map(|(name, place)| (Privileges::named(name).unwrap(), place)).collect()
}

fn user_with(instance: &Arc<Instance>, grants: &[(Privileges, &str)]) -> Client {
    let mut root = Client::new(instance);
    SCHEMA.iter().for_each(|sql| drop(root.run(sql)));
    for (held, place) in grants {
        let names: Vec<_> =
            held.names().chain(held.has_any(Privileges::GRANT_OPTION).then_some("GRANT OPTION")).collect();
        root.run(&format!("GRANT {} ON {place} TO u", names.join(", ")));
    }
    Client::log_in(instance, "u").unwrap()
}

#[test]
fn each_statement_needs_exactly_its_privileges() {
    let ((instance, files), everything) =
        (open_with_files(), Privileges::within(Reach::Dynamic) | Privileges::GRANT_OPTION);
    std::fs::write(files.path().join("in"), "1\t1\n").unwrap();
    let replication: Arc<dyn Replication> = Arc::new(Idle);
    instance.set_replication(Arc::downgrade(&replication));
    for (sql, needs) in MATRIX {
        let (sql, needs) = (&sql.replace("$files", files.path().to_str().unwrap()), grants(needs));
        user_with(&instance, &needs).run(sql);
        for (left_out, (lacking, _)) in needs.iter().enumerate() {
            let mut held = needs.clone();
            held[left_out] = (everything - *lacking, "*.*");
            let code = user_with(&instance, &held).error(sql);
            assert!(DENIALS.contains(&code), "{sql}: {code}");
        }
    }
    for (sql, needs) in ANY_OF {
        user_with(&instance, &grants(needs)).run(sql);
        assert!(DENIALS.contains(&user_with(&instance, &[]).error(sql)), "{sql}");
    }
}

#[test]
fn a_plan_that_is_kept_is_checked_again() {
    let (instance, sql) = (open(), "SELECT v FROM d.w WHERE id = 1");
    let (mut user, mut root) = (user_with(&instance, &grants("SELECT @ d.w")), Client::new(&instance));
    let prepared = user.0.prepare(sql.as_bytes()).unwrap().id;
    user.run(sql);
    assert_eq!(Client::log_in(&instance, "other").unwrap().error(sql), 1142);
    root.run("REVOKE SELECT ON d.w FROM u");
    assert_eq!((user.error(sql), user.execute(prepared, &[]).err().unwrap().code()), (1142, 1142));
    root.run("GRANT SELECT ON d.* TO u");
    user.execute(prepared, &[]).unwrap();
    root.run("DROP USER u");
    assert_eq!(user.error(sql), 1142);
}

#[test]
fn a_program_can_do_no_more_than_its_definer() {
    let instance = open();
    let mut user = user_with(&instance, &grants("CREATE ROUTINE @ d.*; TRIGGER @ d.t"));
    let mut root = Client::new(&instance);
    assert_eq!(user.error("CREATE DEFINER = root@localhost PROCEDURE d.n() DO 1"), 1227);
    user.run("CREATE PROCEDURE d.n() DELETE FROM s");
    assert_eq!((user.error("CALL d.n()"), root.error("CALL d.n()")), (1142, 1142));
    assert_eq!(root.rows("SELECT CURRENT_USER()"), ["root@localhost"]);
    user.run("CREATE TRIGGER d.n AFTER INSERT ON d.t FOR EACH ROW SET @seen = NEW.v");
    assert_eq!(root.error("INSERT INTO d.t VALUES (1, 1)"), 1142);
    let bodies = "SELECT routine_name FROM information_schema.routines WHERE routine_definition IS NOT NULL";
    assert_eq!((user.rows(bodies), user.rows("SHOW TRIGGERS FROM d").len()), (vec!["n".into()], 1));
}

#[test]
fn a_session_of_a_dropped_account_is_not_that_of_its_successor() {
    let instance = open();
    let mut old = user_with(&instance, &[]);
    let mut root = Client::new(&instance);
    for sql in ["DROP USER u", "CREATE USER u", "GRANT SELECT ON d.* TO u"] {
        root.run(sql);
    }
    assert_eq!(old.error("SELECT * FROM d.t"), 1142);
    assert_eq!(old.error("SET PASSWORD = 'mine'"), 3523);
    assert_eq!(old.error("SET ROLE ALL"), 3523);
}

#[test]
fn a_temporary_table_lends_nothing_to_the_one_that_it_hides() {
    let instance = open();
    let mut user = user_with(&instance, &grants("CREATE TEMPORARY TABLES @ d.*"));
    user.run("CREATE TEMPORARY TABLE d.t (id INT)");
    user.run("SELECT * FROM d.t");
    assert_eq!(user.error("RENAME TABLE d.t TO d.n"), 1142);
    user.run("DROP TABLE d.t");
    assert_eq!((user.error("SELECT * FROM d.t"), user.error("DROP TABLE d.t")), (1142, 1142));
}

#[test]
fn sessions_see_and_end_only_their_own_kind() {
    let instance = open();
    let (mut user, mut other) = (user_with(&instance, &[]), Client::log_in(&instance, "other").unwrap());
    let mut root = Client::new(&instance);
    let kill = |client: &Client| format!("KILL QUERY {}", client.0.id());
    assert_eq!((user.rows("SHOW PROCESSLIST").len(), user.error(&kill(&other))), (1, 1095));
    root.run("GRANT PROCESS, CONNECTION_ADMIN ON *.* TO other");
    other.run(&kill(&user));
    assert_eq!((other.rows("SHOW PROCESSLIST").len(), other.error(&kill(&root))), (3, 1095));

    root.run("CREATE ROLE guarded");
    root.run("GRANT SYSTEM_USER ON *.* TO guarded");
    root.run("GRANT guarded TO u");
    user.run("SET ROLE guarded");
    assert_eq!(other.error(&kill(&user)), 1095);
}

#[test]
fn listings_leave_out_what_the_user_may_not_see() {
    let mut user = user_with(&open(), &grants("INSERT @ d.s"));
    assert_eq!(user.rows("SHOW DATABASES"), ["d", "information_schema"]);
    assert_eq!(user.rows("SHOW TABLES FROM d"), ["s"]);
    assert_eq!(user.rows("SHOW TABLE STATUS FROM d").len(), 1);
    assert_eq!(user.rows("SELECT table_name FROM information_schema.varve_tables"), ["s"]);
    let columns =
        "SELECT DISTINCT table_name, privileges FROM information_schema.columns WHERE table_schema = 'd'";
    assert_eq!(user.rows(columns), ["s insert"]);
    assert_eq!(user.error("SELECT * FROM information_schema.varve_keyspaces"), 1227);
}

#[test]
fn passwords_reach_no_error_process_list_or_file() {
    let fs = MemFs::new();
    let mut root = Client::new(&open_on(&fs).unwrap());
    root.run("CREATE USER a IDENTIFIED BY 'hunter2', b IDENTIFIED WITH mysql_native_password BY 'hunter2'");
    root.run("SET PASSWORD FOR a = 'hunter2'");
    for sql in [
        "CREAT USER c IDENTIFIED BY 'hunter2'",
        "ALTER USER a IDENTIFIED 'hunter2'",
        "SET PASSWORD 'hunter2'",
    ] {
        let error = root.try_run(sql).err().unwrap();
        assert!(error.code() == 1064 && !error.message().contains("hunter2"), "{error}");
    }
    assert!(!root.rows("SHOW FULL PROCESSLIST /* IDENTIFIED BY 'hunter2' */")[0].contains("hunter2"));

    let options =
        varve_lsm::Options { fs: Arc::new(fs.kill()), retain_log_from: Some(1), ..Default::default() };
    let db = varve_lsm::Db::open("/data", options).unwrap();
    let (mut log, mut notes) = (db.read_log(db.stats().log_first_seq), String::new());
    while let Some(commit) = log.next().unwrap() {
        notes += &String::from_utf8_lossy(commit.note);
    }
    assert!(notes.contains("ALTER USER `a`@`%` IDENTIFIED WITH") && !notes.contains("hunter2"), "{notes}");
}

#[test]
fn accounts_outlast_a_power_cut_and_a_dropped_root_stays_dropped() {
    let fs = MemFs::new();
    let mut root = Client::new(&open_on(&fs).unwrap());
    for sql in ["CREATE USER u", "GRANT SELECT ON test.* TO u", "DROP USER root@localhost"] {
        root.run(sql);
    }
    let instance = open_on(&fs.crash()).unwrap();
    assert_eq!(
        Client::log_in(&instance, "u").unwrap().rows("SHOW GRANTS")[1],
        "GRANT SELECT ON `test`.* TO `u`@`%`"
    );
    assert_eq!(Client::log_in(&instance, "root").err().unwrap().code(), 1045);
}

#[test]
fn the_host_chooses_the_account_and_a_remote_one_needs_a_password() {
    let instance = open();
    let mut root = Client::new(&instance);
    root.run("CREATE USER u, u@'127.%', u@'127.0.0.0/24', u@'127.0.0.1', u@'10.0.0.0/255.0.0.0'");
    for host in ["127.0.0.1", "127.0.0.0/24", "127.%", "%"] {
        assert_eq!(
            Client::log_in(&instance, "u").unwrap().rows("SELECT CURRENT_USER()"),
            [format!("u@{host}")]
        );
        root.run(&format!("DROP USER u@'{host}'"));
    }
    assert_eq!(Client::log_in(&instance, "u").err().unwrap().code(), 1045);
    assert_eq!(Client::log_in_from(&instance, "u", "10.1.2.3").err().unwrap().code(), 1045);
}
