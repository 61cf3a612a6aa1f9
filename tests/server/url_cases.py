"""url() and the URL engine against a faulty server, and what guards them: grants, allowed hosts and secrets."""

import gzip
import os
import subprocess

from certificates import make_certificate
from harness import PATIENCE, STOA, Server, finish, same, server_options
from web import QUICK, Reply, Web, is_later_range, static

SHORT, BAD_ARGUMENTS, REFUSED, TIMEOUT, NETWORK, CANCELLED = 33, 36, 86, 209, 210, 394
REDIRECTS, UNACCEPTABLE, DENIED = 483, 491, 497
ROWS = 600000
NUMBERS = "".join(f"{number}\t{number % 7:010}\n" for number in range(ROWS)).encode()
TOTAL = f"{ROWS}\t{ROWS * (ROWS - 1) // 2}"


def total(url):
    return f"SELECT count(), sum(a) FROM url('{url}', TSV, 'a UInt64, b String')"


def test_every_way_of_serving_gives_the_same_rows(server):
    packed = gzip.compress(NUMBERS, 1)
    ways = {"/ranges": lambda request: static(request, NUMBERS), "/whole": lambda _: Reply(200, NUMBERS),
            "/chunked": lambda _: Reply(200, NUMBERS, framing="chunked"),
            "/packed.gz": lambda request: static(request, packed)}
    with Web(lambda request: ways[request.path](request)) as web:
        for path in ways:
            for threads in (1, 3):
                same(server.ask(total(web.url + path), max_threads=threads), TOTAL)
        same(server.ask(total(web.url + "/{ranges,whole,packed.gz,chunked}")), f"{4 * ROWS}\t{2 * ROWS * (ROWS - 1)}")
        local = subprocess.run([STOA, "local", "-q", total(web.url + "/ranges")], capture_output=True, text=True,
                               env={**os.environ, "http_proxy": web.url + "/no-proxy"})
        same(local.stdout, TOTAL + "\n")
        assert all(path in ways for _, path, *_ in web.log)


def test_patterns_inference_and_virtual_columns(server):
    files = {"/a%20b/1.csv?v=1": b"x,y\n1,one\n", "/a%20b/3.csv?v=1": b"x,y\n3,three\n", "/empty": b""}
    with Web(lambda request: static(request, files[request.path]) if request.path in files else Reply(404)) as web:
        query = f"SELECT x + 1, y, _file, _path, _size FROM url('{web.url}/a%20b/{{1..3}}.csv?v=1') ORDER BY x"
        same(server.ask(query), "2\tone\t1.csv\t/a b/1.csv\t10\n4\tthree\t3.csv\t/a b/3.csv\t12")
        same(server.send(query, http_skip_not_found_url_for_globs=0).code, REFUSED)
        same(server.send(query, glob_expansion_max_elements=2).code, BAD_ARGUMENTS)
        server.ask("CREATE TABLE t (y String, x UInt8, z UInt8 DEFAULT x + 1) ENGINE = Log")
        server.ask(f"INSERT INTO t SELECT * FROM url('{web.url}/a%20b/1.csv?v=1', CSVWithNames)")
        same(server.ask("SELECT * FROM t"), "one\t1\t2")
        same(server.ask(f"WITH '{web.url}/empty' AS place SELECT count() FROM url(place, CSV, 'x UInt8')"), "0")


def test_parquet_is_fetched_by_column_and_row_group(server):
    body = server.send("SELECT number AS k, intHash64(number) AS a, intHash64(k + 1) AS b, intHash64(k + 2) AS c FROM "
                       "numbers(400000) FORMAT Parquet", output_format_parquet_row_group_size=50000).body
    with Web(lambda request: static(request, body)) as web:
        for query, share in (("sum(a) FROM {}", 0.4), ("sum(a + b + c) FROM {} WHERE k < 100", 0.2),
                             ("sum(a + b + c + k) FROM {}", 1.1)):
            web.log.clear()
            made = "(SELECT number AS k, intHash64(k) AS a, intHash64(k + 1) AS b, intHash64(k + 2) AS c " \
                   "FROM numbers(400000))"
            same(server.ask("SELECT " + query.format(f"url('{web.url}/t.parquet')"), max_threads=2),
                 server.ask("SELECT " + query.format(made)))
            assert web.bytes_sent() < share * len(body) and len(web.log) < 40, (query, web.bytes_sent(), len(web.log))


