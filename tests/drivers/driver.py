"""clickhouse-driver, the common Python driver for the native protocol. This version speaks revision 54453."""

import uuid
from datetime import date, datetime, timezone
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address

from checks import DATABASE, FAILS_LATE, HOST, RESET, TCP_PORT, check, check_each, main, refused, same
from clickhouse_driver import Client, dbapi
from clickhouse_driver.errors import ServerException

MOMENT = datetime(2024, 2, 29, 12, 0, 1, 125000, timezone.utc)
TYPES = [
    ("UInt64", [0, 2**64 - 1]),
    ("Int128", [-(2**127), 7]),
    ("Float64", [0.1, float("inf")]),
    ("Bool", [True, False]),
    ("String", ["", "żółć\0\n🙂", "x" * 70000]),
    ("FixedString(3)", ["abc", "a"]),
    ("Nullable(Int32)", [None, 0, -5]),
    ("Decimal(18, 4)", [Decimal("-12345.6789"), Decimal("0.5")]),
    ("Date", [date(2000, 1, 1), date(2100, 6, 6)]),
    ("DateTime", [datetime(2024, 2, 29, 12, 0, 1)]),
    ("DateTime('Asia/Tokyo')", [MOMENT.replace(microsecond=0)]),
    ("DateTime64(3, 'Europe/Paris')", [MOMENT]),
    ("Enum8('no' = -1, 'yes' = 5)", ["yes", "no"]),
    ("UUID", [uuid.UUID("01234567-89ab-cdef-0011-223344556677")]),
    ("IPv4", [IPv4Address("192.0.2.1")]),
    ("IPv6", [IPv6Address("2001:db8::1")]),
    ("LowCardinality(String)", ["", *(f"v{i % 300}" for i in range(1000))]),
    ("LowCardinality(Nullable(String))", ["a", None, "", "a"]),
    ("Array(LowCardinality(String))", [[], ["a", "b", "a"], []]),
    ("Array(Array(Nullable(Int8)))", [[], [[1, None], []]]),
    ("Map(String, UInt8)", [{}, {"a": 1, "b": 2}]),
    ("Tuple(UInt8, Array(String))", [(1, ["x"]), (2, [])]),
]


def connect(**options):
    return Client(HOST, TCP_PORT, **{"database": DATABASE, **options})


def prepare():
    with connect(database="default") as admin:
        for sql in RESET:
            admin.execute(sql)
    return connect()


def create(c, columns="id UInt32, s String"):
    c.execute(f"CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY id")


def made(count):
    return [(i, f"row {i}") for i in range(count)]


def stored(c):
    return c.execute("SELECT * FROM t ORDER BY id")


def code(action):
    return refused(ServerException, action).code


@check
def hello_and_ping(c):
    [(version, zone)] = c.execute("SELECT version(), timezone()")
    info = c.connection.server_info
    same((info.version_tuple(), info.timezone), (tuple(map(int, version.split(".")[:3])), zone))
    assert c.connection.ping(), "no Pong"


@check_each(TYPES)
def round_trip(c, kind, values):
    create(c, f"id UInt32, v {kind}")
    c.execute("INSERT INTO t VALUES", list(enumerate(values)))
    same(stored(c), list(enumerate(values)))


@check
def empty_result_has_a_header(c):
    same(c.execute("SELECT number AS n, 'x' AS s FROM numbers(0)", with_column_types=True),
         ([], [("n", "UInt64"), ("s", "String")]))


@check
def constant_and_null_columns(c):
    same(c.execute("SELECT 7, NULL, [], number FROM numbers(2)"), [(7, None, [], 0), (7, None, [], 1)])


@check
def streaming_insert_of_many_blocks(c):
    create(c)
    rows = (row for row in made(20000))
    same(c.execute("INSERT INTO t (id, s) VALUES", rows, settings={"insert_block_size": 7000}), 20000)
    same(stored(c), made(20000))


