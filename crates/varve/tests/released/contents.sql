-- What `make` stores. A statement ends with a line that ends in `;`, unless the next is indented.
-- When a release adds a stored format, add a use of it here, and a question about it to `questions.sql`.

SET GLOBAL binlog_expire_logs_seconds = 0, GLOBAL binlog_space_limit = 1073741824, GLOBAL replica_parallel_workers = 2;
SET time_zone = '+00:00';
CREATE DATABASE kept;
CREATE DATABASE `vide é` COLLATE latin1_general_cs;
USE kept;
SET cte_max_recursion_depth = 3000;
CREATE TABLE numbers (n INT PRIMARY KEY)
  WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 3000) SELECT n FROM counted;

-- Every type, in rows and in keys.
CREATE TABLE types (
  id INT PRIMARY KEY,
  tiny TINYINT, KEY (tiny),
  utiny TINYINT UNSIGNED, KEY (utiny),
  small SMALLINT, KEY (small),
  usmall SMALLINT UNSIGNED, KEY (usmall),
  medium MEDIUMINT, KEY (medium),
  umedium MEDIUMINT UNSIGNED, KEY (umedium),
  regular INT, KEY (regular),
  padded INT(6) ZEROFILL, KEY (padded),
  big BIGINT, KEY (big),
  ubig BIGINT UNSIGNED, KEY (ubig),
  flag BOOL, KEY (flag),
  bit9 BIT(9), KEY (bit9),
  bit64 BIT(64), KEY (bit64),
  single FLOAT, KEY (single),
  twice DOUBLE, KEY (twice),
  rounded DOUBLE(8, 2), KEY (rounded),
  price DECIMAL(10, 2), KEY (price),
  vast DECIMAL(65, 30), KEY (vast),
  day DATE, KEY (day),
  moment DATETIME, KEY (moment),
  instant DATETIME(6), KEY (instant),
  stamp TIMESTAMP NULL, KEY (stamp),
  fine_stamp TIMESTAMP(3) NULL, KEY (fine_stamp),
  span TIME, KEY (span),
  fine_span TIME(6), KEY (fine_span),
  yr YEAR, KEY (yr),
  letters CHAR(5), KEY (letters),
  name VARCHAR(300), KEY (name),
  bytes BINARY(3), KEY (bytes),
  some_bytes VARBINARY(9), KEY (some_bytes),
  size ENUM('s', 'm', 'l'), KEY (size),
  tags SET('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i'), KEY (tags),
  KEY descending (regular DESC, price DESC, name(4) DESC, day DESC, twice DESC)
  );
INSERT INTO types VALUES
  (1, -128, 0, -32768, 0, -8388608, 0, -2147483648, 0, -9223372036854775808, 0, FALSE, 0, 0, -1.5, -2.5e-300, -999999.99, -12.5,
   -99999999999999999999999999999999999.999999999999999999999999999999, '1000-01-01', '1000-01-01 00:00:00',
   '1000-01-01 00:00:00.000001', '1970-01-01 00:00:01', '1970-01-01 00:00:01.001', '-838:59:59', '-00:00:00.000001', 1901, '', '',
   '', '', 's', ''),
  (2, 127, 255, 32767, 65535, 8388607, 16777215, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615, TRUE, 511,
   18446744073709551615, 3.25e30, 1.7976931348623157e308, 999999.99, 99999999.99, 0.000000000000000000000000000001, '9999-12-31',
   '9999-12-31 23:59:59', '9999-12-31 23:59:59.999999', '2038-01-19 03:14:07', '2038-01-19 03:14:07.999', '838:59:59',
   '12:34:56.789012', 2155, 'ab  ', REPEAT('é', 300), X'FF0001', X'00010200', 'l', 'a,i');
INSERT INTO types (id) VALUES (3);
SET sql_mode = '';
INSERT INTO types (id, price, day, moment, stamp, yr, size) VALUES (4, 0, '2020-00-00', 0, 0, 0, 'refused');
SET sql_mode = DEFAULT;

CREATE TABLE documents (
  id INT PRIMARY KEY, t1 TINYTEXT, t2 TEXT, t3 MEDIUMTEXT, t4 LONGTEXT, b1 TINYBLOB, b2 BLOB, b3 MEDIUMBLOB, b4 LONGBLOB,
  doc JSON, sql_values JSON, KEY (t2(6)), KEY (b2(3))
  );