def test_a_fault_is_an_error_and_never_a_smaller_answer(server):
    def spoiled(spoil):
        return lambda request: spoil(request) if is_later_range(request) else static(request, NUMBERS)

    def with_fields(request, **fields):
        return Reply(**{**vars(static(request, NUMBERS)), **fields})

    faults = [
        (lambda _: Reply(200, NUMBERS[:5000], fault="cut"), SHORT),
        (lambda _: Reply(200, NUMBERS[:5000], framing="chunked", fault="cut"), SHORT),
        (lambda _: Reply(200, NUMBERS[:5000], framing="none"), SHORT),
        (lambda _: Reply(206, NUMBERS[:5000], {"Content-Range": "bytes 0-4999/*"}), REFUSED),
        (lambda _: Reply(503), REFUSED),
        (spoiled(lambda request: with_fields(request, fault="cut")), SHORT),
        (spoiled(lambda request: with_fields(request, body=b"1\t1\n")), SHORT),
        (spoiled(lambda request: static(request, b"9" + NUMBERS[1:])), SHORT),
        (spoiled(lambda request: static(request, NUMBERS[:70000])), SHORT),
        (spoiled(lambda _: Reply(200, NUMBERS)), SHORT),
        (spoiled(lambda _: Reply(404)), REFUSED),
    ]
    for number, (answer, code) in enumerate(faults):
        with Web(answer) as web:
            same((number, server.send(total(web.url + "/"), **QUICK).code), (number, code))
    with Web(lambda _: Reply(200, NUMBERS[:5000], fault="stall")) as web:
        same(server.send(total(web.url + "/"), http_max_tries=1, http_receive_timeout=0.1).code, TIMEOUT)
    with Web(lambda _: Reply(200, b"4\ta\n", framing="none")) as web:
        same(server.ask(total(web.url + "/"), http_allow_replies_without_length=1), "1\t4")


def test_passing_faults_are_retried_a_bounded_number_of_times(server):
    for serve in (lambda request: static(request, NUMBERS), lambda _: Reply(200, NUMBERS)):
        tries = {}

        def answer(request):
            tries[request.headers["Range"]] = count = tries.get(request.headers["Range"], 0) + 1
            return Reply(503) if count == 1 else Reply(**{**vars(serve(request)), "fault": "cut" * (count == 2)})

        with Web(answer) as web:
            same(server.ask(total(web.url + "/"), **QUICK), TOTAL)
    with Web(lambda _: Reply(503)) as web:
        server.send(total(web.url + "/"), **QUICK)
        same(len(web.log), QUICK["http_max_tries"])


def test_kill_query_stops_a_transfer(server):
    def answer(request):
        return Reply(**{**vars(static(request, NUMBERS)), "fault": "stall" * is_later_range(request)})

    with Web(answer) as web:
        link = server.begin(total(web.url + "/"), query_id="slow")
        assert web.stalled.wait(PATIENCE)
        server.ask("KILL QUERY WHERE query_id = 'slow' SYNC")
        same(finish(link).code, CANCELLED)


def test_an_insert_is_sent_once_and_only_if_it_is_whole(server):
    bodies = []
    with Web(lambda request: bodies.append(request.body) or Reply(503 if request.path == "/busy" else 200)) as web:
        server.ask(f"CREATE TABLE t (x UInt8) ENGINE = URL('{web.url}/t', CSV, headers('X-A' = 'b'))")
        server.ask("INSERT INTO t VALUES (1), (2)")
        assert server.send("INSERT INTO t SELECT throwIf(number = 200000) FROM numbers(300000)").code
        same(server.send(f"INSERT INTO FUNCTION url('{web.url}/busy', TSV) SELECT 3", **QUICK).code, REFUSED)
        same(bodies, [b"1\n2\n", b"3\n"])
        same((web.log[0][0], web.log[0][2]["X-A"]), ("POST", "b"))


def test_redirects_are_counted_checked_and_carry_no_secret_elsewhere(server):
    with Web(lambda _: Reply(200, b"5\ta\n")) as far, Web(None) as near:
        places = {"/far": far.url + "/", "/file": "file:///dev/null", "/loop": "/loop"}
        near.answer = lambda request: Reply(302, headers={"Location": places[request.path]})
        query = f"SELECT a FROM url('{near.url}/far', TSV, 'a UInt8, b String', headers('X-Key' = 'k'))"
        same(server.send(query).code, REDIRECTS)
        same(server.ask(query, max_http_get_redirects=1), "5")
        same((near.log[0][2]["X-Key"], far.log[0][2]["X-Key"]), ("k", None))
        same(server.send(total(near.url + "/loop"), max_http_get_redirects=5).code, REDIRECTS)
        same(server.send(total(near.url + "/file"), max_http_get_redirects=5).code, BAD_ARGUMENTS)
        far.log.clear()
        (server.folder / "second").mkdir()
        with Server(server.folder / "second", "--allowed-hosts", near.url.removeprefix("http://")) as guarded:
            same(guarded.send(total(far.url + "/")).code, UNACCEPTABLE)
            same(guarded.send(query, max_http_get_redirects=1).code, UNACCEPTABLE)
        same(far.log, [])


