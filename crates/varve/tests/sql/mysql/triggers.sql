CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT, u INT UNIQUE);
CREATE TABLE log (n INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(60));
INSERT INTO log VALUES (100, 'start');
-> 1 affected, insert id 100

== Every event, before and after
CREATE TRIGGER bi BEFORE INSERT ON t FOR EACH ROW SET @log = CONCAT_WS(' ', @log, 'bi', NEW.id, NEW.v);
CREATE TRIGGER ai AFTER INSERT ON t FOR EACH ROW SET @log = CONCAT_WS(' ', @log, 'ai', NEW.id, NEW.v);
CREATE TRIGGER bu BEFORE UPDATE ON t FOR EACH ROW SET @log = CONCAT_WS(' ', @log, 'bu', OLD.v, new.V);
CREATE TRIGGER au AFTER UPDATE ON t FOR EACH ROW SET @log = CONCAT_WS(' ', @log, 'au', OLD.v, NEW.v);
CREATE TRIGGER bd BEFORE DELETE ON t FOR EACH ROW SET @log = CONCAT_WS(' ', @log, 'bd', OLD.id);
CREATE TRIGGER ad AFTER DELETE ON t FOR EACH ROW SET @log = CONCAT_WS(' ', @log, 'ad', OLD.id);
INSERT INTO t (v, u) VALUES (10, 1), (20, 2);
-> 2 affected, insert id 1
SELECT @log, @log := ''; [once]
| bi 0 10 ai 1 10 bi 0 20 ai 2 20 |  |
UPDATE t SET v = 20;
-> 1 affected
SELECT @log, @log := ''; [once]
|  bu 10 20 au 10 20 bu 20 20 au 20 20 |  |
INSERT INTO t VALUES (1, 5, 1) ON DUPLICATE KEY UPDATE v = 30;
-> 2 affected, insert id 1
SELECT @log, @log := ''; [once]
|  bi 1 5 bu 20 30 au 20 30 |  |
INSERT INTO t VALUES (1, 5, 1) ON DUPLICATE KEY UPDATE v = 30;
SELECT @log, @log := ''; [once]
|  bi 1 5 bu 30 30 au 30 30 |  |
REPLACE INTO t VALUES (1, 40, 2);
-> 3 affected, insert id 1
SELECT @log, @log := ''; [once]
|  bi 1 40 bd 1 ad 1 bd 2 ad 2 ai 1 40 |  |
REPLACE INTO t VALUES (1, 40, 2);
-> 2 affected, insert id 1
SELECT @log, @log := ''; [once]
|  bi 1 40 bd 1 ad 1 ai 1 40 |  |
INSERT IGNORE INTO t VALUES (1, 50, 3), (7, 70, 7);
-> 1 affected, insert id 7, warning 1062
SELECT @log, @log := ''; [once]
|  bi 1 50 bi 7 70 ai 7 70 |  |
UPDATE IGNORE t SET u = 2, v = 0 WHERE id = 7;
-> warning 1062
SELECT @log, @log := ''; [once]
|  bu 70 0 |  |
INSERT INTO t (id, v) VALUES (100, 0);
-> 1 affected, insert id 100
INSERT INTO t (v) SELECT n FROM log;
-> 1 affected, insert id 101
SELECT @log, @log := ''; [once]
|  bi 100 0 ai 100 0 bi 0 100 ai 101 100 |  |
UPDATE t JOIN log ON id = n SET v = 1;
-> 1 affected
DELETE t FROM t JOIN log ON id = n;
-> 1 affected
DELETE FROM t WHERE id = 1;
-> 1 affected
TRUNCATE t;
SELECT @log, @log := ''; [once]
|  bu 0 1 au 0 1 bd 100 ad 100 bd 1 ad 1 |  |
CREATE VIEW w AS SELECT id, v FROM t;
INSERT INTO w (v) VALUES (3);
-> 1 affected, insert id 1
SELECT @log;
|  bi 0 3 ai 1 3 |

