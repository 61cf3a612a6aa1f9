"""clickhouse-connect, the official Python driver: Native over HTTP."""

import uuid
from datetime import date, datetime, timezone
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address

import clickhouse_connect
from checks import DATABASE, FAILS_LATE, HOST, HTTP_PORT, RESET, check, check_each, main, refused, same
from clickhouse_connect.driver.exceptions import DatabaseError, StreamFailureError
from clickhouse_connect.driver.external import ExternalData

MOMENT = datetime(2024, 2, 29, 12, 0, 1, 123456, timezone.utc)
TYPES = [
    ("UInt64", [0, 2**64 - 1]),
    ("Int128", [-(2**127), 7]),
    ("UInt256", [2**256 - 1, 0]),
    ("Float32", [0.5, float("-inf")]),
    ("Bool", [True, False]),
    ("String", ["", "żółć\0\n🙂", "x" * 70000]),
    ("FixedString(3)", [b"abc", b"\0\xff\0"]),
    ("Nullable(Int32)", [None, 0, -5]),
    ("Decimal(9, 2)", [Decimal("-1234567.89"), Decimal("0.10")]),
    ("Decimal(38, 10)", [Decimal("123456789012345678.0123456789")]),
    ("Date", [date(1970, 1, 1), date(2149, 6, 6)]),
    ("Date32", [date(1925, 1, 1), date(2283, 11, 11)]),
    ("DateTime('Asia/Tokyo')", [MOMENT.replace(microsecond=0)]),
    ("DateTime64(6, 'Europe/Paris')", [MOMENT]),
    ("Enum8('no' = -1, 'it\\'s' = 5)", ["it's", "no"]),
    ("Enum16('a' = 1000, 'b' = -1000)", ["a", "b"]),
    ("UUID", [uuid.UUID("01234567-89ab-cdef-0011-223344556677")]),
    ("IPv4", [IPv4Address("192.0.2.1")]),
    ("IPv6", [IPv6Address("2001:db8::1")]),
    ("LowCardinality(String)", ["", *(f"v{i % 300}" for i in range(1000))]),
    ("LowCardinality(Nullable(String))", ["a", None, "", "a"]),
    ("Array(LowCardinality(String))", [[], ["a", "b", "a"], []]),
    ("Array(Array(LowCardinality(String)))", [[], [[]]]),
    ("Array(Nullable(Float64))", [[1.5, None], []]),
    ("Map(LowCardinality(String), Nullable(UInt8))", [{}, {"a": 1, "b": None}]),
    ("Tuple(UInt8, Array(String))", [(1, ["x"]), (2, [])]),
    ("Tuple(a UInt8, b LowCardinality(String))", [{"a": 1, "b": "x"}]),
    ("SimpleAggregateFunction(sum, UInt64)", [1, 2]),
    ("JSON", [{}, {"a": {"b": 1, "c": "x"}, "d": [1.5, None]}, {"a": {"b": "text"}, "e": [{"f": True}]}]),
    ("JSON(n UInt8)", [{"n": 1, "s": "x"}]),
]


def connect(**options):
    return clickhouse_connect.get_client(host=HOST, port=HTTP_PORT, **{"database": DATABASE, **options})


def prepare():
    client = connect(database="default")
    for sql in RESET:
        client.command(sql)
    client.database = DATABASE
    return client


def create(c, columns="id UInt32, s String"):
    c.command(f"CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY id")


def made(count):
    return [(i, f"row {i}") for i in range(count)]


def stored(c):
    return c.query("SELECT * FROM t ORDER BY id").result_rows


@check
def handshake(c):
    assert c.ping() and c.min_version("25.11"), f"version {c.server_version}"
    same(c.protocol_version, 54405)
    assert c.compression, "enable_http_compression is not in system.settings"


@check
def settings_that_dbt_sends(_):
    c = connect(settings={"mutations_sync": "3", "alter_sync": "3", "insert_distributed_sync": "1"})
    same(c.command("EXISTS DATABASE " + DATABASE), 1)
    same(c.server_settings["allow_nondeterministic_mutations"].readonly, 0)


@check_each(TYPES)
def round_trip(c, kind, values):
    create(c, f"id UInt32, v {kind}")
    c.insert("t", list(enumerate(values)))
    same(stored(c), list(enumerate(values)))


@check
def dynamic_values_arrive_with_their_types(c):
    rows = c.query("SELECT arrayJoin([7::Int8::Dynamic, 'x'::Dynamic, NULL, [toDate(0)]::Dynamic])").result_rows
    same(rows, [(7,), ("x",), (None,), ([date(1970, 1, 1)],)])


@check
def column_time_zone_arrives(c):
    same(c.query("SELECT toDateTime(0, 'Asia/Tokyo')").first_row[0].isoformat(), "1970-01-01T09:00:00+09:00")


