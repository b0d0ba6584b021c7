//! Checks a data folder that no server is using.

use std::path::Path;

use varve_store::{Durability, Signal, StoreOptions, UNUSABLE_FOLDER};
use varve_types::Result;

use crate::instance::{Config, Instance};
use crate::session::is_hidden_database;

const MEMORY_BYTES: usize = 512 << 20;

#[derive(Default)]
pub struct CheckReport {
    pub tables: usize,
    pub indexes: usize,
    /// Each names a file, or a table and an index.
    pub problems: Vec<String>,
}

/// Verifies the engine's files, and then each table's indexes against its rows. It fails, having changed
/// nothing, if the folder is in use or is not a data folder that this release can read.
pub fn check_folder(folder: &Path) -> Result<CheckReport> {
    let config = Config {
        data: folder.to_owned(),
        memory_bytes: MEMORY_BYTES,
        durability: Durability::Fsync,
        bind: String::new(),
        port: 0,
        socket: None,
        server_id: 0,
        require_secure_transport: false,
        secure_file_priv: None,
        slow_query_log: None,
    };
    let options = StoreOptions { is_inspection: true, ..StoreOptions::new(MEMORY_BYTES, config.durability) };
    let instance = match Instance::open(config, options) {
        Ok(instance) => instance,
        Err(error) if error.code() == UNUSABLE_FOLDER => return Err(error),
        Err(error) => {
            let problem = format!("the folder cannot be opened: {}", error.message());
            return Ok(CheckReport { problems: vec![problem], ..CheckReport::default() });
        }
    };
    let store = &instance.store;
    let problems = store.engine().check().iter().map(ToString::to_string).collect();
    let mut report = CheckReport { problems, ..CheckReport::default() };
    for table in store.catalog().tables().filter(|table| !is_hidden_database(&table.def().database)) {
        report.tables += 1;
        report.indexes += table.indexes().len();
        let problems = store.check(table, &Signal::default());
        for problem in problems.unwrap_or_else(|error| vec![error.message().to_owned()]) {
            report.problems.push(format!("{}.{}: {problem}", table.def().database, table.def().name));
        }
    }
    instance.close().map(|()| report)
}
