//! Markdown tables and the numbers in them.

pub const MB: f64 = (1 << 20) as f64;

/// Prints a first column of names and the rest aligned right, padded so that it also reads well as text.
pub fn print(heading: &[impl ToString], rows: &[Vec<String>]) {
    let heading: Vec<_> = heading.iter().map(ToString::to_string).collect();
    let width = |column: usize| {
        rows.iter().chain([&heading]).map(|row| row[column].chars().count()).fold(3, usize::max)
    };
    let widths: Vec<_> = (0..heading.len()).map(width).collect();
    let mut rule: Vec<_> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
    rule[0] = "-".repeat(widths[0]);
    for row in [&heading, &rule].into_iter().chain(rows) {
        print!("| {:<1$} |", row[0], widths[0]);
        row.iter().zip(&widths).skip(1).for_each(|(cell, width)| print!(" {cell:>width$} |"));
        println!();
    }
    println!();
}

/// Two or three significant digits, or a whole number in groups of three.
pub fn number(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        ..0.001 => "<0.001".into(),
        ..0.1 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => {
            let mut digits = format!("{value:.0}");
            (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
            digits
        }
    }
}

pub fn optional(value: Option<f64>) -> String {
    value.map_or("–".into(), number)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.into_iter().fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
