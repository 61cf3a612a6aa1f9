#!/usr/bin/env python3
"""Three servers and a real ZooKeeper: Distributed tables, remote(), ON CLUSTER, and what each does when a host fails.
The tests share the servers, and each leaves them all running."""

import socket
import sys
import tempfile
import threading
import traceback
import uuid
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

from certificates import make_certificate
from harness import PATIENCE, STOA, eventually, same

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools" / "bench"))
from compare import same_lines  # noqa: E402
from ensemble import Ensemble, Node  # noqa: E402
from playground import form_clusters  # noqa: E402
from server import free_ports  # noqa: E402

TRIPS = """(pickup DateTime, zone UInt16, cab LowCardinality(String), passengers Nullable(UInt8), miles Float64,
            fare Decimal(9, 2), tags Array(String), rider UInt32)"""
MADE_UP_TRIPS = """SELECT toDateTime('2021-01-01 00:00:00') + number * 1576, cityHash64(number, 1) % 265,
    ['yellow', 'green', 'black'][1 + number % 7 % 3], if(number % 31 = 0, NULL, number % 5),
    cityHash64(number, 2) % 4000 / 100, 3 + cityHash64(number, 3) % 90,
    arrayResize(['cash', 'night', 'airport'], number % 4), cityHash64(number, 4) % 9000 FROM numbers(60000)"""
QUESTIONS = [
    "SELECT count(), sum(fare), avg(miles), min(pickup), max(passengers), uniqExact(rider), uniq(zone) FROM {}",
    "SELECT toYear(pickup) AS y, cab, count(), quantileExact(0.9)(miles) FROM {} GROUP BY y, cab ORDER BY y, cab",
    "SELECT zone, count(DISTINCT rider) AS n, sum(fare) FROM {} GROUP BY zone ORDER BY n DESC, zone LIMIT 5",
    "SELECT * FROM {} WHERE zone < 100 ORDER BY miles DESC, pickup LIMIT 3, 7",
    "SELECT toStartOfInterval(pickup, INTERVAL 200 DAY) AS t, avg(miles) FROM {} GROUP BY t WITH TOTALS ORDER BY t",
    "SELECT cab, passengers, count() FROM {} GROUP BY ROLLUP(cab, passengers) ORDER BY ALL",
    "SELECT tag, count() FROM {} ARRAY JOIN tags AS tag WHERE arrayExists(x -> x = 'night', tags)"
    " GROUP BY tag ORDER BY 1",
    "SELECT DISTINCT cab, passengers FROM {} ORDER BY ALL LIMIT 4",
    "SELECT cab, pickup FROM {} ORDER BY pickup DESC LIMIT 2 BY cab",
    "SELECT count() FROM {0} WHERE rider GLOBAL IN (SELECT rider FROM {0} WHERE miles > 39)",
    "SELECT count() FROM {0} WHERE fare > (SELECT avg(fare) FROM {0})"
    " AND rider IN (SELECT rider FROM {0} WHERE zone = 7)",
    "SELECT name, count() FROM {} GLOBAL JOIN (SELECT number AS zone, hex(number % 3) AS name FROM numbers(200)) AS z"
    " USING zone GROUP BY name ORDER BY name",
    "SELECT count(), countIf(n = 0) FROM {} AS t GLOBAL FULL JOIN (SELECT number + 100 AS n FROM numbers(300)) AS z"
    " ON t.zone = z.n",
    "SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY zone ORDER BY pickup) AS r FROM {})",
    "SELECT count(), max(miles), sum(passengers) FROM {} WHERE zone > 1000",
]


def answer_to(node, user, *statements):
    """Runs them in one session, and gives the last one's answer."""
    query = urlencode({"user": user, "session_id": uuid.uuid4()})
    answers = [urlopen(f"{node.url}/?{query}", sql.encode(), timeout=PATIENCE).read() for sql in statements]
    return answers[-1].decode().removesuffix("\n")


