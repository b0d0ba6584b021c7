# Conditions that become ranges of an index. Each is asked of an ascending and of a descending one.
# The second number has a bit for each row found.

== Integers
CREATE TABLE t (id INT PRIMARY KEY, a TINYINT, KEY up (a), KEY down (a DESC));
INSERT INTO t VALUES (0, NULL), (1, -128), (2, -1), (3, 0), (4, 1), (5, 1), (6, 2), (7, 127), (8, NULL);
-> 9 affected
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1;
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1;
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a < 1;
| 3 | 14 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a < 1;
| 3 | 14 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a <= -1;
| 2 | 6 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a <= -1;
| 2 | 6 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE 0 < a;
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE 0 < a;
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a >= 127;
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a >= 127;
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > 127;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > 127;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a <> 1;
| 5 | 206 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a <> 1;
| 5 | 206 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IS NULL;
| 2 | 257 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IS NULL;
| 2 | 257 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IS NOT NULL;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IS NOT NULL;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a <=> NULL;
| 2 | 257 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a <=> NULL;
| 2 | 257 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = NULL;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = NULL;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE NOT (a <=> 1);
| 7 | 463 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE NOT (a <=> 1);
| 7 | 463 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a BETWEEN -1 AND 1;
| 4 | 60 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a BETWEEN -1 AND 1;
| 4 | 60 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a BETWEEN 1 AND -1;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a BETWEEN 1 AND -1;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a NOT BETWEEN 0 AND 1;
| 4 | 198 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a NOT BETWEEN 0 AND 1;
| 4 | 198 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a NOT BETWEEN NULL AND 1;
| 2 | 192 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a NOT BETWEEN NULL AND 1;
| 2 | 192 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IN (2, 1, 2, NULL, 500);
| 3 | 112 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IN (2, 1, 2, NULL, 500);
| 3 | 112 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a NOT IN (1, 2);
| 4 | 142 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a NOT IN (1, 2);
| 4 | 142 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a NOT IN (1, NULL);
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a NOT IN (1, NULL);
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a < 1000;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a < 1000;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > -1000;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > -1000;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1000;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1000;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > 0.5;
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > 0.5;
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a <= -0.5;
| 2 | 6 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a <= -0.5;
| 2 | 6 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1.0;
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1.0;
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1.5;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1.5;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a <> 1.5;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a <> 1.5;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a < 1.5e0;
| 5 | 62 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a < 1.5e0;
| 5 | 62 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = '1';
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = '1';
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a >= '0.5';
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a >= '0.5';
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a < 18446744073709551615;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a < 18446744073709551615;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a < 0 OR a > 1 OR a IS NULL;
| 6 | 455 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a < 0 OR a > 1 OR a IS NULL;
| 6 | 455 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a <= 1 OR a >= 0;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a <= 1 OR a >= 0;
| 7 | 254 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > 0 AND a < 2 AND a <> 5;
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > 0 AND a < 2 AND a <> 5;
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE NOT (a < 0 OR a > 1);
| 3 | 56 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE NOT (a < 0 OR a > 1);
| 3 | 56 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 OR id = 0;
| 3 | 49 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 OR id = 0;
| 3 | 49 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 AND id > 4;
| 1 | 32 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 AND id > 4;
| 1 | 32 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 3 - 1;
| 1 | 64 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 3 - 1;
| 1 | 64 |

== Unsigned integers
CREATE TABLE t (id INT PRIMARY KEY, a BIGINT UNSIGNED NOT NULL, UNIQUE up (a), KEY down (a DESC));
INSERT INTO t VALUES (0, 0), (1, 9007199254740992), (2, 9007199254740993), (3, 9223372036854775808), (4, 18446744073709551615);
-> 5 affected
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > -1;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > -1;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = -1;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = -1;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IS NULL;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IS NULL;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > 9223372036854775807;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > 9223372036854775807;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 18446744073709551615;
| 1 | 16 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 18446744073709551615;
| 1 | 16 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a < 18446744073709551616;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a < 18446744073709551616;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 9007199254740993;
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 9007199254740993;
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = '9007199254740993';
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = '9007199254740993';
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IN ('9007199254740993', '0');
| 2 | 5 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IN ('9007199254740993', '0');
| 2 | 5 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > 1e19;
| 1 | 16 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > 1e19;
| 1 | 16 |

