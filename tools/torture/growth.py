"""Many tables and many partitions: the server's work for each must not grow with their number."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from load import insist
from victim import Broken, Client, Victim

# With ten times as many, a step may cost this many times as much for each. Its square would make that 10.
MOST_GROWTH = 4
# A step that takes less in all is too short to judge.
LEAST_JUDGED_SECONDS = 0.5
# Longer than the merger ever rests between two rounds.
QUIET_SECONDS = 1.1

Steps = Iterator[tuple[str, Iterable[str]]]


def cpu_seconds(victim: Victim) -> float:
    """Of all the server's processes, those that have ended included."""
    ended = Path(f"/proc/{victim.pid}/stat").read_text().rpartition(") ")[2].split()[13:15]
    total = sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
    for actor in victim.actors():
        with contextlib.suppress(OSError):
            for thread in Path(f"/proc/{actor.pid}/task").iterdir():
                total += int((thread / "schedstat").read_text().split()[0]) / 1e9
    return total


def settled_cpu_seconds(victim: Victim) -> float:
    """Once the work in the background is done too."""
    before, now = -1.0, cpu_seconds(victim)
    while now - before > QUIET_SECONDS / 50:
        time.sleep(QUIET_SECONDS)
        before, now = now, cpu_seconds(victim)
    return now


def expect(value: str, count: int, source: str) -> str:
    return f"SELECT throwIf({value} != {count}) FROM {source}"


def with_tables(count: int) -> Steps:
    tables = [f"many.t{i}" for i in range(count)]
    insides = "WHERE database = 'many'"
    yield "Create the tables", ["CREATE DATABASE many", *(f"CREATE TABLE {t} (x UInt32) ORDER BY x" for t in tables)]
    yield "Insert twice into each", (f"INSERT INTO {table} VALUES (1)" for table in tables for _ in range(2))
    yield "Read each", (expect("sum(x)", 2, table) for table in tables)
    yield "Look each up in system.tables and system.columns", (
        expect("count()", 1, f"system.{listing} {insides} AND {column} = 't{i}'")
        for i in range(0, count, 10) for listing, column in [("tables", "name"), ("columns", "table")])
    yield "List tables, columns and parts", [
        "SHOW TABLES FROM many", f"SELECT * FROM system.tables {insides}",
        expect("count()", count, f"system.columns {insides}"),
        expect("sum(rows)", 2 * count, f"system.parts {insides}")]
    yield "Read all through merge()", [expect("sum(x)", 2 * count, "merge('many', '.')")]
    yield "Drop half, and then the database", [*(f"DROP TABLE {table}" for table in tables[::2]), "DROP DATABASE many"]


def with_partitions(count: int) -> Steps:
    yield "Insert into one partition after another", [
        "CREATE TABLE p (k UInt32, x UInt32) PARTITION BY k ORDER BY ()",
        *(f"INSERT INTO p VALUES ({i}, 1)" for i in range(count))]
    into_all = f"INSERT INTO p SELECT number, 1 FROM numbers({count}) SETTINGS max_partitions_per_insert_block = 0"
    yield "Insert into all at once", [into_all]
    yield "Read all partitions", [expect("count()", count, "(SELECT k FROM p GROUP BY k HAVING sum(x) = 2)")]
    yield "Insert into all, ten times, and merge them", [into_all] * 10
    yield "Optimize and update all", ["OPTIMIZE TABLE p FINAL", "ALTER TABLE p UPDATE x = 2 WHERE 1",
                                      expect("sum(x)", 24 * count, "p")]
    yield "Drop the table", ["DROP TABLE p"]


def measure(victim: Victim, steps: Steps) -> dict[str, float]:
    client = Client(victim)
    costs = {}
    before = cpu_seconds(victim)
    for name, statements in steps:
        for statement in statements:
            insist(client, statement)
        costs[name] = settled_cpu_seconds(victim) - before
        before += costs[name]
    client.hang_up()
    return costs


def check_answers(victim: Victim, make_steps: Callable[[int], Steps], count: int) -> None:
    client = Client(victim)
    for _, statements in make_steps(count):
        for statement in statements:
            insist(client, statement)
    client.hang_up()


def check_growth(victim: Victim, make_steps: Callable[[int], Steps], count: int) -> None:
    few, many = measure(victim, make_steps(count // 10)), measure(victim, make_steps(count))
    print(f"# | Step | CPU seconds for {count // 10} | For {count} |\n# |---|--:|--:|")
    for name in many:
        print(f"# | {name} | {few[name]:.2f} | {many[name]:.2f} |", flush=True)
    if grown := [name for name in many if many[name] > max(LEAST_JUDGED_SECONDS, 10 * MOST_GROWTH * few[name])]:
        raise Broken(f"these grow faster than the count: {'; '.join(grown)}")
