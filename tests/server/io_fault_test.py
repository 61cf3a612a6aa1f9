#!/usr/bin/env python3
"""For every N, the Nth operation on the disk fails, is torn, kills its process, or is the last before a power cut."""

import itertools
import os
import random
import re
import resource
import shutil
import subprocess
import tempfile

from disk_model import SYNC, WRITE, DiskModel, read_steps, write_remains
from harness import STOA, eventually, main, same
from io_hook import FAILS, HOOKED, KILLS, TEARS, Hook

SEED = 1
# The plain build tries every step. A process starts so slowly under the sanitizers that they get a share.
STRIDE = 4 if os.environ.get("STOA_SANITIZERS") else 1

SCHEMA = [
    "CREATE TABLE totals (rows UInt64) ENGINE = MergeTree ORDER BY ()",
    "CREATE TABLE t (x UInt64, v UInt64) ENGINE = MergeTree PARTITION BY x = 0 ORDER BY ()",
    "CREATE MATERIALIZED VIEW counter TO totals AS SELECT count() AS rows FROM t",
]
# It makes a part with a file, one without, and one in the view's table.
ROWS = 5000
INSERT = f"INSERT INTO t SELECT intHash64(number) * (number > 0), 0 FROM numbers({ROWS})"
UPDATE = "ALTER TABLE t UPDATE v = v + 1 WHERE 1 SETTINGS mutations_sync = 1"
LOOK = "SELECT count(), sum(v), (SELECT sum(rows) FROM totals) FROM t WHERE x % 1000000007 != 1"


def run_locally(data, sql, program=STOA):
    """The output, and the code of the error that ended it, if any."""
    done = subprocess.run([program, "local", "--path", data, "-q", sql], capture_output=True, text=True, check=False)
    return done.stdout, re.findall(r"^Code: (\d+)", done.stderr) or done.returncode


def look_after_restart(folder, remains, sql=LOOK):
    write_remains(remains, folder / "remains")
    seen = run_locally(folder / "remains", sql)
    shutil.rmtree(folder / "remains")
    return seen


def record_history(hook, statements):
    """Where the trace stood as each statement was acknowledged."""
    with hook.serve() as server:
        acknowledged = []
        for sql in statements:
            server.ask(sql)
            acknowledged.append(hook.trace.stat().st_size)
        same(server.stop(), 0)
    return acknowledged


