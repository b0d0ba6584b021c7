//! Opening and closing, on the real file system.

use varve_lsm::{Batch, Db, Error, KeyspaceOptions, Options, Tuning};

use crate::support::{contents, key};

#[test]
fn data_outlives_the_process_and_the_log_has_its_own_folder() {
    let home = tempfile::tempdir().unwrap();
    let dir = home.path().join("not/yet/there");
    for round in 0..3 {
        let db = Db::open(&dir, Options { tuning: Tuning::tiny(), ..Options::default() }).unwrap();
        let data = db.keyspace("data", KeyspaceOptions::default()).unwrap();
        assert_eq!(contents(&data.view()).unwrap().len(), round as usize * 200);
        let mut batch = Batch::new();
        (round * 200..round * 200 + 200).for_each(|n| batch.put(data.id(), &key(n), b"value"));
        db.write(&batch).unwrap();
    }
    let mut names: Vec<_> = dir.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.retain(|name| name != "MANIFEST.next");
    names.sort();
    assert_eq!(names, ["MANIFEST", "log", "tables"]);
    assert!(
        dir.join("log").read_dir().unwrap().all(|entry| entry.unwrap().path().extension().unwrap() == "log")
    );
}

#[test]
fn a_folder_is_locked_until_it_is_closed() {
    let dir = tempfile::tempdir().unwrap();
    let db = Db::open(dir.path(), Options::default()).unwrap();
    let data = db.keyspace("data", KeyspaceOptions::default()).unwrap();
    assert!(
        matches!(Db::open(dir.path(), Options::default()), Err(Error::Locked { path }) if path == dir.path())
    );
    db.close().unwrap();
    db.close().unwrap();
    let _next = Db::open(dir.path(), Options::default()).unwrap();

    assert!(matches!(db.write(&Batch::new()), Err(Error::Closed)));
    assert!(matches!(db.keyspace("other", KeyspaceOptions::default()), Err(Error::Closed)));
    assert!(matches!(data.compact(b"", None), Err(Error::Closed)));
}

#[test]
fn a_foreign_folder_is_left_alone() {
    for name in ["ibdata1", "MANIFEST"] {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(name), "somebody else's").unwrap();
        assert!(matches!(Db::open(dir.path(), Options::default()), Err(Error::Foreign { .. })));
        assert_eq!(dir.path().read_dir().unwrap().count(), 1);
        assert_eq!(std::fs::read_to_string(dir.path().join(name)).unwrap(), "somebody else's");
    }
}

#[test]
fn a_fresh_mount_point_is_not_foreign_and_a_file_is_no_folder() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join("lost+found")).unwrap();
    Db::open(dir.path(), Options::default()).unwrap();
    assert!(matches!(Db::open(dir.path().join("MANIFEST"), Options::default()), Err(Error::Io { .. })));
}

#[test]
fn a_lost_manifest_is_named() {
    let dir = tempfile::tempdir().unwrap();
    drop(Db::open(dir.path(), Options::default()).unwrap());
    std::fs::remove_file(dir.path().join("MANIFEST")).unwrap();
    let opened = Db::open(dir.path(), Options::default());
    assert!(matches!(opened, Err(Error::Corruption { path, .. }) if path.ends_with("MANIFEST")));
}
