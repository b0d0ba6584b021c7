# Creating and dropping indexes on a table that has rows.
CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(5) NOT NULL);
INSERT INTO t VALUES (1, 5, 'x'), (2, NULL, 'X'), (3, 4, 'y'), (4, NULL, 'z');
-> 4 affected

== A new index holds the old rows
CREATE INDEX ba ON t (b DESC, a);
SELECT b, a, id FROM t FORCE INDEX (ba) WHERE b <= 'y' ORDER BY b DESC, a;
| y | 4 | 3 |
| X | NULL | 2 |
| x | 5 | 1 |
UPDATE t SET b = 'a' WHERE id = 4;
-> 1 affected
SELECT id FROM t FORCE INDEX (ba) WHERE b = 'A';
| 4 |
CHECK TABLE t;
| script_indexes.t | check | status | OK |
DROP INDEX BA ON t;
SELECT id FROM t FORCE INDEX (ba) WHERE b = 'A';
-> error 1176
SELECT id FROM t WHERE b = 'A';
| 4 |

== A unique index checks the old rows
CREATE UNIQUE INDEX ub ON t (b);
-> error 1062
CREATE UNIQUE INDEX ua ON t (a);
INSERT INTO t VALUES (5, 5, 'x'); [messages]
-> error 1062 (23000): Duplicate entry '5' for key 't.ua'
DROP INDEX ua ON t;
INSERT INTO t VALUES (5, 5, 'x');
-> 1 affected
CREATE UNIQUE INDEX ua ON t (a); [messages]
-> error 1062 (23000): Duplicate entry '5' for key 't.ua'
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   `b` varchar(5) NOT NULL,
|+   PRIMARY KEY (`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== Indexes keep MySQL's order
CREATE INDEX plain ON t (b);
CREATE UNIQUE INDEX nullable ON t (a);
CREATE UNIQUE INDEX required ON t (b, id);
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   `b` varchar(5) NOT NULL,
|+   PRIMARY KEY (`id`),
|+   UNIQUE KEY `required` (`b`,`id`),
|+   UNIQUE KEY `nullable` (`a`),
|+   KEY `plain` (`b`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
INSERT INTO t VALUES (9, 5, 'q'); [messages]
-> error 1062 (23000): Duplicate entry '5' for key 't.nullable'

== Errors [messages]
CREATE INDEX i ON t (a);
CREATE INDEX I ON t (b);
-> error 1061 (42000): Duplicate key name 'I'
CREATE INDEX j ON t (a);
-> warning 1831: Duplicate index 'j' defined on the table 'script_indexes.t'. This is deprecated and will be disallowed in a future release.
CREATE INDEX k ON t (nothing);
-> error 1072 (42000): Key column 'nothing' doesn't exist in table
CREATE INDEX k ON missing (a);
-> error 1146 (42S02): Table 'script_indexes.missing' doesn't exist
CREATE INDEX `PRIMARY` ON t (a);
-> error 1280 (42000): Incorrect index name 'PRIMARY'
DROP INDEX nothing ON t;
-> error 1091 (42000): Can't DROP 'nothing'; check that column/key exists
DROP INDEX i ON missing;
-> error 1146 (42S02): Table 'script_indexes.missing' doesn't exist
CREATE TABLE u (id INT AUTO_INCREMENT, KEY k (id));
DROP INDEX k ON u;
-> error 1075 (42000): Incorrect table definition; there can be only one auto column and it must be defined as a key
DROP INDEX `PRIMARY` ON u;
-> error 1091 (42000): Can't DROP 'PRIMARY'; check that column/key exists

== Hints
CREATE INDEX a ON t (a);
SELECT id FROM t USE INDEX (a) WHERE a = 5;
| 1 |
SELECT id FROM t USE INDEX () WHERE a = 5;
| 1 |
SELECT id FROM t IGNORE INDEX (a, PRIMARY) WHERE a = 5 AND id = 1;
| 1 |
SELECT id FROM t FORCE INDEX FOR ORDER BY (a) ORDER BY a DESC LIMIT 1;
| 1 |
SELECT id FROM t USE INDEX (nothing); [messages]
-> error 1176 (42000): Key 'nothing' doesn't exist in table 't'
SELECT id FROM t USE INDEX (a) FORCE INDEX (a); [messages]
-> error 1221 (HY000): Incorrect usage of USE INDEX and FORCE INDEX

== Maintenance
ANALYZE TABLE t; [names]
| Table | Op | Msg_type | Msg_text |
|---
| script_indexes.t | analyze | status | OK |
CHECK TABLE t, missing;
| script_indexes.t | check | status | OK |
| script_indexes.missing | check | Error | Table 'script_indexes.missing' doesn't exist |
| script_indexes.missing | check | status | Operation failed |
