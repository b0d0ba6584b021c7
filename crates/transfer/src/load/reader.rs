//! Goes through a dump in order. It runs settings and definitions itself, and hands rows and indexes to the workers.

use std::cmp::Reverse;
use std::collections::HashSet;

use varve_wire::Client;

use super::deferral::{Addition, defer};
use super::hatch::{Batch, Job, Settings, Work};
use super::ledger::{Outcome, UnitId};
use super::script::{Script, Step};
use super::statement::{Kind, Object, Space};
use super::worker::Shared;
use super::{builds, target};
use crate::archive::ask::Ask;
use crate::archive::tokens::Tokens;
use crate::archive::{Context, Error, Result};
use crate::quote::{identifier, string};

/// A batch ends with the statement that takes it past this.
const BATCH_BYTES: usize = 2 << 20;
/// All that bears on what a literal or a definition means.
const COPIED_VARIABLES: [&str; 4] = ["sql_mode", "time_zone", "character_set_client", "collation_connection"];
/// A table, a routine, a trigger or an event exists already, or one that is to be dropped does not.
const DONE_ALREADY: [u16; 7] = [1050, 1304, 1359, 1537, 1051, 1305, 1360];

/// What a table still lacks.
struct Deferred {
    table: Object,
    addition: Addition,
    settings: Settings,
}

/// What a definition makes.
enum Makes {
    Table(Object),
    /// Or a view.
    Program(Object),
    Nothing,
}

pub struct Reader<'a> {
    shared: &'a Shared<'a>,
    /// Its session is in the state that the dump has asked for.
    session: &'a mut Client,
    /// For the ledger.
    control: &'a mut Client,
    database: Option<String>,
    /// Absent if they may have changed.
    settings: Option<Settings>,
    /// Every definition so far was run by an earlier load.
    is_catching_up: bool,
    /// Only these may be dropped, as the stand-ins for views are.
    created: HashSet<Object>,
    /// What earlier loads made, until it has been seen to be still there.
    inherited: HashSet<Object>,
    indexes: Vec<Deferred>,
    foreign_keys: Vec<Deferred>,
    unit: UnitId,
    batch: Batch,
    /// How many statements about accounts, views and programs the server did not take.
    pub refusals: usize,
}

