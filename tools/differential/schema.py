"""Random tables and their rows."""

from dataclasses import dataclass
from enum import Enum, auto
from random import Random


class Kind(Enum):
    INT = auto()
    UNSIGNED = auto()
    DECIMAL = auto()
    DOUBLE = auto()
    TEXT = auto()
    DATE = auto()
    DATETIME = auto()
    ENUM = auto()


@dataclass(frozen=True)
class Column:
    sql: str
    kind: Kind


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[Column]
    rows: int
    indexes: list[str]
    has_id: bool


TYPES = {
    Kind.INT: ["TINYINT", "SMALLINT", "INT", "BIGINT"],
    Kind.UNSIGNED: ["TINYINT UNSIGNED", "INT UNSIGNED", "BIGINT UNSIGNED"],
    Kind.DECIMAL: ["DECIMAL(6,2)", "DECIMAL(12,3)", "DECIMAL(22,2)"],
    Kind.DOUBLE: ["DOUBLE"],
    Kind.TEXT: ["VARCHAR(8)", "VARCHAR(40)", "CHAR(6)"],
    Kind.DATE: ["DATE"],
    Kind.DATETIME: ["DATETIME", "DATETIME(3)"],
    Kind.ENUM: ["ENUM('b','ab','a','c')"],
}
DAYS = ["1999-12-31", "2020-02-28", "2020-02-29", "2020-03-01", "2024-01-31"]
# Fractions are quarters, so that a sum of doubles is exact in any order.
QUARTERS = ["-1.50", "0.00", "0.25", "1.00", "2.00", "2.50", "3.00", "7.75"]
WORDS = ["", "a", "ab", "abc", "b", "ba", "c", "z"]
TWINS = ["A", "á", "AB", "aB", "B"]
BLIND_COLLATIONS = ["utf8mb4_0900_ai_ci", "utf8mb4_general_ci", "utf8mb4_unicode_ci"]
OTHER_COLLATIONS = ["utf8mb4_bin", "utf8mb4_0900_as_cs", "utf8mb4_0900_bin", "latin1_swedish_ci"]


class Schema:
    """SQL leaves open which of two equal strings stands for a group.

    So a schema either has no such twins, or has one collation, and answers are compared as that sees them.
    """

    def __init__(self, random: Random) -> None:
        self.random = random
        self.has_twins = random.random() < 0.3
        self.collation = random.choice(BLIND_COLLATIONS + ([] if self.has_twins else OTHER_COLLATIONS[:3]))
        self.statements = [f"SET NAMES utf8mb4 COLLATE {self.collation}"]
        sizes = [random.randint(0, 3), random.randint(20, 60), *(random.randint(4, 12) for _ in range(3))]
        self.tables = [self._table(f"t{number}", rows) for number, rows in enumerate(sizes)]
        self.has_latin1 = any("latin1" in statement for statement in self.statements)
        if self.has_latin1:
            # Once MySQL's plan has stored a utf8mb4 literal, it no longer mixes with latin1. The reverse always works.
            self.statements.append("SET collation_connection = latin1_swedish_ci")

    def literal(self, kind: Kind) -> str:
        pick = self.random.choice
        match kind:
            case Kind.INT:
                return str(pick([-7, -1, 0, 1, 1, 2, 2, 3, 4, 5, 100]))
            case Kind.UNSIGNED:
                return str(pick([0, 1, 2, 3, 4, 200]))
            case Kind.DECIMAL:
                return pick(QUARTERS)
            case Kind.DOUBLE:
                return pick(QUARTERS) + "e0"
            case Kind.TEXT:
                return f"'{pick(WORDS + TWINS if self.has_twins else WORDS)}'"
            case Kind.DATE:
                return f"DATE'{pick(DAYS)}'"
            case Kind.DATETIME:
                return f"TIMESTAMP'{pick(DAYS)} {pick(['00:00:00', '12:30:00', '23:59:59'])}'"
            case Kind.ENUM:
                return f"'{pick(['a', 'ab', 'b', 'c'])}'"

    def _table(self, name: str, rows: int) -> Table:
        random = self.random
        kinds = [Kind.INT, Kind.INT, Kind.TEXT, *random.choices(list(Kind), k=4)]
        # Columns of one name have one kind in every table, for USING.
        names = [f"{kind.name.lower()}_{kinds[:at].count(kind)}" for at, kind in enumerate(kinds)]
        columns = [Column(column, kind) for column, kind in zip(names, kinds, strict=True)]
        nulls = [random.choice([0, 0.15, 0.15, 0.4]) for _ in columns]
        parts = ["id INT NOT NULL"]
        for column, share in zip(columns, nulls, strict=True):
            parts.append(f"{column.sql} {self._type(column.kind)}{'' if share else ' NOT NULL'}")
        indexes = []
        if random.random() < 0.8:
            indexes.append("PRIMARY")
            parts.append(f"PRIMARY KEY ({random.choice(['id', 'id', 'id DESC'])})")
        for number in range(random.randint(0, 4)):
            key = [part + random.choice(["", "", " DESC"]) for part in random.sample(names, random.randint(1, 3))]
            unique = random.random() < 0.2
            indexes.append(f"k{number}")
            parts.append(f"{'UNIQUE ' * unique}KEY k{number} ({', '.join(key + ['id'] * unique)})")
        self.statements.append(f"CREATE TABLE {name} ({', '.join(parts)}) COLLATE {self.collation}")
        values = []
        for row in random.sample(range(rows), rows):
            cells = ["NULL" if random.random() < nulls[at] else self.literal(kind) for at, kind in enumerate(kinds)]
            values.append(f"({row}, {', '.join(cells)})")
        if values:
            self.statements.append(f"INSERT INTO {name} VALUES {', '.join(values)}")
        return Table(name, [Column("id", Kind.INT), *columns], rows, indexes, has_id=True)

    def _type(self, kind: Kind) -> str:
        sql = self.random.choice(TYPES[kind])
        if kind is Kind.TEXT and not self.has_twins and self.random.random() < 0.15:
            return f"{sql} COLLATE {self.random.choice(BLIND_COLLATIONS + OTHER_COLLATIONS)}"
        return sql
