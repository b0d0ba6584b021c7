#!/usr/bin/env python3
"""Record what a running MySQL 8.4 answers to the cases in scripts/.

Usage: record.py PORT    (root with no password on 127.0.0.1; needs PyMySQL)

It replaces the database varve_record there. expr/scripts.rs describes the scripts.
"""

import argparse
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE, FLAG

ARROW = " ==> "
ROWS = 4
DEPRECATED = 1287
INTEGERS = (FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG)
OTHERS = {FIELD_TYPE.NULL: "null", FIELD_TYPE.FLOAT: "float", FIELD_TYPE.DOUBLE: "double"}
# These messages quote the expression, which Varve words in its own way.
QUOTING = (
    "value is out of range in",
    "column 'CAST(",
    "Incorrect arguments",
    "for function",
    "specified for",
)


def type_name(field: Any, collations: dict[int, str]) -> str:
    if field.type_code in INTEGERS:
        name = "unsigned" if field.flags & FLAG.UNSIGNED else "int"
    elif field.type_code == FIELD_TYPE.NEWDECIMAL:
        name = f"decimal({field.scale})"
    else:
        name = OTHERS.get(field.type_code) or collations[field.charsetnr]
    return name if field.flags & FLAG.NOT_NULL else name + "?"


def show(value: bytes | None) -> str:
    if value is None:
        return "NULL"
    text = value.decode(errors="replace")
    printable = not any(character < " " or character in "\x7f\ufffd" for character in text)
    return f"'{text}'" if printable else "0x" + value.hex()


def condition(level: str, code: int, message: str) -> str:
    quoting = any(part in message for part in QUOTING)
    return f"{level} {code}" if quoting else f"{level} {code} {message}"


class Recorder:
    def __init__(self, port: int) -> None:
        connection = pymysql.connect(
            host="127.0.0.1", port=port, user="root", conv={}, use_unicode=False, autocommit=True
        )
        self.cursor: Any = connection.cursor()
        self.run("SET character_set_results = NULL", "SELECT id, collation_name FROM information_schema.collations")
        self.collations = {
            int(number): name.decode().replace("utf8mb4_", "").replace("0900_ai", "ai")
            for number, name in self.cursor.fetchall()
        }
        self.run("DROP DATABASE IF EXISTS varve_record", "CREATE DATABASE varve_record", "USE varve_record")
        self.run("CREATE TABLE t (row_id INT PRIMARY KEY)")
        self.run(*(f"INSERT INTO t VALUES ({row})" for row in range(ROWS)))

    def run(self, *statements: str) -> None:
        for statement in statements:
            self.cursor.execute(statement)

    def first_warning(self) -> str:
        self.run("SHOW WARNINGS")
        kept = [row for row in self.cursor.fetchall() if int(row[1]) != DEPRECATED]
        return "".join(
            " ! " + condition(level.decode(), int(code), message.decode(errors="replace"))
            for level, code, message in kept[:1]
        )

    def values(self, query: str) -> str:
        self.run(query)
        return " ".join(show(row[0]) for row in self.cursor.fetchall())

    def add_column(self, definition: str, values: str) -> None:
        name = definition.split()[0]
        self.run(f"ALTER TABLE t ADD {definition}")
        for row, value in enumerate(values.split(", ")):
            self.run(f"UPDATE t SET {name} = {value} WHERE row_id = {row}")

    def select(self, expression: str) -> str:
        source = "FROM t" if "t." in expression or "(*)" in expression else ""
        try:
            values = self.values(f"SELECT {expression} {source}")
        except pymysql.MySQLError as error:
            return condition("Error", *error.args)
        return f"{type_name(self.cursor._result.fields[0], self.collations)} {values}{self.first_warning()}"

    def store(self, column_type: str, expression: str, sql_mode: str) -> str:
        self.run("DROP TEMPORARY TABLE IF EXISTS s", f"CREATE TEMPORARY TABLE s (c {column_type})")
        try:
            self.run(f"SET sql_mode = '{sql_mode}'", f"INSERT INTO s VALUES ({expression})")
        except pymysql.MySQLError as error:
            return condition("Error", *error.args)
        else:
            warning = self.first_warning()
            return self.values("SELECT c FROM s") + warning
        finally:
            self.run("SET sql_mode = DEFAULT")

    def line(self, line: str) -> str:
        case = line.split(ARROW)[0]
        if not case or case.startswith("#"):
            return line
        if case.startswith("column "):
            self.add_column(*case.removeprefix("column ").split(" = "))
            return line
        if case.startswith("store "):
            column_type, expression = case.removeprefix("store ").split(" := ")
            answers = [self.store(column_type, expression, mode) for mode in ("STRICT_ALL_TABLES", "")]
            return case + ARROW + " | ".join(dict.fromkeys(answers))
        return case + ARROW + self.select(case)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    port = parser.parse_args().port
    for script in sorted(Path(__file__).parent.glob("scripts/*.txt")):
        recorder = Recorder(port)
        lines = script.read_text(encoding="utf-8").splitlines()
        script.write_text("".join(recorder.line(line) + "\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main()
