CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT, s VARCHAR(9));
INSERT INTO t (v, s) VALUES (10, 'a'), (20, 'b'), (NULL, 'c');
-> 3 affected, insert id 1

== Parameters
CREATE PROCEDURE p(a INT, OUT b VARCHAR(9), INOUT c DECIMAL(5,2)) BEGIN
  SELECT a, b, c, a + 1;
  SET a = a + 1, b = CONCAT('n', a), c = c * 2;
END;
SET @a = 1, @b = 'unseen', @c = 1.255;
CALL p(@a, @b, @c); [names]
| a | b | c | a + 1 |
|---
| 1 | NULL | 1.26 | 2 |
-> note 1265
SELECT @a, @b, @c;
| 1 | n2 | 2.52 |
CALL P((SELECT MAX(v) FROM t), @b, @c);
| 20 | NULL | 2.52 | 21 |
CALL p(1, @b); [messages]
-> error 1318 (42000): Incorrect number of arguments for PROCEDURE script_procedures.p; expected 3, got 2
CALL p(1, 'b', @c); [messages]
-> error 1414 (42000): OUT or INOUT argument 2 for routine script_procedures.p is not a variable or NEW pseudo-variable in BEFORE trigger
CALL p('x', @b, @c); [messages]
-> error 1366 (HY000): Incorrect integer value: 'x' for column 'a' at row 1
CALL p(id, @b, @c);
-> error 1054
CALL missing; [messages]
-> error 1305 (42000): PROCEDURE script_procedures.missing does not exist
CALL nowhere.p(); [messages]
-> error 1305 (42000): PROCEDURE nowhere.p does not exist
SELECT @b, @c;
| n21 | 5.04 |

== Several results, and the count of the last statement
CREATE PROCEDURE p() BEGIN
  SELECT id FROM t WHERE id < 3;
  SELECT s FROM t WHERE id > 5;
  SHOW TABLES;
  UPDATE t SET v = 0;
END;
CALL p;
| 1 |
| 2 |
-> no rows
| t |
-> 3 affected
SELECT ROW_COUNT(); [once]
| 3 |
CREATE PROCEDURE q() BEGIN INSERT INTO t (v) VALUES (1), (2); IF TRUE THEN BEGIN END; END IF; END;
CALL q();
-> 2 affected
SELECT LAST_INSERT_ID();
| 4 |
CREATE PROCEDURE r() BEGIN DECLARE n INT; DELETE FROM t WHERE id > 3; SET n = ROW_COUNT(); SELECT n, ROW_COUNT(); END;
CALL r();
| 2 | 2 |
CREATE PROCEDURE half() BEGIN SELECT 1; SELECT * FROM missing; SELECT 2; END;
CALL half();
| 1 |
-> error 1146
CREATE PROCEDURE found() BEGIN
  SELECT SQL_CALC_FOUND_ROWS id FROM t LIMIT 1;
  IF 1 THEN SELECT FOUND_ROWS(); END IF;
END;
CALL found();
| 1 |
| 3 |
SET sql_select_limit = 1;
CALL p();
| 1 |
| 2 |
-> no rows
| t |

== Variables have types and scopes
CREATE PROCEDURE p() BEGIN
  DECLARE a, b TINYINT DEFAULT 1 + 1;
  DECLARE d DATE DEFAULT '2020-01-31';
  DECLARE e ENUM('x', 'y') DEFAULT 2;
  DECLARE j JSON DEFAULT '{"k": [1, 2]}';
  DECLARE h INT DEFAULT 0x10;
  DECLARE c CHAR(3) CHARSET latin1 COLLATE latin1_bin DEFAULT 'é';
  DECLARE n DOUBLE;
  BEGIN
    DECLARE a VARCHAR(5) DEFAULT CONCAT(a, 'in');
    SET B = 7;
    SELECT a, b;
  END;
  SELECT a, b, d + INTERVAL 1 MONTH, e, e + 0, j->'$.k[1]', h, c, HEX(c), COLLATION(c), COERCIBILITY(c), n;
