# The anomalies that Martin Kleppmann's Hermitage tests for, at each isolation level.
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (1, 10), (2, 20);
-> 2 affected

== G0, dirty writes: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: UPDATE t SET v = 21 WHERE id = 2;
-> 1 affected
a: COMMIT;
-> b resumes: 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
b: COMMIT;
SELECT * FROM t;
| 1 | 12 |
| 2 | 22 |

== G0, dirty writes: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: UPDATE t SET v = 21 WHERE id = 2;
-> 1 affected
a: COMMIT;
-> b resumes: 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
b: COMMIT;
SELECT * FROM t;
| 1 | 12 |
| 2 | 22 |

== G0, dirty writes: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: UPDATE t SET v = 21 WHERE id = 2;
-> 1 affected
a: COMMIT;
-> b resumes: 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
b: COMMIT;
SELECT * FROM t;
| 1 | 12 |
| 2 | 22 |

== G0, dirty writes: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: UPDATE t SET v = 21 WHERE id = 2;
-> 1 affected
a: COMMIT;
-> b resumes: 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
b: COMMIT;
SELECT * FROM t;
| 1 | 12 |
| 2 | 22 |

== G1a, aborted reads: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
| 1 | 101 |
| 2 | 20 |
a: ROLLBACK;
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: COMMIT;

== G1a, aborted reads: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
a: ROLLBACK;
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: COMMIT;

== G1a, aborted reads: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
a: ROLLBACK;
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: COMMIT;

== G1a, aborted reads: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
-> waits
a: ROLLBACK;
-> b resumes
| 1 | 10 |
| 2 | 20 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: COMMIT;

== G1b, intermediate reads: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
| 1 | 101 |
| 2 | 20 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: COMMIT;
b: SELECT * FROM t;
| 1 | 11 |
| 2 | 20 |
b: COMMIT;

== G1b, intermediate reads: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: COMMIT;
b: SELECT * FROM t;
| 1 | 11 |
| 2 | 20 |
b: COMMIT;

== G1b, intermediate reads: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: COMMIT;
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: COMMIT;

== G1b, intermediate reads: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: UPDATE t SET v = 101 WHERE id = 1;
-> 1 affected
b: SELECT * FROM t;
-> waits
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: COMMIT;
-> b resumes
| 1 | 11 |
| 2 | 20 |
b: SELECT * FROM t;
| 1 | 11 |
| 2 | 20 |
b: COMMIT;

== G1c, circular information flow: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
a: SELECT * FROM t WHERE id = 2;
| 2 | 22 |
b: SELECT * FROM t WHERE id = 1;
| 1 | 11 |
a: COMMIT;
b: COMMIT;

== G1c, circular information flow: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
a: SELECT * FROM t WHERE id = 2;
| 2 | 20 |
b: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
a: COMMIT;
b: COMMIT;

== G1c, circular information flow: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
a: SELECT * FROM t WHERE id = 2;
| 2 | 20 |
b: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
a: COMMIT;
b: COMMIT;

== G1c, circular information flow: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 22 WHERE id = 2;
-> 1 affected
a: SELECT * FROM t WHERE id = 2;
-> waits
b: SELECT * FROM t WHERE id = 1;
-> error 1213
-> a resumes
| 2 | 20 |
a: COMMIT;
b: COMMIT;

== OTV, an observed transaction vanishes: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
c: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: UPDATE t SET v = 19 WHERE id = 2;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: 1 affected
c: SELECT * FROM t;
| 1 | 12 |
| 2 | 19 |
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
c: SELECT * FROM t;
| 1 | 12 |
| 2 | 18 |
c: COMMIT;

== OTV, an observed transaction vanishes: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
c: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: UPDATE t SET v = 19 WHERE id = 2;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: 1 affected
c: SELECT * FROM t;
| 1 | 11 |
| 2 | 19 |
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
c: SELECT * FROM t;
| 1 | 12 |
| 2 | 18 |
c: COMMIT;

== OTV, an observed transaction vanishes: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
c: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: UPDATE t SET v = 19 WHERE id = 2;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: 1 affected
c: SELECT * FROM t;
| 1 | 11 |
| 2 | 19 |
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
c: SELECT * FROM t;
| 1 | 11 |
| 2 | 19 |
c: COMMIT;

