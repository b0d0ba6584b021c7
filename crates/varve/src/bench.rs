//! `varve bench`.

use std::error::Error;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum, value_parser};
use varve_bench::report::{self, Comparison};
use varve_bench::{Plan, Protocol, Results, Shape, Step};

use crate::connect::Login;
use crate::process::raise_file_limit;
use crate::progress;
use crate::scratch::ScratchServer;

const LONGEST_STEP_SECONDS: f64 = 1e6;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(mut_arg("ssl_mode", |mode| mode.default_value("disabled")))]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// What to run
    #[arg(long, value_enum, default_value_t = Workload::Micro)]
    workload: Workload,
    /// The rows in each table, or the nodes of the graph
    #[arg(long, value_name = "N", default_value_t = 500_000, value_parser = value_parser!(u64).range(1000..=1_000_000_000))]
    rows: u64,
    /// The rows that the Insert Benchmark's l.i1 adds to each table [default: as many as --rows]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1000..=1_000_000_000))]
    added_rows: Option<u64>,
    /// How many tables
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..=1000))]
    tables: u64,
    /// How many clients; with several counts, each timed step runs with each
    #[arg(long, value_name = "N,…", default_value = "8", value_delimiter = ',', value_parser = value_parser!(u16).range(1..))]
    clients: Vec<u16>,
    /// How long each timed step lasts
    #[arg(long, value_name = "N", default_value = "1", value_parser = parse_seconds)]
    seconds: Duration,
    /// Only these timed steps [default: all]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    steps: Vec<String>,
    /// Use prepared statements
    #[arg(long)]
    prepared: bool,
    /// Run it all so many times, each in a new database
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Save the results in this new file, for `varve bench report`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// What reports call this server [default: its kind]
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// The server's name or address [default: 127.0.0.1 with --port, and otherwise a scratch Varve]
    #[arg(long, help_heading = "Server")]
    host: Option<String>,
    /// Its TCP port [default: 3306, or 5432 with --postgres]
    #[arg(long, value_name = "N", help_heading = "Server")]
    port: Option<u16>,
    /// It is PostgreSQL
    #[arg(long, help_heading = "Server")]
    postgres: bool,
    /// Its process on this host, whose use is measured [default: what listens on a loopback port]
    #[arg(long, value_name = "N", help_heading = "Server")]
    pid: Option<u32>,
    #[command(flatten, next_help_heading = "Server")]
    login: Login,
    /// Flags for the scratch server, whose folder is in TMPDIR [default: --durability write]
    #[arg(last = true, value_name = "SERVE_FLAGS", conflicts_with_all = ["host", "port", "postgres", "pid"])]
    serve: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// Reads and writes on sysbench's table
    Micro,
    /// The Insert Benchmark
    Insert,
    /// A social graph, after LinkBench
    Graph,
}

#[derive(Subcommand)]
enum Command {
    /// Compare saved results; those with one label are repeats
    Report {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// The label that throughput is relative to [default: the first file's]
        #[arg(long, value_name = "LABEL")]
        base: Option<String>,
        /// Also write the report as a page, to this file
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Fail if any step has less than this share of the base's throughput, such as 0.9
        #[arg(long, value_name = "SHARE", value_parser = parse_share)]
        fail_below: Option<f64>,
    },
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.01..=LONGEST_STEP_SECONDS).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("expected a number from 0.01 to {LONGEST_STEP_SECONDS}"))
}

fn parse_share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|&share: &f64| share > 0.0 && share.is_finite())
        .ok_or_else(|| "expected a number such as 0.9".into())
}

