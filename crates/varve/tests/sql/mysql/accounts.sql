# Accounts outlast a case, so which of these exist varies.
SET sql_notes = 0;
DROP USER IF EXISTS ann, bob, cat, 'ann'@'10.%';
DROP ROLE IF EXISTS reader, writer;
SET sql_notes = 1;
CREATE TABLE t (id INT PRIMARY KEY, v INT);

== Accounts are made, renamed and dropped, all or none [messages]
CREATE USER ann, 'ann'@'10.%' IDENTIFIED WITH mysql_native_password BY 'x' REQUIRE SSL ACCOUNT LOCK;
SHOW CREATE USER 'ann'@'10.%'; [names]
| CREATE USER for ann@10.% |
|---
| CREATE USER `ann`@`10.%` IDENTIFIED WITH 'mysql_native_password' AS '*B69027D44F6E5EDC07F1AEAD1477967B16F28227' REQUIRE SSL PASSWORD EXPIRE DEFAULT ACCOUNT LOCK PASSWORD HISTORY DEFAULT PASSWORD REUSE INTERVAL DEFAULT PASSWORD REQUIRE CURRENT DEFAULT |
CREATE USER bob, ann;
-> error 1396 (HY000): Operation CREATE USER failed for 'ann'@'%'
SHOW GRANTS FOR bob;
-> error 1141 (42000): There is no such grant defined for user 'bob' on host '%'
CREATE USER IF NOT EXISTS bob, ann;
-> note 3163: Authorization ID 'ann'@'%' already exists.
ALTER USER ann REQUIRE NONE ACCOUNT UNLOCK PASSWORD EXPIRE DEFAULT;
SHOW CREATE USER ann;
| CREATE USER `ann`@`%` IDENTIFIED WITH 'caching_sha2_password' REQUIRE NONE PASSWORD EXPIRE DEFAULT ACCOUNT UNLOCK PASSWORD HISTORY DEFAULT PASSWORD REUSE INTERVAL DEFAULT PASSWORD REQUIRE CURRENT DEFAULT |
ALTER USER cat IDENTIFIED BY 'x';
-> error 1396 (HY000): Operation ALTER USER failed for 'cat'@'%'
ALTER USER IF EXISTS cat ACCOUNT LOCK;
-> note 3162: Authorization ID 'cat'@'%' does not exist.
SET PASSWORD FOR cat = 'x';
-> error 1133 (42000): Can't find any matching row in the user table
RENAME USER ann TO bob;
-> error 1396 (HY000): Operation RENAME USER failed for 'ann'@'%'
RENAME USER ann TO cat;
DROP USER ann, cat;
-> error 1396 (HY000): Operation DROP USER failed for 'ann'@'%'
DROP USER cat;
CREATE USER cat IDENTIFIED WITH nothing;
-> error 1524 (HY000): Plugin 'nothing' is not loaded
CREATE USER cat IDENTIFIED WITH mysql_native_password AS 'short';
-> error 1827 (HY000): The password hash doesn't have the expected format.
CREATE USER 'a_name_of_more_than_thirty_two_letters';
-> error 1470 (HY000): String 'a_name_of_more_than_thirty_two_letters' is too long for user name (should be no longer than 32)
SHOW CREATE USER cat;
-> error 1396 (HY000): Operation SHOW CREATE USER failed for 'cat'@'%'

