# Accounts outlast a case, and other scripts have their own.
SET sql_notes = 0;
DROP USER IF EXISTS gil, gus, 'gus'@'10.%';
DROP ROLE IF EXISTS guild;
SET sql_notes = 1;
CREATE TABLE t (id INT PRIMARY KEY);
CREATE USER gil, gus;
CREATE USER 'gus'@'10.%' IDENTIFIED WITH caching_sha2_password
  AS '$A$005$saltsaltsaltsaltsalthashhashhashhashhashhashhashhashhashhashend' REQUIRE SSL ACCOUNT LOCK;
CREATE ROLE guild;
GRANT RELOAD, CREATE ROLE, REPLICATION SLAVE, ROLE_ADMIN ON *.* TO 'gus'@'10.%' WITH GRANT OPTION;
GRANT SELECT, EXECUTE, LOCK TABLES ON `gil\_%`.* TO gil;
GRANT GRANT OPTION ON elsewhere.* TO gus;
GRANT CREATE, SHOW VIEW, INSERT ON elsewhere.later TO gil WITH GRANT OPTION;
GRANT DELETE ON elsewhere.* TO guild;
GRANT guild TO gil;
GRANT guild TO gus WITH ADMIN OPTION;
SET DEFAULT ROLE guild TO gil;

== The grant tables show the accounts [unordered]
SELECT * FROM mysql.user WHERE FALSE; [names]
| Host | User | Select_priv | Insert_priv | Update_priv | Delete_priv | Create_priv | Drop_priv | Reload_priv | Shutdown_priv | Process_priv | File_priv | Grant_priv | References_priv | Index_priv | Alter_priv | Show_db_priv | Super_priv | Create_tmp_table_priv | Lock_tables_priv | Execute_priv | Repl_slave_priv | Repl_client_priv | Create_view_priv | Show_view_priv | Create_routine_priv | Alter_routine_priv | Create_user_priv | Event_priv | Trigger_priv | Create_tablespace_priv | ssl_type | ssl_cipher | x509_issuer | x509_subject | max_questions | max_updates | max_connections | max_user_connections | plugin | authentication_string | password_expired | password_last_changed | password_lifetime | account_locked | Create_role_priv | Drop_role_priv | Password_reuse_history | Password_reuse_time | Password_require_current | User_attributes |
|---
-> no rows
SELECT Host, User, Select_priv, Reload_priv, Grant_priv, Repl_slave_priv, Create_role_priv, Drop_role_priv, ssl_type,
  max_questions, plugin, authentication_string, account_locked, User_attributes FROM mysql.user WHERE User IN ('gil', 'gus');
| % | gil | N | N | N | N | N | N |  | 0 | caching_sha2_password |  | N | NULL |
| % | gus | N | N | N | N | N | N |  | 0 | caching_sha2_password |  | N | NULL |
| 10.% | gus | N | Y | Y | Y | Y | N | ANY | 0 | caching_sha2_password | $A$005$saltsaltsaltsaltsalthashhashhashhashhashhashhashhashhashhashend | Y | NULL |
SELECT mysql.user.host FROM mysql.user WHERE user = 'gus' AND repl_slave_priv = 'y'; [names]
| host |
|---
| 10.% |
SELECT * FROM mysql.db WHERE User IN ('gil', 'gus', 'guild'); [names]
| Host | Db | User | Select_priv | Insert_priv | Update_priv | Delete_priv | Create_priv | Drop_priv | Grant_priv | References_priv | Index_priv | Alter_priv | Create_tmp_table_priv | Lock_tables_priv | Create_view_priv | Show_view_priv | Create_routine_priv | Alter_routine_priv | Execute_priv | Event_priv | Trigger_priv |
|---
| % | elsewhere | guild | N | N | N | Y | N | N | N | N | N | N | N | N | N | N | N | N | N | N | N |
| % | elsewhere | gus | N | N | N | N | N | N | Y | N | N | N | N | N | N | N | N | N | N | N | N |
| % | gil\_% | gil | Y | N | N | N | N | N | N | N | N | N | N | Y | N | N | N | N | Y | N | N |
SELECT Host, Db, User, Table_name, Table_priv, Column_priv FROM mysql.tables_priv WHERE User = 'gil';
| % | elsewhere | gil | later | Insert,Create,Grant,Show view |  |
SELECT * FROM mysql.global_grants WHERE USER = 'gus'; [names]
| USER | HOST | PRIV | WITH_GRANT_OPTION |
|---
| gus | 10.% | ROLE_ADMIN | Y |
SELECT * FROM mysql.role_edges WHERE FROM_USER = 'guild'; [names]
| FROM_HOST | FROM_USER | TO_HOST | TO_USER | WITH_ADMIN_OPTION |
|---
| % | guild | % | gil | N |
| % | guild | % | gus | Y |
SELECT * FROM mysql.default_roles WHERE USER = 'gil'; [names]
| HOST | USER | DEFAULT_ROLE_HOST | DEFAULT_ROLE_USER |
|---
| % | gil | % | guild |
SELECT * FROM mysql.columns_priv WHERE User = 'gil'; [names]
| Host | Db | User | Table_name | Column_name | Timestamp | Column_priv |
|---
-> no rows
SELECT * FROM mysql.procs_priv WHERE User = 'gil'; [names]
| Host | Db | User | Routine_name | Routine_type | Grantor | Proc_priv | Timestamp |
|---
-> no rows
SELECT * FROM mysql.proxies_priv WHERE User = 'gil'; [names]
| Host | User | Proxied_host | Proxied_user | With_grant | Grantor | Timestamp |
|---
-> no rows
SELECT * FROM mysql.func; [names]
| name | ret | dl | type |
|---
-> no rows
REVOKE ALL ON `gil\_%`.* FROM gil;
SELECT u.User, d.Db FROM mysql.user u LEFT JOIN mysql.db d USING (Host, User) WHERE u.User IN ('gil', 'guild');
| gil | NULL |
| guild | elsewhere |
SELECT * FROM mysql.proc;
-> error 1146
SELECT * FROM mysql.USER;
-> error 1146

