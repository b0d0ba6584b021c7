CREATE TABLE a (id INT PRIMARY KEY, x INT, s VARCHAR(8), KEY (x));
CREATE TABLE b (id INT PRIMARY KEY, x INT, y INT NOT NULL, KEY (x));
INSERT INTO a VALUES (1, 10, 'p'), (2, 20, 'Q'), (3, NULL, 'q'), (4, 20, NULL);
-> 4 affected
INSERT INTO b VALUES (1, 10, 1), (2, 10, 2), (3, 30, 3), (4, NULL, 4);
-> 4 affected

== Any and all
SELECT id, x > ALL (SELECT x FROM b WHERE y < 3), x > ALL (SELECT x FROM b), x < ANY (SELECT x FROM b), x = ALL (SELECT x FROM b WHERE y > 9) FROM a ORDER BY id;
| 1 | 0 | 0 | 1 | 1 |
| 2 | 1 | 0 | 1 | 1 |
| 3 | NULL | NULL | NULL | 1 |
| 4 | 1 | 0 | 1 | 1 |
SELECT id FROM a WHERE x <> SOME (SELECT x FROM b) ORDER BY id;
| 1 |
| 2 |
| 4 |
SELECT id FROM a WHERE id IN (SELECT y FROM b LIMIT 1);
-> error 1235

== Rows
SELECT (1, 2) < (1, 3), (1, NULL) < (2, 0), (1, NULL) = (1, 2), (1, NULL) = (2, 2), (1, NULL) <=> (1, NULL), (2, 1) >= (2, 1), ROW(1, 2) <> (1, 3);
| 1 | 1 | NULL | 0 | 1 | 1 | 1 |
SELECT id, (id, x) IN ((1, 10), (3, 5)), (id, x) IN (SELECT id, x FROM b), (id, x) = (SELECT id, x FROM b WHERE y = 1) FROM a ORDER BY id;
| 1 | 1 | 1 | 1 |
| 2 | 0 | 0 | 0 |
| 3 | NULL | NULL | 0 |
| 4 | 0 | NULL | 0 |
SELECT (1, 2) = (1, 2, 3);
-> error 1241
SELECT (1, 2);
-> error 1241
SELECT 1 = (SELECT 1, 2);
-> error 1241

== A large IN is hashed, and keeps its NULLs
CREATE TABLE n (v INT, w INT);
INSERT INTO n WITH RECURSIVE c (v) AS (SELECT 1 UNION ALL SELECT v + 1 FROM c WHERE v < 15) SELECT v, v FROM c;
-> 15 affected
SELECT id, x IN (SELECT v FROM n), (x, 10) IN (SELECT v, w FROM n) FROM a ORDER BY id;
| 1 | 1 | 1 |
| 2 | 0 | 0 |
| 3 | NULL | NULL |
| 4 | 0 | 0 |
INSERT INTO n VALUES (NULL, 7);
-> 1 affected
SELECT id, x IN (SELECT v FROM n), (x, 10) IN (SELECT v, w FROM n), (x, 7) IN (SELECT v, w FROM n) FROM a ORDER BY id;
| 1 | 1 | 1 | NULL |
| 2 | NULL | 0 | NULL |
| 3 | NULL | NULL | NULL |
| 4 | NULL | 0 | NULL |

== Correlation reaches through levels
SELECT id, (SELECT MAX(y) FROM b WHERE EXISTS (SELECT 1 FROM a c WHERE c.x = b.x AND c.id <= a.id)) FROM a ORDER BY id;
| 1 | 2 |
| 2 | 2 |
| 3 | 2 |
| 4 | 2 |
SELECT id, (SELECT SUM(d.y) FROM (SELECT y FROM b WHERE y <= a.id GROUP BY y) d) FROM a ORDER BY id;
| 1 | 1 |
| 2 | 3 |
| 3 | 6 |
| 4 | 10 |
SELECT id, (SELECT a.id UNION SELECT a.x ORDER BY 1 DESC LIMIT 1) FROM a ORDER BY id;
| 1 | 10 |
| 2 | 20 |
| 3 | 3 |
| 4 | 20 |
SELECT id AS n, (SELECT n + 1) FROM a ORDER BY id;
| 1 | 2 |
| 2 | 3 |
| 3 | 4 |
| 4 | 5 |
SELECT id, CASE WHEN id > 9 THEN (SELECT y FROM b) ELSE 0 END FROM a ORDER BY id;
| 1 | 0 |
| 2 | 0 |
| 3 | 0 |
| 4 | 0 |

== An aggregate belongs to the query whose columns it reads
SELECT (SELECT SUM(a.id)) FROM a;
| 10 |
SELECT x, (SELECT COUNT(*) FROM b WHERE y < MAX(a.id)) FROM a GROUP BY x ORDER BY x;
| NULL | 2 |
| 10 | 0 |
| 20 | 3 |
SELECT x FROM a GROUP BY x HAVING EXISTS (SELECT 1 FROM b WHERE y = SUM(a.id)) ORDER BY x;
| NULL |
| 10 |
SELECT x, (SELECT y FROM b WHERE b.id = a.id) FROM a GROUP BY x;
-> error 1055

