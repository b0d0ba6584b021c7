"""A connection, and answers in a form that can be compared."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import pymysql
from pymysql.constants import FIELD_TYPE, FLAG

Row = tuple[str | None, ...]

FIRST_CLIENT_ERROR, LAST_CLIENT_ERROR = 2000, 2999
# One fault has three numbers, by its count of operands. Of several in a statement, any may be met first.
MIXED_COLLATIONS = (1267, 1270, 1271)
FOLD = str.maketrans("ABá", "aba")
# A temporary table in MySQL's plan changes an integer's width and a string's sort, so each is one type here.
INTEGERS = (FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG)
STRINGS = (FIELD_TYPE.STRING, FIELD_TYPE.VAR_STRING, *range(FIELD_TYPE.TINY_BLOB, FIELD_TYPE.BLOB + 1))
SCALED = {FIELD_TYPE.NEWDECIMAL: "decimal", FIELD_TYPE.DATETIME: "datetime"}
PLAIN = {FIELD_TYPE.DOUBLE: "double", FIELD_TYPE.DATE: "date"}
BINARY_COLLATION = 63


def type_name(field: Any) -> str:
    if field.type_code in INTEGERS:
        return "unsigned" if field.flags & FLAG.UNSIGNED else "integer"
    if field.type_code in STRINGS:
        return "bytes" if field.charsetnr == BINARY_COLLATION else "text"
    if field.type_code in SCALED:
        return f"{SCALED[field.type_code]}({field.scale})"
    return PLAIN.get(field.type_code, f"type {field.type_code}")


@dataclass(frozen=True)
class Answer:
    error: int = 0
    names: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    types: tuple[str, ...] = ()
    warnings: frozenset[int] = frozenset()

    def agrees(self, other: "Answer", ordered: bool) -> bool:
        if (self.error, self.names, self.types) != (other.error, other.names, other.types):
            return False
        return self.rows == other.rows or (not ordered and Counter(self.rows) == Counter(other.rows))

    def beside(self, other: "Answer") -> str:
        if self.error:
            return f"error {self.error}"
        extra = list((Counter(self.rows) - Counter(other.rows)).elements())
        shown = f"it alone has {extra[:4]}" if extra else f"the first are {list(self.rows[:4])}"
        columns = ", ".join(f"{name} {kind}" for name, kind in zip(self.names, self.types, strict=True))
        return f"{len(self.rows)} rows of {columns}; {shown}"


class Server:
    """As a context, it works in a new database, and drops that at the end."""

    def __init__(self, port: int, database: str, folds_twins: bool) -> None:
        # With no converters, values arrive as the text that the server sent.
        self.connection = pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True, conv={})
        self.database, self.folds_twins = database, folds_twins

    def __enter__(self) -> Self:
        self.run(f"CREATE DATABASE {self.database}")
        self.run(f"USE {self.database}")
        return self

    def __exit__(self, *_: object) -> None:
        if self.connection.open:
            self.run(f"DROP DATABASE {self.database}")
            self.connection.close()

    def run(self, sql: str) -> None:
        self.connection.cursor().execute(sql)

    def ask(self, sql: str) -> Answer:
        cursor = self.connection.cursor()
        try:
            cursor.execute(sql)
        except pymysql.MySQLError as error:
            if FIRST_CLIENT_ERROR <= error.args[0] <= LAST_CLIENT_ERROR:
                raise ConnectionError(f"{sql};\n  lost the connection to port {self.connection.port}") from error
            return Answer(error=MIXED_COLLATIONS[0] if error.args[0] in MIXED_COLLATIONS else error.args[0])
        names = tuple(column[0] for column in cursor.description or ())
        rows = tuple(tuple(map(self._cell, row)) for row in cursor.fetchall())
        # A cursor's description has neither flags nor collations.
        result = cursor._result  # type: ignore[attr-defined]
        types = tuple(map(type_name, result.fields)) if names else ()
        warnings = self.connection.show_warnings() if result.warning_count else ()  # type: ignore[no-untyped-call]
        return Answer(0, names, rows, types, frozenset(int(code) for _, code, _ in warnings))

    def _cell(self, value: str | bytes | None) -> str | None:
        if isinstance(value, bytes):
            return f"0x{value.hex()}"
        # The two zeros of a double are equal, so either may stand for a group.
        if value == "-0":
            return "0"
        return value.translate(FOLD) if value and self.folds_twins else value
