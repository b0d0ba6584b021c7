# LOAD DATA, and SELECT ... INTO a file. DUMPFILE makes the files that are loaded.

== Escapes and NULL
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
SELECT '\\N\tNULL\n\\Nx\tx\\N\n\\0\\b\\r\\Z\\z\t\\\t\\\n\\\\\nlast\tb\\' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t;
-> 4 affected
TABLE t;
| NULL | 'NULL' |
| Nx | xN |
| 0x00080D1A7A | 0x090A5C |
| last | b\ |
SELECT '\\N,NULL\n' INTO DUMPFILE '$files/b'; [once]
-> 1 affected
LOAD DATA INFILE '$files/b' INTO TABLE t FIELDS TERMINATED BY ',' ESCAPED BY '';
-> 1 affected
LOAD DATA INFILE '$files/b' INTO TABLE t FIELDS TERMINATED BY ',' ENCLOSED BY '"' ESCAPED BY '';
-> 1 affected
SELECT * FROM t WHERE LENGTH(a) = 2 AND a <> 'Nx';
| \N | 'NULL' |
| \N | NULL |

== Enclosures
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
SELECT '"NULL",NULL\n"\\N",null\n"a""b",a""b\n"a"b",c"\n"a,\n",""\n "a",\\"b"\n"a","open' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t FIELDS TERMINATED BY ',' ENCLOSED BY '"';
-> 7 affected
TABLE t;
| 'NULL' | NULL |
| NULL | null |
| a"b | a""b |
| a"b | c" |
| a,
|+  |  |
|  "a" | "b" |
| a | "open |
DELETE FROM t;
-> 7 affected
SELECT '"a""b",a""b\n"\\N","a"n"\n' INTO DUMPFILE '$files/b'; [once]
-> 1 affected
LOAD DATA INFILE '$files/b' INTO TABLE t FIELDS TERMINATED BY ',' ENCLOSED BY '"' ESCAPED BY '"';
-> 2 affected
TABLE t;
| a"b | a"b |
| \N | a"n |

== Lines
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
SELECT 'head\\\ner\nxxa\tb\nno\njunk xxc\td\nxx' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t LINES STARTING BY 'xx' IGNORE 1 LINES;
-> 2 affected
LOAD DATA INFILE '$files/a' INTO TABLE t IGNORE 9 ROWS;
SELECT 'e||f|||g||h|||' INTO DUMPFILE '$files/b'; [once]
-> 1 affected
LOAD DATA INFILE '$files/b' INTO TABLE t COLUMNS TERMINATED BY '||' LINES TERMINATED BY 0x7C7C7C;
-> 2 affected
SELECT 'skip,this,i,j,k,l' INTO DUMPFILE '$files/c'; [once]
-> 1 affected
LOAD DATA INFILE '$files/c' INTO TABLE t FIELDS TERMINATED BY ',' LINES TERMINATED BY '' IGNORE 1 LINES;
-> 2 affected
TABLE t;
| a | b |
| c | d |
| e | f |
| g | h |
| i | j |
| k | l |
LOAD DATA INFILE '$files/a' INTO TABLE t FIELDS ENCLOSED BY 'ab';
-> error 1083
SELECT 'aéb' INTO DUMPFILE '$files/d'; [once]
-> 1 affected
LOAD DATA INFILE '$files/d' INTO TABLE t FIELDS TERMINATED BY 'é';
-> 1 affected, warning 1638

== Too few fields and too many
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
SELECT 'a\tb\nc\n\n' INTO DUMPFILE '$files/few'; [once]
-> 1 affected
LOAD DATA INFILE '$files/few' INTO TABLE t;
-> error 1261
SELECT 'a\tb\t\nc\td\te\nf\tg\th' INTO DUMPFILE '$files/many'; [once]
-> 1 affected
LOAD DATA INFILE '$files/many' INTO TABLE t;
-> error 1262
TABLE t;
-> no rows
LOAD DATA INFILE '$files/few' IGNORE INTO TABLE t;
-> 3 affected, warning 1261, warning 1261
SET sql_mode = '';
LOAD DATA INFILE '$files/many' INTO TABLE t;
-> 3 affected, warning 1262
LOAD DATA INFILE '$files/few' INTO TABLE t (a, @b);
-> 3 affected
TABLE t;
| a | b |
| c | NULL |
|  | NULL |
| a | b |
| c | d |
| f | g |
| a | NULL |
| c | NULL |
|  | NULL |

