"""The tables, the clients that use them, and what must hold of them. No table grows without bound."""
import time
import zlib
from collections import Counter, deque, namedtuple

from clients import DEADLOCK, SNAPSHOT_TOO_OLD, Client, Writer
from servers import rows

# A smaller table would be altered under a lock, and not by a job.
ACCOUNTS = CHURN_ROWS = 3000
HOT_ACCOUNTS, OPENING_BALANCE, ENTRIES_PER_TELLER, ARCHIVE_ROWS = 8, 1000, 700, 100
COLUMNS = {
    "accounts": "id, balance, opening",
    "ledger": "teller, serial, source, target, amount",
    "churn": "id, serial, tag, checksum, CRC32(body)",
    "archive": "id, balance",
}
SCHEMA = [
    "CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT NOT NULL, opening BIGINT NOT NULL, KEY by_balance (balance))",
    ("CREATE TABLE ledger (teller INT, serial INT, source INT NOT NULL, target INT NOT NULL, amount INT NOT NULL,"
     " PRIMARY KEY (teller, serial), KEY (source))"),
    ("CREATE TABLE churn (id INT PRIMARY KEY, serial INT NOT NULL, tag VARCHAR(20) NOT NULL, checksum INT UNSIGNED NOT NULL,"
     " body BLOB NOT NULL, KEY (serial), KEY by_tag (tag, checksum))"),
    "INSERT INTO accounts VALUES " + ", ".join(f"({it}, {OPENING_BALANCE}, {OPENING_BALANCE})" for it in range(ACCOUNTS)),
    # Alone in its keyspace and never changed, so backups always have a file to share.
    "CREATE TABLE archive (id INT PRIMARY KEY, balance BIGINT) COMPACTION = 'exploring' COMPRESSION = 'none'",
    f"INSERT INTO archive SELECT id, balance FROM accounts WHERE id < {ARCHIVE_ROWS}",
    "OPTIMIZE TABLE archive",
]

Entry = namedtuple("Entry", "serial source target amount")


def assert_same(what, found, expected):
    extra, missing = sorted(set(found) - set(expected)), sorted(set(expected) - set(found))
    assert not extra and not missing, f"{what}: {len(missing)} rows are missing, {missing[:3]}; {len(extra)} are extra, {extra[:3]}"


class Teller(Writer):
    """Moves money. Each transfer also folds its oldest entry in the ledger into the accounts' opening balances."""

    def __init__(self, server, seed, number):
        super().__init__(server, seed)
        self.number, self.entries, self.moved = number, deque(maxlen=ENTRIES_PER_TELLER), Counter()

    def step(self, cursor):
        self.serial += 1
        source, target = self.rng.sample(range(self.rng.choice([HOT_ACCOUNTS, ACCOUNTS])), 2)
        entry = Entry(self.serial, source, target, self.rng.randint(1, 100))
        with self.transaction(cursor, entry):
            self.move(cursor, "balance", entry)
            cursor.execute(f"INSERT INTO ledger ({COLUMNS['ledger']}) VALUES (%s, %s, %s, %s, %s)", [self.number, *entry])
            if len(self.entries) == ENTRIES_PER_TELLER:
                oldest = self.entries[0]
                self.move(cursor, "opening", oldest)
                deleted = cursor.execute("DELETE FROM ledger WHERE teller = %s AND serial = %s", [self.number, oldest.serial])
                assert deleted == 1, f"teller {self.number} has lost {oldest}"

    def move(self, cursor, column, entry):
        for account, amount in [(entry.source, -entry.amount), (entry.target, entry.amount)]:
            changed = cursor.execute(f"UPDATE accounts SET {column} = {column} + %s WHERE id = %s", [amount, account])
            assert changed == 1, f"account {account} is lost"

    def is_stored(self, cursor, entry):
        return cursor.execute("SELECT 1 FROM ledger WHERE teller = %s AND serial = %s", [self.number, entry.serial])

    def remember(self, entry):
        self.entries.append(entry)
        self.moved.update({entry.source: -entry.amount, entry.target: entry.amount})

    def compare(self, cursor):
        found = rows(cursor, "SELECT serial, source, target, amount FROM ledger WHERE teller = %s", [self.number])
        assert_same(f"teller {self.number}'s ledger", found, self.entries)


