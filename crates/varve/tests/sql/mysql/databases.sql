# Creating, using and dropping databases, and dropping tables.

== A database's life [messages]
CREATE DATABASE script_other;
-> 1 affected
CREATE DATABASE script_other;
-> error 1007 (HY000): Can't create database 'script_other'; database exists
CREATE DATABASE IF NOT EXISTS script_other;
-> 1 affected, note 1007: Can't create database 'script_other'; database exists
SHOW DATABASES LIKE 'script\_other'; [names]
| Database (script\_other) |
|---
| script_other |
SHOW CREATE DATABASE script_other; [names]
| Database | Create Database |
|---
| script_other | CREATE DATABASE `script_other` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */ |
CREATE TABLE script_other.t (id INT PRIMARY KEY);
CREATE TABLE script_other.u (id INT PRIMARY KEY);
INSERT INTO script_other.t VALUES (1);
-> 1 affected
SELECT script_other.t.id, t.id, script_other.t.* FROM script_other.t;
| 1 | 1 | 1 |
SELECT * FROM t;
-> error 1146 (42S02): Table 'script_databases.t' doesn't exist
USE script_other;
SELECT DATABASE(), id FROM t;
| script_other | 1 |
DROP DATABASE script_other;
-> 2 affected
SELECT DATABASE();
| NULL |
SELECT * FROM t;
-> error 1046 (3D000): No database selected
CREATE TABLE t (id INT);
-> error 1046 (3D000): No database selected
SHOW TABLES;
-> error 1046 (3D000): No database selected
DROP TABLE t;
-> error 1046 (3D000): No database selected
DROP DATABASE script_other;
-> error 1008 (HY000): Can't drop database 'script_other'; database doesn't exist
DROP DATABASE IF EXISTS script_other;
-> note 1008: Can't drop database 'script_other'; database doesn't exist

== A database that does not exist [messages]
USE script_none;
-> error 1049 (42000): Unknown database 'script_none'
SELECT * FROM script_none.t;
-> error 1049 (42000): Unknown database 'script_none'
INSERT INTO script_none.t VALUES (1);
-> error 1049 (42000): Unknown database 'script_none'
CREATE TABLE script_none.t (id INT);
-> error 1049 (42000): Unknown database 'script_none'
CREATE INDEX i ON script_none.t (id);
-> error 1049 (42000): Unknown database 'script_none'
DROP INDEX i ON script_none.t;
-> error 1049 (42000): Unknown database 'script_none'
TRUNCATE script_none.t;
-> error 1146 (42S02): Table 'script_none.t' doesn't exist
DROP TABLE script_none.t;
-> error 1051 (42S02): Unknown table 'script_none.t'
DROP TABLE IF EXISTS script_none.t;
-> note 1051: Unknown table 'script_none.t'
SHOW TABLES FROM script_none;
-> error 1049 (42000): Unknown database 'script_none'
SHOW CREATE DATABASE script_none;
-> error 1049 (42000): Unknown database 'script_none'

== Bad names
CREATE DATABASE ``;
-> error 1102
CREATE DATABASE `script_space `;
-> error 1102
CREATE DATABASE script_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx;
-> error 1059
CREATE DATABASE script_bad CHARACTER SET nothing;
-> error 1115
CREATE DATABASE script_bad COLLATE nothing;
-> error 1273
CREATE DATABASE script_bad CHARACTER SET utf8mb4 COLLATE binary;
-> error 1253

== Tables inherit their database's collation
CREATE DATABASE script_bin COLLATE utf8mb4_bin;
-> 1 affected
SHOW CREATE DATABASE IF NOT EXISTS script_bin;
| script_bin | CREATE DATABASE /*!32312 IF NOT EXISTS*/ `script_bin` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */ /*!80016 DEFAULT ENCRYPTION='N' */ |
USE script_bin;
SELECT @@collation_database, @@character_set_database;
| utf8mb4_bin | utf8mb4 |
CREATE TABLE t (a VARCHAR(5));
CREATE TABLE u (a VARCHAR(5)) CHARSET utf8mb4;
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` varchar(5) COLLATE utf8mb4_bin DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin |
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `a` varchar(5) DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
DROP DATABASE script_bin;
-> 2 affected

== DROP TABLE drops all or none [messages]
CREATE TABLE a (id INT);
CREATE TABLE b (id INT);
DROP TABLE a, missing;
-> error 1051 (42S02): Unknown table 'script_databases.missing'
DROP TABLE z, a, y;
-> error 1051 (42S02): Unknown table 'script_databases.z,script_databases.y'
DROP TABLE a, a;
-> error 1066 (42000): Not unique table/alias: 'a'
SHOW TABLES;
| a |
| b |
DROP TABLE IF EXISTS z, a, y;
-> note 1051: Unknown table 'script_databases.z', note 1051: Unknown table 'script_databases.y'
SHOW TABLES;
| b |

== A table made again is a new table
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (1, 2);
-> 1 affected
SELECT * FROM t WHERE id = 1;
| 1 | 2 |
DROP TABLE t;
SELECT * FROM t WHERE id = 1;
-> error 1146
CREATE TABLE t (v VARCHAR(3), w INT, id INT PRIMARY KEY);
SELECT * FROM t WHERE id = 1;
-> no rows
INSERT INTO t VALUES ('x', 5, 1);
-> 1 affected
SELECT * FROM t WHERE id = 1;
| x | 5 | 1 |

== Table names have case, and column names do not
CREATE TABLE t (Id INT);
CREATE TABLE T (Id INT);
INSERT INTO T (ID) VALUES (1);
-> 1 affected
SELECT id FROM t;
-> no rows
SELECT id, ID, T.iD FROM T; [names]
| id | ID | iD |
|---
| 1 | 1 | 1 |
SELECT t.id FROM T;
-> error 1054
SHOW TABLES;
| T |
| t |

== TRUNCATE
CREATE TABLE t (id INT PRIMARY KEY, v INT UNIQUE);
INSERT INTO t VALUES (1, 1), (2, 2);
-> 2 affected
TRUNCATE TABLE t;
SELECT * FROM t;
-> no rows
INSERT INTO t VALUES (2, 1);
-> 1 affected
SELECT id FROM t WHERE v = 1;
| 2 |
TRUNCATE missing;
-> error 1146
