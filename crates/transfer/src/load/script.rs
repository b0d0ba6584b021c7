//! One file of a dump, read as statements whose purpose is known.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use memchr::memmem;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

use super::statement::{Kind, classify};
use crate::archive::manifest::FileEntry;
use crate::archive::split::Splitter;
use crate::archive::tokens::Tokens;
use crate::archive::{Context, Result, SYSTEM_DATABASES};

pub struct Script {
    pub path: PathBuf,
    pub bytes: u64,
    /// The current one at its start.
    pub database: Option<String>,
    pub delimiter: &'static [u8],
    /// It defines nothing and stands alone, so once it has been loaded it need not be read again.
    pub has_only_rows: bool,
    /// It is UTF-8 even if it says `SET NAMES binary`, under which its text would not be converted.
    pub is_utf8: bool,
    /// What the manifest says of it.
    pub entry: Option<FileEntry>,
}

/// Of the bytes of a file as it is stored.
#[derive(Default)]
struct Tally {
    unreported: u64,
    hasher: Xxh3,
}

struct Tallied(File, Arc<Mutex<Tally>>);

impl Read for Tallied {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (count, mut tally) = (self.0.read(out)?, self.1.lock());
        tally.unreported += count as u64;
        tally.hasher.update(&out[..count]);
        Ok(count)
    }
}

pub struct Step<'a> {
    pub kind: Kind,
    pub sql: &'a [u8],
    pub line: u64,
    /// How much more of the file has been read.
    pub bytes_read: u64,
    /// It was for one of the server's own databases, and is now [`Kind::Ignored`].
    pub was_for_system: bool,
}

impl Script {
    pub fn place(&self, line: u64) -> String {
        format!("{}, line {line}", self.path.display())
    }

    /// Shows each statement to `visit`, whose errors are passed on as they are. Gives the file's checksum.
    pub fn read(&self, mut visit: impl FnMut(Step<'_>) -> Result<()>) -> Result<u64> {
        let tally = Arc::<Mutex<Tally>>::default();
        let input = self.open(&tally).within(self.path.display())?;
        let mut splitter = Splitter::new(input, self.delimiter).within(self.path.display())?;
        let mut database = self.database.clone();
        let is_system = |name: &str| SYSTEM_DATABASES.contains(&name);
        loop {
            let statement = match splitter.next() {
                Ok(Some(statement)) => statement,
                Ok(None) => return Ok(tally.lock().hasher.digest()),
                Err(error) => return Err(error).within(self.place(splitter.line())),
            };
            let (sql, line) = (statement.sql, statement.line);
            let kind =
                classify(&statement, database.as_deref()).or_else(|it| Err(it).within(self.place(line)))?;
            if let Kind::Use(name) = &kind {
                database = Some(name.clone());
            }
            let was_for_system = match &kind {
                Kind::Use(name) | Kind::CreateDatabase(name) => is_system(name),
                Kind::CreateTable(it) | Kind::Create(it) | Kind::Drop(it) => is_system(&it.database),
                Kind::Rows | Kind::Upkeep => database.as_deref().is_some_and(is_system),
                _ => false,
            };
            let is_mislabelled = self.is_utf8 && kind == Kind::Setting && sets_binary_names(sql);
            let sql = if is_mislabelled { b"SET NAMES utf8mb4" } else { sql };
            let escapes = (kind == Kind::Setting).then(|| backslash_escapes_after(sql)).flatten();
            let kind = if was_for_system { Kind::Ignored } else { kind };
            let bytes_read = std::mem::take(&mut tally.lock().unreported);
            visit(Step { kind, sql, line, bytes_read, was_for_system })?;
            splitter.has_backslash_escapes = escapes.unwrap_or(splitter.has_backslash_escapes);
        }
    }

    fn open(&self, tally: &Arc<Mutex<Tally>>) -> io::Result<Box<dyn Read>> {
        let mut file =
            BufReader::with_capacity(128 << 10, Tallied(File::open(&self.path)?, Arc::clone(tally)));
        Ok(match file.fill_buf()? {
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
                Box::new(zstd::Decoder::with_buffer(file)?)
            }
            [0x1F, 0x8B, ..] => Box::new(MultiGzDecoder::new(file)),
            _ => Box::new(file),
        })
    }
}

fn sets_binary_names(setting: &[u8]) -> bool {
    let mut tokens = Tokens::new(setting);
    ["SET", "NAMES", "binary"].iter().all(|word| tokens.eat(word)) && tokens.next().is_none()
}

/// `None` unless the statement sets `sql_mode`. A dump sets it to a literal, or back to what it was.
fn backslash_escapes_after(setting: &[u8]) -> Option<bool> {
    let mut tokens = Tokens::new(setting);
    while let Some(token) = tokens.next() {
        if token.is("sql_mode") && tokens.eat("=") {
            return Some(
                memmem::find(&tokens.next()?.text.to_ascii_uppercase(), b"NO_BACKSLASH_ESCAPES").is_none(),
            );
        }
    }
    None
}
