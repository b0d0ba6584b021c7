# Aggregates, GROUP BY and HAVING.
CREATE TABLE t (id INT PRIMARY KEY, g INT, n INT, d DECIMAL(5,2), f DOUBLE, s VARCHAR(3),
  code INT NOT NULL UNIQUE, nick INT UNIQUE, KEY (g));
INSERT INTO t VALUES (1, 1, 10, 1.25, 0.5, 'b', 11, NULL), (2, 1, 10, 2.5, 1.5, 'A', 12, NULL),
  (3, 2, NULL, NULL, NULL, NULL, 13, 1), (4, NULL, -3, 0, 2, 'c', 14, 2), (5, NULL, 4, 9.99, 4, 'a', 15, 3);
-> 5 affected

== Over the whole table
SELECT COUNT(*), COUNT(n), COUNT(NULL), SUM(n), AVG(n), MIN(n), MAX(n), MIN(g), MAX(id) FROM t;
| 5 | 4 | 0 | 21 | 5.2500 | -3 | 10 | 1 | 5 |
SELECT SUM(d), AVG(d), SUM(f), AVG(f), MAX(s), BIT_AND(id), BIT_OR(id), BIT_XOR(id) FROM t;
| 13.74 | 3.435000 | 8 | 2 | c | 0 | 7 | 1 |
SELECT COUNT(DISTINCT n), SUM(DISTINCT n), AVG(DISTINCT n), COUNT(DISTINCT g, n) FROM t;
| 3 | 11 | 3.6667 | 1 |
SELECT SUM(n) / COUNT(*), MAX(n) - MIN(n), SUM(n > 0), SUM(n * d) FROM t;
| 4.2000 | 13 | 3 | 77.46 |
SELECT COUNT(*) FROM t LIMIT 1, 1;
-> no rows

== Over no rows
SELECT COUNT(*), SUM(n), AVG(n), MIN(s), BIT_AND(n), 5 FROM t WHERE id > 9;
| 0 | NULL | NULL | NULL | 18446744073709551615 | 5 |
SELECT id, COUNT(*) FROM t WHERE id = 9;
| NULL | 0 |
SELECT g, COUNT(*) FROM t WHERE id > 9 GROUP BY g;
-> no rows

== Sums pass BIGINT
CREATE TABLE big (v BIGINT, u BIGINT UNSIGNED);
INSERT INTO big VALUES (9223372036854775807, 18446744073709551615), (9223372036854775807, 1);
-> 2 affected
SELECT SUM(v), AVG(v), SUM(u), MAX(u) FROM big;
| 18446744073709551614 | 9223372036854775807.0000 | 18446744073709551616 | 18446744073709551615 |

== Groups
SELECT g, COUNT(*), SUM(n), AVG(d) FROM t GROUP BY g ORDER BY g;
| NULL | 2 | 1 | 4.995000 |
| 1 | 2 | 20 | 1.875000 |
| 2 | 1 | NULL | NULL |
SELECT g, n, COUNT(*) FROM t GROUP BY g, n; [unordered]
| 1 | 10 | 2 |
| 2 | NULL | 1 |
| NULL | -3 | 1 |
| NULL | 4 | 1 |
SELECT id % 2 AS odd, COUNT(*) FROM t GROUP BY odd ORDER BY odd;
| 0 | 2 |
| 1 | 3 |
SELECT id % 2, COUNT(*) FROM t GROUP BY 1 ORDER BY 2;
| 0 | 2 |
| 1 | 3 |
SELECT id % 2, MAX(id) FROM t GROUP BY id % 2 ORDER BY id % 2 DESC;
| 1 | 5 |
| 0 | 4 |
SELECT g + 1 FROM t GROUP BY g ORDER BY SUM(id) DESC, g LIMIT 2;
| NULL |
| 2 |
SELECT COUNT(*) FROM t GROUP BY 'x';
| 5 |
SELECT COUNT(*) FROM t GROUP BY NULL;
| 5 |

== HAVING
SELECT g FROM t GROUP BY g HAVING COUNT(*) > 1 ORDER BY g;
| NULL |
| 1 |
SELECT g, SUM(n) AS total FROM t GROUP BY g HAVING total > 1 AND MIN(id) = 1;
| 1 | 20 |
SELECT COUNT(*) FROM t GROUP BY g HAVING g = 2;
| 1 |
SELECT COUNT(*) FROM t HAVING COUNT(*) > 9;
-> no rows
SELECT 1 FROM t HAVING MAX(id) = 5;
| 1 |
SELECT id, n * 2 AS twice FROM t HAVING twice < 10 ORDER BY id;
| 4 | -6 |
| 5 | 8 |
SELECT id AS x FROM t HAVING id = 2;
| 2 |
SELECT n AS x FROM t GROUP BY n HAVING SUM(x) > 10;
| 10 |
SELECT id FROM t HAVING n > 0; [messages]
-> error 1054 (42S22): Unknown column 'n' in 'having clause'
SELECT g FROM t GROUP BY g HAVING n > 0; [messages]
-> error 1054 (42S22): Unknown column 'n' in 'having clause'
SELECT n + 1 FROM t GROUP BY n + 1 HAVING n + 1 > 5;
-> error 1054

