"""Mixes transfers, schema changes, backups, a replica, kills and full disks, and checks invariants throughout.

Servers are killed only in the first two fifths of the run. Through the rest, what they hold must stay flat.
"""
import argparse
import random
import shutil
import signal
import tempfile
import threading
import time
from pathlib import Path

from events import DISTURBANCES, KILLS
from gauges import Gauges
from namespaces import enter_own_network
from world import World

SHARE_WITH_KILLS = 0.4
# What no event makes sure of by itself.
MUST_BE_COUNTED = ["incremental backups", "visits", "sightings of flushes", "sightings of compactions", "sightings of value files"]


def play(world, events, seconds, rng):
    """In shuffled rounds, so each event comes once at least, however long that takes."""
    deadline, unplayed = time.monotonic() + seconds, set(events)
    pause_seconds = min(seconds / 200, 0.4)
    while True:
        for name in rng.sample(list(events), len(events)):
            if time.monotonic() > deadline and not unplayed:
                return
            time.sleep(rng.uniform(0, 2 * pause_seconds))
            print(f"{time.strftime('%X')} {name}", flush=True)
            events[name](world)
            world.counts[name] += 1
            unplayed.discard(name)
            world.assert_no_panic()


def soak(world, seconds):
    world.begin()
    # The short run has time for the other events only once, and they come later.
    play(world, KILLS | DISTURBANCES if seconds > 60 else KILLS, seconds * SHARE_WITH_KILLS, random.Random(f"{world.seed} kills"))
    gauges = [Gauges(world.primary), Gauges(world.replica)]
    play(world, DISTURBANCES, seconds * (1 - SHARE_WITH_KILLS), random.Random(f"{world.seed} calm"))
    for it in gauges:
        it.stop()
    world.end()

    counts = world.all_counts()
    print("\n".join(f"{count:9} {name}" for name, count in sorted(counts.items())))
    for it in gauges:
        it.print()
    for it in gauges:
        it.assert_flat()
    missing = [it for it in [*KILLS, *DISTURBANCES, *MUST_BE_COUNTED] if not counts[it]]
    assert not missing, f"these never happened: {missing}"


def fail_with_any_thread():
    """The first exception in any thread is raised in the main one, whatever that is waiting for."""
    def pass_on(failure):
        failures.append(failure.exc_value)
        if len(failures) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    def raise_first(*_):
        raise AssertionError(failures[0]) from failures[0]

    failures = []
    signal.signal(signal.SIGUSR1, raise_first)
    threading.excepthook = pass_on


def keep_evidence(world, folder):
    threading.excepthook = lambda _: None
    for server in world.servers:
        server.stop()
        if server.data.exists():
            shutil.copytree(server.data, folder / server.name)
        if server.log.exists():
            print(f"--- {server.name}", *server.log.read_text(errors="replace").splitlines()[-15:], sep="\n")
    print(f"Seed {world.seed} failed. The logs, data folders and backups are in {folder}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=0.6, help="it goes on past that until every kind of event has come")
    parser.add_argument("--seed", type=int, default=1, help="chooses the schedule and the workload")
    arguments = parser.parse_args()
    # That gives it mounts of its own too.
    enter_own_network()
    fail_with_any_thread()
    folder = Path(tempfile.mkdtemp(prefix="varve-soak-"))
    world = World(folder, arguments.seed)
    try:
        soak(world, arguments.minutes * 60)
    except Exception:
        keep_evidence(world, folder)
        raise
    for server in world.servers:
        server.disk.remove()
    shutil.rmtree(folder)
    print("Nothing was lost, and memory, descriptors and threads are flat.")


if __name__ == "__main__":
    main()
