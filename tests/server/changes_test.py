#!/usr/bin/env python3
"""Changes to tables, where SQL cases cannot follow: beside inserts, across deaths, in the background and on disk."""

import contextlib
import hashlib
import itertools
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ENDLESS, STOA, eventually, finish, is_alive, main, same, server_options

ROWS = 300000
INSERTS_PER_STATEMENT = 40
COUNTERS = ["CREATE TABLE t (k UInt32, n UInt32, noise UInt64) ENGINE = MergeTree ORDER BY k",
            f"INSERT INTO t SELECT number, 0, intHash64(number) FROM numbers({ROWS}) SETTINGS max_threads = 1"]
PENDING = "SELECT count() FROM system.mutations WHERE NOT is_done"
MERGE_TREE = "ENGINE = MergeTree PARTITION BY x % 2 ORDER BY (batch, x)"


class Local:
    """Runs each statement in a `stoa local` of its own, on one data folder."""

    def __init__(self, folder):
        self.data = folder / "local"

    def run(self, sql):
        return subprocess.run([STOA, "local", "--path", self.data, "-q", sql], stdin=subprocess.DEVNULL,
                              capture_output=True, text=True)

    def ask(self, sql):
        result = self.run(sql)
        assert result.returncode == 0, result.stderr
        return result.stdout.removesuffix("\n")


def ask_all(stoa, *statements):
    return [stoa.ask(sql) for sql in statements][-1]


def sizes(stoa):
    found = {}
    for path in (stoa.data / "parts").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found[path] = path.stat().st_size
    return found


def holders(stoa, secret):
    found = []
    for path in stoa.data.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            found += [path.name] if path.is_file() and secret in path.read_bytes() else []
    return found


def kill(pids):
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
        eventually(lambda pid=pid: not is_alive(pid), "it has died")


