"""What tools/cluster starts and stops: three nodes that form the clusters three_shards and three_replicas."""

import contextlib
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

from ensemble import Ensemble, Node, ZooKeeper, wait_until

HTTP_PORTS = [8123, 8124, 8125]
TCP_PORTS = [9000, 9001, 9002]
PARTS = ["node1", "node2", "node3", "zookeeper"]


def form_clusters(ensemble: Ensemble) -> None:
    """{shard} is the same on all, except in a statement ON CLUSTER three_shards."""
    addresses = [f"{node.host}:{node.tcp_port}" for node in ensemble.nodes]
    for number, node in enumerate(ensemble.nodes, 1):
        node.add_flags("--clusters", "three_shards=" + ",".join(addresses),
                       "--clusters", "three_replicas=" + "|".join(addresses), "--macros", "shard=1",
                       "--macros", f"three_shards.shard=1.{number}")


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def start_time(pid: int) -> str | None:
    """Tells a process from a later one with the same id. None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


def stop(folder: Path) -> None:
    for part in PARTS:
        record = folder / part / "pid"
        if not record.exists():
            continue
        pid, started = record.read_text().split()
        if start_time(int(pid)) == started:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGTERM)
            wait_until(lambda: start_time(int(pid)) != started, f"{part} stops")
        record.unlink()


def start(folder: Path, program: Path) -> None:
    stop(folder)
    if taken := [port for port in HTTP_PORTS if not is_free(port)]:
        sys.exit(f"Another program has port {taken[0]}")
    for part in PARTS:
        shutil.rmtree(folder / part, ignore_errors=True)
    nodes = [Node(program, folder / name, http_port=http_port, tcp_port=tcp_port if is_free(tcp_port) else 0)
             for name, http_port, tcp_port in zip(PARTS, HTTP_PORTS, TCP_PORTS)]
    ensemble = Ensemble(folder, ZooKeeper(folder / "zookeeper"), nodes)
    form_clusters(ensemble)
    ensemble.__enter__()
    for daemon in [*nodes, ensemble.zookeeper]:
        assert daemon.process
        (daemon.folder / "pid").write_text(f"{daemon.process.pid} {start_time(daemon.process.pid)}")
    for node in nodes:
        print(f"{node.folder.name}: {node.url}, native port {node.tcp_port}, log {node.log}")
    print("They form the clusters three_shards and three_replicas. tools/cluster stop ends them.")


if __name__ == "__main__":
    if sys.argv[1] == "start":
        start(Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
    else:
        stop(Path(sys.argv[2]).resolve())
