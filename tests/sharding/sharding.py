"""Starts examples/sharding, and takes it through one story. Each step builds on those before it."""
import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import tempfile
import time
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

import pymysql
import xxhash
from writers import CUSTOMERS, GATE, ORDERS, PRODUCTS, Writers, query

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/sharding"
KEYS = {"customers": "id", "products": "id", "orders": "customer_id"}
MEMBERS = [11, 12, 13]
MOVE = "MoveTables --workflow move --target-keyspace archive"
STEPS = []
running = ExitStack()
reference = sqlite3.connect(":memory:")


def step(function):
    STEPS.append(function)
    return function


def shell(script, *arguments):
    """A command that has the example's functions."""
    return ["bash", "-c", f'set -euo pipefail; source "$0"; {script}', EXAMPLE / "common.sh", *arguments]


def start(*command):
    """Returns once it says that it is up."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    running.callback(process.wait)
    running.callback(process.terminate)
    assert any(" is up" in line for line in process.stdout), f"{command} failed"


def vtctld(words, *more):
    done = subprocess.run(shell('vtctldclient "$@"', *words.split(), *more), check=False, capture_output=True, text=True)
    assert done.returncode == 0, f"{words}: {done.stdout}{done.stderr}"
    return done.stdout


def wait_for(what, find):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(pymysql.MySQLError):
            if found := find():
                return found
        time.sleep(0.5)
    raise AssertionError(f"gave up waiting until {what}")


def port(number):
    return 22100 + number


def listeners():
    """The address and the process of each socket that the example's servers listen on."""
    lines = subprocess.check_output(["ss", "-Hltunp"], text=True)
    found = re.findall(r'(\S+):(\d+) +\S+ +users:\(\("[^"]*",pid=(\d+)', lines)
    processes = {pid for _, number, pid in found if 22000 <= int(number) < 22500}
    return [(host, int(number), int(pid)) for host, number, pid in found if pid in processes]


def check_placement(ranges):
    """Each Varve must hold the rows whose keyspace id begins with a byte in its range, and no others."""
    for table, key in KEYS.items():
        sql = f"SELECT {key}, id FROM {table}"
        rows = query(GATE, sql)
        for number, first_bytes in ranges.items():
            expected = [row for row in rows if xxhash.xxh64_intdigest(str(row[0]).encode()) & 0xFF in first_bytes]
            assert expected and sorted(query(port(number), sql)) == sorted(expected), f"{table} in Varve {number}"


def check_answers(*queries):
    for sql in queries:
        expected = reference.execute(sql).fetchall()
        assert expected and query(GATE, sql) == expected, sql


def vdiff(workflow, keyspace):
    def has_copied():
        status = json.loads(vtctld(f"Workflow --keyspace {keyspace} show --workflow {workflow}"))["workflows"][0]
        streams = [it for shard in status["shard_streams"].values() for it in shard["streams"]]
        assert all(it["state"] != "Error" for it in streams), streams
        return all(it["state"] == "Running" and it["position"] and not it["copy_states"] for it in streams)

    wait_for(f"{workflow} has copied its tables", has_copied)
    command = f"VDiff --workflow {workflow} --target-keyspace {keyspace} --format json"
    uuid = json.loads(vtctld(f"{command} create"))["UUID"]

    def finished():
        report = json.loads(vtctld(f"{command} show {uuid}"))
        # It tries again by itself if a member that has become a replica has closed its connection.
        has_failed = any("errno 2013" not in error for error in report.get("Errors", {}).values())
        return (report["State"] == "completed" or has_failed) and report

    report = wait_for("VDiff ends", finished)
    assert report["State"] == "completed" and report["RowsCompared"] > 0 and not report["HasMismatch"], report


@step
def the_example_starts():
    start(EXAMPLE / "run")
    assert {host for host, _, _ in listeners()} == {"127.0.0.1"}, listeners()


