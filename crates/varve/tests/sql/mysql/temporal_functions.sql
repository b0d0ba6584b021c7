SET time_zone = '+01:00';

== The present can be fixed [types]
SET timestamp = 1600000000.654321;
SELECT NOW(), NOW(3), CURRENT_TIMESTAMP, LOCALTIME, CURDATE(), CURTIME(1), UTC_DATE, UTC_TIME(), UTC_TIMESTAMP(6);
| datetime(0) not null | datetime(3) not null | datetime(0) not null | datetime(0) not null | date not null | time(1) not null | date not null | time(0) not null | datetime(6) not null |
|---
| 2020-09-13 13:26:40 | 2020-09-13 13:26:40.654 | 2020-09-13 13:26:40 | 2020-09-13 13:26:40 | 2020-09-13 | 13:26:40.6 | 2020-09-13 | 12:26:40 | 2020-09-13 12:26:40.654321 |
SELECT UNIX_TIMESTAMP(), NOW() + 0, NOW(2) + 0, CURDATE() + 1, CAST(TIME '25:00:00' AS DATETIME);
| bigint not null | bigint not null | decimal(_,2) not null | bigint not null | datetime(0) |
|---
| 1600000000 | 20200913132640 | 20200913132640.65 | 20200914 | 2020-09-14 01:00:00 |
SET timestamp = 1700000000;
SELECT NOW(), SYSDATE() > NOW();
| datetime(0) not null | bigint not null |
|---
| 2023-11-14 23:13:20 | 1 |
SET timestamp = DEFAULT;
SELECT NOW() > '2024-01-01', NOW(6) = NOW(6);
| bigint not null | bigint not null |
|---
| 1 | 1 |
SELECT NOW(7);
-> error 1426

== Literals [types]
SELECT DATE '2020-1-2', TIME '1:2:3.40', TIMESTAMP '2020-01-02 03:04:05.6', {d '2020-01-02'}, {t '10:00'}, {ts '2020-01-02 03:04:05'}, {fn ABS(-1)};
| date not null | time(2) not null | datetime(1) not null | date not null | time(0) not null | datetime(0) not null | bigint not null |
|---
| 2020-01-02 | 01:02:03.40 | 2020-01-02 03:04:05.6 | 2020-01-02 | 10:00:00 | 2020-01-02 03:04:05 | 1 |
SELECT DATE '2020-01-02 03:04:05';
-> error 1525
SELECT TIMESTAMP '2020-01-02';
-> error 1525
SELECT TIME '1:60';
-> error 1525
SELECT DATE '2021-02-29';
-> error 1525

== Casts [types]
SELECT CAST('2020-01-02 23:59:59.5' AS DATE), CAST('2020-01-02 23:59:59.5' AS DATETIME), CAST(20200102 AS DATETIME(2)), CAST('1:2:3.456' AS TIME(2));
| date | datetime(0) | datetime(2) | time(2) |
|---
| 2020-01-02 | 2020-01-03 00:00:00 | 2020-01-02 00:00:00.00 | 01:02:03.46 |
SELECT CAST('x' AS DATE), CAST('2020-01-02x' AS DATE), CAST('0000-00-00' AS DATE), CAST('x' AS TIME), CAST('' AS TIME), CAST('2 3' AS TIME), CAST('900:00' AS TIME);
| date | date | date | time(0) | time(0) | time(0) | time(0) |
|---
| NULL | 2020-01-02 | NULL | NULL | NULL | 00:00:02 | 838:59:59 |
-> warning 1292, warning 1292, warning 1292, warning 1292, warning 1292, warning 1292, warning 1292
SELECT CAST(DATE '2020-01-02' AS SIGNED), CAST(TIME '1:2:3.5' AS DECIMAL(8,2)), CAST(DATE '2020-01-02' AS TIME), CAST(DATE '2020-01-02' AS CHAR(4));
| bigint not null | decimal(_,2) not null | time(0) | varchar |
|---
| 20200102 | 10203.50 | 00:00:00 | 2020 |
-> warning 1292
SELECT CAST(70 AS YEAR), CAST('5' AS YEAR), CAST(1900 AS YEAR), CAST(DATE '2020-01-02' AS YEAR), CAST('x' AS YEAR);
| year unsigned | year unsigned | year unsigned | year unsigned | year unsigned |
|---
| 1970 | 2005 | NULL | 2020 | NULL |
-> warning 1292, warning 1525
SELECT CAST(1 AS TIME(7));
-> error 1426

