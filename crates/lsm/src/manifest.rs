//! The manifest: which keyspaces, tables and range tombstones make up the database.
//!
//! It is one file of records, each a list of changes that take effect together. The first record is the whole
//! state. When the file has grown, or a write to it has failed, a new one is renamed over it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::SeqNo;
use crate::coding::{Decoder, put_bytes, put_varint};
use crate::error::{AtPath, Error, Result};
use crate::frame::{FILE_HEADER_BYTES, Format, Identity, RecordReader, start_record};
use crate::fs::File;
use crate::options::{Compression, KeyspaceOptions, Options, Strategy};
use crate::run::RunId;
use crate::table::{self, KnownValueFiles, Table, TableFile, TableFolder};
use crate::tombstones::RangeTombstone;
use crate::version::Placed;

pub(crate) const NAME: &str = "MANIFEST";
pub(crate) const NEXT_NAME: &str = "MANIFEST.next";
const FORMAT: Format = Format { magic: b"VarveMan", version: 2 };

/// A setting is stored as its position here.
const COMPRESSIONS: [Compression; 4] =
    [Compression::Auto, Compression::None, Compression::Lz4, Compression::Zstd];

/// What [images](crate::image) know files by. Each is of the numbers from the key before it up to its own.
pub(crate) type Labels = BTreeMap<u64, u128>;

/// The first field of most is a keyspace's id.
#[derive(Clone)]
pub(crate) enum Change {
    Progress { flushed_seq: SeqNo, next_table: u64 },
    Keyspace(u32, String, KeyspaceOptions),
    AddTable(u32, Placed),
    RemoveTable(u32, u64),
    AddTombstone(u32, RangeTombstone),
    RemoveTombstone(u32, SeqNo),
    Labels(Labels),
}

impl Change {
    fn encode(&self, out: &mut Vec<u8>) {
        let mut put = |fields: &[u64]| fields.iter().for_each(|field| put_varint(out, *field));
        match *self {
            Self::Progress { flushed_seq, next_table } => put(&[1, flushed_seq, next_table]),
            Self::Keyspace(id, ref name, options) => {
                put(&[2, id.into(), options.strategy as u64, options.compression as u64]);
                put(&[
                    options.space_goal_percent.into(),
                    options.max_age.as_secs(),
                    options.large_value_bytes as u64,
                ]);
                put_bytes(out, name.as_bytes());
            }
            Self::AddTable(id, (run, ref table)) => {
                put(&[3, id.into(), run.level.into(), run.age.0]);
                table.encode(out);
            }
            Self::RemoveTable(id, number) => put(&[4, id.into(), number]),
            Self::AddTombstone(id, ref tombstone) => {
                put(&[5, id.into(), tombstone.seq]);
                put_bytes(out, &tombstone.lower);
                put_bytes(out, &tombstone.upper);
            }
            Self::RemoveTombstone(id, seq) => put(&[6, id.into(), seq]),
            Self::Labels(ref labels) => {
                put(&[7, labels.len() as u64]);
                labels.iter().for_each(|(&end, &label)| put(&[end, (label >> 64) as u64, label as u64]));
            }
        }
    }

    fn decode(input: &mut Decoder, folder: &Arc<TableFolder>, known: &mut KnownValueFiles) -> Option<Self> {
        let kind = input.varint()?;
        if kind == 1 {
            return Some(Self::Progress { flushed_seq: input.varint()?, next_table: input.varint()? });
        } else if kind == 7 {
            let count = input.varint()?;
            let mut label =
                || Some((input.varint()?, u128::from(input.varint()?) << 64 | u128::from(input.varint()?)));
            return (0..count).map(|_| label()).collect::<Option<_>>().map(Self::Labels);
        }
        let id = input.varint()?.try_into().ok()?;
        Some(match kind {
            2 => {
                let options = KeyspaceOptions {
                    strategy: *Strategy::ALL.get(input.size()?)?,
                    compression: *COMPRESSIONS.get(input.size()?)?,
                    space_goal_percent: input.varint()?.try_into().ok()?,
                    max_age: Duration::from_secs(input.varint()?),
                    large_value_bytes: input.size()?,
                    ..KeyspaceOptions::default()
                };
                Self::Keyspace(id, String::from_utf8(input.bytes()?.into()).ok()?, options)
            }
            3 => {
                let run = RunId { level: input.varint()?.try_into().ok()?, age: Reverse(input.varint()?) };
                Self::AddTable(id, (run, Table::decode(input, folder, known)?.into()))
            }
            4 => Self::RemoveTable(id, input.varint()?),
            5 => {
                let (seq, lower, upper) = (input.varint()?, input.bytes()?.into(), input.bytes()?.into());
                Self::AddTombstone(id, RangeTombstone { lower, upper, seq })
            }
            6 => Self::RemoveTombstone(id, input.varint()?),
            _ => return None,
        })
    }
}

