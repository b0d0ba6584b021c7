//! Histograms, each as the JSON document that MySQL gives.

use bumpalo::Bump;
use varve_store::{Bucket, Histogram};
use varve_types::json::{Builder, Json};
use varve_types::temporal::{MAX_DIGITS, TemporalKind};
use varve_types::{Collation, Datum, Result, SqlType, Value};

use super::{NAME, OBJECT_NAME, Rows, SystemTable, instant};
use crate::directory::Object;

/// What MySQL says of a column that has no collation: latin1_swedish_ci.
const NO_COLLATION: u16 = 8;
/// In any collation, a string is shown as bytes of this type.
const BYTES: SqlType = SqlType::Char { chars: 255, collation: Collation::Binary };

pub(super) static COLUMN_STATISTICS: SystemTable = SystemTable {
    name: "COLUMN_STATISTICS",
    columns: &[&[
        ("SCHEMA_NAME", OBJECT_NAME),
        ("TABLE_NAME", OBJECT_NAME),
        ("COLUMN_NAME", NAME),
        ("HISTOGRAM", SqlType::Json),
    ]],
    rows: |_, rows| rows.describe_each(&rows.selection(), describe),
};

fn describe(object: &Object, rows: &mut Rows<'_>) -> Result<()> {
    let Object::Table(table) = object else { return Ok(()) };
    for column in &table.def().columns {
        let Some(histogram) = column.histogram.get() else { continue };
        rows.cells(&[&object.database(), &object.name(), &column.name]);
        rows.row.push(Value::Json(document(&histogram)?));
        rows.end_row()?;
    }
    Ok(())
}

fn document(histogram: &Histogram) -> Result<Vec<u8>> {
    let (arena, ty, is_singleton) = (Bump::new(), histogram.ty, histogram.is_singleton());
    let mut buckets = Builder::default();
    for Bucket { lowest, highest, rows_through, distinct_values } in &histogram.buckets {
        let (lowest, highest) = (shown(lowest.as_datum(), &arena), shown(highest.as_datum(), &arena));
        let share = Json::Double(histogram.share_of(*rows_through));
        let bucket = match is_singleton {
            true => Builder::array_of([lowest, share]),
            false => Builder::array_of([lowest, highest, share, Json::UInt(*distinct_values)]),
        };
        buckets.push(b"", Json::of(&bucket?))?;
    }
    let collation = ty.collation().or(matches!(ty, SqlType::Bit { .. }).then_some(Collation::Binary));
    let updated = instant(histogram.updated, MAX_DIGITS).map_or(Datum::Null, Datum::Temporal);
    let buckets = buckets.array()?;
    let members = [
        ("buckets", Json::of(&buckets)),
        ("data-type", Json::String(type_name(ty).as_bytes())),
        ("auto-update", Json::Bool(false)),
        ("null-values", Json::Double(histogram.share_of(histogram.null_rows))),
        ("collation-id", Json::UInt(collation.map_or(NO_COLLATION, Collation::id).into())),
        ("last-updated", shown(updated, &arena)),
        ("sampling-rate", Json::Double(histogram.sampling_rate)),
        ("histogram-type", Json::String(if is_singleton { b"singleton" } else { b"equi-height" })),
        ("number-of-buckets-specified", Json::Int(histogram.asked_buckets.into())),
    ];
    Builder::object_of(members.map(|(key, value)| (key.as_bytes(), value)))
}

fn shown<'a>(value: Datum<'a>, arena: &'a Bump) -> Json<'a> {
    if let Datum::Bit(_, number) = value { Json::UInt(number) } else { Json::from_sql(value, &BYTES, arena) }
}

fn type_name(ty: SqlType) -> &'static str {
    match ty {
        SqlType::UBIGINT => "uint",
        SqlType::Int { .. } | SqlType::Year | SqlType::Bit { .. } => "int",
        SqlType::Float | SqlType::Double => "double",
        SqlType::Decimal { .. } => "decimal",
        SqlType::Temporal { kind: TemporalKind::Date, .. } => "date",
        SqlType::Temporal { kind: TemporalKind::Time, .. } => "time",
        SqlType::Temporal { .. } => "datetime",
        SqlType::Enum(members) if members.is_set() => "set",
        SqlType::Enum(_) => "enum",
        _ => "string",
    }
}
