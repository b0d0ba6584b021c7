# Where transactions begin and end, and what a rollback undoes.
CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, k TINYINT, KEY (k));
INSERT INTO t VALUES (1, 1, 1), (2, 2, 100);
-> 2 affected

== A transaction sees its own changes, by every index
BEGIN;
INSERT INTO t VALUES (3, 3, 1), (0, 0, 0);
-> 2 affected
UPDATE t SET k = 5, u = 5 WHERE id = 1;
-> 1 affected
DELETE FROM t WHERE id = 2;
-> 1 affected
INSERT INTO t VALUES (2, 1, 1);
-> 1 affected
SELECT * FROM t ORDER BY id DESC;
| 3 | 3 | 1 |
| 2 | 1 | 1 |
| 1 | 5 | 5 |
| 0 | 0 | 0 |
SELECT id FROM t FORCE INDEX (k) WHERE k = 1 ORDER BY id;
| 2 |
| 3 |
SELECT id FROM t WHERE u IN (1, 2);
| 2 |
ROLLBACK;
SELECT * FROM t ORDER BY id;
| 1 | 1 | 1 |
| 2 | 2 | 100 |
CHECK TABLE t;
| script_transactions.t | check | status | OK |

== A failed statement undoes only itself
BEGIN;
INSERT INTO t VALUES (3, 3, 3);
-> 1 affected
INSERT INTO t VALUES (4, 4, 4), (5, 3, 5);
-> error 1062
UPDATE t SET k = k + 100 ORDER BY id;
-> error 1264
SELECT nothing;
-> error 1054
INSERT INTO t VALUES (6, 4, 6);
-> 1 affected
COMMIT;
SELECT * FROM t ORDER BY id;
| 1 | 1 | 1 |
| 2 | 2 | 100 |
| 3 | 3 | 3 |
| 6 | 4 | 6 |
CHECK TABLE t;
| script_transactions.t | check | status | OK |

== Savepoints
BEGIN;
UPDATE t SET k = 2 WHERE id = 1;
-> 1 affected
SAVEPOINT one;
UPDATE t SET k = 3 WHERE id = 1;
-> 1 affected
SAVEPOINT two;
DELETE FROM t;
-> 2 affected
ROLLBACK TO two;
SELECT k FROM t WHERE id = 1;
| 3 |
ROLLBACK WORK TO SAVEPOINT ONE;
ROLLBACK TO two; [messages]
-> error 1305 (42000): SAVEPOINT two does not exist
INSERT INTO t VALUES (3, 3, 3);
-> 1 affected
ROLLBACK TO one;
INSERT INTO t VALUES (4, 3, 4);
-> 1 affected
SAVEPOINT one;
DELETE FROM t WHERE id = 2;
-> 1 affected
SAVEPOINT later;
ROLLBACK TO one;
RELEASE SAVEPOINT one;
ROLLBACK TO one;
-> error 1305
SAVEPOINT last;
COMMIT;
ROLLBACK TO last;
-> error 1305
SELECT * FROM t ORDER BY id;
| 1 | 1 | 2 |
| 2 | 2 | 100 |
| 4 | 3 | 4 |
CHECK TABLE t;
| script_transactions.t | check | status | OK |

== A savepoint needs a transaction
SAVEPOINT s;
ROLLBACK TO s;
-> error 1305
SET autocommit = 0;
SAVEPOINT s;
DELETE FROM t;
-> 2 affected
ROLLBACK TO s;
SELECT COUNT(*) FROM t;
| 2 |

== With autocommit off
a: SET autocommit = 0;
a: DELETE FROM t WHERE id = 1;
-> 1 affected
b: SELECT COUNT(*) FROM t;
| 2 |
a: COMMIT;
b: SELECT COUNT(*) FROM t;
| 1 |
a: DELETE FROM t;
-> 1 affected
a: ROLLBACK;
a: INSERT INTO t VALUES (7, 7, 7);
-> 1 affected
a: SET autocommit = 1;
b: SELECT id FROM t ORDER BY id;
| 2 |
| 7 |

