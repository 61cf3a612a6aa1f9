#!/usr/bin/env python3
"""Random documents keep their values through storage and the binary formats, and a path is read alone."""

import json
import os
import random

from harness import main, same
from native_link import BLOCK_INFO, Link, number, texts

SEED = int(os.environ.get("STOA_JSON", "1"))
TYPES = ("JSON", "JSON(max_dynamic_paths = 3, max_dynamic_types = 1)", "JSON(max_dynamic_paths = 0)")
# A format, and the settings to turn on.
WAYS = (("Native",), ("RowBinary",), ("Parquet",), ("Arrow",),
        ("Native", "output_format_native_write_json_as_string"),
        ("Native", "output_format_native_use_flattened_dynamic_and_json_serialization"),
        ("RowBinary", "output_format_binary_write_json_as_string", "input_format_binary_read_json_as_string"))


def random_value(rng, depth):
    kind = rng.randrange(7 if depth else 4)
    if kind < 4:
        return (rng.randrange(-5, 5), rng.randrange(2 ** 64), rng.randrange(99) + 0.5,
                rng.choice(("", "a\"\\\n", "é", "2024-02-29", "x" * 200)))[kind]
    if kind == 4:
        return random_object(rng, depth - 1)
    # Beside a fraction, a long integer would be rounded.
    items = [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return [item if isinstance(item, (str, dict)) else rng.choice((None, 1, [2], [])) for item in items]


def random_object(rng, depth):
    keys = {rng.choice(("a", "b", "c", "a!", f"k{rng.randrange(300)}")) for _ in range(rng.randrange(1, 5))}
    return {key: random_value(rng, depth) for key in sorted(keys, key=lambda key: (len(key), key), reverse=True)}


def values_of(server, query, **settings):
    return [json.loads(line)[0] for line in server.ask(f"{query} FORMAT JSONCompactEachRow", **settings).splitlines()]


def value_at(document, path):
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return None if isinstance(document, dict) else document


def test_random_documents_keep_their_values(server):
    print(f"# STOA_JSON={SEED}")
    rng = random.Random(SEED)
    for kind in TYPES:
        documents = [random_object(rng, 3) for _ in range(400)]
        server.ask(f"CREATE OR REPLACE TABLE t (k UInt32, j {kind}) ENGINE = MergeTree ORDER BY k")
        for half in range(2):
            rows = (json.dumps({"k": k, "j": documents[k]}) for k in range(half, len(documents), 2))
            server.ask("INSERT INTO t FORMAT JSONEachRow " + "\n".join(rows))
        for _ in range(2):
            same(values_of(server, "SELECT j FROM t ORDER BY k"), documents)
            for path in "a", "b.c", f"k{rng.randrange(300)}":
                same(values_of(server, f"SELECT j.{path} FROM t WHERE k % 3 = 1 ORDER BY k"),
                     [value_at(document, path) for document in documents[1::3]])
            server.ask("OPTIMIZE TABLE t FINAL")
        for name, *switches in WAYS:
            settings = dict.fromkeys(switches, 1)
            server.ask(f"INSERT INTO FUNCTION file('trip', {name}) SELECT * FROM t", engine_file_truncate_on_insert=1,
                       **settings)
            read = f"SELECT j FROM file('trip', {name}, 'k UInt32, j {kind}') ORDER BY k"
            same(values_of(server, read, **settings), documents)


def test_the_native_protocol_carries_documents(server):
    link = Link(server)
    link.ask("CREATE TABLE t (j JSON) ENGINE = MergeTree ORDER BY ()")
    start = b"\2" + texts("") + BLOCK_INFO + number(1) + number(2) + texts("j", "JSON") + b"\0"
    column = server.send("""SELECT arrayJoin(['{"a":1}', '{"a":"x","b":[{"c":2}]}'])::JSON AS j FORMAT Native""").body
    column = column.partition(b"JSON")[2]
    link.begin_insert("INSERT INTO t VALUES")
    for byte in start + column + link.block():
        link.send(bytes([byte]))
    link.until()
    same(server.ask("SELECT j.a, j.b[].c FROM t"), "1\t[]\nx\t[2]")
    link.send(link.query("SELECT j FROM t"))
    received = b""
    while not received.endswith(start[1:] + column):
        received += link.take(1)


def test_a_path_is_read_without_the_others(server):
    server.ask("CREATE TABLE t (j JSON) ENGINE = MergeTree ORDER BY ()")
    server.ask("""INSERT INTO t SELECT format('{{"n":{},"noise":"{}"}}', number, hex(randomString(500)))
                  FROM numbers(1000)""")
    part, = (path for path in server.folder.rglob("*.part") if path.stat().st_size > 400000)
    with part.open("r+b") as file:
        file.seek(200000)
        file.write(b"damage")
    same(server.ask("SELECT sum(j.n::Int64) FROM (SELECT * FROM t ORDER BY j.n::Int64 LIMIT 2000) WHERE j.n > 0"),
         "499500")
    same(server.send("SELECT max(toString(j)) FROM t").code, 40)


def test_documents_past_the_limits_are_refused(server):
    for text, code in (("""'{"a":' || repeat('[', 51) || repeat(']', 51) || '}'""", 306),
                       ("""repeat('{"a":', 100000)""", 117),
                       ("""'{"' || repeat('k', 4097) || '":1}'""", 131),
                       ("""'{"a":{"' || arrayStringConcat(range(100001), '":1,"') || '":1}}'""", 128)):
        same(server.send(f"SELECT ({text})::JSON").code, code)
    nested = "repeat(unhex('1E2B2001'), 100000) || '\\0'"
    same(server.send(f"SELECT * FROM format(RowBinary, 'd Dynamic', {nested})").code, 306)
    same(server.send("SELECT * FROM format(RowBinary, 'j JSON', unhex('FFFFFF7F'))").code, 128)
    mixed = """'{"a":' || repeat('[1,{"a":', 50000) || '1' || repeat('}]', 50000) || '}'"""
    same(server.ask(f"SELECT count() FROM format(JSONEachRow, 'a Dynamic', {mixed}) WHERE a IS NOT NULL"), "1")


def test_values_survive_a_crash_after_changes(server):
    server.ask("CREATE TABLE t (k UInt8, j JSON(n UInt8), d Dynamic) ENGINE = MergeTree ORDER BY k")
    server.ask("""INSERT INTO t VALUES (1, '{"n":1,"a":{"b":[1]}}', 1.5), (2, '{"a":"x"}', 'y'), (3, '{}', NULL)""")
    server.ask("""UPDATE t SET j = '{"z":true}', d = j.a WHERE k = 2""")
    server.ask("DELETE FROM t WHERE j.n = 0 AND d IS NULL")
    server.kill_everything()
    server.start()
    same(server.ask("SELECT j, j.z, d, dynamicType(d) FROM t ORDER BY k"),
         '{"a":{"b":[1]},"n":1}\t\\N\t1.5\tFloat64\n{"n":0,"z":true}\ttrue\tx\tString')


def test_types_past_those_with_a_place_are_kept(server):
    values = ", ".join(f"toFixedString('x', {size})::Dynamic" for size in range(1, 100))
    server.ask(f"CREATE TABLE t ENGINE = MergeTree ORDER BY () AS SELECT arrayJoin([NULL, {values}]) AS d")
    server.ask("INSERT INTO FUNCTION file('many', Native) SELECT * FROM t")
    same(server.ask("SELECT uniqExact(dynamicType(d)), sum(length(d)) FROM file('many', Native)"), "100\t4950")


main(globals())
