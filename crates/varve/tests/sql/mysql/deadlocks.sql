CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0);
-> 5 affected
a: BEGIN;
b: BEGIN;

== Between equals, the one that closes the cycle is rolled back
a: UPDATE t SET v = 1 WHERE id = 1;
-> 1 affected
b: SAVEPOINT s;
b: UPDATE t SET v = 2 WHERE id = 2;
-> 1 affected
a: UPDATE t SET v = v + 10 WHERE id = 2;
-> waits
b: UPDATE t SET v = 2 WHERE id = 1; [messages]
-> error 1213 (40001): Deadlock found when trying to get lock; try restarting transaction
-> a resumes: 1 affected
b: ROLLBACK TO s;
-> error 1305
a: COMMIT;
SELECT * FROM t WHERE v > 0;
| 1 | 1 |
| 2 | 10 |

== The one that has changed less is rolled back
a: UPDATE t SET v = 1 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 2 WHERE id IN (2, 3, 4, 5);
-> 4 affected
a: UPDATE t SET v = 1 WHERE id = 2;
-> waits
b: UPDATE t SET v = v + 2 WHERE id = 1;
-> 1 affected
-> a resumes: error 1213
b: COMMIT;
SELECT SUM(v) FROM t;
| 10 |

== A cycle of three
c: BEGIN;
a: UPDATE t SET v = 1 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 2 WHERE id = 2;
-> 1 affected
c: UPDATE t SET v = 3 WHERE id = 3;
-> 1 affected
a: UPDATE t SET v = 1 WHERE id = 2;
-> waits
b: UPDATE t SET v = 2 WHERE id = 3;
-> waits
c: UPDATE t SET v = 3 WHERE id = 1;
-> error 1213
-> b resumes: 1 affected
b: COMMIT;
-> a resumes: 1 affected
a: COMMIT;
SELECT * FROM t WHERE v > 0;
| 1 | 1 |
| 2 | 1 |
| 3 | 2 |

== Two readers both try to write
a: SELECT v FROM t WHERE id = 1 FOR SHARE;
| 0 |
b: SELECT v FROM t WHERE id = 1 FOR SHARE;
| 0 |
a: DELETE FROM t WHERE id = 1;
-> waits
b: DELETE FROM t WHERE id = 1;
-> error 1213
-> a resumes: 1 affected

== Two find a key missing, and both insert it
a: SELECT v FROM t WHERE id = 9 FOR UPDATE;
-> no rows
b: SELECT v FROM t WHERE id = 9 FOR UPDATE;
-> no rows
a: INSERT INTO t VALUES (9, 1);
-> waits
b: INSERT INTO t VALUES (9, 2);
-> error 1213
-> a resumes: 1 affected

== A reader may write past a writer that waits for it
a: SELECT v FROM t WHERE id = 1 FOR SHARE;
| 0 |
b: UPDATE t SET v = 2 WHERE id = 1;
-> waits
a: UPDATE t SET v = 1 WHERE id = 1;
-> 1 affected
a: COMMIT;
-> b resumes: 1 affected
b: COMMIT;
SELECT v FROM t WHERE id = 1;
| 2 |
