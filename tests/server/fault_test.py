#!/usr/bin/env python3
"""Actors die, stall and run out of memory, and nothing that was acknowledged is lost or doubled."""

import contextlib
import http.client
import itertools
import json
import os
import random
import resource
import signal
import socket
import threading
from pathlib import Path

from harness import ENDLESS, eventually, finish, is_alive, main, same, server_options

KILLS = 12
SEED = 1
BATCHES = "CREATE TABLE t (batch UInt64, size UInt64, x UInt64) ENGINE = MergeTree PARTITION BY x % 2 ORDER BY x"
GROUPS = "SELECT count() FROM (SELECT number FROM numbers({}) GROUP BY number)"


class Load:
    """Inserts numbered batches, some large enough for a file, and checks that readers see each whole or not at all.
    Numbered mutations meanwhile note their numbers in two parts of another table."""

    def __init__(self, server):
        self.server = server
        self.batches = itertools.count()
        self.acknowledged, self.refused, self.unanswered, self.problems = set(), set(), set(), []
        self.stopping = threading.Event()
        server.ask(BATCHES)
        self.applied, self.undone = set(), set()
        server.ask("CREATE TABLE log (x UInt8, seen Array(UInt64)) ENGINE = MergeTree PARTITION BY x ORDER BY x")
        server.ask("INSERT INTO log (x) VALUES (1), (2)")
        steps = [self.insert, self.insert, self.read, self.mutate]
        self.threads = [threading.Thread(target=self.repeat, args=[step]) for step in steps]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def repeat(self, step):
        while not self.stopping.is_set():
            step()

    def send(self, sql, *excused):
        try:
            response = self.server.send(sql)
        except (OSError, http.client.HTTPException):
            return None
        # Only a query that loses an actor in both of its attempts may fail.
        if response.code not in (0, 236, *excused):
            self.problems.append(response.body)
        return response

    def insert(self):
        batch = next(self.batches)
        size = 12000 if batch % 8 == 0 else 3
        response = self.send(f"INSERT INTO t SELECT {batch}, {size}, intHash64(number) FROM numbers({size})")
        (self.unanswered if not response else self.refused if response.code else self.acknowledged).add(batch)

    def mutate(self):
        number = next(self.batches)
        # A mutation is given up once it has cost several processes their lives.
        response = self.send(f"UPDATE log SET seen = arrayPushBack(seen, {number}) WHERE 1", 341)
        if response and response.code != 236:
            (self.undone if response.code else self.applied).add(number)

    def read(self):
        response = self.send("SELECT batch, count() FROM t GROUP BY batch HAVING count() != any(size)")
        if response and not response.code and response.body:
            self.problems.append(response.body)

    def await_progress(self):
        count = len(self.acknowledged)
        eventually(lambda: len(self.acknowledged) > count + 1, "inserts go on")

    def verify(self):
        same(self.problems, [])
        rows = self.server.ask("SELECT batch, count() = any(size) FROM t GROUP BY batch").splitlines()
        stored = {int(batch): whole for batch, whole in map(str.split, rows)}
        same(set(stored.values()), {"1"})
        same(stored.keys() - self.unanswered, self.acknowledged)
        [seen] = self.server.ask("SELECT DISTINCT seen FROM log", apply_mutations_on_fly=1).splitlines()
        seen = json.loads(seen)
        same(sorted(seen), sorted(self.applied | set(seen) - self.undone))
        self.server.ask("OPTIMIZE TABLE t FINAL")
        eventually(lambda: len(list((self.server.data / "parts").iterdir())) <= 2, "no file is left over")


def survives_killing(server, role):
    chance = random.Random(SEED)
    with Load(server) as load:
        for _ in range(KILLS):
            load.await_progress()
            for pid in eventually(lambda: server.actors(role), f"there is a {role}"):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, chance.choice([signal.SIGKILL, signal.SIGSEGV]))
                eventually(lambda pid=pid: not is_alive(pid), "it has died")
        load.await_progress()
    load.verify()
    assert role == "gateway" or not load.unanswered
    restarts = f"SELECT max(restarts) FROM system.actors WHERE role = '{role}'"
    eventually(lambda: int(server.ask(restarts)) >= KILLS, "the last one has been replaced")


def test_the_gateway_may_die_under_load(server):
    survives_killing(server, "gateway")


def test_parsers_may_die_under_load(server):
    survives_killing(server, "parser")


def test_planners_may_die_under_load(server):
    survives_killing(server, "planner")


def test_executors_may_die_under_load(server):
    survives_killing(server, "executor")


def test_the_catalog_may_die_under_load(server):
    survives_killing(server, "catalog")


def test_the_merger_may_die_under_load(server):
    survives_killing(server, "merger")


