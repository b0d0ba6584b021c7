# max_execution_time.

== It ends a SELECT that works, sleeps or waits, and the transaction goes on [patient]
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (1, 0), (2, 0);
-> 2 affected
a: BEGIN;
a: UPDATE t SET v = 1 WHERE id = 1;
-> 1 affected
SET max_execution_time = 100, cte_max_recursion_depth = 4000000000;
BEGIN;
UPDATE t SET v = 2 WHERE id = 2;
-> 1 affected
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2000) SELECT SUM(a.n ^ b.n ^ c.n) FROM r a, r b, r c;
-> error 3024
SELECT SLEEP(1000);
| 1 |
SELECT * FROM t WHERE id = 1 FOR SHARE;
-> error 3024
SET max_execution_time = 0;
SELECT * FROM t;
| 1 | 0 |
| 2 | 2 |
a: ROLLBACK;
COMMIT;

== It leaves other statements alone, and those of a procedure [patient]
CREATE TABLE t (v INT);
CREATE PROCEDURE p() SELECT SLEEP(0.05);
SET max_execution_time = 10;
INSERT INTO t SELECT SLEEP(0.05);
-> 1 affected
SET @slept = (SELECT SLEEP(0.05));
CALL p();
| 0 |
SET max_execution_time = 0;
SELECT v, @slept FROM t;
| 0 | 0 |

== A hint overrides the variable [patient]
SET cte_max_recursion_depth = 4000000000, max_execution_time = 1000000;
SELECT /*+ MAX_EXECUTION_TIME(50) */ SLEEP(1000);
| 1 |
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2000) SELECT /*+ MAX_EXECUTION_TIME(50) */ SUM(a.n ^ b.n ^ c.n) FROM r a, r b, r c;
-> error 3024
SET max_execution_time = 1;
SELECT /*+ MAX_EXECUTION_TIME(100000) */ SLEEP(0.05);
| 0 |

== A sleep that is cut short fails a statement that reads a table [patient]
CREATE TABLE t (id INT PRIMARY KEY);
INSERT INTO t VALUES (1), (2);
-> 2 affected
SET max_execution_time = 50;
SELECT id FROM t WHERE SLEEP(10) = 0;
-> error 3024
SELECT SLEEP(10) FROM t;
-> error 3024
SELECT SLEEP(10);
| 1 |
