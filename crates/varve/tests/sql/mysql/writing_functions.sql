# Stored functions that change rows while their statement reads a table.
CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v));
INSERT INTO t VALUES (1, 10), (2, 20), (3, 30);
-> 3 affected
CREATE TABLE counter (n INT CHECK (n < 100));
INSERT INTO counter VALUES (0);
-> 1 affected
CREATE FUNCTION next_value() RETURNS INT BEGIN UPDATE counter SET n = n + 1; RETURN (SELECT n FROM counter); END;

== Each call sees the one before [once]
SELECT id, next_value() FROM t ORDER BY id;
| 1 | 1 |
| 2 | 2 |
| 3 | 3 |
UPDATE t SET v = next_value() ORDER BY id;
-> 3 affected
INSERT INTO t SELECT id + 10, next_value() FROM t ORDER BY id;
-> 3 affected
INSERT INTO t VALUES (20, (SELECT MAX(1)) + next_value());
-> 1 affected
DELETE FROM t WHERE id = 20 AND next_value() > 0 AND v > 0;
-> 1 affected
SELECT * FROM t ORDER BY id;
| 1 | 4 |
| 2 | 5 |
| 3 | 6 |
| 11 | 7 |
| 12 | 8 |
| 13 | 9 |

== The statement and the function both see the transaction's earlier writes, and all is undone together [once]
BEGIN;
UPDATE counter SET n = 50;
-> 1 affected
INSERT INTO t VALUES (4, 40);
-> 1 affected
SELECT id, next_value() FROM t ORDER BY id;
| 1 | 51 |
| 2 | 52 |
| 3 | 53 |
| 4 | 54 |
SAVEPOINT s;
SELECT id, next_value() FROM t WHERE v >= 30 ORDER BY id FOR UPDATE;
| 3 | 55 |
| 4 | 56 |
ROLLBACK TO s;
SELECT n, (SELECT COUNT(*) FROM t) FROM counter;
| 54 | 4 |
ROLLBACK;
SELECT n, (SELECT COUNT(*) FROM t) FROM counter;
| 0 | 3 |

== A failure undoes the calls before it [once]
BEGIN;
UPDATE counter SET n = 97;
-> 1 affected
UPDATE t SET v = next_value();
-> error 3819
SELECT n, (SELECT SUM(v) FROM t) FROM counter;
| 97 | 60 |
COMMIT;

== It cannot change a table that its statement names [once]
SELECT next_value() FROM counter;
-> error 1442

== Its locks and its snapshot are the transaction's
a: BEGIN;
a: SELECT next_value() FROM t WHERE id = 1;
| 1 |
b: UPDATE t SET v = 0;
-> 3 affected
a: SELECT SUM(v) FROM t;
| 60 |
b: UPDATE counter SET n = n * 7;
-> waits
a: COMMIT;
-> b resumes: 1 affected
b: SELECT n FROM counter;
| 7 |
