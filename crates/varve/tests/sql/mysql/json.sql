CREATE TABLE t (j JSON, i INT, s VARCHAR(20), d DATE, k JSON NOT NULL);

== Malformed text [messages]
SELECT CAST('' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "The document is empty." at position 0.
SELECT CAST('[1,' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Invalid value." at position 3.
SELECT CAST('[1 2]' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Missing a comma or ']' after an array element." at position 3.
SELECT CAST('{1' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Missing a name for object member." at position 1.
SELECT CAST('{"a" 1' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Missing a colon after a name of object member." at position 5.
SELECT CAST('{"a":1 x' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Missing a comma or '}' after an object member." at position 7.
SELECT CAST('"a' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Missing a closing quotation mark in string." at position 2.
SELECT CAST('"a\\x"' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Invalid escape character in string." at position 2.
SELECT CAST('"a\\u12"' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Incorrect hex digit after \u escape in string." at position 2.
SELECT CAST('"a\\ud800x"' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "The surrogate pair in string is invalid." at position 2.
SELECT CAST('"\\udc00"' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "The surrogate pair in string is invalid." at position 1.
SELECT CAST('"a\n"' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Invalid encoding in string." at position 2.
SELECT CAST('1.' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Miss fraction part in number." at position 2.
SELECT CAST('1e' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Miss exponent in number." at position 2.
SELECT CAST('[1e999]' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Number too big to be stored in double." at position 1.
SELECT CAST('tru' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Invalid value." at position 3.
SELECT CAST('nulx' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Invalid value." at position 3.
SELECT CAST('-' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "Invalid value." at position 1.
SELECT CAST('01' AS JSON);
-> error 3141 (22032): Invalid JSON text in argument 1 to function cast_as_json: "The document root must not be followed by other values." at position 1.
SELECT CAST(REPEAT('[',101) AS JSON);
-> error 3157 (22032): The JSON document exceeds the maximum depth.
SELECT JSON_VALID(CONCAT(REPEAT('[',100),1,REPEAT(']',100)));
| 1 |

== Numbers and escapes
SELECT CAST('[1e2,1e15,1e16,1e-7,-0,-0.0,2147483648,4294967296,"\\u0001\\u007f/"]' AS JSON), JSON_TYPE('2147483648'), JSON_TYPE('4294967296'), JSON_TYPE('9223372036854775808'),JSON_TYPE(CAST(CAST(1 AS UNSIGNED) AS JSON));
| 0x5B3130302E302C20316531352C20316531362C20302E303030303030312C20302C202D302E302C20323134373438333634382C20343239343936373239362C20225C75303030317F2F225D | INTEGER | UNSIGNED INTEGER | UNSIGNED INTEGER | UNSIGNED INTEGER |

== Assignment
INSERT INTO t(j,k) VALUES(1,'1');
-> error 3140
INSERT INTO t(j,k) VALUES('x','1');
-> error 3140
INSERT INTO t(j,k) VALUES(x'31','1');
-> error 3144
INSERT INTO t(i,k) VALUES(CAST('"x"' AS JSON),'1');
-> error 3156
INSERT INTO t(i,k) VALUES(CAST('[1]' AS JSON),'1');
-> error 3156
INSERT INTO t(d,k) VALUES(CAST('"2020-01-01"' AS JSON),'1');
-> 1 affected
INSERT INTO t(i,s,k) VALUES(CAST('"12"' AS JSON),CAST('"12"' AS JSON),'1');
-> 1 affected
SELECT * FROM t;
| NULL | NULL | NULL | 2020-01-01 | 1 |
| NULL | 12 | "12" | NULL | 1 |

== Bad arguments [messages]
SELECT JSON_EXTRACT(1,'$');
-> error 3146 (22032): Invalid data type for JSON data in argument 1 to function json_extract; a JSON string or JSON type is required.
SELECT JSON_EXTRACT('1','a');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 1.
SELECT JSON_EXTRACT('1','$.');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 2.
SELECT JSON_EXTRACT('1','$[a]');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 2.
SELECT JSON_EXTRACT('1','$**');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 3.
SELECT JSON_EXTRACT('1','$.1a');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 4.
SELECT JSON_EXTRACT('1','$[2 to 1]');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 8.
SELECT JSON_EXTRACT('1','$[1');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 3.
SELECT JSON_EXTRACT('1','$.a b');
-> error 3143 (42000): Invalid JSON path expression. The error is around character position 4.
SELECT JSON_SET('1','$[*]',1);
-> error 3149 (42000): In this situation, path expressions may not contain the * and ** tokens or an array range.
SELECT JSON_REMOVE('1','$');
-> error 3153 (42000): The path expression '$' is not allowed in this context.
SELECT JSON_ARRAY_INSERT('[]','$.a',1);
-> error 3165 (42000): A path expression is not a path to a cell in an array.
SELECT JSON_OBJECT(NULL,1);
-> error 3158 (22032): JSON documents may not contain NULL member names.
SELECT JSON_CONTAINS_PATH('1','x','$');
-> error 3154 (42000): The oneOrAll argument to json_contains_path may take these values: 'one' or 'all'.
SELECT JSON_SEARCH('1','x','a');
-> error 3154 (42000): The oneOrAll argument to json_search may take these values: 'one' or 'all'.
SELECT JSON_QUOTE(1);
-> error 3064 (HY000): Incorrect type for argument 1 in function json_quote.
SELECT JSON_UNQUOTE(1);
-> error 3064 (HY000): Incorrect type for argument 1 in function json_unquote.
SELECT JSON_UNQUOTE('"\\x"');
-> error 3141 (22032): Invalid JSON text in argument 1 to function json_unquote: "Invalid escape character in string." at position 1.
SELECT JSON_EXTRACT(x'31','$');
-> error 3144 (22032): Cannot create a JSON value from a string with CHARACTER SET 'binary'.
SELECT JSON_LENGTH('[1,[2,3]]','$[*]');
| 2 |
SELECT JSON_KEYS('{}','$.*');
-> error 3149 (42000): In this situation, path expressions may not contain the * and ** tokens or an array range.

== SQL values in documents
SELECT JSON_ARRAY(x'41',b'1',1.50,1.5E0,DATE'2020-01-01',TIME'1:2:3',TIMESTAMP'2020-01-01 1:2:3',TRUE,1=1,CAST(2020 AS YEAR), JSON_VALID('1'), NOT 1,IF(1,TRUE,FALSE),CAST(1.1 AS FLOAT));
| ["base64:type15:QQ==", "base64:type15:AQ==", 1.50, 1.5, "2020-01-01", "01:02:03.000000", "2020-01-01 01:02:03.000000", true, true, 2020, true, false, 1, 1.100000023841858] |

== Documents as other types
SELECT CAST('"a"' AS JSON)+0, CAST('[1]' AS JSON)+0, CAST('true' AS JSON)+0, CAST(CAST('null' AS JSON) AS SIGNED), CAST(CAST('"12"' AS JSON) AS SIGNED), CAST(CAST('{}' AS JSON) AS DECIMAL), CAST(CAST('"2020-01-01"' AS JSON) AS DATE), CAST(CAST('1' AS JSON) AS DATE),CAST(CAST('1.5' AS JSON) AS SIGNED);
| 0 | 0 | 1 | 0 | 12 | 0 | 2020-01-01 | NULL | 2 |
-> warning 3156, warning 3156, warning 3156, warning 3156, warning 3156

== Pretty and size
SELECT JSON_PRETTY('{"a":[1,{},[]],"b":{"c":1}}'), JSON_STORAGE_SIZE('[1,"a",70000]'), JSON_STORAGE_SIZE(JSON_ARRAY(1.5)), JSON_STORAGE_SIZE(JSON_ARRAY(123.25,TIMESTAMP'2020-01-01 1:2:3'));
| {
|+   "a": [
|+     1,
|+     {},
|+     []
|+   ],
|+   "b": {
|+     "c": 1
|+   }
|+ } | 20 | 14 | 28 |

== JSON_VALUE
SELECT JSON_VALUE('{"a":[1]}','$.a'), JSON_VALUE('{"a":null}','$.a'), JSON_VALUE('{"a":"x"}','$.a' RETURNING SIGNED), JSON_VALUE('{"a":1.25}','$.a' RETURNING DECIMAL(3,1)), JSON_VALUE('{"a":"abc"}','$.a' RETURNING CHAR(2)), JSON_VALUE('[1,2]','$[*]'), JSON_VALUE('true','$');
| [1] | NULL | NULL | 1.3 | NULL | NULL | true |
SELECT JSON_VALUE('1','$.a' ERROR ON EMPTY);
-> error 3966
SELECT JSON_VALUE('[1,2]','$[*]' ERROR ON ERROR);
-> error 3967
SELECT JSON_VALUE('"x"','$' RETURNING SIGNED ERROR ON ERROR);
-> error 1690
SELECT JSON_VALUE('x','$');
| NULL |
-> warning 3141

== Definitions
CREATE TABLE u(j JSON, KEY(j));
-> error 3152
CREATE TABLE u(j JSON DEFAULT '1');
-> error 1101
CREATE TABLE u(j JSON, KEY(j(3)));
-> error 3152

== Operators
SELECT CAST('1' AS JSON) IN (1,2), CAST('"a"' AS JSON) IN ('a','b'), CASE CAST('"a"' AS JSON) WHEN 'a' THEN 1 ELSE 0 END, NULLIF(CAST('"a"' AS JSON),'a');
| 1 | 1 | 0 | NULL |

== Sorting
SELECT j FROM (SELECT CAST('2' AS JSON) j UNION ALL SELECT CAST(-1.5 AS JSON) UNION ALL SELECT CAST('null' AS JSON) UNION ALL SELECT CAST('1e300' AS JSON) UNION ALL SELECT CAST('true' AS JSON)UNION ALL SELECT CAST('"b"' AS JSON)) x ORDER BY j;
| null |
| -1.5 |
| 2 |
| 1e300 |
| "b" |
| true |

== Paths
SELECT JSON_SEARCH('{"a b":"x","c":["X","x"]}','all','x'), JSON_EXTRACT('1','$[0]','$[last]'),JSON_EXTRACT('[1,[2]]','$**[0]'), JSON_EXTRACT('1','$[0 to 1]'),JSON_EXTRACT('1','$[*]'), JSON_SET('1','$[1]',2),JSON_SET('[1]','$[last-3]',2),JSON_INSERT('1','$[0]',2), JSON_ARRAY_INSERT('[1,2]','$[last]',0), JSON_MERGE('1','2');
| ["$.c[1]", "$.\"a b\""] | [1, 1] | [1, 2] | [1] | NULL | [1, 2] | [2, 1] | 1 | [1, 0, 2] | [1, 2] |

== Documents are stored, changed and found
CREATE TABLE doc (id INT PRIMARY KEY, body JSON);
INSERT INTO doc VALUES (1, '{"v": 9, "b": [1,  2], "aa": {"y": true, "x": null}, "b": "kept"}'), (2, '{"v": 10}'),
  (3, '{"v": "9"}'), (4, '{"v": 9.0}'), (5, '{"v": "Caf\\u00e9 \\ud83d\\ude00"}'), (6, '{"v": true}'), (7, NULL), (8, 'null');
-> 8 affected
SELECT id, body, body->'$.v', body->>'$.v', JSON_TYPE(body->'$.v'), JSON_KEYS(body), JSON_DEPTH(body) FROM doc; [names]
| id | body | body->'$.v' | body->>'$.v' | JSON_TYPE(body->'$.v') | JSON_KEYS(body) | JSON_DEPTH(body) |
|---
| 1 | {"b": "kept", "v": 9, "aa": {"x": null, "y": true}} | 9 | 9 | INTEGER | ["b", "v", "aa"] | 3 |
| 2 | {"v": 10} | 10 | 10 | INTEGER | ["v"] | 2 |
| 3 | {"v": "9"} | "9" | 9 | STRING | ["v"] | 2 |
| 4 | {"v": 9.0} | 9.0 | 9.0 | DOUBLE | ["v"] | 2 |
| 5 | {"v": "Café 😀"} | "Café 😀" | Café 😀 | STRING | ["v"] | 2 |
| 6 | {"v": true} | true | true | BOOLEAN | ["v"] | 2 |
| 7 | NULL | NULL | NULL | NULL | NULL | NULL |
| 8 | null | NULL | NULL | NULL | NULL | 1 |
SELECT id, body->'$.v' = 9, body->'$.v' = '9', body->'$.v' = TRUE, body->'$.v' > 9, body->'$.v' <=> NULL FROM doc;
| 1 | 1 | 0 | 0 | 0 | 0 |
| 2 | 0 | 0 | 0 | 1 | 0 |
| 3 | 0 | 1 | 0 | 1 | 0 |
| 4 | 1 | 0 | 0 | 0 | 0 |
| 5 | 0 | 0 | 0 | 1 | 0 |
| 6 | 0 | 0 | 1 | 1 | 0 |
| 7 | NULL | NULL | NULL | NULL | 1 |
| 8 | NULL | NULL | NULL | NULL | 1 |
SELECT id FROM doc WHERE body->'$.v' IN (10, '9', 11.5);
| 2 |
| 3 |
SELECT id FROM doc WHERE body LIKE '%kept%' OR body->>'$.v' LIKE 'caf%';
| 1 |
SELECT id FROM doc ORDER BY body->'$.v' DESC, id;
| 6 |
| 5 |
| 3 |
| 2 |
| 1 |
| 4 |
| 7 |
| 8 |
SELECT COUNT(*), MIN(id) FROM doc GROUP BY body->'$.v'; [unordered]
| 1 | 2 |
| 1 | 3 |
| 1 | 5 |
| 1 | 6 |
| 2 | 1 |
| 2 | 7 |
SELECT COUNT(DISTINCT body), MIN(body->'$.v'), MAX(body->'$.v') FROM doc;
| 7 | 9 | true |
SELECT SUM(body->'$.v'), AVG(body->'$.v'), GROUP_CONCAT(body ORDER BY id) FROM doc WHERE id BETWEEN 2 AND 4;
| 28 | 9.333333333333334 | {"v": 10},{"v": "9"},{"v": 9.0} |
SELECT a.id, b.id FROM doc a JOIN doc b ON a.body->'$.v' = b.body->'$.v' AND a.id < b.id;
| 1 | 4 |
SELECT a.id, b.id FROM doc a JOIN doc b ON a.id + 8 = b.body->'$.v'; [unordered]
| 1 | 1 |
| 1 | 4 |
| 2 | 2 |
SELECT id FROM doc WHERE id + 8 IN (SELECT body->'$.v' FROM doc);
| 1 |
| 2 |
SELECT id FROM doc WHERE id < 3 AND body->'$.v' IN (SELECT id + 8 FROM doc);
| 1 |
| 2 |
SELECT body FROM doc WHERE id = 2 UNION SELECT 'text' UNION SELECT '{"v": 10}';
| {"v": 10} |
| text |
SELECT CONCAT(body, '!'), LENGTH(body), UPPER(body), COALESCE(body, 'none'), IFNULL(body, JSON_ARRAY()), HEX(body),
  -body->'$.v', ABS(body->'$.v'), ROUND(body->'$.v' / 3, 1), body->'$.v' DIV 3, body->'$.v' | 1 FROM doc WHERE id IN (2, 7);
| {"v": 10}! | 9 | {"V": 10} | {"v": 10} | {"v": 10} | 7B2276223A2031307D | -10 | 10 | 3.3 | 3 | 11 |
| NULL | NULL | NULL | none | [] | NULL | NULL | NULL | NULL | NULL | NULL |
UPDATE doc SET body = JSON_SET(body, '$.v', 10) WHERE id <= 2;
-> 1 affected
SET @body = JSON_OBJECT('a', 1);
SELECT @body, JSON_ARRAY(@body);
| {"a": 1} | ["{\"a\": 1}"] |
ALTER TABLE doc MODIFY body TEXT;
-> 8 affected
ALTER TABLE doc MODIFY body JSON;
-> 8 affected
SELECT body FROM doc WHERE id = 5;
| {"v": "Café 😀"} |
SELECT body FROM doc WHERE id = 0; [types]
| type 245 |
|---
-> no rows

== Generated columns and defaults
CREATE TABLE g (j JSON DEFAULT (JSON_OBJECT('n', 3, 's', 'x')), n INT AS (j->'$.n') STORED, s VARCHAR(9) AS (j->>'$.s'),
  KEY (n), CHECK (NOT 4 MEMBER OF (j->'$.n')));
INSERT INTO g () VALUES ();
-> 1 affected
INSERT INTO g (j) VALUES ('{"n": 4}');
-> error 3819
SELECT * FROM g WHERE n = 3;
| {"n": 3, "s": "x"} | 3 | x |
CREATE TABLE v (j JSON, n INT AS (JSON_VALUE(j, '$.n' RETURNING SIGNED DEFAULT -1 ON EMPTY ERROR ON ERROR)), s TEXT AS (JSON_VALUE(j, '$.s' RETURNING CHAR)));
INSERT INTO v (j) VALUES ('{"s": "x"}'), ('{"n": 2}');
-> 2 affected
INSERT INTO v (j) VALUES ('{"n": "x"}');
-> error 1690
SELECT n, s FROM v;
| -1 | x |
| 2 | NULL |
SHOW CREATE TABLE t;
| t | CREATE TABLE `t` (
|+   `j` json DEFAULT NULL,
|+   `i` int DEFAULT NULL,
|+   `s` varchar(20) DEFAULT NULL,
|+   `d` date DEFAULT NULL,
|+   `k` json NOT NULL
|+ ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci |
CREATE TABLE u (j JSON, KEY ((j->'$.a')));
-> error 3753

== Changing documents
SET @j = '{"a": 1, "b": [2, 3], "c": {"d": 4}}';
SELECT JSON_SET(@j, '$.a', TRUE, '$.e', 'x', '$.f.g', 1), JSON_INSERT(@j, '$.a', 0, '$.b[7]', NULL), JSON_REPLACE(@j, '$.c', 1.50, '$.e', 0);
| {"a": true, "b": [2, 3], "c": {"d": 4}, "e": "x"} | {"a": 1, "b": [2, 3, null], "c": {"d": 4}} | {"a": 1, "b": [2, 3], "c": 1.50} |
SELECT JSON_REMOVE(@j, '$.b[0]', '$.c.d', '$.x', '$.a[0]'), JSON_REMOVE(@j, '$[0].a'), JSON_REMOVE(@j, NULL), JSON_SET(@j, '$', 1);
| {"b": [3], "c": {}} | {"b": [2, 3], "c": {"d": 4}} | NULL | 1 |
SELECT JSON_ARRAY_APPEND(@j, '$.a', 2, '$.b', 4, '$.c', 5, '$.x', 6), JSON_ARRAY_APPEND('1', '$[0]', 2), JSON_SET('1', '$[0]', 2);
| {"a": [1, 2], "b": [2, 3, 4], "c": [{"d": 4}, 5]} | [1, 2] | 2 |
SELECT JSON_ARRAY_INSERT(@j, '$.b[0]', 1, '$.b[9]', 9, '$.a[0]', 0, '$.b[last-9]', -1), JSON_SET('1', '$[last-1]', 2);
| {"a": 1, "b": [-1, 1, 2, 3, 9], "c": {"d": 4}} | [2, 1] |
SELECT JSON_MERGE_PRESERVE(@j, '{"a": 2, "c": {"d": [5]}}', '[1]'), JSON_MERGE_PATCH(@j, '{"a": null, "b": {"x": null}, "c": {"e": 1}}');
| [{"a": [1, 2], "b": [2, 3], "c": {"d": [4, 5]}}, 1] | {"b": {}, "c": {"d": 4, "e": 1}} |
SELECT JSON_MERGE_PATCH(NULL, '[1]'), JSON_MERGE_PATCH(NULL, '{}'), JSON_MERGE_PATCH('{}', NULL), JSON_MERGE_PRESERVE('1', NULL);
| [1] | NULL | NULL | NULL |
SELECT JSON_OBJECT('b', 1, 'a', 2, 'b', 3, 4, 5), JSON_OBJECT(), JSON_ARRAY();
| {"4": 5, "a": 2, "b": 3} | {} | [] |
SELECT JSON_OBJECT('a');
-> error 1582
SELECT JSON_SET(@j, '$.a', 1, '$.b');
-> error 1582
SELECT JSON_ARRAY(CAST(CONCAT(REPEAT('[', 100), REPEAT(']', 100)) AS JSON));
-> error 3157

== Searching documents
SET @j = '{"a": [1, [2, 3], {"b": "abc"}], "b": "abd", "c d": 1.0}';
SELECT JSON_CONTAINS(@j, '[3, 1]', '$.a'), JSON_CONTAINS(@j, '{"c d": 1}'), JSON_CONTAINS(@j, '{"b": "abc"}', '$.a'), JSON_CONTAINS(@j, '1', '$.x');
| 1 | 1 | 1 | NULL |
SELECT JSON_CONTAINS('[1, 2]', '[[1]]'), JSON_CONTAINS('[[1, 2]]', '[[1]]'), JSON_CONTAINS('[[1]]', '1'), JSON_CONTAINS('1', '[1]'), JSON_CONTAINS('[]', '[]');
| 0 | 1 | 1 | 0 | 1 |
SELECT JSON_CONTAINS('[[{"a": 1}]]', '[{"a": 1}]'), JSON_CONTAINS('[[1]]', '[1]'), JSON_CONTAINS('[1]', '[[]]'), JSON_CONTAINS('{"a": [1, 2]}', '{"a": 1}');
| 1 | 1 | 0 | 1 |
SELECT JSON_OVERLAPS('[1, [2]]', '[2]'), JSON_OVERLAPS('[1, 2]', '2'), JSON_OVERLAPS(@j, '{"b": "abd"}'), JSON_OVERLAPS('[{"a": 1}]', '{"a": 1}');
| 0 | 1 | 1 | 1 |
SELECT 1 MEMBER OF ('[1.0]'), '1' MEMBER OF ('[1]'), JSON_ARRAY(2) MEMBER OF ('[[2]]'), NULL MEMBER OF ('[]'), 1 MEMBER OF ('1');
| 1 | 0 | 1 | NULL | 1 |
SELECT JSON_SEARCH(@j, 'all', 'ab_'), JSON_SEARCH(@j, 'one', 'ab%'), JSON_SEARCH(@j, 'all', 'a%', NULL, '$.b', '$**.b'), JSON_SEARCH(@j, 'all', 'AB_');
| ["$.a[2].b", "$.b"] | "$.a[2].b" | ["$.b", "$.a[2].b"] | NULL |
SELECT JSON_SEARCH(CAST(@j AS JSON), 'all', 'AB_'), JSON_SEARCH('["a%"]', 'one', 'a|%', '|');
| NULL | "$[0]" |
SELECT JSON_EXTRACT(@j, '$**.b'), JSON_EXTRACT(@j, '$.*'), JSON_EXTRACT(@j, '$."c d"'), JSON_EXTRACT(@j, '$.a[1 to last]'), JSON_EXTRACT(@j, ' $ .a [ last - 1 ] [*]');
| ["abd", "abc"] | [[1, [2, 3], {"b": "abc"}], "abd", 1.0] | 1.0 | [[2, 3], {"b": "abc"}] | [2, 3] |
SELECT JSON_CONTAINS_PATH(@j, 'one', '$.x', '$.b'), JSON_CONTAINS_PATH(@j, 'ALL', '$.x', '$.b'), JSON_LENGTH(@j, '$.a'), JSON_LENGTH(@j, '$.x');
| 1 | 0 | 3 | NULL |
SELECT JSON_QUOTE('a"\\b'), JSON_UNQUOTE('"a\\tb"') = 'a\tb', JSON_UNQUOTE('"a'), JSON_VALID('{'), JSON_VALID(1), JSON_VALID(NULL), JSON_STORAGE_FREE(@j);
| "a\"\\b" | 1 | "a | 0 | 0 | NULL | 0 |

== Large documents, decimals and times
SET @j = CONCAT('[-1, 70000, "', REPEAT('x', 70000), '", {"a": -70000}]');
SELECT JSON_STORAGE_SIZE(@j), JSON_REMOVE(@j, '$[2]'), JSON_STORAGE_SIZE(JSON_REMOVE(@j, '$[2]'));
| 70048 | [-1, 70000, {"a": -70000}] | 34 |
SELECT JSON_ARRAY(-1234567890123.0123456789, 0.5, -0.001, 0.00, TIME '-18:59:59', 18446744073709551615);
| [-1234567890123.0123456789, 0.5, -0.001, 0.00, "-18:59:59.000000", 18446744073709551615] |
SELECT CAST(1.10 AS JSON) = CAST('1.1' AS JSON), CAST(9007199254740993 AS JSON) > CAST(9007199254740992e0 AS JSON),
  JSON_TYPE(CAST(1.5 AS JSON)), JSON_TYPE(CAST(DATE '2020-01-02' AS JSON)), CAST(CAST(TIME '1:2:3' AS JSON) AS TIME), CAST(NULL AS JSON);
| 1 | 1 | DECIMAL | DATE | 01:02:03 | NULL |
SELECT JSON_VALUE('"2020-01-02"', '$' RETURNING DATE), JSON_VALUE('[1]', '$' RETURNING JSON), JSON_VALUE('1', '$.a' DEFAULT 'none' ON EMPTY),
  JSON_VALUE('-1', '$' RETURNING UNSIGNED DEFAULT 7 ON ERROR), JSON_VALUE('"a"', '$') = 'A', JSON_VALUE('1.5', '$' RETURNING DOUBLE);
| 2020-01-02 | [1] | none | 7 | 0 | 1.5 |

== Aggregates
CREATE TABLE r (id INT PRIMARY KEY, g INT, k VARCHAR(5), v DECIMAL(3, 1));
INSERT INTO r VALUES (1, 1, 'b', 1.5), (2, 1, 'a', NULL), (3, 1, 'b', 2), (4, 2, NULL, 3);
-> 4 affected
SELECT JSON_ARRAYAGG(v), JSON_ARRAYAGG(v > 1.5), JSON_OBJECTAGG(k, v), JSON_ARRAYAGG(JSON_OBJECT('id', id)) FROM r WHERE g = 1;
| [1.5, null, 2.0] | [false, null, true] | {"a": null, "b": 2.0} | [{"id": 1}, {"id": 2}, {"id": 3}] |
SELECT JSON_ARRAYAGG(v), JSON_OBJECTAGG(k, v) FROM r WHERE g = 3;
| NULL | NULL |
SELECT JSON_OBJECTAGG(k, v) FROM r;
-> error 3158
SELECT JSON_ARRAYAGG(k) OVER (ORDER BY id) FROM r;
| ["b"] |
| ["b", "a"] |
| ["b", "a", "b"] |
| ["b", "a", "b", null] |

== JSON_TABLE
SELECT * FROM JSON_TABLE('[{"a": "3"}, {"a": 2.5}, {"b": 1}, {"a": null}, {"a": [1, 2]}, {"a": "x"}, {"a": true}]', '$[*]' COLUMNS (
  n FOR ORDINALITY, i INT PATH '$.a' DEFAULT '-1' ON EMPTY DEFAULT '-2' ON ERROR, s VARCHAR(9) PATH '$.a',
  j JSON PATH '$.a' DEFAULT '{"x": 1}' ON EMPTY, w JSON PATH '$.a[*]', d DECIMAL(3, 1) PATH '$.a', b INT EXISTS PATH '$.b')) AS x; [names]
| n | i | s | j | w | d | b |
|---
| 1 | 3 | 3 | "3" | NULL | 3.0 | 0 |
| 2 | 2 | 2.5 | 2.5 | NULL | 2.5 | 0 |
| 3 | -1 | NULL | {"x": 1} | NULL | NULL | 1 |
| 4 | NULL | NULL | NULL | NULL | NULL | 0 |
| 5 | -2 | NULL | [1, 2] | [1, 2] | NULL | 0 |
| 6 | -2 | x | "x" | NULL | NULL | 0 |
| 7 | 1 | true | true | NULL | 1.0 | 0 |
SELECT * FROM JSON_TABLE('[{"a": 1, "b": [11, 12], "c": [13]}, {"a": 2, "c": [21]}, {"a": 3}]', '$[*]' COLUMNS (
  NESTED PATH '$.b[*]' COLUMNS (n FOR ORDINALITY, b INT PATH '$'), a INT PATH '$.a', NESTED PATH '$.c[*]' COLUMNS (c INT PATH '$'))) x;
| 1 | 11 | 1 | NULL |
| 2 | 12 | 1 | NULL |
| NULL | NULL | 1 | 13 |
| NULL | NULL | 2 | 21 |
| NULL | NULL | 3 | NULL |
SELECT * FROM JSON_TABLE('["abc", "2020-01-02", 1000]', '$[*]' COLUMNS (s CHAR(2) PATH '$', d DATE PATH '$', i TINYINT PATH '$')) x;
| NULL | NULL | NULL |
| NULL | 2020-01-02 | NULL |
| NULL | NULL | NULL |
SELECT * FROM JSON_TABLE('["a", "A", "b"]', '$[*]' COLUMNS (s TEXT PATH '$')) x WHERE s = 'a';
| a |
| A |
SELECT * FROM JSON_TABLE(NULL, '$[*]' COLUMNS (i INT PATH '$')) x;
-> no rows
SELECT * FROM JSON_TABLE('[1, 2, 3]', '$[*]' COLUMNS (i INT PATH '$')) x LIMIT 2;
| 1 |
| 2 |
SELECT * FROM JSON_TABLE('[{}]', '$[*]' COLUMNS (i INT PATH '$.a' ERROR ON EMPTY)) x;
-> error 3665
SELECT * FROM JSON_TABLE('[{}]', '$[*]' COLUMNS (i INT PATH '$' ERROR ON ERROR)) x;
-> error 3666
SELECT * FROM JSON_TABLE('["x"]', '$[*]' COLUMNS (i INT PATH '$' ERROR ON ERROR)) x;
-> error 3156
SELECT * FROM JSON_TABLE('[', '$' COLUMNS (i INT PATH '$')) x;
-> error 3141
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (i INT PATH '$', i INT PATH '$')) x;
-> error 1060
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (i INT PATH '$'));
-> error 3667
INSERT INTO t (i, k) VALUES (1, '[1, 2]'), (2, '[]'), (3, '[3]');
-> 3 affected
SELECT i, v FROM t, JSON_TABLE(k, '$[*]' COLUMNS (v INT PATH '$')) x ORDER BY i, v;
| 1 | 1 |
| 1 | 2 |
| 3 | 3 |
SELECT i, v FROM t LEFT JOIN JSON_TABLE(t.k, '$[*]' COLUMNS (v INT PATH '$')) x ON v > 1 ORDER BY i, v;
| 1 | 2 |
| 2 | NULL |
| 3 | 3 |
SELECT i, (SELECT SUM(v) FROM JSON_TABLE(k, '$[*]' COLUMNS (v INT PATH '$')) x) FROM t ORDER BY i;
| 1 | 3 |
| 2 | NULL |
| 3 | 3 |
SELECT i FROM t WHERE i IN (SELECT v FROM JSON_TABLE('[3, 1]', '$[*]' COLUMNS (v INT PATH '$')) x) ORDER BY i;
| 1 |
| 3 |

== Documents in other statements
INSERT INTO t (i, s, d, k) VALUES (1, 'é', '2020-01-02', '{"a": "é", "d": "2020-01-02"}'), (2, 'b', NULL, '{"a": "B", "n": 1.5}');
-> 2 affected
CREATE TABLE u AS SELECT k, k->'$.a' AS a, k->>'$.a' AS b, JSON_TYPE(k) AS c, JSON_VALUE(k, '$.a') AS v FROM t;
-> 2 affected
SELECT * FROM u;
| {"a": "é", "d": "2020-01-02"} | "é" | é | OBJECT | é |
| {"a": "B", "n": 1.5} | "B" | B | OBJECT | B |
DESCRIBE t;
| j | json | YES |  | NULL |  |
| i | int | YES |  | NULL |  |
| s | varchar(20) | YES |  | NULL |  |
| d | date | YES |  | NULL |  |
| k | json | NO |  | NULL |  |
CREATE VIEW w AS SELECT k->>'$.a' AS a, x.* FROM t, JSON_TABLE(k, '$' COLUMNS (n DOUBLE PATH '$.n')) x;
SELECT * FROM w; [unordered]
| B | 1.5 |
| é | NULL |
SELECT i, s = k->>'$.a', s = k->'$.a', d = k->>'$.d', YEAR(k->'$.d'), DATE(k->>'$.d'), NULLIF(k->'$.a', 'B') FROM t;
| 1 | 1 | 1 | 1 | 2020 | 2020-01-02 | "é" |
| 2 | 1 | 0 | NULL | NULL | NULL | NULL |
SELECT CONVERT(k USING latin1), CAST(k AS CHAR), CAST(k AS BINARY) = 'x', JSON_ARRAY(CONVERT(s USING latin1)), IF(i = 1, k, NULL) FROM t;
| {"a": "é", "d": "2020-01-02"} | {"a": "é", "d": "2020-01-02"} | 0 | ["é"] | {"a": "é", "d": "2020-01-02"} |
| {"a": "B", "n": 1.5} | {"a": "B", "n": 1.5} | 0 | ["b"] | NULL |
SELECT JSON_VALUE('null', '$' RETURNING JSON), JSON_VALUE('[1]', '$' RETURNING SIGNED), JSON_VALUE('1.5', '$' RETURNING SIGNED), JSON_VALUE('2020', '$' RETURNING YEAR);
| NULL | NULL | 2 | 2020 |
SELECT JSON_ARRAY(EXISTS (SELECT 1), 1 IN (SELECT 1), (SELECT k FROM t WHERE i = 2), (1, 2) = (1, 2), i IS NULL, NOT i) FROM t WHERE i = 1;
| [true, true, {"a": "B", "n": 1.5}, true, false, false] |
SELECT DISTINCT k->'$.x' FROM t;
| NULL |
SELECT k FROM t UNION SELECT k FROM t; [unordered]
| {"a": "B", "n": 1.5} |
| {"a": "é", "d": "2020-01-02"} |
SELECT i, LAG(k) OVER (ORDER BY i), RANK() OVER (ORDER BY k->'$.a') FROM t ORDER BY i;
| 1 | NULL | 2 |
| 2 | {"a": "é", "d": "2020-01-02"} | 1 |
SELECT i, FIELD(k->'$.a', '"B"'), k->'$.a' REGEXP 'B', FORMAT(k->'$.n', 2), CEIL(k->'$.n'), STRCMP(k, 'a') FROM t;
| 1 | 0 | 0 | NULL | NULL | 1 |
| 2 | 1 | 1 | 1.50 | 2 | 1 |
UPDATE t SET j = k, s = k->'$.a', k = JSON_SET(k, '$.i', i);
-> 2 affected
SELECT j, s, k FROM t;
| {"a": "é", "d": "2020-01-02"} | "é" | {"a": "é", "d": "2020-01-02", "i": 1} |
| {"a": "B", "n": 1.5} | "B" | {"a": "B", "i": 2, "n": 1.5} |
ALTER TABLE t ADD e JSON NOT NULL;
SELECT e FROM t;
| null |
| null |
INSERT IGNORE INTO t (i) VALUES (3);
-> 1 affected, warning 1364, warning 1364
SELECT k FROM t WHERE i = 3;
| null |

== Bytes and members are cast as they are, and not parsed
CREATE TABLE tagged (tags SET('a', 'b'), raw VARBINARY(2));
INSERT INTO tagged VALUES ('a,b', '12');
-> 1 affected
SELECT CAST(tags AS JSON), CAST(raw AS JSON), HOUR(CAST('[]' AS JSON)) FROM tagged;
| "a,b" | "base64:type15:MTI=" | NULL |
-> warning 3156