== Common types and comparisons [types]
SELECT COALESCE(DATE '2020-01-02', TIMESTAMP '2020-01-02 03:04:05.6'), IF(1, DATE '2020-01-02', 5), IFNULL(NULL, TIME '1:2:3'), NULLIF(DATE '2020-01-02', '2020-1-2') IS NULL;
| datetime(1) not null | varchar not null | time(0) not null | bigint not null |
|---
| 2020-01-02 00:00:00.0 | 2020-01-02 | 01:02:03 | 1 |
SELECT CONCAT(GREATEST(DATE '2020-01-02', '2020-1-10')), LEAST(DATE '2020-01-02', TIMESTAMP '2021-01-01 00:00:00'), CASE DATE '2020-01-02' WHEN '2020-1-2' THEN 'y' END;
| varchar | datetime(0) not null | varchar |
|---
| 2020-01-10 | 2020-01-02 00:00:00 | y |
SELECT DATE '2020-01-02' = '2020-1-2', DATE '2020-01-02' = TIMESTAMP '2020-01-02 00:00:00', DATE '2020-01-02' = 20200102, TIME '10:00' = '10:00', TIME '10:00' = 100000;
| bigint not null | bigint not null | bigint not null | bigint not null | bigint not null |
|---
| 1 | 1 | 1 | 0 | 1 |
SELECT '2020-1-5' BETWEEN DATE '2020-01-02' AND DATE '2020-01-10', DATE '2020-01-02' IN ('2020-1-2', '2020-1-3'), -DATE '2020-01-02', NOT TIME '0:0:0';
| bigint not null | bigint not null | double not null | bigint not null |
|---
| 1 | 1 | -20200102 | 1 |

== Intervals [types]
SELECT DATE '2020-01-31' + INTERVAL 1 MONTH, DATE '2020-01-31' - INTERVAL 1 SECOND, INTERVAL 1 WEEK + DATE '2020-01-31', DATE '2020-01-31' + INTERVAL (1 + 1) QUARTER;
| date | datetime(0) | date | date |
|---
| 2020-02-29 | 2020-01-30 23:59:59 | 2020-02-07 | 2020-07-31 |
SELECT '2020-01-31' + INTERVAL 1 DAY, '2020-01-31' + INTERVAL 1 HOUR, '2020-01-31 00:00:00.5' + INTERVAL 1 DAY, 20200131 + INTERVAL 1 YEAR;
| char | char | char | char |
|---
| 2020-02-01 | 2020-01-31 01:00:00 | 2020-02-01 00:00:00.500000 | 2021-01-31 |
SELECT DATE '2020-01-31' + INTERVAL 1.5 SECOND, DATE '2020-01-31' + INTERVAL 1.5 DAY, DATE '2020-01-31' + INTERVAL '1.5' DAY, DATE '2020-01-31' + INTERVAL 5 MICROSECOND;
| datetime(1) | date | date | datetime(6) |
|---
| 2020-01-31 00:00:01.5 | 2020-02-02 | 2020-02-01 | 2020-01-31 00:00:00.000005 |
-> warning 1292
SELECT DATE '2020-01-31' + INTERVAL '1 2:3:4.5' DAY_MICROSECOND, DATE '2020-01-31' + INTERVAL '-3:4' DAY_SECOND, DATE '2020-01-31' + INTERVAL 1.5 MINUTE_SECOND;
| datetime(6) | datetime(0) | datetime(0) |
|---
| 2020-02-01 02:03:04.500000 | 2020-01-30 23:56:56 | 2020-01-31 00:01:05 |
SELECT DATE '2020-01-31' + INTERVAL '1:2:3' HOUR_MINUTE, DATE '2020-01-31' + INTERVAL NULL DAY, 'x' + INTERVAL 1 DAY, DATE '2020-01-31' - INTERVAL 3000 YEAR;
| datetime(0) | date | char | date |
|---
| NULL | NULL | NULL | NULL |
-> warning 1441, warning 1292, warning 1441
SELECT TIME '23:00:00' + INTERVAL 2 HOUR, TIME '1:00:00' - INTERVAL '90.5' SECOND, TIME '838:00:00' + INTERVAL 1 HOUR;
| time(0) | time(6) | time(0) |
|---
| 25:00:00 | 00:58:29.500000 | NULL |
-> warning 1441
SELECT ADDDATE('2020-01-31', 1), SUBDATE(DATE '2020-01-31', INTERVAL 1 DAY), TIMESTAMPADD(SQL_TSI_MINUTE, 5, '2020-01-31'), DATE '2020-01-31' + INTERVAL 9223372036854775807 DAY;
| char | date | char | date |
|---
| 2020-02-01 | 2020-01-30 | 2020-01-31 00:05:00 | NULL |
-> warning 1441
SELECT DATE '2020-01-31' + INTERVAL 1 DAY + INTERVAL 1 MONTH, INTERVAL(2, 1, 3), 1 + INTERVAL(2, 1, 3), INTERVAL 1 DAY + '2020-01-01' = '2020-01-02';
| date | bigint not null | bigint not null | char |
|---
| 2020-03-01 | 1 | 2 | NULL |
-> warning 1292