== A trigger changes the new row
CREATE TABLE r (id INT AUTO_INCREMENT PRIMARY KEY, a TINYINT NOT NULL, b INT DEFAULT 5, g INT AS (a * 2), CHECK (b < 100));
CREATE TRIGGER bi BEFORE INSERT ON r FOR EACH ROW BEGIN
  SET @seen = CONCAT_WS(',', IFNULL(NEW.a, 'null'), NEW.b);
  IF NEW.b = 1 THEN SET NEW.a = 11; END IF;
  IF NEW.b = 2 THEN SET NEW.a = NULL; END IF;
  IF NEW.b = 3 THEN SET NEW.a = 999; END IF;
  IF NEW.b = 4 THEN SET NEW.id = 50; END IF;
  IF NEW.b = 200 THEN SET NEW.b = 99; END IF;
  IF NEW.b = 6 THEN SET NEW.b = 600; END IF;
END;
INSERT INTO r (a, b) VALUES (NULL, 1);
-> 1 affected, insert id 1
SELECT @seen;
| null,1 |
INSERT INTO r (b) VALUES (1);
-> 1 affected, insert id 2
SELECT @seen;
| null,1 |
INSERT INTO r (b) VALUES (1), (7); [messages]
-> error 1364 (HY000): Field 'a' doesn't have a default value
INSERT INTO r (a) VALUES (NULL); [messages]
-> error 1048 (23000): Column 'a' cannot be null
INSERT INTO r (a, b) VALUES (1, 2);
-> error 1048
INSERT INTO r (a, b) VALUES (1, 3); [messages]
-> error 1264 (22003): Out of range value for column 'a' at row 1
INSERT INTO r (a, b) VALUES (1, 4);
-> 1 affected, insert id 50
INSERT INTO r (a, b) VALUES (1, 200);
-> 1 affected, insert id 51
INSERT INTO r (a, b) VALUES (1, 6);
-> error 3819
CREATE TRIGGER bu BEFORE UPDATE ON r FOR EACH ROW SET NEW.a = IFNULL(NEW.a, OLD.a + 1), NEW.b = NULLIF(OLD.b, 1);
UPDATE r SET a = NULL WHERE id = 50;
-> 1 affected
UPDATE r SET a = a;
-> 2 affected
INSERT INTO r (id, a) VALUES (50, 0) ON DUPLICATE KEY UPDATE a = NULL;
-> 2 affected, insert id 50
SELECT * FROM r;
| 1 | 11 | NULL | 22 |
| 2 | 11 | NULL | 22 |
| 50 | 3 | 4 | 6 |
| 51 | 1 | 99 | 2 |
DROP TRIGGER bu;
CREATE TRIGGER bu BEFORE UPDATE ON r FOR EACH ROW SET NEW.a = NULL;
UPDATE r SET b = 0;
-> error 1048

== Times and generated columns, as triggers see them
CREATE TABLE r (a INT, g INT AS (a * 2) STORED, at TIMESTAMP DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP);
CREATE TRIGGER bi BEFORE INSERT ON r FOR EACH ROW SET @before = CONCAT_WS(',', NEW.g, NEW.at), NEW.a = NEW.a + 1;
CREATE TRIGGER ai AFTER INSERT ON r FOR EACH ROW SET @after = CONCAT_WS(',', NEW.g, NEW.at);
CREATE TRIGGER bu BEFORE UPDATE ON r FOR EACH ROW SET @before = CONCAT_WS(',', NEW.g, NEW.at);
CREATE TRIGGER au AFTER UPDATE ON r FOR EACH ROW SET @after = CONCAT_WS(',', NEW.g, OLD.at, NEW.at);
SET time_zone = '+02:00', timestamp = 1000000000;
INSERT INTO r (a) VALUES (1);
-> 1 affected
SELECT @before, @after;
| 2,2001-09-09 03:46:40 | 4,2001-09-09 03:46:40 |
SET timestamp = 1100000000;
UPDATE r SET a = 5;
-> 1 affected
SELECT @before, @after;
| 10,2004-11-09 13:33:20 | 10,2001-09-09 03:46:40,2004-11-09 13:33:20 |
CREATE TRIGGER pin BEFORE UPDATE ON r FOR EACH ROW SET NEW.at = OLD.at + INTERVAL 1 DAY;
UPDATE r SET a = 6;
-> 1 affected
SELECT * FROM r;
| 6 | 12 | 2004-11-10 13:33:20 |
DROP TRIGGER pin;
CREATE TRIGGER alone BEFORE UPDATE ON r FOR EACH ROW SET NEW.a = IF(NEW.a = OLD.a, 7, OLD.a);
SET timestamp = 1200000000;
UPDATE r SET a = a;
-> 1 affected
SELECT * FROM r;
| 7 | 14 | 2004-11-10 13:33:20 |
SET timestamp = 1300000000;
UPDATE r SET a = 8;
-> 1 affected
SELECT * FROM r;
| 7 | 14 | 2011-03-13 09:06:40 |

