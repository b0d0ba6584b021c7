CREATE TABLE a (id INT PRIMARY KEY, x INT, s VARCHAR(8), KEY (x));
CREATE TABLE b (id INT PRIMARY KEY, x INT, y INT NOT NULL, KEY (x));
INSERT INTO a VALUES (1, 10, 'p'), (2, 20, 'Q'), (3, NULL, 'q'), (4, 20, NULL);
-> 4 affected
INSERT INTO b VALUES (1, 10, 1), (2, 10, 2), (3, 30, 3), (4, NULL, 4);
-> 4 affected

== Nested outer joins keep their shape
SELECT a.id, b.id, c.id FROM a LEFT JOIN (b JOIN a c ON c.id = b.y) ON a.x = b.x ORDER BY 1, 2;
| 1 | 1 | 1 |
| 1 | 2 | 2 |
| 2 | NULL | NULL |
| 3 | NULL | NULL |
| 4 | NULL | NULL |
SELECT a.id, b.id, c.id FROM a LEFT JOIN b ON a.x = b.x LEFT JOIN a c ON c.id = b.y OR b.y IS NULL AND c.id = 4 ORDER BY 1, 2;
| 1 | 1 | 1 |
| 1 | 2 | 2 |
| 2 | NULL | 4 |
| 3 | NULL | 4 |
| 4 | NULL | 4 |
SELECT a.id, b.id, c.id FROM a LEFT JOIN b LEFT JOIN a c ON c.x = b.x ON a.id = b.id ORDER BY 1, 2, 3;
| 1 | 1 | 1 |
| 2 | 2 | 1 |
| 3 | 3 | NULL |
| 4 | 4 | NULL |
SELECT a.id, b.id, c.id FROM a JOIN b JOIN a c ON c.id = b.y ON a.x = b.x ORDER BY 1, 2;
| 1 | 1 | 1 |
| 1 | 2 | 2 |
SELECT a.id, b.id FROM { OJ a LEFT OUTER JOIN b ON a.id = b.id + 2 } ORDER BY 1;
| 1 | NULL |
| 2 | NULL |
| 3 | 1 |
| 4 | 2 |
SELECT a.id, d.one, d.y FROM a LEFT JOIN (SELECT 1 AS one, x, y FROM b) d ON d.x = a.x ORDER BY 1, 3;
| 1 | 1 | 1 |
| 1 | 1 | 2 |
| 2 | NULL | NULL |
| 3 | NULL | NULL |
| 4 | NULL | NULL |

== What a name can mean
SELECT id FROM a, b;
-> error 1052
SELECT * FROM a, b JOIN a c ON a.id = c.id;
-> error 1054
SELECT * FROM a JOIN a;
-> error 1066
SELECT * FROM a JOIN b USING (s);
-> error 1054
SELECT * FROM (SELECT 1);
-> error 1248
SELECT * FROM (SELECT id, id FROM a) d;
-> error 1060
SELECT * FROM (SELECT 1, 2) d (p);
-> error 1353
SELECT * FROM a, (SELECT a.id) d;
-> error 1109
SELECT a.id FROM a JOIN b ON a.x = b.x ORDER BY id; [names]
| id |
|---
| 1 |
| 1 |
SELECT b.*, q FROM (SELECT 1, 2) d (p, q), b WHERE id = p; [names]
| id | x | y | q |
|---
| 1 | 10 | 1 | 2 |

== Lateral tables see the tables before them
SELECT a.id, l.n, l.top FROM a, LATERAL (SELECT COUNT(*) AS n, MAX(y) AS top FROM b WHERE b.x = a.x) l ORDER BY 1;
| 1 | 2 | 2 |
| 2 | 0 | NULL |
| 3 | 0 | NULL |
| 4 | 0 | NULL |
SELECT a.id, l.y FROM a LEFT JOIN LATERAL (SELECT y FROM b WHERE b.x = a.x ORDER BY y DESC LIMIT 1) l ON TRUE ORDER BY 1;
| 1 | 2 |
| 2 | NULL |
| 3 | NULL |
| 4 | NULL |

== Keys of unlike types and collations
CREATE TABLE k (u BIGINT UNSIGNED, d DECIMAL(4,1), f DOUBLE, t VARCHAR(4), bin VARCHAR(4) COLLATE utf8mb4_bin);
INSERT INTO k VALUES (10, 10.0, 20, '10x', 'q'), (18446744073709551615, 20.5, 10.5, '20', 'Q ');
-> 2 affected
SELECT id, u FROM a JOIN k ON x = u ORDER BY 1;
| 1 | 10 |
SELECT id, d FROM a JOIN k ON x = d ORDER BY 1;
| 1 | 10.0 |
SELECT id, f FROM a JOIN k ON x = f ORDER BY 1;
| 2 | 20 |
| 4 | 20 |
SELECT id, bin FROM a JOIN k ON s = bin ORDER BY 1;
| 2 | Q  |
| 3 | q |
SELECT p.id, q.id FROM a p JOIN a q ON p.s <=> q.s ORDER BY 1, 2;
| 1 | 1 |
| 2 | 2 |
| 2 | 3 |
| 3 | 2 |
| 3 | 3 |
| 4 | 4 |

