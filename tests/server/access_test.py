#!/usr/bin/env python3
"""Users, roles, grants and settings limits. Most users here have no password, since each one takes a while to hash."""

import hashlib
import os
import re
import signal
import sqlite3
import stat
import subprocess
from pathlib import Path

from harness import ENDLESS, STOA, eventually, finish, main, same

DENIED = 497
NOT_LOGGED_IN = 516
VIOLATION = 452
UNSUPPORTED = 48


def run(server, script, **who):
    for statement in script.split(";"):
        server.ask(statement, **who)


def code(server, statement, **who):
    return server.send(statement, **who).code


def codes(server, expected, statements, **who):
    same({each: got for each in statements if (got := code(server, each, **who)) != expected}, {})


def furnish(server):
    run(server, """
        CREATE DATABASE vault; CREATE DATABASE own; CREATE USER u;
        CREATE TABLE vault.t (k UInt64, s String) ENGINE = MergeTree ORDER BY k AS SELECT 1, 'secret';
        CREATE TABLE vault.twin AS vault.t; CREATE TABLE vault.gone AS vault.t; DETACH TABLE vault.gone;
        CREATE TABLE vault.j (k UInt64, s String) ENGINE = Join(ANY, LEFT, k) AS SELECT 1, 'secret';
        CREATE TABLE vault.keys (k UInt64) ENGINE = Set;
        CREATE VIEW vault.v AS SELECT * FROM vault.t;
        CREATE MATERIALIZED VIEW vault.r REFRESH EVERY 1 YEAR ENGINE = Memory EMPTY AS SELECT 1 AS x;
        CREATE DICTIONARY vault.d (k UInt64, s String) PRIMARY KEY k SOURCE(CLICKHOUSE(TABLE 't'))
            LAYOUT(FLAT()) LIFETIME(0);
        CREATE FUNCTION f AS x -> x; CREATE ROLE other; CREATE USER somebody DEFAULT ROLE other;
        INSERT INTO FUNCTION file('a.csv') SELECT 1""")