== A statement and its triggers take effect together or not at all
CREATE TRIGGER ai AFTER INSERT ON t FOR EACH ROW BEGIN
  INSERT INTO log (what) VALUES (CONCAT('saw ', NEW.id, ' of ', (SELECT COUNT(*) FROM t)));
  IF NEW.v < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'negative'; END IF;
  IF NEW.v = 0 THEN INSERT INTO log VALUES (100, 'again'); END IF;
END;
INSERT INTO t (v) VALUES (1), (2);
-> 2 affected, insert id 1
SELECT LAST_INSERT_ID(), ROW_COUNT(); [once]
| 1 | 2 |
INSERT INTO t (v) VALUES (3), (-1); [messages]
-> error 1644 (45000): negative
BEGIN;
INSERT INTO t VALUES (10, 4, NULL);
-> 1 affected, insert id 10
INSERT INTO t VALUES (11, 5, NULL), (12, -1, NULL);
-> error 1644
INSERT IGNORE INTO t VALUES (13, -1, NULL);
-> error 1644
INSERT IGNORE INTO t VALUES (14, 0, NULL);
-> error 1062
COMMIT;
BEGIN;
INSERT INTO t VALUES (20, 6, NULL);
-> 1 affected, insert id 20
ROLLBACK;
SELECT id FROM t ORDER BY id;
| 1 |
| 2 |
| 10 |
SELECT what FROM log ORDER BY n;
| start |
| saw 1 of 1 |
| saw 2 of 2 |
| saw 10 of 3 |

== Warnings and handlers in a trigger
CREATE TRIGGER ai AFTER INSERT ON t FOR EACH ROW BEGIN
  DECLARE CONTINUE HANDLER FOR 1062 SET @caught = NEW.id;
  INSERT INTO log VALUES (NEW.id, 'first'), (100, 'second');
  SIGNAL SQLSTATE '01000';
END;
INSERT INTO t (v) VALUES (1);
-> 1 affected, insert id 1
SELECT @caught;
| 1 |
SELECT * FROM log;
| 1 | first |
| 100 | start |

== Several triggers on one event
CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v * 10 + 2;
CREATE TRIGGER d BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v * 10 + 4;
CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW PRECEDES b SET NEW.v = NEW.v * 10 + 1;
CREATE TRIGGER c BEFORE INSERT ON t FOR EACH ROW FOLLOWS b SET NEW.v = NEW.v * 10 + 3;
CREATE TRIGGER e AFTER INSERT ON t FOR EACH ROW FOLLOWS b SET @a = 1; [messages]
-> error 3011 (HY000): Referenced trigger 'b' for the given action time and event type does not exist.
CREATE TRIGGER z AFTER DELETE ON log FOR EACH ROW BEGIN END;
INSERT INTO t (v) VALUES (0);
-> 1 affected, insert id 1
SELECT v FROM t;
| 1234 |
SELECT TRIGGER_CATALOG, TRIGGER_NAME, EVENT_MANIPULATION, EVENT_OBJECT_CATALOG, EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE,
  ACTION_ORDER, ACTION_CONDITION, ACTION_STATEMENT, ACTION_ORIENTATION, ACTION_TIMING, ACTION_REFERENCE_OLD_TABLE,
  ACTION_REFERENCE_NEW_TABLE, ACTION_REFERENCE_OLD_ROW, ACTION_REFERENCE_NEW_ROW, CREATED > NOW() - INTERVAL 1 HOUR, DEFINER
  FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE() ORDER BY TRIGGER_NAME;
