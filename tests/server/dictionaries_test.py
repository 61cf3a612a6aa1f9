#!/usr/bin/env python3
"""Dictionaries and refreshable views over time, restarts and rival queries, and CHECK TABLE on damaged parts."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import eventually, main, same


def create_dictionary(server, rest="LAYOUT(HASHED()) LIFETIME(0)", source="CLICKHOUSE(TABLE 'src')"):
    server.ask(f"CREATE DICTIONARY d (k UInt64, v UInt64) PRIMARY KEY k SOURCE({source}) {rest}")


def create_source(server, rows):
    server.ask(f"CREATE TABLE src ORDER BY () AS SELECT number * 7919 AS k, number AS v FROM numbers({rows})")


def test_a_lifetime_reloads_it_and_a_failed_load_keeps_the_copy(server):
    create_source(server, 1)
    create_dictionary(server, "LAYOUT(HASHED()) LIFETIME(1)")
    same(server.ask("SELECT dictGet(d, 'v', 5)"), "0")
    server.ask("INSERT INTO src VALUES (5, 50)")
    eventually(lambda: server.ask("SELECT dictGet(d, 'v', 5)") == "50", "the reload")
    server.ask("DROP TABLE src", check_table_dependencies=0)
    eventually(lambda: "UNKNOWN_TABLE" in server.ask("SELECT last_exception FROM system.dictionaries"), "the failure")
    same(server.ask("SELECT dictGet(d, 'v', 5)"), "50")


def test_it_is_loaded_again_after_a_crash(server):
    create_source(server, 100000)
    create_dictionary(server)
    same(server.ask("SELECT count() FROM d"), "100000")
    server.ask("INSERT INTO src VALUES (5, 50)")
    server.kill_everything()
    server.start()
    same(server.ask("SELECT status FROM system.dictionaries"), "NOT_LOADED")
    same(server.ask("SELECT dictGet(d, 'v', 5), count() FROM d", readonly=1), "50\t100001")


def test_a_few_keys_need_no_table_of_all(server):
    create_source(server, 3000000)
    create_dictionary(server)
    server.ask("SYSTEM RELOAD DICTIONARY d")
    few = "SELECT sum(dictGet(d, 'v', (number * 499999) * 7919)) FROM numbers(7)"
    same(server.ask(few, max_memory_usage=20 << 20), str(21 * 499999))
    many = "SELECT sum(dictGet(d, 'v', number * 7919)) FROM numbers(100000)"
    same(server.refusal(many, max_memory_usage=20 << 20)[1], 241)
    same(server.ask(many), str(sum(range(100000))))


def test_a_query_sees_one_load_while_others_replace_it(server):
    server.ask("CREATE TABLE version ENGINE = Memory AS SELECT 1 AS n")
    query = "SELECT number AS k, (SELECT count() FROM version) AS v FROM numbers(30000)"
    create_dictionary(server, source=f"CLICKHOUSE(QUERY '{query}')")

    def work(turn):
        if turn % 3 == 0:
            server.ask("INSERT INTO version VALUES (1)")
            return server.ask("SYSTEM RELOAD DICTIONARY d") or "1\t0"
        return server.ask("SELECT uniqExact(dictGet(d, 'v', number)), countIf(dictGet(d, 'v', 29999 - number) !="
                          " dictGet(d, 'v', 0)) FROM numbers(30000)")

    with ThreadPoolExecutor(4) as pool:
        same(set(pool.map(work, range(1, 46))), {"1\t0"})
    same(server.ask("SELECT dictGet(d, 'v', 0)"), "16")


def test_ranges_agree_with_a_search_of_all_rows(server):
    chance = random.Random(4)
    rows = [(chance.randrange(40) ** 5, low, low + chance.randrange(30))
            for low in chance.sample(range(-9000, 9000), 9000)]
    server.ask("CREATE TABLE src (k UInt64, low Int16, high Int16, v Int16) ENGINE = Memory")
    server.ask("INSERT INTO src VALUES " + ",".join(str((*row, row[1])) for row in rows))
    probes = [(k, low + chance.randrange(-5, 35)) for k, low, _ in chance.sample(rows, 200)]
    for strategy, choose in (("min", min), ("max", max)):
        server.ask("CREATE OR REPLACE DICTIONARY d (k UInt64, low Int16, high Int16, v Int16) PRIMARY KEY k"
                   " SOURCE(CLICKHOUSE(TABLE 'src')) RANGE(MIN low MAX high) LIFETIME(0)"
                   f" LAYOUT(RANGE_HASHED(RANGE_LOOKUP_STRATEGY '{strategy}'))")
        for batch in [[probe] for probe in probes[:30]] + [probes]:
            found = server.ask(f"SELECT dictGet(d, 'v', p.1, p.2) FROM (SELECT arrayJoin({batch}) AS p)")
            holders = [[low for k, low, high in rows if k == key and low <= at <= high] for key, at in batch]
            same(found.split(), [str(choose(lows, default=0)) for lows in holders])


def test_a_file_source_stays_inside_the_files_folder(server):
    server.ask("INSERT INTO FUNCTION file('pairs.csv') SELECT 1, 10")
    create_dictionary(server, source="FILE(PATH 'pairs.csv' FORMAT 'CSV')")
    same(server.ask("SELECT dictGet(d, 'v', 1)"), "10")
    server.ask("DROP DICTIONARY d")
    create_dictionary(server, source="FILE(PATH '../catalog.sqlite' FORMAT 'CSV')")
    same(server.refusal("SELECT dictGet(d, 'v', 1)")[1], 291)


def test_another_host_and_circles_are_refused(server):
    elsewhere = "SOURCE(CLICKHOUSE(HOST 'other.invalid' TABLE 't')) LAYOUT(DIRECT())"
    same(server.refusal(f"CREATE DICTIONARY d (k UInt64, v UInt64) PRIMARY KEY k {elsewhere}")[1], 48)
    create_dictionary(server, source="CLICKHOUSE(QUERY 'SELECT * FROM d')")
    same(server.refusal("SELECT dictHas(d, 1)")[1], 306)
    for name in ("m1", "m2"):
        server.ask(f"CREATE TABLE {name} (k UInt8) ENGINE = Merge(default, '^m')")
    same(server.refusal("SELECT * FROM m1")[1], 306)
    same(server.ask("SELECT 1"), "1")


def test_a_view_refreshes_by_itself_unless_stopped(server):
    create_source(server, 1)
    server.ask("CREATE MATERIALIZED VIEW v REFRESH EVERY 1 SECOND ORDER BY () AS SELECT count() AS n FROM src")
    eventually(lambda: server.ask("SELECT * FROM v") == "1", "the first refresh")
    server.ask("SYSTEM STOP VIEW v")
    eventually(lambda: server.ask("SELECT status FROM system.view_refreshes") == "Disabled", "the view to rest")
    server.ask("INSERT INTO src VALUES (1, 1)")
    eventually(lambda: server.ask("SELECT next_refresh_time + 1 < now() FROM system.view_refreshes") == "1", "its time")
    same(server.ask("SELECT * FROM v"), "1")
    server.kill_everything()
    server.start()
    eventually(lambda: server.ask("SELECT * FROM v") == "2", "a refresh after the restart")


def test_check_table_names_the_part_wherever_it_is_damaged(server):
    server.ask("CREATE TABLE t (k UInt32, s String, INDEX i s TYPE bloom_filter, PROJECTION p (SELECT * ORDER BY s))"
               " ORDER BY k")
    server.ask("SYSTEM STOP MERGES")
    server.ask("INSERT INTO t SELECT number, toString(intHash32(number)) FROM numbers(70000)")
    files = sorted((server.data / "parts").iterdir())
    server.ask("INSERT INTO t VALUES (1, '')")
    same(server.ask("CHECK TABLE t"), "all_1_1_0\t1\t\nall_2_2_0\t1\t")
    chance = random.Random(1)
    for path in map(Path, files):
        sound = path.read_bytes()
        for at in [0, len(sound) - 20] + chance.sample(range(len(sound)), 12):
            path.write_bytes(sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1:])
            verdicts = [line.split("\t")[:2] for line in server.ask("CHECK TABLE t").split("\n")]
            same((at, verdicts), (at, [["all_1_1_0", "0"], ["all_2_2_0", "1"]]))
        path.write_bytes(sound)
    same((len(files), server.ask("CHECK TABLE t", check_query_single_value_result=1)), (3, "1"))


def test_a_condition_on_names_spares_the_parts_of_other_tables(server):
    server.ask("CREATE TABLE other ORDER BY () AS SELECT intHash64(number) AS k FROM numbers(20000)")
    server.ask("CREATE TABLE t ORDER BY () AS SELECT 1 AS k")
    server.stop()
    for path in (server.data / "parts").iterdir():
        path.write_bytes(bytes(path.stat().st_size))
    server.start()
    sizes = "SELECT data_compressed_bytes > 0 FROM system.columns WHERE database = 'default' AND table "
    same(server.ask(sizes + "LIKE 't%'"), "1")
    same(server.send(sizes + "LIKE 'o%'").status, 500)


main(globals())
