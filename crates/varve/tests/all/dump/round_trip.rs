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
fn a_broken_view_is_named_and_left_out() {
    let (source, target, scratch) = (bank(), Server::empty(FLAGS), TempDir::new().unwrap());
    source.root().run("DROP TABLE bank.ledger");
    assert!(succeeds(dump(source.address, "", scratch.path())).contains("`bank`.`sums` is left out"));
    succeeds(load(target.address, "", scratch.path()));
    assert_eq!(target.root().run("SHOW TABLES FROM bank"), "payees;payers");
}
