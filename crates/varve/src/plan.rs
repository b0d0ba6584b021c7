//! `varve plan`: what each way of storing some data would cost.

use std::error::Error;
use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use varve_lsm::predict::{self, Pattern, Prediction, Workload};
use varve_lsm::{KeyspaceOptions, Options, Strategy};

use crate::serve::parse_memory;
use crate::size::parse_bytes;

const SECONDS_PER_DAY: f64 = 86_400.0;
const DAYS_PER_YEAR: f64 = 365.25;
/// Makers state an SSD's drive writes a day for a warranty of this length.
const WARRANTY_YEARS: f64 = 5.0;

const HEADINGS: [[&str; 2]; 10] = [
    ["", ""],
    ["read amp", "get/seek"],
    ["write", "amp"],
    ["space amp", "mean/peak"],
    ["cache", "amp"],
    ["comparisons", "get/seek"],
    ["", "runs"],
    ["memory", "needed"],
    ["disk", "needed"],
    ["SSD", "life"],
];

const NOTES: &str = "\
Read amp is in blocks. Sizes are before compression. The SSD's life counts the log too.
The four strategies are simulated with every value in the tree. Index + log is leveled with
every value in value files, whose cleaning is by formula. The B-tree is all by formula.";

#[derive(clap::Args)]
pub struct Arguments {
    /// The live data, before compression, such as 10T
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    data_size: u64,
    /// A row with its key
    #[arg(long, value_name = "SIZE", default_value = "200", value_parser = parse_size)]
    row_size: u64,
    /// The key alone
    #[arg(long, value_name = "SIZE", default_value = "16", value_parser = parse_size)]
    key_size: u64,
    /// Rows written in a second
    #[arg(long, value_name = "ROWS", default_value_t = 10_000.0, value_parser = parse_positive)]
    write_rate: f64,
    /// How rows are written
    #[arg(long, default_value = "overwrite", value_parser = pattern_parser())]
    workload: Pattern,
    /// The engine's memory budget, which sets the size of a flush
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = parse_memory)]
    memory: usize,
    /// The most space to take, in percent of the live data
    #[arg(long, value_name = "PERCENT", default_value_t = KeyspaceOptions::default().space_goal_percent,
        value_parser = clap::value_parser!(u32).range(102..=1000))]
    space_goal: u32,
    /// The SSD's capacity [default: twice the data]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    ssd_size: Option<u64>,
    /// The SSD's endurance, in drive writes a day for five years
    #[arg(long, value_name = "DWPD", default_value_t = 1.0, value_parser = parse_positive)]
    ssd_endurance: f64,
    /// Data of more flushes than this is simulated at a coarser scale. More is slower and more exact
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(500..=1_000_000))]
    flushes: u64,
}

fn parse_size(text: &str) -> Result<u64, String> {
    match parse_bytes(text)? {
        0 => Err("the size must be above zero".into()),
        bytes => Ok(bytes as u64),
    }
}

fn parse_positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or("expected a number above zero")
}

fn pattern_parser() -> impl TypedValueParser<Value = Pattern> {
    PossibleValuesParser::new(Pattern::ALL.map(Pattern::name))
        .try_map(|name| Pattern::ALL.into_iter().find(|it| it.name() == name).ok_or("no such workload"))
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let report = arguments.report()?;
    Ok(writeln!(std::io::stdout(), "{report}")?)
}

impl Arguments {
    fn ssd_bytes(&self) -> f64 {
        self.ssd_size.map_or(2.0 * self.data_size as f64, |bytes| bytes as f64)
    }

    fn predictions(&self) -> varve_lsm::Result<Vec<(&'static str, Prediction)>> {
        let Self {
            workload: pattern, data_size: data_bytes, row_size: row_bytes, key_size: key_bytes, ..
        } = *self;
        let workload = &Workload { pattern, data_bytes, row_bytes, key_bytes };
        let btree = predict::btree(workload, self.memory as u64)?;
        let options = &Options { memory_bytes: self.memory, ..Options::default() };
        let in_tree = Strategy::ALL.map(|strategy| (strategy.name(), strategy, usize::MAX));
        std::thread::scope(|scope| {
            let start = |(name, strategy, large_value_bytes)| {
                let keyspace = KeyspaceOptions {
                    strategy,
                    large_value_bytes,
                    space_goal_percent: self.space_goal,
                    ..KeyspaceOptions::default()
                };
                scope.spawn(move || Ok((name, predict::lsm(workload, options, &keyspace, self.flushes)?)))
            };
            let threads: Vec<_> =
                in_tree.into_iter().chain([("index + log", Strategy::Leveled, 1)]).map(start).collect();
            let done =
                threads.into_iter().map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            done.chain([Ok(("B-tree", btree))]).collect()
        })
    }

