# Row locks and gap locks.
CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, k INT, v INT, KEY (k));
INSERT INTO t VALUES (10, 10, 10, 0), (20, 20, 20, 0), (30, 30, 30, 0), (40, 40, 40, 0);
-> 4 affected

== A writer waits, and then sees the newest row
a: BEGIN;
a: UPDATE t SET v = v + 1 WHERE id = 10;
-> 1 affected
b: UPDATE t SET v = v + 1 WHERE id = 20;
-> 1 affected
b: SELECT v FROM t WHERE id = 10;
| 0 |
b: UPDATE t SET v = v + 1 WHERE u = 10;
-> waits
c: SELECT v FROM t WHERE id = 20 FOR UPDATE;
| 1 |
a: COMMIT;
-> b resumes: 1 affected
a: SELECT v FROM t WHERE id = 10;
| 2 |

== Shared locks, and waiters served in order
a: BEGIN;
a: SELECT v FROM t WHERE id = 10 FOR SHARE;
| 0 |
b: SELECT v FROM t WHERE id = 10 LOCK IN SHARE MODE;
| 0 |
b: UPDATE t SET v = 1 WHERE id = 10;
-> waits
c: SELECT v FROM t WHERE id = 10 FOR SHARE;
-> waits
a: COMMIT;
-> b resumes: 1 affected
-> c resumes
| 1 |

== The row changes while a statement waits for it
a: BEGIN;
a: DELETE FROM t WHERE id = 10;
-> 1 affected
a: UPDATE t SET k = 35 WHERE id = 20;
-> 1 affected
b: UPDATE t SET v = 1 WHERE id = 10;
-> waits
c: SELECT id, k FROM t FORCE INDEX (k) WHERE k BETWEEN 15 AND 36 FOR UPDATE;
-> waits
a: COMMIT;
-> b resumes
-> c resumes
| 30 | 30 |
| 20 | 35 |

== A locked range admits no inserts
a: BEGIN;
a: SELECT id FROM t WHERE id BETWEEN 15 AND 25 FOR UPDATE;
| 20 |
b: INSERT INTO t (id) VALUES (5), (35);
-> 2 affected
b: INSERT INTO t (id) VALUES (22);
-> waits
c: UPDATE t SET id = 17 WHERE id = 40;
-> waits
a: INSERT INTO t (id) VALUES (23);
-> 1 affected
a: COMMIT;
-> b resumes: 1 affected
-> c resumes: 1 affected

== A range of a secondary index
a: BEGIN;
a: UPDATE t SET v = 1 WHERE k = 20;
-> 1 affected
b: INSERT INTO t (id, k) VALUES (21, 35);
-> 1 affected
b: INSERT INTO t (id, k) VALUES (50, 20);
-> waits
c: UPDATE t SET k = 20 WHERE id = 40;
-> waits
a: ROLLBACK;
-> b resumes: 1 affected
-> c resumes: 1 affected

== A missing key can be locked by many
a: BEGIN;
b: BEGIN;
a: SELECT id FROM t WHERE id = 15 FOR UPDATE;
-> no rows
b: DELETE FROM t WHERE id = 15;
c: INSERT INTO t (id) VALUES (15);
-> waits
a: COMMIT;
b: COMMIT;
-> c resumes: 1 affected
a: BEGIN;
a: SELECT id FROM t WHERE u = 25 FOR UPDATE;
-> no rows
b: INSERT INTO t (id, u) VALUES (99, 25);
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A scan with no index locks everything
a: BEGIN;
a: UPDATE t SET v = 1 WHERE v = 99;
b: INSERT INTO t (id) VALUES (99);
-> waits
c: DELETE FROM t WHERE id = 10;
-> waits
a: COMMIT;
-> b resumes: 1 affected
-> c resumes: 1 affected

== LIMIT locks no further than it reads
a: BEGIN;
a: SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE;
| 10 |
b: UPDATE t SET v = 1 WHERE id = 20;
-> 1 affected
b: INSERT INTO t (id) VALUES (15);
-> 1 affected
b: INSERT INTO t (id) VALUES (5);
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A locking scan waits for an uncommitted insert
a: BEGIN;
a: INSERT INTO t (id, k) VALUES (25, 25);
-> 1 affected
b: SELECT id FROM t WHERE id > 20 FOR SHARE;
-> waits
c: SELECT id FROM t FORCE INDEX (k) WHERE k = 25 FOR SHARE;
-> waits
a: COMMIT;
-> b resumes
| 25 |
| 30 |
| 40 |
-> c resumes
| 25 |