def code_of(node, *statements, user="default"):
    """The same, but gives the first error's code, or 0."""
    try:
        answer_to(node, user, *statements)
    except HTTPError as error:
        return int(error.headers["X-ClickHouse-Exception-Code"])
    return 0


def on_each(nodes, sql):
    return [node.ask(sql) for node in nodes]


def make_table(nodes, name, columns, key):
    """`name` is Distributed, over `name`_own."""
    on_each(nodes, f"CREATE TABLE {name}_own ({columns}) ORDER BY tuple()")
    nodes[0].ask(f"CREATE TABLE {name} AS {name}_own ENGINE = Distributed(three_shards, default, {name}_own, {key})")


def test_three_shards_with_a_year_of_trips_each_answer_as_one_host_does(nodes):
    first = nodes[0]
    hosts = first.ask(f"CREATE TABLE trips_own ON CLUSTER three_shards {TRIPS} ORDER BY (zone, pickup)")
    same(hosts.splitlines(), [f"127.0.0.1\t{node.tcp_port}\t0\t\t{2 - i}\t0" for i, node in enumerate(nodes)])
    first.ask("CREATE TABLE trips ON CLUSTER three_shards AS trips_own"
              " ENGINE = Distributed(three_shards, currentDatabase(), trips_own, toYear(pickup) - 2021)")
    first.ask(f"CREATE TABLE whole {TRIPS} ORDER BY pickup AS {MADE_UP_TRIPS}")
    first.ask("INSERT INTO trips SELECT * FROM whole WHERE zone < 200")
    nodes[1].ask("INSERT INTO trips FORMAT CSV\n" + first.ask("SELECT * FROM whole WHERE zone >= 200 FORMAT CSV"))
    same(on_each(nodes, "SELECT DISTINCT toYear(pickup) FROM trips_own"), ["2021", "2022", "2023"])
    for number, question in enumerate(QUESTIONS):
        expected, found = first.ask(question.format("whole")), nodes[number % 3].ask(question.format("trips"))
        assert expected and same_lines(found.encode().splitlines(), expected.encode().splitlines()), (question, found)


def test_explain_shows_what_the_shards_do(nodes):
    make_table(nodes, "shown", "k UInt32, t DateTime, s String", "k")

    def sent(sql):
        return nodes[0].ask(f"EXPLAIN {sql} FORMAT TSVRaw").partition("Each runs: ")[2]

    grouped = sent("SELECT toStartOfInterval(t, INTERVAL 5 MINUTE) AS m, avg(k) FROM shown"
                   " WHERE s LIKE 'a%' GROUP BY m")
    assert all(part in grouped for part in ["WHERE like(", "GROUP BY toStartOfInterval(", "avgSaved("]), grouped
    assert "DESC LIMIT 12" in sent("SELECT s FROM shown ORDER BY k DESC LIMIT 10 OFFSET 2")
    assert "WHERE equals(" in sent("SELECT * FROM (SELECT s, k + 1 AS n FROM shown) WHERE n = 3")
    assert "JOIN _sent_" in sent("SELECT count() FROM shown GLOBAL JOIN numbers(200000) AS n ON k = number")
    assert "_sent_" in sent("SELECT count() FROM shown WHERE k GLOBAL IN (SELECT number FROM numbers(1000))")