    fn cells(&self, name: &str, costs: &Prediction) -> [String; HEADINGS.len()] {
        let Prediction { amplification, peak_space, runs, get, seek, memory_bytes, .. } = *costs;
        let disk_bytes = self.data_size as f64 * peak_space;
        let bytes_per_day =
            self.write_rate * self.row_size as f64 * SECONDS_PER_DAY * (amplification.write + 1.0);
        let days = self.ssd_bytes() * self.ssd_endurance * WARRANTY_YEARS * DAYS_PER_YEAR / bytes_per_day;
        [
            name.into(),
            format!("{:.2}/{:.1}", get.blocks, seek.blocks),
            format!("{:.1}", amplification.write),
            format!("{:.2}/{peak_space:.2}", amplification.space),
            format!("{:.2}%", 100.0 * amplification.cache),
            format!("{:.0}/{:.0}", get.comparisons, seek.comparisons),
            format!("{runs:.1}"),
            show_bytes(memory_bytes),
            show_bytes(disk_bytes),
            if disk_bytes > self.ssd_bytes() { "too small".into() } else { show_days(days) },
        ]
    }

    fn report(&self) -> varve_lsm::Result<String> {
        let mut lines = [0, 1].map(|line| HEADINGS.map(|heading| heading[line].to_string())).to_vec();
        lines.extend(self.predictions()?.iter().map(|(name, costs)| self.cells(name, costs)));
        let width = |column: usize| lines.iter().map(|cells| cells[column].len()).max().unwrap_or(0);
        let line = |cells: &[String; HEADINGS.len()]| {
            let figures = (1..cells.len()).map(|at| format!("  {:>1$}", cells[at], width(at)));
            format!("{:<2$}{}\n", cells[0], figures.collect::<String>(), width(0))
        };
        Ok(format!(
            "{} in rows of {}, {} at {} rows a second\n\
             {} of memory, a space goal of {}%, an SSD of {} at {} DWPD\n\n{}\n{NOTES}",
            show_bytes(self.data_size as f64),
            show_bytes(self.row_size as f64),
            self.workload.name(),
            self.write_rate,
            show_bytes(self.memory as f64),
            self.space_goal,
            show_bytes(self.ssd_bytes()),
            self.ssd_endurance,
            lines.iter().map(line).collect::<String>(),
        ))
    }
}

fn show_bytes(bytes: f64) -> String {
    const UNITS: [&str; 6] = ["B", "KB", "MB", "GB", "TB", "PB"];
    let unit = (bytes.max(1.0).log2() as usize / 10).min(UNITS.len() - 1);
    let number = format!("{:.1}", bytes / 1024f64.powi(unit as i32));
    format!("{} {}", number.trim_end_matches(".0"), UNITS[unit])
}

fn show_days(days: f64) -> String {
    match days / DAYS_PER_YEAR {
        100.0.. => "100+ years".into(),
        years @ 1.0.. => format!("{years:.1} years"),
        _ => format!("{days:.1} days"),
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    fn plan(flags: &str) -> Result<String, Box<dyn Error>> {
        let command = Arguments::augment_args(Command::new("plan").no_binary_name(true));
        Ok(Arguments::from_arg_matches(&command.try_get_matches_from(flags.split(' '))?)?.report()?)
    }

    #[test]
    fn the_ssd_wears_by_the_writes_and_the_log() {
        // 2 GB for 1,826 days, against 1 MB a second written to the log and to a flush.
        let report =
            plan("--data-size 1G --row-size 1K --write-rate 1024 --workload insert-in-order").unwrap();
        let leveled = report.lines().find(|line| line.starts_with("leveled")).unwrap();
        assert!(leveled.ends_with("21.6 days"), "{report}");
        assert!(plan("--data-size 1G --ssd-size 1G").unwrap().contains("too small"));
    }

    #[test]
    fn extreme_sizes_give_numbers() {
        for flags in
            ["--data-size 1 --row-size 1 --key-size 1", "--data-size 10G --row-size 1G --space-goal 102"]
        {
            for pattern in Pattern::ALL {
                let report = plan(&format!("{flags} --workload {}", pattern.name())).unwrap();
                assert!(!report.contains("NaN") && !report.contains("inf"), "{report}");
            }
        }
    }

    #[test]
    fn bad_flags_are_named() {
        for (flags, message) in [
            ("--row-size 100", "--data-size"),
            ("--data-size 0", "above zero"),
            ("--data-size 1.5G", "whole number"),
            ("--data-size 2000T", "1024 TB"),
            ("--data-size 100", "at least one row"),
            ("--data-size 1G --row-size 8", "smaller than its key"),
            ("--data-size 1G --write-rate NaN", "above zero"),
            ("--data-size 1G --workload delete", "insert-at-random"),
            ("--data-size 1G --space-goal 100", "102..=1000"),
            ("--data-size 1G --memory 1K", "at least"),
        ] {
            let error = plan(flags).unwrap_err().to_string();
            assert!(error.contains(message), "{flags}: {error}");
        }
    }
}