END;
CALL p();
| 2in | 7 |
| 2 | 7 | 2020-02-29 | y | 2 | 2 | 16 | é | E9 | latin1_bin | 2 | NULL |
CREATE PROCEDURE fit(x VARCHAR(20)) BEGIN DECLARE a TINYINT; SET a = x; SELECT a; END;
CALL fit('300'); [messages]
-> error 1264 (22003): Out of range value for column 'a' at row 1
CALL fit('1.6');
| 2 |
CREATE PROCEDURE divide() BEGIN DECLARE a INT; IF 1 / 0 THEN SET a = 1; END IF; SELECT 'on'; SET a = 1 / 0; END;
CALL divide();
| on |
-> error 1365
SET sql_mode = '';
CREATE PROCEDURE loose(x VARCHAR(20), OUT a TINYINT) SET a = x;
SET sql_mode = DEFAULT;
CALL loose('300', @a);
-> warning 1264
SELECT @a;
| 127 |

== A variable hides a column
CREATE PROCEDURE p(v INT, n INT) BEGIN
  SELECT v, t.v FROM t ORDER BY id LIMIT n;
  SELECT id + v FROM t ORDER BY 1 LIMIT n, n;
  UPDATE t SET v = v + 1 WHERE id = n;
  INSERT INTO t (id, v) VALUES (2, v * 2) ON DUPLICATE KEY UPDATE v = VALUES(v) + 1;
END;
CALL p(5, 1);
| 5 | 10 |
| 7 |
-> 2 affected
SELECT * FROM t;
| 1 | 6 | a |
| 2 | 11 | b |
| 3 | NULL | c |

== SELECT INTO
CREATE PROCEDURE p(low INT) BEGIN
  DECLARE a INT DEFAULT -1;
  SELECT v, s INTO a, @s FROM t WHERE id >= low;
  SELECT a, @s;
END;
CALL p(3);
| NULL | c |
CALL p(4);
| -1 | c |
CALL p(1);
-> error 1172
CREATE PROCEDURE q(OUT a INT) SELECT v FROM t WHERE id = 9 INTO a;
CALL q(@a);
-> warning 1329
CREATE PROCEDURE r(OUT a INT) SELECT 1, 2 INTO a;
CALL r(@a);
-> error 1222

== Control flow
CREATE PROCEDURE p(n INT) whole: BEGIN
  DECLARE i INT DEFAULT 0;
  DECLARE trace TEXT DEFAULT '';
  IF n IS NULL THEN LEAVE whole; ELSEIF n < 0 THEN SET trace = 'minus'; ELSE SET trace = 'plus'; END IF;
  counting: WHILE i < n DO
    SET i = i + 1;
    IF i = 2 THEN ITERATE counting; END IF;
    SET trace = CONCAT(trace, ' w', i);
  END WHILE counting;
  again: REPEAT
    SET i = i - 1;
    IF i = 0 THEN ITERATE again; END IF;
    SET trace = CONCAT(trace, ' r', i);
  UNTIL i <= 0 END REPEAT;
  outside: LOOP
    LOOP
      BEGIN DECLARE fresh INT; SET trace = CONCAT(trace, ' l', IFNULL(fresh, '-')), fresh = 1, i = i + 1; END;
      IF i > 0 THEN LEAVE outside; END IF;
    END LOOP;
  END LOOP;
  CASE n WHEN 3 THEN SELECT trace, 'three'; WHEN '-1' THEN SELECT trace, 'minus one'; END CASE;
  CASE WHEN n > 0 THEN SELECT 'positive'; ELSE SELECT 'not'; END CASE;
END whole;
CALL p(3);
| plus w1 w3 r2 r1 r-1 l- l- | three |
| positive |
CALL p(-1);
| minus r-1 l- l- | minus one |
| not |
CALL p(NULL);
CALL p(1); [messages]
-> error 1339 (20000): Case not found for CASE statement

== Cursors
CREATE PROCEDURE p(low INT) BEGIN
  DECLARE done BOOL DEFAULT FALSE;
  DECLARE a INT;
  DECLARE b, seen TEXT DEFAULT '';
  DECLARE c CURSOR FOR SELECT id, s FROM t WHERE id >= low ORDER BY id DESC;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;
  SET low = low + 1;
  OPEN c;
  DELETE FROM t;
  reading: LOOP
    FETCH NEXT FROM c INTO a, b;
    IF done THEN LEAVE reading; END IF;
    SET seen = CONCAT(seen, a, b);
  END LOOP;
  CLOSE c;
  SELECT seen, a;
