#!/usr/bin/env python3
"""Random histories of inserts, merges, mutations, partition commands, schema changes, views, TTL and restarts always
agree with a model in memory.

STOA_MODEL=FIRST:SEEDS:STEPS runs other and longer histories, and STOA_MODEL_LOG=1 prints their statements.

One row of the model stands for many stored rows, which differ only in `j` and `w`. That lets parts grow to several
segments while the model stays small. The two lanes of a key interleave, so a change can hit every other row."""

import collections
import json
import os
import random
import sys

from harness import eventually, main, same

FIRST_SEED, SEEDS, STEPS = map(int, os.environ.get("STOA_MODEL", "1:1:40").split(":"))
KEYS = 24
KEYS_PER_PARTITION = 8
HEAVY_KEYS = range(2, 6)
HEAVY_WIDTH = 70000
MOST_HEAVY_ROWS = 12
PAST, FUTURE = "2001-01-01", "2101-01-01"
COLUMNS = {"k": "UInt8", "lane": "UInt8", "id": "UInt32", "ver": "UInt32", "sign": "Int8", "gone": "UInt8",
           "v": "Int64", "n": "Nullable(Int32)", "s": "String", "a": "Array(UInt16)", "note": "String",
           "due": "Date", "stale": "Date"}


def literal(value):
    return "NULL" if value is None else repr(value)


def partition_of(row):
    return row["k"] // KEYS_PER_PARTITION


def by_key(rows):
    groups = collections.defaultdict(list)
    for row in rows:
        groups[row["k"], row["lane"]].append(row)
    return groups


def latest_version(rows):
    return [max(reversed(rows), key=lambda row: row["ver"])]


def summed(rows):
    return [rows[0] | {"v": sum(row["v"] for row in rows)}]


def coalesced(rows):
    return [rows[-1] | {"n": next((row["n"] for row in reversed(rows) if row["n"] is not None), None)}]


def collapsed(rows):
    return rows[-1:] * sum(row["sign"] for row in rows)


# What becomes of one key's rows, oldest first.
FOLDS = {
    "MergeTree": list,
    "ReplacingMergeTree": lambda rows: rows[-1:],
    "ReplacingMergeTree(ver, gone)": latest_version,
    "SummingMergeTree(v)": summed,
    "AggregatingMergeTree": summed,
    "CoalescingMergeTree": coalesced,
    "CollapsingMergeTree(sign)": collapsed,
    "VersionedCollapsingMergeTree(sign, ver)": collapsed,
}


