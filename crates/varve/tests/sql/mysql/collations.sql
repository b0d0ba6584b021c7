# Collations in keys, groups and orders.

== The default ignores case and accents, and not spaces
CREATE TABLE t (s VARCHAR(9) PRIMARY KEY, n INT, KEY (n));
INSERT INTO t VALUES ('Résumé', 1), ('resume ', 2), ('Straße', 3);
-> 3 affected
INSERT INTO t VALUES ('RESUME', 4); [messages]
-> error 1062 (23000): Duplicate entry 'RESUME' for key 't.PRIMARY'
INSERT INTO t VALUES ('strasse', 4);
-> error 1062
SELECT * FROM t WHERE s = 'resume';
| Résumé | 1 |
SELECT s FROM t FORCE INDEX (n) WHERE n = 3;
| Straße |
UPDATE t SET s = 'RESUME' WHERE n = 1;
-> 1 affected
SELECT s FROM t FORCE INDEX (n) WHERE n = 1;
| RESUME |
SELECT s FROM t ORDER BY s;
| RESUME |
| resume  |
| Straße |
CHECK TABLE t;
| script_collations.t | check | status | OK |

== An index gives back the spelling
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(5), UNIQUE (s));
INSERT INTO t VALUES (1, 'Ñu'), (2, 'abc');
-> 2 affected
UPDATE t SET s = 'ABC' WHERE id = 2;
-> 1 affected
SELECT s, id FROM t FORCE INDEX (s) WHERE s > '' ORDER BY s;
| ABC | 2 |
| Ñu | 1 |
CHECK TABLE t;
| script_collations.t | check | status | OK |

== utf8mb4_bin pads with spaces
CREATE TABLE t (s VARCHAR(4) COLLATE utf8mb4_bin PRIMARY KEY);
INSERT INTO t VALUES ('a '), ('A'), ('a\t'), ('a b'), ('é'), ('');
-> 6 affected
INSERT INTO t VALUES ('a');
-> error 1062
SELECT s FROM t ORDER BY s;
|  |
| A |
| 0x6109 |
| a  |
| a b |
| é |
SELECT s FROM t WHERE s = 'a   ';
| a  |
SELECT s FROM t WHERE s < 'a' ORDER BY s DESC;
| 0x6109 |
| A |
|  |
SELECT s FROM t WHERE s LIKE 'a %' ORDER BY s;
| a  |
| a b |
SELECT s FROM t WHERE s LIKE 'a';
-> no rows

== Binary strings compare every byte
CREATE TABLE t (v VARBINARY(3) PRIMARY KEY, b BINARY(2), KEY (b DESC));
INSERT INTO t VALUES ('', ''), (0x00, 'a'), (0x0000, 'a '), (0x0001, 'A'), (0xFF, 0xFFFF), (0xFFFF, NULL), ('a', 'b');
-> 7 affected
SELECT v FROM t ORDER BY v DESC;
| 0xFFFF |
| 0xFF |
| a |
| 0x0001 |
| 0x0000 |
| 0x00 |
|  |
SELECT v FROM t WHERE v > 0x00 AND v <= 0xFF ORDER BY v;
| 0x0000 |
| 0x0001 |
| a |
| 0xFF |
SELECT v FROM t WHERE v LIKE 0xFF25 ORDER BY v;
| 0xFF |
| 0xFFFF |
SELECT b FROM t WHERE b = 'a';
-> no rows
SELECT b FROM t WHERE b = 'a\0';
| 0x6100 |
SELECT b FROM t WHERE b > 'a' ORDER BY b;
| 0x6100 |
| a  |
| 0x6200 |
| 0xFFFF |

== CHAR drops its trailing spaces
CREATE TABLE t (c CHAR(3) PRIMARY KEY);
INSERT INTO t VALUES ('a  ');
-> 1 affected
INSERT INTO t VALUES ('A');
-> error 1062
SELECT c FROM t WHERE c = 'a';
| a |
SELECT c FROM t WHERE c = 'a  ' OR c = 'b';
-> no rows

== Groups, DISTINCT and orders
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(3), b VARCHAR(3) COLLATE utf8mb4_0900_bin);
INSERT INTO t VALUES (1, 'b', 'b'), (2, 'B', 'B'), (3, 'á', 'á'), (4, 'a', 'a'), (5, 'a ', 'a '), (6, '_', '_');
-> 6 affected
SELECT MIN(id), COUNT(*) FROM t GROUP BY s ORDER BY s;
| 6 | 1 |
| 3 | 2 |
| 5 | 1 |
| 1 | 2 |
SELECT COUNT(DISTINCT s), COUNT(DISTINCT b), COUNT(DISTINCT s COLLATE utf8mb4_bin), MIN(b), MAX(b) FROM t;
| 4 | 6 | 5 | B | á |
SELECT DISTINCT s FROM t ORDER BY s;
| _ |
| á |
| a  |
| b |
SELECT id FROM t ORDER BY s, id;
| 6 |
| 3 |
| 4 |
| 5 |
| 1 |
| 2 |
SELECT id FROM t ORDER BY s COLLATE utf8mb4_0900_bin DESC;
| 3 |
| 1 |
| 5 |
| 4 |
| 6 |
| 2 |
SELECT id FROM t WHERE s = b AND b = 'B';
| 2 |

== The connection's collation
SELECT 'a' = 'A';
| 1 |
SET NAMES utf8mb4 COLLATE utf8mb4_bin;
SELECT 'a' = 'A', @@collation_connection;
| 0 | utf8mb4_bin |
SET NAMES utf8mb4;
SELECT 'a' = 'A', @@collation_connection;
| 1 | utf8mb4_0900_ai_ci |
SET NAMES binary;
SELECT LENGTH('é'), CHAR_LENGTH('é'), @@character_set_client;
| 2 | 2 | binary |
