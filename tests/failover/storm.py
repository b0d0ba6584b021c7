"""Kills, pauses and partitions a replica set and its etcd under clients, and checks all that they saw.

    tests/failover/run storm [--faults N] [--seed N] [--databases N] [--durability fsync|write]
"""
import argparse
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from history import SCHEMA, Clients
from namespaces import Partition, enter_own_network, wait_for
from replica_set import PROXY, VARVE, ReplicaSet

KINDS = ["kill", "pause", "isolate", "cut from members", "cut from etcd", "cut from one"]
TARGETS = ["primary", "primary", "primary", "replica", "log server", "etcd", "all of etcd"]


def strike(kind, host, replica_set, rng):
    """Gives what undoes it."""
    if kind == "kill":
        host.stop()
        return host.start
    if kind == "pause":
        host.send(signal.SIGSTOP)
        return lambda: host.send(signal.SIGCONT)
    members, etcds = [it for it in replica_set.members if it is not host], replica_set.etcds
    others = {"isolate": members + etcds, "cut from members": members, "cut from etcd": etcds, "cut from one": [rng.choice(members)]}
    return Partition(host, others[kind]).heal


def victims(target, replica_set, rng):
    primary = replica_set.primary()
    choices = {
        "primary": [primary],
        "replica": [it for it in replica_set.members if it is not primary and not it.is_log_server],
        "log server": [it for it in replica_set.members if it.is_log_server],
        "etcd": replica_set.etcds,
    }
    return replica_set.etcds if target == "all of etcd" else [rng.choice(choices[target])]


def storm(replica_set, clients, faults, rng):
    struck = Counter()
    while struck.total() < faults:
        # The second fault of a pair comes while the set is busy with the first.
        targets = rng.sample(TARGETS, rng.choice([1, 1, 2]))
        plan = [(target, rng.choice(KINDS), victims(target, replica_set, rng)) for target in targets]
        cures, hit = [], set()
        for target, kind, hosts in plan:
            if hit.isdisjoint(hosts):
                print(f"{time.strftime('%X')} {kind}: {target} ({', '.join(it.name for it in hosts)})", flush=True)
                cures += [strike(kind, host, replica_set, rng) for host in hosts]
                hit.update(hosts)
                struck[target] += 1
                time.sleep(rng.choice([0.5, 3.3, 3.6, 5, 7]))
        rng.shuffle(cures)
        for cure in cures:
            cure()
        healed = time.monotonic()
        wait_for("writes resume", lambda healed=healed: clients.last_commit_began > healed)
        assert all(it.process.poll() is None for it in replica_set.members), "a member has ended by itself"
    return struck


def assert_all_equal(replica_set):
    primary = replica_set.settle()
    for member in replica_set.members:
        gtids = "SELECT @@GLOBAL.gtid_executed"
        wait_for(f"{member.name} has caught up", lambda it=member, gtids=gtids: it.run(gtids) == primary.run(gtids))
        for table in [] if member.is_log_server else ["test.registers", "test.writes"]:
            assert member.run(f"SELECT * FROM {table} ORDER BY 1") == primary.run(f"SELECT * FROM {table} ORDER BY 1")
    return primary


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--databases", type=int, default=2, help="the members beside one log server")
    parser.add_argument("--durability", choices=["fsync", "write"], default="fsync")
    arguments = parser.parse_args()
    enter_own_network()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        replica_set = ReplicaSet(Path(folder), arguments.durability, etcd_count=3)
        try:
            members = replica_set.found(arguments.databases, log_servers=1)
            members[0].run(*SCHEMA)
            replica_set.start_proxy()
            # Those that go past the proxy find any member that wrongly takes writes, or shows too much.
            direct = [it.address for it in members if not it.is_log_server]
            clients = Clients([PROXY] * 3 + direct, direct)
            struck = storm(replica_set, clients, arguments.faults, random.Random(arguments.seed))
            clients.stop()
            clients.check(assert_all_equal(replica_set))
            epoch = replica_set.status().split(".")[0].lower()
            for member in members:
                assert member.stop(signal.SIGTERM) == 0 and "panicked" not in member.log.read_text()
                subprocess.run([VARVE, "check", "--data", member.data], check=True, stdout=subprocess.DEVNULL)
        except BaseException:
            print(replica_set.report())
            raise
        cuts = sum(it.log.read_text().count("starting again without") for it in members)
        print(f"{struck.total()} faults {dict(struck)}; {epoch}; {cuts} tails cut; {clients.count('committed')} commits, "
              f"{clients.count('in doubt')} in doubt, {clients.count('failed')} refused; {len(clients.reads)} values read")


if __name__ == "__main__":
    main()
