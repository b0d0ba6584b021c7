//! Compares result files: each step's throughput against a base, and the costs that explain it.

mod chart;
mod html;
mod text;

pub use html::page;
pub use text::{describe_step, table};

use crate::error::{Error, Result, plain};
use crate::results::{Cost, Results, Shape, Step, Workload};

/// A second with less than this share of the step's median second is a stall.
const STALL_SHARE: f64 = 0.5;

/// Results with one label are repeats of one *contender*.
pub struct Comparison {
    contenders: Vec<Results>,
    base: usize,
    rows: Vec<Row>,
}

/// One step at one count of clients.
struct Row {
    name: String,
    clients: usize,
    /// For each contender that has it.
    runs: Vec<Option<Runs>>,
}

/// The repeats of a step, slowest first.
struct Runs(Vec<Step>);

/// A figure that explains throughput.
struct Measure {
    heading: &'static str,
    of: fn(&Step) -> Option<f64>,
}

fn each(step: &Step, total: impl Fn(&Cost) -> Option<f64>) -> Option<f64> {
    step.cost
        .as_ref()
        .and_then(total)
        .filter(|_| step.operations > 0)
        .map(|total| total / step.operations as f64)
}

fn scaled(count: Option<u64>, unit: f64) -> Option<f64> {
    count.map(|count| count as f64 / unit)
}

const MEASURES: [Measure; 12] = [
    Measure { heading: "CPU µs/op", of: |step| each(step, |cost| Some(cost.cpu_seconds * 1e6)) },
    Measure { heading: "Reads/op", of: |step| each(step, |cost| scaled(cost.storage_reads, 1.0)) },
    Measure { heading: "KB read/op", of: |step| each(step, |cost| scaled(cost.read_bytes, 1024.0)) },
    Measure { heading: "KB written/op", of: |step| each(step, |cost| scaled(cost.written_bytes, 1024.0)) },
    Measure { heading: "Switches/op", of: |step| each(step, |cost| Some(cost.context_switches as f64)) },
    Measure { heading: "p50 ms", of: |step| scaled(Some(step.latency_micros[0]), 1e3) },
    Measure { heading: "p99 ms", of: |step| scaled(Some(step.latency_micros[1]), 1e3) },
    Measure { heading: "Worst ms", of: |step| scaled(Some(step.latency_micros[2]), 1e3) },
    Measure { heading: "Conflicts", of: |step| Some(step.conflicts as f64) },
    Measure { heading: "Data MB", of: |step| scaled(step.cost?.data_bytes, 1e6) },
    Measure { heading: "Log MB", of: |step| scaled(step.cost?.log_bytes, 1e6) },
    Measure { heading: "Resident MB", of: |step| scaled(step.cost?.resident_bytes, 1e6) },
];

/// Three digits that count, or all before the point.
fn figure(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value < 0.0005 => "0".into(),
        Some(value @ ..1.0) => format!("{value:.3}"),
        Some(value @ ..10.0) => format!("{value:.2}"),
        Some(value @ ..100.0) => format!("{value:.1}"),
        Some(value) => {
            let digits = format!("{value:.0}");
            let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
            groups.collect::<Vec<_>>().join(",")
        }
    }
}

fn times(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.2}"))
}

/// The seconds that were stalls.
fn stalls(step: &Step) -> Vec<usize> {
    let mut sorted = step.each_second.clone();
    sorted.sort_unstable();
    let limit = sorted.get(sorted.len() / 2).map_or(0.0, |&median| median as f64 * STALL_SHARE);
    // The median second is itself empty if the server stood still for most of the step.
    let is_brief = step.latency_micros[0] < 1_000_000;
    let is_stall = |count: u64| (count as f64) < limit || (count == 0 && is_brief);
    (0..sorted.len()).filter(|&second| is_stall(step.each_second[second])).collect()
}

impl Runs {
    /// The median run. Of an even number, the slower.
    fn typical(&self) -> &Step {
        &self.0[(self.0.len() - 1) / 2]
    }

    /// Half the distance from the slowest to the fastest, such as `±4%`. Nothing for one run.
    fn spread(&self) -> String {
        match &self.0[..] {
            [slowest, .., fastest] if self.typical().operations > 0 => {
                format!("±{:.0}%", 50.0 * (fastest.rate() - slowest.rate()) / self.typical().rate())
            }
            _ => String::new(),
        }
    }
}

