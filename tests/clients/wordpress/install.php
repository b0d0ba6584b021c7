<?php
define('WP_INSTALLING', true);
require __DIR__ . '/common.php';

$EZSQL_ERROR = [];
$site = wp_install('Varve', 'admin', 'admin@example.com', false, '', 'secret');
check('the administrator is made', 1, $site['user_id']);
// The installer asks whether each table exists by describing it.
check('no statement fails', [], array_filter($EZSQL_ERROR, fn ($error) => !str_contains($error['error_str'], "doesn't exist")));
check('the tables are made', 12, count($wpdb->get_col('SHOW TABLES')));
check('dbDelta finds nothing to change', [], dbDelta(wp_get_db_schema(), false));
