"""Debian's PostgreSQL on a free loopback port, for tests and benchmarks."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from engines import CACHE
from ensemble import Daemon
from server import free_ports

UNPACKED = CACHE / "drivers" / "postgres"  # by tests/drivers/install, where it is not installed
NOBODY = 65534
# The user `postgres` needs no password, and all others do.
LOGINS = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"


def find_programs(root: Path) -> Path | None:
    return max((program.parent for program in root.glob("usr/lib/postgresql/*/bin/initdb")), default=None)


def is_available() -> bool:
    return bool(find_programs(Path("/")) or find_programs(UNPACKED))


class Postgres(Daemon):
    """It refuses to run as root, so root runs it as nobody, from a folder that nobody can read."""

    def __init__(self, *settings: str):
        folder = Path(tempfile.mkdtemp(prefix="stoa-postgres-"))
        root = Path("/") if find_programs(Path("/")) else shutil.copytree(UNPACKED, folder / "root", symlinks=True)
        self.programs = find_programs(root) or Path()
        self.data, self.port = folder / "data", free_ports(1)[0]
        self.prefix = ["env", "--ignore-environment", "--chdir", str(folder),
                       "LD_LIBRARY_PATH=" + ":".join(map(str, root.glob("usr/lib/*-linux-gnu")))]
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            self.prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *self.prefix]
        options = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off",
                   "timezone=UTC", "jit=off", "autovacuum=off", "dynamic_shared_memory_type=mmap", *settings]
        super().__init__(folder, [self.programs / "postgres", "-D", self.data, *(f"--{each}" for each in options)],
                         self.prefix)

    def __enter__(self) -> "Postgres":
        subprocess.run([*self.prefix, self.programs / "initdb", "--no-sync", "--username=postgres", "--encoding=UTF8",
                        "--no-locale", self.data], check=True, capture_output=True)
        (self.data / "pg_hba.conf").write_text(LOGINS)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def kill(self) -> None:
        """Its children have process groups of their own, so only it can end them."""
        self.signal(signal.SIGQUIT)
        if self.process:
            self.process.wait()

    def client(self, database: str = "postgres") -> list[str]:
        return [*self.prefix, "PGCLIENTENCODING=UTF8", str(self.programs / "psql"), "--no-psqlrc", "--quiet",
                "--no-align", "--tuples-only", "--no-password", "--set=ON_ERROR_STOP=1", "--host=127.0.0.1",
                f"--port={self.port}", "--username=postgres", f"--dbname={database}"]

    def answers(self) -> bool:
        return subprocess.run(self.client(), input=b"", capture_output=True).returncode == 0

    def ask(self, sql: str, database: str = "postgres") -> str:
        done = subprocess.run(self.client(database), input=sql, encoding="utf-8", capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.removesuffix("\n")

    def arguments(self, table: str) -> str:
        """Of postgresql() and of the engine."""
        return f"'127.0.0.1:{self.port}', 'postgres', '{table}', 'postgres', ''"