== Implicit commits
BEGIN;
INSERT INTO t (id) VALUES (3);
-> 1 affected
BEGIN;
INSERT INTO t (id) VALUES (4);
-> 1 affected
CREATE TABLE u (id INT);
ROLLBACK;
BEGIN;
INSERT INTO t (id) VALUES (5);
-> 1 affected
DROP TABLE missing;
-> error 1051
ROLLBACK;
BEGIN;
INSERT INTO t (id) VALUES (6);
-> 1 affected
SET autocommit = 1;
ROLLBACK;
SELECT id FROM t ORDER BY id;
| 1 |
| 2 |
| 3 |
| 4 |
| 5 |

== AND CHAIN
BEGIN;
INSERT INTO t (id) VALUES (3);
-> 1 affected
COMMIT AND CHAIN;
INSERT INTO t (id) VALUES (4);
-> 1 affected
ROLLBACK AND CHAIN;
INSERT INTO t (id) VALUES (5);
-> 1 affected
ROLLBACK;
SELECT id FROM t ORDER BY id;
| 1 |
| 2 |
| 3 |

== READ ONLY
START TRANSACTION READ ONLY;
DELETE FROM t; [messages]
-> error 1792 (25006): Cannot execute statement in a READ ONLY transaction.
SELECT id FROM t WHERE id = 1 FOR UPDATE;
-> error 1792
SELECT id FROM t WHERE id = 1 FOR SHARE;
| 1 |
SET TRANSACTION READ WRITE; [messages]
-> error 1568 (25001): Transaction characteristics can't be changed while a transaction is in progress
COMMIT;
SET TRANSACTION READ ONLY;
BEGIN;
DELETE FROM t;
-> error 1792
COMMIT;
DELETE FROM t WHERE id = 1;
-> 1 affected
SET SESSION TRANSACTION READ ONLY;
DELETE FROM t;
-> error 1792
DROP TABLE t;
-> error 1792
START TRANSACTION READ WRITE;
DELETE FROM t;
-> 1 affected
COMMIT;

== SET TRANSACTION lasts for one transaction
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
a: BEGIN;
a: SELECT COUNT(*) FROM t;
| 2 |
b: INSERT INTO t (id) VALUES (3);
-> 1 affected
a: SELECT COUNT(*) FROM t;
| 3 |
a: COMMIT;
a: BEGIN;
a: SELECT COUNT(*) FROM t;
| 3 |
b: INSERT INTO t (id) VALUES (4);
-> 1 affected
a: SELECT COUNT(*) FROM t;
| 3 |

== BEGIN inside a transaction keeps its characteristics
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
a: START TRANSACTION READ ONLY;
a: BEGIN;
a: SELECT COUNT(*) FROM t;
| 2 |
b: INSERT INTO t (id) VALUES (3);
-> 1 affected
a: SELECT COUNT(*) FROM t;
| 3 |
a: DELETE FROM t;
-> error 1792

== A snapshot starts at the first read, unless it is asked for
a: BEGIN;
b: START TRANSACTION WITH CONSISTENT SNAPSHOT;
DELETE FROM t WHERE id = 1;
-> 1 affected
a: SELECT COUNT(*) FROM t;
| 1 |
b: SELECT COUNT(*) FROM t;
| 2 |

== Changes reach rows that the snapshot does not see
a: BEGIN;
a: SELECT COUNT(*) FROM t;
| 2 |
b: INSERT INTO t VALUES (3, 3, 3);
-> 1 affected
b: UPDATE t SET k = 50, u = 50 WHERE id = 1;
-> 1 affected
a: INSERT INTO t VALUES (4, 3, 4);
-> error 1062
a: SELECT k FROM t WHERE id = 1 FOR UPDATE;
| 50 |
a: SELECT k FROM t WHERE id = 1;
| 1 |
a: UPDATE t SET k = k + 1 WHERE id IN (1, 3);
-> 2 affected
a: SELECT * FROM t ORDER BY id;
| 1 | 50 | 51 |
| 2 | 2 | 100 |
| 3 | 3 | 4 |
a: SELECT id, k FROM t FORCE INDEX (k) WHERE k > 0 ORDER BY k;
| 3 | 4 |
| 1 | 51 |
| 2 | 100 |
a: SELECT id, u FROM t FORCE INDEX (u) WHERE u > 0 ORDER BY u;
| 2 | 2 |
| 3 | 3 |
| 1 | 50 |
a: COMMIT;
CHECK TABLE t;
| script_transactions.t | check | status | OK |