@step
def rows_route_by_key():
    pick = random.Random(1).randint
    for table, rows in {
        "customers (id, name)": [(it, f"customer {it:03}") for it in range(1, CUSTOMERS + 1)],
        "products (id, title, cents)": [(it, f"product {it:02}", pick(1, 9999)) for it in range(1, PRODUCTS + 1)],
        "orders (customer_id, id, product_id, quantity)":
            [(pick(1, CUSTOMERS - 5), it, pick(1, PRODUCTS), pick(1, 9)) for it in range(1, 3001)],
    }.items():
        insert = f"INSERT INTO {table} VALUES {', '.join(map(str, rows))}"
        reference.executescript(f"CREATE TABLE {table}; {insert}")
        query(GATE, insert)
    check_answers(*(f"SELECT {key}, id FROM {table} ORDER BY id" for table, key in KEYS.items()))
    check_answers(*(f"SELECT name FROM customers WHERE id = {it}" for it in range(1, 10)))
    check_placement({1: range(0x80), 2: range(0x80, 0x100)})


@step
def scatter_queries():
    check_answers(
        "SELECT COUNT(*), SUM(quantity), MIN(id), MAX(id), COUNT(DISTINCT product_id) FROM orders",
        "SELECT product_id, SUM(quantity) AS sold FROM orders GROUP BY product_id HAVING sold > 500 ORDER BY sold, product_id",
        "SELECT name FROM customers ORDER BY name DESC LIMIT 7 OFFSET 20",
        "SELECT c.name, COUNT(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id, c.name ORDER BY c.name",
    )


@step
def cross_shard_joins():
    joined = "FROM orders o JOIN products p ON p.id = o.product_id"
    assert '"OperatorType": "Join"' in query(GATE, f"VEXPLAIN PLAN SELECT o.id, p.title {joined}")[0][0]
    check_answers(
        f"SELECT o.id, p.title, o.quantity * p.cents {joined} WHERE o.id <= 200 ORDER BY o.id",
        f"SELECT p.title, SUM(o.quantity), COUNT(*) {joined} GROUP BY p.title ORDER BY p.title",
        "SELECT title FROM products WHERE id IN (SELECT product_id FROM orders WHERE customer_id < 3) ORDER BY title",
    )


@step
def sessions_keep_their_settings_and_transactions():
    too_long = "UPDATE customers SET name = REPEAT('x', 200) WHERE id IN (1, 2, 3, 4)"
    lengths = "SELECT MAX(LENGTH(name)) FROM customers"
    assert query(GATE, "SET sql_mode = ''", "BEGIN", too_long, lengths) == [(100,)]
    assert query(GATE, "SET sql_mode = ''", "BEGIN", "SAVEPOINT s", too_long, "ROLLBACK TO s", lengths) == [(12,)]
    try:
        query(GATE, too_long)
    except pymysql.DataError:
        assert query(GATE, lengths) == [(12,)]
    else:
        raise AssertionError("sql_mode has outlasted its session")


@step
def a_schema_change_reaches_vtgate():
    vtctld("ApplySchema shop --sql", "ALTER TABLE products ADD stock INT NOT NULL DEFAULT 5")
    vtctld("ReloadSchema local-1")
    vtctld("ValidateSchemaKeyspace shop")
    # It can plan this only if it knows which table has the column.
    sql = "SELECT stock, quantity > 0 FROM orders o JOIN products p ON p.id = o.product_id WHERE o.id = 1"
    wait_for("vtgate knows the column", lambda: query(GATE, sql) == [(5, 1)])


@step
def vttablet_learns_the_sizes_of_tables():
    def size():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open("http://127.0.0.1:22201/debug/vars") as page:
            return json.load(page)["TableFileSize"].get("orders")

    wait_for("the periodic reload of the schema has succeeded", size)


@step
def reshard_under_writes():
    start(EXAMPLE / "add-shard", "3", "shop", "80-c0")
    start(EXAMPLE / "add-shard", "4", "shop", "c0-")
    writers, reshard = Writers(), "Reshard --workflow split --target-keyspace shop"
    writers.go_on()
    vtctld(f"{reshard} create --source-shards 80- --target-shards 80-c0,c0-")
    vdiff("split", "shop")
    for command in ["SwitchTraffic", "ReverseTraffic", "SwitchTraffic"]:
        vtctld(f"{reshard} {command}")
        writers.go_on()
    vtctld(f"{reshard} complete")
    outcome = writers.check()
    check_placement({1: range(0x80), 3: range(0x80, 0xC0), 4: range(0xC0, 0x100)})
    return outcome


