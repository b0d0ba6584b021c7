== Arguments [messages]
SELECT JSON_SCHEMA_VALID('{}', '1'), JSON_SCHEMA_VALID('{}', NULL), JSON_ARRAY(JSON_SCHEMA_VALID('{}', '1'));
| 1 | NULL | [true] |
SELECT JSON_SCHEMA_VALIDATION_REPORT('{}', '1');
| {"valid": true} |
SELECT JSON_SCHEMA_VALID('1', '1');
-> error 3853 (22032): Invalid JSON type in argument 1 to function json_schema_valid; an object is required.
SELECT JSON_SCHEMA_VALID('{}', 'x');
-> error 3141 (22032): Invalid JSON text in argument 2 to function json_schema_valid: "Invalid value." at position 0.
SELECT JSON_SCHEMA_VALIDATION_REPORT('{"properties": {"a b/": {"items": {"minimum": 3}}}}', '{"a b/": [5, 1]}');
| {"valid": false, "reason": "The JSON document location '#/a%20b~1/1' failed requirement 'minimum' at JSON Schema location '#/properties/a%20b~1/items'", "schema-location": "#/properties/a%20b~1/items", "document-location": "#/a%20b~1/1", "schema-failed-keyword": "minimum"} |

== A reference to another document is refused
SELECT JSON_SCHEMA_VALID('{"$ref": "other.json"}', '1');
-> error 1235

== Each keyword against each document
CREATE TABLE rule (id INT AUTO_INCREMENT PRIMARY KEY, body JSON);
INSERT INTO rule (body) VALUES
  ('{"type": "integer"}'), ('{"type": ["number", "null"]}'), ('{"type": "string"}'), ('{"type": "unknown"}'),
  ('{"enum": [1, "ab", [1, 1]]}'), ('{"enum": []}'), ('{"const": 5}'),
  ('{"minimum": 1.5}'), ('{"maximum": 6, "exclusiveMaximum": true}'), ('{"multipleOf": 3}'), ('{"multipleOf": 0.5}'),
  ('{"minLength": 2, "maxLength": 2}'), ('{"pattern": "^a.$"}'), ('{"pattern": "("}'),
  ('{"items": {"type": "integer"}}'), ('{"items": [{}], "additionalItems": false}'),
  ('{"items": [{"type": "integer"}], "additionalItems": {"type": "string"}}'),
  ('{"minItems": 1, "maxItems": 1}'), ('{"uniqueItems": true}'),
  ('{"required": ["a", "b"]}'), ('{"minProperties": 1, "maxProperties": 1}'),
  ('{"properties": {"a": {"maximum": 0}}}'), ('{"properties": {"a": {}}, "additionalProperties": false}'),
  ('{"additionalProperties": {"type": "integer"}}'),
  ('{"patternProperties": {"^a": {"type": "integer"}}, "additionalProperties": false}'),
  ('{"dependencies": {"a": ["b"]}}'), ('{"dependencies": {"b": {"maxProperties": 1}}}'),
  ('{"allOf": [{"minimum": 2}, {"maxLength": 1}]}'), ('{"anyOf": [{"type": "array"}, {"type": "boolean"}]}'),
  ('{"oneOf": [{"type": "number"}, {"minimum": 2}]}'), ('{"not": {"type": "object"}}'),
  ('{"definitions": {"word": {"type": "string"}}, "items": {"$ref": "#/definitions/word"}}'),
  ('{"properties": {"a": {"$ref": "#"}}, "type": "object"}'), ('{"$ref": "#"}'), ('{"items": {"$ref": "#/nowhere"}}');
-> 35 affected, insert id 1
CREATE TABLE sample (id INT AUTO_INCREMENT PRIMARY KEY, body JSON);
INSERT INTO sample (body) VALUES ('null'), ('true'), ('1'), ('1.0'), ('6'), ('2.5'), ('"é"'), ('"ab"'), ('[]'), ('[1, 1]'),
  ('[1, "a"]'), ('{}'), ('{"a": 1}'), ('{"a": {}, "b": 2}');
