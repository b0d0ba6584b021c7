CREATE TABLE t (id INT PRIMARY KEY);
CREATE TABLE u (id INT PRIMARY KEY);
INSERT INTO t VALUES (1);
-> 1 affected

== A temporary table hides a real one from its session alone
one: SELECT * FROM t;
| 1 |
one: CREATE TEMPORARY TABLE t SELECT id + 1 AS id FROM t;
-> 1 affected
one: SELECT * FROM t;
| 2 |
two: SELECT * FROM t;
| 1 |
one: CREATE TEMPORARY TABLE t (a INT);
-> error 1050
one: CREATE TEMPORARY TABLE IF NOT EXISTS t (a INT);
-> note 1050
one: ALTER TABLE t ADD v INT DEFAULT 3, ADD KEY (v), ALGORITHM = COPY;
-> 1 affected
one: SELECT * FROM t;
| 2 | 3 |
one: SHOW TABLES;
| t |
| u |
one: CREATE VIEW v AS SELECT * FROM t;
-> error 1352
one: DROP TABLE t;
one: SELECT * FROM t;
| 1 |
one: DROP TEMPORARY TABLE t;
-> error 1051
one: DROP TEMPORARY TABLE IF EXISTS t;
-> note 1051

== Its rows are transactional, and making one commits nothing
CREATE TEMPORARY TABLE twin LIKE t;
BEGIN;
INSERT INTO twin VALUES (2);
-> 1 affected
ROLLBACK;
SELECT * FROM twin;
-> no rows
BEGIN;
INSERT INTO t VALUES (2);
-> 1 affected
CREATE TEMPORARY TABLE copy AS SELECT * FROM t;
-> 2 affected
INSERT INTO twin SELECT * FROM copy;
-> 2 affected
DROP TEMPORARY TABLE copy;
two: SELECT * FROM t;
| 1 |
COMMIT;
two: SELECT * FROM t;
| 1 |
| 2 |
SELECT * FROM twin;
| 1 |
| 2 |
SHOW CREATE TABLE twin;
| twin | CREATE TEMPORARY TABLE `twin` (
|+   `id` int NOT NULL,
|+   PRIMARY KEY (`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SELECT * FROM copy;
-> error 1146

== A READ lock holds back writers
one: LOCK TABLES t READ;
two: SELECT * FROM t;
| 1 |
three: LOCK TABLES t READ;
two: INSERT INTO t VALUES (2);
-> waits
one: INSERT INTO t VALUES (3);
-> error 1099
one: SELECT * FROM u;
-> error 1100
one: SELECT * FROM t AS other;
-> error 1100
one: UNLOCK TABLES;
three: UNLOCK TABLES;
-> two resumes: 1 affected

== A lock waits for the transactions that have used the table
one: BEGIN;
one: INSERT INTO t VALUES (2);
-> 1 affected
two: LOCK TABLES t READ;
-> waits
one: INSERT INTO t VALUES (3);
-> 1 affected
one: COMMIT;
-> two resumes
two: SELECT * FROM t;
| 1 |
| 2 |
| 3 |

== A WRITE lock holds back everyone, and allows schema changes
one: LOCK TABLES t WRITE, u AS v READ;
one: ALTER TABLE t DISABLE KEYS;
-> note 1031
one: ALTER TABLE t ADD n INT;
two: SELECT * FROM t;
-> waits
one: INSERT INTO t (id) SELECT COUNT(*) + 5 FROM u v;
-> 1 affected
one: DROP TABLE u;
-> error 1099
one: CREATE TABLE w (a INT);
-> error 1100
one: BEGIN;
-> two resumes
| 1 | NULL |
| 5 | NULL |

== Named locks
one: SELECT GET_LOCK('job', 0), GET_LOCK('JOB', 0), IS_FREE_LOCK('job'), IS_USED_LOCK('job') = CONNECTION_ID();
| 1 | 1 | 0 | 1 |
two: SELECT GET_LOCK('job', 0), RELEASE_LOCK('job'), RELEASE_LOCK('none'), IS_USED_LOCK('none');
| 0 | 0 | NULL | NULL |
two: SELECT GET_LOCK('job', 60);
-> waits
one: SELECT RELEASE_LOCK('job');
| 1 |
one: SELECT RELEASE_ALL_LOCKS();
| 1 |
-> two resumes
| 1 |
one: SELECT GET_LOCK('other', 0);
| 1 |
one: SELECT GET_LOCK('job', 60);
-> waits
two: SELECT GET_LOCK('other', 60);
-> error 3058
two: SELECT RELEASE_ALL_LOCKS();
| 1 |
-> one resumes
| 1 |
one: SELECT GET_LOCK('', 0);
-> error 3057
one: SELECT GET_LOCK(REPEAT('x', 65), 0);
-> error 4163

== Rules hold in a temporary table
CREATE TEMPORARY TABLE r (a INT CHECK (a > 0), b INT AS (a * 2) STORED, UNIQUE (b));
INSERT INTO r (a) VALUES (1), (2);
-> 2 affected
INSERT INTO r (a) VALUES (0);
-> error 3819
UPDATE r SET a = 2;
-> error 1062
SELECT * FROM r ORDER BY a;
| 1 | 2 |
| 2 | 4 |
CREATE TEMPORARY TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id));
-> error 1215
CREATE TABLE child (b INT, FOREIGN KEY (b) REFERENCES r (b));
-> error 1824

== Foreign keys hold under a table lock
CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
SET SESSION lock_wait_timeout = 5;
LOCK TABLES child WRITE;
INSERT INTO child VALUES (1);
-> 1 affected
INSERT INTO child VALUES (2);
-> error 1452
LOCK TABLES t WRITE, child WRITE;
INSERT INTO t VALUES (2);
-> 1 affected
INSERT INTO child VALUES (2);
-> 1 affected
ALTER TABLE child ADD n INT;
DELETE FROM t WHERE id = 2;
-> 1 affected
LOCK TABLES t WRITE;
DELETE FROM t;
-> 1 affected
UNLOCK TABLES;
SELECT * FROM child;
-> no rows

== A temporary table is renamed by ALTER TABLE alone
CREATE TEMPORARY TABLE first SELECT 1 AS n;
-> 1 affected
CREATE TEMPORARY TABLE second SELECT 2 AS n;
-> 1 affected
RENAME TABLE first TO third;
-> error 1146
ALTER TABLE first RENAME second;
-> error 1050
ALTER TABLE first RENAME third;
SELECT * FROM first;
-> error 1146
CREATE TABLE third (lasting INT);
SELECT * FROM third;
| 1 |
DROP TABLE third;
SELECT * FROM third; [names]
| lasting |
|---
-> no rows

== A rollback warns of temporary tables that stay made or dropped
BEGIN;
SAVEPOINT s;
CREATE TEMPORARY TABLE scratch SELECT 1 AS n;
-> 1 affected
ROLLBACK TO s;
-> warning 1751
SELECT * FROM scratch;
-> no rows
DROP TEMPORARY TABLE scratch;
ROLLBACK;
-> warning 1751, warning 1752
ROLLBACK;
START TRANSACTION READ ONLY;
CREATE TEMPORARY TABLE scratch (n INT);
-> error 1792

== A renamed table stays locked
CREATE TABLE live (n INT);
CREATE TABLE staged SELECT 1 AS n;
-> 1 affected
LOCK TABLES live WRITE, staged WRITE;
RENAME TABLE live TO spare, staged TO live, spare TO staged;
SELECT * FROM live;
| 1 |
ALTER TABLE staged RENAME retired;
INSERT INTO retired VALUES (2);
-> 1 affected
SELECT * FROM staged;
-> error 1100
UNLOCK TABLES;
