//! What is refused, having harmed nothing.

use std::fs;

use tempfile::TempDir;

use super::*;

#[test]
fn a_dump_overwrites_nothing() {
    let (source, scratch) = (bank(), TempDir::new().unwrap());
    let folder = scratch.path().join("dump");
    fails(dump(source.address, "nowhere", &folder), "no database `nowhere`");
    fails(dump(source.address, "mysql", &folder), "--accounts");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    succeeds(dump(source.address, "", &folder));
    fails(dump(source.address, "", &folder), "holds a complete dump");
    fails(dump(source.address, "", scratch.path()), "is not empty");
}

#[test]
fn a_load_names_what_is_wrong_before_it_changes_anything() {
    let (source, target, scratch) = (bank(), Server::empty(FLAGS), TempDir::new().unwrap());
    let folder = scratch.path();
    fails(load(target.address, "", folder), "is not a complete dump");
    succeeds(dump(source.address, "", folder));
    fails(load(source.address, "", folder), "exist already: `bank`.`ledger`, `bank`.`payees`");
    fails(load(target.address, "--database other", folder), "--database does not apply");

    let spoil = |name: &str, change: &dyn Fn(Vec<u8>) -> Option<Vec<u8>>, expected: &str| {
        let (path, original) = (folder.join(name), fs::read(folder.join(name)).unwrap());
        change(original.clone()).map_or_else(|| fs::remove_file(&path), |it| fs::write(&path, it)).unwrap();
        fails(load(target.address, "", folder), expected);
        fs::write(path, original).unwrap();
    };
    for name in ["1-tables.sql.zst", "2-0000002-000000003-0000000-bank.payers.sql.zst"] {
        spoil(name, &|_| None, &format!("{name} is missing"));
        spoil(
            name,
            &|bytes| Some([&bytes[..20], &[!bytes[20]], &bytes[21..]].concat()),
            &format!("{name} is damaged"),
        );
    }
    for (from, to, expected) in [
        ("\"version\": 1", "\"version\": 2", "version 2 of the format"),
        ("1-tables", "../1-tables", "outside the folder"),
        ("]\n}", "", "manifest.json: it is damaged"),
    ] {
        spoil(
            "manifest.json",
            &|bytes| Some(String::from_utf8(bytes).unwrap().replace(from, to).into()),
            expected,
        );
    }
    assert_eq!(target.root().run("SELECT @@gtid_executed"), "");

    let uuid = source.root().run("SELECT @@server_uuid");
    target.root().run(&format!("SET GLOBAL gtid_purged = '{uuid}:2'"));
    fails(load(target.address, "--set-gtid-purged", folder), "has executed some of the dump's GTIDs");
    assert_eq!(target.root().error("USE bank"), 1049);
}
