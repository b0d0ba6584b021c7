CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k INT UNIQUE, n INT NOT NULL DEFAULT 0);
CREATE TABLE u (k INT, m INT);
INSERT INTO t (k) VALUES (1), (2);
-> 2 affected, insert id 1
INSERT INTO u VALUES (2, 20), (3, 30), (4, 40);
-> 3 affected

== The updates can read the query's tables
INSERT INTO t (k) SELECT k FROM u ORDER BY k ON DUPLICATE KEY UPDATE n = n + u.m;
-> 4 affected, insert id 3
INSERT INTO t (k, n) SELECT * FROM (SELECT k, SUM(m) AS total FROM u GROUP BY k) d ON DUPLICATE KEY UPDATE n = total + VALUES(n);
-> 6 affected
INSERT INTO t (k) VALUES (1) AS new (j) ON DUPLICATE KEY UPDATE n = j + (SELECT MAX(m) FROM u);
-> 2 affected, insert id 1
SELECT k, n FROM t ORDER BY k;
| 1 | 41 |
| 2 | 40 |
| 3 | 60 |
| 4 | 80 |

== Insert ids
INSERT INTO t (k) VALUES (2) ON DUPLICATE KEY UPDATE n = 5;
-> 2 affected, insert id 2
INSERT INTO t (k) VALUES (2) ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id);
-> insert id 2
INSERT INTO t (k) SELECT k + 10 FROM u ORDER BY k;
-> 3 affected, insert id 5
INSERT INTO t (k) VALUES (99);
-> 1 affected, insert id 8
REPLACE INTO t (k) VALUES (1);
-> 2 affected, insert id 9
SELECT * FROM t ORDER BY id;
| 2 | 2 | 5 |
| 5 | 12 | 0 |
| 6 | 13 | 0 |
| 7 | 14 | 0 |
| 8 | 99 | 0 |
| 9 | 1 | 0 |

== A statement cannot read its own table in a subquery
UPDATE t SET n = (SELECT MAX(k) FROM t);
-> error 1093
DELETE FROM t WHERE k IN (SELECT k FROM t);
-> error 1093
INSERT INTO t (k) VALUES ((SELECT MAX(k) + 1 FROM t));
-> error 1093
UPDATE t SET n = n + (SELECT MAX(d.n) + 1 FROM (SELECT n FROM t) d);
-> 2 affected
WITH big AS (SELECT k FROM u WHERE m > 10) DELETE FROM t WHERE k IN (SELECT k FROM big);
-> 1 affected
UPDATE t LEFT JOIN u USING (k) SET m = 0, n = IFNULL(m, -1);
-> 1 affected
SELECT * FROM t;
| 1 | 1 | -1 |

== A change locks what it only reads
one: BEGIN;
one: INSERT INTO t (k) SELECT k + 10 FROM u;
-> 3 affected, insert id 3
two: UPDATE u SET m = 0;
-> waits
one: COMMIT;
-> two resumes: 3 affected
one: SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
one: BEGIN;
one: INSERT INTO t (k) SELECT k + 20 FROM u;
-> 3 affected, insert id 6
two: UPDATE u SET m = 1;
-> 3 affected

== Two upserts of one key take turns
one: BEGIN;
one: INSERT INTO t VALUES (7, 7, 1) ON DUPLICATE KEY UPDATE n = n + 1;
-> 1 affected, insert id 7
two: INSERT INTO t VALUES (7, 7, 1) ON DUPLICATE KEY UPDATE n = n + 1;
-> waits
one: COMMIT;
-> two resumes: 2 affected, insert id 7
one: SELECT n FROM t WHERE k = 7;
| 2 |

== On duplicate key counts
CREATE TABLE tally (item VARCHAR(8) PRIMARY KEY, qty INT);
INSERT INTO tally VALUES ('nut', 4) ON DUPLICATE KEY UPDATE qty = 4;
-> 1 affected
SELECT ROW_COUNT(); [once]
| 1 |
INSERT INTO tally VALUES ('nut', 4) ON DUPLICATE KEY UPDATE qty = 4;
SELECT ROW_COUNT(); [once]
| 0 |
INSERT INTO tally VALUES ('nut', 6) ON DUPLICATE KEY UPDATE qty = qty + 6;
-> 2 affected
SELECT ROW_COUNT(); [once]
| 2 |
SELECT ROW_COUNT(); [once]
| -1 |
INSERT INTO tally VALUES ('cog', 1), ('nut', 1), ('cog', 2), ('cog', 0) AS fresh ON DUPLICATE KEY UPDATE qty = tally.qty + fresh.qty;
-> 5 affected
SELECT * FROM tally ORDER BY item;
| cog | 3 |
| nut | 11 |
UPDATE tally SET qty = 11;
-> 1 affected
SELECT ROW_COUNT(); [once]
| 1 |

