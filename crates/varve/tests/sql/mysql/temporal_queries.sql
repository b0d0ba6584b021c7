SET time_zone = '+00:00';
CREATE TABLE a (id INT PRIMARY KEY, d DATE, ts TIMESTAMP NULL, tm TIME, y YEAR, e ENUM('z', 'm', 'b'), b BIT(4));
CREATE TABLE b (id INT PRIMARY KEY, dt DATETIME(1), ts TIMESTAMP(2) NULL, tm TIME(1), s VARCHAR(30), n INT, e ENUM('b', 'z', 'q'), b BIT(12));
CREATE TABLE k (id INT PRIMARY KEY, dt DATETIME(1), ts TIMESTAMP(2) NULL, tm TIME(1), s VARCHAR(30), n INT, e ENUM('b', 'z', 'q'), b BIT(12),
  KEY (dt), KEY (ts), KEY (tm), KEY (s), KEY (n), KEY (e), KEY (b));
INSERT INTO a VALUES (1, '2020-01-01', '2020-01-01 22:00', '1:00', 2001, 'z', 1), (2, '2020-01-02', '2020-01-02', '-1:00', 1999, 'b', 2),
  (3, '2020-01-05', '2020-01-02 12:00', '0:00', 2020, 'm', 3);
-> 3 affected
INSERT INTO b VALUES (1, '2020-01-02', '2020-01-01 22:00', '1:00', '2020-1-1', 20200105, 'z', 2), (2, '2020-01-02 02:00', '2020-01-02 00:00:00.5', '0:0:0.5', '2020-01-02 14:00', 1, 'q', 300),
  (3, '2020-01-01 00:00:00.5', NULL, '-1:00', '2020-01-05', 2020, 'b', 3);
-> 3 affected
INSERT INTO k SELECT * FROM b;
-> 3 affected
SET time_zone = '+02:00';

== Joins, without an index and with one [unordered]
SELECT a.id, b.id FROM a JOIN b ON a.d = b.dt;
| 2 | 1 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (dt) ON a.d = k.dt;
| 2 | 1 |
SELECT a.id, b.id FROM a JOIN b ON a.ts = b.dt;
| 1 | 1 |
| 2 | 2 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (dt) ON a.ts = k.dt;
| 1 | 1 |
| 2 | 2 |
SELECT a.id, b.id FROM a JOIN b ON a.ts = b.ts;
| 1 | 1 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (ts) ON a.ts = k.ts;
| 1 | 1 |
SELECT a.id, b.id FROM a JOIN b ON a.d = b.ts;
| 2 | 1 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (ts) ON a.d = k.ts;
| 2 | 1 |
SELECT a.id, b.id FROM a JOIN b ON a.tm = b.tm;
| 1 | 1 |
| 2 | 3 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (tm) ON a.tm = k.tm;
| 1 | 1 |
| 2 | 3 |
SELECT a.id, b.id FROM a JOIN b ON a.d = b.s;
| 1 | 1 |
| 2 | 2 |
| 3 | 3 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (s) ON a.d = k.s;
| 1 | 1 |
| 2 | 2 |
| 3 | 3 |
SELECT a.id, b.id FROM a JOIN b ON a.ts = b.s;
| 3 | 2 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (s) ON a.ts = k.s;
| 3 | 2 |
SELECT a.id, b.id FROM a JOIN b ON a.d = b.n;
| 3 | 1 |
SELECT a.id, b.id FROM a JOIN b ON a.y = b.n;
| 3 | 3 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (n) ON a.y = k.n;
| 3 | 3 |
SELECT a.id, b.id FROM a JOIN b ON a.e = b.e;
| 1 | 1 |
| 2 | 3 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (e) ON a.e = k.e;
| 1 | 1 |
| 2 | 3 |
SELECT a.id, b.id FROM a JOIN b ON a.e = b.n;
| 1 | 2 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (n) ON a.e = k.n;
| 1 | 2 |
SELECT a.id, b.id FROM a JOIN b ON a.b = b.b;
| 2 | 1 |
| 3 | 3 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (b) ON a.b = k.b;
| 2 | 1 |
| 3 | 3 |
SELECT a.id, b.id FROM a JOIN b ON a.b = b.n;
| 1 | 2 |
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (n) ON a.b = k.n;
| 1 | 2 |

== Subqueries
SELECT id, d IN (SELECT dt FROM b), ts IN (SELECT dt FROM b), ts IN (SELECT ts FROM b), d IN (SELECT ts FROM b),
  tm IN (SELECT tm FROM b), d IN (SELECT s FROM b), ts IN (SELECT s FROM b), d IN (SELECT n FROM b),
  y IN (SELECT n FROM b), e IN (SELECT e FROM b), b IN (SELECT b FROM b),
  b IN (SELECT n FROM b) FROM a ORDER BY id;
| 1 | 0 | 1 | 1 | NULL | 1 | 1 | 0 | 0 | 0 | 1 | 0 | 1 |
| 2 | 1 | 1 | NULL | 1 | 1 | 0 | 0 | 0 | 0 | 1 | 1 | 0 |
| 3 | 0 | 0 | NULL | NULL | 0 | 1 | 1 | 1 | 1 | 0 | 1 | 0 |
SELECT id, e > ALL (SELECT e FROM b WHERE id > 1), d >= ANY (SELECT ts FROM b), (SELECT MAX(ts) FROM b), (SELECT CONCAT(a.ts)) FROM a ORDER BY id;
| 1 | 1 | NULL | 2020-01-02 02:00:00.50 | 2020-01-02 00:00:00 |
| 2 | 0 | 1 | 2020-01-02 02:00:00.50 | 2020-01-02 02:00:00 |
| 3 | 0 | 1 | 2020-01-02 02:00:00.50 | 2020-01-02 14:00:00 |
SELECT id, (SELECT COUNT(*) FROM k WHERE k.ts <= a.d), (SELECT COUNT(*) FROM k WHERE k.e < a.e) FROM a ORDER BY id;
| 1 | 0 | 2 |
| 2 | 1 | 0 |
| 3 | 2 | 1 |