def test_mutators_may_die_under_load(server):
    survives_killing(server, "mutator")


@server_options("--stall-timeout", "0")
def test_a_planner_that_dies_while_it_connects_locks_no_other_out_of_the_catalog(server):
    server.ask(BATCHES)
    [catalog] = server.actors("catalog")
    os.kill(catalog, signal.SIGSTOP)
    threads = Path(f"/proc/{catalog}/task")
    eventually(lambda: all(") T " in state.read_text() for state in threads.glob("*/stat")), "it has stopped")
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(server.data / "catalog.socket"))
    os.kill(catalog, signal.SIGCONT)
    for pid in server.actors("planner"):
        os.kill(pid, signal.SIGKILL)
        eventually(lambda pid=pid: not is_alive(pid), "it has died")
    server.ask("INSERT INTO t VALUES (1, 1, 1)")
    same(server.ask("SELECT count() FROM t"), "1")


def test_acknowledged_inserts_outlive_killing_everything(server):
    with Load(server) as load:
        for _ in range(4):
            for _ in range(5):
                load.await_progress()
            server.kill_everything()
            server.start()
    load.verify()


def working(server, role, but=()):
    """An actor that is certain to have started on the query `q`, since rows have been read."""
    def find():
        pids = [pid for pid in server.workers("q", role) if pid not in but]
        return pids and server.ask("SELECT read_rows > 0 FROM system.processes WHERE query_id = 'q'") == "1" and pids[0]

    return eventually(find, f"a {role} works for the query")


def test_a_read_runs_again_once_and_others_go_on(server):
    bystander = server.begin(ENDLESS, query_id="other", max_threads=1)
    link = server.begin(ENDLESS, query_id="q", max_threads=1)
    first = working(server, "executor")
    os.kill(first, signal.SIGKILL)
    working(server, "executor", but=[first])
    os.kill(working(server, "planner"), signal.SIGKILL)
    response = finish(link)
    same(response.code, 236)
    assert b"planner" in response.body and b"signal 9" in response.body, response.body
    server.ask("KILL QUERY WHERE query_id = 'other'")
    same(finish(bystander).code, 394)


def test_a_read_that_has_sent_rows_is_not_run_again(server):
    response = server.begin("SELECT number FROM system.numbers", query_id="q", max_threads=1).getresponse()
    os.kill(working(server, "executor"), signal.SIGKILL)
    try:
        body = response.read(1 << 28)
    except http.client.IncompleteRead as cut:
        body = cut.partial
    assert body.count(b"\n1\n") == 1 and b"Code: 236" in body[-500:], body[-500:]


@server_options("--stall-timeout", "0")
def test_a_write_whose_planner_dies_at_the_catalog_happens_once(server):
    server.ask("CREATE TABLE t (x UInt8) ENGINE = MergeTree ORDER BY x")
    [catalog] = server.actors("catalog")
    os.kill(catalog, signal.SIGSTOP)
    link = server.begin("INSERT INTO t SELECT number FROM numbers(3)", query_id="q")
    working(server, "planner")
    eventually(lambda: not server.workers("q", "executor"), "only the commit is left")
    os.kill(working(server, "planner"), signal.SIGKILL)
    os.kill(catalog, signal.SIGCONT)
    same(finish(link).code, 0)
    same(server.ask("SELECT count() FROM t"), "3")


@server_options("--stall-timeout", "0")
def test_kill_query_ends_actors_that_do_not_listen(server):
    for role in ["executor", "planner"]:
        link = server.begin(ENDLESS, query_id="q", max_threads=1)
        stalled = working(server, role)
        os.kill(stalled, signal.SIGSTOP)
        server.ask("KILL QUERY WHERE query_id = 'q'")
        same(finish(link).code, 394)
        assert not is_alive(stalled)


@server_options("--stall-timeout", "0")
def test_the_time_limit_ends_an_actor_that_does_not_listen(server):
    server.ask("SELECT 1")
    for pid in server.actors("parser"):
        os.kill(pid, signal.SIGSTOP)
    same(server.send("SELECT 1", max_execution_time=0.01).code, 159)
    same(server.ask("SELECT 1"), "1")


@server_options("--max-memory", "96M")
def test_a_query_past_a_memory_limit_fails_alone(server):
    one_state = "SELECT length(groupArray(number)) FROM numbers(100000000)"
    response = server.send(one_state)
    assert response.code == 241 and b"--max-memory" in response.body, response.body
    response = server.send(one_state, max_memory_usage=20000000)
    assert response.code == 241 and b"max_memory_usage" in response.body, response.body
    same(server.ask(GROUPS.format(300000), max_threads=2), "300000")


# These crashes are on purpose, so they need neither core files nor a sanitizer's report.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0"
main(globals())
