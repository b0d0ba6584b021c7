CREATE TABLE t (id INT PRIMARY KEY, a INT, s VARCHAR(8), KEY a (a), KEY sa (s, a));
INSERT INTO t VALUES (1, 30, 'Oak'), (2, 20, 'elm'), (3, NULL, NULL);
-> 3 affected

== Rows of every layout read alike
ALTER TABLE t ADD b INT NOT NULL DEFAULT 7 AFTER id, ADD c VARCHAR(4) DEFAULT 'x' FIRST;
INSERT INTO t (id, a, c) VALUES (4, 4, 'y');
-> 1 affected
ALTER TABLE t ALTER b SET DEFAULT 8, DROP c, ADD d DECIMAL(4,1) NOT NULL, ALGORITHM = INSTANT;
INSERT INTO t (id, d) VALUES (5, 1.5);
-> 1 affected
ALTER TABLE t ADD c VARCHAR(4), MODIFY s VARCHAR(20) FIRST, MODIFY b INT NOT NULL;
SELECT * FROM t ORDER BY id; [names]
| s | id | b | a | d | c |
|---
| Oak | 1 | 7 | 30 | 0.0 | NULL |
| elm | 2 | 7 | 20 | 0.0 | NULL |
| NULL | 3 | 7 | NULL | 0.0 | NULL |
| NULL | 4 | 7 | 4 | 0.0 | NULL |
| NULL | 5 | 8 | NULL | 1.5 | NULL |
UPDATE t SET a = a + 1 WHERE id IN (1, 4);
-> 2 affected
DELETE FROM t WHERE id = 2;
-> 1 affected
CREATE INDEX b ON t (b, c);
SELECT id, b, c FROM t FORCE INDEX (b) WHERE b = 7 ORDER BY id;
| 1 | 7 | NULL |
| 3 | 7 | NULL |
| 4 | 7 | NULL |
SELECT s, a FROM t FORCE INDEX (sa) WHERE s = 'oak';
| Oak | 31 |
ALTER TABLE t FORCE;
SELECT * FROM t ORDER BY id;
| Oak | 1 | 7 | 31 | 0.0 | NULL |
| NULL | 3 | 7 | NULL | 0.0 | NULL |
| NULL | 4 | 7 | 5 | 0.0 | NULL |
| NULL | 5 | 8 | NULL | 1.5 | NULL |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `s` varchar(20) DEFAULT NULL,
|+   `id` int NOT NULL,
|+   `b` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   `d` decimal(4,1) NOT NULL,
|+   `c` varchar(4) DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   KEY `a` (`a`),
|+   KEY `sa` (`s`,`a`),
|+   KEY `b` (`b`,`c`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== A snapshot from before a rewrite cannot read the table
a: START TRANSACTION WITH CONSISTENT SNAPSHOT;
ALTER TABLE t MODIFY a BIGINT;
-> 3 affected
a: SELECT id FROM t;
-> error 1412

== A change waits for open transactions
a: BEGIN;
a: SELECT COUNT(*) FROM t;
| 3 |
b: ALTER TABLE t ADD b INT;
-> waits
a: SELECT * FROM t WHERE id = 1;
| 1 | 30 | Oak |
a: COMMIT;
-> b resumes
SELECT * FROM t WHERE id = 1;
| 1 | 30 | Oak | NULL |

== Old names are used throughout, so columns can swap
ALTER TABLE t RENAME COLUMN a TO s, CHANGE s a VARCHAR(8), RENAME INDEX a TO first;
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `s` int DEFAULT NULL,
|+   `a` varchar(8) DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   KEY `first` (`s`),
|+   KEY `sa` (`a`,`s`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
ALTER TABLE t DROP s, ADD s INT DEFAULT 5 FIRST;
SELECT * FROM t ORDER BY id; [names]
| s | id | a |
|---
| 5 | 1 | Oak |
| 5 | 2 | elm |
| 5 | 3 | NULL |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `s` int DEFAULT '5',
|+   `id` int NOT NULL,
|+   `a` varchar(8) DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   KEY `first` (`s`),
|+   KEY `sa` (`a`,`s`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== Types change, or nothing does [messages]
ALTER TABLE t MODIFY s VARCHAR(2);
-> error 1265 (01000): Data truncated for column 's' at row 1
ALTER TABLE t MODIFY s CHAR(2);
-> error 1406 (22001): Data too long for column 's' at row 1
ALTER TABLE t MODIFY s INT;
-> error 1366 (HY000): Incorrect integer value: 'Oak' for column 's' at row 1
ALTER TABLE t MODIFY a INT NOT NULL;
-> error 1138 (22004): Invalid use of NULL value
ALTER TABLE t MODIFY a BIGINT NOT NULL;
-> error 1265 (01000): Data truncated for column 'a' at row 3
ALTER TABLE t MODIFY s TEXT;
-> error 1170 (42000): BLOB/TEXT column 's' used in key specification without a key length
ALTER TABLE t ADD d DATE NOT NULL;
-> error 1292 (22007): Incorrect date value: '0000-00-00' for column 'd' at row 1
ALTER TABLE t MODIFY a VARCHAR(5), MODIFY id DECIMAL(5,2);
-> 3 affected
SELECT * FROM t ORDER BY id;
| 1.00 | 30 | Oak |
| 2.00 | 20 | elm |
| 3.00 | NULL | NULL |
SET sql_mode = '';
ALTER TABLE t MODIFY s VARCHAR(2) NOT NULL;
-> 3 affected, warning 1265: Data truncated for column 's' at row 1, warning 1265: Data truncated for column 's' at row 2, warning 1265: Data truncated for column 's' at row 3
SELECT * FROM t ORDER BY id;
| 1.00 | 30 | Oa |
| 2.00 | 20 | el |
| 3.00 | NULL |  |

== An ENUM grows in place, and is remapped by its labels
CREATE TABLE e (id INT PRIMARY KEY, v ENUM('b', 'a'), KEY (v));
INSERT INTO e VALUES (1, 'a'), (2, 'b');
-> 2 affected
ALTER TABLE e ADD w ENUM('x', 'y') NOT NULL DEFAULT 'y';
ALTER TABLE e MODIFY v ENUM('b', 'a', 'c'), MODIFY w ENUM('x', 'y', 'z') NOT NULL, ALGORITHM = INSTANT;
INSERT INTO e VALUES (3, 'c', 'z');
-> 1 affected
UPDATE e SET w = 'y' WHERE id < 3;
SELECT * FROM e ORDER BY v;
| 2 | b | y |
| 1 | a | y |
| 3 | c | z |
ALTER TABLE e MODIFY v ENUM('a', 'b', 'c');
-> 3 affected
SELECT id, v, v + 0 FROM e ORDER BY v;
| 1 | a | 1 |
| 2 | b | 2 |
| 3 | c | 3 |
ALTER TABLE e MODIFY v ENUM('a', 'b');
-> error 1265
ALTER TABLE e MODIFY w INT;
-> 3 affected
SELECT * FROM e ORDER BY id;
| 1 | a | 2 |
| 2 | b | 2 |
| 3 | c | 3 |

== Primary keys come and go [messages]
ALTER TABLE t ADD PRIMARY KEY (a);
-> error 1068 (42000): Multiple primary key defined
ALTER TABLE t DROP PRIMARY KEY;
-> 3 affected
INSERT INTO t VALUES (1, 10, 'fir');
-> 1 affected
ALTER TABLE t ADD PRIMARY KEY (id);
-> error 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'
ALTER TABLE t ADD PRIMARY KEY (a);
-> error 1138 (22004): Invalid use of NULL value
DELETE FROM t WHERE a IS NULL;
-> 1 affected
ALTER TABLE t ADD PRIMARY KEY (a DESC);
SELECT * FROM t FORCE INDEX (sa) WHERE s > '' ORDER BY s;
| 2 | 20 | elm |
| 1 | 10 | fir |
| 1 | 30 | Oak |
ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, a);
ALTER TABLE t DROP a;
-> error 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'
ALTER TABLE t DROP id;
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int NOT NULL,
|+   `s` varchar(8) DEFAULT NULL,
|+   PRIMARY KEY (`a`),
|+   KEY `a` (`a`),
|+   KEY `sa` (`s`,`a`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== AUTO_INCREMENT
ALTER TABLE t ADD n INT AUTO_INCREMENT;
-> error 1075
ALTER TABLE t ADD n INT AUTO_INCREMENT UNIQUE;
INSERT INTO t (id) VALUES (4);
-> 1 affected, insert id 4
ALTER TABLE t AUTO_INCREMENT = 50;
INSERT INTO t (id) VALUES (5);
-> 1 affected, insert id 50
DELETE FROM t WHERE id = 5;
-> 1 affected
ALTER TABLE t MODIFY a BIGINT;
-> 4 affected
INSERT INTO t (id) VALUES (6);
-> 1 affected, insert id 51
DELETE FROM t WHERE id = 6;
-> 1 affected
ALTER TABLE t AUTO_INCREMENT = 1;
INSERT INTO t (id) VALUES (7);
-> 1 affected, insert id 5
ALTER TABLE t DROP INDEX n;
-> error 1075
SELECT id, n FROM t ORDER BY id;
| 1 | 1 |
| 2 | 2 |
| 3 | 3 |
| 4 | 4 |
| 7 | 5 |

== Character sets
INSERT INTO t VALUES (4, 4, 'é');
-> 1 affected
ALTER TABLE t CHARSET latin1, ADD u VARCHAR(3) DEFAULT 'é', ADD x TEXT, COMMENT 'trees';
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   `s` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL,
|+   `u` varchar(3) DEFAULT 'é',
|+   `x` text,
|+   PRIMARY KEY (`id`),
|+   KEY `a` (`a`),
|+   KEY `sa` (`s`,`a`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=latin1 COMMENT='trees' |
ALTER TABLE t CONVERT TO CHARACTER SET latin1;
-> 4 affected
SELECT HEX(s), HEX(u) FROM t WHERE id = 4;
| E9 | E9 |
ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
-> 4 affected
SELECT HEX(s), HEX(u) FROM t WHERE id = 4;
| C3A9 | C3A9 |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   `s` varchar(8) COLLATE utf8mb4_bin DEFAULT NULL,
|+   `u` varchar(3) COLLATE utf8mb4_bin DEFAULT 'é',
|+   `x` mediumtext COLLATE utf8mb4_bin,
|+   PRIMARY KEY (`id`),
|+   KEY `a` (`a`),
|+   KEY `sa` (`s`,`a`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='trees' |
ALTER DATABASE COLLATE utf8mb4_bin;
-> 1 affected
CREATE TABLE u (s CHAR(1));
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `s` char(1) COLLATE utf8mb4_bin DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin |

== Mistakes [messages]
ALTER TABLE t ADD a INT;
-> error 1060 (42S21): Duplicate column name 'a'
ALTER TABLE t ADD b INT AFTER z;
-> error 1054 (42S22): Unknown column 'z' in 't'
ALTER TABLE t MODIFY z INT;
-> error 1054 (42S22): Unknown column 'z' in 't'
ALTER TABLE t DROP z;
-> error 1091 (42000): Can't DROP 'z'; check that column/key exists
ALTER TABLE t DROP id, DROP a, DROP s;
-> error 1090 (42000): You can't delete all columns with ALTER TABLE; use DROP TABLE instead
ALTER TABLE t ALTER z SET DEFAULT 1;
-> error 1054 (42S22): Unknown column 'z' in 't'
ALTER TABLE t ALTER a SET DEFAULT 'x';
-> error 1067 (42000): Invalid default value for 'a'
ALTER TABLE t RENAME INDEX z TO y;
-> error 1176 (42000): Key 'z' doesn't exist in table 't'
ALTER TABLE t RENAME INDEX a TO sa;
-> error 1061 (42000): Duplicate key name 'sa'
ALTER TABLE t RENAME INDEX a TO `PRIMARY`;
-> error 1280 (42000): Incorrect index name 'PRIMARY'
ALTER TABLE t DROP CONSTRAINT z;
-> error 3940 (HY000): Constraint 'z' does not exist.
ALTER TABLE t MODIFY id INT NULL;
-> error 1171 (42000): All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead
ALTER TABLE t MODIFY a BIGINT, ALGORITHM = INPLACE;
-> error 1846 (0A000): ALGORITHM=INPLACE is not supported. Reason: Cannot change column type INPLACE. Try ALGORITHM=COPY.
ALTER TABLE t ADD KEY (s), ALGORITHM = INSTANT;
-> error 1845 (0A000): ALGORITHM=INSTANT is not supported for this operation. Try ALGORITHM=COPY/INPLACE.
ALTER TABLE t ALGORITHM = quick;
-> error 1800 (HY000): Unknown ALGORITHM 'quick'
ALTER TABLE t ADD CHECK (z > 0);
-> error 1054 (42S22): Unknown column 'z' in 'check constraint t_chk_1 expression'
ALTER TABLE t MODIFY a INT, RENAME COLUMN a TO b;
-> error 1054 (42S22): Unknown column 'a' in 't'
ALTER TABLE t DISABLE KEYS;
-> note 1031: Table storage engine for 't' doesn't have this option
ALTER TABLE t ALTER a DROP DEFAULT;
INSERT INTO t (id) VALUES (9);
-> error 1364 (HY000): Field 'a' doesn't have a default value
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int,
|+   `s` varchar(8) DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   KEY `a` (`a`),
|+   KEY `sa` (`s`,`a`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== Renames commit together
CREATE TABLE u LIKE t;
CREATE TABLE u LIKE t;
-> error 1050
CREATE TABLE IF NOT EXISTS u (LIKE t);
-> note 1050
RENAME TABLE t TO spare, u TO t, spare TO u;
SELECT COUNT(*) FROM u;
| 3 |
RENAME TABLE u TO v, absent TO w;
-> error 1146
RENAME TABLE u TO t;
-> error 1050
RENAME TABLE u TO absent.u;
-> error 1049
ALTER TABLE u RENAME t;
-> error 1050
ALTER TABLE u ADD b INT, RENAME TO v;
SHOW TABLES;
| t |
| v |
SELECT * FROM v ORDER BY id;
| 1 | 30 | Oak | NULL |
| 2 | 20 | elm | NULL |
| 3 | NULL | NULL | NULL |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   `s` varchar(8) DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   KEY `a` (`a`),
|+   KEY `sa` (`s`,`a`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== A view is not a table
CREATE VIEW v AS SELECT id FROM t;
ALTER TABLE v ADD b INT;
-> error 1347
CREATE TABLE u LIKE v;
-> error 1347
CREATE TABLE v (a INT);
-> error 1050
DROP TABLE v;
-> error 1051
DROP VIEW t;
-> error 1347
RENAME TABLE v TO w;
SHOW INDEX FROM w;
-> no rows
CHECK TABLE w;
| script_alter_table.w | check | status | OK |
SHOW FULL TABLES;
| t | BASE TABLE |
| w | VIEW |
DROP VIEW w, absent;
-> error 1051
DROP VIEW IF EXISTS w, absent;
-> note 1051
SHOW TABLES;
| t |

== A new column's default must be the same on a replica
ALTER TABLE t ADD token CHAR(36) DEFAULT (UUID());
-> error 1674
ALTER TABLE t ADD token CHAR(36);
ALTER TABLE t ALTER token SET DEFAULT (UUID());
SET sql_log_bin = OFF;
ALTER TABLE t ADD luck DOUBLE DEFAULT (RAND());
-> 3 affected
