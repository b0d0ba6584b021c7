"""Clients that change orders through vtgate, and know what each may hold afterwards."""
import random
import threading
import time

import pymysql

GATE = 22306
CUSTOMERS, PRODUCTS = 200, 30
ORDERS = "SELECT customer_id, id, quantity FROM orders"
IDS_PER_WRITER = 10**6


def connect(port, database="shop"):
    return pymysql.connect(host="127.0.0.1", port=port, user="root", database=database, autocommit=True, read_timeout=120)


def query(port, *statements, database="shop"):
    with connect(port, database) as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return list(cursor.fetchall())


class Writers:
    """Each thread has orders of its own. A quantity of None is an order that does not exist."""

    def __init__(self, count=3):
        self.possible = {(customer, number): {quantity} for customer, number, quantity in query(GATE, ORDERS)}
        self.acknowledged, self.failed, self.missed = [], [], []
        self.is_done = threading.Event()
        first = max(number for _, number in self.possible) // IDS_PER_WRITER + 1
        self.threads = [threading.Thread(target=self.write, args=[first + it], daemon=True) for it in range(count)]
        for thread in self.threads:
            thread.start()

    def write(self, seed):
        choices, live, connection = random.Random(seed), [], connect(GATE)
        for step in range(1, IDS_PER_WRITER):
            if self.is_done.wait(0.02):
                return
            if len(live) < 10 or choices.random() < 0.5:
                key, quantity = (choices.randint(1, CUSTOMERS), seed * IDS_PER_WRITER + step), step
                sql = f"""INSERT INTO orders (customer_id, id, product_id, quantity, details)
                          VALUES ({key[0]}, {key[1]}, 1, {step}, '{{"step": {step}, "note": "né"}}')"""
            else:
                key, quantity = live.pop(choices.randrange(len(live))), choices.choice([step, step, None])
                sql = f"UPDATE orders SET quantity = {step}" if quantity else "DELETE FROM orders"
                sql += f" WHERE customer_id = {key[0]} AND id = {key[1]}"
            try:
                changed = connection.cursor().execute(sql)
            except pymysql.MySQLError as error:
                # It may have happened, so the order is left alone from now on.
                self.possible.setdefault(key, {None}).add(quantity)
                self.failed.append(error)
                continue
            self.possible[key] = {quantity}
            (self.acknowledged if changed == 1 else self.missed).append(sql)
            if quantity:
                live.append(key)

    def go_on(self, count=100):
        """Returns when so many more writes have been acknowledged."""
        goal, deadline = len(self.acknowledged) + count, time.monotonic() + 120
        while len(self.acknowledged) < goal:
            assert time.monotonic() < deadline, f"writes have stopped: {self.failed[-1:]}"
            time.sleep(0.1)

    def check(self):
        self.go_on()
        assert all(thread.is_alive() for thread in self.threads)
        self.is_done.set()
        for thread in self.threads:
            thread.join()
        assert not self.missed, f"these found no row: {self.missed[:5]}"
        rows = query(GATE, ORDERS)
        found = {(customer, number): quantity for customer, number, quantity in rows}
        assert len(found) == len(rows), "an order is in two shards"
        wrong = [key for key in found | self.possible if found.get(key) not in self.possible.get(key, ())]
        assert not wrong, [(key, found.get(key), self.possible.get(key)) for key in wrong[:5]]
        return f"{len(self.acknowledged)} writes acknowledged and none lost; {len(self.failed)} failed"
