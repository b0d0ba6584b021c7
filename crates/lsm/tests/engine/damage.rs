//! Files that are torn, damaged, swapped or missing.

use std::path::{Path, PathBuf};

use varve_lsm::fs::{FileSystem, MemFs};
use varve_lsm::{Durability, Error, Options, Result};

use crate::support::{
    DIR, Store, contents, eventually, files, flip_bit, key, lively, manual, overwrite, quiet, read,
};

const HEADER_BYTES: usize = 32;

fn open_and_read(fs: &MemFs) -> Result<usize> {
    Ok(contents(&Store::try_open(manual(fs))?.data.view())?.len())
}

#[track_caller]
fn damage_in(fs: &MemFs) -> (PathBuf, usize) {
    match open_and_read(fs) {
        Err(Error::Corruption { path, offset, .. }) => (path, offset as usize),
        other => panic!("expected damage, and got {other:?}"),
    }
}

fn everything(fs: &MemFs) -> Vec<(Vec<u8>, PathBuf)> {
    let paths = [files(fs, "log"), files(fs, "tables"), vec![Path::new(DIR).join("MANIFEST")]].concat();
    paths.into_iter().map(|path| (read(fs, &path), path)).collect()
}

/// Six commits of three keys each. Returns the segment, and where each commit starts, then where the last ends.
fn six_commits(fs: &MemFs, durability: Durability) -> (Store, PathBuf, Vec<usize>) {
    let store = Store::open(Options { durability, ..manual(fs) });
    let path = files(fs, "log").remove(0);
    let mut starts = vec![HEADER_BYTES];
    for n in 0..6 {
        store.fill(n * 3..n * 3 + 3, &"v".repeat(n as usize * 5));
        starts.push(read(fs, &path).len());
    }
    (store, path, starts)
}

#[test]
fn a_tail_cut_or_zeroed_at_any_byte_leaves_whole_commits() {
    let fs = MemFs::new();
    let (_store, path, starts) = six_commits(&fs, Durability::Write);
    let log = read(&fs, &path);
    for cut in 0..log.len() {
        let whole = starts[1..].iter().filter(|end| **end <= cut).count();
        let zeroed = [&log[..cut], &[0; 500]].concat();
        for bytes in [&log[..cut], &zeroed].into_iter().take(if cut < HEADER_BYTES { 1 } else { 2 }) {
            let whole = whole + usize::from(bytes.starts_with(&log[..starts[whole + 1]]));
            let image = fs.kill();
            overwrite(&image, &path, bytes);
            Store::open(manual(&image)).put(99, "after the cut").unwrap();
            assert_eq!(open_and_read(&image).unwrap(), whole * 3 + 1);
        }
    }
}

/// Recovery cut the torn record off and then read ahead into it, unless the whole log was still in its buffer.
#[test]
fn a_long_unsynced_log_with_a_torn_tail_opens() {
    let fs = MemFs::new();
    let store = Store::open(Options { durability: Durability::Write, ..manual(&fs) });
    let noise: String =
        (0..2000_u64).map(|n| format!("{:x}", n.wrapping_mul(0x9E37_79B9_7F4A_7C15))).collect();
    (0..40).for_each(|n| store.fill([n], &noise));
    let (image, path) = (fs.kill(), files(&fs, "log").remove(0));
    let log = read(&image, &path);
    assert!(log.len() > 512 << 10, "the log must be longer than one read");
    overwrite(&image, &path, &log[..log.len() - 1]);
    assert_eq!(open_and_read(&image).unwrap(), 39);
}

#[test]
fn nothing_is_recovered_after_a_lost_commit() {
    let fs = MemFs::new();
    let (_store, path, starts) = six_commits(&fs, Durability::Write);
    let image = fs.kill();
    flip_bit(&image, &path, starts[2] + 20);
    let store = Store::open(Options { durability: Durability::Write, ..manual(&image) });
    assert_eq!(store.count(), 6);
    // A record of the same length must not splice the old ones after it back on.
    store.fill(6..9, &"w".repeat(10));
    assert_eq!(read(&image, &path).len(), starts[3]);
    assert_eq!(open_and_read(&image.kill()).unwrap(), 9);
}

#[test]
fn a_stale_record_is_not_replayed() {
    let fs = MemFs::new();
    let (store, path, starts) = six_commits(&fs, Durability::Write);
    store.delete(0..3);
    let (image, log) = (fs.kill(), read(&fs, &path));
    overwrite(&image, &path, &[&log[..], &log[starts[0]..starts[1]]].concat());
    assert_eq!(open_and_read(&image).unwrap(), 15);
}

#[test]
fn damage_to_any_synced_byte_of_the_log_names_the_file_and_the_record() {
    for durability in [Durability::Fsync, Durability::Write] {
        let fs = MemFs::new();
        let (store, path, starts) = six_commits(&fs, durability);
        drop(store);
        for offset in (0..starts[6]).filter(|offset| !(8..12).contains(offset)) {
            let image = fs.kill();
            flip_bit(&image, &path, offset);
            let before = everything(&image);
            let record = starts.iter().rfind(|start| **start <= offset).copied().unwrap_or(0);
            assert_eq!(damage_in(&image), (path.clone(), record));
            assert_eq!(everything(&image), before);
        }
    }
}

#[test]
fn an_idle_log_soon_states_that_its_last_commit_was_synced() {
    let fs = MemFs::new();
    let store = Store::open(Options { durability: Durability::Write, ..lively(&fs) });
    store.put(1, "value").unwrap();
    let path = files(&fs, "log").remove(0);
    eventually(|| {
        let image = fs.kill();
        flip_bit(&image, &path, HEADER_BYTES + 20);
        open_and_read(&image).is_err_and(|error| error.to_string().contains(".log is damaged at offset 32"))
    });
    assert_eq!(open_and_read(&fs.crash()).unwrap(), 1);
}

