//! Routines, views and triggers, which are made in that order once the rows are in.

use std::collections::HashMap;

use varve_wire::Client;

use super::PREAMBLE;
use super::accounts::Accounts;
use crate::archive::ask::{Ask, Row};
use crate::archive::tokens::{Token, Tokens};
use crate::archive::{Context, Error, Result, full_name};
use crate::quote::{identifier, string};

/// Something that a view refers to is gone, or a definer that it depends on is.
fn is_invalid_view(error: &Error) -> bool {
    matches!(error.code(), Some(1356 | 1449))
}

#[derive(Default, PartialEq)]
pub struct Programs {
    routines: Vec<Program>,
    views: Vec<Program>,
    triggers: Vec<Program>,
    pub notes: Vec<String>,
}

#[derive(PartialEq)]
struct Program {
    kind: String,
    database: String,
    name: String,
    /// The SET that gives it the settings with which it was made.
    settings: String,
    definition: Vec<u8>,
}

impl Program {
    /// `row` is from SHOW CREATE, and has the character set and the collation just after the definition.
    fn new(kind: &str, database: &str, name: &str, sql_mode: &str, row: &Row, at: usize) -> Result<Self> {
        let hidden = || Error::Refused("this account may not read its definition".into());
        let (definition, mut charset) = (row.bytes(at).ok_or_else(hidden)?.to_vec(), row.text(at + 1));
        // The text has been converted for us. Its literals are converted back by the collation.
        if !definition.is_ascii() && !["binary", "utf8", "utf8mb3"].contains(&&*charset) {
            charset = "utf8mb4".into();
        }
        let settings = format!(
            "SET sql_mode = {}, character_set_client = {}, collation_connection = {}",
            string(sql_mode),
            string(&charset),
            string(&row.text(at + 2))
        );
        Ok(Self { kind: kind.into(), database: database.into(), name: name.into(), settings, definition })
    }

    fn read(client: &mut Client, kind: &str, database: &str, name: &str) -> Result<Self> {
        let subject = format!("{kind} {}", full_name(database, name));
        let row = client.row(format!("SHOW CREATE {subject}"));
        match kind {
            "VIEW" => row.and_then(|row| Self::new(kind, database, name, "", &row, 1)),
            _ => row.and_then(|row| Self::new(kind, database, name, &row.text(1), &row, 2)),
        }
        .within(subject)
    }

    /// The databases and names of what a view may read from.
    fn sources(&self) -> Vec<(String, String)> {
        let tokens: Vec<Token<'_>> = Tokens::new(&self.definition).collect();
        let source = |three: &[Token<'_>]| match three {
            [database, dot, name] if dot.is(".") => Some((database.unquoted(), name.unquoted())),
            [before, name, after] if before.is_any(&["FROM", "JOIN", "STRAIGHT_JOIN", ",", "("]) => {
                (!after.is(".")).then(|| (self.database.clone(), name.unquoted()))
            }
            _ => None,
        };
        let last = tokens.last().map(|name| (self.database.clone(), name.unquoted()));
        let ends_in_source = matches!(&tokens[..], [.., before, _] if before.is_any(&["FROM", "JOIN", ","]));
        tokens.windows(3).filter_map(source).chain(last.filter(|_| ends_in_source)).collect()
    }
}

impl Programs {
    pub fn read(&mut self, client: &mut Client, database: &str, views: &[String]) -> Result<()> {
        let (quoted, literal) = (identifier(database), string(database));
        let routines = client.rows(format!(
            "SELECT ROUTINE_TYPE, ROUTINE_NAME, ROUTINE_SCHEMA FROM information_schema.ROUTINES \
             WHERE ROUTINE_SCHEMA = {literal} ORDER BY 1, 2"
        ))?;
        for row in routines.iter().filter(|row| row.text(2) == database) {
            self.routines.push(Program::read(client, &row.text(0), database, &row.text(1))?);
        }
        for name in views {
            let full_name = full_name(database, name);
            let view = match client.run(format!("SHOW COLUMNS FROM {full_name}")) {
                Err(error) if is_invalid_view(&error) => Err(error),
                _ => Program::read(client, "VIEW", database, name),
            };
            match view {
                Err(error) if is_invalid_view(&error) => self
                    .notes
                    .push(format!("the view {full_name} is left out, as it cannot be made again: {error}")),
                view => self.views.push(view?),
            }
        }
        // Those of one table and event fire in the order in which they are made.
        let triggers = client.rows(format!(
            "SELECT TRIGGER_NAME, TRIGGER_SCHEMA FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = {literal} \
             ORDER BY EVENT_OBJECT_TABLE, ACTION_ORDER, TRIGGER_NAME"
        ))?;
        for row in triggers.iter().filter(|row| row.text(1) == database) {
            self.triggers.push(Program::read(client, "TRIGGER", database, &row.text(0))?);
        }
        match client.rows(format!("SHOW EVENTS FROM {quoted}")) {
            Ok(events) if !events.is_empty() => {
                self.notes.push(format!("the events of {quoted} are left out, as Varve has none"))
            }
            // An account that may not see them loses nothing by it.
            Err(error) if error.code().is_none() => return Err(error),
            _ => {}
        }
        Ok(())
    }

    /// Each after those that it reads from.
    fn ordered_views(&self) -> Vec<&Program> {
        let places: HashMap<_, _> = self
            .views
            .iter()
            .enumerate()
            .map(|(at, it)| ((it.database.clone(), it.name.clone()), at))
            .collect();
        let (mut ordered, mut is_seen) = (Vec::new(), vec![false; self.views.len()]);
        let mut stack: Vec<(usize, bool)> = (0..self.views.len()).rev().map(|at| (at, false)).collect();
        while let Some((at, has_sources)) = stack.pop() {
            if has_sources {
                ordered.push(&self.views[at]);
            } else if !std::mem::replace(&mut is_seen[at], true) {
                stack.push((at, true));
                stack
                    .extend(self.views[at].sources().iter().filter_map(|it| Some((*places.get(it)?, false))));
            }
        }
        ordered
    }

    /// Each is followed by the grants on it, which the definer of the next may need.
    pub fn script(&self, mut accounts: Option<&mut Accounts>) -> Vec<u8> {
        let mut script = Vec::from(PREAMBLE);
        for program in self.routines.iter().chain(self.ordered_views()).chain(&self.triggers) {
            let (database, settings) = (identifier(&program.database), &program.settings);
            script.extend(
                format!("\nSET NAMES utf8mb4;\nUSE {database};\n{settings};\nDELIMITER ;;\n").bytes(),
            );
            // Its last line may be a comment.
            script.extend([&program.definition[..], b"\n;;\nDELIMITER ;\n"].concat());
            if let Some(accounts) = &mut accounts {
                for grant in accounts.take_grants_on(&program.kind, &program.database, &program.name) {
                    script.extend(format!("SET NAMES utf8mb4;\n{grant};\n").bytes());
                }
            }
        }
        script
    }
}