INSERT INTO documents VALUES
  (1, 'a', 'b', 'c', 'd', X'00', X'01FF', X'02', X'03',
   '{"a": [-1, "x", null, true, false, 70000, 5000000000, 18446744073709551615, 1.5], "é": {}}',
   JSON_ARRAY(1.50, DATE '2020-01-02', TIME '03:04:05', TIMESTAMP '2020-01-02 03:04:05.6', X'FF')),
  (2, '', REPEAT('text ', 200), REPEAT('medium ', 10000), '😀', '', REPEAT(X'00FF', 3000), '', '',
   JSON_OBJECT('large', JSON_ARRAY(REPEAT('j', 66000), 70000)), NULL);

-- Every collation.
SET sql_mode = '';
CREATE TABLE words (
  id INT AUTO_INCREMENT PRIMARY KEY,
  word VARCHAR(12),
  c_utf8mb4_0900_ai_ci VARCHAR(12) COLLATE utf8mb4_0900_ai_ci AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_0900_ai_ci),
  c_utf8mb4_0900_as_ci VARCHAR(12) COLLATE utf8mb4_0900_as_ci AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_0900_as_ci),
  c_utf8mb4_0900_as_cs VARCHAR(12) COLLATE utf8mb4_0900_as_cs AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_0900_as_cs),
  c_utf8mb4_0900_bin VARCHAR(12) COLLATE utf8mb4_0900_bin AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_0900_bin),
  c_utf8mb4_general_ci VARCHAR(12) COLLATE utf8mb4_general_ci AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_general_ci),
  c_utf8mb4_unicode_ci VARCHAR(12) COLLATE utf8mb4_unicode_ci AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_unicode_ci),
  c_utf8mb4_unicode_520_ci VARCHAR(12) COLLATE utf8mb4_unicode_520_ci AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_unicode_520_ci),
  c_utf8mb4_swedish_ci VARCHAR(12) COLLATE utf8mb4_swedish_ci AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_swedish_ci),
  c_utf8mb4_bin VARCHAR(12) COLLATE utf8mb4_bin AS (CONVERT(word USING utf8mb4)) STORED, KEY (c_utf8mb4_bin),
  c_utf8mb3_general_ci VARCHAR(12) COLLATE utf8mb3_general_ci AS (CONVERT(word USING utf8mb3)) STORED, KEY (c_utf8mb3_general_ci),
  c_utf8mb3_unicode_ci VARCHAR(12) COLLATE utf8mb3_unicode_ci AS (CONVERT(word USING utf8mb3)) STORED, KEY (c_utf8mb3_unicode_ci),
  c_utf8mb3_unicode_520_ci VARCHAR(12) COLLATE utf8mb3_unicode_520_ci AS (CONVERT(word USING utf8mb3)) STORED, KEY (c_utf8mb3_unicode_520_ci),
  c_utf8mb3_swedish_ci VARCHAR(12) COLLATE utf8mb3_swedish_ci AS (CONVERT(word USING utf8mb3)) STORED, KEY (c_utf8mb3_swedish_ci),
  c_utf8mb3_bin VARCHAR(12) COLLATE utf8mb3_bin AS (CONVERT(word USING utf8mb3)) STORED, KEY (c_utf8mb3_bin),
  c_latin1_swedish_ci VARCHAR(12) COLLATE latin1_swedish_ci AS (CONVERT(word USING latin1)) STORED, KEY (c_latin1_swedish_ci),
  c_latin1_general_ci VARCHAR(12) COLLATE latin1_general_ci AS (CONVERT(word USING latin1)) STORED, KEY (c_latin1_general_ci),
  c_latin1_general_cs VARCHAR(12) COLLATE latin1_general_cs AS (CONVERT(word USING latin1)) STORED, KEY (c_latin1_general_cs),
  c_latin1_bin VARCHAR(12) COLLATE latin1_bin AS (CONVERT(word USING latin1)) STORED, KEY (c_latin1_bin),
  c_ascii_general_ci VARCHAR(12) COLLATE ascii_general_ci AS (CONVERT(word USING ascii)) STORED, KEY (c_ascii_general_ci),
  c_ascii_bin VARCHAR(12) COLLATE ascii_bin AS (CONVERT(word USING ascii)) STORED, KEY (c_ascii_bin),
  c_binary VARBINARY(48) AS (word) STORED, KEY (c_binary)
  );
INSERT INTO words (word) VALUES
  ('a'), ('A'), ('á'), ('a '), ('a \t'), ('ä'), ('z'), ('ß'), ('ss'), ('Œ'), ('я'), ('한'), ('漢'), ('😀'), (''), ('a\0'), (NULL);
SET sql_mode = DEFAULT;

