//! JSON files that say what they are, and have a checksum.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{self, Error, Result};
use crate::storage::Storage;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 1 << 30;

pub(crate) trait Document: Serialize + DeserializeOwned {
    const MAGIC: &str;

    fn load(storage: &dyn Storage, name: &str) -> Result<Self> {
        let (place, mut bytes) = (storage.place(name), Vec::new());
        storage.read(name, &mut |part| {
            bytes.extend_from_slice(part);
            if bytes.len() > MAX_BYTES { Err(Error::damaged(&place, "it is too large")) } else { Ok(()) }
        })?;
        let malformed = |error| Error::damaged(&place, error);
        let Envelope::<IgnoredAny> { magic, version, .. } =
            serde_json::from_slice(&bytes).map_err(malformed)?;
        if magic != Self::MAGIC {
            return Err(Error::damaged(place, format_args!("its magic is not {}", Self::MAGIC)));
        } else if version > VERSION {
            return Err(Error::Fault { place, problem: error::newer(version, VERSION) });
        }
        let Envelope { checksum, contents, .. } = serde_json::from_slice(&bytes).map_err(malformed)?;
        match checksum == checksum_of(&contents) {
            true => Ok(contents),
            false => Err(Error::damaged(place, "it fails its checksum")),
        }
    }

    /// After a crash it is there whole, or as it was.
    fn save(&self, storage: &dyn Storage, name: &str) -> Result<()> {
        let envelope = Envelope {
            magic: Self::MAGIC.into(),
            version: VERSION,
            checksum: checksum_of(self),
            contents: self,
        };
        let bytes = serde_json::to_vec_pretty(&envelope).expect("a document is plain data");
        storage.write(name, bytes.len() as u64, &mut |sink| sink(&bytes))?;
        storage.settle(name.rsplit_once('/').map_or("", |(folder, _)| folder))
    }
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    magic: String,
    version: u32,
    checksum: String,
    contents: T,
}

fn checksum_of(contents: &impl Serialize) -> String {
    format!("{:032x}", xxh3_128(&serde_json::to_vec(contents).expect("a document is plain data")))
}
