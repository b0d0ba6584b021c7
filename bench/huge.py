#!/usr/bin/env python3
"""Measures transactions that are far larger than the server's memory, and what an old snapshot costs.

    bench/huge.py [varve mysql myrocks] [--rows N] [--memory MB] [--parts statements,replica,crash,snapshot]

`statements` runs one LOAD DATA, INSERT ... SELECT, UPDATE and DELETE of all the rows, and rolls back another UPDATE,
while a second client commits to a table of its own. With `replica`, a Varve or MySQL replica of the same size applies
them afterwards. `crash` kills Varve during the commit of an UPDATE, and again just after one. `snapshot` reads a table
whose rows have been rewritten and half deleted, with and without a snapshot from before that.

A peer's cache is as large as Varve's whole budget. No server syncs at commit. `varve` is the binary named by $VARVE
(default target/release/varve); `peer` starts the others. Needs PyMySQL, Linux, and about 1 kB of disk for each row.
"""
import argparse
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pymysql
from nodes import Node, expect
from yardstick import server, usage

COLUMNS = "(id INT PRIMARY KEY, k INT NOT NULL, c VARCHAR(60) NOT NULL, KEY (k))"
UPDATE = "UPDATE t SET k = k + 1"
READ_SECONDS = 3
# Varve takes a snapshot for old after ten seconds.
AGING_SECONDS = 12
Record = Callable[[str, str], None]


@contextmanager
def node(kind: str, home: Path, port: int, args: argparse.Namespace) -> Iterator[Node]:
    with server(kind, home, port, args.memory, *(["--server-id", str(port)] if kind == "varve" else [])) as pid:
        started = Node(kind, port, pid)
        started.run("SET GLOBAL local_infile = ON")
        yield started


@contextmanager
def bystander(source: Node, latencies: list[float]) -> Iterator[None]:
    """Another client, which commits about once a millisecond."""
    cursor, is_over = source.connect(), threading.Event()

    def commit() -> None:
        while not is_over.wait(0.001):
            started = time.monotonic()
            cursor.execute(f"UPDATE other SET n = n + 1 WHERE id = {len(latencies) % 10}")
            latencies.append(time.monotonic() - started)

    with ThreadPoolExecutor() as pool:
        committing = pool.submit(commit)
        try:
            yield
        finally:
            is_over.set()
        committing.result()


def write_rows(path: Path, rows: int) -> None:
    chance = random.Random(1)
    with path.open("w") as file:
        file.writelines(f"{row}\t{chance.randrange(rows)}\t{chance.getrandbits(160):060d}\n" for row in range(rows))


def load(path: Path, table: str) -> str:
    return f"LOAD DATA LOCAL INFILE '{path}' INTO TABLE {table}"


def timed(source: Node, name: str, statements: list[str], record: Record) -> None:
    source.settle()
    source.take_peak_mb()
    latencies: list[float] = []
    started, cpu = time.monotonic(), usage(source.pid)[0]
    with bystander(source, latencies):
        source.run(*statements)
    seconds = time.monotonic() - started
    record(f"{name}: seconds (CPU)", f"{seconds:.0f} ({usage(source.pid)[0] - cpu:.0f})")
    record(f"{name}: peak resident MB", str(source.take_peak_mb()))
    record(f"{name}: other client's commits/s", f"{len(latencies) / seconds:.0f}")
    record(f"{name}: other client's worst ms", f"{max(latencies, default=0) * 1000:.0f}")


def statements(source: Node, file: Path, record: Record) -> None:
    source.run(f"CREATE TABLE copy {COLUMNS}", "CREATE TABLE other (id INT PRIMARY KEY, n INT)",
               "INSERT INTO other VALUES " + ",".join(f"({row}, 0)" for row in range(10)))
    timed(source, "idle", ["DO SLEEP(3)"], record)
    timed(source, "LOAD DATA", [load(file, "t")], record)
    loaded = source.digest("t")
    timed(source, "INSERT ... SELECT", ["INSERT INTO copy SELECT * FROM t"], record)
    timed(source, "UPDATE, rolled back", ["BEGIN", UPDATE, "ROLLBACK"], record)
    for table in ("t", "copy"):
        expect(table, source.digest(table), loaded)
    timed(source, "UPDATE", [UPDATE], record)
    expect("t", source.digest("t"), updated(loaded))
    timed(source, "DELETE", ["DELETE FROM copy WHERE id >= 0"], record)
    expect("the number of rows left", source.run("SELECT COUNT(*) FROM copy"), "0")


def updated(digest: str) -> str:
    count, total, checksum = digest.split()
    return f"{count} {int(total) + int(count)} {checksum}"


def replicate(source: Node, replica: Node, record: Record) -> None:
    wait = f"SELECT WAIT_FOR_EXECUTED_GTID_SET('{source.run('SELECT @@GLOBAL.gtid_executed')}', 5)"
    source.settle()
    source.take_peak_mb()
    started = time.monotonic()
    replica.run("CHANGE REPLICATION SOURCE TO SOURCE_USER = 'root', SOURCE_HOST = '127.0.0.1', "
                f"SOURCE_PORT = {source.port}, SOURCE_AUTO_POSITION = 1", "START REPLICA")
    while replica.run(wait) != "0":
        replica.cursor.execute("SHOW REPLICA STATUS")
        status = dict(zip((column[0] for column in replica.cursor.description), replica.cursor.fetchall()[0], strict=True))
        expect("the replica's error", status["Last_SQL_Error"] + status["Last_IO_Error"], "")
    record("replica: seconds for all", f"{time.monotonic() - started:.0f}")
    record("replica: peak resident MB", str(replica.take_peak_mb()))
    record("replica: source's peak resident MB", str(source.take_peak_mb()))
    for table in ("t", "copy"):
        expect(f"the replica's {table}", replica.digest(table), source.digest(table))


