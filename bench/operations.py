#!/usr/bin/env python3
"""Measures an operator's long jobs on one sysbench table, Varve beside MySQL 8.4, and prints a Markdown table.

    bench/operations.py [--rows N] [--memory MB] [--peers small,varve,mysql] [--steps index-c,index-k,...]

index-c, index-k  CREATE INDEX on the idle table
writes            CREATE INDEX on k, beside 1,000 updates of k a second, each timed from when it was due
rebuild           ALTER TABLE ... FORCE, with the index on k, as in all that follow
backup            varve backup against cp -r and sync of the same files, in turns and from a warm page cache
dump              varve dump against mydumper, in chunks, with and without compression
load              varve load against myloader, which gets the uncompressed dump and writes no binary log

The servers take turns at each step, so a line is printed as soon as it is known. `small` is Varve with a tenth of the
rows, to show whether memory grows with them. MySQL's buffer pool is as large as Varve's whole budget, its index
builds get a quarter as much again, and both use the page cache. No server syncs at commit.

`varve` is the binary named by $VARVE (default target/release/varve); `peer` starts MySQL. Needs PyMySQL, Debian's
mydumper and time, Linux, and about 2.5 kB of disk for each row.
"""
import argparse
import os
import random
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from nodes import Node, expect, log_in, packet
from yardstick import VARVE, free_port, server, usage

TABLE = ("CREATE TABLE sbtest1 (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL DEFAULT 0, "
         "c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT NULL DEFAULT '')")
INDEX_K = "CREATE INDEX k_1 ON sbtest1 (k)"
STATEMENT_ROWS = 5000
DIGITS = bytes(ord("0") + byte % 10 for byte in range(256))
WRITES_PER_SECOND = 1000
WRITERS = 16
QUIET_SECONDS = 3
BACKUP_ROUNDS = 5
# A dump is cut into this many chunks for each thread.
CHUNKS_PER_THREAD = 4

Figures = dict[str, float]


@dataclass
class Subject:
    """A running server, and what is known of its table."""

    node: Node
    home: Path
    rows: int
    threads: int
    has_index: bool = False
    known_digest: str | None = None

    @property
    def is_varve(self) -> bool:
        return self.node.kind == "varve"

    def digest(self) -> str:
        self.known_digest = self.known_digest or self.node.run(
            "SELECT COUNT(*), SUM(k), SUM(CRC32(CONCAT_WS(',', id, k, c, pad))) FROM sbtest1")
        return self.known_digest

    def check_index(self) -> None:
        found = self.node.run("SELECT COUNT(*), SUM(k) FROM sbtest1 FORCE INDEX (k_1) WHERE k >= 0")
        expect("the index's count and sum", found, " ".join(self.digest().split()[:2]))

    def need_index(self) -> None:
        if not self.has_index:
            self.node.run(INDEX_K)
            self.has_index = True

    def settle(self) -> None:
        self.node.settle(0.5)
        os.sync()

    def tool(self, varve_command: str, mysql_tool: str) -> list[str | Path]:
        program = [VARVE, varve_command, "--ssl-mode", "disabled"] if self.is_varve else [mysql_tool]
        return [*program, "--host", "127.0.0.1", "--port", str(self.node.port), "--user", "root",
                "--threads", str(self.threads)]


def insert_statement(first: int, count: int, rows: int) -> bytes:
    """Rows as sysbench makes them. They have one width, so each place in all of them is filled by one assignment."""
    key, group = "#" * len(str(rows - 1)), "#" * 11
    id_digits = len(str(rows))
    shape = f"({'#' * id_digits},{key},'{'-'.join([group] * 10)}','{'-'.join([group] * 5)}'),".encode()
    text = bytearray(random.Random(first).randbytes(count * len(shape)).translate(DIGITS))
    for at, byte in enumerate(shape):
        if byte != ord("#"):
            text[at::len(shape)] = bytes([byte]) * count
    ids = b"".join(b"%0*d" % (id_digits, row) for row in range(first, first + count))
    for at in range(id_digits):
        text[1 + at::len(shape)] = ids[at::id_digits]
    return b"INSERT INTO sbtest1 VALUES " + text[:-1]