def start_member(number):
    start(*shell('prepare; start_varve $1 --cluster archive --etcd http://$etcd; echo "It is up."; wait 2>&-', str(number)))


def cluster(*command):
    flags = ["--cluster", "archive", "--etcd", "http://127.0.0.1:22000"]
    return subprocess.run([os.environ["VARVE"], "cluster", *command, *flags], check=False, capture_output=True, text=True).stdout


def await_whole_set():
    wait_for("every member votes", lambda: len(re.findall(" yes .* ok", cluster("status"))) == len(MEMBERS))


def follow_primary(candidates):
    """What an operator must do when the set has a new primary."""
    def writable():
        return [it for it in candidates if query(port(it), "SELECT @@read_only", database=None) == [(0,)]]

    [primary] = wait_for("the set has a primary", writable)
    subprocess.run(shell("name_primary $1 archive 0", str(primary)), check=True)
    return primary


@step
def move_tables_to_a_replica_set_under_writes():
    for number in MEMBERS:
        start_member(number)
        subprocess.run(shell("admit_vitess $1 archive", str(MEMBERS[0])), check=True)
    await_whole_set()
    start(*shell("""
        prepare
        for number; do start_tablet $number archive 0; retry vtctldclient PingTablet $cell-$number; done
        echo "Each is up."
        wait""", *map(str, MEMBERS)))
    follow_primary(MEMBERS)
    writers = Writers()
    writers.go_on()
    vtctld(f"{MOVE} create --source-keyspace shop --tables orders")
    vdiff("move", "archive")
    vtctld(f"{MOVE} SwitchTraffic")
    outcome = writers.check()
    assert sorted(query(port(MEMBERS[0]), ORDERS, database="archive")) == sorted(query(GATE, ORDERS))
    return outcome


@step
def the_set_fails_over_and_switches_back_under_writes():
    writers, old = Writers(), MEMBERS[0]
    writers.go_on()
    os.kill(next(pid for _, number, pid in listeners() if number == port(old)), signal.SIGKILL)
    new = follow_primary(MEMBERS[1:])
    writers.go_on()
    start_member(old)
    await_whole_set()
    cluster("switchover", "--to", f"127.0.0.1:{port(old)}")
    follow_primary([it for it in MEMBERS if it != new])
    writers.go_on()
    # The stream back to the first keyspace has had to find its source again.
    vdiff("move_reverse", "shop")
    outcome = writers.check()
    count = "SELECT COUNT(*) FROM orders"
    wait_for("a replica serves reads", lambda: query(GATE, count, database="archive@replica") == query(GATE, count))
    vtctld(f"{MOVE} complete")
    assert ("orders",) not in query(port(1), "SHOW TABLES")
    return outcome


@step
def varve_has_refused_nothing_that_vitess_needs():
    # Vitess logs many errors and goes on. It wants that table only for its metrics.
    refusal, known = re.compile(r"errno (1064|1193|1235|1305)\b|panicked"), re.compile(r"mysql\.innodb_table_stats")
    for log in Path(os.environ["SHARDS_DIR"]).glob("v*.log"):
        for line in log.read_text(errors="replace").splitlines():
            assert not refusal.search(line) or known.search(line), f"{log.name}: {line}"


def main():
    os.environ["VTTABLET_FLAGS"] = "--queryserver-config-schema-reload-time 10s"
    with running:
        if "SHARDS_DIR" not in os.environ:
            os.environ["SHARDS_DIR"] = running.enter_context(tempfile.TemporaryDirectory())
        for function in STEPS:
            began = time.monotonic()
            try:
                outcome = function()
            except BaseException:
                for log in sorted(Path(os.environ["SHARDS_DIR"]).glob("*.log")):
                    print(f"== {log.name}", *log.read_text(errors="replace").splitlines()[-5:], sep="\n")
                raise
            print(f"ok: {function.__name__} ({time.monotonic() - began:.0f}s)", outcome or "", flush=True)


if __name__ == "__main__":
    main()
