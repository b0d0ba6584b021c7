"""Random expressions whose value does not depend on the order of evaluation."""

import re
from abc import ABC, abstractmethod

from .schema import Column, Kind, Schema

Scope = list[Column]

NUMBERS = [Kind.INT, Kind.UNSIGNED, Kind.DECIMAL, Kind.DOUBLE]
FAMILIES = [NUMBERS, [Kind.TEXT, Kind.ENUM], [Kind.DATE, Kind.DATETIME]]
COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]

# <KIND> is an operand. Nothing here overflows: whether a row's error is met would depend on the plan.
# Quotients are rounded, because MySQL keeps their hidden digits only until it stores them.
# A negation is cast, because MySQL makes it a decimal if its optimizer finds the operand constant and negative.
FUNCTIONS = {
    Kind.INT: (
        "(<INT> + <INT>);(<INT> - <INT>);(<INT> * 2);(<INT> % 3);(<INT> DIV <INT>);ABS(<INT>);"
        "SIGN(<DECIMAL>);CHAR_LENGTH(<TEXT>);CAST(<UNSIGNED> AS SIGNED);DAYOFMONTH(<DATE>);HOUR(<DATETIME>);"
        "DATEDIFF(<DATE>, <DATETIME>);STRCMP(<TEXT>, <TEXT>);CAST(- <INT> AS SIGNED)"
    ),
    Kind.UNSIGNED: "(<UNSIGNED> + <UNSIGNED>);(<UNSIGNED> & 6);(<UNSIGNED> | <UNSIGNED>)",
    Kind.DECIMAL: (
        "(<DECIMAL> + <INT>);(<DECIMAL> - <DECIMAL>);(<DECIMAL> * <INT>);ROUND(<DECIMAL> / <INT>, 2);"
        "ROUND(<DECIMAL>, 1);ABS(<DECIMAL>);CAST(<INT> AS DECIMAL(12,1));COALESCE(<DECIMAL>, <INT>)"
    ),
    Kind.DOUBLE: "(<DOUBLE> + <INT>);(<DOUBLE> - <DOUBLE>);(<DOUBLE> * 2);FLOOR(<DOUBLE>);COALESCE(<DOUBLE>, <INT>)",
    Kind.TEXT: (
        "CONCAT(<TEXT>, <TEXT>);CONCAT(<ENUM>);LOWER(<TEXT>);LEFT(<TEXT>, <INT>);SUBSTRING(<TEXT>, 2);"
        "REVERSE(<TEXT>);CONCAT_WS('x', <TEXT>, <INT>);LPAD(<TEXT>, 3, 'b')"
    ),
    Kind.DATE: "DATE(<DATETIME>);LAST_DAY(<DATE>);(<DATE> + INTERVAL <INT> DAY)",
    Kind.DATETIME: "CAST(<DATE> AS DATETIME);(<DATETIME> - INTERVAL <INT> HOUR)",
}
CHOICES = (
    "COALESCE(@, @);IFNULL(@, @);NULLIF(@, @);IF(?, @, @);CASE WHEN ? THEN @ END;GREATEST(@, @);LEAST(@, @);"
    "CASE <INT> WHEN 1 THEN @ WHEN <INT> THEN @ ELSE @ END"
)


