CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, d DATE, dt DATETIME, ts TIMESTAMP NULL, tm TIME, y YEAR);
SET time_zone = '+00:00';

== Definitions
CREATE TABLE u (a DATE NOT NULL DEFAULT '2020-1-2', b DATETIME(3) DEFAULT 20200102030405, c TIMESTAMP(6) NULL,
  d TIMESTAMP NOT NULL DEFAULT '2001-02-03 04:05:06', e TIME(2) DEFAULT '-1:2', f YEAR(4) DEFAULT 99, g TIMESTAMP);
SHOW COLUMNS FROM u;
| a | date | NO |  | 2020-01-02 |  |
| b | datetime(3) | YES |  | 2020-01-02 03:04:05.000 |  |
| c | timestamp(6) | YES |  | NULL |  |
| d | timestamp | NO |  | 2001-02-03 04:05:06 |  |
| e | time(2) | YES |  | -01:02:00.00 |  |
| f | year | YES |  | 1999 |  |
| g | timestamp | YES |  | NULL |  |
SET time_zone = '+02:00';
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `a` date NOT NULL DEFAULT '2020-01-02',
|+   `b` datetime(3) DEFAULT '2020-01-02 03:04:05.000',
|+   `c` timestamp(6) NULL DEFAULT NULL,
|+   `d` timestamp NOT NULL DEFAULT '2001-02-03 06:05:06',
|+   `e` time(2) DEFAULT '-01:02:00.00',
|+   `f` year DEFAULT '1999',
|+   `g` timestamp NULL DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
INSERT INTO u () VALUES ();
-> 1 affected
SELECT * FROM u; [types]
| date not null | datetime(3) | timestamp(6) | timestamp(0) not null | time(2) | year unsigned | timestamp(0) |
|---
| 2020-01-02 | 2020-01-02 03:04:05.000 | NULL | 2001-02-03 06:05:06 | -01:02:00.00 | 1999 | NULL |
CREATE TABLE v (a DATETIME(7));
-> error 1426
CREATE TABLE v (a YEAR(2));
-> error 1818
CREATE TABLE v (a DATE DEFAULT '0000-00-00');
-> error 1067
CREATE TABLE v (a DATE DEFAULT '2021-02-29');
-> error 1067
CREATE TABLE v (a DATE AUTO_INCREMENT PRIMARY KEY);
-> error 1063

== The ways to write a date
INSERT INTO t (dt) VALUES ('2020-1-2 3:4:5'), ('20-01-02'), ('700102'), ('20200102T030405'), ('2020-01-02T03:04'),
  (200102030405), (20200102), (101), (20200102030405.6), ('200102030405.4'), ('2020-01-02 03'), ('0001-01-01'),
  ('2020-01-02 03:04:05+05:30'), ('2020-12-31 23:59:59.4999995'), (2.0200102e7), ('9999-12-31 23:59:59');
-> 16 affected, insert id 1
SELECT dt FROM t ORDER BY id;
| 2020-01-02 03:04:05 |
| 2020-01-02 00:00:00 |
| 1970-01-02 00:00:00 |
| 2020-01-02 03:04:05 |
| 2020-01-02 03:04:00 |
| 2020-01-02 03:04:05 |
| 2020-01-02 00:00:00 |
| 2000-01-01 00:00:00 |
| 2020-01-02 03:04:06 |
| 2020-01-02 03:04:05 |
| 2020-01-02 03:00:00 |
| 0001-01-01 00:00:00 |
| 2020-01-01 21:34:05 |
| 2021-01-01 00:00:00 |
| 2020-01-02 00:00:00 |
| 9999-12-31 23:59:59 |

== The ways to write a time
INSERT INTO t (tm) VALUES ('1:2'), ('1:2:3'), ('12'), ('1234'), (123456), ('2 03'), ('2 3:4:5'), ('-838:59:59'), (-1.5),
  ('0:0:59.5'), ('2020-01-02 03:04:05'), (20200102030405), (TIMESTAMP '2020-01-02 03:04:05'), ('');
