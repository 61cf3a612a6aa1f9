#!/usr/bin/env python3
"""The logs, the counters, /metrics and EXPLAIN ANALYZE."""

import gzip
import os
import random
import re
import signal
import uuid

from harness import eventually, main, same

MIB = 1 << 20


def logged(server, query_id, columns, **parameters):
    sql = f"SELECT {columns} FROM system.query_log WHERE query_id = '{query_id}' FORMAT TSVRaw"
    return server.ask(sql, **parameters).splitlines()


def marks(server):
    return server.ask("SELECT query_id FROM system.query_log WHERE type = 2 AND query_id LIKE 'mark%'").split()


def test_the_query_log_describes_each_statement(server):
    server.ask("CREATE TABLE t (n UInt8) ORDER BY n")
    server.ask("INSERT INTO t VALUES (1), (2), (77)", query_id="insert")
    same(logged(server, "insert", "type, query_kind, query, written_rows, tables"),
         ["QueryStart\tInsert\tINSERT INTO t VALUES\t0\t['default.t']",
          "QueryFinish\tInsert\tINSERT INTO t VALUES\t3\t['default.t']"])
    sql = "with 1 AS a SELECT n FROM t, system.one AS o WHERE n > {least:UInt8} SETTINGS log_comment = 'why'"
    server.ask(sql, {"User-Agent": "tester"}, query_id="select", param_least=1, max_threads=1)
    columns = """query_kind, query, result_rows, databases, tables, log_comment, Settings, user, address, interface,
        http_user_agent, normalized_query_hash = normalizedQueryHash(query), abs(now() - event_time) < 600,
        event_time_microseconds >= query_start_time_microseconds, ProfileEvents['SelectedRows']"""
    same(logged(server, "select", columns)[1].split("\t"),
         ["Select", sql, "2", "['default','system']", "['default.t','system.one']", "why",
          "{'max_threads':'1','log_comment':'why'}", "default", "::ffff:127.0.0.1", "2", "tester", "1", "1", "1", "4"])
    server.ask(gzip.compress(b"INSERT INTO t FORMAT CSV\n5\n"), {"Content-Encoding": "gzip"}, query_id="packed")
    same(logged(server, "packed", "query")[1], "INSERT INTO t FORMAT CSV")
    server.send("SELEC", query_id="early")
    same(logged(server, "early", "type, query, exception_code, exception LIKE 'Code: 62.%'"),
         ["ExceptionBeforeStart\tSELEC\t62\t1"])
    server.send("SELECT throwIf(n = 2) FROM t", query_id="late")
    same(logged(server, "late", "type, exception_code"), ["QueryStart\t0", "ExceptionWhileProcessing\t395"])
    same(server.ask("SELECT name, value, query_id FROM system.errors ORDER BY code"),
         "SYNTAX_ERROR\t1\tearly\nFUNCTION_THROW_IF_VALUE_IS_NON_ZERO\t1\tlate")


def test_settings_choose_what_is_logged(server):
    for number, (setting, rows) in enumerate([
        ("log_queries = 0", []),
        ("log_queries_probability = 0", []),
        ("log_queries_min_query_duration_ms = 999999", []),
        ("log_queries_min_type = 'EXCEPTION_BEFORE_START'", []),
        ("log_queries_min_type = 'QUERY_FINISH', log_queries_cut_to_length = 6, log_query_settings = 0",
         ["QueryFinish\tSELECT\t{}"]),
    ]):
        server.ask(f"SELECT 1 SETTINGS {setting}", query_id=number)
        same(logged(server, number, "type, query, Settings"), rows)
    server.ask("SELECT 1", query_id="long", log_comment="x" * 5000)
    same(logged(server, "long", "length(log_comment)"), ["1023"] * 2)


