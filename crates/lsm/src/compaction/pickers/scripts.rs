//! Runs the scripts in `testdata/pickers`, whose `README.md` gives the notation.

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use super::Picker;
use crate::compaction::plan::{Plan, Shape};
use crate::facts::Facts;
use crate::options::Strategy;
use crate::run::{Run, RunId};
use crate::sketch::Sketch;

const KEYS_PER_UNIT: u64 = 10;

/// A tree as a script draws it.
#[derive(Default)]
struct Drawing {
    runs: Vec<Run<Facts>>,
    /// The words after each run's files.
    notes: Vec<String>,
    busy: Vec<RunId>,
}

impl Drawing {
    fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut runs = Vec::new();
        for line in lines {
            let (level, line) = line.split_once(": ").expect("a line begins with its level");
            let level: u8 = level.trim_start_matches('L').parse().unwrap();
            for run in line.split(" | ") {
                let (times, run) =
                    run.split_once(" x ").map_or((1, run), |(n, run)| (n.parse().unwrap(), run));
                runs.extend(std::iter::repeat_n((level, run), times));
            }
        }
        let (mut drawing, mut keys) = (Self::default(), 0);
        for (age, (level, run)) in (0..).zip(runs.into_iter().rev()) {
            drawing.add_newest(
                RunId { level, age: Reverse(if level == 0 { age } else { 0 }) },
                run,
                &mut keys,
            );
        }
        drawing
    }

    /// `keys` is how many different keys the older runs hold.
    fn add_newest(&mut self, id: RunId, text: &str, keys: &mut u64) {
        let is_file = |word: &&str| word.contains('=') || word.parse::<u64>().is_ok();
        let (files, notes): (Vec<_>, Vec<_>) = text.split(' ').partition(is_file);
        let mut next_key = if notes.contains(&"overwrites") { 0 } else { *keys };
        let files = files.into_iter().map(|word| Arc::new(parse_file(word, &mut next_key))).collect();
        let run = Run::new(id, files).expect("a run has a file");
        *keys = next_key.max(*keys);
        for note in &notes {
            match (*note, note.strip_prefix("reads:")) {
                ("busy", _) => self.busy.push(id),
                ("overwrites", _) => {}
                (_, reads) => run.count_reads(reads.expect("the note is a known one").parse().unwrap()),
            }
        }
        self.runs.insert(0, run);
        self.notes.insert(0, notes.iter().map(|note| format!(" {note}")).collect());
    }

    fn shape(&self) -> Shape<'_, Facts> {
        Shape { runs: &self.runs, busy: &self.busy, turn: 0 }
    }

    fn name(&self, id: RunId) -> String {
        match self.runs.iter().position(|run| run.id == id) {
            Some(position) if id.level == 0 => format!("run {}", position + 1),
            _ => format!("L{}", id.level),
        }
    }

    /// The tree again, with the plan's inputs in brackets.
    fn draw(&self, plan: &Plan) -> String {
        let draw_run = |(run, notes): (&Run<Facts>, &String)| {
            let file = |file: &Arc<Facts>| {
                let mut inputs = plan.inputs.iter().filter(|input| input.run == run.id);
                match inputs.any(|input| input.smallest <= file.smallest && file.largest <= input.largest) {
                    true => format!("[{}]", draw_file(file)),
                    false => draw_file(file),
                }
            };
            (
                run.id.level,
                run.all_files().map(file).collect::<Vec<_>>().join(" ").replace("] [", " ") + notes,
            )
        };
        let runs: Vec<(u8, String)> = self.runs.iter().zip(&self.notes).map(draw_run).collect();
        let mut out = String::new();
        for level in runs.chunk_by(|a, b| a.0 == b.0) {
            let alike = level.chunk_by(|a, b| a == b).flat_map(|alike| match alike.len() {
                ..5 => alike.iter().map(|(_, run)| run.clone()).collect(),
                times => vec![format!("{times} x {}", alike[0].1)],
            });
            writeln!(out, "L{}: {}", level[0].0, alike.collect::<Vec<_>>().join(" | ")).unwrap();
        }
        let jumps = if plan.jumps { ", past other runs" } else { "" };
        format!("{out}into {}{jumps}\n", self.name(plan.output))
    }

    fn draw_steps(&self, plan: &Plan, file_bytes: u64) -> String {
        let (mut out, mut lower) = (String::new(), Box::<[u8]>::default());
        while let Some(mut step) = plan.step(&self.runs, &lower, file_bytes, |_, _| false) {
            step.inputs.sort_by_key(|(run, _)| *run);
            let of_runs = step.inputs.chunk_by(|a, b| a.0 == b.0).map(|files| {
                let drawn: Vec<_> = files.iter().map(|(_, file)| draw_file(file)).collect();
                format!("{}: {}", self.name(files[0].0), drawn.join(" "))
            });
            let verb = if step.is_move { "move" } else { "merge" };
            let end = if step.upper.len() > 1 { "through" } else { "below" };
            let inputs = of_runs.collect::<Vec<_>>().join(", ");
            writeln!(out, "{verb} {end} {}: {inputs}", char::from(step.upper[0])).unwrap();
            lower = step.upper;
        }
        out
    }
}

