# What becomes of a value that does not fit.
CREATE TABLE t (id INT PRIMARY KEY, n TINYINT UNSIGNED, s VARCHAR(3), d DECIMAL(3,1), must INT NOT NULL);

== Strict mode refuses [messages]
INSERT INTO t VALUES (1, 256, '', 0, 0);
-> error 1264 (22003): Out of range value for column 'n' at row 1
INSERT INTO t VALUES (1, 1, '', 0, 0), (2, -1, '', 0, 0);
-> error 1264 (22003): Out of range value for column 'n' at row 2
INSERT INTO t VALUES (1, 'x', '', 0, 0);
-> error 1366 (HY000): Incorrect integer value: 'x' for column 'n' at row 1
INSERT INTO t VALUES (1, '1x', '', 0, 0);
-> error 1265 (01000): Data truncated for column 'n' at row 1
INSERT INTO t VALUES (1, 1, 'abcd', 0, 0);
-> error 1406 (22001): Data too long for column 's' at row 1
INSERT INTO t VALUES (1, 1, 0xFF, 0, 0);
-> error 1366 (HY000): Incorrect string value: '\xFF' for column 's' at row 1
INSERT INTO t VALUES (1, 1, '', 100, 0);
-> error 1264 (22003): Out of range value for column 'd' at row 1
INSERT INTO t VALUES (1, 1, '', 0, NULL);
-> error 1048 (23000): Column 'must' cannot be null
INSERT INTO t VALUES (1, 1, '', 0, 0), (2, 1, '', 0, NULL);
-> error 1048 (23000): Column 'must' cannot be null
INSERT INTO t VALUES (1, 1, '', 0, DEFAULT);
-> error 1364 (HY000): Field 'must' doesn't have a default value
INSERT INTO t (id) VALUES (1);
-> error 1364 (HY000): Field 'must' doesn't have a default value
INSERT INTO t VALUES (1, 1 / 0, '', 0, 0);
-> error 1365 (22012): Division by 0
INSERT INTO t VALUES (1, '1x' + 1, '', 0, 0);
-> error 1292 (22007): Truncated incorrect DOUBLE value: '1x'
SELECT * FROM t;
-> no rows

== Strict mode rounds, and trims spaces [messages]
INSERT INTO t VALUES (1, 1.5, 'abc  ', 1.25, ' 7 '), (2, '2.5', 12, '3', 2.5e0);
-> 2 affected, note 1265: Data truncated for column 's' at row 1, note 1265: Data truncated for column 'd' at row 1
SELECT * FROM t ORDER BY id;
| 1 | 2 | abc | 1.3 | 7 |
| 2 | 3 | 12 | 3.0 | 2 |

== Strict mode reaches a change's WHERE
INSERT INTO t VALUES (1, 1, 'a', 0, 0), (2, 200, '2', 0, 0);
-> 2 affected
SELECT id FROM t WHERE s = 2;
| 2 |
-> warning 1292
UPDATE t SET n = 0 WHERE s = 2;
-> error 1292
DELETE FROM t WHERE s = 2;
-> error 1292
UPDATE t SET n = 0 WHERE id = '1x';
-> error 1292
DELETE FROM t WHERE 1 / must;
-> error 1365
UPDATE t SET n = n + 100; [messages]
-> error 1264 (22003): Out of range value for column 'n' at row 2
SELECT * FROM t ORDER BY id;
| 1 | 1 | a | 0.0 | 0 |
| 2 | 200 | 2 | 0.0 | 0 |

== Without it values are adjusted
SET sql_mode = '';
INSERT INTO t VALUES (1, 300, 'abcdef', 1000, '3x');
-> 1 affected, warning 1264, warning 1265, warning 1264, warning 1265
INSERT INTO t (id, n, must) VALUES (2, -1, 0), (3, 'x', 0);
-> 2 affected, warning 1264, warning 1366
INSERT INTO t (id) VALUES (9), (10);
-> 2 affected, warning 1364
INSERT INTO t (id, must) VALUES (4, NULL);
-> error 1048
INSERT INTO t (id, must) VALUES (4, NULL), (5, 5);
-> 2 affected, warning 1048
INSERT INTO t (id, must) VALUES (6, DEFAULT), (7, DEFAULT);
-> 2 affected, warning 1364, warning 1364
INSERT INTO t (id, n, must) VALUES (8, 1 / 0, 1);
-> 1 affected
UPDATE t SET must = NULL, n = -1 WHERE id IN (1, 8);
-> 2 affected, warning 1048, warning 1264, warning 1048, warning 1264
UPDATE t SET must = DEFAULT WHERE id = 1;
-> warning 1364
SELECT * FROM t ORDER BY id;
| 1 | 0 | abc | 99.9 | 0 |
| 2 | 0 | NULL | NULL | 0 |
| 3 | 0 | NULL | NULL | 0 |
| 4 | NULL | NULL | NULL | 0 |
| 5 | NULL | NULL | NULL | 5 |
| 6 | NULL | NULL | NULL | 0 |
| 7 | NULL | NULL | NULL | 0 |
| 8 | 0 | NULL | NULL | 0 |
| 9 | NULL | NULL | NULL | 0 |
| 10 | NULL | NULL | NULL | 0 |

