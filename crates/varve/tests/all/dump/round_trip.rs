//! What is dumped is what is loaded.

use tempfile::TempDir;

use super::*;

#[test]
fn awkward_values_keys_and_names_come_back_the_same() {
    let (source, mut target, scratch) = (Server::empty(FLAGS), Server::empty(FLAGS), TempDir::new().unwrap());
    source.root().run(include_str!("awkward.sql"));
    source.root().run(
        "CREATE PROCEDURE awkward.block () BEGIN SELECT 1; SELECT 2; END;
        CREATE TABLE awkward.own (at DATETIME) TTL = at + INTERVAL 1 DAY COMPRESSION = 'zstd';
        INSERT INTO awkward.own VALUES ('9000-01-01')",
    );
    let folder = scratch.path().join("a/b/dump");
    succeeds(dump(source.address, "", &folder));
    assert_eq!(std::fs::read_dir(folder.parent().unwrap()).unwrap().count(), 1);
    let names: Vec<String> = std::fs::read_dir(&folder)
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    for table in ["by_three", "by_padded", "by_bytes", "by_skew"] {
        let is_second_chunk = |name: &String| name.contains(table) && name.contains("-000000001-");
        assert!(names.iter().any(is_second_chunk), "{table} was not cut");
    }
    // The target's own defaults must not matter.
    target
        .root()
        .run("SET GLOBAL time_zone = '-08:00', GLOBAL sql_mode = 'ANSI,TRADITIONAL', GLOBAL autocommit = 0");
    succeeds(load(target.address, "", &folder));
    target.root().run("SET GLOBAL sql_mode = DEFAULT, GLOBAL autocommit = 1");
    assert_same(&contents(&source), &target);
    assert_eq!(target.root().run("SELECT e + 0 FROM awkward.only_blank ORDER BY 1"), "0;1");
    check(&mut target);
}

#[test]
fn accounts_come_only_on_request() {
    let (source, target, scratch) = (bank(), Server::empty(FLAGS), TempDir::new().unwrap());
    source.root().run(
        "CREATE DATABASE other; CREATE ROLE z_reader; GRANT SELECT ON bank.payers TO z_reader;
        CREATE USER `o'brien` IDENTIFIED BY 'pw' DEFAULT ROLE z_reader; GRANT INSERT ON bank.* TO `o'brien`",
    );
    let (without, with) = (scratch.path().join("without"), scratch.path().join("with"));
    succeeds(dump(source.address, "other", &without));
    succeeds(load(target.address, "", &without));
    assert_eq!(target.root().run("SELECT User FROM mysql.user"), "root");
    assert_eq!(target.root().error("USE bank"), 1049);

    succeeds(dump(source.address, "--accounts bank", &with));
    succeeds(load(target.address, "", &with));
    for sql in ["SHOW CREATE USER `o'brien`", "SHOW GRANTS FOR `o'brien`", "SHOW GRANTS FOR z_reader"] {
        assert_eq!(target.root().run(sql), source.root().run(sql));
    }
}

#[test]
fn an_account_is_loaded_though_its_resource_group_is_missing() {
    let (source, target, scratch) = (bank(), Server::empty(FLAGS), TempDir::new().unwrap());
    source.root().run(
        "CREATE RESOURCE GROUP reports TYPE = USER; CREATE USER ann RESOURCE GROUP reports; GRANT SELECT ON bank.* TO ann",
    );
    succeeds(dump(source.address, "--accounts", scratch.path()));
    fails(load(target.address, "", scratch.path()), "reports");
    assert_eq!(target.root().run("SHOW GRANTS FOR ann"), source.root().run("SHOW GRANTS FOR ann"));
    let target = Server::empty(FLAGS);
    target.root().run("CREATE RESOURCE GROUP reports TYPE = USER");
    succeeds(load(target.address, "", scratch.path()));
    assert_eq!(target.root().run("SHOW CREATE USER ann"), source.root().run("SHOW CREATE USER ann"));
}

#[test]
fn a_broken_view_is_named_and_left_out() {
    let (source, target, scratch) = (bank(), Server::empty(FLAGS), TempDir::new().unwrap());
    source.root().run("DROP TABLE bank.ledger");
    assert!(succeeds(dump(source.address, "", scratch.path())).contains("`bank`.`sums` is left out"));
    succeeds(load(target.address, "", scratch.path()));
    assert_eq!(target.root().run("SHOW TABLES FROM bank"), "payees;payers");
}

#[test]
fn views_on_views_load_with_their_definers() {
    let (source, target, scratch) = (bank(), Server::empty(FLAGS), TempDir::new().unwrap());
    source.root().run(
        "USE bank; CREATE USER ann, bob; GRANT SELECT ON bank.payers TO ann;
        CREATE DEFINER = ann VIEW c AS SELECT id FROM payers; GRANT SELECT ON bank.c TO bob;
        CREATE DEFINER = bob VIEW b AS SELECT id FROM c; CREATE VIEW a AS SELECT id FROM b",
    );
    succeeds(dump(source.address, "--accounts", scratch.path()));
    succeeds(load(target.address, "", scratch.path()));
    for sql in ["SELECT COUNT(*) FROM bank.a", "SHOW GRANTS FOR ann", "SHOW GRANTS FOR bob"] {
        assert_eq!(target.root().run(sql), source.root().run(sql));
    }
}

#[test]
fn a_member_that_the_definition_loses_is_not_emptied_in_silence() {
    let (source, target, scratch) = (Server::empty(FLAGS), Server::empty(FLAGS), TempDir::new().unwrap());
    let column = "e ENUM('a', X'FF') CHARACTER SET binary";
    source.root().run(&format!(
        "CREATE DATABASE d; USE d; SET sql_mode = '';
        CREATE TABLE t (plain ENUM('a') COMMENT 'why?', {column}, asks TEXT AS (CONCAT(plain, '?')));
        INSERT INTO t (plain, e) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
          SELECT 0, 0 FROM n;
        INSERT INTO t (plain, e) VALUES (1, 2)"
    ));
    let printed = succeeds(varve("dump", source.address, "", scratch.path()));
    assert_eq!(["`t`.`e`", "`t`.`asks`", "`t`.`plain`"].map(|it| printed.contains(it)), [true, true, false]);
    fails(load(target.address, "", scratch.path()), "Data truncated for column 'e' at row 901");
    target.root().run(&format!("ALTER TABLE d.t MODIFY {column}"));
    succeeds(load(target.address, "", scratch.path()));
    assert_eq!(target.root().run("SELECT COUNT(*), SUM(e + 0) FROM d.t"), "901,2");
}
