"""ClickHouse in a process of its own, so that a statement that crashes or stalls it costs only a restart."""

import multiprocessing
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path

from engines import ClickHouse, QueryError

SETTINGS = [
    "SET session_timezone = 'UTC', max_memory_usage = 2000000000, max_execution_time = 5",
    "SET allow_suspicious_low_cardinality_types = 1, use_query_condition_cache = 0",
    "SET allow_experimental_time_series_aggregate_functions = 1",
    # With this on, min(x - 2) of no rows is -2.
    "SET optimize_arithmetic_operations_in_aggregate_functions = 0",
]


class NoAnswer(Exception):
    """ClickHouse died or stalled."""


def _serve(link: Connection, folder: Path) -> None:
    engine = ClickHouse(folder)
    while True:
        try:
            link.send(engine.run(link.recv()))
        except QueryError as error:
            link.send(str(error))


class Reference:
    def __init__(self, setup: list[str], timeout_seconds: float = 10):
        self._setup, self._timeout_seconds = SETTINGS + setup, timeout_seconds
        self._start()

    def _start(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._link, far_end = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(far_end, Path(self._folder.name)), daemon=True)
        self._process.start()
        far_end.close()
        for sql in self._setup:
            self.run(sql.encode())

    def run(self, sql: bytes) -> bytes:
        self._link.send(sql)
        try:
            answer: bytes | str | None = self._link.recv() if self._link.poll(self._timeout_seconds) else None
        except (EOFError, OSError):
            answer = None
        if answer is None:
            self.close()
            self._start()
            raise NoAnswer
        if isinstance(answer, str):
            raise QueryError(answer)
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._folder.cleanup()