def test_without_global_each_shard_uses_its_own_table(nodes):
    make_table(nodes, "orders", "id UInt8", "id")
    make_table(nodes, "paid", "id UInt8", "id")
    first = nodes[0]
    first.ask("INSERT INTO orders SELECT * FROM numbers(9)")
    first.ask("INSERT INTO paid SELECT * FROM numbers(6)")
    for word, count in [("", "6"), ("GLOBAL", "2")]:
        same(first.ask(f"SELECT count() FROM orders WHERE id {word} IN (SELECT id FROM paid_own)"), count)
        same(first.ask(f"SELECT count() FROM orders {word} JOIN paid_own USING id"), count)
    same(first.ask("SELECT id IN paid_own FROM orders ORDER BY id LIMIT 5, 2"), "1\n0")
    same(first.ask("SELECT count(p.id) FROM orders LEFT JOIN paid_own AS p USING id SETTINGS join_use_nulls = 1"), "6")
    same(first.ask("SELECT count() FROM orders JOIN paid USING id"), "6")
    same(first.ask("SELECT count() FROM orders WHERE id IN (SELECT id + 1 FROM paid)"), "6")
    same(first.ask("SELECT count() FROM orders WHERE id IN (SELECT id + 1 FROM paid)"
                   " SETTINGS distributed_product_mode = 'local'"), "0")
    same(code_of(first, "SELECT count() FROM orders WHERE id IN (SELECT rank() OVER () FROM paid_own)"), 288)


def test_each_row_knows_its_host(nodes):
    first = nodes[0]
    same(first.ask("SHOW CLUSTERS"), "three_replicas\nthree_shards")
    same(nodes[1].ask("SELECT shard_num, replica_num FROM system.clusters WHERE is_local ORDER BY cluster"),
         "1\t2\n2\t1")
    same(first.ask("SELECT _shard_num, shardCount(), getMacro('replica'), tcpPort()"
                   " FROM clusterAllReplicas(three_replicas, system.one) ORDER BY 1 LIMIT 1, 1"),
         f"2\t3\tr2\t{nodes[1].tcp_port}")
    same(first.ask("SELECT shardNum() AS n, count() FROM cluster(three_shards, numbers(2))"
                   " GROUP BY shardNum() ORDER BY n"), "1\t2\n2\t2\n3\t2")
    same(first.ask("SELECT count() FROM cluster('three_replicas', numbers(2))"), "2")


def test_the_sharding_key_rules_shards_out(nodes):
    make_table(nodes, "keyed", "k Int16, v UInt32", "k")
    nodes[0].ask("INSERT INTO keyed SELECT number % 10 - 3, number FROM numbers(100)")
    same(nodes[0].ask("SELECT groupArraySorted(9)(k) FROM (SELECT DISTINCT k FROM keyed_own)"), "[-1,0,3,6]")
    skipping = " SETTINGS optimize_skip_unused_shards = 1"
    asked = {"k = -1": 1, "k IN (1, 4) AND v > 5": 1, "k = 0 OR k = 2": 2, "k = 0 OR v = 2": 3}
    for condition, shards in asked.items():
        sql = f"SELECT k, uniqExact(v), uniqExact(k) FROM keyed WHERE {condition} GROUP BY k ORDER BY k"
        same(nodes[0].ask(sql + skipping), nodes[0].ask(sql))
        assert f"Shards: {shards}/3" in nodes[0].ask(f"EXPLAIN {sql}{skipping}"), condition
    same(nodes[0].ask("SELECT uniqExact(k) FROM keyed" + skipping), "10")
    same(code_of(nodes[0], f"SELECT count() FROM keyed{skipping}, force_optimize_skip_unused_shards = 1"), 507)


