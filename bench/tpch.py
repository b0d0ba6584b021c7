#!/usr/bin/env python3
"""Runs the 22 queries of TPC-H on several servers, one after the other, and prints them side by side.

    bench/tpch.py [varve mysql postgres] [--scale N] [--keep DIR] [--queries 1,6] [--repeat N]
                  [--parts queries,small-memory,scan]

  queries       Each query's best time, and the server's CPU in that run. Varve's answers must be MySQL's, and
                PostgreSQL's must have as many rows.
  small-memory  The same on Varve with --memory 256M, and its peak resident memory.
  scan          A scan with an aggregate: one core against two, and a tenth of the rows against all.

With --keep, the loaded servers and MySQL's answers stay in DIR for later runs; --parts= only loads.
`varve` is the binary named by $VARVE (default target/release/varve); `peer` starts the others.

The workload derives from the Transaction Processing Performance Council's TPC-H, whose trademark that is.
These figures are not comparable with published TPC-H results.
"""
import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from yardstick import HERE, free_port, mariadb_client, memory_kb, psql, server, usage

KINDS = ["mysql", "postgres", "varve"]  # MySQL first: Varve is checked against it
PARTS = ["queries", "small-memory", "scan"]
TABLES = "region, nation, supplier, customer, part, partsupp, orders, lineitem"
SMALL_MEMORY_MB = 256
# Each peer has room to join, group and sort in memory. PostgreSQL's usual random_page_cost for cached data, 1.1,
# makes query 14 seven times slower and none much faster.
OPTIONS = {
    "varve": [],
    "mysql": ["--skip-log-bin", "--join-buffer-size=256M", "--sort-buffer-size=64M", "--tmp-table-size=1G",
              "--innodb-stats-persistent-sample-pages=200", "--innodb-ddl-buffer-size=256M"],
    "postgres": ["-cwork_mem=256MB", "-cmaintenance_work_mem=512MB", "-cjit=off",
                 f"-cmax_parallel_workers_per_gather={os.cpu_count()}"],
}
BEFORE_LOAD = {
    "varve": "SET GLOBAL local_infile = ON; SET sql_log_bin = 0;",
    "mysql": "SET GLOBAL local_infile = ON; ALTER INSTANCE DISABLE INNODB REDO_LOG;",
    "postgres": "",
}
AFTER_LOAD = {
    "varve": f"OPTIMIZE TABLE {TABLES};",
    "mysql": "ALTER INSTANCE ENABLE INNODB REDO_LOG;",
    "postgres": "VACUUM FREEZE; CHECKPOINT;",
}
HISTOGRAMS = (HERE / "tpch/histograms.sql").read_text()
STATISTICS = {"varve": HISTOGRAMS, "mysql": f"ANALYZE TABLE {TABLES};\n{HISTOGRAMS}", "postgres": "ANALYZE;"}
# Left alone, MySQL groups query 15 by reading the whole table through that index, which takes ten times as long.
MYSQL_HINTS = {15: ("lineitem", "lineitem IGNORE INDEX (lineitem_supplier)")}
# The queries whose ORDER BY can tie, and the columns that it names.
TYING_ORDERS = {3: (1, 2), 10: (2,), 11: (1,), 18: (4, 3)}
SCAN = ("SELECT COUNT(*), SUM(l_extendedprice * (1 - l_discount)) FROM lineitem "
        "WHERE l_quantity < 40 AND l_orderkey <= {};")
ORDER_KEYS_PER_SCALE = 6_000_000
END_OF_ANSWER = "end of answer"


class StatementFailed(Exception):
    pass


@dataclass(order=True)
class Timing:
    seconds: float
    cpu_seconds: float


