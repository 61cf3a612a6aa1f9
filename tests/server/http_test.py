#!/usr/bin/env python3
"""ClickHouse's HTTP interface."""

import base64
import contextlib
import http.client
import json
import re
import socket
import sqlite3
import uuid

from harness import ENDLESS, eventually, finish, main, same

FAILS_LATE = "SELECT number, throwIf(number = 1500000) FROM numbers(2000000) SETTINGS max_threads = 1"
TABLE = "CREATE TABLE t (id UInt64, s String) ENGINE = MergeTree ORDER BY id"


def rows(count):
    return b"".join(b"%d\tsome text\n" % i for i in range(count))


def test_pages_answer_without_a_query(server):
    same([server.ask(method="GET", path=path) for path in ["/", "/ping", "/replicas_status"]], ["Ok."] * 3)
    same(server.send(method="GET", path="/nothing").status, 404)


def test_the_statement_is_in_the_url_the_body_or_both(server):
    server.ask(TABLE)
    server.ask("1\ta\n", query="INSERT INTO t FORMAT TSV")
    server.ask("INSERT INTO t FORMAT CSV\n2,b\n")
    server.ask("(3, 'c')", query="INSERT INTO t VALUES")
    same(server.ask(method="GET", query="SELECT count() FROM t"), "3")
    same(server.ask("max(s) FROM t", query="SELECT"), "c")


def test_binary_rows_that_lack_a_value_take_the_default_of_its_column(server):
    server.ask("CREATE TABLE t (a Int8, b Int8 DEFAULT a + 1, c Int8 DEFAULT 9) ENGINE = Memory")
    for name in ["Parquet", "Arrow", "ArrowStream", "Avro", "ORC", "BSONEachRow"]:
        data = server.send(f"SELECT nullIf(number, 0) AS c, 4 AS a FROM numbers(2) FORMAT {name}").body
        server.ask(data, query=f"INSERT INTO t FORMAT {name}", input_format_avro_allow_missing_fields=1)
    same(server.ask("SELECT *, count() FROM t GROUP BY ALL ORDER BY c"), "4\t5\t1\t6\n4\t5\t9\t6")


def test_get_cannot_write(server):
    same(server.refusal(method="GET", query=TABLE), (500, 164))
    same(server.refusal(method="GET", query=TABLE, readonly=0), (500, 164))
    same(server.ask(method="GET", query="SELECT getSetting('max_threads')", max_threads=3), "3")


def test_headers_beat_parameters_and_the_statement_beats_both(server):
    headers = {"X-ClickHouse-Format": "CSV", "X-ClickHouse-Database": "system"}
    same(server.ask("SELECT currentDatabase()", headers, default_format="JSON", database="default"), '"system"')
    same(server.ask("SELECT 1 AS a FORMAT JSONEachRow", headers), '{"a":1}')


def test_parameters_may_be_long(server):
    same(server.ask("SELECT length({a:String}), {b:UInt8}", param_a="a" * 250000, param_b=7), "250000\t7")


def test_response_headers_describe_the_query(server):
    response = server.send("SELECT number FROM numbers(3) FORMAT CSV", query_id="mine", session_timezone="Asia/Tokyo")
    values = [response.getheader(f"X-ClickHouse-{name}") for name in ["Query-Id", "Format", "Timezone"]]
    same(values, ["mine", "CSV", "Asia/Tokyo"])
    assert response.getheader("Content-Type").startswith("text/csv")
    summary = json.loads(response.getheader("X-ClickHouse-Summary"))
    same((summary["read_rows"], summary["result_rows"]), ("3", "3"))
    same(uuid.UUID(server.send("SELECT 1").getheader("X-ClickHouse-Query-Id")).version, 4)


