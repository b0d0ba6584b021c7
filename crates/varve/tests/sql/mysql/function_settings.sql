# Functions that depend on a variable, or keep something from row to row.
CREATE TABLE t (id INT PRIMARY KEY, g INT, s VARCHAR(9));
INSERT INTO t VALUES (1, 1, 'éé'), (2, 1, 'b'), (3, 2, 'c'), (4, 2, NULL), (5, 3, NULL);
-> 5 affected

== group_concat_max_len
SELECT g, GROUP_CONCAT(s ORDER BY id DESC SEPARATOR '+') FROM t GROUP BY g ORDER BY g;
| 1 | b+éé |
| 2 | c |
| 3 | NULL |
SELECT g, GROUP_CONCAT(s ORDER BY id DESC SEPARATOR '-') FROM t GROUP BY g ORDER BY g;
| 1 | b-éé |
| 2 | c |
| 3 | NULL |
SET group_concat_max_len = 5;
SELECT g, GROUP_CONCAT(s ORDER BY id DESC SEPARATOR '-') FROM t GROUP BY g ORDER BY g;
| 1 | b-é |
| 2 | c |
| 3 | NULL |
-> warning 1260

== div_precision_increment
SELECT id / 3, AVG(id) FROM t WHERE id = 2 GROUP BY id;
| 0.6667 | 2.0000 |
SET div_precision_increment = 12;
SELECT id / 3, AVG(id) FROM t WHERE id = 2 GROUP BY id;
| 0.666666666667 | 2.000000000000 |
SET div_precision_increment = 0;
SELECT 2 / 3, 2.0 / 3;
| 0 | 0.7 |

== block_encryption_mode
SET block_encryption_mode = 'aes-256-cbc';
SELECT HEX(AES_ENCRYPT(REPEAT('a', 20), 'key', '0123456789abcdef'));
| DE13DCCDB04BAA2221C8D95B1941754C56101E2C029C8BA458F876BEC73AD9EB |
SELECT AES_DECRYPT(AES_ENCRYPT(REPEAT('a', 20), 'key', '0123456789abcdef'), 'key', '0123456789abcdef');
| aaaaaaaaaaaaaaaaaaaa |
SELECT AES_ENCRYPT('a', 'key');
-> error 1582
SELECT AES_ENCRYPT('a', 'key', 'short');
-> error 1882
SET block_encryption_mode = 'aes-192-ecb';
SELECT HEX(AES_ENCRYPT('a', 'key'));
| 0551FA95197AEB915665076AEBF9853E |
SET block_encryption_mode = 'rot13';
-> error 1231

== A seed starts its sequence anew in each statement
SELECT RAND(7), RAND(7) FROM t WHERE id < 3;
| 0.9065021936842261 | 0.9065021936842261 |
| 0.37600881361962185 | 0.37600881361962185 |
SELECT id FROM t ORDER BY RAND(7);
| 3 |
| 2 |
| 4 |
| 5 |
| 1 |

== lc_time_names gives the names of months and weekdays
SET lc_time_names = 'de_de';
SELECT @@lc_time_names, DATE_FORMAT('2020-03-01', '%a %b %W %M'), DAYNAME('2020-03-01'), MONTHNAME('2020-03-01'), FROM_UNIXTIME(1583500000, '%M');
| de_DE | So Mär Sonntag März | Sonntag | März | März |
SELECT STR_TO_DATE('March 1 2020', '%M %d %Y'), FORMAT(1234.5, 1);
| 2020-03-01 | 1,234.5 |
SET lc_time_names = 2;
SELECT @@lc_time_names, DATE_FORMAT('2020-03-01', '%a %b %W %M');
| ja_JP | 日  3月 日曜日 3月 |
SET lc_time_names = 'xx';
-> error 1649
SET lc_time_names = 500;
-> error 1649

== default_week_format is the mode of WEEK and EXTRACT
SET default_week_format = 9;
-> warning 1292
SELECT WEEK('2021-01-01'), EXTRACT(WEEK FROM '2021-01-01'), WEEK('2021-01-01', 0), YEARWEEK('2021-01-03');
| 52 | 52 | 0 | 202101 |

== PAD_CHAR_TO_FULL_LENGTH
CREATE TABLE padded (id INT PRIMARY KEY, c CHAR(4), v VARCHAR(4), old CHAR(4) COLLATE utf8mb4_general_ci, KEY (c));
INSERT INTO padded VALUES (1, 'é', 'a', 'a');
-> 1 affected
SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH';
SELECT *, CHAR_LENGTH(c), c = 'é', old = 'a', (SELECT CONCAT(c, '.')) FROM padded;
| 1 | é    | a | a    | 4 | 0 | 1 | é   . |
UPDATE padded SET v = c, c = LEFT(old, 2);
-> 1 affected
SET sql_mode = DEFAULT;
SELECT CONCAT(c, '.'), CONCAT(v, '.') FROM padded WHERE c = 'a';
| a. | é   . |

== sql_notes and max_error_count
SET sql_notes = 0;
DROP TABLE IF EXISTS absent;
SET max_error_count = 1;
SELECT 'a' + 1, 1 / 0; [once]
| 1 | NULL |
-> warning 1292
SET last_insert_id = 7;
SELECT LAST_INSERT_ID(), @@identity;
| 7 | 7 |

== Functions of what is not installed or not allowed
SELECT VALIDATE_PASSWORD_STRENGTH('abcDEF123!x'), VALIDATE_PASSWORD_STRENGTH(NULL), LOAD_FILE('absent');
| 0 | NULL | NULL |
SELECT ROLES_GRAPHML() LIKE '<?xml %<node id="n0">%`root`@%</graphml>_', ROLES_GRAPHML() LIKE '%<edge%';
| 1 | 0 |