impl Shape {
    fn describe(&self) -> String {
        let Self { workload, rows, added_rows, tables, is_prepared } = self;
        let size = match workload {
            Workload::Micro => format!("Microbenchmarks on {tables} × {} rows", figure(Some(*rows as f64))),
            Workload::Insert => {
                let added = added_rows.map(|added| format!(", adding {}", figure(Some(added as f64))));
                format!(
                    "The Insert Benchmark from {tables} × {} rows{}",
                    figure(Some(*rows as f64)),
                    added.unwrap_or_default()
                )
            }
            Workload::Graph => format!("A social graph of {} nodes", figure(Some(*rows as f64))),
        };
        format!("{size}, with statements {}", if *is_prepared { "prepared" } else { "as text" })
    }
}

impl Comparison {
    /// The base is the first contender, unless it is named.
    pub fn new(results: Vec<Results>, base: Option<&str>) -> Result<Self> {
        let mut contenders: Vec<Results> = Vec::new();
        for mut result in results {
            if let Some(first) = contenders.first().filter(|first| first.shape != result.shape) {
                let [a, b] = [first, &result].map(|it| format!("{} ({})", it.label, it.shape.describe()));
                return Err(Error::Refused(format!("{a} and {b} cannot be compared")));
            }
            match contenders.iter_mut().find(|other| other.label == result.label) {
                Some(earlier) => earlier.steps.append(&mut result.steps),
                None => contenders.push(result),
            }
        }
        let exact = contenders.iter().position(|it| base.is_none_or(|base| it.label == base));
        let base = exact.or_else(|| {
            contenders.iter().position(|it| base.is_some_and(|base| it.label.eq_ignore_ascii_case(base)))
        });
        let labels = || contenders.iter().map(|it| it.label.as_str()).collect::<Vec<_>>().join(", ");
        let base = base.ok_or_else(|| Error::Refused(format!("the base must be one of: {}", labels())))?;
        let mut rows: Vec<Row> = Vec::new();
        for step in contenders.iter().flat_map(|it| &it.steps) {
            let is_it = |name: &str, clients| name == step.name && clients == step.clients;
            if rows.iter().all(|row| !is_it(&row.name, row.clients)) {
                let runs_of = |contender: &Results| {
                    let mut runs: Vec<_> =
                        contender.steps.iter().filter(|it| is_it(&it.name, it.clients)).cloned().collect();
                    runs.sort_by(|a, b| a.rate().total_cmp(&b.rate()));
                    (!runs.is_empty()).then_some(Runs(runs))
                };
                rows.push(Row {
                    name: step.name.clone(),
                    clients: step.clients,
                    runs: contenders.iter().map(runs_of).collect(),
                });
            }
        }
        Ok(Self { contenders, base, rows })
    }

    fn ratio(&self, row: &Row, contender: usize) -> Option<f64> {
        let rate = |at: usize| row.runs[at].as_ref().map(|runs| runs.typical().rate());
        Some(rate(contender)? / rate(self.base).filter(|&base| base > 0.0)?)
    }

    /// The geometric mean of its ratios.
    fn mean(&self, contender: usize) -> Option<f64> {
        let is_free = |row: &&Row| !row.runs.iter().flatten().any(|runs| runs.typical().is_paced);
        let logs: Vec<f64> = self
            .rows
            .iter()
            .filter(is_free)
            .filter_map(|row| self.ratio(row, contender))
            .map(f64::ln)
            .collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }

    /// The steps in which a contender has less than `share` of the base's throughput, each as a line.
    pub fn regressions(&self, share: f64) -> Result<Vec<String>> {
        let others: Vec<_> = (0..self.contenders.len()).filter(|&at| at != self.base).collect();
        if others.is_empty() || others.iter().any(|&at| self.mean(at).is_none()) {
            return Err(Error::Refused(
                "to find regressions, give results of the same steps under different labels".into(),
            ));
        }
        let cells = self.rows.iter().flat_map(|row| others.iter().map(move |&at| (row, at)));
        let lines = cells.filter_map(|(row, at)| {
            let (ratio, label) =
                (self.ratio(row, at).filter(|&ratio| ratio < share)?, &self.contenders[at].label);
            Some(plain(&format!(
                "{label} has {ratio:.2} of the base in {} with {} clients",
                row.name, row.clients
            )))
        });
        Ok(lines.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_seconds_are_stalls_unless_operations_take_that_long() {
        let step =
            |micros| Step { each_second: vec![900, 0, 0], latency_micros: [micros; 3], ..Step::default() };
        assert_eq!(stalls(&step(50)), [1, 2]);
        assert!(stalls(&step(3_000_000)).is_empty());
    }
}
