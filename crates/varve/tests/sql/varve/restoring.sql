# What lets a dump of another server restore, where MySQL 8.4 would do otherwise.

== A server's own objects in mysql are skipped
USE mysql;
DROP TABLE IF EXISTS `user`; [messages]
-> warning 1235: Skipped 'user': Varve restores nothing of the database 'mysql', so no accounts. Make them with CREATE USER and GRANT, and dump stored programs with --routines
CREATE TABLE `user` (a INT) /*!50100 TABLESPACE `mysql` */ ENGINE=Aria PAGE_CHECKSUM=1 COMMENT ';';
-> warning 1235
CREATE TABLE IF NOT EXISTS slow_log (a INT) ENGINE=CSV;
-> warning 1235
LOCK TABLES `user` WRITE;
-> warning 1235
/*!40000 ALTER TABLE `user` DISABLE KEYS */;
-> warning 1235
INSERT INTO `user` VALUES ('%', 'intruder');
-> warning 1235
INSERT IGNORE INTO proc (db) VALUES ('x');
-> warning 1235
REPLACE INTO db VALUES ('%', 'x', 'intruder'); SELECT 'the next one runs';
| the next one runs |
/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER=`a`@`b` SQL SECURITY DEFINER */ /*!50001 VIEW `user` AS SELECT 1 */;
-> warning 1235
DROP PROCEDURE IF EXISTS AddGeometryColumn;
-> warning 1235
CREATE DEFINER=`a`@`b` PROCEDURE AddGeometryColumn() BEGIN DO 1; SELECT 'not run'; END;
-> warning 1235
DROP DATABASE IF EXISTS mysql;
-> warning 1235
SELECT COUNT(*) FROM user WHERE User = 'intruder';
| 0 |

== Every other change is refused
UPDATE mysql.user SET Host = '%'; [messages]
-> error 1235 (42000): Varve's database 'mysql' is read-only: change accounts with CREATE USER, ALTER USER, GRANT and REVOKE
DELETE FROM mysql.db;
-> error 1235
INSERT INTO mysql.user (Host, User) VALUES ('%', 'intruder');
-> error 1235
USE mysql;
UPDATE user SET Host = '%';
-> error 1235
DELETE FROM user;
-> error 1235
INSERT INTO user SET User = 'intruder';
-> error 1235
INSERT INTO user SELECT * FROM user;
-> error 1235
LOAD DATA INFILE 'rows' INTO TABLE user; [messages]
-> error 1235 (42000): Varve's database 'mysql' is read-only: change accounts with CREATE USER, ALTER USER, GRANT and REVOKE
TRUNCATE user;
-> error 1235
DROP TABLE user;
-> error 1235
DROP TABLE IF EXISTS user, db;
-> error 1235
ALTER TABLE user ADD a INT;
-> error 1235
RENAME TABLE user TO old;
-> error 1235
CREATE TABLE mine (a INT);
-> error 1235
INSERT INTO mine VALUES (1);
-> error 1146
CREATE PROCEDURE mine() DO 1;
-> error 1235
SELECT * FROM time_zone_name; [messages]
-> error 1235 (42000): This version of Varve doesn't yet support 'the table mysql.time_zone_name'

== Those names are ordinary in any other database
CREATE TABLE user (a INT);
INSERT INTO user VALUES (1);
-> 1 affected
SELECT * FROM user;
| 1 |

== A skipped statement needs its privilege
CREATE USER outsider;
as_outsider: DROP TABLE IF EXISTS mysql.user;
-> error 1142
as_outsider: CREATE TABLE mysql.user (a INT);
-> error 1142
DROP USER outsider;

== The tables of mysql are not listed, so no dump holds them
SHOW DATABASES LIKE 'mysql';
| mysql |
SHOW TABLES FROM mysql;
-> no rows
SHOW TABLE STATUS FROM mysql;
-> no rows
SHOW COLUMNS FROM mysql.default_roles;
| HOST | char(255) | YES |  | NULL |  |
| USER | char(32) | YES |  | NULL |  |
| DEFAULT_ROLE_HOST | char(255) | YES |  | NULL |  |
| DEFAULT_ROLE_USER | char(32) | YES |  | NULL |  |

== A mode that MySQL 8 has dropped is left out
SET sql_mode = 'STRICT_TRANS_TABLES,no_auto_create_user,NO_ENGINE_SUBSTITUTION';
SELECT @@sql_mode;
| STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION |

== In the mode of a restore, a generated column is computed anew
CREATE TABLE g (a INT, b INT AS (a * 2) STORED);
SET sql_mode = '';
INSERT INTO g VALUES (1, 7);
-> error 3105
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES';
INSERT INTO g VALUES (1, 7);
-> error 3105
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
INSERT INTO g VALUES (1, 7), (2, DEFAULT);
-> 2 affected, warning 3105
INSERT INTO g VALUES (3, 7), (4, DEFAULT);
-> 2 affected, warning 3105
SELECT * FROM g;
| 1 | 2 |
| 2 | 4 |
| 3 | 6 |
| 4 | 8 |