== Set operations and derived tables [types unordered]
SELECT d, ts, ts, tm, y, e, b FROM a UNION SELECT dt, ts, dt, tm, n, e, b FROM b;
| datetime(1) | timestamp(2) | datetime(1) | time(1) | int | varchar | bit unsigned |
|---
| 2020-01-01 00:00:00.0 | 2020-01-02 00:00:00.00 | 2020-01-02 00:00:00.0 | 01:00:00.0 | 2001 | z | 0x0001 |
| 2020-01-01 00:00:00.5 | NULL | 2020-01-01 00:00:00.5 | -01:00:00.0 | 2020 | b | 0x0003 |
| 2020-01-02 00:00:00.0 | 2020-01-02 00:00:00.00 | 2020-01-02 00:00:00.0 | 01:00:00.0 | 20200105 | z | 0x0002 |
| 2020-01-02 00:00:00.0 | 2020-01-02 02:00:00.00 | 2020-01-02 02:00:00.0 | -01:00:00.0 | 1999 | b | 0x0002 |
| 2020-01-02 02:00:00.0 | 2020-01-02 02:00:00.50 | 2020-01-02 02:00:00.0 | 00:00:00.5 | 1 | q | 0x012C |
| 2020-01-05 00:00:00.0 | 2020-01-02 14:00:00.00 | 2020-01-02 14:00:00.0 | 00:00:00.0 | 2020 | m | 0x0003 |
SELECT ts FROM a UNION SELECT s FROM b;
| varchar |
|---
| 2020-01-02 00:00:00 |
| 2020-01-02 02:00:00 |
| 2020-01-02 14:00 |
| 2020-01-02 14:00:00 |
| 2020-01-05 |
| 2020-1-1 |
SELECT ts, e FROM a INTERSECT SELECT ts, e FROM b;
| timestamp(2) | varchar |
|---
| 2020-01-02 00:00:00.00 | z |
SELECT DISTINCT x.ts, x.e + 0 FROM (SELECT ts, e FROM a LIMIT 5) x WHERE x.ts > '2020-01-02 01:00';
| timestamp(0) | double |
|---
| 2020-01-02 02:00:00 | 3 |
| 2020-01-02 14:00:00 | 2 |
WITH RECURSIVE days (d) AS (SELECT DATE '2020-02-27' UNION ALL SELECT d + INTERVAL 1 DAY FROM days WHERE d < '2020-03-01') SELECT d FROM days;
| date |
|---
| 2020-02-27 |
| 2020-02-28 |
| 2020-02-29 |
| 2020-03-01 |

== Windows
SELECT id, COUNT(*) OVER (ORDER BY d RANGE INTERVAL 1 DAY PRECEDING), COUNT(*) OVER (ORDER BY ts DESC RANGE BETWEEN INTERVAL 2 HOUR PRECEDING AND CURRENT ROW),
  COUNT(*) OVER (ORDER BY tm RANGE INTERVAL 1 HOUR PRECEDING), RANK() OVER (ORDER BY e), LAG(ts) OVER (ORDER BY id), LAG(e) OVER (ORDER BY id),
  FIRST_VALUE(d) OVER (ORDER BY id), GREATEST(d, LAG(d, 1, d) OVER (ORDER BY id)) FROM a ORDER BY id;
| 1 | 1 | 2 | 2 | 1 | NULL | NULL | 2020-01-01 | 2020-01-01 |
| 2 | 2 | 1 | 1 | 3 | 2020-01-02 00:00:00 | z | 2020-01-01 | 2020-01-02 |
| 3 | 1 | 1 | 2 | 2 | 2020-01-02 02:00:00 | b | 2020-01-01 | 2020-01-05 |

== Copies and variables
CREATE TABLE c (ts DATETIME, s VARCHAR(30), e ENUM('m', 'b', 'z'), n INT);
INSERT INTO c SELECT ts, ts, e, e FROM a;
-> 3 affected
SELECT * FROM c ORDER BY n;
| 2020-01-02 00:00:00 | 2020-01-02 00:00:00 | z | 1 |
| 2020-01-02 14:00:00 | 2020-01-02 14:00:00 | m | 2 |
| 2020-01-02 02:00:00 | 2020-01-02 02:00:00 | b | 3 |
SELECT GROUP_CONCAT(ts ORDER BY e), GROUP_CONCAT(DISTINCT e ORDER BY e DESC) FROM a;
| 2020-01-02 00:00:00,2020-01-02 14:00:00,2020-01-02 02:00:00 | b,m,z |
SELECT ts, e, b INTO @ts, @e, @b FROM a WHERE id = 1;
-> 1 affected
SELECT @ts, @e, @b;
| 2020-01-02 00:00:00 | z | 1 |
ALTER TABLE a MODIFY ts DATETIME(1), MODIFY d TIMESTAMP NULL, MODIFY e ENUM('b', 'm', 'z'), MODIFY y INT, MODIFY b INT;
-> 3 affected
SELECT d, ts, e, e + 0, y, b FROM a ORDER BY id;
| 2020-01-01 00:00:00 | 2020-01-02 00:00:00.0 | z | 3 | 2001 | 1 |
| 2020-01-02 00:00:00 | 2020-01-02 02:00:00.0 | b | 1 | 1999 | 2 |
| 2020-01-05 00:00:00 | 2020-01-02 14:00:00.0 | m | 2 | 2020 | 3 |
