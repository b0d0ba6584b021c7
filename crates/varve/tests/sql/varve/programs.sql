# Where stored programs meet Varve's limits, or differ from MySQL's.
CREATE TABLE t (id INT PRIMARY KEY, v INT);
CREATE TABLE log (id INT);
INSERT INTO t VALUES (1, 10), (2, 20);
-> 2 affected

== Where a function cannot change rows, or be called [messages]
CREATE FUNCTION noted(x INT) RETURNS INT BEGIN INSERT INTO log VALUES (x); RETURN x; END;
INSERT INTO t VALUES (1, 0) ON DUPLICATE KEY UPDATE v = noted(v);
-> error 1235 (42000): This version of Varve doesn't yet support 'a stored function that changes rows in this place'
SELECT COUNT(*) FROM log;
| 0 |
SHOW TABLES WHERE noted(5);
-> error 1235 (42000): This version of Varve doesn't yet support 'a stored function in this place'

== What a trigger or a function cannot do [messages]
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW CASE NEW.v
  WHEN 1 THEN SET foreign_key_checks = 0;
  WHEN 2 THEN CREATE TEMPORARY TABLE scratch (a INT);
  WHEN 3 THEN SAVEPOINT s;
  ELSE INSERT INTO log VALUES (NEW.id);
END CASE;
INSERT INTO t VALUES (3, 1);
-> error 1235 (42000): This version of Varve doesn't yet support 'SET of a system variable in a stored function or trigger'
INSERT INTO t VALUES (3, 2);
-> error 1235 (42000): This version of Varve doesn't yet support 'CREATE or DROP of a temporary table in a stored function or trigger'
INSERT INTO t VALUES (3, 3);
-> error 1235 (42000): This version of Varve doesn't yet support 'savepoints in a stored function or trigger'
LOCK TABLES t WRITE, log READ;
INSERT INTO t VALUES (3, 4);
-> error 1099 (HY000): Table 'log' was locked with a READ lock and can't be updated
UNLOCK TABLES;
CREATE FUNCTION f RETURNS STRING SONAME 'f.so';
-> error 1235 (42000): This version of Varve doesn't yet support 'loadable functions'
CREATE FUNCTION f() RETURNS INT LANGUAGE JAVASCRIPT AS 'return 1';
-> error 1235 (42000): This version of Varve doesn't yet support 'LANGUAGE JAVASCRIPT'
CREATE PROCEDURE p() XA START 'x';
-> error 1235 (42000): This version of Varve doesn't yet support 'XA START'

== A trigger cannot reach its own row through a cascade
CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id) ON UPDATE CASCADE);
INSERT INTO child VALUES (1, 1);
-> 1 affected
CREATE TRIGGER g BEFORE DELETE ON child FOR EACH ROW UPDATE t SET id = 5 WHERE id = OLD.parent;
DELETE FROM child;
-> error 1442
SELECT * FROM child;
| 1 | 1 |

== An UPDATE computes all its values before its first trigger fires
CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id);
CREATE FUNCTION logged() RETURNS INT RETURN (SELECT COUNT(*) FROM log);
UPDATE t SET v = logged();
-> 2 affected
SELECT * FROM t;
| 1 | 0 |
| 2 | 0 |

== A deterministic function of constants can use an index
CREATE FUNCTION fixed_one() RETURNS INT DETERMINISTIC BEGIN SET @calls = @calls + 1; RETURN 1; END;
INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 500) SELECT i, 0 FROM n;
-> 498 affected
SET @calls = 0;
SELECT v FROM t WHERE id = fixed_one(); [once]
| 10 |
SELECT @calls < 5;
| 1 |
