# information_schema, and the SHOW statements that give the same facts.
CREATE TABLE p (id INT PRIMARY KEY AUTO_INCREMENT, u VARCHAR(20) NOT NULL, w INT, x INT,
  UNIQUE KEY uu (u), UNIQUE KEY wx (w, x), KEY pre (u(3) DESC) COMMENT 'short', KEY fn ((w + 1)),
  UNIQUE KEY uf ((x + 2), w), KEY Zed (x) INVISIBLE,
  CHECK (w > 0), CONSTRAINT named CHECK (u <> 'it''s') NOT ENFORCED) COMMENT 'parents' ROW_FORMAT=COMPACT MAX_ROWS=5;
CREATE TABLE c (a INT, b INT, u VARCHAR(20), FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE,
  CONSTRAINT Fk2 FOREIGN KEY (a, b) REFERENCES p (w, x) ON UPDATE SET NULL ON DELETE RESTRICT, FOREIGN KEY (u) REFERENCES p (u));
CREATE VIEW v AS SELECT id, u, w + 1 AS e, 'x' AS s FROM p WHERE w > 0 WITH LOCAL CHECK OPTION;

== The tables have MySQL's columns
SET group_concat_max_len = 9999;
SELECT table_name, COUNT(*), MD5(GROUP_CONCAT(column_name, ' ', column_type, ' ', IFNULL(REPLACE(collation_name, 'tolower', 'general'), '') ORDER BY ordinal_position))
  FROM information_schema.columns WHERE table_schema = 'information_schema' AND table_name IN ('CHARACTER_SETS', 'CHECK_CONSTRAINTS',
  'COLLATIONS', 'COLLATION_CHARACTER_SET_APPLICABILITY', 'COLUMNS', 'COLUMN_STATISTICS', 'ENGINES', 'EVENTS', 'FILES', 'KEYWORDS',
  'KEY_COLUMN_USAGE', 'PARTITIONS', 'REFERENTIAL_CONSTRAINTS', 'SCHEMATA', 'STATISTICS', 'TABLES', 'TABLE_CONSTRAINTS', 'VIEWS')
  GROUP BY table_name ORDER BY table_name;
| CHARACTER_SETS | 4 | 57a37e387b893f836029c76a01ca55e8 |
| CHECK_CONSTRAINTS | 4 | ca28895079172847e8d2f25f5e2e7b0e |
| COLLATIONS | 7 | 8c6b00be41e780c2fe9aa32e48e864cd |
| COLLATION_CHARACTER_SET_APPLICABILITY | 2 | f4cbf78c581bb05b9821b3d9299092f7 |
| COLUMNS | 22 | 21284e66806dd9f0330ffeea8a91cb17 |
| COLUMN_STATISTICS | 4 | 9cd9ce422c45d13577612dcf0dd2530d |
| ENGINES | 6 | f98956fb9142821e7fbcc1b8927c2775 |
| EVENTS | 24 | 6cf3132620208e1a76c3f069f622ed2a |
| FILES | 38 | e0b0ef273d7c7bfb9a8f533dbff30911 |
| KEYWORDS | 2 | 035c0bfcd000a003c874631c0b27faae |
| KEY_COLUMN_USAGE | 12 | 4063b214750f8482964ca52d1559e412 |
| PARTITIONS | 25 | 34f6bb88d10a53f8b6435108d2b6b58c |
| REFERENTIAL_CONSTRAINTS | 11 | 5b96c83ec3379069d8432d849406e868 |
| SCHEMATA | 6 | fd7bae404065fa474545fbdeea0aa051 |
| STATISTICS | 18 | 598c98e8f3d97ff7dff470ceb0ec466d |
| TABLES | 21 | b25a03cbb95dc68c64a691fa8429dc8a |
| TABLE_CONSTRAINTS | 7 | b3df7a7d0aaeabc656e6e69e1570f3ac |
| VIEWS | 10 | ccea9ee2681353e5a65aacb499a88f58 |

