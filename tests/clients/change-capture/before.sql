CREATE TABLE kinds (id INT PRIMARY KEY, tiny TINYINT, big BIGINT UNSIGNED, medium MEDIUMINT, exact DECIMAL(20, 5), f FLOAT,
  d DOUBLE, bits BIT(10), y YEAR, day DATE, t TIME(3), moment DATETIME(6), instant TIMESTAMP(2) NULL, c CHAR(70),
  name VARCHAR(20), old VARCHAR(9) CHARSET latin1, b VARBINARY(4), body TEXT, bytes BLOB, e ENUM('a', 'é'), s SET('x', 'y', 'z'),
  j JSON, twice INT AS (id * 2)) /*V! COMPACTION='size-tiered' */;
INSERT INTO kinds (id, name) VALUES (1, 'before');