== Sums and differences [types]
SELECT ADDTIME('2020-01-31 23:00:00', '1 1:1:1.5'), ADDTIME('1:00', '2:00'), SUBTIME(TIME '1:00', '2:00:00.25'), ADDTIME(DATE '2020-01-31', 5), ADDTIME('800:00', '100:00');
| char | char | time(2) | datetime(0) | char |
|---
| 2020-02-02 00:01:01.500000 | 03:00:00 | -01:00:00.25 | 2020-01-31 00:00:05 | 838:59:59 |
-> warning 1292
SELECT ADDTIME('1:00', '2020-01-01 00:00:00'), TIMESTAMP('2020-01-31'), TIMESTAMP('2020-01-31 12:00:00.5', '12:00');
| char | datetime(0) | datetime(1) |
|---
| NULL | 2020-01-31 00:00:00 | 2020-02-01 00:00:00.5 |
SELECT TIMEDIFF('2020-01-02 00:00:00', '2020-01-01 00:00:00.5'), TIMEDIFF('1:00', '2:00'), TIMEDIFF('2020-01-02 00:00:00', '1:00'), TIMEDIFF('2020-03-02 00:00:00', '2020-01-01 00:00:00');
| time(1) | time(0) | time(0) | time(0) |
|---
| 23:59:59.5 | -01:00:00 | NULL | 838:59:59 |
-> warning 1292
SELECT DATEDIFF('2020-03-01', '2020-02-01 23:59:59'), DATEDIFF('2020-00-01', '2020-01-01'), TIMESTAMPDIFF(MONTH, '2020-01-31', '2020-02-29'), TIMESTAMPDIFF(QUARTER, '2021-01-01', '2020-01-02'),
  TIMESTAMPDIFF(WEEK, '2020-01-01', '2020-01-15'), TIMESTAMPDIFF(SECOND, '2020-01-01 00:00:01.5', '2020-01-01'), TIMESTAMPDIFF(MICROSECOND, '0001-01-01', '9999-12-31');
| bigint | bigint | bigint | bigint | bigint | bigint | bigint |
|---
| 29 | NULL | 0 | -3 | 2 | -1 | 315537811200000000 |
-> warning 1292
SELECT PERIOD_ADD(202011, 3), PERIOD_ADD(9912, -12), PERIOD_DIFF(202001, 6912);
| bigint not null | bigint not null | bigint not null |
|---
| 202102 | 199812 | -599 |
SELECT PERIOD_ADD(202013, 1);
-> error 1210

