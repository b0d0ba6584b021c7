//! `varve check`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::harness::{Queries, Server};

/// The exit status, and all that it printed.
pub fn check(data: &Path) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_varve")).args(["check", "--data"]).arg(data).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let contents = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap())]),
    };
    paths.flat_map(contents).collect()
}

#[test]
fn damage_is_named_by_file_table_and_index() {
    let mut server = Server::start();
    server.client().run(
        "CREATE TABLE sound (id INT PRIMARY KEY, k INT, KEY (k)); INSERT INTO sound VALUES (1, 1);
         CREATE TABLE hurt (id INT PRIMARY KEY, s TEXT) COMPRESSION = 'none';
         INSERT INTO hurt VALUES (1, REPEAT('needle', 50)); OPTIMIZE TABLE hurt",
    );
    let (status, report) = check(&server.data());
    assert!(status == 2 && report.contains("is locked"), "{report}");
    server.stop(Signal::TERM);
    assert_eq!(check(&server.data()), (0, "OK: tables 2, indexes 3, problems 0\n".to_owned()));

    let holding = |(path, bytes): (PathBuf, Vec<u8>)| {
        bytes.windows(12).position(|window| window == b"needleneedle").map(|at| (path, bytes, at))
    };
    let (path, mut bytes, at) = files(&server.data().join("tables")).into_iter().find_map(holding).unwrap();
    bytes[at] ^= 1;
    fs::write(&path, bytes).unwrap();
    let (status, report) = check(&server.data());
    let file = path.file_name().unwrap().to_str().unwrap();
    let names_all = |line: &str| line.starts_with("test.hurt: Index 'PRIMARY'") && line.contains(file);
    assert!(status == 1 && report.lines().any(names_all) && !report.contains("sound"), "{report}");
}

#[test]
fn what_is_not_a_data_folder_is_left_as_it_is() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("empty")).unwrap();
    fs::create_dir_all(path("other/log")).unwrap();
    fs::write(path("other/log/thesis.txt"), "only copy").unwrap();
    let before = files(folder.path());
    for name in ["missing", "empty", "other", "other/log", "other/log/thesis.txt"] {
        let (status, report) = check(&path(name));
        assert!(status == 2 && report.contains("not a Varve data folder"), "{name}: {report}");
    }
    assert!(files(folder.path()) == before && !path("missing").exists());
}

#[test]
fn every_read_mode_reads_the_same_rows() {
    for mode in ["buffered", "direct", "mmap"] {
        let mut server = Server::with_flags(&format!("--read-mode {mode}"));
        server
            .client()
            .run("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (7); OPTIMIZE TABLE t");
        server.stop(Signal::TERM);
        server.start_again();
        assert_eq!(server.client().run("SELECT id FROM t"), "7", "{mode}");
    }
}