== A result has the column's own name, however it was written [names]
SELECT table_name, t.Engine, table_type AS kind, LOWER(table_name) FROM information_schema.tables t WHERE table_schema = DATABASE() AND table_name = 'p';
| TABLE_NAME | ENGINE | kind | LOWER(table_name) |
|---
| p | InnoDB | BASE TABLE | p |
SELECT table_name FROM (SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()) d ORDER BY table_name;
| TABLE_NAME |
|---
| c |
| p |
| v |
SELECT INFORMATION_SCHEMA.VIEWS.table_name FROM INFORMATION_SCHEMA.VIEWS WHERE table_schema = DATABASE();
| TABLE_NAME |
|---
| v |
SELECT engine, support FROM information_schema.engines WHERE engine = 'innodb';
| engine | support |
|---
| InnoDB | DEFAULT |

== Databases
ALTER DATABASE CHARACTER SET latin1;
-> 1 affected
SELECT * FROM information_schema.schemata WHERE schema_name IN (DATABASE(), 'information_schema', 'none') ORDER BY schema_name;
| def | information_schema | utf8mb3 | utf8mb3_general_ci | NULL | NO |
| def | script_information_schema | latin1 | latin1_swedish_ci | NULL | NO |
SHOW DATABASES LIKE 'information\_schema';
| information_schema |
SHOW DATABASES LIKE 'mysql';
| mysql |
SHOW CREATE DATABASE information_schema;
| information_schema | CREATE DATABASE `information_schema` /*!40100 DEFAULT CHARACTER SET utf8mb3 */ /*!80016 DEFAULT ENCRYPTION='N' */ |
USE INFORMATION_SCHEMA;
SELECT DATABASE();
| information_schema |
SHOW FULL TABLES LIKE 'schemata'; [names]
| Tables_in_information_schema (SCHEMATA) | Table_type |
|---
| SCHEMATA | SYSTEM VIEW |
SHOW COLUMNS FROM schemata WHERE `Null` = 'YES' AND Field = 'sql_path';
| SQL_PATH | varbinary(0) | YES |  | NULL |  |
SHOW INDEX FROM schemata;
-> no rows

== Tables
CREATE TEMPORARY TABLE unlisted (a INT AUTO_INCREMENT KEY);
SELECT table_catalog, table_name, table_type, engine, version, row_format, auto_increment, table_collation, create_options, table_comment
  FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY table_name;
| def | c | BASE TABLE | InnoDB | 10 | Dynamic | NULL | utf8mb4_0900_ai_ci |  |  |
| def | p | BASE TABLE | InnoDB | 10 | Compact | 1 | utf8mb4_0900_ai_ci | max_rows=5 row_format=COMPACT | parents |
| def | v | VIEW | NULL | NULL | NULL | NULL | NULL | NULL | VIEW |
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY table_type DESC, table_name;
| v |
| c |
| p |
SELECT table_type, engine, version, table_rows FROM information_schema.tables WHERE table_schema = 'information_schema' AND table_name = 'TABLES';
| SYSTEM VIEW | NULL | 10 | 0 |
SELECT table_name, partition_name, partition_method, partition_comment, tablespace_name FROM information_schema.partitions
  WHERE table_schema = DATABASE() ORDER BY table_name;
| c | NULL | NULL |  | NULL |
| p | NULL | NULL |  | NULL |
| v | NULL | NULL |  | NULL |
SHOW COLUMNS FROM unlisted;
| a | int | NO | PRI | NULL | auto_increment |

== A table's time of creation is an instant
SET time_zone = '+00:00', timestamp = 1700000000;
CREATE TABLE dated (a INT);
SET time_zone = '+02:00';
SELECT create_time, UNIX_TIMESTAMP(create_time) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'dated';
| 2023-11-15 00:13:20 | 1700000000 |