-> 14 affected, insert id 1, note 1292, note 1292
SELECT tm, tm + 0 FROM t ORDER BY tm, id;
| -838:59:59 | -8385959 |
| -00:00:02 | -2 |
| 00:00:00 | 0 |
| 00:00:12 | 12 |
| 00:01:00 | 100 |
| 00:12:34 | 1234 |
| 01:02:00 | 10200 |
| 01:02:03 | 10203 |
| 03:04:05 | 30405 |
| 03:04:05 | 30405 |
| 03:04:05 | 30405 |
| 12:34:56 | 123456 |
| 51:00:00 | 510000 |
| 51:04:05 | 510405 |

== Years
INSERT INTO t (y) VALUES (1), (69), (70), ('0'), ('00'), (1901), (2155), (69.5), (DATE '2020-01-01');
-> 9 affected, insert id 1
SELECT y, y + 1 FROM t ORDER BY id; [types]
| year unsigned | bigint unsigned |
|---
| 2001 | 2002 |
| 2069 | 2070 |
| 1970 | 1971 |
| 2000 | 2001 |
| 2000 | 2001 |
| 1901 | 1902 |
| 2155 | 2156 |
| 1970 | 1971 |
| 2020 | 2021 |
SELECT id FROM t WHERE y = 70 ORDER BY id;
| 3 |
| 8 |
SELECT id FROM t WHERE y < '01' ORDER BY id;
| 3 |
| 4 |
| 5 |
| 6 |
| 8 |
INSERT INTO t (y) VALUES (0), ('0000');
-> 2 affected, insert id 10
SELECT y FROM t WHERE y = 0; [once]
| 0000 |
| 0000 |

== Strict mode refuses what is no date [messages]
INSERT INTO t (d) VALUES ('2021-02-29');
-> error 1292 (22007): Incorrect date value: '2021-02-29' for column 'd' at row 1
INSERT INTO t (d) VALUES ('0000-00-00');
-> error 1292 (22007): Incorrect date value: '0000-00-00' for column 'd' at row 1
INSERT INTO t (d) VALUES ('2020-00-01');
-> error 1292 (22007): Incorrect date value: '2020-00-01' for column 'd' at row 1
INSERT INTO t (d) VALUES ('2020-01-01x');
-> error 1292 (22007): Incorrect date value: '2020-01-01x' for column 'd' at row 1
INSERT INTO t (d) VALUES (5);
-> error 1292 (22007): Incorrect date value: '5' for column 'd' at row 1
INSERT INTO t (d) VALUES ('2020-01-01 10:00:00');
-> 1 affected, insert id 1, note 1292: Incorrect date value: '2020-01-01 10:00:00' for column 'd' at row 1
INSERT INTO t (dt) VALUES ('2020-01-01 24:00:00');
-> error 1292 (22007): Incorrect datetime value: '2020-01-01 24:00:00' for column 'dt' at row 1
INSERT INTO t (dt) VALUES ('2020-01-01 00:00:00+14:01');
-> error 1292 (22007): Incorrect datetime value: '2020-01-01 00:00:00+14:01' for column 'dt' at row 1
INSERT INTO t (ts) VALUES ('1970-01-01 00:00:00');
-> error 1292 (22007): Incorrect datetime value: '1970-01-01 00:00:00' for column 'ts' at row 1
INSERT INTO t (ts) VALUES ('2038-01-19 03:14:08');
-> error 1292 (22007): Incorrect datetime value: '2038-01-19 03:14:08' for column 'ts' at row 1
INSERT INTO t (ts) VALUES ('1970-01-01 00:00:01'), ('2038-01-19 03:14:07');
-> 2 affected, insert id 2
INSERT INTO t (tm) VALUES ('839:00:00');
-> error 1292 (22007): Incorrect time value: '839:00:00' for column 'tm' at row 1
INSERT INTO t (tm) VALUES ('1:60');
-> error 1292 (22007): Incorrect time value: '1:60' for column 'tm' at row 1
INSERT INTO t (y) VALUES (1900);
-> error 1264 (22003): Out of range value for column 'y' at row 1
INSERT INTO t (y) VALUES ('x');
-> error 1366 (HY000): Incorrect integer value: 'x' for column 'y' at row 1
UPDATE t SET d = DATE '9999-12-31' + INTERVAL 1 DAY;
-> error 1441 (22008): Datetime function: datetime field overflow
UPDATE t SET d = STR_TO_DATE('x', '%Y');
-> error 1411 (HY000): Incorrect datetime value: 'x' for function str_to_date

