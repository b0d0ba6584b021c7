# MySQL knows named zones only once they are loaded into it, so these cannot be recorded from a fresh one.
CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP NULL, copy TIMESTAMP NULL, KEY (ts));
SET time_zone = 'europe/paris';

== Named zones
SELECT @@time_zone, CONVERT_TZ('2021-07-01 12:00:00', 'UTC', 'America/New_York'), FROM_UNIXTIME(1600000000);
| Europe/Paris | 2021-07-01 08:00:00 | 2020-09-13 14:26:40 |

== An hour that the clocks skip
INSERT INTO t (id, ts) VALUES (1, '2021-03-28 02:30:00');
-> error 1292
INSERT IGNORE INTO t (id, ts) VALUES (1, '2021-03-28 02:30:00');
-> 1 affected, warning 1299
SELECT ts FROM t;
| 2021-03-28 03:00:00 |

== An hour that occurs twice keeps its two instants apart
INSERT INTO t (id, ts) VALUES (1, '2021-10-31 02:30:00'), (2, '2021-10-31 02:15:00+01:00');
-> 2 affected
UPDATE t SET copy = COALESCE(ts, copy);
-> 2 affected
SELECT id, ts, UNIX_TIMESTAMP(ts), UNIX_TIMESTAMP(copy) FROM t ORDER BY t.ts;
| 1 | 2021-10-31 02:30:00 | 1635640200 | 1635640200 |
| 2 | 2021-10-31 02:15:00 | 1635642900 | 1635642900 |
SELECT id FROM t FORCE INDEX (ts) WHERE ts > '2021-10-31 02:45:00';
| 2 |
SELECT id FROM t IGNORE INDEX (ts) WHERE ts > '2021-10-31 02:45:00';
| 2 |

== A string is compared through the index
INSERT INTO t (id, ts) VALUES (1, '2021-01-01'), (2, '2021-01-02'), (3, '2021-01-03'), (4, '2021-01-04');
-> 4 affected
EXPLAIN SELECT id FROM t WHERE ts >= '2021-01-04';
| 1 | SIMPLE | t | NULL | range | ts | ts | 5 | NULL | 1 | 100.00 | Using index |
