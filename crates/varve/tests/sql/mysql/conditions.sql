== The zero date of a NOT NULL column IS NULL in a term of WHERE [unordered]
SET sql_mode = '';
CREATE TABLE t (id INT PRIMARY KEY, d DATE NOT NULL, at DATETIME NOT NULL, ts TIMESTAMP NOT NULL, maybe DATE, KEY (d));
INSERT INTO t VALUES (1, 0, 0, 0, 0), (2, '2020-01-01', '2020-01-01', '2020-01-01', NULL);
-> 2 affected
SET sql_mode = DEFAULT;
SELECT id FROM t WHERE d IS NULL;
| 1 |
SELECT id FROM t WHERE id > 0 AND ISNULL(at);
| 1 |
SELECT a.id FROM t a LEFT JOIN t b ON a.id = b.id + 1 WHERE b.d IS NULL;
| 1 |
| 2 |
SELECT id FROM t WHERE ts IS NULL;
-> no rows
SELECT id FROM t WHERE maybe IS NULL;
| 2 |
SELECT id FROM t WHERE d IS NOT NULL;
| 1 |
| 2 |
SELECT id FROM t WHERE d IS NULL OR id = 5;
-> no rows
SELECT id, d IS NULL FROM t;
| 1 | 0 |
| 2 | 0 |
DELETE FROM t WHERE d IS NULL;
-> 1 affected

== A document is true unless it is zero [unordered]
CREATE TABLE t (id INT PRIMARY KEY, j JSON);
INSERT INTO t VALUES (1, 'false'), (2, '0'), (3, '"x"'), (4, '[]'), (5, '0.0'), (6, NULL);
-> 6 affected
SELECT id FROM t WHERE j;
| 1 |
| 3 |
| 4 |
-> warning 3986
SELECT id, NOT j, j IS TRUE, j AND 1, j OR 0, j XOR 0 FROM t;
| 1 | 0 | 1 | 1 | 1 | 1 |
| 2 | 1 | 0 | 0 | 0 | 0 |
| 3 | 0 | 1 | 1 | 1 | 1 |
| 4 | 0 | 1 | 1 | 1 | 1 |
| 5 | 1 | 0 | 0 | 0 | 0 |
| 6 | NULL | 0 | NULL | NULL | NULL |
-> warning 3986, warning 3986, warning 3986, warning 3986, warning 3986
SELECT j BETWEEN 0 AND 1, GREATEST(j, 1) FROM t WHERE id = 2;
| 1 | 1 |
-> warning 1235, warning 1235

== A constant that is no number warns once
CREATE TABLE t (n INT);
INSERT INTO t VALUES (1), (2), (3);
-> 3 affected
SELECT n FROM t WHERE n = '2,3';
| 2 |
-> warning 1292
