-- `make` records the answers to each part in a file of that name. One that ends in `-- fails` must fail, and no other may.
-- Ask nothing that a later release may rightly answer differently: no plans, sizes, versions, messages or unordered rows.

== contents
-- Of every copy, the dump too.
SELECT schema_name, default_collation_name FROM information_schema.schemata WHERE schema_name IN ('kept', 'vide é') ORDER BY 1;
SET time_zone = '+00:00';
USE kept;
SHOW FULL TABLES;
SHOW CREATE TABLE numbers;
SHOW CREATE TABLE types;
SHOW CREATE TABLE documents;
SHOW CREATE TABLE words;
SHOW CREATE TABLE customers;
SHOW CREATE TABLE orders;
SHOW CREATE TABLE keyless;
SHOW CREATE TABLE named;
SHOW CREATE TABLE layered;
SHOW CREATE TABLE expiring;
SHOW CREATE TABLE leveled_none;
SHOW CREATE TABLE leveled_zstd;
SHOW CREATE TABLE universal_lz4;
SHOW CREATE TABLE size_tiered_zstd;
SHOW CREATE TABLE exploring_auto;
SHOW CREATE TABLE spilled;
SHOW CREATE TABLE emptied;
SELECT COUNT(*), SUM(n) FROM numbers;
SELECT COUNT(*) FROM numbers FORCE INDEX (by_parity) WHERE n % 2 = 1;
SELECT id, tiny, utiny, small, usmall, medium, umedium, regular, padded, big, ubig, flag,
  HEX(bit9), HEX(bit64), single, twice, rounded, price, vast, day, moment, instant, stamp, fine_stamp, span,
  fine_span, yr, letters, MD5(name), HEX(bytes), HEX(some_bytes), size, tags FROM types ORDER BY id;
SELECT a.id FROM types a JOIN types b FORCE INDEX (big) ON a.big = b.big AND a.id = b.id ORDER BY 1;
SELECT a.id FROM types a JOIN types b FORCE INDEX (ubig) ON a.ubig = b.ubig AND a.id = b.id ORDER BY 1;
SELECT a.id FROM types a JOIN types b FORCE INDEX (twice) ON a.twice = b.twice AND a.id = b.id ORDER BY 1;
SELECT a.id FROM types a JOIN types b FORCE INDEX (vast) ON a.vast = b.vast AND a.id = b.id ORDER BY 1;
SELECT a.id FROM types a JOIN types b FORCE INDEX (instant) ON a.instant = b.instant AND a.id = b.id ORDER BY 1;
SELECT a.id FROM types a JOIN types b FORCE INDEX (fine_span) ON a.fine_span = b.fine_span AND a.id = b.id ORDER BY 1;
SELECT a.id FROM types a JOIN types b FORCE INDEX (name) ON a.name = b.name AND a.id = b.id ORDER BY 1;
SELECT a.id FROM types a JOIN types b FORCE INDEX (some_bytes) ON a.some_bytes = b.some_bytes AND a.id = b.id ORDER BY 1;
SELECT id FROM types FORCE INDEX (descending) WHERE regular < 0;
SELECT id, t1, MD5(t2), MD5(t3), t4, HEX(b1), MD5(b2), HEX(b3), HEX(b4), LEFT(doc, 120), MD5(doc) FROM documents ORDER BY id;
SELECT id FROM documents FORCE INDEX (t2) WHERE t2 LIKE 'text text%';
SELECT id, HEX(word), HEX(c_utf8mb3_bin), HEX(c_latin1_bin), HEX(c_ascii_bin) FROM words ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_0900_ai_ci) WHERE c_utf8mb4_0900_ai_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_0900_as_ci) WHERE c_utf8mb4_0900_as_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_0900_as_cs) WHERE c_utf8mb4_0900_as_cs = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_0900_bin) WHERE c_utf8mb4_0900_bin = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_general_ci) WHERE c_utf8mb4_general_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_unicode_ci) WHERE c_utf8mb4_unicode_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_unicode_520_ci) WHERE c_utf8mb4_unicode_520_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_swedish_ci) WHERE c_utf8mb4_swedish_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb4_bin) WHERE c_utf8mb4_bin = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb3_general_ci) WHERE c_utf8mb3_general_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb3_unicode_ci) WHERE c_utf8mb3_unicode_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb3_unicode_520_ci) WHERE c_utf8mb3_unicode_520_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb3_swedish_ci) WHERE c_utf8mb3_swedish_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_utf8mb3_bin) WHERE c_utf8mb3_bin = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_latin1_swedish_ci) WHERE c_latin1_swedish_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_latin1_general_ci) WHERE c_latin1_general_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_latin1_general_cs) WHERE c_latin1_general_cs = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_latin1_bin) WHERE c_latin1_bin = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_ascii_general_ci) WHERE c_ascii_general_ci = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_ascii_bin) WHERE c_ascii_bin = 'a' ORDER BY id;
SELECT id FROM words FORCE INDEX (c_binary) WHERE c_binary = 'a' ORDER BY id;
SELECT *, secret FROM customers ORDER BY id;
SELECT id FROM customers FORCE INDEX (by_email) WHERE email = 'BO@B.EXAMPLE';
SELECT id FROM customers FORCE INDEX (by_domain) WHERE SUBSTRING_INDEX(email, '@', -1) = 'a.example';
SELECT * FROM orders ORDER BY customer, line;
SELECT customer, line FROM orders FORCE INDEX (by_dozens) WHERE dozens = 2;
SELECT * FROM keyless ORDER BY what;
SELECT * FROM named ORDER BY name;
SELECT * FROM layered ORDER BY id;
SELECT * FROM expiring ORDER BY id;
SELECT * FROM emptied ORDER BY id;
SELECT COUNT(*), SUM(id * CRC32(body)) FROM leveled_none;
SELECT COUNT(*), SUM(id * CRC32(body)) FROM leveled_zstd;
SELECT COUNT(*), SUM(id * CRC32(body)) FROM universal_lz4;
SELECT COUNT(*), SUM(id * CRC32(body)) FROM size_tiered_zstd;
SELECT COUNT(*), SUM(id * CRC32(body)) FROM exploring_auto;
SELECT COUNT(*), SUM(id * CRC32(body)) FROM spilled;
SELECT COUNT(*) FROM spilled FORCE INDEX (by_body) WHERE body LIKE 'spi%';
SELECT COUNT(*), SUM(id * k) FROM altered;
SELECT * FROM swedes ORDER BY id;
SELECT * FROM spending ORDER BY email;
SELECT table_name, check_option, security_type, definer FROM information_schema.views WHERE table_schema = 'kept' ORDER BY 1;
SELECT routine_name, routine_type, routine_definition, is_deterministic, sql_data_access, routine_comment
  FROM information_schema.routines WHERE routine_schema = 'kept' ORDER BY 1;
