# What MySQL has and Varve does not is refused by name, with error 1235.
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9));

== Queries [messages]
SELECT * FROM t JOIN t AS u ON t.id = u.id;
-> error 1235 (42000): This version of Varve doesn't yet support 'joins'
SELECT * FROM t, t AS u;
-> error 1235 (42000): This version of Varve doesn't yet support 'joins'
SELECT * FROM t LEFT JOIN t AS u USING (id);
-> error 1235 (42000): This version of Varve doesn't yet support 'joins'
SELECT (SELECT 1);
-> error 1235 (42000): This version of Varve doesn't yet support 'subqueries'
SELECT * FROM t WHERE id IN (SELECT 1);
-> error 1235 (42000): This version of Varve doesn't yet support 'subqueries'
SELECT * FROM t WHERE EXISTS (SELECT 1);
-> error 1235 (42000): This version of Varve doesn't yet support 'subqueries'
SELECT * FROM (SELECT 1) AS d;
-> error 1235 (42000): This version of Varve doesn't yet support 'derived tables and nested joins'
SELECT 1 UNION SELECT 2;
-> error 1235 (42000): This version of Varve doesn't yet support 'UNION'
WITH c AS (SELECT 1) SELECT * FROM c;
-> error 1235 (42000): This version of Varve doesn't yet support 'common table expressions'
SELECT SUM(id) OVER () FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'window functions'
SELECT id FROM t GROUP BY id WITH ROLLUP;
-> error 1235 (42000): This version of Varve doesn't yet support 'WITH ROLLUP'
SELECT GROUP_CONCAT(s) OVER () FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'group_concat as window function'
SELECT * FROM t WHERE (id, s) = (1, 'a');
-> error 1235 (42000): This version of Varve doesn't yet support 'row constructors'
SELECT id INTO @v FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'SELECT ... INTO'
SELECT 'a' REGEXP '(?=a)';
-> error 1235 (42000): This version of Varve doesn't yet support 'look-around in regular expressions'
SELECT * FROM information_schema.tables;
-> error 1235 (42000): This version of Varve doesn't yet support 'the database information_schema'

== Changes [messages]
INSERT INTO t VALUES (1, 'a') ON DUPLICATE KEY UPDATE s = 'b';
-> error 1235 (42000): This version of Varve doesn't yet support 'ON DUPLICATE KEY UPDATE'
REPLACE INTO t VALUES (1, 'a');
-> error 1235 (42000): This version of Varve doesn't yet support 'the statement REPLACE'
INSERT INTO t SELECT * FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'INSERT ... SELECT'
UPDATE t, t AS u SET t.s = u.s;
-> error 1235 (42000): This version of Varve doesn't yet support 'joins'
DELETE t FROM t;
-> error 1235 (42000): This version of Varve doesn't yet support 'multiple-table DELETE'
LOAD DATA INFILE 'rows' INTO TABLE t;
-> error 1235 (42000): This version of Varve doesn't yet support 'LOAD DATA'

== Types and functions [messages]
CREATE TABLE u (a CHAR(1) CHARACTER SET latin2);
-> error 1235 (42000): This version of Varve doesn't yet support 'character set latin2'
CREATE TABLE u (a CHAR(1)) COLLATE utf8mb4_polish_ci;
-> error 1235 (42000): This version of Varve doesn't yet support 'collation utf8mb4_polish_ci'

== Definitions [messages]
CREATE TEMPORARY TABLE u (a INT);
-> error 1235 (42000): This version of Varve doesn't yet support 'temporary tables'
ALTER TABLE t ORDER BY s;
-> error 1235 (42000): This version of Varve doesn't yet support 'ALTER TABLE ... ORDER'
ALTER TABLE t PARTITION BY KEY ();
-> error 1235 (42000): This version of Varve doesn't yet support 'partitions'
ALTER TABLE t ADD FULLTEXT (s);
-> error 1235 (42000): This version of Varve doesn't yet support 'FULLTEXT and SPATIAL indexes'
CREATE INDEX i ON t (s) LOCK = NONE;
-> error 1235 (42000): This version of Varve doesn't yet support 'LOCK = NONE for a change that reads the table'
CREATE DATABASE mysql;
-> error 1235 (42000): This version of Varve doesn't yet support 'the database mysql'
CREATE VIEW v AS SELECT 1;
-> error 1235 (42000): This version of Varve doesn't yet support 'CREATE VIEW'
SHOW TABLES;
| t |

== Settings and administration [messages]
SET NAMES latin2;
-> error 1235 (42000): This version of Varve doesn't yet support 'character set latin2'
SET sql_safe_updates = 1;
-> error 1235 (42000): This version of Varve doesn't yet support 'sql_safe_updates = 1'
SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED;
-> error 1235 (42000): This version of Varve doesn't yet support 'READ UNCOMMITTED'
SET PERSIST max_connections = 10;
-> error 1235 (42000): This version of Varve doesn't yet support 'SET PERSIST'
LOCK TABLES t READ;
-> error 1235 (42000): This version of Varve doesn't yet support 'LOCK TABLES'
PREPARE s FROM 'SELECT 1';
-> error 1235 (42000): This version of Varve doesn't yet support 'PREPARE'
CREATE USER someone;
-> error 1235 (42000): This version of Varve doesn't yet support 'CREATE USER'
SHOW GRANTS;
-> error 1235 (42000): This version of Varve doesn't yet support 'SHOW GRANTS'
