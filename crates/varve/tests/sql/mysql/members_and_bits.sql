CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, e ENUM('low', 'high', '5'), s SET('r', 'w', 'x'), b BIT(10), KEY (e), KEY (s), KEY (b));

== Definitions
CREATE TABLE u (a ENUM('it''s ', 'a\\b', x'41') NOT NULL, b SET('x', 'y') COLLATE utf8mb4_bin DEFAULT 'y,x', c BIT DEFAULT 1, d BIT(64) NOT NULL DEFAULT b'101',
  e ENUM('p', 'q') DEFAULT 'Q');
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `a` enum('it''s','a\\b','A') NOT NULL,
|+   `b` set('x','y') CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT 'x,y',
|+   `c` bit(1) DEFAULT b'1',
|+   `d` bit(64) NOT NULL DEFAULT b'101',
|+   `e` enum('p','q') DEFAULT 'q'
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SHOW COLUMNS FROM u;
| a | enum('it''s','a\\b','A') | NO |  | NULL |  |
| b | set('x','y') | YES |  | x,y |  |
| c | bit(1) | YES |  | b'1' |  |
| d | bit(64) | NO |  | b'101' |  |
| e | enum('p','q') | YES |  | q |  |
INSERT INTO u () VALUES ();
-> 1 affected
SELECT * FROM u; [types]
| char not null | char | bit unsigned | bit unsigned not null | char |
|---
| it's | x,y | 0x01 | 0x0000000000000005 | q |
CREATE TABLE v (a ENUM('a', 'A'));
-> error 1291
CREATE TABLE v (a SET('a,b'));
-> error 1367
CREATE TABLE v (a ENUM('a') DEFAULT 'b');
-> error 1067
CREATE TABLE v (a BIT(65));
-> error 1439
CREATE TABLE v (a BIT(0));
-> error 3013

== Assignment
INSERT INTO t (e, s, b) VALUES ('HIGH ', 'x,r,x', 5), (1, 6, b'11'), ('5', '3', 'A'), ('2', '', 1.5);
-> 4 affected, insert id 1
INSERT INTO t (e) VALUES ('none');
-> error 1265
INSERT INTO t (e) VALUES (0);
-> error 1265
INSERT INTO t (s) VALUES ('r,z');
-> error 1265
INSERT INTO t (s) VALUES (8);
-> error 1265
INSERT INTO t (b) VALUES (1024);
-> error 1406
INSERT IGNORE INTO t (e, s, b) VALUES ('none', 'r,z', 1024), (4, 9, -1);
-> 2 affected, insert id 5, warning 1265, warning 1265, warning 1406, warning 1265, warning 1265, warning 1406
SELECT e, e + 0, s, s + 0, b, b + 0 FROM t ORDER BY id; [types]
| char | double | char | double | bit unsigned | bigint unsigned |
|---
| high | 2 | r,x | 5 | 0x0005 | 5 |
| low | 1 | w,x | 6 | 0x0003 | 3 |
| 5 | 3 | r,w | 3 | 0x0041 | 65 |
| high | 2 |  | 0 | 0x0002 | 2 |
|  | 0 | r | 1 | 0x03FF | 1023 |
|  | 0 | r | 1 | 0x03FF | 1023 |
CREATE TABLE o (i INT, v VARCHAR(9), e ENUM('high', 'low'), j INT, w VARCHAR(9));
INSERT INTO o (e) VALUES ('low');
-> 1 affected
UPDATE o SET i = e, v = e;
-> 1 affected
SELECT * FROM o;
| 2 | low | low | NULL | NULL |

== As strings and as numbers
INSERT INTO t (e, s, b) VALUES ('high', 'r,x', 65), ('low', 'w', 2), ('5', '', 0), (NULL, NULL, NULL);
-> 4 affected, insert id 1
SELECT id FROM t ORDER BY e, id;
| 4 |
| 2 |
| 1 |
| 3 |
SELECT id FROM t ORDER BY s DESC, id;
| 1 |
| 2 |
| 3 |
| 4 |
SELECT CONCAT(e, s), LENGTH(e), UPPER(s), e = 'LOW', e = 2, e < s, e LIKE 'h%', s & 4, FIND_IN_SET('x', s), COALESCE(e, s), CAST(e AS UNSIGNED), NOT s FROM t ORDER BY id;
| highr,x | 4 | R,X | 0 | 1 | 1 | 1 | 4 | 3 | high | 2 | 0 |
| loww | 3 | W | 1 | 0 | 1 | 0 | 0 | 0 | low | 1 | 0 |
| 5 | 1 |  | 0 | 0 | 0 | 0 | 0 | 0 | 5 | 3 | 1 |
| NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL |
SELECT HEX(b), BIN(b), LENGTH(b), b = 65, b = b'10', b | 1, b / 2, CAST(b AS UNSIGNED), IFNULL(b, 7) + 0 FROM t ORDER BY id;
| 41 | 1000001 | 2 | 1 | 0 | 65 | 32.5000 | 65 | 65 |
| 2 | 10 | 2 | 0 | 1 | 3 | 1.0000 | 2 | 2 |
| 0 | 0 | 2 | 0 | 0 | 1 | 0.0000 | 0 | 0 |
| NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | 7 |
SELECT MIN(e), MAX(e), SUM(e), MAX(s), MAX(b) + 0, SUM(b), COUNT(DISTINCT e) FROM t WHERE id > 0;
| 5 | low | 6 | w | 65 | 67 | 3 |
SELECT e, COUNT(*) FROM t GROUP BY e ORDER BY e;
| NULL | 1 |
| low | 1 |
| high | 1 |
| 5 | 1 |

