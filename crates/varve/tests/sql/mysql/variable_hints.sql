# The optimizer hint SET_VAR.
CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, s VARCHAR(2), at TIMESTAMP NULL);
SET time_zone = '+00:00';
INSERT INTO t VALUES (1, 'a', '2020-01-01'), (2, 'b', NULL);
-> 2 affected, insert id 2

== A hint holds for one statement
SELECT /*+ SET_VAR(div_precision_increment = 1) */ 1 / 3, @@div_precision_increment;
| 0.3 | 1 |
SELECT 1 / 3, @@div_precision_increment;
| 0.3333 | 4 |
SELECT /*+ SET_VAR(div_precision_increment = 2) */ 1 / 3, @@div_precision_increment;
| 0.33 | 2 |
SELECT /*+ SET_VAR(div_precision_increment = 2) */ nothing;
-> error 1054
SELECT @@div_precision_increment;
| 4 |
SELECT /*+ SET_VAR(time_zone = '+02:00') SET_VAR(timestamp = 1000.5) */ at, NOW(1) FROM t WHERE at = '2020-01-01 02:00';
| 2020-01-01 02:00:00 | 1970-01-01 02:16:40.5 |
SELECT /*+ BKA(t) set_var(SQL_SELECT_LIMIT=1) */ id FROM t ORDER BY id;
| 1 |
SELECT /*+ SET_VAR(group_concat_max_len = 4) */ GROUP_CONCAT(s, s ORDER BY id) FROM t;
| aa,b |
-> warning 1260
SELECT /*+ SET_VAR(max_execution_time = 20) */ SLEEP(100);
| 1 |
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9) SELECT /*+ SET_VAR(cte_max_recursion_depth = 3) */ MAX(n) FROM r;
-> error 3636
SELECT /*+ SET_VAR(sort_buffer_size = 1M) SET_VAR(optimizer_switch = 'mrr=on') */ 1;
| 1 |

== Changes
INSERT INTO t (id, s) VALUES (3, 'long');
-> error 1406
INSERT /*+ SET_VAR(sql_mode = ' ') */ INTO t (id, s) VALUES (3, 'long');
-> 1 affected, insert id 3, warning 1265
INSERT INTO t (id, s) SELECT /*+ SET_VAR(sql_mode = ' ') */ 4, 'long';
-> 1 affected, insert id 4, warning 1265
UPDATE /*+ SET_VAR(sql_mode = 'NO_ZERO_DATE') */ t SET s = 'wide' WHERE id = 1;
-> 1 affected, warning 1265
REPLACE /*+ SET_VAR(auto_increment_increment = 10) SET_VAR(auto_increment_offset = 7) */ INTO t (s) VALUES ('c');
-> 1 affected, insert id 7
DELETE /*+ SET_VAR(sql_safe_updates = ON) */ FROM t;
-> error 1175
SELECT id, s FROM t ORDER BY id;
| 1 | wi |
| 2 | b |
| 3 | lo |
| 4 | lo |
| 7 | c |
CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id));
BEGIN;
INSERT /*+ SET_VAR(foreign_key_checks = OFF) */ INTO child VALUES (99);
-> 1 affected
INSERT INTO child VALUES (99);
-> error 1452
COMMIT;

== The mode governs what a statement does, and not how it is read
SELECT s, COUNT(*) FROM t WHERE id = 1 OR id = 0;
-> error 1140
SELECT /*+ SET_VAR(sql_mode = ' ') */ s, COUNT(*) FROM t WHERE id = 1 OR id = 0;
| a | 1 |
SELECT /*+ SET_VAR(sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES') */ "s", 1 || 0, LENGTH('\n'), @@sql_mode FROM t WHERE id = 1;
| s | 1 | 1 | REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,ONLY_FULL_GROUP_BY,ANSI,NO_BACKSLASH_ESCAPES |
SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES';
SELECT /*+ SET_VAR(sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES') */ "s", 1 || 0, LENGTH('\n'), @@sql_mode FROM t WHERE id = 1;
| a | 10 | 2 | REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,ONLY_FULL_GROUP_BY,ANSI,NO_BACKSLASH_ESCAPES |
SELECT /*+ SET_VAR(sql_mode = ' ') */ "s", 1 || 0, LENGTH('\n'), @@sql_mode FROM t WHERE id = 1;
| a | 10 | 2 |  |

