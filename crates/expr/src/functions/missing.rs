//! The functions that MySQL has and Varve does not, so that a call of one is refused by name.

/// Whole families: JSON, spatial data and performance_schema.
const PREFIXES: &[&str] = &["json_", "st_", "mbr", "ps_", "group_replication_", "asynchronous_connection_"];

const NAMES: &str = "
    adddate addtime convert_tz cume_dist curdate current_date current_time current_timestamp curtime date
    date_add date_format date_sub datediff day dayname dayofmonth dayofweek dayofyear default dense_rank
    extract extractvalue first_value format_bytes format_pico_time from_days from_unixtime geomcollection
    geometrycollection get_format get_lock grouping gtid_subset gtid_subtract hour icu_version is_free_lock
    is_used_lock lag last_day last_value lead linestring load_file localtime localtimestamp makedate
    maketime master_pos_wait microsecond minute month monthname multilinestring multipoint multipolygon now
    nth_value ntile percent_rank period_add period_diff point polygon quarter rank release_all_locks
    release_lock roles_graphml row_number sec_to_time second source_pos_wait statement_digest
    statement_digest_text str_to_date subdate subtime sysdate time time_format time_to_sec timediff
    timestamp timestampadd timestampdiff to_days to_seconds unix_timestamp updatexml utc_date utc_time
    utc_timestamp validate_password_strength values wait_for_executed_gtid_set week weekday weekofyear year
    yearweek";

pub(super) fn mysql_has(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split_ascii_whitespace().any(|known| known == name)
}
