//! A dump's folder: who may write there, what its files are called, and how they become durable.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;
use zstd::stream::raw::CParameter;
use zstd::stream::write::Encoder;
use zstd::zstd_safe::CCtx;

use super::table::Table;
use crate::archive::manifest::{FileEntry, JOURNAL, MANIFEST, Manifest, checksum_text};
use crate::archive::{Context, Error, Result};

pub const TABLES_SCRIPT: &str = "1-tables.sql.zst";
/// A view cannot be made on another until that one's definer exists and may read its sources.
pub const ACCOUNTS_SCRIPT: &str = "3-accounts.sql.zst";
pub const PROGRAMS_SCRIPT: &str = "4-programs.sql.zst";
const SUFFIX: &str = ".sql.zst";
/// Where the journal or the manifest is written before it takes its name.
const DRAFT: &str = "varve-dump.draft";
/// Compression is most of a dump's work. These are a quarter faster than plain level 1, and make files up to 6% larger.
const COMPRESSION: [CParameter; 5] = [
    CParameter::CompressionLevel(1),
    CParameter::WindowLog(17),
    CParameter::HashLog(12),
    CParameter::MinMatch(7),
    CParameter::ChecksumFlag(true),
];

/// Held by one process at a time.
pub struct Folder {
    path: PathBuf,
    handle: File,
}

/// The numbers order the files and tell them apart. The rest is only for people, and keeps no character that a shell
/// or a file system would act on.
pub fn rows_file_name((table_number, chunk): (usize, u64), piece: usize, table: &Table) -> String {
    let plain = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    format!(
        "2-{table_number:07}-{chunk:09}-{piece:07}-{}.{}{SUFFIX}",
        plain(&table.database),
        plain(&table.name)
    )
}

fn is_rows_file_name(name: &str) -> bool {
    let digits = |part: &str| if part.bytes().all(|it| it.is_ascii_digit()) { part.len() } else { 0 };
    name.starts_with("2-") && name.ends_with(SUFFIX) && name.split('-').take(4).map(digits).eq([1, 7, 9, 7])
}

impl Folder {
    /// Takes a folder that is missing, is empty or holds an unfinished dump.
    pub fn claim(path: &Path) -> Result<Self> {
        let refuse = |why: &str| Err(Error::Refused(format!("{} {why}", path.display())));
        DirBuilder::new().recursive(true).mode(0o700).create(path).within(path.display())?;
        let folder = Self { path: path.into(), handle: File::open(path).within(path.display())? };
        match folder.handle.try_lock() {
            Err(TryLockError::WouldBlock) => return refuse("is being written by another dump"),
            locked => locked.map_err(io::Error::from).within(path.display())?,
        }
        let names = folder.names()?;
        if names.iter().any(|name| name == MANIFEST) {
            return refuse("holds a complete dump, which is never overwritten");
        }
        if !names.iter().any(|name| name == JOURNAL) {
            if names.iter().any(|name| name != "lost+found") {
                return refuse("is not empty");
            }
            folder.create(JOURNAL, 0o666)?;
            folder.sync()?;
        }
        Ok(folder)
    }

    /// After a start that failed, leaves a new folder as empty as it was.
    pub fn give_up(&self) {
        let journal = self.path_of(JOURNAL);
        if fs::metadata(&journal).is_ok_and(|it| it.len() == 0) && self.names().is_ok_and(|it| it.len() == 1)
        {
            // If it stays, the next dump starts afresh all the same.
            let _removed = fs::remove_file(journal);
        }
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn names(&self) -> Result<Vec<String>> {
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        fs::read_dir(&self.path).and_then(|it| it.map(name).collect()).within(self.path.display())
    }

    fn sync(&self) -> Result<()> {
        self.handle.sync_all().within(self.path.display())
    }

    /// In place of any that an earlier attempt left. It follows no link.
    fn create(&self, name: &str, mode: u32) -> Result<File> {
        let path = self.path_of(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            removed => removed.within(path.display())?,
        }
        OpenOptions::new().write(true).create_new(true).mode(mode).open(&path).within(path.display())
    }

    pub fn has_all(&self, files: &[FileEntry]) -> Result<bool> {
        files.iter().try_fold(true, |all, file| Ok(all && file.is_intact(&self.path, |_| Ok(()))?))
    }

    /// Removes those of a dump's files of rows that are not in `kept`.
    pub fn sweep<'a>(&self, kept: impl Iterator<Item = &'a FileEntry>) -> Result<()> {
        let kept: HashSet<&str> = kept.map(|file| &*file.name).collect();
        for name in self.names()?.iter().filter(|name| is_rows_file_name(name) && !kept.contains(&***name)) {
            fs::remove_file(self.path_of(name)).within(self.path_of(name).display())?;
        }
        Ok(())
    }

    pub fn new_file<'c>(&self, name: &str, compressor: &'c mut CCtx<'static>) -> Result<SqlFile<'c>> {
        let file = self.create(name, if name == ACCOUNTS_SCRIPT { 0o600 } else { 0o666 })?;
        let path = self.path_of(name);
        // The last file may have been given up half way.
        compressor
            .reset(zstd::zstd_safe::ResetDirective::SessionOnly)
            .expect("a session can always be reset");
        let mut encoder = Encoder::with_context(Summed { file, hasher: Xxh3::new(), bytes: 0 }, compressor);
        for parameter in COMPRESSION {
            encoder.set_parameter(parameter).within(path.display())?;
        }
        Ok(SqlFile { name: name.into(), path, encoder })
    }

    pub fn write_script(&self, name: &str, sql: &[u8]) -> Result<FileEntry> {
        let mut compressor = CCtx::create();
        let mut file = self.new_file(name, &mut compressor)?;
        file.write(sql)?;
        file.finish(None)
    }

    /// Writes a file whole or not at all, and gives it back to be appended to.
    pub fn publish(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<File> {
        let (file, path) = (self.create(DRAFT, 0o666)?, self.path_of(name));
        let mut buffered = BufWriter::new(&file);
        write(&mut buffered)
            .and_then(|()| buffered.flush())
            .and_then(|()| file.sync_all())
            .within(path.display())?;
        drop(buffered);
        // The names of the files that it lists must be safe first.
        self.sync()?;
        fs::rename(self.path_of(DRAFT), &path).within(path.display())?;
        self.sync().map(|()| file)
    }

    pub fn complete(&self, manifest: &Manifest) -> Result<()> {
        self.sweep(manifest.files.iter())?;
        self.publish(MANIFEST, |out| {
            serde_json::to_writer_pretty(&mut *out, manifest)?;
            writeln!(out)
        })?;
        fs::remove_file(self.path_of(JOURNAL)).within(self.path_of(JOURNAL).display())
    }
}

struct Summed {
    file: File,
    hasher: Xxh3,
    bytes: u64,
}

impl Write for Summed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub struct SqlFile<'c> {
    name: String,
    path: PathBuf,
    encoder: Encoder<'c, Summed>,
}

impl SqlFile<'_> {
    pub fn write(&mut self, sql: &[u8]) -> Result<()> {
        self.encoder.write_all(sql).within(self.path.display())
    }

    pub fn finish(self, rows: Option<u64>) -> Result<FileEntry> {
        let Summed { file, hasher, bytes } = self.encoder.finish().within(self.path.display())?;
        file.sync_data().within(self.path.display())?;
        Ok(FileEntry { name: self.name, bytes, xxh3: checksum_text(&hasher), rows })
    }
}
