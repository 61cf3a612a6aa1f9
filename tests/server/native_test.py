#!/usr/bin/env python3
"""The native protocol, packet by packet. tests/drivers has real clients, and their compression."""

import os
import signal
import socket

from harness import ENDLESS, eventually, main, same, server_options
from native_link import BLOCK_INFO, NEWEST, Link, number, texts

TABLE = "CREATE TABLE t (id UInt64, twice UInt64 DEFAULT id * 2) ENGINE = MergeTree ORDER BY id"
GATES = [54032, 54058, 54060, 54372, 54401, 54405, 54410, 54420, 54429, 54441, 54442, 54448, 54449, 54451, 54453, 54454,
         54456, 54458, 54459, 54460]
WIDE_ROWS = "SELECT repeat('x', 100000), throwIf(number = 300) FROM system.numbers"


def still_answers(link):
    same(link.ask("SELECT 'a'"), [("a",)])


def test_each_revision_on_either_side_of_a_gate_is_spoken(server):
    server.ask("CREATE TABLE t (id UInt64) ENGINE = Memory")
    for revision in sorted({*GATES, *(gate - 1 for gate in GATES), 54488}):
        link = Link(server, revision)
        same(link.greeting[1][3], NEWEST)
        same(link.ask("SELECT number FROM numbers(9)", limit=2), [(0,), (1,)])
        same("TableColumns" in link.begin_insert("INSERT INTO t VALUES"), revision >= 54410)
        link.send(link.block(id=[revision]) + link.block())
        same([name for name, _ in link.until()], ["ProfileEvents"] * 2 * (revision >= 54456) + ["EndOfStream"])
        same(link.ask("SELECT max(id) FROM t"), [(revision,)])
    same(Link(server, 54404).ask("SELECT toLowCardinality('a')"), [("a",)])
    same(Link(server).ask("SELECT toLowCardinality('a')", low_cardinality_allow_in_native_format=0), [("a",)])


def test_hello_logs_in_and_names_the_version_and_the_zone(server):
    server.ask("CREATE USER ann IDENTIFIED BY 'secret'")
    link = Link(server, database="system", user="ann", password="secret")
    _, major, minor, _, zone, _, patch = link.greeting[1]
    [row] = link.ask("SELECT version(), timezone(), currentUser(), currentDatabase()")
    same((row[0].rpartition(".")[0], *row[1:]), (f"{major}.{minor}.{patch}", zone, "ann", "system"))
    link.send(b"\4")
    same(link.packet()[0], "Pong")
    for code, hello in (516, {"user": "ann", "password": "wrong"}), (81, {"database": "a`; b"}), (48, {"offer": 5}):
        refused = Link(server, **hello)
        same((refused.greeting, refused.has_closed()), (("Exception", code), True))
    server.ask(TABLE)
    link.send(link.query("INSERT INTO default.t VALUES"))
    same(link.packet(), ("Exception", 497))
    server.ask("DROP USER ann")
    link.send(link.query("SELECT 1"))
    same(link.error(), 516)


def test_a_result_has_its_packets_in_order(server):
    link = Link(server)
    sql = "SELECT number % 2 AS k, count() AS n FROM numbers(5) GROUP BY k WITH TOTALS ORDER BY k LIMIT 1 FORMAT Pretty"
    link.send(link.query(sql, extremes=1))
    packets = link.until()
    packets = [packet for packet in packets if packet[0] != "Progress"]
    same(packets[:4], [("Data", {"k": [], "n": []}), ("Data", {"k": [0], "n": [3]}), ("Totals", {"k": [0], "n": [5]}),
                       ("Extremes", {"k": [0, 0], "n": [3, 3]})])
    same([name for name, _ in packets[4:]], ["ProfileInfo", "ProfileEvents", "Data", "EndOfStream"])
    same(packets[4][1][3:5], [1, 2])


def test_rows_for_the_null_format_are_not_sent(server):
    same(Link(server).ask("SELECT number FROM numbers(3) FORMAT Null"), [])