def possible_remains(disk, step, chance):
    """Just before this step ends."""
    yield disk.remains(lambda: False)
    if step.action == SYNC:
        yield disk.remains(lambda: True)
        yield disk.remains(lambda: chance.random() < 0.5)
        yield disk.remains(lambda: chance.random() < 0.97)
    elif step.action == WRITE:
        disk.take(step._replace(data=step.data[:len(step.data) // 2]))
        yield disk.remains(lambda: True)


def cut_at_every_step(folder, statements, keeps=lambda step: True):
    """Gives what was wrong after each cut that did harm."""
    look = f"SELECT groupArray(name) FROM system.tables WHERE database = 'default'; {LOOK}"
    states = [run_locally(folder / "reference", look)]
    states += [run_locally(folder / "reference", f"{sql}; {look}") for sql in statements]
    hook = Hook(folder)
    acknowledged = record_history(hook, statements)
    disk, chance, seen = DiskModel(), random.Random(SEED), {}
    steps = list(filter(keeps, read_steps(hook.trace, hook.data)))
    for number, step in enumerate(steps):
        done = sum(end < step.end for end in acknowledged)
        for remains in possible_remains(disk, step, chance) if number % STRIDE == 0 else []:
            if (key := hash(remains)) not in seen:
                seen[key] = look_after_restart(folder, remains, look)
            if seen[key] not in states[done:done + 2]:
                yield f"{seen[key]} after {done} statements, at {step._replace(data=len(step.data))}"
        disk.take(step)
    print(f"# {len(steps)} steps, {len(seen)} different folders")


def test_the_power_may_be_cut_at_every_step(server):
    statements = [*SCHEMA, INSERT, UPDATE, INSERT, "OPTIMIZE TABLE t FINAL",
                  "ALTER TABLE t DELETE WHERE x % 2 SETTINGS mutations_sync = 1", "DROP TABLE counter"]
    same(list(cut_at_every_step(server.folder, statements)), [])


def test_a_forgotten_sync_of_the_folder_would_show(server):
    def keeps(step):
        return step.action != SYNC or step.path.name != "parts"

    assert next(cut_at_every_step(server.folder, [*SCHEMA[:2], INSERT], keeps), None)


class Trial:
    """Runs statements on one server with a fault in each, and follows what is safely on its disk."""

    def __init__(self, hook, server):
        self.hook, self.server = hook, server
        self.disk, self.traced = DiskModel(), 0

    def look(self):
        eventually(lambda: self.server.ask("SELECT count() FROM system.mutations WHERE NOT is_done") == "0",
                   "the mutations have ended")
        return tuple(map(int, self.server.ask(LOOK).split()))

    def has_failed_to_sync(self):
        failed = False
        for step in read_steps(self.hook.trace, self.hook.data, self.traced):
            self.disk.take(step)
            self.traced = step.end
            failed |= step.action == SYNC and step.has_failed
        return failed

    def check_durable(self):
        """Later commits must not rest on what the failed sync lost."""
        self.server.ask("INSERT INTO totals VALUES (1)")
        state = self.look()
        self.has_failed_to_sync()
        remains = self.disk.remains(lambda: False)
        same(look_after_restart(self.hook.folder, remains), ("\t".join(map(str, state)) + "\n", 0))

    def fail_every_step(self, sql, effect, fault, prepare):
        for nth in itertools.count(1, STRIDE):
            for preparation in prepare:
                self.server.ask(preparation)
            before = self.look()
            self.hook.arm(nth, fault)
            response = self.server.send(sql)
            has_happened = self.hook.disarm()
            # An ALTER that has been queued may go on after its client has had an error.
            allowed = [effect(*before)] if not response.code else [before] + [effect(*before)] * (sql == UPDATE)
            assert self.look() in allowed, f"step {nth} of {sql}: {before} became {self.look()}: {response.body}"
            if self.has_failed_to_sync():
                self.check_durable()
            if not has_happened:
                return nth


def survives_at_every_step(folder, fault):
    hook = Hook(folder)
    with hook.serve() as server:
        for sql in SCHEMA:
            server.ask(sql)
        trial = Trial(hook, server)
        empty = ["TRUNCATE TABLE t"]
        counts = [
            trial.fail_every_step(INSERT, lambda rows, v, total: (rows + ROWS, v, total + ROWS), fault, empty),
            trial.fail_every_step(UPDATE, lambda rows, v, total: (rows, v + rows, total), fault, [*empty, INSERT]),
            trial.fail_every_step("OPTIMIZE TABLE t", lambda *state: state, fault, [*empty, INSERT, INSERT]),
        ]
        print(f"# {counts} steps")
        assert min(counts) > 10, counts
        trial.check_durable()


def test_every_step_may_fail(server):
    survives_at_every_step(server.folder, FAILS)


def test_every_write_may_be_torn_by_a_full_disk(server):
    survives_at_every_step(server.folder, TEARS)


def test_a_process_may_die_at_every_step(server):
    survives_at_every_step(server.folder, KILLS)


def test_every_step_of_a_first_start_may_fail(server):
    hook = Hook(server.folder)
    for nth in itertools.count(1):
        hook.arm(nth, FAILS)
        _, error = run_locally(hook.data, SCHEMA[0], HOOKED)
        has_happened = hook.disarm()
        tables = run_locally(hook.data, "SELECT name FROM system.tables WHERE database = 'default'")
        assert tables == ("totals\n", 0) or (error and tables == ("", 0)), f"step {nth}: {tables}"
        shutil.rmtree(hook.data)
        if not has_happened:
            break
    assert nth > 20


# The model decides what lasts, so real syncs would only cost time.
if os.access("/dev/shm", os.W_OK):
    tempfile.tempdir = "/dev/shm"
# A failed sync ends its process on purpose.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
main(globals())
