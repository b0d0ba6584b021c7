# SET, system variables and user variables.

== Defaults
SELECT @@autocommit, @@transaction_isolation, @@transaction_read_only, @@innodb_lock_wait_timeout, @@lock_wait_timeout;
| 1 | REPEATABLE-READ | 0 | 50 | 31536000 |
SELECT @@sql_mode;
| ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION |
SELECT @@character_set_client, @@character_set_results, @@character_set_server, @@collation_server, @@time_zone;
| utf8mb4 | utf8mb4 | utf8mb4 | utf8mb4_0900_ai_ci | SYSTEM |
SELECT @@auto_increment_increment, @@foreign_key_checks, @@unique_checks, @@sql_select_limit, @@wait_timeout;
| 1 | 1 | 1 | 18446744073709551615 | 28800 |
SELECT @@lower_case_table_names, @@default_storage_engine, @@div_precision_increment, @@read_only;
| 0 | InnoDB | 4 | 0 |

== The forms of SET
SET wait_timeout = 100;
SET SESSION lock_wait_timeout := 2 * 100, @@LOCAL.innodb_lock_wait_timeout = 3, @@unique_checks = OFF;
SELECT @@wait_timeout, @@SESSION.lock_wait_timeout, @@Innodb_Lock_Wait_Timeout, @@unique_checks, @@GLOBAL.wait_timeout;
| 100 | 200 | 3 | 0 | 28800 |
SET wait_timeout = DEFAULT, unique_checks = 'on', foreign_key_checks = FALSE;
SELECT @@wait_timeout, @@unique_checks, @@foreign_key_checks;
| 28800 | 1 | 0 |
SET transaction_isolation = 'read-committed';
SELECT @@transaction_isolation;
| READ-COMMITTED |
SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY;
SELECT @@transaction_isolation, @@transaction_read_only;
| SERIALIZABLE | 1 |
SET character_set_results = NULL;
SELECT @@character_set_results;
| NULL |

== Errors [messages]
SET nothing = 1;
-> error 1193 (HY000): Unknown system variable 'nothing'
SELECT @@nothing;
-> error 1193 (HY000): Unknown system variable 'nothing'
SET autocommit = 2;
-> error 1231 (42000): Variable 'autocommit' can't be set to the value of '2'
SET autocommit = 'maybe';
-> error 1231 (42000): Variable 'autocommit' can't be set to the value of 'maybe'
SET autocommit = NULL;
-> error 1231 (42000): Variable 'autocommit' can't be set to the value of 'NULL'
SET autocommit = 1.0;
-> error 1232 (42000): Incorrect argument type to variable 'autocommit'
SET wait_timeout = 'long';
-> error 1232 (42000): Incorrect argument type to variable 'wait_timeout'
SET wait_timeout = 1.5;
-> error 1232 (42000): Incorrect argument type to variable 'wait_timeout'
SET wait_timeout = NULL;
-> error 1232 (42000): Incorrect argument type to variable 'wait_timeout'
SET wait_timeout = 0;
-> warning 1292: Truncated incorrect wait_timeout value: '0'
SET version = 'x';
-> error 1238 (HY000): Variable 'version' is a read only variable
SET max_connections = 1;
-> error 1229 (HY000): Variable 'max_connections' is a GLOBAL variable and should be set with SET GLOBAL
SET max_allowed_packet = 1024;
-> error 1621 (HY000): SESSION variable 'max_allowed_packet' is read-only. Use SET GLOBAL to assign the value
SET GLOBAL last_insert_id = 1;
-> error 1228 (HY000): Variable 'last_insert_id' is a SESSION variable and can't be used with SET GLOBAL
SELECT @@SESSION.version;
-> error 1238 (HY000): Variable 'version' is a GLOBAL variable
SELECT @@GLOBAL.warning_count;
-> error 1238 (HY000): Variable 'warning_count' is a SESSION variable
SET transaction_isolation = 'x';
-> error 1231 (42000): Variable 'transaction_isolation' can't be set to the value of 'x'
SET sql_mode = 'ANSI_QUOTES,NOTHING';
-> error 1231 (42000): Variable 'sql_mode' can't be set to the value of 'NOTHING'
SET NAMES nothing;
-> error 1115 (42000): Unknown character set: 'nothing'
SET NAMES utf8mb4 COLLATE binary;
-> error 1253 (42000): COLLATION 'binary' is not valid for CHARACTER SET 'utf8mb4'
SET collation_connection = nothing;
-> error 1273 (HY000): Unknown collation: 'nothing'

== One bad assignment stops them all
SET wait_timeout = 5, @v = 1, autocommit = 7;
-> error 1231
SELECT @@wait_timeout, @v;
| 28800 | NULL |

== sql_mode
SET sql_mode = 'traditional';
SELECT @@sql_mode;
| STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,TRADITIONAL,NO_ENGINE_SUBSTITUTION |
SET sql_mode = ANSI;
SELECT @@sql_mode;
| REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,ONLY_FULL_GROUP_BY,ANSI |
SET sql_mode = 'STRICT_ALL_TABLES';
SET @old = @@sql_mode, sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO');
SELECT @old, @@sql_mode;
| STRICT_ALL_TABLES | NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES |
SET sql_mode = DEFAULT;
SELECT @@sql_mode = @@GLOBAL.sql_mode;
| 1 |

== A global value reaches only new connections
a: SET GLOBAL net_write_timeout = 77;
a: SELECT @@net_write_timeout, @@GLOBAL.net_write_timeout;
| 60 | 77 |
b: SELECT @@net_write_timeout;
| 77 |
a: SET GLOBAL net_write_timeout = DEFAULT;
b: SELECT @@net_write_timeout, @@GLOBAL.net_write_timeout;
| 77 | 60 |

== User variables
SET @i = 1, @d := 1.50, @f = 1e0, @s = 'x', @n = NULL, @`odd name` = 2;
SELECT @i, @D, @f, @s, @n, @unset, @'odd name';
| 1 | 1.50 | 1 | x | NULL | NULL | 2 |
SET @i = @i + 1, @j = @i;
SELECT @i, @j, @s = 'X';
| 2 | 1 | 1 |
CREATE TABLE t (id INT PRIMARY KEY);
INSERT INTO t VALUES (@i), (@i + 1);
-> 2 affected
SELECT id FROM t WHERE id = @i;
| 2 |
SET @i = '3';
SELECT id FROM t WHERE id = @i;
| 3 |
SELECT id, @i := @i + id FROM t ORDER BY id; [once]
| 2 | 5 |
| 3 | 8 |
other: SELECT @i;
| NULL |

== A global assignment keeps the warnings of the others
SET max_error_count = 99999999, GLOBAL max_prepared_stmt_count = DEFAULT;
-> warning 1292
SET GLOBAL max_prepared_stmt_count = DEFAULT, @a = 1 / 0;
-> warning 1365

== A SET that fails leaves last_insert_id
SET last_insert_id = 5, sql_notes = 'x';
-> error 1231
SELECT LAST_INSERT_ID();
| 0 |
SET last_insert_id = 5, sql_select_limit = 10 + LAST_INSERT_ID();
SELECT LAST_INSERT_ID(), @@sql_select_limit;
| 5 | 10 |
