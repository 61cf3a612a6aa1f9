#!/usr/bin/env python3
"""Queries that spill to disk give the same rows, stay within the memory limit and leave nothing behind."""

import os
import random
import resource
import signal
import stat
import sys
from pathlib import Path

from harness import eventually, finish, main, same, server_options

TOOLS = Path(__file__).resolve().parents[2] / "tools"
sys.path += [str(TOOLS / "differential"), str(TOOLS / "bench")]
import queries  # noqa: E402
import spilling  # noqa: E402

MIB = 1 << 20
BUDGET_MIB = 80
ENDLESS_GROUPS = "SELECT count() FROM (SELECT number FROM system.numbers GROUP BY number)"

# Each is a function of the number `k`, and tells most of its values apart.
VALUES = ["k", "toInt16(k)", "toString(k)", "repeat(toString(k), k % 40)", "nullIf(k, 3)", "nullIf(toString(k), '0')",
          "toLowCardinality(toString(k % 700))", "toFixedString(toString(k), 9)", "toUInt128(k)", "k / 4",
          "toDecimal128(k, 3)", "[k, k + 1]", "arrayMap(x -> [toString(x + k)], range(k % 3))", "(k, toString(k))",
          "(nullIf(k % 5, 2), [nullIf(k, 1)])", "map(toString(k), k)", "toDate(k % 60000)"]
SPREADS = ["id", "id % 900", "if(id % 3, 0, id)", "intDiv(id, 7)", "intHash32(id) % (1 + id % 5000)"]
AGGREGATES = ["count()", "sum(id)", "min(s)", "argMax(v, id)", "uniqExact(s)", "uniqExact(id % 50, s)", "uniq(id % 9)",
              "arraySort(groupArray(s))", "arraySort(groupUniqArray(id % 7))", "quantileExact(id)", "avgOrNull(id)",
              "sumMap([id % 4], [id])", "maxIf(s, id % 2 = 0)", "sumForEach(range(id % 3))", "groupBitmap(id)",
              "finalizeAggregation(maxState(s))", "sum(DISTINCT id % 11)"]
JOINS = ["INNER", "LEFT", "RIGHT", "FULL", "LEFT ANY", "RIGHT ANY", "INNER ANY", "LEFT SEMI", "RIGHT SEMI", "LEFT ANTI",
         "RIGHT ANTI", "ASOF", "ASOF LEFT"]


def thresholds(size):
    return {f"max_bytes_before_external_{kind}": size for kind in ("group_by", "sort", "join")}


def spill_files(server):
    """The nameless files that the supervisor holds in the data folder."""
    links = Path(f"/proc/{server.process.pid}/fd").iterdir()
    files = [link.stat() for link in links if os.readlink(link).startswith(str(server.data.resolve()))]
    return [file for file in files if file.st_nlink == 0]


def spilled_bytes(server):
    return sum(file.st_blocks * 512 for file in spill_files(server))


def bytes_written(server):
    fields = [Path(f"/proc/{pid}/io").read_text().split() for pid in server.actors("executor")]
    return sum(int(words[words.index("write_bytes:") + 1]) for words in fields)


