-- Every type, with the values at its edges. Each is inserted, changed and deleted, with a key and without.
SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+00:00';

CREATE TABLE numbers (id INT AUTO_INCREMENT PRIMARY KEY, ti TINYINT, tu TINYINT UNSIGNED, si SMALLINT, su SMALLINT UNSIGNED,
  mi MEDIUMINT, mu MEDIUMINT UNSIGNED, i INT, iu INT(5) ZEROFILL, bi BIGINT, bu BIGINT UNSIGNED, b1 BIT, b9 BIT(9),
  b64 BIT(64), f FLOAT, fu FLOAT(7, 2) UNSIGNED, d DOUBLE, d1 DECIMAL(1), d9 DECIMAL(9, 9), d19 DECIMAL(19, 4) UNSIGNED,
  d65 DECIMAL(65, 30));
INSERT INTO numbers VALUES
  (0, -128, 0, -32768, 0, -8388608, 0, -2147483648, 0, -9223372036854775808, 0, 0, 0, 0, -3.40282e38, 0,
    -1.7976931348623157e308, -9, -0.999999999, 0, CONCAT('-', REPEAT('9', 35), '.', REPEAT('9', 30))),
  (1, 127, 255, 32767, 65535, 8388607, 16777215, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615, 1, 511,
    18446744073709551615, 3.40282e38, 99999.99, 1.7976931348623157e308, 9, 0.999999999, 999999999999999.9999,
    CONCAT(REPEAT('9', 35), '.', REPEAT('9', 30))),
  (2, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, 0, 256, 1 << 63, 1.17549e-38, 0.01, 5e-324, 0, -0.000000001, 1000000000.0001, -1e-30);
INSERT INTO numbers (id, f, d) VALUES (3, 0.1, -0e0), (4, NULL, NULL);

CREATE TABLE times (id INT PRIMARY KEY, y YEAR, d DATE, t0 TIME, t1 TIME(1), t3 TIME(3), t6 TIME(6), d0 DATETIME,
  d2 DATETIME(2), d4 DATETIME(4), d5 DATETIME(5), s0 TIMESTAMP NULL, s1 TIMESTAMP(1) NULL, s6 TIMESTAMP(6) NULL);