== Floating and decimal numbers
CREATE TABLE t (id INT PRIMARY KEY, f FLOAT, n DECIMAL(4,2),
  KEY up (f), KEY down (f DESC), KEY nup (n), KEY ndown (n DESC));
INSERT INTO t VALUES (0, -1.5, -99.99), (1, 0, -0.01), (2, 0.1, 0), (3, 0.5, 1.25), (4, 3e38, 99.99), (5, NULL, NULL);
-> 6 affected
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE f = 0.5;
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE f = 0.5;
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE f = -0e0;
| 1 | 2 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE f = -0e0;
| 1 | 2 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE f < 0;
| 1 | 1 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE f < 0;
| 1 | 1 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE f > 0.25;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE f > 0.25;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE f < 1e300;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE f < 1e300;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n = 1.25;
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n = 1.25;
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n = 1.251;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n = 1.251;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n > 1.249;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n > 1.249;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n < 1.251;
| 4 | 15 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n < 1.251;
| 4 | 15 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n < 100;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n < 100;
| 5 | 31 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n >= -0.015;
| 4 | 30 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n >= -0.015;
| 4 | 30 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n = '1.25';
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n = '1.25';
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n > 1e0;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n > 1e0;
| 2 | 24 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (nup) WHERE n IN (0, 99.99);
| 2 | 20 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (ndown) WHERE n IN (0, 99.99);
| 2 | 20 |

== Strings
CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(4), KEY up (s), KEY down (s DESC));
INSERT INTO t VALUES (0, NULL), (1, ''), (2, 'a'), (3, 'A '), (4, 'ab'), (5, 'ÁBC'), (6, 'abcd'), (7, 'a%'), (8, 'b'),
  (9, '1'), (10, '01'), (11, 'ß'), (12, 'ss'), (13, 'a😀');
-> 14 affected
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s = 'A';
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s = 'A';
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s = '';
| 1 | 2 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s = '';
| 1 | 2 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s > 'a';
| 9 | 14840 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s > 'a';
| 9 | 14840 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s < 'ab';
| 7 | 9870 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s < 'ab';
| 7 | 9870 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s = 'abcde';
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s = 'abcde';
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s < 'abcde';
| 10 | 9982 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s < 'abcde';
| 10 | 9982 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s >= 'abcde';
| 3 | 6400 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s >= 'abcde';
| 3 | 6400 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s IN ('ss', 'A', 'á');
| 3 | 6148 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s IN ('ss', 'A', 'á');
| 3 | 6148 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE 'a%';
| 7 | 8444 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE 'a%';
| 7 | 8444 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE 'ab_';
| 1 | 32 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE 'ab_';
| 1 | 32 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE 'a\%';
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE 'a\%';
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE 'a|%' ESCAPE '|';
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE 'a|%' ESCAPE '|';
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE 'a';
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE 'a';
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE '%b';
| 2 | 272 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE '%b';
| 2 | 272 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE '%';
| 13 | 16382 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE '%';
| 13 | 16382 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE 's%';
| 1 | 4096 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE 's%';
| 1 | 4096 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s NOT LIKE 'a%';
| 6 | 7938 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s NOT LIKE 'a%';
| 6 | 7938 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s LIKE NULL;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s LIKE NULL;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s = 'a' COLLATE utf8mb4_bin;
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s = 'a' COLLATE utf8mb4_bin;
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s = _binary'ab';
| 1 | 16 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s = _binary'ab';
| 1 | 16 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE s BETWEEN 'a' AND 'b';
| 8 | 8700 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE s BETWEEN 'a' AND 'b';
| 8 | 8700 |

