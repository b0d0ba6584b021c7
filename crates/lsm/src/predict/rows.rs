//! What a workload's rows weigh in each part of the engine.

use super::{Pattern, Workload};
use crate::options::{KeyspaceOptions, Options};
use crate::table::{HEAD_BYTES, Index};

/// A memtable's node and version, and the row's share of the hash index and of the B+-tree.
const MEMTABLE_BYTES_PER_ROW: f64 = 124.0;
/// An entry's three lengths and its tag, in a block.
const ENTRY_HEADER_BYTES: f64 = 8.0;
const POINTER_BYTES: f64 = HEAD_BYTES as f64 + 6.0;

pub(super) struct Rows {
    pub pattern: Pattern,
    /// How many are live at the end.
    pub count: f64,
    pub in_flush: f64,
    pub in_file: f64,
    pub in_block: f64,
    pub bytes: f64,
    pub key_bytes: f64,
    /// The part that goes to a value file.
    pub apart_bytes: f64,
    /// The key with its value or its pointer.
    pub tree_bytes: f64,
    /// Of memory, for one entry.
    pub index_bytes: f64,
    pub filter_bytes: f64,
}

impl Rows {
    pub fn new(workload: &Workload, options: &Options, keyspace: &KeyspaceOptions) -> Self {
        let (bytes, key_bytes) = (workload.row_bytes as f64, workload.key_bytes as f64);
        let is_large = workload.row_bytes - workload.key_bytes >= keyspace.large_value_bytes as u64;
        let (apart_bytes, tree_bytes) =
            if is_large { (bytes - key_bytes, key_bytes + POINTER_BYTES) } else { (0.0, bytes) };
        let in_block =
            (options.tuning.block_bytes as f64 / (tree_bytes + ENTRY_HEADER_BYTES)).ceil().max(1.0);
        Self {
            pattern: workload.pattern,
            count: workload.rows(),
            in_flush: (options.memtable_bytes() as f64 / (bytes + MEMTABLE_BYTES_PER_ROW)).ceil(),
            in_file: (options.file_bytes() as f64 / (tree_bytes + ENTRY_HEADER_BYTES)).ceil(),
            in_block,
            bytes,
            key_bytes,
            apart_bytes,
            tree_bytes,
            index_bytes: (key_bytes + Index::BYTES_PER_BLOCK as f64) / in_block,
            filter_bytes: options.tuning.filter_bits_per_key as f64 / 8.0,
        }
    }

    /// What one adds to a table's plain size.
    pub fn entry_bytes(&self) -> f64 {
        self.tree_bytes + ENTRY_HEADER_BYTES
    }
}