# A prepared statement warns of names and of syntax only while it is prepared, so these run once.
== Any block may have one, and the inner comes first [once]
SELECT 1 / 3 UNION ALL SELECT /*+ SET_VAR(div_precision_increment = 1) */ 2 / 3;
| 0.3 |
| 0.7 |
SELECT /*+ SET_VAR(div_precision_increment = 2) */ 1 / 3, (SELECT /*+ SET_VAR(div_precision_increment = 1) */ 2 / 3);
| 0.3 | 0.7 |
-> warning 3126
SELECT /*+ SET_VAR(div_precision_increment = 2) */ 1 / 3 UNION ALL SELECT /*+ SET_VAR(div_precision_increment = 1) */ 2 / 3;
| 0.33 |
| 0.67 |
-> warning 3126
DO (SELECT /*+ SET_VAR(div_precision_increment = 1) */ @seen := @@div_precision_increment);
SELECT @seen;
| 1 |
SELECT 1 / 3 /*+ SET_VAR(div_precision_increment = 1) */;
| 0.3333 |
SELECT /* no */ /*+ SET_VAR(div_precision_increment = 1) */ 1 / 3;
| 0.3333 |
SELECT '/*+ SET_VAR(div_precision_increment = 1) */', 1 / 3;
| /*+ SET_VAR(div_precision_increment = 1) */ | 0.3333 |

== Prepared statements and functions
PREPARE p FROM 'SELECT /*+ SET_VAR(sql_mode = NO_UNSIGNED_SUBTRACTION) SET_VAR(nothing = 1) */ CAST(0 AS UNSIGNED) - id FROM t WHERE id = 1';
-> warning 3128
EXECUTE p;
| -1 |
EXECUTE p;
| -1 |
SELECT CAST(0 AS UNSIGNED) - id FROM t WHERE id = 1;
-> error 1690
CREATE FUNCTION f() RETURNS INT DETERMINISTIC RETURN @@div_precision_increment;
SELECT /*+ SET_VAR(div_precision_increment = 1) */ f();
| 1 |
SELECT f();
| 4 |

== Values [once]
SELECT /*+ SET_VAR(group_concat_max_len = 2K) */ @@group_concat_max_len;
| 2048 |
SELECT /*+ SET_VAR(group_concat_max_len = 3M) */ @@group_concat_max_len;
| 3145728 |
SELECT /*+ SET_VAR(group_concat_max_len = 3m) */ @@group_concat_max_len;
| 1024 |
-> warning 1232
SELECT /*+ SET_VAR(group_concat_max_len = 99999999999999999999999) */ @@group_concat_max_len;
| 1024 |
-> warning 1064
SELECT /*+ SET_VAR(`sql_mode` = `ALLOW_INVALID_DATES`) SET_VAR(time_zone = "+01:00") */ @@sql_mode, @@time_zone;
| ALLOW_INVALID_DATES | +01:00 |
SELECT /*+ SET_VAR(div_precision_increment = 2.5) */ 1 / 3;
| 0.3333 |
-> warning 1232
SELECT /*+ SET_VAR(div_precision_increment = DEFAULT) */ 1 / 3;
| 0.3333 |
-> warning 1232
SELECT /*+ SET_VAR( */ 1;
| 1 |
-> warning 1064

== A bad hint is a warning [messages once]
SELECT /*+ SET_VAR(nothing = 1) SET_VAR(autocommit = 0) SET_VAR(div_precision_increment = 1) */ 1 / 3;
| 0.3 |
-> warning 3128: Unresolved name 'nothing' for SET_VAR hint, warning 3637: Variable 'autocommit' cannot be set using SET_VAR hint.
SELECT /*+ SET_VAR(sql_mode = 'bad') SET_VAR(div_precision_increment = 1) */ 1 / 3;
| 0.3 |
-> warning 1231: Variable 'sql_mode' can't be set to the value of 'bad'
SELECT /*+ SET_VAR(div_precision_increment = 2) SET_VAR(div_precision_increment = 3) */ 1 / 3;
| 0.33 |
-> warning 3126: Hint SET_VAR(div_precision_increment=3)  is ignored as conflicting/duplicated
SELECT /*+ SET_VAR(div_precision_increment = 200) */ 1 / 3;
| 0.333333333333333333333333333333 |
-> warning 1292: Truncated incorrect div_precision_increment value: '200'
SELECT /*+ SET_VAR(div_precision_increment = -1) */ 1 / 3;
| 0.3333 |
-> warning 1064: Optimizer hint syntax error near '-1) */ 1 / 3' at line 1
SELECT /*+ SET_VAR(div_precision_increment = 1) SET_VAR(a) SET_VAR(time_zone = '+01:00') */ 1 / 3, @@time_zone;
| 0.3 | +00:00 |
-> warning 1064: Optimizer hint syntax error near ') SET_VAR(time_zone = '+01:00') */ 1 / 3, @@time_zone' at line 1
SELECT /*+ UNKNOWN(a) SET_VAR(div_precision_increment = 1) */ 1 / 3;
| 0.3333 |
-> warning 1064: Optimizer hint syntax error near 'UNKNOWN(a) SET_VAR(div_precision_increment = 1) */ 1 / 3' at line 1
SELECT /*+ SET_VAR(sql_mode = '') */ @@sql_mode = '';
| 0 |
-> warning 1064: Optimizer hint syntax error near ''') */ @@sql_mode = ''' at line 1