-> 14 affected, insert id 1
SELECT rule.body, GROUP_CONCAT(JSON_SCHEMA_VALID(rule.body, sample.body) ORDER BY sample.id SEPARATOR '') FROM rule, sample GROUP BY rule.id ORDER BY rule.id;
| {"type": "integer"} | 00101000000000 |
| {"type": ["number", "null"]} | 10111100000000 |
| {"type": "string"} | 00000011000000 |
| {"type": "unknown"} | 00000000000000 |
| {"enum": [1, "ab", [1, 1]]} | 00110001010000 |
| {"enum": []} | 11111111111111 |
| {"const": 5} | 11111111111111 |
| {"minimum": 1.5} | 11001111111111 |
| {"maximum": 6, "exclusiveMaximum": true} | 11110111111111 |
| {"multipleOf": 3} | 11001011111111 |
| {"multipleOf": 0.5} | 11111111111111 |
| {"maxLength": 2, "minLength": 2} | 11111101111111 |
| {"pattern": "^a.$"} | 11111101111111 |
| {"pattern": "("} | 11111111111111 |
| {"items": {"type": "integer"}} | 11111111110111 |
| {"items": [{}], "additionalItems": false} | 11111111100111 |
| {"items": [{"type": "integer"}], "additionalItems": {"type": "string"}} | 11111111101111 |
| {"maxItems": 1, "minItems": 1} | 11111111000111 |
| {"uniqueItems": true} | 11111111101111 |
| {"required": ["a", "b"]} | 11111111111001 |
| {"maxProperties": 1, "minProperties": 1} | 11111111111010 |
| {"properties": {"a": {"maximum": 0}}} | 11111111111101 |
| {"properties": {"a": {}}, "additionalProperties": false} | 11111111111110 |
| {"additionalProperties": {"type": "integer"}} | 11111111111110 |
| {"patternProperties": {"^a": {"type": "integer"}}, "additionalProperties": false} | 11111111111110 |
| {"dependencies": {"a": ["b"]}} | 11111111111101 |
| {"dependencies": {"b": {"maxProperties": 1}}} | 11111111111110 |
| {"allOf": [{"minimum": 2}, {"maxLength": 1}]} | 11001110111111 |
| {"anyOf": [{"type": "array"}, {"type": "boolean"}]} | 01000000111000 |
| {"oneOf": [{"type": "number"}, {"minimum": 2}]} | 11110011111111 |
| {"not": {"type": "object"}} | 11111111111000 |
| {"items": {"$ref": "#/definitions/word"}, "definitions": {"word": {"type": "string"}}} | 11111111100111 |
| {"type": "object", "properties": {"a": {"$ref": "#"}}} | 00000000000101 |
| {"$ref": "#"} | 11111111111111 |
| {"items": {"$ref": "#/nowhere"}} | 11111111111111 |
SELECT DISTINCT rule, report->>'$."schema-failed-keyword"', report->>'$."schema-location"', report->>'$."document-location"'
  FROM (SELECT rule.id AS rule, JSON_SCHEMA_VALIDATION_REPORT(rule.body, sample.body) AS report FROM rule, sample) d
  WHERE report->>'$.valid' = 'false' ORDER BY 1, 2, 3, 4;
| 1 | type | # | # |
| 2 | type | # | # |
| 3 | type | # | # |
| 4 | type | # | # |
| 5 | enum | # | # |
| 8 | minimum | # | # |
| 9 | maximum | # | # |
| 10 | multipleOf | # | # |
| 12 | minLength | # | # |
| 13 | pattern | # | # |
| 15 | type | #/items | #/1 |
| 16 | additionalItems | # | #/1 |
| 17 | type | #/additionalItems | #/1 |
| 18 | maxItems | # | # |
| 18 | minItems | # | # |
| 19 | uniqueItems | # | #/1 |
| 20 | required | # | # |
| 21 | maxProperties | # | # |
| 21 | minProperties | # | # |
| 22 | maximum | #/properties/a | #/a |
| 23 | additionalProperties | # | #/b |
| 24 | type | #/additionalProperties | #/a |
| 25 | patternProperties | # | #/a |
| 26 | dependencies | # | # |
| 27 | dependencies | # | # |
| 28 | allOf | # | # |
| 29 | anyOf | # | # |
| 30 | oneOf | # | # |
| 31 | not | # | # |
| 32 | type | #/definitions/word | #/0 |
| 33 | type | # | # |
| 33 | type | # | #/a |

== In a constraint
CREATE TABLE place (at JSON, CHECK (JSON_SCHEMA_VALID('{"properties": {"lat": {"maximum": 90}}, "required": ["lat"]}', at)));
INSERT INTO place VALUES ('{"lat": 59}'), (NULL);
-> 2 affected
INSERT INTO place VALUES ('{"lat": 91}');
-> error 3819
