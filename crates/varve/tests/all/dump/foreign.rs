//! Files in the forms that mysqldump and mydumper write. `tests/clients/varve-dump` loads those programs' own.

use std::fs;

use tempfile::TempDir;

use super::kills::assert_loads_once_however_killed;
use super::*;

/// Each table's rows are a unit of their own, and no table has a key that would show a repeat.
fn mysqldump_file() -> String {
    let mut text =
        "-- MySQL dump 10.13\n/*!50503 SET NAMES utf8mb4 */;\n/*!40103 SET TIME_ZONE='+03:00' */;\n\
        /*!40101 SET SQL_MODE='' */;\n\
        CREATE DATABASE /*!32312 IF NOT EXISTS*/ `bank`;\nUSE `bank`;\n\
        /*!50001 CREATE VIEW `v` AS SELECT \n 1 AS `a`*/;\n"
            .to_owned();
    let rows: Vec<String> = (0..100).map(|at| format!("({at},'2020-01-01 00:00:00')")).collect();
    for table in 0..8 {
        let insert = format!("INSERT INTO `t{table}` VALUES {};\n", rows.join(","));
        text += &format!(
            "DROP TABLE IF EXISTS `t{table}`;\n\
            CREATE TABLE `t{table}` (\n  `a` int,\n  `at` timestamp NULL,\n  KEY `a` (`a`)\n);\n\
            LOCK TABLES `t{table}` WRITE;\n/*!40000 ALTER TABLE `t{table}` DISABLE KEYS */;\n{}UNLOCK TABLES;\n\
            DELIMITER ;;\n/*!50003 CREATE*/ /*!50003 TRIGGER `g{table}` BEFORE INSERT ON `t{table}` \
            FOR EACH ROW BEGIN SET NEW.a = -1; END */;;\nDELIMITER ;\n",
            insert.repeat(3)
        );
    }
    text + "/*!50001 DROP VIEW IF EXISTS `v`*/;\n/*!50001 CREATE VIEW `v` AS select `a` from `t0` */;\n-- Dump completed\n"
}

#[test]
fn a_mysqldump_file_loads_once_however_it_is_killed() {
    let (reference, scratch, text) = (Server::empty(FLAGS), TempDir::new().unwrap(), mysqldump_file());
    reference.root().run(&text.replace("DELIMITER ;;\n", "").replace(";\nDELIMITER ;", ""));
    let path = scratch.path().join("dump.sql");
    fs::write(&path, text).unwrap();
    assert_loads_once_however_killed(&path, &contents(&reference));
}

#[test]
fn a_file_that_is_no_whole_dump_changes_nothing() {
    let (target, scratch) = (Server::with_flags(FLAGS), TempDir::new().unwrap());
    let (path, whole) = (scratch.path().join("dump.sql"), mysqldump_file());
    target.root().run("CREATE TABLE test.t (a INT)");
    let before = target.root().run("SELECT @@gtid_executed");
    for (text, flags, expected) in [
        (whole.strip_suffix("-- Dump completed\n").unwrap(), "", "is cut short"),
        (&whole[..whole.len() / 2], "", "in the middle of a statement"),
        (&whole, "--set-gtid-purged", "has no GTID set"),
        ("", "--database test", "is empty"),
        ("-- nothing", "", "has no database"),
        ("CREATE TABLE u (a INT);", "", "needs --database"),
        ("DROP TABLE IF EXISTS t; CREATE TABLE t (b INT);", "--database test", "exist already: `test`.`t`"),
        (
            "INSERT INTO t VALUES (1);\nDELETE FROM t;",
            "--database test",
            "line 2: \"DELETE FROM t\" is not a dump's",
        ),
        ("INSERT INTO t VALUES (LAST_INSERT_ID());", "--database test", "is not a dump's"),
    ] {
        fs::write(&path, text).unwrap();
        fails(load(target.address, flags, &path), expected);
    }
    assert_eq!(target.root().run("SELECT @@gtid_executed"), before);

    // Only what the load has itself made is ever dropped.
    fs::write(&path, "\u{FEFF}DROP DATABASE test;\r\nDROP TABLE t;\r\nINSERT INTO t VALUES (1);\r\n")
        .unwrap();
    succeeds(load(target.address, "--database test", &path));
    assert_eq!(target.root().run("SELECT * FROM test.t"), "1");
}

