"""One story for each promise that a replica set makes.

    tests/failover/run scenarios [NAME...]
"""
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pymysql
from history import SCHEMA, Clients, Write, check
from namespaces import Partition, enter_own_network, wait_for
from replica_set import PASSWORD, PROXY, ROOT, USER, VARVE, ReplicaSet, connect

TABLE = "CREATE TABLE test.t (s VARCHAR(20) PRIMARY KEY)"
ROWS = "SELECT s FROM test.t ORDER BY s"
AT_ONCE = 3
SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def insert(text):
    return f"INSERT INTO test.t VALUES ('{text}')"


def error_of(member, *statements):
    try:
        return f"no error, but {member.run(*statements)!r}"
    except pymysql.MySQLError as error:
        return f"{error.args[0]} {error.args[1]}"


def await_rows(member, rows):
    wait_for(f"{member.name} has {rows}", lambda: error_of(member, ROWS) == f"no error, but {rows!r}")


def await_status(replica_set, text):
    wait_for(f"the status says {text!r}", lambda: text in replica_set.status())


def succeed(replica_set, *command):
    has_worked, said = replica_set.command(*command)
    assert has_worked, said
    return said


def refusal(replica_set, *command):
    has_worked, said = replica_set.command(*command)
    assert not has_worked, said
    return said


def insert_in_vain(primary, text):
    """Returns once the commit waits for acknowledgements."""
    threading.Thread(target=error_of, args=[primary, insert(text)], daemon=True).start()
    waiting = "SHOW STATUS LIKE 'Rpl_semi_sync_source_wait_sessions'"
    wait_for("the commit waits", lambda: primary.run(waiting).endswith(" 1"))


def counter(member, name):
    return int(member.run(f"SHOW STATUS LIKE 'Varve_cluster_{name}'").split()[1])


