# A table's definition cannot change under a transaction that has used it.
CREATE TABLE t (id INT PRIMARY KEY, v INT);
CREATE TABLE u (id INT PRIMARY KEY);
INSERT INTO t VALUES (1, 1);
-> 1 affected

== DROP waits for a reader
a: BEGIN;
a: SELECT * FROM t;
| 1 | 1 |
b: DROP TABLE u;
b: DROP TABLE t;
-> waits
a: SELECT * FROM t;
| 1 | 1 |
a: COMMIT;
-> b resumes
c: SELECT * FROM t;
-> error 1146

== A new index holds the rows that it waited for
a: BEGIN;
a: INSERT INTO t VALUES (2, 2);
-> 1 affected
b: CREATE INDEX v ON t (v);
-> waits
a: COMMIT;
-> b resumes
a: SELECT id FROM t FORCE INDEX (v) WHERE v = 2;
| 2 |

== DROP DATABASE waits too
CREATE DATABASE script_doomed;
-> 1 affected
CREATE TABLE script_doomed.t (id INT);
a: BEGIN;
a: INSERT INTO script_doomed.t VALUES (1);
-> 1 affected
b: DROP DATABASE script_doomed;
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A wait can time out or be killed
a: BEGIN;
a: SELECT * FROM t;
| 1 | 1 |
b: TRUNCATE t;
-> waits
a: KILL QUERY $id(b);
-> b resumes: error 1317
b: SET lock_wait_timeout = 1;
b: TRUNCATE t; [patient]
-> error 1205
b: SELECT * FROM t;
| 1 | 1 |

== A snapshot cannot read a table that is newer than it
a: BEGIN;
a: SELECT * FROM u;
-> no rows
b: TRUNCATE t;
b: CREATE TABLE fresh (id INT PRIMARY KEY);
a: SELECT * FROM t; [messages]
-> error 1412 (HY000): Table definition has changed, please retry transaction
a: SELECT * FROM fresh;
-> error 1412
a: COMMIT;
a: SELECT * FROM t;
-> no rows

== An old snapshot still reads a table that has a new index
a: BEGIN;
a: SELECT * FROM u;
-> no rows
b: UPDATE t SET v = 2;
-> 1 affected
b: CREATE INDEX v ON t (v);
a: SELECT * FROM t WHERE id = 1;
| 1 | 1 |
