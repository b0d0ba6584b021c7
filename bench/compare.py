#!/usr/bin/env python3
"""Runs `varve bench` on several servers, each fresh and one after the other, and reports on them together.

    bench/compare.py --out DIR varve mysql mariadb myrocks postgres [--cache-mb N] [--limit-mb N] [--fsync] [-- FLAGS]

FLAGS go to `varve bench`. DIR gets a result file for each server, and report.html, whose base is the last server.
Every server keeps its replication log, and syncs nothing at commit unless --fsync is given. --limit-mb puts each in a
memory cgroup, which bounds the page cache too, so that data larger than it must be read from storage. That takes the
right to make a cgroup under this process's own. `varve` is the binary named by $VARVE (default target/release/varve).
"""
import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from yardstick import VARVE, free_port, mariadb_client, server

DEBT_SAMPLES_A_MINUTE = 12
SYNCED = {
    "varve": ["--durability", "fsync"],
    "mysql": ["--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1"],
    "mariadb": ["--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1"],
    "myrocks": ["--sync-binlog=1", "--rocksdb-flush-log-at-trx-commit=1"],
    "postgres": ["-c", "synchronous_commit=on"],
}


def own_cgroup() -> tuple[Path, str]:
    """With the name of the file that limits memory, which differs between the two versions of cgroups."""
    paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    if "memory" in paths:
        return Path("/sys/fs/cgroup/memory" + paths["memory"]), "memory.limit_in_bytes"
    return Path("/sys/fs/cgroup" + paths[""]), "memory.max"


def move(pids: list[str], group: Path) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            (group / "cgroup.procs").write_text(pid)


@contextmanager
def memory_limit(pid: int, megabytes: int) -> Iterator[None]:
    """What the server has touched by now is not counted, and it has touched little."""
    parent, limit = own_cgroup()
    group = parent / f"varve-bench-{os.getpid()}"
    group.mkdir()
    try:
        (group / limit).write_text(str(megabytes << 20))
        move([str(pid)], group)
        move(Path(f"/proc/{pid}/task/{pid}/children").read_text().split(), group)
        yield
    finally:
        while members := (group / "cgroup.procs").read_text().split():
            move(members, parent)
        group.rmdir()


def watch_debt(bench: subprocess.Popen[bytes], port: int) -> None:
    """A rate that leaves more and more compaction undone could not last."""
    ask = [*mariadb_client(port), "-Ne", "SELECT SUM(DEBT_BYTES) DIV 1000000 FROM information_schema.VARVE_KEYSPACES"]
    samples: list[int] = []
    while bench.poll() is None:
        try:
            bench.wait(60 / DEBT_SAMPLES_A_MINUTE)
        except subprocess.TimeoutExpired:
            samples.append(int(subprocess.run(ask, check=True, capture_output=True).stdout))
    minutes = [samples[at:at + DEBT_SAMPLES_A_MINUTE] for at in range(0, len(samples), DEBT_SAMPLES_A_MINUTE)]
    if len(minutes) > 1:
        print("The most compaction debt in each minute, in MB:", *map(max, minutes))


def measure(kind: str, arguments: argparse.Namespace, flags: list[str]) -> Path:
    port, result = free_port(), Path(arguments.out, f"{kind}.json")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        pid = stack.enter_context(server(kind, folder, port, arguments.cache_mb, *SYNCED[kind] * arguments.fsync))
        if arguments.limit_mb:
            stack.enter_context(memory_limit(pid, arguments.limit_mb))
        login = ["--postgres", "--user", "postgres"] if kind == "postgres" else []
        print(f"== {kind}", file=sys.stderr)
        command = [VARVE, "bench", "--port", str(port), "--pid", str(pid), *login, "--out", str(result), *flags]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as bench:
            if kind == "varve":
                watch_debt(bench, port)
        if bench.returncode:
            raise SystemExit(f"compare: the benchmark of {kind} failed")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="+", choices=list(SYNCED))
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--cache-mb", type=int, default=2048)
    parser.add_argument("--limit-mb", type=int)
    parser.add_argument("--fsync", action="store_true")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    arguments = parser.parse_args(sys.argv[1:split])
    if len(set(arguments.kinds)) < len(arguments.kinds):
        parser.error("name each server once; for repeats, give -- --repeat N")
    if taken := [path for kind in arguments.kinds if (path := arguments.out / f"{kind}.json").exists()]:
        parser.error(f"{taken[0]} exists, and results are not replaced")
    arguments.out.mkdir(parents=True, exist_ok=True)
    *others, base = [measure(kind, arguments, sys.argv[split + 1:]) for kind in arguments.kinds]
    subprocess.run([VARVE, "bench", "report", base, *others, "--html", arguments.out / "report.html"], check=True)


if __name__ == "__main__":
    main()