class Churner(Writer):
    """Replaces and deletes rows, some large enough for value files. Now and then a transaction outgrows its memory."""
    pause_seconds = 0.1
    steps_per_connection = 100

    def __init__(self, server, seed):
        super().__init__(server, seed)
        self.stored = {}

    def step(self, cursor):
        count = 600 if self.serial % 150 == 149 else 15
        deleted, *replaced = self.rng.sample(range(CHURN_ROWS), count)
        self.write(cursor, replaced, deleted)

    def fill(self, cursor):
        for first in range(0, CHURN_ROWS, 200):
            self.write(cursor, range(first, first + 200), deleted=CHURN_ROWS)

    def write(self, cursor, replaced, deleted):
        self.serial += 1
        bodies = {it: self.rng.randbytes(self.rng.choice([50, 200, 500, 4000])).hex() for it in replaced}
        new = [(it, self.serial, f"tag {self.rng.randrange(100)}", zlib.crc32(body.encode())) for it, body in bodies.items()]
        with self.transaction(cursor, (new, deleted)):
            cursor.execute("DELETE FROM churn WHERE id = %s", [deleted])
            cursor.executemany("REPLACE INTO churn (id, serial, tag, checksum, body) VALUES (%s, %s, %s, %s, %s)",
                               [(*row, bodies[row[0]]) for row in new])

    def is_stored(self, cursor, _change):
        return cursor.execute("SELECT 1 FROM churn WHERE serial = %s", [self.serial])

    def remember(self, change):
        new, deleted = change
        self.stored.pop(deleted, None)
        self.stored.update({row[0]: (*row, row[-1]) for row in new})

    def compare(self, cursor):
        assert_same("churn", rows(cursor, f"SELECT {COLUMNS['churn']} FROM churn"), self.stored.values())


def audit(cursor, where, pause_seconds=0):
    """What holds in any snapshot, of any copy."""
    cursor.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
    [(count, total, moved)] = rows(cursor, "SELECT COUNT(*), SUM(balance), SUM(id * (balance - opening)) FROM accounts"
                                           " FORCE INDEX (PRIMARY)")
    assert (count, total) == (ACCOUNTS, ACCOUNTS * OPENING_BALANCE), f"{where}: {count} accounts hold {total}"
    time.sleep(pause_seconds)
    [(entered,)] = rows(cursor, "SELECT COALESCE(SUM(amount * (target - source)), 0) FROM ledger")
    assert entered == moved, f"{where}: the ledger does not explain the balances"
    [(indexed,)] = rows(cursor, "SELECT SUM(balance) FROM accounts FORCE INDEX (by_balance)")
    assert indexed == total, f"{where}: the index of balances holds {indexed}"
    damaged = rows(cursor, "SELECT id FROM churn WHERE tag = %s AND CRC32(body) <> checksum", [f"tag {moved % 100}"])
    assert not damaged, f"{where}: churn is damaged at {damaged}"
    cursor.execute("COMMIT")


def compare_balances(cursor, tellers):
    expected = [(it, OPENING_BALANCE + sum(teller.moved[it] for teller in tellers)) for it in range(ACCOUNTS)]
    assert_same("accounts", rows(cursor, "SELECT id, balance FROM accounts"), expected)


def check_tables(cursor, where):
    report = rows(cursor, f"CHECK TABLE {', '.join(COLUMNS)}")
    assert [it[-1] for it in report] == ["OK"] * len(COLUMNS), f"{where}: {report}"


class Auditor(Client):
    pause_seconds = 0.4
    steps_per_connection = 20
    ordinary_errors = (DEADLOCK, SNAPSHOT_TOO_OLD)

    def step(self, cursor):
        audit(cursor, f"the {self.server.name}", pause_seconds=self.rng.uniform(0, 0.1))
        self.counts[f"audits of the {self.server.name}"] += 1


class Visitor(Client):
    """Leaves at once, and leaves the server to clear up. Nothing that it changes may last."""
    pause_seconds = 0.1
    steps_per_connection = 1
    ordinary_errors = (DEADLOCK, SNAPSHOT_TOO_OLD)
    writes = True

    def step(self, cursor):
        account = self.rng.randrange(ACCOUNTS)
        for sql in self.rng.choice([
            ["SET @litter = REPEAT('x', 100000)", f"DO GET_LOCK('lock {account}', 0)"],
            [f"PREPARE lookup FROM 'SELECT balance AS b{account} FROM accounts WHERE id = {account}'", "EXECUTE lookup"],
            ["CREATE TEMPORARY TABLE notes (id INT PRIMARY KEY)", f"INSERT INTO notes VALUES ({account})"],
            ["BEGIN", f"UPDATE accounts SET balance = balance + 1 WHERE id = {account}"],
        ]):
            cursor.execute(sql)
        self.counts["visits"] += 1
