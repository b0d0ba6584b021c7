//! The functions that MySQL has and Varve does not, so that a call of one is refused by name.

/// Whole families: JSON, spatial data, regular expressions and performance_schema.
const PREFIXES: &[&str] =
    &["json_", "st_", "mbr", "regexp_", "ps_", "group_replication_", "asynchronous_connection_"];

const NAMES: &str = "
    adddate addtime aes_decrypt aes_encrypt benchmark bin_to_uuid compress convert_tz cume_dist curdate
    current_date current_role current_time current_timestamp curtime date date_add date_format date_sub
    datediff day dayname dayofmonth dayofweek dayofyear default dense_rank export_set extract extractvalue
    first_value format format_bytes format_pico_time from_base64 from_days from_unixtime geomcollection
    geometrycollection get_format get_lock grouping gtid_subset gtid_subtract hour icu_version inet6_aton
    inet6_ntoa inet_aton inet_ntoa is_free_lock is_ipv4 is_ipv4_compat is_ipv4_mapped is_ipv6 is_used_lock
    is_uuid lag last_day last_value lead linestring load_file localtime localtimestamp make_set makedate
    maketime master_pos_wait md5 microsecond minute month monthname multilinestring multipoint multipolygon
    name_const now nth_value ntile percent_rank period_add period_diff point polygon quarter random_bytes
    rank release_all_locks release_lock roles_graphml row_number sec_to_time second sha sha1 sha2 soundex
    source_pos_wait statement_digest statement_digest_text str_to_date subdate subtime sysdate time
    time_format time_to_sec timediff timestamp timestampadd timestampdiff to_base64 to_days to_seconds
    uncompress uncompressed_length unix_timestamp updatexml utc_date utc_time utc_timestamp uuid uuid_short
    uuid_to_bin validate_password_strength values wait_for_executed_gtid_set week weekday weekofyear
    weight_string year yearweek";

pub(super) fn mysql_has(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split_ascii_whitespace().any(|known| known == name)
}
