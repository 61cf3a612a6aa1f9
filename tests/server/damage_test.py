#!/usr/bin/env python3
"""Damaged parts give errors that name them, and a full disk stops only writes."""

import contextlib
import os
import random
import sqlite3
import sys
from pathlib import Path

from harness import Server, Skipped, eventually, main, same

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools" / "torture"))
import disk  # noqa: E402

SEED = 1
NOT_ENOUGH_SPACE = 243
TABLE = "CREATE TABLE {} (k UInt64, x UInt64, s String) ENGINE = MergeTree PARTITION BY k > 1e9 ORDER BY k"
READS = [
    "SELECT count(), sum(cityHash64(*)) FROM t",
    "SELECT count() FROM t",
    "SELECT min(k), max(k) FROM t",
    "SELECT sum(x) FROM t WHERE k = 2",
    "SELECT count() FROM t WHERE _partition_id = '0'",
    "SELECT k FROM t ORDER BY k DESC LIMIT 1",
]


def insert(table, rows):
    return f"INSERT INTO {table} SELECT number, intHash64(number), toString(number % 100) FROM numbers({rows})"


def prepare(server, rows):
    """The answers while the table is sound. Its second part is the one to damage."""
    for sql in [TABLE.format("t"), TABLE.format("other"), insert("t", 1), insert("t", rows), insert("other", rows)]:
        server.ask(sql)
    return [server.ask(sql) for sql in READS]


def check_reads(server, answers, name="0_2_2_0"):
    """Each read is right or names the part, and the one that needs every byte fails."""
    for sql, answer in zip(READS, answers):
        response = server.send(sql)
        if response.code or sql == READS[0]:
            assert f"part {name} of table default.t".encode() in response.body, response.body
        else:
            same(response.body.decode(), answer + "\n")
    server.ask("SELECT sum(x) FROM other")


def check_detaching(server, name="0_2_2_0"):
    assert name in server.ask("SELECT name FROM system.parts WHERE table = 't'")
    server.ask("SELECT * FROM system.tables")
    assert f"{name}\t0\t" in server.ask("CHECK TABLE t", check_query_single_value_result=0)
    server.ask(f"ALTER TABLE t DETACH PART '{name}'")
    same(server.ask("SELECT name FROM system.detached_parts"), name)
    same(server.ask("SELECT count() FROM t WHERE NOT ignore(*)"), "1")


@contextlib.contextmanager
def stopped(server):
    server.stop()
    yield
    server.start()


@contextlib.contextmanager
def catalog(server):
    with stopped(server), contextlib.closing(sqlite3.connect(server.data / "catalog.sqlite")) as link, link:
        yield link


def flipped(data, bit):
    return data[:bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1:]


def file_of(server, name):
    return Path(server.ask(f"SELECT path FROM system.parts WHERE table = 't' AND name = '{name}'"))


def test_a_damaged_file_is_named_and_can_be_detached(server):
    answers = prepare(server, 10000)
    path = file_of(server, "0_2_2_0")
    sound = path.read_bytes()
    chance = random.Random(SEED)
    bits = [chance.randrange(8 * 60000) for _ in range(3)] + [8 * len(sound) - back for back in (1, 40, 100, 140)]
    for damaged in [flipped(sound, bit) for bit in bits] + [sound[:-1], sound[:30000], b""]:
        with stopped(server):
            path.write_bytes(damaged)
        check_reads(server, answers)
    with stopped(server):
        path.unlink()
    check_reads(server, answers)
    check_detaching(server)


def test_a_file_that_is_cut_short_while_it_is_open_is_named(server):
    answers = prepare(server, 10000)
    os.truncate(file_of(server, "0_2_2_0"), 1000)
    check_reads(server, answers)
    check_detaching(server)


def test_damage_to_any_field_of_a_row_in_the_catalog_is_named(server):
    answers = prepare(server, 100)
    chance = random.Random(SEED)
    names = {"first_block": "0_3_2_0", "last_block": "0_2_3_0", "level": "0_2_2_1", "mutation": "0_2_2_0_1"}
    names["partition_id"] = "1_2_2_0"
    for field in ["row_count", "summary", "pieces", "checksum", *names]:
        with catalog(server) as link:
            [[sound]] = link.execute(f"SELECT {field} FROM parts WHERE id = 2")
            is_blob = isinstance(sound, bytes)
            damaged = flipped(sound, chance.randrange(8 * len(sound))) if is_blob else int(sound) ^ 1
            link.execute(f"UPDATE parts SET {field} = ? WHERE id = 2", [damaged])
        check_reads(server, answers, names.get(field, "0_2_2_0"))
        with catalog(server) as link:
            link.execute(f"UPDATE parts SET {field} = ? WHERE id = 2", [sound])