def test_users_see_their_own_rows_and_no_password_is_kept(server):
    server.ask("CREATE USER ann IDENTIFIED BY 'opensesame'", query_id="create")
    server.send("CREATE USER bob IDENTIFIED BY 'opensesame' nonsense")
    server.send("SELECT 1", user="ann", password="opensesame2")
    server.ask("CREATE TABLE hidden ORDER BY () AS SELECT 1 AS n")
    server.ask("CREATE TABLE shown ORDER BY () AS SELECT 1 AS n")
    same(logged(server, "create", "query")[0], "CREATE USER ann IDENTIFIED BY '[HIDDEN]'")
    for table in "query_log", "errors":
        assert "sesame" not in server.ask(f"SELECT * FROM system.{table}")
    ann = {"user": "ann", "password": "opensesame"}
    assert server.send(method="GET", path="/metrics", **ann).code == 497
    for table in "shown", "system.errors", "system.part_log":
        server.ask(f"GRANT SELECT ON {table} TO ann")
    same(server.ask("SELECT DISTINCT table FROM system.part_log", **ann), "shown")
    same(server.ask("SELECT DISTINCT user FROM system.query_log", **ann), "ann")
    same(server.ask("SELECT value, last_error_message FROM system.errors WHERE code = 62", **ann), "1\t")
    permitted = "SELECT count() FROM viewIfPermitted(SELECT n FROM {} ELSE null('n UInt8'))"
    same([server.ask(permitted.format(table), **ann) for table in ("shown", "hidden")], ["1", "0"])
    server.ask(f"CREATE VIEW stored AS {permitted.format('hidden')}")
    same(server.ask("SELECT * FROM stored"), "1")
    same(server.refusal("SELECT * FROM shown", additional_table_filters="{'shown': 'n IN hidden'}", **ann)[1], 497)
    server.ask("CREATE VIEW lent SQL SECURITY DEFINER AS SELECT count() FROM hidden")
    server.ask("GRANT SELECT ON lent TO ann")
    same(server.ask("SELECT * FROM lent", additional_table_filters="{'hidden': 'throwIf(n = 1)'}", **ann), "1")
    server.ask("GRANT SELECT ON system.query_log TO ann")
    same(len(logged(server, "create", "query", **ann)), 2)


def test_the_logs_outlast_deaths_restarts_and_damage(server):
    identity = uuid.UUID(server.ask("SELECT serverUUID()"))
    server.ask("SELECT 1", query_id="mark1")
    for role in "logger", "gateway":
        [victim] = server.actors(role)
        os.kill(victim, signal.SIGKILL)
        eventually(lambda: server.actors(role) not in ([], [victim]), "it is replaced")
    server.ask("SYSTEM FLUSH LOGS")
    server.kill_everything()
    log = server.data / "logs" / "query_log"
    sound = log.read_bytes()
    log.write_bytes(sound + sound[:50])
    server.start()
    server.ask("SELECT 1", query_id="mark2")
    same(marks(server), ["mark1", "mark2"])
    server.stop()
    server.start()
    same(marks(server), ["mark1", "mark2"])
    log.write_bytes(bytes(len(sound)) + log.read_bytes()[len(sound):])
    same(marks(server), ["mark2"])
    assert identity.int and identity == uuid.UUID(server.ask("SELECT serverUUID()"))


def test_a_log_that_cannot_be_saved_is_still_shown(server):
    server.stop()
    (server.data / "logs").write_text("in the way")
    server.start()
    server.ask("SELECT 1", query_id="mark")
    server.ask("SYSTEM FLUSH LOGS")
    same(marks(server), ["mark"])
    (server.data / "logs").unlink()
    server.ask("SYSTEM FLUSH LOGS")
    same(marks(server), ["mark"])


def test_the_query_log_is_bounded_and_loses_only_its_oldest_rows(server):
    noise = random.Random(1).randbytes(45_000).hex()
    link = server.connect()
    for number in range(220):
        server.ask(f"SELECT 1 -- {noise}", link=link, query_id=f"mark{number}")
        server.ask("SYSTEM FLUSH LOGS", link=link)
    sizes = [file.stat().st_size for file in (server.data / "logs").iterdir()]
    assert len(sizes) == 2 and max(sizes) <= 16 * MIB, sizes
    kept = marks(server)
    assert 80 < len(kept) < 220, len(kept)
    same(kept, [f"mark{number}" for number in range(220 - len(kept), 220)])