== What a column gets for want of a value
SET timestamp = 1000000000, time_zone = '+00:00';
CREATE TABLE t (i INT NOT NULL, n INT DEFAULT 7, s CHAR(3) NOT NULL DEFAULT 'd', d DATE,
  ts TIMESTAMP NOT NULL DEFAULT '2020-01-01', e ENUM('x', 'y') NOT NULL, f INT DEFAULT (i + 1));
SELECT '1' INTO DUMPFILE '$files/one'; [once]
-> 1 affected
LOAD DATA INFILE '$files/one' IGNORE INTO TABLE t;
-> 1 affected, warning 1261, warning 1261, warning 1261, warning 1261, warning 1261, warning 1261
LOAD DATA INFILE '$files/one' INTO TABLE t (n);
-> 1 affected
LOAD DATA INFILE '$files/one' INTO TABLE t (n) SET i = NULL;
-> error 1048
LOAD DATA INFILE '$files/one' IGNORE INTO TABLE t (n) SET i = NULL;
-> 1 affected, warning 1048
TABLE t;
| 1 | 0 |  | NULL | 2001-09-09 01:46:40 |  | NULL |
| 0 | 1 | d | NULL | 2020-01-01 00:00:00 | x | 1 |
| 0 | 1 | d | NULL | 2020-01-01 00:00:00 | x | 1 |
SELECT REPEAT('\\N\t', 7) INTO DUMPFILE '$files/nulls'; [once]
-> 1 affected
LOAD DATA INFILE '$files/nulls' INTO TABLE t;
-> error 1263
LOAD DATA INFILE '$files/nulls' IGNORE INTO TABLE t;
-> 1 affected, warning 1263, warning 1263, warning 1263
TABLE t;
| 1 | 0 |  | NULL | 2001-09-09 01:46:40 |  | NULL |
| 0 | 1 | d | NULL | 2020-01-01 00:00:00 | x | 1 |
| 0 | 1 | d | NULL | 2020-01-01 00:00:00 | x | 1 |
| 0 | NULL |  | NULL | 2001-09-09 01:46:40 |  | NULL |

== NULL makes an ENUM empty, in any statement
CREATE TABLE t (e ENUM('x') NOT NULL);
INSERT INTO t VALUES ('x');
-> 1 affected
UPDATE IGNORE t SET e = NULL;
-> 1 affected, warning 1048
INSERT IGNORE INTO t VALUES (NULL), (NULL);
-> 2 affected, warning 1048
SELECT e + 0 FROM t;
| 0 |
| 0 |
| 0 |

== Bad values
CREATE TABLE t (i TINYINT, s VARCHAR(3), d DATE);
SELECT '1\tabc\t2020-01-01\nx\tlong\t2020-13-01\n300\t\t\n' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t;
-> error 1366
LOAD DATA INFILE '$files/a' REPLACE INTO TABLE t;
-> error 1366
TABLE t;
-> no rows
LOAD DATA INFILE '$files/a' IGNORE INTO TABLE t;
-> 3 affected, warning 1366, warning 1265, warning 1265, warning 1264, warning 1265
TABLE t;
| 1 | abc | 2020-01-01 |
| 0 | lon | 0000-00-00 |
| 127 |  | 0000-00-00 |

