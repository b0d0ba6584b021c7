# INSERT, UPDATE and DELETE.
CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, k INT NOT NULL DEFAULT 7, s VARCHAR(10), KEY (k));
INSERT INTO t VALUES (1, 10, 1, 'a'), (2, 20, 1, 'b'), (3, NULL, 2, 'c'), (4, NULL, 3, NULL);
-> 4 affected

== The forms of INSERT
INSERT t (s, id) VALUE ('e', 5);
-> 1 affected
INSERT INTO t SET id = 6, u = id * 10, s = CONCAT(u, '/', k);
-> 1 affected
INSERT INTO t VALUES (7, DEFAULT, DEFAULT, DEFAULT);
-> 1 affected
INSERT INTO t (t.id, u) VALUES (8, id + 100), (9, k);
-> 2 affected
INSERT INTO t () VALUES (10, 1, 1, 1);
-> 1 affected
SELECT * FROM t WHERE id > 4 ORDER BY id;
| 5 | NULL | 7 | e |
| 6 | 60 | 7 | 60/7 |
| 7 | NULL | 7 | NULL |
| 8 | 108 | 7 | NULL |
| 9 | 7 | 7 | NULL |
| 10 | 1 | 1 | 1 |

== Bad INSERTs [messages]
INSERT INTO t VALUES (5);
-> error 1136 (21S01): Column count doesn't match value count at row 1
INSERT INTO t (id) VALUES (5), (6, 7);
-> error 1136 (21S01): Column count doesn't match value count at row 2
INSERT INTO t (id) VALUES ();
-> error 1136 (21S01): Column count doesn't match value count at row 1
INSERT INTO t (id, ID) VALUES (5, 5);
-> error 1110 (42000): Column 'id' specified twice
INSERT INTO t (nothing) VALUES (5);
-> error 1054 (42S22): Unknown column 'nothing' in 'field list'
INSERT INTO t (id) VALUES (nothing);
-> error 1054 (42S22): Unknown column 'nothing' in 'field list'
INSERT INTO t (id) VALUES (COUNT(*));
-> error 1111 (HY000): Invalid use of group function
INSERT INTO t (id) VALUES (NULL);
-> error 1048 (23000): Column 'id' cannot be null
INSERT INTO t VALUES ();
-> error 1364 (HY000): Field 'id' doesn't have a default value
INSERT INTO missing VALUES (1);
-> error 1146 (42S02): Table 'script_changes.missing' doesn't exist

== Duplicates [messages]
INSERT INTO t (id) VALUES (1);
-> error 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'
INSERT INTO t (id, u) VALUES (5, 10);
-> error 1062 (23000): Duplicate entry '10' for key 't.u'
INSERT INTO t (id, u) VALUES (1, 20);
-> error 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'
INSERT INTO t (id, u) VALUES (5, 50), (6, 50);
-> error 1062 (23000): Duplicate entry '50' for key 't.u'
INSERT INTO t (id) VALUES (5), (5);
-> error 1062 (23000): Duplicate entry '5' for key 't.PRIMARY'
UPDATE t SET u = 20 WHERE id = 1;
-> error 1062 (23000): Duplicate entry '20' for key 't.u'
UPDATE t SET id = 2 WHERE id = 1;
-> error 1062 (23000): Duplicate entry '2' for key 't.PRIMARY'
SELECT COUNT(*) FROM t;
| 4 |
CREATE TABLE pair (a INT, b VARCHAR(3), c DECIMAL(4,2), UNIQUE KEY both_of (a, b, c));
INSERT INTO pair VALUES (1, NULL, 1), (1, NULL, 1), (1, 'x', 1);
-> 3 affected
INSERT INTO pair VALUES (1, 'X', 1);
-> error 1062 (23000): Duplicate entry '1-X-1.00' for key 'pair.both_of'

== IGNORE
INSERT IGNORE INTO t (id, u) VALUES (1, 1), (5, 10), (6, 60), (7, 60), (5, 50);
-> 2 affected, warning 1062, warning 1062, warning 1062
UPDATE IGNORE t SET u = 20 WHERE id < 4;
-> warning 1062, warning 1062
UPDATE IGNORE t SET id = id + 1 ORDER BY id;
-> 1 affected, warning 1062, warning 1062, warning 1062, warning 1062, warning 1062
DELETE IGNORE FROM t WHERE s = 1;
-> warning 1292, warning 1292, warning 1292
SELECT * FROM t ORDER BY id;
| 1 | 10 | 1 | a |
| 2 | 20 | 1 | b |
| 3 | NULL | 2 | c |
| 4 | NULL | 3 | NULL |
| 5 | 50 | 7 | NULL |
| 7 | 60 | 7 | NULL |
CHECK TABLE t;
| script_changes.t | check | status | OK |