# Each kind of statement, with the least that lets it run.
NEEDS = {
    "SELECT": [("SELECT * FROM vault.t", "SELECT ON vault.t"), ("SELECT * FROM file('a.csv')", "READ ON FILE"),
               ("SELECT dictGet('vault.d', 's', 1)", "dictGet ON vault.d")],
    "INSERT": [("INSERT INTO vault.twin VALUES (2, '')", "INSERT ON vault.twin"),
               ("INSERT INTO FUNCTION file('b.csv') SELECT 1", "WRITE ON FILE")],
    "CREATE_TABLE": [("CREATE TABLE vault.n (k UInt8) ENGINE = Log", "CREATE TABLE ON vault.n"),
                     ("CREATE OR REPLACE TABLE vault.n (k UInt8) ENGINE = Log", "CREATE TABLE, DROP TABLE ON vault.n"),
                     ("CREATE TABLE vault.c CLONE AS vault.t", "CREATE TABLE, INSERT ON vault.c, SELECT ON vault.t"),
                     ("CREATE TEMPORARY TABLE n (k UInt8)", "CREATE TEMPORARY TABLE ON *.*")],
    "CREATE_VIEW": [("CREATE VIEW vault.w AS SELECT k FROM vault.t", "CREATE VIEW ON vault.w, SELECT ON vault.t")],
    "CREATE_DATABASE": [("CREATE DATABASE n", "CREATE DATABASE ON n.*")],
    "CREATE_FUNCTION": [("CREATE FUNCTION g AS x -> x", "CREATE FUNCTION ON *.*")],
    "CREATE_DICTIONARY": [("CREATE DICTIONARY vault.e (k UInt64, s String) PRIMARY KEY k SOURCE(NULL()) LAYOUT(FLAT())"
                           " LIFETIME(0)", "CREATE DICTIONARY ON vault.e")],
    "DROP": [("DROP VIEW vault.w", "DROP VIEW ON vault.w"), ("DROP DICTIONARY vault.e", "DROP DICTIONARY ON vault.e"),
             ("DROP FUNCTION g", "DROP FUNCTION ON *.*"), ("DROP TABLE vault.c", "DROP TABLE ON vault.c")],
    "TRUNCATE": [("TRUNCATE vault.n", "TRUNCATE ON vault.n"), ("TRUNCATE ALL TABLES FROM n", "TRUNCATE ON n.*")],
    "RENAME": [("RENAME TABLE vault.n TO vault.m", "SELECT, DROP TABLE ON vault.n, CREATE TABLE, INSERT ON vault.m"),
               ("RENAME DATABASE n TO m", "SELECT, DROP DATABASE ON n.*, CREATE DATABASE, INSERT ON m.*")],
    "EXCHANGE": [("EXCHANGE TABLES vault.m AND vault.m", "SELECT, INSERT, CREATE TABLE, DROP TABLE ON vault.m")],
    "OPTIMIZE": [("OPTIMIZE TABLE vault.t", "OPTIMIZE ON vault.t")],
    "USE": [("USE vault", "SHOW DATABASES ON vault.*")],
    "EXPLAIN": [("EXPLAIN SELECT * FROM vault.t", "SELECT ON vault.t")],
    "DESCRIBE": [("DESCRIBE vault.t", "SHOW COLUMNS ON vault.t")],
    "SHOW": [("SHOW MERGES", "SELECT ON system.merges")],
    "SHOW_CREATE": [("SHOW CREATE vault.t", "SHOW COLUMNS ON vault.t"),
                    ("SHOW CREATE DATABASE vault", "SHOW DATABASES ON vault.*")],
    "EXISTS": [("EXISTS vault.t", "SHOW TABLES ON vault.t")],
    "KILL_MUTATION": [("KILL MUTATION WHERE 1", "SELECT ON system.mutations")],
    "STOP_MERGES": [("SYSTEM STOP MERGES vault.t", "SYSTEM MERGES ON vault.t"),
                    ("SYSTEM STOP MOVES vault.t", "SYSTEM MOVES ON vault.t")],
    "START_MERGES": [("SYSTEM START TTL MERGES", "SYSTEM TTL MERGES ON *.*")],
    "ALTER": [("ALTER TABLE vault.twin UPDATE s = 'x' WHERE 1", "ALTER UPDATE ON vault.twin"),
              ("ALTER TABLE vault.t MOVE PARTITION tuple() TO DISK 'default'", "ALTER MOVE PARTITION ON vault.t"),
              ("DELETE FROM vault.twin WHERE 1", "ALTER DELETE ON vault.twin"),
              ("ALTER TABLE vault.twin REPLACE PARTITION tuple() FROM vault.t",
               "INSERT, ALTER DELETE ON vault.twin, SELECT ON vault.t"),
              ("ALTER TABLE vault.twin MOVE PARTITION tuple() TO TABLE vault.t",
               "SELECT, ALTER DELETE ON vault.twin, INSERT ON vault.t"),
              ("ALTER TABLE vault.twin ADD COLUMN c UInt8, DROP COLUMN s", "ADD COLUMN, DROP COLUMN ON vault.twin")],
    "DETACH": [("DETACH TABLE vault.m", "DROP TABLE ON vault.m")],
    "ATTACH": [("ATTACH TABLE vault.gone", "CREATE TABLE ON vault.gone")],
    "CHECK": [("CHECK TABLE vault.t", "CHECK ON vault.t")],
    "SYSTEM": [("SYSTEM RELOAD DICTIONARY vault.d", "SYSTEM RELOAD DICTIONARY ON *.*"),
               ("SYSTEM STOP VIEW vault.r", "SYSTEM VIEWS ON vault.r"),
               ("SYSTEM DROP MARK CACHE", "SYSTEM DROP CACHE ON *.*")],
    "CHANGE_ACCESS": [("CREATE USER n", "CREATE USER ON *.*"), ("ALTER USER n HOST NONE", "ALTER USER ON *.*"),
                      ("CREATE OR REPLACE USER n", "CREATE USER, DROP USER ON *.*"),
                      ("DROP USER n", "DROP USER ON *.*"),
                      ("CREATE ROLE n", "CREATE ROLE ON *.*"), ("GRANT other TO somebody", "ROLE ADMIN ON *.*"),
                      ("REVOKE other FROM somebody", "ROLE ADMIN ON *.*"), ("DROP ROLE n", "DROP ROLE ON *.*"),
                      ("CREATE USER n DEFAULT ROLE other", "CREATE USER, ROLE ADMIN ON *.*"),
                      ("SET DEFAULT ROLE NONE TO n", "ALTER USER ON *.*"),
                      ("CREATE PROFILE n", "CREATE PROFILE ON *.*")],
    "CHANGE_COLLECTION": [("CREATE NAMED COLLECTION n AS a = 1", "CREATE NAMED COLLECTION ON *.*"),
                          ("ALTER NAMED COLLECTION n SET a = 2", "ALTER NAMED COLLECTION ON *.*"),
                          ("DROP NAMED COLLECTION n", "DROP NAMED COLLECTION ON *.*")],
    "BACKUP": [("BACKUP TABLE vault.t TO File('b')", "BACKUP ON vault.t, WRITE ON FILE")],
    "RESTORE": [("RESTORE TABLE vault.t AS own.t FROM File('b')",
                 "READ ON FILE, BACKUP ON vault.t, CREATE TABLE, INSERT ON own.t")],
    "SHOW_ACCESS": [("SHOW USERS", "SHOW USERS ON *.*"), ("SHOW GRANTS FOR other", "SHOW ROLES ON *.*"),
                    ("SHOW CREATE USER somebody", "SHOW USERS ON *.*"), ("SHOW ACCESS", "SHOW ACCESS ON *.*")],
}
# The first two touch only the session, and the last has a test of its own.
FREE = {"SET", "SET_ROLE", "KILL_QUERY"}


