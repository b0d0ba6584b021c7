# The order in which a table keeps its rows.

== A unique key of NOT NULL columns orders a table that has no primary key
CREATE TABLE t (a INT NOT NULL, b INT NOT NULL, c INT, UNIQUE (a), UNIQUE (b));
INSERT INTO t VALUES (3, 1, 0), (1, 3, 0), (2, 2, 0);
-> 3 affected
SELECT * FROM t;
| 1 | 3 | 0 |
| 2 | 2 | 0 |
| 3 | 1 | 0 |
INSERT INTO t VALUES (1, 1, 0); [messages]
-> error 1062 (23000): Duplicate entry '1' for key 't.a'
UPDATE t SET a = a - 1;
-> 3 affected
DELETE FROM t LIMIT 1;
-> 1 affected
ALTER TABLE t DROP INDEX a;
-> 2 affected
SELECT * FROM t;
| 2 | 1 | 0 |
| 1 | 2 | 0 |
ALTER TABLE t ADD PRIMARY KEY (b);
SELECT b FROM t FORCE INDEX (b) WHERE b = 2;
| 2 |
ALTER TABLE t DROP PRIMARY KEY;
-> 2 affected
ALTER TABLE t RENAME INDEX b TO only_key, ADD d INT DEFAULT 4;
INSERT INTO t VALUES (9, 2, 0, 0); [messages]
-> error 1062 (23000): Duplicate entry '2' for key 't.only_key'
ALTER TABLE t MODIFY b INT NULL;
-> 2 affected
INSERT INTO t VALUES (0, NULL, 0, 0);
-> 1 affected
SELECT * FROM t; [unordered]
| 0 | NULL | 0 | 0 |
| 1 | 2 | 0 | 4 |
| 2 | 1 | 0 | 4 |
CHECK TABLE t;
| script_table_order.t | check | status | OK |

== ORDER BY sorts a table that no key orders
CREATE TABLE t (a INT, s TEXT, KEY (a));
INSERT INTO t VALUES (1, 'b'), (2, 'A'), (NULL, 'c'), (2, 'd');
-> 4 affected
ALTER TABLE t ADD n INT, ORDER BY a DESC, t.s;
-> 4 affected
SELECT * FROM t;
| 2 | A | NULL |
| 2 | d | NULL |
| 1 | b | NULL |
| NULL | c | NULL |
CHECK TABLE t;
| script_table_order.t | check | status | OK |
ALTER TABLE t ORDER BY absent;
-> error 1054
CREATE TABLE keyed (id INT PRIMARY KEY, v INT);
ALTER TABLE keyed ORDER BY v; [messages]
-> warning 1105: ORDER BY ignored as there is a user-defined clustered index in the table 'keyed'