== Indexes [unordered]
INSERT INTO t (e, s, b) VALUES ('high', 'r,x', 65), ('low', 'w', 2), ('5', '', 0), (NULL, NULL, NULL);
-> 4 affected, insert id 1
SELECT id FROM t FORCE INDEX (e) WHERE e = 'HIGH';
| 1 |
SELECT id FROM t FORCE INDEX (e) WHERE e IN ('5', 'none');
| 3 |
SELECT id FROM t FORCE INDEX (e) WHERE e <> 'none';
| 1 |
| 2 |
| 3 |
SELECT id FROM t FORCE INDEX (e) WHERE e > 'high';
| 2 |
SELECT id FROM t FORCE INDEX (e) WHERE e BETWEEN 'a' AND 'z';
| 1 |
| 2 |
SELECT id FROM t FORCE INDEX (e) WHERE e LIKE 'l%';
| 2 |
SELECT id FROM t FORCE INDEX (e) WHERE e >= 2;
| 1 |
| 3 |
SELECT id FROM t FORCE INDEX (s) WHERE s = 'r,x' OR s = '';
| 1 |
| 3 |
SELECT id FROM t FORCE INDEX (b) WHERE b > 1.5 AND b < 5000;
| 1 |
| 2 |
SELECT id FROM t FORCE INDEX (b) WHERE b IN (0, b'10');
| 2 |
| 3 |

== ZEROFILL, UNSIGNED and FLOAT(M,D) [once]
CREATE TABLE n (a INT(5) ZEROFILL DEFAULT 7, b TINYINT ZEROFILL, c DECIMAL(5,2) UNSIGNED, d DECIMAL(5,2) ZEROFILL, e FLOAT(5,2) DEFAULT 1.5, f DOUBLE(6,1) UNSIGNED,
  g FLOAT UNSIGNED, h DOUBLE ZEROFILL);
SHOW CREATE TABLE n;
| n | CREATE TABLE `n` (
|+   `a` int(5) unsigned zerofill DEFAULT '00007',
|+   `b` tinyint(3) unsigned zerofill DEFAULT NULL,
|+   `c` decimal(5,2) unsigned DEFAULT NULL,
|+   `d` decimal(5,2) unsigned zerofill DEFAULT NULL,
|+   `e` float(5,2) DEFAULT '1.50',
|+   `f` double(6,1) unsigned DEFAULT NULL,
|+   `g` float unsigned DEFAULT NULL,
|+   `h` double unsigned zerofill DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
INSERT INTO n VALUES (42, 1, 1.5, 1.5, 1.005, 2.25, 1, 1.5), (123456, 255, 0, 0, -999.99, 0, 0, 0);
-> 2 affected
INSERT INTO n (a) VALUES (-1);
-> error 1264
INSERT INTO n (c) VALUES (-1);
-> error 1264
INSERT INTO n (e) VALUES (999.999);
-> error 1264
INSERT INTO n (g) VALUES (-1);
-> error 1264
INSERT IGNORE INTO n (c, e, f) VALUES (-1, 1000, -1);
-> 1 affected, warning 1264, warning 1264, warning 1264
SELECT * FROM n ORDER BY a; [types]
| int unsigned | tinyint unsigned | decimal(_,2) unsigned | decimal(_,2) unsigned | float | double unsigned | float unsigned | double unsigned |
|---
| 00007 | NULL | 0.00 | NULL | 999.99 | 0.0 | NULL | NULL |
| 00042 | 001 | 1.50 | 001.50 | 1.00 | 2.2 | 1 | 00000000000000000001.5 |
| 123456 | 255 | 0.00 | 000.00 | -999.99 | 0.0 | 0 | 0000000000000000000000 |
SELECT a + 0, c - 2 FROM n ORDER BY a;
| 7 | -2.00 |
| 42 | -0.50 |
| 123456 | -2.00 |
CREATE TABLE v (a FLOAT(2,3));
-> error 1427
CREATE TABLE v (a FLOAT(256,3));
-> error 1439
