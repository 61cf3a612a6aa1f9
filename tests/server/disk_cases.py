"""Parts on S3 disks: moves, reads, changes, and what is left after faults and deaths."""

import os
import signal
import threading
from pathlib import Path

from harness import eventually, is_alive, same
from web import QUICK, Reply, Store, Web, relay, seaweed

CHECKSUM, BAD_TTL, NO_POLICY, NO_DISK, S3_ERROR = 40, 450, 478, 479, 499
TABLE = """CREATE TABLE t (p UInt8, d Date, k UInt64, s String, INDEX i s TYPE bloom_filter,
    PROJECTION n (SELECT p, count() GROUP BY p)) ENGINE = MergeTree PARTITION BY p ORDER BY k"""
TIERED = "SETTINGS storage_policy = 'tiered'"
ROWS = "SELECT number % 2, toDate('2001-01-01') + 40000 * (number % 2), number, hex(intHash64(number)) FROM numbers({})"


class Disks:
    """Restarts the server with the disks `cold` and `ice`, each a new folder of the bucket."""

    def __init__(self, server, url=None, cache="1G"):
        self.server, self.folder = server, f"disk-{server.folder.name}"
        url = url or Store.get().url
        keys = server.folder / "keys"
        keys.write_text(f"{seaweed.KEY_ID}\n{seaweed.SECRET}\n")
        server.kill_everything()
        server.options = ["--storage-policies", "tiered=hot=default,slow=cold,ice", "--disk-cache", cache]
        for disk in ("cold", "ice"):
            server.options += ["--disks", f"{disk}={url}/{self.folder}/{disk}", "--disk-keys", f"{disk}={keys}"]
        server.start()

    def objects(self, disk="cold"):
        return Store.get().names(f"{self.folder}/{disk}")

    def await_empty(self):
        eventually(lambda: not self.objects() and not self.objects("ice") and not Store.get().names(".uploads")
                   and not list(self.server.data.glob("dropped/*")), "every object is deleted")

    def await_places(self, expected):
        eventually(lambda: places(self.server) == expected, f"the parts are on {expected}")


def places(server, table="t"):
    return server.ask(f"SELECT DISTINCT disk_name FROM system.parts WHERE table = '{table}' ORDER BY partition").split()


def digest(server, table="t", **settings):
    return server.ask(f"SELECT count(), sum(cityHash64(*)) FROM {table}", **settings)


def test_moved_parts_behave_as_others_do(server):
    disks = Disks(server)
    server.ask(f"{TABLE} {TIERED}")
    server.ask(TABLE.replace("TABLE t", "TABLE model"))
    for statement in (f"INSERT INTO {{}} {ROWS.format(40000)}", "INSERT INTO {} VALUES (0, '2001-01-01', 7, 'small')",
                      "ALTER TABLE t MOVE PARTITION 0 TO VOLUME 'slow'", "UPDATE {} SET s = 'new' WHERE k % 1000 = 0",
                      "DELETE FROM {} WHERE k % 1000 = 2", "OPTIMIZE TABLE {} FINAL",
                      "ALTER TABLE {} MODIFY COLUMN d Date32", "ALTER TABLE {} DETACH PARTITION 0",
                      "ALTER TABLE {} ATTACH PARTITION 0"):
        for table in ("t", "model")[:1 + ("{}" in statement)]:
            server.ask(statement.format(table))
        same((statement, digest(server)), (statement, digest(server, "model")))
    disks.await_places(["cold", "default"])
    same(server.ask("CHECK TABLE t SETTINGS check_query_single_value_result = 1"), "1")
    same(server.ask("SELECT p, count() FROM t WHERE s = 'new' GROUP BY p"), "0\t40")
    server.ask("ALTER TABLE t DETACH PARTITION 0")
    same(server.ask("SELECT DISTINCT disk FROM system.detached_parts"), "cold")
    server.ask("ALTER TABLE t ATTACH PARTITION 0")
    for statement in ("BACKUP TABLE t TO File('b')", "RESTORE TABLE t AS restored FROM File('b')",
                      "ALTER TABLE model REPLACE PARTITION 0 FROM t", "ALTER TABLE t MOVE PARTITION 0 TO DISK 'ice'"):
        server.ask(statement)
    server.kill_everything()
    server.start()
    same((places(server), places(server, "model")), (["ice", "default"], ["default"]))
    same({digest(server), digest(server, "restored")}, {digest(server, "model")})
    server.ask("ALTER TABLE t MOVE PARTITION 0 TO DISK 'default'")
    disks.await_empty()
    same(digest(server), digest(server, "model"))
    server.ask("ALTER TABLE t MOVE PARTITION 1 TO DISK 'cold'")
    assert disks.objects()
    server.ask("DROP TABLE t")
    disks.await_empty()