#[derive(Clone, Default)]
pub(crate) struct State {
    /// The tables hold every commit up to this.
    pub flushed_seq: SeqNo,
    pub next_table: u64,
    /// By id.
    pub keyspaces: Vec<KeyspaceState>,
    pub labels: Labels,
}

#[derive(Clone, Default)]
pub(crate) struct KeyspaceState {
    pub name: String,
    pub options: KeyspaceOptions,
    pub tables: BTreeMap<u64, Placed>,
    pub tombstones: BTreeMap<SeqNo, RangeTombstone>,
}

impl State {
    /// Gives `None` if the change does not fit.
    fn apply(&mut self, change: Change) -> Option<()> {
        if matches!(change, Change::Keyspace(id, ..) if id as usize == self.keyspaces.len()) {
            self.keyspaces.push(KeyspaceState::default());
        }
        let keyspaces = &mut self.keyspaces;
        match change {
            Change::Progress { flushed_seq, next_table } => {
                (self.flushed_seq, self.next_table) = (flushed_seq, next_table);
            }
            Change::Keyspace(id, name, options) => {
                let keyspace = keyspaces.get_mut(id as usize)?;
                (keyspace.name, keyspace.options) = (name, options);
            }
            Change::AddTable(id, placed) => {
                _ = keyspaces.get_mut(id as usize)?.tables.insert(placed.1.file.number(), placed)
            }
            Change::RemoveTable(id, number) => _ = keyspaces.get_mut(id as usize)?.tables.remove(&number)?,
            Change::AddTombstone(id, tombstone) => {
                keyspaces.get_mut(id as usize)?.tombstones.insert(tombstone.seq, tombstone);
            }
            Change::RemoveTombstone(id, seq) => {
                _ = keyspaces.get_mut(id as usize)?.tombstones.remove(&seq)?
            }
            Change::Labels(labels) => self.labels = labels,
        }
        Some(())
    }

    fn encode(&self, out: &mut Vec<u8>) {
        Change::Progress { flushed_seq: self.flushed_seq, next_table: self.next_table }.encode(out);
        Change::Labels(self.labels.clone()).encode(out);
        for (id, keyspace) in (0..).zip(&self.keyspaces) {
            Change::Keyspace(id, keyspace.name.clone(), keyspace.options).encode(out);
            keyspace.tables.values().for_each(|placed| Change::AddTable(id, placed.clone()).encode(out));
            keyspace.tombstones.values().for_each(|each| Change::AddTombstone(id, each.clone()).encode(out));
        }
    }

    fn encode_file(&self, identity: Identity) -> Vec<u8> {
        let mut record = Vec::new();
        start_record(&mut record);
        self.encode(&mut record);
        identity.seal_record(&mut record, FILE_HEADER_BYTES, 0);
        [identity.file_header(&FORMAT), record].concat()
    }

    /// The manifest of a new folder.
    pub fn as_file(&self, salt: u64) -> Vec<u8> {
        self.encode_file(Identity { salt, number: 1 })
    }

    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.keyspaces.iter().flat_map(|keyspace| keyspace.tables.values()).map(|(_, table)| table)
    }

    /// Of its tables and their value files.
    pub fn file_numbers(&self) -> BTreeSet<u64> {
        self.tables().flat_map(|table| table.files()).map(|file| file.number()).collect()
    }

    pub fn label_of(&self, file_number: u64) -> Option<u128> {
        self.labels.range(file_number + 1..).next().map(|(_, &label)| label)
    }

    fn apply_encoded(
        &mut self,
        body: &[u8],
        folder: &Arc<TableFolder>,
        known: &mut KnownValueFiles,
    ) -> Option<()> {
        let mut input = Decoder(body);
        while !input.is_empty() {
            self.apply(Change::decode(&mut input, folder, known)?)?;
        }
        Some(())
    }
}

