//! Finds a dump's files, and learns all that it can from them before the server is touched.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Component, Path};

use parking_lot::Mutex;
use varve_types::meter::Unit;
use xxhash_rust::xxh3::Xxh3;

use super::script::Script;
use super::statement::{Kind, Object, engine, requoted};
use super::{Options, mydumper};
use crate::archive::manifest::{Format, JOURNAL, MANIFEST, Manifest, checksum_text};
use crate::archive::threads::Crew;
use crate::archive::{Context, Error, Operator, Result, some_of};

/// Part of a load's identity. It must change with anything that changes how files are divided into units, or
/// how the ledger lists them.
const UNITS_VERSION: u8 = 2;

/// What a kind of dump says of itself.
pub struct Contents {
    /// In the order of loading.
    pub scripts: Vec<Script>,
    pub gtids: Option<String>,
    /// Tells it from other dumps with the same definitions.
    pub description: Vec<u8>,
}

pub struct Input {
    pub scripts: Vec<Script>,
    pub gtids: Option<String>,
    /// The same whenever this dump is loaded in this way.
    pub identity: String,
    /// Each with the statement that creates it, if the dump has one.
    pub databases: BTreeMap<String, Option<Vec<u8>>>,
    /// What it creates.
    pub objects: Vec<Object>,
    /// Of the tables that name one, but for the stand-ins for views.
    pub engines: HashMap<Object, String>,
}

impl Input {
    /// Reads all the files but those that have only rows.
    pub fn survey(options: &Options, operator: Operator<'_>) -> Result<Self> {
        let Contents { scripts, mut gtids, description } = contents(options)?;
        let mut hasher = Xxh3::new();
        hasher.update(&[UNITS_VERSION, options.sets_gtid_purged.into()]);
        hasher.update(&description);
        let surveyed: Vec<&Script> = scripts.iter().filter(|script| !script.has_only_rows).collect();
        verify(surveyed.iter().copied().filter(|script| script.entry.is_some()).collect(), 1, operator)?;

        operator.meter.begin("reading", Unit::Bytes, surveyed.iter().map(|script| script.bytes).sum());
        let named = scripts.iter().filter_map(|script| Some((script.database.clone()?, None)));
        let (mut databases, mut objects) = (named.collect::<BTreeMap<_, _>>(), Vec::new());
        let (mut has_system, mut has_replication) = (false, false);
        let mut engines = HashMap::new();
        for script in surveyed {
            let checksum = script.read(|step| {
                operator.meter.advance(step.bytes_read);
                has_system |= step.was_for_system;
                if let Kind::CreateTable(table) = &step.kind {
                    engines.extend(engine(step.sql).map(|engine| (table.clone(), engine)));
                }
                match step.kind {
                    Kind::Use(_) if options.database.is_some() => return Err(names_its_databases()),
                    Kind::Use(name) => _ = databases.entry(name).or_default(),
                    Kind::CreateDatabase(name) => {
                        _ = databases.insert(name.clone(), Some(requoted(step.sql, &name)))
                    }
                    Kind::CreateTable(object) | Kind::Create(object) => {
                        databases.entry(object.database.clone()).or_default();
                        objects.push(object);
                    }
                    Kind::Drop(object) => _ = engines.remove(&object),
                    Kind::Gtids(set) => gtids = Some(set),
                    Kind::Replication => has_replication = true,
                    _ => {}
                }
                operator.check()
            })?;
            hasher.update(&checksum.to_le_bytes());
        }
        if has_system {
            (operator.tell)("the database mysql is left out, and so are the accounts in it");
        }
        if has_replication {
            (operator.tell)("the statements that would start replication are left out");
        }
        Ok(Self { scripts, gtids, identity: checksum_text(&hasher), databases, objects, engines })
    }
}

fn names_its_databases() -> Error {
    Error::Refused("this dump names its databases, so --database does not apply".into())
}

