#!/usr/bin/env python3
"""Measures replication on Varve and on MySQL, one after the other, and prints them side by side.

    bench/replication.py [varve mysql] [--seconds N] [--rows N] [--rounds N] [--parts backlog,semi-sync,readers]

Each figure is the median of its rounds. No server syncs at commit. `varve` is the binary named by $VARVE
(default target/release/varve); `peer` starts MySQL.
"""
import argparse
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from yardstick import STEPS, VARVE, free_port, mariadb_client, server, sysbench, usage

CACHE_MB = 2048
WRITERS = 16
FURTHER_READERS = 4
PATIENCE_SECONDS = 600
Record = Callable[[str, float], None]


@dataclass
class Node:
    kind: str
    port: int
    pid: int

    def sql(self, statements: str) -> str:
        command = [*mariadb_client(self.port), "--batch", "--raw", "--skip-column-names", "-e", statements]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def executed(self) -> str:
        return self.sql("SELECT @@GLOBAL.gtid_executed")

    def await_gtids(self, gtids: str) -> None:
        if self.sql(f"SELECT WAIT_FOR_EXECUTED_GTID_SET('{gtids}', {PATIENCE_SECONDS})") != "0":
            raise SystemExit(f"replication: {self.kind} did not catch up: {self.sql('SHOW REPLICA STATUS')}")

    def settle(self) -> None:
        """Waits for its background work, which would otherwise be charged to the next step."""
        def is_idle() -> bool:
            before = usage(self.pid)[0]
            time.sleep(0.5)
            return usage(self.pid)[0] - before < 0.05
        wait_until("a server is idle", is_idle)


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit(f"replication: gave up waiting until {what}")
        time.sleep(0.1)


@contextmanager
def node(kind: str) -> Iterator[Node]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, server(kind, Path(folder), port, CACHE_MB) as pid:
        started = Node(kind, port, pid)
        if kind == "mysql":
            for side in ("source", "replica"):
                started.sql(f"INSTALL PLUGIN rpl_semi_sync_{side} SONAME 'semisync_{side}.so'")
            started.sql("SET GLOBAL rpl_semi_sync_source_timeout = 4294967295")
        yield started


@contextmanager
def replica_of(source: Node) -> Iterator[Node]:
    with node(source.kind) as replica:
        replica.sql("SET GLOBAL rpl_semi_sync_replica_enabled = ON; CHANGE REPLICATION SOURCE TO SOURCE_USER = 'root', "
                    f"SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {source.port}, SOURCE_AUTO_POSITION = 1; START REPLICA")
        replica.await_gtids(source.executed())
        yield replica


@contextmanager
def log_server_of(source: Node) -> Iterator[Node]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [VARVE, "log-server", "--port", str(source.port), "--data", folder,
             "--listen-port", str(port), "--server-id", str(port), "--durability", "write", "--ssl-mode", "disabled"],
            stderr=subprocess.DEVNULL) as process:
        try:
            probe = [*mariadb_client(port), "-e", "DO 1"]
            wait_until("the log server is up", lambda: not subprocess.run(probe, check=False, capture_output=True).returncode)
            reader = Node("log server", port, process.pid)
            reader.await_gtids(source.executed())
            yield reader
        finally:
            process.terminate()


def write(source: Node, step: str, clients: int, args: argparse.Namespace) -> tuple[int, float]:
    """Commits as fast as it can. Gives their number, and the source's CPU microseconds for one."""
    source.settle()
    cpu = usage(source.pid)[0]
    output = sysbench(source.kind, source.port, args.rows, *STEPS[step], f"--threads={clients}",
                      f"--time={args.seconds}", "run")
    commits = int(re.findall(r"total number of events:\s+(\d+)", output)[0])
    return commits, (usage(source.pid)[0] - cpu) * 1e6 / commits


def backlog(source: Node, record: Record, args: argparse.Namespace) -> None:
    """The replica is stopped while the source writes. It then fetches all, and is timed while it applies that."""
    with replica_of(source) as replica:
        for step, workers in [("insert", 4), ("update-inlist", 4), ("update-inlist", 1), ("update-inlist", 2)] * args.rounds:
            replica.sql(f"STOP REPLICA; SET GLOBAL replica_parallel_workers = {workers}")
            replica.settle()
            commits, _ = write(source, step, WRITERS, args)
            replica.sql("START REPLICA IO_THREAD")
            gtids = source.executed()
            source.settle()
            replica.settle()
            started = time.monotonic()
            replica.sql("START REPLICA SQL_THREAD")
            replica.await_gtids(gtids)
            record(f"{step}: source writes/s", commits / args.seconds)
            record(f"{step}: replica applies/s, {workers} workers", commits / (time.monotonic() - started))


def semi_sync(source: Node, record: Record, args: argparse.Namespace) -> None:
    """Varve's commits wait for a log server, and MySQL's for a replica."""
    def rates(label: str) -> None:
        for clients in [1, 64] * args.rounds:
            record(f"commits/s, {label}, {clients} clients", write(source, "insert", clients, args)[0] / args.seconds)

    rates("no reader")
    with (log_server_of if source.kind == "varve" else replica_of)(source) as reader:
        source.sql("SET GLOBAL rpl_semi_sync_source_enabled = ON")
        rates("semi-sync")
        if source.kind == "mysql":
            reader.sql("STOP REPLICA SQL_THREAD")
            rates("semi-sync, applier stopped")
        if not source.sql("SHOW STATUS LIKE 'Rpl_semi_sync_source_status'").endswith("ON"):
            raise SystemExit("replication: the source fell back to asynchronous commits")
        source.sql("SET GLOBAL rpl_semi_sync_source_enabled = OFF")


def readers(source: Node, record: Record, args: argparse.Namespace) -> None:
    """Log servers stream from either source, and no commit waits for them."""
    for _ in range(args.rounds):
        source.sql("RESET BINARY LOGS AND GTIDS")
        with ExitStack() as stack:
            costs = []
            for count in (1, FURTHER_READERS):
                for _ in range(count):
                    stack.enter_context(log_server_of(source))
                costs.append(write(source, "insert", WRITERS, args)[1])
        record("CPU us/commit, 1 reader", costs[0])
        record(f"CPU us/commit, {1 + FURTHER_READERS} readers", costs[1])
        record("% more for each further reader", (costs[1] / costs[0] - 1) * 100 / FURTHER_READERS)


PARTS = {"backlog": backlog, "semi-sync": semi_sync, "readers": readers}


def measure(kind: str, args: argparse.Namespace) -> dict[str, float]:
    figures: defaultdict[str, list[float]] = defaultdict(list)
    for part in args.parts.split(","):
        with node(kind) as source:
            sysbench(kind, source.port, args.rows, "oltp_read_write", "prepare")
            PARTS[part](source, lambda name, figure: figures[name].append(figure), args)
    return {name: median(rounds) for name, rounds in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=["varve", "mysql"])
    parser.add_argument("--seconds", type=int, default=4, help="of writing, in each step")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--parts", default=",".join(PARTS))
    args = parser.parse_args()
    results = {kind: measure(kind, args) for kind in args.kinds}
    print(f"{'':52}" + "".join(f"{kind:>12}" for kind in results))
    for name in dict.fromkeys(name for figures in results.values() for name in figures):
        print(f"{name:52}" + "".join(f"{it[name]:>12,.1f}" if name in it else " " * 12 for it in results.values()))


if __name__ == "__main__":
    main()
