//! How far the tables' indexes have come, counted in rows.

use std::collections::HashMap;

use parking_lot::Mutex;
use varve_types::meter::{Meter, Unit};
use varve_wire::Client;

use super::statement::{Object, Space};
use crate::archive::Result;
use crate::archive::ask::Ask;
use crate::quote::string;

/// For each table that is not done: its rows, and how many of those the meter has been told of.
#[derive(Default)]
pub struct Builds(Mutex<HashMap<Object, (u64, u64)>>);

/// By the server's estimate.
pub fn rows_of(client: &mut Client, table: &Object) -> Result<u64> {
    let rows = client.rows(format!(
        "SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {}",
        string(&table.database),
        string(&table.name)
    ))?;
    Ok(rows.first().map_or(0, |row| row.number(0)))
}

impl Builds {
    pub fn begin(&self, tables: impl Iterator<Item = (Object, u64)>, meter: &Meter) {
        let mut builds = self.0.lock();
        builds.extend(tables.map(|(table, rows)| (table, (rows, 0))));
        meter.begin("building indexes", Unit::Items("rows"), builds.values().map(|(rows, _)| rows).sum());
    }

    pub fn finish(&self, table: &Object, meter: &Meter) {
        self.0.lock().remove(table).into_iter().for_each(|(rows, shown)| meter.advance(rows - shown));
    }

    /// Learns of those that are under way, from a server that can say.
    pub fn follow(&self, client: &mut Client, meter: &Meter) {
        if self.0.lock().is_empty() {
            return;
        }
        let (database, name, state, percent) = (1, 2, 3, 5);
        for job in client.rows("SHOW DDL JOBS").iter().flatten().filter(|job| job.text(state) == "running") {
            let table = Object { space: Space::Tables, database: job.text(database), name: job.text(name) };
            if let Some((rows, shown)) = self.0.lock().get_mut(&table) {
                let done = (*rows as f64 * job.text(percent).parse().unwrap_or(0.0) / 100.0) as u64;
                let done = done.clamp(*shown, *rows);
                meter.advance(done - std::mem::replace(shown, done));
            }
        }
    }
}
