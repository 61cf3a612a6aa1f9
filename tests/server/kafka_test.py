#!/usr/bin/env python3
"""The Kafka engine, on librdkafka's mock cluster. Joining a group there takes seconds, so stories run side by side.

STOA_KAFKA_KILLS=20 adds a test that kills actors and the server that often, at random moments of a steady stream.
"""

import os
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Server, Skipped, eventually, main, same

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools" / "bench"))
from mock_kafka import MockKafka  # noqa: E402

KILLS = int(os.environ.get("STOA_KAFKA_KILLS", 0))
# A dead consumer holds its group up for this long. The mock needs more than three seconds.
SHORT_SESSION = "kafka_session_timeout_ms = 4000"


def start_kafka(server, brokers=1):
    try:
        kafka = MockKafka(brokers)
    except OSError as error:
        raise Skipped("librdkafka is not installed") from error
    probe = f"CREATE TEMPORARY TABLE probe (n UInt8) ENGINE = Kafka('{kafka.brokers}', 't', 'g', 'CSV')"
    if b"built without" in server.send(probe).body:
        raise Skipped("built without librdkafka")
    return kafka


def create_queue(server, kafka, name, columns="n UInt64", form="JSONEachRow", settings="", partitions=1):
    kafka.create_topic(name, partitions)
    server.ask(f"CREATE TABLE {name}_queue ({columns}) ENGINE = Kafka('{kafka.brokers}', '{name}', '{name}', '{form}') "
               f"SETTINGS kafka_flush_interval_ms = 10{settings and ', '}{settings}")


def create_view(server, name, select="*", source=None):
    server.ask(f"CREATE MATERIALIZED VIEW {name} ORDER BY () AS SELECT {select} FROM {source or name}_queue")


def rows_of(numbers):
    return [b'{"n":%d}' % number for number in numbers]


def becomes(server, query, expected):
    try:
        eventually(lambda: server.ask(query) == expected, query)
    except AssertionError:
        same(server.ask(query), expected)


def status(name, what):
    return f"SELECT {what} FROM system.kafka_consumers WHERE table = '{name}_queue'"


def reports(server, name, words):
    query = status(name, "arrayJoin(exceptions.text)") + " FORMAT TSVRaw"
    eventually(lambda: words in server.ask(query), f"a report of {words}")
    assert words in (server.folder / "log").read_text()


def has_each_once(server, table, count):
    eventually(lambda: server.ask(f"SELECT uniqExact(n) FROM {table}") == str(count), f"{table} has {count} numbers")
    same(server.ask(f"SELECT count() FROM {table}"), str(count))


def check_round_trips(server, kafka):
    columns = "n UInt64, s String, d Nullable(Decimal(9, 2)), a Array(Int8)"
    rows = "SELECT number, repeat('\"a,\\n', number % 3), nullIf(number / 4, 1), range(number % 4) FROM numbers({})"
    forms = {"JSONEachRow": (40000, 1), "CSV": (3000, 1000), "TSV": (50, 7), "Values": (50, 1), "TSKV": (50, 1),
             "CSVWithNames": (300, 1), "RowBinary": (50, 3), "JSON": (5, 1)}
    for form, (count, packed) in forms.items():
        create_queue(server, kafka, form, columns, form, f"kafka_max_rows_per_message = {packed}", partitions=3)
        create_view(server, form)
        server.ask(f"CREATE TABLE {form}_sent ({columns}) ENGINE = Memory AS {rows.format(count)}")
        server.ask(f"INSERT INTO {form}_queue SELECT * FROM {form}_sent")
    for form, (count, packed) in forms.items():
        totals = "SELECT count(), sum(cityHash64(n, s, toString(d), a)) FROM "
        becomes(server, totals + form, server.ask(f"{totals}{form}_sent"))
        becomes(server, status(form, "num_messages_read, lag, exceptions.text"), f"{-(-count // packed)}\t0\t[]")


def check_whole_files(server, kafka):
    for form in "Avro", "Parquet", "Native":
        create_queue(server, kafka, form, form=form, settings="kafka_skip_broken_messages = 1")
        create_view(server, form, "n, _offset")
        file = server.send(f"SELECT number AS n FROM numbers(2) FORMAT {form}").body
        kafka.send(form, [file, file[:-3], file])
    for form in "Avro", "Parquet", "Native":
        becomes(server, f"SELECT arraySort(groupArray((_offset, n))) FROM {form}", "[(0,0),(0,1),(2,0),(2,1)]")


