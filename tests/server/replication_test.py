#!/usr/bin/env python3
"""Replicated tables on three servers and a real ZooKeeper. The tests share them, and each has a database of its own."""

import ctypes
import os
import shutil
import signal
import sys
import tempfile
import traceback
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from certificates import make_certificate
from harness import STOA, eventually, same

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools" / "bench"))
from engines import QueryError  # noqa: E402
from ensemble import ZOOKEEPER_JAR, Ensemble  # noqa: E402

PLAIN = "(k UInt64, v UInt64) ENGINE = ReplicatedMergeTree ORDER BY k"
BY_TENS = "(k UInt64, v UInt64) ENGINE = ReplicatedMergeTree PARTITION BY intDiv(k, 10) ORDER BY k"
LARGE = "SELECT number, sipHash64(number) FROM numbers({})"


class Replica:
    """One node, as a test sees it: `$` in a statement is the test's database."""

    def __init__(self, node, database):
        self.node, self.database = node, database

    def __call__(self, sql):
        return self.node.ask(sql.replace("$", self.database))

    def refusal(self, sql):
        try:
            self(sql)
        except QueryError as error:
            return error.code
        return None

    def synced(self, sql, table="t"):
        self(f"SYSTEM SYNC REPLICA $.{table}")
        return self(sql)

    def status(self, columns):
        return self(f"SELECT {columns} FROM system.replicas WHERE database = '$' AND table = 't'")

    def parts(self):
        return self("SELECT groupArraySorted(100)(name) FROM system.parts WHERE database = '$' AND table = 't'")

    def only_file(self):
        def listed():
            files = list((self.node.data / "parts").iterdir())
            return files if len(files) == 1 else None

        return eventually(listed, "replaced files are deleted")[0]


def digest_of(data):
    class Hash(ctypes.Structure):
        _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]

    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Hash
    digest = function(data, ctypes.c_size_t(len(data)))
    return f"{digest.high:016x}{digest.low:016x}"


def create(replicas, definition=PLAIN, table="t"):
    for replica in replicas:
        replica(f"CREATE TABLE $.{table} {definition}")


def agree(replicas, sql, expected, table="t"):
    for replica in replicas:
        same(replica.synced(sql, table), expected)


def test_any_replica_takes_writes_and_all_end_with_the_same_parts(ensemble, a, b, c):
    create([a, b, c])

    def insert(number):
        (a, b, c)[number % 3](f"INSERT INTO $.t VALUES ({number}, 1)")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(insert, range(30)))
    agree([a, b, c], "SELECT count(), sum(k) FROM $.t", "30\t435")
    c("OPTIMIZE TABLE $.t FINAL SETTINGS alter_sync = 2")
    eventually(lambda: a.parts() == b.parts() == c.parts(), "they have the same parts")
    assert a.parts().startswith("['all_1_30_"), a.parts()
    same(b.status("engine, zookeeper_path, replica_name, is_readonly, queue_size, total_replicas, active_replicas"),
         f"ReplicatedMergeTree\t/stoa/tables/1/{b.database}/t\tr2\t0\t0\t3\t3")
    same([replica.status("is_leader") for replica in (a, b, c)].count("1"), 1)


def test_every_engine_of_the_family_folds_rows_as_its_plain_form_does(ensemble, a, b, c):
    for name in ("Replacing(v)", "Collapsing(s)", "VersionedCollapsing(s, v)", "Summing(v)", "Aggregating()",
                 "Coalescing()"):
        table, arguments = name[:-1].split("(")
        columns = "(k UInt8, v UInt8, s Int8) ENGINE = {}MergeTree({}) ORDER BY k"
        own = "'/{shard}/{table}', '{replica}'" + (f", {arguments}" if arguments else "")
        create([a, b], columns.format(f"Replicated{table}", own), table)
        a(f"CREATE OR REPLACE TABLE $.plain {columns.format(table, arguments)}")
        for replica, rows in (a, "(1, 1, 1), (2, 1, 1)"), (b, "(1, 1, -1), (2, 2, 1)"):
            replica(f"INSERT INTO $.{table} VALUES {rows}")
            a(f"INSERT INTO $.plain VALUES {rows}")
        folded = "SELECT * FROM $.{} FINAL ORDER BY ALL"
        agree([a, b], folded.format(table), a(folded.format("plain")), table)


