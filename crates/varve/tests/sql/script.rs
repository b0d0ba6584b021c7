//! Reads a script, and writes it back with new output.

use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub names: bool,
    pub types: bool,
    pub messages: bool,
    pub unordered: bool,
    pub once: bool,
    pub patient: bool,
}

/// A statement and the output under it.
pub struct Step {
    /// Of the statement, counted from zero.
    pub first_line: usize,
    last_line: usize,
    /// Empty for the default connection.
    pub label: String,
    pub sql: String,
    pub options: Options,
    pub expected: Vec<String>,
}

pub struct Script<'t> {
    lines: Vec<&'t str>,
    /// Runs before each case.
    pub setup: Vec<Step>,
    pub cases: Vec<Vec<Step>>,
}

impl<'t> Script<'t> {
    /// A fault begins with its line number.
    pub fn parse(text: &'t str) -> Result<Self, String> {
        let lines: Vec<&str> = text.lines().collect();
        let (mut setup, mut cases) = (Vec::<Step>::new(), Vec::new());
        let mut case_options = Options::default();
        let mut rest = lines.iter().copied().enumerate();
        while let Some((at, line)) = rest.next() {
            let fault = |what: &str| format!("{}: {what}", at + 1);
            let steps = cases.last_mut().unwrap_or(&mut setup);
            if let Some(heading) = line.strip_prefix("== ") {
                case_options = Options::default().with(split_options(heading).1).map_err(|it| fault(&it))?;
                cases.push(Vec::new());
            } else if is_output(line) {
                let step = steps.last_mut().ok_or_else(|| fault("output with no statement"))?;
                step.expected.push(line.to_owned());
            } else if !line.is_empty() && !line.starts_with('#') {
                // The statements of a stored program's body end in semicolons too.
                let is_in_body = |next: &&str| next.starts_with(' ') || next.starts_with("END");
                let ends = |(at, line): &(usize, &str)| {
                    split_options(line).0.ends_with(';') && !lines.get(at + 1).is_some_and(is_in_body)
                };
                let last = std::iter::once((at, line)).chain(&mut rest).find(ends);
                let (last_line, _) = last.ok_or_else(|| fault("the statement has no semicolon"))?;
                if lines[at..=last_line].iter().any(|line| is_output(line) || line.starts_with("== ")) {
                    return Err(fault("the statement runs into output or a heading"));
                }
                let written = lines[at..=last_line].join("\n");
                let (statement, options) = split_options(&written);
                let (label, sql) = split_label(&statement[..statement.len() - 1]);
                steps.push(Step {
                    first_line: at,
                    last_line,
                    label: label.to_owned(),
                    sql: sql.to_owned(),
                    options: case_options.with(options).map_err(|it| fault(&it))?,
                    expected: Vec::new(),
                });
            }
        }
        if cases.is_empty() || cases.iter().any(Vec::is_empty) {
            return Err("1: a script needs cases, and each case a statement".to_owned());
        }
        Ok(Self { lines, setup, cases })
    }

    pub fn rewritten(&self, outputs: &[(&Step, Vec<String>)]) -> String {
        let after: HashMap<_, _> = outputs.iter().map(|(step, output)| (step.last_line, output)).collect();
        let mut text = String::new();
        for (at, &line) in self.lines.iter().enumerate().filter(|(_, line)| !is_output(line)) {
            let output = after.get(&at).copied().into_iter().flatten().map(String::as_str);
            text.extend(std::iter::once(line).chain(output).flat_map(|line| [line, "\n"]));
        }
        text
    }
}

impl Options {
    fn with(mut self, words: &str) -> Result<Self, String> {
        for word in words.split_whitespace() {
            *match word {
                "names" => &mut self.names,
                "types" => &mut self.types,
                "messages" => &mut self.messages,
                "unordered" => &mut self.unordered,
                "once" => &mut self.once,
                "patient" => &mut self.patient,
                _ => return Err(format!("unknown option {word}")),
            } = true;
        }
        Ok(self)
    }
}

fn is_output(line: &str) -> bool {
    line.starts_with('|') || line.starts_with("->")
}

/// Splits `text [options]`.
fn split_options(text: &str) -> (&str, &str) {
    text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")).unwrap_or((text, ""))
}

/// Splits `label: statement`.
fn split_label(text: &str) -> (&str, &str) {
    let labelled = text.split_once(": ");
    labelled
        .filter(|(label, _)| label.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'))
        .unwrap_or(("", text))
}