== A name that is both a column and an alias
SELECT COUNT(*) AS g FROM t GROUP BY g ORDER BY 1; [messages]
| 1 |
| 2 |
| 2 |
-> warning 1052: Column 'g' in group statement is ambiguous
SELECT COUNT(*) AS g FROM t GROUP BY g + 0 ORDER BY 1;
| 1 |
| 2 |
| 2 |
SELECT SUM(n) AS n FROM t GROUP BY g HAVING n > 10;
| 20 |
SELECT COUNT(*) AS g FROM t GROUP BY t.g HAVING g = 2;
| 1 |
-> warning 1052

== Misplaced aggregates [messages]
SELECT id FROM t WHERE SUM(n) > 1;
-> error 1111 (HY000): Invalid use of group function
SELECT SUM(COUNT(*)) FROM t;
-> error 1111 (HY000): Invalid use of group function
SELECT COUNT(*) AS c FROM t GROUP BY c;
-> error 1056 (42000): Can't group on 'c'
SELECT COUNT(*) FROM t GROUP BY 1;
-> error 1056 (42000): Can't group on 'COUNT(*)'
SELECT g FROM t GROUP BY SUM(n);
-> error 1111 (HY000): Invalid use of group function
SELECT SUM(n) FROM t GROUP BY SUM(n);
-> error 1056 (42000): Can't group on 'SUM(n)'
SELECT g FROM t GROUP BY 2;
-> error 1054 (42S22): Unknown column '2' in 'group statement'
SELECT g FROM t GROUP BY nothing;
-> error 1054 (42S22): Unknown column 'nothing' in 'group statement'
SELECT SUM(n) AS x FROM t GROUP BY g ORDER BY SUM(x);
-> error 1111 (HY000): Invalid use of group function

== ONLY_FULL_GROUP_BY refuses
SELECT g, n FROM t GROUP BY g; [messages]
-> error 1055 (42000): Expression #2 of SELECT list is not in GROUP BY clause and contains nonaggregated column 'script_grouping.t.n' which is not functionally dependent on columns in GROUP BY clause; this is incompatible with sql_mode=only_full_group_by
SELECT g, COUNT(*) FROM t; [messages]
-> error 1140 (42000): In aggregated query without GROUP BY, expression #1 of SELECT list contains nonaggregated column 'script_grouping.t.g'; this is incompatible with sql_mode=only_full_group_by
SELECT g FROM t GROUP BY g ORDER BY n; [messages]
-> error 1055 (42000): Expression #1 of ORDER BY clause is not in GROUP BY clause and contains nonaggregated column 'script_grouping.t.n' which is not functionally dependent on columns in GROUP BY clause; this is incompatible with sql_mode=only_full_group_by
SELECT s FROM t GROUP BY nick;
-> error 1055
SELECT n FROM t GROUP BY n + 1;
-> error 1055
SELECT * FROM t GROUP BY g;
-> error 1055
SELECT n FROM t WHERE n = 10 OR n = 4 GROUP BY g;
-> error 1055

== ONLY_FULL_GROUP_BY follows dependencies [unordered]
SELECT s FROM t WHERE id < 3 GROUP BY id;
| A |
| b |
SELECT s FROM t WHERE id < 3 GROUP BY code;
| A |
| b |
SELECT n, COUNT(*) FROM t WHERE n = 10 GROUP BY g;
| 10 | 2 |
SELECT s, COUNT(*) FROM t WHERE code = 12;
| A | 1 |
SELECT s FROM t WHERE id = g GROUP BY g;
| b |
SELECT s FROM t WHERE nick = 2 GROUP BY nick;
| c |
SELECT n FROM t WHERE n = g + 9 GROUP BY g;
-> error 1055
SELECT g, ANY_VALUE(n) FROM t WHERE g = 1 GROUP BY g;
| 1 | 10 |
SELECT COUNT(*) FROM t ORDER BY n;
| 5 |

== Without ONLY_FULL_GROUP_BY
SET sql_mode = '';
SELECT g, n, COUNT(*) FROM t WHERE g > 0 GROUP BY g ORDER BY g;
| 1 | 10 | 2 |
| 2 | NULL | 1 |
SELECT s, COUNT(*) FROM t WHERE id > 9;
| NULL | 0 |
SELECT DISTINCT g FROM t WHERE g > 0 ORDER BY id DESC;
| 2 |
| 1 |

== A computed key can be selected, but not computed with
CREATE TABLE keyed (a INT, b INT);
INSERT INTO keyed VALUES (1, 2), (3, 4);
-> 2 affected
SELECT ABS(a) + 1 FROM keyed GROUP BY ABS(a);
-> error 1055
SELECT ABS(a) k FROM keyed GROUP BY k HAVING k + 1 > 2 ORDER BY k + 1;
| 3 |
SELECT k + 1 FROM (SELECT ABS(a) k FROM keyed) d GROUP BY k ORDER BY k;
| 2 |
| 4 |
SELECT COUNT(*) FROM keyed GROUP BY ABS(a) ORDER BY ABS(a) + 1;
-> error 1055
SELECT ABS(a), SUM(b) FROM keyed GROUP BY ROLLUP (ABS(a));
| 1 | 2 |
| 3 | 4 |
| NULL | 6 |

== A recursive query cannot read itself in a subquery, or outgrow a NULL
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT 2 FROM (SELECT 1 a) d WHERE a IN (SELECT n FROM r)) TABLE r;
-> error 3577
WITH RECURSIVE r (n, m) AS (SELECT 1, NULL UNION ALL SELECT n + 1, n FROM r WHERE n < 3) TABLE r;
-> error 1406
