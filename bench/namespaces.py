"""Hosts in network namespaces, joined by a router that can drop what passes between them. Needs iproute2 and util-linux."""
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
INSIDE = "VARVE_IN_NAMESPACE"


def enter_own_network() -> None:
    """Starts this program again as the router of a network of its own. Whatever it starts ends with it."""
    if os.environ.pop(INSIDE, None) is None:
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        environment = {**os.environ, INSIDE: "1", "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
        command = ["unshare", *as_root, "--net", "--pid", "--mount-proc", "--kill-child", sys.executable, *sys.argv]
        os.execvpe("unshare", command, environment)
    ip("link set lo up")
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


def ip(commands: str, inside: Iterable[str] = ()) -> None:
    subprocess.run([*inside, "ip", "-batch", "-"], input=commands, text=True, check=True)


def wait_for(what: str, find: Callable[[], T | None], seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.05)
    return found


class Host:
    """Runs one program, whose output goes to a log."""
    count = 0

    def __init__(self, name: str, folder: Path) -> None:
        Host.count += 1
        self.name, self.data, self.log = name, folder / name, folder / f"{name}.log"
        self.address, router, link = f"10.9.{Host.count}.2", f"10.9.{Host.count}.1", f"host{Host.count}"
        self.command: list[str] = []
        self.process: subprocess.Popen[bytes] | None = None
        self.keeper = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        namespace = f"/proc/{self.keeper.pid}/ns/net"
        wait_for("a namespace is made", lambda: os.readlink(namespace) != os.readlink("/proc/self/ns/net"))
        self.inside = ["nsenter", f"--net={namespace}"]
        ip(f"link add {link} type veth peer name eth0 netns {self.keeper.pid}\n"
           f"address add {router}/24 dev {link}\nlink set {link} up")
        ip(f"link set lo up\naddress add {self.address}/24 dev eth0\nlink set eth0 up\nroute add default via {router}",
           self.inside)

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen([*self.inside, *self.command], stdout=log, stderr=log)

    def send(self, number: signal.Signals) -> None:
        assert self.process is not None
        self.process.send_signal(number)

    def stop(self, number: signal.Signals = signal.SIGKILL) -> int:
        if self.process is None:
            return 0
        self.send(number)
        status, self.process = self.process.wait(60), None
        return status

    def plug(self, is_plugged: bool) -> None:
        """An unplugged host answers nothing, not even that a port is closed."""
        ip(f"address {'add' if is_plugged else 'delete'} {self.address}/24 dev eth0"
           + (f"\nroute add default via {self.address[:-1]}1" if is_plugged else ""), self.inside)


class Partition:
    """Until it is healed, packets between a host and some others vanish."""

    def __init__(self, host: Host, others: Iterable[Host]) -> None:
        pairs = [pair for other in others if other is not host for pair in ((host, other), (other, host))]
        self.rules = [f"from {a.address} to {b.address} blackhole" for a, b in pairs]
        ip("\n".join(f"rule add {rule}" for rule in self.rules))

    def heal(self) -> None:
        ip("\n".join(f"rule delete {rule}" for rule in self.rules))
