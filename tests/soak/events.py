"""What befalls the servers. Each event waits for proof that it has happened, so a slow machine only takes longer."""
import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pymysql
from clients import CONNECTION_LOST, DISK_FULL
from namespaces import wait_for
from servers import PATIENCE, rows
from workload import ARCHIVE_ROWS
from world import World

SPARE_INDEXES = {"accounts": "opening, balance", "ledger": "target, amount", "churn": "checksum, tag"}
# Each is a keyspace, which holds memory and files from its first use. With few, all are soon in use.
STORAGES = [("leveled", "auto"), ("universal", "lz4"), ("size-tiered", "zstd"), ("exploring", "auto")]
ATTEMPTS_TO_STRIKE = 50
NO_SPACE = "space left"


def toggle(world, table, name, addition, removal):
    [(_, definition)] = world.primary.rows(f"SHOW CREATE TABLE {table}")
    return f"ALTER TABLE {table} {removal if f'`{name}`' in definition else addition}"


def index_change(world, table):
    return toggle(world, table, "spare_index", f"ADD INDEX spare_index ({SPARE_INDEXES[table]})", "DROP INDEX spare_index")


def rewriting(world, table):
    compaction, compression = world.rng.choice(STORAGES)
    return f"ALTER TABLE {table} COMPACTION = '{compaction}', COMPRESSION = '{compression}', FORCE"


def long_change(world):
    return world.rng.choice([index_change, rewriting])(world, "churn")


def add_or_drop_indexes(world):
    for table in world.rng.sample(list(SPARE_INDEXES), 2):
        world.primary.rows(index_change(world, table))


def add_or_drop_columns(world):
    for table in world.rng.sample(list(SPARE_INDEXES), 2):
        world.primary.rows(toggle(world, table, "spare", "ADD COLUMN spare INT DEFAULT 7", "DROP COLUMN spare"))


def rewrite_a_table(world):
    world.primary.rows(rewriting(world, world.rng.choice(list(SPARE_INDEXES))))


def create_truncate_and_drop(world):
    with world.primary.session() as cursor:
        cursor.execute("DROP TABLE IF EXISTS scratch")
        cursor.execute("CREATE TABLE scratch (PRIMARY KEY (id), KEY (balance)) SELECT * FROM archive")
        cursor.execute("TRUNCATE scratch")
        cursor.execute("INSERT INTO scratch SELECT * FROM archive")
        assert rows(cursor, "SELECT COUNT(*) FROM scratch") == [(ARCHIVE_ROWS,)]


def optimize(world):
    assert world.primary.rows("OPTIMIZE TABLE churn")[-1][-1] == "OK"
    world.note_engine_work()


def jobs_under_way(server):
    return [it for it in server.records("SHOW DDL JOBS") if it["State"] not in ("done", "failed", "cancelled")]


@contextmanager
def full_disk(world, server):
    """Within it, writes have been refused and reads have gone on. After it, writes have resumed."""
    server.shortage.begin()
    complaints = server.times_logged(NO_SPACE)
    with server.disk.full():
        if server is world.primary:
            world.await_more(f"error {DISK_FULL}", world.writers)
        wait_for("the log tells of the full disk", lambda: server.times_logged(NO_SPACE) > complaints, PATIENCE)
        world.await_audit(server)
        yield
    if server.process is None:
        server.serve()
    world.await_commits()
    world.await_replica()
    server.shortage.end()


def fill_the_primary(world):
    with full_disk(world, world.primary):
        try:
            world.primary.rows(long_change(world))
        except pymysql.MySQLError as error:
            assert error.args[0] == DISK_FULL, error
    # A job stays if there was no room to record its failure.
    for job in jobs_under_way(world.primary):
        world.primary.rows(f"CANCEL DDL JOB {job['Id']}")


def fill_the_replica(world):
    with full_disk(world, world.replica):
        world.await_commits()