== Replace removes every conflict
CREATE TABLE desk (id INT PRIMARY KEY, phone INT UNIQUE, owner VARCHAR(8) UNIQUE, floor INT DEFAULT 1);
INSERT INTO desk VALUES (1, 501, 'kim', 7), (2, 502, 'lou', 7), (3, 503, 'max', 7), (4, 504, 'ned', 7);
-> 4 affected
REPLACE INTO desk (id, phone, owner) VALUES (1, 502, 'max');
-> 4 affected
SELECT ROW_COUNT() AS n; [once]
| 4 |
REPLACE INTO desk VALUES (5, NULL, NULL, 2);
-> 1 affected
REPLACE INTO desk SET id = 4, phone = 600, floor = floor + 10;
-> 2 affected
SELECT * FROM desk ORDER BY id;
| 1 | 502 | max | 1 |
| 4 | 600 | NULL | 11 |
| 5 | NULL | NULL | 2 |
SELECT id FROM desk WHERE phone IN (501, 503, 504) OR owner IN ('kim', 'lou', 'ned') ORDER BY id;
-> no rows

== Ignore skips only the conflicting rows
CREATE TABLE entrant (bib INT PRIMARY KEY, mail VARCHAR(12) UNIQUE);
INSERT INTO entrant VALUES (1, 'a@x');
-> 1 affected
INSERT IGNORE INTO entrant VALUES (1, 'b@x'), (2, 'b@x'), (3, 'a@x'), (4, 'b@x'), (3, 'c@x');
-> 2 affected, warning 1062, warning 1062, warning 1062
SELECT ROW_COUNT() AS n, @@warning_count AS warnings; [once]
| -1 | 3 |
SELECT * FROM entrant ORDER BY bib;
| 1 | a@x |
| 2 | b@x |
| 3 | c@x |
UPDATE IGNORE entrant SET bib = bib + 1 ORDER BY bib;
-> 1 affected, warning 1062, warning 1062
SELECT * FROM entrant ORDER BY bib;
| 1 | a@x |
| 2 | b@x |
| 4 | c@x |
SELECT bib FROM entrant WHERE mail = 'b@x';
| 2 |

== Update join changes a row once
CREATE TABLE farm (id INT PRIMARY KEY, visits INT);
CREATE TABLE call_out (id INT PRIMARY KEY, farm INT, billed INT);
INSERT INTO farm VALUES (1, 0), (2, 0), (3, 0);
-> 3 affected
INSERT INTO call_out VALUES (1, 1, 0), (2, 1, 0), (3, 1, 0), (4, 2, 0), (5, 9, 0);
-> 5 affected
UPDATE farm f JOIN call_out c ON c.farm = f.id SET f.visits = f.visits + 1;
-> 2 affected
SELECT * FROM farm ORDER BY id;
| 1 | 1 |
| 2 | 1 |
| 3 | 0 |
UPDATE farm f, call_out c SET f.visits = f.visits + 10, c.billed = 1 WHERE c.farm = f.id AND f.id = 1;
-> 4 affected
SELECT * FROM farm ORDER BY id;
| 1 | 11 |
| 2 | 1 |
| 3 | 0 |
SELECT * FROM call_out ORDER BY id;
| 1 | 1 | 1 |
| 2 | 1 | 1 |
| 3 | 1 | 1 |
| 4 | 2 | 0 |
| 5 | 9 | 0 |
UPDATE farm f JOIN call_out c ON c.farm = f.id SET f.visits = 0 LIMIT 1;
-> error 1221

== Delete join removes only matches
CREATE TABLE album (id INT PRIMARY KEY);
CREATE TABLE track (id INT PRIMARY KEY, album INT);
INSERT INTO album VALUES (1), (2), (3), (4);
-> 4 affected
INSERT INTO track VALUES (1, 1), (2, 1), (3, 2), (4, 2), (5, 3), (6, 8);
-> 6 affected
DELETE a FROM album a JOIN track t ON t.album = a.id WHERE t.id <= 2;
-> 1 affected
DELETE a, t FROM album a JOIN track t ON t.album = a.id WHERE a.id = 2;
-> 3 affected
SELECT * FROM track ORDER BY id;
| 1 | 1 |
| 2 | 1 |
| 5 | 3 |
| 6 | 8 |
DELETE FROM t USING track t LEFT JOIN album a ON a.id = t.album WHERE a.id IS NULL;
-> 3 affected
SELECT * FROM album ORDER BY id;
| 3 |
| 4 |
SELECT * FROM track ORDER BY id;
| 5 | 3 |
DELETE album FROM album a JOIN track t ON t.album = a.id;
-> error 1109

