#!/usr/bin/env python3
"""BACKUP and RESTORE: between servers, beside writes, and with damage, faults and deaths."""

import itertools
import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import ENDLESS, STOA, Server, eventually, finish, main, same
from io_hook import FAILS, KILLS, TEARS, Hook

BAD_ARGUMENTS, CHECKSUM, NOT_IMPLEMENTED, TABLE_EXISTS, UNKNOWN_USER, DENIED = 36, 40, 48, 57, 192, 497
EXISTS, NOT_FOUND, VERSION, DAMAGED, WRONG_BASE, NO_ENTRY, CANNOT_RESTORE = 598, 599, 600, 601, 603, 605, 608
TABLE = "CREATE TABLE t (p UInt8, x UInt64) ENGINE = MergeTree PARTITION BY p ORDER BY x; SYSTEM STOP MERGES t"


def run(server, script, **who):
    return [server.ask(statement, **who) for statement in script.split(";")][-1]


def codes(server, expected, **who):
    same({statement: server.send(statement, **who).code for statement in expected}, expected)


def insert(server, partition, rows=6000):
    """By default the part has a file."""
    server.ask(f"INSERT INTO t SELECT {partition}, intHash64(number + {partition} * 100000) FROM numbers({rows})")


def digest(server, table="t"):
    return server.ask(f"SELECT count(), sum(cityHash64(*)) FROM {table}")


def backups(server):
    return server.data / "backups"


def second_server(server):
    (server.folder / "second").mkdir()
    return Server(server.folder / "second", "--backups", backups(server))


def test_everything_comes_back_on_a_new_server(server):
    run(server, """
        CREATE DATABASE shop COMMENT 'all of it'; CREATE DATABASE empty; CREATE FUNCTION twice AS x -> 2 * x;
        CREATE ROLE reader SETTINGS max_threads = 3; GRANT SELECT ON shop.* TO reader;
        CREATE USER ada DEFAULT ROLE reader;
        CREATE TABLE shop.t (k UInt64, s String, INDEX i s TYPE bloom_filter,
            PROJECTION n (SELECT s, count() GROUP BY s)) ENGINE = ReplacingMergeTree PARTITION BY k % 2 ORDER BY k;
        CREATE TABLE shop.sums (n UInt64) ENGINE = SummingMergeTree ORDER BY ();
        CREATE MATERIALIZED VIEW shop.feed TO shop.sums AS SELECT count() AS n FROM shop.t;
        CREATE MATERIALIZED VIEW shop.own ENGINE = Log AS SELECT k FROM shop.t WHERE k < 5;
        INSERT INTO shop.t SELECT number, hex(intHash64(number)) FROM numbers(20000);
        ALTER TABLE shop.t UPDATE s = 'changed' WHERE k % 100 = 1; DELETE FROM shop.t WHERE k % 100 = 2;
        ALTER TABLE shop.t ADD COLUMN added UInt8 DEFAULT 9; INSERT INTO shop.t VALUES (3, 'newer', 1);
        CREATE TABLE shop.clone CLONE AS shop.t;
        CREATE TABLE shop.m (x UInt8) ENGINE = Memory AS SELECT 4;
        CREATE TABLE shop.j (k UInt8, v String) ENGINE = Join(ANY, LEFT, k) AS SELECT 1, 'joined';
        CREATE VIEW shop.v DEFINER = ada SQL SECURITY DEFINER AS SELECT twice(k) FROM shop.t FINAL;
        CREATE MATERIALIZED VIEW shop.r REFRESH EVERY 1 YEAR APPEND ENGINE = Log AS SELECT 1 AS x;
        SYSTEM WAIT VIEW shop.r;
        CREATE DICTIONARY shop.d (k UInt64, s String) PRIMARY KEY k SOURCE(CLICKHOUSE(TABLE 't' WHERE 'k > 3'))
            LAYOUT(HASHED()) LIFETIME(0); ALTER USER default SETTINGS max_block_size = 999""")
    tables = ["t FINAL", "clone FINAL", "own", "m", "v", "r", "d"]
    looks = [f"SELECT count(), sum(cityHash64(*)) FROM shop.{table}" for table in tables]
    looks += ["SELECT sum(n), joinGet('shop.j', 'v', 1) FROM shop.sums", "SHOW ACCESS", "CHECK TABLE shop.t SETTINGS"
              " check_query_single_value_result = 1", "SELECT name, comment FROM system.databases",
              "SELECT name, create_table_query FROM system.tables WHERE database = 'shop'"]
    before = [server.ask(look) for look in looks]
    same(server.ask("BACKUP ALL TO Disk('backups', 'nightly/1/') SETTINGS id = 'first'"), "first\tBACKUP_CREATED")
    with second_server(server) as new:
        codes(new, {"RESTORE DATABASE shop FROM File('nightly/1')": UNKNOWN_USER})
        same(new.ask("RESTORE ALL FROM File('nightly/1')", query_id="q"), "q\tRESTORED")
        same([new.ask(look) for look in looks], before)
        new.ask("INSERT INTO shop.t VALUES (0, '', 0)")
        same(new.ask("SELECT sum(n), getSetting('max_threads') FROM shop.sums", user="ada"), "20002\t3")
        same(new.ask("SELECT status, error != '', files_read > 0 FROM system.backups"),
             "RESTORE_FAILED\t1\t0\nRESTORED\t0\t1")
        kept = digest(new, "shop.t FINAL")
        new.kill_everything()
        new.start()
        same(digest(new, "shop.t FINAL"), kept)