== Parts
SELECT YEAR('2020-03-04'), MONTH('2020-03-04'), DAY(20200304), QUARTER('2020-04-01'), DAYOFYEAR('2020-12-31'), DAYOFWEEK('2020-03-01'), WEEKDAY('2020-03-01'), DAYNAME('2020-03-01'), MONTHNAME('2020-03-01'); [types]
| year unsigned | bigint | bigint | bigint | bigint | bigint | bigint | varchar | varchar |
|---
| 2020 | 3 | 4 | 2 | 366 | 1 | 6 | Sunday | March |
SELECT YEAR('2020-00-00'), MONTHNAME('2020-00-00'), DAYOFWEEK('2020-00-01'), YEAR('0000-00-00'), YEAR(''), DAY('2020-02-30');
| 2020 | NULL | NULL | NULL | NULL | NULL |
-> warning 1292, warning 1292, warning 1292, warning 1292
SELECT HOUR('-100:02:03'), MINUTE('2020-01-01 01:02:03'), SECOND(10203), MICROSECOND('1:2:3.04'), HOUR('x'), TIME_TO_SEC('-1:00:01.9'), TIME('2020-01-01 01:02:03.50'), DATE('2020-01-01 01:02:03'); [types]
| bigint | bigint | bigint | bigint | bigint | bigint | time(2) | date |
|---
| 100 | 2 | 3 | 40000 | NULL | -3601 | 01:02:03.50 | 2020-01-01 |
-> warning 1292
SELECT EXTRACT(YEAR_MONTH FROM '2020-03-04'), EXTRACT(DAY_MICROSECOND FROM '2020-03-04 05:06:07.8'), EXTRACT(HOUR_MINUTE FROM '-30:06:07'), EXTRACT(WEEK FROM '2020-03-04'),
  EXTRACT(QUARTER FROM '2020-03-04'), EXTRACT(DAY FROM '2020-03-04'), EXTRACT(DAY_HOUR FROM '2 03:00:00'), EXTRACT(SECOND FROM TIME '-0:0:5');
| 202003 | 4050607800000 | -3006 | 9 | 1 | 4 | 51 | -5 |
SELECT TO_DAYS('0000-01-01'), TO_DAYS('2020-03-04'), TO_SECONDS('2020-03-04 05:06:07'), FROM_DAYS(737853), FROM_DAYS(366), FROM_DAYS(365), FROM_DAYS(3652424), FROM_DAYS(3652425);
| 1 | 737853 | 63750517567 | 2020-03-04 | 0001-01-01 | 0000-00-00 | 9999-12-31 | NULL |
-> warning 1441
SELECT LAST_DAY('2020-02-03'), LAST_DAY('2020-02-00'), LAST_DAY('2020-00-01'), MAKEDATE(2020, 366), MAKEDATE(20, 367), MAKEDATE(2020, 0), MAKEDATE(9999, 366);
| 2020-02-29 | 2020-02-29 | NULL | 2020-12-31 | 2021-01-01 | NULL | NULL |
-> warning 1292
SELECT MAKETIME(-1, 2, 3.5), MAKETIME(900, 0, 0), MAKETIME(1, 60, 0), SEC_TO_TIME(-3661), SEC_TO_TIME(1.25), SEC_TO_TIME(4000000), SEC_TO_TIME('5'); [types]
| time(1) | time(0) | time(0) | time(0) | time(2) | time(0) | time(6) |
|---
| -01:02:03.5 | 838:59:59 | NULL | -01:01:01 | 00:00:01.25 | 838:59:59 | 00:00:05.000000 |
-> warning 1292, warning 1292

