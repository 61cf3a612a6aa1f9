#!/usr/bin/env python3
"""Real work through ClickHouse's own drivers, unchanged. It prints TAP.

Each driver has a script, which prints `ok NAME` or `not ok NAME: WHY` for each of its checks. The arguments name the
drivers to run; without any, all run.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "server"))
from harness import Server  # noqa: E402

CACHE = Path(os.environ.get("STOA_RIG", Path.home() / ".cache" / "stoa-rig")) / "drivers"
LONGEST_SECONDS = 300

# The folder that `install` fills, the installer that it needs, the command, and more for its environment.
DRIVERS = {
    "node": ("node", "npm", ["node", HERE / "node.cjs"], {"NODE_PATH": CACHE / "node/node_modules"}),
    "connect": ("connect", "micromamba", [CACHE / "connect/bin/python", HERE / "connect.py"], {}),
    "driver": ("debian", "apt-get", ["/usr/bin/python3", HERE / "driver.py"],
               {"PYTHONPATH": CACHE / "debian/usr/lib/python3/dist-packages"}),
    "cli": ("debian", "apt-get", [sys.executable, HERE / "cli.py"], {"DEBIAN_ROOT": CACHE / "debian"}),
}


def outcomes(folder, installer, command, needs):
    """Whether each check has passed, and what to say of it."""
    if os.environ.get("STOA_SANITIZERS"):
        return [(True, "# SKIP drivers run against the plain build only")]
    if not (CACHE / folder / "pins").exists():
        return [(True, f"# SKIP it is not installed: run tests/drivers/install, with {installer} on the PATH")]
    with tempfile.TemporaryDirectory(prefix="stoa-test-") as home, Server(Path(home)) as server:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "TZ": "UTC", "LANG": "C.UTF-8",
                       "PYTHONDONTWRITEBYTECODE": 1, "HTTP_PORT": server.port, "TCP_PORT": server.tcp_port, **needs}
        done = subprocess.run(command, env={name: str(value) for name, value in environment.items()}, cwd=home,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=LONGEST_SECONDS)
    found = [(not failed, text) for failed, text in re.findall(r"^(not )?ok (.*)", done.stdout, re.M)]
    if done.returncode or not found:
        found.append((False, f"ended with status {done.returncode}: {done.stderr[-1000:]!r}"))
    return found


def main():
    os.environ["TZ"] = "UTC"
    number = 0
    for name in sys.argv[1:] or DRIVERS:
        for number, (has_passed, text) in enumerate(outcomes(*DRIVERS[name]), number + 1):
            print(f"{'ok' if has_passed else 'not ok'} {number} - {name} {text}", flush=True)
    print(f"1..{number}")


main()
