== A prefix index finds exactly the rows that match
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(20), b TEXT, KEY s (s(3)), KEY d (b(2) DESC, id));
INSERT INTO t VALUES (1, 'stone', 'abz'), (2, 'sto', 'aba'), (3, 'STORM', 'a'), (4, 'st', 'b'), (5, NULL, NULL), (6, 'ßab', 'ab');
-> 6 affected
SELECT id FROM t FORCE INDEX (s) WHERE s = 'storm';
| 3 |
SELECT id FROM t FORCE INDEX (s) WHERE s > 'stone' ORDER BY id;
| 3 |
SELECT id FROM t FORCE INDEX (s) WHERE s > 'sto' ORDER BY id;
| 1 |
| 3 |
SELECT id FROM t FORCE INDEX (s) WHERE s < 'storm' ORDER BY id;
| 1 |
| 2 |
| 4 |
| 6 |
SELECT id FROM t FORCE INDEX (s) WHERE s IN ('stone', 'storm', 'stop') ORDER BY id;
| 1 |
| 3 |
SELECT id FROM t FORCE INDEX (s) WHERE s <> 'sto' ORDER BY id;
| 1 |
| 3 |
| 4 |
| 6 |
SELECT id FROM t FORCE INDEX (s) WHERE s LIKE 'stor%' OR s IS NULL ORDER BY id;
| 3 |
| 5 |
SELECT s FROM t FORCE INDEX (s) ORDER BY s;
| NULL |
| ßab |
| st |
| sto |
| stone |
| STORM |
SELECT MIN(b), MAX(s) FROM t;
| a | STORM |
SELECT id FROM t FORCE INDEX (d) WHERE b = 'aba' AND id > 0;
| 2 |
SELECT id FROM t FORCE INDEX (d) WHERE b BETWEEN 'aba' AND 'abb';
| 2 |
SELECT x.id, y.id FROM t x JOIN t y FORCE INDEX (s) ON y.s = x.s WHERE x.id < 4 ORDER BY 1, 2;
| 1 | 1 |
| 2 | 2 |
| 3 | 3 |
UPDATE t SET s = 'stove' WHERE s = 'stone';
-> 1 affected
SELECT s FROM t WHERE s LIKE 'stov_';
| stove |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `s` varchar(20) DEFAULT NULL,
|+   `b` text,
|+   PRIMARY KEY (`id`),
|+   KEY `s` (`s`(3)),
|+   KEY `d` (`b`(2) DESC,`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== A unique prefix [messages]
CREATE TABLE t (s VARCHAR(9), u VARBINARY(9), PRIMARY KEY (s(2)), UNIQUE (u(1)));
INSERT INTO t VALUES ('abc', 'xy'), ('ba', NULL);
-> 2 affected
INSERT INTO t VALUES ('ABd', NULL);
-> error 1062 (23000): Duplicate entry 'AB' for key 't.PRIMARY'
INSERT INTO t VALUES ('c', 'xz');
-> error 1062 (23000): Duplicate entry 'x' for key 't.u'
UPDATE t SET s = 'abz', u = 'xx' WHERE s = 'abc';
-> 1 affected
SELECT * FROM t WHERE s = 'ab';
-> no rows
SELECT * FROM t WHERE s = 'abz';
| abz | xx |
SELECT s FROM t WHERE u = 'xx';
| abz |
ALTER TABLE t MODIFY s VARCHAR(3), MODIFY u VARCHAR(9);
-> 2 affected
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `s` varchar(3) NOT NULL,
|+   `u` varchar(9) DEFAULT NULL,
|+   PRIMARY KEY (`s`(2)),
|+   UNIQUE KEY `u` (`u`(1))
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
CREATE TABLE u (a INT, KEY (a(1)));
-> error 1089 (HY000): Incorrect prefix key; the used key part isn't a string, the used length is longer than the key part, or the storage engine doesn't support unique prefix keys
CREATE TABLE u (a TEXT, KEY (a(769)));
-> error 1071 (42000): Specified key was too long; max key length is 3072 bytes

== An invisible index is kept, and not used
CREATE TABLE t (id INT PRIMARY KEY, a INT, UNIQUE KEY a (a) INVISIBLE);
INSERT INTO t VALUES (1, 1), (2, 1);
-> error 1062
SELECT id FROM t FORCE INDEX (a);
-> error 1176
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   UNIQUE KEY `a` (`a`) /*!80000 INVISIBLE */
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
ALTER TABLE t ALTER INDEX a VISIBLE;
SELECT id FROM t FORCE INDEX (a);
-> no rows
ALTER TABLE t ALTER INDEX `PRIMARY` INVISIBLE;
-> error 3522

== An invisible column must be named
CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY INVISIBLE, a INT);
INSERT INTO t VALUES (5);
-> 1 affected, insert id 1
SELECT * FROM t; [names]
| a |
|---
| 5 |
SELECT id, t.* FROM t;
| 1 | 5 |
ALTER TABLE t ALTER a SET INVISIBLE;
-> error 4028
SHOW COLUMNS FROM t;
| id | int | NO | PRI | NULL | auto_increment INVISIBLE |
| a | int | YES |  | NULL |  |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL AUTO_INCREMENT /*!80023 INVISIBLE */,
|+   `a` int DEFAULT NULL,
|+   PRIMARY KEY (`id`)
|+ ) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== Functional indexes
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) COLLATE utf8mb4_bin, a INT, UNIQUE ((LOWER(s))));
INSERT INTO t VALUES (1, 'Oak', -2), (2, 'Elm', 2), (3, NULL, 5);
-> 3 affected
INSERT INTO t VALUES (4, 'OAK', 0); [messages]
-> error 1062 (23000): Duplicate entry 'oak' for key 't.functional_index'
CREATE INDEX size ON t ((ABS(a)) DESC, id);
ALTER TABLE t ADD b INT;
UPDATE t SET a = -5 WHERE id = 2;
-> 1 affected
SELECT * FROM t WHERE ABS(a) = 5 ORDER BY id;
| 2 | Elm | -5 | NULL |
| 3 | NULL | 5 | NULL |
SELECT id FROM t WHERE LOWER(s) = 'elm';
| 2 |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `s` varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL,
|+   `a` int DEFAULT NULL,
|+   `b` int DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   UNIQUE KEY `functional_index` ((lower(`s`))),
|+   KEY `size` ((abs(`a`)) DESC,`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SHOW COLUMNS FROM t;
| id | int | NO | PRI | NULL |  |
| s | varchar(9) | YES |  | NULL |  |
| a | int | YES |  | NULL |  |
| b | int | YES |  | NULL |  |
ALTER TABLE t DROP a;
-> error 3837
DROP INDEX size ON t;
ALTER TABLE t DROP a;
ALTER TABLE t ADD KEY ((b));
-> error 3762
ALTER TABLE t ADD KEY ((b + RAND()));
-> error 3758
ALTER TABLE t ADD KEY ((z + 1));
-> error 1054
SELECT * FROM t ORDER BY id;
| 1 | Oak | NULL |
| 2 | Elm | NULL |
| 3 | NULL | NULL |
