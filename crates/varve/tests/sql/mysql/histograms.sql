CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(60), u INT UNIQUE, j JSON, k INT, KEY (k));
INSERT INTO t (id, a, b) VALUES (1, 1, 'a'), (2, 1, 'A'), (3, 1, 'b'), (4, 2, 'b'), (5, 5, 'b'), (6, 5, NULL), (7, 9, NULL), (8, NULL, 'é');
-> 8 affected
CREATE VIEW kept AS SELECT table_name t, column_name c, JSON_REMOVE(histogram, '$."last-updated"') h
  FROM information_schema.column_statistics WHERE schema_name = DATABASE();

== A bucket for each value
ANALYZE TABLE t UPDATE HISTOGRAM ON b, A, k; [names]
| Table | Op | Msg_type | Msg_text |
|---
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
| script_histograms.t | histogram | status | Histogram statistics created for column 'b'. |
| script_histograms.t | histogram | status | Histogram statistics created for column 'k'. |
SELECT * FROM kept ORDER BY c;
| t | a | {"buckets": [[1, 0.375], [2, 0.5], [5, 0.75], [9, 0.875]], "data-type": "int", "auto-update": false, "null-values": 0.125, "collation-id": 8, "sampling-rate": 1.0, "histogram-type": "singleton", "number-of-buckets-specified": 100} |
| t | b | {"buckets": [["base64:type254:YQ==", 0.25], ["base64:type254:Yg==", 0.625], ["base64:type254:w6k=", 0.75]], "data-type": "string", "auto-update": false, "null-values": 0.25, "collation-id": 255, "sampling-rate": 1.0, "histogram-type": "singleton", "number-of-buckets-specified": 100} |
| t | k | {"buckets": [], "data-type": "int", "auto-update": false, "null-values": 1.0, "collation-id": 8, "sampling-rate": 1.0, "histogram-type": "singleton", "number-of-buckets-specified": 100} |
SELECT JSON_TYPE(histogram->'$."last-updated"'), LENGTH(histogram->>'$."last-updated"') FROM information_schema.column_statistics
  WHERE schema_name = DATABASE() AND table_name = 't' AND column_name = 'a';
| DATETIME | 26 |
DELETE FROM t WHERE a = 1;
-> 3 affected
SELECT h->'$.buckets' FROM kept WHERE c = 'a';
| [[1, 0.375], [2, 0.5], [5, 0.75], [9, 0.875]] |
ANALYZE TABLE t UPDATE HISTOGRAM ON a WITH 3 BUCKETS MANUAL UPDATE;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
SELECT h FROM kept WHERE c = 'a';
| {"buckets": [[2, 0.2], [5, 0.6], [9, 0.8]], "data-type": "int", "auto-update": false, "null-values": 0.2, "collation-id": 8, "sampling-rate": 1.0, "histogram-type": "singleton", "number-of-buckets-specified": 3} |
ANALYZE TABLE t DROP HISTOGRAM ON k, B, u, nothing;
| script_histograms.t | histogram | status | Histogram statistics removed for column 'B'. |
| script_histograms.t | histogram | status | Histogram statistics removed for column 'k'. |
| script_histograms.t | histogram | Error | No histogram statistics found for column 'nothing'. |
| script_histograms.t | histogram | Error | No histogram statistics found for column 'u'. |
SELECT c FROM kept;
| a |

