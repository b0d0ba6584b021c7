//! `varve check`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use varve_sql::CheckReport;

const DAMAGED: u8 = 1;
const NOT_CHECKED: u8 = 2;

#[derive(Args)]
pub struct Arguments {
    /// The data folder, which no server may be using
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    let finished = varve_backup::refuse_unfinished(&arguments.data).map_err(|error| error.to_string());
    let checked = finished
        .and_then(|()| varve_sql::check_folder(&arguments.data).map_err(|error| error.message().to_owned()));
    let printed = checked.and_then(|report| {
        print(&report).map_err(|error| format!("cannot print the report: {error}")).map(|()| report)
    });
    match printed {
        Ok(report) if report.problems.is_empty() => ExitCode::SUCCESS,
        Ok(_) => DAMAGED.into(),
        Err(error) => {
            eprintln!("varve: {error}");
            NOT_CHECKED.into()
        }
    }
}

fn print(CheckReport { tables, indexes, problems }: &CheckReport) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    problems.iter().try_for_each(|problem| writeln!(out, "{problem}"))?;
    let verdict = if problems.is_empty() { "OK" } else { "DAMAGED" };
    writeln!(out, "{verdict}: tables {tables}, indexes {indexes}, problems {}", problems.len())
}
