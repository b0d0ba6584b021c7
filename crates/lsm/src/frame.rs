//! The framing that the log and the manifest share: a file header, then checksummed records.
//!
//! Each record says how much of its file was synced when it was written. So a bad record is *damage* if any
//! later one says that it had been synced, and otherwise a *torn tail*, which a crash may leave.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::coding::Decoder;
use crate::error::{AtPath, Error, Result};
use crate::fs::File;

pub(crate) const FILE_HEADER_BYTES: u64 = 32;
const RECORD_HEADER_BYTES: usize = 16;
const READ_AHEAD_BYTES: u64 = 256 << 10;

pub(crate) struct Format {
    pub magic: &'static [u8; 8],
    pub version: u32,
}

/// Which file of which database this is. Every record's check depends on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity {
    pub salt: u64,
    pub number: u64,
}

impl Identity {
    pub fn file_header(self, format: &Format) -> Vec<u8> {
        let (salt, number) = (self.salt.to_le_bytes(), self.number.to_le_bytes());
        let mut header = [&format.magic[..], &format.version.to_le_bytes(), &salt, &number].concat();
        header.extend_from_slice(&crc32fast::hash(&header).to_le_bytes());
        header
    }

    /// Cheap enough to try at every offset of a damaged file.
    #[inline]
    fn check(self, offset: u64, fields: [u32; 3]) -> u32 {
        let mut input = [0; 36];
        input[..24].copy_from_slice([self.salt, self.number, offset].map(u64::to_le_bytes).as_flattened());
        input[24..].copy_from_slice(fields.map(u32::to_le_bytes).as_flattened());
        xxhash_rust::xxh3::xxh3_64(&input) as u32
    }

    /// Fills in the header of a record that was begun by [`start_record`] and will be written at `offset`.
    #[inline]
    pub fn seal_record(self, record: &mut [u8], offset: u64, synced: u64) {
        let (header, body) = record.split_at_mut(RECORD_HEADER_BYTES);
        let len = u32::try_from(body.len()).expect("a record is under 4 GiB");
        // Understating what was synced is always safe.
        let fields = [len, u32::try_from(synced).unwrap_or(u32::MAX), crc32fast::hash(body)];
        header[..4].copy_from_slice(&self.check(offset, fields).to_le_bytes());
        header[4..].copy_from_slice(fields.map(u32::to_le_bytes).as_flattened());
    }
}

/// Leaves `record` ready for a body to be appended.
#[inline]
pub(crate) fn start_record(record: &mut Vec<u8>) {
    record.clear();
    record.extend_from_slice(&[0; RECORD_HEADER_BYTES]);
}

pub(crate) struct Record {
    pub offset: u64,
    pub end: u64,
    /// The length of the file that was synced when this was written.
    pub synced: u64,
}

pub(crate) struct RecordReader {
    pub file: Arc<dyn File>,
    pub path: PathBuf,
    pub identity: Identity,
    /// Nothing past this is read.
    pub limit: u64,
    buffer: Vec<u8>,
    buffer_offset: u64,
}

impl RecordReader {
    pub fn open(file: Arc<dyn File>, path: &Path, format: &Format, limit: u64) -> Result<Self> {
        let mut header = [0; FILE_HEADER_BYTES as usize];
        if limit >= FILE_HEADER_BYTES {
            file.read_at(&mut header, 0).at(path)?;
        }
        let mut input = Decoder(&header);
        let is_ours = input.take(8) == Some(format.magic);
        let (true, Some(version), Some(salt), Some(number)) =
            (is_ours, input.u32(), input.u64(), input.u64())
        else {
            return Err(Error::corruption(path, 0, "the magic number is missing"));
        };
        Error::check_version(path, version, format.version)?;
        let identity = Identity { salt, number };
        if identity.file_header(&Format { version, ..*format }) != header {
            return Err(Error::corruption(path, 0, "the header fails its checksum"));
        }
        Ok(Self { file, path: path.into(), identity, limit, buffer: Vec::new(), buffer_offset: 0 })
    }

    fn bytes(&mut self, offset: u64, len: usize) -> Result<Option<&[u8]>> {
        let end = offset + len as u64;
        if end > self.limit {
            return Ok(None);
        }
        if offset < self.buffer_offset || end > self.buffer_offset + self.buffer.len() as u64 {
            let mut buffer = std::mem::take(&mut self.buffer);
            let wanted = len.max((self.limit - offset).min(READ_AHEAD_BYTES) as usize);
            buffer.resize(wanted, 0);
            buffer.shrink_to(wanted.max(READ_AHEAD_BYTES as usize));
            self.file.read_at(&mut buffer, offset).at(&self.path)?;
            (self.buffer, self.buffer_offset) = (buffer, offset);
        }
        Ok(Some(&self.buffer[(offset - self.buffer_offset) as usize..][..len]))
    }

    /// The record at `offset`, if a whole and sound one is there.
    pub fn read(&mut self, offset: u64) -> Result<Option<Record>> {
        let Some(header) = self.bytes(offset, RECORD_HEADER_BYTES)? else { return Ok(None) };
        let words = header.as_chunks().0;
        let [check, len, synced, crc] = std::array::from_fn(|at| u32::from_le_bytes(words[at]));
        if check != self.identity.check(offset, [len, synced, crc]) {
            return Ok(None);
        }
        let start = offset + RECORD_HEADER_BYTES as u64;
        let is_sound = self.bytes(start, len as usize)?.is_some_and(|body| crc32fast::hash(body) == crc);
        Ok(is_sound.then_some(Record { offset, end: start + u64::from(len), synced: synced.into() }))
    }

    /// The body of the record that was read last.
    pub fn body(&self, record: &Record) -> &[u8] {
        let start = record.offset + RECORD_HEADER_BYTES as u64 - self.buffer_offset;
        &self.buffer[start as usize..(record.end - self.buffer_offset) as usize]
    }

    pub fn damage_at(&self, offset: u64) -> Error {
        Error::corruption(&self.path, offset, "a record that had been synced is unreadable")
    }

    /// Fails unless what lies from `end` on, where no record could be read, is a torn tail.
    pub fn check_tail(&mut self, end: u64) -> Result<()> {
        let mut offset = end + 1;
        while offset < self.limit {
            offset = match self.read(offset)? {
                Some(record) if record.synced > end => return Err(self.damage_at(end)),
                Some(record) => record.end,
                None => offset + 1,
            };
        }
        Ok(())
    }

    /// Cuts the file at `end` and makes it durable. What follows `synced` is written again first, since after
    /// a failed sync the kernel may hold it only in pages that it takes for clean.
    pub fn make_durable(&mut self, synced: u64, end: u64) -> Result<()> {
        let (file, path) = (self.file.clone(), self.path.clone());
        if end < self.limit {
            file.truncate(end).at(&path)?;
            self.limit = end;
        }
        for offset in (synced..end).step_by(READ_AHEAD_BYTES as usize) {
            if let Some(bytes) = self.bytes(offset, (end - offset).min(READ_AHEAD_BYTES) as usize)? {
                file.write_at(bytes, offset).at(&path)?;
            }
        }
        file.sync().at(&path)
    }
}