def test_errors_have_a_status_a_code_and_a_name(server):
    for sql, parameters, status, code, name in [
        ("SELEC 1", {}, 400, 62, "SYNTAX_ERROR"),
        ("", {}, 400, 62, "SYNTAX_ERROR"),
        ("SELECT * FROM nothing", {}, 404, 60, "UNKNOWN_TABLE"),
        ("SELECT 1", {"database": "nothing"}, 404, 81, "UNKNOWN_DATABASE"),
        ("SELECT 1", {"no_such_setting": 1}, 404, 115, "UNKNOWN_SETTING"),
        ("SELECT 1", {"query_id": "a\r\nSet-Cookie: b"}, 400, 36, "BAD_ARGUMENTS"),
        ("SELECT 1", {"dialect": "kusto"}, 501, 48, "NOT_IMPLEMENTED"),
        (ENDLESS, {"max_execution_time": 0.05}, 408, 159, "TIMEOUT_EXCEEDED"),
    ]:
        response = server.send(sql, **parameters)
        same((response.status, response.code), (status, code))
        assert re.match(rf"Code: {code}\. DB::Exception: .*\({name}\)", response.body.decode(), re.S), response.body


def test_the_default_user_logs_in_three_ways(server):
    basic = {"Authorization": "Basic " + base64.b64encode(b"default:").decode()}
    named = {"X-ClickHouse-User": "default", "X-ClickHouse-Key": ""}
    sql = "SELECT currentUser()"
    same([server.ask(sql, basic), server.ask(sql, named), server.ask(sql, user="default")], ["default"] * 3)
    same([server.refusal(sql, user="nobody"), server.refusal(sql, basic | named)], [(403, 516)] * 2)
    same(server.refusal(sql, password="wrong"), (401, 194))