| def | a | INSERT | def | script_triggers | t | 1 | NULL | SET NEW.v = NEW.v * 10 + 1 | ROW | BEFORE | NULL | NULL | OLD | NEW | 1 | root@localhost |
| def | b | INSERT | def | script_triggers | t | 2 | NULL | SET NEW.v = NEW.v * 10 + 2 | ROW | BEFORE | NULL | NULL | OLD | NEW | 1 | root@localhost |
| def | c | INSERT | def | script_triggers | t | 3 | NULL | SET NEW.v = NEW.v * 10 + 3 | ROW | BEFORE | NULL | NULL | OLD | NEW | 1 | root@localhost |
| def | d | INSERT | def | script_triggers | t | 4 | NULL | SET NEW.v = NEW.v * 10 + 4 | ROW | BEFORE | NULL | NULL | OLD | NEW | 1 | root@localhost |
| def | z | DELETE | def | script_triggers | log | 1 | NULL | BEGIN END | ROW | AFTER | NULL | NULL | OLD | NEW | 1 | root@localhost |
SELECT * FROM information_schema.TRIGGERS WHERE FALSE; [names]
| TRIGGER_CATALOG | TRIGGER_SCHEMA | TRIGGER_NAME | EVENT_MANIPULATION | EVENT_OBJECT_CATALOG | EVENT_OBJECT_SCHEMA | EVENT_OBJECT_TABLE | ACTION_ORDER | ACTION_CONDITION | ACTION_STATEMENT | ACTION_ORIENTATION | ACTION_TIMING | ACTION_REFERENCE_OLD_TABLE | ACTION_REFERENCE_NEW_TABLE | ACTION_REFERENCE_OLD_ROW | ACTION_REFERENCE_NEW_ROW | CREATED | SQL_MODE | DEFINER | CHARACTER_SET_CLIENT | COLLATION_CONNECTION | DATABASE_COLLATION |
|---
-> no rows
SHOW TRIGGERS LIKE 'a'; [names]
| Trigger | Event | Table | Statement | Timing | Created | sql_mode | Definer | character_set_client | collation_connection | Database Collation |
|---
-> no rows

== Triggers fire triggers and call routines, but leave the statement's tables alone
CREATE PROCEDURE note(what TEXT, INOUT v INT) BEGIN INSERT INTO log (what) VALUES (what); SET v = v + 1; END;
CREATE TRIGGER bi BEFORE INSERT ON t FOR EACH ROW CALL note('bi', NEW.v);
CREATE TRIGGER shout BEFORE INSERT ON log FOR EACH ROW SET NEW.what = UPPER(NEW.what);
INSERT INTO t (v) VALUES (1);
-> 1 affected, insert id 1
SELECT v, what FROM t, log ORDER BY n;
| 2 | start |
| 2 | BI |
INSERT INTO t (v) SELECT n FROM log; [messages]
-> error 1442 (HY000): Can't update table 'log' in stored function/trigger because it is already used by statement which invoked this stored function/trigger.
CREATE TRIGGER back AFTER INSERT ON log FOR EACH ROW DELETE FROM t;
INSERT INTO t (v) VALUES (1); [messages]
-> error 1442 (HY000): Can't update table 't' in stored function/trigger because it is already used by statement which invoked this stored function/trigger.
CREATE TRIGGER self AFTER UPDATE ON t FOR EACH ROW UPDATE t SET v = 0;
UPDATE t SET v = 9;
-> error 1442
CREATE PROCEDURE shows() SELECT 1;
CREATE PROCEDURE commits() COMMIT;
CREATE PROCEDURE prepares() PREPARE s FROM 'DO 1';
CREATE TRIGGER bd BEFORE DELETE ON t FOR EACH ROW
  CASE @how WHEN 1 THEN CALL shows(); WHEN 2 THEN CALL commits(); ELSE CALL prepares(); END CASE;
SET @how = 1;
DELETE FROM t; [messages]
-> error 1415 (0A000): Not allowed to return a result set from a trigger
SET @how = 2;
DELETE FROM t; [messages]
-> error 1422 (HY000): Explicit or implicit commit is not allowed in stored function or trigger.
SET @how = 3;
DELETE FROM t; [messages]
-> error 1336 (0A000): Dynamic SQL is not allowed in stored function or trigger

