//! The functions that MySQL has and Varve does not, so that a call of one is refused by name.

/// Whole families: spatial data and performance_schema.
const PREFIXES: &[&str] = &["st_", "mbr", "ps_", "group_replication_", "asynchronous_connection_"];

const NAMES: &str = "
    default extractvalue format_bytes format_pico_time geomcollection geometrycollection
    icu_version linestring master_pos_wait multilinestring multipoint multipolygon point polygon source_pos_wait
    statement_digest statement_digest_text updatexml";

pub(super) fn mysql_has(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split_ascii_whitespace().any(|known| known == name)
}