class History:
    """Two like tables, `t` and `u`. Merges come when they like, so each step gives the same whether or not one has."""

    def __init__(self, server, engine, seed, steps, is_heavy):
        self.server = server
        self.engine = engine
        self.fold = FOLDS[engine]
        self.chance = random.Random(f"{engine} {seed} {is_heavy}")
        self.steps = steps
        self.is_heavy = is_heavy
        self.rows = {"t": [], "u": []}
        self.detached = {"t": [], "u": []}
        self.added = {}
        self.totals = None
        self.serial = 0
        self.statements = collections.deque(maxlen=12)
        self.width = f"if(k BETWEEN {HEAVY_KEYS[0]} AND {HEAVY_KEYS[-1]}, {HEAVY_WIDTH}, 40)" if is_heavy else "6"

    def ask(self, sql, **settings):
        self.statements.append(f"{sql:.300} {settings or ''}")
        if os.environ.get("STOA_MODEL_LOG"):
            print(sql, settings or "", file=sys.stderr)
        return self.server.ask(sql, **settings)

    def next_number(self):
        self.serial += 1
        return self.serial

    def folded(self, rows):
        return {key: kept for key, group in by_key(rows).items() if (kept := self.fold(group))}

    def create(self):
        types = COLUMNS | {"note": "String TTL stale"}
        if self.engine == "AggregatingMergeTree":
            types["v"] = "SimpleAggregateFunction(sum, Int64)"
        primary_key = self.chance.choice(["k", "(k, j)"])
        for table in self.rows:
            granule = self.chance.choice([100, 1024, 8192] if self.is_heavy else [1, 3, 16, 8192])
            self.ask(f"CREATE TABLE {table} (j UInt32, w UInt32, {', '.join(map(' '.join, types.items()))})"
                     f" ENGINE = {self.engine} PARTITION BY intDiv(k, {KEYS_PER_PARTITION}) ORDER BY (k, j)"
                     f" PRIMARY KEY {primary_key} TTL due SETTINGS index_granularity = {granule}")

    def new_rows(self, k, lane, earlier):
        chance = self.chance
        number = self.next_number()
        row = {"k": k, "lane": lane, "id": number, "ver": chance.randrange(4), "sign": 1,
               "gone": int(chance.random() < 0.2), "v": chance.randint(1, 99),
               "n": chance.choice([None, chance.randint(-9, 9)]), "s": "abc"[number % 3] * chance.randrange(20),
               "a": [chance.randrange(999) for _ in range(chance.randrange(4))], "note": f"note {number}",
               "due": FUTURE, "stale": FUTURE}
        if self.fold is not collapsed:
            return [row]
        cancels = [state | {"sign": -1} for state in collapsed(earlier)]
        return cancels if cancels and chance.random() < 0.3 else cancels + [row | {"ver": number}]

    def has_room(self, *lists):
        return not self.is_heavy or sum(row["k"] in HEAVY_KEYS for rows in lists for row in rows) <= MOST_HEAVY_ROWS

    def insert(self, table, keys=None):
        if keys is None:
            keys = self.chance.choices(range(KEYS), k=self.chance.randint(1, 12))
            keys = [k for k in keys if k not in HEAVY_KEYS or self.has_room(self.rows[table])] or [0]
        stored = by_key(self.rows[table])
        rows = []
        for key in ((k, lane) for k in keys for lane in (0, 1)):
            new = self.new_rows(*key, stored[key])
            stored[key] += new
            rows += new
        for row in rows:
            row |= {name: default(row) for name, default in self.added.items()}
        values = ", ".join(f"({', '.join(literal(row[name]) for name in COLUMNS)})" for row in rows)
        self.ask(f"INSERT INTO {table} (j, w, {', '.join(COLUMNS)}) SELECT j, intHash32(id + j), {', '.join(COLUMNS)}"
                 f" FROM values('{', '.join(map(' '.join, COLUMNS.items()))}', {values})"
                 f" ARRAY JOIN range(lane, {self.width}, 2) AS j", optimize_on_insert=self.chance.randrange(2),
                 max_threads=self.chance.choice([1, 4]))
        self.rows[table] += rows
        if table == "t":
            self.add_to_totals(rows)

    def insert_many(self, table):
        """Enough parts for a merge in the background."""
        for _ in range(11):
            self.insert(table, [self.chance.randrange(KEYS_PER_PARTITION, 2 * KEYS_PER_PARTITION)])

    def condition(self, may_read_values=False):
        """As SQL, and as a function of a row."""
        low = self.chance.randrange(6 if self.is_heavy else KEYS)
        high = low + self.chance.randrange(3)
        lane = self.chance.randrange(2)
        choices = [
            (f"k BETWEEN {low} AND {high}", lambda row: low <= row["k"] <= high),
            (f"k IN (SELECT number + {low} FROM numbers(2))", lambda row: low <= row["k"] <= low + 1),
            (f"k % 3 = {low % 3} AND lane = {lane}", lambda row: row["k"] % 3 == low % 3 and row["lane"] == lane),
        ]
        if may_read_values:
            choices += [
                ("n > 3", lambda row: row["n"] is not None and row["n"] > 3),
                (f"length(s) % 7 = {low % 7}", lambda row: len(row["s"]) % 7 == low % 7),
                (f"empty(a) AND v > {4 * low}", lambda row: not row["a"] and row["v"] > 4 * low),
            ]
        return self.chance.choice(choices)

    def assign(self, table, holds, changes):
        self.rows[table] = [row | changes(row) if holds(row) else row for row in self.rows[table]]

    def remove(self, table, holds):
        removed = [row for row in self.rows[table] if holds(row)]
        self.rows[table] = [row for row in self.rows[table] if not holds(row)]
        return removed

    def mutate(self, sql):
        self.ask(sql, mutations_sync=self.chance.choice([0, 2]), lightweight_deletes_sync=self.chance.choice([0, 2]),
                 max_threads=self.chance.choice([1, 4]))

    def update(self, table):
        where, holds = self.condition(self.fold not in (summed, coalesced))
        number = self.chance.choice([None, self.chance.randrange(9)])
        choices = [
            ("n", literal(number), lambda row: number),
            ("s", "substring(concat('x', s), 1, 25)", lambda row: ("x" + row["s"])[:25]),
            ("a", "arraySlice(arrayPushFront(a, k), 1, 4)", lambda row: [row["k"], *row["a"]][:4]),
        ]
        if all(row["v"] < 1 << 30 for row in self.rows[table]):
            choices.append(("v", "v * 2", lambda row: row["v"] * 2))
        choices += [(name, "id % 50", lambda row: row["id"] % 50) for name in self.added]
        chosen = self.chance.sample(choices, self.chance.randint(1, 2))
        assignments = ", ".join(f"{name} = {value}" for name, value, _ in chosen)
        verb = self.chance.choice([f"ALTER TABLE {table} UPDATE", f"UPDATE {table} SET"])
        self.mutate(f"{verb} {assignments} WHERE {where}")
        self.assign(table, holds, lambda row: {name: value(row) for name, _, value in chosen})

    def update_often(self, table):
        """More patches than a part keeps apart."""
        for _ in range(36):
            k = self.chance.randrange(KEYS_PER_PARTITION)
            number = self.next_number()
            self.ask(f"ALTER TABLE {table} UPDATE n = {number} WHERE k IN (0, {k})", mutations_sync=0, max_threads=1)
            self.assign(table, lambda row: row["k"] in (0, k), lambda row: {"n": number})

    def delete(self, table):
        where, holds = self.condition(self.fold is list)
        verb = self.chance.choice([f"ALTER TABLE {table} DELETE", f"DELETE FROM {table}", f"DELETE FROM {table}"])
        self.mutate(f"{verb} WHERE {where}")
        self.remove(table, holds)

    def delete_whole_segments(self, table):
        low = self.chance.choice(HEAVY_KEYS[:-1])
        self.stop_merges(table)
        self.mutate(f"DELETE FROM {table} WHERE k IN ({low}, {low + 1})")
        self.remove(table, lambda row: row["k"] in (low, low + 1))

    def fail_to_mutate(self, table):
        sql = f"ALTER TABLE {table} UPDATE s = 'lost', n = throwIf(k >= 0) WHERE j >= 0"
        self.ask(sql, mutations_sync=0)

    def expire(self, table):
        where, holds = self.condition()
        column = self.chance.choice(["due", "stale"])
        is_late = self.chance.random() < 0.6
        self.ask(f"SYSTEM {'STOP' if is_late else 'START'} TTL MERGES {table}")
        self.ask(f"UPDATE {table} SET {column} = '{PAST}' WHERE {where}")
        self.ask(f"SYSTEM START TTL MERGES {table}")
        if column == "due":
            self.remove(table, holds)
        else:
            self.assign(table, holds, lambda row: {"stale": PAST, "note": ""})
        if is_late and self.chance.random() < 0.4:
            self.ask(f"ALTER TABLE {table} MATERIALIZE TTL", mutations_sync=2)
        elif is_late:
            self.ask(f"SYSTEM START MERGES {table}")
            expired = f"SELECT count() FROM {table} WHERE due < today() OR (stale < today() AND note != '')"
            eventually(lambda: self.server.ask(expired) == "0", "the rows have expired")

    def stop_merges(self, table):
        """Patches and deleted rows then pile up."""
        self.ask(f"SYSTEM STOP MERGES {table}")

    def optimize(self, table):
        self.ask(f"SYSTEM START MERGES {table}")
        if self.chance.random() < 0.3:
            self.ask(f"ALTER TABLE {table} APPLY DELETED MASK")
        elif self.chance.random() < 0.5:
            self.ask(f"OPTIMIZE TABLE {table} PARTITION {self.chance.randrange(3)}")
        else:
            self.ask(f"OPTIMIZE TABLE {table} FINAL")
            same(dict(by_key(self.read(table))), self.folded(self.rows[table]))

    def some_partition(self):
        partition = self.chance.randrange(KEYS // KEYS_PER_PARTITION)
        return partition, lambda row: partition_of(row) == partition

    def make_way(self, table, partition, holds, rows):
        """Collapsing is well defined only while states and cancels alternate."""
        if self.fold is collapsed or not self.has_room(self.rows[table], rows):
            self.ask(f"ALTER TABLE {table} DROP PARTITION {partition}")
            self.remove(table, holds)

    def drop_partition(self, table):
        partition, holds = self.some_partition()
        self.ask(f"ALTER TABLE {table} DROP PARTITION {partition}")
        self.remove(table, holds)

    def detach_or_attach(self, table):
        if not self.detached[table]:
            partition, holds = self.some_partition()
            self.ask(f"ALTER TABLE {table} DETACH PARTITION {partition}")
            self.detached[table] = self.remove(table, holds)
            return
        rows, self.detached[table] = self.detached[table], []
        partition = partition_of(rows[0])
        self.make_way(table, partition, lambda row: partition_of(row) == partition, rows)
        self.ask(f"ALTER TABLE {table} ATTACH PARTITION {partition}")
        self.rows[table] += rows

    def pass_partition(self, table):
        other = "u" if table == "t" else "t"
        partition, holds = self.some_partition()
        rows = list(filter(holds, self.rows[table]))
        verb = self.chance.choice(["ATTACH", "MOVE", "REPLACE"] if self.folded(rows) else ["ATTACH", "MOVE"])
        if verb == "REPLACE":
            self.remove(other, holds)
        else:
            self.make_way(other, partition, holds, rows)
        if verb == "MOVE":
            self.ask(f"ALTER TABLE {table} MOVE PARTITION {partition} TO TABLE {other}")
            self.remove(table, holds)
        else:
            self.ask(f"ALTER TABLE {other} {verb} PARTITION {partition} FROM {table}")
        self.rows[other] += rows

    def exchange(self, _):
        self.ask("EXCHANGE TABLES t AND u")
        for held in self.rows, self.detached:
            held["t"], held["u"] = held["u"], held["t"]

    def alter_both(self, command, change_row=dict):
        for table in self.rows:
            self.ask(f"ALTER TABLE {table} {command}")
            for held in self.rows, self.detached:
                held[table] = list(map(change_row, held[table]))

    def add_column(self, _):
        name = f"c{self.next_number()}"
        definition, default = self.chance.choice([
            ("Int32", lambda row: 0),
            ("Int64 DEFAULT 7", lambda row: 7),
            ("Int32 DEFAULT id + k", lambda row: row["id"] + row["k"]),
        ])
        self.alter_both(f"ADD COLUMN {name} {definition} {self.chance.choice(['', 'FIRST', 'AFTER v'])}",
                        lambda row: row | {name: default(row)})
        self.added[name] = default

    def drop_or_rename_column(self, _):
        if not self.added:
            return
        name = self.chance.choice(list(self.added))
        default = self.added.pop(name)
        if self.chance.random() < 0.6:
            self.alter_both(f"DROP COLUMN {name}", lambda row: {own: row[own] for own in row if own != name})
            return
        new = f"c{self.next_number()}"
        self.alter_both(f"RENAME COLUMN {name} TO {new}",
                        lambda row: {new if own == name else own: row[own] for own in row})
        self.added[new] = default

    def change_type(self, _):
        name = self.chance.choice(["w", *self.added])
        types = ["UInt32", "UInt64", "String"] if name == "w" else ["Int32", "UInt16", "Int64"]
        self.alter_both(f"MODIFY COLUMN {name} {self.chance.choice(types)}")

    def add_to_totals(self, rows):
        for row in rows if self.totals is not None else []:
            self.totals[row["k"]] += row["v"]

    def switch_views(self, _):
        """A view of `t`, and one of that view. Only without folding is it known what POPULATE will find."""
        if self.totals is not None:
            self.check_views()
            self.ask("DROP VIEW totals")
            self.ask("DROP VIEW grand")
            self.totals = None
            return
        populates = self.fold is list
        self.check("t")
        self.ask(f"CREATE MATERIALIZED VIEW totals ENGINE = SummingMergeTree ORDER BY k {'POPULATE' * populates}"
                 " AS SELECT k, sum(v) AS total FROM t WHERE j < 2 GROUP BY k")
        self.ask("CREATE MATERIALIZED VIEW grand ENGINE = AggregatingMergeTree ORDER BY odd POPULATE"
                 " AS SELECT k % 2 AS odd, sumState(total) AS state FROM totals GROUP BY odd")
        self.totals = collections.Counter()
        self.add_to_totals(self.rows["t"] if populates else [])

    def restart(self, _):
        self.statements.append("restart")
        self.chance.choice([self.server.stop, self.server.kill_everything])()
        self.server.start()

    def read(self, source, where="1"):
        """The model's rows, oldest first. Each must stand for just the stored rows that it should."""
        names = [*COLUMNS, *self.added]
        answer = self.ask(
            f"SELECT {', '.join(names)},"
            " groupArrayIf((toUInt32(splitByChar('_', _part)[2]), toUInt32(_part_offset)), j < 2) AS places,"
            f" toUInt8(count() * 2 = length(places) * {self.width} AND countIf(toUInt64(w) != intHash32(id + j)) = 0"
            f" AND sum(j) = count() * (intDiv({self.width}, 2) - 1 + lane))"
            f" FROM {source} WHERE {where} GROUP BY {', '.join(names)} FORMAT JSONCompactEachRow",
            apply_mutations_on_fly=1, output_format_json_quote_64bit_integers=0)
        placed = []
        for *values, places, is_whole in map(json.loads, answer.splitlines()):
            assert is_whole, f"stored rows are missing, doubled or misaligned for {values}"
            placed += [(place, dict(zip(names, values))) for place in places]
        return [row for _, row in sorted(placed, key=lambda pair: pair[0])]

    def check(self, table):
        where, holds = self.condition() if self.chance.random() < 0.3 else ("1", lambda row: True)
        agree(self.folded(self.read(table, where)), self.folded(filter(holds, self.rows[table])))
        if self.fold is list:
            stored = sum(HEAVY_WIDTH if row["k"] in HEAVY_KEYS else 40 for row in self.rows[table])
            same(int(self.ask(f"SELECT count() * 2 FROM {table}")),
                 stored if self.is_heavy else 6 * len(self.rows[table]))
            return
        where, holds = self.condition(True) if self.chance.random() < 0.4 else ("1", lambda row: True)
        final = [row for rows in self.folded(self.rows[table]).values() for row in rows]
        final = [row for row in final if holds(row) and not (self.fold is latest_version and row["gone"])]
        agree(by_key(self.read(f"{table} FINAL", where)), by_key(final))

    def check_views(self):
        if self.totals is None:
            return
        same(self.ask("SELECT k, total FROM totals FINAL ORDER BY k").splitlines(),
             [f"{k}\t{total}" for k, total in sorted(self.totals.items())])
        same(int(self.ask("SELECT sumMerge(state) FROM grand")), sum(self.totals.values()))

    def take_steps(self):
        weights = {self.insert: 10, self.insert_many: 1, self.update: 6, self.update_often: 1, self.delete: 5,
                   self.fail_to_mutate: 1, self.expire: 2, self.optimize: 2, self.drop_partition: 1,
                   self.detach_or_attach: 3, self.pass_partition: 3, self.exchange: 1, self.add_column: 2,
                   self.drop_or_rename_column: 2, self.change_type: 3, self.switch_views: 2, self.restart: 2,
                   self.stop_merges: 2}
        self.create()
        self.insert("t", range(KEYS))
        if self.is_heavy and self.chance.random() < 0.6:
            self.delete_whole_segments("t")
        for step in self.chance.choices(list(weights), list(weights.values()), k=self.steps):
            table = self.chance.choice("tttu")
            step(table)
            # Unchecked steps overlap with the mutations that are still pending.
            if self.chance.random() < 0.5:
                self.check(table)
                self.check_views()
        for table in self.rows:
            self.check(table)

    def run(self):
        try:
            self.take_steps()
        except AssertionError as error:
            error.add_note("\n".join(["after:", *self.statements]))
            raise
        for name in "totals", "grand", *self.rows:
            self.ask(f"DROP TABLE IF EXISTS {name}")
        eventually(lambda: not any((self.server.data / "parts").iterdir()), "no file is left over")


def agree(actual, expected):
    for key in sorted(actual.keys() | expected.keys()):
        assert actual.get(key) == expected.get(key), f"got {actual.get(key)}, expected {expected.get(key)}"


def run_histories(server, engines, steps, is_heavy):
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
        for engine in engines:
            print(f"# {engine}, seed {seed}", flush=True)
            History(server, engine, seed, steps, is_heavy).run()


def test_small_parts_agree_with_the_model(server):
    run_histories(server, FOLDS, STEPS, False)


def test_parts_of_many_segments_agree_with_the_model(server):
    run_histories(server, FOLDS, STEPS // 4, True)


main(globals())
