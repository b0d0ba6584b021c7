# Values survive being stored, and results have MySQL's names and types.

== The ends of each integer type
CREATE TABLE t (a TINYINT, b SMALLINT, c MEDIUMINT, d INT, e BIGINT, f BIGINT UNSIGNED, g MEDIUMINT UNSIGNED);
INSERT INTO t VALUES (-128, -32768, -8388608, -2147483648, -9223372036854775808, 0, 0),
  (127, 32767, 8388607, 2147483647, 9223372036854775807, 18446744073709551615, 16777215),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL);
-> 3 affected
SELECT * FROM t;
| -128 | -32768 | -8388608 | -2147483648 | -9223372036854775808 | 0 | 0 |
| 127 | 32767 | 8388607 | 2147483647 | 9223372036854775807 | 18446744073709551615 | 16777215 |
| NULL | NULL | NULL | NULL | NULL | NULL | NULL |
SELECT e + 1 FROM t;
-> error 1690
SELECT f - 1 FROM t;
-> error 1690

== Floating and decimal values
CREATE TABLE t (f FLOAT, d DOUBLE, n DECIMAL(30,10));
INSERT INTO t VALUES (0.1, 0.1, 0.1), (1234567, 1e15, -12345678901234567890.0123456789), (-3e38, 1e-300, 0);
-> 3 affected
SELECT * FROM t;
| 0.1 | 0.1 | 0.1000000000 |
| 1234570 | 1e15 | -12345678901234567890.0123456789 |
| -3e38 | 1e-300 | 0.0000000000 |
SELECT f + 0, d * 2, n * 2, f = 0.1, d = 0.1, n = 0.1 FROM t;
| 0.10000000149011612 | 0.2 | 0.2000000000 | 0 | 1 | 1 |
| 1234567 | 2e15 | -24691357802469135780.0246913578 | 0 | 0 | 0 |
| -3.0000000054977558e38 | 2e-300 | 0.0000000000 | 0 | 0 | 0 |

== Strings and padding
CREATE TABLE t (c CHAR(4), v VARCHAR(4), b BINARY(4), w VARBINARY(4), x TEXT, y BLOB);
INSERT INTO t VALUES ('a ', 'a ', 'a ', 'a ', 'a ', 'a '), ('', '', '', '', '', ''),
  ('😀ßé', '日本語!', 0xFF, 0x00FF, 'NULL', 0x80);
-> 3 affected
SELECT * FROM t;
| a | a  | 0x61200000 | a  | a  | a  |
|  |  | 0x00000000 |  |  |  |
| 😀ßé | 日本語! | 0xFF000000 | 0x00FF | 'NULL' | 0x80 |

== Long values
CREATE TABLE t (id INT PRIMARY KEY, x LONGTEXT, y MEDIUMBLOB);
INSERT INTO t VALUES (1, REPEAT('é', 300000), REPEAT('ab', 70000));
-> 1 affected
UPDATE t SET x = CONCAT(x, 'end');
-> 1 affected
SELECT LENGTH(x), CHAR_LENGTH(x), RIGHT(x, 5), CRC32(y) FROM t;
| 600003 | 300003 | ééend | 1700308731 |

== Names [names]
CREATE TABLE t (id INT, Val INT);
INSERT INTO t VALUES (1, 2);
-> 1 affected
SELECT *, val, t.VAL, `id`, (id), +id, -id, id+1, id  +  1 AS x, id y, id 'z z', id AS `` FROM t;
| id | Val | val | VAL | id | id | id | -id | id+1 | x | y | z z |  |
|---
| 1 | 2 | 2 | 2 | 1 | 1 | 1 | -1 | 2 | 2 | 1 | 1 | 1 |
SELECT 1, 01, 1.50, 1e2, -1, 'a', "b", '', ' c', NULL, null, TRUE, false, x'41', 0x41, _utf8mb4'u';
| 1 | 01 | 1.50 | 1e2 | -1 | a | b |  | c | NULL | NULL | TRUE | false | x'41' | 0x41 | u |
|---
| 1 | 1 | 1.50 | 100 | -1 | a | b |  |  c | NULL | NULL | 1 | 0 | A | A | u |
SELECT count(*), COUNT( * ), Sum(id), CASE WHEN 1 THEN 2 END, 1 /* why */ + 2 FROM t;
| count(*) | COUNT( * ) | Sum(id) | CASE WHEN 1 THEN 2 END | 1 /* why */ + 2 |
|---
| 1 | 1 | 1 | 2 | 3 |
SELECT @@autocommit, @@SESSION.autocommit, @v, (1), (1 + 2), 1 AS ' padded';
| @@autocommit | @@SESSION.autocommit | @v | 1 | (1 + 2) | padded |
|---
| 1 | 1 | NULL | 1 | 3 | 1 |
-> warning 1466

== Statements that share a plan keep their own names [names]
SELECT 1 + 1;
| 1 + 1 |
|---
| 2 |
SELECT 2 + 3;
| 2 + 3 |
|---
| 5 |
SELECT 1+1;
| 1+1 |
|---
| 2 |
select 1 + 1;
| 1 + 1 |
|---
| 2 |
SELECT 'a', abs(1);
| a | abs(1) |
|---
| a | 1 |
SELECT 'b', ABS(1);
| b | ABS(1) |
|---
| b | 1 |
SELECT 1 AS 'x';
| x |
|---
| 1 |
SELECT 1 AS 'y';
| y |
|---
| 1 |

== Types of computed columns [types]
CREATE TABLE t (i INT NOT NULL, u INT UNSIGNED, d DECIMAL(6,2), f DOUBLE, s VARCHAR(5) NOT NULL);
INSERT INTO t VALUES (1, 2, 3.5, 4, 'x');
-> 1 affected
SELECT i + 1, i + u, i / 2, d * d, d + f, i = 1, u IS NULL, CONCAT(s, i) FROM t;
| bigint not null | bigint unsigned | decimal(_,4) | decimal(_,4) | double | bigint not null | bigint not null | varchar |
|---
| 2 | 3 | 0.5000 | 12.2500 | 7.5 | 1 | 0 | x1 |
SELECT COUNT(*), SUM(i), AVG(i), SUM(d), AVG(d), SUM(f), MIN(i), MAX(u), MAX(s), SUM(s) FROM t;
| bigint not null | decimal(_,0) | decimal(_,4) | decimal(_,2) | decimal(_,6) | double | int | int unsigned | varchar | double |
|---
| 1 | 1 | 1.0000 | 3.50 | 3.500000 | 4 | 1 | 2 | x | 0 |
-> warning 1292
SELECT 1, 1.5, 1e0, 'a', NULL, 18446744073709551615;
| bigint not null | decimal(_,1) not null | double not null | varchar not null | null | bigint unsigned not null |
|---
| 1 | 1.5 | 1 | a | NULL | 18446744073709551615 |
SELECT i, COUNT(*) FROM t WHERE i = 1;
| int | bigint not null |
|---
| 1 | 1 |
