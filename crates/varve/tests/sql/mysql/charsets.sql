# Character sets in columns, in indexes and on the connection.
CREATE TABLE t (
  id INT PRIMARY KEY,
  l VARCHAR(9) CHARACTER SET latin1,
  g VARCHAR(9) COLLATE utf8mb4_general_ci,
  c VARCHAR(9) COLLATE utf8mb4_0900_as_cs,
  UNIQUE KEY (l), KEY (g), KEY (c DESC, g)
);
INSERT INTO t VALUES (1, 'é', 'é', 'éa'), (2, 'Åsa', 'a b', 'Ea'), (3, 'zed ', 'A\t', 'eb'), (4, '€', 'a', 'ea');
-> 4 affected

== Text is stored in the column's character set [messages]
SELECT l, HEX(l), HEX(g) FROM t ORDER BY id;
| é | E9 | C3A9 |
| Åsa | C57361 | 612062 |
| zed  | 7A656420 | 4109 |
| € | 80 | 61 |
INSERT INTO t (id, l) VALUES (5, 'aЖb');
-> error 1366 (HY000): Incorrect string value: '\xD0\x96b' for column 'l' at row 1
INSERT IGNORE INTO t (id, l) VALUES (5, 'aЖb');
-> 1 affected, warning 1366: Incorrect string value: '\xD0\x96b' for column 'l' at row 1
UPDATE t SET g = l, l = g WHERE id = 4;
-> 1 affected
SELECT l, HEX(l), HEX(g) FROM t WHERE id > 3 ORDER BY id;
| € | 80 | E282AC |
| a?b | 613F62 | NULL |

== Unique keys follow the collation [messages]
INSERT INTO t (id, l) VALUES (5, 'É');
-> error 1062 (23000): Duplicate entry 'É' for key 't.l'
INSERT INTO t (id, l) VALUES (5, 'ZED');
-> error 1062 (23000): Duplicate entry 'ZED' for key 't.l'
INSERT INTO t (id, l) VALUES (5, 'Asa');
-> 1 affected

== Indexes order and find as the collation does
SELECT id FROM t FORCE INDEX (l) ORDER BY l;
| 1 |
| 3 |
| 2 |
| 4 |
SELECT id FROM t FORCE INDEX (g) ORDER BY g;
| 3 |
| 4 |
| 2 |
| 1 |
SELECT c, g FROM t FORCE INDEX (c) ORDER BY c DESC;
| eb | 0x4109 |
| éa | é |
| Ea | a b |
| ea | a |
SELECT id FROM t FORCE INDEX (l) WHERE l IN ('É', 'zed') ORDER BY id;
| 1 |
| 3 |
SELECT id FROM t FORCE INDEX (l) WHERE l LIKE 'å%';
| 2 |
SELECT id FROM t FORCE INDEX (g) WHERE g LIKE 'A %';
| 2 |
SELECT id FROM t FORCE INDEX (c) WHERE c LIKE 'e%' ORDER BY id;
| 3 |
| 4 |
SELECT id FROM t FORCE INDEX (c) WHERE c >= 'ea' AND c <= 'éa' ORDER BY id;
| 1 |
| 2 |
| 4 |
SELECT id FROM t WHERE l = 'Ж';
-> error 1267

== Defaults and definitions
CREATE TABLE d (a CHAR(2) DEFAULT 'é', b CHAR(2) COLLATE latin1_bin, c TEXT CHARACTER SET ascii) CHARSET latin1;
INSERT INTO d VALUES ();
-> 1 affected
SELECT a, HEX(a) FROM d;
| é | E9 |
SHOW CREATE TABLE d;
| d | CREATE TABLE `d` (
|+   `a` char(2) DEFAULT 'é',
|+   `b` char(2) CHARACTER SET latin1 COLLATE latin1_bin DEFAULT NULL,
|+   `c` text CHARACTER SET ascii COLLATE ascii_general_ci
|+ ) ENGINE=InnoDB DEFAULT CHARSET=latin1 |
CREATE TABLE e (a CHAR(2) CHARACTER SET latin1 DEFAULT 'Ж');
-> error 1067

== A latin1 client is understood and answered in latin1
SET NAMES latin1;
SELECT @@character_set_client, @@collation_connection, @@character_set_results;
| latin1 | latin1_swedish_ci | latin1 |
SELECT l, g FROM t WHERE id = 1;
| 0xE9 | 0xE9 |
SELECT HEX('é'), CHAR_LENGTH('é'), HEX(_binary 'é'), _utf8mb4 'é', 'é';
| C3A9 | 2 | C3A9 | 0xE9 | é |
INSERT INTO t (id, l, g) VALUES (5, 'é', 'é');
-> 1 affected
SELECT HEX(l), HEX(g) FROM t WHERE id = 5;
| C3A9 | C383C2A9 |
CREATE TABLE `é` (a INT);
SHOW TABLES LIKE '__';
| é |
SET NAMES utf8mb4;
SHOW TABLES LIKE '__';
| Ã© |

== ENUM labels are converted too
SET NAMES latin1;
CREATE TABLE e (a ENUM('é') CHARACTER SET latin1, b ENUM('é'), c VARCHAR(9));
INSERT INTO e VALUES ('é', 'é', '');
-> 1 affected
UPDATE e SET c = a;
-> 1 affected
SELECT a, b, HEX(a), HEX(b), HEX(c), a = b FROM e;
| é | é | C3A9 | C383C2A9 | C383C2A9 | 1 |

== The three character sets can differ
SET character_set_connection = latin1;
SELECT HEX('é'), CHARSET('é'), 'é';
| E9 | latin1 | é |
SET character_set_results = ascii;
SELECT l FROM t ORDER BY id;
| ? |
| ?sa |
| zed  |
| ? |
SET character_set_results = NULL;
SELECT l, g FROM t WHERE id = 1;
| 0xE9 | é |
SET character_set_results = binary;
SELECT l, g FROM t WHERE id = 1;
| 0xE9 | é |
SET CHARACTER SET latin1;
SELECT @@character_set_client, @@collation_connection, @@character_set_results;
| latin1 | utf8mb4_0900_ai_ci | latin1 |
SET NAMES utf8mb4 COLLATE utf8mb4_general_ci;
SELECT 'ß' = 's', 'a' = 'a ';
| 1 | 1 |
SET NAMES utf8mb3;
SELECT CONVERT(X'F09F9880C3A9' USING utf8mb4);
| ?é |
SET character_set_client = NULL;
-> error 1231
SET NAMES latin1 COLLATE utf8mb4_bin;
-> error 1253
