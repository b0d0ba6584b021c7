# PREPARE, EXECUTE and DEALLOCATE PREPARE.
CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, s VARCHAR(9));
INSERT INTO t (s) VALUES ('a'), ('b'), ('c');
-> 3 affected, insert id 1

== A statement runs with the values that its variables have then
PREPARE pick FROM 'SELECT id, s FROM t WHERE id >= ? ORDER BY id LIMIT ?';
SET @low = 2, @most = 5;
EXECUTE pick USING @low, @most; [names]
| id | s |
|---
| 2 | b |
| 3 | c |
SET @low = 1, @most = 1;
EXECUTE PICK USING @low, @most;
| 1 | a |
EXECUTE pick USING @unset, @most;
-> no rows
SET @text = CONCAT('INSERT INTO t (s) ', 'VALUES (?)'), @s = 'é';
PREPARE put FROM @text;
EXECUTE put USING @s;
-> 1 affected, insert id 4
SELECT ROW_COUNT(), LAST_INSERT_ID(); [once]
| 1 | 4 |
ALTER TABLE t ADD n INT DEFAULT 7;
EXECUTE put USING @s;
-> 1 affected, insert id 5
SELECT * FROM t WHERE id > 3;
| 4 | é | 7 |
| 5 | é | 7 |

== Names [messages]
EXECUTE nothing;
-> error 1243 (HY000): Unknown prepared statement handler (nothing) given to EXECUTE
DEALLOCATE PREPARE nothing;
-> error 1243 (HY000): Unknown prepared statement handler (nothing) given to DEALLOCATE PREPARE
PREPARE s FROM 'SELECT ?';
EXECUTE s;
-> error 1210 (HY000): Incorrect arguments to EXECUTE
EXECUTE s USING @a, @b;
-> error 1210 (HY000): Incorrect arguments to EXECUTE
PREPARE s FROM 'SELECT 2';
EXECUTE s;
| 2 |
DROP PREPARE s;
EXECUTE s;
-> error 1243 (HY000): Unknown prepared statement handler (s) given to EXECUTE

== A failed PREPARE frees the name
PREPARE s FROM 'SELECT 1';
PREPARE s FROM 'SELECT * FROM missing';
-> error 1146
EXECUTE s;
-> error 1243
PREPARE s FROM 'SELECT 1; SELECT 2';
-> error 1064
PREPARE s FROM @unset;
-> error 1064
PREPARE s FROM '';
-> error 1065
PREPARE s FROM CONCAT('SELECT ', 1);
-> error 1064
EXECUTE s USING 1;
-> error 1064

== What can be prepared
PREPARE s FROM 'CREATE TABLE u (a INT)';
EXECUTE s;
EXECUTE s;
-> error 1050
PREPARE s FROM 'SET @x = ? + 1';
SET @y = 4;
EXECUTE s USING @y;
SELECT @x;
| 5 |
PREPARE s FROM 'SELECT COUNT(*) INTO @x FROM t;';
EXECUTE s;
-> 1 affected
SELECT @x;
| 3 |
PREPARE s FROM 'PREPARE u FROM ''SELECT 1''';
-> error 1295
PREPARE s FROM 'EXECUTE u';
-> error 1295
PREPARE s FROM 'DEALLOCATE PREPARE u';
-> error 1295
PREPARE s FROM 'CREATE PROCEDURE p() SELECT 1';
-> error 1295
PREPARE s FROM 'DROP PROCEDURE p';
-> error 1295
PREPARE s FROM 'ALTER PROCEDURE p COMMENT ''x''';
-> error 1295
PREPARE s FROM 'DROP TRIGGER IF EXISTS g';
-> error 1295
PREPARE s FROM 'SIGNAL SQLSTATE ''45000''';
-> error 1295
PREPARE s FROM 'GET DIAGNOSTICS @a = NUMBER';
-> error 1295

== In a procedure
CREATE PROCEDURE count_rows(name VARCHAR(64), OUT n INT) BEGIN
  SET @sql = CONCAT('SELECT COUNT(*) INTO @n FROM ', name);
  PREPARE s FROM @sql;
  EXECUTE s;
  DEALLOCATE PREPARE s;
  SET n = @n;
END;
CALL count_rows('t', @rows);
SELECT @rows;
| 3 |
CALL count_rows('missing', @rows);
-> error 1146
PREPARE c FROM 'CALL count_rows(?, ?)';
SET @name = 't', @rows = 0;
EXECUTE c USING @name, @rows;
SELECT @rows;
| 3 |

== A statement cannot run, replace or free itself [messages]
CREATE PROCEDURE again() EXECUTE s;
CREATE PROCEDURE free() DEALLOCATE PREPARE s;
CREATE PROCEDURE other() PREPARE s FROM 'SELECT 1';
PREPARE s FROM 'CALL again()';
EXECUTE s;
-> error 1444 (HY000): The prepared statement contains a stored routine call that refers to that same statement. It's not allowed to execute a prepared statement in such a recursive manner
PREPARE s FROM 'CALL free()';
EXECUTE s;
-> error 1444 (HY000): The prepared statement contains a stored routine call that refers to that same statement. It's not allowed to execute a prepared statement in such a recursive manner
PREPARE s FROM 'CALL other()';
EXECUTE s;
-> error 1444 (HY000): The prepared statement contains a stored routine call that refers to that same statement. It's not allowed to execute a prepared statement in such a recursive manner