== More values than buckets
ANALYZE TABLE t UPDATE HISTOGRAM ON a, b WITH 2 BUCKETS;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
| script_histograms.t | histogram | status | Histogram statistics created for column 'b'. |
SELECT * FROM kept ORDER BY c;
| t | a | {"buckets": [[1, 2, 0.5, 2], [5, 9, 0.875, 2]], "data-type": "int", "auto-update": false, "null-values": 0.125, "collation-id": 8, "sampling-rate": 1.0, "histogram-type": "equi-height", "number-of-buckets-specified": 2} |
| t | b | {"buckets": [["base64:type254:YQ==", "base64:type254:YQ==", 0.25, 1], ["base64:type254:Yg==", "base64:type254:w6k=", 0.75, 2]], "data-type": "string", "auto-update": false, "null-values": 0.25, "collation-id": 255, "sampling-rate": 1.0, "histogram-type": "equi-height", "number-of-buckets-specified": 2} |
ANALYZE TABLE t UPDATE HISTOGRAM ON a WITH 1 BUCKETS;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
SELECT h FROM kept WHERE c = 'a';
| {"buckets": [[1, 9, 0.875, 4]], "data-type": "int", "auto-update": false, "null-values": 0.125, "collation-id": 8, "sampling-rate": 1.0, "histogram-type": "equi-height", "number-of-buckets-specified": 1} |
CREATE TABLE skewed (v INT);
INSERT INTO skewed WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 256) SELECT IF(i % 2, 77, i) FROM n;
-> 256 affected
ANALYZE TABLE skewed UPDATE HISTOGRAM ON v WITH 5 BUCKETS;
| script_histograms.skewed | histogram | status | Histogram statistics created for column 'v'. |
SELECT h->'$.buckets' FROM kept WHERE c = 'v';
| [[2, 76, 0.1484375, 38], [77, 77, 0.6484375, 1], [78, 152, 0.796875, 38], [154, 228, 0.9453125, 38], [230, 256, 1.0, 14]] |

== An empty table
TRUNCATE t;
ANALYZE TABLE t UPDATE HISTOGRAM ON a;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
SELECT h FROM kept;
| {"buckets": [], "data-type": "int", "auto-update": false, "null-values": 0.0, "collation-id": 8, "sampling-rate": 1.0, "histogram-type": "singleton", "number-of-buckets-specified": 100} |

== Types
CREATE TABLE y (i TINYINT, iu INT UNSIGNED, l BIGINT, lu BIGINT UNSIGNED, f FLOAT, d DOUBLE, m DECIMAL(6, 2), dt DATE, tm TIME(2),
  dm DATETIME(3), ts TIMESTAMP NULL, yr YEAR, bt BIT(9), e ENUM('z', 'y'), s SET('p', 'q'), c CHAR(3) CHARSET latin1, vb VARBINARY(4),
  tx TEXT COLLATE utf8mb4_bin, bl BLOB, g INT AS (i + 1));
SET time_zone = '+00:00';
INSERT INTO y VALUES (-1, 1, -5, 18446744073709551615, 0.5, 1e100, -1.5, '2020-01-02', '-10:00:00.5', '2020-01-02 03:04:05.678',
  '2020-01-02 03:04:05', 2020, 257, 'y', 'p,q', 'é', x'00ff', REPEAT('é', 50), REPEAT('x', 50), DEFAULT),
  (1, 2, 5, 0, -2, 0, 3, '1999-12-31', '01:02:03', '1999-01-01', '2001-01-01', 1999, 1, 'z', '', 'a ', '', CONCAT(REPEAT('é', 42), 'b'), 'y', DEFAULT);
-> 2 affected
ANALYZE TABLE y UPDATE HISTOGRAM ON i, iu, l, lu, f, d, m, dt, tm, dm, ts, yr, bt, e, s, c, vb, tx, bl, g;
| script_histograms.y | histogram | status | Histogram statistics created for column 'bl'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'bt'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'c'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'd'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'dm'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'dt'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'e'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'f'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'g'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'i'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'iu'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'l'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'lu'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'm'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 's'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'tm'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'ts'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'tx'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'vb'. |
| script_histograms.y | histogram | status | Histogram statistics created for column 'yr'. |
SELECT c, h->>'$."data-type"', h->'$."collation-id"', h->'$.buckets' FROM kept ORDER BY c;
| bl | string | 63 | [["base64:type254:eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4", 0.5], ["base64:type254:eQ==", 1.0]] |
| bt | int | 63 | [[1, 0.5], [257, 1.0]] |
| c | string | 8 | [["base64:type254:YQ==", 0.5], ["base64:type254:6Q==", 1.0]] |
| d | double | 8 | [[0.0, 0.5], [1e100, 1.0]] |
| dm | datetime | 8 | [["1999-01-01 00:00:00.000000", 0.5], ["2020-01-02 03:04:05.678000", 1.0]] |
| dt | date | 8 | [["1999-12-31", 0.5], ["2020-01-02", 1.0]] |
| e | enum | 255 | [[1, 0.5], [2, 1.0]] |
| f | double | 8 | [[-2.0, 0.5], [0.5, 1.0]] |
| g | int | 8 | [[0, 0.5], [2, 1.0]] |
| i | int | 8 | [[-1, 0.5], [1, 1.0]] |
| iu | int | 8 | [[1, 0.5], [2, 1.0]] |
| l | int | 8 | [[-5, 0.5], [5, 1.0]] |
| lu | uint | 8 | [[0, 0.5], [18446744073709551615, 1.0]] |
| m | decimal | 8 | [[-1.50, 0.5], [3.00, 1.0]] |
| s | set | 255 | [[0, 0.5], [3, 1.0]] |
| tm | time | 8 | [["-10:00:00.500000", 0.5], ["01:02:03.000000", 1.0]] |
| ts | datetime | 8 | [["2001-01-01 00:00:00.000000", 0.5], ["2020-01-02 03:04:05.000000", 1.0]] |
| tx | string | 46 | [["base64:type254:w6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nD\nqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOp", 1.0]] |
| vb | string | 63 | [["base64:type254:", 0.5], ["base64:type254:AP8=", 1.0]] |
| yr | int | 8 | [[1999, 0.5], [2020, 1.0]] |

