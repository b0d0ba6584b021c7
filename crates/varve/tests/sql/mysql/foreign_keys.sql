CREATE TABLE p (id INT PRIMARY KEY, code VARCHAR(4), UNIQUE (code));
INSERT INTO p VALUES (1, 'a'), (2, 'b'), (3, NULL);
-> 3 affected

== Both ends are checked
CREATE TABLE c (id INT PRIMARY KEY, p INT, code VARCHAR(2), FOREIGN KEY (p) REFERENCES p (id),
  CONSTRAINT named FOREIGN KEY (code) REFERENCES p (code) ON DELETE SET NULL ON UPDATE CASCADE);
SHOW CREATE TABLE c;
| c | CREATE TABLE `c` (
|+   `id` int NOT NULL,
|+   `p` int DEFAULT NULL,
|+   `code` varchar(2) DEFAULT NULL,
|+   PRIMARY KEY (`id`),
|+   KEY `p` (`p`),
|+   KEY `named` (`code`),
|+   CONSTRAINT `c_ibfk_1` FOREIGN KEY (`p`) REFERENCES `p` (`id`),
|+   CONSTRAINT `named` FOREIGN KEY (`code`) REFERENCES `p` (`code`) ON DELETE SET NULL ON UPDATE CASCADE
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
INSERT INTO c VALUES (1, 1, 'B'), (2, NULL, NULL);
-> 2 affected
INSERT INTO c VALUES (3, 1, 'a'), (4, 9, NULL);
-> error 1452
INSERT IGNORE INTO c VALUES (3, 9, NULL), (4, 3, NULL);
-> 1 affected, warning 1452
UPDATE c SET p = 9;
-> error 1452
UPDATE IGNORE c SET p = p + 1;
-> 1 affected, warning 1452
UPDATE p SET id = 7 WHERE id = 2;
-> error 1451
UPDATE p SET code = 'long' WHERE id = 2;
-> error 1451
UPDATE p SET code = 'z' WHERE id = 2;
-> 1 affected
SELECT * FROM c ORDER BY id;
| 1 | 2 | z |
| 2 | NULL | NULL |
| 4 | 3 | NULL |
REPLACE INTO p VALUES (2, 'q');
-> error 1451
DELETE IGNORE FROM p;
-> 1 affected, warning 1451, warning 1451
SELECT * FROM p ORDER BY id;
| 2 | z |
| 3 | NULL |
SET foreign_key_checks = 0;
DELETE FROM p;
-> 2 affected
INSERT INTO c VALUES (5, 9, 'x');
-> 1 affected
SET foreign_key_checks = 1;
UPDATE c SET id = 6, p = 9 WHERE id = 5;
-> error 1452
SELECT * FROM c ORDER BY id;
| 1 | 2 | z |
| 2 | NULL | NULL |
| 4 | 3 | NULL |
| 5 | 9 | x |

== Cascades reach keys, generated columns and grandchildren
CREATE TABLE c (p INT, n INT, twice INT AS (p * 2), PRIMARY KEY (p, n),
  FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE g (p INT, n INT, FOREIGN KEY (p, n) REFERENCES c (p, n) ON DELETE SET NULL ON UPDATE CASCADE);
INSERT INTO c (p, n) VALUES (1, 1), (1, 2), (2, 1);
-> 3 affected
INSERT INTO g VALUES (1, 2), (2, 1), (9, NULL);
-> 3 affected
UPDATE p SET id = 5 WHERE id = 1;
-> 1 affected
DELETE FROM p WHERE id = 2;
-> 1 affected
SELECT * FROM c ORDER BY p, n;
| 5 | 1 | 10 |
| 5 | 2 | 10 |
SELECT * FROM g ORDER BY p, n;
| NULL | NULL |
| 5 | 2 |
| 9 | NULL |
DELETE p, c FROM p JOIN c ON c.p = p.id;
-> 1 affected
SELECT COUNT(*) FROM c;
| 0 |

== A table that refers to itself
CREATE TABLE s (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES s (id) ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO s VALUES (1, 1), (2, 1), (3, 2), (4, NULL);
-> 4 affected
UPDATE s SET id = 9 WHERE id = 2;
-> error 1451
DELETE FROM s WHERE id < 4;
-> 1 affected
INSERT INTO s VALUES (5, 4), (6, 5), (7, 6), (8, 7), (9, 8), (10, 9), (11, 10), (12, 11), (13, 12), (14, 13), (15, 14), (16, 15), (17, 16), (18, 17), (19, 18);
-> 15 affected
DELETE FROM s WHERE id = 4;
-> error 3008
DELETE FROM s WHERE id = 5;
-> 1 affected
CREATE TABLE r (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES r (id));
INSERT INTO r VALUES (1, 1);
-> 1 affected
DELETE FROM r;
-> error 1451
CREATE TABLE n (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES n (id) ON DELETE SET NULL);
INSERT INTO n VALUES (1, NULL), (2, 1), (3, 2);
-> 3 affected
DELETE FROM n WHERE id < 3;
-> 2 affected
SELECT * FROM n;
| 3 | NULL |
TRUNCATE n;

== A child holds its parent, and a parent its children
CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id));
a: BEGIN;
a: INSERT INTO c VALUES (1);
-> 1 affected
b: INSERT INTO c VALUES (1);
-> 1 affected
b: DELETE FROM p WHERE id = 1;
-> waits
a: COMMIT;
-> b resumes: error 1451
a: BEGIN;
a: DELETE FROM p WHERE id = 2;
-> 1 affected
b: INSERT INTO c VALUES (2);
-> waits
a: COMMIT;
-> b resumes: error 1452
a: BEGIN;
a: INSERT INTO p VALUES (8, NULL);
-> 1 affected
b: INSERT INTO c VALUES (8);
-> waits
a: COMMIT;
-> b resumes: 1 affected

== A cached plan learns of new relatives
DELETE FROM p WHERE id = 3;
-> 1 affected
CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id));
INSERT INTO c VALUES (1);
-> 1 affected
DELETE FROM p WHERE id = 1;
-> error 1451
SET foreign_key_checks = 0;
DROP TABLE p;
SET foreign_key_checks = 1;
INSERT INTO c VALUES (1);
-> error 1452
CREATE TABLE p (id BIGINT PRIMARY KEY);
-> error 1215
CREATE TABLE p (id INT PRIMARY KEY);
INSERT INTO p VALUES (1);
-> 1 affected
INSERT INTO c VALUES (1);
-> 1 affected
DROP TABLE c;
DELETE FROM p WHERE id = 1;
-> 1 affected

