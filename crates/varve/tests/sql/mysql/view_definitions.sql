# A view's text, and what it goes on meaning.
CREATE TABLE t (id INT PRIMARY KEY, a INT, s VARCHAR(9));
CREATE TABLE u (id INT PRIMARY KEY, t INT, v INT);
INSERT INTO t VALUES (1, 10, 'x'), (2, 20, 'y');
-> 2 affected
INSERT INTO u VALUES (1, 1, 10);
-> 1 affected

== A view keeps its meaning when its tables gain columns
CREATE VIEW joined AS SELECT a, v FROM t NATURAL JOIN u;
CREATE VIEW matched AS SELECT id FROM t WHERE EXISTS (SELECT * FROM u WHERE v = a);
ALTER TABLE u ADD a INT DEFAULT 0;
SELECT * FROM joined;
| 10 | 10 |
SELECT * FROM matched;
| 1 |

== A view is shown in canonical form
CREATE VIEW v AS SELECT id, a + 1 p, CONCAT(s, 'y') FROM t WHERE a < 10 AND NOT id IN (1, 2) ORDER BY a DESC, p LIMIT 2, 3;
SHOW CREATE VIEW v;
| v | CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `v` AS select `t`.`id` AS `id`,(`t`.`a` + 1) AS `p`,concat(`t`.`s`,'y') AS `CONCAT(s, 'y')` from `t` where ((`t`.`a` < 10) and (`t`.`id` not in (1,2))) order by `t`.`a` desc,`p` limit 2,3 | utf8mb4 | utf8mb4_0900_ai_ci |
ALTER VIEW v AS SELECT x.id, COUNT(*), GROUP_CONCAT(DISTINCT v ORDER BY v DESC) g FROM u RIGHT JOIN t x USING (id) GROUP BY 1 HAVING COUNT(*) > 1;
SHOW CREATE VIEW v;
| v | CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `v` AS select `x`.`id` AS `id`,count(0) AS `COUNT(*)`,group_concat(distinct `u`.`v` order by `u`.`v` DESC separator ',') AS `g` from (`t` `x` left join `u` on((`x`.`id` = `u`.`id`))) group by `x`.`id` having (count(0) > 1) | utf8mb4 | utf8mb4_0900_ai_ci |
ALTER VIEW v (k, l) AS SELECT DISTINCT id, (SELECT MAX(v) FROM u WHERE t = t.id) m FROM t WHERE a IN (SELECT v FROM u);
SHOW CREATE VIEW v;
| v | CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `v` (`k`,`l`) AS select distinct `t`.`id` AS `id`,(select max(`u`.`v`) from `u` where (`u`.`t` = `t`.`id`)) AS `m` from `t` where `t`.`a` in (select `u`.`v` from `u`) | utf8mb4 | utf8mb4_0900_ai_ci |
ALTER VIEW v AS WITH c AS (SELECT * FROM u) SELECT RANK() OVER (PARTITION BY t ORDER BY q DESC) r FROM c, (SELECT a q FROM t) d UNION SELECT 1;
SHOW CREATE VIEW v;
| v | CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `v` AS with `c` as (select `u`.`id` AS `id`,`u`.`t` AS `t`,`u`.`v` AS `v` from `u`) select rank() OVER (PARTITION BY `c`.`t` ORDER BY `d`.`q` desc )  AS `r` from (`c` join (select `t`.`a` AS `q` from `t`) `d`) union select 1 AS `1` | utf8mb4 | utf8mb4_0900_ai_ci |

== Columns that have no usable name get one [names]
CREATE VIEW v AS SELECT 1, 1, '1', 'id', id, '' FROM t WHERE id = 1;
SELECT * FROM v;
| 1 | Name_exp_1 | Name_exp_1_1 | Name_exp_id | id | Name_exp_6 |
|---
| 1 | 1 | 1 | id | 1 |  |
CREATE VIEW w AS SELECT id, id FROM t;
-> error 1060

== A view that cannot be merged says so
CREATE ALGORITHM = MERGE VIEW v AS SELECT DISTINCT a FROM t;
-> warning 1354
SHOW CREATE VIEW v;
| v | CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `v` AS select distinct `t`.`a` AS `a` from `t` | utf8mb4 | utf8mb4_0900_ai_ci |

== A CHECK OPTION may have a subquery, in its own view or in one under it
CREATE VIEW checked AS SELECT * FROM t WHERE a IN (SELECT v FROM u) WITH CHECK OPTION;
INSERT INTO checked VALUES (3, 10, 'z');
-> 1 affected
INSERT INTO checked VALUES (4, 11, 'z');
-> error 1369
INSERT INTO checked VALUES (3, 10, 'z') ON DUPLICATE KEY UPDATE a = 12;
-> error 1369
REPLACE INTO checked VALUES (3, 10, 'w');
-> 2 affected
REPLACE INTO checked VALUES (2, 10, 'w');
-> error 3059
UPDATE checked SET a = 13;
-> error 1369
CREATE VIEW lax AS SELECT * FROM t WHERE a IN (SELECT v FROM u);
CREATE VIEW cascading AS SELECT * FROM lax WITH CASCADED CHECK OPTION;
UPDATE cascading SET a = 13;
-> error 1369
UPDATE cascading SET s = 'q';
-> 2 affected