def test_the_part_log_follows_a_table(server):
    server.ask("CREATE TABLE t (k UInt8, n UInt8) ORDER BY k")
    server.ask("CREATE TABLE m ENGINE = Memory AS SELECT 1")
    server.ask("SYSTEM STOP MERGES t")
    for number, sql in enumerate(["INSERT INTO t VALUES (1, 1), (2, 2)", "INSERT INTO t VALUES (3, 3)",
                                  "SYSTEM START MERGES t", "OPTIMIZE TABLE t FINAL"]):
        server.ask(sql, query_id=number)
    same(server.ask("SELECT DISTINCT table, table_uuid IN (SELECT uuid FROM system.tables) FROM system.part_log"),
         "t\t1")
    same(server.ask("SELECT query_id, part_name, rows, size_in_bytes > 0 FROM system.part_log WHERE event_type = 1"),
         "0\tall_1_1_0\t2\t1\n1\tall_2_2_0\t1\t1")
    same(server.ask("SELECT part_name, merged_from, read_rows FROM system.part_log WHERE event_type = 2 LIMIT 1"),
         "all_1_2_1\t['all_1_1_0','all_2_2_0']\t3")
    before = server.ask("SELECT name FROM system.parts")
    server.ask("ALTER TABLE t UPDATE n = 9 WHERE k = 1", mutations_sync=1)
    after = server.ask("SELECT name FROM system.parts")
    server.ask("DROP TABLE t")
    same(server.ask("SELECT event_type, part_name FROM system.part_log").splitlines()[-3:],
         [f"RemovePart\t{before}", f"MutatePart\t{after}", f"RemovePart\t{after}"])


def test_metrics_are_served_for_prometheus(server):
    server.ask("CREATE TABLE t (n UInt64) PARTITION BY n % 2 ORDER BY n")
    server.ask("INSERT INTO t SELECT * FROM numbers(10)")
    server.send("SELECT nope")
    response = server.send(method="GET", path="/metrics", query="SELECT 1")
    assert response.getheader("Content-Type").startswith("text/plain; version=0.0.4")
    family = r"# HELP (\w+) [^\n\\]+\n# TYPE \1 (?:counter|gauge)\n\1 ([-+.e\d]+)\n"
    text = response.body.decode()
    same(re.sub(family, "", text), "")
    values = {name.removeprefix("ClickHouse"): float(value) for name, value in re.findall(family, text)}
    expected = {"ProfileEvents_Query": 3, "ProfileEvents_InsertedRows": 10, "ProfileEvents_FailedSelectQuery": 1,
                "Metrics_Query": 1, "AsyncMetrics_TotalPartsOfMergeTreeTables": 2, "AsyncMetrics_NumberOfTables": 1,
                "AsyncMetrics_MaxPartCountForPartition": 1, "ErrorMetric_UNKNOWN_IDENTIFIER": 1}
    same({name: values[name] for name in expected}, expected)
    assert values["AsyncMetrics_MemoryResident"] > MIB
    same(server.ask("SELECT path, free_space <= total_space, getServerPort('http_port') FROM system.disks"),
         f"{server.data.resolve()}/\t1\t{server.port}")


def test_every_system_table_can_be_read(server):
    server.ask("CREATE TABLE t ORDER BY () AS SELECT 1 AS n")
    for table in server.ask("SHOW TABLES FROM system").split():
        server.ask(f"SELECT * FROM system.{table} LIMIT 1")


def analyzed(server, sql):
    """The rows of each operator, or None for one that has no line of its own in the running."""
    lines = server.ask(f"EXPLAIN ANALYZE {sql} FORMAT TSVRaw").splitlines()
    same([line[31:] for line in lines[1:-1]], server.ask(f"EXPLAIN {sql} FORMAT TSVRaw").splitlines())
    return [(line[31:].split()[0], int(line[:12]) if line[:12].strip() else None) for line in lines[1:-1]]


def test_explain_analyze_counts_and_times_each_operator(server):
    server.ask("CREATE TABLE t ORDER BY n AS SELECT number AS n, number % 10 AS k FROM numbers(200000)")
    rows = dict(analyzed(server, "SELECT k, count() FROM t JOIN (SELECT toUInt8(number) AS k FROM numbers(4)) AS u "
                                 "USING k WHERE n % 20 < 10 GROUP BY k ORDER BY k LIMIT 3"))
    same([rows[name] for name in ("Limit", "Sort", "Aggregate", "Join")], [3, None, 4, 40000])
    rows = dict(analyzed(server, "SELECT n FROM t WHERE k = 1 UNION ALL SELECT DISTINCT k FROM t"))
    same([rows[name] for name in ("Union", "Filter", "Scan")], [20010, 20000, 200000])
    text = server.ask("EXPLAIN ANALYZE SELECT sum(number) FROM numbers(1) WHERE NOT sleep(0.05)")
    [milliseconds] = re.findall(r"([\d.]+) +\d+% +Filter", text)
    assert float(milliseconds) >= 50, text
    same(server.refusal("EXPLAIN ANALYZE SELECT throwIf(k = 3) FROM t")[1], 395)


if __name__ == "__main__":
    main(globals())
