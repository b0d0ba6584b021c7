//! ROUTINES, PARAMETERS and TRIGGERS.

use varve_store::{ColumnDef, ProgramDef, TriggerDef};
use varve_types::temporal::TemporalKind;
use varve_types::{Collation, Result, SqlType, TextSize};

use super::columns::{digits, digits_of_second};
use super::types::{
    BIGINT, ENUM, LONGTEXT, MEDIUMTEXT, TEXT, TIMESTAMP, UBIGINT, UINT, UNUSED, exact, varchar,
};
use super::{CATALOG, Columns, NAME, OBJECT_NAME, Rows, SystemTable, instant, yes_or_no};
use crate::listing::{Cell, NULL};
use crate::session::State;
use crate::show::create::{security_text, type_text};

pub(crate) const BODY: SqlType =
    SqlType::Text { size: TextSize::Long, collation: Collation::Utf8mb4NoPadBin };
pub(crate) const MOMENT: SqlType = TIMESTAMP;
pub(crate) const FINE_MOMENT: SqlType = TemporalKind::Timestamp.with_digits(2);

const SIZE: Columns = &[
    ("DATA_TYPE", LONGTEXT),
    ("CHARACTER_MAXIMUM_LENGTH", BIGINT),
    ("CHARACTER_OCTET_LENGTH", BIGINT),
    ("NUMERIC_PRECISION", UINT),
];
const AFTER_SCALE: Columns =
    &[("DATETIME_PRECISION", UINT), ("CHARACTER_SET_NAME", NAME), ("COLLATION_NAME", NAME)];

const CHARACTER_SETS: Columns =
    &[("CHARACTER_SET_CLIENT", NAME), ("COLLATION_CONNECTION", NAME), ("DATABASE_COLLATION", NAME)];

pub(super) static ROUTINES: SystemTable = SystemTable {
    name: "ROUTINES",
    columns: &[
        &[
            ("SPECIFIC_NAME", NAME),
            ("ROUTINE_CATALOG", NAME),
            ("ROUTINE_SCHEMA", OBJECT_NAME),
            ("ROUTINE_NAME", NAME),
            ("ROUTINE_TYPE", ENUM),
        ],
        SIZE,
        &[("NUMERIC_SCALE", UINT)],
        AFTER_SCALE,
        &[
            ("DTD_IDENTIFIER", LONGTEXT),
            ("ROUTINE_BODY", varchar(8)),
            ("ROUTINE_DEFINITION", BODY),
            ("EXTERNAL_NAME", UNUSED),
            ("EXTERNAL_LANGUAGE", NAME),
            ("PARAMETER_STYLE", varchar(3)),
            ("IS_DETERMINISTIC", varchar(3)),
            ("SQL_DATA_ACCESS", ENUM),
            ("SQL_PATH", UNUSED),
            ("SECURITY_TYPE", ENUM),
            ("CREATED", TIMESTAMP),
            ("LAST_ALTERED", TIMESTAMP),
            ("SQL_MODE", ENUM),
            ("ROUTINE_COMMENT", TEXT),
            ("DEFINER", exact(288)),
        ],
        CHARACTER_SETS,
    ],
    rows: routines,
};

pub(super) static PARAMETERS: SystemTable = SystemTable {
    name: "PARAMETERS",
    columns: &[
        &[
            ("SPECIFIC_CATALOG", NAME),
            ("SPECIFIC_SCHEMA", OBJECT_NAME),
            ("SPECIFIC_NAME", NAME),
            ("ORDINAL_POSITION", UBIGINT),
            ("PARAMETER_MODE", varchar(5)),
            ("PARAMETER_NAME", NAME),
        ],
        SIZE,
        &[("NUMERIC_SCALE", BIGINT)],
        AFTER_SCALE,
        &[("DTD_IDENTIFIER", MEDIUMTEXT), ("ROUTINE_TYPE", ENUM)],
    ],
    rows: parameters,
};

pub(super) static TRIGGERS: SystemTable = SystemTable {
    name: "TRIGGERS",
    columns: &[
        &[
            ("TRIGGER_CATALOG", NAME),
            ("TRIGGER_SCHEMA", OBJECT_NAME),
            ("TRIGGER_NAME", NAME),
            ("EVENT_MANIPULATION", ENUM),
            ("EVENT_OBJECT_CATALOG", NAME),
            ("EVENT_OBJECT_SCHEMA", OBJECT_NAME),
            ("EVENT_OBJECT_TABLE", OBJECT_NAME),
            ("ACTION_ORDER", UINT),
            ("ACTION_CONDITION", UNUSED),
            ("ACTION_STATEMENT", BODY),
            ("ACTION_ORIENTATION", varchar(3)),
            ("ACTION_TIMING", ENUM),
            ("ACTION_REFERENCE_OLD_TABLE", UNUSED),
            ("ACTION_REFERENCE_NEW_TABLE", UNUSED),
            ("ACTION_REFERENCE_OLD_ROW", varchar(3)),
            ("ACTION_REFERENCE_NEW_ROW", varchar(3)),
            ("CREATED", FINE_MOMENT),
            ("SQL_MODE", ENUM),
            ("DEFINER", exact(288)),
        ],
        CHARACTER_SETS,
    ],
    rows: triggers,
};

