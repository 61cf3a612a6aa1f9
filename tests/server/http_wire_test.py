#!/usr/bin/env python3
"""HTTP byte by byte: framing, compression, forms and progress."""

import bz2
import contextlib
import gzip
import http.client
import json
import lzma
import random
import socket
import subprocess
import zlib

from harness import ENDLESS, PATIENCE, eventually, main, same, server_options

TABLE = "CREATE TABLE t (id UInt64, s String) ENGINE = MergeTree ORDER BY id"
ROWS = "SELECT number, hex(intHash64(intDiv(number, 2))) FROM numbers({})"
FAILS_LATE = "SELECT hex(intHash64(number)), throwIf(number = 400000) FROM numbers(500000)"
# SELECT 1, as ClickHouse frames it.
FRAME_OF_ONE = bytes.fromhex("de79cf087fb635049db816df195b016b 82 0c000000 02000000 20310a")


def tool(*command):
    def run(data, check=True):
        return subprocess.run(command, input=data, capture_output=True, check=check).stdout

    return run


def whole_zlib_stream(window_bits):
    def run(data, check=True):
        decoder = zlib.decompressobj(window_bits)
        plain = decoder.decompress(data)
        assert not check or (decoder.eof and not decoder.unused_data)
        return plain

    return run


# Each has another program's compressor and decompressor.
CODINGS = {
    "gzip": (lambda data: gzip.compress(data, 1), whole_zlib_stream(31)),
    "deflate": (lambda data: zlib.compress(data, 1), whole_zlib_stream(15)),
    "zstd": (tool("zstd", "-1"), tool("zstd", "-d")),
    "lz4": (tool("lz4", "-BD"), tool("lz4", "-d")),
    "br": (tool("brotli", "-q", "1"), tool("brotli", "-d")),
}
FILE_CODINGS = CODINGS | {"xz": (lambda data: lzma.compress(data, preset=0), lzma.decompress),
                          "bz2": (bz2.compress, bz2.decompress)}


@contextlib.contextmanager
def raw_link(server):
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as link, link.makefile("rb") as reader:
        yield link, reader


def talk(server, request):
    """All that comes back until the server closes."""
    with raw_link(server) as (link, reader):
        link.sendall(request)
        return reader.read()


def form(*parts):
    """A body and its headers. Values that are bytes go as files."""
    body = b"ignored\r\n"
    for name, value in parts:
        file, value = (b'; filename="a;b"', value) if isinstance(value, bytes) else (b"", value.encode())
        body += b'--edge\r\nContent-Disposition: form-data%b; name="%b"\r\n\r\n%b\r\n' % (file, name.encode(), value)
    return body + b"--edge--\r\n", {"Content-Type": 'multipart/form-data; boundary="edge"'}


def test_requests_may_be_pipelined_and_arrive_in_any_pieces(server):
    requests = (b"GET /?query=SELECT+%31 HTTP/1.1\r\nEmpty:\r\nUpgrade: h2c\r\nConnection: Upgrade\r\n\r\n"
                b"HEAD /ping HTTP/1.1\r\n\r\n"
                b"POST http://a/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                b"3;x\r\nSEL\r\n5\r\nECT 2\r\n0\r\nA: b\r\n\r\n"
                b"POST /?query=SELECT HTTP/1.1\r\nContent-Length: 1\r\n"
                b"Upgrade: h2c\r\nConnection: Upgrade, close\r\n\r\n3")
    for size in [1, 7, len(requests)]:
        with raw_link(server) as (link, reader):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for at in range(0, len(requests), size):
                link.sendall(requests[at:at + size])
            answers = reader.read().split(b"HTTP/1.1 200 OK\r\n")[1:]
        same([answer.partition(b"\r\n\r\n")[2] for answer in answers], [b"1\n", b"", b"2\n", b"3\n"])


