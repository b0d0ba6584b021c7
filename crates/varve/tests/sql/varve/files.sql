# Where Varve says more of files than MySQL does, or does otherwise.

== A bad row is named by its line and its column [messages]
CREATE TABLE t (id INT PRIMARY KEY, s TEXT NOT NULL, d DATE);
SELECT 'id,s,d\n1,"two\nlines",2020-01-01\nx,a,2020-01-01\n3,\\N\n1,a,2020-01-01\n5,a,2020-01-01,more\n' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t FIELDS TERMINATED BY ',' ENCLOSED BY '"' IGNORE 1 LINES;
-> error 1366 (HY000): Incorrect integer value: 'x' for column 'id' at row 2 (line 4 of the file)
LOAD DATA INFILE '$files/a' IGNORE INTO TABLE t FIELDS TERMINATED BY ',' ENCLOSED BY '"' IGNORE 1 LINES;
-> 4 affected, warning 1366: Incorrect integer value: 'x' for column 'id' at row 2 (line 4 of the file), warning 1263: Column set to default value; NULL supplied to NOT NULL column 's' at row 3 (line 5 of the file), warning 1261: Row 3 doesn't contain data for all columns (line 5 of the file, column 'd'), warning 1062: Duplicate entry '1' for key 't.PRIMARY' (line 6 of the file), warning 1262: Row 5 was truncated; it contained more data than there were input columns (line 7 of the file, after 'd')
SELECT '7\ta\t01/02/2020\r8\ta\t31/02/2020\r' INTO DUMPFILE '$files/b'; [once]
-> 1 affected
LOAD DATA INFILE '$files/b' INTO TABLE t LINES TERMINATED BY '\r' (id, s, @d) SET d = STR_TO_DATE(@d, '%d/%m/%Y');
-> error 1411 (HY000): Incorrect datetime value: '31/02/2020' for function str_to_date (line 2 of the file, column 'd')
SELECT x'3909FC' INTO DUMPFILE '$files/c'; [once]
-> 1 affected
LOAD DATA INFILE '$files/c' INTO TABLE t;
-> error 1300 (HY000): Invalid utf8mb4 character string: 'FC' (line 1 of the file, column 's')

== Refusals [messages]
CREATE TABLE t (a VARCHAR(20), b VARCHAR(20));
LOAD DATA INFILE '$files/a' INTO TABLE t FIELDS TERMINATED BY '';
-> error 1235 (42000): This version of Varve doesn't yet support 'fixed-width rows (FIELDS TERMINATED BY '')'
SELECT 1 INTO OUTFILE '$files/a' FIELDS TERMINATED BY '';
-> error 1235 (42000): This version of Varve doesn't yet support 'fixed-width rows (FIELDS TERMINATED BY '')'
LOAD DATA INFILE '$files/a' INTO TABLE t PARTITION (p);
-> error 1235 (42000): This version of Varve doesn't yet support 'partitions'
LOAD DATA INFILE '$files/a' INTO TABLE t CHARACTER SET utf16;
-> error 1235 (42000): This version of Varve doesn't yet support 'character set utf16'
LOAD DATA INFILE '$files/../a' INTO TABLE t;
-> error 1290 (HY000): The server is running with the --secure-file-priv option so it cannot execute this statement: the path must start with @@secure_file_priv and have no '..'

== A query that fails leaves no file
SELECT (SELECT 1 UNION SELECT 2) INTO OUTFILE '$files/a';
-> error 1242
SELECT LOAD_FILE('$files/a');
| NULL |

== Numbers and bits are escaped too
CREATE TABLE t (i INT, b BIT(8));
INSERT INTO t VALUES (-1, '-');
-> 1 affected
TABLE t INTO OUTFILE '$files/a' FIELDS TERMINATED BY '-'; [once]
-> 1 affected, warning 1475
SELECT LOAD_FILE('$files/a');
| \-1-\-
|+  |

== A NULL that a trigger leaves is not made zero in silence
CREATE TABLE t (a INT NOT NULL);
CREATE TRIGGER idle BEFORE INSERT ON t FOR EACH ROW DO 1;
SELECT '\\N' INTO DUMPFILE '$files/a'; [once]
-> 1 affected
LOAD DATA INFILE '$files/a' INTO TABLE t;
-> error 1048
