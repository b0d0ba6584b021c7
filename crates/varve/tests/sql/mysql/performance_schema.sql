# The tables of performance_schema, and those of information_schema that are named after InnoDB.

== Variables
SET div_precision_increment = 7, foreign_key_checks = 0;
SELECT * FROM performance_schema.session_variables WHERE variable_name IN ('DIV_precision_increment', 'foreign_key_checks') ORDER BY 1; [names]
| VARIABLE_NAME | VARIABLE_VALUE |
|---
| div_precision_increment | 7 |
| foreign_key_checks | OFF |
SELECT variable_name, variable_value FROM performance_schema.global_variables
  WHERE variable_name IN ('div_precision_increment', 'innodb_adaptive_hash_index', 'last_insert_id') ORDER BY 1; [names]
| variable_name | variable_value |
|---
| div_precision_increment | 4 |
| innodb_adaptive_hash_index | OFF |
SELECT s.variable_value = @@port FROM performance_schema.session_variables s JOIN performance_schema.global_variables g USING (variable_name, variable_value)
  WHERE variable_name = 'port';
| 1 |

== Status
SELECT variable_name, variable_value > 0 FROM performance_schema.global_status WHERE REGEXP_LIKE(variable_name, '^(connections|questions|com_select)$') ORDER BY 1;
| Connections | 1 |
| Questions | 1 |
SELECT variable_value INTO @before FROM performance_schema.session_status WHERE variable_name = 'Questions'; [once]
-> 1 affected
DO 1;
SELECT variable_value - @before FROM performance_schema.session_status WHERE variable_name = 'Questions'; [once]
| 2 |

== No function has been loaded
SELECT f.name, u.UDF_RETURN_TYPE FROM mysql.func f LEFT JOIN performance_schema.user_defined_functions u ON f.name = u.udf_name;
-> no rows

== InnoDB's tables have MySQL's columns
SELECT table_name, COUNT(*), MD5(GROUP_CONCAT(column_name, ' ', IF(column_name LIKE 'AVG%', '', column_type) ORDER BY ordinal_position)) FROM information_schema.columns
  WHERE table_schema = 'information_schema' AND table_name IN ('INNODB_METRICS', 'INNODB_TABLES', 'INNODB_TABLESPACES') GROUP BY 1 ORDER BY 1;
| INNODB_METRICS | 17 | 095d2746cda7aa1bfa14efdf289aa029 |
| INNODB_TABLES | 10 | 7d14bd08d9a06b0e8bddfd1b0f689f26 |
| INNODB_TABLESPACES | 15 | e26a452b7c294a451a16b2aeba72ee22 |
SELECT name, subsystem, status, type, count >= 0 FROM information_schema.INNODB_METRICS WHERE name IN ('trx_rseg_history_len', 'os_log_fsyncs') ORDER BY 1; [names]
| name | subsystem | status | type | count >= 0 |
|---
| os_log_fsyncs | os | enabled | status_counter | 1 |
| trx_rseg_history_len | transaction | enabled | value | 1 |

== Each table is a tablespace
CREATE TABLE t (a INT PRIMARY KEY, b INT) ROW_FORMAT = COMPACT;
CREATE TABLE `a-b 表` (a INT);
CREATE VIEW v AS SELECT 1;
SELECT t.name, s.name, t.n_cols, t.row_format, s.space_type, s.state, s.allocated_size <= s.file_size
  FROM information_schema.innodb_tables t JOIN information_schema.innodb_tablespaces s USING (space) WHERE s.name LIKE CONCAT(DATABASE(), '/%') ORDER BY 1;
| script_performance_schema/a@002db@0020@8868 | script_performance_schema/a-b 表 | 4 | Dynamic | Single | normal | 1 |
| script_performance_schema/t | script_performance_schema/t | 5 | Compact | Single | normal | 1 |

== Who may read them
DROP USER IF EXISTS ann;
-> note 3162
CREATE USER ann;
as_ann: SELECT COUNT(*) > 0 FROM performance_schema.global_variables;
| 1 |
as_ann: SELECT COUNT(*) > 0 FROM performance_schema.global_status;
| 1 |
as_ann: SELECT COUNT(*) FROM information_schema.INNODB_METRICS;
-> error 1227
as_ann: SELECT COUNT(*) FROM information_schema.INNODB_TABLESPACES;
-> error 1227
DROP USER ann;