class Expressions(ABC):
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.random = schema.random
        self.pick = schema.random.choice

    @abstractmethod
    def subquery(self, outer: Scope, kinds: list[Kind], one_row: bool) -> str | None:
        """A query in parentheses, unless the statement is costly enough already."""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some_kind(self, scope: Scope) -> Kind:
        return self.pick(scope).kind if scope else Kind.INT

    def comparable(self, kind: Kind) -> Kind:
        return kind if self.chance(0.75) else self.pick(next(family for family in FAMILIES if kind in family))

    def leaf(self, scope: Scope, kind: Kind) -> str:
        columns = [column.sql for column in scope if column.kind is kind]
        if columns and self.chance(0.9):
            return self.pick(columns)
        literal = self.schema.literal(kind)
        return f"CAST({literal} AS UNSIGNED)" if kind is Kind.UNSIGNED else literal

    def value(self, scope: Scope, kind: Kind, depth: int) -> str:
        if depth <= 0 or kind is Kind.ENUM or self.chance(0.55):
            return self.leaf(scope, kind)
        if self.chance(0.2) and (query := self.subquery(scope, [kind], one_row=True)):
            return query
        if kind is Kind.INT and self.chance(0.25):
            return self.predicate(scope, depth - 1)
        template = self.pick((CHOICES if self.chance(0.4) else FUNCTIONS[kind]).split(";"))
        if kind is Kind.DECIMAL and template.startswith(("IF(", "CASE", "NULLIF")):
            # MySQL pads these to their type's scale only if its plan stores them. COALESCE always does.
            template = f"COALESCE({template})"
        if kind is Kind.TEXT and self.schema.has_latin1:
            # NULLIF would turn a literal into a utf8mb4 one, which the schema goes without.
            template = template.replace("NULLIF", "IFNULL")

        def operand(match: re.Match[str]) -> str:
            if match[0] == "?":
                return self.predicate(scope, depth - 1)
            return self.value(scope, Kind[match[1]] if match[1] else kind, depth - 1)

        return re.sub(r"<(\w+)>|[@?]", operand, template)

    def predicate(self, scope: Scope, depth: int) -> str:
        if depth > 0 and self.chance(0.3):
            left = self.predicate(scope, depth - 1)
            if self.chance(0.25):
                return self.pick([f"(NOT ⟦¦COALESCE⟧{left})", f"({left} IS NOT TRUE)", f"({left} IS NOT FALSE)"])
            return f"({left} {self.pick(['AND', 'AND', 'OR', 'OR', 'OR', 'XOR'])} {self.predicate(scope, depth - 1)})"
        if depth > 0 and self.chance(0.35) and (test := self._subquery_test(scope)):
            return test
        kind = self.some_kind(scope)
        left, negated = self.value(scope, kind, depth), self.pick(["", "NOT "])

        def other() -> str:
            like = self.comparable(kind)
            return self.schema.literal(like) if self.chance(0.6) else self.value(scope, like, depth - 1)

        match self.random.randrange(9):
            case 0:
                return f"({left} IS {negated}NULL)"
            case 1:
                return f"({left} {negated}BETWEEN {other()} AND {other()})"
            case 2:
                return f"({left} {negated}IN ({other()}, {other()}, {'NULL' if self.chance(0.2) else other()}))"
            case 3 if kind is Kind.TEXT:
                return f"({left} {negated}LIKE '{self.pick(['a%', '%b', '_', 'ab%', '%', 'a_'])}')"
            case 4 if self.chance(0.4):
                return f"(({left}, {self.leaf(scope, Kind.INT)}) {self.pick(COMPARISONS)} ({other()}, 2))"
            case _:
                return f"({left} {self.pick([*COMPARISONS, '<=>'])} {other()})"

    def link(self, left: Scope, right: Scope) -> str:
        """A comparison between two sides, as joins and correlated subqueries have."""
        column = self.pick(right)
        kind = self.comparable(column.kind)
        operator = "=" if self.chance(0.75) else self.pick([*COMPARISONS, "<=>"])
        return f"{self.value(left, kind, int(self.chance(0.2)))} {operator} {column.sql}"

    def _subquery_test(self, scope: Scope) -> str | None:
        form = self.pick(["exists", "in", "in", "quantified", "row in", "row"])
        kinds = [self.some_kind(scope) for _ in range(2 if "row" in form else 1)]
        query = self.subquery(scope, [self.comparable(kind) for kind in kinds], one_row=form == "row")
        if query is None:
            return None
        left, negated = ", ".join(self.leaf(scope, kind) for kind in kinds), self.pick(["", "NOT "])
        match form:
            case "exists":
                return f"({negated}EXISTS {query})"
            case "quantified":
                return f"({left} {self.pick(COMPARISONS)} {self.pick(['ANY', 'ALL'])} {query})"
            case "row":
                return f"(({left}) {self.pick(COMPARISONS)} {query})"
            case _:
                return f"(({left}) {negated}IN {query})"

    def aggregate(self, scope: Scope, kind: Kind, over: str = "") -> str:
        """An aggregate of `scope`'s rows. Its argument names one of their columns, or it would be an outer query's."""
        distinct = "" if over else self.pick(["", "", "DISTINCT "])
        if kind is Kind.INT and self.chance(0.5):
            return f"COUNT({self.pick(['*', distinct + self.pick(scope).sql])}){over}"
        if kind is Kind.DECIMAL and self.chance(0.8):
            argument = distinct + self.value(scope, self.pick(NUMBERS[:3]), 1)
            return self.pick([f"SUM({argument}){over}", f"ROUND(AVG({argument}){over}, 3)"])
        if kind is Kind.DOUBLE and self.chance(0.5):
            return f"SUM({distinct}{self.value(scope, kind, 1)}){over}"
        if kind is Kind.UNSIGNED and self.chance(0.3):
            return f"{self.pick(['BIT_OR', 'BIT_XOR'])}({self.leaf(scope, kind)}){over}"
        if kind is Kind.TEXT and not over and self.chance(0.2):
            argument = self.leaf(scope, kind)
            return f"LEFT(GROUP_CONCAT({distinct}{argument} ORDER BY {argument} SEPARATOR 'x'), 20)"
        # MySQL orders members by name or by number here, as its plan falls.
        argument = self.value(scope, Kind.TEXT if kind is Kind.ENUM else kind, 1)
        return f"{self.pick(['MIN', 'MAX'])}(⟦¦COALESCE(⟧{argument}⟦¦)⟧){over}"

    def window(self, scope: Scope, key: list[str] | None, kind: Kind) -> str:
        """A window function. One that tells peers apart is ordered by `key`, which no two rows share."""
        partition = f"PARTITION BY {self.pick(scope).sql} " if self.chance(0.5) else ""
        column = self.pick(scope)
        order = f"{partition}ORDER BY {column.sql}{self.pick(['', ' DESC'])}"
        bounds = ["UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "3 FOLLOWING"]
        start = self.random.randrange(len(bounds))
        frame = f"BETWEEN {bounds[start]} AND {self.pick([*bounds[max(start, 1) :], 'UNBOUNDED FOLLOWING'])}"
        if key is not None and self.chance(0.5):
            order = ", ".join([order, *key])
            argument = self.leaf(scope, kind)
            if kind is Kind.INT and self.chance(0.3):
                return f"CAST({self.pick(['ROW_NUMBER()', 'NTILE(3)'])} OVER ({order}) AS SIGNED)"
            if self.chance(0.3):
                rest = self.pick(["", ", 2", f", 1, {self.leaf(scope, kind)}"])
                return f"{self.pick(['LAG', 'LEAD'])}({argument}{rest}) OVER ({order})"
            if self.chance(0.4):
                call = self.pick([f"FIRST_VALUE({argument})", f"LAST_VALUE({argument})", f"NTH_VALUE({argument}, 2)"])
                return f"{call} OVER ({order} ROWS {frame})"
            return self.aggregate(scope, kind, f" OVER ({order} ROWS {frame})")
        if kind is Kind.INT and self.chance(0.4):
            return f"CAST({self.pick(['RANK', 'DENSE_RANK'])}() OVER ({order}) AS SIGNED)"
        if kind is Kind.DOUBLE and self.chance(0.4):
            return f"FLOOR(64 * {self.pick(['PERCENT_RANK', 'CUME_DIST'])}() OVER ({order}))"
        if column.kind in NUMBERS and column.kind is not Kind.UNSIGNED and self.chance(0.6):
            return self.aggregate(scope, kind, f" OVER ({order} RANGE {frame})")
        return self.aggregate(scope, kind, f" OVER ({self.pick([partition, order])})")
