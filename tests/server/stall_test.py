#!/usr/bin/env python3
"""Actors that stall or will not stop are replaced and recorded, and those that are only slow are left alone."""

import json
import os
import resource
import signal
from pathlib import Path

from harness import ENDLESS, eventually, finish, main, same, server_options

IMPATIENT = server_options("--stall-timeout", "0.05")
ROLES = ["gateway", "parser", "planner", "executor", "catalog", "merger", "mutator", "logger"]
TABLE = "CREATE TABLE t (x UInt64) ENGINE = MergeTree ORDER BY x"
# One call that takes minutes and never looks up. On constants it runs in the planner.
LONG_CALL = "hasSubstr(arrayWithConstant(1000000, 1), arrayPushBack(arrayWithConstant(500000, 1), {}))"
LONG_CALLS = {
    "planner": "SELECT " + LONG_CALL.format("2"),
    "executor": "SELECT " + LONG_CALL.format("materialize(2)"),
}


def crashes(server):
    return [json.loads(row) for row in server.ask("SELECT * FROM system.crash_log FORMAT JSONEachRow").splitlines()]


def cpu_ticks(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return int(fields[11]) + int(fields[12])


def computing(server, role, ticks=2, but=()):
    """An actor that has used that much CPU time for the query `q`."""
    [pid] = eventually(lambda: [pid for pid in server.workers("q", role) if pid not in but], f"a {role} is at work")
    start = cpu_ticks(pid)
    eventually(lambda: cpu_ticks(pid) >= start + ticks, "it has computed")
    return pid


@IMPATIENT
def test_a_stopped_actor_of_any_role_is_replaced(server):
    server.ask(TABLE)
    for role in ROLES:
        pid = server.actors(role)[0]
        os.kill(pid, signal.SIGSTOP)
        server.ask("INSERT INTO t SELECT 1")
        eventually(lambda pid=pid: any(crash["pid"] == pid for crash in crashes(server)), "it is replaced")
    same(server.ask("SELECT count() FROM t"), str(len(ROLES)))
    same([crash["role"] for crash in crashes(server)], ROLES)
    assert all("was stopped" in crash["signal_description"] for crash in crashes(server))


def make_reads_hang(server, parts):
    """Puts a pipe that nobody writes to in the place of a part's file."""
    server.ask(TABLE)
    server.ask("SYSTEM STOP MERGES t")
    for _ in range(parts):
        server.ask("INSERT INTO t SELECT intHash64(number) FROM numbers(10000)")
    server.stop()
    part = next((server.data / "parts").iterdir())
    part.unlink()
    os.mkfifo(part)
    server.start()


@IMPATIENT
def test_an_actor_that_hangs_in_a_system_call_is_replaced(server):
    make_reads_hang(server, parts=1)
    response = server.send("SELECT sum(x) FROM t", query_id="q")
    assert response.code == 236 and b"hung in a system call" in response.body, response.body
    crash = crashes(server)[-1]
    assert crash["query_id"] == "q" and any("open" in frame for frame in crash["trace_full"]), crash


@IMPATIENT
def test_a_merge_that_always_hangs_lets_other_tables_merge(server):
    make_reads_hang(server, parts=5)
    eventually(lambda: len(crashes(server)) == 3, "three mergers have hung")
    server.ask("CREATE TABLE other AS t")
    for _ in range(10):
        server.ask("INSERT INTO other VALUES (1)")
    eventually(lambda: server.ask("SELECT count() FROM system.parts WHERE table = 'other'") == "1", "they merge")
    same(server.ask("SELECT count() FROM system.merges WHERE table = 't'"), "0")
    same([(crash["role"], crash["query"]) for crash in crashes(server)], [("merger", "(merge into all_1_5_1)")] * 3)


@IMPATIENT
def test_a_mutator_that_computes_on_after_its_kill_is_replaced(server):
    server.ask(TABLE)
    server.ask("INSERT INTO t VALUES (1)")
    # It is quick for the ALTER itself, which does not run the subquery.
    call = LONG_CALL.format("toUInt8(1 + ifNull((SELECT count() FROM t), 0))")
    server.ask(f"ALTER TABLE t DELETE WHERE {call}", mutations_sync=0)
    mutators = server.actors("mutator")
    eventually(lambda: max(map(cpu_ticks, mutators)) > 10, "one of them computes")
    server.ask("KILL MUTATION WHERE table = 't'")
    [crash] = eventually(lambda: crashes(server), "it is replaced")
    assert crash["role"] == "mutator" and "hung in a loop" in crash["signal_description"], crash


@IMPATIENT
def test_busy_and_waiting_actors_are_left_alone(server):
    unread = server.begin("SELECT number FROM system.numbers", max_threads=1)
    sleeper = server.begin("SELECT sleep(0.7)")
    link = server.begin(LONG_CALLS["executor"], query_id="q", max_threads=1)
    computing(server, "executor", ticks=70)
    same(finish(sleeper).code, 0)
    same(server.ask("SELECT max(restarts) FROM system.actors"), "0")
    link.close()
    unread.close()


@IMPATIENT
def test_the_supervisor_of_an_idle_server_sleeps_without_a_timeout(server):
    server.ask("SELECT 1")
    pid = server.process.pid
    wakes = []

    def is_quiet():
        wakes.append(Path(f"/proc/{pid}/status").read_text().partition("\nvoluntary_ctxt_switches:")[2])
        return len(wakes) > 60 and len(set(wakes[-60:])) == 1

    eventually(is_quiet, "it stays asleep for many times the interval between its looks")


def test_a_query_that_always_crashes_fails_alone_and_is_logged(server):
    bystander = server.begin("SELECT number FROM system.numbers", query_id="other", max_threads=1)
    link = server.begin(ENDLESS, query_id="q", max_threads=1)
    victims = []
    for _ in range(2):
        victims.append(computing(server, "executor", but=victims))
        os.kill(victims[-1], signal.SIGSEGV)
    same(finish(link).code, 236)
    assert server.is_running("other")
    bystander.close()
    logged = crashes(server)
    same([(row["role"], row["pid"], row["signal"], row["query_id"], row["query"]) for row in logged],
         [("executor", pid, signal.SIGSEGV, "q", ENDLESS) for pid in victims])
    assert any(" at program.c:" in frame for frame in logged[0]["trace_full"]), logged[0]


def test_every_way_of_cancelling_ends_a_long_call(server):
    for role, sql in LONG_CALLS.items():
        link = server.begin(sql, query_id="q", max_threads=1)
        computing(server, role, ticks=15)
        server.ask("KILL QUERY WHERE query_id = 'q'")
        same(finish(link).code, 394)
        same(server.send(sql, max_execution_time=0.2).code, 159)
        same(server.send(sql + " SETTINGS max_execution_time = 0.2").code, 159)
        link = server.begin(sql, query_id="q", max_threads=1)
        computing(server, role, ticks=15)
        link.close()
        eventually(lambda: not server.is_running("q"), "the hang-up ends it")
    same(crashes(server), [])


# These crashes are on purpose, so they need neither core files nor a sanitizer's report.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0"
main(globals())