== Character sets
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
SELECT x'FC09E9' INTO DUMPFILE '$files/latin'; [once]
-> 1 affected
LOAD DATA INFILE '$files/latin' INTO TABLE t;
-> error 1300
LOAD DATA INFILE '$files/latin' IGNORE INTO TABLE t;
-> error 1300
LOAD DATA INFILE '$files/latin' INTO TABLE t CHARACTER SET binary;
-> error 1366
LOAD DATA INFILE '$files/latin' INTO TABLE t CHARACTER SET latin1;
-> 1 affected
LOAD DATA INFILE '$files/latin' INTO TABLE t CHARSET nonesuch;
-> error 1115
SET character_set_database = latin1;
LOAD DATA INFILE '$files/latin' INTO TABLE t (@a, b) SET a = UPPER(@a);
-> 1 affected
TABLE t;
| ü | é |
| Ü | é |
USE script_files;
SELECT @@character_set_database;
| utf8mb4 |

== Variables and SET
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
CREATE TABLE names (id INT PRIMARY KEY, name TEXT);
INSERT INTO names VALUES (1, 'one'), (2, 'two');
-> 2 affected
SET @x = 5;
SELECT '1\tA\n2\t\\N\n1.5\tb\n' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t (@x, @Y) SET a = CONCAT(@y, @x), b = LOWER(a);
-> 3 affected
LOAD DATA INFILE '$files/a' INTO TABLE t (@x, a) SET b = (SELECT name FROM names WHERE id = @x);
-> 3 affected
LOAD DATA INFILE '$files/a' INTO TABLE t SET b = DEFAULT;
-> 3 affected
TABLE t;
| A1 | a1 |
| NULL | NULL |
| b1.5 | b1.5 |
| A | one |
| NULL | two |
| b | NULL |
| 1 | NULL |
| 2 | NULL |
| 1.5 | NULL |
SELECT @x, @y;
| 1.5 | b |
LOAD DATA INFILE '$files/a' INTO TABLE t (a, nonesuch);
-> error 1054
LOAD DATA INFILE '$files/a' INTO TABLE t SET b = (SELECT COUNT(*) FROM t);
-> error 1093

== Keys, checks and AUTO_INCREMENT
CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT UNIQUE CHECK (v < 100), g INT AS (v + 1));
SELECT '\\N\t1\t0\n0\t2\t0\n9\t3\t\\N\n\\N\t4\t0\n' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t;
-> 4 affected
SELECT LAST_INSERT_ID();
| 1 |
SELECT '20\t20\n1\t2\n' INTO DUMPFILE '$files/b'; [once]
-> 1 affected
LOAD DATA INFILE '$files/b' INTO TABLE t (id, v);
-> error 1062
LOAD DATA INFILE '$files/b' IGNORE INTO TABLE t (id, v);
-> 1 affected, warning 1062
LOAD DATA INFILE '$files/b' REPLACE INTO TABLE t (id, v);
-> 5 affected
SELECT '30\t100\n31\t31\n' INTO DUMPFILE '$files/c'; [once]
-> 1 affected
LOAD DATA INFILE '$files/c' INTO TABLE t (id, v);
-> error 3819
LOAD DATA INFILE '$files/c' IGNORE INTO TABLE t (id, v);
-> 1 affected, warning 3819
SELECT * FROM t ORDER BY id;
| 1 | 2 | 3 |
| 9 | 3 | 4 |
| 10 | 4 | 5 |
| 20 | 20 | 21 |
| 31 | 31 | 32 |

== Triggers, foreign keys and transactions
CREATE TABLE parents (id INT PRIMARY KEY);
INSERT INTO parents VALUES (1), (2);
-> 2 affected
CREATE TABLE t (a INT NOT NULL, FOREIGN KEY (a) REFERENCES parents (id));
CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW SET NEW.a = IFNULL(NEW.a, 2);
CREATE TRIGGER counts AFTER INSERT ON t FOR EACH ROW SET @rows = IFNULL(@rows, 0) + 1;
SELECT '1\n\\N\n3\n' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t;
-> error 1452
BEGIN;
LOAD DATA INFILE '$files/a' IGNORE INTO TABLE t;
-> 2 affected, warning 1452
SELECT a, @rows FROM t;
| 1 | 4 |
| 2 | 4 |
ROLLBACK;
TABLE t;
-> no rows
START TRANSACTION READ ONLY;
LOAD DATA INFILE '$files/a' INTO TABLE t;
-> error 1792