== Columns of every type
CREATE TABLE t (a TINYINT, b TINYINT(1), c SMALLINT UNSIGNED, d MEDIUMINT UNSIGNED, e INT UNSIGNED, f BIGINT NOT NULL, g BIGINT UNSIGNED,
  h FLOAT, i FLOAT(7,2), j DOUBLE, k DECIMAL(10,2) DEFAULT 1.5, m BIT(5) DEFAULT b'101', n CHAR(3) DEFAULT 'é',
  o VARCHAR(10) CHARSET latin1 DEFAULT 'é', p BINARY(3) DEFAULT 'a', q VARBINARY(5) DEFAULT '', r TINYTEXT, s TEXT CHARSET latin1,
  t MEDIUMBLOB, u LONGTEXT, v ENUM('a','bé'), w SET('a','bcd'), x JSON, y DATE, z TIME(2),
  aa DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3), ab TIMESTAMP NULL DEFAULT '2020-01-01', ac YEAR,
  ad INT AS (a + 1) STORED, ae VARCHAR(20) AS (CONCAT(n, 'x''y')), af INT DEFAULT (1 + 2), ag INT INVISIBLE COMMENT 'unseen');
SELECT column_name, ordinal_position, column_default, is_nullable, data_type, character_maximum_length, character_octet_length,
  numeric_precision, numeric_scale, datetime_precision, character_set_name, collation_name, column_type, extra, column_comment,
  generation_expression FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 't' ORDER BY ordinal_position;