== A locking clause can name its tables
one: BEGIN;
one: SELECT a.id FROM a JOIN b ON a.id = b.id WHERE a.id = 1 FOR UPDATE OF b;
| 1 |
two: SELECT id FROM a WHERE id = 1 FOR UPDATE NOWAIT;
| 1 |
two: SELECT id FROM b WHERE id = 1 FOR UPDATE NOWAIT;
-> error 3572
two: SELECT id FROM a FOR UPDATE OF c;
-> error 3568

== On versus where
CREATE TABLE hive (id INT PRIMARY KEY, active INT);
CREATE TABLE jar (id INT PRIMARY KEY, hive INT, grams INT NOT NULL, KEY (hive));
INSERT INTO hive VALUES (1, 1), (2, 0), (3, 1);
-> 3 affected
INSERT INTO jar VALUES (10, 1, 250), (11, 1, 500), (12, 2, 500);
-> 3 affected
SELECT h.id, j.id FROM hive h LEFT JOIN jar j ON j.hive = h.id AND j.grams < 300 ORDER BY h.id, j.id;
| 1 | 10 |
| 2 | NULL |
| 3 | NULL |
SELECT h.id, j.id FROM hive h LEFT JOIN jar j ON j.hive = h.id WHERE j.grams < 300 ORDER BY h.id, j.id;
| 1 | 10 |
SELECT h.id, j.id FROM hive h LEFT JOIN jar j ON j.hive = h.id AND h.active = 1 ORDER BY h.id, j.id;
| 1 | 10 |
| 1 | 11 |
| 2 | NULL |
| 3 | NULL |
SELECT h.id, j.id FROM jar j RIGHT JOIN hive h ON FALSE ORDER BY h.id;
| 1 | NULL |
| 2 | NULL |
| 3 | NULL |
SELECT h.id FROM hive h LEFT JOIN jar j ON j.hive = h.id WHERE j.grams IS NULL ORDER BY h.id;
| 3 |
SELECT h.id, COUNT(*) AS n, COUNT(j.grams) AS jars FROM hive h LEFT JOIN jar j ON j.hive = h.id GROUP BY h.id ORDER BY h.id;
| 1 | 2 | 2 |
| 2 | 1 | 1 |
| 3 | 1 | 0 |

== Filters that accept the null row
CREATE TABLE room (id INT PRIMARY KEY, beds INT);
CREATE TABLE stay (room INT PRIMARY KEY, guests INT);
INSERT INTO room VALUES (1, 2), (2, 0), (3, 4);
-> 3 affected
INSERT INTO stay VALUES (1, 2);
-> 1 affected
SELECT r.id FROM room r LEFT JOIN stay s ON s.room = r.id WHERE r.beds = IFNULL(s.guests, 0) ORDER BY r.id;
| 1 |
| 2 |
SELECT r.id FROM room r LEFT JOIN stay s ON s.room = r.id WHERE COALESCE(s.guests > 5, r.beds) ORDER BY r.id;
| 3 |
SELECT r.id FROM room r LEFT JOIN stay s ON s.room = r.id WHERE s.guests = 2 OR r.beds = 4 ORDER BY r.id;
| 1 |
| 3 |
SELECT r.id FROM room r LEFT JOIN stay s ON s.room = r.id WHERE 4 IN (s.guests, r.beds) ORDER BY r.id;
| 3 |
SELECT r.id FROM room r LEFT JOIN stay s ON s.room = r.id WHERE (s.guests = 2) IS NOT TRUE ORDER BY r.id;
| 2 |
| 3 |
SELECT r.id FROM room r LEFT JOIN stay s ON s.room = r.id WHERE NOT (s.guests = 2 AND r.beds > 0) ORDER BY r.id;
| 2 |

== Using and natural column order
CREATE TABLE west (w CHAR(1), k INT);
CREATE TABLE east (e CHAR(1), k INT);
INSERT INTO west VALUES ('a', 1), ('b', 2);
-> 2 affected
INSERT INTO east VALUES ('y', 2), ('z', 3);
-> 2 affected
SELECT * FROM west JOIN east USING (k) ORDER BY k;
| 2 | b | y |
SELECT * FROM west LEFT JOIN east USING (k) ORDER BY k;
| 1 | a | NULL |
| 2 | b | y |
SELECT * FROM west NATURAL RIGHT JOIN east ORDER BY k;
| 2 | y | b |
| 3 | z | NULL |
SELECT k, west.k, east.k FROM west RIGHT JOIN east USING (k) WHERE k = 3;
| 3 | NULL | 3 |
SELECT k FROM west JOIN east ON west.k = east.k;
-> error 1052