def single_grants(needed):
    """SELECT, INSERT ON t is SELECT ON t and INSERT ON t."""
    return [f"{privilege} ON {scope}" for names, scope in re.findall(r"(?:^|, )(.+?) ON ([^,]+)", needed)
            for privilege in names.split(", ")]


def test_every_kind_of_statement_needs_its_grants_and_no_more(server):
    tree = (Path(__file__).resolve().parents[2] / "sql/syntax/ast.h").read_text()
    same(set(re.findall(r"^    STATEMENT_(\w+),", tree, re.M)), set(NEEDS) | FREE)
    furnish(server)
    cases = [case for kind in NEEDS.values() for case in kind]
    codes(server, DENIED, [statement for statement, _ in cases], user="u")
    for statement, needed in cases:
        grants = single_grants(needed)
        for missing in grants if len(grants) > 1 else []:
            server.ask(f"GRANT {', '.join(each for each in grants if each != missing)} TO u WITH REPLACE OPTION")
            same((statement, missing, code(server, statement, user="u")), (statement, missing, DENIED))
        server.ask(f"GRANT {needed} TO u WITH REPLACE OPTION")
        server.ask(statement, user="u")


def test_no_side_door_reads_a_table_that_was_not_granted(server):
    furnish(server)
    run(server, """GRANT ALL ON own.* TO u; GRANT CREATE ON *.* TO u; GRANT INSERT ON vault.twin TO u;
        CREATE TABLE own.t (k UInt64, s String, d Date) ENGINE = MergeTree ORDER BY k AS SELECT 1, '', today();
        CREATE TABLE own.m (s String) ENGINE = Merge(vault, '^t$'); CREATE VIEW own.v AS SELECT * FROM vault.t;
        CREATE TABLE own.dt (k UInt64, s String) ENGINE = Dictionary('vault.d')""")
    secret = "(SELECT any(s) FROM vault.t)"
    dictionary = "CREATE DICTIONARY own.{} (k UInt64, s String) PRIMARY KEY k SOURCE({}) LAYOUT(FLAT()) LIFETIME(0)"
    for name, source in [("d1", "CLICKHOUSE(DB 'vault' TABLE 't' USER 'default')"),
                         ("d2", "CLICKHOUSE(QUERY 'SELECT * FROM vault.t')"), ("d3", "FILE(PATH 'a.csv' FORMAT CSV)")]:
        server.ask(dictionary.format(name, source), user="u")
    run(server, """CREATE VIEW own.p SQL SECURITY DEFINER AS SELECT * FROM vault.t WHERE k = {k:UInt8};
        CREATE FUNCTION peek AS () -> (SELECT any(s) FROM vault.t)""", user="u")
    codes(server, DENIED, [
        f"SELECT {secret}", "SELECT 1 IN vault.keys", "SELECT count() FROM vault.t", "SELECT * FROM vault.missing",
        "SELECT * FROM own.t JOIN vault.j USING k", "WITH x AS (SELECT * FROM vault.t) SELECT * FROM x",
        "SELECT * FROM own.v", "SELECT * FROM own.m", "SELECT * FROM own.dt", "SELECT * FROM p(k = 1)",
        "SELECT * FROM merge(vault, '^t$')", "SELECT * FROM view(SELECT * FROM vault.t)", "SELECT peek()",
        "SELECT * FROM dictionary('vault.d')", "SELECT * FROM vault.d", "SELECT dictHas('vault.d', 1)",
        "SELECT joinGet('vault.j', 's', 1::UInt64)", "SELECT hasColumnInTable('vault', 't', 's')",
        "SELECT * FROM own.d1", "SELECT dictGet('own.d2', 's', 1)", "SELECT * FROM own.d3",
        "DESCRIBE (SELECT * FROM vault.t)", "DESCRIBE file('a.csv')", "SELECT * FROM 'a.csv'",
        "SELECT 1 FORMAT Template SETTINGS format_template_row = 'a.csv'",
        f"SHOW TABLES WHERE name = {secret}", f"KILL QUERY WHERE query = {secret}",
        f"INSERT INTO own.t (s) VALUES ({secret})", "INSERT INTO own.t (s) SELECT s FROM vault.t",
        f"ALTER TABLE own.t UPDATE s = {secret} WHERE 1", "DELETE FROM own.t WHERE k IN (SELECT k FROM vault.t)",
        "ALTER TABLE own.t ADD COLUMN c String DEFAULT dictGet('vault.d', 's', k)",
        f"ALTER TABLE own.t ADD COLUMN c String ALIAS {secret}",
        f"ALTER TABLE own.t ADD CONSTRAINT c CHECK s != {secret}",
        "ALTER TABLE own.t ATTACH PARTITION tuple() FROM vault.t", "RENAME TABLE vault.t TO own.x",
        "EXCHANGE TABLES own.t AND vault.t", "CREATE TABLE own.x AS vault.t",
        "CREATE TABLE own.x ENGINE = Log AS SELECT * FROM vault.t", "CREATE TABLE own.x AS merge(vault, '^t$')",
        "CREATE TABLE own.x (k UInt8) ENGINE = File(CSV, 'a.csv')",
        "CREATE OR REPLACE VIEW vault.t AS SELECT 1", "DROP TABLE own.t, vault.t",
        "CREATE MATERIALIZED VIEW own.x ENGINE = Log AS SELECT * FROM vault.t",
        "CREATE MATERIALIZED VIEW own.x TO vault.t AS SELECT k FROM own.t",
        "CREATE VIEW own.x DEFINER = default AS SELECT 1", "CREATE VIEW own.x SQL SECURITY NONE AS SELECT 1",
        "SELECT * FROM system.parts", "SELECT * FROM system.crash_log", "SELECT * FROM system.actors",
        "SELECT * FROM system.users", "SELECT * FROM system.grants", "GRANT SELECT ON own.t TO somebody",
    ], user="u", database="own")
    codes(server, UNSUPPORTED, [f"ALTER TABLE own.t MODIFY TTL d WHERE s = {secret}",
                                "ALTER TABLE own.t ADD INDEX i k IN vault.keys TYPE minmax"])
    server.ask("""CREATE TABLE own.merged (k UInt64, a ALIAS dictGet('vault.d', 's', k),
                  PROJECTION p (SELECT k ORDER BY k)) ORDER BY k""")

    server.ask("CREATE MATERIALIZED VIEW own.into TO vault.twin AS SELECT k FROM own.t", user="u")
    codes(server, DENIED, ["SELECT * FROM own.into", "DELETE FROM own.into WHERE 1", "OPTIMIZE TABLE own.into",
                           "CHECK TABLE own.into", "ALTER TABLE own.into DROP PARTITION tuple()",
                           "ALTER TABLE own.t ATTACH PARTITION tuple() FROM own.into"], user="u")
    server.ask("CREATE MATERIALIZED VIEW own.wipe REFRESH EVERY 1 YEAR TO vault.twin AS SELECT k FROM own.t", user="u")
    assert b"TRUNCATE ON vault.twin" in server.send("SYSTEM WAIT VIEW own.wipe", user="u").body

    session = {"user": "u", "session_id": "s", "database": "vault"}
    server.ask("CREATE TEMPORARY TABLE t (k UInt8)", **session)
    same(server.ask("SELECT count() FROM t", **session), "0")
    codes(server, DENIED, ["EXCHANGE TABLES t AND own.t", "CREATE OR REPLACE TABLE t (k UInt8) ENGINE = Log"],
          **session)
    same(server.ask("SELECT count() FROM t", session_id="s", database="vault", query_id="same name, other user"), "1")