-- Every kind of key and constraint.
CREATE TABLE customers (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  email VARCHAR(40) NOT NULL COMMENT 'to write to',
  country CHAR(2) DEFAULT 'SE',
  secret INT INVISIBLE DEFAULT 5,
  UNIQUE KEY by_email (email),
  KEY hidden (country) INVISIBLE,
  KEY by_domain ((SUBSTRING_INDEX(email, '@', -1))) COMMENT 'functional'
  ) AUTO_INCREMENT = 100 COMMENT 'who buys';
CREATE TABLE orders (
  customer BIGINT UNSIGNED, line INT, referrer BIGINT UNSIGNED,
  quantity INT NOT NULL, price DECIMAL(8, 2) NOT NULL DEFAULT (1 + 0.5),
  total DECIMAL(10, 2) AS (quantity * price) STORED,
  dozens INT AS (quantity DIV 12) VIRTUAL,
  changed TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  PRIMARY KEY (customer, line DESC), KEY by_total (total), KEY by_dozens (dozens),
  CONSTRAINT buyer FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE,
  CONSTRAINT referral FOREIGN KEY (referrer) REFERENCES customers (id) ON DELETE SET NULL ON UPDATE CASCADE,
  CONSTRAINT positive CHECK (quantity > 0),
  CONSTRAINT cheap CHECK (price < 2) NOT ENFORCED
  );
CREATE TABLE keyless (what VARCHAR(40), KEY (what));
CREATE TABLE named (name VARCHAR(20) NOT NULL, n INT, UNIQUE KEY (name));

-- Views and programs.
CREATE VIEW swedes AS SELECT id, email, country FROM customers WHERE country = 'SE' WITH CHECK OPTION;
CREATE SQL SECURITY INVOKER VIEW spending (email, spent) AS
  SELECT email, SUM(total) FROM customers JOIN orders ON customer = id GROUP BY email;
CREATE FUNCTION doubled(n INT) RETURNS INT DETERMINISTIC COMMENT 'twice' RETURN 2 * n;
CREATE PROCEDURE count_orders(IN buyer BIGINT, OUT found INT) READS SQL DATA
  BEGIN
    DECLARE CONTINUE HANDLER FOR NOT FOUND SET found = -1;
    SELECT COUNT(*) INTO found FROM orders WHERE customer = buyer;
  END;
CREATE TRIGGER welcome AFTER INSERT ON customers FOR EACH ROW INSERT INTO keyless VALUES (NEW.email);
CREATE TRIGGER tidy BEFORE INSERT ON customers FOR EACH ROW SET NEW.email = TRIM(NEW.email);

INSERT INTO customers (email, country) VALUES ('ann@a.example', 'SE'), (' bo@b.example', 'NO'), ('cy@a.example', 'SE');
INSERT INTO orders (customer, line, referrer, quantity, price) VALUES (100, 1, NULL, 24, 2.25), (100, 2, 101, 1, 10), (101, 1, 100, 3, 1.5);
INSERT INTO named VALUES ('Åsa', 1), ('bo', 2);
-- No row has the last number, so only the saved floor keeps it from being given again.
DELETE FROM customers WHERE id = 102;

-- Rows of three layouts. The last is made below.
CREATE TABLE layered (id INT PRIMARY KEY, dropped VARCHAR(9), stays INT);
INSERT INTO layered VALUES (1, 'gone', 10);
ALTER TABLE layered ADD COLUMN added VARCHAR(9) DEFAULT 'frozen' AFTER id, ALGORITHM = INSTANT;
ALTER TABLE layered ALTER COLUMN added SET DEFAULT 'later';
INSERT INTO layered (id, dropped, stays) VALUES (2, 'gone too', 20);

CREATE TABLE expiring (id INT PRIMARY KEY, at DATETIME, KEY (at)) TTL = at + INTERVAL 30 DAY;
INSERT INTO expiring VALUES (1, '2900-01-01'), (2, NULL), (3, '2001-01-01');

