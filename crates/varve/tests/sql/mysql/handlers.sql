# Conditions, handlers, SIGNAL, RESIGNAL and GET DIAGNOSTICS.
CREATE TABLE t (id INT PRIMARY KEY);
INSERT INTO t VALUES (1);
-> 1 affected

== CONTINUE goes on after the statement, and EXIT after the block
CREATE PROCEDURE p() BEGIN
  DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SET @log = CONCAT(@log, ' outer');
  SET @log = 'start';
  INSERT INTO t VALUES (2), (1);
  BEGIN
    DECLARE duplicate CONDITION FOR 1062;
    DECLARE EXIT HANDLER FOR duplicate SET @log = CONCAT(@log, ' inner');
    DELETE FROM missing;
    WHILE TRUE DO INSERT INTO t VALUES (1); END WHILE;
    SET @log = 'unreached';
  END;
  IF (SELECT 1 UNION SELECT 2) THEN SET @log = 'then'; ELSE SET @log = 'else'; END IF;
  SET @a = (SELECT 1 UNION SELECT 2), @log = CONCAT(@log, ' next');
  CASE 1 WHEN 2 THEN BEGIN END; END CASE;
END;
CALL p();
SELECT @log, COUNT(*) FROM t;
| start outer outer inner outer outer next outer | 1 |

== The nearest block wins, and in it the most exact handler
CREATE PROCEDURE p(how INT) BEGIN
  DECLARE CONTINUE HANDLER FOR 1146 SELECT 'outer';
  BEGIN
    DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SELECT 'class';
    DECLARE CONTINUE HANDLER FOR 1062 SELECT 'number';
    DECLARE CONTINUE HANDLER FOR SQLSTATE VALUE '23000' SELECT 'state';
    DECLARE CONTINUE HANDLER FOR SQLWARNING SELECT 'warning';
    DECLARE CONTINUE HANDLER FOR NOT FOUND SELECT 'not found';
    INSERT INTO t VALUES (1);
    INSERT INTO t VALUES (NULL);
    DELETE FROM missing;
    DO CAST('x' AS SIGNED);
    SELECT id INTO how FROM t WHERE FALSE;
    DROP TABLE IF EXISTS missing;
    SIGNAL SQLSTATE '01234';
    SIGNAL SQLSTATE '02345';
  END;
END;
CALL p(1);
| number |
| state |
| class |
| warning |
| warning |
| warning |
| not found |

== A handler's own error goes to the blocks around its own
CREATE PROCEDURE p() BEGIN
  DECLARE EXIT HANDLER FOR 1146 SELECT 'outer';
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1146 SELECT 'sibling';
    DECLARE CONTINUE HANDLER FOR 1062 DELETE FROM missing;
    BEGIN
      DECLARE CONTINUE HANDLER FOR 1146 SELECT 'inner';
      INSERT INTO t VALUES (1);
    END;
  END;
  SELECT 'unreached';
END;
CALL p();
| outer |
CREATE PROCEDURE q() BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION DELETE FROM missing; INSERT INTO t VALUES (1); END;
CALL q();
-> error 1146
CREATE PROCEDURE r() BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SELECT 'caller'; CALL q(); SELECT 'after'; END;
CALL r();
| caller |
| after |
CREATE PROCEDURE early() BEGIN DECLARE a TINYINT DEFAULT 999; DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SELECT 'own'; END;
CALL early();
-> error 1264

== Only the last statement's warnings remain
CREATE PROCEDURE last() BEGIN DO 1; DO CAST('x' AS SIGNED); END;
CALL last();
-> warning 1292
CREATE PROCEDURE first() BEGIN DECLARE a INT; DO CAST('x' AS SIGNED); SET a = 1; END;
CALL first();
CREATE PROCEDURE handled() BEGIN DECLARE CONTINUE HANDLER FOR SQLWARNING BEGIN END; DO CAST('x' AS SIGNED); END;
CALL handled();
CREATE PROCEDURE shown() BEGIN DO CAST('x' AS SIGNED); SHOW WARNINGS; END;
CALL shown();
| Warning | 1292 | Truncated incorrect INTEGER value: 'x' |
-> warning 1292
CREATE PROCEDURE caller() BEGIN DECLARE CONTINUE HANDLER FOR SQLWARNING SELECT 'heard'; CALL last(); END;
CALL caller();
| heard |

