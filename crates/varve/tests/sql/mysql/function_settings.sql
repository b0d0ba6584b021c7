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