def etcdctl(replica_set, *arguments):
    command = ["etcdctl", "--endpoints", replica_set.flags[-1], "--command-timeout", "30s", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def stored_record(replica_set):
    return json.loads(etcdctl(replica_set, "get", "--print-value-only", "/varve/test/set"))["contents"]


def mysqlbinlog(*arguments):
    command = [f"{os.environ['MYSQL_BIN']}/mysqlbinlog", "--no-defaults", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env={"MYSQL_PWD": PASSWORD}).stdout


@scenario
def a_set_grows_from_one(replica_set):
    [first] = replica_set.found(1)
    first.run(TABLE, insert("alone"))
    assert "no other member acknowledges" in replica_set.status()
    replica, log_server, remote = replica_set.add(), replica_set.add(is_log_server=True), replica_set.add("--remote")
    replica_set.settle()
    assert "needs 1 of 2" in replica_set.status() and "no other member" not in replica_set.status()
    first.run(insert("together"))
    await_rows(replica, "alone together")
    await_rows(remote, "alone together")
    pages = [[it.says(page) for page in ["/primary", "/replica", "/health"]] for it in [first, replica, log_server]]
    assert pages == [[True, False, True], [False, True, True], [False, False, True]]
    roles = {it["address"]: it["role"] for it in json.loads(replica.fetch("/page/members", {}, seconds=30)[1])["members"]}
    assert len(roles) == 4 and roles[first.endpoint] == "primary", roles
    assert replica.fetch("/page/activity", {"Authorization": "Basic cm9vdDpwdw=="}, seconds=30)[1].startswith("A login from another host")

    assert error_of(replica, insert("no")).startswith("1290")
    for statement in [insert("no"), "DROP TABLE test.t", "CREATE USER nobody"]:
        assert "--set-gtid-purged=OFF" in error_of(first, "SET sql_log_bin = 0", statement)
    for statement in ["SET GLOBAL super_read_only = OFF", "SET GLOBAL rpl_semi_sync_source_timeout = 1", "STOP REPLICA",
                      "RESET BINARY LOGS AND GTIDS", "SET GLOBAL gtid_purged = ''",
                      "SET gtid_next = '11111111-1111-1111-1111-111111111111:1'"]:
        assert error_of(replica, statement).startswith("1235 A member of a replica set refuses"), statement
    stranger = ["mariadb", "--no-defaults", "--ssl", "-h", first.address, "-uvarve.member", "-pguess", "-e", "SELECT 1"]
    assert "1045" in subprocess.run(stranger, check=False, capture_output=True, text=True).stderr
    assert "it is remote" in refusal(replica_set, "switchover", "--to", remote.endpoint)
    assert "holds its lease" in refusal(replica_set, "failover")

    # A remote member's word does not count, and an emptied folder takes its predecessor's place.
    log_server.stop()
    assert replica.stop(signal.SIGTERM) == 0
    insert_in_vain(first, "waited")
    alone = subprocess.run([VARVE, "serve", "--data", replica.data, "--port", "0"], check=False, capture_output=True, text=True)
    assert "belongs to the replica set test" in alone.stderr
    assert remote.run(ROWS) == "alone together"
    shutil.rmtree(replica.data)
    log_server.start()
    replica.start()
    await_rows(replica, "alone together waited")
    wait_for("it is listed once", lambda: replica_set.status().count(replica.endpoint) == 1)


@scenario
def a_deposed_primary_cuts_its_tail(replica_set):
    old, *others = replica_set.found(3)
    old.run(TABLE, insert("kept"))
    uuid, keys = old.run("SELECT @@server_uuid"), (old.data / "private_key.pem").read_bytes()
    partition = Partition(old, others + replica_set.etcds)
    insert_in_vain(old, "unacknowledged")
    wait_for("it has lost its lease", lambda: error_of(old, "DELETE FROM test.t WHERE s = 'a'").startswith("1290"))
    assert old.run(ROWS) == "kept" and not old.says("/primary")
    old.stop()
    old.start()
    wait_for("it holds its tail back", lambda: error_of(old, ROWS).startswith("3168"))
    replica_set.primary().run(insert("later"))
    partition.heal()
    await_rows(old, "kept later")
    [saved] = (old.data / "unacknowledged").iterdir()
    shown = mysqlbinlog("--verify-binlog-checksum", "-v", saved)
    assert "@1='unacknowledged'" in shown and "'kept'" not in shown
    assert old.run("SELECT @@server_uuid") != uuid and (old.data / "private_key.pem").read_bytes() == keys

    replica_set.settle()
    succeed(replica_set, "switchover", "--to", old.endpoint)
    subprocess.run(["mariadb", "--no-defaults", "--binary-mode", "-h", old.address, f"-u{USER}", f"-p{PASSWORD}"],
                   input=mysqlbinlog("--skip-gtids", saved), text=True, check=True)
    for member in others:
        await_rows(member, "kept later unacknowledged")


@scenario
def a_log_server_has_the_only_other_copy(replica_set):
    old, replica, _ = replica_set.found(2, log_servers=1)
    Partition(old, [replica])
    old.run(TABLE, insert("acknowledged"))
    old.stop()
    assert replica_set.primary() is replica and replica.run(insert("next"), ROWS) == "acknowledged next"


@scenario
def a_reader_cannot_hold_up_a_failover(replica_set):
    old, replica, _ = replica_set.found(2, log_servers=1)
    reader = connect(replica.address)
    reader.execute("FLUSH TABLES WITH READ LOCK")
    old.run(TABLE, insert("kept"))
    old.stop()
    assert replica_set.primary().run(insert("next"), ROWS) == "kept next"


@scenario
def a_primary_that_only_etcd_can_reach_resigns(replica_set):
    old, *others = replica_set.found(3)
    old.run(TABLE, insert("kept"))
    partition = Partition(old, others)
    insert_in_vain(old, "unacknowledged")
    replica_set.primary(besides=old).run(insert("next"))
    partition.heal()
    await_rows(old, "kept next")


@scenario
def what_is_not_published_is_neither_applied_nor_served(replica_set):
    primary, near, far, log_server = replica_set.found(3, log_servers=1)
    succeed(replica_set, "set", "--acknowledgements", "3", "--automatic-failover", "off")
    await_status(replica_set, "needs 3 of 3")
    primary.run(TABLE, insert("published"))
    partition = Partition(primary, [far])
    insert_in_vain(primary, "waiting")
    for member in [near, log_server]:
        wait_for("it has the commit", lambda it=member: counter(it, "received") == counter(it, "applied") + 1)
    for member in [primary, near, log_server]:
        shown = mysqlbinlog("-v", "-R", "-h", member.address, f"-u{USER}", "--to-last-log", "binlog.000001")
        assert "'published'" in shown and "'waiting'" not in shown
    assert near.run(ROWS) == primary.run(ROWS) == "published"

    # The one that lacks the commit is enough to be sure. The others must give it up.
    for member in [primary, near, log_server]:
        member.stop()
    await_status(replica_set, "run `varve cluster failover`")
    assert "takes no writes until 3" in refusal(replica_set, "failover", "--timeout", "5")
    partition.heal()
    for member in [primary, near, log_server]:
        member.start()
    replica_set.settle().run(insert("sequel"))
    for member in [primary, near, far]:
        await_rows(member, "published sequel")
    assert all(any((it.data / "unacknowledged").iterdir()) for it in [primary, near, log_server])


@scenario
def a_candidate_in_doubt_stays_read_only(replica_set):
    old, witness, last = replica_set.found(3)
    old.run(TABLE, insert("kept"))
    await_rows(last, "kept")
    Partition(old, [last])
    old.run(insert("lost"))
    await_rows(witness, "kept lost")
    old.stop()
    witness.stop()
    await_status(replica_set, "cannot vouch")
    assert error_of(last, insert("no")).startswith("1290") and last.run(ROWS) == "kept"
    said = refusal(replica_set, "failover")
    assert all(it in said for it in [f"{old.endpoint} is down", f"{witness.endpoint} is down", "--accept-loss"]), said
    assert "still a voter" in refusal(replica_set, "remove", old.endpoint, "--timeout", "0")
    assert last.endpoint in succeed(replica_set, "failover", "--accept-loss")
    assert stored_record(replica_set)["leaving"] == []
    assert last.run(insert("next"), ROWS) == "kept next"
    witness.start()
    await_status(replica_set, "needs an empty folder")
    assert not witness.says("/replica")


@scenario
def a_member_that_lost_power_counts_towards_no_fence(replica_set):
    replica_set.durability = "write"
    old, forgetful, _ = replica_set.found(3)
    old.run(TABLE, insert("kept"))
    old.stop()
    forgetful.stop()
    path = forgetful.data / "member.json"
    membership = json.loads(path.read_text())
    membership["contents"]["unsynced_in"] = "an earlier boot"
    path.write_text(json.dumps(membership))
    forgetful.start()
    await_status(replica_set, f"{forgetful.endpoint} has lost power")
    assert not any(it.says("/primary") for it in replica_set.members)
    old.start()
    primary = replica_set.settle()
    primary.stop()
    assert replica_set.primary().run(insert("next"), ROWS) == "kept next"


@scenario
def switchovers_leave_no_commit_in_doubt(replica_set):
    members = replica_set.found(3)
    members[0].run(*SCHEMA)
    clients = Clients([it.address for it in members] * 2, [it.address for it in members])
    for heir in [*members[1:], *members]:
        assert heir.endpoint in succeed(replica_set, "switchover", "--to", heir.endpoint)
        now = time.monotonic()
        wait_for("writes resume", lambda now=now: clients.last_commit_began > now)
    clients.stop()
    clients.check(members[-1])
    assert clients.count("in doubt") == 0


@scenario
def two_members_wait_for_each_other(replica_set):
    old, replica = replica_set.found(2)
    old.run(TABLE, insert("kept"))
    assert "is running" in refusal(replica_set, "remove", replica.endpoint)
    old.stop()
    await_status(replica_set, "varve cluster remove")
    assert error_of(replica, insert("no")).startswith("1290")
    succeed(replica_set, "remove", old.endpoint)
    assert replica_set.primary().run(insert("next"), ROWS) == "kept next"
    old.start()
    await_status(replica_set, "needs 1 of 1")
    await_rows(old, "kept next")
    replica.stop()
    await_status(replica_set, "varve cluster remove")
    succeed(replica_set, "failover", "--accept-loss")
    assert old.run(insert("last"), ROWS) == "kept last next"


@scenario
def a_primary_with_a_full_disk_is_replaced(replica_set):
    old, *_ = replica_set.found(3)
    old.run(TABLE, insert("kept"))
    resource.prlimit(old.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    assert not error_of(old, insert("refused")).startswith("no error")
    replica_set.primary(besides=old).run(insert("next"))
    assert "its disk takes no writes" in replica_set.status() and not old.says("/health")
    resource.prlimit(old.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    await_rows(old, "kept next")


def with_slow_primary(replica_set, call):
    """Gives the members, and the file that makes the first wait in that call."""
    primary, *others = replica_set.found(3)
    library, flag = replica_set.folder / "slow_disk.so", replica_set.folder / "slow"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("slow_disk.c")], check=True)
    primary.stop(signal.SIGTERM)
    primary.command[1:1] = [f"LD_PRELOAD={library}", f"SLOW_DISK={flag}"]
    primary.start()
    if replica_set.settle() is not primary:
        succeed(replica_set, "switchover", "--to", primary.endpoint)
    primary.run(TABLE, insert("kept"))
    # It writes once more by itself, to note that this was published.
    time.sleep(2.5)
    return primary, others, flag.with_suffix(f".{call}")


@scenario
def a_commit_that_is_slow_to_be_written_still_meets_the_gate(replica_set):
    old, others, flag = with_slow_primary(replica_set, "pwrite64")
    flag.touch()
    answer = ThreadPoolExecutor().submit(error_of, old, insert("slow"))
    time.sleep(1)
    assert "the primary stays" in refusal(replica_set, "switchover")
    partition = Partition(old, others + replica_set.etcds)
    replica_set.primary(besides=old).run(insert("next"))
    flag.unlink()
    time.sleep(1)
    partition.heal()
    await_rows(old, "kept next")
    assert answer.result().startswith("2013")


def replace_a_primary_that_hangs(replica_set, call):
    old, _, flag = with_slow_primary(replica_set, call)
    flag.touch()
    threading.Thread(target=error_of, args=[old, insert("slow")], daemon=True).start()
    primary = replica_set.primary(besides=old)
    assert not old.says("/primary") and not old.says("/health")
    assert all(old.fetch(page, {}, seconds=30)[0] == 200 for page in ["/metrics", "/page/activity"])
    primary.run(insert("next"))
    flag.unlink()
    await_rows(old, "kept next")


@scenario
def a_primary_whose_writes_hang_is_replaced(replica_set):
    replace_a_primary_that_hangs(replica_set, "pwrite64")


@scenario
def a_primary_whose_syncs_hang_is_replaced(replica_set):
    replace_a_primary_that_hangs(replica_set, "fdatasync")


@scenario
def a_member_fetches_elsewhere_what_a_new_clone_lacks(replica_set):
    old, laggard, clone = replica_set.found(3)
    laggard.stop()
    old.run(TABLE, insert("missed"), "SET GLOBAL sql_select_limit = 0")
    clone.stop()
    shutil.rmtree(clone.data)
    clone.start()
    wait_for("it is a clone", lambda: clone.says("/replica"))
    replica_set.settle()
    succeed(replica_set, "switchover", "--to", clone.endpoint)
    laggard.start()
    await_rows(laggard, "missed")


@scenario
def a_schema_change_outlives_its_primary(replica_set):
    old, *others = replica_set.found(3)
    old.run("CREATE TABLE test.t (s VARCHAR(20) PRIMARY KEY, k INT)", "SET cte_max_recursion_depth = 99999",
            "INSERT INTO test.t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000) SELECT i, i FROM n")
    change = "ALTER TABLE test.t ADD KEY (k), LOCK = SHARED"
    threading.Thread(target=error_of, args=[old, change], daemon=True).start()
    job = wait_for("the job has begun", lambda: old.run("SHOW DDL JOBS")).split()[0]
    # Should it have ended by now, running it again adds a second index everywhere.
    error_of(old, f"PAUSE DDL JOB {job}")
    old.stop()
    primary = replica_set.primary()
    primary.run("DELETE FROM test.t WHERE k > 1", seconds=90)
    old.start()
    assert error_of(primary, change).startswith("no error")
    primary.run("INSERT INTO test.t VALUES ('next', 2)")
    for member in [old, *others]:
        await_rows(member, "1 next")
        assert member.run("SHOW CREATE TABLE test.t") == primary.run("SHOW CREATE TABLE test.t")


@scenario
def losing_etcd_loses_no_data(replica_set):
    primary, *others = replica_set.found(3)
    [etcd] = replica_set.etcds
    primary.run(TABLE, insert("kept"))
    for loses_data in [False, True]:
        etcd.stop()
        wait_for("writes stop", lambda it=primary: error_of(it, "DELETE FROM test.t WHERE s = 'a'").startswith("1290"))
        assert all(it.run(ROWS) == "kept" and it.says("/replica") for it in others) and primary.run(ROWS) == "kept"
        if loses_data:
            shutil.rmtree(etcd.data)
        etcd.start()
        if loses_data:
            await_status(replica_set, "3 of its members are running")
            succeed(replica_set, "failover", "--accept-loss")
        primary = replica_set.settle()
        others = [it for it in replica_set.members if it is not primary]
    await_status(replica_set, "needs 1 of 2")
    assert primary.run(insert("next"), ROWS) == "kept next"


@scenario
def a_member_that_missed_the_loss_of_etcd_is_not_mistaken_for_a_follower(replica_set):
    first, second, behind = replica_set.found(3)
    first.run(TABLE, insert("kept"))
    await_rows(behind, "kept")
    behind.stop()
    for heir in [second, first] * 2:
        succeed(replica_set, "switchover", "--to", heir.endpoint)
    first.run(insert("lost"))
    await_rows(second, "kept lost")
    first.stop()
    second.stop()
    etcdctl(replica_set, "del", "--prefix", "/varve/test/")
    behind.start()
    await_status(replica_set, "1 of its members are running")
    succeed(replica_set, "failover", "--accept-loss")
    second.start()
    await_status(replica_set, "needs an empty folder")
    assert behind.run(insert("next"), ROWS) == "kept next"


@scenario
def a_record_that_is_rolled_back_splits_no_set_in_silence(replica_set):
    old, *others = replica_set.found(3)
    old.run(TABLE, insert("kept"))
    snapshot = json.dumps({"version": 1, "contents": stored_record(replica_set)})
    old.stop()
    replica_set.primary().run(insert("later"))
    for member in others:
        await_rows(member, "kept later")
        member.stop()
    etcdctl(replica_set, "del", "--prefix", "/varve/test/")
    etcdctl(replica_set, "put", "/varve/test/set", snapshot)
    old.start()
    await_status(replica_set, "candidate")
    for member in others:
        member.start()
        objections = ["needs an empty folder", "They are saved in"]
        wait_for("it objects", lambda it=member, objections=objections: any(words in it.log.read_text() for words in objections))


@scenario
def etcd_can_ask_for_tls_and_a_login(replica_set):
    [etcd], folder = replica_set.etcds, replica_set.folder
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    subprocess.run(f"""openssl req -x509 {key} -subj /CN=ca -keyout ca.key -out ca.pem &&
        openssl req -x509 {key} -subj /O=etcd -CA ca.pem -CAkey ca.key -keyout etcd.key -out etcd.pem \
          -addext subjectAltName=IP:{etcd.address} -addext basicConstraints=CA:FALSE""",
                   shell=True, check=True, cwd=folder, capture_output=True)
    authority, certificate, key = (str(folder / name) for name in ["ca.pem", "etcd.pem", "etcd.key"])
    etcd.command = [it.replace(f"http://{etcd.address}:2379", f"https://{etcd.address}:2379") for it in etcd.command]
    etcd.command += ["--cert-file", certificate, "--key-file", key, "--trusted-ca-file", authority, "--client-cert-auth"]
    etcd.start()
    url = f"https://{etcd.address}:2379"
    as_client = ["etcdctl", "--endpoints", url, "--cacert", authority, "--cert", certificate, "--key", key, "--dial-timeout", "30s",
               "--command-timeout", "30s"]
    for command in ["user add root:secret", "user add varve:secret", "role add varve", "user grant-role varve varve",
                    "role grant-permission varve --prefix readwrite /varve/test/", "auth enable"]:
        subprocess.run([*as_client, *command.split()], check=True, capture_output=True)

    replica_set.flags = ["--cluster", "test", "--etcd", url, "--etcd-cert", certificate, "--etcd-key", key]
    assert "cannot reach etcd" in refusal(replica_set, "status")
    replica_set.flags += ["--etcd-ca", authority, "--etcd-user", "varve"]
    os.environ["VARVE_ETCD_PASSWORD"] = "wrong"
    assert "authentication failed" in refusal(replica_set, "status")
    os.environ["VARVE_ETCD_PASSWORD"] = "secret"
    replica_set.found(3)[0].run(TABLE, insert("kept"))
    # It forgets its tokens.
    etcd.stop()
    etcd.start()
    replica_set.settle().stop()
    assert replica_set.primary().run(ROWS) == "kept"


@scenario
def the_example_brings_up_a_set(replica_set):
    example = subprocess.Popen([ROOT / "examples/replica-set/run", replica_set.folder / "example"], stdout=subprocess.PIPE, text=True)
    said = ""
    for line in example.stdout:
        said += line
        if "Ctrl-C" in line:
            break

    def run(port, sql):
        with suppress(pymysql.MySQLError), pymysql.connect(host=PROXY, port=port, user="root", autocommit=True) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchone() or True

    wait_for("it takes writes", lambda: run(3306, "CREATE DATABASE shop"))
    [port] = run(3306, "SELECT @@port")
    os.kill(int(said.split(f"port {port} is process ")[1].split(".")[0]), signal.SIGKILL)
    wait_for("it takes writes again", lambda: run(3306, "CREATE TABLE shop.t (id INT)"))
    wait_for("a replica has the table", lambda: run(3307, "SELECT @@read_only, COUNT(*) FROM shop.t") == (1, 0))
    example.terminate()
    assert example.wait(60) == 0


@scenario
def the_check_of_histories_finds_faults(_):
    first, second = Write(1, 0, 1, 1, 2, "committed"), Write(2, 0, 3, 2, 4, "committed")
    rows = {(1, 0, 1), (2, 0, 2)}
    check([first, second], rows, rows)
    for fault, *history in [
        ("is lost", [first, second], set(), {(1, 0, 1)}),
        ("took effect", [first, Write(2, 0, 3, 2)], set(), rows),
        ("undone", [first, second], {(3, 0, 2)}, rows),
        ("not there", [second], set(), {(2, 0, 2)}),
        ("ordered after", [Write(1, 0, 5, 1, 6, "committed"), second], set(), rows),
    ]:
        try:
            check(*history)
        except AssertionError as error:
            assert fault in str(error)
        else:
            raise AssertionError(f"it missed one that {fault}")


def run_one(name):
    enter_own_network()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        replica_set = ReplicaSet(Path(folder))
        try:
            SCENARIOS[name](replica_set)
            assert not any("panicked" in it.log.read_text() for it in replica_set.members)
        except BaseException:
            print(replica_set.report(), flush=True)
            raise


def run_apart(name):
    began = time.monotonic()
    done = subprocess.run([sys.executable, __file__, name], check=False, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(f"{done.stdout}FAILED: {name}" if done.returncode else f"ok: {name} ({time.monotonic() - began:.0f}s)", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    if len(sys.argv) == 2:
        run_one(sys.argv[1])
    else:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            sys.exit(not all(list(pool.map(run_apart, sys.argv[1:] or SCENARIOS))))
