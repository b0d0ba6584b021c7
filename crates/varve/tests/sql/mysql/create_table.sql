# What CREATE TABLE accepts, and how it reads back.

== Every type
CREATE TABLE t (
  a TINYINT, b SMALLINT UNSIGNED, c MEDIUMINT NOT NULL, d INTEGER, e BIGINT UNSIGNED, f BOOL,
  g FLOAT, h DOUBLE, i REAL, j DOUBLE PRECISION, k FLOAT(24), l FLOAT(25), m DECIMAL, n NUMERIC(7,2),
  o CHAR, p CHAR(10), q VARCHAR(20), r BINARY(3), s VARBINARY(9),
  t TINYTEXT, u TEXT, v MEDIUMTEXT, w LONGTEXT NOT NULL, x TINYBLOB, y BLOB, z LONGBLOB,
  aa TEXT(60), ab TEXT(64), ac BLOB(70000));
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` tinyint DEFAULT NULL,
|+   `b` smallint unsigned DEFAULT NULL,
|+   `c` mediumint NOT NULL,
|+   `d` int DEFAULT NULL,
|+   `e` bigint unsigned DEFAULT NULL,
|+   `f` tinyint(1) DEFAULT NULL,
|+   `g` float DEFAULT NULL,
|+   `h` double DEFAULT NULL,
|+   `i` double DEFAULT NULL,
|+   `j` double DEFAULT NULL,
|+   `k` float DEFAULT NULL,
|+   `l` double DEFAULT NULL,
|+   `m` decimal(10,0) DEFAULT NULL,
|+   `n` decimal(7,2) DEFAULT NULL,
|+   `o` char(1) DEFAULT NULL,
|+   `p` char(10) DEFAULT NULL,
|+   `q` varchar(20) DEFAULT NULL,
|+   `r` binary(3) DEFAULT NULL,
|+   `s` varbinary(9) DEFAULT NULL,
|+   `t` tinytext,
|+   `u` text,
|+   `v` mediumtext,
|+   `w` longtext NOT NULL,
|+   `x` tinyblob,
|+   `y` blob,
|+   `z` longblob,
|+   `aa` tinytext,
|+   `ab` text,
|+   `ac` mediumblob
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SELECT a, b, c, d, e, f, g, h, m, n, o, q, r, s, t, w, y FROM t; [types]
| tinyint | smallint unsigned | mediumint not null | int | bigint unsigned | tinyint | float | double | decimal(_,0) | decimal(_,2) | char | varchar | binary | varbinary | text | text not null | blob |
|---
-> no rows

== Display widths
CREATE TABLE t (a INT(11), b TINYINT(1), c TINYINT(1) UNSIGNED, d BIGINT(20) UNSIGNED);
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int DEFAULT NULL,
|+   `b` tinyint(1) DEFAULT NULL,
|+   `c` tinyint unsigned DEFAULT NULL,
|+   `d` bigint unsigned DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
CREATE TABLE u (a INT(256));
-> error 1439

== Defaults
CREATE TABLE t (
  a INT DEFAULT -5, b INT NOT NULL DEFAULT '7', c DECIMAL(5,2) DEFAULT 1, d DOUBLE DEFAULT 1e3,
  e FLOAT DEFAULT 0.1, f CHAR(5) DEFAULT 'it''s ', g VARCHAR(5) NOT NULL DEFAULT '', h BINARY(3) DEFAULT 'a',
  i VARBINARY(3) DEFAULT 0xFF01, j BOOL DEFAULT TRUE, k INT DEFAULT 1.5, l VARCHAR(4) DEFAULT 12,
  m TEXT DEFAULT NULL, n INT DEFAULT 0x10);
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int DEFAULT '-5',
|+   `b` int NOT NULL DEFAULT '7',
|+   `c` decimal(5,2) DEFAULT '1.00',
|+   `d` double DEFAULT '1000',
|+   `e` float DEFAULT '0.1',
|+   `f` char(5) DEFAULT 'it''s',
|+   `g` varchar(5) NOT NULL DEFAULT '',
|+   `h` binary(3) DEFAULT 'a\0\0',
|+   `i` varbinary(3) DEFAULT 0xFF01,
|+   `j` tinyint(1) DEFAULT '1',
|+   `k` int DEFAULT '2',
|+   `l` varchar(4) DEFAULT '12',
|+   `m` text,
|+   `n` int DEFAULT '16'
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SHOW COLUMNS FROM t;
| a | int | YES |  | -5 |  |
| b | int | NO |  | 7 |  |
| c | decimal(5,2) | YES |  | 1.00 |  |
| d | double | YES |  | 1000 |  |
| e | float | YES |  | 0.1 |  |
| f | char(5) | YES |  | it's |  |
| g | varchar(5) | NO |  |  |  |
| h | binary(3) | YES |  | 0x61 |  |
| i | varbinary(3) | YES |  | 0xFF01 |  |
| j | tinyint(1) | YES |  | 1 |  |
| k | int | YES |  | 2 |  |
| l | varchar(4) | YES |  | 12 |  |
| m | text | YES |  | NULL |  |
| n | int | YES |  | 16 |  |
INSERT INTO t VALUES ();
-> 1 affected
SELECT * FROM t;
| -5 | 7 | 1.00 | 1000 | 0.1 | it's |  | 0x610000 | 0xFF01 | 1 | 2 | 12 | NULL | 16 |

== Bad defaults
CREATE TABLE t (a INT NOT NULL DEFAULT NULL);
-> error 1067
CREATE TABLE t (a TINYINT DEFAULT 128);
-> error 1067
CREATE TABLE t (a INT UNSIGNED DEFAULT -1);
-> error 1067
CREATE TABLE t (a INT DEFAULT 'x');
-> error 1067
CREATE TABLE t (a INT DEFAULT '');
-> error 1067
CREATE TABLE t (a CHAR(2) DEFAULT 'abc');
-> error 1067
CREATE TABLE s (a VARCHAR(2) DEFAULT 'ab ');
-> note 1265
CREATE TABLE t (a TEXT DEFAULT 'x');
-> error 1101
CREATE TABLE t (a BLOB DEFAULT '');
-> error 1101
CREATE TABLE t (a INT AUTO_INCREMENT PRIMARY KEY DEFAULT 1);
-> error 1067
CREATE TABLE v (a INT DEFAULT NULL, PRIMARY KEY (a));
-> error 1171
CREATE TABLE x (a INT AUTO_INCREMENT DEFAULT NULL, PRIMARY KEY (a));
-> error 1171
CREATE TABLE w (a DECIMAL(3,1) DEFAULT 1.25);
-> note 1265
SHOW TABLES;
| s |
| w |

== Bad columns [messages]
CREATE TABLE t (a INT, A INT);
-> error 1060 (42S21): Duplicate column name 'A'
CREATE TABLE t (`` INT);
-> error 1166 (42000): Incorrect column name ''
CREATE TABLE t (`a ` INT);
-> error 1166 (42000): Incorrect column name 'a '
CREATE TABLE t (a CHAR(256));
-> error 1074 (42000): Column length too big for column 'a' (max = 255); use BLOB or TEXT instead
CREATE TABLE t (a VARCHAR(16384));
-> error 1074 (42000): Column length too big for column 'a' (max = 16383); use BLOB or TEXT instead
CREATE TABLE t (a VARBINARY(65536));
-> error 1074 (42000): Column length too big for column 'a' (max = 65535); use BLOB or TEXT instead
CREATE TABLE t (a VARCHAR(10000), b VARCHAR(10000));
-> error 1118 (42000): Row size too large. The maximum row size for the used table type, not counting BLOBs, is 65535. This includes storage overhead, check the manual. You have to change some columns to TEXT or BLOBs
CREATE TABLE t (a DECIMAL(66,0));
-> error 1426 (42000): Too-big precision 66 specified for 'a'. Maximum is 65.
CREATE TABLE t (a DECIMAL(40,31));
-> error 1425 (42000): Too big scale 31 specified for column 'a'. Maximum is 30.
CREATE TABLE t (a DECIMAL(2,3));
-> error 1427 (42000): For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column 'a').
CREATE TABLE t (a FLOAT(54));
-> error 1063 (42000): Incorrect column specifier for column 'a'
CREATE TABLE t (a CHAR(3) AUTO_INCREMENT PRIMARY KEY);
-> error 1063 (42000): Incorrect column specifier for column 'a'
CREATE TABLE t (a CHAR(3) CHARACTER SET nothing);
-> error 1115 (42000): Unknown character set: 'nothing'
CREATE TABLE t (a CHAR(3) COLLATE nothing);
-> error 1273 (HY000): Unknown collation: 'nothing'
CREATE TABLE t (KEY (a));
-> error 4028 (HY000): A table must have at least one visible column.
CREATE TABLE t;
-> error 4028 (HY000): A table must have at least one visible column.
CREATE TABLE `` (a INT);
-> error 1103 (42000): Incorrect table name ''
CREATE TABLE xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx (a INT);
-> error 1059 (42000): Identifier name 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx' is too long
CREATE TABLE t (a INT) ENGINE=nothing;
-> error 1286 (42000): Unknown storage engine 'nothing'
SHOW TABLES;
-> no rows

== The longest row
CREATE TABLE a (v VARBINARY(65533) NOT NULL);
CREATE TABLE b (v VARBINARY(65533));
-> error 1118
CREATE TABLE c (v VARBINARY(65523) NOT NULL, t TEXT NOT NULL);
CREATE TABLE d (v VARBINARY(65524) NOT NULL, t TEXT NOT NULL);
-> error 1118
CREATE TABLE e (v VARBINARY(65528) NOT NULL, d DECIMAL(10,0) NOT NULL);
CREATE TABLE f (v VARBINARY(65529) NOT NULL, d DECIMAL(10,0) NOT NULL);
-> error 1118

== Bad keys [messages]
CREATE TABLE t (a INT PRIMARY KEY, b INT PRIMARY KEY);
-> error 1068 (42000): Multiple primary key defined
CREATE TABLE t (a INT NULL PRIMARY KEY);
-> error 1171 (42000): All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead
CREATE TABLE t (a INT, KEY (b));
-> error 1072 (42000): Key column 'b' doesn't exist in table
CREATE TABLE t (a INT, KEY (a, a));
-> error 1060 (42S21): Duplicate column name 'a'
CREATE TABLE t (a INT, b INT, KEY k (a), KEY K (b));
-> error 1061 (42000): Duplicate key name 'K'
CREATE TABLE t (a INT, KEY `primary` (a));
-> error 1280 (42000): Incorrect index name 'primary'
CREATE TABLE t (a TEXT, KEY (a));
-> error 1170 (42000): BLOB/TEXT column 'a' used in key specification without a key length
CREATE TABLE t (a VARCHAR(769), UNIQUE (a));
-> error 1071 (42000): Specified key was too long; max key length is 3072 bytes
CREATE TABLE t (a VARCHAR(768), b INT, KEY (a, b));
-> error 1071 (42000): Specified key was too long; max key length is 3072 bytes
CREATE TABLE t (a CHAR(0), KEY (a));
-> error 1167 (42000): The used storage engine can't index column 'a'
CREATE TABLE t (a INT, KEY (a(2)));
-> error 1089 (HY000): Incorrect prefix key; the used key part isn't a string, the used length is longer than the key part, or the storage engine doesn't support unique prefix keys
CREATE TABLE t (a CHAR(2), KEY (a(3)));
-> error 1089 (HY000): Incorrect prefix key; the used key part isn't a string, the used length is longer than the key part, or the storage engine doesn't support unique prefix keys
CREATE TABLE t (a CHAR(2), KEY (a(0)));
-> error 1391 (HY000): Key part 'a' length cannot be 0
CREATE TABLE t (a INT AUTO_INCREMENT);
-> error 1075 (42000): Incorrect table definition; there can be only one auto column and it must be defined as a key
CREATE TABLE t (a INT, b INT AUTO_INCREMENT, PRIMARY KEY (a, b));
-> error 1075 (42000): Incorrect table definition; there can be only one auto column and it must be defined as a key
CREATE TABLE t (a INT AUTO_INCREMENT PRIMARY KEY, b INT AUTO_INCREMENT UNIQUE);
-> error 1075 (42000): Incorrect table definition; there can be only one auto column and it must be defined as a key
CREATE TABLE t (a INT, b INT, c INT, d INT, e INT, f INT, g INT, h INT, i INT,
  j INT, k INT, l INT, m INT, n INT, o INT, p INT, q INT,
  KEY (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q));
-> error 1070 (42000): Too many key parts specified; max 16 parts allowed
SHOW TABLES;
-> no rows

== Keys are named and ordered
CREATE TABLE t (
  a INT, b INT NOT NULL, c INT UNIQUE, d INT,
  KEY (a), KEY (a, b DESC), UNIQUE (b), CONSTRAINT named UNIQUE (a, d), INDEX i (d) COMMENT 'why',
  PRIMARY KEY (d, b));
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int DEFAULT NULL,
|+   `b` int NOT NULL,
|+   `c` int DEFAULT NULL,
|+   `d` int NOT NULL,
|+   PRIMARY KEY (`d`,`b`),
|+   UNIQUE KEY `b` (`b`),
|+   UNIQUE KEY `c` (`c`),
|+   UNIQUE KEY `named` (`a`,`d`),
|+   KEY `a` (`a`),
|+   KEY `a_2` (`a`,`b` DESC),
|+   KEY `i` (`d`) COMMENT 'why'
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SHOW COLUMNS FROM t;
| a | int | YES | MUL | NULL |  |
| b | int | NO | PRI | NULL |  |
| c | int | YES | UNI | NULL |  |
| d | int | NO | PRI | NULL |  |

== A unique key of NOT NULL columns stands in for a primary key
CREATE TABLE t (a INT, b INT NOT NULL, UNIQUE (a), UNIQUE (b));
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `a` int DEFAULT NULL,
|+   `b` int NOT NULL,
|+   UNIQUE KEY `b` (`b`),
|+   UNIQUE KEY `a` (`a`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
SHOW COLUMNS FROM t;
| a | int | YES | UNI | NULL |  |
| b | int | NO | PRI | NULL |  |

== Repeated keys
CREATE TABLE t (a INT PRIMARY KEY, b INT, KEY (b), KEY (b), UNIQUE (a)); [messages]
-> warning 1831: Duplicate index 'b_2' defined on the table 'script_create_table.t'. This is deprecated and will be disallowed in a future release.
CREATE TABLE u (a SERIAL, b INT UNIQUE KEY, c INT KEY);
SHOW CREATE TABLE u;
| u | CREATE TABLE `u` (
|+   `a` bigint unsigned NOT NULL AUTO_INCREMENT,
|+   `b` int DEFAULT NULL,
|+   `c` int NOT NULL,
|+   PRIMARY KEY (`c`),
|+   UNIQUE KEY `a` (`a`),
|+   UNIQUE KEY `b` (`b`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== A table that exists [messages]
CREATE TABLE t (a INT);
CREATE TABLE t (b INT);
-> error 1050 (42S01): Table 't' already exists
CREATE TABLE IF NOT EXISTS t (b INT);
-> note 1050: Table 't' already exists
SHOW COLUMNS FROM t;
| a | int | YES |  | NULL |  |

== Comments, quoting and collations
CREATE TABLE `odd``name` (
  `select` INT COMMENT 'it''s \\ here', `ü ñ` CHAR(2) COLLATE utf8mb4_bin, c CHAR(2) CHARACTER SET binary,
  d TEXT CHARACTER SET utf8mb4, e VARCHAR(2) COLLATE utf8mb4_0900_ai_ci
) ENGINE=InnoDB COMMENT='two\nlines';
SHOW CREATE TABLE `odd``name`;
| odd`name | CREATE TABLE `odd``name` (
|+   `select` int DEFAULT NULL COMMENT 'it''s \\ here',
|+   `ü ñ` char(2) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL,
|+   `c` binary(2) DEFAULT NULL,
|+   `d` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci,
|+   `e` varchar(2) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci COMMENT='two\nlines' |
CREATE TABLE b (a CHAR(2), b CHAR(2) COLLATE utf8mb4_0900_ai_ci, c TEXT CHARSET utf8mb4) COLLATE utf8mb4_0900_bin;
SHOW CREATE TABLE b;
| b | CREATE TABLE `b` (
|+   `a` char(2) COLLATE utf8mb4_0900_bin DEFAULT NULL,
|+   `b` char(2) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL,
|+   `c` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin |
CREATE TABLE c (a CHAR(2), b TEXT) CHARSET binary;
SHOW CREATE TABLE c;
| c | CREATE TABLE `c` (
|+   `a` binary(2) DEFAULT NULL,
|+   `b` blob
|+ ) ENGINE=InnoDB DEFAULT CHARSET=binary |
CREATE TABLE d (a CHAR(2) BINARY);
SHOW CREATE TABLE d;
| d | CREATE TABLE `d` (
|+   `a` char(2) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