def kill_and_recover(world, server):
    server.kill()
    # A check recovers the folder too, so the server is sometimes left to do that.
    if world.rng.random() < 0.5:
        server.check_folder()
    server.serve()
    world.await_commits()
    wait_for("the jobs have ended", lambda: not jobs_under_way(world.primary), PATIENCE)
    failed = [it for it in world.primary.records("SHOW DDL JOBS") if it["State"] == "failed"]
    assert server is not world.primary or not failed, f"a job did not resume: {failed}"


def kill(name, world):
    server, definitions = getattr(world, name), world.definitions(world.primary)
    kill_and_recover(world, server)
    assert world.definitions(world.primary) == definitions, "a schema change is lost"


def kill_on_a_full_disk(name, world):
    server = getattr(world, name)
    with full_disk(world, server):
        server.kill()
        complaints = server.times_logged(NO_SPACE)
        if not server.try_to_serve():
            assert server.stop() == 1 and server.times_logged(NO_SPACE) > complaints, f"the {name} did not say why it ended"


def catch(is_under_way, has_ended):
    """Polls with no pause to speak of, for what it is after may take only milliseconds."""
    while not has_ended():
        if is_under_way():
            return True
        time.sleep(0.002)
    return False


def until_it_strikes(attempt):
    assert any(attempt() for _ in range(ATTEMPTS_TO_STRIKE)), "the work always ended before the kill"


def kill_in_a_commit(world):
    def is_frozen_in_one():
        world.primary.send(signal.SIGSTOP)
        time.sleep(0.01)
        if any(it.in_doubt for it in world.writers):
            return True
        world.primary.send(signal.SIGCONT)
        return False

    def attempt():
        before = world.all_counts()["commits in doubt"]
        assert catch(is_frozen_in_one, lambda: time.monotonic() > deadline), "no commit was caught"
        kill_and_recover(world, world.primary)
        return world.all_counts()["commits in doubt"] > before

    deadline = time.monotonic() + PATIENCE
    until_it_strikes(attempt)


def kill_in_a_schema_change(name, world):
    def attempt():
        with ThreadPoolExecutor() as pool:
            change = pool.submit(world.primary.rows, long_change(world))
            if is_caught := catch(lambda: jobs_under_way(server), change.done):
                time.sleep(world.rng.uniform(0, 0.05) / next(attempts))
                is_caught = not change.done()
                kill_and_recover(world, server)
        if error := change.exception():
            assert server is world.primary and error.args[0] in CONNECTION_LOST, error
        return error if server is world.primary else is_caught

    server, attempts = getattr(world, name), itertools.count(1)
    world.await_replica()
    until_it_strikes(attempt)


def strike_a_backup(world, strike):
    def attempt():
        with world.start_backup() as backup, world.primary.session() as cursor:
            is_caught = catch(lambda: any("Backup" in it for it in rows(cursor, "SHOW PROCESSLIST")), lambda: backup.poll() is not None)
            if is_caught:
                strike(backup)
            complaint = backup.communicate(timeout=PATIENCE)[1]
        assert "panick" not in complaint and (is_caught or backup.returncode == 0), complaint
        return backup.returncode != 0

    until_it_strikes(attempt)
    world.back_up_and_restore()


def kill_a_backup(world):
    strike_a_backup(world, lambda backup: backup.kill())


def kill_the_primary_in_a_backup(world):
    strike_a_backup(world, lambda _: kill_and_recover(world, world.primary))


DISTURBANCES = {
    "add or drop indexes": add_or_drop_indexes,
    "add or drop columns": add_or_drop_columns,
    "rewrite a table": rewrite_a_table,
    "create, truncate and drop": create_truncate_and_drop,
    "optimize": optimize,
    "back up and restore": World.back_up_and_restore,
    "kill a backup": kill_a_backup,
    "fill the primary's disk": fill_the_primary,
    "fill the replica's disk": fill_the_replica,
    "compare everything": World.compare,
}
KILLS = {
    **{f"kill the {name}{when}": partial(event, name) for name in ["primary", "replica"]
       for when, event in [("", kill), (" in a schema change", kill_in_a_schema_change), (" on a full disk", kill_on_a_full_disk)]},
    "kill the primary in a commit": kill_in_a_commit,
    "kill the primary in a backup": kill_the_primary_in_a_backup,
}