def test_listings_and_hints_name_only_what_the_user_may_see(server):
    furnish(server)
    run(server, """GRANT SELECT ON vault.twin TO u; GRANT SHOW TABLES ON vault.j TO u; GRANT SELECT ON system.* TO u;
        ALTER TABLE vault.t DELETE WHERE s = 'hidden'; ALTER TABLE vault.t DETACH PARTITION tuple();
        INSERT INTO vault.t VALUES (2, ''); GRANT SELECT ON own.* TO u""")
    same(server.ask("SHOW DATABASES", user="u").split(), ["own", "system", "vault"])
    same(server.ask("SHOW TABLES FROM vault", user="u").split(), ["j", "twin"])
    same(server.ask("SELECT DISTINCT table FROM system.columns WHERE database = 'vault'", user="u"), "twin")
    same(server.ask("SELECT count() FROM information_schema.tables WHERE table_schema = 'vault'", user="u"), "2")
    same(server.ask("SELECT count() FROM merge(vault, '^t')", user="u"), "0")
    for table in "parts parts_columns mutations detached_parts dictionaries view_refreshes".split():
        query = f"SELECT count() > 0 FROM system.{table} WHERE database = 'vault'"
        query += " AND table != 'j'" * table.startswith("parts")
        same((table, server.ask(query), server.ask(query, user="u")), (table, "1", "0"))
    assert b"vault" in server.send("SELECT * FROM own.t").body
    assert b"vault" not in server.send("SELECT * FROM own.t", user="u").body
    assert b"`vault`" not in server.send("SELECT 1", user="somebody", database="vaulx").body
    same(server.ask("SHOW TABLES FROM vault", user="somebody"), "")


