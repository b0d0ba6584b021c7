//! Images: copies of a database that is in use.

use std::path::Path;
use std::sync::Arc;

use varve_lsm::fs::{FileSystem, MemFs};
use varve_lsm::{Batch, Error, ImageFile, KeyspaceOptions, Result};

use crate::support::{DIR, Shut, Store, contents, files, flip_bit, key, manual, overwrite, quiet, read};

fn image(store: &Store) -> Vec<ImageFile> {
    store.db.image(|| (store.db.published(), b"the end".into())).unwrap()
}

fn read_whole(file: &ImageFile) -> Result<Vec<u8>> {
    let (mut reader, mut bytes) = (file.open()?, vec![0; file.bytes as usize]);
    bytes.chunks_mut(97).try_for_each(|part| reader.read(part)).map(|()| bytes)
}

fn copy(image: &[ImageFile]) -> MemFs {
    let (fs, dir) = (MemFs::new(), Path::new(DIR));
    for folder in [Path::new("/data"), dir, &dir.join("log"), &dir.join("tables")] {
        fs.create_dir(folder).unwrap();
    }
    image.iter().for_each(|file| overwrite(&fs, &dir.join(&file.path), &read_whole(file).unwrap()));
    fs
}

fn table_keys(store: &Store) -> Vec<String> {
    image(store).into_iter().filter(|file| file.path.starts_with("tables/")).map(|file| file.key).collect()
}

#[test]
fn an_image_has_what_was_published_whatever_follows() {
    let (fs, keyspace) = (MemFs::new(), KeyspaceOptions { large_value_bytes: 5, ..Default::default() });
    let store = Store::open_with(manual(&fs), keyspace);
    let ingestion = |n| {
        let (mut writer, mut batch) = (store.data.sorted_writer(), Batch::new());
        writer.put(&key(n), b"ingested").unwrap();
        batch.ingest(writer.finish().unwrap());
        batch
    };
    store.fill(0..300, "large");
    store.flush();
    store.delete_range(0, 100);
    store.db.submit(&ingestion(400), b"a note").unwrap().wait().unwrap();
    store.fill(90..110, "new");
    let (expected, seq) = (contents(&store.data.view()).unwrap(), store.db.published());
    store.db.set_gate(Some(Arc::new(Shut)));
    let _held = [ingestion(500), store.batch(1, "held")].map(|batch| store.db.submit(&batch, &[]).unwrap());

    let image = image(&store);
    store.db.set_gate(None);
    store.delete_range(0, 1000);
    store.compact();
    let twin = Store::open_with(manual(&copy(&image)), keyspace);
    assert!(contents(&twin.data.view()).unwrap() == expected && twin.db.check().is_empty());
    let mut log = twin.db.read_log(seq + 1);
    assert_eq!(log.next().unwrap().map(|last| (last.seq, last.stamp)), Some((seq + 1, &b"the end"[..])));

    drop(image);
    assert_eq!((files(&fs, "tables").len(), files(&fs, "log").len()), (0, 1));
}

#[test]
fn a_key_outlasts_a_crash_and_is_never_another_files() {
    let fs = MemFs::new();
    let store = Store::open(quiet(&fs));
    store.fill(0..10, "shared");
    store.flush();
    let (never_imaged, shared) = (fs.crash(), table_keys(&store));
    let lineages = [fs.crash(), fs.crash(), copy(&image(&store))];
    let mut keys = table_keys(&Store::open(quiet(&never_imaged)));
    for fs in lineages {
        let store = Store::open(quiet(&fs));
        store.fill(20..30, "own");
        store.flush();
        let own = table_keys(&store);
        assert!(own.len() > shared.len() && own.starts_with(&shared));
        keys.extend_from_slice(&own[shared.len()..]);
    }
    keys.extend(shared);
    assert_eq!(keys.iter().collect::<std::collections::HashSet<_>>().len(), keys.len());
}

#[test]
fn damage_to_any_byte_of_a_table_is_noticed() {
    let fs = MemFs::new();
    let store = Store::open_with(manual(&fs), KeyspaceOptions { large_value_bytes: 5, ..Default::default() });
    store.fill(0..60, "v");
    store.fill(60..63, "large");
    store.flush();
    for file in image(&store).iter().filter(|file| file.path.starts_with("tables/")) {
        let path = Path::new(DIR).join(&file.path);
        assert_eq!(read_whole(file).unwrap(), read(&fs, &path));
        for offset in 0..file.bytes as usize {
            flip_bit(&fs, &path, offset);
            let outcome = read_whole(file);
            assert!(matches!(outcome, Err(Error::Corruption { .. } | Error::NewerFormat { .. })), "{offset}");
            flip_bit(&fs, &path, offset);
        }
    }
}