def test_ttl_moves_parts_whose_rows_are_all_due(server):
    disks = Disks(server)
    for ending, code in (("SETTINGS storage_policy = 'none'", NO_POLICY), ("TTL d TO DISK 'cold'", BAD_TTL)):
        same(server.send(f"{TABLE} {ending}").code, code)
    server.ask(f"{TABLE} TTL d + INTERVAL 1 DAY TO VOLUME 'slow' {TIERED}")
    assert "TO VOLUME 'slow'" in server.ask("SHOW CREATE t FORMAT TSVRaw")
    same(server.send("ALTER TABLE t MOVE PARTITION 0 TO DISK 'slow'").code, NO_DISK)
    server.ask(f"INSERT INTO t {ROWS.format(100)}")
    expected = digest(server)
    disks.await_places(["cold", "default"])
    server.ask("ALTER TABLE t MODIFY TTL d + INTERVAL 2 DAY TO DISK 'ice', d + INTERVAL 1 DAY TO VOLUME 'slow'")
    disks.await_places(["ice", "default"])
    same(digest(server), expected)
    same(server.ask("SELECT name, is_remote FROM system.disks"), "default\t0\ncold\t1\nice\t1")
    same(server.ask("SELECT volume_name, disks[1] FROM system.storage_policies WHERE policy_name = 'tiered'"),
         "hot\tdefault\nslow\tcold\nice\tice")
    server.ask("ALTER TABLE t MODIFY TTL d + INTERVAL 3 DAY")
    disks.await_empty()


def test_the_cache_spares_requests_and_keeps_to_its_size(server):
    with Web(relay) as web:
        Disks(server, web.url + "/bucket", "2M")
        server.ask(f"{TABLE} {TIERED}")
        server.ask(f"INSERT INTO t {ROWS.format(400000)}")
        expected = digest(server)
        server.ask("ALTER TABLE t MOVE PARTITION 0 TO DISK 'cold', MOVE PARTITION 1 TO DISK 'cold'")
        point = "SELECT s FROM t WHERE k = 1000"
        found = server.ask(point)
        web.log.clear()
        same((server.ask(point), web.log), (found, []))
        for _ in range(2):
            same(digest(server, max_threads=3), expected)
        nameless = [link for link in Path(f"/proc/{server.process.pid}/fd").iterdir() if "/data/#" in os.readlink(link)]
        assert 1 << 20 < max(link.stat().st_size for link in nameless) <= 2 << 20


def test_a_merge_that_waits_for_the_store_holds_up_no_local_one(server):
    def fill(table):
        server.ask(f"CREATE TABLE {table} (k UInt64) ENGINE = MergeTree ORDER BY k {TIERED}")
        server.ask(f"SYSTEM STOP MERGES {table}")
        for part in range(6):
            server.ask(f"INSERT INTO {table} SELECT intHash64(number + {part} * 9000) FROM numbers(9000)")

    def await_merge(table):
        parts = f"SELECT count() < 6 FROM system.parts WHERE table = '{table}'"
        eventually(lambda: server.ask(parts) == "1", f"{table} is merged")

    with Web(relay) as web:
        Disks(server, web.url + "/bucket", "1K")
        fill("t")
        fill("near")
        expected = digest(server)
        server.ask("ALTER TABLE t MOVE PARTITION tuple() TO DISK 'cold'")
        asked, released = threading.Event(), threading.Event()
        web.answer = lambda request: (asked.set(), released.wait(), relay(request))[-1]
        try:
            server.ask("SYSTEM START MERGES t")
            eventually(asked.is_set, "the merge reads from the store")
            server.ask("SYSTEM START MERGES near")
            await_merge("near")
            same(server.ask("SELECT table FROM system.merges WHERE table = 't'"), "t")
        finally:
            released.set()
        await_merge("t")
        same(digest(server), expected)


