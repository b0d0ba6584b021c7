//! The columns of tables and views.

use varve_store::{Catalog, ColumnDef, Formula, TableDef};
use varve_types::access::Privileges;
use varve_types::temporal::TemporalKind;
use varve_types::{ColumnMeta, IntWidth, Level, Result, SqlType, Value};

use super::types::{BIGINT, ENUM, LONGTEXT, MEDIUMTEXT, TEXT, UBIGINT, UINT, varchar};
use super::{NAME, OBJECT, Rows, SystemTable, yes_or_no};
use crate::bind::{ViewShape, column_meta, view_shape};
use crate::directory::Object;
use crate::listing::NULL;
use crate::session::{State, is_hidden_database};
use crate::show::create::{default_text, escaped, extra_text, text_collation, type_text};

pub(crate) static COLUMNS: SystemTable = SystemTable {
    name: "COLUMNS",
    columns: &[
        OBJECT,
        &[
            ("COLUMN_NAME", NAME),
            ("ORDINAL_POSITION", UINT),
            ("COLUMN_DEFAULT", TEXT),
            ("IS_NULLABLE", varchar(3)),
            ("DATA_TYPE", LONGTEXT),
            ("CHARACTER_MAXIMUM_LENGTH", BIGINT),
            ("CHARACTER_OCTET_LENGTH", BIGINT),
            ("NUMERIC_PRECISION", UBIGINT),
            ("NUMERIC_SCALE", UBIGINT),
            ("DATETIME_PRECISION", UINT),
            ("CHARACTER_SET_NAME", NAME),
            ("COLLATION_NAME", NAME),
            ("COLUMN_TYPE", MEDIUMTEXT),
            ("COLUMN_KEY", ENUM),
            ("EXTRA", varchar(256)),
            ("PRIVILEGES", varchar(154)),
            ("COLUMN_COMMENT", TEXT),
            ("GENERATION_EXPRESSION", LONGTEXT),
            ("SRS_ID", UINT),
        ],
    ],
    rows: columns,
};

fn columns(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    rows.describe_each(&rows.selection(), |object, rows| match definitions(object, state) {
        Ok(columns) => give(object, &columns, rows),
        // One broken view must not hide all the other tables.
        Err(fault) => {
            state.diagnostics.push(Level::Warning, fault);
            Ok(())
        }
    })
}

/// Fails for a view that is broken.
pub(crate) fn describe(object: &Object, rows: &mut Rows<'_>) -> Result<()> {
    give(object, &definitions(object, rows.state)?, rows)
}

/// Each column, with its COLUMN_KEY.
fn definitions(object: &Object, state: &State) -> Result<Vec<(ColumnDef, &'static str)>> {
    Ok(match object {
        Object::Table(table) => {
            let shown = table.def().columns.iter().enumerate().filter(|(_, column)| !column.is_hidden);
            shown.map(|(position, column)| (column.clone(), key_of(table.def(), position))).collect()
        }
        Object::View(view) => {
            let (ViewShape { columns, .. }, catalog) = (view_shape(view, state)?, state.store().catalog());
            columns
                .iter()
                .map(|meta| (inherited(meta, &catalog).unwrap_or_else(|| computed(meta)), ""))
                .collect()
        }
        Object::System(table) => table.columns().map(|meta| (computed(&meta), "")).collect(),
    })
}

fn key_of(table: &TableDef, position: usize) -> &'static str {
    let meta = column_meta(table, &table.name, position);
    let keys = [(meta.primary_key, "PRI"), (meta.unique_key, "UNI"), (meta.multiple_key, "MUL")];
    keys.iter().find(|(applies, _)| *applies).map_or("", |(_, key)| *key)
}