== Views
CREATE TABLE t (a INT, b INT);
CREATE VIEW small AS SELECT b AS x, a FROM t WHERE b < 5 WITH CHECK OPTION;
CREATE VIEW sums AS SELECT a + 1 AS x, b FROM t;
CREATE VIEW pairs AS SELECT t.a, t.b FROM t JOIN t u USING (a);
SELECT '1\t2\n7\t8\n' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE small;
-> error 1369
LOAD DATA INFILE '$files/a' IGNORE INTO TABLE small;
-> 1 affected, warning 1369
LOAD DATA INFILE '$files/a' INTO TABLE sums;
-> error 1348
LOAD DATA INFILE '$files/a' INTO TABLE pairs;
-> error 1288
TABLE t;
| 2 | 1 |

== Where LOAD DATA cannot be
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
PREPARE s FROM "LOAD DATA INFILE 'a' INTO TABLE t";
-> error 1295
CREATE PROCEDURE p() LOAD DATA INFILE 'a' INTO TABLE t;
-> error 1314
LOAD DATA INFILE 'a' INTO TABLE t;
-> error 1290
LOAD DATA INFILE '$files/absent' INTO TABLE t;
-> error 13
LOAD DATA INFILE '$files/' INTO TABLE t;
-> error 1085
SELECT LOAD_FILE('$files/absent');
| NULL |
SELECT 'a\tb' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOCK TABLES t READ;
LOAD DATA INFILE '$files/a' INTO TABLE t;
-> error 1099
UNLOCK TABLES;

== OUTFILE
CREATE TABLE t (i INT(3) ZEROFILL, s VARCHAR(20), d DATE, m DECIMAL(5, 2), e ENUM('x'), j JSON, y YEAR);
INSERT INTO t VALUES (1, 'a,"b\\\né', '2020-01-02', 1.5, 'x', '{"a": 1}', 2020), (NULL, 'NULL', NULL, 0, NULL, NULL, NULL);
-> 2 affected
TABLE t INTO OUTFILE '$files/a'; [once]
-> 2 affected
SELECT LOAD_FILE('$files/a');
| 0x30303109612C22625C5C5C0AC3A909323032302D30312D303209312E35300978097B2261223A20317D09323032300A5C4E094E554C4C095C4E09302E3030095C4E095C4E095C4E0A |
TABLE t INTO OUTFILE '$files/b' FIELDS TERMINATED BY ',' ENCLOSED BY '"'; [once]
-> 2 affected
SELECT LOAD_FILE('$files/b');
| "001","a,\"b\\\
|+ é","2020-01-02","1.50","x","{\"a\": 1}","2020"
|+ \N,"NULL",\N,"0.00",\N,\N,\N
|+  |
TABLE t INTO OUTFILE '$files/c' FIELDS TERMINATED BY ';' OPTIONALLY ENCLOSED BY '"' ESCAPED BY '' LINES STARTING BY '>' TERMINATED BY '|'; [once]
-> 2 affected
SELECT LOAD_FILE('$files/c');
| >001;"a,"b\
|+ é";"2020-01-02";1.50;"x";"{"a": 1}";2020|>NULL;"NULL";NULL;0.00;NULL;NULL;NULL| |
SELECT s FROM t INTO OUTFILE '$files/d' CHARACTER SET latin1; [once]
-> 2 affected
SELECT LOAD_FILE('$files/d');
| 0x612C22625C5C5C0AE90A4E554C4C0A |
SELECT s FROM t INTO OUTFILE '$files/e' CHARACTER SET ascii; [once]
-> 2 affected, warning 1366
SELECT LOAD_FILE('$files/e');
| a,"b\\\
|+ ?
|+ NULL
|+  |
SELECT 'a\tb\0' INTO OUTFILE '$files/f'; [once]
-> 1 affected
SELECT LOAD_FILE('$files/f');
| 0x615C09625C300A |
SELECT 1, 2 INTO OUTFILE '$files/g' FIELDS TERMINATED BY '.'; [once]
-> 1 affected, warning 1475
SELECT LOAD_FILE('$files/g');
| 1.2
|+  |
SELECT 'banana' INTO OUTFILE '$files/h' FIELDS ENCLOSED BY 'n'; [once]
-> 1 affected
SELECT LOAD_FILE('$files/h');
| nbannannan
|+  |
SELECT * FROM t WHERE FALSE INTO OUTFILE '$files/i'; [once]
SELECT LOAD_FILE('$files/i');
|  |
SELECT 1 INTO OUTFILE '$files/a';
-> error 1086
SELECT i, e FROM t INTO DUMPFILE '$files/j'; [once]
-> 2 affected
SELECT LOAD_FILE('$files/j');
| 0x303031780000 |

