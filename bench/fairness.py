#!/usr/bin/env python3
"""Measures how a server shares itself among many clients, and among greedy ones.

    bench/fairness.py [varve] [mysql] [--steps a,b] [--seconds N] [--memory-mb N]

idle      memory for each of 15,000 connections that have run one query, and point reads beside them
crowd     2,000 busy clients, against the best of fewer. Sysbench gives each a thread, which costs it more than
          the server, so point reads are also driven from one thread.
runaways  point reads beside four endless scans and four cross joins
stalled   point reads beside clients that read no result and clients that finish no packet
shares    work done by two busy resource groups with shares of 3 and 1. MySQL has no shares, so its
          groups differ by five steps of THREAD_PRIORITY, which Linux weighs about 3 to 1.

The clients run on the same machine. It needs a hard limit of about 17,000 open files.
"""
import argparse
import random
import re
import resource
import select
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pymysql
from nodes import log_in, packet
from yardstick import free_port, memory_kb, server, sysbench, usage

IDLE_CONNECTIONS = 15_000
CROWD = 2_000
READERS = 4
STALLED = 50
END_OF_ROWS = 0xFE
SCAN = "SELECT COUNT(*) FROM sbtest1 WHERE c LIKE '%12345%6%'"
CROSS_JOIN = "SELECT COUNT(*) FROM sbtest1 a, sbtest1 b WHERE a.k + b.k = 7"
SHARED_WORK = {"long": f"{SCAN} AND id <= 100000", "short": f"{SCAN} AND id <= 2000"}
GROUP_OPTIONS = {"varve": ["CPU_SHARE = 3", "CPU_SHARE = 1"], "mysql": ["THREAD_PRIORITY = 0", "THREAD_PRIORITY = 5"]}


@dataclass
class Subject:
    """A running server, and what has been measured of it."""

    kind: str
    port: int
    pid: int
    rows: int
    seconds: int
    figures: dict[str, str] = field(default_factory=dict)

    def connect(self) -> "pymysql.Connection[pymysql.cursors.Cursor]":
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", database="test", autocommit=True,
                               ssl_disabled=True)

    def run(self, *statements: str) -> None:
        with closing(self.connect()) as connection:
            for statement in statements:
                connection.cursor().execute(statement)

    def load(self, script: str, clients: int) -> tuple[float, float]:
        """Transactions a second, and their 99th percentile in milliseconds."""
        output = sysbench(self.kind, self.port, self.rows, script, f"--threads={clients}", f"--time={self.seconds}",
                          "--percentile=99", "run")
        found = re.search(r"transactions: +\d+ +\(([\d.]+).*99th percentile: +([\d.]+)", output, re.DOTALL)
        if not found:
            raise SystemExit(f"fairness: cannot read sysbench's report: {output[-300:]}")
        return float(found[1]), float(found[2])

    def point_reads(self) -> tuple[float, float]:
        return self.load("oltp_point_select", READERS)

    def report_reads(self, beside: str, alone: float) -> None:
        rate, p99 = self.point_reads()
        self.figures[f"point reads/s beside {beside}"] = f"{rate:.0f} ({rate / alone:.0%})"
        self.figures[f"  p99 ms beside {beside}"] = f"{p99:.2f}"


def multiplexed_reads(subject: Subject, clients: int) -> float:
    """Point reads a second, when each client sends its next as soon as it is answered and one thread serves all."""
    queries = [packet(f"SELECT c FROM test.sbtest1 WHERE id = {random.randint(1, subject.rows)}") for _ in range(100_000)]
    with ExitStack() as stack:
        poller = stack.enter_context(select.epoll())
        sockets = {client.fileno(): client for client in (stack.enter_context(log_in(subject.port)) for _ in range(clients))}
        for number, client in sockets.items():
            poller.register(number, select.EPOLLIN)
            client.send(queries[number])
        answers, start = 0, time.monotonic()
        while (seconds := time.monotonic() - start) < subject.seconds:
            for number, _ in poller.poll(1):
                if sockets[number].recv(1024)[-5] != END_OF_ROWS:
                    raise SystemExit(f"fairness: {subject.kind} gave an error or part of a result")
                answers += 1
                sockets[number].send(queries[answers % len(queries)])
    return answers / seconds


def connection_id(cursor: pymysql.cursors.Cursor) -> int:
    cursor.execute("SELECT CONNECTION_ID()")
    return int(cursor.fetchall()[0][0])


@contextmanager
def repeating(subject: Subject, jobs: list[tuple[str, str]]) -> Iterator[list[int]]:
    """Each job is a statement to run once and one to repeat. Gives the running count of each job's repeats."""
    connections, counts, ending = [subject.connect() for _ in jobs], [0] * len(jobs), threading.Event()
    ids = [connection_id(connection.cursor()) for connection in connections]

    def repeat(at: int) -> None:
        try:
            cursor = connections[at].cursor()
            cursor.execute(jobs[at][0])
            while not ending.is_set():
                cursor.execute(jobs[at][1])
                counts[at] += 1
        except pymysql.Error:
            if not ending.is_set():
                raise

    threads = [threading.Thread(target=repeat, args=[at]) for at in range(len(jobs))]
    for thread in threads:
        thread.start()
    try:
        time.sleep(0.5)
        yield counts
        if not all(thread.is_alive() for thread in threads):
            raise SystemExit(f"fairness: {subject.kind}: a background statement failed")
    finally:
        ending.set()
        subject.run(*(f"KILL {number}" for number in ids))
        for thread in threads:
            thread.join()