== A child's trigger may change its parent, and a cascade fires nothing
CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE);
CREATE TRIGGER more AFTER INSERT ON child FOR EACH ROW UPDATE t SET v = v + 1 WHERE id = NEW.parent;
CREATE TRIGGER less BEFORE DELETE ON child FOR EACH ROW BEGIN UPDATE t SET v = v - 1 WHERE id = OLD.parent; SET @gone = OLD.id; END;
INSERT INTO t (v) VALUES (0);
-> 1 affected, insert id 1
INSERT INTO child VALUES (1, 1), (2, 1), (3, 1);
-> 3 affected
DELETE FROM child WHERE id = 1;
-> 1 affected
SELECT v FROM t;
| 2 |
DELETE FROM t;
-> 1 affected
SELECT @gone, COUNT(*) FROM child;
| 1 | 0 |

== Triggers follow their table [messages]
CREATE TRIGGER ai AFTER INSERT ON t FOR EACH ROW INSERT INTO log (what) VALUES (NEW.v);
CREATE TABLE copy LIKE t;
INSERT INTO copy (v) VALUES (1);
-> 1 affected, insert id 1
RENAME TABLE t TO old, copy TO t;
INSERT INTO t (v) VALUES (2);
-> 1 affected, insert id 2
INSERT INTO old (v) VALUES (3);
-> 1 affected, insert id 1
ALTER TABLE old ADD first INT FIRST, MODIFY v BIGINT, RENAME TO older;
-> 1 affected
INSERT INTO older (v) VALUES (4);
-> 1 affected, insert id 2
ALTER TABLE older DROP v;
INSERT INTO older () VALUES ();
-> error 1054 (42S22): Unknown column 'v' in 'NEW'
DELETE FROM older;
-> 2 affected
SELECT what FROM log ORDER BY n;
| start |
| 3 |
| 4 |
RENAME TABLE older TO script_triggers_other.older;
-> error 1049 (42000): Unknown database 'script_triggers_other'
CREATE DATABASE script_triggers_other;
-> 1 affected
RENAME TABLE older TO script_triggers_other.older;
-> error 1435 (HY000): Trigger in wrong schema
ALTER TABLE older RENAME TO script_triggers_other.older;
-> error 1435 (HY000): Trigger in wrong schema
CREATE TRIGGER script_triggers_other.x AFTER INSERT ON t FOR EACH ROW BEGIN END;
-> error 1146 (42S02): Table 'script_triggers_other.t' doesn't exist
CREATE TRIGGER script_triggers_other.x AFTER INSERT ON script_triggers.t FOR EACH ROW BEGIN END;
-> error 1435 (HY000): Trigger in wrong schema
DROP DATABASE script_triggers_other;
DROP TABLE older;
DROP TRIGGER ai;
-> error 1360 (HY000): Trigger does not exist
DROP TRIGGER IF EXISTS ai;
-> note 1360: Trigger does not exist
DROP TRIGGER nowhere.ai;
-> error 1049 (42000): Unknown database 'nowhere'
SHOW CREATE TRIGGER ai;
-> error 1360 (HY000): Trigger does not exist

== Under LOCK TABLES
DROP TRIGGER IF EXISTS nowhere.ai;
-> note 1049
CREATE TRIGGER ai AFTER INSERT ON t FOR EACH ROW INSERT INTO log (what) VALUES (NEW.v);
LOCK TABLES t WRITE;
INSERT INTO t (v) VALUES (1);
-> 1 affected, insert id 1
CREATE TRIGGER bi BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 7;
INSERT INTO t (v) VALUES (2);
-> 1 affected, insert id 2
DROP TRIGGER bi;
LOCK TABLES t READ;
DROP TRIGGER ai;
-> error 1099
UNLOCK TABLES;
SELECT what FROM log ORDER BY n;
| start |
| 1 |
| 7 |

