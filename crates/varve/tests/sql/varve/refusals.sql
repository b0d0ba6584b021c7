# What MySQL has and Varve does not is refused by name, with error 1235.
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9));

== Queries [messages]
SELECT GROUP_CONCAT(s) OVER () FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'group_concat as window function'
SELECT 'a' REGEXP '(?=a)';
-> error 1235 (42000): This version of Varve doesn't yet support 'look-around in regular expressions'
SELECT * FROM information_schema.innodb_trx;
-> error 1235 (42000): This version of Varve doesn't yet support 'the table information_schema.innodb_trx'
EXPLAIN FORMAT=JSON SELECT * FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'EXPLAIN FORMAT=JSON'

== Changes [messages]
EXPLAIN ANALYZE DELETE FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'EXPLAIN ANALYZE of a statement that changes rows'
XA START 'x';
-> error 1235 (42000): This version of Varve doesn't yet support 'XA START'
CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'CREATE EVENT'
LOAD XML INFILE 'rows' INTO TABLE t;
-> error 1235 (42000): This version of Varve doesn't yet support 'LOAD XML'

== Types and functions [messages]
CREATE TABLE u (a CHAR(1) CHARACTER SET latin2);
-> error 1235 (42000): This version of Varve doesn't yet support 'character set latin2'
CREATE TABLE u (a CHAR(1)) COLLATE utf8mb4_polish_ci;
-> error 1235 (42000): This version of Varve doesn't yet support 'collation utf8mb4_polish_ci'

== Definitions [messages]
ALTER TABLE t PARTITION BY KEY ();
-> error 1235 (42000): This version of Varve doesn't yet support 'partitions'
ALTER TABLE t ADD FULLTEXT (s);
-> error 1235 (42000): This version of Varve doesn't yet support 'FULLTEXT and SPATIAL indexes'
CREATE TABLE `😀` (a INT);
-> error 1235 (42000): This version of Varve doesn't yet support 'a name with a character that utf8mb3 lacks'
CREATE DATABASE performance_schema;
-> error 1235 (42000): This version of Varve doesn't yet support 'the database performance_schema'
SHOW TABLES;
| t |

== Settings and administration [messages]
SET NAMES latin2;
-> error 1235 (42000): This version of Varve doesn't yet support 'character set latin2'
SET PERSIST max_connections = 10;
-> error 1235 (42000): This version of Varve doesn't yet support 'SET PERSIST'
CREATE USER someone PASSWORD EXPIRE;
-> error 1235 (42000): This version of Varve doesn't yet support 'PASSWORD EXPIRE'
SHOW COLUMNS FROM t WHERE (SELECT MAX(id) FROM t);
-> error 1235 (42000): This version of Varve doesn't yet support 'a subquery in this place'
GRANT SELECT (a) ON t TO someone;
-> error 1235 (42000): This version of Varve doesn't yet support 'privileges on columns'

== Hints and system tables [messages]
SELECT /*+ SET_VAR(max_sort_length = 4) */ 1;
-> error 1235 (42000): This version of Varve doesn't yet support 'SET_VAR of max_sort_length'
SELECT /*+ SET_VAR(sql_auto_is_null = 1) */ 1;
-> error 1235 (42000): This version of Varve doesn't yet support 'sql_auto_is_null = 1'
CREATE PROCEDURE p() SELECT /*+ SET_VAR(sql_mode = ANSI) */ 1;
-> error 1235 (42000): This version of Varve doesn't yet support 'the optimizer hint SET_VAR in this kind of statement'
SET @a = (SELECT /*+ SET_VAR(sql_mode = ANSI) */ 1);
-> error 1235 (42000): This version of Varve doesn't yet support 'the optimizer hint SET_VAR in this kind of statement'
SELECT * FROM performance_schema.threads;
-> error 1235 (42000): This version of Varve doesn't yet support 'the table performance_schema.threads'
DELETE FROM performance_schema.global_variables;
-> error 1044 (42000): Access denied for user 'root'@'localhost' to database 'performance_schema'

== FLUSH [messages]
FLUSH TABLES t FOR EXPORT;
-> error 1235 (42000): This version of Varve doesn't yet support 'FLUSH TABLES FOR EXPORT'
FLUSH OPTIMIZER_COSTS;
-> error 1235 (42000): This version of Varve doesn't yet support 'FLUSH OPTIMIZER_COSTS'

== Replication [messages]
SET GLOBAL gtid_mode = OFF;
-> error 1235 (42000): This version of Varve doesn't yet support 'gtid_mode = OFF'
SET binlog_format = STATEMENT;
-> error 1235 (42000): This version of Varve doesn't yet support 'binlog_format = STATEMENT'
SET GLOBAL rpl_semi_sync_source_wait_point = AFTER_COMMIT;
-> error 1235 (42000): This version of Varve doesn't yet support 'rpl_semi_sync_source_wait_point = AFTER_COMMIT'
CHANGE REPLICATION SOURCE TO SOURCE_LOG_FILE = 'binlog.000001';
-> error 1235 (42000): This version of Varve doesn't yet support 'replication by file and position'
CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 5;
-> error 1235 (42000): This version of Varve doesn't yet support 'the replication option SOURCE_DELAY'
CHANGE REPLICATION FILTER REPLICATE_DO_DB = (a);
-> error 1235 (42000): This version of Varve doesn't yet support 'replication filters'
START REPLICA FOR CHANNEL 'second';
-> error 1235 (42000): This version of Varve doesn't yet support 'named replication channels'
START REPLICA UNTIL SQL_AFTER_MTS_GAPS;
-> error 1235 (42000): This version of Varve doesn't yet support 'START REPLICA UNTIL'
SET gtid_next = '3e11fa47-71ca-11e1-9e33-c80aa9429562:tag:1';
-> error 1235 (42000): This version of Varve doesn't yet support 'tagged GTIDs'

== A schema that applies itself without end
SELECT JSON_SCHEMA_VALID('{"allOf": [{"$ref": "#"}]}', '1');
-> error 3157

== The BINARY attribute in a cast
SELECT CAST('a' AS CHAR BINARY);
-> error 1235

== Histograms [messages]
CREATE TABLE spread (a INT);
ANALYZE TABLE spread UPDATE HISTOGRAM ON a AUTO UPDATE;
-> error 1235 (42000): This version of Varve doesn't yet support 'UPDATE HISTOGRAM ... AUTO UPDATE'
ANALYZE TABLE spread UPDATE HISTOGRAM ON a USING DATA '{}';
-> error 1235 (42000): This version of Varve doesn't yet support 'UPDATE HISTOGRAM ... USING DATA'
