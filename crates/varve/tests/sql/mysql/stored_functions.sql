CREATE TABLE t (id INT PRIMARY KEY, v INT, s VARCHAR(9));
INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b'), (3, NULL, 'c');
-> 3 affected
CREATE FUNCTION twice(x INT) RETURNS INT DETERMINISTIC RETURN x * 2;
CREATE FUNCTION value_of(wanted INT) RETURNS INT READS SQL DATA RETURN (SELECT v FROM t WHERE id = wanted);

== In every clause
SELECT twice(2), TWICE(twice('3')), script_stored_functions.twice(NULL); [names types]
| twice(2) | TWICE(twice('3')) | script_stored_functions.twice(NULL) |
| int | int | int |
|---
| 4 | 12 | NULL |
SELECT id, twice(v), value_of(id + 1) FROM t WHERE twice(id) > 2 ORDER BY twice(-id);
| 3 | NULL | NULL |
| 2 | 40 | NULL |
SELECT s FROM t WHERE id = twice(1);
| b |
SELECT twice(id) > 2 AS big, SUM(twice(v)), twice(COUNT(*)) FROM t GROUP BY big ORDER BY big;
| 0 | 20 | 2 |
| 1 | 40 | 4 |
SELECT a.id FROM t a JOIN t b ON b.v = twice(a.v) WHERE EXISTS (SELECT 1 FROM t WHERE v = value_of(a.id));
| 1 |
SELECT id FROM t WHERE value_of(id) = 20 FOR UPDATE;
| 2 |
SET @a = twice(4) + value_of(1);
DO twice(1);
SELECT @a;
| 18 |
CREATE TABLE u SELECT id, value_of(id) AS w FROM t;
-> 3 affected
INSERT INTO u VALUES (twice(5), value_of(2)), (twice((SELECT MAX(id) FROM t)), 0);
-> 2 affected
UPDATE u SET w = twice(w) WHERE id < twice(1);
-> 1 affected
DELETE FROM u WHERE w = value_of(2) AND id > 1;
-> 2 affected
SELECT * FROM u ORDER BY id;
| 1 | 20 |
| 3 | NULL |
| 6 | 0 |
CREATE VIEW w AS SELECT id, twice(v) AS d FROM t;
SELECT * FROM w WHERE d > 20;
| 2 | 40 |
DROP FUNCTION twice;
SELECT * FROM w;
-> error 1356

== Arguments and results take their declared types
CREATE FUNCTION cut(x DECIMAL(4,1)) RETURNS VARCHAR(4) CHARSET latin1 DETERMINISTIC RETURN x;
SELECT cut(1), COLLATION(cut(1)), COERCIBILITY(cut(1)), twice(0x10);
| 1.0 | latin1_swedish_ci | 4 | 32 |
SELECT cut(123);
-> error 1406
SELECT twice('x');
-> error 1366
SELECT twice(2000000000);
-> error 1264
SELECT twice(); [messages]
-> error 1318 (42000): Incorrect number of arguments for FUNCTION script_stored_functions.twice; expected 1, got 0
SELECT missing(1); [messages]
-> error 1305 (42000): FUNCTION script_stored_functions.missing does not exist
SELECT nowhere.twice(1);
-> error 1305
CREATE FUNCTION day_after(d DATE) RETURNS DATETIME(1) DETERMINISTIC RETURN d + INTERVAL 1 DAY;
SELECT day_after('2020-02-28'), day_after(20201231) > '2021-01-01';
| 2020-02-29 00:00:00.0 | 0 |
SHOW CREATE FUNCTION cut; [names]
| Function | sql_mode | Create Function | character_set_client | collation_connection | Database Collation |
|---
| cut | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION | CREATE DEFINER=`root`@`localhost` FUNCTION `cut`(x DECIMAL(4,1)) RETURNS varchar(4) CHARSET latin1
|+     DETERMINISTIC
|+ RETURN x | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |
SHOW CREATE FUNCTION day_after;
| day_after | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION | CREATE DEFINER=`root`@`localhost` FUNCTION `day_after`(d DATE) RETURNS datetime(1)
|+     DETERMINISTIC
|+ RETURN d + INTERVAL 1 DAY | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |
CREATE FUNCTION text_of() RETURNS TEXT CHARSET utf8mb4 COLLATE utf8mb4_bin NO SQL RETURN '';
SHOW CREATE FUNCTION text_of;
| text_of | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION | CREATE DEFINER=`root`@`localhost` FUNCTION `text_of`() RETURNS text CHARSET utf8mb4 COLLATE utf8mb4_bin
|+     NO SQL
|+ RETURN '' | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |
CREATE FUNCTION plain() RETURNS CHAR(1) NO SQL RETURN '';
SHOW CREATE FUNCTION plain;
| plain | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION | CREATE DEFINER=`root`@`localhost` FUNCTION `plain`() RETURNS char(1) CHARSET utf8mb4
|+     NO SQL
|+ RETURN '' | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |

== A function may lock rows while its statement does
CREATE TABLE u SELECT id FROM t;
-> 3 affected
CREATE FUNCTION held(x INT) RETURNS INT DETERMINISTIC RETURN (SELECT MAX(id) FROM u WHERE id <= x FOR UPDATE);
SELECT id FROM t WHERE id = held(1) OR v > held(id) * 9 ORDER BY id FOR UPDATE;
| 1 |
| 2 |
SELECT a.id FROM t a JOIN t b ON b.id = held(a.id) AND b.v >= held(b.v) ORDER BY 1 FOR SHARE;
| 1 |
| 2 |

== A new definition takes effect at once
SELECT twice(id) FROM t WHERE id = 1;
| 2 |
DROP FUNCTION twice;
SELECT twice(id) FROM t WHERE id = 1;
-> error 1305
CREATE FUNCTION twice(x INT) RETURNS TEXT DETERMINISTIC RETURN CONCAT(x, x);
SELECT twice(id) FROM t WHERE id = 1;
| 11 |

== Bodies [messages]
CREATE FUNCTION total() RETURNS INT READS SQL DATA BEGIN
  DECLARE sum, one INT DEFAULT 0;
  DECLARE c CURSOR FOR SELECT v FROM t WHERE v IS NOT NULL;
  DECLARE EXIT HANDLER FOR NOT FOUND RETURN sum;
  OPEN c;
  LOOP FETCH c INTO one; SET sum = sum + twice(one); END LOOP;
END;
SELECT id, total() FROM t WHERE id < 3;
| 1 | 60 |
| 2 | 60 |
CREATE FUNCTION sometimes(x INT) RETURNS INT NO SQL BEGIN IF x THEN RETURN 1; END IF; END;
SELECT sometimes(0);
-> error 1321 (2F005): FUNCTION sometimes ended without RETURN
CREATE FUNCTION forever(x INT) RETURNS INT NO SQL RETURN forever(x);
SELECT forever(1);
-> error 1424 (HY000): Recursive stored functions and triggers are not allowed.
CREATE FUNCTION warns() RETURNS INT NO SQL BEGIN DECLARE a INT; SELECT 1 INTO a FROM t WHERE FALSE; RETURN a; END;
SELECT warns();
| NULL |
CREATE FUNCTION counts() RETURNS INT NO SQL BEGIN SET @n = IFNULL(@n, 0) + 1; RETURN @n; END;
SELECT counts() FROM t; [once]
| 1 |
| 2 |
| 3 |
CREATE FUNCTION f() RETURNS INT NO SQL BEGIN END;
-> error 1320 (42000): No RETURN found in FUNCTION script_stored_functions.f
CREATE FUNCTION f() RETURNS INT NO SQL BEGIN SELECT 1; RETURN 1; END;
-> error 1415 (0A000): Not allowed to return a result set from a function
CREATE FUNCTION f() RETURNS INT NO SQL BEGIN COMMIT; RETURN 1; END;
-> error 1422 (HY000): Explicit or implicit commit is not allowed in stored function or trigger.
CREATE FUNCTION twice() RETURNS INT NO SQL RETURN 1;
-> error 1304 (42000): FUNCTION twice already exists
CREATE FUNCTION abs(x INT) RETURNS INT NO SQL RETURN 7;
-> note 1585: This function 'abs' has the same name as a native function
SELECT abs(-1);
| 1 |

== A function that changes rows
CREATE TABLE ids (id INT AUTO_INCREMENT PRIMARY KEY);
CREATE FUNCTION next_id() RETURNS INT DETERMINISTIC MODIFIES SQL DATA BEGIN
  INSERT INTO ids VALUES ();
  RETURN LAST_INSERT_ID() + 100;
END;
SELECT next_id(), next_id(), LAST_INSERT_ID(); [once]
| 101 | 102 | 0 |
SET @id = next_id();
INSERT INTO t (id) VALUES (next_id()), (next_id());
-> 2 affected
INSERT INTO t (id, v) VALUES (1, next_id());
-> error 1062
INSERT INTO ids VALUES (next_id());
-> error 1442
START TRANSACTION READ ONLY;
SELECT next_id();
-> error 1792
ROLLBACK;
SELECT COUNT(*), @id FROM ids;
| 5 | 103 |
SELECT id FROM t WHERE id > 3;
| 104 |
| 105 |

== Not in a table's definition
CREATE TABLE u (a INT, b INT AS (twice(a)));
-> error 3763
CREATE TABLE u (a INT DEFAULT (twice(1)));
-> error 3770
CREATE TABLE u (a INT, CHECK (twice(a) > 0));
-> error 3814
CREATE TABLE u (a INT, CHECK (script_stored_functions.twice(a) > 0));
-> error 3814