def test_views_and_dictionaries_run_as_their_definer(server):
    furnish(server)
    run(server, """CREATE USER author; GRANT ALL ON own.* TO author; GRANT SELECT ON vault.t TO author;
        GRANT SELECT, ALTER VIEW ON own.* TO u; GRANT INSERT ON vault.t TO u""")
    run(server, """CREATE VIEW own.v SQL SECURITY DEFINER AS SELECT k FROM vault.t;
        CREATE MATERIALIZED VIEW own.m ENGINE = MergeTree ORDER BY k AS SELECT k FROM vault.t;
        CREATE DICTIONARY own.d (k UInt64, s String) PRIMARY KEY k SOURCE(CLICKHOUSE(DB 'vault' TABLE 't'))
            LAYOUT(FLAT()) LIFETIME(0)""", user="author")
    for name in "vmd":
        assert "DEFINER = author SQL SECURITY DEFINER" in server.ask(f"SHOW CREATE own.{name}")
    server.ask("INSERT INTO vault.t VALUES (2, 'new')", user="u")
    same(server.ask("SELECT (SELECT sum(k) FROM own.v), (SELECT k FROM own.m), dictGet('own.d', 's', 2)", user="u"),
         "3\t2\tnew")
    codes(server, DENIED, ["SELECT * FROM own.v, vault.t", "ALTER TABLE own.m MODIFY QUERY SELECT 1 AS k"], user="u")
    codes(server, 630, ["DROP USER author", "ALTER USER author RENAME TO writer"])

    run(server, """CREATE TABLE own.t (s String) ENGINE = Log AS SELECT 'open';
        CREATE VIEW own.near SQL SECURITY DEFINER AS SELECT s FROM merge('^t$');
        CREATE VIEW own.names SQL SECURITY NONE AS SELECT name FROM system.tables WHERE name = 'keys'""",
        database="own")
    same(server.ask("SELECT * FROM own.near", user="u", database="vault"), "open")
    same(server.ask("SELECT * FROM own.names", user="u"), "keys")

    run(server, "GRANT DROP ON own.* TO u; GRANT CREATE, INSERT ON vault.spare TO u")
    same(code(server, "RENAME TABLE own.near TO vault.spare", user="u"), DENIED)

    server.ask("REVOKE SELECT ON vault.t FROM author")
    codes(server, DENIED, ["SELECT * FROM own.v", "INSERT INTO vault.t VALUES (3, '')"], user="u")
    same(server.ask("SELECT count() FROM vault.t"), "2")


def test_a_reader_cannot_run_conditions_on_rows_that_a_view_hides(server):
    run(server, """CREATE USER u; GRANT SELECT ON v TO u;
        CREATE TABLE t (k UInt8, s String) ENGINE = ReplacingMergeTree PARTITION BY s ORDER BY (s, k);
        INSERT INTO t VALUES (1, '1'), (2, 'secret');
        CREATE VIEW v SQL SECURITY DEFINER AS SELECT * FROM t WHERE cityHash64(toString(k)) = cityHash64('1')""")
    for rest in ["v WHERE toInt8(s) = 1", "merge('^v$') PREWHERE toInt8(s) = 1", "v WHERE NOT throwIf(k = 2)",
                 "v WHERE intDiv(1, 2 - k)", "v JOIN numbers(2) AS n ON toUInt64(s) = number"]:
        for final in (0, 1):
            same((rest, server.ask(f"SELECT s FROM {rest}", user="u", final=final)), (rest, "1"))


def test_grants_are_shown_merged_and_with_their_partial_revokes(server):
    furnish(server)
    run(server, """GRANT SELECT ON *.* TO u; REVOKE SELECT ON vault.* FROM u; GRANT SELECT ON vault.twin TO u;
        GRANT ALTER UPDATE, INSERT ON own.* TO u WITH GRANT OPTION; REVOKE GRANT OPTION FOR INSERT ON own.x FROM u;
        GRANT SELECT ON own.t TO u; GRANT READ ON FILE TO u; GRANT other TO u WITH ADMIN OPTION""")
    shown = ["GRANT SELECT ON *.*, READ ON FILE TO u", "GRANT INSERT, ALTER UPDATE ON own.* TO u WITH GRANT OPTION",
             "REVOKE GRANT OPTION FOR INSERT ON own.x FROM u", "REVOKE SELECT ON vault.* FROM u",
             "GRANT SELECT ON vault.twin TO u", "GRANT other TO u WITH ADMIN OPTION"]
    same(server.ask("SHOW GRANTS", user="u").split("\n"), shown)
    same([code(server, f"SELECT * FROM vault.{name}", user="u") for name in ("t", "twin")], [DENIED, 0])
    same([server.ask(f"CHECK GRANT SELECT ON {scope}", user="u") for scope in ("*.*", "own.*", "vault.*")], list("010"))
    same(server.ask("SELECT access_type, database FROM system.grants WHERE user_name = 'u' AND is_partial_revoke"),
         "INSERT\town\nSELECT\tvault")

    run(server, "GRANT INSERT ON own.y TO somebody; GRANT other TO somebody; REVOKE ALL ON *.* FROM somebody", user="u")
    codes(server, DENIED, ["GRANT INSERT ON own.* TO somebody", "GRANT SELECT ON own.y TO somebody",
                           "REVOKE INSERT ON own.* FROM default", "GRANT NONE ON *.* TO default WITH REPLACE OPTION",
                           "GRANT INSERT ON own.y, INSERT ON own.x TO somebody"], user="u")
    same(server.ask("SHOW GRANTS FOR somebody"), "GRANT other TO somebody")

    run(server, "CREATE OR REPLACE USER u;" + ";".join(shown))
    same(server.ask("SHOW GRANTS FOR u").split("\n"), shown)
    same(server.ask("SHOW GRANTS"), "GRANT ALL ON *.* TO default WITH GRANT OPTION")


