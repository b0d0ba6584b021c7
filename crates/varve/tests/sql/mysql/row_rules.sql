== Generated columns follow their bases
CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT AS (a * 2), c TINYINT AS (b + 1) STORED NOT NULL, UNIQUE (b));
INSERT INTO t (id, a) VALUES (1, 1), (2, 2);
-> 2 affected
INSERT INTO t VALUES (3, 3, DEFAULT, DEFAULT);
-> 1 affected
INSERT INTO t VALUES (4, 4, 8, DEFAULT);
-> error 3105
INSERT INTO t (id, a) VALUES (4, 100);
-> error 1264
INSERT INTO t (id) VALUES (4);
-> error 1048
UPDATE t SET b = 1;
-> error 3105
UPDATE t SET a = 9, b = DEFAULT WHERE id = 1;
-> 1 affected
UPDATE t SET a = 5, id = b WHERE id = 2;
-> 1 affected
INSERT INTO t (id, a) VALUES (7, 9) ON DUPLICATE KEY UPDATE a = 20;
-> 2 affected
REPLACE INTO t (id, a) VALUES (8, 3);
-> 2 affected
ALTER TABLE t ADD d VARCHAR(9) AS (CONCAT(a, '-', c)) STORED, MODIFY b INT AS (a * 3);
-> 3 affected
SELECT * FROM t ORDER BY id;
| 1 | 20 | 60 | 61 | 20-61 |
| 4 | 5 | 15 | 16 | 5-16 |
| 8 | 3 | 9 | 10 | 3-10 |
ALTER TABLE t MODIFY c INT;
-> 3 affected
UPDATE t SET a = a + 1;
-> 3 affected
SELECT * FROM t ORDER BY id;
| 1 | 21 | 63 | 61 | 21-61 |
| 4 | 6 | 18 | 16 | 6-16 |
| 8 | 4 | 12 | 10 | 4-10 |
ALTER TABLE t RENAME COLUMN a TO z;
-> error 3108
ALTER TABLE t MODIFY b INT;
-> error 3106
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL,
|+   `a` int DEFAULT NULL,
|+   `b` int GENERATED ALWAYS AS ((`a` * 3)) VIRTUAL,
|+   `c` int DEFAULT NULL,
|+   `d` varchar(9) GENERATED ALWAYS AS (concat(`a`,_utf8mb4'-',`c`)) STORED,
|+   PRIMARY KEY (`id`),
|+   UNIQUE KEY `b` (`b`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== Defaults that are expressions
CREATE TABLE t (a INT DEFAULT 1, b INT DEFAULT (a + 1), c TEXT DEFAULT (CONCAT('n', b)), d INT NOT NULL);
INSERT INTO t (d) VALUES (1);
-> 1 affected
INSERT INTO t (a, d) VALUES (5, 2);
-> 1 affected
INSERT INTO t (b, a, d) VALUES (DEFAULT, 7, 3), (0, DEFAULT, 4);
-> 2 affected
INSERT INTO t (a, d) SELECT 20, 5;
-> 1 affected
UPDATE t SET a = 9, b = DEFAULT WHERE d = 1;
-> 1 affected
ALTER TABLE t ADD e INT DEFAULT (d * 10), ALTER a SET DEFAULT (2 + 2);
-> 5 affected
SELECT * FROM t ORDER BY d;
| 9 | 10 | n2 | 1 | 10 |
| 5 | 6 | n6 | 2 | 20 |
| 7 | 2 | n2 | 3 | 30 |
| 1 | 0 | n0 | 4 | 40 |
| 20 | 21 | n21 | 5 | 50 |
SELECT DEFAULT(b) FROM t;
-> error 3773
SELECT DEFAULT(d) FROM t;
-> error 1364
ALTER TABLE t DROP d;
-> error 3766
SHOW COLUMNS FROM t;
| a | int | YES |  | (2 + 2) | DEFAULT_GENERATED |
| b | int | YES |  | (`a` + 1) | DEFAULT_GENERATED |
| c | text | YES |  | concat(_utf8mb4\'n\',`b`) | DEFAULT_GENERATED |
| d | int | NO |  | NULL |  |
| e | int | YES |  | (`d` * 10) | DEFAULT_GENERATED |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int DEFAULT ((2 + 2)),
|+   `b` int DEFAULT ((`a` + 1)),
|+   `c` text DEFAULT (concat(_utf8mb4'n',`b`)),
|+   `d` int NOT NULL,
|+   `e` int DEFAULT ((`d` * 10))
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== The function DEFAULT
CREATE TABLE t (a INT DEFAULT 4, b VARCHAR(3));
INSERT INTO t VALUES (DEFAULT(a) + 1, 'x');
-> 1 affected
UPDATE t SET a = a + DEFAULT(a);
-> 1 affected
SELECT a, DEFAULT(a), DEFAULT(t.b) FROM t; [names]
| a | DEFAULT(a) | DEFAULT(t.b) |
|---
| 9 | 4 | NULL |

== CURRENT_TIMESTAMP
CREATE TABLE t (a INT, made TIMESTAMP DEFAULT NOW(), changed DATETIME(2) DEFAULT NOW(2) ON UPDATE NOW(2), UNIQUE (a));
SET time_zone = '+00:00', timestamp = 1000000000.25;
INSERT INTO t (a) VALUES (1), (2), (3), (4);
-> 4 affected
SET timestamp = 1100000000;
UPDATE t SET a = 1 WHERE a = 1;
UPDATE t SET a = 20 WHERE a = 2;
-> 1 affected
UPDATE t SET a = 30, changed = changed WHERE a = 3;
-> 1 affected
INSERT INTO t (a) VALUES (4) ON DUPLICATE KEY UPDATE a = 40;
-> 2 affected
ALTER TABLE t ADD seen DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP;
SET timestamp = 1200000000;
SELECT * FROM t ORDER BY a;
| 1 | 2001-09-09 01:46:40 | 2001-09-09 01:46:40.25 | 2004-11-09 11:33:20 |
| 20 | 2001-09-09 01:46:40 | 2004-11-09 11:33:20.00 | 2004-11-09 11:33:20 |
| 30 | 2001-09-09 01:46:40 | 2001-09-09 01:46:40.25 | 2004-11-09 11:33:20 |
| 40 | 2001-09-09 01:46:40 | 2004-11-09 11:33:20.00 | 2004-11-09 11:33:20 |
SHOW COLUMNS FROM t;
| a | int | YES | UNI | NULL |  |
| made | timestamp | YES |  | CURRENT_TIMESTAMP | DEFAULT_GENERATED |
| changed | datetime(2) | YES |  | CURRENT_TIMESTAMP(2) | DEFAULT_GENERATED on update CURRENT_TIMESTAMP(2) |
| seen | datetime | NO |  | CURRENT_TIMESTAMP | DEFAULT_GENERATED |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int DEFAULT NULL,
|+   `made` timestamp NULL DEFAULT CURRENT_TIMESTAMP,
|+   `changed` datetime(2) DEFAULT CURRENT_TIMESTAMP(2) ON UPDATE CURRENT_TIMESTAMP(2),
|+   `seen` datetime NOT NULL DEFAULT CURRENT_TIMESTAMP,
|+   UNIQUE KEY `a` (`a`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== Checks [messages]
CREATE TABLE t (id INT PRIMARY KEY, a INT CHECK (a > 0), b INT, CONSTRAINT fits CHECK (a <= b), CHECK (b < 5) NOT ENFORCED);
INSERT INTO t VALUES (1, 1, 9), (2, NULL, NULL);
-> 2 affected
INSERT INTO t VALUES (3, 0, 9);
-> error 3819 (HY000): Check constraint 't_chk_1' is violated.
INSERT IGNORE INTO t VALUES (3, 5, 4), (4, 4, 4);
-> 1 affected, warning 3819: Check constraint 'fits' is violated.
UPDATE t SET b = 0;
-> error 3819 (HY000): Check constraint 'fits' is violated.
UPDATE IGNORE t SET b = 2;
-> 2 affected, warning 3819: Check constraint 'fits' is violated.
ALTER TABLE t ADD CHECK (id < 3);
-> error 3819 (HY000): Check constraint 't_chk_3' is violated.
ALTER TABLE t ALTER CHECK t_chk_2 ENFORCED;
-> 3 affected
ALTER TABLE t DROP a;
-> error 3959 (HY000): Check constraint 'fits' uses column 'a', hence column cannot be dropped or renamed.
ALTER TABLE t DROP CONSTRAINT fits, DROP a, RENAME u;
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `id` int NOT NULL,
|+   `b` int DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   CONSTRAINT `u_chk_2` CHECK ((`b` < 5))
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
CREATE TABLE v (a INT, CONSTRAINT u_chk_2 CHECK (a > 0));
-> error 3822 (HY000): Duplicate check constraint name 'u_chk_2'.

== What a definition may not hold [messages]
CREATE TABLE t (a INT CHECK (b > 0), b INT);
-> error 3813 (HY000): Column check constraint 't_chk_1' references other column.
CREATE TABLE t (a INT, CHECK (b > 0));
-> error 3820 (HY000): Check constraint 't_chk_1' refers to non-existing column 'b'.
CREATE TABLE t (a INT, CHECK (a));
-> error 3812 (HY000): An expression of non-boolean type specified to a check constraint 't_chk_1'.
CREATE TABLE t (a INT, CHECK (a > NOW()));
-> error 3814 (HY000): An expression of a check constraint 't_chk_1' contains disallowed function: now.
CREATE TABLE t (a INT, CHECK (a > @a));
-> error 3816 (HY000): An expression of a check constraint 't_chk_1' cannot refer to a user or system variable.
CREATE TABLE t (a INT, CHECK (a > (SELECT 1)));
-> error 3815 (HY000): An expression of a check constraint 't_chk_1' contains disallowed function.
CREATE TABLE t (a INT, CHECK (SUM(a) > 1));
-> error 1111 (HY000): Invalid use of group function
CREATE TABLE t (a INT AUTO_INCREMENT KEY CHECK (a > 1));
-> error 3818 (HY000): Check constraint 't_chk_1' cannot refer to an auto-increment column.
CREATE TABLE t (a INT AS (b), b INT AS (1));
-> error 3107 (HY000): Generated column can refer only to generated columns defined prior to it.
CREATE TABLE t (a INT AS (RAND()));
-> error 3763 (HY000): Expression of generated column 'a' contains a disallowed function: rand.
CREATE TABLE t (a LONGTEXT AS (ROLES_GRAPHML()));
-> error 3763 (HY000): Expression of generated column 'a' contains a disallowed function: roles_graphml.
CREATE TABLE t (a INT AS (z));
-> error 1054 (42S22): Unknown column 'z' in 'generated column function'
CREATE TABLE t (a INT AS (1) DEFAULT 1);
-> error 1221 (HY000): Incorrect usage of DEFAULT and generated column
CREATE TABLE t (a INT AS (1) PRIMARY KEY);
-> error 3106 (HY000): 'Defining a virtual generated column as primary key' is not supported for generated columns.
CREATE TABLE t (a INT DEFAULT (b), b INT DEFAULT (1));
-> error 3767 (HY000): Default value expression of column 'a' cannot refer to a column defined after it if that column is a generated column or has an expression as default value.
CREATE TABLE t (a INT DEFAULT (SLEEP(1)));
-> error 3770 (HY000): Default value expression of column 'a' contains a disallowed function: sleep.
CREATE TABLE t (a INT DEFAULT NOW());
-> error 1067 (42000): Invalid default value for 'a'
CREATE TABLE t (a DATETIME(2) ON UPDATE NOW());
-> error 1294 (HY000): Invalid ON UPDATE clause for 'a' column

== Expressions are spelled as MySQL spells them
CREATE TABLE t (a INT, s VARCHAR(9), d DATETIME,
  CHECK (-a + a * 2 DIV 3 MOD 2 / 1.50 > ~a), CHECK (NOT (a > 1 AND a) OR a XOR a IS NOT TRUE),
  CHECK (a NOT BETWEEN -1 AND 2 AND a IN (1, 2) AND a NOT IN (6) AND a <=> NULL),
  CHECK (s LIKE 'a''%\\' AND s NOT LIKE 'b' ESCAPE '|' AND s NOT REGEXP 'b'),
  CHECK (CASE a WHEN 1 THEN 2 ELSE 3 END = CAST(s AS DECIMAL(5,2)) AND CAST(a AS CHAR(3)) = X'41'),
  CHECK (TRIM(LEADING 'a' FROM s) = SUBSTRING(s FROM 2) AND LCASE(s) COLLATE utf8mb4_bin = CAST(s AS CHAR CHARSET latin1)),
  CHECK (d + INTERVAL 1 DAY > DATE '2020-01-01' AND EXTRACT(YEAR FROM d) = TIMESTAMPDIFF(DAY, d, DATE(d))));
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int DEFAULT NULL,
|+   `s` varchar(9) DEFAULT NULL,
|+   `d` datetime DEFAULT NULL,
|+   CONSTRAINT `t_chk_1` CHECK (((-(`a`) + ((((`a` * 2) DIV 3) % 2) / 1.50)) > ~(`a`))),
|+   CONSTRAINT `t_chk_2` CHECK ((((`a` <= 1) or (0 = `a`)) or ((0 <> `a`) xor ((0 <> `a`) is not true)))),
|+   CONSTRAINT `t_chk_3` CHECK (((`a` not between -(1) and 2) and (`a` in (1,2)) and (`a` <> 6) and (`a` <=> NULL))),
|+   CONSTRAINT `t_chk_4` CHECK (((`s` like _utf8mb4'a\'%\\') and (not((`s` like _utf8mb4'b' escape _utf8mb4'|'))) and (not(regexp_like(`s`,_utf8mb4'b'))))),
|+   CONSTRAINT `t_chk_5` CHECK ((((case `a` when 1 then 2 else 3 end) = cast(`s` as decimal(5,2))) and (cast(`a` as char(3) charset utf8mb4) = 0x41))),
|+   CONSTRAINT `t_chk_6` CHECK (((trim(leading _utf8mb4'a' from `s`) = substr(`s`,2)) and ((lower(`s`) collate utf8mb4_bin) = cast(`s` as char charset latin1)))),
|+   CONSTRAINT `t_chk_7` CHECK ((((`d` + interval 1 day) > DATE'2020-01-01') and (extract(year from `d`) = timestampdiff(DAY,`d`,cast(`d` as date)))))
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== An aggregate has no place outside a query
SET @a = SUM(1);
-> error 1111

== A virtual column is added instantly, and older rows compute it
CREATE TABLE part (id INT PRIMARY KEY, name VARCHAR(8), spec JSON);
INSERT INTO part VALUES (1, 'bolt', '{"size": 4}'), (2, 'nut', NULL);
-> 2 affected
ALTER TABLE part ADD stock INT DEFAULT 100;
ALTER TABLE part ADD label VARCHAR(20) AS (CONCAT(id, name, stock, id)) FIRST, ADD size INT AS (spec->'$.size'), ALGORITHM = INSTANT;
ALTER TABLE part ADD small TINYINT AS (stock * 2), ALGORITHM = INSTANT;
INSERT INTO part (id, name, stock) VALUES (3, 'pin', 1);
-> 1 affected
SELECT * FROM part;
| 1bolt1001 | 1 | bolt | {"size": 4} | 100 | 4 | 127 |
| 2nut1002 | 2 | nut | NULL | 100 | NULL | 127 |
| 3pin13 | 3 | pin | NULL | 1 | NULL | 2 |
ALTER TABLE part DROP small, ALGORITHM = INSTANT;
ALTER TABLE part ADD small TINYINT AS (stock * 2), WITH VALIDATION;
-> error 1264
ALTER TABLE part MODIFY name VARCHAR(12) AFTER stock;
UPDATE part SET stock = size WHERE size = 4;
-> 1 affected
SELECT label FROM part;
| 1bolt41 |
| 2nut1002 |
| 3pin13 |
ALTER TABLE part ADD loud VARCHAR(20) AS (UPPER(label));
ALTER TABLE part ADD twice INT AS (id * 2);
CREATE INDEX twice ON part (twice);
SELECT loud FROM part WHERE twice = 4;
| 2NUT1002 |
CHECK TABLE part;
| script_row_rules.part | check | status | OK |
