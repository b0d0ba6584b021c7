CREATE TABLE t (id INT PRIMARY KEY, g CHAR(1), v INT, d DATE);
INSERT INTO t VALUES (1, 'a', 1, '2020-01-01'), (2, 'a', 2, '2020-01-02'), (3, 'b', 2, '2020-01-05'), (4, 'b', 5, NULL), (5, NULL, NULL, '2020-01-06');
-> 5 affected

== Frames by value
SELECT id, SUM(id) OVER (ORDER BY v RANGE BETWEEN 3 PRECEDING AND CURRENT ROW), SUM(id) OVER (ORDER BY v DESC RANGE BETWEEN 1 FOLLOWING AND 3 FOLLOWING), COUNT(*) OVER (ORDER BY v RANGE BETWEEN 0.5 FOLLOWING AND UNBOUNDED FOLLOWING) FROM t ORDER BY id;
| 1 | 1 | NULL | 3 |
| 2 | 6 | 1 | 1 |
| 3 | 6 | 1 | 1 |
| 4 | 9 | 5 | 0 |
| 5 | 5 | 5 | 5 |
SELECT id, SUM(id) OVER (ORDER BY d RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND INTERVAL 1 DAY FOLLOWING) FROM t ORDER BY id;
| 1 | 3 |
| 2 | 3 |
| 3 | 8 |
| 4 | 4 |
| 5 | 8 |

== Frames by rows
SELECT id, MIN(v) OVER w, LAST_VALUE(id) OVER w, NTH_VALUE(id, 2) OVER w FROM t WINDOW w AS (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) ORDER BY id;
| 1 | 2 | 3 | 3 |
| 2 | 2 | 4 | 4 |
| 3 | 5 | 5 | 5 |
| 4 | NULL | 5 | NULL |
| 5 | NULL | NULL | NULL |
SELECT id, SUM(v) OVER (o ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING), NTILE(2) OVER o, NTILE(9) OVER o FROM t WINDOW o AS (p ORDER BY id), p AS (PARTITION BY g) ORDER BY id;
| 1 | 3 | 1 | 1 |
| 2 | 2 | 2 | 2 |
| 3 | 7 | 1 | 1 |
| 4 | 5 | 2 | 2 |
| 5 | NULL | 1 | 1 |

== Over groups
SELECT g, SUM(v), RANK() OVER (ORDER BY SUM(v) DESC), SUM(SUM(v)) OVER () FROM t GROUP BY g ORDER BY g;
| NULL | NULL | 3 | 10 |
| a | 3 | 2 | 10 |
| b | 7 | 1 | 10 |
SELECT DISTINCT COUNT(*) OVER (PARTITION BY g) AS n FROM t ORDER BY n;
| 1 |
| 2 |
SELECT id FROM t ORDER BY ROW_NUMBER() OVER (ORDER BY id DESC) LIMIT 2;
| 5 |
| 4 |

== What a window may not be
SELECT RANK() OVER w FROM t;
-> error 3579
SELECT 1 FROM t WINDOW p AS (q), q AS (p);
-> error 3580
SELECT RANK() OVER (w PARTITION BY g) FROM t WINDOW w AS ();
-> error 3581
SELECT SUM(v) OVER (w ORDER BY id) FROM t WINDOW w AS (ORDER BY v);
-> error 3583
SELECT SUM(v) OVER (ROWS BETWEEN UNBOUNDED FOLLOWING AND CURRENT ROW) FROM t;
-> error 3584
SELECT SUM(v) OVER (ORDER BY g RANGE 1 PRECEDING) FROM t;
-> error 3587
SELECT SUM(v) OVER (ORDER BY d RANGE 1 PRECEDING) FROM t;
-> error 3588
SELECT SUM(v) OVER (ORDER BY 1) FROM t;
-> error 3592
SELECT NTILE(0) OVER () FROM t;
-> error 1210
SELECT SUM(RANK() OVER ()) FROM t;
-> error 3593
SELECT RANK() OVER () AS r FROM t HAVING r = 1;
-> error 3594
SELECT SUM(DISTINCT v) OVER () FROM t;
-> error 1235

