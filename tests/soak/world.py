"""A primary, its replica and their clients; and the checks that need them all."""
import json
import random
import shutil
import subprocess
from collections import Counter

from clients import Crowd
from namespaces import wait_for
from replica_set import USER
from servers import PATIENCE, Server, rows, run_varve, varve
from workload import (
    COLUMNS,
    SCHEMA,
    Auditor,
    Churner,
    Teller,
    Visitor,
    assert_same,
    audit,
    check_tables,
    compare_balances,
)

TELLERS = 4


class World:
    def __init__(self, folder, seed):
        self.seed, self.rng, self.counts = seed, random.Random(seed), Counter()
        self.repository = folder / "backups"
        self.primary = Server("primary", folder)
        self.replica = Server("replica", folder, "--server-id", 2, "--clone-from", self.primary.endpoint, "--user", USER)
        self.restored = Server("restored", folder)
        self.servers = [self.primary, self.replica, self.restored]
        self.tellers = [Teller(self.primary, f"{seed} teller {it}", it) for it in range(TELLERS)]
        self.churner = Churner(self.primary, f"{seed} churner")
        self.writers = [*self.tellers, self.churner]
        self.auditors = {it: Auditor(it, f"{seed} {it.name}") for it in [self.primary, self.replica]}
        self.crowd = None

    def begin(self):
        self.primary.found()
        with self.primary.session() as cursor:
            for sql in SCHEMA:
                cursor.execute(sql)
            self.churner.fill(cursor)
        self.replica.serve()
        self.crowd = Crowd([*self.writers, *self.auditors.values(), Visitor(self.primary, f"{self.seed} visitor")])

    def end(self):
        self.crowd.stop()
        self.compare()
        for server in [self.replica, self.primary]:
            server.shut_down()
            server.check_folder()
        run_varve("backup", "--to", self.repository, "--verify")
        self.assert_no_panic()

    def all_counts(self):
        return sum((it.counts.copy() for it in self.crowd.clients), self.counts)

    def assert_no_panic(self):
        for server in self.servers:
            assert not server.times_logged("panick"), f"the {server.name} has panicked"

    def await_more(self, what, clients):
        before = [it.counts[what] for it in clients]
        wait_for(f"there are more {what}", lambda: all(it.counts[what] > count for it, count in zip(clients, before)), PATIENCE)

    def await_commits(self):
        self.await_more("commits acknowledged", self.writers)

    def await_audit(self, server):
        self.await_more(f"audits of the {server.name}", [self.auditors[server]])

    def await_replica(self):
        def has_caught_up():
            [status] = self.replica.records("SHOW REPLICA STATUS")
            assert "No" not in (status["Replica_IO_Running"], status["Replica_SQL_Running"]), f"the replica has stopped: {status}"
            return self.replica.rows(f"SELECT GTID_SUBSET('{gtids}', @@gtid_executed)") == [(1,)]

        [(gtids,)] = self.primary.rows("SELECT @@gtid_executed")
        wait_for("the replica has caught up", has_caught_up, PATIENCE)

    def definitions(self, server):
        return [server.rows(f"SHOW CREATE TABLE {table}") for (table,) in server.rows("SHOW TABLES")]

    def compare(self):
        """The primary must have just what its clients know of, and the replica just what the primary has."""
        self.await_replica()
        with self.primary.session() as primary, self.replica.session() as replica:
            check_tables(primary, "the primary")
            check_tables(replica, "the replica")
            with self.crowd.paused():
                for writer in self.writers:
                    writer.greet(primary)
                compare_balances(primary, self.tellers)
                self.await_replica()
                for table, columns in COLUMNS.items():
                    sql = f"SELECT {columns} FROM {table}"
                    assert_same(f"the replica's {table}", rows(replica, sql), rows(primary, sql))
        assert self.definitions(self.replica) == self.definitions(self.primary), "the replica's definitions differ"
        self.note_engine_work()

    def note_engine_work(self):
        [sums] = self.primary.rows("SELECT SUM(FLUSH_BYTES), SUM(COMPACTION_WRITTEN_BYTES), SUM(VALUE_BYTES)"
                                   " FROM information_schema.VARVE_KEYSPACES WHERE KEYSPACE LIKE 'data%'")
        self.counts.update(f"sightings of {what}" for what, size in zip(["flushes", "compactions", "value files"], sums) if size)

    def backup_arguments(self):
        return ["backup", "--host", self.primary.address, "--user", USER, "--to", self.repository, "--keep", 2]

    def start_backup(self):
        return subprocess.Popen(varve(*self.backup_arguments()), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def back_up_and_restore(self):
        acknowledged = {it: it.last_acknowledged for it in self.writers}
        run_varve(*self.backup_arguments())
        manifests = [json.loads(it.read_text()) for it in (self.repository / "backups").glob("*.json")]
        keys = Counter(file["key"] for it in manifests for file in it["contents"]["files"])
        self.counts["incremental backups" if max(keys.values()) > 1 else "full backups"] += 1

        run_varve("restore", "--from", self.repository, "--data", self.restored.data)
        self.restored.check_folder()
        self.restored.serve()
        with self.restored.session() as cursor:
            audit(cursor, "the backup")
            for writer, last in acknowledged.items():
                its_rows = "churn" if writer is self.churner else f"ledger WHERE teller = {writer.number}"
                serials = {serial for (serial,) in rows(cursor, f"SELECT DISTINCT serial FROM {its_rows}")}
                assert max(serials, default=0) >= last, f"the backup lacks commit {last} of {its_rows}"
                assert not serials & writer.refused, f"the backup has refused commits of {its_rows}"
        self.restored.shut_down()
        shutil.rmtree(self.restored.data)