def check_virtual_columns(server, kafka):
    create_queue(server, kafka, "marks", "n UInt64, t DateTime('UTC'), twice ALIAS 2 * n", "CSV",
                 "format_csv_delimiter = ';'", partitions=2)
    create_view(server, "marks", "twice, t, _topic, _key, _offset, _partition, toUnixTimestamp(_timestamp) AS seconds, "
                "toUnixTimestamp64Milli(_timestamp_ms) AS ms, _headers.name AS names, _headers.value AS texts")
    kafka.send("marks", [b"", b"21;2025-01-02T03:04:05Z"], 1, b"k", 1700000000123, [(b"a", b"1"), (b"b", b"")])
    create_queue(server, kafka, "keyed", "_key String, _timestamp DateTime, n UInt64")
    server.ask("CREATE MATERIALIZED VIEW forward TO keyed_queue AS SELECT 'to' AS _key, t AS _timestamp, n "
               "FROM marks_queue")
    server.ask(f"CREATE TABLE peek_queue (n UInt64) ENGINE = Kafka SETTINGS kafka_broker_list = '{kafka.brokers}', "
               "kafka_topic_list = 'keyed', kafka_group_name = 'peek', kafka_format = 'JSONEachRow'")
    create_view(server, "peek", "n, _key, toUnixTimestamp(_timestamp) AS seconds")
    becomes(server, "SELECT * FROM marks",
            "42\t2025-01-02 03:04:05\tmarks\tk\t1\t1\t1700000000\t1700000000123\t['a','b']\t['1','']")
    becomes(server, "SELECT * FROM peek", "21\tto\t1735787045")


def check_broken_messages(server, kafka):
    texts = [b'{"n":0}', b'{"n":1}{"n":"x"}', b'{"n":', b'[{"n":2}, {"n":3}]', b'4}', b'{"n":4}']
    for name, settings in ("strict", ""), ("streamed", "kafka_handle_error_mode = 'stream'"):
        create_queue(server, kafka, name, settings=settings)
        kafka.send(name, texts)
    create_view(server, "strict")
    create_view(server, "streamed", "_offset, n, _raw_message, _error != '' AS failed")
    becomes(server, "SELECT * FROM streamed ORDER BY ALL",
            '0\t0\t\t0\n1\t0\t{"n":1}{"n":"x"}\t1\n2\t0\t{"n":\t1\n3\t2\t\t0\n3\t3\t\t0\n4\t0\t4}\t1\n5\t4\t\t0')
    reports(server, "strict", "Stopped at offset 1 of partition 0 of the topic 'strict': Column `n`")
    becomes(server, status("strict", "lag, assignments.current_offset"), "5\t[1]")
    same(server.ask("SELECT * FROM strict"), "0")
    server.ask("ALTER TABLE strict_queue MODIFY SETTING kafka_skip_broken_messages = 3")
    has_each_once(server, "strict", 4)
    reports(server, "strict", "The message at offset 4 of partition 0 of the topic 'strict' is broken")
    same(server.ask(status("strict", "num_broken_messages")), "3")


def check_tombstones(server, kafka):
    create_queue(server, kafka, "state", settings="kafka_keep_tombstones = 1")
    server.ask("CREATE MATERIALIZED VIEW state ENGINE = ReplacingMergeTree(_offset, _tombstone) ORDER BY _key "
               "AS SELECT _key, n, _offset, _tombstone FROM state_queue")
    for key, text in (b"a", b'{"n":1}'), (b"b", b'{"n":2}'), (b"a", None), (b"b", None), (b"b", b'{"n":3}'):
        kafka.send("state", [text], key=key)
    becomes(server, "SELECT _key, n FROM state FINAL", "b\t3")


def check_changing_views(server, kafka):
    create_queue(server, kafka, "all")
    create_view(server, "all")
    create_view(server, "picky", "n + throwIf(n = 70) AS n", "all")
    kafka.send("all", rows_of(range(100)))
    reports(server, "all", "Stopped at offset 70")
    has_each_once(server, "all", 70)
    has_each_once(server, "picky", 70)
    create_view(server, "late", source="all")
    server.ask("DROP TABLE picky")
    has_each_once(server, "all", 100)
    same(server.ask("SELECT min(n), count() FROM late"), "70\t30")
    server.ask("RENAME TABLE all_queue TO renamed_queue")
    for first in range(100, 200, 10):
        kafka.send("all", rows_of(range(first, first + 10)))
        server.ask("DROP TABLE IF EXISTS passing")
        create_view(server, "passing", source="renamed")
    has_each_once(server, "all", 200)


