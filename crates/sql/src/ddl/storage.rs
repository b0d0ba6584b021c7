//! Varve's own table options: COMPACTION, COMPRESSION and TTL.

use varve_store::{Compaction, Compression, TableDef, Ttl};
use varve_syntax::ast::{TableOptions, TtlOption};
use varve_types::Result;
use varve_types::temporal::TemporalKind;

use crate::errors;

/// Ten thousand years, which is more than lies between any two dates.
const MAX_TTL_SECONDS: u64 = 3_652_425 * 86_400;

/// The table's columns are settled.
pub(super) fn apply_options(options: &TableOptions<'_>, table: &mut TableDef) -> Result<()> {
    if let Some(name) = &options.compaction {
        table.compaction = choose("COMPACTION", name, Compaction::ALL, Compaction::name)?;
    }
    if let Some(name) = &options.compression {
        // MySQL's slower and stronger choice.
        let name = if name.eq_ignore_ascii_case("zlib") { Compression::Zstd.name() } else { name };
        table.compression = choose("COMPRESSION", name, Compression::ALL, Compression::name)?;
    }
    match &options.ttl {
        None => {}
        Some(TtlOption::Remove) => table.ttl = None,
        Some(TtlOption::Set { column, seconds }) => {
            let at = table.column_position(column).ok_or_else(|| errors::unknown_column(column, "TTL"))?;
            table.ttl = Some(Ttl { column_id: table.columns[at].id, seconds: *seconds });
        }
    }
    table.ttl.map_or(Ok(()), |ttl| check_ttl(ttl, table))
}

/// An empty name asks for the default.
fn choose<T: Copy + Default>(
    option: &str,
    name: &str,
    all: [T; 4],
    name_of: fn(T) -> &'static str,
) -> Result<T> {
    let found = all.into_iter().find(|&choice| name_of(choice).eq_ignore_ascii_case(name));
    found.or(name.is_empty().then(T::default)).ok_or_else(|| {
        errors::wrong_table_option(
            option,
            format_args!("'{name}' is not one of {}", all.map(name_of).join(", ")),
        )
    })
}

fn check_ttl(ttl: Ttl, table: &TableDef) -> Result<()> {
    let problem = match ttl.position(table).map(|at| &table.columns[at]) {
        None => "its column cannot be dropped without REMOVE TTL",
        Some(column) if matches!(column.ty.temporal_kind(), None | Some(TemporalKind::Time)) => {
            "its column must be a TIMESTAMP, a DATETIME or a DATE"
        }
        // For MySQL that would end the comment in which the option is shown.
        Some(column) if column.name.contains("*/") => "its column's name cannot hold */",
        Some(_) if ttl.seconds > MAX_TTL_SECONDS => "its interval is over 10000 years",
        Some(_) => return Ok(()),
    };
    Err(errors::wrong_table_option("TTL", problem))
}
