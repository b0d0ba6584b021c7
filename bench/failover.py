#!/usr/bin/env python3
"""Measures how long writes pause when a replica set's primary dies, and when it is moved.

    bench/failover.py [--rounds N] [--clients N] [--durability fsync|write]

Three members and etcd each have a network namespace. Clients insert rows as fast as they can through HAProxy, and connect
again after any error. A pause is the longest time in which no commit was answered. `varve` is the binary named by $VARVE
(default target/release/varve). Needs PyMySQL, and Debian's etcd-server, haproxy, iproute2 and mariadb-client.
"""
import argparse
import itertools
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import pymysql
from namespaces import enter_own_network, wait_for
from replica_set import PROXY, Member, ReplicaSet, connect

WARM_SECONDS = 2
RETRY_SECONDS = 0.02


def write(answered: list[float]) -> None:
    while True:
        with suppress(pymysql.MySQLError):
            cursor = connect(PROXY, 30)
            with cursor.connection:
                while True:
                    cursor.execute("INSERT INTO test.t (c) VALUES (REPEAT('x', 100))")
                    answered.append(time.monotonic())
        time.sleep(RETRY_SECONDS)


def unplug(_: ReplicaSet, primary: Member) -> None:
    primary.plug(False)
    primary.stop()


def kill(_: ReplicaSet, primary: Member) -> None:
    primary.stop()


def shut_down(_: ReplicaSet, primary: Member) -> None:
    primary.stop(signal.SIGTERM)


def switch_over(replica_set: ReplicaSet, _: Member) -> None:
    has_worked, said = replica_set.command("switchover")
    if not has_worked:
        raise SystemExit(said)


def measure(replica_set: ReplicaSet, event: Callable[[ReplicaSet, Member], None], answered: list[float]) -> tuple[float, float]:
    """Gives the pause, and the commits a second before it."""
    primary = replica_set.settle()
    time.sleep(WARM_SECONDS)
    answered.clear()
    time.sleep(1)
    rate = len(answered)
    event(replica_set, primary)
    replica_set.primary(besides=primary)
    elected = time.monotonic()
    wait_for("writes resume", lambda: answered[-1] > elected + 0.5)
    pause = max(later - earlier for earlier, later in itertools.pairwise(sorted(answered)))
    if event is unplug:
        primary.plug(True)
    if primary.process is None:
        primary.start()
    return pause, rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--clients", type=int, default=4)
    parser.add_argument("--durability", choices=["fsync", "write"], default="fsync")
    arguments = parser.parse_args()
    enter_own_network()
    with tempfile.TemporaryDirectory() as folder:
        replica_set, answered = ReplicaSet(Path(folder), arguments.durability), list[float]()
        replica_set.found(3)[0].run("CREATE TABLE test.t (id BIGINT AUTO_INCREMENT PRIMARY KEY, c CHAR(100))")
        replica_set.start_proxy()
        for _ in range(arguments.clients):
            threading.Thread(target=write, args=[answered], daemon=True).start()
        print("| The primary | Median pause, s | Worst, s | Commits a second before |\n|---|--:|--:|--:|")
        events = {"Its host goes silent": unplug, "Is killed": kill, "Is shut down": shut_down, "Is switched over": switch_over}
        for name, event in events.items():
            pauses, rates = zip(*(measure(replica_set, event, answered) for _ in range(arguments.rounds)), strict=True)
            print(f"| {name} | {median(pauses):.2f} | {max(pauses):.2f} | {median(rates):,.0f} |", flush=True)
        for host in [*replica_set.members, *replica_set.etcds]:
            host.stop()


if __name__ == "__main__":
    main()
