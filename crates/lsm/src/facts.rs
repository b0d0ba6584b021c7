//! What is known of a table without reading it. The manifest holds this, and pickers see nothing else.

use crate::SeqNo;
use crate::coding::{Decoder, put_bytes, put_varint};
use crate::compress::Codec;
use crate::key;
use crate::sketch::PackedSketch;
use crate::stats::Size;

/// Of one file, or added up over many. So a search for a file can pass over any group whose sum rules it out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    pub size: Size,
    /// The part of `size.index_bytes` that is filters.
    pub filter_bytes: u64,
    /// Entries that are not their key's newest in their file.
    pub old_versions: u64,
    pub min_seq: SeqNo,
    pub max_seq: SeqNo,
    /// No range tombstone up to this number hides anything here.
    pub purged_seq: SeqNo,
    /// A version up to this number may be newer than one in a memtable, or in a run listed earlier.
    pub jumped_seq: SeqNo,
    /// In seconds since 1970. The earliest.
    pub written_at: u64,
    /// When, by the compaction filter's clock, it will drop half of some file.
    pub due_at: u64,
    /// Before compression, by the codec that was asked for.
    pub bytes_by_codec: [u64; 3],
    /// The highest share of a file's entries that are deletions.
    pub deleted_share: f64,
    /// Once every reader sees this number, rewriting some file would drop deletions or old versions.
    pub garbage_seq: SeqNo,
}

impl Summary {
    pub const NONE: Self = Self {
        size: Size::NONE,
        filter_bytes: 0,
        old_versions: 0,
        min_seq: SeqNo::MAX,
        max_seq: 0,
        purged_seq: SeqNo::MAX,
        jumped_seq: 0,
        written_at: u64::MAX,
        due_at: u64::MAX,
        bytes_by_codec: [0; 3],
        deleted_share: 0.0,
        garbage_seq: SeqNo::MAX,
    };

    pub fn plus(mut self, other: &Self) -> Self {
        self.size += &other.size;
        Self {
            size: self.size,
            filter_bytes: self.filter_bytes + other.filter_bytes,
            old_versions: self.old_versions + other.old_versions,
            min_seq: self.min_seq.min(other.min_seq),
            max_seq: self.max_seq.max(other.max_seq),
            purged_seq: self.purged_seq.min(other.purged_seq),
            jumped_seq: self.jumped_seq.max(other.jumped_seq),
            written_at: self.written_at.min(other.written_at),
            due_at: self.due_at.min(other.due_at),
            bytes_by_codec: std::array::from_fn(|at| self.bytes_by_codec[at] + other.bytes_by_codec[at]),
            deleted_share: self.deleted_share.max(other.deleted_share),
            garbage_seq: self.garbage_seq.min(other.garbage_seq),
        }
    }

    /// Fills in what, for one file, follows from the rest.
    pub fn of_file(self, codec: Codec) -> Self {
        let Size { plain_bytes, entries, deletions, .. } = self.size;
        Self {
            size: Size { files: 1, ..self.size },
            purged_seq: self.purged_seq.max(self.min_seq),
            bytes_by_codec: std::array::from_fn(|at| if at == codec as usize { plain_bytes } else { 0 }),
            deleted_share: deletions as f64 / entries.max(1) as f64,
            garbage_seq: if deletions + self.old_versions > 0 { self.max_seq } else { SeqNo::MAX },
            ..self
        }
    }

    /// Before compression, in files that were not written with `codec`.
    pub fn bytes_without(&self, codec: Codec) -> u64 {
        self.size.plain_bytes - self.bytes_by_codec[codec as usize]
    }

    /// The fields that are stored, in their order.
    fn stored(&mut self) -> [&mut u64; 14] {
        let Size { bytes, plain_bytes, entries, deletions, value_bytes, index_bytes, .. } = &mut self.size;
        let Self {
            filter_bytes,
            old_versions,
            min_seq,
            max_seq,
            purged_seq,
            jumped_seq,
            written_at,
            due_at,
            ..
        } = self;
        [
            bytes,
            plain_bytes,
            entries,
            deletions,
            value_bytes,
            index_bytes,
            filter_bytes,
            old_versions,
            min_seq,
            max_seq,
            purged_seq,
            jumped_seq,
            written_at,
            due_at,
        ]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Facts {
    /// No key is below it. It is a key itself unless the table has been trimmed.
    pub smallest: Box<[u8]>,
    pub largest: Box<[u8]>,
    pub summary: Summary,
    /// Single blocks may still be plain.
    pub codec: Codec,
    /// A merge has taken the keys below `smallest`, which are still in the file.
    pub is_trimmed: bool,
    pub sketch: PackedSketch,
}

impl Facts {
    /// Whether the bounds meet a range.
    #[inline]
    pub fn overlaps(&self, lower: &[u8], upper: Option<&[u8]>) -> bool {
        key::is_below(&self.smallest, upper) && key::compare(&self.largest, lower).is_ge()
    }

    pub fn memory_bytes(&self) -> usize {
        self.smallest.len() + 2 * self.largest.len() + self.sketch.memory_bytes()
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        put_bytes(out, &self.smallest);
        put_bytes(out, &self.largest);
        { self.summary }.stored().into_iter().for_each(|field| put_varint(out, *field));
        out.extend([self.codec as u8, self.is_trimmed.into()]);
        self.sketch.encode(out);
    }

    pub fn decode(input: &mut Decoder) -> Option<Self> {
        let (smallest, largest, mut summary) = (input.bytes()?.into(), input.bytes()?.into(), Summary::NONE);
        for field in summary.stored() {
            *field = input.varint()?;
        }
        let (codec, is_trimmed) = (Codec::from_byte(input.u8()?)?, input.u8()? != 0);
        let sketch = PackedSketch::decode(input)?;
        Some(Self { smallest, largest, summary: summary.of_file(codec), codec, is_trimmed, sketch })
    }
}

/// A table, or something that stands for one in a simulation or a test.
pub(crate) trait HasFacts {
    fn facts(&self) -> &Facts;
}

impl HasFacts for Facts {
    fn facts(&self) -> &Facts {
        self
    }
}

impl Facts {
    /// Those of a file that holds `bytes` entries of one byte each.
    #[cfg(test)]
    pub fn imagined(smallest: &[u8], largest: &[u8], bytes: u64) -> Self {
        let size = Size { bytes, plain_bytes: bytes, entries: bytes, ..Size::NONE };
        let summary = Summary { size, ..Summary::NONE }.of_file(Codec::Plain);
        let (smallest, largest, sketch) = (smallest.into(), largest.into(), PackedSketch::default());
        Self { smallest, largest, summary, codec: Codec::Plain, is_trimmed: false, sketch }
    }
}
