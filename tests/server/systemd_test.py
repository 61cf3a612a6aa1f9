#!/usr/bin/env python3
"""The units, and the protocols between a service and systemd, whose part the test plays."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE, STOA, Skipped, eventually, main, same

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/bench"))
from server import free_ports  # noqa: E402

UNITS = Path(__file__).resolve().parents[2] / "tools/systemd"


def need(program):
    if not shutil.which(program):
        raise Skipped(f"{program} is not installed")
    return program


def ask(port, sql):
    return urllib.request.urlopen(f"http://127.0.0.1:{port}", sql.encode(), PATIENCE).read().decode()


@contextmanager
def running(command, **arguments):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **arguments) as process:
        try:
            yield process
        finally:
            process.kill()


def serve(folder, *flags):
    return [STOA, "server", "--data", folder / "other", "--http-port", "0", "--tcp-port", "0", *flags]


def test_the_units_are_sound(server):
    (server.folder / "stoa.service").write_text(
        (UNITS / "stoa.service.in").read_text().replace("@bindir@/stoa", STOA).replace("@sysconfdir@", "/etc"))
    for unit in UNITS.glob("*.socket"):
        shutil.copy(unit, server.folder)
    units = [path for path in server.folder.iterdir() if path.suffix in (".service", ".socket")]
    same(len(units), 3)
    for unit in units:
        unit.chmod(0o644)
    result = subprocess.run([need("systemd-analyze"), "verify", "--recursive-errors=no", "--man=no", *units],
                            capture_output=True, text=True)
    same((result.returncode, [line for line in result.stderr.splitlines() if "stoa" in line]), (0, []))


def test_it_reports_each_state_and_feeds_the_watchdog(server):
    def next_state():
        while (message := manager.recv(4096).decode()) == "WATCHDOG=1":
            continue
        return message

    config = server.folder / "stoa.yaml"
    config.write_text("")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(server.folder / "notify"))
        manager.settimeout(PATIENCE)
        environment = os.environ | {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "90000"}
        with running(serve(server.folder, "--config", config), env=environment, stderr=subprocess.DEVNULL) as process:
            port = re.fullmatch(r"READY=1\nSTATUS=serving .* on port (\d+)", manager.recv(4096).decode())[1]
            same(ask(port, "SELECT 1"), "1\n")
            same([manager.recv(4096) for _ in range(4)], [b"WATCHDOG=1"] * 4)
            for text, status in [("", "reloaded"), ("nonsense: 1", "kept the old")]:
                config.write_text(text)
                process.send_signal(signal.SIGHUP)
                assert re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=\d+", next_state())
                assert next_state().startswith(f"READY=1\nSTATUS={status}")
            process.terminate()
            same(next_state(), "STOPPING=1")
            same(process.wait(PATIENCE), 0)


def activated(folder, names):
    ports = free_ports(len(names))
    command = [need("systemd-socket-activate"), *(f"--listen=127.0.0.1:{port}" for port in ports),
               f"--fdname={':'.join(names)}", *(f"--setenv={name}" for name in os.environ if "SAN_" in name)]
    return ports, [*command, *serve(folder)]


def await_listening(process, count):
    for _ in range(count):
        assert process.stderr.readline().startswith("Listening on")


def test_the_first_client_of_a_passed_socket_starts_it(server):
    (native, http), command = activated(server.folder, ["native", "http"])
    with running(command, stderr=subprocess.PIPE, text=True) as process:
        await_listening(process, 2)
        same(ask(http, "SELECT tcpPort()"), f"{native}\n")
        client = [STOA, "client", "--host", "127.0.0.1", "--port", str(native), "--query", "SELECT 2"]
        same(subprocess.check_output(client, stdin=subprocess.DEVNULL), b"2\n")
        gateway = ask(http, "SELECT pid FROM system.actors WHERE role = 'gateway'")
        os.kill(int(gateway), signal.SIGKILL)
        eventually(lambda: not Path(f"/proc/{int(gateway)}").exists(), "the gateway is gone")
        same(ask(http, "SELECT 3"), "3\n")
        process.terminate()
        same(process.wait(PATIENCE), 0)


def test_a_socket_that_it_cannot_serve_is_refused(server):
    for name, words in [("web", "FileDescriptorName is `web`"), ("https", "needs --tls-certificate")]:
        (port,), command = activated(server.folder, [name])
        with running(command, stderr=subprocess.PIPE, text=True) as process:
            await_listening(process, 1)
            socket.create_connection(("127.0.0.1", port)).close()
            assert words in process.stderr.read()
            same(process.wait(PATIENCE), 1)


def test_lines_for_the_journal_have_priorities(server):
    journal, stream = socket.socketpair()
    status = os.fstat(stream.fileno())
    environment = os.environ | {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
    config = server.folder / "stoa.yaml"
    config.write_text("")
    journal.settimeout(PATIENCE)
    with journal, stream, running(serve(server.folder, "--config", config), env=environment, stderr=stream) as process:
        lines = journal.makefile()
        for text, priority, words in [(None, 6, "serving"), ("max_memory: 1G", 4, "the new value"),
                                      ("nonsense: 1", 3, "kept the old")]:
            if text:
                config.write_text(text)
                process.send_signal(signal.SIGHUP)
            line = next(line for line in lines if words in line)
            assert line.startswith(f"<{priority}>supervisor[{process.pid}]: {words}"), line
            if priority == 4:
                next(lines)


if __name__ == "__main__":
    main(globals())
