-- Values, keys and names that a dump could get wrong. MySQL takes this file too.
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+05:30';
CREATE DATABASE awkward CHARACTER SET latin1;
CREATE DATABASE `../é's ``db`;
USE awkward;

CREATE TABLE n (i INT PRIMARY KEY);
INSERT INTO n WITH RECURSIVE r (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 255) SELECT i FROM r;

CREATE TABLE numbers (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, f FLOAT, d DOUBLE, fixed FLOAT(7,3),
  filled INT(5) ZEROFILL, exact DECIMAL(65,30), bits BIT(64), y YEAR, KEY (f), KEY (d DESC) COMMENT 'a, (b') AUTO_INCREMENT = 9000;
INSERT INTO numbers VALUES (0, -0e0, -0e0, 1234.567, 7, -1e-30, 0xFFFFFFFFFFFFFFFF, 0),
  (1, 3.402823466e38, 1.7976931348623157e308, -0.001, 0, 99999999999999999999999999999999999.5, 0, 2155),
  (2, 1.4e-45, 4.9e-324, NULL, NULL, NULL, NULL, NULL), (3, 16777217, 0.1e0 + 0.2e0, 0, 1, 0, 39, 1901);
INSERT INTO numbers (id, f, d) SELECT 10 + i, TAN(i) * POW(10, i % 60 - 30), TAN(i) * POW(10, i - 128) FROM n;

CREATE TABLE strings (id INT PRIMARY KEY, bytes VARBINARY(9), padded BINARY(4), western VARCHAR(9),
  wide TEXT CHARACTER SET utf8mb4, three CHAR(9) CHARACTER SET utf8mb3, e ENUM('2', '1', 'é'), blank ENUM('', 'a'),
  s SET('é', 'b'), j JSON, big LONGBLOB);
INSERT INTO strings (id, bytes, padded, western) SELECT i, CHAR(0xE2, i, 0x27, i), CHAR(i), CHAR(i, 0x5C USING latin1) FROM n;
INSERT INTO strings VALUES (-1, '', '', '', '', '', '1', 0, '', 'null', REPEAT(0x00FF0A, 100000)),
  (-2, NULL, NULL, 'NULL', '😀\0\r\n\Z\\''";', 'é ', 'é', '', 'é,b', '{"a\\"": [1.0, 1e300, "😀\\n", 18446744073709551615]}', ''),
  (-3, NULL, NULL, NULL, '\nDELIMITER ;;\n-- /*', NULL, 'none', 'a', NULL, '"a"', NULL);

CREATE TABLE times (d DATE, t TIME(6), moment DATETIME(3) DEFAULT '0000-00-00', instant TIMESTAMP(6) NULL DEFAULT '2020-01-01');
INSERT INTO times VALUES ('0000-00-00', '-838:59:59', '2020-02-31 00:00:00.5', 0), ('2020-00-00', '-0:0:0.000001', 0, '2038-01-19 03:14:07.9'),
  (NULL, NULL, NULL, NULL), (NULL, NULL, NULL, NULL);

CREATE TABLE computed (a INT, hidden INT DEFAULT 5 INVISIBLE, v INT AS (a + hidden), s INT AS (a * 2) STORED,
  made INT DEFAULT (RAND() * 1000000), KEY (v), KEY ((a + 1)), KEY (s), CHECK (a < 1000));
INSERT INTO computed (a, hidden) SELECT i, -i FROM n;
CREATE TABLE only_computed (one INT AS (1));
INSERT INTO only_computed VALUES (), ();
CREATE TABLE only_blank (e ENUM(''));
INSERT INTO only_blank VALUES (0), (1);
CREATE TABLE no_rows (a INT PRIMARY KEY);

CREATE TABLE by_three (a VARCHAR(9), b INT, c DATETIME, PRIMARY KEY (a, b DESC, c));
INSERT INTO by_three SELECT ELT(1 + i % 4, 'É', 'e''', 'ÿ', ''), i % 7, '2020-02-01' + INTERVAL i HOUR FROM n;
CREATE TABLE by_padded (a VARCHAR(9) COLLATE utf8mb4_bin, PRIMARY KEY (a DESC));
INSERT IGNORE INTO by_padded SELECT CONCAT(ELT(1 + i % 2, 'a', 'A'), CHAR(i DIV 2 USING ascii)) FROM n;
CREATE TABLE by_bytes (a VARBINARY(2) NOT NULL, b INT NOT NULL AUTO_INCREMENT, UNIQUE (a), KEY (b));
INSERT INTO by_bytes (a) SELECT CHAR(i) FROM n;
CREATE TABLE by_skew (a BIGINT, e ENUM('z', 'a'), PRIMARY KEY (a, e));
INSERT INTO by_skew SELECT IF(i < 9, 9223372036854775807 - i, i DIV 2), 1 + i % 2 FROM n;
CREATE TABLE by_prefix (a TEXT, PRIMARY KEY (a(8)));
INSERT INTO by_prefix SELECT MD5(i) FROM n;

CREATE TABLE `../é's ``db`.`../../x;` (`a,``(` INT PRIMARY KEY, `KEY` INT, UNIQUE `u``` (`KEY`));
INSERT INTO `../é's ``db`.`../../x;` VALUES (1, 2);
CREATE TABLE a_child (id INT PRIMARY KEY, up INT, far INT, FOREIGN KEY (up) REFERENCES a_child (id) ON DELETE CASCADE,
  CONSTRAINT `to;far` FOREIGN KEY (far) REFERENCES `../é's ``db`.`../../x;` (`KEY`));
INSERT INTO a_child VALUES (2, NULL, 2), (1, 2, NULL);

CREATE FUNCTION twice (a INT) RETURNS INT DETERMINISTIC RETURN a * 2;
CREATE VIEW z_first AS SELECT twice(id) AS id FROM numbers FORCE INDEX (f) WHERE id < 3;
CREATE VIEW a_second AS SELECT id, 'é' AS e FROM z_first;
CREATE VIEW `../é's ``db`.third AS SELECT * FROM a_second;
CREATE TRIGGER z_counts BEFORE INSERT ON n FOR EACH ROW SET NEW.i = NEW.i + 1000;
CREATE TRIGGER a_doubles BEFORE INSERT ON n FOR EACH ROW SET NEW.i = NEW.i * 2;
SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
CREATE PROCEDURE "says" () SELECT '\', ';;', 'é';