== Weeks
CREATE TABLE w (d DATE PRIMARY KEY);
INSERT INTO w VALUES ('2015-01-01'), ('2016-01-01'), ('2016-01-03'), ('2017-01-01'), ('2018-01-01'), ('2018-12-31'), ('2019-12-29'), ('2020-01-01'), ('2020-12-31'), ('2022-01-01');
-> 10 affected
SELECT WEEK(d), WEEK(d, 1), WEEK(d, 2), WEEK(d, 3), WEEK(d, 4), WEEK(d, 5), WEEK(d, 6), WEEK(d, 7), YEARWEEK(d), YEARWEEK(d, 1), WEEKOFYEAR(d),
  DATE_FORMAT(d, '%U %u %V %v %X %x'), STR_TO_DATE(DATE_FORMAT(d, '%X%V %W'), '%X%V %W'), STR_TO_DATE(DATE_FORMAT(d, '%Y %u %w'), '%Y %u %w') FROM w ORDER BY d;
| 0 | 1 | 52 | 1 | 0 | 0 | 53 | 52 | 201452 | 201501 | 1 | 00 01 52 01 2014 2015 | 2015-01-01 | 2015-01-01 |
| 0 | 0 | 52 | 53 | 0 | 0 | 52 | 52 | 201552 | 201553 | 53 | 00 00 52 53 2015 2015 | 2016-01-01 | 2016-01-01 |
| 1 | 0 | 1 | 53 | 1 | 0 | 1 | 52 | 201601 | 201553 | 53 | 01 00 01 53 2016 2015 | 2016-01-03 | 2016-01-03 |
| 1 | 0 | 1 | 52 | 1 | 0 | 1 | 52 | 201701 | 201652 | 52 | 01 00 01 52 2017 2016 | 2017-01-01 | 2017-01-01 |
| 0 | 1 | 53 | 1 | 1 | 1 | 1 | 1 | 201753 | 201801 | 1 | 00 01 53 01 2017 2018 | 2018-01-01 | 2018-01-01 |
| 52 | 53 | 52 | 1 | 53 | 53 | 1 | 53 | 201852 | 201901 | 1 | 52 53 52 01 2018 2019 | 2018-12-31 | 2018-12-31 |
| 52 | 52 | 52 | 52 | 53 | 51 | 1 | 51 | 201952 | 201952 | 52 | 52 52 52 52 2019 2019 | 2019-12-29 | 2019-12-29 |
| 0 | 1 | 52 | 1 | 1 | 0 | 1 | 52 | 201952 | 202001 | 1 | 00 01 52 01 2019 2020 | 2020-01-01 | 2020-01-01 |
| 52 | 53 | 52 | 53 | 53 | 52 | 53 | 52 | 202052 | 202053 | 53 | 52 53 52 53 2020 2020 | 2020-12-31 | 2020-12-31 |
| 0 | 0 | 52 | 52 | 0 | 0 | 52 | 52 | 202152 | 202152 | 52 | 00 00 52 52 2021 2021 | 2022-01-01 | 2022-01-01 |

== Unix time and zones [types]
SELECT UNIX_TIMESTAMP('2020-01-01 01:00:00'), UNIX_TIMESTAMP('2020-01-01 01:00:00.25'), UNIX_TIMESTAMP('1960-01-01'), UNIX_TIMESTAMP('3001-01-20'), UNIX_TIMESTAMP(NULL), UNIX_TIMESTAMP('x');
| bigint not null | decimal(_,2) not null | bigint not null | bigint not null | bigint | decimal(_,6) not null |
|---
| 1577836800 | 1577836800.25 | 0 | 0 | NULL | 0.000000 |
-> warning 1292
SELECT FROM_UNIXTIME(0), FROM_UNIXTIME(1577836800.25), FROM_UNIXTIME(-1), FROM_UNIXTIME(32536771200), FROM_UNIXTIME(1577836800, '%Y %H'), FROM_UNIXTIME('5');
| datetime(0) | datetime(2) | datetime(0) | datetime(0) | varchar | datetime(6) |
|---
| 1970-01-01 01:00:00 | 2020-01-01 01:00:00.25 | NULL | NULL | 2020 01 | 1970-01-01 01:00:05.000000 |
SELECT CONVERT_TZ('2020-01-01 00:00:00.5', '+00:00', '-05:30'), CONVERT_TZ('1960-01-01', '+00:00', '+01:00'), CONVERT_TZ('2020-01-01', 'x', '+01:00');
| datetime(1) | datetime(0) | datetime(0) |
|---
| 2019-12-31 18:30:00.5 | 1960-01-01 00:00:00 | NULL |