def test_an_insert_is_refused_whole_or_reaches_every_shard(nodes):
    first = nodes[0]
    on_each(nodes, "CREATE TABLE put_own (k UInt8, d String DEFAULT 'own', m UInt8 MATERIALIZED k + 1) ORDER BY k")
    first.ask("CREATE TABLE put (k UInt8, d String) ENGINE = Distributed(three_shards, default, put_own, k)")
    same(code_of(first, "INSERT INTO put SELECT number, toString(throwIf(number = 99999)) FROM numbers(100000)"), 395)
    for _ in range(2):
        first.ask("INSERT INTO put (k) SETTINGS insert_deduplication_token = 'once' VALUES (0), (1), (2)")
    same(on_each(nodes, "SELECT k, d, m FROM put_own"), ["0\town\t1", "1\town\t2", "2\town\t3"])
    first.ask("CREATE TABLE feed (k UInt8) ENGINE = Null")
    first.ask("CREATE MATERIALIZED VIEW feeder TO put AS SELECT k FROM feed")
    first.ask("CREATE MATERIALIZED VIEW tally ENGINE = Memory AS SELECT k FROM put")
    first.ask("INSERT INTO feed VALUES (4)")
    same([nodes[1].ask("SELECT max(k) FROM put_own"), first.ask("SELECT * FROM tally")], ["4", "4"])
    first.ask("INSERT INTO FUNCTION cluster(three_shards, default.put_own, 2) FORMAT JSONEachRow {\"k\": 9}")
    same(nodes[2].ask("SELECT d FROM put_own WHERE k = 9"), "own")
    same(code_of(first, "INSERT INTO FUNCTION cluster(three_shards, default.put_own) VALUES (1, '')"), 55)
    first.ask(f"CREATE TABLE far AS remote('127.0.0.1:{nodes[2].tcp_port}', default, put_own)")
    first.ask("INSERT INTO far VALUES (30, 'far')")
    nodes[2].ask("RENAME TABLE put_own TO put_aside")
    same(code_of(first, "INSERT INTO put (k) VALUES (30), (31), (32)"), 60)
    same([first.ask("SELECT max(k) FROM put_own"), nodes[2].ask("SELECT d FROM put_aside WHERE k = 30")], ["0", "far"])


def test_final_and_prewhere_apply_on_the_shards(nodes):
    on_each(nodes, "CREATE TABLE latest_own (k UInt8, v UInt8) ENGINE = ReplacingMergeTree(v) ORDER BY k")
    on_each(nodes, "SYSTEM STOP MERGES latest_own")
    nodes[0].ask("CREATE TABLE latest AS latest_own ENGINE = Distributed(three_shards, default, latest_own, k)")
    for version in [1, 2]:
        nodes[0].ask(f"INSERT INTO latest SELECT number, {version} FROM numbers(5)")
    sources = ["latest", "latest FINAL", "latest FINAL WHERE v = 1", "latest FINAL PREWHERE v = 1",
               "merge('^latest$') FINAL"]
    same([nodes[0].ask(f"SELECT sum(v) FROM {source}") for source in sources], ["15", "10", "0", "5", "10"])


def test_addresses_expand_or_are_refused(nodes):
    same(nodes[0].ask("SELECT count() FROM remote('127.0.{0,1}.{01..3}|localhost, [::1]')"), "7")
    for addresses in ["", "a{1..2", "a{{1}}", "a{2..1}", "a:0", "a:65536", "[::1", "a b", "a,", "a{1..1001}",
                      "a{1..40}{1..40}", "a" + "{1}" * 17, "a weight 0"]:
        same((addresses, code_of(nodes[0], f"SELECT * FROM remote('{addresses}')")), (addresses, 36))


def test_a_query_runs_with_its_users_rights(nodes):
    first = nodes[0]
    make_table(nodes, "secret", "k UInt8", "k")
    first.ask("CREATE USER ann")
    first.ask("GRANT SELECT ON secret TO ann")

    def refusal(*statements):
        return code_of(first, *statements, user="ann")

    assert refusal("SELECT count() FROM secret") in (192, 497)
    first.ask("CREATE USER IF NOT EXISTS ann ON CLUSTER three_shards")
    same(refusal("SELECT count() FROM secret"), 497)
    for sql in ["CREATE ROLE reader ON CLUSTER three_shards", "GRANT ON CLUSTER three_shards reader TO ann",
                "GRANT ON CLUSTER three_shards SELECT ON secret_own TO reader"]:
        first.ask(sql)
    same(refusal("SELECT count() FROM secret"), 0)
    same(refusal("SET ROLE NONE", "SELECT count() FROM secret"), 497)
    same(refusal("SELECT * FROM cluster(three_shards, system.one)"), 497)
    first.ask("GRANT CREATE TABLE ON *.* TO ann")
    same(refusal("CREATE TABLE mine ON CLUSTER three_shards (k UInt8) ORDER BY k"), 497)
    nodes[1].ask("CREATE USER bob IDENTIFIED BY 'right'")
    remote = f"SELECT count() FROM remote('localhost:{nodes[1].tcp_port}', system.one, 'bob', '%s')"
    same([first.ask(remote % "right"), code_of(first, remote % "wrong")], ["1", 516])


