"""The tables of tools/differential/queries.py in random layouts, and more kinds of query over them."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools" / "differential"))
import queries  # noqa: E402

TYPES = {
    "a": ["UInt32", "UInt32", "Int64"],
    "b": ["Int16", "Int8", "Nullable(Int16)", "LowCardinality(Int32)", "Int128"],
    "c": ["Nullable(UInt8)", "LowCardinality(Nullable(UInt8))", "UInt8"],
    "s": ["String", "LowCardinality(String)", "Nullable(String)", "LowCardinality(Nullable(String))"],
    "l": ["Array(UInt8)"],
}
KEYS = ["a", "b", "c", "s", "a", "b", "intDiv(a, 7)", "-b", "b % 3", "length(s)", "toDate(a)", "l"]
PARTITIONS = ["()", "()", "a % 3", "c", "b > 0", "intDiv(b, 15)", "(length(s), a % 2)"]
DERIVED = [
    "INDEX by_b b TYPE minmax", "INDEX by_c (c, a) TYPE minmax", "INDEX sum a + b TYPE minmax",
    "INDEX sets (c, s) TYPE set(20)", "INDEX each_b b TYPE set(0)", "INDEX blooms (a, c, s, l) TYPE bloom_filter",
]
PROJECTIONS = [
    "PROJECTION by_s (SELECT * ORDER BY s, c)", "PROJECTION by_b (SELECT a, b ORDER BY b)",
    "PROJECTION sums (SELECT s, c, count(), sum(a), min(b), max(s), count(c), uniqExact(s) GROUP BY s, c)",
]
SETTINGS = {"max_threads": [1, 2, 3], "join_use_nulls": [0, 1], "transform_null_in": [0, 0, 1],
            "max_bytes_before_external_group_by": [0, 0, 0, 1], "max_bytes_before_external_sort": [0, 0, 0, 1],
            "max_bytes_before_external_join": [0, 0, 0, 1]}


class TableMaker(queries.QueryMaker):
    def __init__(self, chance):
        super().__init__(chance)
        self.folding = set()

    def _some(self, items, most):
        return self._chance.sample(items, self._chance.randint(0, most))

    def settings(self):
        return {name: self._pick(values) for name, values in SETTINGS.items()}

    def _insert(self, table, rows):
        def noise(end):
            """Scattered, rising or the same throughout, so that bounds and indexes have something to skip."""
            return self._pick([f"intHash32(number + {self._chance.randrange(99)}) % {end}",
                               f"intDiv(number, {rows // end + 1}) % {end}", f"{self._chance.randrange(end)}"])

        return (f"INSERT INTO {table} SELECT number, nullIf({noise(40)} - 20, 3), nullIf({noise(6)}, 5),"
                f" toString(nullIf({noise(30)}, 7)), range({noise(3)})"
                f" FROM numbers({self._chance.randrange(rows + 1)}, {self._chance.randint(rows // 3, rows)})")

    def table(self, name, rows):
        """Statements that make it. A folding table is only read with FINAL, so that merges change no answer."""
        folds = self._chance.random() < 0.3
        if folds:
            self.folding.add(name)
        elements = [f"{column} {self._pick(types)}" for column, types in TYPES.items()]
        elements.append("version UInt64 MATERIALIZED cityHash64(toString((a, b, c, s, l)))")
        elements += self._some(DERIVED, 3) + self._some(PROJECTIONS, 0 if folds else 2)
        key = dict.fromkeys(self._some(KEYS, 3) + ["a"] * folds)
        granule = self._pick([1, 3, 16, 8192]) if rows < 10000 else self._pick([256, 8192])
        yield (f"CREATE OR REPLACE TABLE {name} ({', '.join(elements)})"
               f" ENGINE = {'ReplacingMergeTree(version)' if folds else 'MergeTree'}"
               f" PARTITION BY {self._pick(PARTITIONS)} ORDER BY ({', '.join(key)}) SETTINGS allow_nullable_key = 1,"
               f" index_granularity = {granule}, lightweight_mutation_projection_mode = 'rebuild'")
        yield self._insert(name, rows)
        for _ in range(self._chance.randrange(4)):
            some = self._pick(["a % 5 = 1", "b > 10", "c = 2", f"a < {rows // 2}"])
            yield self._pick([self._insert(name, rows), self._insert(name, rows), f"DELETE FROM {name} WHERE {some}",
                              f"ALTER TABLE {name} DELETE WHERE {some}", f"OPTIMIZE TABLE {name} FINAL"])

    def _stored(self, table):
        return f"{table} FINAL" if table in self.folding else table

    def condition(self, of="", depth=2):
        if self._chance.random() < 0.5:
            return super().condition(of, depth).replace("FROM few WHERE", f"FROM {self._stored('few')} WHERE")
        column, k = of + self._pick("abc"), self._chance.randrange(-22, 60)
        term = self._pick([column, column, f"-{column}", f"{column} * -2", f"abs({column})", f"intDiv({column}, 7)",
                           f"toInt8({column})", f"toUInt8({column})", f"{column} / 2", f"{of}a + {of}b"])
        bound = self._pick([k, k, k, f"{k}.5", "NULL", "nan", 300, -2 ** 40])
        sign = self._pick(["=", "!=", "<", "<=", ">", ">="])
        inner = f"FROM {self._stored('few')} WHERE a % 4 != {k % 4}"
        return self._pick([
            f"{term} {sign} {bound}", f"{term} {sign} {bound}", f"{bound} {sign} {term}", f"{column} IS NOT NULL",
            f"{column} {self._pick(['IN', 'NOT IN'])} ({k}, 2, NULL)", f"({of}b, {of}c) {sign} ({k % 20}, 2)",
            f"({of}c, {of}s) IN ((1, '3'), (NULL, '{k}'))", f"{of}s {sign} '{k}'", f"startsWith({of}s, '{k % 3}')",
            f"toString({column}) {sign} '{k}'", f"toDate({of}a) {sign} '1970-01-{k % 20 + 10}'", f"empty({of}s)",
            f"has({of}l, {k % 3})", f"{of}l {sign} [0]", f"isNotDistinctFrom({of}c, {self._pick([1, 'NULL'])})",
            f"{column} IN (SELECT c {inner})", f"{column} {sign} (SELECT max(b) {inner})",
            f"({of}s, {of}c) NOT IN (SELECT s, c {inner})", self._pick(["0", "1", "NULL"])])

    def join(self, depth):
        """A FROM clause whose sides are x and y."""
        kind = self._pick([*queries.JOINS, "LEFT SEMI", "LEFT ANTI", "RIGHT SEMI", "RIGHT ANTI"])
        key = self._pick(["x.a = y.a", "x.b = y.b", "x.c = y.b", "x.s = y.s", "x.c <=> y.c AND x.b = y.b",
                          "(x.a = y.a OR x.b = y.c)"])
        on = self._pick([key, key, f"{key} AND {self.condition(self._pick(['x.', 'y.']), 0)}"])
        sides = {"LEFT SEMI": ["x."], "RIGHT SEMI": ["y."]}.get(kind, ["x.", "y."])
        return f"{self.relation(depth)} AS x {kind} JOIN {self.relation(0, 'few')} AS y ON {on}", sides

    def relation(self, depth, table="facts"):
        if depth <= 0:
            stored = self._stored(table)
            whole = f"(SELECT * FROM {stored})" if table in self.folding else table
            return self._pick([whole, whole, f"(SELECT * FROM {stored} WHERE {self.condition()})",
                               f"(SELECT * FROM {stored} PREWHERE {self.condition(depth=0)})"
                               if table not in self.folding else whole])
        if self._chance.random() < 0.7:
            return super().relation(depth, table)
        source, few = self.relation(depth - 1), self.relation(0, "few")
        groups = "SELECT toUInt32(count()) AS n, b, c, s, max(l) AS m"
        return "(" + self._pick([
            f"SELECT n AS a, b, c, s, m AS l FROM ({groups} FROM {source} GROUP BY b, c, s"
            f" {self._pick(['', 'WITH ROLLUP', 'WITH CUBE', 'HAVING b > 0'])})",
            f"SELECT * FROM {source} {self._pick(['EXCEPT', 'INTERSECT', 'UNION'])} DISTINCT SELECT * FROM {few}",
            f"SELECT * FROM {source} ORDER BY {self._pick('abcs')} {self._pick(['ASC', 'DESC'])} LIMIT 3 WITH TIES",
            f"SELECT * FROM {source} QUALIFY rank() OVER (PARTITION BY c ORDER BY b) <= 2",
            f"SELECT * FROM {source} AS o WHERE {self._pick(['', 'NOT '])}EXISTS"
            f" (SELECT 1 FROM {few} AS i WHERE i.b = o.b)",
        ]) + ")"

    def split_query(self):
        """A query, and another that puts together its rows where a condition is true, false and NULL."""
        source, of, test = self.relation(self._chance.randrange(3)), "", None
        if self._chance.random() < 0.3:
            source, sides = self.join(self._chance.randrange(2))
            of = self._pick(sides)
            test = f"{self.condition(of, 1)} {self._pick(['AND', 'OR'])} {self.condition(self._pick(sides), 1)}"
        test = test or self.condition()
        columns = ", ".join(of + name for name in self._chance.sample("abcsl", self._chance.randint(1, 4)))
        key = self._pick([f"{of}s", f"{of}c", "''"])
        totals = f"SELECT {key} AS k, count() AS n, sum({of}a) AS t FROM {source} @ GROUP BY k"
        part, union, whole = self._pick([
            (f"SELECT {columns} FROM {source} @", "ALL", "{}"),
            (f"SELECT DISTINCT {columns} FROM {source} @", "DISTINCT", "{}"),
            (f"SELECT count() AS n FROM {source} @", "ALL", "SELECT sum(n) FROM ({})"),
            (totals, "ALL", "SELECT k, sum(n), sum(t) FROM ({}) GROUP BY k")])
        parts = [part.replace("@", f"WHERE {p}") for p in (test, f"NOT ({test})", f"({test}) IS NULL")]
        return part.replace("@", ""), whole.format(f" UNION {union} ".join(parts))
