== Groups are made, changed and dropped [messages]
CREATE RESOURCE GROUP a TYPE = USER VCPU = 0;
CREATE RESOURCE GROUP `Á` TYPE = USER;
-> error 3650 (HY000): Resource Group 'Á' exists
CREATE RESOURCE GROUP b TYPE SYSTEM VCPU 0-0, 0 0 THREAD_PRIORITY -5 DISABLE;
ALTER RESOURCE GROUP A THREAD_PRIORITY = 19;
SELECT * FROM information_schema.RESOURCE_GROUPS WHERE RESOURCE_GROUP_NAME IN ('a', 'b'); [names]
| RESOURCE_GROUP_NAME | RESOURCE_GROUP_TYPE | RESOURCE_GROUP_ENABLED | VCPU_IDS | THREAD_PRIORITY |
|---
| a | USER | 1 | 0 | 19 |
| b | SYSTEM | 0 | 0 | -5 |
SELECT RESOURCE_GROUP_NAME, RESOURCE_GROUP_TYPE FROM information_schema.RESOURCE_GROUPS; [unordered]
| SYS_default | SYSTEM |
| USR_default | USER |
| a | USER |
| b | SYSTEM |
SELECT COLUMN_NAME, DATA_TYPE, COLLATION_NAME FROM information_schema.COLUMNS
  WHERE TABLE_SCHEMA = 'information_schema' AND TABLE_NAME = 'RESOURCE_GROUPS' ORDER BY ORDINAL_POSITION;
| RESOURCE_GROUP_NAME | varchar | utf8mb3_general_ci |
| RESOURCE_GROUP_TYPE | enum | utf8mb3_bin |
| RESOURCE_GROUP_ENABLED | tinyint | NULL |
| VCPU_IDS | blob | NULL |
| THREAD_PRIORITY | int | NULL |
CREATE RESOURCE GROUP usr_default TYPE USER;
-> error 3650 (HY000): Resource Group 'usr_default' exists
CREATE RESOURCE GROUP c TYPE USER VCPU 1-0;
-> error 3653 (HY000): Invalid VCPU range 1-0
CREATE RESOURCE GROUP c TYPE USER VCPU 0-100000;
-> error 3652 (HY000): Invalid cpu id 100000
CREATE RESOURCE GROUP c TYPE USER THREAD_PRIORITY 20;
-> error 3654 (HY000): Invalid thread priority value 20 for User resource group c. Allowed range is [0, 19].
CREATE RESOURCE GROUP c TYPE SYSTEM THREAD_PRIORITY 1;
-> error 3654 (HY000): Invalid thread priority value 1 for System resource group c. Allowed range is [-20, 0].
CREATE RESOURCE GROUP ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc TYPE USER;
-> error 1059 (42000): Identifier name 'ccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc' is too long
ALTER RESOURCE GROUP c ENABLE;
-> error 3651 (HY000): Resource Group 'c' does not exist.
ALTER RESOURCE GROUP a;
ALTER RESOURCE GROUP a ENABLE FORCE;
-> error 3662 (HY000): Option FORCE invalid as DISABLE option is not specified.
ALTER RESOURCE GROUP a THREAD_PRIORITY -1;
-> error 3654 (HY000): Invalid thread priority value -1 for User resource group a. Allowed range is [0, 19].
ALTER RESOURCE GROUP USR_default DISABLE;
-> error 3655 (HY000): Alter operation is disallowed on default resource groups.
DROP RESOURCE GROUP SYS_default;
-> error 3655 (HY000): Drop operation  operation is disallowed on default resource groups.
DROP RESOURCE GROUP c;
-> error 3651 (HY000): Resource Group 'c' does not exist.
PREPARE s FROM 'DROP RESOURCE GROUP a';
-> error 1295 (HY000): This command is not supported in the prepared statement protocol yet
DROP RESOURCE GROUP a;
DROP RESOURCE GROUP b;

