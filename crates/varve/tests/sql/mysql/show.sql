CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a VARCHAR(5) NOT NULL DEFAULT 'x' COMMENT 'why', b BLOB,
  c INT, UNIQUE KEY ac (a, c DESC), KEY (c));
CREATE TABLE u (id INT);

== Tables [names]
SHOW TABLES;
| Tables_in_script_show |
|---
| t |
| u |
SHOW FULL TABLES FROM script_show;
| Tables_in_script_show | Table_type |
|---
| t | BASE TABLE |
| u | BASE TABLE |
SHOW TABLES LIKE 'u%';
| Tables_in_script_show (u%) |
|---
| u |
SHOW TABLES LIKE 'U%';
| Tables_in_script_show (U%) |
|---
-> no rows
SHOW FULL TABLES WHERE Table_type = 'BASE TABLE' AND Tables_in_script_show > 't';
| Tables_in_script_show | Table_type |
|---
| u | BASE TABLE |
SHOW TABLES WHERE nothing;
-> error 1054
SHOW TABLE STATUS LIKE 'none';
| Name | Engine | Version | Row_format | Rows | Avg_row_length | Data_length | Max_data_length | Index_length | Data_free | Auto_increment | Create_time | Update_time | Check_time | Collation | Checksum | Create_options | Comment |
|---
-> no rows

== Columns
DESCRIBE t; [names]
| Field | Type | Null | Key | Default | Extra |
|---
| id | int | NO | PRI | NULL | auto_increment |
| a | varchar(5) | NO | MUL | x |  |
| b | blob | YES |  | NULL |  |
| c | int | YES | MUL | NULL |  |
SHOW FULL COLUMNS FROM t; [names]
| Field | Type | Collation | Null | Key | Default | Extra | Privileges | Comment |
|---
| id | int | NULL | NO | PRI | NULL | auto_increment | select,insert,update,references |  |
| a | varchar(5) | utf8mb4_0900_ai_ci | NO | MUL | x |  | select,insert,update,references | why |
| b | blob | NULL | YES |  | NULL |  | select,insert,update,references |  |
| c | int | NULL | YES | MUL | NULL |  | select,insert,update,references |  |
SHOW FIELDS IN t FROM script_show LIKE 'I_';
| id | int | NO | PRI | NULL | auto_increment |
SHOW COLUMNS FROM t WHERE `Null` = 'YES';
| b | blob | YES |  | NULL |  |
| c | int | YES | MUL | NULL |  |
DESC t a;
| a | varchar(5) | NO | MUL | x |  |
EXPLAIN u;
| id | int | YES |  | NULL |  |
DESCRIBE missing;
-> error 1146
SHOW CREATE TABLE missing;
-> error 1146

== Indexes
SHOW INDEX FROM t WHERE Key_name = 'PRIMARY'; [names]
| Table | Non_unique | Key_name | Seq_in_index | Column_name | Collation | Cardinality | Sub_part | Packed | Null | Index_type | Comment | Index_comment | Visible | Expression |
|---
| t | 0 | PRIMARY | 1 | id | A | 0 | NULL | NULL |  | BTREE |  |  | YES | NULL |
SHOW KEYS FROM t WHERE Seq_in_index = 2;
| t | 0 | ac | 2 | c | D | 0 | NULL | NULL | YES | BTREE |  |  | YES | NULL |
SHOW INDEX FROM u;
-> no rows

== Variables and status
SHOW VARIABLES LIKE 'auto\_inc%'; [names]
| Variable_name | Value |
|---
| auto_increment_increment | 1 |
| auto_increment_offset | 1 |
SET autocommit = 0;
SHOW SESSION VARIABLES LIKE 'AUTOCOMMIT';
| autocommit | OFF |
SHOW GLOBAL VARIABLES WHERE Variable_name IN ('autocommit', 'transaction_isolation');
| autocommit | ON |
| transaction_isolation | REPEATABLE-READ |
INSERT INTO u VALUES (1);
-> 1 affected
COMMIT;
SHOW STATUS WHERE Variable_name IN ('Com_insert', 'Com_commit', 'Com_delete'); [names]
| Variable_name | Value |
|---
| Com_commit | 1 |
| Com_delete | 0 |
| Com_insert | 1 |

== Character sets and collations [names]
SHOW CHARACTER SET WHERE Charset IN ('binary', 'utf8mb4');
| Charset | Description | Default collation | Maxlen |
|---
| binary | Binary pseudo charset | binary | 1 |
| utf8mb4 | UTF-8 Unicode | utf8mb4_0900_ai_ci | 4 |
SHOW COLLATION WHERE Id IN (46, 63, 255, 309);
| Collation | Charset | Id | Default | Compiled | Sortlen | Pad_attribute |
|---
| binary | binary | 63 | Yes | Yes | 1 | NO PAD |
| utf8mb4_0900_ai_ci | utf8mb4 | 255 | Yes | Yes | 0 | NO PAD |
| utf8mb4_0900_bin | utf8mb4 | 309 |  | Yes | 1 | NO PAD |
| utf8mb4_bin | utf8mb4 | 46 |  | Yes | 1 | PAD SPACE |

== Options of storage are shown again
CREATE TABLE tuned (a INT, s CHAR(1), d INT DEFAULT (1 + 1), KEY (a) USING BTREE, KEY USING HASH (s)) CHARSET latin1 ROW_FORMAT=dynamic MAX_ROWS=5 STATS_PERSISTENT=0 CHECKSUM=0;
-> note 3502
SHOW CREATE TABLE tuned;
| tuned | CREATE TABLE `tuned` (
|+   `a` int DEFAULT NULL,
|+   `s` char(1) DEFAULT NULL,
|+   `d` int DEFAULT ((1 + 1)),
|+   KEY `a` (`a`) USING BTREE,
|+   KEY `s` (`s`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=latin1 MAX_ROWS=5 STATS_PERSISTENT=0 ROW_FORMAT=DYNAMIC |
ALTER TABLE tuned ROW_FORMAT=DEFAULT MAX_ROWS=0 CHARSET ascii;
SHOW CREATE TABLE tuned;
| tuned | CREATE TABLE `tuned` (
|+   `a` int DEFAULT NULL,
|+   `s` char(1) CHARACTER SET latin1 DEFAULT NULL,
|+   `d` int DEFAULT ((1 + 1)),
|+   KEY `a` (`a`) USING BTREE,
|+   KEY `s` (`s`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=ascii STATS_PERSISTENT=0 |
CREATE TABLE copied CHARSET ascii SELECT * FROM tuned;
SHOW CREATE TABLE copied;
| copied | CREATE TABLE `copied` (
|+   `a` int DEFAULT NULL,
|+   `s` char(1) CHARACTER SET latin1 DEFAULT NULL,
|+   `d` int DEFAULT ((1 + 1))
|+ ) ENGINE=InnoDB DEFAULT CHARSET=ascii |