@contextlib.contextmanager
def stopped(pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
        threads = Path(f"/proc/{pid}/task")
        eventually(lambda: all(") T " in state.read_text() for state in threads.glob("*/stat")), "it has stopped")
    try:
        yield
    finally:
        for pid in filter(is_alive, pids):
            os.kill(pid, signal.SIGCONT)


def beside_inserts(server, *scripts, excused=()):
    """Runs the scripts at once, while three threads insert numbered batches into `t`.
    Returns what `batches()` should."""
    server.ask(f"CREATE TABLE t (batch UInt32, x UInt32, v UInt32, n UInt32) {MERGE_TREE}")
    numbers = itertools.count()
    inserted = {}
    is_over = threading.Event()
    # Unbounded inserts would give a slow machine ever more parts to change.
    counts_at_starts = [0]

    def insert():
        while not is_over.is_set():
            if len(inserted) >= max(counts_at_starts) + INSERTS_PER_STATEMENT:
                is_over.wait(0.002)
                continue
            batch = next(numbers)
            size = 20000 if batch % 16 == 0 else 4
            response = server.send(f"INSERT INTO t (batch, x, v) SELECT {batch}, number, intHash32(number)"
                                   f" FROM numbers({size})")
            assert response.code in (0, *excused), response.body
            if not response.code:
                inserted[batch] = size

    def run(script):
        for sql in script:
            count = len(inserted)
            counts_at_starts.append(count)
            server.ask(sql)
            eventually(lambda: excused or len(inserted) > count or any(thread.done() for thread in threads),
                       "inserts go on")

    with ThreadPoolExecutor(3 + len(scripts)) as pool:
        threads = [pool.submit(insert) for _ in range(3)]
        try:
            list(pool.map(run, scripts))
        finally:
            is_over.set()
    for thread in threads:
        thread.result()
    return inserted


def batches(server, source):
    rows = server.ask(f"SELECT batch, count() FROM {source} WHERE toUInt64(v) = intHash32(x) GROUP BY batch")
    return dict(map(int, row.split()) for row in rows.splitlines())


def test_inserts_beside_changes_of_type_lose_and_double_nothing(server):
    changes = [f"ALTER TABLE t MODIFY COLUMN v {to}" for to in ["String", "UInt64", "Int64", "UInt32"] * 4]
    inserted = beside_inserts(server, changes)
    same(batches(server, "t"), inserted)


def test_inserts_beside_new_columns_get_their_defaults(server):
    changes = [f"ALTER TABLE t ADD COLUMN c{i} UInt64 DEFAULT {'x' if i % 2 else 0} + {i}" for i in range(12)]
    inserted = beside_inserts(server, changes)
    same(batches(server, "t"), inserted)
    for i in range(12):
        same(server.ask(f"SELECT countIf(c{i} != {'x' if i % 2 else 0} + {i}) FROM t"), "0")


def test_populate_beside_inserts_misses_and_doubles_nothing(server):
    inserted = beside_inserts(server, [f"CREATE MATERIALIZED VIEW v{i} {MERGE_TREE} POPULATE"
                                       f" AS SELECT * FROM {f'v{i - 1}' if i % 2 else 't'}" for i in range(6)])
    for i in range(6):
        same(batches(server, f"v{i}"), inserted)


def test_views_follow_renamings_beside_inserts(server):
    setup = ["CREATE TABLE a AS t", "CREATE MATERIALIZED VIEW view TO a POPULATE AS SELECT * FROM t"]
    renamings = ["RENAME TABLE a TO b", "RENAME TABLE view TO other", "RENAME TABLE b TO a, other TO view"]
    inserted = beside_inserts(server, setup + renamings * 10)
    same(batches(server, "a"), inserted)


def test_an_insert_follows_its_table_to_a_new_name(server):
    view = f"CREATE MATERIALIZED VIEW view {MERGE_TREE} POPULATE AS SELECT * FROM t"
    inserted = beside_inserts(server, [view] + ["RENAME TABLE t TO u", "RENAME TABLE u TO t"] * 30, excused=[60])
    same(batches(server, "t"), inserted)
    same(batches(server, "view"), inserted)


def test_views_may_come_and_go_beside_inserts(server):
    cycle = ["CREATE TABLE a AS t", "CREATE MATERIALIZED VIEW view TO a AS SELECT * FROM t", "DROP VIEW view",
             "DROP TABLE a"]
    inserted = beside_inserts(server, cycle * 10)
    same(batches(server, "t"), inserted)


def test_partition_commands_beside_inserts_lose_and_double_nothing(server):
    cycle = ["ALTER TABLE t DETACH PARTITION 0", "ALTER TABLE t MOVE PARTITION 1 TO TABLE u", "OPTIMIZE TABLE t FINAL",
             "ALTER TABLE t ATTACH PARTITION 0", "ALTER TABLE u MOVE PARTITION 1 TO TABLE t"]
    inserted = beside_inserts(server, ["CREATE TABLE u AS t"] + cycle * 6)
    same(batches(server, "t"), inserted)
    ask_all(server, "DROP TABLE t", "DROP TABLE u")
    eventually(lambda: not sizes(server), "no file is left over")


def test_changes_of_every_kind_at_once_lose_and_double_nothing(server):
    inserted = beside_inserts(
        server,
        [f"ALTER TABLE t MODIFY COLUMN v {to}" for to in ["String", "UInt64"] * 4],
        ["ALTER TABLE t ADD COLUMN c UInt32 DEFAULT x + 1", "ALTER TABLE t RENAME COLUMN c TO d",
         "ALTER TABLE t DROP COLUMN d"] * 4,
        ["ALTER TABLE t DETACH PARTITION 0", "ALTER TABLE t ATTACH PARTITION 0"] * 6,
        ["OPTIMIZE TABLE t FINAL"] * 8,
        ["INSERT INTO t (batch, x, v) SELECT 1000000, 1, intHash32(1)"]
        + ["UPDATE t SET n = n + 1 WHERE batch = 1000000", "DELETE FROM t WHERE batch = 2000000",
           "INSERT INTO t (batch, x, v) VALUES (2000000, 1, 0)"] * 8,
        [f"CREATE MATERIALIZED VIEW view {MERGE_TREE} POPULATE AS SELECT batch, x FROM t", "DROP VIEW view"] * 4)
    same(batches(server, "t"), inserted | {1000000: 1})
    same(server.ask("SELECT sum(n), countIf(batch = 2000000) FROM t"), "8\t1")
    server.ask("DROP TABLE t")
    eventually(lambda: not sizes(server), "no file is left over")


def test_a_long_insert_meets_the_table_and_views_as_they_are_at_its_end(server):
    ask_all(server, "CREATE TABLE t (x UInt32, v UInt32) ENGINE = MergeTree ORDER BY x", "CREATE TABLE old AS t",
            "CREATE MATERIALIZED VIEW gone TO old AS SELECT x FROM t")

    def lines():
        yield b"1\t2\n" * ROWS * 2
        eventually(lambda: server.workers("q", "executor"), "the insert has begun")
        ask_all(server, "DROP VIEW gone", "DROP TABLE old", "ALTER TABLE t MODIFY COLUMN v String",
                "ALTER TABLE t ADD COLUMN y UInt32 DEFAULT x + 2", "RENAME TABLE t TO u",
                "CREATE MATERIALIZED VIEW new ENGINE = Memory AS SELECT v, sum(y) AS total FROM u GROUP BY v")
        yield b"1\t2\n"

    server.ask(lines(), query="INSERT INTO t FORMAT TSV", query_id="q")
    same(server.ask("SELECT v, sum(y) FROM u GROUP BY v"), f"2\t{3 * (2 * ROWS + 1)}")
    same(server.ask("SELECT * FROM new"), f"2\t{3 * (2 * ROWS + 1)}")


@server_options("--stall-timeout", "0")
def test_inserts_at_once_with_one_token_count_once(server):
    ask_all(server, f"CREATE TABLE t (batch UInt32, x UInt32) {MERGE_TREE}",
            f"CREATE MATERIALIZED VIEW view {MERGE_TREE} AS SELECT * FROM t")
    with stopped(server.actors("catalog")):
        links = [server.begin("INSERT INTO t SELECT intHash32(number), number FROM numbers(50000)", query_id=f"q{i}",
                              insert_deduplication_token="once") for i in range(2)]
        written = "SELECT countIf(written_rows = 100000) FROM system.processes"
        eventually(lambda: server.ask(written) == "2", "both have written their rows")
    same([finish(link).code for link in links], [0, 0])
    same(server.ask("SELECT (SELECT count() FROM t), (SELECT count() FROM view)"), "50000\t50000")
    eventually(lambda: len(sizes(server)) == 4, "the repeat's files have gone")


def begin_endless_mutation(server, **settings):
    """Adds 1 to `n`. It reads `gate` when it starts, and never ends if that has a row."""
    ask_all(server, "CREATE TABLE gate (x UInt8) ENGINE = Log", "INSERT INTO gate VALUES (1)")
    link = server.begin("ALTER TABLE t UPDATE n = n + 1 WHERE 0 IN"
                        " (SELECT count() FROM numbers(ifNull((SELECT count() FROM gate), 0) * 1000000000000000)"
                        " WHERE intHash64(number) = 1)", max_threads=1, query_id="q", **settings)
    eventually(lambda: server.ask("SELECT count() FROM system.mutations WHERE NOT is_done AND progress > 0") == "1",
               "the mutation is running")
    return link


def is_applied_once(server):
    eventually(lambda: server.ask(PENDING) == "0", "the mutation has ended")
    same(server.ask("SELECT min(n), max(n), count() FROM t"), f"1\t1\t{ROWS}")
    same(server.ask("SELECT rows_changed, progress, latest_fail_reason = '' FROM system.mutations"), f"{ROWS}\t1\t1")


def survives(server, disaster):
    ask_all(server, *COUNTERS)
    same(finish(begin_endless_mutation(server, mutations_sync=0)).code, 0)
    server.ask("TRUNCATE TABLE gate")
    disaster()
    is_applied_once(server)


def test_a_mutation_survives_its_mutator(server):
    survives(server, lambda: kill(server.actors("mutator")))


def test_a_mutation_survives_its_executor(server):
    survives(server, lambda: kill(server.actors("executor")))


def test_a_mutation_survives_a_stop_of_the_server(server):
    survives(server, lambda: (server.stop(), server.start()))


def test_a_mutation_survives_the_death_of_the_server(server):
    survives(server, lambda: (server.kill_everything(), server.start()))


def test_stoa_local_finishes_the_mutation_that_a_server_left(server):
    local = Local(server.folder)
    local.data = server.data

    def disaster():
        actors = server.actors()
        server.kill_everything()
        eventually(lambda: not any(map(is_alive, actors)), "the folder is free")
        same(local.ask("SELECT sum(n) FROM t SETTINGS apply_mutations_on_fly = 1"), str(ROWS))
        server.start()

    survives(server, disaster)


def survives_at_its_commit(server, role):
    ask_all(server, *COUNTERS)
    with contextlib.ExitStack() as catalog:
        with stopped(server.actors("mutator")):
            server.ask("ALTER TABLE t UPDATE n = n + 1 WHERE 1", mutations_sync=0)
            same(server.ask("SELECT is_done, parts_to_do, progress FROM system.mutations"), "0\t1\t0")
            catalog.enter_context(stopped(server.actors("catalog")))
        shown = "SELECT is_done, progress, rows_changed, estimated_seconds_left FROM system.mutations"
        eventually(lambda: server.ask(shown) == f"0\t1\t{ROWS}\t0", "only the commit is left")
        same(server.ask("SELECT max(n) FROM t"), "0")
        kill(server.actors(role))
    is_applied_once(server)


@server_options("--stall-timeout", "0")
def test_a_mutation_whose_mutator_dies_at_the_commit_is_applied_once(server):
    survives_at_its_commit(server, "mutator")


@server_options("--stall-timeout", "0")
def test_a_mutation_whose_catalog_dies_at_the_commit_is_applied_once(server):
    survives_at_its_commit(server, "catalog")


@server_options("--stall-timeout", "0")
def test_a_mutation_survives_the_planner_that_waits_for_it(server):
    ask_all(server, *COUNTERS)
    with stopped(server.actors("mutator")):
        link = server.begin("ALTER TABLE t UPDATE n = n + 1 WHERE 1", query_id="q", mutations_sync=2)
        eventually(lambda: server.ask(PENDING) == "1", "it is queued")
        kill(server.workers("q", "planner"))
        same(finish(link).code, 236)
    is_applied_once(server)


def test_a_killed_mutation_changes_nothing_and_lets_the_next_run(server):
    ask_all(server, *COUNTERS)
    before = sizes(server)
    link = begin_endless_mutation(server, mutations_sync=2)
    server.ask("ALTER TABLE t UPDATE n = n + 10 WHERE k = 0", mutations_sync=0)
    same(server.ask(PENDING), "2")
    same(server.ask("KILL MUTATION WHERE mutation_id = 'mutation_2.txt'").split("\t")[:3], ["waiting", "default", "t"])
    same(finish(link).code, 341)
    same(server.ask("SELECT sum(n) FROM t", apply_mutations_on_fly=1), "10")
    same(server.ask("SELECT is_done, is_killed FROM system.mutations ORDER BY mutation_id"), "1\t1\n1\t0")
    same(sizes(server), before)


def test_a_clone_waits_for_pending_mutations(server):
    ask_all(server, *COUNTERS)
    same(finish(begin_endless_mutation(server, mutations_sync=0)).code, 0)
    server.ask("ALTER TABLE t UPDATE n = n + 10 WHERE k = 0", mutations_sync=0)
    link = server.begin("CREATE TABLE copy CLONE AS t", query_id="clone")
    waiting = "SELECT count() FROM system.processes WHERE query_id = 'clone' AND elapsed > 0.1"
    eventually(lambda: server.ask(waiting) == "1", "the clone is waiting")
    server.ask("KILL MUTATION WHERE mutation_id = 'mutation_2.txt'")
    same(finish(link).code, 0)
    same(server.ask("SELECT sum(n) FROM copy"), "10")


def test_a_long_mutation_holds_up_no_insert_and_no_other_table(server):
    ask_all(server, *COUNTERS, "CREATE TABLE u AS t", "INSERT INTO u VALUES (1, 1, 1)")
    begin_endless_mutation(server, mutations_sync=0)
    same(server.ask("SELECT count() FROM system.merges"), "1")
    ask_all(server, "INSERT INTO t VALUES (1, 1, 1)", "UPDATE u SET n = 2 WHERE 1", "DROP TABLE t")
    eventually(lambda: not sizes(server) and server.ask("SELECT count() FROM system.merges") == "0", "it has stopped")


def test_queueing_a_mutation_does_not_run_its_subqueries(server):
    ask_all(server, *COUNTERS)
    server.ask(f"ALTER TABLE t DELETE WHERE k IN ({ENDLESS}) OR n = ({ENDLESS})", mutations_sync=0, max_threads=1)
    same(server.ask(PENDING), "1")


def test_a_mutation_that_fails_says_why_and_blocks_nothing(server):
    for stoa in server, Local(server.folder):
        ask_all(stoa, *COUNTERS)
        before = sizes(stoa)
        failing = f"ALTER TABLE t UPDATE noise = noise + 1 + throwIf(k = {ROWS - 1}) WHERE 1"
        if stoa is server:
            server.ask(failing, mutations_sync=0)
        else:
            assert "Code: 341" in stoa.run(failing).stderr
        stoa.ask("UPDATE t SET n = 1 WHERE k = 0")
        same(stoa.ask("SELECT sum(n), countIf(noise != intHash64(k)) FROM t"), "1\t0")
        same(stoa.ask("SELECT latest_fail_error_code_name FROM system.mutations ORDER BY mutation_id LIMIT 1"),
             "FUNCTION_THROW_IF_VALUE_IS_NON_ZERO")
        eventually(lambda: sizes(stoa) == before, "its files have gone")


def test_a_small_update_writes_few_bytes(server):
    for stoa in server, Local(server.folder):
        ask_all(stoa, *COUNTERS)
        [(path, size)] = sizes(stoa).items()
        ask_all(stoa, "UPDATE t SET n = 1 WHERE k = 7", "DELETE FROM t WHERE k = 8")
        grown = int(stoa.ask("SELECT sum(bytes_on_disk) FROM system.parts")) - size
        assert path.exists() and grown < size / 100, (size, grown)


def test_alter_delete_removes_the_bytes(server):
    for stoa, rows in itertools.product([server, Local(server.folder)], [3, ROWS]):
        secret = hashlib.sha256(str(rows).encode()).digest()
        ask_all(stoa, "CREATE OR REPLACE TABLE t (k UInt32, s String CODEC(NONE)) ENGINE = MergeTree ORDER BY k",
                f"INSERT INTO t SELECT number, if(number = 1, unhex('{secret.hex()}'), toString(intHash64(number)))"
                f" FROM numbers({rows})")
        assert holders(stoa, secret)
        stoa.ask("ALTER TABLE t DELETE WHERE k = 1")
        eventually(lambda: not holders(stoa, secret), "the bytes have gone")
        same(stoa.ask("SELECT count() FROM t"), str(rows - 1))


def test_segments_whose_rows_are_all_deleted_may_keep_an_old_type(server):
    ask_all(server, *COUNTERS, "SYSTEM STOP MERGES", "DELETE FROM t WHERE k BETWEEN 60000 AND 210000",
            "ALTER TABLE t MODIFY COLUMN noise String, ADD COLUMN text String DEFAULT toString(k)")
    same(server.ask("CHECK TABLE t SETTINGS check_query_single_value_result = 1"), "1")
    same(server.ask("SELECT min(data_uncompressed_bytes) > 0 FROM system.columns WHERE table = 't'"), "1")
    ask_all(server, "BACKUP TABLE t TO File('b')", "RESTORE TABLE t AS restored FROM File('b')")
    same(server.ask("SELECT countIf(text = toString(k)) FROM restored"), str(ROWS - 150001))
    right = "SELECT countIf(noise = toString(intHash64(k))) FROM t"
    same(server.ask(right), str(ROWS - 150001))
    same(ask_all(server, "SYSTEM START MERGES", "OPTIMIZE TABLE t FINAL", right), str(ROWS - 150001))


def shrinks_unasked(server, change):
    ask_all(server, *COUNTERS)
    before = sum(sizes(server).values())
    server.ask(change)
    eventually(lambda: sum(sizes(server).values()) < 0.6 * before, "the space is free")


def test_hidden_rows_are_purged_unasked(server):
    shrinks_unasked(server, "DELETE FROM t WHERE k % 2 = 0")
    same(server.ask("SELECT count(), min(k) FROM t"), f"{ROWS // 2}\t1")


def test_a_dropped_column_is_purged_unasked(server):
    shrinks_unasked(server, "ALTER TABLE t DROP COLUMN noise")
    same(server.ask("SELECT count() FROM t"), str(ROWS))


def test_rows_expire_unasked(server):
    shrinks_unasked(server, "ALTER TABLE t MODIFY TTL toDate('2001-01-01') + n WHERE k % 2 = 0"
                            " SETTINGS materialize_ttl_after_modify = 0")
    same(server.ask("SELECT count(), min(k) FROM t"), f"{ROWS // 2}\t1")


def test_a_part_that_has_wholly_expired_is_dropped_unread(server):
    ask_all(server, "CREATE TABLE t (day Date, noise UInt64) ENGINE = MergeTree ORDER BY noise TTL day",
            "SYSTEM STOP TTL MERGES", f"INSERT INTO t SELECT '2001-01-01', intHash64(number) FROM numbers({ROWS})")
    for path in eventually(lambda: sizes(server), "there are files"):
        path.write_bytes(b"")
    server.ask("SYSTEM START TTL MERGES")
    eventually(lambda: not sizes(server), "the part has gone")
    same(server.ask("SELECT count() FROM t"), "0")


def test_a_restart_frees_what_a_temporary_table_had_detached(server):
    for sql in *COUNTERS, "ALTER TABLE t DETACH PARTITION ALL":
        server.ask(sql.replace("CREATE", "CREATE TEMPORARY"), session_id="s")
    assert sizes(server)
    server.kill_everything()
    server.start()
    same(sizes(server), {})


def test_stoa_local_makes_every_kind_of_change_and_leaves_no_file(server):
    local = Local(server.folder)
    ask_all(local, *COUNTERS, "CREATE TABLE u AS t",
            "CREATE MATERIALIZED VIEW total ENGINE = SummingMergeTree ORDER BY odd POPULATE"
            " AS SELECT k % 2 AS odd, count() AS rows FROM t GROUP BY odd",
            *["INSERT INTO t SETTINGS insert_deduplication_token = 'once' VALUES (0, 5, 0)"] * 2,
            "ALTER TABLE t UPDATE n = n + 1 WHERE k < 100 SETTINGS mutations_sync = 0",
            "ALTER TABLE t MODIFY COLUMN noise String", "DELETE FROM t WHERE k >= 200000",
            "ALTER TABLE t DETACH PARTITION ALL", "ALTER TABLE t ADD COLUMN day Date DEFAULT k + 1",
            "ALTER TABLE t ATTACH PARTITION ALL", "ALTER TABLE t MODIFY TTL day WHERE k BETWEEN 50 AND 99",
            "ALTER TABLE t REMOVE TTL, DROP COLUMN day, MODIFY COLUMN noise UInt64",
            "ALTER TABLE t MOVE PARTITION tuple() TO TABLE u", "OPTIMIZE TABLE u FINAL")
    same(local.ask("SELECT count(), sum(n), (SELECT sum(rows) FROM total) FROM u"), f"199951\t56\t{ROWS + 1}")
    same(len(sizes(local)), 1)


main(globals())
