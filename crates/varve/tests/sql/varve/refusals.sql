# What MySQL has and Varve does not is refused by name, with error 1235.
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9));

== Queries [messages]
SELECT GROUP_CONCAT(s) OVER () FROM t;
SELECT 'a' REGEXP '(?=a)';
SELECT * FROM information_schema.tables;
(SELECT id FROM t UNION SELECT id FROM t) FOR UPDATE;
EXPLAIN FORMAT=JSON SELECT * FROM t;

== Changes [messages]
EXPLAIN ANALYZE DELETE FROM t;
XA START 'x';
CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM t;
LOAD DATA INFILE 'rows' INTO TABLE t;

== Types and functions [messages]
CREATE TABLE u (a CHAR(1) CHARACTER SET latin2);
CREATE TABLE u (a CHAR(1)) COLLATE utf8mb4_polish_ci;

== Definitions [messages]
ALTER TABLE t ORDER BY s;
ALTER TABLE t PARTITION BY KEY ();
ALTER TABLE t ADD FULLTEXT (s);
CREATE INDEX i ON t (s) LOCK = NONE;
CREATE DATABASE mysql;
SHOW TABLES;
| t |

== Settings and administration [messages]
SET NAMES latin2;
SET sql_safe_updates = 1;
SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED;
SET PERSIST max_connections = 10;
PREPARE s FROM 'SELECT 1';
CREATE USER someone;
SHOW GRANTS;
