CREATE TABLE t (id INT PRIMARY KEY, price DOUBLE(10,2), weight FLOAT(7,3), plain DOUBLE, code INT(5) ZEROFILL, rate DECIMAL(6,2) ZEROFILL);
INSERT INTO t VALUES (1, 1.14, 3.14159, 2.5, 42, 3.5), (2, 100, -2.5, 0.1, 123456, 100), (3, NULL, NULL, NULL, NULL, NULL);
-> 3 affected

== Fixed decimals pass through arithmetic while every operand has them [unordered]
SELECT price + 1, price * weight, price / 3, -price, ABS(weight), price % 1, price + 0.125 FROM t;
| 101.00 | -250.000 | 33.333333 | -100.00 | 2.500 | 0.00 | 100.125 |
| 2.14 | 3.582 | 0.380000 | -1.14 | 3.142 | 0.14 | 1.265 |
| NULL | NULL | NULL | NULL | NULL | NULL | NULL |
SELECT price + plain, price + '1', ROUND(price, 1), CAST(price AS DOUBLE) FROM t;
| 100.1 | 101 | 100 | 100 |
| 3.64 | 2.14 | 1.1 | 1.1400000000000001 |
| NULL | NULL | NULL | NULL |

== Choices, aggregates and nested queries keep them [unordered]
SELECT COALESCE(price, 0), IF(id > 1, price, 0), CASE id WHEN 1 THEN weight ELSE 1 END, GREATEST(price, 2), NULLIF(price, 1.14) FROM t;
| 0.00 | NULL | 1.000 | NULL | NULL |
| 1.14 | 0.00 | 3.142 | 2.00 | NULL |
| 100.00 | 100.00 | 1.000 | 100.00 | 100.00 |
SELECT SUM(price), AVG(price), MIN(price), SUM(weight), GROUP_CONCAT(price ORDER BY id) FROM t;
| 101.14 | 50.570000 | 1.14 | 0.642 | 1.14,100.00 |
SELECT (SELECT price), SUM(price) OVER (), LAG(price) OVER (ORDER BY id), SEC_TO_TIME(price) FROM t;
| 1.14 | 101.14 | NULL | 00:00:01.14 |
| 100.00 | 101.14 | 1.14 | 00:01:40.00 |
| NULL | 101.14 | 100.00 | NULL |
SELECT price FROM t UNION ALL SELECT 1;
| 1.00 |
| 1.14 |
| 100.00 |
| NULL |
SELECT third * 3 FROM (SELECT SUM(price) / 3 AS third FROM t) d;
| 101.140000 |

== Numbers are equal if they agree to their decimals [unordered]
SELECT price = 1.14, price <> 1.14, price <= 1.14, price < 1.14, 1.14 >= price, price <=> 1.14, price + 0 = 1.14, price = 1.141 FROM t;
| 0 | 1 | 0 | 0 | 0 | 0 | 0 | 0 |
| 1 | 0 | 1 | 0 | 1 | 1 | 1 | 0 |
| NULL | NULL | NULL | NULL | NULL | 0 | NULL | NULL |
SELECT weight = 3.142, weight BETWEEN 3.142 AND 3.142, price = '1.14', price = 1.14e0 FROM t;
| 0 | 0 | 0 | 0 |
| 1 | 1 | 0 | 0 |
| NULL | NULL | NULL | NULL |

== PI has six decimals
SELECT PI(), PI() * 2, PI() / 2, PI() + 0.000000000000000000, PI() * 1e0, CONCAT(PI()), PI() = 3.141593;
| 3.141593 | 6.283185 | 1.5707963268 | 3.141592653589793000 | 3.141592653589793 | 3.141593 | 1 |

== Zeros fill a column's text, and no result computed from it [unordered]
SELECT CONCAT(code), CONCAT(rate), LENGTH(code), CAST(code AS CHAR), code LIKE '000%', code REGEXP '^0', COALESCE(code, 'x') FROM t;
| 00042 | 0003.50 | 5 | 00042 | 1 | 1 | 00042 |
| 123456 | 0100.00 | 6 | 123456 | 0 | 0 | 123456 |
| NULL | NULL | NULL | NULL | NULL | NULL | x |
SELECT code + 0, COALESCE(code), HEX(code), JSON_ARRAY(code), CONCAT(code + 0) FROM t;
| 123456 | 123456 | 1E240 | [123456] | 123456 |
| 42 | 42 | 2A | [42] | 42 |
| NULL | NULL | NULL | [null] | NULL |
SELECT GROUP_CONCAT(code ORDER BY id), MAX(code) FROM t;
| 00042,123456 | 123456 |