== IGNORE overrides it
INSERT IGNORE INTO t VALUES (1, 300, 'abcdef', 1000, NULL);
-> 1 affected, warning 1264, warning 1265, warning 1264, warning 1048
INSERT IGNORE INTO t (id) VALUES (2);
-> 1 affected, warning 1364
INSERT IGNORE INTO t VALUES (3, 1 / 0, '', 'x', 1);
-> 1 affected, warning 1365, warning 1366
UPDATE IGNORE t SET must = NULL, s = 'long' WHERE id = 3;
-> 1 affected, warning 1048, warning 1265
SELECT * FROM t ORDER BY id;
| 1 | 255 | abc | 99.9 | 0 |
| 2 | NULL | NULL | NULL | 0 |
| 3 | NULL | lon | 0.0 | 0 |

== Warnings last until the next statement
SELECT 1 / 0, 'x' + 1;
| NULL | 1 |
-> warning 1365, warning 1292
SHOW WARNINGS; [names]
| Level | Code | Message |
|---
| Warning | 1365 | Division by 0 |
| Warning | 1292 | Truncated incorrect DOUBLE value: 'x' |
SHOW WARNINGS LIMIT 1, 1;
| Warning | 1292 | Truncated incorrect DOUBLE value: 'x' |
SHOW ERRORS;
-> no rows
SELECT @@warning_count; [once]
| 2 |
SHOW WARNINGS;
-> no rows
SELECT nothing;
-> error 1054
SHOW ERRORS;
| Error | 1054 | Unknown column 'nothing' in 'field list' |
SELECT @@warning_count, @@error_count; [once]
| 1 | 1 |

== An INSERT warns of each column once, and of missing defaults last
CREATE TABLE needy (id INT AUTO_INCREMENT PRIMARY KEY, a INT NOT NULL, b CHAR(1) NOT NULL, c INT NOT NULL);
INSERT INTO needy (a) VALUES ('x');
-> error 1366
SET sql_mode = '';
INSERT INTO needy (a, b) VALUES (NULL, 'long'), (NULL, NULL), ('x', NULL);
-> 3 affected, insert id 1, warning 1048, warning 1265, warning 1364, warning 1048, warning 1366
INSERT INTO needy VALUES (1, 1, 'a', 1) ON DUPLICATE KEY UPDATE a = NULL;
-> error 1048
INSERT INTO needy VALUES (NULL, 1, 'a', 1), (1, 1, 'a', 1);
-> error 1062
SHOW COUNT(*) ERRORS; [names]
| @@session.error_count |
|---
| 1 |
SELECT LAST_INSERT_ID();
| 4 |

== A definition that only a lax mode takes
SET sql_mode = '';
CREATE TABLE lax (d DATE DEFAULT '0000-00-00', v VARCHAR(70000), b VARBINARY(70000));
-> note 1246, note 1246
SHOW CREATE TABLE lax;
| lax | CREATE TABLE `lax` (
|+   `d` date DEFAULT '0000-00-00',
|+   `v` mediumtext,
|+   `b` mediumblob
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SET sql_mode = DEFAULT;
ALTER TABLE lax ADD n INT;
-> error 1067

== A lax mode drops an empty default of TEXT, and cuts a long key
SET sql_mode = 'ANSI';
CREATE TABLE lax (t TEXT DEFAULT '', s VARCHAR(1000), KEY (s));
-> warning 1101, warning 1071
SHOW CREATE TABLE lax;
| lax | CREATE TABLE "lax" (
|+   "t" text,
|+   "s" varchar(1000) DEFAULT NULL,
|+   KEY "s" ("s"(768))
|+ ) |

== An added TIMESTAMP may be zero, and an added DATE may not
CREATE TABLE dated SELECT 1 AS n;
-> 1 affected
ALTER TABLE dated ADD d DATE NOT NULL;
-> error 1292
ALTER TABLE dated ADD t TIMESTAMP NOT NULL;
SELECT * FROM dated;
| 1 | 0000-00-00 00:00:00 |
