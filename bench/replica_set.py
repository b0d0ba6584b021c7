"""A replica set of real processes, with etcd and HAProxy, each member on a host of its own."""
import http.client
import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pymysql
from namespaces import Host, wait_for

ROOT = Path(__file__).resolve().parent.parent
VARVE = os.path.abspath(os.environ.get("VARVE", ROOT / "target/release/varve"))
PORT, HTTP_PORT = 3306, 8306
USER, PASSWORD = "app", "a long password"
PROXY = "127.0.0.1"


def connect(address: str, seconds: float = 10) -> pymysql.cursors.Cursor:
    return pymysql.connect(host=address, port=PORT, user=USER, password=PASSWORD, autocommit=True, ssl_disabled=True,
                           connect_timeout=seconds, read_timeout=seconds, write_timeout=seconds).cursor()


class Member(Host):
    is_log_server = False

    @property
    def endpoint(self) -> str:
        return f"{self.address}:{PORT}"

    def run(self, *statements: str, seconds: float = 30) -> str:
        """Gives the last one's rows as text."""
        cursor = connect(self.address, seconds)
        with cursor.connection:
            for sql in statements:
                cursor.execute(sql)
            return " ".join(str(value) for row in cursor.fetchall() for value in row)

    def fetch(self, page: str, headers: dict[str, str], seconds: float) -> tuple[int, str]:
        with closing(http.client.HTTPConnection(self.address, HTTP_PORT, timeout=seconds)) as connection:
            connection.request("GET", page, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def says(self, page: str) -> bool:
        try:
            return self.fetch(page, {}, seconds=0.5)[0] == 200
        except (OSError, http.client.HTTPException):
            return False


class ReplicaSet:
    def __init__(self, folder: Path, durability: str = "fsync", etcd_count: int = 1) -> None:
        self.folder, self.durability = folder, durability
        self.members: list[Member] = []
        self.etcds = [Host(f"etcd{number}", folder) for number in range(etcd_count)]
        peers = ",".join(f"{host.name}=http://{host.address}:2380" for host in self.etcds)
        for host in self.etcds:
            clients, peer = f"http://{host.address}:2379", f"http://{host.address}:2380"
            host.command = ["etcd", "--name", host.name, "--data-dir", str(host.data), "--initial-cluster", peers,
                            "--listen-client-urls", clients, "--advertise-client-urls", clients,
                            "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]
        self.flags = ["--cluster", "test", "--etcd", ",".join(f"http://{host.address}:2379" for host in self.etcds)]

    def add(self, *flags: str, is_log_server: bool = False) -> Member:
        member = Member(f"member{len(self.members)}", self.folder)
        member.is_log_server = is_log_server
        role = (["log-server", "--user", USER, "--listen-port", str(PORT)] if is_log_server
                else ["serve", "--memory", "256M"])
        member.command = ["env", f"VARVE_PASSWORD={PASSWORD}", VARVE, *role, *self.flags, "--data", str(member.data),
                          "--bind", "0.0.0.0", "--http-bind", "0.0.0.0", "--http-port", str(HTTP_PORT),
                          "--durability", self.durability, *flags]
        member.start()
        self.members.append(member)
        return member

    def found(self, databases: int, log_servers: int = 0) -> list[Member]:
        """The first is the primary. It has the database `test`."""
        for host in self.etcds:
            if host.process is None:
                host.start()
        first = self.add()
        self.primary()
        subprocess.run([*first.inside, "mariadb", "--no-defaults", "-uroot", "-h127.0.0.1", "-e",
                        f"CREATE DATABASE test; CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON *.* TO {USER}"],
                       check=True)
        for number in range(1, databases + log_servers):
            self.add(is_log_server=number >= databases)
        self.settle()
        return list(self.members)

    def command(self, *arguments: str) -> tuple[bool, str]:
        """Runs `varve cluster`, and gives whether it succeeded and all that it said."""
        done = subprocess.run([VARVE, "cluster", *arguments, *self.flags], check=False, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.returncode == 0, done.stdout

    def status(self) -> str:
        return self.command("status")[1]

    def primary(self, besides: Member | None = None) -> Member:
        running = [it for it in self.members if it.process and it is not besides]
        return wait_for("there is a primary", lambda: next((it for it in running if it.says("/primary")), None))

    def settle(self) -> Member:
        """Waits until each running member is well and has its vote, and gives the primary."""
        def is_settled() -> bool:
            status = self.status()
            lines = [rf"{it.endpoint} +(primary|replica|log server) +(yes|remote) .* ok" for it in self.members if it.process]
            return all(re.search(line, status) for line in lines) and "lost power" not in status
        wait_for("the set has settled", is_settled)
        return self.primary()

    def start_proxy(self) -> None:
        """With the example's configuration, and this set's addresses."""
        servers = "".join(f"    server {it.name} {it.endpoint} port {HTTP_PORT}\n" for it in self.members if not it.is_log_server)
        example = (ROOT / "examples/replica-set/haproxy.cfg").read_text()
        configuration = self.folder / "haproxy.cfg"
        configuration.write_text(re.sub(r"(    server .*\n)+", servers, example))
        with (self.folder / "haproxy.log").open("ab") as log:
            subprocess.Popen(["haproxy", "-db", "-f", configuration], stdout=log, stderr=log)

    def report(self, lines: int = 40) -> str:
        logs = [f"--- {it.name} at {it.address}\n" + "\n".join(it.log.read_text().splitlines()[-lines:]) for it in self.members]
        return "\n".join([*logs, self.status()])
