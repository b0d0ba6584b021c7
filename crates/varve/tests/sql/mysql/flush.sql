# FLUSH, and the settings that dumps use.
CREATE TABLE t (id INT PRIMARY KEY);
CREATE TABLE u (id INT PRIMARY KEY);
CREATE VIEW v AS SELECT id FROM t;

== FLUSH commits
BEGIN;
INSERT INTO t VALUES (1);
-> 1 affected
FLUSH LOCAL TABLES;
ROLLBACK;
SELECT * FROM t;
| 1 |
FLUSH TABLE t, missing;
FLUSH NO_WRITE_TO_BINLOG LOGS, PRIVILEGES, ENGINE LOGS, ERROR LOGS;
FLUSH TABLES, STATUS;
-> error 1064
FLUSH HOSTS;
-> error 1064

== FLUSH STATUS starts every session's counts again
a: INSERT INTO t VALUES (1);
-> 1 affected
a: SHOW STATUS LIKE 'Com\_insert';
| Com_insert | 1 |
b: FLUSH STATUS;
a: SHOW STATUS LIKE 'Com\_insert';
| Com_insert | 0 |
a: INSERT INTO t VALUES (2);
-> 1 affected
a: SHOW STATUS LIKE 'Com\_insert';
| Com_insert | 1 |

== The holder of the read lock can change only temporary tables
FLUSH TABLES WITH READ LOCK;
FLUSH TABLES WITH READ LOCK;
INSERT INTO t VALUES (1); [messages]
-> error 1223 (HY000): Can't execute the query because you have a conflicting read lock
SELECT * FROM t FOR UPDATE;
-> error 1223
SELECT * FROM t FOR SHARE;
-> no rows
CREATE TABLE w (a INT);
-> error 1223
DROP VIEW v;
-> error 1223
LOCK TABLES t WRITE;
-> error 1223
CREATE TEMPORARY TABLE own (a INT);
INSERT INTO own SELECT COUNT(*) FROM t;
-> 1 affected
DROP TABLE own;
BEGIN;
DELETE FROM t;
-> error 1223
UNLOCK TABLES;
INSERT INTO t VALUES (1);
-> 1 affected

== Changes wait for the read lock, and reads do not
a: FLUSH TABLES WITH READ LOCK;
b: SELECT * FROM t;
-> no rows
b: INSERT INTO t VALUES (1);
-> waits
c: CREATE TABLE w (a INT);
-> waits
d: LOCK TABLES u WRITE;
-> waits
a: SELECT * FROM t;
-> no rows
a: UNLOCK TABLES;
-> b resumes: 1 affected
-> c resumes
-> d resumes

== A commit waits for it, and a rollback does not
b: BEGIN;
b: INSERT INTO t VALUES (1);
-> 1 affected
c: BEGIN;
c: INSERT INTO t VALUES (2);
-> 1 affected
d: BEGIN;
d: SELECT * FROM u;
-> no rows
a: FLUSH TABLES WITH READ LOCK;
b: COMMIT;
-> waits
c: ROLLBACK;
d: COMMIT;
a: SELECT * FROM t;
-> no rows
a: UNLOCK TABLES;
-> b resumes
a: SELECT * FROM t;
| 1 |

== Several sessions can hold it
a: FLUSH TABLES WITH READ LOCK;
b: FLUSH TABLES WITH READ LOCK;
c: INSERT INTO t VALUES (1);
-> waits
a: UNLOCK TABLES;
b: UNLOCK TABLES;
-> c resumes: 1 affected

== It waits for a write lock, whose holder goes on
b: LOCK TABLES t WRITE;
a: FLUSH TABLES WITH READ LOCK;
-> waits
b: INSERT INTO t VALUES (1);
-> 1 affected
b: UNLOCK TABLES;
-> a resumes
a: SELECT * FROM t;
| 1 |

== A wait ends at a timeout or a KILL
a: FLUSH TABLES WITH READ LOCK;
b: SET lock_wait_timeout = 1;
b: INSERT INTO t VALUES (1); [patient]
-> error 1205
c: DROP TABLE u;
-> waits
a: KILL QUERY $id(c);
-> c resumes: error 1317

== A wait for it that ends so holds nobody back
b: LOCK TABLES t WRITE;
a: SET lock_wait_timeout = 1;
a: FLUSH TABLES WITH READ LOCK; [patient]
-> error 1205
c: CREATE TABLE w (a INT);

== It ends with its session
a: FLUSH TABLES WITH READ LOCK;
b: INSERT INTO t VALUES (1);
-> waits
c: KILL $id(a);
-> b resumes: 1 affected
b: SELECT * FROM t;
| 1 |

== A snapshot that is taken under it outlasts it
a: FLUSH TABLES WITH READ LOCK;
a: START TRANSACTION WITH CONSISTENT SNAPSHOT;
a: UNLOCK TABLES;
b: INSERT INTO t VALUES (1);
-> 1 affected
a: SELECT * FROM t;
-> no rows

== With names it is LOCK TABLES
FLUSH TABLES missing WITH READ LOCK;
-> error 1146
FLUSH TABLES v WITH READ LOCK;
-> error 1347
FLUSH TABLES t WITH READ LOCK;
INSERT INTO t VALUES (1);
-> error 1099
SELECT * FROM u;
-> error 1100
FLUSH TABLES;
-> error 1099
FLUSH TABLES WITH READ LOCK;
-> error 1192
LOCK TABLES t WRITE;
FLUSH TABLES;
FLUSH TABLES u;
-> error 1100

== Settings
SET information_schema_stats_expiry = 0, net_read_timeout = 86400, sql_log_bin = 0, terminology_use_previous = NONE;
SELECT @@information_schema_stats_expiry, @@net_read_timeout, @@sql_log_bin, @@default_tmp_storage_engine;
| 0 | 86400 | 0 | InnoDB |
SET GLOBAL sql_log_bin = 0;
-> error 1228
BEGIN;
SET sql_log_bin = 1;
-> error 1694
SET sql_mode = (SELECT CONCAT(@@sql_mode, ',PIPES_AS_CONCAT')), time_zone = '+00:00';
SELECT 'a' || 'b';
| ab |