== Reading one takes SELECT on it
as_gil: SELECT COUNT(*) FROM mysql.user WHERE User = 'gus';
-> error 1142
as_gil: SELECT * FROM mysql.nothing;
-> error 1142
as_gil: DESCRIBE mysql.user;
-> error 1142
as_gil: USE mysql;
-> error 1044
GRANT SELECT ON mysql.user TO gil;
as_gil: SELECT COUNT(*) FROM mysql.user WHERE User = 'gus';
| 2 |
as_gil: SELECT (SELECT COUNT(*) FROM mysql.db);
-> error 1142
REVOKE SELECT ON mysql.user FROM gil;
GRANT INSERT ON mysql.user TO gil;
as_gil: SET @hash = (SELECT MAX(authentication_string) FROM mysql.user);
-> error 1142
as_gil: SELECT COUNT(*) FROM mysql.user WHERE User = 'gus';
-> error 1142

== A view reads one with its definer's privileges
CREATE VIEW lent AS SELECT Host FROM mysql.user WHERE User = 'gil';
CREATE SQL SECURITY INVOKER VIEW own AS SELECT Host FROM mysql.user WHERE User = 'gil';
GRANT SELECT ON lent TO gil;
GRANT SELECT ON own TO gil;
as_gil: USE script_grant_tables;
as_gil: SELECT * FROM lent;
| % |
as_gil: SELECT * FROM own;
-> error 1356

== They obey LOCK TABLES
LOCK TABLES t READ;
SELECT COUNT(*) FROM mysql.func;
-> error 1100
LOCK TABLES mysql.func READ;
SELECT COUNT(*) FROM mysql.func;
| 0 |
UNLOCK TABLES;

