"""Runs clients at their pace, and judges the errors that they get."""
import random
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import pymysql

DISK_FULL, DEADLOCK, SNAPSHOT_TOO_OLD = 1021, 1213, 1412
CONNECTION_LOST = {2003, 2006, 2013}


class Client:
    """A subclass has `step(cursor)`."""
    pause_seconds = 0.05
    steps_per_connection = 200
    # The errors that need no excuse.
    ordinary_errors = ()
    writes = False

    def __init__(self, server, seed):
        self.server, self.rng = server, random.Random(seed)
        self.counts, self.busy = Counter(), threading.Lock()

    def greet(self, cursor):
        """Called on each new connection."""

    def judge(self, error, connected, began):
        code = error.args[0]
        if code in CONNECTION_LOST:
            is_excused = self.server.outage.was_there_since(connected)
        elif code == DISK_FULL:
            is_excused = self.writes and self.server.shortage.was_there_since(began) and "the disk is full" in error.args[1]
        else:
            is_excused = code in self.ordinary_errors
        assert is_excused, f"the {self.server.name}'s {type(self).__name__} got {error}"
        self.counts[f"error {code}"] += 1

    def use_a_connection(self, is_over):
        connected = time.monotonic()
        try:
            with self.server.session() as cursor:
                with self.busy:
                    self.greet(cursor)
                for _ in range(self.steps_per_connection):
                    if is_over.wait(self.rng.uniform(0, 2 * self.pause_seconds)):
                        return
                    with self.busy:
                        self.take_step(cursor, connected)
        except pymysql.MySQLError as error:
            self.judge(error, connected, connected)
            is_over.wait(0.1)

    def take_step(self, cursor, connected):
        began = time.monotonic()
        try:
            self.step(cursor)
        except pymysql.MySQLError as error:
            if error.args[0] in CONNECTION_LOST:
                raise
            self.judge(error, connected, began)
            cursor.execute("ROLLBACK")

    def run(self, is_over):
        while not is_over.is_set():
            self.use_a_connection(is_over)


class Writer(Client):
    """Owns some rows, and knows what they must be.

    Its changes have serial numbers. A subclass has `is_stored(cursor, change)`, `remember(change)` and `compare(cursor)`.
    """
    ordinary_errors = (DEADLOCK, SNAPSHOT_TOO_OLD)
    writes = True

    def __init__(self, server, seed):
        super().__init__(server, seed)
        self.serial, self.last_acknowledged, self.refused, self.in_doubt = 0, 0, set(), None

    @contextmanager
    def transaction(self, cursor, change):
        try:
            cursor.execute("BEGIN")
            yield
            self.in_doubt = change
            cursor.execute("COMMIT")
        except pymysql.MySQLError as error:
            if self.in_doubt and error.args[0] in CONNECTION_LOST:
                self.counts["commits in doubt"] += 1
            else:
                self.in_doubt = None
                self.refused.add(self.serial)
                self.counts["commits refused"] += 1
            raise
        self.in_doubt, self.last_acknowledged = None, self.serial
        self.remember(change)
        self.counts["commits acknowledged"] += 1

    def greet(self, cursor):
        # Only a kill leaves a commit in doubt, so the server that answers now has settled it for good.
        if self.in_doubt and self.is_stored(cursor, self.in_doubt):
            self.remember(self.in_doubt)
        self.in_doubt = None
        try:
            self.compare(cursor)
        except pymysql.MySQLError as error:
            if error.args[0] != SNAPSHOT_TOO_OLD:
                raise


class Crowd:
    def __init__(self, clients):
        self.clients, self.is_over = clients, threading.Event()
        self.threads = [threading.Thread(target=it.run, args=[self.is_over], daemon=True) for it in clients]
        for thread in self.threads:
            thread.start()

    @contextmanager
    def paused(self):
        with ExitStack() as stack:
            for client in self.clients:
                stack.enter_context(client.busy)
            yield

    def stop(self):
        self.is_over.set()
        for thread in self.threads:
            thread.join()