def test_a_certificate_must_be_trusted(server):
    certificate = make_certificate(server.folder, "web")
    with Web(lambda _: Reply(200, b"5\ta\n"), certificate) as web:
        query = total(f"https://localhost:{web.server_port}/")
        same(server.send(query).code, NETWORK)
        (server.folder / "second").mkdir()
        with Server(server.folder / "second", "--ca-file", certificate[0]) as trusting:
            same(trusting.ask(query), "1\t5")
            same(trusting.send(query.replace("localhost", "127.0.0.1")).code, NETWORK)


def test_a_function_needs_grants_and_a_table_only_its_own(server):
    with Web(lambda _: Reply(200, b"5\n")) as web:
        for statement in ("CREATE USER ann", f"CREATE NAMED COLLECTION c AS url = '{web.url}/', format = 'TSV'",
                          "CREATE TABLE t (x UInt8) ENGINE = URL(c)", "GRANT SELECT, CREATE TABLE ON default.* TO ann"):
            server.ask(statement)
        for statement in (f"SELECT * FROM url('{web.url}/', TSV)", f"SELECT * FROM s3('{web.url}/b/k', TSV)",
                          f"INSERT INTO FUNCTION url('{web.url}/', TSV) SELECT 1", "CREATE TABLE u AS t",
                          f"CREATE TABLE u (x UInt8) ENGINE = S3('{web.url}/b/k', TSV)", "DROP NAMED COLLECTION c",
                          "SELECT * FROM system.named_collections", f"RESTORE ALL FROM S3('{web.url}/b/k')"):
            same((statement, server.send(statement, user="ann").code), (statement, DENIED))
        same(web.log, [])
        same(server.ask("SELECT * FROM t", user="ann"), "5")
        server.ask("GRANT URL ON *.* TO ann")
        same(server.send("SELECT * FROM url(c)", user="ann").code, DENIED)
        server.ask("GRANT NAMED COLLECTION ON * TO ann")
        same(server.ask("SELECT * FROM url(c)", user="ann"), "5")
        server.ask(f"CREATE TABLE keyed (x UInt8) ENGINE = URL('{web.url}/?token=hunter2', TSV)")
        same(server.send("CREATE TABLE copy AS keyed", user="ann").code, DENIED)
        server.ask("GRANT INSERT ON keyed TO ann")
        server.ask("CREATE TABLE copy AS keyed", user="ann")


@server_options("--settings", "http_max_tries=1")
def test_secrets_reach_their_host_and_show_nowhere(server):
    with Web(lambda request: Reply(403, str(request.headers).encode())) as web:
        with_password = web.url.replace("//", "//ann:hunter2@")
        calls = [f"url('{with_password}/a?token=hunter2', CSV, headers('X-Key' = 'hunter2'))",
                 f"s3('{web.url}/b/k', 'id', concat('hunter', '2'), 'hunter2', CSV)",
                 f"s3('{web.url}/b/k', access_key_id = 'id', secret_access_key = 'hunter2', format = 'CSV')", "url(c)"]
        shown = [server.send(statement).body.decode() for statement in (
            f"CREATE NAMED COLLECTION c AS url = '{web.url}/', format = CSV, `headers.header.name` = 'X-Key', "
            "`headers.header.value` = 'hunter1'", "ALTER NAMED COLLECTION c SET headers.header.value = 'hunter2'",
            f"BACKUP DATABASE default TO S3('{web.url}/b/k', 'id', 'hunter2')",
            f"SELECT 1 FROM s3('{web.url}/b/k', 'id', 'hunter2' 'typo')")]
        for number, call in enumerate(calls):
            server.ask(f"CREATE TABLE t{number} (x UInt8) ENGINE = {call[:3].upper()}{call[3:]}")
            shown += [server.send(statement).body.decode() for statement in (
                f"SELECT * FROM t{number}", f"SHOW CREATE t{number}", f"SELECT * FROM {call}",
                f"EXPLAIN SYNTAX SELECT * FROM {call}", f"EXPLAIN SELECT * FROM {call}")]
        server.ask("SYSTEM FLUSH LOGS")
        shown += [server.ask(f"SELECT * FROM system.{table}")
                  for table in ("tables", "query_log", "named_collections", "backups", "errors")]
        same([text for text in [*shown, (server.folder / "log").read_text()] if "hunter" in text], [])
        same(web.log[-1][2]["X-Key"], "hunter2")
