//! An image of the data folder, for a backup or a new replica: the engine's, and the small files that a copy may have.
//!
//! A copy gets no `identity.json`, so it takes a new UUID and cannot give out a GTID that this server does. Nor does it
//! get this server's source, its password there, or its keys.

use std::sync::Arc;

use serde::Serialize;
use varve_binlog::{GtidSet, Uuid};
use varve_types::Result;

use crate::errors;
use crate::identity::random_uuid;
use crate::journal::LogHold;
use crate::settings::{self, LogSettings, ReadOnly};
use crate::small_file;
use crate::store::Store;

pub struct Image {
    pub server_uuid: Uuid,
    pub gtids: GtidSet,
    /// Since 1970. It holds no transaction that was committed later.
    pub micros: u64,
    pub files: Vec<ImageFile>,
    /// Keeps the transactions that follow it from being purged.
    pub log: LogHold,
}

/// It stays readable until its last clone is dropped.
#[derive(Clone)]
pub struct ImageFile {
    pub path: String,
    /// Files with one key are alike.
    pub key: String,
    pub bytes: u64,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Engine(Arc<varve_lsm::ImageFile>),
    Small(Arc<[u8]>),
}

impl Store {
    /// Of all that is published. Writers do not wait for it.
    pub fn image(&self, is_for_replica: bool) -> Result<Image> {
        let mut cut = None;
        let files = self.db.image(|| {
            let (seq, stamp, rest) = self.journal.cut();
            cut = Some(rest);
            (seq, stamp)
        });
        let files = files.map_err(errors::engine)?.into_iter().map(|file| ImageFile {
            path: file.path.clone(),
            key: file.key.clone(),
            bytes: file.bytes,
            contents: Contents::Engine(file.into()),
        });
        let (gtids, micros, log) = cut.expect("an image has been cut");
        let mut image =
            Image { server_uuid: self.journal.uuid(), gtids, micros, files: files.collect(), log };
        // Nobody acknowledges a copy's commits, and its own word must not count before its owner says so.
        let mut settings =
            LogSettings { is_semi_sync: false, acknowledges: false, ..self.journal.settings() };
        if is_for_replica {
            settings.read_only = ReadOnly::Administrators;
        }
        image.add_small_file(settings::FILE_NAME, &settings).map(|()| image)
    }
}

impl Image {
    pub fn add_small_file(&mut self, name: &str, contents: &impl Serialize) -> Result<()> {
        let bytes = small_file::encode(contents).map_err(errors::damaged)?;
        self.files.push(ImageFile {
            path: name.into(),
            key: format!("{:032x}-0", u128::from_be_bytes(random_uuid()?.0)),
            bytes: bytes.len() as u64,
            contents: Contents::Small(bytes.into()),
        });
        Ok(())
    }
}

impl ImageFile {
    /// Each call of the result fills its argument with the file's next bytes, of which there must be enough. Only a
    /// file that has been read to its end is known to be sound.
    pub fn open(&self) -> Result<impl FnMut(&mut [u8]) -> Result<()>> {
        let (mut reader, mut rest) = match &self.contents {
            Contents::Engine(file) => (Some(file.open().map_err(errors::engine)?), &[][..]),
            Contents::Small(bytes) => (None, &bytes[..]),
        };
        Ok(move |buffer: &mut [u8]| match &mut reader {
            Some(reader) => reader.read(buffer).map_err(errors::engine),
            None => std::io::Read::read_exact(&mut rest, buffer).map_err(errors::damaged),
        })
    }
}
