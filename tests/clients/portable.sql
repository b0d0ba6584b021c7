-- A schema that MySQL 5.7, MySQL 8.4 and MariaDB all take, each with its own defaults.
SET time_zone = '+00:00';

CREATE TABLE numbers (
  id INT AUTO_INCREMENT PRIMARY KEY,
  flag BOOL NOT NULL DEFAULT TRUE,
  padded MEDIUMINT(6) ZEROFILL,
  big BIGINT UNSIGNED DEFAULT 7,
  exact DECIMAL(30,10) DEFAULT 1.5,
  wide DOUBLE,
  bits BIT(12) DEFAULT b'101',
  twice INT AS (padded * 2) STORED
) ENGINE MyISAM COMMENT 'it''s about numbers';
INSERT INTO numbers (padded, big, exact, wide, bits) VALUES
  (42, 18446744073709551615, -0.0000000001, -2.5e-300, b'100000100111'), (NULL, NULL, DEFAULT, 0.1, 0);

CREATE TABLE strings (
  code CHAR(3) CHARACTER SET ascii PRIMARY KEY,
  narrow VARCHAR(40) DEFAULT 'é',
  wide VARCHAR(40) CHARACTER SET utf8mb4,
  western TEXT CHARACTER SET latin1,
  raw BLOB,
  size ENUM('s', 'm''', 'l') NOT NULL DEFAULT 's',
  tags SET('x', 'y'),
  KEY (western(5), size) USING BTREE
) CHARACTER SET utf8 ROW_FORMAT=COMPACT;
INSERT INTO strings VALUES
  ('a', 'Zoë', '😀 "''\\\n\r\0\Z;', 'café €', X'00FF275C0A80', 2, 'x,y'), ('b', DEFAULT, '', '', NULL, DEFAULT, '');

CREATE TABLE times (
  id INT PRIMARY KEY,
  day DATE,
  clock TIME(3),
  moment DATETIME(6),
  era YEAR
);
INSERT INTO times VALUES (1, '2024-02-29', '-838:59:59', '9999-12-31 23:59:59.999999', 1901);

CREATE TABLE stamps (id INT PRIMARY KEY, made TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, document JSON);
INSERT INTO stamps VALUES (1, '2038-01-19 03:14:07', '{"a": [1, 2.5, "é", null]}');

CREATE TABLE children (
  id INT AUTO_INCREMENT PRIMARY KEY,
  parent INT,
  name VARCHAR(9),
  FOREIGN KEY (parent) REFERENCES times (id) ON DELETE CASCADE
);
INSERT INTO children (parent) VALUES (1), (NULL), (1), (1), (1), (1), (1), (1);
INSERT INTO children (parent) SELECT a.parent FROM children a, children b, children c ORDER BY a.id;

CREATE VIEW totals AS SELECT t.id, COUNT(c.id) AS children FROM times t LEFT JOIN children c ON c.parent = t.id GROUP BY t.id;

DELIMITER //
CREATE FUNCTION doubled(n INT) RETURNS BIGINT DETERMINISTIC RETURN n * 2//
CREATE PROCEDURE count_children(IN of_parent INT, OUT total INT) READS SQL DATA
BEGIN
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET total = 0;
  SELECT children INTO total FROM totals WHERE id = of_parent;
END//
CREATE TRIGGER shout BEFORE INSERT ON children FOR EACH ROW SET NEW.name = UPPER(NEW.name)//
