#!/usr/bin/env python3
"""A table with skip indexes and projections answers as one without them does, whatever is done to both."""

import random

from harness import eventually, main, same

COLUMNS = """k UInt32, p UInt8, g UInt8, v Int32, n Nullable(Int16), f Float64, d Date, s String,
    c LowCardinality(String), x FixedString(3), e Enum8('a' = 1, 'b' = 2), a Array(UInt16),
    w Array(LowCardinality(String)), m Map(String, String)"""

DERIVED = {
    "INDEX v": "(v, n) TYPE minmax",
    "INDEX f": "(f, d, s) TYPE minmax",
    "INDEX g": "(g, c) TYPE set(6)",
    "INDEX sets": "(f, n, a) TYPE set(0)",
    "INDEX values": "(v, n, f, d, s, c, x, e, a, w) TYPE bloom_filter",
    "INDEX maps": "(mapKeys(m), mapValues(m)) TYPE bloom_filter(0.001)",
    "INDEX tokens": "(s, lower(s), w, mapValues(m)) TYPE tokenbf_v1(512, 3, 0)",
    "INDEX ngrams": "(s, x, c) TYPE ngrambf_v1(2, 256, 2, 0)",
    "PROJECTION by_v": "(SELECT k, v, s, n ORDER BY v)",
    "PROJECTION by_s": "(SELECT * ORDER BY s, n)",
    "PROJECTION sums": "(SELECT g, c, count(), sum(v), min(n), uniqExact(s), avg(n) GROUP BY g, c)",
    "PROJECTION floats": "(SELECT f, n, count() GROUP BY f, n)",
    "PROJECTION total": "(SELECT count(), max(s), sumIf(v, g = 1))",
}

WORDS = ["disk", "Disk", "ramdisk", "full", "ok", "a", "é", "50%", "a_b", ""]
FLOATS = ["0.0", "-0.0", "nan", "1.5", "-2", "inf"]


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def number(self, end=12):
        return self.random.randrange(end)

    def text(self):
        return self.pick(" -").join(self.pick(WORDS) for _ in range(self.number(3) + 1))

    def value(self, column):
        word = f"'{self.pick(WORDS)}'"
        return {
            "g": self.number(5), "v": self.number(40) - 9, "n": self.pick(["NULL", "NULL", self.number()]),
            "f": self.pick(FLOATS), "d": f"'2024-01-{self.number() + 10}'", "s": f"'{self.text()}'", "c": word,
            "x": self.pick(["'a'", "'ab'", "'abc'", "''"]), "e": self.pick(["'a'", "'a'", "'b'"]),
            "a": [self.number(30) for _ in range(self.number(3))], "w": self.pick(["[]", f"[{word}, 'b c']"]),
            "m": self.pick(["map()", f"map('{self.pick('ijk')}', {word})"]),
        }[column]

    def atom(self):
        column = self.pick("gvvnfdsscxe")
        value, other, word = self.value(column), self.value(column), self.pick(WORDS)
        token, key = self.pick(WORDS[:7]), self.pick("ijk")
        pattern = self.pick(["%", "", "_"]) + self.text() + self.pick(["%", "", "_", "%k"])
        return self.pick([
            f"{column} = {value}", f"{column} = {value}", f"{column} {self.pick(['<', '>=', '!='])} {value}",
            f"{column} IN ({value}, {other})", f"{column} NOT IN ({value})", "n IS NULL", "1 / f < 0",
            f"v = {self.number()}.0", f"k < {self.number(200)}", f"g != 0 AND intDiv(6, g) = {self.number(7)}",
            f"s LIKE '{pattern}'", f"hasToken({self.pick(['s', 'lower(s)'])}, '{token}')",
            f"{self.pick(['startsWith', 'endsWith'])}({self.pick('sc')}, '{word}')", "x LIKE 'ab%'",
            f"multiSearchAny(s, ['{word}', '{token}'])", f"hasAllTokens(s, '{self.text()}')",
            f"hasAnyTokens(s, ['{token}', 'full'])", f"has(a, {self.number(30)})", f"has(w, '{word}')",
            f"{self.pick(['hasAny', 'hasAll'])}(a, {self.value('a')})", f"a[1] = {self.number(3)}",
            f"m['{key}'] = '{word}'", f"m['{key}'] LIKE '{pattern}'", f"mapContains(m, '{key}')",
            f"mapContainsValue(m, '{word}')", f"has(m, '{key}')", f"w[1] IN ('{word}', 'ok')"])

    def condition(self, depth=2):
        shape = self.pick(["{}", "{}", "{}", "({}) AND ({})", "({}) OR ({})", "NOT ({})"])
        return self.atom() if shape == "{}" or not depth else shape.format(*map(self.condition, [depth - 1] * 2))

    def query(self):
        rows = f"SELECT k, v, s FROM @ WHERE {self.condition()} ORDER BY ALL"
        return self.pick([rows] * 12 + [
            f"SELECT k, n FROM @ WHERE v = {self.value('v')} ORDER BY ALL",
            f"SELECT k, m FROM @ WHERE s = {self.value('s')} ORDER BY ALL",
            f"SELECT g % 2, sum(v), min(n), avg(n) FROM @ WHERE c != {self.value('c')} GROUP BY 1 ORDER BY 1",
            f"SELECT uniqExact(s), count() FROM @ WHERE g = {self.number(7)}",
            "SELECT toString(f), n, count() FROM @ GROUP BY f, n ORDER BY ALL",
            "SELECT g, c, sum(v), uniqExact(s) FROM @ GROUP BY g, c WITH ROLLUP ORDER BY ALL",
            "SELECT max(s), sumIf(v, g = 1) FROM @"])

    def insert(self):
        count = self.number(40) + 1
        rows = ([self.number(200), self.number(2), *map(self.value, "gvnfdscxeawm")] for _ in range(count))
        return "INSERT INTO @ VALUES " + ", ".join(f"({', '.join(map(str, row))})" for row in rows)

    def change(self):
        """Statements for both tables."""
        column, few, partition = self.pick("gvnfscaw"), f"k % 9 = {self.number(9)}", self.number(2)
        update = f"{column} = {self.value(column)} WHERE k % 3 = {self.number(3)}"
        retype = f"ALTER TABLE @ MODIFY COLUMN v {self.pick(['Int16', 'Int32', 'Int64'])}"
        return self.pick([
            [self.insert()], [self.insert()], [self.insert()], [f"ALTER TABLE @ UPDATE {update}"],
            [f"UPDATE @ SET {update}"], [f"DELETE FROM @ WHERE {few}"], [f"ALTER TABLE @ DELETE WHERE {few}"],
            ["OPTIMIZE TABLE @ FINAL"], [retype], [f"ALTER TABLE @ CLEAR COLUMN {column} IN PARTITION {partition}"],
            [self.insert(), "ALTER TABLE @ DETACH PARTITION ALL", retype, "ALTER TABLE @ ATTACH PARTITION ALL"]])