def test_a_block_that_is_sent_again_to_any_replica_is_inserted_once(ensemble, a, b, c):
    create([a, b], BY_TENS)
    for replica in a, b, a:
        replica("INSERT INTO $.t VALUES (1, 1), (11, 1)")
        replica("INSERT INTO $.t SETTINGS insert_deduplication_token = 'once' SELECT 21, rand()")
    agree([a, b], "SELECT groupArraySorted(9)(k) FROM $.t", "[1,11,21]")
    b("ALTER TABLE $.t DROP PARTITION 1")
    a("INSERT INTO $.t VALUES (1, 1), (11, 1)")
    a("INSERT INTO $.t SETTINGS insert_deduplicate = 0 VALUES (1, 1), (11, 1)")
    agree([a, b], "SELECT groupArraySorted(9)(k) FROM $.t", "[1,1,11,11,21]")


def test_mutations_alters_and_ttl_reach_every_replica(ensemble, a, b, c):
    create([a, b, c])
    a(f"INSERT INTO $.t {LARGE.format(20000)}")
    b("ALTER TABLE $.t UPDATE v = rand() WHERE k < 10 SETTINGS mutations_sync = 2")
    same({replica("SELECT sum(v) FROM $.t") for replica in (a, b, c)}, {b("SELECT sum(v) FROM $.t")})
    c("DELETE FROM $.t WHERE k >= 100")
    same(a("SELECT count() FROM $.t"), "100")
    a("ALTER TABLE $.t ADD COLUMN d Date DEFAULT '2000-01-01'")
    b("ALTER TABLE $.t MODIFY COLUMN v String, RENAME COLUMN d TO day")
    c("ALTER TABLE $.t MODIFY TTL day + INTERVAL 1 DAY WHERE k >= 50 SETTINGS alter_sync = 2")
    agree([a, b, c], "SELECT count(), any(toTypeName(v)), max(day) FROM $.t", "50\tString\t2000-01-01")
    same(a("SHOW CREATE TABLE $.t"), c("SHOW CREATE TABLE $.t"))
    same(a.refusal("ALTER TABLE $.t UPDATE v = toString(throwIf(k = 1)) WHERE 1 SETTINGS mutations_sync = 1"), 341)
    agree([a, b, c], "SELECT count(), countIf(latest_fail_reason != '') FROM system.mutations WHERE database = '$'",
          "5\t1")


def test_commands_on_partitions_reach_every_replica(ensemble, a, b, c):
    create([a, b], BY_TENS)
    create([a, b], "AS $.t", "other")
    keys = "SELECT groupArraySorted(9)(k) FROM $.t"
    a("INSERT INTO $.t VALUES (1, 1), (11, 1), (21, 1)")
    b("ALTER TABLE $.t DETACH PARTITION 0")
    agree([a, b], keys, "[11,21]")
    b("ALTER TABLE $.t ATTACH PARTITION 0")
    a(f"CREATE TABLE $.staged {BY_TENS.replace('Replicated', '')} AS SELECT 12, 1")
    a("ALTER TABLE $.t REPLACE PARTITION 1 FROM $.staged")
    same(a.refusal("ALTER TABLE $.staged MOVE PARTITION 1 TO TABLE $.t"), 48)
    b("ALTER TABLE $.t MOVE PARTITION 2 TO TABLE $.other")
    agree([a, b], keys, "[1,12]")
    agree([a, b], "SELECT k FROM $.other", "21", "other")
    a("TRUNCATE TABLE $.t SETTINGS alter_sync = 2")
    same(b(keys), "[]")


def test_an_insert_and_what_its_views_make_of_it_commit_together(ensemble, a, b, c):
    create([a, b])
    for replica in a, b:
        replica("CREATE MATERIALIZED VIEW $.sums ENGINE = ReplicatedSummingMergeTree ORDER BY tuple() "
                "AS SELECT sum(v + throwIf(v = 13)) AS total FROM $.t")
    a("CREATE MATERIALIZED VIEW $.own ENGINE = MergeTree ORDER BY k AS SELECT k FROM $.t")
    for replica, value in (a, 1), (b, 2), (a, 2):
        replica(f"INSERT INTO $.t VALUES (7, {value})")
    same(a.refusal("INSERT INTO $.t VALUES (7, 13)"), 395)
    agree([a, b], "SELECT sum(total) FROM $.sums", "3", "sums")
    agree([a, b], "SELECT sum(v) FROM $.t", "3")
    same(a("SELECT count() FROM $.own"), "1")