def check_a_backlog(server, kafka):
    """More than the library's queue holds, so that fetching stops and is resumed."""
    create_queue(server, kafka, "backlog", settings="kafka_max_block_size = 50", partitions=24)
    for partition in range(24):
        numbers = range(partition * 100, partition * 100 + 100)
        kafka.send("backlog", [row + b" " * 40000 for row in rows_of(numbers)], partition)
    create_view(server, "backlog")
    has_each_once(server, "backlog", 2400)
    kafka.send("backlog", rows_of(range(2400, 2410)), 3)
    has_each_once(server, "backlog", 2410)
    same(server.ask(status("backlog", "length(exceptions.text)")), "0")


def test_messages_become_rows(server):
    same(server.actors("consumer"), [])
    with start_kafka(server) as kafka:
        checks = [check for name, check in globals().items() if name.startswith("check_")]
        with ThreadPoolExecutor(len(checks)) as pool:
            list(pool.map(lambda check: check(server, kafka), checks))
        loaders = [pid for pid in server.actors() if "librdkafka" in Path(f"/proc/{pid}/maps").read_text()]
        assert set(loaders) <= set(server.actors("consumer") + server.actors("executor"))


def begin_stream(server, kafka):
    """Afterwards only the catalog learns how far the table has come."""
    create_queue(server, kafka, "t", settings=f"{SHORT_SESSION}, kafka_delivery_timeout_ms = 100", partitions=2)
    create_view(server, "t")
    kafka.send("t", rows_of(range(100)))
    has_each_once(server, "t", 100)
    kafka.refuse_offset_commits(1000)
    kafka.send("t", rows_of(range(100, 5000)), 1)


def stop_in_mid_commit(server, kafka):
    """Returns the catalog's process, which it has stopped."""
    state = "SELECT state FROM system.actors WHERE role = 'consumer'"
    has_each_once(server, "t", 5000)
    becomes(server, state, "idle")
    [catalog] = server.actors("catalog")
    os.kill(catalog, signal.SIGSTOP)
    kafka.send("t", rows_of(range(5000, 6000)))
    becomes(server, state, "busy")
    return catalog


def lose_the_broker(server, kafka):
    begin_stream(server, kafka)
    kafka.set_up(False)
    same(server.refusal("INSERT INTO t_queue VALUES (1)")[1], 210)
    eventually(lambda: "NETWORK_ERROR" in server.ask(status("t", "exceptions.text")), "the report")
    server.ask("CREATE TABLE other ORDER BY () AS SELECT 1 AS n")
    server.ask("ALTER TABLE other UPDATE n = 2 WHERE 1", mutations_sync=1)
    kafka.set_up(True)
    kafka.send("t", rows_of(range(5000, 6000)))
    has_each_once(server, "t", 6000)


def lose_the_consumer(server, kafka):
    begin_stream(server, kafka)
    catalog = stop_in_mid_commit(server, kafka)
    os.kill(server.actors("consumer")[0], signal.SIGKILL)
    os.kill(catalog, signal.SIGCONT)
    kafka.send("t", rows_of([6000]))
    has_each_once(server, "t", 6001)


def lose_the_server_and_old_messages(server, kafka):
    create_queue(server, kafka, "old", "s String", "RawBLOB", SHORT_SESSION)
    create_view(server, "old", "_offset")
    kafka.send("old", [b"first"])
    begin_stream(server, kafka)
    becomes(server, "SELECT count() FROM old", "1")
    stop_in_mid_commit(server, kafka)
    server.kill_everything()
    kafka.send("old", [bytes(900000)] * 7)
    server.start()
    has_each_once(server, "t", 6000)
    reports(server, "old", "Offsets 1 to 2 of partition 0 of the topic 'old' were removed")
    becomes(server, "SELECT arraySort(groupArray(_offset)) FROM old", "[0,3,4,5,6,7]")


def test_each_message_lands_once_whatever_is_lost(server):
    def run(story):
        folder = server.folder / story.__name__
        folder.mkdir()
        with Server(folder, "--stall-timeout", "0") as own, start_kafka(own) as kafka:
            story(own, kafka)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, [lose_the_broker, lose_the_consumer, lose_the_server_and_old_messages]))