== Other modes store zero or let odd dates in
SET sql_mode = 'NO_ZERO_DATE,NO_ZERO_IN_DATE';
INSERT INTO t (d) VALUES ('2020-01-01x'), ('x'), ('2020-02-30'), ('2020-13-01'), ('0000-00-00'), ('2020-00-01'), (20200230), (-1);
-> 8 affected, insert id 1, warning 1265, warning 1265, warning 1264, warning 1265, warning 1264, warning 1264, warning 1265, warning 1264
INSERT INTO t (tm) VALUES ('x'), ('10:61:00'), ('900:00:00'), (61), (9000000), ('10:00x'), ('2020-01-01');
-> 7 affected, insert id 9, warning 1265, warning 1264, warning 1264, warning 1264, warning 1264, warning 1265, warning 1265
SET sql_mode = '';
INSERT INTO t (d, ts) VALUES ('0000-00-00', 0), ('2020-00-01', '2020-00-01'), ('2020-02-30', '1960-01-01');
-> 3 affected, insert id 16, warning 1264, warning 1264, warning 1264
SET sql_mode = 'ALLOW_INVALID_DATES';
INSERT INTO t (d, ts) VALUES ('2020-02-30', '2020-02-30');
-> 1 affected, insert id 19, warning 1264
SELECT d, ts, tm FROM t ORDER BY id;
| 2020-01-01 | NULL | NULL |
| 0000-00-00 | NULL | NULL |
| 0000-00-00 | NULL | NULL |
| 0000-00-00 | NULL | NULL |
| 0000-00-00 | NULL | NULL |
| 0000-00-00 | NULL | NULL |
| 0000-00-00 | NULL | NULL |
| 0000-00-00 | NULL | NULL |
| NULL | NULL | 00:00:00 |
| NULL | NULL | 00:00:00 |
| NULL | NULL | 838:59:59 |
| NULL | NULL | 00:00:00 |
| NULL | NULL | 838:59:59 |
| NULL | NULL | 10:00:00 |
| NULL | NULL | 00:20:20 |
| 0000-00-00 | 0000-00-00 00:00:00 | NULL |
| 2020-00-01 | 0000-00-00 00:00:00 | NULL |
| 0000-00-00 | 0000-00-00 00:00:00 | NULL |
| 2020-02-30 | 0000-00-00 00:00:00 | NULL |
SELECT YEAR(d), DAY(d), TO_DAYS(d), DAYNAME(d), d + 0, DATE_FORMAT(d, '%Y %c') FROM t WHERE id > 15 ORDER BY id;
| 0 | 0 | NULL | NULL | 0 | 0000 0 |
| 2020 | 1 | NULL | NULL | 20200001 | 2020 0 |
| 0 | 0 | NULL | NULL | 0 | 0000 0 |
| 2020 | 30 | 737850 | Sunday | 20200230 | 2020 2 |

== Fractions are rounded or cut
CREATE TABLE f (a DATETIME(2), b TIME(1), c TIMESTAMP(3) NULL);
INSERT INTO f VALUES ('2020-12-31 23:59:59.995', '-0:0:0.95', '2020-01-01 00:00:00.0005');
-> 1 affected
SET sql_mode = 'TIME_TRUNCATE_FRACTIONAL';
INSERT INTO f VALUES ('2020-12-31 23:59:59.995', '-0:0:0.95', '2020-01-01 00:00:00.0005');
-> 1 affected
SELECT a, b, c, a + 0, b * 2, CONCAT(c) FROM f ORDER BY a; [types]
| datetime(2) | time(1) | timestamp(3) | decimal(_,2) | decimal(_,1) | varchar |
|---
| 2020-12-31 23:59:59.99 | -00:00:00.9 | 2020-01-01 00:00:00.000 | 20201231235959.99 | -1.8 | 2020-01-01 00:00:00.000 |
| 2021-01-01 00:00:00.00 | -00:00:01.0 | 2020-01-01 00:00:00.001 | 20210101000000.00 | -2.0 | 2020-01-01 00:00:00.001 |