def test_a_quorum_write_is_whole_or_absent_and_a_sequential_read_never_misses_it(ensemble, a, b, c):
    create([a, b, c])
    sequential = "SELECT count() FROM $.t SETTINGS select_sequential_consistency = 1"
    c("SYSTEM STOP FETCHES $.t")
    a("INSERT INTO $.t SETTINGS insert_quorum = 'auto' VALUES (1, 1)")
    same(b(sequential), "1")
    same(c.refusal(sequential + ", replica_wait_timeout = 0"), 289)
    same(c("SELECT new_part_name, source_replica FROM system.replication_queue WHERE database = '$'"), "all_1_1_0\tr1")
    same(a.refusal("INSERT INTO $.t SETTINGS insert_quorum = 3, insert_quorum_timeout = 100 VALUES (2, 1)"), 319)
    same(a.refusal("INSERT INTO $.t SETTINGS insert_quorum = 4 VALUES (2, 1)"), 285)
    c("SYSTEM START FETCHES $.t")
    same(c(sequential), "1")
    a("INSERT INTO $.t SETTINGS insert_quorum = 3 VALUES (2, 1)")
    same(c(sequential), "2")


def test_a_replica_that_is_behind_shows_a_mutation_whole_or_not_at_all(ensemble, a, b, c):
    create([a, b], BY_TENS)
    a("INSERT INTO $.t VALUES (1, 1), (11, 1)")
    b.synced("SYSTEM STOP FETCHES $.t")
    a("ALTER TABLE $.t DELETE WHERE k = 1, UPDATE v = 2 WHERE k = 11 SETTINGS mutations_sync = 1")
    b("INSERT INTO $.t VALUES (21, 1)")
    same(b("SELECT groupArraySorted(9)((k, v)) FROM $.t"), "[(1,1),(11,1),(21,1)]")
    b("SYSTEM START FETCHES $.t")
    agree([a, b], "SELECT groupArraySorted(9)((k, v)) FROM $.t", "[(11,2),(21,1)]")


def test_new_and_absent_replicas_catch_up_by_themselves(ensemble, a, b, c):
    a(f"CREATE TABLE $.t {PLAIN} AS {LARGE.format(300000)}")
    create([b])
    b("DETACH TABLE $.t")
    eventually(lambda: a.status("active_replicas") == "1", "it is seen to be absent")
    same(a.refusal("ALTER TABLE $.t DELETE WHERE k % 2 SETTINGS mutations_sync = 2"), 341)
    a("ALTER TABLE $.t ADD COLUMN w UInt8 DEFAULT 3")
    same(c.refusal(f"CREATE TABLE $.t {PLAIN}"), 122)
    same(c.refusal(f"CREATE TABLE $.t {PLAIN.replace('BY k', 'BY v')}"), 342)
    same(a.refusal("CREATE OR REPLACE TABLE $.t AS $.t"), 253)
    create([c], PLAIN.replace("v UInt64", "v UInt64, w UInt8"))
    b("ATTACH TABLE $.t")
    totals = "SELECT count(), sum(v), sum(w) FROM $.t"
    for replica in b, c:
        eventually(lambda: not replica.refusal(totals) and replica(totals) == a(totals), "it has caught up")