fn contents(options: &Options) -> Result<Contents> {
    let (path, database) = (&options.path, options.database.clone());
    let metadata = fs::metadata(path).within(path.display())?;
    let refuse = |why: &str| Err(Error::Refused(format!("{} {why}", path.display())));
    if metadata.is_file() && metadata.len() == 0 {
        refuse("is empty")
    } else if metadata.is_file() {
        let description = database.clone().unwrap_or_default().into_bytes();
        let (path, bytes) = (path.clone(), metadata.len());
        let script = Script {
            path,
            bytes,
            database,
            delimiter: b";",
            has_only_rows: false,
            is_utf8: false,
            entry: None,
        };
        Ok(Contents { scripts: vec![script], gtids: None, description })
    } else if !metadata.is_dir() {
        refuse("is not a file or a folder. A dump is read twice, so it cannot come through a pipe")
    } else if database.is_some() {
        Err(names_its_databases())
    } else if path.join(MANIFEST).exists() {
        from_manifest(path)
    } else if path.join(JOURNAL).exists() {
        refuse("holds an unfinished dump. Repeat its varve dump to finish it")
    } else if let Some(contents) = mydumper::contents(path)? {
        Ok(contents)
    } else {
        refuse(&format!("is not a complete dump: it has no {MANIFEST}, nor mydumper's metadata"))
    }
}

fn from_manifest(folder: &Path) -> Result<Contents> {
    let path = folder.join(MANIFEST);
    let description = fs::read(&path).within(path.display())?;
    let manifest: Manifest = Format::parse(&description).within(path.display())?;
    let is_plain =
        |name: &str| matches!(Path::new(name).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
    if let Some(entry) = manifest.files.iter().find(|entry| !is_plain(&entry.name)) {
        return Err(Error::Refused(format!(
            "{} lists {:?}, which is outside the folder",
            path.display(),
            entry.name
        )));
    }
    if !manifest.files.is_sorted_by(|a, b| a.name < b.name) {
        return Err(Error::Refused(format!("{} is damaged: its files are out of order", path.display())));
    }
    let scripts = manifest.files.into_iter().map(|entry| Script {
        path: folder.join(&entry.name),
        bytes: entry.bytes,
        database: None,
        delimiter: b";",
        has_only_rows: entry.rows.is_some(),
        is_utf8: false,
        entry: Some(entry),
    });
    Ok(Contents { scripts: scripts.collect(), gtids: manifest.gtid_executed, description })
}

/// Compares files with their checksums. One that has none must at least read to its end.
pub fn verify(scripts: Vec<&Script>, threads: usize, operator: Operator<'_>) -> Result<()> {
    operator.meter.begin("verifying", Unit::Bytes, scripts.iter().map(|script| script.bytes).sum());
    let (crew, waiting, faults) =
        (Crew::new(operator), Mutex::new(scripts.into_iter()), Mutex::new(Vec::new()));
    let advance = |bytes| {
        operator.meter.advance(bytes);
        crew.check()
    };
    crew.run(0..threads, |_| {
        let next = || waiting.lock().next();
        while let Some(script) = next() {
            let Some(entry) = &script.entry else {
                script.read(|step| match step.kind {
                    Kind::Rows | Kind::Setting | Kind::Ignored => advance(step.bytes_read),
                    _ => Err(Error::Refused("only rows belong here".into())).within(script.place(step.line)),
                })?;
                continue;
            };
            if !entry.is_intact(script.path.parent().unwrap_or(&script.path), advance)? {
                let fault = if script.path.exists() { "damaged" } else { "missing" };
                faults.lock().push(format!("{} is {fault}", script.path.display()));
            }
        }
        Ok(())
    });
    crew.outcome()?;
    let mut faults = faults.into_inner();
    faults.sort();
    if faults.is_empty() { Ok(()) } else { Err(Error::Refused(some_of(&faults))) }
}
