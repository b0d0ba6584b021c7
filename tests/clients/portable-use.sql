-- Reads all of `portable.sql`, and tries its defaults, keys and programs.
SET time_zone = '+00:00';
INSERT INTO numbers (padded) VALUES (4);
INSERT INTO strings (code) VALUES ('c');
INSERT INTO children (parent, name) VALUES (NULL, 'new');
SELECT * FROM numbers ORDER BY id;
SELECT * FROM strings ORDER BY code;
SELECT code FROM strings WHERE narrow = 'ZOE' AND western = 'CAFÉ €';
SELECT * FROM times;
SELECT * FROM stamps;
SELECT * FROM children ORDER BY id;
SELECT * FROM totals;
CALL count_children(1, @total);
SELECT doubled(@total);
DELETE FROM times;
SELECT COUNT(*) FROM children;