END;
CALL p(1);
| 3c2b | 2 |
CREATE PROCEDURE misuse(how INT) BEGIN
  DECLARE a INT;
  DECLARE c CURSOR FOR SELECT 1;
  CASE how
    WHEN 1 THEN FETCH c INTO a;
    WHEN 2 THEN CLOSE c;
    WHEN 3 THEN OPEN c; OPEN c;
    WHEN 4 THEN OPEN c; FETCH c INTO a, a;
    WHEN 5 THEN OPEN c; FETCH c INTO a; FETCH FROM c INTO a;
    ELSE WHILE how < 9 DO BEGIN DECLARE d CURSOR FOR SELECT 2; OPEN d; SET how = how + 1; END; END WHILE;
  END CASE;
END;
CALL misuse(1); [messages]
-> error 1326 (24000): Cursor is not open
CALL misuse(2);
-> error 1326
CALL misuse(3); [messages]
-> error 1325 (24000): Cursor is already open
CALL misuse(4); [messages]
-> error 1328 (HY000): Incorrect number of FETCH variables
CALL misuse(5); [messages]
-> error 1329 (02000): No data - zero rows fetched, selected, or processed
CALL misuse(6);

== Calls and recursion
CREATE PROCEDURE factorial(n INT, OUT f BIGINT) IF n <= 1 THEN SET f = 1; ELSE CALL factorial(n - 1, f); SET f = f * n; END IF;
CALL factorial(1, @f);
CALL factorial(2, @f); [messages]
-> error 1456 (HY000): Recursive limit 0 (as set by the max_sp_recursion_depth variable) was exceeded for routine factorial
SET max_sp_recursion_depth = 19;
CALL factorial(20, @f);
SELECT @f;
| 2432902008176640000 |
CALL factorial(21, @f);
-> error 1456
SELECT @f;
| 2432902008176640000 |

== Each statement is a transaction's, or its own
CREATE PROCEDURE p() BEGIN INSERT INTO t (id) VALUES (4); INSERT INTO t (id) VALUES (5), (1); END;
CALL p();
-> error 1062
CREATE PROCEDURE q() BEGIN
  START TRANSACTION;
  DELETE FROM t WHERE id = 1;
  SAVEPOINT one;
  DELETE FROM t;
  ROLLBACK TO one;
  COMMIT;
  START TRANSACTION;
  DELETE FROM t WHERE id = 2;
END;
CALL q();
-> 1 affected
ROLLBACK;
SELECT id FROM t;
| 2 |
| 3 |
| 4 |

== Definitions and temporary tables in a body
CREATE PROCEDURE p(low INT) BEGIN
  DROP TEMPORARY TABLE IF EXISTS picked;
  CREATE TEMPORARY TABLE picked SELECT id FROM t WHERE id > low;
  SELECT * FROM picked;
  ALTER TABLE t ADD extra INT DEFAULT 5;
  SELECT * FROM t WHERE id = low;
  ALTER TABLE t DROP extra;
END;
CALL p(1);
| 2 |
| 3 |
| 1 | 10 | a | 5 |
CALL p(2);
| 3 |
| 2 | 20 | b | 5 |

== A procedure keeps its database, sql_mode and collation
DROP DATABASE IF EXISTS script_procedures_other;
-> note 1008
CREATE DATABASE script_procedures_other COLLATE latin1_bin;
-> 1 affected
SET sql_mode = 'PIPES_AS_CONCAT,ANSI_QUOTES', collation_connection = utf8mb4_bin;
CREATE PROCEDURE script_procedures_other.p(x CHAR(1)) BEGIN
  DECLARE y CHAR(1);
  SELECT DATABASE(), 'a' || "x", @@sql_mode, COLLATION('a'), COLLATION(y);
  SET sql_mode = '', SESSION div_precision_increment = CAST(x AS SIGNED), @u = 1, foreign_key_checks = OFF;