def idle(subject: Subject) -> None:
    alone, before = subject.point_reads()[0], memory_kb(subject.pid, "VmRSS")
    with ExitStack() as stack:
        for at in range(IDLE_CONNECTIONS):
            stack.enter_context(closing(subject.connect())).cursor().execute(f"SELECT c FROM sbtest1 WHERE id = {at}")
        each = (memory_kb(subject.pid, "VmRSS") - before) / IDLE_CONNECTIONS
        subject.figures[f"KB for each of {IDLE_CONNECTIONS} connections"] = f"{each:.1f}"
        subject.report_reads("them", alone)


def crowd(subject: Subject) -> None:
    loads: dict[str, Callable[[int], float]] = {
        "point reads/s, one client thread": lambda clients: multiplexed_reads(subject, clients),
        "point reads/s, sysbench": lambda clients: subject.load("oltp_point_select", clients)[0],
        "read-write/s, sysbench": lambda clients: subject.load("oltp_read_write", clients)[0],
    }
    for name, load in loads.items():
        peak, rate = max(load(8), load(64)), load(CROWD)
        subject.figures[f"{name}, best of 8 and 64"] = f"{peak:.0f}"
        subject.figures[f"{name}, {CROWD} clients"] = f"{rate:.0f} ({rate / peak:.0%})"


def runaways(subject: Subject) -> None:
    alone, p99 = subject.point_reads()
    subject.figures |= {"point reads/s alone": f"{alone:.0f}", "  p99 ms alone": f"{p99:.2f}"}
    with repeating(subject, [("DO 0", SCAN), ("DO 0", CROSS_JOIN)] * 4):
        cpu, start = usage(subject.pid)[0], time.monotonic()
        time.sleep(1)
        subject.figures["cores used by 8 runaways alone"] = f"{(usage(subject.pid)[0] - cpu) / (time.monotonic() - start):.2f}"
        subject.report_reads("8 runaways", alone)


def stalled(subject: Subject) -> None:
    alone = subject.point_reads()[0]
    with ExitStack() as stack:
        for _ in range(STALLED):
            stack.enter_context(log_in(subject.port)).sendall(packet("SELECT * FROM test.sbtest1"))
            stack.enter_context(log_in(subject.port)).sendall((15 << 20).to_bytes(4, "little") + b"\3" + b" " * (14 << 20))
        time.sleep(1)
        subject.report_reads(f"{2 * STALLED} stalled", alone)


def shares(subject: Subject) -> None:
    options = GROUP_OPTIONS[subject.kind]
    subject.run(*(f"CREATE RESOURCE GROUP g{at} TYPE = USER {option}" for at, option in enumerate(options)))
    for name, statement in SHARED_WORK.items():
        with repeating(subject, [(f"SET RESOURCE GROUP g{at}", statement) for at in [0, 1] * 8]) as counts:
            before = list(counts)
            time.sleep(subject.seconds)
            first, second = (sum(counts[at::2]) - sum(before[at::2]) for at in [0, 1])
        subject.figures[f"work of share 3 over share 1, {name} statements"] = f"{first / max(second, 1):.2f}"
    subject.run("DROP RESOURCE GROUP g0 FORCE", "DROP RESOURCE GROUP g1 FORCE")


STEPS: dict[str, Callable[[Subject], None]] = {step.__name__: step for step in [runaways, shares, stalled, crowd, idle]}


def measure(kind: str, args: argparse.Namespace) -> dict[str, str]:
    port = free_port()
    options = [] if kind == "varve" else [f"--max-connections={IDLE_CONNECTIONS + 100}", "--table-open-cache=2000"]
    with tempfile.TemporaryDirectory() as folder, server(kind, Path(folder), port, args.memory_mb, *options) as pid:
        subject = Subject(kind, port, pid, args.rows, args.seconds)
        sysbench(kind, port, args.rows, "oltp_read_write", "prepare")
        subject.run("SET GLOBAL max_prepared_stmt_count = 100000", SCAN)
        for name in args.steps.split(","):
            STEPS[name](subject)
        peak_mb = memory_kb(subject.pid, "VmHWM") / 1024
        subject.figures[f"peak resident MB, given {args.memory_mb}"] = f"{peak_mb:.0f} ({peak_mb / args.memory_mb:.2f}x)"
    return subject.figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", help="varve, mysql or, by default, both")
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--memory-mb", type=int, default=512, help="Varve's --memory, and MySQL's buffer pool")
    parser.add_argument("--steps", default=",".join(STEPS))
    args = parser.parse_args()
    if set(args.kinds) - set(GROUP_OPTIONS) or set(args.steps.split(",")) - set(STEPS):
        parser.error("unknown server or step")
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    results = {kind: measure(kind, args) for kind in args.kinds or GROUP_OPTIONS}
    print(f"{'':50}" + "".join(f"{kind:>18}" for kind in results))
    for label in next(iter(results.values())):
        print(f"{label:50}" + "".join(f"{figures[label]:>18}" for figures in results.values()))


if __name__ == "__main__":
    main()