def test_a_copy_of_a_database_reads_and_feeds_only_itself(server):
    run(server, """
        CREATE DATABASE a; CREATE TABLE a.t (k UInt64) ORDER BY k AS SELECT 1; CREATE TABLE a.u AS a.t;
        CREATE TABLE a.left_out AS a.t; CREATE MATERIALIZED VIEW a.feed TO a.u AS SELECT a.t.k AS k FROM a.t;
        CREATE DICTIONARY a.d (k UInt64) PRIMARY KEY k SOURCE(CLICKHOUSE(DB 'a' TABLE 't')) LAYOUT(FLAT()) LIFETIME(0);
        CREATE VIEW a.v AS SELECT dictHas('a.d', 2) AS has, count() AS n FROM a.t;
        BACKUP DATABASE a AS b EXCEPT TABLES left_out TO File('x'); RESTORE DATABASE b AS c FROM File('x');
        INSERT INTO c.t VALUES (2); INSERT INTO a.t VALUES (3), (4)""")
    same([server.ask(f"SELECT groupArray(k) FROM {name}.u") for name in "ac"], ["[3,4]", "[2]"])
    same([server.ask(f"SELECT * FROM {name}.v") for name in "ac"], ["0\t3", "1\t2"])
    same(server.ask("SHOW TABLES FROM c").split(), ["d", "feed", "t", "u", "v"])
    run(server, "BACKUP ALL EXCEPT DATABASES a, default EXCEPT TABLES c.v, system.users TO File('y')")
    codes(server, {f"RESTORE {name} FROM File('y')": NO_ENTRY
                   for name in ["DATABASE a", "VIEW c.v", "TABLE system.users"]})


def test_partitions_and_tables_that_exist(server):
    run(server, TABLE)
    for partition in range(4):
        insert(server, partition, 10 ** partition)
    run(server, "BACKUP TABLE t PARTITIONS 1, ID '2', TABLE t PARTITION 3 TO File('x')")
    same(run(server, "RESTORE TABLE t AS u PARTITIONS 0, 2 FROM File('x'); SELECT count() FROM u"), "100")
    same(run(server, "RESTORE TABLE t AS v FROM File('x') SETTINGS structure_only = true; SELECT count() FROM v"), "0")
    run(server, """
        CREATE TABLE other (p UInt8, x String) ORDER BY x;
        CREATE TABLE alike (gone UInt8, p UInt8, x UInt64) PARTITION BY p ORDER BY x;
        ALTER TABLE alike DROP COLUMN gone""")
    codes(server, {
        "RESTORE TABLE t AS w, TABLE t FROM File('x')": CANNOT_RESTORE,
        "RESTORE TABLE t AS other FROM File('x')": CANNOT_RESTORE,
        "RESTORE TABLE t AS other FROM File('x') SETTINGS allow_different_table_def = 1": 122,
        "RESTORE TABLE t AS v FROM File('x') SETTINGS create_table = 1": TABLE_EXISTS,
        "RESTORE TABLE t AS w FROM File('x') SETTINGS create_table = 0": 60,
        "RESTORE TABLE t AS nowhere.t FROM File('x')": 81,
        "SELECT * FROM w": 60,
    })
    run(server, "RESTORE TABLE t AS v, TABLE t AS alike FROM File('x')")
    same([digest(server, "v"), digest(server, "alike")], [digest(server, "t WHERE p > 0")] * 2)
    same(run(server, "RESTORE ALL FROM File('x') SETTINGS allow_non_empty_tables = 1; SELECT count() FROM t"), "2221")