@check
def insert_forms(c):
    create(c, "id UInt32, s String DEFAULT 'none', twice UInt64 MATERIALIZED id * 2")
    c.execute("INSERT INTO t VALUES", [{"s": "a", "id": 1}])
    c.execute("INSERT INTO t (id) VALUES", [[2, 3]], columnar=True)
    c.execute("INSERT INTO t VALUES", [])
    c.execute("INSERT INTO t SELECT 4, 'selected'")
    same(c.execute("SELECT s, twice FROM t ORDER BY id"), [("a", 2), ("none", 4), ("none", 6), ("selected", 8)])


@check
def insert_with_values_in_the_text(c):
    create(c)
    c.execute("INSERT INTO t VALUES (0, 'row 0'), (1, 'row 1')")
    same(stored(c), made(2))


@check
def streaming_select(c):
    rows = c.execute_iter("SELECT number FROM numbers(20000)", settings={"max_block_size": 1000})
    same([n for n, in rows], list(range(20000)))


@check
def client_side_parameters(c):
    values = {"s": "it's\t\\ \n\0", "list": (1, 2), "day": date(2024, 2, 29)}
    same(c.execute("SELECT %(s)s, 2 IN %(list)s, toDate(%(day)s)", values), [(values["s"], 1, values["day"])])


@check
def settings_last_for_one_query(c):
    sql = "SELECT value FROM system.settings WHERE name = 'max_block_size'"
    c.execute("SET max_block_size = 123")
    same((c.execute(sql, settings={"max_block_size": 77}), c.execute(sql)), ([("77",)], [("123",)]))


@check
def unknown_setting_fails_only_if_important(c):
    same(c.execute("SELECT 1", settings={"no_such_setting": 1}), [(1,)])
    same(code(lambda: connect(settings_is_important=True).execute("SELECT 1", settings={"no_such_setting": 1})), 115)


@check
def connection_is_a_session(c):
    c.execute("CREATE TEMPORARY TABLE t (id UInt32, s String)")
    c.execute("INSERT INTO t VALUES", made(3))
    c.execute("USE system")
    same((stored(c), c.execute("SELECT currentDatabase()")), (made(3), [("system",)]))
    same(code(lambda: stored(connect())), 60)


@check
def external_table(c):
    table = {"name": "wanted", "structure": [("n", "UInt64")], "data": [{"n": 1}, {"n": 3}, {"n": 9}]}
    same(c.execute("SELECT sum(number) FROM numbers(5) WHERE number IN wanted", external_tables=[table]), [(4,)])


@check
def totals_and_extremes(c):
    sql = "SELECT number % 2 AS k, count() FROM numbers(5) GROUP BY k WITH TOTALS ORDER BY k"
    same(c.execute(sql, settings={"extremes": 1}), [(0, 3), (1, 2), (0, 5), (0, 2), (1, 3)])


@check
def progress_and_profile(c):
    c.execute("SELECT number FROM numbers(200000) ORDER BY number % 7 LIMIT 3")
    info = c.last_query.profile_info
    same((c.last_query.progress.rows, info.rows, info.applied_limit, info.rows_before_limit), (200000, 3, True, 200000))


@check
def cancel(c):
    next(c.execute_iter("SELECT number FROM system.numbers", settings={"max_block_size": 100}))
    c.cancel()


@check
def error_codes(c):
    same([code(lambda: c.execute(sql)) for sql in ["SELECT * FROM nope", "SELECT (1", "SELECT nope(1)"]], [60, 62, 46])
    same(code(lambda: c.execute("INSERT INTO nope VALUES", made(1))), 60)


@check_each([("database", 81), ("user", 516)])
def hello_is_refused_for_an_unknown(_, what, expected):
    same(code(lambda: connect(**{what: "nope"}).execute("SELECT 1")), expected)


@check
def error_in_mid_stream(c):
    seen = []
    same(code(lambda: seen.extend(row[0] for row in c.execute_iter(FAILS_LATE))), 395)
    assert seen, "no row came before the error"


@check
def db_api(c):
    create(c)
    with dbapi.connect(host=HOST, port=TCP_PORT, database=DATABASE) as link, link.cursor() as cursor:
        cursor.executemany("INSERT INTO t VALUES", made(3))
        cursor.execute("SELECT * FROM t ORDER BY id")
        same(([column.type_code for column in cursor.description], cursor.fetchall()), (["UInt32", "String"], made(3)))


main(prepare)
