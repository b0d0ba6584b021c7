//! Random commits over two keyspaces, and the ordered maps that say what they should leave.

use fastrand::Rng;
use varve_lsm::{Batch, Db, Keyspace, KeyspaceOptions, Op, Options, Result, Strategy};

use crate::support::{DIR, Map, contents, with_strategy};

pub type Model = [Map; 2];

pub struct Pair {
    pub db: Db,
    pub keyspaces: [Keyspace; 2],
}

impl Pair {
    pub fn open(options: Options) -> Result<Self> {
        Self::open_with(options, KeyspaceOptions::default())
    }

    pub fn open_with(options: Options, keyspace: KeyspaceOptions) -> Result<Self> {
        let db = Db::open(DIR, options)?;
        Ok(Self { keyspaces: [db.keyspace("a", keyspace)?, db.keyspace("b", keyspace)?], db })
    }

    pub fn contents(&self) -> Result<Model> {
        Ok([contents(&self.keyspaces[0].view())?, contents(&self.keyspaces[1].view())?])
    }

    pub fn random_batch(&self, rng: &mut Rng, keys: u32) -> Batch {
        let mut batch = Batch::new();
        let longest = if rng.u8(..10) == 0 { 30 } else { 6 };
        for _ in 0..rng.usize(..longest) {
            let keyspace = self.keyspaces[usize::from(rng.u8(..5) == 0)].id();
            let n = rng.u32(..keys);
            match rng.u32(..200) {
                0..150 => batch.put(keyspace, &nth_key(n), &random_value(rng)),
                150..197 => batch.delete(keyspace, &nth_key(n)),
                197..199 => batch.delete_range(keyspace, &nth_key(n), &nth_key(n + rng.u32(..keys / 20))),
                _ if rng.u8(..4) == 0 => batch.delete_range(keyspace, &nth_key(n), &nth_key(rng.u32(..keys))),
                _ => batch.put(keyspace, &nth_key(n), &vec![n as u8; rng.usize(..1500)]),
            }
        }
        batch
    }

    /// A commit of sorted files between other writes. Unless it fails, it is applied to `model`.
    pub fn random_ingestion(&self, rng: &mut Rng, keys: u32, model: &mut Model) -> Result<Batch> {
        let (keyspace, start) = (&self.keyspaces[usize::from(rng.u8(..5) == 0)], rng.u32(..keys));
        let entry = |n| (nth_key(n), (rng.u8(..5) > 0).then(|| random_value(rng)));
        let entries: std::collections::BTreeMap<_, _> =
            (start..keys.min(start + 200)).step_by(3).map(entry).collect();
        let mut writer = keyspace.sorted_writer();
        let mut batch = self.random_batch(rng, keys);
        let mut same = batch.clone();
        for (key, value) in &entries {
            match value {
                Some(value) => writer.put(key, value).map(|()| same.put(keyspace.id(), key, value))?,
                None => writer.delete(key).map(|()| same.delete(keyspace.id(), key))?,
            }
        }
        batch.ingest(writer.finish()?);
        for batch in [&mut batch, &mut same] {
            batch.put(keyspace.id(), &nth_key(start + 3), b"after the files");
        }
        self.apply(&same, model);
        Ok(batch)
    }

    pub fn apply(&self, batch: &Batch, model: &mut Model) {
        for op in batch.iter() {
            let map = &mut model[usize::from(op.keyspace() == self.keyspaces[1].id())];
            match op {
                Op::Put { key, value, .. } => drop(map.insert(key.into(), value.into())),
                Op::Delete { key, .. } => drop(map.remove(key)),
                Op::DeleteRange { lower, upper, .. } => {
                    map.retain(|key, _| !(lower..upper).contains(&&key[..]))
                }
                _ => unreachable!("random batches ingest nothing"),
            }
        }
    }
}

/// Keys that are awkward for fixed-width heads: empty, prefixes of each other, ending in zeros, or alike for long.
pub fn nth_key(n: u32) -> Vec<u8> {
    if n == 0 {
        return Vec::new();
    }
    let group = n / 32;
    let stem = [(group / 4) as u8, [0, 1, 0xfe, 0xff][group as usize % 4]];
    let filler = vec![0; [0, 5, 13, 30][group as usize / 3 % 4]];
    let tail = [&[][..], &[0], &[0, 0], &[0xff]][n as usize % 4];
    [&stem[..], &filler, &[(n % 32 / 4) as u8], tail].concat()
}

fn random_value(rng: &mut Rng) -> Vec<u8> {
    let alphabet = if rng.bool() { 2 } else { 255 };
    (0..rng.usize(..60)).map(|_| rng.u8(..alphabet)).collect()
}

/// Every strategy, each with some values in value files.
pub fn swept_keyspaces() -> [KeyspaceOptions; 4] {
    Strategy::ALL.map(|strategy| KeyspaceOptions { large_value_bytes: 56, ..with_strategy(strategy) })
}