pub(crate) struct Manifest {
    pub state: State,
    options: Options,
    dir: PathBuf,
    identity: Identity,
    /// Absent after a failure, when the file may or may not hold the last record.
    file: Option<Arc<dyn File>>,
    end: u64,
    first_record_end: u64,
    /// New files that a failed record named. They stay until no manifest can name them.
    in_doubt: Vec<Arc<TableFile>>,
}

/// The work that makes a manifest durable as it was read. It waits until the database has proved sound.
pub(crate) struct Tail {
    reader: RecordReader,
    synced: u64,
    end: u64,
}

impl Tail {
    pub fn make_durable(mut self) -> Result<()> {
        self.reader.make_durable(self.synced, self.end)
    }
}

impl Manifest {
    fn new(options: &Options, dir: &Path, identity: Identity) -> Self {
        let (options, dir, state) = (options.clone(), dir.into(), State::default());
        Self { state, options, dir, identity, file: None, end: 0, first_record_end: 0, in_doubt: Vec::new() }
    }

    pub fn create(options: &Options, dir: &Path, salt: u64, state: State) -> Result<()> {
        Self { state, ..Self::new(options, dir, Identity { salt, number: 0 }) }.rewrite().map(drop)
    }

    /// Also gives the folder that the state's tables belong to.
    pub fn read(options: &Options, dir: &Path) -> Result<(Self, Tail, Arc<TableFolder>)> {
        let path = dir.join(NAME);
        let file = options.fs.open(&path).at(&path)?;
        let mut reader = RecordReader::open(file.clone(), &path, &FORMAT, file.size().at(&path)?)?;
        let mut manifest = Self::new(options, dir, reader.identity);
        let folder = Arc::new(TableFolder::new(options.clone(), dir.join(table::DIR), reader.identity.salt));
        let mut value_files = KnownValueFiles::new();
        let first = reader.read(FILE_HEADER_BYTES)?.ok_or_else(|| reader.damage_at(FILE_HEADER_BYTES))?;
        manifest.first_record_end = first.end;
        let (mut next, mut synced) = (Some(first), 0);
        while let Some(record) = next {
            let applied = manifest.state.apply_encoded(reader.body(&record), &folder, &mut value_files);
            applied.ok_or_else(|| Error::corruption(&path, record.offset, "a record is malformed"))?;
            (manifest.end, synced) = (record.end, record.synced.max(manifest.first_record_end));
            next = reader.read(record.end)?;
        }
        reader.check_tail(manifest.end)?;
        manifest.file = Some(file);
        let end = manifest.end;
        Ok((manifest, Tail { reader, synced, end }, folder))
    }

    /// Reads the file again.
    pub fn check(&self) -> Result<()> {
        let read = Self::read(&self.options, &self.dir)?.0;
        match self.file.is_none() || read.end == self.end {
            true => Ok(()),
            false => Err(Error::corruption(&self.dir.join(NAME), read.end, "a record is damaged or missing")),
        }
    }

    /// Makes `changes` durable. After an error the state is as it was, but a crash may yet bring them about, so
    /// `new_files` are kept.
    pub fn commit(&mut self, changes: &[Change], new_files: &[Arc<TableFile>]) -> Result<()> {
        let grown = self.end - self.first_record_end;
        let file = match self.file.take() {
            Some(file) if grown < self.options.tuning.manifest_bytes.max(self.first_record_end) => file,
            _ => self.rewrite()?,
        };
        let mut record = Vec::new();
        start_record(&mut record);
        changes.iter().for_each(|change| change.encode(&mut record));
        self.identity.seal_record(&mut record, self.end, self.end);
        new_files.iter().for_each(|file| file.set_keep(true));
        if let Err(error) = file.write_at(&record, self.end).and_then(|()| file.sync()) {
            self.in_doubt.extend_from_slice(new_files);
            return Err(error).at(&self.dir.join(NAME));
        }
        self.file = Some(file);
        self.end += record.len() as u64;
        for change in changes {
            self.state.apply(change.clone()).expect("the change was made from this state");
        }
        Ok(())
    }

    /// No number that has a label may be used again, so `next_table` is past them all.
    pub fn set_labels(&mut self, labels: Labels, next_table: u64) -> Result<()> {
        if self.state.labels.is_empty() {
            // The file may be of version 1, which has no labels. This has it written afresh.
            self.file = None;
        }
        let progress = Change::Progress { flushed_seq: self.state.flushed_seq, next_table };
        self.commit(&[progress, Change::Labels(labels)], &[])
    }

