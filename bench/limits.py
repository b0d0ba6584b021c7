#!/usr/bin/env python3
"""Checks that large statements cost in proportion to their size, and that oversized ones are refused cheaply.

    bench/limits.py [--varve BINARY] [--only PATTERN]

The first table has the server's CPU time for each shape at two sizes, one ten times the other. The second has the
CPU time and the peak resident memory of each refusal, just past the limit and far past it. The server runs under a
cap on its memory. The exit status is 1 if any line ends with a fault. Needs PyMySQL and Linux.
"""
import argparse
import itertools
import re
import resource
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymysql
from yardstick import VARVE, exact_cpu_seconds, ready_port

BUDGET = "1G"
# On all that the process maps for writing, which includes the untouched parts of its stacks.
CAP_BYTES = 3 << 30
PATIENCE_SECONDS = 20
# Ten times the size may cost this many times as much, since a large statement falls out of the processor's caches.
WORST_RATIO = 30
# A ratio of two smaller times is mostly noise.
LEAST_JUDGED_SECONDS = 0.01
WORST_REFUSAL_SECONDS = 2
WORST_REFUSAL_MB = 1024
REPEATS = 3

# The last statement is measured, and those before it prepare for it.
Script = Callable[[int], list[str]]


def each(template: str, count: int, between: str = ",") -> str:
    """`#` stands for the numbers from 1, and `~` for the number before."""
    return between.join(template.replace("#", str(n + 1)).replace("~", str(n)) for n in range(count))


def nest(before: str, inner: str, after: str, depth: int) -> str:
    return before * depth + inner + after * depth


def deepest(inner: str) -> str:
    """In the form that takes the most stack."""
    return nest("1 IN (2, ", inner, ")", 1023)


def rows(count: int) -> str:
    return f"INSERT INTO t VALUES {each('(10#, #, #, #)', count)}"


def wide(columns: int) -> str:
    return f"CREATE TABLE w ({each('c# INT', columns)})"


def procedure(body: str) -> list[str]:
    return [f"CREATE PROCEDURE p() BEGIN {body} END", "CALL p()"]


def placeholders(count: int) -> str:
    return f"PREPARE s FROM 'SELECT a FROM t WHERE id IN ({each('?', count)})'"


def recursion(rounds: int) -> str:
    return f"WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {rounds})"


def json_array(count: int) -> str:
    return f"SET @j = '[{each('#', count)}]'"


def json_object(count: int) -> str:
    return "SET @j = '{" + each('"k#": #', count) + "}'"


UNBOUNDED = "SET cte_max_recursion_depth = 10000000"

