#!/usr/bin/env python3
"""Starting and stopping `stoa server`, and `stoa local`."""

import os
import subprocess
from pathlib import Path

from harness import ENDLESS, PATIENCE, STOA, eventually, finish, is_alive, main, same

TABLE = "CREATE TABLE t (x UInt64) ENGINE = MergeTree ORDER BY x"


def stoa(*arguments, given="", **options):
    return subprocess.run([STOA, *arguments], input=given, capture_output=True, text=True, timeout=PATIENCE, **options)


def local(sql, *arguments, **options):
    result = stoa("local", "--query", sql, *arguments, **options)
    same((result.returncode, result.stderr), (0, ""))
    return result.stdout


def test_each_actor_is_a_process_with_its_roles_name(server):
    def named():
        rows = [row.split() for row in server.ask("SELECT role, pid FROM system.actors").splitlines()]
        return {role for role, pid in rows if Path(f"/proc/{pid}/comm").read_text() == f"stoa-{role}\n"
                and Path(f"/proc/{pid}/cmdline").read_text().startswith(f"stoa: {role}")}

    roles = {"supervisor", "gateway", "parser", "planner", "executor", "catalog", "merger", "mutator", "logger"}
    eventually(lambda: named() == roles, "every role shows")


def test_files_and_sockets_are_private(server):
    server.ask(TABLE)
    server.ask("INSERT INTO t SELECT intHash64(number) FROM numbers(20000)")
    same([path for path in [server.data, *server.data.rglob("*")] if path.stat().st_mode & 0o077], [])


def test_a_folder_has_one_user_at_a_time(server):
    for command in [["server", "--http-port", "0", "--data"], ["local", "-q", "SELECT 1", "--path"]]:
        result = stoa(*command, server.data)
        assert result.returncode and f"in use by process {server.process.pid}" in result.stderr, result.stderr
    same(server.ask("SELECT 1"), "1")


def test_sigterm_answers_running_queries_and_leaves_nothing_behind(server):
    server.ask(TABLE)
    server.ask("INSERT INTO t VALUES (7)")
    link = server.begin(ENDLESS, query_id="q")
    eventually(lambda: server.is_running("q"), "the query runs")
    actors = server.actors()
    same(server.stop(), 0)
    same(finish(link).code, 394)
    same([pid for pid in actors if is_alive(pid)], [])
    same(local("SELECT x FROM t", "--path", server.data), "7\n")


def test_actors_die_with_the_supervisor(server):
    server.ask(TABLE)
    actors = server.actors()
    server.process.kill()
    server.process.wait()
    server.start()
    eventually(lambda: not any(map(is_alive, actors)), "the old actors have gone")
    same(server.ask("SELECT count() FROM t"), "0")


def test_a_bad_option_is_named(server):
    for arguments, problem in [
        (["server"], "needs --data"),
        (["server", "--max-memory", "lots"], "--max-memory takes a size"),
        (["server", "--http-port=65536"], "--http-port takes a port"),
        (["server", "--data", server.folder / "other", "--http-port", str(server.port)], "Cannot listen on port"),
        (["local", "--query"], "--query needs a value"),
    ]:
        result = stoa(*arguments)
        assert result.returncode and problem in result.stderr, result.stderr


def test_local_runs_statements_in_order_and_removes_its_folder(server):
    scratch = server.folder / "scratch"
    scratch.mkdir()
    script = f"{TABLE}; INSERT INTO t FORMAT CSV; SET max_threads = 3; SELECT sum(x), {{a:String}} FROM t"
    options = {"given": "1\n2\n", "env": os.environ | {"TMPDIR": str(scratch)}}
    same(local(script, "--format", "CSV", "--param_a=b", **options), '3,"b"\n')
    same(list(scratch.iterdir()), [])


def test_local_shares_work_among_executors(server):
    same(local("SELECT uniqExact(number % 100000) FROM numbers(5000000)", "--max_threads", "4"), "100000\n")


def test_local_stops_at_the_first_error(server):
    result = stoa("local", given="SELECT 1; SELECT nothing; SELECT 3")
    same((result.returncode, result.stdout, result.stderr[:9]), (1, "1\n", "Code: 47."))


main(globals())
