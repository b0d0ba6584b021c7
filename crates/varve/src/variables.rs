//! `--set`: the system variables that a server starts with.

use std::sync::Arc;

use varve_sql::{Instance, global_variables};

use crate::config::nearest;
use crate::size::parse_bytes;

#[derive(Clone)]
pub struct Assignment {
    pub name: &'static str,
    value: String,
}

pub fn named(name: &str) -> Result<&'static str, String> {
    let wanted = name.trim().replace('-', "_").to_ascii_lowercase();
    match nearest(&wanted, global_variables()) {
        Some(name) if name == wanted => Ok(name),
        Some(name) => Err(format!("unknown global variable '{wanted}'; did you mean '{name}'?")),
        None => Err(format!("unknown global variable '{wanted}'; SHOW GLOBAL VARIABLES lists them")),
    }
}

pub fn parse(text: &str) -> Result<Assignment, String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    let value = parse_bytes(value.trim()).map_or_else(|_| value.trim().into(), |bytes| bytes.to_string());
    Ok(Assignment { name: named(name)?, value })
}

pub fn apply(assignments: &[Assignment], instance: &Arc<Instance>) -> Result<(), String> {
    for Assignment { name, value } in assignments {
        let refusal = |error: varve_types::Error| {
            format!("cannot set {name}: {}; change it or leave it out", error.message())
        };
        for warning in instance.set_global(name, value).map_err(refusal)? {
            tracing::warn!("setting {name}: {warning}; SHOW GLOBAL VARIABLES has the value in use");
        }
    }
    Ok(())
}
