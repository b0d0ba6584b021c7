//! The functions that MySQL has and Varve does not, so that a call of one is refused by name.

/// Whole families: JSON, spatial data and performance_schema.
const PREFIXES: &[&str] = &["json_", "st_", "mbr", "ps_", "group_replication_", "asynchronous_connection_"];

const NAMES: &str = "
    cume_dist default dense_rank extractvalue first_value format_bytes format_pico_time geomcollection
    geometrycollection get_lock grouping gtid_subset gtid_subtract icu_version is_free_lock is_used_lock lag
    last_value lead linestring load_file master_pos_wait multilinestring multipoint multipolygon nth_value
    ntile percent_rank point polygon rank release_all_locks release_lock roles_graphml row_number
    source_pos_wait statement_digest statement_digest_text updatexml validate_password_strength values
    wait_for_executed_gtid_set";

pub(super) fn mysql_has(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split_ascii_whitespace().any(|known| known == name)
}