def test_a_faulty_disk_gives_errors_and_loses_nothing(server):
    def flips_a_bit(request):
        reply = relay(request)
        if len(reply.body) > 2000:
            reply.body = reply.body[:1000] + bytes([reply.body[1000] ^ 1]) + reply.body[1001:]
        return reply

    with Web(relay) as web:
        disks = Disks(server, web.url + "/bucket", "1K")
        server.ask(f"{TABLE} {TIERED}")
        server.ask(f"INSERT INTO t {ROWS.format(40000)}")
        expected = digest(server)
        server.ask("ALTER TABLE t MOVE PARTITION 0 TO DISK 'cold'")
        kept = disks.objects()
        web.answer = lambda request: Reply(**{**vars(relay(request)), "fault": "cut" * (request.command == "GET")})
        same(server.send("SELECT max(s) FROM t", **QUICK).code, S3_ERROR)
        web.answer = flips_a_bit
        same(server.send("ALTER TABLE t MOVE PARTITION 0 TO DISK 'default'").code, CHECKSUM)
        web.answer = lambda request: (relay(request), Reply(500))[request.command == "PUT"]
        same(server.send("ALTER TABLE t MOVE PARTITION 1 TO DISK 'cold'", **QUICK).code, S3_ERROR)
        eventually(lambda: disks.objects() == kept, "the object that was never committed is deleted")
        same((places(server), digest(server)), (["cold", "default"], expected))


def test_a_move_is_whole_or_absent_whoever_dies(server):
    """Each victim dies when the store has the last object, and before it has said so."""
    victims = {"mover": lambda: server.actors("mover"), "catalog": lambda: server.actors("catalog"),
               "everyone": lambda: [server.process.pid, *server.actors()]}
    doomed, struck = [], threading.Event()

    def strikes(request):
        reply = relay(request)
        while request.command == "PUT" and doomed:
            os.kill(doomed.pop(), signal.SIGKILL)
            if not doomed:
                struck.set()
        return reply

    with Web(strikes) as web:
        disks = Disks(server, web.url + "/bucket")
        for name, find in victims.items():
            server.ask(f"CREATE TABLE t (d Date, k UInt64) ENGINE = MergeTree ORDER BY k TTL d TO DISK 'cold' {TIERED}")
            server.ask("SYSTEM STOP MOVES t")
            server.ask("INSERT INTO t SELECT '2001-01-01', intHash64(number) FROM numbers(9000)")
            expected = digest(server)
            same(places(server), ["default"])
            struck.clear()
            doomed += eventually(find, "the victim runs")
            pids = list(doomed)
            link = server.begin("SYSTEM START MOVES t")
            eventually(lambda: struck.is_set() and not any(map(is_alive, pids)), "the victims die")
            link.close()
            if name == "everyone":
                server.process.wait()
                server.start()
            disks.await_places(["cold"])
            eventually(lambda: len(disks.objects()) == 1, "only the committed object is left")
            same(digest(server), expected)
            server.ask("DROP TABLE t")
            disks.await_empty()


def test_the_upload_of_a_planner_that_died_is_aborted(server):
    def strikes(request):
        reply = relay(request)
        if "partNumber=1&" in request.path and not dead:
            dead.append(server.workers("move", "planner")[0])
            os.kill(dead[0], signal.SIGKILL)
        return reply

    dead = []
    with Web(strikes) as web:
        disks = Disks(server, web.url + "/bucket")
        server.ask(f"CREATE TABLE t (k UInt64) ENGINE = MergeTree ORDER BY () {TIERED}")
        server.ask("INSERT INTO t SELECT intHash64(number) FROM numbers(700000)", max_threads=1)
        expected = digest(server)
        server.ask("ALTER TABLE t MOVE PARTITION tuple() TO DISK 'cold'", query_id="move", s3_min_upload_part_size=1)
        same((len(dead), places(server), digest(server)), (1, ["cold"], expected))
        server.ask("DROP TABLE t")
        disks.await_empty()
