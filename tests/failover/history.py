"""Clients that record every attempt, and the check of what they recorded.

A write locks a register, reads its position and moves it on by one, so the order of each register's writes is known and
need not be searched for. A history of several registers is linearizable if that of each is.
"""
import itertools
import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import pymysql
from replica_set import connect

REGISTERS = 4
SCHEMA = [
    "CREATE TABLE test.registers (id INT PRIMARY KEY, position INT NOT NULL, token BIGINT NOT NULL)",
    "CREATE TABLE test.writes (token BIGINT PRIMARY KEY, register INT, position INT, UNIQUE (register, position))",
    "INSERT INTO test.registers VALUES " + ", ".join(f"({number}, 0, 0)" for number in range(REGISTERS)),
]
READ_ONLY = 1290


@dataclass
class Write:
    token: int
    register: int
    began: float
    position: int = 0
    ended: float = float("inf")
    # "committed", "failed" or "in doubt"
    outcome: str = "failed"


class Clients:
    def __init__(self, writers, readers):
        """Each of the two is a list of addresses."""
        self.writes, self.reads, self.tokens = [], set(), itertools.count(1)
        self.last_commit_began, self.is_over = 0, False
        work = [(self.write, address) for address in writers] + [(self.read, address) for address in readers]
        self.threads = [threading.Thread(target=self.repeat, args=it, daemon=True) for it in work]
        for thread in self.threads:
            thread.start()

    def repeat(self, attempt, address):
        while not self.is_over:
            with suppress(pymysql.MySQLError):
                cursor = connect(address, seconds=8)
                with cursor.connection:
                    while not self.is_over:
                        attempt(cursor)
                        time.sleep(0.01)
            time.sleep(0.1)

    def write(self, cursor):
        write = Write(next(self.tokens), random.randrange(REGISTERS), time.monotonic())
        self.writes.append(write)
        cursor.execute("BEGIN")
        cursor.execute("SELECT position + 1 FROM test.registers WHERE id = %s FOR UPDATE", [write.register])
        write.position = cursor.fetchone()[0]
        values = [write.token, write.position, write.register]
        cursor.execute("INSERT INTO test.writes (token, position, register) VALUES (%s, %s, %s)", values)
        cursor.execute("UPDATE test.registers SET token = %s, position = %s WHERE id = %s", values)
        write.outcome = "in doubt"
        try:
            cursor.execute("COMMIT")
        except pymysql.MySQLError as error:
            write.outcome = "failed" if error.args[0] == READ_ONLY else "in doubt"
            raise
        write.outcome, write.ended = "committed", time.monotonic()
        self.last_commit_began = max(self.last_commit_began, write.began)

    def read(self, cursor):
        cursor.execute("SELECT token, id, position FROM test.registers WHERE position > 0")
        self.reads.update(cursor.fetchall())

    def stop(self):
        self.is_over = True
        for thread in self.threads:
            thread.join()

    def count(self, outcome):
        return sum(write.outcome == outcome for write in self.writes)

    def check(self, member):
        cursor = connect(member.address, seconds=120)
        cursor.execute("SELECT token, register, position FROM test.writes")
        check(self.writes, self.reads, set(cursor.fetchall()))


def check(writes, reads, rows):
    """`reads` and `rows` are sets of (token, register, position): those that anybody saw, and those there in the end."""
    survivors = []
    for write in writes:
        survives = (write.token, write.register, write.position) in rows
        assert survives or write.outcome != "committed", f"an acknowledged commit is lost: {write}"
        assert not survives or write.outcome != "failed", f"a refused commit took effect: {write}"
        survivors += [write] * survives
    assert len(survivors) == len(rows), "there are rows that nobody wrote"
    assert reads <= rows, f"reads were undone: {reads - rows}"
    for register in range(REGISTERS):
        ordered = sorted((it for it in survivors if it.register == register), key=lambda it: it.position)
        assert [it.position for it in ordered] == list(range(1, len(ordered) + 1)), "a write read what is not there"
        latest_start = 0
        for write in ordered:
            assert write.ended > latest_start, f"{write} is ordered after one that began when it had ended"
            latest_start = max(latest_start, write.began)