== A TIMESTAMP follows the zone
INSERT INTO t (dt, ts) VALUES ('2020-06-01 12:00:00', '2020-06-01 12:00:00'), ('2020-06-02 01:00:00', '2020-06-01 23:00:00');
-> 2 affected, insert id 1
SELECT id FROM t WHERE ts = '2020-06-01 12:00:00';
| 1 |
SET time_zone = '+2:00';
SELECT @@time_zone;
| +02:00 |
SELECT id FROM t WHERE ts = '2020-06-01 12:00:00';
-> no rows
SELECT ts, CONCAT(ts), ts + 0, DATE(ts), HOUR(ts), UNIX_TIMESTAMP(ts), ts = dt, ts LIKE '% 14%', COALESCE(ts, ts), IF(id = 1, ts, dt),
  IFNULL(ts, ''), CAST(ts AS CHAR), CAST(ts AT TIME ZONE '+00:00' AS DATETIME), GREATEST(ts, dt), ts > 20200601130000 FROM t ORDER BY ts; [types]
| timestamp(0) | varchar | bigint | date | bigint | bigint | bigint | bigint | timestamp(0) | datetime(0) | varchar not null | varchar | datetime(0) | datetime(0) | bigint |
|---
| 2020-06-01 14:00:00 | 2020-06-01 14:00:00 | 20200601140000 | 2020-06-01 | 14 | 1591012800 | 0 | 1 | 2020-06-01 14:00:00 | 2020-06-01 14:00:00 | 2020-06-01 14:00:00 | 2020-06-01 14:00:00 | 2020-06-01 12:00:00 | 2020-06-01 14:00:00 | 1 |
| 2020-06-02 01:00:00 | 2020-06-02 01:00:00 | 20200602010000 | 2020-06-02 | 1 | 1591052400 | 1 | 0 | 2020-06-02 01:00:00 | 2020-06-02 01:00:00 | 2020-06-02 01:00:00 | 2020-06-02 01:00:00 | 2020-06-01 23:00:00 | 2020-06-02 01:00:00 | 1 |
SELECT MIN(ts), MAX(ts), SUM(ts), COUNT(DISTINCT ts) FROM t; [types]
| timestamp(0) | timestamp(0) | decimal(_,0) | bigint not null |
|---
| 2020-06-01 14:00:00 | 2020-06-02 01:00:00 | 40401203150000 | 2 |
UPDATE t SET dt = ts, d = DATE(ts), tm = ts;
-> 2 affected
SELECT dt, d, tm FROM t ORDER BY id;
| 2020-06-01 14:00:00 | 2020-06-01 | 14:00:00 |
| 2020-06-02 01:00:00 | 2020-06-02 | 01:00:00 |
SET time_zone = 'Nowhere/City';
-> error 1298
SET time_zone = '+14:01';
-> error 1298

== Comparisons with and without an index agree
CREATE TABLE k (id INT PRIMARY KEY, d DATE, ts TIMESTAMP(1) NULL, tm TIME, y YEAR, KEY (d), KEY (ts DESC), KEY (tm), KEY (y));
INSERT INTO k VALUES (1, '2020-01-01', '2020-01-01 00:00:00.5', '-1:00', 1999), (2, '2020-01-02', '2020-01-02', '9:00', 2001),
  (3, '2020-02-01', '2020-02-01 10:00', '100:00', 2020), (4, NULL, NULL, NULL, NULL);
-> 4 affected
SET time_zone = '-01:00';
SELECT id, d > '2020-1-1 00:00:01', d = 20200102, d IN ('20-1-1', '2020-02-01 10:00'), ts <= '2019-12-31 23:00:00.55',
  ts BETWEEN '2020-01-01' AND DATE '2020-02-01', ts > '1900-01-01', tm > '8:59:59.5', tm = 90000, y > 99 FROM k ORDER BY id;