def test_a_page_of_another_origin_cannot_log_in(server):
    for headers in [
        {"Origin": "http://site.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "site.example", "Origin": "http://site.example"},
        {"Host": "site.example", "User-Agent": "Mozilla/5.0"},
    ]:
        same(server.refusal("SELECT 1", headers), (403, 516))
    same(server.ask("SELECT 1", {"Origin": f"http://127.0.0.1:{server.port}", "Sec-Fetch-Site": "same-origin"}), "1")


def test_a_session_keeps_set_and_use_but_not_a_requests_own_choices(server):
    server.ask("SET max_threads = 3", session_id="a", max_block_size=5, database="system")
    state = "SELECT getSetting('max_threads'), getSetting('max_block_size') = 5, currentDatabase()"
    same(server.ask(state, session_id="a"), "3\t0\tdefault")
    server.ask("USE system", session_id="a", database="system")
    same(server.ask(state, session_id="a", close_session=1), "3\t0\tsystem")
    same(server.refusal(state, session_id="a", session_check=1), (500, 372))


def test_temporary_tables_are_private_and_end_with_their_session_or_the_server(server):
    def stored():
        with contextlib.closing(sqlite3.connect(server.data / "catalog.sqlite")) as catalog:
            return [name for name, in catalog.execute("SELECT name FROM databases WHERE name != 'default'")]

    server.ask("CREATE TEMPORARY TABLE t AS SELECT 0")
    eventually(lambda: not stored(), "a table without a session is dropped")
    server.ask("CREATE TEMPORARY TABLE t AS SELECT 1 AS x", session_id="a")
    [database] = stored()
    same(server.refusal("SELECT x FROM t", session_id="b"), (404, 60))
    for sql in ["SELECT x FROM {}.t", "DROP DATABASE IF EXISTS {}", "RENAME DATABASE {} TO taken", "USE {}"]:
        same(server.refusal(sql.format(database), session_id="b"), (404, 81))
    same(server.ask("SELECT count() FROM system.tables WHERE name = 't'", session_id="b"), "0")
    server.ask("CREATE TEMPORARY TABLE t AS SELECT 2 AS x", session_id="b")
    same(server.ask("SELECT x FROM t", session_id="a", close_session=1), "1")
    same(server.refusal("SELECT x FROM t", session_id="a"), (404, 60))
    eventually(lambda: database not in stored(), "a closed session's table is dropped")

    server.ask("CREATE FUNCTION twice AS x -> 2 * x")
    server.ask("CREATE VIEW v AS SELECT twice(4) AS x")
    server.stop()
    server.start()
    same((stored(), server.ask("SELECT x FROM v")), ([], "8"))


def test_a_running_query_holds_its_session_and_its_id_until_it_is_killed(server):
    link = server.begin(ENDLESS, session_id="a", query_id="q")
    eventually(lambda: server.is_running("q"), "the query runs")
    same([server.send("SELECT 1", session_id="a").code, server.send("SELECT 1", query_id="q").code], [373, 216])
    server.ask("KILL QUERY WHERE query_id = 'q' SYNC")
    assert not server.is_running("q")
    same(finish(link).code, 394)
    same(server.ask("SELECT 1", session_id="a", query_id="q"), "1")


def test_large_bodies_stream_both_ways_on_one_connection(server):
    link = server.connect()
    data = rows(500000)
    server.ask(TABLE, link=link)
    same(server.refusal(data, query="INSERT INTO nothing FORMAT TSV", link=link), (404, 60))
    pieces = (data[at:at + 70001] for at in range(0, len(data), 70001))
    response = server.send(pieces, query="INSERT INTO t FORMAT TSV", link=link)
    same(json.loads(response.getheader("X-ClickHouse-Summary"))["written_rows"], "500000")
    first_socket = link.sock
    for wait in [0, 1]:
        assert server.send("SELECT * FROM t ORDER BY id", wait_end_of_query=wait, link=link).body == data
    assert link.sock is first_socket


def test_an_upload_that_breaks_off_inserts_nothing(server):
    server.ask(TABLE)
    data = rows(300000)
    head = b"POST /?query=INSERT+INTO+t+FORMAT+TSV&query_id=q HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as link:
        link.sendall(head % (len(data) + 1) + data)
        eventually(lambda: server.is_running("q"), "the insert runs")
    eventually(lambda: not server.is_running("q"), "the insert has ended")
    same(server.ask("SELECT count() FROM t"), "0")
    same(list((server.data / "parts").iterdir()), [])


def test_an_error_in_mid_stream_ends_the_response_with_a_marked_chunk(server):
    response = server.begin(FAILS_LATE).getresponse()
    same(response.status, 200)
    try:
        tail = response.read()[:0]
    except http.client.IncompleteRead as cut:
        tail = cut.partial[-2000:]
    tag = response.getheader("X-ClickHouse-Exception-Tag").encode()
    found = re.search(rb"\r\n__exception__\r\n%b\r\n(Code: 395.*\n)(\d+) %b\r\n__exception__\r\n\Z" % (tag, tag), tail)
    assert found, tail
    same(int(found[2]), len(found[1]))
    same(server.refusal(FAILS_LATE, wait_end_of_query=1), (500, 395))


def test_a_client_that_hangs_up_cancels_its_query(server):
    for sql in [ENDLESS, "SELECT number FROM system.numbers"]:
        link = server.begin(sql, query_id="q")
        eventually(lambda: server.is_running("q"), "the query runs")
        link.close()
        eventually(lambda: not server.is_running("q"), "the query has ended")


def test_queries_past_the_limit_wait_but_kill_does_not(server):
    waiting = "SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1, max_threads = 1 FORMAT Null"
    links = [server.begin(waiting, query_id=f"q{i}") for i in range(100)]
    running = "SELECT count() FROM system.processes WHERE query_id LIKE 'q%'"
    eventually(lambda: server.ask(running) == "100", "every place is taken")
    late = server.begin("SELECT 42", query_id="queued")
    same(server.ask(running), "100")
    server.ask("KILL QUERY WHERE query_id LIKE 'q%' AND query_id != 'queued'")
    same(finish(late).body, b"42\n")
    same({finish(link).code for link in links}, {394})


main(globals())