SELECT trigger_name, action_timing, event_manipulation, action_statement
  FROM information_schema.triggers WHERE trigger_schema = 'kept' ORDER BY 1;
CALL count_orders(100, @found);
SELECT doubled(@found);
SELECT user, host, plugin, ssl_type, account_locked FROM mysql.user WHERE user <> 'root' ORDER BY 1;
SHOW GRANTS FOR reader;
SHOW GRANTS FOR modern;
SHOW GRANTS FOR native@localhost;
SHOW GRANTS FOR locked@'10.%';

== server
-- Of the copies of the server's files: what a dump leaves out or changes.
SELECT sql_values, JSON_TYPE(sql_values -> '$[0]'), JSON_TYPE(sql_values -> '$[1]') FROM kept.documents WHERE id = 1;
SELECT table_name, column_name, histogram -> '$.buckets' FROM information_schema.column_statistics ORDER BY 1, 2;
SELECT resource_group_name, thread_priority FROM information_schema.resource_groups WHERE resource_group_name = 'reports';
SELECT @@binlog_expire_logs_seconds, @@binlog_space_limit, @@replica_parallel_workers;
SELECT GTID_SUBSET('$gtids', @@gtid_executed);

== resumed
-- Of the data folder, once its paused job has ended.
SELECT @@server_uuid;
SHOW CREATE TABLE kept.altered;
SELECT id FROM kept.altered FORCE INDEX (by_k) WHERE k = 1000 ORDER BY id;
SELECT COUNT(*), SUM(id * k) FROM kept.altered FORCE INDEX (by_k) WHERE k >= 0;

== writes
-- Of every copy, last of all.
USE kept;
INSERT INTO customers (email) VALUES (' di@d.example');
INSERT INTO customers (email) VALUES ('ANN@a.example'); -- fails
INSERT INTO swedes (email, country) VALUES ('ed@e.example', 'DK'); -- fails
INSERT INTO orders (customer, line, quantity) VALUES (999, 1, 1); -- fails
INSERT INTO orders (customer, line, quantity) VALUES (103, 1, 0); -- fails
INSERT INTO orders (customer, line, quantity) VALUES (103, 1, 12);
DELETE FROM customers WHERE id = 101;
SELECT id, email FROM customers ORDER BY id;
SELECT customer, line, referrer, total, dozens FROM orders ORDER BY customer, line;
INSERT INTO keyless VALUES ('last');
SELECT * FROM keyless ORDER BY what;
UPDATE layered SET stays = stays + 1;
INSERT INTO layered (id) VALUES (4);
ALTER TABLE layered FORCE;
SELECT * FROM layered ORDER BY id;
DELETE FROM types WHERE id < 3;
DELETE FROM words WHERE id % 2 = 0;
INSERT INTO expiring VALUES (3, '2901-01-01'), (4, '2001-01-01');
SELECT id FROM expiring ORDER BY id;
UPDATE leveled_none SET body = CONCAT(body, '!');
SELECT SUM(id * CRC32(body)) FROM leveled_none;
