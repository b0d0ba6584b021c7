SET time_zone = '+00:00';
CREATE TABLE a (id INT PRIMARY KEY, d DATE, ts TIMESTAMP NULL, tm TIME, y YEAR, e ENUM('z', 'm', 'b'), b BIT(4));
CREATE TABLE b (id INT PRIMARY KEY, dt DATETIME(1), ts TIMESTAMP(2) NULL, tm TIME(1), s VARCHAR(30), n INT, e ENUM('b', 'z', 'q'), b BIT(12));
CREATE TABLE k (id INT PRIMARY KEY, dt DATETIME(1), ts TIMESTAMP(2) NULL, tm TIME(1), s VARCHAR(30), n INT, e ENUM('b', 'z', 'q'), b BIT(12),
  KEY (dt), KEY (ts), KEY (tm), KEY (s), KEY (n), KEY (e), KEY (b));
INSERT INTO a VALUES (1, '2020-01-01', '2020-01-01 22:00', '1:00', 2001, 'z', 1), (2, '2020-01-02', '2020-01-02', '-1:00', 1999, 'b', 2),
  (3, '2020-01-05', '2020-01-02 12:00', '0:00', 2020, 'm', 3);
INSERT INTO b VALUES (1, '2020-01-02', '2020-01-01 22:00', '1:00', '2020-1-1', 20200105, 'z', 2), (2, '2020-01-02 02:00', '2020-01-02 00:00:00.5', '0:0:0.5', '2020-01-02 14:00', 1, 'q', 300),
  (3, '2020-01-01 00:00:00.5', NULL, '-1:00', '2020-01-05', 2020, 'b', 3);
INSERT INTO k SELECT * FROM b;
SET time_zone = '+02:00';

== Joins, without an index and with one [unordered]
SELECT a.id, b.id FROM a JOIN b ON a.d = b.dt;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (dt) ON a.d = k.dt;
SELECT a.id, b.id FROM a JOIN b ON a.ts = b.dt;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (dt) ON a.ts = k.dt;
SELECT a.id, b.id FROM a JOIN b ON a.ts = b.ts;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (ts) ON a.ts = k.ts;
SELECT a.id, b.id FROM a JOIN b ON a.d = b.ts;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (ts) ON a.d = k.ts;
SELECT a.id, b.id FROM a JOIN b ON a.tm = b.tm;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (tm) ON a.tm = k.tm;
SELECT a.id, b.id FROM a JOIN b ON a.d = b.s;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (s) ON a.d = k.s;
SELECT a.id, b.id FROM a JOIN b ON a.ts = b.s;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (s) ON a.ts = k.s;
SELECT a.id, b.id FROM a JOIN b ON a.d = b.n;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (n) ON a.d = k.n;
SELECT a.id, b.id FROM a JOIN b ON a.y = b.n;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (n) ON a.y = k.n;
SELECT a.id, b.id FROM a JOIN b ON a.e = b.e;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (e) ON a.e = k.e;
SELECT a.id, b.id FROM a JOIN b ON a.e = b.n;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (n) ON a.e = k.n;
SELECT a.id, b.id FROM a JOIN b ON a.b = b.b;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (b) ON a.b = k.b;
SELECT a.id, b.id FROM a JOIN b ON a.b = b.n;
SELECT a.id, k.id FROM a STRAIGHT_JOIN k FORCE INDEX (n) ON a.b = k.n;

== Subqueries
SELECT id, d IN (SELECT dt FROM b), ts IN (SELECT dt FROM b), ts IN (SELECT ts FROM b), d IN (SELECT ts FROM b),
  tm IN (SELECT tm FROM b), d IN (SELECT s FROM b), ts IN (SELECT s FROM b), d IN (SELECT n FROM b),
  y IN (SELECT n FROM b), e IN (SELECT e FROM b), e IN (SELECT n FROM b), b IN (SELECT b FROM b),
  b IN (SELECT n FROM b) FROM a ORDER BY id;
SELECT id, e > ALL (SELECT e FROM b WHERE id > 1), d >= ANY (SELECT ts FROM b), (SELECT MAX(ts) FROM b), (SELECT CONCAT(a.ts)) FROM a ORDER BY id;
SELECT id, (SELECT COUNT(*) FROM k WHERE k.ts <= a.d), (SELECT COUNT(*) FROM k WHERE k.e < a.e) FROM a ORDER BY id;

== Set operations and derived tables [types unordered]
SELECT d, ts, ts, tm, y, e, b FROM a UNION SELECT dt, ts, dt, tm, n, e, b FROM b;
SELECT ts FROM a UNION SELECT s FROM b;
SELECT ts, e FROM a INTERSECT SELECT ts, e FROM b;
SELECT DISTINCT x.ts, x.e + 0 FROM (SELECT ts, e FROM a LIMIT 5) x WHERE x.ts > '2020-01-02 01:00';
WITH RECURSIVE days (d) AS (SELECT DATE '2020-02-27' UNION ALL SELECT d + INTERVAL 1 DAY FROM days WHERE d < '2020-03-01') SELECT d FROM days;

== Windows
SELECT id, COUNT(*) OVER (ORDER BY d RANGE INTERVAL 1 DAY PRECEDING), COUNT(*) OVER (ORDER BY ts DESC RANGE BETWEEN INTERVAL 2 HOUR PRECEDING AND CURRENT ROW),
  COUNT(*) OVER (ORDER BY tm RANGE INTERVAL 1 HOUR PRECEDING), RANK() OVER (ORDER BY e), LAG(ts) OVER (ORDER BY id), LAG(e) OVER (ORDER BY id),
  FIRST_VALUE(d) OVER (ORDER BY id), GREATEST(d, LAG(d, 1, d) OVER (ORDER BY id)) FROM a ORDER BY id;

== Copies and variables
CREATE TABLE c (ts DATETIME, s VARCHAR(30), e ENUM('m', 'b', 'z'), n INT);
INSERT INTO c SELECT ts, ts, e, e FROM a;
SELECT * FROM c ORDER BY n;
SELECT GROUP_CONCAT(ts ORDER BY e), GROUP_CONCAT(DISTINCT e ORDER BY e DESC) FROM a;
SET @ts = (SELECT MIN(ts) FROM a), @e = (SELECT e FROM a WHERE id = 1), @b = (SELECT b FROM a WHERE id = 2);
SELECT @ts, @e, @b;
ALTER TABLE a MODIFY ts DATETIME(1), MODIFY d TIMESTAMP NULL, MODIFY e ENUM('b', 'm', 'z'), MODIFY y INT, MODIFY b INT;
SELECT d, ts, e, e + 0, y, b FROM a ORDER BY id;
