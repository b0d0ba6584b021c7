# Names, filters and NULL in a query.
CREATE TABLE t (id INT PRIMARY KEY, a INT, s VARCHAR(5));
INSERT INTO t VALUES (1, 10, 'x'), (2, NULL, 'y'), (3, 0, NULL);
-> 3 affected

== With no table
SELECT 1 + 1, 'a' FROM DUAL;
| 2 | a |
SELECT 1 WHERE 0;
-> no rows
SELECT 1 FROM DUAL WHERE 1 LIMIT 0;
-> no rows
SELECT COUNT(*), SUM(2), MAX('a');
| 1 | 2 | a |
SELECT COUNT(*) WHERE 0;
| 0 |
SELECT 1 AS x HAVING x = 2;
-> no rows
SELECT DISTINCT 1 AS x GROUP BY x ORDER BY x;
| 1 |
DO 1, 1 / 0;
-> warning 1365

== Unknown names [messages]
SELECT *;
-> error 1096 (HY000): No tables used
SELECT a;
-> error 1054 (42S22): Unknown column 'a' in 'field list'
SELECT nothing FROM t;
-> error 1054 (42S22): Unknown column 'nothing' in 'field list'
SELECT u.a FROM t;
-> error 1054 (42S22): Unknown column 'u.a' in 'field list'
SELECT t.a FROM t AS u;
-> error 1054 (42S22): Unknown column 't.a' in 'field list'
SELECT u.* FROM t;
-> error 1051 (42S02): Unknown table 'u'
SELECT a AS x FROM t WHERE x = 1;
-> error 1054 (42S22): Unknown column 'x' in 'where clause'
SELECT a AS x, x + 1 FROM t;
-> error 1054 (42S22): Unknown column 'x' in 'field list'
SELECT a FROM missing;
-> error 1146 (42S02): Table 'script_select.missing' doesn't exist
SELECT nothing(1);
-> error 1305 (42000): FUNCTION script_select.nothing does not exist
SELECT ABS(1, 2);
-> error 1582 (42000): Incorrect parameter count in the call to native function 'ABS'

== Syntax errors [messages]
SELECT FROM t;
-> error 1064 (42000): You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near 'FROM t' at line 1
SELECT a FROM t WHERE;
-> error 1064 (42000): You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near '' at line 1
SELECT 'a' 'b' c d;
-> error 1064 (42000): You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near 'd' at line 1
SELECT ?;
-> error 1064 (42000): You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near '?' at line 1
SELECT a, * FROM t;
-> error 1064 (42000): You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near '* FROM t' at line 1

== NULL is not true and not false [unordered]
SELECT id FROM t WHERE a;
| 1 |
SELECT id FROM t WHERE NOT a;
| 3 |
SELECT id FROM t WHERE a = a;
| 1 |
| 3 |
SELECT id FROM t WHERE a <=> a;
| 1 |
| 2 |
| 3 |
SELECT id FROM t WHERE a > 5 OR s = 'y';
| 1 |
| 2 |
SELECT id FROM t WHERE NOT (a > 5 AND s = 'x');
| 2 |
| 3 |
SELECT id FROM t WHERE (a > 5) IS NOT TRUE;
| 2 |
| 3 |
SELECT id FROM t WHERE 10 NOT IN (a, id);
| 3 |
SELECT id, COALESCE(a, s), IF(a, 'yes', 'no'), CASE a WHEN 0 THEN 'zero' END, a + id FROM t;
| 1 | 10 | yes | NULL | 11 |
| 2 | y | no | NULL | NULL |
| 3 | 0 | no | zero | 3 |

== A shared plan takes each statement's values [unordered]
SELECT id FROM t WHERE id = 1;
| 1 |
SELECT id FROM t WHERE id = 2;
| 2 |
SELECT id FROM t WHERE id = 2.5;
-> no rows
SELECT id FROM t WHERE id = '3';
| 3 |
SELECT id FROM t WHERE id = 99999999999999999999;
-> no rows
SELECT id FROM t WHERE id IN (1, 2);
| 1 |
| 2 |
SELECT id FROM t WHERE id IN (3, 3);
| 3 |
SELECT id FROM t WHERE a / 3 = 3.3333;
-> no rows
SELECT id FROM t WHERE CONCAT(id * 1.5) = '1.5';
| 1 |
SELECT id FROM t WHERE CONCAT(id * 1.50) = '1.50';
| 1 |
SELECT id FROM t WHERE CONCAT(IF(id = 1, 1, 0.5)) = '1.0';
-> no rows
SELECT id FROM t WHERE CONCAT(IF(id = 1, 1, 0.50)) = '1.00';
-> no rows
SELECT id FROM t WHERE s LIKE 'x%';
| 1 |
SELECT id FROM t WHERE s LIKE '%y';
| 2 |

== sql_mode changes what a statement means
SELECT "a", 1 || 0, 'a\\b' FROM t WHERE id = 1;
| a | 1 | a\b |
SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES';
SELECT "a", 1 || 0, 'a\\b' FROM t WHERE id = 1;
| 10 | 10 | a\\b |
SHOW CREATE TABLE t;
| t | CREATE TABLE "t" (
|+   "id" int NOT NULL,
|+   "a" int DEFAULT NULL,
|+   "s" varchar(5) DEFAULT NULL,
|+   PRIMARY KEY ("id")
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== FOUND_ROWS() and ROW_COUNT() [once]
SELECT id FROM t ORDER BY id LIMIT 2;
| 1 |
| 2 |
SELECT FOUND_ROWS(), ROW_COUNT();
| 2 | -1 |
DO 1;
SELECT ROW_COUNT();
| 0 |