== UPDATE counts the rows that it changes
UPDATE t SET k = 1;
-> 2 affected
SELECT ROW_COUNT(); [once]
| 2 |
UPDATE t SET k = 1;
UPDATE t SET s = 'A' WHERE id = 1;
-> 1 affected
UPDATE t SET s = NULL WHERE id = 4;
UPDATE t SET k = 5 WHERE id = 99;
UPDATE t SET k = 5 WHERE NULL;

== Assignments go from left to right
UPDATE t SET k = k + 1, u = k * 100, k = k + 1 WHERE id = 1;
-> 1 affected
UPDATE t AS x SET x.k = DEFAULT, s = DEFAULT WHERE x.id = 2;
-> 1 affected
SELECT * FROM t WHERE id < 3 ORDER BY id;
| 1 | 200 | 3 | a |
| 2 | 20 | 7 | NULL |

== Uniqueness is checked row by row
UPDATE t SET id = id + 1 ORDER BY id;
-> error 1062
UPDATE t SET id = id + 1 ORDER BY id DESC;
-> 4 affected
UPDATE t SET id = id - 1 ORDER BY id;
-> 4 affected
UPDATE t SET u = u + 10 ORDER BY u;
-> error 1062
UPDATE t SET u = u + 10 ORDER BY u DESC;
-> 2 affected
SELECT * FROM t ORDER BY id;
| 1 | 20 | 1 | a |
| 2 | 30 | 1 | b |
| 3 | NULL | 2 | c |
| 4 | NULL | 3 | NULL |
CHECK TABLE t;
| script_changes.t | check | status | OK |

== UPDATE never meets a row that it has moved
UPDATE t SET k = k + 1 WHERE k BETWEEN 1 AND 100;
-> 4 affected
UPDATE t SET id = id + 10 WHERE id > 0;
-> 4 affected
SELECT id, k FROM t FORCE INDEX (k) WHERE k > 0 ORDER BY k, id;
| 11 | 2 |
| 12 | 2 |
| 13 | 3 |
| 14 | 4 |
SELECT id FROM t WHERE u = 20;
| 12 |
CHECK TABLE t;
| script_changes.t | check | status | OK |

== ORDER BY and LIMIT
UPDATE t SET s = 'last' ORDER BY id DESC LIMIT 1;
-> 1 affected
UPDATE t SET k = 1 ORDER BY id LIMIT 3;
-> 1 affected
UPDATE t SET k = 9 LIMIT 0;
DELETE FROM t ORDER BY s DESC, id LIMIT 2;
-> 2 affected
DELETE FROM t LIMIT 0;
SELECT * FROM t ORDER BY id;
| 1 | 10 | 1 | a |
| 2 | 20 | 1 | b |

== DELETE
DELETE FROM t WHERE u IS NULL AND k = 2;
-> 1 affected
DELETE FROM t AS x WHERE x.u = 10;
-> 1 affected
INSERT INTO t VALUES (1, 10, 5, 'again');
-> 1 affected
SELECT id FROM t WHERE k = 1;
| 2 |
DELETE FROM t;
-> 3 affected
DELETE FROM t;
CHECK TABLE t;
| script_changes.t | check | status | OK |

== Bad UPDATEs and DELETEs [messages]
UPDATE t SET nothing = 1;
-> error 1054 (42S22): Unknown column 'nothing' in 'field list'
UPDATE t SET k = nothing;
-> error 1054 (42S22): Unknown column 'nothing' in 'field list'
UPDATE t SET k = 1 WHERE nothing;
-> error 1054 (42S22): Unknown column 'nothing' in 'where clause'
UPDATE t AS x SET t.k = 1;
-> error 1054 (42S22): Unknown column 't.k' in 'field list'
UPDATE t SET k = SUM(k);
-> error 1111 (HY000): Invalid use of group function
UPDATE t SET k = NULL;
-> error 1048 (23000): Column 'k' cannot be null
UPDATE t SET id = DEFAULT;
-> error 1364 (HY000): Field 'id' doesn't have a default value
UPDATE t SET k = 1 ORDER BY nothing;
-> error 1054 (42S22): Unknown column 'nothing' in 'order clause'
DELETE FROM t WHERE COUNT(*) > 1;
-> error 1111 (HY000): Invalid use of group function
DELETE FROM t ORDER BY 1;
-> error 1054 (42S22): Unknown column '1' in 'order clause'
DELETE FROM missing;
-> error 1146 (42S02): Table 'script_changes.missing' doesn't exist

== A table with no primary key
CREATE TABLE heap (a INT, b INT, KEY (b));
INSERT INTO heap VALUES (3, 1), (1, 1), (3, 1), (NULL, NULL);
-> 4 affected
UPDATE heap SET b = 2 WHERE a = 3 LIMIT 1;
-> 1 affected
SELECT * FROM heap;
| 3 | 2 |
| 1 | 1 |
| 3 | 1 |
| NULL | NULL |
DELETE FROM heap WHERE b = 1;
-> 2 affected
SELECT * FROM heap;
| 3 | 2 |
| NULL | NULL |
CHECK TABLE heap;
| script_changes.heap | check | status | OK |
