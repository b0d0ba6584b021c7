//! The report in a terminal.

use super::{Comparison, MEASURES, figure, stalls, times};
use crate::error::plain;
use crate::results::Step;

/// The measures that fit beside the throughput.
const SHOWN: [&str; 5] = ["CPU µs/op", "Reads/op", "KB written/op", "p99 ms", "Data MB"];

/// One line, for when the step has just ended.
pub fn describe_step(step: &Step) -> String {
    let [rate, p99] = [step.rate(), step.latency_micros[1] as f64 / 1e3].map(|it| figure(Some(it)));
    format!("{:<27}{:>4} clients {rate:>11} a second, p99 {p99} ms", step.name, step.clients)
}

pub fn table(comparison: &Comparison) -> String {
    let Comparison { contenders, base, rows } = comparison;
    let measures: Vec<_> = MEASURES.iter().filter(|it| SHOWN.contains(&it.heading)).collect();
    let headings =
        ["Step", "Server", "Clients", "Ops/s", "Spread", "Ratio"].into_iter().chain(SHOWN).chain(["Stalls"]);
    let mut lines: Vec<Vec<String>> = vec![headings.map(String::from).collect()];
    for row in rows {
        for (at, runs) in row.runs.iter().enumerate().filter_map(|(at, runs)| Some((at, runs.as_ref()?))) {
            let (step, label) = (runs.typical(), plain(&contenders[at].label));
            let mut line = vec![plain(&row.name), label, row.clients.to_string(), figure(Some(step.rate()))];
            line.extend([runs.spread(), times(comparison.ratio(row, at).filter(|_| contenders.len() > 1))]);
            line.extend(measures.iter().map(|measure| figure((measure.of)(step))));
            line.push(stalls(step).len().to_string());
            lines.push(line);
        }
    }
    // A column that says nothing is left out.
    let is_blank = |at: usize| lines[1..].iter().all(|line| ["", "-"].contains(&line[at].as_str()));
    let width = |at: usize| lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0);
    let columns: Vec<_> = (0..lines[0].len()).filter(|&at| !is_blank(at)).map(|at| (at, width(at))).collect();
    let mut text = format!("{}\n\n", contenders[*base].shape.describe());
    for line in &lines {
        let cell = |&(at, width): &(usize, usize)| {
            if at < 2 { format!("{:<width$}", line[at]) } else { format!("{:>width$}", line[at]) }
        };
        text += &(columns.iter().map(cell).collect::<Vec<_>>().join("  ") + "\n");
    }
    for at in (0..contenders.len()).filter(|at| at != base) {
        let [label, base] = [at, *base].map(|at| plain(&contenders[at].label));
        text += &format!(
            "\n{label} has {} times the throughput of {base}, by the geometric mean.",
            times(comparison.mean(at))
        );
    }
    text.trim_end().to_owned() + "\n"
}
