# Where Varve differs from MySQL on purpose. docs/sql.md lists these.
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (10, 0), (20, 0), (30, 0);
-> 3 affected

== A gap lock covers the range that was read, and no more
a: BEGIN;
a: SELECT id FROM t WHERE id BETWEEN 15 AND 25 FOR UPDATE;
| 20 |
b: INSERT INTO t VALUES (14, 0), (26, 0);
-> 2 affected
b: INSERT INTO t VALUES (25, 0);
-> waits
a: COMMIT;
-> b resumes: 1 affected

== OPTIMIZE TABLE compacts in place
DELETE FROM t WHERE id = 20;
-> 1 affected
OPTIMIZE TABLE t;
| script_differences.t | optimize | status | OK |
SELECT * FROM t;
| 10 | 0 |
| 30 | 0 |

== Storage options are accepted and forgotten
CREATE TABLE u (id INT, KEY USING HASH (id)) ENGINE=MyISAM ROW_FORMAT=COMPRESSED KEY_BLOCK_SIZE=8;
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `id` int DEFAULT NULL,
|+   KEY `id` (`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SHOW ENGINES;
| InnoDB | DEFAULT | Varve's own LSM engine, reported under this name because it has InnoDB's behaviour | YES | NO | YES |