== Two columns
CREATE TABLE t (id INT PRIMARY KEY, a INT, b CHAR(2), KEY up (a, b), KEY down (a, b DESC));
INSERT INTO t VALUES (0, NULL, NULL), (1, NULL, 'x'), (2, 1, NULL), (3, 1, 'x'), (4, 1, 'y'), (5, 2, 'x'),
  (6, 2, 'z'), (7, 3, 'y');
-> 8 affected
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 AND b = 'x';
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 AND b = 'x';
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 AND b < 'y';
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 AND b < 'y';
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 AND b IS NULL;
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 AND b IS NULL;
| 1 | 4 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IS NULL AND b > 'a';
| 1 | 2 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IS NULL AND b > 'a';
| 1 | 2 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IN (1, 2) AND b IN ('x', 'z');
| 3 | 104 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IN (1, 2) AND b IN ('x', 'z');
| 3 | 104 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a IN (1, 2) AND b > 'x';
| 2 | 80 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a IN (1, 2) AND b > 'x';
| 2 | 80 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a >= 2 AND b = 'y';
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a >= 2 AND b = 'y';
| 1 | 128 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE b = 'x';
| 3 | 42 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE b = 'x';
| 3 | 42 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE (a = 1 AND b = 'y') OR (a = 2 AND b < 'z');
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE (a = 1 AND b = 'y') OR (a = 2 AND b < 'z');
| 2 | 48 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a > 1 OR (a = 1 AND b > 'x');
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a > 1 OR (a = 1 AND b > 'x');
| 4 | 240 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 OR (a = 1 AND b = 'x');
| 3 | 28 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 OR (a = 1 AND b = 'x');
| 3 | 28 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 AND a = 2;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 AND a = 2;
| 0 | 0 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (up) WHERE a = 1 AND b = 'x' AND id >= 3;
| 1 | 8 |
SELECT COUNT(*), BIT_OR(1 << id) FROM t FORCE INDEX (down) WHERE a = 1 AND b = 'x' AND id >= 3;
| 1 | 8 |

== A primary key of two columns
CREATE TABLE t (a INT, b VARCHAR(2), v INT, PRIMARY KEY (a DESC, b), KEY (v));
INSERT INTO t VALUES (1, 'x', 1), (1, 'Y', 2), (2, 'x', 2), (3, '', 4);
-> 4 affected
SELECT * FROM t WHERE a = 1 AND b = 'y';
| 1 | Y | 2 |
SELECT * FROM t WHERE b = 'y' AND a = 2;
-> no rows
SELECT * FROM t WHERE a = 1 AND b = 'y' AND v = 1;
-> no rows
SELECT * FROM t WHERE a IN (3, 1) AND b IN ('', 'x') ORDER BY a;
| 1 | x | 1 |
| 3 |  | 4 |
SELECT * FROM t WHERE a < 3 ORDER BY a, b DESC;
| 1 | Y | 2 |
| 1 | x | 1 |
| 2 | x | 2 |
SELECT * FROM t WHERE v = 2 ORDER BY a DESC, b;
| 2 | x | 2 |
| 1 | Y | 2 |

== A string key compared with a number is not searched
CREATE TABLE t (s VARCHAR(4) PRIMARY KEY);
INSERT INTO t VALUES ('1'), ('01'), ('1.0'), ('2');
-> 4 affected
SELECT s FROM t WHERE s = 1 ORDER BY s;
| 01 |
| 1 |
| 1.0 |
SELECT s FROM t WHERE s = '1' ORDER BY s;
| 1 |
SELECT s FROM t WHERE s IN (1, '2') ORDER BY s;
| 01 |
| 1 |
| 1.0 |
| 2 |
