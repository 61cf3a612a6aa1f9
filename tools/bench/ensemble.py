"""A real ZooKeeper, and Stoa nodes that share it, for tests and benchmarks."""

import contextlib
import os
import random
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from engines import Http, QueryError

ZOOKEEPER_JAR = Path("/usr/share/java/zookeeper.jar")  # from Debian's `zookeeper`
PATIENCE = 90
PORTS = random.sample(range(10000, 32000), 1000)


def lasting_port() -> int:
    """A free one, below those that the kernel gives out, so that it is still free when a daemon starts again."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", PORTS.pop()))
            return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.01)


class Daemon:
    """A process group that can be killed and started again. `prefix` wraps its command, as nsenter would."""

    def __init__(self, folder: Path, command: Sequence[str | Path], prefix: Sequence[str] = ()):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.log = folder / "log"
        self.command = [*prefix, *command]
        self.process: subprocess.Popen[bytes] | None = None

    def answers(self) -> bool:
        raise NotImplementedError

    def launch(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            start_new_session=True, env={**os.environ, "TZ": "UTC"})

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def await_start(self) -> None:
        wait_until(lambda: not self.is_running() or self.answers(), f"{self.folder.name} starts")
        if not self.is_running():
            raise RuntimeError(f"{self.folder.name} did not start: {self.log.read_text(errors='replace')[-2000:]}")

    def start(self) -> None:
        self.launch()
        self.await_start()

    def signal(self, number: signal.Signals) -> None:
        if self.process and self.is_running():
            os.killpg(self.process.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        if self.process:
            self.process.wait()


class ZooKeeper(Daemon):
    """One server. It ends a session after `longest_session_ms` of silence, if the client has asked for more."""

    def __init__(self, folder: Path, port: int = 0, host: str = "127.0.0.1", prefix: Sequence[str] = (),
                 longest_session_ms: int = 40000):
        if not ZOOKEEPER_JAR.exists():
            raise SystemExit("ZooKeeper is missing (Debian: zookeeper)")
        self.host, self.port = host, port or lasting_port()
        self.address = f"{host}:{self.port}"
        super().__init__(folder, [
            "java", "-Xmx256m", "-Xshare:auto", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
            "-Dzookeeper.jmx.log4j.disable=true", "-Dzookeeper.preAllocSize=4096", "-cp", ZOOKEEPER_JAR,
            "org.apache.zookeeper.server.ZooKeeperServerMain", folder / "zoo.cfg"], prefix)
        (folder / "zoo.cfg").write_text(
            f"dataDir={folder}/data\nclientPortAddress={host}\nclientPort={self.port}\nadmin.enableServer=false\n"
            f"tickTime=250\nmaxSessionTimeout={longest_session_ms}\nmaxClientCnxns=0\nautopurge.purgeInterval=1\n")

    def answers(self) -> bool:
        try:
            with socket.create_connection((self.host, self.port), timeout=1) as link:
                link.sendall(b"srvr")
                return b"Zookeeper version" in link.recv(4096)
        except OSError:
            return False


class Node(Daemon):
    """A Stoa server whose ports are known before it starts, so that `flags` can be given the others'."""

    def __init__(self, program: Path, folder: Path, host: str = "127.0.0.1", prefix: Sequence[str] = (),
                 http_port: int = 0, tcp_port: int = 0):
        self.host, self.http_port, self.tcp_port = host, http_port or lasting_port(), tcp_port or lasting_port()
        self.url = f"http://{host}:{self.http_port}"
        self.data = folder / "data"
        self.headers: dict[str, str] = {}
        super().__init__(folder, [program, "server", "--data", self.data, "--http-port", str(self.http_port),
                                  "--tcp-port", str(self.tcp_port)], prefix)

    def add_flags(self, *flags: str | Path) -> None:
        self.command += flags

    def ask(self, sql: str, timeout: float = PATIENCE) -> str:
        """Raises QueryError."""
        client = Http(self.url, timeout, self.headers)
        try:
            return client.run(sql.encode()).decode().removesuffix("\n")
        finally:
            client.close()

    def answers(self) -> bool:
        try:
            return self.ask("SELECT 1", timeout=5) == "1"
        except QueryError as error:
            return error.code is not None


class Ensemble:
    """Nothing runs until it is entered, so nodes can first be given more flags. They know each other's secret, and
    the macro {replica} is r1, r2 and so on."""

    def __init__(self, folder: Path, zookeeper: ZooKeeper, nodes: list[Node]):
        self.zookeeper, self.nodes = zookeeper, nodes
        secret = folder / "secret"
        secret.touch(0o600)
        secret.write_text(secrets.token_hex(16))
        for number, node in enumerate(nodes, 1):
            node.add_flags("--zookeeper", zookeeper.address, "--cluster-secret-file", secret,
                           "--cluster-address", node.host, "--macros", f"replica=r{number}")

    @classmethod
    def on_loopback(cls, program: Path, folder: Path, count: int) -> "Ensemble":
        nodes = [Node(program, folder / f"node{number}") for number in range(1, count + 1)]
        return cls(folder, ZooKeeper(folder / "zookeeper"), nodes)

    def __enter__(self) -> "Ensemble":
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that ending the script stops them too
        try:
            self.zookeeper.start()
            for node in self.nodes:
                node.launch()
            for node in self.nodes:
                node.await_start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for daemon in [*self.nodes, self.zookeeper]:
            daemon.kill()
