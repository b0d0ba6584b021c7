//! The report as one page that needs nothing else.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

use super::chart::chart;
use super::{Comparison, MEASURES, figure, times};

const STYLE: &str = include_str!("page.css");
/// As many as the style has.
const COLOURS: usize = 6;
/// A ratio this near to one is not coloured.
const NOISE: f64 = 0.1;

pub(super) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => f.write_char(character),
        })
    }
}

pub(super) fn colour(contender: usize) -> String {
    format!("c{}", contender % COLOURS)
}

pub fn page(comparison: &Comparison) -> String {
    let mut out = String::new();
    comparison.write_page(&mut out).expect("writing to memory cannot fail");
    out
}

fn ratio_cell(ratio: Option<f64>, detail: &str) -> String {
    let class = match ratio {
        Some(ratio) if ratio > 1.0 + NOISE => "ahead",
        Some(ratio) if ratio < 1.0 - NOISE => "behind",
        _ => "",
    };
    format!(r#"<td class="{class}"><b>{}</b> <small>{detail}</small>"#, times(ratio))
}

impl Comparison {
    fn name(&self, at: usize) -> String {
        format!(r#"<span class="key {}">{}</span>"#, colour(at), Escaped(&self.contenders[at].label))
    }

    fn names(&self, separator: &str) -> String {
        (0..self.contenders.len()).map(|at| separator.to_owned() + &self.name(at)).collect()
    }

    fn write_page(&self, out: &mut String) -> fmt::Result {
        let title = self.contenders[self.base].shape.describe();
        write!(
            out,
            r#"<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>"#
        )?;
        self.write_throughput(out)?;
        let charts = self.rows.iter().map(|row| chart(self, row)).collect::<Result<String, _>>()?;
        write!(out, "<h2>Throughput over time</h2>")?;
        match charts.is_empty() {
            true => write!(out, "<p>No step has two whole seconds to show.</p>")?,
            false => write!(
                out,
                r#"<p>Operations in each second. A ring marks a stall: less than half the median second, or nothing.{}</p><div class="charts">{charts}</div>"#,
                self.names(" ")
            )?,
        }
        self.write_costs(out)?;
        self.write_notes(out)
    }

    fn write_throughput(&self, out: &mut String) -> fmt::Result {
        write!(
            out,
            r#"<h2>Throughput</h2><p>Relative to {}, and then in operations a second. With repeats, these are the median run and the
spread.</p><div class="wide"><table><thead><tr><th class="name">Step<th>Clients{}<tbody>"#,
            Escaped(&self.contenders[self.base].label),
            self.names("<th>")
        )?;
        for row in &self.rows {
            write!(out, r#"<tr><td class="name">{}<td>{}"#, Escaped(&row.name), row.clients)?;
            for (at, runs) in row.runs.iter().enumerate() {
                let detail =
                    runs.as_ref().map(|it| format!("{} {}", figure(Some(it.typical().rate())), it.spread()));
                out.push_str(&ratio_cell(self.ratio(row, at), &detail.unwrap_or_default()));
            }
        }
        let means: String = (0..self.contenders.len()).map(|at| ratio_cell(self.mean(at), "")).collect();
        write!(out, r#"<tfoot><tr><td class="name">Geometric mean<td>{means}</table></div>"#)
    }

    fn write_costs(&self, out: &mut String) -> fmt::Result {
        let headings: String = MEASURES.iter().map(|measure| format!("<th>{}", measure.heading)).collect();
        write!(
            out,
            r#"<h2>What it cost</h2><p>The server's own use, background work included. Reads are all those of the device. Sizes are at
the step's end.</p><div class="wide"><table><thead><tr><th class="name">Step<th>Clients<th class="name">Server{headings}"#
        )?;
        for row in &self.rows {
            let mut start =
                format!(r#"<tbody><tr><td class="name">{}<td>{}"#, Escaped(&row.name), row.clients);
            for (at, runs) in row.runs.iter().enumerate().filter_map(|(at, runs)| Some((at, runs.as_ref()?)))
            {
                write!(
                    out,
                    r#"{}<td class="name">{}"#,
                    std::mem::replace(&mut start, "<tr><td><td>".into()),
                    self.name(at)
                )?;
                MEASURES
                    .iter()
                    .try_for_each(|measure| write!(out, "<td>{}", figure((measure.of)(runs.typical()))))?;
            }
        }
        write!(out, "</table></div>")
    }

    fn write_notes(&self, out: &mut String) -> fmt::Result {
        write!(
            out,
            r#"<h2>Where it ran</h2><div class="wide"><table class="notes"><thead><tr><th>{}<tbody>"#,
            self.names("<th>")
        )?;
        for name in self.contenders.iter().flat_map(|it| it.notes.keys()).collect::<BTreeSet<_>>() {
            write!(out, "<tr><th>{}", Escaped(name))?;
            self.contenders
                .iter()
                .try_for_each(|it| write!(out, "<td>{}", Escaped(it.notes.get(name).map_or("", |it| it))))?;
        }
        writeln!(out, "</table></div></html>")
    }
}