| a | 1 | NULL | YES | tinyint | NULL | NULL | 3 | 0 | NULL | NULL | NULL | tinyint |  |  |  |
| b | 2 | NULL | YES | tinyint | NULL | NULL | 3 | 0 | NULL | NULL | NULL | tinyint(1) |  |  |  |
| c | 3 | NULL | YES | smallint | NULL | NULL | 5 | 0 | NULL | NULL | NULL | smallint unsigned |  |  |  |
| d | 4 | NULL | YES | mediumint | NULL | NULL | 7 | 0 | NULL | NULL | NULL | mediumint unsigned |  |  |  |
| e | 5 | NULL | YES | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int unsigned |  |  |  |
| f | 6 | NULL | NO | bigint | NULL | NULL | 19 | 0 | NULL | NULL | NULL | bigint |  |  |  |
| g | 7 | NULL | YES | bigint | NULL | NULL | 20 | 0 | NULL | NULL | NULL | bigint unsigned |  |  |  |
| h | 8 | NULL | YES | float | NULL | NULL | 12 | NULL | NULL | NULL | NULL | float |  |  |  |
| i | 9 | NULL | YES | float | NULL | NULL | 7 | 2 | NULL | NULL | NULL | float(7,2) |  |  |  |
| j | 10 | NULL | YES | double | NULL | NULL | 22 | NULL | NULL | NULL | NULL | double |  |  |  |
| k | 11 | 1.50 | YES | decimal | NULL | NULL | 10 | 2 | NULL | NULL | NULL | decimal(10,2) |  |  |  |
| m | 12 | b'101' | YES | bit | NULL | NULL | 5 | NULL | NULL | NULL | NULL | bit(5) |  |  |  |
| n | 13 | é | YES | char | 3 | 12 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | char(3) |  |  |  |
| o | 14 | é | YES | varchar | 10 | 10 | NULL | NULL | NULL | latin1 | latin1_swedish_ci | varchar(10) |  |  |  |
| p | 15 | 0x61 | YES | binary | 3 | 3 | NULL | NULL | NULL | NULL | NULL | binary(3) |  |  |  |
| q | 16 |  | YES | varbinary | 5 | 5 | NULL | NULL | NULL | NULL | NULL | varbinary(5) |  |  |  |
| r | 17 | NULL | YES | tinytext | 255 | 255 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | tinytext |  |  |  |
| s | 18 | NULL | YES | text | 65535 | 65535 | NULL | NULL | NULL | latin1 | latin1_swedish_ci | text |  |  |  |
| t | 19 | NULL | YES | mediumblob | 16777215 | 16777215 | NULL | NULL | NULL | NULL | NULL | mediumblob |  |  |  |
| u | 20 | NULL | YES | longtext | 4294967295 | 4294967295 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | longtext |  |  |  |
| v | 21 | NULL | YES | enum | 2 | 8 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | enum('a','bé') |  |  |  |
| w | 22 | NULL | YES | set | 5 | 20 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | set('a','bcd') |  |  |  |
| x | 23 | NULL | YES | json | NULL | NULL | NULL | NULL | NULL | NULL | NULL | json |  |  |  |
| y | 24 | NULL | YES | date | NULL | NULL | NULL | NULL | NULL | NULL | NULL | date |  |  |  |
| z | 25 | NULL | YES | time | NULL | NULL | NULL | NULL | 2 | NULL | NULL | time(2) |  |  |  |
| aa | 26 | CURRENT_TIMESTAMP(3) | YES | datetime | NULL | NULL | NULL | NULL | 3 | NULL | NULL | datetime(3) | DEFAULT_GENERATED on update CURRENT_TIMESTAMP(3) |  |  |
| ab | 27 | 2020-01-01 00:00:00 | YES | timestamp | NULL | NULL | NULL | NULL | 0 | NULL | NULL | timestamp |  |  |  |
| ac | 28 | NULL | YES | year | NULL | NULL | NULL | NULL | NULL | NULL | NULL | year |  |  |  |
| ad | 29 | NULL | YES | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int | STORED GENERATED |  | (`a` + 1) |
| ae | 30 | NULL | YES | varchar | 20 | 80 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | varchar(20) | VIRTUAL GENERATED |  | concat(`n`,_utf8mb4\'x\\\'y\') |
| af | 31 | (1 + 2) | YES | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int | DEFAULT_GENERATED |  |  |
| ag | 32 | NULL | YES | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int | INVISIBLE | unseen |  |
CREATE VIEW tv AS SELECT aa, ad, af, ag, k, b FROM t;
SHOW FULL COLUMNS FROM tv;
| aa | datetime(3) | NULL | YES |  | CURRENT_TIMESTAMP(3) | DEFAULT_GENERATED on update CURRENT_TIMESTAMP(3) | select,insert,update,references |  |
| ad | int | NULL | YES |  | NULL |  | select,insert,update,references |  |
| af | int | NULL | YES |  | (1 + 2) | DEFAULT_GENERATED | select,insert,update,references |  |
| ag | int | NULL | YES |  | NULL |  | select,insert,update,references | unseen |
| k | decimal(10,2) | NULL | YES |  | 1.50 |  | select,insert,update,references |  |
| b | tinyint(1) | NULL | YES |  | NULL |  | select,insert,update,references |  |
SELECT * FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name IN ('p', 'v') ORDER BY table_name, ordinal_position;
| def | script_information_schema | p | id | 1 | NULL | NO | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int | PRI | auto_increment | select,insert,update,references |  |  | NULL |
| def | script_information_schema | p | u | 2 | NULL | NO | varchar | 20 | 80 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | varchar(20) | UNI |  | select,insert,update,references |  |  | NULL |
| def | script_information_schema | p | w | 3 | NULL | YES | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int | MUL |  | select,insert,update,references |  |  | NULL |
| def | script_information_schema | p | x | 4 | NULL | YES | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int | MUL |  | select,insert,update,references |  |  | NULL |
| def | script_information_schema | v | id | 1 | 0 | NO | int | NULL | NULL | 10 | 0 | NULL | NULL | NULL | int |  |  | select,insert,update,references |  |  | NULL |
| def | script_information_schema | v | u | 2 | NULL | NO | varchar | 20 | 80 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | varchar(20) |  |  | select,insert,update,references |  |  | NULL |
| def | script_information_schema | v | e | 3 | NULL | YES | bigint | NULL | NULL | 19 | 0 | NULL | NULL | NULL | bigint |  |  | select,insert,update,references |  |  | NULL |
| def | script_information_schema | v | s | 4 |  | NO | varchar | 1 | 4 | NULL | NULL | NULL | utf8mb4 | utf8mb4_0900_ai_ci | varchar(1) |  |  | select,insert,update,references |  |  | NULL |

== Indexes
SELECT * FROM information_schema.statistics WHERE table_schema = DATABASE() ORDER BY table_name, index_name, seq_in_index;
| def | script_information_schema | c | 1 | script_information_schema | Fk2 | 1 | a | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL |
| def | script_information_schema | c | 1 | script_information_schema | Fk2 | 2 | b | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL |
| def | script_information_schema | c | 1 | script_information_schema | u | 1 | u | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL |
| def | script_information_schema | p | 1 | script_information_schema | fn | 1 | NULL | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | (`w` + 1) |
| def | script_information_schema | p | 1 | script_information_schema | pre | 1 | u | D | 0 | 3 | NULL |  | BTREE |  | short | YES | NULL |
| def | script_information_schema | p | 0 | script_information_schema | PRIMARY | 1 | id | A | 0 | NULL | NULL |  | BTREE |  |  | YES | NULL |
| def | script_information_schema | p | 0 | script_information_schema | uf | 1 | NULL | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | (`x` + 2) |
| def | script_information_schema | p | 0 | script_information_schema | uf | 2 | w | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL |
| def | script_information_schema | p | 0 | script_information_schema | uu | 1 | u | A | 0 | NULL | NULL |  | BTREE |  |  | YES | NULL |
| def | script_information_schema | p | 0 | script_information_schema | wx | 1 | w | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL |
| def | script_information_schema | p | 0 | script_information_schema | wx | 2 | x | A | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL |
| def | script_information_schema | p | 1 | script_information_schema | Zed | 1 | x | A | 0 | NULL | NULL | YES | BTREE |  |  | NO | NULL |

== Constraints
SET foreign_key_checks = 0;
CREATE TABLE orphan (a INT, FOREIGN KEY (a) REFERENCES missing (id));
SELECT * FROM information_schema.table_constraints WHERE table_schema = DATABASE() ORDER BY table_name, constraint_type, constraint_name;
| def | script_information_schema | c_ibfk_1 | script_information_schema | c | FOREIGN KEY | YES |
| def | script_information_schema | c_ibfk_2 | script_information_schema | c | FOREIGN KEY | YES |
| def | script_information_schema | Fk2 | script_information_schema | c | FOREIGN KEY | YES |
| def | script_information_schema | orphan_ibfk_1 | script_information_schema | orphan | FOREIGN KEY | YES |
| def | script_information_schema | named | script_information_schema | p | CHECK | NO |
| def | script_information_schema | p_chk_1 | script_information_schema | p | CHECK | YES |
| def | script_information_schema | PRIMARY | script_information_schema | p | PRIMARY KEY | YES |
| def | script_information_schema | uf | script_information_schema | p | UNIQUE | YES |
| def | script_information_schema | uu | script_information_schema | p | UNIQUE | YES |
| def | script_information_schema | wx | script_information_schema | p | UNIQUE | YES |
SELECT * FROM information_schema.key_column_usage WHERE table_schema = DATABASE() ORDER BY table_name, constraint_name, ordinal_position;
| def | script_information_schema | c_ibfk_1 | def | script_information_schema | c | a | 1 | 1 | script_information_schema | p | id |
| def | script_information_schema | c_ibfk_2 | def | script_information_schema | c | u | 1 | 1 | script_information_schema | p | u |
| def | script_information_schema | Fk2 | def | script_information_schema | c | a | 1 | 1 | script_information_schema | p | w |
| def | script_information_schema | Fk2 | def | script_information_schema | c | b | 2 | 2 | script_information_schema | p | x |
| def | script_information_schema | orphan_ibfk_1 | def | script_information_schema | orphan | a | 1 | 1 | script_information_schema | missing | id |
| def | script_information_schema | PRIMARY | def | script_information_schema | p | id | 1 | NULL | NULL | NULL | NULL |
| def | script_information_schema | uf | def | script_information_schema | p | w | 2 | NULL | NULL | NULL | NULL |
| def | script_information_schema | uu | def | script_information_schema | p | u | 1 | NULL | NULL | NULL | NULL |
| def | script_information_schema | wx | def | script_information_schema | p | w | 1 | NULL | NULL | NULL | NULL |
| def | script_information_schema | wx | def | script_information_schema | p | x | 2 | NULL | NULL | NULL | NULL |
SELECT * FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE() ORDER BY constraint_name;
| def | script_information_schema | c_ibfk_1 | def | script_information_schema | PRIMARY | NONE | NO ACTION | CASCADE | c | p |
| def | script_information_schema | c_ibfk_2 | def | script_information_schema | uu | NONE | NO ACTION | NO ACTION | c | p |
| def | script_information_schema | Fk2 | def | script_information_schema | wx | NONE | SET NULL | RESTRICT | c | p |
| def | script_information_schema | orphan_ibfk_1 | def | script_information_schema | NULL | NONE | NO ACTION | NO ACTION | orphan | missing |
SELECT * FROM information_schema.check_constraints WHERE constraint_schema = DATABASE() ORDER BY constraint_name;
| def | script_information_schema | named | (`u` <> _utf8mb4\'it\\\'s\') |
| def | script_information_schema | p_chk_1 | (`w` > 0) |
SELECT table_name, column_name FROM information_schema.key_column_usage
  WHERE referenced_table_schema = DATABASE() AND referenced_table_name IN ('p', 'missing'); [unordered]
| c | a |
| c | a |
| c | b |
| c | u |
| orphan | a |

== A constraint's name may end in a space
CREATE TABLE spaced (a INT, KEY (a), CONSTRAINT `ck ` CHECK (a > 0), CONSTRAINT `fk ` FOREIGN KEY (a) REFERENCES p (id));
SELECT QUOTE(constraint_name) FROM information_schema.table_constraints WHERE table_schema = DATABASE() AND table_name = 'spaced' ORDER BY 1;
| 'ck ' |
| 'fk ' |

== Views
CREATE VIEW grouped AS SELECT COUNT(*) AS n, MAX(u) AS m FROM p;
CREATE ALGORITHM = TEMPTABLE SQL SECURITY INVOKER VIEW kept (q) AS SELECT id FROM p;
CREATE VIEW outer_joined AS SELECT p.id FROM p LEFT JOIN c ON c.a = p.id;
SELECT * FROM information_schema.views WHERE table_schema = DATABASE() ORDER BY table_name;
| def | script_information_schema | grouped | select count(0) AS `n`,max(`script_information_schema`.`p`.`u`) AS `m` from `script_information_schema`.`p` | NONE | NO | root@localhost | DEFINER | utf8mb4 | utf8mb4_0900_ai_ci |
| def | script_information_schema | kept | select `script_information_schema`.`p`.`id` AS `id` from `script_information_schema`.`p` | NONE | NO | root@localhost | INVOKER | utf8mb4 | utf8mb4_0900_ai_ci |
| def | script_information_schema | outer_joined | select `script_information_schema`.`p`.`id` AS `id` from (`script_information_schema`.`p` left join `script_information_schema`.`c` on((`script_information_schema`.`c`.`a` = `script_information_schema`.`p`.`id`))) | NONE | NO | root@localhost | DEFINER | utf8mb4 | utf8mb4_0900_ai_ci |
| def | script_information_schema | v | select `script_information_schema`.`p`.`id` AS `id`,`script_information_schema`.`p`.`u` AS `u`,(`script_information_schema`.`p`.`w` + 1) AS `e`,'x' AS `s` from `script_information_schema`.`p` where (`script_information_schema`.`p`.`w` > 0) | LOCAL | YES | root@localhost | DEFINER | utf8mb4 | utf8mb4_0900_ai_ci |
SELECT table_name, column_name, column_type, is_nullable, column_default FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name IN ('grouped', 'kept') ORDER BY 1, 2;
| grouped | m | varchar(20) | YES | NULL |
| grouped | n | bigint | NO | 0 |
| kept | q | int | NO | 0 |

== A broken view is a warning, and hides nothing else
CREATE TABLE gone (a INT);
CREATE VIEW broken AS SELECT a FROM gone;
DROP TABLE gone;
SELECT table_name, table_comment FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'broken';
| broken | View 'script_information_schema.broken' references invalid table(s) or column(s) or function(s) or definer/invoker of view lack rights to use them |
-> warning 1356
SHOW FULL TABLES;
| broken | VIEW |
| c | BASE TABLE |
| p | BASE TABLE |
| v | VIEW |
SHOW COLUMNS FROM broken;
-> error 1356

== Locked tables hide nothing
LOCK TABLES c READ;
SELECT table_name, COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE() GROUP BY 1 ORDER BY 1;
| c | 3 |
| p | 4 |
| v | 4 |

== Looking a name up finds what comparing would
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'p  ';
| p |
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'P';
-> no rows
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name COLLATE utf8mb3_general_ci = 'P';
| p |
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name IN ('p', 'p', NULL, 'v') ORDER BY 1;
| p |
| v |
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name NOT IN ('p') ORDER BY 1;
| c |
| v |
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND (table_name = 'p' OR table_type = 'VIEW') ORDER BY 1;
| p |
| v |
SELECT t.table_name, v.check_option FROM information_schema.tables t LEFT JOIN information_schema.views v
  ON v.table_schema = t.table_schema AND v.table_name = t.table_name AND t.table_name = 'v' WHERE t.table_schema = DATABASE() ORDER BY 1;
| c | NULL |
| p | NULL |
| v | LOCAL |
SELECT table_name, (SELECT COUNT(*) FROM information_schema.statistics s WHERE s.table_schema = t.table_schema AND s.table_name = t.table_name)
  FROM information_schema.tables t WHERE table_schema = DATABASE() ORDER BY 1;
| c | 3 |
| p | 9 |
| v | 0 |
SELECT table_name FROM information_schema.tables t WHERE table_schema = DATABASE() AND NOT EXISTS (SELECT 1 FROM information_schema.table_constraints k
  WHERE k.table_schema = t.table_schema AND k.table_name = t.table_name AND t.table_name = 'p') ORDER BY 1;
| c |
| v |
SELECT k.constraint_name, k.column_name, r.update_rule FROM information_schema.key_column_usage k
  JOIN information_schema.referential_constraints r USING (constraint_schema, constraint_name, table_name)
  WHERE k.table_schema = DATABASE() AND k.table_name = 'c' ORDER BY 1, 2;
| c_ibfk_1 | a | NO ACTION |
| c_ibfk_2 | u | NO ACTION |
| Fk2 | a | SET NULL |
| Fk2 | b | SET NULL |
CREATE TABLE a_b (a INT);
CREATE TABLE axb (a INT);
SHOW TABLES LIKE 'a\_b'; [names]
| Tables_in_script_information_schema (a\_b) |
|---
| a_b |
SHOW TABLES LIKE 'a_b';
| a_b |
| axb |
SHOW TABLES LIKE 'P';
-> no rows

== What the server is built with
SELECT * FROM information_schema.character_sets WHERE character_set_name IN ('latin1', 'utf8mb4') ORDER BY 1;
| latin1 | latin1_swedish_ci | cp1252 West European | 1 |
| utf8mb4 | utf8mb4_0900_ai_ci | UTF-8 Unicode | 4 |
SELECT * FROM information_schema.collations WHERE id IN (8, 46, 255) ORDER BY id;
| latin1_swedish_ci | latin1 | 8 | Yes | Yes | 1 | PAD SPACE |
| utf8mb4_bin | utf8mb4 | 46 |  | Yes | 1 | PAD SPACE |
| utf8mb4_0900_ai_ci | utf8mb4 | 255 | Yes | Yes | 0 | NO PAD |
SELECT * FROM information_schema.collation_character_set_applicability WHERE collation_name = 'ASCII_BIN';
| ascii_bin | ascii |
SELECT reserved, COUNT(*), MIN(word) FROM information_schema.keywords GROUP BY 1 ORDER BY 1;
| 0 | 475 | ACCOUNT |
| 1 | 259 | ACCESSIBLE |

== Events and histograms
SHOW EVENTS; [names]
| Db | Name | Definer | Time zone | Type | Execute at | Interval value | Interval field | Starts | Ends | Status | Originator | character_set_client | collation_connection | Database Collation |
|---
-> no rows
SELECT COUNT(*) FROM information_schema.events WHERE event_schema = DATABASE();
| 0 |
SELECT column_name, JSON_EXTRACT(histogram, '$.buckets') FROM information_schema.column_statistics WHERE schema_name = DATABASE();
-> no rows