#[test]
fn a_folder_in_mydumpers_newer_layout_loads() {
    let (target, scratch) = (Server::empty(FLAGS), TempDir::new().unwrap());
    let gtids = "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5";
    let write = |name: &str, text: &str| fs::write(scratch.path().join(name), text).unwrap();
    write("mydumper_0-schema-create.sql", "CREATE DATABASE /*!32312 IF NOT EXISTS*/ `a.é`;\n");
    write(
        "mydumper_0.t-schema.sql",
        "/*!40101 SET NAMES binary*/;\nCREATE TABLE `t` (`a` text, KEY `a` (`a`(2)));\n",
    );
    write(
        "mydumper_0.t.00000.00001.sql",
        "/*!40101 SET NAMES binary*/;\nINSERT INTO `t` VALUES(\"é;\\\"\")\n;\n",
    );
    write(
        "mydumper_0.t-schema-triggers.sql",
        "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW BEGIN DO 1; \nEND;\n",
    );
    write("mydumper_0.v-schema.sql", "CREATE TABLE IF NOT EXISTS `v`(\n`a` int\n) ENGINE=MEMORY;\n");
    write(
        "mydumper_0.v-schema-view.sql",
        "DROP TABLE IF EXISTS `v`;\nDROP VIEW IF EXISTS `v`;\nCREATE VIEW v AS TABLE t;\n",
    );
    write(
        "mydumper_0.western-schema.sql",
        "/*!40101 SET NAMES binary*/;\nCREATE TABLE `western` (`e` enum('é'), `d` char(2) DEFAULT 'é') CHARSET=latin1;\n",
    );
    write("metadata.partial", "");
    fails(load(target.address, "", scratch.path()), "mydumper did not finish");
    write(
        "metadata",
        &format!("[source]\nexecuted_gtid_set = \"{gtids}\"\n# Finished dump at: 2025-01-01 00:00:00\n"),
    );
    succeeds(load(target.address, "--set-gtid-purged", scratch.path()));
    assert_eq!(target.root().run("SELECT a, @@gtid_executed FROM `a.é`.v"), format!("é;\",{gtids}"));
    let sql = "USE `a.é`; INSERT INTO western (e) VALUES (1); SELECT HEX(e), HEX(d) FROM western";
    assert_eq!(target.root().run(sql), "E9,E9");
}

#[test]
fn a_program_that_is_refused_is_named_and_the_tables_are_completed() {
    let (target, scratch) = (Server::with_flags(FLAGS), TempDir::new().unwrap());
    let path = scratch.path().join("dump.sql");
    let text = "CREATE TABLE t (a INT, KEY a (a));
        CREATE TRIGGER stale BEFORE INSERT ON t FOR EACH ROW SET NEW.gone = 1;
        CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DO DELETE FROM t;
        CREATE VIEW v AS SELECT a FROM t; INSERT INTO t VALUES (1); INSERT INTO late VALUES (1);";
    fs::write(&path, text).unwrap();
    fails(load(target.address, "--database test", &path), "`test`.`stale` is left out");
    target.root().run("CREATE TABLE test.late (a INT)");
    // A load that carries on still knows what was refused.
    fails(load(target.address, "--database test", &path), "but for the 2 statements");
    assert_eq!(target.root().run("SELECT a FROM test.t FORCE INDEX (a)"), "1");
    assert_eq!(target.root().run("SHOW TABLES FROM test"), "late;t;v");
}

#[test]
fn a_load_does_not_carry_on_without_what_it_made_earlier() {
    let (target, scratch) = (Server::with_flags(FLAGS), TempDir::new().unwrap());
    let path = scratch.path().join("dump.sql");
    let text = "CREATE TABLE t (a INT); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT 1;
        INSERT INTO late VALUES (1);";
    fs::write(&path, text).unwrap();
    fails(load(target.address, "--database test", &path), "late");
    target.root().run("CREATE TABLE test.late (a INT); DROP TABLE test.t; DROP VIEW test.v");
    fails(load(target.address, "--database test", &path), "are gone: `test`.`t`, `test`.`v`");
}

#[test]
fn a_file_with_ansi_quotes_loads() {
    let (target, scratch) = (Server::empty(FLAGS), TempDir::new().unwrap());
    let path = scratch.path().join("dump.sql");
    let text = r#"/*!40101 SET SQL_MODE='ANSI' */;
        CREATE DATABASE /*!32312 IF NOT EXISTS*/ "a""b" /*!40100 DEFAULT CHARACTER SET latin1 */;
        USE "a""b"; CREATE TABLE "t" ("a" text, KEY "a" ("a"(2))) ENGINE=MyISAM; INSERT INTO "t" VALUES ('x');"#;
    fs::write(&path, text).unwrap();
    succeeds(load(target.address, "", &path));
    assert_eq!(target.root().run("SELECT a, CHARSET(a) FROM `a\"b`.t"), "x,latin1");
}
