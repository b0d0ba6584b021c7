"""Stores `contents.sql` with a binary, keeps its files, and records its answers to `questions.sql`."""
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir
from pathlib import Path

import pymysql
from pymysql.cursors import Cursor

HERE = Path(__file__).resolve().parent
VARVE = sys.argv[1]
JOB = "CREATE INDEX by_k ON kept.altered (k)"
FAILS = " -- fails"
PATIENCE_SECONDS = 60


def varve(*arguments: str) -> str:
    return subprocess.run([VARVE, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_until(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.02)


def parts(file: str) -> dict[str, list[str]]:
    """The statements under each `== name`, and under "" those before any."""
    text = re.sub(r"^--.*\n", "", (HERE / file).read_text(), flags=re.MULTILINE)
    pieces = ["", *re.split(r"^== (.*)\n", text, flags=re.MULTILINE)]
    return {name: re.split(r"\n+(?=\S)", body.strip()) for name, body in zip(pieces[::2], pieces[1::2])}


def run(cursor: Cursor, *statements: str) -> list[list[str]]:
    """The last one's rows."""
    for sql in statements:
        try:
            cursor.execute(sql)
        except pymysql.MySQLError as error:
            error.add_note(sql)
            raise
    return [["NULL" if it is None else it.decode() for it in row] for row in cursor.fetchall()]


class Server:
    def __init__(self, stack: ExitStack, folder: str, *arguments: str) -> None:
        log = Path(f"{folder}.log")
        with log.open("w") as output:
            self.process = stack.enter_context(subprocess.Popen([VARVE, *arguments, "--data", folder], stderr=output))
        stack.callback(self.process.kill)
        wait_until(f"{folder} is served", lambda: "ready for" in log.read_text() or self.process.poll() is not None)
        ready = re.search(r"ready for connections on [\d.]+:(\d+)", log.read_text())
        if not ready:
            raise SystemExit(log.read_text())
        self.port = ready[1]
        self.cursor = self.connect()

    def connect(self) -> Cursor:
        return pymysql.connect(host="127.0.0.1", port=int(self.port), user="root", autocommit=True, ssl_disabled=True,
                               conv={}, use_unicode=False, read_timeout=PATIENCE_SECONDS).cursor()

    def run(self, *statements: str) -> list[list[str]]:
        return run(self.cursor, *statements)

    def await_text(self, sql: str, text: str) -> None:
        wait_until(f"{sql} shows {text}", lambda: any(text in row for row in self.run(sql)))

    def gtids(self) -> str:
        return self.run("SELECT @@GLOBAL.gtid_executed")[0][0]

    def stop(self, number: signal.Signals) -> None:
        self.process.send_signal(number)
        self.process.wait()


def serve(stack: ExitStack, folder: str, *flags: str) -> Server:
    # With so little memory, a small transaction spills.
    return Server(stack, folder, "serve", "--port", "0", "--memory", "32M", *flags)


def pause_a_job(server: Server, holder: Cursor, pool: ThreadPoolExecutor) -> str:
    """Gives its id. Semi-sync holds the job at its first lock until `holder` is next in line, which holds it at its last."""
    run(holder, "BEGIN")
    server.run("SET GLOBAL rpl_semi_sync_source_wait_for_replica_count = 9, GLOBAL rpl_semi_sync_source_enabled = ON")
    pool.submit(run, server.connect(), JOB)
    server.await_text("SHOW STATUS LIKE 'Rpl_semi_sync_source_wait_sessions'", "1")
    read = pool.submit(run, holder, "SELECT 1 FROM kept.altered LIMIT 1")
    server.await_text("SHOW PROCESSLIST", "waiting for a lock")
    server.run("SET GLOBAL rpl_semi_sync_source_enabled = OFF, GLOBAL rpl_semi_sync_source_wait_for_replica_count = 1")
    read.result()
    server.await_text("SHOW DDL JOBS", "waiting")
    job = server.run("SHOW DDL JOBS WHERE State = 'waiting'")[0][0]
    server.run(f"PAUSE DDL JOB {job}")
    server.await_text("SHOW DDL JOBS", "paused")
    return job


def store(stack: ExitStack) -> tuple[str, str]:
    """Gives the GTIDs, and the paused job's id."""
    pool, contents = stack.enter_context(ThreadPoolExecutor()), parts("contents.sql")
    server = serve(stack, "data")
    log_server = Server(stack, "log-server", "log-server", "--port", server.port, "--listen-port", "0", "--server-id", "3",
                        "--binlog-expire-logs-seconds", "0")
    server.run(*contents[""])
    # What came so far would take megabytes as MySQL's events, and the first backup has it.
    wait_until("the log server has it all", lambda: log_server.gtids() == server.gtids())
    newest = log_server.run("FLUSH BINARY LOGS", "SHOW BINARY LOGS")[-1][0]
    log_server.run(f"PURGE BINARY LOGS TO '{newest}'")
    varve("backup", "--port", server.port, "--to", "backups")
    replica = serve(stack, "replica", "--server-id", "2", "--clone-from", f"127.0.0.1:{server.port}")

    server.run(*contents["after the first backup"])
    replica.run(f"DO WAIT_FOR_EXECUTED_GTID_SET('{server.gtids()}')", "STOP REPLICA SQL_THREAD")
    holder = server.connect()
    job = pause_a_job(server, holder, pool)
    server.run(*contents["while the job is paused"])
    gtids = server.gtids()
    varve("dump", "--port", server.port, "--out", "dump", "--accounts")
    varve("backup", "--port", server.port, "--to", "backups")

    for reader, column in [(replica, "Retrieved_Gtid_Set"), (log_server, "Executed_Gtid_Set")]:
        await_reader(reader, column, server)
        # Nothing that is kept may connect to a port that another program has by then.
        reader.run("STOP REPLICA")
        reader.stop(signal.SIGTERM)
    server.stop(signal.SIGKILL)
    return gtids, job


def await_reader(reader: Server, column: str, source: Server) -> None:
    def last_number_read() -> int:
        [status] = reader.run("SHOW REPLICA STATUS")
        return last_number(status[[it[0] for it in reader.cursor.description].index(column)])

    def last_number(gtids: str) -> int:
        return int(re.split("[:-]", gtids)[-1])

    goal = last_number(source.gtids())
    wait_until(f"{column} has it all", lambda: last_number_read() >= goal)


def transcript(server: Server, statements: list[str]) -> str:
    cursor, lines = server.connect(), []
    for statement in statements:
        sql = re.sub(r"\n +", " ", statement.removesuffix(FAILS))
        lines.append(sql)
        try:
            lines += ["| " + " | ".join(row).replace("\n", "\n|+ ") + " |" for row in run(cursor, sql)]
        except pymysql.MySQLError as error:
            if not statement.endswith(FAILS):
                raise
            lines.append(f"-> error {error.args[0]}")
        else:
            if statement.endswith(FAILS):
                raise SystemExit(f"{sql} did not fail")
    return "\n".join(lines) + "\n"


def record(stack: ExitStack, gtids: str, job: str) -> None:
    shutil.copytree("data", "questioned")
    server = serve(stack, "questioned")
    for name, statements in parts("questions.sql").items():
        if name == "resumed":
            server.run(f"RESUME DDL JOB {job}")
            server.await_text("SHOW DDL JOBS", "done")
        if name:
            Path(f"answers/{name}.txt").write_text(transcript(server, [it.replace("$gtids", gtids) for it in statements]))


def keep(scratch: Path, release: Path) -> None:
    """But for the keys, which a server makes again. Git keeps no empty folders, so those are listed."""
    folders = ["data", "replica", "log-server", "backups", "dump", "answers"]
    paths = sorted(it for name in folders for it in Path(name).rglob("*") if it.suffix != ".pem")
    listing = Path("empty-folders.txt")
    listing.write_text("".join(f"{it}\n" for it in paths if it.is_dir() and not any(it.iterdir())))
    files = [listing, *filter(Path.is_file, paths)]
    # A short name may occur in any bytes by chance.
    traces = [it.encode() for it in [str(scratch), str(HERE), socket.gethostname()] if len(it) > 5]
    if telling := [it for it in files if any(trace in it.read_bytes() for trace in traces)]:
        raise SystemExit(f"these name this host or its folders: {telling}")
    for file in files:
        (release / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, release / file)
    print(f"{release}: {len(files)} files, {sum(it.stat().st_size for it in files) // 1024} KB")


def main() -> None:
    release = HERE / varve("--version").split()[1]
    if release.exists():
        raise SystemExit(f"{release} exists, and a release's files never change; raise the version first")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), ExitStack() as stack:
        Path("answers").mkdir()
        record(stack, *store(stack))
        keep(Path(scratch), release)


if __name__ == "__main__":
    main()
