# What an account can do with, and through, the views and programs that others have defined.
# Accounts outlast a case, so which of these exist varies.
SET sql_notes = 0;
DROP USER IF EXISTS dan, eve;
SET sql_notes = 1;
CREATE DATABASE open_to_dan;
-> 1 affected
CREATE DATABASE closed_to_dan;
-> 1 affected
CREATE TABLE closed_to_dan.t (id INT PRIMARY KEY);
INSERT INTO closed_to_dan.t VALUES (1), (2);
-> 2 affected
CREATE USER dan;
GRANT ALL ON open_to_dan.* TO dan;
USE open_to_dan;

== Only a system user changes one's routine, or drops one's view
CREATE TABLE t (id INT);
CREATE VIEW v AS SELECT 1;
CREATE PROCEDURE p() SQL SECURITY INVOKER DO 1;
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW DO 1;
as_dan: USE open_to_dan;
as_dan: ALTER PROCEDURE p SQL SECURITY DEFINER;
-> error 1227
as_dan: DROP PROCEDURE p;
-> error 1227
as_dan: DROP TRIGGER g;
as_dan: DROP VIEW v;
-> error 1227
as_dan: CREATE OR REPLACE VIEW v AS SELECT 2;
as_dan: ALTER VIEW v AS SELECT 2;
DROP DATABASE open_to_dan;
-> 2 affected
DROP DATABASE closed_to_dan;
-> 1 affected

== A view's definer is the invoker of its functions
as_dan: USE open_to_dan;
as_dan: CREATE FUNCTION f() RETURNS INT READS SQL DATA SQL SECURITY INVOKER RETURN (SELECT COUNT(*) FROM closed_to_dan.t);
as_dan: CREATE VIEW of_dan AS SELECT f() AS n;
CREATE VIEW of_root AS SELECT f() AS n;
SELECT f();
| 2 |
SELECT * FROM of_dan;
-> error 1356
as_dan: SELECT * FROM of_root;
| 2 |
as_dan: SELECT n, f() FROM of_root;
-> error 1142
DROP DATABASE open_to_dan;
-> 2 affected
DROP DATABASE closed_to_dan;
-> 1 affected

== A view does not see temporary tables
CREATE TABLE allowed (id INT);
INSERT INTO allowed VALUES (1);
-> 1 affected
CREATE VIEW v AS SELECT id FROM closed_to_dan.t JOIN allowed USING (id);
as_dan: USE open_to_dan;
as_dan: CREATE TEMPORARY TABLE allowed SELECT 2 AS id;
-> 1 affected
as_dan: SELECT * FROM v;
| 1 |
DROP DATABASE open_to_dan;
-> 2 affected
DROP DATABASE closed_to_dan;
-> 1 affected

== Locking a view takes the right to lock its tables
GRANT SELECT ON closed_to_dan.t TO dan;
as_dan: USE open_to_dan;
as_dan: CREATE VIEW v AS SELECT * FROM closed_to_dan.t;
as_dan: LOCK TABLES v WRITE;
-> error 1356
as_dan: SELECT * FROM v FOR UPDATE;
| 1 |
| 2 |
GRANT LOCK TABLES ON closed_to_dan.* TO dan;
as_dan: LOCK TABLES v READ;
as_dan: UNLOCK TABLES;
DROP DATABASE open_to_dan;
-> 1 affected
DROP DATABASE closed_to_dan;
-> 1 affected

== A definer's name is not freed or taken lightly [messages]
CREATE USER eve;
GRANT CREATE USER ON *.* TO dan;
CREATE DEFINER = eve PROCEDURE p() DO 1;
as_dan: DROP USER eve;
-> error 4006 (HY000): Operation DROP USER failed for 'eve'@'%' as it is referenced as a definer account in a stored routine.
as_dan: RENAME USER eve TO fay;
-> error 4006 (HY000): Operation RENAME USER failed for 'eve'@'%' as it is referenced as a definer account in a stored routine.
DROP USER eve;
-> warning 4005: User 'eve'@'%' is referenced as a definer account in a stored routine.
as_dan: CREATE USER eve;
-> error 4006 (HY000): Operation CREATE USER failed for 'eve'@'%' as it is referenced as a definer account in a stored routine.
DROP DATABASE open_to_dan;
DROP DATABASE closed_to_dan;
-> 1 affected

== A foreign key does not name a table that is out of sight [messages]
CREATE TABLE t (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES closed_to_dan.t (id));
CREATE TABLE closed_to_dan.child (id INT, FOREIGN KEY (id) REFERENCES open_to_dan.t (id));
INSERT INTO t VALUES (1);
-> 1 affected
INSERT INTO closed_to_dan.child VALUES (1);
-> 1 affected
as_dan: INSERT INTO open_to_dan.t VALUES (3);
-> error 1452 (23000): Cannot add or update a child row: a foreign key constraint fails
as_dan: DELETE FROM open_to_dan.t;
-> error 1451 (23000): Cannot delete or update a parent row: a foreign key constraint fails
DROP TABLE closed_to_dan.child, t;
DROP DATABASE open_to_dan;
DROP DATABASE closed_to_dan;
-> 1 affected