def test_a_damaged_or_missing_file_is_fetched_again(ensemble, a, b, c):
    create([a, b])
    a(f"INSERT INTO $.t {LARGE.format(400000)}")
    a("OPTIMIZE TABLE $.t FINAL")
    total = "SELECT sum(k), sum(v) FROM $.t"
    expected = b.synced(total)

    def overwrite(path):
        with path.open("r+b") as file:
            file.seek(path.stat().st_size // 2)
            file.write(b"damage")

    for harm, discovery in (overwrite, total), (Path.unlink, "CHECK TABLE $.t"):
        harmed = b.only_file()
        harm(harmed)
        b.refusal(discovery)
        eventually(lambda: b("CHECK TABLE $.t SETTINGS check_query_single_value_result = 1") == "1", "it is repaired")
        same(b(total), expected)
        eventually(lambda: not harmed.exists(), "the damaged file is deleted")


def test_a_fetch_goes_on_from_where_it_stopped_and_checks_what_it_finds(ensemble, a, b, c):
    create([a, b, c])
    for replica in b, c:
        replica("SYSTEM STOP FETCHES $.t")
    a(f"INSERT INTO $.t {LARGE.format(500000)}")
    a("OPTIMIZE TABLE $.t FINAL")
    whole = a.only_file().read_bytes()
    start = whole[:len(whole) // 2]
    # Its start is damaged at the source, so the first try can only succeed by resuming.
    a.only_file().write_bytes(bytes(len(start)) + whole[len(start):])
    name = digest_of(whole)
    for replica, found in (b, start), (c, start[::-1]):
        eventually(lambda: replica.status("queue_size") == "1", "it wants the part")
        (replica.node.data / "fetching").mkdir(exist_ok=True)
        (replica.node.data / "fetching" / name).write_bytes(found)
        replica("SYSTEM START FETCHES $.t")
        same(replica.synced("SELECT count() FROM $.t"), "500000")
        same(replica.only_file().read_bytes() == whole, True)


def test_when_a_host_is_destroyed_the_parts_that_it_had_merged_come_back(ensemble, a, b, c):
    create([a, b])
    for key in range(3):
        a(f"INSERT INTO $.t VALUES ({key}, 1)")
    b.synced("SYSTEM STOP FETCHES $.t")
    a("INSERT INTO $.t VALUES (3, 1)")
    a("OPTIMIZE TABLE $.t FINAL")
    same(b.refusal("SYSTEM DROP REPLICA 'r1' FROM TABLE $.t"), 305)
    a("DETACH TABLE $.t")
    b("SYSTEM DROP REPLICA 'r1' FROM TABLE $.t")
    b("SYSTEM START FETCHES $.t")
    same(b.synced("SELECT groupArraySorted(9)(k) FROM $.t"), "[0,1,2]")

    a("ATTACH TABLE $.t")
    same(a.refusal("INSERT INTO $.t VALUES (4, 1)"), 242)
    a("SYSTEM RESTORE REPLICA $.t")
    same(a.synced("SELECT groupArraySorted(9)(k) FROM $.t"), "[0,1,2]")
    same(a("SELECT count() FROM system.detached_parts WHERE database = '$'"), "1")


def test_the_last_replica_to_go_takes_the_table_with_it(ensemble, a, b, c):
    create([a, b])
    a("INSERT INTO $.t VALUES (1, 1)")
    b.synced("SELECT 1")
    a("DROP TABLE $.t")
    eventually(lambda: b.status("total_replicas") == "1", "it is alone")
    b("DROP TABLE $.t")
    create([b], "(other String) ENGINE = ReplicatedMergeTree ORDER BY other")
    same(b.synced("SELECT count() FROM $.t"), "0")


def test_only_a_user_who_may_use_the_cluster_chooses_a_path(ensemble, a, b, c):
    a("CREATE USER joiner")
    a("GRANT CREATE TABLE ON $.* TO joiner")

    def create_as_joiner(table, arguments):
        sql = f"CREATE TABLE {a.database}.{table} (k UInt8) ENGINE = ReplicatedMergeTree{arguments} ORDER BY k"
        request = urllib.request.Request(f"{a.node.url}/?user=joiner", sql.encode())
        try:
            return urllib.request.urlopen(request).status
        except urllib.error.HTTPError as error:
            return int(error.headers["X-ClickHouse-Exception-Code"])

    same(create_as_joiner("usual", ""), 200)
    same(create_as_joiner("chosen", "('/anywhere', 'x')"), 497)


def test_a_mutation_moves_to_another_replica_when_its_own_is_gone(ensemble, a, b, c):
    create([a, b])
    b("SYSTEM STOP FETCHES $.t")
    a("INSERT INTO $.t VALUES (1, 1)")
    b("ALTER TABLE $.t UPDATE v = 2 WHERE 1 SETTINGS mutations_sync = 0")
    same(a("SELECT v FROM $.t"), "1")
    b("DROP TABLE $.t")
    eventually(lambda: a("SELECT v FROM $.t") == "2", "the mutation has run")


def test_a_new_replicator_takes_over_from_one_that_died(ensemble, a, b, c):
    create([a, b])
    a("INSERT INTO $.t VALUES (1, 1)")
    replicator = "SELECT pid FROM system.actors WHERE role = 'replicator'"
    old = a(replicator)
    os.kill(int(old), signal.SIGKILL)
    eventually(lambda: a(replicator) not in ("", old) and a.status("is_readonly") == "0", "it is back")
    a("INSERT INTO $.t VALUES (2, 1)")
    agree([a, b], "SELECT count() FROM $.t", "2")


def test_without_zookeeper_reads_go_on_and_writes_fail(ensemble, a, b, c):
    create([a, b])
    a("INSERT INTO $.t VALUES (1, 1)")
    b.synced("SELECT 1")
    ensemble.zookeeper.kill()
    try:
        b.node.kill()
        b.node.start()
        for replica in a, b:
            eventually(lambda: replica.status("is_readonly, is_session_expired") == "1\t1", "it is read-only")
            same(replica("SELECT count() FROM $.t"), "1")
            for write in "INSERT INTO $.t SETTINGS {} VALUES (2, 1)", "TRUNCATE TABLE $.t SETTINGS {}":
                same(replica.refusal(write.format("replica_wait_timeout = 0")), 242)
    finally:
        ensemble.zookeeper.start()
    for key, replica in enumerate([a, b], 2):
        eventually(lambda: replica.status("is_readonly") == "0", "it is writable")
        replica(f"INSERT INTO $.t VALUES ({key}, 1)")
    agree([a, b], "SELECT count() FROM $.t", "3")


def test_a_replica_keeps_its_rows_when_zookeeper_goes_back_in_time(ensemble, a, b, c):
    create([a])
    a("INSERT INTO $.t VALUES (1, 1)")
    zookeeper = ensemble.zookeeper
    shutil.copytree(zookeeper.folder / "data", zookeeper.folder / "backup")
    a("INSERT INTO $.t VALUES (2, 1)")
    zookeeper.kill()
    shutil.rmtree(zookeeper.folder / "data")
    (zookeeper.folder / "backup").rename(zookeeper.folder / "data")
    zookeeper.start()
    eventually(lambda: "older" in a.status("last_queue_update_exception"), "it has seen the old ledger")
    same(a.refusal("INSERT INTO $.t VALUES (3, 1)"), 242)
    eventually(lambda: not a.refusal("SYSTEM DROP REPLICA 'r1' FROM TABLE $.t"), "it is dropped")
    a("SYSTEM RESTORE REPLICA $.t")
    create([b])
    agree([a, b], "SELECT count() FROM $.t", "2")


def test_parts_travel_over_tls_and_only_between_hosts_that_share_the_secret(ensemble, a, b, c):
    certificate, key = make_certificate(a.node.folder, "cluster")
    secret = c.node.folder / "secret"
    secret.write_text("not the one that the others have")
    c.node.add_flags("--cluster-secret-file", secret)
    for replica in a, b, c:
        replica.node.kill()
        replica.node.add_flags("--cluster-tls", "--cluster-ca", certificate, "--cluster-address", "localhost",
                               "--tcp-port-secure", "0", "--tls-certificate", certificate, "--tls-key", key)
        replica.node.start()
    create([a, b, c])
    a(f"INSERT INTO $.t {LARGE.format(100000)}")
    same(b.synced("SELECT count() FROM $.t"), "100000")
    eventually(lambda: "secret" in c("SELECT last_exception FROM system.replication_queue WHERE database = '$'"),
               "it is turned away")
    same(c("SELECT count() FROM $.t"), "0")


def run(test, ensemble, database):
    replicas = [Replica(node, database) for node in ensemble.nodes]
    for replica in replicas:
        replica("CREATE DATABASE $")
    try:
        test(ensemble, *replicas)
    finally:
        for replica in replicas:
            replica("DROP DATABASE $")
    for replica in replicas:
        eventually(lambda: not any((replica.node.data / "parts").iterdir()), "its files are deleted")
        assert "panic" not in replica.node.log.read_text()


def main():
    if not ZOOKEEPER_JAR.exists():
        print("1..0 # SKIP ZooKeeper is not installed")
        return
    tests = [test for name, test in globals().items() if name.startswith("test_")]
    tests = [test for test in tests if not sys.argv[1:] or any(word in test.__name__ for word in sys.argv[1:])]
    print(f"1..{len(tests)}")
    with tempfile.TemporaryDirectory(prefix="stoa-test-") as folder:
        ensemble = Ensemble.on_loopback(Path(STOA), Path(folder), 3)
        for node in ensemble.nodes:
            node.add_flags("--macros", "shard=1", "--replication-port", "0")
        with ensemble:
            for number, test in enumerate(tests, 1):
                claim = test.__name__.removeprefix("test_").replace("_", " ")
                try:
                    run(test, ensemble, f"db{number}")
                    print(f"ok {number} - {claim}", flush=True)
                except Exception:
                    print(f"not ok {number} - {claim}")
                    logs = "".join(node.log.read_text()[-1000:] for node in ensemble.nodes)
                    for line in (traceback.format_exc() + logs).splitlines():
                        print(f"# {line}", flush=True)


main()