-- Each compaction and compression. One row is large enough for a value file.
CREATE TABLE leveled_none (id INT PRIMARY KEY, body TEXT) COMPACTION = 'leveled' COMPRESSION = 'none';
CREATE TABLE leveled_zstd (id INT PRIMARY KEY, body TEXT) COMPACTION = 'leveled' COMPRESSION = 'zstd';
CREATE TABLE universal_lz4 (id INT PRIMARY KEY, body TEXT) COMPACTION = 'universal' COMPRESSION = 'lz4';
CREATE TABLE size_tiered_zstd (id INT PRIMARY KEY, body TEXT) COMPACTION = 'size-tiered' COMPRESSION = 'zstd';
CREATE TABLE exploring_auto (id INT PRIMARY KEY, body TEXT) COMPACTION = 'exploring' COMPRESSION = 'auto';
INSERT INTO leveled_none SELECT n, REPEAT(CONCAT('row ', n, ' '), IF(n = 7, 800, 4)) FROM numbers WHERE n <= 40;
INSERT INTO leveled_zstd SELECT * FROM leveled_none;
INSERT INTO universal_lz4 SELECT * FROM leveled_none;
INSERT INTO size_tiered_zstd SELECT * FROM leveled_none;
INSERT INTO exploring_auto SELECT * FROM leveled_none;

CREATE RESOURCE GROUP reports TYPE = USER THREAD_PRIORITY = 5 PRIORITY = LOW MAX_STATEMENTS = 4 QUERY_MEMORY = 8M;
CREATE ROLE reader;
GRANT SELECT ON kept.* TO reader;
CREATE USER modern IDENTIFIED BY 'a long password' DEFAULT ROLE reader REQUIRE SSL;
CREATE USER native@localhost IDENTIFIED WITH mysql_native_password BY 'a long password';
CREATE USER locked@'10.%' ACCOUNT LOCK;
GRANT SELECT, UPDATE ON kept.customers TO native@localhost WITH GRANT OPTION;
GRANT PROCESS, BACKUP_ADMIN ON *.* TO locked@'10.%';
GRANT reader TO locked@'10.%' WITH ADMIN OPTION;
ALTER USER native@localhost RESOURCE GROUP reports;

-- A transaction that outgrows its memory, and takes a part back.
FLUSH BINARY LOGS;
CREATE TABLE spilled (id INT PRIMARY KEY, body TEXT);
BEGIN;
INSERT INTO spilled SELECT n, REPEAT('spilled ', 400) FROM numbers WHERE n <= 600;
SAVEPOINT half;
INSERT INTO spilled SELECT n, REPEAT('undone ', 400) FROM numbers WHERE n BETWEEN 601 AND 700;
ROLLBACK TO half;
COMMIT;

-- `make` leaves a job on this table paused.
CREATE TABLE altered (id INT PRIMARY KEY, k INT) SELECT n AS id, n % 100 AS k FROM numbers;
CREATE TABLE emptied (id INT PRIMARY KEY) SELECT n AS id FROM numbers WHERE n <= 9;
ANALYZE TABLE altered UPDATE HISTOGRAM ON k WITH 4 BUCKETS;
ANALYZE TABLE customers UPDATE HISTOGRAM ON country;
OPTIMIZE TABLE types, leveled_none, leveled_zstd, universal_lz4, size_tiered_zstd, exploring_auto, expiring;

== after the first backup
-- These go to newer table files, over the older ones.
UPDATE leveled_none SET body = 'newer' WHERE id = 3;
DELETE FROM leveled_none WHERE id = 4;
UPDATE leveled_zstd SET body = 'newer' WHERE id = 3;
DELETE FROM leveled_zstd WHERE id = 4;
UPDATE universal_lz4 SET body = 'newer' WHERE id = 3;
DELETE FROM universal_lz4 WHERE id = 4;
UPDATE size_tiered_zstd SET body = 'newer' WHERE id = 3;
DELETE FROM size_tiered_zstd WHERE id = 4;
UPDATE exploring_auto SET body = 'newer' WHERE id = 3;
DELETE FROM exploring_auto WHERE id = 4;
TRUNCATE emptied;
CREATE INDEX by_parity ON numbers ((n % 2));
CREATE INDEX by_body ON spilled (body(3));

== while the job is paused
-- These stay in the log, and in the replica's relay files.
UPDATE altered SET k = 1000 WHERE id = 1;
DELETE FROM altered WHERE id = 2;
INSERT INTO altered VALUES (3001, 1000);
ALTER TABLE layered DROP COLUMN dropped, ADD COLUMN computed INT AS (stays + 1) VIRTUAL, ALGORITHM = INSTANT;
INSERT INTO layered (id, added, stays) VALUES (3, 'newest', 30);
INSERT INTO emptied VALUES (10);
UPDATE documents SET t1 = 'changed' WHERE id = 2;
UPDATE named SET name = 'Bo Ek' WHERE n = 2;
DELETE FROM spilled WHERE id > 595;
CREATE TEMPORARY TABLE passing (id INT PRIMARY KEY);
INSERT INTO passing VALUES (1);