def test_what_is_not_http_gets_a_status_and_inserts_nothing(server):
    server.ask(TABLE)
    insert = b"POST /?query=INSERT+INTO+t+FORMAT+CSV HTTP/1.1\r\n"
    for status, request in [
        (400, b"\x16\x03\x01\x02\x00"),
        (400, insert + b"Content-Length: 4\r\nTransfer-Encoding: chunked\r\n\r\n1,a\n"),
        (400, insert + b"Content-Length: -4\r\n\r\n1,a\n"),
        (400, insert + b"Transfer-Encoding: chunked\r\n\r\n4\r\n1,a\n\r\nx\r\n"),
        (501, insert + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n"),
        (411, insert + b"Connection: close\r\n\r\n"),
        (400, b"GET /?" + b"a=1&" * 1001 + b" HTTP/1.1\r\n\r\n"),
        (414, b"GET /?" + b"a" * 2**20 + b" HTTP/1.1\r\n\r\n"),
        (431, b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 1001 + b"\r\n"),
        (431, b"GET / HTTP/1.1\r\na: " + b"b" * 2**21),
    ]:
        same(talk(server, request)[:12], b"HTTP/1.1 %d" % status)
    same(server.ask("SELECT count() FROM t"), "0")
    same(server.ask("SELECT length({a:String})", param_a="a" * 1000000), "1000000")


def test_an_old_client_gets_a_long_result_without_chunks(server):
    answer = talk(server, b"GET /?query=SELECT+*+FROM+numbers(600000) HTTP/1.0\r\n\r\n")
    assert answer.partition(b"\r\n\r\n")[2] == b"".join(b"%d\n" % i for i in range(600000))


def test_a_client_that_asks_first_sends_its_body_only_if_it_is_wanted(server):
    head = b"POST /%b HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 8\r\n\r\n"
    with raw_link(server) as (link, reader):
        link.sendall(head % b"")
        same(reader.readline() + reader.readline(), b"HTTP/1.1 100 Continue\r\n\r\n")
        link.sendall(b"SELECT 1")
        same(reader.readline(), b"HTTP/1.1 200 OK\r\n")
    same(talk(server, head % b"?user=nobody")[:12], b"HTTP/1.1 403")


def test_responses_are_one_stream_in_each_coding(server):
    for sql in [ROWS.format(1), ROWS.format(200), ROWS.format(150000) + " FORMAT JSONCompact"]:
        plain = server.send(sql).body.partition(b'"statistics"')[0]
        for name, (_, decompress) in CODINGS.items():
            response = server.send(sql, {"Accept-Encoding": name})
            same(response.getheader("Content-Encoding"), name)
            assert decompress(response.body).partition(b'"statistics"')[0] == plain, name
            assert len(plain) < 2000 or len(response.body) < len(plain), name


def test_the_coding_is_chosen_from_what_the_client_accepts(server):
    for accepted, parameters, expected in [
        ("deflate, GZIP;q=0.5, lz4, br, zstd", {}, "zstd"),
        ("zstd;q=0, gzip", {}, "gzip"),
        ("compress", {}, None),
        ("gzip", {"enable_http_compression": 0}, None),
    ]:
        response = server.send("SELECT 1", {"Accept-Encoding": accepted}, **parameters)
        same(response.getheader("Content-Encoding"), expected)
    same(server.send(TABLE, {"Accept-Encoding": "gzip"}).body, b"")


def test_errors_can_be_read_in_each_coding_even_in_mid_stream(server):
    for name, (_, decompress) in CODINGS.items():
        same(decompress(server.send("SELECT nope", {"Accept-Encoding": name}).body)[:9], b"Code: 47.")
        response = server.begin(FAILS_LATE, {"Accept-Encoding": name}, max_threads=1).getresponse()
        try:
            raise AssertionError(f"{name} ended well, with {response.read()[-200:]}")
        except http.client.IncompleteRead as cut:
            ending = {"gzip": b"", "deflate": b"", "zstd": b"\1\0\0", "lz4": bytes(4), "br": b"\3"}[name]
            tail = decompress(cut.partial + ending, check=False)[-400:]
        assert b"\t0\n\r\n__exception__\r\n" in tail and b"Code: 395." in tail, (name, tail)


def test_a_request_may_be_several_streams_with_the_statement_inside(server):
    server.ask(TABLE)
    data = server.send(ROWS.format(120000)).body
    pieces = [b"INSERT INTO t FOR", b"", b"MAT TSV\n" + data[:100001], data[100001:]]
    for name, (compress, _) in CODINGS.items():
        response = server.send(b"".join(map(compress, pieces)), {"Content-Encoding": name})
        same((name, json.loads(response.getheader("X-ClickHouse-Summary"))["written_rows"]), (name, "120000"))
        wrong_rows = compress(b"count() FROM t WHERE s != hex(intHash64(intDiv(id, 2)))")
        same(server.ask(wrong_rows, {"Content-Encoding": name}, query="SELECT"), "0")


def test_a_damaged_or_short_body_inserts_nothing(server):
    server.ask(TABLE)
    for name, (compress, _) in CODINGS.items():
        body = compress(server.send(ROWS.format(500)).body)
        for bad in [body[:-3], body + b"\xff" * 30, b"\xff" * 30]:
            assert server.send(bad, {"Content-Encoding": name}, query="INSERT INTO t FORMAT TSV").code, name
    same(server.refusal("SELECT 1", {"Content-Encoding": "compress"}), (501, 48))
    same(server.ask("SELECT count() FROM t"), "0")


@server_options("--max-memory", "100M")
def test_a_bomb_is_refused_within_the_memory_limit(server):
    server.ask(TABLE)
    bomb = CODINGS["zstd"][0](b"1" * 2**24) * 1000
    headers = {"Content-Encoding": "zstd"}
    same(server.send(bomb, headers).code, 62)
    same(server.send(bomb, headers, query="INSERT INTO t FORMAT TSV").code, 241)
    same(server.send(bomb, headers | form()[1]).code, 241)
    same(server.send(b"\x28\xb5\x2f\xfd\0\xa0\x08\0\0a", headers).code, 241)
    same(server.ask("SELECT count() FROM system.crash_log"), "0")


def test_checksummed_frames_go_both_ways(server):
    same(server.send("SELECT 1", compress=1).body, FRAME_OF_ONE)
    same(server.ask(gzip.compress(FRAME_OF_ONE), {"Content-Encoding": "gzip"}, query="SELECT 1 +", decompress=1), "2")
    server.ask(TABLE)
    frames = server.send(ROWS.format(150000), compress=1).body
    server.ask(frames, query="INSERT INTO t FORMAT TSV", decompress=1)
    same(server.ask("SELECT countIf(s = hex(intHash64(intDiv(id, 2)))) FROM t"), "150000")
    for bad, code in [(FRAME_OF_ONE[:-1], 33), (FRAME_OF_ONE[:-1] + b"2", 40), (b"x" * 30, 89),
                      (FRAME_OF_ONE[:17] + b"\xff" * 8, 39)]:
        same(server.send(bad, query="SELECT", decompress=1).code, code)


def test_files_are_read_and_written_in_each_compression(server):
    folder = server.data / "user_files"
    folder.mkdir(exist_ok=True)
    plain = server.send(ROWS.format(60000)).body
    for name, (compress, decompress) in FILE_CODINGS.items():
        for count, expected in [(0, b""), (60000, plain)]:
            server.ask(f"INSERT INTO FUNCTION file('{count}.tsv.{name}') {ROWS.format(count)}")
            assert decompress((folder / f"{count}.tsv.{name}").read_bytes()) == expected, name
        cut = random.Random(name).randrange(len(plain))
        (folder / f"theirs.tsv.{name}").write_bytes(compress(plain[:cut]) + compress(plain[cut:]))
        for threads in [1, 3]:
            sql = f"SELECT * FROM file('theirs.tsv.{name}', TSV, 'a UInt64, b String')"
            assert server.send(sql, max_threads=threads).body == plain, name


def test_a_form_brings_the_query_its_parameters_and_tables(server):
    same(server.ask(*form(("query", "SELECT {a:String}, getSetting('max_threads')"), ("param_a", "x\\r--edge"),
                          ("max_threads", "3"))), "x\\r--edge\t3")
    body, headers = form(("words_format", "CSV"), ("words", b"1,one\r\n3,three\r\n"), ("keys", b"3\t0.5\n4\t1\n"))
    described = {"words_structure": "n UInt64, word String", "keys_types": "UInt8,Decimal(3, 1)"}
    for sql, expected in [
        ("SELECT word, _2 FROM words JOIN keys ON n = _1", "three\t0.5"),
        ("SELECT count() FROM numbers(9) WHERE (number, 1) IN keys OR number IN (SELECT n FROM words)", "3"),
    ]:
        same(server.ask(body, headers, query=sql, **described), expected)
    large = form(("rows", b"7\n" * 2000000))
    same(server.ask(*large, query="SELECT sum(x) FROM rows", rows_structure="x UInt8"), "14000000")
    same(server.send(body[:-12], headers, query="SELECT 1").code, 33)
    same(server.send("SELECT * FROM words").code, 60)


def test_progress_goes_out_while_the_query_runs(server):
    url = f"/?query={ENDLESS.replace('%', '%25').replace(' ', '+')}&query_id=q&send_progress_in_http_headers=1"
    with raw_link(server) as (link, reader):
        link.sendall(f"GET {url}&http_headers_progress_interval_ms=10 HTTP/1.1\r\n\r\n".encode())
        same(reader.readline(), b"HTTP/1.1 200 OK\r\n")
        counts = set()
        while len(counts) < 3:
            name, _, value = reader.readline().partition(b": ")
            if name == b"X-ClickHouse-Progress":
                counts.add(json.loads(value)["read_rows"])
        server.ask("KILL QUERY WHERE query_id = 'q'")
        headers = list(iter(reader.readline, b"\r\n"))
        assert b"X-ClickHouse-Exception-Code: 394\r\n" in headers, headers
        same(reader.read(10), b"Code: 394.")


def test_a_client_that_stands_still_loses_its_connection(server):
    server.ask(TABLE)
    upload = b"POST /?query=INSERT+INTO+t+FORMAT+CSV&http_receive_timeout=0.05 HTTP/1.1\r\nContent-Length: 9\r\n\r\n"
    same(talk(server, upload + b"1,a\n"), b"")
    with server.begin("SELECT * FROM system.numbers", query_id="q", http_send_timeout=0.05).getresponse():
        eventually(lambda: not server.is_running("q"), "the query has ended")
    same(server.ask("SELECT count() FROM t"), "0")


def test_a_page_of_another_origin_can_read_only_what_follows_a_login(server):
    foreign = {"Origin": "http://site.example"}
    allowed = server.send(None, foreign, method="OPTIONS", query=TABLE)
    same([allowed.getheader(f"Access-Control-Allow-{name}") for name in ["Origin", "Credentials"]], ["*", None])
    refused = server.send(TABLE, foreign)
    same((refused.code, refused.getheader("Access-Control-Allow-Origin")), (516, None))
    same(server.ask("EXISTS t"), "0")


main(globals())