pub(crate) fn character_sets(program: &ProgramDef) -> [&'static str; 3] {
    [program.client_collation.charset().name(), program.collation.name(), program.database_collation.name()]
}

fn end_with_character_sets(rows: &mut Rows<'_>, program: &ProgramDef) -> Result<()> {
    let [client, connection, database] = character_sets(program);
    rows.cells(&[&client, &connection, &database]).end_row()
}

/// The cells from DATA_TYPE to DTD_IDENTIFIER.
fn describe_type(rows: &mut Rows<'_>, column: &ColumnDef) {
    let (ty, spelled) = (column.ty, type_text(column));
    let collation = ty.collation().filter(|_| ty != SqlType::Json);
    let chars = collation.map(|_| ty.max_chars());
    let bytes = match (ty, collation) {
        (SqlType::Text { .. }, _) | (_, None) => chars,
        (_, Some(collation)) => Some(ty.max_chars() * u64::from(collation.charset().max_char_bytes())),
    };
    let (precision, scale) = digits(column);
    let collation = collation.filter(|it| *it != Collation::Binary);
    rows.cells(&[
        &spelled.split(['(', ' ']).next(),
        &chars,
        &bytes,
        &precision,
        &precision.map(|_| scale.unwrap_or(0)),
        &digits_of_second(&ty),
        &collation.map(|it| it.charset().name()),
        &collation.map(|it| it.name()),
        &spelled,
    ]);
}

fn routines(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    let catalog = state.store().catalog();
    for def in state.visible_routines(&catalog) {
        let program = &def.program;
        rows.cells(&[&program.name, &CATALOG, &program.database, &program.name, &def.kind.name()]);
        match &def.returns {
            Some(returns) => describe_type(rows, returns),
            None => _ = rows.cells(&[&""]).cells(&[&NULL as &dyn Cell; SIZE.len() + AFTER_SCALE.len() + 1]),
        }
        rows.cells(&[
            &"SQL",
            &state.sees_body(program).then_some(&*program.body),
            &NULL,
            &"SQL",
            &"SQL",
            &yes_or_no(def.is_deterministic),
        ]);
        rows.cells(&[&def.data_access, &NULL, &security_text(program.security)]);
        rows.cells(&[&instant(program.created, 0), &instant(def.altered, 0)]);
        rows.cells(&[&program.sql_mode.to_string(), &def.comment, &program.definer]);
        end_with_character_sets(rows, program)?;
    }
    Ok(())
}

/// A function's result is its parameter number 0.
fn parameters(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    let catalog = state.store().catalog();
    for def in state.visible_routines(&catalog) {
        let result = def.returns.iter().map(|column| (0, None, column));
        let parameters =
            (1_u64..).zip(&def.parameters).map(|(at, (mode, column))| (at, Some(mode.name()), column));
        for (position, mode, column) in result.chain(parameters) {
            rows.cells(&[
                &CATALOG,
                &def.program.database,
                &def.program.name,
                &position,
                &mode,
                &mode.map(|_| &*column.name),
            ]);
            describe_type(rows, column);
            rows.cells(&[&def.kind.name()]).end_row()?;
        }
    }
    Ok(())
}

fn triggers(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    let catalog = state.store().catalog();
    for table in
        catalog.tables().map(|it| it.def()).filter(|it| !it.triggers.is_empty() && state.sees_triggers(it))
    {
        for fired_together in table.triggers.chunk_by(|a, b| (a.event, a.timing) == (b.event, b.timing)) {
            for (order, TriggerDef { event, timing, program }) in (1_u64..).zip(fired_together) {
                rows.cells(&[&CATALOG, &table.database, &program.name, &event.name()]);
                rows.cells(&[&CATALOG, &table.database, &table.name, &order, &NULL, &program.body]);
                rows.cells(&[&"ROW", &timing.name(), &NULL, &NULL, &"OLD", &"NEW"]);
                rows.cells(&[&instant(program.created, 2), &program.sql_mode.to_string(), &program.definer]);
                end_with_character_sets(rows, program)?;
            }
        }
    }
    Ok(())
}