def test_a_definition_is_checked(server):
    with start_kafka(server) as kafka:
        engine = f"ENGINE = Kafka('{kafka.brokers}', 't', 'g', 'CSV')"
        for rest, code in (
            (f"(n UInt8) ENGINE = Kafka('{kafka.brokers}', 't')", 42),
            ("(n UInt8) ENGINE = Kafka('127.0.0.1:port', 't', 'g', 'CSV')", 36),
            (f"(n UInt8 DEFAULT 1) {engine}", 36),
            (f"(n UInt8) {engine} ORDER BY n", 36),
            (f"(n UInt8) {engine} SETTINGS kafka_nonsense = 1", 36),
            (f"(n UInt8) {engine} SETTINGS kafka_skip_broken_messages = -1", 36),
            (f"(n UInt8) {engine} SETTINGS kafka_sasl_mechanism = 'GSSAPI'", 36),
            (f"(n UInt8) {engine} SETTINGS kafka_schema = 'a:B'", 48),
            (f"(n UInt8) {engine} SETTINGS input_format_allow_errors_num = 1", 36),
            (engine, 80),
        ):
            same((rest, server.refusal(f"CREATE TABLE bad {rest}")[1]), (rest, code))
        server.ask(f"CREATE TABLE q (n UInt8) {engine} SETTINGS kafka_sasl_password = 'hush'")
        assert "hush" not in server.ask("SHOW CREATE q") + server.ask("SELECT * FROM system.tables")
        same(server.refusal("SELECT * FROM q")[1], 620)
        same(server.refusal("CREATE MATERIALIZED VIEW v ORDER BY () POPULATE AS SELECT n FROM q")[1], 620)
        same(server.refusal("INSERT INTO q VALUES (1)", insert_deduplication_token="a")[1], 48)

        server.ask("BACKUP TABLE q TO File('b')")
        server.ask("RESTORE TABLE q AS copy FROM File('b')")
        same(server.ask("SELECT table FROM system.kafka_consumers"), "q")
        server.ask("ATTACH TABLE copy")

        server.ask(f"CREATE NAMED COLLECTION c AS kafka_broker_list = '{kafka.brokers}', kafka_sasl_password = 'hush'")
        rest = "kafka_topic_list = 't', kafka_group_name = 'g', kafka_format = 'CSV'"
        server.ask(f"CREATE TABLE named (n UInt8) ENGINE = Kafka(c, {rest})")
        server.ask("INSERT INTO named VALUES (1)")
        elsewhere = kafka.brokers.replace("127.0.0.1", "localhost")
        same(server.refusal(f"ALTER TABLE named MODIFY SETTING kafka_broker_list = '{elsewhere}'")[1], 36)
        server.ask("CREATE USER guest")
        server.ask("GRANT CREATE TABLE ON *.* TO guest")
        same(server.refusal(f"CREATE TABLE bad (n UInt8) {engine}", user="guest")[1], 497)


def test_a_broker_that_another_names_must_be_allowed_too(server):
    with start_kafka(server, brokers=2) as kafka:
        first, second = kafka.brokers.split(",")
        kafka.create_topic("near", leader=1)
        kafka.create_topic("far", leader=2)
        server.stop()
        with Server(server.folder, "--allowed-hosts", first) as fenced:
            create = "CREATE TABLE {1} (n UInt8) ENGINE = Kafka('{0}', '{1}', 'g', 'CSV')".format
            same(fenced.refusal(create(second, "far"))[1], 491)
            fenced.ask(create(first, "far"))
            same(fenced.refusal("INSERT INTO far VALUES (1)")[1], 491)


def test_each_message_lands_once_under_random_kills(server):
    seed = random.randrange(1 << 32)
    print(f"# seed {seed}")
    chance = random.Random(seed)
    with start_kafka(server) as kafka:
        create_queue(server, kafka, "t", settings=SHORT_SESSION, partitions=16)
        create_view(server, "t")
        create_view(server, "copy", source="t")
        server.ask("CREATE TABLE twin_queue AS t_queue")
        server.ask("CREATE MATERIALIZED VIEW twin TO t AS SELECT * FROM twin_queue")
        server.ask("CREATE MATERIALIZED VIEW twin_copy TO copy AS SELECT * FROM twin_queue")
        sent = 0
        for _ in range(KILLS):
            kafka.refuse_offset_commits(chance.choice([0, 1000]))
            for _ in range(chance.randrange(1, 8)):
                kafka.send("t", rows_of(range(sent, sent + 500)), chance.randrange(16))
                sent += 500
            time.sleep(chance.random() / 40)
            role = chance.choice(["consumer", "catalog", "executor", "server"])
            if role == "server":
                server.kill_everything()
                server.start()
            for pid in server.actors(role):
                os.kill(pid, signal.SIGKILL)
            has_each_once(server, "t", sent)
            has_each_once(server, "copy", sent)


if not KILLS:
    del test_each_message_lands_once_under_random_kills
main(globals())