def test_a_readers_filter_does_not_get_a_definers_rights_on_the_shards(nodes):
    first = nodes[0]
    make_table(nodes, "lent", "k UInt8", "k")
    first.ask("INSERT INTO lent SELECT * FROM numbers(6)")
    on_each(nodes, "CREATE TABLE withheld ORDER BY k AS SELECT 2 AS k")
    first.ask("CREATE VIEW lending SQL SECURITY DEFINER AS SELECT k FROM lent")
    first.ask("CREATE USER borrower")
    first.ask("GRANT SELECT ON lending TO borrower")
    filtered = " SETTINGS additional_table_filters = {'lent_own': 'k < (SELECT k FROM withheld)'}"
    same(answer_to(first, "borrower", "SELECT count() FROM lending" + filtered), "6")
    same(first.ask("SELECT count() FROM lent" + filtered), "2")
    first.ask("CREATE TABLE pruned ORDER BY k AS SELECT number AS k FROM numbers(8)")
    first.ask("DELETE FROM pruned WHERE k IN (SELECT k FROM lent)" + filtered)
    same(first.ask("SELECT count() FROM pruned"), "2")


def test_a_setting_that_is_put_back_to_its_default_is_so_on_the_shards(nodes):
    make_table(nodes, "nulls", "k UInt8", "k")
    nodes[0].ask("INSERT INTO nulls SELECT * FROM numbers(6)")
    on_each(nodes, "CREATE USER profiled SETTINGS transform_null_in = 1")
    on_each(nodes, "GRANT SELECT ON default.* TO profiled")
    sql = "SELECT count() FROM nulls WHERE nullIf(k, 4) IN (1, NULL)"
    same(answer_to(nodes[0], "profiled", sql), "2")
    same(answer_to(nodes[0], "profiled", sql + " SETTINGS transform_null_in = 0"), "1")
    same(answer_to(nodes[0], "profiled", "SET transform_null_in = 0", sql), "1")


def test_a_limit_on_the_result_is_none_on_a_shards_answer(nodes):
    sql = "SELECT median(number) FROM cluster(three_shards, numbers(1001)) SETTINGS max_result_bytes = %d"
    same([nodes[0].ask(sql % 100), code_of(nodes[0], sql % 1)], ["500", 396])


def test_a_long_parameter_need_not_go_to_the_shards(nodes):
    parameters = urlencode({"param_wanted": str(list(range(5, 60000))), "param_size": 9})
    sql = b"SELECT count() FROM cluster(three_shards, numbers({size:UInt8})) WHERE number IN {wanted:Array(UInt64)}"
    same(urlopen(f"{nodes[0].url}/?{parameters}", sql, timeout=PATIENCE).read(), b"12\n")


def test_a_cancelled_query_stops_on_the_shards(nodes):
    sql = "SELECT sum(sleepEachRow(0.00001)) FROM cluster(three_shards, system.numbers) SETTINGS max_threads = 1"
    codes = []
    asking = threading.Thread(target=lambda: codes.append(code_of(nodes[0], sql)))
    asking.start()
    running = "SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum%sleepEachRow%'"
    eventually(lambda: on_each(nodes, running) == ["2", "1", "1"], "all shards work at once")
    nodes[0].ask("KILL QUERY WHERE query LIKE 'SELECT sum%three_shards%' SYNC")
    asking.join()
    same(codes, [394])
    eventually(lambda: on_each(nodes, running) == ["0"] * 3, "the shards stop")
    same(nodes[0].ask("SELECT 1 FROM cluster(three_shards, system.numbers) LIMIT 1"), "1")


