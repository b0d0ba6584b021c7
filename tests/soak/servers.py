"""Servers, each on a host and a small disk of its own."""
import errno
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pymysql
from namespaces import wait_for
from replica_set import PASSWORD, PORT, USER, VARVE, Member, connect

MEMORY_MB, DISK_MB, BINARY_LOG_MB = 32, 512, 192
# In seconds. It turns a hang into a failure.
PATIENCE = 180
PAGE_BYTES = 4096


def varve(*arguments):
    return ["env", f"VARVE_PASSWORD={PASSWORD}", VARVE, *map(str, arguments)]


def run_varve(*arguments):
    done = subprocess.run(varve(*arguments), check=False, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, f"varve {arguments[0]} ended with {done.returncode}: {done.stdout}{done.stderr}"


def rows(cursor, sql, values=None):
    cursor.execute(sql, values)
    return list(cursor.fetchall())


class Trouble:
    """Something that comes and goes, and excuses certain errors meanwhile."""

    def __init__(self):
        self.until = 0

    def begin(self):
        self.until = float("inf")

    def end(self):
        self.until = time.monotonic()

    def was_there_since(self, moment):
        return self.until >= moment


class Disk:
    def __init__(self, path):
        self.path, self.ballast = path, path / "ballast"
        self.has_ballast, self.last_used_mb = False, 0
        path.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "soak", path], check=True)

    def remove(self):
        subprocess.run(["umount", "--lazy", self.path], check=True)

    def free_bytes(self):
        status = os.statvfs(self.path)
        return status.f_bavail * status.f_frsize

    def used_mb(self):
        """By the server. While there is ballast, it is the figure from before."""
        used = DISK_MB - self.free_bytes() / 2**20
        if not self.has_ballast:
            self.last_used_mb = used
        return self.last_used_mb

    def take_free_space(self):
        with self.ballast.open("ab") as file:
            while free := self.free_bytes():
                try:
                    os.posix_fallocate(file.fileno(), file.seek(0, os.SEEK_END), max(free // 2, PAGE_BYTES))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise

    @contextmanager
    def full(self):
        """Whatever the server frees meanwhile is taken too."""
        def keep_full():
            while not is_over.wait(0.05):
                self.take_free_space()

        is_over, keeper = threading.Event(), threading.Thread(target=keep_full, daemon=True)
        self.last_used_mb, self.has_ballast = self.used_mb(), True
        self.take_free_space()
        keeper.start()
        try:
            yield
        finally:
            is_over.set()
            keeper.join()
            self.ballast.unlink()
            self.has_ballast = False


class Server(Member):
    def __init__(self, name, folder, *flags):
        super().__init__(name, folder)
        self.disk, self.socket = Disk(folder / f"{name}-disk"), folder / f"{name}.socket"
        self.data = self.disk.path / "data"
        self.outage, self.shortage = Trouble(), Trouble()
        self.command = varve("serve", "--data", self.data, "--bind", self.address, "--port", PORT, "--socket", self.socket,
                             "--memory", f"{MEMORY_MB}M", *flags)

    def connect(self):
        cursor = connect(self.address, PATIENCE)
        cursor.execute("USE soak")
        return cursor

    @contextmanager
    def session(self):
        cursor = self.connect()
        with cursor.connection:
            yield cursor

    def rows(self, sql):
        with self.session() as cursor:
            return rows(cursor, sql)

    def records(self, sql):
        """Rows by the names of their columns."""
        with self.session() as cursor:
            return [dict(zip((it[0] for it in cursor.description), row)) for row in rows(cursor, sql)]

    def times_logged(self, words):
        return self.log.read_text(errors="replace").count(words) if self.log.exists() else 0

    def try_to_serve(self):
        """Gives whether it does."""
        ready = "ready for connections"
        before = self.times_logged(ready)
        self.start()
        wait_for(f"the {self.name} starts", lambda: self.process.poll() is not None or self.times_logged(ready) > before, PATIENCE)
        if self.process.poll() is None:
            self.outage.end()
        return self.process.poll() is None

    def serve(self):
        assert self.try_to_serve(), f"the {self.name} did not start"

    def found(self):
        self.serve()
        with pymysql.connect(unix_socket=str(self.socket), user="root", ssl_disabled=True) as connection:
            for sql in ["CREATE DATABASE soak", f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'", f"GRANT ALL ON *.* TO {USER}",
                        f"SET GLOBAL binlog_space_limit = {BINARY_LOG_MB << 20}, GLOBAL max_binlog_size = {4 << 20}"]:
                connection.cursor().execute(sql)

    def kill(self):
        self.outage.begin()
        assert self.stop() == -signal.SIGKILL, f"the {self.name} had ended by itself"

    def shut_down(self):
        self.outage.begin()
        assert self.stop(signal.SIGTERM) == 0, f"the {self.name} did not stop cleanly"

    def check_folder(self):
        run_varve("check", "--data", self.data)