fn unwritable(path: &Path, error: std::io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    if let Some(Command::Report { files, base, html, fail_below }) = &arguments.command {
        return compare(files, base.as_deref(), html.as_deref(), *fail_below);
    }
    raise_file_limit();
    // An hour's work must not end in a path that cannot be written, or replace an earlier hour's.
    let out = arguments
        .out
        .as_deref()
        .map(|path| File::create_new(path).map(|file| (path, file)).map_err(|it| unwritable(path, it)));
    let (out, outcome) = (out.transpose()?, measure(&arguments));
    let saved = out.map_or(Ok(()), |(path, mut file)| {
        match &outcome {
            Ok(results) => file.write_all(results.to_json().as_bytes()).and_then(|()| file.sync_all()),
            Err(_) => std::fs::remove_file(path),
        }
        .map_err(|error| unwritable(path, error))
    });
    write!(std::io::stdout(), "{}", report::table(&Comparison::new(vec![outcome?], None)?))?;
    Ok(saved?)
}

fn measure(arguments: &Arguments) -> Result<Results, Box<dyn Error>> {
    let Arguments { host, port, postgres, serve, .. } = arguments;
    let is_scratch = host.is_none() && port.is_none() && !postgres;
    if is_scratch && arguments.pid.is_some() {
        return Err("--pid needs --host, --port or --postgres".into());
    }
    if arguments.added_rows.is_some() && !matches!(arguments.workload, Workload::Insert) {
        return Err("--added-rows needs --workload insert".into());
    }
    let (protocol, usual_port) = if *postgres { (Protocol::Postgres, 5432) } else { (Protocol::Mysql, 3306) };
    let workload = match arguments.workload {
        Workload::Micro => varve_bench::Workload::Micro,
        Workload::Insert => varve_bench::Workload::Insert,
        Workload::Graph => varve_bench::Workload::Graph,
    };
    let mut plan = Plan {
        endpoint: arguments
            .login
            .at(host.clone().unwrap_or("127.0.0.1".into()), port.unwrap_or(usual_port))?,
        protocol,
        label: arguments.label.clone(),
        shape: Shape {
            workload,
            rows: arguments.rows,
            added_rows: arguments.added_rows.filter(|added| *added != arguments.rows),
            tables: arguments.tables,
            is_prepared: arguments.prepared,
        },
        clients: arguments.clients.iter().map(|&count| count.into()).collect(),
        step_time: arguments.seconds,
        steps: arguments.steps.clone(),
        repeats: arguments.repeat,
        pid: arguments.pid,
    };
    let mut flags = serve.clone();
    if !flags.iter().any(|flag| flag.starts_with("--durability")) {
        flags.extend(["--durability", "write"].map(String::from));
    }
    // On a terminal, the line takes the place of the progress bar.
    let wipe = if std::io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    let tell = |step: &Step| eprintln!("{wipe}{}", report::describe_step(step));
    progress::watch(|meter| {
        let scratch = is_scratch.then(|| ScratchServer::start(&flags)).transpose()?;
        if let Some(server) = &scratch {
            (plan.endpoint.port, plan.pid) = (server.port, Some(server.pid()));
            (plan.endpoint.user, plan.endpoint.password) = ("root".into(), String::new());
        }
        Ok(varve_bench::run(&plan, meter, &tell)?)
    })?
}

fn compare(
    files: &[PathBuf],
    base: Option<&str>,
    html: Option<&Path>,
    fail_below: Option<f64>,
) -> Result<(), Box<dyn Error>> {
    let comparison =
        Comparison::new(files.iter().map(|path| Results::load(path)).collect::<Result<_, _>>()?, base)?;
    if let Some(path) = html {
        // Reading from a pipe, such as /dev/stdout, would wait for ever.
        if path.is_file() && Results::load(path).is_ok() {
            return Err(format!("{} holds results, and is not replaced by a page", path.display()).into());
        }
        std::fs::write(path, report::page(&comparison)).map_err(|error| unwritable(path, error))?;
    }
    write!(std::io::stdout(), "{}", report::table(&comparison))?;
    match fail_below.map(|share| comparison.regressions(share)).transpose()? {
        Some(lines) if !lines.is_empty() => {
            Err(format!("throughput has fallen:\n  {}", lines.join("\n  ")).into())
        }
        _ => Ok(()),
    }
}
