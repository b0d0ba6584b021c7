//! A reader against the writer, with nothing to order them but the memtable's own atomics.

use std::sync::Arc;

use varve_interleavings::{model, spawn};

use crate::SeqNo;
use crate::cache::Cache;
use crate::iter::Direction;
use crate::key::{self, Tag};
use crate::memtable::{Memtable, MemtableCursor, MemtableWriter};

/// The next key makes the hash index grow.
const FULL_INDEX: u8 = 40;
/// The next key splits the leaf.
const FULL_LEAF: u8 = 32;

/// The value is `bytes` of the version's number.
fn put(writer: &mut MemtableWriter, key: u8, seq: u8, bytes: usize) {
    writer.add(&[key], key::hash(&[key]), Tag::new(seq.into(), false), &vec![seq; bytes]);
}

fn get(memtable: &Memtable, key: u8, seq: SeqNo) -> Option<u8> {
    let (tag, value) = memtable.get(&[key], key::hash(&[key]), seq)?;
    assert_eq!(tag.seq(), value[0].into());
    Some(value[0])
}

/// Has so many even keys, all in version 1.
fn filled(keys: u8) -> (MemtableWriter, Arc<Memtable>) {
    let mut writer = MemtableWriter::new(&Arc::new(Cache::new(1 << 20)));
    (0..keys).for_each(|key| put(&mut writer, 2 * key, 1, 1));
    let memtable = writer.memtable.clone();
    (writer, memtable)
}

#[test]
fn a_new_key_in_a_new_chunk_is_whole_or_absent() {
    model(|| {
        let (mut writer, memtable) = filled(1);
        let writer = spawn(move || put(&mut writer, 1, 2, 8 << 10));
        assert!(matches!(get(&memtable, 1, 2), None | Some(2)));
        writer.join().unwrap();
    });
}

#[test]
fn new_versions_are_whole_and_hide_no_old_one() {
    model(|| {
        let (mut writer, memtable) = filled(1);
        let writer = spawn(move || (2..6).for_each(|seq| put(&mut writer, 0, seq, 1)));
        assert_eq!(get(&memtable, 0, 1), Some(1));
        assert!(matches!(get(&memtable, 0, 3), Some(1..=3)));
        writer.join().unwrap();
    });
}

#[test]
fn no_key_is_missed_while_the_index_grows() {
    model(|| {
        let (mut writer, memtable) = filled(FULL_INDEX);
        let writer = spawn(move || put(&mut writer, 1, 2, 1));
        assert_eq!(get(&memtable, 0, 1), Some(1));
        assert!(matches!(get(&memtable, 1, 2), None | Some(2)));
        writer.join().unwrap();
    });
}

#[test]
fn a_cursor_sees_each_key_once_while_its_leaf_splits() {
    model(|| {
        let (mut writer, memtable) = filled(FULL_LEAF);
        let writer = spawn(move || put(&mut writer, 31, 2, 1));
        let (mut cursor, mut keys) = (MemtableCursor::new(memtable, 1, Direction::Forward), Vec::new());
        let mut has_key = cursor.seek(&[28], None);
        while has_key && keys.len() < 4 {
            keys.push(cursor.key()[0]);
            has_key = cursor.advance(&[], None);
        }
        assert_eq!(keys, [28, 30, 32, 34]);
        writer.join().unwrap();
    });
}