def test_an_increment_holds_only_what_is_new_and_needs_its_bases(server):
    def size(name):
        return (backups(server) / name).stat().st_size

    run(server, TABLE)
    insert(server, 0, 50000)
    server.ask("BACKUP TABLE t TO File('0')")
    for step in 1, 2:
        insert(server, step)
        server.ask(f"BACKUP TABLE t TO File('{step}') SETTINGS base_backup = File('{step - 1}')")
        assert size(str(step)) < size("0") / 6
    server.ask("BACKUP TABLE t TO File('3') SETTINGS base_backup = File('2')")
    assert size("3") < 1000
    server.ask("RESTORE TABLE t AS u FROM File('3')")
    same(digest(server, "u"), digest(server))

    restore = "RESTORE TABLE t AS v FROM File('3')"
    (backups(server) / "0").rename(backups(server) / "moved")
    assert b"File('0'), which is missing" in server.send(restore).body
    codes(server, {restore: NOT_FOUND, "BACKUP TABLE t TO File('4') SETTINGS base_backup = File('3')": NOT_FOUND,
                   "BACKUP TABLE t TO File('4') SETTINGS base_backup = File('none')": NOT_FOUND,
                   "BACKUP TABLE t TO File('0')": 0})
    codes(server, {restore: WRONG_BASE, restore + " SETTINGS base_backup = File('0')": WRONG_BASE})
    server.ask(restore + " SETTINGS base_backup = File('moved')")
    same(digest(server, "v"), digest(server))
    same(sorted(os.listdir(backups(server))), ["0", "1", "2", "3", "moved"])


