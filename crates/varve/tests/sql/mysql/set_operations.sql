== Brackets, VALUES and TABLE
CREATE TABLE t (n INT);
INSERT INTO t VALUES (3), (1), (2);
-> 3 affected
SELECT * FROM (VALUES ROW(1, 'a'), ROW(2.5, NULL)) d ORDER BY column_0 DESC; [names]
| column_0 | column_1 |
|---
| 2.5 | NULL |
| 1.0 | a |
TABLE t ORDER BY n LIMIT 2;
| 1 |
| 2 |
((SELECT n FROM t ORDER BY n LIMIT 2) ORDER BY n DESC LIMIT 1);
| 2 |
SELECT * FROM ((SELECT 1 AS v) UNION (SELECT 2)) d ORDER BY v;
| 1 |
| 2 |
SELECT 2 IN ((SELECT 1) UNION (SELECT 2)), ((SELECT 1) + 1);
| 1 | 2 |
SELECT 1 AS v, 1 AS v UNION SELECT 2, 3 ORDER BY 2 DESC; [names]
| v | v |
|---
| 2 | 3 |
| 1 | 1 |
SELECT n FROM t UNION SELECT 1 ORDER BY SUM(n);
-> error 3028
SELECT 1 UNION SELECT 'a' UNION SELECT 'A' UNION SELECT DATE '2020-01-02' ORDER BY 1;
| 1 |
| 2020-01-02 |
| a |
SELECT 'a' COLLATE utf8mb4_bin UNION SELECT 'a' COLLATE utf8mb4_general_ci;
-> error 1267

== What a recursive query may not be
WITH RECURSIVE c AS (SELECT * FROM c) SELECT * FROM c;
-> error 3573
WITH RECURSIVE c (n) AS (SELECT n FROM c UNION SELECT 1) SELECT * FROM c;
-> error 3574
WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT MAX(n) FROM c) SELECT * FROM c;
-> error 3575
WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT p.n FROM c p, c q) SELECT * FROM c;
-> error 3577
WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT n FROM (SELECT 1) d LEFT JOIN c ON TRUE) SELECT * FROM c;
-> error 3576
WITH RECURSIVE c (s) AS (SELECT 'a' UNION ALL SELECT CONCAT(s, 'b') FROM c WHERE LENGTH(s) < 3) SELECT * FROM c;
-> error 1406

== A CTE that is used twice has one result
WITH r AS (SELECT UUID() AS u) SELECT p.u = q.u FROM r p, r q;
| 1 |
WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 3) SELECT n, (SELECT SUM(n) FROM c d WHERE d.n <= c.n) FROM c ORDER BY n;
| 1 | 1 |
| 2 | 3 |
| 3 | 6 |

== Union widens numbers
CREATE TABLE nums (tiny TINYINT, big BIGINT UNSIGNED, exact DECIMAL(5,2), approx DOUBLE);
INSERT INTO nums VALUES (-7, 18446744073709551000, 3.50, 0.125);
-> 1 affected
SELECT big AS v FROM nums UNION ALL SELECT tiny FROM nums ORDER BY v;
| -7 |
| 18446744073709551000 |
SELECT tiny AS v FROM nums UNION ALL SELECT exact FROM nums ORDER BY v;
| -7.00 |
| 3.50 |
SELECT exact AS v FROM nums UNION ALL SELECT approx FROM nums ORDER BY v;
| 0.125 |
| 3.5 |
SELECT 4 AS v UNION SELECT 4.0 UNION SELECT 4.00 UNION SELECT NULL UNION SELECT NULL ORDER BY v;
| NULL |
| 4.00 |
SELECT tiny FROM nums UNION SELECT tiny, big FROM nums;
-> error 1222

== Order limit and distinct placement
CREATE TABLE am (n INT);
CREATE TABLE pm (m INT);
INSERT INTO am VALUES (3), (3), (6), (9);
-> 4 affected
INSERT INTO pm VALUES (6), (7), (7);
-> 3 affected
SELECT n FROM am UNION ALL SELECT m FROM pm ORDER BY n DESC LIMIT 3 OFFSET 1;
| 7 |
| 7 |
| 6 |
(SELECT n FROM am ORDER BY n DESC LIMIT 1) UNION ALL (SELECT m FROM pm ORDER BY m LIMIT 2) ORDER BY 1;
| 6 |
| 7 |
| 9 |
SELECT n FROM am UNION ALL SELECT m FROM pm UNION SELECT 1 ORDER BY n;
| 1 |
| 3 |
| 6 |
| 7 |
| 9 |
SELECT n FROM am UNION SELECT 1 UNION ALL SELECT m FROM pm ORDER BY n;
| 1 |
| 3 |
| 6 |
| 6 |
| 7 |
| 7 |
| 9 |
SELECT n FROM am UNION SELECT m FROM pm ORDER BY m;
-> error 1054
SELECT n FROM am UNION SELECT m FROM pm ORDER BY am.n;
-> error 1250