@dataclass
class Results:
    timings: dict[str, dict[int, Timing]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


@dataclass
class Node:
    kind: str
    port: int
    pid: int
    timeout_seconds: int

    def client(self) -> list[str]:
        if self.kind == "postgres":
            return [*psql(self.port), "-XAtq", "-F\t", "-vON_ERROR_STOP=1"]
        return [*mariadb_client(self.port), "--batch", "--unbuffered", "--skip-column-names", "--local-infile", "test"]

    def best_of(self, repeat: int, query: str) -> tuple[Timing, list[list[str]]]:
        """The fastest run, and every run's rows. One client stays connected, so that its start is not timed."""
        with subprocess.Popen(self.client(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True) as client:
            def ask(statement: str) -> list[str]:
                assert client.stdin and client.stdout
                print(f"{statement}\nSELECT '{END_OF_ANSWER}';", file=client.stdin, flush=True)
                rows: list[str] = []
                for line in client.stdout:
                    if line == END_OF_ANSWER + "\n":
                        return rows
                    rows.append(line.removesuffix("\n"))
                raise StatementFailed(next((row for row in rows if "ERROR" in row), "the client ended"))

            limit = "statement_timeout" if self.kind == "postgres" else "max_execution_time"
            ask(f"SET {limit} = {self.timeout_seconds * 1000};")
            timings, answers = [], []
            for _ in range(repeat):
                cpu, started = usage(self.pid)[0], time.monotonic()
                answers.append(ask(query))
                timings.append(Timing(time.monotonic() - started, usage(self.pid)[0] - cpu))
        return min(timings), answers

    def peak_resident_mb(self) -> int:
        return memory_kb(self.pid, "VmHWM") // 1024


@contextmanager
def node(kind: str, args: argparse.Namespace, memory_mb: int) -> Iterator[Node]:
    port = args.port or free_port()
    with server(kind, args.keep / kind, port, memory_mb, *OPTIONS[kind]) as pid:
        yield Node(kind, port, pid, args.timeout)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """What `taskset` does: a server that starts meanwhile inherits the mask."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def generate(what: str, scale: float, folder: Path) -> None:
    subprocess.run(["cargo", "run", "--quiet", "--release", "--manifest-path", HERE / "tpch/Cargo.toml", "--",
                    what, str(scale), folder], check=True)


def prepare_folder(folder: Path, scale: float) -> None:
    marker = folder / "scale"
    if not marker.exists():
        generate("queries", scale, folder)
        generate("rows", scale, folder / "rows")
        marker.write_text(str(scale))
    elif float(marker.read_text()) != scale:
        raise SystemExit(f"tpch: {folder} holds scale {marker.read_text()}")


def run_once(kind: str, done: str, script: str, args: argparse.Namespace) -> None:
    """Runs the script, unless the server's folder has a file named `done`, which it then gets."""
    marker = args.keep / kind / done
    if marker.exists():
        return
    with node(kind, args, args.cache_mb) as running:
        started = time.monotonic()
        output = subprocess.run(running.client(), input=script, text=True, check=True, stdout=subprocess.PIPE).stdout
        if "\terror\t" in output.lower():  # how ANALYZE and OPTIMIZE fail
            raise SystemExit(f"tpch: {kind}: {output}")
        print(f"{kind}: {done} in {time.monotonic() - started:.0f} s", file=sys.stderr)
    marker.touch()


def load(kind: str, args: argparse.Namespace) -> None:
    home = args.keep / kind
    if home.exists() and not (home / "loaded").exists():  # a load that did not finish
        shutil.rmtree(home)
    copy = ("\\copy {table} FROM '{file}' (DELIMITER '|')" if kind == "postgres"
            else "LOAD DATA LOCAL INFILE '{file}' INTO TABLE {table} FIELDS TERMINATED BY '|';")
    script = [BEFORE_LOAD[kind], (HERE / "tpch/schema.sql").read_text(),
              *(copy.format(table=file.stem, file=file) for file in sorted((args.keep / "rows").iterdir())),
              (HERE / "tpch/indexes.sql").read_text(), AFTER_LOAD[kind]]
    run_once(kind, "loaded", "\n".join(script), args)
    run_once(kind, "analyzed", STATISTICS[kind], args)


def is_same_answer(kind: str, number: int, rows: list[str], expected: list[str]) -> bool:
    if kind == "postgres":  # it pads text, and gives quotients more digits
        return len(rows) == len(expected)
    if number not in TYING_ORDERS:
        return rows == expected

    def order_keys(answer: list[str]) -> list[list[str]]:
        return [[row.split("\t")[column] for column in TYING_ORDERS[number]] for row in answer]
    return sorted(rows) == sorted(expected) and order_keys(rows) == order_keys(expected)


def run_queries(label: str, running: Node, args: argparse.Namespace, results: Results) -> None:
    timings = results.timings.setdefault(label, {})
    for number in args.queries:
        query = (args.keep / f"q{number}.sql").read_text()
        if running.kind == "mysql" and number in MYSQL_HINTS:
            query = query.replace(*MYSQL_HINTS[number])
        try:
            timing, answers = running.best_of(args.repeat, query)
        except StatementFailed as error:
            results.failures.append(f"{label}: query {number} failed: {error}")
            continue
        print(f"{label}: query {number}: {timing.seconds:.3f} s", file=sys.stderr)
        timings[number] = timing
        expected = args.keep / f"q{number}.answer"
        if running.kind == "mysql":
            expected.write_text("".join(row + "\n" for row in answers[0]))
        elif not expected.exists():
            results.failures.append(f"{label}: query {number} is unchecked: MySQL has not answered it")
        elif not all(is_same_answer(running.kind, number, rows, expected.read_text().splitlines()) for rows in answers):
            results.failures.append(f"{label}: query {number} does not give MySQL's answer")


def run_scans(kind: str, args: argparse.Namespace, results: Results) -> None:
    last_key = int(ORDER_KEYS_PER_SCALE * args.scale)
    runs = args.repeat + 1  # the first fills the cache
    with on_cores(1), node(kind, args, args.cache_mb) as running:
        one_core, serial_answers = running.best_of(runs, SCAN.format(last_key))
    with on_cores(2), node(kind, args, args.cache_mb) as running:
        two_cores, answers = running.best_of(runs, SCAN.format(last_key))
        tenth, _ = running.best_of(runs, SCAN.format(last_key // 10))
    if any(rows != answers[0] for rows in answers + serial_answers):
        results.failures.append(f"{kind}: the scan's answer varies")
    results.notes.append(
        f"{kind}: a scan takes {one_core.seconds:.3f} s on one core and {two_cores.seconds:.3f} s on two "
        f"({one_core.seconds / two_cores.seconds:.2f}x); ten times the rows take {two_cores.seconds / tenth.seconds:.1f}x")


def measure(kind: str, args: argparse.Namespace, results: Results) -> None:
    load(kind, args)
    if "queries" in args.parts:
        with node(kind, args, args.cache_mb) as running:
            run_queries(kind, running, args, results)
    if "small-memory" in args.parts and kind == "varve":
        label = f"varve {SMALL_MEMORY_MB}M"
        with node(kind, args, SMALL_MEMORY_MB) as running:
            run_queries(label, running, args, results)
            peak = running.peak_resident_mb()
        results.notes.append(f"{label}: peak resident memory {peak} MB, {peak / SMALL_MEMORY_MB:.2f}x --memory")
    if "scan" in args.parts:
        try:
            run_scans(kind, args, results)
        except StatementFailed as error:
            results.failures.append(f"{kind}: the scan failed: {error}")


def report(results: Results, queries: list[int]) -> None:
    def line(label: str, cells: list[str]) -> None:
        print(f"{label:16}" + "".join(f"{cell:>18}" for cell in cells))

    columns = results.timings
    if columns:
        line("seconds (CPU)", list(columns))
        for number in queries:
            line(f"query {number}", [f"{it[number].seconds:.3f} ({it[number].cpu_seconds:.2f})" if number in it
                                     else "failed" for it in columns.values()])
        means = {label: geometric_mean(timing.seconds for timing in it.values())
                 for label, it in columns.items() if len(it) == len(queries)}
        line("geometric mean", [f"{means[label]:.3f}" if label in means else "" for label in columns])
        for peer in ("mysql", "postgres"):
            if {peer, "varve"} <= means.keys():
                print(f"varve is {means[peer] / means['varve']:.2f}x as fast as {peer}")
    for text in results.notes + results.failures:
        print(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--queries", type=lambda text: sorted({int(it) for it in text.split(",")}),
                        default=list(range(1, 23)))
    parser.add_argument("--repeat", type=int, default=2)
    parser.add_argument("--parts", type=lambda text: [it for it in text.split(",") if it], default=PARTS)
    parser.add_argument("--cache-mb", type=int, default=4096)
    parser.add_argument("--timeout", type=int, default=300, help="seconds for one query")
    parser.add_argument("--port", type=int, help="default: a free one")
    args = parser.parse_args()
    if unknown := {*args.kinds} - {*KINDS} | {*args.parts} - {*PARTS}:
        parser.error(f"unknown: {', '.join(unknown)}")
    results = Results()
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)  # PostgreSQL runs as a user of its own
        args.keep = (args.keep or Path(scratch)).resolve()
        prepare_folder(args.keep, args.scale)
        for kind in sorted(args.kinds, key=KINDS.index):
            measure(kind, args, results)
    report(results, args.queries)
    sys.exit(bool(results.failures))


if __name__ == "__main__":
    main()
