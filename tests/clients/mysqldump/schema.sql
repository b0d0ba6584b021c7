-- Every type, and every kind of index, constraint and view, with values that are easy to damage.
SET time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO';

CREATE TABLE numbers (
  id INT AUTO_INCREMENT PRIMARY KEY,
  flag BOOL NOT NULL DEFAULT TRUE,
  small SMALLINT UNSIGNED,
  padded MEDIUMINT(6) ZEROFILL,
  big BIGINT UNSIGNED,
  exact DECIMAL(65,30) DEFAULT 1.5,
  single FLOAT,
  wide DOUBLE,
  bits BIT(12) DEFAULT b'101',
  twice INT AS (small * 2) STORED,
  unseen INT INVISIBLE DEFAULT 7,
  CONSTRAINT not_13 CHECK (small <> 13),
  KEY by_sum ((small + 1) DESC)
) COMMENT 'it''s about numbers';
INSERT INTO numbers (id, small, padded, big, exact, single, wide, bits) VALUES
  (0, 65535, 42, 18446744073709551615, -0.000000000000000000000000000001, 1.5e38, -2.2250738585072014e-308, b'100000100111'),
  (9, NULL, NULL, NULL, DEFAULT, NULL, 0.1, 0);

CREATE TABLE `odd ``name` (
  code CHAR(3) CHARACTER SET ascii NOT NULL,
  `select` VARCHAR(40) DEFAULT 'é\\' COMMENT 'a reserved word',
  western TEXT CHARACTER SET latin1,
  raw VARBINARY(8),
  picture LONGBLOB,
  size ENUM('s', 'm''', 'l') NOT NULL DEFAULT 's',
  tags SET('x', 'y'),
  document JSON,
  shouted VARCHAR(40) AS (UPPER(`select`)),
  UNIQUE KEY (code),
  KEY (western(5), size) COMMENT 'a prefix',
  KEY (raw) INVISIBLE
) COLLATE utf8mb4_unicode_520_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `odd ``name` (code, `select`, western, raw, picture, size, tags, document) VALUES
  ('a', '😀 "''\\\n\r\0\Z', 'café €', X'00FF275C0A80', REPEAT(X'F0009F', 50000), 2, 'x,y', '{"a": [1, 2.5, "é", null]}'),
  ('b', DEFAULT, '', '', NULL, DEFAULT, '', 'null');

CREATE TABLE times (
  day DATE,
  clock TIME(3),
  moment DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
  instant TIMESTAMP NULL,
  era YEAR,
  later DATE DEFAULT (day + INTERVAL 1 DAY)
);
INSERT INTO times (day, clock, moment, instant, era, later) VALUES
  ('0000-00-00', '-838:59:59', '9999-12-31 23:59:59.999999', '2038-01-19 03:14:07', 1901, NULL),
  ('2024-02-29', '00:00:00.001', NULL, NULL, 0, DEFAULT);

-- It is dumped before its parent.
CREATE TABLE children (
  id SERIAL,
  parent INT,
  FOREIGN KEY (parent) REFERENCES numbers (id) ON DELETE CASCADE ON UPDATE SET NULL
) AUTO_INCREMENT 100;
INSERT INTO children (parent) VALUES (0), (9), (NULL);

CREATE VIEW totals AS SELECT n.id, COUNT(c.id) AS children FROM numbers n LEFT JOIN children c ON c.parent = n.id GROUP BY n.id;
CREATE SQL SECURITY INVOKER VIEW busy AS SELECT id FROM totals WHERE children > 0;
CREATE VIEW flagged AS SELECT id, small FROM numbers WHERE flag = 1 WITH CHECK OPTION;

DELIMITER //
CREATE FUNCTION doubled(n INT) RETURNS BIGINT DETERMINISTIC COMMENT 'it''s twice' RETURN n * 2//
CREATE PROCEDURE count_children(IN of_parent INT, OUT total INT) READS SQL DATA SQL SECURITY INVOKER
BEGIN
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET total = 0;
  SELECT children INTO total FROM totals WHERE id = of_parent;
END//
CREATE TRIGGER no_orphans BEFORE UPDATE ON children FOR EACH ROW
  IF NEW.parent IS NULL THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a child needs a parent'; END IF//
