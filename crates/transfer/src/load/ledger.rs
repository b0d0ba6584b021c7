//! A table on the server that says what has been loaded. It is there only until the load is complete.
//!
//! A file is divided into *units*, the same way at every run: a definition, or a batch of INSERTs. A batch's entry is the
//! first write of its transaction. So it commits with its rows or not at all, and a second attempt waits for the first to
//! end and then meets a duplicate key.

use std::collections::HashSet;

use varve_wire::Client;

use crate::archive::ask::Ask;
use crate::archive::{Result, full_name};
use crate::quote::string;

pub const NAME_PREFIX: &str = "_varve_load_";
const DUPLICATE_ENTRY: u16 = 1062;

#[derive(Clone, Copy)]
pub struct UnitId {
    pub file: usize,
    pub number: u64,
    /// The file has no more.
    pub is_last: bool,
}

pub enum Outcome {
    Done,
    /// With the server's reason.
    Refused(String),
}

pub struct Ledger {
    pub name: String,
    full_name: String,
}

impl Ledger {
    pub fn new(database: &str, identity: &str) -> Self {
        let name = format!("{NAME_PREFIX}{identity}");
        Self { full_name: full_name(database, &name), name }
    }

    pub fn create(&self, client: &mut Client) -> Result<()> {
        client.run(format!(
            "CREATE TABLE {} (file INT UNSIGNED, unit BIGINT UNSIGNED, is_last BOOL NOT NULL, \
             row_count BIGINT UNSIGNED NOT NULL DEFAULT 0, refusal BLOB, PRIMARY KEY (file, unit)) \
             ENGINE=InnoDB COMMENT='What an unfinished varve load has done'",
            self.full_name
        ))
    }

    pub fn remove(&self, client: &mut Client) -> Result<()> {
        client.run(format!("DROP TABLE {}", self.full_name))
    }

    /// Says whether the unit was new.
    pub fn enter(&self, client: &mut Client, UnitId { file, number, is_last }: UnitId) -> Result<bool> {
        match client
            .run(format!("INSERT INTO {} VALUES ({file}, {number}, {is_last}, 0, NULL)", self.full_name))
        {
            Err(error) if error.code() == Some(DUPLICATE_ENTRY) => Ok(false),
            entered => entered.map(|()| true),
        }
    }

    /// For a view or a program that the server did not take.
    pub fn enter_refused(&self, client: &mut Client, unit: UnitId, refusal: &str) -> Result<()> {
        let (UnitId { file, number, is_last }, refusal) = (unit, string(refusal));
        client
            .run(format!("INSERT INTO {} VALUES ({file}, {number}, {is_last}, 0, {refusal})", self.full_name))
    }

    pub fn count_rows(&self, client: &mut Client, unit: UnitId, rows: u64) -> Result<()> {
        client.run(format!("UPDATE {} SET row_count = {rows} WHERE {}", self.full_name, is(unit)))
    }

    /// What became of a definition, if an earlier load got that far.
    pub fn outcome(&self, client: &mut Client, unit: UnitId) -> Result<Option<Outcome>> {
        let entry = client.rows(format!("SELECT refusal FROM {} WHERE {}", self.full_name, is(unit)))?.pop();
        Ok(entry.map(|it| if it.bytes(0).is_some() { Outcome::Refused(it.text(0)) } else { Outcome::Done }))
    }

    pub fn complete_files(&self, client: &mut Client) -> Result<HashSet<usize>> {
        let files = client.rows(format!(
            "SELECT file FROM {} GROUP BY file HAVING MAX(is_last) = 1 AND COUNT(*) = MAX(unit) + 1",
            self.full_name
        ))?;
        Ok(files.iter().map(|row| row.number(0) as usize).collect())
    }

    pub fn rows(&self, client: &mut Client) -> Result<u64> {
        Ok(client.row(format!("SELECT SUM(row_count) FROM {}", self.full_name))?.number(0))
    }
}

fn is(unit: UnitId) -> String {
    format!("file = {} AND unit = {}", unit.file, unit.number)
}
