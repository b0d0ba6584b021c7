-- Every kind of statement that is logged as text. The test puts the database's name for each $.
CREATE DATABASE $_other CHARACTER SET latin1;
CREATE DATABASE IF NOT EXISTS $_other;
ALTER DATABASE $_other CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
CREATE TABLE $_other.moved (id INT PRIMARY KEY, name VARCHAR(9));
CREATE TABLE $_other.lost (id INT);
INSERT INTO $_other.moved VALUES (1, 'a');
RENAME TABLE $_other.moved TO moved;
DROP DATABASE $_other;

CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20), price INT, CONSTRAINT cheap CHECK (price < 1000))
  AUTO_INCREMENT = 100 COMMENT 'for sale' /*V! COMPACTION='size-tiered' */;
INSERT INTO items (name, price) VALUES ('pear', 3), ('fig', 5), ('plum', NULL);
ALTER TABLE items ADD stock INT NOT NULL DEFAULT 9 AFTER id, ADD INDEX (name);
UPDATE items SET stock = 1 WHERE name = 'fig';
ALTER TABLE items MODIFY price DECIMAL(8, 2), RENAME COLUMN name TO label, ALTER stock SET DEFAULT 4;
INSERT INTO items (label, price) VALUES ('lime', 0.25);
SET time_zone = '+05:30';
ALTER TABLE items ADD added DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6), ADD opens TIMESTAMP DEFAULT '2020-01-01 00:00:00';
SET time_zone = DEFAULT;
CREATE UNIQUE INDEX one_label ON items (label);
DROP INDEX name ON items;
ALTER TABLE items DROP stock, DROP CHECK cheap;
ALTER TABLE items CONVERT TO CHARACTER SET latin1;
UPDATE items SET label = 'mûre', price = 2000 WHERE label = 'plum';
ANALYZE TABLE items;
OPTIMIZE TABLE items;

CREATE TABLE copied (PRIMARY KEY (id)) SELECT id, label, RAND() AS luck, price * 2 AS twice FROM items;
CREATE TABLE IF NOT EXISTS copied SELECT 1 AS id;
CREATE TABLE copied_nothing SELECT * FROM items WHERE FALSE;
CREATE TABLE alike LIKE items;
INSERT INTO alike SELECT * FROM items;
RENAME TABLE alike TO swap, copied TO alike, swap TO copied;
DELETE FROM alike ORDER BY id LIMIT 1;
TRUNCATE copied;
INSERT INTO copied (label) VALUES ('first');
ALTER TABLE copied RENAME TO renamed;
CREATE TABLE numbered (name CHAR(1));
INSERT INTO numbered VALUES ('c'), ('a'), ('b');
SET auto_increment_increment = 10, auto_increment_offset = 3;
ALTER TABLE numbered ADD id INT AUTO_INCREMENT PRIMARY KEY;
SET auto_increment_increment = 1, auto_increment_offset = 1;
UPDATE numbered SET name = 'z' WHERE name = 'a';
DROP TABLE IF EXISTS absent;

CREATE TEMPORARY TABLE scratch (id INT, label VARCHAR(20));
INSERT INTO scratch SELECT id, label FROM items;
ALTER TABLE scratch ADD KEY (id);
CREATE TABLE from_scratch SELECT * FROM scratch;
CREATE TABLE like_scratch LIKE scratch;
CREATE TEMPORARY TABLE items LIKE scratch;
TRUNCATE items;
INSERT INTO items VALUES (1, 'unseen');
INSERT INTO like_scratch SELECT * FROM items;
DROP TABLE items;
DROP TEMPORARY TABLE scratch;

SET foreign_key_checks = 0;
CREATE TABLE child (id INT PRIMARY KEY, parent INT, CONSTRAINT up FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE);
INSERT INTO child VALUES (1, 1), (2, 2), (3, 3), (4, 99), (6, 6), (7, 6);
CREATE TABLE parent (id INT PRIMARY KEY, above INT);
INSERT INTO parent VALUES (1, NULL), (2, 1), (3, NULL), (4, NULL), (5, 4), (6, NULL);
DELETE FROM parent WHERE id = 3;
SET foreign_key_checks = 1;
ALTER TABLE parent ADD CONSTRAINT tree FOREIGN KEY (above) REFERENCES parent (id) ON DELETE CASCADE;
DELETE FROM parent WHERE id = 1;
DELETE FROM parent WHERE id IN (4, 5) ORDER BY id;
DELETE parent, child FROM parent JOIN child ON child.parent = parent.id WHERE parent.id = 6;
ALTER TABLE child DROP FOREIGN KEY up;