== Refusals [messages]
ANALYZE TABLE t UPDATE HISTOGRAM ON u, nothing, j, id, a;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
| script_histograms.t | histogram | Error | The column 'id' is covered by a single-part unique index. |
| script_histograms.t | histogram | Error | The column 'j' has an unsupported data type. |
| script_histograms.t | histogram | Error | The column 'nothing' does not exist. |
| script_histograms.t | histogram | Error | The column 'u' is covered by a single-part unique index. |
ANALYZE TABLE t UPDATE HISTOGRAM ON a, A;
-> error 1060 (42S21): Duplicate column name 'A'
ANALYZE TABLE t DROP HISTOGRAM ON a, A;
-> error 1060 (42S21): Duplicate column name 'A'
ANALYZE TABLE t UPDATE HISTOGRAM ON a WITH 0 BUCKETS;
-> error 1690 (22003): Number of buckets value is out of range in 'ANALYZE TABLE'
ANALYZE TABLE t UPDATE HISTOGRAM ON a WITH 1025 BUCKETS;
-> error 1690 (22003): Number of buckets value is out of range in 'ANALYZE TABLE'
ANALYZE TABLE t, kept UPDATE HISTOGRAM ON a;
|  | histogram | Error | Only one table can be specified while modifying histogram statistics. |
ANALYZE TABLE kept UPDATE HISTOGRAM ON c;
| script_histograms.kept | histogram | Error | Cannot create histogram statistics for a view. |
ANALYZE TABLE kept DROP HISTOGRAM ON c;
| script_histograms.kept | histogram | Error | Cannot create histogram statistics for a view. |
ANALYZE TABLE nothing UPDATE HISTOGRAM ON a;
| script_histograms.nothing | histogram | Error | Table 'script_histograms.nothing' doesn't exist |
ANALYZE TABLE nothing DROP HISTOGRAM ON a;
| script_histograms.nothing | histogram | Error | Table 'script_histograms.nothing' doesn't exist |
CREATE TEMPORARY TABLE own (a INT);
ANALYZE TABLE own UPDATE HISTOGRAM ON a;
| script_histograms.own | histogram | Error | Cannot create histogram statistics for a temporary table. |
ANALYZE TABLE own DROP HISTOGRAM ON a;
| script_histograms.own | histogram | Error | Cannot create histogram statistics for a temporary table. |
CREATE TABLE two (a INT, b VARCHAR(9), c INT, PRIMARY KEY (a, c), UNIQUE (b(2)));
ANALYZE TABLE two UPDATE HISTOGRAM ON a, b;
| script_histograms.two | histogram | status | Histogram statistics created for column 'a'. |
| script_histograms.two | histogram | Error | The column 'b' is covered by a single-part unique index. |
SET SESSION TRANSACTION READ ONLY;
ANALYZE TABLE t UPDATE HISTOGRAM ON b;
|  | histogram | Error | The server is in read-only mode. |
SELECT t, c FROM kept ORDER BY t, c;
| t | a |
| two | a |