== Schema changes keep foreign keys whole
CREATE TABLE c (p INT, q INT);
INSERT INTO c VALUES (1, 9);
-> 1 affected
ALTER TABLE c ADD FOREIGN KEY (q) REFERENCES p (id);
-> error 1452
ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE SET NULL;
-> 1 affected
DROP TABLE p;
-> error 3730
TRUNCATE p;
-> error 1701
ALTER TABLE p DROP id;
-> error 1829
ALTER TABLE p DROP PRIMARY KEY;
-> error 1553
ALTER TABLE p MODIFY id BIGINT;
-> error 3780
ALTER TABLE c DROP p;
-> error 1828
ALTER TABLE c DROP INDEX p;
-> error 1553
ALTER TABLE c MODIFY p INT NOT NULL;
-> error 1830
ALTER TABLE c ADD KEY wider (p, q), RENAME COLUMN q TO r;
-> error 1072
ALTER TABLE p RENAME COLUMN id TO k;
RENAME TABLE p TO parent, c TO child;
SHOW CREATE TABLE child;
| child | CREATE TABLE `child` (
|+   `p` int DEFAULT NULL,
|+   `q` int DEFAULT NULL,
|+   KEY `p` (`p`),
|+   CONSTRAINT `child_ibfk_1` FOREIGN KEY (`p`) REFERENCES `parent` (`k`) ON DELETE SET NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
DELETE FROM parent;
-> 3 affected
SELECT * FROM child;
| NULL | 9 |
ALTER TABLE child DROP FOREIGN KEY child_ibfk_1;
INSERT INTO child VALUES (9, 9);
-> 1 affected

== Mistakes [messages]
CREATE TABLE c (a INT, FOREIGN KEY (a) REFERENCES absent (id));
-> error 1824 (HY000): Failed to open the referenced table 'absent'
CREATE TABLE c (a INT, FOREIGN KEY (a) REFERENCES p (z));
-> error 3734 (HY000): Failed to add the foreign key constraint. Missing column 'z' for constraint 'c_ibfk_1' in the referenced table 'p'
CREATE TABLE c (a INT, FOREIGN KEY (z) REFERENCES p (id));
-> error 1072 (42000): Key column 'z' doesn't exist in table
CREATE TABLE c (a INT UNSIGNED, FOREIGN KEY (a) REFERENCES p (id));
-> error 3780 (HY000): Referencing column 'a' and referenced column 'id' in foreign key constraint 'c_ibfk_1' are incompatible.
CREATE TABLE c (a INT, FOREIGN KEY (a) REFERENCES p (id, code));
-> error 1239 (42000): Incorrect foreign key definition for 'foreign key without name': Key reference and table reference don't match
CREATE TABLE c (a INT, b INT, KEY (b), FOREIGN KEY (a) REFERENCES c (b));
-> error 6125 (HY000): Failed to add the foreign key constraint. Missing unique key for constraint 'c_ibfk_1' in the referenced table 'c'
CREATE TABLE c (a INT NOT NULL, FOREIGN KEY (a) REFERENCES p (id) ON DELETE SET NULL);
-> error 1830 (HY000): Column 'a' cannot be NOT NULL: needed in a foreign key constraint 'c_ibfk_1' SET NULL
CREATE TABLE c (a INT, b INT AS (a), FOREIGN KEY (b) REFERENCES p (id));
-> error 3733 (HY000): Foreign key 'c_ibfk_1' uses virtual column 'b' which is not supported.
CREATE TABLE c (a INT CHECK (a > 0), FOREIGN KEY (a) REFERENCES p (id) ON UPDATE CASCADE);
-> error 3823 (HY000): Column 'a' cannot be used in a check constraint 'c_chk_1': needed in a foreign key constraint 'c_ibfk_1' referential action.
CREATE TABLE c (a INT, CONSTRAINT k FOREIGN KEY (a) REFERENCES p (id), FOREIGN KEY (a) REFERENCES p (id));
SHOW CREATE TABLE c;
| c | CREATE TABLE `c` (
|+   `a` int DEFAULT NULL,
|+   KEY `a` (`a`),
|+   CONSTRAINT `c_ibfk_1` FOREIGN KEY (`a`) REFERENCES `p` (`id`),
|+   CONSTRAINT `k` FOREIGN KEY (`a`) REFERENCES `p` (`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
CREATE TABLE d (a INT, CONSTRAINT K FOREIGN KEY (a) REFERENCES p (id));
-> error 1826 (HY000): Duplicate foreign key constraint name 'K'
DROP TABLE p, c;

== The columns of a foreign key keep their values
CREATE TABLE c (code VARCHAR(4), FOREIGN KEY (code) REFERENCES p (code));
INSERT INTO c VALUES ('a');
-> 1 affected
ALTER TABLE c MODIFY code VARCHAR(9);
ALTER TABLE c MODIFY code VARCHAR(2);
-> error 1832
ALTER TABLE p MODIFY code VARCHAR(2);
-> error 1833
ALTER TABLE p CONVERT TO CHARACTER SET latin1;
-> error 3780
SET foreign_key_checks = 0;
ALTER TABLE p CONVERT TO CHARACTER SET latin1;
-> 3 affected
ALTER TABLE c CONVERT TO CHARACTER SET latin1;
-> 1 affected
SET foreign_key_checks = 1;
INSERT INTO c VALUES ('B');
-> 1 affected
DELETE FROM p WHERE id = 1;
-> error 1451

== A new key takes a new number, and its parent's spelling
CREATE TABLE owner (id INT PRIMARY KEY);
CREATE TABLE pet (o INT, FOREIGN KEY (o) REFERENCES owner (id));
ALTER TABLE pet DROP FOREIGN KEY pet_ibfk_1, ADD FOREIGN KEY (O) REFERENCES owner (ID);
SHOW CREATE TABLE pet;
| pet | CREATE TABLE `pet` (
|+   `o` int DEFAULT NULL,
|+   KEY `o` (`o`),
|+   CONSTRAINT `pet_ibfk_2` FOREIGN KEY (`o`) REFERENCES `owner` (`id`)
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