== Rollup
SELECT g, v, COUNT(*), GROUPING(g), GROUPING(g, v) FROM t GROUP BY g, v WITH ROLLUP;
| NULL | NULL | 1 | 0 | 0 |
| NULL | NULL | 1 | 0 | 1 |
| a | 1 | 1 | 0 | 0 |
| a | 2 | 1 | 0 | 0 |
| a | NULL | 2 | 0 | 1 |
| b | 2 | 1 | 0 | 0 |
| b | 5 | 1 | 0 | 0 |
| b | NULL | 2 | 0 | 1 |
| NULL | NULL | 5 | 1 | 3 |
SELECT IFNULL(g, 'all'), id DIV 3 AS third, SUM(id) FROM t GROUP BY g, third WITH ROLLUP HAVING GROUPING(g) = 0 ORDER BY 3, 1, 2;
| a | NULL | 3 |
| a | 0 | 3 |
| all | NULL | 5 |
| all | 1 | 5 |
| b | NULL | 7 |
| b | 1 | 7 |
SELECT g, COUNT(*) FROM t WHERE id > 9 GROUP BY g WITH ROLLUP;
-> no rows
SELECT GROUPING(g) FROM t GROUP BY g;
-> error 1111
SELECT GROUPING(v) FROM t GROUP BY g WITH ROLLUP;
-> error 3602

== Default frame includes peers
CREATE TABLE rain (id INT PRIMARY KEY, day INT, mm INT);
INSERT INTO rain VALUES (1, 1, 4), (2, 2, 6), (3, 2, 1), (4, 3, NULL), (5, 4, 8);
-> 5 affected
SELECT id, SUM(mm) OVER (ORDER BY day) AS peers, SUM(mm) OVER (ORDER BY day, id ROWS UNBOUNDED PRECEDING) AS by_row,
  SUM(mm) OVER () AS total, COUNT(mm) OVER (ORDER BY day DESC) AS n, BIT_OR(mm) OVER (ORDER BY day) AS bits,
  LAST_VALUE(mm) OVER (ORDER BY id) AS last_mm, NTH_VALUE(day, 3) OVER (ORDER BY day) AS third FROM rain ORDER BY id;
| 1 | 4 | 4 | 19 | 4 | 4 | 4 | NULL |
| 2 | 11 | 10 | 19 | 3 | 7 | 6 | 2 |
| 3 | 11 | 11 | 19 | 3 | 7 | 1 | 2 |
| 4 | 11 | 11 | 19 | 1 | 7 | NULL | 2 |
| 5 | 19 | 19 | 19 | 1 | 15 | 8 | 2 |

== Ranking with ties and nulls
CREATE TABLE run (id INT PRIMARY KEY, club CHAR(1), secs INT);
INSERT INTO run VALUES (1, 'a', 61), (2, 'a', 58), (3, 'A', 61), (4, 'a', 70), (5, 'a', NULL), (6, NULL, 50), (7, NULL, 50);
-> 7 affected
SELECT id, RANK() OVER w AS r, DENSE_RANK() OVER w AS d, PERCENT_RANK() OVER w AS p, CUME_DIST() OVER w AS c,
  NTILE(3) OVER (ORDER BY id) AS third FROM run WINDOW w AS (PARTITION BY club ORDER BY secs) ORDER BY id;
| 1 | 3 | 3 | 0.5 | 0.8 | 1 |
| 2 | 2 | 2 | 0.25 | 0.4 | 1 |
| 3 | 3 | 3 | 0.5 | 0.8 | 1 |
| 4 | 5 | 4 | 1 | 1 | 2 |
| 5 | 1 | 1 | 0 | 0.2 | 2 |
| 6 | 1 | 1 | 0 | 1 | 3 |
| 7 | 1 | 1 | 0 | 1 | 3 |
SELECT id FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY club ORDER BY secs DESC, id) AS n FROM run) r WHERE n = 1 ORDER BY id;
| 4 |
| 6 |
SELECT id FROM run WHERE RANK() OVER (ORDER BY secs) = 1 ORDER BY id;
-> error 3593

== Lag lead and empty frames
CREATE TABLE meter (seq INT PRIMARY KEY, kwh INT);
INSERT INTO meter VALUES (1, 100), (2, NULL), (3, 130), (4, 175);
-> 4 affected
SELECT seq, LAG(kwh) OVER w AS prior, LAG(kwh, 1, -1) OVER w AS or_default, LEAD(kwh, 2, seq) OVER w AS ahead,
  kwh - LAG(kwh, 0) OVER w AS zero FROM meter WINDOW w AS (ORDER BY seq) ORDER BY seq;