# Each with the larger of its two sizes.
SHAPES: list[tuple[str, int, Script]] = [
    ("string, bytes", 60_000_000, lambda n: [f"SELECT LENGTH('{'x' * n}')"]),
    ("INSERT, rows", 200_000, lambda n: [rows(n)]),
    ("INSERT, bytes", 60_000_000,
     lambda n: ["CREATE TABLE b (c TEXT)", "INSERT INTO b VALUES " + ",".join([f"('{'x' * 995}')"] * (n // 1000))]),
    ("upsert, rows", 50_000,
     lambda n: [f"INSERT INTO t VALUES {each('(#, #+1, #, NULL)', n)} ON DUPLICATE KEY UPDATE a = VALUES(a)"]),
    ("IN list", 200_000, lambda n: [f"SELECT a FROM t WHERE id IN ({each('#', n)})"]),
    ("IN list, nearly the longest", 1_900_000, lambda n: [f"SELECT a FROM t WHERE id IN ({each('#', n)})"]),
    ("IN list of strings", 200_000, lambda n: ["SELECT a FROM t WHERE s IN (" + each("'#'", n) + ")"]),
    ("NOT IN list", 200_000, lambda n: [f"SELECT a FROM t WHERE id NOT IN ({each('#', n)})"]),
    ("IN list of rows", 100_000, lambda n: [f"SELECT a FROM t WHERE (a, b) IN ({each('(#, #)', n)})"]),
    ("IN list and table", 20_000, lambda n: [rows(n), f"UPDATE t SET s = '' WHERE b IN ({each('#', n)})"]),
    ("IN list and table, text among numbers", 10_000,
     lambda n: [rows(n), f"SELECT COUNT(*) FROM t WHERE s IN ({each('#', n)})"]),
    ("IN list and table, in a sum", 10_000, lambda n: [rows(n), f"SELECT SUM(b IN ({each('#', n)})) FROM t"]),
    ("IN list and table, after a join", 10_000,
     lambda n: [rows(n), ("SELECT COUNT(*) FROM t LEFT JOIN t u ON u.id = t.id "
                          f"WHERE u.b IN ({each('#', n)}) OR u.a IS NULL")]),
    ("IN list of rows and table", 10_000, lambda n: [rows(n), f"DELETE FROM t WHERE (a, b) IN ({each('(#, #)', n)})"]),
    ("IN list of rows and table, no index", 10_000,
     lambda n: [rows(n), f"SELECT COUNT(*) FROM t WHERE (b, id) NOT IN ({each('(#, 10#)', n)})"]),
    ("OR chain and table", 10_000, lambda n: [rows(n), f"SELECT COUNT(*) FROM t WHERE {each('b = #', n, ' OR ')}"]),
    ("two IN lists", 20_000, lambda n: [f"SELECT a FROM t WHERE a IN ({each('#', n)}) AND b IN ({each('#', n)})"]),
    ("IN list, locking", 100_000, lambda n: [f"DELETE FROM t WHERE id IN ({each('10#', n)})"]),
    ("placeholders", 65_535, lambda n: ["SET @v = 1", placeholders(n), f"EXECUTE s USING {each('@v', n)}"]),
    ("OR chain", 50_000, lambda n: [f"SELECT a FROM t WHERE {each('id = #', n, ' OR ')}"]),
    ("OR chain of pairs", 50_000, lambda n: [f"SELECT a FROM t WHERE {each('a = # AND b = #', n, ' OR ')}"]),
    ("OR chain of ranges", 50_000, lambda n: [f"SELECT a FROM t WHERE {each('a BETWEEN #0 AND #5', n, ' OR ')}"]),
    ("AND chain", 50_000, lambda n: [f"SELECT a FROM t WHERE {each('id <> #', n, ' AND ')}"]),
    ("AND chain in a join", 20_000,
     lambda n: [f"SELECT 1 FROM t, t u WHERE {each('t.a + # <> u.b', n, ' AND ')}"]),
    ("OR, bracketed from the left", 1000,
     lambda n: [f"SELECT a FROM t WHERE {'(' * n}id = 0{each(' OR id = #)', n, '')}"]),
    ("+ chain", 1000, lambda n: [f"SELECT {each('a', n, '+')} FROM t"]),
    ("+ chain, grouped", 1000, lambda n: [f"SELECT {each('a', n, '+')} FROM t GROUP BY a, b + 1"]),
    ("+ chain of sums", 1000, lambda n: [f"SELECT {each('SUM(a + #)', n, '+')} FROM t"]),
    ("+ chain in WHERE", 1000, lambda n: [f"SELECT a FROM t WHERE id = {each('#', n, '+')} + a"]),
    ("nested IF", 1000, lambda n: [f"SELECT {each('IF(a = #, #, ', n, '')}0{')' * n} FROM t"]),
    ("nested REPLACE", 1000, lambda n: ["SELECT " + nest("REPLACE(", "s", ", 'a', 'b')", n) + " FROM t"]),
    ("|| chain", 50_000, lambda n: ["SET sql_mode = PIPES_AS_CONCAT", f"SELECT {each('s', n, '||')} FROM t"]),
    ("CONCAT, arguments", 50_000, lambda n: [f"SELECT CONCAT({each('s', n)}) FROM t"]),
    ("CASE, arms", 50_000, lambda n: [f"UPDATE t SET b = CASE id {each('WHEN # THEN #', n, ' ')} END"]),
    ("FIELD, arguments", 50_000, lambda n: [f"SELECT a FROM t ORDER BY FIELD(id, {each('#', n)})"]),
    ("select list", 4000, lambda n: [f"SELECT {each('a + # AS c#', n)} FROM t"]),
    ("ORDER BY aliases", 4000, lambda n: [f"SELECT {each('a + # AS c#', n)} FROM t ORDER BY {each('c#', n)}"]),
    ("GROUP BY expressions", 4000, lambda n: [f"SELECT {each('a + #', n)} FROM t GROUP BY {each('a + #', n)}"]),
    ("aggregates", 4000, lambda n: [f"SELECT {each('SUM(IF(a = #, b, 0))', n)} FROM t"]),
    ("window functions", 4000, lambda n: [f"SELECT {each('SUM(a + #) OVER (ORDER BY id)', n)} FROM t"]),
    ("derived table, columns", 4000,
     lambda n: [f"SELECT {each('c#', n)} FROM (SELECT {each('a + # AS c#', n)} FROM t) d"]),
    ("scalar subqueries", 4000, lambda n: [f"SELECT {each('(SELECT a FROM t u WHERE u.id = t.a + #)', n)} FROM t"]),
    ("EXISTS chain", 2000,
     lambda n: [f"SELECT a FROM t WHERE {each('EXISTS (SELECT 1 FROM t u WHERE u.id = t.a OR #)', n, ' AND ')}"]),
    ("UNION ALL", 10_000, lambda n: [each("SELECT a, # FROM t WHERE id = #", n, " UNION ALL ")]),
    ("UNION", 10_000, lambda n: [f"SELECT * FROM ({each('SELECT # AS c', n, ' UNION ')}) d WHERE c > 5"]),
    ("UNION ALL under RECURSIVE", 5000,
     lambda n: [f"WITH RECURSIVE r AS ({each('SELECT #', n, ' UNION ALL ')}) SELECT COUNT(*) FROM r"]),
    ("VALUES, rows", 50_000, lambda n: [f"SELECT COUNT(*) FROM (VALUES {each('ROW(#, #)', n)}) d"]),
    ("common table expressions", 5000,
     lambda n: [f"WITH {each('c# AS (SELECT # AS a)', n)} {each('SELECT a FROM c#', n, ' UNION ALL ')}"]),
    ("chain of common table expressions", 60,
     lambda n: [f"WITH c0 AS (TABLE t), {each('c# AS (SELECT a + 1 AS a FROM c~)', n)} TABLE c{n}"]),
    ("nested subqueries", 60, lambda n: [nest("SELECT a FROM t WHERE a IN (", "SELECT 1", ")", n)]),
    ("join, tables", 60, lambda n: [f"SELECT 1 FROM t t0 {each('JOIN t t# ON t#.id = t~.a', n, ' ')}"]),
    ("outer join, tables", 60, lambda n: [f"SELECT 1 FROM t t0 {each('LEFT JOIN t t# ON t#.id = t0.a', n, ' ')}"]),
    ("recursion, rounds", 500_000, lambda n: [UNBOUNDED, f"{recursion(n)} SELECT COUNT(*) FROM r"]),
    ("window, partitions", 200_000,
     lambda n: [UNBOUNDED, f"{recursion(n)} SELECT MAX(x) FROM (SELECT RANK() OVER (PARTITION BY n) x FROM r) d"]),
    ("window, frame", 20_000,
     lambda n: [UNBOUNDED, (f"{recursion(n)} SELECT MAX(x) FROM (SELECT SUM(n) OVER (ORDER BY n ROWS {n // 2} "
                            "PRECEDING) x FROM r) d")]),
    ("CREATE TABLE, columns", 1000, lambda n: [wide(n)]),
    ("INSERT, columns", 1000, lambda n: [wide(n), f"INSERT INTO w ({each('c#', n)}) VALUES ({each('#', n)})"]),
    ("UPDATE, columns", 1000, lambda n: [wide(n), "INSERT INTO w VALUES ()", f"UPDATE w SET {each('c# = c# + 1', n)}"]),
    ("indexes", 60, lambda n: [wide(n), f"ALTER TABLE w {each('ADD KEY (c#)', n)}"]),
    ("ENUM, members", 60_000, lambda n: ["CREATE TABLE e (c ENUM(" + each("'m#'", n) + "))"]),
    ("JSON array", 500_000, lambda n: [json_array(n), "SELECT JSON_LENGTH(@j)"]),
    ("JSON object", 200_000, lambda n: [json_object(n), "SELECT JSON_LENGTH(JSON_MERGE_PATCH(@j, @j))"]),
    ("JSON_TABLE, rows", 200_000,
     lambda n: [json_array(n), "SELECT SUM(v) FROM JSON_TABLE(@j, '$[*]' COLUMNS (v INT PATH '$')) d"]),
    ("program, statements", 20_000, lambda n: procedure("DECLARE v INT DEFAULT 0;" + each("SET v = v + #;", n, ""))),
    ("program, variables", 4000, lambda n: procedure(each("DECLARE v# INT DEFAULT #;", n, ""))),
    ("statements in a query", 20_000, lambda n: [each("DO #", n, ";")]),
    ("savepoints", 20_000, lambda n: ["BEGIN", each("SAVEPOINT s#; UPDATE t SET b = # WHERE id = 1", n, ";")]),
    ("user variables", 50_000, lambda n: [f"SET {each('@v# = #', n)}"]),
    ("named locks", 20_000, lambda n: ["DO " + each("GET_LOCK('l#', 0)", n)]),
    ("temporary tables", 2000, lambda n: [each("CREATE TEMPORARY TABLE m# (a INT)", n, ";")]),
]

# Each with its limit or a little more, a size far past it, and the error.
REFUSALS: list[tuple[str, int, int, int, Script]] = [
    ("command, bytes", 64 << 20, 200 << 20, 1153, lambda n: [f"DO '{'x' * (n - 6)}'"]),
    ("row, bytes", 65_535, 60_000_000, 1118,
     lambda n: [(f"CREATE TABLE w ({each('c# VARBINARY(65000) NOT NULL,', n // 65_002, '')} "
                 f"c VARBINARY({n % 65_002 - 2}) NOT NULL)")]),
    ("key, bytes", 3072, 65_000, 1071, lambda n: [f"CREATE TABLE w (c VARBINARY({n}), KEY (c))"]),
    ("columns in a table", 1017, 200_000, 1117, lambda n: [wide(n)]),
    ("columns added", 1013, 200_000, 1117, lambda n: [f"ALTER TABLE t {each('ADD c# INT', n)}"]),
    ("columns in a select list", 4096, 500_000, 1117, lambda n: [f"SELECT {each('a', n)} FROM t"]),
    ("indexes", 64, 100_000, 1069, lambda n: [f"CREATE TABLE w (c INT, {each('KEY (c)', n)})"]),
    ("columns in an index", 16, 1000, 1070, lambda n: [wide(n), f"ALTER TABLE w ADD KEY ({each('c#', n)})"]),
    ("SET, members", 64, 500_000, 1097, lambda n: ["CREATE TABLE e (c SET(" + each("'m#'", n) + "))"]),
    ("+ chain", 1024, 10_000_000, 1436, lambda n: ["SELECT 1" + "+1" * n]),
    ("nested calls", 1024, 10_000_000, 1436, lambda n: ["SELECT " + nest("ABS(", "1", ")", n)]),
    ("depth through common table expressions", 1, 60, 1436,
     lambda n: [f"WITH c0 AS (TABLE t), {each('c# AS (SELECT a' + '+1' * 1000 + ' AS a FROM c~)', n)} TABLE c{n}"]),
    ("nested subqueries", 63, 1_000_000, 1473, lambda n: ["SELECT " + nest("(SELECT ", "1", ")", n)]),
    ("deep functions that call each other", 20, 100, 1436,
     lambda n: [*(f"CREATE FUNCTION f{at}() RETURNS INT RETURN {deepest(f'f{at + 1}()')}" for at in range(n)),
                f"SELECT {deepest('f0()')}"]),
    ("nested blocks", 127, 1_000_000, 1436, lambda n: procedure(nest("BEGIN ", "", "END;", n))[:1]),
    ("JSON, depth", 100, 10_000_000, 3157, lambda n: [f"SELECT JSON_DEPTH('{nest('[', '', ']', n)}')"]),
    ("tables in a join", 61, 500_000, 1116, lambda n: [f"SELECT 1 FROM {each('t t#', n)} LIMIT 0"]),
    ("placeholders", 65_535, 1_000_000, 1390, lambda n: [placeholders(n)]),
    ("recursion, rounds", 1000, 10**12, 3636, lambda n: [f"{recursion(n)} SELECT COUNT(*) FROM r"]),
    ("program, variables", 4096, 500_000, 3170, lambda n: procedure(each("DECLARE v# INT;", n, ""))[:1]),
    ("IN list", 2_000_000, 30_000_000, 3170, lambda n: [f"SELECT a FROM t WHERE id IN (1{',1' * n})"]),
    ("IN list of rows", 524_288, 5_000_000, 3170,
     lambda n: [f"SELECT a FROM t WHERE (a, b) IN ({','.join(['(1, 1)'] * n)})"]),
    ("UNION ALL", 1_000_000, 3_000_000, 3170, lambda n: ["SELECT 1" + " UNION ALL SELECT 1" * n]),
    ("doubling common table expressions", 18, 60, 3170,
     lambda n: [f"WITH c0 AS (TABLE t), {each('c# AS (SELECT a + a AS a FROM c~)', n)} TABLE c{n}"]),
]


@dataclass
class Outcome:
    seconds: float
    peak_mb: int
    error: int | None


class Server:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.pid, self.databases = process.pid, itertools.count()
        resource.prlimit(self.pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        log = process.stderr or iter(())
        self.port = ready_port(log)
        threading.Thread(target=lambda: sum(1 for _ in log), daemon=True).start()

    def connect(self) -> "pymysql.Connection[pymysql.cursors.Cursor]":
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", autocommit=True, ssl_disabled=True,
                               client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
                               read_timeout=PATIENCE_SECONDS, write_timeout=PATIENCE_SECONDS)

    def measure(self, script: list[str]) -> Outcome:
        """In a new database, so that no plan is cached."""
        name = f"d{next(self.databases)}"
        with self.connect() as connection:
            cursor = connection.cursor()

            def run(sql: str) -> None:
                cursor.execute(sql)
                while cursor.nextset():
                    pass

            run(f"CREATE DATABASE {name}; USE {name}; "
                "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, s VARCHAR(20), KEY (a, b), KEY (s)); "
                "INSERT INTO t VALUES (1, 1, 1, 'a'), (2, 2, 2, 'b'), (3, 3, 3, 'c')")
            started, error = exact_cpu_seconds(self.pid), None
            try:
                for sql in script:
                    started = exact_cpu_seconds(self.pid)
                    run(sql)
            except pymysql.MySQLError as refusal:
                error = refusal.args[0]
            seconds = exact_cpu_seconds(self.pid) - started
        # A server that has crashed has no such line.
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return Outcome(seconds, int(peak[1]) // 1024 if peak else 0, error)


@contextmanager
def serving(binary: str) -> Iterator[Server]:
    """Each line of a table has a server of its own, so that none pays for another's background work or memory."""
    with tempfile.TemporaryDirectory() as folder:
        command = [binary, "serve", "--data", folder, "--port", "0", "--memory", BUDGET, "--durability", "write"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield Server(process)
            finally:
                process.kill()


def cheapest(server: Server, script: list[str]) -> Outcome:
    outcomes = [server.measure(script)]
    # A repeat finds its memory already mapped, which would flatter only the smaller of two large statements.
    is_short = len(script[-1]) < 1 << 20
    while is_short and len(outcomes) < REPEATS and outcomes[-1].error is None and outcomes[-1].seconds < 0.1:
        outcomes.append(server.measure(script))
    return min(outcomes, key=lambda outcome: (outcome.error is None, outcome.seconds))


def check_growth(server: Server, name: str, size: int, script: Script) -> bool:
    small, large = cheapest(server, script(size // 10)), cheapest(server, script(size))
    ratio, fault = large.seconds / small.seconds, ""
    if error := small.error or large.error:
        fault = f"error {error}"
    elif ratio > WORST_RATIO and large.seconds > LEAST_JUDGED_SECONDS:
        fault = "not linear"
    print(f"{name:40}{size:>12,}{small.seconds * 1e3:>12.1f}{large.seconds * 1e3:>12.1f}{ratio:>8.1f}"
          f"{large.peak_mb:>9}  {fault}", flush=True)
    return not fault


def check_refusal(server: Server, name: str, size: int, error: int, script: Script) -> bool:
    outcome, fault = server.measure(script(size)), ""
    if outcome.error != error:
        fault = f"expected error {error}"
    elif outcome.seconds > WORST_REFUSAL_SECONDS or outcome.peak_mb > WORST_REFUSAL_MB:
        fault = "too dear"
    elif server.measure(["SELECT 1"]).error:
        fault = "the server does not go on"
    print(f"{name:40}{size:>18,}{outcome.error or '-':>8}{outcome.seconds * 1e3:>10.1f}{outcome.peak_mb:>9}  {fault}",
          flush=True)
    return not fault


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--varve", default=VARVE, help="the binary; by default $VARVE, or target/release/varve")
    parser.add_argument("--only", default="", help="a regular expression that picks shapes by name")
    args = parser.parse_args()
    passed = True
    print(f"{'shape':40}{'size':>12}{'tenth, ms':>12}{'whole, ms':>12}{'ratio':>8}{'peak MB':>9}")
    for name, size, script in SHAPES:
        if re.search(args.only, name):
            with serving(args.varve) as server:
                passed &= check_growth(server, name, size, script)
    print(f"\n{'refusal':40}{'size':>18}{'error':>8}{'ms':>10}{'peak MB':>9}")
    for name, limit, far, error, script in REFUSALS:
        for size in (limit + 1, far) if re.search(args.only, name) else ():
            with serving(args.varve) as server:
                passed &= check_refusal(server, name, size, error, script)
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
