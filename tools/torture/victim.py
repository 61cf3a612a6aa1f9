"""The server under torture, its processes, and a client that expects it to fail."""

import contextlib
import ctypes
import http.client
import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

USUAL_PROGRAM = os.environ.get("STOA", str(Path(__file__).resolve().parents[2] / "build" / "stoa"))
PATIENCE_SECONDS = 60
PR_SET_CHILD_SUBREAPER = 36
SIGNS_OF_A_BUG = re.compile(r".*(panic|crashed|hung in|exited with|Sanitizer|runtime error).*")


class Broken(Exception):
    """A promise was not kept."""


def wait_until(condition: Callable[[], object], what: str, pause: float = 0.002) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Broken(f"gave up waiting until {what}")
        time.sleep(pause)


class Actor(NamedTuple):
    pid: int
    role: str
    state: str
    parent: int


def describe(pid: int) -> Actor | None:
    try:
        name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(stoa-")[2].partition(") ")
        state, parent = rest.split()[:2]
    except (OSError, ValueError):
        return None
    return Actor(pid, name, state, int(parent))


def await_death(handle: int) -> None:
    has_died = select.select([handle], [], [], PATIENCE_SECONDS)[0]
    os.close(handle)
    if not has_died:
        raise Broken("an actor that was stopped or signalled is still there")


class Victim:
    def __init__(self, program: str, data: Path, log: Path, stall_timeout: float) -> None:
        self.command = [program, "server", "--data", str(data), "--http-port", "0", "--tcp-port", "0",
                        "--stall-timeout", str(stall_timeout)]
        self.data = data
        self.log = log
        self.process: subprocess.Popen[bytes] | None = None
        self.changed = threading.Condition()
        self.port = 0  # while it is down
        self.starts = 0
        self.cuts = 0
        # The actors of a killed supervisor become this process's children, so that it can wait for them.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def launch(self) -> subprocess.Popen[bytes]:
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stderr=log, start_new_session=True)
        return self.process

    def start(self) -> None:
        process = self.launch()
        announced = re.compile(r"on port (\d+)\n")
        wait_until(lambda: announced.search(self.log.read_text()) or process.poll() is not None, "the server starts")
        if not (found := announced.search(self.log.read_text())):
            raise Broken("the server did not start again")
        with self.changed:
            self.port = int(found[1])
            self.starts += 1
            self.changed.notify_all()

    def check_log(self) -> None:
        if found := SIGNS_OF_A_BUG.search(self.log.read_text()):
            raise Broken(found[0])

    def withdraw(self, for_cut: bool) -> None:
        """No request begins from now on. After a cut, no answer to an earlier one counts."""
        with self.changed:
            self.port = 0
            self.cuts += for_cut

    def kill(self, only_supervisor: bool = False) -> None:
        if not self.process:
            return
        self.withdraw(for_cut=False)
        with contextlib.suppress(ProcessLookupError):
            (os.kill if only_supervisor else os.killpg)(self.pid, signal.SIGKILL)
        self.process.wait()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-self.pid, 0)
        self.process = None

    def actors(self) -> list[Actor]:
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        return [actor for child in children if (actor := describe(int(child)))]

    def signal(self, actor: Actor, number: signal.Signals) -> int | None:
        """A handle for await_death(), or None if the actor had gone."""
        try:
            handle = os.pidfd_open(actor.pid)
        except ProcessLookupError:
            return None
        now = describe(actor.pid)
        if now and now.parent == self.pid and now.state not in "ZXT":
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, number)
                return handle
        os.close(handle)
        return None


class Answer(NamedTuple):
    code: int
    text: str


class Client:
    """For one thread."""

    def __init__(self, victim: Victim) -> None:
        self.victim = victim
        self.link: http.client.HTTPConnection | None = None
        self.start = 0  # of the server that it last spoke to

    def hang_up(self) -> None:
        if self.link:
            self.link.close()
        self.link = None

    def send(self, sql: str, query_id: str = "") -> Answer | None:
        """Waits for the server to be up. None if no answer came, or none before a cut."""
        victim = self.victim
        answer = None
        try:
            with victim.changed:
                victim.changed.wait_for(lambda: victim.port)
                cuts = victim.cuts
                if not self.link or not self.link.sock or self.start != victim.starts:
                    self.hang_up()
                    self.link = http.client.HTTPConnection("127.0.0.1", victim.port, timeout=PATIENCE_SECONDS)
                    self.start = victim.starts
                    self.link.connect()
            self.link.request("POST", "/?" + urlencode({"query_id": query_id}) if query_id else "/", sql.encode())
            response = self.link.getresponse()
            answer = Answer(int(response.getheader("X-ClickHouse-Exception-Code", "0")), response.read().decode())
        except TimeoutError as error:
            raise Broken(f"no answer to {sql}") from error
        except (OSError, http.client.HTTPException):
            self.hang_up()
        return answer if victim.cuts == cuts else None
