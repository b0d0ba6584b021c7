CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, s VARCHAR(5) DEFAULT 'x' COMMENT 'kept', f BOOL);
INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 0), (3, 'b', NULL);
-> 3 affected, insert id 3

== Columns take their types from the query
CREATE TABLE u SELECT *, 1 AS one, 1.5 AS half, 'abc' AS word, NULL AS nothing, id + 1, id > 1 AS big FROM t;
-> 3 affected
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `id` int NOT NULL DEFAULT '0',
|+   `s` varchar(5) DEFAULT 'x' COMMENT 'kept',
|+   `f` tinyint(1) DEFAULT NULL,
|+   `one` int NOT NULL DEFAULT '0',
|+   `half` decimal(2,1) NOT NULL DEFAULT '0.0',
|+   `word` varchar(3) NOT NULL DEFAULT '',
|+   `nothing` varbinary(0) DEFAULT NULL,
|+   `id + 1` bigint NOT NULL DEFAULT '0',
|+   `big` int NOT NULL DEFAULT '0'
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SELECT * FROM u ORDER BY id;
| 1 | a | 1 | 1 | 1.5 | abc | NULL | 2 | 0 |
| 2 | a | 0 | 1 | 1.5 | abc | NULL | 3 | 1 |
| 3 | b | NULL | 1 | 1.5 | abc | NULL | 4 | 1 |
CREATE TABLE v AS (SELECT s, COUNT(*) AS n, REPEAT(s, 200) AS many FROM t GROUP BY s);
-> 2 affected
SHOW CREATE TABLE v;
| v | CREATE TABLE `v` (
|+   `s` varchar(5) DEFAULT 'x' COMMENT 'kept',
|+   `n` bigint NOT NULL DEFAULT '0',
|+   `many` text
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
CREATE TABLE w (SELECT x.id, y.id AS other FROM t x LEFT JOIN t y ON y.id = x.id + 1);
-> 3 affected
SHOW CREATE TABLE w;
| w | CREATE TABLE `w` (
|+   `id` int NOT NULL DEFAULT '0',
|+   `other` int DEFAULT '0'
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== Declared columns come first, or take the query's values
CREATE TABLE u (n INT AUTO_INCREMENT PRIMARY KEY, id BIGINT, twice INT AS (id * 2), KEY (s)) SELECT s, id FROM t ORDER BY id;
-> 3 affected, insert id 1
SHOW COLUMNS FROM u;
| n | int | NO | PRI | NULL | auto_increment |
| twice | int | YES |  | NULL | VIRTUAL GENERATED |
| s | varchar(5) | YES | MUL | x |  |
| id | bigint | YES |  | NULL |  |
SELECT * FROM u ORDER BY n;
| 1 | 2 | a | 1 |
| 2 | 4 | a | 2 |
| 3 | 6 | b | 3 |

== A failure leaves no table
CREATE TABLE u (UNIQUE (s)) SELECT * FROM t;
-> error 1062
CREATE TABLE u SELECT id, id FROM t;
-> error 1060
CREATE TABLE u (CHECK (id < 3)) SELECT id FROM t;
-> error 3819
CREATE TABLE t SELECT 1 AS a;
-> error 1050
CREATE TABLE IF NOT EXISTS t SELECT 1 AS a;
-> note 1050
SHOW TABLES;
| t |
CREATE TABLE u (UNIQUE (s)) IGNORE SELECT id, s FROM t ORDER BY id;
-> 2 affected, warning 1062
CREATE TABLE v (UNIQUE (s)) REPLACE SELECT id, s FROM t ORDER BY id;
-> 4 affected
SELECT u.id, v.id FROM u JOIN v USING (s) ORDER BY 1;
| 1 | 2 |
| 3 | 3 |

== An integer of few digits is an INT
CREATE TABLE narrow (b TINYINT, n INT, d DATE);
CREATE TABLE sums SELECT b + b x, b * n y, -b z, MONTH(d) m, IF(n, b, 0) i, COALESCE(b, 1) c, EXISTS (SELECT 1) e FROM narrow;
SHOW CREATE TABLE sums;
| sums | CREATE TABLE `sums` (
|+   `x` int DEFAULT NULL,
|+   `y` bigint DEFAULT NULL,
|+   `z` int DEFAULT NULL,
|+   `m` int DEFAULT NULL,
|+   `i` int DEFAULT NULL,
|+   `c` int NOT NULL DEFAULT '0',
|+   `e` int NOT NULL DEFAULT '0'
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