def change_both(server, statements):
    for sql in statements:
        for table in "indexed", "plain":
            server.ask(sql.replace("@", table), mutations_sync=1)


def take_a_step(server, maker):
    name = maker.pick(list(DERIVED))
    step = maker.number(8)
    if step == 0:
        server.ask(f"ALTER TABLE indexed CLEAR {name} IN PARTITION {maker.number(2)}", mutations_sync=1)
    elif step == 1:
        server.ask(f"ALTER TABLE indexed MATERIALIZE {name}", mutations_sync=1)
    elif step == 2:
        server.ask(f"ALTER TABLE indexed DROP {name}")
        change_both(server, maker.change())
        server.ask(f"ALTER TABLE indexed ADD {name} {DERIVED[name]}")
    else:
        change_both(server, maker.change())


def compare_tables(server, seed, steps):
    maker = Maker(seed)
    derived = "".join(f", {name} {definition}" for name, definition in DERIVED.items())
    for table, elements in ("indexed", COLUMNS + derived), ("plain", COLUMNS):
        server.ask(f"CREATE OR REPLACE TABLE {table} ({elements}) PARTITION BY p ORDER BY k "
                   f"SETTINGS index_granularity = {maker.pick([1, 2, 5])}")
    change_both(server, [maker.insert(), maker.insert()])
    plans = ""
    for _ in range(steps):
        take_a_step(server, maker)
        for sql in (maker.query() for _ in range(12)):
            indexed = sql.replace("@", "indexed")
            assert server.ask(indexed) == server.ask(sql.replace("@", "plain")), f"seed {seed}: {sql}"
            plans += server.ask(f"EXPLAIN {indexed}")
    return plans


def test_random_queries_across_random_changes(server):
    plans = "".join(compare_tables(server, seed, steps=25) for seed in range(2))
    for kind, name in map(str.split, DERIVED):
        assert (f"Skip: {name}," if kind == "INDEX" else f"(projection {name})") in plans, f"{name} was never used"


def test_a_projection_larger_than_its_buffer_is_merged_from_runs(server):
    server.ask("CREATE TABLE t (k UInt32, u UInt32, INDEX i intDiv(k, 1000) TYPE set(0)) ORDER BY k "
               "SETTINGS index_granularity = 1000")
    server.ask("INSERT INTO t SELECT number, number * 7 % 600011 FROM numbers(1300000)")
    server.ask("OPTIMIZE TABLE t FINAL")
    server.ask("ALTER TABLE t ADD PROJECTION sorted (SELECT * ORDER BY u), MATERIALIZE PROJECTION sorted, "
               "ADD PROJECTION grouped (SELECT u, sum(k) GROUP BY u), MATERIALIZE PROJECTION grouped")
    for sql, answer in (("SELECT k FROM t WHERE u = 77 ORDER BY k", "11 600022 1200033"),
                        ("SELECT sum(k) FROM t WHERE u = 77 SETTINGS force_optimize_projection_name = 'grouped'",
                         "1800066"),
                        ("SELECT count() FROM t WHERE intDiv(k, 1000) % 500 = 255", "3000")):
        same(server.ask(sql, max_rows_to_read=6000).split(), answer.split())


def test_the_merger_builds_a_projection_and_frees_a_dropped_one(server):
    def number(sql):
        return int(server.ask(sql))

    server.ask("CREATE TABLE t (k UInt32, u UInt64, PROJECTION p (SELECT * ORDER BY u)) ORDER BY k")
    for _ in range(6):
        server.ask("INSERT INTO t SELECT number, rand64() FROM numbers(30000)")
    eventually(lambda: number("SELECT count() FROM system.parts") < 6, "a merge")
    same(number("SELECT parts = (SELECT count() FROM system.parts) FROM system.projections"), 1)
    server.ask("OPTIMIZE TABLE t FINAL")
    rows_alone = number("SELECT (SELECT sum(bytes) FROM system.parts) - data_compressed_bytes FROM system.projections")
    server.ask("ALTER TABLE t DROP PROJECTION p")
    eventually(lambda: number("SELECT sum(bytes) FROM system.parts") == rows_alone, "the projection's bytes to go")


main(globals())
