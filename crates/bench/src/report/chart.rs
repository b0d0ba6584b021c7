//! One step's throughput over time, as SVG whose colours come from the page's style.

use std::fmt::Write;

use super::html::Escaped;
use super::{Comparison, Row, figure, stalls};

const WIDTH: f64 = 380.0;
const HEIGHT: f64 = 170.0;
// The margins that hold the axes' labels.
const LEFT: f64 = 62.0;
const BOTTOM: f64 = 22.0;
const EDGE: f64 = 10.0;

/// The next of 1, 2, 4, 6 and 8 times a power of ten, so that its half is round too.
fn round_up(value: f64) -> f64 {
    let unit = 10_f64.powf(value.max(1.0).log10().floor());
    [1.0, 2.0, 4.0, 6.0, 8.0]
        .map(|times| times * unit)
        .into_iter()
        .find(|&top| top >= value)
        .unwrap_or(10.0 * unit)
}

/// Nothing if no contender's step lasted two whole seconds, or if nothing ended in them, as when an index is built.
pub(super) fn chart(comparison: &Comparison, row: &Row) -> Result<String, std::fmt::Error> {
    let steps = row.runs.iter().enumerate().filter_map(|(at, runs)| Some((at, runs.as_ref()?.typical())));
    let seconds = steps.clone().map(|(_, step)| step.each_second.len()).max().unwrap_or(0);
    let top =
        round_up(steps.clone().flat_map(|(_, step)| &step.each_second).copied().max().unwrap_or(0) as f64);
    let mut out = String::new();
    if seconds < 2 || steps.clone().flat_map(|(_, step)| &step.each_second).all(|&count| count == 0) {
        return Ok(out);
    }
    let x = |second: usize| LEFT + (WIDTH - LEFT - EDGE) * second as f64 / (seconds - 1) as f64;
    let y = |count: f64| EDGE + (HEIGHT - EDGE - BOTTOM) * (1.0 - count / top);
    let title = format!("{}, {} clients", Escaped(&row.name), row.clients);
    write!(
        out,
        r#"<figure><figcaption>{title}</figcaption><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">"#
    )?;
    for count in [0.0, top / 2.0, top] {
        let (y, right, label) = (y(count), WIDTH - EDGE, figure(Some(count)));
        write!(
            out,
            r#"<path class="grid" d="M{LEFT} {y:.1}H{right}"/><text x="{}" y="{y:.1}" dy="4" text-anchor="end">{label}</text>"#,
            LEFT - 6.0
        )?;
    }
    for (second, anchor) in [(0, "start"), (seconds - 1, "end")] {
        write!(
            out,
            r#"<text x="{:.1}" y="{}" text-anchor="{anchor}">second {}</text>"#,
            x(second),
            HEIGHT - 5.0,
            second + 1
        )?;
    }
    for (at, step) in steps {
        let (label, class) = (Escaped(&comparison.contenders[at].label), super::html::colour(at));
        let point = |second: usize| (x(second), y(step.each_second[second] as f64));
        let points: Vec<_> =
            (0..step.each_second.len()).map(point).map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        write!(
            out,
            r#"<polyline class="{class}" points="{}"><title>{label}</title></polyline>"#,
            points.join(" ")
        )?;
        for second in stalls(step) {
            let ((x, y), count) = (point(second), step.each_second[second]);
            write!(
                out,
                r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="4"><title>{label} stalled: {count} in second {}</title></circle>"#,
                second + 1
            )?;
        }
    }
    Ok(out + "</svg></figure>")
}
