"""A server of the test's own, a client for it, and a runner that prints TAP."""

import http.client
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from urllib.parse import urlencode

STOA = os.environ.get("STOA", str(Path(__file__).resolve().parents[2] / "build" / "stoa"))
PATIENCE = 60
ENDLESS = "SELECT count() FROM system.numbers WHERE number % 7 = 8"


def same(actual, expected):
    assert actual == expected, f"got {actual!r:.500}, expected {expected!r:.500}"


def eventually(condition, what):
    """Polls for a state that nothing announces, and returns the condition's value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.005)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


def finish(link):
    """The whole response, with its `body` and its error `code`."""
    response = link.getresponse()
    response.body = response.read()
    response.code = int(response.getheader("X-ClickHouse-Exception-Code", 0))
    return response


class Skipped(Exception):
    """This machine cannot run the test."""


class Server:
    def __init__(self, folder, *options, program=STOA):
        self.program = program
        self.folder = folder
        self.data = folder / "data"
        self.options = options
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill_everything()

    def start(self):
        log = self.folder / "log"
        with log.open("wb") as output:
            command = [self.program, "server", "--data", self.data, "--http-port", "0", "--tcp-port", "0",
                       *self.options]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=output, start_new_session=True)
        announced = re.compile(r"on port (\d+)\n")
        eventually(lambda: announced.search(log.read_text()) or self.process.poll() is not None, "the server starts")
        assert self.process.poll() is None, log.read_text()
        self.port = int(announced.search(log.read_text())[1])
        native = re.search(r"native port: (\d+)", log.read_text())
        self.tcp_port = native and int(native[1])

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill_everything(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def begin(self, body=None, headers=None, method="POST", path="/", link=None, **parameters):
        link = link or self.connect()
        url = f"{path}?{urlencode(parameters)}" if parameters else path
        link.request(method, url, body.encode() if isinstance(body, str) else body, headers or {})
        return link

    def send(self, *request, **parameters):
        return finish(self.begin(*request, **parameters))

    def ask(self, *request, **parameters):
        response = self.send(*request, **parameters)
        assert response.status == 200, f"{response.status} {response.body!r} for {request!r:.200}"
        return response.body.decode().removesuffix("\n")

    def refusal(self, *request, **parameters):
        response = self.send(*request, **parameters)
        return response.status, response.code

    def is_running(self, query_id):
        return self.ask(f"SELECT count() FROM system.processes WHERE query_id = '{query_id}'") == "1"

    def workers(self, query_id, role):
        rows = self.ask(f"SELECT pid FROM system.actors WHERE query = '{query_id}' AND role = '{role}'")
        return [int(pid) for pid in rows.split()]

    def actors(self, role=""):
        """The supervisor's children as the kernel knows them, which needs no working server."""
        pid = self.process.pid
        found = []
        for child in map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
            try:
                if Path(f"/proc/{child}/comm").read_text().startswith(f"stoa-{role}") and is_alive(child):
                    found.append(child)
            except OSError:
                continue
        return found


def server_options(*options):
    def decorate(test):
        test.options = options
        return test

    return decorate


def run_test(test, folder):
    with Server(folder, *getattr(test, "options", ())) as server:
        test(server)
        log = (folder / "log").read_text()
        assert "panic" not in log, log


def main(namespace):
    """Runs each function named test_*, or those whose names hold an argument, against a new server."""
    tests = [test for name, test in namespace.items() if name.startswith("test_")]
    tests = [test for test in tests if not sys.argv[1:] or any(word in test.__name__ for word in sys.argv[1:])]
    # A shell's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        claim = test.__name__.removeprefix("test_").replace("_", " ")
        with tempfile.TemporaryDirectory(prefix="stoa-test-") as folder:
            try:
                run_test(test, Path(folder))
                print(f"ok {number} - {claim}", flush=True)
            except Skipped as reason:
                print(f"ok {number} - {claim} # SKIP {reason}", flush=True)
            except Exception as error:
                print(f"not ok {number} - {claim}")
                # The cause comes first, in case the report is cut short.
                print(f"# {error!r:.1000}")
                for line in (traceback.format_exc() + (Path(folder) / "log").read_text()[-2000:]).splitlines():
                    print(f"# {line}", flush=True)