== Three valued operators
CREATE TABLE vote (id INT PRIMARY KEY, yes TINYINT);
INSERT INTO vote VALUES (1, 1), (2, 0), (3, NULL);
-> 3 affected
SELECT a.yes AS l, b.yes AS r, a.yes AND b.yes AS conj, a.yes OR b.yes AS disj,
  a.yes XOR b.yes AS excl, a.yes = b.yes AS eq, a.yes <=> b.yes AS same
  FROM vote a CROSS JOIN vote b ORDER BY a.id, b.id;
| 1 | 1 | 1 | 1 | 0 | 1 | 1 |
| 1 | 0 | 0 | 1 | 1 | 0 | 0 |
| 1 | NULL | NULL | 1 | NULL | NULL | 0 |
| 0 | 1 | 0 | 1 | 1 | 0 | 0 |
| 0 | 0 | 0 | 0 | 0 | 1 | 1 |
| 0 | NULL | 0 | NULL | NULL | NULL | 0 |
| NULL | 1 | NULL | 1 | NULL | NULL | 0 |
| NULL | 0 | 0 | NULL | NULL | NULL | 0 |
| NULL | NULL | NULL | NULL | NULL | NULL | 1 |
SELECT id, NOT yes AS neg, yes IS TRUE AS t, yes IS NOT FALSE AS nf, yes IS UNKNOWN AS u,
  yes = 0.25 AS frac FROM vote ORDER BY id;
| 1 | 0 | 1 | 1 | 0 | 0 |
| 2 | 1 | 0 | 0 | 0 | 0 |
| 3 | NULL | 0 | 1 | 1 | NULL |
SELECT id FROM vote WHERE NOT (yes = 0.25) ORDER BY id;
| 1 |
| 2 |

== Null safe equal in joins and indexes
CREATE TABLE shelf (id INT PRIMARY KEY, aisle INT, KEY by_aisle (aisle));
CREATE TABLE crate (id INT PRIMARY KEY, aisle INT);
INSERT INTO shelf VALUES (1, 7), (2, NULL), (3, NULL), (4, 9);
-> 4 affected
INSERT INTO crate VALUES (10, NULL), (11, 7), (12, 8);
-> 3 affected
SELECT id FROM shelf FORCE INDEX (by_aisle) WHERE aisle <=> NULL ORDER BY id;
| 2 |
| 3 |
SELECT id FROM shelf FORCE INDEX (by_aisle) WHERE aisle = NULL ORDER BY id;
-> no rows
SELECT id FROM shelf FORCE INDEX (by_aisle) WHERE aisle < 8 ORDER BY id;
| 1 |
SELECT id FROM shelf WHERE NOT (aisle <=> 7) ORDER BY id;
| 2 |
| 3 |
| 4 |
SELECT c.id, s.id FROM crate c JOIN shelf s ON s.aisle <=> c.aisle ORDER BY c.id, s.id;
| 10 | 2 |
| 10 | 3 |
| 11 | 1 |
SELECT c.id, s.id FROM crate c JOIN shelf s ON s.aisle = c.aisle ORDER BY c.id, s.id;
| 11 | 1 |

== Aggregates over nulls and no rows
CREATE TABLE gauge (site INT NOT NULL, depth INT, KEY (depth));
SELECT COUNT(*), COUNT(depth), SUM(depth), AVG(depth), MIN(depth), MAX(depth) FROM gauge;
| 0 | 0 | NULL | NULL | NULL | NULL |
SELECT COUNT(*) AS n FROM gauge GROUP BY site ORDER BY site;
-> no rows
INSERT INTO gauge VALUES (0, NULL), (0, NULL), (5, NULL);
-> 3 affected
SELECT COUNT(*) AS n, COUNT(site) AS sites, MIN(depth) AS lo, MAX(depth) AS hi FROM gauge;
| 3 | 3 | NULL | NULL |
INSERT INTO gauge VALUES (5, 12), (6, 12), (6, 31);
-> 3 affected
SELECT COUNT(DISTINCT depth) AS d, COUNT(DISTINCT site, depth) AS pairs, AVG(depth) AS mean,
  MIN(depth) AS lo FROM gauge;
| 2 | 3 | 18.3333 | 12 |
SELECT depth, COUNT(*) AS n FROM gauge GROUP BY depth ORDER BY depth;
| NULL | 3 |
| 12 | 2 |
| 31 | 1 |