#[test]
fn an_earlier_segment_may_not_be_short_or_missing() {
    let fs = MemFs::new();
    let mut options = manual(&fs);
    options.tuning.segment_bytes = 200;
    let store = Store::open(options);
    (0..40).for_each(|n| store.fill([n], "value"));
    drop(store);
    let segments = files(&fs, "log");

    let image = fs.kill();
    let bytes = read(&image, &segments[1]);
    overwrite(&image, &segments[1], &bytes[..bytes.len() - 1]);
    assert_eq!(damage_in(&image).0, segments[1]);

    for (missing, blamed) in [(0..1, &*Path::new(DIR).join("log")), (1..2, &segments[2])] {
        let image = fs.kill();
        segments[missing].iter().for_each(|path| image.remove(path).unwrap());
        assert_eq!(damage_in(&image).0, blamed);
    }
    segments.iter().for_each(|path| fs.remove(path).unwrap());
    damage_in(&fs);
}

#[test]
fn a_log_that_is_behind_the_tables_is_damaged() {
    let fs = MemFs::new();
    let (store, path, starts) = six_commits(&fs, Durability::Write);
    store.flush();
    drop(store);
    for cut in [starts[4], HEADER_BYTES] {
        overwrite(&fs, &path, &read(&fs, &path)[..cut]);
        damage_in(&fs);
    }
}

fn three_flushes(fs: &MemFs) -> usize {
    let mut options = manual(fs);
    options.tuning.manifest_bytes = u64::MAX;
    let store = Store::open(options);
    let flush = |n: u32| {
        let manifest_bytes = read(fs, &Path::new(DIR).join("MANIFEST")).len();
        store.fill(n * 30..n * 30 + 30, "value");
        store.flush();
        manifest_bytes
    };
    [0, 1, 2].map(flush)[2]
}

#[test]
fn damage_inside_the_manifest_stops_the_open_before_any_file_is_removed() {
    let (fs, path) = (MemFs::new(), Path::new(DIR).join("MANIFEST"));
    let last_record = three_flushes(&fs);
    for offset in (0..read(&fs, &path).len()).filter(|offset| !(8..12).contains(offset)) {
        let image = fs.kill();
        flip_bit(&image, &path, offset);
        if offset >= last_record {
            // This passes for a torn record, and the log makes up for it.
            assert_eq!(open_and_read(&image).unwrap(), 90);
            continue;
        }
        let before = everything(&image);
        assert_eq!(damage_in(&image).0, path);
        assert_eq!(everything(&image), before);
    }
}

#[test]
fn damage_to_any_byte_of_a_table_is_found() {
    let fs = MemFs::new();
    three_flushes(&fs);
    let path = files(&fs, "tables").remove(1);
    let len = read(&fs, &path).len();
    for offset in (0..len).filter(|offset| !(len - 12..len - 8).contains(offset)) {
        let image = fs.kill();
        flip_bit(&image, &path, offset);
        let store = Store::open(manual(&image));
        assert!(matches!(&store.db.check()[..], [Error::Corruption { path: named, .. }] if *named == path));
        // Between them, a scan and the gets of absent keys read every byte.
        let view = store.data.view();
        let mut absent = (0..90).map(|n| view.get(&[key(n), vec![0]].concat()));
        let outcome = absent.try_for_each(|found| found.map(drop)).and_then(|()| contents(&view));
        assert!(matches!(outcome, Err(Error::Corruption { path: named, .. }) if named == path));
    }
}

#[test]
fn files_of_another_database_or_in_the_wrong_place_are_refused() {
    let (fs, twin) = (MemFs::new(), MemFs::new());
    three_flushes(&fs);
    three_flushes(&twin);
    for path in [files(&fs, "tables").remove(0), files(&fs, "log").remove(0)] {
        let image = fs.kill();
        overwrite(&image, &path, &read(&twin, &path));
        assert_eq!(damage_in(&image).0, path);
    }
    let tables = files(&fs, "tables");
    overwrite(&fs, &tables[1], &read(&fs, &tables[2]));
    assert_eq!(damage_in(&fs).0, tables[1]);
    fs.remove(&tables[1]).unwrap();
    assert_eq!(damage_in(&fs).0, tables[1]);
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let fs = MemFs::new();
    three_flushes(&fs);
    let table = files(&fs, "tables").remove(0);
    let in_table = read(&fs, &table).len() - 12;
    for (file, offset, version) in
        [(Path::new(DIR).join("MANIFEST"), 8, 2), (files(&fs, "log").remove(0), 8, 1), (table, in_table, 1)]
    {
        let image = fs.kill();
        flip_bit(&image, &file, offset);
        let outcome = open_and_read(&image);
        let Err(Error::NewerFormat { path, found, supported }) = outcome else { panic!("{file:?} is taken") };
        assert_eq!((path, found, supported), (file, version + 16, version));
    }
}

#[test]
fn leftover_tables_are_removed_and_their_numbers_not_reused() {
    let fs = MemFs::new();
    three_flushes(&fs);
    overwrite(&fs, &Path::new(DIR).join("tables/00000050.table"), b"half a table");
    let store = Store::open(quiet(&fs));
    assert_eq!(store.put(0, "again").unwrap(), 91);
    store.flush();
    let tables = files(&fs, "tables");
    assert!(tables.len() == 4 && tables[3].ends_with("00000051.table"), "{tables:?}");
}