END;
SET sql_mode = 'NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO,STRICT_ALL_TABLES', collation_connection = DEFAULT;
CALL script_procedures_other.p('3');
| script_procedures_other | a3 | PIPES_AS_CONCAT,ANSI_QUOTES | utf8mb4_bin | latin1_bin |
SELECT DATABASE(), @@sql_mode, @@collation_connection, @@div_precision_increment, @@foreign_key_checks, @u;
| script_procedures | STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO | utf8mb4_0900_ai_ci | 3 | 0 | 1 |
CREATE PROCEDURE digits(n INT) SET div_precision_increment = n;
CALL digits(2);
SELECT 1 / 3;
| 0.33 |
DROP DATABASE script_procedures_other;
SHOW PROCEDURE STATUS WHERE Db = 'script_procedures_other';
-> no rows

== Creating, changing and dropping [messages]
CREATE PROCEDURE p() SELECT 1;
CREATE PROCEDURE P() SELECT 2;
-> error 1304 (42000): PROCEDURE P already exists
CREATE PROCEDURE IF NOT EXISTS p() SELECT 2;
-> note 1304: PROCEDURE p already exists
CREATE PROCEDURE nowhere.p() SELECT 2;
-> error 1049 (42000): Unknown database 'nowhere'
CREATE PROCEDURE `p `() SELECT 2;
-> error 1458 (42000): Incorrect routine name 'p '
ALTER PROCEDURE p COMMENT 'it''s' SQL SECURITY INVOKER READS SQL DATA;
SHOW CREATE PROCEDURE p; [names]
| Procedure | sql_mode | Create Procedure | character_set_client | collation_connection | Database Collation |
|---
| p | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION | CREATE DEFINER=`root`@`localhost` PROCEDURE `p`()
|+     READS SQL DATA
|+     SQL SECURITY INVOKER
|+     COMMENT 'it''s'
|+ SELECT 1 | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |
ALTER PROCEDURE q COMMENT '';
-> error 1305 (42000): PROCEDURE script_procedures.q does not exist
SHOW CREATE PROCEDURE q;
-> error 1305 (42000): PROCEDURE q does not exist
DROP FUNCTION p;
-> error 1305 (42000): FUNCTION script_procedures.p does not exist
DROP PROCEDURE p;
DROP PROCEDURE p;
-> error 1305 (42000): PROCEDURE script_procedures.p does not exist
DROP PROCEDURE IF EXISTS p;
-> note 1305: PROCEDURE script_procedures.p does not exist
DROP PROCEDURE IF EXISTS nowhere.p;
-> note 1305: PROCEDURE nowhere.p does not exist
CALL p();
-> error 1305 (42000): PROCEDURE script_procedures.p does not exist
CREATE DEFINER = CURRENT_USER PROCEDURE p( IN a INT ,  OUT `b c` VARCHAR(3) /* note */ )
  LANGUAGE SQL DETERMINISTIC MODIFIES SQL DATA
  BEGIN /* kept */ /*!50003 SELECT 1 */; /*!99999 dropped */ END;
SHOW CREATE PROCEDURE p;
| p | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION | CREATE DEFINER=`root`@`localhost` PROCEDURE `p`( IN a INT ,  OUT `b c` VARCHAR(3) /* note */ )
|+     MODIFIES SQL DATA
|+     DETERMINISTIC
|+ BEGIN /* kept */  SELECT 1 ;  END | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |
LOCK TABLES t READ;
DROP PROCEDURE p;
-> error 1192 (HY000): Can't execute the given command because you have active locked tables or an active transaction
CREATE PROCEDURE q() SELECT 1;
-> error 1192 (HY000): Can't execute the given command because you have active locked tables or an active transaction
UNLOCK TABLES;

== The catalog
CREATE PROCEDURE p(a INT UNSIGNED, OUT b VARCHAR(3) CHARSET latin1, INOUT c DECIMAL(7,2), d DATETIME(3), e BLOB,
  f ENUM('x','yy'), g DOUBLE, h BIT(3), i BOOL, j JSON, k BIGINT, l FLOAT(5,2), m DATE, n TEXT, o YEAR, q BINARY(2)) COMMENT 'c' SELECT 'a''b';