== Where INTO a file can be
SELECT 1 INTO OUTFILE '$files/a' FROM DUAL; [once]
-> 1 affected
SELECT 2 FOR UPDATE INTO OUTFILE '$files/b'; [once]
-> 1 affected
(SELECT 3 INTO OUTFILE '$files/c');
-> 1 affected
(SELECT 4) UNION SELECT 5 INTO OUTFILE '$files/d';
-> 2 affected
VALUES ROW(6, 7) INTO OUTFILE '$files/e';
-> 1 affected
PREPARE s FROM "SELECT ? INTO OUTFILE '$files/f'";
SET @v = 8;
EXECUTE s USING @v;
-> 1 affected
EXECUTE s USING @v;
-> error 1086
CREATE PROCEDURE p(v INT) SELECT v INTO OUTFILE '$files/g';
CALL p(9);
-> 1 affected
SELECT LOAD_FILE(CONCAT('$files/', name)) FROM JSON_TABLE('["a", "b", "c", "d", "e", "f", "g"]', '$[*]'
  COLUMNS (name CHAR PATH '$')) names;
| 1
|+  |
| 2
|+  |
| 3
|+  |
| 4
|+ 5
|+  |
| 0x3609370A |
| 8
|+  |
| 9
|+  |
SELECT 1 INTO OUTFILE '$files/h' UNION SELECT 2;
-> error 3954
SELECT (SELECT 1 INTO OUTFILE '$files/h');
-> error 3954
CREATE PROCEDURE q() BEGIN DECLARE c CURSOR FOR SELECT 1 INTO OUTFILE '$files/h'; END;
-> error 1323

== The FILE privilege
DROP USER IF EXISTS script_filer;
-> note 3162
CREATE USER script_filer;
SELECT 'text' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
as_script_filer: SELECT LOAD_FILE('$files/a');
| NULL |
CREATE PROCEDURE by_definer() SELECT 1 INTO OUTFILE '$files/b';
CREATE PROCEDURE by_invoker() SQL SECURITY INVOKER SELECT 1 INTO OUTFILE '$files/c';
GRANT EXECUTE ON script_files.* TO script_filer;
as_script_filer: CALL script_files.by_definer();
-> 1 affected
as_script_filer: CALL script_files.by_invoker();
-> error 1227
DROP USER script_filer;

== Each way to add rows has its own counter
CREATE TABLE counted (id INT PRIMARY KEY);
SELECT 1 INTO OUTFILE '$files/one'; [once]
-> 1 affected
FLUSH STATUS;
LOAD DATA INFILE '$files/one' INTO TABLE counted;
-> 1 affected
INSERT INTO counted SELECT 2;
-> 1 affected
REPLACE INTO counted VALUES (3);
-> 1 affected
REPLACE INTO counted VALUES (4);
-> 1 affected
REPLACE INTO counted SELECT 5;
-> 1 affected
SHOW STATUS WHERE Variable_name IN ('Com_insert', 'Com_insert_select', 'Com_load', 'Com_replace', 'Com_replace_select');
| Com_insert | 0 |
| Com_insert_select | 1 |
| Com_load | 1 |
| Com_replace | 2 |
| Com_replace_select | 1 |