/// A table's column as a view shows it: without AUTO_INCREMENT, or what generates it.
fn inherited(meta: &ColumnMeta, catalog: &Catalog) -> Option<ColumnDef> {
    let table = catalog.table(&meta.database, &meta.org_table)?.def();
    let origin = &table.columns[table.column_position(&meta.org_name)?];
    Some(ColumnDef {
        name: meta.name.clone(),
        nullable: meta.nullable,
        default: if origin.auto_increment { Some(origin.ty.zero()) } else { origin.default.clone() },
        auto_increment: false,
        is_visible: true,
        formula: origin.formula.clone().filter(|_| !origin.is_generated()),
        ..origin.clone()
    })
}

fn computed(meta: &ColumnMeta) -> ColumnDef {
    let has_zero = !meta.nullable && !matches!(meta.ty, SqlType::Text { .. } | SqlType::Json);
    let default = Some(if has_zero { meta.ty.zero() } else { Value::Null });
    ColumnDef { default, ..ColumnDef::new(0, &meta.name, meta.ty, meta.nullable) }
}

fn give(object: &Object, columns: &[(ColumnDef, &str)], rows: &mut Rows<'_>) -> Result<()> {
    let zone = &rows.state.settings.time_zone;
    let of_columns = Privileges::SELECT | Privileges::INSERT | Privileges::UPDATE | Privileges::REFERENCES;
    let held = match object {
        Object::System(_) => Privileges::SELECT,
        _ if is_hidden_database(object.database()) => of_columns,
        _ => rows.state.rights().on_table(object.database(), object.name()) & of_columns,
    };
    let privileges = held.names().collect::<Vec<_>>().join(",").to_lowercase();
    for (number, (column, key)) in (1_u64..).zip(columns) {
        let (ty, collation) = (type_text(column), text_collation(column));
        let ((characters, bytes), (precision, scale)) = (lengths(&column.ty), digits(column));
        let generation = match &column.formula {
            Some(Formula::Generated { expression, .. }) => escaped(expression),
            _ => String::new(),
        };
        rows.object(object).cells(&[
            &column.name,
            &number,
            &default_text(column, zone),
            &yes_or_no(column.nullable),
            &ty.split(['(', ' ']).next(),
            &characters,
            &bytes,
            &precision,
            &scale,
            &digits_of_second(&column.ty),
            &collation.map(|collation| collation.charset().name()),
            &collation.map(|collation| collation.name()),
            &ty,
            key,
            &extra_text(column),
            &privileges,
            &column.comment,
            &generation,
            &NULL,
        ]);
        rows.end_row()?;
    }
    Ok(())
}

/// The most characters and bytes of a string.
fn lengths(ty: &SqlType) -> (Option<u64>, Option<u64>) {
    let bytes = match ty {
        SqlType::Char { .. } | SqlType::VarChar { .. } | SqlType::Text { .. } => ty.max_bytes(),
        SqlType::Enum(members) => ty.max_chars() * u64::from(members.collation().charset().max_char_bytes()),
        _ => return (None, None),
    };
    (Some(ty.max_chars()), Some(bytes))
}

/// The precision and scale of a number.
pub(super) fn digits(column: &ColumnDef) -> (Option<u64>, Option<u64>) {
    let (precision, scale) = match (column.ty, column.style.digits) {
        (SqlType::Int { width, unsigned }, _) => {
            // MySQL counts the digits of the signed type, but for BIGINT.
            let (_, greatest) = width.range(unsigned && width == IntWidth::Big);
            (u64::from(greatest.ilog10()) + 1, Some(0))
        }
        (SqlType::Decimal { precision, scale }, _)
        | (SqlType::Float | SqlType::Double, Some((precision, scale))) => {
            (precision.into(), Some(scale.into()))
        }
        (SqlType::Float | SqlType::Double | SqlType::Bit { .. }, _) => (column.ty.max_chars(), None),
        _ => return (None, None),
    };
    (Some(precision), scale)
}

pub(super) fn digits_of_second(ty: &SqlType) -> Option<u64> {
    match *ty {
        SqlType::Temporal { kind, digits } if kind != TemporalKind::Date => Some(digits.into()),
        _ => None,
    }
}