== OTV, an observed transaction vanishes: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
c: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
a: UPDATE t SET v = 19 WHERE id = 2;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: 1 affected
c: SELECT * FROM t;
-> waits
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
-> c resumes
| 1 | 12 |
| 2 | 18 |
c: SELECT * FROM t;
| 1 | 12 |
| 2 | 18 |
c: COMMIT;

== PMP, a predicate read twice: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: SELECT * FROM t WHERE v = 30;
-> no rows
b: INSERT INTO t VALUES (3, 30);
-> 1 affected
b: COMMIT;
a: SELECT * FROM t WHERE v % 3 = 0;
| 3 | 30 |
a: COMMIT;

== PMP, a predicate read twice: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: SELECT * FROM t WHERE v = 30;
-> no rows
b: INSERT INTO t VALUES (3, 30);
-> 1 affected
b: COMMIT;
a: SELECT * FROM t WHERE v % 3 = 0;
| 3 | 30 |
a: COMMIT;

== PMP, a predicate read twice: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: SELECT * FROM t WHERE v = 30;
-> no rows
b: INSERT INTO t VALUES (3, 30);
-> 1 affected
b: COMMIT;
a: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
a: COMMIT;

== PMP, a predicate read twice: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: SELECT * FROM t WHERE v = 30;
-> no rows
b: INSERT INTO t VALUES (3, 30);
-> waits
a: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
a: COMMIT;
-> b resumes: 1 affected
b: COMMIT;

== PMP, a predicate in a change: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SELECT * FROM t WHERE v = 20;
| 2 | 20 |
a: UPDATE t SET v = v + 10;
-> 2 affected
b: DELETE FROM t WHERE v = 20;
-> waits
a: COMMIT;
-> b resumes: 1 affected
b: SELECT * FROM t;
| 2 | 30 |
b: COMMIT;

== PMP, a predicate in a change: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SELECT * FROM t WHERE v = 20;
| 2 | 20 |
a: UPDATE t SET v = v + 10;
-> 2 affected
b: DELETE FROM t WHERE v = 20;
-> waits
a: COMMIT;
-> b resumes: 1 affected
b: SELECT * FROM t;
| 2 | 30 |
b: COMMIT;

== PMP, a predicate in a change: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SELECT * FROM t WHERE v = 20;
| 2 | 20 |
a: UPDATE t SET v = v + 10;
-> 2 affected
b: DELETE FROM t WHERE v = 20;
-> waits
a: COMMIT;
-> b resumes: 1 affected
b: SELECT * FROM t;
| 2 | 20 |
b: COMMIT;

== PMP, a predicate in a change: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SELECT * FROM t WHERE v = 20;
| 2 | 20 |
a: UPDATE t SET v = v + 10;
-> waits
b: DELETE FROM t WHERE v = 20;
-> 1 affected
b: COMMIT;
-> a resumes: 1 affected
a: COMMIT;
SELECT * FROM t;
| 1 | 20 |

== P4, lost update: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: 1 affected
b: COMMIT;
SELECT * FROM t;
| 1 | 12 |
| 2 | 20 |

== P4, lost update: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: 1 affected
b: COMMIT;
SELECT * FROM t;
| 1 | 12 |
| 2 | 20 |

== P4, lost update: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: 1 affected
b: COMMIT;
SELECT * FROM t;
| 1 | 12 |
| 2 | 20 |

== P4, lost update: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> waits
b: UPDATE t SET v = 12 WHERE id = 1;
-> error 1213
-> a resumes: 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 11 |
| 2 | 20 |

== G-single, read skew: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
a: SELECT * FROM t WHERE id = 2;
| 2 | 18 |
a: COMMIT;

== G-single, read skew: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
a: SELECT * FROM t WHERE id = 2;
| 2 | 18 |
a: COMMIT;

== G-single, read skew: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
a: SELECT * FROM t WHERE id = 2;
| 2 | 20 |
a: COMMIT;

== G-single, read skew: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: SELECT * FROM t WHERE id = 2;
| 2 | 20 |
a: COMMIT;
-> b resumes: 1 affected
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;

== G-single, read skew in a change: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
a: DELETE FROM t WHERE v = 20;
a: SELECT * FROM t WHERE id = 2;
| 2 | 18 |
a: COMMIT;

== G-single, read skew in a change: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
a: DELETE FROM t WHERE v = 20;
a: SELECT * FROM t WHERE id = 2;
| 2 | 18 |
a: COMMIT;