== Tables without a key
CREATE TABLE scan (tag CHAR(1), weight INT);
CREATE TABLE tare (tag CHAR(1), weight INT);
INSERT INTO scan VALUES ('a', 50), ('a', 50), ('a', 50), ('b', 70), ('c', 90), ('c', 90);
-> 6 affected
INSERT INTO tare VALUES ('a', 5), ('b', 0);
-> 2 affected
UPDATE scan s JOIN tare t USING (tag) SET s.weight = s.weight - t.weight;
-> 3 affected
DELETE FROM scan WHERE tag = 'c' LIMIT 1;
-> 1 affected
SELECT * FROM scan ORDER BY tag, weight;
| a | 45 |
| a | 45 |
| a | 45 |
| b | 70 |
| c | 90 |
DELETE s FROM scan s JOIN tare t USING (tag) WHERE t.weight > 0;
-> 3 affected
SELECT * FROM scan ORDER BY tag, weight;
| b | 70 |
| c | 90 |

== Update moves rows ahead of the scan
CREATE TABLE wage (id INT PRIMARY KEY, pay INT, KEY by_pay (pay));
INSERT INTO wage VALUES (1, 100), (2, 200), (3, 300), (4, 5000);
-> 4 affected
UPDATE wage FORCE INDEX (by_pay) SET pay = pay + 150 WHERE pay < 1000;
-> 3 affected
SELECT * FROM wage ORDER BY id;
| 1 | 250 |
| 2 | 350 |
| 3 | 450 |
| 4 | 5000 |
BEGIN;
INSERT INTO wage VALUES (8, 10);
-> 1 affected
UPDATE wage SET id = id + 10 WHERE id < 500;
-> 5 affected
UPDATE wage FORCE INDEX (by_pay) SET pay = pay * 2 WHERE pay > 0;
-> 5 affected
COMMIT;
SELECT id, pay FROM wage FORCE INDEX (by_pay) ORDER BY pay;
| 18 | 20 |
| 11 | 500 |
| 12 | 700 |
| 13 | 900 |
| 14 | 10000 |

== Insert select from the same table
CREATE TABLE cell (id INT PRIMARY KEY, gen INT, KEY (gen));
INSERT INTO cell VALUES (1, 0), (2, 0);
-> 2 affected
INSERT INTO cell SELECT id + 2, gen + 1 FROM cell;
-> 2 affected
BEGIN;
INSERT INTO cell SELECT id + 4, gen + 1 FROM cell WHERE gen >= 0;
-> 4 affected
INSERT INTO cell SELECT MAX(id) + 1, COUNT(*) FROM cell;
-> 1 affected
INSERT INTO cell SELECT c.id + 20, 99 FROM cell c WHERE NOT EXISTS (SELECT 1 FROM cell d WHERE d.gen = 99) AND c.id <= 3;
-> 3 affected
COMMIT;
SELECT * FROM cell ORDER BY id;
| 1 | 0 |
| 2 | 0 |
| 3 | 1 |
| 4 | 1 |
| 5 | 1 |
| 6 | 1 |
| 7 | 2 |
| 8 | 2 |
| 9 | 8 |
| 21 | 99 |
| 22 | 99 |
| 23 | 99 |

== Keys are checked row by row
CREATE TABLE queue (place INT PRIMARY KEY, name CHAR(1));
INSERT INTO queue VALUES (1, 'x'), (2, 'y'), (3, 'z');
-> 3 affected
UPDATE queue SET place = place + 1 ORDER BY place;
-> error 1062
SELECT * FROM queue ORDER BY place;
| 1 | x |
| 2 | y |
| 3 | z |
UPDATE queue SET place = place + 1 ORDER BY place DESC;
-> 3 affected
SELECT * FROM queue ORDER BY place;
| 2 | x |
| 3 | y |
| 4 | z |
UPDATE queue SET place = 6 - place ORDER BY place;
-> error 1062
UPDATE queue SET place = place + 50 ORDER BY place LIMIT 2;
-> 2 affected
SELECT * FROM queue ORDER BY place;
| 4 | z |
| 52 | x |
| 53 | y |

== Replacing a row by itself counts once, without a primary key too
CREATE TABLE keyless (k INT UNIQUE, v INT);
REPLACE INTO keyless VALUES (1, 1);
-> 1 affected
REPLACE INTO keyless VALUES (1, 1);
-> 1 affected
