//! SHOW FULL PROCESSLIST as a table.

use varve_types::Result;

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

fn processes(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    show::processes(true, state).rows.into_iter().try_for_each(|row| {
        rows.row = row;
        rows.end_row()
    })
}