def fill(subject: Subject) -> None:
    """Each thread takes a range of its own."""
    def insert(starts: range) -> None:
        cursor = subject.node.connect()
        cursor.execute("SET sql_log_bin = 0")
        for first in starts:
            cursor.connection.query(insert_statement(first, min(STATEMENT_ROWS, subject.rows + 1 - first), subject.rows))
        cursor.connection.close()

    subject.node.run(TABLE)
    starts = range(1, subject.rows + 1, STATEMENT_ROWS)
    share = -(-len(starts) // subject.threads)
    with ThreadPoolExecutor(subject.threads) as pool:
        list(pool.map(insert, (starts[at:at + share] for at in range(0, len(starts), share))))


@contextmanager
def timing(subject: Subject, figures: Figures) -> Iterator[None]:
    node = subject.node
    node.take_peak_mb()
    cpu, started = usage(node.pid)[0], time.monotonic()
    yield
    figures["seconds"] = time.monotonic() - started
    figures["server's CPU seconds"] = usage(node.pid)[0] - cpu
    figures["server's peak MB"] = node.take_peak_mb()


def timed_statement(subject: Subject, sql: str) -> Figures:
    figures: Figures = {}
    subject.settle()
    with timing(subject, figures):
        subject.node.run(sql)
    return figures


def timed_command(subject: Subject, command: list[str | Path]) -> Figures:
    """GNU time is in between, because a child's peak memory starts at its parent's."""
    figures: Figures = {}
    report = subject.home / "usage"
    with timing(subject, figures):
        done = subprocess.run(["time", "--format=%M %U %S", f"--output={report}", *command], check=False,
                              capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"operations: {' '.join(map(str, command))}: {done.stderr[-500:]}")
    kilobytes, user, system = map(float, report.read_text().split())
    return figures | {"command's CPU seconds": user + system, "command's peak MB": kilobytes / 1024}


def files_in(paths: list[Path]) -> list[Path]:
    return [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]


def megabytes(*paths: Path) -> float:
    return sum(file.stat().st_size for file in files_in(list(paths))) / 1e6


def idle_index(subject: Subject, column: str) -> Figures:
    figures = timed_statement(subject, f"CREATE INDEX trial ON sbtest1 ({column})")
    subject.node.run("DROP INDEX trial ON sbtest1")
    return figures


@contextmanager
def steady_writes(subject: Subject, latencies: list[float]) -> Iterator[None]:
    """A write that finds every connection busy waits for one, and that counts. One thread with no driver sends all."""
    idle, is_over = [log_in(subject.node.port) for _ in range(WRITERS)], threading.Event()

    def write() -> None:
        chance, due, end = random.Random(1), time.monotonic(), float("inf")
        busy: dict[socket.socket, float] = {}
        while busy or due < end:
            now = time.monotonic()
            end = min(end, now) if is_over.is_set() else end
            while idle and due <= now and due < end:
                client = idle.pop()
                client.send(packet(f"UPDATE test.sbtest1 SET k = k + 1 WHERE id = {chance.randint(1, subject.rows)}"))
                busy[client], due = due, due + 1 / WRITES_PER_SECOND
            pause = max(0.0, due - time.monotonic()) if idle and due < end else 0.1
            for client in select.select(list(busy), [], [], pause)[0]:
                if (answer := client.recv(1024))[4:6] != b"\0\1":
                    raise SystemExit(f"operations: {subject.node.kind} did not update one row: {answer[4:]!r}")
                latencies.append(time.monotonic() - busy.pop(client))
                idle.append(client)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            is_over.set()
        writing.result()
    for client in idle:
        client.close()


def waits(label: str, latencies: list[float]) -> Figures:
    ordered = sorted(latencies)
    return {f"{label}, p99 ms": ordered[len(ordered) * 99 // 100] * 1000, f"{label}, worst ms": ordered[-1] * 1000}


def index_beside_writes(subject: Subject) -> Figures:
    figures: Figures = {}
    alone: list[float] = []
    beside: list[float] = []
    before = int(subject.node.run("SELECT SUM(k) FROM sbtest1"))
    subject.settle()
    with steady_writes(subject, alone):
        time.sleep(QUIET_SECONDS)
    # The writes are under way when it takes its first lock, and after its last.
    with steady_writes(subject, beside):
        time.sleep(0.2)
        with timing(subject, figures):
            subject.need_index()
        time.sleep(0.2)
    expect("the sum of k", subject.digest().split()[1], str(before + len(alone) + len(beside)))
    subject.check_index()
    return figures | waits("writes", beside) | waits("writes with no DDL", alone)


def rebuild(subject: Subject) -> Figures:
    subject.need_index()
    return timed_statement(subject, "ALTER TABLE sbtest1 FORCE")


def backup(subject: Subject) -> Figures:
    if not subject.is_varve:
        return {}
    subject.need_index()
    subject.settle()
    target = subject.home / "copy"
    # Most of the log is history, which a backup does not need.
    sources = [path for path in (subject.home / "data").iterdir() if path.name != "log"]

    def copy() -> Figures:
        started = time.monotonic()
        target.mkdir()
        subprocess.run(["cp", "-r", "--reflink=never", *sources, target], check=True)
        os.sync()
        return {"cp and sync, seconds": time.monotonic() - started, "cp and sync, MB": megabytes(target)}

    def back_up() -> Figures:
        return timed_command(subject, [*subject.tool("backup", ""), "--to", target]) | {"MB": megabytes(target)}

    def from_the_cache(run: Callable[[], Figures]) -> Figures:
        subprocess.run(["cat", *files_in(sources)], check=True, stdout=subprocess.DEVNULL)
        os.sync()
        figures = run()
        shutil.rmtree(target)
        return figures

    rounds = [from_the_cache(back_up) | from_the_cache(copy) for _ in range(BACKUP_ROUNDS)]
    figures = {name: (max if "peak" in name else median)([each[name] for each in rounds]) for name in rounds[0]}
    return figures | {"times as long as cp and sync": figures["seconds"] / figures["cp and sync, seconds"]}


def dump_to(subject: Subject, folder: Path, *mydumper_options: str) -> Figures:
    subject.need_index()
    subject.settle()
    chunk_rows = max(1, subject.rows // (subject.threads * CHUNKS_PER_THREAD))
    words: list[str | Path] = ["--out", folder, "test"] if subject.is_varve else [
        "--outputdir", folder, "--database", "test", "--rows", str(chunk_rows), *mydumper_options]
    return timed_command(subject, [*subject.tool("dump", "mydumper"), *words]) | {"MB": megabytes(folder)}


def dump(subject: Subject) -> Figures:
    """Leaves the folder that `load` reads."""
    figures = dump_to(subject, subject.home / "dump")
    if subject.is_varve:
        return figures | {"seconds, with mydumper not compressing": figures["seconds"]}
    compressed = dump_to(subject, subject.home / "compressed", "--compress")
    shutil.rmtree(subject.home / "compressed")
    return compressed | {"seconds, with mydumper not compressing": figures["seconds"]}


def load(subject: Subject) -> Figures:
    folder = subject.home / "dump"
    if not folder.exists():
        dump_to(subject, folder)
    dumped = subject.digest()
    subject.node.run("DROP DATABASE test")
    subject.settle()
    words: list[str | Path] = [folder] if subject.is_varve else ["--directory", folder]
    figures = timed_command(subject, [*subject.tool("load", "myloader"), *words])
    subject.node.run("USE test")
    subject.known_digest = None
    expect("the loaded table", subject.digest(), dumped)
    expect("its number of rows", dumped.split()[0], str(subject.rows))
    subject.check_index()
    return figures


STEPS: dict[str, tuple[str, Callable[[Subject], Figures]]] = {
    "index-c": ("CREATE INDEX on c", lambda subject: idle_index(subject, "c")),
    "index-k": ("CREATE INDEX on k", lambda subject: idle_index(subject, "k")),
    "writes": ("CREATE INDEX on k beside writes", index_beside_writes),
    "rebuild": ("Rebuild", rebuild),
    "backup": ("Backup", backup),
    "dump": ("Dump", dump),
    "load": ("Load", load),
}
PEERS = ["small", "varve", "mysql"]


def mysql_options(memory_mb: int, threads: int) -> list[str]:
    """For bulk work, where `peer` tunes for short transactions."""
    return [f"--innodb-ddl-threads={threads}", f"--innodb-parallel-read-threads={threads}",
            f"--innodb-ddl-buffer-size={memory_mb // 4}M", "--innodb-online-alter-log-max-size=1G",
            "--innodb-redo-log-capacity=4G", "--innodb-flush-method=fsync", "--innodb-io-capacity=10000",
            "--innodb-idle-flush-pct=100"]


@contextmanager
def filled(peer: str, args: argparse.Namespace) -> Iterator[Subject]:
    kind, rows = ("varve", args.rows // 10) if peer == "small" else (peer, args.rows)
    port = args.port + PEERS.index(peer) if args.port else free_port()
    options = mysql_options(args.memory, args.threads) if kind == "mysql" else []
    with tempfile.TemporaryDirectory() as folder, server(kind, Path(folder), port, args.memory, *options) as pid:
        subject, started = Subject(Node(kind, port, pid), Path(folder), rows, args.threads), time.monotonic()
        fill(subject)
        subject.settle()
        print(f"{peer}: made {rows:,} rows in {time.monotonic() - started:.0f} s", file=sys.stderr)
        yield subject


def print_line(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def shown(figure: float | None) -> str:
    return "" if figure is None else f"{figure:,.{0 if figure >= 100 else 1 if figure >= 10 else 2}f}"


def subset_of(known: list[str]) -> Callable[[str], list[str]]:
    def chosen(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is not one of {','.join(known)}")
        return [name for name in known if name in text.split(",")]
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--memory", type=int, default=256, help="in MB")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: the cores")
    parser.add_argument("--peers", type=subset_of(PEERS), default=PEERS)
    parser.add_argument("--steps", type=subset_of(list(STEPS)), default=list(STEPS))
    parser.add_argument("--port", type=int, help="the first of three; default: any that are free")
    args = parser.parse_args()
    with ExitStack() as stack:
        subjects = {peer: stack.enter_context(filled(peer, args)) for peer in args.peers}
        titles = [f"{'Varve' if each.is_varve else 'MySQL'}, {each.rows:,} rows" for each in subjects.values()]
        print_line(f"{args.memory} MB, {args.threads} threads", *titles, "MySQL / Varve")
        print_line("---", *["---:"] * (len(titles) + 1))
        for title, measure in (STEPS[step] for step in args.steps):
            results: dict[str, Figures] = {}
            for peer, subject in subjects.items():
                results[peer] = measure(subject)
                summary = "; ".join(f"{name}: {shown(figure)}" for name, figure in results[peer].items())
                print(f"{peer}: {title}: {summary or 'does not apply'}", file=sys.stderr)
                subject.settle()
            for name in dict.fromkeys(name for figures in results.values() for name in figures):
                ours, theirs = (results.get(peer, {}).get(name) for peer in ("varve", "mysql"))
                ratio = theirs / ours if ours and theirs and name.startswith("seconds") else None
                print_line(f"{title}: {name}", *(shown(figures.get(name)) for figures in results.values()), shown(ratio))


if __name__ == "__main__":
    main()
