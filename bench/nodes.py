"""Clients of a running server, for the benchmarks."""
import socket
import time
from pathlib import Path

import pymysql
from yardstick import memory_kb, usage


class Node:
    def __init__(self, kind: str, port: int, pid: int) -> None:
        self.kind, self.port, self.pid = kind, port, pid
        self.cursor = self.connect()

    def connect(self) -> pymysql.cursors.Cursor:
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", database="test", autocommit=True,
                               local_infile=True, ssl_disabled=True).cursor()

    def run(self, *statements: str) -> str:
        """Gives the last one's rows as text."""
        for sql in statements:
            self.cursor.execute(sql)
        return " ".join(str(value) for row in self.cursor.fetchall() for value in row)

    def digest(self, table: str) -> str:
        return self.run(f"SELECT COUNT(*), SUM(k), SUM(CRC32(c)) FROM {table}")

    def take_peak_mb(self) -> int:
        """The most that has been resident since the last call."""
        kilobytes = memory_kb(self.pid, "VmHWM")
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")
        return kilobytes // 1024

    def settle(self, idle_seconds: float = 2) -> None:
        """Waits for its background work, which would otherwise be charged to the next step."""
        before = -1.0
        while (now := usage(self.pid)[0]) - before > idle_seconds / 20:
            before = now
            time.sleep(idle_seconds)


def expect(what: str, found: str, expected: str) -> None:
    if found != expected:
        raise SystemExit(f"{what} is {found}, not {expected}")


def log_in(port: int) -> socket.socket:
    """A connection with no driver, and with no database."""
    client = socket.create_connection(("127.0.0.1", port))
    client.recv(1024)
    login = (0x88200).to_bytes(4, "little") + bytes(4) + b"\xff" + bytes(23) + b"root\0\0caching_sha2_password\0"
    client.sendall(len(login).to_bytes(3, "little") + b"\1" + login)
    if client.recv(1024)[4] != 0:
        raise SystemExit(f"the server on port {port} refused a login")
    return client


def packet(sql: str) -> bytes:
    return (len(sql) + 1).to_bytes(4, "little") + b"\3" + sql.encode()