def test_roles_nest_and_a_revoke_reaches_open_sessions(server):
    furnish(server)
    run(server, """CREATE ROLE reader, team; GRANT SELECT ON vault.t TO reader; GRANT reader TO team;
        GRANT team TO reader; GRANT team, other TO u; SET DEFAULT ROLE other TO u""")
    session = {"user": "u", "session_id": "s"}
    read = "SELECT s FROM vault.t"
    same((code(server, read, **session), code(server, "SET ROLE reader", **session)), (DENIED, 512))
    same((code(server, read, role="team", **session), code(server, read, **session)), (0, DENIED))
    server.ask("SET ROLE ALL EXCEPT other", **session)
    same(server.ask("SELECT currentUser(), currentRoles(), enabledRoles(), defaultRoles()", **session),
         "u\t['team']\t['reader','team']\t['other']")
    server.ask("ALTER ROLE team RENAME TO crew")
    same(server.ask(read, **session), "secret")
    same(server.ask("SHOW GRANTS FOR u FINAL"), "GRANT SELECT ON vault.t TO u")
    server.ask("REVOKE crew FROM u")
    same(code(server, read, **session), DENIED)
    server.ask("REVOKE other FROM u")
    assert server.ask("SHOW CREATE USER u").endswith("DEFAULT ROLE NONE")

    run(server, "GRANT CREATE TEMPORARY TABLE ON *.* TO u")
    server.ask("CREATE TEMPORARY TABLE kept (k UInt8)", **session)
    server.ask("DROP USER u")
    same(code(server, "SELECT 1", **session), NOT_LOGGED_IN)
    server.ask("CREATE USER u")
    same(code(server, "SELECT * FROM kept", **session), DENIED)


def test_settings_limits_hold_wherever_a_setting_can_be_changed(server):
    run(server, """CREATE SETTINGS PROFILE small SETTINGS max_result_rows = 5 MIN 2 MAX 10, join_use_nulls CONST;
        CREATE USER u DEFAULT DATABASE system SETTINGS PROFILE small, max_threads MAX 1;
        CREATE USER looker SETTINGS PROFILE readonly, max_threads CHANGEABLE_IN_READONLY;
        CREATE USER clerk SETTINGS allow_ddl = 0; GRANT ALL ON *.* TO looker, clerk""")
    values = "SELECT currentDatabase(), getSetting('max_result_rows'), getSetting('max_threads')"
    same(server.ask(values, user="u"), "system\t5\t1")
    same(server.ask(values, user="u", max_result_rows=10), "system\t10\t1")
    same(code(server, "SELECT 1", user="u", max_result_rows=11), VIOLATION)
    same(server.ask("SELECT min, max, readonly FROM settings WHERE min != '' OR readonly ORDER BY name", user="u"),
         "\\N\t\\N\t1\n2\t10\t0")
    codes(server, VIOLATION, ["SET max_result_rows = 1", "SET max_result_rows = 0", "SET max_result_rows = DEFAULT",
                              "SELECT 1 SETTINGS max_threads = 2", "SELECT * FROM (SELECT 1 SETTINGS join_use_nulls)"],
          user="u")
    codes(server, 164, ["CREATE DATABASE d", "SET readonly = 0", "SELECT 1 SETTINGS limit = 1", "CREATE USER x"],
          user="looker")
    server.ask("SET max_threads = 1", user="looker")
    codes(server, 392, ["CREATE DATABASE d", "SET allow_ddl = 1"], user="clerk")

    session = {"user": "u", "session_id": "s"}
    server.ask("SET max_result_rows = 9, limit = 3", **session)
    server.ask("ALTER PROFILE small MODIFY SETTINGS max_result_rows MAX 4")
    same(server.ask("SELECT getSetting('max_result_rows'), getSetting('limit')", **session), "4\t3")
    same(server.ask("SHOW CREATE PROFILE small"),
         "CREATE SETTINGS PROFILE `small` SETTINGS max_result_rows = 5 MIN 2 MAX 4, join_use_nulls CONST")
    server.ask("CREATE PROFILE wide SETTINGS max_block_size = 7 TO ALL EXCEPT default")
    same([server.ask("SELECT getSetting('max_block_size') = 7", user=user) for user in ("u", "default")], ["1", "0"])


