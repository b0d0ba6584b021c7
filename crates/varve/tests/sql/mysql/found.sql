# What tools/differential has found.
CREATE TABLE t (a INT, b INT);
INSERT INTO t VALUES (1, 1), (2, NULL);
-> 2 affected
CREATE TABLE words (general VARCHAR(5) COLLATE utf8mb4_general_ci, usual VARCHAR(5));
INSERT INTO words VALUES ('a', 'b');
-> 1 affected

== A stored decimal has its column's scale
SELECT 1.5 UNION ALL SELECT 2.25 UNION ALL SELECT SUM(a) FROM t;
| 1.50 |
| 2.25 |
| 3.00 |
SELECT SUM(a) FROM t EXCEPT SELECT 0.25;
| 3.00 |
SELECT * FROM (SELECT DISTINCT IF(a > 0, 1.0, 2.55) FROM t) d;
| 1.00 |
SELECT third * 3 FROM (SELECT DISTINCT a / 3 AS third FROM t WHERE a = 1) d;
| 0.9999 |
SELECT LAG(a, 1, 0.25) OVER (ORDER BY a) FROM t;
| 0.25 |
| 1.00 |

== An aggregate of a choice has its type's scale
SELECT SUM(CASE WHEN a > 5 THEN 2.55 ELSE 0 END), MAX(IF(a > 0, 1.0, 2.55)) FROM t;
| 0.00 | 1.00 |

== An aggregate of a derived table's column stays in its query
SELECT a, (SELECT COUNT(c) FROM (SELECT t.a AS c FROM t u) d) FROM t;
| 1 | 2 |
| 2 | 2 |
SELECT a, (SELECT SUM(c + t.a) FROM (SELECT 1 AS c FROM t u) d) FROM t;
| 1 | 4 |
| 2 | 6 |

== Aggregates and windows keep their argument's claim to a collation
SELECT COERCIBILITY(MAX('a')), COERCIBILITY(MAX(general)), COERCIBILITY(GROUP_CONCAT('a')) FROM words;
| 4 | 2 | 4 |
SELECT COERCIBILITY(MAX('a') OVER ()), COERCIBILITY(LAG('a') OVER ()), COERCIBILITY(FIRST_VALUE('a') OVER ()) FROM words;
| 4 | 4 | 4 |
SELECT general = (SELECT MAX('A') FROM t) FROM words;
| 1 |

== Collations that do not mix
SELECT MAX(CONCAT(general, usual)) FROM words; [messages]
-> error 1267 (HY000): Illegal mix of collations (utf8mb4_bin,NONE) and (utf8mb4_bin,NONE) for operation 'max'
SELECT general FROM words UNION ALL SELECT usual FROM words; [messages]
-> error 1271 (HY000): Illegal mix of collations for operation 'UNION'
SELECT general IN (usual, 'b', NULL) FROM words;
-> error 1271
SELECT general IN (usual, NULL) FROM words;
-> error 1270
SELECT LEAD(general, 1, usual) OVER () FROM words;
| b |

== A derived table's aggregate has a column's claim to its collation
SELECT COERCIBILITY(c) FROM (SELECT MAX('a') AS c FROM t) d;
| 2 |
WITH d AS (SELECT MAX('a') AS c FROM t) SELECT c = general FROM d, words;
-> error 1267

== After a ROLLUP, members sort by their text
CREATE TABLE members (e ENUM('b', 'a'));
INSERT INTO members VALUES ('a'), ('b');
-> 2 affected
SELECT e FROM members GROUP BY e WITH ROLLUP ORDER BY e;
| NULL |
| a |
| b |

== NULLIF gives a date as text
CREATE TABLE times (exact DATETIME(3));
INSERT INTO times VALUES ('2020-01-01');
-> 1 affected
SELECT IFNULL(NULLIF(exact, exact), TIMESTAMP'2020-02-29 00:00:00'), NULLIF(exact, '2021-01-01') FROM times;
| 2020-02-29 00:00:00 | 2020-01-01 00:00:00.000 |
SELECT COLLATION(NULLIF(exact, exact)), COERCIBILITY(NULLIF(exact, exact)) FROM times;
| latin1_swedish_ci | 5 |
SELECT LEAST(NULLIF(TIMESTAMP'1999-12-31 23:59:59', TIMESTAMP'2020-02-28 23:59:59'), TIMESTAMP'2020-02-29 00:00:00');
| 1999-12-31 23:59:59 |
SELECT LEAST(NULLIF(exact, '2021-01-01'), TIMESTAMP'2020-02-29 00:00:00') FROM times;
| 2020-01-01 00:00:00.000000 |

== A window's average has no hidden digits
INSERT INTO t VALUES (1, 1);
-> 1 affected
SELECT AVG(a) OVER () * 3 FROM t;
| 3.9999 |
| 3.9999 |
| 3.9999 |

== A member that a window picks sorts by its text
CREATE TABLE picked (id INT PRIMARY KEY, e ENUM('b', 'a'));
INSERT INTO picked VALUES (1, 'b'), (2, 'a');
-> 2 affected
SELECT FIRST_VALUE(e) OVER (ORDER BY id ROWS CURRENT ROW) AS c FROM picked ORDER BY c;
| a |
| b |

== A window cannot be ordered by a string of mixed collations
CREATE TABLE mixed (a CHAR(1) COLLATE utf8mb4_0900_ai_ci, b CHAR(1) COLLATE utf8mb4_0900_as_cs);
SELECT RANK() OVER (ORDER BY IFNULL(a, b)) FROM mixed;
-> error 1267
SELECT RANK() OVER (PARTITION BY IFNULL(a, b)) FROM mixed;
-> no rows

== Two columns of a derived table are two keys of a ROLLUP, though they are one underneath
CREATE TABLE twice (n INT);
INSERT INTO twice VALUES (1), (3);
-> 2 affected
SELECT a, b, GROUPING(b) FROM (SELECT n AS a, n AS b FROM twice) d GROUP BY a, b WITH ROLLUP; [unordered]
| 1 | 1 | 0 |
| 1 | NULL | 1 |
| 3 | 3 | 0 |
| 3 | NULL | 1 |
| NULL | NULL | 1 |

== Decimal arithmetic stops at a NULL
CREATE TABLE nulls (i INT, d DECIMAL(5, 2), zero INT);
INSERT INTO nulls VALUES (NULL, NULL, 0);
-> 1 affected
SELECT d - 1 / zero, d DIV (1 / zero) FROM nulls;
| NULL | NULL |
SELECT i - 1 DIV zero FROM nulls;
| NULL |
-> warning 1365