@check
def constant_and_null_columns(c):
    rows = c.query("SELECT 7, 'x', NULL, [], number FROM numbers(2)").result_rows
    same(rows, [(7, "x", None, [], 0), (7, "x", None, [], 1)])


@check
def empty_results(c):
    same(c.query("SELECT number FROM numbers(5) WHERE number > 9").result_rows, [])
    result = c.query("SELECT * FROM (SELECT 1 AS a, toNullable('x') AS b) LIMIT 0")
    same(result.column_names, ("a", "b"))
    same([kind.name for kind in result.column_types], ["UInt8", "Nullable(String)"])


@check
def insert_skips_computed_columns(c):
    create(c, "id UInt32, s String DEFAULT 'none', twice UInt64 MATERIALIZED id * 2, next ALIAS id + 1")
    c.insert("t", [(1, "a")])
    c.insert("t", [(2,)], column_names=["id"])
    same(c.query("SELECT *, twice, next FROM t ORDER BY id").result_rows, [(1, "a", 2, 2), (2, "none", 4, 3)])


@check
def insert_converts_native_types(c):
    create(c, "id UInt64, s LowCardinality(Nullable(String))")
    c.insert("t", [("a", 1)], column_names=["s", "id"], column_type_names=["String", "UInt8"])
    same(stored(c), [(1, "a")])


@check
def failed_serialization_inserts_nothing(c):
    create(c)
    refused(Exception, lambda: c.insert("t", [(1, "a"), (2, object())]))
    same(stored(c), [])


@check
def streaming_insert(c):
    create(c)
    c.raw_insert("t", insert_block=(f"{i}\t{s}\n".encode() for i, s in made(20000)), fmt="TabSeparated")
    same(stored(c), made(20000))


@check
def streaming_select_has_a_dictionary_per_block(c):
    sql = "SELECT toLowCardinality(toString(intDiv(number, 700))) FROM numbers(20000)"
    with c.query_column_block_stream(sql, settings={"max_block_size": 1000}) as stream:
        blocks = [list(block[0]) for block in stream]
    assert max(map(len, blocks)) <= 1000, "max_block_size is ignored"
    same(sum(blocks, []), [str(i // 700) for i in range(20000)])


@check_each([("lz4", 200000), ("zstd", 200000), ("gzip", 1000), (False, 1000)])
def compression(_, method, count):
    """200000 rows make two blocks, and so two lz4 or zstd frames in one body."""
    c = connect(compress=method)
    create(c)
    same(c.insert("t", made(count)).written_rows, count)
    same(stored(c), made(count))
    assert "Code: 47" in str(refused(DatabaseError, lambda: c.query("SELECT nope"))), "error text is unreadable"


@check_each([("in the URL", False), ("in a form", True)])
def parameters(_, _name, in_form):
    values = {"s": "it's\ta \\ \n+&=ż", "n": None, "a": ["x'y", ""], "d": date(2024, 2, 29),
              "u": uuid.UUID(int=5), "b": True}
    sql = "SELECT {s:String}, {n:Nullable(Int8)}, {a:Array(String)}, {d:Date}, {u:UUID}, {b:Bool}"
    same(connect(form_encode_query_params=in_form).query(sql, values).first_row, tuple(values.values()))


@check
def client_side_parameters(c):
    row = c.query("SELECT %s, 2 IN %s, toDate(%s)", ["a'b\\`", (1, 2), date(2024, 2, 29)]).first_row
    same(row, ("a'b\\`", 1, date(2024, 2, 29)))


@check
def session(c):
    c.command("CREATE TEMPORARY TABLE t (id UInt32, s String)")
    c.command("SET max_block_size = 123")
    c.insert("t", made(3))
    same((stored(c), c.command("SELECT getSetting('max_block_size')")), (made(3), 123))
    refused(DatabaseError, lambda: stored(connect()))


@check
def external_data(c):
    data = ExternalData(file_name="wanted.csv", data=b"1,one\n3,three\n", fmt="CSV",
                        structure=["n UInt64", "word String"])
    sql = "SELECT word FROM numbers(3) AS all_of JOIN wanted ON all_of.number = wanted.n"
    same(c.query(sql, external_data=data).result_rows, [("one",)])


@check_each([(60, "SELECT * FROM nope"), (62, "SELECT (1"), (43, "SELECT 1 + 'a'"), (395, FAILS_LATE)])
def error_code(c, code, sql):
    text = str(refused(DatabaseError, lambda: c.query(sql)))
    assert f"code: {code}," in text, text
    same(c.command("SELECT 1"), 1)


@check
def error_in_mid_stream(c):
    def read():
        with c.query_row_block_stream(FAILS_LATE, settings={"wait_end_of_query": 0}) as stream:
            seen.extend(len(block) for block in stream)

    seen = []
    same(str(refused(StreamFailureError, read))[:10], "Code: 395.")
    assert sum(seen) > 0, "no row came before the error"


main(prepare)