CREATE FUNCTION f(a TIME) RETURNS CHAR(2) DETERMINISTIC NO SQL SQL SECURITY INVOKER RETURN 'x';
SELECT SPECIFIC_NAME, ROUTINE_CATALOG, ROUTINE_NAME, ROUTINE_TYPE, DATA_TYPE, CHARACTER_MAXIMUM_LENGTH, CHARACTER_OCTET_LENGTH,
  NUMERIC_PRECISION, NUMERIC_SCALE, DATETIME_PRECISION, CHARACTER_SET_NAME, COLLATION_NAME, DTD_IDENTIFIER, ROUTINE_BODY,
  EXTERNAL_NAME, EXTERNAL_LANGUAGE, PARAMETER_STYLE, IS_DETERMINISTIC, SQL_DATA_ACCESS, SQL_PATH, SECURITY_TYPE,
  CREATED = LAST_ALTERED, CREATED > NOW() - INTERVAL 1 HOUR, SQL_MODE, ROUTINE_COMMENT, DEFINER, CHARACTER_SET_CLIENT,
  COLLATION_CONNECTION, DATABASE_COLLATION
  FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE() ORDER BY ROUTINE_NAME;
| f | def | f | FUNCTION | char | 2 | 8 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | char(2) | SQL | NULL | SQL | SQL | YES | NO SQL | NULL | INVOKER | 1 | 1 | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION |  | root@localhost | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |
| p | def | p | PROCEDURE |  | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | SQL | NULL | SQL | SQL | NO | CONTAINS SQL | NULL | DEFINER | 1 | 1 | ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION | c | root@localhost | utf8mb4 | utf8mb4_0900_ai_ci | utf8mb4_0900_ai_ci |
SELECT ROUTINE_DEFINITION FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE() AND ROUTINE_NAME = 'F';
| RETURN 'x' |
SELECT * FROM information_schema.ROUTINES WHERE FALSE; [names]
| SPECIFIC_NAME | ROUTINE_CATALOG | ROUTINE_SCHEMA | ROUTINE_NAME | ROUTINE_TYPE | DATA_TYPE | CHARACTER_MAXIMUM_LENGTH | CHARACTER_OCTET_LENGTH | NUMERIC_PRECISION | NUMERIC_SCALE | DATETIME_PRECISION | CHARACTER_SET_NAME | COLLATION_NAME | DTD_IDENTIFIER | ROUTINE_BODY | ROUTINE_DEFINITION | EXTERNAL_NAME | EXTERNAL_LANGUAGE | PARAMETER_STYLE | IS_DETERMINISTIC | SQL_DATA_ACCESS | SQL_PATH | SECURITY_TYPE | CREATED | LAST_ALTERED | SQL_MODE | ROUTINE_COMMENT | DEFINER | CHARACTER_SET_CLIENT | COLLATION_CONNECTION | DATABASE_COLLATION |
|---
-> no rows
SELECT * FROM information_schema.PARAMETERS WHERE SPECIFIC_SCHEMA = DATABASE() ORDER BY SPECIFIC_NAME, ORDINAL_POSITION; [names]
| SPECIFIC_CATALOG | SPECIFIC_SCHEMA | SPECIFIC_NAME | ORDINAL_POSITION | PARAMETER_MODE | PARAMETER_NAME | DATA_TYPE | CHARACTER_MAXIMUM_LENGTH | CHARACTER_OCTET_LENGTH | NUMERIC_PRECISION | NUMERIC_SCALE | DATETIME_PRECISION | CHARACTER_SET_NAME | COLLATION_NAME | DTD_IDENTIFIER | ROUTINE_TYPE |
|---
| def | script_procedures | f | 0 | NULL | NULL | char | 2 | 8 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | char(2) | FUNCTION |
| def | script_procedures | f | 1 | IN | a | time | NULL | NULL | NULL | NULL | 0 | NULL | NULL | time | FUNCTION |
| def | script_procedures | p | 1 | IN | a | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int unsigned | PROCEDURE |
| def | script_procedures | p | 2 | OUT | b | varchar | 3 | 3 | NULL | NULL | NULL | latin1 | latin1_swedish_ci | varchar(3) | PROCEDURE |
| def | script_procedures | p | 3 | INOUT | c | decimal | NULL | NULL | 7 | 2 | NULL | NULL | NULL | decimal(7,2) | PROCEDURE |
| def | script_procedures | p | 4 | IN | d | datetime | NULL | NULL | NULL | NULL | 3 | NULL | NULL | datetime(3) | PROCEDURE |
| def | script_procedures | p | 5 | IN | e | blob | 65535 | 65535 | NULL | NULL | NULL | NULL | NULL | blob | PROCEDURE |
| def | script_procedures | p | 6 | IN | f | enum | 2 | 8 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | enum('x','yy') | PROCEDURE |
| def | script_procedures | p | 7 | IN | g | double | NULL | NULL | 22 | 0 | NULL | NULL | NULL | double | PROCEDURE |
| def | script_procedures | p | 8 | IN | h | bit | NULL | NULL | 3 | 0 | NULL | NULL | NULL | bit(3) | PROCEDURE |
| def | script_procedures | p | 9 | IN | i | tinyint | NULL | NULL | 3 | 0 | NULL | NULL | NULL | tinyint(1) | PROCEDURE |
| def | script_procedures | p | 10 | IN | j | json | NULL | NULL | NULL | NULL | NULL | NULL | NULL | json | PROCEDURE |
| def | script_procedures | p | 11 | IN | k | bigint | NULL | NULL | 19 | 0 | NULL | NULL | NULL | bigint | PROCEDURE |
| def | script_procedures | p | 12 | IN | l | float | NULL | NULL | 5 | 2 | NULL | NULL | NULL | float(5,2) | PROCEDURE |
| def | script_procedures | p | 13 | IN | m | date | NULL | NULL | NULL | NULL | NULL | NULL | NULL | date | PROCEDURE |
| def | script_procedures | p | 14 | IN | n | text | 65535 | 65535 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | text | PROCEDURE |
| def | script_procedures | p | 15 | IN | o | year | NULL | NULL | NULL | NULL | NULL | NULL | NULL | year | PROCEDURE |
| def | script_procedures | p | 16 | IN | q | binary | 2 | 2 | NULL | NULL | NULL | NULL | NULL | binary(2) | PROCEDURE |
SHOW PROCEDURE STATUS LIKE 'nothing'; [names]
| Db | Name | Type | Language | Definer | Modified | Created | Security_type | Comment | character_set_client | collation_connection | Database Collation |
|---
-> no rows

