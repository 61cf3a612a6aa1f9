"""Hosts in network namespaces of their own, joined by a bridge, with links that can be cut."""

import os
import subprocess
import sys
import time

OUTER_NAMESPACE = "STOA_OUTER_NETWORK"
SUBNET = "10.77.0"


def enter_network_namespace() -> None:
    """Starts the program again in a namespace that reaches nothing else. Its links end with its last process."""
    present = os.readlink("/proc/self/ns/net")
    if os.environ.get(OUTER_NAMESPACE, present) != present:
        return
    unshare = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        raise SystemExit("this needs the right to make network namespaces")
    os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], {**os.environ, OUTER_NAMESPACE: present})


def ip(arguments: str, prefix: tuple[str, ...] = ()) -> None:
    subprocess.run([*prefix, "ip", *arguments.split()], check=True)


class Host:
    """`prefix` runs a command on it. A process that only waits for this one to end keeps its namespace."""

    def __init__(self, number: int):
        self.address = f"{SUBNET}.{number}"
        self.keeper = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        namespace = f"/proc/{self.keeper.pid}/ns/net"
        while os.readlink(namespace) == os.readlink("/proc/self/ns/net"):
            time.sleep(0.001)
        self.prefix = ("nsenter", f"--net={namespace}")
        ip(f"link add name host{number} type veth peer name eth0 netns {self.keeper.pid}")
        ip(f"link set host{number} master hub up")
        for step in "link set lo up", f"address add {self.address}/24 dev eth0", "link set eth0 up":
            ip(step, self.prefix)

    def stop_sending_to(self, other: "Host") -> None:
        """The packets go to nobody, so the sender gets no error, as with a real cut."""
        ip(f"neighbour replace {other.address} lladdr 02:00:00:00:00:00 nud permanent dev eth0", self.prefix)

    def resume_sending_to(self, other: "Host") -> None:
        ip(f"neighbour flush to {other.address} nud all dev eth0", self.prefix)


def make_hosts(count: int) -> list[Host]:
    """This process can always reach them all."""
    if os.environ.get(OUTER_NAMESPACE) in (None, os.readlink("/proc/self/ns/net")):
        raise RuntimeError("enter_network_namespace() comes first")
    for step in "link set lo up", "link add name hub type bridge", f"address add {SUBNET}.254/24 dev hub":
        ip(step)
    ip("link set hub up")
    return [Host(number) for number in range(1, count + 1)]