== An account sees its own privileges, and all with SELECT on mysql [unordered]
as_gil: SELECT * FROM information_schema.USER_PRIVILEGES; [names]
| GRANTEE | TABLE_CATALOG | PRIVILEGE_TYPE | IS_GRANTABLE |
|---
| 'gil'@'%' | def | USAGE | NO |
as_gil: SELECT * FROM information_schema.SCHEMA_PRIVILEGES; [names]
| GRANTEE | TABLE_CATALOG | TABLE_SCHEMA | PRIVILEGE_TYPE | IS_GRANTABLE |
|---
| 'gil'@'%' | def | gil\_% | EXECUTE | NO |
| 'gil'@'%' | def | gil\_% | LOCK TABLES | NO |
| 'gil'@'%' | def | gil\_% | SELECT | NO |
as_gil: SELECT * FROM information_schema.TABLE_PRIVILEGES; [names]
| GRANTEE | TABLE_CATALOG | TABLE_SCHEMA | TABLE_NAME | PRIVILEGE_TYPE | IS_GRANTABLE |
|---
| 'gil'@'%' | def | elsewhere | later | CREATE | YES |
| 'gil'@'%' | def | elsewhere | later | INSERT | YES |
| 'gil'@'%' | def | elsewhere | later | SHOW VIEW | YES |
as_gil: SELECT * FROM information_schema.COLUMN_PRIVILEGES; [names]
| GRANTEE | TABLE_CATALOG | TABLE_SCHEMA | TABLE_NAME | COLUMN_NAME | PRIVILEGE_TYPE | IS_GRANTABLE |
|---
-> no rows
GRANT SELECT ON mysql.* TO gil;
as_gil: SELECT * FROM information_schema.USER_PRIVILEGES WHERE GRANTEE LIKE '''gus''%';
| 'gus'@'%' | def | USAGE | NO |
| 'gus'@'10.%' | def | CREATE ROLE | YES |
| 'gus'@'10.%' | def | RELOAD | YES |
| 'gus'@'10.%' | def | REPLICATION SLAVE | YES |
| 'gus'@'10.%' | def | ROLE_ADMIN | YES |
as_gil: SELECT * FROM information_schema.SCHEMA_PRIVILEGES WHERE TABLE_SCHEMA = 'elsewhere';
| 'guild'@'%' | def | elsewhere | DELETE | NO |
| 'gus'@'%' | def | elsewhere | USAGE | YES |

== An account sees its own connections, and all with PROCESS [unordered]
as_gus: DO 1;
as_gil: SELECT USER, DB, COMMAND, STATE, INFO, ID = CONNECTION_ID() FROM information_schema.PROCESSLIST WHERE ID >= CONNECTION_ID() - 1;
| gil | NULL | Query | executing | SELECT USER, DB, COMMAND, STATE, INFO, ID = CONNECTION_ID() FROM information_schema.PROCESSLIST WHERE ID >= CONNECTION_ID() - 1 | 1 |
SELECT USER, COMMAND, INFO FROM information_schema.PROCESSLIST WHERE ID = $id(as_gus);
| gus | Sleep | NULL |

== Nobody changes information_schema
INSERT INTO information_schema.ENGINES VALUES (); [messages]
-> error 1044 (42000): Access denied for user 'root'@'localhost' to database 'information_schema'
UPDATE information_schema.TABLES SET TABLE_NAME = 'x';
-> error 1044
DELETE FROM INFORMATION_SCHEMA.engines;
-> error 1044
DELETE e FROM information_schema.TABLES e, t;
-> error 1044
UPDATE information_schema.ENGINES e, t SET t.id = 1;
CREATE TABLE information_schema.x (a INT);
-> error 1044
CREATE TEMPORARY TABLE information_schema.x (a INT);
-> error 1044
CREATE VIEW information_schema.v AS SELECT 1;
-> error 1044
CREATE PROCEDURE information_schema.p() SELECT 1;
-> error 1044
CREATE TRIGGER information_schema.r BEFORE INSERT ON information_schema.TABLES FOR EACH ROW SET @a = 1;
-> error 1044
ALTER TABLE information_schema.TABLES ADD x INT;
-> error 1044
RENAME TABLE t TO information_schema.t;
-> error 1044
TRUNCATE information_schema.TABLES;
-> error 1044
DROP TABLE information_schema.TABLES;
-> error 1044
DROP VIEW information_schema.TABLES;
-> error 1044
LOCK TABLES information_schema.TABLES READ;
-> error 1044
ANALYZE TABLE information_schema.TABLES;
-> error 1044
CREATE DATABASE IF NOT EXISTS INFORMATION_SCHEMA;
-> error 1044
ALTER DATABASE information_schema CHARSET latin1;
-> error 1044
DROP DATABASE information_schema;
-> error 1044
SHOW EVENTS FROM information_schema;
-> no rows

== The database mysql always exists [messages]
CREATE DATABASE mysql;
-> error 3552 (HY000): Access to system schema 'mysql' is rejected.
CREATE DATABASE IF NOT EXISTS mysql;
-> 1 affected, note 1007: Can't create database 'mysql'; database exists
DROP DATABASE mysql;
-> error 3552 (HY000): Access to system schema 'mysql' is rejected.

== The tables about accounts and programs have MySQL's types
SELECT TABLE_NAME, GROUP_CONCAT(LEFT(COLUMN_TYPE, 16) ORDER BY ORDINAL_POSITION) FROM information_schema.COLUMNS
  WHERE TABLE_SCHEMA = 'information_schema'
  AND TABLE_NAME IN ('PARAMETERS', 'PROCESSLIST', 'ROUTINES', 'TABLE_PRIVILEGES', 'TRIGGERS') GROUP BY 1; [unordered]
| PARAMETERS | varchar(64),varchar(64),varchar(64),bigint unsigned,varchar(5),varchar(64),longtext,bigint,bigint,int unsigned,bigint,int unsigned,varchar(64),varchar(64),mediumtext,enum('FUNCTION', |
| PROCESSLIST | bigint unsigned,varchar(32),varchar(261),varchar(64),varchar(16),int,varchar(64),varchar(65535) |
| ROUTINES | varchar(64),varchar(64),varchar(64),varchar(64),enum('FUNCTION',,longtext,bigint,bigint,int unsigned,int unsigned,int unsigned,varchar(64),varchar(64),longtext,varchar(8),longtext,varbinary(0),varchar(64),varchar(3),varchar(3),enum('CONTAINS S,varbinary(0),enum('DEFAULT',',timestamp,timestamp,set('REAL_AS_FLO,text,varchar(288),varchar(64),varchar(64),varchar(64) |
| TABLE_PRIVILEGES | varchar(292),varchar(512),varchar(64),varchar(64),varchar(64),varchar(3) |
| TRIGGERS | varchar(64),varchar(64),varchar(64),enum('INSERT','U,varchar(64),varchar(64),varchar(64),int unsigned,varbinary(0),longtext,varchar(3),enum('BEFORE','A,varbinary(0),varbinary(0),varchar(3),varchar(3),timestamp(2),set('REAL_AS_FLO,varchar(288),varchar(64),varchar(64),varchar(64) |