== Dates and bits where numbers and strings are wanted [types]
CREATE TABLE u (d DATE, at DATETIME(3), b BIT(8));
INSERT INTO u VALUES ('2024-01-31', '2024-02-29 13:45:10.250', 65);
-> 1 affected
SELECT NULLIF(d, '2020-01-01') + 0, NULLIF(at, d) + 1, NULLIF(d, '2020-01-01') = 20240131, ABS(d), ROUND(at) FROM u;
| double | double | bigint | double | double |
|---
| 20240131 | 20240229134511.25 | 1 | 20240131 | 20240229134510 |
SELECT CHARSET(CONCAT(b)) = 'binary', CHARSET(COALESCE(b, 'x')) = 'binary', CHARSET(CONCAT(NULL)) = 'binary' FROM u;
| bigint | bigint | bigint |
|---
| 1 | 1 | 1 |

== A decimal variable computes with thirty decimals
SET @sum = 1.50;
SELECT @sum, CONCAT(@sum), @sum * 2, @sum / 3, ROUND(@sum / 7, 2), @sum = 1.5;
| 1.50 | 1.50 | 3.000000000000000000000000000000 | 0.500000000000000000000000000000 | 0.21 | 1 |

== GROUP_CONCAT sorts bits as numbers
CREATE TABLE u (b BIT(8));
INSERT INTO u VALUES (66), (65);
-> 2 affected
SELECT GROUP_CONCAT(b ORDER BY b), GROUP_CONCAT(DISTINCT b) FROM u;
| 65,66 | 65,66 |

== A new table takes the decimals, and has room for the zeros
CREATE TABLE wide (n TINYINT(12) ZEROFILL);
INSERT INTO wide VALUES (1);
-> 1 affected
CREATE TABLE made AS SELECT SUM(price) AS total, (SELECT CONCAT(n) FROM wide) AS text FROM t;
-> 1 affected
SELECT * FROM made;
| 101.14 | 000000000001 |

== REAL in a cast follows REAL_AS_FLOAT [types]
SET sql_mode = 'REAL_AS_FLOAT';
SELECT CAST(1.1 AS REAL);
| float not null |
|---
| 1.1 |

== What is computed from a choice of decimals has the scale of its type
CREATE TABLE line (price DECIMAL(10,2), qty INT);
INSERT INTO line VALUES (1.5, 3);
-> 1 affected
SELECT IF(qty, 3, price) + 1, CASE WHEN qty THEN 0 ELSE price END * price, IF(qty, 3, price) / 2, -IF(qty, 3, price) FROM line;
| 4.00 | 0.0000 | 1.500000 | -3.00 |
SELECT ABS(IF(qty, 3, price)), ROUND(IF(qty, 3, price), 1), TRUNCATE(IF(qty, 3, price), 5), ROUND(IF(qty, 35, price), -1) FROM line;
| 3.00 | 3.0 | 3.00 | 40 |
SELECT JSON_ARRAY(qty / 7, price / 2, ROUND(qty / 7, 2), price) FROM line;
| [0.428571428, 0.750000000, 0.43, 1.50] |
SELECT JSON_OBJECT('total', IFNULL(SUM(price), 0)), IFNULL(SUM(price), 0) FROM line WHERE qty = 0;
| {"total": 0} | 0.00 |

== A BIGINT before a FLOAT makes a DOUBLE
CREATE TABLE f (big BIGINT, single FLOAT);
INSERT INTO f VALUES (20240229134510, NULL);
-> 1 affected
SELECT COALESCE(big, single), COALESCE(single, big), CHARSET(IF(big, big, LEFT(NULL, 1))) FROM f;
| 20240229134510 | 20240200000000 | utf8mb4 |