def test_replicas_share_a_scan(nodes):
    on_each(nodes, "CREATE TABLE copied_own (k UInt32) ORDER BY k SETTINGS index_granularity = 1024")
    nodes[0].ask("CREATE TABLE copied AS copied_own ENGINE = Distributed(three_replicas, default, copied_own)")
    nodes[0].ask("INSERT INTO copied SELECT number % 30000 FROM numbers(60000)")
    same(on_each(nodes, "SELECT count() FROM copied_own"), ["60000"] * 3)
    same(nodes[0].ask("SELECT count(), uniqExact(k), uniqExact(tcpPort()) FROM copied"
                      " SETTINGS max_parallel_replicas = 3"), "60000\t30000\t3")


def test_a_replicated_table_is_written_and_altered_once(nodes):
    first = nodes[0]
    for cluster, name in [("three_replicas", "kept"), ("three_shards", "apart")]:
        first.ask(f"CREATE TABLE {name}_own ON CLUSTER {cluster} (k UInt8, n UInt8)"
                  " ENGINE = ReplicatedMergeTree ORDER BY k")
        first.ask(f"CREATE TABLE {name} AS {name}_own ENGINE = Distributed({cluster}, default, {name}_own, k)")
        first.ask(f"INSERT INTO {name} SELECT number, 1 FROM numbers(3)")
        first.ask(f"ALTER TABLE {name}_own ON CLUSTER {cluster} ADD COLUMN more UInt8")
        first.ask(f"ALTER TABLE {name}_own ON CLUSTER {cluster} UPDATE n = n + 1 WHERE 1 SETTINGS mutations_sync = 2")
        first.ask(f"SYSTEM SYNC REPLICA ON CLUSTER {cluster} {name}_own")
    same(on_each(nodes, "SELECT count(), sum(n), max(more) FROM kept_own"), ["3\t6\t0"] * 3)
    same(on_each(nodes, "SELECT count(), sum(n), max(more) FROM apart_own"), ["1\t2\t0"] * 3)


def test_a_lost_host_is_an_error_or_is_failed_over_and_later_catches_up(nodes):
    first, _, third = nodes
    make_table(nodes, "spread", "k UInt8", "k")
    first.ask("INSERT INTO spread SELECT * FROM numbers(6)")
    codes = []
    endless = "SELECT sleepEachRow(0.00001) FROM cluster(three_shards, system.numbers) FORMAT Null"
    asking = threading.Thread(target=lambda: codes.append(code_of(first, endless)))
    asking.start()
    eventually(lambda: third.ask("SELECT count() FROM system.processes WHERE read_rows > 0 AND query LIKE '%sleepEach%'"
                                 " AND query_id != queryID()") == "1", "the shard is at work")
    third.kill()
    try:
        asking.join()
        assert codes[0] in (210, 236, 279), codes
        same(code_of(first, "SELECT count() FROM spread"), 279)
        same(code_of(first, "INSERT INTO spread SELECT * FROM numbers(6)"), 279)
        same(first.ask("SELECT count() FROM spread SETTINGS skip_unavailable_shards = 1"), "4")
        same(first.ask(f"SELECT tcpPort() FROM remote('127.0.0.1:{{{third.tcp_port}|{nodes[1].tcp_port}}}')"
                       " SETTINGS load_balancing = 'in_order'"), str(nodes[1].tcp_port))
        same(first.ask("SELECT count() FROM system.clusters WHERE errors_count > 0"), "1")
        same(code_of(first, "SET distributed_ddl_task_timeout = 0.05",
                     "CREATE TABLE late ON CLUSTER three_shards (k UInt8) ORDER BY k"), 159)
        same(code_of(first, "SET distributed_ddl_task_timeout = 0",
                     "RENAME TABLE late TO later ON CLUSTER three_shards"), 0)
    finally:
        third.start()
    first.ask("ALTER TABLE later ON CLUSTER three_shards ADD COLUMN v UInt8")
    same(on_each(nodes, "SELECT count(v) FROM later"), ["0"] * 3)
    same(code_of(first, "CREATE TABLE later ON CLUSTER three_shards (k UInt8) ORDER BY k"), 57)
    same(first.ask("SELECT count() FROM spread"), "6")


