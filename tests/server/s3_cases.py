"""s3(), the S3 engine and backups, on SeaweedFS and through a faulty proxy."""

import os
import signal

from harness import PATIENCE, eventually, finish, same
from web import QUICK, Reply, Store, Web, is_later_range, relay

BAD_ARGUMENTS, NO_FILE, CANCELLED, S3_ERROR, BACKUP_EXISTS, NO_BACKUP, CHANGED = 36, 107, 394, 499, 598, 599, 1009
ROWS = "SELECT number AS k, hex(intHash64(number)) AS s FROM numbers({})"
# Four parts are sent before the statement ends, and one after.
LARGE = "SELECT number AS k, repeat(hex(intHash64(number) % 2 + 16), 500) AS s FROM numbers(25000)"
SMALL_PARTS = {"s3_min_upload_part_size": 1}


def s3(key, rest="", through=None):
    return f"s3('{through.url + '/bucket' if through else Store.get().url}/{key}', {Store.keys}{rest})"


def digest(server, source, **settings):
    return server.ask(f"SELECT count(), sum(cityHash64(k, s)) FROM {source}", **settings)


def test_round_trips(server):
    expected = digest(server, f"({ROWS.format(20000)})")
    for key in ("trip/a.parquet", "trip/a b+é&=.csv.zst", "trip/a.native", "trip/a.arrow", "trip/a.avro",
                "trip/a.orc"):
        rest = ", CSV, 'k UInt64, s String'" * ("csv" in key)
        server.ask(f"INSERT INTO FUNCTION {s3(key, rest)} {ROWS.format(20000)}")
        same(digest(server, s3(key, rest)), expected)
    same(digest(server, f"s3('{Store.get().url}/trip/a.parquet', NOSIGN)"), expected)
    same(digest(server, s3("trip/*.csv.zst", ", CSV, 'k UInt64, s String'")), expected)
    server.ask(f"INSERT INTO FUNCTION {s3('trip/large.native')} {LARGE}", **SMALL_PARTS)
    same(digest(server, s3("trip/large.native")), digest(server, f"({LARGE})"))
    refusal = server.send(f"SELECT * FROM s3('{Store.get().url}/trip/a.parquet', 'test-key-id', 'wrong')")
    assert refusal.code == S3_ERROR and b"SignatureDoesNotMatch" in refusal.body, refusal.body
    same(server.send(f"SELECT * FROM {s3('trip/missing.csv')}").code, S3_ERROR)


def test_patterns_go_over_paged_listings(server):
    server.ask(f"INSERT INTO FUNCTION {s3('tree/p={_partition_id}/n.csv')} PARTITION BY x SELECT number AS x "
               "FROM numbers(12)")
    server.ask(f"INSERT INTO FUNCTION {s3('tree/top.csv')} SELECT 100")
    for pattern, expected in {"*/n.csv": 66, "**.csv": 166, "**/n.csv": 66, "*.csv": 100, "p=?/*": 45,
                              "p={2..4}/n.csv": 9, "p={2,11}/n.csv": 13, "p={10..20}/n.csv": 21, "none*": 0}.items():
        query = f"SELECT sum(x) FROM {s3('tree/' + pattern, ', CSV, ' + repr('x UInt64'))}"
        same((pattern, server.ask(query, s3_list_object_keys_size=5)), (pattern, str(expected)))
    same(server.send(query, s3_throw_on_zero_files_match=1).code, NO_FILE)
    with Web(relay) as web:
        source = s3("tree/*/n.csv", ", CSV, 'x UInt64'", web)
        same(server.ask(f"SELECT x, _file, _path FROM {source} WHERE _path LIKE '%=7/%'"),
             "7\tn.csv\tbucket/tree/p=7/n.csv")
        same(len(web.log), 2)
        for spoil in (lambda body: body[:-30], lambda body: body.replace(b"NextContinuationToken", b"Other")):
            web.answer = lambda request: Reply(200, spoil(relay(request).body))
            same(server.send(f"SELECT count() FROM {source}", s3_list_object_keys_size=5).code, S3_ERROR)


def test_the_engine_follows_its_collection_and_replaces_nothing_unasked(server):
    server.ask(f"CREATE NAMED COLLECTION c AS url = '{Store.get().url}/engine', access_key_id = 'test-key-id', "
               "secret_access_key = 'old'")
    server.ask("CREATE TABLE t (x UInt8) ENGINE = S3(c, filename = 't.csv')")
    same(server.send("INSERT INTO t VALUES (1)").code, S3_ERROR)
    server.ask(f"ALTER NAMED COLLECTION c SET secret_access_key = {Store.keys.split(', ')[1]}")
    server.ask("INSERT INTO t VALUES (1)")
    same(server.send("INSERT INTO t VALUES (2)").code, BAD_ARGUMENTS)
    server.ask("INSERT INTO t VALUES (3)", s3_truncate_on_insert=1)
    server.ask("INSERT INTO t VALUES (4)", s3_create_new_file_on_insert=1)
    same(server.ask("SELECT x FROM t"), "3")
    same(server.ask("SELECT _file, c1 FROM s3(c, filename = '*') ORDER BY 2"), "t.csv\t3\nt.1.csv\t4")


