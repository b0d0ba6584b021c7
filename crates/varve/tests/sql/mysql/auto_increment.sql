CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT UNIQUE);

== NULL, zero and DEFAULT ask for a value
INSERT INTO t (v) VALUES (1);
-> 1 affected, insert id 1
INSERT INTO t VALUES (NULL, 2), (0, 3), (DEFAULT, 4), ('0', 5);
-> 4 affected, insert id 2
SELECT LAST_INSERT_ID(), @@last_insert_id, @@identity;
| 2 | 2 | 2 |
INSERT INTO t VALUES ();
-> 1 affected, insert id 6
SELECT * FROM t ORDER BY id;
| 1 | 1 |
| 2 | 2 |
| 3 | 3 |
| 4 | 4 |
| 5 | 5 |
| 6 | NULL |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `id` int NOT NULL AUTO_INCREMENT,
|+   `v` int DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   UNIQUE KEY `v` (`v`)
|+ ) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |

== A given value moves the counter, and not LAST_INSERT_ID()
INSERT INTO t VALUES (10, 1);
-> 1 affected, insert id 10
SELECT LAST_INSERT_ID();
| 0 |
INSERT INTO t VALUES (5, 2), (-3, 3);
-> 2 affected, insert id 18446744073709551613
INSERT INTO t (v) VALUES (4);
-> 1 affected, insert id 11
UPDATE t SET id = 50 WHERE v = 2;
-> 1 affected
INSERT INTO t (v) VALUES (5);
-> 1 affected, insert id 51
SELECT * FROM t ORDER BY id;
| -3 | 3 |
| 10 | 1 |
| 11 | 4 |
| 50 | 2 |
| 51 | 5 |

== Given and generated values in one statement
INSERT INTO t VALUES (100, 0);
-> 1 affected, insert id 100
INSERT INTO t VALUES (1, 1), (NULL, 2), (5, 3), (NULL, 4);
-> 4 affected, insert id 101
INSERT INTO t (v) VALUES (5);
-> 1 affected, insert id 105
INSERT INTO t VALUES (NULL, 6), (200, 7), (NULL, 8), (NULL, 9);
-> 4 affected, insert id 106
INSERT INTO t (v) VALUES (10);
-> 1 affected, insert id 203
SELECT * FROM t ORDER BY v;
| 100 | 0 |
| 1 | 1 |
| 101 | 2 |
| 5 | 3 |
| 102 | 4 |
| 105 | 5 |
| 106 | 6 |
| 200 | 7 |
| 201 | 8 |
| 202 | 9 |
| 203 | 10 |

== It never goes back
INSERT INTO t (v) VALUES (1), (2);
-> 2 affected, insert id 1
DELETE FROM t;
-> 2 affected
INSERT INTO t (v) VALUES (1);
-> 1 affected, insert id 3
INSERT INTO t (v) VALUES (1);
-> error 1062
BEGIN;
INSERT INTO t (v) VALUES (2);
-> 1 affected, insert id 5
ROLLBACK;
SELECT LAST_INSERT_ID();
| 5 |
INSERT INTO t (v) VALUES (2);
-> 1 affected, insert id 6
INSERT IGNORE INTO t (v) VALUES (2);
-> warning 1062
INSERT IGNORE INTO t (v) VALUES (1), (3), (2), (4);
-> 2 affected, insert id 8, warning 1062, warning 1062
INSERT INTO t (v) VALUES (5);
-> 1 affected, insert id 12
SELECT * FROM t ORDER BY id;
| 3 | 1 |
| 6 | 2 |
| 8 | 3 |
| 9 | 4 |
| 12 | 5 |

== A failed statement uses up what it drew, and not what it gave
INSERT INTO t (v) VALUES (1);
-> 1 affected, insert id 1
INSERT INTO t (v) VALUES (2), (1);
-> error 1062
INSERT INTO t VALUES (100, 1);
-> error 1062
INSERT INTO t (v) VALUES (2);
-> 1 affected, insert id 4

== TRUNCATE starts again
CREATE TABLE u (id INT AUTO_INCREMENT, KEY (id)) AUTO_INCREMENT = 40;
INSERT INTO u VALUES (), ();
-> 2 affected, insert id 40
INSERT INTO u VALUES (40);
-> 1 affected, insert id 40
TRUNCATE u;
INSERT INTO u VALUES ();
-> 1 affected, insert id 1

== NO_AUTO_VALUE_ON_ZERO
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
INSERT INTO t VALUES (0, 1), (NULL, 2);
-> 2 affected, insert id 1
INSERT INTO t (v) VALUES (3);
-> 1 affected, insert id 3
SELECT * FROM t ORDER BY id;
| 0 | 1 |
| 1 | 2 |
| 3 | 3 |

== Increment and offset
SET auto_increment_increment = 10, auto_increment_offset = 3;
INSERT INTO t (v) VALUES (1), (2);
-> 2 affected, insert id 3
INSERT INTO t VALUES (25, 3);
-> 1 affected, insert id 25
INSERT INTO t (v) VALUES (4);
-> 1 affected, insert id 33
SELECT * FROM t ORDER BY id;
| 3 | 1 |
| 13 | 2 |
| 25 | 3 |
| 33 | 4 |

== The end of the type
CREATE TABLE small (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 126;
INSERT INTO small VALUES ();
-> 1 affected, insert id 126
INSERT INTO small VALUES ();
-> 1 affected, insert id 127
INSERT INTO small VALUES ();
-> error 1062
SELECT * FROM small;
| 126 |
| 127 |

== LAST_INSERT_ID(value) as a sequence
INSERT INTO t (v) VALUES (41);
-> 1 affected, insert id 1
UPDATE t SET v = LAST_INSERT_ID(v + 1);
-> 1 affected, insert id 42
SELECT LAST_INSERT_ID();
| 42 |
UPDATE t SET id = NULL;
-> error 1048

== Each connection has its own
a: INSERT INTO t (v) VALUES (1);
-> 1 affected, insert id 1
b: INSERT INTO t (v) VALUES (2);
-> 1 affected, insert id 2
a: SELECT LAST_INSERT_ID();
| 1 |

== A row that fails a check uses up no value
CREATE TABLE checked (id INT AUTO_INCREMENT PRIMARY KEY, n INT CHECK (n > 0));
INSERT INTO checked (n) VALUES (0);
-> error 3819
INSERT INTO checked (n) VALUES (1);
-> 1 affected, insert id 1
INSERT IGNORE INTO checked (n) VALUES (0), (2);
-> 1 affected, insert id 2, warning 3819
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
INSERT INTO checked VALUES (DEFAULT, 3);
-> 1 affected
SELECT * FROM checked;
| 0 | 3 |
| 1 | 1 |
| 2 | 2 |

== A new column numbers the rows by the session's stride
CREATE TABLE in_place (a INT);
INSERT INTO in_place VALUES (1), (2);
-> 2 affected
CREATE TABLE copied SELECT * FROM in_place;
-> 2 affected
SET auto_increment_increment = 10, auto_increment_offset = 3;
ALTER TABLE in_place ADD id INT AUTO_INCREMENT PRIMARY KEY;
ALTER TABLE copied ADD id INT AUTO_INCREMENT PRIMARY KEY, ALGORITHM = COPY;
-> 2 affected
SELECT * FROM in_place JOIN copied USING (a) ORDER BY a;
| 1 | 13 | 3 |
| 2 | 23 | 13 |
