CREATE TABLE a (id INT PRIMARY KEY, x INT, s VARCHAR(8), KEY (x));
CREATE TABLE b (id INT PRIMARY KEY, x INT, y INT NOT NULL, KEY (x));
INSERT INTO a VALUES (1, 10, 'p'), (2, 20, 'Q'), (3, NULL, 'q'), (4, 20, NULL);
-> 4 affected
INSERT INTO b VALUES (1, 10, 1), (2, 10, 2), (3, 30, 3), (4, NULL, 4);
-> 4 affected

== Check options
CREATE VIEW low AS SELECT id, x FROM a WHERE x < 100;
CREATE VIEW near AS SELECT * FROM low WHERE x > 0 WITH LOCAL CHECK OPTION;
CREATE VIEW far AS SELECT * FROM low WHERE x > 0 WITH CHECK OPTION;
INSERT INTO near VALUES (5, 500);
-> 1 affected
INSERT INTO near VALUES (6, -1);
-> error 1369
INSERT INTO far VALUES (7, 500);
-> error 1369
INSERT IGNORE INTO far VALUES (8, 500), (9, 50);
-> 1 affected, warning 1369
UPDATE far SET x = x - 15;
-> error 1369
SELECT * FROM a ORDER BY id;
| 1 | 10 | p |
| 2 | 20 | Q |
| 3 | NULL | q |
| 4 | 20 | NULL |
| 5 | 500 | NULL |
| 9 | 50 | NULL |
CREATE VIEW summed AS SELECT SUM(x) FROM a WITH CHECK OPTION;
-> error 1368

== Through a join
CREATE VIEW ab AS SELECT a.id, s, y FROM a JOIN b ON a.id = b.id;
UPDATE ab SET y = y * 10 WHERE s = 'q';
-> 2 affected
SELECT * FROM ab ORDER BY id;
| 1 | p | 1 |
| 2 | Q | 20 |
| 3 | q | 30 |
| 4 | NULL | 4 |
DELETE FROM ab;
-> error 1395
UPDATE (SELECT * FROM a) d SET x = 1;
-> error 1288

== What a view may not be
CREATE VIEW v AS SELECT @x;
-> error 1351
CREATE VIEW v AS SELECT id, id FROM a;
-> error 1060
CREATE VIEW v (p, q) AS SELECT 1;
-> error 1353
ALTER VIEW v AS SELECT 1;
-> error 1146
CREATE VIEW v AS TABLE a;
CREATE VIEW w AS SELECT * FROM v;
CREATE OR REPLACE VIEW v AS SELECT * FROM w;
-> error 1146
ALTER VIEW v AS SELECT 1 AS other;
SELECT * FROM w;
-> error 1356
DROP TABLE v;
-> error 1051
DROP VIEW a;
-> error 1347

== Its columns
CREATE VIEW v AS SELECT b.*, s FROM a JOIN b USING (id);
SHOW COLUMNS FROM v;
| id | int | NO |  | NULL |  |
| x | int | YES |  | NULL |  |
| y | int | NO |  | NULL |  |
| s | varchar(8) | YES |  | NULL |  |
SHOW FULL TABLES;
| a | BASE TABLE |
| b | BASE TABLE |
| v | VIEW |
SELECT * FROM v WHERE id = 1; [names]
| id | x | y | s |
|---
| 1 | 10 | 1 | p |

== Star is expanded when created
CREATE TABLE tool (id INT PRIMARY KEY, name VARCHAR(8));
INSERT INTO tool VALUES (1, 'awl'), (2, 'rasp');
-> 2 affected
CREATE VIEW every_tool AS SELECT * FROM tool;
CREATE VIEW renamed (num, loud) AS SELECT id, UPPER(name) FROM tool;
ALTER TABLE tool ADD grams INT DEFAULT 90 FIRST;
SELECT * FROM every_tool ORDER BY id;
| 1 | awl |
| 2 | rasp |
SELECT loud FROM renamed WHERE num = 2;
| RASP |
ALTER TABLE tool DROP COLUMN name;
SELECT * FROM every_tool ORDER BY id;
-> error 1356
CREATE OR REPLACE VIEW every_tool AS SELECT * FROM tool;
SELECT * FROM every_tool ORDER BY id;
| 90 | 1 |
| 90 | 2 |
CREATE VIEW tool AS SELECT 1 AS one;
-> error 1050

== Writing through a view
CREATE TABLE task (id INT PRIMARY KEY, done INT DEFAULT 0, hours INT);
INSERT INTO task VALUES (1, 0, 3), (2, 1, 4);
-> 2 affected
CREATE VIEW pending AS SELECT id, hours, hours * 60 AS minutes FROM task WHERE done = 0;
CREATE VIEW plain AS SELECT id, hours FROM task WHERE done = 0;
CREATE VIEW totals AS SELECT done, SUM(hours) AS hours FROM task GROUP BY done;
UPDATE pending SET hours = hours + 10;
-> 1 affected
UPDATE pending SET minutes = 1;
-> error 1348
INSERT INTO plain VALUES (3, 1);
-> 1 affected
DELETE FROM plain WHERE id <= 2;
-> 1 affected
UPDATE totals SET hours = 0;
-> error 1288
SELECT * FROM task ORDER BY id;
| 2 | 1 | 4 |
| 3 | 0 | 1 |

== Filters stay outside limit and grouping
CREATE TABLE peak (name VARCHAR(8) PRIMARY KEY, ridge CHAR(1), metres INT);
INSERT INTO peak VALUES ('horn', 'e', 3100), ('dome', 'w', 2900), ('spire', 'e', 2500), ('knoll', 'w', 800);
-> 4 affected
CREATE VIEW top_two AS SELECT * FROM peak ORDER BY metres DESC LIMIT 2;
CREATE VIEW ridges AS SELECT ridge, MIN(metres) AS metres, COUNT(*) AS n FROM peak GROUP BY ridge;
CREATE VIEW high_ridges AS SELECT ridge, 'yes' AS high FROM ridges WHERE metres > 1000;
SELECT name FROM top_two WHERE ridge = 'e' ORDER BY name;
| horn |
SELECT * FROM ridges WHERE metres > 900 ORDER BY ridge;
| e | 2500 | 2 |
SELECT p.name, h.high FROM peak p LEFT JOIN high_ridges h USING (ridge) ORDER BY p.name;
| dome | NULL |
| horn | yes |
| knoll | NULL |
| spire | yes |