| 1 | NULL | -1 | 130 | 0 |
| 2 | 100 | 100 | 175 | NULL |
| 3 | NULL | NULL | 3 | 0 |
| 4 | 130 | 130 | 4 | 0 |
SELECT seq, SUM(kwh) OVER w AS total, COUNT(*) OVER w AS n, AVG(kwh) OVER w AS mean, FIRST_VALUE(kwh) OVER w AS first_kwh
  FROM meter WINDOW w AS (ORDER BY seq ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) ORDER BY seq;
| 1 | NULL | 0 | NULL | NULL |
| 2 | 100 | 1 | 100.0000 | 100 |
| 3 | 100 | 2 | 100.0000 | 100 |
| 4 | 130 | 2 | 130.0000 | NULL |

== Where aliases are visible
CREATE TABLE sale (id INT PRIMARY KEY, delta INT, units INT);
INSERT INTO sale VALUES (1, -3, 5), (2, 3, 1), (3, 8, 2), (4, -9, 7);
-> 4 affected
SELECT ABS(delta) AS size, SUM(units) AS sold FROM sale GROUP BY size HAVING sold > 2 ORDER BY size DESC;
| 9 | 7 |
| 3 | 6 |
SELECT ABS(delta) AS size FROM sale WHERE size > 3 ORDER BY size;
-> error 1054
SELECT ABS(delta), COUNT(*) FROM sale GROUP BY 1 ORDER BY 2 DESC, 1;
| 3 | 2 |
| 8 | 1 |
| 9 | 1 |
SELECT id, delta * units AS worth FROM sale HAVING worth > 0 ORDER BY -worth;
| 3 | 16 |
| 2 | 3 |
SELECT id FROM sale HAVING units > 2 ORDER BY id;
-> error 1054
SELECT id FROM sale WHERE SUM(units) > 2 ORDER BY id;
-> error 1111
SELECT COUNT(*) AS n FROM sale GROUP BY n;
-> error 1056

== Only full group by dependencies
CREATE TABLE author (id INT PRIMARY KEY, handle VARCHAR(8) NOT NULL UNIQUE, nick VARCHAR(8) UNIQUE, city VARCHAR(8));
CREATE TABLE essay (id INT PRIMARY KEY, author INT);
INSERT INTO author VALUES (1, 'ra', NULL, 'Lyon'), (2, 'su', NULL, 'Graz');
-> 2 affected
INSERT INTO essay VALUES (1, 1), (2, 1), (3, 2);
-> 3 affected
SELECT a.city, COUNT(*) AS n FROM author a JOIN essay e ON e.author = a.id GROUP BY a.id ORDER BY a.id;
| Lyon | 2 |
| Graz | 1 |
SELECT a.city, COUNT(*) AS n FROM author a JOIN essay e ON e.author = a.id GROUP BY e.author ORDER BY e.author;
| Lyon | 2 |
| Graz | 1 |
SELECT city FROM author GROUP BY handle ORDER BY handle;
| Lyon |
| Graz |
SELECT city FROM author GROUP BY nick ORDER BY nick;
-> error 1055
SELECT city, COUNT(*) AS n FROM author WHERE city = 'Graz' GROUP BY nick ORDER BY nick;
| Graz | 1 |
SELECT city, COUNT(*) AS n FROM author;
-> error 1140
SELECT DISTINCT author FROM essay ORDER BY id;
-> error 3065

== Group concat has its own order
CREATE TABLE topping (pizza INT, name VARCHAR(8), layer INT);
INSERT INTO topping VALUES (1, 'olive', 3), (1, 'basil', 4), (1, 'olive', 1), (1, NULL, 2), (2, NULL, 1);
-> 5 affected
SELECT pizza, GROUP_CONCAT(name ORDER BY layer) AS by_layer, GROUP_CONCAT(DISTINCT name ORDER BY name SEPARATOR '+') AS names,
  GROUP_CONCAT(layer, name ORDER BY layer DESC SEPARATOR '') AS pairs FROM topping GROUP BY pizza ORDER BY pizza;
| 1 | olive,olive,basil | basil+olive | 4basil3olive1olive |
| 2 | NULL | NULL | NULL |
SET group_concat_max_len = 8;
SELECT GROUP_CONCAT(name ORDER BY layer) AS cut FROM topping;
| olive,ol |
-> warning 1260
