"""Random queries.

They carry marks. «table» is where an index hint may go. ⟦usual¦plain¦plainer⟧ has wordings that mean the same, each
giving an optimizer less to work on. The third may be left out.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from .expressions import Expressions, Scope
from .schema import Column, Kind, Schema, Table

# Bounds on a statement: the combinations of rows that it may have to look at, and its nested queries.
MOST_COMBINATIONS = 600
MOST_NESTED = 3
SKIPPING = re.compile(r"\b(WHERE|HAVING|LIMIT|IS|IN|BETWEEN|AND|OR|XOR|COALESCE|IFNULL|LAG|LEAD)\b|[<=>]")


@dataclass(frozen=True)
class Source:
    sql: str
    columns: Scope
    key: list[str] | None


@dataclass(frozen=True)
class Query:
    sql: str
    ordered: bool = False
    # Queries whose rows, taken together, are those of `whole`.
    parts: tuple[str, ...] = ()
    whole: str = ""

    @property
    def computes_every_value(self) -> bool:
        """Whether it reads one table and has nothing that lets a plan pass over a row or an operand."""
        sql = hinted(self.sql)
        return not SKIPPING.search(sql) and sql.count("FROM") == self.sql.count("«") == self.sql.count("«t") == 1


def hinted(sql: str, hint: Callable[[str], str] = lambda _: "", wording: int = 0) -> str:
    sql = re.sub("⟦(.*?)⟧", lambda match: match[1].split("¦")[: wording + 1][-1], sql)
    return re.sub("«(\\w+)»", lambda match: hint(match[1]), sql)


def condition(test: str) -> str:
    return f"⟦¦IF(⟧{test}⟦¦, 1, 0)⟧"


def selected(value: str, kind: Kind) -> str:
    # A function would make a member a string, which sorts differently.
    return value if kind is Kind.ENUM else f"⟦¦COALESCE(¦COALESCE(IF(TRUE, ⟧{value}⟦¦)¦, NULL))⟧"


def kept(query: str, select: str = "SELECT") -> str:
    """In the plainer wording the rows are stored, so that nothing that follows can be merged into the query."""
    return f"⟦¦¦{select} * FROM ((⟧{query}⟦¦¦) LIMIT 1000000) kept⟧"


def numbered(kinds: list[Kind]) -> Scope:
    return [Column(f"c{at}", kind) for at, kind in enumerate(kinds)]


class Queries(Expressions):
    def __init__(self, schema: Schema, create_view: Callable[[str, Query], bool]) -> None:
        """`create_view` takes a name and a definition, and says whether the view can be used."""
        super().__init__(schema)
        self.tables = list(schema.tables)
        self._begin()
        for name in ["v0", "v1"]:
            sql, view = self._named_query(name, [])
            if create_view(name, Query(sql)):
                self.tables.append(view)
            self._begin()

    def _begin(self) -> None:
        self.aliases = 0
        self.combinations = 1
        self.nested = 0
        self.ctes: list[Table] = []

    def query(self) -> Query:
        self._begin()
        prefix = self._with() if self.chance(0.12) else ""
        if self.chance(0.15):
            source = self._from([])
            items = ", ".join(column.sql for column in self.random.choices(source.columns, k=3))
            whole, test = f"{prefix}SELECT {items} FROM {source.sql}", self.predicate(source.columns, 2)
            tests = (test, f"NOT ⟦¦COALESCE⟧{test}", f"{test} IS NULL")
            parts = tuple(f"{whole} WHERE {condition(part)}" for part in tests)
            return Query(self.pick(parts[:2]), parts=parts, whole=whole)
        kinds = self._kinds()
        sql = prefix + self._body([], kinds)
        if self.chance(0.35):
            return Query(sql + self._order(kinds, self.pick(["", " LIMIT 5", " LIMIT 1", " LIMIT 1, 4"])), ordered=True)
        return Query(sql)

    def subquery(self, outer: Scope, kinds: list[Kind], one_row: bool) -> str | None:
        if not self._may_nest():
            return None
        outer = outer if self.chance(0.6) else []
        if not one_row:
            return f"({kept(self._body(outer, kinds))})"
        if self.chance(0.5):
            return f"({self._select(outer, kinds, 'total')})"
        return f"({self._select(outer, kinds, 'plain')}{self._order(kinds, ' LIMIT 1')})"

    def _may_nest(self) -> bool:
        self.nested += 1
        return self.nested <= MOST_NESTED and self.combinations * 8 <= MOST_COMBINATIONS

    def _kinds(self) -> list[Kind]:
        return [self.some_kind(self.pick(self.tables).columns) for _ in range(self.random.randint(1, 3))]

    def _order(self, kinds: list[Kind], limit: str) -> str:
        places = self.random.sample(range(len(kinds)), len(kinds))
        keys = [self.pick([f"⟦c{at}¦{at + 1}⟧", str(at + 1)]) + self.pick(["", " DESC"]) for at in places]
        return f" ORDER BY {', '.join(keys)}{limit}"

    def _named_query(self, name: str, outer: Scope) -> tuple[str, Table]:
        kinds, before = [Kind.INT, *self._kinds()], self.combinations
        sql = self._body(outer, kinds)
        if self.chance(0.15):
            sql += self._order(kinds, " LIMIT 4")
        rows, self.combinations = self.combinations // before, before
        return sql, Table(name, numbered(kinds), rows, [], has_id=False)

    def _with(self) -> str:
        if self.chance(0.6):
            sql, table = self._named_query("w", [])
            self.ctes = [table] * 4
            return f"WITH w AS ({sql}) "
        name = self.pick(self.schema.tables[2:]).name
        step = self.pick([
            "UNION ALL SELECT c0 + 1, c1 + c0 FROM w WHERE c0 < 4",
            "UNION SELECT (c0 + 1) % 4, c1 FROM w",
            f"UNION SELECT e.id, e.int_1 FROM w JOIN {name} e«{name}» ON e.int_0 = w.c0",
            f"UNION ALL SELECT w.c0 + 1, e.int_1 FROM w LEFT JOIN {name} e«{name}» ON e.id = w.c1 WHERE w.c0 < 3",
        ])  # fmt: skip
        self.ctes = [Table("w", numbered([Kind.INT, Kind.INT]), 15, [], has_id=False)] * 4
        seed = f"SELECT id + 0, int_0 + 0 FROM {name} s«{name}» WHERE id < 3"
        return f"WITH RECURSIVE w (c0, c1) AS ({seed} {step}) "

    def _body(self, outer: Scope, kinds: list[Kind]) -> str:
        before = self.combinations
        first, rest = self._select(outer, kinds), ""
        while self.chance(0.12) and self._may_nest():
            operator = self.pick(["UNION", "UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
            if outer and rest:
                # MySQL keeps the rows of a nested INTERSECT from one outer row to the next.
                operator = operator.replace("INTERSECT", "EXCEPT")
            most, self.combinations = self.combinations, before
            right = kept(self._select(outer, kinds))
            if self.chance(0.2):
                # MySQL can crash when it sorts the ROLLUP of such an operand.
                right = f"SELECT * FROM ({right}) rolled" if "ROLLUP" in right else right
                right = f"({right}{self._order(kinds, ' LIMIT 3')})"
            self.combinations += most
            rest += f" {operator} {right}"
        return kept(first) + rest if rest else first

    def _select(self, outer: Scope, kinds: list[Kind], shape: str = "") -> str:
        shape = shape or self.pick(["plain"] * 5 + ["grouped", "grouped", "total", "window"])
        source = self._from(outer)
        own, scope = source.columns, source.columns * 2 + outer
        tests = [self.link(outer, own)] if outer and self.chance(0.8) else []
        if self.chance(0.5):
            tests.append(self.predicate(scope, 2))
        rest = f" WHERE {condition(' AND '.join(tests))}" if tests else ""
        if shape == "plain":
            items = [self.value(scope, kind, 2) for kind in kinds]
        elif shape == "window":
            items = [self.window(own, source.key, kind) if self.chance(0.6) else self.leaf(own, kind) for kind in kinds]
            # MySQL ignores frames if it knows that there is one row. This join adds no row, and hides that.
            rest = f"⟦¦¦ JOIN (SELECT 0 AS n UNION SELECT 2) once ON once.n <= RAND()⟧{rest}"
        elif shape == "total":
            items = [self.aggregate(own, kind) for kind in kinds]
            if outer:
                # MySQL may keep a sum of distinct values from one outer row to the next.
                items = [re.sub(r"(SUM|AVG)\(DISTINCT ", r"\1(", item) for item in items]
        else:
            items, grouping = self._grouped(own, kinds)
            rest += grouping
        listed = ", ".join(f"{selected(item, kinds[at])} AS c{at}" for at, item in enumerate(items))
        if not self.chance(0.12):
            return f"SELECT {listed} FROM {source.sql}{rest}"
        sql = f"SELECT ⟦DISTINCT ¦DISTINCT ¦⟧{listed} FROM {source.sql}{rest}"
        return kept(sql, "SELECT DISTINCT")

    def _grouped(self, scope: Scope, kinds: list[Kind]) -> tuple[list[str], str]:
        keys = self.random.sample(scope, self.random.randint(1, 2))
        rollup = self.chance(0.2)
        if rollup:
            # In a total row, MySQL may give a subquery some group's key in place of NULL.
            self.nested = MOST_NESTED
        items = []
        for kind in kinds:
            if rollup and kind is Kind.INT and self.chance(0.2):
                items.append(f"GROUPING({self.pick(keys).sql})")
            elif any(key.kind is kind for key in keys) and self.chance(0.7):
                items.append(self.value(keys, kind, 1))
            else:
                items.append(self.aggregate(scope, kind))
        sql = f" GROUP BY {', '.join(key.sql for key in keys)}{' WITH ROLLUP' * rollup}"
        if self.chance(0.3):
            kind = self.some_kind(scope)
            tested = [Column(self.aggregate(scope, kind), kind), Column("COUNT(*)", Kind.INT)]
            if not rollup:
                tested += [Column(f"⟦¦MIN(⟧{key.sql}⟦¦)⟧", key.kind) for key in keys]
            elif len({key.sql.split(".")[1] for key in keys}) == len(keys):
                # MySQL's HAVING finds neither of two keys that share a name.
                tested += keys
            sql += f" HAVING {condition(self.predicate(tested, 0))}"
        return items, sql

    def _from(self, outer: Scope) -> Source:
        source = self._factor(outer)
        while self.chance(0.4) and self.combinations * 4 <= MOST_COMBINATIONS:
            source = self._join(source, outer)
        return source

    def _join(self, left: Source, outer: Scope) -> Source:
        join = self.pick(["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN"])
        if join != "RIGHT JOIN" and self.chance(0.12) and self._may_nest():
            right = self._derived(left.columns)
            right = replace(right, sql=f"LATERAL {right.sql}")
            on = "ON TRUE" if self.chance(0.7) else self._on(left, right)
        else:
            right = self._factor(outer)
            if self.chance(0.15) and self.combinations * 4 <= MOST_COMBINATIONS:
                right = self._join(right, outer)
                right = replace(right, sql=f"({right.sql})")
            on = self._on(left, right)
        key = None if left.key is None or right.key is None else left.key + right.key
        return Source(f"{left.sql} {join} {right.sql} {on}", left.columns + right.columns, key)

    def _on(self, left: Source, right: Source) -> str:
        names = [[column.sql.split(".")[1] for column in side.columns] for side in (left, right)]
        shared = [name for name in names[0] if "_" in name and names[0].count(name) == names[1].count(name) == 1]
        if shared and self.chance(0.15):
            return f"USING ({self.pick(shared)})"
        both = left.columns + right.columns
        if self.chance(0.1):
            return f"ON {condition(self.predicate(both, 1))}"
        test = self.link(left.columns, right.columns)
        if self.chance(0.3):
            test += f" {self.pick(['AND', 'AND', 'OR'])} {self.predicate(both, 1)}"
        return f"ON {condition(test)}"

    def _factor(self, outer: Scope) -> Source:
        if self.chance(0.1) and self._may_nest():
            return self._derived(outer if self.chance(0.3) else [])
        tables = self.tables + self.schema.tables[1:] + self.ctes * 2
        cheap = [table for table in tables if table.rows * self.combinations <= MOST_COMBINATIONS]
        table = self.pick(cheap or self.schema.tables[:1])
        source = self._aliased(table.name, table)
        return replace(source, sql=f"{source.sql}«{table.name}»")

    def _derived(self, outer: Scope) -> Source:
        sql, table = self._named_query("", outer)
        return self._aliased(f"({sql})", table)

    def _aliased(self, sql: str, table: Table) -> Source:
        self.aliases += 1
        self.combinations *= max(table.rows, 1)
        alias = f"a{self.aliases}"
        columns = [Column(f"{alias}.{column.sql}", column.kind) for column in table.columns]
        return Source(f"{sql} {alias}", columns, [f"{alias}.id"] if table.has_id else None)