== What a trigger cannot be [messages]
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW BEGIN END;
CREATE TRIGGER g BEFORE INSERT ON log FOR EACH ROW BEGIN END;
-> error 1359 (HY000): Trigger already exists
CREATE TRIGGER G BEFORE INSERT ON t FOR EACH ROW BEGIN END;
-> error 1359 (HY000): Trigger already exists
CREATE TRIGGER IF NOT EXISTS g BEFORE INSERT ON t FOR EACH ROW BEGIN END;
-> note 4099: Trigger 'g' already exists on the table 'script_triggers'.'t'.
CREATE TRIGGER IF NOT EXISTS g BEFORE INSERT ON log FOR EACH ROW BEGIN END;
-> error 4100 (HY000): Trigger 'script_triggers'.'g' already exists on a different table. The 'IF NOT EXISTS' clause is only supported for triggers associated with the same table.
DROP TRIGGER G;
CREATE TRIGGER h BEFORE INSERT ON missing FOR EACH ROW BEGIN END;
-> error 1146 (42S02): Table 'script_triggers.missing' doesn't exist
CREATE VIEW w AS SELECT 1;
CREATE TRIGGER h BEFORE INSERT ON w FOR EACH ROW BEGIN END;
-> error 1347 (HY000): 'script_triggers.w' is not BASE TABLE
CREATE TEMPORARY TABLE mine (a INT);
CREATE TRIGGER h BEFORE INSERT ON mine FOR EACH ROW BEGIN END;
-> error 1361 (HY000): Trigger's 'mine' is view or temporary table
CREATE TRIGGER h BEFORE INSERT ON t FOR EACH ROW SET @a = OLD.v;
-> error 1363 (HY000): There is no OLD row in on INSERT trigger
CREATE TRIGGER h BEFORE DELETE ON t FOR EACH ROW SET @a = NEW.v;
-> error 1363 (HY000): There is no NEW row in on DELETE trigger
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW SET OLD.v = 1;
-> error 1362 (HY000): Updating of OLD row is not allowed in trigger
CREATE TRIGGER h AFTER UPDATE ON t FOR EACH ROW SET NEW.v = 1;
-> error 1362 (HY000): Updating of NEW row is not allowed in after trigger
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW SET NEW.missing = 1;
-> error 1054 (42S22): Unknown column 'missing' in 'NEW'
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW SELECT 1;
-> error 1415 (0A000): Not allowed to return a result set from a trigger
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW COMMIT;
-> error 1422 (HY000): Explicit or implicit commit is not allowed in stored function or trigger.
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW DROP TABLE log;
-> error 1422 (HY000): Explicit or implicit commit is not allowed in stored function or trigger.
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW EXECUTE s;
-> error 1336 (0A000): Dynamic SQL is not allowed in stored function or trigger
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW SET autocommit = 1;
-> error 1445 (HY000): Not allowed to set autocommit from a stored function or trigger
CREATE TRIGGER h BEFORE UPDATE ON t FOR EACH ROW RETURN 1;
-> error 1313 (42000): RETURN is only allowed in a FUNCTION

== As mysqldump and pt-online-schema-change write them
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER `bi` BEFORE INSERT ON `t` FOR EACH ROW BEGIN
  SET NEW.v = GREATEST(NEW.v, 1);
END */;
CREATE TABLE shadow LIKE t;
CREATE TRIGGER del AFTER DELETE ON t FOR EACH ROW BEGIN
  DECLARE CONTINUE HANDLER FOR 1146 BEGIN END;
  DELETE IGNORE FROM shadow WHERE script_triggers.shadow.id <=> OLD.`id`;
END;
CREATE TRIGGER upd AFTER UPDATE ON t FOR EACH ROW BEGIN
  DELETE IGNORE FROM shadow WHERE !(OLD.id <=> NEW.id) AND shadow.id <=> OLD.id;
  REPLACE INTO shadow (id, v, u) VALUES (NEW.id, NEW.v, NEW.u);
END;
CREATE TRIGGER ins AFTER INSERT ON t FOR EACH ROW REPLACE INTO shadow (id, v, u) VALUES (NEW.id, NEW.v, NEW.u);
INSERT INTO t (v) VALUES (0), (2), (3);
-> 3 affected, insert id 1
UPDATE t SET id = 9 WHERE id = 2;
-> 1 affected
DELETE FROM t WHERE id = 3;
-> 1 affected
SELECT * FROM shadow ORDER BY id;
| 1 | 1 | NULL |
| 9 | 2 | NULL |
DROP TABLE shadow;
DELETE FROM t;
-> 2 affected
SELECT ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE() AND TRIGGER_NAME = 'bi';
| BEGIN
|+   SET NEW.v = GREATEST(NEW.v, 1);
|+ END |