== Grants at each level [messages]
CREATE USER ann;
SHOW GRANTS FOR ann; [names]
| Grants for ann@% |
|---
| GRANT USAGE ON *.* TO `ann`@`%` |
GRANT PROCESS, SELECT, ROLE_ADMIN ON *.* TO ann;
GRANT ALL ON `a\_%`.* TO ann WITH GRANT OPTION;
GRANT INSERT, LOCK TABLES ON * TO ann;
GRANT ALL PRIVILEGES ON TABLE t TO ann;
GRANT CREATE ON later TO ann;
SHOW GRANTS FOR ann;
| GRANT SELECT, PROCESS ON *.* TO `ann`@`%` |
| GRANT ROLE_ADMIN ON *.* TO `ann`@`%` |
| GRANT ALL PRIVILEGES ON `a\_%`.* TO `ann`@`%` WITH GRANT OPTION |
| GRANT INSERT, LOCK TABLES ON `script_accounts`.* TO `ann`@`%` |
| GRANT CREATE ON `script_accounts`.`later` TO `ann`@`%` |
| GRANT ALL PRIVILEGES ON `script_accounts`.`t` TO `ann`@`%` |
REVOKE SELECT, ROLE_ADMIN ON *.* FROM ann;
REVOKE ALL ON `a\_%`.* FROM ann;
REVOKE DROP, ALTER, TRIGGER ON t FROM ann;
REVOKE CREATE ON later FROM ann;
SHOW GRANTS FOR ann;
| GRANT PROCESS ON *.* TO `ann`@`%` |
| GRANT USAGE ON `a\_%`.* TO `ann`@`%` WITH GRANT OPTION |
| GRANT INSERT, LOCK TABLES ON `script_accounts`.* TO `ann`@`%` |
| GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, REFERENCES, INDEX, CREATE VIEW, SHOW VIEW ON `script_accounts`.`t` TO `ann`@`%` |
REVOKE ALL, GRANT OPTION FROM ann;
SHOW GRANTS FOR ann;
| GRANT USAGE ON *.* TO `ann`@`%` |
GRANT SELECT ON missing TO ann;
-> error 1146 (42S02): Table 'script_accounts.missing' doesn't exist
GRANT PROCESS ON * TO ann;
-> error 1221 (HY000): Incorrect usage of DB GRANT and GLOBAL PRIVILEGES
GRANT EXECUTE ON t TO ann;
-> error 1144 (42000): Illegal GRANT/REVOKE command; please consult the manual to see which privileges can be used
GRANT ROLE_ADMIN ON * TO ann;
-> error 3619 (HY000): Illegal privilege level specified for ROLE_ADMIN
GRANT SELECT ON information_schema.* TO ann;
-> error 1044 (42000): Access denied for user 'root'@'localhost' to database 'information_schema'
GRANT SELECT ON t TO ann, bob;
-> error 1410 (42000): You are not allowed to create a user with GRANT
REVOKE SELECT ON * FROM ann;
-> error 1141 (42000): There is no such grant defined for user 'ann' on host '%'
REVOKE SELECT ON t FROM ann;
-> error 1147 (42000): There is no such grant defined for user 'ann' on host '%' on table 't'
REVOKE ALL, GRANT OPTION FROM bob;
-> error 1269 (HY000): Can't revoke all privileges for one or more of the requested users

== Roles count while they are active [messages]
CREATE ROLE reader, writer;
CREATE USER ann, bob;
GRANT SELECT ON t TO reader;
GRANT INSERT ON t TO writer;
GRANT reader TO writer;
GRANT writer TO ann WITH ADMIN OPTION;
GRANT ann TO reader;
-> error 4027 (HY000): User account `reader`@`%` is directly or indirectly granted to the role `ann`@`%`. The GRANT would create a loop
GRANT nobody TO ann;
-> error 3523 (HY000): Unknown authorization ID `nobody`@`%`
SHOW GRANTS FOR ann USING writer;
| GRANT USAGE ON *.* TO `ann`@`%` |
| GRANT SELECT, INSERT ON `script_accounts`.`t` TO `ann`@`%` |
| GRANT `writer`@`%` TO `ann`@`%` WITH ADMIN OPTION |
as_ann: SELECT CURRENT_ROLE(), CURRENT_USER(), USER();
| NONE | ann@% | ann@localhost |
as_ann: SELECT * FROM script_accounts.t;
-> error 1142 (42000): SELECT command denied to user 'ann'@'localhost' for table 't'
as_ann: SET ROLE reader;
-> error 3530 (HY000): `reader`@`%` is not granted to `ann`@`%`
as_ann: SET ROLE ALL;
as_ann: SELECT CURRENT_ROLE(), COUNT(*) FROM script_accounts.t;
| `writer`@`%` | 0 |
as_ann: SHOW GRANTS;
| GRANT USAGE ON *.* TO `ann`@`%` |
| GRANT SELECT, INSERT ON `script_accounts`.`t` TO `ann`@`%` |
| GRANT `writer`@`%` TO `ann`@`%` WITH ADMIN OPTION |
as_ann: GRANT writer TO bob;
as_ann: GRANT reader TO bob;
-> error 1227 (42000): Access denied; you need (at least one of) the WITH ADMIN, ROLE_ADMIN, SUPER privilege(s) for this operation
as_ann: SET ROLE NONE;
as_ann: INSERT INTO script_accounts.t VALUES (1, 1);
-> error 1142 (42000): INSERT command denied to user 'ann'@'localhost' for table 't'
SET DEFAULT ROLE reader TO bob;
-> error 3530 (HY000): `reader`@`%` is not granted to `bob`@`%`
SET DEFAULT ROLE writer TO bob;
as_bob: INSERT INTO script_accounts.t VALUES (1, 1);
-> 1 affected
DROP ROLE writer;
as_bob: INSERT INTO script_accounts.t VALUES (2, 1);
-> error 1142 (42000): INSERT command denied to user 'bob'@'localhost' for table 't'
SHOW GRANTS FOR bob;
| GRANT USAGE ON *.* TO `bob`@`%` |