| 1 | 0 | 0 | 1 | 1 | 0 | 1 | 0 | 0 | 0 |
| 2 | 1 | 1 | 0 | 0 | 1 | 1 | 0 | 1 | 1 |
| 3 | 1 | 0 | 0 | 0 | 0 | 1 | 1 | 0 | 1 |
| 4 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL |
SELECT id FROM k FORCE INDEX (d) WHERE d > '2020-1-1 00:00:01'; [unordered]
| 2 |
| 3 |
SELECT id FROM k FORCE INDEX (d) WHERE d = 20200102 OR d > 20200131; [unordered]
| 2 |
| 3 |
SELECT id FROM k FORCE INDEX (d) WHERE d IN ('20-1-1', '2020-02-01 10:00'); [unordered]
| 1 |
SELECT id FROM k FORCE INDEX (ts) WHERE ts <= '2019-12-31 23:00:00.55'; [unordered]
| 1 |
SELECT id FROM k FORCE INDEX (ts) WHERE ts BETWEEN '2020-01-01' AND DATE '2020-02-01'; [unordered]
| 2 |
SELECT id FROM k FORCE INDEX (ts) WHERE ts > '1900-01-01' AND ts < '2100-01-01'; [unordered]
| 1 |
| 2 |
| 3 |
SELECT id FROM k FORCE INDEX (tm) WHERE tm > '8:59:59.5'; [unordered]
| 3 |
SELECT id FROM k FORCE INDEX (tm) WHERE tm < 0; [unordered]
| 1 |
SELECT id FROM k FORCE INDEX (y) WHERE y > 99; [unordered]
| 2 |
| 3 |
SELECT id FROM k WHERE d = 'x';
-> error 1525
SELECT id FROM k WHERE ts < '2020-02-30';
-> error 1525

== Keys
CREATE TABLE k (d DATE, tm TIME(1), PRIMARY KEY (d, tm));
INSERT INTO k VALUES ('2020-01-01', '1:00'), ('2020-01-01', '-1:00'), ('1999-01-01', '0:0:0.1');
-> 3 affected
INSERT INTO k VALUES (20200101, 10000); [messages]
-> error 1062 (23000): Duplicate entry '2020-01-01-01:00:00.0' for key 'k.PRIMARY'
SELECT * FROM k ORDER BY d, tm;
| 1999-01-01 | 00:00:00.1 |
| 2020-01-01 | -01:00:00.0 |
| 2020-01-01 | 01:00:00.0 |
SELECT d, COUNT(*), MAX(tm) FROM k GROUP BY d ORDER BY d DESC;
| 2020-01-01 | 2 | 01:00:00.0 |
| 1999-01-01 | 1 | 00:00:00.1 |

== Into columns of other types
CREATE TABLE o (i BIGINT, n DECIMAL(20,2), f DOUBLE, s VARCHAR(30));
INSERT INTO o VALUES (DATE '2020-01-02', TIMESTAMP '2020-01-02 03:04:05.67', TIME '-1:02:03.5', TIMESTAMP '2020-01-02 03:04:05.60');
-> 1 affected
SELECT * FROM o;
| 20200102 | 20200102030405.67 | -10203.5 | 2020-01-02 03:04:05.60 |
INSERT INTO o (s) VALUES ('2020-1-2 10:00');
-> 1 affected
SELECT s = DATE '2020-01-02', s > TIMESTAMP '2020-01-02 04:00:00', GREATEST(s, DATE '2020-01-01'), TIMEDIFF(TIMESTAMP '2020-01-03 00:00:00', s) FROM o; [unordered]
| 0 | 0 | 2020-01-02 | 20:55:54.400000 |
| 0 | 1 | 2020-01-02 | 14:00:00.000000 |
SET @v = DATE '2020-01-02';
SELECT @v, @v + 0;
| 2020-01-02 | 2020 |
-> warning 1292
