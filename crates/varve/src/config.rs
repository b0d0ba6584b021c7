//! `--config`: a TOML file whose keys are the command's flags. It is turned into flags, so the two cannot differ.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use toml::{Table, Value};

use crate::variables::{self, Assignment};

/// Below this, by Jaro's measure, a name is no likely slip for another.
const LEAST_LIKENESS: f64 = 0.7;

/// The usual lines of a my.cnf that a flag stands for.
const MYSQL_NAMES: [(&str, &str); 7] = [
    ("bind-address", "bind"),
    ("datadir", "data"),
    ("innodb-buffer-pool-size", "memory"),
    ("innodb-flush-log-at-trx-commit", "durability"),
    ("innodb-flush-method", "read-mode"),
    ("slow-query-log-file", "slow-query-log"),
    ("sync-binlog", "durability"),
];

/// A setting that only the running server could find wrong. Starting again will not help.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadSetting(pub String);

/// The command line, followed by what its file adds.
pub fn with_file(program: Command, mut words: Vec<OsString>) -> Result<Vec<OsString>, String> {
    // The flags need not be complete yet, and any mistake in them is reported when they are parsed in earnest.
    let mut lenient = program.ignore_errors(true);
    let Ok(matches) = lenient.try_get_matches_from_mut(&words) else { return Ok(words) };
    if let Some((name, given)) = matches.subcommand()
        && let Ok(Some(path)) = given.try_get_one::<PathBuf>("config")
        && let Some(command) = lenient.find_subcommand(name)
    {
        words.extend(flags_in(path, command, given).map_err(|error| format!("{}: {error}", path.display()))?);
    }
    Ok(words)
}

fn flags_in(path: &Path, command: &Command, given: &ArgMatches) -> Result<Vec<OsString>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}"))?;
    let table: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = error
            .span()
            .map_or(1, |span| text.bytes().take(span.start).filter(|&it| it == b'\n').count() + 1);
        format!("line {line}: {}. The file is TOML, with lines such as memory = \"8G\"", error.message())
    })?;
    let (mut flags, mut seen) = (Vec::new(), Vec::new());
    for (key, value) in &table {
        if let ("set", Value::Table(variables)) = (key.as_str(), value) {
            flags.extend(assignments(variables, command, given)?);
            continue;
        }
        if value.is_table() {
            return Err(format!(
                "it has a section [{key}], but flags stand before any, and variables under [set]"
            ));
        }
        let (name, flag) = flag_for(key, command)?;
        if seen.contains(&name) {
            return Err(format!("{name} is given twice"));
        }
        seen.push(name);
        let words = words_for(name, flag, value).map_err(|error| format!("{key}: {error}"))?;
        if given.value_source(flag.get_id().as_str()) != Some(ValueSource::CommandLine) {
            flags.extend(words.into_iter().map(OsString::from));
        }
    }
    Ok(flags)
}

pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names.map(|name| (strsim::jaro(name, &wanted.to_ascii_lowercase()), name));
    scored.filter(|it| it.0 > LEAST_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

fn flag_for<'a>(key: &str, command: &'a Command) -> Result<(&'a str, &'a Arg), String> {
    let flags = command.get_arguments().filter_map(|flag| flag.get_long().zip(Some(flag)));
    let flags: BTreeMap<_, _> = flags.filter(|it| !["config", "help", "set"].contains(&it.0)).collect();
    let wanted = key.replace('_', "-");
    let advice = match nearest(&wanted, flags.keys().copied()) {
        Some(name) if name == wanted => return Ok((name, flags[name])),
        _ if let Some((_, name)) =
            MYSQL_NAMES.iter().find(|it| it.0 == wanted && flags.contains_key(it.1)) =>
        {
            format!("Varve calls it '{name}'")
        }
        _ if variables::named(key).is_ok() => "a system variable goes under [set]".into(),
        Some(name) => format!("did you mean '{name}'?"),
        None => format!("the keys are the flags of `varve {} --help`", command.get_name()),
    };
    Err(format!("unknown key '{key}'; {advice}"))
}

/// Those that the command line does not have.
fn assignments(table: &Table, command: &Command, given: &ArgMatches) -> Result<Vec<OsString>, String> {
    let (mut words, mut seen) = (Vec::new(), Vec::new());
    for (key, value) in table {
        let name = variables::named(key).map_err(|error| match flag_for(key, command) {
            Ok(_) => format!("'{key}' is a flag, so move it above [set]"),
            Err(advice) if MYSQL_NAMES.iter().any(|it| it.0 == key.replace('_', "-")) => {
                advice + ", above [set]"
            }
            Err(_) => format!("under [set], {error}"),
        })?;
        if seen.contains(&name) {
            return Err(format!("{name} is given twice"));
        }
        seen.push(name);
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            Value::Boolean(is_on) => u8::from(*is_on).to_string(),
            _ => return Err(format!("{key}: write a string, a number, true or false")),
        };
        if !given.get_many::<Assignment>("set").into_iter().flatten().any(|it| it.name == name) {
            words.push(format!("--set={name}={text}").into());
        }
    }
    Ok(words)
}

fn words_for(name: &str, flag: &Arg, value: &Value) -> Result<Vec<String>, String> {
    let text = match (flag.get_action().takes_values(), value) {
        (false, Value::Boolean(is_on)) => return Ok(Vec::from_iter(is_on.then(|| format!("--{name}")))),
        (false, _) => return Err("write true or false, without quotes".into()),
        (true, Value::String(text)) => text.clone(),
        (true, Value::Integer(number)) => number.to_string(),
        (true, Value::Array(values)) if flag.get_value_delimiter().is_some() => {
            let words: Result<Vec<_>, _> = values.iter().map(|value| words_for(name, flag, value)).collect();
            return words.map(|words| words.concat());
        }
        (true, _) => return Err("write a string or a whole number".into()),
    };
    // Parsed alone, so that a bad value is blamed on the file.
    let alone = Arg::new("it")
        .value_parser(flag.get_value_parser().clone())
        .value_delimiter(flag.get_value_delimiter());
    if let Err(error) = Command::new("").arg(alone).try_get_matches_from(["", "--", &text]) {
        let choices: Vec<_> = flag.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect();
        let reason = match std::error::Error::source(&error) {
            Some(reason) => reason.to_string(),
            None if choices.is_empty() => error.kind().to_string(),
            None => format!("choose from {}", choices.join(", ")),
        };
        return Err(format!("'{text}' will not do: {reason}"));
    }
    Ok(vec![format!("--{name}={text}")])
}