== A change needs SELECT only for the columns that it reads
CREATE USER ann;
CREATE TABLE other (id INT);
GRANT INSERT, UPDATE, DELETE ON t TO ann;
as_ann: USE script_accounts;
as_ann: INSERT INTO t VALUES (1, 1);
-> 1 affected
as_ann: REPLACE INTO t VALUES (1, 2);
-> 2 affected
as_ann: INSERT INTO t VALUES (1, 1) ON DUPLICATE KEY UPDATE v = 3;
-> 2 affected
as_ann: UPDATE t SET v = 4;
-> 1 affected
as_ann: SELECT 1 FROM t;
-> error 1142
as_ann: INSERT INTO t SELECT id, id FROM other;
-> error 1142
as_ann: UPDATE t SET v = (SELECT 1 FROM other);
-> error 1142
as_ann: SELECT * FROM missing; [messages]
-> error 1142 (42000): SELECT command denied to user 'ann'@'localhost' for table 'missing'
as_ann: DELETE FROM other; [messages]
-> error 1142 (42000): DELETE command denied to user 'ann'@'localhost' for table 'other'
as_ann: SHOW TABLES;
| t |
as_ann: DELETE FROM t;
-> 1 affected

== A view runs as its definer, or as its invoker
CREATE USER ann, bob;
INSERT INTO t VALUES (1, 1);
-> 1 affected
CREATE DEFINER = bob VIEW as_definer AS SELECT * FROM t;
CREATE SQL SECURITY INVOKER VIEW as_invoker AS SELECT * FROM t;
GRANT SELECT, UPDATE ON as_definer TO ann;
GRANT SELECT ON as_invoker TO ann;
as_ann: USE script_accounts;
as_ann: SELECT * FROM as_definer;
-> error 1356
GRANT SELECT ON t TO bob;
as_ann: SELECT * FROM as_definer;
| 1 | 1 |
as_ann: UPDATE as_definer SET v = 2;
-> error 1356
GRANT UPDATE ON t TO bob;
as_ann: UPDATE as_definer SET v = 2;
-> 1 affected
as_ann: SELECT * FROM as_invoker;
-> error 1356
as_ann: SHOW CREATE VIEW as_definer;
-> error 1142
GRANT CREATE VIEW ON mine TO ann;
-> error 1146
GRANT CREATE, CREATE VIEW ON mine TO ann;
as_ann: CREATE VIEW mine AS SELECT * FROM t;
-> error 1142
as_ann: CREATE DEFINER = bob VIEW mine AS SELECT 1;
-> error 1227
as_ann: CREATE VIEW mine AS SELECT * FROM as_definer;
CREATE DEFINER = cat VIEW orphan AS SELECT * FROM t;
-> note 1449
SELECT * FROM orphan; [messages]
-> error 1449 (HY000): The user specified as a definer ('cat'@'%') does not exist

== Patterns of databases, and passing privileges on [messages]
CREATE USER ann, bob;
GRANT SELECT, INSERT ON `script\_acc%`.* TO ann WITH GRANT OPTION;
as_ann: SELECT COUNT(*) FROM script_accounts.t;
| 0 |
as_ann: USE elsewhere;
-> error 1044 (42000): Access denied for user 'ann'@'%' to database 'elsewhere'
as_ann: GRANT SELECT ON script_accounts.t TO bob;
as_ann: GRANT SELECT ON `script\_acc%`.* TO bob;
as_ann: GRANT DELETE ON script_accounts.t TO bob;
-> error 1142 (42000): DELETE command denied to user 'ann'@'localhost' for table 't'
as_ann: GRANT SELECT ON `script%`.* TO bob;
-> error 1044 (42000): Access denied for user 'ann'@'%' to database 'script%'
as_ann: GRANT SELECT ON *.* TO bob;
-> error 1045 (28000): Access denied for user 'ann'@'%' (using password: NO)
as_ann: SHOW GRANTS FOR bob;
-> error 1142 (42000): SELECT command denied to user 'ann'@'localhost' for table 'user'
as_ann: SET PASSWORD FOR bob = 'x';
-> error 1044 (42000): Access denied for user 'ann'@'%' to database 'mysql'
as_ann: ALTER USER bob IDENTIFIED BY 'x';
-> error 1227 (42000): Access denied; you need (at least one of) the CREATE USER privilege(s) for this operation
as_ann: ALTER USER USER() IDENTIFIED BY 'x';
GRANT CREATE USER ON *.* TO bob;
as_bob: ALTER USER root@localhost ACCOUNT LOCK;
-> error 1227 (42000): Access denied; you need (at least one of) the SYSTEM_USER privilege(s) for this operation
as_bob: DROP USER ann;
