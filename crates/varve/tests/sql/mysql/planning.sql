# Answers that must survive the planner's rewrites.
CREATE TABLE shop (id INT PRIMARY KEY, city VARCHAR(10), open INT NOT NULL, KEY (city));
CREATE TABLE sale (id INT PRIMARY KEY, shop INT NOT NULL, day INT, amount INT, KEY (shop, day));
INSERT INTO shop VALUES (1, 'oslo', 1), (2, 'OSLO', 0), (3, 'rome', 1), (4, NULL, 1);
-> 4 affected
INSERT INTO sale VALUES (1, 1, 1, 5), (2, 1, 2, 7), (3, 2, 1, 11), (4, 3, NULL, 13), (5, 3, NULL, NULL), (6, 1, 1, 2);
-> 6 affected

== NOT IN is an antijoin only where it can meet no NULL [unordered]
SELECT id FROM shop WHERE id NOT IN (SELECT shop FROM sale);
| 4 |
SELECT id FROM shop WHERE NOT (id IN (SELECT shop FROM sale WHERE amount > 10));
| 1 |
| 4 |
SELECT id FROM shop WHERE NOT (id NOT IN (SELECT shop FROM sale WHERE amount > 10));
| 2 |
| 3 |
SELECT id FROM shop WHERE (id, open) NOT IN (SELECT shop, id FROM sale);
| 2 |
| 3 |
| 4 |
SELECT id FROM shop WHERE id NOT IN (SELECT day FROM sale);
-> no rows
SELECT id FROM shop WHERE id NOT IN (SELECT s.id FROM sale LEFT JOIN shop s ON s.id = sale.day);
-> no rows
SELECT shop.id FROM shop LEFT JOIN sale ON sale.shop = shop.id WHERE sale.id NOT IN (SELECT id FROM shop);
| 1 |
| 3 |

== A condition on a derived table spares only whole groups and partitions [unordered]
SELECT * FROM (SELECT shop, SUM(amount) total FROM sale GROUP BY shop) d WHERE shop IN (1, 3) AND total > 13;
| 1 | 14 |
SELECT n FROM (SELECT city, COUNT(*) n FROM shop GROUP BY city) d WHERE city = 'Oslo';
| 2 |
SELECT * FROM (SELECT shop, COUNT(*) FROM sale GROUP BY shop WITH ROLLUP) d WHERE shop IS NULL;
| NULL | 6 |
SELECT * FROM (SELECT id, shop, RANK() OVER (PARTITION BY shop ORDER BY id) r FROM sale) d WHERE shop = 1 AND id > 1;
| 2 | 1 | 2 |
| 6 | 1 | 3 |
SELECT * FROM (SELECT id FROM sale ORDER BY id LIMIT 2) d WHERE id > 1;
| 2 |
SELECT * FROM (SELECT id FROM sale EXCEPT SELECT id FROM shop UNION SELECT day FROM sale) d WHERE id >= 2;
| 2 |
| 5 |
| 6 |
WITH d AS (SELECT shop, COUNT(*) n FROM sale GROUP BY shop) SELECT a.n, b.n FROM d a, d b WHERE a.shop = 1 AND b.shop = 2;
| 3 | 1 |
SELECT id, d.n FROM shop LEFT JOIN (SELECT shop, COUNT(*) n FROM sale GROUP BY shop) d ON d.shop = id AND d.shop = 1;
| 1 | 3 |
| 2 | NULL |
| 3 | NULL |
| 4 | NULL |
SELECT id FROM shop LEFT JOIN (SELECT DISTINCT shop FROM sale) d ON d.shop = id WHERE d.shop IS NULL;
| 4 |

== Groups in an index's order
SELECT shop, day, COUNT(*) FROM sale GROUP BY shop, day ORDER BY shop DESC, day DESC LIMIT 3;
| 3 | NULL | 2 |
| 2 | 1 | 1 |
| 1 | 2 | 1 |
SELECT shop, COUNT(DISTINCT day), MAX(day) FROM sale GROUP BY shop HAVING COUNT(*) > 1 ORDER BY shop LIMIT 1, 5;
| 3 | 0 | NULL |
SELECT day, COUNT(*) FROM sale WHERE shop = 1 GROUP BY day ORDER BY 2;
| 2 | 1 |
| 1 | 2 |
SELECT shop.id, city, SUM(amount) FROM shop LEFT JOIN sale ON sale.shop = shop.id GROUP BY shop.id ORDER BY shop.id;
| 1 | oslo | 14 |
| 2 | OSLO | 11 |
| 3 | rome | 13 |
| 4 | NULL | NULL |
SELECT shop FROM sale WHERE shop > 9 GROUP BY shop;
-> no rows