def test_a_user_sees_and_kills_only_their_own_queries(server):
    run(server, "CREATE USER u, watcher; GRANT SELECT ON system.processes TO watcher")
    links = [server.begin(ENDLESS, query_id=user, user=user, max_threads=1) for user in ("default", "u")]
    eventually(lambda: server.is_running("default") and server.is_running("u"), "both run")
    same(server.ask("SELECT DISTINCT user FROM system.processes", user="u"), "u")
    same(code(server, "KILL QUERY WHERE query_id = 'u'", user="watcher"), DENIED)
    server.ask("KILL QUERY WHERE 1 SYNC", user="u")
    same((server.is_running("default"), server.is_running("u")), (True, False))
    server.ask("GRANT KILL QUERY ON *.* TO u")
    server.ask("KILL QUERY WHERE query_id = 'default' SYNC", user="u")
    same([finish(link).code for link in links], [394, 394])
    server.ask("SYSTEM FLUSH LOGS")
    same(server.ask("SELECT DISTINCT user FROM system.query_log", user="u"), "u")


def test_passwords_are_checked_and_kept_nowhere(server):
    word = "tr0ub4dor"
    salted = hashlib.sha256(f"{word}pepper".encode()).hexdigest()
    run(server, f"""CREATE USER u IDENTIFIED WITH plaintext_password BY '{word}';
        CREATE USER h IDENTIFIED WITH sha256_hash BY '{salted}' SALT 'pepper';
        CREATE DICTIONARY d (k UInt64, s String) PRIMARY KEY k SOURCE(CLICKHOUSE(TABLE 't' PASSWORD '{word}'))
            LAYOUT(FLAT()) LIFETIME(0)""")
    links = [server.begin("SELECT currentUser()", user=user, password=word) for user in "uuuh"]
    same([finish(link).body for link in links], [b"u\n", b"u\n", b"u\n", b"h\n"])
    wrong = [server.send("SELECT 1", user="u", password=given) for given in ("", "guess")]
    unknown = server.send("SELECT 1", user="x", password="guess")
    same({response.body.replace(b"x: ", b"u: ") for response in wrong + [unknown]}, {wrong[0].body})
    same(unknown.code, NOT_LOGGED_IN)
    same(server.ask("SELECT 1", {"Origin": "https://elsewhere.example"}, user="u", password=word), "1")

    told = b"".join(server.send(statement).body for statement in [
        f"CREATE USER x IDENTIFIED BY '{word}' nonsense", f"CREATE USER x IDENTIFIED BY {word}",
        f"ALTER USER u IDENTIFED BY '{word}", f"SELECT 1; CREATE USER x IDENTIFIED BY '{word}'",
        f"CREATE USER x IDENTIFIED WITH sha256_hash BY '{word}'", f"CREATE USER x IDENTIFIED WITH '{word}'",
        "SHOW ACCESS", "SHOW CREATE d", "SELECT * FROM system.users", "SYSTEM FLUSH LOGS",
        "SELECT * FROM system.query_log", "SELECT * FROM system.errors"])
    assert b"CREATE USER u IDENTIFIED WITH plaintext_password BY" in told
    for kept in [told] + [path.read_bytes() for path in server.folder.rglob("*") if path.is_file()]:
        assert word.encode() not in kept and salted.encode() not in kept and bytes.fromhex(salted) not in kept

    server.ask("ALTER USER u VALID UNTIL '2001-02-03 04:05:06 UTC'")
    same(code(server, "SELECT 1", user="u", password=word), NOT_LOGGED_IN)
    server.ask("ALTER USER u VALID UNTIL 'infinity'")
    same(code(server, "SELECT 1", user="u", password=word), 0)
    server.ask("ALTER USER u NOT IDENTIFIED HOST NONE")
    same(code(server, "SELECT 1", user="u"), NOT_LOGGED_IN)


def test_a_crash_does_not_show_the_password_of_its_statement(server):
    server.ask("CREATE ROLE r")
    catalog, = server.actors("catalog")
    os.kill(catalog, signal.SIGSTOP)
    link = server.begin("CREATE USER u IDENTIFIED BY 'tr0ub4dor'", query_id="q")
    planner, = eventually(lambda: server.workers("q", "planner"), "it is planned")
    hidden = "CREATE USER u IDENTIFIED BY '[HIDDEN]'"
    same(server.ask("SELECT query FROM system.processes WHERE query_id = 'q' FORMAT Raw"), hidden)
    os.kill(planner, signal.SIGKILL)
    os.kill(catalog, signal.SIGKILL)
    same(finish(link).code, 0)
    same(server.ask("SELECT query FROM system.crash_log WHERE query_id = 'q' FORMAT Raw"), hidden)
    same(server.ask("SHOW USERS"), "default\nu")


