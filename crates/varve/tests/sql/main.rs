//! SQL scripts with their expected output inline. `docs/testing.md` describes the format.
//!
//! Those in `mysql/` were recorded from MySQL. Those in `varve/` hold what is Varve's own.

#[path = "../all/harness.rs"]
pub mod harness;
mod output;
mod run;
mod script;

use std::fmt::Write;
use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use harness::Server;
use run::Target;
use script::{Script, Step};

/// A port of MySQL on this host rewrites the scripts in `mysql/`, and `varve` those in `varve/`.
const RECORD_FROM: &str = "RECORD_FROM";
const MAX_DIFF_LINES: usize = 12;

macro_rules! scripts {
    ($($folder:ident: $($name:ident)*;)*) => {$(
        mod $folder {
            $(#[test]
            fn $name() {
                super::run_script(stringify!($folder), stringify!($name));
            })*

            #[test]
            fn every_script_is_listed() {
                super::check_listed(stringify!($folder), &[$(stringify!($name)),*]);
            }
        }
    )*};
}

scripts! {
    mysql: accounts alter_table auto_increment changes charsets collations columns conditions create_select create_table
        databases deadlocks definers files flush foreign_keys found function_settings grant_tables grouping histograms indexes information_schema isolation joins json json_schema locks number_styles
        members_and_bits metadata_locks ordering performance_schema planning ranges resource_groups row_rules select session_tables
        set_operations show special_indexes strict_mode subqueries temporal_columns
        temporal_functions temporal_queries transactions upserts variable_hints variables table_order view_definitions views windows
        dynamic_sql handlers procedures stored_functions time_limit triggers writing_functions;
    varve: differences explain files programs refusals resource_groups restoring time_zones;
}

fn folder_path(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sql").join(folder)
}

fn check_listed(folder: &str, listed: &[&str]) {
    for entry in fs::read_dir(folder_path(folder)).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(listed.contains(&name), "add {name} to the scripts in {}", file!());
    }
}

fn run_script(folder: &str, name: &str) {
    let path = folder_path(folder).join(name).with_extension("sql");
    let text = fs::read_to_string(&path).unwrap();
    let script = Script::parse(&text).unwrap_or_else(|fault| panic!("{}:{fault}", path.display()));
    let database = format!("script_{name}");

    let source = std::env::var(RECORD_FROM).ok();
    let records_varve = source.as_deref() == Some("varve");
    let mysql_port = source.filter(|_| !records_varve).map(|port| {
        port.parse::<u16>().unwrap_or_else(|_| panic!("{RECORD_FROM} must be a port or `varve`"))
    });
    let outputs = match mysql_port.filter(|_| folder == "mysql") {
        Some(port) => run::script(&script, &database, Target::MySql((Ipv4Addr::LOCALHOST, port).into())),
        None => {
            let files = tempfile::TempDir::new().unwrap();
            let folder = files.path().display();
            let server =
                Server::with_flags(&format!("--memory 256M --durability write --secure-file-priv {folder}"));
            run::script(&script, &database, Target::Varve(server.address))
        }
    };
    let records = if folder == "mysql" { mysql_port.is_some() } else { records_varve };
    if records {
        if let Some((step, _)) =
            outputs.iter().find(|(_, output)| output.iter().any(|it| it == run::STILL_WAITING))
        {
            panic!("{}:{}: {}", path.display(), step.first_line + 1, run::STILL_WAITING);
        }
        return fs::write(&path, script.rewritten(&outputs)).unwrap();
    }
    let failures = outputs.iter().filter(|(step, actual)| step.expected != *actual);
    let report: String = failures.map(|(step, actual)| diff(&path, step, actual)).collect();
    assert!(report.is_empty(), "output differs (- expected, + actual)\n{report}");
}

/// The lines that differ, without those that both sides begin and end with.
fn diff(path: &Path, step: &Step, actual: &[String]) -> String {
    let expected = &step.expected[..];
    let head = expected.iter().zip(actual).take_while(|(a, b)| a == b).count();
    let (expected, actual) = (&expected[head..], &actual[head..]);
    let tail = expected.iter().rev().zip(actual.iter().rev()).take_while(|(a, b)| a == b).count();
    let mut report = format!("\n{}:{}: {:.200}\n", path.display(), step.first_line + 1, step.sql);
    for (sign, lines) in [('-', expected), ('+', actual)] {
        let lines = &lines[..lines.len() - tail];
        lines.iter().take(MAX_DIFF_LINES).for_each(|line| writeln!(report, "  {sign} {line:.300}").unwrap());
        if lines.len() > MAX_DIFF_LINES {
            writeln!(report, "  {sign} and {} more lines", lines.len() - MAX_DIFF_LINES).unwrap();
        }
    }
    report
}