== In SET, DO and INTO
SET @most = (SELECT MAX(x) FROM a), @any = EXISTS (SELECT 1 FROM b);
DO (SELECT 1 FROM a LIMIT 1);
SELECT id, s INTO @id, @s FROM a WHERE id = 2;
-> 1 affected
SELECT @most, @any, @id, @s;
| 20 | 1 | 2 | Q |
SELECT id FROM a WHERE id > 9 INTO @id;
-> warning 1329
SELECT id INTO @id FROM a;
-> error 1172
SELECT id INTO @id, @s FROM a;
-> error 1222

== Counting the rows that LIMIT leaves out
SELECT SQL_CALC_FOUND_ROWS id FROM a ORDER BY id LIMIT 1, 2; [once]
| 2 |
| 3 |
SELECT FOUND_ROWS(); [once]
| 4 |

== Not in with null
CREATE TABLE key_fob (id INT PRIMARY KEY, code INT);
CREATE TABLE revoked (code INT);
INSERT INTO key_fob VALUES (1, 31), (2, 32), (3, NULL);
-> 3 affected
SELECT id FROM key_fob WHERE code NOT IN (SELECT code FROM revoked) ORDER BY id;
| 1 |
| 2 |
| 3 |
INSERT INTO revoked VALUES (31), (31);
-> 2 affected
SELECT id FROM key_fob WHERE code NOT IN (SELECT code FROM revoked) ORDER BY id;
| 2 |
SELECT id FROM key_fob WHERE code IN (SELECT code FROM revoked) ORDER BY id;
| 1 |
INSERT INTO revoked VALUES (NULL);
-> 1 affected
SELECT id FROM key_fob WHERE code NOT IN (SELECT code FROM revoked) ORDER BY id;
-> no rows
SELECT id, code IN (SELECT code FROM revoked) AS listed FROM key_fob ORDER BY id;
| 1 | 1 |
| 2 | NULL |
| 3 | NULL |
SELECT id FROM key_fob k WHERE NOT EXISTS (SELECT 1 FROM revoked r WHERE r.code = k.code) ORDER BY id;
| 2 |
| 3 |

== Correlated count of no rows
CREATE TABLE pond (id INT PRIMARY KEY, expected INT);
CREATE TABLE frog (pond INT, grams INT);
INSERT INTO pond VALUES (1, 2), (2, 0), (3, 1);
-> 3 affected
INSERT INTO frog VALUES (1, 20), (1, 35);
-> 2 affected
SELECT id, (SELECT COUNT(*) FROM frog WHERE pond = p.id) AS n, (SELECT SUM(grams) FROM frog WHERE pond = p.id) AS total,
  (SELECT COUNT(*) FROM frog WHERE pond = p.id GROUP BY pond) AS grouped,
  (SELECT COUNT(*) AS c FROM frog WHERE pond = p.id HAVING c > 1) AS filtered FROM pond p ORDER BY id;
| 1 | 2 | 55 | 2 | 2 |
| 2 | 0 | NULL | NULL | NULL |
| 3 | 0 | NULL | NULL | NULL |
SELECT id FROM pond p WHERE expected = (SELECT COUNT(*) FROM frog WHERE pond = p.id) ORDER BY id;
| 1 |
| 2 |
SELECT id FROM pond p WHERE EXISTS (SELECT MAX(grams) FROM frog WHERE pond = p.id) ORDER BY id;
| 1 |
| 2 |
| 3 |

== Scalar subquery row and column counts
CREATE TABLE ship (id INT PRIMARY KEY);
CREATE TABLE ping (ship INT, seq INT, port CHAR(3));
INSERT INTO ship VALUES (1), (2), (3);
-> 3 affected
INSERT INTO ping VALUES (1, 1, 'OSL'), (1, 2, 'RIX'), (2, 1, 'GDN');
-> 3 affected
SELECT id, (SELECT port FROM ping WHERE ship = s.id) AS port FROM ship s ORDER BY id;
-> error 1242
SELECT id, (SELECT port FROM ping WHERE ship = s.id) AS port FROM ship s WHERE id > 1 ORDER BY id;
| 2 | GDN |
| 3 | NULL |
SELECT id, (SELECT port FROM ping WHERE ship = s.id ORDER BY seq DESC LIMIT 1) AS port FROM ship s ORDER BY id;
| 1 | RIX |
| 2 | GDN |
| 3 | NULL |
SELECT id FROM ship WHERE id IN (SELECT ship, seq FROM ping) ORDER BY id;
-> error 1241
SELECT id FROM ship WHERE id IN (SELECT id FROM ping) ORDER BY id;
| 1 |
| 2 |
| 3 |