== Formats
SELECT DATE_FORMAT('2020-03-02 15:06:07.08', '%a %b %c %D %d %e %f %H %h %I %i %j %k %l %M %m %p %r %S %s %T %W %w %Y %y %% %q é %'); [types]
| varchar |
|---
| Mon Mar 3 2nd 02 2 080000 15 03 03 06 062 15 3 March 03 PM 03:06:07 PM 07 07 15:06:07 Monday 1 2020 20 % q é % |
SELECT DATE_FORMAT('2020-03-11', '%D %l %p'), DATE_FORMAT('2020-03-23', '%D'), DATE_FORMAT('2020-00-00', '%M'), DATE_FORMAT('2020-03-23', ''), DATE_FORMAT('x', '%Y');
| 11th 12 AM | 23rd | NULL | NULL | NULL |
-> warning 1292
SELECT TIME_FORMAT('-100:02:03', '%H %k %h %i %p %T'), TIME_FORMAT('1:00', '%Y %d'), TIME_FORMAT('1:00', '%W');
| -100 100 04 02 AM 100:02:03 | 0000 00 | NULL |
SELECT GET_FORMAT(DATE, 'usa'), GET_FORMAT(TIME, 'EUR'), GET_FORMAT(DATETIME, 'USA'), GET_FORMAT(TIMESTAMP, 'INTERNAL'), GET_FORMAT(DATE, 'x');
| %m.%d.%Y | %H.%i.%s | %Y-%m-%d %H.%i.%s | %Y%m%d%H%i%s | NULL |
SELECT STR_TO_DATE('May 1st, 13', '%M %D,%y'), STR_TO_DATE('01/02/2020 12:30:05 am', '%d/%m/%Y %r'), STR_TO_DATE('9:30.5', '%H:%i.%f'), STR_TO_DATE('2020 60', '%Y %j'), STR_TO_DATE('2020-01-02', '%Y-%m-%d'); [types]
| date | datetime(0) | time(6) | date | date |
|---
| 2013-05-01 | 2020-02-01 00:30:05 | 09:30:00.500000 | 2020-02-29 | 2020-01-02 |
SELECT STR_TO_DATE('2020-02-30', '%Y-%m-%d'), STR_TO_DATE('2020-02', '%Y-%m'), STR_TO_DATE('2020-02-03x', '%Y-%m-%d'), STR_TO_DATE('13 PM', '%h %p'), STR_TO_DATE('2020-02-03', '%Y-%m-%d %T');
| NULL | NULL | 2020-02-03 | NULL | 2020-02-03 00:00:00 |
-> warning 1411, warning 1411, warning 1292, warning 1411
SET sql_mode = '';
SELECT STR_TO_DATE('2020-02', '%Y-%m'), STR_TO_DATE('9', '%d'), STR_TO_DATE('2 3', '%d %H'), DATE('0000-00-00');
| 2020-02-00 | 0000-00-09 | 51:00:00 | 0000-00-00 |