CREATE VIEW dear AS SELECT id, label FROM items WHERE price > 1;
CREATE OR REPLACE SQL SECURITY INVOKER VIEW dear (id, name) AS SELECT id, label FROM items WHERE price > 2 WITH CHECK OPTION;
CREATE VIEW passing AS SELECT 1 AS one;
ALTER VIEW passing AS SELECT 2 AS two;
RENAME TABLE passing TO passed;
CREATE VIEW dropped AS SELECT * FROM dear;
DROP VIEW dropped;
UPDATE dear SET name = 'date' WHERE name = 'fig';

DELIMITER //
CREATE FUNCTION noted(n INT) RETURNS INT DETERMINISTIC MODIFIES SQL DATA BEGIN
  INSERT INTO moved VALUES (n, 'function');
  RETURN n;
END//
CREATE PROCEDURE IF NOT EXISTS builds(IN n INT, OUT twice INT) COMMENT 'first' BEGIN
  CREATE TABLE built (id INT);
  INSERT INTO built VALUES (n);
  SET twice = 2 * n;
END//
DELIMITER ;
SELECT noted(2) INTO @noted;
CALL builds(3, @twice);
ALTER PROCEDURE builds COMMENT 'second' SQL SECURITY INVOKER;
CREATE FUNCTION dropped() RETURNS INT NO SQL RETURN 1;
DROP FUNCTION dropped;
DROP PROCEDURE IF EXISTS absent;
CREATE TRIGGER second BEFORE INSERT ON built FOR EACH ROW SET NEW.id = NEW.id * 2;
CREATE TRIGGER first BEFORE INSERT ON built FOR EACH ROW PRECEDES second SET NEW.id = NEW.id + 1;
CREATE TRIGGER dropped BEFORE INSERT ON built FOR EACH ROW SET NEW.id = 0;
DROP TRIGGER dropped;
INSERT INTO built VALUES (10);

SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES';
CREATE TABLE "quoted ""name" ("a b" VARCHAR(9) DEFAULT 'a\b', r REAL);
INSERT INTO "quoted ""name" (r) VALUES (1.5);
SET sql_mode = 'ANSI';
CREATE TABLE "quoted copy" SELECT * FROM "quoted ""name";
SET sql_mode = DEFAULT;
/* before */ CREATE TABLE /*!80000 IF NOT EXISTS */ commented (a INT /*!99999 , never INT */) /* after */;

CREATE USER $_ann IDENTIFIED BY 'first', $_bob@localhost IDENTIFIED WITH mysql_native_password BY 'second', $_gone;
CREATE USER IF NOT EXISTS $_ann IDENTIFIED BY 'ignored';
ALTER USER $_ann IDENTIFIED BY 'third' REQUIRE SSL;
SET PASSWORD FOR $_bob@localhost = 'fourth';
ALTER USER $_bob@localhost ACCOUNT LOCK;
RENAME USER $_bob@localhost TO $_cy@localhost;
CREATE ROLE $_reader, $_idle;
GRANT SELECT ON $.* TO $_reader;
GRANT SELECT, INSERT, UPDATE ON items TO $_ann WITH GRANT OPTION;
GRANT PROCESS, RELOAD ON *.* TO $_cy@localhost, $_gone;
GRANT $_reader, $_idle TO $_ann;
SET DEFAULT ROLE $_reader TO $_ann;
REVOKE INSERT ON items FROM $_ann;
REVOKE $_idle FROM $_ann;
REVOKE ALL PRIVILEGES, GRANT OPTION FROM $_gone;
DROP USER $_gone;
DROP ROLE $_idle;
CREATE DEFINER = $_ann VIEW of_ann AS SELECT label FROM items;
FLUSH PRIVILEGES;
FLUSH TABLES;