== READ COMMITTED locks no gaps, and keeps only rows that match
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: UPDATE t SET v = 1 WHERE u + 0 = 20;
-> 1 affected
b: INSERT INTO t (id) VALUES (15);
-> 1 affected
b: UPDATE t SET v = 2 WHERE id = 30;
-> 1 affected
b: SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
b: UPDATE t SET v = 3 WHERE u + 0 = 40;
-> 1 affected
b: DELETE FROM t WHERE u + 0 = 40;
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A duplicate waits to see whether the first insert commits
a: BEGIN;
a: INSERT INTO t (id, u) VALUES (1, 1);
-> 1 affected
b: INSERT INTO t (id, u) VALUES (1, 2);
-> waits
c: INSERT IGNORE INTO t (id, u) VALUES (3, 1);
-> waits
a: COMMIT;
-> b resumes: error 1062
-> c resumes: warning 1062
a: BEGIN;
a: INSERT INTO t (id, u) VALUES (4, 4);
-> 1 affected
b: INSERT INTO t (id, u) VALUES (5, 4);
-> waits
a: ROLLBACK;
-> b resumes: 1 affected

== An insert waits to see whether a delete commits
a: BEGIN;
a: DELETE FROM t WHERE id = 10;
-> 1 affected
b: INSERT INTO t (id) VALUES (10);
-> waits
c: INSERT INTO t (id, u) VALUES (11, 10);
-> waits
a: ROLLBACK;
-> b resumes: error 1062
-> c resumes: error 1062
a: BEGIN;
a: UPDATE t SET u = 11 WHERE id = 10;
-> 1 affected
b: INSERT INTO t (id, u) VALUES (11, 10);
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A duplicate leaves a shared lock
a: BEGIN;
a: INSERT INTO t (id) VALUES (10);
-> error 1062
b: SELECT id FROM t WHERE id = 10 FOR SHARE;
| 10 |
b: DELETE FROM t WHERE id = 10;
-> waits
a: COMMIT;
-> b resumes: 1 affected

== NULLs in a unique index do not wait for each other
a: BEGIN;
a: INSERT INTO t (id) VALUES (1);
-> 1 affected
b: INSERT INTO t (id) VALUES (2);
-> 1 affected

== NOWAIT and SKIP LOCKED
a: BEGIN;
a: SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
| 10 |
b: BEGIN;
b: SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
| 20 |
c: SELECT id, v FROM t FOR SHARE SKIP LOCKED;
| 30 | 0 |
| 40 | 0 |
c: SELECT id FROM t WHERE k IN (10, 30) FOR UPDATE SKIP LOCKED;
| 30 |
c: SELECT id FROM t WHERE id = 10 FOR UPDATE SKIP LOCKED;
-> no rows
b: SELECT id FROM t WHERE id = 10 FOR SHARE NOWAIT; [messages]
-> error 3572 (HY000): Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.
c: SELECT id FROM t WHERE id = 20 FOR UPDATE NOWAIT;
-> error 3572
c: SELECT id FROM t WHERE id = 30 FOR UPDATE NOWAIT;
| 30 |

== Rolling back to a savepoint keeps locks
a: BEGIN;
a: SELECT COUNT(*) FROM t;
| 4 |
a: SAVEPOINT s;
a: UPDATE t SET v = 1 WHERE id = 10;
-> 1 affected
a: ROLLBACK TO s;
b: UPDATE t SET v = 2 WHERE id = 10;
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A timeout undoes the statement alone
a: BEGIN;
a: UPDATE t SET v = 1 WHERE id = 30;
-> 1 affected
b: SET innodb_lock_wait_timeout = 1; BEGIN;
b: UPDATE t SET v = 2 WHERE id = 10;
-> 1 affected
b: UPDATE t SET v = 3; [patient messages]
-> error 1205 (HY000): Lock wait timeout exceeded; try restarting transaction
b: COMMIT;
b: SELECT id, v FROM t;
| 10 | 2 |
| 20 | 0 |
| 30 | 0 |
| 40 | 0 |

== KILL QUERY ends a wait and leaves the transaction
a: BEGIN;
a: UPDATE t SET v = 1 WHERE id = 10;
-> 1 affected
b: BEGIN;
b: UPDATE t SET v = 2 WHERE id = 20;
-> 1 affected
b: UPDATE t SET v = 2 WHERE id = 10;
-> waits
a: KILL QUERY $id(b);
-> b resumes: error 1317
b: COMMIT;
b: SELECT id FROM t WHERE v = 2;
| 20 |
a: KILL 999999999; [messages]
-> error 1094 (HY000): Unknown thread id: 999999999

== KILL rolls back and frees the locks
a: BEGIN;
a: UPDATE t SET v = 1 WHERE id = 10;
-> 1 affected
KILL $id(a);
SELECT v FROM t WHERE id = 10 FOR UPDATE; [patient]
| 0 |
a: SELECT 1;
-> disconnected