== A session joins one
CREATE RESOURCE GROUP a TYPE USER;
CREATE RESOURCE GROUP b TYPE SYSTEM DISABLE;
SET RESOURCE GROUP c;
-> error 3651
SET RESOURCE GROUP b;
-> error 3657
ALTER RESOURCE GROUP b ENABLE;
SET RESOURCE GROUP b;
-> error 3661
SET RESOURCE GROUP a FOR 999999; [messages]
-> error 3660 (HY000): Invalid thread id (999999).
SET RESOURCE GROUP a FOR 999999, 999998;
-> warning 3660, warning 3660
PREPARE s FROM 'SET RESOURCE GROUP a';
EXECUTE s;
DROP RESOURCE GROUP a; [messages]
-> error 3656 (HY000): Resource group a is busy.
ALTER RESOURCE GROUP a DISABLE;
DROP RESOURCE GROUP a;
-> error 3656
ALTER RESOURCE GROUP a DISABLE FORCE;
DROP RESOURCE GROUP a;
DROP RESOURCE GROUP b FORCE;

== Making one commits, and joining one does not
CREATE TABLE t (n INT);
BEGIN;
INSERT INTO t VALUES (1);
-> 1 affected
CREATE RESOURCE GROUP a TYPE USER;
BEGIN;
INSERT INTO t VALUES (2);
-> 1 affected
SET RESOURCE GROUP a;
ROLLBACK;
SELECT n FROM t;
| 1 |
DROP RESOURCE GROUP a FORCE;

== A hint that cannot be followed is a warning
CREATE TABLE t (n INT);
CREATE RESOURCE GROUP a TYPE USER;
SELECT /*+ RESOURCE_GROUP(a) */ 1;
| 1 |
SELECT /*+ RESOURCE_GROUP(c) */ 1; [messages]
| 1 |
-> warning 3651: Resource Group 'c' does not exist.
SELECT /*+ RESOURCE_GROUP(SYS_default) */ 1;
| 1 |
-> warning 3661
INSERT /*+ RESOURCE_GROUP(c) */ INTO t VALUES (1);
-> 1 affected, warning 3651
INSERT INTO t SELECT /*+ RESOURCE_GROUP(c) */ 2;
-> 1 affected, warning 3651
UPDATE /*+ RESOURCE_GROUP(c) */ t SET n = 3;
-> 2 affected, warning 3651
DELETE /*+ RESOURCE_GROUP(c) */ FROM t;
-> 2 affected, warning 3651
DROP RESOURCE GROUP a;

== Privileges [messages]
CREATE USER rita;
CREATE RESOURCE GROUP a TYPE USER;
as_rita: SELECT COUNT(*) FROM information_schema.RESOURCE_GROUPS;
| 0 |
as_rita: SET RESOURCE GROUP a;
-> error 1227 (42000): Access denied; you need (at least one of) the RESOURCE_GROUP_ADMIN OR RESOURCE_GROUP_USER privilege(s) for this operation
as_rita: SELECT /*+ RESOURCE_GROUP(a) */ 1;
| 1 |
-> warning 1227: Access denied; you need (at least one of) the SUPER OR RESOURCE_GROUP_ADMIN OR RESOURCE_GROUP_USER privilege(s) for this operation
GRANT RESOURCE_GROUP_USER ON *.* TO rita;
as_rita: SELECT COUNT(*) FROM information_schema.RESOURCE_GROUPS;
| 2 |
as_rita: SET RESOURCE GROUP a;
as_rita: SET RESOURCE GROUP SYS_default;
-> error 1227 (42000): Access denied; you need (at least one of) the RESOURCE_GROUP_ADMIN privilege(s) for this operation
as_rita: DROP RESOURCE GROUP a;
-> error 1227 (42000): Access denied; you need (at least one of) the RESOURCE_GROUP_ADMIN privilege(s) for this operation
DROP RESOURCE GROUP a FORCE;
DROP USER rita;