== SIGNAL [messages]
SIGNAL SQLSTATE '45000';
-> error 1644 (45000): Unhandled user-defined exception condition
SIGNAL SQLSTATE '01000';
-> warning 1642: Unhandled user-defined warning condition
SIGNAL SQLSTATE '02000';
-> error 1643 (02000): Unhandled user-defined not found condition
SET @text = 'mine';
SIGNAL SQLSTATE VALUE 'AB123' SET MESSAGE_TEXT = @text, MYSQL_ERRNO = 5001, TABLE_NAME = 't';
-> error 5001 (AB123): mine
GET DIAGNOSTICS CONDITION 1 @a = RETURNED_SQLSTATE, @b = MYSQL_ERRNO, @c = MESSAGE_TEXT, @d = TABLE_NAME, @e = CLASS_ORIGIN;
SELECT @a, @b, @c, @d, @e;
| AB123 | 5001 | mine | t |  |
SIGNAL SQLSTATE '00000';
-> error 1407 (42000): Bad SQLSTATE: '00000'
SIGNAL SQLSTATE 'abcde';
-> error 1407 (42000): Bad SQLSTATE: 'abcde'
SIGNAL unknown_name;
-> error 1319 (42000): Undefined CONDITION: unknown_name
SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = NULL;
-> error 1231 (42000): Variable 'MESSAGE_TEXT' can't be set to the value of 'NULL'
SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 0;
-> error 1231 (42000): Variable 'MYSQL_ERRNO' can't be set to the value of '0'
SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 65536;
-> error 1231 (42000): Variable 'MYSQL_ERRNO' can't be set to the value of '65536'
SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = '77';
-> error 77 (45000): Unhandled user-defined exception condition
SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a', MESSAGE_TEXT = 'b';
-> error 1641 (42000): Duplicate condition information item 'MESSAGE_TEXT'
SET @long = REPEAT('x', 129);
SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = @long;
-> error 1648 (HY000): Data too long for condition item 'MESSAGE_TEXT'
SIGNAL SQLSTATE '45000' SET TABLE_NAME = @long;
-> error 1648 (HY000): Data too long for condition item 'TABLE_NAME'
RESIGNAL;
-> error 1645 (0K000): RESIGNAL when handler not active
CREATE PROCEDURE p(why TEXT) BEGIN DECLARE mine CONDITION FOR SQLSTATE '45001'; SIGNAL mine SET MESSAGE_TEXT = why; END;
CALL p('because');
-> error 1644 (45001): because

== RESIGNAL [messages]
CREATE PROCEDURE p(how INT) BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
    ROLLBACK;
    IF how = 1 THEN RESIGNAL;
    ELSEIF how = 2 THEN RESIGNAL SET MESSAGE_TEXT = 'changed', MYSQL_ERRNO = 5;
    ELSEIF how = 3 THEN RESIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'added';
    ELSEIF how = 4 THEN RESIGNAL SQLSTATE '45000';
    ELSE RESIGNAL SQLSTATE '01000';
    END IF;
  END;
  START TRANSACTION;
  INSERT INTO t VALUES (2);
  INSERT INTO t VALUES (1);
END;
CALL p(1);
-> error 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'
SHOW WARNINGS;
| Error | 1062 | Duplicate entry '1' for key 't.PRIMARY' |
CALL p(2);
-> error 5 (23000): changed
SHOW WARNINGS;
| Error | 5 | changed |
CALL p(3);
-> error 1644 (45000): added
SHOW WARNINGS;
| Error | 1062 | Duplicate entry '1' for key 't.PRIMARY' |
| Error | 1644 | added |
CALL p(4);
-> error 1644 (45000): Duplicate entry '1' for key 't.PRIMARY'
CALL p(5);
-> error 1062: Duplicate entry '1' for key 't.PRIMARY', warning 1642: Duplicate entry '1' for key 't.PRIMARY'
SELECT * FROM t;
| 1 |
CREATE PROCEDURE q() BEGIN DECLARE CONTINUE HANDLER FOR SQLWARNING RESIGNAL SET MESSAGE_TEXT = 'still'; SIGNAL SQLSTATE '01000'; END;
CALL q();
-> warning 1642: still

== GET DIAGNOSTICS [messages]
INSERT INTO t VALUES (2), (3);
-> 2 affected
GET DIAGNOSTICS @rows = ROW_COUNT, @n = NUMBER;
SELECT @rows, @n;
| 2 | 0 |
INSERT INTO t VALUES (1);
-> error 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'
GET CURRENT DIAGNOSTICS CONDITION 1 @a = RETURNED_SQLSTATE, @b = CLASS_ORIGIN, @c = SUBCLASS_ORIGIN, @d = COLUMN_NAME;
GET DIAGNOSTICS CONDITION 2 @a = MESSAGE_TEXT;
-> error 1062: Duplicate entry '1' for key 't.PRIMARY', error 1758: Invalid condition number
SELECT @a, @b, @c, @d;
| 23000 | ISO 9075 | ISO 9075 |  |
DELETE FROM missing;
-> error 1146 (42S02): Table 'script_handlers.missing' doesn't exist
GET DIAGNOSTICS CONDITION 1 @a = RETURNED_SQLSTATE, @b = CLASS_ORIGIN, @c = SUBCLASS_ORIGIN;
SELECT @a, @b, @c;
| 42S02 | ISO 9075 | ISO 9075 |
GET STACKED DIAGNOSTICS @n = NUMBER;
-> error 3004 (0Z002): GET STACKED DIAGNOSTICS when handler not active
CREATE PROCEDURE p() BEGIN
  DECLARE n, code INT;
  DECLARE state CHAR(5);
  DECLARE message TEXT;
  DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN
    GET DIAGNOSTICS n = NUMBER;
    GET DIAGNOSTICS CONDITION n state = RETURNED_SQLSTATE, code = MYSQL_ERRNO;
    SELECT n, state, code;
    GET DIAGNOSTICS n = NUMBER;
    GET STACKED DIAGNOSTICS CONDITION 1 message = MESSAGE_TEXT;
    SELECT n, message;
  END;
  INSERT INTO t VALUES (1);
  DELETE FROM t;
  GET DIAGNOSTICS n = ROW_COUNT;
  SELECT n;
END;
CALL p();
| 1 | 23000 | 1062 |
| 0 | Duplicate entry '1' for key 't.PRIMARY' |
| 3 |