def test_progress_comes_in_increments(server):
    link = Link(server)
    link.send(link.query("SELECT count() FROM numbers(4) WHERE NOT sleep(0.03)", max_block_size=1, max_threads=1,
                         interactive_delay=0))
    packets = link.until()
    same(sum(value[0] for name, value in packets if name == "Progress"), 4)
    same(dict(packets)["ProfileEvents"]["value"][0], 4)


def test_parameters_tables_and_long_texts_come_with_a_query(server):
    link = Link(server)
    values = {"s": r"'it\'s\\t\\\\'", "a": "'[1,2]'"}
    same(link.ask("SELECT {s:String}, arraySum({a:Array(UInt64)})", parameters=values), [("it's\t\\", 3)])
    tables = link.block("a", n=[1, 2]) + link.block("b", n=[]) + link.block("a", n=range(100000))
    same(link.ask("SELECT count() FROM a WHERE n NOT IN b", tables=tables), [(100002,)])
    link.ask(TABLE)
    link.ask("INSERT INTO t (id) VALUES " + "(1), " * 300000)
    same(link.ask("SELECT sum(twice) FROM t"), [(600000,)])


def test_packets_may_come_a_byte_at_a_time_or_before_they_are_asked_for(server):
    link = Link(server)
    link.ask(TABLE)
    insert = link.query("INSERT INTO t (id) FORMAT Native") + link.block(id=[1, 2]) + link.block()
    for byte in insert:
        link.send(bytes([byte]))
    link.until()
    link.send(insert + b"\4" + link.query("SELECT sum(twice) AS n FROM t"))
    link.until()
    same(link.packet()[0], "Pong")
    assert ("Data", {"n": [12]}) in link.until()


def test_an_insert_is_told_the_columns_and_may_feed_input(server):
    link = Link(server)
    link.ask(TABLE)
    same(link.begin_insert("INSERT INTO t VALUES;")["TableColumns"],
         "columns format version: 1\n2 columns:\n`id` UInt64\n`twice` UInt64\tDEFAULT\tid * 2\n")
    link.send(link.block(id=range(400000)) * 4 + link.block(twice=[1], id=[0]) + link.block())
    link.until()
    same(link.ask("SELECT count(), sum(twice) - 2 * sum(id) = 1 FROM t"), [(1600001, 1)])
    same(link.begin_insert("INSERT INTO t SELECT n, 7 FROM input('n UInt64') LIMIT 1 FORMAT Native")["Data"], {"n": []})
    link.send(link.block(n=range(400000)) * 4 + link.block())
    link.until()
    same(link.ask("SELECT count() FROM t WHERE twice = 7"), [(1,)])


def test_the_files_that_a_statement_names_are_left_to_the_client(server):
    link = Link(server)
    link.ask(TABLE)
    for sql in "INSERT INTO t FROM INFILE 'a.csv' FORMAT CSV", "INSERT INTO t FROM INFILE 'a.csv'":
        link.begin_insert(sql)
        link.send(link.block(id=[1]) + link.block())
        link.until()
    same(link.ask("SELECT count() FROM t INTO OUTFILE 'b.csv' FORMAT CSV"), [(2,)])


def test_another_server_asks_after_tables_and_sends_scalars(server):
    link = Link(server)
    link.send(b"\5\1" + texts("default", "t"))
    status = b"\x09\1" + texts("default", "t") + b"\0"
    same(link.take(len(status)), status)
    same(link.ask("SELECT 'a'", tables=b"\7" + link.block("_shard_num", n=[1])[1:]), [("a",)])


