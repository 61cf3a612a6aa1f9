"""Statements that outgrow memory, one for each operator that spills, and a gauge of a server's memory."""

import threading
from pathlib import Path

ROW_BYTES = 100
TABLE = "(id UInt64, k UInt64, n UInt32, s String) ENGINE = MergeTree ORDER BY id"


def statements(rows: int) -> dict[str, str]:
    """Each gives one row that depends on all of its operator's. A row of `t` has about ROW_BYTES bytes."""
    text = "concat(hex(MD5(toString(k))), repeat('x', 40))"
    return {
        "INSERT": f"INSERT INTO t SELECT intHash64(number), intHash64(number % {rows * 9 // 10}) AS k,"
                  f" number % 50000, {text} FROM numbers({rows})",
        "GROUP BY": "SELECT count(), sum(cityHash64(s, c, m)) FROM (SELECT s, count() c, max(id) m FROM t GROUP BY s)",
        "GROUP BY, large states": "SELECT count(), sum(arraySum(x -> cityHash64(x), l))"
                                  " FROM (SELECT groupArray(s) l FROM t GROUP BY n)",
        "DISTINCT": "SELECT count(), sum(cityHash64(s)) FROM (SELECT DISTINCT s FROM t)",
        "DISTINCT in order": "SELECT sum(cityHash64(s)) FROM (SELECT DISTINCT k, s FROM (SELECT k, s FROM t ORDER BY k)"
                             f" LIMIT {rows // 2} OFFSET 1000)",
        "count(DISTINCT)": "SELECT count(DISTINCT s) FROM t",
        "two distinct counts": "SELECT count(DISTINCT s), count(DISTINCT id) FROM t",
        "ORDER BY": f"SELECT sum(cityHash64(id, s)) FROM (SELECT id, s FROM t ORDER BY k, id LIMIT {rows} OFFSET 1000)",
        "JOIN": "SELECT count(), sum(cityHash64(a.id, b.s)) FROM t a JOIN t b ON a.k = b.k",
        "IN": "SELECT count(), sum(id) FROM t WHERE s IN (SELECT s FROM t WHERE n > 1000)",
        "window": "SELECT sum(cityHash64(s, r))"
                  " FROM (SELECT s, row_number() OVER (PARTITION BY n ORDER BY id) r FROM t)",
    }


def processes_of(supervisor: int) -> list[int]:
    return [supervisor, *map(int, Path(f"/proc/{supervisor}/task/{supervisor}/children").read_text().split())]


def resident_bytes(pid: int) -> int:
    """Private and shared memory, with a shared page split among those that map it."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(("Pss_Anon:", "Pss_Shmem:")))


class PeakMemory(threading.Thread):
    """Samples the total of a server's processes while its `with` block runs."""

    def __init__(self, supervisor: int):
        super().__init__()
        self.bytes = 0
        self._supervisor, self._ended = supervisor, threading.Event()

    def run(self) -> None:
        while not self._ended.wait(0.02):
            self.bytes = max(self.bytes, sum(map(resident_bytes, processes_of(self._supervisor))))

    def __enter__(self) -> "PeakMemory":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self.join()