== Faults in a body are found at once [messages]
CREATE PROCEDURE p(a INT, A INT) BEGIN END;
-> error 1330 (42000): Duplicate parameter: A
CREATE PROCEDURE p() BEGIN DECLARE a INT; DECLARE a INT; END;
-> error 1331 (42000): Duplicate variable: a
CREATE PROCEDURE p() BEGIN DECLARE a CONDITION FOR 1062; DECLARE a CONDITION FOR 1062; END;
-> error 1332 (42000): Duplicate condition: a
CREATE PROCEDURE p() BEGIN DECLARE c CURSOR FOR SELECT 1; DECLARE c CURSOR FOR SELECT 1; END;
-> error 1333 (42000): Duplicate cursor: c
CREATE PROCEDURE p() BEGIN DECLARE c CURSOR FOR SELECT 1; DECLARE a INT; END;
-> error 1337 (42000): Variable or condition declaration after cursor or handler declaration
CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR 1062 BEGIN END; DECLARE c CURSOR FOR SELECT 1; END;
-> error 1338 (42000): Cursor declaration after handler declaration
CREATE PROCEDURE p() BEGIN DECLARE c CURSOR FOR SELECT 1 INTO @a; END;
-> error 1323 (42000): Cursor SELECT must not have INTO
CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR 1062, 1062 BEGIN END; END;
-> error 1413 (42000): Duplicate handler declared in the same block
CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR unknown_name BEGIN END; END;
-> error 1319 (42000): Undefined CONDITION: unknown_name
CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR SQLSTATE '00000' BEGIN END; END;
-> error 1407 (42000): Bad SQLSTATE: '00000'
CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR 0 BEGIN END; END;
-> error 1525 (HY000): Incorrect CONDITION value: '0'
CREATE PROCEDURE p() BEGIN DECLARE a CONDITION FOR 1062; SIGNAL a; END;
-> error 1646 (HY000): SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE
CREATE PROCEDURE p() l: BEGIN DECLARE EXIT HANDLER FOR 1062 LEAVE l; END;
-> error 1308 (42000): LEAVE with no matching label: l
CREATE PROCEDURE p() l: BEGIN ITERATE l; END;
-> error 1308 (42000): ITERATE with no matching label: l
CREATE PROCEDURE p() l: BEGIN l: BEGIN END; END;
-> error 1309 (42000): Redefining label l
CREATE PROCEDURE p() l: BEGIN END m;
-> error 1310 (42000): End-label m without match
CREATE PROCEDURE p() OPEN c;
-> error 1324 (42000): Undefined CURSOR: c
CREATE PROCEDURE p() BEGIN DECLARE c CURSOR FOR SELECT 1; FETCH c INTO a; END;
-> error 1327 (42000): Undeclared variable: a
CREATE PROCEDURE p() SELECT 1 INTO a;
-> error 1327 (42000): Undeclared variable: a
CREATE PROCEDURE p() SET a = 1;
-> error 1193 (HY000): Unknown system variable 'a'
CREATE PROCEDURE p() SELECT 1 LIMIT a;
-> error 1327 (42000): Undeclared variable: a
CREATE PROCEDURE p() RETURN 1;
-> error 1313 (42000): RETURN is only allowed in a FUNCTION
CREATE PROCEDURE p() USE test;
-> error 1314 (0A000): USE is not allowed in stored procedures
CREATE PROCEDURE p() LOCK TABLES t READ;
-> error 1314 (0A000): LOCK is not allowed in stored procedures
CREATE PROCEDURE p() UNLOCK TABLES;
-> error 1314 (0A000): UNLOCK is not allowed in stored procedures
CREATE PROCEDURE p() CREATE PROCEDURE q() BEGIN END;
-> error 1303 (2F003): Can't create a PROCEDURE from within another stored routine
CREATE PROCEDURE p() DROP PROCEDURE q;
-> error 1357 (HY000): Can't drop or alter a PROCEDURE from within another stored routine
CREATE PROCEDURE p() ALTER FUNCTION q;
-> error 1357 (HY000): Can't drop or alter a FUNCTION from within another stored routine
CREATE PROCEDURE p() ALTER VIEW v AS SELECT 1;
-> error 1314 (0A000): ALTER VIEW is not allowed in stored procedures
CREATE PROCEDURE p(a INT) CREATE VIEW v AS SELECT a;
-> error 1351 (HY000): View's SELECT contains a variable or parameter

