# The ways of reading that the planner chooses.
CREATE TABLE t (id INT PRIMARY KEY, u INT NOT NULL UNIQUE, a INT, b VARCHAR(5), v INT, KEY ab (a, b));
INSERT INTO t VALUES (1, 1, 1, 'a', 0), (2, 2, 1, 'b', 0), (3, 3, 2, 'a', 0), (4, 4, 3, 'a', 0), (5, 5, 4, 'a', 0),
  (6, 6, 5, 'a', 0), (7, 7, 6, 'a', 0), (8, 8, 7, 'a', 0), (9, 9, 8, 'a', 0), (10, 10, 9, 'a', 0);
-> 10 affected

== Lookups and ranges
EXPLAIN SELECT * FROM t WHERE id = 1; [names]
| id | select_type | table | partitions | type | possible_keys | key | key_len | ref | rows | filtered | Extra |
|---
| 1 | SIMPLE | t | NULL | const | PRIMARY | PRIMARY | 4 | const | 1 | 100.00 | NULL |
EXPLAIN SELECT * FROM t WHERE u = 1;
| 1 | SIMPLE | t | NULL | const | u | u | 4 | const | 1 | 100.00 | NULL |
EXPLAIN SELECT id FROM t WHERE a = 1;
| 1 | SIMPLE | t | NULL | ref | ab | ab | 5 | const | 2 | 100.00 | Using index |
EXPLAIN SELECT * FROM t WHERE a = 1 AND b LIKE 'b%';
| 1 | SIMPLE | t | NULL | range | ab | ab | 28 | NULL | 1 | 100.00 | Using where |
EXPLAIN SELECT * FROM t WHERE id BETWEEN 2 AND 4 AND v = 0;
| 1 | SIMPLE | t | NULL | range | PRIMARY | PRIMARY | 4 | NULL | 3 | 100.00 | Using where |
EXPLAIN SELECT * FROM t WHERE id IN (1, 5);
| 1 | SIMPLE | t | NULL | range | PRIMARY | PRIMARY | 4 | NULL | 2 | 100.00 | NULL |
EXPLAIN SELECT * FROM t WHERE v = 1;
| 1 | SIMPLE | t | NULL | ALL | NULL | NULL | NULL | NULL | 10 | 100.00 | Using where |
EXPLAIN SELECT * FROM t IGNORE INDEX (u) WHERE u = 1;
| 1 | SIMPLE | t | NULL | ALL | NULL | NULL | NULL | NULL | 10 | 100.00 | Using where |
EXPLAIN SELECT * FROM t WHERE id = 1 AND id = 2;
| 1 | SIMPLE | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | Impossible WHERE |
EXPLAIN SELECT 1;
| 1 | SIMPLE | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | No tables used |

== Orders and groups
EXPLAIN SELECT * FROM t ORDER BY id DESC LIMIT 1;
| 1 | SIMPLE | t | NULL | index | NULL | PRIMARY | 4 | NULL | 10 | 100.00 | Backward index scan |
EXPLAIN SELECT b FROM t WHERE a = 1 ORDER BY b;
| 1 | SIMPLE | t | NULL | ref | ab | ab | 5 | const | 2 | 100.00 | Using index |
EXPLAIN SELECT * FROM t ORDER BY v;
| 1 | SIMPLE | t | NULL | ALL | NULL | NULL | NULL | NULL | 10 | 100.00 | Using filesort |
EXPLAIN SELECT v, COUNT(*) FROM t GROUP BY v;
| 1 | SIMPLE | t | NULL | ALL | NULL | NULL | NULL | NULL | 10 | 100.00 | Using temporary |

== Changes are explained and not made
EXPLAIN UPDATE t SET v = 1 WHERE id = 1;
| 1 | UPDATE | t | NULL | const | PRIMARY | PRIMARY | 4 | const | 1 | 100.00 | NULL |
EXPLAIN DELETE FROM t WHERE a = 2;
| 1 | DELETE | t | NULL | ref | ab | ab | 5 | const | 1 | 100.00 | NULL |
EXPLAIN INSERT INTO t (id, u) VALUES (11, 11);
| 1 | INSERT | t | NULL | ALL | NULL | NULL | NULL | NULL | NULL | NULL | NULL |
SELECT COUNT(*), SUM(v) FROM t;
| 10 | 0 |