def test_a_write_that_fails_leaves_nothing(server):
    def refusing(word):
        return lambda request: Reply(500) if word in request.path and request.command != "DELETE" else relay(request)

    def late_error(request):
        is_last = request.command == "POST" and "uploadId" in request.path
        return Reply(200, b" <Error><Code>InternalError</Code></Error>") if is_last else relay(request)

    for answer in (refusing("partNumber=2"), late_error):
        with Web(answer) as web:
            insert = f"INSERT INTO FUNCTION {s3('failed/a.native', '', web)} {LARGE} LIMIT 11000"
            same(server.send(insert, **QUICK, **SMALL_PARTS).code, S3_ERROR)
            eventually(lambda: not Store.get().names(".uploads"), "the upload is aborted")
    stall = Reply(200, b"..", fault="stall")
    with Web(lambda request: stall if "partNumber" in request.path else relay(request)) as web:
        insert = f"INSERT INTO FUNCTION {s3('failed/a.native', '', web)} {LARGE}"
        link = server.begin(insert, query_id="w", **SMALL_PARTS)
        assert web.stalled.wait(PATIENCE)
        server.ask("KILL QUERY WHERE query_id = 'w' SYNC")
        same(finish(link).code, CANCELLED)
        eventually(lambda: not Store.get().names(".uploads"), "the upload is aborted")
    same(Store.get().names("failed"), [])


def test_a_lost_reply_is_not_taken_for_a_rival_and_a_rival_is_not_replaced(server):
    def loses_first_reply(request):
        reply = relay(request)
        return Reply(500) if request.command == "PUT" and len(web.log) == 1 else reply

    def lets_rival_in(request):
        if request.command == "PUT":
            server.ask(f"INSERT INTO FUNCTION {s3('race/b.csv')} SELECT 2")
        return relay(request)

    with Web(loses_first_reply) as web:
        server.ask(f"INSERT INTO FUNCTION {s3('race/a.csv', '', web)} SELECT 1", **QUICK)
        web.answer = lets_rival_in
        same(server.send(f"INSERT INTO FUNCTION {s3('race/b.csv', '', web)} SELECT 3").code, BAD_ARGUMENTS)
    same(server.ask(f"SELECT * FROM {s3('race/*')} ORDER BY 1"), "1\n2")


def test_an_object_that_is_replaced_while_it_is_read_is_an_error(server):
    def replaces(request):
        if "list-type" not in request.path:
            server.ask(f"INSERT INTO FUNCTION {s3('change/a.csv')} SELECT 2", s3_truncate_on_insert=1)
        return relay(request)

    server.ask(f"INSERT INTO FUNCTION {s3('change/a.csv')} SELECT 1")
    with Web(replaces) as web:
        same(server.send(f"SELECT * FROM {s3('change/*', ', CSV, ' + repr('x UInt8'), web)}").code, CHANGED)


def test_a_refusal_corrects_the_region(server):
    def answer(request):
        is_right = "/eu-west-9/s3/" in request.headers["Authorization"]
        return Reply(200, b"1\n") if is_right else Reply(400, headers={"x-amz-bucket-region": "eu-west-9"})

    with Web(answer) as web:
        same(server.ask(f"SELECT * FROM {s3('a.csv', '', web)}"), "1")


def test_backups(server):
    def place(name, url=Store.get().url):
        return f"S3('{url}/backups/{name}', {Store.keys})"

    server.ask(f"CREATE TABLE t ENGINE = MergeTree PARTITION BY k % 2 ORDER BY k AS {ROWS.format(50000)}")
    server.ask(f"BACKUP TABLE t TO {place('full')}")
    same(server.send(f"BACKUP TABLE t TO {place('full')}").code, BACKUP_EXISTS)
    server.ask("INSERT INTO t VALUES (1, 'later')")
    server.ask(f"BACKUP TABLE t TO {place('more')} SETTINGS base_backup = {place('full')}")
    key_id, secret = Store.keys.split(", ")
    server.ask(f"CREATE NAMED COLLECTION c AS url = '{Store.get().url}/backups/', access_key_id = {key_id}, "
               f"secret_access_key = {secret}")
    server.ask("RESTORE TABLE t AS u FROM S3(c, 'more')")
    same(digest(server, "u"), digest(server, "t"))
    same(server.ask(f"SELECT countIf(position(raw_blob, {secret}) > 0) FROM {s3('backups/*', ', RawBLOB')}"), "0")
    same(server.send(f"RESTORE TABLE t AS v FROM {place('none')}").code, NO_BACKUP)

    def kills_planner(request):
        if request.command == "HEAD":
            return relay(request)
        os.kill(server.workers("b", "planner")[0], signal.SIGKILL)
        return Reply(500)

    with Web(lambda request: Reply(**{**vars(relay(request)), "fault": "cut" * is_later_range(request)})) as web:
        same(server.send(f"RESTORE TABLE t AS v FROM {place('full', web.url + '/bucket')}", **QUICK).code, S3_ERROR)
        same(server.ask("EXISTS v"), "0")
        web.answer = kills_planner
        assert server.send(f"BACKUP TABLE t TO {place('dead', web.url + '/bucket')}", query_id="b").code
    same(Store.get().names("backups"), ["full", "more"])


def test_the_store_may_be_killed_in_the_middle_of_a_read(server):
    def kills_store(request):
        if is_later_range(request):
            Store.get().kill()
        return relay(request)

    server.ask(f"INSERT INTO FUNCTION {s3('last.tsv')} {ROWS.format(400000)}")
    server.ask("CREATE TABLE t (k UInt64, s String) ENGINE = MergeTree ORDER BY k")
    with Web(kills_store) as web:
        same(server.send(f"INSERT INTO t SELECT * FROM {s3('last.tsv', '', web)}", **QUICK).code, S3_ERROR)
    same(server.ask("SELECT count() FROM t"), "0")