== STRAIGHT_JOIN [unordered]
SELECT sale.id FROM sale STRAIGHT_JOIN shop ON shop.id = sale.shop WHERE shop.id = 3;
| 4 |
| 5 |
SELECT STRAIGHT_JOIN a.id, b.id, c.id FROM sale a RIGHT JOIN shop b ON a.shop = b.id JOIN shop c ON c.id = b.id WHERE b.id > 2;
| 4 | 3 | 3 |
| 5 | 3 | 3 |
| NULL | 4 | 4 |

== A LIMIT ends a locking read through a join or a subquery
a: BEGIN;
a: SELECT sale.id FROM sale STRAIGHT_JOIN shop ON shop.id = sale.shop WHERE shop.open ORDER BY sale.id LIMIT 1 FOR UPDATE OF sale SKIP LOCKED;
| 1 |
b: BEGIN;
b: SELECT sale.id FROM sale STRAIGHT_JOIN shop ON shop.id = sale.shop WHERE shop.open ORDER BY sale.id LIMIT 2 FOR UPDATE OF sale SKIP LOCKED;
| 2 |
| 4 |
c: SELECT id FROM sale WHERE (SELECT open FROM shop WHERE id = shop) ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
| 5 |

== A locking clause after a set operation is its last query's
a: BEGIN;
a: SELECT id FROM shop WHERE id = 1 UNION ALL SELECT id FROM sale WHERE id = 2 FOR UPDATE;
| 1 |
| 2 |
a: (SELECT id FROM sale WHERE id = 3) FOR UPDATE;
| 3 |
b: SELECT id FROM shop WHERE id = 1 FOR UPDATE NOWAIT;
| 1 |
b: SELECT id FROM sale WHERE id = 2 FOR UPDATE NOWAIT;
-> error 3572
b: SELECT id FROM sale WHERE id = 3 FOR UPDATE NOWAIT;
-> error 3572

== A change through a view of a join reaches one table
CREATE VIEW sold AS SELECT shop.id AS shop_id, open, sale.id, shop, amount FROM shop JOIN sale ON sale.shop = shop.id WHERE amount > 0;
INSERT INTO sold (id, shop, amount) VALUES (7, 4, shop + 1);
-> 1 affected
INSERT INTO sold (id, shop) SELECT 7, 4 ON DUPLICATE KEY UPDATE amount = amount + VALUES(shop);
-> 2 affected
INSERT INTO sold (shop_id, open) VALUES (5, 0);
-> 1 affected
SELECT * FROM sold WHERE id = 7;
| 4 | 1 | 7 | 4 | 9 |
INSERT INTO sold VALUES (1, 2, 3, 4, 5);
-> error 1394
INSERT INTO sold (shop_id, id) VALUES (8, 8);
-> error 1393
REPLACE INTO sold (id, shop) VALUES (8, 1);
-> error 1395
UPDATE sold SET open = 0, amount = 0;
-> error 1393
CREATE VIEW optional AS SELECT shop.id, amount FROM shop LEFT JOIN sale ON sale.shop = shop.id;
UPDATE optional SET amount = 0;
-> error 1288
INSERT INTO optional (id) VALUES (9);
-> error 1471

== sql_safe_updates
SET sql_safe_updates = 1;
UPDATE sale SET amount = 0;
-> error 1175
DELETE FROM sale WHERE amount = 5;
-> error 1175
UPDATE sale SET amount = 0 WHERE amount = 5 LIMIT 1;
-> 1 affected
DELETE FROM sale WHERE id > 5;
-> 1 affected

== Changes through views with an order or a computed column
CREATE VIEW newest AS SELECT id, amount FROM sale ORDER BY id DESC;
UPDATE newest SET id = id + 1;
-> 6 affected
DELETE FROM newest LIMIT 1;
-> 1 affected
SELECT * FROM newest;
| 6 | NULL |
| 5 | 13 |
| 4 | 11 |
| 3 | 7 |
| 2 | 5 |
CREATE VIEW computed AS SELECT id, open, open + 1 AS next FROM shop;
INSERT INTO computed (id, open) VALUES (9, 1);
-> error 1471
INSERT INTO computed (id, next) VALUES (9, 1);
-> error 1348

