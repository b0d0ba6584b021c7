//! Scratch maps, and attachments to the log: the files of a commit that is too large for memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use varve_lsm::fs::MemFs;
use varve_lsm::{Direction, Error};

use crate::support::{Store, files, flip_bit, key, manual};

#[test]
fn a_scratch_map_reads_as_its_versions_that_were_not_undone() {
    for seed in 0..20 {
        let (fs, mut rng) = (MemFs::new(), fastrand::Rng::with_seed(seed));
        let store = Store::open(manual(&fs));
        let (mut scratch, mut history, mut stops) = (store.db.scratch(), Vec::new(), Vec::new());
        for _ in 0..60 {
            let start = history.len();
            for _ in 0..rng.usize(..20) {
                let value = vec![rng.u8(..); if rng.u8(..20) == 0 { 5000 } else { rng.usize(..30) }];
                history.push((key(rng.u32(..80)), (rng.u8(..4) > 0).then_some(value)));
                stops.extend((rng.u8(..30) == 0).then_some(history.len() as u64));
            }
            let numbered = history.iter().zip(1..).skip(start);
            let mut versions: Vec<_> =
                numbered.map(|((key, value), seq)| (&key[..], seq, value.as_deref())).collect();
            versions.sort_by_key(|&(key, seq, _)| (key, std::cmp::Reverse(seq)));
            scratch = scratch.with(versions.into_iter(), &stops, &|| true).unwrap();
            if let Some(stop) = stops.pop_if(|_| rng.u8(..4) == 0) {
                scratch.truncate(stop);
                history.truncate(stop as usize);
            }

            let model: BTreeMap<_, _> = history.iter().cloned().collect();
            let (lower, upper) = (key(rng.u32(..40)), key(rng.u32(40..90)));
            let found = scratch.get_with(&lower, |written| written.map(<[u8]>::to_vec)).unwrap();
            assert_eq!(found.as_ref(), model.get(&lower), "seed {seed}");
            let direction = if rng.bool() { Direction::Forward } else { Direction::Backward };
            let (mut iter, mut found) = (scratch.iter(&lower, Some(&upper), direction), Vec::new());
            iter.advance().unwrap();
            while let Some((key, written)) = iter.current() {
                found.push((key.to_vec(), written.map(<[u8]>::to_vec)));
                iter.advance().unwrap();
            }
            if direction == Direction::Backward {
                found.reverse();
            }
            assert!(
                found.iter().map(|(key, value)| (key, value)).eq(model.range(lower..upper)),
                "seed {seed}"
            );
        }
        let killed = fs.kill();
        drop((scratch, Store::open(manual(&killed))));
        assert!(files(&fs, "tables").is_empty() && files(&killed, "tables").is_empty());
    }
}

#[test]
fn an_attachment_lasts_exactly_as_long_as_its_commit_is_needed() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    let attached = |fs: &MemFs| -> Vec<_> {
        files(fs, "log").into_iter().filter(|path| path.extension().is_some_and(|it| it != "log")).collect()
    };
    let attachment = Arc::new(store.db.attachment().unwrap());
    let first = attachment.append(b"first").unwrap();
    attachment.truncate(attachment.append(b"undone, and longer than the last").unwrap());
    attachment.append(b"last").unwrap();
    attachment.sync().unwrap();
    let killed = fs.kill();
    drop(Store::open(manual(&killed)));
    assert!(attached(&killed).is_empty());

    let mut batch = store.batch(1, "value");
    batch.attach(Arc::clone(&attachment));
    let seq = store.db.write(&batch).unwrap();
    assert!(matches!(store.db.write(&batch), Err(Error::Invalid(_))));
    let crashed = fs.crash();
    let reopened = Store::open(manual(&crashed));
    let (mut reader, mut record) = (reopened.db.read_attachment(seq, attachment.id()).unwrap(), Vec::new());
    let next = reader.read(first, &mut record).unwrap();
    assert_eq!(record, b"first");
    reader.read(next, &mut record).unwrap();
    assert!(record == b"last" && reopened.db.check().is_empty());
    flip_bit(&crashed, &attached(&crashed)[0], next as usize + 1);
    assert_eq!(reopened.db.check().len(), 1);

    for (retained, left) in [(seq, 1), (seq + 1, 0)] {
        store.db.retain_log(Some(retained));
        store.flush();
        assert_eq!(attached(&fs).len(), left);
    }
    assert!(matches!(store.db.read_attachment(seq, attachment.id()), Err(Error::Invalid(_))));
}
