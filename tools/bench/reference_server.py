"""ClickHouse 26.7's own HTTP and native handlers, on free loopback ports. As a program, this is `clickhouse local`."""

import ctypes
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from engines import package
from server import free_ports

LOCAL = [sys.executable, "-B", __file__]
# The handlers are up for as long as the last query runs.
SCRIPT = """SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP;
SELECT sum(sleep(1)) FROM numbers(3600) SETTINGS max_block_size = 1"""


class ReferenceServer:
    def __init__(self, data: Path):
        self.http_port, self.tcp_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.http_port}"
        data.mkdir(exist_ok=True)
        options = [f"--path={data}", "--listen_host=127.0.0.1", f"--http_port={self.http_port}",
                   f"--tcp_port={self.tcp_port}", f"--query={SCRIPT}"]
        self.process = subprocess.Popen([*LOCAL, *options], cwd=data, stdin=subprocess.DEVNULL)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.tcp_port)) == 0

    def __enter__(self) -> "ReferenceServer":
        while not self._listens():
            if self.process.poll() is not None:
                raise SystemExit("ClickHouse did not start")
            time.sleep(0.05)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()


def run_local(arguments: list[str]) -> None:
    library = ctypes.CDLL(str(package("@chdb/lib-linux-x64-gnu") / "libchdb.so"))
    library.chdb_query_cmdline.restype, library.chdb_result_error.restype = ctypes.c_void_p, ctypes.c_char_p
    words = [word.encode() for word in ["clickhouse", *arguments]]
    result = library.chdb_query_cmdline(len(words), (ctypes.c_char_p * len(words))(*words))
    if error := library.chdb_result_error(ctypes.c_void_p(result)):
        sys.exit(error.decode())
    os._exit(0)  # unloading the library is no part of its work


if __name__ == "__main__":
    run_local(sys.argv[1:])