def test_checking_a_password_holds_up_nobody(server):
    guesses = [server.begin("SELECT 1", user="x", password=f"guess {i}") for i in range(100)]
    server.ask("SELECT 1")
    guesses[-1].sock.setblocking(False)
    try:
        raise AssertionError(guesses[-1].sock.recv(1))
    except BlockingIOError:
        pass
    for link in guesses:
        link.close()
    same(code(server, "SELECT 1", user="x", password="last"), NOT_LOGGED_IN)


def test_hosts_and_pages_limit_where_a_user_works_from(server):
    for hosts, admitted in [("LOCAL", True), ("IP '127.0.0.0/8'", True), ("IP '127.0.0.2', '::2/127'", False),
                            ("IP '::/0'", True), ("LIKE '127.%'", True), ("LIKE '10.%'", False), ("NONE", False)]:
        server.ask(f"CREATE OR REPLACE USER u HOST {hosts}")
        same((hosts, code(server, "SELECT 1", user="u") == 0), (hosts, admitted))
        same(server.ask("SHOW CREATE USER u FORMAT Raw"),
             "CREATE USER u IDENTIFIED WITH no_password HOST " + hosts.replace(", ", ", IP "))
    server.ask("ALTER USER u ADD HOST ANY")
    same(code(server, "SELECT 1", user="u"), 0)
    for headers in [{"Origin": "https://elsewhere.example"}, {"Host": "rebound.example", "User-Agent": "Mozilla/5.0"}]:
        for user in ("u", "default"):
            same(server.send("SELECT 1", headers, user=user).code, NOT_LOGGED_IN)


def test_bad_statements_are_refused_whole(server):
    run(server, "CREATE USER u; CREATE ROLE r")
    before = server.ask("SHOW ACCESS")
    for expected, statements in {
        UNSUPPORTED: ["CREATE ROW POLICY p ON t USING 1", "CREATE QUOTA q", "SHOW QUOTAS", "GRANT SELECT(a) ON t TO u",
                      "GRANT SELECT ON d.t* TO u", "CREATE USER x IDENTIFIED WITH ldap SERVER 's'",
                      "CREATE USER x HOST NAME 'a.example'", "CREATE USER x GRANTEES NONE", "GRANT READ ON S3 TO u"],
        36: ["CREATE USER x HOST IP '10.0.0.0/33'", "CREATE USER 'a\\nb'", f"CREATE USER {'x' * 256}",
             "CREATE USER x SETTINGS totals_mode MAX 'a'"],
        62: ["GRANT SELCT ON *.* TO u", "GRANT SELECT ON *.* TO ALL", "CREATE USER ''"],
        115: ["CREATE USER x SETTINGS no_such_thing = 1"], 180: ["ALTER USER u SETTINGS PROFILE nope"],
        192: ["DROP USER u, nobody", "CREATE VIEW v DEFINER = nobody AS SELECT 1"],
        493: ["CREATE USER x, u", "ALTER USER u RENAME TO default"],
        DENIED: ["DROP USER default", "CREATE OR REPLACE USER default"],
        509: ["GRANT CREATE USER ON d.* TO u", "GRANT CREATE DATABASE ON d.t TO u"],
        511: ["GRANT SELECT ON *.* TO u, nobody", "GRANT r, nope TO u"], 512: ["ALTER USER u DEFAULT ROLE r"],
    }.items():
        codes(server, expected, statements)
    same(server.ask("SHOW ACCESS"), before)


def test_changes_made_together_all_last_and_an_operator_can_get_back_in(server):
    server.ask("CREATE USER u")
    links = [server.begin(f"GRANT SELECT ON d.t{i} TO u") for i in range(8)]
    same([finish(link).code for link in links], [0] * 8)
    server.ask("ALTER USER default IDENTIFIED BY 'lost'")
    server.kill_everything()
    server.start()
    same((code(server, "SELECT 1"), code(server, "SELECT 1", password="lost")), (194, 0))
    same(len(server.ask("SHOW GRANTS", user="u").split("\n")), 8)
    for path in [server.data, *server.data.rglob("*")]:
        assert path.is_symlink() or not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path

    server.stop()
    subprocess.run([STOA, "local", "--path", server.data, "-q", "ALTER USER default NOT IDENTIFIED"], check=True)
    server.start()
    same(server.ask("SELECT 1"), "1")

    server.stop()
    with sqlite3.connect(server.data / "catalog.sqlite") as catalog:
        catalog.execute("UPDATE access SET definition = ''")
    catalog.close()
    server.start()
    same(code(server, "SELECT 1"), 246)


main(globals())
