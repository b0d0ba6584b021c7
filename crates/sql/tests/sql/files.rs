//! Files of rows: what is written is read back, and nothing outside `secure_file_priv` is reached.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::Arc;

use fastrand::Rng;
use tempfile::TempDir;
use varve_sql::{FileRequest, FileSource, Info, RowSink};
use varve_types::{ColumnMeta, Datum, Result};

use crate::harness::{Client, MEMORY_BYTES, open, open_with_files};

/// A client whose file arrives a few bytes at a time, so that every separator is cut somewhere.
struct Trickle<'a>(&'a [u8], Rng);

impl FileSource for &mut Trickle<'_> {
    fn read(&mut self, buffer: &mut Vec<u8>) -> Result<bool> {
        let has_more = !self.0.is_empty();
        buffer.extend(self.0.split_off(..self.1.usize(..4).min(self.0.len())).unwrap());
        Ok(has_more)
    }
}

impl RowSink for Trickle<'_> {
    fn columns(&mut self, _: &Arc<[ColumnMeta]>) -> Result<()> {
        unreachable!("LOAD DATA has no result")
    }

    fn rows(&mut self, _: usize, _: &[Datum<'_>]) -> Result<()> {
        unreachable!("LOAD DATA has no result")
    }

    fn client_file(&mut self, _: FileRequest<'_>) -> Result<Option<Box<dyn FileSource + '_>>> {
        Ok(Some(Box::new(self)))
    }
}

fn load_local(client: &mut Client, file: &[u8], clauses: &str) -> Result<Info> {
    let sql = format!("LOAD DATA LOCAL INFILE 'file' {clauses}");
    let outcome = client.0.query(sql.as_bytes(), false, &mut Trickle(file, Rng::with_seed(1)))?;
    outcome.commit.map_or(Ok(()), |commit| commit.wait())?;
    Ok(outcome.info.unwrap())
}

fn random_format(rng: &mut Rng) -> String {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    format!(
        "CHARACTER SET binary FIELDS TERMINATED BY '{}' {} ESCAPED BY '{}' LINES STARTING BY '{}' TERMINATED BY '{}'",
        pick(&[",", r"\t", "||", ",,;", "-"]),
        pick(&["", r#"ENCLOSED BY '"'"#, r#"OPTIONALLY ENCLOSED BY '"'"#, "ENCLOSED BY ''''"]),
        pick(&[r"\\", "^"]),
        pick(&["", "", ">", "|>"]),
        pick(&[r"\n", r"\r\n", ";;", ""]),
    )
}

fn random_row(id: u32, rng: &mut Rng) -> String {
    const PIECES: &[&str] = &[
        ",", "\t", "|", ";", "-", "\"", "'", "\\", "^", ">", "\n", "\r", "\0", "N", "n", "NULL", "a", "é",
        "😀",
    ];
    let text: String = (0..rng.usize(..6)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
    let bytes: Vec<_> = (0..rng.usize(..5)).map(|_| rng.u8(..)).collect();
    let hex =
        |bytes: &[u8]| format!("x'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    let values = [
        hex(text.as_bytes()),
        hex(&bytes),
        format!("{:e}", (rng.f64() - 0.5) * 1e-9),
        format!("'20{:02}-03-04 05:06:07.{:06}'", rng.u8(..100), rng.u32(..1_000_000)),
        rng.u8(..).to_string(),
        hex(text.as_bytes()),
    ];
    format!("({id}, {})", values.map(|value| if rng.u8(..5) == 0 { "NULL".into() } else { value }).join(", "))
}

#[test]
fn what_is_written_is_read_back() {
    let (instance, files) = open_with_files();
    let mut client = Client::new(&instance);
    client.run("SET GLOBAL local_infile = ON");
    client
        .run("CREATE TABLE t (id INT KEY, s VARCHAR(30), b BLOB, f DOUBLE, d DATETIME(6), n BIT(8), e TEXT)");
    client.run("CREATE TABLE copy LIKE t");
    let rows_of = |table| format!("SELECT id, HEX(s), HEX(b), f, d, n + 0, HEX(e) FROM {table} ORDER BY id");
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (path, format) = (files.path().join(seed.to_string()), random_format(rng));
        let rows: Vec<_> = (0..8).map(|id| random_row(id, rng)).collect();
        client.run(&format!("REPLACE INTO t VALUES {}", rows.join(", ")));
        client.run(&format!("TABLE t INTO OUTFILE '{}' {format}", path.display()));
        let expected = client.rows(&rows_of("t"));

        client.run(&format!("LOAD DATA INFILE '{}' INTO TABLE copy {format}", path.display()));
        assert_eq!(client.rows(&rows_of("copy")), expected, "seed {seed}: {format}");
        client.run("DELETE FROM copy");
        let info = load_local(&mut client, &fs::read(path).unwrap(), &format!("INTO TABLE copy {format}"));
        assert_eq!(info, Ok(Info::Loaded { records: 8, deleted: 0, skipped: 0, warnings: 0 }), "seed {seed}");
        assert_eq!(client.rows(&rows_of("copy")), expected, "seed {seed}, in pieces: {format}");
        client.run("DELETE FROM copy");
    }
}

#[test]
fn the_counts_are_those_of_mysql() {
    let mut client = Client::new(&open());
    client.run("CREATE TABLE t (id INT KEY, v INT UNIQUE CHECK (v < 100))");
    assert_eq!(load_local(&mut client, b"", "INTO TABLE t").unwrap_err().code(), 3948);
    client.run("SET GLOBAL local_infile = ON");
    for (file, clauses, info) in [
        ("1\t1\n1\t2\n", "INTO TABLE t", "Records: 2  Deleted: 0  Skipped: 1  Warnings: 1"),
        ("1\t100\n2\t2\n", "INTO TABLE t", "Records: 1  Deleted: 0  Skipped: 0  Warnings: 1"),
        ("1\t1\n1\t2\n1\t2\n", "REPLACE INTO TABLE t", "Records: 3  Deleted: 2  Skipped: 0  Warnings: 0"),
    ] {
        client.run("DELETE FROM t");
        assert_eq!(load_local(&mut client, file.as_bytes(), clauses).unwrap().to_string(), info);
    }
}

#[test]
fn nothing_outside_the_folder_is_reached() {
    let ((instance, files), outside) = (open_with_files(), TempDir::new().unwrap());
    let mut client = Client::new(&instance);
    client.run("CREATE TABLE t (line TEXT)");
    fs::write(outside.path().join("old"), "private").unwrap();
    fs::create_dir(files.path().join("inner")).unwrap();
    symlink(outside.path(), files.path().join("inner/link")).unwrap();
    for name in ["old", "new"] {
        symlink(outside.path().join(name), files.path().join(name)).unwrap();
    }
    let (folder, neighbour) = (files.path().display(), outside.path().file_name().unwrap().display());
    let ways = [
        format!("{}/", outside.path().display()),
        format!("{folder}/../{neighbour}/"),
        format!("{folder}/inner/../../{neighbour}/"),
        format!("{folder}/inner/link/"),
        format!("{folder}/"),
        format!("{folder}-too/"),
        String::new(),
    ];
    for path in ways.iter().flat_map(|way| ["old", "new"].map(|name| format!("{way}{name}"))) {
        assert_eq!(client.error(&format!("LOAD DATA INFILE '{path}' INTO TABLE t")), 1290, "{path}");
        assert_eq!(client.error(&format!("SELECT 1 INTO OUTFILE '{path}'")), 1290, "{path}");
        assert_eq!(client.rows(&format!("SELECT LOAD_FILE('{path}')")), ["NULL"], "{path}");
    }
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);

    client.run(&format!("SELECT 'a' INTO DUMPFILE '{folder}/inner/./new'"));
    assert_eq!(client.rows(&format!("SELECT LOAD_FILE('{folder}/inner/new')")), ["a"]);
    let mut without_folder = Client::new(&open());
    assert_eq!(without_folder.error(&format!("SELECT 1 INTO OUTFILE '{folder}/other'")), 1290);
    assert_eq!(without_folder.rows("SELECT @@secure_file_priv"), ["NULL"]);
}

#[test]
fn a_row_cannot_take_memory_without_bound() {
    let (instance, files) = open_with_files();
    let (mut client, path) = (Client::new(&instance), files.path().join("long"));
    client.run("CREATE TABLE t (a LONGBLOB)");
    fs::write(&path, vec![b'a'; MEMORY_BYTES]).unwrap();
    let (load, load_file) = (
        format!("LOAD DATA INFILE '{}' INTO TABLE t", path.display()),
        format!("SELECT LOAD_FILE('{}')", path.display()),
    );
    assert_eq!((client.error(&load), client.error(&load_file)), (3170, 3170));
    client.run("SET GLOBAL max_allowed_packet = 65536");
    let mut client = Client::new(&instance);
    assert_eq!((client.error(&load), client.rows(&load_file)), (1118, vec!["NULL".to_owned()]));
}
