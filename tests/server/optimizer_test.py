#!/usr/bin/env python3
"""Random queries give the same rows with the optimiser on as with it off, and the same as the union of their rows for
which a condition is true, false and NULL. STOA_LOGIC=7:500 makes 500 pairs of tables, with seeds from 7."""

import os
import random

from harness import main
from random_tables import TableMaker, queries

FIRST_SEED, SEEDS = map(int, os.environ.get("STOA_LOGIC", "1:10").split(":"))
QUERIES_PER_SEED = 15


def compare_plans(server, rows, count, seed):
    for sql in queries.setup(rows):
        server.ask(sql)
    maker = queries.QueryMaker(random.Random(seed))
    for _ in range(count):
        sql = queries.summary(maker.query())
        assert server.ask(sql) == server.ask(f"{sql} SETTINGS allow_optimizations = 0"), f"seed {seed}: {sql}"


def test_on_small_tables(server):
    compare_plans(server, rows=300, count=200, seed=1)


def test_on_tables_large_enough_for_every_rewrite(server):
    compare_plans(server, rows=210000, count=15, seed=2)


def find_disagreements(server, seed):
    maker = TableMaker(random.Random(seed))
    is_large = seed % 25 == 0
    setup = [*maker.table("facts", 150000 if is_large else 200), *maker.table("few", 12)]
    for sql in setup:
        server.ask(sql, mutations_sync=1, allow_suspicious_low_cardinality_types=1)
    for _ in range(2 if is_large else QUERIES_PER_SEED):
        settings, query = maker.settings(), maker.query()
        whole, parts = maker.split_query()
        for first, second, optimises in (query, query, 0), (whole, parts, 1):
            expected = server.send(queries.summary(first), **settings, allow_optimizations=optimises)
            actual = server.send(queries.summary(second), **settings)
            if expected.status != 200 or actual.body != expected.body:
                chosen = ", ".join(f"{name} = {value}" for name, value in settings.items())
                report = f"seed {seed}: got {actual.body[:200]}, not {expected.body[:200]}"
                yield "\n".join([report, *setup, f"{second} SETTINGS {chosen}"])


def test_on_tables_of_random_layouts(server):
    found = [text for seed in range(FIRST_SEED, FIRST_SEED + SEEDS) for text in find_disagreements(server, seed)]
    assert not found, f"{len(found)} disagree:\n" + "\n\n".join(sorted(found, key=len)[:20])


main(globals())