== Odd delimiters are read with a warning [messages]
SELECT DATE('2024/01/31'), DATE(' 2024/01/31'), DATE('2024--01-31'), DATE('2024-01-31 '), DATE('20240131');
| 2024-01-31 | 2024-01-31 | 2024-01-31 | 2024-01-31 | 2024-01-31 |
-> warning 4095: Delimiter '/' in position 4 in datetime value '2024/01/31' at row 1 is deprecated. Prefer the standard '-'., warning 4096: Delimiter ' ' in position 0 in datetime value ' 2024/01/31' at row 1 is superfluous and is deprecated. Please remove., warning 4096: Delimiter '-' in position 5 in datetime value '2024--01-31' at row 1 is superfluous and is deprecated. Please remove., warning 4096: Delimiter ' ' in position 10 in datetime value '2024-01-31 ' at row 1 is superfluous and is deprecated. Please remove.
SELECT TIMESTAMP('2024-01-31 10.11.12'), TIMESTAMP('2024-01-31_10:11'), TIMESTAMP('2024-01-31T10:11:12.5'), TIME(' 10:11');
| 2024-01-31 10:11:12 | 2024-01-31 10:11:00 | 2024-01-31 10:11:12.5 | 10:11:00 |
-> warning 4095: Delimiter '.' in position 13 in datetime value '2024-01-31 10.11.12' at row 1 is deprecated. Prefer the standard ':'., warning 4095: Delimiter '_' in position 10 in datetime value '2024-01-31_10:11' at row 1 is deprecated. Prefer the standard ' '., warning 4096: Delimiter ' ' in position 0 in datetime value ' 10:11' at row 1 is superfluous and is deprecated. Please remove.
CREATE TABLE odd (d DATE);
INSERT INTO odd VALUES ('2024-01-30'), ('2024.01.31');
-> 2 affected, warning 4095: Delimiter '.' in position 4 in datetime value '2024.01.31' at row 2 is deprecated. Prefer the standard '-'.
SELECT d FROM odd WHERE d >= '2024/01/31';
| 2024-01-31 |
-> warning 4095: Delimiter '/' in position 4 in datetime value '2024/01/31' at row 1 is deprecated. Prefer the standard '-'.

== A constant expression shapes a result as a literal does
SET @day = '2024-01-31', @places = 1;
SELECT UNIX_TIMESTAMP(CONCAT('2024', '-01-01')), UNIX_TIMESTAMP('2024-01-31' + INTERVAL 1 DAY), CONVERT_TZ(@day, '+00:00', '+01:00');
| 1704063600 | 1706742000 | 2024-01-31 01:00:00.000000 |
SELECT STR_TO_DATE('01.31.2024', GET_FORMAT(DATE, 'USA')), TIMEDIFF(CONCAT('10:00:00', '.5'), '9:00'), ROUND(1.255, @places);
| 2024-01-31 | 01:00:00.5 | 1.300 |

== GREATEST and LEAST of a date and what is none
CREATE TABLE among (d DATE, s VARCHAR(10));
INSERT INTO among VALUES ('2024-01-31', '2024-2-1'), ('2024-01-31', 'x');
-> 2 affected
SELECT GREATEST(d, s), LEAST(d, s), GREATEST(d, 1), LEAST(d, 1), LEAST(d, 20200101) FROM among; [unordered]
| 2024-01-31 | 2024-01-31 | 2024-01-31 | 1 | 2020-01-01 |
| 2024-02-01 | 2024-01-31 | 2024-01-31 | 1 | 2020-01-01 |
-> warning 1292, warning 1292, warning 1292, warning 1292, warning 1292, warning 1292

== A string between a date and a string is a date
CREATE TABLE term (starts DATE, ends DATE, day VARCHAR(10));
INSERT INTO term VALUES (NULL, '2024-02-01', '2024-1-15');
-> 1 affected
SELECT '2024-01-15' BETWEEN COALESCE(starts, '2024-01-20') AND ends, day BETWEEN '2024-01-10' AND ends, day BETWEEN '2024-01-20' AND ends FROM term;
| 0 | 1 | 0 |

== A date that a function gives as text is the date's number in arithmetic
SELECT ('2024-03-01' - INTERVAL 3 DAY) + 0, ADDTIME('2024-03-01 10:00:00', '0:0:1.5') + 0, '2024-03-01' + INTERVAL 1 DAY > 20240301;
| 20240227 | 20240301100001.5 | 1 |