== Joins and subqueries
CREATE TABLE maker (id INT PRIMARY KEY, town INT);
CREATE TABLE item (id INT PRIMARY KEY, maker INT, town INT, KEY (maker));
INSERT INTO maker WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50) SELECT i, i % 5 FROM n;
-> 50 affected
INSERT INTO item SELECT a.id * 100 + b.id, a.id, b.town FROM maker a, maker b WHERE b.id <= 10;
-> 500 affected
EXPLAIN FORMAT=TREE SELECT * FROM item JOIN maker ON maker.id = item.maker WHERE maker.id = 7;
| -> Nested loop inner join
|+     -> Index lookup on maker using PRIMARY (id = 7)  (rows=1)
|+     -> Index lookup on item using maker (maker = maker.id)  (rows=10)
|+  |
EXPLAIN FORMAT=TREE SELECT * FROM maker JOIN item USING (town);
| -> Hash inner join (item.town = maker.town)
|+     -> Table scan on item  (rows=437)
|+     -> Table scan on maker  (rows=45)
|+  |
EXPLAIN FORMAT=TREE SELECT * FROM maker WHERE id < 3 AND EXISTS (SELECT 1 FROM item WHERE item.maker = maker.id);
| -> Nested loop semijoin
|+     -> Index range scan on maker using PRIMARY (id < 3)  (rows=2)
|+     -> Covering index lookup on item using maker (maker = maker.id)  (rows=10)
|+  |
EXPLAIN FORMAT=TREE SELECT * FROM maker WHERE NOT EXISTS (SELECT 1 FROM item WHERE item.town = maker.town);
| -> Hash antijoin (maker.town = item.town)
|+     -> Table scan on maker  (rows=45)
|+     -> Table scan on item  (rows=437)
|+  |

== Antijoins, ordered groups, conditions in derived tables and a forced order
CREATE TABLE p (id INT PRIMARY KEY, k INT NOT NULL, v INT, KEY (k), KEY ((v + 1)));
INSERT INTO p VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3);
-> 3 affected
EXPLAIN FORMAT=TREE SELECT id FROM p WHERE id NOT IN (SELECT k FROM p);
| -> Hash antijoin (p.id = p.k)
|+     -> Covering index scan on p using k  (rows=3)
|+     -> Covering index scan on p using k  (rows=3)
|+  |
EXPLAIN FORMAT=TREE SELECT k, COUNT(*) FROM p GROUP BY k ORDER BY k DESC LIMIT 1;
| -> Limit: 1
|+     -> Group in order by p.k: count(*)
|+         -> Covering index scan on p using k (reverse)  (rows=3)
|+  |
EXPLAIN FORMAT=TREE SELECT * FROM (SELECT k, SUM(v) FROM p GROUP BY k) d WHERE k = 2;
| -> Filter: (d.k = 2)
|+     -> Rows of d
|+         -> Group in order by p.k: sum(p.v)
|+             -> Index lookup on p using k (k = 2)  (rows=1)
|+  |
EXPLAIN FORMAT=TREE SELECT * FROM p a STRAIGHT_JOIN p b ON a.k = b.k WHERE b.id = 1;
| -> Hash inner join (a.k = b.k)
|+     -> Table scan on a  (rows=3)
|+     -> Index lookup on b using PRIMARY (id = 1)  (rows=1)
|+  |
EXPLAIN FORMAT=TREE SELECT id FROM p ORDER BY v + 1 LIMIT 1;
| -> Limit: 1
|+     -> Covering index scan on p using functional_index  (rows=3)
|+  |
EXPLAIN FORMAT=TREE SELECT v FROM p WHERE id = 3 OR k = 1;
| -> Append
|+     -> Index lookup on p using PRIMARY (id = 3)  (rows=1)
|+     -> Index lookup on p using k (k = 1), with filter ((p.id = 3) is not true)  (rows=2)
|+  |
