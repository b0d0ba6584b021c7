//! Goes through a dump in order. It runs settings and definitions itself, and hands rows and indexes to the workers.

use std::cmp::Reverse;
use std::collections::HashSet;

use varve_wire::Client;

use super::builds;
use super::deferral::{Addition, defer};
use super::ledger::UnitId;
use super::script::{Script, Step};
use super::statement::{Kind, Object, Space};
use super::worker::{Batch, Job, Settings, Shared, Work};
use crate::archive::ask::Ask;
use crate::archive::tokens::Tokens;
use crate::archive::{Context, Result};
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
    indexes: Vec<Deferred>,
    foreign_keys: Vec<Deferred>,
    unit: UnitId,
    batch: Batch,
    /// How many statements about accounts the server did not take.
    pub refused_accounts: usize,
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
            indexes: Vec::new(),
            foreign_keys: Vec::new(),
            unit: UnitId { file: 0, number: 0, is_last: false },
            batch: Batch::default(),
            refused_accounts: 0,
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
                self.created.insert(table);
                self.define(&deferral.create)
            }
            Kind::Create(object) => {
                // A view can name an index, and a trigger must not see the rows before it.
                if object.space == Space::Tables && Tokens::new(sql).any(|it| it.is_any(&["INDEX", "KEY"])) {
                    let indexes = std::mem::take(&mut self.indexes);
                    self.add(indexes)?;
                }
                self.created.insert(object);
                hatch.drain(crew).and_then(|()| self.define(sql))
            }
            Kind::Drop(object) => {
                self.indexes.retain(|it| it.table != object);
                self.foreign_keys.retain(|it| it.table != object);
                hatch.drain(crew).and_then(|()| self.define(sql))
            }
            // These can be repeated, and one that fails is no reason to leave the tables incomplete.
            Kind::Account => match self.session.run(sql) {
                Err(error) if error.code().is_some() && !error.is_interruption() => {
                    self.refused_accounts += 1;
                    (crew.operator.tell)(&format!("{}: {error}", without_secrets(sql)));
                    Ok(())
                }
                result => result,
            },
            _ => hatch.drain(crew).and_then(|()| self.define(sql)),
        }
    }

    fn next_unit(&mut self) -> UnitId {
        let unit = self.unit;
        self.unit.number += 1;
        unit
    }

    /// A definition cannot share a transaction with its entry, so the first that has none may have been run.
    fn define(&mut self, sql: &[u8]) -> Result<()> {
        let (unit, ledger) = (self.next_unit(), self.shared.ledger);
        if self.is_catching_up && ledger.has(self.control, unit)? {
            return Ok(());
        }
        let may_be_done = std::mem::take(&mut self.is_catching_up);
        match self.session.run(sql) {
            Err(error) if may_be_done && error.code().is_some_and(|code| DONE_ALREADY.contains(&code)) => {}
            result => result?,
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
        let batch = std::mem::take(&mut self.batch);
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

/// A statement about an account, up to where a password could be.
fn without_secrets(sql: &[u8]) -> String {
    let secret = Tokens::new(sql).find(|token| token.is_any(&["IDENTIFIED", "="]));
    String::from_utf8_lossy(&sql[..secret.map_or(sql.len(), |token| token.span().start)]).trim_end().into()
}