def test_an_insert_that_fails_is_cancelled_or_breaks_off_stores_nothing(server):
    link = Link(server)
    link.ask("CREATE TABLE t (id UInt64, CONSTRAINT c CHECK id != 7) ENGINE = MergeTree ORDER BY id")
    many = link.block(id=range(8, 400000)) * 6
    for code, blocks in [(469, link.block(id=[7]) + many + link.block()), (117, link.block(other=[1]) + link.block()),
                         (394, many + b"\3")]:
        link.begin_insert("INSERT INTO t VALUES")
        link.send(blocks)
        same(link.error(), code)
        still_answers(link)
    link.begin_insert("INSERT INTO t VALUES", "q")
    link.send(many[:-5])
    server.ask("KILL QUERY WHERE query_id = 'q' SYNC")
    same(link.error(), 394)
    link.send(many[-5:] + link.block())
    link.begin_insert("INSERT INTO t VALUES", "q")
    link.send(many)
    link.close()
    eventually(lambda: not server.is_running("q"), "the insert ends")
    same(server.ask("SELECT count() FROM t"), "0")


def test_a_connection_outlives_an_error_or_a_cancel_in_mid_result(server):
    link = Link(server)
    link.send(link.query(WIDE_ROWS, max_block_size=50))
    same(link.error(), 395)
    for sql, first in (WIDE_ROWS.replace("= 300", "< 0"), "Data"), (ENDLESS, "Progress"):
        link.send(link.query(sql, max_block_size=50, interactive_delay=0))
        link.until(first)
        link.send(b"\3")
        link.until()
    link.send(link.query("SELECT 1", no_such_setting=1))
    same(link.error(), 115)
    still_answers(link)


def test_a_connection_outlives_its_executor_and_takes_its_query_with_it(server):
    link = Link(server)
    link.send(link.query("SELECT repeat('x', 1000) FROM system.numbers", "q"))
    link.until("Data")
    os.kill(server.workers("q", "executor")[0], signal.SIGKILL)
    same(link.error(), 236)
    link.send(link.query(ENDLESS, "q"))
    eventually(lambda: server.is_running("q"), "the query runs")
    link.close()
    eventually(lambda: not server.is_running("q"), "the query ends")


@server_options("--max-memory", "512M")
def test_bytes_that_break_the_protocol_get_an_exception_and_end_only_their_connection(server):
    server.ask(TABLE)
    start = b"\2\0" + BLOCK_INFO
    column = start + b"\1\1" + texts("id")
    for code, is_in_insert, data in [
        (99, False, b"\x20"), (101, False, b"\0"), (131, False, b"\1" + number(1 << 40)),
        (117, False, b"\1" + b"\xff" * 20),
        (128, True, start + b"\1" + number(1 << 50)), (50, True, column + texts("Nope") + b"\0"),
        (48, True, column + texts("UInt64") + b"\1"), (131, True, column + texts("String") + b"\0" + number(1 << 40)),
        (306, True, column + texts("Array(" * 100000) + b"\0"),
    ]:
        link = Link(server)
        if is_in_insert:
            link.begin_insert("INSERT INTO t VALUES")
        link.send(data)
        same((link.error(), link.has_closed()), (code, True))
    with socket.create_connection(("127.0.0.1", server.tcp_port)) as browser:
        browser.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert b"--http-port" in browser.makefile("rb").read()
    same(server.ask("SELECT sum(restarts) FROM system.actors"), "0")


def test_stopping_the_server_tells_a_running_query(server):
    idle, link = Link(server), Link(server)
    link.send(link.query(ENDLESS))
    link.until("Progress")
    same((server.stop(), link.error(), idle.has_closed()), (0, 394, True))


def test_a_driver_on_this_host_gets_native_without_compression_unless_it_names_one(server):
    for offered, coding in ("lz4,zstd,gzip", None), ("zstd", "zstd"):
        response = server.send("SELECT 1 FORMAT Native", {"Accept-Encoding": offered}, client_protocol_version=54405)
        same(response.getheader("Content-Encoding"), coding)
    same(server.send("SELECT 1 AS a FORMAT Native", client_protocol_version=NEWEST).body,
         BLOCK_INFO + b"\1\1" + texts("a", "UInt8") + b"\0\1")


main(globals())
