//! The tables in which tools look for InnoDB's counters and for the sizes of tables.
//!
//! They hold what Varve's engine has an equivalent of, and NULL for what describes InnoDB's pages and files.
//! Each table counts as a tablespace of its own.

use varve_store::Table;
use varve_types::access::Privileges;
use varve_types::{Result, SqlType};

use super::tables::row_format;
use super::types::{BIGINT, DATETIME, INT, UBIGINT, UINT, varchar};
use super::{Rows, SystemTable};
use crate::connection::Counter;
use crate::directory::{Object, Selection};
use crate::listing::{Cell, NULL};
use crate::session::State;

/// MySQL counts three that InnoDB adds to every table.
const HIDDEN_COLUMNS: usize = 3;

pub(super) static METRICS: SystemTable = SystemTable {
    name: "INNODB_METRICS",
    columns: &[&[
        ("NAME", varchar(193)),
        ("SUBSYSTEM", varchar(193)),
        ("COUNT", BIGINT),
        ("MAX_COUNT", BIGINT),
        ("MIN_COUNT", BIGINT),
        ("AVG_COUNT", SqlType::Double),
        ("COUNT_RESET", BIGINT),
        ("MAX_COUNT_RESET", BIGINT),
        ("MIN_COUNT_RESET", BIGINT),
        ("AVG_COUNT_RESET", SqlType::Double),
        ("TIME_ENABLED", DATETIME),
        ("TIME_DISABLED", DATETIME),
        ("TIME_ELAPSED", BIGINT),
        ("TIME_RESET", DATETIME),
        ("STATUS", varchar(193)),
        ("TYPE", varchar(193)),
        ("COMMENT", varchar(193)),
    ]],
    rows: metrics,
};

pub(super) static TABLES: SystemTable = SystemTable {
    name: "INNODB_TABLES",
    columns: &[&[
        ("TABLE_ID", UBIGINT),
        ("NAME", varchar(655)),
        ("FLAG", INT),
        ("N_COLS", INT),
        ("SPACE", BIGINT),
        ("ROW_FORMAT", varchar(12)),
        ("ZIP_PAGE_SIZE", UINT),
        ("SPACE_TYPE", varchar(10)),
        ("INSTANT_COLS", INT),
        ("TOTAL_ROW_VERSIONS", INT),
    ]],
    rows: |state, rows| each_table(state, rows, describe_table),
};

pub(super) static TABLESPACES: SystemTable = SystemTable {
    name: "INNODB_TABLESPACES",
    columns: &[&[
        ("SPACE", UINT),
        ("NAME", varchar(655)),
        ("FLAG", UINT),
        ("ROW_FORMAT", varchar(22)),
        ("PAGE_SIZE", UINT),
        ("ZIP_PAGE_SIZE", UINT),
        ("SPACE_TYPE", varchar(10)),
        ("FS_BLOCK_SIZE", UINT),
        ("FILE_SIZE", UBIGINT),
        ("ALLOCATED_SIZE", UBIGINT),
        ("AUTOEXTEND_SIZE", UBIGINT),
        ("SERVER_VERSION", varchar(10)),
        ("SPACE_VERSION", UINT),
        ("ENCRYPTION", varchar(1)),
        ("STATE", varchar(10)),
    ]],
    rows: |state, rows| each_table(state, rows, describe_space),
};

fn metrics(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    const TOTAL: &str = "status_counter";
    const LEVEL: &str = "value";
    state.require_global(Privileges::PROCESS)?;
    let (stats, seconds) = (state.store().engine().stats(), state.instance.uptime().as_secs());
    let (blocks_read, rows_read) =
        (stats.cache_hits + stats.cache_misses, state.instance.counts()[Counter::RowsRead as usize]);
    let history = stats.oldest_snapshot_lag;
    for (name, subsystem, kind, count, comment) in [
        ("buffer_pool_reads", "buffer", TOTAL, stats.cache_misses, "Blocks that were not in the cache"),
        ("buffer_pool_read_requests", "buffer", TOTAL, blocks_read, "Blocks that were sought in the cache"),
        ("buffer_pool_bytes_data", "buffer", LEVEL, stats.cache_bytes, "Bytes of cached blocks"),
        ("os_log_bytes_written", "os", TOTAL, stats.log_written_bytes, "Bytes written to the log"),
        ("os_log_fsyncs", "os", TOTAL, stats.log_syncs, "Syncs of the log"),
        ("trx_rseg_history_len", "transaction", LEVEL, history, "Entries written since the oldest snapshot"),
        ("dml_reads", "dml", TOTAL, rows_read, "Rows read"),
    ] {
        let rate = (kind == TOTAL && seconds > 0).then(|| count as f64 / seconds as f64);
        // Nothing resets them, so the figures since a reset are the same.
        let figures: &[&dyn Cell] = &[&count, &NULL, &NULL, &rate];
        rows.cells(&[&name, &subsystem]).cells(figures).cells(figures);
        rows.cells(&[&NULL, &NULL, &seconds, &NULL, &"enabled", &kind, &comment]).end_row()?;
    }
    Ok(())
}

fn each_table(
    state: &State,
    rows: &mut Rows<'_>,
    describe: fn(&Table, &mut Rows<'_>) -> Result<()>,
) -> Result<()> {
    state.require_global(Privileges::PROCESS)?;
    rows.describe_each(&Selection::default(), |object, rows| match object {
        Object::Table(table) => describe(table, rows),
        _ => Ok(()),
    })
}

fn describe_table(table: &Table, rows: &mut Rows<'_>) -> Result<()> {
    let def = table.def();
    let (id, name) = (u64::from(def.id), format!("{}/{}", file_name(&def.database), file_name(&def.name)));
    rows.cells(&[&id, &name, &NULL, &((def.columns.len() + HIDDEN_COLUMNS) as u64), &id, &row_format(def)]);
    rows.cells(&[&NULL, &"Single", &NULL, &NULL]).end_row()
}

fn describe_space(table: &Table, rows: &mut Rows<'_>) -> Result<()> {
    let (def, store) = (table.def(), rows.state.store());
    let bytes = rows.needs(&["FILE_SIZE", "ALLOCATED_SIZE"]).then(|| {
        table.indexes().iter().map(|index| store.estimate(index, &[index.whole_range()]).bytes).sum::<u64>()
    });
    rows.cells(&[&u64::from(def.id), &format!("{}/{}", def.database, def.name), &NULL, &row_format(def)]);
    rows.cells(&[&NULL, &NULL, &"Single", &NULL, &bytes, &bytes, &NULL, &NULL, &NULL, &"N", &"normal"])
        .end_row()
}

/// MySQL has shorter codes for the letters of some alphabets.
fn file_name(name: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || it == '_';
    name.chars()
        .map(|it| if is_plain(it) { it.to_string() } else { format!("@{:04x}", u32::from(it)) })
        .collect()
}
