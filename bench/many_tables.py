#!/usr/bin/env python3
"""Shows what the number of tables costs: the same rows and the same work, in 100 tables and in 10,000.

    bench/many_tables.py [--tables 100,10000] [--rows N] [--operations N]

Each cell is the server's own CPU time, and then the time that the client waited, in microseconds for one
operation. The server is the binary named by $VARVE (default target/release/varve). Needs PyMySQL and Linux.
"""
import argparse
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pymysql
from yardstick import VARVE, exact_cpu_seconds, ready_port

Cost = tuple[float, float]
FEW_TABLES = 100
FLUSHES = 5


class Server:
    def __init__(self, process: "subprocess.Popen[str]", started: float) -> None:
        self.pid = process.pid
        port = ready_port(process.stderr or ())
        self.opening: Cost = (exact_cpu_seconds(self.pid), time.perf_counter() - started)
        self.cursor = pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True).cursor()
        self.run(["CREATE DATABASE IF NOT EXISTS test", "USE test"])

    def run(self, statements: Sequence[str]) -> Cost:
        cpu, wall = exact_cpu_seconds(self.pid), time.perf_counter()
        for sql in statements:
            self.cursor.execute(sql)
        return (exact_cpu_seconds(self.pid) - cpu) / len(statements), (time.perf_counter() - wall) / len(statements)


@contextmanager
def serving(data: Path) -> Iterator[Server]:
    command = [VARVE, "serve", "--data", str(data), "--port", "0",
               "--durability", "write"]
    started = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, started)
        finally:
            process.terminate()
            process.communicate()


def create(name: str) -> str:
    return f"CREATE TABLE {name} (id INT AUTO_INCREMENT PRIMARY KEY, k INT, c VARCHAR(60), KEY (k))"


def measure(data: Path, tables: int, rows: int, operations: int) -> dict[str, Cost]:
    chance, rows_each, costs = random.Random(1), max(rows // tables, 1), {}
    # It flushes the memtables, and then has nothing of its own to compact.
    flush = ["OPTIMIZE TABLE idle"]

    def spread(template: str, among: int) -> list[str]:
        return [template.format(chance.randrange(among), chance.randrange(rows_each) + 1) for _ in range(operations)]

    with serving(data) as server:
        server.run([create("idle"), *(create(f"t{number}") for number in range(tables))])
        values = ",".join(f"({row}, 'row {row} of this table')" for row in range(rows_each))
        server.run([f"INSERT INTO t{number} (k, c) VALUES {values}" for number in range(tables)] + flush)
    with serving(data) as server:
        costs["open"] = server.opening
        read, update = "SELECT c FROM t{} WHERE id = {}", "UPDATE t{} SET k = k + 1 WHERE id = {}"
        for scope, among in [(f"{FEW_TABLES} tables", min(FEW_TABLES, tables)), ("all tables", tables)]:
            for name, template in [("point read", read), ("commit", update)]:
                server.run(spread(template, among))
                costs[f"{name}, {scope}"] = server.run(spread(template, among))
        server.run(flush)
        flushes = []
        for _ in range(FLUSHES):
            server.run(spread(update, tables))
            flushes.append(server.run(flush))
        costs["flush"] = sorted(flushes)[FLUSHES // 2]
        costs["CREATE TABLE"] = server.run([create(f"new{number}") for number in range(FEW_TABLES)])
        costs["DROP TABLE"] = server.run([f"DROP TABLE new{number}" for number in range(FEW_TABLES)])
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", default="100,10000")
    parser.add_argument("--rows", type=int, default=200_000, help="in all the tables together")
    parser.add_argument("--operations", type=int, default=20_000, help="in each step, and before each flush")
    args = parser.parse_args()
    counts, columns = [int(count) for count in args.tables.split(",")], []
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder) / "data", count, args.rows, args.operations))
    print(f"{'tables':24}" + "".join(f"{count:>22,}" for count in counts) + f"{'CPU ratio':>12}")
    for step in columns[0]:
        cells = "".join(f"{cpu * 1e6:>12,.0f} /{wall * 1e6:>8,.0f}" for cpu, wall in (costs[step] for costs in columns))
        print(f"{step:24}{cells}{columns[-1][step][0] / columns[0][step][0]:>12.2f}")


if __name__ == "__main__":
    main()