def test_a_silent_host_is_an_error(nodes):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        same(code_of(nodes[0], f"SELECT * FROM remote('127.0.0.1:{port}') SETTINGS handshake_timeout_ms = 50"), 279)


def test_a_table_that_leads_back_to_itself_is_an_error(nodes):
    nodes[0].ask("CREATE TABLE circle (k UInt8) ENGINE = Distributed(three_replicas, default, circle)")
    same(code_of(nodes[0], "SELECT * FROM circle SETTINGS max_distributed_depth = 2"), 581)


def test_hosts_need_the_secret_and_a_trusted_certificate(nodes):
    folder = nodes[0].folder.parent
    certificate, key = make_certificate(folder, "host")
    (folder / "other").write_text("a secret that no other host has")
    secure, stranger = Node(Path(STOA), folder / "secure"), Node(Path(STOA), folder / "stranger")
    ports = free_ports(2)
    for node, port, secret in zip([secure, stranger], ports, ["secret", "other"]):
        node.add_flags("--tcp-port-secure", str(port), "--tls-certificate", certificate, "--tls-key", key,
                       "--cluster-tls", "--cluster-ca", certificate, "--cluster-secret-file", folder / secret,
                       "--clusters", f"pair=localhost:{ports[0]},localhost:{ports[1]}")
    try:
        secure.start()
        stranger.start()
        same(code_of(secure, "SELECT count() FROM cluster(pair, system.one)"), 516)
        same(stranger.ask("SELECT count() FROM (SELECT DISTINCT number"
                          f" FROM remoteSecure('localhost:{ports[0]}', numbers(3e5), 'default')"
                          " WHERE number NOT IN (SELECT number * 2 FROM numbers(1e5)))"), "200000")
        same(code_of(stranger, f"SELECT * FROM remoteSecure('127.0.0.1:{ports[0]}', system.one, 'default')"), 279)
        same(code_of(nodes[0], f"SELECT * FROM remoteSecure('localhost:{ports[0]}', system.one, 'default')"), 279)
        stranger.kill()
        stranger.add_flags("--cluster-secret-file", folder / "secret")
        stranger.start()
        same(secure.ask("SELECT count() FROM cluster(pair, system.one)"), "2")
    finally:
        secure.kill()
        stranger.kill()


def test_no_process_has_died(nodes):
    same(on_each(nodes, "SELECT role FROM system.actors WHERE restarts > 0"), [""] * 3)


def main():
    tests = [test for name, test in globals().items() if name.startswith("test_")]
    tests = [test for test in tests if not sys.argv[1:] or any(word in test.__name__ for word in sys.argv[1:])]
    print(f"1..{len(tests)}")
    with tempfile.TemporaryDirectory(prefix="stoa-test-") as folder:
        ensemble = Ensemble.on_loopback(Path(STOA), Path(folder), 3)
        form_clusters(ensemble)
        with ensemble:
            for number, test in enumerate(tests, 1):
                claim = test.__name__.removeprefix("test_").replace("_", " ")
                try:
                    test(ensemble.nodes)
                    print(f"ok {number} - {claim}", flush=True)
                except Exception:
                    print(f"not ok {number} - {claim}")
                    print("".join(f"# {line}\n" for line in traceback.format_exc().splitlines()), end="", flush=True)


if __name__ == "__main__":
    main()