fn parse_file(word: &str, next_key: &mut u64) -> Facts {
    let (bounds, size) = word.split_once('=').unwrap_or(("a-z", word));
    let (size, deleted_percent) = size.split_once(",deleted:").unwrap_or((size, "0"));
    let (smallest, largest) = bounds.split_once('-').expect("a file has two bounds");
    let mut facts = Facts::imagined(smallest.as_bytes(), largest.as_bytes(), size.parse().unwrap());
    let (size, mut sketch) = (&mut facts.summary.size, Sketch::default());
    size.entries *= KEYS_PER_UNIT;
    size.deletions = size.entries * deleted_percent.trim_end_matches('%').parse::<u64>().unwrap() / 100;
    (*next_key..)
        .take(size.entries as usize)
        .for_each(|key| sketch.add(crate::key::hash(&key.to_be_bytes())));
    *next_key += size.entries;
    Facts { summary: facts.summary.of_file(facts.codec), sketch: sketch.pack(), ..facts }
}

fn draw_file(file: &Facts) -> String {
    let (smallest, largest) = (file.smallest.escape_ascii(), file.largest.escape_ascii());
    let deleted = match file.summary.size.deletions {
        0 => String::new(),
        _ => format!(",deleted:{:.0}%", 100.0 * file.summary.deleted_share),
    };
    let drawn = format!("{smallest}-{largest}={}{deleted}", file.summary.size.plain_bytes);
    drawn.trim_start_matches("a-z=").into()
}

/// The output of a command and the tree under it.
fn answer(input: &str) -> String {
    let mut lines = input.lines().filter(|line| !line.starts_with('#'));
    let words: Vec<&str> = lines.next().expect("a case has a command").split(' ').collect();
    let [command, strategy, settings @ ..] = &words[..] else { panic!("a command names a strategy") };
    let strategy = Strategy::ALL.into_iter().find(|it| it.name() == *strategy).expect("the strategy exists");
    let mut picker = Picker { strategy, width: 4, level_ratio: 10, flush_bytes: 10, space_goal: 1.5 };
    for setting in settings {
        match setting.split_once('=') {
            Some(("width", width)) => picker.width = width.parse().unwrap(),
            Some(("flush", bytes)) => picker.flush_bytes = bytes.parse().unwrap(),
            Some(("goal", goal)) => picker.space_goal = goal.parse().unwrap(),
            _ => panic!("unknown setting {setting}"),
        }
    }
    let drawing = Drawing::parse(lines);
    match (*command, picker.pick(&drawing.shape())) {
        ("backlog", _) => {
            format!("{:.1} runs\n", picker.load(&drawing.shape()).0.backlog * picker.width as f64)
        }
        ("pick" | "steps", None) => "nothing\n".into(),
        ("pick", Some(plan)) => drawing.draw(&plan),
        ("steps", Some(plan)) => drawing.draw_steps(&plan, picker.flush_bytes),
        _ => panic!("unknown command {command}"),
    }
}

fn check(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/pickers").join(name);
    let (script, mut rewritten) = (std::fs::read_to_string(&path).unwrap(), Vec::new());
    let is_rewriting = std::env::var_os("REWRITE").is_some();
    for case in script.split("\n\n") {
        let (input, expected) = case.split_once("----").expect("a case has a line of four dashes");
        let output = answer(input);
        assert!(is_rewriting || output.trim() == expected.trim(), "in {name}:\n{case}\nbut got:\n{output}");
        rewritten.push(format!("{input}----\n{output}"));
    }
    if is_rewriting {
        std::fs::write(path, rewritten.join("\n")).unwrap();
    }
}

#[test]
fn each_strategy_follows_its_rules() {
    Strategy::ALL.iter().for_each(|strategy| check(strategy.name()));
}

#[test]
fn the_strategies_choose_differently() {
    check("contrast");
}

#[test]
fn sketches_tell_inserts_from_overwrites() {
    check("space");
}

#[test]
fn plans_are_cut_into_steps() {
    check("steps");
}
