//! SHOW FULL PROCESSLIST as a table, and what Varve knows of each connection besides.

use varve_types::{Result, SqlType};

use super::types::{INT, UBIGINT, varchar};
use super::{NAME, Rows, SystemTable};
use crate::session::State;
use crate::show;

pub(super) static PROCESSLIST: SystemTable = SystemTable {
    name: "PROCESSLIST",
    columns: &[&[
        ("ID", UBIGINT),
        ("USER", varchar(32)),
        ("HOST", varchar(261)),
        ("DB", NAME),
        ("COMMAND", varchar(16)),
        ("TIME", INT),
        ("STATE", NAME),
        ("INFO", varchar(65_535)),
    ]],
    rows: processes,
};

pub(super) static PROCESSES: SystemTable = SystemTable {
    name: "VARVE_PROCESSES",
    columns: &[&[
        ("ID", UBIGINT),
        ("RESOURCE_GROUP", NAME),
        ("CPU_SECONDS", SqlType::Double),
        ("STAGE", NAME),
        ("ROWS_DONE", UBIGINT),
        ("ROWS_EXPECTED", UBIGINT),
    ]],
    rows: progress,
};

fn progress(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    show::visible_connections(state).iter().try_for_each(|connection| {
        let signal = &connection.signal;
        let progress = connection.is_running().then(|| signal.progress());
        rows.cells(&[
            &u64::from(connection.id),
            &Some(signal.with_group(|group| group.def().name.clone())).filter(|name| !name.is_empty()),
            &progress.map(|_| signal.cpu_time().as_secs_f64()),
            &progress.map(|_| connection.stage()),
            &progress.map(|it| it.done_rows()),
            &progress.and_then(|it| it.expected_rows()),
        ])
        .end_row()
    })
}

fn processes(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    show::processes(true, state).rows.into_iter().try_for_each(|row| {
        rows.row = row;
        rows.end_row()
    })
}