def test_a_part_with_a_damaged_row_keeps_its_file_when_it_is_detached(server):
    prepare(server, 10000)
    path = file_of(server, "0_2_2_0")
    with catalog(server) as link:
        link.execute("UPDATE parts SET pieces = x'ff' WHERE id = 2")
    check_detaching(server)
    with stopped(server):
        assert path.exists()
    assert server.send("ALTER TABLE t ATTACH PART '0_2_2_0'").code
    server.ask("ALTER TABLE t DROP DETACHED PART '0_2_2_0'", allow_drop_detached=1)
    eventually(lambda: not path.exists(), "its file is deleted")


def test_a_table_with_a_damaged_definition_is_named_and_can_be_dropped(server):
    prepare(server, 100)
    with catalog(server) as link:
        link.execute("UPDATE tables SET definition = replace(definition, ' > ', ' < ') WHERE name = 't'")
    response = server.send(READS[0])
    assert response.code == 40 and b"table default.t is damaged" in response.body, response.body
    same(server.ask("SELECT name FROM system.tables WHERE database = 'default'"), "other")
    server.ask("DROP TABLE t")


def test_a_damaged_named_collection_is_named_and_can_be_dropped(server):
    server.ask("CREATE NAMED COLLECTION feed AS url = 'nowhere', format = 'CSV'")
    with catalog(server) as link:
        link.execute("UPDATE collections SET checksum = checksum + 1")
    for sql in ["SELECT * FROM url(feed)", "ALTER NAMED COLLECTION feed SET format = 'TSV'"]:
        response = server.send(sql)
        assert b"`feed` is damaged" in response.body, response.body
    same(server.ask("SELECT name, collection FROM system.named_collections"), "feed\t{}")
    server.ask("DROP NAMED COLLECTION feed")


def test_merges_go_round_damaged_parts(server):
    server.ask(TABLE.format("t"))
    server.ask("SYSTEM STOP MERGES t")
    for _ in range(17):
        server.ask(insert("t", 10000))
    path = file_of(server, "0_6_6_0")
    with catalog(server) as link:
        path.write_bytes(flipped(path.read_bytes(), 8 * 30000))
        link.execute("UPDATE parts SET row_count = 1 WHERE first_block = 12")
    names = "SELECT groupArray(name) FROM system.parts WHERE table = 't'"
    eventually(lambda: server.ask(names) == "['0_1_5_1','0_6_6_0','0_7_11_1','0_12_12_0','0_13_17_1']", "they merge")


def fill(path):
    with path.open("ab", buffering=0) as file:
        for size in (1 << 20, 4096):
            with contextlib.suppress(OSError):
                while file.write(bytes(size)):
                    continue
            os.fsync(file.fileno())


@contextlib.contextmanager
def on_small_disk(folder):
    try:
        disk.enter_mount_namespace()
        small = disk.Disk(folder, 32)
    except disk.Refused as refusal:
        raise Skipped(f"cannot mount a disk: {refusal}") from refusal
    (folder / "small").mkdir()
    (folder / "small" / "data").symlink_to(small.root)
    with contextlib.closing(small), Server(folder / "small") as server:
        yield server, small.root / "filler"
    assert "panic" not in (server.folder / "log").read_text()


def test_a_full_disk_stops_only_writes(server):
    with on_small_disk(server.folder) as (server, filler):
        for table in ["t", "large", "small"]:
            server.ask(TABLE.format(table))
        server.ask(insert("large", 500000))
        server.ask("SELECT sum(x) FROM large")
        server.ask("SYSTEM STOP MERGES small")
        for _ in range(120):
            server.ask(insert("small", 3000))
        # The log is then empty, and has no room of its own.
        server.stop()
        server.start()
        rows = 0
        for restarts in [False, True]:
            fill(filler)
            if restarts:
                server.kill_everything()
                server.start()
                same(server.stop(), 0)
                fill(filler)
                server.start()
            same(server.send(insert("t", 100000)).code, NOT_ENOUGH_SPACE)
            for _ in range(60):
                code = server.send(insert("t", 10)).code
                assert code in (0, NOT_ENOUGH_SPACE)
                rows += 0 if code else 10
            same(server.ask("SELECT count() FROM t WHERE NOT ignore(*)"), str(rows))
            server.ask("SELECT sum(x) FROM large")
            server.ask("DROP TABLE " + ("large" if restarts else "small"))
        eventually(lambda: server.send(insert("t", 100000)).code == 0, "what was dropped makes room")
        same(server.ask("SELECT count() FROM t"), str(rows + 100000))


with contextlib.suppress(disk.Refused):
    disk.enter_mount_namespace()
main(globals())