class Maker:
    """Queries whose results do not depend on what the executors do first."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice

    def rows(self, value, spread=None):
        count = self.pick([1, 300, 12000, 12000])
        return (f"(SELECT id, {value} AS v, toString(intHash32(id) % 1000) AS s"
                f" FROM (SELECT number AS id, toUInt64({spread or self.pick(SPREADS)}) AS k FROM numbers({count})))")

    def group_by(self, value):
        results = ", ".join(self.chance.sample(AGGREGATES, 3))
        return queries.summary(f"SELECT v, {results} FROM {self.rows(value)} GROUP BY {self.pick(['v', 'v, id % 2'])}")

    def distinct_counts(self, value):
        results = f"uniqExact(v), count(DISTINCT s), uniqExact(v, id % 3), {self.pick(AGGREGATES)}"
        return queries.summary(f"SELECT {results} FROM {self.rows(value)} {self.pick(['', 'GROUP BY id % 5'])}")

    def order_by(self, value):
        limit = self.pick(["", "LIMIT 5000 OFFSET 3000", "LIMIT 10", "OFFSET 11990"])
        direction = self.pick(["", "DESC", "DESC NULLS FIRST"])
        columns, keys = self.pick([("*", f"v {direction}, id"), ("v", f"v {direction}")])
        return f"SELECT {columns} FROM {self.rows(value)} ORDER BY {keys} {limit}"

    def first_rows(self, value):
        ordered = self.rows(value, self.pick(["id % 7000", "if(id % 3, id, 0)"]))
        return self.pick([f"SELECT DISTINCT v FROM {ordered} LIMIT 9000", f"SELECT * FROM {ordered} LIMIT 1, 2 BY v",
                          queries.summary(f"SELECT DISTINCT v, s FROM {self.rows(value)}")])

    def join(self, value, kind):
        on = "a.v = b.v AND a.id >= b.id" if "ASOF" in kind else self.pick(["a.v = b.v", "a.v = b.v AND a.s = b.s"])
        # Which of several matches ANY and SEMI take is open, and one side's keys must be few of a kind.
        columns = "a.v, b.v" if "ANY" in kind or "SEMI" in kind else "a.*, b.*"
        value = value.replace("% 700", "% 70000")
        sides = self.chance.sample([self.rows(value), self.rows(value, "intDiv(id, 3) * 2")], 2)
        return queries.summary(f"SELECT {columns} FROM {sides[0]} a {kind} JOIN {sides[1]} b ON {on}")

    def membership(self, value):
        key = self.pick(["v", "(v, s)"])
        test = f"{key} {self.pick(['IN', 'NOT IN'])} (SELECT {key.strip('()')} FROM {self.rows(value)})"
        return queries.summary(f"SELECT * FROM {self.rows(value)} WHERE {self.pick(['', 'id % 9 = 0 OR'])} {test}")

    def window(self, value):
        function = self.pick(["row_number()", "max(s)", "lagInFrame(s)"])
        return queries.summary(f"SELECT *, {function} OVER (PARTITION BY v ORDER BY id) FROM {self.rows(value)}")


def compare(server, sql, size, **settings):
    assert server.ask(sql, **settings) == server.ask(sql, **settings, **thresholds(size)), f"{size}, {settings}: {sql}"


def test_any_threshold_gives_the_same_rows(server):
    seed = int(os.environ.get("SEED", 1))
    maker = Maker(seed)
    makers = [maker.group_by, maker.distinct_counts, maker.order_by, maker.first_rows, maker.membership, maker.window]
    joins = [lambda value, kind=kind: maker.join(value, kind) for kind in JOINS]
    for make in makers + joins:
        written = bytes_written(server)
        for value in maker.chance.sample(VALUES, 3) if make in joins else VALUES:
            size = 1 if bytes_written(server) == written else maker.pick([1, 150000, 600000])
            compare(server, make(value), size, max_block_size=maker.pick([1000, 65536]), max_threads=maker.pick([1, 3]))
        assert bytes_written(server) > written, f"seed {seed}: nothing spilled for {make(VALUES[0])}"


def test_a_few_distinct_rows_come_without_reading_on(server):
    same(server.ask("SELECT DISTINCT intDiv(number, 150000) FROM system.numbers LIMIT 2", **thresholds(1)), "0\n1")


def test_operators_that_spill_combine(server):
    for sql in queries.setup(3000):
        server.ask(sql)
    maker = queries.QueryMaker(random.Random(int(os.environ.get("SEED", 1))))
    for _ in range(80):
        compare(server, queries.summary(maker.query()), 1)


@server_options("--max-memory", f"{BUDGET_MIB}M")
def test_data_several_times_the_limit_stays_inside_it(server):
    server.ask(f"CREATE TABLE t {spilling.TABLE}")
    is_sanitized = bool(os.environ.get("STOA_SANITIZERS"))
    work = spilling.statements((1 if is_sanitized else 3) * BUDGET_MIB * MIB // spilling.ROW_BYTES)
    answers = {}
    for name, sql in work.items():
        with spilling.PeakMemory(server.process.pid) as peak:
            answers[name] = server.ask(sql)
        print(f"# {name}: {peak.bytes // MIB} MiB")
        # A sanitizer's own memory is outside the limit.
        assert peak.bytes <= BUDGET_MIB * MIB or is_sanitized, name
        same(spilled_bytes(server), 0)
    server.stop()
    server.options = ()
    server.start()
    for name, sql in list(work.items())[1:]:
        same(answers[name], server.ask(sql))


def test_shares_too_large_for_memory_are_read_in_passes(server):
    rows = "(SELECT number AS id, number % 60 AS k, repeat(toString(number), 30) AS s FROM numbers(600000))"
    for sql in [f"SELECT k, arraySort(groupArray(s)), count() FROM {rows} GROUP BY k",
                f"SELECT s, row_number() OVER (PARTITION BY k ORDER BY id) FROM {rows}",
                f"SELECT s FROM numbers(900000) a LEFT JOIN {rows} b ON a.number = b.k"]:
        sql = f"SELECT count(), sum(cityHash64(*)) FROM ({sql})"
        same(server.ask(sql, max_block_size=4000, max_memory_usage=16 * MIB), server.ask(sql))


def test_a_querys_own_limit_makes_it_spill_unless_that_is_turned_off(server):
    sql = "SELECT count() FROM (SELECT number FROM numbers(10000000) GROUP BY number)"
    same(server.ask(sql, max_memory_usage=40 * MIB), "10000000")
    same(server.send(sql, max_memory_usage=40 * MIB, max_bytes_ratio_before_external_group_by=0).code, 241)


def test_spill_files_are_private_and_emptied_whoever_dies(server):
    same({stat.S_IMODE(file.st_mode) for file in spill_files(server)}, {0o600})
    for role in "executor", "planner":
        link = server.begin(ENDLESS_GROUPS, query_id=role, **thresholds(1))
        killed = set()
        # A query runs once more after a death.
        for _ in range(2):
            victims = eventually(lambda: spilled_bytes(server) and {*server.workers(role, role)} - killed, "it spills")
            killed |= victims
            os.kill(victims.pop(), signal.SIGKILL)
        assert finish(link).code
        eventually(lambda: not spilled_bytes(server), "the spill file is empty")


def test_a_disk_that_takes_no_more_fails_the_query_alone(server):
    server.ask("SELECT count() FROM numbers(10000000) WHERE number % 2")
    for pid in server.actors("executor"):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (MIB, MIB))
    response = server.send(ENDLESS_GROUPS, max_threads=1, **thresholds(1))
    assert response.code and b"spills" in response.body, response.body
    same(spilled_bytes(server), 0)
    same(server.ask("SELECT 1"), "1")


main(globals())
