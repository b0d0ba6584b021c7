"""The checks that a query goes through."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from .queries import Query, hinted
from .schema import Schema
from .server import Answer, Server

DIFFERENCE = "difference"
CONTRADICTION = "MySQL contradicts itself"
SHARE_WITH_HINTS = 0.1
NOT_SUPPORTED = 1235
# These come from a value, so a plan that never computes the value does not raise them.
WARNINGS_OF_VALUES = frozenset({1264, 1292, 1365})
REWRITES = [
    "semijoin=off",
    "materialization=off",
    "derived_merge=off",
    "derived_condition_pushdown=off",
    "block_nested_loop=off",
    "hash_set_operations=off",
]
SWITCHES = ["default", ",".join(REWRITES), ",".join(REWRITES[:2]), *REWRITES, "subquery_to_derived=on"]
PLANS = [*(f"optimizer_switch = '{switch}'" for switch in SWITCHES), "sql_buffer_result = ON"]


class Comparison:
    def __init__(self, varve: Server, mysql: Server, schema: Schema, totals: Counter[str]) -> None:
        self.varve, self.mysql, self.totals = varve, mysql, totals
        self.indexes = {table.name: table.indexes for table in schema.tables if table.indexes}
        self.definitions: list[str] = []
        # Each one's kind and description.
        self.findings: list[tuple[str, str]] = []

    def define(self, sql: str) -> bool:
        """Runs a statement on both servers, and says whether both took it."""
        self.definitions.append(f"{sql};")
        ours, theirs = self.varve.ask(sql), self.mysql.ask(sql)
        if ours.error != theirs.error and theirs.error != NOT_SUPPORTED:
            self.findings.append((DIFFERENCE, f"{sql};\n  Varve: error {ours.error}\n  MySQL: error {theirs.error}"))
        return not (ours.error or theirs.error)

    def create_view(self, name: str, query: Query) -> bool:
        """A view cannot be reworded, so it is made only of a query that runs, and that the servers agree on."""
        sql = hinted(query.sql)
        theirs = self.mysql.ask(sql)
        findings = list(self._compare(query, self.varve.ask(sql), theirs))
        self.findings.extend(findings)
        if findings or theirs.error or not self.define(f"CREATE VIEW {name} AS {sql}"):
            return False
        if error := self.mysql.ask(f"SELECT * FROM {name}").error:
            self.findings.append((CONTRADICTION, f"SELECT * FROM {name};\n  MySQL: error {error}, but its query runs"))
        return not error

    def check(self, query: Query, random: Random) -> None:
        self.findings.extend(self._check(query, random))

    def _check(self, query: Query, random: Random) -> Iterator[tuple[str, str]]:
        sql = hinted(query.sql)
        ours, theirs = self.varve.ask(sql), self.mysql.ask(sql)
        self.totals["queries"] += 1
        self.totals["returned rows"] += bool(theirs.rows)
        self.totals["failed in MySQL"] += bool(theirs.error)
        yield from self._compare(query, ours, theirs)
        if ours.error:
            return
        if query.parts:
            yield from self._check_parts(query)
        if random.random() < SHARE_WITH_HINTS:
            yield from self._check_indexes(query, ours)

    def _compare(self, query: Query, ours: Answer, theirs: Answer) -> Iterator[tuple[str, str]]:
        if theirs.error == NOT_SUPPORTED:
            self.totals["not supported by MySQL"] += 1
        elif not ours.agrees(theirs, query.ordered):
            plan = self._mysql_plan_giving(ours, query)
            report = f"{hinted(query.sql)};\n  Varve: {ours.beside(theirs)}\n  MySQL: {theirs.beside(ours)}"
            yield (CONTRADICTION, f"{report}\n  agrees with {plan}") if plan else (DIFFERENCE, report)
        else:
            yield from self._check_warnings(query, ours, theirs)

    def _check_warnings(self, query: Query, ours: Answer, theirs: Answer) -> Iterator[tuple[str, str]]:
        determined = query.computes_every_value and bool(theirs.rows)
        self.totals["checks of every warning"] += determined
        if (ours.warnings ^ theirs.warnings) - (frozenset() if determined else WARNINGS_OF_VALUES):
            report = f"\n  Varve: warnings {sorted(ours.warnings)}\n  MySQL: warnings {sorted(theirs.warnings)}"
            yield DIFFERENCE, f"{hinted(query.sql)};{report}"

    def _check_parts(self, query: Query) -> Iterator[tuple[str, str]]:
        self.totals["partition checks"] += 1
        whole = self.varve.ask(hinted(query.whole))
        parts = [self.varve.ask(hinted(part)) for part in query.parts]
        rows = tuple(row for part in parts for row in part.rows)
        together = Answer(max(part.error for part in parts), whole.names, rows, whole.types)
        if not whole.agrees(together, ordered=False):
            report = f"\n  unfiltered: {whole.beside(together)}\n  true, false and null: {together.beside(whole)}"
            yield DIFFERENCE, f"{hinted(query.parts[0])};{report}"

    def _check_indexes(self, query: Query, expected: Answer) -> Iterator[tuple[str, str]]:
        most = max(map(len, self.indexes.values()), default=0)
        variants = [self._without_indexes(query), *(self._with_index(query, at) for at in range(most))]
        for sql in dict.fromkeys(variants):
            self.totals["index checks"] += 1
            answer = self.varve.ask(sql)
            if not answer.agrees(expected, query.ordered):
                report = f"\n  with hints: {answer.beside(expected)}\n  without: {expected.beside(answer)}"
                yield DIFFERENCE, f"{sql};{report}"

    def _without_indexes(self, query: Query, wording: int = 0) -> str:
        return hinted(query.sql, lambda table: " USE INDEX ()" if table in self.indexes else "", wording)

    def _with_index(self, query: Query, at: int) -> str:
        def hint(table: str) -> str:
            names = self.indexes.get(table, [])
            return f" FORCE INDEX ({names[at]})" if at < len(names) else ""

        return hinted(query.sql, hint)

    def _mysql_plan_giving(self, answer: Answer, query: Query) -> str | None:
        variants = {
            "indexes": hinted(query.sql),
            "no indexes": self._without_indexes(query),
            "the plain wording": self._without_indexes(query, 1),
            "the plainer wording": self._without_indexes(query, 2),
        }
        for plan in PLANS:
            self.mysql.run(f"SET {plan}")
            found = [name for name, sql in variants.items() if self.mysql.ask(sql).agrees(answer, query.ordered)]
            self.mysql.run("SET optimizer_switch = 'default', sql_buffer_result = OFF")
            if found:
                return f"{plan} and {found[0]}"
        return None