== Transactions and locks
a: BEGIN;
a: INSERT INTO t (id, a) VALUES (9, 100);
-> 1 affected
BEGIN;
INSERT INTO t (id, a) VALUES (10, 200);
-> 1 affected
ANALYZE TABLE t UPDATE HISTOGRAM ON b;
| script_histograms.t | histogram | status | Histogram statistics created for column 'b'. |
ROLLBACK;
a: ROLLBACK;
SELECT MAX(a) FROM t;
| 200 |
LOCK TABLES t WRITE;
ANALYZE TABLE t UPDATE HISTOGRAM ON a;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
UNLOCK TABLES;
SELECT c FROM kept ORDER BY c;
| a |
| b |

== Changes of the table that keep a histogram
ANALYZE TABLE t UPDATE HISTOGRAM ON a, b;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
| script_histograms.t | histogram | status | Histogram statistics created for column 'b'. |
ALTER TABLE t ADD COLUMN first_one INT FIRST, DROP COLUMN j, ADD KEY (a), ADD UNIQUE (a, id), ALTER b SET DEFAULT 'x';
ALTER TABLE t FORCE;
RENAME TABLE t TO r;
ALTER TABLE r RENAME s;
TRUNCATE s;
ANALYZE TABLE s;
| script_histograms.s | analyze | status | OK |
CREATE TABLE alike LIKE s;
CREATE TABLE copied SELECT * FROM s;
SELECT t, c, h->'$.buckets' FROM kept ORDER BY t, c;
| s | a | [[1, 0.375], [2, 0.5], [5, 0.75], [9, 0.875]] |
| s | b | [["base64:type254:YQ==", 0.25], ["base64:type254:Yg==", 0.625], ["base64:type254:w6k=", 0.75]] |
DROP TABLE s;
CREATE TABLE s (a INT);
SELECT t, c FROM kept;
-> no rows

== Changes of the table that drop a histogram
CREATE TABLE w (a INT, b INT, c INT, d INT, e INT, f VARCHAR(5), g VARBINARY(5), h ENUM('x'), i INT);
ANALYZE TABLE w UPDATE HISTOGRAM ON a, b, c, d, e, f, g, h, i;
| script_histograms.w | histogram | status | Histogram statistics created for column 'a'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'b'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'c'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'd'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'e'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'f'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'g'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'h'. |
| script_histograms.w | histogram | status | Histogram statistics created for column 'i'. |
ALTER TABLE w DROP a, ADD a INT;
ALTER TABLE w MODIFY b INT;
ALTER TABLE w CHANGE c c2 INT;
SELECT GROUP_CONCAT(c ORDER BY c) FROM kept;
| d,e,f,g,h,i |
ALTER TABLE w RENAME COLUMN d TO d2;
SELECT GROUP_CONCAT(c ORDER BY c) FROM kept;
| e,f,g,h,i |
ALTER TABLE w ADD UNIQUE (e);
SELECT GROUP_CONCAT(c ORDER BY c) FROM kept;
| f,g,h,i |
ALTER TABLE w CONVERT TO CHARACTER SET latin1;
SELECT GROUP_CONCAT(c ORDER BY c) FROM kept;
| g,h,i |

== Privileges
DROP USER IF EXISTS histogram_reader;
-> note 3162
CREATE USER histogram_reader;
ANALYZE TABLE t UPDATE HISTOGRAM ON a;
| script_histograms.t | histogram | status | Histogram statistics created for column 'a'. |
as_histogram_reader: SELECT column_name FROM information_schema.column_statistics WHERE schema_name = 'script_histograms';
-> no rows
GRANT INSERT ON t TO histogram_reader;
as_histogram_reader: SELECT column_name FROM information_schema.column_statistics WHERE schema_name = 'script_histograms';
| a |
REVOKE INSERT ON t FROM histogram_reader;
GRANT SELECT ON t TO histogram_reader;
as_histogram_reader: SELECT column_name FROM information_schema.column_statistics WHERE schema_name = 'script_histograms';
| a |
as_histogram_reader: ANALYZE TABLE script_histograms.t DROP HISTOGRAM ON a;
-> error 1142
GRANT INSERT ON t TO histogram_reader;
as_histogram_reader: ANALYZE TABLE script_histograms.t DROP HISTOGRAM ON a;
| script_histograms.t | histogram | status | Histogram statistics removed for column 'a'. |
DROP USER histogram_reader;
