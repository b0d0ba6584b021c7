-- What the tests of drivers start from: accounts of both kinds, and a column of every type.
DROP USER IF EXISTS sha, native, secure;
CREATE USER sha IDENTIFIED BY 'pässword';
CREATE USER secure IDENTIFIED BY 'pässword' REQUIRE SSL;
CREATE USER native IDENTIFIED WITH mysql_native_password BY 'pässword';
GRANT ALL ON drivers.* TO sha, native, secure;

CREATE TABLE every_type (
  id INT PRIMARY KEY,
  tiny TINYINT, small SMALLINT UNSIGNED, medium MEDIUMINT, big BIGINT, huge BIGINT UNSIGNED, flag BOOL, bits BIT(12),
  exact DECIMAL(30,10), single FLOAT, twice DOUBLE,
  fixed CHAR(5), latin VARCHAR(20) CHARACTER SET latin1, prose TEXT, raw BINARY(3), bytes VARBINARY(9), picture LONGBLOB,
  size ENUM('small', 'large'), colours SET('red'),
  day DATE, span TIME(3), moment DATETIME(6), stamp TIMESTAMP NULL, document JSON
);
INSERT INTO every_type VALUES
  (1, -128, 65535, -8388608, -9223372036854775808, 18446744073709551615, 1, b'101000000001',
   -12345678901234567890.0123456789, 1.5, 2.5e-300, 'añb', 'é', 'a ''quote'', a \\ and 🦆', 0x00ff, 0x0027, 0xdeadbeef,
   'large', 'red', '1999-12-31', '12:34:56.789', '2024-02-29 23:59:59.000001', '2030-01-02 03:04:05', '{"a": [1, 2.5, null]}'),
  (2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '', '', '', '', '', '', 'small', 'red',
   '1970-01-01', '00:00:00', '1970-01-01', '2000-01-01', '[]');
INSERT INTO every_type (id) VALUES (3);
CREATE TABLE copied LIKE every_type;

CREATE TABLE parent (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) NOT NULL COMMENT 'as shown', born YEAR, UNIQUE KEY by_name (name));
CREATE TABLE child (
  parent INT, position INT DEFAULT 1, PRIMARY KEY (parent, position),
  CONSTRAINT belongs FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE
);
CREATE VIEW names AS SELECT name FROM parent;
DELIMITER //
CREATE PROCEDURE halve(IN whole INT, OUT half DECIMAL(6,1)) BEGIN SET half = whole / 2; SELECT whole AS given; END//