impl<'a> Reader<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        session: &'a mut Client,
        control: &'a mut Client,
        is_resuming: bool,
    ) -> Self {
        Self {
            shared,
            session,
            control,
            database: None,
            settings: None,
            is_catching_up: is_resuming,
            created: HashSet::new(),
            inherited: HashSet::new(),
            indexes: Vec::new(),
            foreign_keys: Vec::new(),
            unit: UnitId { file: 0, number: 0, is_last: false },
            batch: Batch::default(),
            refusals: 0,
        }
    }

    pub fn load(&mut self, file: usize, script: &Script) -> Result<()> {
        self.unit = UnitId { file, number: 0, is_last: false };
        if let Some(name) = &script.database {
            self.session.run(format!("SET NAMES utf8mb4; USE {}", identifier(name)))?;
            (self.database, self.settings) = (Some(name.clone()), None);
        }
        script.read(|step| self.step(script, step))?;
        self.unit.is_last = true;
        self.send_batch(script)
    }

    fn step(&mut self, script: &Script, Step { kind, sql, line, bytes_read, .. }: Step<'_>) -> Result<()> {
        self.shared.crew.check()?;
        self.batch.file_bytes += bytes_read;
        let is_passed_over = match &kind {
            Kind::Ignored | Kind::Replication | Kind::Gtids(_) | Kind::CreateDatabase(_) => true,
            Kind::Drop(object) => !self.created.contains(object),
            _ => false,
        };
        if is_passed_over {
            return Ok(());
        }
        if self.batch.bytes() >= if kind == Kind::Rows { BATCH_BYTES } else { 1 } {
            self.send_batch(script)?;
        }
        match kind {
            Kind::Rows => {
                self.batch.push(sql, line);
                Ok(())
            }
            kind => self.run(kind, sql).within(script.place(line)),
        }
    }

    fn run(&mut self, kind: Kind, sql: &[u8]) -> Result<()> {
        let Shared { hatch, crew, .. } = self.shared;
        match kind {
            Kind::Setting | Kind::Use(_) => {
                if let Kind::Use(name) = kind {
                    self.database = Some(name);
                }
                self.settings = None;
                self.session.run(sql)
            }
            Kind::CreateTable(table) => {
                let (deferral, settings) = (defer(sql), self.settings()?);
                let deferred =
                    |addition| Deferred { table: table.clone(), addition, settings: settings.clone() };
                self.indexes.extend(deferral.indexes.map(deferred));
                self.foreign_keys.extend(deferral.foreign_keys.map(deferred));
                self.created.insert(table.clone());
                self.define(&deferral.create, Makes::Table(table))
            }
            Kind::Create(object) => {
                // A view can name an index, and a trigger must not see the rows before it.
                if object.space == Space::Tables && Tokens::new(sql).any(|it| it.is_any(&["INDEX", "KEY"])) {
                    let indexes = std::mem::take(&mut self.indexes);
                    self.add(indexes)?;
                }
                self.created.insert(object.clone());
                hatch.drain(crew).and_then(|()| self.define(sql, Makes::Program(object)))
            }
            Kind::Drop(object) => {
                self.indexes.retain(|it| it.table != object);
                self.foreign_keys.retain(|it| it.table != object);
                self.inherited.remove(&object);
                hatch.drain(crew).and_then(|()| self.define(sql, Makes::Nothing))
            }
            // These can be repeated, and one that fails is no reason to leave the tables incomplete.
            Kind::Account => match self.session.run(sql) {
                Err(error) if is_refusal(&error) => {
                    self.note_refusal(&format!("{}: {error}", without_secrets(sql)));
                    Ok(())
                }
                result => result,
            },
            _ => hatch.drain(crew).and_then(|()| self.define(sql, Makes::Nothing)),
        }
    }

    fn note_refusal(&mut self, refusal: &str) {
        self.refusals += 1;
        (self.shared.crew.operator.tell)(refusal);
    }

    fn next_unit(&mut self) -> UnitId {
        let unit = self.unit;
        self.unit.number += 1;
        unit
    }

    /// A definition cannot share a transaction with its entry, so the first that has none may have been run.
    fn define(&mut self, sql: &[u8], makes: Makes) -> Result<()> {
        let (unit, ledger) = (self.next_unit(), self.shared.ledger);
        if self.is_catching_up
            && let Some(outcome) = ledger.outcome(self.control, unit)?
        {
            match (outcome, makes) {
                (Outcome::Refused(refusal), _) => self.note_refusal(&refusal),
                (Outcome::Done, Makes::Table(it) | Makes::Program(it)) => _ = self.inherited.insert(it),
                (Outcome::Done, Makes::Nothing) => {}
            }
            return Ok(());
        }
        target::check_still_there(self.control, std::mem::take(&mut self.inherited))?;
        let may_be_done = std::mem::take(&mut self.is_catching_up);
        let is_done = |error: &Error| error.code().is_some_and(|code| DONE_ALREADY.contains(&code));
        match (self.session.run(sql), makes) {
            (Err(error), _) if may_be_done && is_done(&error) => {}
            // Like an account, it is no reason to leave the tables incomplete.
            (Err(error), Makes::Program(object)) if is_refusal(&error) && !is_done(&error) => {
                let refusal = format!("{object} is left out: {error}");
                self.note_refusal(&refusal);
                return ledger.enter_refused(self.control, unit, &refusal);
            }
            (result, _) => result?,
        }
        ledger.enter(self.control, unit).map(drop)
    }

    fn settings(&mut self) -> Result<Settings> {
        if let Some(settings) = &self.settings {
            return Ok(settings.clone());
        }
        let values = self.session.row(format!("SELECT @@{}", COPIED_VARIABLES.join(", @@")))?;
        let assign = |(at, name)| format!("{name} = {}", string(&values.text(at)));
        let assignments: Vec<String> = COPIED_VARIABLES.into_iter().enumerate().map(assign).collect();
        let database = self.database.as_deref().map(|name| format!("USE {}", identifier(name)));
        let settings = [database.unwrap_or_default(), format!("SET {}", assignments.join(", "))];
        Ok(self.settings.insert(settings.into()).clone())
    }

    fn send_batch(&mut self, script: &Script) -> Result<()> {
        let mut batch = std::mem::take(&mut self.batch);
        batch.is_exact = script.entry.is_some();
        let (work, settings) = (Work::Rows(self.next_unit(), batch), self.settings()?);
        let job = Job { work, settings, subject: script.path.display().to_string() };
        self.shared.hatch.put(job, self.shared.crew)
    }

    /// Side by side, after all that has been handed out.
    fn add(&self, deferred: impl IntoIterator<Item = Deferred>) -> Result<()> {
        let Shared { hatch, crew, .. } = self.shared;
        hatch.drain(crew)?;
        for Deferred { table, addition, settings } in deferred {
            let subject = table.to_string();
            hatch.put(Job { work: Work::Add(table, addition), settings, subject }, crew)?;
        }
        hatch.drain(crew)
    }

    pub fn complete_tables(&mut self) -> Result<()> {
        let Shared { hatch, crew, builds, .. } = self.shared;
        hatch.drain(crew)?;
        target::check_still_there(self.control, std::mem::take(&mut self.inherited))?;
        let mut indexes = Vec::new();
        for deferred in std::mem::take(&mut self.indexes) {
            indexes.push((builds::rows_of(self.control, &deferred.table)?, deferred));
        }
        indexes.sort_by_key(|(rows, _)| Reverse(*rows));
        builds.begin(indexes.iter().map(|(rows, it)| (it.table.clone(), *rows)), crew.operator.meter);
        self.add(indexes.into_iter().map(|(_, deferred)| deferred))?;
        // One at a time, since each locks the tables at both its ends. They read no rows.
        std::mem::take(&mut self.foreign_keys).into_iter().try_for_each(|deferred| self.add([deferred]))
    }
}

/// Whether the fault is with the statement, so that trying it again would not help.
fn is_refusal(error: &Error) -> bool {
    error.code().is_some() && !error.is_interruption() && !error.is_lock_conflict()
}

/// A statement about an account, up to where a password could be.
fn without_secrets(sql: &[u8]) -> String {
    let secret = Tokens::new(sql).find(|token| token.is_any(&["IDENTIFIED", "="]));
    String::from_utf8_lossy(&sql[..secret.map_or(sql.len(), |token| token.span().start)]).trim_end().into()
}