    /// Settles what a failure left in doubt, which frees those tables' space.
    pub fn repair(&mut self) -> Result<()> {
        if self.file.is_none() {
            self.file = Some(self.rewrite()?);
        }
        Ok(())
    }

    fn rewrite(&mut self) -> Result<Arc<dyn File>> {
        let (fs, path) = (&self.options.fs, self.dir.join(NEXT_NAME));
        self.identity.number += 1;
        let contents = self.state.encode_file(self.identity);

        let file = fs.create(&path).at(&path)?;
        file.write_at(&contents, 0).at(&path)?;
        file.sync().at(&path)?;
        fs.rename(&path, &self.dir.join(NAME)).at(&path)?;
        fs.sync_dir(&self.dir).at(&self.dir)?;
        (self.end, self.first_record_end) = (contents.len() as u64, contents.len() as u64);
        self.in_doubt.drain(..).for_each(|file| file.set_keep(false));
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compress::Codec;
    use crate::fs::{FileSystem, MemFs};
    use crate::key::Tag;
    use crate::table::{Origin, Recipe, TableBuilder};

    #[test]
    fn every_field_survives_appending_and_rewriting() {
        let (fs, dir) = (MemFs::new(), Path::new("/"));
        let options = Options { fs: Arc::new(fs.clone()), ..Options::default() };
        fs.create_dir(&dir.join(table::DIR)).unwrap();
        Manifest::create(&options, dir, 7, State::default()).unwrap();
        let (mut manifest, _, folder) = Manifest::read(&options, dir).unwrap();
        let recipe = Recipe {
            origin: Origin::Flush,
            codec: Codec::Lz4,
            value_codec: Codec::Zstd,
            large_value_bytes: 4,
        };
        let mut builder = TableBuilder::create(&folder, recipe).unwrap();
        for (key, seq, value) in [("a", 9, "large"), ("b", 8, ""), ("b", 5, "v"), ("c", 4, "v")] {
            builder.add(key.as_bytes(), Tag::new(seq, value.is_empty()), value.as_bytes()).unwrap();
            builder.note_expiry(77);
        }
        let table = Arc::new(builder.finish(6, 7).unwrap().trimmed(b"b").unwrap());
        let mut changes = vec![Change::Progress { flushed_seq: 90, next_table: 12 }];
        for (id, (compression, strategy)) in (0..).zip(COMPRESSIONS.into_iter().zip(Strategy::ALL)) {
            let tombstone = |seq| RangeTombstone { lower: b"a".into(), upper: b"b".into(), seq };
            let max_age = Duration::from_secs(5);
            let options = KeyspaceOptions {
                compression,
                strategy,
                space_goal_percent: 120,
                max_age,
                large_value_bytes: 4,
                ..KeyspaceOptions::default()
            };
            changes.extend([
                Change::Keyspace(id, format!("k{id}"), options),
                Change::AddTable(id, (RunId::level(6), table.clone())),
                Change::RemoveTable(id, table.file.number()),
                Change::AddTable(id, (RunId::flushed_at(80), table.clone())),
                Change::AddTombstone(id, tombstone(20)),
                Change::AddTombstone(id, tombstone(21)),
                Change::RemoveTombstone(id, 20),
            ]);
        }
        manifest.commit(&changes, &[]).unwrap();
        let describe = |state: &State| {
            let keyspace = |KeyspaceState { name, options, tables, tombstones }: &KeyspaceState| {
                let (run, Table { file, facts, values, .. }) =
                    tables.values().map(|(run, table)| (run, &**table)).next().unwrap();
                let (file, values) =
                    (file.layout, (values[0].0.file.layout, values[0].0.value_bytes, values[0].1));
                format!("{name} {options:?} {tombstones:?} {run:?} {file:?} {facts:?} {values:?}")
            };
            (state.flushed_seq, state.next_table, state.keyspaces.iter().map(keyspace).collect::<Vec<_>>())
        };
        for _ in 0..2 {
            assert_eq!(describe(&Manifest::read(&options, dir).unwrap().0.state), describe(&manifest.state));
            manifest.rewrite().unwrap();
        }
    }
}