== G-single, read skew in a change: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 18 WHERE id = 2;
-> 1 affected
b: COMMIT;
a: DELETE FROM t WHERE v = 20;
a: SELECT * FROM t WHERE id = 2;
| 2 | 20 |
a: COMMIT;

== G-single, read skew in a change: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: SELECT * FROM t WHERE id = 1;
| 1 | 10 |
b: SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
b: UPDATE t SET v = 12 WHERE id = 1;
-> waits
a: DELETE FROM t WHERE v = 20;
-> error 1213
-> b resumes: 1 affected
a: COMMIT;
b: COMMIT;

== G2-item, write skew: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
b: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 21 WHERE id = 2;
-> 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 11 |
| 2 | 21 |

== G2-item, write skew: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
b: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 21 WHERE id = 2;
-> 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 11 |
| 2 | 21 |

== G2-item, write skew: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
b: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> 1 affected
b: UPDATE t SET v = 21 WHERE id = 2;
-> 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 11 |
| 2 | 21 |

== G2-item, write skew: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
b: SELECT * FROM t WHERE id IN (1, 2);
| 1 | 10 |
| 2 | 20 |
a: UPDATE t SET v = 11 WHERE id = 1;
-> waits
b: UPDATE t SET v = 21 WHERE id = 2;
-> error 1213
-> a resumes: 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 11 |
| 2 | 20 |

== G2, write skew on a predicate: READ UNCOMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN;
a: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
b: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
a: INSERT INTO t VALUES (3, 30);
-> 1 affected
b: INSERT INTO t VALUES (4, 42);
-> 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
| 3 | 30 |
| 4 | 42 |

== G2, write skew on a predicate: READ COMMITTED
a: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN;
a: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
b: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
a: INSERT INTO t VALUES (3, 30);
-> 1 affected
b: INSERT INTO t VALUES (4, 42);
-> 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
| 3 | 30 |
| 4 | 42 |

== G2, write skew on a predicate: REPEATABLE READ
a: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;
a: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
b: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
a: INSERT INTO t VALUES (3, 30);
-> 1 affected
b: INSERT INTO t VALUES (4, 42);
-> 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
| 3 | 30 |
| 4 | 42 |

== G2, write skew on a predicate: SERIALIZABLE
a: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
b: SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
a: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
b: SELECT * FROM t WHERE v % 3 = 0;
-> no rows
a: INSERT INTO t VALUES (3, 30);
-> waits
b: INSERT INTO t VALUES (4, 42);
-> error 1213
-> a resumes: 1 affected
a: COMMIT;
b: COMMIT;
SELECT * FROM t;
| 1 | 10 |
| 2 | 20 |
| 3 | 30 |

== READ UNCOMMITTED sees every kind of change through every index, until it is undone
CREATE TABLE u (id INT PRIMARY KEY, k INT, note TEXT, KEY (k));
INSERT INTO u VALUES (1, 10, 'one'), (2, 20, 'two'), (3, 30, 'three');
-> 3 affected
r: SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED;
a: BEGIN; UPDATE u SET k = 35 WHERE id = 1;
-> 1 affected
a: SAVEPOINT s; DELETE FROM u WHERE id = 2;
-> 1 affected
b: BEGIN; INSERT INTO u VALUES (4, 5, 'four');
-> 1 affected
r: SELECT * FROM u FORCE INDEX (k) WHERE k > 0 ORDER BY k;
| 4 | 5 | four |
| 3 | 30 | three |
| 1 | 35 | one |
a: ROLLBACK TO s;
a: UPDATE u SET note = 'blocked' WHERE id = 4;
-> waits
r: BEGIN; UPDATE u SET note = 'own' WHERE id = 3;
-> 1 affected
r: SELECT * FROM u FORCE INDEX (k) WHERE k > 0 ORDER BY k DESC;
| 1 | 35 | one |
| 3 | 30 | own |
| 2 | 20 | two |
| 4 | 5 | four |
b: ROLLBACK;
-> a resumes
a: COMMIT;
r: SELECT @@transaction_isolation, u.* FROM u ORDER BY id;
| READ-UNCOMMITTED | 1 | 35 | one |
| READ-UNCOMMITTED | 2 | 20 | two |
| READ-UNCOMMITTED | 3 | 30 | own |
