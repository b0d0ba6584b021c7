//! Writes one table file. Dropping the builder, or the table before it is installed, removes the file.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::block::BlockBuilder;
use super::{Filter, MAGIC, OwnedBlock, Table, TableFile, TableFolder, VERSION};
use crate::SeqNo;
use crate::coding::{put_bytes, put_varint};
use crate::compress::{Codec, Packer};
use crate::error::{AtPath, Error, Result};
use crate::fs::File;
use crate::key::{self, Tag};

const WRITE_BYTES: usize = 256 << 10;
/// Leaves room for the flat form's arrays under its 32-bit offsets.
const MAX_BLOCK_BYTES: usize = 0xf000_0000;

pub(crate) struct TableBuilder {
    file: TableFile,
    descriptor: Arc<dyn File>,
    codec: Codec,
    packer: Packer,
    block: BlockBuilder,
    plain: Vec<u8>,
    /// Bytes that follow the `written` ones.
    unwritten: Vec<u8>,
    written: u64,
    index: Vec<u8>,
    blocks: usize,
    plain_bytes: u64,
    hashes: Vec<u64>,
    last_prefix_hash: Option<u64>,
    first_key: Vec<u8>,
    last_key: Vec<u8>,
    min_seq: SeqNo,
    max_seq: SeqNo,
    deletions: u64,
    old_versions: u64,
    /// Blocks to put in the cache once the table exists.
    warm: Vec<(usize, OwnedBlock)>,
    warm_bytes: usize,
    /// Bytes that may be cached even if that evicts, because they replace cached blocks.
    pub warm_credit: usize,
}

impl TableBuilder {
    pub fn create(folder: &Arc<TableFolder>, codec: Codec) -> Result<Self> {
        let file = TableFile::new(folder, folder.next_number.fetch_add(1, Relaxed), false);
        Ok(Self {
            descriptor: folder.options.fs.create(&file.path).at(&file.path)?,
            file,
            codec,
            packer: Packer::new(codec),
            block: BlockBuilder::default(),
            plain: Vec::new(),
            unwritten: Vec::new(),
            written: 0,
            index: Vec::new(),
            blocks: 0,
            plain_bytes: 0,
            hashes: Vec::new(),
            last_prefix_hash: None,
            first_key: Vec::new(),
            last_key: Vec::new(),
            min_seq: SeqNo::MAX,
            max_seq: 0,
            deletions: 0,
            old_versions: 0,
            warm: Vec::new(),
            warm_bytes: 0,
            warm_credit: 0,
        })
    }

    pub fn last_key(&self) -> &[u8] {
        &self.last_key
    }

    /// The size so far, before compression.
    pub fn plain_bytes(&self) -> u64 {
        self.plain_bytes + self.block.size_bytes() as u64
    }

    /// Keys must ascend, and the versions of a key must come newest first.
    pub fn add(&mut self, key: &[u8], tag: Tag, value: &[u8]) -> Result<()> {
        let shared = key::shared_len(&self.last_key, key);
        let is_first = self.hashes.is_empty();
        assert!(key.get(shared) >= self.last_key.get(shared), "keys reach a table out of order");
        if is_first || shared < key.len() {
            if is_first {
                self.first_key = key.to_vec();
            } else if self.block.size_bytes() >= self.file.folder.options.tuning.block_bytes {
                self.finish_block()?;
            }
            self.hashes.push(key::hash(key));
            let prefix_hash = self.file.folder.options.prefix_of(key).map(key::hash);
            if prefix_hash != self.last_prefix_hash {
                self.hashes.extend(prefix_hash);
                self.last_prefix_hash = prefix_hash;
            }
            self.last_key.truncate(shared);
            self.last_key.extend_from_slice(&key[shared..]);
        } else {
            self.old_versions += 1;
        }
        self.block.add(key, shared, tag, value);
        self.min_seq = self.min_seq.min(tag.seq());
        self.max_seq = self.max_seq.max(tag.seq());
        self.deletions += u64::from(tag.is_delete());
        Ok(())
    }

    fn finish_block(&mut self) -> Result<()> {
        let (entries, plain_bytes) = (self.block.entries(), self.block.size_bytes());
        if plain_bytes > MAX_BLOCK_BYTES {
            return Err(Error::Invalid("open snapshots hold too many bytes of versions of one key".into()));
        }
        self.block.finish(&mut self.plain);
        let start = self.unwritten.len();
        self.packer.pack(&self.plain, &mut self.unwritten);
        self.append_checksum(start);
        put_bytes(&mut self.index, &self.last_key);
        for field in [self.unwritten.len() - start, entries, plain_bytes] {
            put_varint(&mut self.index, field as u64);
        }
        let has_room = self.warm_bytes + 2 * plain_bytes <= self.file.folder.cache.free_bytes();
        if (has_room || self.warm_credit >= plain_bytes)
            && let Some(block) = OwnedBlock::decode(&self.plain)
        {
            self.warm_bytes += block.bytes().len();
            self.warm_credit = self.warm_credit.saturating_sub(block.bytes().len());
            self.warm.push((self.blocks, block));
        }
        self.blocks += 1;
        self.plain_bytes += plain_bytes as u64;
        if self.unwritten.len() >= WRITE_BYTES { self.write() } else { Ok(()) }
    }

    fn append_checksum(&mut self, start: usize) {
        let checksum = self.file.checksum(self.written + start as u64, &self.unwritten[start..]);
        self.unwritten.extend_from_slice(&checksum.to_le_bytes());
    }

    fn write(&mut self) -> Result<()> {
        self.descriptor.write_at(&self.unwritten, self.written).at(&self.file.path)?;
        self.written += self.unwritten.len() as u64;
        self.unwritten.clear();
        Ok(())
    }

    /// Completes and syncs the file, which must have an entry. Its folder is still to be synced.
    pub fn finish(mut self, purged_seq: SeqNo) -> Result<Table> {
        self.finish_block()?;
        let options = &self.file.folder.options;
        let mut summary = Vec::new();
        for field in
            [self.min_seq, self.max_seq, purged_seq, self.deletions, self.old_versions, self.blocks as u64]
        {
            put_varint(&mut summary, field);
        }
        summary.push(self.codec as u8);
        put_bytes(&mut summary, options.prefix_len.map_or("", |_| options.prefix_name).as_bytes());
        put_bytes(&mut summary, &self.first_key);
        summary.extend_from_slice(&self.index);
        Filter::build(&self.hashes, options.tuning.filter_bits_per_key).encode(&mut summary);

        let start = self.unwritten.len();
        self.unwritten.extend_from_slice(&summary);
        self.append_checksum(start);
        self.unwritten.extend_from_slice(&(self.written + start as u64).to_le_bytes());
        self.unwritten.extend_from_slice(&VERSION.to_le_bytes());
        self.unwritten.extend_from_slice(MAGIC);
        self.write()?;
        self.descriptor.sync().at(&self.file.path)?;

        let table = Table::from_summary(self.file, self.written, &summary)?;
        self.warm.iter().for_each(|(index, block)| table.slots.insert(*index, block));
        Ok(table)
    }
}
