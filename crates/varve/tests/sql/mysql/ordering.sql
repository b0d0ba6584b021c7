# ORDER BY, LIMIT and DISTINCT.
CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, s VARCHAR(3), KEY ab (a, b DESC));
INSERT INTO t VALUES (1, 2, 1, 'b'), (2, NULL, 5, 'A'), (3, 1, NULL, NULL), (4, 2, 3, 'c'), (5, 1, 3, 'a');
-> 5 affected

== With and against an index
SELECT id FROM t FORCE INDEX (ab) ORDER BY a, b DESC;
| 2 |
| 5 |
| 3 |
| 4 |
| 1 |
SELECT id FROM t FORCE INDEX (ab) ORDER BY a DESC, b;
| 1 |
| 4 |
| 3 |
| 5 |
| 2 |
SELECT id FROM t FORCE INDEX (ab) ORDER BY a, b;
| 2 |
| 3 |
| 5 |
| 1 |
| 4 |
SELECT id FROM t FORCE INDEX (ab) WHERE a = 2 ORDER BY b;
| 1 |
| 4 |
SELECT id FROM t FORCE INDEX (ab) WHERE a IN (1, 2) ORDER BY b DESC, id;
| 4 |
| 5 |
| 1 |
| 3 |
SELECT id FROM t FORCE INDEX (ab) WHERE a IN (1, 2) ORDER BY a DESC, b LIMIT 3;
| 1 |
| 4 |
| 3 |
SELECT id FROM t WHERE id IN (1, 5, 3) ORDER BY id DESC;
| 5 |
| 3 |
| 1 |

== Aliases, positions and expressions
SELECT id, -id AS a FROM t ORDER BY a LIMIT 2;
| 5 | -5 |
| 4 | -4 |
SELECT id, -id AS a FROM t ORDER BY t.a, id LIMIT 2;
| 2 | -2 |
| 3 | -3 |
SELECT id, -id AS a FROM t ORDER BY a + 0, id LIMIT 2;
| 2 | -2 |
| 3 | -3 |
SELECT id, b FROM t ORDER BY 2 DESC, 1 LIMIT 2;
| 2 | 5 |
| 4 | 3 |
SELECT id, b FROM t ORDER BY 1 DESC, 2 LIMIT 2;
| 5 | 3 |
| 4 | 3 |
SELECT id FROM t ORDER BY s IS NULL, s DESC, id;
| 4 |
| 1 |
| 2 |
| 5 |
| 3 |
SELECT id FROM t ORDER BY NULL, 'x', 1 + 1, -1, id DESC LIMIT 1;
| 5 |

== Bad orders [messages]
SELECT id FROM t ORDER BY 2;
-> error 1054 (42S22): Unknown column '2' in 'order clause'
SELECT id FROM t ORDER BY 0;
-> error 1054 (42S22): Unknown column '0' in 'order clause'
SELECT id FROM t ORDER BY nothing;
-> error 1054 (42S22): Unknown column 'nothing' in 'order clause'
SELECT a AS x, b AS x FROM t ORDER BY x;
-> error 1052 (23000): Column 'x' in order clause is ambiguous
SELECT id FROM t ORDER BY COUNT(*);
-> error 3029 (HY000): Expression #1 of ORDER BY contains aggregate function and applies to the result of a non-aggregated query
SELECT DISTINCT a FROM t ORDER BY b;
-> error 3065 (HY000): Expression #1 of ORDER BY clause is not in SELECT list, references column 'script_ordering.t.b' which is not in SELECT list; this is incompatible with DISTINCT

== LIMIT
SELECT id FROM t ORDER BY id LIMIT 1, 2;
| 2 |
| 3 |
SELECT id FROM t ORDER BY id LIMIT 2 OFFSET 4;
| 5 |
SELECT id FROM t ORDER BY id LIMIT 5, 1;
-> no rows
SELECT id FROM t ORDER BY s, id LIMIT 3, 18446744073709551615;
| 1 |
| 4 |
SELECT id FROM t WHERE s > 'a' ORDER BY id DESC LIMIT 1;
| 4 |
SELECT id FROM t LIMIT 0;
-> no rows
SELECT id FROM t LIMIT -1;
-> error 1064
SELECT id FROM t LIMIT 1.5;
-> error 1064
SET sql_select_limit = 1;
SELECT id FROM t ORDER BY id;
| 1 |
SELECT id FROM t ORDER BY id LIMIT 2;
| 1 |
| 2 |
SELECT SQL_CALC_FOUND_ROWS id FROM t WHERE id < 4 ORDER BY id; [once]
| 1 |
SELECT FOUND_ROWS(); [once]
| 3 |

== DISTINCT
SELECT DISTINCT a FROM t; [unordered]
| 1 |
| 2 |
| NULL |
SELECT DISTINCT a FROM t ORDER BY a DESC LIMIT 1, 2;
| 1 |
| NULL |
SELECT DISTINCT a, b > 2 FROM t ORDER BY 1, 2;
| NULL | 1 |
| 1 | NULL |
| 1 | 1 |
| 2 | 0 |
| 2 | 1 |
SELECT DISTINCT b FROM t ORDER BY -b;
| NULL |
| 5 |
| 3 |
| 1 |
SELECT DISTINCT a + 1 FROM t ORDER BY a + 1;
| NULL |
| 2 |
| 3 |
SELECT DISTINCT 'x' FROM t;
| x |
SELECT DISTINCT id FROM t ORDER BY b, id;
-> error 3065
SELECT DISTINCT COUNT(*) FROM t GROUP BY a ORDER BY 1;
| 1 |
| 2 |
SELECT DISTINCT a FROM t GROUP BY a ORDER BY SUM(b);
| 1 |
| 2 |
| NULL |
