# Where Varve differs from MySQL on purpose. docs/sql.md lists these.
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (10, 0), (20, 0), (30, 0);
-> 3 affected

== A gap lock covers the range that was read, and no more
a: BEGIN;
a: SELECT id FROM t WHERE id BETWEEN 15 AND 25 FOR UPDATE;
| 20 |
b: INSERT INTO t VALUES (14, 0), (26, 0);
-> 2 affected
b: INSERT INTO t VALUES (25, 0);
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A lock is on the row, whichever index led to it
CREATE INDEX v ON t (v);
a: BEGIN;
a: SELECT id FROM t WHERE id = 10 FOR UPDATE;
| 10 |
b: SELECT id FROM t FORCE INDEX (v) WHERE v = 0 FOR SHARE SKIP LOCKED;
| 20 |
| 30 |

== An insert that is rolled back leaves no lock
a: BEGIN;
a: SAVEPOINT s;
a: INSERT INTO t VALUES (25, 0);
-> 1 affected
a: ROLLBACK TO s;
b: INSERT INTO t VALUES (25, 1);
-> 1 affected

== Rows that MySQL 8.4 overlooks are found
CREATE TABLE u (s VARCHAR(4) COLLATE utf8mb4_bin PRIMARY KEY, n DECIMAL(4,2), KEY (n));
INSERT INTO u VALUES ('a\t', 0), ('b', -0.01);
-> 2 affected
SELECT s FROM u WHERE s LIKE 'a%';
| 0x6109 |
SELECT n FROM u FORCE INDEX (n) WHERE n >= -0.005;
| 0.00 |

== OPTIMIZE TABLE compacts in place
DELETE FROM t WHERE id = 20;
-> 1 affected
OPTIMIZE TABLE t;
| script_differences.t | optimize | status | OK |
SELECT * FROM t;
| 10 | 0 |
| 30 | 0 |

== Every table is stored the same way, whatever its options
CREATE TABLE u (id INT, KEY USING HASH (id)) ENGINE=MyISAM ROW_FORMAT=COMPRESSED KEY_BLOCK_SIZE=8;
-> note 3502
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `id` int DEFAULT NULL,
|+   KEY `id` (`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=COMPRESSED KEY_BLOCK_SIZE=8 |
SHOW ENGINES;
| InnoDB | DEFAULT | Varve's own LSM engine, under this name because it has InnoDB's behaviour | YES | NO | YES |

== A snapshot outlives an added column, where MySQL gives error 1412
CREATE TABLE early (id INT PRIMARY KEY);
INSERT INTO early VALUES (1);
-> 1 affected
a: START TRANSACTION WITH CONSISTENT SNAPSHOT;
DELETE FROM early;
-> 1 affected
ALTER TABLE early ADD b INT NOT NULL DEFAULT 7;
a: SELECT * FROM early;
| 1 | 7 |

== A cascade keeps the index of a virtual column
CREATE TABLE parent (id INT PRIMARY KEY);
CREATE TABLE child (p INT, twice INT AS (p * 2), KEY (twice), FOREIGN KEY (p) REFERENCES parent (id) ON UPDATE CASCADE);
INSERT INTO parent VALUES (1);
-> 1 affected
INSERT INTO child (p) VALUES (1);
-> 1 affected
UPDATE parent SET id = 5;
-> 1 affected
SELECT p FROM child FORCE INDEX (twice) WHERE twice = 10;
| 5 |

== Where MySQL's optimizer changes its answer, the answer is that of the query as written
CREATE TABLE pairs (a INT, b INT);
INSERT INTO pairs VALUES (1, 1), (5, 2);
-> 2 affected
# MySQL makes the join an inner one, and loses the row.
SELECT x.a FROM pairs x LEFT JOIN pairs y ON y.a = 9 WHERE (x.a, y.a) < (3, 2);
| 1 |
# MySQL takes the merged constant for one that is never NULL.
SELECT MAX(LAST_DAY(d.c)) FROM pairs x LEFT JOIN (SELECT a, DATE'2020-03-01' AS c FROM pairs) d ON d.a = 9;
| NULL |
# MySQL's index on the derived table compares only part of the row.
SELECT a FROM pairs WHERE (a, b) NOT IN (SELECT d.a, 2 FROM (SELECT DISTINCT a, b FROM pairs) d);
| 1 |
# MySQL puts a derived table's only row in a frame that excludes it.
SELECT COUNT(*) OVER (ORDER BY n RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) FROM (SELECT COUNT(*) AS n FROM pairs) d;
| 0 |

== Some queries run that MySQL refuses
CREATE TABLE pairs (a INT, b INT);
INSERT INTO pairs VALUES (1, 1), (5, 2);
-> 2 affected
SELECT a FROM pairs x WHERE a IN (SELECT MAX(b) OVER () FROM pairs y WHERE y.a = x.a);
| 1 |
SELECT COUNT(*) FROM pairs x JOIN pairs y GROUP BY x.a, y.a HAVING x.a > 1;
| 1 |
| 1 |
SELECT MAX((SELECT x.a AS c FROM pairs y WHERE y.a = x.a ORDER BY c LIMIT 1)) FROM pairs x GROUP BY b;
| 1 |
| 5 |

== A bare VALUES is ordered and typed as it is in a derived table
VALUES ROW(1), ROW(2.5) ORDER BY column_0 DESC;
| 2.5 |
| 1.0 |

== A frame may reach below zero from an unsigned value
CREATE TABLE reading (v INT UNSIGNED);
INSERT INTO reading VALUES (1), (2), (9);
-> 3 affected
SELECT v, COUNT(*) OVER (ORDER BY v RANGE 3 PRECEDING) FROM reading ORDER BY v;
| 1 | 1 |
| 2 | 2 |
| 9 | 1 |

== An index finds what a comparison to fixed decimals does
CREATE TABLE priced (id INT PRIMARY KEY, price DOUBLE(10,2), KEY (price));
INSERT INTO priced VALUES (1, 1.14), (2, 1.15);
-> 2 affected
SELECT id FROM priced FORCE INDEX (price) WHERE price = 1.14;
| 1 |
SELECT id FROM priced FORCE INDEX (price) WHERE price > 1.14;
| 2 |