== Intersect and except
CREATE TABLE want (v INT);
CREATE TABLE have (v INT);
INSERT INTO want VALUES (4), (4), (4), (5), (NULL), (NULL);
-> 6 affected
INSERT INTO have VALUES (4), (4), (8), (NULL);
-> 4 affected
SELECT v FROM want INTERSECT SELECT v FROM have ORDER BY v;
| NULL |
| 4 |
SELECT v FROM want INTERSECT ALL SELECT v FROM have ORDER BY v;
| NULL |
| 4 |
| 4 |
SELECT v FROM want EXCEPT SELECT v FROM have ORDER BY v;
| 5 |
SELECT v FROM want EXCEPT ALL SELECT v FROM have ORDER BY v;
| NULL |
| 4 |
| 5 |
SELECT 5 AS v UNION SELECT v FROM want INTERSECT SELECT v FROM have ORDER BY v;
| NULL |
| 4 |
| 5 |
(SELECT 5 AS v UNION SELECT v FROM want) INTERSECT SELECT v FROM have ORDER BY v;
| NULL |
| 4 |

== Recursive walk of a tree
CREATE TABLE folder (id INT PRIMARY KEY, parent INT, name VARCHAR(6));
INSERT INTO folder VALUES (1, NULL, 'top'), (2, 1, 'img'), (3, 1, 'doc'), (4, 3, 'old'), (5, 9, 'stray');
-> 5 affected
WITH RECURSIVE walk (id, depth, path) AS (
  SELECT id, 0, CAST(name AS CHAR(40)) FROM folder WHERE parent IS NULL
  UNION ALL SELECT f.id, w.depth + 1, CONCAT(w.path, '/', f.name) FROM walk w JOIN folder f ON f.parent = w.id)
  SELECT * FROM walk ORDER BY path;
| 1 | 0 | top |
| 3 | 1 | top/doc |
| 4 | 2 | top/doc/old |
| 2 | 1 | top/img |
WITH RECURSIVE up AS (SELECT id, parent FROM folder WHERE id = 4 UNION ALL SELECT f.id, f.parent FROM folder f, up WHERE f.id = up.parent),
  named AS (SELECT name FROM folder JOIN up USING (id)) SELECT name FROM named ORDER BY name;
| doc |
| old |
| top |

== Cycles limits and depth
CREATE TABLE link (src INT, dst INT);
INSERT INTO link VALUES (1, 2), (2, 3), (3, 1), (4, 1);
-> 4 affected
WITH RECURSIVE reach (n) AS (SELECT 2 UNION SELECT dst FROM reach JOIN link ON src = n) SELECT n FROM reach ORDER BY n;
| 1 |
| 2 |
| 3 |
WITH RECURSIVE reach (n) AS (SELECT 2 UNION ALL SELECT dst FROM reach JOIN link ON src = n) SELECT COUNT(*) AS n FROM reach;
-> error 3636
WITH RECURSIVE odd (n) AS (SELECT 1 UNION ALL SELECT n + 2 FROM odd LIMIT 4) SELECT n FROM odd ORDER BY n;
| 1 |
| 3 |
| 5 |
| 7 |
SET cte_max_recursion_depth = 5;
WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 4) SELECT SUM(n) AS total FROM up;
| 10 |
WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 9) SELECT SUM(n) AS total FROM up;
-> error 3636

== Names and scopes
CREATE TABLE coin (cents INT);
INSERT INTO coin VALUES (5), (10), (50);
-> 3 affected
WITH coin AS (SELECT cents * 2 AS cents FROM coin) SELECT cents FROM coin ORDER BY cents;
| 10 |
| 20 |
| 100 |
WITH c AS (SELECT cents FROM coin) SELECT a.cents, b.cents FROM c a JOIN c b ON a.cents < b.cents WHERE a.cents = 10 OR b.cents = 10 ORDER BY 1, 2;
| 5 | 10 |
| 10 | 50 |
WITH c AS (SELECT 1 AS v) SELECT v, (WITH c AS (SELECT 2 AS v) SELECT v FROM c) AS nested FROM c;
| 1 | 2 |
WITH a AS (SELECT * FROM b), b AS (SELECT 1 AS v) SELECT * FROM a;
-> error 1146
WITH c (x, y) AS (SELECT cents FROM coin) SELECT * FROM c;
-> error 1353
WITH c AS (SELECT 1 AS v), c AS (SELECT 2 AS v) SELECT * FROM c;
-> error 1066
