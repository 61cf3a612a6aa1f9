"""One interface over the engines that get compared: Stoa over HTTP, ClickHouse and DuckDB in process.

The peers and the real data sets come from their makers' npm packages, installed on first use.
"""

import ctypes
import http.client
import os
import re
import subprocess
import urllib.parse
import uuid
from pathlib import Path
from typing import Any, Protocol

CACHE = Path(os.environ.get("STOA_RIG", Path.home() / ".cache" / "stoa-rig"))
PACKAGES = {
    "@chdb/lib-linux-x64-gnu": "26.7.3-stable.1",
    "@duckdb/node-bindings-linux-x64": "2.0.0-r.1",
    "vega-datasets": "3.3.1",
}


def package(name: str) -> Path:
    """The folder of one pinned npm package, installed if it is missing."""
    prefix = CACHE / "packages" / name.replace("/", "-").lstrip("@")
    folder = prefix / "node_modules" / name
    if not folder.exists():
        prefix.mkdir(parents=True, exist_ok=True)
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(prefix)]
        subprocess.run([*command, f"{name}@{PACKAGES[name]}"], check=True)
    return folder


class QueryError(Exception):
    """A statement was refused. `code` is the ClickHouse error code, or None without one."""

    def __init__(self, message: str):
        super().__init__(message.strip())
        found = re.search(r"Code: (\d+)", message)
        self.code = int(found[1]) if found else None


class Engine(Protocol):
    def run(self, sql: bytes) -> bytes:
        """One statement's output. Raises QueryError if it is refused."""

    def close(self) -> None:
        ...


def _bind(library: ctypes.CDLL, name: str, returns: Any, *takes: Any) -> Any:
    function = getattr(library, name)
    function.restype, function.argtypes = returns, list(takes)
    return function


class ClickHouse:
    """ClickHouse 26.7 embedded (chDB). A process can open one data folder only."""

    def __init__(self, folder: Path):
        pointer, text, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
        lib = ctypes.CDLL(str(package("@chdb/lib-linux-x64-gnu") / "libchdb.so"))
        self._connect = _bind(lib, "chdb_connect", ctypes.POINTER(pointer), ctypes.c_int, pointer)
        self._close = _bind(lib, "chdb_close_conn", None, pointer)
        self._query = _bind(lib, "chdb_query_n", pointer, pointer, text, size, text, size)
        self._error = _bind(lib, "chdb_result_error", text, pointer)
        self._buffer = _bind(lib, "chdb_result_buffer", pointer, pointer)
        self._length = _bind(lib, "chdb_result_length", size, pointer)
        self._free = _bind(lib, "chdb_destroy_query_result", None, pointer)
        self._argv = (text * 2)(b"clickhouse", f"--path={folder}".encode())
        self._engine = self._connect(2, self._argv)  # keeps the engine up between connections
        self._connection: Any = None
        self.reconnect()

    def reconnect(self) -> None:
        """Forget settings, the current database and temporary tables."""
        if self._connection:
            self._close(self._connection)
        self._connection = self._connect(2, self._argv)
        self.run(b"SET implicit_select = 0")  # as on a server

    def run(self, sql: bytes) -> bytes:
        result = self._query(self._connection[0], sql, len(sql), b"TabSeparated", 12)
        try:
            if message := self._error(result):
                # chDB puts the rows of a failed query ahead of the next result: let a dummy take them.
                self._free(self._query(self._connection[0], b"SELECT 1", 8, b"TabSeparated", 12))
                raise QueryError(message.decode(errors="replace"))
            return ctypes.string_at(self._buffer(result), self._length(result))
        finally:
            self._free(result)

    def close(self) -> None:
        self._close(self._connection)
        self._close(self._engine)


class DuckDB:
    """DuckDB embedded. Returns a result's row count only: it is timed, never used as a reference."""

    def __init__(self, file: Path):
        pointer, text = ctypes.c_void_p, ctypes.c_char_p
        lib = ctypes.CDLL(str(package("@duckdb/node-bindings-linux-x64") / "libduckdb.so"))
        self._query = _bind(lib, "duckdb_query", ctypes.c_int, pointer, text, pointer)
        self._error = _bind(lib, "duckdb_result_error", text, pointer)
        self._rows = _bind(lib, "duckdb_row_count", ctypes.c_uint64, pointer)
        self._free = _bind(lib, "duckdb_destroy_result", None, pointer)
        self._lib, self._database, self._connection = lib, pointer(), pointer()
        if lib.duckdb_open(str(file).encode(), ctypes.byref(self._database)):
            raise QueryError(f"cannot open {file}")
        lib.duckdb_connect(self._database, ctypes.byref(self._connection))

    def run(self, sql: bytes) -> bytes:
        result = ctypes.create_string_buffer(128)
        try:
            if self._query(self._connection, sql, result):
                raise QueryError(self._error(result).decode(errors="replace"))
            return b"%d" % int(self._rows(result))
        finally:
            self._free(result)

    def close(self) -> None:
        self._lib.duckdb_disconnect(ctypes.byref(self._connection))
        self._lib.duckdb_close(ctypes.byref(self._database))


class Http:
    """A server that speaks ClickHouse's HTTP interface, on one kept-alive connection."""

    def __init__(self, url: str, timeout: float = 600, headers: dict[str, str] | None = None):
        self._headers = headers or {}
        self._connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc, timeout=timeout)
        self.reconnect()

    def reconnect(self) -> None:
        """Forget settings, the current database and temporary tables."""
        self._path = f"/?session_id={uuid.uuid4().hex}"

    def run(self, sql: bytes) -> bytes:
        try:
            self._connection.request("POST", self._path, sql, self._headers)
            response = self._connection.getresponse()
            body = response.read()
        except (OSError, http.client.HTTPException) as failure:
            self._connection.close()
            # An error after the first rows is sent between marks, and then the connection closes.
            marked = getattr(failure, "partial", b"").rsplit(b"__exception__", 2)
            message = marked[1].decode(errors="replace") if len(marked) == 3 else f"no complete answer: {failure!r}"
            raise QueryError(message) from failure
        if response.status != 200:
            raise QueryError(body.decode(errors="replace"))
        return body

    def close(self) -> None:
        self._connection.close()
