== Varve's own options, and a group for an account [messages]
CREATE RESOURCE GROUP a TYPE USER PRIORITY = HIGH CPU_SHARE = 3 ENABLE MAX_STATEMENTS 4 QUERY_MEMORY 64m;
ALTER RESOURCE GROUP a MAX_QUEUED 7 QUEUE_TIMEOUT 500 MAX_EXECUTION_TIME 60000;
SELECT * FROM information_schema.VARVE_RESOURCE_GROUPS; [names]
| RESOURCE_GROUP_NAME | PRIORITY | CPU_SHARE | MAX_STATEMENTS | MAX_QUEUED | QUEUE_TIMEOUT | QUERY_MEMORY | MAX_EXECUTION_TIME | QUEUED | REFUSED |
|---
| USR_default | NORMAL | 1 | 0 | 100 | 30000 | 0 | 0 | 0 | 0 |
| SYS_default | NORMAL | 1 | 0 | 100 | 30000 | 0 | 0 | 0 | 0 |
| a | HIGH | 3 | 4 | 7 | 500 | 67108864 | 60000 | 0 | 0 |
ALTER RESOURCE GROUP a CPU_SHARE 0;
-> error 1210 (HY000): CPU_SHARE must be between 1 and 10000
ALTER RESOURCE GROUP a QUERY_MEMORY 99999999999999999G;
-> error 1064 (42000): You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use near '99999999999999999G' at line 1
CREATE USER rita RESOURCE GROUP b;
-> error 3651 (HY000): Resource Group 'b' does not exist.
CREATE USER rita RESOURCE GROUP SYS_default;
-> error 3661 (HY000): The system resource group SYS_default can't be given to an account.
CREATE USER rita /*V! RESOURCE GROUP A */;
SHOW CREATE USER rita;
| CREATE USER `rita`@`%` IDENTIFIED WITH 'caching_sha2_password' REQUIRE NONE PASSWORD EXPIRE DEFAULT ACCOUNT UNLOCK PASSWORD HISTORY DEFAULT PASSWORD REUSE INTERVAL DEFAULT PASSWORD REQUIRE CURRENT DEFAULT /*V! RESOURCE GROUP `a` */ |
DROP RESOURCE GROUP a;
-> error 3656 (HY000): Resource group a is busy.
DROP USER rita;
DROP RESOURCE GROUP a;
