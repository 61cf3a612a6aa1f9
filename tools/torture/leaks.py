"""Looks for what dead actors have left behind, in a server that is running no query."""

import contextlib
import os
import sqlite3
from pathlib import Path

from load import insist
from victim import Broken, Client, Victim, wait_until

FOLDER_ENTRIES = {"backups", "catalog.sqlite", "catalog.sqlite-wal", "catalog.sqlite-shm", "catalog.socket",
                  "client.socket", "lock", "logs", "parts", "reserve", "user_files", "uuid"}
# Beside those of part files, which have a limit of their own, those inherited, and one for each peer.
MOST_DESCRIPTORS = 32
# A gateway, a parser, a planner, the catalog, the merger, the logger and three mutators.
PERMANENT_ACTORS = 9
MOST_PERMANENT_EXECUTORS = 4


def named_files(data: Path) -> set[str]:
    with contextlib.closing(sqlite3.connect(f"{(data / 'catalog.sqlite').as_uri()}?mode=ro", uri=True)) as catalog:
        rows = catalog.execute("SELECT file_transaction, file_number FROM part_files")
        return {f"{transaction:x}-{number:x}.part" for transaction, number in rows}


def count_descriptors(pid: int) -> int:
    count = 0
    with contextlib.suppress(FileNotFoundError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                count += ".part" not in os.readlink(descriptor)
    return count


def check_for_leaks(victim: Victim, client: Client, inherited: int) -> None:
    """`inherited` is how many descriptors a new supervisor has."""
    def all_are_listed() -> bool:
        listed = set(map(int, insist(client, "SELECT pid FROM system.actors").split()))
        return listed == {victim.pid, *(actor.pid for actor in victim.actors())}

    wait_until(lambda: insist(client, "SELECT count() FROM system.processes") == "1\n", "no query is left")
    wait_until(all_are_listed, "system.actors agrees with the kernel")
    wait_until(lambda: set(os.listdir(victim.data / "parts")) == named_files(victim.data), "no file is left over", 0.02)
    if strays := set(os.listdir(victim.data)) - FOLDER_ENTRIES:
        raise Broken(f"the data folder holds {strays}")
    actors = victim.actors()
    for pid in [victim.pid, *(actor.pid for actor in actors)]:
        if (count := count_descriptors(pid)) > inherited + MOST_DESCRIPTORS + len(actors):
            raise Broken(f"process {pid} has {count} descriptors")


def shared_bytes(victim: Victim) -> int:
    """What the queries' regions hold. Only a privileged user can ask."""
    mappings = Path(f"/proc/{victim.pid}/map_files")
    return next(link.stat().st_blocks * 512 for link in mappings.iterdir() if "stoa-regions" in os.readlink(link))


def check_when_idle(victim: Victim) -> str:
    """Takes over ten seconds. Returns what it was able to check."""
    permanent = PERMANENT_ACTORS + min(len(os.sched_getaffinity(0)), MOST_PERMANENT_EXECUTORS)
    wait_until(lambda: len(victim.actors()) == permanent, "the extra processes have exited", 0.2)
    try:
        wait_until(lambda: shared_bytes(victim) == 0, "all shared memory is given back", 0.2)
    except PermissionError:
        return "processes"
    return "processes and shared memory"