def crash(home: Path, record: Record, args: argparse.Namespace) -> None:
    def update(source: Node) -> None:
        with suppress(pymysql.OperationalError):
            source.connect().execute(UPDATE)

    with node("varve", home, args.port, args) as source:
        before, writer = source.digest("t"), threading.Thread(target=update, args=[source])
        writer.start()
        while writer.is_alive() and "committing" not in source.run("SHOW PROCESSLIST"):
            time.sleep(0.01)
        os.kill(source.pid, signal.SIGKILL)
        writer.join()
    with node("varve", home, args.port, args) as source:
        found = source.digest("t")
        if found not in (before, updated(before)):
            raise SystemExit(f"huge: a crash left part of an UPDATE: {found}, after {before}")
        record("killed while committing", "undone" if found == before else "whole")
        source.run(UPDATE)
        os.kill(source.pid, signal.SIGKILL)
    started = time.monotonic()
    with node("varve", home, args.port, args) as source:
        record("killed after committing: restart seconds", f"{time.monotonic() - started:.1f}")
        expect("t after a crash", source.digest("t"), updated(found))


def rate(source: Node, statement: Callable[[], str]) -> str:
    started, cpu, count = time.monotonic(), usage(source.pid)[0], 0
    while (seconds := time.monotonic() - started) < READ_SECONDS:
        source.run(statement())
        count += 1
    return f"{count / seconds:.5g} ({(usage(source.pid)[0] - cpu) * 1e6 / count:.0f})"


def snapshot(source: Node, file: Path, record: Record, args: argparse.Namespace) -> None:
    """The table is like a queue: all its rows have changed, and the first half has gone."""
    half, chance = args.rows // 2, random.Random(2)
    for label in ("no snapshot", "old snapshot"):
        source.run(f"CREATE TABLE queue {COLUMNS}", load(file, "queue"))
        holder, before = source.connect(), source.digest("queue")
        if label == "old snapshot":
            holder.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
            holder.execute("SELECT * FROM queue LIMIT 1")
        source.run("UPDATE queue SET k = k + 1", f"DELETE FROM queue WHERE id < {half}")
        time.sleep(AGING_SECONDS)
        source.settle()
        reads: dict[str, Callable[[], str]] = {
            "point reads/s": lambda: f"SELECT c FROM queue WHERE id = {chance.randrange(half, args.rows)}",
            "reads of the first row/s": lambda: "SELECT c FROM queue ORDER BY id LIMIT 1",
            "scans/s": lambda: "SELECT MAX(LENGTH(c)) FROM queue",
        }
        # Reads are among the reasons for a compaction, so the first round does not count.
        for statement in reads.values():
            rate(source, statement)
        source.settle()
        for name, statement in reads.items():
            record(f"{label}: {name} (CPU us)", rate(source, statement))
        if label == "old snapshot":
            if source.kind == "varve":
                pinned = source.run("SHOW GLOBAL STATUS LIKE 'Varve_snapshot_pinned_bytes'").split()[1]
                record("old snapshot: pinned MB", str(int(pinned) >> 20))
            holder.execute("SELECT COUNT(*), SUM(k), SUM(CRC32(c)) FROM queue")
            expect("the snapshot", " ".join(map(str, holder.fetchall()[0])), before)
        holder.connection.close()
        source.run("DROP TABLE queue")


def measure(kind: str, file: Path, record: Record, args: argparse.Namespace) -> None:
    parts = args.parts.split(",")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with node(kind, home, args.port, args) as source:
            source.run(f"CREATE TABLE t {COLUMNS}")
            if "statements" in parts:
                statements(source, file, record)
            elif "crash" in parts:
                source.run(load(file, "t"))
            if "statements" in parts and "replica" in parts and kind != "myrocks":
                with tempfile.TemporaryDirectory() as other, node(kind, Path(other), args.port + 1, args) as replica:
                    replicate(source, replica, record)
            if "snapshot" in parts:
                snapshot(source, file, record, args)
        if "crash" in parts and kind == "varve":
            crash(home, record, args)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=["varve"], metavar="varve|mysql|myrocks")
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--memory", type=int, default=512, help="in MB")
    parser.add_argument("--parts", default="statements,replica,crash,snapshot")
    parser.add_argument("--port", type=int, default=41300, help="a replica takes the next")
    args = parser.parse_args()
    table: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.tsv"
        write_rows(file, args.rows)
        for kind in args.kinds:
            def record(step: str, figure: str, kind: str = kind) -> None:
                table.setdefault(step, {})[kind] = figure
                print(f"{kind}: {step}: {figure}", file=sys.stderr)
            try:
                measure(kind, file, record, args)
            except pymysql.MySQLError as error:
                if kind == "varve":
                    raise
                record("stopped by error", str(error.args[0]))
    print(f"{f'{args.rows:,} rows, {args.memory} MB':52}" + "".join(f"{kind:>20}" for kind in args.kinds))
    for step, figures in table.items():
        print(f"{step:52}" + "".join(f"{figures.get(kind, '-'):>20}" for kind in args.kinds))


if __name__ == "__main__":
    main()
