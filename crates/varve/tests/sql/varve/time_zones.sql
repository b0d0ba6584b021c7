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

== SHOW gives a time of creation as a TIMESTAMP, in the session's zone
SET time_zone = '+00:00', timestamp = 1700000000;
CREATE TABLE dated (a INT);
CREATE TRIGGER stamped BEFORE INSERT ON dated FOR EACH ROW SET NEW.a = 1;
SET time_zone = '+02:00';
SET timestamp = DEFAULT;
SHOW TRIGGERS WHERE Created NOT BETWEEN NOW() - INTERVAL 30 MINUTE AND NOW() + INTERVAL 30 MINUTE; [types]
| varchar | varchar | varchar | text | varchar | timestamp(2) | varchar | varchar | varchar | varchar | varchar |
|---
-> no rows
SHOW TABLE STATUS WHERE Name = 'dated' AND Create_time = '2023-11-15 00:13:20'; [types]
| varchar | varchar | int | char | bigint unsigned | bigint unsigned | bigint unsigned | bigint unsigned | bigint unsigned | bigint unsigned | bigint unsigned | timestamp(0) | datetime(0) | datetime(0) | varchar | bigint | varchar | text |
|---
| dated | InnoDB | 10 | Dynamic | 0 | 0 | 0 | 0 | 0 | 0 | NULL | 2023-11-15 00:13:20 | NULL | NULL | utf8mb4_0900_ai_ci | NULL |  |  |