== Changes whose meaning would be open
UPDATE sale a, sale b SET a.id = a.id + 10, b.amount = 1;
-> error 1706
INSERT INTO sale (id, shop) SELECT id, shop FROM sale s ON DUPLICATE KEY UPDATE amount = amount + 1;
-> error 1052
INSERT INTO sale (id, shop) SELECT id, open FROM shop ON DUPLICATE KEY UPDATE amount = amount + open, day = VALUES(id);
-> 6 affected

== An OR over two indexes gives each row once [unordered]
SELECT id FROM sale WHERE id = 2 OR shop = 1 OR (shop = 3 AND amount > 0);
| 1 |
| 2 |
| 4 |
| 6 |
SELECT id FROM shop WHERE (city = 'oslo' OR id > 1) AND open;
| 1 |
| 3 |
| 4 |
SELECT shop.id, sale.id FROM shop LEFT JOIN sale ON sale.id = shop.id OR sale.shop = shop.id;
| 1 | 1 |
| 1 | 2 |
| 1 | 6 |
| 2 | 2 |
| 2 | 3 |
| 3 | 3 |
| 3 | 4 |
| 3 | 5 |
| 4 | 4 |
UPDATE sale SET shop = shop + 1 WHERE id = 1 OR shop IN (1, 2);
-> 4 affected
SELECT id, shop FROM sale;
| 1 | 2 |
| 2 | 2 |
| 3 | 3 |
| 4 | 3 |
| 5 | 3 |
| 6 | 2 |

== Long subqueries under ANY and ALL, and frames that slide
CREATE TABLE n (i INT PRIMARY KEY, v DECIMAL(4, 1), s VARCHAR(4));
INSERT INTO n WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 12) SELECT i, NULLIF(i * 7 % 11, 3) / 2 - 2, 'a' FROM r;
-> 12 affected
SELECT id, amount > ALL (SELECT v FROM n), amount - 4 <= ANY (SELECT v FROM n WHERE v IS NOT NULL), 'A' <> ANY (SELECT s FROM n) FROM sale ORDER BY id;
| 1 | NULL | 1 | 0 |
| 2 | NULL | 1 | 0 |
| 3 | NULL | 0 | 0 |
| 4 | NULL | 0 | 0 |
| 5 | NULL | NULL | 0 |
| 6 | 0 | 1 | 0 |
SELECT SUM(v) OVER w, COUNT(v) OVER w, MIN(v) OVER w, AVG(i) OVER w FROM n WINDOW w AS (ORDER BY i ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) ORDER BY i;
| 1.5 | 1 | 1.5 | 1.5000 |
| 4.5 | 2 | 1.5 | 2.0000 |
| 4.0 | 2 | 1.0 | 3.0000 |
| 3.0 | 3 | -1.0 | 4.0000 |
| 2.5 | 3 | -1.0 | 5.0000 |
| 2.0 | 3 | -1.0 | 6.0000 |
| 1.5 | 3 | -1.5 | 7.0000 |
| 1.0 | 3 | -1.5 | 8.0000 |
| 0.5 | 3 | -1.5 | 9.0000 |
| 0.0 | 3 | -2.0 | 10.0000 |
| -0.5 | 3 | -2.0 | 11.0000 |
| -0.5 | 2 | -2.0 | 11.5000 |

== Variables are assigned after the sort, and EXISTS computes no column
SELECT id, @k := IF(@g = shop, @k + 1, 1), @g := shop FROM sale, (SELECT @k := 0, @g := 0) start ORDER BY shop, amount DESC; [once]
| 2 | 1 | 1 |
| 1 | 2 | 1 |
| 6 | 3 | 1 |
| 3 | 1 | 2 |
| 4 | 1 | 3 |
| 5 | 2 | 3 |
SELECT id, (SELECT SUM(amount) FROM sale WHERE shop = shop.id) FROM shop ORDER BY open, -id LIMIT 2;
| 2 | 11 |
| 4 | NULL |
SELECT EXISTS (SELECT 1 / 0);
| 1 |

== What cannot be seen or compared
SELECT * FROM shop RIGHT JOIN LATERAL (SELECT shop.id x) l ON TRUE;
-> error 1054
SELECT ((1, 2), 3) = (1, (2, 3));
-> error 1241