== Faults of syntax and of types
CREATE PROCEDURE p() BEGIN DECLARE a DECIMAL(70); END;
-> error 1426
CREATE PROCEDURE p() SELECT ?;
-> error 1064
CREATE PROCEDURE p();
-> error 1064
CREATE PROCEDURE p() BEGIN SELECT 1 END;
-> error 1064
CREATE PROCEDURE p() BEGIN SELECT 1; DECLARE a INT; END;
-> error 1064
CREATE PROCEDURE p() IF 1 THEN END IF;
-> error 1064
CREATE PROCEDURE p(a INT NOT NULL) BEGIN END;
-> error 1064
CREATE PROCEDURE p(a INT) SET a = DEFAULT;
-> error 1064
CREATE FUNCTION f(OUT a INT) RETURNS INT RETURN 1;
-> error 1064

== The precision of a parameter
CREATE PROCEDURE p(a MEDIUMINT UNSIGNED, b BIGINT UNSIGNED, c FLOAT, d DOUBLE(5,2), e BIT(3), f YEAR) BEGIN END;
SELECT numeric_precision, numeric_scale FROM information_schema.parameters WHERE specific_schema = DATABASE() ORDER BY ordinal_position;
| 7 | 0 |
| 20 | 0 |
| 12 | 0 |
| 5 | 2 |
| 3 | 0 |
| NULL | NULL |
