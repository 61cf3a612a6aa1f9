"""clickhouse-client 18.16: the native protocol at revision 54412, with binary settings and compressed blocks.

It parses each statement itself and knows only the types of 2018, so the SQL here is old-fashioned.
"""

import json
import os
import subprocess
from pathlib import Path

from checks import DATABASE, FAILS_LATE, HOST, RESET, TCP_PORT, check, check_each, main, same

ROOT = Path(os.environ["DEBIAN_ROOT"])
LIBRARIES = ":".join(map(str, [ROOT / "usr/lib", *ROOT.glob("usr/lib/*-linux-gnu"), *ROOT.glob("lib/*-linux-gnu")]))
ROWS = "".join(f"{i}\trow {i}\n" for i in range(70000))
TYPES = [
    ("Int64", "-9223372036854775808"),
    ("String", "tab\\t żółć \\\\"),
    ("Nullable(Float64)", "\\N"),
    ("Decimal(18, 4)", "-12345.6789"),
    ("DateTime('Asia/Tokyo')", "2024-02-29 12:00:01"),
    ("Enum8('no' = -1, 'yes' = 5)", "no"),
    ("UUID", "01234567-89ab-cdef-0011-223344556677"),
    ("LowCardinality(Nullable(String))", "word"),
    ("Array(Nullable(String))", "['a',NULL]"),
    ("Tuple(UInt8, Date)", "(1,'2024-02-29')"),
]


def start(sql, *flags, data="", database=DATABASE):
    command = [ROOT / "usr/bin/clickhouse-client", f"--host={HOST}", f"--port={TCP_PORT}", f"--database={database}"]
    return subprocess.run([*command, "--query", sql, *flags], input=data, capture_output=True, text=True,
                          errors="replace", env={**os.environ, "LD_LIBRARY_PATH": LIBRARIES})


def run(sql, *flags, **options):
    done = start(sql, *flags, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def prepare():
    run("; ".join(RESET), "--multiquery", database="default")


def create(columns="id UInt32, s String"):
    run(f"CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY id")


@check
def round_trip(_):
    create("id UInt32, " + ", ".join(f"v{i} {kind}" for i, (kind, _) in enumerate(TYPES)))
    row = "\t".join(["1", *(text for _, text in TYPES)]) + "\n"
    run("INSERT INTO t FORMAT TabSeparated", data=row)
    same(run("SELECT * FROM t"), row)


@check_each([("lz4", "--compression=1"), ("zstd", "--network_compression_method=zstd"), ("off", "--compression=0")])
def bulk_with_compression(_, _name, flag):
    create()
    run("INSERT INTO t FORMAT TabSeparated", flag, "--max_insert_block_size=30000", data=ROWS)
    same(run("SELECT * FROM t ORDER BY id", flag), ROWS)


@check
def values_are_parsed_by_the_client(_):
    create("id UInt32, s String DEFAULT 'none'")
    run("INSERT INTO t VALUES (1, 'a')")
    run("INSERT INTO t (id) VALUES (2)")
    same(run("SELECT s FROM t ORDER BY id"), "a\nnone\n")


@check
def format_clause_is_left_to_the_client(_):
    sql = "SELECT toUInt8(number % 2) AS k, toUInt8(count()) AS n FROM numbers(5) GROUP BY k WITH TOTALS"
    result = json.loads(run(sql + " ORDER BY k LIMIT 1 FORMAT JSONCompact"))
    same((result["data"], result["totals"], result["rows_before_limit_at_least"]), ([[0, 3]], [0, 5], 2))


@check
def script_is_one_session(_):
    sql = "CREATE TEMPORARY TABLE t (n UInt8); INSERT INTO t SELECT 4; USE system; SELECT n, currentDatabase() FROM t"
    same(run(sql, "--multiquery"), "4\tsystem\n")


@check
def binary_settings(_):
    sql = "SELECT value FROM system.settings WHERE name IN ('max_block_size', 'totals_mode') ORDER BY name"
    same(run(sql, "--max_block_size=300", "--totals_mode=before_having"), "300\nbefore_having\n")


@check
def external_table(_):
    flags = ["--external", "--file=-", "--name=wanted", "--structure=n UInt8"]
    same(run("SELECT sum(n) FROM wanted", *flags, data="1\n2\n"), "3\n")


@check
def error_code_is_the_exit_status(_):
    same([start(sql).returncode for sql in ["SELECT * FROM nope", "SELECT nope(1)"]], [60, 46])


@check
def error_in_mid_stream(_):
    done = start(FAILS_LATE)
    same((done.stdout[:2], done.returncode), ("0\t", 395 % 256))


main(prepare)