INSERT INTO times VALUES
  (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
  (1, 1901, '0001-01-01', '-838:59:59', '-00:00:00.1', '-00:00:01.001', '-838:59:58.999999', '1000-01-01',
    '2001-00-00 00:00:00.01', '2001-02-31 01:02:03.0004', '0000-01-01 00:00:00.00001', '1970-01-01 00:00:01',
    '1970-01-01 00:00:01.1', '1970-01-01 00:00:01.000001'),
  (2, 2155, '9999-12-31', '838:59:59', '23:59:59.9', '100:00:00.999', '-00:00:00.000001', '9999-12-31 23:59:59',
    '9999-12-31 23:59:59.99', '9999-12-31 23:59:59.9999', '9999-12-31 23:59:59.99999', '2038-01-19 03:14:07',
    '2038-01-19 03:14:07.9', '2038-01-19 03:14:07.999999');
INSERT INTO times (id, d) VALUES (3, '2023-02-30'), (4, NULL);

SET @definition = CONCAT('CREATE TABLE strings (id INT PRIMARY KEY, c0 CHAR(0), c CHAR(5), c255 CHAR(255),
  cl CHAR(255) CHARSET latin1, b BINARY(4), v63 VARCHAR(63), v64 VARCHAR(64) COLLATE utf8mb4_bin, v3 VARCHAR(90) CHARSET utf8mb3,
  va VARCHAR(9) CHARSET ascii, vb VARBINARY(256), tt TINYTEXT, t TEXT CHARSET latin1, mt MEDIUMTEXT, lt LONGTEXT, tb TINYBLOB,
  bl BLOB, mb MEDIUMBLOB, lb LONGBLOB, e ENUM(''a'', ''é'', '''') CHARSET latin1, s SET(''x'', ''ÿ'', ''z''),
  e300 ENUM(', (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250)
    SELECT GROUP_CONCAT(QUOTE(CONV(i, 10, 36))) FROM n WHERE i < 200), ',', (WITH RECURSIVE n (i) AS
    (SELECT 200 UNION ALL SELECT i + 1 FROM n WHERE i < 300) SELECT GROUP_CONCAT(QUOTE(CONV(i, 10, 36))) FROM n), '),
  s20 SET(', (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20) SELECT GROUP_CONCAT(QUOTE(i)) FROM n), '),
  s40 SET(', (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40) SELECT GROUP_CONCAT(QUOTE(i)) FROM n), '),
  s64 SET(', (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 64) SELECT GROUP_CONCAT(QUOTE(i)) FROM n), '))');
PREPARE definition FROM @definition;
EXECUTE definition;
INSERT INTO strings VALUES
  (0, '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', 'none', '', '', ''),
  (1, '', 'a  ', REPEAT('😀', 255), REPEAT('é', 255), x'00FF2000', REPEAT('😀', 63), REPEAT('😀', 64), REPEAT('€', 90), 'a\0 ',
    REPEAT(x'FF', 256), REPEAT('a', 255), REPEAT('é', 65535), REPEAT('é', 40000), ' \n\t ', REPEAT(x'00', 255), x'0D0A',
    REPEAT(x'80', 70000), x'275C22', 'é', 'x,ÿ,z', 300, '1,20', '1,40', '1,64'),
  (2, NULL, ' \t', 'a\0', ' ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 'a ', 1, 2, 256, 1, 1, 1);
INSERT INTO strings (id) VALUES (3), (4);

CREATE TABLE documents (id INT PRIMARY KEY, j JSON, given JSON NOT NULL);
INSERT INTO documents VALUES
  (0, '{"b": [1, -1, 32768, -32769, 4294967296, 18446744073709551615, 1.5, null, true, false], "aa": {}, "": [], "é": "😀"}', 'null'),
  (1, JSON_ARRAY(REPEAT('a', 70000), 70000, JSON_OBJECT('k', -70000)), '""'),
  (2, JSON_ARRAY(1.50, -12345678901234567890.1, DATE '2001-02-03', TIME '-01:02:03.4', TIMESTAMP '2001-02-03 04:05:06.7', x'00FF'), '0');
INSERT IGNORE INTO documents (id) VALUES (3), (4);
-- MySQL changes it in place, and leaves a hole.
UPDATE documents SET j = JSON_REMOVE(JSON_SET(j, '$."é"', ''), '$.b[1]') WHERE id = 0;

DELIMITER //
CREATE PROCEDURE run(statement TEXT) BEGIN
  SET @statement = statement;
  PREPARE prepared FROM @statement;
  EXECUTE prepared;
END//
-- Without a key, a row is found by all its values, and has a twin.
CREATE PROCEDURE exercise(name VARCHAR(20)) BEGIN
  CALL run(REPLACE('CREATE TABLE $_keyless SELECT * FROM $', '$', name));
  CALL run(REPLACE('INSERT INTO $_keyless SELECT * FROM $', '$', name));
  CALL run(REPLACE('UPDATE $_keyless SET id = id + 10 ORDER BY id DESC LIMIT 9', '$', name));
  CALL run(REPLACE('INSERT INTO $ SELECT DISTINCT * FROM $_keyless WHERE id >= 10 ORDER BY id', '$', name));
  CALL run(REPLACE('UPDATE $ SET id = id + 20 WHERE id >= 10', '$', name));
  CALL run(REPLACE('DELETE FROM $ WHERE id < 4', '$', name));
  CALL run(REPLACE('DELETE FROM $_keyless WHERE id % 2 ORDER BY id LIMIT 3', '$', name));
END//
DELIMITER ;
CALL exercise('numbers');
CALL exercise('times');
CALL exercise('strings');
CALL exercise('documents');

SET sql_mode = DEFAULT;
CREATE TABLE derived (a INT NOT NULL, secret INT INVISIBLE DEFAULT 7, twice INT AS (a * 2), name VARCHAR(20),
  loud VARCHAR(20) AS (UPPER(name)) STORED, next INT DEFAULT (a + 1), UNIQUE (twice), KEY ((LOWER(name))), KEY (loud));
INSERT INTO derived (a, name) VALUES (1, 'Ann'), (2, 'Bob'), (3, NULL);
UPDATE derived SET a = a + 10, secret = 8 WHERE a = 1;
UPDATE derived SET name = 'Cy' WHERE a = 3;
DELETE FROM derived WHERE a = 2;
ALTER TABLE derived ADD later INT DEFAULT 5;
UPDATE derived SET later = 6 WHERE a = 3;

CREATE TABLE by_prefix (n INT, name VARCHAR(30), body BLOB, v INT, PRIMARY KEY (name(4), n DESC, body(2)));
CREATE TABLE by_unique (v INT, name VARCHAR(9) NOT NULL, maybe INT, UNIQUE (maybe), UNIQUE (name));
CREATE TABLE by_index (v INT, name VARCHAR(9), maybe INT, KEY (name(2)), UNIQUE (maybe));
INSERT INTO by_prefix VALUES (1, 'Élodie', 'abc', 0), (2, 'élodie', 'abd', 0);
INSERT INTO by_unique VALUES (0, 'a', NULL), (0, 'b', NULL), (0, 'c', 1);
INSERT INTO by_index VALUES (0, 'aaa', NULL), (0, 'AAA', NULL), (0, 'aab', NULL), (0, NULL, 1);
UPDATE by_prefix SET name = 'ELODIE', v = 1 WHERE n = 1;
UPDATE by_unique SET name = 'B', v = 1 WHERE name = 'b';
UPDATE by_index SET v = 1 WHERE BINARY name = 'AAA' OR name IS NULL;
DELETE FROM by_prefix WHERE n = 2;
DELETE FROM by_unique WHERE maybe = 1;
DELETE FROM by_index WHERE name = 'aab';