def test_damage_anywhere_in_a_backup_restores_nothing(server):
    run(server, TABLE)
    insert(server, 0, 3)
    insert(server, 1)
    server.ask("BACKUP DATABASE default TO File('x')")
    sound = (backups(server) / "x").read_bytes()
    files = set(os.listdir(server.data / "parts"))
    chance = random.Random(1)
    places = [*range(0, 120, 3), *range(len(sound) - 400, len(sound), 3), *chance.sample(range(len(sound)), 20)]
    spoiled = [sound[:at] + bytes([sound[at] ^ 1 << chance.randrange(8)]) + sound[at + 1:] for at in places]
    for number, data in enumerate([*spoiled, b"", sound[:40], sound[:-1], sound[:len(sound) // 2], sound + b"x"]):
        (backups(server) / "bad").write_bytes(data)
        code = server.send(f"RESTORE DATABASE default AS d FROM File('bad') SETTINGS verify_only = {number % 2}").code
        same((number, code), (number, VERSION if data[8:16] != sound[8:16] and data else DAMAGED))
    server.ask("RESTORE DATABASE default AS d FROM File('x') SETTINGS verify_only = 1")
    same(server.ask("EXISTS DATABASE d"), "0")
    eventually(lambda: set(os.listdir(server.data / "parts")) == files, "the copied files are deleted")


def test_a_damaged_part_is_not_backed_up_unnoticed(server):
    run(server, TABLE)
    insert(server, 0)
    [part] = (server.data / "parts").iterdir()
    with part.open("r+b") as file:
        file.seek(1000)
        file.write(b"damage")
    codes(server, {"BACKUP TABLE t TO File('x')": CHECKSUM})
    same(os.listdir(backups(server)), [])
    server.ask("BACKUP TABLE t TO File('x') SETTINGS check_parts = 0")


def test_a_fault_or_death_at_any_step_leaves_all_or_nothing(server):
    server.stop()
    hook = Hook(server.folder)
    with hook.serve() as server:
        run(server, TABLE)
        insert(server, 0)
        insert(server, 1, 3)
        whole = digest(server)
        for fault in FAILS, TEARS, KILLS:
            for nth in itertools.count(1):
                hook.arm(nth, fault)
                code = server.send("BACKUP TABLE t TO File('x')").code
                has_happened = hook.disarm()
                # A death after the link leaves a whole backup, though its statement fails.
                exists = os.listdir(backups(server)) == ["x"]
                assert exists == (code == 0) or (exists and fault == KILLS), (fault, nth, code)
                if exists:
                    server.ask("RESTORE ALL FROM File('x') SETTINGS verify_only = 1")
                    (backups(server) / "x").rename(server.folder / "x")
                same(os.listdir(backups(server)), [])
                if not has_happened:
                    break
            assert nth > 5
        (server.folder / "x").rename(backups(server) / "x")
        for fault in FAILS, KILLS:
            for nth in itertools.count(1):
                hook.arm(nth, fault)
                code = server.send("RESTORE DATABASE default AS d FROM File('x')").code
                has_happened = hook.disarm()
                same((nth, server.ask("EXISTS DATABASE d")), (nth, "0" if code else "1"))
                if not code:
                    same(digest(server, "d.t"), whole)
                    server.ask("DROP DATABASE d")
                if not has_happened:
                    break
        same(server.ask("SELECT count() FROM system.backups WHERE status IN ('CREATING_BACKUP', 'RESTORING')"), "0")


def test_a_backup_beside_writes_sees_one_moment_of_all_tables(server):
    def write():
        for batch in range(40):
            server.ask(f"INSERT INTO a SELECT intHash64(number + {batch} * 5000) FROM numbers(5000)")
            if batch % 8 == 0:
                server.ask("OPTIMIZE TABLE a FINAL")

    run(server, """CREATE TABLE a (x UInt64) ORDER BY x; CREATE TABLE z (n UInt64) ORDER BY ();
        CREATE MATERIALIZED VIEW feed TO z AS SELECT count() AS n FROM a""")
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        count = 0
        while not count or (count < 15 and not writer.done()):
            base = f"SETTINGS base_backup = File('{count - 1}')" if count else ""
            server.ask(f"BACKUP DATABASE default TO File('{count}') {base}")
            count += 1
        writer.result()
        racers = [pool.submit(server.send, "BACKUP TABLE a TO File('same')") for _ in range(3)]
        same(sorted(racer.result().code for racer in racers), [0, EXISTS, EXISTS])
    for number in range(count):
        server.ask(f"RESTORE DATABASE default AS d{number} FROM File('{number}')")
        same(server.ask(f"SELECT uniqExact(x) = (SELECT sum(n) FROM d{number}.z) FROM d{number}.a"), "1")
    same(run(server, """ALTER TABLE a DELETE WHERE x % 2 SETTINGS mutations_sync = 0; BACKUP TABLE a TO File('last');
        RESTORE TABLE a AS b FROM File('last'); SELECT countIf(x % 2), count() > 0 FROM b"""), "0\t1")


def test_a_backup_waits_for_a_mutation_and_can_be_killed(server):
    status = "SELECT status FROM system.backups"
    run(server, f"""CREATE TABLE t (x UInt64) ORDER BY x AS SELECT 1;
        ALTER TABLE t DELETE WHERE x IN ({ENDLESS}) SETTINGS mutations_sync = 0""")
    link = server.begin("BACKUP TABLE t TO File('x')", query_id="q")
    eventually(lambda: server.ask(status) == "CREATING_BACKUP", "the backup shows")
    server.ask("KILL QUERY WHERE query_id = 'q' SYNC")
    same((finish(link).code, server.ask(status), os.listdir(backups(server))), (394, "BACKUP_CANCELLED", []))


def test_paths_stay_inside_the_folder_and_mistakes_are_named(server):
    run(server, TABLE + "; BACKUP TABLE t TO File('x'); CREATE TABLE m (x UInt8) ENGINE = Log")
    (backups(server) / "link").symlink_to(server.folder)
    shutil.copy(backups(server) / "x", server.folder / "outside")
    paths = ["../../outside", "link/outside", server.folder / "outside", "a/../../../outside", "", "a\\0b"]
    codes(server, {f"BACKUP TABLE t TO File('{path}')": BAD_ARGUMENTS for path in paths})
    codes(server, {f"RESTORE ALL FROM File('{path}')": BAD_ARGUMENTS for path in paths})
    codes(server, {
        f"BACKUP TABLE t TO File('{backups(server)}/inside')": 0,
        "BACKUP TABLE t TO File('x')": EXISTS,
        "BACKUP TABLE t TO File('link')": EXISTS,
        "RESTORE ALL FROM File('none')": NOT_FOUND,
        "RESTORE ALL FROM File('a')": DAMAGED,
        "BACKUP TABLE none TO File('y')": 60,
        "BACKUP DATABASE none TO File('y')": 81,
        "BACKUP TABLE t, TABLE m AS t TO File('y')": 604,
        "BACKUP TABLE t TO Disk('other', 'y')": 479,
        "BACKUP TABLE t TO Tape('y')": 627,
        "BACKUP TABLE t TO File()": 42,
        "BACKUP TABLE t TO File(1)": BAD_ARGUMENTS,
        "BACKUP TABLE t TO File('y') SETTINGS nonsense = 1": 115,
        "BACKUP TABLE t TO File('y') SETTINGS structure_only = 'perhaps'": 653,
        "BACKUP TABLE t TO File('y') SETTINGS password = 'x'": NOT_IMPLEMENTED,
        "BACKUP TABLE t TO File('y') ASYNC": NOT_IMPLEMENTED,
        "BACKUP TABLE m PARTITION 1 TO File('y')": NOT_IMPLEMENTED,
        "BACKUP TABLE system.parts TO File('y')": NOT_IMPLEMENTED,
        "RESTORE TABLE t AS system.t FROM File('x')": DENIED,
    })
    assert not (backups(server) / "y").exists()


def test_a_backup_is_no_way_round_grants(server):
    run(server, TABLE + """; CREATE DATABASE own; CREATE USER u; CREATE ROLE r; GRANT r TO u;
        CREATE VIEW own.v SQL SECURITY DEFINER AS SELECT * FROM t; BACKUP ALL TO File('x');
        BACKUP TABLE system.users TO File('users'); DROP VIEW own.v;
        CREATE MATERIALIZED VIEW own.feed ENGINE = Log DEFINER = u AS SELECT * FROM t;
        BACKUP VIEW own.feed TO File('feed'); DROP VIEW own.feed;
        GRANT ALL ON own.* TO u; GRANT FILE, ACCESS MANAGEMENT ON *.* TO u; REVOKE SET DEFINER ON *.* FROM u""")
    codes(server, dict.fromkeys([
        "BACKUP TABLE t TO File('y')", "BACKUP TABLE none TO File('y')", "BACKUP ALL TO File('y')",
        "BACKUP TABLE system.users TO File('y')", "RESTORE TABLE t AS own.t FROM File('x')",
        "RESTORE DATABASE default AS own FROM File('x')", "RESTORE VIEW own.v FROM File('x')",
        "RESTORE TABLE system.users FROM File('x')", "RESTORE ALL FROM File('feed')",
        "SELECT * FROM system.backups"], DENIED), user="u")
    same(run(server, """DROP USER u; DROP ROLE r; CREATE ROLE r; RESTORE ALL FROM File('users');
        SHOW GRANTS FOR u"""), "GRANT r TO u")
    same(run(server, "REVOKE r FROM u; RESTORE ALL FROM File('users'); SHOW GRANTS FOR u"), "")
    same(run(server, "RESTORE ALL FROM File('users') SETTINGS create_access = 'replace'; SHOW GRANTS FOR u"),
         "GRANT r TO u")
    codes(server, {"RESTORE ALL FROM File('users') SETTINGS create_access = 'create'": 493})


def test_a_table_that_reaches_out_is_restored_only_with_its_grants(server):
    run(server, f"""CREATE DATABASE own; CREATE USER u; GRANT ALL ON own.* TO u; GRANT FILE ON *.* TO u;
        CREATE NAMED COLLECTION c AS url = 'http://127.0.0.1:{server.port}/ping', format = 'TSV';
        CREATE TABLE own.far (s String) ENGINE = URL(c); BACKUP TABLE own.far TO File('x'); DROP TABLE own.far""")
    for grant in "URL ON *.*", "NAMED COLLECTION ON *":
        codes(server, {"RESTORE ALL FROM File('x')": DENIED}, user="u")
        server.ask(f"GRANT {grant} TO u")
    server.ask("RESTORE ALL FROM File('x')", user="u")


def test_stoa_local_reads_a_backup_with_no_server(server):
    run(server, TABLE)
    insert(server, 0)
    server.ask("BACKUP ALL TO File('x')")
    script = "RESTORE ALL FROM File('x') FORMAT Null; SELECT count(), sum(cityHash64(*)) FROM t"
    same(subprocess.check_output([STOA, "local", "-q", script], cwd=backups(server), stdin=subprocess.DEVNULL,
                                 text=True).strip(), digest(server))


if __name__ == "__main__":
    main(globals())
