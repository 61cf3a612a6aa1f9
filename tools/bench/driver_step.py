"""A step through clickhouse-driver, which needs Debian's Python: driver_step.py PORT ROWS [insert]. Prints seconds."""

import importlib
import sys
import time


def main() -> None:
    port, rows = map(int, sys.argv[1:3])
    client = importlib.import_module("clickhouse_driver").Client("127.0.0.1", port, settings={"async_insert": 0})
    client.execute("SELECT 1")
    started = time.perf_counter()
    columns = client.execute(f"SELECT * FROM events WHERE id < {rows}", columnar=True)
    if len(columns[0]) != rows:
        sys.exit(f"got {len(columns[0])} rows of {rows}")
    if sys.argv[3:]:
        columns = list(map(list, columns))
        started = time.perf_counter()
        client.execute("INSERT INTO copy VALUES", columns, columnar=True)
    print(time.perf_counter() - started)


main()
